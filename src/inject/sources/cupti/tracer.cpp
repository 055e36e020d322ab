#include "inject/sources/cupti/tracer.h"

#include <unistd.h>

#include <cstdlib>

#include "inject/core/guard.h"
#include "inject/core/ring.h"
#include "inject/core/sudden_exits.h"
#include "inject/sources/cublas/cublas_hooks.h"
#include "inject/sources/cupti/activity/paging_switch.h"
#include "inject/sources/cupti/activity/record_sizes.h"
#include "inject/sources/cupti/drain_check.h"
#include "inject/sources/cupti/graphs/graph_tracer.h"
#include "inject/sources/cupti/launching_kernels.h"
#include "inject/sources/cupti/other_profilers.h"
#include "inject/sources/memory/jax_pool.h"
#include "inject/sources/producers.h"
#include "wire/sources/cupti/records.h"

namespace cuprof::inject {
namespace {

struct Tracer : Producers {
  using Producers::Producers;

  int64_t driver_start_ns = 0;
  const pid_t pid = getpid();
  std::atomic<bool> has_given_way = false;
};

std::atomic<Tracer*> newest_tracer;

// Null in a forked child, where CUDA does not work and CUPTI must be left alone.
Tracer* current_tracer() {
  Tracer* tracer = newest_tracer.load(std::memory_order_acquire);
  return tracer && &tracer->connection == Connection::current() ? tracer : nullptr;
}

// Also after a detach, since CUPTI must never be refused a buffer.
Tracer* latest_tracer() {
  Tracer* tracer = newest_tracer.load(std::memory_order_acquire);
  return tracer && tracer->pid == getpid() ? tracer : nullptr;
}

// Held while an attach starts or stops CUPTI, which the program's exit must not tear down
// meanwhile.
std::timed_mutex switching;
bool is_detaching = false;  // The recording has ended, but we are still subscribed.

constexpr auto kResourceCallbacks = std::to_array<CUpti_CallbackId>({
    CUPTI_CBID_RESOURCE_CU_INIT_FINISHED,
    CUPTI_CBID_RESOURCE_CONTEXT_CREATED,
    CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
    CUPTI_CBID_RESOURCE_STREAM_CREATED,
    CUPTI_CBID_RESOURCE_STREAM_DESTROY_STARTING,
    CUPTI_CBID_RESOURCE_MODULE_LOADED,
});

void on_module(Tracer& tracer, const CUpti_ModuleResourceData& module) {
  if (tracer.connection.settings.samples_lines()) tracer.counters.note_module(module);
  if (!module.pCubin) return;
  for (const std::string_view symbol : launching_kernels({module.pCubin, module.cubinSize}))
    Ring::of_this_thread().write(wire::LaunchingKernelRecord{}, symbol);
}

void on_resource(Tracer& tracer, CUpti_CallbackId change, const CUpti_ResourceData* data) {
  switch (change) {
    case CUPTI_CBID_RESOURCE_CU_INIT_FINISHED:
      Ring::of_this_thread().write(wire::StallRecord{tracer.driver_start_ns, wire::host_now_ns(), 0,
                                                     wire::StallCause::kDriver});
      break;
    case CUPTI_CBID_RESOURCE_CONTEXT_CREATED:
      CallTracer::note_context_created();
      tracer.counters.note_context(data->context);
      tracer.kinds.enable_paging();
      tracer.buffers.publish_new_names();
      break;
    case CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING:
      tracer.handles.forget_default_streams();
      tracer.calls.note_context_destroyed(data->context);
      break;
    case CUPTI_CBID_RESOURCE_MODULE_LOADED:
      on_module(tracer, *static_cast<const CUpti_ModuleResourceData*>(data->resourceDescriptor));
      break;
    case CUPTI_CBID_RESOURCE_STREAM_CREATED: {
      uint32_t number = 0;
      tracer.cupti.get_stream_id(data->context, data->resourceHandle.stream, 0, &number);
      tracer.handles.remember(data->resourceHandle.stream, number);
      break;
    }
    case CUPTI_CBID_RESOURCE_STREAM_DESTROY_STARTING:
      tracer.handles.forget(data->resourceHandle.stream);
      break;
    default:
      if (const auto* graph = static_cast<const CUpti_GraphData*>(data->resourceDescriptor)) {
        on_graph_change(tracer.cupti, tracer.handles, tracer.calls.graph_sampler(), change, *graph);
      }
  }
}

void on_callback(void* /*unused*/, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                 const void* data) noexcept {
  const bool is_call =
      domain == CUPTI_CB_DOMAIN_DRIVER_API || domain == CUPTI_CB_DOMAIN_RUNTIME_API;
  Tracer* tracer = current_tracer();
  // A detach that met a long call is completed at its exit.
  if (!tracer && is_call) tracer = latest_tracer();
  if (!tracer) return;
  guarded([&] {
    if (is_call) {
      tracer->calls.on_call(domain == CUPTI_CB_DOMAIN_DRIVER_API ? wire::CallDomain::kDriver
                                                                 : wire::CallDomain::kRuntime,
                            id, *static_cast<const CUpti_CallbackData*>(data));
    } else if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
      on_resource(*tracer, id, static_cast<const CUpti_ResourceData*>(data));
    } else if (domain == CUPTI_CB_DOMAIN_STATE) {
      // CUPTI has shut itself down.
      const char* message = static_cast<const CUpti_StateData*>(data)->notification.message;
      abandon_recording(message ? message : "CUPTI reported a fatal error");
    }
  });
}

void on_buffer_request(uint8_t** buffer, size_t* bytes, size_t* max_records) noexcept {
  std::span<uint8_t> lent;
  // After a detach only the records of managed memory are on, so the request is for one of those.
  if (!current_tracer()) paging::note_pages_moved();
  if (Tracer* tracer = latest_tracer()) guarded([&] { lent = tracer->buffers.lend(); });
  *buffer = lent.data();
  *bytes = lent.size();
  *max_records = 0;
}

void on_buffer_return(CUcontext /*unused*/, uint32_t /*unused*/, uint8_t* buffer, size_t /*unused*/,
                      size_t used_bytes) noexcept {
  Tracer* tracer = latest_tracer();
  if (tracer && buffer) guarded([&] { tracer->buffers.take_back(buffer, used_bytes); });
}

// Also null in a child of vfork, which shares our memory but is another process.
Tracer* own_tracer() { return latest_tracer() ? current_tracer() : nullptr; }

void end_with(int exit_code, End end) noexcept {
  Tracer* tracer = own_tracer();
  if (!tracer) return;
  tracer->connection.channel.exit_code = exit_code;
  tracer->connection.channel.exit_ns = wire::host_now_ns();
  guarded([&] { tracer->control.finish(end); });
}

void on_exit_call(int exit_code, void* /*unused*/) noexcept { end_with(exit_code, End::kExit); }

void watch_for_other_endings() {
  watch_for_sudden_exits([](int exit_code) { end_with(exit_code, End::kSuddenExit); },
                         [] {
                           if (Tracer* tracer = own_tracer())
                             guarded([&] { tracer->control.flush_now(); });
                         });
}

void on_exit_after_attach(int exit_code, void* /*unused*/) noexcept {
  if (!latest_tracer()) return;
  on_exit_call(exit_code, nullptr);
  // The lock is never released. If an attach held it just now, that new recording is ended too.
  if (switching.try_lock_for(std::chrono::seconds(3))) on_exit_call(exit_code, nullptr);
}

void give_way() {
  Tracer* tracer = latest_tracer();
  if (!tracer) return;
  Gate& gate = tracer->connection.gate;
  gate.request_stop();
  gate.tick(wire::host_now_ns());
  gate.let_go();  // A later switch would take the other profiler's records away.
  if (current_tracer()) tracer->control.finish(End::kOtherProfiler);
  // It would be handed any buffer of ours that is left, and free it.
  if (!tracer->has_given_way.exchange(true))
    tracer->cupti.flush_all(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

// False while a detach still needs its callbacks. `switching` must be held.
bool unsubscribe_if_stopped() {
  Tracer* tracer = latest_tracer();
  if (!tracer || !is_detaching) return true;
  if (tracer->connection.gate.owes_stop()) return false;
  unsubscribe_from_cupti(tracer->subscription);
  is_detaching = false;
  return true;
}

void describe_cupti(const Cupti& cupti, wire::Channel& channel) {
  channel.cupti_path.assign(cupti.path);
  channel.cupti_version = cupti.version;
  channel.readable_in_place = wire::is_layout_verified(cupti.version);
  publish_record_sizes(cupti, channel.record_sizes);
}

void enable_callbacks(Tracer& tracer) {
  CUpti_SubscriberHandle subscriber = tracer.subscription.handle;
  const auto enable = [&](CUpti_CallbackDomain domain, std::span<const CUpti_CallbackId> ids) {
    for (const CUpti_CallbackId id : ids) tracer.cupti.enable_callback(1, subscriber, domain, id);
  };
  enable(CUPTI_CB_DOMAIN_RESOURCE, kResourceCallbacks);
  enable(CUPTI_CB_DOMAIN_RESOURCE, kGraphCallbacks);
  enable(CUPTI_CB_DOMAIN_STATE, std::to_array<CUpti_CallbackId>({CUPTI_CBID_STATE_FATAL_ERROR}));
  tracer.calls.enable_callbacks(subscriber);
}

// Null if it fails, and then the channel says why.
Tracer* switch_on(Connection& connection) {
  connection.gate.tick(wire::host_now_ns());
  std::optional<Subscription> subscription = subscribe_to_cupti(connection, on_callback);
  if (!subscription) return nullptr;

  Tracer& tracer = *(newest_tracer = new Tracer(connection, std::move(*subscription)));
  describe_cupti(tracer.cupti, connection.channel);
  tracer.flusher.write_anchor();
  enable_callbacks(tracer);
  Pools::watch_pytorch();
  jax_pool::watch_for_failures();
  connection.report(wire::CudaState::kTraced, "");
  tracer.kinds.start(on_buffer_request, on_buffer_return);
  connection.gate.drive([&tracer](GateState state) {
    tracer.kinds.apply(state);
    // Disabling the callbacks one by one would also end their cost, but is unsafe: a thread that is
    // in such a call loses its callbacks for good, or CUPTI frees something twice.
    if (state == GateState::kStopped)
      tracer.cupti.enable_all_domains(0, tracer.subscription.handle);
  });
  return &tracer;
}

}  // namespace

void start_tracing() {
  const int64_t start_ns = wire::host_now_ns();
  Connection* connection = newest_tracer ? nullptr : Connection::get();
  Tracer* tracer = connection ? switch_on(*connection) : nullptr;
  if (!tracer) return;
  if (tracer->control.start()) {
    on_exit(on_exit_call, nullptr);
    watch_for_other_endings();
    watch_for_other_profilers(tracer->cupti, give_way);
    look_for_cublas(*connection);
  } else {
    abandon_recording("cuprof's library could not start its thread");
  }
  tracer->driver_start_ns = wire::host_now_ns();
  Ring::of_this_thread().write(
      wire::StallRecord{start_ns, tracer->driver_start_ns, 0, wire::StallCause::kTracer});
}

bool start_tracing_late(Connection& connection) {
  const std::scoped_lock lock(switching);
  if (!unsubscribe_if_stopped()) {
    connection.report(wire::CudaState::kStillDetaching, "");
    return false;
  }
  const bool is_first = !newest_tracer;
  if (is_first && !gpu_drains_within(connection.settings.drain_timeout_ns)) {
    connection.report(wire::CudaState::kNeverDrains, "");
    return false;
  }
  Tracer* tracer = switch_on(connection);
  if (!tracer) return false;
  // After CUPTI's own handlers, so that it runs before them.
  if (is_first) on_exit(on_exit_after_attach, nullptr);
  watch_for_other_endings();
  watch_for_other_profilers(tracer->cupti, give_way);
  return true;
}

// cuptiFinalize would save a little more of each launch, but it waits for the GPU with every thread
// blocked, which hangs a program whose kernels wait for the host.
void trace_until_stopped() {
  Tracer& tracer = *newest_tracer;
  tracer.control.run();
  // The exit is under way, and the channel must last for its code.
  while (tracer.connection.channel.exit_ns != 0) pause();
  const std::scoped_lock lock(switching);
  is_detaching = true;
  unsubscribe_if_stopped();
}

bool may_need_tidying() { return is_detaching || paging::is_on(); }

void tidy_after_detach() {
  const std::scoped_lock lock(switching);
  unsubscribe_if_stopped();
  if (const Tracer* tracer = latest_tracer()) paging::switch_off_if_costly(tracer->cupti);
}

uint32_t stream_number(const void* stream) {
  Tracer* tracer = current_tracer();
  return tracer ? tracer->handles.number_of(stream) : 0;
}

}  // namespace cuprof::inject
