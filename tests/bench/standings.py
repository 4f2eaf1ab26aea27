# SPDX-License-Identifier: LGPL-2.1-or-later
"""Sets each case of the sweep against its floor and its best peer."""

import re
from collections import namedtuple

import streams
from jobs import JOBS
from sweep import PEERS, parse_size

WAITING, LONE = "us", "lone_us"


class Standing(namedtuple("Standing", "job size us floor bound peer peer_us")):
    """The microseconds of a frame. What was not measured is None."""

    @property
    def name(self):
        return f"{self.job.name}/{self.size}"

    @property
    def share(self):
        """Of the floor's speed. A job that the GPU's cache spares some bytes is at its floor."""
        return self.floor and min(self.floor / self.us, 1)

    @property
    def lead(self):
        return self.peer_us and self.peer_us / self.us


def moved_bytes(job, size, written, cache_bytes):
    """What stays from frame to frame is free if it takes no more than half of the cache."""
    read = [streams.frame_bytes(source, size) for source in job.inputs]
    read[0] *= job.needed(*size) if job.needed else 1
    kept = job.state * size[0] * size[1]
    kept += sum(count for count, source in zip(read, job.inputs) if source.still)
    streamed = sum(count for count, source in zip(read, job.inputs) if not source.still)
    return streamed + written + (kept if kept > cache_bytes / 2 else 0)


def find_floor(results, job, size, written, key):
    """(microseconds, what sets them)"""
    try:
        copy, arithmetic = results["floor/copy"], results["floor/arithmetic"]
        moved = moved_bytes(job, size, written, copy["cache_bytes"])
        operations = job.operations * size[0] * size[1]
        return max(
            (copy["us"] * moved / copy["bytes"], "bytes"),
            (arithmetic["us"] * operations / arithmetic["operations"], "operations"),
            (results["floor/pipeline"][key], "pipeline"),
        )
    except KeyError:
        return None, None


def best_peer(results, prefix, key):
    """(its name, microseconds)"""
    timed = [
        (result[key], label)
        for way, label in PEERS.items()
        for name, result in results.items()
        if name.partition(":")[0] == f"{prefix}/{way}" and key in result
    ]
    return min(timed)[::-1] if timed else (None, None)


def worst_first(results, key=WAITING):
    """From results that are all right. Those that lose to a peer lead the list."""
    found = []
    for name, result in results.items():
        match = re.fullmatch(r"(([^/]+)/((\w+)(-cpu)?))/ours", name)
        if match and match.group(2) in JOBS and key in result:
            prefix, job, label, size, on_cpu = match.groups()
            written, known = result["result_bytes"], {} if on_cpu else results
            floor = find_floor(known, JOBS[job], parse_size(size), written, key)
            peer = best_peer(results, prefix, key)
            found.append(Standing(JOBS[job], label, result[key], *floor, *peer))
    return sorted(found, key=lambda one: (min(one.lead or 1, 1), one.share or 0))
