// Makes up a trace in a few lines. It goes through the real writer and reader.
//
//   TraceBuilder t;
//   t.range("step", 0, 100);
//   t.launch(10, 15);                  // a call from 10 to 15 ns
//   t.kernel("add", 20, 90);           // belongs to the last call
//   t.call("cudaDeviceSynchronize", 15, 95).result = 700;
//   const Summary summary = summarize(*t.build());
//
// Events take a start and an end. Each comes back as a reference that lasts, for further fields.
// They go to `thread` and `stream`, which start in process 100 on a Tesla T4 and may be changed.
#pragma once

#include <deque>
#include <memory>
#include <string_view>

#include "formats/cuprof/reader.h"
#include "formats/cuprof/writer.h"

namespace cuprof {

constexpr int64_t kUs = 1000;

class TraceBuilder {
 public:
  explicit TraceBuilder(File file = File::temporary()) : writer_(std::move(file)) {
    run() = {.command = text("./app"), .ending = EndingKind::kExit};
    device = add_device("Tesla T4");
    add_process(100);
  }

  DeviceId device{};
  ProcessId process{};
  ThreadId thread{};
  StreamId stream{};
  uint64_t correlation = 0;  // Of the last call. The next gets one more.

  Definitions& definitions() { return writer_.definitions(); }
  Run& run() { return definitions().edit_run(); }
  StringId text(std::string_view content) { return definitions().strings.intern(content); }

  DeviceId add_device(std::string_view name) {
    const auto ordinal = static_cast<uint32_t>(definitions().all<Device>().size());
    return definitions().add(Device{.ordinal = ordinal,
                                    .name = text(name),
                                    .compute_major = 7,
                                    .compute_minor = 5,
                                    .sm_count = 40,
                                    .memory_bytes = uint64_t{16} << 30U});
  }

  ThreadId add_thread(uint64_t tid) {
    return definitions().add(Thread{.process = process, .tid = tid});
  }

  StreamId add_stream(uint32_t number) {
    return definitions().add(
        Stream{.process = process, .device = device, .context = 1, .number = number});
  }

  // Also moves to its first thread and stream, and starts the correlations again.
  void add_process(uint32_t pid) {
    process = definitions().add(Process{.pid = pid, .command = run().command});
    thread = add_thread(pid);
    stream = add_stream(7);
    correlation = 0;
  }

  LaunchConfigId shape(uint32_t blocks, uint32_t threads, std::string_view mangled_name = "") {
    return writer_.intern({text(mangled_name), blocks, 1, 1, threads, 1, 1});
  }

  // Also marks the run as windowed.
  void window(int64_t start_ns, int64_t end_ns) {
    run().windowed = true;
    definitions().add(Window{.process = process, .start_ns = start_ns, .end_ns = end_ns});
  }

  Call& call(std::string_view name, int64_t start_ns, int64_t end_ns) {
    Call& row = add<Call>(start_ns, end_ns);
    row.name = text(name);
    row.thread = thread;
    row.correlation = ++correlation;
    row.api = name.starts_with("cuda") ? Api::kRuntime : Api::kDriver;
    return row;
  }

  Call& launch(int64_t start_ns, int64_t end_ns) {
    return call("cudaLaunchKernel", start_ns, end_ns);
  }

  Kernel& kernel(std::string_view name, int64_t start_ns, int64_t end_ns) {
    Kernel& row = add_work<Kernel>(start_ns, end_ns);
    row.name = text(name);
    return row;
  }

  // A counter of that launch.
  void reading(const Kernel& of, std::string_view name, double value) {
    Reading& row = add<Reading>(of.start_ns, of.end_ns());
    row.name = text(name);
    row.device = device;
    row.kernel = of.name;
    row.config = of.config;
    row.set_value(value);
  }

  Copy& copy(CopyDirection direction, uint64_t bytes, int64_t start_ns, int64_t end_ns,
             MemoryKind host = MemoryKind::kPageable) {
    Copy& row = add_work<Copy>(start_ns, end_ns);
    row.direction = direction;
    row.bytes = bytes;
    row.source = direction == CopyDirection::kHtoD ? host : MemoryKind::kDevice;
    row.destination = direction == CopyDirection::kDtoH ? host : MemoryKind::kDevice;
    return row;
  }

  Memset& memset(uint64_t bytes, int64_t start_ns, int64_t end_ns) {
    Memset& row = add_work<Memset>(start_ns, end_ns);
    row.bytes = bytes;
    row.memory = MemoryKind::kDevice;
    return row;
  }

  GraphRun& graph_run(GraphId graph, int64_t start_ns, int64_t end_ns) {
    GraphRun& row = add_work<GraphRun>(start_ns, end_ns);
    row.graph = graph;
    return row;
  }

  Range& range(std::string_view name, int64_t start_ns, int64_t end_ns) {
    Range& row = add<Range>(start_ns, end_ns);
    row.name = text(name);
    row.thread = thread;
    return row;
  }

  Stall& stall(StallKind kind, int64_t start_ns, int64_t end_ns) {
    Stall& row = add<Stall>(start_ns, end_ns);
    row.kind = kind;
    row.thread = thread;
    return row;
  }

  // `waiter` goes on because of what the current thread did.
  Dependency& dependency(ThreadId waiter, int64_t start_ns, int64_t end_ns) {
    Dependency& row = add<Dependency>(start_ns, end_ns);
    row.from_thread = thread;
    row.thread = waiter;
    return row;
  }

  HostSpan& host_span(HostSpanKind kind, int64_t start_ns, int64_t end_ns) {
    HostSpan& row = add<HostSpan>(start_ns, end_ns);
    row.kind = kind;
    row.thread = thread;
    return row;
  }

  Sample& sample(StackId stack, int64_t time_ns) {
    Sample& row = add<Sample>(time_ns, time_ns);
    row.stack = stack;
    row.thread = thread;
    return row;
  }

  Allocation& allocate(uint64_t address, uint64_t bytes, int64_t time_ns) {
    Allocation& row = add<Allocation>(time_ns, time_ns);
    row.address = address;
    row.bytes = bytes;
    row.process = process;
    row.device = device;
    row.memory = MemoryKind::kDevice;
    return row;
  }

  void free(uint64_t address, int64_t time_ns) { allocate(address, 0, time_ns).freed = true; }

  // In PyTorch's pool.
  PoolBlock& pool_block(uint64_t address, uint64_t bytes, int64_t time_ns) {
    auto& row = add<PoolBlock>(time_ns, time_ns);
    row.address = address;
    row.bytes = bytes;
    row.thread = thread;
    row.device = device;
    row.pool = PoolKind::kPyTorch;
    return row;
  }

  Product& product(std::array<uint64_t, 4> mnk_and_batches, int64_t start_ns, int64_t end_ns) {
    auto& row = add<Product>(start_ns, end_ns);
    row.name = text("cublasGemmEx");
    row.thread = thread;
    std::tie(row.m, row.n, row.k, row.batches) = std::tuple_cat(mnk_and_batches);
    return row;
  }

  FailedAllocation& failed_allocation(uint64_t bytes, int64_t time_ns) {
    auto& row = add<FailedAllocation>(time_ns, time_ns);
    row.bytes = bytes;
    row.thread = thread;
    row.device = device;
    row.memory = MemoryKind::kDevice;
    return row;
  }

  Paging& paging(PagingKind kind, uint64_t bytes, int64_t start_ns, int64_t end_ns) {
    Paging& row = add<Paging>(start_ns, end_ns);
    row.kind = kind;
    row.bytes = bytes;
    row.process = process;
    row.device = device;
    return row;
  }

  HostSpan& host_span(std::string_view name, HostSpanKind kind, int64_t start_ns, int64_t end_ns) {
    auto& row = add<HostSpan>(start_ns, end_ns);
    row.name = text(name);
    row.kind = kind;
    row.thread = thread;
    return row;
  }

  // The current thread went on at `end_ns`, because of what `from` did at `start_ns`.
  Dependency& dependency(ThreadId from, DependencyKind kind, int64_t start_ns, int64_t end_ns) {
    auto& row = add<Dependency>(start_ns, end_ns);
    row.from_thread = from;
    row.kind = kind;
    row.thread = thread;
    return row;
  }

  // Writes the events so far, whose references end here, and opens the file.
  std::unique_ptr<Trace> build() {
    EventTypes::for_each([&]<class Row>() {
      for (const Row& row : std::exchange(std::get<Rows<Row>>(rows_), {})) writer_.add(row);
    });
    writer_.flush();
    return open_recording(writer_.file().duplicate());
  }

 private:
  template <class Row>
  using Rows = std::deque<Row>;

  template <class Row>
  Row& add(int64_t start_ns, int64_t end_ns) {
    Row& row = std::get<Rows<Row>>(rows_).emplace_back();
    row.start_ns = start_ns;
    row.duration_ns = end_ns - start_ns;
    return row;
  }

  template <class Row>
  Row& add_work(int64_t start_ns, int64_t end_ns) {
    Row& row = add<Row>(start_ns, end_ns);
    row.stream = stream;
    row.correlation = correlation;
    return row;
  }

  RecordingWriter writer_;
  EventTypes::Tuple<Rows> rows_;
};

}  // namespace cuprof
