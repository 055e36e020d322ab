"""The program behaves as it does alone, whatever else it does."""

import shlex

import pytest
from machine import SCENARIO, WORK


@pytest.mark.parametrize(
    "steps",
    [
        "fork { init work status } wait init work status",
        "init work sync repeat=20 { fork { push=a pop } wait } work status",
        "init work sync fork { exec { init work status } } wait",
        "push=a close_from=3 init work status pop",
        "catch=10 init work raise=10 work status",
        "init greet=7 sync work status",
    ],
)
def test_output_and_exit_code_are_those_of_the_program_alone(machine, steps):
    alone = machine.spawn([SCENARIO, *shlex.split(steps)])
    expected, _ = alone.communicate()
    run = machine.record(steps)
    assert (run.stdout, run.exit_code) == (expected, alone.returncode)
    assert (run.counts("kernels")[WORK], run.losses) == (steps.count("work"), {})


@pytest.mark.standin
def test_a_flush_takes_no_buffer_from_a_thread_that_is_writing(machine):
    steps = "init alloc=4 threads=2 { device=0 work=200000000 fetch } say=done"
    run = machine.record(steps)
    assert (run.exit_code, run.stdout, run.losses) == (0, "done\n", {})
    assert run.counts("api_calls")["cuMemcpyDtoHAsync"] == 2


@pytest.mark.standin
def test_closing_every_descriptor_does_not_end_the_recording(machine):
    # A real driver does not survive this, with or without cuprof.
    run = machine.record("init work sync close_from=0 sleep=200 work sync")
    assert (run.counts("kernels"), run.losses) == ({WORK: 2}, {})


@pytest.mark.parametrize("start", ["rival=load init", "init rival=load"])
def test_a_profiler_that_subscribes_later_gives_way(machine, start):
    run = machine.record(f"{start} work rival=subscribe work sync")
    assert (run.stdout, run.counts("kernels")) == ("subscribed 39\n", {WORK: 2})
    assert "librival.so gave way to cuprof" in run.notices["other-profiler-gave-way"]


@pytest.mark.parametrize("start", ["rival=load init", "init rival=load"])
def test_cuprof_gives_way_to_a_profiler_that_brings_its_own_buffers(machine, start):
    run = machine.record(
        f"{start} work work rival=trace work work work sync sleep=500 rival=report"
    )
    assert (run.exit_code, run.stdout) == (0, "rival saw 3\n")
    assert (run.counts("kernels"), run.losses) == ({WORK: 2}, {})
    assert "librival.so took over" in run.notices["cuprof-gave-way"]
    assert run.summary["time"]["left_out_ns"] >= 500_000_000


def test_a_profiler_that_takes_over_during_a_long_copy_keeps_its_records(machine):
    steps = (
        "init alloc=4 rival=load beside { device=0 work=1500000000 fetch } sleep=300 rival=trace "
        "join work work sync sleep=500 rival=report"
    )
    run = machine.record(steps, "--calls", "none")
    assert (run.exit_code, run.stdout) == (0, "rival saw 2\n")


def test_cuprof_gives_way_to_a_profiler_that_came_first(machine):
    run = machine.record("rival=subscribe rival=trace init work sync rival=report")
    assert (run.exit_code, run.stdout) == (0, "subscribed 0\nrival saw 1\n")
    assert "other-profiler" in run.notices


@pytest.mark.standin
@pytest.mark.parametrize(
    ("env", "program", "words"),
    [
        ({"NSYS_PROFILING_SESSION_ID": "1"}, "true", "under Nsight Systems"),
        ({"NV_NSIGHT_INJECTION_PORT_BASE": "1"}, "true", "under Nsight Compute"),
        ({"CUDA_INJECTION64_PATH": "/lib/other.so"}, "true", "env -u"),
        ({}, "ncu", "would run ncu"),
    ],
)
def test_another_tool_around_or_inside_cuprof_is_refused(machine, env, program, words):
    result = machine.cuprof(program, env=env)
    assert (result.returncode, words in result.stderr) == (125, True)


@pytest.mark.standin
def test_a_low_limit_on_file_sizes_costs_the_recording_but_not_the_program(machine):
    run = machine.record(["sh", "-c", f"ulimit -f 100; exec {SCENARIO} init work status"])
    assert (run.exit_code, run.stdout, list(run.notices)) == (0, "status 0\n", ["no-shared-memory"])
