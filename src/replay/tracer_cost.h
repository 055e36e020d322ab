// What tracing has added to a run. docs/explain.md says which parts are measured.
#pragma once

#include "replay/wait_graph.h"

namespace cuprof::replay {

void remove_tracer(const WaitGraph& graph, Plan& plan);

}  // namespace cuprof::replay
