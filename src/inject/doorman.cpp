#include "inject/doorman.h"

#include <cuda.h>
#include <dlfcn.h>
#include <sys/mman.h>

#include "inject/connection.h"
#include "inject/guard.h"
#include "inject/own_thread.h"
#include "inject/recorder.h"
#include "inject/scoped_fd.h"
#include "inject/tracer.h"
#include "wire/door.h"

namespace cuprof::inject {
namespace {

using wire::DoorStep;

constexpr std::chrono::seconds kPatience(10);

std::atomic<bool> is_nvtx_target;

// It has not in a forked child either, where CUPTI would find the driver's state in pieces.
bool has_started_cuda() {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (!driver) return false;
  auto* count_devices =
      reinterpret_cast<decltype(&cuDeviceGetCount)>(dlsym(driver, "cuDeviceGetCount"));
  int count = 0;
  const bool started = !count_devices || count_devices(&count) == CUDA_SUCCESS;
  dlclose(driver);
  return started;
}

void answer(wire::Door& door, wire::CudaState state, std::string_view detail = {}) {
  door.answer = state;
  door.detail.assign(detail);
  door.announce(DoorStep::kAnswered);
}

bool begin_recording(wire::Door& door) {
  wire::Settings settings = wire::settings_from_lines(std::string(door.settings.view()));
  const ScopedFd memory(new_memory_file(wire::kChannelName));
  const ScopedFd parcel(new_memory_file(wire::kParcelName));
  wire::Channel* channel = make_channel(memory.fd);
  if (channel) channel->sees_nvtx = is_nvtx_target;
  door.channel_fd = channel ? memory.fd : -1;
  door.parcel_fd = parcel.fd;
  door.announce(DoorStep::kOffered);
  if (!channel) return false;
  const bool taken = door.await(DoorStep::kTaken, kPatience);
  if (!taken || !has_started_cuda()) {
    munmap(channel, sizeof *channel);
    if (taken) answer(door, wire::CudaState::kNotStarted);
    return false;
  }
  // The loader knows a library by its path, and the program must not chance on this spelling.
  if (lseek(parcel.fd, 0, SEEK_END) > 0)
    settings.cupti_libraries = "/proc/self/fd/./" + std::to_string(parcel.fd);
  channel->collected_ns = wire::host_now_ns();
  Recorder& recorder = Recorder::begin(std::move(settings), *channel);
  const bool traced = start_tracing_late(recorder);
  answer(door, channel->cuda_state, channel->detail.view());
  if (!traced) Recorder::end();
  return traced;
}

void* keep_door(void* given) {
  for (auto& door = *static_cast<wire::Door*>(given);;) {
    const std::chrono::seconds nap =
        may_need_tidying() ? std::chrono::seconds(1) : std::chrono::hours(24);
    if (!door.await(DoorStep::kAsked, nap)) {
      guarded(tidy_after_detach);
      continue;
    }
    guarded([&] {
      if (!begin_recording(door)) return;
      trace_until_stopped();
      Recorder::end();
    });
  }
}

}  // namespace

void open_door(bool sees_nvtx) {
  ScopedFd file(new_memory_file(wire::kDoorName));
  auto* door = static_cast<wire::Door*>(map_shared(file.fd, sizeof(wire::Door)));
  if (!door) return;
  door->wire_version = wire::kWireVersion;
  is_nvtx_target = is_nvtx_target || sees_nvtx;
  if (!start_own_thread(keep_door, door)) return;
  std::atomic_ref(door->pid) = getpid();
  // It stays open for cuprof to find, and is never used again: the program may close it.
  file.fd = -1;
}

}  // namespace cuprof::inject
