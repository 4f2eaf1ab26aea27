# SPDX-License-Identifier: LGPL-2.1-or-later
"""Lays results out as tables, for the terminal and for Markdown."""

from collections import OrderedDict

import standings


def number(value):
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 3):.3g}"


def merge(runs):
    """The latest result of each case. A figure outranks a later skip."""
    merged = OrderedDict()
    for run in runs:
        for name, result in run["results"].items():
            if "skipped" not in result or name not in merged:
                merged[name] = result
    return with_fastest_forms(merged)


def with_fastest_forms(results):
    """Adds NAME, as the fastest of the cases NAME:FORM that gave the right result."""
    found = OrderedDict(results)
    timed = [item for item in sound(results).items() if ":" in item[0] and "us" in item[1]]
    for name, result in sorted(timed, key=lambda item: -item[1]["us"]):
        found[name.partition(":")[0]] = result
    return found


def sound(results):
    """Without the figures of cases that gave a wrong result."""
    return OrderedDict(item for item in results.items() if "error" not in item[1])


def cell(results, name, key):
    """A rate or the time of a frame comes with the spread of its rounds."""
    result = results.get(name, {})
    if key not in result:
        return ""
    timed = key in ("gbps", "per_second", "us", "seconds") and "spread" in result
    spread = f" ({result['spread']:.0%})" if timed else ""
    return number(result[key]) + spread + " WRONG" * ("error" in result)


def markdown_table(header, rows):
    lines = [header, ["---"] * len(header)] + rows
    return "\n".join("| " + " | ".join(line) + " |" for line in lines)


def text_table(header, rows):
    lines = [[text.replace("`", "") for text in line] for line in [header] + rows]
    widths = [max(map(len, column)) for column in zip(*lines)]
    return "\n".join(
        "  ".join(text.ljust(width) for text, width in zip(line, widths)).rstrip() for line in lines
    )


def without_blanks(header, rows):
    rows = [row for row in rows if any(row[1:])]
    kept = [i for i in range(len(header)) if i == 0 or any(row[i] for row in rows)]
    return [header[i] for i in kept], [[row[i] for i in kept] for row in rows]


def percent(share):
    return "" if not share else f"{share:.0%}" if share >= 0.01 else f"{share:.2%}"


def times(lead):
    return f"{lead:.2f}" if lead and lead < 2 else f"{lead:.1f}" if lead else ""


def standing_cells(one):
    floor = f"{number(one.floor)} ({one.bound})" if one.floor else ""
    peer = f"{number(one.peer_us)} ({one.peer})" if one.peer else ""
    return [number(one.us), floor, percent(one.share), peer, times(one.lead)]


STANDING_TITLES = ["µs", "Floor", "Of it", "Best peer", "Times as fast"]


def sweep_table(results):
    """(header, rows): frames that wait, and then frames that come alone."""
    lone = {one.name: one for one in standings.worst_first(results, standings.LONE)}
    rows = []
    for one in standings.worst_first(results):
        alone = lone.get(one.name)
        more = [number(alone.us), percent(alone.share), times(alone.lead)] if alone else [""] * 3
        rows.append([one.name, *standing_cells(one), *more])
    return without_blanks(["Worst first", *STANDING_TITLES, "Lone, µs", "Of floor", "Times"], rows)
