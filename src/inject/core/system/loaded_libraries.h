// The libraries that the process has loaded.
#pragma once

#include <link.h>
#include <pthread.h>

#include <mutex>
#include <string>
#include <vector>

namespace cuprof::inject {

// A walk over them takes the loader's lock on its list, as unwinding does. glibc leaves that locked
// in a child that was forked meanwhile, whose next dlopen hangs. So a fork waits for this one.
inline std::unique_lock<std::mutex> hold_forks_back() {
  static std::mutex walking;
  constexpr auto kUnlock = [] { walking.unlock(); };
  [[maybe_unused]] static const int registered =
      pthread_atfork([] { walking.lock(); }, kUnlock, kUnlock);
  return std::unique_lock(walking);
}

// Until `visit` returns other than 0. It must not throw.
template <class Visit>
void for_each_library(Visit visit) {
  const auto no_fork = hold_forks_back();
  dl_iterate_phdr([](dl_phdr_info* object, size_t,
                     void* given) { return (*static_cast<Visit*>(given))(*object); },
                  &visit);
}

// It grows with each library that is loaded.
inline uint64_t library_loads() {
  uint64_t loads = 0;
  for_each_library([&](const dl_phdr_info& object) {
    loads = object.dlpi_adds;
    return 1;
  });
  return loads;
}

// Their paths. The program's own is empty.
inline std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  for_each_library([&](const dl_phdr_info& object) {
    try {
      paths.emplace_back(object.dlpi_name);
      return 0;
    } catch (const std::bad_alloc&) {
      return 1;
    }
  });
  return paths;
}

}  // namespace cuprof::inject
