#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs each command of docs/recipes.md as the page prints it, and checks it against NumPy."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(os.environ.get("CUDAOPS_SOURCE_DIR", Path(__file__).resolve().parents[2]))
sys.path.insert(0, str(SOURCE / "examples" / "recipes"))
sys.dont_write_bytecode = True

try:
    import numpy as np
except ImportError:
    print("SKIP: the recipes need NumPy")
    sys.exit(77)

import pictures  # noqa: E402
import run  # noqa: E402
import samples  # noqa: E402
from numpy import float32  # noqa: E402
from numpy.testing import assert_array_equal  # noqa: E402


class Recipes(unittest.TestCase):
    """Each test has the name of its recipe, which has run by the time that it starts."""

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp())
        samples.write_all(cls.folder)

    @classmethod
    def tearDownClass(cls):
        shutil.rmtree(str(cls.folder))

    def setUp(self):
        name = self.id().split(".test_")[-1].replace("_", "-")
        command = run.read_recipes()[name]
        for element in set(re.findall("pngdec|wavparse|wavenc", command)):
            if subprocess.call(["gst-inspect-1.0", "--exists", element]) != 0:
                self.skipTest("no " + element)

        result = subprocess.run(
            "exec " + command,
            shell=True,
            cwd=str(self.folder),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=120,
        )
        log = result.stdout.decode()
        self.assertEqual(result.returncode, 0, log)
        # The commands leave the back end at `auto`, which warns when it takes the CPU.
        on_cpu = os.environ.get("CUDAOPS_TEST_BACKEND", "cpu") == "cpu"
        warnings = re.findall("^WARNING.*", log, re.M)
        self.assertEqual([line for line in warnings if not (on_cpu and "CPU" in line)], [])
        self.assertEqual(pictures.draw(name, self.folder).shape[0], samples.HEIGHT)
        self.assertTrue((run.PAGE.parent / "images" / (name + ".png")).exists())

    def frames(self, name, dtype, *channels):
        return samples.read_frames(self.folder / name, dtype, *channels).astype(float32)

    def test_dark_frame_and_flat_field(self):
        expected = (
            self.frames("sensor.gray16", "<u2") - samples.dark_frame()
        ) / samples.flat_field()
        corrected = self.frames("corrected.gray16", "<u2")
        assert_array_equal(corrected, np.rint(expected))
        self.assertLess(abs(corrected[0] - samples.grey(samples.street()) * 35000).max(), 3)

    def test_motion_difference(self):
        frames = self.frames("street.gray8", "uint8")
        previous = np.concatenate([frames[:1], frames[:-1]])
        assert_array_equal(
            self.frames("motion.gray8", "uint8"), 255 * (abs(frames - previous) > 12)
        )

    def test_running_average(self):
        averages = self.frames("night.gray8", "uint8")
        weight = float32(0.05)
        for n in range(1, len(averages)):
            averages[n] = averages[n - 1] * (float32(1) - weight) + averages[n] * weight
        assert_array_equal(self.frames("average.gray8", "uint8"), np.rint(averages))

    def test_mask(self):
        luma_mask = samples.mask()
        chroma_mask = luma_mask[::2, ::2].repeat(2, 0).repeat(2, 1)
        kept = np.dstack([luma_mask, chroma_mask, chroma_mask]) != 0
        expected = np.where(kept, samples.read_nv12(self.folder / "street.nv12"), [16, 128, 128])
        assert_array_equal(samples.read_nv12(self.folder / "masked.nv12"), expected)

    def test_ndvi(self):
        infrared, red = self.frames("infrared.gray16", "<u2"), self.frames("red.gray16", "<u2")
        expected = (infrared - red) / np.maximum(infrared + red, float32(1))
        assert_array_equal(self.frames("ndvi.f32", "float32"), expected)

    def test_per_channel_normalisation(self):
        rgb = self.frames("evening.bgrx", "uint8", 4)[..., 2::-1] / float32(255)
        expected = (rgb - float32([0.62, 0.40, 0.21])) / float32([0.13, 0.10, 0.10])
        normalised = self.frames("normalised.f32", "float32", 3)
        assert_array_equal(normalised, expected)
        pixels = normalised.reshape(-1, 3).astype("float64")
        np.testing.assert_allclose([pixels.mean(0), pixels.std(0) - 1], 0, atol=0.1)

    def test_mix_minus_audio(self):
        host, guest, music, to_host, to_guest = (
            samples.read_wav(self.folder / (name + ".wav"), "<i2").astype(int)
            for name in ("host", "guest", "music", "to-host", "to-guest")
        )
        mix = samples.read_wav(self.folder / "mix.wav", "<f4")
        assert_array_equal(mix, (host + guest + music) / 32768)
        self.assertGreater(mix.max(), 1)
        assert_array_equal(to_host, guest + music)
        assert_array_equal(to_guest, host + music)


class Page(unittest.TestCase):
    def test_every_recipe_is_checked(self):
        tests = unittest.defaultTestLoader.getTestCaseNames(Recipes)
        wanted = ["test_" + name.replace("-", "_") for name in run.read_recipes()]
        self.assertEqual(sorted(tests), sorted(wanted))


if __name__ == "__main__":
    if not shutil.which("gst-launch-1.0"):
        print("SKIP: the recipes need gst-launch-1.0")
        sys.exit(77)
    unittest.main(verbosity=2)
