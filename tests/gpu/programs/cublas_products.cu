// Multiplies through each kind of cuBLAS's functions, and prints a sum of each result. With an
// argument it only repeats one product with an odd side.
#include <cublasLt.h>
#include <cublas_v2.h>

#include <cstdio>
#include <numeric>
#include <vector>

int main(int count, char**) {
  constexpr int kElements = 1 << 26;
  constexpr int m = 48, n = 40, k = 24, batches = 3;
  const float one = 1, zero = 0;
  cublasHandle_t blas = nullptr;
  cublasCreate(&blas);
  float* a = nullptr;
  cudaMalloc(&a, 3UL * kElements * sizeof(float));
  cudaMemset(a, 0, 3UL * kElements * sizeof(float));
  float *b = a + kElements, *c = b + kElements;
  constexpr auto N = CUBLAS_OP_N, T = CUBLAS_OP_T;
  for (int step = 0; step < 20 && count > 1; ++step) {
    cublasGemmEx(blas, N, N, 8191, 8192, 4096, &one, a, CUDA_R_16F, 8191, b, CUDA_R_16F, 4096,
                 &zero, c, CUDA_R_16F, 8191, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
    cudaDeviceSynchronize();
  }
  if (count > 1) return 0;

  std::vector<float> host(m * n * batches);
  std::iota(host.begin(), host.end(), 0);
  for (float* to : {a, b}) cudaMemcpy(to, host.data(), host.size() * 4, cudaMemcpyDefault);
  const auto print = [&](cublasStatus_t status) {
    cudaMemcpy(host.data(), c, host.size() * 4, cudaMemcpyDefault);
    std::printf("%d %.9g\n", status, std::accumulate(host.begin(), host.end(), 0.0));
  };
  print(cublasSgemm(blas, T, N, m, n, k, &one, a, k, b, k, &zero, c, m));
  print(cublasSgemm_64(blas, N, T, m, n, k, &one, a, m, b, n, &zero, c, m));
  print(cublasSgemv(blas, T, m, n, &one, a, m, b, 1, &zero, c, 1));
  print(cublasSgemmStridedBatched(blas, N, N, m, n, k, &one, a, m, m * k, b, k, k * n, &zero, c, m,
                                  m * n, batches));
  print(cublasGemmStridedBatchedEx(blas, N, N, m, n, k, &one, a, CUDA_R_32F, m, m * k, b,
                                   CUDA_R_32F, k, k * n, &zero, c, CUDA_R_32F, m, m * n, batches,
                                   CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
  const float* matrices[] = {a, b, c};
  float** pointers = nullptr;
  cudaMalloc(&pointers, sizeof matrices);
  cudaMemcpy(pointers, matrices, sizeof matrices, cudaMemcpyDefault);
  print(cublasSgemmBatched(blas, N, N, m, n, k, &one, pointers, m, pointers + 1, k, &zero,
                           pointers + 2, m, 1));

  cublasLtHandle_t lt = nullptr;
  cublasLtMatmulDesc_t how = nullptr;
  cublasLtMatrixLayout_t left = nullptr, right = nullptr, result = nullptr;
  cublasLtCreate(&lt);
  cublasLtMatmulDescCreate(&how, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  cublasLtMatmulDescSetAttribute(how, CUBLASLT_MATMUL_DESC_TRANSA, &T, sizeof T);
  cublasLtMatrixLayoutCreate(&left, CUDA_R_32F, k, m, k);
  cublasLtMatrixLayoutCreate(&right, CUDA_R_32F, k, n, k);
  cublasLtMatrixLayoutCreate(&result, CUDA_R_32F, m, n, m);
  print(cublasLtMatmul(lt, how, &one, a, left, b, right, &zero, c, result, c, result, nullptr,
                       nullptr, 0, nullptr));
}
