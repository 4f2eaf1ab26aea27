# SPDX-License-Identifier: LGPL-2.1-or-later
"""The jobs of the sweep, in the order in which they run. A row here makes a job."""

from collections import OrderedDict, namedtuple
from urllib.parse import quote

import recipes
import streams
from streams import CLASSES, CUBE_SIDE, still, stream

OPTIONAL = {
    "recipe": None,  # the heading in docs/recipes.md
    "output": "",  # the caps that downstream asks for
    "regions": 0,  # how many the frames of sink_0 have
    # How the result is checked
    "reported": "",  # the names in its report
    "history": False,  # it depends on the frames before
    "tolerance": 0,  # against the CPU back end, for functions that are not exact
    "samples": "uint8",  # the type of the result, where there is a tolerance, NPP or Halide
    "slack": None,  # by how much a peer may differ, if not by rounding
    "ties": 0,  # the share of samples in which it may differ by more, as beside a threshold
    # The floor
    "operations": 0,  # the fewest for each pixel, where they may outweigh the bytes
    "state": 0,  # the bytes for each pixel that one frame must read and write for the next
    "needed": None,  # from the frame's size to the share of sink_0 that must be read
    "copy": 0,  # the bytes for each pixel of a copy kernel that runs beside it
    # The peers. Of several forms, the fastest counts.
    "torch": False,  # its function (see torch_jobs.py), or True for its own name
    "halide": "",  # schedules in halide_jobs.py
    "npp": "",  # forms (see npp-form.h)
    "window": (0, 0),  # a filter's radius and sigma
}
# filter: may have {width} and {height}, and their middles {x} and {y}.
Job = namedtuple("Job", ["name", "label", "filter", "inputs", "sizes"] + list(OPTIONAL))

MEANS, DEVIATIONS = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
MODEL, CLASSIFIER = 640, 224
CROPS, CROP = 32, 112
TAPS = 255
MATRIX = [[1.6, -0.5, -0.1], [-0.3, 1.5, -0.2], [0, -0.6, 1.6]]
HOMOGRAPHY = [[1.2, 0.05, -150], [0.02, 1.2, -90], [0.00001, 0.00001, 1]]

JOBS = OrderedDict()


def new(element, inputs, **options):
    """A job outside the sweep."""
    return Job("", "", element, inputs, (), **dict(OPTIONAL, **options))


def add(name, label, element, inputs, sizes, **options):
    label = f"{label}, {inputs[0].format}"
    JOBS[name] = new(element, inputs, **options)._replace(
        name=name, label=label, sizes=sizes.split()
    )


def recipe(name, heading, inputs, sizes, changes=None, **options):
    element, label = recipes.element(heading, **changes or {}), heading[0].lower() + heading[1:]
    label = heading if heading[1].isupper() else label
    add(name, label, element, inputs, sizes, recipe=heading, **options)


def expr(formula, properties=""):
    return f'cudaexpr expr="{formula}" {properties}'.strip()


def formula(name, text, inputs, sizes, properties="", **options):
    add(name, f"`{text}`", expr(text, properties), inputs, sizes, **options)


def boxes(count, width, height):
    """Faces from a sixteenth to a quarter of the frame's height, as x, y, width and height."""
    sides = [height * (6 + 7 * i % 20) // 100 + 2 for i in range(count)]
    return [
        (389 * i % (width - side + 1), 211 * i % (height - side + 1), side - side // 5, side)
        for i, side in enumerate(sides)
    ]


def rows_for(side):
    """Bilinear resizing reads two rows for one, and at an odd ratio only one."""
    return lambda width, height: min(1, (1 if height / side % 2 == 1 else 2) * side / height)


def schedules(taps, source):
    small, large = ("shared", "shared-wide") if source is GRAY8 else ("shared-low", "shared-narrow")
    return f"auto {small} " + ("registers" if taps <= 5 else large)


def share_in_boxes(count):
    return lambda *size: min(1, sum(w * h for *_, w, h in boxes(count, *size)) / size[0] / size[1])


GRAY8, RGB, RGBA, BGRX, NV12, I420, YUY2 = map(stream, "GRAY8 RGB RGBA BGRx NV12 I420 YUY2".split())
MUTED, WAVES, P010 = stream("NV12", "muted"), stream("NV12", "waves"), stream("P010", "hdr")
SENSOR, DARK, PQ = stream("GRAY16", "sensor"), still("GRAY16", "dark"), stream("PQ P010", "hdr")
CALIBRATED = [SENSOR, DARK, still("GRAY16", "flat")]
MASKED = [NV12, still("GRAY8", "mask")]
CUBE = still("cube", "cube", (1 + CUBE_SIDE**3, 1))
STEREO, FLOATS = stream("stereo", "sound"), stream("float32", "float32")
FIR_TAPS, FLOAT_TAPS = still("float32", "taps", (TAPS, 1)), {"sink_1::sample-type": "float32"}

BOTH, ODD, LAPTOP, TENTH_OF_A_SECOND = "1080p 4K", "1279x719", "1366x768", "4800x1"
YUV, ALPHA, TO_NV12 = "colorspace=yuv", "process-alpha=true", streams.FORMATS["NV12"].caps
NORMALISE = f"(a / 255 - {MEANS}) / {DEVIATIONS}"
TENSOR = "output-type=float32 output-layout=planar output-width={0} output-height={0}"
SOBEL = "sqrt(sobel_x(a) ** 2 + sobel_y(a) ** 2)"
LENS = "undistort(a, [{width}, {width}, {x}, {y}], [-0.2, 0, 0, 0, 0])"

# fmt: off
for suffix, source, more in (("", GRAY8, ""), ("-rgba", RGBA, ALPHA)):
    for taps, sigma in ((5, 0.66), (15, 2.33), (31, 5))[: 2 if suffix else 3]:
        # For 5 taps on grey, NPP 13's own Gaussian does not give the result of these weights.
        forms = "convolve-twice" + " convolve" * (taps < 31) + " gauss" * (taps > 5 or bool(suffix))
        add(f"blur{taps}{suffix}", f"Gaussian of {taps} taps", expr(f"blur(a, {sigma})", more),
            [source], BOTH, torch="blur", npp=forms, window=(taps // 2, sigma),
            operations=2 * taps * (4 if suffix else 1), halide=schedules(taps, source))
for side in (5, 15):
    add(f"erode{side}", f"{side} × {side} erosion", expr(f"erode(a, {side // 2})"), [GRAY8], BOTH,
        torch="erode", npp="min min-twice", window=(side // 2, 0), halide=schedules(side, GRAY8))
for side, operations in ((3, 12), (5, 50)):
    add(f"median{side}", f"{side} × {side} median", expr(f"median_blur(a, {side // 2})"), [GRAY8],
        BOTH, torch="median", npp="median", window=(side // 2, 0), operations=operations)
# A disc of this radius holds the whole square, which is NPP's window.
add("bilateral5", "5 × 5 bilateral", expr("bilateral(a, 2.9, 30, 2)"), [GRAY8], BOTH, tolerance=1,
    npp="bilateral", window=(2, 2), operations=72, torch=True)
# Halide takes gradients beyond the edges, where the plugin repeats those inside.
add("harris", "Harris to float32", expr("harris(a, 1, 0.04)", "output-type=float32"), [GRAY8], BOTH,
    samples="float32", slack=1e7, halide=schedules(5, GRAY8), ties=0.004, npp="harris", torch=True)
add("raw16", "demosaic, matrix and gamma to NV12", expr(f"gamma({MATRIX} @ demosaic(a))"),
    [stream("Bayer 16", "sensor")], BOTH, output=TO_NV12, tolerance=1, npp="demosaic", torch=True)
recipe("tonemap", "HDR to SDR", [PQ], BOTH, output=TO_NV12, tolerance=1, copy=4.5, torch=True)
add("lens", "lens by formula", expr(LENS, ALPHA), [RGBA], BOTH, npp="remap", torch=True)
add("transpose", "transpose",
    expr("a(y, x)", ALPHA + " output-width={height} output-height={width}"), [RGBA], BOTH,
    npp="transpose", torch=True)
add("planar-float16", "to planar float16 RGB",
    expr("a / 255", "output-type=float16 output-layout=planar"), [NV12], BOTH, torch=True)
add("enlarge", "to twice the size", expr("a", "output-width={twice}"), [WAVES], "960x540 1080p",
    npp="enlarge", torch=True)
add("add-rgb", "`cudaadd`", "cudaadd", [RGB, RGB], "1918x1080 3838x2160", npp="add", torch=True)
add("stretch", "stretch by two percentiles",
    expr("lo = percentile(a, 1); 255 * (a - lo) / (percentile(a, 99) - lo)", "output-type=uint8"),
    [SENSOR], BOTH, torch=True)
# Those above are to be twice as fast as their peers, or near their floors.
HARD = list(JOBS)

add("add-nv12", "`cudaadd`", "cudaadd", [NV12, NV12], BOTH, torch=True, copy=4.5)
recipe("green-screen", "Green screen", [NV12, NV12], BOTH, torch=True, ties=1e-3, copy=4.5)
add("model-input", f"to normalised 3 × {MODEL} × {MODEL}", expr(NORMALISE, TENSOR.format(MODEL)),
    [MUTED], BOTH, needed=rows_for(MODEL), torch=True, npp="model-input")
# PyTorch takes chroma for centred, which on smooth waves is off by under a level. NPP has no
# triangle that widens, so it gets its cheaper mean over each pixel's area.
add("classifier-input", f"antialiased to normalised 3 × {CLASSIFIER} × {CLASSIFIER}",
    expr(NORMALISE, TENSOR.format(CLASSIFIER) + " antialias=true"), [WAVES], "1080p", torch=True,
    slack=1 / 255 / min(DEVIATIONS), npp="classifier classifier-by-planes")
add("crops", f"{CROPS} normalised crops of {CROP} × {CROP}",
    expr(NORMALISE, TENSOR.format(CROP) + f" crop-regions={CROPS}"), [MUTED], "1080p",
    regions=CROPS, needed=share_in_boxes(CROPS), torch=True, npp="crops crops-by-planes")
add("smooth-crops", f"{CROPS} antialiased crops of {CROP} × {CROP}",
    expr(NORMALISE, TENSOR.format(CROP) + f" crop-regions={CROPS} antialias=true"), [MUTED],
    "1080p", regions=CROPS, needed=share_in_boxes(CROPS))

# Little work for each byte
add("add-rgba", "`cudaadd`", "cudaadd", [RGBA, RGBA], "4K", torch=True)
add("add-nv12-yuv", f"`cudaadd {YUV}`", f"cudaadd {YUV}", [NV12, NV12], "1080p", torch=True)
formula("blend", "mix(a, b, k0)", [RGBA, RGBA], "1080p", "k0=0.3", torch=True)
recipe("flat-field", "Dark frame and flat field", [SENSOR, DARK, still("float32", "gain")], "4K",
       torch=True)
formula("motion", "abs(a - b) > k0 ? 255 : 0", [GRAY8, GRAY8], "4K", "k0=25", torch=True)
recipe("mask-nv12", "Mask", MASKED, "4K", torch=True)
formula("mask-rgba", "a * b / 255", [RGBA, GRAY8], "1080p", torch=True)
formula("gamma", "255 * (a / 255) ** 0.4545", [RGBA], "4K", tolerance=1, torch=True)
add("to-float32", "to normalised float32", expr(NORMALISE, "output-type=float32"), [RGB], "1080p",
    torch=True)
add("to-float16", "to normalised float16", expr(NORMALISE, "output-type=float16"), [BGRX], "4K",
    torch=True)
formula("average", "mix(last, a, k0)", [GRAY8], "4K", "k0=0.1", history=True, state=8, torch=True)

# The other named elements
add("sub-gray16", "`cudasub`", "cudasub", [SENSOR, DARK], "1080p", torch=True)
add("mul-float32", "`cudamul`", "cudamul", [FLOATS, FLOATS], "1080p", torch=True)
add("div-float32", "`cudadiv`", "cudadiv", [FLOATS, FLOATS], "VGA", torch=True)
add("min-i420", "`cudamin`", "cudamin", [I420, I420], "1080p")
add("max-bgrx", "`cudamax`", "cudamax", [BGRX, BGRX], ODD, torch=True)

# The rest of the library
add("sobel", "length of Sobel's gradient", expr(SOBEL, "output-type=uint16"), [GRAY8], "4K",
    samples="uint16", torch=True, npp="sobel")
formula("box", "box(a, 1)", [GRAY8], "4K", torch=True, npp="box", window=(1, 0))
formula("dilate", "dilate(a, 3)", [GRAY8], ODD, npp="max", window=(3, 0))
formula("laplacian", "128 + laplacian(a)", [RGB], "1080p", torch=True)
add("histogram", "report of a histogram", 'cudaexpr report="h = histogram(a, 256)"', [GRAY8], "4K",
    reported="h", npp="histogram")
formula("equalize", "equalize(a)", [GRAY8], "1080p", torch=True)
formula("linear-light", "gamma(linear(a) * 1.5)", [BGRX], "4K", tolerance=1, torch=True)
add("perspective", "`perspective`", expr(f"perspective(a, {HOMOGRAPHY})"), [RGB], "1080p",
       torch=True)

# The rest of the recipes
recipe("flat-mean", "Flat field from calibration frames", CALIBRATED, "4K", torch=True)
recipe("master-dark", "Master dark", [SENSOR], "1080p", {"emit": "all"}, history=True, state=8,
       torch=True)
recipe("thermal", "Thermal auto-contrast", [SENSOR, still("RGB", size=(256, 1))], "VGA", torch=True)
recipe("grey-world", "Grey-world white balance", [BGRX], "4K", torch=True)
recipe("motion-alarm", "Motion alarm", [GRAY8], "1080p", reported="motion", state=1,
       torch=True)
recipe("quality", "Picture quality", [MUTED, MUTED], "1080p", reported="score decibels",
       tolerance=1e-5, samples="float64", operations=300, torch=True)
recipe("gain-nv12", "Brighter", [NV12], "4K", torch=True)
recipe("steady-gain", "Steady gain", [RGB], "1080p", history=True, torch=True)
recipe("clahe", "Local contrast", [GRAY8], "4K", torch=True)
recipe("unsharp-nv12", "Sharpen", [WAVES], "4K", operations=39, torch=True)
recipe("look", "A look", [RGB, CUBE], "4K", torch=True)
recipe("motion-difference", "Motion difference", [GRAY8], "720p", state=1, torch=True)
recipe("running-average", "Running average", [GRAY8], "1080p", history=True, state=8, torch=True)
recipe("temporal-median", "Temporal median", [RGB], "1080p", history=True, state=12, torch=True)
recipe("local-threshold", "Local threshold", [GRAY8], "4K", torch=True)
recipe("open", "Open a mask", [GRAY8], "1080p", npp="open", window=(2, 0))
recipe("logo", "Logo with alpha", [MUTED, still("RGBA")], "1080p", torch=True)
recipe("cross-fade", "Cross-fade", [NV12, NV12], "4K", history=True, torch=True)
recipe("edges", "Edges", [GRAY8], LAPTOP, tolerance=1, torch=True)
recipe("hot-pixels", "Hot pixels", [GRAY8], "720p", operations=14, torch=True)
recipe("undistort", "Lens", [GRAY8], "1080p",
       {"params": "fx = {width}; fy = {width}; cx = {x}; cy = {y}"}, torch=True)
recipe("remap", "Remap", [GRAY8, still("float32", "columns"), still("float32", "rows")], "4K",
       npp="remap", torch=True)
recipe("develop", "Raw camera", [stream("Bayer 10", "10-bit")], "4K", output=TO_NV12, history=True,
       tolerance=1, operations=70, torch=True)
recipe("decompand", "Decompanding", [stream("Bayer 12", "12-bit")], "1080p",
       output="video/x-raw,format=RGB", tolerance=1, torch=True)
recipe("ndvi", "NDVI", [SENSOR, SENSOR], "1080p", torch=True)
recipe("ndvi-rgb", "NDVI from one camera", [RGB], "4K", torch=True)
recipe("normalise-bgrx", "Per-channel normalisation", [BGRX], "720p", torch=True)
recipe("letterbox", "Model input", [MUTED], "1080p", needed=rows_for(360))
recipe("centre-crop", "Classifier input", [WAVES], "4K", needed=lambda w, h: 0.875**2 * h / w)
recipe("blur-faces", "Blurred faces", [NV12], "4K", regions=4)
recipe("face-crops", "Crops for a second model", [MUTED], "720p", regions=4,
       needed=share_in_boxes(4))
recipe("classes", "Classes over video",
       [RGB, stream("scores", "float32", (160, 90)), still("RGB", size=(CLASSES, 1))], "720p",
       operations=2 * CLASSES, torch=True)
recipe("mix", "Mix-minus audio", [STEREO] * 3, TENTH_OF_A_SECOND, torch=True)
recipe("audio-fade", "Audio fade", [STEREO] * 2, TENTH_OF_A_SECOND, history=True, torch=True)
recipe("swap", "Swapped stereo", [STEREO], "VGA", torch=True)
recipe("iq", "IQ product", [stream("complex64", "float32")] * 2, "1080p", torch=True)
recipe("low-pass", "Low-pass", [stream("mono", "sound"), FIR_TAPS], "VGA", FLOAT_TAPS,
       operations=TAPS / 2, torch=True)
recipe("fm-radio", "FM radio", [stream("pairs of uint8"), FIR_TAPS], "720p", FLOAT_TAPS,
       tolerance=1e-5, samples="float32", operations=TAPS / 5, torch=True)
recipe("delay-and-sum", "Delay and sum", [stream("16 channels", "sound")], "VGA", torch=True)
recipe("rms", "RMS meter", [STEREO], TENTH_OF_A_SECOND, reported="rms peak", torch=True)
recipe("check", "Check a sum", [FLOATS, FLOATS], "1080p", {"window": "{pixels}"},
       reported="worst wrong", torch=True)

# Statistics
add("min-max", "report of min and max", 'cudaexpr report="lo = min(a); hi = max(a)"', [SENSOR],
    "4K", reported="lo hi", torch=True, npp="min-max")
add("auto-contrast", "stretch by min and max",
    expr("lo = min(a); 255 * (a - lo) / (max(a) - lo)", "output-type=uint8"), [SENSOR], "4K",
    torch=True)
formula("flat-number", "(a - b) / (c - b) * 30000", CALIBRATED, "4K", torch=True)

# Other formats and sizes
add("raw-camera", "balance, demosaic, matrix and gamma to NV12",
    expr(f"gamma({MATRIX} @ demosaic(min((a - 64) * [2, 1, 1.6], white)))", "sink_0::packing=mipi"),
    [stream("packed Bayer 10")], "4K", output=TO_NV12, tolerance=1, npp="demosaic")
formula("demosaic", "demosaic(a)", [stream("Bayer 8")], "1080p", torch=True)
formula("gain-yuy2", "a * 1.3", [YUY2], "1080p")
formula("gain-p010", "a * 1.3", [P010], "4K")
formula("gain-i420", "a * 1.3", [I420], ODD)
formula("blend-nv12", "mix(a, b, k0)", [NV12, NV12], f"{LAPTOP} 4K", "k0=0.3", torch=True)
formula("flip-nv12", "a(width - 1 - x, y)", [NV12], "4K", torch=True)
add("resize-nv12", "to 1280 × 720", expr("a", "output-width=1280 output-height=720"), [WAVES], "4K",
    needed=rows_for(720), torch=True)
formula("blur-rgb", "blur(a, 2)", [RGB], f"{ODD} 4K", operations=78, torch="blur",
        window=(6, 2))
formula("blur-yuy2", "blur(a, 1)", [YUY2], "VGA", operations=28)
formula("box-gray16", "box(a, 7)", [SENSOR], "1080p", torch="box", window=(7, 0))
formula("median-nv12", "median_blur(a, 1)", [NV12], "1080p", operations=36, torch=True)
formula("bilateral-rgb", "bilateral(a, 2, 60, 2)", [RGB], "720p", tolerance=1, operations=84,
        torch=True)
add("lens-nv12", "lens by formula", expr(LENS), [WAVES], "4K", torch=True)
# fmt: on

# One frame of this is the least that any job takes.
MINIMAL = new(expr("a + 1"), [GRAY8])


def result_slots(size):
    """How many blocks the results rotate through: those of a launch group, and the sink's."""
    return min(max((64 << 20) // max(size, 1), 1), 16) + 1


def as_text(found):
    return ",".join(f"{key}={escape(value)}" for key, value in found if value)


def frame_options(job, width, height):
    regions = " ".join(str(number) for box in boxes(job.regions, width, height) for number in box)
    return [("width", width), ("height", height), ("regions", regions), ("samples", job.samples)]


def options(job, width, height):
    """The job as job.h takes it."""
    sizes = {"width": width, "height": height, "twice": 2 * width, "pixels": width * height}
    found = [("filter", job.filter.format(x=(width - 1) / 2, y=(height - 1) / 2, **sizes))]
    found += frame_options(job, width, height) + list(streams.options(job.inputs, (width, height)))
    found += [("tolerance", job.tolerance), ("history", int(job.history))]
    return as_text(found + [("reported", job.reported), ("output", job.output)])


def npp_options(job, width, height):
    """The job as npp.h takes it."""
    source = job.inputs[0]
    found = [("bits", int(8 * streams.FORMATS[source.format].pixel_bytes)), ("data", source.data)]
    found += zip(("radius", "sigma"), job.window)
    found += [("reference", "reference," + options(job, width, height))]
    return as_text(frame_options(job, width, height) + found)


def model_input(width, height, before=None, tolerance=0):
    """The options for a model's input in one element, or with elements `before` it that convert
    and resize. Those resample in their own way, so the picture is a smooth one."""
    fused = JOBS["model-input"]._replace(inputs=[WAVES])
    if not before:
        return options(fused, width, height)
    rest = expr(NORMALISE, "output-type=float32 output-layout=planar")
    chain = new(rest, [WAVES], tolerance=tolerance / 255 / min(DEVIATIONS), samples="float32")
    return f"{options(chain, width, height)},before={escape(before)},fused={escape(fused.filter)}"


def escape(value):
    return quote(str(value), safe=' "()*+-/:;<=>?[]')
