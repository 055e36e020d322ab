"""Times one program under several tracers so that the machine's drift hits them all alike.

Separate runs of the same tracer can differ twofold. So all the processes start at once, on the
same cores, and take turns of a few steps while the others sleep.

A workload is given two FIFOs, since a profiler need not pass on descriptors. For each byte from
the first it does a turn, then writes its nanoseconds per step to the second, as a line. It exits
when the first is closed.
"""

import contextlib
import os
import random
import select
import signal
import subprocess
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path

from tracers import BenchError, Tracer

# For each tracer's label, the nanoseconds per step in each round.
Samples = dict[str, list[float]]

PATIENCE_S = 90
WARM_UP_ROUNDS = 3
MIN_ROUNDS = 3
MAX_ROUNDS = 2000


class Run:
    """A tracer's process, which is ended with all its children on leaving `with`."""

    def __init__(self, label: str, command: Sequence[str], folder: Path) -> None:
        self._label = label
        self._log = folder / "log"
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
            )

    def __enter__(self) -> "Run":
        return self

    def __exit__(self, *_: object) -> None:
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def failure(self, what: str) -> BenchError:
        return BenchError(f"{self._label} {what}:\n{self._log.read_text(errors='replace')[-2000:]}")

    def finish(self) -> None:
        # Popen.wait(timeout) backs off to 50 ms between looks, too coarse to time a short program.
        deadline = time.monotonic() + PATIENCE_S
        while self.process.poll() is None:
            if time.monotonic() > deadline:
                raise self.failure(f"did not end within {PATIENCE_S} s")
            time.sleep(0.001)
        if self.process.returncode != 0:
            raise self.failure(f"exited with {self.process.returncode}")


class Player:
    """A running workload that waits for its turns."""

    def __init__(
        self, tracer: Tracer, program: Sequence[str], folder: Path, stack: contextlib.ExitStack
    ) -> None:
        self._fifos = fifos = [folder / "go", folder / "done"]
        for fifo in fifos:
            os.mkfifo(fifo)
        # Opened for both reading and writing, a FIFO does not wait for the other side.
        self._go, self._done = (stack.enter_context(f.open("r+b", buffering=0)) for f in fifos)
        command = tracer.command([*program, *map(str, fifos)], folder, summary=False)
        self.run = stack.enter_context(Run(tracer.label, command, folder))

    def program_pid(self) -> int:
        """Of the workload itself, which may run under a profiler."""
        pids = [self.run.process.pid]
        for pid in pids:
            if self._fifos[0] in (fd.resolve() for fd in Path(f"/proc/{pid}/fd").iterdir()):
                return pid
            for children in Path(f"/proc/{pid}/task").glob("*/children"):
                pids += map(int, children.read_text().split())
        raise self.run.failure("has no process that takes turns")

    def start_turn(self) -> None:
        self._go.write(b".")

    def await_step_ns(self) -> float:
        for _ in range(PATIENCE_S):
            if select.select([self._done], [], [], 1)[0]:
                return float(self._done.readline())
            if self.run.process.poll() is not None:
                raise self.run.failure(f"exited early with {self.run.process.returncode}")
        raise self.run.failure(f"did not answer within {PATIENCE_S} s")

    def dismiss(self) -> None:
        self._go.close()


def shuffled_rounds(tracers: Sequence[Tracer], seconds: float) -> Iterator[Tracer]:
    """Yields whole rounds, each in a new order, so nobody always inherits the same cold caches."""
    order = random.Random(0)
    deadline = time.monotonic() + seconds
    for finished in range(MAX_ROUNDS):
        if finished >= MIN_ROUNDS and time.monotonic() > deadline:
            return
        yield from order.sample(tracers, len(tracers))


def take_turns_at_once(players: Collection[Player]) -> None:
    for player in players:
        player.start_turn()
    for player in players:
        player.await_step_ns()


def time_steps(
    program: Sequence[str],
    folders: Mapping[Tracer, Path],
    seconds: float,
    after_warm_up: Callable[[Mapping[Tracer, Player]], object] = lambda _: None,
) -> Samples:
    samples: Samples = {tracer.label: [] for tracer in folders}
    with contextlib.ExitStack() as stack:
        players = {t: Player(t, program, folder, stack) for t, folder in folders.items()}
        take_turns_at_once(players.values())
        with contextlib.ExitStack() as warm_up:
            for tracer, player in players.items():
                warm_up.enter_context(tracer.warming_up(player.run.process.pid, folders[tracer]))
            for _ in range(WARM_UP_ROUNDS - 1):
                take_turns_at_once(players.values())

        time.sleep(max(tracer.settling_s() for tracer in players))
        after_warm_up(players)
        for tracer in shuffled_rounds(list(folders), seconds):
            players[tracer].start_turn()
            samples[tracer.label].append(players[tracer].await_step_ns())

        for player in players.values():
            player.dismiss()
        for player in players.values():
            player.run.finish()
    return samples


def time_runs(program: Sequence[str], folders: Mapping[Tracer, Path], seconds: float) -> Samples:
    """Like time_steps, but a turn is a whole run, from its start to the printed summary."""
    samples: Samples = {tracer.label: [] for tracer in folders}
    for tracer in shuffled_rounds(list(folders), seconds):
        command = tracer.command(program, folders[tracer], summary=True)
        start_ns = time.perf_counter_ns()
        with Run(tracer.label, command, folders[tracer]) as run:
            run.finish()
        samples[tracer.label].append(time.perf_counter_ns() - start_ns)
    return samples
