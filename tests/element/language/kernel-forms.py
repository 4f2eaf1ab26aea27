#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""The special forms that a kernel may take give the bits of the CPU back end."""

import unittest

from launch import Case, np
from numpy.testing import assert_array_equal
from pixels import Clip

FUSED, PAIRED, DOT = "fuse<", "pair_of<", "Dot d"


class Forms(Case):
    def check(self, clip, text, forms, schedule=""):
        """`forms` are those that its kernels must have, and no others; or None."""
        pipeline = '{} ! cudaexpr expr="{}" ! OUT'.format(clip.source("a"), text)
        logging = {"GST_DEBUG": "cudaopscompiler:6", "GST_DEBUG_FILE": "log"}
        options = dict(logging, GST_CUDAOPS_CACHE_SIZE="0", GST_CUDAOPS_SCHEDULE=schedule)

        self.assertEqual(self.launch(pipeline, backend="cpu"), (None, []), pipeline)
        expected = np.fromfile("out", "u1")
        self.assertGreater(len(np.unique(expected)), 20)
        self.assertEqual(self.launch(pipeline, **options), (None, []), pipeline)
        assert_array_equal(np.fromfile("out", "u1"), expected, pipeline)
        with open("log") as log:
            sources = log.read()
        if forms is not None:
            self.assertEqual([form for form in (FUSED, PAIRED) if form in sources], forms, pipeline)
        return sources


class Quick(Forms):
    def test_a_blur_over_several_blocks(self):
        self.assertIn(DOT, self.check(Clip("gray8", 1003, 21), "blur(a, 2.33)", [FUSED]))

    def test_panels_overlap_both_ways_and_have_tables(self):
        text = "v = sqrt(a * [3, 4, 5]) / 0.7; v(x - 3, y - 2) - v(x + 5, y + 1) + sqrt(a * 9) / 3"
        self.check(Clip("rgb", 530, 70), text, [FUSED], "stored")

    def test_a_quotient_of_zero_keeps_its_sign_and_nan(self):
        text = "q = -(a % 3) / (y - 4); a / 2 + 64 * isnan(q) + 32 * (1 / q < 0) + 9 * (q > 0.6)"
        self.assertIn("divide_sample", self.check(Clip("gray8", 75, 9), text, None))

    def test_a_median(self):
        self.check(Clip("gray8", 75, 9), "median_blur(a, 1)", [PAIRED])


class Thorough(Forms):
    def test_fused(self):
        for name, width, height, text in (
            ("nv12", 501, 19, "a + (a - blur(a, 2))"),
            ("rgba", 256, 16, "blur(a, 2.33)"),
            ("gray16-be", 3, 2, "blur(a, 5) + 999 * x + 77 * y"),
            ("gray8", 992, 17, "blur(a + last / 2 - mean(a) / 2, 3) + n"),
        ):
            with self.subTest(text):
                self.check(Clip(name, width, height, frames=4), text, [FUSED])

    def test_paired(self):
        for name, text in (
            ("gray8", "median_blur(a, 2)"),
            ("gray8", "box(a, 3) + x"),
            ("rgba", "max(erode(a, 2), 20)"),
            ("gray8", "a - dilate(erode(a, 1), 1)"),
        ):
            with self.subTest(text):
                self.check(Clip(name, 160, 19, padding=0), text, [PAIRED])

    def test_both(self):
        self.check(Clip("gray8", 1100, 35), "erode(a, 15) + x / 9", [FUSED, PAIRED])

    def test_dots(self):
        down = "fma({} * (0.75 - j) / 1024, a(x, y + j) for j in -3..2)"
        for name, text, is_exact in (
            ("gray8", "128 + " + down.format(99), True),
            ("rgba", "a(x, y - 1) * 0.375 - a(x, y + 2) * 0.125 + a(x, y + 5) * 0.75", True),
            ("nv12", "blur(a, 1)", True),
            ("gray8", "128 + " + down.format(99.1), False),
            ("gray8", "(a(x, y - 1) / 1024 + a(x, y + 1) * 32 + a) % 256", False),
            ("gray16-le", "blur(a, 1)", False),
        ):
            with self.subTest(text, format=name):
                self.assertEqual(DOT in self.check(Clip(name, 44, 11), text, None), is_exact)

    def test_reads_beyond_the_ends_of_aligned_rows(self):
        for name, width, height, padding, text in (
            ("rgb", 16, 30, 0, "a(x - 23, y) + a - a(x + 19, y + 1)"),
            ("rgb", 64, 9, 0, "median_blur(a, 1)"),
            # The second element keeps a large frame on the device.
            ("rgb", 1021, 260, 9, 'blur(a, 0.6)" ! cudaexpr expr="255 - a'),
        ):
            with self.subTest(text):
                clip = Clip(name, width, height, padding=padding)
                self.assertIn("read_beyond<", self.check(clip, text, None))

    def test_windows_that_share_their_terms(self):
        for name, text in (
            ("gray8", "box(a * a, 4) / 256"),
            ("rgb", "dilate(a / 3 + x, 5)"),
            ("gray16-le", "box(a, 9)"),
            ("i420-10le", "box(a, 9)"),
        ):
            with self.subTest(text):
                self.check(Clip(name, 75, 30), text, None)

    def test_tall_windows_go_row_by_row(self):
        for name, text in ("rgb", "box(a, 20)"), ("rgb", "blur(a, 6)"), ("nv12", "box(a, 63)"):
            with self.subTest(text):
                clip = Clip(name, 200, 70, frames=1)
                self.check(clip, text + " * 16 % 256", None)

    def test_a_divisor_of_known_range(self):
        clip, text = Clip("gray16-le", 512, 300), "a(x + 1, y) / (a + 1) % 0.0078125 * 2 ** 23"
        self.assertIn("invert (", self.check(clip, text, None))

    def test_samples_of_16_bits_are_too_large_to_compare(self):
        self.check(Clip("gray16-le", 40, 9), "median_blur(a, 1)", [])

    def test_a_schedule_turns_them_off(self):
        self.check(Clip("gray8", 99, 9), "blur(median_blur(a, 1), 3)", [], "single,unfused")


if __name__ == "__main__":
    unittest.main()
