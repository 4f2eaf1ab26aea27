#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""A .npy array as a picture or as frames."""

import unittest

from launch import Case, from_nv12, np, npy, rgb_to_yuv, video
from numpy.testing import assert_allclose, assert_array_equal


def numbers(*shape, dtype="f4", order="C", seed=0):
    return np.array(np.random.RandomState(seed).randint(0, 99, shape), dtype, order=order)


def formula(text, *sources, settings="", after="OUT"):
    inputs = ["{} ! e.sink_{}".format(source, pad) for pad, source in enumerate(sources)]
    return 'cudaexpr name=e expr="{}" {} ! {} {}'.format(text, settings, after, " ".join(inputs))


def shifted(array, axis, by=1):
    length = array.shape[axis]
    return array.take(np.clip(np.arange(length) + by, 0, length - 1), axis)


def box(array, axis):
    """Over 3×3, where `axis` is that of the height."""
    rows = sum(shifted(array.astype("f8"), axis, by) for by in (-1, 0, 1))
    return sum(shifted(rows, axis + 1, by) for by in (-1, 0, 1)) / 9


class Pictures(Case):
    def check(self, text, expected, *arrays, settings=""):
        sources = [npy(name, array) for name, array in zip("xyz", arrays)]
        with self.subTest(text, shapes=[np.shape(x) for x in arrays], settings=settings):
            got = self.output(formula(text, *sources, settings=settings))
            self.assertEqual(got.shape, expected.shape)
            assert_allclose(got, expected, 1e-6, 1e-4)
            return got

    def refuses(self, text, words, *arrays, **options):
        sources = [npy(name, array) for name, array in zip("xyz", arrays)]
        self.assert_says(self.launch(formula(text, *sources, **options)).error, *words)


class Quick(Pictures):
    def test_frames_beside_a_colour(self):
        a, b = numbers(2, 9, 14, 3, order="F"), numbers(3, seed=1)
        self.check("box(a, 1) - b", box(a, 1) - b, a, b)


class Shapes(Pictures):
    def test_which_axes_are_the_picture(self):
        for shape, axis, settings in (
            ((9, 14), 0, ""),
            ((9, 3), 0, ""),
            ((9, 14, 1), 0, ""),
            ((9, 14, 4), 0, ""),
            ((3, 9, 14), 1, ""),
            ((1, 9, 14), 1, ""),
            ((2, 9, 14, 3), 1, ""),
            ((2, 1, 9, 14), 2, ""),
            ((5, 9, 3), 1, "sink_0::channels=1"),
            ((9, 14, 1), 0, "sink_0::channels=1"),
            ((9, 14, 21), 0, "sink_0::channels=21"),
            ((3, 9, 14), 1, "sink_0::layout=planar"),
            ((2, 6, 9, 14), 2, "sink_0::layout=planar"),
        ):
            for order in "CF":
                a = numbers(*shape, order=order)
                self.check("box(a, 1)", box(a, axis), a, settings=settings)

    def test_what_is_no_picture(self):
        self.refuses("box(a, 1)", ["two or more axes"], numbers(50))
        self.refuses("a + x", ["sink_0", "channels=21", "layout=planar"], numbers(2, 3, 4, 21))
        self.refuses("a + x", ["sink_0", "four axes"], numbers(2, 2, 3, 4, 3))

    def test_empty_pictures(self):
        for shape in (0, 9, 14), (0, 14), (9, 0, 3):
            self.check("box(a, 1)", numbers(*shape), numbers(*shape))

    def test_a_pick_takes_the_axis_away(self):
        a, scores = numbers(9, 14, 3), numbers(9, 14, 21)
        self.check("a.r - a.b", a[..., 0] - a[..., 2], a)
        self.check("box(a, 1)[1]", box(a, 0)[..., 1], a)
        self.check("argmax(a) + 0 * x", scores.argmax(-1), scores)
        grey = a[..., 0]
        self.check("[a, x]", np.stack(np.broadcast_arrays(grey, np.arange(14)), -1), grey)

    def test_resizing_and_planes(self):
        a = numbers(2, 8, 12, 3)
        half = a.reshape(2, 4, 2, 6, 2, 3).mean((2, 4))
        self.check("a", half, a, settings="output-width=6")
        self.check("a", half[0, ..., 0], a[0, ..., 0], settings="output-height=4")
        self.check("a", np.moveaxis(a, 3, 1), a, settings="output-layout=planar")
        settings = "sink_0::layout=planar output-layout=interleaved"
        self.check("a", a, np.moveaxis(a, 3, 1), settings=settings)

    def test_types(self):
        a = numbers(8, 12, 3, dtype="u1")
        self.assertEqual(self.check("box(a, 1)", box(a, 0), a).dtype, "f4")
        self.assertEqual(self.check("a(x + 1, y)", shifted(a, 1), a).dtype, "u1")
        small = self.check("a", a[1:6:3, 1::3], a[:6], settings="output-width=4 output-height=2")
        self.assertEqual(small.dtype, "u1")
        b = numbers(8, 12, 3, dtype="f8", seed=1)
        self.assertEqual(self.check("a(x, y) + b", a + b, a, b).dtype, "f8")

    def test_frames_have_a_past(self):
        a = numbers(5, 6, 7)
        self.check("a - prev(a) + n", a - shifted(a, 0, -1) + np.arange(5)[:, None, None], a)
        self.check("a - prev(a)", a - shifted(a, 0, -1), a)
        self.check("max(last, a)", a.max(0, keepdims=True), a, settings="emit=last")

    def test_other_arrays_broadcast(self):
        a = numbers(2, 6, 7, 3)
        for shape in (), (3,), (7, 1), (7, 3), (6, 1, 1), (6, 7, 1), (2, 1, 1, 1), (2, 6, 7, 3):
            b = numbers(*shape, seed=1)
            self.check("box(a, 1) * b", box(a, 1) * b, a, b)
        for shape in (7,), (6, 1), (2, 1, 1):
            b = numbers(*shape, seed=1)
            self.check("box(a, 1) * b", box(a[..., 0], 1) * b, a[..., 0], b)
        self.refuses("a(x, y) + b", ["(5, 6, 7, 3)", "(2, 6, 7, 3)"], a, numbers(5, 6, 7, 3))

    def test_a_smaller_array_is_stretched(self):
        a, b = numbers(6, 8, 3), np.full((3, 4, 3), 5, "f4")
        self.check("a + b", a + 5, a, b, settings="sink_1::scale=true")

    def test_arrays_broadcast_beside_video(self):
        frames = numbers(2, 8, 16, 3, dtype="u1")
        main = video("x", frames, "rgb", size=(8, 16))
        for shape in (), (3,), (8, 1, 1):
            b = numbers(*shape, seed=1)
            got = self.output(formula("a + b", main, npy("y", b)), "u1")
            assert_array_equal(got, (frames + b).ravel())


class Statistics(Pictures):
    def test_they_cover_the_array_unless_the_pad_has_channels(self):
        a = numbers(9, 14, 3)
        self.check("box(a, 1) - mean(a)", box(a, 0) - a.mean(), a)
        settings = "sink_0::channels=3"
        self.check("box(a, 1) - mean(a)", box(a, 0) - a.mean((0, 1)), a, settings=settings)

    def test_of_frames_need_channels(self):
        a, text = numbers(2, 9, 14), "box(a, 1) - mean(a)"
        self.refuses(text, ["sink_0", "channels=1"], a)
        expected = box(a, 1) - a.mean((1, 2), keepdims=True)
        self.check(text, expected, a, settings="sink_0::channels=1")

    def test_a_report_passes_the_array_on(self):
        a = numbers(2, 9, 14, 3, dtype=">i2")
        reports = self.reports(npy("x", a) + ' ! cudaexpr report="peak = max(box(a, 1))" ! OUT')
        assert_allclose([x["peak"] for x in reports], box(a, 1).max((1, 2, 3)))
        assert_array_equal(np.load("out"), a)


class Library(Pictures):
    def test_it_gives_what_it_gives_on_video(self):
        rgb = numbers(32, 32, 3, dtype="u1")
        to_array = {"settings": "output-type=float32", "after": "application/x-npy ! OUT"}
        for a, name in (rgb, "rgb"), (rgb[..., 0], "gray8"):
            for text in "blur(a, 2)", "median_blur(a, 1)", "equalize(a)", "clahe(a, 2, 2)":
                expected = self.output(formula(text, video("v", a, name), **to_array))[0]
                self.check(text, expected, a, settings=to_array["settings"])


class Video(Pictures):
    def test_frames_leave_as_video(self):
        for shape, dtype, name in (
            ((3, 8, 16, 3), "u1", "RGB"),
            ((8, 16, 4), "u1", "RGBA"),
            ((3, 8, 16), "u1", "GRAY8"),
            ((8, 16), "<u2", "GRAY16_LE"),
        ):
            a = numbers(*shape, dtype=dtype)
            caps = self.last_caps(formula("a", npy("x", a), after="video/x-raw ! OUT"))
            for field in name, "width=(int)16", "height=(int)8", "25/1":
                self.assertIn(field, caps)
            assert_array_equal(np.fromfile("out", dtype), a.ravel())

    def test_in_the_format_and_at_the_rate_that_downstream_takes(self):
        a = numbers(3, 4, 8, 3, dtype="u1").repeat(2, 1).repeat(2, 2)
        after = "video/x-raw,format=NV12,framerate=10/1 ! identity silent=false ! OUT"
        log = []
        outcome = self.launch("-v " + formula("a + 10 * t", npy("x", a), after=after), log=log)
        self.assertEqual(outcome, (None, []))
        self.assertIn("pts: 0:00:00.200000000, duration: 0:00:00.100000000", "".join(log))
        last = from_nv12(np.fromfile("out", "u1")[-192:], 8, 16)
        assert_allclose(last, rgb_to_yuv(a[2] + 2), atol=1)

    def test_floats_need_their_scale(self):
        a, after = numbers(8, 16) / 99, "video/x-raw ! OUT"
        self.refuses("a", ["float32", "output-type=uint8", "a * 255"], a, after=after)
        line = formula("a * 255", npy("x", a), settings="output-type=uint8", after=after)
        assert_array_equal(self.output(line, "u1"), np.rint(a * np.float32(255)).ravel())

    def test_to_a_png_file_through_another_element(self):
        self.need("pngenc", "pngdec")
        a = numbers(16, 20, 3, dtype="u1")
        after = "cudaexpr expr=a+1 ! pngenc ! pngdec ! OUT"
        assert_array_equal(self.output(formula("a", npy("x", a), after=after), "u1"), a.ravel() + 1)

    def test_as_tensors(self):
        a = numbers(2, 8, 16, 3)
        caps = self.last_caps(formula("a", npy("x", a), after="other/tensors ! OUT"))
        self.assertIn("3:16:8", caps)
        assert_array_equal(np.fromfile("out", "f4"), a.ravel())


if __name__ == "__main__":
    unittest.main()
