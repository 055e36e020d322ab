// The steps of building a WaitGraph, in their order.
#pragma once

#include "replay/wait_graph.h"

namespace cuprof::replay {

// Finds the start-up, loading and contention inside each call.
void find_overheads(WaitGraph& graph, const Launches& launches);

// Makes the nodes, and has the providers in edges/ make the edges.
void link(WaitGraph& graph, const Launches& launches);

// Orders the nodes, and finds the Plan that gives the measured times.
void calibrate(WaitGraph& graph);

// Marks the calls and the work that compilers and autotuners make.
void find_trials(WaitGraph& graph);

// Divides each long pause among the host's activities.
void explain_pauses(WaitGraph& graph);

// Makes a thread that waits for a producer or a loader's workers keep their pace.
void find_suppliers(WaitGraph& graph);

}  // namespace cuprof::replay
