// `fp32-math` and `misaligned-gemm`: products that could run on faster kernels.
#include "busy_gpu.h"

namespace cuprof::busy_gpu {
namespace {

TEST(MisalignedGemm, takes_the_size_from_cublas) {
  const Diagnosis result =
      train([](Timeline& p) { run_cublas(p, {50257, 8191, 768, 1}, kOddGemm, 9000); });
  EXPECT_EQ(found(result, "misaligned-gemm").title,
            "A size of 50257 rules out the fast matrix kernels");
}

TEST(Fp32Math, takes_products_in_a_module_for_a_network) {
  const Diagnosis result = train(
      [](Timeline& p) { run_inside(p, "nn.Module: Linear", [&] { p.launch(kDgemm, 5000); }); },
      [](Timeline& p, Device& device) {
        device.name = p.t.text("NVIDIA GeForce RTX 4090");
        device.compute_minor = 9;
        device.clock_hz = 2'500'000'000;
      });
  EXPECT_EQ(found(result, "fp32-math").title, "A network computes in FP64");
}

TEST(Fp32Math, speaks_only_of_cudnn_where_all_are_convolutions) {
  for (const char* type : {"f32f32_f32f32_f32", "f32f32_tf32f32_f32"}) {
    const std::string kernel = "sm80_xmma_fprop_implicit_gemm_" + std::string(type) + "_nhwckrsc";
    const std::string fix =
        found(train([&](Timeline& p) { p.launch(kernel, 5000); }), "fp32-math").fix;
    EXPECT_PRED_FORMAT2(IsSubstring, "CUDNN_", fix);
    EXPECT_PRED_FORMAT2(testing::IsNotSubstring, "cublas", fix);
  }
}

TEST(Fp32Math, counts_fused_attention_in_fp32) {
  const auto saved = [](std::string_view attention) {
    return saved_us(train([&](Timeline& p) {
                      p.launch(kTf32Gemm, 2000);
                      p.launch(attention, 6000);
                    }),
                    "fp32-math");
  };
  EXPECT_NEAR(saved("fmha_cutlassF_f32_aligned_64x64_rf_sm80(PyTorchMemEffAttention::Params)") -
                  saved("fmha_cutlassF_f16_aligned_64x64_rf_sm80(PyTorchMemEffAttention::Params)"),
              5000, 50);
}

TEST(Fp32Math, prices_tf32_by_the_operators_flops) {
  const Diagnosis result = train([](Timeline& p) {
    run_operator(p, "aten::mm", "[[4096, 4096], [4096, 4096]]", kSgemm, 8000);
  });
  const double mended_us = 2 * 4096.0 * 4096 * 4096 / (156e6 * assumed::kTensorEfficiency);
  EXPECT_NEAR(saved_us(result, "fp32-math"), 8000 - mended_us, 20);
  const Finding finding = found(result, "fp32-math");
  EXPECT_PRED_FORMAT2(IsSubstring, "set_float32_matmul_precision", finding.fix);
  EXPECT_PRED_FORMAT2(IsSubstring, "19 TFLOP/s in FP32, and at 156 in TF32", finding.evidence);
  EXPECT_TRUE(finding.changes_results);
}

TEST(Fp32Math, promises_nothing_for_a_product_that_waits_for_memory) {
  // Its 1.08 GB take the memory 0.7 ms at the least.
  const Diagnosis result = train([](Timeline& p) {
    run_operator(p, "aten::mm", "[[16, 16384], [16384, 16384]]", kSgemm, 760);
  });
  EXPECT_EQ(found(result, "fp32-math").fix.find("matmul_precision"), std::string::npos);
}

TEST(Fp32Math, promises_nothing_where_the_host_is_the_limit) {
  const Diagnosis result = train([](Timeline& p) {
    p.launch(kSgemm, 1000);
    p.host(2000);
  });
  EXPECT_EQ(saved_us(result, "fp32-math"), 0);
}

TEST(Fp32Math, names_the_next_step_that_this_gpu_and_this_library_have) {
  const auto fix = [](const char* kernel, std::string_view gpu, uint32_t capability) {
    const auto change = [&](Timeline& p, Device& device) {
      device.name = p.t.text(gpu);
      device.compute_major = capability / 10;
      device.compute_minor = capability % 10;
      device.clock_hz = 1'500'000'000;
    };
    const auto step = [&](Timeline& p) {
      p.launch(kernel, 5000).config = p.t.definitions().add(LaunchConfig{{}, 32, 64, 1, 128, 1, 1});
    };
    return found(train(step, change), "fp32-math").fix;
  };
  EXPECT_PRED_FORMAT2(IsSubstring, "CUBLAS_TF32_TENSOR_OP_MATH", fix(kSgemm, "A100", 80));
  EXPECT_PRED_FORMAT2(IsSubstring, "BF16 or FP16", fix(kTf32Gemm, "A100", 80));
  EXPECT_PRED_FORMAT2(IsSubstring, "matrices in FP16",
                      fix("volta_sgemm_128x64_nn", "Tesla T4", 75));
  EXPECT_EQ(fix(kHalfGemm, "A100", 80), "");
  EXPECT_EQ(fix("volta_sgemm_128x64_nn", "GeForce GTX 1660", 75), "");
  EXPECT_EQ(fix("maxwell_sgemm_128x64_nn", "Tesla P100", 60), "");
  EXPECT_EQ(fix(kSgemm, "A GPU to come", 170), "");
  EXPECT_EQ(fix("my_sgemm_tiled(float*)", "A100", 80), "");
}

TEST(Fp32Math, leaves_solvers_and_simulations_their_precision) {
  const auto title = [](const char* product, const char* other) {
    const auto step = [&](Timeline& p) {
      p.launch(product, 5000);
      p.launch(other, 1000);
    };
    return found(train(step), "fp32-math").title;
  };
  EXPECT_EQ(title(kSgemm, "void getrf_pivot<float>()"), "");
  EXPECT_EQ(title(kDgemm, "advance(double*)"), "");
  EXPECT_EQ(title(kDgemm, "void at::native::vectorized_layer_norm_kernel<double, double>()"),
            "A network computes in FP64");
}

TEST(MisalignedGemm, names_the_size_and_what_to_round_it_to) {
  const auto finding = [](std::string_view shapes, const char* kernel = kOddGemm) {
    return found(train([&](Timeline& p) { run_operator(p, "aten::mm", shapes, kernel, 9000); }),
                 "misaligned-gemm");
  };
  const Finding wide = finding("[[8191, 768], [768, 32001]]");
  EXPECT_EQ(wide.title, "A size of 32001 rules out the fast matrix kernels");
  EXPECT_PRED_FORMAT2(IsSubstring, "up to 32064", wide.fix);
  EXPECT_PRED_FORMAT2(IsSubstring, "up to 104", finding("[[65536, 101], [101, 8192]]").fix);
  EXPECT_PRED_FORMAT2(IsSubstring, "slice", finding("[[8192, 768], [768, 32000]]").fix);
  EXPECT_PRED_FORMAT2(IsSubstring, "multiple of 8", finding("").fix);
  EXPECT_EQ(finding("[[8191, 768], [768, 32000]]", kHalfGemm).cause, "");
}

TEST(MisalignedGemm, is_not_mended_by_lower_precision) {
  const auto saved = [](const char* kernel) {
    return saved_us(train([&](Timeline& p) { p.launch(kernel, 4000); }), "fp32-math");
  };
  // 16 bits are twice as fast as TF32, and the sizes stay as they are.
  EXPECT_NEAR(saved("cutlass_80_tensorop_s1688gemm_128x128_32x3_tn_align1"), 2000, 10);
}

}  // namespace
}  // namespace cuprof::busy_gpu
