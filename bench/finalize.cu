// Shows, with no part of cuprof, what cuptiFinalize and starting CUPTI late do to a program. cuprof
// could take CUPTI out between windows only if every case here ended well, and without growth.
//
//   nvcc -std=c++17 -arch=native -o finalize bench/finalize.cu -lcupti && ./finalize [CASE...]
#include <cupti.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace {

using std::chrono::milliseconds;

constexpr int kCycles = 100;
constexpr unsigned kPatienceS = 20;
constexpr CUpti_ActivityKind kKinds[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                         CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET};

__global__ void nothing() {}

__global__ void wait_for(const volatile int* flag, int* gave_up) {
  for (const long long start = clock64(); *flag == 0 && *gave_up == 0;)
    *gave_up = clock64() - start > 4'000'000'000;
}

std::atomic<bool> is_in;
std::atomic<bool> holds_launches;
std::atomic<int> cycles;
thread_local bool finalizes_at_next_wait;

// As NVIDIA advises: at the exit of a call.
void on_call(void*, CUpti_CallbackDomain, CUpti_CallbackId id, const void* data) {
  const bool enters = static_cast<const CUpti_CallbackData*>(data)->callbackSite == CUPTI_API_ENTER;
  if (id != CUPTI_RUNTIME_TRACE_CBID_cudaStreamSynchronize_v3020) {
    while (enters && holds_launches) std::this_thread::yield();
  } else if (!enters && finalizes_at_next_wait) {
    finalizes_at_next_wait = false;
    for (const CUpti_ActivityKind kind : kKinds) cuptiActivityDisable(kind);
    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    cuptiFinalize();
    is_in = holds_launches = false;
    ++cycles;
  }
}

void start_cupti() {
  CUpti_SubscriberHandle subscriber = nullptr;
  cuptiSubscribe(&subscriber, on_call, nullptr);
  for (const auto id : {CUPTI_RUNTIME_TRACE_CBID_cudaStreamSynchronize_v3020,
                        CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000,
                        CUPTI_RUNTIME_TRACE_CBID___cudaLaunchKernel_v13000})
    cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API, id);
  uint8_t per_thread = 0;
  size_t bytes = sizeof per_thread;
  cuptiActivitySetAttribute(CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER, &bytes, &per_thread);
  cuptiActivityRegisterCallbacks(
      [](uint8_t** buffer, size_t* size, size_t* records) {
        *size = 512 << 10;
        *buffer = static_cast<uint8_t*>(std::malloc(*size));
        *records = 0;
      },
      [](CUcontext, uint32_t, uint8_t* buffer, size_t, size_t) { std::free(buffer); });
  for (const CUpti_ActivityKind kind : kKinds) cuptiActivityEnable(kind);
  is_in = true;
}

void finalize_at_a_wait(cudaStream_t stream) {
  finalizes_at_next_wait = true;
  cudaStreamSynchronize(stream);
}

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  nothing<<<1, 1, 0, stream>>>();
  cudaStreamSynchronize(stream);
  return stream;
}

long private_kib() {
  std::ifstream status("/proc/self/status");
  long kib = 0;
  for (std::string word; status >> word;) {
    if (word == "RssAnon:") status >> kib;
  }
  return kib;
}

void alone() {
  const cudaStream_t stream = new_stream();
  long first_kib = 0;
  while (cycles < 2 * kCycles) {
    if (cycles == kCycles) first_kib = private_kib();
    start_cupti();
    nothing<<<1, 1, 0, stream>>>();
    finalize_at_a_wait(stream);
  }
  std::printf("grew by %ld KiB a cycle; ", (private_kib() - first_kib) / kCycles);
}

// The other threads rest while CUPTI starts, so that only its end is tried.
void beside_threads(bool holds_them) {
  static std::atomic<int> resting;
  constexpr int kThreads = 3;
  const cudaStream_t stream = new_stream();
  for (int count = 0; count < kThreads; ++count) {
    std::thread([own = new_stream()] {
      for (;;) {
        for (++resting; !is_in;) std::this_thread::sleep_for(milliseconds(1));
        for (--resting; is_in; cudaStreamSynchronize(own)) nothing<<<1, 1, 0, own>>>();
      }
    }).detach();
  }
  for (;;) {
    while (resting < kThreads) std::this_thread::sleep_for(milliseconds(1));
    if (cycles == kCycles) return;
    start_cupti();
    std::this_thread::sleep_for(milliseconds(5));
    holds_launches = holds_them;
    std::this_thread::sleep_for(milliseconds(5));
    finalize_at_a_wait(stream);
  }
}

void replay(bool starts_meanwhile, bool builds_with_cupti) {
  const cudaStream_t stream = new_stream();
  if (builds_with_cupti) start_cupti();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  for (int node = 0; node < 20; ++node) nothing<<<1, 1, 0, stream>>>();
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph, 0);
  if (builds_with_cupti) finalize_at_a_wait(stream);
  while (cycles < kCycles && cudaPeekAtLastError() == cudaSuccess) {
    std::thread starter(start_cupti);
    while (!starts_meanwhile && !is_in) std::this_thread::yield();
    for (int traced = 0; traced < 3; traced += is_in ? 1 : 0) {
      cudaGraphLaunch(executable, stream);
      cudaStreamSynchronize(stream);
    }
    starter.join();
    finalize_at_a_wait(stream);
  }
}

// The flag is set by a CUDA call, half a second after CUPTI has begun to start.
void start_beside_a_waiting_kernel() {
  const cudaStream_t waiting = new_stream();
  const cudaStream_t other = new_stream();
  int* words = nullptr;
  cudaMalloc(&words, 2 * sizeof *words);
  cudaMemset(words, 0, 2 * sizeof *words);
  cudaDeviceSynchronize();
  wait_for<<<1, 1, 0, waiting>>>(words, words + 1);
  std::thread starter(start_cupti);
  std::this_thread::sleep_for(milliseconds(500));
  std::printf("CUPTI had %sstarted; ", is_in ? "" : "not ");
  const int one = 1;
  cudaMemcpyAsync(words, &one, sizeof one, cudaMemcpyHostToDevice, other);
  starter.join();
  cudaDeviceSynchronize();
  int gave_up = 0;
  cudaMemcpy(&gave_up, words + 1, sizeof gave_up, cudaMemcpyDeviceToHost);
  std::printf("the kernel %s; ", gave_up ? "WAITED IN VAIN" : "was told");
}

const std::map<std::string, std::function<void()>> kCases{
    {"alone", alone},
    {"threads-launching", [] { beside_threads(false); }},
    {"threads-held", [] { beside_threads(true); }},
    {"start-between-replays", [] { replay(false, true); }},
    {"start-during-replays", [] { replay(true, true); }},
    {"start-during-replays-of-an-unseen-graph", [] { replay(true, false); }},
    {"start-beside-a-waiting-kernel", start_beside_a_waiting_kernel},
};

[[noreturn]] void run_case(const std::string& name) {
  const auto tell_cycles = [](int number) {
    dprintf(STDOUT_FILENO, "after %d cycles, ", cycles.load());
    signal(number, SIG_DFL);
    raise(number);
  };
  for (const int number : {SIGSEGV, SIGABRT, SIGALRM}) signal(number, tell_cycles);
  alarm(kPatienceS);
  kCases.at(name)();
  std::printf("after %d cycles, %s\n", cycles.load(), cudaGetErrorName(cudaDeviceSynchronize()));
  _exit(0);
}

}  // namespace

int main(int count, char** words) {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  std::vector<std::string> names(words + 1, words + count);
  if (names.empty()) {
    for (const auto& entry : kCases) names.push_back(entry.first);
  }
  for (const std::string& name : names) {
    if (kCases.count(name) == 0) return std::fprintf(stderr, "no case %s\n", name.c_str()), 2;
    std::printf("%s: ", name.c_str());
    if (fork() == 0) run_case(name);
    int status = 0;
    wait(&status);
    if (WIFSIGNALED(status)) std::puts(strsignal(WTERMSIG(status)));
  }
}
