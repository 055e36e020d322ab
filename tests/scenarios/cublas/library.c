// Stands in for cuBLAS, or with -DLT for cuBLASLt. Each function launches a kernel, and prints the
// arguments that lie on the stack.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static int launch(int64_t m) {
  void *context, *kernel;
  uint64_t nanoseconds = 1000000;
  void* values[] = {&nanoseconds};
  if (m < 0) return 7;
  cuInit(0);
  cuDevicePrimaryCtxRetain(&context, 0);
  cuCtxSetCurrent(context);
  cuModuleGetFunction(&kernel, NULL, "work");
  return cuLaunchKernel(kernel, 1000, 1, 1, 32, 1, 1, 0, NULL, values, NULL);
}

#ifdef LT
int cublasLtMatrixLayoutGetAttribute(const int64_t* layout, int attribute, void* value, size_t bytes, size_t* written) {
  if (bytes != (attribute == 0 || attribute == 5 ? 4 : 8)) return 7;
  memcpy(value, &layout[attribute], *written = bytes);
  return 0;
}

int cublasLtMatmul(void* handle, void* how, void* alpha, void* a, void* a_layout, void* b, void* b_layout, void* beta,
                   void* c, void* c_layout, void* d, void* d_layout, void* algorithm, void* room, size_t bytes, void* stream) {
  printf("%zu %p\n", bytes, stream);
  return launch(handle ? 1 : -1);
}
#else
void on_load(void) __attribute__((weak));
__attribute__((constructor)) static void start(void) {
  if (on_load) on_load();
}

int cublasCreate_v2(void) { return cuInit(0); }

int cublasSgemm_v2(void* handle, int turn_a, int turn_b, int m, int n, int k, void* alpha, void* a, int lda, void* b,
                   int ldb, void* beta, void* c, int ldc) {
  printf("%d %d %d\n", lda, ldb, ldc);
  return launch(m);
}

int cublasDgemv_v2_64(void* handle, int turn, int64_t m, int64_t n, void* alpha, void* a, int64_t lda, void* x,
                      int64_t x_step, void* beta, void* y, int64_t y_step) {
  printf("%ld %ld\n", lda, y_step);
  return launch(m);
}

int cublasGemmStridedBatchedEx(void* handle, int turn_a, int turn_b, int m, int n, int k, void* alpha, void* a, int a_type,
                               int lda, long long a_stride, void* b, int b_type, int ldb, long long b_stride, void* beta,
                               void* c, int c_type, int ldc, long long c_stride, int batches, int compute, int algorithm) {
  printf("%lld %d %d %d\n", c_stride, batches, compute, algorithm);
  long layout[] = {a_type, 0, m, n, m, batches};
  return cublasLtMatmul(layout, NULL, NULL, NULL, layout, NULL, NULL, NULL, NULL, NULL, NULL, layout, NULL, NULL, 0L, NULL);
}
#endif
