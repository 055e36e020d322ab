#include "analysis/summary/tallies/range_tally.h"

#include <utility>

namespace cuprof {

RangeTally::RangeTally(const Trace& trace, const SelectedTime& selected)
    : definitions_(&trace.definitions()),
      ranges_(definitions_->strings),
      marks_(definitions_->strings),
      threads_(*definitions_),
      callers_(*definitions_),
      captured_(trace, [&](const Range& range) { return selected.holds(range); }) {}

void RangeTally::add(const Range& range) {
  if (range.kind == RangeKind::kMark) {
    marks_[range.name].add(0);
    return;
  }
  const uint32_t index = ranges_.index_of(range.name);
  Ranges& ranges = row(index);
  if (ranges.durations.count() == 0) {
    ranges.domain = range.domain;
    ranges.kind = range.kind;
  }
  ranges.durations.add(range.duration_ns);

  OfThread& thread = threads_[range.thread];
  close_ended(thread, range.start_ns);
  thread.ends.emplace(range.end_ns(), index);
  callers_.add(range);
  count_open(thread, {index, -1});
}

void RangeTally::close_ended(OfThread& thread, int64_t time_ns) {
  for (auto& ends = thread.ends; !ends.empty() && ends.top().first <= time_ns; ends.pop())
    count_open(thread, {ends.top().second, 1});
}

// Work in several ranges of one name counts once, so only the first to open and the last to close
// are boundaries.
void RangeTally::count_open(OfThread& thread, Boundary boundary) {
  const auto place = static_cast<uint64_t>(&thread - threads_.values().data());
  int32_t& open = open_[place << 32U | boundary.row];
  open -= boundary.ends;
  if (open != (boundary.ends > 0 ? 0 : 1)) return;
  if (const StringId name = ranges_.entries()[boundary.row].name; captured_.has(name)) {
    if (thread.as_captured.erase(name) == 0) thread.as_captured.insert(name);
  }
  const uint32_t latest = thread.scope;
  if (latest == 0) return;
  scopes_[latest].boundaries.push_back(boundary);
  join_boundaries(scopes_[latest]);
}

// A start and an end of one name with no scope between them cancel out.
void RangeTally::join_boundaries(Scope& scope) {
  constexpr size_t kFew = 32;
  std::vector<Boundary>& all = scope.boundaries;
  if (all.size() < 2 * scope.when_joined + kFew) return;
  std::ranges::sort(all, {}, &Boundary::row);
  for (size_t at = 1; at < all.size(); ++at) {
    if (all[at].row == all[at - 1].row) all[at].ends += std::exchange(all[at - 1].ends, 0);
  }
  std::erase_if(all, [](Boundary one) { return one.ends == 0; });
  scope.when_joined = all.size();
}

uint32_t RangeTally::hold_scope(const Call& call, CallRole role) {
  const ThreadId caller = callers_.at_launch(call, role);
  const uint32_t of_caller =
      caller == ThreadId::kNone ? 0 : hold_own_scope(threads_[caller], call.start_ns, 0);
  const uint32_t scope = hold_own_scope(threads_[call.thread], call.start_ns, of_caller);
  std::set<StringId>& names = scopes_[scope].around_graph;
  if (role == CallRole::kGraphLaunch && scope != 0 && names.empty()) {
    for (const ThreadId thread : {call.thread, caller})
      names.insert(threads_[thread].as_captured.begin(), threads_[thread].as_captured.end());
  }
  return scope;
}

// A range of the same name around the graph's launch has the work already.
void RangeTally::credit_capture(uint32_t scope, const GpuWork& work) {
  for (const StringId name : captured_.of(work.graph_node)) {
    if (!scopes_[scope].around_graph.contains(name))
      ranges_[name].gpu_ns += static_cast<uint64_t>(work.duration_ns);
  }
}

// It takes over the hold on `caller`.
uint32_t RangeTally::hold_own_scope(OfThread& own, int64_t time_ns, uint32_t caller) {
  close_ended(own, time_ns);
  if (own.ends.empty()) return caller;
  if (own.scope == 0 || !scopes_[own.scope].boundaries.empty() ||
      scopes_[own.scope].caller != caller) {
    if (free_scopes_.empty()) {
      free_scopes_.push_back(static_cast<uint32_t>(scopes_.size()));
      scopes_.emplace_back();
    }
    const uint32_t before = std::exchange(own.scope, free_scopes_.back());
    free_scopes_.pop_back();
    scopes_[own.scope].before = before;
    scopes_[own.scope].holders = 1;
    scopes_[before].after = own.scope;
    scopes_[own.scope].caller = std::exchange(caller, 0);
    release(before);
  }
  release(caller);
  ++scopes_[own.scope].holders;
  return own.scope;
}

// Scope 0 stands for no neighbour, and what is written to it is never read.
void RangeTally::release(uint32_t scope) {
  Scope& ended = scopes_[scope];
  if (scope == 0 || --ended.holders > 0) return;
  for (const Boundary one : ended.boundaries)
    row(one.row).gpu_ns += static_cast<uint64_t>(one.ends) * ended.gpu_ns;
  Scope& before = scopes_[ended.before];
  if (ended.before != 0) {
    // The longer list stays where it is.
    if (before.boundaries.size() < ended.boundaries.size())
      before.boundaries.swap(ended.boundaries);
    before.boundaries.insert(before.boundaries.end(), ended.boundaries.begin(),
                             ended.boundaries.end());
    join_boundaries(before);
  }
  before.after = ended.after;
  scopes_[ended.after].before = ended.before;
  scopes_[ended.after].gpu_ns += ended.gpu_ns;
  const uint32_t caller = ended.caller;
  ended.boundaries.clear();
  ended = {.boundaries = std::move(ended.boundaries)};
  free_scopes_.push_back(scope);
  release(caller);
}

void RangeTally::finish(Summary& summary) {
  const Definitions& definitions = *definitions_;
  for (OfThread& thread : threads_.values()) {
    close_ended(thread, std::numeric_limits<int64_t>::max());
    release(thread.scope);
  }
  summary.ranges.reserve(ranges_.entries().size());
  for (auto& [name, ranges] : ranges_.entries()) {
    summary.ranges.push_back({ranges.durations.take_timing(definitions[name]), ranges.kind,
                              std::string(definitions[ranges.domain]),
                              static_cast<int64_t>(ranges.gpu_ns)});
  }
  for (auto& [name, marks] : marks_.entries()) {
    summary.marks.push_back(marks.take_timing(definitions[name]));
  }
  sort_by_time(summary.ranges);
  sort_by_time(summary.marks);
}

}  // namespace cuprof
