// Lends CUPTI its buffers from the channel. Its records only point to names in this process, so
// each name is copied to a ring when a record first refers to it. Safe for any thread; CUPTI is
// never called under the lock, but to step through a buffer.
#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <unordered_set>
#include <vector>

#include "inject/sources/cupti/cupti_library.h"
#include "wire/channel.h"

namespace cuprof::inject {

class ActivityBuffers {
 public:
  ActivityBuffers(const Cupti& cupti, wire::Channel& channel)
      : cupti_(&cupti), channel_(&channel) {}

  // With the pool empty it lends scratch memory, whose records are counted as dropped:
  // declining crashes CUPTI before 12.9.
  std::span<uint8_t> lend();
  void take_back(uint8_t* buffer, size_t used_bytes);

  // From now on it lends only scratch memory, and counts no loss: the recording has ended.
  void retire() { retired_ = true; }

  // Covers the buffers that CUPTI still holds, so that a crash loses no name.
  void publish_new_names();

  [[nodiscard]] bool any_lent() const;
  [[nodiscard]] bool any_unfinished() const;

  // Grows with each buffer that is lent, and each record that publish_new_names() comes to.
  [[nodiscard]] uint64_t progress() const { return progress_; }

  // Whether CUPTI has finished the records of that launch. False if that can't be seen.
  [[nodiscard]] bool has_times_of(uint32_t correlation) const;

 private:
  [[nodiscard]] bool any_unfinished(const auto& counts) const;
  void publish_name(const char* name, bool trusted);
  [[nodiscard]] bool is_lent(uint32_t index) const;

  const Cupti* cupti_;
  wire::Channel* channel_;
  std::atomic<bool> retired_ = false;
  std::atomic<uint64_t> progress_ = 0;

  mutable std::mutex mutex_;
  std::array<uint32_t, wire::ActivityPool::kBlocks> named_bytes_{};
  std::unordered_set<const char*> published_;
  std::unordered_set<const uint8_t*> scratch_;
};

}  // namespace cuprof::inject
