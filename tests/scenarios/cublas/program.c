// Calls the stand-in for cuBLAS. With -DLATE it opens the library only once CUDA has started.
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

// With -DLOCKED, the library's constructor waits for a lock that is held around a launch.
#ifdef LOCKED
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int is_loading;

void on_load(void) {
  is_loading = 1;
  pthread_mutex_lock(&lock);
}

static void* load(void* name) { return dlopen(name, RTLD_NOW); }
#endif

int main(void) {
#ifdef LOCKED
  void *context, *kernel;
  long nanoseconds = 1000;
  void* values[] = {&nanoseconds};
  pthread_t loader;
  cuInit(0);
  cuDevicePrimaryCtxRetain(&context, 0);
  cuCtxSetCurrent(context);
  cuModuleGetFunction(&kernel, NULL, "work");
  pthread_mutex_lock(&lock);
  pthread_create(&loader, NULL, load, "libcublas.so.13");
  while (!is_loading) {}
  cuLaunchKernel(kernel, 1, 1, 1, 32, 1, 1, 0, NULL, values, NULL);
  pthread_mutex_unlock(&lock);
  pthread_join(loader, NULL);
  cuCtxSynchronize();
#elif defined(LATE)
  cuInit(0);
  void* library = dlopen("libcublas.so.13", RTLD_NOW);
  for (int step = 0; step < 3; ++step) {
    int (*sgemm)() = dlsym(library, "cublasSgemm_v2");
    sgemm(NULL, 0, 0, 30, 20, 10, NULL, NULL, 1, NULL, 2, NULL, NULL, 3);
  }
  cuCtxSynchronize();
  dlclose(library);
#else
  // The type, the order, rows, columns, the leading dimension and batches.
  long left[] = {0, 0, 10, 30, 10, 4}, result[] = {0, 0, 30, 20, 30, 4};
  cublasCreate_v2();
  for (int m = -1; m <= 30; m += 31) {
    printf("gave %d\n", cublasSgemm_v2(NULL, 0, 0, m, 20, 10, NULL, NULL, 1, NULL, 2, NULL, NULL, 3));  // sgemm
  }
  cublasDgemv_v2_64(NULL, 1, 1L << 33, 7L, NULL, NULL, 1L << 34, NULL, 1L, NULL, NULL, -2L);
  for (int type = 0; type <= 4; type += 4) {  // Real, and complex.
    cublasGemmStridedBatchedEx(NULL, 0, 0, 3, 2, 1, NULL, NULL, type, 3, 0L, NULL, type, 1, 0L, NULL, NULL, type, 3,
                               1L << 40, 96, 68, -1);
  }
  cublasLtMatmul(left, NULL, NULL, NULL, left, NULL, NULL, NULL, NULL, NULL, NULL, result, NULL, NULL, 5L, 6L);
  cublasLtMatmul(NULL, NULL, NULL, NULL, 8L, NULL, 8L, NULL, NULL, 8L, NULL, 8L, NULL, NULL, 5L, 6L);
  cuCtxSynchronize();
#endif
}
