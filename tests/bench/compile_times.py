#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Prints the seconds until the first frames of each library function's example, with no kernel in
any cache. Each core has a process, whose CUDA context is made before the clock starts."""

import argparse
import os
import re
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jobs
import sweep
import tables
from bench import find_programs, names_among
from cases import COMPILES, SERIES
from runner import Worker

sys.path.append(str(Path(__file__).resolve().parents[1] / "support"))
import library_text

FORMATS = ("GRAY8", "RGBA", "NV12")
HDR = "P010_10LE"
NO_CACHES = {"GST_CUDAOPS_CACHE_SIZE": "0", "CUDA_CACHE_DISABLE": "1", "GST_CUDAOPS_THREADS": "1"}
FUNCTIONS = library_text.functions()


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    option = parser.add_argument
    option("-j", "--functions", default=list(FUNCTIONS), **names_among(FUNCTIONS))
    option("-f", "--frame-size", type=sweep.parse_size, default="1080p", help="or WIDTHxHEIGHT")
    option("-p", "--processes", type=int, default=len(os.sched_getaffinity(0)))
    option("--backend", choices=["cuda", "cpu"], default="cuda")
    option("--timeout", type=float, default=60, help="of one example (%(default)s s)")
    option("--programs", type=Path, help="where bench-pipeline is (PATH, or build/tests/bench)")
    return parser.parse_args()


def formats_of(name):
    return (HDR,) if name == "tonemap" else FORMATS


def spec(name, pixel_format, options):
    formula = FUNCTIONS[name].example
    source = jobs.PQ if pixel_format == HDR else jobs.stream(pixel_format)
    inputs = [source] * (2 if re.search(r"\b[bc]\b", formula) else 1)
    job = jobs.new(jobs.expr(formula), inputs + [jobs.CUBE] * (name == "lut3d"), tolerance=1)
    return f"compile,{jobs.options(job, *options.frame_size)},backend={options.backend},rotate=1"


def measure(cases, options):
    programs, workers = find_programs(options.programs), {}

    def run(case):
        thread = threading.get_ident()
        if thread not in workers:
            workers[thread] = Worker(SERIES[COMPILES[0]], programs, dict(os.environ, **NO_CACHES))
        workers[thread].send(spec(*case, options))
        result = workers[thread].next_result(options.timeout)
        if "error" in result or "skipped" in result:
            workers.pop(thread).close()
        return result

    with ThreadPoolExecutor(options.processes) as pool:
        results = dict(zip(cases, pool.map(run, cases)))
        list(pool.map(Worker.close, workers.values()))
    return results


def main():
    options, start = parse_arguments(), time.monotonic()
    cases = [(name, kind) for name in options.functions for kind in formats_of(name)]
    results, columns = measure(cases, options), (*FORMATS, HDR)
    rows = [
        [name] + [tables.cell(results, (name, kind), "seconds") for kind in columns]
        for name in options.functions
    ]
    print(tables.text_table(["Seconds", *columns], rows))
    print(f"{len(results)} cases in {time.monotonic() - start:.0f} s")
    for case, result in results.items():
        for key in {"error", "skipped"} & set(result):
            print(f"{key}: {' on '.join(case)}: {result[key]}")
    return int(any("error" in result for result in results.values()))


if __name__ == "__main__":
    sys.exit(main())
