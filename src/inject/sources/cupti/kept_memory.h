// CUPTI frees its tables at once when it is unsubscribed or finalised, although other threads read
// them without a lock, before and after each callback. Nothing tells when the last has left.
#pragma once

#include <functional>
#include <vector>

#include "inject/sources/cupti/cupti_library.h"

namespace cuprof::inject {

// Runs `action`, and adds to `kept` what CUPTI would have freed in it. One thread at a time.
void run_without_freeing(const Cupti& cupti, std::vector<void*>& kept,
                         const std::function<void()>& action);

void free_kept(std::vector<void*>& kept);

}  // namespace cuprof::inject
