"""A finding names the line that was planted to cause it."""

import re
from pathlib import Path

import pytest

from profilers import ROOT


def first_line(recording):
    finding = recording.read("explain", "--range", "work")["findings"][0]
    site = finding["sites"][0]
    return finding["cause"], Path(site["file"]).read_text().splitlines()[site["line"] - 1]


PLANTED = {
    "allocation": "cudaMalloc|cudaFree",
    "copy_overlap": "cudaMemcpyAsync",
    "default_stream": "cudaMemsetAsync",
    "host_work": "decode|steady_clock",
    "launch_bound": "refine<<<",
    "lock_contention": "cudaHost",
    "managed_faults": r"refine<<<|data\[at\]",
    "module_load": "stage<kStages>",
    "pageable_copy": "cudaMemcpyAsync",
    "small_copies": r"cudaMemcpy\(",
    "small_gemms": r"cublasSgemm\(",
    "small_grid": "refine<<<",
    "few_queues": r"refine<<<",
    "redundant_copy": r"cudaMemcpy\(",
    "resource_limit": r"smooth<<<",
    "shared_gpu": r"refine<<<",
    "sync_stall": r"cudaMemcpy\(",
}


@pytest.mark.parametrize("source", sorted(ROOT.glob("examples/causes/*.cu")), ids=lambda p: p.stem)
def test_in_the_examples(compile_cuda, record, source):
    cause, line = first_line(record([compile_cuda(source, "-g", "-lcublas")]))
    assert cause == source.stem.replace("_", "-")
    assert re.search(PLANTED[source.stem], line), line


@pytest.mark.parametrize(
    ("fault", "cause", "code"),
    [
        ("item", "sync-stall", ".item()"),
        ("unpinned", "pageable-copy", "batch.to("),
        ("preprocess", "host-work", "at * at"),
    ],
)
def test_in_pytorch(record, fault, cause, code):
    recording = record(["python3", ROOT / "examples/train.py", fault])
    found, line = first_line(recording)
    assert (found, code in line) == (cause, True)


@pytest.mark.parametrize("flag", ["--torch", "--torch-steps=4"])
def test_torch_records_operators_modules_and_shapes_and_credits_the_backward_pass(record, flag):
    recording = record(["python3", ROOT / "examples/train.py", "item"], [flag])

    def names(by):
        return [group["name"] for group in recording.read("summary", "--by", by)["groups"]]

    assert "Leaked callback" not in recording.process.stderr
    by_op = {
        one["name"]: one["gpu_ns"] for one in recording.read("summary", "--by", "op")["groups"]
    }
    assert by_op["aten::mm"] > 0
    assert by_op.get("", 0) < sum(by_op.values()) / 100
    assert "Linear" in names("module")
    assert any(name.startswith("aten::addmm [[2048]") for name in names("shape"))
    lines = (ROOT / "examples/train.py").read_text().splitlines()
    forward = next(at for at, line in enumerate(lines, 1) if "layer(values)" in line)
    sites = recording.read("summary", "--by", "site")["groups"]
    assert max(sites, key=lambda site: site["gpu_ns"])["name"] == f"train.py:{forward} in step"


@pytest.mark.parametrize("way", ["return", "c-exit", "thread", "fork", "spawn-worker"])
def test_torch_has_pytorch_print_nothing_however_it_ends(record, way):
    program = ROOT / "tests/scenarios/sites/torch_endings.py"
    process = record(["python3", program, way], ["--torch"]).process
    assert (process.returncode, set(process.stdout.split())) == (0, {"annotated"}), process.stderr
    assert "Leaked callback" not in process.stderr
    assert "--torch could not" not in process.stderr
