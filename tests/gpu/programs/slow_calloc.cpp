// Preloaded, it makes CUPTI's first allocations slow, as a thread that loses its CPU in one would.
#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <cstring>

extern "C" void* __libc_calloc(size_t count, size_t bytes);

extern "C" void* calloc(size_t count, size_t bytes) noexcept {
  static std::atomic<int> naps;
  Dl_info caller{};
  if (count * bytes > 4096 && dladdr(__builtin_return_address(0), &caller) != 0 &&
      std::strstr(caller.dli_fname, "libcupti") && naps++ < 20) {
    usleep(30'000);
  }
  return __libc_calloc(count, bytes);
}
