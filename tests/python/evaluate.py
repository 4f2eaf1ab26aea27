# SPDX-License-Identifier: LGPL-2.1-or-later
"""cudaops.evaluate() on the CPU, against NumPy's own arithmetic. Nothing here calls Gst.init()."""

import importlib
import os
import signal
import subprocess
import sys
import threading
import unittest
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from launch import read_seed

import cudaops
from cudaops import FormulaError, evaluate
from cudaops._plugin import Gst

SEED = read_seed() % 2**31
HAS_NUMPY_2 = int(np.__version__.split(".")[0]) >= 2
TYPES = "uint8 int8 uint16 int16 uint32 int32 uint64 int64 float16 float32 float64".split()


def numbers(shape, dtype="float32", seed=0):
    """Small and whole, so that every type holds them and their products."""
    return np.asarray(np.random.RandomState(SEED + seed).randint(1, 8, shape)).astype(dtype)


def box(picture):
    """The sum over 3 x 3 of the first two axes, with clamped edges."""
    height, width = picture.shape[:2]
    padded = np.pad(picture, [(1, 1), (1, 1)] + [(0, 0)] * (picture.ndim - 2), "edge")
    return sum(padded[y : y + height, x : x + width] for y in range(3) for x in range(3))


BOX = "sum(a(x + p, y + q) for p in -1..1, q in -1..1)"


class Case(unittest.TestCase):
    def assert_same(self, result, expected, dtype=None):
        expected = np.asarray(expected, dtype)
        self.assertIs(type(result), np.ndarray)
        self.assertEqual((result.shape, result.dtype), (expected.shape, expected.dtype))
        np.testing.assert_array_equal(result, expected)

    def need(self, name):
        try:
            return importlib.import_module(name)
        except ImportError:
            self.skipTest(f"needs {name}")


class Arrays(Case):
    def test_every_pair_of_types(self):
        for first in TYPES + ["complex64", "complex128"]:
            for second in TYPES + ["bool"]:
                with self.subTest(f"{first} {second}"):
                    a, b = numbers(37, first), numbers(37, second, 1)
                    self.assert_same(evaluate("a * b + a", a, b), a * b + a)

    def test_truth_is_uint8(self):
        a, b = numbers(9), numbers(9, seed=1)
        self.assert_same(evaluate("a > b", a, b), a > b, "uint8")

    def test_int64_is_exact(self):
        a = np.array([2**62 + 1, -(2**53) - 1])
        self.assert_same(evaluate("(a + b) & ~c", a, 2**53 - 1, 4), (a + (2**53 - 1)) & ~4)

    def test_lengths(self):
        for length in [0, 1, 2, 15, 16, 17, 383, 384, 385, 1000003, 5]:
            with self.subTest(length):
                a, b = numbers(length), numbers(length, seed=1)
                self.assert_same(evaluate("a * b + i", a, b), a * b + np.arange(length), "float32")

    def test_one_formula_on_random_shapes_and_orders(self):
        """Few lengths, so that a plan is often wrongly at hand if it is wrongly reused."""
        random = np.random.RandomState(SEED)
        for trial in range(400):
            shape = random.choice([1, 2, 3, 5], random.randint(4))
            shapes = [np.where(random.rand(len(shape)) < 0.3, 1, shape) for _ in "ab"]
            a, b = (
                numbers(own[random.choice([0, 0, 1]) :], seed=trial + i).copy(
                    random.choice(["C", "F"])
                )
                for i, own in enumerate(shapes)
            )
            index = np.arange((a + b).size, dtype="float32").reshape((a + b).shape)
            with self.subTest(f"{a.shape} {a.strides} {b.shape} {b.strides}"):
                self.assert_same(evaluate("a * 8 + b", a, b), a * 8 + b, "float32")
                self.assert_same(evaluate("a - b * i", a, b), a - b * index, "float32")
                self.assert_same(evaluate("a - max(b)", a, b), a - b.max(), "float32")

    def test_strided_and_read_only(self):
        whole = numbers((6, 8, 10))
        unaligned = np.frombuffer(b"\0" + whole.tobytes(), "float32", offset=1)
        for view in [
            whole[::2, 1:, ::-3],
            whole.T,
            whole.transpose(1, 0, 2),
            whole[:, :0],
            whole[3, 4, 5, ...],
            whole.astype(">f4"),
            np.broadcast_to(whole[0, 0], (4, 10)),
            unaligned,
        ]:
            with self.subTest(f"{view.shape} {view.strides}"):
                view.flags.writeable = False
                other = numbers(view.shape, seed=1)
                self.assert_same(evaluate("a - b", view, other), view - other)
                self.assert_same(evaluate("a * b", view, view), view * view)
        self.assertTrue(evaluate("a * 2", whole.T).flags.f_contiguous)

    def test_what_numpy_converts(self):
        self.assert_same(evaluate("a + b", [1.5, 2], (3, 4)), [4.5, 6])
        self.assert_same(evaluate("a + b", numbers(3), np.float64(0.1)), numbers(3, "f8") + 0.1)

    @unittest.skipUnless(hasattr(np, "from_dlpack"), "needs NumPy 1.23")
    def test_what_has_only_dlpack(self):
        a = numbers((4, 6))
        sample = Gst.Sample.new(cudaops.buffer(a), cudaops.caps(a), None, None)
        self.assert_same(evaluate("a + b", cudaops.tensor(sample), a), a + a)

    def test_the_last_axis(self):
        a = numbers((5, 3))
        self.assert_same(evaluate("a - [1, 2, 3]", a), a - [1, 2, 3], "float32")
        self.assert_same(evaluate("a[0] - a[2]", a.copy("F")), a[:, 0] - a[:, 2])
        self.assert_same(evaluate("[a, -a]", a[:, 0]), np.stack([a[:, 0], -a[:, 0]], -1))

    def test_tables_of_several_lengths(self):
        a = numbers(50, "uint8")
        for length in [8, 3, 8]:
            table = numbers(length, seed=length)
            self.assert_same(evaluate("b(a)", a, table), table[np.minimum(a, length - 1)])

    def test_statistics(self):
        for shape in [(8, 16), (4, 4), (8, 16)]:
            a = numbers(shape)
            self.assert_same(evaluate("a - mean(a)", a), a - a.mean())
            self.assert_same(evaluate("sum(a * b)", a, a), (a * a).sum())

    def test_pictures(self):
        for shape in [(9, 12), (9, 12, 3), (12, 9)]:
            a = numbers(shape)
            self.assert_same(evaluate(BOX, a), box(a))
        film = numbers((4, 9, 12, 3))
        self.assert_same(evaluate(BOX, film), [box(frame) for frame in film])
        self.assert_same(evaluate(BOX, film[..., 0], channels=1), [box(f[..., 0]) for f in film])

    def test_filters_that_store_temporaries(self):
        for radius in [6, 2, 6]:
            a = numbers((30, 40), seed=radius) * np.arange(40, dtype="float32")
            padded = np.pad(a, radius, "edge")
            side = range(2 * radius + 1)
            expected = np.max([padded[y : y + 30, x : x + 40] for y in side for x in side], 0)
            self.assert_same(evaluate("dilate(a, r)", a, params={"r": radius}), expected)

    def test_each_call_has_its_own_past(self):
        for seed in range(2):
            film = numbers((4, 6, 8, 3), seed=seed)
            before = np.concatenate([film[:1], film[:-1]])
            self.assert_same(evaluate("a - prev(a)", film), film - before)
            self.assert_same(evaluate("s = prev(s) + a; s", film), film.cumsum(0))

    def test_signals(self):
        taps = numbers(5, seed=9)
        for length in [100, 3, 1000]:
            a = numbers(length, seed=length)
            self.assert_same(evaluate("a - prev(a)", a), a - np.r_[0, a[:-1]], "float32")
            filtered = np.convolve(a, taps)[:length]
            self.assert_same(evaluate("fir(a, b)", a, taps), filtered)
            self.assert_same(evaluate("fir(a, b)", a, taps, decimate=3), filtered[::3])

    def test_decimated_channels(self):
        a = numbers((1000, 3))
        for formula, whole in ("a", a), ("[a[2]]", a[:, 2]), ("[a[1], a[0]]", a[:, 1::-1]):
            self.assert_same(evaluate(formula, a, channels=3, decimate=7), whole[::7])
        self.assert_same(evaluate("a", a, channels=1, decimate=7), a.ravel()[::7])
        self.assert_same(evaluate("[a, -a]", a[:, 0], decimate=7), a[::7, :1] * [1, -1], a.dtype)

    def test_options(self):
        a = numbers((8, 12, 3), "uint8")
        for name in ["float16", np.float16, np.dtype("float16")]:
            self.assert_same(evaluate("a / 4", a, output_type=name), a / 4, "float16")
        halved = a.reshape(4, 2, 6, 2, 3).mean((1, 3)).transpose(2, 0, 1)
        result = evaluate("a", a, output_width=6, output_layout="planar", output_type="float32")
        self.assert_same(result, halved, "float32")
        result = evaluate("a", a, output_width=24, interpolation="nearest")
        self.assert_same(result, a.repeat(2, 0).repeat(2, 1))

    def test_results_that_go_around_the_cache(self):
        for dtype, count in [("float32", 3000007), ("float64", 1500001), ("int32", 3000016)]:
            a = np.arange(count + 1).astype(dtype)
            self.assert_same(evaluate("a * 2 - b * 3", a[1:], a[:-1]), a[1:] * 2 - a[:-1] * 3)

    def test_large_results_do_not_share_memory(self):
        a = np.ones(9 << 20, "float32")
        part = evaluate("a + b", a, 1)[5::7]
        for value in range(2, 6):
            self.assertTrue((evaluate("a + b", a, value) == value + 1).all())
        self.assertTrue((part == 2).all())


class Numbers(Case):
    def test_numbers_are_weak(self):
        for dtype, number, wanted in [
            ("uint8", 3, "uint8"),
            ("uint8", 200, "uint8"),
            ("int8", -3, "int8"),
            ("int32", 70000, "int32"),
            ("uint8", True, "uint8"),
            ("uint8", 0.5, "float64"),
            ("float16", 0.5, "float16"),
            ("float32", 2**40, "float32"),
            ("float32", 1 - 2j, "complex64"),
        ]:
            with self.subTest(f"{dtype} {number}"):
                a = numbers(9, dtype)
                expected = a.astype(wanted) + np.array(number, wanted)
                self.assert_same(evaluate("a + b", a, number), expected)
                self.assert_same(evaluate("b + a", number, a), expected)
                self.assert_same(evaluate("a + p", a, params={"p": number}), expected)
                if HAS_NUMPY_2:
                    self.assertEqual((a + number).dtype, wanted)

    def test_numbers_alone(self):
        for result, expected in [
            (evaluate("a + b", 1, 2), 3),
            (evaluate("a / b", 1, 3), 1 / 3),
            (evaluate("sqrt(2)"), 2**0.5),
            (evaluate("a * a", 2j), -4 + 0j),
            (evaluate("[a, 2 * a]", 1.5), [1.5, 3]),
        ]:
            self.assertEqual((type(result), result), (type(expected), expected))

    def test_params(self):
        a = numbers((4, 2))
        for turn in range(3):
            matrix, shift = numbers((2, 2), seed=turn), (turn, 0.5)
            result = evaluate("M @ a + s + k3", a, params={"M": matrix, "s": shift}, k3=turn)
            self.assert_same(result, a @ matrix.T + shift + turn, "float32")


class Mistakes(Case):
    def test_a_mark_under_the_place(self):
        for formula, line, column, ending in [
            ("a * bogus + 1", 1, 5, "\n    a * bogus + 1\n        ^"),
            ("d = a;\r\n\td + * 2", 2, 6, "\n     d + * 2\n         ^"),
            ("a +", 1, 4, "\n    a +\n       ^"),
            ("a + " * 99 + "?", 1, 397, " + ?\n" + " " * 53 + "^"),
            ("1 + a[7]", 1, 7, "\n    1 + a[7]\n          ^"),
        ]:
            with self.subTest(formula), self.assertRaises(FormulaError) as caught:
                evaluate(formula, numbers((4, 3)))
            self.assertEqual((caught.exception.line, caught.exception.column), (line, column))
            self.assertEqual(str(caught.exception)[-len(ending) :], ending)

    def test_refusals(self):
        a = numbers(4)
        for kind, words, arguments, options in [
            (TypeError, "must be a str", [a, a], {}),
            (FormulaError, "NUL", ["a\0 + b", a], {}),
            (FormulaError, "empty", ["", a], {}),
            (TypeError, "reads c", ["a + c", a, a], {}),
            (TypeError, "reads a", ["a + 1"], {}),
            (ValueError, "b is read as a table", ["b(a)", a, a[:0]], {}),
            (ValueError, "no time", ["blur(a, 1) + t", numbers((4, 4))], {}),
            (FormulaError, "two or more axes\n", ["blur(a, 1)", a], {}),
            (TypeError, "up to 8", ["a", *[a] * 9], {}),
            (ValueError, r"^b has an array of shape \(5,\).*of a\.", ["a + b", a, numbers(5)], {}),
            (ValueError, "^a has 17 dim", ["a", numbers((1,) * 17)], {}),
            (TypeError, "^b has a type", ["a + b", a, "text"], {}),
            (TypeError, "^b has a type", ["a + b", a, None], {}),
            (TypeError, "^a has a type", ["a", np.zeros(2, "M8[s]")], {}),
            (TypeError, "float128", ["a", a.astype(np.longdouble)], {}),
            (TypeError, "mask", ["a", np.ma.masked_less(a, 2)], {}),
            (ValueError, "^b .*53 bits", ["a + b", a, 2**53 + 1], {}),
            (ValueError, "^b .*53 bits", ["a + b", a, 10**400], {}),
            (TypeError, "^p is neither", ["a", a], {"params": {"p": [[1], [2, 3]]}}),
            (TypeError, "^p is neither", ["a", a], {"params": {"p": "1"}}),
            (ValueError, "^q .*48", ["a", a], {"params": {"p": [1] * 40, "q": [1] * 9}}),
            (ValueError, "cannot name", ["a", a], {"params": {"p q": 1}}),
            (TypeError, "a dict", ["a", a], {"params": "p = 1"}),
            (TypeError, "both", ["a", a], {"params": {"a": 1}}),
            (TypeError, "'gain'.*params", ["a", a], {"gain": 2}),
            (TypeError, "'backend'", ["a", a], {"backend": "cuda"}),
            (TypeError, "'c_scale'", ["a", a], {"c_scale": True}),
            (TypeError, "output_width", ["a", a], {"output_width": [1]}),
            (ValueError, "'half'", ["a", a], {"output_type": "half"}),
            (ValueError, "Pass a mask", ["roi ? a : 0", numbers((4, 4))], {}),
            (MemoryError, "", ["a + b", np.ones((1 << 23, 1)), np.ones(1 << 23)], {}),
        ]:
            with self.subTest(words), self.assertRaisesRegex(kind, words):
                evaluate(*arguments, **options)


class Process(Case):
    def test_operands_are_let_go(self):
        a = numbers((4, 6))
        alive = weakref.ref(a)
        evaluate("a + b", a, a[::-1])
        with self.assertRaises(ValueError):
            evaluate("a + b", a, a.T)
        result = weakref.ref(evaluate("a", a))
        del a
        self.assertEqual((alive(), result()), (None, None))

    def test_threads_share_formulas(self):
        def work(seed):
            for turn in range(60):
                a = numbers((20 + turn % 3, 30), seed=seed + turn)
                self.assert_same(evaluate("a * b - max(a * b)", a, seed), (a - a.max()) * seed)
                self.assert_same(evaluate(f"a + {seed * 60 + turn}", a), a + (seed * 60 + turn))

        with ThreadPoolExecutor(6) as pool:
            list(pool.map(work, range(6)))

    def test_other_threads_run_meanwhile(self):
        a, events, go = numbers(1 << 21, "float64"), [], threading.Event()
        formula = "sum(sin(a + j) for j in 0..9)"
        evaluate(formula, a[:1])
        thread = threading.Thread(target=lambda: go.wait() and events.append("other"))
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(100)
        thread.start()
        go.set()
        for _ in range(100):
            if not events:
                evaluate(formula, a)
        self.assertEqual(events, ["other"])
        thread.join()

    def test_a_forked_child_computes(self):
        a = numbers(1 << 22)
        evaluate("a * a", a)
        pid = os.fork()
        if pid == 0:
            signal.alarm(60)
            os._exit(int(not np.array_equal(evaluate("a * a", a), evaluate("a ** 2", a))))
        self.assertEqual(os.waitpid(pid, 0)[1], 0)


class PyTorch(Case):
    def setUp(self):
        self.torch = self.need("torch")

    def assert_tensor(self, result, expected):
        self.assertIs(type(result), self.torch.Tensor)
        self.assert_same(result.numpy(), expected.resolve_conj().numpy())

    def test_tensors(self):
        a, b = (self.torch.from_numpy(numbers((4, 6), seed=i)) for i in range(2))
        for x, y in [(a, b), (a.T, b.T), (a[1:, ::2], b[0, :3]), (a[0, 0], b), (a[:0], b[0])]:
            self.assert_tensor(evaluate("a * b + c", x, y, 2), x * y + 2)
        self.assert_tensor(evaluate("a - b * c", a.numpy(), b, np.float64(2)), a - b * 2)
        self.assert_tensor(evaluate("a ? b : 0", a > 3, b), b * (a > 3))

    def test_lazy_conjugates_and_signs(self):
        z = self.torch.tensor([1 + 2j, 3 - 4j])
        self.assert_tensor(evaluate("a", z.conj()), z.conj())
        self.assert_tensor(evaluate("a", z.conj().imag), -z.imag)

    def test_refusals(self):
        weights = self.torch.nn.Parameter(self.torch.ones(3))
        with self.assertRaisesRegex(RuntimeError, "no gradient"):
            evaluate("a * 2", weights)
        with self.torch.no_grad():
            self.assert_tensor(evaluate("a * 2", weights), weights * 2)
        with self.assertRaisesRegex(TypeError, "bfloat16"):
            evaluate("a", self.torch.ones(3, dtype=self.torch.bfloat16))


class Jax(Case):
    def test_arrays(self):
        jax = self.need("jax")
        a = jax.device_put(numbers((4, 6)), jax.devices("cpu")[0])
        for other in [a.T.T, a[0], numbers(6), 2.5]:
            result = evaluate("a * b", a, other)
            self.assertIsInstance(result, jax.Array)
            self.assert_same(np.array(result), np.array(a) * np.array(other), "float32")

    def test_its_exceptions_after_gstreamer(self):
        self.need("jax")
        program = (
            "import numpy, cudaops, jax\n"
            "try: jax.numpy.from_dlpack(numpy.ones((4, 4), 'f4')[:, :3])\n"
            "except Exception as error: print(error)"
        )
        self.assertIn(b"strid", subprocess.check_output([sys.executable, "-c", program]))


if __name__ == "__main__":
    unittest.main()
