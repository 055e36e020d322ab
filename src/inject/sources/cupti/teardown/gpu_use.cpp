#include "inject/sources/cupti/teardown/gpu_use.h"

#include <tuple>

namespace cuprof::inject {

void GpuUse::follow(const CallPlan& plan, const CUpti_CallbackData& call) {
  if (plan.use == UseEffect::kGraph) has_graphs_ = true;
  // The arguments of a failed call may point anywhere.
  if (plan.use != UseEffect::kStream || call.callbackSite != CUPTI_API_EXIT ||
      *static_cast<const CUresult*>(call.functionReturnValue) != CUDA_SUCCESS)
    return;
  void* stream = plan.arguments.stream(call.functionParams).value_or(nullptr);
  constinit thread_local std::tuple<CUcontext, void*, uint32_t> last{};
  const std::tuple now(call.context, stream, generation_.load(std::memory_order_relaxed));
  if (std::exchange(last, now) != now) note(call.context, static_cast<CUstream>(stream));
}

void GpuUse::follow(CUpti_CallbackId change, const CUpti_ResourceData& resource) {
  switch (change) {
    case CUPTI_CBID_RESOURCE_CONTEXT_CREATED:
      note(resource.context, nullptr);
      break;
    case CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING: {
      const std::scoped_lock lock(mutex_);
      ++generation_;
      streams_.erase(resource.context);
      // A stream can be used while another context than its own is current.
      for (auto& [context, streams] : streams_) {
        if (!std::exchange(streams, {}).empty()) has_lost_streams_ = true;
      }
      break;
    }
    case CUPTI_CBID_RESOURCE_STREAM_DESTROY_STARTING: {
      const std::scoped_lock lock(mutex_);
      ++generation_;
      for (auto& [context, streams] : streams_) streams.erase(resource.resourceHandle.stream);
      break;
    }
    case CUPTI_CBID_RESOURCE_GRAPH_CREATED:
    case CUPTI_CBID_RESOURCE_GRAPHNODE_CREATE_STARTING:
    case CUPTI_CBID_RESOURCE_GRAPHEXEC_CREATED:
      has_graphs_ = true;
      break;
    default:
      break;
  }
}

void GpuUse::note(CUcontext context, CUstream stream) {
  if (!context) return;
  const std::scoped_lock lock(mutex_);
  std::set<CUstream>& streams = streams_[context];
  if (stream && stream != CU_STREAM_LEGACY && stream != CU_STREAM_PER_THREAD)
    streams.insert(stream);
}

void GpuUse::forget_handles() {
  const std::scoped_lock lock(mutex_);
  ++generation_;
  streams_.clear();
}

StreamsByContext GpuUse::streams() const {
  const std::scoped_lock lock(mutex_);
  return streams_;
}

}  // namespace cuprof::inject
