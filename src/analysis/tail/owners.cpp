#include "analysis/tail/owners.h"

namespace cuprof {

Owners::Owners(const replay::WaitGraph& graph, std::span<const Request* const> requests)
    : owners_(graph.nodes.size()) {
  find_lanes(graph, requests);
  const Definitions& all = graph.baselines.definitions;
  // A step's work may be launched from any thread of its process.
  const auto server_of = [&](ThreadId thread) {
    const Request& first = *requests.front();
    return lane_of(first.is_step() && all[thread].process == all[first.thread].process
                       ? first.thread
                       : thread);
  };
  std::map<ThreadId, const Request*> newest;
  auto next = requests.begin();
  for (replay::NodeIndex index = 0; index + 1 < graph.nodes.size(); ++index) {
    const replay::Node& node = graph.nodes[index];
    if (node.work) {
      if (node.previous != replay::kNoNode) owners_[index] = owners_[node.previous];
      continue;
    }
    // A wait for another thread comes just before the call that follows it.
    const Call& call = *(node.call ? node : graph.nodes[index + 1]).call;
    for (; next != requests.end() && (*next)->launching.start_ns <= call.start_ns; ++next)
      newest[lane_of((*next)->thread)] = *next;
    const Request* request = newest[server_of(call.thread)];
    owners_[index] = {lane_of(call.thread),
                      request && request->launching.holds(call.start_ns) ? request : nullptr};
  }
}

ThreadId Owners::lane_of(ThreadId thread) const {
  const auto found = lanes_.find(thread);
  return found == lanes_.end() ? thread : found->second;
}

// The graph makes one group of threads that take turns at a stream. Two that serve only seem to.
void Owners::find_lanes(const replay::WaitGraph& graph, std::span<const Request* const> requests) {
  std::set<ThreadId> serving;
  for (const Request* request : requests) serving.insert(request->thread);
  std::map<uint32_t, std::set<ThreadId>> groups;
  const Call* first_launch = nullptr;
  for (const replay::Node& node : graph.nodes) {
    if (node.call) groups[node.thread_group].insert(node.call->thread);
    if (!first_launch && node.launched != replay::kNoNode) first_launch = node.call;
  }
  for (const auto& [group, threads] : groups) {
    std::vector<ThreadId> servers;
    std::ranges::set_intersection(threads, serving, std::back_inserter(servers));
    for (const ThreadId thread : threads)
      lanes_[thread] = servers.size() > 1 ? thread : servers.empty() ? *threads.begin() : servers[0];
  }
  // The thread that marks the steps may leave all calls to another.
  if (requests.front()->is_step() && first_launch)
    lanes_.try_emplace(requests.front()->thread, lane_of(first_launch->thread));
}

}  // namespace cuprof
