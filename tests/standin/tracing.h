// The stand-in's side of CUPTI, behaving as versions 11.8 to 13.5 were seen to on a GPU: a record
// is placed at the launch and marked unfinished, a flush times each buffer's records up to the
// first that still runs, and buffers are returned in order, once they have no unfinished record.
//
// STANDIN_CUPTI_VERSION chooses the version, and so the size of the records.
#pragma once

#include <cupti.h>

#include <array>
#include <atomic>
#include <deque>
#include <functional>
#include <list>
#include <mutex>
#include <vector>

namespace standin {

// On the wall clock, which is CUPTI's.
uint64_t now_ns();

uint64_t setting(const char* variable, uint64_t otherwise);

class Tracing {
 public:
  static Tracing& get();

  [[nodiscard]] size_t size_of(uint32_t kind) const;
  [[nodiscard]] bool is_enabled(CUpti_ActivityKind kind) const { return kinds[kind]; }

  // A record that is complete at once.
  void write(const auto& record) { place(&record, sizeof record, 0, 0, 0); }

  // A record whose `start` and `end` a flush fills in.
  template <class Record>
  void write_timed(const Record& record, uint64_t start_ns, uint64_t end_ns) {
    place(&record, sizeof record, offsetof(Record, start), start_ns, end_ns);
  }

  void place(const void* record, size_t bytes, size_t times_at, uint64_t start_ns, uint64_t end_ns);
  void flush(bool forced);

  // Makes the callbacks around `body`. A call inside another shares its correlation id.
  CUresult call(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* arguments,
                const std::function<CUresult()>& body, const char* symbol = nullptr);
  void notify(CUpti_CallbackId change, CUpti_ResourceData data);
  static uint32_t correlation();

  const uint32_t version = static_cast<uint32_t>(setting("STANDIN_CUPTI_VERSION", 130001));
  std::atomic<CUpti_CallbackFunc> subscriber = nullptr;
  std::atomic<void (*)()> hook = nullptr;  // CUPTI's own, in each call once it has started.
  std::array<std::array<std::atomic<bool>, 2048>, CUPTI_CB_DOMAIN_SIZE> callbacks{};
  std::array<std::atomic<bool>, CUPTI_ACTIVITY_KIND_COUNT> kinds{};
  std::atomic<CUpti_BuffersCallbackRequestFunc> request = nullptr;
  std::atomic<CUpti_BuffersCallbackCompleteFunc> complete = nullptr;

  // Of its buffers for times, which it reuses in order and never frees.
  std::atomic<size_t> time_buffer_bytes = setting("STANDIN_TIME_BUFFER_BYTES", 3'200'000);
  std::atomic<size_t> first_time_buffers = 3;
  std::atomic<size_t> most_time_buffers = 250;
  const size_t conditional_bytes = setting("STANDIN_CONDITIONAL_BYTES", 16U << 20U);
  std::atomic<size_t> conditional_records = 0;

  std::atomic<uint32_t> threads_in_callbacks = 0;
  std::atomic<bool> had_peer_records_on = false;
  std::atomic<uint32_t> traced_copies_under_way = 0;
  std::atomic<uint64_t> last_record_ns = 0;
  std::atomic<bool> buffers_per_thread =
      setting("CUPTI_PER_THREAD_ACTIVITY_BUFFER", version >= 130000 ? 1 : 0) != 0;

  // While the range profiler is started, a kernel's record never finishes.
  std::atomic<bool> replays = false;
  std::vector<std::pair<uint64_t, int>> replayed;  // Each kernel's time and blocks.

 private:
  struct Unfinished {
    uint8_t* record;
    size_t times_at;
    std::array<uint64_t, 2> times;
  };

  struct Buffer {
    uint8_t* bytes = nullptr;
    size_t size = 0;
    size_t used = 0;
    size_t timed_records = 0;
    std::deque<Unfinished> unfinished;
  };

  [[nodiscard]] bool records(uint32_t kind) const;

  std::mutex mutex_;
  std::list<Buffer> buffers_;
  size_t held_times_ = 0;
  std::atomic<uint32_t> last_correlation_ =
      static_cast<uint32_t>(setting("STANDIN_FIRST_CORRELATION", 0));
};

}  // namespace standin
