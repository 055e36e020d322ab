#include "report/groups.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "base/units.h"
#include "render/text_table.h"
#include "report/module_tree.h"

namespace cuprof {
namespace {

struct Wording {
  std::string_view heading;
  std::string_view advice;  // Printed if the trace has nothing to group by.
};

constexpr Wording kModules{
    "Class of module",
    "This trace has no modules. Record with `cuprof --torch`, or PyTorch's with_stack=True."};

constexpr auto kWordings = std::to_array<Wording>({
    {"Line",
     "This trace has no stacks. cuprof takes them itself; PyTorch's profiler needs "
     "with_stack=True."},
    {"Operator", "This trace has no operators. Record with `cuprof --torch`."},
    kModules,
    kModules,
    {"Operator and input shapes",
     "This trace has no shapes. In PyTorch, record with `cuprof --torch`, or with "
     "record_shapes=True."},
    {"Pass",
     "This trace shows no passes of a PyTorch model. They need stacks, `cuprof --torch`, or a "
     "trace from PyTorch's profiler."},
    {"Kind", ""},
});

struct Grouped {
  std::vector<Group> groups;
  GroupBy by;
  std::vector<Group> instances;
};

// A rate that is known for the lesser part of a group's time would not describe the group.
std::optional<double> rate_of(const Group& group, const Rate& rate, double unit = 1) {
  const std::optional<double> per_ns = rate.per_ns();
  return per_ns && rate.ns >= group.gpu_ns / 2 ? std::optional(*per_ns * unit) : std::nullopt;
}

void add_rates(const Group& group, std::vector<std::string>& figures) {
  const auto show = [](std::optional<double> rate) {
    return rate ? fmt::format("{:.{}f}", *rate, *rate < 10 ? 1 : 0) : "";
  };
  figures.push_back(show(rate_of(group, group.flops, 1e-3)));
  figures.push_back(show(rate_of(group, group.bytes)));
  figures.push_back(rate_of(group, group.roof)
                        ? format_share(std::llround(group.roof.amount), group.roof.ns)
                        : "");
}

std::string render_table(std::span<const Group> groups, GroupBy by, int64_t total_ns,
                         const TextStyle& style) {
  constexpr size_t kRows = 20;
  const Wording& wording = kWordings.at(raw(by));
  const size_t shown =
      style.top == 0 ? groups.size() : std::min(groups.size(), style.top.value_or(kRows));
  TextTable table{{std::string(wording.heading),
                   {"Operations", "On GPU", "Share", by == GroupBy::kKind ? "" : "Waiting"}}};
  const bool has_rates = std::ranges::any_of(
      groups, [](const Group& group) { return group.flops.ns + group.bytes.ns > 0; });
  std::vector<std::string>& headings = table.heading.figures;
  if (has_rates) headings.insert(headings.end(), {"TFLOP/s", "GB/s", "Of roof"});
  for (const Group& group : groups.first(shown)) {
    table.rows.push_back({group.name.empty() ? "(none)" : group.name,
                          {format_count(group.operations), format_duration(group.gpu_ns),
                           format_share(group.gpu_ns, total_ns),
                           group.waiting_ns > 0 ? format_duration(group.waiting_ns) : ""}});
    if (has_rates) add_rates(group, table.rows.back().figures);
  }
  if (shown < groups.size()) table.rows.push_back({format_count(groups.size() - shown) + " more"});
  return render_tables({&table, 1}, style).substr(1);
}

std::string render_groups(const Grouped& all, const TextStyle& style) {
  const auto& [groups, by, instances] = all;
  if (groups.empty()) return "There is no GPU work here to group.\n";
  if (groups.size() == 1 && groups[0].name.empty())
    return paragraph(kWordings.at(raw(by)).advice, 0, style.width);
  int64_t total_ns = 0;
  for (const Group& group : groups) total_ns += group.gpu_ns;
  std::string text = render_table(groups, by, total_ns, style);
  if (by == GroupBy::kModule) {
    // PyTorch's own traces name instances only, and then the table would repeat the tree.
    const bool says_more =
        groups.size() < instances.size() ||
        std::ranges::any_of(groups, [](auto& one) { return one.waiting_ns > 0; });
    return render_module_tree(instances, total_ns, style) + (says_more ? "\n" + text : "");
  }
  const auto is_cublas = [](const Group& group) { return group.is_cublas || group.name.empty(); };
  if (std::ranges::all_of(groups, is_cublas)) {
    text += paragraph(
        "Only cuBLAS's calls are known here. In PyTorch, `cuprof --torch` adds the operators.", 0,
        style.width);
  }
  return text;
}

void write_group(Fields& out, const Group& group) {
  out.add("name", group.name).add("operations", group.operations);
  out.add("gpu_ns", group.gpu_ns).add("waiting_ns", group.waiting_ns);
  out.add("flops", group.flops.ns > 0 ? std::optional(group.flops.amount) : std::nullopt);
  out.add("flops_per_s", rate_of(group, group.flops, 1e9));
  out.add("bytes_per_s", rate_of(group, group.bytes, 1e9));
  out.add("roof_share", rate_of(group, group.roof));
}

void write_groups(Fields& out, const Grouped& all) {
  out.list("groups", all.groups, write_group);
  if (all.by != GroupBy::kModule) return;
  out.list("instances", all.instances, [](Fields& fields, const Group& one) {
    fields.add("path", one.name).add("operations", one.operations);
    fields.add("gpu_ns", one.gpu_ns).add("waiting_ns", one.waiting_ns);
  });
}

constexpr auto kGroupColumns =
    std::to_array<std::string_view>({"name", "operations", "gpu_ns", "waiting_ns", "flops",
                                     "flops_per_s", "bytes_per_s", "roof_share"});

void write_group_rows(CsvRows& csv, const Grouped& all) {
  for (const Group& group : all.groups) write_group(csv.row("groups"), group);
}

}  // namespace

Document groups_document(std::vector<Group> groups, GroupBy by, std::vector<Group> instances) {
  return {Grouped{std::move(groups), by, std::move(instances)},
          Layout<Grouped>{.fields = write_groups,
                          .text = render_groups,
                          .csv_columns = kGroupColumns,
                          .csv = write_group_rows}};
}

std::string render_folded(const std::vector<Group>& groups) {
  std::string text;
  for (const Group& group : groups)
    text += fmt::format("{} {}\n", terminal_safe(group.name), group.gpu_ns);
  return text;
}

}  // namespace cuprof
