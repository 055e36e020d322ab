#include "report/tail.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>

#include "base/units.h"
#include "gpu/kernel_name.h"
#include "render/text_table.h"
#include "report/site.h"

namespace cuprof {
namespace {

std::string describe_tail_cause(const TailCause& one) {
  struct Words {
    std::string_view cause;
    std::string_view text;
    std::string_view with_name;
  };
  constexpr auto kWords = std::to_array<Words>({
      {"gpu-work", "Its own GPU work takes longer", ", above all {}"},
      {"neighbour", "Its work waits while other work runs on the GPU", ", above all {}"},
      {"queued", "Its work is launched, and the GPU does not start it", ", above all {}"},
      {"gc", "Python collects its garbage", ""},
      {"gil", "Another thread holds the GIL", ""},
      {"recompile", "Code is compiled again", ", by {}"},
      {"autotune", "Kernels are tuned again", ", by {}"},
      {"data-loading", "It waits for its data", ""},
      {"file-io", "It reads or writes a file", ", {}"},
      {"module-load", "CUDA loads code", ""},
      {"allocation", "It allocates or frees memory", ", in {}"},
      {"cuda-calls", "CUDA calls take longer", ", above all {}"},
      {"preempted", "Its thread has no CPU", ""},
      {"blocked", "Its thread is blocked", ""},
      {"tracer", "The tracer holds it up", ""},
      {"untraced", "Unknown: it ran between two windows, and no sample shows a pause", ""},
      {"host-work", "Its thread spends longer between CUDA calls", ""},
  });
  const auto* words = std::ranges::find(kWords, one.cause, &Words::cause);
  if (words == kWords.end()) return std::string(one.cause);
  const bool is_kernel =
      one.cause == "gpu-work" || one.cause == "neighbour" || one.cause == "queued";
  const std::string name =
      is_kernel && !one.name.starts_with("a ") ? function_name(one.name) : one.name;
  return std::string(words->text) +
         (name.empty() ? "" : fmt::format(fmt::runtime(words->with_name), name));
}

std::string describe_delay(const TailCause& one, std::string_view noun) {
  const std::string adds =
      fmt::format("adds {}{}", one.basis == Basis::kUpperBound ? "at most " : "",
                  format_duration(one.excess_ns));
  const bool is_hidden = one.basis == Basis::kReplayed && one.excess_ns < one.spent_ns / 2;
  std::string text =
      is_hidden
          ? fmt::format("It takes {} longer than usual in all, but beside other waits, so it {}",
                        format_duration(one.spent_ns), one.excess_ns == 0 ? "adds nothing" : adds)
          : fmt::format("It {} in all", adds);
  if (one.requests > 0) text += ", and is the main delay of " + format_count(one.requests, noun);
  return text +
         fmt::format("; the worst starts {} into the run.", format_duration(one.worst_start_ns));
}

std::string describe_gain(const RequestKind& kind, const TailCause& one) {
  if (kind.examined) return "";
  const std::string_view how =
      one.basis == Basis::kReplayed ? "Replayed without it" : "Without it, at best";
  const std::string percentile = format_duration(one.percentile_ns);
  const std::string slowest = format_duration(one.max_ns);
  const bool moves_percentile = percentile != format_duration(kind.percentile_ns);
  const bool moves_slowest = slowest != format_duration(kind.max_ns);
  if (!moves_percentile && !moves_slowest) {
    return fmt::format(" {}, neither that percentile nor the slowest changes.",
                       one.basis == Basis::kReplayed ? how : "Without it");
  }
  return fmt::format(" {}, that percentile {} {}, and the slowest {} {}.", how,
                     moves_percentile ? "falls to" : "stays at", percentile,
                     moves_slowest ? "falls to" : "stays at", slowest);
}

std::string describe_kind(const RequestKind& kind, double share, std::string_view noun) {
  const std::string of = kind.name.empty() ? "the steps" : fmt::format("\"{:.60}\"", kind.name);
  std::string text =
      kind.examined
          ? fmt::format("The causes below are from {} of {}, with the slowest among them.",
                        format_count(*kind.examined), of)
          : fmt::format("Percentile {:g} of {} is {}.", 100 * (1 - share), of,
                        format_duration(kind.percentile_ns));
  if (kind.idle_ns > 0) {
    text += fmt::format(" That leaves out {} of the steps' time, which is idle or paid once.",
                        format_duration(kind.idle_ns));
  }
  std::vector<std::string> excused;
  if (kind.large > 0) excused.push_back(format_count(kind.large) + " simply had more work");
  if (kind.unseen > 0) {
    excused.push_back(format_count(kind.unseen) +
                      " ran between windows, where samples can't explain so short a delay");
  }
  if (!kind.examined && !excused.empty()) {
    text += fmt::format(" Of the {} from there on, {}.", format_count(kind.beyond, noun),
                        fmt::join(excused, ", and "));
  }
  if (kind.slow == 0 && kind.unseen == 0)
    text += fmt::format(" No {} is much slower than others of its size.", noun);
  if (kind.slow > 0 && kind.causes.empty()) {
    const std::string slow = format_count(kind.slow, fmt::format("slow {}", noun));
    text += kind.threads == 0
                ? fmt::format(" The trace has no CUDA calls, so the {} can't be replayed.", slow)
                : fmt::format(" No one cause stands out in the {}.", slow);
  }
  return text;
}

std::string render_causes(const RequestKind& kind, double share, const TextStyle& style) {
  constexpr size_t kMostCauses = 3;
  const std::string_view noun = kind.name.empty() ? "step" : "request";
  std::string text = "\n" + paragraph(describe_kind(kind, share, noun), 0, style.width);
  bool has_bounds = false;
  for (size_t number = 1; const TailCause& one : kind.causes | std::views::take(kMostCauses)) {
    text += paragraph(fmt::format("{}. {} ({})", number++, describe_tail_cause(one), one.cause), 0,
                      style.width);
    text += paragraph((one.site ? "At " + one.site->text() + ". " : "") +
                          describe_delay(one, noun) + describe_gain(kind, one),
                      3, style.width);
    has_bounds |= one.basis == Basis::kUpperBound;
  }
  if (has_bounds) {
    text += paragraph(
        "Requests between the windows can't be replayed, so what they would gain is an upper "
        "bound.",
        0, style.width);
  }
  return text;
}

void write_tail_cause(Fields& out, const TailCause& one) {
  out.add("cause", one.cause).add("text", describe_tail_cause(one)).add("name", one.name);
  out.object("site", one.site, write_site).add("requests", one.requests);
  out.add("excess_ns", one.excess_ns).add("worst_start_ns", one.worst_start_ns);
  out.add("percentile_ns", one.percentile_ns).add("max_ns", one.max_ns);
  out.add("spent_ns", one.spent_ns).add("basis", name_of(one.basis));
}

}  // namespace

std::string render_tail(const Tail& tail, const TextStyle& style) {
  TextTable table{{"Requests", {"Count", "Median", "90%", "99%", "Slowest"}}};
  std::string causes;
  for (const RequestKind& kind : tail.kinds) {
    if (!kind.name.empty()) {
      table.rows.push_back(
          {kind.name,
           {format_count(kind.count), format_duration(kind.p50_ns), format_duration(kind.p90_ns),
            format_duration(kind.p99_ns), format_duration(kind.max_ns)},
           kind.threads > 1 ? "on " + format_count(kind.threads, "thread") : ""});
    }
    causes += render_causes(kind, tail.share, style);
  }
  const std::string text = render_tables({&table, 1}, style) + causes;
  return text.empty() ? text : text.substr(1) + "\n";
}

void write_request_kind(Fields& out, const RequestKind& kind) {
  out.add("name", kind.name).add("count", kind.count).add("threads", kind.threads);
  out.add("p50_ns", kind.p50_ns).add("p90_ns", kind.p90_ns).add("p99_ns", kind.p99_ns);
  out.add("max_ns", kind.max_ns).add("percentile_ns", kind.percentile_ns).add("large", kind.large);
  if (kind.examined) out.add("examined", *kind.examined);
  out.list("causes", kind.causes, write_tail_cause);
}

}  // namespace cuprof
