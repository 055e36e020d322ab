// The FLOPs and memory traffic of a trace's operators and calls of cuBLAS, each worked out once.
//
//   OperatorWorks works(trace);
//   if (const OperatorWork* work = works.of(range)) ...
#pragma once

#include <map>

#include "gpu/operator_model.h"
#include "trace/trace.h"

namespace cuprof {

class OperatorWorks {
 public:
  explicit OperatorWorks(const Trace& trace) : trace_(&trace) {}

  // Null if it has no shapes or no model. It needs the range's name and shapes, and lasts as long
  // as this does.
  const OperatorWork* of(const Range& range);
  const OperatorWork* of(const Product& product);

 private:
  using Key = std::pair<StringId, StringId>;

  void model_convolutions();

  const Trace* trace_;
  std::map<Key, std::optional<OperatorWork>> works_;
  std::map<std::array<uint64_t, 4>, OperatorWork> products_;
  bool has_convolutions_ = false;
};

// "m=768 n=8192 k=3072"
std::string sizes_of(const Product& product);

}  // namespace cuprof
