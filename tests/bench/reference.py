# SPDX-License-Identifier: LGPL-2.1-or-later
"""For peers in Python: a job's frames, and the result that the plugin's CPU back end gives."""

import json
import subprocess
import tempfile
from pathlib import Path

import jobs
import streams
from cases import PIPELINE

# As BENCH_CHECKED_FRAMES.
CHECKED_FRAMES = 2
FLOAT_SLACK = 4e-3


def without_padding(data, size, width, height):
    """The `size` bytes of a picture of one plane, or of NV12, whose rows are all alike."""
    rows = size // width if 2 * size == 3 * width * height else height
    return data if data.size == size else data.reshape(rows, -1)[:, : size // rows].ravel()


class Reference:
    """`frames` has a list of flat arrays for each frame, and `result` is that of the last."""

    def __init__(self, job, size):
        import numpy

        self.job, self.size = job, size
        with tempfile.TemporaryDirectory() as folder:
            spec = f"reference,{jobs.options(job, *size)},inputs=1,folder={jobs.escape(folder)}"
            answer = json.loads(subprocess.run([PIPELINE, spec], stdout=subprocess.PIPE).stdout)
            if "result_bytes" not in answer:
                raise ValueError(f"no reference: {answer}")
            files = {path.name: numpy.fromfile(path, "uint8") for path in Path(folder).iterdir()}
        self.result = files["result"]
        self.frames = [
            [
                self.samples(source, files[f"{number}-{0 if source.still else frame}"])
                for number, source in enumerate(job.inputs)
            ]
            for frame in range(CHECKED_FRAMES)
        ]

    def samples(self, source, data):
        size = source.size or self.size
        data = without_padding(data, streams.frame_bytes(source, self.size), *size)
        return data.view(streams.FORMATS[source.format].samples)

    def check(self, found):
        """Peers fuse multiplies and adds, or work in fixed point, so their bits differ."""
        import numpy

        expected = without_padding(self.result, found.nbytes, *self.size).view(found.dtype)
        slack = self.job.slack or (FLOAT_SLACK if found.dtype.kind == "f" else 1)
        errors = abs(found.ravel().astype("float32") - expected)
        wrong = numpy.count_nonzero(~(errors <= slack))
        if wrong > self.job.ties * found.size:
            raise ValueError(f"wrong result in {wrong} of {found.size}, by up to {errors.max():g}")
