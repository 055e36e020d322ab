// Kernels whose limits are known. Each runs four times; with an argument, thousands of times.
#include <cublas_v2.h>

#include <cstdio>

// Far larger than L2, so that it matters little which lines are still there when a kernel ends.
constexpr int kSide = 16384;
constexpr int kCount = kSide * kSide;
constexpr int kProductSide = 4096;

__global__ void stream_copy(const float4* from, float4* to) {
  const int at = blockIdx.x * blockDim.x + threadIdx.x;
  to[at] = from[at];
}

__global__ void fma_loop(float* out) {
  float a = threadIdx.x, b = a + 1, c = a + 2, d = a + 3;
  for (int round = 0; round < 2000; ++round) {
    a = a * 0.999f + 1, b = b * 0.999f + 1, c = c * 0.999f + 1, d = d * 0.999f + 1;
  }
  out[blockIdx.x * blockDim.x + threadIdx.x] = a + b + c + d;
}

__global__ void strided_read(const float* from, float* to) {
  const int at = blockIdx.x * blockDim.x + threadIdx.x;
  to[at] = from[at * 16];
}

__global__ void conflicted_transpose(const float* from, float* to) {
  __shared__ float tile[32][32];
  for (int row = threadIdx.y; row < 32; row += 8)
    tile[row][threadIdx.x] = from[(blockIdx.y * 32 + row) * kSide + blockIdx.x * 32 + threadIdx.x];
  __syncthreads();
  for (int row = threadIdx.y; row < 32; row += 8)
    to[(blockIdx.x * 32 + row) * kSide + blockIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][row];
}

__global__ void make_links(unsigned* next) {
  const unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
  next[at] = (at / 32 * 1664525 + 1013904223) % (kCount / 32) * 32 + at % 32;
}

__global__ void pointer_chase(const unsigned* next, float* out) {
  unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
  for (int hop = 0; hop < 4000; ++hop) {
    at = next[at];  // The hot line, with the one that waits for it.
  }
  out[blockIdx.x * blockDim.x + threadIdx.x] = at;
}

__global__ void one_block(float* data) {
  for (int at = threadIdx.x; at < 1 << 16; at += blockDim.x) data[at] += 1;
}

int main(int argc, char**) {
  float *from, *to, *counted;
  unsigned* next;
  for (float** array : {&from, &to, &counted}) cudaMalloc(array, kCount * sizeof(float));
  cudaMalloc(&next, kCount * sizeof(unsigned));
  cudaMemset(from, 0, kCount * sizeof(float));
  cudaMemset(counted, 0, kCount * sizeof(float));
  make_links<<<kCount / 256, 256>>>(next);
  cublasHandle_t blas;
  cublasCreate(&blas);
  const float one = 1, zero = 0;
  const int rounds = argc > 1 ? 400 : 4;
  for (int round = 0; round < rounds; ++round) {
    stream_copy<<<kCount / 4 / 256, 256>>>(reinterpret_cast<float4*>(from),
                                           reinterpret_cast<float4*>(to));
    fma_loop<<<4096, 256>>>(to);
    strided_read<<<kCount / 16 / 256, 256>>>(from, to);
    conflicted_transpose<<<dim3(kSide / 32, kSide / 32), dim3(32, 8)>>>(from, to);
    pointer_chase<<<512, 32>>>(next, to);
    one_block<<<1, 256>>>(counted);
    if (round >= 4) continue;
    cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, kProductSide, kProductSide, kProductSide, &one,
                from, kProductSide, from, kProductSide, &zero, to, kProductSide);
    cublasGemmEx(blas, CUBLAS_OP_N, CUBLAS_OP_N, 2 * kProductSide, 2 * kProductSide,
                 2 * kProductSide, &one, from, CUDA_R_16F, 2 * kProductSide, from, CUDA_R_16F,
                 2 * kProductSide, &zero, to, CUDA_R_16F, 2 * kProductSide, CUBLAS_COMPUTE_32F,
                 CUBLAS_GEMM_DEFAULT);
  }
  float count = 0;
  cudaMemcpy(&count, counted, sizeof count, cudaMemcpyDeviceToHost);
  std::puts(count == rounds ? "right" : "wrong");
}
