#include "inject/sources/cupti/subscription.h"

#include <array>

#include "inject/sources/cupti/kept_memory.h"
#include "inject/sources/cupti/thread_hold.h"

namespace cuprof::inject {
namespace {

// Kept for later recordings: by then our own redirects stand in its symbols.
const Cupti* chosen_cupti;

CUptiResult subscribe_by_name(const Cupti& cupti, Connection& connection,
                              CUpti_CallbackFunc callback, CUpti_SubscriberHandle& handle) {
  std::array<char, 256> other{};
  CUpti_SubscriberParams names{CUpti_SubscriberParams_STRUCT_SIZE, "cuprof", other.data(),
                               other.size() - 1};
  CUptiResult result = CUPTI_SUCCESS;
  const auto subscribe = [&] {
    result = cupti.subscribe_named ? cupti.subscribe_named(&handle, callback, nullptr, &names)
                                   : cupti.subscribe(&handle, callback, nullptr);
  };
  if (connection.settings.attached) {
    // Any call starts CUPTI. That waits for all threads, so it must come before they are held.
    size_t value = 0;
    size_t bytes = sizeof value;
    cupti.get_attribute(CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_SIZE, &bytes, &value);
    run_with_threads_held(cupti, subscribe);
  } else {
    subscribe();
  }
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
    connection.report(wire::CudaState::kOtherProfiler, other.data());
  return result;
}

}  // namespace

std::optional<Subscription> subscribe_to_cupti(Connection& connection,
                                               CUpti_CallbackFunc callback) {
  std::string problems;
  for (const std::string& path :
       chosen_cupti ? std::vector{chosen_cupti->path} : cupti_candidates(connection.settings)) {
    std::string problem;
    if (std::optional<Cupti> cupti = chosen_cupti ? *chosen_cupti : Cupti::load(path, problem)) {
      CUpti_SubscriberHandle handle = nullptr;
      const CUptiResult result = subscribe_by_name(*cupti, connection, callback, handle);
      if (result == CUPTI_SUCCESS) {
        if (!chosen_cupti) chosen_cupti = new Cupti(*cupti);
        return Subscription{std::move(*cupti), handle, callback};
      }
      if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) return std::nullopt;
      problem = path + (result == CUPTI_ERROR_NOT_INITIALIZED ? " is too new for the driver"
                                                              : ": " + cupti->describe(result));
      if (!chosen_cupti) cupti->unload();
    }
    problems += (problems.empty() ? "" : "; ") + problem;
  }
  connection.report(wire::CudaState::kNoCupti, problems);
  return std::nullopt;
}

void unsubscribe_from_cupti(const Subscription& subscription) {
  // It stays reachable, so that a leak checker in the program has nothing to report.
  static auto& kept = *new std::vector<void*>;
  const Cupti& cupti = subscription.cupti;
  run_without_freeing(cupti, kept, [&] { cupti.unsubscribe(subscription.handle); });
}

}  // namespace cuprof::inject
