#include "analysis/counters/figures.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "trace/reading_names.h"

namespace cuprof {
namespace {

using Pair = std::pair<std::string_view, std::string_view>;

// Figures that are one metric under a plainer name.
constexpr auto kRenamed = std::to_array<Pair>({
    {"occupancy_pct", "sm__warps_active.avg.pct_of_peak_sustained_active"},
    {"sm_pct", "sm__throughput.avg.pct_of_peak_sustained_elapsed"},
    {"issue_pct", "sm__issue_active.avg.pct_of_peak_sustained_elapsed"},
    {"tensor_pct", "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed"},
    {"dram_pct", "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed"},
    {"l2_pct", "lts__throughput.avg.pct_of_peak_sustained_elapsed"},
    {"l1_pct", "l1tex__throughput.avg.pct_of_peak_sustained_elapsed"},
    {"l1_hit_pct", "l1tex__t_sector_hit_rate.pct"},
    {"dram_bytes", "dram__bytes.sum"},
    {"peak_dram_bytes_per_s", "dram__bytes.sum.peak_sustained_elapsed.per_second"},
    {"threads_per_instruction", "smsp__thread_inst_executed_per_inst_executed.ratio"},
});

constexpr auto kStalls = std::to_array<Pair>({
    {"long_scoreboard", "waiting for global memory"},
    {"short_scoreboard", "waiting for shared memory or special functions"},
    {"lg_throttle", "queueing for global memory"},
    {"mio_throttle", "queueing for shared memory or special functions"},
    {"tex_throttle", "queueing for textures or FP64"},
    {"math_pipe_throttle", "queueing for arithmetic"},
    {"gmma", "waiting for tensor cores"},
    {"wait", "waiting for the previous result"},
    {"barrier", "at a barrier"},
    {"membar", "at a memory fence"},
    {"branch_resolving", "resolving branches"},
    {"no_instruction", "fetching instructions"},
    {"imc_miss", "fetching constants"},
    {"drain", "finishing stores"},
    {"sleeping", "asleep"},
    {"dispatch_stall", "held by the dispatcher"},
    {"misc", "held for other reasons"},
    {"not_selected", "ready, behind other warps"},
    {"selected", "issuing"},
});

constexpr std::array kTensorKinds{"fp16",          "fp8_dst_fp16",  "fp8_dst_fp32",
                                  "fp4_dst_fp32",  "fp16_dst_fp16", "fp16_dst_fp32",
                                  "bf16_dst_fp32", "tf32_dst_fp32", "fp16_bf16_tf32_dst_fp32",
                                  "fp8",           "fp64",          "fp4_fp6_fp8_dst_fp32"};

constexpr std::string_view kConflicts = "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum";
constexpr std::string_view kWavefronts = "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum";
constexpr std::string_view kInstructions = "smsp__inst_executed.sum";
constexpr std::string_view kDramReads = "dram__bytes_read.sum";

constexpr std::array kL2Stores{"op_write", "op_atom", "op_red"};

// Those that the SMs ask for, without the traffic between the halves of L2.
std::string l2_sectors_metric(std::string_view which) {
  return fmt::format("lts__t_sectors_srcunit_tex_{}.sum", which);
}
std::string stall_metric(std::string_view stall) {
  return fmt::format("smsp__average_warps_issue_stalled_{}_per_issue_active.ratio", stall);
}
std::string flop_metric(char precision, std::string_view operation) {
  return fmt::format("smsp__sass_thread_inst_executed_op_{}{}_pred_on.sum", precision, operation);
}
std::string peak_metric(char precision) {
  return flop_metric(precision, "fma") + ".peak_sustained_elapsed.per_second";
}
std::string tensor_metric(std::string_view kind) {
  return fmt::format("sm__ops_path_tensor_src_{}.sum", kind);
}
std::string local_metric(std::string_view access) {
  return fmt::format("smsp__inst_executed_op_local_{}.sum", access);
}
std::string coalescing_metric(std::string_view access) {
  return fmt::format("smsp__sass_average_data_bytes_per_sector_mem_global_op_{}.pct", access);
}

// Restoring the memory between passes fills L2 with lines that are written back while the kernel
// runs. They are not the kernel's, which can't write more to DRAM than it stored.
void leave_out_the_replay(Metrics& metrics) {
  constexpr double kSectorBytes = 32;
  const auto value = [&](std::string_view name) { return find_metric(metrics, name).value_or(0); };
  const double hits = value(l2_sectors_metric("lookup_hit"));
  if (const double lookups = hits + value(l2_sectors_metric("lookup_miss")); lookups > 0) {
    metrics["l2_hit_pct"] = 100 * hits / lookups;
  } else if (const auto of_all_traffic = find_metric(metrics, "lts__t_sector_hit_rate.pct")) {
    metrics["l2_hit_pct"] = std::min(*of_all_traffic, 100.0);
  }

  double most_bytes = value(kDramReads);
  for (const char* store : kL2Stores) {
    if (!metrics.contains(l2_sectors_metric(store))) return;
    most_bytes += kSectorBytes * value(l2_sectors_metric(store));
  }
  if (!metrics.contains(kDramReads) || value("dram_bytes") <= most_bytes) return;
  if (metrics.contains("dram_pct")) metrics["dram_pct"] *= most_bytes / value("dram_bytes");
  metrics["dram_bytes"] = most_bytes;
}

// The roof is that of the kind of arithmetic that keeps its units busiest.
void add_roofline(Metrics& metrics) {
  const auto value = [&](std::string_view name) { return find_metric(metrics, name).value_or(0); };
  const double seconds = value(kKernelDuration) / 1e9;
  if (seconds <= 0 || !metrics.contains(peak_metric('f'))) return;
  double flops = 0;
  double peak = 2 * value(peak_metric('f'));
  double busiest = 0;
  const auto add = [&](double own, double own_peak) {
    flops += own;
    if (own_peak <= 0 || own / own_peak <= busiest) return;
    busiest = own / own_peak;
    peak = own_peak;
  };
  for (const char precision : {'f', 'd', 'h'}) {
    const double lanes = precision == 'h' ? 2 : 1;
    add(lanes * (value(flop_metric(precision, "add")) + value(flop_metric(precision, "mul")) +
                 2 * value(flop_metric(precision, "fma"))),
        lanes * 2 * value(peak_metric(precision)));
  }
  // The tensor cores' stated peak is for sparse matrices, so it is scaled from how busy they were.
  double tensor = 0;
  for (const char* kind : kTensorKinds) tensor += value(tensor_metric(kind));
  if (value("tensor_pct") > 0) add(tensor, tensor / seconds / (value("tensor_pct") / 100));
  metrics["flops"] = flops;
  metrics["flops_per_s"] = flops / seconds;
  metrics["peak_flops_per_s"] = peak;
  if (value("dram_bytes") > 0) metrics["flops_per_byte"] = flops / value("dram_bytes");
}

}  // namespace

std::vector<std::string> default_metrics() {
  std::vector<std::string> names{std::string(kKernelDuration),    std::string(kConflicts),
                                 std::string(kWavefronts),        std::string(kInstructions),
                                 std::string(kDramReads),         l2_sectors_metric("lookup_hit"),
                                 l2_sectors_metric("lookup_miss")};
  for (const char* store : kL2Stores) names.push_back(l2_sectors_metric(store));
  for (const auto& [figure, metric] : kRenamed) names.emplace_back(metric);
  for (const auto& [stall, words] : kStalls) names.push_back(stall_metric(stall));
  for (const char* kind : kTensorKinds) names.push_back(tensor_metric(kind));
  for (const char* access : {"ld", "st"})
    names.insert(names.end(), {local_metric(access), coalescing_metric(access)});
  for (const char precision : {'f', 'd', 'h'}) {
    for (const char* operation : {"add", "mul", "fma"})
      names.push_back(flop_metric(precision, operation));
    names.push_back(peak_metric(precision));
  }
  return names;
}

std::optional<double> find_metric(const Metrics& metrics, std::string_view name) {
  const auto found = metrics.find(name);
  return found == metrics.end() ? std::nullopt : std::optional(found->second);
}

bool is_of_dram_or_l2(std::string_view metric) {
  const auto* found = std::ranges::find(kRenamed, metric, &Pair::second);
  return found != kRenamed.end() && (found->first == "dram_pct" || found->first == "l2_pct");
}

void add_figures(Metrics& metrics) {
  const auto value = [&](std::string_view name) { return find_metric(metrics, name).value_or(0); };
  for (const auto& [figure, metric] : kRenamed) {
    if (metrics.contains(metric)) metrics[std::string(figure)] = value(metric);
  }
  // These are 0 for a kernel that makes no such access.
  if (const double used = value(coalescing_metric("ld")); used > 0)
    metrics["load_bytes_used_pct"] = used;
  if (const double used = value(coalescing_metric("st")); used > 0)
    metrics["store_bytes_used_pct"] = used;
  if (value(kWavefronts) > 0 && metrics.contains(kConflicts))
    metrics["bank_conflict_pct"] = 100 * value(kConflicts) / value(kWavefronts);
  if (value(kInstructions) > 0 && metrics.contains(local_metric("ld")))
    metrics["local_memory_pct"] =
        100 * (value(local_metric("ld")) + value(local_metric("st"))) / value(kInstructions);
  leave_out_the_replay(metrics);
  add_roofline(metrics);
}

std::vector<std::pair<std::string, double>> stalls_of(const Metrics& metrics) {
  std::vector<std::pair<std::string, double>> stalls;
  if (!metrics.contains(stall_metric("selected"))) return stalls;
  double total = 0;
  for (const auto& [stall, words] : kStalls) {
    const double warps = find_metric(metrics, stall_metric(stall)).value_or(0);
    total += warps;
    if (warps > 0 && stall != "selected") stalls.emplace_back(stall, warps);
  }
  for (auto& [stall, share] : stalls) share *= 100 / total;
  std::ranges::stable_sort(stalls, std::greater(), &std::pair<std::string, double>::second);
  return stalls;
}

std::string_view describe_stall(std::string_view stall) {
  const auto* found = std::ranges::find(kStalls, stall, &Pair::first);
  return found == kStalls.end() ? stall : found->second;
}

}  // namespace cuprof
