#pragma once

#include <optional>

#include "inject/core/connection.h"
#include "inject/sources/cupti/cupti_library.h"

namespace cuprof::inject {

struct Subscription {
  Cupti cupti;
  CUpti_SubscriberHandle handle;
  CUpti_CallbackFunc callback;
};

// Subscribes to the first CUPTI that works with this driver. Otherwise it reports why not, and
// leaves alone a profiler that came first.
std::optional<Subscription> subscribe_to_cupti(Connection& connection, CUpti_CallbackFunc callback);

// Safe while other threads call CUDA. It leaves some 12 KiB allocated. One thread at a time.
void unsubscribe_from_cupti(const Subscription& subscription);

}  // namespace cuprof::inject
