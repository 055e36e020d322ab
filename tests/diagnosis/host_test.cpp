// What the CPU was doing in its pauses, from samples, ranges and the calls around them.
#include <gmock/gmock.h>

#include "diagnosis/diagnosis.h"
#include "gpu/kernel_name.h"
#include "support/timeline.h"

namespace cuprof {
namespace {

using testing::HasSubstr;

class HostCauses : public testing::Test {
 protected:
  // The outermost frame comes first. "torch/..." is installed, and the rest is the user's.
  StackId stack(std::initializer_list<std::pair<std::string, std::string_view>> frames,
                uint32_t line = 7) {
    StackId caller{};
    for (const auto& [file, function] : frames) {
      const std::string path =
          file.find('/') == std::string::npos ? file : "/site-packages/" + file;
      caller = p.t.definitions().add(StackFrame{
          .caller = caller, .function = p.t.text(function), .file = p.t.text(path), .line = line});
    }
    return caller;
  }

  // It is sampled on a fixed beat, as by the recorder.
  void spend(int64_t us, StackId where, ThreadState state = ThreadState::kRunning) {
    constexpr int64_t kPeriodNs = 9973 * kUs;
    const int64_t first_ns = (p.now_ns / kPeriodNs + 1) * kPeriodNs;
    p.host(us);
    for (int64_t at_ns = first_ns; at_ns < p.now_ns; at_ns += kPeriodNs)
      p.t.sample(where, at_ns).state = state;
  }

  void compute(int64_t us, uint32_t blocks = 1000) {
    p.launch("at::native::add", us, blocks);
    p.sync();
  }

  const Finding& finding(std::string_view cause) {
    if (result.span_ns == 0) result = diagnose(*p.t.build(), {.from_ns = 0});
    const auto found = std::ranges::find(result.findings, cause, &Finding::cause);
    return found == result.findings.end() ? none : *found;
  }

  double share(std::string_view cause) {
    const auto gain_ns = static_cast<double>(finding(cause).gain_ns);
    return gain_ns / static_cast<double>(result.steady_ns);
  }

  bool has_note(std::string_view kind) {
    finding("");
    return std::ranges::count(result.notes, kind, &Note::kind) > 0;
  }

  Timeline p;
  Diagnosis result;
  const Finding none;
  const StackId own = stack({{"train.py", "log"}}, 30);
  const StackId loader = stack({{"train.py", "step"},
                                {"torch/utils/data/dataloader.py", "__next__"},
                                {"torch/utils/data/_utils/fetch.py", "fetch"},
                                {"PIL/Image.py", "resize"}});
  const StackId compiler =
      stack({{"train.py", "step"}, {"torch/_dynamo/convert_frame.py", "_compile"}});
};

TEST_F(HostCauses, one_pause_is_divided_among_what_it_holds) {
  for (int step = 0; step < 30; ++step) {
    spend(50'000, loader);
    spend(20'000, own, ThreadState::kFileIo);
    spend(10'000, own);
    compute(20'000);
  }
  EXPECT_NEAR(share("data-loading"), 0.5, 0.03);
  EXPECT_NEAR(share("file-io"), 0.2, 0.03);
  EXPECT_NEAR(share("host-work"), 0.1, 0.03);
  EXPECT_NEAR(static_cast<double>(result.top_fixes_gain_ns) / static_cast<double>(result.steady_ns),
              0.8, 0.01);
  EXPECT_THAT(finding("data-loading").evidence, HasSubstr("resize in Image.py (100%)"));
  EXPECT_EQ(finding("host-work").sites.sites.at(0).line, 30U);
}

TEST_F(HostCauses, short_pauses_without_a_sample_are_like_those_with_one) {
  for (int step = 0; step < 500; ++step) {
    spend(1500, loader);
    compute(500);
  }
  EXPECT_NEAR(share("data-loading"), 0.75, 0.02);
  EXPECT_EQ(share("host-work"), 0);
}

TEST_F(HostCauses, a_rare_long_collection_does_not_speak_for_the_short_pauses) {
  for (int step = 1; step <= 400; ++step) {
    spend(2000, own);
    if (step % 100 == 50) spend(200'000, own, ThreadState::kCollecting);
    compute(1000);
  }
  EXPECT_NEAR(share("gc"), 0.4, 0.02);
  EXPECT_NEAR(share("host-work"), 0.4, 0.02);
}

TEST_F(HostCauses, the_trials_of_an_autotuner_are_no_steps) {
  const StackId tuner = stack({{"train.py", "step"}, {"triton/runtime/autotuner.py", "_bench"}});
  const auto launch_from = [&](StackId where, std::string_view name) {
    p.call("cudaLaunchKernel", 6).stack = where;
    p.t.kernel(name, p.now_ns, p.now_ns + 90 * kUs);
    p.host(94);
  };
  for (int step = 0; step < 10; ++step) {
    for (int trial = 0; trial < 500; ++trial)
      launch_from(tuner, trial % 2 == 0 ? "clear" : "scale");
    launch_from(own, "scale");
    launch_from(own, "add");
    p.call("cudaDeviceSynchronize", 5);
  }
  EXPECT_EQ(diagnose(*p.t.build()).steps->median_ns, 50'205 * kUs);
}

TEST_F(HostCauses, a_kernel_that_numba_compiles_in_each_step_is_one_kernel) {
  const StackId numba = stack({{"train.py", "step"},
                               {"numba/cuda/dispatcher.py", "_compile_for_args"},
                               {"<string>", "__init__"}});
  for (int step = 0; step < 12; ++step) {
    spend(40'000, numba);
    p.launch("scale[abi:v" + std::to_string(step) + "][abi:cw51](Array<float, 1>)", 10'000);
    p.sync();
  }
  const Diagnosis whole = diagnose(*p.t.build());
  EXPECT_EQ(function_name(whole.steps.value().marker.name), "scale");
  EXPECT_EQ(whole.findings.at(0).cause, "recompile");
  EXPECT_EQ(whole.findings[0].sites.sites.at(0).file, "train.py");
}

// A thread makes a batch in 100 ms, whose first 30 go into a file. The launcher needs 60 for each.
class Producer : public HostCauses {
 protected:
  Producer() {
    const ThreadId launcher = p.t.thread;
    const ThreadId bystander = p.t.add_thread(101);
    const ThreadId producer = p.t.add_thread(102);
    const StackId waiting = stack({{"train.py", "step"}, {"python3/queue.py", "get"}});
    const StackId reading = stack({{"data.py", "read"}}, 11);
    const StackId decoding = stack({{"data.py", "decode"}}, 12);
    for (int64_t start_ns = 0; start_ns < 30 * kBatchNs; start_ns += kBatchNs) {
      for (int64_t at_ns = start_ns + kBatchNs / 20; at_ns < start_ns + kBatchNs;
           at_ns += kBatchNs / 10) {
        const bool reads = at_ns - start_ns < 3 * kBatchNs / 10;
        p.t.thread = producer;
        p.t.sample(reads ? reading : decoding, at_ns).state =
            reads ? ThreadState::kFileIo : ThreadState::kRunning;
        if (at_ns < p.now_ns) continue;
        p.t.thread = bystander;
        p.t.sample(own, at_ns).state = ThreadState::kRunning;
        p.t.thread = launcher;
        p.t.sample(waiting, at_ns).state = ThreadState::kThreadWait;
      }
      const int64_t ready_ns = start_ns + kBatchNs;
      p.t.thread = producer;
      p.t.dependency(launcher, ready_ns, ready_ns).wait_ns = ready_ns - p.now_ns;
      p.t.thread = launcher;
      p.now_ns = ready_ns;
      compute(60'000);
    }
  }

  static constexpr int64_t kBatchNs = 100'000 * kUs;
};

TEST_F(Producer, its_files_count_though_nobody_waits_while_it_reads_them) {
  EXPECT_NEAR(share("file-io"), 0.3, 0.02);
  EXPECT_EQ(finding("file-io").sites.sites.at(0).line, 11U);
}

TEST_F(Producer, a_fix_in_it_saves_no_more_than_the_wait_and_names_no_bystander) {
  EXPECT_NEAR(share("host-work"), 0.4, 0.02);
  EXPECT_THAT(finding("host-work").sites.sites,
              testing::ElementsAre(testing::Field(&Site::line, 12U)));
  EXPECT_THAT(finding("host-work").evidence, HasSubstr("thread 102"));
}

class Server : public HostCauses {
 protected:
  // Each request waits for its turn, computes, and spends 100 ms in one line if it is an nth.
  void serve(int every, int64_t waiting_us) {
    const StackId waiting = stack({{"serve.py", "work"}, {"python3/queue.py", "get"}});
    for (int request = 1; request <= 200; ++request) {
      spend(waiting_us, waiting, ThreadState::kUnknown);
      p.launch("add", 1000);
      p.call("cudaDeviceSynchronize", 1003).stack = own;
      if (request % every == 0) spend(100'000, own, ThreadState::kUnknown);
      compute(1000);
    }
  }
};

TEST_F(Server, a_rare_standstill_in_an_unknown_state_promises_nothing) {
  serve(60, 30'000);
  EXPECT_LT(share("host-work"), 0.01);
  EXPECT_TRUE(has_note("frozen-thread"));
}

TEST_F(Server, a_line_that_is_always_slow_is_work) {
  serve(1, 150'000);
  EXPECT_GT(share("host-work"), 0.3);
}

TEST_F(HostCauses, a_loaders_workers_set_the_pace_whatever_else_is_mended) {
  const StackId waits =
      stack({{"train.py", "step"}, {"torch/utils/data/dataloader.py", "_try_get_data"}});
  for (int step = 0; step < 30; ++step) {
    spend(50'000, waits, ThreadState::kInputWait);
    compute(20'000);
    spend(30'000, own);
    compute(100);
  }
  EXPECT_NEAR(share("data-loading"), 0.5, 0.03);
  EXPECT_LT(share("host-work") + share("sync-stall"), 0.03);
}

TEST_F(HostCauses, samples_without_a_stack_within_a_compilation_belong_to_it) {
  for (int step = 0; step < 10; ++step) {
    spend(100'000, compiler);
    spend(200'000, StackId::kNone);
    spend(100'000, compiler);
    compute(100'000);
  }
  EXPECT_NEAR(share("recompile"), 0.8, 0.02);
}

TEST_F(HostCauses, a_line_is_named_once_though_it_holds_a_comprehension) {
  const StackId within = stack({{"train.py", "log"}, {"train.py", "<genexpr>"}}, 30);
  for (int step = 0; step < 30; ++step) {
    spend(30'000, own);
    spend(30'000, within);
    compute(20'000);
  }
  EXPECT_EQ(finding("host-work").sites.sites, (std::vector<Site>{{"train.py", 30, "log"}}));
}

TEST_F(HostCauses, a_thread_that_blocks_until_a_host_function_has_run_waits_for_the_gpu) {
  for (int step = 0; step < 30; ++step) {
    p.launch("fusion", 80'000);
    p.call("cuLaunchHostFunc", 5);
    spend(80'000, own, ThreadState::kThreadWait);
    spend(20'000, stack({{"train.py", "step"}}));
  }
  EXPECT_NEAR(share("sync-stall"), 0.2, 0.02);
  EXPECT_EQ(finding("sync-stall").sites.sites, (std::vector<Site>{{"train.py", 30, "log"}}));
  EXPECT_GT(result.part_ns("kernels"), result.steady_ns / 4 * 3);
}

TEST_F(HostCauses, time_without_a_cpu_is_not_the_codes) {
  for (int step = 0; step < 30; ++step) {
    Sample& wait = p.t.sample({}, p.now_ns);
    wait.state = ThreadState::kPreempted;
    wait.duration_ns = 30'000 * kUs;
    spend(40'000, own);
    compute(10'000);
  }
  EXPECT_NEAR(share("host-work"), 0.2, 0.02);
  EXPECT_TRUE(has_note("preempted"));
}

TEST_F(HostCauses, pytorchs_own_trace_shows_its_loader_by_ranges) {
  for (int step = 0; step < 30; ++step) {
    p.t.range("enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__", p.now_ns,
              p.now_ns + 6000 * kUs);
    p.host(8000);
    compute(2000);
  }
  EXPECT_NEAR(share("data-loading"), 0.6, 0.02);
  EXPECT_THAT(finding("data-loading").evidence, HasSubstr("workers do not keep up"));
}

TEST_F(HostCauses, kernels_of_new_sizes_after_each_compilation_blame_the_shapes) {
  for (uint32_t step = 0; step < 50; ++step) {
    if (step % 10 == 5) spend(400'000, compiler);
    compute(10'000, 1000 + (step + 5) / 10);
  }
  EXPECT_NEAR(share("recompile"), 0.8, 0.02);
  EXPECT_THAT(finding("recompile").evidence, HasSubstr("shapes probably changed"));
}

TEST_F(HostCauses, the_same_kernels_after_each_compilation_do_not) {
  for (uint32_t step = 0; step < 50; ++step) {
    if (step % 10 == 5) spend(400'000, compiler);
    compute(10'000);
  }
  EXPECT_THAT(finding("recompile").fix, testing::Not(HasSubstr("dynamic=True")));
}

class Trials : public HostCauses {
 protected:
  void time_convolutions(StackId timer, StackId launcher) {
    for (int step = 0; step < 20; ++step) {
      compute(1000);
      for (const char* tile : {"64x64", "128x64", "128x128", "256x128"}) {
        p.call("cudaEventRecord", 2).stack = timer;
        p.call("cudaLaunchKernel", 6).stack = launcher;
        p.t.kernel(std::string("sm80_xmma_fprop_implicit_gemm_") + tile, p.now_ns + 2 * kUs,
                   p.now_ns + 1000 * kUs);
        p.call("cudaDeviceSynchronize", 1003).stack = timer;
        p.call("cudaEventElapsedTime", 1).stack = timer;
      }
    }
  }
};

TEST_F(Trials, within_one_operator_are_cudnns) {
  const StackId conv = stack({{"train.py", "step"}, {"torch/nn/modules/conv.py", "_conv_forward"}});
  time_convolutions(conv, conv);
  EXPECT_NEAR(share("autotune"), 0.8, 0.02);
  EXPECT_EQ(share("sync-stall"), 0);
}

TEST_F(Trials, between_the_users_own_timers_are_a_benchmark) {
  time_convolutions(own, stack({{"bench.py", "run"}}));
  EXPECT_EQ(share("autotune"), 0);
}

TEST_F(HostCauses, a_frameworks_dispatch_is_launch_bound_and_another_librarys_code_is_not) {
  const StackId dispatch =
      stack({{"train.py", "step"}, {"jax/_src/dispatch.py", "apply_primitive"}});
  const StackId logging = stack({{"train.py", "step"}, {"lightning/logger.py", "log"}});
  for (int launch = 0; launch < 3000; ++launch) {
    spend(300, dispatch);
    if (launch % 100 == 99) spend(10'000, logging);
    p.launch("add", 5);
  }
  EXPECT_NEAR(share("launch-bound"), 0.73, 0.04);
  EXPECT_NEAR(share("host-work"), 0.25, 0.03);
}

TEST_F(HostCauses, dispatch_before_a_graph_is_host_work_since_no_graph_would_remove_it) {
  const StackId dispatch = stack({{"train.py", "step"}, {"jax/_src/pjit.py", "cache_miss"}});
  for (int step = 0; step < 1000; ++step) {
    spend(780, dispatch);
    p.call("cuGraphLaunch", 5);
    p.t.kernel("fusion", p.now_ns + 2 * kUs, p.now_ns + 212 * kUs);
    p.call("cuStreamSynchronize", 215);
  }
  EXPECT_NEAR(share("host-work"), 0.78, 0.02);
  EXPECT_THAT(finding("host-work").fix, HasSubstr("more to do"));
  EXPECT_EQ(share("launch-bound"), 0);
}

TEST_F(HostCauses, generating_tokens_needs_a_static_cache_before_a_graph) {
  const StackId token =
      stack({{"chat.py", "answer"}, {"transformers/generation/utils.py", "_sample"}});
  for (int launch = 0; launch < 3000; ++launch) {
    p.host(10);
    p.call("cudaLaunchKernel", 6).stack = token;
    p.t.kernel("add", p.now_ns, p.now_ns + 2 * kUs);
  }
  EXPECT_THAT(finding("launch-bound").fix, HasSubstr("cache_implementation"));
}

TEST_F(HostCauses, host_work_is_not_placed_in_the_range_of_another_cause) {
  for (int step = 0; step < 10; ++step) {
    p.t.range("XlaCompileBackend", p.now_ns, p.now_ns + 60'000 * kUs);
    p.host(60'000);
    spend(40'000, own);
    compute(1000);
  }
  EXPECT_GT(share("host-work"), 0.3);
  EXPECT_THAT(finding("host-work").evidence, testing::Not(HasSubstr("XlaCompile")));
}

TEST(HostSites, a_file_that_inductor_made_is_not_the_users) {
  EXPECT_TRUE(is_library_file("inspect.py"));
  EXPECT_FALSE(is_library_file("tools/inspect.py"));
  EXPECT_TRUE(is_library_file("/tmp/x/7o/c" + std::string(51, 'q') + ".py"));
  EXPECT_FALSE(is_library_file("/src/compute_the_loss_of_a_model_with_a_rather_long_name1.py"));
}

}  // namespace
}  // namespace cuprof
