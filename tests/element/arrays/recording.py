#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""A .npy output loads however its process ends, and is right or an error down a pipe."""

import io
import os
import resource
import shlex
import signal
import subprocess
import time
import unittest
from pathlib import Path

from launch import BACKEND, TIMEOUT, Case, noise, np, npy, raw, video, wav

ELEMENT = "cudaexpr backend=" + BACKEND
TO_NPY = " ! " + ELEMENT + " expr=a ! application/x-npy ! "
# Each frame holds its own number.
COUNTER = (
    "videotestsrc {} ! video/x-raw,format=GRAY8,width=16,height=8,framerate=30/1 ! "
    + ELEMENT
    + ' expr="n % 256" ! application/x-npy ! {}'
)
FRAME_BYTES, HEADER_BYTES = 128, 128
SINKS = "filesink location=out", "queue ! filesink location=out"
equal = np.testing.assert_array_equal


def start(pipeline, **options):
    command = ["gst-launch-1.0", "-q", *shlex.split(pipeline)]
    # A log, such as the leak tracer's, would count as the pipeline's own messages.
    options["env"] = dict(options.get("env", os.environ), GST_DEBUG="0")
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)


def await_true(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)


def size_of_output():
    return os.path.getsize("out") if os.path.exists("out") else 0


def limit_files(size):
    """A full disk, for the child alone."""

    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return limit


class Interrupted(Case):
    def check_frames(self):
        """All but the last second of those that were written."""
        frames = np.load("out")
        written = (size_of_output() - HEADER_BYTES) // FRAME_BYTES
        self.assertGreaterEqual(len(frames), max(written - 30, 1))
        equal(frames, np.broadcast_to(np.arange(len(frames))[:, None, None] % 256, frames.shape))
        self.assertEqual(frames.shape[1:], (8, 16))
        os.remove("out")

    def test_signals(self):
        for how, sink in zip((signal.SIGINT, signal.SIGTERM, signal.SIGKILL), SINKS * 2):
            with self.subTest(how), start(COUNTER.format("is-live=true", sink)) as process:
                await_true(lambda: size_of_output() > 35 * FRAME_BYTES)
                process.send_signal(how)
                process.communicate(timeout=TIMEOUT)
                self.check_frames()

    def test_a_sink_that_is_far_behind(self):
        sink = "queue ! identity sleep-time=20000 ! filesink location=out"
        with start(COUNTER.format("", sink)) as process:
            await_true(lambda: size_of_output() > 50 * FRAME_BYTES)
            process.terminate()
            process.communicate(timeout=TIMEOUT)
        self.check_frames()

    def test_a_source_that_fails(self):
        source = "is-live=true ! identity error-after=45"
        with start(COUNTER.format(source, SINKS[0])) as process:
            self.assertIn(b"ERROR", process.communicate(timeout=TIMEOUT)[1])
        self.assertGreaterEqual(len(np.load("out")), 45 - 30)
        self.check_frames()

    def test_a_source_that_fails_before_the_sink_could_play(self):
        for _ in range(10):
            with start(COUNTER.format("! identity error-after=200", SINKS[0])) as process:
                self.assertIn(b"ERROR", process.communicate(timeout=TIMEOUT)[1])
            self.check_frames()

    def test_a_source_that_is_stopped_leaves_whole_rows(self):
        x = np.arange(10000, dtype="f4").reshape(100, 100)
        equal(self.output(npy("x", x) + " num-buffers=1 ! cudaexpr expr=a ! OUT"), x[:9])

    def test_an_empty_source_gives_an_empty_array(self):
        self.assertEqual(self.output(raw("x", np.zeros(0)) + TO_NPY + "OUT").shape, (0,))

    def test_a_full_disk(self):
        # The plugin's registry has to be written before the disk is full.
        self.need("cudaexpr")
        for source, sink, frames in (
            ("", SINKS[0], 1000),
            ("", SINKS[1], 1000),
            ("is-live=true", SINKS[0], 40),
            ("is-live=true", SINKS[1], 40),
        ):
            limit = limit_files(HEADER_BYTES + frames * FRAME_BYTES + 50)
            with self.subTest(source + sink):
                with start(COUNTER.format(source, sink), preexec_fn=limit) as process:
                    self.assertIn(b"ERROR", process.communicate(timeout=TIMEOUT)[1])
                self.check_frames()

    def test_a_full_disk_keeps_the_rows_of_an_array(self):
        self.need("cudaexpr")
        x = np.arange(3000000, dtype="f4").reshape(-1, 1000)
        pipeline = "{} ! {} expr=a ! {}".format(npy("x", x), ELEMENT, SINKS[0])
        with start(pipeline, preexec_fn=limit_files(5000000)) as process:
            self.assertIn(b"ERROR", process.communicate(timeout=TIMEOUT)[1])
        rows = np.load("out")
        self.assertGreater(len(rows), 0)
        equal(rows, x[: len(rows)])

    def test_a_source_that_stalls_is_counted_to_its_last_sample(self):
        def loads_whole():
            return size_of_output() > HEADER_BYTES and len(np.load("out")) == 1000

        for sink in SINKS:
            with self.subTest(sink), start(
                "fdsrc" + TO_NPY + sink, stdin=subprocess.PIPE
            ) as process:
                try:
                    for part in np.arange(1000, dtype="f4").reshape(-1, 1000 // 4):
                        process.stdin.write(part.tobytes())
                        process.stdin.flush()
                        time.sleep(0.05)
                    await_true(loads_whole)
                finally:
                    process.kill()
            equal(np.load("out"), np.arange(1000))
            os.remove("out")


class Pipe(Case):
    def pipe(self, source, data=None):
        with start(source + TO_NPY + "fdsink", stdin=subprocess.PIPE) as process:
            out, messages = process.communicate(data, timeout=TIMEOUT)
        return out, messages.decode()

    def check(self, source, expected, data=None):
        out, messages = self.pipe(source, data)
        file = io.BytesIO(out)
        equal(np.load(file), expected)
        self.assertEqual((file.read(), messages), (b"", ""))

    def test_a_parser_that_has_not_estimated_its_length(self):
        self.need("rawvideoparse")
        x = np.random.RandomState(0).randint(0, 256, (7, 8, 16)).astype("u1")
        self.check(video("x", x, "gray8", size=(8, 16)) + " ! identity sleep-time=20000", x)

    def test_known_lengths(self):
        self.need("wavparse", "rawvideoparse")
        x = np.random.RandomState(0).randint(0, 256, (7, 8, 16)).astype("u1")
        samples = noise((4411, 2), 16)
        self.check(raw("x", x.astype("f4")), x.ravel())
        self.check(video("x", x, "gray8", size=(8, 16)), x)
        self.check(wav("x", samples, 16, 44100) + " ! wavparse", samples * 2**15)
        npy("x", x)
        self.check("fdsrc", x, Path("x").read_bytes())

    def test_the_shortest_input_gives_the_length(self):
        x = np.arange(900, dtype="f4")
        source = "{} ! e. {} ! e. cudaadd backend={} name=e".format(
            raw("x", x), raw("y", x[:700]), BACKEND
        )
        equal(np.load(io.BytesIO(self.pipe(source)[0])), 2 * x[:700])

    def test_an_unknown_length_is_an_error_whose_remedies_work(self):
        data = np.arange(1000, dtype="f4").tobytes()
        out, messages = self.pipe("fdsrc", data)
        self.assert_says(messages, "ERROR", "src", "filesink", "application/octet-stream")
        with start(
            "fdsrc ! " + ELEMENT + " expr=a ! application/octet-stream ! fdsink",
            stdin=subprocess.PIPE,
        ) as process:
            self.assertEqual(process.communicate(data, timeout=TIMEOUT), (data, b""))

    def test_a_wrong_length_is_an_error(self):
        npy("x", np.ones(1000, "f4"))
        self.assert_says(self.pipe("fdsrc", 2 * Path("x").read_bytes())[1], "ERROR", "longer")
        self.assert_says(self.pipe("filesrc location=x num-buffers=1 blocksize=528")[1], "ERROR")

    def test_a_sink_that_appends_and_a_tee_get_one_header(self):
        x = np.arange(600000, dtype="f4").reshape(-1, 3)
        source = npy("x", x) + " ! cudaexpr expr=a ! "
        for _ in range(2):
            self.assertEqual(self.launch(source + "OUT append=true"), (None, []))
        self.assertEqual(Path("out").read_bytes(), 2 * Path("x").read_bytes())

        branches = "tee name=t ! queue ! filesink location=copy t. ! queue ! cudaexpr expr=-a ! OUT"
        equal(self.output(source + branches), -x)
        equal(np.load("copy"), x)


if __name__ == "__main__":
    unittest.main()
