// CUPTI's records of managed memory, which outlast a recording. Switching them off can take 2 s,
// and they cost nothing until pages move. So they stay on until that has been seen, or until
// CUPTI is taken out.
#pragma once

#include "inject/sources/cupti/cupti_library.h"

namespace cuprof::inject::paging {

// Works only once a context exists. False if CUPTI refuses.
bool switch_on(const Cupti& cupti);
bool is_on();

// Safe in CUPTI's callbacks.
void note_pages_moved();

// For when nothing is recorded any more, and never on a thread of the program's.
void switch_off(const Cupti& cupti);
void switch_off_if_costly(const Cupti& cupti);

}  // namespace cuprof::inject::paging
