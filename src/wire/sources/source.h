// The sources of a recording. The number of each tells the collector which decoder gets a record.
#pragma once

#include <cstddef>
#include <cstdint>

namespace cuprof::wire {

enum class Source : uint16_t {
  kCore,
  kCupti,
  kNvtx,
  kStacks,
  kCounters,
  kMpi,
  kMemory,
  kDirectives,
  kCublas,
  kEnd
};

constexpr auto kSourceCount = static_cast<size_t>(Source::kEnd);

}  // namespace cuprof::wire
