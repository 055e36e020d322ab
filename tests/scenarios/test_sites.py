"""Source lines, in C++ and in Python. CUPROF_TEST_PYTHONS may list more interpreters."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from machine import BUILD, PYTHONS, STANDIN, Recording

pytestmark = pytest.mark.standin
HERE = Path(__file__).with_name("sites")
TORCH = os.environ.get("CUPROF_TEST_TORCH")


def line_of(file, name):
    lines = (HERE / file).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f" {name}"))


def build(machine, *flags):
    common = ["g++", "-O2", "-fomit-frame-pointer", HERE / "program.cc", STANDIN / "libcuda.so.1"]
    common += [f"-Wl,-rpath-link,{STANDIN}"]
    library, program = machine.folder / "libown.so", machine.folder / "app"
    subprocess.run([*common, "-g", "-DLIBRARY", "-shared", "-fPIC", "-o", library], check=True)
    subprocess.run([*common, library, *flags, "-o", program], check=True)
    return [program]


def groups(run, by):
    return {group["name"]: group for group in run.read("summary", "--by", by)["groups"]}


def first_finding(run):
    return run.read("explain")["findings"][0]


@pytest.mark.parametrize("kind", ["-pie", "-no-pie"])
def test_native_calls_are_told_apart_by_line_even_without_the_program(machine, kind):
    run = machine.record(build(machine, "-g", kind))
    (machine.folder / "app").unlink()
    by_site = groups(run, "site")
    at = {
        name: f"program.cc:{line_of('program.cc', name)}"
        for name in ("inlined", "first", "second", "library")
    }
    assert by_site[f"{at['inlined']} in launch"]["operations"] == 20
    assert {
        f"{at['first']} in main",
        f"{at['second']} in main",
        f"{at['library']} in wait_in_library",
    } < set(by_site)
    assert f"cuLaunchKernel at {at['inlined']} in launch failed" in run.report

    finding = first_finding(run)
    if finding["where"].endswith("by samples."):
        assert (finding["sites"][0]["function"], finding["sites"][0]["line"]) == (
            "decode()",
            line_of("program.cc", "decode"),
        )
    else:  # perf_event_open is not allowed here.
        assert finding["where"].startswith(f"Between {at['library']}")


@pytest.mark.skipif(os.geteuid() != 0, reason="the tests above ran without root already")
def test_a_user_who_is_not_root_gets_samples_too(machine):
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        home.chmod(0o777)
        for file in (
            "bin/cuprof",
            "lib/libcuprof-inject.so",
            "standin/libcuda.so.1",
            "standin/libcupti.so.13",
        ):
            (home / file).parent.mkdir(exist_ok=True)
            shutil.copy(BUILD / file, home / file)
        machine.folder = home
        env = {
            "LD_LIBRARY_PATH": f"{home}/standin",
            "CUPROF_CUPTI": f"{home}/standin/libcupti.so.13",
        }
        command = [home / "bin/cuprof", "-o", "run.cuprof", *build(machine, "-g")]
        assert machine.spawn(command, env, user=65534, group=65534, extra_groups=[]).wait() == 0
        where = first_finding(Recording(machine, home / "run.cuprof"))["where"]
    sampled = f"At program.cc:{line_of('program.cc', 'decode')} in decode, by samples."
    assert where.startswith((sampled, "Between program.cc")), where


def test_without_debug_information_it_names_functions_and_says_so_once(machine):
    run = machine.record(build(machine))
    assert groups(run, "site")["main in app"]["operations"] == 20
    assert run.report.count("Compile with -g") == 1


@pytest.mark.parametrize("flags", [[], ["--stacks"]])
@pytest.mark.parametrize("python", PYTHONS)
def test_python_lines_are_named_and_a_pause_is_sampled(machine, python, flags):
    run = machine.record([python, HERE / "program.py"], *flags)
    launch = f"program.py:{line_of('program.py', 'launch')} in prüfe"
    assert groups(run, "site")[launch]["operations"] == 10
    assert f"program.py:{line_of('program.py', 'wait')} in prüfe" in groups(run, "site")
    site = first_finding(run)["sites"][0]
    assert site == {
        "file": str(HERE / "program.py"),
        "line": line_of("program.py", "preprocess"),
        "function": "preprocess",
    }

    machine.cuprof("export", run.path, "--to", "folded", "-o", "out")
    assert (
        (machine.folder / "out")
        .read_text()
        .startswith(f"program.py:{line_of('program.py', 'loop')};{launch};")
    )
    stack = run.read("why", "--id", str(run.of_kind("kernel")[0]["id"]))["stack"]
    assert any("libffi" in frame["file"] or "_ctypes" in frame["file"] for frame in stack) == bool(
        flags
    )


def test_a_child_forked_while_a_stack_is_unwound_can_load_libraries(machine):
    program = machine.folder / "forker"
    command = ["g++", "-rdynamic", HERE / "forker.cc", STANDIN / "libcuda.so.1", "-o", program]
    subprocess.run([*command, f"-Wl,-rpath-link,{STANDIN}"], check=True)
    assert machine.record([program]).exit_code == 0


def test_a_fault_names_where_its_kernel_was_launched(machine):
    run = machine.record("init fault=700 sync")
    assert run.summary["ending"]["in_flight_details"][0]["site"]["file"].endswith("cuda_steps.cpp")


def test_operators_modules_and_shapes_come_from_pytorchs_ranges(machine):
    operator = "aten::mm, seq = 1, op_id = 7, sizes = [[8, 4], [4, 2]], input_op_ids = [(0,0)]"
    run = machine.record(f"init 'push=nn.Module: Linear' 'push={operator}' work pop pop work sync")
    expected = {"op": "aten::mm", "module": "Linear", "shape": "aten::mm [[8, 4], [4, 2]]"}
    for by, name in expected.items():
        assert {key: group["operations"] for key, group in groups(run, by).items()} == {
            name: 1,
            "": 1,
        }
    assert groups(run, "kind")["other kernels"]["operations"] == 2
    number = "SELECT payload ->> 'Sequence number' AS number FROM ranges WHERE name = 'aten::mm'"
    assert run.read("query", number) == [{"number": 1}]


def test_a_module_keeps_its_name_and_tells_its_instance(machine):
    steps = "init work 'push=nn.Module: Linear, instance = mlp.0' work sync pop"
    run = machine.record(steps, "--range", "nn.Module: Linear")
    by_module = run.read("summary", "--by", "module")
    assert [(one["name"], one["operations"]) for one in by_module["groups"]] == [("Linear", 1)]
    assert [one["path"] for one in by_module["instances"]] == ["mlp.0 (Linear)"]


def test_a_replayed_kernel_counts_once_for_the_ranges_inside_its_capture(machine):
    layers = "push=step push=attention work work work pop push=mlp work pop pop"
    replays = "repeat=5 { push=step graph sync pop }"
    run = machine.record(f"init stream=1 push=set-up capture {{ {layers} }} pop {replays}")
    kernels = run.of_kind("kernel")
    mlp_ns = sum(kernel["duration_ns"] for kernel in kernels[3::4])
    all_ns = sum(kernel["duration_ns"] for kernel in kernels)
    gpu_ns = {row["name"]: row["gpu_ns"] for row in run.summary["ranges"]}
    assert gpu_ns == {"step": all_ns, "attention": all_ns - mlp_ns, "mlp": mlp_ns, "set-up": 0}
    for name, count in (("attention", 15), ("mlp", 5), ("set-up", 0)):
        assert sum(row["calls"] for row in run.read("summary", "--range", name)["kernels"]) == count
    remarks = run.read("why", "--id", str(kernels[3]["id"]))["remarks"]
    assert "It was captured in the range step > mlp." in remarks


def test_the_torch_hook_leaves_the_programs_own_path_and_sitecustomize(machine):
    (machine.folder / "sitecustomize.py").write_text("print('own')")
    script = "import sys; print([p for p in sys.path if 'cuprof-python' in p])"
    run = machine.record(
        [sys.executable, "-c", script], "--torch", env={"PYTHONPATH": str(machine.folder)}
    )
    assert run.stdout == "own\n[]\n"


@pytest.mark.skipif(not TORCH, reason="CUPROF_TEST_TORCH names no Python with PyTorch")
@pytest.mark.parametrize(
    "way", ["return", "raise", "c-exit", "thread", "daemon", "fork", "fork-worker", "spawn-worker"]
)
def test_the_torch_hook_has_pytorch_print_nothing_however_it_ends(machine, way):
    # PyTorch needs more of a driver than the stand-in has, and here it needs none.
    command = ["env", "-u", "LD_LIBRARY_PATH", TORCH, HERE / "torch_endings.py", way]
    run = machine.record(command, "--torch")
    assert (run.exit_code, set(run.stdout.split())) == (0, {"annotated"}), run.stderr
    assert "Warning" not in run.stderr
    assert "--torch could not" not in run.stderr
    assert "cuprof" not in run.counts("ranges")
    assert run.counts("ranges")["nn.Module: Linear"] == len(run.stdout.split())


@pytest.mark.skipif(not TORCH, reason="CUPROF_TEST_TORCH names no Python with PyTorch")
@pytest.mark.parametrize(
    "way", ["train", "accumulate", "evaluate-first", "no-outer-module", "compiled"]
)
def test_torch_steps_stops_after_so_many_and_changes_no_result(machine, way):
    command = ["env", "-u", "LD_LIBRARY_PATH", TORCH, HERE / "torch_steps.py", way]
    run = machine.record(command, "--torch-steps", "4")
    plain = subprocess.run(command, capture_output=True, text=True, check=True)
    assert (run.exit_code, run.stdout) == (0, plain.stdout), run.stderr
    assert "Warning" not in run.stderr
    # It stops as the fourth step's optimiser or last module returns.
    assert run.counts("ranges")["aten::cumsum"] == 3
    assert not run.read("query", "SELECT name FROM ranges WHERE unfinished")


@pytest.mark.skipif(not TORCH, reason="CUPROF_TEST_TORCH names no Python with PyTorch")
@pytest.mark.parametrize(
    ("way", "names"),
    [
        ("train", list("012345")),
        ("sliced", list("012345")),
        ("no-outer-module", [None, "#2", "#3", "#4", "#5", "#6"]),
    ],
)
def test_each_instance_of_a_module_has_its_name(machine, way, names):
    command = ["env", "-u", "LD_LIBRARY_PATH", TORCH, HERE / "torch_steps.py", way]
    sql = (
        "SELECT payload ->> 'instance' AS name FROM ranges "
        "WHERE ranges.name = 'nn.Module: Linear' ORDER BY start_ns"
    )
    rows = machine.record(command, "--torch").read("query", sql)
    assert [row["name"] for row in rows][-11 * 6 :] == names * 11


@pytest.mark.skipif(not TORCH, reason="CUPROF_TEST_TORCH names no Python with PyTorch")
def test_a_backward_node_has_the_sequence_number_of_its_operator(machine):
    command = ["env", "-u", "LD_LIBRARY_PATH", TORCH, HERE / "torch_steps.py", "train"]
    run = machine.record(command, "--torch")

    def numbers(name):
        sql = f"SELECT payload ->> 'Sequence number' AS number FROM ranges WHERE name = '{name}'"
        return sorted(row["number"] for row in run.read("query", sql))

    nodes = numbers("AddmmBackward0")
    assert (nodes, len(set(nodes))) == (numbers("aten::addmm"), 12 * 6)
