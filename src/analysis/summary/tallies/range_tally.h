// Adds up ranges, and credits each with the GPU work launched inside it, during a walk in time
// order.
//
// A thread's time is cut into scopes wherever a range begins or ends. Work is credited to the scope
// of its launch alone. A range gets the thread's running total at its end, less that at its start,
// once no launch refers to the earlier scopes. So neither nesting nor overlap costs a kernel
// anything, and memory holds only the scopes of recent launches.
#pragma once

#include <queue>
#include <set>
#include <unordered_map>

#include "analysis/summary/summary.h"
#include "facts/backward_callers.h"
#include "facts/captured_ranges.h"
#include "trace/by_id.h"

namespace cuprof {

class RangeTally {
 public:
  RangeTally(const Trace& trace, const SelectedTime& selected);

  void add(const Range& range);

  // The scope that is open on the thread, or 0. It lasts until it is released. What PyTorch's
  // backward pass launches on its own thread is also inside the ranges around backward().
  uint32_t hold_scope(const Call& call, CallRole role);
  void credit(uint32_t scope, int64_t gpu_ns) {
    scopes_[scope].gpu_ns += gpu_ns;
    scopes_[scopes_[scope].caller].gpu_ns += gpu_ns;
  }
  // Also to the ranges of its capture, if a graph replays it.
  void credit(uint32_t scope, const GpuWork& work) {
    credit(scope, work.duration_ns);
    if (work.graph_node != GraphNodeId::kNone) credit_capture(scope, work);
  }
  void release(uint32_t scope);

  // Fills ranges and marks. Every scope must have been released.
  void finish(Summary& summary);

 private:
  struct Ranges {
    Durations durations;
    uint64_t gpu_ns{};  // Unsigned, since running totals may wrap.
    StringId domain{};
    RangeKind kind{};
  };
  struct Boundary {
    uint32_t row;
    int32_t ends;  // -1 where it begins.
  };
  struct Scope {
    uint64_t gpu_ns{};  // With that of the released scopes just before it.
    uint32_t before{};
    uint32_t after{};
    uint32_t holders{};
    uint32_t caller{};     // Of a backward pass: the scope that waits for it, which it holds.
    size_t when_joined{};  // The number of boundaries then.
    std::vector<Boundary> boundaries;   // Between it and the scope after.
    std::set<StringId> around_graph{};  // Its thread's as_captured, if it launches a graph.
  };
  struct OfThread {
    using End = std::pair<int64_t, uint32_t>;  // And the row.
    std::priority_queue<End, std::vector<End>, std::greater<>> ends;
    std::set<StringId> as_captured;  // The open ranges whose names are in a capture too.
    uint32_t scope{};                // The latest, which the thread itself holds.
  };

  uint32_t hold_own_scope(OfThread& own, int64_t time_ns, uint32_t caller);
  void credit_capture(uint32_t scope, const GpuWork& work);
  void close_ended(OfThread& thread, int64_t time_ns);
  void count_open(OfThread& thread, Boundary boundary);
  static void join_boundaries(Scope& scope);
  Ranges& row(uint32_t index) { return ranges_.entries()[index].value; }

  const Definitions* definitions_;
  ByName<Ranges> ranges_;
  ByName<Durations> marks_;
  ById<Thread, OfThread> threads_;
  BackwardCallers callers_;
  CapturedRanges captured_;
  std::unordered_map<uint64_t, int32_t> open_;  // By thread and row.
  std::vector<Scope> scopes_{1};
  std::vector<uint32_t> free_scopes_;
};

}  // namespace cuprof
