# SPDX-License-Identifier: LGPL-2.1-or-later
"""cudaops.evaluate() on device memory. The stand-in runs work only when something waits for it, so
work on a wrong stream gives wrong numbers there."""

import ctypes
import gc
import os
import subprocess
import sys
import tempfile
import unittest

import numpy as np

import cudaops
from cudaops import _evaluate, evaluate

try:
    import devices

    DEVICE = devices.Device(0)
except (OSError, AssertionError):
    print("SKIP: there is no GPU")
    sys.exit(77)

from gi.repository import Gst  # noqa: E402 (cudaops has chosen the version)

ON_STANDIN = "CUDAOPS_STANDIN" in os.environ
FORMULA = "a * b + c"


def numbers(shape, seed=0):
    return np.asarray(np.random.RandomState(seed).randint(1, 8, shape)).astype("float32")


def calls(*names):
    """The second entry of the stand-in's table counts them."""
    count = ctypes.CFUNCTYPE(ctypes.c_uint, ctypes.c_char_p)
    table = (ctypes.c_void_p * 2).in_dll(devices.driver, "standin_control")
    return [count(table[1])(name.encode()) for name in names]


class Shared:
    """What every kind of array passes."""

    def setUp(self):
        self.stream = DEVICE.new_stream()
        context = devices.on_stream(self.stream)
        context.__enter__()
        self.addCleanup(context.__exit__, None, None, None)

    def upload(self, *arrays):
        return [self.kind.upload(DEVICE, array) for array in arrays]

    def assert_same(self, result, expected):
        self.assertIs(type(result), self.kind)
        values = result.download()
        self.assertEqual((values.shape, values.dtype), (expected.shape, expected.dtype))
        np.testing.assert_array_equal(values, expected)

    def test_shapes_and_orders(self):
        for a in [numbers(1001), numbers((3, 5)), numbers((3, 5)).T, numbers(9)[1:], numbers(())]:
            with self.subTest(a.shape):
                self.assert_same(
                    evaluate(FORMULA, *self.upload(a, a), 0.5), a * a + np.float32(0.5)
                )
        self.assertEqual(evaluate(FORMULA, *self.upload(*[numbers(0)] * 2), 0.5).form.shape, (0,))

    def test_arrays_in_two_places(self):
        with self.assertRaisesRegex(ValueError, "b is on the CPU, but a is on GPU 0"):
            evaluate("a + b", *self.upload(numbers(3)), numbers(3))


class AnyLibrary(Shared, unittest.TestCase):
    kind = devices.any_library(DEVICE)

    def test_strides_are_refused(self):
        with self.assertRaisesRegex(ValueError, "a is not dense"):
            evaluate("a", *self.upload(numbers(8)[::2]))

    def test_padded_rows_become_dense(self):
        planes = np.arange(96, dtype=np.uint8).reshape(3, 4, 8).copy()
        caps = Gst.Caps.from_string("video/x-raw,format=Y444,width=7,height=4")
        sample = Gst.Sample.new(cudaops.buffer(*self.upload(planes)), caps, None, None)
        array = devices.from_dlpack(self.kind, DEVICE, cudaops.tensor(sample))
        self.assert_same(array, planes[..., :7])


class LikeCuPy(Shared, unittest.TestCase):
    kind = devices.CuPyArray

    def test_strides_and_broadcasting(self):
        a, b = numbers((6, 10))[::2, 1:], numbers((3, 1), 1)
        self.assert_same(evaluate(FORMULA, *self.upload(a, b), np.float32(2)), a * b + 2)

    def test_statistics_on_two_streams(self):
        inputs, results = [numbers((8, 16), seed) + seed for seed in range(4)], []
        for a, stream in zip(inputs, [self.stream, DEVICE.new_stream()] * 2):
            with devices.on_stream(stream):
                results.append((stream, evaluate("a - mean(a)", *self.upload(a))))
        for a, (stream, result) in reversed(list(zip(inputs, results))):
            with devices.on_stream(stream):
                self.assert_same(result, a - a.mean())

    def test_pictures_with_a_past(self):
        for seed in range(2):
            film = numbers((3, 6, 8, 1), seed)
            self.assert_same(evaluate("s = prev(s) + a; s", *self.upload(film)), film.cumsum(0))

    def test_signals_and_resizing(self):
        taps = numbers(5)
        for a in [numbers(300), numbers(70, 1)]:
            expected = np.convolve(a, taps)[: a.size : 2]
            self.assert_same(evaluate("fir(a, b)", *self.upload(a, taps), decimate=2), expected)
        a, options = numbers((12, 16)), {"output_width": 5, "antialias": True}
        self.assert_same(evaluate("a", *self.upload(a), **options), evaluate("a", a, **options))

    def test_frames_are_read_onto_the_gpu(self):
        with tempfile.TemporaryDirectory() as folder, DEVICE:
            film = "videotestsrc num-buffers=3 ! video/x-raw,format=RGB,width=18,height=16 ! pngenc"
            path = folder + "/film.mov"
            subprocess.check_call(
                f"gst-launch-1.0 -q {film} ! qtmux ! filesink location={path}".split()
            )
            on_host = list(cudaops.read(path, "a + n", backend="cpu"))
            on_gpu = list(cudaops.read(path, "a + n", library="cupy"))
        self.assertEqual(len(on_gpu), 3)
        for frame, expected in zip(on_gpu, on_host):
            self.assert_same(frame, expected)

    def test_a_second_gpu(self):
        if not ON_STANDIN:
            self.skipTest("needs the stand-in's two devices")
        second, a = devices.Device(1), numbers(5)
        self.addCleanup(second.close)
        with devices.on_stream(0):
            result = evaluate(FORMULA, *[self.kind.upload(second, a)] * 2, 0.5)
            self.assertIs(result.device, second)
            self.assert_same(result, a * a + 0.5)
            with self.assertRaisesRegex(ValueError, "b is on GPU 0, but a is on GPU 1"):
                evaluate("a + b", result, *self.upload(a))

    def test_a_call_is_one_launch(self):
        if not ON_STANDIN:
            self.skipTest("needs the stand-in's counts")
        names = "cuLaunchKernel cuMemAlloc_v2 cuModuleLoadData cuStreamCreate cuStreamSynchronize"
        names += " cuEventRecord cuEventQuery cuEventSynchronize cuCtxSynchronize"
        for shapes in [(8, 8), ((2, 3), 3)]:
            evaluate(FORMULA, *self.upload(*map(numbers, shapes)), 0.5)
        for shapes in [(8, 8), (777, 777), ((5, 7), (5, 7)), ((9, 3), 3)]:
            a, b = map(numbers, shapes)
            operands = self.upload(a, b)
            before = calls(*names.split())
            result = evaluate(FORMULA, *operands, float(a.size))
            # The allocation is the library's own, for the result.
            self.assertEqual(list(np.subtract(calls(*names.split()), before)), [1, 1] + [0] * 7)
            self.assert_same(result, a * b + a.size)

    def test_a_column_of_a_new_length_compiles_nothing(self):
        if not ON_STANDIN:
            self.skipTest("needs the stand-in's counts")
        compiles = set()
        for length in 5, 9, 77:
            a, b = numbers((length, 10)), numbers((length, 1))
            self.assert_same(evaluate("a * b", *self.upload(a, b)), a * b)
            compiles.update(calls("nvrtcCompileProgram"))
        self.assertEqual(len(compiles), 1)

    def test_sizes_that_keep_changing_share_their_kernels(self):
        if not ON_STANDIN:
            self.skipTest("needs the stand-in's counts")
        small = {"output_width": 8, "output_height": 8, "antialias": True}
        for formula, shape, options in [
            ("a - mean(a) - 1", lambda side: 1001 * side, {}),
            ("a + 1", lambda side: (side, 3 * side + 1, 3), small),
        ]:
            (before,) = calls("nvrtcCompileProgram")
            for side in list(range(20, 40)) + [50] * 260:
                a = numbers(shape(side))
                result = evaluate(formula, *self.upload(a), **options)
                if side < 50:
                    self.assertIn(calls("nvrtcCompileProgram")[0] - before, range(1, 7))
                    self.assert_same(result, evaluate(formula, a, **options))
            self.assert_same(result, evaluate(formula, a, **options))

    def test_so_do_those_between_calls_of_a_common_size(self):
        if not ON_STANDIN:
            self.skipTest("needs the stand-in's counts")
        (before,) = calls("nvrtcCompileProgram")
        for length in [500] * 20 + [size for odd in range(601, 700, 12) for size in (odd, 500)]:
            evaluate("a - mean(a) - 2", *self.upload(numbers(length)))
        self.assertIn(calls("nvrtcCompileProgram")[0] - before, range(1, 9))


def setUpModule():
    devices.pose_as_cupy()
    cudaops.caps(np.ones(1))


def tearDownModule():
    _evaluate._functions.clear()
    gc.collect()
    DEVICE.close()


if __name__ == "__main__":
    unittest.main()
