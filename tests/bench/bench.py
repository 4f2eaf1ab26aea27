#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs the benchmark of gst-cudaops and judges its targets. See docs/performance.md."""

import argparse
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cases
import compare
import page
import sweep
import tables
import targets
from jobs import JOBS
from runner import Runner, memory_bytes

SOURCE = Path(__file__).resolve().parents[2]
ROUND, SWEEP_ROUND = 0.1, 0.004
QUICK_GROUPS = "device pinned pageable cpu latency".split()
QUICK_SIZES = [4 * cases.KIB, cases.MIB, 8 * cases.MIB]
# The inputs, their staging and the result.
HUGE_NEEDS = 6 * cases.HUGE_BYTES


def names_among(known):
    def names(text):
        if set(text.split(",")) - set(known):
            raise argparse.ArgumentTypeError("choose from " + ",".join(known))
        return text.split(",")

    return {"type": names, "help": ", ".join(known)}


def frame_sizes(text):
    return [size for size in text.split(",") if sweep.parse_size(size)]


def add_sweep_options(parser):
    option = parser.add_argument_group("the group sweep, which each of these implies").add_argument
    option("-j", "--jobs", **names_among(JOBS))
    option("-f", "--frame-sizes", type=frame_sizes, help="VGA, 720p, 1080p, 4K or WIDTHxHEIGHT")
    option("-w", "--ways", **names_among(sweep.USUAL_WAYS + sweep.KERNEL_WAYS))
    option("--halide", type=Path, metavar="LIBRARY", help="the one that halide_jobs.py has made")
    option("--backend", choices=["cuda", "cpu"], help="of the pipelines and their peers (cuda)")


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    option = parser.add_argument
    option("-g", "--groups", **names_among(cases.GROUPS))
    option(
        "-s",
        "--sizes",
        type=lambda text: [cases.parse_size(size) for size in text.split(",")],
        help="buffer sizes, such as 4K,8M; multiples of 4K",
    )
    option("-k", "--only", metavar="REGEX", help="only the cases whose whole name matches")
    option("--no-peers", action="store_true", help="leave out what needs Python or FFmpeg")
    option("--quick", action="store_true", help="the main figures, with no Python package")
    option("--shown", action="store_true", help="only the cases that docs/performance.md shows")
    option("--list", action="store_true", help="print the selected cases instead of running them")
    option("-o", "--output", type=Path, help="save the results here, as JSON, after every case")
    option("--seconds", type=float, help=f"of a round ({ROUND}; {SWEEP_ROUND} in the sweep)")
    option("--rotate", type=cases.parse_size, help="bytes that inputs rotate through (up to 512M)")
    option("--time-limit", type=float, default=420, help="of the run; 0 for none (%(default)s s)")
    option("--patience", type=float, default=1, help="multiplies each case's time limit")
    option("--programs", type=Path, help="where bench-pipeline is (PATH, or build/tests/bench)")
    option("--report", type=Path, nargs="+", metavar="JSON", help="judge saved results instead")
    option("--page", action="store_true", help="write the figures into the manual and the README")
    option("--against", type=Path, metavar="FOLDER", help="compare with another bundle or build")
    option("--passes", type=int, default=3, help="of a case that seems slower (%(default)s)")
    add_sweep_options(parser)

    options = parser.parse_args()
    options.sweep = [options.jobs, options.frame_sizes, options.ways]
    if (any(options.sweep) or options.backend) and "sweep" not in (options.groups or ()):
        options.groups = ["sweep"] + (options.groups or [])
    if any(size <= 0 or size % 4096 for size in options.sizes or ()):
        parser.error("sizes must be multiples of 4K")
    return options


def find_programs(folder):
    on_path = shutil.which(cases.PIPELINE)
    folder = folder or (Path(on_path).parent if on_path else SOURCE / "build/tests/bench")
    folder = folder.resolve()
    if not (folder / cases.PIPELINE).exists():
        sys.exit(f"{folder} has no {cases.PIPELINE}: build the project, or give --programs")

    plugins = folder.parent.parent / "gst"
    if (plugins / "libgstcudaops.so").exists():
        paths = [str(plugins), os.environ.get("GST_PLUGIN_PATH")]
        os.environ["GST_PLUGIN_PATH"] = ":".join(filter(None, paths))
        os.environ["PATH"] = f"{plugins.with_name('command')}:{os.environ['PATH']}"
    return folder


def choose_cases(options):
    groups = options.groups or (QUICK_GROUPS if options.quick else cases.GROUPS)
    sizes = options.sizes or (QUICK_SIZES if options.quick else None)
    rotate = options.rotate or min(512 * cases.MIB, memory_bytes() // 32)
    found = list(cases.select(groups, sizes, options.seconds or ROUND, rotate))
    if "sweep" in groups:
        seconds, backend = options.seconds or SWEEP_ROUND, options.backend or "cuda"
        found[:0] = sweep.select(*options.sweep, backend, seconds, rotate, options.halide)
    for case in found:
        if (options.quick or options.no_peers) and case.series.program in cases.SCRIPTS:
            continue
        if options.shown and not page.shows(case):
            continue
        if options.quick and case.series.name.endswith("-audio"):
            continue
        if not options.only or re.fullmatch(options.only, case.name):
            yield case


def first_line(*command):
    try:
        output = subprocess.check_output(command, stderr=subprocess.DEVNULL, timeout=10)
    except (OSError, subprocess.SubprocessError):
        return ""
    return output.decode(errors="replace").partition("\n")[0].strip("\0 ")


def describe_machine(programs):
    cpu = first_line("sed", "-n", r"s/^model name\s*: //p", "/proc/cpuinfo") or platform.machine()
    gpu = first_line("cat", "/proc/device-tree/model") or first_line(
        "nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"
    ).replace(", ", ", driver ")
    version = first_line(str(programs / cases.PIPELINE), "--gst-version").replace(
        "Core Library version ", ""
    )
    return "; ".join([gpu or "no GPU", f"{len(os.sched_getaffinity(0))} cores of {cpu}", version])


def summarise(result):
    if "us" in result and "error" not in result:
        return "{us:8.2f} us   {per_second:9.0f}/s  spread {spread:4.0%}".format(**result)
    if "gbps" in result and "error" not in result:
        text = "{gbps:8.2f} GB/s {per_second:9.0f}/s  spread {spread:4.0%}".format(**result)
        if "cpu_ms_per_gib" in result:
            text += "  CPU {cpu_ms_per_gib:.0f} ms/GiB".format(**result)
        return text
    return "  ".join(
        f"{key}: {value if isinstance(value, str) else tables.number(value)}"
        for key, value in result.items()
        if key != "wall_seconds"
    )


def save(run, path):
    if path:
        partial = path.with_name(path.name + ".partial")
        partial.write_text(json.dumps(run, indent=1) + "\n")
        partial.replace(path)


def measure_one_build(options, chosen, programs, run):
    runner = Runner(programs, os.environ, options.time_limit, options.patience)
    if memory_bytes() < HUGE_NEEDS and len(chosen) > 1 and chosen[-1].name == "huge":
        print(f"{chosen.pop().name} needs {HUGE_NEEDS // cases.GIB} GiB of memory: left out")
    for case, result in runner.run(chosen):
        run["results"][case.name] = result
        save(run, options.output)
        print(f"{case.name:44}{summarise(result)}", flush=True)


def measure_two_builds(options, chosen, programs, run):
    with tempfile.TemporaryDirectory() as folder:
        other = compare.environment_for(options.against, os.environ, Path(folder))
        runners = [
            Runner(programs, environment, options.time_limit, options.patience)
            for environment in (os.environ, other)
        ]
        for case, pair in compare.run(chosen, runners, options.passes):
            # A wrong result stays on record.
            if "error" not in run["results"].get(case.name, ()) and "skipped" not in pair[0]:
                run["results"][case.name] = pair[0]
            run.setdefault("compared", {}).setdefault(case.name, []).append(pair)
            save(run, options.output)
            for name, result in zip((case.name, "  the other build"), pair):
                print(f"{name:44}{summarise(result)}", flush=True)


def measure(options):
    start = time.monotonic()
    programs = find_programs(options.programs)
    chosen = list(choose_cases(options))
    chosen = compare.comparable(chosen) if options.against else chosen
    if not chosen:
        sys.exit("no case is selected: see --list")
    run = {"machine": describe_machine(programs), "results": {}}
    print(run["machine"], flush=True)
    (measure_two_builds if options.against else measure_one_build)(options, chosen, programs, run)
    print(f"{len(chosen)} cases in {time.monotonic() - start:.0f} s")
    return run


def main():
    options = parse_arguments()
    if options.list:
        for case in choose_cases(options):
            print(f"{case.name:44}{case.series.program} {case.spec}")
        return 0

    if options.report:
        runs = [json.loads(path.read_text()) for path in options.report]
    else:
        runs = [measure(options)]
    results = tables.merge(runs)
    header, rows = tables.sweep_table(tables.sound(results))
    reports = [tables.text_table(header, rows)] * bool(rows) + [targets.report(runs)]
    reports += [compare.report(run["compared"]) for run in runs if "compared" in run]
    print("", *reports, sep="\n\n")
    if options.page:
        print("Tables that stay as they are:", " ".join(page.write(SOURCE, runs)) or "none")

    failed = [name for name, result in results.items() if "error" in result]
    for name in failed:
        print(f"FAILED: {name}: {results[name]['error'][:120]}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
