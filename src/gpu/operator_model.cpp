#include "gpu/operator_model.h"

#include <algorithm>
#include <charconv>
#include <span>

namespace cuprof {
namespace {

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> operators) {
  constexpr std::string_view kPrefix = "aten::";
  return name.starts_with(kPrefix) &&
         std::ranges::count(operators, name.substr(kPrefix.size())) > 0;
}

double size_of(std::span<const int64_t> shape) {
  double size = shape.empty() ? 0 : 1;
  for (const int64_t length : shape) size *= static_cast<double>(length);
  return size;
}

// The two matrices, if it is a product.
std::span<const Shape> factors_of(std::string_view name, const std::vector<Shape>& inputs) {
  const bool adds = is_one_of(name, {"addmm", "addmm_", "baddbmm", "_addmm_activation"});
  if (!adds && !is_one_of(name, {"mm", "bmm", "_scaled_mm", "_int_mm"})) return {};
  if (inputs.size() < (adds ? 3U : 2U)) return {};
  const std::span<const Shape> both = std::span(inputs).subspan(adds ? 1 : 0, 2);
  const size_t rank = both[0].size();
  const bool fit =
      (rank == 2 || rank == 3) && both[1].size() == rank && both[0][rank - 1] == both[1][rank - 2];
  return fit ? both : std::span<const Shape>();
}

// All weights are applied at each place of the output, or of the input if it is transposed. Either
// way that is the smaller of the two.
std::optional<OperatorWork> model_convolution(const Shape& input, const Shape& weight,
                                              const Shape& output, double passes) {
  if (input.size() < 3 || weight.size() != input.size() || output.size() != input.size())
    return std::nullopt;
  const double places =
      std::min(size_of(std::span(input).subspan(2)), size_of(std::span(output).subspan(2)));
  return OperatorWork{
      .kind = OperatorKind::kConvolution,
      .flops = passes * 2 * static_cast<double>(input[0]) * places * size_of(weight),
      .elements = passes * (size_of(input) + size_of(weight) + size_of(output))};
}

// Queries, keys and values are batch x heads x length x width.
std::optional<OperatorWork> model_attention(std::span<const Shape> inputs, bool is_backward) {
  if (inputs.size() < 3 ||
      std::ranges::any_of(inputs.first(3), [](const Shape& one) { return one.size() != 4; }))
    return std::nullopt;
  const double queries = size_of(std::span(inputs[0]).first(3));
  const double scores = queries * static_cast<double>(inputs[1][2]);
  const auto key_width = static_cast<double>(inputs[0][3]);
  const auto value_width = static_cast<double>(inputs[2][3]);
  const double elements =
      size_of(inputs[0]) + size_of(inputs[1]) + size_of(inputs[2]) + queries * value_width;
  // The backward pass works out the scores again, and then has two products for each forward one.
  return OperatorWork{
      .kind = OperatorKind::kAttention,
      .flops =
          2 * scores * (is_backward ? 3 * key_width + 2 * value_width : key_width + value_width),
      .elements = is_backward ? 2 * elements : elements};
}

// It reads each input and writes one array like the largest.
bool is_pointwise_operator(std::string_view name) {
  if (name.ends_with('_')) name.remove_suffix(1);
  return is_one_of(name, {"add",
                          "sub",
                          "mul",
                          "div",
                          "neg",
                          "pow",
                          "sqrt",
                          "rsqrt",
                          "exp",
                          "log",
                          "abs",
                          "addcmul",
                          "addcdiv",
                          "lerp",
                          "clamp",
                          "clamp_min",
                          "where",
                          "masked_fill",
                          "relu",
                          "leaky_relu",
                          "gelu",
                          "silu",
                          "tanh",
                          "sigmoid",
                          "hardtanh",
                          "threshold_backward",
                          "gelu_backward",
                          "silu_backward",
                          "tanh_backward",
                          "sigmoid_backward",
                          "_softmax",
                          "_log_softmax",
                          "_softmax_backward_data",
                          "_log_softmax_backward_data",
                          "native_layer_norm",
                          "native_layer_norm_backward",
                          "native_batch_norm",
                          "native_batch_norm_backward",
                          "cudnn_batch_norm",
                          "cudnn_batch_norm_backward"});
}

std::optional<OperatorWork> model_pointwise(std::string_view name,
                                            const std::vector<Shape>& inputs) {
  OperatorWork work{.kind = OperatorKind::kPointwise};
  for (const Shape& input : inputs) {
    work.elements += size_of(input);
    work.written = std::max(work.written, size_of(input));
  }
  // The output of these is among their inputs, or small.
  if (is_one_of(name, {"copy_", "fill_", "sum", "mean"})) return work;
  work.elements += work.written;
  return is_pointwise_operator(name) ? std::optional(work) : std::nullopt;
}

}  // namespace

std::vector<Shape> parse_shapes(std::string_view text) {
  constexpr size_t kMostDimensions = 16;
  std::vector<Shape> shapes;
  int depth = 0;
  for (size_t at = 0; at < text.size() && depth >= 0; ++at) {
    if (text[at] == '[' && ++depth == 2) shapes.emplace_back();
    if (text[at] == ']') --depth;
    if (depth != 2 || (text[at] != '-' && (text[at] < '0' || text[at] > '9'))) continue;
    int64_t length = -1;
    const char* end = std::from_chars(&text[at], text.data() + text.size(), length).ptr;
    if (length < 0 || length > kLongestSide || shapes.back().size() == kMostDimensions) {
      shapes.pop_back();
      break;
    }
    shapes.back().push_back(length);
    at = static_cast<size_t>(end - text.data()) - 1;
  }
  return shapes;
}

OperatorWork model_product(int64_t rows, int64_t columns, int64_t depth, int64_t batches) {
  const double outputs = size_of(std::array{batches, rows, columns});
  return {.kind = OperatorKind::kProduct,
          .flops = 2 * outputs * static_cast<double>(depth),
          .elements = size_of(std::array{batches, rows + columns, depth}) + outputs,
          .mnk = {rows, columns, depth},
          .batches = batches};
}

bool is_forward_convolution(std::string_view name) {
  return is_one_of(name, {"convolution", "cudnn_convolution_relu", "cudnn_convolution_add_relu"});
}

bool is_backward_convolution(std::string_view name) {
  return is_one_of(name, {"convolution_backward"});
}

bool is_convolution_output(const std::vector<Shape>& inputs, const Shape& shape) {
  if (inputs.size() < 2 || shape.size() < 3 || inputs[0].size() != shape.size() ||
      inputs[1].size() != shape.size() || inputs[0][0] != shape[0])
    return false;
  const bool is_transposed = inputs[0][1] == inputs[1][0] && shape[1] == inputs[1][1];
  return shape[1] == inputs[1][0] || is_transposed;
}

std::optional<OperatorWork> model_operator(std::string_view name, const std::vector<Shape>& inputs,
                                           const Shape& output) {
  if (const std::span<const Shape> factors = factors_of(name, inputs); !factors.empty()) {
    const Shape& left = factors[0];
    return model_product(left[left.size() - 2], factors[1].back(), left.back(),
                         left.size() == 3 ? left[0] : 1);
  }
  if (is_forward_convolution(name) && inputs.size() >= 2)
    return model_convolution(inputs[0], inputs[1], output, 1);
  if (is_backward_convolution(name) && inputs.size() >= 3 && inputs[1].size() >= 3) {
    // The shapes do not tell which gradients are wanted. An image, of at most four channels, needs
    // none.
    constexpr int64_t kImageChannels = 4;
    return model_convolution(inputs[1], inputs[2], inputs[0],
                             inputs[1][1] > kImageChannels ? 2 : 1);
  }
  if (is_one_of(name, {"cudnn_convolution_backward"}) && inputs.size() >= 3 &&
      inputs[0].size() >= 3)
    return model_operator("aten::convolution_backward", {inputs[1], inputs[0], inputs[2]});
  if (name.starts_with("aten::_scaled_dot_product_") && !name.ends_with("_math") &&
      !inputs.empty()) {
    const bool is_backward = name.ends_with("_backward");
    return model_attention(std::span(inputs).subspan(is_backward ? 1 : 0), is_backward);
  }
  return model_pointwise(name, inputs);
}

bool only_reorders(std::string_view name) {
  return is_one_of(name, {"contiguous", "reshape", "flatten"});
}

}  // namespace cuprof
