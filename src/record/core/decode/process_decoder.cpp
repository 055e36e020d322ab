#include "record/core/decode/process_decoder.h"

#include <algorithm>
#include <utility>

namespace cuprof::record {
namespace {

ProcessId add_process(Output& output, const wire::Channel& channel) {
  return output.definitions().add(
      Process{.pid = channel.pid, .command = output.intern(channel.command.view())});
}

}  // namespace

ProcessDecoder::ProcessDecoder(Output& output, wire::Channel& channel, bool times_kernels)
    : context_{channel, output, ProcessScope(output, add_process(output, channel))},
      sources_{context_, times_kernels},
      rings_(channel.rings) {
  for (SourceDecoder* decoder : context_.decoders) by_source_.at(raw(decoder->source())) = decoder;
}

void ProcessDecoder::drain(int64_t now_ns, bool process_gone) {
  context_.channel.collected_ns = now_ns;
  context_.span.extend_to(now_ns);
  for (SourceDecoder* decoder : context_.decoders) decoder->before_rings();
  rings_.drain(
      [&](const wire::RingOwner& owner) {
        context_.scope.name_thread(owner.tid, owner.name.view(), false);
      },
      [&](const HostRecord& record, const wire::RingOwner& owner) { take(record, owner.tid); });
  count_lost_records();
  for (SourceDecoder* decoder : context_.decoders) decoder->after_rings(now_ns, process_gone);
}

void ProcessDecoder::take(const HostRecord& record, uint32_t tid) {
  const size_t source = wire::source_index_of(record.kind);
  SourceDecoder* decoder = source < by_source_.size() ? by_source_[source] : nullptr;
  if (!decoder) return take_core_record(record, tid);
  if (decoder->has_possible_times(record)) return decoder->take(record, tid);
  ++wild_records_;
}

void ProcessDecoder::take_core_record(const HostRecord& record, uint32_t tid) {
  using std::string_view;
  if (!context_.span.holds_times_of<wire::StallRecord, wire::WindowRecord>(record)) {
    ++wild_records_;
    return;
  }
  record.if_is<wire::StallRecord>([&](const auto& stall, string_view) { take_stall(stall, tid); });
  record.if_is<wire::WindowRecord>([&](const auto& window, string_view) {
    context_.window_changes =
        std::max(context_.window_changes, static_cast<uint32_t>(window.number));
    context_.windows.add(window);
  });
}

void ProcessDecoder::take_stall(const wire::StallRecord& record, uint32_t tid) {
  Stall stall;
  stall.start_ns = context_.output.trace_ns(record.start_ns);
  stall.duration_ns = std::max<int64_t>(0, record.end_ns - record.start_ns);
  if (!context_.windows.covers(stall.start_ns) && !context_.windows.covers(stall.end_ns())) return;
  stall.correlation = context_.scope.correlation(record.correlation);
  stall.thread = context_.scope.thread(tid);
  stall.kind = record.cause == wire::StallCause::kDriver    ? StallKind::kDriverStart
               : record.cause == wire::StallCause::kContext ? StallKind::kContextCreation
                                                            : StallKind::kTracer;
  context_.output.add(stall);
}

void ProcessDecoder::count_lost_records() {
  const auto count = [&](LossKind kind, uint64_t total, uint64_t& counted) {
    context_.output.definitions().count_loss(kind, total - std::exchange(counted, total));
  };
  count(LossKind::kDroppedHostRecords, context_.channel.dropped_host_records, dropped_counted_);
  count(LossKind::kUnreadableEvents, wild_records_ + rings_.garbled_blocks(), unreadable_counted_);
  context_.lost_records = dropped_counted_ + unreadable_counted_;
}

void ProcessDecoder::observe(pid_t pid) {
  for (SourceDecoder* decoder : context_.decoders) decoder->observe(pid);
}

void ProcessDecoder::finish(int64_t end_ns) {
  drain(end_ns, true);
  Output& output = context_.output;
  Process& process = output.definitions().table<Process>().edit(id());
  process.end_ns = output.trace_ns(end_ns);
  if (const uint64_t calls = context_.channel.timed_calls; calls > 0) {
    process.after_call_ns = static_cast<int64_t>(
        std::min<uint64_t>(context_.channel.after_calls_ns / calls, wire::kLongestAfterCallNs));
  }
  if (const int64_t exit_ns = context_.channel.exit_ns;
      exit_ns != 0 && context_.span.holds(exit_ns)) {
    end_ns = exit_ns;
    process.exit_ns = output.trace_ns(exit_ns);
  }
  for (SourceDecoder* decoder : context_.decoders) decoder->finish(end_ns);
  context_.windows.close_all(output.trace_ns(end_ns));
}

bool ProcessDecoder::is_active() const {
  return std::ranges::any_of(context_.decoders, &SourceDecoder::is_active);
}

int64_t ProcessDecoder::watermark_ns() const {
  int64_t earliest_ns = kMaxTimeNs;
  for (const SourceDecoder* decoder : context_.decoders)
    earliest_ns = std::min(earliest_ns, decoder->watermark_ns());
  return earliest_ns;
}

}  // namespace cuprof::record
