// Decides when recording is on, from --delay, --start manual, --range, --duty and --duration: all
// must allow it, though a window that --watch asks for stands in for the duty's. Any thread may
// call, but not from one of CUPTI's buffer or resource callbacks, since a change switches CUPTI's
// records on or off; only request_stop() is safe anywhere.
//
// A switch that the barrier does not allow is put off until the call in its way has ended, and the
// window's edge with it. Only a stop ends the window at once.
#pragma once

#include <atomic>
#include <functional>
#include <limits>
#include <mutex>

#include "inject/core/work_barrier.h"
#include "wire/core/clock.h"
#include "wire/settings.h"

namespace cuprof::inject {

enum class GateState : uint8_t { kPaused, kRecording, kStopped };

class Gate {
 public:
  explicit Gate(const wire::Settings& settings) : settings_(&settings) {}

  // How often recording went on or off: odd while it is on.
  [[nodiscard]] uint32_t window() const { return window_.load(std::memory_order_relaxed); }
  [[nodiscard]] bool is_on() const { return window() % 2 == 1; }
  // Whether ranges and samples are kept, which --watch does between the windows too.
  [[nodiscard]] bool sees_host() const { return is_on() || settings_->watch; }
  [[nodiscard]] bool is_stopped() const { return stopped_.load(std::memory_order_relaxed); }

  // When the clock alone next changes the state. Somebody must call tick() then.
  [[nodiscard]] int64_t deadline_ns() const { return deadline_ns_.load(std::memory_order_relaxed); }
  void tick(int64_t now_ns) {
    if (now_ns >= deadline_ns()) change([] {});
  }

  // The same, without reading the clock unless it matters.
  void tick() {
    if (needs_ticks()) tick(wire::host_now_ns());
  }

  // Whether a thread wakes for each deadline, which spares all others the clock.
  void set_watched(bool watched) { watched_ = watched; }

  // Not stopped, and tick() would do nothing.
  [[nodiscard]] bool is_steady() const { return !needs_ticks() && !is_stopped(); }

  // CUDA has started. `apply` is told the state now, and each change.
  void drive(std::function<void(GateState)> apply);

  // Whether `apply` has yet to be told of a stop. After let_go() it never is.
  [[nodiscard]] bool owes_stop();
  void let_go();

  // Around each call that a switch must not meet.
  void enter_work() {
    if (const int64_t held_from_ns = barrier_.enter()) note_hold(held_from_ns);
  }
  void leave_work() {
    if (barrier_.leave()) change([] {});
  }

  void set_profiler_started(bool started);
  void open_until(int64_t until_ns);
  void enter_range();
  void leave_range();

  // For good, at the next tick().
  void request_stop() noexcept;

 private:
  [[nodiscard]] bool needs_ticks() const {
    return !watched_.load(std::memory_order_relaxed) && deadline_ns() != kNever;
  }

  static void note_hold(int64_t from_ns);
  void change(const std::function<void()>& edit);
  [[nodiscard]] GateState wanted(int64_t now_ns) const;

  [[nodiscard]] int64_t next_change_ns(int64_t now_ns) const;

  static constexpr int64_t kNever = std::numeric_limits<int64_t>::max();

  const wire::Settings* settings_;
  std::atomic<uint32_t> window_ = 0;
  std::atomic<bool> stopped_ = false;
  std::atomic<bool> watched_ = false;
  std::atomic<int64_t> deadline_ns_ = 0;

  WorkBarrier barrier_{std::chrono::milliseconds(100), std::chrono::milliseconds(1600)};
  std::mutex mutex_;
  std::function<void(GateState)> apply_;
  GateState applied_ = GateState::kPaused;
  bool profiler_started_ = false;
  int64_t open_ranges_ = 0;
  int64_t open_until_ns_ = 0;
  int64_t stop_at_ns_ = kNever;
};

}  // namespace cuprof::inject
