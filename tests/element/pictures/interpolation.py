#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""interpolation, antialias and crop-fraction, against NumPy, Pillow and PyTorch."""

import importlib
import re
import unittest
from pathlib import Path

import resizes
from colours import Encoding, PictureCase, element, grey, noise
from launch import BACKEND, bayer, np, png, raw, read_seed
from numpy.testing import assert_allclose, assert_array_equal
from pixels import Clip, samples, tensors
from resizes import FILTERS, Filter, resize, settings

SMOOTH, CUBIC = Filter("bilinear", True), Filter("bicubic", True)
NEAREST, SHARP = Filter("nearest", False), Filter("bicubic", False)
# From the first to the second: smaller, larger, and one of each.
SIZES = [((61, 90), (13, 21)), ((9, 14), (31, 45)), ((37, 11), (8, 27))]
# How far below and to the right of its first pixel a sample of 4:2:0 chroma lies.
SITES = {"jpeg": (0.5, 0.5), "mpeg2": (0.5, 0), "cosited": (0, 0)}
# The default filter rounds its places to float32, and neighbours differ by up to 255.
LOSSES = 16


def harsh(shape, seed=0):
    """Noise with much black and white, where filters overshoot."""
    return (np.random.RandomState(seed).randint(-128, 384, shape)).clip(0, 255).astype("u1")


def sited_weights(kind, old, new, own, wanted):
    """Between two planes, each with a step in pixels and the site of its samples."""
    centres = (np.arange(-(-new // wanted[0])) * wanted[0] + wanted[1] + 0.5) * old / new - 0.5
    ratio = old / new * wanted[0] / own[0]
    return resizes.weights(kind, (centres - own[1]) / own[0], -(-old // own[0]), ratio)


def resize_planes(kind, encoding, planes, output, shape):
    def grids(form, component):
        steps = component.down, component.across
        return [(step, site * (step - 1)) for step, site in zip(steps, SITES[form.site or "jpeg"])]

    results = []
    for plane, own, wanted in zip(planes, encoding.format.components, output.format.components):
        axes = zip(planes[0].shape, shape, grids(encoding, own), grids(output, wanted))
        matrices = [sited_weights(kind, *axis) for axis in axes]
        are_bytes = encoding.top == 255 and not encoding.is_yuv
        results.append(resizes.apply(kind, plane, *matrices, (0, encoding.top), are_bytes))
    return results


class Resizes(PictureCase):
    def library(self, name):
        try:
            return importlib.import_module(name)
        except ImportError:
            print("SKIP: {} needs {}".format(self.id(), name))
            return self.skipTest(name)

    def resized(self, picture, shape, kind, more="", text="a"):
        return self.array(text, tensors("a", picture[None]), settings=settings(shape, kind, more))


class Peers(Resizes):
    def test_numpy(self):
        for kind in FILTERS:
            for old, new in SIZES + [((5, 700), (1, 1)), ((1, 1), (3, 2)), ((20, 9), (20, 500))]:
                with self.subTest(kind=kind, old=old):
                    picture = harsh(old + (3,))
                    got = self.resized(picture, new, kind)
                    self.assert_near(got, resize(kind, picture, new), LOSSES)

    def test_a_large_output_takes_two_passes(self):
        picture = harsh((31, 45, 1))
        for kind in SMOOTH, SHARP, NEAREST:
            got = self.resized(picture, (520, 511), kind)
            self.assert_near(got, resize(kind, picture, (520, 511)))

    def test_pillow(self):
        image = self.library("PIL.Image")
        for kind in FILTERS[1::2]:
            for old, new in SIZES:
                with self.subTest(kind=kind, old=old):
                    picture = harsh(old + (3,))
                    filter_ = getattr(image, kind.interpolation.upper())
                    # Left to itself, Pillow 13 starts with the columns of a tall picture.
                    rows = image.fromarray(picture).resize((new[1], old[0]), filter_)
                    expected = np.asarray(rows.resize(new[::-1], filter_))
                    got = self.resized(picture, new, kind)
                    assert_allclose(got, expected, 0, kind.interpolation != "nearest")

    def test_pytorch(self):
        torch = self.library("torch")
        for kind in (NEAREST, Filter("bilinear", False), SHARP, SMOOTH, CUBIC):
            for old, new in SIZES:
                with self.subTest(kind=kind, old=old):
                    picture = harsh(old + (3,)).astype("f4")
                    expected = torch.nn.functional.interpolate(
                        torch.from_numpy(picture).permute(2, 0, 1)[None],
                        new,
                        mode=kind.interpolation,
                        antialias=kind.antialias,
                    )[0].permute(1, 2, 0)
                    self.assert_near(self.resized(picture, new, kind), expected.numpy(), LOSSES)

    def test_torchvision(self):
        transforms, image = self.library("torchvision.transforms"), self.library("PIL.Image")
        for side, fraction in (256, 0.875), (232, 0.965), (224, 0.999):
            prepare = transforms.Compose([transforms.Resize(side), transforms.CenterCrop(224)])
            more = "fit=crop crop-fraction={}".format(fraction)
            for old in (375, 500), (501, 333), (100, 131):
                picture = harsh(old + (3,))
                got = self.resized(picture, (224, 224), SMOOTH, more)
                assert_allclose(got, np.asarray(prepare(image.fromarray(picture))), 0, 1)


class Formats(Resizes):
    def test_sample_types(self):
        for dtype in "int8 uint16 int16 int32 int64 float16 float32 float64".split():
            for kind in SMOOTH, CUBIC, SHARP:
                with self.subTest(dtype=dtype, kind=kind):
                    picture = samples(dtype, (23, 30, 2))
                    more = "output-type=float64 ! application/x-npy"
                    source = tensors("a", picture[None])
                    (got,) = self.output(
                        element("a", source, settings=settings((9, 41), kind, more))
                    )
                    precision = 1e-14 if dtype in ("int32", "int64", "float64") else 1e-6
                    slack = precision * abs(picture.astype("f8")).max()
                    assert_allclose(got, resize(kind, picture, (9, 41)), 0, slack)

    def test_nan_reaches_only_pixels_that_weigh_it(self):
        picture = np.ones((24, 32, 1), "f4")
        picture[11, 14] = np.nan
        for kind in SMOOTH, SHARP, NEAREST:
            down, across = (resizes.stretching(kind, *sides) for sides in ((24, 48), (32, 20)))
            got = self.resized(picture, (48, 20), kind)[..., 0]
            assert_array_equal(np.isnan(got), np.outer(down[:, 11], across[:, 14]) != 0)

    def test_nearest_keeps_labels_and_their_type(self):
        labels = samples("uint16", (1, 7, 9, 1))
        more = "! application/x-npy"
        got = self.output(
            element("a", tensors("a", labels), settings=settings((20, 31), NEAREST, more))
        )
        self.assertEqual(got.dtype, labels.dtype)
        assert_array_equal(got.reshape(20, 31, 1), resize(NEAREST, labels[0], (20, 31)))

    def test_chroma_keeps_its_site(self):
        names = ["NV12", "I420", "P010_10LE", "P010_10BE", "UYVY", "Y42B", "Y444", "BGRA", "GBR"]
        for index, name in enumerate(names):
            site = sorted(SITES)[index % 3] if index < 4 else "mpeg2" if index < 6 else None
            encoding = Encoding(name, site=site)
            for kind, (old, new) in zip((SMOOTH, CUBIC, SHARP), SIZES[index % 3 :] + SIZES):
                with self.subTest(encoding=encoding, kind=kind):
                    planes = noise(encoding, old)
                    source = encoding.source("a", planes)
                    got = self.video("a", encoding, source, settings=settings(new, kind), shape=new)
                    expected = resize_planes(kind, encoding, planes, encoding, new)
                    self.assert_planes(got, encoding, expected)

    def test_yuv_to_a_normalised_planar_tensor(self):
        encoding, shape = Encoding("NV12", site="mpeg2"), (15, 17)
        planes = noise(encoding, (54, 96))
        for kind in SMOOTH, CUBIC:
            more = "output-type=float32 output-layout=planar"
            pipeline = element(
                "(a / 255 - [0.4, 0.5, 0.6]) / 0.25",
                encoding.source("a", planes),
                settings=settings(shape, kind, more),
            )
            got = self.output(pipeline, "f4").reshape(3, *shape).transpose(1, 2, 0)
            full = np.dstack(resize_planes(kind, encoding, planes, Encoding("Y444"), shape))
            self.assert_near(
                (got * 0.25 + [0.4, 0.5, 0.6]) * 255, encoding.picture(full).clip(0, 255)
            )

    def test_nearest_takes_a_pixel_with_its_chroma(self):
        encoding = Encoding("I420")
        planes = noise(encoding, (21, 27))
        got = self.array("a", encoding.source("a", planes), settings=settings((8, 40), NEAREST))
        self.assert_near(got, resize(NEAREST, encoding.decode(planes), (8, 40)))

    def test_a_named_colour_space_converts_first(self):
        encoding = Encoding("NV12")
        planes = noise(encoding, (20, 28))
        more = settings((7, 9), SMOOTH, "colorspace=rgb")
        got = self.array("a", encoding.source("a", planes), settings=more)
        self.assert_near(got, resize(SMOOTH, encoding.decode(planes), (7, 9)))

    def test_packed_samples(self):
        counts = samples("uint16", (14, 24)) >> 6
        low = sum((counts[:, i::4] & 3) << 2 * i for i in range(4))
        packed = np.dstack([counts.reshape(14, 6, 4) >> 2, low]).astype("u1")
        source = "{} ! video/x-raw,format=GRAY16_LE,width=24,height=14,framerate=25/1".format(
            raw("a", packed)
        )
        more = settings((5, 31), SMOOTH, "sink_0::packing=mipi sink_0::depth=10")
        got = self.array("a", source, settings=more)
        self.assert_near(got[..., 0], resize(SMOOTH, counts, (5, 31)))

    def test_a_mosaic_is_developed_first(self):
        source = bayer("a", harsh((20, 28)))
        whole = self.array("demosaic(a)", source)
        got = self.array("demosaic(a)", source, settings=settings((7, 9), SMOOTH))
        self.assert_near(got, resize(SMOOTH, whole, (7, 9)))

    def test_counts_are_rescaled_for_downstream(self):
        counts = samples("uint16", (20, 28))
        more = settings((8, 12), CUBIC, "! video/x-raw,format=GRAY8")
        got = self.output(element("a", grey("a", counts), settings=more), "u1")
        assert_allclose(got.reshape(8, 12), resize(CUBIC, counts, (8, 12)) / 257, 0, 0.501)

    def test_fields_stay_apart(self):
        encoding = Encoding("NV12", site="mpeg2", interlaced=True)

        def fields(shape):
            rows = [np.arange(size[0])[:, None] % 2 for size in encoding.shapes(shape)]
            return [
                40.0 + 160 * odd.repeat(w, 1) for odd, (_, w) in zip(rows, encoding.shapes(shape))
            ]

        for kind in FILTERS[1:]:
            for shape in (12, 8), (40, 20), (24, 8):
                source = encoding.source("a", fields((24, 16)))
                got = self.video("a", encoding, source, settings=settings(shape, kind), shape=shape)
                self.assert_planes(got, encoding, fields(shape))

    def test_the_rows_of_a_field_keep_their_place(self):
        encoding = Encoding("RGB", interlaced=True)
        planes = noise(encoding, (30, 8))
        got = self.array("a", encoding.source("a", planes), settings=settings((12, 8), SMOOTH))
        for field in 0, 1:
            centres = (np.arange(field, 12, 2) + 0.5) * 2.5 - 0.5
            down = resizes.weights(SMOOTH, (centres - field) / 2, 15, 2.5)
            expected = resizes.apply(SMOOTH, np.dstack(planes)[field::2], down, np.eye(8))
            self.assert_near(got[field::2], expected)


class Geometry(Resizes):
    def test_a_picture_is_turned_and_then_resized(self):
        picture = harsh((22, 36, 3))
        encoding = Encoding("RGB")
        for index in range(8):
            mirrors, turns = divmod(index, 4)
            tag = "{}rotate-{}".format("flip-" * mirrors, 90 * turns)
            upright = np.rot90(picture[:, ::-1] if mirrors else picture, -turns)
            for kind in SMOOTH, CUBIC, NEAREST:
                source = "{} ! taginject tags=image-orientation={}".format(
                    encoding.source("a", list(picture.transpose(2, 0, 1))), tag
                )
                got = self.array("a", source, settings=settings((9, 13), kind))
                self.assert_near(got, resize(kind, upright, (9, 13)))

    def test_letterbox(self):
        picture = harsh((30, 50, 3))
        for kind in SMOOTH, CUBIC, NEAREST:
            expected = np.full((20, 15, 3), 114.0)
            expected[5:14] = resize(kind, picture, (9, 15))
            got = self.resized(picture, (20, 15), kind, "fit=letterbox border=114")
            self.assert_near(got, expected)

    def test_crop_fraction(self):
        # 14 / 0.875 is 16. The long side is truncated, and an offset of a half goes to even.
        for old, cover, top, left in [
            ((40, 54), (16, 21), 1, 4),
            ((49, 40), (19, 16), 2, 1),
            ((14, 14), (16, 16), 1, 1),
        ]:
            picture = harsh(old + (3,))
            for kind in SMOOTH, CUBIC, Filter("bilinear", False), Filter("nearest", True):
                got = self.resized(picture, (14, 14), kind, "fit=crop crop-fraction=0.875")
                expected = resize(kind, picture, cover)[top : top + 14, left : left + 14]
                self.assert_near(got, expected, LOSSES)

    def test_crop_fraction_needs_a_crop(self):
        for more in "output-width=8 output-height=8", "fit=crop":
            source = png("a", harsh((9, 9, 3))) + " ! pngdec"
            outcome = self.launch(element("a", source, settings=more + " crop-fraction=0.5"))
            self.assert_says(outcome.error, "crop-fraction", "fit=crop")

    def test_a_side_past_the_limit_is_refused(self):
        source = tensors("a", np.zeros((1, 1, 2**20 + 1, 1), "u1"))
        outcome = self.launch(element("a", source, settings=settings((1, 8), SMOOTH)))
        self.assert_says(outcome.error, "sink_0", "antialias")

    def test_a_scaled_pad_takes_the_filter(self):
        picture, other = harsh((20, 24, 3)), harsh((7, 50, 3), 1)
        for kind in NEAREST, CUBIC:
            more = "interpolation={} antialias={} sink_1::scale=true".format(*kind)
            sources = tensors("a", picture[None]), tensors("b", other[None])
            got = self.array("a + b", *sources, settings=more)
            self.assert_near(got, picture + resize(kind, other, (20, 24)))

    def test_batches_and_many_channels(self):
        for shape in (3, 10, 12, 2), (1, 10, 12, 11):
            batch = harsh(shape)
            for layout, axes in ("interleaved", (0, 1, 2, 3)), ("planar", (0, 3, 1, 2)):
                more = "sink_0::channels={} output-type=float32 output-layout={}".format(
                    shape[3], layout
                )
                pipeline = element(
                    "a", tensors("a", batch[None]), settings=settings((4, 17), CUBIC, more)
                )
                expected = np.array([resize(CUBIC, item, (4, 17)) for item in batch])
                self.assert_near(self.output(pipeline, "f4"), expected.transpose(axes).ravel())

    def test_formulas_see_the_resized_picture(self):
        picture = harsh((30, 41, 1))
        small = resize(SMOOTH, picture, (11, 13))
        for text, expected in [
            ("a - mean(a)", small - small.mean()),
            ("g = a * 1; g(x + 1, y)", small[:, np.arange(1, 14).clip(0, 12)]),
            ("g = a * 1; g(y, x)", small.transpose(1, 0, 2)[:11, np.arange(13).clip(0, 10)]),
            ("unresized(a * a / 255)", resize(SMOOTH, picture**2.0 / 255, (11, 13))),
        ]:
            with self.subTest(text):
                self.assert_near(self.resized(picture, (11, 13), SMOOTH, text=text), expected)

    def test_no_schedule_changes_a_bit(self):
        source = Clip("nv12", 45, 30).source("a")
        for kind in SMOOTH, CUBIC:
            for text in "blur(a, 1) - mean(a) / 2", "g = a * 2; g(x / 2 + 0.3, y - 40 + x)":
                pipeline = element(text, source, settings=settings((21, 19), kind, "fit=letterbox"))
                expected = self.output(pipeline, "u1")
                for schedule in "all", "inlined", "inlined,loops", "tiles,sizes":
                    outcome = self.launch(pipeline, GST_CUDAOPS_SCHEDULE=schedule)
                    self.assertEqual(outcome, (None, []))
                    assert_array_equal(np.fromfile("out", "u1"), expected, pipeline + schedule)


class Page(Resizes):
    def test_the_commands_of_the_manual(self):
        self.need("pngdec", "multifilesrc", "taginject")
        photos = [harsh((300, 448, 3)), harsh((100, 50, 3))]
        for index, photo in enumerate(photos):
            png("photo{}.png".format(index), photo)
        page = (Path(__file__).resolve().parents[3] / "docs/resizing.md").read_text("utf-8")
        for command in re.findall(r"^gst-launch-1.0 ((?:.*\\\n)*[^#\n]*)", page, re.M):
            self.assertEqual(self.launch(command.replace("\\\n", "")), (None, []), command)

        self.assertEqual(np.load("input.npy").shape, (3, 3, 224, 224))
        tensors = np.load("photos.npy").transpose(0, 2, 3, 1) * 255
        self.assert_near(tensors[0, 37:187], resize(SMOOTH, photos[0], (150, 224)))
        self.assert_near(tensors[1, :, 56:168], resize(SMOOTH, photos[1], (224, 112)))


class Backends(Resizes):
    def test_same_bits(self):
        if BACKEND == "cpu":
            print("SKIP: {} needs another back end".format(self.id()))
            self.skipTest("no other back end")
        random = np.random.RandomState(read_seed())
        cases = [
            (Clip("nv12", 64, 37, padding=0), SMOOTH, "output-type=float32 output-layout=planar"),
            (Clip("p010-10be", 45, 30), SHARP, "fit=letterbox"),
            (Clip("rgb", 51, 33), Filter("lanczos", True), "output-type=float32 fit=crop"),
            (Clip("uyvy", 40, 21, padding=0), NEAREST, ""),
        ]
        sources = [(clip.source(clip.name), kind, more) for clip, kind, more in cases]
        floats = samples("float64", (2, 19, 23, 2))
        floats[0, 7, 9] = np.inf
        sources.append((tensors("floats", floats), SMOOTH, ""))
        for source, kind, more in sources:
            shape = tuple(random.randint(5, 80, 2))
            with self.subTest(source=source, shape=shape):
                pipeline = element("a", source, settings=settings(shape, kind, more))
                got = self.output(pipeline, "u1")
                self.assertEqual(self.launch(pipeline, backend="cpu"), (None, []))
                assert_array_equal(got, np.fromfile("out", "u1"))


if __name__ == "__main__":
    unittest.main()
