// The numbers of a trace's tables, and the means to write code once for all of them.
#pragma once

#include <cstdint>
#include <string_view>
#include <tuple>
#include <type_traits>

namespace cuprof {

// Stored in recordings: only append.
enum class Table : uint8_t {
  kKernels = 1,
  kCopies,
  kMemsets,
  kGraphRuns,
  kCalls,
  kRanges,
  kAllocations,
  kPaging,
  kStalls,
  kSamples,
  kReadings,
  kHostSpans,
  kDependencies,
  kPoolBlocks,
  kFailedAllocations,
  kProducts,

  kStrings = 64,
  kRun,
  kProcesses,
  kThreads,
  kDevices,
  kStreams,
  kLaunchConfigs,
  kGraphs,
  kGraphNodes,
  kGraphEdges,
  kWindows,
  kInFlight,
  kLosses,
  kNotices,
  kStackFrames,
  kKernelLines,
  kRangeTotals,
};

constexpr bool holds_events(Table table) { return table < Table::kStrings; }

// What a table says of itself, as its member kInfo.
struct TableInfo {
  std::string_view name{};  // In SQL. A table without one is only stored.
  std::string_view row{};   // What one row is called. For an event, this is its `kind`.
  std::string_view about{};

  // Events: the title of their track in the viewer. There is one for each thread, or for each GPU
  // if they have no thread. GPU work needs none, as it is drawn in its stream.
  std::string_view track{};

  // Definitions: whether SQL shows each row's id, in a column that is called as `row` is.
  bool shows_id = false;
};

template <class... Rows>
struct TypeList {
  template <class... More>
  using With = TypeList<Rows..., More...>;

  // One Holder<Row> for each row type.
  template <template <class> class Holder>
  using Tuple = std::tuple<Holder<Rows>...>;

  // EventTypes::for_each([&]<class Row>() { ... });
  static constexpr void for_each(auto&& visit) { (visit.template operator()<Rows>(), ...); }
};

}  // namespace cuprof
