#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""A GPU's short ways to pixels at computed places give the bits of the CPU back end."""

import unittest

from launch import Case, np
from numpy.testing import assert_array_equal
from pixels import Clip

# It passes every edge, meets the last column and row exactly, and is not finite along two lines.
WARP = "a(x * 1.25 - 2.5 + 0 / (y - 3), y * 1.5 - 2 + x / 16 + 1 / (x - 5))"
LENS = "undistort(a, [30, 31, 9, 4], [0.4, 0.1, 0.01, 0, 0])"


class Warps(Case):
    def check(self, clip, text, settings="output-type=float32"):
        pipeline = '{} ! cudaexpr expr="{}" {} ! OUT'.format(clip.source("a"), text, settings)
        self.assertEqual(self.launch(pipeline, backend="cpu"), (None, []), pipeline)
        expected = np.fromfile("out", "u1")
        self.assertGreater(len(np.unique(expected)), 3)
        self.assertEqual(self.launch(pipeline), (None, []), pipeline)
        assert_array_equal(np.fromfile("out", "u1"), expected, pipeline)


class Quick(Warps):
    def test_past_every_edge(self):
        self.check(Clip("rgb", 23, 9), WARP)

    def test_a_lens_on_planes(self):
        self.check(Clip("nv12", 22, 10), LENS, "")

    def test_an_enlargement_whose_tiles_share_their_samples(self):
        self.check(Clip("nv12", 14, 6), "a", "output-width=56")


class Thorough(Warps):
    def test_enlargements_of_integers_and_of_floats(self):
        floats = 'output-type=float32 ! cudaexpr expr="a" '
        for ratio in 2, 4, 8:
            size = "output-width={}".format(7 * ratio)
            with self.subTest(ratio):
                self.check(Clip("rgb", 7, 5), "a", "output-type=float32 " + size)
                self.check(Clip("rgb", 7, 5), "a / 7 / (x != 3 || y != 2)", floats + size)

    def test_other_formats_and_the_least_sizes(self):
        for clip in Clip("gray16-be", 2, 2), Clip("rgba", 2, 9), Clip("nv12", 21, 7):
            with self.subTest(clip):
                self.check(clip, WARP)


if __name__ == "__main__":
    unittest.main()
