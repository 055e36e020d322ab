"""The ways of running a program that the benchmark compares."""

import contextlib
import json
import re
import shlex
import signal
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

# In which cuprof takes CUPTI out of an idle program.
TEARDOWN_S = 8


class BenchError(Exception):
    """A measurement that failed, or whose figures would mislead."""


@dataclass(frozen=True)
class Tracer:
    """Runs the program as it is. Subclasses put a profiler in front."""

    label: str

    def command(self, program: Sequence[str], folder: Path, *, summary: bool) -> list[str]:
        """With `summary`, the command must also print a report before it ends."""
        return list(program)

    def check(self, folder: Path, table: str) -> str | None:
        """Raises if the run was cheap only because it failed to record. May give a remark."""
        return None

    @contextlib.contextmanager
    def warming_up(self, pid: int, folder: Path) -> Iterator[None]:
        """Encloses the last turns before those that count."""
        yield

    def settling_s(self) -> float:
        """To wait after those turns."""
        return 0


@dataclass(frozen=True)
class Dormant(Tracer):
    path: str

    def command(self, program: Sequence[str], folder: Path, *, summary: bool) -> list[str]:
        return [self.path, "run", "--dormant", "--", *program]


@dataclass(frozen=True)
class Detached(Tracer):
    """cuprof attaches during the warm-up, and has left when the measuring begins."""

    path: str

    @contextlib.contextmanager
    def warming_up(self, pid: int, folder: Path) -> Iterator[None]:
        command = [self.path, "attach", str(pid), "-q", "-o", str(folder / "run.cuprof")]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as cuprof:
            first_line = cuprof.stderr.readline() if cuprof.stderr else ""
            try:
                yield
            finally:
                cuprof.send_signal(signal.SIGINT)
        if cuprof.returncode != 0:
            raise BenchError(first_line)

    def settling_s(self) -> float:
        return TEARDOWN_S


@dataclass(frozen=True)
class WithSettings(Tracer):
    """One that variables in the environment switch on."""

    settings: tuple[str, ...]

    def command(self, program: Sequence[str], folder: Path, *, summary: bool) -> list[str]:
        return ["env", "-C", str(folder), *self.settings, *program]


@dataclass(frozen=True)
class Cuprof(Tracer):
    path: str
    flags: tuple[str, ...] = ()
    environment: tuple[str, ...] = ()

    @classmethod
    def variant(cls, path: str, text: str) -> "Cuprof":
        """Parses 'label=--flag value NAME=VALUE'."""
        label, _, rest = text.partition("=")
        words = shlex.split(rest)
        environment = tuple(word for word in words if re.match(r"[A-Z_][A-Z0-9_]*=", word))
        return cls(label, path, tuple(w for w in words if w not in environment), environment)

    def command(self, program: Sequence[str], folder: Path, *, summary: bool) -> list[str]:
        run = [self.path, "run", "-f", "-o", str(folder / "run.cuprof"), *self.flags]
        return ["env", *self.environment, *run, "--", *program]

    def settling_s(self) -> float:
        return TEARDOWN_S if "--duration" in self.flags else 0

    def check(self, folder: Path, table: str) -> str | None:
        command = [self.path, "summary", str(folder / "run.cuprof"), "--format", "json"]
        result = subprocess.run(command, capture_output=True, text=True)
        if result.returncode != 0:
            raise BenchError(f"{self.label} left no recording: {result.stderr}")
        summary = json.loads(result.stdout)
        if "whole" in self.flags:
            table = "graphs"
        # Those with windows may have seen nothing.
        if not summary[table] and not {"--duty", "--duration", "--watch"} & set(self.flags):
            raise BenchError(f"{self.label} recorded no {table}")
        lost = [loss for loss in summary["losses"] if loss["kind"] != "kernels-before-launch"]
        if lost:
            raise BenchError(f"{self.label} lost records: {lost}")
        tables = ("kernels", "copies", "memsets", "api_calls", "ranges")
        events = sum(row["calls"] for name in tables for row in summary[name])
        size = (folder / "run.cuprof").stat().st_size
        return None if self.flags else f"{self.label} took {size / events:.2f} bytes an event"


@dataclass(frozen=True)
class Nsys(Tracer):
    path: str
    flags: tuple[str, ...] = ()

    def command(self, program: Sequence[str], folder: Path, *, summary: bool) -> list[str]:
        profile = [self.path, "profile", "-t", "cuda,nvtx", "-s", "none", "--cpuctxsw=none"]
        stats = ["--stats=true"] if summary else []
        return [*profile, *self.flags, *stats, "-f", "true", "-o", str(folder / "run"), *program]

    def check(self, folder: Path, table: str) -> str | None:
        if not (folder / "run.nsys-rep").exists():
            raise BenchError(f"nsys made no report:\n{(folder / 'log').read_text()[-2000:]}")
        return None
