"""--kernel-timeout ends a runaway kernel, and nothing else."""

import pytest
from machine import RUNAWAY, SCENARIO, WORK

SECOND = 1_000_000_000
LONG_QUEUE = "repeat=50 { work=30000000 }"  # 1.5 s of kernels that are each well within the limit.
HOST_FUNCTION = f"host={3 * SECOND // 2}"


def record(machine, steps):
    return machine.record(steps, "--kernel-timeout", "500ms")


@pytest.mark.parametrize(
    "steps",
    [
        "work runaway work sync",
        "runaway sleep=60000",
        "alloc=4 work runaway work fetch",
        "alloc=4 stream=1 work runaway fetch",
        "stream=1 work=100000000 record=1 stream=2 await=1 runaway sync",
        "stream=1 capture { work runaway work } graph sync",
        "stream=1 host=1000 work runaway sync",
        "stream=1 host=1000 record=1 stream_sync stream=2 await=1 runaway sync",
        "stream=1 host=1000 stream=2 runaway sync",
    ],
)
def test_a_runaway_is_ended_and_named(machine, steps):
    run = record(machine, f"init {steps}")
    ending = run.summary["ending"]
    assert (run.exit_code, ending["kind"], ending["kernel"]) == (124, "kernel-timeout", RUNAWAY)
    assert f"This kernel ran past the timeout: {RUNAWAY}" in run.report


@pytest.mark.parametrize(
    "steps",
    [
        f"{LONG_QUEUE} sync",
        f"stream=1 capture {{ {LONG_QUEUE} }} graph sync",
        "stream=1 capture { work=100000000 } repeat=15 { graph } sync",
        f"stream=1 {LONG_QUEUE} record=1 stream=2 await=1 work sync",
        "work sleep=1500",
        "work=100000000 reset sleep=1500",
        f"stream=1 {HOST_FUNCTION} work sync",
        f"stream=1 {HOST_FUNCTION} record=1 stream=2 await=1 work sync",
        f"blocking_stream=1 {HOST_FUNCTION} stream=0 work sync",
        f"stream=1 capture {{ {HOST_FUNCTION} work }} graph sync",
        f"stream=1 capture {{ work }} {HOST_FUNCTION} graph sync",
        "fault=700 sync sleep=1500",
    ],
)
def test_what_only_waits_or_is_long_in_sum_is_left_alone(machine, steps):
    run = record(machine, f"init {steps} say=done")
    assert (run.exit_code, run.stdout) == (0, "done\n")


def test_only_the_worker_is_ended_and_the_gpu_still_works(machine):
    script = f"{SCENARIO} init runaway sync; echo $?; {SCENARIO} init work status"
    run = record(machine, ["sh", "-c", script])
    assert (run.exit_code, run.stdout) == (0, "137\nstatus 0\n")
    assert (run.summary["ending"]["kernel"], run.counts("kernels")) == (RUNAWAY, {WORK: 1})


@pytest.mark.standin
@pytest.mark.parametrize("flags", [["--calls", "none"], ["--range", "a"], ["--delay", "1s"]])
def test_it_is_refused_where_dependencies_would_be_unseen(machine, flags):
    result = machine.cuprof("--kernel-timeout", "1s", *flags, "true")
    assert (result.returncode, "must see the whole run" in result.stderr) == (2, True)
