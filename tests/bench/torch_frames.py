# SPDX-License-Identifier: LGPL-2.1-or-later
"""Times the jobs of torch_jobs.py and its kin under torch.compile. Speaks as case.h says.

Options: job, width, height, backend, and lone and prepare as in frames.c."""

import functools
import importlib

import jobs
import streams
from peers import Skip, frame_slots, serve, time_frames
from reference import Reference

MODULES = "torch_jobs", "torch_geometry", "torch_signals", "torch_filters"
MIN_GRAPH_FRAMES = 128
# No checks at each call.
OPTIONS = {"size_asserts": False, "assert_indirect_indexing": False}
# For all but filters, values are computed again rather than kept in memory.
RECOMPUTE = {
    "realize_reads_threshold": 1000,
    "realize_acc_reads_threshold": 1000,
    "realize_opcount_threshold": 1000,
}


def compile_job(job, size):
    import torch

    name = (job.name if job.torch is True else job.torch).replace("-", "_")
    module = next(one for one in map(importlib.import_module, MODULES) if hasattr(one, name))
    function = getattr(module, name)

    def run(*tensors):
        return function(job, size, *tensors)

    # PyTorch keeps what it has compiled with the code, and would search all jobs at each call.
    run.__code__ = run.__code__.replace()
    options = dict(OPTIONS, **({} if module.__name__ == "torch_filters" else RECOMPUTE))
    return torch.compile(run, fullgraph=True, dynamic=False, options=options)


def upload(array, source, device):
    import numpy
    import torch

    if source.format == "cube":
        array = numpy.array(array.tobytes().split()[2:], "float32")
    return torch.tensor(array.view("int16") if array.dtype == "uint16" else array, device=device)


def download(planes, job):
    import numpy

    found = numpy.concatenate([plane.cpu().numpy().ravel() for plane in planes])
    kinds = {"int32": "uint8", "int16": "int16" if streams.is_audio(job.inputs) else "uint16"}
    return found.view(kinds.get(found.dtype.name, found.dtype))


class Compiled:
    """One job at one size, whose result has been checked."""

    def __init__(self, name, width, height, device):
        import torch
        import torch_jobs

        if device == "cuda" and not torch.cuda.is_available():
            raise Skip("PyTorch finds no GPU")
        # With TF32 a convolution has 11 bits.
        torch.backends.cudnn.allow_tf32 = False
        self.job = jobs.JOBS[name]
        self.function = compile_job(self.job, (width, height))
        self.finish = torch.cuda.synchronize if device == "cuda" else lambda: None

        reference = Reference(self.job, (width, height))
        frames = [
            [upload(*pair, device) for pair in zip(frame, self.job.inputs)]
            for frame in reference.frames
        ]
        self.first = frames[0]
        self.state = torch_jobs.FIRST_STATES.get(name, lambda a: [])(self.first[0])
        results = [self.step(*frame) for frame in frames]
        reference.check(download(results[-1], self.job))

    def step(self, *frame):
        result, kept = self.function(*frame, *self.state), len(self.state)
        if kept:
            result, self.state = result[:-kept], result[-kept:]
        return result

    def slots(self, case):
        inputs = list(zip(self.job.inputs, self.first))
        smallest = min(tensor.nbytes for source, tensor in inputs if not source.still)
        return [
            [tensor if source.still else tensor.clone() for source, tensor in inputs]
            for _ in range(frame_slots(case, smallest))
        ]


@functools.lru_cache(maxsize=None)
def compile_once(*key):
    return Compiled(*key)


def compiled_for(case):
    return compile_once(case["job"], int(case["width"]), int(case["height"]), case["backend"])


def loop(case):
    compiled = compiled_for(case)
    if case.get("prepare"):
        return {}
    step = compiled.step if compiled.state else compiled.function
    return time_frames(case, step, compiled.slots(case), compiled.finish)


def graph(case):
    """The kernels alone. A graph is tied to its addresses, so it cannot serve a stream."""
    import torch

    compiled = compiled_for(case)
    if case.get("prepare"):
        return {}
    slots = compiled.slots(case)
    slots *= MIN_GRAPH_FRAMES // len(slots) + 1
    # The graph reads the first state, so that must outlive it.
    first_state = compiled.state
    captured = torch.cuda.CUDAGraph()
    with torch.cuda.graph(captured):
        for slot in slots:
            compiled.step(*slot)
    compiled.state = first_state
    return time_frames(dict(case, lone=0), captured.replay, [()], compiled.finish, len(slots))


if __name__ == "__main__":
    serve({"loop": loop, "graph": graph})
