#include "analysis/tail/tail.h"

#include <set>

#include "analysis/tail/gains.h"
#include "facts/assumptions.h"

namespace cuprof {
namespace {

// Less than a twentieth of a delay is not worth naming.
constexpr int64_t kSmallestPart = 20;

// By the nearest rank, so that it is the time of a real request.
int64_t percentile_of(std::vector<int64_t> times_ns, double share_above) {
  const auto above = static_cast<size_t>(share_above * static_cast<double>(times_ns.size()) + 1e-9);
  const auto at = times_ns.end() - 1 - static_cast<ptrdiff_t>(std::min(above, times_ns.size() - 1));
  std::nth_element(times_ns.begin(), at, times_ns.end());
  return *at;
}

// Those with the most time first.
std::vector<std::string_view> largest_kinds(std::span<const Request> requests) {
  constexpr size_t kMostKinds = 8;
  std::map<std::string_view, int64_t> totals_ns;
  for (const Request& one : requests)
    totals_ns[one.kind] = std::min(totals_ns[one.kind] + one.latency_ns(), kMaxTimeNs);
  std::vector<std::string_view> kinds;
  kinds.reserve(totals_ns.size());
  for (const auto& [kind, ns] : totals_ns) kinds.push_back(kind);
  std::ranges::stable_sort(kinds, std::greater(),
                           [&](std::string_view kind) { return totals_ns[kind]; });
  kinds.resize(std::min(kinds.size(), kMostKinds));
  return kinds;
}

class Kind {
 public:
  Kind(std::string_view name, std::span<const Request> requests, const Yardstick& yardstick)
      : name_(name), requests_(requests), yardstick_(yardstick) {
    for (size_t index = 0; index < requests.size(); ++index) {
      if (requests[index].kind == name) members_.push_back(index);
    }
  }

  [[nodiscard]] RequestKind describe(const Definitions& all, const Gains& gains,
                                     double share) const {
    std::vector<int64_t> times_ns;
    std::set<ThreadId> threads;
    for (const size_t index : members_) {
      times_ns.push_back(requests_[index].latency_ns());
      threads.insert(requests_[index].thread);
    }
    threads.erase(ThreadId::kNone);
    RequestKind kind{std::string(name_),
                     members_.size(),
                     threads.size(),
                     percentile_of(times_ns, 0.5),
                     percentile_of(times_ns, 0.1),
                     percentile_of(times_ns, 0.01),
                     percentile_of(times_ns, 0),
                     percentile_of(times_ns, share)};
    count_outliers(kind);
    std::map<std::string_view, uint64_t> main_delays = count_main_delays(gains);
    for (const auto& [cause, its] : gains) {
      std::optional<TailCause> one = describe_cause(all, its, share);
      if (!one) continue;
      one->cause = cause;
      one->requests = main_delays[cause];
      if (matters(*one, kind)) kind.causes.push_back(std::move(*one));
    }
    std::ranges::stable_sort(kind.causes, {}, [](const TailCause& one) {
      return std::tuple(one.percentile_ns, -one.excess_ns, -one.spent_ns);
    });
    return kind;
  }

 private:
  void count_outliers(RequestKind& kind) const {
    const double far_ns = (1 + assumed::kSlowRequestShare) * static_cast<double>(kind.p50_ns);
    for (const size_t index : members_) {
      const Request& request = requests_[index];
      kind.slow += yardstick_.is_slow(index);
      kind.idle_ns += request.idle_ns;
      if (request.latency_ns() < kind.percentile_ns) continue;
      ++kind.beyond;
      if (yardstick_.is_slow(index) || static_cast<double>(request.latency_ns()) <= far_ns)
        continue;
      ++(request.is_traced ? kind.large : kind.unseen);
    }
  }

  [[nodiscard]] std::map<std::string_view, uint64_t> count_main_delays(const Gains& gains) const {
    std::map<std::string_view, uint64_t> counts;
    for (const size_t index : members_) {
      if (!yardstick_.is_slow(index)) continue;
      const auto most =
          std::ranges::max_element(gains, {}, [&](auto& one) { return one.second.ns[index]; });
      if (most != gains.end() && most->second.ns[index] > yardstick_.late_ns(index) / kSmallestPart)
        ++counts[most->first];
    }
    return counts;
  }

  [[nodiscard]] std::optional<TailCause> describe_cause(const Definitions& all,
                                                        const CauseGains& gains,
                                                        double share) const {
    TailCause cause;
    const CauseGains::Delay* worst = nullptr;
    for (const CauseGains::Delay& delay : gains.delays) {
      if (requests_[delay.request].kind != name_) continue;
      cause.spent_ns += delay.ns;
      if (!requests_[delay.request].is_traced) cause.basis = Basis::kUpperBound;
      if (!worst || std::pair(gains.ns[delay.request], delay.ns) >
                        std::pair(gains.ns[worst->request], worst->ns))
        worst = &delay;
    }
    if (!worst) return std::nullopt;
    std::vector<int64_t> times_ns;
    for (const size_t index : members_) {
      times_ns.push_back(requests_[index].latency_ns() - gains.ns[index]);
      cause.excess_ns += gains.ns[index];
    }
    cause.percentile_ns = percentile_of(times_ns, share);
    cause.max_ns = percentile_of(times_ns, 0);
    cause.worst_start_ns = requests_[worst->request].time.start_ns;
    cause.name = worst->name;
    cause.site = site_of(all, worst->stack);
    return cause;
  }

  // One that gains nothing is kept if it is long, since two waits side by side hide each other.
  [[nodiscard]] bool matters(const TailCause& one, const RequestKind& kind) const {
    int64_t late_ns = 0;
    for (const size_t index : yardstick_.slow()) {
      if (requests_[index].kind == name_) late_ns += yardstick_.late_ns(index);
    }
    return std::max(one.spent_ns, one.excess_ns) >= late_ns / kSmallestPart ||
           kind.percentile_ns - one.percentile_ns > kind.percentile_ns / kSmallestPart ||
           kind.max_ns - one.max_ns > kind.max_ns / kSmallestPart;
  }

  std::string_view name_;
  std::span<const Request> requests_;
  const Yardstick& yardstick_;
  std::vector<size_t> members_;
};

// What a full file has kept is no fair sample, but its totals have all requests.
void use_totals(const Definitions& all, RequestKind& kind) {
  for (const RangeTotal& total : all.all<RangeTotal>()) {
    // The first is left out, and the totals may be a moment ahead.
    if (all[total.name] != kind.name || total.count <= kind.count + kind.count / 100 + 1) continue;
    kind.examined = kind.count;
    std::tie(kind.count, kind.p50_ns, kind.p90_ns, kind.p99_ns, kind.max_ns) =
        std::tuple(total.count, total.p50_ns, total.p90_ns, total.p99_ns, total.max_ns);
  }
}

}  // namespace

Tail study_tail(const Trace& trace, const Selection& selection, const Phases& phases,
                double share) {
  std::vector<Request> requests = find_requests(trace, selection, phases);
  const std::vector<std::string_view> names = largest_kinds(requests);
  std::erase_if(requests,
                [&](const Request& one) { return std::ranges::count(names, one.kind) == 0; });
  Yardstick yardstick(requests);
  const Gains gains = find_gains(trace, phases, requests, yardstick);
  Tail tail{share};
  for (const std::string_view name : names)
    tail.kinds.push_back(
        Kind(name, requests, yardstick).describe(trace.definitions(), gains, share));
  if (!selection.from_ns && !selection.until_ns) {
    for (RequestKind& kind : tail.kinds) use_totals(trace.definitions(), kind);
  }
  return tail;
}

}  // namespace cuprof
