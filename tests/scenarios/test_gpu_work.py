"""Kernels, copies, calls and graphs."""

import ctypes
import os
import platform
import struct

import pytest
from machine import SOURCE, WORK


def test_a_kernel_has_its_shape_its_time_and_its_launch(machine):
    run = machine.record("init work=2000000 sync say=done exit=3")
    assert (run.exit_code, run.stdout) == (3, "done\n")
    [kernel] = run.of_kind("kernel")
    [launch] = run.of_kind("call", "cuLaunchKernel")
    [sync] = run.of_kind("call", "cuCtxSynchronize")
    assert (kernel["name"], kernel["mangled_name"]) == (WORK, "_Z4worky")
    assert (kernel["grid_x"], kernel["block_x"], kernel["dynamic_shared_bytes"]) == (2, 32, 64)
    assert kernel["registers"] > 0
    assert kernel["duration_ns"] >= 1_990_000
    assert (kernel["correlation"], kernel["stream"]) == (launch["correlation"], launch["stream"])
    assert (launch["api"], launch["callback_id"], launch["result"]) == ("driver", 307, 0)
    clock_slack_ns = 50_000
    assert launch["start_ns"] < kernel["start_ns"] + clock_slack_ns
    kernel_end, sync_end = (e["start_ns"] + e["duration_ns"] for e in (kernel, sync))
    assert kernel_end < sync_end + clock_slack_ns
    assert run.losses == {}
    assert "exited with 3" in run.report


def test_copies_memsets_and_the_peak_of_memory(machine):
    run = machine.record("init alloc=4096 alloc=8192 free alloc=2048 copy=1000 memset=2000 sync")
    [copy], [memset] = run.of_kind("copy"), run.of_kind("memset")
    assert (copy["name"], copy["bytes"], copy["source"]) == ("HtoD", 1000, "pageable")
    assert (memset["bytes"], memset["value"] & 0xFF) == (2000, 7)
    [device] = run.summary["devices"]
    statics = [e["bytes"] for e in run.of_kind("allocation", "allocate") if "static" in e["memory"]]
    assert device["peak_bytes"] == 4096 + 8192 + sum(statics)
    assert device["name"]
    assert device["sm_count"] > 0


def test_large_copies_have_their_addresses(machine):
    run = machine.record("init alloc=70000 copy=70000 fetch=70000 copy=1000 sync")
    [array] = [e["address"] for e in run.of_kind("allocation", "allocate") if e["bytes"] == 70000]
    sql = "select source_address, destination_address from copies order by start_ns"
    result = machine.cuprof("query", run.path, sql, "--format", "csv")
    up, down, small = (line.split(",") for line in result.stdout.splitlines()[1:])
    assert int(up[1], 0) == int(down[0], 0) == int(str(array), 0)
    assert "" not in (up[0], down[1])
    assert small == ["", ""]


def test_a_reset_frees_all_but_the_memory_of_pools(machine):
    mib = 1 << 20
    rounds = " ".join(f"init alloc={(10 + n) * mib} work sync reset" for n in range(3))
    run = machine.record(f"init pool_alloc={mib} {rounds}")
    [device] = run.summary["devices"]
    assert device["peak_bytes"] // mib == 1 + 12
    freed = [e["bytes"] // mib for e in run.of_kind("allocation", "free") if e["bytes"] >= mib]
    assert (freed, run.counts("kernels")) == ([10, 11, 12], {WORK: 3})


def test_resets_do_not_grow_the_program(machine):
    rounds = "repeat=2 { init work sync reset } peak repeat=8 { init work sync reset } peak"
    before_kib, after_kib = map(int, machine.record(rounds).stdout.split())
    # On a GPU, the driver alone keeps 1.7 MB of each.
    assert (after_kib - before_kib) / 8 < 3000


def test_waits_name_their_stream_and_event(machine):
    run = machine.record("init stream=1 work record=1 record=2 stream=2 await=1 work stream_sync")
    first, second = (kernel["stream"] for kernel in run.of_kind("kernel"))
    one, two = run.of_kind("call", "cuEventRecord")
    [wait] = run.of_kind("call", "cuStreamWaitEvent")
    [sync] = run.of_kind("call", "cuStreamSynchronize")
    assert first != second
    assert (one["stream"], wait["stream"], sync["stream"]) == (first, second, second)
    assert wait["event"] == one["event"] != two["event"]


def test_getters_are_recorded_only_when_asked_for(machine):
    calls = {
        choice: machine.record("init work sync", "--calls", choice)
        for choice in ("work", "all", "none")
    }
    assert set(calls["work"].counts("api_calls")) == {
        "cuModuleLoadData",
        "cuLaunchKernel",
        "cuCtxSynchronize",
    }
    assert calls["all"].counts("api_calls")["cuCtxSetCurrent"] == 1
    assert calls["none"].counts("api_calls") == {}
    assert all(run.counts("kernels") == {WORK: 1} for run in calls.values())


def test_failed_launches_lead_the_report_and_polls_raise_no_alarm(machine):
    run = machine.record("init work=300000000 poll sync block=2048 work work")
    [error] = run.summary["errors"]
    assert (error["call"], error["error"], error["count"]) == (
        "cuLaunchKernel",
        "CUDA_ERROR_INVALID_VALUE",
        2,
    )
    assert run.report.index("CUDA_ERROR_INVALID_VALUE") < run.report.index("work(")
    assert run.losses == {}


def test_a_graph_is_recorded_node_by_node_and_its_capture_runs_nothing(machine):
    fork_and_join = "work record=1 stream=2 await=1 work record=2 stream=1 await=2"
    run = machine.record(
        f"init stream=2 stream=1 capture {{ {fork_and_join} }} graph graph work sync"
    )
    launches = run.of_kind("call", "cuLaunchKernel")
    assert [bool(call.get("captured")) for call in launches] == [True, True, False]
    assert all(call["captured"] for call in run.of_kind("call", "cuStreamWaitEvent"))
    replays = run.of_kind("call", "cuGraphLaunch")
    nodes = [kernel for kernel in run.of_kind("kernel") if "graph_node" in kernel]
    assert [k["correlation"] for k in nodes] == [c["correlation"] for c in replays for _ in (1, 2)]
    assert {k["graph"] for k in nodes} == {c["graph"] for c in replays}
    assert len({k["graph_node"] for k in nodes}) == 2
    assert run.losses == {}


def test_graph_nodes_that_cupti_cannot_see_are_counted(machine):
    run = machine.record("init stream=1 capture { work host=1000 } repeat=3 { graph } sync")
    assert run.losses == {"unseen-graph-nodes": 3}


def test_whole_graphs_are_one_event_each(machine):
    run = machine.record(
        "init stream=1 capture { work work } graph graph sync", "--graphs", "whole"
    )
    assert (len(run.of_kind("graph")), run.of_kind("kernel")) == (2, [])


def test_a_last_kernel_is_timed_though_nobody_waits_for_it(machine):
    assert machine.record("init work=1000000").counts("kernels") == {WORK: 1}


def test_threads_launching_at_once_lose_nothing(machine):
    run = machine.record("init threads=8 { device=0 repeat=20000 { work } sync }")
    assert run.counts("kernels") == {WORK: 160_000}
    assert run.counts("api_calls")["cuLaunchKernel"] == 160_000
    assert run.losses == {}


@pytest.mark.standin
def test_a_call_appears_once_and_start_up_is_taken_out_of_it(machine):
    run = machine.record("driver runtime_sync", env={"STANDIN_CONTEXT_MS": "300"})
    [call] = run.of_kind("call")
    [row] = run.summary["api_calls"]
    [creation] = run.of_kind("stall", "context-creation")
    assert (call["name"], call["api"]) == ("cudaDeviceSynchronize", "runtime")
    assert creation["duration_ns"] >= 300_000_000
    assert row["total_ns"] == call["duration_ns"] - creation["duration_ns"]


@pytest.mark.standin
def test_several_gpus_and_a_copy_between_them(machine):
    run = machine.record("init work device=1 work peer=512 sync", env={"STANDIN_GPUS": "3"})
    assert [kernel["device"] for kernel in run.of_kind("kernel")] == [0, 1]
    [copy] = run.of_kind("copy", "PtoP")
    assert (copy["source_device"], copy["destination_device"], copy["bytes"]) == (0, 1, 512)
    assert len(run.summary["devices"]) == 2


@pytest.mark.standin
def test_correlation_ids_go_on_past_32_bits(machine):
    run = machine.record(
        "init repeat=40 { work } sync", env={"STANDIN_FIRST_CORRELATION": str(2**32 - 20)}
    )
    ids = [kernel["correlation"] for kernel in run.of_kind("kernel")]
    assert (
        ids
        == sorted(ids)
        == [call["correlation"] for call in run.of_kind("call", "cuLaunchKernel")]
    )
    assert ids[0] < 2**32 < ids[-1]


@pytest.mark.standin
def test_a_very_long_name_stays_whole(machine):
    name = "k" + "0123456789" * 3000
    assert machine.record(f"init kernel={name} sync").counts("kernels") == {name: 1}


@pytest.mark.standin
@pytest.mark.parametrize("version", ["18", "26", "130001", "130501", "140000"])
def test_every_version_of_cupti_is_read(machine, version):
    run = machine.record(
        "init alloc=64 repeat=3000 { work copy=8 memset=8 } sync",
        env={"STANDIN_CUPTI_VERSION": version},
    )
    for table, name in (("kernels", WORK), ("copies", "HtoD"), ("memsets", "memset")):
        assert run.counts(table) == {name: 3000}
    assert run.losses == {}
    assert ("unverified-cupti" in run.notices) == (version == "140000")


@pytest.mark.standin
@pytest.mark.parametrize(
    ("name", "version", "kernels_ns"),
    [("12.8", "26", 607389834), ("13.0", "130001", 607559051), ("13.5", "130501", 607415218)],
)
def test_records_captured_from_a_real_cupti(machine, name, version, kernels_ns):
    captured = SOURCE / "tests/standin/captured" / f"cupti-{name}.bin"
    run = machine.record(f"init replay={captured}", env={"STANDIN_CUPTI_VERSION": version})
    assert run.counts("kernels") == {
        "empty()": 8,
        "spin(long)": 3,
        "touch(float*)": 1,
        "only_in_graph()": 1,
    }
    assert sum(row["total_ns"] for row in run.summary["kernels"]) == kernels_ns
    assert run.counts("copies") == {"HtoD": 1, "DtoD": 1}
    moved = {row["name"]: row["bytes"] for row in run.summary["unified_memory"]}
    assert (moved["migration-HtoD"], moved["migration-DtoH"]) == (1 << 20, 1 << 16)
    [device] = run.summary["devices"]
    assert (device["name"], device["sm_count"]) == ("NVIDIA H100 80GB HBM3", 132)
    assert run.losses["untimed-kernels"] == 2


def may_sample():
    """Opens a CPU clock on this process, without the kernel's time, as cuprof does on another."""
    attributes = struct.pack("IIQQQQQ", 1, 64, 0, 0, 0, 0, 0b1100000).ljust(64, b"\0")
    number = {"x86_64": 298, "aarch64": 241}[platform.machine()]
    descriptor = ctypes.CDLL(None).syscall(number, attributes, 0, -1, -1, 0)
    if descriptor >= 0:
        os.close(descriptor)
    return descriptor >= 0


@pytest.mark.standin
@pytest.mark.skipif(not may_sample(), reason="perf_event_open is not allowed")
def test_the_time_in_cupti_is_measured_and_not_assumed(machine):
    launches, hook_us = 30_000, 30
    steps = f"init repeat={launches // 100} {{ repeat=100 {{ work }} sync }}"
    run = machine.record(steps, env={"STANDIN_HOOK_US": str(hook_us)})
    # At most half of a pause counts. Without samples it would be 3 us a call at the most.
    assert run.read("explain")["tracer_ns"] > launches * hook_us * 1000 / 4
