#include "analysis/tail/tail.h"

#include <gmock/gmock.h>

#include "support/trace_builder.h"

namespace cuprof {
namespace {

// Two threads take turns to serve 200 requests, one in every 100 ms. Each takes about 1 ms.
class Server {
 public:
  struct Trouble {
    uint32_t size = 1;
    int64_t pause_ns = 0;  // Before its launch.
    ThreadState state = ThreadState::kRunning;
    int64_t neighbour_ns = 0;
  };

  explicit Server(const std::function<Trouble(int)>& trouble_of) {
    const std::array threads{t_.thread, t_.add_thread(101), t_.add_thread(102)};
    const std::array streams{t_.stream, t_.add_stream(8), t_.add_stream(9)};
    const StackId line = t_.definitions().add(
        StackFrame{.function = t_.text("handle"), .file = t_.text("server.py"), .line = 7});
    for (int number = 0; number < 200; ++number) {
      const Trouble trouble = trouble_of(number);
      const int64_t start_ns = int64_t{number} * 100'000 * kUs;
      const int64_t launch_ns = start_ns + 20 * kUs + trouble.pause_ns;
      if (trouble.neighbour_ns > 0) {
        std::tie(t_.thread, t_.stream) = std::pair(threads[2], streams[2]);
        t_.launch(start_ns, start_ns + 5 * kUs);
        t_.kernel("rebuild_index", start_ns + 10 * kUs, launch_ns + trouble.neighbour_ns);
      }
      std::tie(t_.thread, t_.stream) = std::pair(threads.at(number % 2), streams.at(number % 2));
      for (int64_t ns = 5000 * kUs; ns < trouble.pause_ns; ns += 10'000 * kUs)
        t_.sample(line, start_ns + ns).state = trouble.state;
      t_.launch(launch_ns, launch_ns + 5 * kUs);
      const int64_t begin_ns = launch_ns + 10 * kUs + trouble.neighbour_ns;
      const int64_t end_ns = begin_ns + trouble.size * (960 * kUs);
      t_.kernel("infer", begin_ns, end_ns).config = t_.shape(100 * trouble.size, 128);
      t_.call("cudaStreamSynchronize", launch_ns + 6 * kUs, end_ns + 5 * kUs).stream = t_.stream;
      t_.range("request " + std::to_string(number), start_ns, end_ns + 10 * kUs);
    }
  }

  RequestKind study() {
    const auto trace = t_.build();
    const Tail tail =
        study_tail(*trace, {}, find_phases(*trace, {}, SelectedTime(*trace, {})), 0.01);
    EXPECT_EQ(tail.kinds.size(), 1U);
    return tail.kinds.at(0);
  }

 private:
  TraceBuilder t_;
};

// 100 requests of 1 ms between the windows. One collects for 50 ms, and one takes 30 ms unseen.
RequestKind study_watched(uint64_t in_all) {
  TraceBuilder t;
  t.run().watched = t.run().windowed = true;
  t.definitions().add(RangeTotal{t.text("request"), in_all, 0, 900, 1000, 1100, 51'000 * kUs});
  for (int64_t number = 0; number < 100; ++number) {
    const int64_t start_ns = number * 100'000 * kUs;
    t.range("request", start_ns,
            start_ns + (number == 30   ? 51'000
                        : number == 60 ? 31'000
                                       : 1000) *
                           kUs);
    for (int64_t ns = 5000 * kUs; number == 30 && ns < 50'000 * kUs; ns += 10'000 * kUs)
      t.sample({}, start_ns + ns).state = ThreadState::kCollecting;
  }
  const auto trace = t.build();
  return study_tail(*trace, {}, find_phases(*trace, {}, SelectedTime(*trace, {})), 0.01)
      .kinds.at(0);
}

TEST(Tail, between_windows_it_blames_only_what_samples_show) {
  const RequestKind kind = study_watched(100);
  EXPECT_EQ(std::tuple(kind.count, kind.examined), std::tuple(99U, std::nullopt));
  std::map<std::string_view, double> excess_ms;
  for (const TailCause& one : kind.causes)
    excess_ms[one.cause] = static_cast<double>(one.excess_ns) / 1e6;
  EXPECT_THAT(excess_ms,
              testing::ElementsAre(testing::Pair("gc", testing::DoubleNear(50, 1)),
                                   testing::Pair("untraced", testing::DoubleNear(30, 1))));
}

TEST(Tail, between_windows_a_gain_is_an_upper_bound) {
  const RequestKind kind = study_watched(100);
  EXPECT_THAT(kind.causes, testing::Each(testing::Field(&TailCause::basis, Basis::kUpperBound)));
  EXPECT_EQ(std::pair(kind.causes.at(0).cause, kind.causes.at(0).max_ns),
            (std::pair<std::string_view, int64_t>("gc", 31'000 * kUs)));
}

TEST(Tail, of_a_file_that_dropped_requests_has_the_percentiles_of_all) {
  const RequestKind kind = study_watched(1'000'000);
  EXPECT_EQ(std::tuple(kind.count, kind.examined, kind.p99_ns), std::tuple(1'000'000U, 99U, 1100));
}

TEST(Tail, counts_requests_across_threads_and_ranks_causes_by_the_percentile) {
  const RequestKind kind = Server([](int number) -> Server::Trouble {
                             if (number % 40 == 21)
                               return {1, 50'000 * kUs, ThreadState::kCollecting};
                             if (number == 100) return {1, 80'000 * kUs, ThreadState::kFileIo};
                             return {};
                           }).study();
  EXPECT_EQ(std::tuple(kind.name, kind.threads, kind.p50_ns, kind.p99_ns, kind.max_ns),
            std::tuple("request", 2U, 1000 * kUs, 51'000 * kUs, 81'000 * kUs));
  EXPECT_GE(kind.count, 198U);
  ASSERT_EQ(kind.causes.size(), 2U);
  const TailCause& first = kind.causes[0];
  EXPECT_EQ(std::tuple(first.cause, first.requests, first.max_ns),
            std::tuple("gc", 5U, 81'000 * kUs));
  EXPECT_LT(std::abs(first.percentile_ns - 1000 * kUs), 30 * kUs);
  EXPECT_EQ(first.site.value_or(Site{}).line, 7U);
  EXPECT_EQ(std::tuple(kind.causes[1].cause, kind.causes[1].percentile_ns),
            std::tuple("file-io", 51'000 * kUs));
}

TEST(Tail, names_the_neighbours_kernel) {
  const RequestKind kind = Server([](int number) -> Server::Trouble {
                             return {.neighbour_ns = number % 40 == 21 ? 30'000 * kUs : 0};
                           }).study();
  ASSERT_EQ(kind.causes.size(), 1U);
  EXPECT_EQ(std::pair(kind.causes[0].cause, kind.causes[0].name),
            (std::pair<std::string_view, std::string>("neighbour", "rebuild_index")));
  EXPECT_LT(std::abs(kind.causes[0].percentile_ns - 1000 * kUs), 30 * kUs);
}

TEST(Tail, a_large_request_is_no_outlier) {
  const RequestKind kind = Server([](int number) -> Server::Trouble {
                             return {.size = number % 40 == 21 ? 50U : 1U};
                           }).study();
  EXPECT_THAT(kind.causes, testing::IsEmpty());
  EXPECT_EQ(std::pair(kind.large, kind.beyond), (std::pair<uint64_t, uint64_t>(5, 5)));
}

TEST(Tail, a_burst_of_slow_requests_is_not_its_own_measure) {
  const RequestKind kind = Server([](int number) -> Server::Trouble {
                             return {.pause_ns = number >= 100 && number < 130 ? 20'000 * kUs : 0};
                           }).study();
  ASSERT_EQ(kind.causes.size(), 1U);
  EXPECT_EQ(std::tuple(kind.causes[0].cause, kind.causes[0].requests),
            std::tuple("host-work", 30U));
}

}  // namespace
}  // namespace cuprof
