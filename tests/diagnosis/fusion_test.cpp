// `unfused-kernels`: chains of elementwise kernels, and optimisers.
#include "busy_gpu.h"

namespace cuprof::busy_gpu {
namespace {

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

}  // namespace
}  // namespace cuprof::busy_gpu
