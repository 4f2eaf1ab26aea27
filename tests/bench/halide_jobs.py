#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Compiles the jobs that have Halide as a peer into one library, for bench.py --halide.

It needs the Python package `halide` and a C compiler. The library needs neither."""

import argparse
import functools
import math
import operator
import re
import subprocess
import tempfile
from pathlib import Path

import halide as hl
from halide_frames import function_name
from jobs import JOBS
from streams import FORMATS
from sweep import parse_size

x, y, block_x, block_y, thread_x, thread_y, own_x, own_y = [hl.Var() for _ in range(8)]
# Of the largest cards, for the autoscheduler.
MULTIPROCESSORS = 132


def separable(job, source, combine):
    """A pixel of RGBA is one word, and its channels are a tuple."""
    offsets = range(-job.window[0], job.window[0] + 1)
    channels = range(source.type().bytes())
    columns, result = hl.Func(), hl.Func()
    columns[x, y] = tuple(
        combine([hl.u8(source[x, y + j] >> 8 * c) for j in offsets]) for c in channels
    )
    window = [columns[x + j, y] for j in offsets]
    lines = [[at[c] for at in window] for c in channels] if len(channels) > 1 else [window]
    rows = [combine(line, last=True) for line in lines]
    result[x, y] = functools.reduce(
        operator.or_, [hl.cast(source.type(), rows[c]) << 8 * c for c in channels]
    )
    return columns, result


def blur(job, source):
    radius, sigma = job.window
    bell = [math.exp(-j * j / (2 * sigma**2)) for j in range(-radius, radius + 1)]

    def weigh(values, last=False):
        terms = [hl.f32(height / sum(bell)) * hl.f32(v) for height, v in zip(bell, values)]
        return sum(terms[1:], terms[0] + 0.5 if last else terms[0])

    return separable(job, source, weigh)


def erode(job, source):
    return separable(job, source, lambda values, last=False: functools.reduce(hl.min, values))


def harris(job, source):
    def a(p, q):
        return hl.f32(source[x + p, y + q])

    gradient, result, smooth = hl.Func(), hl.Func(), ((-1, 1), (0, 2), (1, 1))
    gradient[x, y] = (
        sum(weight * (a(1, j) - a(-1, j)) for j, weight in smooth),
        sum(weight * (a(j, 1) - a(j, -1)) for j, weight in smooth),
    )
    window = [gradient[x + p, y + q] for q in (-1, 0, 1) for p in (-1, 0, 1)]
    xx, yy, xy = [sum(at[i] * at[j] for at in window) for i, j in ((0, 0), (1, 1), (0, 1))]
    result[x, y] = xx * yy - xy * xy - hl.f32(0.04) * (xx + yy) * (xx + yy)
    return gradient, result


def spread_over_threads(result, threads, each):
    tile = [count * pixels for count, pixels in zip(threads, each)]
    result.tile(x, y, block_x, block_y, x, y, *tile)
    result.tile(x, y, thread_x, thread_y, own_x, own_y, *each).vectorize(own_x).unroll(own_y)
    result.gpu_blocks(block_x, block_y).gpu_threads(thread_x, thread_y)


def in_registers(source, stage, result):
    """Each thread makes 4 × 4 pixels by itself."""
    spread_over_threads(result, (32, 4), (4, 4))
    for part in source, stage:
        part.compute_at(result, thread_x).store_in(hl.MemoryType.Register).unroll(x).unroll(y)


def in_shared_memory(source, stage, result, width, rows):
    """Each thread makes a column of the first pass from its registers."""
    spread_over_threads(result, (width // 4, 4), (4, rows // 4))
    # Harris' gradients are read a row above and below too.
    stage.compute_at(result, block_x).split(y, thread_y, own_y, rows // 4 + (stage.outputs() == 2))
    stage.split(x, x, thread_x, width // 4, hl.TailStrategy.GuardWithIf)
    stage.reorder(own_y, x, thread_x, thread_y).unroll(own_y).gpu_threads(thread_x, thread_y)
    source.compute_at(stage, x).store_in(hl.MemoryType.Register).unroll(x).unroll(y)


BY_HAND = {
    "registers": in_registers,
    "shared": functools.partial(in_shared_memory, width=128, rows=32),
    "shared-wide": functools.partial(in_shared_memory, width=256, rows=32),
    "shared-low": functools.partial(in_shared_memory, width=128, rows=16),
    "shared-narrow": functools.partial(in_shared_memory, width=64, rows=32),
}


def fix_shape(buffer, size):
    buffer.dim(0).set_bounds(0, size[0]).set_estimate(0, size[0])
    buffer.dim(1).set_bounds(0, size[1]).set_stride(size[0]).set_estimate(0, size[1])
    buffer.set_host_alignment(16)


def compile_job(job, size, schedule, target, folder):
    bits = 8 * FORMATS[job.inputs[0].format].pixel_bytes
    frame, source = hl.ImageParam(hl.UInt(bits), 2), hl.Func()
    source[x, y] = frame[hl.clamp(x, 0, size[0] - 1), hl.clamp(y, 0, size[1] - 1)]
    stage, result = globals()[re.match("[a-z]+", job.name).group(0)](job, source)
    for buffer in frame, result.output_buffer():
        fix_shape(buffer, size)

    pipeline = hl.Pipeline(result)
    if schedule == "auto":
        options = {"parallelism": str(MULTIPROCESSORS)}
        pipeline.apply_autoscheduler(target, hl.AutoschedulerParams("Anderson2021", options))
    else:
        BY_HAND[schedule](source, stage, result)
    name = function_name(job.name, size, schedule)
    pipeline.compile_to_object(str(folder / f"{name}.o"), [frame], name, target)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", help="the file to write, such as halide-jobs.so")
    parser.add_argument("--target", default="x86-64-linux-cuda-cuda_capability_80")
    options = parser.parse_args()

    hl.load_plugin(str(next(Path(hl.install_dir()).glob("lib*/libautoschedule_anderson2021.so"))))
    target = hl.Target(f"{options.target}-no_runtime-no_asserts-no_bounds_query")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        hl.compile_standalone_runtime(str(folder / "runtime.o"), hl.Target(options.target))
        for job in JOBS.values():
            for size in job.sizes:
                for schedule in job.halide.split():
                    print(job.name, size, schedule, flush=True)
                    compile_job(job, parse_size(size), schedule, target, folder)
        subprocess.check_call(["cc", "-shared", "-s", "-o", options.library, *folder.iterdir()])


if __name__ == "__main__":
    main()
