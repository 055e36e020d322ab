// The causes of a busy GPU, on made-up steps whose kernels have the names that libraries give them.
#include <gtest/gtest.h>

#include "diagnosis/diagnosis.h"
#include "support/timeline.h"

namespace cuprof {
namespace busy_gpu {
namespace {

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

std::string unary(const std::string& functor) {
  return "void at::native::vectorized_elementwise_kernel<4, " + functor +
         "<float>, std::array<char*, 2ul> >()";
}

std::string for_lists(const std::string& functor) {
  return "void at::native::multi_tensor_apply_kernel<TensorListMetadata<2>, " + functor + ">()";
}

// Ten steps on an A100, which `change` may turn into another GPU.
Diagnosis train(const std::function<void(Timeline&)>& step,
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
Finding found(const Diagnosis& result, std::string_view cause) {
  const auto finding = std::ranges::find(result.findings, cause, &Finding::cause);
  return finding == result.findings.end() ? Finding{} : *finding;
}

double saved_us(const Diagnosis& result, std::string_view cause) {
  return static_cast<double>(found(result, cause).gain_ns) / 10 / kUs;
}

void run_operator(Timeline& p, std::string_view name, std::string_view shapes,
                  std::string_view kernel, int64_t us) {
  const int64_t start_ns = p.now_ns;
  p.launch(kernel, us);
  Range& range = p.t.range(name, start_ns, p.now_ns);
  range.kind = RangeKind::kOperator;
  range.shapes = p.t.text(shapes);
}

void run_cublas(Timeline& p, std::array<uint64_t, 4> mnk_and_batches, std::string_view kernel,
                int64_t us) {
  const int64_t start_ns = p.now_ns;
  p.launch(kernel, us);
  p.t.product(mnk_and_batches, start_ns, p.now_ns);
}

// Runs `work` inside a range, as PyTorch names a module's or an optimiser's.
void run_inside(Timeline& p, std::string_view range, const std::function<void()>& work) {
  const int64_t start_ns = p.now_ns;
  work();
  p.t.range(range, start_ns, p.now_ns);
}

TEST(Cublas, names_the_size_to_round) {
  const Diagnosis result =
      train([](Timeline& p) { run_cublas(p, {50257, 8191, 768, 1}, kOddGemm, 9000); });
  EXPECT_EQ(found(result, "misaligned-gemm").title,
            "A size of 50257 rules out the fast matrix kernels");
}

TEST(Cublas, gives_attention_its_scores_whichever_way_the_products_are_turned) {
  using Sizes = std::array<uint64_t, 4>;
  for (const Sizes& keys : {Sizes{1024, 512, 64, 96}, Sizes{512, 1024, 64, 96}}) {
    for (const Sizes& values : {Sizes{64, 512, 1024, 96}, Sizes{512, 64, 1024, 96}}) {
      const Diagnosis result = train([&](Timeline& p) {
        run_cublas(p, keys, kTf32Gemm, 300);
        p.launch(kSoftmax, 700);
        run_cublas(p, values, kTf32Gemm, 300);
      });
      EXPECT_EQ(found(result, "unfused-attention").title,
                "Attention writes its 512 x 1,024 scores to memory");
    }
  }
}

TEST(Cublas, tells_a_copy_of_a_whole_operand_from_one_into_a_slice) {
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

void attend(Timeline& p, const char* softmax, std::string_view keys, std::string_view values) {
  run_operator(p, "aten::bmm", keys, kTf32Gemm, 300);
  p.launch(unary("MulFunctor"), 600);
  p.launch(softmax, 700);
  run_operator(p, "aten::bmm", values, kTf32Gemm, 300);
}

TEST(UnfusedAttention, saves_the_passes_over_the_scores) {
  const Diagnosis result = train([](Timeline& p) {
    attend(p, kSoftmax, "[[96, 1024, 64], [96, 64, 1024]]", "[[96, 1024, 1024], [96, 1024, 64]]");
  });
  EXPECT_NEAR(saved_us(result, "unfused-attention"), 600 + 700, 5);
  EXPECT_EQ(found(result, "unfused-attention").title,
            "Attention writes its 1,024 x 1,024 scores to memory");
  EXPECT_EQ(saved_us(result, "unfused-kernels"), 0);  // The same time is not promised twice.
}

TEST(UnfusedAttention, is_no_loss_and_no_router) {
  const auto saved = [](const char* softmax, std::string_view keys, std::string_view values) {
    return saved_us(train([&](Timeline& p) { attend(p, softmax, keys, values); }),
                    "unfused-attention");
  };
  EXPECT_EQ(
      saved(kLogSoftmax, "[[96, 1024, 64], [96, 64, 1024]]", "[[96, 1024, 1024], [96, 1024, 64]]"),
      0);
  EXPECT_EQ(saved(kSoftmax, "[[8192, 768], [768, 128]]", "[[8192, 768], [768, 3072]]"), 0);
}

TEST(UnfusedAttention, is_told_from_a_classifier_without_shapes) {
  const auto saved = [](int64_t product_us) {
    const auto step = [&](Timeline& p) {
      p.launch(kTf32Gemm, product_us);
      p.launch(kSoftmax, 700, 96 * 1024);
      p.launch(kTf32Gemm, product_us);
    };
    return saved_us(train(step), "unfused-attention");
  };
  EXPECT_NEAR(saved(300), 700, 5);
  EXPECT_EQ(saved(3000), 0);
}

// XLA's Triton kernels have no telling name, and their shared memory is given at the launch.
void normalise_rows(Timeline& p, int64_t us, uint32_t shared_bytes = 128) {
  p.launch("fusion_7", us).config =
      p.t.definitions().add(LaunchConfig{.grid_x = 12288,
                                         .grid_y = 1,
                                         .grid_z = 1,
                                         .block_x = 256,
                                         .block_y = 1,
                                         .block_z = 1,
                                         .dynamic_shared_bytes = shared_bytes});
}

TEST(UnfusedAttention, is_told_from_a_norm_and_an_activation_in_xla) {
  const auto saved = [](std::vector<int64_t> passes_us, uint32_t shared_bytes) {
    const auto step = [&](Timeline& p) {
      p.launch(kTf32Gemm, 300);
      for (const int64_t us : passes_us) normalise_rows(p, us, shared_bytes);
      p.launch(kTf32Gemm, 300);
      p.launch("loop_add_fusion", 10);
    };
    return saved_us(train(step), "unfused-attention");
  };
  EXPECT_NEAR(saved({700}, 128), 700, 5);
  EXPECT_NEAR(saved({600, 700}, 128), 1300, 5);
  EXPECT_EQ(saved({300}, 128), 0);
  EXPECT_EQ(saved({700}, 0), 0);
}

TEST(UnfusedAttention, computes_the_scores_again_in_xlas_backward_pass) {
  const auto step = [](Timeline& p) {
    p.launch(kTf32Gemm, 300);
    normalise_rows(p, 700);
    p.launch(kTf32Gemm, 300);
    p.launch("loop_add_fusion", 10);
    p.launch(kTf32Gemm, 300);
    p.launch(kTf32Gemm, 300);
    normalise_rows(p, 900);
    p.launch(kTf32Gemm, 300);
    p.launch(kTf32Gemm, 300);
  };
  EXPECT_NEAR(saved_us(train(step), "unfused-attention"), 700 + 900 - 300, 5);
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

TEST(UnfusedKernels, a_chain_takes_as_long_as_one_pass) {
  const auto saved = [](const std::string& second, uint32_t second_blocks) {
    const auto step = [&](Timeline& p) {
      p.launch(kHalfGemm, 1000);
      p.launch(unary("MulFunctor"), 600, 100'000);
      p.launch(second, 600, second_blocks);
    };
    return saved_us(train(step), "unfused-kernels");
  };
  EXPECT_NEAR(saved(unary("Tanh"), 100'000), 600, 5);
  EXPECT_EQ(saved(unary("Tanh"), 70'000), 0);         // Another array.
  EXPECT_EQ(saved(unary("MulFunctor"), 100'000), 0);  // The next tensor of a list.
  EXPECT_EQ(saved("triton_poi_fused_tanh_0", 100'000), 0);
  EXPECT_EQ(saved("scale_rows(float*)", 100'000), 0);  // Who knows what it does?
}

TEST(UnfusedKernels, a_fused_chain_needs_one_launch) {
  const auto saved = [](int64_t pause_us) {
    const auto step = [&](Timeline& p) {
      p.launch(unary("MulFunctor"), 20, 3000);
      p.host(pause_us);
      p.launch(unary("Tanh"), 20, 3000);
    };
    return saved_us(train(step), "unfused-kernels");
  };
  EXPECT_NEAR(saved(60), 60, 10);
  EXPECT_LT(saved(300), 20);  // That is no dispatch.
}

TEST(UnfusedKernels, names_the_optimiser_unless_it_is_fused) {
  const auto with = [](const std::vector<std::string>& functors) {
    return train([&](Timeline& p) {
      p.launch(kHalfGemm, 1000);
      for (const std::string& functor : functors) p.launch(for_lists(functor), 500);
    });
  };
  const Diagnosis plain = with({"Lerp", "Addcmul", "Sqrt", "Addcdiv"});
  EXPECT_NEAR(saved_us(plain, "unfused-kernels"), 2000 * (1 - assumed::kFusedAdamTraffic), 5);
  EXPECT_PRED_FORMAT2(IsSubstring, "Pass fused=True", found(plain, "unfused-kernels").fix);
  EXPECT_TRUE(with({"FusedAdamMathFunctor", "FusedAdamMathFunctor"}).findings.empty());
}

TEST(UnfusedKernels, names_an_optimiser_that_takes_its_tensors_one_by_one) {
  const Diagnosis result = train([](Timeline& p) {
    p.launch(kHalfGemm, 1000);
    run_inside(p, "Optimizer.step#AdamW.step", [&] {
      for (const char* functor : {"Lerp", "Sqrt", "Addcdiv"})
        p.launch(unary(functor), 600, 100'000);
    });
  });
  EXPECT_EQ(found(result, "unfused-kernels").title,
            "The optimiser passes over the weights once for each operator");
}

TEST(OperatorOverhead, counts_as_the_tracers_in_a_recording_but_not_in_an_import) {
  const auto tracer_us = [](RangeKind kind, int64_t pause_us, bool is_imported = false) {
    const Diagnosis result = train([&](Timeline& p) {
      p.t.run().imported = is_imported;
      p.launch("first", 1);
      for (int at = 0; at < 10; ++at)
        p.t.range("aten::view", p.now_ns + at, p.now_ns + at).kind = kind;
      p.host(pause_us);
      p.launch("second", 1);
    });
    return static_cast<double>(result.tracer_ns) / 10 / kUs;
  };
  const double usual_us = tracer_us(RangeKind::kPushPop, 200);
  EXPECT_NEAR(tracer_us(RangeKind::kOperator, 200) - usual_us,
              10.0 * assumed::kTracerPerOperatorNs / kUs, 1);
  EXPECT_NEAR(tracer_us(RangeKind::kOperator, 30) - usual_us, 15, 1);
  EXPECT_NEAR(tracer_us(RangeKind::kOperator, 200, true), usual_us, 1);
}

TEST(OperatorOverhead, is_a_note_only_where_it_could_account_for_the_first_finding) {
  const auto has_note = [](RangeKind kind, int64_t pause_us) {
    const Diagnosis result = train([&](Timeline& p) {
      p.launch("first", 1);
      for (int at = 0; at < 20; ++at)
        p.t.range("aten::view", p.now_ns + at, p.now_ns + at).kind = kind;
      p.host(pause_us);
      p.launch("second", 1);
    });
    EXPECT_EQ(result.findings.at(0).cause, "host-work");
    return std::ranges::count(result.notes, "operator-overhead", &Note::kind) > 0;
  };
  EXPECT_TRUE(has_note(RangeKind::kOperator, 400));
  EXPECT_FALSE(has_note(RangeKind::kOperator, 40'000));
  EXPECT_FALSE(has_note(RangeKind::kPushPop, 400));
}

TEST(Passes, add_up_to_the_steady_phase_with_each_pause_before_its_work) {
  const Diagnosis result = train([](Timeline& p) {
    const auto inside = [&](std::string_view range, int64_t us) {
      const int64_t start_ns = p.now_ns;
      p.launch(unary("Tanh"), us);
      p.t.range(range, start_ns, p.now_ns);
    };
    p.host(4000);
    p.copy("cudaMemcpyAsync", CopyDirection::kHtoD, 1'000'000, 1000);
    inside("nn.Module: Net", 1500);
    p.launch(kLogSoftmax, 500);
    inside("autograd::engine::evaluate_function: TanhBackward0", 3000);
    inside("Optimizer.step#SGD.step", 1000);
  });
  std::string in_ms;
  int64_t total_ns = 0;
  for (const auto& [pass, ns] : result.passes) {
    in_ms +=
        std::string(name_of(pass)) + " " + std::to_string((ns / 10 + 500'000) / 1'000'000) + " ";
    total_ns += ns;
  }
  // The trace starts with the first copy, so only nine steps have the pause.
  EXPECT_EQ(in_ms, "data 5 forward 2 backward 3 optimiser 1 other 0 ");
  EXPECT_EQ(total_ns, result.phases[Phase::kSteady]);
  EXPECT_TRUE(train([](Timeline& p) { p.launch(unary("Tanh"), 1000); }).passes.empty());
}

}  // namespace
}  // namespace busy_gpu
}  // namespace cuprof
