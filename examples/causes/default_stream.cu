// A counter is set in the default stream, between a copy and a kernel that could overlap.
// Mended, their streams don't block.
#include "example.h"

int main(int argc, char** argv) {
  const bool mended = is_mended(argc, argv, "default-stream");
  const unsigned flags = mended ? cudaStreamNonBlocking : cudaStreamDefault;
  const cudaStream_t copying = new_stream(flags);
  const cudaStream_t computing = new_stream(flags);
  const int count = 1 << 23;
  const float* input = on_host(count, true);
  float* next = on_device(count);
  float* data = on_device(count);
  float* counter = on_device(1);
  measure([&] {
    for (int step = 0; step < 40; ++step) {
      check(cudaMemcpyAsync(next, input, count * sizeof(float), cudaMemcpyHostToDevice, copying));
      check(cudaMemsetAsync(counter, step, sizeof(float)));
      refine<<<count / 256, 256, 0, computing>>>(data, count, 2000);
      check(cudaMemsetAsync(counter, 0, sizeof(float)));
    }
  });
}
