#!/usr/bin/env python3
"""Times cuprof's readers beside `nsys stats` and Holistic Trace Analysis. It needs no GPU."""

import argparse
import contextlib
import os
import shutil
import sqlite3
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

EVENTS = 3_000_000
REPORTS = "cuda_gpu_kern_sum,cuda_gpu_mem_time_sum,cuda_api_sum"
HTA = "import sys; from hta.trace_analysis import TraceAnalysis as T; T(trace_dir=sys.argv[1])"


def report(label: str, *command: str | Path, runs: int = 5) -> None:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode != 0:
            raise SystemExit(f"{label} failed")
        times.append(time.perf_counter() - start)
    spread = f"[{min(times):.2f}, {max(times):.2f}]"
    megabytes = usage.ru_maxrss // 1000
    print(f"{label:36}{statistics.median(times):8.2f} s {spread:18}{megabytes:5} MB", flush=True)


def repeat_run(path: Path) -> None:
    """Appends copies of an nsys export's events, one after another, until it has EVENTS."""
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        tables = [f"CUPTI_ACTIVITY_KIND_{kind}" for kind in ("RUNTIME", "KERNEL", "MEMCPY")]
        tables = [t for t in tables if database.execute(f"PRAGMA table_info({t})").fetchall()]
        rows = sum(database.execute(f"SELECT count(*) FROM {t}").fetchone()[0] for t in tables)
        ends = f'SELECT max("end"), max(correlationId) FROM {tables[0]}'
        length, calls = database.execute(ends).fetchone()
        steps = {"start": length, "end": length, "correlationId": calls}
        for table in tables:
            names = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
            values = ",".join(f'"{n}" + :n * {steps[n]}' if n in steps else f'"{n}"' for n in names)
            database.execute(f"CREATE TEMP TABLE once_{table} AS SELECT * FROM {table}")
            copies = ({"n": n} for n in range(1, EVENTS // rows + 1))
            database.executemany(f"INSERT INTO {table} SELECT {values} FROM once_{table}", copies)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--sqlite", help="an export of nsys, which is repeated to 3 million events")
    parser.add_argument("--nsys", default="nsys")
    parser.add_argument("--json", help="a trace of PyTorch's profiler")
    parser.add_argument("--python", default="python3", help="one with HolisticTraceAnalysis")
    parser.add_argument("--millions", type=int, nargs="*", default=[10, 100])
    parser.add_argument("--cores", type=int, nargs="*", default=[], help="also read on so many")
    given = parser.parse_args()
    cuprof = given.build / "bin/cuprof"

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if given.sqlite:
            database, ours = folder / "run.sqlite", folder / "run.cuprof"
            repeat_run(shutil.copyfile(given.sqlite, database))
            subprocess.run([cuprof, "export", database, "--to", "cuprof", "-o", ours], check=True)
            report("nsys stats", given.nsys, "stats", "-r", REPORTS, database, runs=3)
            report("cuprof summary, the same file", cuprof, "summary", database, runs=3)
            report("cuprof summary, as .cuprof", cuprof, "summary", ours)
        if given.json:
            (folder / "json").mkdir()
            report(
                "cuprof summary, JSON", cuprof, "summary", shutil.copy(given.json, folder / "json")
            )
            report("HTA, loading it", given.python, "-c", HTA, folder / "json", runs=3)
        for millions in given.millions:
            made = folder / f"{millions}.cuprof"
            subprocess.run([f"{cuprof}-make-trace", made, f"{millions}000000"], check=True)
            report(f"summary, {millions} million events", cuprof, "summary", made, runs=3)
            report(f"explain, {millions} million events", cuprof, "explain", made, runs=1)
            for cores in given.cores:
                chosen = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
                for question in ("summary", "explain"):
                    command = ("taskset", "-c", chosen, cuprof, question, made)
                    report(f"{question} on {cores} cores", *command, runs=1)


if __name__ == "__main__":
    main()
