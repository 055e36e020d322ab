// Takes CUPTI's hooks out of a program that runs on after its recording, since they slow every
// launch even with all records off.
//
// cuptiFinalize blocks all CUDA calls until the GPU's work has ended, and can't give up. So it is
// called only while new calls are held back and nothing is in flight. That is tried a few times.
// Between windows the hooks stay, since each new start of CUPTI leaks memory and can hang.
#pragma once

#include "inject/core/producer.h"
#include "inject/core/work_barrier.h"
#include "inject/sources/cupti/subscription.h"
#include "inject/sources/cupti/teardown/idle_check.h"

namespace cuprof::inject {

class Teardown final : public Producer {
 public:
  Teardown(ControlThread& control, Connection& connection, Subscription subscription)
      : Producer(control), connection_(&connection), subscription_(std::move(subscription)) {}

  // The recording has stopped for good. From now on, calls come to hold().
  void begin();
  [[nodiscard]] bool has_begun() const { return has_begun_.load(std::memory_order_relaxed); }
  void hold(const CUpti_CallbackData& call);

  // Does the next step if it is due, which can take seconds. After a detach the attach thread calls
  // this, and otherwise while_stopped() does.
  void advance();
  [[nodiscard]] bool has_steps_left() const;
  void while_stopped() override;

  // Both end it. The first frees CUPTI for another profiler, whose thread holds `leaving`. The
  // second leaves the subscription to the next recording, if there still is one.
  void give_up(wire::TeardownObstacle obstacle);
  std::optional<Subscription> hand_over();

 private:
  // For the calls under way, and again for the GPU. One with more work hardly feels the hooks.
  static constexpr std::chrono::milliseconds kPatience{10};

  [[nodiscard]] wire::TeardownObstacle lasting_obstacle() const;
  void try_once(const IdleCheck& check);
  bool keeps_draining(const IdleCheck& check);
  bool becomes_idle(const IdleCheck& check);
  void finalize();
  void start_afresh();

  Connection* connection_;
  Subscription subscription_;
  WorkBarrier barrier_{kPatience, kPatience};
  std::atomic<uint32_t> entering_ = 0;  // Threads that the barrier may be holding.
  std::atomic<bool> has_begun_ = false;
  std::atomic<bool> is_done_ = false;
  std::atomic<bool> is_subscribed_ = true;
  std::atomic<int64_t> begun_ns_ = 0;
  int64_t next_try_ns_ = 0;
  int tries_ = 0;
};

}  // namespace cuprof::inject
