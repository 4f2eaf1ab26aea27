#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""prev, fir and decimate on samples, against NumPy."""

import unittest

from launch import Case, noise, np, npy, raw, tensor, video, wav
from numpy.testing import assert_allclose, assert_array_equal
from signals import cut, fir, prev, whole

NPY = "application/x-npy ! OUT"


class Signals(Case):
    def line(self, source, options, taps=None, sink="OUT"):
        table = npy("taps", taps) + " ! e.sink_1" if taps is not None else ""
        return "{} ! e.sink_0 cudaexpr name=e {} ! {} {}".format(source, options, sink, table)

    def samples(self, signal, options, taps=None, dtype=None, blocksize=1001):
        """Raw samples, with a column for each channel."""
        options += " sample-type={} sink_0::channels={}".format(
            signal.dtype.name, signal[:1].size or 1
        )
        source = cut(raw("a", signal), blocksize)
        return self.output(self.line(source, options, taps), dtype or signal.dtype)

    def array(self, signal, options, taps=None):
        return self.output(self.line(npy("a", signal), options, taps))

    def check(self, signal, options, expected, taps=None, **more):
        assert_array_equal(self.samples(signal, options, taps, **more), expected.ravel(), options)

    def refuses(self, source, options, *words, taps=None):
        self.assert_says(self.launch(self.line(source, options, taps)).error, *words)


class Quick(Signals):
    def test_the_past_of_an_input_and_of_a_value(self):
        a = whole(3000)
        self.check(a, 'expr="a - prev(a) + prev(a + 1, 700)"', a - prev(a) + prev(a + 1, 700))

    def test_a_decimated_filter(self):
        a, taps = whole(20011), whole(255, 1)
        self.check(a, 'expr="fir(a, b)" decimate=8', fir(a, taps)[::8], taps, blocksize=30001)

    def test_a_long_filter_of_two_channels(self):
        a, taps = whole((2500, 2)), whole((600, 2), 1)
        expected = np.stack([fir(a[:, i], taps[:, i]) for i in range(2)], 1)
        self.check(a, 'expr="fir(a, b)"', expected, taps)

    def test_results_that_share_no_sample(self):
        a, taps = whole(30000, dtype="f8"), whole(70, 1, dtype="f8")
        self.check(a, 'expr="fir(a, b)" decimate=101', fir(a, taps)[::101], taps, blocksize=10**6)

    def test_a_window_that_is_a_loop(self):
        a = whole(3000)
        expected = np.max([prev(abs(a), j) - j / 8 for j in range(7000)], 0)[::3]
        self.check(a, 'expr="max(prev(abs(a), j) - j / 8 for j in 0..6999)" decimate=3', expected)

    def test_many_channels_with_their_own_delays(self):
        a, ages = whole((900, 11)), [5, 0, 700, 1, 2, 3, 64, 65, 9, 9, 300]
        expected = prev(a, ages) + prev(a[:, 3] + 1, ages) + prev(a[:, 1:2], 2)
        options = 'expr="d = {}; prev(a, d) + prev(a[3] + 1, d) + prev(a[1], 2)"'.format(ages)
        self.check(a, options, expected)
        self.check(a, options + " decimate=3", expected[::3])

    def test_fm_in_a_buffer_that_is_its_own_line(self):
        a = np.exp(1j * np.cumsum(np.sin(np.arange(1200003) / 50))).astype("c8")
        found = self.samples(a, 'expr="angle(a * conj(prev(a)))"', dtype="f4", blocksize=4800008)
        assert_allclose(found[1:], np.sin(np.arange(1, len(a)) / 50), 0, 1e-6)


class Delays(Signals):
    def test_every_type(self):
        for dtype in "u1 i1 u2 i2 i4 u4 f2 f4 f8 c8 c16".split():
            a = abs(whole(700, most=60)).astype(dtype)
            self.check(a, 'expr="prev(a) + prev(a, 300)"', prev(a) + prev(a, 300))

    def test_every_value_starts_as_zero(self):
        a, i = whole(900), np.arange(900)
        expected = prev(np.ones(900), 5) + prev(i + 7, 2) + prev(prev(a + 1, 3) * 2 + 1, 4)
        self.check(
            a, 'expr="prev(1, 5) + prev(i + 7, 2) + prev(prev(a + 1, 3) * 2 + 1, 4)"', expected
        )

    def test_a_second_of_radio(self):
        a = whole(2500000)
        self.check(a, 'expr="a - prev(a, 2400000)"', a - prev(a, 2400000), blocksize=1 << 18)

    def test_windows(self):
        a = whole((1500, 2))
        past = np.array([prev(a, j) for j in range(1024)])
        for name in "sum", "mean", "min", "max":
            options = 'expr="{}(prev(a, j) for j in 0..1023)"'.format(name)
            self.check(a, options, getattr(np, name)(past, 0))
        self.check(a, 'expr="median(prev(a, j) for j in 0..4)"', np.median(past[:5], 0))

    def test_a_delay_for_each_channel(self):
        a, ages = whole((2000, 16)), list(range(0, 160, 10))
        for age in str(ages), "10 * ch", "d":
            self.check(a, 'expr="prev(a, {})" params="d = {}"'.format(age, ages), prev(a, ages))
        found = self.array(a, 'expr="dot(prev(a, {}), 1) / 16"'.format(ages))
        assert_array_equal(found, prev(a, ages).mean(1))

    def test_one_channel_with_several_delays(self):
        a = whole(500)
        self.check(a, 'expr="prev(a, [0, 3, 200])"', prev(a, [0, 3, 200]))

    def test_audio_starts_silent(self):
        self.need("wavparse")
        for bits in 8, 16, 24:
            a = noise((3000, 2), bits)
            source = wav("a", a, bits) + " ! wavparse"
            found = self.output(self.line(source, 'expr="prev(a, 100)" output-type=float32'), "f4")
            assert_array_equal(found, prev(a, 100).ravel())

    def test_an_input_that_has_ended_still_has_its_past(self):
        a, b = whole(900), whole(300, 1)
        line = self.line(cut(raw("a", a), 400), 'expr="a + prev(b, 500)" eos-policy=longest')
        found = self.output("{} {} ! e.sink_1".format(line, raw("b", b)), "f4")
        assert_array_equal(found, a + prev(np.concatenate([b, np.zeros(600)]), 500))


class Filters(Signals):
    def test_sizes_and_factors(self):
        a = whole(9001)
        for count, factor in (1, 1), (2, 7), (33, 2), (256, 5), (257, 16), (5000, 50), (9, 65536):
            taps = whole(count, 1, 9)
            self.check(
                a, 'expr="fir(a, b)" decimate={}'.format(factor), fir(a, taps)[::factor], taps
            )

    def test_it_is_its_window_to_the_bit(self):
        a, taps = np.random.RandomState(0).randn(2, 3000).astype("f4")
        window = self.samples(a, 'expr="fma(b(j), prev(a, j) for j in 0..99)"', taps[:100])
        self.check(a, 'expr="fir(a, b)" decimate=3', window[::3], taps[:100])
        assert_allclose(window, fir(a, taps[:100]), 0, 2e-5)

    def test_taps_in_float64_leave_a_stream_in_float32(self):
        a, taps = np.random.RandomState(0).randn(2, 200)
        a = a.astype("f4")
        rounded = self.samples(a, 'expr="fir(a, b)"', taps.astype("f4"))
        self.check(a, 'expr="fir(a, b)"', rounded, taps)
        assert_allclose(self.array(a, 'expr="fir(a, b)"', taps), fir(a, taps), 0, 1e-13)

    def test_taps_from_a_list_or_a_table(self):
        a = whole((800, 3))
        self.check(a, 'expr="fir(a, [1, k0, 3])" k0=-2', fir(a, [1, -2, 3]))
        self.check(a, 'expr="fir(a, tabulate(j - 9 for j in 0..40))"', fir(a, np.arange(-9, 32)))

    def test_a_long_window_over_a_table_of_colours(self):
        entries, colours = whole(50, most=3) % 4, whole((1, 4, 3), 1, 99) % 100
        options = 'expr="sum(b(prev(a, j)) for j in 0..999)"'
        expected = sum(colours[0, prev(entries, j).astype(int)] * 1.0 for j in range(1000))
        for name, planes in ("bgr", colours[..., ::-1]), ("gbr", colours[0].T[[1, 2, 0]]):
            table = video("b", planes.astype("u1"), name, size=(1, 4)) + " ! e.sink_1"
            pipeline = self.line(raw("a", entries.astype("f4")), options, sink="OUT " + table)
            assert_array_equal(self.output(pipeline, "f4"), expected.ravel(), name)

    def test_filters_within_each_other(self):
        a, taps = whole(5000, most=9), whole(40, 1, 5)
        expected = fir(abs(fir(a, taps)), taps) + prev(fir(a, taps), 999) + a
        options = 'expr="v = fir(a, b); fir(abs(v), b) + prev(v, 999) + a" decimate=4'
        self.check(a, options, expected[::4], taps)

    def test_a_bank_and_many_channels(self):
        a, taps = whole((1200, 12)), whole((20, 12), 1)
        self.check(a, 'expr="fir(a, b)" decimate=5', fir(a, taps[:, 0])[::5], taps[:, 0])
        bank = np.stack([fir(a[:, 0], one) for one in taps.T], 1)
        self.check(a[:, 0], 'expr="fir(a, b)"', bank, taps)

    def test_complex_samples_and_taps(self):
        a, taps = (whole((n, 2), n).view("c8")[:, 0] for n in (2000, 31))
        self.check(a, 'expr="fir(a, b)" decimate=4', fir(a, taps.real)[::4], taps.real)
        self.check(a, 'expr="fir(a, b)"', fir(a, taps), taps)

    def test_a_nan_spoils_only_what_it_reaches(self):
        a, taps = whole(999), whole(10, 1)
        a[500] = np.nan
        self.check(a, 'expr="fir(a, b)"', fir(a, taps), taps)

    def test_types_of_arrays(self):
        for signal, taps, result in ("i2", "f4", "f4"), ("f4", "f8", "f8"), ("i2", "i2", "f4"):
            a, b = whole(300, dtype=signal), whole(9, 1, dtype=taps)
            found = self.array(a, 'expr="fir(a, b)"', b)
            self.assertEqual(found.dtype, result)
            assert_array_equal(found, fir(a, b))
        self.assertEqual(self.array(whole(9, dtype="i2"), 'expr="prev(a, 2)"').dtype, "i2")


class Decimation(Signals):
    def test_it_counts_the_samples_of_sink_0(self):
        for channels in 1, 2, 11:
            a = whole((1000, channels))
            expected = a + np.arange(1000)[:, None]
            self.check(a, 'expr="a + i" decimate=7', expected[::7], blocksize=13)

    def test_shapes_of_arrays(self):
        for shape, channels, expected in [
            ((101,), "", np.s_[::4]),
            ((1, 101), "", np.s_[:, ::4]),
            ((101, 3), "sink_0::channels=3", np.s_[::4]),
            ((0,), "", np.s_[:]),
        ]:
            a = whole(shape)
            assert_array_equal(self.array(a, "expr=a decimate=4 " + channels), a[expected])
        a = whole((10, 7))
        assert_array_equal(self.array(a, "expr=a decimate=4 sink_0::channels=1"), a.ravel()[::4])

    def test_a_raw_file_becomes_an_array_through_a_pipe(self):
        a = whole(1001)
        line = self.line(raw("a", a), "expr=a decimate=10", sink=NPY + " append=true")
        assert_array_equal(self.output(line), a[::10])

    def test_the_rate_is_asked_of_upstream(self):
        line = self.line(
            "audiotestsrc num-buffers=2",
            "expr=a decimate=6",
            sink="audio/x-raw,rate=8000 ! fakesink",
        )
        self.assertIn("rate=(int)8000", self.last_caps(line))

    def test_an_empty_stream(self):
        self.check(whole(0), 'expr="fir(a, [1, 2]) + prev(a)" decimate=3', whole(0))


class Refusals(Signals):
    def test_formulas(self):
        for formula, *words in [
            ("m = mix(prev(m), a, 0.1); m", "audioiirfilter"),
            ("mix(last, a, 0.1)", "audioiirfilter"),
            ("prev(a, 8388609)", "8388608"),
            ("prev(a, 0.5)", "mix("),
            ("prev(a, [1, -1])", "whole number"),
            ("prev(a, a)", "depends on an input"),
            ("sum(prev(a, j) for j in 0..16384)", "16384", "fir"),
            ("sum(prev(a + j, 1) for j in 0..99)", "buffers"),
            ("prev(a * [1, 2, 3, 4, 5, 6, 7, 8, 9], 8000000)", "9 channels"),
            ("a / max(abs(a))", "report", "prev(a, j)"),
            ("fir(a, a)", "expected taps"),
            ("fir(a, tabulate(p + q for p in 0..2, q in 0..2))", "one row"),
            ("fir(a, [1, prev(k0)])", "the same for all samples"),
        ]:
            self.refuses(raw("a", whole(9)), 'expr="{}"'.format(formula), *words)

    def test_too_many_taps(self):
        self.refuses(raw("a", whole(9)), 'expr="fir(a, b)"', "65536", "sink_1", taps=whole(65537))

    def test_an_array_with_several_axes(self):
        for options in 'expr="prev(a)"', "expr=a decimate=2":
            self.refuses(npy("a", whole((9, 2))), options, "sink_0", "channels")

    def test_a_rate_that_does_not_divide(self):
        source = "audiotestsrc ! audio/x-raw,rate=44100"
        self.refuses(source, "expr=a decimate=8", "44100", "rate=44096")

    def test_frames(self):
        source = tensor("a", whole((4, 4, 1)))
        self.refuses(source, "expr=a decimate=2", "videorate")
        self.refuses(source, "expr=a window=2", "each frame")
        self.refuses(source, 'expr="fir(a, [1, 2])"', "write a window")


if __name__ == "__main__":
    unittest.main()
