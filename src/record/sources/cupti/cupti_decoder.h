// Turns one process's CUDA calls, and the records in CUPTI's buffers, into rows. It also knows
// which work is still in flight.
#pragma once

#include <limits>
#include <optional>
#include <vector>

#include "record/core/decode/source_decoder.h"
#include "record/sources/cupti/activity/activity_reader.h"
#include "record/sources/cupti/background_decoder.h"
#include "record/sources/cupti/call_decoder.h"
#include "record/sources/cupti/cost_meter.h"
#include "record/sources/cupti/in_flight/blind_spots.h"
#include "record/sources/cupti/in_flight/kernel_watch.h"
#include "record/sources/cupti/work_decoder.h"
#include "record/sources/stacks/stack_decoder.h"
#include "wire/sources/cupti/records.h"

namespace cuprof::record {

class CuptiDecoder final : public SourceDecoder {
 public:
  // `times_kernels` turns running_ns() on.
  CuptiDecoder(DecodeContext& context, GpuClock& clock, StackDecoder& stacks,
               CounterDecoder& counters, bool times_kernels);

  [[nodiscard]] bool has_possible_times(const HostRecord& record) const override;
  void take(const HostRecord& record, uint32_t tid) override;
  void before_rings() override;
  void after_rings(int64_t now_ns, bool process_gone) override;
  void observe(pid_t pid) override { cost_.observe(pid); }
  void finish(int64_t end_ns) override;
  [[nodiscard]] bool is_active() const override { return made_work_call_; }
  [[nodiscard]] int64_t watermark_ns() const override { return watermark_ns_; }

  // Kernels launched and not seen to finish, oldest first.
  [[nodiscard]] std::vector<InFlightKernel> in_flight() const {
    return completion_.kernels_of(in_flight_);
  }
  // The same one has been the oldest for a while.
  [[nodiscard]] bool is_stuck() const { return watch_.is_stuck(); }
  // How long that one has certainly been running.
  [[nodiscard]] int64_t running_ns() const { return watch_.running_ns(); }
  // The first error from code on the GPU that a call returned; 0 if none.
  [[nodiscard]] uint32_t device_error() const { return device_error_; }
  [[nodiscard]] const ContextMemory& memory() const { return memory_; }

 private:
  void take_call(const wire::CallRecord& record, uint32_t tid);
  void end_open_calls(int64_t end_ns);
  void find_in_flight();
  [[nodiscard]] bool may_be_waiting(const GpuWork& oldest) const;
  void describe_process();
  void note_limits_reached();

  GpuClock* clock_;
  StackDecoder* stacks_;
  const CounterDecoder* counters_;
  wire::Channel* channel_ = &context_->channel;
  Output* output_ = &context_->output;
  ActivityReader activity_{*channel_};
  PointedNames names_{*output_};
  CallDecoder calls_{context_->scope, *channel_};
  ConditionalWork conditional_{*output_};
  GraphDecoder graphs_{context_->scope, conditional_};
  Completion completion_{output_->definitions()};
  UnseenWork unseen_{output_->definitions()};
  WorkDecoder work_;
  ContextMemory memory_{context_->scope};
  BackgroundDecoder background_{context_->scope, *clock_, names_, context_->windows, memory_};
  std::optional<BlindSpots> blind_spots_;
  KernelWatch watch_;
  CostMeter cost_{*context_};

  std::vector<UntimedWork> in_flight_;  // As of the last flush.
  // When the program last flushed CUPTI, as the previous poll saw it and as this one does.
  int64_t previous_flush_ns_ = 0;
  int64_t flush_ns_ = 0;
  int64_t watermark_ns_ = std::numeric_limits<int64_t>::min();
  bool made_work_call_ = false;
  uint64_t launches_ = 0;
  uint32_t device_error_ = 0;
  uint64_t gpu_drops_counted_ = 0;
};

}  // namespace cuprof::record
