// Two threads replay graphs of kernels that take known times, between plain launches. With
// "ahead" they run ahead of the GPU, and with "anew" they keep instantiating their graphs.
#include <string_view>
#include <thread>

__device__ void spin(unsigned ns) {
  unsigned long long start = 0, now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  while (now < start + ns) asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
}

__global__ void first_node() { spin(20'000); }
__global__ void later_node() { spin(20'000); }
__global__ void plain() { spin(20'000); }

void replay(std::string_view mode) {
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal);
  first_node<<<1, 1, 0, stream>>>();
  for (int node = 0; node < 9; ++node) later_node<<<1, 1, 0, stream>>>();
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph, 0);
  for (int step = 0; step < 3000; ++step) {
    for (int launch = 0; launch < 3; ++launch) plain<<<1, 1, 0, stream>>>();
    cudaGraphLaunch(executable, stream);
    if (mode != "ahead" || step % 100 == 99) cudaStreamSynchronize(stream);
    if (mode == "anew" && step % 20 == 19) cudaGraphInstantiate(&executable, graph, 0);
  }
}

int main(int argc, char** argv) {
  const std::string_view mode = argc > 1 ? argv[1] : "";
  std::thread other(replay, mode);
  replay(mode);
  other.join();
}
