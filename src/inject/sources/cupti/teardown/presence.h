// What is known of CUPTI in this process, across recordings.
#pragma once

#include <atomic>
#include <mutex>

#include "inject/sources/cupti/teardown/gpu_use.h"

namespace cuprof::inject {

struct CuptiPresence {
  // From a recording's start to its teardown. After that, a flush could start CUPTI again.
  std::atomic<bool> is_hooked = false;
  // The program has started a profiler of its own at some time, which may count on CUPTI's state.
  std::atomic<bool> is_shared = false;
  // CUPTI has been in the process for some time without our callbacks, so `use` is not whole.
  std::atomic<bool> was_unwatched = false;
  GpuUse use;
  // Held for each step of a teardown.
  std::timed_mutex leaving;
};

inline CuptiPresence& cupti_presence() {
  static CuptiPresence& presence = *new CuptiPresence;
  return presence;
}

}  // namespace cuprof::inject
