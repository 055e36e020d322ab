#include "diagnosis/why.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/units.h"
#include "diagnosis/evidence.h"
#include "facts/call_context.h"
#include "facts/captured_ranges.h"
#include "facts/twin_calls.h"
#include "gpu/kernel_name.h"
#include "gpu/occupancy.h"
#include "trace/event_names.h"
#include "trace/find_event.h"

namespace cuprof {
namespace {

using replay::kNoNode;
using replay::Node;
using replay::Wait;
using replay::WaitGraph;

// Hands out a time to parts, never more than there is.
struct Split {
  std::vector<WhyPart>& parts;
  int64_t left_ns;

  void add(int64_t part_ns, std::string reason, EventId event = {}) {
    part_ns = std::min(part_ns, left_ns);
    if (part_ns <= 0) return;
    left_ns -= part_ns;
    parts.push_back({std::move(reason), part_ns, event});
  }

  void finish(std::string reason) {
    add(left_ns, std::move(reason));
    std::ranges::stable_sort(parts, std::greater(), &WhyPart::ns);
  }
};

std::string label(const WaitGraph& graph, const Node& work) {
  if (work.is(WorkKind::kKernel)) return function_name(graph.name_of(work));
  if (!work.is(WorkKind::kCopy)) return work.is(WorkKind::kMemset) ? "a memset" : "a graph";
  return fmt::format("a {} copy of {}", name_of(work.work->direction),
                     format_bytes(work.work->bytes));
}

void add_overheads(const WaitGraph& graph, const Node& call, Split& split) {
  const replay::Overheads& overheads = graph.overheads_of(call);
  split.add(overheads.startup_ns, "starting CUDA, which the first call pays for");
  split.add(overheads.load_ns, "loading or compiling code on its first use");
  split.add(overheads.tracer_ns, "in the tracer");
  if (!overheads.contender || call.decided.from != kNoNode) return;
  const Definitions& all = graph.baselines.definitions;
  split.add(overheads.contended_ns,
            fmt::format("held up by {} on thread {}", all[overheads.contender->name],
                        all[overheads.contender->thread].tid),
            overheads.contender->id);
}

// The chain of work that ran during the wait, by name.
void add_awaited_work(const WaitGraph& graph, const Node& call, Split& split) {
  constexpr size_t kNamed = 4;
  std::map<std::string, WhyPart> by_name;
  int64_t until_ns = call.end_ns;
  int64_t waited_ns = std::min(graph.nodes[call.decided.from].end_ns, until_ns) - call.start_ns;
  for (const Node* work = &graph.nodes[call.decided.from];
       work && work->work && work->end_ns > call.start_ns;) {
    const bool own = call.launched != kNoNode && work == &graph.nodes[call.launched];
    const std::string reason = !own ? "waiting for " + label(graph, *work)
                               : work->work->host_memory == MemoryKind::kPageable
                                   ? "copying, which blocks because the memory is not pinned"
                                   : "copying, which this call waits for";
    WhyPart& part = by_name.try_emplace(reason, reason, 0, work->work->id).first->second;
    part.ns += std::max<int64_t>(
        0, std::min(work->end_ns, until_ns) - std::max(work->start_ns, call.start_ns));
    until_ns = std::min(until_ns, work->start_ns);
    work = work->decided.why == Wait::kLaunch ? nullptr : &graph.nodes[work->decided.from];
  }
  std::vector<WhyPart> parts;
  parts.reserve(by_name.size());
  for (auto& [name, part] : by_name) parts.push_back(std::move(part));
  std::ranges::stable_sort(parts, std::greater(), &WhyPart::ns);
  for (const WhyPart& part : std::span(parts).first(std::min(parts.size(), kNamed))) {
    split.add(part.ns, part.reason, part.event);
    waited_ns -= part.ns;
  }
  split.add(waited_ns, parts.size() > kNamed ? "waiting for other GPU work and the gaps in it"
                                             : "waiting while the GPU got to that work");
}

void explain_call(const WaitGraph& graph, const Node& call, Why& why) {
  Split split{why.parts, why.event.duration_ns};
  add_overheads(graph, call, split);
  if (call.decided.from != kNoNode && call.decided.why == Wait::kQueueFull) {
    const Node& work = graph.nodes[call.decided.from];
    split.add(
        work.end_ns - call.start_ns,
        "waiting for a place in the full launch queue, until " + label(graph, work) + " ended",
        work.work->id);
    why.remarks.emplace_back("The GPU is far behind the CPU, so this wait loses nothing.");
  } else if (call.decided.from != kNoNode) {
    add_awaited_work(graph, call, split);
  }
  split.finish("in the call itself");
  if (call.launched == kNoNode) return;
  const Node& work = graph.nodes[call.launched];
  why.remarks.push_back(fmt::format("It launched {} (event {}), which ran for {} on the GPU.",
                                    label(graph, work), raw(work.work->id),
                                    format_duration(work.duration_ns())));
}

std::string_view because(const replay::Edge& edge) {
  if (edge.is_guessed) return "it seems: the trace does not show the link";
  switch (edge.why) {
    case Wait::kStream:
      return "which is ahead of it in its stream";
    case Wait::kDefaultStream:
      return "since the legacy default stream and blocking streams take turns";
    case Wait::kEvent:
      return "through an event that its stream waits for";
    default:
      return "which left no room for it";
  }
}

void describe_occupancy(const WaitGraph& graph, const Node& kernel, Why& why) {
  const LaunchConfig& config = graph.baselines.definitions[kernel.work->config];
  const Device& device = graph.device_of(kernel);
  const std::optional<Occupancy> fit = occupancy_of(config, device);
  if (!fit || fit->blocks_per_sm == 0 || device.sm_count == 0) return;
  why.remarks.push_back(fmt::format("An SM holds {} of it, or {} of its {} warps, limited by {}.",
                                    format_count(fit->blocks_per_sm, "block"), fit->warps_per_sm,
                                    device.max_warps_per_sm, fit->limit));
  const uint64_t blocks = blocks_of(config);
  why.remarks.push_back(
      blocks < device.sm_count
          ? fmt::format("With {} it leaves {} of the {} SMs idle.", format_count(blocks, "block"),
                        device.sm_count - blocks, device.sm_count)
          : fmt::format("Its {} reach all {} SMs, and are {:.2f} times what the GPU holds at once.",
                        format_count(blocks, "block"), device.sm_count,
                        static_cast<double>(blocks) /
                            static_cast<double>(fit->blocks_per_sm * device.sm_count)));
}

void explain_work(const WaitGraph& graph, const Node& work, Why& why) {
  Split running{why.parts, why.event.duration_ns};
  if (work.is(WorkKind::kKernel))
    running.add(graph.gpu_paging.overlap_ns({work.start_ns, work.end_ns}),
                "stalled on page faults");
  running.finish("running");

  const Node* ahead = work.decided.why == Wait::kLaunch ? nullptr : &graph.nodes[work.decided.from];
  if (work.previous != kNoNode) {
    const Node& launch = graph.nodes[work.previous];
    Split delay{why.delay, work.start_ns - launch.start_ns};
    add_overheads(graph, launch, delay);
    const int64_t issued_ns = launch.start_ns + graph.measured.nodes[work.previous].own_ns;
    delay.add(std::min(issued_ns, work.start_ns) - (work.start_ns - delay.left_ns),
              fmt::format("in {}", graph.name_of(launch)), launch.call->id);
    if (ahead)
      delay.add(ahead->end_ns - issued_ns, "queued until " + label(graph, *ahead) + " ended",
                ahead->work->id);
    delay.finish("for the GPU to pick it up");
  }
  why.remarks.push_back(ahead ? fmt::format("It followed {} (event {}), {}.", label(graph, *ahead),
                                            raw(ahead->work->id), because(work.decided))
                        : work.previous != kNoNode
                            ? "It started as soon as it was launched, so only an earlier launch "
                              "would let it overlap other work."
                            : "Its launch is not in the trace.");
  if (work.is(WorkKind::kKernel)) describe_occupancy(graph, work, why);
}

// The event's time and enough around it to hold any launch queue, so that a long trace is no
// slower.
Interval surroundings_of(const Trace& trace, const Event& event) {
  constexpr uint64_t kRowsEachSide = 200'000;
  const std::span<const BatchInfo> batches =
      trace.batches(trace.batches(Table::kCalls).empty() ? Table::kKernels : Table::kCalls);
  Interval around = kAllTime;
  uint64_t rows = 0;
  for (size_t left = batches.size(); left > 0 && rows <= kRowsEachSide; --left) {
    if (batches[left - 1].last_start_ns < event.start_ns) rows += batches[left - 1].rows;
    if (rows > kRowsEachSide) around.start_ns = batches[left - 1].first_start_ns;
  }
  rows = 0;
  for (size_t at = 0; at < batches.size() && rows <= kRowsEachSide; ++at) {
    if (batches[at].first_start_ns > event.end_ns()) rows += batches[at].rows;
    if (rows > kRowsEachSide) around.end_ns = batches[at].first_start_ns;
  }
  return around;
}

// The call that the program wrote for it, which for a graph's work is the captured one.
std::optional<Call> written_call(const Trace& trace, const WaitGraph& graph, const Node& node) {
  if (node.work && node.work->graph_node != GraphNodeId::kNone) {
    const CapturedCalls captured(trace);
    if (const Call* call = captured.of(node.work->graph_node)) return *call;
  }
  const Call* call =
      node.work && node.previous != kNoNode ? graph.nodes[node.previous].call : node.call;
  return call ? std::optional(*call) : std::nullopt;
}

// After the steps that have operators, it is that of the call's twin.
CallContext model_context_of(const Trace& trace, const Call& call) {
  TwinCalls twins(trace);
  const Twin* twin = twins.of(call);
  const Call& model = twin && twin->has_same_shapes ? twins.models()[twin->model] : call;
  CallContext context = context_of(trace, model, surroundings_of(trace, model).start_ns);
  if (context.stack == model.stack) context.stack = call.stack;
  return context;
}

void describe_captured_ranges(const Trace& trace, const Work& work, Why& why) {
  if (work.graph_node == GraphNodeId::kNone) return;
  const Definitions& all = trace.definitions();
  const CapturedRanges captured(trace, [&](const Range& range) {
    return range.kind != RangeKind::kOperator && module_in_range(all[range.name]).empty();
  });
  std::vector<std::string_view> names;
  for (const StringId name : captured.of(work.graph_node)) names.push_back(all[name]);
  if (!names.empty())
    why.remarks.push_back(fmt::format("It was captured in the range {}.", fmt::join(names, " > ")));
}

void describe_origin(const Trace& trace, const WaitGraph& graph, const Node& node, Why& why) {
  Instance origin = instance_of(graph, node, 1);
  if (node.work) describe_captured_ranges(trace, *node.work, why);
  if (const std::optional<Call> call = written_call(trace, graph, node)) {
    const auto [pass, stack, modules, operation] = model_context_of(trace, *call);
    origin.stack = call->stack;
    if (pass == Pass::kBackward && stack != call->stack) {
      origin.stack = stack;
      why.remarks.emplace_back("It runs in the backward pass, for that line's gradient.");
    }
    if (!operation.empty()) why.remarks.push_back(fmt::format("It is part of {}.", operation));
    if (!modules.empty())
      why.remarks.push_back(fmt::format("Its module is {}.", fmt::join(modules, " > ")));
  }
  why.stack = frames_of(trace.definitions(), origin.stack);
  const FoundSites found = sites_of_calls(trace, {&origin, 1});
  for (const Site& site : found.sites) why.site = site;
  for (const std::string& variable : found.variables)
    why.remarks.push_back("The directive copies " + variable + " there.");
}

}  // namespace

Why explain_event(const Trace& trace, EventId id) {
  Why why;
  with_event(trace, id, [&](const auto& event) {
    why = {static_cast<const Event&>(event), std::string(kind_of(event)),
           std::string(event_name(trace.definitions(), event))};
    if constexpr (std::is_same_v<decltype(event), const Sample&>) {
      why.stack = frames_of(trace.definitions(), event.stack);
      why.site = site_of(trace.definitions(), event.stack);
    }
  });
  const replay::Baselines baselines(trace, surroundings_of(trace, why.event));
  const std::vector<Stretch> around = replay::without_phases(trace, baselines.looked_at);
  replay::for_each_segment(trace, around, baselines, [&](replay::Segment segment) {
    if (!segment.stretch.time.holds(why.event.start_ns)) return;
    const WaitGraph graph(std::move(segment), baselines);
    for (const Node& node : graph.nodes) {
      if (!(node.call && node.call->id == id) && !(node.work && node.work->id == id)) continue;
      describe_origin(trace, graph, node, why);
      (node.call ? explain_call : explain_work)(graph, node, why);
    }
  });
  if (why.parts.empty())
    why.parts.push_back(
        {why.kind == "call" ? "in the call itself" : "in all", why.event.duration_ns, {}});
  if (why.kind == "range")
    why.remarks.emplace_back("`cuprof explain --range` says where the time in a range went.");
  return why;
}

}  // namespace cuprof
