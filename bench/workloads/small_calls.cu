// Every kind of call that queues work, on two streams, with next to nothing to do.
#include "turns.h"

__global__ void add_one(int* value) { ++*value; }

int main(int, char** argv) {
  int* on_gpu = nullptr;
  int* pinned = nullptr;
  cudaStream_t streams[2] = {};
  cudaEvent_t uploaded = nullptr;
  cudaMalloc(&on_gpu, 2 * sizeof *on_gpu);
  cudaMallocHost(&pinned, sizeof *pinned);
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
  cudaEventCreateWithFlags(&uploaded, cudaEventDisableTiming);
  return take_turns(argv, 200, [&] {
    cudaMemcpyAsync(on_gpu, pinned, sizeof *pinned, cudaMemcpyHostToDevice, streams[0]);
    cudaMemsetAsync(on_gpu + 1, 0, sizeof *on_gpu, streams[0]);
    cudaEventRecord(uploaded, streams[0]);
    cudaStreamWaitEvent(streams[1], uploaded);
    add_one<<<1, 1, 0, streams[1]>>>(on_gpu);
    cudaMemcpyAsync(pinned, on_gpu, sizeof *pinned, cudaMemcpyDeviceToHost, streams[1]);
    cudaStreamSynchronize(streams[1]);
  });
}
