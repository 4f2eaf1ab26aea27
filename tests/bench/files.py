# SPDX-License-Identifier: LGPL-2.1-or-later
"""Times each way that users have to add two files, and NumPy's. Speaks as case.h says."""

import functools
import importlib.util
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from peers import ROUNDS, Skip, serve, spread, timed

README = Path(__file__).resolve().parents[2] / "README.md"
# A prime, so that a result from the wrong place cannot match.
PERIOD = 65521


@functools.lru_cache(maxsize=1)
def make_inputs(size):
    """Returns a temporary folder with x.npy and y.npy, each of `size` bytes of float32."""
    import numpy

    folder = tempfile.TemporaryDirectory()
    for seed, name in enumerate(("x.npy", "y.npy")):
        table = numpy.random.RandomState(seed).rand(PERIOD).astype(numpy.float32)
        with Path(folder.name, name).open("wb") as file:
            numpy.save(file, numpy.resize(table, size // 4))
            # Otherwise the first case would compete with the writing of its inputs.
            file.flush()
            os.fsync(file.fileno())
    return folder


def measure(case, add):
    """Times add(folder), which makes z.npy there."""
    import numpy

    size = int(case["size"])
    folder = Path(make_inputs(size).name)
    x, y = (numpy.load(str(folder / name), mmap_mode="r") for name in ("x.npy", "y.npy"))
    expected = x[:PERIOD] + y[:PERIOD]
    seconds = []
    for _ in range(1 + ROUNDS):
        seconds.append(timed(add, folder))
        z = numpy.load(str(folder / "z.npy"), mmap_mode="r")
        periods = (z[start : start + PERIOD] for start in range(0, len(z), PERIOD))
        if z.shape != x.shape or any((part != expected[: len(part)]).any() for part in periods):
            raise ValueError("wrong result")
        (folder / "z.npy").unlink()

    seconds = sorted(seconds[1:])
    median = seconds[ROUNDS // 2]
    return {
        "seconds": median,
        "gbps": 3e-9 * size / median,
        "per_second": 1 / median,
        "spread": spread(seconds),
    }


def program(case, *words, env=None):
    """All of it counts, with the start of Python, of GStreamer and of CUDA."""

    def add(folder):
        subprocess.check_call(words, cwd=str(folder), stdout=subprocess.DEVNULL, env=env)

    return measure(case, add)


def command(case):
    return program(case, "cudaops", "a + b", "x.npy", "y.npy", "-o", "z.npy")


def script(case, modules, adding):
    text = (
        f"import {modules}; x, y = map(numpy.load, ['x.npy', 'y.npy']); numpy.save('z', {adding})"
    )
    path = filter(None, [str(README.with_name("python")), os.environ.get("PYTHONPATH")])
    return program(
        case, sys.executable, "-c", text, env=dict(os.environ, PYTHONPATH=":".join(path))
    )


def evaluate(case):
    if not importlib.util.find_spec("gi"):
        raise Skip("needs PyGObject")
    return script(case, "cudaops, numpy", "cudaops.evaluate('a + b', x, y)")


def readme(case):
    text = README.read_text(encoding="utf-8").replace("\\\n", "")
    line = re.search(r"^gst-launch-1\.0 .*x\.npy.*y\.npy.*", text, re.MULTILINE).group(0)
    return program(case, *line.split())


def numpy_files(case):
    """Python is already running, and the sum takes the place of one input."""
    import numpy
    from numpy.lib import format as npy

    def read(path):
        with path.open("rb") as file:
            npy.read_magic(file)
            return numpy.fromfile(file, npy.read_array_header_1_0(file)[2])

    def add(folder):
        x = read(folder / "x.npy")
        numpy.add(x, read(folder / "y.npy"), out=x)
        with (folder / "z.npy").open("wb") as file:
            npy.write_array_header_1_0(file, npy.header_data_from_array_1_0(x))
            x.tofile(file)

    return measure(case, add)


if __name__ == "__main__":
    serve(
        {
            "command": command,
            "readme": readme,
            "script": evaluate,
            "numpy-script": lambda case: script(case, "numpy", "numpy.add(x, y, out=x)"),
            "numpy-files": numpy_files,
        }
    )
