// The percentiles of each kind of request, and the causes that make its slowest ones slow.
// docs/slow-request.md gives the rules.
#pragma once

#include "diagnosis/finding.h"
#include "facts/phases.h"

namespace cuprof {

struct TailCause {
  std::string_view cause;
  int64_t spent_ns{};  // In it by the slow requests, beyond what typical ones of their size spend.
  // What follows if that time is taken away.
  int64_t excess_ns{};  // Comes off the latencies of all requests together.
  uint64_t requests{};  // The slow ones that gain more than by any other cause.
  int64_t percentile_ns{};
  int64_t max_ns{};
  Basis basis = Basis::kReplayed;  // An upper bound if some requests lie between windows.
  // Of the request that it delayed most.
  int64_t worst_start_ns{};
  std::string name;
  std::optional<Site> site;
};

struct RequestKind {
  std::string name;  // Empty for steps.
  uint64_t count{};
  uint64_t threads{};
  int64_t p50_ns{};
  int64_t p90_ns{};
  int64_t p99_ns{};
  int64_t max_ns{};
  int64_t percentile_ns{};  // The one that was asked for.
  uint64_t beyond{};        // How many are at or beyond it.
  uint64_t large{};         // Of those, how many are no slower than their like,
  uint64_t unseen{};        // and how many lie between windows, too little late for samples.
  uint64_t slow{};
  int64_t idle_ns{};  // Left out of the steps' times.
  // If --watch has dropped some: how many are left. The causes and percentile_ns are of those.
  std::optional<uint64_t> examined;
  std::vector<TailCause> causes;  // By what they take off that percentile, and then off the rest.
};

struct Tail {
  double share{};
  std::vector<RequestKind> kinds;  // Most time first. Empty if nothing repeats.

  [[nodiscard]] bool has_requests() const { return !kinds.empty() && !kinds[0].name.empty(); }
};

// `share` is of the slowest: 0.01 asks for the 99th percentile.
Tail study_tail(const Trace& trace, const Selection& selection, const Phases& phases, double share);

}  // namespace cuprof
