#include "record/attach/targets.h"

#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "record/attach/find_port.h"
#include "record/core/system/proc.h"
#include "wire/core/attach_port.h"

namespace cuprof::record {
namespace {

std::string first_of(pid_t pid, std::string_view key) {
  const std::vector<std::string> words = status_of(pid, key);
  return words.empty() ? "0" : words[0];
}

std::string user_of(pid_t pid) {
  const std::string number = first_of(pid, "Uid");
  const passwd* entry = getpwuid(static_cast<uid_t>(std::stoul(number)));
  return entry ? entry->pw_name : number;
}

bool has_memory_file(const std::vector<Mapping>& mappings, std::string_view name) {
  return find_mapping(mappings, fmt::format("memfd:{} ", name)) != nullptr;
}

const char* state_of(pid_t pid, const std::vector<Mapping>& mappings) {
  if (has_memory_file(mappings, wire::kChannelName)) return "recorded";
  if (!has_memory_file(mappings, wire::kAttachPortName)) return "running";
  const auto port = find_port(pid).port;
  return port && port->wire_version == wire::kWireVersion && port->is_hooked ? "hooked" : "dormant";
}

// `import torch` alone loads the driver, and forked data loaders inherit it. Neither has its
// threads.
bool seems_to_use_cuda(pid_t pid, const std::vector<Mapping>& mappings) {
  if (!find_mapping(mappings, "libcuda.so")) return false;
  return access("/dev/nvidiactl", F_OK) != 0 ||
         std::ranges::any_of(threads_of(pid), [&](pid_t tid) {
           return read_about(pid, fmt::format("task/{}/comm", tid)).starts_with("cuda");
         });
}

std::vector<pid_t> cuda_descendants(pid_t pid) {
  std::vector<pid_t> found = descendants_of(pid);
  std::erase_if(found, [](pid_t one) { return !seems_to_use_cuda(one, mappings_of(one)); });
  return found;
}

void check_visible(pid_t pid) {
  if (!is_running(pid)) {
    throw Error(
        fmt::format("there is no process {}", pid),
        "`cuprof top` lists those that use CUDA. A container's have other numbers outside it.");
  }
  if (const std::string owner = first_of(pid, "Tgid"); owner != std::to_string(pid)) {
    throw Error(fmt::format("{} is a thread of process {}", pid, owner),
                "Give the process's number.");
  }
  if (!mappings_of(pid).empty()) return;
  if (first_of(pid, "Uid") != std::to_string(geteuid())) {
    throw Error(fmt::format("process {} belongs to {}", pid, user_of(pid)),
                "Run cuprof as that user, or as root with CAP_SYS_PTRACE.");
  }
  throw Error(fmt::format("the system does not let cuprof look into process {}", pid),
              "It has privileges that you lack, or has changed its user. cuprof needs "
              "CAP_SYS_PTRACE for it, as with sudo.");
}

void check_glibc(pid_t pid, const std::vector<Mapping>& mappings) {
  if (find_mapping(mappings, "libc.so.6") || find_mapping(mappings, "libc-2.")) return;
  const bool is_musl = find_mapping(mappings, "ld-musl") || find_mapping(mappings, "libc.so");
  throw Error(fmt::format("process {} is {}, so it can load neither NVIDIA's driver nor cuprof",
                          pid, is_musl ? "built on musl" : "linked statically"),
              "If it starts the programs that use CUDA, add --children.");
}

}  // namespace

std::vector<CudaProcess> cuda_processes() {
  std::vector<CudaProcess> found;
  for (const pid_t pid : all_processes()) {
    const std::vector<Mapping> mappings = mappings_of(pid);
    if (!seems_to_use_cuda(pid, mappings)) continue;
    found.push_back({pid, user_of(pid), command_of(pid), state_of(pid, mappings)});
  }
  return found;
}

std::vector<pid_t> find_targets(pid_t pid, bool children) {
  check_visible(pid);
  const std::vector<Mapping> mappings = mappings_of(pid);
  std::vector<pid_t> targets = children ? cuda_descendants(pid) : std::vector<pid_t>();
  if (seems_to_use_cuda(pid, mappings)) targets.insert(targets.begin(), pid);
  if (!targets.empty()) return targets;
  if (children) {
    throw Error(fmt::format("neither process {} nor any of its children uses CUDA", pid),
                "`cuprof top` lists the processes that do.");
  }
  check_glibc(pid, mappings);
  throw no_cuda_in(pid);
}

Error no_cuda_in(pid_t pid) {
  const size_t workers = cuda_descendants(pid).size();
  return {fmt::format("process {} has not started CUDA", pid),
          workers > 0 ? fmt::format("{} of its children did: add --children.", workers)
                      : "If it is still loading, try again. `cuprof top` lists those that have."};
}

void check_free(pid_t pid) {
  const std::vector<Mapping> mappings = mappings_of(pid);
  const std::string one_at_a_time = "CUPTI serves one tool at a time.";
  if (has_memory_file(mappings, wire::kChannelName) &&
      !has_memory_file(mappings, wire::kAttachPortName)) {
    throw Error(fmt::format("process {} was started under cuprof, which is recording it", pid),
                "`cuprof view` follows that recording as it grows.");
  }
  for (const auto& [library, tool] : {std::pair{"libToolsInjection", "Nsight Systems"},
                                      std::pair{"libcuda-injection", "Nsight Compute"},
                                      std::pair{"libsanitizer-collection", "compute-sanitizer"}}) {
    if (find_mapping(mappings, library))
      throw Error(fmt::format("process {} runs under {}", pid, tool), one_at_a_time);
  }
  if (const std::string state = first_of(pid, "State"); state == "T" || state == "t") {
    throw Error(fmt::format("process {} is stopped", pid),
                fmt::format("Let it go on first, with `kill -CONT {}` or in its debugger.", pid));
  }
}

Error ptrace_denied(pid_t pid) {
  if (const std::string tracer = first_of(pid, "TracerPid"); tracer != "0") {
    return {fmt::format("process {} is held by a debugger or tracer, process {}", pid, tracer),
            "Detach that first."};
  }
  int scope = 0;
  std::ifstream("/proc/sys/kernel/yama/ptrace_scope") >> scope;
  const std::string setting = fmt::format("kernel.yama.ptrace_scope is {}", scope);
  const char* capability =
      "Give cuprof CAP_SYS_PTRACE, with sudo or `docker run --cap-add=SYS_PTRACE`";
  return {
      fmt::format("ptrace is not allowed on process {}{}", pid, scope > 0 ? ": " + setting : ""),
      scope >= 3   ? fmt::format("That lasts until a reboot; {}", kDormantRemedy)
      : scope >= 1 ? fmt::format("{}; or `sudo sysctl kernel.yama.ptrace_scope=0`; or {}",
                                 capability, kDormantRemedy)
                   : fmt::format("{}; or {}", capability, kDormantRemedy)};
}

}  // namespace cuprof::record
