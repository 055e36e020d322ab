// Stands in for the functions of cuBLAS and cuBLASLt that multiply matrices, and records their
// sizes. The libraries' own log would give those too, for about 5 µs a product.
#pragma once

#include "inject/core/connection.h"

namespace cuprof::inject {

// Hooks the first copy of each library that it finds loaded. Another thread does that, and this one
// waits for it only briefly.
void look_for_cublas(const Connection& connection);

}  // namespace cuprof::inject
