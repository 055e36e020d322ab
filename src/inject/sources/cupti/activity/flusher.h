// CUPTI's work on the control thread. A flush is what makes CUPTI fill in the times of finished
// work. Each also ties CUPTI's clock to the host's.
#pragma once

#include "inject/core/control_thread.h"
#include "inject/sources/cupti/activity/activity_buffers.h"
#include "inject/sources/cupti/activity/wait_flusher.h"

namespace cuprof::inject {

class Flusher final : public Producer {
 public:
  Flusher(ControlThread& control, Connection& connection, const Cupti& cupti,
          ActivityBuffers& buffers)
      : Producer(control),
        connection_(&connection),
        cupti_(&cupti),
        buffers_(&buffers),
        wait_flusher_(cupti, control.wakeup()) {}

  // Ties CUPTI's clock to the host's. No record can be timed before the first.
  void write_anchor() const;
  WaitFlusher& wait_flusher() { return wait_flusher_; }

  [[nodiscard]] int64_t next_wake_ns() const override { return follow_up_ns_; }
  [[nodiscard]] bool has_work() const override;
  void on_wake(int64_t now_ns) override;
  void flush() override { flush_cupti(0); }
  [[nodiscard]] int64_t shortest_flush_period_ns() const override;
  void flush_urgently() override { flush_cupti(0); }
  void finish(End end) override;

 private:
  void flush_cupti(uint32_t flags);
  bool do_records_pause();

  Connection* connection_;
  const Cupti* cupti_;
  ActivityBuffers* buffers_;
  int64_t last_flush_took_ns_ = 0;
  int64_t follow_up_ns_ = WaitFlusher::kNever;
  WaitFlusher wait_flusher_;
};

}  // namespace cuprof::inject
