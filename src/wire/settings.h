// What cuprof tells the injected library. It travels in the environment, so that every process
// that the program starts has it too. core/option.h shows how to declare a setting.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <string>
#include <vector>

#include "wire/core/settings.h"
#include "wire/sources/counters/settings.h"
#include "wire/sources/cublas/settings.h"
#include "wire/sources/cupti/settings.h"
#include "wire/sources/directives/settings.h"
#include "wire/sources/memory/settings.h"
#include "wire/sources/mpi/settings.h"
#include "wire/sources/nvtx/settings.h"
#include "wire/sources/stacks/settings.h"

namespace cuprof::wire {

struct Settings
    : SettingGroups<CoreSettings, CuptiSettings, StackSettings, NvtxSettings, CublasSettings,
                    MemorySettings, CounterSettings, MpiSettings, DirectiveSettings> {
  // Whether CUPTI is taken out after the recording. Counters keep objects of CUPTI's to the end.
  [[nodiscard]] bool tears_down() const {
    return (attached || duration_ns != 0) && counters == Counters::kNone;
  }
};

// NAME=value for every setting.
std::vector<std::string> to_environment(const Settings& settings);
Settings settings_from_environment();
Settings settings_from_lines(const std::string& lines);

// With this set, and no collector named, the library only waits for cuprof to attach.
constexpr const char* kDormantVariable = "CUPROF_DORMANT";

struct SocketAddress {
  explicit SocketAddress(const std::string& name);
  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address); }

  sockaddr_un address{};
  socklen_t length;
};

// The parts of `text` between separators, without empty ones.
std::vector<std::string> split(const std::string& text, char separator);

}  // namespace cuprof::wire
