# SPDX-License-Identifier: LGPL-2.1-or-later
"""Times the library that halide_jobs.py has compiled. Speaks as case.h says.

Options: library, job, width, height, schedule, and lone and prepare as in frames.c."""

import ctypes
import functools
from ctypes import c_int32, c_uint8, c_uint16, c_uint64, c_void_p

import jobs
from peers import Skip, frame_slots, serve, time_frames
from reference import Reference

TYPE_CODES = {"u": 1, "f": 2}
HOST_DIRTY = 1


class Buffer(ctypes.Structure):
    """halide_buffer_t, of a NumPy array with two axes"""

    _fields_ = (
        ("device", c_uint64),
        ("device_interface", c_void_p),
        ("host", c_void_p),
        ("flags", c_uint64),
        ("type_code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("dimensions", c_int32),
        ("shape", ctypes.POINTER(c_int32)),
        ("padding", c_void_p),
    )

    def __init__(self, array, flags=0):
        height, width = array.shape
        shape = (c_int32 * 8)(0, width, 1, 0, 0, height, width, 0)
        kind = TYPE_CODES[array.dtype.kind], 8 * array.itemsize, 1
        super().__init__(0, None, array.ctypes.data, flags, *kind, 2, shape)


def function_name(job, size, schedule):
    return "{}_{}x{}_{}".format(job, *size, schedule).replace("-", "_")


@functools.lru_cache(maxsize=None)
def reference_of(name, size):
    return Reference(jobs.JOBS[name], size)


def loop(case):
    import numpy

    library, size = ctypes.CDLL(case["library"]), (int(case["width"]), int(case["height"]))
    function = getattr(library, function_name(case["job"], size, case["schedule"]), None)
    if not function:
        raise Skip("the library lacks this job or size")
    reference = reference_of(case["job"], size)
    frame = reference.frames[-1][0].reshape(size[1], -1)
    frame = frame.view(f"u{frame.shape[1] // size[0]}")
    found = numpy.zeros(
        frame.shape, "float32" if reference.job.samples == "float32" else frame.dtype
    )

    # Halide uploads each slot when it first meets it.
    result, count = ctypes.byref(Buffer(found)), frame_slots(case, frame.nbytes)
    slots = [(ctypes.byref(Buffer(frame, HOST_DIRTY)), result) for _ in range(count)]
    slots = slots[:1] if case.get("prepare") else slots
    try:
        if any(function(*slot) for slot in slots):
            raise ValueError("Halide has failed")
        finish = functools.partial(library.halide_device_sync, None, result)
        figures = {} if case.get("prepare") else time_frames(case, function, slots, finish)
        library.halide_copy_to_host(None, result)
    finally:
        for buffer in [result] + [slot[0] for slot in slots]:
            library.halide_device_free(None, buffer)
    reference.check(found.view(reference.job.samples))
    return figures


if __name__ == "__main__":
    serve({"loop": loop})
