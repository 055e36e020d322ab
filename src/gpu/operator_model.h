// The arithmetic and the memory traffic of PyTorch's operators, from the shapes of their inputs.
//
//   const std::optional<OperatorWork> work = model_operator("aten::mm", parse_shapes(text));
//
// FLOPs are counted as torch.utils.flop_counter does: two for each multiply and add of products,
// convolutions and attention, and none for the rest. Each input and output is moved once.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace cuprof {

using Shape = std::vector<int64_t>;  // Empty for what is no tensor.

// No tensor is this long, and products of a few such lengths stay finite.
constexpr int64_t kLongestSide = int64_t{1} << 40U;

// "[[8, 64], [], [64]]". A list of tensors counts as no tensor, and so does all after any damage.
std::vector<Shape> parse_shapes(std::string_view text);

enum class OperatorKind : uint8_t { kProduct, kConvolution, kAttention, kPointwise };

struct OperatorWork {
  OperatorKind kind{};
  double flops{};
  double elements{};             // Read and written.
  double written{};              // Of those, by a pointwise operator.
  std::array<int64_t, 3> mnk{};  // Of a product.
  int64_t batches = 1;
};

// Nothing for an operator that has no model. A convolution's strides are not among its shapes, so
// a forward one also needs its `output`.
std::optional<OperatorWork> model_operator(std::string_view name, const std::vector<Shape>& inputs,
                                           const Shape& output = {});

// Of `batches` results with `rows` rows, whose columns lie side by side in memory.
OperatorWork model_product(int64_t rows, int64_t columns, int64_t depth, int64_t batches);

bool is_forward_convolution(std::string_view name);

// Its inputs are the gradient of the output, the input and the weights.
bool is_backward_convolution(std::string_view name);

// Whether a convolution of these inputs can have given `shape`.
bool is_convolution_output(const std::vector<Shape>& inputs, const Shape& shape);

// One whose only work is to lay a tensor out anew.
bool only_reorders(std::string_view name);

}  // namespace cuprof
