#include "inject/sources/cupti/activity/flusher.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "inject/core/ring.h"
#include "inject/sources/cupti/teardown/presence.h"
#include "wire/sources/cupti/records.h"

namespace cuprof::inject {
namespace {

using std::chrono::milliseconds;
using std::chrono::nanoseconds;

// How long a program that exits without synchronising is held for its last kernels.
constexpr nanoseconds kExitGrace = milliseconds(200);
constexpr nanoseconds kDetachGrace = milliseconds(2000);  // Only cuprof waits for this.
constexpr nanoseconds kPause = milliseconds(10);          // A few of the scheduler's time slices.
constexpr int kMostPauses = 5;
// Flushes grow long beside a kernel that does not end, so the period grows with them. It is capped,
// because a flush also seems long if the process was stopped during it.
constexpr int64_t kPeriodPerFlush = 4;
constexpr nanoseconds kLongestFlushPeriod = milliseconds(500);

}  // namespace

bool Flusher::has_work() const {
  return follow_up_ns_ == WaitFlusher::kNever && wait_flusher_.is_watching();
}

void Flusher::on_wake(int64_t now_ns) {
  if (now_ns >= follow_up_ns_ || has_work()) follow_up_ns_ = wait_flusher_.follow_up(now_ns);
}

int64_t Flusher::shortest_flush_period_ns() const {
  return std::min(kPeriodPerFlush * last_flush_took_ns_, kLongestFlushPeriod.count());
}

void Flusher::flush_cupti(uint32_t flags) {
  wire::Channel& channel = connection_->channel;
  if ((channel.collector_finished && flags == 0) || !cupti_presence().is_hooked) return;
  const int64_t start_ns = wire::host_now_ns();
  write_anchor();
  const bool flushed = cupti_->flush_all(flags) == CUPTI_SUCCESS;
  buffers_->publish_new_names();
  size_t dropped = 0;
  cupti_->get_dropped_records(nullptr, 0, &dropped);
  channel.dropped_gpu_records += dropped;
  if (flushed) channel.flushed_ns = start_ns;
  last_flush_took_ns_ = wire::host_now_ns() - start_ns;
}

void Flusher::finish(End end) {
  // Synchronising would hang behind an endless kernel, so wait a little.
  const wire::Channel& channel = connection_->channel;
  const nanoseconds grace = end == End::kDetach       ? kDetachGrace
                            : end == End::kSuddenExit ? nanoseconds::zero()
                                                      : kExitGrace;
  const int64_t give_up_ns = wire::host_now_ns() + grace.count();
  flush_cupti(0);
  while (!channel.collector_finished && buffers_->any_unfinished() &&
         wire::host_now_ns() < give_up_ns) {
    std::this_thread::sleep_for(milliseconds(end == End::kDetach ? 10 : 1));
    flush_cupti(0);
  }
  const bool program_runs_on = end == End::kDetach || end == End::kOtherProfiler;
  if (program_runs_on) buffers_->retire();
  const auto is_held = [&] {
    return program_runs_on || !channel.readable_in_place ? buffers_->any_lent()
                                                         : buffers_->any_unfinished();
  };
  bool is_safe = false;
  for (int tries = 0; tries < kMostPauses && !is_safe && is_held(); ++tries)
    is_safe = do_records_pause();
  // This gives up on what still runs, and times the finished work that shares a buffer with it.
  if (is_safe && is_held()) flush_cupti(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

// In CUPTI 13.0 a thread finds its record's place only after it has let go of the buffers' lock. A
// forced flush in between frees what it reads, so none may come while threads make records.
bool Flusher::do_records_pause() {
  const uint64_t before = buffers_->progress();
  std::this_thread::sleep_for(kPause);
  flush_cupti(0);
  buffers_->publish_new_names();
  return buffers_->progress() == before;
}

void Flusher::write_anchor() const {
  bool has_failed = false;
  const auto [host_ns, cupti_ns] = wire::read_together(wire::host_now_ns, [&] {
    uint64_t now_ns = 0;
    has_failed = has_failed || cupti_->get_timestamp(&now_ns) != CUPTI_SUCCESS;
    return static_cast<int64_t>(now_ns);
  });
  if (!has_failed)
    Ring::of_this_thread().write(wire::AnchorRecord{.host_ns = host_ns, .cupti_ns = cupti_ns});
}

}  // namespace cuprof::inject
