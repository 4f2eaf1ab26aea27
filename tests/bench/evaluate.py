#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Times cudaops.evaluate("a*b + c*d") on four arrays, beside its peers, and says whether it meets
its targets, which are for float32. Each makes a new array. A copy moves as many bytes, into
memory that it has.

On the CPU the peers are numexpr, with as many threads, and NumPy. On a GPU they are torch.compile,
compiled for each size alone, and eager PyTorch. The clock stops when the last call has finished.
"""

import argparse
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import tables
from bench import describe_machine, find_programs, save
from cases import KIB, MIB, size_name

import cudaops

FORMULA = "a*b + c*d"
ROUNDS = 7


def formula(a, b, c, d):
    return a * b + c * d


class Cpu:
    peer = "numexpr"

    def __init__(self, threads):
        import numexpr

        numexpr.set_num_threads(threads)
        self.numexpr, self.threads, self.pool = numexpr, threads, ThreadPoolExecutor(threads)
        self.name = f"{threads} threads; numexpr {numexpr.__version__}, NumPy {np.__version__}"

    def contenders(self, count, dtype):
        arrays = [(np.random.RandomState(i).rand(count) * 999).astype(dtype) for i in range(4)]
        assert np.array_equal(cudaops.evaluate(FORMULA, *arrays), formula(*arrays))
        named = dict(zip("abcd", arrays))
        source = np.ones(count * 5 // 2, dtype)
        parts = [np.array_split(whole, self.threads) for whole in (source.copy(), source)]
        spread = self.pool.map if count >= MIB // 4 else map
        return {
            "evaluate": lambda: cudaops.evaluate(FORMULA, *arrays),
            "numexpr": lambda: self.numexpr.evaluate(FORMULA, local_dict=named),
            "NumPy": lambda: formula(*arrays),
            "copy": lambda: list(spread(np.copyto, *parts)),
        }

    def wait(self):
        pass

    def meets_target(self, size, times):
        if size >= 8 * MIB:
            return times["evaluate"] <= max(times["numexpr"] / 2, times["copy"] / 0.9)


class Gpu:
    peer = "torch.compile"

    def __init__(self, threads):
        import torch

        self.torch, self.wait = torch, torch.cuda.synchronize
        self.name = f"{torch.cuda.get_device_name()}; PyTorch {torch.__version__}"

    def contenders(self, count, dtype):
        torch, dtype = self.torch, getattr(self.torch, dtype)
        arrays = [(torch.rand(count, device="cuda") * 999).to(dtype) for _ in range(4)]
        assert torch.equal(cudaops.evaluate(FORMULA, *arrays), formula(*arrays))
        torch._dynamo.reset()
        compiled = torch.compile(formula, dynamic=False, fullgraph=True)
        source, target = (torch.ones(count * 5 // 2, dtype=dtype, device="cuda") for _ in range(2))
        return {
            "evaluate": lambda: cudaops.evaluate(FORMULA, *arrays),
            "torch.compile": lambda: compiled(*arrays),
            "eager": lambda: formula(*arrays),
            "copy": lambda: target.copy_(source),
        }

    def meets_target(self, size, times):
        return times["evaluate"] <= times["torch.compile"] / (2 if size <= MIB else 1)


def seconds_of(call, repeats, wait):
    wait()
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    wait()
    return (time.perf_counter() - start) / repeats


def measure(machine, size, dtype, seconds):
    """The best round of each, in turns, so that a change of the load meets them all."""
    calls = machine.contenders(size // np.dtype(dtype).itemsize, dtype)
    repeats = {}
    for name, call in calls.items():
        seconds_of(call, 3, machine.wait)
        repeats[name] = max(1, int(seconds / ROUNDS / seconds_of(call, 3, machine.wait)))
    rounds = [
        {name: seconds_of(call, repeats[name], machine.wait) for name, call in calls.items()}
        for _ in range(ROUNDS)
    ]
    return {name: min(times[name] for times in rounds) for name in calls}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    option = parser.add_argument
    option("--backend", choices=["cuda", "cpu"], default="cuda")
    option("--threads", type=int, default=min(len(os.sched_getaffinity(0)), 8))
    option("--type", choices=["float32", "float64", "int32", "int64"], default="float32")
    option("--largest", type=int, default=1024, help="MiB of one array (%(default)s)")
    option("--seconds", type=float, default=0.3, help="for each figure (%(default)s)")
    option("-o", "--output", type=Path, help="save the results here, for bench.py --report")
    options = parser.parse_args()

    os.environ["GST_CUDAOPS_THREADS"] = str(options.threads)
    machine = (Gpu if options.backend == "cuda" else Cpu)(options.threads)
    sizes = [4 * KIB, 64 * KIB, MIB, 8 * MIB, 32 * MIB, 128 * MIB, 1024 * MIB]
    rows, run = (
        [],
        {"machine": options.output and describe_machine(find_programs(None)), "results": {}},
    )
    for size in [size for size in sizes if size <= options.largest * MIB]:
        times = measure(machine, size, options.type, options.seconds)
        prefix = f"evaluate-{options.backend}/{size_name(size)}"
        run["results"].update(
            {f"{prefix}/{name}": {"per_second": 1 / times[name]} for name in times}
        )
        save(run, options.output)
        met = machine.meets_target(size, times) if options.type == "float32" else None
        rows.append(
            [
                f"{size // MIB} MiB" if size >= MIB else f"{size // KIB} KiB",
                *(f"{seconds * 1e6:.1f}" for seconds in times.values()),
                f"{times[machine.peer] / times['evaluate']:.2f}",
                {None: "", True: "met", False: "MISSED"}[met],
            ]
        )
    print(tables.text_table(["µs a call", *times, f"times {machine.peer}", "target"], rows))
    print(machine.name)
    return int(any(row[-1] == "MISSED" for row in rows))


if __name__ == "__main__":
    sys.exit(main())
