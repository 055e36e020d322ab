// The requests of a server, on whichever threads they ran, or else the steps of a loop.
#pragma once

#include "facts/phases.h"

namespace cuprof {

struct Request {
  std::string_view kind;  // Its range's name without a number at the end; empty for a step.
  ThreadId thread{};
  Interval launching;     // What its thread launches in this time is its own work.
  Interval time;          // Until that work has ended too.
  int64_t idle_ns{};      // Of a step: waiting for input, which is no part of it.
  double size{};          // The blocks of its kernels, which no delay changes.
  bool is_traced = true;  // Or else it lies between the windows of --watch, and has no size.

  [[nodiscard]] bool is_step() const { return kind.empty(); }
  [[nodiscard]] int64_t latency_ns() const { return time.end_ns - time.start_ns - idle_ns; }
  // A step is launched while the GPU may still be on the one before.
  [[nodiscard]] Interval extent() const {
    return {std::min(launching.start_ns, time.start_ns), std::max(launching.end_ns, time.end_ns)};
  }
};

// The time that is no part of any step, though it may lie inside one.
Intervals time_apart(const Phases& phases);

// By start. Ranges are the requests if --range names them, if they run on several threads, or if
// the program waits for input between them or is watched. At most Steps::kMostKept are kept.
std::vector<Request> find_requests(const Trace& trace, const Selection& selection,
                                   const Phases& phases);

}  // namespace cuprof
