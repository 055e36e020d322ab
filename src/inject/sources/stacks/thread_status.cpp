#include "inject/sources/stacks/thread_status.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>

namespace cuprof::inject::thread_status {
namespace {

using wire::Blocked;

// What one `read_call`, such as SYS_read, gives from the start of the file.
std::string read_start(const std::string& path, long read_call, size_t at_most) {
  std::string text(at_most, '\0');
  const long fd = syscall(SYS_openat, AT_FDCWD, path.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return "";
  text.resize(std::max(0L, syscall(read_call, fd, text.data(), text.size())));
  syscall(SYS_close, fd);
  return text;
}

std::string read_of(uint32_t tid, const char* name) {
  return read_start("/proc/self/task/" + std::to_string(tid) + "/" + name, SYS_read, 256);
}

bool is_named_pipe(const std::string& link) {
  struct statx status{};
  // A file server that does not answer must not hold the sampler up.
  return syscall(SYS_statx, AT_FDCWD, link.c_str(), AT_STATX_DONT_SYNC, STATX_TYPE, &status) == 0 &&
         S_ISFIFO(status.stx_mode);
}

// /proc/self is the first thread, which has the program's table.
Status blocked_on(const std::string& process, uintptr_t descriptor) {
  std::string target(PATH_MAX, '\0');
  const std::string link = "/proc/" + process + "/fd/" + std::to_string(descriptor);
  target.resize(
      std::max(0L, syscall(SYS_readlinkat, AT_FDCWD, link.c_str(), target.data(), target.size())));
  if (target.starts_with('/') && is_named_pipe(link)) return {Blocked::kOnInput};
  if (target.starts_with('/') && !target.starts_with("/dev/")) return {Blocked::kOnFile, 0, target};
  const bool is_input = target.starts_with("socket:") || target.starts_with("pipe:") ||
                        target.starts_with("/dev/pts/") || target.starts_with("/dev/tty");
  return {is_input ? Blocked::kOnInput : Blocked::kOnOther};
}

Status in_system_call(const std::string& process, long number, uintptr_t first_argument) {
  switch (number) {
    case SYS_futex:
      return {Blocked::kOnThread, first_argument};
    case SYS_read:
    case SYS_readv:
    case SYS_pread64:
    case SYS_preadv:
      return blocked_on(process, first_argument);
    case SYS_write:
    case SYS_writev:
    case SYS_pwrite64:
    case SYS_pwritev:
    case SYS_fsync:
    case SYS_fdatasync:
    case SYS_sendfile:
    case SYS_copy_file_range:
    case SYS_ftruncate:
    case SYS_getdents64: {
      // A full pipe holds its writer up, which is no wait for input.
      Status status = blocked_on(process, first_argument);
      return status.blocked == Blocked::kOnFile ? status : Status{Blocked::kOnOther};
    }
    case SYS_openat:
    case SYS_newfstatat:
    case SYS_unlinkat:
    case SYS_sync:
      return {Blocked::kOnFile};
#ifdef SYS_poll
    case SYS_poll:
    case SYS_epoll_wait:
#endif
    case SYS_ppoll:
    case SYS_epoll_pwait:
    case SYS_accept:
    case SYS_accept4:
    case SYS_recvfrom:
    case SYS_recvmsg:
      return {Blocked::kOnInput};
#ifdef SYS_select
    case SYS_select:
#endif
    case SYS_pselect6:  // With no descriptors it is a sleep, as in Python 3.10.
      return {first_argument == 0 ? Blocked::kOnTimer : Blocked::kOnInput};
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
      return {Blocked::kOnTimer};
    default:
      return {Blocked::kOnOther};
  }
}

Status status_from(const std::string& process, const std::string& call) {
  if (call.empty()) return {};
  if (call.starts_with("running")) return {Blocked::kNo};
  char* rest = nullptr;
  const long number = std::strtol(call.c_str(), &rest, 10);
  return in_system_call(process, number, std::strtoull(rest, nullptr, 16));
}

int64_t number_after(const std::string& text, std::string_view mark) {
  const size_t at = text.find(mark);
  return at == std::string::npos ? 0 : std::strtoll(&text[at + mark.size()], nullptr, 10);
}

}  // namespace

bool leave_programs_descriptors() {
  // Older headers lack these. The number is the same on every architecture.
  constexpr long kCloseRange = 436;
  constexpr unsigned kUnshare = 2;
  // What the kernel may copy it closes at once. The program's locks belong to its own table.
  return syscall(kCloseRange, 0U, ~0U, kUnshare) == 0;
}

Status of_thread(uint32_t tid) { return status_from("self", read_of(tid, "syscall")); }

Status of_child(uint32_t pid) {
  const std::string process = std::to_string(pid);
  return status_from(process, read_file(process, "syscall"));
}

std::string read_file(const std::string& process, const std::string& name) {
  const std::string path = "/proc/" + process + "/" + name;
  const long fd = syscall(SYS_openat, AT_FDCWD, path.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return "";
  std::string text;
  std::array<char, 4096> piece{};
  for (long got = 0; (got = syscall(SYS_read, fd, piece.data(), piece.size())) > 0;)
    text.append(piece.data(), got);
  syscall(SYS_close, fd);
  return text;
}

std::optional<wire::ThreadTotalsRecord> totals_of(uint32_t tid, int64_t now_ns) {
  const std::string times = read_of(tid, "schedstat");
  const std::string io = read_of(tid, "io");
  if (times.empty() && io.empty()) return std::nullopt;
  return wire::ThreadTotalsRecord{now_ns, number_after(times, " "),
                                  number_after(io, "rchar:") + number_after(io, "wchar:"), tid};
}

std::vector<uint32_t> list_threads(size_t at_most) {
  constexpr size_t kEntryBytes = 32;
  const std::string entries = read_start("/proc/self/task", SYS_getdents64, at_most * kEntryBytes);
  std::vector<uint32_t> tids;
  for (size_t at = 0; at < entries.size();) {
    const auto* entry = reinterpret_cast<const dirent64*>(&entries[at]);
    const auto tid = std::strtoul(&entries[at + offsetof(dirent64, d_name)], nullptr, 10);
    if (tid != 0) tids.push_back(static_cast<uint32_t>(tid));
    at += entry->d_reclen;
  }
  return tids;
}

std::vector<uint32_t> list_children(const std::string& process, uint32_t tid) {
  std::string text = read_file(process, "task/" + std::to_string(tid) + "/children");
  std::vector<uint32_t> pids;
  char* rest = text.data();
  while (const auto pid = std::strtoul(rest, &rest, 10)) pids.push_back(static_cast<uint32_t>(pid));
  return pids;
}

}  // namespace cuprof::inject::thread_status
