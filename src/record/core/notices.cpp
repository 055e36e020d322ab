#include "record/core/notices.h"

#include <fmt/format.h>

#include "record/core/options.h"
#include "record/core/system/installation.h"

namespace cuprof::record {

namespace {

constexpr int kNamedAtMost = 5;

std::string profiler_in(std::string_view library) {
  // Not by its folder, which may be an environment named after anything.
  const std::string_view file = library.substr(library.rfind('/') + 1);
  if (file.find("torch") != std::string_view::npos) return "PyTorch's profiler";
  if (file.find("xla") != std::string_view::npos || file.find("jax") != std::string_view::npos ||
      library.find("/jax_") != std::string_view::npos ||
      library.find("/jaxlib/") != std::string_view::npos)
    return "JAX's profiler";
  return fmt::format("The profiler in {}", file);
}

std::string seconds(int64_t time_ns) {
  return fmt::format("{:.2f} s", static_cast<double>(time_ns) / 1e9);
}

std::string describe_process(pid_t pid, std::string_view command) {
  constexpr size_t kLongest = 70;
  return fmt::format("{} ({}{})", pid, command.substr(0, kLongest),
                     command.size() > kLongest ? "..." : "");
}

const char* reason_for(wire::TeardownObstacle obstacle) {
  switch (obstacle) {
    case wire::TeardownObstacle::kBusy:
      return "its GPU was never seen to be idle";
    case wire::TeardownObstacle::kGraphs:
      return "its graphs would not survive that";
    case wire::TeardownObstacle::kOtherProfiler:
      return "it has started a profiler of its own";
    case wire::TeardownObstacle::kVersion:
      return "that takes CUPTI 12.6 or later";
    default:  // In a run, CUPTI is unwatched only after a failure, which has its own notice.
      return nullptr;
  }
}

}  // namespace

std::optional<Failure> failure_of(wire::CudaState state, std::string_view detail) {
  switch (state) {
    case wire::CudaState::kNoCupti:
      return Failure{"no-cupti",
                     detail.empty() ? "NVIDIA's tracing library, CUPTI, was not found"
                                    : fmt::format("no usable CUPTI was found: {}", detail),
                     "Install the CUDA toolkit, or `pip install nvidia-cuda-cupti` "
                     "(nvidia-cuda-cupti-cu12 for a CUDA 12 driver), or set CUPROF_CUPTI to a "
                     "libcupti.so. `cuprof doctor` checks it."};
    case wire::CudaState::kOtherProfiler:
      return Failure{"other-profiler",
                     fmt::format("{} had CUPTI first, and it serves only one",
                                 detail.empty() ? "another profiler or debugger" : detail),
                     "Run the program under one tool at a time."};
    case wire::CudaState::kCuptiFailed:
      return Failure{"cupti-failed", std::string(detail),
                     "`cuprof doctor` checks that CUPTI suits this driver and GPU."};
    case wire::CudaState::kStillDetaching:
      return Failure{"still-detaching",
                     "a copy or launch that was under way at the last detach has not returned, and "
                     "CUPTI can't be switched until it has",
                     "Attach again when it has. The last recording shows the call."};
    case wire::CudaState::kNeverDrains:
      return Failure{"never-drains",
                     "its work on the GPU did not end while its CUDA calls were held up, so "
                     "starting CUPTI could hang it",
                     "If a kernel waits for the host, start the program under cuprof, with --watch "
                     "or --duty. If the work is only long, raise --drain-timeout."};
    default:
      return std::nullopt;
  }
}

void Notices::review_other_profilers(const wire::Channel& channel, int64_t end_ns) {
  const auto since = [&](const wire::OtherProfiler& other) {
    return fmt::format("from {} on, for {}", seconds(other.since_ns - start_ns_),
                       seconds(end_ns - other.since_ns));
  };
  const std::string remedy =
      "CUPTI serves one at a time. The program can skip its own when CUPROF_ACTIVE is set.";
  if (const wire::OtherProfiler& other = channel.replacing_profiler; other.since_ns != 0) {
    definitions_->add_notice(
        "cuprof-gave-way",
        fmt::format("{} took over, and cuprof gave way: it recorded nothing of process {} {}.",
                    profiler_in(other.library.view()), channel.pid, since(other)),
        remedy);
  } else if (const wire::OtherProfiler& refused = channel.refused_profiler; refused.since_ns != 0) {
    definitions_->add_notice(
        "other-profiler-gave-way",
        fmt::format("{} gave way to cuprof: it could not see the GPU {}. This recording is whole.",
                    profiler_in(refused.library.view()), since(refused)),
        remedy);
  }
}

void Notices::review_teardown(const wire::Channel& channel) {
  const char* reason = reason_for(channel.teardown_obstacle);
  if (!reason) return;
  definitions_->add_notice(
      "cupti-stayed",
      fmt::format("CUPTI could not be taken out of process {} after the recording, because {}. So "
                  "each later launch still cost a microsecond or two more.",
                  channel.pid, reason),
      "");
}

void Notices::review(const wire::Channel& channel, int64_t end_ns) {
  review_teardown(channel);
  review_other_profilers(channel, end_ns);
  const std::string_view detail = channel.detail.view();
  const wire::CudaState state = channel.cuda_state;
  any_started_cuda_ = any_started_cuda_ || (state != wire::CudaState::kNotStarted &&
                                            state != wire::CudaState::kNotSelected);
  switch (state) {
    case wire::CudaState::kNotSelected:
      passed_over_ = channel.command.view();
      break;
    case wire::CudaState::kTraced:
      any_traced_ = true;
      if (std::getenv("CUDA_ENABLE_COREDUMP_ON_EXCEPTION")) {
        definitions_->add_notice("no-gpu-core",
                                 "The driver writes no GPU core dump while the GPU is traced.",
                                 "For one, run again with --gpu-core.");
      }
      if (channel.readable_in_place) break;
      definitions_->add_notice(
          "unverified-cupti",
          fmt::format("CUPTI {} is newer than cuprof knows, so a crash or hang would lose the last "
                      "GPU records.",
                      CuptiVersion(channel.cupti_version).text()),
          "Update cuprof, or set CUPROF_CUPTI to an older libcupti.so.");
      break;
    default:
      break;
  }
  if (const std::optional<Failure> failure = failure_of(state, detail)) {
    const char* outcome = state == wire::CudaState::kCuptiFailed
                              ? "Recording stopped early:"
                              : "The GPU was not traced, because";
    definitions_->add_notice(failure->kind, fmt::format("{} {}.", outcome, failure->cause),
                             failure->remedy);
  }
}

void Notices::note_late_start(const wire::Channel& channel) {
  definitions_->add_notice(
      "attached",
      fmt::format("Not seen: memory allocated and work launched before the attach{}.",
                  channel.sees_nvtx ? ", and NVTX ranges that were open" : ", and NVTX ranges"),
      channel.sees_nvtx ? "" : "For NVTX, start the program with `cuprof run --dormant`.");
}

void Notices::note_survivors(const std::vector<Survivor>& survivors) {
  if (survivors.empty()) return;
  std::string list;
  for (const Survivor& one :
       std::span(survivors).first(std::min<size_t>(survivors.size(), kNamedAtMost))) {
    list += (list.empty() ? "" : ", ") + describe_process(one.pid, one.command);
  }
  if (survivors.size() > kNamedAtMost)
    list += fmt::format(" and {} more", survivors.size() - kNamedAtMost);
  definitions_->add_notice(
      "still-running",
      fmt::format("Still running when the program ended, and no longer recorded: {}.", list),
      "To record all of a process, have the program wait for it.");
}

void Notices::note_timeout(const wire::Channel& channel, pid_t pid) {
  if (++timeouts_ > kNamedAtMost) return;
  definitions_->add_notice(
      "kernel-timeout",
      fmt::format("cuprof ended process {} for a kernel that passed --kernel-timeout.",
                  describe_process(pid, channel.command.view())),
      "");
}

void Notices::note_cores(const std::vector<std::filesystem::path>& cores) {
  for (const std::filesystem::path& core : cores) {
    definitions_->add_notice(
        "gpu-core", "The GPU faulted, and the driver wrote " + core.string() + ". Open it with:",
        command_line({"cuda-gdb", "-ex", "target cudacore " + core.string(), "-ex", "backtrace"}));
  }
  definitions_->add_notice(
      "gpu-not-traced",
      fmt::format("{}The GPU was not traced, since the driver writes no core dump while it is.",
                  cores.empty() ? "No kernel faulted. " : ""),
      "For kernels and calls, run again without --gpu-core.");
}

void Notices::note_cuprof_killed() {
  definitions_->add_notice("cuprof-killed",
                           "cuprof itself was killed, and its collector finished this file.", "");
}

void Notices::note_unshared() {
  any_started_cuda_ = true;
  definitions_->add_notice("no-shared-memory",
                           "A process was not recorded: it could not share memory with cuprof.",
                           "Lift the limits with `ulimit -f unlimited -v unlimited`; a sandbox "
                           "must allow memfd_create.");
}

void Notices::note_other_clock() {
  any_started_cuda_ = true;
  definitions_->add_notice("other-clock",
                           "A process was not recorded: its monotonic clock differs from cuprof's.",
                           "Under faketime, set FAKETIME_DONT_FAKE_MONOTONIC=1. If it has a time "
                           "namespace, start cuprof inside that.");
}

void Notices::note_other_version() {
  any_started_cuda_ = true;
  definitions_->add_notice("other-version",
                           "A process was not recorded: its libcuprof-inject.so does not match "
                           "this cuprof.",
                           "Install cuprof's bin and lib folders from the same build.");
}

void Notices::conclude(const wire::Settings& settings, bool any_readings) {
  if (any_traced_) {
    if (settings.windowed() && definitions_->all<Window>().empty()) explain_no_window(settings);
    if (settings.duty_on_ns != 0) {
      definitions_->add_notice("hooked-between-windows",
                               "CUPTI's hooks stayed in between the windows, where each launch "
                               "still cost a microsecond or two more.",
                               "");
    }
    if (settings.measures_launches()) explain_no_measurement(settings, any_readings);
  } else if (!any_started_cuda_ && !passed_over_.empty()) {
    definitions_->add_notice(
        "no-process-selected",
        fmt::format("No process that used CUDA matches --processes {}. One that did not was: {}",
                    settings.processes, passed_over_),
        "The pattern is looked for anywhere in a process's command line; * and ? are wildcards.");
  } else if (!any_started_cuda_) {
    explain_no_cuda();
  }
}

void Notices::explain_no_measurement(const wire::Settings& settings, bool any_readings) {
  const auto notices = definitions_->all<Notice>();
  if (any_readings || !definitions_->all<KernelLine>().empty() ||
      std::ranges::any_of(
          notices, [&](const Notice& one) { return (*definitions_)[one.kind] == "no-counters"; })) {
    return;
  }
  const bool is_narrowed = !settings.kernels.empty() || settings.skipped_launches > 0;
  definitions_->add_notice(
      "nothing-measured", "No kernel was measured.",
      fmt::format("{}A CUDA graph is measured only in its second launch, and never with --lines.",
                  is_narrowed ? "Check --kernels and --skip against the kernels below. " : ""));
}

void Notices::explain_no_cuda() {
  if (const std::optional<StubDriver> stub = find_stub_driver()) {
    definitions_->add_notice("no-driver", "Nothing ran on a GPU: " + stub->finding, stub->remedy);
  } else if (has_driver()) {
    definitions_->add_notice(
        "no-cuda", "The program never started CUDA, so there is no GPU work to show.",
        "If it should have, `cuprof doctor` checks the driver and the GPU. A launcher that clears "
        "the environment, such as sudo, ssh, docker or another profiler, hides its programs: put "
        "cuprof after it.");
  } else {
    definitions_->add_notice(
        "no-driver", "This machine has no NVIDIA driver (libcuda.so.1), so nothing ran on a GPU.",
        "Record on a machine with an NVIDIA GPU; give a container one with `--gpus all`. "
        "Recordings can be read anywhere.");
  }
}

void Notices::explain_no_window(const wire::Settings& settings) {
  std::string waited_for;
  const auto add = [&](bool asked, const std::string& condition) {
    if (asked) waited_for += (waited_for.empty() ? "" : " and ") + condition;
  };
  add(settings.not_before_ns != 0, "the end of --delay");
  add(settings.manual_start, "a call of cudaProfilerStart");
  add(!settings.range.empty(), fmt::format("an NVTX range named \"{}\"", settings.range));
  add(settings.duty_on_ns != 0, "its first window");
  definitions_->add_notice(
      "never-started",
      fmt::format("Recording never began: the program ended while it waited for {}.", waited_for),
      "Record the whole run once, to see how long it takes and which ranges it has.");
}

}  // namespace cuprof::record
