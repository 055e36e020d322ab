// Stores one process's calls of cuBLAS as products.
#pragma once

#include "record/core/decode/source_decoder.h"
#include "wire/sources/cublas/records.h"

namespace cuprof::record {

class ProductDecoder final : public SourceDecoder {
 public:
  explicit ProductDecoder(DecodeContext& context) : SourceDecoder(context, wire::Source::kCublas) {}

  [[nodiscard]] bool has_possible_times(const HostRecord& record) const override {
    return context_->span.holds_times_of<wire::ProductRecord>(record);
  }
  void take(const HostRecord& record, uint32_t tid) override;
};

}  // namespace cuprof::record
