// Notices a profiler that the program starts itself, which CUPTI does not report.
//
// One that subscribes is refused by CUPTI, and gives way. One that only registers buffers of its
// own is not refused, and would be handed ours to free, so then we give way first.
#pragma once

#include "inject/sources/cupti/cupti_library.h"

namespace cuprof::inject {

// Call it once, after our own subscription. Both run on the other profiler's thread: `on_start`
// before either kind starts, and `give_way`, which must leave CUPTI without our buffers.
void watch_for_other_profilers(const Cupti& cupti, void (*on_start)(), void (*give_way)());

}  // namespace cuprof::inject
