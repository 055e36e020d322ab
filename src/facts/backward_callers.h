// PyTorch launches a backward pass from a thread of its own, while the caller of backward() waits.
// This tells that caller, during a walk over ranges and launches in time order.
#pragma once

#include <optional>

#include "gpu/training.h"
#include "trace/by_id.h"
#include "trace/tables/events/range.h"

namespace cuprof {

class BackwardCallers {
 public:
  explicit BackwardCallers(const Definitions& all)
      : all_(&all), is_backward_(all.strings), threads_(all), launchers_(all) {}

  // Many traces do not name the thread, but have its operators.
  void add(const Range& range) {
    if (range.kind != RangeKind::kOperator) return;
    std::optional<bool>& is_backward = is_backward_[range.name];
    if (!is_backward) is_backward = pass_of_range((*all_)[range.name]) == Pass::kBackward;
    if (!*is_backward) return;
    int64_t& until_ns = threads_[range.thread].backward_until_ns;
    until_ns = std::max(until_ns, range.end_ns());
  }

  // Call it for each launch. The caller is taken to be the last other thread to have launched
  // anything, and is kNone outside a backward pass.
  ThreadId at_launch(ThreadId thread, int64_t time_ns) {
    const Thread& about = (*all_)[thread];
    OfThread& own = threads_[thread];
    if (!own.is_autograd) own.is_autograd = is_autograd_thread((*all_)[about.name]);
    ThreadId& launcher = launchers_[about.process];
    if (!*own.is_autograd && time_ns >= own.backward_until_ns) launcher = thread;
    return launcher == thread ? ThreadId::kNone : launcher;
  }

 private:
  struct OfThread {
    std::optional<bool> is_autograd;
    int64_t backward_until_ns = std::numeric_limits<int64_t>::min();
  };

  const Definitions* all_;
  ByName<std::optional<bool>> is_backward_;
  ById<Thread, OfThread> threads_;
  ById<Process, ThreadId> launchers_;
};

}  // namespace cuprof
