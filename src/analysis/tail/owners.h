// Whose each node of a segment's graph is: which lane's, and which request's.
//
// A lane is a thread that serves requests, with any that only take turns with it, such as that of a
// backward pass. Other threads have lanes too.
#pragma once

#include "analysis/tail/requests.h"
#include "replay/wait_graph.h"

namespace cuprof {

struct Owner {
  ThreadId lane{};           // None for work that was launched before the segment.
  const Request* request{};  // Null outside all.
};

class Owners {
 public:
  // The requests are those that overlap the segment, by start.
  Owners(const replay::WaitGraph& graph, std::span<const Request* const> requests);

  [[nodiscard]] const Owner& operator[](replay::NodeIndex node) const { return owners_[node]; }
  [[nodiscard]] ThreadId lane_of(ThreadId thread) const;
  // The lane whose requests it works for. All threads of a process work for its steps.
  [[nodiscard]] ThreadId server_of(ThreadId thread) const;

 private:
  void find_lanes(const replay::WaitGraph& graph, std::span<const Request* const> requests);

  const Definitions* all_;
  const Request* first_;
  std::map<ThreadId, ThreadId> lanes_;
  std::vector<Owner> owners_;
};

}  // namespace cuprof
