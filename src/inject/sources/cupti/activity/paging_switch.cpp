#include "inject/sources/cupti/activity/paging_switch.h"

#include <array>
#include <atomic>
#include <vector>

namespace cuprof::inject::paging {
namespace {

constexpr std::array kPagingCounters{
    CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD,
    CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH,
    CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD,
    CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT,
    CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT,
    CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_THRASHING,
    CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_THROTTLING};

std::atomic<bool> switched_on;
std::atomic<bool> pages_moved;

}  // namespace

bool switch_on(const Cupti& cupti) {
  std::vector<CUpti_ActivityUnifiedMemoryCounterConfig> counters;
  counters.reserve(kPagingCounters.size());
  for (const auto kind : kPagingCounters) {
    counters.push_back(
        {CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES, kind, 0, 1});
  }
  if (!switched_on) {
    switched_on =
        cupti.configure_unified_memory(counters.data(), kPagingCounters.size()) == CUPTI_SUCCESS &&
        cupti.enable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER) == CUPTI_SUCCESS;
  }
  return switched_on;
}

bool is_on() { return switched_on; }

void note_pages_moved() { pages_moved = true; }

void switch_off(const Cupti& cupti) {
  if (switched_on.exchange(false)) cupti.disable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
}

void switch_off_if_costly(const Cupti& cupti) {
  if (pages_moved.exchange(false)) switch_off(cupti);
}

}  // namespace cuprof::inject::paging
