#include "inject/sources/cupti/other_profilers.h"

#include <dlfcn.h>

#include <array>

#include "inject/core/connection.h"
#include "inject/core/guard.h"
#include "inject/core/system/interpose.h"

namespace cuprof::inject {
namespace {

const Cupti* real_cupti;
void (*announce_start)();
void (*hand_over)();

void note_profiler(wire::OtherProfiler wire::Channel::* which, const void* caller) {
  Connection* connection = Connection::current();
  if (!connection) return;
  wire::OtherProfiler& other = connection->channel.*which;
  if (other.since_ns != 0) return;
  Dl_info library{};
  if (dladdr(caller, &library) != 0 && library.dli_fname) other.library.assign(library.dli_fname);
  other.since_ns = wire::host_now_ns();
}

CUptiResult refused(CUptiResult result, const void* caller) noexcept {
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    guarded([&] { note_profiler(&wire::Channel::refused_profiler, caller); });
  }
  return result;
}

CUptiResult subscribe(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback, void* data) {
  guarded(announce_start);
  return refused(real_cupti->subscribe(handle, callback, data), __builtin_return_address(0));
}

CUptiResult subscribe_named(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback, void* data,
                            CUpti_SubscriberParams* names) {
  guarded(announce_start);
  return refused(real_cupti->subscribe_named(handle, callback, data, names),
                 __builtin_return_address(0));
}

CUptiResult register_buffers(CUpti_BuffersCallbackRequestFunc request,
                             CUpti_BuffersCallbackCompleteFunc complete) {
  const void* caller = __builtin_return_address(0);
  guarded(announce_start);
  guarded([&] {
    note_profiler(&wire::Channel::replacing_profiler, caller);
    hand_over();
  });
  return real_cupti->register_buffer_callbacks(request, complete);
}

template <class Function>
Redirect redirect(Function* original, Function* replacement) {
  return {reinterpret_cast<void*>(original), reinterpret_cast<void*>(replacement)};
}

}  // namespace

void watch_for_other_profilers(const Cupti& cupti, void (*on_start)(), void (*give_way)()) {
  if (real_cupti) return;
  real_cupti = &cupti;
  announce_start = on_start;
  hand_over = give_way;
  interpose(std::array{redirect(cupti.subscribe, subscribe),
                       redirect(cupti.subscribe_named, subscribe_named),
                       redirect(cupti.register_buffer_callbacks, register_buffers)});
}

}  // namespace cuprof::inject
