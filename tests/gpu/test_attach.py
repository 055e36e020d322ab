"""Attaching and detaching many times changes nothing for the program."""

import contextlib
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from profilers import CUPROF, PROGRAMS, Recording, run

CYCLES = 50


def attach(program, path, cycle):
    """Returns the recording, and how long it took to start."""
    start = time.monotonic()
    command = [CUPROF, "attach", str(program.pid), "--duration", "150ms", "-q", "-f", "-o", path]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as cuprof:
        first_line = cuprof.stderr.readline()
        start_s = time.monotonic() - start
        cuprof.wait(timeout=60)
        # communicate() would skip what readline() has read ahead.
        report = first_line + cuprof.stderr.read()
    if cuprof.returncode != 0:
        # A program that has crashed takes a while to let go of the GPU, and only then has a status.
        with contextlib.suppress(subprocess.TimeoutExpired):
            program.wait(timeout=10)
    endings = f"cycle {cycle}: cuprof {cuprof.returncode}, the program {program.poll()}"
    assert cuprof.returncode == 0, f"{endings}: {report!r}"
    return Recording(path, subprocess.CompletedProcess(command, 0, "", report)), start_s


@pytest.mark.parametrize("mode", ["threads", "torch", "graph", "capture", "copies"])
def test_cycles(compile_cuda, tmp_path, mode):
    is_torch = mode == "torch"
    command = ["python3", PROGRAMS / "steady.py"] if is_torch else [compile_cuda("steady.cu"), mode]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as program:
        try:
            assert program.stdout.readline() == "ready\n"
            starts_s, losses, first_s = [], {}, time.monotonic()
            for cycle in range(CYCLES):
                recording, start_s = attach(program, tmp_path / "run.cuprof", cycle)
                summary = recording.summary()
                assert summary["kernels"] and summary["api_calls"], (cycle, summary["losses"])
                assert summary["devices"][0]["name"]
                starts_s.append(start_s)
                for loss in summary["losses"]:
                    losses[loss["kind"]] = losses.get(loss["kind"], 0) + loss["count"]
            assert program.communicate("", timeout=30)[0] == "right\n"
        finally:
            program.kill()
    typical_s = statistics.median(starts_s)
    print(f"first start {starts_s[0]:.2f} s, median {typical_s:.2f} s, most {max(starts_s):.2f} s")
    print(f"{(time.monotonic() - first_s) / CYCLES:.2f} s a cycle; losses in all: {losses}")


def test_thousands_of_detaches_leave_a_crowd_that_keeps_capturing_unharmed(compile_cuda, tmp_path):
    """A race with a thread that makes a record is lost once in some thousand times."""
    command = [compile_cuda("steady.cu"), "capture"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}

    def outcome(number):
        with subprocess.Popen(command, **pipes) as program:
            try:
                assert program.stdout.readline() == "ready\n"
                for cycle in range(500):
                    options = [
                        "--duration",
                        f"{5 + cycle % 20}ms",
                        "-q",
                        "-f",
                        "-o",
                        tmp_path / f"{number}.cuprof",
                    ]
                    attach = run([CUPROF, "attach", program.pid, *options])
                    assert attach.returncode == 0, (cycle, program.poll(), attach.stderr)
                return program.communicate("", timeout=30)[0]
            finally:
                program.kill()

    with ThreadPoolExecutor(12) as pool:
        assert set(pool.map(outcome, range(12))) == {"right\n"}


def test_a_first_attach_leaves_a_thread_that_builds_graphs_unharmed(compile_cuda, tmp_path):
    slow = compile_cuda("slow_calloc.cpp", "-shared", "-Xcompiler=-fPIC", "--cudart=none")
    command = ["env", f"LD_PRELOAD={slow}", compile_cuda("steady.cu"), "capture"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as program:
        try:
            assert program.stdout.readline() == "ready\n"
            assert attach(program, tmp_path / "run.cuprof", 0)[0].summary()["kernels"]
            assert program.communicate("", timeout=30)[0] == "right\n"
        finally:
            program.kill()


def test_a_program_whose_kernels_wait_for_the_host_is_refused_and_unharmed(compile_cuda, tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([compile_cuda("waits_for_host.cu"), "4"], **pipes) as program:
        try:
            assert program.stdout.readline() == "ready\n"
            for _ in range(3):
                path = tmp_path / "run.cuprof"
                result = run([CUPROF, "attach", program.pid, "--duration", "1s", "-o", path])
                assert (result.returncode, "could hang it" in " ".join(result.stderr.split())) == (
                    1,
                    True,
                )
            assert program.communicate("", timeout=30)[0] == "right\n"
        finally:
            program.kill()


def test_windows_that_open_while_threads_launch_keep_their_kernels(compile_cuda, record):
    command = ["sh", "-c", f"sleep 6 | {compile_cuda('steady.cu')} threads"]
    recording = record(command, ["--duty", "20ms/50ms"])
    summary = recording.summary()
    [launches] = (row["calls"] for row in summary["api_calls"] if row["name"] == "cuLaunchKernel")
    assert recording.process.stdout == "ready\nright\n"
    assert summary["kernels"][0]["calls"] >= launches > 10_000, summary["losses"]
    late = "start_ns > (SELECT max(start_ns) - 1e9 FROM kernels)"
    sql = f"SELECT DISTINCT tid FROM api_calls WHERE name = 'cuLaunchKernel' AND {late}"
    assert len(recording.read("query", sql)) == 4
    unmatched = "name = 'cuLaunchKernel' AND correlation NOT IN (SELECT correlation FROM kernels)"
    assert recording.read("query", f"SELECT id FROM api_calls WHERE {unmatched}") == []


@pytest.mark.parametrize("flags", ["", "--calls none"])
def test_thousands_of_windows_leave_threads_that_copy_unharmed(compile_cuda, record, flags):
    command = ["sh", "-c", f"sleep 8 | {compile_cuda('steady.cu')} copies"]
    recording = record(command, ["--duty", "2ms/4ms", *flags.split()])
    assert recording.process.stdout == "ready\nright\n", recording.process.stderr
    late = "start_ns > (SELECT max(start_ns) - 1e9 FROM kernels)"
    for table in ("kernels", "copies"):
        sql = f"SELECT DISTINCT stream FROM {table} WHERE {late}"
        assert len(recording.read("query", sql)) == 2


def test_thousands_of_flushes_leave_threads_that_allocate_unharmed(compile_cuda, record):
    command = ["sh", "-c", f"sleep 8 | {compile_cuda('steady.cu')} pools"]
    recording = record(command, ["--duty", "1ms/2ms", "--calls", "none"])
    assert recording.process.stdout == "ready\nright\n", recording.process.stderr
