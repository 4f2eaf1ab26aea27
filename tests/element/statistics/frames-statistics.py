#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Statistics in formulas and in reports, against NumPy and FFmpeg."""

import math
import re
import shutil
import subprocess
import unittest

import launch
from launch import Case, bayer, np, raw, video
from numpy.testing import assert_allclose, assert_array_equal
from pixels import FORMATS, SAMPLE_TYPES, Clip, samples, tensors

MOMENTS = "total = sum(a); level = mean(a); spread = std(a); lo = min(a); hi = max(a);"
EVERYTHING = MOMENTS + "p1 = percentile(a, 1); p50 = percentile(a, 50);"


def percentile(values, q):
    """NumPy's method="lower", whose keyword has changed between versions."""
    try:
        return np.percentile(values, q, method="lower")
    except TypeError:
        return np.percentile(values, q, interpolation="lower")


def exact_sum(values):
    if values.dtype.kind == "f":
        return math.fsum(values.ravel().tolist())
    return float(values.sum(dtype="i8"))


def per_channel(function, frames):
    """A statistic of frames × height × width × channels, ready to be broadcast over them."""
    values = [[function(channel) for channel in np.moveaxis(frame, -1, 0)] for frame in frames]
    return np.array(values)[:, None, None]


def mean32(frames):
    return per_channel(lambda v: exact_sum(v) / v.size, frames).astype("f4")


def by_channel(frames):
    return "sink_0::channels={}".format(frames.shape[-1])


def stored(clip):
    return "colorspace=" + ("yuv" if clip.format.space == "yuv" else "rgb")


def element(settings, *sources):
    inputs = ["{} ! e.sink_{}".format(source, pad) for pad, source in enumerate(sources)]
    return "cudaexpr name=e {} ! OUT {}".format(settings, " ".join(inputs))


class Statistics(Case):
    def report(self, text, *sources, settings=""):
        return self.reports(element('report="{}" {}'.format(text, settings), *sources))

    def compute(self, text, dtype, shape, *sources, settings=""):
        settings = 'expr="{}" output-type={} {}'.format(text, dtype, settings)
        return self.output(element(settings, *sources), dtype).reshape(shape)

    def check(self, reports, channels):
        """`channels` has the frames of each channel, and `reports` are MOMENTS or EVERYTHING."""
        self.assertEqual(len(reports), len(channels[0]))
        for report, frame in zip(reports, zip(*channels)):
            self.assertEqual(isinstance(report["total"], list), len(frame) > 1)
            self.assertEqual(np.size(report["total"]), len(frame))
            for index, values in enumerate(frame):
                self.check_channel({k: np.ravel(v)[index] for k, v in report.items()}, values)

    def check_channel(self, got, values):
        wide = values.astype("f8")
        slack = 1e-13 * abs(wide).sum() if values.dtype.kind == "f" else 0
        assert_allclose(got["total"], exact_sum(values), 0, slack)
        self.assertEqual(got["level"], got["total"] / values.size)
        assert_allclose(got["spread"], wide.std(), 1e-9)
        self.assertEqual((got["lo"], got["hi"]), (wide.min(), wide.max()))
        if "p1" in got:
            self.assertEqual((got["p1"], got["p50"]), (percentile(wide, 1), percentile(wide, 50)))

    def check_clip(self, clip):
        reports = self.report(EVERYTHING, clip.source("a"), settings=stored(clip))
        self.check(reports, clip.channels)

    def check_tensors(self, frames):
        narrow = frames.dtype.kind != "f" and frames.itemsize <= 2
        text, settings = EVERYTHING if narrow else MOMENTS, by_channel(frames)
        reports = self.report(text, tensors("a", frames), settings=settings)
        self.check(reports, np.moveaxis(frames, -1, 0))

    def check_bundle(self, clip, settings=""):
        """A GPU's plan, which the CPU takes under `tiles`, stores these filters side by side."""
        text = "m = blur(a / 3, 2); v = blur((a / 3) ** 2, 2) - m * m; s = sum(v * a); top = max(v)"
        settings += ' expr="blur(a, 2) - blur(a, 3) + box(a * a, 6) / 300"'
        pipeline = element('report="{}" {}'.format(text, settings), clip.source("a"))
        got = self.reports(pipeline, GST_CUDAOPS_SCHEDULE="tiles"), np.fromfile("out", "u1")
        self.assertEqual(got[0], self.reports(pipeline, backend="cpu"))
        assert_array_equal(got[1], np.fromfile("out", "u1"))


class Quick(Statistics):
    """One of each kind of pass, for back ends that are slow to compile."""

    def test_report_of_subsampled_video(self):
        self.check_clip(Clip("nv12", 131, 67))

    def test_report_of_floats(self):
        self.check_tensors(samples("float32", (2, 45, 203, 1)))

    def test_filters_side_by_side(self):
        self.check_bundle(Clip("gray8", 131, 67))

    def test_flat_field(self):
        frames = samples("uint16", (3, 37, 52, 1))
        dark, flat = samples("uint16", (2, 1, 37, 52, 1), 1) // 16
        flat += 20000
        sources = [tensors(name, v) for name, v in zip("abc", (frames, dark, flat))]
        got = self.compute("(a - b) / (c - b) * mean(c - b)", "float32", frames.shape, *sources)
        gain = (flat - dark).astype("f4")
        assert_array_equal(got, (frames.astype("f4") - dark) / gain * mean32(gain))

    def test_nested(self):
        clip = Clip("gray8", 75, 33, frames=3)
        a = clip.pixels().astype("f4")
        got = self.compute("a / max(abs(a - mean(a)))", "float32", a.shape, clip.source("a"))
        assert_array_equal(got, a / per_channel(np.max, abs(a - mean32(a))))


class Inputs(Statistics):
    def test_video_formats(self):
        for seed, name in enumerate(FORMATS):
            for width, height, padding in (37, 23, 5), (64, 18, 0):
                with self.subTest(name, width=width):
                    self.check_clip(Clip(name, width, height, padding=padding, seed=seed))

    def test_sizes(self):
        for name in "gray16-le", "i420":
            for size in (1, 1), (2, 1), (1, 3), (5000, 1), (1, 5000), (257, 255), (1283, 721):
                with self.subTest(name, size=size):
                    self.check_clip(Clip(name, *size))

    def test_filters_side_by_side(self):
        for name in "gray8", "rgba", "bgrx", "nv12", "yuy2":
            clip = Clip(name, 75, 33)
            for settings in "", stored(clip), "process-alpha=true":
                with self.subTest(name, settings=settings):
                    self.check_bundle(clip, settings)

    def test_sample_types(self):
        for dtype in SAMPLE_TYPES:
            for shape in (2, 19, 33, 1), (2, 70, 61, 5):
                with self.subTest(dtype, shape=shape):
                    self.check_tensors(samples(dtype, shape))

    def test_each_picture_of_a_batch_has_its_own(self):
        frames = samples("int16", (2, 3, 7, 9, 2))
        pictures = frames.reshape(6, 7, 9, 2)
        self.check(self.report(EVERYTHING, tensors("a", frames)), np.moveaxis(pictures, -1, 0))

    def test_bayer_colours_count_at_their_own_sites(self):
        mosaic = samples("uint8", (10, 16))
        for pattern in "rggb", "gbrg":
            with self.subTest(pattern):
                sites = np.tile(np.array(list(pattern)).reshape(2, 2), (5, 8))
                source = bayer("a", mosaic, pattern)
                self.check(self.report(EVERYTHING, source), [[mosaic]])
                colours = self.report(EVERYTHING.replace("(a", "(a * [1, 1, 1]"), source)
                self.check(colours, [[mosaic[sites == colour]] for colour in "rgb"])

                means = np.zeros(mosaic.shape, "f4")
                for colour in "rgb":
                    means[sites == colour] = mosaic[sites == colour].mean()
                got = self.compute("a / mean(a * [1, 1, 1])", "float32", mosaic.shape, source)
                assert_array_equal(got, mosaic / means)

    def test_converted_colours_count_for_each_pixel(self):
        clip = Clip("nv12", 37, 23, frames=1)
        rgb = launch.yuv_to_rgb(clip.pixels()[0]).clip(0, 255)
        (got,) = self.report(
            "total = sum(a); green = percentile(round(a.g), 50);", clip.source("a")
        )
        assert_allclose(got["total"], rgb.sum((0, 1)), np.finfo("f4").eps)
        self.assertEqual(got["green"], percentile(np.rint(rgb[..., 1]), 50))


class Values(Statistics):
    def test_nan_and_infinities(self):
        for dtype in "float16", "float32", "float64":
            frames = samples(dtype, (3, 41, 67, 5))
            for frame, place in zip(frames, [(0, 0), (20, 33), (40, 66)]):
                frame[place][:4] = np.nan, np.inf, -np.inf, np.inf
                frame[7, 7, 3] = -np.inf
            reports = self.report(MOMENTS, tensors("a", frames), settings=by_channel(frames))
            self.assertEqual(len(reports), len(frames))
            functions = {"total": np.sum, "level": np.mean, "spread": np.std}
            for name, function in dict(functions, lo=np.min, hi=np.max).items():
                with self.subTest(dtype, name=name), np.errstate(invalid="ignore"):
                    expected = function(frames.astype("f8"), (1, 2))
                    assert_allclose([report[name] for report in reports], expected, 1e-9)

    def test_negative_zero_is_below_zero(self):
        frames = np.zeros((2, 9, 40, 1), "f4")
        frames[0, 4, 21] = -0.0
        frames[1] = -frames[0]
        reports = self.report("lo = 1 / min(a); hi = 1 / max(a);", tensors("a", frames))
        self.assertEqual(reports, [{"lo": -np.inf, "hi": np.inf}] * 2)

    def test_flat_frames(self):
        for dtype, level in ("uint8", 0), ("uint16", 65535), ("int16", -32768), ("float32", 0.1):
            with self.subTest(dtype):
                frames = np.full((2, 301, 333, 1), level, dtype)
                self.check_tensors(frames)
                text = "(a - min(a)) / (max(a) - min(a))"
                got = self.compute(text, "float32", frames.shape, tensors("a", frames))
                self.assertTrue(np.isnan(got).all())

    def test_std_survives_a_large_mean(self):
        noise = np.random.RandomState(1).randint(-3, 4, (2, 211, 307, 1))
        for dtype, level in ("uint16", 65000), ("float32", 1e7), ("int32", 2e9), ("float64", 1e12):
            with self.subTest(dtype):
                frames = (noise + level).astype(dtype)
                # A method that centres on the first sample would lose its digits here.
                frames[1, 0, 0] = 0
                expected = per_channel(np.std, frames.astype("f8") - level).ravel()
                source = tensors("a", frames)
                reports = self.report("spread = std(a);", source)
                assert_allclose([report["spread"] for report in reports], expected, 1e-6)
                got = self.compute("std(a)", "float32", frames.shape, source)
                assert_allclose(got[:, 100, 100, 0], expected, 1e-6)

    def test_integer_sums_past_2_to_the_53_round_once(self):
        for dtype, size in ("uint32", (1500, 2049)), ("int32", (2500, 2049)):
            with self.subTest(dtype):
                top = np.iinfo(dtype).max
                frames = top - samples("uint16", (4,) + size + (1,)).astype(dtype)
                expected = [exact_sum(frame) for frame in frames]
                self.assertGreater(min(expected), 2**53)
                reports = self.report("total = sum(a);", tensors("a", frames))
                self.assertEqual([report["total"] for report in reports], expected)

    def test_a_report_works_on_pixels_in_float32_and_adds_in_float64(self):
        frames = samples("uint8", (2, 211, 307, 1))
        reports = self.report("total = sum(a / 3); third = total / 3;", tensors("a", frames))
        totals = [exact_sum(frame.astype("f4") / np.float32(3)) for frame in frames]
        self.assertEqual(reports, [{"total": total, "third": total / 3} for total in totals])

    def test_a_report_keeps_large_integers_exact(self):
        frames = samples("uint16", (2, 45, 203, 1))
        for text, values in {
            "a * a": frames.astype("i8") ** 2,
            "(a - 9) ** 2 % 7": (frames.astype("i8") - 9) ** 2 % 7,
            "a * x * y": frames * np.outer(range(45), range(203))[..., None],
        }.items():
            with self.subTest(text):
                reports = self.report("total = sum({});".format(text), tensors("a", frames))
                self.assertEqual([r["total"] for r in reports], [exact_sum(v) for v in values])

    def test_a_report_takes_powers_of_integers_in_float64(self):
        frames = samples("uint8", (2, 45, 203, 1))
        reports = self.report("total = sum(a ** 4);", tensors("a", frames))
        totals = [exact_sum(frame.astype("i8") ** 4) for frame in frames]
        assert_allclose([report["total"] for report in reports], totals, 1e-14)

    def test_a_sum_rounds_once_to_the_working_type(self):
        frames = samples("uint16", (2, 480, 640, 1))
        got = self.compute("sum(a)", "float32", frames.shape, tensors("a", frames))
        assert_array_equal(got - per_channel(exact_sum, frames).astype("f4"), 0)

    def test_percentile_ranks(self):
        # With these counts q / 100 * (count - 1) falls on a whole number, or just beside one.
        ranks = [0, 0.1, 7, 14, 25, 28, 29, 33.3, 50, 57, 58, 70, 99, 99.9, 99.999, 100]
        text = "".join("p{} = percentile(a, {});".format(*pair) for pair in enumerate(ranks))
        for count in 1, 2, 101, 1001, 65536:
            with self.subTest(count=count):
                values = (np.random.RandomState(count).permutation(65536) - 32768)[:count]
                (got,) = self.report(text, tensors("a", values.astype("i2").reshape(1, 1, -1, 1)))
                self.assertEqual(
                    [got["p{}".format(index)] for index in range(len(ranks))],
                    [percentile(values, q) for q in ranks],
                )

    def test_percentiles_of_computed_integers(self):
        first, second = Clip("rgb", 37, 23, 1), Clip("rgb", 37, 23, 1, seed=1)
        a, b = first.pixels(), second.pixels()
        for text, values in {
            "a[1]": a[..., 1:2],
            "a - b": a - b,
            "abs(a - b)": abs(a - b),
            "a * b": a * b,
            "a + 100000": a + 100000,
            "a > b": 1.0 * (a > b),
            "round(a / 3)": np.rint(a / 3),
        }.items():
            with self.subTest(text):
                report = "p = percentile({}, 30);".format(text)
                (got,) = self.report(report, first.source("a"), second.source("b"))
                expected = per_channel(lambda v: percentile(v, 30), values)
                assert_array_equal(np.ravel(got["p"]), expected.ravel())


class Formulas(Statistics):
    def test_each_statistic(self):
        functions = {
            "sum(a)": exact_sum,
            "mean(a)": np.mean,
            "min(a)": np.min,
            "max(a)": np.max,
            "percentile(a, 90)": lambda v: percentile(v, 90),
            "std(a)": np.std,
        }
        for name in "gray16-be", "bgrx":
            clip = Clip(name, 37, 23, frames=3)
            a = clip.pixels()
            for text, function in functions.items():
                with self.subTest(name, text=text):
                    got = self.compute("a / " + text, "float32", a.shape, clip.source("a"))
                    assert_array_equal(got, a.astype("f4") / per_channel(function, a).astype("f4"))

    def test_chroma_counts_once_for_each_sample(self):
        clip = Clip("i420", 5, 3)
        got = self.compute("mean(a)", "uint8", (2, -1), clip.source("a"), settings=stored(clip))
        # GStreamer pads this frame to four rows of 8, then two planes of two rows of 4.
        expected = [np.rint(channel.mean((1, 2))) for channel in clip.channels]
        assert_array_equal(got[:, [0, 32, 40]], np.transpose(expected))

    def test_sigma_clipping_nests_three_deep(self):
        frames = samples("float64", (3, 50, 71, 2))
        text = "near = abs(a - mean(a)) < std(a); m = sum(near * a) / sum(near); max(a - m)"
        near = abs(frames - per_channel(np.mean, frames)) < per_channel(np.std, frames)
        clipped = per_channel(np.sum, near * frames) / per_channel(np.sum, near)
        got = self.compute(text, "float64", frames.shape, tensors("a", frames))
        assert_allclose(got / per_channel(np.max, frames - clipped), 1, 1e-12)

    def test_places_and_earlier_frames(self):
        clip = Clip("gray8", 37, 23, frames=4)
        a = clip.pixels()
        before = np.concatenate([a[:1], a[:-1]])
        right = np.concatenate([a[:, :, 1:], a[:, :, -1:]], 2)
        for text, expected in {
            "sum(abs(a - prev(a)))": per_channel(np.sum, abs(a - before)),
            "sum(abs(a(x + 1, y) - a))": per_channel(np.sum, abs(right - a)),
            "sum(x * a)": per_channel(np.sum, np.arange(37)[:, None] * a),
            "sum(1) + max(n)": 37 * 23 + np.arange(4).reshape(4, 1, 1, 1),
            "max(last) + sum(a)": per_channel(np.sum, a).cumsum(0),
            "a(mean(x), max(y))": a[:, 22:, 18:19],
        }.items():
            with self.subTest(text):
                got = self.compute(text, "float32", a.shape, clip.source("a"))
                assert_array_equal(got - expected, 0)

    def test_a_side_stream_is_measured_anew_for_each_frame(self):
        main, side = Clip("gray8", 37, 23, frames=4), Clip("gray8", 37, 23, frames=4, seed=1)
        a, b = main.pixels(), side.pixels()
        got = self.compute("a + sum(b)", "float32", a.shape, main.source("a"), side.source("b"))
        assert_array_equal(got, a + per_channel(np.sum, b))

    def test_a_formula_counts_the_output_and_a_report_the_input(self):
        clip = Clip("gray8", 37, 23)
        settings = 'expr="sum(a(x, y))" output-type=float32 output-width=10 output-height=7'
        reports = self.report(EVERYTHING, clip.source("a"), settings=settings)
        self.check(reports, clip.channels)
        got = np.fromfile("out", "f4").reshape(2, 7, 10, 1)
        assert_array_equal(got - per_channel(np.sum, clip.pixels()[:, :7, :10]), 0)

    def test_a_report_posts_what_is_the_same_over_the_frame(self):
        clip = Clip("rgb", 37, 23, frames=3)
        text = "d = a - 1; p = a(10, 20); g = mean(d.g) * k0; frame = n; size = [width, height];"
        expected = [
            {"p": list(a[20, 10]), "g": (a[..., 1] - 1).mean() * 0.1, "frame": n, "size": [37, 23]}
            for n, a in enumerate(clip.pixels())
        ]
        self.assertEqual(self.report(text, clip.source("a"), settings="k0=0.1"), expected)


class Psnr(Statistics):
    def test_each_plane_agrees_with_ffmpeg(self):
        if not shutil.which("ffmpeg"):
            print("SKIP: {} needs ffmpeg".format(self.id()))
            self.skipTest("ffmpeg")
        for name, theirs in ("i420", "yuv420p"), ("y42b", "yuv422p"), ("i420-10le", "yuv420p10le"):
            with self.subTest(name):
                clean, noisy = (Clip(name, 175, 143, frames=3, padding=0) for _ in "ab")
                for plane, values in enumerate(noisy.channels):
                    values += samples("uint8", values.shape, plane) % (3 + 6 * plane)
                text = "mse = mean((a - b) ** 2); psnr = 10 * log10({} ** 2 / mse);"
                text = text.format(2**clean.format.depth - 1)
                reports = self.report(
                    text, noisy.source("a"), clean.source("b"), settings=stored(clean)
                )

                source = "-f rawvideo -pixel_format {} -video_size 175x143 -i".format(theirs)
                command = "ffmpeg -nostdin {0} a {0} b -lavfi psnr,metadata=print -f null -"
                log = subprocess.check_output(
                    command.format(source).split(), stderr=subprocess.STDOUT
                ).decode()
                expected = np.array(re.findall(r"psnr\.psnr\.[yuv]=(\S+)", log), float)
                assert_allclose([r["psnr"] for r in reports], expected.reshape(3, 3), 0, 0.001)


class Refusals(Statistics):
    def refuses(self, source, rows):
        for settings, *words in rows:
            with self.subTest(settings):
                self.assert_says(self.launch(element(settings, source)).error, *words)

    def test_streams_without_frames(self):
        self.refuses(raw("a", np.zeros(64, "f4")), [("expr=a/max(a)", "max", "other/tensor")])
        self.refuses("audiotestsrc", [("expr=a/max(a) window=9", "only report", "prev(a, j)")])

    def test_percentiles_of_other_than_short_integers(self):
        for dtype in "float16", "float32", "int32":
            source = tensors("a", samples(dtype, (1, 4, 4, 1)))
            self.refuses(source, [("expr=percentile(a,50)", "16 bits", "uint16")])
        self.refuses(
            Clip("gray16-le", 4, 4).source("a"),
            [
                ("expr=percentile(a/2,50)", "integers", "round("),
                ("expr=percentile(a-prev(a),50)", "16 bits", "uint16"),
            ],
        )
        self.refuses(
            Clip("nv12", 4, 4).source("a"), [("expr=percentile(a.g,50) colorspace=rgb", "round(")]
        )

    def test_wrong_text(self):
        self.refuses(
            video("a", np.zeros((4, 4), "u1"), "gray8"),
            [("expr=percentile(a,{})".format(q), "0 to 100") for q in ("-1", "100.5", "k0", "a")]
            + [
                ("expr=percentile(a)", "2 arguments"),
                ("expr=mean(a,a)", "1 argument"),
                ("report=d=a+1;", "nothing to post", "mean(a)"),
                ("report=mean(a)", "definition", "= mean(a)"),
                ("report=m=mean(last);", "last", "prev(a)"),
                ("report=timestamp=mean(a);", "another name"),
            ],
        )

    def test_limits(self):
        for function, count, channels, accepted in [
            ("max(a + {})", 16, 4, True),
            ("max(a + {})", 17, 1, "16 statistics"),
            ("max(a + {})", 13, 5, "64 statistics"),
            ("percentile(a + {}, 100)", 8, 4, True),
            ("percentile(a + {}, 100)", 11, 3, "32 percentiles"),
        ]:
            with self.subTest(function, count=count):
                frames = samples("uint8", (1, 5, 7, channels))
                text = " + ".join(function.format(term) for term in range(count))
                if accepted is True:
                    got = self.compute(text, "float32", frames.shape, tensors("a", frames))
                    peak = per_channel(np.max, frames.astype("f8"))
                    assert_array_equal(got, 0 * got + count * peak + sum(range(count)))
                else:
                    settings = 'expr="{}" {}'.format(text, by_channel(frames))
                    self.refuses(tensors("a", frames), [(settings, accepted)])


if __name__ == "__main__":
    unittest.main()
