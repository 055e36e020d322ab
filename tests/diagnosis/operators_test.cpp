// What PyTorch's operators add to an explanation: their own cost, and the split by pass.
#include "busy_gpu.h"

namespace cuprof::busy_gpu {
namespace {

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
}  // namespace cuprof::busy_gpu
