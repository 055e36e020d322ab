// Where the wall time went, by phase and by what the CPU was doing, and how much of it the GPUs
// were busy.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/units.h"
#include "facts/assumptions.h"
#include "report/summary/parts.h"

namespace cuprof {
namespace {

constexpr size_t kLabelColumns = 22;
constexpr size_t kTimeColumns = 9;
constexpr size_t kShareColumns = 6;
constexpr size_t kBarColumns = 16;
constexpr size_t kMaxDevices = 8;

using Phrases = std::vector<std::string>;

class Lines {
 public:
  Lines(const TextStyle& style, int64_t work_ns, Vendor vendor)
      : style_(&style), work_ns_(work_ns), vendor_(vendor) {}

  void plain(std::string_view label, int64_t time_ns, const Phrases& note) {
    const std::string line = start(label, time_ns);
    finish(line, display_width(line), note);
  }

  void with_share(std::string_view label, int64_t time_ns, const Phrases& note) {
    // The GPU also works in the tracer's pauses, which the whole leaves out.
    const int64_t whole_ns = std::max(work_ns_, time_ns);
    const double share = static_cast<double>(time_ns) / static_cast<double>(whole_ns);
    const auto blocks = static_cast<size_t>(std::lround(std::clamp(share, 0.0, 1.0) * kBarColumns));
    std::string bar;
    for (size_t block = 0; block < blocks; ++block) bar += "█";
    const std::string line =
        start(label, time_ns) + pad_left(format_share(time_ns, whole_ns), kShareColumns) + "  ";
    finish(line + paint(bar, Tone::kBar, *style_) + std::string(kBarColumns - blocks, ' '),
           display_width(line) + kBarColumns, note);
  }

  std::string text;

 private:
  [[nodiscard]] std::string start(std::string_view label, int64_t time_ns) const {
    return pad_right("  " + in_terms_of(vendor_, label), kLabelColumns) +
           pad_left(format_duration(time_ns), kTimeColumns);
  }

  // Adds as many of the note's phrases as fit.
  void finish(std::string line, size_t used, const Phrases& phrases) {
    std::string note;
    for (const std::string& phrase : phrases) {
      std::string longer = note.empty() ? phrase : fmt::format("{}, {}", note, phrase);
      if (used + 3 + display_width(longer) > style_->width) break;
      note = std::move(longer);
    }
    line.append("   ").append(paint(in_terms_of(vendor_, note), Tone::kDim, *style_));
    text.append(line, 0, line.find_last_not_of(' ') + 1).append("\n");
  }

  const TextStyle* style_;
  int64_t work_ns_;
  Vendor vendor_;
};

// The calls with the most of `time_of`, down to a twentieth of the first.
Phrases leading_calls(const Summary& summary, int64_t (*time_of)(const CallRow&)) {
  std::vector<const CallRow*> calls;
  for (const CallRow& call : summary.api_calls) {
    if (time_of(call) > 0) calls.push_back(&call);
  }
  std::ranges::stable_sort(calls, std::greater(), [&](auto* call) { return time_of(*call); });
  Phrases names;
  for (const CallRow* call : calls) {
    if (time_of(*call) < time_of(*calls[0]) / 20) break;
    names.push_back(terminal_safe(call->name));
  }
  return names;
}

Phrases other_calls_note(const Summary& summary) {
  Phrases note =
      leading_calls(summary, [](const CallRow& call) { return call.total_ns - call.waiting_ns; });
  for (const StallRow& stall : summary.stalls) {
    const bool loads = stall.kind == StallKind::kModuleLoad || stall.kind == StallKind::kJit;
    if (!loads || stall.total_ns < summary.time.calls_ns / 5) continue;
    note.insert(note.begin(),
                fmt::format("{} {}", format_duration(stall.total_ns),
                            stall.kind == StallKind::kJit ? "compiling PTX" : "loading code"));
    break;
  }
  return note;
}

// The same account as `explain` gives, with what lies before the first event and after the last.
void add_phases(Lines& lines, const Summary& summary) {
  const TimeSplit& time = summary.time;
  const PhaseTimes& phases = summary.phases;
  const auto add = [&](std::string_view label, int64_t time_ns, const Phrases& note) {
    if (time_ns > 0) lines.plain(label, time_ns, note);
  };
  add(summary.selection.is_everything() ? "Not recorded" : "Not selected", time.left_out_ns,
      {"this report sees " + format_share(time.total_ns() - time.left_out_ns, time.total_ns()) +
       " of the run"});
  add("Before CUDA started", time.before_cuda_ns, {"the program's own loading and set-up"});
  add("Start-up", phases[Phase::kStartup], {"CUDA's fixed cost"});
  add("Set-up", phases[Phase::kSetup], {});
  add("Warm-up", phases[Phase::kWarmUp], {});
  const int64_t work_ns = phases[Phase::kSteady];
  add("Work", work_ns,
      {phases.unknown_ns > work_ns / assumed::kSmallestShare
           ? "kernels are lost in " + format_share(phases.unknown_ns, work_ns) + " of it"
           : "the GPU is busy for " + format_share(phases.gpu_busy_ns, work_ns) + " of it"});
  add("Idle", phases[Phase::kIdle], {"blocked on input"});
  add("Wind-down", phases[Phase::kWindDown], {});
  if (summary.wall_ns && time.left_out_ns == 0)
    add("After the last call", *summary.wall_ns - summary.span_ns - time.before_cuda_ns, {});
}

void add_devices(Lines& lines, const Summary& summary) {
  const size_t count = summary.devices.size();
  for (const DeviceUse& use : std::span(summary.devices).first(std::min(count, kMaxDevices))) {
    Phrases note;
    if (use.peak_bytes) {
      note.push_back("peak memory " + format_bytes(*use.peak_bytes));
      if (use.device.memory_bytes > 0) note[0] += " of " + format_bytes(use.device.memory_bytes);
    }
    if (count == 1 && summary.peak_managed_bytes > 0) {
      note.push_back(fmt::format("{}{} managed", note.empty() ? "peak memory " : "",
                                 format_bytes(summary.peak_managed_bytes)));
    }
    const bool numbered = count > 1 && use.id != DeviceId::kNone;
    lines.with_share(numbered ? fmt::format("GPU {} busy", use.device.ordinal) : "GPU busy",
                     use.busy_ns, note);
  }
  if (count > kMaxDevices) {
    lines.text += fmt::format("  --format json has the other {}.\n",
                              format_count(count - kMaxDevices, "GPU"));
  }
}

}  // namespace

Vendor vendor_of(const Summary& summary) {
  for (const DeviceUse& use : summary.devices) {
    if (vendor_of_device(use.name) != Vendor::kNvidia) return vendor_of_device(use.name);
  }
  return vendor_of_call(summary.api_calls.empty() ? "" : summary.api_calls[0].name)
      .value_or(Vendor::kNvidia);
}

std::string render_time_split(const Summary& summary, const TextStyle& style) {
  const TimeSplit& time = summary.time;
  if (time.work_ns() == 0 || (summary.api_calls.empty() && summary.gpu_busy_ns == 0)) return "";
  const auto has_notice = [&](std::string_view kind) {
    return std::ranges::count(summary.notices, kind, &SummaryNotice::kind) > 0;
  };
  if (has_notice("no-timeline")) return "";
  Lines lines(style, time.work_ns(), vendor_of(summary));
  add_phases(lines, summary);
  lines.text += "\n";
  lines.plain("In all", time.work_ns(),
              {summary.has_calls ? "without CUDA's start, the exit and the tracer's pauses"
                                 : "the trace has no CUDA calls to split it by"});
  if (summary.has_calls) {
    lines.with_share("  Waiting for GPU", time.waiting_ns,
                     leading_calls(summary, [](const CallRow& call) { return call.waiting_ns; }));
    lines.with_share("  Your CPU code", time.cpu_ns, {"outside CUDA calls"});
    lines.with_share("  Other CUDA calls", time.calls_ns, other_calls_note(summary));
  }
  // The GPUs run beside the CPU, so their time is no part of the sum above.
  if (!has_notice("counters-only")) add_devices(lines, summary);
  return "\n" + lines.text;
}

}  // namespace cuprof
