// Asks the driver whether any of the process's work is in flight. Either question would spoil a
// capture, and no other thread may queue work or destroy a handle meanwhile.
#pragma once

#include <optional>

#include "inject/sources/cupti/teardown/gpu_use.h"

namespace cuprof::inject {

class IdleCheck {
 public:
  // Takes the loader's lock, so it must come before any thread is held.
  static std::optional<IdleCheck> load();

  // Does not wait. It misses work in streams that were destroyed, or that we never saw in use.
  [[nodiscard]] bool seem_idle(const StreamsByContext& streams) const;

  // Misses nothing in these contexts and the primary ones. Unlike cuptiFinalize, it blocks no other
  // thread while it waits. False if the driver reports an error, or if a wait, which can't be
  // interrupted, ends after `give_up_ns`: the handles may be stale by then.
  [[nodiscard]] bool wait_for_all(const StreamsByContext& streams, int64_t give_up_ns) const;

 private:
  [[nodiscard]] bool wait_for(CUcontext context, int64_t give_up_ns) const;

  decltype(&cuCtxSetCurrent) set_context_;
  decltype(&cuDeviceGetCount) count_devices_;
  decltype(&cuDevicePrimaryCtxGetState) get_primary_state_;
  decltype(&cuDevicePrimaryCtxRetain) retain_primary_;
  CUresult (*release_primary_)(CUdevice);
  CUresult (*synchronize_)();
  CUresult (*query_)(CUstream);
};

}  // namespace cuprof::inject
