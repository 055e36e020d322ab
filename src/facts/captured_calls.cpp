#include "facts/captured_calls.h"

#include <map>
#include <utility>

#include "gpu/call_role.h"
#include "gpu/graph_calls.h"
#include "trace/scan.h"

namespace cuprof {
namespace {

struct Capture {
  int64_t start_ns{};
  ThreadId thread{};
  std::vector<Call> calls{};
};

GraphNodeKind node_kind_of(CallRole role) {
  return role == CallRole::kLaunch   ? GraphNodeKind::kKernel
         : role == CallRole::kCopy   ? GraphNodeKind::kCopy
         : role == CallRole::kMemset ? GraphNodeKind::kMemset
                                     : GraphNodeKind::kOther;
}

// One process's instantiations in order, each with its capture, or an empty one if that is unsure.
class Instantiations {
 public:
  void add_step(GraphStep step, ThreadId thread, int64_t time_ns) {
    if (step == GraphStep::kBeginsCapture) {
      open_[thread] = {time_ns, thread};
    } else if (step == GraphStep::kEndsCapture) {
      auto capture = open_.extract(thread);
      const auto [ended, is_only_one] = ended_.try_emplace(thread);
      ended->second = capture && is_only_one ? std::move(capture.mapped()) : Capture{};
    } else if (step != GraphStep::kNone) {
      auto ended = ended_.extract(thread);
      if (step == GraphStep::kInstantiates)
        all.push_back(ended ? std::move(ended.mapped()) : Capture{});
    }
  }

  // Another thread may add to a capture, as that of a backward pass does.
  void add_captured(const Call& call) {
    const auto capture = open_.size() == 1 ? open_.begin() : open_.find(call.thread);
    if (capture != open_.end()) capture->second.calls.push_back(call);
  }

  std::vector<Capture> all;

 private:
  std::map<ThreadId, Capture> open_;
  std::map<ThreadId, Capture> ended_;
};

using NodesByNumber = std::map<uint64_t, GraphNodeId>;

// By process, and then by the graph's number.
std::map<ProcessId, std::map<uint32_t, NodesByNumber>> nodes_that_work(const Definitions& all) {
  std::map<ProcessId, std::map<uint32_t, NodesByNumber>> graphs;
  for (uint32_t id = 1; const GraphNode& node : all.all<GraphNode>()) {
    NodesByNumber& nodes = graphs[all[node.graph].process][all[node.graph].number];
    using enum GraphNodeKind;
    if (node.kind == kKernel || node.kind == kCopy || node.kind == kMemset)
      nodes[node.number] = GraphNodeId{id};
    ++id;
  }
  return graphs;
}

}  // namespace

CapturedCalls::CapturedCalls(const Trace& trace) {
  const Definitions& all = trace.definitions();
  if (all.all<GraphNode>().empty()) return;
  const CallRoles roles(all.strings);
  std::map<ProcessId, Instantiations> processes;
  constexpr ColumnSet kColumns{&Call::name, &Call::thread, &Call::stack, &Call::result,
                               &Call::captured};
  for_each_in_order<Call>(trace, {.columns = kColumns}, [&](const Call& call) {
    const CallRole role = roles[call.name];
    if (call.result != 0) return;
    if (role == CallRole::kGraphBuild) {
      processes[all[call.thread].process].add_step(graph_step_of(all[call.name]), call.thread,
                                                   call.start_ns);
    } else if (call.captured && node_kind_of(role) != GraphNodeKind::kOther) {
      processes[all[call.thread].process].add_captured(call);
    }
  });
  for (const auto& [process, graphs] : nodes_that_work(all)) {
    const std::vector<Capture>& captures = processes[process].all;
    if (captures.size() != graphs.size()) continue;
    for (auto capture = captures.begin(); const auto& [number, nodes] : graphs) {
      const auto& [start_ns, thread, calls] = *capture++;
      const auto fits = [&](const auto& node, const Call& call) {
        return all[node.second].kind == node_kind_of(roles[call.name]);
      };
      if (!std::ranges::equal(nodes, calls, fits)) continue;
      for (auto call = calls.begin(); const auto& node : nodes)
        calls_[node.second] = {*call++, start_ns, thread};
    }
  }
}

}  // namespace cuprof
