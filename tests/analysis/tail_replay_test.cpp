// Tails in which taking a cause's time off each latency would give the wrong answer.
// All times are in microseconds.
#include <gmock/gmock.h>

#include "analysis/tail/tail.h"
#include "support/trace_builder.h"

namespace cuprof {
namespace {

// A request launches a kernel 20 after it comes, which starts 10 later, and ends 10 after that has.
// With nothing in its way it takes 1000.
struct Visit {
  size_t thread = 0;
  size_t stream = thread;
  int64_t before = 0;  // A pause before the launch,
  int64_t after = 0;   // and one between that and the wait.
  int64_t held = 0;    // The kernel starts so much later.
  int64_t kernel = 960;
  uint32_t blocks = 100;
  bool waits = true;
  std::string_view kind = "request";
};

class Service {
 public:
  void serve(int64_t start, const Visit& visit) {
    std::tie(t.thread, t.stream) = std::pair(threads_.at(visit.thread), streams_.at(visit.stream));
    const int64_t launch = start + 20 + visit.before;
    const int64_t done = launch + 10 + visit.held + visit.kernel;
    t.launch(launch * kUs, (launch + 5) * kUs);
    t.kernel("infer", (done - visit.kernel) * kUs, done * kUs).config = t.shape(visit.blocks, 1024);
    const int64_t wait = launch + 6 + visit.after;
    const int64_t back = visit.waits ? std::max(wait, done) + 5 : wait;
    if (visit.waits) t.call("cudaStreamSynchronize", wait * kUs, back * kUs).stream = t.stream;
    t.range(visit.kind, start * kUs, (back + 5) * kUs);
  }

  // It fills the GPU.
  void neighbour(int64_t start, int64_t end) {
    std::tie(t.thread, t.stream) = std::pair(threads_[2], streams_[2]);
    t.launch((start - 10) * kUs, (start - 5) * kUs);
    t.kernel("rebuild_index", start * kUs, end * kUs);
  }

  void pause(size_t thread, ThreadState state, int64_t start, int64_t end) {
    t.thread = threads_.at(thread);
    for (int64_t time = start + 5000; time < end; time += 10'000)
      t.sample({}, time * kUs).state = state;
  }

  // 200 requests on two threads, one in every 100 ms. `trouble` serves five of them.
  void serve_all(const std::function<void(int64_t start)>& trouble, Visit usual = {}) {
    for (int64_t number = 0; number < 200; ++number) {
      usual.thread = usual.stream = number % 2;
      number % 40 == 20 ? trouble(number * 100'000) : serve(number * 100'000, usual);
    }
  }

  Tail study_all() {
    const auto trace = t.build();
    return study_tail(*trace, {}, find_phases(*trace, {}, SelectedTime(*trace, {})), 0.01);
  }
  RequestKind study() { return study_all().kinds.at(0); }

  TraceBuilder t;

 private:
  std::array<ThreadId, 3> threads_{t.thread, t.add_thread(101), t.add_thread(102)};
  std::array<StreamId, 3> streams_{t.stream, t.add_stream(8), t.add_stream(9)};
};

// A cause, and the 99th percentile without it.
using Ranking = std::vector<std::pair<std::string_view, int64_t>>;

Ranking ranking_of(const RequestKind& kind) {
  Ranking ranking;
  for (const TailCause& one : kind.causes) {
    EXPECT_EQ(one.basis, Basis::kReplayed);
    ranking.emplace_back(one.cause, (one.percentile_ns + kUs / 2) / kUs);
  }
  return ranking;
}

TEST(TailReplay, a_collection_beside_the_requests_own_kernel_counts_only_beyond_it) {
  // The usual 5 ms of code after the launch hide behind the kernel again: 30 + 10,000 + 10.
  Service service;
  service.serve_all(
      [&](int64_t start) {
        service.serve(start, {.after = 45'000, .kernel = 10'000});
        service.pause(0, ThreadState::kCollecting, start + 25, start + 40'025);
        service.pause(0, ThreadState::kRunning, start + 40'025, start + 45'026);
      },
      {.after = 5000, .kernel = 10'000});
  const RequestKind kind = service.study();
  EXPECT_EQ(kind.p99_ns, 45'036 * kUs);
  ASSERT_EQ(ranking_of(kind), (Ranking{{"gc", 10'040}}));
  EXPECT_EQ(std::pair(kind.causes[0].spent_ns, kind.causes[0].excess_ns),
            std::pair(5 * (40'000 * kUs), 5 * (34'996 * kUs)));
}

TEST(TailReplay, to_remove_a_neighbour_uncovers_the_collection_beside_it) {
  // The wait would still begin at 26 + 20,000, and the request end 10 later.
  Service service;
  service.serve_all([&](int64_t start) {
    service.neighbour(start + 10, start + 30'030);
    service.serve(start, {.after = 20'000, .held = 30'000});
    service.pause(0, ThreadState::kCollecting, start + 25, start + 20'025);
  });
  const RequestKind kind = service.study();
  ASSERT_EQ(ranking_of(kind), (Ranking{{"neighbour", 20'036}, {"gc", 31'000}}));
  EXPECT_EQ(std::tuple(kind.causes[1].excess_ns, kind.causes[1].requests), std::tuple(0, 0U));
}

TEST(TailReplay, to_remove_a_collection_uncovers_the_neighbour_beside_it) {
  // Launched at once, the kernel would wait until 20,000, and then take 960 + 10.
  Service service;
  service.serve_all([&](int64_t start) {
    service.neighbour(start + 10, start + 20'000);
    service.serve(start, {.before = 30'000});
    service.pause(0, ThreadState::kCollecting, start, start + 30'000);
  });
  EXPECT_EQ(ranking_of(service.study()), (Ranking{{"gc", 20'970}}));
}

TEST(TailReplay, a_long_kernel_is_also_to_blame_for_the_requests_behind_it) {
  for (const size_t stream : {0, 1}) {
    Service service;
    service.serve_all([&](int64_t start) {
      service.serve(start, {.kernel = 30'960});
      service.serve(start + 10'000, {.thread = 1, .stream = stream, .held = 20'961});
    });
    const RequestKind kind = service.study();
    ASSERT_EQ(ranking_of(kind), (Ranking{{"gpu-work", 1000}, {"neighbour", 31'000}})) << stream;
    EXPECT_LE(kind.causes[0].max_ns, 1001 * kUs);
  }
}

TEST(TailReplay, the_backlog_of_one_thread_drains_with_its_cause) {
  // Nothing waits, so three more come and queue while the first kernel runs until 30,990.
  Service service;
  service.serve_all(
      [&](int64_t start) {
        service.serve(start, {.kernel = 30'960, .waits = false});
        for (int64_t later = 0; later < 3; ++later) {
          const int64_t comes = 5000 * (later + 1);
          service.serve(start + comes, {.held = 30'991 + 961 * later - comes - 30, .waits = false});
        }
      },
      {.waits = false});
  EXPECT_EQ(ranking_of(service.study()), (Ranking{{"gpu-work", 990}, {"neighbour", 30'990}}));
}

TEST(TailReplay, a_request_overtakes_those_that_another_thread_served_during_its_pause) {
  Service service;
  for (int64_t number = 0; number < 1500; ++number)
    service.serve(number * 2000, {.thread = 1, .stream = 0});
  for (int64_t number = 0; number < 100; ++number) service.serve(3'001'000 + number * 2000, {});
  service.serve(1'001'000, {.before = 1'000'000});
  service.pause(0, ThreadState::kFileIo, 1'001'000, 2'001'000);
  const RequestKind kind = service.study();
  EXPECT_EQ(kind.max_ns, 1'001'000 * kUs);
  ASSERT_EQ(kind.causes.size(), 1U);
  EXPECT_EQ(kind.causes[0].cause, "file-io");
  EXPECT_EQ(kind.causes[0].max_ns, 1000 * kUs);
}

TEST(TailReplay, a_wait_for_the_gil_during_a_collection_is_the_collections) {
  Service service;
  service.serve_all([&](int64_t start) {
    service.serve(start, {.before = 50'000});
    service.pause(0, ThreadState::kCollecting, start, start + 50'000);
    service.serve(start + 10'000, {.thread = 1, .before = 42'000});
    service.pause(1, ThreadState::kGilWait, start + 10'000, start + 50'000);
  });
  const RequestKind kind = service.study();
  ASSERT_EQ(ranking_of(kind), (Ranking{{"gc", 1000}}));
  EXPECT_EQ(kind.causes[0].requests, 10U);
}

TEST(TailReplay, work_that_the_gpu_does_not_start_is_queued) {
  Service service;
  service.serve_all([&](int64_t start) { service.serve(start, {.held = 8000}); });
  EXPECT_EQ(ranking_of(service.study()), (Ranking{{"queued", 1000}}));
}

TEST(TailReplay, a_large_request_is_held_against_large_ones) {
  // Small ones spend two thirds of their time on the host, and large ones next to none.
  Service service;
  for (int64_t number = 0; number < 400; ++number) {
    const bool is_large = number % 4 == 0;
    const int64_t start = number * 100'000;
    const int64_t pause = number % 80 == 40 ? 30'000 : 0;
    service.serve(start, {.thread = static_cast<size_t>(number % 2),
                          .before = pause,
                          .after = 3000,
                          .kernel = is_large ? 48'000 : 960,
                          .blocks = is_large ? 5000U : 100U});
    service.pause(0, ThreadState::kCollecting, start, start + pause);
  }
  EXPECT_EQ(ranking_of(service.study()), (Ranking{{"gc", 48'040}}));
}

TEST(TailReplay, one_kinds_long_kernel_is_the_neighbour_of_another) {
  Service service;
  for (int64_t number = 0; number < 200; ++number) {
    const bool is_slow = number % 40 == 20;
    service.serve(number * 100'000, {.kernel = is_slow ? 30'960 : 960, .kind = "rank"});
    service.serve(number * 100'000 + 10'000,
                  {.thread = 1, .held = is_slow ? 20'960 : 0, .kind = "embed"});
  }
  const Tail tail = service.study_all();
  EXPECT_EQ(ranking_of(tail.kinds.at(0)), (Ranking{{"gpu-work", 1000}}));
  EXPECT_EQ(ranking_of(tail.kinds.at(1)), (Ranking{{"neighbour", 1000}}));
}

TEST(TailReplay, every_slow_request_is_examined_across_segments) {
  Service service;
  for (int64_t number = 0; number < 50'000; ++number) {
    service.serve(number * 10'000, {.thread = static_cast<size_t>(number % 2),
                                    .before = number % 11 == 5 ? 4000 : 0});
  }
  const RequestKind kind = service.study();
  ASSERT_EQ(ranking_of(kind), (Ranking{{"host-work", 1000}}));
  EXPECT_EQ(std::pair(kind.causes[0].requests, kind.causes[0].max_ns),
            (std::pair<uint64_t, int64_t>(4545, 1000 * kUs)));
}

TEST(TailReplay, a_step_gains_only_the_part_of_a_pause_that_the_queue_did_not_cover) {
  // Each step launches 10 ms of work, and waits for that of the step before. So of a collection of
  // 30 ms before a launch, the GPU has work for the first 10.
  TraceBuilder t;
  int64_t host = 0;
  int64_t gpu = 0;
  for (int64_t number = 0; number < 200; ++number) {
    const int64_t pause = number % 40 == 20 ? 30'000 : 0;
    for (int64_t time = 5000; time < pause; time += 10'000)
      t.sample({}, (host + time) * kUs).state = ThreadState::kCollecting;
    const int64_t launch = host + 20 + pause;
    const int64_t back = std::max(launch + 6, gpu) + 5;
    t.launch(launch * kUs, (launch + 5) * kUs);
    gpu = std::max(launch + 7, gpu + 1) + 9999;
    t.kernel("train", (gpu - 9999) * kUs, gpu * kUs);
    t.call("cudaEventSynchronize", (launch + 6) * kUs, back * kUs);
    t.range("step", host * kUs, back * kUs);
    host = back;
  }
  const auto trace = t.build();
  const Tail tail = study_tail(*trace, {}, find_phases(*trace, {}, SelectedTime(*trace, {})), 0.01);
  ASSERT_FALSE(tail.has_requests());
  EXPECT_EQ(tail.kinds.at(0).p99_ns, 30'031 * kUs);
  EXPECT_EQ(ranking_of(tail.kinds.at(0)), (Ranking{{"gc", 10'000}}));
}

}  // namespace
}  // namespace cuprof
