#include "record/sources/cublas/product_decoder.h"

namespace cuprof::record {

void ProductDecoder::take(const HostRecord& record, uint32_t tid) {
  record.if_is<wire::ProductRecord>([&](const wire::ProductRecord& call, std::string_view) {
    const auto [m, n, k, batches] = call.sizes;
    if (call.function >= wire::kProductFunctions.size() || std::min({m, n, k, batches}) <= 0)
      return;
    Output& output = context_->output;
    Product product;
    product.start_ns = output.trace_ns(call.start_ns);
    product.duration_ns = std::max<int64_t>(0, output.trace_ns(call.end_ns) - product.start_ns);
    product.name = output.intern(wire::kProductFunctions.at(call.function).name());
    product.thread = context_->scope.thread(tid);
    product.m = m;
    product.n = n;
    product.k = k;
    product.batches = batches;
    output.add(product);
  });
}

}  // namespace cuprof::record
