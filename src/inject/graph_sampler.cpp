#include "inject/graph_sampler.h"

namespace cuprof::inject {
namespace {

// By node, a replay costs several times as much.
constexpr uint32_t kOneIn = 16;

struct GraphLaunch {
  uint32_t depth;
  const void* graph;
  bool sampling;
  uint64_t samples_ended;  // Before it began.
};
constinit thread_local GraphLaunch graph_launch{};

}  // namespace

bool GraphSampler::wants_nodes(Launches& launches) {
  if (launches.by_node_in_a_row > 0) {
    // A program that was ahead of the GPU twice will mostly stay so, and a flush takes time.
    if (launches.by_node_in_a_row > 2 && launches.by_node_in_a_row % kOneIn != 0) return true;
    cupti_->flush_all(0);
    if (!buffers_->has_times_of(launches.last_correlation)) return true;
    launches = {.whole_left = kOneIn - 1};
  }
  if (launches.whole_left == 0) return true;
  --launches.whole_left;
  return false;
}

void GraphSampler::enter(const void* graph) {
  GraphLaunch& launch = graph_launch;
  if (launch.depth++ > 0) return;
  const std::scoped_lock lock(mutex_);
  launch.graph = graph;
  launch.sampling = wants_nodes(graphs_[graph]);
  launch.samples_ended = samples_begun_ - sampling_threads_;
  if (!launch.sampling) return;
  ++samples_begun_;
  // Safe only because it was on when the graph was instantiated.
  if (sampling_threads_++ == 0) cupti_->disable(CUPTI_ACTIVITY_KIND_GRAPH_TRACE);
}

void GraphSampler::leave(uint32_t correlation) {
  GraphLaunch& launch = graph_launch;
  if (launch.depth == 0) return;
  if (--launch.depth > 0) return;
  const std::scoped_lock lock(mutex_);
  // Another thread's sample switches this launch too.
  if (samples_begun_ != launch.samples_ended) {
    Launches& launches = graphs_[launch.graph];
    ++launches.by_node_in_a_row;
    launches.last_correlation = correlation;
  }
  if (launch.sampling && --sampling_threads_ == 0) cupti_->enable(CUPTI_ACTIVITY_KIND_GRAPH_TRACE);
}

}  // namespace cuprof::inject
