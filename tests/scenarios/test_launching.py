"""What passes through cuprof, where it writes, and what it says when it can't record."""

import json
import socket

import pytest
from machine import SCENARIO, STANDIN, Recording

pytestmark = pytest.mark.standin


def test_streams_arguments_and_exit_code_pass_through(machine):
    script = 'cat; echo "$CUPROF_ACTIVE $@"; echo oops >&2; exit 42'
    result = machine.cuprof("sh", "-c", script, "sh", "-o", "--help", "a b", stdin="typed\n")
    assert (result.returncode, result.stdout) == (42, "typed\n1 -o --help a b\n")
    assert result.stderr.startswith("oops\n")


@pytest.mark.parametrize(
    "probe", [["ls", "/proc/self/fd"], ["grep", "-E", "Sig(Blk|Ign)", "/proc/self/status"]]
)
def test_the_program_inherits_nothing_of_ours(machine, probe):
    alone, _ = machine.spawn(probe).communicate()
    assert machine.record(probe).stdout == alone


def test_default_names_count_up_and_carry_the_rank(machine):
    machine.cuprof("true")
    machine.cuprof("true")
    machine.cuprof("true", env={"SLURM_PROCID": "3"})
    assert machine.files() == [
        "true.1.cuprof",
        "true.2.cuprof",
        "true.rank3.1.cuprof",
    ]


def test_the_output_name_is_expanded(machine):
    result = machine.cuprof(
        "-o", "%r-%h-%p-%q{JOB}-%%", SCENARIO, "pid", env={"JOB": "x", "RANK": "2"}
    )
    assert machine.files() == [f"2-{socket.gethostname()}-{result.stdout.strip()}-x-%"]


@pytest.mark.parametrize(
    ("arguments", "exit_code", "words"),
    [
        (["./nothing"], 127, "no such file"),
        (["sumary", "x"], 127, "neither a cuprof command nor a program"),
        (["runnable"], 127, "cuprof ./runnable"),
        (["./plain"], 126, "chmod +x"),
        (["train.py"], 126, "cuprof python train.py"),
        (["./folder"], 126, "is a folder"),
        (["-f", "-o", "plain", "./broken"], 126, "interpreter"),
        (["-o", "plain", "./runnable"], 125, "Add -f"),
        (["-f", "-o", "folder", "./runnable"], 125, "is a folder"),
        (["-f", "-o", "/dev/null", "./runnable"], 125, "not an ordinary file"),
        (["-o", "missing/out", "./runnable"], 125, "Make its folder"),
        (["-o", "/proc/out", "./runnable"], 125, "cannot write"),
        (["-o", "%q{UNSET_HERE}", "./runnable"], 125, "UNSET_HERE"),
        (["-o", "50%", "./runnable"], 125, "%% for %"),
        (["--delay", "5", "./runnable"], 2, "unit"),
        (["--calls", "some", "./runnable"], 2, "work"),
        (["summary", "plain"], 1, "plain"),
        (["summary", "folder"], 1, "is a folder"),
    ],
)
def test_bad_input_is_explained_before_anything_starts(machine, arguments, exit_code, words):
    files = {
        "plain": "precious",
        "train.py": "",
        "runnable": "#!/bin/sh\necho ran",
        "broken": "#!/no/such",
    }
    for name, text in files.items():
        (machine.folder / name).write_text(text)
        (machine.folder / name).chmod(0o755 if text.startswith("#!") else 0o644)
    (machine.folder / "folder").mkdir()
    result = machine.cuprof(*arguments)
    assert (result.returncode, result.stdout) == (exit_code, "")
    assert words in result.stderr
    assert machine.files() == sorted([*files, "folder"])
    assert (machine.folder / "plain").read_text() == "precious"


def test_force_replaces_a_file(machine):
    (machine.folder / "old").write_text("old")
    assert machine.cuprof("-f", "-o", "old", "true").returncode == 0
    assert Recording(machine, "old").summary["command"] == "true"
    assert machine.files() == ["old"]


@pytest.mark.parametrize(
    ("env", "kind", "words"),
    [
        ({"CUPROF_CUPTI": "/no/libcupti.so.13"}, "no-cupti", "/no/libcupti.so.13"),
        ({"CUPROF_CUPTI": str(STANDIN / "libcuda.so.1")}, "no-cupti", "lacks cupti"),
        ({"STANDIN_CUPTI_VERSION": "17"}, "no-cupti", "older than CUDA 11.8"),
        ({"STANDIN_SUBSCRIBE_ERROR": "15"}, "no-cupti", "too new for the driver"),
        ({"STANDIN_SUBSCRIBE_ERROR": "39"}, "other-profiler", "another profiler"),
        ({"STANDIN_REFUSED_KIND": "10"}, "cupti-failed", "could not trace the GPU"),
    ],
)
def test_without_a_working_cupti_the_program_runs_and_the_report_says_why(
    machine, env, kind, words
):
    run = machine.record("init work status exit=7", env=env)
    assert (run.exit_code, run.stdout) == (7, "status 0\n")
    assert words in run.notices[kind]
    assert words in run.report


def test_cupti_is_found_on_the_library_path(machine):
    run = machine.record("init work sync", env={"CUPROF_CUPTI": ""})
    assert len(run.of_kind("kernel")) == 1


def test_an_empty_report_tells_no_driver_from_no_cuda(machine):
    assert list(machine.record(["true"]).notices) == ["no-cuda"]
    (machine.folder / "libcuda.so.1").write_text("not a library")
    assert list(machine.record(["true"], env={"LD_LIBRARY_PATH": str(machine.folder)}).notices) == [
        "no-driver"
    ]


@pytest.mark.parametrize(
    ("env", "can_record", "words"),
    [
        ({}, True, "Stand-in GPU"),
        ({"STANDIN_CUPTI_VERSION": "24"}, True, "conditional graph nodes"),
        ({"STANDIN_DRIVER_VERSION": "12040"}, False, "nvidia-cuda-cupti-cu12"),
        ({"STANDIN_GPUS": "0"}, False, "CUDA_ERROR_NO_DEVICE"),
    ],
)
def test_doctor(machine, env, can_record, words):
    result = machine.cuprof("doctor", "--format", "json", env=env)
    assert json.loads(result.stdout)["can_record"] == can_record == (result.returncode == 0)
    assert words in result.stdout
