// Has the kernel sample a thread while it runs, which neither stops it nor sends it a signal.
// Where perf_event_open is not allowed, there are no samples.
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include <functional>
#include <span>

#include "formats/file.h"

namespace cuprof::record {

class PerfRing {
 public:
  // `wanted` has the period and what a sample holds. Times are on the host's clock. The ring takes
  // locked memory, of which a user has 512 KiB for each core; `pages` is a power of two.
  PerfRing(pid_t tid, perf_event_attr wanted, size_t pages);
  PerfRing(const PerfRing&) = delete;
  PerfRing& operator=(const PerfRing&) = delete;
  ~PerfRing();

  [[nodiscard]] bool is_open() const { return !ring_.empty(); }

  // Fills `sample` with each new one, header first, and tells `visit` its true size.
  void drain(std::span<std::byte> sample, const std::function<void(size_t bytes)>& visit);

 private:
  Descriptor event_;
  std::span<std::byte> ring_;
};

}  // namespace cuprof::record
