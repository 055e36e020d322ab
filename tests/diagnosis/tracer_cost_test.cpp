// What is put down to the tracer, on made-up loops whose every part is known.
#include <gtest/gtest.h>

#include "diagnosis/diagnosis.h"
#include "support/timeline.h"

namespace cuprof {
namespace tracer_cost {
namespace {

constexpr int kSteps = 20;

Diagnosis repeat(const std::function<void(Timeline&)>& step, int64_t after_call_ns = 0,
                 int64_t sampled_call_ns = 0) {
  Timeline p;
  Process& process = p.t.definitions().table<Process>().edit(ProcessId{1});
  process.after_call_ns = after_call_ns;
  process.sampled_call_ns = sampled_call_ns;
  for (int done = 0; done < kSteps; ++done) step(p);
  return diagnose(*p.t.build(), {.from_ns = 0});
}

double tracer_us(const Diagnosis& result) {
  return static_cast<double>(result.tracer_ns) / kSteps / kUs;
}

// A launch and a wait. Each turn runs every node for 4 us, and the next begins `gap_us` later.
void run_graph(Timeline& p, int64_t call_us, uint32_t nodes, int turns = 1, int64_t gap_us = 0) {
  p.call("cudaGraphLaunch", call_us);
  int64_t gpu_ns = p.now_ns + 2 * kUs;
  for (int turn = 0; turn < turns; ++turn) {
    gpu_ns += turn > 0 ? gap_us * kUs : 0;
    for (uint32_t node = 1; node <= nodes; ++node, gpu_ns += 4 * kUs) {
      Kernel& kernel = p.t.kernel("relax", gpu_ns, gpu_ns + 4 * kUs);
      kernel.config = p.t.shape(1000, 256);
      kernel.graph_node = GraphNodeId{node};
    }
  }
  p.call("cudaStreamSynchronize", (gpu_ns - p.now_ns) / kUs + 3);
}

TEST(TracerCost, has_the_time_that_the_recorder_measured_after_each_call) {
  const auto step = [](Timeline& p) {
    for (int launch = 0; launch < 100; ++launch) {
      p.host(10);
      p.launch("add", 2);
    }
  };
  EXPECT_NEAR(tracer_us(repeat(step)), 100 * 2, 2);
  EXPECT_NEAR(tracer_us(repeat(step, 3 * kUs)), 100 * (2 + 3), 2);
  EXPECT_NEAR(tracer_us(repeat(step, 50 * kUs)), 100 * (2 + 10), 20);
}

TEST(TracerCost, follows_the_samples_where_there_are_some) {
  const auto step = [](Timeline& p) {
    for (int launch = 0; launch < 100; ++launch) {
      p.host(20);
      p.launch("add", 2);
    }
  };
  EXPECT_NEAR(tracer_us(repeat(step, 3 * kUs, 1 * kUs)), 100 * 1.8, 2);
  EXPECT_NEAR(tracer_us(repeat(step, 3 * kUs, 5 * kUs)), 100 * 5 * 1.8, 9);
  // At most half of each call of 6 us, and of each pause.
  EXPECT_NEAR(tracer_us(repeat(step, 3 * kUs, 50 * kUs)), 100 * (3 + 10), 13);
}

TEST(TracerCost, is_nothing_where_the_gpu_sets_the_pace) {
  const auto step = [](Timeline& p) {
    for (int launch = 0; launch < 100; ++launch) p.launch("add", 100);
    p.sync();
  };
  EXPECT_LT(tracer_us(repeat(step, 3 * kUs)), 10);
  EXPECT_LT(tracer_us(repeat(step, 3 * kUs, 4 * kUs)), 10);
}

TEST(TracerCost, is_most_of_the_launch_of_a_graph_that_is_traced_by_node) {
  const Diagnosis result = repeat([](Timeline& p) { run_graph(p, 705, 500); });
  EXPECT_NEAR(tracer_us(result), 700 + 500 * 0.4, 2);
  EXPECT_NEAR(static_cast<double>(result.part_ns("tracer")) / kSteps / kUs, 700, 2);
  EXPECT_TRUE(result.findings.empty());
}

TEST(TracerCost, leaves_a_launch_that_is_slow_for_another_reason_to_the_program) {
  EXPECT_NEAR(tracer_us(repeat([](Timeline& p) { run_graph(p, 5000, 10); })), 10 * 2.4, 2);
}

TEST(TracerCost, has_a_part_of_each_turn_of_a_loop_in_a_graph) {
  const Diagnosis result = repeat([](Timeline& p) { run_graph(p, 5, 2, 51, 7); });
  EXPECT_NEAR(tracer_us(result), 50 * 3 + 102 * 0.4, 3);
}

}  // namespace
}  // namespace tracer_cost
}  // namespace cuprof
