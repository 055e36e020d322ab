// The ranges that are open on each thread, during a walk in time order.
#pragma once

#include <vector>

#include "trace/by_id.h"
#include "trace/tables/events/range.h"

namespace cuprof {

// Each has a Value that the walker keeps with it.
template <class Value>
class ThreadRanges {
 public:
  struct Open {
    int64_t end_ns;
    Value value;
  };

  explicit ThreadRanges(const Definitions& all) : threads_(all) {}

  // Outermost first.
  std::vector<Open>& at(ThreadId thread, int64_t time_ns) {
    std::vector<Open>& open = threads_[thread];
    while (!open.empty() && open.back().end_ns <= time_ns) open.pop_back();
    return open;
  }

  // That of the innermost, or a blank one.
  Value innermost(ThreadId thread, int64_t time_ns) {
    const std::vector<Open>& open = at(thread, time_ns);
    return open.empty() ? Value{} : open.back().value;
  }

  // A range, or another event that has a thread.
  void add(const auto& range, Value value) {
    at(range.thread, range.start_ns).push_back({range.end_ns(), std::move(value)});
  }

 private:
  ById<Thread, std::vector<Open>> threads_;
};

// Marks have no inside, and start/end ranges need not nest.
constexpr bool nests(const Range& range) {
  return range.kind != RangeKind::kMark && range.kind != RangeKind::kStartEnd;
}

}  // namespace cuprof
