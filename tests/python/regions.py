# SPDX-License-Identifier: LGPL-2.1-or-later
"""`roi` and crop-regions against NumPy. tests/element/pictures/region-metas.c has the metas."""

import io
import itertools
import math
import os
import re
import sys
import unittest
from collections import namedtuple
from pathlib import Path
from unittest import mock

import resizes
from launch import BACKEND, from_nv12, np, read_seed, yuv_to_rgb

import cudaops
from cudaops._plugin import Gst, gi

try:
    gi.require_version("GstVideo", "1.0")
except ValueError:
    print("SKIP: GstVideo has no typelib")
    sys.exit(77)
from gi.repository import GstVideo

Gst.init(None)
RANDOM = np.random.RandomState(read_seed())
WIDTH, HEIGHT = 200, 120
TENSOR = "output-type=float32 ! other/tensors"

Run = namedtuple("Run", "samples warnings error stats reports")


def noise(*shape):
    return RANDOM.randint(16, 236, shape).astype("u1")


def boxes(count, largest=60, margin=20):
    """Some lie partly or wholly outside the frame, and some are empty."""
    corners = RANDOM.randint(-margin, [WIDTH + margin, HEIGHT + margin], (count, 2))
    return np.hstack([corners, RANDOM.randint(0, largest, (count, 2))]).tolist()


def clipped(box):
    x, y, width, height = box
    left, top = max(x, 0), max(y, 0)
    return left, top, min(x + width, WIDTH) - left, min(y + height, HEIGHT) - top


def showing(regions):
    return [box for box in map(clipped, regions) if min(box[2:]) > 0]


def mask_of(regions, block=(1, 1)):
    mask = np.zeros((HEIGHT, WIDTH), bool)
    for x, y, width, height in showing(regions):
        mask[y : y + height, x : x + width] = True
    blocks = mask.reshape(HEIGHT // block[1], block[1], WIDTH // block[0], block[0])
    return blocks.any((1, 3)).repeat(block[1], 0).repeat(block[0], 1)


def fields_of(structure):
    names = map(structure.nth_field_name, range(structure.n_fields()))
    return {name: structure.get_value(name) for name in names}


def run(settings, frames, pixel_format="GRAY8", orientation=None, size=(WIDTH, HEIGHT)):
    """`frames` are pairs of samples and their regions, or of those and a type."""
    caps = f"video/x-raw,format={pixel_format},width={size[0]},height={size[1]},framerate=25/1"
    pipeline = Gst.parse_launch(
        f"appsrc name=in format=time caps={caps} ! "
        + (f"taginject tags=image-orientation={orientation} ! " if orientation else "")
        + f"cudaexpr name=op backend={BACKEND} {settings} ! appsink name=out sync=false"
    )
    source, sink = pipeline.get_by_name("in"), pipeline.get_by_name("out")
    pipeline.set_state(Gst.State.PLAYING)
    for number, (samples, regions) in enumerate(frames):
        buffer = Gst.Buffer.new_wrapped(samples.tobytes())
        buffer.pts, buffer.duration = number * Gst.SECOND // 25, Gst.SECOND // 25
        for x, y, width, height, *kind in regions:
            GstVideo.buffer_add_video_region_of_interest_meta(
                buffer, kind[0] if kind else "face", x % 2**32, y % 2**32, width, height
            )
        source.emit("push-buffer", buffer)
    source.emit("end-of-stream")

    samples, messages = [], []
    while not any(message.type == Gst.MessageType.ERROR for message in messages):
        sample = sink.emit("try-pull-sample", Gst.SECOND // 20)
        samples += [sample] if sample else []
        ended = not sample and sink.get_property("eos")
        messages += iter(pipeline.get_bus().pop, None)
        if ended:
            break
    stats = pipeline.get_by_name("op").get_property("stats")
    pipeline.set_state(Gst.State.NULL)

    def of(kind):
        return [message for message in messages if message.type == kind]

    return Run(
        samples,
        [message.parse_warning()[0].message for message in of(Gst.MessageType.WARNING)],
        "".join(message.parse_error()[0].message for message in of(Gst.MessageType.ERROR)),
        fields_of(stats),
        [fields_of(message.get_structure()) for message in of(Gst.MessageType.ELEMENT)],
    )


def bytes_of(sample):
    return sample.get_buffer().extract_dup(0, sample.get_buffer().get_size())


def resized(picture, width, height):
    """As PyTorch's bilinear interpolate."""

    def weights(old, new):
        places = np.clip((np.arange(new) + 0.5) * old / new - 0.5, 0, old - 1)
        return np.maximum(1 - abs(places[:, None] - np.arange(old)), 0)

    rows, columns = weights(picture.shape[0], height), weights(picture.shape[1], width)
    return np.einsum("yi,ijc,xj->yxc", rows, picture.astype(float), columns, optimize=True)


def fitted(picture, width, height, fit, border=0):
    scale = {"letterbox": min, "crop": max}.get(fit)
    if not scale:
        return resized(picture, width, height)
    scale = scale(width / picture.shape[1], height / picture.shape[0])
    rows, columns = (max(math.floor(side * scale + 0.5 + 1e-9), 1) for side in picture.shape[:2])
    top, left = int((height - rows) / 2), int((width - columns) / 2)
    part = resized(picture, columns, rows)[max(-top, 0) :, max(-left, 0) :][:height, :width]
    result = np.full((height, width, picture.shape[2]), float(border))
    result[max(top, 0) :, max(left, 0) :][: part.shape[0], : part.shape[1]] = part
    return result


def cut(picture, box):
    x, y, width, height = box[:4]
    return picture[y : y + height, x : x + width]


class Case(unittest.TestCase):
    def results(self, settings, frames, *shape, dtype="u1", **options):
        outcome = run(settings, frames, **options)
        self.assertEqual((outcome.error, outcome.warnings), ("", []), settings)
        self.assertEqual(len(outcome.samples), len(frames))
        self.outcome = outcome
        return [np.frombuffer(bytes_of(each), dtype).reshape(*shape or [-1]) for each in outcome[0]]

    def assert_same_everywhere(self, formula, pixel_format, size, more="", skips=True):
        frames = [(noise(size), boxes(count)) for count in (3, 0, 1, 40, 2)]
        settings = f'expr="{formula}" {more}'
        near = self.results(settings, frames, pixel_format=pixel_format)
        launches = self.outcome.stats["launches"]
        schedule = os.environ.get("GST_CUDAOPS_SCHEDULE", "")
        with mock.patch.dict(os.environ, GST_CUDAOPS_SCHEDULE=schedule + ",everywhere"):
            everywhere = self.results(settings, frames, pixel_format=pixel_format)
        np.testing.assert_array_equal(near, everywhere, formula)
        self.assertEqual(launches > self.outcome.stats["launches"], skips, formula)
        return frames, near

    def assert_weighed_as_on_the_host(self, kind, fit):
        if BACKEND == "cpu":
            self.skipTest("only a GPU works weights out by itself")
        frames = [(noise(HEIGHT * 3 // 2, WIDTH), boxes(count, 150)) for count in (2, 0, 70)]
        settings = f"expr=a crop-regions=70 {resizes.settings((9, 14), kind)} fit={fit} {TENSOR}"
        found, expected = (
            self.results(backend + settings, frames, pixel_format="NV12")
            for backend in ("", "backend=cpu ")
        )
        np.testing.assert_array_equal(found, expected, settings)


class Quick(Case):
    def test_the_weights_of_crops_have_the_bits_of_the_host(self):
        self.assert_weighed_as_on_the_host(resizes.Filter("lanczos", True), "letterbox")

    def test_the_mask_has_every_region_of_its_own_frame(self):
        counts = [3, 0, 1, 1500, 2]
        frames = [(noise(HEIGHT, WIDTH), boxes(n, 5 if n > 100 else 60)) for n in counts]
        results = self.results('expr="roi ? 0 : a"', frames, HEIGHT, WIDTH)
        for (picture, regions), result in zip(frames, results):
            np.testing.assert_array_equal(result, np.where(mask_of(regions), 0, picture))
        self.assertLessEqual(self.outcome.stats["compiles"], 2)

    def test_a_blur_is_the_same_near_regions_and_leaves_the_rest(self):
        size = WIDTH * HEIGHT * 3 // 2
        frames, results = self.assert_same_everywhere("roi ? blur(a, 3) : a", "NV12", size)
        blurred = self.results('expr="blur(a, 3)"', frames, pixel_format="NV12")
        for (picture, regions), whole, result in zip(frames, blurred, results):
            picture, whole, result = (from_nv12(f, HEIGHT, WIDTH) for f in (picture, whole, result))
            inside = mask_of(regions, (2, 2))[..., None]
            np.testing.assert_array_equal(result, np.where(inside, whole, picture))

    def test_crops_are_one_launch_whatever_their_boxes(self):
        frames = [(noise(HEIGHT, WIDTH, 3), boxes(count)) for count in (32, 0, 5, 20)]
        settings = 'expr="a / 255" crop-regions=32 output-width=28 output-height=20 '
        settings += "output-layout=planar"
        results = self.results(settings, frames, 32, 3, 20, 28, dtype="f4", pixel_format="RGB")
        for (picture, regions), result, sample in zip(frames, results, self.outcome.samples):
            shown = showing(regions)
            self.assertEqual([crop[:4] for crop in cudaops.crops(sample)], shown)
            for box, planes in zip(shown, result):
                expected = resized(cut(picture, box), 28, 20).transpose(2, 0, 1) / 255
                np.testing.assert_allclose(planes, expected, 0, 1e-4)
            self.assertFalse(result[len(shown) :].any())
        self.assertEqual(np.from_dlpack(cudaops.tensor(sample)).shape, (32, 3, 20, 28))
        self.assertLessEqual(self.outcome.stats["launches"], len(frames))
        self.assertLessEqual(self.outcome.stats["compiles"], 1)

    def test_each_crop_has_the_weights_of_its_own_box(self):
        frames = [(noise(HEIGHT, WIDTH, 3), boxes(count, 150)) for count in (3, 0, 90)]
        for kind in resizes.Filter("bilinear", True), resizes.Filter("bicubic", False):
            settings = f"expr=a crop-regions=90 {resizes.settings((9, 14), kind)} {TENSOR}"
            results = self.results(settings, frames, 90, 9, 14, 3, dtype="f4", pixel_format="RGB")
            for (picture, regions), result in zip(frames, results):
                for box, found in zip(showing(regions), result):
                    expected = resizes.resize(kind, cut(picture, box), (9, 14))
                    np.testing.assert_allclose(found, expected, 0, 1e-3, err_msg=str(box))
            # One kernel works out the weights.
            self.assertLessEqual(self.outcome.stats["compiles"], 2)

    def test_each_of_a_thousand_crops_has_its_own_filter_and_statistics(self):
        picture, regions = noise(HEIGHT, WIDTH, 1), boxes(1000, 30)
        settings = 'expr="v = box(a, 2); v - mean(v)" crop-regions=1000 '
        settings += "output-width=8 output-height=6"
        (result,) = self.results(settings, [(picture, regions)], 1000, 6, 8, dtype="f4")
        for box, found in zip(showing(regions), result):
            padded = np.pad(resized(cut(picture, box), 8, 6)[..., 0], 2, "edge")
            means = np.mean([padded[y : y + 6, x : x + 8] for y in range(5) for x in range(5)], 0)
            np.testing.assert_allclose(found, means - means.mean(), 0, 0.02)


class Masks(Case):
    def test_no_colour_of_a_region_is_left_at_odd_edges(self):
        for pixel_format, block in ("NV12", (2, 2)), ("I420", (2, 2)), ("YUY2", (2, 1)):
            regions = [(11, 7, 20, 10), (100, 51, 1, 1)]
            frame = noise(WIDTH * HEIGHT * (3 if block[1] == 2 else 4) // 2)
            (found,) = self.results(
                f"expr=roi {TENSOR}", [(frame, regions)], HEIGHT, WIDTH, 3,
                dtype="f4", pixel_format=pixel_format,
            )  # fmt: skip
            np.testing.assert_array_equal(found[..., 0], mask_of(regions, block))

    def test_nor_where_only_the_output_shares_chroma(self):
        regions, red = [(11, 7, 20, 10)], np.tile(np.uint8([255, 0, 0]), WIDTH * HEIGHT)
        settings = 'expr="roi ? 0 : a" ! video/x-raw,format=NV12'
        (found,) = self.results(settings, [(red, regions)], pixel_format="RGB")
        self.assertTrue((from_nv12(found, HEIGHT, WIDTH)[mask_of(regions)] == [16, 128, 128]).all())

    def test_types_choose_regions(self):
        regions = [(0, 0, 9, 9, "face"), (20, 0, 9, 9, "Plate"), (40, 0, 9, 9, "faces")]
        for types, chosen in {
            "all": [0, 1, 2], "face": [0], "plate, face": [0, 1], "fac": [], "faces,": [2],
            "plate;faces": [1, 2], "car:face": [0], "face,all": [0, 1, 2], "": [0, 1, 2],
        }.items():  # fmt: skip
            frames = [(noise(HEIGHT, WIDTH), regions)]
            (found,) = self.results(f'expr=roi roi-type="{types}"', frames, HEIGHT, WIDTH)
            np.testing.assert_array_equal(found, mask_of([regions[i][:4] for i in chosen]), types)

    def test_a_resized_pixel_is_inside_if_a_region_touches_it(self):
        regions = boxes(12)
        for settings, rows, columns, top in [
            ("output-width=40 output-height=40", 40, 40, 0),
            ("output-width=40 output-height=40 fit=letterbox", 24, 40, 8),
            ("output-width=40 output-height=12 fit=crop", 24, 40, -6),
        ]:
            frames = [(noise(HEIGHT, WIDTH), regions)]
            (found,) = self.results("expr=roi " + settings, frames, -1, 40)
            small = mask_of(regions).reshape(rows, -1, columns, WIDTH // columns).any((1, 3))
            expected = np.pad(small, [(top, top), (0, 0)], "constant") if top > 0 else small
            np.testing.assert_array_equal(found, expected[6:18] if top < 0 else expected, settings)

    def test_the_mask_itself_can_be_resized(self):
        regions = boxes(5)
        settings = "antialias=true output-width=10 output-height=6 output-type=float32"
        found, expected = (
            self.results(f'expr="{formula}" {settings}', [(picture, regions)], dtype="f4")
            for formula, picture in [
                ("unresized(roi)", noise(HEIGHT, WIDTH)),
                ("a", mask_of(regions).astype("u1")),
            ]
        )
        np.testing.assert_allclose(found, expected, 0, 1e-6)

    def test_regions_turn_with_the_picture(self):
        picture, regions = noise(HEIGHT, WIDTH), boxes(6)
        hidden = np.where(mask_of(regions), 0, picture)
        for orientation, expected in {
            "rotate-90": np.rot90(hidden, -1), "rotate-180": hidden[::-1, ::-1],
            "flip-rotate-0": hidden[:, ::-1],
        }.items():  # fmt: skip
            for formula in "roi ? 0 : a", "unresized(roi ? 0 : a)":
                (found,) = self.results(
                    f'expr="{formula}" {TENSOR}', [(picture, regions)], *expected.shape,
                    dtype="f4", orientation=orientation,
                )  # fmt: skip
                np.testing.assert_array_equal(found, expected, orientation)

    def test_a_report_sees_the_regions_of_the_whole_input(self):
        frames = [(noise(HEIGHT, WIDTH), boxes(count)) for count in (4, 0, 9)]
        for settings in "", 'expr="roi ? 0 : a" output-width=20':
            self.results(f'report="area = sum(roi); light = sum(a * roi)" {settings}', frames)
            self.assertEqual(
                [(report["area"], report["light"]) for report in self.outcome.reports],
                [
                    (mask_of(regions).sum(), frame[mask_of(regions)].sum())
                    for frame, regions in frames
                ],
            )

    def test_a_region_may_outlast_its_detection(self):
        frames = [(noise(HEIGHT, WIDTH), boxes(2)) for _ in range(5)]
        results = self.results('expr="max(prev(roi, j) for j in 0..2)"', frames, HEIGHT, WIDTH)
        for number, found in enumerate(results):
            recent = sum((regions for _, regions in frames[max(number - 2, 0) : number + 1]), [])
            np.testing.assert_array_equal(found, mask_of(recent))

    def test_skipping_changes_no_bit(self):
        formulas = [
            "roi ? blur(a, 6) : a",
            "mix(a, blur(a, 4), blur(roi, 2))",
            "mix(a, box(a, 3), box(roi, 5))",
            "dilate(roi, 9) ? box(a, 5) : a",
            "roi(x + 20, y - 9) ? dilate(erode(a, 3), 4) : a * 0.5",
            "g = box(a, 4); roi ? g(x - x % 8, y - y % 8) : a",
            "g = blur(a, 2); roi ? blur(g, 3) : g",
            "roi ? blur(a, 3) * 90 / mean(blur(a, 3)) : a",
            "roi ? blur(mix(a, last, 0.5), 3) : a",
            "g = blur(a, 3); roi ? g(width - 1 - x, y) : a",
        ]
        for schedule in "", "tiles", "stored,loops":
            with mock.patch.dict(os.environ, GST_CUDAOPS_SCHEDULE=schedule):
                for formula in formulas:
                    self.assert_same_everywhere(formula, "NV12", WIDTH * HEIGHT * 3 // 2)
        self.assert_same_everywhere(formulas[0], "RGBA", WIDTH * HEIGHT * 4, "output-width=131")

    def test_soft_edges_leave_the_rest_its_bytes(self):
        picture = noise(HEIGHT * 3 // 2, WIDTH)
        (found,) = self.results(
            'expr="mix(a, blur(a, 4), blur(roi, 2))"', [(picture, [(0, 0, 10, 10)])], -1, WIDTH,
            pixel_format="NV12",
        )  # fmt: skip
        np.testing.assert_array_equal(found[:, 16:], picture[:, 16:])

    def test_a_filter_that_all_pixels_need_runs_once(self):
        for formula in (
            "roi ? a : blur(a, 3)",
            "blur(roi ? 0 : a, 3)",
            "mix(a, blur(a, 3) / x, roi)",
        ):
            self.assert_same_everywhere(formula, "GRAY8", WIDTH * HEIGHT, skips=False)


class Crops(Case):
    SIZE = "output-width=24 output-height=16"

    def test_each_is_resized_by_fit_and_its_matrix_leads_back(self):
        picture, regions = noise(HEIGHT, WIDTH, 3), boxes(40) + [(-5, -5, 2**31, 2**31)]
        for fit in "stretch", "letterbox", "crop":
            settings = f"crop-regions=41 {self.SIZE} fit={fit} border=114 {TENSOR}"
            frames = [(picture, regions)]
            (result,) = self.results(
                "expr=a " + settings, frames, 41, 16, 24, 3, dtype="f4", pixel_format="RGB"
            )
            for box, found in zip(showing(regions), result):
                expected = fitted(cut(picture, box), 24, 16, fit, 114)
                np.testing.assert_allclose(found, expected, 0, 0.02, err_msg=f"{fit} {box}")

    def test_each_filter_takes_a_region_as_it_would_a_frame(self):
        regions = [(0, 0, 8, 4), (36, 20, 120, 88), (188, 8, 12, 112)]
        luma, chroma = noise(HEIGHT, WIDTH), noise(HEIGHT // 2, WIDTH)
        sources = [
            ("GRAY8", "stretch", None),
            ("GRAY8", "letterbox border=9", "rotate-90"),
            ("NV12", "crop crop-fraction=0.8", "rotate-180"),
            ("NV12,interlace-mode=interleaved", "letterbox", None),
        ]

        def samples(pixel_format, x=0, y=0, width=WIDTH, height=HEIGHT):
            planes = [cut(luma, (x, y, width, height))]
            planes += [cut(chroma, (x, y // 2, width, height // 2))] * ("NV12" in pixel_format)
            return np.vstack(planes)

        for kind, (pixel_format, fit, turn) in itertools.product(resizes.FILTERS, sources):
            if kind == ("bilinear", False):
                continue
            settings = f"expr=a {resizes.settings((16, 24), kind)} fit={fit} "
            options = {"pixel_format": pixel_format, "orientation": turn, "dtype": "f4"}
            frames, crops = [(samples(pixel_format), regions)], f"crop-regions=3 {TENSOR}"
            (result,) = self.results(settings + crops, frames, 3, -1, **options)
            for box, found in zip(regions, result):
                frames = [(samples(pixel_format, *box), [])]
                (expected,) = self.results(settings + TENSOR, frames, size=box[2:], **options)
                np.testing.assert_allclose(found, expected, 0, 1e-3, err_msg=f"{settings} {box}")

    def test_every_filter_has_the_bits_of_the_host(self):
        for kind, fit in zip(resizes.FILTERS, itertools.cycle(["crop", "stretch", "letterbox"])):
            self.assert_weighed_as_on_the_host(kind, fit)

    def test_a_fraction_of_each_is_kept(self):
        picture, box = noise(HEIGHT, WIDTH, 1), (30, 20, 96, 64)
        settings = f"expr=a crop-regions=1 {self.SIZE} fit=crop crop-fraction=0.5"
        (found,) = self.results(settings, [(picture, [box])], 16, 24, 1, dtype="f4")
        np.testing.assert_allclose(found, resized(cut(picture, box), 48, 32)[8:24, 12:36], 0, 0.02)

    def test_a_smaller_input_gives_the_same_part_of_its_picture(self):
        settings = f'expr="b" sink_1::scale=true crop-regions=1 {self.SIZE} output-type=float32 '
        settings += "videotestsrc num-buffers=1 ! video/x-raw,format=GRAY8,width=100,height=30 ! "
        settings += 'cudaexpr backend=cpu expr="x + 4 * y" ! op.sink_1 op.'
        frames = [(noise(HEIGHT, WIDTH), [(40, 20, 96, 64)])]
        y, x = np.mgrid[:16, :24] * 4 + 2
        expected = (40 + x) / 2 - 0.5 + 4 * ((20 + y) / 4 - 0.5)
        (found,) = self.results(settings, frames, 16, 24, dtype="f4")
        np.testing.assert_allclose(found, expected, 0, 1e-3)

        # The filter is lopsided at the region's edges.
        frames = [(noise(HEIGHT, WIDTH), [(41, 23, 96, 64)])]
        (found,) = self.results("antialias=true " + settings, frames, 16, 24, dtype="f4")
        np.testing.assert_allclose(found[1:-1, 1:-1], expected[1:-1, 1:-1] + 3.5, 0, 1e-3)

    def test_fields_stay_apart(self):
        fields = np.tile(np.uint8([[10], [200]]), (HEIGHT // 2, WIDTH))
        (found,) = self.results(
            f"expr=a crop-regions=1 {self.SIZE}", [(fields, [(7, 9, 50, 37)])], 16, 24,
            dtype="f4", pixel_format="GRAY8,interlace-mode=interleaved",
        )  # fmt: skip
        np.testing.assert_allclose(found, fields[:16, :24], 0, 1e-3)

    def test_crops_of_turned_video_are_upright(self):
        y, x = np.mgrid[:HEIGHT, :WIDTH]
        places, box = np.dstack([x, y, x]).astype("u1"), (30, 20, 48, 72)
        for orientation, turn in {
            "rotate-0": lambda p: p, "rotate-90": lambda p: np.rot90(p, -1),
            "rotate-270": np.rot90, "flip-rotate-0": np.fliplr,
        }.items():  # fmt: skip
            (found,) = self.results(
                f"expr=a crop-regions=1 {self.SIZE} fit=letterbox {TENSOR}", [(places, [box])],
                16, 24, 3, dtype="f4", pixel_format="RGB", orientation=orientation,
            )  # fmt: skip
            expected = fitted(turn(cut(places, box)), 24, 16, "letterbox")
            np.testing.assert_allclose(found, expected, 0, 1e-3, err_msg=orientation)
            (crop,) = cudaops.crops(self.outcome.samples[0])
            self.assertEqual((crop[:4], crop.type), (box, "face"))
            np.testing.assert_allclose(crop.to_frame(13.5, 3.5), found[3, 13, :2] + 0.5, 0, 1e-3)

    def test_nv12_gives_the_colours_of_its_box(self):
        yuv = np.full((HEIGHT, WIDTH, 3), [60, 200, 90])
        yuv[20:60, 40:100] = [150, 100, 160]
        frame = np.concatenate([yuv[..., 0].ravel(), yuv[::2, ::2, 1:].ravel()]).astype("u1")
        settings = f"expr=a crop-regions=1 {self.SIZE} {TENSOR}"
        (found,) = self.results(
            settings, [(frame, [(43, 23, 51, 33)])], -1, 3, dtype="f4", pixel_format="NV12"
        )
        np.testing.assert_allclose(found, np.tile(yuv_to_rgb(yuv)[30, 50], (24 * 16, 1)), 0, 0.01)

    def test_those_that_find_no_room_are_counted_and_draw_one_warning(self):
        regions = [(10 * i, 5, 9, 9) for i in range(7)] + [(900, 0, 5, 5), (3, 3, 0, 9)]
        frames = [(noise(HEIGHT, WIDTH), regions[first:]) for first in (5, 0, 2)]
        outcome = run(f"expr=a crop-regions=4 {self.SIZE}", frames)
        crops = [cudaops.crops(sample) for sample in outcome.samples]
        self.assertEqual([(len(each), each.dropped) for each in crops], [(2, 0), (4, 3), (4, 1)])
        self.assertEqual(outcome.stats["regions-dropped"], 4)
        (warning,) = outcome.warnings
        self.assertRegex(warning, "7 regions.*first 4.*crop-regions")

    def test_the_next_element_takes_them_as_a_batch_and_keeps_the_meta(self):
        picture, regions = noise(HEIGHT, WIDTH, 3), [(5, 5, 24, 16), (50, 9, 24, 16)]
        settings = f"expr=a crop-regions=3 {self.SIZE} output-layout=planar ! cudaexpr "
        settings += 'backend=cpu report="red = max(a.r)"'
        self.results(settings, [(picture, regions)], pixel_format="RGB")
        self.assertEqual([crop[:4] for crop in cudaops.crops(self.outcome.samples[0])], regions)
        self.assertEqual(
            [report["red"] for report in self.outcome.reports],
            [cut(picture, box)[..., 0].max() for box in regions] + [0],
        )

    def test_an_array_has_an_axis_for_them(self):
        picture, box = noise(HEIGHT, WIDTH, 3), (5, 7, 24, 16)
        settings = f"expr=a crop-regions=2 {self.SIZE} emit=last ! application/x-npy"
        outcome = run(settings, [(picture, [box])], "RGB")
        array = np.load(io.BytesIO(b"".join(map(bytes_of, outcome.samples[-2:]))))
        self.assertEqual(array.shape[-4:], (2, 16, 24, 3))
        np.testing.assert_array_equal(array.reshape(2, 16, 24, 3)[0], cut(picture, box))

    def test_what_needs_the_whole_frame_is_refused(self):
        for settings, words in {
            "expr=a output-width=8": "both output-width and output-height",
            f'expr="a - prev(a)" {self.SIZE}': "'prev'.*in front",
            f'expr="a + last" {self.SIZE}': "'last'.*in front",
            f'expr="a * roi" {self.SIZE}': "'roi'.*in front",
            f'expr="unresized(blur(a, 2))" {self.SIZE}': "whole frame",
            f'expr=a report="m = mean(a)" {self.SIZE}': "report.*in front",
            f"expr=a {self.SIZE} ! video/x-raw": "other/tensors",
            f"expr=a {self.SIZE} ! other/tensor,dimension=(string)1:24:16:8": "crop-regions=8",
            f'expr="a(x + 1, y) - a" {self.SIZE}': "line up; filter in one element",
        }.items():
            outcome = run("crop-regions=2 " + settings, [(noise(HEIGHT, WIDTH), boxes(2))])
            self.assertRegex(outcome.error, words)

    def test_a_buffer_without_the_meta_says_so(self):
        self.assertRaisesRegex(BufferError, "crop-regions", cudaops.crops, Gst.Buffer.new())


class Manual(Case):
    PAGE = (Path(__file__).resolve().parents[2] / "docs" / "regions.md").read_text("utf-8")

    def test_each_element_changes_or_finds_a_face(self):
        picture, face = noise(HEIGHT * 3 // 2, WIDTH), (48, 32, 64, 48)
        for settings in re.findall(r"\| `cudaexpr (.*)` \|", self.PAGE):
            (result,) = self.results(settings, [(picture, [face])], pixel_format="NV12")
            if "crop-regions" in settings:
                self.assertEqual(cudaops.crops(self.outcome.samples[0])[0][:4], face)
            elif "report" in settings:
                self.assertEqual(self.outcome.reports[0]["share"], 64 * 48 / WIDTH / HEIGHT)
            else:
                changed = (result.reshape(picture.shape) != picture)[:HEIGHT]
                self.assertGreater(cut(changed, face).mean(), 0.9, settings)
                self.assertFalse(changed[~mask_of([(24, 8, 112, 96)])].any(), settings)

    def test_the_loop_over_crops(self):
        settings = "expr=a crop-regions=3 output-width=8 output-height=8"
        self.results(settings, [(noise(HEIGHT, WIDTH), [(40, 20, 16, 32)])])
        names = {
            "appsink": mock.Mock(emit=lambda signal: self.outcome.samples[0]),
            "cudaops": cudaops,
            "torch": np,
            "find_noses": lambda batch: [(4, 2)] * len(batch),
            "print": mock.Mock(),
        }
        exec(re.search(r"```python\n(.*?)```", self.PAGE, re.S).group(1), names)
        names["print"].assert_called_once_with("face", mock.ANY, (48, 28))


if __name__ == "__main__":
    unittest.main()
