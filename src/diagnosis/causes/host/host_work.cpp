// The GPU runs dry while the program is on the host, for none of the reasons that have a name.
#include "diagnosis/causes/host/pause_cause.h"

namespace cuprof::causes {
namespace {

class HostWork final : public PauseCause {
 public:
  explicit HostWork(const Program& of)
      : PauseCause(of, {HostActivity::kOwnCode, HostActivity::kOtherThread, HostActivity::kSleeping,
                        HostActivity::kBlocked}) {}

  [[nodiscard]] Description describe() const override {
    Description found = PauseCause::describe();
    if (is_mostly(HostActivity::kOtherThread)) {
      found.variant = "other-thread";
      point_at_peers(found);
    } else if (is_mostly(HostActivity::kSleeping)) {
      found.variant = "sleeping";
    } else if (is_mostly(HostActivity::kBlocked)) {
      found.variant = "blocked";
    } else if (is_mostly_graph_dispatch()) {
      found.variant = "dispatch";
    } else if (evidence.total_ns > 2 * program.gpu_idle_ns) {
      found.variant = "stream";
    }
    const std::string range = name_range_of_pauses(
        program.trace, evidence.instances(),
        program.steps >= assumed::kFewestSteps ? program.steady_ns / 2 : program.steady_ns);
    if (!range.empty()) found.facts.emplace_back("range", range);
    return found;
  }
};

}  // namespace

std::unique_ptr<Cause> host_work(const Program& program) {
  return std::make_unique<HostWork>(program);
}

}  // namespace cuprof::causes
