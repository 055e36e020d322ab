// Measures the time that a process's calling threads spend in CUPTI and in cuprof's library, from
// samples that the kernel takes. It gives that for each call, where the calls are short: the long
// ones hold what is paid once, and a graph's launch is priced by its nodes.
#pragma once

#include <deque>
#include <map>
#include <optional>

#include "base/intervals.h"
#include "record/core/decode/source_decoder.h"
#include "record/core/system/perf_ring.h"
#include "record/core/system/proc.h"

namespace cuprof::record {

class CostMeter {
 public:
  explicit CostMeter(const DecodeContext& context) : context_(&context) {}

  // Each thread's in order.
  void note_call(uint32_t tid, Interval host_time, bool launches_graph);
  void observe(pid_t pid);

  // 0 if there are too few samples to tell.
  [[nodiscard]] int64_t ns_per_call() const;

 private:
  struct OfThread {
    uint64_t calls = 0;
    bool is_tried = false;
    int64_t known_until_ns = 0;  // The end of its last call.
    int64_t sampled_from_ns = kMaxTimeNs;
    std::optional<PerfRing> ring;
    std::deque<Interval> left_out;
    std::deque<int64_t> samples_ns;  // In the tracer, and not yet held against the calls.
  };

  void start_sampling(pid_t pid, uint32_t tid, OfThread& thread);
  void read_samples(OfThread& thread);
  void count_samples(OfThread& thread);
  [[nodiscard]] bool is_in_tracer(std::span<const uint64_t> addresses) const;

  const DecodeContext* context_;
  std::map<uint32_t, OfThread> threads_;
  size_t sampled_threads_ = 0;
  std::vector<Mapping> cupti_;
  std::vector<Mapping> library_;
  uint64_t calls_ = 0;
  uint64_t samples_ = 0;
};

}  // namespace cuprof::record
