// Kernels of some ten microseconds, which the CPU launches faster than the GPU runs them.
#include "turns.h"

__global__ void scale(float* values) { values[blockIdx.x * blockDim.x + threadIdx.x] *= 0.5F; }

int main(int, char** argv) {
  constexpr unsigned kBlocks = 16384;
  constexpr unsigned kThreads = 256;
  float* values = nullptr;
  cudaMalloc(&values, kBlocks * kThreads * sizeof *values);
  return take_turns(argv, 8, [&] {
    for (int launch = 0; launch < 200; ++launch) scale<<<kBlocks, kThreads>>>(values);
    cudaDeviceSynchronize();
  });
}
