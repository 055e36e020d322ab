// For --graphs sampled: graphs are traced as a whole, but for one launch of each in so many, around
// which that is switched off so that its nodes get records.
//
// A whole launch writes its nodes' times over those of the last launch that was traced by node. So
// a graph stays traced by node until CUPTI has taken the times of its last launch.
#pragma once

#include <mutex>
#include <unordered_map>

#include "inject/activity_buffers.h"

namespace cuprof::inject {

class GraphSampler {
 public:
  GraphSampler(const Cupti& cupti, const ActivityBuffers& buffers)
      : cupti_(&cupti), buffers_(&buffers) {}

  // At the entry and the exit of each call that launches a graph, nested ones too.
  void enter(const void* graph);
  void leave(uint32_t correlation);

 private:
  struct Launches {
    uint32_t whole_left = 0;
    uint32_t by_node_in_a_row = 0;
    uint32_t last_correlation = 0;
  };

  bool wants_nodes(Launches& launches);

  const Cupti* cupti_;
  const ActivityBuffers* buffers_;
  std::mutex mutex_;
  std::unordered_map<const void*, Launches> graphs_;
  uint32_t sampling_threads_ = 0;
  uint64_t samples_begun_ = 0;
};

}  // namespace cuprof::inject
