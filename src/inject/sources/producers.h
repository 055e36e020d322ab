// What each source keeps for one recording of this process. Like the Connection, it is never
// destroyed. A member that is a Producer is run by the control thread, in the order of this list.
#pragma once

#include "inject/core/control_thread.h"
#include "inject/sources/counters/counters.h"
#include "inject/sources/cupti/activity/activity_kinds.h"
#include "inject/sources/cupti/activity/flusher.h"
#include "inject/sources/cupti/calls/call_tracer.h"
#include "inject/sources/cupti/subscription.h"
#include "inject/sources/cupti/teardown/teardown.h"
#include "inject/sources/memory/pools.h"
#include "inject/sources/stacks/sampler.h"

namespace cuprof::inject {

struct Producers {
  Producers(Connection& owner, Subscription given)
      : connection(owner), subscription(std::move(given)) {}

  Connection& connection;
  const Subscription subscription;
  const Cupti& cupti = subscription.cupti;
  ControlThread control{connection};

  ActivityBuffers buffers{cupti, connection.channel};
  ActivityKinds kinds{cupti, connection};
  Handles handles{cupti};
  Flusher flusher{control, connection, cupti, buffers};
  Stacks& stacks = Stacks::of(connection);
  Sampler sampler{control, connection, stacks};
  Pools pools{connection, stacks};
  Counters counters{control, connection, cupti, kinds};
  CallTracer calls{cupti, connection, buffers, handles, stacks, counters, flusher.wait_flusher()};
  Teardown teardown{control, connection, subscription};
};

}  // namespace cuprof::inject
