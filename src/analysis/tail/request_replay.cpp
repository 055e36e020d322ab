#include "analysis/tail/request_replay.h"

#include "facts/assumptions.h"

namespace cuprof {
namespace {

// Takes from a delay, but leaves what it would be with nothing in the way.
void shorten_delay(int64_t& delay_ns, int64_t by_ns, int64_t least_ns) {
  if (delay_ns > least_ns) delay_ns = std::max(least_ns, delay_ns - by_ns);
}

// Its end belongs to it.
const Interval* spell_at(const Intervals& spells, int64_t time_ns) {
  const std::span<const Interval> parts = spells.parts();
  const auto spell = std::ranges::lower_bound(parts, time_ns, {}, &Interval::end_ns);
  return spell != parts.end() && spell->start_ns <= time_ns ? &*spell : nullptr;
}

}  // namespace

// One rewrite and its replay. A lead is how much earlier something happens in it.
class RequestReplay::Trial {
 public:
  Trial(const RequestReplay& whole, std::span<const Cut> cuts)
      : whole_(whole), graph_(whole.lanes_), plan_(graph_.measured_plan()) {
    std::map<ThreadId, std::vector<Interval>> on_lanes;
    for (const auto& [thread, spent] : cuts) {
      if (spent.where == Spent::Where::kOnThread) {
        on_lanes[whole.owners_.server_of(thread)].push_back(spent.time);
      } else {
        cut_from_work(spent);
      }
    }
    for (auto& [lane, times] : on_lanes) cuts_[lane] = Intervals(std::move(times));
    for (const auto& [lane, nodes] : graph_.lanes()) {
      for (const replay::NodeIndex node : nodes) {
        if (cuts_.contains(whole.owners_.server_of(lane))) cut_from_thread(lane, node);
        keep_arrival(lane, node);
      }
    }
    for (const auto& [work, ns] : waits_cut_ns_) start_sooner(work, ns);
    after_ = graph_.replay(std::move(plan_));
  }

  [[nodiscard]] std::vector<int64_t> gains_ns() const {
    std::vector<int64_t> gains_ns;
    Ending last{kEarliestNs, kEarliestNs};
    const Request* previous = nullptr;
    for (const Request* request : whole_.requests_) {
      // A step lasts from the end of the one before.
      const bool follows =
          request->is_step() && previous && previous->time.end_ns == request->time.start_ns;
      const Ending start = follows ? last : moment_of(*request, request->launching.start_ns);
      last = end_of(*request, start);
      gains_ns.push_back(last.lead_ns() - start.lead_ns());
      previous = request;
    }
    return gains_ns;
  }

 private:
  // The latest of several moments, which need not be the same one before and after.
  struct Ending {
    int64_t before_ns;
    int64_t after_ns;

    [[nodiscard]] int64_t lead_ns() const { return before_ns - after_ns; }
    void await(Ending other) {
      before_ns = std::max(before_ns, other.before_ns);
      after_ns = std::max(after_ns, other.after_ns);
    }
  };

  [[nodiscard]] int64_t cut_ns(ThreadId lane, Interval time) const {
    const auto found = cuts_.find(whole_.owners_.server_of(lane));
    return found == cuts_.end() || time.end_ns <= time.start_ns ? 0
                                                                : found->second.overlap_ns(time);
  }

  [[nodiscard]] int64_t end_ns(replay::NodeIndex node) const {
    return node == replay::kNoNode ? graph_.time.start_ns : graph_.nodes[node].end_ns;
  }

  void cut_from_work(const Spent& spent) {
    const auto node = whole_.node_of_work_.find(spent.work);
    const int64_t ns = std::min(spent.time.end_ns, graph_.time.end_ns) -
                       std::max(spent.time.start_ns, graph_.time.start_ns);
    if (node == whole_.node_of_work_.end() || ns <= 0) return;
    if (spent.where == Spent::Where::kInWork) {
      shorten_delay(plan_.nodes[node->second].own_ns, ns, 0);
    } else {
      waits_cut_ns_[node->second] += ns;
    }
  }

  // Each part of a cut comes off the delay that holds that part of the thread's time.
  void cut_from_thread(ThreadId lane, replay::NodeIndex index) {
    const replay::Task& task = graph_.nodes[index];
    replay::Delays& delays = plan_.nodes[index];
    const int64_t pause_ns = cut_ns(lane, {end_ns(task.previous), task.start_ns});
    shorten_delay(delays.before_ns, pause_ns, 0);
    shorten_delay(delays.pace_ns, pause_ns, 0);
    const int64_t inside_ns = cut_ns(lane, {task.start_ns, task.end_ns});
    if (inside_ns == 0) return;

    // A call that launches does its own part before it waits, and any other after.
    const replay::NodeIndex launched = whole_.graph_.nodes[index].launched;
    const int64_t own_from_ns =
        launched != replay::kNoNode ? task.start_ns : task.end_ns - delays.own_ns;
    const Interval own{own_from_ns, own_from_ns + delays.own_ns};
    const int64_t own_cut_ns = cut_ns(lane, own);
    delays.own_ns -= own_cut_ns;
    plan_.longest_held_ns[index] =
        std::max<int64_t>(0, graph_.held_ns(index) - (inside_ns - own_cut_ns));
    for (uint32_t at = task.first_edge; at < task.first_edge + task.edge_count; ++at) {
      const int64_t from_ns = std::max(task.start_ns, end_ns(graph_.edges[at].from));
      shorten_delay(plan_.lags_ns[at], cut_ns(lane, {from_ns, task.end_ns}), 0);
    }
    if (launched == replay::kNoNode) return;
    if (const int64_t ns =
            cut_ns(lane, {own.end_ns, std::min(task.end_ns, graph_.nodes[launched].start_ns)}))
      waits_cut_ns_[launched] += ns;
  }

  // Where the graph knows of no rival, the wait is in the work's own delays.
  void start_sooner(replay::NodeIndex work, int64_t by_ns) {
    const int64_t held_ns = graph_.held_ns(work);
    plan_.longest_held_ns[work] = std::max<int64_t>(0, held_ns - by_ns);
    if (by_ns <= held_ns) return;
    shorten_delay(plan_.nodes[work].before_ns, by_ns - held_ns, assumed::kLaunchLatencyNs);
    const replay::Task& task = graph_.nodes[work];
    for (uint32_t at = task.first_edge; at < task.first_edge + task.edge_count; ++at)
      shorten_delay(plan_.lags_ns[at], by_ns - held_ns, assumed::kStreamGapNs);
  }

  // The most that a moment of a lane can lead by, if its last task ended at `since_ns`. What is no
  // part of a request happens when it did.
  [[nodiscard]] int64_t most_lead_ns(ThreadId lane, int64_t since_ns, int64_t time_ns) const {
    if (whole_.requests_.front()->is_step()) return graph_.span_ns();
    const auto spells = whole_.spells_.find(lane);
    const Interval* spell =
        spells == whole_.spells_.end() ? nullptr : spell_at(spells->second, time_ns);
    if (!spell) return 0;
    return spell->start_ns >= since_ns ? cut_ns(lane, {spell->start_ns, time_ns})
                                       : time_ns - spell->start_ns;
  }

  void keep_arrival(ThreadId lane, replay::NodeIndex index) {
    const replay::Task& task = graph_.nodes[index];
    plan_.earliest_ns[index] =
        whole_.before_[index].start_ns - most_lead_ns(lane, end_ns(task.previous), task.start_ns);
  }

  [[nodiscard]] int64_t lead_ns(replay::NodeIndex node) const {
    return node == replay::kNoNode ? 0 : whole_.before_[node].end_ns - after_[node].end_ns;
  }

  // A range begins and ends between calls, so it follows the call before by what is left of that.
  [[nodiscard]] Ending moment_of(const Request& request, int64_t time_ns) const {
    time_ns = std::clamp(time_ns, graph_.time.start_ns, graph_.time.end_ns);
    const ThreadId lane = whole_.owners_.lane_of(request.thread);
    replay::NodeIndex last = replay::kNoNode;
    if (const auto found = graph_.lanes().find(lane); found != graph_.lanes().end()) {
      const auto after = std::ranges::partition_point(
          found->second, [&](replay::NodeIndex node) { return end_ns(node) <= time_ns; });
      if (after != found->second.begin()) last = *std::prev(after);
    }
    return {time_ns, time_ns - std::min(lead_ns(last) + cut_ns(lane, {end_ns(last), time_ns}),
                                        most_lead_ns(lane, end_ns(last), time_ns))};
  }

  [[nodiscard]] Ending end_of(const Request& request, Ending start) const {
    Ending end = moment_of(request, request.launching.end_ns);
    end.await(start);
    if (const auto work = whole_.work_of_.find(&request); work != whole_.work_of_.end()) {
      for (const replay::NodeIndex node : work->second) {
        if (end_ns(node) <= request.time.end_ns)
          end.await({end_ns(node), end_ns(node) - lead_ns(node)});
      }
    }
    return end;
  }

  const RequestReplay& whole_;
  const LaneGraph& graph_;
  LanePlan plan_;
  std::map<ThreadId, Intervals> cuts_;  // By the lane that serves.
  std::map<replay::NodeIndex, int64_t> waits_cut_ns_;
  std::vector<Interval> after_;
};

RequestReplay::RequestReplay(const replay::WaitGraph& graph,
                             std::span<const Request* const> requests)
    : graph_(graph),
      requests_(requests),
      owners_(graph, requests),
      lanes_(graph, owners_),
      before_(lanes_.replay(lanes_.measured_plan())) {
  for (replay::NodeIndex index = 0; index < graph.nodes.size(); ++index) {
    if (!graph.nodes[index].work) continue;
    node_of_work_[graph.nodes[index].work->id] = index;
    if (owners_[index].request) work_of_[owners_[index].request].push_back(index);
  }
  find_spells();
}

// A lone thread that goes straight on to its next request had that one waiting, and would take it
// sooner. Among several threads, the trace does not tell which would.
void RequestReplay::find_spells() {
  std::map<ThreadId, std::vector<Interval>> times;
  for (const Request* request : requests_)
    times[owners_.lane_of(request->thread)].push_back(request->launching);
  for (auto& [lane, ranges] : times) {
    for (size_t at = 1; at < ranges.size() && times.size() == 1; ++at) {
      int64_t& end_ns = ranges[at - 1].end_ns;
      if (ranges[at].start_ns - end_ns < assumed::kDispatchNs)
        end_ns = std::max(end_ns, ranges[at].start_ns);
    }
    spells_[lane] = Intervals(std::move(ranges));
  }
}

std::vector<int64_t> RequestReplay::gains_ns(std::span<const Cut> cuts) const {
  return Trial(*this, cuts).gains_ns();
}

}  // namespace cuprof
