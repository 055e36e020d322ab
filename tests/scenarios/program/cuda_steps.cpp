// Like most tutorials, these check no errors.
#include <cuda.h>
#include <cudaProfiler.h>
#include <dlfcn.h>

#include <array>
#include <cstdio>
#include <thread>

#include "steps.h"

namespace scenario {
namespace {

constexpr const char* kPtx =
#include "kernels_ptx.inc"
    ;

std::array<CUcontext, 4> contexts;
std::array<CUmodule, 4> modules;
std::array<CUstream, 16> streams;  // The first is the legacy default stream.
std::array<CUevent, 16> events;
std::vector<CUdeviceptr> allocations;
CUgraphExec graph;
thread_local size_t device;
thread_local CUstream stream;
thread_local unsigned block_threads = 32;

void use_device(size_t ordinal) {
  device = ordinal;
  CUdevice handle = 0;
  cuDeviceGet(&handle, static_cast<int>(ordinal));
  if (!contexts.at(device)) cuDevicePrimaryCtxRetain(&contexts[device], handle);
  cuCtxSetCurrent(contexts[device]);
  if (!modules[device]) cuModuleLoadData(&modules[device], kPtx);
}

void launch(const std::string& symbol, uint64_t value) {
  CUfunction function = nullptr;
  cuModuleGetFunction(&function, modules[device], symbol.c_str());
  std::array<void*, 1> arguments{&value};
  cuLaunchKernel(function, 2, 1, 1, block_threads, 1, 1, 64, stream, arguments.data(), nullptr);
}

void use_stream(const Step& step, unsigned flags) {
  CUstream& chosen = streams.at(step.number());
  if (!chosen && step.number() != 0) cuStreamCreate(&chosen, flags);
  stream = chosen;
}

CUevent event_of(const Step& step) {
  CUevent& event = events.at(step.number());
  if (!event) cuEventCreate(&event, 0);
  return event;
}

void capture(const Step& step) {
  const CUstream origin = stream;
  CUgraph captured = nullptr;
  cuStreamBeginCapture(origin, CU_STREAM_CAPTURE_MODE_GLOBAL);
  run(step.block);
  cuStreamEndCapture(origin, &captured);
  cuGraphInstantiate(&graph, captured, 0);
}

void queue_host_function(const Step& step) {
  const auto sleep = [](void* duration_ns) {
    std::this_thread::sleep_for(std::chrono::nanoseconds(reinterpret_cast<intptr_t>(duration_ns)));
  };
  cuLaunchHostFunc(stream, sleep,
                   reinterpret_cast<void*>(step.number()));  // NOLINT(performance-no-int-to-ptr)
}

// "load", or the name of one of rival.cpp's functions.
void use_rival(const Step& step) {
  void* library = dlopen("$ORIGIN/librival.so", RTLD_NOW);
  if (step.value != "load")
    reinterpret_cast<void (*)()>(dlsym(library, ("rival_" + step.value).c_str()))();
}

template <class Function>
Function* of_standin(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

// In a capture: a while node. Each step of its block must add one node.
void capture_loop(const Step& step) {
  run(step.block);
  of_standin<void(CUstream, size_t, uint64_t)>("standin_make_loop")(stream, step.block.size(),
                                                                    step.number());
}

// An "init" may follow.
void reset(const Step& /*step*/) {
  cuDevicePrimaryCtxReset(0);
  contexts[0] = nullptr;
  modules[0] = nullptr;
}

void launch_through_runtime(const Step& step) {
  CUfunction function = nullptr;
  cuModuleGetFunction(&function, modules[device], "_Z4worky");
  uint64_t value = step.number();
  std::array<void*, 1> arguments{&value};
  of_standin<CUresult(CUfunction, void**)>("standin_runtime_launch")(function, arguments.data());
}

}  // namespace

void* current_stream() { return stream; }

Actions cuda_steps() {
  using S = const Step&;
  return {
      {"driver", [](S) { cuInit(0); }},
      {"init",
       [](S) {
         cuInit(0);
         use_device(0);
       }},
      {"device", [](S step) { use_device(step.number()); }},
      {"reset", reset},
      {"work", [](S step) { launch("_Z4worky", step.number()); }},
      {"runaway", [](S step) { launch("_Z7runawayy", step.number(9'000'000'000)); }},
      {"greet", [](S step) { launch("_Z5greety", step.number()); }},
      {"fault", [](S step) { launch("_Z5faulty", step.number()); }},
      {"kernel", [](S step) { launch(step.value, 0); }},
      {"lengthy", [](S step) { launch(step.value, 1'500'000'000); }},
      {"endless", [](S step) { launch(step.value, 1'000'000'000'000); }},
      {"block", [](S step) { block_threads = static_cast<unsigned>(step.number()); }},
      {"host", queue_host_function},
      {"sync", [](S) { cuCtxSynchronize(); }},
      {"status", [](S) { std::printf("status %d\n", cuCtxSynchronize()); }},
      {"stream", [](S step) { use_stream(step, CU_STREAM_NON_BLOCKING); }},
      {"blocking_stream", [](S step) { use_stream(step, CU_STREAM_DEFAULT); }},
      {"destroy_stream", [](S) { cuStreamDestroy(stream); }},
      {"stream_sync", [](S) { cuStreamSynchronize(stream); }},
      {"poll", [](S) { cuStreamQuery(stream); }},
      {"record", [](S step) { cuEventRecord(event_of(step), stream); }},
      {"await", [](S step) { cuStreamWaitEvent(stream, event_of(step), 0); }},
      {"alloc", [](S step) { cuMemAlloc(&allocations.emplace_back(), step.number()); }},
      {"pool_alloc",
       [](S step) { cuMemAllocAsync(&allocations.emplace_back(), step.number(), stream); }},
      {"free",
       [](S) {
         cuMemFree(allocations.back());
         allocations.pop_back();
       }},
      {"copy",
       [](S step) {
         const std::vector<char> bytes(step.number());
         cuMemcpyHtoDAsync(allocations.back(), bytes.data(), bytes.size(), stream);
       }},
      {"fetch",
       [](S step) {
         std::vector<char> bytes(step.number(4));
         cuMemcpyDtoHAsync(bytes.data(), allocations.back(), bytes.size(), stream);
       }},
      {"peer",
       [](S step) { cuMemcpyPeerAsync(0, contexts[1], 0, contexts[0], step.number(), stream); }},
      {"memset", [](S step) { cuMemsetD8Async(allocations.back(), 7, step.number(), stream); }},
      {"capture", capture},
      {"loop", capture_loop},
      {"rival", use_rival},
      {"graph", [](S) { cuGraphLaunch(graph, stream); }},
      {"switch_node", [](S) { cuGraphNodeSetEnabled(graph, nullptr, 1); }},
      {"profiler_start", [](S) { cuProfilerStart(); }},
      {"profiler_stop", [](S) { cuProfilerStop(); }},
      {"runtime_sync", [](S) { of_standin<CUresult()>("standin_runtime_sync")(); }},
      {"runtime_work", launch_through_runtime},
      {"replay",
       [](S step) { of_standin<void(const char*)>("standin_replay")(step.value.c_str()); }},
  };
}

}  // namespace scenario
