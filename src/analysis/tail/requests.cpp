#include "analysis/tail/requests.h"

#include <map>
#include <set>

#include "base/hash.h"
#include "base/text.h"
#include "facts/assumptions.h"
#include "facts/launch_table.h"
#include "trace/by_id.h"

namespace cuprof {
namespace {

constexpr ColumnSet kRangeColumns{&Range::name, &Range::thread, &Range::kind, &Range::unfinished};

bool is_users(const Range& range) {
  return (range.kind == RangeKind::kPushPop || range.kind == RangeKind::kStartEnd) &&
         !range.unfinished;
}

// The outermost of the ranges that repeat, or those of the wanted name.
std::vector<Request> ranges_in(const Trace& trace, Interval within,
                               const std::optional<std::string>& wanted) {
  const Definitions& all = trace.definitions();
  const Scan scan{within.start_ns, within.end_ns, kRangeColumns};
  std::map<std::string_view, uint64_t> counts;
  for_each_event<Range>(trace, scan, [&](const Range& range) {
    if (is_users(range)) ++counts[without_number(all[range.name])];
  });
  // Of a watched run all the slow ones are wanted, however late they come.
  std::map<std::string_view, int64_t> slow_from_ns;
  for (const RangeTotal& total : all.all<RangeTotal>())
    slow_from_ns[all[total.name]] = total.p99_ns;
  const auto is_thinned_out = [&](std::string_view kind, const Range& range) {
    const auto slow = slow_from_ns.find(kind);
    if (slow == slow_from_ns.end() || range.duration_ns > slow->second) return false;
    return hash_of(range.start_ns) % (counts[kind] * 2 / Steps::kMostKept + 1) != 0;
  };
  std::vector<Request> requests;
  ById<Thread, std::optional<int64_t>> busy_until_ns(all);
  for_each_in_order<Range>(trace, scan, [&](const Range& range) {
    const std::string_view kind = without_number(all[range.name]);
    std::optional<int64_t>& until_ns = busy_until_ns[range.thread];
    const bool fits = wanted ? all[range.name] == *wanted : counts[kind] >= assumed::kManyRepeats;
    // Start/end ranges may overlap, as the requests of one event loop do.
    const bool is_inside = range.kind == RangeKind::kPushPop && until_ns > range.start_ns;
    if (!is_users(range) || !fits || is_inside || !within.holds(range.start_ns) ||
        requests.size() == Steps::kMostKept) {
      return;
    }
    until_ns = std::max(until_ns.value_or(kEarliestNs), range.end_ns());
    const Interval time{range.start_ns, range.end_ns()};
    if (!is_thinned_out(kind, range)) requests.push_back({kind, range.thread, time, time});
  });
  return requests;
}

std::vector<Request> steps_of(const Steps& steps, const Phases& phases) {
  const Intervals idle = time_apart(phases);
  std::vector<Request> requests;
  for (const Step& step : steps.steady())
    requests.push_back({"", steps.thread, step.host, step.paced, idle.overlap_ns(step.paced)});
  return requests;
}

// Gives each its size, and has a range last until its work has ended.
void add_work(const Trace& trace, std::vector<Request>& requests) {
  const Definitions& all = trace.definitions();
  const CallRoles roles(all.strings);
  LaunchTable launches;
  ById<Thread, uint32_t> newest(all);
  size_t next = 0;
  const auto visit = [&]<class Row>(const Row& row) {
    if constexpr (std::is_same_v<Row, Call>) {
      for (; next < requests.size() && requests[next].launching.start_ns <= row.start_ns; ++next)
        newest[requests[next].thread] = static_cast<uint32_t>(next + 1);
      if (!launches_work(row, roles[row.name])) return;
      const uint32_t owner = newest[row.thread];
      const bool is_inside = owner != 0 && requests[owner - 1].launching.holds(row.start_ns);
      launches.add(all[row.thread].process, row, roles[row.name], is_inside ? owner : 0);
    } else {
      constexpr bool kIsKernel = std::is_same_v<Row, Kernel>;
      const uint32_t owner = launches.owner_of(all[row.stream].process, row, kIsKernel);
      if (owner == 0) return;
      Request& request = requests[owner - 1];
      double blocks = 1;
      if constexpr (kIsKernel) {
        const LaunchConfig& shape = all[row.config];
        blocks = std::max(1.0, 1.0 * shape.grid_x * shape.grid_y * shape.grid_z);
      }
      request.size += blocks;
      if (!request.is_step()) request.time.end_ns = std::max(request.time.end_ns, row.end_ns());
    }
  };
  if (!requests.empty()) for_each_in_order<Call, GraphRun, Kernel, Copy>(trace, {}, visit);
}

void keep_kinds_that_launch(std::vector<Request>& requests) {
  std::map<std::string_view, int64_t> balance;
  for (const Request& request : requests) {
    if (request.is_traced) balance[request.kind] += request.size > 0 ? 1 : -1;
  }
  std::erase_if(requests, [&](const Request& request) { return balance[request.kind] < 0; });
}

// The first of each kind warms up.
std::vector<Request> watched_requests(const Trace& trace, const Selection& selection) {
  const Interval within{selection.from_ns.value_or(kEarliestNs),
                        selection.until_ns.value_or(kLatestNs)};
  std::vector<Request> requests = ranges_in(trace, within, selection.range);
  std::set<std::string_view> seen;
  std::erase_if(requests, [&](const Request& one) { return seen.insert(one.kind).second; });
  add_work(trace, requests);
  const Intervals traced = recorded_time(trace);
  for (Request& request : requests) {
    request.is_traced = traced.contains(request.launching);
    if (!request.is_traced) request.size = 0;
  }
  keep_kinds_that_launch(requests);
  return requests;
}

}  // namespace

Intervals time_apart(const Phases& phases) {
  std::vector<Interval> apart;
  for (const Stretch& stretch : phases.stretches) {
    if (stretch.phase != Phase::kSteady) apart.push_back(stretch.time);
  }
  return Intervals(std::move(apart));
}

std::vector<Request> find_requests(const Trace& trace, const Selection& selection,
                                   const Phases& phases) {
  if (trace.definitions().run().watched) {
    std::vector<Request> requests = watched_requests(trace, selection);
    if (requests.size() >= assumed::kHabit) return requests;
  }
  Interval steady{kLatestNs, kEarliestNs};
  for (const Stretch& stretch : phases.stretches) {
    if (stretch.phase == Phase::kSteady)
      steady = {std::min(steady.start_ns, stretch.time.start_ns), stretch.time.end_ns};
  }
  if (steady.end_ns <= steady.start_ns) return {};
  std::vector<Request> requests = ranges_in(trace, steady, selection.range);
  add_work(trace, requests);
  keep_kinds_that_launch(requests);
  std::set<ThreadId> threads;
  for (const Request& request : requests) threads.insert(request.thread);
  const bool serves =
      selection.range || threads.size() > 1 || phases.times[Phase::kIdle] > 0 || !phases.steps;
  if (serves && requests.size() >= assumed::kHabit) return requests;
  if (!phases.steps) return {};
  requests = steps_of(*phases.steps, phases);
  add_work(trace, requests);
  return requests;
}

}  // namespace cuprof
