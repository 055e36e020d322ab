"""A loop that is slow on the host in the way that its argument names.

Each line that a test looks for has its name in a comment.
"""

import ctypes
import gc
import multiprocessing
import os
import queue
import socket
import subprocess
import sys
import threading
import time

cuda = ctypes.CDLL("libcuda.so.1")
context, kernel = ctypes.c_void_p(), ctypes.c_void_p()
values = ctypes.pointer(ctypes.pointer(ctypes.c_uint64(1_000_000)))


def start_cuda():
    cuda.cuInit(0)
    cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    cuda.cuCtxSetCurrent(context)
    cuda.cuModuleGetFunction(ctypes.byref(kernel), None, b"work")


def repeat(step, times=20):
    for number in range(times):
        step(number)
        cuda.cuLaunchKernel(kernel, 1000, 1, 1, 32, 1, 1, 0, None, values, None)
        cuda.cuCtxSynchronize()


def forever(step):
    def run():
        while True:
            step()

    threading.Thread(target=run, daemon=True).start()


def compute():
    return sum(range(2_000_000))  # compute


def collect():
    kept = [[number] for number in range(500_000)]
    repeat(lambda _: kept and gc.collect())  # collect


def collect_rarely():
    kept = [[number] for number in range(1_000_000)]
    repeat(lambda number: kept and number % 25 == 12 and gc.collect(), 100)  # rarely


def gil():
    forever(compute)
    repeat(lambda _: None)


def write():
    block = bytes(1 << 25)

    def save(_):
        with open("checkpoint", "wb", buffering=0) as file:  # noqa: PTH123
            file.write(block), os.fsync(file.fileno())  # write

    repeat(save, 10)
    os.remove("checkpoint")  # noqa: PTH107


def two_functions():
    def long_nap():
        time.sleep(0.06)

    def short_nap():
        time.sleep(0.02)

    repeat(lambda _: (long_nap(), short_nap()))


def producer():
    batches = queue.Queue(1)
    # ctypes lets go of the GIL, so the consumer waits for the queue alone.
    clear, memory = ctypes.CDLL(None).memset, ctypes.create_string_buffer(1 << 26)

    def produce():
        batches.put([clear(memory, 0, len(memory)) for _ in range(4)])  # produce

    forever(produce)
    repeat(lambda _: batches.get())  # consume


def bystander():
    """The newer thread is busy too, but nobody waits for it."""
    clear, memory = ctypes.CDLL(None).memset, ctypes.create_string_buffer(1 << 26)
    forever(lambda: clear(memory, 0, len(memory)))
    producer()


def producer_with_files():
    batches, block = queue.Queue(1), bytes(1 << 25)

    def produce():
        with open("batch", "wb", buffering=0) as file:  # noqa: PTH123
            file.write(block), os.fsync(file.fileno())  # spill
        batches.put(None)

    forever(produce)
    repeat(lambda _: batches.get(), 12)


def serve(results):
    while True:
        results.put(compute())


def child():
    way = multiprocessing.get_context(sys.argv[2])
    results = way.Queue(1)
    way.Process(target=serve, args=[results], daemon=True).start()
    results.get()
    repeat(lambda _: results.get())  # collect-results


def idle():
    ours, theirs = socket.socketpair()
    forever(lambda: time.sleep(0.04) or theirs.send(b"x"))
    repeat(lambda _: ours.recv(1))  # receive


def fifo():
    os.mkfifo("requests")
    both_ends = os.open("requests", os.O_RDWR)
    forever(lambda: time.sleep(0.04) or os.write(both_ends, b"x"))
    repeat(lambda _: os.read(both_ends, 1))  # named pipe


def ask():
    repeat(lambda _: subprocess.check_output(["sleep", "0.04"]))  # ask


def crowded():
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    clear, memory = ctypes.CDLL(None).memset, ctypes.create_string_buffer(1 << 26)
    for _ in range(2):
        forever(lambda: clear(memory, 0, len(memory)))
    repeat(lambda _: clear(memory, 0, len(memory)))


def descriptors():
    """The lowest free descriptor is the program's to count on, and a closed pipe must end."""
    reader, writer = os.pipe()

    def reopen(_):
        for _ in range(5000):
            first = os.open(os.devnull, os.O_RDONLY)
            os.close(first)
            assert first == writer + 1

    repeat(reopen)
    os.close(writer)
    assert os.read(reader, 1) == b""


def torch_loader():
    import torch

    class Rows(torch.utils.data.Dataset):
        def __len__(self):
            return 100

        def __getitem__(self, _):
            return compute()

    batches = iter(torch.utils.data.DataLoader(Rows(), num_workers=int(sys.argv[2])))
    repeat(lambda _: next(batches))


def torch_compile():
    import torch

    double = torch.compile(lambda x: 2 * x, backend="eager", dynamic=False)
    repeat(lambda number: double(torch.ones(2 + number)), 8)  # torch-compile


def jax_jit():
    import jax

    repeat(lambda _: jax.jit(lambda x: 2 * x)(1.0))  # jax-jit


if __name__ == "__main__":
    start_cuda()
    globals()[sys.argv[1]]()
