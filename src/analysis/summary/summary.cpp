#include "analysis/summary/summary.h"

#include <future>
#include <map>

#include "analysis/summary/memory_use.h"
#include "analysis/summary/no_kernels.h"
#include "analysis/summary/run_facts.h"
#include "analysis/summary/tallies/call_tally.h"
#include "analysis/summary/tallies/failed_calls.h"
#include "analysis/summary/tallies/gpu_tally.h"
#include "analysis/summary/tallies/range_tally.h"
#include "analysis/summary/time_split.h"
#include "facts/early_starts.h"
#include "facts/launch_table.h"
#include "facts/phases.h"

namespace cuprof {
namespace {

constexpr ColumnSet kSummaryColumns{
    &Range::name,         &Range::thread,     &Range::kind,          &Range::domain,
    &Range::unfinished,   &Call::correlation, &Call::name,           &Call::thread,
    &Call::stream,        &Call::graph,       &Call::stack,          &Call::result,
    &Call::api,           &Call::captured,    &Call::unfinished,     &Stall::correlation,
    &Stall::thread,       &Stall::kind,       &GpuWork::correlation, &GpuWork::stream,
    &GpuWork::graph_node, &Kernel::name,      &Kernel::config,       &Copy::bytes,
    &Copy::direction,     &Copy::source,      &Copy::destination,    &Memset::bytes,
    &GraphRun::graph};

void add_loss(std::vector<Loss>& losses, LossKind kind, uint64_t count) {
  if (count == 0) return;
  const auto found = std::ranges::find(losses, kind, &Loss::kind);
  (found != losses.end() ? *found : losses.emplace_back(Loss{.kind = kind})).count += count;
}

void keep_used_devices(std::vector<DeviceUse>& devices) {
  const auto used = [](const DeviceUse& use) { return use.busy_ns > 0 || use.peak_bytes; };
  const bool any_used = std::ranges::any_of(devices, used);
  std::erase_if(devices, [&](const DeviceUse& use) {
    return !used(use) && (any_used || use.id == DeviceId::kNone);
  });
}

// Hands each event to the tallies. It sees the unselected ones too: a selected range owns its
// kernels whenever they run, and a selected call may wait for a kernel that started before.
class Walk {
 public:
  Walk(const Trace& trace, const Selection& selection)
      : trace_(&trace),
        definitions_(&trace.definitions()),
        selected_(trace, selection),
        observed_(recorded_time(trace).intersect(selected_.ranges())),
        roles_(definitions_->strings),
        host_time_(observed_),
        gpu_(*definitions_, observed_),
        calls_(*definitions_, host_time_),
        ranges_(trace, selected_),
        failures_(*definitions_),
        launches_([this](uint32_t scope) { ranges_.release(scope); }) {}

  void operator()(const Range& range) {
    if (select(range)) ranges_.add(range);
  }

  // Calls and GPU work are nearly all of a trace, so the tallies are inlined for them.
  [[gnu::flatten]] void operator()(const Call& call) {
    const CallRole role = roles_[call.name];
    if (launches_work(call, role)) {
      const uint32_t scope = ranges_.hold_scope(call, role);
      const EarlyWork early =
          launches_.add((*definitions_)[call.thread].process, call, role, scope);
      ranges_.credit(scope, early.total_ns);
      early_kernels_ += early.kernels;
    }
    if (!select(call)) return;
    landmarks_.first_call_ns = std::min(landmarks_.first_call_ns, call.start_ns);
    calls_.add(call, role);
    if (call.result != 0) failures_.add(call);
    if (role == CallRole::kLaunch || role == CallRole::kGraphLaunch) {
      auto& counts = launch_counts_;
      ++(call.result != 0 ? counts.failed : call.captured ? counts.captured : counts.succeeded);
    }
  }

  void operator()(const Stall& stall) {
    calls_.add(stall);
    if (!select(stall)) return;
    stalls_[stall.kind].add(stall.duration_ns);
    note_stall(stall, host_time_, landmarks_);
  }

  template <class Work>
  [[gnu::flatten]] void operator()(const Work& work) {
    const ProcessId process = (*definitions_)[work.stream].process;
    const uint32_t scope = launches_.owner_of(process, work, std::is_same_v<Work, Kernel>);
    ranges_.credit(scope, work);
    if constexpr (std::is_same_v<Work, Copy>) calls_.note_copy(process, work);
    calls_.note_work(process, work);
    if (select(work)) gpu_.add(work);
  }

  void finish(Summary& summary) {
    launches_.clear();
    gpu_.finish(summary);
    calls_.finish(summary);
    ranges_.finish(summary);
    for (auto& [kind, stalls] : stalls_) {
      summary.stalls.push_back({stalls.take_timing(name_of(kind)), kind});
    }
    sort_by_time(summary.stalls);
    tally_paging(*trace_, selected_, summary, landmarks_.events);
    find_memory_peaks(*trace_, selected_, summary);
    summary.counters = study_kernels(*trace_, selected_);
    keep_used_devices(summary.devices);
    failures_.finish(summary);

    const Interval events = landmarks_.events;
    summary.span_ns = events.start_ns < events.end_ns ? observed_.overlap_ns(events) : 0;
    summary.time = split_time(*definitions_, summary, landmarks_, host_time_);

    add_loss(summary.losses, LossKind::kKernelsBeforeLaunch, early_kernels_);
    std::ranges::sort(summary.losses, [](const Loss& a, const Loss& b) {
      return a.count != b.count ? a.count > b.count : name_of(a.kind) < name_of(b.kind);
    });
    if (auto reason = why_no_kernels(*trace_, summary, launch_counts_)) {
      summary.notices.push_back(std::move(*reason));
    }
  }

 private:
  bool select(const Event& event) {
    if (!selected_.holds(event)) return false;
    Interval& events = landmarks_.events;
    events = {std::min(events.start_ns, event.start_ns), std::max(events.end_ns, event.end_ns())};
    return true;
  }

  const Trace* trace_;
  const Definitions* definitions_;
  SelectedTime selected_;
  Intervals observed_;
  CallRoles roles_;
  HostTime host_time_;
  GpuTally gpu_;
  CallTally calls_;
  RangeTally ranges_;
  FailureTally failures_;
  LaunchTable launches_;
  std::map<StallKind, Durations> stalls_;
  Landmarks landmarks_;
  LaunchCounts launch_counts_;
  uint64_t early_kernels_ = 0;
};

}  // namespace

Summary summarize(const Trace& trace, const Selection& selection) {
  Summary summary{.selection = selection, .has_calls = !trace.batches(Table::kCalls).empty()};
  describe_run(trace.definitions(), summary);
  summary.ending = find_ending(trace);
  auto finding = std::async(std::launch::async | std::launch::deferred, [&] {
    return find_phases(trace, selection, SelectedTime(trace, selection));
  });
  Walk walk(trace, selection);
  // Among events with the same start, a range comes before its calls, and a call before its work.
  for_each_at_own_time<Range, Call, Stall, Kernel, Copy, Memset, GraphRun>(
      trace, {.columns = kSummaryColumns}, walk);
  walk.finish(summary);
  const Phases phases = finding.get();
  summary.phases = phases.times;
  if (phases.steps) summary.steps = phases.steps->facts();
  return summary;
}

}  // namespace cuprof
