# SPDX-License-Identifier: LGPL-2.1-or-later
"""Writes the tables and the plot of docs/performance.md."""

import re
from collections import namedtuple

import tables
from cases import (
    COMPILES,
    CPU_FILTERS,
    FILES,
    GIB,
    PIPELINE,
    SERIES,
    SIGNAL_SIZES,
    SIZES,
    case_name,
    size_name,
)
from tables import cell

PLOT = "images/throughput.svg"
PANELS = (
    ("Device memory", "device kernel-limit torch-add"),
    ("Pinned memory", "pinned link-limit torch-pinned"),
    ("Pageable memory", "pageable textbook cpu audiomixer adder"),
)

# cases: all that it shows. complete: none of the plugin's own rows is missing.
Section = namedtuple("Section", "header rows cases complete")


def size_label(size):
    return re.sub(r"([KMG])", r" \1iB", size_name(size))


def own_cases(names):
    """The cases in which these series run the plugin."""
    series = [SERIES[name] for name in names.split()]
    ours = [o for o in series if o.program in (PIPELINE, FILES) and "element=" not in o.spec]
    return [case_name(one.name, size) for one in ours for size in one.sizes]


def series_section(results, names, header, rows):
    shown = [name for name in results if name.partition("/")[0] in names.split()]
    complete = all(name in results for name in own_cases(names))
    return Section(*tables.without_blanks(header, rows), shown, complete)


def by_size(results, title, names, key="gbps", sizes=SIZES):
    rows = [
        [SERIES[name].label] + [cell(results, case_name(name, size), key) for size in sizes]
        for name in names.split()
    ]
    return series_section(results, names, [title] + [size_label(size) for size in sizes], rows)


def by_key(results, names, *columns):
    rows = [
        [SERIES[name].label] + [cell(results, name, key) for key, _ in columns]
        for name in names.split()
    ]
    return series_section(results, names, [""] + [title for _, title in columns], rows)


def cpu_filters_section(results):
    pairs = [(f"{key}-cpu", f"{key}-opencv") for key in CPU_FILTERS]
    rows = [
        [SERIES[pair[0]].label] + [cell(results, name, "per_second") for name in pair]
        for pair in pairs
    ]
    names = " ".join(name for pair in pairs for name in pair)
    return series_section(results, names, ["Frames/s", "`cudaexpr`", "OpenCV"], rows)


def throughput_sections(results):
    names = "device device-uint8 device-uint16 device-float16 kernel-limit torch-add"
    yield "device", by_size(results, "GB/s, device memory", names)
    names = (
        "pinned link-limit duplex torch-pinned pageable pageable-audio textbook "
        "cpu cpu-single cpu-audio audiomixer audiomixer-queued adder"
    )
    yield "host", by_size(results, "GB/s, host memory", names)
    names = (
        "formula-pinned formula-pageable formula-device formula-kernel compiled-formula "
        "torch-formula cupy-formula formula-cpu fused-loop"
    )
    yield "formula", by_size(results, "GB/s", names, sizes=[n << 20 for n in (8, 32, 64, 256)])
    rate = ("per_second", "Frames/s")
    names = "4k-pinned 4k-pageable 4k-compositor-host 4k-cuda 4k-compositor"
    yield "video", by_key(results, names, rate)
    yield "ffmpeg", by_key(results, "gray-cpu ffmpeg-blend sobel-cpu ffmpeg-sobel", rate)
    yield "model-cuda", by_key(results, "model-cuda model-cuda-planar model-cuda-packed", rate)
    columns = rate, ("cpu_us", "CPU µs a frame")
    yield "model-cpu", by_key(results, "model-cpu model-cpu-scale model-cpu-convert", *columns)
    names = " ".join(name for name, series in SERIES.items() if series.groups == ["resize"])
    yield "resize", by_key(results, names, columns[1])
    yield "cpu-filters", cpu_filters_section(results)
    on_gpu = "fir fir-cupy fir-conv1d fir-unfold fir-toeplitz fm fm-cupy fm-torch"
    for section, names in ("signals", on_gpu), ("signals-cpu", "fir-cpu fir-scipy"):
        yield section, by_size(results, "Buffers a second", names, "per_second", SIGNAL_SIZES)
    yield "files", by_size(results, "Seconds", "readme numpy-files", "seconds", [GIB])


def cost_sections(results):
    names = "latency-pads latency-app latency-cpu-pads latency-cpu-app torch-latency"
    columns = ("median_us", "Median, µs"), ("p99_us", "99th percentile, µs")
    yield "latency", by_key(results, names, *columns)
    columns = (
        ("context_ms", "CUDA context, ms"),
        ("first_ms", "First pipeline, ms"),
        ("second_ms", "Second pipeline, ms"),
    )
    yield "startup", by_key(results, "startup startup-cached startup-formula startup-cpu", *columns)
    columns = ("seconds", "Seconds"), ("cpu_seconds", "CPU seconds")
    yield "compile", by_key(results, " ".join(COMPILES), *columns)
    names = "pinned pageable cpu audiomixer adder"
    yield "cpu-time", by_size(results, "CPU ms per GiB of output", names, "cpu_ms_per_gib")
    yield "idle", by_key(results, "idle idle-cpu", ("cpu_percent", "% of one core when idle"))
    columns = [
        (f"{length}_{kind}_mib", f"Peak {kind} MiB, {size} GiB stream")
        for kind in ("host", "device")
        for length, size in (("short", 1), ("long", 10))
    ]
    yield "peak", by_key(results, "peak peak-uneven", *columns)
    columns = [
        (f"{kind}_growth_mib", f"Growth of {kind} memory, MiB")
        for kind in ("host", "pinned", "device")
    ]
    yield "growth", by_key(results, "buffers buffers-device cycles cycles-context", *columns)


def caption(runs, results, cases, opening):
    """The machines on which the figures were taken, unless the page's opening names it."""
    machines = [
        run["machine"]
        for run in runs
        if any(run["results"].get(name) is results[name] for name in cases)
    ]
    lines = "\n".join(f"*{machine}.*" for machine in sorted(set(machines)))
    return "" if lines in opening else "\n\n" + lines


def draw_panel(axes, results, title, names):
    for name in names.split():
        points = [(size, results.get(case_name(name, size), {}).get("gbps")) for size in SIZES]
        points = [point for point in points if point[1]]
        label = SERIES[name].label.replace("`", "")
        if points:
            style = "o-" if label.startswith("cudaadd") else ".--"
            axes.loglog(*zip(*points), style, label=label)
    axes.set_xticks(SIZES)
    axes.set_xticklabels([size_label(size) for size in SIZES], rotation=45)
    axes.tick_params(axis="x", which="minor", bottom=False, labelbottom=False)
    axes.yaxis.set_major_formatter("{x:g}")
    axes.set(title=title, xlabel="buffer size", ylabel="GB/s")
    axes.grid(alpha=0.3)
    if axes.lines:
        axes.legend(loc="lower right", fontsize="small")


def plot(results, path):
    import matplotlib
    from matplotlib.figure import Figure

    # The same results then give the same file.
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": PLOT})
    figure = Figure(figsize=(12, 4.2), constrained_layout=True)
    for axes, panel in zip(figure.subplots(1, len(PANELS)), PANELS):
        draw_panel(axes, results, *panel)
    path.parent.mkdir(exist_ok=True)
    figure.savefig(str(path), metadata={"Date": None, "Creator": None})


def write(path, runs):
    """Replaces what lies between <!-- bench:NAME --> and the next <!-- /bench -->, for each section
    whose rows of the plugin were all measured. Returns their names."""
    text = path.read_text(encoding="utf-8")
    results = tables.sound(tables.merge(runs))
    results = {name: result for name, result in results.items() if "skipped" not in result}
    parts = {
        name: tables.markdown_table(section.header, section.rows)
        + caption(runs, results, section.cases, text.partition("<!-- bench:")[0])
        for sections in (throughput_sections, cost_sections)
        for name, section in sections(results)
        if section.complete
    }
    try:
        if "device" in parts and "host" in parts:
            plot(results, path.parent / PLOT)
            parts["plot"] = (
                f"![Throughput against buffer size, beside the limits and peers]({PLOT})"
            )
    except ImportError:
        print("The plot needs matplotlib, so it stays as it is.")

    def replace(match):
        name = match.group(1)
        return (
            f"<!-- bench:{name} -->\n\n{parts[name]}\n\n<!-- /bench -->"
            if name in parts
            else match.group(0)
        )

    text = re.sub(r"<!-- bench:(\S+) -->.*?<!-- /bench -->", replace, text, flags=re.DOTALL)
    path.write_text(text, encoding="utf-8")
    return list(parts)
