#include "inject/sources/nvtx/ranges.h"

#include <pthread.h>

#include <map>
#include <mutex>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "inject/core/connection.h"
#include "inject/core/guard.h"
#include "inject/core/ring.h"
#include "inject/core/system/looked_up_once.h"
#include "wire/core/clock.h"

namespace cuprof::inject {

struct NvtxDomain {
  std::string name;
  uint32_t number = 0;
  std::atomic<const Connection*> announced_to = nullptr;
};

namespace {

using wire::NvtxAction;

struct Registry {
  std::mutex mutex;
  std::map<std::string, NvtxDomain, std::less<>> domains;
  std::set<std::string, std::less<>> strings;
  std::unordered_set<uint64_t> string_handles;
  std::unordered_map<uint64_t, const void*> last_readers;
};

Registry& registry() {
  // Never destroyed, and never locked by a thread that a forked child lacks.
  static Registry* const kept = [] {
    const auto unlock = [] { registry().mutex.unlock(); };
    pthread_atfork([] { registry().mutex.lock(); }, unlock, unlock);
    return new Registry;
  }();
  return *kept;
}

// A thread's pushes in one domain.
struct Stack {
  int32_t depth;
  int32_t selected_depth;  // Where the outermost range that --range names lies, from 1; or 0.
};

// Domains beyond this many share their depths, which the recording does not rely on.
constexpr size_t kStacks = 64;

struct ThreadStacks {
  const Connection* connection;  // A forked child does not inherit open ranges.
  bool is_plain;                 // Its times are ticks, and no range switches it on.
  std::array<Stack, kStacks> by_domain;

  Stack& of(const NvtxDomain* domain) { return by_domain[domain ? domain->number % kStacks : 0]; }
};
constinit thread_local ThreadStacks thread_stacks{};

// Set in the id of a start/end range that --range names.
constexpr uint64_t kSelectedBit = uint64_t{1} << 32U;
std::atomic<uint32_t> last_range_id;

wire::NvtxRecord record_of(const NvtxEvent& event, int64_t time, uint64_t range, const Gate& gate) {
  return {.time = time,
          .range = static_cast<uint32_t>(range),
          .window = gate.window(),
          .category = event.category,
          .color = event.color,
          .domain = number_of(event.domain),
          .action = event.action,
          .payload_records = event.payload_records};
}

bool is_announced(const NvtxDomain* domain, const Connection& connection) {
  return !domain || domain->announced_to.load(std::memory_order_relaxed) == &connection;
}

void write(Connection& connection, const NvtxEvent& event, uint64_t range) {
  connection.gate.tick();
  const int64_t time = connection.settings.nvtx_in_ticks ? wire::ticks_now() : wire::host_now_ns();
  Ring& ring = Ring::of_this_thread();
  NvtxDomain* domain = event.domain;
  if (!is_announced(domain, connection) &&
      ring.write(wire::NameRecord{wire::Named::kDomain, domain->number}, domain->name)) {
    domain->announced_to = &connection;
  }
  ring.write(record_of(event, time, range, connection.gate), event.text);
}

// Writes a push or pop unless anything more is to be done. Returns the depth to count it in.
[[gnu::always_inline]] inline int32_t* write_if_plain(const NvtxEvent& event) {
  ThreadStacks& stacks = looked_up_once(thread_stacks);
  Ring& ring = Ring::of_this_thread();
  const Connection* connection = Connection::current();
  if (stacks.connection != connection || !stacks.is_plain || !connection->gate.is_steady() ||
      !is_announced(event.domain, *connection) || !ring.has_room<wire::NvtxRecord>(event.text))
      [[unlikely]] {
    return nullptr;
  }
  ring.append(record_of(event, wire::ticks_now(), 0, connection->gate), event.text);
  return &stacks.of(event.domain).depth;
}

uint64_t follow(const NvtxEvent& event) {
  Connection* connection = Connection::get();
  const bool recording = connection && !connection->gate.is_stopped();
  ThreadStacks& stacks = looked_up_once(thread_stacks);
  if (stacks.connection != connection) {
    const bool keeps_depths = !connection || connection->settings.attached;
    for (Stack& one : stacks.by_domain) one = {.depth = keeps_depths ? one.depth : 0};
    stacks.connection = connection;
    stacks.is_plain =
        connection && connection->settings.nvtx_in_ticks && connection->settings.range.empty();
  }
  Stack& stack = stacks.of(event.domain);

  const bool selected = recording && !event.text.empty() &&
                        wire::without_instance(event.text) == connection->settings.range;
  bool enters = false;
  bool leaves = false;
  uint64_t result = event.range;
  switch (event.action) {
    case NvtxAction::kPush:
      result = stack.depth++;
      enters = selected && stack.selected_depth == 0;
      if (enters) stack.selected_depth = stack.depth;
      break;
    case NvtxAction::kPop:
      leaves = stack.depth > 0 && stack.selected_depth == stack.depth;
      if (leaves) stack.selected_depth = 0;
      result = stack.depth > 0 ? --stack.depth : -1;
      break;
    case NvtxAction::kStart:
      enters = selected;
      result = ++last_range_id | (selected ? kSelectedBit : 0);
      break;
    case NvtxAction::kEnd:
      leaves = (event.range & kSelectedBit) != 0;
      break;
    case NvtxAction::kMark:
    case NvtxAction::kSubmit:
      break;
  }
  if (!recording) return result;

  // In this order the time that switching takes falls outside the range.
  if (enters) connection->gate.enter_range();
  write(*connection, event, result);
  if (leaves) connection->gate.leave_range();
  return result;
}

}  // namespace

[[gnu::noinline]] uint64_t record_nvtx(const NvtxEvent& event) noexcept {
  uint64_t result = 0;
  guarded([&] { result = follow(event); });
  return result;
}

int push_range(NvtxDomain* domain, std::string_view text, uint32_t category,
               uint32_t color) noexcept {
  const auto push = [&] { return NvtxEvent{NvtxAction::kPush, 0, domain, text, category, color}; };
  int32_t* depth = write_if_plain(push());
  return depth ? (*depth)++ : static_cast<int>(record_nvtx(push()));
}

int pop_range(NvtxDomain* domain) noexcept {
  const auto pop = [&] { return NvtxEvent{.action = NvtxAction::kPop, .domain = domain}; };
  int32_t* depth = write_if_plain(pop());
  if (!depth) return static_cast<int>(record_nvtx(pop()));
  return *depth > 0 ? --*depth : -1;
}

void record_name(wire::Named what, uint32_t number, std::string_view name) {
  if (number != 0 && Connection::get()) {
    Ring::of_this_thread().write(wire::NameRecord{what, number}, name);
  }
}

NvtxDomain* nvtx_domain(std::string_view name) {
  Registry& all = registry();
  const std::scoped_lock lock(all.mutex);
  const auto [entry, is_new] = all.domains.try_emplace(std::string(name));
  if (is_new) {
    entry->second.name = name;
    entry->second.number = static_cast<uint32_t>(all.domains.size());
  }
  return &entry->second;
}

const std::string* nvtx_string(std::string_view text) {
  Registry& all = registry();
  const std::scoped_lock lock(all.mutex);
  const auto [kept, is_new] = all.strings.emplace(text);
  if (is_new) all.string_handles.insert(reinterpret_cast<uintptr_t>(&*kept));
  return &*kept;
}

const std::string* find_nvtx_string(uint64_t handle) {
  Registry& all = registry();
  const std::scoped_lock lock(all.mutex);
  return all.string_handles.contains(handle) ? reinterpret_cast<const std::string*>(handle)
                                             : nullptr;
}

const void* exchange_last_reader(uint64_t string_handle, const void* reader) {
  Registry& all = registry();
  const std::scoped_lock lock(all.mutex);
  return std::exchange(all.last_readers[string_handle], reader);
}

uint32_t number_of(const NvtxDomain* domain) { return domain ? domain->number : 0; }

}  // namespace cuprof::inject
