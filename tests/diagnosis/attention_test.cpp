// `unfused-attention`, in PyTorch and in XLA.
#include "busy_gpu.h"

namespace cuprof::busy_gpu {
namespace {

TEST(UnfusedAttention, has_its_scores_whichever_way_cublas_turns_the_products) {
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

}  // namespace
}  // namespace cuprof::busy_gpu
