#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""What docs/colour.md says that values mean, on the way in and on the way out."""

import unittest

from colours import Encoding, PictureCase, components, element, grey, mosaic, noise, scene
from launch import np, npy
from numpy.testing import assert_allclose, assert_array_equal
from pixels import samples, tensors

SHAPE = 8, 12
NV12, Y444, P010 = Encoding("NV12"), Encoding("Y444", "bt601"), Encoding("P010_10LE", "bt2020")
RGB, RGBA = Encoding("RGB"), Encoding("RGBA")
COUNTS = samples("uint16", SHAPE)
MASK = np.kron(samples("uint8", (4, 6)) % 2, np.full((2, 2), 200, "u1"))


def beside(values, across):
    return values.take(np.arange(values.shape[1]) + across, 1, mode="clip")


class Colour(PictureCase):
    shape = SHAPE


class Quick(Colour):
    """One of each kind of kernel, for back ends that are slow to compile."""

    def test_a_gain_converts_and_clamps(self):
        planes = noise(NV12, SHAPE)
        got = self.video("a * 1.3", NV12, NV12.source("a", planes))
        self.assert_picture(got, NV12, NV12.decode(planes) * 1.3)

    def test_a_mask_keeps_bytes_and_gives_black(self):
        planes = noise(NV12, SHAPE)
        got = self.video("b ? a : 0", NV12, NV12.source("a", planes), grey("b", MASK))
        kept = np.where(MASK[..., None], NV12.spread(planes), [16, 128, 128])
        self.assert_samples(got, NV12, kept)

    def test_a_logo_of_eight_bits_over_ten(self):
        planes, logo = noise(P010, SHAPE), noise(RGBA, SHAPE, 1)
        sources = P010.source("a", planes), RGBA.source("b", logo)
        got = self.video("mix(a, b, b.a / 255)", P010, *sources)
        weight, over = logo[3][..., None] / 255, P010.samples(RGBA.decode(logo))
        self.assert_samples(got, P010, P010.spread(planes) * (1 - weight) + over * weight)


class Filters(Colour):
    def test_a_value_that_is_only_moved_keeps_its_bytes(self):
        planes = noise(NV12, SHAPE)
        for text in (
            "f(v) = v(x + 2, y); f(a)",
            "(x < 99 ? a : 0)(x + 2, y)",
            "unresized(a(x + 2, y))",
        ):
            with self.subTest(text):
                got = self.video(text, NV12, NV12.source("a", planes))
                self.assert_samples(got, NV12, beside(NV12.spread(planes), 2), losses=0)

    def test_an_earlier_frame_keeps_its_bytes(self):
        frames = [noise(NV12, SHAPE, seed) for seed in range(5)]
        for text, across in ("prev(a, 2)", 0), ("prev(prev(a(x + 2, y)))", 2):
            with self.subTest(text):
                self.output(element(text, NV12.source("a", *frames)), "u1")
                got = [NV12.spread(planes) for planes in NV12.read("out", SHAPE)]
                expected = [beside(NV12.spread(frames[n]), across) for n in (0, 0, 0, 1, 2)]
                assert_array_equal(got, expected)

    def test_a_blur_works_on_stored_samples(self):
        planes = noise(NV12, SHAPE)
        a = NV12.spread(planes)
        rows = sum(beside(a, j) for j in (-1, 0, 1)) / 3
        box = sum(beside(rows.swapaxes(0, 1), j) for j in (-1, 0, 1)).swapaxes(0, 1) / 3
        for text, expected in ("mean(a(x + j, y) for j in -1..1)", rows), ("box(a, 1)", box):
            with self.subTest(text):
                got = self.video(text, NV12, NV12.source("a", planes))
                self.assert_samples(got, NV12, expected)

    def test_a_difference_of_places_is_no_blend(self):
        encoding = Encoding("Y444", full=True)
        planes = noise(encoding, SHAPE)
        a = encoding.decode(planes)
        for text, expected in [
            ("v(x + 1, y) - v + 128", 2 * (beside(a, 1) - a) + 128),
            ("v(x + 1, y) - v / 2", 2 * beside(a, 1) - a),
            ("(-v)(x + 1, y) + 1.5 * v", 3 * a - 2 * beside(a, 1)),
        ]:
            with self.subTest(text):
                got = self.video("v = 2 * a; " + text, encoding, encoding.source("a", planes))
                self.assert_picture(got, encoding, expected, losses=16)


class Inputs(Colour):
    def test_colour_is_rgb_from_0_to_255_clamped_to_the_gamut(self):
        for encoding in NV12, P010, Encoding("YUY2", "fcc", True), Encoding("GBR_12LE"):
            with self.subTest(encoding):
                planes = noise(encoding, SHAPE)
                got = self.array("a", encoding.source("a", planes))
                self.assert_near(got, encoding.decode(planes))

    def test_y_u_and_v_are_full_range_by_bt709(self):
        picture = scene(SHAPE)
        picture[:2] = 0
        for encoding in Y444, P010, RGB, Encoding("NV12", "bt709", True), Encoding("ARGB64"):
            with self.subTest(encoding):
                planes = encoding.encode(picture)
                source, expected = encoding.source("a", planes), components(encoding.decode(planes))
                got = self.array("[a.y, a.u, a.v]", source)
                self.assert_near(got, expected)
                self.assert_near(got[0, 0], [0, 128, 128])
                got = self.array("a", source, settings="sink_0::channels=1")
                self.assert_near(got, expected[..., :1])

    def test_alpha_runs_to_255(self):
        for encoding in Encoding("GBRA_10LE"), Encoding("AYUV64"), P010:
            with self.subTest(encoding):
                planes = noise(encoding, SHAPE)
                alpha = encoding.decode(planes)[..., 3] if encoding.has_alpha else 255
                got = self.array("[a.a]", encoding.source("a", planes))
                self.assert_near(got[..., 0], np.broadcast_to(alpha, SHAPE))

    def test_missing_alpha_is_opaque_between_pixels_too(self):
        source = Encoding("BGRx").source("a", noise(Encoding("BGRx"), SHAPE))
        for text in "[a.a]", "[a(x / 7, y / 9).a]":
            for settings in "", "colorspace=rgb":
                with self.subTest(text, settings=settings):
                    got = self.array(text, source, settings=settings + " output-width=97")
                    assert_array_equal(got, 255)

    def test_counts_and_numbers_are_themselves(self):
        floats = samples("float32", (1,) + SHAPE + (3,))
        for source, expected in [
            (grey("a", COUNTS), COUNTS[..., None]),
            (mosaic("b", COUNTS >> 4, 12), COUNTS[..., None] >> 4),
            (tensors("c", floats), floats[0]),
        ]:
            with self.subTest(source):
                assert_array_equal(self.array("a", source), expected)

    def test_three_channels_beside_colour_are_rgb(self):
        planes, offsets = NV12.encode(scene(SHAPE)), samples("int8", SHAPE + (3,))
        for side in npy("b", offsets), tensors("c", offsets[None]):
            with self.subTest(side):
                got = self.video("a + b", NV12, NV12.source("a", planes), side)
                self.assert_picture(got, NV12, NV12.decode(planes) + offsets)

    def test_a_saved_mean_matches_its_camera(self):
        planes = noise(P010, SHAPE)
        camera = P010.source("a", planes, planes, planes)
        saved = self.array("last + (a - last) / (n + 1)", camera, settings="emit=last")
        got = self.array("a - b", P010.source("a", planes), npy("b", saved))
        self.assert_near(got, np.zeros(SHAPE + (3,)))

    def test_transfer_and_primaries_change_no_value(self):
        planes = noise(P010, SHAPE)
        source = P010.source("a", planes).replace("2:6:5:1", "2:6:7:7")
        self.assert_near(self.array("a", source), P010.decode(planes))

    def test_white(self):
        deep = P010.source("a", noise(P010, SHAPE))
        for source, settings, white in [
            (deep, "", 255),
            (deep, "colorspace=yuv", 1023),
            (deep, "colorspace=rgb", 1023),
            (grey("b", COUNTS), "", 65535),
            (mosaic("c", COUNTS >> 4, 12), "", 4095),
            (tensors("d", samples("int16", (1,) + SHAPE + (1,))), "", 32767),
            (tensors("e", samples("float32", (1,) + SHAPE + (1,))), "", 1),
            (deep + " ! cudaexpr expr=a output-type=float32", "", 255),
            (mosaic("c", COUNTS >> 4, 12) + " ! cudaexpr expr=a output-type=float32", "", 4095),
        ]:
            with self.subTest(source, settings=settings):
                self.assertEqual(set(self.array("white", source, settings=settings).flat), {white})

    def test_white_of_audio(self):
        source = "audiotestsrc num-buffers=1 ! audio/x-raw,format=S16LE"
        got = self.output(element("white / 4", source), "<i2")
        self.assertEqual(set(got), {8192})


class Blends(Colour):
    """Most samples of the noise lie outside the gamut, so a conversion would show."""

    def test_blends_work_on_the_stored_samples(self):
        for encoding in Y444, NV12, P010:
            first, second = noise(encoding, SHAPE), noise(encoding, SHAPE, 1)
            sources = encoding.source("a", first), encoding.source("b", second)
            a, b = encoding.spread(first), encoding.spread(second)
            black, orange = encoding.samples(np.array([[0, 0, 0], [255, 128, 0]]))
            column = np.arange(SHAPE[1])[:, None]
            for text, expected in {
                "(a + b) / 2": (a + b) / 2,
                "0.25 * a + b * 0.75": 0.25 * a + 0.75 * b,
                "mix(a, b, k0)": 0.7 * a + 0.3 * b,
                "a + (b - a) * k0": 0.7 * a + 0.3 * b,
                "mix(a, b, x / width)": a + (b - a) * column / SHAPE[1],
                "x < 5 ? a : b": np.where(column < 5, a, b),
                "x < 4 ? a : x < 8 ? b : 0": np.select([column < 4, column < 8], [a, b], black),
                "mix((a + b) / 2, [255, 128, 0], 0.5)": (a + b + 2 * orange) / 4,
                "(a(x - 1, y) + 2 * b + a(x + 1, y)) / 4": (beside(a, -1) + beside(a, 1)) / 4
                + b / 2,
                "y < 4 ? a(width - 1 - x, y) : b": np.concatenate([a[:4, ::-1], b[4:]]),
            }.items():
                with self.subTest(text, encoding=encoding):
                    got = self.video(text, encoding, *sources, settings="k0=0.3")
                    self.assert_samples(got, encoding, expected)

    def test_all_else_converts_first(self):
        first, second = noise(Y444, SHAPE), noise(Y444, SHAPE, 1)
        sources = Y444.source("a", first), Y444.source("b", second)
        a, b = Y444.decode(first), Y444.decode(second)
        weights = np.array([0.2, 0.5, 0.9])
        for text, expected in {
            "a + b": a + b,
            "2 * a - b": 2 * a - b,
            "0.5 * a + 0.6 * b": 0.5 * a + 0.6 * b,
            "mix(a, b, 1.5)": 1.5 * b - 0.5 * a,
            "mix(a, b, [0.2, 0.5, 0.9])": a + (b - a) * weights,
            "max(a, b)": np.maximum(a, b),
            "abs(a - b)": abs(a - b),
            "b > 99.9 ? a : 0": np.where(b > 99.9, a, 0),
        }.items():
            with self.subTest(text):
                self.assert_picture(self.video(text, Y444, *sources), Y444, expected)

    def test_named_elements_mean_the_same(self):
        first, second = noise(NV12, SHAPE), noise(P010, SHAPE, 1)
        sources = NV12.source("a", first), P010.source("b", second)
        a, b = NV12.decode(first), P010.decode(second)
        for name, expected in ("cudaadd", a + b), ("cudasub", a - b), ("cudamin", np.minimum(a, b)):
            with self.subTest(name):
                pipeline = "{} name=e ! OUT {} ! e.sink_0 {} ! e.sink_1".format(name, *sources)
                self.output(pipeline, "u1")
                self.assert_picture(NV12.read("out", SHAPE)[0], NV12, expected)

    def test_a_colour_picture_masks_by_its_luma(self):
        planes = noise(NV12, SHAPE)
        expected = np.where(MASK[..., None], NV12.spread(planes), [16, 128, 128])
        for encoding in RGB, NV12:
            mask = encoding.encode(MASK[..., None] * np.array([0, 1, 0]))
            sources = NV12.source("a", planes), encoding.source("b", mask)
            for text, settings in ("b.y ? a : 0", ""), ("b ? a : 0", "sink_1::channels=1"):
                with self.subTest(text, encoding=encoding):
                    got = self.video(text, NV12, *sources, settings=settings)
                    self.assert_samples(got, NV12, expected)

    def test_one_yuv_becomes_another_with_no_limit(self):
        planes = noise(Y444, SHAPE)
        for output in Encoding("Y444_12LE", "bt2020"), Encoding("Y444", "bt601", True), NV12:
            with self.subTest(output):
                got = self.video("a", output, Y444.source("a", planes))
                self.assert_samples(got, output, output.samples(Y444.picture(Y444.spread(planes))))

    def test_an_unused_definition_has_no_effect(self):
        planes = noise(NV12, SHAPE)
        got = self.video("green = a.g; other = b; a", NV12, NV12.source("a", planes))
        self.assert_samples(got, NV12, NV12.spread(planes))


class Time(Colour):
    def test_earlier_frames_and_results_are_pictures(self):
        for encoding in NV12, P010:
            frames = [encoding.encode(scene(SHAPE, seed)) for seed in range(3)]
            a = [encoding.decode(planes) for planes in frames]
            for text, expected in {
                "abs(a - prev(a))": [0 * a[0], abs(a[1] - a[0]), abs(a[2] - a[1])],
                "mix(last, a, 0.5)": [
                    a[0] / 2,
                    a[0] / 4 + a[1] / 2,
                    a[0] / 8 + a[1] / 4 + a[2] / 2,
                ],
                "max(last, a)": np.maximum.accumulate(a),
                "n == 1 ? a : last": [0 * a[0], a[1], a[1]],
                "n ? last / 2 : a * 4": [a[0] * 4, a[0] * 2, a[0]],
                "n ? last.g : a": [a[0]] + [a[0][..., [1, 1, 1]]] * 2,
            }.items():
                with self.subTest(text, encoding=encoding):
                    self.output(element(text, encoding.source("a", *frames)), "u1")
                    results = encoding.read("out", SHAPE)
                    self.assertEqual(len(results), 3)
                    for got, picture in zip(results, expected):
                        self.assert_picture(got, encoding, picture)

    def test_last_goes_on_when_an_input_ends(self):
        frames = [NV12.encode(scene(SHAPE, seed)) for seed in range(4)]
        sources = NV12.source("a", *frames), NV12.source("b", *frames[:2])
        settings = "k0=0.25 eos-policy=longest"
        self.output(element("mix(mix(last, a, 0.5), b, k0)", *sources, settings=settings), "u1")
        results, last = NV12.read("out", SHAPE), 0
        self.assertEqual(len(results), len(frames))
        for n, (got, planes) in enumerate(zip(results, frames)):
            a = NV12.decode(planes)
            last = (last + a) / 2 * 0.75 + a * (n < 2) * 0.25
            self.assert_picture(got, NV12, last)


class Counts(Colour):
    def counts(self, text, source, caps, dtype, settings=""):
        pipeline = element(text, source, settings="{} ! {}".format(settings, caps))
        return self.output(pipeline, dtype).reshape(SHAPE)

    def test_what_is_only_moved_or_filtered_is_rescaled(self):
        a = COUNTS.astype("f8")
        for text, expected in {
            "a": a,
            "a(x + 1, y)": beside(a, 1),
            "x < 5 ? a : 0": a * (np.arange(SHAPE[1]) < 5),
            "(a(x - 1, y) + a + a(x + 1, y)) / 3": (beside(a, -1) + a + beside(a, 1)) / 3,
        }.items():
            with self.subTest(text):
                got = self.counts(text, grey("a", COUNTS), "video/x-raw,format=GRAY8", "u1")
                assert_allclose(got, expected / 257, 0, 0.501)

    def test_depths_of_grey_and_bayer(self):
        small = (COUNTS >> 8).astype("u1")
        got = self.counts("a", grey("a", small), "video/x-raw,format=GRAY16_BE", ">u2")
        assert_array_equal(got, small * 257.0)
        got = self.counts("a", mosaic("a", COUNTS >> 4, 12), "video/x-bayer,format=rggb", "u1")
        assert_allclose(got, (COUNTS >> 4) * (255 / 4095), 0, 0.501)

    def test_other_arithmetic_asks_for_output_type(self):
        caps = "video/x-raw,format=GRAY8"
        for text in "a / 256", "a - 100", "sqrt(a)":
            with self.subTest(text):
                pipeline = element(text, grey("a", COUNTS), settings="! " + caps)
                self.assert_says(self.launch(pipeline).error, "output-type")
        got = self.counts("a / 256", grey("a", COUNTS), caps, "u1", "output-type=uint8")
        assert_array_equal(got, np.rint(COUNTS / 256).clip(0, 255))

    def test_output_type_stores_counts_as_they_are(self):
        source = grey("a", COUNTS >> 7)
        got = self.counts("a", source, "video/x-raw,format=GRAY8", "u1", "output-type=uint8")
        assert_array_equal(got, (COUNTS >> 7).clip(0, 255))
        got = self.video("[a, 9, a / 2]", RGB, source, settings="output-type=uint8")
        self.assert_picture(got, RGB, np.dstack([COUNTS >> 7, 0 * COUNTS + 9, (COUNTS >> 7) / 2]))

    def test_colour_made_of_counts_has_their_white(self):
        picture = np.dstack([COUNTS, COUNTS / 2, 65535 - COUNTS]) / 257
        for output in RGB, NV12, Encoding("ARGB64"):
            with self.subTest(output):
                got = self.video("[a, a / 2, white - a]", output, grey("a", COUNTS))
                self.assert_picture(got, output, picture)

    def test_a_palette_has_a_white_of_255(self):
        colours, index = samples("uint8", (256, 3)), COUNTS >> 8
        strip = RGB.source("c", RGB.encode(colours[None]))
        for palette in npy("b", colours), strip:
            for output in RGB, P010, Encoding("ARGB64"):
                with self.subTest(palette, output=output):
                    got = self.video("b(floor(a / 256))", output, grey("a", COUNTS), palette)
                    self.assert_picture(got, output, colours[index])

    def test_a_palette_on_colour(self):
        planes, colours = P010.encode(scene(SHAPE)), samples("uint8", (256, 3))
        luma = components(P010.decode(planes))[..., 0]
        expected = np.dstack([np.interp(luma / 16, range(256), channel) for channel in colours.T])
        got = self.video("b(a.y / 16)", P010, P010.source("a", planes), npy("b", colours))
        self.assert_picture(got, P010, expected, 16)

    def test_colour_beside_counts_has_a_white_of_255(self):
        planes = NV12.encode(scene(SHAPE))
        got = self.video(
            "[b.r, b.g, b.b] * (a / white)", P010, grey("a", COUNTS), NV12.source("b", planes)
        )
        self.assert_picture(got, P010, NV12.decode(planes) * (COUNTS[..., None] / 65535))

    def test_a_palette_on_bytes_fills_the_type_that_is_asked_for(self):
        colours, index, output = samples("uint8", (256, 3)), MASK, Encoding("ARGB64")
        sources = grey("a", index), npy("b", colours)
        got = self.video("b(a)", output, *sources, settings="output-type=uint16")
        self.assert_picture(got, output, colours[index])

    def test_a_logo_that_is_taken_as_grey_keeps_its_alpha(self):
        logo = noise(RGBA, SHAPE)
        sources = grey("a", MASK), RGBA.source("b", logo)
        got = self.array("mix(a, b, b.a / 255)", *sources, settings="sink_1::channels=1")
        luma, weight = components(RGBA.decode(logo))[..., 0], logo[3] / 255
        self.assert_near(got, (MASK * (1 - weight) + luma * weight)[..., None])

    def test_grey_made_of_colour_fills_any_depth(self):
        planes = P010.encode(scene(SHAPE))
        luma = components(P010.decode(planes))[..., 0]
        for name, dtype, scale in ("GRAY8", "u1", 1), ("GRAY16_LE", "<u2", 257):
            with self.subTest(name):
                caps = "video/x-raw,format=" + name
                got = self.counts("[a.y]", P010.source("a", planes), caps, dtype)
                assert_allclose(got, luma * scale, 0, 0.5 + 1e-3 * scale)


class Tensors(Colour):
    def test_alpha_stays_behind_unless_it_is_asked_for(self):
        for encoding in RGBA, Encoding("AYUV64"):
            planes = noise(encoding, SHAPE)
            source, a = encoding.source("a", planes), encoding.decode(planes)
            for text, settings, expected in [
                ("a / 2", "", a[..., :3] / 2),
                ("a / 2", "process-alpha=true", a / 2),
                ("[a.b, a.g, a.r, a.a]", "", a[..., [2, 1, 0, 3]]),
            ]:
                with self.subTest(text, encoding=encoding, settings=settings):
                    self.assert_near(self.array(text, source, settings=settings), expected)

            with self.subTest("downstream", encoding=encoding):
                caps = "! other/tensor,type=float32,dimension=(string)4:12:8:1"
                got = self.output(element("a", source, settings=caps), "f4")
                self.assert_near(got.reshape(a.shape), a)


class Statistics(Colour):
    def test_statistics_are_of_the_picture(self):
        for encoding in NV12, P010, Encoding("GBR_10LE"):
            with self.subTest(encoding):
                planes = noise(encoding, SHAPE)
                a = encoding.decode(planes).reshape(-1, 3)
                text = "level = mean(a); top = max(a); p = percentile(a, 40);"
                pipeline = '{} ! cudaexpr report="{}" ! OUT'
                (got,) = self.reports(pipeline.format(encoding.source("a", planes), text))
                assert_allclose(got["level"], a.mean(0), np.finfo("f4").eps)
                assert_allclose(got["top"], a.max(0), np.finfo("f4").eps)
                assert_array_equal(got["p"], np.sort(np.rint(a), 0)[int(0.4 * (len(a) - 1))])

    def test_the_mean_of_a_region_is_its_colour(self):
        planes = NV12.encode(scene(SHAPE))
        colour = NV12.decode(planes)[:, :6].mean((0, 1))
        got = self.video("in = x < 6; sum(in * a) / sum(in)", NV12, NV12.source("a", planes))
        self.assert_picture(got, NV12, np.broadcast_to(colour, SHAPE + (3,)))

    def test_a_percentile_of_a_resized_picture(self):
        source, size = P010.source("a", P010.encode(scene(SHAPE))), "output-width=7 output-height=5"
        ranked = np.sort(np.rint(self.array("a", source, settings=size)).reshape(-1, 3), 0)
        for text in "percentile(a, 50)", "percentile(round(a), 50)":
            with self.subTest(text):
                assert_array_equal(self.array(text, source, settings=size)[0, 0], ranked[17])


class StoredSamples(Colour):
    def test_nothing_is_rescaled(self):
        planes = [plane // 4 for plane in noise(P010, SHAPE)]
        source = P010.source("a", planes)
        assert_array_equal(self.array("a", source, settings="colorspace=yuv"), P010.spread(planes))
        self.assert_near(
            self.array("a", source, settings="colorspace=rgb") * (255 / 1023), P010.decode(planes)
        )
        output = Encoding("NV12", "bt2020")
        got = self.video("a", output, source, settings="colorspace=yuv output-type=uint8")
        self.assert_samples(got, output, P010.spread(planes))

    def test_chroma_keeps_its_offset_and_is_computed_at_the_top_left(self):
        planes, mask = noise(NV12, SHAPE), samples("uint8", SHAPE) % 2
        sources = NV12.source("a", planes), grey("b", mask)
        got = self.video("b ? a : [16, 100, 0]", NV12, *sources, settings="colorspace=yuv")
        assert_array_equal(got[0], np.where(mask, planes[0], 16))
        assert_array_equal(got[1], np.where(mask[::2, ::2], planes[1], 100))
        assert_array_equal(got[2], np.where(mask[::2, ::2], planes[2], 0))

    def test_psnr_of_each_plane(self):
        first, second = noise(P010, SHAPE), noise(P010, SHAPE, 1)
        text = "psnr = 10 * log10(white ** 2 / mean((a - b) ** 2))"
        pipeline = 'cudaexpr name=e colorspace=yuv report="{}" ! OUT {} ! e.sink_0 {} ! e.sink_1'
        (got,) = self.reports(
            pipeline.format(text, P010.source("a", first), P010.source("b", second))
        )
        errors = np.array([((a - b) ** 2).mean() for a, b in zip(first, second)])
        assert_allclose(got["psnr"], 10 * np.log10(1023**2 / errors), 1e-12)


if __name__ == "__main__":
    unittest.main()
