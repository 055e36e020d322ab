#include "diagnosis/causes/kernels/attention_pattern.h"

#include "diagnosis/causes/kernels/roofline.h"
#include "facts/assumptions.h"

namespace cuprof::causes {
namespace {

using Kernels = std::span<const KernelRun>;

// The nearest product after `from`, or before it, with only passes over memory in between.
std::optional<size_t> product_beside(Kernels kernels, size_t from, bool is_after) {
  for (size_t distance = 1; distance <= assumed::kLongestChain; ++distance) {
    if (is_after ? from + distance >= kernels.size() : distance > from) break;
    const size_t at = is_after ? from + distance : from - distance;
    const KernelRole role = kernels[at].role();
    if (role == KernelRole::kProduct) return at;
    if (!kernels[at].traits->is_pointwise() && role != KernelRole::kReduction &&
        role != KernelRole::kAuxiliary)
      break;
  }
  return std::nullopt;
}

// Both products of attention have the same FLOPs, but for the widths of keys and values.
bool are_alike(const KernelRun& one, const KernelRun& other) {
  return std::max(one.ns, other.ns) <= assumed::kLikeKernelFactor * std::min(one.ns, other.ns);
}

// A softmax reads and writes the scores, and each product does only one of the two, so it takes
// twice as long as either. Beside a norm they do both, and take at least as long. The test lies
// halfway.
bool passes_outweigh_products(Kernels block) {
  double passes_ns = 0;
  for (const KernelRun& kernel : block)
    if (normalises_rows_unnamed(*kernel.traits, *kernel.config)) passes_ns += kernel.ns;
  return passes_ns > assumed::kLatencyBoundNs &&
         passes_ns >= 1.5 * (block.front().ns + block.back().ns) / 2;
}

struct Scores {
  double rows{};  // Over all heads and batches.
  double columns{};
  double width{};  // Of a key and a value together.
  int64_t queries{};
};

std::optional<Scores> scores_by_shapes(const OperatorWork& first, const OperatorWork& second) {
  // Either product may be given as its transpose.
  const auto [one_side, other_side, key_width] = first.mnk;
  const auto [rows, columns, keys] = second.mnk;
  const int64_t queries = other_side == keys ? one_side : other_side;
  if ((one_side != keys && other_side != keys) || (rows != queries && columns != queries) ||
      first.batches != second.batches || static_cast<double>(key_width) > assumed::kWidestHead)
    return std::nullopt;
  const int64_t value_width = rows == queries ? columns : rows;
  return Scores{static_cast<double>(first.batches) * static_cast<double>(queries),
                static_cast<double>(keys), static_cast<double>(key_width + value_width), queries};
}

// `block` goes from the first product to the second. What the launches do not tell stays 0.
std::optional<Scores> scores_by_launches(Kernels block, const KernelRun& softmax) {
  const KernelRun& first = block.front();
  if (!are_alike(first, block.back())) return std::nullopt;
  Scores scores{.rows = rows_of(*softmax.traits, *softmax.config),
                .columns = static_cast<double>(softmax.traits->most_columns),
                .width = 2 * assumed::kUsualHeadWidth};
  double elements = scores.rows * scores.columns;
  if (elements == 0) {
    for (const KernelRun& kernel : block)
      elements = std::max(elements, elements_of(*kernel.traits, *kernel.config));
    if (scores.rows > 0) scores.columns = elements / scores.rows;
  }
  if (!first.peaks) return scores;
  // A softmax reads and writes each score, of four bytes at most.
  if (elements == 0) elements = softmax.ns * first.peaks->bytes_per_ns * assumed::kAtTheRoof / 8;
  // A classifier ends in a product and a softmax too, but that product is far deeper than a head.
  // Time can overstate the depth about twofold, where memory is the limit.
  const double rate =
      usual_rate(first) > 0 ? usual_rate(first) : usual_rate(*first.peaks, Precision::kTf32);
  const double depth = (first.ns - assumed::kEmptyKernelNs) * rate / (2 * elements);
  return elements > 0 && depth > 2 * assumed::kWidestHead ? std::nullopt : std::optional(scores);
}

// Fused, it takes as long as its products do now. In 16 bits those mostly wait for the scores'
// memory, and there the fused kernel's own rate counts, if that is better.
double fused_attention_ns(const KernelRun& product, const Scores& scores, double products_ns,
                          double passes) {
  if (!product.peaks || product.traits->precision != Precision::k16Bit) return products_ns;
  const auto padded = [](double length) { return std::max(length, assumed::kAttentionTile); };
  const auto queries = static_cast<double>(scores.queries);
  const double rows = queries > 0 ? scores.rows / queries * padded(queries) : scores.rows;
  const double flops = passes * 2 * rows * padded(scores.columns) * scores.width;
  const double rate =
      product.peaks->flops_per_ns(Precision::k16Bit) * assumed::kAttentionEfficiency;
  if (flops == 0 || scores.columns == 0 || rate == 0) return products_ns;
  return std::min(products_ns, assumed::kEmptyKernelNs + flops / rate);
}

class AttentionFinder {
 public:
  void look_around(Kernels kernels, size_t softmax) {
    const std::optional<size_t> before = product_beside(kernels, softmax, false);
    const std::optional<size_t> after = product_beside(kernels, softmax, true);
    if (!before || !after || (last_product_ && &kernels[*before] <= last_product_)) return;
    const Kernels block = kernels.subspan(*before, *after - *before + 1);
    const bool is_nameless = kernels[softmax].traits->is_nameless;
    if (is_nameless && !passes_outweigh_products(block)) return;
    if (kernels[softmax].role() == KernelRole::kSoftmax)
      return add_forward(block, kernels[softmax]);
    std::vector<const KernelRun*> outer;
    for (const auto& [from, is_after] : {std::pair(*before, false), std::pair(*after, true)}) {
      const std::optional<size_t> next = product_beside(kernels, from, is_after);
      if (next && are_alike(kernels[from], kernels[*next])) outer.push_back(&kernels[*next]);
    }
    // The backward pass has two products in a row on either side.
    if (is_nameless && (outer.size() < 2 || outer[1] - outer[0] != std::ssize(block) + 1))
      return add_forward(block, kernels[softmax]);
    add_backward(block, kernels[softmax], outer);
  }

  std::vector<UnfusedAttention> found;

 private:
  void add_forward(Kernels block, const KernelRun& softmax) {
    const KernelRun& first = block.front();
    const KernelRun& second = block.back();
    const std::optional<Scores> scores = first.work && second.work
                                             ? scores_by_shapes(*first.work, *second.work)
                                             : scores_by_launches(block, softmax);
    // A fused kernel would spend most of each tile on padding.
    if (!scores || (scores->columns > 0 && scores->columns < assumed::kAttentionTile / 2)) return;
    forward_[rows_of(*softmax.traits, *softmax.config)] = last_forward_.emplace(*scores);
    add(block, *scores, fused_attention_ns(first, *scores, first.ns + second.ns, 1));
  }

  void add_backward(Kernels block, const KernelRun& softmax,
                    const std::vector<const KernelRun*>& outer) {
    const double rows = rows_of(*softmax.traits, *softmax.config);
    const auto same = forward_.find(rows);
    if (!last_forward_ || (rows > 0 && same == forward_.end())) return;
    const Scores& scores = rows > 0 ? same->second : *last_forward_;
    double products_ns = block.front().ns + block.back().ns;
    for (const KernelRun* product : outer) products_ns += product->ns;
    // It works out the scores again, which is a fifth product.
    products_ns += block.front().ns;
    add(block, scores, fused_attention_ns(block.front(), scores, products_ns, 2.5));
    found.back().kernels.insert(found.back().kernels.end(), outer.begin(), outer.end());
  }

  void add(Kernels block, const Scores& scores, double fused_ns) {
    UnfusedAttention& attention = found.emplace_back(
        UnfusedAttention{{},
                         fused_ns,
                         scores.queries,
                         scores.queries > 0 ? static_cast<int64_t>(scores.columns) : 0});
    for (const KernelRun& kernel : block) attention.kernels.push_back(&kernel);
    last_product_ = &block.back();
  }

  std::map<double, Scores> forward_;  // By the rows of the softmax.
  std::optional<Scores> last_forward_;
  const KernelRun* last_product_ = nullptr;
};

}  // namespace

std::vector<UnfusedAttention> find_unfused_attention(
    std::span<const std::span<const KernelRun>> stretches) {
  AttentionFinder finder;
  for (const Kernels kernels : stretches) {
    for (size_t at = 0; at < kernels.size(); ++at) {
      const KernelRole role = kernels[at].role();
      if (role == KernelRole::kSoftmax || role == KernelRole::kSoftmaxBackward ||
          normalises_rows_unnamed(*kernels[at].traits, *kernels[at].config))
        finder.look_around(kernels, at);
    }
  }
  return std::move(finder.found);
}

}  // namespace cuprof::causes
