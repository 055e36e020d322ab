// A graph whose conditional node runs two short kernels 50 times.
#include "turns.h"

__global__ void scale(float* values) { values[blockIdx.x * blockDim.x + threadIdx.x] *= 0.5F; }

__global__ void decide(unsigned* turns, cudaGraphConditionalHandle goes_on) {
  cudaGraphSetConditional(goes_on, ++*turns % 50 != 0);
}

int main(int, char** argv) {
  constexpr unsigned kBlocks = 2048;
  constexpr unsigned kThreads = 256;
  float* values = nullptr;
  unsigned* turns = nullptr;
  cudaStream_t stream = nullptr;
  cudaMalloc(&values, kBlocks * kThreads * sizeof *values);
  cudaMalloc(&turns, sizeof *turns);
  cudaMemset(turns, 0, sizeof *turns);
  cudaStreamCreate(&stream);

  cudaGraph_t graph = nullptr;
  cudaGraphCreate(&graph, 0);
  cudaGraphNodeParams loop{cudaGraphNodeTypeConditional};
  cudaGraphConditionalHandleCreate(&loop.conditional.handle, graph, 1, cudaGraphCondAssignDefault);
  loop.conditional.type = cudaGraphCondTypeWhile;
  loop.conditional.size = 1;
  cudaGraphNode_t node = nullptr;
  cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &loop);
  cudaStreamBeginCaptureToGraph(stream, loop.conditional.phGraph_out[0], nullptr, nullptr, 0,
                                cudaStreamCaptureModeGlobal);
  scale<<<kBlocks, kThreads, 0, stream>>>(values);
  decide<<<1, 1, 0, stream>>>(turns, loop.conditional.handle);
  cudaStreamEndCapture(stream, nullptr);
  cudaGraphExec_t instance = nullptr;
  cudaGraphInstantiate(&instance, graph, 0);

  return take_turns(argv, 16, [&] {
    cudaGraphLaunch(instance, stream);
    cudaStreamSynchronize(stream);
  });
}
