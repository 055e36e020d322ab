"""What the CPU was doing, from real interpreters, threads and system calls."""

import subprocess
import sys
from pathlib import Path

import pytest
from machine import FRAMEWORKS, PYTHONS, STANDIN, needs_frameworks

pytestmark = pytest.mark.standin
HERE = Path(__file__).with_name("host")


def line_of(name, file="program.py"):
    lines = (HERE / file).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f" {name}"))


def explain(machine, *arguments, python=sys.executable):
    run = machine.record([python, HERE / "program.py", *arguments])
    assert run.exit_code == 0, run.stderr
    return run.read("explain")


def leads_with(report, cause, line):
    finding = report["findings"][0]
    assert (finding["cause"], finding["sites"][0]["line"]) == (cause, line)
    return finding


def notes(report):
    return {note["kind"]: note["text"] for note in report["notes"]}


@pytest.mark.parametrize("python", PYTHONS)
def test_a_collection_has_its_line_and_generation(machine, python):
    finding = leads_with(explain(machine, "collect", python=python), "gc", line_of("collect"))
    version = subprocess.check_output([python, "-V"], text=True)
    assert finding["facts"].get("generation") == (None if "3.14" in version else "2")


@pytest.mark.parametrize("python", PYTHONS)
def test_a_wait_for_the_gil_names_the_line_that_held_it(machine, python):
    leads_with(explain(machine, "gil", python=python), "gil", line_of("compute"))


def test_a_checkpoint_is_file_io(machine):
    findings = {one["cause"]: one for one in explain(machine, "write")["findings"]}
    assert line_of("write") in [site["line"] for site in findings["file-io"]["sites"]]


def test_the_cpus_time_is_ranked_by_function(machine):
    run = machine.record([sys.executable, HERE / "program.py", "two_functions"])
    ranked = run.read("summary", "--by", "function")
    functions = {row["name"]: row for row in ranked["functions"]}
    assert list(functions)[:2] == ["long_nap", "short_nap"]
    assert functions["repeat"]["own_ns"] < ranked["host_ns"] / 2 < functions["repeat"]["total_ns"]
    assert sum(row["own_ns"] for row in functions.values()) == pytest.approx(ranked["host_ns"])


def test_a_consumer_that_waits_for_a_busy_thread_is_not_idle(machine):
    report = explain(machine, "producer")
    finding = leads_with(report, "host-work", line_of("produce"))
    assert finding["facts"]["waits_at"].startswith(f"program.py:{line_of('consume')}")


@pytest.mark.parametrize("python", PYTHONS)
def test_of_two_busy_threads_the_one_that_was_waited_for_is_named(machine, python):
    finding = leads_with(
        explain(machine, "bystander", python=python), "host-work", line_of("produce")
    )
    assert len(finding["sites"]) == 1


def test_a_producers_files_are_file_io_at_its_line(machine):
    findings = {one["cause"]: one for one in explain(machine, "producer_with_files")["findings"]}
    assert findings["file-io"]["sites"][0]["line"] == line_of("spill")


@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("way", ["fork", "spawn", "forkserver"])
def test_a_child_process_that_is_waited_for_has_its_line(machine, way, python):
    run = machine.record([python, HERE / "program.py", "child", way])
    finding = leads_with(run.read("explain"), "host-work", line_of("compute"))
    assert finding["facts"]["waits_at"].startswith(f"program.py:{line_of('collect-results')}")
    children = run.read("query", "SELECT tid FROM threads WHERE is_child")
    assert {"tid": finding["facts"]["process_id"]} in children
    if way == "fork":
        sql = "SELECT DISTINCT from_tid AS tid FROM dependencies WHERE name = 'pipe'"
        assert run.read("query", sql) == [{"tid": finding["facts"]["process_id"]}]


def compiled(machine, source, *flags):
    program = machine.folder / "app"
    command = ["g++", "-O2", "-g", HERE / source, STANDIN / "libcuda.so.1", "-o", program, *flags]
    subprocess.run([*command, "-pthread", f"-Wl,-rpath-link,{STANDIN}"], check=True)
    return program


@pytest.mark.parametrize("flags", [[], ["-no-pie", "-Wl,-z,now", "-static-libstdc++"]])
def test_each_kind_of_wait_names_its_waker_and_behaves_as_before(machine, flags):
    run = machine.record([compiled(machine, "waits.cc", *flags)])
    assert run.exit_code == 0, run.stderr
    sql = "SELECT name, from_tid FROM dependencies WHERE wait_ns > 1e7 ORDER BY start_ns"
    seen = [f"{row['name']} {row['from_tid']}" for row in run.read("query", sql)]
    wanted = run.stdout.splitlines()
    assert len(wanted) == 6
    assert [one for one in seen if one in wanted] == wanted


def test_a_native_producer_is_found(machine):
    finding = machine.record([compiled(machine, "producer.cc")]).read("explain")["findings"][0]
    assert finding["title"].endswith("waits for another")
    if finding["where"].endswith("by samples."):  # Else perf_event_open is not allowed here.
        assert finding["sites"][0]["line"] == line_of("decode", "producer.cc")


@pytest.mark.parametrize(("way", "line"), [("idle", "receive"), ("fifo", "named pipe")])
def test_a_thread_that_awaits_input_is_idle_though_no_frame_shows_it(machine, way, line):
    report = explain(machine, way)
    assert f"program.py:{line_of(line)}" in notes(report)["waiting-for-input"]
    idle_ns = next(one["ns"] for one in report["phases"] if one["phase"] == "idle")
    assert idle_ns > sum(one["gain_ns"] for one in report["findings"])


def test_a_wait_for_the_programs_own_subprocess_is_neither_idle_nor_computing(machine):
    finding = leads_with(explain(machine, "ask"), "host-work", line_of("ask"))
    assert finding["title"].endswith("is blocked")


def test_a_thread_without_a_cpu_gets_a_note(machine):
    assert "preempted" in notes(explain(machine, "crowded"))


def test_sampling_leaves_the_programs_descriptors_alone(machine):
    assert explain(machine, "descriptors")["findings"][0]["where"].endswith("by samples.")


@needs_frameworks
def test_a_loader_without_workers_names_the_datasets_line(machine):
    report = explain(machine, "torch_loader", "0", python=FRAMEWORKS)
    assert "no workers" in leads_with(report, "data-loading", line_of("compute"))["evidence"]


@needs_frameworks
def test_a_loader_with_too_few_workers_names_the_datasets_line(machine):
    report = explain(machine, "torch_loader", "1", python=FRAMEWORKS)
    assert "do not keep up" in leads_with(report, "data-loading", line_of("compute"))["evidence"]


@needs_frameworks
def test_dynamo_compiles_for_each_shape(machine):
    report = explain(machine, "torch_compile", python=FRAMEWORKS)
    finding = leads_with(report, "recompile", line_of("torch-compile"))
    assert finding["facts"]["compiler"] == "torch.compile"


@needs_frameworks
def test_jax_compiles_a_function_that_is_made_anew(machine):
    finding = leads_with(
        explain(machine, "jax_jit", python=FRAMEWORKS), "recompile", line_of("jax-jit")
    )
    assert "stayed the same" in finding["evidence"]


def test_the_slowest_steps_are_put_down_to_the_collections_in_them(machine):
    run = machine.record([sys.executable, HERE / "program.py", "collect_rarely"])
    causes = run.read("explain", "--slowest", "2%")["requests"][0]["causes"]
    # On a busy machine, some of a collection's time is spent without a CPU.
    first = next(one for one in causes if one["cause"] != "preempted")
    assert (first["cause"], first["site"]["line"]) == ("gc", line_of("rarely"))
