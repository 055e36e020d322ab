// `layout-conversion`: what the channels last save, and copies that only reorder.
#include "busy_gpu.h"

namespace cuprof::busy_gpu {
namespace {

TEST(LayoutConversion, tells_a_copy_of_a_whole_operand_from_one_into_a_slice) {
  const auto saved = [](uint32_t rows_copied) {
    const auto step = [&](Timeline& p) {
      // A block copies 256 elements.
      p.launch(kStridedCopy, 300).config = p.t.shape(rows_copied * 4, 128);
      run_cublas(p, {4096, 32768, 1024, 1}, kHalfGemm, 1000);
    };
    return saved_us(train(step), "layout-conversion");
  };
  EXPECT_NEAR(saved(32768), 300, 3);
  EXPECT_EQ(saved(16384), 0);
}

TEST(LayoutConversion, saves_the_transpositions_around_convolutions) {
  const Diagnosis result = train([](Timeline& p) {
    p.launch(kToNhwc, 300);
    p.launch(kConvolution, 1000);
  });
  EXPECT_NEAR(saved_us(result, "layout-conversion"), 300, 3);
  EXPECT_PRED_FORMAT2(IsSubstring, "CUDNN_TENSOR_NHWC", found(result, "layout-conversion").fix);
}

// What a layer adds to the saving of 2000 us of conversions.
double layer_saves_us(std::string_view kernel, uint32_t blocks, int64_t us = 1000) {
  const auto step = [&](Timeline& p) {
    p.launch(kToNhwc, 2000);
    p.launch(kConvolution, 1000);
    p.launch(kernel, us, blocks);
  };
  return saved_us(train(step), "layout-conversion") - 2000;
}

TEST(LayoutConversion, spreads_a_batch_norm_of_few_channels_over_the_gpu) {
  constexpr auto kNchw = "void cudnn::bn_bw_1C11_kernel_new<float, float, float2, 512, true, 1>()";
  EXPECT_NEAR(layer_saves_us(kNchw, 54), 750, 5);
  EXPECT_NEAR(layer_saves_us(kNchw, 512), 0, 5);
  EXPECT_NEAR(
      layer_saves_us("void at::native::batch_norm_backward_elemt_channels_last_kernel<4>()", 54), 0,
      5);
}

TEST(LayoutConversion, pytorchs_own_batch_norm_gains_however_many_its_channels) {
  EXPECT_NEAR(layer_saves_us("void at::native::batch_norm_backward_kernel<c10::BFloat16>()", 512),
              1000 * (1 - assumed::kNhwcNativeBatchNormFactor), 5);
}

TEST(LayoutConversion, a_conversion_that_pads_groups_stays_and_gets_slower) {
  EXPECT_NEAR(
      layer_saves_us("void cudnn::nchwToNhwcKernel<__half, __half, float, true, true>()", 999, 400),
      400 * (1 - assumed::kNhwcRepackingSlowdown), 5);
}

TEST(LayoutConversion, counts_layers_that_get_slower_too) {
  const auto depthwise = [](const std::string& rest) {
    return layer_saves_us("void at::native::conv_depthwise2d_forward_kernel" + rest + "()", 1000);
  };
  EXPECT_NEAR(depthwise("<3, float, int>"), 800, 5);
  EXPECT_NEAR(depthwise("_generic<c10::BFloat16, int>"), 800, 5);
  EXPECT_NEAR(depthwise("_generic<float, int>"), -1000, 5);
  constexpr auto kBilinear = "void at::native::upsample_bilinear2d_out_frame<float, float>()";
  EXPECT_NEAR(layer_saves_us(kBilinear, 9), 750, 5);
  EXPECT_NEAR(layer_saves_us(kBilinear, 72), -1000, 5);
}

TEST(LayoutConversion, is_no_finding_where_group_norms_would_copy_more_than_it_saves) {
  constexpr auto kNorm =
      "void at::native::elementwise_kernel<128, 2, "
      "gpu_kernel_impl_nocast<GroupNormKernelImplInternal<float>>>()";
  EXPECT_EQ(layer_saves_us(kNorm, 1000), -2000);
}

TEST(LayoutConversion, leaves_a_network_alone_whose_convolutions_convert_nothing) {
  const Diagnosis result = train([](Timeline& p) {
    p.launch(kConvolution, 1000);
    p.launch("void cudnn::bn_fw_tr_1C11_kernel_NCHW<float, float, int, 512, true, 1>()", 1000, 8);
  });
  EXPECT_EQ(saved_us(result, "layout-conversion"), 0);
}

TEST(LayoutConversion, blames_a_copy_only_if_it_does_nothing_but_reorder) {
  const auto saved = [](std::string_view outer) {
    const auto step = [&](Timeline& p) {
      run_operator(p, outer, "[[4096, 4096]]", kStridedCopy, 300);
      p.launch(kHalfGemm, 1000);
    };
    return saved_us(train(step), "layout-conversion");
  };
  EXPECT_NEAR(saved("aten::contiguous"), 300, 3);
  EXPECT_EQ(saved("aten::copy_"), 0);
}

}  // namespace
}  // namespace cuprof::busy_gpu
