# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs cases in child processes, so that one that fails or hangs loses no other."""

import json
import math
import os
import queue
import subprocess
import sys
import tempfile
import threading
import time
from collections import ChainMap, Counter, OrderedDict, deque
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cases import COLD, FILES, FRESH, GIB, PREPARED, SCRIPTS, TORCH, WARM

CASE_SECONDS = 15
# Soak cases are long, and so is loading PyTorch.
SLOW_CASE_SECONDS = 45
PREPARE_SECONDS, GRACE_SECONDS = 120, 3
# About what a prepared case takes.
TIMING_SECONDS = 0.2
UNPREPARED = {"skipped": "not prepared in time"}
# After this many hangs in a group, the rest of it would only use up the time.
MAX_HANGS = 2
LANE_BYTES = 6 * GIB


def memory_bytes():
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


class Worker:
    """One process, which runs the cases that it is sent."""

    def __init__(self, series, programs, environment):
        if series.program in SCRIPTS:
            command = [sys.executable, str(Path(__file__).with_name(series.program))]
        else:
            command = [str(programs / series.program), "-"]
        environment = dict(environment, PATH=f"{programs}:{environment['PATH']}")
        # PyTorch would start a pool of compilers in each process.
        environment["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
        if series.threads:
            environment["GST_CUDAOPS_THREADS"] = str(series.threads)
        # A process that is killed cannot remove its files, which may be large.
        self.scratch = tempfile.TemporaryDirectory()
        if series.program == FILES:
            environment["TMPDIR"] = self.scratch.name

        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment)
        self.usable = True
        self.lines = queue.Queue()
        threading.Thread(target=self.read, daemon=True).start()

    def read(self):
        with self.process.stdout as output:
            for line in output:
                if line.startswith(b"{"):
                    self.lines.put(line.decode())
        self.lines.put(None)

    def send(self, spec):
        try:
            os.write(self.process.stdin.fileno(), spec.encode() + b"\n")
        except BrokenPipeError:
            pass  # next_result() tells how it ended

    def next_result(self, timeout):
        try:
            line = self.lines.get(timeout=timeout)
            if line is not None:
                return json.loads(line)
            result = {"error": f"the process ended with status {self.process.wait()}"}
        except queue.Empty:
            result = {"error": f"no result after {timeout:.0f} s", "hung": True}
        except ValueError:
            result = {"error": f"unreadable result: {line.strip()}"}
        self.usable = False
        return result

    def close(self):
        self.process.stdin.close()
        for patience in (5 if self.usable else 0, 5):
            try:
                self.process.wait(patience)
                break
            except subprocess.TimeoutExpired:
                self.process.kill()
        self.scratch.cleanup()


def has_failed(result):
    return "error" in result or "skipped" in result


def job_and_size(case):
    return case.name.rpartition("/")[0]


def grouped(cases, key):
    found = OrderedDict()
    for case in cases:
        found.setdefault(key(case), []).append(case)
    return found


def count_lanes(program, work):
    """A process takes as long to start as to prepare a few jobs."""
    wanted = math.ceil(math.sqrt(len(work) * (3 if program == TORCH else 1)))
    return max(1, min(wanted, len(os.sched_getaffinity(0)), memory_bytes() // LANE_BYTES))


def batch_of(case):
    series = case.series
    if series.process == PREPARED:
        return PREPARED, series.program == TORCH
    return (
        case.name if series.process in FRESH else (series.program, series.threads, series.process)
    )


def batches(cases):
    """Cases share a process where they can: starting CUDA takes longer than most of them.
    torch.compile has a batch of its own, and gets the time that the others leave."""
    return grouped(cases, batch_of).values()


def with_cache_in(folder, environment):
    """`environment`, but with a cache folder that holds only GStreamer's registry.
    NVRTC keeps what it compiles in the driver's cache, which moves there too."""
    usual = Path(environment.get("XDG_CACHE_HOME") or Path.home() / ".cache", "gstreamer-1.0")
    if usual.is_dir():
        Path(folder, usual.name).symlink_to(usual.resolve())
    return dict(environment, XDG_CACHE_HOME=folder, CUDA_CACHE_PATH=folder)


class Runner:
    """Runs the cases of one batch at a time, in `environment`."""

    def __init__(self, programs, environment, time_limit, patience):
        self.programs = programs
        self.environment = environment
        self.deadline = time.monotonic() + (time_limit or float("inf"))
        self.patience = patience
        self.hangs = Counter()
        self.workers = {}
        self.lanes = {}  # for each prepared case, which of its program's workers has it

    def reason_to_skip(self, case):
        if time.monotonic() >= self.deadline:
            return "past --time-limit"
        if self.hangs[case.series.groups[0]] >= MAX_HANGS:
            return "other cases of its group hung"
        return None

    def timeout(self, seconds):
        return max(0, min(self.patience * seconds, self.deadline - time.monotonic()))

    def worker_for(self, case, environment=None):
        lane = case.series.program, self.lanes.get(case.name)
        if lane in self.workers and not self.workers[lane].usable:
            self.workers.pop(lane).close()
        if lane not in self.workers:
            self.workers[lane] = Worker(case.series, self.programs, environment or self.environment)
        return self.workers[lane]

    def prepare_case(self, case, deadline):
        """A script stops by itself when its seconds are up, and so keeps what it has compiled."""
        worker = self.worker_for(case)
        seconds = max(min(self.patience * PREPARE_SECONDS, deadline - time.monotonic()), 0.001)
        worker.send(f"{case.spec},prepare=1,alarm={seconds:.3f}")
        result = worker.next_result(seconds + GRACE_SECONDS)
        if result.pop("hung", False):
            return UNPREPARED
        worker.usable &= case.series.program in SCRIPTS or not has_failed(result)
        return result

    def prepare_in_lane(self, lane, waiting, deadline):
        """Returns the results of the cases that it has taken from those `waiting`."""
        found = {}
        while time.monotonic() < deadline:
            try:
                cases = waiting.popleft()
            except IndexError:
                break
            for case in cases:
                self.lanes[case.name] = lane
                found[case.name] = self.prepare_case(case, deadline)
                if found[case.name] is UNPREPARED:
                    # What it has compiled goes with it, and it must not disturb the timing.
                    self.workers.pop((case.series.program, lane)).close()
                    found = dict.fromkeys(found, UNPREPARED)
        return found

    def prepare(self, cases):
        """Compiles and computes references in many processes, each of which later times its own
        cases. It leaves the time for that, and returns the results of those that cannot run."""
        start, work = time.monotonic(), []
        timing = min(TIMING_SECONDS * len(cases), (self.deadline - start) / 2)
        for program, own in grouped(cases, lambda case: case.series.program).items():
            waiting = deque(grouped(own, job_and_size).values())
            lanes = range(count_lanes(program, waiting))
            work += [(lane, waiting, self.deadline - timing) for lane in lanes]
        with ThreadPoolExecutor(len(work)) as pool:
            found = ChainMap(*pool.map(lambda arguments: self.prepare_in_lane(*arguments), work))
        print(f"Prepared {len(found)} cases in {time.monotonic() - start:.0f} s", flush=True)
        results = {case.name: found.get(case.name, UNPREPARED) for case in cases}
        return {name: result for name, result in results.items() if has_failed(result)}

    def measure(self, case):
        if case.series.process not in (COLD, WARM):
            return self.measure_in(case, self.environment)
        with tempfile.TemporaryDirectory() as folder:
            environment = with_cache_in(folder, self.environment)
            if case.series.process == WARM:
                self.measure_in(case, environment)
            return self.measure_in(case, environment)

    def measure_in(self, case, environment):
        reason = self.reason_to_skip(case)
        if reason:
            return {"skipped": reason}

        series, start = case.series, time.monotonic()
        slow = series.program in SCRIPTS or "soak" in series.groups
        worker = self.worker_for(case, environment)
        worker.send(case.spec)
        result = worker.next_result(self.timeout(SLOW_CASE_SECONDS if slow else CASE_SECONDS))
        if result.pop("hung", False):
            self.hangs[series.groups[0]] += 1
            if time.monotonic() >= self.deadline:
                result = {"skipped": "cut short by --time-limit"}
        result["wall_seconds"] = round(time.monotonic() - start, 2)
        if series.program not in SCRIPTS and has_failed(result):
            worker.usable = False
        if series.process in FRESH:
            self.close()
        return result

    def close(self):
        # They end side by side.
        for worker in self.workers.values():
            worker.process.stdin.close()
        while self.workers:
            self.workers.popitem()[1].close()
        self.lanes.clear()

    def run(self, cases):
        """Yields (case, result)."""
        for batch in batches(cases):
            try:
                known = self.prepare(batch) if batch[0].series.process == PREPARED else {}
                for case in batch:
                    yield case, known.get(case.name) or self.measure(case)
            finally:
                self.close()
