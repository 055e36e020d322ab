#include "analysis/summary/model_flops.h"

#include <map>
#include <set>

#include "analysis/summary/grouping.h"
#include "facts/early_starts.h"
#include "facts/phases.h"
#include "gpu/framework.h"
#include "gpu/kernel_traits.h"

namespace cuprof {
namespace {

// Outside a framework, the program's own kernels may do much of the arithmetic.
bool has_frameworks_products(const Trace& trace) {
  if (trace.batches(Table::kProducts).empty()) return false;
  const Framework framework = framework_of(trace.definitions());
  return framework == Framework::kPyTorch || framework == Framework::kJax;
}

bool has_shapes(const Trace& trace) {
  bool found = false;
  for_each_event<Range>(trace, {.columns = ColumnSet{&Range::shapes}},
                        [&](const Range& range) { found |= range.shapes != StringId::kNone; });
  return found;
}

struct MatrixWork {
  int64_t ns{};
  int64_t products_ns{};
  std::set<DeviceId> devices;

  [[nodiscard]] bool is_nearly_all(int64_t part_ns) const { return part_ns >= ns / 50 * 49; }
};

MatrixWork matrix_work_in(const Trace& trace, Interval time) {
  const Definitions& all = trace.definitions();
  MatrixWork work;
  std::map<StringId, KernelRole> roles;
  for_each_at_own_time<Kernel>(trace, {time.start_ns, time.end_ns}, [&](const Kernel& kernel) {
    const auto [role, is_new] = roles.try_emplace(kernel.name);
    if (is_new) role->second = traits_of(all[kernel.name]).role;
    using enum KernelRole;
    if (!time.holds(kernel.start_ns) ||
        (role->second != kProduct && role->second != kConvolution && role->second != kAttention)) {
      return;
    }
    work.ns += kernel.duration_ns;
    if (role->second == kProduct) work.products_ns += kernel.duration_ns;
    work.devices.insert(all[kernel.stream].device);
  });
  return work;
}

}  // namespace

std::optional<ModelFlops> find_model_flops(const Trace& trace, const Selection& selection) {
  const bool has_operators = has_shapes(trace);
  if ((!has_operators && !has_frameworks_products(trace)) ||
      !trace.batches(Table::kGraphRuns).empty())
    return std::nullopt;
  const Phases phases = find_phases(trace, selection, SelectedTime(trace, selection));
  if (!phases.steps || !phases.is_one_loop) return std::nullopt;
  std::span<const Step> steps = phases.steps->steady();
  Interval time{steps.front().paced.start_ns, steps.back().paced.end_ns};
  // What marks the steps may lie anywhere in them, so the first and the last can lack some work.
  if (steps.size() > 2) {
    time = {steps[1].paced.start_ns, steps.back().paced.start_ns};
    steps = steps.subspan(1, steps.size() - 2);
  }
  const MatrixWork work = matrix_work_in(trace, time);
  // cuBLAS tells nothing of convolutions and fused attention.
  if (work.devices.size() != 1 || (!has_operators && !work.is_nearly_all(work.products_ns)))
    return std::nullopt;
  Rate flops;
  Rate arithmetic;
  for (const Group& group : group_time(trace, {time.start_ns, time.end_ns}, GroupBy::kOperator)) {
    flops.add(group.flops.amount, group.flops.ns);
    arithmetic.add(group.arithmetic.amount, group.arithmetic.ns);
  }
  const auto time_ns = static_cast<double>(time.end_ns - time.start_ns);
  // Kernels from a compiler have no operator around them.
  if (flops.amount == 0 || time_ns <= 0 || !work.is_nearly_all(flops.ns)) return std::nullopt;
  ModelFlops found{flops.amount / static_cast<double>(steps.size()), flops.amount / time_ns * 1e9};
  // A share beyond the peak shows that a type or a count was misjudged.
  if (arithmetic.ns >= flops.ns / 10 * 9 && arithmetic.amount <= time_ns)
    found.utilisation = arithmetic.amount / time_ns;
  return found;
}

}  // namespace cuprof
