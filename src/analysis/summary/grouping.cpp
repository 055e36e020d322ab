#include "analysis/summary/grouping.h"

#include <map>
#include <set>

#include "analysis/summary/operator_rates.h"
#include "facts/captured_calls.h"
#include "facts/early_starts.h"
#include "facts/launch_origins.h"
#include "facts/launch_table.h"
#include "facts/twin_calls.h"
#include "gpu/kernel_class.h"
#include "gpu/kernel_name.h"
#include "trace/event_names.h"
#include "trace/sites.h"

namespace cuprof {
namespace {

void add_step(std::string& path, std::string step) {
  std::ranges::replace(step, ';', ',');
  path.append(path.empty() ? "" : ";").append(step);
}

class Grouping {
 public:
  Grouping(const Trace& trace, const Selection& selection, GroupBy by)
      : all_(trace.definitions()),
        selected_(trace, selection),
        roles_(all_.strings),
        by_(by),
        origins_(all_),
        launches_([this](uint32_t owner) { forget(owner); }) {
    number_of("");
    if (by == GroupBy::kOperator || by == GroupBy::kShape) {
      rates_.emplace(trace);
      products_.emplace(all_);
    }
    if (by == GroupBy::kKind) return;
    const CapturedCalls captured(trace);
    for (const auto& [id, node] : captured.all()) captured_nodes_[node.call.id] = id;
    if (by == GroupBy::kStack) return;
    for (const Call& call : twins_.emplace(trace).models()) models_[call.id] = {};
  }

  void operator()(const Range& range) {
    if (range.kind == RangeKind::kMark || by_ == GroupBy::kKind) return;
    if (is_by_origin()) return origins_.add(range);
    if (rates_) rates_->add(range);
    if ((by_ == GroupBy::kOperator && range.kind != RangeKind::kOperator) ||
        (by_ == GroupBy::kShape && range.shapes == StringId::kNone))
      return;
    // Each call looks at all that are open. Of too many, the outermost and the innermost stay.
    constexpr ptrdiff_t kMostOpen = 256;
    std::vector<Range>& open = open_at(range.thread, range.start_ns);
    if (std::ssize(open) == kMostOpen) open.erase(open.begin() + kMostOpen / 2);
    open.push_back(range);
  }

  void operator()(const Product& product) {
    if (!rates_) return;
    const auto [name, is_new] = by_product_.try_emplace(
        {raw(product.name), product.m, product.n, product.k, product.batches});
    if (is_new) {
      // The function's name would leave no room for the sizes.
      name->second = number_of(by_ == GroupBy::kShape ? "gemm " + sizes_of(product)
                                                      : std::string(all_[product.name]));
      cublas_names_.insert(name->second);
    }
    products_.value().add(product, {.name = name->second, .run = rates_->run_of(product)});
  }

  void operator()(const Call& call) {
    const CallRole role = roles_[call.name];
    if (const auto node = call.captured ? captured_nodes_.find(call.id) : captured_nodes_.end();
        node != captured_nodes_.end()) {
      if (Launch launch = with_product(launch_of(call, role), call); launch.name != 0)
        captured_[node->second] = std::move(launch);
    }
    const bool waits = is_sync(role) && by_ < GroupBy::kKind && selected_.holds(call);
    // A wait that is not selected may still be the model for one that is.
    if (by_ == GroupBy::kKind || (!is_sync(role) && !launches_work(call, role))) return;
    const Twin* twin = twins_ ? twins_->of(call) : nullptr;
    Launch launch = twin ? launch_like(*twin) : launch_of(call, role);
    if (const auto model = models_.find(call.id); model != models_.end()) model->second = launch;
    launch = with_product(std::move(launch), call);
    const uint32_t name = launch.name;
    if (waits) {
      groups_[{name, 0}].waiting_ns += call.duration_ns;
      return;
    }
    if (!launches_work(call, role)) return;
    const EarlyWork early =
        launches_.add(all_[call.thread].process, call, role, keep(std::move(launch)));
    // Work that the clocks put before its launch was counted under no origin.
    if (by_ == GroupBy::kStack || !selected_.holds(call)) return;
    groups_[{0, 0}].gpu_ns -= early.total_ns;
    groups_[{name, 0}].gpu_ns += early.total_ns;
  }

  template <class Work>
  void operator()(const Work& work) {
    constexpr bool kIsKernel = std::is_same_v<Work, Kernel>;
    const uint32_t owner = launches_.owner_of(all_[work.stream].process, work, kIsKernel);
    const auto captured = captured_.find(work.graph_node);
    const bool is_replayed = captured != captured_.end() && owner != 0;
    const Launch& launch = is_replayed ? captured->second : kept_[owner];
    if (!selected_.holds(work)) return;
    uint32_t name = launch.name;
    if constexpr (std::is_same_v<Work, Copy>) {
      if (by_ == GroupBy::kPass) name = number_of(pass_of_copy(launch.pass, work.direction));
    }
    Group& group = groups_[{name, leaf_of(work)}];
    ++group.operations;
    group.gpu_ns += work.duration_ns;
    if constexpr (kIsKernel) {
      const auto run = is_replayed ? repeat(launch.run, work.correlation) : launch.run;
      if (run) rates_.value().add(*run, work, group);
    }
  }

  std::vector<Group> finish() {
    kept_.clear();
    models_.clear();
    captured_.clear();
    products_.reset();
    repeated_runs_.clear();
    rates_.reset();
    if (!has_origins_ && is_by_origin()) merge_all();
    std::vector<Group> groups;
    for (auto& [key, group] : groups_) {
      group.name = names_[key.first];
      group.is_cublas = cublas_names_.contains(key.first);
      if (key.second != 0) add_step(group.name, names_[key.second]);
      if (group.gpu_ns > 0 || group.waiting_ns > 0) groups.push_back(std::move(group));
    }
    std::ranges::sort(groups, {}, [](const Group& one) {
      return std::pair(-one.gpu_ns - one.waiting_ns, std::string_view(one.name));
    });
    return groups;
  }

 private:
  struct Launch {
    uint32_t name{};
    Pass pass{};
    std::shared_ptr<OperatorRun> run{};
  };

  [[nodiscard]] bool is_by_origin() const {
    return by_ == GroupBy::kSite || by_ == GroupBy::kModule || by_ == GroupBy::kModuleTree ||
           by_ == GroupBy::kPass;
  }

  uint32_t keep(Launch launch) {
    if (free_.empty()) {
      free_.push_back(static_cast<uint32_t>(kept_.size()));
      kept_.emplace_back();
    }
    const uint32_t owner = free_.back();
    free_.pop_back();
    kept_[owner] = std::move(launch);
    return owner;
  }

  void forget(uint32_t owner) {
    kept_[owner] = {};
    free_.push_back(owner);
  }

  // A trace with nothing to group by has one group, without a name.
  void merge_all() {
    Group all;
    for (const auto& [key, group] : groups_) {
      all.operations += group.operations;
      all.gpu_ns += group.gpu_ns;
      all.waiting_ns += group.waiting_ns;
    }
    groups_ = {{{0, 0}, all}};
  }

  std::vector<Range>& open_at(ThreadId thread, int64_t time_ns) {
    std::vector<Range>& open = open_[thread];
    std::erase_if(open, [&](const Range& range) { return range.end_ns() <= time_ns; });
    return open;
  }

  uint32_t number_of(const std::string& name) {
    const auto [entry, is_new] = numbers_.try_emplace(name, names_.size());
    if (is_new) names_.push_back(name);
    return entry->second;
  }

  uint32_t number_of(Pass pass) {
    if (pass == Pass::kOther) return 0;
    const std::string name(name_of(pass));
    return number_of(by_ == GroupBy::kPass ? name : "(" + name + ")");
  }

  uint32_t number_of(StackId stack) {
    const auto [entry, is_new] = by_stack_.try_emplace(stack);
    if (is_new) entry->second = number_of(name_by_stack(stack));
    return entry->second;
  }

  Launch launch_of(const Call& call, CallRole role) {
    if (by_ == GroupBy::kStack && call.stack != StackId::kNone) return {number_of(call.stack)};
    if (!is_by_origin()) {
      return {.name = number_of(name_by_ranges(open_at(call.thread, call.start_ns))),
              .run = rates_ ? rates_->around(call) : nullptr};
    }
    const LaunchOrigin origin = origins_.of(call, role);
    const uint32_t name = by_ == GroupBy::kPass         ? number_of(origin.pass)
                          : by_ == GroupBy::kModuleTree ? number_of_path(origin.path)
                          : by_ == GroupBy::kModule
                              ? number_of(std::string(module_in_range(all_[origin.module])))
                              : number_of_site(origin);
    has_origins_ = has_origins_ || name != 0;
    // What has no line or module is still known by its pass, though the forward one is a guess.
    const bool goes_by_pass = name == 0 && origin.pass != Pass::kForward;
    return {goes_by_pass ? number_of(origin.pass) : name, origin.pass};
  }

  Launch launch_like(const Twin& twin) {
    Launch launch = models_.at(twins_.value().models()[twin.model].id);
    if (!twin.has_same_shapes) return {by_ == GroupBy::kShape ? 0 : launch.name, launch.pass};
    launch.run = repeat(launch.run, twin.step);
    return launch;
  }

  // An operator's work counts once in each step or replay, however many kernels it has.
  std::shared_ptr<OperatorRun> repeat(const std::shared_ptr<OperatorRun>& model, uint64_t round) {
    if (!model || !model->work) return model;
    auto& [last_round, run] = repeated_runs_[model.get()];
    if (!run || last_round != round) run = std::make_shared<OperatorRun>(*model->work);
    last_round = round;
    return run;
  }

  // A call of cuBLAS gives what no operator does.
  Launch with_product(Launch launch, const Call& call) {
    if (!products_) return launch;
    Launch product = products_->innermost(call.thread, call.start_ns);
    if (launch.name == 0) launch.name = product.name;
    if (!launch.run) launch.run = std::move(product.run);
    return launch;
  }

  uint32_t number_of_path(uint32_t path) {
    const auto [entry, is_new] = by_path_.try_emplace(path);
    if (!is_new) return entry->second;
    std::string name;
    for (std::string& module : origins_.path_of(path)) add_step(name, std::move(module));
    return entry->second = number_of(name);
  }

  uint32_t number_of_site(const LaunchOrigin& origin) {
    if (origin.stack != StackId::kNone) return number_of(origin.stack);
    const std::optional<Site> frame = frame_in_range_name(all_[origin.function]);
    return frame ? number_of(frame->text()) : 0;
  }

  [[nodiscard]] std::string name_by_stack(StackId stack) const {
    std::string name;
    if (by_ == GroupBy::kSite) {
      const std::optional<Site> site = site_of(all_, stack);
      return site ? site->text() : "";
    }
    const std::vector<Site> frames = frames_of(all_, stack);
    for (size_t left = frames.size(); left > 0; --left) add_step(name, frames[left - 1].text());
    return name;
  }

  // The name of the innermost range of the wanted kind. For kStack, the path through all of them.
  [[nodiscard]] std::string name_by_ranges(const std::vector<Range>& open) const {
    std::string name;
    if (by_ == GroupBy::kStack) {
      for (const Range& range : open) add_step(name, std::string(all_[range.name]));
    } else if (!open.empty()) {
      name = all_[open.back().name];
      if (by_ == GroupBy::kShape) name.append(" ").append(all_[open.back().shapes]);
    }
    return name;
  }

  template <class Work>
  uint32_t leaf_of(const Work& work) {
    if (by_ < GroupBy::kKind) return 0;
    if constexpr (std::is_same_v<Work, Kernel>) {
      uint32_t& leaf = by_kernel_[work.name];
      if (leaf == 0)
        leaf =
            number_of(by_ == GroupBy::kKind ? std::string(name_of(class_of_kernel(all_[work.name])))
                                            : function_name(all_[work.name]));
      return leaf;
    }
    if (by_ == GroupBy::kStack) return number_of(std::string(event_name(all_, work)));
    return number_of(std::is_same_v<Work, GraphRun> ? "whole graphs" : "copies and memsets");
  }

  const Definitions& all_;
  SelectedTime selected_;
  CallRoles roles_;
  GroupBy by_;
  LaunchOrigins origins_;
  bool has_origins_ = false;
  LaunchTable launches_;
  std::optional<TwinCalls> twins_;
  std::map<ThreadId, std::vector<Range>> open_;
  std::vector<std::string> names_;
  std::map<std::string, uint32_t> numbers_;
  std::unordered_map<EventId, GraphNodeId> captured_nodes_;
  std::map<StackId, uint32_t> by_stack_;
  std::map<uint32_t, uint32_t> by_path_;
  std::map<StringId, uint32_t> by_kernel_;
  std::map<std::array<uint64_t, 5>, uint32_t> by_product_;
  std::set<uint32_t> cublas_names_;
  std::map<std::pair<uint32_t, uint32_t>, Group> groups_;
  // These credit the groups as they end, so they come last.
  std::optional<OperatorRates> rates_;
  std::optional<ThreadRanges<Launch>> products_;
  std::map<GraphNodeId, Launch> captured_;
  std::unordered_map<EventId, Launch> models_;  // Of twins_.
  std::map<const OperatorRun*, std::pair<uint64_t, std::shared_ptr<OperatorRun>>> repeated_runs_;
  std::vector<Launch> kept_{1};  // By owner.
  std::vector<uint32_t> free_;
};

}  // namespace

std::vector<Group> group_time(const Trace& trace, const Selection& selection, GroupBy by) {
  Grouping grouping(trace, selection, by);
  for_each_at_own_time<Range, Product, Call, Kernel, Copy, Memset, GraphRun>(trace, {}, grouping);
  return grouping.finish();
}

}  // namespace cuprof
