# SPDX-License-Identifier: LGPL-2.1-or-later
"""The project's speed and memory targets, and how each is read from the results of one run."""

import operator
from collections import namedtuple

import standings
from cases import COMPILES, CPU_FILTERS, CROWDS, FIR_FORMS, SIGNAL_SIZES, SIZES, size_name
from jobs import HARD, JOBS
from tables import sound, text_table, with_fastest_forms

# value: a function of one run's results, which raises KeyError where they lack a figure.
Target = namedtuple("Target", "text value relation bound unit")
Verdict = namedtuple("Verdict", "target value met")

RELATIONS = {">=": operator.ge, ">": operator.gt, "<=": operator.le}
EVERY_SIZE = [size_name(size) for size in SIZES]
FLAT_MIB = 8
NEAR_FLOOR, FAR_AHEAD = 0.75, 2

TARGETS = []


def add(text, value, relation, bound, unit="x"):
    TARGETS.append(Target(text, value, relation, bound, unit))


def faster(text, ours, others, bound, sizes=(None,), relation=">="):
    """At each size, the rate of `ours` over that of the fastest of `others`."""
    for size in sizes:

        def value(results, suffix=f"/{size}" if size else ""):
            rates = [results[name + suffix]["per_second"] for name in [ours] + others.split()]
            return rates[0] / max(rates[1:])

        add(text + (f", {size}" if size else ""), value, relation, bound)


def quotient(text, over, under, relation, bound):
    add(text, lambda r: r[over[0]][over[1]] / r[under[0]][under[1]], relation, bound)


def figure(text, name, key, relation, bound, unit):
    add(text, lambda results: results[name][key], relation, bound, unit)


def on_frames(job, size, ours, other, bound, relation=">="):
    names = [f"{job}/{size}/{kind}" for kind in (ours, other)]
    faster(f"{job}, {size}: {ours} / {other}", *names, bound, relation=relation)


def near_floor_or_far_ahead(name):
    def value(results):
        one = {one.name: one for one in standings.worst_first(results)}[name]
        return max((one.share or 0) / NEAR_FLOOR, (one.lead or 0) / FAR_AHEAD)

    add(f"{name}: {FAR_AHEAD} x its best peer, or {NEAR_FLOOR:.0%} of its floor", value, ">=", 1)


def worst_of_sweep(text, key, attribute, bound):
    def value(results):
        found = [getattr(one, attribute) for one in standings.worst_first(results, key)]
        if not any(found):
            raise KeyError(key)
        return min(filter(None, found))

    add(text, value, ">=", bound)


for job in map(JOBS.get, HARD):
    for size in job.sizes:
        near_floor_or_far_ahead(f"{job.name}/{size}")
for key, frames in (standings.WAITING, "waiting"), (standings.LONE, "lone"):
    worst_of_sweep(f"worst of the sweep / its best peer, {frames} frames", key, "lead", 1)
    worst_of_sweep(f"worst of the sweep / its floor, {frames} frames", key, "share", 0.4)
for name, share in ("add-nv12", 0.7), ("green-screen", 0.7), ("tonemap", 1 / 3):
    on_frames(name, "4K", "ours", "copy", share)
on_frames("raw-camera", "4K", "ours", "npp", 1)
on_frames("min-max", "4K", "ours", "npp", 1)
on_frames("auto-contrast", "4K", "ours", "torch", 1.5)
on_frames("model-input", "1080p", "ours", "npp", 3)
for peer in ("npp", "torch"):
    on_frames("classifier-input", "1080p", "ours", peer, 3)
    on_frames("crops", "1080p", "ours", peer, 5)
STILLS = ("flat-mean/4K/ours", "us"), ("flat-number/4K/ours", "us")
quotient("time with a mean of stills / with a number, 4K", *STILLS, "<=", 1.05)
for count in CROWDS[1:]:
    faster(f"{count} pipelines / one", f"crowd-{count}", "crowd-1", 1)
figure("64 live pipelines, 99th percentile", "live", "p99_us", "<=", 1000, " us")
figure("64 live pipelines, CPU use of the elements", "live", "elements_cpu_percent", "<=", 25, "%")

faster("device / bare kernel", "device", "kernel-limit", 0.70, ["32M"])
faster("device / bare kernel", "device", "kernel-limit", 0.97, ["256M"])
for kind in ("uint8", "uint16", "float16"):
    faster(f"device {kind} / bare kernel", f"device-{kind}", "kernel-limit", 0.85, ["256M"])
faster("device / PyTorch add", "device", "torch-add", 1, EVERY_SIZE[:3])
# Here both are at the limit.
faster("device / PyTorch add", "device", "torch-add", 0.99, EVERY_SIZE[3:])

faster("pinned / uploads alone", "pinned", "link-limit", 0.70, ["1M"])
faster("pinned / uploads alone", "pinned", "link-limit", 0.90, ["8M", "32M", "256M"])
faster("pinned / PyTorch round trip", "pinned", "torch-pinned", 1, EVERY_SIZE, ">")

faster("pageable / textbook loop", "pageable", "textbook", 1, ["4K", "64K", "1M"], ">")
faster("pageable / textbook loop", "pageable", "textbook", 5, ["8M"])
faster("pageable / textbook loop", "pageable", "textbook", 4, ["32M", "256M"])

MIXERS = "audiomixer audiomixer-queued"
for name in ("pageable", "pageable-audio", "cpu", "cpu-audio"):
    faster(f"{name} / faster of adder and audiomixer", name, "adder " + MIXERS, 2, ["4K"])
faster("cpu / audiomixer", "cpu", MIXERS, 1, EVERY_SIZE[:3])
faster("cpu / audiomixer", "cpu", "audiomixer", 1, EVERY_SIZE[3:])

for name, label in (("formula-kernel", "formula kernel"), ("formula-device", "formula pipeline")):
    faster(f"{label} / bare kernel", name, "kernel-limit", 0.90, ["256M"])
    faster(f"{label} / eager PyTorch", name, "torch-formula", 4, ["256M"])
    faster(f"{label} / CuPy", name, "cupy-formula", 1.5, ["256M"])
for kind in ("pinned", "pageable"):
    faster(f"formula / cudaadd, {kind}", f"formula-{kind}", kind, 0.90, ["8M", "32M"])
faster("formula on one CPU thread / fused loop", "formula-cpu", "fused-loop", 0.5, ["64M"])
faster("1080p GRAY16 on one CPU thread / FFmpeg", "gray-cpu", "ffmpeg-blend", 30)
faster("1080p Sobel on one CPU thread / FFmpeg", "sobel-cpu", "ffmpeg-sobel", 2)
for name, peer in (
    ("bilinear", "area-opencv"),
    ("bilinear", "bilinear-pillow"),
    ("bicubic", "bicubic-pillow"),
):
    times = (peer, "cpu_us"), (f"{name}-cpu", "cpu_us")
    quotient(f"CPU time of shrinking: {peer} / ours, {name}", *times, ">=", 2)
BUFFERS = [size_name(size) for size in SIGNAL_SIZES]
FIR_PEERS = " ".join(f"fir-{form}" for form in ("cupy",) + FIR_FORMS)
faster("FIR / faster of CuPy and torch.compile", "fir", FIR_PEERS, 2, BUFFERS)
faster("FM / faster of CuPy and torch.compile", "fm", "fm-cupy fm-torch", 2, BUFFERS)
faster("FIR on one CPU thread / SciPy", "fir-cpu", "fir-scipy", 2, BUFFERS)
for key in CPU_FILTERS:
    bound = 2 if key.startswith("chain") else 0.5
    faster(f"{key} on one CPU thread / OpenCV", f"{key}-cpu", f"{key}-opencv", bound)
# A chain's converters run in the source's thread, so one thread's speed shows only in the CPU time.
for order in ("convert", "scale"):
    times = (f"model-cpu-{order}", "cpu_us"), ("model-cpu", "cpu_us")
    quotient(f"CPU time of a model's input: video{order} first / ours", *times, ">", 1)
CHAINS = "model-cuda-planar model-cuda-packed"
faster("model input / cudaconvertscale and cudaexpr", "model-cuda", CHAINS, 1, relation=">")
faster("the README's first pipeline / NumPy", "readme", "numpy-files", 1, ["1G"])

faster("4K RGBA, pageable / cudacompositor, pageable", "4k-pageable", "4k-compositor-host", 4)
faster("4K RGBA in CUDAMemory / cudacompositor", "4k-cuda", "4k-compositor", 3)

for name, label in (("latency-pads", "pad to sink"), ("latency-app", "appsrc to appsink")):
    medians = ("torch-latency", "median_us"), (name, "median_us")
    quotient(f"PyTorch's latency / ours, {label}", *medians, ">", 1)
add(
    "first result of cudaexpr with a warm cache, after cudaadd's",
    lambda results: results["startup-cached"]["first_ms"] - results["startup"]["first_ms"],
    "<=",
    10,
    " ms",
)
figure(
    "first result of cudaexpr with a cold cache", "startup-formula", "first_ms", "<=", 5000, " ms"
)
for name in COMPILES:
    figure(f"first result of {name}", name, "seconds", "<=", 5, " s")
figure("CPU use when idle", "idle", "cpu_percent", "<=", 1, "%")
figure("CPU use when idle, backend=cpu", "idle-cpu", "cpu_percent", "<=", 1, "%")

for name, label in (("peak", ""), ("peak-uneven", ", uneven inputs")):
    for kind in ("host", "device"):
        peaks = (name, f"long_{kind}_mib"), (name, f"short_{kind}_mib")
        quotient(f"peak {kind} memory, 10 GiB / 1 GiB{label}", *peaks, "<=", 1.1)
for name, label in (("buffers", "a million buffers"), ("cycles", "500 cycles")):
    for kind in ("host", "pinned", "device"):
        figure(f"{kind} memory growth, {label}", name, f"{kind}_growth_mib", "<=", FLAT_MIB, " MiB")
add("largest buffer added correctly", lambda r: r["huge"]["correct_bytes"] / 2**30, ">", 4, " GiB")


def judge(runs):
    """A verdict for each target, from the last run that has all its figures; never from two."""
    results = [sound(with_fastest_forms(run["results"])) for run in runs]
    for target in TARGETS:
        verdict = Verdict(target, None, None)
        for found in results:
            try:
                value = target.value(found)
            except (KeyError, ZeroDivisionError):
                continue
            verdict = Verdict(target, value, RELATIONS[target.relation](value, target.bound))
        yield verdict


def report(runs):
    verdicts = list(judge(runs))
    rows = [
        [
            target.text,
            f"{value:.3f}{target.unit}",
            f"{target.relation} {target.bound:g}",
            "met" if met else "MISSED",
        ]
        for target, value, met in verdicts
        if value is not None
    ]
    met = sum(bool(verdict.met) for verdict in verdicts)
    return (
        text_table(["target", "measured", "needed", ""], rows) + "\n" if rows else ""
    ) + f"{met} targets met, {len(rows) - met} missed, {len(verdicts) - len(rows)} not measured"
