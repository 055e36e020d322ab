#pragma once

#include <cstdint>

#include "trace/tables/events/event.h"

namespace cuprof {

struct Product : Event {
  static constexpr Table kTable = Table::kProducts;
  static constexpr TableInfo kInfo{
      .name = "products",
      .row = "product",
      .about = "A call of cuBLAS that multiplies real matrices, timed on the CPU."};

  StringId name{};
  ThreadId thread{};
  uint64_t m{};
  uint64_t n{};
  uint64_t k{};
  uint64_t batches{};

  static constexpr auto kNamedBy = &Product::name;

  static constexpr void columns(auto&& visit) {
    visit(Column{3, "name", "The function", kHidden}, &Product::name);
    visit(Column{4, "thread", "The thread that called it"}, &Product::thread);
    visit(Column{5, "m", "The rows of the result, as cuBLAS counts them"}, &Product::m);
    visit(Column{6, "n", "Its columns"}, &Product::n);
    visit(Column{7, "k", "The length of each sum"}, &Product::k);
    visit(Column{8, "batches", "How many such products the call makes"}, &Product::batches);
  }
};

}  // namespace cuprof
