#include "record/core/system/perf_ring.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstring>

namespace cuprof::record {
namespace {

size_t page_bytes() { return static_cast<size_t>(sysconf(_SC_PAGESIZE)); }

}  // namespace

PerfRing::PerfRing(pid_t tid, perf_event_attr wanted, size_t pages) {
  wanted.type = PERF_TYPE_SOFTWARE;
  wanted.size = sizeof wanted;
  wanted.config = PERF_COUNT_SW_CPU_CLOCK;
  wanted.exclude_kernel = wanted.exclude_hv = wanted.use_clockid = 1;
  wanted.clockid = CLOCK_MONOTONIC;
  event_ = Descriptor(
      static_cast<int>(syscall(SYS_perf_event_open, &wanted, tid, -1, -1, PERF_FLAG_FD_CLOEXEC)));
  const size_t bytes = (pages + 1) * page_bytes();
  void* memory = event_ ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, event_.get(), 0)
                        : MAP_FAILED;
  if (memory != MAP_FAILED) ring_ = {static_cast<std::byte*>(memory), bytes};
}

PerfRing::~PerfRing() {
  if (is_open()) munmap(ring_.data(), ring_.size());
}

void PerfRing::drain(std::span<std::byte> sample, const std::function<void(size_t)>& visit) {
  if (!is_open()) return;
  auto& control = *reinterpret_cast<perf_event_mmap_page*>(ring_.data());
  const std::span<const std::byte> data = ring_.subspan(page_bytes());
  const uint64_t head = std::atomic_ref(control.data_head).load(std::memory_order_acquire);
  for (uint64_t tail = control.data_tail; tail < head;) {
    const size_t at = tail % data.size();
    perf_event_header header{};
    std::memcpy(&header, &data[at], sizeof header);
    const size_t bytes = std::min<size_t>(header.size, sample.size());
    const size_t before_wrap = std::min(bytes, data.size() - at);
    std::memcpy(sample.data(), &data[at], before_wrap);
    std::memcpy(sample.data() + before_wrap, data.data(), bytes - before_wrap);
    tail += std::max<size_t>(header.size, sizeof header);
    if (header.type == PERF_RECORD_SAMPLE) visit(header.size);
  }
  std::atomic_ref(control.data_tail).store(head, std::memory_order_release);
}

}  // namespace cuprof::record
