# SPDX-License-Identifier: LGPL-2.1-or-later
"""Writes the figures of docs/performance.md and of the README, each row from one run."""

import contextlib
import itertools
import re
import statistics
from collections import OrderedDict

import plot
import standings
import sweep
import tables
from cases import CPU_FILTERS, FILE_SIZES, FILE_WAYS, FIR_FORMS, SERIES, SIGNAL_SIZES, size_name
from jobs import HARD, JOBS
from standings import LONE, WAITING
from tables import number, percent, times

PAGE, README, PLOT = "docs/performance.md", "README.md", "docs/images/sweep.svg"
FRAMES = OrderedDict([("Waiting frames", WAITING), ("Lone frames", LONE)])
WORST = 8

ADDITIONS = (
    "device kernel-limit torch-add pinned link-limit torch-pinned pageable textbook cpu adder"
).split()
ADDITION_SIZES = "4K", "1M", "32M"
LATENCIES = "latency-pads", "latency-cpu-pads", "torch-latency"
STARTS = "startup", "startup-cached", "startup-formula", "startup-cpu"
EVALUATED_SIZES = "4K", "1M", "32M", "128M"


def shows(case):
    """Whether the page has a figure of this case."""
    added = [f"{name}/{size}" for name in ADDITIONS for size in ADDITION_SIZES]
    whole_group = case.series.groups[0] in ("sweep", "signals", "cpu-filters", "resize", "files")
    return whole_group or case.name in (*added, *LATENCIES, *STARTS)


def size_label(name):
    return re.sub(r"([KMG])", r" \1iB", name)


def is_whole_sweep(run):
    names = [f"{job.name}/{size}/ours" for job in JOBS.values() for size in job.sizes]
    return all(name in run["results"] for name in names)


def summary(results):
    def row(title, key):
        found = standings.worst_first(results, key)
        shares, leads = [one.share for one in found], [one.lead for one in found if one.lead]
        counts = [sum(share >= 0.75 for share in shares), sum(share < 0.4 for share in shares)]
        wins = [sum(lead >= 2 for lead in leads), sum(lead < 1 for lead in leads)]
        middles = percent(statistics.median(shares)), times(statistics.median(leads)) + " ×"
        return [title, *map(str, [len(found), middles[0], *counts, len(leads), middles[1], *wins])]

    header = ["", "Cases", "Median of floor", "75% or more", "Under 40%", "With a peer"]
    header += ["Median lead", "Twice as fast", "Slower"]
    return header, [row(*item) for item in FRAMES.items()]


def title(one):
    return "{}, {}".format(one.job.label, one.size.replace("x", " × "))


def worst(results):
    rows = [[title(one), *tables.standing_cells(one)] for one in standings.worst_first(results)]
    return ["Waiting frames", *tables.STANDING_TITLES], rows[:WORST]


def beside_peers(results, names, place):
    """At the size that has this `place` among each job's."""
    found = {one.name: one for one in standings.worst_first(results)}
    for job in map(JOBS.get, names):
        one = found.get(f"{job.name}/{job.sizes[place]}")
        if one:
            peers = [results.get(f"{one.name}/{way}", {}).get("us") for way in sweep.PEERS]
            cells = [number(us) if us else "" for us in [one.us, *peers]]
            yield [job.label, *cells, times(one.lead), percent(one.share)]


PEER_TITLES = ["Ours", *sweep.PEERS.values(), "Times as fast", "Of floor"]


def hard_jobs(results):
    names = HARD + ["add-nv12", "green-screen"]
    small = {row[0]: " ×, ".join(filter(None, row[-2:])) for row in beside_peers(results, names, 0)}
    rows = [row + [small.get(row[0], "")] for row in beside_peers(results, names, -1)]
    return ["4K, µs a frame", *PEER_TITLES, "Both at 1080p"], rows


def model_inputs(results):
    rows = list(beside_peers(results, ["model-input", "classifier-input", "crops"], 0))
    return tables.without_blanks(["1080p, µs a frame", *PEER_TITLES], rows)


def highlights(results):
    """For the README."""
    found = standings.worst_first(results)
    by_name, by_lead = {one.name: one for one in found}, [one for one in found if one.lead]
    by_lead.sort(key=lambda one: one.lead)
    rows = [(by_lead[-1], "**Best lead:** ")]
    rows += [(by_name[name], "") for name in ("green-screen/4K", "blur15/4K", "model-input/4K")]
    rows += [(by_lead[len(by_lead) // 2], "**Median lead:** "), (by_lead[0], "**Weakest lead:** ")]
    rows += [(min(found, key=lambda one: one.share), "**Furthest from its floor:** ")]
    return ["Work", "µs a frame", "Of its floor", "Against the best peer"], [
        [note + title(one), number(one.us), percent(one.share)]
        + [f"{times(one.lead)} × {one.peer}" if one.peer else "none timed"]
        for one, note in rows
    ]


def series_cells(names, key, scale=1):
    return lambda results: [number(scale * results[name][key]) for name in names]


def against(pairs):
    """For each (ours, peers), our microseconds, and our lead over the best of them."""

    def cell(results, ours, peers):
        us = [1e6 / results[name]["per_second"] for name in [ours, *peers]]
        return f"{number(us[0])} ({times(min(us[1:]) / us[0])} ×)"

    return lambda results: [cell(results, *pair) for pair in pairs]


def additions():
    yield ["GB/s", *map(size_label, ADDITION_SIZES)]
    for name in ADDITIONS:
        yield (
            SERIES[name].label,
            series_cells([f"{name}/{size}" for size in ADDITION_SIZES], "gbps"),
        )


def signals():
    sizes = [size_name(size) for size in SIGNAL_SIZES]
    yield ["µs a buffer", *map(size_label, sizes)]
    for label, ours, peers in (
        ("FIR, against CuPy and `torch.compile`", "fir", ("cupy", *FIR_FORMS)),
        ("FM, against the same", "fm", ("cupy", "torch")),
        ("FIR on one CPU thread, against SciPy's `upfirdn`", "fir-cpu", ("scipy",)),
    ):
        names = [ours.partition("-")[0] + "-" + peer for peer in peers]
        yield label, against([(f"{ours}/{s}", [f"{name}/{s}" for name in names]) for s in sizes])


def evaluate():
    yield ["µs a call", *map(size_label, EVALUATED_SIZES)]
    for device, backend, peer in ("GPU", "cuda", "torch.compile"), ("CPU", "cpu", "numexpr"):
        names = [f"evaluate-{backend}/{size}" for size in EVALUATED_SIZES]
        pairs = [(f"{name}/evaluate", [f"{name}/{peer}"]) for name in names]
        yield f"{device}, against `{peer}`", against(pairs)


def files():
    sizes = [size_name(size) for size in FILE_SIZES]
    yield ["Milliseconds", *map(size_label, sizes)]
    for name, label in FILE_WAYS.items():
        yield label, series_cells([f"{name}/{size}" for size in sizes], "seconds", 1e3)


def cpu_filters():
    yield ["µs a frame", "GRAY8 or Bayer", "RGB"]
    for label, keys in itertools.groupby(CPU_FILTERS, lambda key: CPU_FILTERS[key].label):
        yield label, against([(f"{key}-cpu", [f"{key}-opencv"]) for key in keys])


def resizing():
    yield ["CPU µs a frame", "Ours", "Pillow", "OpenCV"]
    for name in "bilinear", "bicubic", "lanczos", "enlarge":
        names = f"{name}-cpu", f"{name}-pillow", f"{name if name == 'enlarge' else 'area'}-opencv"
        yield SERIES[names[0]].label.partition(", ")[2], series_cells(names, "cpu_us")


def by_key(names, columns):
    yield ["", *columns.values()]
    for name in names:
        yield (
            SERIES[name].label,
            lambda results, name=name: [number(results[name][key]) for key in columns],
        )


SWEEP_TABLES = {
    "summary": summary,
    "worst": worst,
    "hard": hard_jobs,
    "models": model_inputs,
    "highlights": highlights,
}
# Each yields its header, and then for each row a label and a function from results to cells.
OTHER_TABLES = {
    "additions": additions,
    "signals": signals,
    "evaluate": evaluate,
    "files": files,
    "cpu-filters": cpu_filters,
    "resize": resizing,
    "latency": lambda: by_key(LATENCIES, {"median_us": "Median, µs", "p99_us": "99th percentile"}),
    "startup": lambda: by_key(
        STARTS, {"context_ms": "Context, ms", "first_ms": "First result, ms"}
    ),
}


def figures(run):
    return tables.sound(tables.with_fastest_forms(run["results"]))


def latest_row(cells, runs):
    """(its machine, its cells) from the last run that has all its figures."""
    for run in reversed(runs):
        with contextlib.suppress(KeyError):
            return run["machine"], cells(figures(run))
    return None


def latest_table(table, runs, machine):
    header, *rows = table()
    found = [latest_row(cells, runs) for _, cells in rows]
    if not all(found):
        return None
    others = sorted({name for name, _ in found} - {machine})
    marks = {name: "†" * count for count, name in enumerate(others, 1)}
    lines = [
        [label + marks.get(name, ""), *cells, ""][: len(header)]
        for (label, _), (name, cells) in zip(rows, found)
    ]
    notes = [f"{marks[name]} *On {name}.*" for name in others]
    return "\n\n".join([tables.markdown_table(header, lines), *notes])


def sweep_parts(run, root):
    results = figures(run)
    parts = {name: tables.markdown_table(*table(results)) for name, table in SWEEP_TABLES.items()}
    cases = [name for name in run["results"] if name.partition("/")[0] in JOBS]
    missing = sum("us" not in results.get(name, ()) for name in cases)
    note = f"Failed or skipped, and so left out: {missing} of {len(cases)} timings."
    parts["summary"] += f"\n\n{note}" * bool(missing)
    parts["machine"] = f"*{run['machine']}.*"
    parts["highlights"] += "\n\n" + parts["machine"]
    try:
        panels = [(name, standings.worst_first(results, key)) for name, key in FRAMES.items()]
        plot.draw(OrderedDict(panels), root / PLOT)
    except ImportError:
        print("The plot needs matplotlib, so it stays as it is.")
    return parts


def write(root, runs):
    """Replaces what lies between <!-- bench:NAME --> and the next <!-- /bench -->, wherever the
    runs have all the figures. Returns the names of what stays as it is."""
    sweeps = list(filter(is_whole_sweep, runs))
    parts = sweep_parts(sweeps[-1], root) if sweeps else {}
    machine, stale = sweeps[-1]["machine"] if sweeps else None, []
    parts.update({name: latest_table(table, runs, machine) for name, table in OTHER_TABLES.items()})

    def replace(match):
        name = match.group(1)
        if not parts.get(name):
            stale.append(name)
            return match.group(0)
        return f"<!-- bench:{name} -->\n\n{parts[name]}\n\n<!-- /bench -->"

    for path in root / PAGE, root / README:
        text = path.read_text(encoding="utf-8")
        text = re.sub(r"(?s)<!-- bench:(\S+) -->.*?<!-- /bench -->", replace, text)
        path.write_text(text, encoding="utf-8")
    return stale
