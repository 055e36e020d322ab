#include "diagnosis/pricing.h"

#include <numeric>

#include "diagnosis/operator_overhead.h"
#include "replay/tracer_cost.h"

namespace cuprof {
namespace {

void apply(const causes::Cause& cause, const replay::WaitGraph& graph,
           const causes::Matches& matches, replay::Plan& plan) {
  replay::Rewrite rewrite(graph, plan);
  for (const causes::Match& match : matches) cause.rewrite(graph, match, rewrite);
}

}  // namespace

Pricing::Pricing(const causes::Program& program, MendedObserver observe)
    : program_(program),
      observe_(std::move(observe)),
      found_(causes::catalogue().size()),
      gains_ns_(found_.size()),
      replayers_(gains_ns_.size()) {
  for (const causes::CatalogueEntry& entry : causes::catalogue())
    causes_.push_back(entry.make(program));
}

std::vector<Pricing::Job> Pricing::study(const replay::WaitGraph& graph,
                                         const replay::Plan& untraced, int64_t untraced_ns) {
  studied_ns_ += untraced_ns;
  if (observe_) untraced_times_ = replay::replay_times(graph, untraced);
  std::vector<Job> jobs;
  jobs.reserve(causes_.size());
  for (size_t at = 0; at < causes_.size(); ++at) {
    jobs.emplace_back([this, at, &graph, &untraced, untraced_ns] {
      found_[at] = causes_[at]->find(graph);
      if (std::ranges::all_of(found_[at], &causes::Match::empty)) return;
      replay::Plan plan = untraced;
      apply(*causes_[at], graph, found_[at], plan);
      const std::vector<Interval> times = replayers_[at].times_of(graph, plan);
      const int64_t gain_ns = untraced_ns - (times.back().end_ns - graph.time.start_ns);
      gains_ns_[at] += gain_ns;
      if (observe_) observe_({at, together_.size(), graph, untraced_times_, times, gain_ns});
    });
  }
  return jobs;
}

void Pricing::study_together(const replay::WaitGraph& graph, const replay::Plan& untraced,
                             int64_t untraced_ns) {
  Together& together = together_.emplace_back(Together{leading_causes(), 0});
  if (together.causes.count() < 2) return;
  replay::Plan plan = untraced;
  for (size_t at = 0; at < causes_.size(); ++at) {
    if (together.causes[at]) apply(*causes_[at], graph, found_[at], plan);
  }
  together.gain_ns = untraced_ns - replay_together_(graph, plan);
}

bool Pricing::is_worth_telling(size_t cause, int64_t steady_ns) const {
  return gains_ns_[cause] > 0 && gains_ns_[cause] >= steady_ns / assumed::kSmallestShare &&
         causes_[cause]->holds();
}

Pricing::CauseSet Pricing::leading_causes() const {
  std::vector<size_t> ranked(gains_ns_.size());
  std::iota(ranked.begin(), ranked.end(), 0);
  std::ranges::stable_sort(ranked, std::greater(), [&](size_t at) { return gains_ns_[at]; });
  CauseSet leaders;
  for (const size_t at : ranked)
    leaders[at] = leaders.count() < kTopFixes && is_worth_telling(at, studied_ns_);
  return leaders;
}

std::vector<Finding> Pricing::findings(int64_t steady_ns) const {
  std::vector<Finding> found;
  for (size_t at = 0; at < causes_.size(); ++at) {
    if (!is_worth_telling(at, steady_ns)) continue;
    const Evidence& evidence = causes_[at]->evidence;
    const Instance typical = evidence.typical();
    Finding& finding = found.emplace_back(Finding{.gain_ns = gains_ns_[at],
                                                  .event = evidence.event,
                                                  .typical_event = typical.event,
                                                  .typical_ns = typical.cost_ns});
    put_into_words(causes::catalogue()[at], causes_[at]->describe(), program_.framework, finding);
  }
  std::ranges::stable_sort(found, std::greater(), &Finding::gain_ns);
  return found;
}

int64_t Pricing::gain_together_ns(std::span<const Finding> top, const Revisit& revisit) const {
  if (top.size() < 2) return top.empty() ? 0 : top[0].gain_ns;
  CauseSet chosen;
  for (size_t at = 0; at < causes_.size(); ++at)
    chosen[at] = std::ranges::count(top, causes::catalogue()[at].id, &Finding::cause) > 0;
  int64_t gain_ns = 0;
  for (const Together& segment : together_)
    gain_ns += segment.causes == chosen ? segment.gain_ns : 0;
  if (std::ranges::count(together_, chosen, &Together::causes) < std::ssize(together_)) {
    replay::Replayer replay_mended;
    revisit([&](size_t segment) { return together_.at(segment).causes != chosen; },
            [&](const replay::WaitGraph& graph) {
              replay::Plan plan = graph.measured;
              remove_tracer(graph, plan);
              remove_operator_overhead(program_.trace, graph, plan);
              gain_ns += replay::replay(graph, plan);
              for (size_t at = 0; at < causes_.size(); ++at) {
                if (!chosen[at]) continue;
                const auto cause =
                    causes::catalogue()[at].make(program_);  // With evidence of its own.
                apply(*cause, graph, cause->find(graph), plan);
              }
              gain_ns -= replay_mended(graph, plan);
            });
  }
  return std::max(top[0].gain_ns, gain_ns);
}

}  // namespace cuprof
