#include "record/attach/attach_client.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/file.h>
#include <unistd.h>

#include "record/attach/find_port.h"
#include "record/attach/load_library.h"
#include "record/attach/remote_process.h"
#include "record/attach/targets.h"
#include "record/core/notices.h"
#include "record/core/system/installation.h"
#include "wire/core/hello.h"

namespace cuprof::record {
namespace {

using wire::AttachStep;

bool is_foreign(pid_t pid) {
  const std::vector<std::string> users = status_of(pid, "Uid");
  return users.empty() || users[0] != std::to_string(geteuid()) ||
         !sees_our_file(pid, injected_library());
}

// In the process's place, since it may be in another network namespace than the collector's socket.
bool hand_to_collector(const Descriptor& channel, pid_t pid, const wire::Settings& settings) {
  const Descriptor link(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
  const wire::SocketAddress address(settings.socket);
  return connect(link.get(), address.get(), address.length) == 0 &&
         wire::send_hello(link.get(), channel.get(), settings.token, pid);
}

}  // namespace

AttachClient::AttachClient(pid_t pid) : pid_(pid), is_foreign_(is_foreign(pid)) {
  check_free(pid);
  FoundPort found = find_port(pid);
  if (!found.port) {
    load_library_into(pid, injected_library(), is_foreign_);
    found = find_port(pid);
  }
  port_ = found.port;
  if (!port_) {
    throw Error(fmt::format("process {} could not share memory with cuprof", pid),
                "It may be at its limit of open files, threads or file size; see `prlimit --pid`.");
  }
  if (port_->wire_version != wire::kWireVersion) {
    throw Error(fmt::format("process {} has loaded another version of cuprof", pid),
                "Attach with that version, or start the program again.");
  }
  if (flock(found.file.get(), LOCK_EX | LOCK_NB) != 0) {
    throw Error(fmt::format("another cuprof is attached to process {}", pid),
                "Wait for it to end.");
  }
}

// It may first have to notice that an earlier cuprof was killed.
void AttachClient::await(AttachStep step, int64_t extra_ns) const {
  const int64_t rounds = 300 + extra_ns / 100'000'000;
  for (int64_t round = 0; round < rounds && is_running(pid_); ++round) {
    if (port_->await(step, std::chrono::milliseconds(100))) return;
  }
  port_->announce(AttachStep::kIdle);
  if (!is_running(pid_)) throw Error(fmt::format("process {} has ended", pid_), "");
  throw Error(fmt::format("process {} has not answered for {} s", pid_, rounds / 10),
              "CUPTI can't start while another thread holds one of the driver's locks. Try again.");
}

void AttachClient::start_recording(wire::Settings settings) const {
  std::error_code ignored;
  const std::vector<std::string> libraries =
      find_cupti_libraries(std::filesystem::read_symlink(proc_path(pid_, "exe"), ignored));
  const char* chosen = std::getenv("CUPROF_CUPTI");
  settings.cupti_libraries = chosen && *chosen ? std::filesystem::absolute(chosen).string()
                                               : fmt::format("{}", fmt::join(libraries, ":"));
  port_->settings.assign(fmt::format("{}", fmt::join(wire::to_environment(settings), "\n")));
  port_->announce(AttachStep::kAsked);

  await(AttachStep::kOffered);
  const Descriptor channel = open_memory_file(pid_, port_->channel_fd, wire::kChannelName);
  const std::string best = settings.cupti_libraries.substr(0, settings.cupti_libraries.find(':'));
  if (Descriptor cupti_copy = open_memory_file(pid_, port_->cupti_copy_fd, wire::kCuptiCopyName);
      cupti_copy && !best.empty() && (is_foreign_ || !sees_our_file(pid_, best))) {
    fill_memory_file(std::move(cupti_copy), best);
  }
  if (!channel || !hand_to_collector(channel, pid_, settings)) {
    throw Error(fmt::format("process {} could not share memory with cuprof", pid_),
                "It may be at its limit of open files, memory or file size; see `prlimit --pid`.");
  }
  port_->announce(AttachStep::kTaken);

  await(AttachStep::kAnswered, settings.drain_timeout_ns);
  if (port_->answer == wire::CudaState::kNotStarted) throw no_cuda_in(pid_);
  if (const std::optional<Failure> failure = failure_of(port_->answer, port_->detail.view()))
    throw Error(fmt::format("cannot trace process {}: {}", pid_, failure->cause), failure->remedy);
}

}  // namespace cuprof::record
