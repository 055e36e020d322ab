// Stands in for the functions of cuBLAS and cuBLASLt that multiply matrices, and records their
// sizes. The libraries' own log would give those too, for about 5 µs a product.
#pragma once

#include "inject/core/connection.h"

namespace cuprof::inject {

// Hooks the first copy of each library that it finds loaded. It takes the loader's lock, so call it
// where the thread holds none of the driver's.
void look_for_cublas(const Connection& connection);

}  // namespace cuprof::inject
