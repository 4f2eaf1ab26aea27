#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Arrays of other shapes and orders beside each other, and statistics of whole arrays, as NumPy
has them."""

import os
import random
import unittest
from pathlib import Path

import expressions
from launch import BACKEND, Case, noise, np, npy, png, raw, read_seed, video, wav
from numpy.testing import assert_allclose, assert_array_equal

SEED = read_seed()
N_CASES = int(os.environ.get("CUDAOPS_TEST_FORMULAS", "40"))

NUMPY = {name: getattr(np, name) for name in ("abs", "exp", "max", "mean", "min", "std", "sum")}


def numbers(*shape, dtype="f4", order="C", seed=0):
    """Small and whole, so that products and sums are exact in every type."""
    return np.array(np.random.RandomState(seed).randint(1, 6, shape), dtype, order=order)


def formula(text, *sources, settings="", after="OUT"):
    element = text if text.startswith("cuda") else 'cudaexpr expr="{}"'.format(text)
    inputs = ["{} ! e.sink_{}".format(source, pad) for pad, source in enumerate(sources)]
    return "{} name=e {} ! {} {}".format(element, settings, after, " ".join(inputs))


def header_only(name, shape, dtype="<f4", fortran=False):
    with open(name, "wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": dtype, "fortran_order": fortran, "shape": shape}
        )
        file.write(bytes(4096))
    return "filesrc location=" + name


class Arrays(Case):
    def sources(self, arrays, blocks=""):
        return [npy(name, array) + blocks for name, array in zip("xyz", arrays)]

    def check(self, text, *arrays, expected=None, settings="", blocks="", rtol=0):
        """Without `expected`, the formula is NumPy's too."""
        if expected is None:
            expected = eval(text, dict(NUMPY, **dict(zip("abc", arrays))))
        forms = [(x.shape, x.dtype.str, np.isfortran(x)) for x in map(np.asarray, arrays)]
        with self.subTest(text, arrays=forms, blocks=blocks):
            got = self.output(formula(text, *self.sources(arrays, blocks), settings=settings))
            self.assertEqual(got.shape, np.shape(expected))
            assert_allclose(got, expected, rtol, rtol)
            return got

    def refuses(self, text, words, *arrays, settings=""):
        outcome = self.launch(formula(text, *self.sources(arrays), settings=settings))
        self.assert_says(outcome.error, *words)


class Quick(Arrays):
    def test_a_row_and_a_column_across_jobs(self):
        a = numbers(1001, 7)
        b, c = numbers(7, seed=1), numbers(1001, 1, dtype="u1", seed=2)
        self.check("(a - b) * c", a, b, c, blocks=" blocksize=4000")

    def test_a_result_that_is_larger_than_its_inputs(self):
        self.check("a * b + c", numbers(601, 1), numbers(1, 503, seed=1), numbers())

    def test_four_runs_of_axes(self):
        a, b = numbers(2, 3, 2, 3, 2, 3, 5, order="F"), numbers(2, 1, 2, 1, 2, 1, 5, seed=1)
        self.check("a - b", a, b)

    def test_statistics_of_their_own_arrays(self):
        a, b = numbers(301, 7), numbers(7, seed=1)
        self.check("(a - mean(a)) / std(a * b) + sum(b)", a, b, rtol=1e-6)
        self.check("max(a - b)", a, b)


class Random(Arrays):
    def arrays(self, choose, most=500000):
        lengths = choose.choice([(1, 2, 3, 4, 5), (1, 2, 3, 17, 40), (3, 8, 411)])
        shape = [choose.choice(lengths) for _ in range(choose.randint(0, 5))]
        while np.prod(shape) > most:
            shape.pop()
        arrays = []
        for seed in range(3):
            own = shape[choose.choice([0, 0, choose.randint(0, len(shape))]) :]
            arrays.append(
                numbers(
                    *[choose.choice([1, length, length]) for length in own],
                    dtype=choose.choice("f4 f4 f8 >f4 u1 i2 >i4 i8 c8".split()),
                    order=choose.choice("CF"),
                    seed=seed,
                )
            )
        return arrays

    def test_shapes_types_and_orders(self):
        choose = random.Random(SEED)
        texts = {
            "a * b + c": lambda a, b, c: a * b + c,
            "cudaadd": lambda a, b, c: a + b + c,
            "cudamul": lambda a, b, c: a * b * c,
        }
        for _ in range(N_CASES):
            text, arrays = choose.choice(sorted(texts)), self.arrays(choose)
            blocks = choose.choice(["", " blocksize=1000", " blocksize=4099"])
            expected = texts[text](*arrays)
            got = self.check(text, *arrays, expected=expected, blocks=blocks)
            # NumPy 1 takes the type of a scalar from its value.
            if got is not None:
                self.assertEqual(got.dtype, texts[text](*(x.ravel()[:1] for x in arrays)).dtype)

    def test_expressions(self):
        choose = random.Random(SEED)
        for _ in range(3 * N_CASES if BACKEND == "cpu" else N_CASES // 8):
            arrays = [
                np.array(
                    expressions.samples(choose, x.shape, choose.choice(expressions.DTYPES)),
                    order=choose.choice("CF"),
                )
                for x in self.arrays(choose, 4000)
            ]
            text, expected, ulp = expressions.random_formula(choose, arrays)
            with self.subTest(text, arrays=[(x.shape, x.dtype.str) for x in arrays]):
                got = self.output(formula(text, *self.sources(arrays)))
                self.assertEqual((got.dtype, got.shape), (expected.dtype, expected.shape))
                if ulp:
                    info = np.finfo(got.dtype)
                    assert_allclose(got, expected, ulp * float(info.eps), float(info.tiny))
                else:
                    assert_array_equal(got, expected)

    def test_statistics(self):
        choose = random.Random(SEED)
        texts = (
            "a * sum(b) + max(c)",
            "(a + b) / mean(b * c) - min(a)",
            "sum(a * b) + std(c)",
            "b + sum(c - mean(a))",
        )
        for _ in range(N_CASES // 2):
            arrays = [np.array(x.real, "f8", order="A") for x in self.arrays(choose)]
            self.check(choose.choice(texts), *arrays, rtol=1e-9)


class Shapes(Arrays):
    def test_either_pad_may_have_the_large_one(self):
        large, row = numbers(70001, 3), numbers(3, seed=1)
        self.check("a - b", large, row)
        self.check("a - b", row, large)
        self.check("a - b", numbers(5, 1001, 3), numbers(5, 1, 3, seed=1))
        self.check("cudasub", np.float32(2), large, expected=2 - large)

    def test_the_last_axis(self):
        a, row, column = numbers(500, 3), numbers(3, seed=1), numbers(500, 1, seed=2)
        self.check("a * b * [1, 2, 3]", a, row, expected=a * row * [1, 2, 3])
        self.check("a * b * [1, 2, 3]", row, a, expected=a * row * [1, 2, 3])
        self.check("a * b + ch", column, row, expected=column * row + np.arange(3))
        self.check("a[0] + b", a, np.float32(7), expected=a[:, 0] + 7)
        self.check("a + b[2]", np.float32(7), a, expected=a[:, 2] + 7)
        self.check("a - b[1]", a, row, expected=a - row[1])
        wide = numbers(4, 1, 21), numbers(5, 21, seed=1)
        self.check("a * b + ch", *wide, expected=wide[0] * wide[1] + np.arange(21))

    def test_i_counts_the_result(self):
        for order in "CF":
            a, b = numbers(6, 1, 4, order=order), numbers(5, 1, seed=1)
            self.check("a * b + i", a, b, expected=a * b + np.arange(120).reshape(6, 5, 4))

    def test_stated_channels(self):
        a, stated = numbers(50, 3), "sink_0::channels=3"
        self.check("a - b", a, numbers(3, seed=1), settings=stated)
        self.check("a - b", a, a[:, 0], expected=a - a[:, :1], settings=stated)
        self.check("a - b", a[:3], numbers(3, seed=1), settings=stated)

    def test_history_and_decimation(self):
        a, b = numbers(300, 4), numbers(300, 1, seed=1)
        product = (a * b).ravel()
        earlier = np.append(0, product[:-1]).reshape(a.shape)
        self.check(
            "prev(a * b)",
            a,
            b,
            expected=earlier,
            settings="sink_0::channels=1",
            blocks=" blocksize=1000",
        )
        self.check(
            "a * b",
            a,
            b,
            expected=(a * b)[::7],
            settings="decimate=7 sink_0::channels=4",
            blocks=" blocksize=1000",
        )

    def test_a_gain_for_each_channel_under_decimation(self):
        a, settings = numbers(300, 4), "decimate=7 sink_0::channels=4"
        for b in numbers(4, seed=1), np.float32(3):
            self.check("a * b", a, b, expected=(a * b)[::7], settings=settings)
        settings = "decimate=7 sink_0::channels=1"
        self.refuses("a * b", ["decimate", "sink_1", "of its own"], a, a[0], settings=settings)

    def test_a_report(self):
        a, b = numbers(3001, 3), numbers(3, seed=1)
        line = 'cudaexpr name=e report="worst = max(abs(a - b))" ! OUT {} ! e.sink_0 {} ! e.sink_1'
        for arrays in (a, b), (b, a):
            reports = self.reports(line.format(*self.sources(arrays)))
            self.assertEqual(reports, [{"worst": abs(a - b).max()}])
            assert_array_equal(np.load("out"), arrays[0])

    def test_a_sequence_of_files_beside_one_row(self):
        self.need("multifilesrc")
        arrays, row = numbers(3, 40, 5), numbers(5, seed=1)
        for i, array in enumerate(arrays):
            npy("m{}".format(i), np.asfortranarray(array))
        line = formula("a * b + ch", "multifilesrc location=m%d", npy("y", row))
        assert_array_equal(self.output(line), (arrays * row + np.arange(5)).reshape(120, 5))

        line = formula("a * b", npy("x", numbers(2, 40, 5)), "multifilesrc location=m%d")
        self.assert_says(self.launch(line).error, "sink_1", "and then another", "np.stack()")

    def test_files_from_concat_beside_one_column(self):
        self.need("concat")
        a, column = numbers(6, 4), numbers(6, 1, seed=1)
        line = formula("a * b + i", "concat name=c", npy("y", column))
        line += " {} ! c.".format(npy("x", a)) * 3
        expected = np.tile(a * column, (3, 1)) + np.arange(72).reshape(18, 4)
        assert_array_equal(self.output(line), expected)

    def test_a_raw_input_has_the_shape_of_the_result(self):
        a, b, c = numbers(4, 1), numbers(5, seed=1), numbers(4, 5, seed=2)
        line = formula("a * b + c", npy("x", a), npy("y", b), raw("z", c))
        assert_array_equal(self.output(line), a * b + c)

    def test_a_scalar_beside_other_streams(self):
        self.need("wavparse")
        x, half = noise((3001, 2), 16), npy("y", np.float32(0.5))
        line = formula(
            "a * b", wav("x", x, 16) + " ! wavparse", half, settings="output-type=float64"
        )
        assert_array_equal(self.output(line, "f8"), x.ravel() / 2)
        line = formula("cudamul", raw("x", numbers(9000)), half)
        assert_array_equal(self.output(line, "f4"), numbers(9000) / 2)

    def test_a_scalar_that_comes_early_or_late(self):
        self.need("wavparse")
        x, delay = noise((3001, 2), 16), " ! identity sleep-time={}".format
        for first, second in (0, 20000), (20000, 0), (500, 0), (0, 500):
            for between in "", delay(first):
                sound = wav("x", x, 16) + delay(first) + " ! wavparse" + between
                half = npy("y", np.float32(0.5)) + delay(second)
                line = formula("a * b", sound, half, settings="output-type=float64")
                assert_array_equal(self.output(line, "f8"), x.ravel() / 2, line)

    def test_empty_arrays(self):
        for shapes in ((0, 4), (4,)), ((4,), (0, 4)), ((0, 1), (1, 5)), ((), (3, 0)):
            got = self.check("a + b", numbers(*shapes[0]), numbers(*shapes[1], dtype="f8"))
            self.assertEqual(got.dtype, "f8")
        self.check("a * b + ch", numbers(0, 1), numbers(3), expected=numbers(0, 3))
        self.check("a - mean(a)", numbers(0, 4), expected=numbers(0, 4))
        self.refuses("max(a)", ["sink_0", "empty"], numbers(0, 4))

    def test_shapes_that_do_not_broadcast(self):
        a = numbers(6, 4)
        self.refuses("a + b", ["sink_1", "(2, 3)", "(6, 4) of sink_0"], a, numbers(2, 3))
        self.refuses("cudaadd", ["(6,)", "(6, 4)", "np.reshape(x, (6, 1))"], a, numbers(6))
        self.refuses(
            "a + b + c", ["sink_2", "(5,)", "(3,) of sink_1"], a[:, :1], a[0, :3], a[:5, 0]
        )

    def test_what_is_too_large_to_hold_is_refused_at_its_header(self):
        huge = (20000, 20000)
        for text, sources, words in (
            ("a + b", [(2,) + huge, huge], ["sink_1", "1 GiB", "np.broadcast_arrays()"]),
            ("a - mean(a)", [huge], ["sink_0", "1 GiB", "report=", "params"]),
            ("a * b / max(a)", [(40000, 1), (40000,)], ["sink_0", "2^30", "report="]),
            ("a + b", [(1 << 26, 1), (1 << 26,)], ["sink_0", "2^50"]),
        ):
            sources = [header_only(name, shape) for name, shape in zip("xy", sources)]
            self.assert_says(self.launch(formula(text, *sources)).error, *words)
        line = formula("a + b", header_only("x", huge), header_only("y", huge, fortran=True))
        self.assert_says(self.launch(line).error, "sink_1", "1 GiB", "np.ascontiguousarray(x)")

    def test_an_array_that_comes_before_sink_0_is_linked(self):
        self.need("decodebin", "pngdec")
        picture, b = numbers(8, 16, 3, dtype="u1"), numbers(8, 16, 3, order="F", seed=1)
        line = formula("a + b", png("x", picture) + " ! decodebin", npy("y", b))
        assert_array_equal(self.output(line, "u1"), (picture + b).ravel())

    def test_a_header_with_no_data(self):
        for text in "a + b", "blur(a, 1) + b", "a / max(b)":
            sources = self.sources([numbers(5, 300), numbers(300)])
            Path("x").write_bytes(Path("x").read_bytes()[:128])
            self.assert_says(self.launch(formula(text, *sources)).error, "sink_0", "truncated")

    def test_a_truncated_array_is_not_held(self):
        sources = self.sources([numbers(5, 300), numbers(300)])
        Path("y").write_bytes(Path("y").read_bytes()[:-8])
        self.assert_says(self.launch(formula("a + b", *sources)).error, "sink_1", "truncated")


class Orders(Arrays):
    def test_the_result_has_the_order_of_the_larger(self):
        fortran, c = numbers(30, 20, 7, order="F"), numbers(30, 20, 7, seed=1)
        self.assertTrue(np.isfortran(self.check("a - b", c[0], fortran)))
        self.assertFalse(np.isfortran(self.check("a - b", fortran, c)))

    def test_beside_video(self):
        frames = numbers(3, 8, 16, 3, dtype="u1")
        main = video("x", frames, "rgb", size=(8, 16))
        for shape in (8, 16, 3), (3, 8, 16, 3):
            b = numbers(*shape, dtype="i2", order="F", seed=1)
            got = self.output(formula("cudaadd", main, npy("y", b)), "u1")
            assert_array_equal(got, (frames + b).ravel())

    def test_beside_audio(self):
        self.need("wavparse")
        x, gains = noise((3001, 2), 16), numbers(3001, 2, order="F")
        sources = wav("x", x, 16) + " ! wavparse", npy("y", gains)
        line = formula("cudamul", *sources, settings="output-type=float64")
        assert_array_equal(self.output(line, "f8"), (x * gains).ravel())

    def test_as_a_table(self):
        a, palette = numbers(4, 5, dtype="u1", order="F"), numbers(9, 3, order="F", seed=1)
        self.check("b(a)", a, palette, expected=palette[a])


class Statistics(Arrays):
    def test_of_the_whole_array(self):
        for shape in (), (70001,), (300, 3), (5, 6, 7, 8):
            for order in "CF":
                a = numbers(*shape, order=order) - np.float32(7)
                self.assertEqual(self.check("a / max(abs(a))", a).dtype, "f4")
        self.check("(a - mean(a)) / std(a)", numbers(900, 40), rtol=1e-6)
        self.check("exp(a) / sum(exp(a))", numbers(1000), rtol=1e-6)

    def test_types(self):
        for dtype in "u1 i2 i8 f2 f4 f8".split():
            a = numbers(40, 9, dtype=dtype)
            for name in "sum mean std min max".split():
                got = self.check(name + "(a)", a, rtol=2e-3 if dtype == "f2" else 1e-6)
                self.assertEqual(got.dtype, NUMPY[name](a).dtype, name)

    def test_the_last_axis(self):
        a, column = numbers(50, 3), numbers(50, 1, seed=1)
        self.check("a[0] * sum(a)", a, expected=a[:, 0] * a.sum())
        self.check("a * [1, 2, 3] - sum(a[1])", a, expected=a * [1, 2, 3] - a[:, 1].sum())
        self.check("max(a[2] - a[0])", a, expected=(a[:, 2] - a[:, 0]).max())
        self.check("a[0] + sum(b)", a, column, expected=a[:, 0] + column.sum())

    def test_of_each_channel_that_the_pad_names(self):
        a, stated = numbers(7, 50, 3), "sink_0::channels=3"
        self.check("a - max(a)", a, expected=a - a.max((0, 1)), settings=stated)
        self.check("sum(a)", a, expected=a.sum((0, 1)), settings=stated)

    def test_percentile_and_index(self):
        a = np.random.RandomState(0).randint(0, 999, (41, 11)).astype("u2")
        self.check("percentile(a, 50)", a, expected=np.sort(a, None)[225])
        moment = (a * np.arange(a.size).reshape(a.shape)).sum() / a.sum()
        for order in "CF":
            self.check("sum(a * 1.0 * i) / sum(a)", np.array(a, order=order), expected=moment)

    def test_of_each_array_in_a_sequence(self):
        self.need("multifilesrc")
        arrays = numbers(3, 40, 5) * np.float32([1, 2, 4])[:, None, None]
        for i, array in enumerate(arrays):
            npy("m{}".format(i), array)
        got = self.output(formula("a - max(a)", "multifilesrc location=m%d"))
        assert_array_equal(got, (arrays - arrays.max((1, 2), keepdims=True)).reshape(120, 5))

    def test_the_past_takes_an_element_of_its_own(self):
        a = numbers(3000)
        self.refuses("prev(a) / max(a)", ["cudaexpr of its own"], a)
        self.refuses("a / max(a)", ["decimate", "cudaexpr of its own"], a, settings="decimate=2")
        self.refuses("a / max(a)", ["report", "of its own"], a, settings="report=m=min(a)")
        got = self.output(formula("prev(a)", npy("x", a), after="cudaexpr expr=a/max(a) ! OUT"))
        assert_array_equal(got, np.append(np.float32(0), a[:-1]) / a.max())

    def test_the_remedy_for_a_large_array(self):
        a = numbers(300, 3)
        line = npy("x", a) + ' ! cudaexpr report="peak = max(abs(a))" ! fakesink'
        peak = "params=peak={}".format(self.reports(line)[0]["peak"])
        self.check("a / peak", a, expected=a / abs(a).max(), settings=peak)


if __name__ == "__main__":
    unittest.main()
