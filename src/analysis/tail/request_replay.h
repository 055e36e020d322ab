// Takes time out of some requests, replays a segment, and tells what each request gains.
#pragma once

#include <unordered_map>

#include "analysis/tail/accounts.h"
#include "analysis/tail/lane_graph.h"

namespace cuprof {

struct Cut {
  ThreadId thread{};  // Of its request.
  Spent spent;
};

class RequestReplay {
 public:
  // The requests are those that overlap the segment, by start. There is at least one.
  RequestReplay(const replay::WaitGraph& graph, std::span<const Request* const> requests);

  // What comes off each request's latency within this segment, in the order of the requests.
  [[nodiscard]] std::vector<int64_t> gains_ns(std::span<const Cut> cuts) const;

 private:
  class Trial;

  void find_spells();

  const replay::WaitGraph& graph_;
  std::span<const Request* const> requests_;
  Owners owners_;
  LaneGraph lanes_;
  std::vector<Interval> before_;  // By node, in a replay with no change.
  std::unordered_map<EventId, replay::NodeIndex> node_of_work_;
  std::unordered_map<const Request*, std::vector<replay::NodeIndex>> work_of_;
  // When each lane is serving. A spell begins when it did, since its request had not come earlier.
  std::map<ThreadId, Intervals> spells_;
};

}  // namespace cuprof
