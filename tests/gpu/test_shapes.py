"""Sizes, ranges and modules reach the kernels that they belong to, also inside a graph."""

import pytest

from profilers import PROGRAMS, run

CAPTURED = ["python3", PROGRAMS / "torch_captured.py"]
PRODUCT_FLOPS = 2 * 4096 * 2048 * 2048


@pytest.fixture(scope="module")
def products(compile_cuda):
    return compile_cuda("cublas_products.cu", "-g", "-lcublas", "-lcublasLt")


def test_cublas_gives_its_sizes_and_the_same_results(record, products):
    recording = record([products])
    assert recording.process.stdout == run([products]).stdout != ""
    rows = recording.read("query", "SELECT name, m, n, k, batches FROM products ORDER BY start_ns")
    assert [tuple(row.values()) for row in rows] == [
        ("cublasSgemm", 48, 40, 24, 1),
        ("cublasSgemm", 48, 40, 24, 1),
        ("cublasSgemv", 40, 1, 48, 1),
        ("cublasSgemmStridedBatched", 48, 40, 24, 3),
        ("cublasGemmStridedBatchedEx", 48, 40, 24, 3),
        ("cublasSgemmBatched", 48, 40, 24, 1),
        ("cublasLtMatmul", 48, 40, 24, 1),
    ]


def test_a_default_run_names_the_size_to_round(record, products):
    finding = record([products, "odd"]).read("explain")["findings"][0]
    assert (finding["cause"], "8191" in finding["title"]) == ("misaligned-gemm", True)
    assert "8192" in finding["fix"]
    assert finding["sites"][0]["file"].endswith("cublas_products.cu")


@pytest.mark.parametrize("way", ["graph", "eager"])
def test_ranges_get_their_kernels_and_a_step_its_flops(record, way):
    recording = record([*CAPTURED, way])
    assert recording.read("explain")["flops"]["per_step"] == pytest.approx(5 * PRODUCT_FLOPS)
    kernels = recording.kernels()
    products = [kernel.duration_ns for kernel in kernels if "gemm" in kernel.name]
    others_ns = sum(kernel.duration_ns for kernel in kernels) - sum(products)
    others_ns += recording.read("query", "SELECT total(duration_ns) AS ns FROM memsets")[0]["ns"]
    forward_ns = sum(products[0::5] + products[1::5])
    gpu_ns = {row["name"]: row["gpu_ns"] for row in recording.summary()["ranges"]}
    assert len(products) == 21 * 5
    assert 0 <= gpu_ns["forward"] - forward_ns <= others_ns
    assert 0 <= gpu_ns["backward"] - (sum(products) - forward_ns) <= others_ns

    def products_in(name):
        rows = recording.summary("--range", name)["kernels"]
        return sum(row["calls"] for row in rows if "gemm" in row["name"])

    assert products_in("forward") == 21 * 2
    assert products_in("backward") >= 21 * 3


def test_replayed_kernels_have_their_module_and_their_operators_flops(record):
    recording = record(CAPTURED, ["--torch"])
    instances = recording.read("summary", "--by", "module")["instances"]
    assert [one["path"] for one in instances if one["path"]][:2] == [
        "Sequential;1 (Linear)",
        "Sequential;0 (Linear)",
    ]
    groups = recording.read("summary", "--by", "op")["groups"]
    largest = max(groups, key=lambda group: group["gpu_ns"])
    assert (largest["name"], largest["flops"]) == ("aten::mm", 21 * 5 * PRODUCT_FLOPS)
