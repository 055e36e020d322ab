// What is said of the causes in the kernels themselves.
#include "diagnosis/causes/catalogue.h"

namespace cuprof::causes {

// Each is in the file of its name.
std::unique_ptr<Cause> fp32_math(const Program& program);
std::unique_ptr<Cause> layout_conversion(const Program& program);
std::unique_ptr<Cause> misaligned_gemm(const Program& program);
std::unique_ptr<Cause> small_gemms(const Program& program);
std::unique_ptr<Cause> unfused_attention(const Program& program);
std::unique_ptr<Cause> unfused_kernels(const Program& program);
std::unique_ptr<Cause> small_grid(const Program& program);

void list_kernel_causes(std::vector<CatalogueEntry>& all) {
  using enum Basis;

  all.push_back(
      {"small-grid",
       small_grid,
       kModelled,
       {{.title = "{kernel} runs as {blocks:block}, so {idle_sms} of {sms} SMs sit idle",
         .evidence = "{kernels:launch:launches} with too few blocks took {time_ns}.",
         .assumption = "the work can be split over all SMs",
         .fixes = {
             .any = "Give that kernel more blocks, each with less to do, or more data at once.",
             .cuda = "Launch more blocks, and index by blockIdx: kernel<<<(n + 255) / 256, "
                     "256>>>(...).",
             .directives = "Give the loop more gangs or teams: collapse its nest, or raise "
                           "num_gangs or num_teams."}}}});

  all.push_back(
      {"small-gemms",
       small_gemms,
       kModelled,
       {{.title = "Small matrix products run one by one",
         .evidence = "{kernels:matrix kernel} in a row, such as {kernel}, ran for {each_ns} each "
                     "on a few SMs.",
         .assumption = "they are independent",
         .fixes = {.any = "Stack the operands, and multiply them in one batched call.",
                   .cuda = "Make one call of cublasGemmStridedBatchedEx or cublasGemmBatchedEx.",
                   .pytorch = "Stack the operands and call torch.bmm or torch.matmul once."}}}});

  all.push_back(
      {.id = "fp32-math",
       .make = fp32_math,
       .basis = kModelled,
       .wordings =
           {{.title = "{work} run in FP32, without tensor cores",
             .evidence = "{kernels:kernel} such as {kernel}[[, {backward_kernels} of them in the "
                         "backward pass,]] took {time_ns}, and would take about {mended_ns}. This "
                         "GPU peaks at {peak_tflops} TFLOP/s in {precision}, and at "
                         "{mended_peak_tflops} in {mended_precision}.",
             .assumption = "inputs rounded to three decimal digits will do",
             .fixes =
                 {.any = "Allow TF32.[[ For the {products:product}, call cublasSetMathMode(handle, "
                         "CUBLAS_TF32_TENSOR_OP_MATH).]][[ For the {convolutions:convolution}, "
                         "give cuDNN the math type CUDNN_TENSOR_OP_MATH.]]",
                  .pytorch = "Call torch.set_float32_matmul_precision(\"high\").[[ For the "
                             "{convolutions:convolution}, leave "
                             "torch.backends.cudnn.allow_tf32 on.]]",
                  .jax = "Set jax_default_matmul_precision to \"tensorfloat32\", and pass no "
                         "higher precision.",
                  .cupy = "Set CUPY_TF32=1 in the environment."}},
            {.variant = "16-bit",
             .title = "{work} run in {precision}, where 16 bits may do",
             .assumption = "16 bits will do for the products and their results",
             .fixes = {.any =
                           "Keep the matrices in BF16 or FP16, and sum in FP32.[[ For the "
                           "{products:product}, call cublasGemmEx "
                           "with CUBLAS_COMPUTE_32F.]][[ For the {convolutions:convolution}, give "
                           "cuDNN tensors and filters of CUDNN_DATA_BFLOAT16 or CUDNN_DATA_HALF.]]",
                       .pytorch = "Run the forward pass under torch.autocast(\"cuda\", "
                                  "torch.bfloat16).",
                       .jax = "Cast the layers' inputs and weights to jnp.bfloat16, and keep the "
                              "optimiser's in float32.",
                       .cupy = "Make the matrices cupy.float16."}},
            {.variant = "fp16",
             .assumption = "16 bits will do for the products and their results",
             .fixes = {.any = "Keep the matrices in FP16, and sum in FP32.[[ For the "
                              "{products:product}, call cublasGemmEx with "
                              "CUBLAS_COMPUTE_32F.]][[ For the {convolutions:convolution}, give "
                              "cuDNN tensors and filters of CUDNN_DATA_HALF.]]",
                       .pytorch = "Run the forward pass under torch.autocast(\"cuda\", "
                                  "torch.float16), and train with a torch.amp.GradScaler.",
                       .jax = "Cast the layers' inputs and weights to jnp.float16, and scale the "
                              "loss.",
                       .cupy = "Make the matrices cupy.float16."}},
            {.variant = "leftover",
             .title = "{work} run in {precision} here, and in 16 bits elsewhere",
             .assumption = "these can do with 16 bits too",
             .fixes = {.any = "Give these the 16-bit type that the others have."}},
            {.variant = "fp64",
             .title = "A network computes in FP64",
             .evidence = "{kernels:kernel} such as {kernel} took {time_ns} on doubles, and would "
                         "take about {mended_ns} on floats.",
             .assumption = "FP32 will do",
             .fixes = {.any = "Make the inputs and the weights float32.",
                       .pytorch = "Call .float() on the model and its inputs. NumPy's arrays are "
                                  "float64 by default."}}},
       .changes_results = true});

  all.push_back(
      {.id = "unfused-attention",
       .make = unfused_attention,
       .basis = kModelled,
       .wordings =
           {{.title = "Attention writes its [[{queries} x {keys} ]]scores to memory",
             .evidence = "A softmax and other passes over the scores lie between matrix products, "
                         "{passes:time}. Those {kernels:kernel}[[, {backward_kernels} of them in "
                         "the backward pass,]] took {time_ns}, and fused ones would take about "
                         "{mended_ns}.",
             .assumption = "nothing else reads the scores",
             .fixes = {.any = "Use a fused attention kernel, such as cuDNN's or FlashAttention.",
                       .pytorch = "Use torch.nn.functional.scaled_dot_product_attention. If the "
                                  "model does already, torch.nn.attention.sdpa_kernel can say why "
                                  "its arguments rule out the fused kernels.",
                       .jax = "Use jax.nn.dot_product_attention(implementation=\"cudnn\"), on "
                              "16-bit inputs."}}},
       .changes_results = true});

  all.push_back(
      {"misaligned-gemm",
       misaligned_gemm,
       kModelled,
       {{.title = "A matrix's size rules out the fast kernels",
         .evidence = "{kernels:product}[[, {backward_kernels} of them in the backward pass,]] fell "
                     "back on kernels for unaligned rows, such as {kernel}. They took {time_ns}, "
                     "and would take about {mended_ns}.",
         .assumption = "the matrices can be padded",
         .fixes = {.any = "Make each side of those matrices a multiple of {multiple}.",
                   .cuda = "Make m, n, k and the leading dimensions multiples of {multiple}, and "
                           "align the pointers to 16 bytes.",
                   .pytorch = "Make each side of those matrices a multiple of {multiple}. "
                              "`cuprof --torch` names the size at fault."}},
        {.variant = "size",
         .title = "A size of {size} rules out the fast matrix kernels",
         .fixes = {.any = "Round it up to {rounded_size}, and ignore what that adds."}},
        {.variant = "view",
         .title = "A matrix's place in memory rules out the fast kernels",
         .assumption = "the matrices can be moved",
         .fixes = {.any =
                       "The sizes are fine, so an operand is a slice that starts or steps at an "
                       "odd place. Cut it at multiples of {multiple}, or store it by itself."}}}});

  all.push_back(
      {"layout-conversion",
       layout_conversion,
       kModelled,
       {{.title = "Convolutions convert their tensors to NHWC and back",
         .evidence = "{conversions:kernel} took {conversions_ns}, and only put elements in the "
                     "order that convolutions need, and back.[[ Other layers would take "
                     "{layers_saved_ns} less with the channels last, above all {layer}.]]",
         .assumption = "every layer can keep the channels last",
         .fixes = {.any = "Keep images and filters with their channels last, as NHWC.",
                   .cuda = "Keep tensors and filters in CUDNN_TENSOR_NHWC.",
                   .pytorch = "Call .to(memory_format=torch.channels_last) on the model and on its "
                              "input."}},
        {.variant = "contiguous",
         .title = "Tensors are copied only to make them contiguous",
         .evidence = "{kernels:kernel} such as {kernel}[[, {backward_kernels} of them in the "
                     "backward pass,]] took {time_ns}, and only put elements in another order.",
         .assumption = "what reads them can do with the layout that they have",
         .fixes = {.any = "Drop the contiguous() or reshape() after a transpose, or have the "
                          "operator before it write the layout that is needed."}}}});

  all.push_back(
      {"unfused-kernels",
       unfused_kernels,
       kModelled,
       {{.title = "Elementwise kernels pass their results through memory",
         .evidence = "{kernels:kernel}[[, {backward_kernels} of them in the backward pass,]] each "
                     "make one pass over their arrays. They took {time_ns}, and fused they would "
                     "take about {mended_ns}.",
         .assumption = "a kernel reads what the one before it wrote, if their sizes agree",
         .fixes =
             {.any = "Do the work of each such chain in one kernel.",
              .pytorch =
                  "Wrap the model in torch.compile.[[ Pass fused=True to the "
                  "optimiser, which takes {optimizer_saved_ns} off its kernels over all steps.]]",
              .jax = "Put those operators inside one jax.jit.",
              .cupy = "Put those operators in one function under @cupy.fuse."}},
        {.variant = "compiled",
         .title = "Elementwise kernels outside torch.compile are not fused",
         .fixes = {.any = "Bring those lines into the compiled function; TORCH_LOGS=graph_breaks "
                          "shows where it breaks.[[ Pass fused=True to the optimiser, which takes "
                          "{optimizer_saved_ns} off its kernels over all steps.]]"}},
        {.variant = "optimizer",
         .title = "The optimiser passes over the weights once for each operator",
         .assumption = "a fused one reads and writes each array once",
         .fixes = {.any = "Pass fused=True to the optimiser, or if it lacks that, wrap its step in "
                          "torch.compile."}}}});
}

}  // namespace cuprof::causes
