#include "inject/core/work_barrier.h"

#include <algorithm>
#include <memory>

#include "inject/core/system/looked_up_once.h"
#include "wire/core/clock.h"

namespace cuprof::inject {
namespace {

// Tries that fail hold the program for at most one part of its time in so many.
constexpr int kRestPerWait = 10;

// CUPTI may wait for a thread that waits for the GPU, which may wait for a call that is kept out.
constexpr std::chrono::seconds kLongestAction(2);

struct WorkOfThread {
  const WorkBarrier* barrier;  // An earlier recording may have seen an entry without its exit.
  uint32_t depth;
  uint64_t failures_at_entry;
};
constinit thread_local WorkOfThread work_of_thread{};

WorkOfThread& own_work(const WorkBarrier* barrier) {
  WorkOfThread& own = looked_up_once(work_of_thread);
  if (own.barrier != barrier) own = {.barrier = barrier};
  return own;
}

}  // namespace

int64_t WorkBarrier::enter() {
  WorkOfThread& own = own_work(this);
  if (own.depth++ > 0) return 0;
  int64_t held_from_ns = 0;
  uint64_t state = state_.load(std::memory_order_relaxed);
  for (bool obeys = true;;) {
    if ((state & kClosed) != 0 && obeys) [[unlikely]] {
      if (held_from_ns == 0) held_from_ns = wire::host_now_ns();
      obeys = wait_until_open();
      state = state_;
    } else if (state_.compare_exchange_weak(state, state + 1)) {
      break;
    }
  }
  own.failures_at_entry = state / kOneFailure;
  return held_from_ns;
}

bool WorkBarrier::leave() {
  WorkOfThread& own = own_work(this);
  if (own.depth == 0) return false;
  if (--own.depth > 0) return false;
  const uint64_t state = state_.fetch_sub(1);
  if ((state & kClosed) != 0) [[unlikely]] {
    const std::scoped_lock lock(mutex_);
    changed_.notify_all();
    return false;
  }
  if (state / kOneFailure == own.failures_at_entry) return false;
  overdue_call_ended_ = true;
  return true;
}

bool WorkBarrier::wait_until_open() {
  std::unique_lock lock(mutex_);
  while ((state_ & kClosed) != 0) {
    if (Clock::now() >= closed_until_) return false;
    changed_.wait_until(lock, Clock::time_point(closed_until_));
  }
  return true;
}

bool WorkBarrier::close_and_drain() {
  std::unique_lock lock(mutex_);
  const Clock::time_point start = Clock::now();
  const bool waits = start >= impatient_until_ && own_work(this).depth == 0;
  // If the call that blocked the last try has ended, calls merely overlap and a longer wait helps.
  // A call that never ends must not lengthen it.
  if (waits && overdue_call_ended_.exchange(false))
    patience_ = std::min(2 * patience_, most_patience_);
  const Clock::duration patience = waits ? patience_ : Clock::duration::zero();
  closed_until_ = start + patience + kLongestAction;
  uint64_t state = state_ |= kClosed;
  while ((state & kCalls) != 0) {
    if (Clock::now() < start + patience) {
      changed_.wait_until(lock, start + patience);
      state = state_;
    } else if (state_.compare_exchange_weak(state, state - kClosed + kOneFailure)) {
      // In one step, so that a call is left to end later and ask for the next try.
      if (waits) impatient_until_ = start + kRestPerWait * patience;
      changed_.notify_all();
      return false;
    }
  }
  patience_ = first_patience_;
  overdue_call_ended_ = false;
  return true;
}

bool WorkBarrier::run_alone(const std::function<void()>& action) {
  if (!close_and_drain()) return false;
  const auto reopen = [](WorkBarrier* self) {
    --own_work(self).depth;
    const std::scoped_lock lock(self->mutex_);
    self->state_ &= ~kClosed;
    self->changed_.notify_all();
  };
  const std::unique_ptr<WorkBarrier, decltype(reopen)> closed(this, reopen);
  ++own_work(this).depth;  // CUPTI may make such calls itself.
  action();
  return true;
}

}  // namespace cuprof::inject
