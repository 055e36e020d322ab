#include <fmt/format.h>

#include "analysis/explanation.h"
#include "analysis/summary/summary.h"
#include "cli/recording.h"
#include "formats/cuprof/reader.h"
#include "formats/scratch_folder.h"
#include "record/attach/attachment.h"
#include "record/attach/targets.h"
#include "render/output.h"
#include "report/live.h"

namespace cuprof::cli {
namespace {

constexpr int64_t kRefreshNs = 1'000'000'000;
constexpr int64_t kShownNs = 2'000'000'000;
constexpr int64_t kFileLagNs = 300'000'000;

struct TopOptions {
  std::string pid;
  std::optional<int64_t> duration_ns;
  bool children = false;
};

int list_processes() {
  const std::vector<record::CudaProcess> processes = record::cuda_processes();
  const size_t width = text_style_for(stdout).width;
  const auto print = [&](const auto& pid, const auto& user, const auto& state,
                         const auto& command) {
    put(stdout,
        elide_end(terminal_safe(fmt::format("{:>8}  {:<10}  {:<8}  {}", pid, user, state, command)),
                  width) +
            "\n");
  };
  if (!processes.empty()) print("PID", "User", "State", "Command");
  for (const auto& [pid, user, command, state] : processes) print(pid, user, state, command);
  check_written(stdout);
  if (std::ranges::count(processes, "hooked", &record::CudaProcess::state) > 0) {
    put(stderr,
        "\nA hooked process has CUPTI's hooks left from an attach, which slow each launch a "
        "little.\n"
        "They go within a minute of the detach, unless it uses graphs or its GPU is never idle.\n");
  }
  put(stderr, processes.empty()
                  ? "No process that this user can see uses CUDA.\n"
                  : "\nWatch one with `cuprof top PID`, or record it with `cuprof attach PID`.\n");
  return 0;
}

std::string render_latest(const record::Attachment& attachment, int64_t since_ns,
                          const TextStyle& style) {
  const auto trace = open_recording(attachment.recording());
  const int64_t until_ns = attachment.now_ns() - kFileLagNs;
  const Selection latest{.from_ns = std::max(since_ns, until_ns - kShownNs), .until_ns = until_ns};
  return render_live(summarize(*trace, latest), explain(*trace, latest), style);
}

// A flight recorder on a temporary file, so neither memory nor disk grows.
int watch(const TopOptions& given) {
  const pid_t pid = parse_pid(given.pid);
  const ScratchFolder folder;
  record::Attachment attachment({.output = folder / "top.cuprof", .keep_last_ns = 2 * kShownNs},
                                pid, given.children);
  for (const Error& refusal : attachment.refusals()) warn(refusal);
  // So that a reader who goes away does not leave the folder behind.
  std::signal(SIGPIPE, SIG_IGN);
  const int64_t since_ns = attachment.now_ns();
  while (attachment.wait(kRefreshNs)) {
    const TextStyle style = text_style_for(stdout);
    constexpr std::string_view kClearScreen = "\x1b[H\x1b[J";
    put(stdout, std::string(style.terminal ? kClearScreen : "\n") +
                    render_latest(attachment, since_ns, style));
    check_written(stdout);
    if (given.duration_ns && attachment.now_ns() - since_ns >= *given.duration_ns) break;
  }
  if (const record::Recorded recorded = attachment.detach(); recorded.trouble)
    warn(*recorded.trouble);
  return 0;
}

}  // namespace

void add_top_command(CommandLine& line) {
  auto options = std::make_shared<TopOptions>();
  Command command =
      line.add("top", "Shows live what a running program does on the GPU, or lists such programs",
               "Examples:\n"
               "  cuprof top\n"
               "  cuprof top 4242");
  command.optional_argument("PID", options->pid, "The process to watch until Ctrl-C");
  command.flag("--children", options->children, "Also the processes that it has started");
  command.duration("--duration", options->duration_ns, "Leave after this long");
  command.on_run([options] { return options->pid.empty() ? list_processes() : watch(*options); });
}

}  // namespace cuprof::cli
