"""The sizes of matrix products, from the arguments of a stand-in for cuBLAS."""

import subprocess
from pathlib import Path

import pytest
from machine import STANDIN

pytestmark = pytest.mark.standin
HERE = Path(__file__).with_name("cublas")
SIZES = "SELECT name, m, n, k, batches FROM products ORDER BY start_ns"


def build(machine, *flags):
    def gcc(file, output, *more):
        cuda = [STANDIN / "libcuda.so.1", f"-Wl,-rpath-link,{STANDIN}"]
        command = ["gcc", "-std=gnu17", "-g", "-w", HERE / file, *more, *cuda]
        subprocess.run([*command, "-o", machine.folder / output], check=True)
        return machine.folder / output

    lt = gcc("library.c", "libcublasLt.so.13", "-shared", "-fPIC", "-DLT")
    plain = gcc("library.c", "libcublas.so.13", "-shared", "-fPIC", lt)
    linked = [] if "-DLATE" in flags else [plain, lt]
    return [gcc("program.c", "app", *flags, *linked, f"-Wl,-rpath,{machine.folder}")]


def sizes(run):
    return [tuple(row.values()) for row in run.read("query", SIZES)]


@pytest.mark.parametrize("linking", ["-pie", "-no-pie", "-Wl,-z,now"])
def test_calls_that_succeed_give_their_sizes_and_all_get_their_arguments(machine, linking):
    program = build(machine, linking)
    run = machine.record(program)
    plain = subprocess.run(
        program, env=machine.environment, capture_output=True, text=True, check=True
    )
    assert (run.exit_code, run.stdout) == (0, plain.stdout)
    assert sizes(run) == [
        ("cublasSgemm", 30, 20, 10, 1),
        ("cublasDgemv", 7, 1, 1 << 33, 1),
        ("cublasGemmStridedBatchedEx", 3, 2, 1, 96),
        ("cublasLtMatmul", 30, 20, 10, 4),
    ]


def test_a_product_has_its_flops_and_the_programs_line(machine):
    run = machine.record(build(machine))
    flops = {one["name"]: one["flops"] for one in run.read("summary", "--by", "shape")["groups"]}
    assert flops["gemm m=30 n=20 k=10"] == 2 * 30 * 20 * 10
    assert flops["gemm m=30 n=20 k=10 batches=4"] == 2 * 30 * 20 * 10 * 4
    why = run.read("why", "--id", str(run.of_kind("kernel")[0]["id"]))
    assert "It is part of cublasSgemm m=30 n=20 k=10." in why["remarks"]
    assert why["site"]["file"].endswith("program.c")
    assert not run.read("query", "SELECT stack FROM stacks WHERE module LIKE '%cuprof-inject%'")


def test_a_library_that_is_opened_later_is_seen_from_its_first_kernel_on(machine):
    run = machine.record(build(machine, "-DLATE"))
    assert (run.exit_code, sizes(run)) == (0, [("cublasSgemm", 30, 20, 10, 1)] * 2)


def test_a_launch_does_not_wait_for_a_thread_that_is_loading_the_library(machine):
    run = machine.record(build(machine, "-DLATE", "-DLOCKED", "-rdynamic"))
    assert (run.exit_code, len(run.of_kind("kernel"))) == (0, 1)


def test_they_can_be_left_out(machine):
    run = machine.record(build(machine), "--no-cublas")
    assert (len(run.of_kind("kernel")), sizes(run)) == (5, [])
