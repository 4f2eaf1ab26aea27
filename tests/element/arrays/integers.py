#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Integers of 64 bits and bit operators, against Python's own integers."""

import itertools
import os
import random
import re
import unittest

from launch import BACKEND, Case, np, npy, nv12, raw, read_seed, tensor, video, wav, yuv_to_rgb
from numpy.testing import assert_array_equal

N_CASES = int(os.environ.get("CUDAOPS_TEST_FORMULAS", "60" if BACKEND == "cpu" else "4"))


def count(b):
    return b if 0 <= b <= 64 else 64


NAMES = {
    "clamp": lambda v, low, high: min(max(v, low), high),
    "count": count,
    "fma": lambda u, v, w: u * v + w,
    "mod": lambda u, v: u % v if v else 0,
    "sign": lambda v: (v > 0) - (v < 0),
    "xor": lambda u, v: u ^ v,
}

# Each is Python too, unless that follows it.
FORMULAS = """
    a + b; a - b; a * b; -a; abs(a); sign(a - b); min(a, b); max(a, b, c); clamp(a * b, c, a)
    a < b; a <= b; a == b; a + b != c; a * b > c * c; a - b >= c; a * b + c; fma(a, b, c)
    (a + b) - b; a * b - (a - 1) * (b + 1); a * b * c - c * b * a + c; a ** 3 - a * a * a + b
    a & b; a | b; xor(a, b); a * b & c; (a - b | c) >> 1; a >> 63; a * b >> 64; a << 7 >> 7
    a * b % 1000000007; a * b * c % -9223372036854775807; (a * 6364136223846793005 + 1) % 2 ** 64
    a % 2 ** 63; a * b % (1 << 64) >> 1; a - 9007199254740993; a + 0xffffffffffffffff - 2 ** 64
    a % b = mod(a, b); a * b % c = mod(a * b, c); a % (b * c) = mod(a, b * c)
    a << b = a << count(b); a >> b = a >> count(b); a * b >> c % 65 = a * b >> c % 65
    a - b ? b : c = b if a - b else c; a * b && c = bool(a * b and c); a || b = bool(a or b)
    !(a * b) = not a * b; floor(a) - round(a) + ceil(b) = b
"""


def rows(text):
    for row in text.strip().replace("\n", ";").split(";"):
        formula, _, meaning = row.strip().partition(" = ")
        yield formula, meaning or formula


def corners(dtype, seed=0):
    """The values at which words carry, and some of every size."""
    info, state = np.iinfo(dtype), np.random.RandomState(seed)
    sizes = {2**bits + step for bits in (0, 6, 31, 32, 53, 63, 64) for step in (-1, 0, 1)}
    sizes |= {int.from_bytes(state.bytes(8), "big") >> shift for shift in range(0, 64, 9)}
    values = sorted(v for v in sizes | {-v for v in sizes} if info.min <= v <= info.max)
    return np.array(values, dtype)


def operands(*dtypes):
    """Each pair of corners, and a third at random."""
    a, b, c = (corners(dtype, seed) for seed, dtype in enumerate(dtypes))
    a, b = np.repeat(a, len(b)), np.tile(b, len(a))
    return a, b, c[np.random.RandomState(0).randint(len(c), size=len(a))]


def exactly(meaning, *arrays):
    code = compile(meaning, meaning, "eval")
    columns = zip(*(array.ravel().tolist() for array in arrays))
    return [int(eval(code, NAMES, dict(zip("abc", column)))) for column in columns]


def saturated(numbers, dtype):
    info = np.iinfo(dtype)
    return np.array([min(max(number, info.min), info.max) for number in numbers], dtype)


def line(element, *sources, name="e", tail="OUT"):
    links = ["{} ! {}.sink_{}".format(source, name, pad) for pad, source in enumerate(sources)]
    return "{} name={} ! {} {}".format(element, name, tail, " ".join(links))


def formula(text, *sources, settings="", **options):
    return line('cudaexpr expr="{}" {}'.format(text, settings), *sources, **options)


def files(*arrays):
    return [npy("{}.npy".format(pad), array) for pad, array in enumerate(arrays)]


def frames(name, array):
    source = tensor(name, array[0]).replace(" !", " blocksize={} !".format(array[0].nbytes))
    array.tofile(name)
    return source


class Checks(Case):
    def assert_same(self, found, wanted, message=""):
        self.assertEqual(found.dtype, wanted.dtype, message)
        assert_array_equal(found, wanted, message)

    def check_rows(self, text, dtypes, output):
        arrays = operands(*dtypes.split())
        sources, settings = files(*arrays), "output-type=" + np.dtype(output).name
        pipeline = " ".join(
            formula(
                written,
                *sources,
                settings=settings,
                name="e{}".format(index),
                tail="filesink location={}".format(index),
            )
            for index, (written, _) in enumerate(rows(text))
        )
        self.assertEqual(self.launch(pipeline), (None, []))
        for index, (written, meaning) in enumerate(rows(text)):
            with self.subTest(written, dtypes=dtypes, output=output):
                self.assert_same(np.load(str(index)), saturated(exactly(meaning, *arrays), output))

    def assert_refused(self, pipeline, *words):
        self.assert_says(self.launch(pipeline).error, *words)


class Quick(Checks):
    def test_words(self):
        text = "a + b; a * b + c; xor(a * b >> 37, c) % 1000003; a << b = a << count(b)"
        self.check_rows(text, "i8 i8 i8", "i8")
        self.check_rows("max(a - b, 5) * c", "u8 u8 u8", "u8")

    def test_words_beside_floats(self):
        a, b, _ = operands("i8", "u8", "i8")
        found = self.output(formula("a / 3 + b", *files(a, b)))
        self.assert_same(found, a / 3 + b)

    def test_bits_of_grey(self):
        grey = np.arange(256, dtype="u1").reshape(8, 32)
        found = self.output(formula("~a >> 4 | (a & 0x0F) << 4", video("x", grey, "gray8")), "u1")
        assert_array_equal(found, (~grey >> 4 | grey << 4).ravel())


class Arithmetic(Checks):
    def test_every_operator_is_exact(self):
        for dtypes, output in (
            ("i8 i8 i8", "i8"),
            ("u8 u8 u8", "u8"),
            ("u8 u8 u8", "i8"),
            ("i8 u4 i1", "u8"),
            ("i4 i4 u4", "i4"),
            ("i2 u1 i1", "i8"),
        ):
            self.check_rows(FORMULAS, dtypes, output)

    def test_int64_compares_exactly_with_uint64(self):
        self.check_rows("a < b; a == b; a >= b", "i8 u8 u1", "u1")

    def test_an_integer_rounds_once_to_a_float(self):
        for dtype in "i8", "u8":
            a = operands(dtype, "u1", "u1")[0]
            a = a + np.arange(len(a)).astype(dtype) * np.array(257, dtype)
            self.assert_same(self.output(formula("a * 1.0", *files(a))), a * 1.0)
            self.assert_same(self.output(formula("(a + 1 - 1) / 1", *files(a))), a / 1)

    def test_a_float_saturates(self):
        a = np.array([np.nan, np.inf, -np.inf, 2.0**63, -(2.0**63), 2.0**64, 1e19, 2.5, -3.5])
        whole = [0, 2**70, -(2**70), 2**63, -(2**63), 2**64, 10**19, 2, -4]
        for name in "int64", "uint64":
            found = self.output(formula("a", *files(a), settings="output-type=" + name))
            self.assert_same(found, saturated(whole, name))

    def test_an_integer_has_no_negative_zero(self):
        a, b = np.array([0, 0, 3], "i1"), np.array([-3, 3, 0], "i1")
        for text in ["1 / " + v for v in "(a*b) -a (a%-3) (0*b) (-min(a,0)*3) -(a>0)".split()]:
            assert_array_equal(self.output(formula(text, *files(a, b)))[:2], [np.inf] * 2, text)

    def test_a_long_product(self):
        a = np.array([3, -7, 2**62 + 1, -(2**63)], "i8")
        text = "(a ** 15 - a) % 1000003"
        self.assert_same(self.output(formula(text, *files(a))), np.int64(exactly(text, a)))

    def test_limits_have_remedies(self):
        (x,) = files(np.array([3, -7], "i8"))
        self.assert_refused(formula("a ** 9 * a ** 9", x), "column 8", "2^1023", "clamp(", "1.0 *")
        for text in "clamp(a, -9999, 9999) ** 9 * a ** 9", "1.0 * a ** 9 * a ** 9":
            assert_array_equal(self.output(formula(text, x)), [3**18, 7**18])
        self.assert_refused(formula("a ** 3 % (a * a + 1)", x), "2^64", "clamp(b * b, 1, 2 ** 63)")
        assert_array_equal(self.output(formula("a ** 3 % clamp(a * a + 1, 1, 2 ** 63)", x)), [7, 7])


class Streams(Checks):
    def test_named_elements(self):
        for dtype, (name, meaning) in itertools.product(
            ("i8", "u8"),
            rows("add = a + b + c; sub = a - b - c; mul = a * b * c; min = min(a, b, c)"),
        ):
            with self.subTest(name, dtype=dtype):
                arrays = operands(dtype, dtype, dtype)
                sources = [raw(str(pad), array) for pad, array in enumerate(arrays)]
                element = "cuda{} sample-type={}".format(name, np.dtype(dtype).name)
                wanted = saturated(exactly(meaning, *arrays), dtype)
                self.assert_same(self.output(line(element, *sources), dtype), wanted)

    def test_big_endian(self):
        a, b, _ = operands("i8", "i8", "i8")
        found = self.output(formula("a - b", *files(a.astype(">i8"), b)))
        assert_array_equal(found, saturated(exactly("a - b", a, b), "i8"))

    def test_a_table_and_its_index(self):
        table, index = corners("i8"), np.array([0, 5, 2**40, -(2**62), 9], "i8")
        found = self.output(formula("b(a) - 1", *files(index, table)))
        entries = table[index.clip(0, len(table) - 1)]
        self.assert_same(found, saturated(exactly("a - 1", entries), "i8"))

    def test_channels(self):
        a = np.stack(operands("i8", "i8", "i8"), -1)
        for text, meaning in rows(
            "dot(a, a) % 97 = (a * a + b * b + c * c) % 97; a[2] - 1 = c - 1"
        ):
            found = self.output(formula(text, *files(a)))
            self.assert_same(found, saturated(exactly(meaning, *a.T), "i8"), text)
        self.assert_same(self.output(formula("[a[1], a[0]]", *files(a))), a[:, [1, 0]])

    def test_the_past_of_timestamps(self):
        a = 1700000000123456789 + np.arange(5000) ** 2
        before = np.r_[0, a[:-1]]
        self.assert_same(self.output(formula("a - prev(a)", *files(a))), a - before)
        found = self.output(formula("(a * a - prev(a * a)) % 1009", *files(a)))
        self.assert_same(found, np.int64(exactly("(a * a - b * b) % 1009", a, before)))

    def test_tensors(self):
        a = 1700000000123456789 + np.random.RandomState(0).randint(2**40, size=(2, 6, 40, 1))
        source, exact = frames("x", a), a.astype(object)
        right = exact[:, :, np.minimum(np.arange(40) + 1, 39)]
        for text, wanted in (
            ("a - min(a)", exact - exact.min((1, 2), keepdims=True)),
            ("max(-a) + a", exact - exact.min((1, 2), keepdims=True)),
            ("sum(a) - 240 * a", exact.sum((1, 2), keepdims=True) - 240 * exact),
            ("a - prev(a + a) + a", 2 * exact - 2 * exact[[0, 0]]),
            ("s = a * a; (s(x + 1, y) - s) % 1009", (right**2 - exact**2) % 1009),
            (
                "max((a * a)(x + 1, y) * a) % 1009",
                0 * exact + (right**2 * exact).max((1, 2), keepdims=True) % 1009,
            ),
            ("s = a - 1; max(s(x + j, y) for j in 0..1)", np.maximum(exact, right) - 1),
        ):
            for schedule in "none", "stored", "inlined,loops":
                with self.subTest(text, schedule=schedule):
                    outcome = self.launch(formula(text, source), GST_CUDAOPS_SCHEDULE=schedule)
                    self.assertEqual(outcome, (None, []))
                    self.assert_same(np.fromfile("out", "i8"), wanted.astype("i8").ravel())


class Bits(Checks):
    def test_types_and_precedence_are_those_of_numpy(self):
        for dtype in "u1", "i1", "u2", "i4", "u4", "i8", "u8":
            a, b, _ = operands(dtype, dtype, dtype)
            for text in "~a", "a & ~b", "a | b & 5", "a >> 1 + 1 & b", "~(a & b) | 1 << 2":
                with self.subTest(text, dtype=dtype):
                    names = {"a": a, "b": b}
                    self.assert_same(self.output(formula(text, *files(a, b))), eval(text, names))
            assert_array_equal(self.output(formula("a & 1 == 1", *files(a))), a % 2 == 1)
            self.assert_same(self.output(formula("a & ~15", *files(a))), a >> 4 << 4)

    def test_masks(self):
        a, b = np.linspace(-1, 1, 50), np.arange(50) % 3 == 0
        for text in "(a > 0) & ~b", "~(a < 0.5) | b":
            found = self.output(formula(text, *files(a, b)))
            self.assert_same(found, eval(text, {"a": a, "b": b}).astype("u1"), text)

    def test_a_hash_of_the_place_is_exact_in_a_formula_of_float32(self):
        grey = np.zeros((2, 48, 64), "u1")
        n, y, x = np.indices(grey.shape).astype(object)
        text = "((x + 64 * y + 4096 * (n + 99999)) * 2654435761 >> 13) * 40503 >> 7 & 255"
        found = self.output(formula(text, video("x", grey, "gray8", size=(48, 64))), "u1")
        assert_array_equal(found, eval(text, {"n": n, "x": x, "y": y}).astype("u1").ravel())

    def test_statistics_of_a_hash_are_exact_in_a_formula_of_float32(self):
        grey = np.random.RandomState(0).randint(256, size=(48, 64))
        source, hashes = video("x", grey.astype("u1"), "gray8"), (grey * 2654435761) ^ 12345
        for name in "min", "max", "sum":
            found = self.output(formula(name + "(xor(a * 2654435761, 12345)) % 251", source), "u1")
            assert_array_equal(found, getattr(np, name)(hashes) % 251, name)

    def test_colour_is_rounded_to_its_levels(self):
        yuv = np.tile([120, 110, 140], (8, 16, 1))
        pipeline = formula("a & 0xF0", nv12("x", yuv), tail="video/x-raw,format=RGB ! OUT")
        wanted = np.rint(yuv_to_rgb(yuv)).astype("u1") & 0xF0
        assert_array_equal(self.output(pipeline, "u1"), wanted.ravel())

    def test_raw_samples(self):
        a = corners("i4")
        found = self.output(formula("a << 3 >> 5", raw("x", a), settings="sample-type=int32"), "i4")
        assert_array_equal(found, a >> 2)

    def test_a_fraction_is_refused(self):
        self.need("wavparse")
        a = np.array([5, -6, 7], "i2")
        (x,), sound = files(a), wav("y", a[:, None] / 32768, 16) + " ! wavparse"
        for text, source in ("a / 2 & 1", x), ("~(a / 2)", x), ("a >> k0", x), ("a & 1", sound):
            with self.subTest(text):
                self.assert_refused(formula(text, source), "whole numbers", "round(")
        assert_array_equal(self.output(formula("floor(a / 2) & 1", x)), a // 2 & 1)
        assert_array_equal(self.output(formula("a >> round(k0)", x, settings="k0=1")), a >> 1)
        found = self.output(formula("(round(a * 32768) & ~3) / 32768", sound), "i2")
        assert_array_equal(found, a & ~3)

    def test_a_count_out_of_range_is_refused(self):
        (x,) = files(np.arange(3))
        self.assert_refused(formula("a << -1", x), "from 0 to 64", "the other way")
        self.assert_refused(formula("a >> 65", x), "from 0 to 64")


class Random(Checks):
    """Formulas on frames, whose working type is float32 unless an input or the output widens it."""

    SHAPE = 3, 2, 19, 1
    LITERALS = [0, 1, 2, 7, 255, 2**24 + 1, 2**31, 2**53 + 1, 2**63 - 1, 2**64, 10**25]
    OPERATIONS = (
        "(a + b); (a - b); (a * b); (a + b); (a - b); (a * b); (a & b); (a | b); xor(a, b); (-a); "
        "abs(a); sign(a); min(a, b); clamp(a, b, c); (a < b); (a == b); (a << 31); (a >> 5); "
        "(a >> 64); (a % 1000003); (a % -9007199254740993); (a ** 2); "
        "(a ? b : c) = b if a else c; (a << b % 70) = a << count(b % 70)"
    )

    def grow(self, choose, leaves, depth):
        """A formula and its values, which are below 2^1023 at a depth of 3."""
        if depth == 0 and choose.random() < 0.25:
            number = choose.choice(self.LITERALS)
            return choose.choice([str, hex])(number), np.full(self.SHAPE, number, object)
        if depth == 0:
            return choose.choice(leaves)
        terms = [
            self.grow(choose, leaves, choose.randint(max(depth - 2, 0), depth - 1)) for _ in "abc"
        ]
        written, meaning = choose.choice(list(rows(self.OPERATIONS)))
        text = re.sub(r"\b[abc]\b", lambda name: terms["abc".index(name.group())][0], written)
        values = exactly(meaning, *(values for _, values in terms))
        return self.move(choose, text, np.array(values, object).reshape(self.SHAPE))

    def move(self, choose, text, values):
        right = values[:, :, np.minimum(np.arange(1, self.SHAPE[2] + 1), self.SHAPE[2] - 1)]
        moves = [
            ("({})(x + 1, y)", right),
            ("prev({} + 0)", values[[0, 0, 1]]),
            ("max({} + 0 * a)", 0 * values + values.max((1, 2), keepdims=True)),
        ]
        pattern, values = choose.choice(moves) if choose.random() < 0.15 else ("{}", values)
        return pattern.format(text), values

    def test_formulas(self):
        choose = random.Random(read_seed())
        n, y, x, _ = np.indices(self.SHAPE).astype(object)
        for _ in range(N_CASES):
            dtypes = choose.choice(["u1 i1 u2 i2", "u1 i2 u4 i4 u8 i8"]).split()
            state = np.random.RandomState(choose.getrandbits(32))
            arrays = [state.choice(corners(choose.choice(dtypes)), self.SHAPE) for _ in "abc"]
            leaves = 2 * [(name, v.astype(object)) for name, v in zip("abc", arrays)]
            text, values = self.grow(choose, leaves + [("n", n), ("y", y), ("x", x)], 3)
            output = np.dtype(choose.choice(dtypes))
            text, values = "{} % 251 | 0".format(text), values % 251
            sources = [frames(name, array) for name, array in zip("xyz", arrays)]
            schedule = choose.choice(["none", "all", "inlined"])
            with self.subTest(text, dtypes=[v.dtype.name for v in arrays], schedule=schedule):
                pipeline = formula(text, *sources, settings="output-type=" + output.name)
                self.assertEqual(self.launch(pipeline, GST_CUDAOPS_SCHEDULE=schedule), (None, []))
                self.assert_same(np.fromfile("out", output), saturated(values.ravel(), output))


if __name__ == "__main__":
    unittest.main()
