#include "record/decode/range_decoder.h"

namespace cuprof::record {

using wire::NvtxAction;

namespace {

// PyTorch's operators come as "aten::mm, seq = 3, op_id = 9, sizes = [[8, 4]], input_op_ids = ...".
void name_range(Output& output, std::string_view text, Range& range) {
  constexpr std::string_view kSizes = ", sizes = ";
  const size_t id = text.find(", op_id = ");
  if (id == std::string_view::npos) {
    range.name = output.intern(text);
    return;
  }
  range.kind = RangeKind::kOperator;
  range.name = output.intern(text.substr(0, std::min(id, text.find(", seq = "))));
  if (const size_t sizes = text.find(kSizes); sizes != std::string_view::npos) {
    text.remove_prefix(sizes + kSizes.size());
    range.shapes = output.intern(text.substr(0, text.find(", input_op_ids")));
  }
}

}  // namespace

void RangeDecoder::name_domain(uint32_t number, std::string_view name) {
  domains_[number] = scope_->output().intern(name);
}

void RangeDecoder::add(const wire::NvtxRecord& record, std::string_view text, uint32_t tid) {
  Output& output = scope_->output();
  Edge edge{.domain = record.domain, .window = record.window};
  edge.range.start_ns = output.trace_ns(output.host_ns_of(record));
  if (record.action != NvtxAction::kPop && record.action != NvtxAction::kEnd) {
    name_range(output, text, edge.range);
    edge.range.thread = scope_->thread(tid);
    edge.range.category = record.category;
    edge.range.color = record.color;
  }
  switch (record.action) {
    case NvtxAction::kMark:
      edge.range.kind = RangeKind::kMark;
      close(edge, edge.range.start_ns, edge.window);
      break;
    case NvtxAction::kPush:
      pushed_[{tid, record.domain}].push_back(edge);
      break;
    case NvtxAction::kPop:
      if (std::vector<Edge>& stack = pushed_[{tid, record.domain}]; stack.empty()) {
        if (!output.definitions().run().attached)
          output.definitions().count_loss(LossKind::kUnmatchedRangeEnds);
      } else {
        close(stack.back(), edge.range.start_ns, edge.window);
        stack.pop_back();
      }
      break;
    case NvtxAction::kStart:
    case NvtxAction::kEnd:
      edge.range.kind = RangeKind::kStartEnd;
      pair_by_id(record.range, edge, record.action == NvtxAction::kStart);
      break;
  }
}

void RangeDecoder::pair_by_id(uint32_t id, const Edge& edge, bool is_start) {
  const auto other = (is_start ? ends_ : starts_).extract(id);
  if (!other) {
    (is_start ? starts_ : ends_)[id] = edge;
    return;
  }
  const Edge& end = is_start ? other.mapped() : edge;
  close(is_start ? edge : other.mapped(), end.range.start_ns, end.window);
}

void RangeDecoder::close(Edge opening, int64_t end_ns, uint32_t window) {
  if (opening.window % 2 == 0 && window == opening.window) return;
  opening.range.duration_ns = std::max<int64_t>(0, end_ns - opening.range.start_ns);
  if (opening.domain != 0) opening.range.domain = domains_[opening.domain];
  scope_->output().add(opening.range);
}

void RangeDecoder::finish(int64_t end_ns, uint32_t windows) {
  const auto cut = [&](Edge opening) {
    opening.range.unfinished = true;
    close(opening, end_ns, std::max(windows, opening.window));
  };
  for (const auto& [owner, stack] : pushed_) std::ranges::for_each(stack, cut);
  for (const auto& [id, opening] : starts_) cut(opening);
  Definitions& definitions = scope_->output().definitions();
  if (!definitions.run().attached)
    definitions.count_loss(LossKind::kUnmatchedRangeEnds, ends_.size());
}

}  // namespace cuprof::record
