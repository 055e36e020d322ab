#include "record/sources/cupti/cost_meter.h"

#include <fmt/format.h>

#include <filesystem>

#include "wire/core/clock.h"

namespace cuprof::record {
namespace {

// Not a round number, so that it does not beat with the program's own period.
constexpr int64_t kChainPeriodNs = 1'999'000;
// Their count is then good to a sixth.
constexpr uint64_t kFewestSamples = 36;

// Most of a thread's first calls load a kernel or have a new stack, which is timed by itself.
constexpr uint64_t kFirstCalls = 1000;
constexpr size_t kThreadsAtMost = 8;
constexpr size_t kChainPages = 8;  // For half a second.
// A thread without calls may have ended, or the recording has.
constexpr int64_t kForgottenAfterNs = 10'000'000'000;
constexpr size_t kWaitingAtMost = 4096;

// Enough to reach CUPTI from the driver or the allocator, which it calls.
constexpr uint16_t kFramesAtMost = 12;

struct ChainSample {
  perf_event_header header;
  int64_t time_ns;
  uint64_t count;
  std::array<uint64_t, kFramesAtMost + 1> addresses;  // After a mark that they are the user's.
};

bool holds(const std::vector<Mapping>& mappings, uint64_t address) {
  return std::ranges::any_of(
      mappings, [&](const Mapping& one) { return one.start <= address && address < one.end; });
}

void keep_waiting(auto& queue, const auto& item) {
  if (queue.size() == kWaitingAtMost) queue.pop_front();
  queue.push_back(item);
}

}  // namespace

void CostMeter::note_call(uint32_t tid, Interval host_time, bool launches_graph) {
  // There it would add to the cost of all the time between the windows.
  if (context_->output.definitions().run().watched) return;
  OfThread& thread = threads_[tid];
  ++thread.calls;
  thread.known_until_ns = host_time.end_ns;
  if (host_time.end_ns < thread.sampled_from_ns) return;
  if (launches_graph || host_time.end_ns - host_time.start_ns > kLongestSampledCallNs) {
    keep_waiting(thread.left_out, host_time);
  } else {
    ++calls_;
  }
}

void CostMeter::observe(pid_t pid) {
  for (auto& [tid, thread] : threads_) {
    if (!thread.is_tried && thread.calls >= kFirstCalls && sampled_threads_ < kThreadsAtMost)
      start_sampling(pid, tid, thread);
    if (!thread.ring) continue;
    read_samples(thread);
    count_samples(thread);
  }
  const int64_t now_ns = wire::host_now_ns();
  std::erase_if(threads_, [&](const auto& entry) {
    const bool is_silent = entry.second.known_until_ns < now_ns - kForgottenAfterNs;
    if (is_silent && entry.second.ring) --sampled_threads_;
    return is_silent;
  });
}

// Threads in a container are not found.
void CostMeter::start_sampling(pid_t pid, uint32_t tid, OfThread& thread) {
  thread.is_tried = true;
  if (cupti_.empty()) {
    for (const Mapping& mapping : mappings_of(pid)) {
      if (mapping.file().find("cupti") != std::string_view::npos) cupti_.push_back(mapping);
      if (mapping.file().find("cuprof-inject") != std::string_view::npos)
        library_.push_back(mapping);
    }
  }
  std::error_code ignored;
  if (!std::filesystem::exists(proc_path(pid, fmt::format("task/{}", tid)), ignored)) return;
  ++sampled_threads_;
  perf_event_attr wanted{};
  wanted.sample_period = kChainPeriodNs;
  wanted.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN;
  wanted.sample_max_stack = kFramesAtMost;
  wanted.exclude_callchain_kernel = 1;
  if (thread.ring.emplace(tid, wanted, kChainPages).is_open())
    thread.sampled_from_ns = wire::host_now_ns();
}

void CostMeter::read_samples(OfThread& thread) {
  ChainSample sample{};
  thread.ring->drain(std::as_writable_bytes(std::span(&sample, 1)), [&](size_t /*bytes*/) {
    const auto chain =
        std::span(sample.addresses).first(std::min(sample.count, sample.addresses.size()));
    if (chain.size() > 1 && is_in_tracer(chain.subspan(1)))
      keep_waiting(thread.samples_ns, sample.time_ns);
  });
}

// Our library also stands between the program and functions that it has hooked, such as cuBLAS's.
bool CostMeter::is_in_tracer(std::span<const uint64_t> addresses) const {
  return holds(library_, addresses[0]) ||
         std::ranges::any_of(addresses, [&](uint64_t address) { return holds(cupti_, address); });
}

void CostMeter::count_samples(OfThread& thread) {
  for (; !thread.samples_ns.empty() && thread.samples_ns.front() <= thread.known_until_ns;
       thread.samples_ns.pop_front()) {
    const int64_t time_ns = thread.samples_ns.front();
    while (!thread.left_out.empty() && thread.left_out.front().end_ns < time_ns)
      thread.left_out.pop_front();
    const bool is_left_out =
        !thread.left_out.empty() && thread.left_out.front().start_ns <= time_ns;
    if (!is_left_out && context_->windows.covers(context_->output.trace_ns(time_ns))) ++samples_;
  }
}

int64_t CostMeter::ns_per_call() const {
  if (samples_ < kFewestSamples || calls_ == 0) return 0;
  return static_cast<int64_t>(samples_ * kChainPeriodNs / calls_);
}

}  // namespace cuprof::record
