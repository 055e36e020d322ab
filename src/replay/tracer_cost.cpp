#include "replay/tracer_cost.h"

#include <unordered_map>

#include "facts/assumptions.h"
#include "replay/rewrite.h"

namespace cuprof::replay {
namespace {

// Beyond its Overheads, which have the part of a graph's launch.
int64_t cuptis_part_ns(const WaitGraph& graph, const Node& call) {
  const bool queues = call.launched != kNoNode || call.role == CallRole::kEventRecord ||
                      call.role == CallRole::kStreamWaitEvent ||
                      call.role == CallRole::kHostFunction;
  if (!queues || (call.role == CallRole::kGraphLaunch && graph.overheads_of(call).tracer_ns > 0))
    return 0;
  return std::min(graph.baselines.call_ns(call.call->name) / assumed::kTracerPartOfCall,
                  assumed::kMostTracerPerCallNs);
}

// What the recorder measured of itself, after the call before this one.
int64_t recorders_part_ns(const WaitGraph& graph, const Node& call) {
  if (call.previous == kNoNode || !graph.nodes[call.previous].call) return 0;
  const Definitions& all = graph.baselines.definitions;
  return std::clamp<int64_t>(all[all[call.call->thread].process].after_call_ns, 0,
                             assumed::kDispatchNs);
}

void remove_from_call(const WaitGraph& graph, NodeIndex index, int64_t paging_ns,
                      Rewrite& rewrite) {
  const Node& call = graph.nodes[index];
  const Overheads& overheads = graph.overheads_of(call);
  rewrite.limit_own(index,
                    rewrite[index].own_ns - cuptis_part_ns(graph, call) - overheads.tracer_ns);
  rewrite.shorten_pause(
      index, paging_ns + std::max(overheads.tracer_before_ns, recorders_part_ns(graph, call)));
}

// The work of one launch has consecutive nodes, in the order of time. The first that runs again in
// it begins each turn of a loop.
void remove_from_graph_nodes(const WaitGraph& graph, Rewrite& rewrite) {
  std::unordered_map<GraphNodeId, NodeIndex> last_launch;
  std::pair<NodeIndex, GraphNodeId> loop{kNoNode, GraphNodeId::kNone};
  for (NodeIndex index = 1; index < graph.nodes.size(); ++index) {
    const Node& node = graph.nodes[index];
    if (!node.work || node.work->graph_node == GraphNodeId::kNone) continue;
    const int64_t own_ns = rewrite[index].own_ns;
    rewrite.limit_own(index, own_ns - std::min(assumed::kTracerPerNodeOnGpuNs, own_ns / 2));
    const std::pair place(node.previous, node.work->graph_node);
    const auto [last, is_new] = last_launch.try_emplace(place.second, place.first);
    const bool repeats = !is_new && std::exchange(last->second, place.first) == place.first;
    if (repeats && loop.first != place.first) loop = place;
    if (!repeats || loop != place) continue;
    const int64_t gap_ns = std::max<int64_t>(0, node.start_ns - graph.nodes[index - 1].end_ns);
    const int64_t untraced_ns = gap_ns - std::min(assumed::kTracerPerLoopTurnNs, gap_ns / 2);
    rewrite.limit_lags(index, untraced_ns);
    rewrite[index].capacity_lag_ns = std::min(rewrite[index].capacity_lag_ns, untraced_ns);
  }
}

}  // namespace

void remove_tracer(const WaitGraph& graph, Plan& plan) {
  const bool has_paging = !graph.segment.paging.empty();
  Rewrite rewrite(graph, plan);
  for (NodeIndex index = 0; index < graph.nodes.size(); ++index) {
    const Node& node = graph.nodes[index];
    const int64_t paging_ns =
        has_paging ? graph.paging_ns(index) / assumed::kTracerPartOfPaging : 0;
    if (node.work && paging_ns > 0) rewrite.limit_own(index, rewrite[index].own_ns - paging_ns);
    if (node.call) remove_from_call(graph, index, paging_ns, rewrite);
  }
  remove_from_graph_nodes(graph, rewrite);
}

}  // namespace cuprof::replay
