"""CUPTI leaves a program that runs on after its recording, but only when that can't hang it.

The stand-in aborts if it is finalised while the GPU has work, or is called afterwards.
"""

import pytest
from attaching import recording
from machine import CUPROF, SCENARIO, WORK, wait_until

pytestmark = pytest.mark.standin

TELLS = {"STANDIN_TELLS_TEARDOWN": "1"}
STEP = "{ work=200000 sync sleep=1 }"


def after_a_duration(machine, steps, **env):
    return machine.start(f"init {steps}", "--duration", "200ms", env=TELLS | env)


def test_it_leaves_while_threads_launch_and_the_recording_is_whole(machine):
    run = after_a_duration(
        machine, f"threads=3 {{ device=0 repeat=4000 {STEP} }} say=done"
    ).finish()
    assert (run.exit_code, run.stdout, run.losses) == (0, "finalised\ndone\n", {})
    assert run.counts("kernels")[WORK] >= run.counts("api_calls")["cuLaunchKernel"] > 0
    assert "cupti-stayed" not in run.notices


def test_it_stays_where_leaving_could_do_harm_and_says_why(machine):
    cases = [
        ("never seen to be idle", "sleep=400 stream=1 endless=forever stream=2 work sleep=4600"),
        ("never seen to be idle", "stream=1 work=8000000000 destroy_stream sleep=9000"),
        ("its graphs", "stream=1 capture { sleep=5000 }"),
        ("its graphs", "stream=1 capture { work } graph sync sleep=5000"),
        ("profiler of its own", "sleep=1000 rival=trace sleep=4000"),
    ]
    runs = [(reason, after_a_duration(machine, steps)) for reason, steps in cases]
    runs.append(("12.6", after_a_duration(machine, "sleep=5000", STANDIN_CUPTI_VERSION="18")))
    for reason, run in runs:
        run.finish()
        assert (run.exit_code, run.stdout) == (0, ""), reason
        assert reason in run.notices["cupti-stayed"]


def test_it_leaves_once_a_long_kernel_has_ended(machine):
    steps = "stream=1 work stream_sync destroy_stream stream=2 work=4000000000 stream_sync"
    run = after_a_duration(machine, f"{steps} say=ended read")
    assert [run.process.stdout.readline() for _ in range(2)] == ["ended\n", "finalised\n"]
    assert "cupti-stayed" not in run.finish().notices


def test_it_stays_between_windows_and_says_so(machine):
    run = machine.record("init work sync sleep=4500", "--duty", "100ms/30s", env=TELLS)
    assert (run.exit_code, run.stdout) == (0, "")
    assert "hooked-between-windows" in run.notices


def test_it_leaves_after_a_detach_and_comes_back_for_the_next_attach(machine):
    steps = f"init say=ready threads=2 {{ device=0 repeat=100000 {STEP} }}".split()
    program = machine.spawn([CUPROF, "run", "--dormant", SCENARIO, *steps], env=TELLS)
    assert program.stdout.readline() == "ready\n"

    def state():
        return machine.cuprof("top").stdout.split(f" {program.pid} ")[1].split()[1]

    for _ in range(2):
        run = recording(machine, program.pid)
        assert state() == "hooked"
        assert (run.counts("kernels")[WORK] > 0, run.losses) == (True, {})
        assert program.stdout.readline() == "finalised\n"
        wait_until(lambda: state() == "dormant", "the teardown")
