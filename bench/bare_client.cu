// The floor for any tracer built on CUPTI: it asks for the GPU's records and throws them away.
// If BARE_CLIENT has "driver" or "both", it also gets callbacks for launches, and ignores those.
// With "off" it switches the records off again after the first, and with "never" it asks for none.
// With "windows" it has them on for 100 ms in every 5 s.
#include <cupti.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <thread>

namespace {

constexpr CUpti_ActivityKind kKinds[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                         CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET};
std::atomic<bool> has_records;

bool wants(const char* word) {
  const char* wanted = std::getenv("BARE_CLIENT");
  return wanted && std::strstr(wanted, word);
}

void switch_off_after_the_first() {
  while (!has_records) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  for (const CUpti_ActivityKind kind : kKinds) cuptiActivityDisable(kind);
}

void open_and_close_windows() {
  // The program's exit must not tear CUPTI down under a switch.
  static std::mutex switching;
  while (!has_records) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  std::atexit([] { switching.lock(); });
  for (bool on = true;; on = !on) {
    std::this_thread::sleep_for(std::chrono::milliseconds(on ? 100 : 4900));
    const std::scoped_lock lock(switching);
    for (const CUpti_ActivityKind kind : kKinds)
      (on ? cuptiActivityDisable : cuptiActivityEnable)(kind);
  }
}

}  // namespace

extern "C" int InitializeInjection() {
  cuptiActivityRegisterCallbacks(
      [](uint8_t** buffer, size_t* bytes, size_t* records) {
        *bytes = 512 << 10;
        *buffer = static_cast<uint8_t*>(std::malloc(*bytes));
        *records = 0;
        has_records = true;
      },
      [](CUcontext, uint32_t, uint8_t* buffer, size_t, size_t) { std::free(buffer); });
  if (wants("never")) return 1;
  for (const CUpti_ActivityKind kind : kKinds) cuptiActivityEnable(kind);
  if (wants("off")) std::thread(switch_off_after_the_first).detach();
  if (wants("windows")) std::thread(open_and_close_windows).detach();

  if (!wants("both") && !wants("driver")) return 1;
  CUpti_SubscriberHandle subscriber = nullptr;
  cuptiSubscribe(
      &subscriber, [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {}, nullptr);
  for (const auto id :
       {CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx})
    cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
  if (!wants("both")) return 1;
  for (const auto id : {CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000,
                        CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernelExC_v11060})
    cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API, id);
  return 1;
}
