#include "inject/sources/cupti/subscription.h"

#include <pthread.h>

#include <array>
#include <cstdlib>

#include "inject/core/guard.h"
#include "inject/core/system/interpose.h"

namespace cuprof::inject {
namespace {

// Kept for later recordings: by then our own redirects stand in its symbols.
const Cupti* chosen_cupti;

std::atomic<pthread_t> unsubscriber;
std::atomic<void*> original_free;

// It stays reachable, so that a leak checker in the program has nothing to report.
void keep(void* block) {
  static auto& kept = *new std::vector<void*>;
  kept.push_back(block);
}

void free_unless_unsubscribing(void* block) noexcept {
  if (!pthread_equal(pthread_self(), unsubscriber))
    return reinterpret_cast<void (*)(void*)>(original_free.load())(block);
  guarded([&] { keep(block); });
}

CUptiResult subscribe_by_name(const Cupti& cupti, Connection& connection,
                              CUpti_CallbackFunc callback, CUpti_SubscriberHandle& handle) {
  std::array<char, 256> other{};
  CUpti_SubscriberParams names{CUpti_SubscriberParams_STRUCT_SIZE, "cuprof", other.data(),
                               other.size() - 1};
  const CUptiResult result = cupti.subscribe_named
                                 ? cupti.subscribe_named(&handle, callback, nullptr, &names)
                                 : cupti.subscribe(&handle, callback, nullptr);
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
        return Subscription{std::move(*cupti), handle};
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

// CUPTI 13.0 frees the subscriber and its tables at once, although other threads read them without
// a lock, before and after each callback. Nothing tells when the last has left, so they must stay.
void unsubscribe_from_cupti(const Subscription& subscription) {
  if (!original_free) {
    const auto* in_cupti = reinterpret_cast<const void*>(subscription.cupti.unsubscribe);
    auto* replacement = reinterpret_cast<void*>(free_unless_unsubscribing);
    // What the slot holds, or would if it were bound already.
    original_free = reinterpret_cast<void*>(std::free);
    interpose_import(in_cupti, "free", replacement, original_free);
    bind_import(in_cupti, "free", replacement);
  }
  unsubscriber = pthread_self();
  subscription.cupti.unsubscribe(subscription.handle);
  unsubscriber = pthread_t{};
}

}  // namespace cuprof::inject
