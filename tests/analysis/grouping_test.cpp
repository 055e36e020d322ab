// GPU time in a model's terms: by line, module, pass and operator.
#include "analysis/summary/grouping.h"

#include <gtest/gtest.h>

#include "analysis/summary/model_flops.h"
#include "analysis/summary/summary.h"
#include "diagnosis/why.h"
#include "gpu/autograd_sequence.h"
#include "gpu/training.h"
#include "support/trace_builder.h"

namespace cuprof {
namespace {

// Each operator takes 100 ns of the host's time, and launches one kernel.
class TorchStep {
 public:
  explicit TorchStep(std::string_view autograds_name = "pt_autograd_0")
      : main_(t.thread), autograd_(t.add_thread(101)) {
    t.definitions().table<Thread>().edit(autograd_).name = t.text(autograds_name);
  }

  TraceBuilder t;
  int64_t now_ns = 0;
  std::string_view sequence;  // Of the operators and nodes that follow.

  void forward(std::string_view module, std::string_view name, uint32_t line, int64_t gpu_ns) {
    if (!module.empty()) t.range("nn.Module: " + std::string(module), now_ns, now_ns + 100);
    run(name, gpu_ns).stack = t.definitions().add(
        StackFrame{.function = t.text("f"), .file = t.text("net.py"), .line = line});
  }

  void backward(std::string_view node, int64_t gpu_ns) {
    t.thread = autograd_;
    t.range("autograd::engine::evaluate_function: " + std::string(node), now_ns, now_ns + 100)
        .kind = RangeKind::kOperator;
    run(node, gpu_ns);
    t.thread = main_;
  }

  Call& run(std::string_view name, int64_t gpu_ns, std::string_view shapes = "",
            std::string_view kernel = "work") {
    Range& range = t.range(name, now_ns + 10, now_ns + 90);
    range.kind = RangeKind::kOperator;
    range.shapes = t.text(shapes);
    append_sequence_number(range.payload, sequence);
    Call& call = t.launch(now_ns + 20, now_ns + 30);
    t.kernel(kernel, now_ns + 40, now_ns + 40 + gpu_ns);
    now_ns += 100;
    return call;
  }

 private:
  ThreadId main_;
  ThreadId autograd_;
};

std::string list_groups(const Trace& trace, GroupBy by) {
  std::string text;
  for (const Group& group : group_time(trace, {}, by))
    text += group.name + "=" + std::to_string(group.gpu_ns) + " ";
  return text;
}

TEST(Grouping, credits_backward_kernels_to_their_forward_module_and_line) {
  TorchStep p;
  for (int step = 0; step < 2; ++step) {
    p.forward("Addmm", "aten::addmm", 1, 10);
    p.forward("Second", "aten::addmm", 2, 20);
    p.forward("", "aten::mse_loss", 3, 3);
    p.backward("MseLossBackward0", 4);
    p.backward("UnheardOfBackward", 1);
    p.backward("AddmmBackward0", 40);
    p.backward("torch::autograd::AccumulateGrad", 5);
    p.backward("AddmmBackward0", 15);
    p.run("Optimizer.step#SGD.step", 6);
  }
  const std::unique_ptr<Trace> trace = p.t.build();
  EXPECT_EQ(list_groups(*trace, GroupBy::kModule),
            "Second=120 Addmm=50 (backward)=20 (optimiser)=12 =6 ");
  EXPECT_EQ(list_groups(*trace, GroupBy::kSite),
            "net.py:2 in f=120 net.py:1 in f=50 net.py:3 in f=14 (backward)=12 (optimiser)=12 ");
  EXPECT_EQ(list_groups(*trace, GroupBy::kPass), "backward=130 forward=66 optimiser=12 ");
}

TEST(Grouping, follows_the_casts_that_autocast_makes_inside_an_operator) {
  TorchStep p;
  p.forward("Head", "aten::_to_copy", 1, 1);
  p.forward("Head", "aten::mm", 1, 10);
  p.t.range("nn.Module: Loss", p.now_ns, p.now_ns + 200);
  p.t.range("aten::nll_loss", p.now_ns + 1, p.now_ns + 199).kind = RangeKind::kOperator;
  p.run("aten::_to_copy", 2);
  p.run("aten::nll_loss", 3);
  p.backward("NllLossBackward0", 4);
  p.backward("ToCopyBackward0", 5);
  p.backward("MmBackward0", 40);
  p.backward("ToCopyBackward0", 6);
  EXPECT_EQ(list_groups(*p.t.build(), GroupBy::kModule), "Head=57 Loss=14 ");
}

TEST(Grouping, goes_by_autograds_numbers_where_names_and_order_mislead) {
  // Two batches go forward, and then backward in the same order. A metric needs no gradient.
  TorchStep p;
  for (const auto& [sequence, module, name] : {std::tuple("7", "First", "aten::mm"),
                                               {"8", "Lookup", "LookupFunction"},
                                               {"9", "Second", "aten::mm"},
                                               {"-1", "Metric", "aten::mm"}}) {
    p.sequence = sequence;
    p.forward(module, name, 1, 1);
  }
  for (const auto& [sequence, node, gpu_ns] : {std::tuple("8", "CppNode<Lookup>", 20),
                                               {"7", "MmBackward0", 30},
                                               {"9", "MmBackward0", 10}}) {
    p.sequence = sequence;
    p.backward(node, gpu_ns);
  }
  EXPECT_EQ(list_groups(*p.t.build(), GroupBy::kModule), "First=31 Lookup=21 Second=11 Metric=1 ");
}

TEST(Grouping, keeps_modules_of_one_class_apart_by_their_place) {
  TorchStep p;
  p.t.range("nn.Module: Block", 0, 200);
  p.forward("Linear", "aten::addmm", 1, 10);
  p.forward("", "aten::relu", 2, 3);
  p.forward("Linear", "aten::addmm", 3, 20);
  p.backward("AddmmBackward0", 40);
  p.backward("AddmmBackward0", 15);
  EXPECT_EQ(list_groups(*p.t.build(), GroupBy::kModuleTree), "Linear=60 Block;Linear=25 Block=3 ");
}

TEST(Grouping, a_range_around_backward_gets_the_work_of_autograds_thread) {
  TorchStep p;
  for (int step = 0; step < 3; ++step) {
    p.forward("", "aten::mm", 1, 10);
    p.t.range("backward", p.now_ns, p.now_ns + 300);
    p.run("aten::ones_like", 1);
    p.backward("MmBackward0", 40);
    p.backward("MmBackward0", 15);
  }
  std::map<std::string, int64_t> gpu_ns;
  for (const RangeRow& row : summarize(*p.t.build()).ranges) gpu_ns[row.name] = row.gpu_ns;
  EXPECT_EQ(std::tuple(gpu_ns["backward"], gpu_ns["MmBackward0"], gpu_ns["aten::mm"]),
            std::tuple(3 * 56, 3 * 55, 3 * 10));
}

TEST(Grouping, a_range_around_backward_selects_that_work_though_the_thread_has_no_name) {
  TorchStep p("");
  p.forward("", "aten::mm", 1, 10);
  p.t.range("backward", p.now_ns, p.now_ns + 100);
  p.backward("MmBackward0", 5000);
  const std::unique_ptr<Trace> trace = p.t.build();
  const std::vector<RangeRow> ranges = summarize(*trace).ranges;
  EXPECT_EQ(std::ranges::find(ranges, "backward", &RangeRow::name)->gpu_ns, 5000);
  EXPECT_TRUE(SelectedTime(*trace, {.range = "backward"}).starts().holds(5100));
}

TEST(Grouping, a_thread_that_prepares_batches_does_not_take_the_backward_pass) {
  TorchStep p;
  const ThreadId trainer = p.t.thread;
  const ThreadId loader = p.t.add_thread(102);
  p.t.thread = trainer;
  p.forward("", "aten::mm", 1, 10);
  p.t.range("backward", p.now_ns, p.now_ns + 1000);
  for (int node = 0; node < 3; ++node) {
    p.backward("MmBackward0", 40);
    p.t.thread = loader;
    p.t.range("prefetch", p.now_ns, p.now_ns + 200);
    p.run("aten::div", 1);
  }
  std::map<std::string, int64_t> gpu_ns;
  for (const RangeRow& row : summarize(*p.t.build()).ranges) gpu_ns[row.name] = row.gpu_ns;
  EXPECT_EQ(std::pair(gpu_ns["backward"], gpu_ns["prefetch"]),
            (std::pair<int64_t, int64_t>(120, 3)));
}

TEST(Grouping, names_each_instance_within_the_module_around_it) {
  TorchStep p;
  const auto enter = [&](std::string_view type, std::string_view instance, int64_t ns) {
    append_payload_value(
        p.t.range("nn.Module: " + std::string(type), p.now_ns, p.now_ns + ns).payload,
        {.name = kModuleInstance, .items = {instance}});
  };
  enter("Net", "#2", 300);
  for (const std::string block : {"blocks.1", "blocks.10"}) {
    enter("Block", block, 100);
    enter("Linear", block + ".mlp.0", 99);
    p.run("aten::addmm", std::ssize(block));
  }
  p.backward("AddmmBackward0", 40);
  const std::unique_ptr<Trace> trace = p.t.build();
  EXPECT_EQ(list_groups(*trace, GroupBy::kModuleTree),
            "Net #2;blocks.10 (Block);mlp.0 (Linear)=49 Net #2;blocks.1 (Block);mlp.0 (Linear)=8 ");
  EXPECT_EQ(list_groups(*trace, GroupBy::kModule), "Linear=57 ");
}

TEST(Grouping, why_gives_a_backward_kernel_its_forward_line_and_module) {
  TorchStep p;
  p.forward("Head", "aten::addmm", 21, 10);
  p.backward("AddmmBackward0", 40);
  const std::unique_ptr<Trace> trace = p.t.build();
  EventId last{};
  for_each_in_order<Kernel>(*trace, {}, [&](const Kernel& kernel) { last = kernel.id; });
  const Why why = explain_event(*trace, last);
  EXPECT_EQ(why.site.value_or(Site{}).line, 21);
  EXPECT_EQ(std::ranges::count(why.remarks, "Its module is Head."), 1);
  EXPECT_EQ(std::ranges::count(why.remarks, "It is part of AddmmBackward0."), 1);
}

TEST(Grouping, a_product_counts_once_and_for_the_operator_around_it) {
  TorchStep p;
  for (const char* name : {"aten::mm", "custom::project"}) {
    p.t.product({100, 100, 100, 1}, p.now_ns + 15, p.now_ns + 35);
    p.run(name, 50, "[[100, 100], [100, 100]]");
  }
  const std::vector<Group> groups = group_time(*p.t.build(), {}, GroupBy::kOperator);
  ASSERT_EQ(groups.size(), 2);
  EXPECT_EQ(std::pair(groups[0].name, groups[0].flops.amount),
            std::pair(std::string("aten::mm"), 2e6));
  EXPECT_EQ(groups[1].flops.amount, 2e6);
}

TEST(Grouping, the_mfu_counts_the_time_in_which_the_gpu_idles) {
  TorchStep p;
  for (int step = 0; step < 10; ++step) {
    p.t.range("ProfilerStep#" + std::to_string(step), p.now_ns, p.now_ns + 1'000'000);
    p.run("aten::mm", 400'000, "[[1000, 1000], [1000, 1000]]", "volta_sgemm_128x64_nn");
    p.now_ns += 1'000'000 - 100;
  }
  const ModelFlops flops = find_model_flops(*p.t.build(), {}).value_or(ModelFlops{});
  EXPECT_EQ(flops.per_step, 2e9);
  EXPECT_NEAR(flops.utilisation.value_or(0), 2 / 8.14, 0.01);
}

TEST(Grouping, has_one_nameless_group_if_there_is_nothing_to_group_by) {
  TorchStep p;
  p.run("aten::mm", 10);
  p.backward("MmBackward0", 20);
  EXPECT_EQ(list_groups(*p.t.build(), GroupBy::kModule), "=30 ");
}

TEST(Grouping, gives_each_operator_its_rates_and_its_share_of_the_roof) {
  // A T4 peaks at 8.1 TFLOP/s in FP32, and at 320 GB/s.
  TorchStep p;
  p.run("aten::mm", 400'000, "[[1000, 1000], [1000, 1000]]", "volta_sgemm_128x64_nn");
  p.t.kernel("splitKreduce_kernel", p.now_ns, p.now_ns + 100'000);
  p.run("aten::tanh", 100'000, "[[1000, 1000]]",
        "void at::native::vectorized_elementwise_kernel<4, Tanh<float>>()");
  p.run("aten::mm", 50'000, "[[100, 100], [100, 100]]", "a_kernel_of_unknown_precision");
  const std::vector<Group> groups = group_time(*p.t.build(), {}, GroupBy::kShape);
  ASSERT_EQ(groups.size(), 3);
  EXPECT_EQ(groups[0].flops.per_ns(), 2e9 / 500'000);
  EXPECT_NEAR(groups[0].roof.per_ns().value_or(0), 4 / 8.14, 0.01);
  EXPECT_EQ(groups[1].flops.per_ns(), std::nullopt);
  EXPECT_EQ(groups[1].bytes.per_ns(), 80);
  EXPECT_EQ(groups[1].roof.per_ns(), 0.25);
  EXPECT_EQ(groups[2].flops.amount, 2e6);
  EXPECT_EQ(groups[2].roof.per_ns(), std::nullopt);
}

}  // namespace
}  // namespace cuprof
