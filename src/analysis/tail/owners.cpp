#include "analysis/tail/owners.h"

namespace cuprof {

Owners::Owners(const replay::WaitGraph& graph, std::span<const Request* const> requests)
    : all_(&graph.baselines.definitions), first_(requests.front()), owners_(graph.nodes.size()) {
  find_lanes(graph, requests);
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

ThreadId Owners::server_of(ThreadId thread) const {
  const bool helps =
      first_->is_step() && (*all_)[thread].process == (*all_)[first_->thread].process;
  return lane_of(helps ? first_->thread : thread);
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
      lanes_[thread] = servers.size() > 1 ? thread
                       : servers.empty()  ? *threads.begin()
                                          : servers[0];
  }
  // The thread that marks the steps may leave all calls to another.
  if (first_->is_step() && first_launch)
    lanes_.try_emplace(first_->thread, lane_of(first_launch->thread));
}

}  // namespace cuprof
