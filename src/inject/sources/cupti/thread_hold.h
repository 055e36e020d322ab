// Keeps the program's other threads out of CUPTI for a moment, while we have no callback there.
//
// In 13.0, cuptiSubscribe marks its table of callbacks as ready before it has allocated it. A
// thread that makes or destroys a graph just then follows a null pointer. But each of CUPTI's hooks
// first looks up its thread's state with pthread_getspecific, and a thread can be held there.
#pragma once

#include <functional>

#include "inject/sources/cupti/cupti_library.h"

namespace cuprof::inject {

// Holds them for a third of a second at the most, whatever `action` does.
void run_with_threads_held(const Cupti& cupti, const std::function<void()>& action);

// Waits until each thread that is in one of CUPTI's hooks must have left it, or be held there. That
// is so once it sleeps, or has run for a while.
void let_threads_settle(int64_t give_up_ns);

}  // namespace cuprof::inject
