// Made-up steps for the causes of a busy GPU, whose kernels have the names that libraries give
// them.
#pragma once

#include <gtest/gtest.h>

#include "diagnosis/diagnosis.h"
#include "support/timeline.h"

namespace cuprof::busy_gpu {

using testing::IsSubstring;

constexpr auto kSgemm = "ampere_sgemm_128x64_nn";
constexpr auto kDgemm = "void cutlass::Kernel<cutlass_80_tensorop_d884gemm_64x32_16x4_nn_align1>()";
constexpr auto kTf32Gemm =
    "void cutlass::Kernel<cutlass_80_tensorop_s1688gemm_128x128_32x3_tn_align4>()";
constexpr auto kHalfGemm = "ampere_bf16_s16816gemm_bf16_128x128_ldg8_f2f_stages_32x5_tn";
constexpr auto kOddGemm =
    "void cutlass::Kernel<cutlass_75_tensorop_bf16_s1688gemm_bf16_128x128_tn_align1>()";
constexpr auto kSoftmax = "void softmax_warp_forward<float, float, float, 10, false, false>()";
constexpr auto kLogSoftmax = "void softmax_warp_forward<float, float, float, 10, true, false>()";
constexpr auto kConvolution = "sm80_xmma_fprop_implicit_gemm_f16f16_f16f32_f32_nhwckrsc_nhwc";
constexpr auto kToNhwc = "void cudnn::ops::nchwToNhwcKernel<__half, __half, float>()";
constexpr auto kStridedCopy =
    "void at::native::elementwise_kernel<128, 2, "
    "gpu_kernel_impl_nocast<direct_copy_kernel_cuda>>()";

inline std::string unary(const std::string& functor) {
  return "void at::native::vectorized_elementwise_kernel<4, " + functor +
         "<float>, std::array<char*, 2ul> >()";
}

inline std::string for_lists(const std::string& functor) {
  return "void at::native::multi_tensor_apply_kernel<TensorListMetadata<2>, " + functor + ">()";
}

// Ten steps on an A100, which `change` may turn into another GPU.
inline Diagnosis train(const std::function<void(Timeline&)>& step,
                       const std::function<void(Timeline&, Device&)>& change = {}) {
  Timeline p;
  Device& device = p.t.definitions().table<Device>().edit(p.t.device);
  device.name = p.t.text("NVIDIA A100-SXM4-40GB");
  device.compute_major = 8;
  device.compute_minor = 0;
  device.sm_count = 108;
  if (change) change(p, device);
  for (int done = 0; done < 10; ++done) {
    step(p);
    p.sync();
  }
  return diagnose(*p.t.build(), {.from_ns = 0});
}

// One without a cause if there is none.
inline Finding found(const Diagnosis& result, std::string_view cause) {
  const auto finding = std::ranges::find(result.findings, cause, &Finding::cause);
  return finding == result.findings.end() ? Finding{} : *finding;
}

inline double saved_us(const Diagnosis& result, std::string_view cause) {
  return static_cast<double>(found(result, cause).gain_ns) / 10 / kUs;
}

inline void run_operator(Timeline& p, std::string_view name, std::string_view shapes,
                         std::string_view kernel, int64_t us) {
  const int64_t start_ns = p.now_ns;
  p.launch(kernel, us);
  Range& range = p.t.range(name, start_ns, p.now_ns);
  range.kind = RangeKind::kOperator;
  range.shapes = p.t.text(shapes);
}

inline void run_cublas(Timeline& p, std::array<uint64_t, 4> mnk_and_batches,
                       std::string_view kernel, int64_t us) {
  const int64_t start_ns = p.now_ns;
  p.launch(kernel, us);
  p.t.product(mnk_and_batches, start_ns, p.now_ns);
}

// Runs `work` inside a range, as PyTorch names a module's or an optimiser's.
inline void run_inside(Timeline& p, std::string_view range, const std::function<void()>& work) {
  const int64_t start_ns = p.now_ns;
  work();
  p.t.range(range, start_ns, p.now_ns);
}

}  // namespace cuprof::busy_gpu
