// The memory that one process shares with the collector. The process makes it, zero-filled, and
// passes it on once; nothing else ever travels between them, so neither can block the other.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

#include "wire/core/launcher.h"
#include "wire/core/pool.h"
#include "wire/core/records.h"
#include "wire/sources/cupti/activity_layout.h"
#include "wire/sources/cupti/records.h"

namespace cuprof::wire {

// Raise it with any change to a file below this folder.
constexpr uint32_t kWireVersion = 14;

// A thread that seems to take longer than this to note a call has lost its CPU meanwhile.
constexpr int64_t kLongestAfterCallNs = 100'000;

template <size_t Bytes>
struct FixedText {
  void assign(std::string_view text) { bytes[text.copy(bytes.data(), Bytes - 1)] = '\0'; }

  [[nodiscard]] std::string_view view() const {
    const std::string_view all(bytes.data(), Bytes);
    return all.substr(0, all.find('\0'));
  }

  std::array<char, Bytes> bytes;
};

// A thread's ring is a chain of blocks, read in the order of their leases.
struct RingOwner {
  uint32_t tid;
  FixedText<16> name;

  // The call that the thread is in, which would otherwise be lost if it never returned.
  std::atomic<int64_t> call_start_ns;  // 0 between calls.
  std::atomic<uint32_t> call_correlation;
  std::atomic<uint16_t> call_callback_id;
  std::atomic<CallDomain> call_domain;
};

// CUPTI returns its buffers in order, so one long kernel keeps all the later ones lent. The
// collector empties those once it has read them, unless the library has begun to take them back.
struct CuptiOwner {
  enum class Claim : uint32_t { kNone, kEmptied, kTakenBack };

  // True for whichever comes first.
  bool claim_as(Claim wanted) {
    Claim none = Claim::kNone;
    return claim.compare_exchange_strong(none, wanted);
  }

  std::atomic<Claim> claim;
};

using RingPool = Pool<RingOwner, 4096, 32 * 1024>;
using ActivityPool = Pool<CuptiOwner, 3072, 512 * 1024>;

// The rest of the pool is for emptied buffers, which take no memory.
constexpr uint32_t kMostFilledBuffers = 1024;

enum class CudaState : uint32_t {
  kNotStarted,
  kTraced,
  kNotSelected,    // --processes does not match.
  kNoCupti,        // `detail` lists what was tried.
  kOtherProfiler,  // `detail` names it, if CUPTI does.
  kCuptiFailed,    // `detail` has the error.
  kStillDetaching,
  kNeverDrains,
};

// Why CUPTI stayed in a program that ran on after its recording.
enum class TeardownObstacle : uint32_t {
  kNone,
  kBusy,

  kGraphs,
  kOtherProfiler,
  kVersion,
  kUnwatched
};

// A profiler that the program started itself.
struct OtherProfiler {
  FixedText<512> library;
  std::atomic<int64_t> since_ns;  // 0 if there was none.
};

constexpr uint32_t kMaxCallbackIds = 2048;

struct Channel {
  // Set before the channel is passed on.
  uint32_t pid;
  bool locked;  // The process holds a lock on the file for as long as it has it mapped.
  std::array<char, 4096> arguments;  // As in /proc/self/cmdline, and so with any secrets.
  FixedText<4096> folder;
  JobPlace place;
  bool sees_nvtx;

  // Set before cuda_state leaves kNotStarted, but for `detail`, which goes with each change.
  std::atomic<CudaState> cuda_state;
  FixedText<2048> detail;
  FixedText<1024> cupti_path;
  uint32_t cupti_version;
  bool readable_in_place;
  // CUPTI silently stops recording a context at either limit. The first counts the work launched
  // since the oldest that still runs; the second, all that ever ran in conditional graph nodes.
  uint64_t most_held_records;
  uint64_t most_conditional_records;
  std::array<std::array<FixedText<64>, kMaxCallbackIds>, 2> call_names;  // By CallDomain.

  RecordSizes record_sizes;
  std::atomic<bool> sees_paging;
  std::atomic<uint64_t> dropped_host_records;
  std::atomic<uint64_t> dropped_gpu_records;
  std::atomic<int64_t> flushed_ns;  // Work that ended before it has its times in the buffers.
  std::atomic<int64_t> exit_ns;     // When exit() was called, with exit_code.
  std::atomic<int32_t> exit_code;
  std::atomic<uint64_t> timed_calls;     // Those after which we timed ourselves,
  std::atomic<uint64_t> after_calls_ns;  // and what we took in all.
  std::atomic<uint32_t> counter_error;   // CUPTI's result, if counters could not be read.
  FixedText<256> counter_detail;
  std::atomic<TeardownObstacle> teardown_obstacle;
  OtherProfiler refused_profiler;    // CUPTI refused it, and cuprof recorded on.
  OtherProfiler replacing_profiler;  // It took CUPTI over, and cuprof stopped.

  // Written by the collector.
  std::atomic<uint32_t> emptied_buffers;  // Among those that CUPTI still holds.
  FixedText<4096> command;                // As the recording may show it.
  std::atomic<int64_t> collected_ns;      // Its last poll; before that, when this was made.
  std::atomic<uint32_t> windows_asked;    // By --watch, beyond those of its schedule.
  std::atomic<bool> collector_finished;
  std::atomic<bool> detach_wanted;

  RingPool rings;
  ActivityPool activity;
};

static_assert(std::atomic<int64_t>::is_always_lock_free, "atomics must work across processes");

}  // namespace cuprof::wire
