// Phases and steps of made-up programs in the shapes of real ones, none of them with a range.
#include "facts/phases.h"

#include <gtest/gtest.h>

#include "support/timeline.h"

namespace cuprof {
namespace {

Phases phases_of(Timeline& p, const Selection& selection = {}) {
  const auto trace = p.t.build();
  return find_phases(*trace, selection, SelectedTime(*trace, selection));
}

size_t count_steps(Timeline& p) {
  const Phases phases = phases_of(p);
  return phases.steps ? phases.steps->all.size() : 0;
}

int64_t ms(const Phases& phases, Phase phase) {
  return (phases.times[phase] + 500'000) / 1'000'000;
}

void read_back(Timeline& p) { p.copy("cudaMemcpy", CopyDirection::kDtoH, 4, 2); }

void layers(Timeline& p, int count, bool each_waits = false) {
  p.launch("embed", 5);
  for (int layer = 0; layer < count; ++layer) {
    for (const char* name : {"rms_norm", "gemm_qkv", "flash_fwd", "gemm_out", "add", "gemm_up"})
      p.launch(name, 10);
    if (each_waits) read_back(p);
  }
  p.launch("gemm_head", 20);
  p.launch("argmax", 5);
}

void training_step(Timeline& p) {
  p.host(500);
  layers(p, 4);
  read_back(p);
}

TEST(Loop, a_token_is_the_step_and_neither_its_layers_nor_its_request) {
  for (const bool layers_wait : {false, true}) {
    Timeline p;
    for (int request = 0; request < 5; ++request) {
      p.launch("fill_mask", 5);
      p.launch("make_positions", 5);
      for (int token = 0; token < 20; ++token) {
        layers(p, 16, layers_wait);
        read_back(p);
      }
    }
    EXPECT_EQ(count_steps(p), 100) << layers_wait;
  }
}

TEST(Loop, one_pass_through_a_network_has_no_step) {
  Timeline p;
  layers(p, 24);
  read_back(p);
  EXPECT_EQ(count_steps(p), 0);
}

TEST(Loop, a_kernel_that_is_launched_over_and_over_is_no_step) {
  Timeline p;
  for (int launch = 0; launch < 500; ++launch) p.launch("tick", 10);
  p.sync();
  const Phases phases = phases_of(p);
  EXPECT_FALSE(phases.steps);
  EXPECT_EQ(phases.times[Phase::kSteady], p.now_ns);
}

TEST(Loop, but_a_batch_of_them_with_a_wait_is) {
  Timeline p;
  for (int batch = 0; batch < 6; ++batch) {
    for (int launch = 0; launch < 100; ++launch) p.launch("tick", 10);
    p.sync();
  }
  EXPECT_EQ(count_steps(p), 6);
}

TEST(Loop, work_every_second_and_every_hundredth_step_does_not_make_the_step) {
  Timeline p;
  for (int step = 0; step < 1000; ++step) {
    if (step % 100 == 0) {
      p.sync();
      p.host(2000);
      for (const char* name : {"search", "sort"}) p.launch(name, 30);
    }
    for (const char* name : {"spread", "forces", "fft", "solve", "gather", "update"})
      p.launch(name, 10);
    if (step % 2 == 1) p.launch("prune", 10);
  }
  p.sync();
  EXPECT_EQ(count_steps(p), 1000);
}

TEST(Loop, a_time_step_holds_its_stages_and_a_varying_number_of_iterations) {
  Timeline p;
  for (int step = 0; step < 30; ++step) {
    for (int stage = 0; stage < 3; ++stage) {
      p.launch("flux", 20);
      p.launch("advance", 20);
    }
    p.launch("divergence", 10);
    for (int iteration = 0; iteration < 10 + step * 7 % 31; ++iteration) {
      p.launch("jacobi", 10);
      p.sync();
    }
    p.launch("project", 10);
  }
  EXPECT_EQ(count_steps(p), 30);
}

TEST(Loop, neither_experts_nor_accumulated_batches_are_steps) {
  Timeline experts;
  Timeline batches;
  for (int step = 0; step < 20; ++step) {
    experts.launch("embed", 5);
    for (int layer = 0; layer < 6; ++layer) {
      experts.launch("flash_fwd", 10);
      for (int expert = 0; expert < 5 + (step + layer) % 4; ++expert) {
        read_back(experts);
        for (const char* name : {"gather", "gemm_up", "silu", "gemm_down"})
          experts.launch(name, 10);
      }
    }
    experts.launch("argmax", 5);
    for (int batch = 0; batch < 4; ++batch) training_step(batches);
    batches.launch("multi_tensor_apply_kernel", 50);
  }
  EXPECT_EQ(std::pair(count_steps(experts), count_steps(batches)),
            (std::pair<size_t, size_t>(20, 20)));
}

TEST(Loop, a_batch_that_trains_two_networks_is_one_step) {
  Timeline p;
  for (int step = 0; step < 40; ++step) {
    p.copy("cudaMemcpy", CopyDirection::kHtoD, 1 << 20, 50);
    for (int network = 0; network < 2; ++network) {
      if (network == 0) p.launch("randn", 5);
      training_step(p);
      p.launch("multi_tensor_apply_kernel", 50);
    }
  }
  EXPECT_EQ(count_steps(p), 40);
}

TEST(Loop, a_lone_launch_is_a_step_if_the_program_works_between_them) {
  Timeline p;
  for (int step = 0; step < 50; ++step) {
    p.host(500);
    p.launch("tick", 100);
  }
  EXPECT_EQ(count_steps(p), 50);
}

TEST(Phases, first_steps_with_larger_kernels_are_no_warm_up) {
  Timeline p;
  for (const int64_t us : {9000, 7000, 4000, 900, 400, 150, 60, 25, 12, 6, 4, 3}) {
    p.launch("expand", us);
    p.launch("compact", 2 + us / 10);
    read_back(p);
  }
  EXPECT_EQ(phases_of(p).times[Phase::kWarmUp], 0);
}

TEST(Loop, a_step_that_is_replayed_as_a_graph_counts_like_the_others) {
  Timeline p;
  for (int step = 0; step < 60; ++step) {
    if (step % 20 == 0) {
      for (const char* name : {"forces", "update"}) p.launch(name, 50);
    } else {
      p.call("cudaGraphLaunch", 10);
      p.t.kernel("forces", p.now_ns, p.now_ns + 50 * kUs);
      p.t.kernel("update", p.now_ns + 50 * kUs, p.now_ns + 100 * kUs);
    }
    p.call("cudaStreamSynchronize", 105);
  }
  EXPECT_EQ(count_steps(p), 60);
}

TEST(Loop, is_followed_through_more_operations_than_are_held) {
  Timeline p;
  for (int step = 0; step < 100'000; ++step) {
    for (const char* name : {"a", "b", "c"}) p.launch(name, 10);
    p.sync();
  }
  const Phases phases = phases_of(p);
  EXPECT_EQ(phases.steps.value().all.size(), 100'000);
  EXPECT_EQ(phases.times[Phase::kSteady], p.now_ns);
}

TEST(Loop, ranges_around_epochs_do_not_make_the_step) {
  Timeline p;
  for (int epoch = 0; epoch < 6; ++epoch) {
    const int64_t start_ns = p.now_ns;
    for (int step = 0; step < 20; ++step) training_step(p);
    p.t.range("step", start_ns, p.now_ns);
  }
  EXPECT_EQ(count_steps(p), 120);
}

TEST(Loop, a_single_profiler_step_is_a_step) {
  Timeline p;
  p.host(70'000);
  layers(p, 12);
  p.sync();
  p.t.range("ProfilerStep#3", 0, p.now_ns);
  const Phases phases = phases_of(p);
  EXPECT_EQ(phases.steps.value().all.size(), 1);
  EXPECT_EQ(phases.times[Phase::kSteady], p.now_ns);
}

TEST(Phases, the_empty_step_that_a_stopped_profiler_leaves_is_none) {
  Timeline p;
  layers(p, 4);
  p.sync();
  const int64_t end_ns = p.now_ns;
  p.t.range("ProfilerStep#1", 0, end_ns);
  p.t.range("ProfilerStep#2", end_ns, end_ns + 2000 * kUs);
  p.host(3000);
  p.sync();
  const Phases phases = phases_of(p);
  EXPECT_EQ(phases.steps.value().all.size(), 1);
  EXPECT_EQ(phases.times[Phase::kSteady], end_ns);
}

TEST(Phases, work_that_reaches_into_a_window_does_not_stretch_the_one_before) {
  constexpr int64_t kMs = 1000 * kUs;
  TraceBuilder t;
  t.window(0, 10 * kMs);
  t.window(2000 * kMs, 2010 * kMs);
  t.kernel("add", 9 * kMs, 12 * kMs).correlation = 0;
  t.kernel("add", 1999 * kMs, 2001 * kMs).correlation = 0;
  EXPECT_EQ(recorded_time(*t.build()).overlap_ns(kAllTime), 22 * kMs);
}

TEST(Phases, work_that_was_launched_before_a_window_makes_no_step) {
  Timeline p;
  p.t.window(0, 1'000'000 * kUs);
  for (int64_t left = 0; left < 5; ++left)
    p.t.kernel("count", left * 110 * kUs, (left * 110 + 100) * kUs).correlation = 0;
  p.host(550);
  for (int step = 0; step < 100; ++step) {
    p.launch("count", 100);
    read_back(p);
  }
  const Steps steps = phases_of(p).steps.value();
  EXPECT_EQ(std::pair(steps.all.size(), steps.thread), std::pair(size_t{100}, p.t.thread));
}

TEST(Phases, of_a_training_run) {
  Timeline p;
  p.t.stall(StallKind::kContextCreation, 0, 200'000 * kUs);
  p.call("cudaMalloc", 200'000);
  p.launch("probe", 1);
  p.host(1'000'000);
  for (int step = 0; step < 101; ++step) {
    p.host(500);
    p.launch("augment", 5);
    if (step == 0) p.call("cuLibraryLoadData", 300'000);
    layers(p, 4);
    read_back(p);
  }
  p.host(400'000);
  p.copy("cudaMemcpy", CopyDirection::kDtoH, 1 << 20, 100);
  p.call("cudaDeviceReset", 50'000);
  const Phases phases = phases_of(p);
  EXPECT_EQ(std::tuple(ms(phases, Phase::kStartup), ms(phases, Phase::kSetup) / 10,
                       ms(phases, Phase::kWarmUp), ms(phases, Phase::kWindDown)),
            std::tuple(200, 100, 301, 450));
  const StepFacts steps = phases.steps.value().facts();
  EXPECT_EQ(std::pair(steps.warm_up, steps.count), (std::pair<uint64_t, uint64_t>(1, 100)));
  EXPECT_NEAR(static_cast<double>(phases.times[Phase::kSteady]),
              100.0 * static_cast<double>(steps.median_ns), 20.0 * kUs);
  EXPECT_TRUE(phases.is_one_loop);
}

TEST(Phases, a_pause_that_recurs_is_work_however_long_and_one_that_does_not_is_not) {
  const auto steady_ms = [](int every) {
    Timeline p;
    for (int step = 1; step <= 100; ++step) {
      training_step(p);
      if (step % every == 40 % every) p.host(5'000'000);
    }
    training_step(p);
    return ms(phases_of(p), Phase::kSteady);
  };
  EXPECT_GT(steady_ms(20), 25'000);
  EXPECT_LT(steady_ms(100), 100);
}

TEST(Phases, code_that_is_loaded_once_in_the_loop_is_paid_once) {
  const auto steady_ms = [](int every) {
    Timeline p;
    for (int step = 1; step <= 100; ++step) {
      for (int load = 0; load < 10 && step % every == 40 % every; ++load) {
        p.call("cuModuleLoadData", 50'000);
        p.launch("trial" + std::to_string(10 * step + load), 10);
      }
      training_step(p);
    }
    return ms(phases_of(p), Phase::kSteady);
  };
  EXPECT_GT(steady_ms(25), 2000);
  EXPECT_GT(steady_ms(45), 1000);
  EXPECT_LT(steady_ms(100), 100);
}

TEST(Phases, hold_both_of_two_loops_but_not_one_that_loads_a_model) {
  Timeline p;
  for (int tensor = 0; tensor < 100; ++tensor) {
    p.host(10'000);
    p.call("cudaMalloc", 100);
    p.copy("cudaMemcpy", CopyDirection::kHtoD, 1 << 20, 100);
    p.launch("convert", 10);
  }
  const int64_t loaded_ns = p.now_ns;
  for (int step = 0; step < 100; ++step) training_step(p);
  for (int step = 0; step < 50; ++step) {
    p.launch("render", 500);
    p.sync();
  }
  const Phases phases = phases_of(p);
  EXPECT_EQ(std::pair(phases.times.loops, phases.is_one_loop),
            (std::pair<uint64_t, bool>(2, false)));
  EXPECT_NEAR(static_cast<double>(phases.times[Phase::kSteady]),
              static_cast<double>(p.now_ns - loaded_ns), 1000.0 * kUs);
}

TEST(Phases, drawing_the_weights_of_a_new_network_is_set_up) {
  const auto loops = [](std::string_view first, std::string_view later) {
    Timeline p;
    for (int layer = 0; layer < 200; ++layer) {
      p.host(200);
      p.launch(first, 2);
      p.launch("void at::native::vectorized_elementwise_kernel<4, FillFunctor<float>>()", 2);
      p.launch("void at::native::vectorized_elementwise_kernel<2, FillFunctor<long>>()", 2);
    }
    for (int step = 0; step < 20; ++step) {
      p.launch(later, 5000);
      p.sync();
    }
    return phases_of(p).times.loops;
  };
  constexpr auto kDraw = "void at::native::distribution_elementwise_grid_stride_kernel<float, 4>()";
  EXPECT_EQ(loops(kDraw, "ampere_sgemm_128x64_nn"), 1U);
  EXPECT_EQ(loops(kDraw, "render"), 2U);
  EXPECT_EQ(loops("advance", "ampere_sgemm_128x64_nn"), 2U);
}

TEST(Phases, a_wait_for_input_in_the_middle_of_a_step_does_not_make_that_step_slow) {
  Timeline p;
  for (int step = 0; step < 40; ++step) {
    layers(p, 4);
    p.sync();
    if (step == 25) {
      p.t.sample(StackId::kNone, p.now_ns + 5000 * kUs).state = ThreadState::kInputWait;
      p.host(900'000);
    }
    p.launch("sample", 20);
    read_back(p);
  }
  const Phases phases = phases_of(p);
  ASSERT_TRUE(phases.steps);
  const StepFacts facts = phases.steps.value().facts();
  EXPECT_EQ(std::pair(ms(phases, Phase::kIdle), facts.outliers),
            (std::pair<int64_t, uint64_t>(900, 0)));
  EXPECT_LT(facts.max_ns, 2 * facts.median_ns);
  EXPECT_NEAR(static_cast<double>(facts.mean_ns), static_cast<double>(facts.median_ns), 5 * kUs);
}

TEST(Phases, without_a_loop_leave_out_filling_loading_and_checking) {
  Timeline p;
  p.call("cudaMemset", 5);
  p.t.memset(100, 7 * kUs, 8 * kUs);
  p.host(900'000);
  p.copy("cudaMemcpy", CopyDirection::kHtoD, 1 << 26, 5000);
  p.call("cuLibraryLoadData", 80'000);
  p.launch("first", 10'000);
  p.sync();
  p.host(3000);
  p.launch("second", 10'000);
  p.copy("cudaMemcpy", CopyDirection::kDtoH, 1 << 26, 5000);
  p.host(700'000);
  p.call("cudaFree", 100);
  const Phases phases = phases_of(p);
  EXPECT_EQ(std::tuple(ms(phases, Phase::kSetup), ms(phases, Phase::kSteady),
                       ms(phases, Phase::kWindDown)),
            std::tuple(980, 33, 700));
}

TEST(Phases, a_thread_that_is_blocked_on_input_is_idle_but_not_on_its_data_loader) {
  const auto idle_ms = [](std::string_view caller) {
    Timeline p;
    StackId stack{};
    for (const auto& [file, function] :
         {std::pair<std::string_view, std::string_view>("/app/main.py", "run"),
          {caller, "next"},
          {"/usr/lib/python3.12/queue.py", "get"},
          {"/usr/lib/python3.12/threading.py", "wait"}})
      stack = p.t.definitions().add(StackFrame{stack, p.t.text(function), p.t.text(file), {}, 1});
    for (int request = 0; request < 20; ++request) {
      if (request > 0) p.t.sample(stack, p.now_ns + 5000 * kUs);
      p.host(10'000);
      layers(p, 4);
      read_back(p);
    }
    return ms(phases_of(p), Phase::kIdle);
  };
  EXPECT_EQ(idle_ms("/app/server.py"), 190);
  EXPECT_EQ(idle_ms("/lib/python3.12/site-packages/torch/utils/data/dataloader.py"), 0);
}

TEST(Phases, the_time_of_lost_kernels_is_unknown) {
  Timeline p;
  for (int step = 0; step < 10; ++step) {
    if (step < 4) {
      p.launch("work", 1000);
      p.sync();
    } else {
      p.call("cudaLaunchKernel", 6);
      p.call("cudaDeviceSynchronize", 1000);
    }
  }
  const PhaseTimes times = phases_of(p).times;
  EXPECT_EQ(times.lost_launches, 6);
  EXPECT_EQ(times.unknown_ns, 6 * 1006 * kUs);
}

TEST(Phases, with_a_selection_all_is_steady) {
  Timeline p;
  p.call("cuLibraryLoadData", 80'000);
  for (int step = 0; step < 10; ++step) training_step(p);
  EXPECT_EQ(phases_of(p, {.from_ns = 0}).times[Phase::kSteady], p.now_ns);
}

}  // namespace
}  // namespace cuprof
