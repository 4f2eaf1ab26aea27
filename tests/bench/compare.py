# SPDX-License-Identifier: LGPL-2.1-or-later
"""Compares this build of the plugin with another, case by case, with the same programs."""

import re
import statistics
import subprocess
import sys
from collections import OrderedDict

from cases import PIPELINE
from runner import batches
from tables import number, text_table

PLUGIN = "libgstcudaops.so"
MARGIN = 0.03
# The figure that stands for a case is the first of these that it has, and whether more is better.
FIGURES = (("per_second", True), ("median_us", False), ("first_ms", False))


def environment_for(other, environment, folder):
    """`environment`, but with the plugin of a bundle, build or plugin folder. Fills `folder`."""
    found = [path for part in ("plugins", "gst", ".") for path in (other / part).glob(PLUGIN)]
    if not found:
        sys.exit(f"{other} has no {PLUGIN}: give a bundle, a build or a folder of plugins")
    plugins = folder / "plugins"
    plugins.mkdir()
    (plugins / PLUGIN).symlink_to(found[0].resolve())

    # Of two plugins with one file name, GStreamer takes the first on its path.
    path = environment.get("GST_PLUGIN_PATH_1_0", environment.get("GST_PLUGIN_PATH"))
    environment = dict(
        environment,
        GST_PLUGIN_PATH_1_0=":".join(filter(None, [str(plugins), path])),
        GST_REGISTRY_1_0=str(folder / "registry.bin"),
    )
    command = ["gst-inspect-1.0", "cudaops"]
    output = subprocess.run(command, env=environment, stdout=subprocess.PIPE).stdout.decode()
    if not re.search(rf"Filename +{re.escape(str(plugins))}", output):
        sys.exit(f"GStreamer does not load {found[0]}: was it built for another version?")
    return environment


def comparable(cases):
    """The others run none of the plugin, or have no speed."""
    return [
        case
        for case in cases
        if case.series.program == PIPELINE
        and not re.search(r"^idle|\b(element|before)=", case.spec)
        and "soak" not in case.series.groups
    ]


def summarise(pairs):
    """From (this build's result, the other's) of each pass: (key, this, other, speed, spread)."""
    for key, more_is_better in FIGURES:
        usable = [pair for pair in pairs if all(key in one and "error" not in one for one in pair)]
        if usable:
            this, other = [statistics.median(one[key] for one in side) for side in zip(*usable)]
            spread = max(one.get("spread", 0) for pair in usable for one in pair)
            return key, this, other, this / other if more_is_better else other / this, spread
    return None


def is_slower(pairs):
    summary = summarise(pairs)
    return summary is not None and summary[3] < 1 - MARGIN


def run(cases, runners, passes):
    """Yields (case, (this build's result, the other's)). The builds take turns to go first. Cases
    that seem slower run again, up to `passes` times in all, and every pass counts."""
    history = OrderedDict((case.name, []) for case in cases)
    for turn in range(passes):
        for batch in batches(cases):
            try:
                for place, case in enumerate(batch):
                    step = -1 if (turn + place) % 2 else 1
                    pair = [runner.measure(case) for runner in runners[::step]][::step]
                    history[case.name].append(pair)
                    yield case, pair
            finally:
                for runner in runners:
                    runner.close()
        cases = [case for case in cases if is_slower(history[case.name])]


def report(compared):
    """`compared` has the pairs of each case."""
    rows, speeds = [], []
    for name, pairs in compared.items():
        summary = summarise(pairs)
        if summary:
            key, this, other, speed, spread = summary
            figures = [key, number(this), number(other), f"{speed:.3f}", f"{spread:.0%}"]
            rows.append([name] + figures + [str(len(pairs)), "SLOWER" * is_slower(pairs)])
            speeds.append(speed)
        else:
            reasons = [one.get("error") or one.get("skipped") for one in pairs[0]]
            rows.append([name] + [""] * 6 + [next(filter(None, reasons), "no figure")[:60]])
    header = ["case", "figure", "this", "other", "speed", "spread", "passes", ""]
    slower = sum(map(is_slower, compared.values()))
    return (
        f"{text_table(header, rows)}\n{len(speeds)} of {len(rows)} cases compared, "
        f"{slower} slower by more than {MARGIN:.0%}"
    )
