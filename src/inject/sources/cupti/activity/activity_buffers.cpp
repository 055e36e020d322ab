#include "inject/sources/cupti/activity/activity_buffers.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "inject/core/ring.h"
#include "inject/core/system/own_memory.h"
#include "inject/sources/cupti/activity/paging_switch.h"
#include "wire/sources/cupti/records.h"

namespace cuprof::inject {
namespace {

using Claim = wire::CuptiOwner::Claim;

constexpr size_t kBufferBytes = wire::ActivityPool::kBlockBytes;

// Nothing if the record has no name, and null if it is not written yet.
std::optional<const char*> name_in(uint32_t kind, const void* record) {
  if (kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && kind != CUPTI_ACTIVITY_KIND_DEVICE)
    return std::nullopt;
  const size_t offset = kind == CUPTI_ACTIVITY_KIND_DEVICE ? offsetof(CUpti_ActivityDevice5, name)
                                                           : offsetof(CUpti_ActivityKernel10, name);
  return __atomic_load_n(
      reinterpret_cast<const char* const*>(static_cast<const char*>(record) + offset),
      __ATOMIC_ACQUIRE);
}

// Nothing for a kind of record that no graph node leaves.
std::optional<uint32_t> correlation_in(const wire::RawRecord& record) {
  const auto at = [&](size_t offset) {
    return __atomic_load_n(reinterpret_cast<const uint32_t*>(&record.bytes[offset]),
                           __ATOMIC_ACQUIRE);
  };
  switch (record.kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      return at(offsetof(CUpti_ActivityKernel10, correlationId));
    case CUPTI_ACTIVITY_KIND_MEMCPY:
      return at(offsetof(CUpti_ActivityMemcpy6, correlationId));
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
      return at(offsetof(CUpti_ActivityMemcpyPtoP4, correlationId));
    case CUPTI_ACTIVITY_KIND_MEMSET:
      return at(offsetof(CUpti_ActivityMemset4, correlationId));
    default:
      return std::nullopt;
  }
}

// Through the kernel, so that a pointer from a misread record can't crash the program.
std::optional<std::string> read_untrusted(const char* text) {
  constexpr size_t kPageBytes = 4096;
  constexpr size_t kLongestBytes = size_t{1} << 20U;
  std::string copy;
  std::array<char, kPageBytes> page{};
  while (copy.size() < kLongestBytes) {
    const char* next = text + copy.size();
    const size_t bytes = kPageBytes - reinterpret_cast<uintptr_t>(next) % kPageBytes;
    if (!read_own_memory(reinterpret_cast<uintptr_t>(next), page.data(), bytes))
      return std::nullopt;
    const size_t length = strnlen(page.data(), bytes);
    copy.append(page.data(), length);
    if (length < bytes) break;
  }
  return copy;
}

}  // namespace

std::span<uint8_t> ActivityBuffers::lend() {
  wire::ActivityPool& pool = channel_->activity;
  ++progress_;
  const auto unclaimed = [](wire::CuptiOwner& owner) { owner.claim = Claim::kNone; };
  const bool may_fill =
      pool.leases < pool.recycles + channel_->emptied_buffers + wire::kMostFilledBuffers;
  if (const auto index = !retired_ && may_fill ? pool.lease(unclaimed) : std::nullopt) {
    return {reinterpret_cast<uint8_t*>(pool.blocks[*index].data()), kBufferBytes};
  }
  auto* scratch = static_cast<uint8_t*>(std::calloc(1, kBufferBytes));
  if (!scratch) return {};
  const std::scoped_lock lock(mutex_);
  scratch_.insert(scratch);
  return {scratch, kBufferBytes};
}

void ActivityBuffers::take_back(uint8_t* buffer, size_t used_bytes) {
  const std::optional<uint32_t> index = channel_->activity.index_of(buffer);
  const std::scoped_lock lock(mutex_);
  if (!index && scratch_.erase(buffer) == 0) return;  // Another profiler lent it.

  wire::RecordSizes& sizes = channel_->record_sizes;
  uint64_t records = 0;
  CUpti_Activity* record = nullptr;
  const bool emptied = index && !channel_->activity.slots[*index].owner.claim_as(Claim::kTakenBack);
  bool more = !emptied && cupti_->get_next_record(buffer, used_bytes, &record) == CUPTI_SUCCESS;
  for (; more; ++records) {
    CUpti_Activity* current = record;
    more = cupti_->get_next_record(buffer, used_bytes, &record) == CUPTI_SUCCESS;
    // CUPTI's own stepping overrules our table.
    const auto bytes = static_cast<uint16_t>(reinterpret_cast<uint8_t*>(record) -
                                             reinterpret_cast<uint8_t*>(current));
    if (more && current->kind < sizes.size() && sizes[current->kind] != bytes) {
      sizes[current->kind] = bytes;
    }
    if (const auto name = name_in(current->kind, current); name && *name) publish_name(*name, true);
    if (current->kind == CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER) paging::note_pages_moved();
    if (current->kind == CUPTI_ACTIVITY_KIND_OVERHEAD &&
        sizes[current->kind] >= sizeof(CUpti_ActivityOverhead3)) {
      std::free(reinterpret_cast<CUpti_ActivityOverhead3*>(current)->overheadData);
    }
  }

  if (index) {
    named_bytes_[*index] = 0;
    channel_->activity.slots[*index].used_bytes = static_cast<uint32_t>(used_bytes);
    channel_->activity.give_back(*index);
  } else {
    if (!retired_) channel_->dropped_gpu_records += records;
    std::free(buffer);
  }
}

bool ActivityBuffers::is_lent(uint32_t index) const {
  const wire::ActivityPool::Slot& slot = channel_->activity.slots[index];
  // Reading a buffer that the collector has emptied would allocate its pages again.
  return channel_->readable_in_place && slot.state == wire::BlockState::kLent &&
         slot.owner.claim != Claim::kEmptied;
}

void ActivityBuffers::publish_new_names() {
  const wire::ActivityPool& pool = channel_->activity;
  const std::scoped_lock lock(mutex_);
  for (uint32_t index = 0; index < pool.blocks_touched(); ++index) {
    if (!is_lent(index)) continue;
    for (uint32_t& offset = named_bytes_[index];;) {
      const auto record = wire::record_at(pool.blocks[index], offset, channel_->record_sizes);
      if (record.bytes.empty()) break;
      if (record.kind == CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER) paging::note_pages_moved();
      if (const auto name = name_in(record.kind, record.bytes.data())) {
        if (!*name) break;
        publish_name(*name, false);
      }
      offset += static_cast<uint32_t>(record.bytes.size());
      progress_.fetch_add(1, std::memory_order_relaxed);
    }
  }
}

bool ActivityBuffers::any_lent() const {
  const wire::ActivityPool& pool = channel_->activity;
  return std::ranges::any_of(
      std::span(pool.slots).first(pool.blocks_touched()),
      [](const auto& slot) { return slot.state == wire::BlockState::kLent; });
}

bool ActivityBuffers::any_unfinished(const auto& counts) const {
  const wire::ActivityPool& pool = channel_->activity;
  const std::scoped_lock lock(mutex_);
  for (uint32_t index = 0; index < pool.blocks_touched(); ++index) {
    if (!is_lent(index)) continue;
    for (size_t offset = 0;;) {
      const auto record = wire::record_at(pool.blocks[index], offset, channel_->record_sizes);
      if (record.bytes.empty()) break;
      if (!record.finished && counts(record)) return true;
      offset += record.bytes.size();
    }
  }
  return false;
}

bool ActivityBuffers::any_unfinished() const {
  return any_unfinished([](const wire::RawRecord&) { return true; });
}

bool ActivityBuffers::has_times_of(uint32_t correlation) const {
  return channel_->readable_in_place && !any_unfinished([&](const wire::RawRecord& record) {
           return correlation_in(record) == correlation;
         });
}

void ActivityBuffers::publish_name(const char* name, bool trusted) {
  if (published_.contains(name)) return;
  const std::optional<std::string> text = trusted ? std::string(name) : read_untrusted(name);
  if (!text) return;
  wire::TextRecord piece{.address = reinterpret_cast<uintptr_t>(name),
                         .total_bytes = static_cast<uint32_t>(text->size())};
  for (bool more = true; more; more = piece.offset < piece.total_bytes) {
    if (!Ring::of_this_thread().write(piece, std::string_view(*text).substr(piece.offset))) return;
    piece.offset += wire::kMaxTextBytes;
  }
  published_.insert(name);
}

}  // namespace cuprof::inject
