"""Attaching to processes that these tests started, with real ptrace."""

import os
import random
import shlex
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from attaching import attach, needs_ptrace, recording
from machine import CUPROF, SCENARIO, STANDIN, WORK, is_alive, wait_until

LOOP = "repeat=100000 { work sync sleep=2 }"
SUBJECT = str(STANDIN / "subject")

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def start(machine, command, **options):
    process = machine.spawn(command, **options)
    assert process.stdout.readline() == "ready\n", process.stderr.read()
    return process


def program(machine, steps=LOOP, prefix=(), before="init", **options):
    words = shlex.split(f"{before} say=ready {steps}")
    return start(machine, [*prefix, SCENARIO, *words], **options)


def dormant(machine, steps=LOOP, **options):
    return program(machine, steps, [CUPROF, "run", "--dormant"], **options)


def has_started(run):
    assert "recording" in run.process.stderr.readline()
    return run


def is_recorded(pid):
    return "/memfd:cuprof " in Path(f"/proc/{pid}/maps").read_text()


def has_library(pid):
    return "libcuprof-inject" in Path(f"/proc/{pid}/maps").read_text()


@needs_ptrace
def test_it_records_again_and_again_and_leaves_the_program_running(machine):
    process = program(machine, env={"STANDIN_ENABLE_MS": "3"})
    held = []
    for _ in range(3):
        run = recording(machine, process.pid)
        launched = {call["correlation"] for call in run.of_kind("call", "cuLaunchKernel")}
        ran = {kernel["correlation"] for kernel in run.of_kind("kernel", WORK)}
        # Kernels are seen a moment longer than calls, at both ends.
        assert {number for number in ran if min(launched) <= number <= max(launched)} == launched
        assert (run.losses, run.summary["ending"]["kind"]) == ({}, "unknown")
        assert "was recorded for" in run.report
        assert "NVTX" in run.notices["attached"]
        assert ".cpp:" in run.read("summary", "--by", "site")["groups"][0]["name"]
        assert (process.poll(), is_recorded(process.pid)) == (None, False)
        held.append([len(list(Path(f"/proc/{process.pid}/{x}").iterdir())) for x in ("fd", "task")])
    assert held[0] == held[-1]


@needs_ptrace
@pytest.mark.standin
@pytest.mark.parametrize("env", [{"STANDIN_RECORD_US": "9000"}, {"STANDIN_READS_SUBSCRIBER": "1"}])
def test_a_detach_takes_nothing_from_a_thread_that_is_still_in_cupti(machine, env):
    process = program(machine, "repeat=100000000 { work sync }", env=env)
    for _ in range(3):
        assert recording(machine, process.pid).counts("kernels")[WORK] > 0
    assert process.poll() is None


@needs_ptrace
def test_the_memsets_of_a_graph_from_before_are_no_kernels(machine):
    before = "init alloc=65536 stream=1 capture { work memset=4096 work }"
    process = program(machine, "repeat=100000 { graph stream_sync sleep=2 }", before=before)
    run = recording(machine, process.pid)
    assert (set(run.counts("kernels")), set(run.counts("memsets"))) == ({WORK}, {"memset"})


@needs_ptrace
def test_streams_and_graphs_from_before_are_known(machine):
    before = "init stream=1 capture { work work }"
    process = program(machine, "repeat=100000 { graph stream_sync sleep=2 }", before=before)
    run = recording(machine, process.pid)
    kernel, launch = run.of_kind("kernel")[-1], run.of_kind("call", "cuGraphLaunch")[0]
    assert (launch["stream"], launch["graph"]) == (kernel["stream"], kernel["graph"])
    assert run.summary["devices"][0]["name"]
    streams = run.read("query", f"select kind from streams where stream = {kernel['stream']}")
    assert streams == [{"kind": "non-blocking"}]


@needs_ptrace
@pytest.mark.parametrize("state", ["sleep", "read", "malloc", "compute", "epoll", "pause"])
def test_a_thread_goes_on_with_what_it_was_doing(machine, state):
    process = start(machine, [SUBJECT, state])
    run = has_started(attach(machine, process.pid, "--duration", "100ms"))
    assert has_library(process.pid)
    assert run.finish().exit_code == 0
    process.send_signal(signal.SIGUSR1 if state == "pause" else signal.SIGUSR2)
    assert process.communicate("x")[0] == "unharmed\n"


@needs_ptrace
@pytest.mark.standin
@pytest.mark.parametrize("state", ["handler", "loader"])
def test_a_thread_that_may_hold_a_lock_is_left_alone(machine, state):
    process = start(machine, [SUBJECT, state])
    run = attach(machine, process.pid).finish()
    assert (run.exit_code, "safe" in run.stderr, "--dormant" in run.stderr) == (1, True, True)
    assert (has_library(process.pid), machine.files()) == (False, [])
    assert process.communicate("x")[0] == "unharmed\n"


@needs_ptrace
def test_no_signal_is_lost(machine):
    process = start(machine, [SUBJECT, "count"])
    run, sent = attach(machine, process.pid, "--duration", "100ms"), 0
    while run.process.poll() is None:
        process.send_signal(signal.SIGRTMIN)
        sent += 1
        time.sleep(0.0002)
    assert run.finish().exit_code == 0, run.stderr
    assert process.communicate("x")[0] == f"{sent}\nunharmed\n"


@needs_ptrace
@pytest.mark.standin
@pytest.mark.parametrize("state", ["sleep", "read", "compute"])
def test_a_borrowed_thread_finds_its_own_way_back(machine, state):
    process = start(machine, [SUBJECT, state])
    run = attach(machine, process.pid, env={"LD_PRELOAD": str(STANDIN / "libsudden-death.so")})
    assert run.finish().exit_code == -signal.SIGKILL
    wait_until(lambda: len(list(Path(f"/proc/{process.pid}/task").iterdir())) == 2, "its thread")
    process.send_signal(signal.SIGUSR2)
    assert process.communicate("x")[0] == "unharmed\n"


@needs_ptrace
@pytest.mark.standin
def test_cuprof_may_be_killed_at_any_moment(machine):
    moments = random.Random(1)
    for _ in range(40):
        process = start(machine, [SUBJECT, "compute"])
        run = attach(machine, process.pid)
        time.sleep(moments.uniform(0, 0.04))
        run.process.kill()
        run.finish()
        assert process.communicate("x")[0] == "unharmed\n"


def test_when_cuprof_is_killed_the_file_is_finished_and_the_program_let_go(machine):
    process = dormant(machine)
    run = has_started(attach(machine, process.pid))
    wait_until(lambda: run.read("summary")["kernels"], "kernels")
    run.process.kill()
    wait_until(lambda: run.read("summary")["ending"]["kind"] == "unknown", "the ending")
    assert not is_recorded(process.pid)
    assert recording(machine, process.pid).counts("kernels")[WORK] > 0


def test_ctrl_c_detaches_and_a_second_cuprof_must_wait(machine):
    process = dormant(machine)
    run = has_started(attach(machine, process.pid))
    assert "another cuprof is attached" in attach(machine, process.pid).finish().stderr
    wait_until(lambda: run.read("summary")["kernels"], "kernels")
    run.process.send_signal(signal.SIGINT)
    assert (run.finish().exit_code, process.poll()) == (0, None)
    assert "On the GPU" in run.report


def test_it_ends_with_the_program(machine):
    process = dormant(machine, "read work sync exit=3")
    run = has_started(attach(machine, process.pid))
    process.communicate("x")
    assert (run.finish().exit_code, process.returncode) == (0, 3)
    assert (run.counts("kernels"), run.summary["ending"]["exit_code"]) == ({WORK: 1}, 3)


def test_a_dormant_program_has_no_cupti_until_asked_and_shows_its_ranges(machine):
    steps = "repeat=100000 { push=step work sync sleep=2 pop }"
    shell = ["sh", "-c", f'eval "$({CUPROF} env)"; exec "$@"', "sh"]
    process = program(machine, steps, shell)
    assert "libcupti" not in Path(f"/proc/{process.pid}/maps").read_text()
    assert "dormant" in machine.cuprof("top").stdout.split(f" {process.pid} ")[1].splitlines()[0]
    for _ in range(2):
        run = recording(machine, process.pid)
        assert (run.counts("ranges")["step"] > 0, run.losses) == (True, {})


def test_after_a_detach_another_profiler_may_have_cupti_and_then_cuprof_says_so(machine):
    process = dormant(machine, "read rival=subscribe say=taken read")
    recording(machine, process.pid)
    process.stdin.write("x")
    process.stdin.flush()
    assert process.stdout.readline() == "subscribed 0\n"
    assert "had CUPTI first" in attach(machine, process.pid).finish().stderr


def test_a_detach_that_meets_a_long_copy_is_completed_when_that_ends(machine):
    steps = f"read work=8000000000 fetch say=fetched {LOOP}"
    process = dormant(machine, steps, before="init alloc=4")
    run = has_started(attach(machine, process.pid, "--duration", "1s"))
    process.stdin.write("x")
    process.stdin.flush()
    assert run.finish().exit_code == 0
    assert "cuMemcpyDtoHAsync" in run.counts("api_calls")
    assert "No kernel was seen to finish before the end." in run.report
    # The real CUPTI's flush waits for the copy too, and with it the next attach.
    if not machine.on_gpu:
        assert not is_recorded(process.pid)
        assert "has not returned" in attach(machine, process.pid).finish().report
    assert process.stdout.readline() == "fetched\n"
    assert recording(machine, process.pid).counts("kernels")[WORK] > 0


@needs_ptrace
def test_children_are_taken_in_on_request(machine):
    worker = f"{SCENARIO} init say=ready {LOOP} &"
    server = start(machine, ["sh", "-c", f"{worker} {worker} wait"])
    assert server.stdout.readline() == "ready\n"
    assert "2 of its children did: add --children" in attach(machine, server.pid).finish().stderr
    run = recording(machine, server.pid, "--children")
    assert len({kernel["pid"] for kernel in run.of_kind("kernel")}) == 2


@needs_root
@pytest.mark.standin
def test_a_container_needs_nothing_of_cuprofs(machine):
    if subprocess.run(["unshare", "-mnpf", "true"]).returncode != 0:
        pytest.skip("namespaces are not allowed")
    for name in ("scenario", "libcuda.so.1"):
        shutil.copy(STANDIN / name, machine.folder)
    hide = f"mount -t tmpfs none {STANDIN}; mount -t tmpfs none {Path(CUPROF).parents[1]}"
    inside = f"{hide}; exec env -i LD_LIBRARY_PATH=. ./scenario init say=ready {LOOP}"
    outer = start(machine, ["unshare", "-mnpf", "--kill-child", "--mount-proc", "sh", "-c", inside])
    run = recording(machine, outer.pid, "--children")
    assert (run.counts("kernels")[WORK] > 0, run.summary["processes"][0]["pid"]) == (True, 1)


@needs_root
def test_another_user_cannot_wake_it(machine):
    process = dormant(machine)
    nobody = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    with Path(CUPROF).open("rb") as binary:  # It may lie where that user can't go.
        command = [*nobody, f"/proc/self/fd/{binary.fileno()}", "attach", process.pid]
        other = machine.spawn(command, pass_fds=[binary.fileno()])
    assert f"process {process.pid} belongs to root" in other.communicate()[1]
    assert not is_recorded(process.pid)


@needs_ptrace
def test_what_cannot_be_attached_is_refused_with_a_reason(machine):
    gone = machine.spawn(["true"])
    gone.wait()
    stopped = program(machine)
    stopped.send_signal(signal.SIGSTOP)
    traced = machine.start(f"init pid {LOOP}")
    cases = {
        gone.pid: "there is no process",
        start(machine, ["sh", "-c", "echo ready; read x"]).pid: "has not started CUDA",
        program(machine, "read", before="").pid: "has not started CUDA",
        start(machine, [STANDIN / "static-subject"]).pid: "linked statically",
        stopped.pid: "is stopped",
        int(traced.next_line()): "started under cuprof",
    }
    for pid, words in cases.items():
        run = attach(machine, pid).finish()
        assert (run.exit_code, words in run.stderr, run.path.exists()) == (1, True, False), words
        assert is_alive(pid) == (pid != gone.pid)
    assert machine.cuprof("attach", "python").returncode == 2


@pytest.mark.skipif(not shutil.which("musl-gcc"), reason="needs musl-gcc")
def test_a_program_built_on_musl_is_refused_and_goes_on(machine):
    source, built = Path(__file__).parent / "attach/static_subject.cpp", machine.folder / "app"
    subprocess.run(["musl-gcc", "-x", "c", source, "-o", built], check=True)
    process = start(machine, [built])
    run = attach(machine, process.pid).finish()
    assert (run.exit_code, "built on musl" in run.stderr) == (1, True)
    process.communicate("x")
    assert process.returncode == 0


@needs_ptrace
def test_without_ptrace_only_a_dormant_program_can_be_attached(machine):
    denied = {"LD_PRELOAD": str(STANDIN / "libsudden-death.so"), "DENY_PTRACE": "1"}
    run = attach(machine, program(machine).pid, env=denied).finish()
    assert all(words in run.report for words in ("not allowed", "CAP_SYS_PTRACE", "--dormant"))
    assert recording(machine, dormant(machine).pid, env=denied).counts("kernels")[WORK] > 0


def test_top_shows_the_latest_work_and_leaves_nothing(machine):
    process = dormant(machine, "repeat=100000 { work=2000000 sync sleep=2 }")
    result = machine.cuprof("top", process.pid, "--duration", "2s", env={"TMPDIR": machine.folder})
    assert result.returncode == 0, result.stderr
    last = result.stdout.split("The last ")[-1]
    assert all(words in last for words in ("GPU 0 busy", WORK, "cuCtxSynchronize", "a fix would"))
    assert (machine.files(), is_recorded(process.pid)) == ([], False)


def test_a_flight_recorder_keeps_the_last_of_the_work_even_before_a_long_hang(machine):
    steps = "init greet repeat=500 { work sync sleep=5 } sleep=1500"
    run = machine.record(steps, "--keep-last", "1s")
    kernels = run.of_kind("kernel")
    assert {kernel["name"] for kernel in kernels} == {WORK}
    assert 0.5e9 < kernels[-1]["start_ns"] - kernels[0]["start_ns"] <= 1.01e9
    assert (run.losses, "keep-last" in run.notices) == ({}, True)
    assert machine.files() == [run.path.name]


def test_a_flight_recorder_survives_a_kill_of_everything(machine):
    run = machine.start(f"init greet {LOOP}", "--keep-last", "500ms")

    def has_dropped_the_start():
        return run.path.exists() and [k["name"] for k in run.read("summary")["kernels"]] == [WORK]

    wait_until(has_dropped_the_start, "a trim")
    run.kill(run.children()["cuprof-collect"])
    os.killpg(run.process.pid, signal.SIGKILL)
    assert (set(run.counts("kernels")), run.summary["ending"]["kind"]) == ({WORK}, "cut-short")


def test_a_program_whose_kernel_does_not_end_is_refused_and_runs_on(machine):
    process = dormant(machine, "sleep=100000", before="init runaway")
    run = attach(machine, process.pid, "--drain-timeout", "100ms").finish()
    assert (run.exit_code, "--drain-timeout" in run.stderr) == (1, True)
    assert process.poll() is None
    assert not run.path.exists()


@pytest.mark.standin
def test_threads_stay_out_of_cupti_while_its_first_subscription_is_half_made(machine):
    process = dormant(
        machine, f"threads=3 {{ device=0 {LOOP} }}", env={"STANDIN_SUBSCRIBE_GAP_MS": "30"}
    )
    assert recording(machine, process.pid).counts("kernels")[WORK] > 0
    assert process.poll() is None
