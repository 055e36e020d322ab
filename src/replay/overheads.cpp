#include <map>
#include <utility>

#include "facts/assumptions.h"
#include "replay/build_steps.h"

namespace cuprof::replay {
namespace {

Overheads& edit_overheads(WaitGraph& graph, size_t call) {
  if (graph.overheads_at[call] == 0) {
    graph.overheads_at[call] = static_cast<uint32_t>(graph.overheads.size());
    graph.overheads.emplace_back();
  }
  return graph.overheads[graph.overheads_at[call]];
}

void place_stalls(WaitGraph& graph) {
  const std::vector<Call>& calls = graph.segment.calls;
  struct Open {
    size_t call;
    int64_t counted_until_ns;
  };
  std::map<ThreadId, Open> open;
  size_t next = 0;
  for (const Stall& stall : graph.segment.stalls) {
    for (; next < calls.size() && calls[next].start_ns <= stall.start_ns; ++next) {
      open[calls[next].thread] = {next, calls[next].start_ns};
    }
    const auto found = open.find(stall.thread);
    if (found == open.end()) continue;
    auto& [call, counted_until_ns] = found->second;
    const int64_t end_ns = std::min(stall.end_ns(), calls[call].end_ns());
    const int64_t inside_ns = end_ns - std::max(stall.start_ns, counted_until_ns);
    if (inside_ns <= 0) continue;
    counted_until_ns = end_ns;
    Overheads& overheads = edit_overheads(graph, call);
    if (stall.kind == StallKind::kQueueFull) overheads.queue_full = true;
    if (stall.kind == StallKind::kTracer) overheads.tracer_ns += inside_ns;
    if (stall.kind == StallKind::kModuleLoad || stall.kind == StallKind::kJit)
      overheads.load_ns += inside_ns;
    if (stall.kind == StallKind::kDriverStart || stall.kind == StallKind::kContextCreation) {
      overheads.startup_ns += inside_ns;
    }
  }
}

// Stacks are taken after the call that they belong to has ended.
void place_tracer_between_calls(WaitGraph& graph) {
  std::map<ThreadId, std::vector<Interval>> parts;
  for (const Stall& stall : graph.segment.stalls) {
    if (stall.kind == StallKind::kTracer)
      parts[stall.thread].push_back({stall.start_ns, stall.end_ns()});
  }
  struct OfThread {
    Intervals pauses;
    int64_t free_since_ns;
  };
  std::map<ThreadId, OfThread> threads;
  for (auto& [thread, times] : parts)
    threads.emplace(thread, OfThread{Intervals(std::move(times)), graph.time.start_ns});
  for (size_t index = 0; index < graph.segment.calls.size(); ++index) {
    const Call& call = graph.segment.calls[index];
    const auto found = threads.find(call.thread);
    if (found == threads.end()) continue;
    auto& [pauses, free_since_ns] = found->second;
    const int64_t paused_ns =
        free_since_ns < call.start_ns ? pauses.overlap_ns({free_since_ns, call.start_ns}) : 0;
    if (paused_ns > 0) edit_overheads(graph, index).tracer_before_ns = paused_ns;
    free_since_ns = std::max(free_since_ns, call.end_ns());
  }
}

// Traced by node, a graph's launch takes far longer than untraced, when it is next to free.
void place_tracer_in_graph_launches(WaitGraph& graph, const Launches& launches) {
  const std::vector<Work>& work = graph.segment.work;
  for (size_t index = 0; index < graph.segment.calls.size(); ++index) {
    const Call& call = graph.segment.calls[index];
    const std::span<const uint32_t> nodes = launches.of(index);
    if (graph.baselines.roles[call.name] != CallRole::kGraphLaunch || nodes.size() < 2) continue;
    const bool branches = std::ranges::any_of(
        nodes, [&](uint32_t node) { return work[node].stream != work[nodes[0]].stream; });
    const int64_t untraced_ns = assumed::kGraphLaunchNs +
                                (branches ? std::ssize(nodes) * assumed::kBranchedGraphNodeNs : 0);
    const Overheads& known = graph.overheads[graph.overheads_at[index]];
    // One that outlasts its graph has waited for it, as for a copy to pageable memory.
    const bool waits = call.end_ns() >= work[nodes.back()].end_ns();
    const int64_t launching_ns = waits ? work[nodes[0]].start_ns - call.start_ns : call.duration_ns;
    const int64_t excess_ns =
        launching_ns - untraced_ns - known.startup_ns - known.tracer_ns - known.load_ns;
    if (excess_ns <= 0) continue;
    edit_overheads(graph, index).tracer_ns +=
        std::min(excess_ns, std::ssize(nodes) * assumed::kMostTracerPerNodeNs);
  }
}

bool holds_the_driver(CallRole role) {
  return role == CallRole::kAllocate || role == CallRole::kFree || role == CallRole::kLoad ||
         role == CallRole::kGraphBuild || role == CallRole::kSetup;
}

bool only_queues(CallRole role, bool is_async) {
  return role == CallRole::kLaunch || role == CallRole::kGraphLaunch ||
         role == CallRole::kEventRecord || role == CallRole::kStreamWaitEvent ||
         role == CallRole::kMemset || (role == CallRole::kCopy && is_async);
}

void find_contention(WaitGraph& graph) {
  const Definitions& all = graph.baselines.definitions;
  const std::vector<Call>& calls = graph.segment.calls;
  std::map<ThreadId, std::vector<const Call*>> holders;
  for (const Call& call : calls) {
    if (holds_the_driver(graph.baselines.roles[call.name])) holders[call.thread].push_back(&call);
  }
  for (size_t index = 0; index < calls.size(); ++index) {
    const Call& call = calls[index];
    const int64_t usual_ns = graph.baselines.call_ns(call.name);
    const Overheads& known = graph.overheads[graph.overheads_at[index]];
    const int64_t excess_ns =
        call.duration_ns - usual_ns - known.startup_ns - known.tracer_ns - known.load_ns;
    if (excess_ns < assumed::kCallJitter * usual_ns ||
        !only_queues(graph.baselines.roles[call.name], graph.baselines.roles.is_async(call.name)))
      continue;

    int64_t held_ns = 0;
    int64_t longest_ns = 0;
    const Call* longest = nullptr;
    for (const auto& [thread, held] : holders) {
      if (thread == call.thread || all[thread].process != all[call.thread].process) continue;
      for (auto other = std::ranges::upper_bound(held, call.start_ns, {}, &Call::end_ns);
           other != held.end() && (*other)->start_ns < call.end_ns(); ++other) {
        const int64_t both_ns = std::min(call.end_ns(), (*other)->end_ns()) -
                                std::max(call.start_ns, (*other)->start_ns);
        held_ns += both_ns;
        if (both_ns > std::exchange(longest_ns, std::max(longest_ns, both_ns))) longest = *other;
      }
    }
    if (2 * held_ns < excess_ns || !longest) continue;
    Overheads& overheads = edit_overheads(graph, index);
    overheads.contended_ns = excess_ns;
    overheads.contender = longest;
  }
}

}  // namespace

void find_overheads(WaitGraph& graph, const Launches& launches) {
  graph.overheads_at.resize(graph.segment.calls.size());
  place_stalls(graph);
  place_tracer_between_calls(graph);
  place_tracer_in_graph_launches(graph, launches);
  find_contention(graph);
}

}  // namespace cuprof::replay
