// The peaks of GPUs, what kernels' names tell, and the work of operators.
#include <gtest/gtest.h>

#include "facts/operator_works.h"
#include "gpu/kernel_traits.h"
#include "support/trace_builder.h"

namespace cuprof {
namespace {

std::optional<Peaks> peaks_of_model(std::string_view name, uint32_t capability, uint32_t sms) {
  TraceBuilder t;
  return peaks_of(t.definitions(), {.name = t.text(name),
                                    .compute_major = capability / 10,
                                    .compute_minor = capability % 10,
                                    .sm_count = sms});
}

TEST(Peaks, are_those_of_the_data_sheets) {
  using enum Precision;
  const auto expect = [](std::string_view name, uint32_t capability, uint32_t sms,
                         Precision precision, double tflops) {
    const Peaks peaks = peaks_of_model(name, capability, sms).value_or(Peaks{});
    EXPECT_NEAR(peaks.flops_per_ns(precision) / 1000, tflops, tflops / 100) << name;
  };
  expect("NVIDIA H100 80GB HBM3", 90, 132, kFp32, 67);
  expect("NVIDIA H100 80GB HBM3", 90, 132, kTf32, 495);
  expect("NVIDIA H100 80GB HBM3", 90, 132, k16Bit, 989);
  expect("NVIDIA H100 PCIe", 90, 114, k16Bit, 756);
  expect("NVIDIA A100-SXM4-40GB", 80, 108, k16Bit, 312);
  expect("NVIDIA A10", 86, 72, k16Bit, 125);
  expect("NVIDIA GeForce RTX 4090", 89, 128, k16Bit, 165);
  expect("Tesla T4", 75, 40, k16Bit, 65);
  expect("Tesla T4", 75, 40, kTf32, 0);
}

TEST(Peaks, are_unknown_without_a_known_model_or_a_clock) {
  EXPECT_FALSE(peaks_of_model("NVIDIA RTX A1000", 86, 16));
  EXPECT_FALSE(peaks_of_model("NVIDIA H100", 170, 132));
}

TEST(KernelTraits, give_the_precision_of_a_librarys_product) {
  const auto precision = [](std::string_view name) { return name_of(traits_of(name).precision); };
  EXPECT_EQ(precision("cutlass_80_simt_sgemm_256x128_8x4_nn_align1"), "FP32");
  EXPECT_EQ(precision("sm90_xmma_gemm_f32f32_tf32f32_f32_nt_n_tilesize256x128x32"), "TF32");
  EXPECT_EQ(precision("nvjet_sm90_tst_192x128_64x5_1x2_h_bz_coopB_NNT"), "16-bit");
  EXPECT_EQ(precision("volta_dgemm_128x64_nn"), "FP64");
  EXPECT_EQ(precision("ampere_cgemm_64x64_nn"), "unknown");
  EXPECT_EQ(precision("sgemm_naive(int, float*)"), "unknown");
}

TEST(KernelTraits, only_narrow_loads_for_tensor_cores_are_misaligned) {
  const auto is_odd = [](std::string_view name) { return traits_of(name).is_misaligned(); };
  EXPECT_TRUE(is_odd("cutlass_80_tensorop_bf16_s16816gemm_bf16_128x128_32x4_nn_align2"));
  EXPECT_FALSE(is_odd("cutlass_80_tensorop_bf16_s16816gemm_bf16_128x128_32x4_nn_align8"));
  EXPECT_TRUE(is_odd("cutlass_80_tensorop_s1688gemm_128x128_32x3_tn_align1"));
  EXPECT_FALSE(is_odd("cutlass_80_tensorop_s1688gemm_128x128_32x3_tn_align4"));
  EXPECT_FALSE(is_odd("cutlass_80_simt_sgemm_256x128_8x4_nn_align1"));
}

TEST(Shapes, end_where_they_are_damaged) {
  using Shapes = std::vector<Shape>;
  EXPECT_EQ(parse_shapes("[[8, 64], [], [[2], [3]], [5]]"), (Shapes{{8, 64}, {}, {}, {5}}));
  EXPECT_EQ(parse_shapes("[[8], [-1, 4], [2]]"), (Shapes{{8}}));
  EXPECT_EQ(parse_shapes("[[99999999999999999999999]]"), Shapes{});
  EXPECT_EQ(parse_shapes("]][[1]]"), Shapes{});
}

TEST(OperatorModel, counts_two_flops_for_each_multiply_and_add) {
  const auto flops = [](std::string_view name, std::string_view shapes) {
    return model_operator(name, parse_shapes(shapes)).value_or(OperatorWork{.flops = -1}).flops;
  };
  EXPECT_EQ(flops("aten::addmm", "[[7], [3, 5], [5, 7], [], []]"), 2 * 3 * 5 * 7);
  EXPECT_EQ(flops("aten::bmm", "[[4, 3, 5], [4, 5, 7]]"), 2 * 4 * 3 * 5 * 7);
  EXPECT_EQ(flops("aten::_scaled_dot_product_flash_attention",
                  "[[2, 3, 10, 8], [2, 3, 20, 8], [2, 3, 20, 8]]"),
            2 * 2 * 3 * 10 * 20 * (8 + 8));
  EXPECT_EQ(flops("aten::convolution_backward", "[[2, 16, 5, 5], [2, 8, 10, 10], [16, 8, 3, 3]]"),
            2 * (2 * 2 * 16 * 5 * 5 * 8 * 3 * 3));
  EXPECT_EQ(flops("aten::gelu", "[[100]]"), 0);
  EXPECT_EQ(flops("aten::mm", "[[3, 5], [6, 7]]"), -1);
  EXPECT_EQ(flops("aten::mm", "[]"), -1);
}

TEST(OperatorModel, takes_a_convolutions_stride_from_the_next_operator_or_from_its_gradient) {
  const auto flops_before = [](std::string_view name, std::string_view shapes) {
    TraceBuilder t;
    Range& range = t.range("aten::convolution", 0, 10);
    range.shapes = t.text("[[2, 8, 10, 10], [16, 8, 3, 3], []]");
    const Range convolution = range;
    t.range(name, 10, 20).shapes = t.text(shapes);
    t.range("aten::convolution_backward", 30, 40).shapes =
        t.text("[[2, 16, 4, 4], [2, 8, 10, 10], [16, 8, 3, 3]]");
    const std::unique_ptr<Trace> trace = t.build();
    OperatorWorks works(*trace);
    const OperatorWork* work = works.of(convolution);
    return work ? work->flops : -1;
  };
  EXPECT_EQ(flops_before("aten::relu", "[[2, 16, 5, 5]]"), 2 * 2 * 16 * 5 * 5 * 8 * 3 * 3);
  EXPECT_EQ(flops_before("aten::cat", "[[], []]"), 2 * 2 * 16 * 4 * 4 * 8 * 3 * 3);
}

}  // namespace
}  // namespace cuprof
