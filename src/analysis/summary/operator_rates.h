// The FLOPs and bytes of operators, credited to groups of GPU work during a walk in time order.
// An operator counts once, in the group of its longest kernel and in that kernel's precision.
#pragma once

#include <memory>
#include <unordered_map>

#include "analysis/summary/grouping.h"
#include "facts/operator_works.h"
#include "facts/thread_ranges.h"
#include "gpu/kernel_traits.h"

namespace cuprof {

// One call of an operator that has a model. It credits its group when its last holder lets go, so
// it must outlast neither that nor the OperatorRates.
struct OperatorRun {
  explicit OperatorRun(const OperatorWork& model) : work(&model) {}
  OperatorRun(const OperatorRun&) = delete;
  OperatorRun& operator=(const OperatorRun&) = delete;
  ~OperatorRun();

  const OperatorWork* work;  // Null once an operator inside it has taken over.
  int64_t gpu_ns{};
  int64_t longest_ns{};
  Group* group{};  // These three are of the longest kernel.
  const KernelTraits* traits{};
  const Peaks* peaks{};
};

class OperatorRates {
 public:
  explicit OperatorRates(const Trace& trace)
      : all_(&trace.definitions()), works_(trace), open_(*all_) {}

  void add(const Range& range);

  // Null if its sizes are impossible.
  std::shared_ptr<OperatorRun> run_of(const Product& product) {
    const OperatorWork* work = works_.of(product);
    return work ? std::make_shared<OperatorRun>(*work) : nullptr;
  }

  // Null outside such an operator.
  std::shared_ptr<OperatorRun> around(const Call& call) {
    return open_.innermost(call.thread, call.start_ns);
  }

  void add(OperatorRun& run, const Kernel& kernel, Group& group);

 private:
  const Definitions* all_;
  OperatorWorks works_;
  std::unordered_map<StringId, KernelTraits> traits_;
  std::map<DeviceId, std::optional<Peaks>> peaks_;
  ThreadRanges<std::shared_ptr<OperatorRun>> open_;
};

}  // namespace cuprof
