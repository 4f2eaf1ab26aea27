#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""A folder of photos takes a handful of kernels, which give the bits of those for one size."""

import unittest

from launch import Case, np, png, read_reports
from numpy.testing import assert_array_equal

MODEL = "output-width=32 output-height=32 output-type=float32 output-layout=planar"
NV12 = "videoconvert ! video/x-raw,format=NV12 !"
PHOTOS, MOST_COMPILES = 200, 8


def photo_sizes():
    """Tall and wide, odd and even, and both smaller and larger than the model's input."""
    places = np.random.RandomState(0).choice(150 * 150, PHOTOS, replace=False)
    return [(20 + place // 150, 20 + place % 150) for place in places]


class ChangingSizes(Case):
    def setUp(self):
        super().setUp()
        self.need("pngdec", "multifilesrc")

    def play(self, sizes, rest):
        """Holds the output and the reports against the CPU's, and counts the kernels compiled."""
        random = np.random.RandomState(1)
        for index, size in enumerate(sizes):
            png("{}.png".format(index), random.randint(0, 256, size + (3,), "u1"))
        pipeline = "-m multifilesrc location=%d.png caps=image/png,framerate=25/1 ! pngdec ! "
        pipeline += rest + " ! OUT"
        logging = {"GST_DEBUG": "cudaopscompiler:6", "GST_DEBUG_FILE": "log"}

        runs = []
        for options in {"backend": "cpu"}, dict(logging, GST_CUDAOPS_CACHE_SIZE="0"):
            log = []
            self.assertEqual(self.launch(pipeline, log=log, **options), (None, []), pipeline)
            runs.append((np.fromfile("out", "u1"), read_reports("".join(log))))
        self.assertGreater(runs[0][0].size, 1000 * len(sizes))
        assert_array_equal(runs[1][0], runs[0][0])
        self.assertEqual(runs[1][1], runs[0][1])
        self.assertEqual(len(runs[0][1]), len(sizes) if "report" in rest else 0)
        with open("log") as log:
            compiles = log.read().count("Compiling for")
        print("{} compiles: {}".format(compiles, rest))
        return compiles

    def check(self, rest):
        self.assertIn(self.play(photo_sizes(), rest), range(1, MOST_COMPILES + 1))

    def test_the_default_filter(self):
        self.check("{} cudaexpr expr=a/255 {} fit=letterbox".format(NV12, MODEL))

    def test_antialiasing(self):
        more = "fit=crop crop-fraction=0.875 interpolation=bicubic antialias=true"
        self.check("{} cudaexpr expr=a/255 {} {}".format(NV12, MODEL, more))

    def test_rows_that_end_within_a_read(self):
        sizes = [(9, 301)] + [(5 + width % 4, width) for width in range(1, 14)]
        self.play(sizes, "cudaexpr expr=a antialias=true " + MODEL)

    def test_a_grey_photo_among_others(self):
        png("0.png", np.full((9, 12, 3), [10, 20, 30], "u1"))
        png("1.png", np.full((14, 8, 1), 70, "u1"))
        pipeline = "multifilesrc location=%d.png caps=image/png,framerate=25/1 ! pngdec ! "
        got = self.output(pipeline + "cudaexpr expr=[a.r,a.g,a.b] " + MODEL + " ! OUT", "f4")
        assert_array_equal(got.reshape(6, -1), np.repeat([[10, 20, 30, 70, 70, 70]], 1024, 0).T)

    def test_one_side(self):
        self.check("{} cudaexpr expr=a*x/width output-height=48 antialias=true".format(NV12))

    def test_statistics(self):
        self.check('cudaexpr expr="(a - mean(a)) / std(a)" output-type=float32')

    def test_a_report(self):
        report = 'report="m = mean(a); p = percentile(a.y, 90)"'
        self.check("{} cudaexpr expr=a {}".format(NV12, report))

    def test_one_size_is_common(self):
        sizes = [(40, 50)] * 20
        for size in photo_sizes()[:12]:
            sizes += [size, (40, 50)]
        self.assertLessEqual(self.play(sizes, "cudaexpr expr=a/255 " + MODEL), 4)

    def test_a_size_that_lasts_gets_kernels_of_its_own(self):
        element = "cudaexpr expr=a/255 " + MODEL
        first, second, third = (40, 50), (44, 70), (52, 66)
        # A stream that had settled compiles at once. Any other takes the kernel for all sizes.
        self.assertEqual(self.play([first] * 16 + [second] * 16 + [third] * 2, element), 3)
        self.assertEqual(self.play([first, second] + [third] * 256, element), 2)
        self.assertEqual(self.play([first, second] + [third] * 258, element), 3)


if __name__ == "__main__":
    unittest.main()
