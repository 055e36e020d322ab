// Kernels that are bound by memory hand their results to one another through it. Fused, each such
// hand-over saves a write and a read.
#include "diagnosis/causes/kernels/kernel_cause.h"
#include "diagnosis/causes/kernels/roofline.h"

namespace cuprof::causes {
namespace {

bool is_fusable(const KernelRun& kernel) {
  const KernelTraits& traits = *kernel.traits;
  const bool passes_over_memory = traits.is_pointwise() || (traits.role >= KernelRole::kSoftmax &&
                                                            traits.role <= KernelRole::kReduction &&
                                                            traits.role != KernelRole::kPooling);
  const bool is_alone = traits.maker == KernelMaker::kLibrary ||
                        (traits.maker == KernelMaker::kXla && kernel.xla_program != EventId::kNone);
  return passes_over_memory && is_alone && !kernel.is_attention;
}

// The time that it spends on one of its arrays. What it takes beyond the memory's time is
// arithmetic, which fusing does not save.
double operand_ns(const KernelRun& kernel) {
  const double share_ns = kernel.ns / kernel.traits->operands;
  const double most_bytes =
      2 * elements_of(*kernel.traits, *kernel.config) * bytes_of(kernel.traits->precision);
  const double most_ns = kernel.peaks ? memory_ns(*kernel.peaks, most_bytes) : 0;
  return most_ns > 0 ? std::min(share_ns, most_ns + assumed::kEmptyKernelNs) : share_ns;
}

// A trace has no addresses, so a kernel is taken to read what the one before it wrote if their
// sizes agree.
bool hands_over(const KernelRun& from, const KernelRun& to) {
  if (!is_fusable(from) || !is_fusable(to) || from.role() == KernelRole::kReduction ||
      to.role() == KernelRole::kFill ||
      (!from.traits->is_pointwise() && !to.traits->is_pointwise()))
    return false;
  // Within one program, XLA has fused what it could.
  if (from.traits->maker == KernelMaker::kXla && from.xla_program == to.xla_program) return false;
  const double written = elements_of(*from.traits, *from.config);
  const double read = elements_of(*to.traits, *to.config);
  if (written > 0 && read > 0) {
    // Each is known only to a block, and to a factor of two.
    const double block = elements_of(
        *from.traits, {.grid_x = 1, .grid_y = 1, .grid_z = 1, .block_x = from.config->block_x});
    const auto [least, most] = std::minmax(written, read);
    return most - least <= 2 * block || std::abs(most - 2 * least) <= 2 * block;
  }
  return std::max(operand_ns(from), operand_ns(to)) <=
         assumed::kLikeKernelFactor * std::min(operand_ns(from), operand_ns(to));
}

// The same launch again belongs to the next step, or to the next tensor of a list.
bool repeats_any(std::span<const KernelRun> chain, const KernelRun& kernel) {
  return std::ranges::any_of(chain, [&](const KernelRun& earlier) {
    return earlier.traits == kernel.traits && earlier.config == kernel.config &&
           earlier.stack == kernel.stack;
  });
}

bool updates_weights(const KernelRun& kernel) {
  return kernel.role() == KernelRole::kForeach && !kernel.traits->clips &&
         kernel.pass != Pass::kForward && kernel.pass != Pass::kBackward;
}

class UnfusedKernels final : public KernelCause {
 public:
  using KernelCause::KernelCause;

  [[nodiscard]] Description describe() const override {
    // Each of the two fixes is named if it is a fair part of the saving.
    const auto part_ns = [&](double saved_ns) {
      return static_cast<int64_t>(saved_ns > (chains_ns_ + optimizer_ns_) / 10 ? saved_ns : 0);
    };
    return description({{"chains", chains_},
                        {"chains_saved_ns", part_ns(chains_ns_)},
                        {"optimizer_saved_ns", part_ns(optimizer_ns_)}},
                       part_ns(chains_ns_) == 0 ? "optimizer"
                       : is_compiled_           ? "compiled"
                                                : "");
  }

 private:
  void study(const KernelSequence& sequence) override {
    for (std::span<const KernelRun> rest : sequence.stretches) {
      while (!rest.empty()) {
        is_compiled_ = is_compiled_ || rest[0].traits->maker == KernelMaker::kInductor;
        rest = rest.subspan(updates_weights(rest[0]) ? fuse_optimizer(rest) : fuse_chain(rest));
      }
    }
  }

  // Each of these takes the kernels at the start that belong together, and says how many.
  size_t fuse_chain(std::span<const KernelRun> kernels) {
    size_t count = 1;
    double total_ns = kernels[0].ns;
    double longest_ns = total_ns;
    double saved_ns = 0;
    for (; count < std::min(kernels.size(), assumed::kLongestChain); ++count) {
      const KernelRun& next = kernels[count];
      if (!hands_over(kernels[count - 1], next) || repeats_any(kernels.first(count), next)) break;
      total_ns += next.ns;
      longest_ns = std::max(longest_ns, next.ns);
      saved_ns += 2 * std::min(operand_ns(kernels[count - 1]), operand_ns(next));
    }
    if (saved_ns <= 0) return count;
    // Compiling the model would not reach an optimiser that takes its tensors one by one.
    const bool is_optimizers = kernels[0].pass == Pass::kOptimizer;
    chains_ += is_optimizers ? 0 : 1;
    const double factor = std::max(total_ns - saved_ns, longest_ns) / total_ns;
    for (const KernelRun& kernel : kernels.first(count))
      (is_optimizers ? optimizer_ns_ : chains_ns_) += shorten(kernel, kernel.ns * factor);
    for (const KernelRun& kernel : kernels.subspan(1, count - 1)) drop_launch(kernel);
    return count;
  }

  size_t fuse_optimizer(std::span<const KernelRun> kernels) {
    const std::span<const KernelRun> update(kernels.begin(),
                                            std::ranges::find_if_not(kernels, updates_weights));
    const auto has = [&](auto&& test) { return std::ranges::any_of(update, test); };
    if (!has([&](const KernelRun& kernel) { return kernel.traits != update[0].traits; }))
      return update.size();
    const double factor = has([](const KernelRun& kernel) { return kernel.traits->takes_root; })
                              ? assumed::kFusedAdamTraffic
                              : assumed::kFusedSgdTraffic;
    for (const KernelRun& kernel : update) {
      optimizer_ns_ += shorten(kernel, kernel.ns * factor);
      // The fused one is launched as often as the first of its operators.
      if (kernel.traits != update[0].traits) drop_launch(kernel);
    }
    return update.size();
  }

  uint64_t chains_ = 0;
  double chains_ns_ = 0;
  double optimizer_ns_ = 0;
  bool is_compiled_ = false;
};

}  // namespace

std::unique_ptr<Cause> unfused_kernels(const Program& program) {
  return std::make_unique<UnfusedKernels>(program);
}

}  // namespace cuprof::causes
