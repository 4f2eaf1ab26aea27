# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs cases in child processes, so that one that fails or hangs loses no other."""

import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter, OrderedDict
from pathlib import Path

from cases import COLD, FILES, FRESH, GIB, SCRIPTS, TORCH, WARM

CASE_SECONDS = 15
# Soak cases are long, and so is loading PyTorch.
SLOW_CASE_SECONDS = 45
PREPARE_SECONDS = 120
# After this many hangs in a group, the rest of it would only use up the time.
MAX_HANGS = 2
TORCH_PROCESS_BYTES = 4 * GIB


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


def job_and_size(case):
    return case.name.rpartition("/")[0]


def batches(cases):
    """Cases share a process where they can: starting CUDA takes longer than most of them."""
    found = OrderedDict()
    for case in cases:
        series = case.series
        alone = series.process in FRESH
        key = case.name if alone else (series.program, series.threads, series.process)
        found.setdefault(key, []).append(case)
    return found.values()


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
        self.lanes = {}  # job and size -> the key of its worker, where a batch has several

    def reason_to_skip(self, case):
        if time.monotonic() >= self.deadline:
            return "past --time-limit"
        if self.hangs[case.series.groups[0]] >= MAX_HANGS:
            return "other cases of its group hung"
        return None

    def timeout(self, seconds):
        return max(0, min(self.patience * seconds, self.deadline - time.monotonic()))

    def worker_for(self, case, environment=None):
        lane = self.lanes.get(job_and_size(case))
        if lane in self.workers and not self.workers[lane].usable:
            self.workers.pop(lane).close()
        if lane not in self.workers:
            self.workers[lane] = Worker(case.series, self.programs, environment or self.environment)
        return self.workers[lane]

    def prepare(self, cases):
        """Compiles the jobs side by side. What fails here fails again, and is told, in its case."""
        count = max(1, min(2 * len(os.sched_getaffinity(0)), memory_bytes() // TORCH_PROCESS_BYTES))
        sent = []
        for case in cases:
            self.lanes.setdefault(job_and_size(case), len(self.lanes) % count)
            sent.append(self.worker_for(case))
            sent[-1].send("prepare," + case.spec.partition(",")[2])
        for worker in sent:
            if worker.usable:
                worker.next_result(self.timeout(PREPARE_SECONDS))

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
        if series.program not in SCRIPTS and ("error" in result or "skipped" in result):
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
                if batch[0].series.program == TORCH and not self.reason_to_skip(batch[0]):
                    self.prepare(batch)
                for case in batch:
                    yield case, self.measure(case)
            finally:
                self.close()
