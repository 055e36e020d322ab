// Whether the sizes of cuBLAS's matrix products are recorded.
#pragma once

#include "wire/core/option.h"

namespace cuprof::wire {

struct CublasSettings {
  bool cublas = true;

  static void variables(auto& self, auto&& visit) { visit("CUPROF_RUN_CUBLAS", self.cublas); }

  static void options(auto& self, auto& table) {
    table.flag(self.cublas, false,
               {.flag = "--no-cublas", .help = "Leave out the sizes of cuBLAS's matrix products"});
  }
};

}  // namespace cuprof::wire
