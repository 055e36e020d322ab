// The base of the causes that are something which the host does between its calls. The rewrite
// takes that activity out of the pauses, together with any calls and work of its own.
#pragma once

#include "diagnosis/causes/cause.h"
#include "diagnosis/host_code.h"

namespace cuprof::causes {

using replay::HostPause;

class PauseCause : public Cause {
 public:
  PauseCause(const Program& of, std::vector<HostActivity> activities)
      : Cause(of), activities_(std::move(activities)) {}

  Matches find(const WaitGraph& graph) override;
  void rewrite(const WaitGraph& graph, const Match& match, Rewrite& plan) const override;

  // The facts `pauses`, `time_ns`, `longest_ns`, and `functions` where samples show any.
  [[nodiscard]] Description describe() const override;

 protected:
  [[nodiscard]] int64_t part_ns(const HostPause& pause) const;

  // The detail, such as a file's name, that most of the time has; "" if none.
  [[nodiscard]] std::string_view main_detail() const;
  [[nodiscard]] bool is_mostly(HostActivity activity) const;
  [[nodiscard]] bool is_mostly_graph_dispatch() const;
  // Most of its time is that of a thread or child which was waited for.
  [[nodiscard]] bool is_in_supplier() const;
  // Adds the facts `thread_id` or `process_id`, and `waits_at`, and makes the sites those of the
  // threads or children that were waited for.
  void point_at_peers(Description& found) const;

 private:
  [[nodiscard]] bool covers(HostActivity activity) const {
    return std::ranges::count(activities_, activity) > 0;
  }
  void tally(const WaitGraph& graph, NodeIndex index);
  void tally_supplier(const WaitGraph& graph, const replay::Supply& supply, double dry);
  [[nodiscard]] double share_in(const replay::Supply& supply) const;

  std::vector<HostActivity> activities_;
  uint64_t pauses_ = 0;
  int64_t longest_ns_ = 0;
  double in_suppliers_ns_ = 0;
  double graph_dispatch_ns_ = 0;
  std::array<double, kHostActivities> by_activity_{};
  std::map<std::string_view, double> details_;
  std::map<ThreadId, double> peers_;
  StackTimes stacks_;
  StackTimes peer_stacks_;
};

}  // namespace cuprof::causes
