// What each request would gain, cause by cause, if the slow ones spent no longer on it than usual.
#pragma once

#include "analysis/tail/yardstick.h"

namespace cuprof {

struct CauseGains {
  struct Delay {
    size_t request{};
    int64_t ns{};
    std::string_view name;
    StackId stack{};
  };

  std::vector<Delay> delays;  // What is taken away, by request in time order.
  std::vector<int64_t> ns;    // By request, slow or not. Each kind's is taken away by itself.
};

using Gains = std::map<std::string_view, CauseGains>;

// One walk over the segments, with a replay for each cause and kind that a segment has.
Gains find_gains(const Trace& trace, const Phases& phases, std::span<const Request> requests,
                 Yardstick& yardstick);

}  // namespace cuprof
