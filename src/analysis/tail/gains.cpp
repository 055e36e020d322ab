#include "analysis/tail/gains.h"

#include <cmath>

#include "analysis/tail/request_replay.h"
#include "replay/segment_graphs.h"

namespace cuprof {
namespace {

class GainFinder {
 public:
  GainFinder(std::span<const Request> requests, const Yardstick& yardstick, AccountReader accounts)
      : requests_(requests),
        yardstick_(yardstick),
        accounts_(std::move(accounts)),
        unread_(yardstick.slow()) {}

  // The segments come in time order.
  void study(const replay::WaitGraph& graph) {
    advance_to(graph.time);
    std::map<std::pair<std::string_view, std::string_view>, std::vector<Cut>> cuts;
    for (const auto& [request, excess] : open_excess_) {
      std::vector<Cut>& of_cause = cuts[{request->kind, excess.cause}];
      for (const Spent& part : excess.parts) of_cause.push_back({request->thread, part});
    }
    if (cuts.empty()) return;
    const RequestReplay replay(graph, open_);
    for (const auto& [key, its_cuts] : cuts) {
      const auto& [kind, cause] = key;
      std::vector<int64_t>& total_ns = gains_.at(cause).ns;
      for (size_t at = 0; const int64_t gain_ns : replay.gains_ns(its_cuts)) {
        const Request* request = open_[at++];
        if (request->kind == kind) total_ns[request - requests_.data()] += gain_ns;
      }
    }
  }

  Gains finish() && {
    read_slow_until(kLatestNs);
    // One that a change happens to put behind another's work is no reason against that change.
    for (auto& [cause, gains] : gains_) {
      for (size_t index = 0; index < requests_.size(); ++index)
        gains.ns[index] =
            std::max<int64_t>(0, std::min(gains.ns[index], requests_[index].latency_ns()));
    }
    return std::move(gains_);
  }

 private:
  void advance_to(Interval time) {
    for (; next_ < requests_.size() && requests_[next_].launching.start_ns < time.end_ns; ++next_) {
      if (requests_[next_].is_traced) open_.push_back(&requests_[next_]);
    }
    read_slow_until(time.end_ns);
    const auto is_over = [&](const Request* one) { return one->extent().end_ns <= time.start_ns; };
    std::erase_if(open_, is_over);
    std::erase_if(open_excess_, [&](const auto& one) { return is_over(one.first); });
  }

  void read_slow_until(int64_t time_ns) {
    for (; !unread_.empty() && requests_[unread_[0]].launching.start_ns < time_ns;
         unread_ = unread_.subspan(1)) {
      const size_t index = unread_[0];
      std::vector<Excess> found = yardstick_.excess_in(index, accounts_.next());
      for (const Excess& excess : found) {
        CauseGains& gains = gains_[excess.cause];
        gains.ns.resize(requests_.size());
        gains.delays.push_back({index, excess.ns, excess.name, excess.stack});
      }
      if (requests_[index].is_traced) {
        for (Excess& excess : found)
          open_excess_.emplace_back(&requests_[index], std::move(excess));
      } else {
        subtract(index, found);
      }
    }
  }

  // Between windows there is nothing to replay, so each excess is taken to have delayed it in full.
  void subtract(size_t index, std::span<const Excess> found) {
    double sum_ns = 0;
    for (const Excess& excess : found) sum_ns += static_cast<double>(excess.ns);
    for (const Excess& excess : found) {
      // What one part had more, another may have had less.
      const double share = std::min(1.0, static_cast<double>(yardstick_.late_ns(index)) / sum_ns);
      gains_.at(excess.cause).ns[index] = std::llround(share * static_cast<double>(excess.ns));
    }
  }

  std::span<const Request> requests_;
  const Yardstick& yardstick_;
  AccountReader accounts_;
  std::span<const size_t> unread_;  // Of the slow ones.
  size_t next_ = 0;
  // The traced requests that overlap the segment.
  std::vector<const Request*> open_;
  std::vector<std::pair<const Request*, Excess>> open_excess_;
  Gains gains_;
};

}  // namespace

Gains find_gains(const Trace& trace, const Phases& phases, std::span<const Request> requests,
                 Yardstick& yardstick) {
  // Steps have no thread if the trace has only their GPU work.
  if (yardstick.slow().empty() || requests.front().thread == ThreadId::kNone) return {};
  const replay::Baselines baselines(trace);
  const Intervals apart = time_apart(phases);
  AccountReader typical(trace, baselines.samples, apart, requests, yardstick.typical());
  for (const size_t index : yardstick.typical()) yardstick.learn(index, typical.next());

  GainFinder finder(requests, yardstick,
                    {trace, baselines.samples, apart, requests, yardstick.slow()});
  // Phases don't part the segments, since other threads' work goes on through a server's idle time.
  int64_t until_ns = kEarliestNs;
  for (const Request& request : requests) until_ns = std::max(until_ns, request.extent().end_ns);
  replay::for_each_graph(
      trace, replay::without_phases(trace, {requests.front().extent().start_ns, until_ns}),
      baselines, [&](const replay::WaitGraph& graph) { finder.study(graph); });
  return std::move(finder).finish();
}

}  // namespace cuprof
