#include "inject/subscription.h"

#include <array>

namespace cuprof::inject {
namespace {

// Kept for later recordings: by then our own redirects stand in its symbols.
const Cupti* chosen;

CUptiResult subscribe_by_name(const Cupti& cupti, Recorder& recorder, CUpti_CallbackFunc callback,
                              CUpti_SubscriberHandle& handle) {
  std::array<char, 256> rival{};
  CUpti_SubscriberParams names{CUpti_SubscriberParams_STRUCT_SIZE, "cuprof", rival.data(),
                               rival.size() - 1};
  const CUptiResult result = cupti.subscribe_named
                                 ? cupti.subscribe_named(&handle, callback, nullptr, &names)
                                 : cupti.subscribe(&handle, callback, nullptr);
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
    recorder.report(wire::CudaState::kOtherProfiler, rival.data());
  return result;
}

}  // namespace

std::optional<Subscription> subscribe_to_cupti(Recorder& recorder, CUpti_CallbackFunc callback) {
  std::string problems;
  for (const std::string& path :
       chosen ? std::vector{chosen->path} : cupti_candidates(recorder.settings)) {
    std::string problem;
    if (std::optional<Cupti> cupti = chosen ? *chosen : Cupti::load(path, problem)) {
      CUpti_SubscriberHandle handle = nullptr;
      const CUptiResult result = subscribe_by_name(*cupti, recorder, callback, handle);
      if (result == CUPTI_SUCCESS) {
        if (!chosen) chosen = new Cupti(*cupti);
        return Subscription{std::move(*cupti), handle};
      }
      if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) return std::nullopt;
      problem = path + (result == CUPTI_ERROR_NOT_INITIALIZED ? " is too new for the driver"
                                                              : ": " + cupti->describe(result));
      if (!chosen) cupti->unload();
    }
    problems += (problems.empty() ? "" : "; ") + problem;
  }
  recorder.report(wire::CudaState::kNoCupti, problems);
  return std::nullopt;
}

}  // namespace cuprof::inject
