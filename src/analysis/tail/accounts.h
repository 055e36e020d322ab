// What a request spent its time on, both on its thread and on the GPU. The two go on side by side,
// so an account may add up to more than the latency.
#pragma once

#include <deque>

#include "analysis/tail/requests.h"
#include "facts/host_samples.h"

namespace cuprof {

// A stretch of time that went to one cause.
struct Spent {
  enum class Where : uint8_t { kOnThread, kBeforeWork, kInWork };

  std::string_view cause;  // Such as "gc".
  Interval time;
  std::string_view name{};  // A kernel, call, compiler or file.
  StackId stack{};
  Where where = Where::kOnThread;
  EventId work{};  // The request's own, which waited or ran.

  [[nodiscard]] int64_t ns() const { return time.end_ns - time.start_ns; }
};

using Account = std::vector<Spent>;

// Gives the accounts of the `chosen` requests one after another. Both lists are in time order.
class AccountReader {
 public:
  AccountReader(const Trace& trace, const HostSamples& samples, const Intervals& apart,
                std::span<const Request> requests, std::span<const size_t> chosen)
      : trace_(&trace), samples_(&samples), apart_(&apart), requests_(requests), unread_(chosen) {}

  Account next();

 private:
  const Trace* trace_;
  const HostSamples* samples_;
  const Intervals* apart_;
  std::span<const Request> requests_;
  std::span<const size_t> unread_;
  std::deque<Account> ready_;
};

}  // namespace cuprof
