#include "inject/sources/cupti/kept_memory.h"

#include <pthread.h>

#include <cstdlib>
#include <utility>

#include "inject/core/guard.h"
#include "inject/core/system/interpose.h"

namespace cuprof::inject {
namespace {

std::atomic<pthread_t> keeper;
std::vector<void*>* kept_blocks;
std::atomic<void*> original_free;

void free_unless_kept(void* block) noexcept {
  if (!pthread_equal(pthread_self(), keeper))
    return reinterpret_cast<void (*)(void*)>(original_free.load())(block);
  guarded([&] { kept_blocks->push_back(block); });
}

}  // namespace

void run_without_freeing(const Cupti& cupti, std::vector<void*>& kept,
                         const std::function<void()>& action) {
  if (!original_free) {
    const auto* in_cupti = reinterpret_cast<const void*>(cupti.unsubscribe);
    auto* replacement = reinterpret_cast<void*>(free_unless_kept);
    // What the slot holds, or would if it were bound already.
    original_free = reinterpret_cast<void*>(std::free);
    interpose_import(in_cupti, "free", replacement, original_free);
    bind_import(in_cupti, "free", replacement);
  }
  kept_blocks = &kept;
  keeper = pthread_self();
  action();
  keeper = pthread_t{};
}

void free_kept(std::vector<void*>& kept) {
  for (void* block : std::exchange(kept, {})) free_unless_kept(block);
}

}  // namespace cuprof::inject
