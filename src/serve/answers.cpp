// The answers that are documents, or figures from one walk.
#include "serve/answers.h"

#include <cmath>

#include "analysis/summary/host_functions.h"
#include "base/json_writer.h"
#include "facts/early_starts.h"
#include "gpu/peaks.h"
#include "report/explain/explain.h"
#include "report/groups.h"
#include "report/manual/cause_sections.h"

namespace cuprof::serve {

std::string question_json(const Snapshot& snapshot, const Question& question,
                          const Parameters& parameters) {
  Arguments arguments(Caller::kHttp);
  for (const Option& option : question.options) {
    const auto given = parameters.find(spell(option, Caller::kHttp));
    if (given != parameters.end()) arguments.set(option, given->second);
  }
  TraceSource source = TraceSource::of_merged(snapshot.trace);
  return question.answer(source, arguments).as(Format::kJson);
}

std::string flame_json(const Snapshot& snapshot, const Selection& selection) {
  return groups_document(group_time(*snapshot.trace, selection, GroupBy::kStack), GroupBy::kStack)
      .as(Format::kJson);
}

std::string host_flame_json(const Snapshot& snapshot, const Selection& selection) {
  JsonWriter json;
  json.begin_object().key("stacks").begin_array();
  const HostFunctions host = rank_host_functions(*snapshot.trace, selection);
  for (const auto& [path, time_ns] : host.paths_ns)
    json.begin_object().field("name", path).field("ns", time_ns).end_object();
  return json.end_array().end_object().take();
}

std::string ranks_json(const Explanation& explanation) {
  const RankMap& map = explanation.rank_map;
  JsonWriter json;
  json.begin_object().field("from", map.time.start_ns).field("until", map.time.end_ns);
  json.key("ranks").begin_array();
  for (size_t row = 0; row < map.own_ns.size(); ++row) {
    json.begin_object().field("rank", explanation.ranks[row].rank);
    json.field("host", explanation.ranks[row].host).key("own_ns").begin_array();
    for (const double own_ns : map.own_ns[row]) json.value(static_cast<int64_t>(own_ns));
    json.end_array().end_object();
  }
  return json.end_array().end_object().take();
}

std::string operators_json(const Snapshot& snapshot, const Selection& selection) {
  constexpr size_t kMost = 12;
  const Definitions& all = snapshot.trace->definitions();
  double bytes_per_ns = 0;
  for (const Device& device : all.all<Device>())
    bytes_per_ns = std::max(bytes_per_ns, peaks_of(all, device).value_or(Peaks{}).bytes_per_ns);
  JsonWriter json;
  json.begin_array();
  size_t listed = 0;
  for (const Group& group : group_time(*snapshot.trace, selection, GroupBy::kShape)) {
    const double flops = group.flops.per_ns().value_or(0);
    const double bytes = group.bytes.per_ns().value_or(0);
    const double of_peak = group.arithmetic.per_ns().value_or(0);
    const double of_roof = group.roof.per_ns().value_or(0);
    if (std::min({flops, bytes, of_peak, of_roof, bytes_per_ns}) <= 0 || listed++ >= kMost)
      continue;
    json.begin_object().field("name", group.name).field("gpu_ns", group.gpu_ns);
    json.field("intensity", flops / bytes).field("rate", flops * 1e9);
    json.field("peak", flops / of_peak * 1e9).field("bandwidth", bytes_per_ns * 1e9).end_object();
  }
  return json.end_array().take();
}

std::string explanation_json(const Explanation& explanation) {
  return explanation_document(explanation).as(Format::kJson);
}

std::string causes_json(const Explanation& explanation) {
  JsonWriter json;
  json.begin_object();
  for (const CauseSection& section : cause_sections()) {
    if (std::ranges::count(explanation.findings, section.cause, &Finding::cause) == 0) continue;
    json.key(section.cause).begin_array();
    for (const ManualBlock& block : section.blocks)
      json.begin_object().field("text", block.text).field("is_code", block.is_code).end_object();
    json.end_array();
  }
  return json.end_object().take();
}

std::string histogram_json(const Snapshot& snapshot, const WantedName& kernel) {
  const Definitions& all = snapshot.trace->definitions();
  const auto for_each_run = [&](auto&& visit) {
    constexpr ColumnSet kColumns{&Kernel::name};
    for_each_at_own_time<Kernel>(*snapshot.trace, {.columns = kColumns}, [&](const Kernel& run) {
      if (kernel.is(all[run.name])) visit(std::max<int64_t>(run.duration_ns, 1), run.id);
    });
  };
  Interval span{kLatestNs, 0};
  for_each_run([&](int64_t duration_ns, EventId) {
    span = {std::min(span.start_ns, duration_ns), std::max(span.end_ns, duration_ns + 1)};
  });

  // By the logarithm, so that one outlier does not squeeze the rest into a bar.
  constexpr size_t kBars = 40;
  const auto shortest_ns = static_cast<double>(span.start_ns);
  const double step = std::log(static_cast<double>(span.end_ns) / shortest_ns) / kBars;
  std::vector<std::pair<uint64_t, EventId>> bars(span.end_ns == 0 ? 0 : kBars);
  for_each_run([&](int64_t duration_ns, EventId id) {
    const double place =
        step > 0 ? std::log(static_cast<double>(duration_ns) / shortest_ns) / step : 0;
    auto& [count, example] = bars[std::min(static_cast<size_t>(place), kBars - 1)];
    ++count;
    example = id;
  });
  return captured([&](std::FILE* out) {
    JsonWriter json(out);
    json.begin_array();
    for (int bar = 0; const auto& [count, example] : bars) {
      json.begin_object().field("from_ns", std::llround(shortest_ns * std::exp(step * bar++)));
      json.field("count", count).field("event_id", raw(example)).end_object();
    }
    json.end_array();
  });
}

}  // namespace cuprof::serve
