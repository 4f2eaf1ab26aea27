#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Reports on samples, against NumPy."""

import re
import unittest

from launch import Case, noise, np, npy, raw, wav
from numpy.testing import assert_allclose, assert_array_equal
from signals import cut, fir, prev, whole

EVERY = "s = sum(a); m = mean(a); v = std(a); lo = min(a); hi = max(a)"


def windows(signal, length):
    return [signal[first : first + length] for first in range(0, len(signal), length)]


class Reports(Case):
    def posted(self, source, options, more=""):
        found = self.reports(
            "{} ! e.sink_0 cudaexpr name=e {} ! OUT {}".format(source, options, more)
        )
        return {name: np.array([one[name] for one in found]) for name in (found or [{}])[0]}

    def check_every(self, found, parts):
        for name, function in ("s", np.sum), ("m", np.mean), ("lo", np.min), ("hi", np.max):
            assert_array_equal(found[name], [function(part, 0) for part in parts], name)
        assert_allclose(found["v"], [np.std(part, 0) for part in parts], 1e-12)


class Quick(Reports):
    def test_each_window_and_the_rest(self):
        a = whole((10007, 2))
        options = 'report="{}" window=4800 sink_0::channels=2'.format(EVERY)
        self.check_every(
            self.posted(cut(raw("a", a), 999), options), windows(a + np.zeros(1), 4800)
        )
        assert_array_equal(np.fromfile("out", "f4"), a.ravel())

    def test_many_channels(self):
        """16 need several passes, and more are the rows of one."""
        for channels in 16, 17:
            a = whole((12001, channels), dtype="i2")
            options = 'report="{}" window=9000 sample-type=int16 sink_0::channels={}'
            found = self.posted(cut(raw("a", a), 40001), options.format(EVERY, channels))
            self.check_every(found, windows(a + np.zeros(1), 9000))

    def test_beside_a_decimated_result(self):
        a = whole(5000)
        options = 'expr="prev(a)" decimate=3 report="step = max(abs(a - prev(a)))" window=1000'
        expected = [part.max() for part in windows(abs(a - prev(a)), 1000)]
        assert_array_equal(self.posted(raw("a", a), options)["step"], expected)
        assert_array_equal(np.fromfile("out", "f4"), prev(a)[::3])

    def test_between_two_filters(self):
        a, first = whole(9000), 'cudaexpr expr="fir(a, [1, 2, 3])" decimate=2'
        options = 'report="s = sum(a)" window=999 ! cudaexpr expr="a - prev(a)" decimate=3'
        between = fir(a, [1, 2, 3])[::2]
        found = self.posted(cut(raw("a", a), 1001) + " ! " + first, options)
        assert_array_equal(found["s"], [part.sum() for part in windows(between, 999)])
        assert_array_equal(np.fromfile("out", "f4"), (between - prev(between))[::3])


class Streams(Reports):
    def test_the_whole_stream(self):
        a = whole(300001, dtype="i2")
        found = self.posted(raw("a", a), 'report="{}" sample-type=int16'.format(EVERY))
        self.check_every(found, [a + np.zeros(1)])

    def test_a_large_mean_cancels(self):
        a = 1e9 + np.random.RandomState(0).randn(29000)
        assert_allclose(self.posted(npy("a", a), 'report="v = std(a)"')["v"], [a.std()], 1e-12)

    def test_very_short_windows(self):
        a = whole(40)
        for length in 1, 3:
            found = self.posted(cut(raw("a", a), 20), 'report="{}" window={}'.format(EVERY, length))
            self.check_every(found, windows(a + np.zeros(1), length))

    def test_the_sign_of_a_zero_counts(self):
        a = np.zeros(9000, "f4")
        a[8500] = -0.0
        found = self.posted(raw("a", a), 'report="lo = 1 / min(a); hi = 1 / max(-a)"')
        self.assertEqual(found, {"lo": -np.inf, "hi": np.inf})

    def test_nan_is_not_lost(self):
        a = whole(100)
        a[77] = np.nan
        found = self.posted(raw("a", a), 'report="{}" window=50'.format(EVERY))
        self.check_every(found, windows(a + np.zeros(1), 50))

    def test_percentiles(self):
        a = whole(5000, most=30000, dtype="i2")
        found = self.posted(npy("a", a), 'report="p = percentile(a, 90)" window=2001')
        expected = [np.sort(part)[(len(part) - 1) * 9 // 10] for part in windows(a, 2001)]
        assert_array_equal(found["p"], expected)

    def test_a_filter_within_a_statistic(self):
        a = whole(3000)
        report = "taps = tabulate(j for j in 0..9); power = mean(fir(a, taps) ** 2)"
        found = self.posted(raw("a", a), 'report="{}"'.format(report))
        self.assertEqual(found, {"power": np.mean(fir(a, np.arange(10)) ** 2)})

    def test_audio_passes_and_has_its_times(self):
        self.need("wavparse")
        a, log = noise((9000, 2), 16), []
        line = '-m {} ! wavparse ! cudaexpr report="rms = sqrt(mean(a * a))" window=2000 ! OUT'
        self.assertEqual(self.launch(line.format(wav("a", a, 16)), log=log), (None, []))
        assert_array_equal(np.fromfile("out", "i2"), a.ravel() * 32768)
        for field, expected in [
            ("timestamp", np.arange(5) * 250000000),
            ("running-time", np.arange(5) * 250000000),
            ("first-sample", np.arange(5) * 2000),
            ("sample-count", [2000] * 4 + [1000]),
        ]:
            found = re.findall(r"cudaops,.* {}=\(guint64\)(\d+)".format(field), "".join(log))
            self.assertEqual(list(map(int, found)), list(expected))

    def test_an_empty_stream_posts_nothing(self):
        for source in raw("a", whole(0)), npy("b", whole(0)):
            self.assertEqual(self.posted(source, 'report="m = mean(a)"'), {})

    def test_no_statistic(self):
        found = self.posted(raw("a", whole(10)), 'report="gain = k0" k0=2 window=5')
        assert_array_equal(found["gain"], [2, 2])


class Arrays(Reports):
    def test_two_dumps(self):
        a, b = whole((40, 30, 3), dtype=">f4"), whole((40, 30, 3), 1)
        found = self.posted(
            npy("a", a), 'report="worst = max(abs(a - b))"', npy("b", b) + " ! e.sink_1"
        )
        self.assertEqual(found, {"worst": abs(a - b).max()})
        self.assertEqual(np.load("out").dtype, a.dtype)
        assert_array_equal(np.load("out"), a)

    def test_two_statistics_that_become_one_when_an_input_ends(self):
        a, b = whole(3000), whole(1000) + 1
        options = 'report="s = sum(a); d = sum(a - b); top = max(a)" eos-policy=longest'
        found = self.posted(raw("a", a), options, raw("b", b) + " ! e.sink_1")
        assert_array_equal(
            [found["s"], found["d"], found["top"]], [[a.sum()], [a.sum() - b.sum()], [a.max()]]
        )

    def test_channels_only_where_the_pad_has_them(self):
        a = whole((50, 3), dtype="f8")
        options = 'report="{}" '.format(EVERY)
        self.check_every(self.posted(npy("a", a), options + 'expr="a * [1, 2, 3]"'), [a.ravel()])
        self.check_every(self.posted(npy("a", a), options + "sink_0::channels=3"), [a])

    def test_all_channels_together_over_many_sections(self):
        a, b = whole((19001, 3)), whole(3, 1)
        options = 'report="{}" window=9000 expr="a * [1, 2, 3]"'.format(EVERY)
        found = self.posted(cut(npy("a", a), 9999), options)
        self.check_every(found, [part.ravel() for part in windows(a + np.zeros(1), 9000)])
        found = self.posted(
            cut(npy("a", a), 9999),
            'report="s = sum(a * b)" expr="a * [1, 2, 3]"',
            npy("b", b) + " ! e.sink_1",
        )
        self.assertEqual(found, {"s": (a * b).sum()})

    def test_many_channels_meet_a_broadcast_array(self):
        a, b, c = whole((5001, 20)), whole(20, 1), whole((5001, 1), 2)
        more = "{} ! e.sink_1 {} ! e.sink_2".format(npy("b", b), npy("c", c))
        options = 'report="s = sum(a * b + c + ch)" sink_0::channels=20'
        found = self.posted(cut(npy("a", a), 99999), options, more)
        assert_array_equal(found["s"], [(a * b + c + np.arange(20)).sum(0)])

    def test_a_report_names_the_last_axis(self):
        a = whole((50, 3))
        self.assertEqual(
            self.posted(npy("a", a), 'report="top = max(a[1])"'), {"top": a[:, 1].max()}
        )
        assert_array_equal(np.load("out"), a)


class Refusals(Reports):
    def test_what_needs_the_samples_twice(self):
        for report, *words in [
            ("d = mean(abs(a - mean(a)))", "std(a)"),
            ("d = prev(mean(a))", "gone by"),
            ("p = percentile(a, 50)", "16 bits"),
            ("d = prev(k0)", "outside any statistic"),
        ]:
            line = '{} ! cudaexpr report="{}" ! fakesink'.format(raw("a", whole(9)), report)
            self.assert_says(self.launch(line).error, *words)


if __name__ == "__main__":
    unittest.main()
