#include "facts/captured_ranges.h"

#include "facts/thread_ranges.h"

namespace cuprof {
namespace {

struct OpenedRange {
  int64_t start_ns;
  StringId name;
};

// Those that began within the capture.
void add_open_names(std::span<const ThreadRanges<OpenedRange>::Open> open,
                    const CapturedCalls::Node& node, std::vector<StringId>& names) {
  constexpr size_t kDeepest = 64;
  for (const auto& [end_ns, range] : open.last(std::min(open.size(), kDeepest))) {
    if (range.start_ns >= node.capture_start_ns && end_ns > node.call.start_ns &&
        std::ranges::count(names, range.name) == 0)
      names.push_back(range.name);
  }
}

}  // namespace

CapturedRanges::CapturedRanges(const Trace& trace,
                               const std::function<bool(const Range&)>& wanted) {
  if (trace.batches(Table::kRanges).empty()) return;
  const CapturedCalls captured(trace);
  std::vector<std::pair<GraphNodeId, CapturedCalls::Node>> nodes(captured.all().begin(),
                                                                 captured.all().end());
  if (nodes.empty()) return;
  std::ranges::sort(nodes, {}, [](const auto& one) { return one.second.call.start_ns; });
  Scan scan{.from_ns = nodes.front().second.capture_start_ns,
            .until_ns = nodes.back().second.call.start_ns + 1,
            .columns = ColumnSet{&Range::name, &Range::thread, &Range::kind}};
  for (const auto& [id, node] : nodes) scan.from_ns = std::min(scan.from_ns, node.capture_start_ns);

  OrderedCursor<Range> ranges(trace, scan);
  ThreadRanges<OpenedRange> open(trace.definitions());
  for (const auto& [id, node] : nodes) {
    const Call& call = node.call;
    for (; ranges.peek() && ranges.peek()->start_ns <= call.start_ns; ranges.advance()) {
      const Range& range = *ranges.peek();
      if (range.kind != RangeKind::kMark && wanted(range))
        open.add(range, {range.start_ns, range.name});
    }
    std::vector<StringId> names;
    // A backward pass is captured from another thread than the one with the program's ranges.
    if (node.capturing_thread != call.thread)
      add_open_names(open.at(node.capturing_thread, call.start_ns), node, names);
    add_open_names(open.at(call.thread, call.start_ns), node, names);
    all_names_.insert(names.begin(), names.end());
    if (!names.empty()) names_[id] = std::move(names);
  }
}

}  // namespace cuprof
