#include "inject/sources/cupti/thread_hold.h"

#include <pthread.h>

#include <cerrno>
#include <map>
#include <thread>

#include "inject/core/system/interpose.h"
#include "inject/core/system/wakeup.h"
#include "inject/sources/stacks/thread_status.h"

namespace cuprof::inject {
namespace {

constexpr int64_t kLongestHoldNs = 300'000'000;
constexpr size_t kThreadsAtMost = 4096;
// Far more than one of CUPTI's hooks takes.
constexpr int64_t kLeftHookAfterNs = 200'000;

std::atomic<pthread_t> holder;
std::atomic<int64_t> held_until_ns;
Wakeup released;

void* get_specific_unless_held(pthread_key_t key) noexcept {
  if (!pthread_equal(pthread_self(), holder)) {
    const int saved_errno = errno;
    released.wait_until(held_until_ns, [] { return held_until_ns == 0; });
    errno = saved_errno;
  }
  return pthread_getspecific(key);
}

// Its state follows its name, which is in brackets.
bool is_runnable(uint32_t tid) {
  const std::string stat =
      thread_status::read_file("self", "task/" + std::to_string(tid) + "/stat");
  const size_t name_end = stat.rfind(')');
  return name_end != std::string::npos && stat.compare(name_end, 3, ") R") == 0;
}

// Nothing if the thread has ended.
std::optional<int64_t> cpu_time_ns(uint32_t tid) {
  // As pthread_getcpuclockid makes it, which needs a handle.
  const auto clock = static_cast<clockid_t>(~tid << 3U | 6U);
  timespec time{};
  if (clock_gettime(clock, &time) != 0) return std::nullopt;
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

}  // namespace

void let_threads_settle(int64_t give_up_ns) {
  std::map<uint32_t, int64_t> running;
  for (const uint32_t tid : thread_status::list_threads(kThreadsAtMost))
    running[tid] = cpu_time_ns(tid).value_or(0);
  running.erase(static_cast<uint32_t>(syscall(SYS_gettid)));
  while (!running.empty() && wire::host_now_ns() < give_up_ns) {
    std::this_thread::sleep_for(std::chrono::nanoseconds(kLeftHookAfterNs));
    std::erase_if(running, [](const auto& entry) {
      const std::optional<int64_t> now_ns = cpu_time_ns(entry.first);
      return !now_ns || *now_ns - entry.second >= kLeftHookAfterNs || !is_runnable(entry.first);
    });
  }
}

void run_with_threads_held(const Cupti& cupti, const std::function<void()>& action) {
  const auto* in_cupti = reinterpret_cast<const void*>(cupti.subscribe);
  const int64_t start_ns = wire::host_now_ns();
  holder = pthread_self();
  held_until_ns = start_ns + kLongestHoldNs;
  bind_import(in_cupti, "pthread_getspecific", reinterpret_cast<void*>(get_specific_unless_held));
  let_threads_settle(start_ns + kLongestHoldNs / 2);
  action();
  bind_import(in_cupti, "pthread_getspecific", reinterpret_cast<void*>(pthread_getspecific));
  held_until_ns = 0;
  released.notify();
}

}  // namespace cuprof::inject
