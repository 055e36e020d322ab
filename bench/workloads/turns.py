"""A workload's side of turn-taking; bench/turn_taking.py describes the protocol."""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path


def take_turns(step: Callable[[], object], steps_per_turn: int) -> None:
    peer = os.environ.get("WORKLOAD_PROFILER")
    if peer == "proton":
        from triton import profiler as proton

        proton.start("profile")
    elif peer == "torch.profiler":
        import torch

        profile = torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA])
        profile.start()

    with Path(sys.argv[1]).open("rb", buffering=0) as go, Path(sys.argv[2]).open("w") as done:
        while go.read(1):
            start_ns = time.perf_counter_ns()
            for _ in range(steps_per_turn):
                step()
            print((time.perf_counter_ns() - start_ns) / steps_per_turn, file=done, flush=True)
    if peer:
        os._exit(0)  # Writing their reports takes long, and is not what is measured.
