#!/usr/bin/env python3
"""Holds what cuprof says that it added to a step against what it did add.

Each workload takes turns with two untraced copies of itself, as in overhead.py. The figures are
shares of the traced step. It needs a GPU, nvcc, PyTorch, Transformers, JAX and Optax.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cpu_profile import CpuProfile
from overhead import ROOT, compile_cuda
from tracers import Cuprof, Tracer
from turn_taking import Player, Samples, time_steps

CORES = 4
LISTED_LIBRARIES = 7


@dataclass(frozen=True)
class Workload:
    words: str  # Its file in workloads/, and any argument.
    steps_per_turn: int  # As that file has it.
    seconds: float


WORKLOADS = {
    "torch": Workload("torch_step.py", 3, 30),
    "decode": Workload("decode.py eager", 4, 30),
    "decode-graph": Workload("decode.py graph", 20, 4),
    "jax-eager": Workload("jax_step.py eager", 4, 30),
    "jax-jit": Workload("jax_step.py jit", 40, 8),
    "launch": Workload("empty_launch.cu", 2000, 3),
    "small-calls": Workload("small_calls.cu", 200, 3),
    "short-kernels": Workload("short_kernels.cu", 8, 2),
    "graph": Workload("graph_replay.cu", 64, 2),
    "graph-loop": Workload("graph_loop.cu", 16, 2),
}


def command_of(workload: Workload, folder: Path) -> list[str]:
    name, *arguments = workload.words.split()
    source = ROOT / "bench/workloads" / name
    if source.suffix == ".py":
        return [sys.executable, str(source), *arguments]
    return [compile_cuda(source, folder / source.stem), *arguments]


def claimed_ns(cuprof: str, recording: Path, since_epoch_ns: int) -> int:
    def ask(command: str, *arguments: str) -> Any:
        words = [cuprof, command, str(recording), *arguments, "--format", "json"]
        return json.loads(subprocess.check_output(words))

    from_ns = since_epoch_ns - ask("query", "SELECT epoch_ns FROM run")[0]["epoch_ns"]
    until_ns = ask("query", "SELECT max(end_ns) AS ns FROM kernels")[0]["ns"]
    return int(ask("explain", "--from", f"{from_ns}ns", "--until", f"{until_ns}ns")["tracer_ns"])


def print_row(name: str, samples: Samples, claimed_per_step_ns: float) -> None:
    traced = samples["cuprof"]
    untraced = map(statistics.mean, zip(samples["untraced"], samples["twin"], strict=True))
    step_ns = statistics.mean(traced)
    added = [(one - other) / step_ns for one, other in zip(traced, untraced, strict=True)]
    error = statistics.stdev(added) / len(added) ** 0.5
    cells = f"{statistics.mean(added):.1%} ± {error:.1%} | {claimed_per_step_ns / step_ns:.1%}"
    print(f"| {name} | {step_ns / 1000:,.1f} µs | {cells} |", flush=True)


def print_profile(profiles: dict[str, CpuProfile], samples: Samples, steps: int) -> None:
    """What each tracer adds to the CPU time of each library, as a share of the untraced step."""
    whole_ns = statistics.mean(samples["untraced"]) * steps
    times = {label: profile.ns_by_library() for label, profile in profiles.items()}
    untraced = times.pop("untraced")
    for label, own in times.items():
        own.subtract(untraced)
        parts = (f"{name} {ns / whole_ns:+.1%}" for name, ns in own.most_common(LISTED_LIBRARIES))
        slower = sum(samples[label]) / sum(samples["untraced"]) - 1
        print(f"|   {label} | {slower:+.1%} in all | {', '.join(parts)} | |", flush=True)


def measure(name: str, given: argparse.Namespace, folder: Path) -> None:
    workload = WORKLOADS[name]
    tracers = [Tracer("untraced"), Tracer("twin"), Cuprof("cuprof", given.cuprof, ("-q",))]
    tracers += [Cuprof.variant(given.cuprof, text) for text in given.variant]
    folders = {tracer: folder / tracer.label for tracer in tracers}
    for own in folders.values():
        own.mkdir()
    starts_ns = []
    profiles = {}

    def begin(players: Mapping[Tracer, Player]) -> None:
        if given.profile:
            profiles.update({t.label: CpuProfile(one.program_pid()) for t, one in players.items()})
        starts_ns.append(time.time_ns())

    seconds = given.seconds or workload.seconds
    samples = time_steps(command_of(workload, folder), folders, seconds, begin)
    recording = folder / "cuprof/run.cuprof"
    steps = len(samples["cuprof"]) * workload.steps_per_turn
    print_row(name, samples, claimed_ns(given.cuprof, recording, starts_ns[0]) / steps)
    if profiles:
        print_profile(profiles, samples, steps)
    if given.keep:
        shutil.copy(recording, given.keep / f"{name}.cuprof")
        (given.keep / f"{name}.json").write_text(json.dumps({"epoch_ns": starts_ns[0], **samples}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cuprof", metavar="PATH", default=str(ROOT / "build/bin/cuprof"))
    parser.add_argument("--only", action="append", choices=WORKLOADS, help="may be repeated")
    parser.add_argument("--keep", type=Path, help="a folder for the recordings and the turns")
    parser.add_argument("--seconds", type=float, help="of taking turns, for each workload")
    parser.add_argument("--profile", action="store_true", help="say which libraries got slower")
    parser.add_argument(
        "--variant", action="append", default=[], help="another cuprof to profile: 'LABEL=FLAGS'"
    )
    given = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-CORES:])
    print("| Workload | Traced step | Added, with its standard error | cuprof says |")
    print("|---" * 4 + "|")
    for name in given.only or WORKLOADS:
        with tempfile.TemporaryDirectory(prefix="cuprof-bench-") as folder:
            measure(name, given, Path(folder))


if __name__ == "__main__":
    main()
