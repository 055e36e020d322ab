#include "inject/sources/cupti/cupti_library.h"

#include <dlfcn.h>
#include <glob.h>

#include <algorithm>
#include <cstdlib>

#include "inject/core/system/loaded_libraries.h"

namespace cuprof::inject {
namespace {

constexpr uint32_t kCupti11_8 = 18;
constexpr uint32_t kCupti12_0 = 19;
constexpr uint32_t kCupti12_6 = 24;

// Highest name first, which puts 13 before 12.
void add_matches(std::vector<std::string>& paths, const std::string& pattern) {
  glob_t found{};
  if (glob(pattern.c_str(), 0, nullptr, &found) == 0) {
    for (size_t left = found.gl_pathc; left > 0; --left)
      paths.emplace_back(found.gl_pathv[left - 1]);
  }
  globfree(&found);
}

}  // namespace

std::vector<std::string> cupti_candidates(const wire::Settings& settings) {
  if (const char* chosen = std::getenv("CUPROF_CUPTI"); chosen && *chosen) return {chosen};

  const std::vector<std::string> loaded = loaded_libraries();
  for (const std::string& library : loaded) {
    // Two copies in one process would fight over the driver.
    if (library.find("/libcupti") != std::string::npos) return {library};
  }

  // Next, the copy that the program may load later: by then ours would have taken its soname, and
  // an older one breaks `import torch`.
  std::vector<std::string> folders;
  for (const std::string& library : loaded) {
    if (const size_t at = library.rfind("-packages/"); at != std::string::npos) {
      folders.push_back(library.substr(0, at) + "-packages/nvidia/*/lib");
    }
  }
  for (const std::string& library : loaded) {
    if (const size_t at = library.rfind("/libcudart."); at != std::string::npos) {
      folders.push_back(library.substr(0, at));
      folders.push_back(library.substr(0, at) + "/../extras/CUPTI/lib64");
    }
  }
  folders.erase(std::unique(folders.begin(), folders.end()), folders.end());

  std::vector<std::string> paths;
  for (const std::string& folder : folders) add_matches(paths, folder + "/libcupti.so.1[1-9]*");
  for (const std::string& path : wire::split(settings.cupti_libraries, ':')) paths.push_back(path);
  return paths;
}

std::optional<Cupti> Cupti::load(const std::string& path, std::string& problem) {
  Cupti cupti{.handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL), .path = path};
  if (!cupti.handle) {
    problem = dlerror();
    return std::nullopt;
  }
  const char* missing = nullptr;
  const auto optional = [&]<class Function>(Function& function, const char* symbol) {
    function = reinterpret_cast<Function>(dlsym(cupti.handle, symbol));
  };
  const auto required = [&](auto& function, const char* symbol) {
    optional(function, symbol);
    if (!function) missing = symbol;
  };
  required(cupti.get_version, "cuptiGetVersion");
  required(cupti.get_result_string, "cuptiGetResultString");
  required(cupti.get_timestamp, "cuptiGetTimestamp");
  required(cupti.set_thread_id_type, "cuptiSetThreadIdType");
  required(cupti.subscribe, "cuptiSubscribe");
  required(cupti.enable_callback, "cuptiEnableCallback");
  required(cupti.enable_all_domains, "cuptiEnableAllDomains");
  required(cupti.get_callback_name, "cuptiGetCallbackName");
  required(cupti.get_context_id, "cuptiGetContextId");
  required(cupti.get_stream_id, "cuptiGetStreamIdEx");
  required(cupti.get_graph_id, "cuptiGetGraphId");
  required(cupti.get_graph_node_id, "cuptiGetGraphNodeId");
  required(cupti.register_buffer_callbacks, "cuptiActivityRegisterCallbacks");
  required(cupti.get_attribute, "cuptiActivityGetAttribute");
  required(cupti.set_attribute, "cuptiActivitySetAttribute");
  required(cupti.enable, "cuptiActivityEnable");
  required(cupti.disable, "cuptiActivityDisable");
  required(cupti.flush_all, "cuptiActivityFlushAll");
  required(cupti.get_next_record, "cuptiActivityGetNextRecord");
  required(cupti.get_dropped_records, "cuptiActivityGetNumDroppedRecords");
  required(cupti.configure_unified_memory, "cuptiActivityConfigureUnifiedMemoryCounter");
  required(cupti.unsubscribe, "cuptiUnsubscribe");
  optional(cupti.finalize, "cuptiFinalize");
  optional(cupti.enable_and_dump, "cuptiActivityEnableAndDump");
  optional(cupti.get_graph_exec_id, "cuptiGetGraphExecId");
  optional(cupti.subscribe_named, "cuptiSubscribe_v2");
  optional(cupti.get_struct_size, "cuptiActivityGetStructSize");
  dlerror();  // Or the program would find our failed lookups there.

  if (!missing) cupti.get_version(&cupti.version);
  if (missing || cupti.version < kCupti11_8) {
    problem = path + (missing ? std::string(" lacks ") + missing : " is older than CUDA 11.8");
    cupti.unload();
    return std::nullopt;
  }
  // NVIDIA and PyTorch know it to crash programs that use graphs.
  if (cupti.version < kCupti12_6) cupti.finalize = nullptr;
  // 11.8, 12.0 and 12.1 all call themselves 18, though their records differ.
  if (cupti.version == kCupti11_8) {
    void* as_12 = dlopen("libcupti.so.12", RTLD_NOW | RTLD_NOLOAD);
    if (as_12 == cupti.handle) cupti.version = kCupti12_0;
    if (as_12) dlclose(as_12);
    dlerror();
  }
  return cupti;
}

void Cupti::unload() const { dlclose(handle); }

std::string Cupti::describe(CUptiResult result) const {
  const char* name = nullptr;
  get_result_string(result, &name);
  return name ? name : "CUPTI error " + std::to_string(result);
}

}  // namespace cuprof::inject
