// Kernels only put a tensor's elements in another order: cuDNN's around each convolution of an
// NCHW tensor, and the copies that make a tensor contiguous. With the channels last, the layers
// between the convolutions get other kernels too, which often matters more.
#include <cmath>

#include "diagnosis/causes/kernels/kernel_cause.h"
#include "facts/assumptions.h"
#include "gpu/occupancy.h"

namespace cuprof::causes {
namespace {

bool is_transposition(const KernelRun& kernel) {
  return kernel.role() == KernelRole::kTransposition &&
         kernel.traits->nchw_layer != NchwLayer::kRepacking;
}

// Whether the first kernel writes all of an operand of the product that follows it.
bool writes_next_operand(std::span<const KernelRun> kernels) {
  const auto next =
      std::ranges::find_if(kernels.first(std::min<size_t>(kernels.size(), 3)),
                           [](auto& one) { return one.role() != KernelRole::kStridedCopy; });
  if (next == kernels.end() || next->role() != KernelRole::kProduct || next->is_attention ||
      !next->work || next->work->kind != OperatorKind::kProduct)
    return false;
  const KernelRun& copy = kernels[0];
  const double written = elements_of(*copy.traits, *copy.config);
  if (written == 0) return false;
  const double block = written / static_cast<double>(blocks_of(*copy.config));
  const auto [m, n, k] = next->work->mnk;
  return std::ranges::any_of(std::array{m, n}, [&](int64_t side) {
    const double operand = static_cast<double>(side) * static_cast<double>(k) *
                           static_cast<double>(next->work->batches);
    return operand <= written && operand > written - block;
  });
}

// The same kernel assigns to a slice. Its operator tells the two apart, or else what reads it.
bool is_reordering_copy(std::span<const KernelRun> from_copy) {
  const KernelRun& kernel = from_copy[0];
  return kernel.role() == KernelRole::kStridedCopy && !kernel.is_attention &&
         (kernel.is_in_operator ? kernel.only_reorders : writes_next_operand(from_copy));
}

// cuDNN has fast kernels for all filters in 16 bits, but only for small ones in FP32.
double depthwise_factor(const KernelRun& kernel, bool any_is_wide) {
  const NchwLayer layer = kernel.traits->nchw_layer;
  if (kernel.traits->precision == Precision::k16Bit) return assumed::kNhwcDepthwiseFactor;
  if (kernel.traits->precision != Precision::kFp32) return 1;
  if (layer == NchwLayer::kDepthwiseWide) return assumed::kNhwcWideFp32DepthwiseFactor;
  return layer == NchwLayer::kDepthwiseWeights && any_is_wide ? 1 : assumed::kNhwcDepthwiseFactor;
}

// The time of the same layer with the channels last, which may be longer.
double nhwc_ns(const KernelRun& kernel, bool any_filter_is_wide) {
  const auto blocks = static_cast<double>(blocks_of(*kernel.config));
  const double sms = kernel.device->sm_count;
  if (kernel.ns < assumed::kLatencyBoundNs || blocks == 0 || sms == 0) return kernel.ns;
  const double filled = std::min(1.0, blocks / (sms * assumed::kBatchNormBlocksPerSm));
  switch (kernel.traits->nchw_layer) {
    case NchwLayer::kNone:
      break;
    case NchwLayer::kBatchNorm:
      return kernel.ns * filled;
    case NchwLayer::kNativeBatchNorm:
      return kernel.ns * filled * assumed::kNhwcNativeBatchNormFactor;
    case NchwLayer::kRepacking:
      return kernel.ns * assumed::kNhwcRepackingSlowdown;
    case NchwLayer::kGroupNorm:
      return kernel.ns * assumed::kNhwcGroupNormFactor;
    case NchwLayer::kBilinear:
      return kernel.ns * blocks / sms / std::ceil(blocks / sms) * assumed::kNhwcBilinearSlowdown;
    case NchwLayer::kBilinearBackward:
      return std::min(kernel.ns,
                      blocks * kernel.config->block_x / sms / assumed::kNhwcBilinearRate);
    case NchwLayer::kNearest:
      return kernel.ns * assumed::kNhwcNearestFactor;
    case NchwLayer::kMaxPoolBackward:
      return kernel.ns * assumed::kNhwcMaxPoolBackwardFactor;
    case NchwLayer::kDepthwise:
    case NchwLayer::kDepthwiseWide:
    case NchwLayer::kDepthwiseWeights:
      return kernel.ns * depthwise_factor(kernel, any_filter_is_wide);
  }
  return kernel.ns;
}

std::string_view words_for(NchwLayer layer) {
  if (layer <= NchwLayer::kNativeBatchNorm) return "the batch norms";
  if (layer == NchwLayer::kMaxPoolBackward) return "the pooling";
  return layer >= NchwLayer::kDepthwise ? "the depthwise convolutions" : "the upsampling";
}

// What one of the two fixes does to a segment.
struct Mending {
  std::vector<std::pair<const KernelRun*, double>> gains;
  double gained_ns = 0;
  double lost_ns = 0;

  void add(const KernelRun& kernel, double mended_ns) {
    if (mended_ns < kernel.ns) gains.emplace_back(&kernel, kernel.ns - mended_ns);
    (mended_ns < kernel.ns ? gained_ns : lost_ns) += std::abs(kernel.ns - mended_ns);
  }
  [[nodiscard]] double saved_ns() const { return std::max(gained_ns - lost_ns, 0.0); }
};

// Without conversions the convolutions run in NCHW, and the fix might bring some in.
Mending put_channels_last(const KernelSequence& sequence) {
  Mending mending;
  if (std::ranges::none_of(sequence.kernels, is_transposition)) return mending;
  const bool any_filter_is_wide = std::ranges::any_of(sequence.kernels, [](const KernelRun& one) {
    return one.traits->nchw_layer == NchwLayer::kDepthwiseWide;
  });
  for (const KernelRun& kernel : sequence.kernels)
    mending.add(kernel, is_transposition(kernel) ? 0 : nhwc_ns(kernel, any_filter_is_wide));
  return mending;
}

Mending drop_copies(const KernelSequence& sequence) {
  Mending mending;
  for (const std::span<const KernelRun> kernels : sequence.stretches) {
    for (size_t at = 0; at < kernels.size(); ++at)
      if (is_reordering_copy(kernels.subspan(at))) mending.add(kernels[at], 0);
  }
  return mending;
}

class LayoutConversion final : public KernelCause {
 public:
  using KernelCause::KernelCause;

  [[nodiscard]] Description describe() const override {
    if (mend_ != put_channels_last) return description({}, "contiguous");
    std::vector<Fact> facts{{"conversions", conversions_},
                            {"conversions_ns", static_cast<int64_t>(conversions_ns_)}};
    double layers_ns = 0;
    for (const auto& [layer, saved_ns] : layers_) layers_ns += saved_ns;
    const bool is_fair_part = layers_ns > conversions_ns_ / 10;
    const auto most = std::ranges::max_element(layers_, {}, [](auto& one) { return one.second; });
    facts.insert(facts.end(),
                 {{"layers_saved_ns", static_cast<int64_t>(is_fair_part ? layers_ns : 0)},
                  {"layer", is_fair_part ? most->first : ""}});
    return description(std::move(facts), "");
  }

 private:
  void study(const KernelSequence& sequence) override {
    if (!mend_) choose_fix(sequence);
    if (!mend_) return;
    const Mending mending = mend_(sequence);
    // A plan can't lengthen kernels, so what some layers lose comes out of all the gains.
    for (const auto& [kernel, gain_ns] : mending.gains) {
      const double saved_ns =
          shorten(*kernel, kernel->ns - gain_ns * mending.saved_ns() / mending.gained_ns);
      if (is_transposition(*kernel)) {
        ++conversions_;
        conversions_ns_ += kernel->ns;
      } else {
        layers_[words_for(kernel->traits->nchw_layer)] += saved_ns;
      }
    }
  }

  // The finding is about the fix that saves more.
  void choose_fix(const KernelSequence& sequence) {
    const double converting_ns = put_channels_last(sequence).saved_ns();
    const double copying_ns = drop_copies(sequence).saved_ns();
    if (converting_ns + copying_ns > 0)
      mend_ = converting_ns >= copying_ns ? put_channels_last : drop_copies;
  }

  Mending (*mend_)(const KernelSequence&) = nullptr;
  uint64_t conversions_ = 0;
  double conversions_ns_ = 0;
  std::map<std::string_view, double> layers_;
};

}  // namespace

std::unique_ptr<Cause> layout_conversion(const Program& program) {
  return std::make_unique<LayoutConversion>(program);
}

}  // namespace cuprof::causes
