// Which processes can be attached, and why another can't.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "base/error.h"

namespace cuprof::record {

struct CudaProcess {
  pid_t pid;
  std::string user;
  std::string command;
  std::string state;  // "running", "dormant", "recorded", or "hooked" after a detach.
};

// Those that this user may look into.
std::vector<CudaProcess> cuda_processes();

// `pid`, and with `children` its descendants, as far as they use CUDA. Throws Error if none does.
std::vector<pid_t> find_targets(pid_t pid, bool children);

// Throws Error if something else watches the process, or it is stopped.
void check_free(pid_t pid);

// For an attempt at ptrace that has just been refused.
Error ptrace_denied(pid_t pid);

Error no_cuda_in(pid_t pid);

// Ends the remedy of whatever keeps ptrace from loading the library.
constexpr const char* kDormantRemedy =
    "start the program with `cuprof run --dormant`, which can be attached without ptrace.";

}  // namespace cuprof::record
