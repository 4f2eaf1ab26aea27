#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Complex samples and values, against NumPy."""

import unittest

from launch import Case, noise, np, npy, raw, tensor, video, wav

NAMES = {
    "angle": np.angle,
    "complex": lambda u, v: u + 1j * v,
    "conj": np.conj,
    "exp": np.exp,
    "isnan": lambda v: np.isnan(v).astype("u1"),
    "log": np.log,
    "pi": np.pi,
    "sqrt": np.sqrt,
}


def points(shape, dtype="c8", seed=0):
    values = np.random.RandomState(seed).uniform(-3, 3, (2,) + tuple(np.atleast_1d(shape)))
    return (values[0] + 1j * values[1] if np.dtype(dtype).kind == "c" else values[0]).astype(dtype)


def line(element, *sources):
    links = ["{} ! e.sink_{}".format(source, pad) for pad, source in enumerate(sources)]
    name, _, rest = element.partition(" ")
    return "{} name=e {} ! OUT {}".format(name, rest, " ".join(links))


def arrays(element, *inputs):
    return line(element, *(npy("{}.npy".format(pad), array) for pad, array in enumerate(inputs)))


class Checks(Case):
    def assert_near(self, found, wanted, message=""):
        """Within a few roundings of the size of each value, whichever part they fall on."""
        self.assertEqual((found.dtype, found.shape), (wanted.dtype, wanted.shape), message)
        bound = 16 * np.finfo(wanted.dtype).eps if wanted.dtype.kind in "fc" else 0
        np.testing.assert_allclose(found, wanted, bound, bound, err_msg=message)

    def check(self, formula, *inputs, meaning=None):
        wanted = eval(meaning or formula, dict(NAMES, np=np, **dict(zip("abc", inputs))))
        found = self.output(arrays('cudaexpr expr="{}"'.format(formula), *inputs))
        self.assert_near(found, wanted.astype("u1") if wanted.dtype == bool else wanted, formula)

    def assert_refused(self, pipeline, *words):
        self.assert_says(self.launch(pipeline).error, *words)


class Quick(Checks):
    def test_a_product_and_an_angle(self):
        a, b = points(4099), points(4099, seed=1)
        self.check("a * b + 2j", a, b)
        self.check("angle(a * conj(b))", a, b)

    def test_named_elements(self):
        a, b = points((33, 7)), points((33, 7), seed=1)
        np.testing.assert_array_equal(self.output(arrays("cudaadd", a, b)), a + b)
        self.assert_near(self.output(arrays("cudadiv", a, b)), a / b)

    def test_channels_of_any_number(self):
        for channels in (3, 8, 11):
            self.check(
                "a * (ch + 1j)",
                points((9, channels), "c16"),
                meaning="a * (np.arange(a.shape[1]) + 1j)",
            )


class Arithmetic(Checks):
    def test_each_operator_and_function(self):
        formulas = (
            "a + b; a - b; -a; a * b; a / b; a / 3; 3 / a; a * 2j; a / 2j; 1j * 1j * a; a + 1.5; "
            "2.5j - a; abs(a); angle(a); conj(a); a.real; a.imag; exp(a); exp(1j * a.real); "
            "log(a); sqrt(a); a ** 2; a ** 5; a == a; a != b; isnan(a); complex(a.imag, b.real)"
        )
        for dtype in ("c8", "c16"):
            a, b = points(301, dtype), points(301, dtype, 1)
            for formula in formulas.split("; "):
                self.check(formula, *((a, b) if "b" in formula.replace("abs", "") else (a,)))

    def test_choices(self):
        a, b = points(99), points(99, "f4", 1)
        a[::3] = 0
        self.check("b > 0 ? a : b", a, b, meaning="np.where(b > 0, a, b)")
        self.check("a ? b : 1j", a, b, meaning="np.where(a != 0, b, np.complex64(1j))")
        self.check("!a", a, meaning="a == 0")
        self.check("mix(a, 1j, b)", a, b, meaning="a * (1 - b) + 1j * b")

    def test_the_cut_and_the_extremes(self):
        zeros = [complex(re, im) for re in (-4, -0.0, 0, 4) for im in (-0.0, 0)]
        a = np.array(zeros + [3e38 + 1e38j, 1e-30 - 1e-30j, 2j, -2j], "c8")
        for formula in ("sqrt(a)", "angle(a)"):
            found = self.output(arrays('cudaexpr expr="{}"'.format(formula), a))
            wanted = eval(formula, dict(NAMES, a=a))
            np.testing.assert_allclose(found, wanted, 1e-6)
            np.testing.assert_array_equal(np.signbit(found.imag), np.signbit(wanted.imag))
        large = np.array([3e30 + 4e30j, 1e-30 + 2e-30j], "c8")
        self.check("a / b", large * 2j, large)
        with np.errstate(over="ignore"):
            self.check("exp(a)", np.array([100, np.inf, -np.inf], "c8"))

    def test_sizes_beyond_the_range_of_the_parts(self):
        for dtype in ("c8", "c16"):
            info = np.finfo(dtype)
            least = float(info.tiny) * float(info.eps)
            parts = [sign * size for sign in (1, -1) for size in (least, 3 * least, 2, info.max)]
            a = np.array([complex(re, im) for re in parts for im in parts], dtype)
            edge = np.log(float(info.max)) + 0.3 + np.array([0.8j, -2.35j])
            for name, values in (("sqrt", a), ("log", a), ("exp", edge.astype(dtype))):
                found = self.output(arrays('cudaexpr expr="{}(a)"'.format(name), values))
                self.assertEqual(found.dtype, values.dtype)
                for part in (np.real, np.imag):
                    wanted = part(NAMES[name](values))
                    np.testing.assert_allclose(part(found), wanted, 16 * info.eps, info.tiny)

    def test_types_are_those_of_numpy(self):
        for first in ("u1", "i2", "i4", "f2", "f4", "f8", "c8", "c16"):
            a = points(50, first) if first[0] in "fc" else np.arange(50, dtype=first)
            self.check("a * b", a, points(50, seed=1))
            self.check("a / b", a, points(50, seed=1))
            self.check("(a + b).imag", a, points(50, seed=1))
            self.check("a + 2j", a)
            self.check("a.imag", a)
            self.check("conj(a)", a)

    def test_lists_picks_and_sums_across_channels(self):
        a = points((20, 3))
        self.check("a * [1, 1j, -1]", a, meaning="a * np.array([1, 1j, -1], 'c8')")
        self.check("a[0] * a[2]", a, meaning="a[:, 0] * a[:, 2]")
        self.check("dot(a, conj(a))", a, meaning="(a * conj(a)).sum(1)")
        self.check("[a.real, a.imag]", a[:, 0], meaning="np.stack([a.real, a.imag], -1)")

    def test_windows_also_within_each_other(self):
        a = points(40, "c16")
        for formula in (
            "sum(a * (p + 1j) for p in 0..3)",
            "sum(sum(a * (p + q * 1j) for q in 0..2) * (p - 2j) for p in 1..3)",
        ):
            self.check(
                formula,
                a,
                meaning=formula.replace("0..3", "range(4)")
                .replace("0..2", "range(3)")
                .replace("1..3", "range(1, 4)"),
            )
        self.check("fma(a, p for p in 1..3)", a, meaning="a * 6")
        self.check("fma(a, a + p for p in 1..2)", a, meaning="a * (2 * a + 3)")

    def test_a_table(self):
        symbols, table = np.array([3, 0, 2, 1, 1], "u1"), points(4)
        self.check("b(a)", symbols, table, meaning="b[a]")


class Streams(Checks):
    def test_the_other_byte_order_and_an_empty_array(self):
        a = points(10, "c16")
        self.assert_near(self.output(arrays("cudaexpr expr=-a", a.astype(">c16"))), -a)
        self.assert_near(self.output(arrays("cudaexpr expr=abs(a)", a[:0])), abs(a[:0]))

    def test_raw_samples_leave_real_if_the_result_is(self):
        a = points(1001)
        for formula, dtype in (("conj(a)", "c8"), ("abs(a)", "f4")):
            element = "cudaexpr sample-type=complex64 expr=" + formula
            found = self.output(line(element, raw("a", a) + " blocksize=1001"), dtype)
            self.assert_near(found, eval(formula, dict(NAMES, a=a)))

    def test_the_type_reaches_the_next_element(self):
        a = points(100)
        chain = "{} ! cudaexpr sample-type=complex64 expr=a*a ! queue ! cudaexpr expr=a.imag ! OUT"
        self.assert_near(self.output(chain.format(raw("a", a)), "f4"), (a * a).imag)

    def test_a_real_result_in_a_complex_type(self):
        a = points(10, "f4")
        found = self.output(arrays("cudaexpr expr=a output-type=complex128", a))
        self.assert_near(found, a.astype("c16"))

    def test_named_elements_mix_types(self):
        a, b = points(70, "f8"), points(70, seed=1)
        for element, wanted in (("cudaadd", a + b), ("cudasub", a - b), ("cudamul", a * b)):
            self.assert_near(self.output(arrays(element, a, b)), wanted)

    def test_stereo_audio_as_i_and_q_is_shifted(self):
        self.need("wavparse")
        audio = noise((8000, 2), 16)
        element = (
            'cudaexpr expr="z = complex(a[0], a[1]) * exp(-2j * pi * 440 * t); [z.real, z.imag]"'
        )
        found = self.output(line(element, wav("a.wav", audio, 16) + " ! wavparse"), "i2")
        wanted = (audio @ [1, 1j]) * np.exp(-2j * np.pi * 440 * np.arange(8000) / 8000) * 32768
        np.testing.assert_allclose(found, wanted.view("f8"), atol=0.51)

    def test_pictures_and_statistics(self):
        a = points((6, 9, 1))
        source = tensor("a", a)
        found = self.output(line('cudaexpr expr="(a(x + 1, y) - mean(a)) / std(a)"', source), "c8")
        wanted = (a[:, [*range(1, 9), 8]] - a.mean()) / a.std()
        self.assert_near(found, wanted.ravel())

        log = []
        self.launch("-m " + line('cudaexpr report="m = mean(a)"', source), log=log)
        for part in ("real", "imag"):
            posted = "".join(log).split("m.{}=(double)".format(part))[1].split(",")[0].split(";")[0]
            self.assertAlmostEqual(float(posted), getattr(a.astype("c16").mean(), part))

    def test_video_leaves_as_a_complex_array(self):
        grey = np.arange(48, dtype="u1").reshape(6, 8)
        pipeline = "{} ! cudaexpr expr=a*1j ! application/x-npy ! OUT".format(
            video("a", grey, "gray8")
        )
        self.assert_near(self.output(pipeline).ravel(), (grey * 1j).astype("c8").ravel())


class Refusals(Checks):
    def test_what_needs_an_order_or_a_real_number(self):
        for formula, word in (
            ("a > 0", "'>' takes real values"),
            ("min(a, 1)", "'min' takes real values"),
            ("floor(a)", "'floor' takes real values"),
            ("max(a * p for p in 1..2)", "in order"),
            ("a ** 0.5", "sqrt(a)"),
            ("complex(a, 1)", "u + 1j * v"),
        ):
            self.assert_refused(
                arrays('cudaexpr expr="{}"'.format(formula), points(4)), word, "column"
            )
        self.assert_refused(arrays("cudamax", np.ones(4), points(4)), "sink_1", "abs(a) > abs(b)")

    def test_an_output_that_is_real(self):
        grey = video("a", np.zeros((4, 4), "u1"), "gray8")
        for element, source in (
            ("cudaexpr expr=a*1j", grey),
            ("cudaexpr expr=a*1j", raw("b", np.ones(4, "f4"))),
            ("cudaexpr expr=a output-type=float32", npy("c.npy", points(4))),
        ):
            self.assert_refused(line(element, source), "complex", "abs(v)", "output-type=complex64")
        self.output(line("cudaexpr expr=a*1j output-type=complex64", grey), "c8")

    def test_state(self):
        grey = video("a", np.zeros((4, 4), "u1"), "gray8")
        self.assert_refused(line('cudaexpr expr="m = prev(m) + 1j * a; abs(m)"', grey), "own past")
        self.assert_refused(line('cudaexpr expr="last + 1j" output-type=complex64', grey), "last")


if __name__ == "__main__":
    unittest.main()
