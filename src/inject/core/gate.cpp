#include "inject/core/gate.h"

#include "inject/core/ring.h"

namespace cuprof::inject {

void Gate::drive(std::function<void(GateState)> apply) {
  change([&] { apply_ = std::move(apply); });
}

bool Gate::owes_stop() {
  const std::scoped_lock lock(mutex_);
  return apply_ && applied_ != GateState::kStopped;
}

void Gate::let_go() {
  const std::scoped_lock lock(mutex_);
  apply_ = nullptr;
}

void Gate::set_profiler_started(bool started) {
  change([&] { profiler_started_ = started; });
}

void Gate::open_until(int64_t until_ns) {
  change([&] { open_until_ns_ = until_ns; });
}

void Gate::enter_range() {
  change([&] { ++open_ranges_; });
}

void Gate::leave_range() {
  change([&] { --open_ranges_; });
}

void Gate::request_stop() noexcept {
  stopped_ = true;
  deadline_ns_ = 0;
}

// Or a slow request would be put down to the program.
void Gate::note_hold(int64_t from_ns) {
  Ring::of_this_thread().write(
      wire::StallRecord{from_ns, wire::host_now_ns(), 0, wire::StallCause::kTracer});
}

GateState Gate::wanted(int64_t now_ns) const {
  if (stopped_ || now_ns >= stop_at_ns_) return GateState::kStopped;
  // A program that is attached is launching already, and CUPTI takes milliseconds to start.
  if (settings_->attached && !apply_) return GateState::kPaused;
  const bool allowed = now_ns >= settings_->not_before_ns &&
                       (profiler_started_ || !settings_->manual_start) &&
                       (open_ranges_ > 0 || settings_->range.empty()) &&
                       (settings_->duty_on_ns == 0 || now_ns < open_until_ns_ ||
                        now_ns % settings_->duty_period_ns < settings_->duty_on_ns);
  return allowed ? GateState::kRecording : GateState::kPaused;
}

// The periods of --duty follow the machine's clock, so that all its processes record together.
int64_t Gate::next_change_ns(int64_t now_ns) const {
  if (now_ns < settings_->not_before_ns) return settings_->not_before_ns;
  if (settings_->duty_on_ns == 0) return stop_at_ns_;
  if (now_ns < open_until_ns_) return std::min(stop_at_ns_, open_until_ns_);
  const int64_t phase_ns = now_ns % settings_->duty_period_ns;
  const int64_t edge_ns =
      phase_ns < settings_->duty_on_ns ? settings_->duty_on_ns : settings_->duty_period_ns;
  return std::min(stop_at_ns_, now_ns - phase_ns + edge_ns);
}

void Gate::change(const std::function<void()>& edit) {
  const std::scoped_lock lock(mutex_);
  edit();
  const int64_t now_ns = wire::host_now_ns();
  const GateState state = wanted(now_ns);
  const bool on = state == GateState::kRecording;
  const auto mark_window = [&] {
    if (on == is_on()) return;
    Ring::of_this_thread().write(wire::WindowRecord{wire::host_now_ns(), ++window_});
  };

  // A call is recorded only while CUPTI is on, so that no launch lacks its kernel.
  const auto switch_over = [&] {
    if (!on) mark_window();
    apply_(applied_ = state);
    mark_window();
  };
  if (!apply_ || state == applied_ || barrier_.run_alone(switch_over) ||
      state == GateState::kStopped) {
    mark_window();
  }

  // The duration counts from CUDA's start, so that a slow import can't use it up.
  if (on && is_on() && apply_ && settings_->duration_ns != 0 && stop_at_ns_ == kNever) {
    stop_at_ns_ = now_ns + settings_->duration_ns;
  }
  if (state == GateState::kStopped) {
    stopped_ = true;
    deadline_ns_ = kNever;
  } else {
    deadline_ns_ = next_change_ns(now_ns);
    if (stopped_) deadline_ns_ = 0;  // Requested meanwhile.
  }
}

}  // namespace cuprof::inject
