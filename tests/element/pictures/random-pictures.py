#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""One formula gives one picture: in every format, matrix and range, and through a chain.

Each result is compared with the formula in float64, of the very picture that the samples of its
input hold. So it may be off by half a step of the output, and by what float32 loses on the way.

CUDAOPS_TEST_SEED, CUDAOPS_TEST_FORMULAS and CUDAOPS_TEST_FIRST choose the trials. By default there
is one for each encoding."""

import os
import re
import unittest
from collections import namedtuple
from pathlib import Path
from random import Random

from colours import CONVERSION, FORMATS, all_encodings, components, scene
from launch import BACKEND, Case, np, read_seed

SEED = read_seed()
ENCODINGS = all_encodings()
Random(SEED).shuffle(ENCODINGS)
FIRST = int(os.environ.get("CUDAOPS_TEST_FIRST", "0"))
COUNT = int(os.environ.get("CUDAOPS_TEST_FORMULAS", len(ENCODINGS)))
TRIALS_IN_A_PROCESS = 16
HEIGHT, WIDTH = SHAPE = 6, 18
PICTURES = scene(SHAPE, SEED), scene(SHAPE, SEED ^ 1)
K0 = 0.3

# A step in float32 is off by 2⁻²⁴ of its result at most. A blend may take it on Y, U and V, which
# reach 256, and whose errors together are less than four times as large in R, G or B.
STEP = 4 * 2.0**-24

# Part of a formula, with its value and a bound of the element's error, at each pixel.
Term = namedtuple("Term", "text value error")


def term(pattern, args, value, error, steps=1):
    text = pattern.format(*(arg.text for arg in args))
    return Term(text, value, error + steps * STEP * np.maximum(abs(value), 256))


def linear(pattern, weights, args, offset=0):
    """Each product and each sum is a step, which may be larger than their result."""
    products = [weight * arg.value for weight, arg in zip(weights, args)]
    error = sum(abs(weight) * arg.error for weight, arg in zip(weights, args))
    error = error + 2 * STEP * sum(abs(product) for product in products)
    return term(pattern, args, sum(products) + offset, error, len(args))


def choose(condition, level, p, q):
    """Within its error of the level, the condition may go either way."""
    chosen = condition.value > level
    doubt = (abs(condition.value - level) <= condition.error) * abs(p.value - q.value)
    text = "({} > {} ? {} : {})".format(condition.text, level, p.text, q.text)
    return Term(text, np.where(chosen, p.value, q.value), np.maximum(p.error, q.error) + doubt)


def root(p):
    low, value, high = (np.sqrt(255 * (abs(p.value) + e).clip(0)) for e in (-p.error, 0, p.error))
    return term("sqrt(255 * abs({}))", [p], value, np.maximum(high - value, value - low), 2)


def product(p, q):
    error = abs(p.value) * q.error + abs(q.value) * p.error + p.error * q.error
    return term("({} * {} / white)", [p, q], p.value * q.value / 255, error / 255, 2)


def either(name, function, p, q):
    return term(name + "({}, {})", [p, q], function(p.value, q.value), np.maximum(p.error, q.error))


def mean(p):
    return term("mean({})", [p], p.value.mean((0, 1), keepdims=True), p.error.max())


def shift(p, across, down):
    def move(values):
        values = np.broadcast_to(values, SHAPE + np.shape(values)[2:])
        values = values.take(np.arange(HEIGHT) + down, 0, mode="clip")
        return values.take(np.arange(WIDTH) + across, 1, mode="clip")

    text = "{}(x + {}, y + {})".format(p.text, across, down)
    return Term(text, move(p.value), move(p.error + np.zeros_like(p.value)))


def square(p):
    return [shift(p, across, down) for down in (-1, 0, 1) for across in (-1, 0, 1)]


def weighted(pattern, p, weights, taps):
    """A library function may take its steps in any order."""
    _, value, error = linear("", weights, taps)
    return Term(pattern.format(p.text), value, 2 * error)


def ranked(pattern, function, p):
    _, values, errors = zip(*square(p))
    return Term(pattern.format(p.text), function(values, 0), np.max(errors, 0))


def blurred(p, in_bytes):
    bell = np.exp(-np.array([1, 0, 1]) / (2 * 0.3**2))
    weights = np.outer(np.round(255 * bell) if in_bytes else bell, bell).ravel()
    return weighted("blur({}, 0.3)", p, weights / weights.sum(), square(p))


def streaked(p):
    pattern = "sum({}(x + j, y) * (j + 7) / 78 for j in -6..5)"
    return weighted(pattern, p, np.arange(1, 13) / 78, [shift(p, j, 0) for j in range(-6, 6)])


class Writer:
    """Random formulas of exact operations, of the pictures that `inputs` has for a and b."""

    def __init__(self, seed, inputs, in_bytes=False):
        self.random, self.inputs, self.in_bytes = Random(seed), inputs, in_bytes

    def read(self, name):
        value = self.inputs[name][..., :3]
        return Term(name, value, np.full(value.shape, CONVERSION))

    def here(self):
        return self.read(self.random.choice(sorted(self.inputs)))

    def moved(self):
        return shift(self.here(), self.random.randint(-3, 3), self.random.randint(-2, 2))

    def swapped(self):
        p = self.here()
        return Term("[{0}.b, {0}.r, {0}.g]".format(p.text), p.value[..., [2, 0, 1]], p.error)

    def channel(self):
        p, index = self.here(), self.random.randrange(6)
        value = np.dstack([p.value, components(p.value)])[..., index : index + 1]
        return Term(p.text + "." + "rgbyuv"[index], value, 2 * p.error[..., :1])

    def colour(self):
        values = [self.random.randint(0, 255) for _ in "rgb"]
        return Term(str(values), np.full(SHAPE + (3,), values), np.full(SHAPE + (3,), CONVERSION))

    def value(self, depth):
        if depth == 0:
            leaves = [self.here] * 4 + [self.moved, self.swapped, self.channel, self.colour]
            return self.random.choice(leaves)()
        p, q = self.value(depth - 1), self.value(self.random.randrange(depth))
        ramp = np.arange(WIDTH)[:, None] / WIDTH
        return self.random.choice(
            [
                lambda: linear("(({} + {}) / 2)", [0.5, 0.5], [p, q]),
                lambda: linear("mix({}, {}, k0)", [1 - K0, K0], [p, q]),
                lambda: linear("mix({}, {}, x / width)", [1 - ramp, ramp], [p, q]),
                lambda: linear("({} * 1.3)", [1.3], [p]),
                lambda: linear("({} * 0.5)", [0.5], [p]),
                lambda: linear("(white - {})", [-1], [p], 255),
                lambda: linear("({} - {} + 100)", [1, -1], [p, q], 100),
                lambda: linear("({} - {} + 128)", [1, -1], [p, mean(q)], 128),
                lambda: choose(self.channel(), 120.3, p, q),
                lambda: choose(self.here(), 130.3, p, q),
                lambda: either("min", np.minimum, p, q),
                lambda: either("max", np.maximum, p, q),
                lambda: product(p, q),
                lambda: root(p),
            ]
        )()

    def filtered(self, p):
        sobel = [-1, 0, 1, -2, 0, 2, -1, 0, 1]
        return self.random.choice(
            [
                lambda: shift(p, self.random.randint(-3, 3), self.random.randint(-2, 2)),
                lambda: weighted("box({}, 1)", p, [1 / 9] * 9, square(p)),
                lambda: linear(
                    "({} + 128)", [1], [weighted("sobel_x({})", p, sobel, square(p))], 128
                ),
                lambda: p._replace(text="prev({}, 2)".format(p.text)),  # There is one frame.
                lambda: blurred(p, self.in_bytes),
                lambda: streaked(p),
                lambda: ranked("erode({}, 1)", np.min, p),
                lambda: ranked("dilate({}, 1)", np.max, p),
                lambda: ranked("median_blur({}, 1)", np.median, p),
            ]
        )()

    def formula(self):
        result = self.value(self.random.randint(0, 3))
        for _ in range(self.random.choice([0, 0, 1, 1, 2])):
            result = self.filtered(result)
            if self.random.random() < 0.3:
                result = linear("mix({}, {}, k0)", [1 - K0, K0], [result, self.value(1)])
        if "b" in self.inputs:
            result = linear("mix({}, {}, 0.25)", [0.75, 0.25], [result, self.read("b")])
        return result

    def carrier(self):
        """What it gives is still a picture that every format can hold."""
        a = self.read("a")
        inverse = linear("255 - {}", [-1], [a], 255)
        return self.random.choice([a, a, inverse, self.swapped()])


class Video:
    def __init__(self, encoding):
        self.encoding, self.settings = encoding, "! {}".format(encoding)
        self.has_bytes = encoding.top == 255

    def read(self, file):
        (planes,) = self.encoding.read(file, SHAPE)
        return planes

    def picture(self, file):
        return self.encoding.decode(self.read(file))

    def bounds(self, picture, error):
        """The exact planes, and how far each sample may be from them. No sample weighs R, G and B
        by more than 1 in all."""
        encoding = self.encoding
        exact = encoding.samples(picture.clip(0, 255))
        error = (error.max(-1, keepdims=True) + CONVERSION) * encoding.top / 255
        slack = np.broadcast_to(0.5 + error, exact.shape)
        planes = [plane.clip(0, encoding.top) for plane in encoding.subsample(exact)]
        return planes, encoding.subsample(slack)


class Tensor:
    def __init__(self, dtype, layout):
        self.dtype, self.is_planar = dtype, layout == "planar"
        self.has_bytes = dtype == "uint8"
        self.settings = "output-type={} output-layout={} ! other/tensors".format(dtype, layout)

    def read(self, file):
        data = np.fromfile(file, self.dtype).astype("f8")
        return (
            data.reshape(3, *SHAPE)
            if self.is_planar
            else data.reshape(*SHAPE, 3).transpose(2, 0, 1)
        )

    def picture(self, file):
        return np.dstack(self.read(file))

    def bounds(self, picture, error):
        exact = picture[..., :3].transpose(2, 0, 1)
        if self.dtype == "uint8":
            exact, half_step = exact.clip(0, 255), 0.5
        else:
            half_step = np.spacing(abs(exact).astype(self.dtype)).astype("f8") / 2
        return exact, half_step + error.transpose(2, 0, 1)


class Trial:
    """Three branches of a pipeline: a random formula, a carrier, and the one after the other."""

    def __init__(self, index):
        self.index, self.random = index, Random(SEED * 1000003 + index)
        self.seeds = {
            "formula": self.random.getrandbits(32),
            "carrier": self.random.getrandbits(32),
        }
        self.sources, self.inputs, self.formats = {}, {}, {}
        self.own = ENCODINGS[index % len(ENCODINGS)]
        self.add_input("a", self.own, PICTURES[0])
        if self.random.random() < 0.3:
            self.add_input("b", self.random.choice(ENCODINGS), PICTURES[1])
        self.outputs = {branch: self.choose_output() for branch in ("direct", "carried", "chained")}

    def add_input(self, name, encoding, picture):
        planes = encoding.encode(picture)
        self.sources[name] = encoding.source(self.file(name), planes)
        self.inputs[name] = encoding.decode(planes)
        self.formats[name] = Video(encoding)

    def choose_output(self):
        choice = self.random.choice
        if self.random.random() < 0.25:
            return Tensor(
                choice(["uint8", "float16", "float32"]), choice(["interleaved", "planar"])
            )
        return Video(choice([self.own, choice(ENCODINGS), choice(ENCODINGS)]))

    def file(self, name):
        return "{}{}".format(name, self.index)

    def write(self, branch, a):
        if branch == "carried":
            return Writer(self.seeds["carrier"], {"a": a}).carrier()
        formats = dict(self.formats, result=self.outputs[branch])
        if branch == "chained":
            formats["a"] = self.outputs["carried"]
        in_bytes = all(one.has_bytes for one in formats.values())
        return Writer(self.seeds["formula"], dict(self.inputs, a=a), in_bytes).formula()

    def element(self, branch, name):
        return 'cudaexpr name={} expr="{}" k0={} {}'.format(
            self.file(name),
            self.write(branch, self.inputs["a"]).text,
            K0,
            self.outputs[branch].settings,
        )

    def pipeline(self, branch):
        main = self.sources["a"]
        if branch == "chained":
            main += " ! " + self.element("carried", "first")
        text = "{} ! filesink location={name} {} ! {name}.sink_0"
        if "b" in self.sources and branch != "carried":
            text += " {} ! {name}.sink_1"
        element = self.element(branch, branch)
        return text.format(element, main, self.sources.get("b"), name=self.file(branch))

    def fault(self, branch):
        """The first sample that is out of its bounds, in words."""
        a, output = self.inputs["a"], self.outputs[branch]
        if branch == "chained":
            a = self.outputs["carried"].picture(self.file("carried"))
        _, value, error = self.write(branch, a)
        picture = np.dstack([np.broadcast_to(value, SHAPE + (3,)), a[..., 3:]])
        bounds = output.bounds(picture, np.broadcast_to(error, SHAPE + (3,)))
        for plane, (got, exact, slack) in enumerate(zip(output.read(self.file(branch)), *bounds)):
            for at in map(tuple, np.argwhere(~(abs(got - exact) <= slack))):
                text = "component {} has {} at {}, not {} within {}:\n{}"
                return text.format(plane, got[at], at, exact[at], slack[at], self.pipeline(branch))
        return None


class RandomPictures(Case):
    def play(self, trials, backend):
        """The bytes that each branch gives."""
        branches = [(trial, branch) for trial in trials for branch in trial.outputs]
        pipeline = " ".join(trial.pipeline(branch) for trial, branch in branches)
        outcome = self.launch(pipeline, backend=backend)
        self.assertTrue(outcome == (None, []), outcome)
        return {t.pipeline(branch): Path(t.file(branch)).read_bytes() for t, branch in branches}

    def check(self, trials):
        outputs = self.play(trials, BACKEND)
        for trial in trials:
            with self.subTest(seed=SEED, trial=trial.index):
                for branch in trial.outputs:
                    fault = trial.fault(branch)
                    if fault:
                        self.fail(fault)
        if BACKEND != "cpu":
            for pipeline, data in self.play(trials, "cpu").items():
                self.assertTrue(data == outputs[pipeline], "the CPU has other bits: " + pipeline)

    def test_same_picture(self):
        indices = range(FIRST, FIRST + COUNT)
        for start in range(0, COUNT, TRIALS_IN_A_PROCESS):
            with self.subTest(seed=SEED, first=indices[start]):
                self.check([Trial(index) for index in indices[start:][:TRIALS_IN_A_PROCESS]])

    def test_no_format_of_the_manual_is_left_out(self):
        page = (Path(__file__).resolve().parents[3] / "docs" / "elements.md").read_text("utf-8")
        names = re.findall(r"`(\w+)`", re.search(r"(?m)^\| `video/x-raw` \|.*", page).group())
        self.assertEqual({name for name in names if "GRAY" not in name} - set(FORMATS), set())


if __name__ == "__main__":
    unittest.main()
