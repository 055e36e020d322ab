// Where in a model one call lies: what `summary --by` knows of all calls, for just one.
#pragma once

#include <string>
#include <vector>

#include "facts/launch_origins.h"
#include "trace/trace.h"

namespace cuprof {

struct CallContext {
  Pass pass{};
  StackId stack{};  // In the backward pass, that of its forward operator if that is known.
  std::vector<std::string> modules;  // Outermost first.
  std::string operation;             // With its shapes: an operator, or else a call of cuBLAS.
};

// Reads the trace from `from_ns` on, which should lie before the call's step.
CallContext context_of(const Trace& trace, const Call& call, int64_t from_ns);

}  // namespace cuprof
