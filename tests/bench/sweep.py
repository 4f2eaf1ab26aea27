# SPDX-License-Identifier: LGPL-2.1-or-later
"""The group `sweep`: each job of jobs.py at its sizes, beside its peers."""

import re
import sys
from collections import OrderedDict
from pathlib import Path

import jobs
from cases import BASELINE, HALIDE, PIPELINE, PREPARED, TORCH, Case, Series

SIZES = {"VGA": (640, 480), "720p": (1280, 720), "1080p": (1920, 1080), "4K": (3840, 2160)}
PEERS = OrderedDict([("npp", "NPP"), ("halide", "Halide"), ("torch", "`torch.compile`")])
USUAL_WAYS = ["ours", "copy", *PEERS]
# These leave out what the host takes, and so show what tuning a kernel gains.
KERNEL_WAYS = ["kernel", "npp-kernel", "torch-graph"]


def parse_size(text):
    match = re.fullmatch(r"([1-9]\d*)x([1-9]\d*)", text)
    if not match and text not in SIZES:
        raise ValueError(text)
    return tuple(map(int, match.groups())) if match else SIZES[text]


def find_library(name):
    """In the CUDA Toolkit or NVIDIA's Python packages. Otherwise the loader must find it."""
    folders = [Path("/usr/local/cuda", folder) for folder in ("lib64", "extras/CUPTI/lib64")]
    folders = [path for root in sys.path for path in Path(root).glob("nvidia/*/lib")] + folders
    found = [path for folder in folders for path in sorted(folder.glob(f"lib{name}.so*"))]
    return jobs.escape(found[0] if found else f"lib{name}.so")


def ways(job, size, libraries):
    """Yields (WAY[:FORM], program, spec)."""
    width, height = parse_size(size)
    ours = f"frames,{jobs.options(job, width, height)},job={job.name}/{size}"
    named = f"job={job.name},width={width},height={height}"
    cupti = "cupti=" + libraries["cupti"]

    yield "ours", PIPELINE, ours
    yield "kernel", PIPELINE, f"{ours},{cupti}"
    if job.copy:
        written = width * height * 3 // 2
        results = written * jobs.result_slots(written)
        yield "copy", BASELINE, f"copy,bytes={job.copy * width * height:.0f},results={results}"
    for form in job.npp.split():
        npp = f"npp,{jobs.npp_options(job, width, height)},job={job.name}/{size},form={form}"
        yield f"npp:{form}", BASELINE, f"{npp},library={libraries['nppc']}"
        yield f"npp-kernel:{form}", BASELINE, f"{npp},library={libraries['nppc']},{cupti}"
    for schedule in job.halide.split() if libraries["halide"] else ():
        halide = f"loop,{named},schedule={schedule},library={libraries['halide']}"
        yield f"halide:{schedule}", HALIDE, halide
    if job.torch:
        yield "torch", TORCH, f"loop,{named}"
        yield "torch-graph", TORCH, f"graph,{named}"


def case(name, program, spec):
    # Tracing slows launches, so it has processes of its own.
    process = "traced" if "cupti=" in spec else PREPARED
    return Case(name, Series(name, ["sweep"], "", program, spec, (), None, process), spec)


def select(names, sizes, chosen, backend, seconds, rotate, halide):
    """Cases are named JOB/SIZE/WAY[:FORM]. Those of the floors come first."""
    common = f"backend={backend},seconds={seconds:g},rotate={rotate}"
    chosen = set(chosen or USUAL_WAYS)
    libraries = {name: find_library(name) for name in ("cupti", "nppc")}
    libraries["halide"] = halide and jobs.escape(halide.resolve())
    if backend == "cuda":
        common += ",lone=1"
        minimal = "frames," + jobs.options(jobs.MINIMAL, 64, 64)
        yield case("floor/copy", BASELINE, f"copy,bytes={rotate},{common}")
        yield case("floor/arithmetic", BASELINE, f"arithmetic,{common}")
        yield case("floor/pipeline", PIPELINE, f"{minimal},{common}")
    else:
        chosen &= {"ours", "torch"}

    for job in map(jobs.JOBS.get, names or jobs.JOBS):
        for size in sizes or job.sizes:
            prefix = f"{job.name}/{size}" + ("" if backend == "cuda" else f"-{backend}")
            for way, program, spec in ways(job, size, libraries):
                if way.partition(":")[0] in chosen:
                    yield case(f"{prefix}/{way}", program, f"{spec},{common}")
