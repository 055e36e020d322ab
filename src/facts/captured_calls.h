// Joins the nodes of CUDA graphs to the calls that were captured to make them, so that a replayed
// kernel has the line and the operator of its capture.
//
// CUDA numbers nodes, and graphs, in the order in which they are made. A graph is joined only where
// that leaves no doubt: one capture ended before its instantiation, on the same thread, and it has
// the same kernels, copies and memsets in the same order.
#pragma once

#include <unordered_map>

#include "trace/trace.h"

namespace cuprof {

class CapturedCalls {
 public:
  struct Node {
    Call call;
    int64_t capture_start_ns{};
    ThreadId capturing_thread{};
  };

  CapturedCalls() = default;
  // Takes a walk over the calls, if the trace has graphs.
  explicit CapturedCalls(const Trace& trace);

  // Null if unknown. It has the call's id, times, name, thread and stack.
  [[nodiscard]] const Call* of(GraphNodeId node) const {
    if (node == GraphNodeId::kNone) return nullptr;
    const auto found = calls_.find(node);
    return found == calls_.end() ? nullptr : &found->second.call;
  }

  [[nodiscard]] const std::unordered_map<GraphNodeId, Node>& all() const { return calls_; }

 private:
  std::unordered_map<GraphNodeId, Node> calls_;
};

}  // namespace cuprof
