// What the names of PyTorch's threads, ranges and frames say about a training step.
#pragma once

#include <array>
#include <string>

#include "trace/definitions.h"

namespace cuprof {

enum class Pass : uint8_t { kOther, kData, kForward, kBackward, kOptimizer };
constexpr std::array<Pass, 5> kAllPasses{Pass::kData, Pass::kForward, Pass::kBackward,
                                         Pass::kOptimizer, Pass::kOther};

// "forward"
std::string_view name_of(Pass pass);

// By the innermost frame that tells, and otherwise kOther.
Pass pass_of_stack(const Definitions& all, StackId stack);
Pass pass_of_range(std::string_view name);

// The frame moves a module's parameters to a GPU, or makes them there.
bool makes_parameters(std::string_view file, std::string_view function);

// The frame makes what an optimiser keeps between steps.
bool makes_optimizer_state(std::string_view file, std::string_view function);

// PyTorch runs the backward pass on a thread of its own, while the caller of backward() waits.
bool is_autograd_thread(std::string_view thread_name);

// The range in which the engine runs a node, and then adds up its gradients.
bool is_autograd_task(std::string_view range);

// A node of the backward pass, such as AddmmBackward0.
bool is_autograd_node(std::string_view range);

// The node that stores a parameter's gradient. It has no forward operator.
bool is_gradient_store(std::string_view range);

// The same for an operator and its node: "addmm" for aten::addmm and for AddmmBackward0.
std::string autograd_key(std::string_view range);

// "Linear" or "Linear_3" for the range of a module, and otherwise "".
std::string_view module_in_range(std::string_view range);

// In that range's payload: its name in its model, as "blocks.3.mlp", or "#2" for the second model
// of a class.
constexpr std::string_view kModuleInstance = "instance";

// The range of one call of a compiled JAX function, or of one operator outside any.
bool is_xla_program(std::string_view range);

}  // namespace cuprof
