#include "inject/control_thread.h"

#include <chrono>
#include <thread>
#include <utility>

#include "inject/connection.h"
#include "inject/guard.h"
#include "inject/own_thread.h"
#include "inject/paging_switch.h"
#include "inject/ring.h"

namespace cuprof::inject {
namespace {

using std::chrono::milliseconds;
using std::chrono::nanoseconds;

// With the collector's own delay, this keeps the file within 250 ms of the program.
constexpr nanoseconds kFlushPeriod = milliseconds(100);

constexpr nanoseconds kSamplePeriod = milliseconds(10);

// How long a program that exits without synchronising is held for its last kernels.
constexpr nanoseconds kExitGrace = milliseconds(200);
constexpr nanoseconds kDetachGrace = milliseconds(2000);  // This holds nobody but cuprof.
constexpr nanoseconds kExitPatience = milliseconds(3000);

}  // namespace

bool ControlThread::start() {
  write_anchor();
  const auto body = [](void* self) -> void* {
    guarded([&] { static_cast<ControlThread*>(self)->run(); });
    return nullptr;
  };
  return start_own_thread(body, this);
}

void ControlThread::finish(bool reclaim) {
  std::unique_lock lock(mutex_);
  if (!std::exchange(exiting_, true)) reclaim_ = reclaim;
  changed_.notify_all();
  changed_.wait_for(lock, kExitPatience, [&] { return finished_; });
}

void ControlThread::run() {
  Gate& gate = recorder_->gate;
  const bool attached = recorder_->settings.attached;
  if (attached) write_anchor();
  gate.set_watched(true);
  std::unique_lock lock(mutex_);
  for (int64_t next_flush_ns = wire::host_now_ns() + kFlushPeriod.count();;) {
    nanoseconds pause(std::min(next_flush_ns, gate.deadline_ns()) - wire::host_now_ns());
    if (stacks_->can_sample() && gate.is_on()) pause = std::min(pause, kSamplePeriod);
    if (changed_.wait_for(lock, pause, [&] { return exiting_; })) break;
    lock.unlock();
    const int64_t now_ns = wire::host_now_ns();
    if (gate.is_on()) stacks_->sample(now_ns);
    if (now_ns >= std::min(next_flush_ns, gate.deadline_ns())) {
      next_flush_ns = now_ns + kFlushPeriod.count();
      if (!gate.is_stopped() && (recorder_->channel.detach_wanted ||
                                 is_collector_gone(recorder_->settings, recorder_->channel))) {
        gate.request_stop();
      }
      gate.tick(now_ns);
      flush(0);
      counters_->drain(gate.is_stopped());
      // After an attach the door's thread does this, so that cuprof need not wait for it.
      if (gate.is_stopped() && !attached) paging::switch_off_if_costly(*cupti_);
    }
    lock.lock();
    if (attached && gate.is_stopped() && !exiting_) {
      detaching_ = reclaim_ = true;
      break;
    }
  }
  lock.unlock();
  gate.set_watched(false);
  gate.tick();
  flush_for_the_last_time();
  counters_->drain(true);
  lock.lock();
  finished_ = true;
  changed_.notify_all();
}

void ControlThread::flush(uint32_t flags) {
  wire::Channel& channel = recorder_->channel;
  if (channel.collector_finished && flags == 0) return;
  const int64_t start_ns = wire::host_now_ns();
  write_anchor();
  const bool flushed = cupti_->flush_all(flags) == CUPTI_SUCCESS;
  buffers_->publish_new_names();
  size_t dropped = 0;
  cupti_->get_dropped_records(nullptr, 0, &dropped);
  channel.dropped_gpu_records += dropped;
  if (flushed) channel.flushed_ns = start_ns;
}

void ControlThread::flush_for_the_last_time() {
  // Synchronising would hang behind an endless kernel, and a forced flush loses the times of
  // whatever is unfinished. So wait a little, and leave the rest in place for the collector.
  const wire::Channel& channel = recorder_->channel;
  const int64_t give_up_ns = wire::host_now_ns() + (detaching_ ? kDetachGrace : kExitGrace).count();
  flush(0);
  while (!channel.collector_finished && buffers_->any_unfinished() &&
         wire::host_now_ns() < give_up_ns) {
    std::this_thread::sleep_for(milliseconds(detaching_ ? 10 : 1));
    flush(0);
  }
  if (reclaim_) buffers_->retire();
  if (reclaim_ || !channel.readable_in_place) flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

void ControlThread::write_anchor() const {
  // The quickest of a few readings is the one that nothing interrupted.
  wire::AnchorRecord best{};
  int64_t shortest_ns = std::numeric_limits<int64_t>::max();
  for (int attempt = 0; attempt < 5; ++attempt) {
    uint64_t cupti_ns = 0;
    const int64_t before_ns = wire::host_now_ns();
    if (cupti_->get_timestamp(&cupti_ns) != CUPTI_SUCCESS) return;
    const int64_t took_ns = wire::host_now_ns() - before_ns;
    if (took_ns >= shortest_ns) continue;
    shortest_ns = took_ns;
    best = {.host_ns = before_ns + took_ns / 2, .cupti_ns = static_cast<int64_t>(cupti_ns)};
  }
  Ring::of_this_thread().write(best);
}

}  // namespace cuprof::inject
