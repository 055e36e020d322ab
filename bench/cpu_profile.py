"""Samples where a process's threads spend their CPU time, by library, with perf_event_open."""

import bisect
import collections
import ctypes
import mmap
import os
import platform
import struct
from collections.abc import Iterator
from pathlib import Path

from tracers import BenchError

PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241}
PERIOD_NS = 500_000
DATA_BYTES = 1 << 20  # For half a minute of a thread's CPU time.

# From linux/perf_event.h.
SOFTWARE, CPU_CLOCK, SAMPLE_IP, RECORD_SAMPLE = 1, 0, 1, 9
ATTRIBUTE_BYTES = 64
DATA_HEAD_AT = 1024
KERNEL_FROM = 1 << 63


def sample_thread(tid: int) -> mmap.mmap:
    attributes = struct.pack("IIQQQ", SOFTWARE, ATTRIBUTE_BYTES, CPU_CLOCK, PERIOD_NS, SAMPLE_IP)
    call = PERF_EVENT_OPEN[platform.machine()]
    libc = ctypes.CDLL(None, use_errno=True)
    descriptor = libc.syscall(call, attributes.ljust(ATTRIBUTE_BYTES, b"\0"), tid, -1, -1, 0)
    if descriptor < 0:
        reason = os.strerror(ctypes.get_errno())
        raise BenchError(f"perf_event_open failed: {reason}. It needs root, and no gVisor.")
    with os.fdopen(descriptor, "r+b", buffering=0):
        return mmap.mmap(descriptor, mmap.PAGESIZE + DATA_BYTES)


def addresses_in(ring: mmap.mmap) -> Iterator[int]:
    [head] = struct.unpack_from("Q", ring, DATA_HEAD_AT)
    at = mmap.PAGESIZE
    while at < mmap.PAGESIZE + head:
        kind, _, size, address = struct.unpack_from("IHHQ", ring, at)
        if kind == RECORD_SAMPLE:
            yield address
        at += size


class CpuProfile:
    """Of the threads that the process has now. It may end before the result is asked for."""

    def __init__(self, pid: int) -> None:
        lines = Path(f"/proc/{pid}/maps").read_text().splitlines()
        self._starts = [int(line.partition("-")[0], 16) for line in lines]
        self._files = [Path("".join(line.split()[5:]) or "generated code").name for line in lines]
        threads = Path(f"/proc/{pid}/task").iterdir()
        self._rings = [sample_thread(int(thread.name)) for thread in threads]

    def ns_by_library(self) -> collections.Counter[str]:
        found: collections.Counter[str] = collections.Counter()
        for ring in self._rings:
            for address in addresses_in(ring):
                file = self._files[bisect.bisect_right(self._starts, address) - 1]
                found["Linux" if address >= KERNEL_FROM else file.partition(".so")[0]] += PERIOD_NS
        return found
