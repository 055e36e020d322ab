// Where in a model each call comes from, during a walk over ranges and calls in time order. A call
// of the backward pass gets the module and the line of the forward operator that it belongs to.
//
//   origins.add(range);
//   const LaunchOrigin origin = origins.of(call, role);
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <unordered_map>

#include "facts/thread_ranges.h"
#include "gpu/call_role.h"
#include "gpu/training.h"
#include "trace/events.h"

namespace cuprof {

struct LaunchOrigin {
  Pass pass{};
  StringId module{};    // These two are names of ranges.
  StringId function{};  // The user's innermost, in a trace that has Python's functions.
  StackId stack{};
  uint32_t path{};  // Of the modules around it, for path_of().
};

// Outside the other passes, a copy from the host brings the batch.
constexpr Pass pass_of_copy(Pass of_call, CopyDirection direction) {
  return of_call == Pass::kOther && direction == CopyDirection::kHtoD ? Pass::kData : of_call;
}

class LaunchOrigins {
 public:
  explicit LaunchOrigins(const Definitions& all)
      : all_(&all), meanings_(all.strings), open_(all), threads_(all) {}

  // It needs the range's name, thread, kind and payload.
  void add(const Range& range);

  LaunchOrigin of(const Call& call, CallRole role);

  // The modules, outermost first. Each has its name in the one before it, as in "mlp.0 (Linear)".
  [[nodiscard]] std::vector<std::string> path_of(uint32_t path) const;

 private:
  // Of a range's name.
  struct Meaning {
    bool is_known{};
    Pass pass{};
    bool is_module{};
    bool is_users_function{};
    bool is_task{};
    bool is_node{};
    uint32_t key{};  // The same for an operator and its node.
  };

  // One for each outermost operator, since those inside it come from the same line.
  using Forward = std::shared_ptr<LaunchOrigin>;

  struct Inside {
    LaunchOrigin origin;
    Forward forward;
    uint32_t key{};
    bool is_task{};
    bool is_nested{};  // Its node runs inside another.
  };

  // The operators that the backward pass has yet to undo. It takes them in reverse.
  class Tape {
   public:
    void push(uint32_t key, Forward forward);
    void move_to_end(uint32_t key);  // The last operator of this key.
    // Drops the last operator of this key, and all after it. Null if there is none.
    Forward rewind_to(uint32_t key);

    // Autograd's numbers are exact, where a trace has them. Of equal ones, the last made the node.
    void number(int64_t sequence, Forward forward);
    [[nodiscard]] Forward numbered(std::optional<int64_t> sequence) const;

   private:
    std::map<int64_t, Forward> numbered_;
    std::deque<std::pair<uint32_t, Forward>> operators_;
    std::unordered_map<uint32_t, size_t> counts_;
  };

  struct PathEnd {
    uint32_t outer{};
    StringId module{};
    std::string instance;

    auto operator<=>(const PathEnd&) const = default;
  };

  struct ThreadState {
    std::optional<bool> is_autograd;
    bool is_after_forward{};
  };

  void enter_node(const Range& range, const Meaning& meaning, Inside& inside);
  Meaning meaning_of(StringId name);
  Pass pass_by_stack(StackId stack);

  const Definitions* all_;
  ByName<Meaning> meanings_;
  ThreadRanges<Inside> open_;
  ById<Thread, ThreadState> threads_;
  std::map<std::string, uint32_t> keys_;
  std::vector<PathEnd> paths_{1};
  std::map<PathEnd, uint32_t> path_numbers_;
  std::map<ProcessId, Tape> tapes_;
  std::unordered_map<StackId, Pass> stack_passes_;
};

}  // namespace cuprof
