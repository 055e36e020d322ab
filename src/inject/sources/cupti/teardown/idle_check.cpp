#include "inject/sources/cupti/teardown/idle_check.h"

#include <dlfcn.h>

#include <algorithm>

#include "wire/core/clock.h"

namespace cuprof::inject {

std::optional<IdleCheck> IdleCheck::load() {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (!driver) return std::nullopt;
  const auto look_up = [&]<class Function>(Function& function, const char* symbol) {
    function = reinterpret_cast<Function>(dlsym(driver, symbol));
    return function != nullptr;
  };
  IdleCheck check{};
  const bool has_all = look_up(check.set_context_, "cuCtxSetCurrent") &&
                       look_up(check.count_devices_, "cuDeviceGetCount") &&
                       look_up(check.get_primary_state_, "cuDevicePrimaryCtxGetState") &&
                       look_up(check.retain_primary_, "cuDevicePrimaryCtxRetain") &&
                       look_up(check.release_primary_, "cuDevicePrimaryCtxRelease_v2") &&
                       look_up(check.synchronize_, "cuCtxSynchronize") &&
                       look_up(check.query_, "cuStreamQuery");
  dlclose(driver);
  return has_all ? std::optional(check) : std::nullopt;
}

bool IdleCheck::seem_idle(const StreamsByContext& streams) const {
  const auto is_idle = [&](CUstream stream) { return query_(stream) == CUDA_SUCCESS; };
  // The legacy stream answers for each thread's own default stream too.
  const bool are_idle = std::ranges::all_of(streams, [&](const auto& entry) {
    return set_context_(entry.first) == CUDA_SUCCESS && is_idle(CU_STREAM_LEGACY) &&
           std::ranges::all_of(entry.second, is_idle);
  });
  set_context_(nullptr);
  return are_idle;
}

bool IdleCheck::wait_for(CUcontext context, int64_t give_up_ns) const {
  const bool has_waited = set_context_(context) == CUDA_SUCCESS && synchronize_() == CUDA_SUCCESS;
  set_context_(nullptr);
  return has_waited && wire::host_now_ns() < give_up_ns;
}

bool IdleCheck::wait_for_all(const StreamsByContext& streams, int64_t give_up_ns) const {
  int devices = 0;
  bool succeeds = count_devices_(&devices) == CUDA_SUCCESS;
  for (CUdevice device = 0; device < devices && succeeds; ++device) {
    unsigned flags = 0;
    int is_active = 0;
    CUcontext primary = nullptr;
    get_primary_state_(device, &flags, &is_active);
    if (is_active == 0 || retain_primary_(&primary, device) != CUDA_SUCCESS) continue;
    succeeds = streams.contains(primary) || wait_for(primary, give_up_ns);
    release_primary_(device);
  }
  return succeeds && std::ranges::all_of(streams, [&](const auto& entry) {
           return wait_for(entry.first, give_up_ns);
         });
}

}  // namespace cuprof::inject
