"""However the program ends, the recording opens and says how."""

import os
import random
import shlex
import signal
import subprocess
import time
from pathlib import Path

import pytest
from machine import CUPROF, FAULT, RUNAWAY, SCENARIO, WORK, Recording, is_alive, wait_until

THOUSAND = "init repeat=1000 { work sync }"
HANG = f"{THOUSAND} push=step runaway work work say=hanging sync"


@pytest.mark.parametrize(
    ("ending", "kind", "exit_code"),
    [
        ("", "exit", 0),
        ("threads { exit=4 }", "exit", 4),
        ("_exit=5", "exit", 5),
        ("_Exit=5", "exit", 5),
        ("_exit_on=10 raise=10", "exit", 10),
        ("exec { exit=6 }", "exit", 6),
        ("execl", "exit", 6),
        ("execlp", "exit", 6),
        ("execle", "exit", 6),
        ("quick_exit=7", "exit", 7),
        ("reset", "exit", 0),
        ("reset _exit=0", "exit", 0),
        ("abort", "signal", 134),
        ("abort=assert", "signal", 134),
        # After so many waits, cuprof's own thread flushes when they pause.
        ("sleep=50 raise=6", "signal", 134),
        ("sleep=50 raise=11", "signal", 139),
        ("sleep=50 raise=9", "signal", 137),
        ("fault=700 sync raise=6", "device-fault", 134),
        ("fault=710 sync exit=1", "device-fault", 1),
        ("fault=719 sync", "device-fault", 0),
    ],
)
def test_a_thousand_kernels_keep_their_times(machine, ending, kind, exit_code):
    run = machine.record(f"{THOUSAND} {ending}")
    assert (run.exit_code, run.summary["ending"]["kind"]) == (exit_code, kind)
    assert run.counts("kernels") == {WORK: 1000}
    assert run.summary["ending"]["in_flight"] == ([FAULT] if kind == "device-fault" else [])


@pytest.mark.parametrize("calls", ["work", "none"])
@pytest.mark.parametrize("wait", ["sync", "stream_sync"])
@pytest.mark.parametrize("ending", ["_exit=0", "raise=15", "raise=9", "raise=11"])
def test_workers_that_end_right_after_a_wait_keep_every_kernel(machine, ending, wait, calls):
    worker = f"fork {{ init repeat=100 {{ work }} {wait} {ending} }}"
    run = machine.record(f"repeat=4 {{ {worker} }} wait", "--calls", calls)
    assert (run.counts("kernels"), run.losses) == ({WORK: 400}, {})


@pytest.mark.standin
@pytest.mark.parametrize("ending", ["exit=4", "_exit=4"])
def test_an_exit_takes_no_buffer_from_a_thread_that_still_launches(machine, ending):
    beside = "beside { device=0 repeat=100000 { work sleep=1 } }"
    run = machine.record(
        f"init runaway {beside} sleep=50 {ending}", env={"STANDIN_RECORD_US": "5000"}
    )
    assert (run.exit_code, "took away" in run.report) == (4, False), run.report


@pytest.mark.standin
def test_a_flush_in_which_the_program_was_stopped_holds_up_no_later_one(machine):
    steps = "init repeat=25 { work sleep=100 } sleep=1000 raise=9"
    run = machine.record(steps, env={"STANDIN_FIRST_FLUSH_MS": "1500"})
    assert run.counts("kernels") == {WORK: 25}


@pytest.mark.standin
def test_a_loop_that_waits_and_pauses_is_not_flushed_at_every_step(machine):
    steps = "init repeat=400 { work sync sleep=1 }"
    run = machine.record(steps, env={"STANDIN_FLUSH_US": "200", "STANDIN_TELLS_FLUSHES": "1"})
    assert run.counts("kernels") == {WORK: 400}
    assert 0 < run.stdout.count("flush") < 150


def test_an_exec_that_fails_or_is_a_childs_ends_nothing(machine):
    run = machine.record("init work failed_exec work vfork wait repeat=1000 { work sync } _exit=3")
    assert (run.exit_code, run.stdout) == (3, "child 127\n")
    assert (run.counts("kernels"), run.losses) == ({WORK: 1002}, {})


def test_after_a_sudden_kill_every_kernel_is_timed_or_counted(machine):
    run = machine.record(f"{THOUSAND} raise=9")
    assert run.counts("kernels").get(WORK, 0) + run.losses.get("untimed-kernels", 0) == 1000
    # The program waited for each, so none was in flight.
    assert run.summary["ending"]["in_flight"] == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_reaches_the_program_once(machine, send, number):
    run = machine.start(f"catch_once={number} {THOUSAND} say=ready sleep=60000")
    assert run.next_line() == "ready"
    send(run.process.pid, number)
    assert run.next_line() == "caught"
    time.sleep(0.3)
    assert run.process.poll() is None
    send(run.process.pid, number)
    ending = run.finish().summary["ending"]
    assert (run.exit_code, ending["kind"], ending["signal"]) == (128 + number, "signal", number)
    assert run.counts("kernels") == {WORK: 1000}


def test_a_scheduler_that_signals_every_process_loses_nothing(machine):
    run = machine.start(f"{THOUSAND} sleep=300 say=ready sleep=60000")
    assert run.next_line() == "ready"
    for pid in [run.process.pid, *run.children().values()]:
        os.kill(pid, signal.SIGTERM)
    assert (run.finish().exit_code, run.counts("kernels")) == (143, {WORK: 1000})


def test_ctrl_c_on_a_hang_names_the_kernel_and_the_queue_behind_it(machine):
    run = machine.start(HANG)
    run.wait_for_hang()
    os.killpg(run.process.pid, signal.SIGINT)
    ending = run.finish().summary["ending"]
    assert (ending["kernel"], ending["in_flight"]) == (RUNAWAY, [RUNAWAY, WORK, WORK])
    assert [kernel["queued"] for kernel in ending["in_flight_details"]] == [False, True, True]
    assert "<<<2, 32>>>" in run.report
    assert 'inside "step"' in run.report
    assert "Queued behind, and not started: 2 \u00d7 work" in run.report
    assert run.of_kind("call", "cuCtxSynchronize")[-1]["unfinished"]


def test_a_program_that_ignores_ctrl_c_in_a_hang_is_explained_at_once(machine):
    run = machine.start(f"catch=2 {HANG}")
    run.wait_for_hang()
    os.killpg(run.process.pid, signal.SIGINT)
    lines = [run.process.stderr.readline() for _ in range(4)]
    assert "has not stopped" in lines[1]
    assert RUNAWAY in lines[3]


@pytest.mark.parametrize("error", [700, 710, 719])
def test_a_fault_names_its_kernel_its_range_and_what_ran_before(machine, error):
    steps = f"init repeat=50 {{ work }} greet sync push=a push=b work fault={error} sync raise=6"
    ending = machine.record(steps).summary["ending"]
    names = {700: "cudaErrorIllegalAddress", 710: "cudaErrorAssert", 719: "cudaErrorLaunchFailure"}
    [kernel] = ending["in_flight_details"]
    assert (ending["device_error"], kernel["name"], kernel["ranges"]) == (
        names[error],
        FAULT,
        ["a", "b"],
    )
    assert (kernel["grid_x"], kernel["block_x"]) == (2, 32)
    assert [k["name"][:5] for k in ending["ran_before"]] == ["work(", "greet", "work("]


def test_with_several_in_flight_a_fault_blames_none(machine):
    run = machine.record("init stream=2 stream=1 fault=0 sync runaway stream=2 fault=700 sync")
    assert run.summary["ending"]["in_flight"] == [RUNAWAY, FAULT]
    assert "any may be the cause" in run.report


def test_a_core_dump_comes_with_the_command_that_opens_it(machine):
    run = machine.record("init push=a fault=719 status pop", "--gpu-core")
    [core] = machine.folder.glob("*.gpucore")
    [notice] = (n for n in run.summary["notices"] if n["kind"] == "gpu-core")
    assert shlex.split(notice["remedy"])[:3] == ["cuda-gdb", "-ex", f"target cudacore {core}"]
    assert (run.summary["ending"]["kind"], run.counts("ranges")) == ("device-fault", {"a": 1})
    assert run.stdout.endswith("status 719\n")
    if machine.on_gpu:
        opened, _ = machine.spawn([*shlex.split(notice["remedy"]), "-batch"]).communicate()
        assert "fault(unsigned long long)" in opened


def test_if_cuprof_and_its_group_are_killed_the_collector_finishes_the_file(machine):
    run = machine.start(HANG)
    run.wait_for_hang()
    collector = run.children()["cuprof-collect"]
    os.killpg(run.process.pid, signal.SIGKILL)
    wait_until(lambda: not is_alive(collector), "the collector end")
    ending = run.summary["ending"]
    assert (ending["kind"], ending["signal"], ending["kernel"]) == ("signal", 9, RUNAWAY)
    assert run.counts("kernels") == {WORK: 1000}


def test_if_cuprof_alone_is_killed_the_rest_is_still_recorded(machine):
    run = machine.start(f"init say=ready sleep=300 {THOUSAND} exit=3")
    assert run.next_line() == "ready"
    children = run.children().values()
    os.kill(run.process.pid, signal.SIGKILL)
    wait_until(lambda: not any(map(is_alive, children)), "all processes end")
    assert (run.summary["ending"]["exit_code"], run.counts("kernels")) == (3, {WORK: 1000})


@pytest.mark.parametrize(
    ("number", "cause"), [(signal.SIGKILL, "killed"), (signal.SIGSEGV, "ended by signal 11")]
)
def test_if_the_collector_is_killed_the_program_runs_on(machine, number, cause):
    run = machine.start(f"init say=ready read repeat=4 {{ {THOUSAND} sleep=400 }} status exit=3")
    assert run.next_line() == "ready"
    os.kill(run.children()["cuprof-collect"], number)
    assert (run.finish().exit_code, run.stdout) == (3, "status 0\n")
    assert f"the collector was {cause}" in run.report
    assert run.summary["ending"]["kind"] == "cut-short"


def test_if_all_are_killed_the_file_still_names_the_hanging_kernel(machine):
    run = machine.start(HANG)
    run.wait_for_hang()
    os.kill(run.children()["cuprof-collect"], signal.SIGKILL)
    os.killpg(run.process.pid, signal.SIGKILL)
    assert (run.summary["ending"]["kind"], run.summary["ending"]["kernel"]) == (
        "cut-short",
        RUNAWAY,
    )
    assert run.counts("kernels") == {WORK: 1000}


def test_a_recording_can_be_read_while_it_grows(machine):
    run = machine.start("init work=400000000 sync say=ready read work sync")
    assert run.next_line() == "ready"
    wait_until(lambda: run.read("summary")["kernels"], "the first kernel")
    early = run.read("trace")
    assert run.read("summary")["ending"]["in_flight"] == []
    run.finish()
    assert [event for event in early if event not in run.events] == []
    assert run.counts("kernels") == {WORK: 2}


@pytest.mark.standin
def test_on_a_full_disk_the_program_runs_on_and_the_loss_is_counted(machine):
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = "mkdir -p disk && mount -t tmpfs -o size=400k none disk"
    if subprocess.run([*private, mount], cwd=machine.folder, check=False).returncode != 0:
        pytest.skip("cannot mount a small file system here")
    steps = "init repeat=200000 { work } status exit=3"
    script = f"{mount}; {CUPROF} -o disk/a {SCENARIO} {steps}; echo $?; cp disk/a a"
    stdout, stderr = machine.spawn([*private, script]).communicate()
    assert (stdout, "No space left" in stderr) == ("status 0\n3\n", True)
    recording = Recording(machine, "a")
    kept = (
        sum(recording.counts("kernels").values()) + recording.counts("api_calls")["cuLaunchKernel"]
    )
    assert 0 < kept < 400_000 <= kept + recording.losses["unwritten-events"]
    assert recording.summary["ending"]["exit_code"] == 3


def test_cuprof_returns_with_the_program_names_what_lives_on_and_leaves_nothing(machine):
    daemon = "fork { setsid pid init work sync sleep=300 close_from=1 sleep=60000 }"
    run = machine.start(["sh", "-c", f"sleep 60 >&- 2>&- & echo $!; {SCENARIO} {daemon} read"])
    pids = [int(run.next_line()) for _ in range(2)]
    try:
        wait_until(lambda: run.read("summary")["kernels"], "the daemon's kernel")
        ours = run.children().values()
        [socket] = [
            v for v in Path(f"/proc/{pids[0]}/environ").read_text().split("\0") if "RUN_SOCKET" in v
        ]
        run.finish()
        assert all(map(is_alive, pids))
        assert all(f"{pid} (" in run.notices["still-running"] for pid in pids)
        assert not any(map(is_alive, ours))
        assert socket.split("=")[1] not in Path("/proc/net/unix").read_text()
        assert machine.files() == [run.path.name]
    finally:
        for pid in pids:
            os.kill(pid, signal.SIGKILL)


@pytest.mark.standin
def test_five_hundred_runs_killed_at_random_moments_all_open(machine):
    choose = random.Random(1)
    steps = "init threads=2 { device=0 repeat=400 { push=a repeat=20 { work } sync pop sleep=1 } }"
    kinds = set()
    for _ in range(500):
        run = machine.start(steps, "-q")
        while not run.path.exists():
            time.sleep(0.0002)
        time.sleep(choose.expovariate(1 / 0.04))
        children = run.children()
        victims = choose.choice([["scenario"], ["group"], ["cuprof-collect", "group"]])
        for name in victims:
            run.kill(-run.process.pid if name == "group" else children.get(name, -run.process.pid))
        run.finish()
        wait_until(lambda pids=children: not any(map(is_alive, pids.values())), "all processes end")
        kinds.add(run.summary["ending"]["kind"])
        assert set(run.counts("kernels")) <= {WORK}
    assert {"signal", "cut-short"} <= kinds
