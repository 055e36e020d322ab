#include "facts/operator_works.h"

#include <fmt/format.h>

#include "facts/assumptions.h"
#include "trace/scan.h"

namespace cuprof {
namespace {

struct MeanWork {
  std::optional<OperatorWork> work;
  double count = 0;

  void add(const OperatorWork& one, double times) {
    OperatorWork& mean = work ? *work : work.emplace(one);
    count += times;
    mean.flops += (one.flops - mean.flops) * times / count;
    mean.elements += (one.elements - mean.elements) * times / count;
  }
};

}  // namespace

const OperatorWork* OperatorWorks::of(const Range& range) {
  if (range.shapes == StringId::kNone) return nullptr;
  const Definitions& all = trace_->definitions();
  const Key key{range.name, range.shapes};
  auto found = works_.find(key);
  if (found == works_.end()) {
    if (!has_convolutions_ && is_forward_convolution(all[range.name])) model_convolutions();
    found =
        works_.try_emplace(key, model_operator(all[range.name], parse_shapes(all[range.shapes])))
            .first;
  }
  return found->second ? &*found->second : nullptr;
}

const OperatorWork* OperatorWorks::of(const Product& product) {
  // cuBLAS stores a column's elements side by side, so its result is the transpose of PyTorch's.
  const std::array sizes{product.n, product.m, product.k, product.batches};
  if (std::ranges::min(sizes) == 0 || std::cmp_greater(std::ranges::max(sizes), kLongestSide))
    return nullptr;
  const auto [entry, is_new] = products_.try_emplace(sizes);
  const auto side = [&](size_t at) { return static_cast<int64_t>(sizes.at(at)); };
  if (is_new) entry->second = model_product(side(0), side(1), side(2), side(3));
  return &entry->second;
}

// A convolution's output is the input of one of the next operators. Where that takes a list, as
// cat does, only its gradient tells. Convolutions of the same inputs can differ in their strides,
// and each then gets their mean, which keeps the sum right.
void OperatorWorks::model_convolutions() {
  struct Awaited {
    Key key;
    std::vector<Shape> inputs;
    int64_t end_ns{};
    size_t tries_left{};
  };
  has_convolutions_ = true;
  const Definitions& all = trace_->definitions();
  std::map<ThreadId, Awaited> awaited;
  std::map<Key, MeanWork> by_next;
  std::map<Key, double> backward_counts;
  constexpr ColumnSet kColumns{&Range::name, &Range::thread, &Range::shapes};
  for_each_in_order<Range>(*trace_, {.columns = kColumns}, [&](const Range& range) {
    if (range.shapes == StringId::kNone) return;
    const Key key{range.name, range.shapes};
    Awaited& last = awaited[range.thread];
    if (last.tries_left > 0 && range.start_ns >= last.end_ns) {
      --last.tries_left;
      const std::vector<Shape> next = parse_shapes(all[range.shapes]);
      if (!next.empty() && is_convolution_output(last.inputs, next[0])) {
        last.tries_left = 0;
        by_next[last.key].add(*model_operator(all[last.key.first], last.inputs, next[0]), 1);
      }
    }
    if (is_backward_convolution(all[range.name])) ++backward_counts[key];
    if (is_forward_convolution(all[range.name])) {
      last = {key, parse_shapes(all[range.shapes]), range.end_ns(), assumed::kManyRepeats};
      by_next.try_emplace(key);
    }
  });

  std::map<std::pair<Shape, Shape>, MeanWork> by_gradient;
  for (const auto& [key, count] : backward_counts) {
    const std::vector<Shape> given = parse_shapes(all[key.second]);
    if (given.size() < 3) continue;
    if (const auto work = model_operator("aten::convolution", {given[1], given[2]}, given[0]))
      by_gradient[{given[1], given[2]}].add(*work, count);
  }
  for (const auto& [key, mean] : by_next) {
    const std::vector<Shape> inputs = parse_shapes(all[key.second]);
    works_[key] =
        mean.work || inputs.size() < 2 ? mean.work : by_gradient[{inputs[0], inputs[1]}].work;
  }
}

std::string sizes_of(const Product& product) {
  return fmt::format("m={} n={} k={}{}", product.m, product.n, product.k,
                     product.batches == 1 ? "" : fmt::format(" batches={}", product.batches));
}

}  // namespace cuprof
