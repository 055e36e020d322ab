// GPU time and waiting time, grouped by where the calls came from or by the kind of work.
#pragma once

#include <string>
#include <vector>

#include "facts/selection.h"

namespace cuprof {

// kStack's names are paths from the outermost frame to the work, with ; between the steps.
// kModuleTree's are such paths of modules, each with only what that module launches itself.
enum class GroupBy : uint8_t {
  kSite,
  kOperator,
  kModule,
  kModuleTree,
  kShape,
  kPass,
  kKind,
  kStack
};

// An amount, and the time of those kernels for which it is known.
struct Rate {
  double amount{};
  int64_t ns{};

  void add(double more, int64_t more_ns) {
    amount += more;
    ns += more_ns;
  }
  [[nodiscard]] std::optional<double> per_ns() const {
    return ns > 0 ? std::optional(amount / static_cast<double>(ns)) : std::nullopt;
  }
};

struct Group {
  std::string name;  // "" for what has none.
  uint64_t operations{};
  int64_t gpu_ns{};
  int64_t waiting_ns{};

  // Only by operator or shape.
  bool is_cublas{};  // Without an operator around it.
  Rate flops{};
  Rate bytes{};
  Rate roof{};        // Its amount is the least time that the GPU's peaks allow.
  Rate arithmetic{};  // The same, for the FLOPs alone.
};

// By their sum, largest first.
std::vector<Group> group_time(const Trace& trace, const Selection& selection, GroupBy by);

}  // namespace cuprof
