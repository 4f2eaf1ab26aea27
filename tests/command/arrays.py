#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""The cudaops command on arrays and raw data: options, printing, names, pipes and mistakes."""

import io
import json
import os
import pty
import re
import signal
import subprocess
import threading
import time
import unittest

from launch import TIMEOUT, np
from numpy.testing import assert_allclose, assert_array_equal
from shell import COMMAND, Case, read, run, write

X = np.arange(6, dtype="f4").reshape(2, 3) / 10
Y = np.array([[1, 2, 3], [10, 20, 30]], "f4")


class Arrays(Case):
    def setUp(self):
        super().setUp()
        np.save("x.npy", X)
        np.save("y.npy", Y)


class Results(Arrays):
    def test_sum(self):
        self.both_ways("a + b", "x.npy", "y.npy", "-o", "z.npy")
        assert_array_equal(np.load("z.npy"), X + Y)
        self.assertEqual(np.load("z.npy").dtype, "f4")

    def test_values_are_printed(self):
        self.assertEqual(
            self.cudaops("a + b", "x.npy", "y.npy"), b"[[   1,  2.1,  3.2],\n [10.3, 20.4, 30.5]]\n"
        )
        self.assertEqual(
            self.cudaops("1 / (a - 0.5) * a / a", "x.npy").split()[1::5], [b"nan,", b"inf]]"]
        )

    def test_printed_values_read_back(self):
        random = np.random.RandomState(1)
        for dtype in "f2", "f4", "f8", "u1", "i1", "u2", "i2", "u4", "i4":
            array = np.frombuffer(random.bytes(240 * np.dtype(dtype).itemsize), dtype)
            array = np.nan_to_num(array).reshape(4, 6, 10)
            np.save("x.npy", np.asfortranarray(array) if dtype == "f4" else array)
            for options in [], ["--json"]:
                printed = json.loads(self.cudaops("a", "x.npy", *options).decode())
                assert_array_equal(np.array(printed).astype(dtype), array)

    def test_complex_values(self):
        np.save("x.npy", np.array([1 + 2j, 3 - 1.5j]))
        self.assertEqual(self.cudaops("a * a", "x.npy"), b"[-3+4j, 6.75-9j]\n")
        self.assertEqual(self.cudaops("a * a", "x.npy", "--json"), b"[[-3, 4], [6.75, -9]]\n")

    def test_report(self):
        arguments = ["--report", "worst = max(abs(a - b)); n2 = sum(a * 0 + 2)", "x.npy", "y.npy"]
        self.assertEqual(self.cudaops(*arguments).split(), [b"worst", b"n2", b"29.5", b"12"])
        self.assertEqual(self.cudaops(*arguments, "--json"), b'{"worst": 29.5, "n2": 12}\n')
        line = self.cudaops(*arguments, "--print-pipeline")
        self.assertIn(b"worst=(double)29.5,", run([b"sh", b"-c", line]).out)

    def test_report_by_windows(self):
        np.arange(6, dtype="f4").tofile("x.f32")
        table = self.cudaops("-r", "m = mean(a)", "--window=3", "x.f32")
        self.assertEqual(table.split(), b"sample m 0 1 3 4".split())

    def test_raw_files_go_by_their_names(self):
        X.astype("f8").tofile("x.f64")
        Y.astype("i2").tofile("y.bin")
        self.both_ways("a + b", "x.f64", "y.bin", "--b-sample-type", "int16", "-o", "z.f16")
        assert_array_equal(np.fromfile("z.f16", "f2"), (X.astype("f8") + Y).astype("f2").ravel())

    def test_raw_frames_with_caps(self):
        self.need("rawvideoparse")
        for options, shape in (
            (["--caps=video/x-raw,format=GRAY8,width=63,height=41"], (3, 41, 63)),
            (["--caps=video/x-raw,format=RGB,width=5,height=3"], (2, 3, 5, 3)),
            (
                ["--a-caps=video/x-bayer,format=rggb,width=8,height=4", "--a-blocksize=32"],
                (3, 4, 8),
            ),
        ):
            frames = np.arange(np.prod(shape)).reshape(shape).astype("u1")
            frames.tofile("x.raw")
            self.both_ways("255 - a", "x.raw", *options, "-o", "z.npy")
            assert_array_equal(np.load("z.npy").squeeze(), 255 - frames)
            self.assertEqual(self.cudaops("a", "x.raw", *options, "-o", "-"), frames.tobytes())

    def test_raw_yuv_of_an_odd_size(self):
        self.need("rawvideoparse", "capssetter")
        luma = np.arange(15, dtype="u1").reshape(3, 5) * 10
        write("x.yuv", 2 * (luma.tobytes() + bytes([128] * 12)))
        self.assertIn("--a-caps=", self.refusal("a", "x.yuv", "-o", "z.npy"))
        wrong = "--a-caps=video/x-raw,format=I420,width=4,height=4"
        self.assertIn("frames of 24", self.refusal("a", "x.yuv", wrong, "-o", "z.npy"))
        for name in "I420", "NV12":
            caps = "--a-caps=video/x-raw,format={},width=5,height=3,colorimetry=1:4:0:0".format(
                name
            )
            self.both_ways("a", "x.yuv", caps, "-o", "z.npy")
            assert_array_equal(np.load("z.npy"), np.stack([np.dstack([luma] * 3)] * 2))

    def test_raw_sound_with_caps(self):
        self.need("rawaudioparse")
        np.array([100, -200, 300, 400], "i2").tofile("x.pcm")
        caps = "--a-caps=audio/x-raw,format=S16LE,rate=48000,channels=2,layout=interleaved"
        self.assertIn(caps, self.refusal("a", "x.pcm", "-o", "z.raw"))
        self.both_ways("[a[1], a[0]]", "x.pcm", caps, "-o", "z.raw")
        assert_array_equal(np.fromfile("z.raw", "i2"), [-200, 100, 400, 300])


class Options(Arrays):
    def test_properties(self):
        self.both_ways(
            "a * k0 + lift",
            "--k0",
            "-2",
            "--params=lift = 3",
            "--output-type",
            "float64",
            "x.npy",
            "-o",
            "z.npy",
        )
        assert_array_equal(np.load("z.npy"), (X * -2 + 3).astype("f8"))

    def test_help_has_every_property_and_function(self):
        text = self.cudaops("--help").decode()
        with open(os.path.join(os.environ["CUDAOPS_SOURCE_DIR"], "docs", "elements.md")) as file:
            rows = re.findall(r"^\| `([-a-z0-9]+)` \|.*\|.*\|.*\|$", file.read(), re.M)
        for name in set(rows) - {"active-backend", "stats", "min-inputs"}:
            self.assertRegex(text, r"--(a-)?{}\b".format(name))
        for name in "hypot", "percentile", "blur", "tonemap":
            self.assertIn(name, text)

    def test_switches_take_no_operand(self):
        for option, setting in (
            ("--qos=false", b"qos=false"),
            ("--process-alpha", b"process-alpha=true"),
            ("--b-scale", b"sink_1::scale=true"),
        ):
            line = self.cudaops(
                "--print-pipeline", option, "a + b", "x.npy", "y.npy", "-o", "z.npy"
            )
            self.assertIn(setting, line)

    def test_formula_that_starts_with_a_minus(self):
        self.assertEqual(
            self.cudaops("-floor(a / 7)", "y.npy", "--json"), b"[[-0, -0, -0], [-1, -2, -4]]\n"
        )

    def test_formula_from_a_file(self):
        write("my formula", b"# Twice\nd = a * 2;\nd + b\n")
        self.both_ways("-f", "my formula", "x.npy", "y.npy", "-o", "z.npy")
        assert_array_equal(np.load("z.npy"), X * 2 + Y)

    def test_formula_of_several_lines(self):
        self.both_ways('# "It\'s" \\ ! é\n\ta != 0 ? !a : 5', "x.npy", "-o", "z.npy")
        assert_array_equal(np.load("z.npy"), np.where(X, 0, 5))

    def test_back_end_is_told(self):
        result = run(COMMAND + ["-v", "a", "x.npy"])
        self.assertEqual(result.err, "Back end: {}\n".format(COMMAND[1].split("=")[1]))

    def test_little_work_stays_on_the_cpu(self):
        with open("large.f32", "wb") as file:
            file.truncate(65 << 20)
        self.assertEqual(run(["cudaops", "-v", "a", "x.npy"]).err, "Back end: cpu\n")
        for arguments, on_cpu in (
            (["sqrt(a * a + 1) / 2", "large.f32"], True),
            (["sin(a) + cos(a) + exp(a) + log(a)", "large.f32"], False),
            (["mean(prev(a, j) for j in 0..99)", "large.f32"], False),
            (["mean(prev(a, j) for j in 0..99)", "x.npy"], True),
            (["a", "x.npy", "--backend=auto"], False),
            (["a", "x.npy", "--cuda-device-id=0"], False),
        ):
            result = run(["cudaops", "--print-pipeline", "-o", "z.npy"] + arguments)
            self.assertEqual((result.status, b"backend=cpu" in result.out), (0, on_cpu), arguments)

    def test_plugin_needs_no_path(self):
        bare = dict(
            os.environ, GST_PLUGIN_PATH="", GST_REGISTRY=os.environ["GST_REGISTRY"] + ".bare"
        )
        line = self.cudaops("--print-pipeline", "a * 2", "x.npy", "-o", "z.npy", env=bare)
        self.assertEqual(
            self.cudaops("a", "y.npy", "--json", env=bare), b"[[1, 2, 3], [10, 20, 30]]\n"
        )
        self.assertEqual(run(["sh", "-c", line], env=bare).status, 0)
        assert_array_equal(np.load("z.npy"), X * 2)


class Names(Arrays):
    def test_odd_names(self):
        for name in (
            b"two words",
            b"x ! fakesink name=a",
            b'it\'s "so" \\ $HOME `id` *',
            b'"quoted"',
            b"'single'",
            b" line\nbreak\t",
            b"100%d #1; a=b (c)",
            "日本".encode(),
            b"http:x",
            b"NULL",
        ):
            write(name, read("x.npy"))
            self.both_ways("a * 2", name, "-o", name + b".npy")
            assert_array_equal(np.load(io.BytesIO(read(name + b".npy"))), X * 2)

    def test_name_that_is_not_utf8(self):
        write(b"caf\xe9", read("x.npy"))
        self.cudaops("a * 2", b"caf\xe9", "-o", b"\xff.npy")
        assert_array_equal(np.load(io.BytesIO(read(b"\xff.npy"))), X * 2)
        self.assertIn("UTF-8", self.refusal("--print-pipeline", "a", b"caf\xe9", "-o", "z.npy"))

    def test_names_that_start_with_a_minus(self):
        write("-o", read("x.npy"))
        self.cudaops("-o", "-z.npy", "--", "a * 2", "-o")
        assert_array_equal(np.load("-z.npy"), X * 2)

    def test_link_and_mode_of_the_output_stay(self):
        write("old.npy", b"old")
        os.chmod("old.npy", 0o600)
        os.symlink("old.npy", "z.npy")
        self.cudaops("a", "x.npy", "-o", "z.npy")
        self.assertTrue(os.path.islink("z.npy"))
        self.assertEqual(os.stat("old.npy").st_mode & 0o777, 0o600)
        assert_array_equal(np.load("old.npy"), X)


class Streams(Arrays):
    def test_pipes(self):
        out = self.cudaops("b - a", "-", "y.npy", "-o", "-", input=read("x.npy"))
        assert_array_equal(np.load(io.BytesIO(out)), Y - X)
        self.assertEqual(
            self.cudaops("a * 2", "-", "-o", "-", input=X.tobytes()), (X * 2).tobytes()
        )
        with open("x.npy", "rb") as file:
            self.assertEqual(
                self.cudaops("a", "-", "--format=raw", "-o", "-", stdin=file), X.tobytes()
            )

    def test_named_pipe(self):
        os.mkfifo("pipe")
        writer = threading.Thread(target=write, args=("pipe", read("y.npy")), daemon=True)
        writer.start()
        self.cudaops("a + b", "x.npy", "pipe", "-o", "z.npy")
        assert_array_equal(np.load("z.npy"), X + Y)

    def test_the_uri_of_a_file(self):
        self.both_ways("a + b", "x.npy", "file://" + os.path.abspath("y.npy"), "-o", "z.npy")
        assert_array_equal(np.load("z.npy"), X + Y)

    def start_recording(self, **options):
        """A run that has written some of an endless input."""
        process = subprocess.Popen(
            COMMAND + ["a + 1", "-", "-o", "z.npy"], stdin=subprocess.PIPE, **options
        )
        self.addCleanup(process.stdin.close)
        self.addCleanup(process.kill)
        # That is more than the pipe and the element's queue can hold.
        process.stdin.write(bytes(32 << 20))
        process.stdin.flush()
        return process

    def test_ctrl_c_finishes_the_file(self):
        process = self.start_recording()
        self.assertFalse(os.path.exists("z.npy"))
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(TIMEOUT), 0)
        assert_array_equal(np.unique(np.load("z.npy")), [1])
        self.assertEqual(sorted(os.listdir(".")), ["x.npy", "y.npy", "z.npy"])

    def test_a_terminal_gets_progress(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        process = self.start_recording(stderr=theirs, env=dict(os.environ, TERM="xterm"))
        shown, deadline = b"", time.monotonic() + TIMEOUT
        while b"34 MB" not in shown and time.monotonic() < deadline:
            shown += os.read(ours, 4096)
        process.stdin.close()
        self.assertEqual(process.wait(TIMEOUT), 0)
        os.write(theirs, b"$")
        os.close(theirs)
        while not shown.endswith(b"$"):
            shown += os.read(ours, 4096)
        self.assertRegex(shown, rb"\r34 MB, \d+ MB/s\x1b\[K\r\x1b\[K\$$")

    def test_a_terminal_gets_no_bytes(self):
        np.save("x.npy", np.arange(3))
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        status = subprocess.call(COMMAND + ["a", "x.npy", "-o", "-"], stdout=theirs, stderr=theirs)
        self.assertEqual((status, os.read(ours, 20)), (2, b"cudaops: Standard ou"))

    def test_ctrl_c_while_it_prints_leaves_nothing(self):
        np.save("long.npy", np.arange(1 << 18))
        os.mkdir("temporary")
        with subprocess.Popen(
            COMMAND + ["a", "long.npy"],
            stdout=subprocess.PIPE,
            env=dict(os.environ, TMPDIR="temporary"),
        ) as process:
            self.assertEqual(process.stdout.read(5), b"[0, 1")
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(TIMEOUT), -signal.SIGINT)
        self.assertEqual(os.listdir("temporary"), [])

    def test_a_reader_that_leaves(self):
        np.save("x.npy", np.arange(1e6))
        os.mkdir("temporary")
        line = " ".join(COMMAND) + " a x.npy | head -c 5"
        result = run(["sh", "-c", line], env=dict(os.environ, TMPDIR="temporary"))
        self.assertEqual((result.out, result.err, os.listdir("temporary")), (b"[0, 1", "", []))


class Mistakes(Arrays):
    def test_the_place_is_marked(self):
        write("bad.expr", "# é\nd = a;\n\td +* 2\n".encode())
        long = "a + " * 40 + "oops(a)" + " + a" * 40
        for arguments, marked in (
            (["a + * b"], "* b"),
            (["blurr(a, 2)"], "blurr"),
            (["-f", "bad.expr"], "* 2"),
            (["--report", "m = mean(a"], ""),
            (["--params", "g = 1 +; h = 2", "a"], "; h"),
            (["a * [1, 2]"], "[1, 2]"),
            ([long], "oops"),
        ):
            _, text, mark = self.refusal(*arguments, "x.npy", "-o", "z.npy").splitlines()
            self.assertEqual(mark.strip(), "^")
            self.assertEqual(text[len(mark) - 1 :][: len(marked) or None], marked)
            self.assertLessEqual(len(text), 80)

    def test_usage(self):
        for arguments, words in (
            ([], "Give a formula and an input"),
            (["a + c", "x.npy", "y.npy"], "reads c"),
            (["a", "x.npy", "--colour=red"], "--colour"),
            (["a", "x.npy", "--fit=tight"], "stretch, letterbox, crop"),
            (["a", "x.npy", "--output-width=-1"], "0 to 32768"),
            (["a", "x.npy", "--k0=1,5"], "a number"),
            (["a", "x.npy", "--b-scale"], "input b"),
            (["a", "x.npy", "-o"], "-o"),
            (["a", "x.npy", "-o", "z.doc"], "npy, raw, png"),
            (["a + b", "-", "-"], "only once"),
            (["a"] + ["x.npy"] * 9, "at most 8"),
        ):
            self.assertIn(words, self.refusal(*arguments, status=2))

    def test_files_that_cannot_be_read(self):
        write("empty.npy", b"")
        write("text.npy", b"hello, world")
        write("cut.npy", read("x.npy")[:-5])
        write("table.csv", b"1.5,2.5,3.5\n" * 100)
        write("noise.mp4", np.random.RandomState(1).bytes(9000))
        for name, words in (
            ("none.npy", "No such file"),
            (".", "folder"),
            ("empty.npy", "empty"),
            ("text.npy", "np.save"),
            ("cut.npy", "cut.npy"),
            ("table.csv", "np.loadtxt"),
            ("noise.mp4", "noise.mp4: "),
        ):
            message = self.refusal("a", name, "-o", "z.npy")
            self.assertIn(name, message)
            self.assertIn(words, message)

    def test_outputs_that_cannot_be_written(self):
        self.assertIn("none/z.npy: No such file", self.refusal("a", "x.npy", "-o", "none/z.npy"))
        self.assertIn(
            "No space left", self.refusal("a", "x.npy", "--format=raw", "-o", "/dev/full")
        )

    def test_a_failed_run_leaves_the_output(self):
        np.save("long.npy", np.zeros(1 << 20, "f4"))
        write("cut.npy", read("long.npy")[:-4])
        write("z.npy", b"old")
        self.refusal("a + b", "long.npy", "cut.npy", "-o", "z.npy")
        self.assertEqual(read("z.npy"), b"old")

    def test_a_failed_recording_is_kept(self):
        np.save("long.npy", np.ones(1 << 20, "f4"))
        result = run(COMMAND + ["a * 2", "-", "-o", "z.npy"], input=read("long.npy")[:-4])
        self.assertEqual((result.status, os.path.exists("z.npy")), (1, False))
        folder = re.search(r"is in (.*)\.\n", result.err).group(1)
        assert_allclose(np.load(folder + "/z.npy")[: 1 << 19], np.full(1 << 19, 2))

    def test_an_input_is_not_replaced(self):
        os.link("y.npy", "hard.npy")
        os.symlink("y.npy", "soft.npy")
        for output in "./y.npy", "hard.npy", "soft.npy":
            for options in [], ["--print-pipeline"]:
                message = self.refusal("a + b", "x.npy", "y.npy", "-o", output, *options)
                self.assertIn("would replace the input y.npy", message)
        assert_array_equal(np.load("y.npy"), Y)

    def test_an_input_that_is_not_read(self):
        result = run(COMMAND + ["a + c", "x.npy", "x.npy", "y.npy", "-o", "z.npy"])
        self.assertEqual(result.err, "cudaops: warning: The formula does not read b (x.npy).\n")
        assert_array_equal(np.load("z.npy"), X + Y)

    def test_messages_name_files_and_options(self):
        np.save("x.npy", X.astype("f8"))
        Y.astype("f8").tofile("y.bin")
        message = self.refusal("a + b", "x.npy", "y.bin")
        self.assertIn("b (y.bin)", message)
        self.assertIn("--b-sample-type=float64", message)
        self.cudaops("a + b", "x.npy", "y.bin", "--b-sample-type=float64", "-o", "z.npy")
        assert_array_equal(np.load("z.npy"), X.astype("f8") + Y)


if __name__ == "__main__":
    unittest.main(verbosity=2)
