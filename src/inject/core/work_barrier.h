// Finds a moment at which no thread is in a driver call that launches, copies or sets memory.
//
// CUPTI follows such a call through several hooks, and keeps its progress for each thread. If its
// records are switched in between, that is left half done, and later it frees memory twice or
// corrupts the heap (seen in 13.0).
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>

namespace cuprof::inject {

class WorkBarrier {
 public:
  // How long run_alone() waits at first, and at the most.
  WorkBarrier(std::chrono::milliseconds patience, std::chrono::milliseconds most_patience)
      : first_patience_(patience), most_patience_(most_patience) {}

  // At the entry and the exit of each such call. enter() gives the time from which it was kept out,
  // or 0. leave() is true if the call made a run_alone() fail, which should then be tried again.
  int64_t enter();
  [[nodiscard]] bool leave();

  // Keeps new calls out, waits a little for those under way, and runs `action`. False if they did
  // not end: they may be waiting for one that is kept out. One thread at a time.
  bool run_alone(const std::function<void()>& action);

 private:
  using Clock = std::chrono::steady_clock;

  // The calls under way, whether new ones are kept out, and how many tries have failed.
  static constexpr uint64_t kCalls = (uint64_t{1} << 31U) - 1;
  static constexpr uint64_t kClosed = uint64_t{1} << 31U;
  static constexpr uint64_t kOneFailure = uint64_t{1} << 32U;
  alignas(64) std::atomic<uint64_t> state_ = 0;

  bool wait_until_open();
  bool close_and_drain();

  alignas(64) std::mutex mutex_;
  std::condition_variable changed_;
  Clock::time_point closed_until_;
  Clock::time_point impatient_until_;
  Clock::duration first_patience_;
  Clock::duration most_patience_;
  Clock::duration patience_ = first_patience_;
  std::atomic<bool> overdue_call_ended_ = false;
};

}  // namespace cuprof::inject
