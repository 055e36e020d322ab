#include "inject/core/work_barrier.h"

#include <gtest/gtest.h>

#include <latch>
#include <stdexcept>
#include <thread>
#include <vector>

namespace cuprof {
namespace {

using inject::WorkBarrier;

TEST(WorkBarrier, no_call_sees_an_action_happen) {
  WorkBarrier barrier(std::chrono::milliseconds(100), std::chrono::milliseconds(1600));
  std::atomic<int> actions = 0;
  std::atomic<int> seen = 0;
  {
    std::vector<std::jthread> callers(3);
    for (std::jthread& caller : callers) {
      caller = std::jthread([&](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
          barrier.enter();
          const int before = actions;
          std::this_thread::yield();
          seen += actions - before;
          std::ignore = barrier.leave();
        }
      });
    }
    while (actions < 300) {
      barrier.run_alone([&] { ++actions; });
      std::this_thread::yield();
    }
  }
  EXPECT_EQ(seen, 0);
}

TEST(WorkBarrier, a_call_that_waits_for_another_is_given_up_on_and_asks_for_the_next_try) {
  WorkBarrier barrier(std::chrono::milliseconds(100), std::chrono::milliseconds(1600));
  std::latch entered(1);
  std::latch released(1);
  std::jthread waiter([&] {
    barrier.enter();
    entered.count_down();
    released.wait();
    EXPECT_TRUE(barrier.leave());
  });
  entered.wait();
  EXPECT_FALSE(barrier.run_alone([] { FAIL(); }));
  barrier.enter();
  EXPECT_FALSE(barrier.leave());
  released.count_down();
  waiter.join();
  EXPECT_TRUE(barrier.run_alone([] {}));
}

TEST(WorkBarrier, an_exit_without_an_entry_counts_for_nothing) {
  WorkBarrier barrier(std::chrono::milliseconds(100), std::chrono::milliseconds(1600));
  EXPECT_FALSE(barrier.leave());
  EXPECT_TRUE(barrier.run_alone([] {}));
}

TEST(WorkBarrier, an_action_may_make_calls_and_may_throw) {
  WorkBarrier barrier(std::chrono::milliseconds(100), std::chrono::milliseconds(1600));
  const auto action = [&] {
    barrier.enter();
    EXPECT_FALSE(barrier.leave());
    throw std::runtime_error("failed");
  };
  EXPECT_THROW(barrier.run_alone(action), std::runtime_error);
  barrier.enter();
  EXPECT_FALSE(barrier.run_alone([] { FAIL(); }));
  EXPECT_TRUE(barrier.leave());
}

}  // namespace
}  // namespace cuprof
