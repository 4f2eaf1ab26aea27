#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Holds each function of the library to the bound that its comment states, against its definition
in float64 and against OpenCV."""

import itertools
import math
import unittest

import colours
import definitions
import library_text
from colours import CONVERSION, Encoding, components, element
from launch import Case, np, npy, raw, video
from numpy.testing import assert_allclose, assert_array_equal

FUNCTIONS = library_text.functions()
FORMATS = "GRAY8", "GRAY16_LE", "RGB", "NV12"
# Height and width. Most windows are larger than the first three.
SHAPES = (1, 1), (2, 7), (5, 3), (37, 53), (67, 141)
SHAPE = SHAPES[3]
# Eight tiles divide both sides of the first, and one side of the second.
TILED = (64, 96), (64, 90)
# Tiles and limit
CLAHES = (8, 2), (3, 40), (2, 0), (1, 4)


def bound_of(name):
    text = FUNCTIONS[name].bound
    return 0 if text == "exact" else 1 if text == "one level" else float(text.split()[0])


def call(name, *arguments):
    return "{}({})".format(name, ", ".join(["a"] + [str(argument) for argument in arguments]))


def rough(shape, seed=0):
    """Noise with flat patches of black and of white, from 0 to 1."""
    values = np.random.RandomState(seed).rand(*shape, 3)
    values[10:25, 5:20], values[15:30, 20:35] = 0, 1
    return values


def dull(shape):
    """Few levels, some far more common than others, and brighter to the right."""
    rgb = np.rint(50 + 75 * rough(shape) ** 3 + np.linspace(0, 50, shape[1])[:, None])
    # A luma halfway between two levels could go to either.
    rgb[abs(components(rgb)[..., 0] % 1 - 0.5) < 0.01, 2] += 1
    return rgb / 255


def smooth(shape):
    y, x = np.indices(shape)
    return 0.5 + 0.3 * np.dstack([np.sin(x / 9 + y / 13), np.cos(x / 11), np.sin(y / 8 - x / 17)])


def lens(shape):
    """Wide, off centre, and with every coefficient. It sees past the corners."""
    height, width = shape
    camera = [0.8 * width, 0.9 * width, 0.45 * width, 0.55 * height]
    return camera, [0.3, -0.1, 0.02, -0.03, 0.05]


def tilt(shape):
    return [[0.8, -0.25, 0.2 * shape[1]], [0.1, 0.9, -0.3], [0.1 / shape[1], -0.2 / shape[0], 1]]


class Frame:
    """Video of a picture from 0 to 1. `values` is what a formula sees of it."""

    def __init__(self, name, picture):
        self.name, self.shape = name, picture.shape[:2]
        self.white = 65535 if name == "GRAY16_LE" else 255
        self.dtype = np.dtype("u2" if name == "GRAY16_LE" else "u1")
        self.encoding = None if name.startswith("GRAY") else Encoding(name)
        if self.encoding:
            # YUV stays in the gamut, outside which a blend and the RGB that it stands for differ.
            self.stored = self.encoding.encode(
                64 + 128 * picture if name == "NV12" else 255 * picture
            )
            self.values = self.encoding.decode(self.stored)
        else:
            self.values = np.rint(picture[..., :1] * self.white)

    def source(self, file):
        if self.encoding:
            return self.encoding.source(file, self.stored)
        padding = -self.shape[1] % (4 // self.dtype.itemsize)
        rows = np.pad(self.values[..., 0], [(0, 0), (0, padding)], "constant").astype(self.dtype)
        return "{} blocksize={} ! video/x-raw,format={},height={},width={},framerate=25/1".format(
            raw(file, rows), rows.nbytes, self.name, *self.shape
        )

    def planes(self, values):
        """As this format would store them, but not rounded."""
        values = values.clip(0, self.white)
        if self.encoding:
            return self.encoding.subsample(self.encoding.samples(values))
        return [values[..., 0]]

    def read(self, file):
        if self.encoding:
            return self.encoding.read(file, self.shape)[0]
        return [np.fromfile(file, self.dtype).reshape(self.shape[0], -1)[:, : self.shape[1]] * 1.0]


def sources(frames):
    return [frame.source(file) for frame, file in zip(frames, "ab")]


class Library(Case):
    def frames(self, formats=FORMATS, shapes=SHAPES, draw=rough):
        for name, shape in itertools.product(formats, shapes):
            yield Frame(name, draw(shape))

    def video(self, text, frame, settings=""):
        """The planes of the result, in the input's format."""
        self.output(element(text, frame.source("a"), settings=settings), "u1")
        return frame.read("out")

    def floats(self, text, *frames):
        pipeline = element(text, *sources(frames), settings="output-type=float32")
        return self.output(pipeline, "f4").reshape(frames[0].shape + (-1,))

    def report(self, text, *frames):
        inputs = " ".join("{} ! e.sink_{}".format(s, i) for i, s in enumerate(sources(frames)))
        (report,) = self.reports(
            'cudaexpr name=e report="r = {}" ! fakesink {}'.format(text, inputs)
        )
        return report["r"]

    def assert_picture(self, text, frame, expected, bound):
        # Where the formula's own values are exact, YUV is still rounded on the way out.
        bound = max(bound, 0.5 + 4 * CONVERSION) if frame.name == "NV12" else bound
        with self.subTest(text, format=frame.name, shape=frame.shape):
            for got, wanted in zip(self.video(text, frame), frame.planes(expected)):
                assert_allclose(got, wanted, 0, bound)

    def assert_floats(self, text, frames, expected, bound):
        with self.subTest(text, format=frames[0].name, shape=frames[0].shape):
            got = self.floats(text, *frames)
            self.assertEqual(got.shape, expected.shape)
            assert_allclose(got, expected, 0, bound)

    def check(self, name, frame, *arguments):
        expected = getattr(definitions, name)(frame.values, *arguments)
        self.assert_picture(call(name, *arguments), frame, expected, bound_of(name))

    def check_each(self, name, *calls):
        for frame in self.frames():
            for arguments in calls:
                self.check(name, frame, *arguments)

    def check_signed(self, name, frame):
        expected = getattr(definitions, name)(frame.values)
        self.assert_floats(call(name), [frame], expected, bound_of(name))

    def check_harris(self, frame, r, k, expected=None):
        xx, yy, _ = definitions.structure_tensor(frame.values, r)
        expected = definitions.harris(frame.values, r, k) if expected is None else expected
        bound = bound_of("harris") * max(((xx + yy) ** 2).max(), 1)
        self.assert_floats(call("harris", r, k), [frame], expected, bound)

    def check_psnr(self, a, b):
        with self.subTest(format=a.name, shape=a.shape):
            expected = definitions.psnr(a.values, b.values, a.white)
            assert_allclose(self.report("psnr(a, b)", a, b), expected, 0, bound_of("psnr"))

    def check_ssim(self, a, b):
        expected = definitions.ssim(a.values, b.values, a.white)
        self.assert_floats("ssim(a, b)", [a, b], expected, bound_of("ssim"))

    def check_score(self, a, b):
        with self.subTest("score", format=a.name, shape=a.shape):
            expected = definitions.ssim(a.values, b.values, a.white).mean((0, 1))
            assert_allclose(self.report("mean(ssim(a, b))", a, b), expected, 0, 1e-4)

    def check_warped_planes(self, name, frame, *arguments):
        """Chroma is read where its own site goes, and fades as its pixels do on average."""
        encoding = frame.encoding
        x, y = getattr(definitions, name + "_places")(frame.shape, *arguments)
        cover = definitions.remap(np.ones(frame.shape + (1,)), x, y)
        covers = encoding.subsample(cover.repeat(3, -1))
        even = [(0, side % 2) for side in frame.shape]
        larger = getattr(definitions, name + "_places")(np.pad(x, even, "edge").shape, *arguments)
        sites = [(encoding.subsample(np.dstack([at] * 3))[1] - 0.5) / 2 for at in larger]
        results = self.video(call(name, *arguments), frame)
        for i, (got, plane, black) in enumerate(zip(results, frame.stored, encoding.offsets)):
            places = zip(sites if i else (x, y), plane.shape[::-1])
            inside = [at.clip(0, size - 1) for at, size in places]
            warped = definitions.remap(plane[..., None], *inside)[..., 0]
            with self.subTest(name, shape=frame.shape, plane=i):
                assert_allclose(got, black + (warped - black) * covers[i], 0, bound_of(name))

    def check_warp(self, name, frame, *arguments):
        if frame.name == "NV12":
            self.check_warped_planes(name, frame, *arguments)
            return
        expected = getattr(definitions, name)(frame.values, *arguments)
        bound = bound_of(name) * frame.white / 255
        self.assert_picture(call(name, *arguments), frame, expected, bound)

    def check_curve(self, name):
        """At every count of 16 bits, and past both ends."""
        ramp = Frame("GRAY16_LE", np.linspace(0, 1, 65536).reshape(256, 256, 1))
        for frame in ramp, Frame("RGB", rough(SHAPE)):
            for text, values in ("a", frame.values), ("2 * a - 99", 2 * frame.values - 99):
                expected = getattr(definitions, name)(values, frame.white)
                bound = bound_of(name) * frame.white
                self.assert_floats("{}({})".format(name, text), [frame], expected, bound)

    def check_histogram(self, frame, bins):
        channels = np.moveaxis(frame.values, -1, 0)
        expected = [np.histogram(values, bins, (0, frame.white))[0] for values in channels]
        with self.subTest(format=frame.name, shape=frame.shape, bins=bins):
            assert_array_equal(
                np.ravel(self.report(call("histogram", bins), frame)), np.ravel(expected)
            )

    def check_contrast(self, name, frame, *arguments):
        """The definition is of whole levels. On colour all channels gain what the luma gains."""
        luma = frame.values if frame.encoding is None else components(frame.values)[..., :1]
        levels = getattr(definitions, name)(np.rint(luma), *arguments, frame.white)
        expected = frame.values + levels - luma
        self.assert_picture(call(name, *arguments), frame, expected, bound_of(name))

    def pair(self, name, shape, level=0, contrast=1):
        """A picture, and the same with noise."""
        pictures = rough(shape), 0.8 * rough(shape) + 0.2 * rough(shape, 1)
        return [Frame(name, level + contrast * picture) for picture in pictures]


class Quick(Library):
    """Each kind of kernel once, for back ends that are slow to compile."""

    def frame(self, name):
        return Frame(name, rough(SHAPE))

    def test_separable_windows(self):
        self.check("blur", self.frame("NV12"), 1)
        self.check("erode", Frame("GRAY8", rough((5, 3))), 4)
        self.check_harris(self.frame("GRAY8"), 1, 0.04)

    def test_whole_windows(self):
        self.check("median_blur", self.frame("GRAY16_LE"), 1)
        self.check("bilateral", self.frame("RGB"), 1, 90, 2)

    def test_scores(self):
        self.check_psnr(*self.pair("RGB", SHAPE))
        self.check_ssim(*self.pair("GRAY8", SHAPE))

    def test_tables(self):
        self.check_histogram(self.frame("RGB"), 100)
        self.check_contrast("equalize", Frame("NV12", dull(SHAPE)))
        self.check_contrast("clahe", Frame("GRAY8", dull(SHAPE)), 3, 2)

    def test_a_table_that_no_block_holds(self):
        """Rows lie in one page of it, cross pages, are flat, and lie outside."""
        slopes = np.array([0.2, 1, 0, 30, 0.01, 700, 5] * 5)[:, None]
        levels = (np.arange(35)[:, None] * 1900 + slopes * np.arange(203)).round() % 65536
        frame = Frame("GRAY16_LE", levels[..., None] / 65535)
        expected = np.bincount(levels.astype(int).ravel(), minlength=65536)[3000:53000]
        assert_array_equal(self.report("tally(a - 3000, 0, 50000, 1)", frame), expected)

    def test_warp(self):
        self.check_warp("undistort", self.frame("RGB"), *lens(SHAPE))


class Definitions(Library):
    """There is a test with the name of each function."""

    def test_every_function_is_tested(self):
        self.assertEqual([name for name in FUNCTIONS if not hasattr(self, "test_" + name)], [])

    def test_blur(self):
        self.check_each("blur", [0.3], [1.5], [5])

    def test_blur_of_the_worst_rows_for_its_rounded_weights(self):
        for sigma in 0.3, 0.5, 0.66, 1, 2.33, 5, 20:
            radius = math.ceil(3 * sigma)
            bell = np.exp(-(np.arange(-radius, radius + 1) ** 2) / (2 * sigma**2))
            steps = [np.round(peak * bell) for peak in (255, 1020)]
            worst = [np.outer(s / s.sum() > bell / bell.sum(), np.ones(len(s))) for s in steps]
            self.check("blur", Frame("GRAY8", np.hstack(worst)[..., None]), sigma)

    def test_blur_to_floats_rounds_no_weight(self):
        for frame in self.frames(["GRAY8"]):
            self.assert_floats(call("blur", 2), [frame], definitions.blur(frame.values, 2), 1e-4)

    def test_a_stored_sum_of_samples_that_pass_their_depth(self):
        planes = np.full((3, 20, 24), 60000, "<u2")
        source = video("a", planes, "y444-10le", size=planes.shape[1:])
        text = "v = sum(a(x, y + j) for j in -9..9); max(v(x, y + j) for j in -9..9)"
        pipeline = '{} ! cudaexpr expr="{}" colorspace=yuv output-type=float32 ! OUT'
        assert_array_equal(self.output(pipeline.format(source, text), "f4"), 19 * 60000)

    def test_lut3d(self):
        cube = np.random.RandomState(0).rand(4, 4, 4, 3)
        for frame in self.frames(["RGB", "NV12"]):
            pipeline = element(
                "lut3d(a, b)", *sources([frame]), npy("cube", cube), settings="! application/x-npy"
            )
            expected = 255 * definitions.lut3d(frame.values / 255, cube)
            assert_allclose(self.output(pipeline)[0], expected, 0, bound_of("lut3d"))

    def test_tonemap(self):
        self.need_version((1, 18), "PQ")
        signal = np.rint(255 * rough((32, 48))).astype("u1")
        source = colours.frame("a", signal, "video/x-raw,format=RGB,colorimetry=(string)1:1:14:7")
        got = self.output(element("tonemap(a)", source), "u1").reshape(signal.shape)
        assert_allclose(got, 255 * definitions.tonemap(signal / 255), 0, bound_of("tonemap"))

    def test_box(self):
        self.check_each("box", [1], [2.5], [15])

    def test_median_blur(self):
        self.check_each("median_blur", [1], [2])
        self.check("median_blur", Frame("GRAY8", rough(SHAPE)), 7)

    def test_bilateral(self):
        for frame in self.frames():
            self.check("bilateral", frame, 3, 0.25 * frame.white, 2)
            self.check("bilateral", frame, 2.9, 0.05 * frame.white, 0.8)

    def test_erode(self):
        self.check_each("erode", [1], [7])

    def test_dilate(self):
        self.check_each("dilate", [1], [7])

    def test_sobel_x(self):
        for frame in self.frames():
            self.check_signed("sobel_x", frame)

    def test_sobel_y(self):
        for frame in self.frames():
            self.check_signed("sobel_y", frame)

    def test_laplacian(self):
        for frame in self.frames():
            self.check_signed("laplacian", frame)

    def test_harris(self):
        for frame in self.frames():
            self.check_harris(frame, 1, 0.04)
            self.check_harris(frame, 3, 0.15)

    def test_histogram(self):
        for frame in self.frames(FORMATS[:3]):
            for bins in 1, 7, 256, 1000:
                self.check_histogram(frame, bins)
        self.check_histogram(Frame("NV12", rough(SHAPE)), 16)

    def test_histogram_of_every_count(self):
        frame = Frame("GRAY16_LE", np.arange(65536).reshape(256, 256, 1) / 65535)
        for bins in 3, 4369, 40000, 65535, 65536:
            self.check_histogram(frame, bins)

    def test_histogram_leaves_out_what_lies_outside(self):
        frame = Frame("GRAY8", rough(SHAPE))
        expected, _ = np.histogram(2 * frame.values - 101, 10, (0, 255))
        assert_array_equal(self.report("histogram(2 * a - 101, 10)", frame), expected)

    def test_equalize(self):
        for frame in self.frames(draw=dull):
            self.check_contrast("equalize", frame)
        for frame in self.frames(FORMATS[:2]):
            self.check_contrast("equalize", frame)
        self.check_contrast("equalize", Frame("GRAY8", np.full(SHAPE + (1,), 0.4)))

    def test_clahe(self):
        for frame in self.frames(shapes=SHAPES + TILED, draw=dull):
            for arguments in CLAHES:
                self.check_contrast("clahe", frame, *arguments)

    def test_contrast_of_stored_luma(self):
        frame = Frame("NV12", dull(SHAPE))
        for name, *arguments in ["equalize"], ["clahe", 4, 3]:
            luma, *chroma = self.video(call(name, *arguments), frame, "colorspace=yuv")
            expected = getattr(definitions, name)(frame.stored[0][..., None], *arguments, 255)
            assert_allclose(luma, expected[..., 0], 0, bound_of(name))
            assert_array_equal(chroma, frame.stored[1:])

    def test_each_frame_is_counted_anew(self):
        frames = np.array(
            [np.rint(255 * draw((32, 48))[..., :1]) for draw in (rough, dull, smooth)]
        )
        source = video("a", frames.astype("u1"), "gray8", size=(32, 48))
        reports = self.reports(source + ' ! cudaexpr report="r = histogram(a, 9)" ! fakesink')
        expected = [np.histogram(frame, 9, (0, 255))[0] for frame in frames]
        assert_array_equal([report["r"] for report in reports], expected)
        got = self.output(element("clahe(a, 2, 3)", source), "u1").reshape(frames.shape)
        expected = [definitions.clahe(frame, 2, 3, 255) for frame in frames]
        assert_allclose(got, expected, 0, bound_of("clahe"))

    def test_contrast_keeps_the_chroma(self):
        for name, text in itertools.product(FORMATS[2:], ("equalize(a)", "clahe(a, 4, 3)")):
            frame = Frame(name, dull(SHAPE))
            before, after = components(frame.values), components(self.floats(text, frame))
            assert_allclose(after[..., 1:], before[..., 1:], 0, 1e-3)
            self.assertGreater(after[..., 0].std(), 1.2 * before[..., 0].std())

    def test_gamma(self):
        self.check_curve("gamma")

    def test_linear(self):
        self.check_curve("linear")

    def test_psnr(self):
        for name, shape in itertools.product(FORMATS, SHAPES):
            self.check_psnr(*self.pair(name, shape))

    def test_ssim(self):
        for name, shape in itertools.product(FORMATS, SHAPES):
            self.check_ssim(*self.pair(name, shape))
            # Here the variances are small differences of large numbers.
            self.check_ssim(*self.pair(name, shape, 0.97, 0.03))

    def test_score_of_ssim(self):
        for name in FORMATS:
            for level, contrast in (0, 1), (0.97, 0.03), (0.99, 0.01):
                self.check_score(*self.pair(name, SHAPE, level, contrast))

    def test_undistort(self):
        for frame in self.frames():
            self.check_warp("undistort", frame, *lens(frame.shape))

    def test_perspective(self):
        for frame in self.frames():
            self.check_warp("perspective", frame, tilt(frame.shape))

    def test_equal_pictures_score_best(self):
        for frame in self.frames(shapes=[SHAPE]):
            self.assertEqual(self.report("psnr(a, a + 0 * x)", frame), math.inf)
            assert_array_equal(self.floats("ssim(a, a)", frame), 1)

    def test_doing_nothing_keeps_the_bytes(self):
        texts = [call(name, 0) for name in ("blur", "box", "median_blur", "erode", "dilate")]
        texts += ["bilateral(a, 0, 9, 2)", "bilateral(a, 2, 0, 2)", "bilateral(a, 2, 9, 0)"]
        texts += [call("undistort", lens(SHAPE)[0], [0] * 5)]
        texts += [call("perspective", np.eye(3).tolist())]
        for frame, text in itertools.product(self.frames(shapes=[SHAPE]), texts):
            self.assert_picture(text, frame, frame.values, 0)

    def test_functions_take_computed_values(self):
        for frame in self.frames(shapes=[SHAPE]):
            a = frame.values
            opened = definitions.dilate(definitions.erode(a, 2), 2)
            self.assert_picture("dilate(erode(a, 2), 2)", frame, opened, 0)
            sharp = a + 1.5 * (a - definitions.blur(a, 2))
            self.assert_picture("a + 1.5 * (a - blur(a, 2))", frame, sharp, 1)
            edges = definitions.box(abs(definitions.laplacian(definitions.median_blur(a, 1))), 2)
            self.assert_picture("box(abs(laplacian(median_blur(a, 1))), 2)", frame, edges, 1)

    def test_sizes_may_be_parameters(self):
        frame = Frame("GRAY8", rough(SHAPE))
        for name, *more in ["blur"], ["box"], ["median_blur"], ["erode"], ["bilateral", 50, 2]:
            (got,) = self.video(call(name, "k0", *more), frame, "k0=2")
            expected = getattr(definitions, name)(frame.values, 2, *more)
            assert_allclose(got, expected[..., 0], 0, bound_of(name), err_msg=name)

    def test_a_lens_of_another_model_is_refused(self):
        source, (camera, coefficients) = Frame("RGB", rough(SHAPE)).source("a"), lens(SHAPE)
        flat_matrix = [camera[0], 0, camera[2], 0, camera[1], camera[3], 0, 0, 1]
        for arguments, words in (
            ((camera, coefficients + [0.1] * 3), ["list of 5 values, found 8"]),
            ((camera, 0.3), ["undistort()", "channel"]),
            ((flat_matrix, coefficients), ["list of 4 values, found 9"]),
        ):
            error = self.launch(element(call("undistort", *arguments), source)).error
            self.assert_says(error, *words)

    def test_warps_hold_their_bound_in_a_wide_frame(self):
        frame = Frame("GRAY8", np.random.RandomState(0).rand(200, 3840, 1))
        self.check_warp("undistort", frame, *lens(frame.shape))
        self.check_warp("perspective", frame, tilt(frame.shape))


class OpenCV(Library):
    """The counterpart that each comment names."""

    FORMATS = FORMATS[:3]

    def setUp(self):
        super().setUp()
        try:
            import cv2
        except ImportError:
            print("SKIP: {} needs OpenCV".format(self.id()))
            self.skipTest("no OpenCV")
        self.cv, self.edge = cv2, {"borderType": cv2.BORDER_REPLICATE}

    def compare(self, name, arguments, function, formats=FORMATS, dtype="f4"):
        for frame in self.frames(formats):
            pixels = frame.values.astype(dtype)
            expected = function(pixels).reshape(frame.values.shape)
            self.assert_floats(call(name, *arguments), [frame], expected, bound_of(name))

    def test_smoothing(self):
        cv, edge = self.cv, self.edge
        self.compare("blur", [2], lambda a: cv.GaussianBlur(a, (13, 13), 2, **edge))
        self.compare("box", [4], lambda a: cv.blur(a, (9, 9), **edge))
        self.compare("median_blur", [2], lambda a: cv.medianBlur(a, 5))
        self.compare(
            "bilateral",
            [3, 60, 2],
            lambda a: cv.bilateralFilter(a, 7, 60, 2, **edge),
            ["GRAY8", "RGB"],
            "u1",
        )

    def test_morphology(self):
        square = np.ones((7, 7), "u1")
        self.compare("erode", [3], lambda a: self.cv.erode(a, square))
        self.compare("dilate", [3], lambda a: self.cv.dilate(a, square))

    def test_edges(self):
        cv, edge = self.cv, self.edge
        self.compare("sobel_x", [], lambda a: cv.Sobel(a, -1, 1, 0, **edge))
        self.compare("sobel_y", [], lambda a: cv.Sobel(a, -1, 0, 1, **edge))
        self.compare("laplacian", [], lambda a: cv.Laplacian(a, -1, **edge))

    def test_harris(self):
        for frame, r in itertools.product(self.frames(FORMATS[:2]), (1, 2)):
            response = self.cv.cornerHarris(
                frame.values.astype("f4"), 2 * r + 1, 3, 0.04, **self.edge
            )
            self.check_harris(frame, r, 0.04, response[..., None] * float(8 * r + 4) ** 4)

    def test_equalize(self):
        for frame in self.frames(["GRAY8"], draw=dull):
            expected = self.cv.equalizeHist(frame.values.astype("u1"))
            self.assert_picture("equalize(a)", frame, expected[..., None], bound_of("equalize"))

    def test_clahe(self):
        for frame in self.frames(FORMATS[:2], SHAPES + TILED, dull):
            for tiles, limit in CLAHES:
                expected = self.cv.createCLAHE(limit, (tiles, tiles)).apply(
                    frame.values.astype(frame.dtype)
                )
                self.assert_picture(
                    call("clahe", tiles, limit), frame, expected[..., None], bound_of("clahe")
                )

    def test_psnr(self):
        for name in self.FORMATS:
            a, b = self.pair(name, SHAPE)
            expected = self.cv.PSNR(a.values, b.values, a.white)
            assert_allclose(self.report("psnr(a, b)", a, b), expected, 0, bound_of("psnr"))

    def test_warps(self):
        for frame in self.frames(self.FORMATS, SHAPES[3:], smooth):
            pixels, size = frame.values.astype("f4"), frame.shape[::-1]
            (fx, fy, cx, cy), coefficients = arguments = lens(frame.shape)
            camera = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
            straight = self.cv.undistort(pixels, camera, np.array(coefficients))
            tilted = self.cv.warpPerspective(pixels, np.array(tilt(frame.shape)), size)
            for text, expected in (
                (call("undistort", *arguments), straight),
                (call("perspective", tilt(frame.shape)), tilted),
            ):
                # Its places are off by up to 1/64 each way, which shows at the picture's edge.
                expected = expected.reshape(frame.values.shape)
                self.assert_floats(text, [frame], expected, frame.white / 32)
                errors = abs(self.floats(text, frame) - expected)
                self.assertLess(np.median(errors), 0.2 * frame.white / 255)


if __name__ == "__main__":
    unittest.main()
