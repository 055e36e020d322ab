#include "facts/launch_periods.h"

#include <array>

#include "facts/backward_callers.h"
#include "facts/launch_table.h"
#include "trace/scan.h"

namespace cuprof {
namespace {

constexpr ColumnSet kPeriodColumns{
    &GpuWork::stream, &GpuWork::correlation, &Call::correlation, &Call::name,    &Call::thread,
    &Call::result,    &Call::captured,       &Range::name,       &Range::thread, &Range::kind};

std::pair<uint32_t, int64_t> order_of(const LaunchPeriod& period) {
  return {period.launcher, period.time.start_ns};
}

// Sorts them, and joins those of one launcher that overlap.
void join(std::vector<LaunchPeriod>& periods) {
  std::ranges::sort(periods, {}, order_of);
  size_t kept = 0;
  for (const LaunchPeriod& period : periods) {
    LaunchPeriod* last = kept == 0 ? nullptr : &periods[kept - 1];
    if (last && last->launcher == period.launcher && period.time.start_ns <= last->time.end_ns) {
      last->time.end_ns = std::max(last->time.end_ns, period.time.end_ns);
    } else {
      periods[kept++] = period;
    }
  }
  periods.resize(kept);
}

// Counted from 1; 0 if there is none.
uint32_t last_begun(const std::vector<LaunchPeriod>& periods, uint32_t launcher, int64_t time_ns) {
  const auto next = std::ranges::upper_bound(periods, std::pair(launcher, time_ns), {}, order_of);
  if (next == periods.begin() || std::prev(next)->launcher != launcher) return 0;
  return static_cast<uint32_t>(next - periods.begin());
}

}  // namespace

Intervals extend_to_gpu_work(const Trace& trace, Launcher launcher,
                             std::vector<LaunchPeriod> periods) {
  join(periods);
  std::vector<Interval> extended;
  extended.reserve(periods.size());
  for (const LaunchPeriod& period : periods) extended.push_back(period.time);
  const auto extend = [&](uint32_t owner, int64_t end_ns) {
    if (owner != 0) extended[owner - 1].end_ns = std::max(extended[owner - 1].end_ns, end_ns);
  };

  const Definitions& definitions = trace.definitions();
  const CallRoles roles(definitions.strings);
  const bool by_process = launcher == Launcher::kProcess;
  LaunchTable launches;
  BackwardCallers callers(definitions);
  const auto period_at = [&](uint32_t whose, int64_t time_ns) {
    const uint32_t last = last_begun(periods, whose, time_ns);
    return last != 0 && periods[last - 1].time.holds(time_ns) ? last : 0;
  };
  const auto visit = [&]<class Row>(const Row& row) {
    if constexpr (std::is_same_v<Row, Range>) {
      callers.add(row);
    } else if constexpr (std::is_same_v<Row, Call>) {
      if (!launches_work(row, roles[row.name])) return;
      const ProcessId process = definitions[row.thread].process;
      uint32_t owner = period_at(by_process ? raw(process) : raw(row.thread), row.start_ns);
      if (const ThreadId caller = callers.at_launch(row, roles[row.name]);
          owner == 0 && !by_process && caller != ThreadId::kNone)
        owner = period_at(raw(caller), row.start_ns);
      if (owner != 0) extend(owner, launches.add(process, row, roles[row.name], owner).end_ns);
    } else {
      const ProcessId process = definitions[row.stream].process;
      uint32_t owner = launches.owner_of(process, row, std::is_same_v<Row, Kernel>);
      if (owner == 0 && by_process) {
        // After a long gap it is of a later window, whose start a full file has dropped.
        constexpr int64_t kLongGapNs = 100'000'000;
        owner = last_begun(periods, raw(process), row.start_ns);
        if (owner != 0 && row.start_ns - kLongGapNs > extended[owner - 1].end_ns) return;
      }
      // Events are selected by their start, so even work of no length must end inside.
      extend(owner, std::max(row.end_ns(), row.start_ns + 1));
    }
  };
  // Ranges only tell whose a backward pass is, and a process has all of its own.
  const Scan scan{.columns = kPeriodColumns};
  if (by_process) {
    for_each_in_order<Call, Kernel, Copy, Memset, GraphRun>(trace, scan, visit);
  } else {
    for_each_in_order<Range, Call, Kernel, Copy, Memset, GraphRun>(trace, scan, visit);
  }
  return Intervals(std::move(extended));
}

Intervals with_all_their_work(const Trace& trace, const Intervals& times) {
  const Definitions& all = trace.definitions();
  const CallRoles roles(all.strings);
  std::vector<Interval> parts(times.parts().begin(), times.parts().end());
  struct Launch {
    size_t part;
    int64_t start_ns;
  };
  std::vector<Launch> launches(1);  // By owner.
  std::vector<uint32_t> unused;
  LaunchTable table([&](uint32_t owner) { unused.push_back(owner); });
  const auto visit = [&]<class Row>(const Row& row) {
    if constexpr (std::is_same_v<Row, Call>) {
      if (!launches_work(row, roles[row.name]) || !times.holds(row.start_ns)) return;
      if (unused.empty()) {
        unused.push_back(static_cast<uint32_t>(launches.size()));
        launches.emplace_back();
      }
      const uint32_t owner = unused.back();
      unused.pop_back();
      const auto after = std::ranges::upper_bound(parts, row.start_ns, {}, &Interval::start_ns);
      launches[owner] = {static_cast<size_t>(after - parts.begin() - 1), row.start_ns};
      table.add(all[row.thread].process, row, roles[row.name], owner);
    } else if (const uint32_t owner = table.owner_of(all[row.stream].process, row, false);
               owner != 0 && !times.holds(row.start_ns)) {
      int64_t& end_ns = parts[launches[owner].part].end_ns;
      end_ns = std::min(end_ns, launches[owner].start_ns);
    }
  };
  for_each_in_order<Call, Kernel, Copy, Memset, GraphRun>(trace, {.columns = kPeriodColumns},
                                                          visit);
  table.clear();
  return Intervals(std::move(parts));
}

}  // namespace cuprof
