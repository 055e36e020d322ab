// The ranges that a graph's nodes were captured in, so that a replayed kernel counts for them. A
// range around the whole capture is about making the graph, and is none of these.
#pragma once

#include <span>
#include <unordered_set>

#include "facts/captured_calls.h"
#include "trace/scan.h"

namespace cuprof {

class CapturedRanges {
 public:
  // Of the ranges that are `wanted`. It is given their times and names.
  CapturedRanges(const Trace& trace, const std::function<bool(const Range&)>& wanted);

  [[nodiscard]] bool empty() const { return names_.empty(); }
  [[nodiscard]] bool has(StringId name) const { return !empty() && all_names_.contains(name); }

  // Outermost first, and each name once.
  [[nodiscard]] std::span<const StringId> of(GraphNodeId node) const {
    if (node == GraphNodeId::kNone) return {};
    const auto found = names_.find(node);
    return found == names_.end() ? std::span<const StringId>() : found->second;
  }

 private:
  std::unordered_map<GraphNodeId, std::vector<StringId>> names_;
  std::unordered_set<StringId> all_names_;
};

}  // namespace cuprof
