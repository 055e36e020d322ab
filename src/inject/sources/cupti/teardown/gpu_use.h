// What the program has used of the GPU since CUPTI started: its contexts, streams and any graph.
// Safe for any thread.
#pragma once

#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <set>

#include "inject/sources/cupti/calls/call_plan.h"
#include "inject/sources/cupti/cupti_library.h"

namespace cuprof::inject {

constexpr auto kUseCallbacks = std::to_array<CUpti_CallbackId>({
    CUPTI_CBID_RESOURCE_CONTEXT_CREATED,
    CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
    CUPTI_CBID_RESOURCE_STREAM_DESTROY_STARTING,
    CUPTI_CBID_RESOURCE_GRAPH_CREATED,
    CUPTI_CBID_RESOURCE_GRAPHNODE_CREATE_STARTING,
    CUPTI_CBID_RESOURCE_GRAPHEXEC_CREATED,
});

// Those in which work was seen to be queued, other than the default ones.
using StreamsByContext = std::map<CUcontext, std::set<CUstream>>;

class GpuUse {
 public:
  // From callbacks.
  void follow(const CallPlan& plan, const CUpti_CallbackData& call);
  void follow(CUpti_CallbackId change, const CUpti_ResourceData& resource);

  // Before a time without callbacks, in which a handle could be destroyed unseen.
  void forget_handles();

  [[nodiscard]] bool has_graphs() const { return has_graphs_; }
  [[nodiscard]] bool has_lost_streams() const { return has_lost_streams_; }
  [[nodiscard]] StreamsByContext streams() const;

 private:
  void note(CUcontext context, CUstream stream);

  std::atomic<bool> has_graphs_ = false;
  std::atomic<bool> has_lost_streams_ = false;
  std::atomic<uint32_t> generation_ = 1;  // Outdates each thread's memory of its last stream.
  mutable std::mutex mutex_;
  StreamsByContext streams_;
};

}  // namespace cuprof::inject
