#include "formats/read/json/kineto/kineto.h"

#include <array>

#include "formats/read/json/notices.h"
#include "formats/read/json/payload.h"
#include "gpu/autograd_sequence.h"
#include "gpu/call_role.h"
#include "gpu/vendor.h"
#include "trace/payload_values.h"

namespace cuprof::json {
namespace {

enum class Category {
  kOperator,
  kPythonFunction,
  kAnnotation,
  kInstant,
  kNoWork,
  kHostSpan,
  kDependency,
  kCounters,
  kKernel,  // From here on they come from CUPTI.
  kCopy,
  kMemset,
  kGraphRun,
  kRuntimeCall,
  kDriverCall,
  kSync,
  kOverhead,
  kStall,
};

// The capitalised ones are those of 2021.
constexpr auto kCategories = std::to_array<std::pair<std::string_view, Category>>({
    {"cpu_op", Category::kOperator},
    {"python_function", Category::kPythonFunction},
    {"kernel", Category::kKernel},
    {"cuda_runtime", Category::kRuntimeCall},
    {"cuda_driver", Category::kDriverCall},
    {"user_annotation", Category::kAnnotation},
    {"cpu_instant_event", Category::kInstant},
    {"gpu_memcpy", Category::kCopy},
    {"gpu_memset", Category::kMemset},
    {"gpu_graph", Category::kGraphRun},
    {"cuda_sync", Category::kSync},
    {"cuda_event", Category::kSync},
    {"overhead", Category::kOverhead},
    {"stall", Category::kStall},
    {HostSpan::kInfo.row, Category::kHostSpan},
    {Dependency::kInfo.row, Category::kDependency},
    {"dependency-source", Category::kNoWork},
    {"unified_memory", Category::kNoWork},
    {"gpu_user_annotation", Category::kNoWork},
    {"cuda_profiler_range", Category::kCounters},
    {"xpu_runtime", Category::kRuntimeCall},
    {"xpu_driver", Category::kDriverCall},
    {"xpu_sync", Category::kNoWork},
    {"xpu_scope_profiler", Category::kNoWork},
    {"privateuse1_runtime", Category::kRuntimeCall},
    {"privateuse1_driver", Category::kDriverCall},
    {"Trace", Category::kNoWork},
    {"Operator", Category::kOperator},
    {"Kernel", Category::kKernel},
    {"Runtime", Category::kRuntimeCall},
    {"Memcpy", Category::kCopy},
    {"Memset", Category::kMemset},
});

constexpr auto kOverheads = std::to_array<std::pair<std::string_view, StallKind>>({
    {"Driver Compiler", StallKind::kJit},
    {"Runtime Triggered Module Loading", StallKind::kModuleLoad},
    {"Lazy Function Loading", StallKind::kModuleLoad},
    {"Command Buffer Full", StallKind::kQueueFull},
    {"Activity Buffer Request", StallKind::kTracer},
    {"Buffer Flush", StallKind::kTracer},
    {"Instrumentation", StallKind::kTracer},
    {"Resource", StallKind::kTracer},
});

// By the start of a category.
constexpr auto kOtherDevices = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"mtia_", "Meta's MTIA"},
    {"hpu_", "Intel's Gaudi"},
    {"glow_", "an accelerator behind Glow"},
});

// What a collective's operator says of its process group and its message.
std::string collective_payload(const Members& args) {
  std::string payload;
  for (const std::string_view name :
       {"Collective name", "Process Group Name", "Process Group Description", "Process Group Ranks",
        "dtype"}) {
    if (args.has(name)) append_payload_value(payload, {.name = name, .items = {args[name]}});
  }
  for (const std::string_view name :
       {"Group size", "Rank", "Src Rank", "Dst Rank", "Seq", "In msg nelems", "Out msg nelems"}) {
    if (const std::optional<int64_t> number = parse_integer(args[name]))
      append_payload_value(payload, {.name = name, .items = {*number}});
  }
  return payload;
}

template <class Value, size_t Size>
std::optional<Value> look_up(const std::array<std::pair<std::string_view, Value>, Size>& table,
                             std::string_view word) {
  for (const auto& [key, value] : table) {
    if (key == word) return value;
  }
  return std::nullopt;
}

// "None" is -1, printed signed or unsigned.
std::optional<uint32_t> cupti_id(std::string_view text) {
  const int64_t id = parse_integer(text).value_or(-1);
  if (id < 0 || id >= UINT32_MAX) return std::nullopt;
  return static_cast<uint32_t>(id);
}

// CUPTI may number an event 0, which is our "none".
CudaEventId cuda_event(std::string_view text) {
  const std::optional<uint32_t> id = cupti_id(text);
  return id ? CudaEventId{uint64_t{*id} + 1} : CudaEventId::kNone;
}

// A trace that was saved with indentation has a line for each length of a shape.
std::string on_one_line(std::string_view shapes) {
  if (shapes.find('\n') == std::string_view::npos) return std::string(shapes);
  std::string line;
  for (const char letter : shapes) {
    if (letter > ' ') line += letter;
    if (letter == ',') line += ' ';
  }
  return line;
}

}  // namespace

bool KinetoEvents::add(const Slice& slice) {
  const std::optional<Category> category = look_up(kCategories, slice.category);
  if (!category) {
    for (const auto& [start, device] : kOtherDevices) {
      if (slice.category.starts_with(start)) other_device_ = device;
    }
    return false;
  }
  saw_any_ = true;
  saw_cuda_ |= *category >= Category::kKernel;
  switch (*category) {
    case Category::kOperator:
      add_range(slice, RangeKind::kOperator);
      break;
    case Category::kPythonFunction:
      add_range(slice, RangeKind::kPythonFunction);
      break;
    case Category::kAnnotation:
      add_range(slice, RangeKind::kPushPop);
      break;
    case Category::kInstant:
      add_range(slice, RangeKind::kMark);
      break;
    case Category::kNoWork:
      break;
    case Category::kHostSpan:
      add_host_span(slice);
      break;
    case Category::kDependency:
      add_dependency(slice);
      break;
    case Category::kCounters:
      add_counters(slice);
      break;
    case Category::kKernel:
      add_kernel(slice);
      break;
    case Category::kCopy:
      add_copy(slice);
      break;
    case Category::kMemset:
      add_memset(slice);
      break;
    case Category::kGraphRun:
      add_graph_run(slice);
      break;
    case Category::kRuntimeCall:
      add_call(slice, Api::kRuntime);
      break;
    case Category::kDriverCall:
      add_call(slice, Api::kDriver);
      break;
    case Category::kSync:
      add_sync(slice);
      break;
    case Category::kOverhead:
      add_overhead(slice);
      break;
    case Category::kStall:
      add_stall(slice);
      break;
  }
  return true;
}

void KinetoEvents::finish() {
  links_.finish();
  rocm_.finish();
  if (saw_counters_) note_kineto_counters(import_.definitions());
  if (!other_device_.empty()) note_other_device(other_device_, import_.definitions());
}

StreamId KinetoEvents::stream_in(const Slice& slice, std::string_view key, ProcessId process) {
  const Members& args = slice.args;
  const std::optional<uint32_t> number = cupti_id(args[key]);
  if (!number) return StreamId::kNone;
  return import_.stream(process, device(slice, args.u32("device")), args.u32("context"), *number);
}

void KinetoEvents::add_call(const Slice& slice, Api api) {
  const Members& args = slice.args;
  // CUPTI gives zeros for what it could not time. In our export, zero is a time like any other.
  if (slice.start_ns == 0 && slice.duration_ns == 0 && args.has("External id"))
    return import_.definitions().count_loss(LossKind::kUnreadableEvents);
  // Before it had a category for them, Kineto filed driver launches under the runtime's.
  const bool is_driver_name = slice.name.starts_with("cu") && !slice.name.starts_with("cuda");
  auto call = slice.as<Call>();
  call.api = is_driver_name ? Api::kDriver : api;
  call.callback_id = static_cast<uint16_t>(args.u32("cbid"));
  std::string_view name = slice.name;
  if (name == "INVALID" || name == "Unknown" || name.empty()) {
    const std::string_view known = callback_name(call.api, call.callback_id);
    if (call.callback_id != 0 && !known.empty()) name = known;
  }
  // Level Zero's other calls are steps of the runtime's, and come by the dozen.
  if (slice.category == "xpu_driver" && role_of(name) == CallRole::kOther) return;
  call.name = import_.text(name_as_written(name));
  call.correlation = args.u64("correlation");
  call.thread = tracks_.thread(slice.track);
  const ProcessId process = import_.definitions()[call.thread].process;
  call.result = args.u32("result");
  call.event = CudaEventId{args.u64("event")};
  if (args.has("call stream")) call.stream = stream_in(slice, "call stream", process);
  if (args.has("graph id")) call.graph = import_.graph(process, args.u32("graph id"));
  call.captured = args.is_true("captured");
  call.unfinished = slice.unfinished || args.is_true("unfinished");
  links_.add(call);
  if (vendor_of_call(name) == Vendor::kAmd) rocm_.note(call, args);
}

void KinetoEvents::add_sync(const Slice& slice) {
  const Members& args = slice.args;
  const CudaEventId event =
      cuda_event(args[args.has("event_id") ? "event_id" : "wait_on_cuda_event_id"]);
  const ProcessId process = tracks_.rank_of(slice.track.pid);
  const StreamId stream = stream_in(slice, "stream", process);
  links_.add(CallTarget{args.u64("correlation"), slice.start_ns, event, stream});
  // Most versions have no row for a cudaEventRecord, so take its event from the waits.
  if (const std::optional<uint32_t> record = cupti_id(args["wait_on_cuda_event_record_corr_id"])) {
    links_.add(
        CallTarget{*record, slice.start_ns, event, stream_in(slice, "wait_on_stream", process)});
  }
}

void KinetoEvents::add_overhead(const Slice& slice) {
  const std::optional<StallKind> kind = look_up(kOverheads, slice.name);
  if (!kind) return;
  auto stall = slice.as<Stall>();
  stall.kind = *kind;
  links_.add(stall);
}

// Our export's form of overhead, which has its thread.
void KinetoEvents::add_stall(const Slice& slice) {
  auto stall = slice.as<Stall>();
  stall.kind = from_word<StallKind>(slice.name).value_or(StallKind::kUnknown);
  stall.correlation = slice.args.u64("correlation");
  if (slice.track != Track{}) stall.thread = tracks_.thread(slice.track);
  import_.add(stall);
  import_.definitions().edit_run().sees |= sees::kStalls;
}

void KinetoEvents::add_host_span(const Slice& slice) {
  auto span = slice.as<HostSpan>();
  span.name = import_.text(slice.name);
  span.thread = tracks_.thread(slice.track);
  span.kind = from_word<HostSpanKind>(slice.args["span_kind"]).value_or(HostSpanKind::kOther);
  span.unfinished = slice.unfinished || slice.args.is_true("unfinished");
  if (slice.args.has("arguments")) span.arguments = payload_from_json(slice.args["arguments"]);
  import_.add(span);
}

// Our export puts its slice where the waiter went on.
void KinetoEvents::add_dependency(const Slice& slice) {
  Dependency dependency;
  dependency.duration_ns =
      static_cast<int64_t>(std::min<uint64_t>(slice.args.u64("duration_ns"), kMaxTimeNs));
  dependency.start_ns = slice.start_ns - dependency.duration_ns;
  dependency.kind = from_word<DependencyKind>(slice.name).value_or(DependencyKind::kOther);
  dependency.thread = tracks_.thread(slice.track);
  if (slice.args.has("from_tid")) {
    dependency.from_thread = tracks_.thread(
        {slice.args.u32("from_pid"), static_cast<int64_t>(slice.args.u64("from_tid"))});
  }
  import_.add(dependency);
}

void KinetoEvents::add_memory(const Slice& slice) {
  const Members& args = slice.args;
  // c10::DeviceType. PyTorch for AMD's GPUs says CUDA too.
  constexpr uint32_t kCuda = 1;
  constexpr uint32_t kXpu = 12;
  const uint32_t type = args.u32("Device Type");
  const int64_t bytes = parse_integer(args["Bytes"]).value_or(0);
  if (type != kCuda && type != kXpu) return;
  const auto fill = [&](auto row) {
    row.bytes = bytes < 0 ? -static_cast<uint64_t>(bytes) : static_cast<uint64_t>(bytes);
    row.allocated_bytes = args.u64("Total Allocated");
    row.reserved_bytes = args.u64("Total Reserved");
    row.thread = tracks_.thread(slice.track);
    row.device = device(slice, args.u32("Device Id"));
    row.pool = PoolKind::kPyTorch;
    return row;
  };
  if (slice.name != "[memory]") {
    FailedAllocation failure = fill(slice.as<FailedAllocation>());
    failure.memory = MemoryKind::kDevice;
    import_.add(failure);
  } else if (args.has("Addr")) {  // Before PyTorch 1.10 a free could not be matched.
    PoolBlock block = fill(slice.as<PoolBlock>());
    block.address = args.u64("Addr");
    block.freed = bytes < 0;
    import_.add(block);
  }
}

void KinetoEvents::add_range(const Slice& slice, RangeKind kind) {
  const Members& args = slice.args;
  if (kind == RangeKind::kMark && slice.name == "[memory]") return add_memory(slice);
  if (kind == RangeKind::kMark && slice.name == "[OutOfMemory]") add_memory(slice);
  // Before 2022 annotations were operators, and only the steps can be told by name.
  if (slice.name.starts_with("ProfilerStep#")) kind = RangeKind::kPushPop;
  if (slice.is_instant) kind = RangeKind::kMark;
  auto range = slice.as<Range>();
  range.name = import_.text(slice.name);
  range.kind = from_word<RangeKind>(args["range kind"]).value_or(kind);
  // Python threads that ran no operator get pid 0.
  const bool is_stray = kind == RangeKind::kPythonFunction && tracks_.own_pid(slice.track.pid) == 0;
  range.thread = is_stray ? tracks_.stray_thread(slice.track) : tracks_.thread(slice.track);
  if (args.has("domain")) range.domain = import_.text(args["domain"]);
  if (args.has("Input Dims")) range.shapes = import_.text(on_one_line(args["Input Dims"]));
  if (args.has("payload")) range.payload = payload_from_json(args["payload"]);
  if (slice.name == "record_param_comms") range.payload = collective_payload(args);
  append_sequence_number(range.payload, args[kSequenceNumber]);
  range.category = args.u32("category");
  range.color = args.u32("color");
  range.unfinished = slice.unfinished || args.is_true("unfinished");
  import_.add(range);
}

}  // namespace cuprof::json
