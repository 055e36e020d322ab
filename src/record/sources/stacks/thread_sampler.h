// Has the kernel copy a thread's stack a hundred times for each second that it runs.
#pragma once

#include <sys/types.h>

#include <functional>

#include "record/core/system/perf_ring.h"
#include "record/sources/stacks/symbols.h"

namespace cuprof::record {

class ThreadSampler {
 public:
  explicit ThreadSampler(pid_t tid);

  // Times are on the host's clock.
  void drain(const std::function<void(int64_t time_ns, const StackCopy&)>& visit);

 private:
  std::optional<PerfRing> ring_;
};

}  // namespace cuprof::record
