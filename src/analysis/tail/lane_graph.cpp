#include "analysis/tail/lane_graph.h"

#include "facts/assumptions.h"

namespace cuprof {

using replay::kNoNode;
using replay::kNoWait;
using replay::NodeIndex;

// One replay. The Timetable settles what a task owes to its own lane, and this adds the rivals.
class LaneGraph::Run {
 public:
  Run(const LaneGraph& graph, LanePlan& plan)
      : graph_(graph),
        plan_(plan),
        table_(graph, plan),
        capacities_(graph.resources),
        issued_ns_(graph.nodes.size(), kEarliestNs) {}

  std::vector<Interval> all_times() && {
    for (const NodeIndex index : graph_.order) {
      const replay::Task& task = graph_.nodes[index];
      const NodeIndex on_thread = task.is_queued ? task.previous : index;
      if (on_thread != kNoNode) issued_ns_[index] = wait_for_arrival(on_thread);
      if (task.is_queued) {
        settle_work(index);
      } else {
        table_.settle(index);
        int64_t& end_ns = table_.times[index].end_ns;
        end_ns += std::min(held_by_rivals_ns(index, end_ns), plan_.longest_held_ns[index]);
      }
    }
    return std::move(table_.times);
  }

 private:
  // Returns when the thread gets to that task.
  int64_t wait_for_arrival(NodeIndex index) {
    const NodeIndex previous = graph_.nodes[index].previous;
    const int64_t free_ns =
        previous == kNoNode ? graph_.time.start_ns : table_.times[previous].end_ns;
    int64_t& before_ns = plan_.nodes[index].before_ns;
    before_ns = std::max(before_ns, plan_.earliest_ns[index] - free_ns);
    return free_ns + before_ns;
  }

  [[nodiscard]] int64_t held_by_ns(NodeIndex index, const Rival& rival, int64_t wait_ns) const {
    const bool overtakes = issued_ns_[index] < issued_ns_[rival.from];
    return overtakes ? std::min(wait_ns, rival.held_ns) : wait_ns;
  }

  [[nodiscard]] int64_t held_by_rivals_ns(NodeIndex index, int64_t ready_ns) const {
    int64_t held_ns = 0;
    for (uint32_t at = graph_.first_rival_[index]; at < graph_.first_rival_[index + 1]; ++at) {
      const Rival& rival = graph_.rivals_[at];
      const int64_t wait_ns = table_.times[rival.from].end_ns + rival.lag_ns - ready_ns;
      held_ns = std::max(held_ns, held_by_ns(index, rival, wait_ns));
    }
    return held_ns;
  }

  // It takes as long as it did, whatever now runs beside it.
  void settle_work(NodeIndex index) {
    const replay::Delays& delays = plan_.nodes[index];
    const int64_t ready_ns = table_.ready_ns(index);
    int64_t held_ns = held_by_rivals_ns(index, ready_ns);
    replay::Capacity& capacity = capacities_[graph_.nodes[index].resource];
    const bool needs_room = delays.capacity_lag_ns != kNoWait;
    if (needs_room) {
      const replay::Capacity::Opening room =
          capacity.find_room(ready_ns + held_ns, delays.own_ns, delays.least_share);
      if (room.left_by != kNoNode) {
        const Rival rival{room.left_by, delays.capacity_lag_ns,
                          graph_.lacked_room_[index] ? graph_.held_ns_[index] : 0};
        held_ns =
            std::max(held_ns, held_by_ns(index, rival, room.from_ns + rival.lag_ns - ready_ns));
      }
    }
    const int64_t start_ns = ready_ns + std::min(held_ns, plan_.longest_held_ns[index]);
    table_.times[index] = {start_ns, start_ns + delays.own_ns};
    if (needs_room) capacity.take(table_.times[index], delays.share, index);
  }

  const LaneGraph& graph_;
  LanePlan& plan_;
  replay::Timetable<replay::Task> table_;
  std::vector<replay::Capacity> capacities_;
  std::vector<int64_t> issued_ns_;  // When each call began, and for work its launch.
};

LaneGraph::LaneGraph(const replay::WaitGraph& graph, const Owners& owners) {
  time = graph.time;
  nodes.assign(graph.nodes.begin(), graph.nodes.end());
  order = graph.order;
  resources = graph.resources;
  measured.nodes = graph.measured.nodes;
  for (NodeIndex index = 0; index + 1 < nodes.size(); ++index) {
    if (!nodes[index].is_queued) put_in_lane(index, owners);
  }
  split_edges(graph, owners);
  measure_holds(graph);
}

void LaneGraph::put_in_lane(NodeIndex index, const Owners& owners) {
  replay::Task& task = nodes[index];
  replay::Delays& delays = measured.nodes[index];
  std::vector<NodeIndex>& lane = lanes_[owners[index].lane];
  task.previous = lane.empty() ? kNoNode : lane.back();
  delays.before_ns = task.start_ns - (lane.empty() ? time.start_ns : nodes[lane.back()].end_ns);
  if (task.paced_by != kNoNode && owners[task.paced_by].lane != owners[index].lane)
    delays.pace_ns = kNoWait;
  lane.push_back(index);
}

void LaneGraph::split_edges(const replay::WaitGraph& graph, const Owners& owners) {
  // Steps build on one another, and requests don't.
  using Party = std::pair<ThreadId, const Request*>;
  const auto party_of = [&](NodeIndex index) {
    const Owner& owner = owners[index];
    return Party{owner.lane, owner.request && owner.request->is_step() ? nullptr : owner.request};
  };
  const auto add_edge = [&](replay::Edge edge, int64_t lag_ns) {
    edges.push_back(edge);
    measured.lags_ns.push_back(lag_ns);
  };
  std::map<std::pair<StreamId, Party>, NodeIndex> last_work;
  for (NodeIndex index = 0; index < nodes.size(); ++index) {
    const replay::Node& node = graph.nodes[index];
    first_rival_.push_back(static_cast<uint32_t>(rivals_.size()));
    nodes[index].first_edge = static_cast<uint32_t>(edges.size());
    for (uint32_t at = node.first_edge; at < node.first_edge + node.edge_count; ++at) {
      const replay::Edge& edge = graph.edges[at];
      if (edge.why == replay::Wait::kThread && edge.is_guessed && node.previous == kNoNode) {
        // That a thread's first call follows another's is a guess, and false for a server.
        measured.nodes[index].own_ns = node.duration_ns();
      } else if (party_of(edge.from) == party_of(index)) {
        add_edge(edge, graph.measured.lags_ns[at]);
      } else {
        rivals_.push_back({edge.from, graph.measured.lags_ns[at], 0});
        // The rival also passed on the order of this party's own work in its stream.
        const Work* work = graph.nodes[edge.from].work;
        const auto own = work ? last_work.find({work->stream, party_of(index)}) : last_work.end();
        if (own == last_work.end() || own->second > edge.from) continue;
        const int64_t slack_ns =
            (node.work ? node.start_ns : node.end_ns) - nodes[own->second].end_ns;
        add_edge({own->second, edge.why}, std::min(slack_ns, assumed::kStreamGapNs));
      }
    }
    nodes[index].edge_count = static_cast<uint32_t>(edges.size()) - nodes[index].first_edge;
    if (node.work) last_work[{node.work->stream, party_of(index)}] = index;
  }
  first_rival_.push_back(static_cast<uint32_t>(rivals_.size()));
}

void LaneGraph::measure_holds(const replay::WaitGraph& graph) {
  replay::Timetable<replay::Task> table(*this, measured);
  for (NodeIndex index = 0; index < nodes.size(); ++index)
    table.times[index] = {nodes[index].start_ns, nodes[index].end_ns};
  for (NodeIndex index = 0; index < nodes.size(); ++index) {
    const replay::Task& task = nodes[index];
    int64_t ready_ns = table.ready_ns(index);
    if (!task.is_queued)
      ready_ns = std::max(ready_ns, task.start_ns + measured.nodes[index].own_ns);
    held_ns_.push_back(
        std::max<int64_t>(0, (task.is_queued ? task.start_ns : task.end_ns) - ready_ns));
    lacked_room_.push_back(graph.nodes[index].decided.why == replay::Wait::kCapacity);
    for (uint32_t at = first_rival_[index]; at < first_rival_[index + 1]; ++at) {
      Rival& rival = rivals_[at];
      rival.held_ns = std::max<int64_t>(0, nodes[rival.from].end_ns + rival.lag_ns - ready_ns);
    }
  }
}

LanePlan LaneGraph::measured_plan() const {
  return {measured, std::vector(nodes.size(), kEarliestNs), std::vector(nodes.size(), kLatestNs)};
}

std::vector<Interval> LaneGraph::replay(LanePlan plan) const {
  return Run(*this, plan).all_times();
}

}  // namespace cuprof
