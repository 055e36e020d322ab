#include "analysis/tail/yardstick.h"

#include <cmath>

#include "base/statistics.h"
#include "facts/assumptions.h"

namespace cuprof {
namespace {

// Sizes within a factor of two. A larger request spends a larger share of its time on the GPU.
int size_class_of(const Request& request) { return std::ilogb(std::max(request.size, 1.0)); }

// Trims the longest stretches to one length, since an excess is likelier in those than everywhere.
std::vector<Spent> take_from_longest(std::vector<Spent> longest_first, int64_t wanted_ns) {
  int64_t sum_ns = 0;
  int64_t kept_ns = 0;
  size_t count = 0;
  for (; count < longest_first.size() && longest_first[count].ns() > kept_ns; ++count) {
    sum_ns += longest_first[count].ns();
    kept_ns = std::max<int64_t>(0, sum_ns - wanted_ns) / static_cast<int64_t>(count + 1);
  }
  longest_first.resize(count);
  for (Spent& one : longest_first) one.time.end_ns -= kept_ns;
  return longest_first;
}

}  // namespace

Yardstick::Yardstick(std::span<const Request> requests)
    : requests_(requests), expected_ns_(requests.size()) {
  std::map<Group, std::vector<size_t>> groups;
  for (size_t index = 0; index < requests.size(); ++index)
    groups[{requests[index].kind, requests[index].is_traced}].push_back(index);
  for (const auto& [key, group] : groups) {
    find_expected(group);
    choose_typical(group);
  }
  std::ranges::sort(typical_);
  for (size_t index = 0; index < requests.size(); ++index) {
    if (is_slow(index)) slow_.push_back(index);
  }
}

// What the requests nearest in size take. Larger ones than those may take longer in proportion.
void Yardstick::find_expected(std::vector<size_t> group) {
  constexpr size_t kPeers = 21;
  // Equal sizes are shuffled, or a burst of slow requests would be its own measure.
  std::ranges::sort(group, {}, [&](size_t index) {
    return std::pair(requests_[index].size, index * 0x9e3779b97f4a7c15U);
  });
  const size_t peers = std::min(kPeers, group.size());
  for (size_t at = 0; at < group.size(); ++at) {
    const double size = requests_[group[at]].size;
    std::vector<double> times_ns;
    for (const size_t index : std::span(group).subspan(
             std::min(at - std::min(at, peers / 2), group.size() - peers), peers)) {
      const Request& peer = requests_[index];
      times_ns.push_back(static_cast<double>(peer.latency_ns()) *
                         std::max(1.0, size / std::max(peer.size, 1.0)));
    }
    expected_ns_[group[at]] = median_of(std::move(times_ns));
  }
}

void Yardstick::choose_typical(std::span<const size_t> group) {
  constexpr size_t kMostOfOneSize = 100;
  std::map<int, std::vector<size_t>> by_size;
  for (const size_t index : group) {
    if (!is_slow(index)) by_size[size_class_of(requests_[index])].push_back(index);
  }
  for (const auto& [size, alike] : by_size) {
    for (size_t at = 0; at < alike.size(); at += alike.size() / kMostOfOneSize + 1)
      typical_.push_back(alike[at]);
  }
}

int64_t Yardstick::late_ns(size_t index) const {
  const auto latency_ns = static_cast<double>(requests_[index].latency_ns());
  return std::llround(std::max(0.0, latency_ns - expected_ns_[index]));
}

bool Yardstick::is_late(size_t index) const {
  return static_cast<double>(late_ns(index)) > assumed::kSlowRequestShare * expected_ns_[index];
}

bool Yardstick::is_slow(size_t index) const {
  // Between windows only samples can explain a delay, and they would miss a shorter one.
  return is_late(index) &&
         (requests_[index].is_traced || late_ns(index) >= assumed::kSamplePeriodNs);
}

void Yardstick::learn(size_t index, const Account& account) {
  const Request& request = requests_[index];
  Habits& habits = habits_[{request.kind, request.is_traced}][size_class_of(request)];
  ++habits.count;
  const auto whole_ns = static_cast<double>(std::max<int64_t>(request.latency_ns(), 1));
  for (const Spent& one : account)
    habits.shares[one.cause] += static_cast<double>(one.ns()) / whole_ns;
}

const Yardstick::Habits* Yardstick::habits_like(const Request& request) const {
  const auto group = habits_.find({request.kind, request.is_traced});
  if (group == habits_.end()) return nullptr;
  const auto distance = [&](const auto& one) {
    return std::abs(one.first - size_class_of(request));
  };
  return &std::ranges::min_element(group->second, {}, distance)->second;
}

std::vector<Excess> Yardstick::excess_in(size_t index, const Account& account) const {
  std::map<std::string_view, std::vector<Spent>> by_cause;
  for (const Spent& one : account) by_cause[one.cause].push_back(one);
  const Habits* habits = habits_like(requests_[index]);
  std::vector<Excess> found;
  for (auto& [cause, stretches] : by_cause) {
    double more_ns = 0;
    for (const Spent& one : stretches) more_ns += static_cast<double>(one.ns());
    if (habits && habits->shares.contains(cause))
      more_ns -=
          habits->shares.at(cause) / static_cast<double>(habits->count) * expected_ns_[index];
    if (more_ns < 1) continue;
    std::ranges::stable_sort(stretches, std::greater(), &Spent::ns);
    Excess& excess = found.emplace_back(Excess{cause, std::llround(more_ns)});
    const auto telling = std::ranges::find_if(stretches, [](const Spent& one) {
      return !one.name.empty() || one.stack != StackId::kNone;
    });
    if (telling != stretches.end())
      std::tie(excess.name, excess.stack) = std::tie(telling->name, telling->stack);
    excess.parts = take_from_longest(std::move(stretches), excess.ns);
  }
  return found;
}

}  // namespace cuprof
