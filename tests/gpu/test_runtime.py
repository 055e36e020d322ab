"""What only the real runtime, driver and CUPTI can show.

CUPROF_OTHER_CUPTI may list further copies of CUPTI to try, separated by colons.
"""

import os

import pytest

OTHER_CUPTI = os.environ.get("CUPROF_OTHER_CUPTI", "").split(":")
PROGRAM = "runtime_calls.cu"


def counts(summary, table):
    return {row["name"]: row["calls"] for row in summary[table]}


@pytest.mark.parametrize("cupti", ["", *filter(None, OTHER_CUPTI)])
def test_calls_go_by_the_names_that_people_wrote(compile_cuda, record, cupti):
    recording = record([compile_cuda(PROGRAM), "copies"], env={"CUPROF_CUPTI": cupti})
    summary, events = recording.summary(), recording.read("trace")
    calls = counts(summary, "api_calls")
    assert calls.keys() & {"cuLaunchKernel", "cuMemAlloc", "cuMemcpy", "cuCtxSynchronize"} == set()
    assert (calls["cudaLaunchKernel"], calls["cudaMemcpyAsync"], calls["cudaMalloc"]) == (2, 1, 1)
    assert counts(summary, "kernels") == {"touch(float*)": 1, "spin(long)": 1}
    copies = [(e["source"], e["destination"], e["bytes"]) for e in events if e["kind"] == "copy"]
    assert copies == [("pageable", "device", 1 << 20), ("device", "pinned", 1 << 19)]
    moved = {row["name"]: row["bytes"] for row in summary["unified_memory"]}
    assert moved["migration-HtoD"] == 1 << 20
    assert {"driver-start", "context-creation"} <= counts(summary, "stalls").keys()
    streams = {e["name"]: e.get("stream") for e in events}
    assert streams["cudaStreamSynchronize"] == streams["spin(long)"] != streams["touch(float*)"]
    assert (summary["losses"], summary["errors"]) == ([], [])


def test_a_build_for_another_gpu_is_the_first_thing_reported(compile_cuda, record):
    # Machine code for this architecture alone, which no GPU with a driver of its own has.
    program = compile_cuda(PROGRAM, "-gencode=arch=compute_87,code=sm_87")
    recording = record([program, "twice"])
    print(recording.process.stderr)
    [error] = recording.summary()["errors"]
    assert (error["error"], error["count"]) == ("cudaErrorNoKernelImageForDevice", 2)
    assert "-arch=sm_" in error["remedy"]


def test_compiling_ptx_is_a_stall(compile_cuda, record):
    program = compile_cuda(PROGRAM, "-gencode=arch=compute_75,code=compute_75")
    summary = record([program, "twice"], env={"CUDA_CACHE_DISABLE": 1}).summary()
    print(summary["stalls"])
    assert {"jit", "module-load"} <= counts(summary, "stalls").keys()


def test_a_full_queue_is_a_stall(compile_cuda, record):
    assert "queue-full" in counts(record([compile_cuda(PROGRAM), "flood"]).summary(), "stalls")


def test_the_runtimes_profiler_calls_start_and_stop_recording(compile_cuda, record):
    events = record([compile_cuda(PROGRAM), "manual"], ["--start", "manual"]).read("trace")
    assert [e["grid_x"] for e in events if e["kind"] == "kernel"] == [2, 2, 2]


def test_recording_goes_on_after_a_device_reset(compile_cuda, record):
    summary = record([compile_cuda(PROGRAM), "reset"]).summary()
    assert (counts(summary, "kernels"), summary["losses"]) == ({"spin(long)": 2}, [])


@pytest.mark.parametrize("mode", ["waiting", "ahead", "anew"])
def test_sampled_graphs_give_each_kernel_its_own_time(compile_cuda, record, mode):
    recording = record([compile_cuda("timed_graphs.cu"), mode], ["--graphs", "sampled"])
    summary = recording.summary()
    times_ns = sorted(kernel.duration_ns for kernel in recording.kernels())
    print(f"{len(times_ns)} kernels of {times_ns[0]} to {times_ns[-1]} ns; {summary['losses']}")
    assert {row["name"]: row["calls"] for row in summary["kernels"]} == {
        "first_node()": 6000,
        "later_node()": 54_000,
        "plain()": 18_000,
    }
    # A time slice of the GPU's own may stretch a few.
    assert 19_000 < times_ns[0] <= times_ns[-10] < 40_000


def test_each_round_of_a_loop_in_a_graph_is_recorded(compile_cuda, record):
    summary = record([compile_cuda(PROGRAM), "loop"]).summary()
    assert (list(counts(summary, "kernels").values()), summary["losses"]) == ([5], [])
