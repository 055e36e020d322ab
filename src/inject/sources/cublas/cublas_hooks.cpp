#include "inject/sources/cublas/cublas_hooks.h"

#include <dlfcn.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <semaphore>
#include <utility>

#include "inject/core/guard.h"
#include "inject/core/ring.h"
#include "inject/core/system/interpose.h"
#include "inject/core/system/loaded_libraries.h"
#include "inject/core/system/own_thread.h"
#include "wire/sources/cublas/records.h"

namespace cuprof::inject {
namespace {

using wire::kProductFunctions;
using wire::ProductForm;
using wire::ProductSizes;

// On x86-64 and AArch64 each pointer or integer has a register or a slot of this size. The upper
// half of an int's is undefined.
using CublasWord = uint64_t;

// Each function, and then each one's twin with 64-bit sizes.
constexpr size_t kProductHooks = 2 * kProductFunctions.size();
std::array<std::atomic<void*>, kProductHooks> cublas_originals;

using GetLayoutAttribute = int (*)(CublasWord layout, int attribute, void* value, size_t bytes,
                                   size_t* written);
std::atomic<GetLayoutAttribute> get_layout_attribute;

// By cudaDataType.
bool is_complex(uint32_t type) {
  constexpr std::array kComplex{4U, 5U, 6U, 7U, 9U, 11U, 13U, 15U, 17U, 19U, 21U, 23U, 25U, 27U};
  return std::ranges::count(kComplex, type) > 0;
}

// 0 if it can't be read.
template <class Value>
Value attribute_of(CublasWord layout, int attribute) {
  Value value{};
  size_t written = 0;
  get_layout_attribute.load()(layout, attribute, &value, sizeof value, &written);
  return value;
}

std::optional<ProductSizes> sizes_in_layouts(CublasWord left, CublasWord result) {
  // By cublasLtMatrixLayoutAttribute_t.
  constexpr int kType = 0;
  constexpr int kRows = 2;
  constexpr int kColumns = 3;
  constexpr int kBatches = 5;
  if (is_complex(attribute_of<uint32_t>(left, kType))) return std::nullopt;
  const auto m = attribute_of<int64_t>(result, kRows);
  // Whether or not it is transposed, one side of the left matrix is m.
  const auto rows = attribute_of<int64_t>(left, kRows);
  return ProductSizes{m, attribute_of<int64_t>(result, kColumns),
                      rows == m ? attribute_of<int64_t>(left, kColumns) : rows,
                      attribute_of<int32_t>(result, kBatches)};
}

std::optional<ProductSizes> sizes_of(size_t hook, std::span<const CublasWord> words) {
  const wire::ProductFunction& function = kProductFunctions[hook % kProductFunctions.size()];
  const auto length = [&](size_t at) {
    return hook < kProductFunctions.size() ? static_cast<int32_t>(words[at])
                                           : static_cast<int64_t>(words[at]);
  };
  if (function.form == ProductForm::kLayouts) return sizes_in_layouts(words[4], words[11]);
  if (function.form == ProductForm::kGemv) {
    const bool is_transposed = static_cast<int32_t>(words[1]) != 0;
    return ProductSizes{length(is_transposed ? 3 : 2), 1, length(is_transposed ? 2 : 3), 1};
  }
  if (function.type_at != 0 && is_complex(static_cast<uint32_t>(words[function.type_at])))
    return std::nullopt;
  return ProductSizes{length(3), length(4), length(5),
                      function.batches_at != 0 ? length(function.batches_at) : 1};
}

bool records_products() {
  const Connection* connection = Connection::current();
  return connection && connection->settings.cublas && connection->gate.is_on();
}

[[gnu::noinline]] void record_product(size_t hook, std::span<const CublasWord> words,
                                      int64_t start_ns) {
  guarded([&] {
    if (const std::optional<ProductSizes> sizes = sizes_of(hook, words)) {
      Ring::of_this_thread().write(wire::ProductRecord{start_ns, wire::host_now_ns(),
                                                       hook % kProductFunctions.size(), *sizes});
    }
  });
}

// cuBLAS passes some calls on to cuBLASLt, and a product must count once.
class OutermostProduct {
 public:
  OutermostProduct() { is_open_ = true; }
  OutermostProduct(const OutermostProduct&) = delete;
  OutermostProduct& operator=(const OutermostProduct&) = delete;
  ~OutermostProduct() { is_open_ = false; }

  static bool is_open() { return is_open_; }

 private:
  static inline constinit thread_local bool is_open_ = false;
};

template <size_t>
using CublasWordAt = CublasWord;

template <size_t Hook, size_t... At>
int multiply(CublasWordAt<At>... words) {
  const auto original =
      reinterpret_cast<int (*)(CublasWordAt<At>...)>(std::get<Hook>(cublas_originals).load());
  if (!records_products() || OutermostProduct::is_open()) return original(words...);
  const OutermostProduct outermost;
  const int64_t start_ns = wire::host_now_ns();
  const int status = original(words...);
  // The descriptors of a call that failed may point anywhere.
  if (status == 0 && records_products()) record_product(Hook, std::array{words...}, start_ns);
  return status;
}

template <size_t Hook>
void* multiply_for() {
  return []<size_t... At>(std::index_sequence<At...>) {
    return reinterpret_cast<void*>(&multiply<Hook, At...>);
  }(std::make_index_sequence<kProductFunctions[Hook % kProductFunctions.size()].arguments>());
}

void hook_cublas(const std::string& path, bool is_lt) {
  // It is never closed, so the library outlives the functions that stand in for its own.
  void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (!library) return;
  if (is_lt) {
    get_layout_attribute =
        reinterpret_cast<GetLayoutAttribute>(dlsym(library, "cublasLtMatrixLayoutGetAttribute"));
    if (!get_layout_attribute) return;
  }
  const auto stand_ins = []<size_t... Hook>(std::index_sequence<Hook...>) {
    return std::array{multiply_for<Hook>()...};
  }(std::make_index_sequence<kProductHooks>());
  std::vector<Redirect> redirects;
  for (size_t hook = 0; hook < kProductHooks; ++hook) {
    const wire::ProductFunction& function = kProductFunctions[hook % kProductFunctions.size()];
    if ((function.form == ProductForm::kLayouts) != is_lt) continue;
    const std::string symbol =
        std::string(function.symbol) + (hook < kProductFunctions.size() ? "" : "_64");
    if (void* original = cublas_originals[hook] = dlsym(library, symbol.c_str()))
      redirects.push_back({original, stand_ins[hook]});
  }
  interpose(redirects);
}

// By is_lt. It is empty for a library that has not been found.
using CublasPaths = std::array<std::string, 2>;

std::counting_semaphore<> cublas_hooked{0};

void* hook_on_own_thread(void* given) {
  const std::unique_ptr<CublasPaths> paths(static_cast<CublasPaths*>(given));
  for (const bool is_lt : {false, true}) {
    if (const std::string& path = (*paths)[is_lt ? 1 : 0]; !path.empty())
      guarded([&] { hook_cublas(path, is_lt); });
  }
  cublas_hooked.release();
  return nullptr;
}

}  // namespace

void look_for_cublas(const Connection& connection) {
  static std::atomic<uint64_t> loads_seen;
  static std::array<std::atomic<bool>, 2> is_found;
  if (!connection.settings.cublas || (is_found[0] && is_found[1])) return;
  if (const uint64_t loads = library_loads(); loads_seen.exchange(loads) == loads) return;
  auto paths = std::make_unique<CublasPaths>();
  for (const std::string& path : loaded_libraries()) {
    const std::string_view file = std::string_view(path).substr(path.rfind('/') + 1);
    const size_t which = file.starts_with("libcublasLt.so") ? 1 : 0;
    if ((which == 1 || file.starts_with("libcublas.so")) && !is_found[which].exchange(true))
      (*paths)[which] = path;
  }
  // Hooking takes the loader's lock, whose holder may be waiting for a lock that our caller has.
  if (*paths == CublasPaths{} || !start_own_thread(hook_on_own_thread, paths.get())) return;
  std::ignore = paths.release();
  std::ignore = cublas_hooked.try_acquire_for(std::chrono::milliseconds(200));
}

}  // namespace cuprof::inject
