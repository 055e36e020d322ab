// Drives CUPTI: loads it, subscribes, chooses its records and routes its callbacks.
#pragma once

#include <cstdint>

namespace cuprof::inject {

class Connection;

// Called by the driver while it initialises. If it fails, the channel says why.
void start_tracing();

// For an attach, both on the attach thread.
bool start_tracing_late(Connection& connection);
void trace_until_stopped();

// From the attach thread, now and then: takes CUPTI out after a detach.
bool may_need_tidying();
void tidy_after_detach();

// CUPTI's number for a stream that the program created; 0 if unknown.
uint32_t stream_number(const void* stream);

}  // namespace cuprof::inject
