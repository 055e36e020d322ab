// The functions of cuBLAS that multiply matrices, and what a call of one writes to the rings.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "wire/core/records.h"

namespace cuprof::wire {

enum class ProductForm : uint8_t {
  kGemm,    // handle, transa, transb, m, n, k, ...
  kGemv,    // handle, trans, m, n, ...
  kLayouts  // cuBLASLt's, whose sizes are in descriptors.
};

// From cublas_api.h and cublasLt.h. Each argument is a pointer or an integer.
struct ProductFunction {
  std::string_view symbol;
  uint8_t arguments;
  uint8_t batches_at = 0;  // The place of an argument, or 0 if there is none.
  uint8_t type_at = 0;
  ProductForm form = ProductForm::kGemm;

  // As programs write it.
  [[nodiscard]] constexpr std::string_view name() const {
    return symbol.substr(0, symbol.find('_'));
  }
};

inline constexpr auto kProductFunctions = std::to_array<ProductFunction>({
    {"cublasSgemm_v2", 14},
    {"cublasDgemm_v2", 14},
    {"cublasHgemm", 14},
    {"cublasSgemmEx", 17},
    {"cublasGemmEx", 19, 0, 8},
    {"cublasSgemmBatched", 15, 14},
    {"cublasDgemmBatched", 15, 14},
    {"cublasHgemmBatched", 15, 14},
    {"cublasGemmBatchedEx", 20, 17, 8},
    {"cublasSgemmStridedBatched", 18, 17},
    {"cublasDgemmStridedBatched", 18, 17},
    {"cublasHgemmStridedBatched", 18, 17},
    {"cublasGemmStridedBatchedEx", 23, 20, 8},
    {"cublasSgemv_v2", 12, 0, 0, ProductForm::kGemv},
    {"cublasDgemv_v2", 12, 0, 0, ProductForm::kGemv},
    {"cublasLtMatmul", 16, 0, 0, ProductForm::kLayouts},
});

struct ProductSizes {
  int64_t m;
  int64_t n;
  int64_t k;
  int64_t batches;
};

// Of a call that succeeded.
struct ProductRecord {
  static constexpr RecordKind kKind = record_kind(Source::kCublas, 0);
  int64_t start_ns;
  int64_t end_ns;
  uint64_t function;  // Its place in kProductFunctions.
  ProductSizes sizes;
};

}  // namespace cuprof::wire
