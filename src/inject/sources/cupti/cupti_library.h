// Finds and loads CUPTI. Every call to it goes through this table.
#pragma once

#include <cupti.h>

#include <optional>
#include <string>
#include <vector>

#include "wire/settings.h"

namespace cuprof::inject {

struct Cupti {
  // Nothing if the file is no usable CUPTI; `problem` then says why.
  static std::optional<Cupti> load(const std::string& path, std::string& problem);

  void unload() const;
  [[nodiscard]] std::string describe(CUptiResult result) const;

  void* handle;
  std::string path;
  uint32_t version;  // As cuptiGetVersion gives it, but 19 for 12.0 and 12.1.

  decltype(&cuptiGetVersion) get_version;
  decltype(&cuptiGetResultString) get_result_string;
  decltype(&cuptiGetTimestamp) get_timestamp;
  decltype(&cuptiSetThreadIdType) set_thread_id_type;
  decltype(&cuptiSubscribe) subscribe;
  decltype(&cuptiUnsubscribe) unsubscribe;
  decltype(&cuptiEnableCallback) enable_callback;
  decltype(&cuptiEnableAllDomains) enable_all_domains;
  decltype(&cuptiGetCallbackName) get_callback_name;
  decltype(&cuptiGetContextId) get_context_id;
  decltype(&cuptiGetStreamIdEx) get_stream_id;
  decltype(&cuptiGetGraphId) get_graph_id;
  decltype(&cuptiGetGraphNodeId) get_graph_node_id;
  decltype(&cuptiActivityRegisterCallbacks) register_buffer_callbacks;
  decltype(&cuptiActivityGetAttribute) get_attribute;
  decltype(&cuptiActivitySetAttribute) set_attribute;
  decltype(&cuptiActivityEnable) enable;
  decltype(&cuptiActivityDisable) disable;
  decltype(&cuptiActivityFlushAll) flush_all;
  decltype(&cuptiActivityGetNextRecord) get_next_record;
  decltype(&cuptiActivityGetNumDroppedRecords) get_dropped_records;
  decltype(&cuptiActivityConfigureUnifiedMemoryCounter) configure_unified_memory;

  // Null in versions before the one named.
  decltype(&cuptiActivityEnableAndDump) enable_and_dump;  // 12.0
  decltype(&cuptiGetGraphExecId) get_graph_exec_id;       // 12.3
  decltype(&cuptiFinalize) finalize;                      // 12.6, as it is unsafe before
  decltype(&cuptiSubscribe_v2) subscribe_named;           // 13.0
  CUptiResult (*get_struct_size)(CUpti_ActivityKind, uint32_t, size_t*);  // 13.2
};

// The files to try, best first.
std::vector<std::string> cupti_candidates(const wire::Settings& settings);

}  // namespace cuprof::inject
