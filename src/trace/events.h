// The event tables. Each is declared in a file of its own, as schema/column.h describes.
#pragma once

#include "trace/tables/events/allocation.h"
#include "trace/tables/events/call.h"
#include "trace/tables/events/copy.h"
#include "trace/tables/events/dependency.h"
#include "trace/tables/events/failed_allocation.h"
#include "trace/tables/events/graph_run.h"
#include "trace/tables/events/host_span.h"
#include "trace/tables/events/kernel.h"
#include "trace/tables/events/memset.h"
#include "trace/tables/events/paging.h"
#include "trace/tables/events/pool_block.h"
#include "trace/tables/events/product.h"
#include "trace/tables/events/range.h"
#include "trace/tables/events/reading.h"
#include "trace/tables/events/sample.h"
#include "trace/tables/events/stall.h"

namespace cuprof {

using GpuWorkTypes = TypeList<GraphRun, Kernel, Copy, Memset>;

// What `cuprof trace` lists and the exports draw. Of events that start together, those of an
// earlier table come first, so that each precedes what it may hold or launch.
using ListedEventTypes = TypeList<Range, HostSpan, Call, Stall, Allocation, GraphRun, Kernel, Copy,
                                  Memset, Paging, Dependency>;

// For code that stores, copies or counts all events. An analysis names the tables that it means.
using EventTypes = ListedEventTypes::With<Sample, Reading, PoolBlock, FailedAllocation, Product>;

}  // namespace cuprof
