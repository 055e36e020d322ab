#include "diagnosis/causes/kernels/kernel_sequence.h"

#include "diagnosis/causes/kernels/attention_pattern.h"
#include "facts/assumptions.h"
#include "facts/launch_origins.h"

namespace cuprof::causes {
namespace {

bool meets_host(const Work& work) {
  return work.kind == WorkKind::kCopy && work.direction != CopyDirection::kDtoD &&
         (work.direction != CopyDirection::kHtoD || work.bytes > assumed::kScalarBytes);
}

}  // namespace

const KernelTraits& KernelSequences::traits_of_work(const Work& work) {
  static constexpr KernelTraits kUnknown{};
  static constexpr KernelTraits kCopy{.role = KernelRole::kElementwise};
  static constexpr KernelTraits kMemset{.role = KernelRole::kFill, .operands = 1};
  if (work.kind == WorkKind::kGraph || meets_host(work)) return kUnknown;
  if (work.kind != WorkKind::kKernel) return work.kind == WorkKind::kCopy ? kCopy : kMemset;
  const auto [entry, is_new] = traits_.try_emplace(work.name);
  if (is_new) entry->second = traits_of(trace_->definitions()[work.name]);
  return entry->second;
}

KernelRun KernelSequences::describe(const replay::WaitGraph& graph, replay::NodeIndex index) {
  const Definitions& all = trace_->definitions();
  const replay::Node& node = graph.nodes[index];
  const Device& device = graph.device_of(node);
  const auto [peaks, is_new_device] = peaks_.try_emplace(all[node.work->stream].device);
  if (is_new_device) peaks->second = peaks_of(all, device);
  KernelRun run;
  run.node = index;
  run.ns = static_cast<double>(node.duration_ns());
  run.traits = &traits_of_work(*node.work);
  run.device = &device;
  run.config = &all[node.work->config];
  run.peaks = peaks->second ? &*peaks->second : nullptr;
  return run;
}

void KernelSequences::add_origins(const replay::WaitGraph& graph) {
  if (!captured_) find_captured_origins(graph.baselines);
  std::vector<Launch> launches;
  for (KernelRun& kernel : sequence_.kernels) {
    const replay::Node& node = graph.nodes[kernel.node];
    if (const auto known = captured_->find(node.work->graph_node); known != captured_->end()) {
      static_cast<KernelOrigin&>(kernel) = known->second;
    } else if (node.previous != replay::kNoNode && graph.nodes[node.previous].call) {
      launches.push_back({graph.nodes[node.previous].call, node.work->direction, &kernel});
    }
  }
  if (!twins_) find_model_origins(graph.baselines.roles);
  std::ranges::stable_sort(launches, {}, [](const Launch& one) { return one.call->start_ns; });
  std::vector<Launch> others;
  for (const Launch& launch : launches) {
    const Twin* twin = twins_.value().of(*launch.call);
    if (!twin) {
      others.push_back(launch);
      continue;
    }
    *launch.origin = models_[twin->model];
    launch.origin->pass = pass_of_copy(launch.origin->pass, launch.direction);
    if (!twin->has_same_shapes) launch.origin->work = nullptr;
  }
  find_origins(graph.baselines.roles, graph.time, std::move(others));
  find_products(launches);
}

void KernelSequences::find_model_origins(const CallRoles& roles) {
  const std::span<const Call> calls = twins_.emplace(*trace_).models();
  models_.resize(calls.size());
  std::vector<Launch> launches;
  // From the beginning, since a step need not begin where an operator does.
  Interval time{kEarliestNs, kEarliestNs};
  for (size_t at = 0; at < calls.size(); ++at) {
    launches.push_back({&calls[at], {}, &models_[at]});
    time.end_ns = std::max(time.end_ns, calls[at].end_ns());
  }
  if (!launches.empty()) find_origins(roles, time, std::move(launches));
}

void KernelSequences::find_captured_origins(const replay::Baselines& baselines) {
  captured_.emplace();
  std::vector<Launch> launches;
  Interval time{kLatestNs, kEarliestNs};
  for (const auto& [node, captured] : baselines.captured.all()) {
    const Call& call = captured.call;
    launches.push_back({&call, {}, &(*captured_)[node]});
    time = {std::min(time.start_ns, call.start_ns), std::max(time.end_ns, call.end_ns())};
  }
  if (launches.empty()) return;
  std::ranges::stable_sort(launches, {}, [](const Launch& one) { return one.call->start_ns; });
  find_origins(baselines.roles, time, launches);
  find_products(launches);
}

void KernelSequences::find_products(std::span<const Launch> launches) {
  if (launches.empty()) return;
  OrderedCursor<Product> products(
      *trace_, {launches.front().call->start_ns, launches.back().call->start_ns + 1});
  ThreadRanges<const OperatorWork*> open(trace_->definitions());
  for (const Launch& launch : launches) {
    const Call& call = *launch.call;
    for (; products.peek() && products.peek()->start_ns <= call.start_ns; products.advance())
      open.add(*products.peek(), works_.of(*products.peek()));
    if (!launch.origin->work) launch.origin->work = open.innermost(call.thread, call.start_ns);
  }
}

void KernelSequences::find_origins(const CallRoles& roles, Interval time,
                                   std::vector<Launch> launches) {
  struct Inside {
    const OperatorWork* work{};
    EventId xla_program{};
    bool is_in_operator{};
    bool only_reorders{};  // By the outermost operator, which is the one that the user wrote.
  };
  const Definitions& all = trace_->definitions();
  std::ranges::stable_sort(launches, {}, [](const Launch& one) { return one.call->start_ns; });
  ThreadRanges<Inside> open(all);
  LaunchOrigins origins(all);
  auto next = launches.begin();
  const auto credit_until = [&](int64_t time_ns) {
    for (; next != launches.end() && next->call->start_ns < time_ns; ++next) {
      const Inside inside = open.innermost(next->call->thread, next->call->start_ns);
      const LaunchOrigin origin = origins.of(*next->call, roles[next->call->name]);
      *next->origin = {inside.work,           origin.stack,
                       inside.xla_program,    pass_of_copy(origin.pass, next->direction),
                       inside.is_in_operator, inside.only_reorders};
    }
  };
  constexpr ColumnSet kColumns{&Range::name, &Range::thread, &Range::kind, &Range::shapes,
                               &Range::payload};
  const Scan scan{time.start_ns, time.end_ns, kColumns};
  for_each_in_order<Range>(*trace_, scan, [&](const Range& range) {
    credit_until(range.start_ns);
    origins.add(range);
    const bool is_operator = range.kind == RangeKind::kOperator;
    if (!is_operator && !(nests(range) && is_xla_program(all[range.name]))) return;
    Inside inside = open.innermost(range.thread, range.start_ns);
    if (!is_operator) inside.xla_program = range.id;
    if (const OperatorWork* work = works_.of(range)) inside.work = work;
    if (!inside.is_in_operator) inside.only_reorders = only_reorders(all[range.name]);
    inside.is_in_operator = inside.is_in_operator || is_operator;
    open.add(range, inside);
  });
  credit_until(kLatestNs);
}

const KernelSequence& KernelSequences::of(const replay::WaitGraph& graph) {
  const std::pair time(graph.time.start_ns, graph.time.end_ns);
  if (time_ == time) return sequence_;
  time_ = time;
  sequence_ = {};
  if (std::ranges::none_of(graph.segment.work, [&](const Work& work) {
        return work.kind == WorkKind::kKernel && traits_of_work(work).role != KernelRole::kOther;
      }))
    return sequence_;

  std::vector<std::tuple<StreamId, int64_t, replay::NodeIndex>> order;
  for (replay::NodeIndex index = 0; index < graph.nodes.size(); ++index) {
    const replay::Node& node = graph.nodes[index];
    if (node.work) order.emplace_back(node.work->stream, node.start_ns, index);
  }
  std::ranges::sort(order);
  std::vector<KernelRun>& kernels = sequence_.kernels;
  kernels.reserve(order.size());
  for (const auto& [stream, start_ns, index] : order) kernels.push_back(describe(graph, index));
  add_origins(graph);

  const auto work_at = [&](size_t at) -> const Work& {
    return *graph.nodes[kernels[at].node].work;
  };
  for (size_t first = 0, end = 1; end <= kernels.size(); ++end) {
    if (end < kernels.size() && work_at(end).stream == work_at(first).stream &&
        !meets_host(work_at(end)))
      continue;
    sequence_.stretches.push_back(std::span<const KernelRun>(kernels).subspan(first, end - first));
    first = end;
  }
  sequence_.attentions = find_unfused_attention(sequence_.stretches);
  for (const UnfusedAttention& attention : sequence_.attentions) {
    for (const KernelRun* kernel : attention.kernels)
      kernels[static_cast<size_t>(kernel - kernels.data())].is_attention = true;
  }
  return sequence_;
}

const KernelSequence& sequence_of(const Program& program, const replay::WaitGraph& graph) {
  if (!program.kernels) program.kernels = std::make_shared<KernelSequences>(program.trace);
  return program.kernels->of(graph);
}

}  // namespace cuprof::causes
