// The decoder of each source, for one process. They are called in the order of this list.
#pragma once

#include "record/sources/counters/counter_decoder.h"
#include "record/sources/cublas/product_decoder.h"
#include "record/sources/cupti/cupti_decoder.h"
#include "record/sources/directives/directive_decoder.h"
#include "record/sources/memory/memory_decoder.h"
#include "record/sources/mpi/mpi_decoder.h"
#include "record/sources/nvtx/nvtx_decoder.h"
#include "record/sources/stacks/stack_decoder.h"

namespace cuprof::record {

struct Decoders {
  DecodeContext& context;
  bool times_kernels;
  GpuClock gpu_clock{context.output, context.span};

  CounterDecoder counters{context, gpu_clock};
  StackDecoder stacks{context};
  NvtxDecoder nvtx{context};
  ProductDecoder products{context};
  MpiDecoder mpi{context, stacks};
  DirectiveDecoder directives{context, stacks};
  CuptiDecoder cupti{context, gpu_clock, stacks, counters, times_kernels};
  MemoryDecoder memory{context, stacks, cupti.memory()};
};

}  // namespace cuprof::record
