// A segment's graph in which one request may overtake another.
//
// The plain replay keeps the measured order in each stream and on the SMs. But a request that
// recompiled for a second launched after the hundreds that others served meanwhile, and would stay
// behind them all. So here a wait for a rival holds only while the rival is still launched first.
// What overtakes its rival would meet others, and keeps the wait that it had.
#pragma once

#include "analysis/tail/owners.h"
#include "replay/core/replay.h"

namespace cuprof {

// A plan, with two more terms. Both are by node.
struct LanePlan : replay::Plan {
  std::vector<int64_t> earliest_ns;      // For the start of a thread's task.
  std::vector<int64_t> longest_held_ns;  // By rivals.
};

// Its nodes are those of the WaitGraph, and its edges only those within a request or lane.
class LaneGraph : public replay::TaskGraph<replay::Task> {
 public:
  LaneGraph(const replay::WaitGraph& graph, const Owners& owners);

  [[nodiscard]] LanePlan measured_plan() const;
  // By node.
  [[nodiscard]] std::vector<Interval> replay(LanePlan plan) const;

  // How long rivals held up the start of work, or the end of a call.
  [[nodiscard]] int64_t held_ns(replay::NodeIndex node) const { return held_ns_[node]; }
  // The calls and waits of each lane, in order.
  [[nodiscard]] const std::map<ThreadId, std::vector<replay::NodeIndex>>& lanes() const {
    return lanes_;
  }

 private:
  struct Rival {
    replay::NodeIndex from;
    int64_t lag_ns;
    int64_t held_ns;
  };
  class Run;

  void put_in_lane(replay::NodeIndex index, const Owners& owners);
  void split_edges(const replay::WaitGraph& graph, const Owners& owners);
  void measure_holds(const replay::WaitGraph& graph);

  std::map<ThreadId, std::vector<replay::NodeIndex>> lanes_;
  std::vector<Rival> rivals_;
  std::vector<uint32_t> first_rival_;  // By node, and one more.
  std::vector<int64_t> held_ns_;
  std::vector<bool> lacked_room_;
};

}  // namespace cuprof
