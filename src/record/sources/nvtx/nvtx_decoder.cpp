#include "record/sources/nvtx/nvtx_decoder.h"

#include "gpu/autograd_sequence.h"
#include "gpu/operator_range.h"
#include "gpu/training.h"

namespace cuprof::record {

using wire::NvtxAction;

namespace {

void name_range(Output& output, std::string_view text, Range& range) {
  if (const std::string_view module = wire::without_instance(text); module.size() < text.size()) {
    range.name = output.intern_range_name(module);
    text.remove_prefix(module.size() + wire::kInstanceMark.size());
    append_payload_value(range.payload, {.name = kModuleInstance, .items = {text}});
    return;
  }
  // Each PyTorch that --torch supports gives an id, and so a program's own names stay whole.
  const bool has_id = text.find(", op_id = ") != std::string_view::npos;
  const std::optional<OperatorRange> op = has_id ? parse_operator_range(text) : std::nullopt;
  if (!op) {
    range.name = output.intern_range_name(text);
    return;
  }
  range.kind = RangeKind::kOperator;
  range.name = output.intern(op->name);
  range.shapes = output.intern(op->shapes);
  append_sequence_number(range.payload, op->sequence);
}

}  // namespace

int64_t NvtxDecoder::host_ns_of(const wire::NvtxRecord& record) const {
  const std::optional<TickClock>& ticks = context_->output.ticks;
  return ticks ? ticks->host_ns(record.time) : record.time;
}

bool NvtxDecoder::has_possible_times(const HostRecord& record) const {
  bool possible = true;
  record.if_is<wire::NvtxRecord>([&](const auto& event, std::string_view) {
    possible = context_->span.holds(host_ns_of(event));
  });
  return possible && context_->span.holds_times_of<wire::NcclChoiceRecord>(record);
}

void NvtxDecoder::take(const HostRecord& record, uint32_t tid) {
  using std::string_view;
  record.if_is<wire::NvtxRecord>(
      [&](const auto& event, string_view text) { add(event, text, tid); });
  record.if_is<wire::NameRecord>(
      [&](const auto& name, string_view text) { take_name(name, text); });
  record.if_is<wire::SchemaRecord>([&](const auto& schema, string_view) { payloads_.add(schema); });
  record.if_is<wire::EntryRecord>(
      [&](const auto& entry, string_view name) { payloads_.add(entry, name); });
  record.if_is<wire::PayloadRecord>(
      [&](const auto& part, string_view bytes) { payloads_.add(part, bytes, tid); });
  record.if_is<wire::NcclCommunicatorRecord>(
      [&](const auto& communicator, string_view) { nccl_.note_communicator(communicator); });
  record.if_is<wire::NcclChoiceRecord>(
      [&](const auto& choice, string_view words) { nccl_.note_choice(choice, words); });
}

void NvtxDecoder::take_name(const wire::NameRecord& record, std::string_view name) {
  switch (record.what) {
    case wire::Named::kDomain:
      domains_[record.number] = scope_->output().intern(name);
      return;
    case wire::Named::kThread:
      return scope_->name_thread(record.number, name, true);
    case wire::Named::kStream:
      return scope_->name_stream(record.number, name);
  }
}

void NvtxDecoder::add(const wire::NvtxRecord& record, std::string_view text, uint32_t tid) {
  any_event_ = true;
  Output& output = scope_->output();
  Edge edge{.domain = record.domain, .window = record.window};
  const int64_t time_ns = output.trace_ns(host_ns_of(record));
  edge.range.start_ns = time_ns;
  if (record.action != NvtxAction::kPop && record.action != NvtxAction::kEnd) {
    name_range(output, text, edge.range);
    edge.range.thread = scope_->thread(tid);
    edge.range.category = record.category;
    edge.range.color = record.color;
  }
  if (record.payload_records != 0) {
    DecodedPayload payload = payloads_.take(record, tid);
    apply(payload, edge);
    if (record.action == NvtxAction::kSubmit) return add_submitted(std::move(edge), payload);
    if (record.action == NvtxAction::kPush) nccl_.note_start(edge.range, record.window % 2 == 1);
  }
  switch (record.action) {
    case NvtxAction::kMark:
      edge.range.kind = RangeKind::kMark;
      close(std::move(edge), time_ns, record.window);
      break;
    case NvtxAction::kSubmit:
      output.definitions().count_loss(LossKind::kUnreadablePayloads);
      break;
    case NvtxAction::kPush:
      pushed_[{tid, record.domain}].push_back(std::move(edge));
      break;
    case NvtxAction::kPop:
      if (std::vector<Edge>& stack = pushed_[{tid, record.domain}]; stack.empty()) {
        if (!output.definitions().run().attached)
          output.definitions().count_loss(LossKind::kUnmatchedRangeEnds);
      } else {
        close(std::move(stack.back()), edge);
        stack.pop_back();
      }
      break;
    case NvtxAction::kStart:
    case NvtxAction::kEnd:
      edge.range.kind = RangeKind::kStartEnd;
      pair_by_id(record.range, std::move(edge), record.action == NvtxAction::kStart);
      break;
  }
}

void NvtxDecoder::apply(DecodedPayload& payload, Edge& edge) {
  Range& range = edge.range;
  if (payload.message && !payload.message->empty())
    name_range(scope_->output(), *payload.message, range);
  range.category = payload.category.value_or(range.category);
  range.color = payload.color.value_or(range.color);
  range.payload = std::move(payload.values);
  edge.lacks_values = !payload.is_whole;
}

void NvtxDecoder::add_submitted(Edge edge, const DecodedPayload& payload) {
  Output& output = scope_->output();
  const bool has_no_time = !payload.start_ns && !payload.end_ns && !payload.has_foreign_time;
  // Ticks are mapped onto the clock to well within this.
  constexpr int64_t kSlackNs = 1'000'000;
  const int64_t now_ns = output.origin_ns() + edge.range.start_ns;
  const int64_t start_ns = has_no_time ? now_ns : payload.start_ns.value_or(INT64_MIN);
  const int64_t end_ns = has_no_time ? now_ns : payload.end_ns.value_or(INT64_MIN);
  // A time that names no clock is taken as ours, if it lies between the run's start and now.
  if (start_ns < output.origin_ns() || end_ns < start_ns || end_ns > now_ns + kSlackNs) {
    if (edge.window % 2 == 1) output.definitions().count_loss(LossKind::kUnreadablePayloads);
    return;
  }
  edge.range.kind = has_no_time || payload.is_mark ? RangeKind::kMark : RangeKind::kStartEnd;
  edge.range.start_ns = output.trace_ns(start_ns);
  const uint32_t window = edge.window;
  close(std::move(edge), output.trace_ns(end_ns), window);
}

void NvtxDecoder::pair_by_id(uint32_t id, Edge&& edge, bool is_start) {
  const auto other = (is_start ? ends_ : starts_).extract(id);
  if (!other) {
    (is_start ? starts_ : ends_)[id] = std::move(edge);
    return;
  }
  const Edge& end = is_start ? other.mapped() : edge;
  close(std::move(is_start ? edge : other.mapped()), end);
}

void NvtxDecoder::close(Edge&& opening, const Edge& end) {
  Range& range = opening.range;
  if (end.range.name != StringId::kNone) range.name = end.range.name;
  if (end.range.category != 0) range.category = end.range.category;
  if (end.range.color != 0) range.color = end.range.color;
  const bool fits = end.range.payload.empty() || append_values(range.payload, end.range.payload);
  if (!fits || end.lacks_values) opening.lacks_values = true;
  close(std::move(opening), end.range.start_ns, end.window);
}

void NvtxDecoder::close(Edge&& opening, int64_t end_ns, uint32_t window) {
  if (!opening.range.payload.empty()) nccl_.note_end(opening.range);
  const bool is_watched =
      scope_->output().definitions().run().watched && opening.range.kind != RangeKind::kOperator;
  if (opening.window % 2 == 0 && window == opening.window && !is_watched) return;
  if (opening.lacks_values)
    scope_->output().definitions().count_loss(LossKind::kUnreadablePayloads);
  opening.range.duration_ns = std::max<int64_t>(0, end_ns - opening.range.start_ns);
  if (opening.domain != 0) opening.range.domain = domains_[opening.domain];
  scope_->output().add(opening.range);
}

void NvtxDecoder::finish(int64_t end_ns) {
  nccl_.flush(kMaxTimeNs);
  int64_t cut_ns = context_->output.trace_ns(end_ns);
  if (!context_->output.definitions().run().watched)
    cut_ns = context_->windows.off_since_ns().value_or(cut_ns);
  const auto cut = [&](Edge opening) {
    opening.range.unfinished = true;
    const uint32_t window = std::max(context_->window_changes, opening.window);
    close(std::move(opening), cut_ns, window);
  };
  for (const auto& [owner, stack] : pushed_) std::ranges::for_each(stack, cut);
  for (const auto& [id, opening] : starts_) cut(opening);
  Definitions& definitions = scope_->output().definitions();
  if (!definitions.run().attached)
    definitions.count_loss(LossKind::kUnmatchedRangeEnds, ends_.size());
}

}  // namespace cuprof::record
