#include "diagnosis/diagnosis.h"

#include <cmath>
#include <future>

#include "base/parallel.h"
#include "diagnosis/causes/kernels/kernel_sequence.h"
#include "diagnosis/causes/wording.h"
#include "diagnosis/notes/notes.h"
#include "diagnosis/notes/throttling.h"
#include "diagnosis/operator_overhead.h"
#include "diagnosis/pricing.h"
#include "diagnosis/what_if.h"
#include "replay/critical_path.h"
#include "replay/segment_graphs.h"
#include "replay/tracer_cost.h"

namespace cuprof {
namespace {

using replay::WaitGraph;

// Where kernels are lost, no wait can be judged.
bool is_judged(const Stretch& stretch) {
  return stretch.phase == Phase::kSteady && !stretch.is_unknown;
}

std::vector<BreakdownPart> break_down(const replay::Parts& steady, const PhaseTimes& phases) {
  std::vector<BreakdownPart> parts{{"unknown", phases.unknown_ns, true}};
  for (size_t part = 0; part < steady.size(); ++part)
    parts.push_back({name_of(static_cast<replay::Part>(part)), steady[part], true});
  for (const Phase phase : kAllPhases) {
    if (phase != Phase::kSteady)
      parts.push_back(
          {phase == Phase::kIdle ? "long-pauses" : name_of(phase), phases[phase], false});
  }
  std::erase_if(parts, [](const BreakdownPart& part) { return part.ns == 0; });
  std::ranges::stable_sort(parts, std::greater(), &BreakdownPart::ns);
  return parts;
}

// A thread is worth starting for a few thousand nodes, and each holds a plan of all of them.
void run_jobs(const WaitGraph& graph, const std::vector<Pricing::Job>& jobs) {
  constexpr size_t kFewestNodes = 4096;
  constexpr size_t kMostNodesHeld = size_t{1} << 20U;
  const size_t threads =
      graph.nodes.size() < kFewestNodes ? 1 : kMostNodesHeld / graph.nodes.size();
  run_in_parallel(jobs.size(), threads, [&](size_t at) { jobs[at](); });
}

class Diagnoser {
 public:
  Diagnoser(const Trace& trace, const Selection& selection, std::span<const Neighbour> neighbours,
            const MendedObserver& observe_mended)
      : trace_(trace),
        is_whole_run_(selection.is_everything()),
        selected_(trace, selection),
        finding_phases_(std::async(std::launch::async | std::launch::deferred, find_phases,
                                   std::cref(trace), std::cref(selection), std::cref(selected_))),
        baselines_(trace),
        phases_(finding_phases_.get()),
        program_{trace,
                 baselines_.framework,
                 phases_.is_one_loop ? phases_.steps->steady().size() : 0,
                 phases_.times[Phase::kSteady],
                 phases_.times[Phase::kSteady] - phases_.times.gpu_busy_ns,
                 neighbours},
        pricing_(program_, observe_mended) {}

  Diagnosis run(std::optional<WhatIf>& what_if, const GraphObserver& observe) {
    result_.phases = phases_.times;
    result_.steady_ns = phases_.times[Phase::kSteady];
    if (what_if) result_.what_if_ns = 0;
    replay::for_each_graph(trace_, phases_.stretches, baselines_, [&](WaitGraph& graph) {
      study(graph);
      if (observe) observe(graph);
      if (!what_if) return;
      const int64_t changed_ns = what_if->replay(graph).back().end_ns - graph.time.start_ns;
      *result_.what_if_ns += changed_ns;
      if (graph.segment.stretch.phase == Phase::kSteady) result_.what_if_steady_ns += changed_ns;
    });
    if (phases_.steps) result_.steps = phases_.steps->facts();
    result_.is_per_step = phases_.is_one_loop;
    result_.breakdown = break_down(steady_parts_, phases_.times);
    rank_findings();
    result_.one_offs = one_offs_.list(trace_, phases_, is_whole_run_);
    result_.passes = passes_.list();
    result_.gpu_work = gpu_totals_.list(trace_.definitions());
    if (!trace_.definitions().run().attached)
      result_.command = trace_.definitions()[trace_.definitions().run().command];
    if (std::optional<Note> note = note_operator_overhead(result_, operator_overhead_ns_))
      result_.notes.push_back(std::move(*note));
    notes_.finish(program_, phases_, result_);
    if (std::optional<Note> note = note_throttling(trace_, selected_))
      result_.notes.push_back(std::move(*note));
    result_.durations_only = trace_.definitions().run().durations_only;
    result_.vendor = vendor_of(trace_.definitions());
    use_vendor_terms(result_);
    return std::move(result_);
  }

 private:
  void study(WaitGraph& graph) {
    const Stretch& stretch = graph.segment.stretch;
    int64_t replay_ns = 0;
    int64_t untraced_ns = 0;
    replay::Plan untraced;
    run_jobs(graph, {[&] {
                       untraced = graph.measured;
                       remove_tracer(graph, untraced);
                       const int64_t removed_ns = remove_operator_overhead(trace_, graph, untraced);
                       if (is_judged(stretch)) operator_overhead_ns_ += removed_ns;
                       untraced_ns = replay::replay(graph, untraced);
                     },
                     [&] { replay_ns = replay::replay(graph, graph.measured); },
                     [&] {
                       if (is_judged(stretch)) causes::sequence_of(program_, graph);
                     },
                     [&] {
                       // The other jobs read none of the marks that this leaves on the nodes.
                       replay::Parts other_parts{};
                       follow_critical_path(graph,
                                            is_judged(stretch) ? steady_parts_ : other_parts);
                       notes_.study_timers(graph);
                       one_offs_.study(graph, other_parts[raw(replay::Part::kTracer)]);
                       if (stretch.phase == Phase::kSteady) gpu_totals_.study(graph);
                     }});
    untraced_ns = std::clamp<int64_t>(untraced_ns, 0, std::max<int64_t>(replay_ns, 0));
    result_.span_ns += graph.span_ns();
    result_.replay_ns += replay_ns;
    result_.tracer_ns += replay_ns - untraced_ns;
    judged_.push_back(is_judged(stretch));
    if (!judged_.back()) return;
    result_.steady_ns -= std::min(replay_ns - untraced_ns, graph.span_ns());
    std::vector<Pricing::Job> jobs = pricing_.study(graph, untraced, untraced_ns);
    jobs.emplace_back([&] { notes_.study(graph); });
    if (program_.framework == Framework::kPyTorch)
      jobs.emplace_back([&] { passes_.study(graph, causes::sequence_of(program_, graph)); });
    run_jobs(graph, jobs);
    pricing_.study_together(graph, untraced, untraced_ns);
  }

  void rank_findings() {
    result_.findings = pricing_.findings(result_.steady_ns);
    for (Finding& finding : result_.findings) {
      finding.gain_ns = std::min(finding.gain_ns, result_.steady_ns);
      finding.saving_ns = finding.gain_ns + result_.tracer_ns;
    }
    result_.top_fixes = std::min(result_.findings.size(), Pricing::kTopFixes);
    const int64_t together_ns = pricing_.gain_together_ns(
        std::span(result_.findings).first(result_.top_fixes),
        [&](const std::function<bool(size_t)>& wanted, const Pricing::Visit& visit) {
          size_t number = 0;
          replay::for_each_graph(trace_, phases_.stretches, baselines_, visit, [&](size_t segment) {
            return judged_.at(segment) && wanted(number++);
          });
        });
    result_.top_fixes_gain_ns = std::min(together_ns, result_.steady_ns);
  }

  const Trace& trace_;
  bool is_whole_run_;
  SelectedTime selected_;
  std::future<Phases> finding_phases_;
  replay::Baselines baselines_;
  Phases phases_;
  causes::Program program_;
  Pricing pricing_;
  Notes notes_;
  OneOffs one_offs_;
  GpuTotals gpu_totals_;
  PassSplit passes_;
  replay::Parts steady_parts_{};
  int64_t operator_overhead_ns_ = 0;
  std::vector<bool> judged_;  // By segment.
  Diagnosis result_;
};

}  // namespace

std::optional<int64_t> Diagnosis::per_step_ns(int64_t time_ns) const {
  if (!is_per_step || phases[Phase::kSteady] == 0) return std::nullopt;
  return std::llround(static_cast<double>(time_ns) / static_cast<double>(phases[Phase::kSteady]) *
                      static_cast<double>(steps->mean_ns));
}

int64_t Diagnosis::part_ns(std::string_view name) const {
  const auto part = std::ranges::find(breakdown, name, &BreakdownPart::name);
  return part == breakdown.end() ? 0 : part->ns;
}

Diagnosis diagnose(const Trace& trace, const Selection& selection, const std::string& what_if,
                   const GraphObserver& observe, std::span<const Neighbour> neighbours,
                   const MendedObserver& observe_mended) {
  std::optional<WhatIf> change;
  if (!what_if.empty() && !change.emplace(trace, what_if).matches())
    refuse_unmatched_what_if(what_if);
  return Diagnoser(trace, selection, neighbours, observe_mended).run(change, observe);
}

}  // namespace cuprof
