#include "inject/sources/stacks/native.h"

#include <elf.h>
#include <link.h>
#include <unwind.h>

#include <filesystem>

#include "inject/core/system/loaded_libraries.h"
#include "inject/core/system/own_code.h"
#include "wire/sources/stacks/records.h"

namespace cuprof::inject {
namespace {

constexpr size_t kFramesAtMost = 256;

// NOLINTBEGIN(performance-no-int-to-ptr)

_Unwind_Reason_Code note_frame(_Unwind_Context* context, void* found) {
  auto& slots = *static_cast<NativeStacks::Slots*>(found);
  const uintptr_t address = _Unwind_GetIP(context);
  // On x86-64 the return address lies just below the frame address. remember() checks that.
  if (address != 0 && !(slots.empty() && is_own_code(address)))
    slots.push_back({reinterpret_cast<const uintptr_t*>(_Unwind_GetCFA(context)) - 1, address});
  return slots.size() < kFramesAtMost ? _URC_NO_REASON : _URC_END_OF_STACK;
}

// NOLINTEND(performance-no-int-to-ptr)

// From the innermost on, so that each word is read only if the frames inside it are the same.
[[gnu::no_sanitize("address")]] bool is_on_the_stack(const NativeStacks::Slots& slots) {
  return std::ranges::all_of(slots, [](const auto& slot) { return *slot.place == slot.address; });
}

}  // namespace

uint32_t NativeStacks::find(uint64_t context) {
  const auto candidates = known_.find(context);
  if (candidates == known_.end()) return 0;
  for (const Known& known : candidates->second) {
    if (is_on_the_stack(known.slots)) return known.number;
  }
  return 0;
}

void NativeStacks::remember(uint64_t context, Slots slots, uint32_t number) {
  constexpr size_t kContextsAtMost = 4096;
  constexpr size_t kCandidatesAtMost = 64;
  if (slots.empty() || !is_on_the_stack(slots)) return;
  if (known_.size() == kContextsAtMost) known_.clear();
  std::vector<Known>& candidates = known_[context];
  if (candidates.size() == kCandidatesAtMost) candidates.erase(candidates.begin());
  candidates.push_back({std::move(slots), number});
}

NativeStacks::Slots NativeStacks::unwind(FrameWriter& out) {
  const auto no_fork = hold_forks_back();
  publish_modules();
  Slots slots;
  slots.reserve(kFramesAtMost);
  _Unwind_Backtrace(note_frame, &slots);
  // Ours stand between the program and a library that we have hooked.
  for (const Slot& slot : slots)
    if (!is_own_code(slot.address)) out.add_native(slot.address);
#if defined(__x86_64__)
  return {slots.begin(), slots.end()};
#else
  return {};
#endif
}

// Each thread publishes the modules itself, since only its own records are read in order.
void NativeStacks::publish_modules() {
  struct Walk {
    uint64_t known;
    uint64_t loaded;
    std::string program;
  };
  std::error_code ignored;
  Walk walk{modules_loaded_, 0, std::filesystem::read_symlink("/proc/self/exe", ignored)};
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* given) {
        auto& about = *static_cast<Walk*>(given);
        about.loaded = info->dlpi_adds;
        if (about.loaded == about.known) return 1;
        wire::ModuleRecord module{.bias = info->dlpi_addr, .start = UINT64_MAX};
        for (const auto& header : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
          if (header.p_type != PT_LOAD) continue;
          module.start = std::min(module.start, module.bias + header.p_vaddr);
          module.end = module.bias + header.p_vaddr + header.p_memsz;
        }
        Ring::of_this_thread().write(
            module, *info->dlpi_name != '\0' ? std::string_view(info->dlpi_name) : about.program);
        return 0;
      },
      &walk);
  modules_loaded_ = walk.loaded;
}

}  // namespace cuprof::inject
