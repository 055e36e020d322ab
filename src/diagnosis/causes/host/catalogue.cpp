// What is said of the causes on the CPU.
#include "diagnosis/causes/catalogue.h"

namespace cuprof::causes {

// Each is in the file of its name.
std::unique_ptr<Cause> allocation(const Program& program);
std::unique_ptr<Cause> autotune(const Program& program);
std::unique_ptr<Cause> data_loading(const Program& program);
std::unique_ptr<Cause> file_io(const Program& program);
std::unique_ptr<Cause> garbage_collection(const Program& program);
std::unique_ptr<Cause> gil_wait(const Program& program);
std::unique_ptr<Cause> host_work(const Program& program);
std::unique_ptr<Cause> launch_bound(const Program& program);
std::unique_ptr<Cause> module_load(const Program& program);
std::unique_ptr<Cause> recompile(const Program& program);
std::unique_ptr<Cause> sync_stall(const Program& program);

namespace {

void list_pause_causes(std::vector<CatalogueEntry>& all) {
  using enum Basis;

  all.push_back(
      {"data-loading",
       data_loading,
       kUpperBound,
       {{.title = "The GPU runs dry while the program is loading data",
         .evidence = "The GPU waited for the DataLoader for {time_ns}[[, in {pauses:pause}]].",
         .assumption = "each batch can be ready in time",
         .fixes = {.any = "Give the DataLoader more workers with num_workers, or make the "
                          "preprocessing cheaper."}},
        {.variant = "no-workers",
         .evidence = "The DataLoader has no workers, so the GPU waited {time_ns} while this thread "
                     "made the batches[[, above all in {functions}]].",
         .fixes = {.any =
                       "Set the DataLoader's num_workers, to about the number of free CPU cores."}},
        {.variant = "workers",
         .evidence =
             "The DataLoader's workers do not keep up: the GPU waited for them for "
             "{time_ns}[[, in {pauses:pause}]].[[ They spend much of their time in {functions}.]]",
         .fixes = {.any = "Raise num_workers if CPU cores are free, or prefetch_factor if only "
                          "some batches are late. Otherwise make the dataset cheaper."}},
        {.variant = "restart",
         .evidence =
             "The GPU waited for {time_ns} while the DataLoader started or stopped its workers.",
         .fixes = {.any = "Make the DataLoader once, with persistent_workers=True."}}},
       true});

  all.push_back(
      {"recompile",
       recompile,
       kUpperBound,
       {{.title = "The GPU runs dry while the program compiles again and again",
         .evidence = "{compiler} compiled for {time_ns} in the middle of the work.",
         .assumption = "the code is compiled once, before the work",
         .fixes = {.any = "Compile once: keep shapes fixed, or pad them to a few sizes.",
                   .pytorch = "Pad the inputs to a few sizes, or pass dynamic=True to "
                              "torch.compile. TORCH_LOGS=recompiles says what changed.",
                   .jax = "Call jax.jit once, outside the loop, and keep shapes fixed. "
                          "jax_explain_cache_misses says what changed."}},
        {.variant = "new-shapes",
         .evidence = "{compiler} compiled for {time_ns} in the middle of the work. Kernels of "
                     "other sizes followed, so the shapes probably changed.",
         .fixes =
             {.jax = "Pad the inputs to a few sizes. jax_explain_cache_misses says what changed."}},
        {.variant = "same-shapes",
         .evidence = "{compiler} compiled for {time_ns} in the middle of the work. Kernels of "
                     "the same sizes followed, so the shapes probably stayed the same.",
         .fixes = {.pytorch =
                       "Call torch.compile once, and pass a number that changes, such as the "
                       "learning rate, as a tensor. TORCH_LOGS=recompiles says what changed.",
                   .jax = "Call jax.jit once, outside the loop, on a function that is not made "
                          "anew, and make no argument static that changes. "
                          "jax_explain_cache_misses says which it is."}},
        {.variant = "kernels",
         .fixes = {.any = "Make each kernel once and keep it. Pass a value that changes as an "
                          "argument, rather than in the source or as a constant."}}},
       true});

  all.push_back(
      {"autotune",
       autotune,
       kUpperBound,
       {{.title = "cuDNN tries out its algorithms for ever new shapes",
         .evidence = "It took {time_ns} to prepare and time {trial_kernels:trial kernel}.",
         .assumption = "the algorithms that are chosen without trials are as fast",
         .fixes =
             {.any =
                  "Set torch.backends.cudnn.benchmark = False, or pad the inputs to a few sizes."}},
        {.variant = "triton",
         .title = "Triton's autotuner runs again for ever new keys",
         .assumption = "a few tunings before the work serve all sizes",
         .fixes = {.any = "Round the sizes in triton.autotune's key, as to powers of two, or take "
                          "those that change out of it."}}}});

  all.push_back(
      {"gc",
       garbage_collection,
       kUpperBound,
       {{.title = "The GPU runs dry while Python collects garbage",
         .evidence = "Collections[[, mostly of generation {generation},]] held it up for "
                     "{time_ns}, and for up to {longest_ns} at a time.",
         .assumption = "the collections can go",
         .fixes =
             {.any =
                  "Call gc.freeze() after the set-up, so that what lives on is not searched again. "
                  "Raise the last value of gc.set_threshold, and keep gc.collect() out of the "
                  "loop."}},
        {.variant = "young",
         .fixes = {.any = "Collect less often, as with gc.set_threshold(50_000), or make fewer "
                          "lists, tuples and dictionaries in each step."}}},
       true});

  all.push_back(
      {"gil",
       gil_wait,
       kUpperBound,
       {{.title = "The thread that feeds the GPU waits for Python's GIL",
         .evidence = "It waited for {time_ns}[[ at {waits_at}]][[, while thread {thread_id} ran]].",
         .assumption = "the other threads' Python code can run elsewhere",
         .fixes = {.any = "Move the other thread's work into a process of its own, or into a "
                          "library that lets go of the GIL, such as NumPy."}}},
       true});

  all.push_back(
      {"file-io",
       file_io,
       kUpperBound,
       {{.title = "The GPU runs dry while the program reads or writes files",
         .evidence = "That took {time_ns}[[, in {pauses:pause}]][[, above all for {file}]].",
         .assumption = "it can go on beside the GPU",
         .fixes = {.any = "Write less often, or hand a copy of the data to a thread that writes "
                          "it. Read ahead in a thread.",
                   .pytorch = "Write less often, or in the background, as "
                              "torch.distributed.checkpoint.async_save does. Read ahead, in a "
                              "DataLoader's workers."}},
        {.variant = "other-thread",
         .title = "The GPU waits for a thread or process that reads or writes files",
         .evidence = "The program waits[[ at {waits_at}]][[ for thread {thread_id}]][[ for process "
                     "{process_id}]], whose files[[, above all {file},]] hold it up.",
         .assumption = "that can go on beside its other work",
         .fixes = {.any = "Read or write there less often, or give that to a further thread."}}},
       true});

  all.push_back(
      {"host-work",
       host_work,
       kUpperBound,
       {{.title = "The GPU runs dry while the CPU works",
         .evidence = "The thread's stream had nothing to do for {time_ns}[[, in {pauses:long "
                     "pause} between CUDA calls]][[, mostly in \"{range}\"]].[[ Much of that is "
                     "spent in {functions}.]]",
         .assumption = "all of that code can go, or run beside the GPU",
         .fixes = {.any = "Make that code cheaper, run it less often, or have another thread do it "
                          "ahead while the GPU works.",
                   .jax =
                       "If a part of the step runs outside jax.jit, put all of it into one jitted "
                       "function. Otherwise make that code cheaper, or run it less often."}},
        {.variant = "stream",
         .title = "A stream runs dry while the CPU works, though others keep the GPU busy"},
        {.variant = "dispatch",
         .title = "The GPU runs dry while the framework prepares each graph's launch",
         .assumption = "this time can be spread over much more work",
         .fixes =
             {.any = "Give each launch more to do: a larger batch, or several steps in one graph.",
              .jax = "Give each jitted call more to do: a larger batch, or several steps in "
                     "one jax.lax.scan."}},
        {.variant = "sleeping",
         .title = "The GPU runs dry while the program sleeps",
         .assumption = "the sleep can go",
         .fixes = {.any =
                       "Sleep less, or wait for the thing itself rather than for a fixed time."}},
        {.variant = "blocked",
         .title = "The GPU runs dry while the thread that feeds it is blocked",
         .assumption = "what it waits for can be ready in time",
         .fixes = {.any = "It waits for another process, a server, or a thread that is itself "
                          "waiting. Ask for that earlier, and do not wait until it is needed."}},
        {.variant = "other-thread",
         .title = "The GPU runs dry while the thread that feeds it waits for another",
         .evidence = "It waited for {time_ns}[[ at {waits_at}]][[, while thread {thread_id} was "
                     "busy]][[, while process {process_id} was busy]].[[ Much of that is spent in "
                     "{functions}.]]",
         .assumption = "the other one can be made to keep up",
         .fixes = {.any = "Make its code cheaper, or share that among more threads or "
                          "processes."}}},
       true});
}

}  // namespace

void list_host_causes(std::vector<CatalogueEntry>& all) {
  using enum Basis;
  list_pause_causes(all);

  all.push_back(
      {"launch-bound",
       launch_bound,
       kReplayed,
       {{.title = "The GPU waits for the launches of short kernels",
         .evidence = "{launches:launch:launches} cost the CPU {cpu_each_ns} each, for "
                     "{gpu_each_ns} of GPU work each[[; {gpu_was_waiting} found the GPU waiting]].",
         .assumption = "the launches are the same each time, so that a graph can hold them",
         .fixes =
             {.cuda = "Capture the launches once, between cudaStreamBeginCapture and "
                      "cudaStreamEndCapture, and replay them with cudaGraphLaunch; or fuse the "
                      "kernels.",
              .pytorch =
                  "Replay the step as a CUDA graph, with torch.compile(mode=\"reduce-overhead\") "
                  "or torch.cuda.graph, or use a larger batch.",
              .jax = "Put the whole step, with its update, into one function under jax.jit.",
              .cupy = "Join the operations with cupy.fuse, or capture them once with "
                      "Stream.begin_capture and launch that graph.",
              .directives =
                  "Merge neighbouring loops into one compute region, or make them async."}},
        {.variant = "generation",
         .fixes = {.any =
                       "Pass cache_implementation=\"static\" to generate(), so that shapes stay "
                       "the same, and compile the model's forward with "
                       "torch.compile(mode=\"reduce-overhead\"); or generate for a larger batch."}},
        {.variant = "beside-graphs",
         .title = "The GPU waits for launches outside the program's graphs",
         .fixes = {.any = "If those launches repeat, put them into a graph as well; or fuse their "
                          "kernels."}}}});

  all.push_back(
      {"sync-stall",
       sync_stall,
       kReplayed,
       {{.title = "The CPU waits for the GPU so often that the GPU runs dry",
         .evidence = "{waits:wait} between launches, such as {call}, took {time_ns}[[; "
                     "{scalar_reads} only fetched a few bytes]].",
         .assumption = "the CPU needs no result at those points",
         .fixes = {.any = "Wait once, after the loop. A stream keeps its order without waits.",
                   .cuda = "Wait once, after the loop. A stream keeps its order without waits, and "
                           "events order two streams.",
                   .pytorch =
                       "Drop torch.cuda.synchronize(), and copy to the GPU with non_blocking=True.",
                   .jax = "Call block_until_ready() once, after the loop.",
                   .directives =
                       "Make the regions async or nowait, and wait once, after the loop."}},
        {.variant = "host-function",
         .evidence = "{waits:wait} for a result between launches took {time_ns}.",
         .assumption = "the CPU needs those results only every so many steps",
         .fixes = {.any = "Queue the next work before you wait for the host function.",
                   .jax = "Call float(), print() or block_until_ready() on an array only every so "
                          "many steps."}},
        {.variant = "scalars",
         .assumption = "the CPU needs those values only every so many steps",
         .fixes = {
             .any = "If no launch depends on the value, keep it on the GPU and read it every so "
                    "many steps.",
             .cuda = "Read the value every so many steps, or loop on the GPU in a conditional "
                     "graph node.",
             .pytorch =
                 "Where no launch depends on a value, keep it on the GPU: call .item(), .cpu() or "
                 "print on a tensor every so many steps, or once for many of them."}}}});

  all.push_back(
      {"allocation",
       allocation,
       kReplayed,
       {{.title = "Memory is allocated or freed between launches",
         .evidence =
             "{calls:call}, such as {call}, took {time_ns}[[; {waits} also waited for the GPU]].",
         .fixes =
             {.any = "Allocate the arrays once, before the loop, and reuse them.",
              .cuda = "Allocate once before the loop and reuse it, or use cudaMallocAsync and "
                      "cudaFreeAsync, which keep a pool.",
              .pytorch = "Let the caching allocator settle: keep shapes fixed, keep no tensors "
                         "from step to step, and do not empty its cache.",
              .directives =
                  "The runtime allocates for each compute region and for all that it maps. Map "
                  "arrays and scalars once, outside the loop, and merge neighbouring regions."}},
        {.variant = "pool",
         .title = "The memory pool gives its memory back at each wait, and must ask for it again",
         .fixes = {.any = "Let the pool keep it: set cudaMemPoolAttrReleaseThreshold to UINT64_MAX "
                          "with cudaMemPoolSetAttribute."}}}});

  all.push_back(
      {"module-load",
       module_load,
       kReplayed,
       {{.title = "Kernels are loaded or compiled in the middle of the work",
         .evidence = "{calls:call}, such as {call}, spent {time_ns} loading code.",
         .assumption = "a warm-up takes over the cost, which moves it rather than removes it",
         .fixes = {.any = "Run a warm-up step of each shape before the part that matters.",
                   .cuda = "Launch each kernel once before the part that matters, and compile with "
                           "-arch=native."}}}});
}

}  // namespace cuprof::causes
