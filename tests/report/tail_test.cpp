// The words of `explain --slowest` must agree with its figures.
#include "report/tail.h"

#include <gmock/gmock.h>

namespace cuprof {
namespace {

using testing::HasSubstr;
using testing::Not;

// Requests of 1 ms, whose 99th percentile is 8 ms and whose slowest takes 9 ms.
RequestKind late_requests() {
  return {"request", 200, 2, 1'000'000, 1'000'000, 8'000'000, 9'000'000, 8'000'000, 3};
}

std::string in_one_line(const RequestKind& kind) {
  TextStyle style;
  style.width = 1000;
  return render_tail({0.01, {kind}}, style);
}

TEST(TailText, says_how_sure_each_gain_is) {
  RequestKind kind = late_requests();
  kind.slow = 3;
  kind.causes = {{"gc", 14'000'000, 14'000'000, 2, 1'000'000, 9'000'000}};
  EXPECT_THAT(in_one_line(kind), HasSubstr("Replayed without it, that percentile falls to 1.0 ms, "
                                           "and the slowest stays at 9.0 ms."));
  kind.causes[0].basis = Basis::kUpperBound;
  EXPECT_THAT(in_one_line(kind), AllOf(HasSubstr("adds at most 14.0 ms"), HasSubstr("upper bound"),
                                       Not(HasSubstr("Replayed"))));
}

TEST(TailText, tells_a_long_wait_that_others_hide) {
  RequestKind kind = late_requests();
  kind.slow = 3;
  kind.causes = {{"gc", 14'000'000, 0, 0, 8'000'000, 9'000'000}};
  EXPECT_THAT(in_one_line(kind), HasSubstr("14.0 ms longer than usual in all, but beside other "
                                           "waits, so it adds nothing"));
}

TEST(TailText, does_not_deny_a_delay_that_samples_are_too_rare_for) {
  RequestKind kind = late_requests();
  kind.unseen = 3;
  EXPECT_THAT(in_one_line(kind), AllOf(HasSubstr("3 ran between windows"),
                                       Not(HasSubstr("No request")), Not(HasSubstr("more work"))));
}

}  // namespace
}  // namespace cuprof
