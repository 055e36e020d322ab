#include "record/decode/graph_decoder.h"

#include <cuda.h>

namespace cuprof::record {
namespace {

GraphNodeKind node_kind_of(uint32_t node_type) {
  switch (node_type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
      return GraphNodeKind::kKernel;
    case CU_GRAPH_NODE_TYPE_MEMCPY:
      return GraphNodeKind::kCopy;
    case CU_GRAPH_NODE_TYPE_MEMSET:
      return GraphNodeKind::kMemset;
    case CU_GRAPH_NODE_TYPE_HOST:
      return GraphNodeKind::kHost;
    case CU_GRAPH_NODE_TYPE_GRAPH:
      return GraphNodeKind::kChildGraph;
    case CU_GRAPH_NODE_TYPE_EMPTY:
      return GraphNodeKind::kEmpty;
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
      return GraphNodeKind::kEventWait;
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
      return GraphNodeKind::kEventRecord;
    case CU_GRAPH_NODE_TYPE_CONDITIONAL:
      return GraphNodeKind::kConditional;
    default:
      return GraphNodeKind::kOther;
  }
}

}  // namespace

void GraphDecoder::add(const wire::GraphRecord& record, uint32_t tid) {
  if (record.action == wire::GraphAction::kNode || record.action == wire::GraphAction::kEdge) {
    cloning_[tid].push_back(record);
    return;
  }
  if (record.action == wire::GraphAction::kInstantiated) define(record.value, cloning_[tid]);
  cloning_.erase(tid);
}

void GraphDecoder::define(uint32_t graph_number, const std::vector<wire::GraphRecord>& records) {
  Tally& tally = graphs_[graph_number];
  tally.plain = !records.empty();
  std::unordered_map<uint64_t, GraphNodeId> nodes;
  for (const wire::GraphRecord& record : records) {
    if (record.action != wire::GraphAction::kNode) continue;
    const GraphNodeKind kind = node_kind_of(record.value);
    nodes[record.node] = scope_->graph_node(graph_number, record.node, kind);
    using enum GraphNodeKind;
    tally.plain = tally.plain && (kind == kKernel || kind == kCopy || kind == kMemset ||
                                  kind == kEmpty || kind == kEventRecord);
    tally.host_nodes += kind == GraphNodeKind::kHost ? 1 : 0;
    tally.conditional_nodes += kind == GraphNodeKind::kConditional ? 1 : 0;
  }
  for (const wire::GraphRecord& record : records) {
    // The driver also makes a private copy, whose edges join nodes that it never announced.
    if (record.action == wire::GraphAction::kEdge && nodes.contains(record.node) &&
        nodes.contains(record.dependency)) {
      scope_->output().definitions().add(GraphEdge{nodes[record.dependency], nodes[record.node]});
      runs_after_.emplace(nodes[record.node], nodes[record.dependency]);
    }
  }
}

uint64_t GraphDecoder::unseen_node_runs(uint32_t cupti_version) const {
  constexpr uint32_t kCupti12_8 = 26;
  uint64_t runs = 0;
  for (const auto& [number, tally] : graphs_) {
    const uint64_t blind = cupti_version < kCupti12_8 ? tally.conditional_nodes : 0;
    runs += tally.launches * (tally.host_nodes + blind);
  }
  return runs;
}

bool GraphDecoder::is_opaque(uint32_t graph_number) const {
  const auto found = graphs_.find(graph_number);
  return found == graphs_.end() || !found->second.plain;
}

bool GraphDecoder::follows_any(GraphNodeId node, const std::set<GraphNodeId>& others) const {
  std::set<GraphNodeId> seen;
  for (std::vector<GraphNodeId> next{node}; !next.empty();) {
    auto [edge, end] = runs_after_.equal_range(next.back());
    for (next.pop_back(); edge != end; ++edge) {
      if (others.contains(edge->second)) return true;
      if (seen.insert(edge->second).second) next.push_back(edge->second);
    }
  }
  return false;
}

}  // namespace cuprof::record
