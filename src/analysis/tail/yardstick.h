// What is usual for a request of each kind and size: how long it takes, and what it spends that on.
#pragma once

#include <map>

#include "analysis/tail/accounts.h"

namespace cuprof {

// What a slow request spent on one cause beyond the usual.
struct Excess {
  std::string_view cause;
  int64_t ns{};
  std::string_view name;  // Of its longest stretch that has a name or a stack.
  StackId stack{};
  std::vector<Spent> parts;  // They add up to `ns`.
};

// Requests are named by their index.
class Yardstick {
 public:
  explicit Yardstick(std::span<const Request> requests);

  [[nodiscard]] int64_t late_ns(size_t index) const;
  [[nodiscard]] bool is_late(size_t index) const;
  // Late, and by enough to look for a cause.
  [[nodiscard]] bool is_slow(size_t index) const;

  // Both in time order. The typical ones are a sample, and each must be given to learn().
  [[nodiscard]] std::span<const size_t> slow() const { return slow_; }
  [[nodiscard]] std::span<const size_t> typical() const { return typical_; }
  void learn(size_t index, const Account& account);

  [[nodiscard]] std::vector<Excess> excess_in(size_t index, const Account& account) const;

 private:
  using Group = std::pair<std::string_view, bool>;  // A kind, and whether they were traced.
  struct Habits {
    uint64_t count{};
    std::map<std::string_view, double> shares;  // Of the latency, by cause, summed.
  };

  void find_expected(std::vector<size_t> group);
  void choose_typical(std::span<const size_t> group);
  [[nodiscard]] const Habits* habits_like(const Request& request) const;

  std::span<const Request> requests_;
  std::vector<double> expected_ns_;
  std::vector<size_t> slow_;
  std::vector<size_t> typical_;
  std::map<Group, std::map<int, Habits>> habits_;  // By the class of their size.
};

}  // namespace cuprof
