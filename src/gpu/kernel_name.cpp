#include "gpu/kernel_name.h"

#include <algorithm>
#include <array>

namespace cuprof {
namespace {

constexpr std::string_view kAnonymous = "(anonymous namespace)::";
constexpr size_t kNowhere = std::string_view::npos;

// The starts of what PyTorch, Thrust and CUB wrap every operation in.
constexpr auto kWrappers = std::to_array<std::string_view>({"gpu_kernel_impl",
                                                            "gpu_index_kernel",
                                                            "BinaryFunctor",
                                                            "AUnaryFunctor",
                                                            "BUnaryFunctor",
                                                            "ReduceOp",
                                                            "func_wrapper",
                                                            "OffsetCalculator",
                                                            "TrivialOffsetCalculator",
                                                            "LoadWith",
                                                            "StoreWith",
                                                            "TensorListMetadata",
                                                            "OpaqueType",
                                                            "ParallelForAgent",
                                                            "unary_transform_f",
                                                            "binary_transform_f",
                                                            "no_stencil_tag",
                                                            "always_true_predicate",
                                                            "policy",
                                                            "Policy",
                                                            "__nv_",
                                                            "device_ptr",
                                                            "normal_iterator",
                                                            "op_wrapper"});
constexpr auto kFillers = std::to_array<std::string_view>(
    {"lambda", "operator", "const", "unsigned", "signed", "true", "false", "void", "char", "array",
     "Array", "tuple", "auto", "decltype"});
constexpr auto kScalars =
    std::to_array<std::string_view>({"float", "double", "Half", "BFloat16", "__half", "half_t",
                                     "bfloat16_t", "int", "long", "short", "bool"});

bool is_listed(const auto& words, std::string_view word) {
  return std::ranges::find(words, word) != words.end();
}

int nesting(char byte) {
  return (byte == '<' || byte == '(' ? 1 : 0) - (byte == '>' || byte == ')' ? 1 : 0);
}

std::string without(std::string_view text, std::string_view part) {
  std::string rest;
  for (size_t found = 0; (found = text.find(part)) != kNowhere;) {
    rest += text.substr(0, found);
    text.remove_prefix(found + part.size());
  }
  return rest.append(text);
}

std::string_view without_parameters(std::string_view name) {
  if (!name.ends_with(')')) return name;
  int depth = 0;
  for (size_t at = name.size() - 1; at > 0; --at) {
    depth += (name[at] == ')' ? 1 : 0) - (name[at] == '(' ? 1 : 0);
    if (depth == 0) return name.substr(0, at);
  }
  return name;
}

// Only templates have one in their name.
std::string_view without_return_type(std::string_view name) {
  if (!name.ends_with('>')) return name;
  int depth = 0;
  for (size_t end = name.size(); end > 0; --end) {
    depth += nesting(name[end - 1]);
    if (depth == 0 && name[end - 1] == ' ') return name.substr(end);
  }
  return name;
}

std::string without_namespaces(std::string_view name) {
  std::string plain;
  for (size_t at = 0; at < name.size(); ++at) {
    if (name.substr(at).starts_with("::") && at > 0 && is_word_byte(name[at - 1])) {
      while (!plain.empty() && is_word_byte(plain.back())) plain.pop_back();
      ++at;
    } else {
      plain += name[at];
    }
  }
  return plain;
}

// The functors and other names among template arguments, each once, and then the element type.
std::vector<std::string_view> operation_words(std::string_view arguments) {
  constexpr size_t kEnough = 8;
  std::vector<std::string_view> words;
  std::string_view scalar;
  int parentheses = 0;
  for (size_t at = 0, end = 0; at < arguments.size(); at = std::max(end, at + 1)) {
    parentheses += (arguments[at] == '(' ? 1 : 0) - (arguments[at] == ')' ? 1 : 0);
    for (end = at; end < arguments.size() && is_word_byte(arguments[end]);) ++end;
    const std::string_view word = arguments.substr(at, end - at);
    if (word.empty() || (word[0] >= '0' && word[0] <= '9')) continue;
    const std::string_view before = arguments.substr(0, at);
    if (is_listed(kScalars, word)) {
      const bool is_element = parentheses == 0 || before.ends_with("lambda(");
      if (scalar.empty() && is_element && !before.ends_with("unsigned ")) scalar = word;
      continue;
    }
    const bool wraps = std::ranges::any_of(kWrappers, [&](auto w) { return word.starts_with(w); });
    if (parentheses > 0 || wraps || is_listed(kFillers, word) || is_listed(words, word)) continue;
    if (words.size() < kEnough) words.push_back(word);
  }
  if (!scalar.empty()) words.push_back(scalar);
  return words;
}

// CUTLASS wraps every kernel in one template, and its argument is the name.
std::string_view name_inside_cutlass(std::string_view function, std::string_view kernel) {
  const size_t inner = kernel.find('<');
  if (!function.starts_with("Kernel") || inner == kNowhere || kernel.find("cutlass") > inner)
    return "";
  return kernel.substr(inner + 1, kernel.find_first_of("<>,", inner + 1) - inner - 1);
}

std::string outer_function(std::string_view kernel) {
  // No C++ name, but such as TensorRT's "Conv_0 + Relu_1".
  if (kernel.find_first_of("(<:") == kNowhere && !kernel.starts_with("void "))
    return std::string(kernel);
  std::string name;
  for (size_t at = 0; at < kernel.size() && kernel[at] != '<'; ++at) {
    if (kernel.substr(at).starts_with(kAnonymous)) {
      at += kAnonymous.size() - 1;
    } else if (kernel[at] == '(') {
      break;
    } else if (kernel[at] == ' ' || kernel[at] == ':') {
      name.clear();
    } else {
      name += kernel[at];
    }
  }
  return name;
}

}  // namespace

bool is_word_byte(char byte) {
  return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
         (byte >= '0' && byte <= '9') || byte == '_' || static_cast<unsigned char>(byte) >= 0x80;
}

std::string without_abi_tags(std::string_view kernel) {
  std::string rest;
  for (size_t tag = 0; (tag = kernel.find("[abi:")) != kNowhere;) {
    rest += kernel.substr(0, tag);
    kernel.remove_prefix(std::min(kernel.find(']', tag), kernel.size() - 1) + 1);
  }
  return rest.append(kernel);
}

std::string function_name(std::string_view tagged) {
  constexpr size_t kLongest = 60;
  const std::string kernel = without_abi_tags(tagged);
  std::string name = outer_function(kernel);
  if (const std::string_view inner = name_inside_cutlass(name, kernel); !inner.empty())
    name = inner;
  if (name.empty()) name = kernel;
  return name.size() > kLongest ? name.substr(0, kLongest) + "..." : name;
}

KernelNameParts split_kernel_name(std::string_view tagged) {
  const std::string untagged = without_abi_tags(tagged);
  const std::string_view kernel = untagged;
  KernelNameParts parts;
  const std::string whole = without(kernel.substr(kernel.starts_with("void ") ? 5 : 0), kAnonymous);
  const std::string qualified(without_return_type(without_parameters(whole)));
  const std::string plain = without_namespaces(qualified);
  parts.forms = {whole, qualified, plain};
  if (untagged != tagged) parts.forms.emplace(parts.forms.begin(), tagged);
  parts.function = outer_function(kernel);
  if (const std::string_view inner = name_inside_cutlass(parts.function, kernel); !inner.empty()) {
    parts.forms.push_back(without_namespaces(inner));
  } else if (const size_t open = plain.find('<'); open != kNowhere) {
    for (const std::string_view word : operation_words(std::string_view(plain).substr(open)))
      parts.operation.emplace_back(word);
  }
  return parts;
}

}  // namespace cuprof
