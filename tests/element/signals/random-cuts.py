#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""No bit of a random signal's result or reports depends on its buffers, or on the back end."""

import os
import random
import unittest

from launch import Case, np, npy, raw, read_reports, read_seed
from signals import cut

SEED = read_seed()
COUNT = int(os.environ.get("CUDAOPS_TEST_FORMULAS", "12"))


def draw_signal(chance, depth):
    if depth == 0:
        return chance.choice(["a", "a", "c", "a * 0.3", "i % 7"])
    forms = [
        "prev({u}, {age})",
        "prev({u}, {age} * ch + 1)",
        "fir({u}, b)",
        "fir({u}, [0.25, k0, 0.5])",
        "mean(prev({u}, j) for j in 0..{few})",
        "max(prev({u}, 2 * j) for j in 0..{few})",
        "({u} - prev({v}))",
        "({u} * {v} / 3)",
    ]
    return chance.choice(forms).format(
        u=draw_signal(chance, depth - 1),
        v=draw_signal(chance, chance.randrange(depth)),
        age=chance.choice([1, 5, 300, 5000]),
        few=chance.choice([2, 9]),
    )


class Cuts(Case):
    def outcome(self, line, sources, blocksizes, **options):
        log = []
        line = "-m {} ! e.sink_0 {} ! e.sink_2 {}".format(*map(cut, sources, blocksizes), line)
        self.assertEqual(self.launch(line, log=log, **options), (None, []), line)
        return np.fromfile("out", "u1").tobytes(), repr(read_reports("".join(log)))

    def check(self, chance):
        numbers = np.random.RandomState(chance.getrandbits(32))
        dtype, channels = chance.choice(["float32", "float64"]), chance.choice([1, 1, 2, 5, 9, 17])
        length, factor = chance.choice([900, 9000, 90000]), chance.choice([1, 2, 8, 37])
        window = chance.choice([0, length // 7, length // 3 + 1])
        sources = [raw(name, numbers.randn(length, channels).astype(dtype)) for name in "ac"]
        taps = npy("b", numbers.randn(chance.choice([3, 64, 301])).astype(dtype) / 9)
        line = (
            'cudaexpr name=e expr="{} + fir(a - c, b)" report="v = {} + a; s = sum(v); d = std(v)" '
            "k0=0.7 sample-type={} sink_0::channels={c} sink_2::channels={c} decimate={} window={} "
            "! OUT {} ! e.sink_1"
        ).format(
            draw_signal(chance, 2), draw_signal(chance, 1), dtype, factor, window, taps, c=channels
        )

        samples, reports = whole = self.outcome(line, sources, [1 << 22] * 2, backend="cpu")
        self.assertEqual(len(samples), -(-length // factor) * channels * np.dtype(dtype).itemsize)
        self.assertEqual(reports.count("'s'"), -(-length // (window or length)))
        for most in length // 9, length * 4:
            blocksizes = [chance.randint(most // 9, most) for _ in sources]
            self.assertTrue(self.outcome(line, sources, blocksizes) == whole, (line, blocksizes))

    def test_random_formulas(self):
        for number in range(COUNT):
            self.check(random.Random(SEED + number))


if __name__ == "__main__":
    unittest.main()
