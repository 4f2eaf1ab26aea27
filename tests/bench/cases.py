# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the benchmark measures: series of cases, and the groups that select them."""

from collections import OrderedDict, namedtuple

import jobs

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
SIZES = (4 * KIB, 64 * KIB, MIB, 8 * MIB, 32 * MIB, 256 * MIB)
LARGE = (32 * MIB, 256 * MIB)
UNSIZED = (None,)

# The programs that run cases. Each reads them as lines and prints a line of JSON for each.
PIPELINE, BASELINE = "bench-pipeline", "bench-baseline"
PEERS, TORCH, FILES, SIGNAL_PEERS = "peers.py", "torch_frames.py", "files.py", "signal_peers.py"
HALIDE = "halide_frames.py"
SCRIPTS = PEERS, TORCH, HALIDE, FILES, SIGNAL_PEERS

# sweep.py has the cases of the first.
GROUPS = (
    "sweep crowds device types pinned pageable formula cpu latency compile video model fusion "
    "ffmpeg resize cpu-filters signals files soak"
).split()

# threads: GST_CUDAOPS_THREADS, if set. process: series that differ in it share no process.
Series = namedtuple("Series", "name groups label program spec sizes threads process")
ALONE = "a fresh process for each case"
COLD = "the same, with an empty cache folder"
WARM = "the same, with the cache folder that an earlier run has left"
FRESH = (ALONE, COLD, WARM)
PREPARED = "one of many that compile side by side, and then take turns"
Case = namedtuple("Case", "name series spec")

SERIES = OrderedDict()


def add(name, groups, label, spec, sizes=SIZES, program=PIPELINE, threads=None, process=None):
    SERIES[name] = Series(name, groups.split(), label, program, spec, sizes, threads, process)


def stream(name, groups, label, options, sizes=SIZES, threads=None):
    add(name, groups, label, "throughput," + options, sizes, threads=threads)


def single(name, groups, label, spec):
    alone = spec.startswith("startup") or groups == "soak"
    add(name, groups, label, spec, UNSIZED, process=ALONE if alone else None)


def baseline(name, groups, label, measure, sizes=SIZES):
    add(name, groups, label, measure, sizes, BASELINE)


def peer(name, groups, label, sizes=SIZES):
    add(name, groups, label, name, sizes, PEERS)


def size_name(size):
    unit, suffix = next(
        u for u in ((GIB, "G"), (MIB, "M"), (KIB, "K"), (1, "")) if size % u[0] == 0
    )
    return f"{size // unit}{suffix}"


def parse_size(text):
    unit = {"K": KIB, "M": MIB, "G": GIB}.get(text[-1].upper())
    return int(text[:-1]) * unit if unit else int(text)


def case_name(series, size):
    return series if size is None else f"{series}/{size_name(size)}"


CROWDS = 1, 4, 16, 32, 64
CROWDED = jobs.options(jobs.JOBS["add-nv12-yuv"], 1920, 1080)
for count in CROWDS:
    add(f"crowd-{count}", "crowds", str(count), f"frames,{CROWDED},pipelines={count}", UNSIZED)
add("live", "crowds", str(CROWDS[-1]), f"live,{CROWDED},pipelines={CROWDS[-1]}", UNSIZED)

stream("device", "device", "`cudaadd`, device", "memory=device")
for kind in ("uint8", "uint16", "float16"):
    stream(f"device-{kind}", "types", f"`cudaadd`, {kind}", f"memory=device,sum={kind}", LARGE[1:])
baseline(
    "kernel-limit", "device types formula", "a bare kernel, launched for each buffer", "kernel"
)
peer("torch-add", "device", "PyTorch's `add`")

stream("pinned", "pinned formula", "`cudaadd`, pinned", "memory=offered")
baseline("link-limit", "pinned", "the two uploads alone", "link")
baseline("duplex", "pinned", "copies both ways", "duplex", SIZES[2:])
peer("torch-pinned", "pinned", "PyTorch, pinned round trip")

stream("pageable", "pageable formula", "`cudaadd`, pageable, up to 8 threads", "memory=pageable")
baseline("textbook", "pageable", "blocking copies and a kernel", "textbook")

for kind, memory in (("pinned", "offered"), ("pageable", "pageable")):
    options = f"sum=ratio,memory={memory}"
    stream(f"formula-{kind}", "formula", f"`cudaexpr`, {kind}", options, (8 * MIB, 32 * MIB))
stream("formula-device", "formula", "`cudaexpr`, device", "sum=ratio,memory=device", LARGE[1:])
baseline("formula-kernel", "formula", "its kernel, launched directly", "formula", LARGE[1:])
peer("torch-formula", "formula", "PyTorch, eager, device", LARGE[1:])
peer("compiled-formula", "formula", "`torch.compile`, device", LARGE[1:])
peer("cupy-formula", "formula", "CuPy `ElementwiseKernel`, device", LARGE[1:])

stream("cpu", "cpu", "`cudaadd backend=cpu`, up to 8 threads", "backend=cpu,warmup=3")
stream(
    "cpu-single", "cpu", "`cudaadd backend=cpu`, 1 thread", "backend=cpu,warmup=3", SIZES[2:5], 1
)
stream("cpu-audio", "cpu", "`cudaadd backend=cpu`, as audio", "backend=cpu,audio=1", SIZES[:1])
stream("pageable-audio", "pageable", "`cudaadd`, pageable, as audio", "audio=1", SIZES[:1])
for mixer in ("audiomixer", "adder"):
    stream(mixer, "cpu", f"`{mixer}`, 1 thread", f"element={mixer},backend=cpu,audio=1,warmup=1")
QUEUED = "element=audiomixer,backend=cpu,audio=1,queue=32"
stream("audiomixer-queued", "cpu", "`audiomixer`, 32 buffers of `latency`", QUEUED, SIZES[:3])

single("latency-pads", "latency", "`cudaadd`, pad to sink", "latency,via=pads")
single("latency-app", "latency", "`cudaadd`, `appsrc` to `appsink`", "latency,via=app")
single("latency-cpu-pads", "latency", "`backend=cpu`, pad to sink", "latency,via=pads,backend=cpu")
single(
    "latency-cpu-app",
    "latency",
    "`backend=cpu`, `appsrc` to `appsink`",
    "latency,via=app,backend=cpu",
)
peer("torch-latency", "latency", "PyTorch, pinned round trip", UNSIZED)
for suffix, label, options in (
    ("", "`cudaadd`", "backend=cuda"),
    ("-cpu", "`cudaadd backend=cpu`", "backend=cpu"),
):
    single(f"idle{suffix}", "latency", label, f"idle,size={8 * MIB},slots=2,{options}")
    single(f"startup{suffix}", "latency", label, f"startup,slots=2,{options}")
for name, label, process in (
    ("startup-formula", "`cudaexpr`, kernel not cached", COLD),
    ("startup-cached", "`cudaexpr`, kernel cached on disk", WARM),
):
    add(name, "latency", label, "startup,slots=2,sum=ratio", UNSIZED, process=process)


def compiling(name, label, formula, source=jobs.RGBA):
    element = jobs.expr(f"v = a; {formula} v", "process-alpha=true")
    job = jobs.new(element, [source])
    add(name, "compile", label, f"compile,{jobs.options(job, 160, 90)}", UNSIZED, process=COLD)


def window(side):
    return f"v = mean(a(x + p, y + q) for q in 0..{side - 1}, p in 0..{side - 1});"


NESTED = "v=v+std(v)/64;"
compiling("compile-chain", "500 remainders in a row, RGBA", "v=a%v+a;" * 500)
compiling("compile-window", "9 × 9 filter, RGBA", window(9))
compiling("compile-wide-window", "18 × 18 filter, RGBA", window(18))
compiling("compile-nested", "`std` nested 16 deep, RGBA", NESTED * 16)
compiling("compile-nested-chain", "the same, with 480 remainders", ("v=a%v+a;" * 30 + NESTED) * 16)
WARP = "v=a(v/7,y+v/9);"
compiling("compile-nested-warp", "the same, with 16 warps of NV12", (WARP + NESTED) * 16, jobs.NV12)
COMPILES = [name for name, series in SERIES.items() if series.groups == ["compile"]]

for name, label, options in (
    ("4k-pinned", "`cudaadd`, pinned to host memory", "memory=offered"),
    ("4k-pageable", "`cudaadd`, pageable to host memory, up to 8 threads", "memory=pageable"),
    (
        "4k-compositor-host",
        "`cudaupload ! cudacompositor ! cudadownload`, pageable to host memory",
        "element=cudacompositor,warmup=3",
    ),
    ("4k-cuda", "`cudaadd` in CUDAMemory", "memory=uploaded"),
    ("4k-compositor", "`cudacompositor` in CUDAMemory", "element=cudacompositor,memory=uploaded"),
):
    stream(name, "video", label, f"sum=RGBA,width=3840,height=2160,{options}", UNSIZED)


def model(name, label, options, before=None):
    # The chains round to 8 bits on the way, and place the chroma in their own ways.
    spec = f"frames,{jobs.model_input(1920, 1080, before, tolerance=10)},{options}"
    add(name, "model", label, spec, UNSIZED, threads=1 if "cpu" in name else None)


SMALL = f"width={jobs.MODEL},height={jobs.MODEL}"
CUDA = "video/x-raw(memory:CUDAMemory)"
model("model-cuda", "`cudaexpr`, from CUDAMemory", "memory=uploaded")
for name, layout in (("planar", "RGBP"), ("packed", "RGBx")):
    model(
        f"model-cuda-{name}",
        f"`cudaconvertscale` to {layout}, then `cudaexpr`",
        "memory=uploaded",
        f"cudaconvertscale add-borders=false ! {CUDA},format={layout},{SMALL}",
    )
model("model-cpu", "`cudaexpr`, one CPU thread", "backend=cpu")
SCALE = "videoscale add-borders=false"
model(
    "model-cpu-convert",
    "`videoconvert ! videoscale ! cudaexpr`",
    "backend=cpu",
    f"videoconvert ! video/x-raw,format=RGBx,width=1920,height=1080 ! {SCALE} "
    f"! video/x-raw,format=RGBx,{SMALL}",
)
model(
    "model-cpu-scale",
    "`videoscale ! videoconvert ! cudaexpr`",
    "backend=cpu",
    f"{SCALE} ! video/x-raw,format=NV12,{SMALL} ! videoconvert ! video/x-raw,format=RGBx",
)

stream(
    "formula-cpu", "fusion", "`cudaexpr`, one CPU thread", "sum=ratio,backend=cpu", [64 * MIB], 1
)
baseline("fused-loop", "fusion", "hand-fused loop, one CPU thread", "fused", [64 * MIB])

GRAY = "sum=GRAY16_LE,width=1920,height=1080,backend=cpu"
stream("gray-cpu", "ffmpeg", "`cudaexpr`, GRAY16 ratio", GRAY, UNSIZED, 1)
peer("ffmpeg-blend", "ffmpeg", "FFmpeg `blend=all_expr`, the same", UNSIZED)
SOBEL = jobs.new(jobs.expr(jobs.SOBEL), [jobs.GRAY8])
SOBEL = f"frames,{jobs.options(SOBEL, 1920, 1080)},backend=cpu"
add("sobel-cpu", "ffmpeg", "`cudaexpr`, Sobel on GRAY8", SOBEL, UNSIZED, threads=1)
peer("ffmpeg-sobel", "ffmpeg", "FFmpeg `sobel`, the same", UNSIZED)


def resizing(name, label, interpolation, source, size):
    more = "antialias=true interpolation={} output-width={} output-height={}"
    job = jobs.new(jobs.expr("a", more.format(interpolation, *size)), [jobs.RGB])
    spec = f"frames,{jobs.options(job, *source)},backend=cpu"
    add(f"{name}-cpu", "resize", f"`cudaexpr`, {label}", spec, UNSIZED, threads=1)
    sizes = "width={},height={},to_width={},to_height={}".format(*source, *size)
    spec = f"pillow,filter={interpolation.upper()},{sizes}"
    add(f"{name}-pillow", "resize", f"Pillow, {label}", spec, UNSIZED, PEERS)
    return sizes


for name in ("bilinear", "bicubic", "lanczos"):
    SHRINKING = resizing(name, f"{name}, 1080p to 224 × 224", name, (1920, 1080), (224, 224))
ENLARGING = resizing("enlarge", "bicubic, 360p to 1080p", "bicubic", (640, 360), (1920, 1080))
for name, label, options in (
    ("area", "area, 1080p to 224 × 224", f"filter=INTER_AREA,{SHRINKING}"),
    ("enlarge", "bicubic, 360p to 1080p", f"filter=INTER_CUBIC,{ENLARGING}"),
):
    add(f"{name}-opencv", "resize", f"OpenCV, {label}", f"opencv,{options}", UNSIZED, PEERS)

TAPS, DECIMATION = 255, 8
SIGNAL_SIZES = (MIB, 32 * MIB)
FIR_FORMS = "conv1d", "unfold", "toeplitz"


def signal(name, label, element, more="", **options):
    """Its floats are compared with those of the CPU back end, since `angle` is not exact."""
    job = jobs.new(element, [jobs.FLOATS], tolerance=1e-6, samples="float32")
    add(name, "signals", label, f"frames,{jobs.options(job, 1, 1)}{more}", SIGNAL_SIZES, **options)


def signal_peer(name, label, spec):
    add(name, "signals", label, spec, SIGNAL_SIZES, SIGNAL_PEERS)


FIR = f"fir(a, tabulate((j + 1) * ({TAPS} - j) / 4194304 for j in 0..{TAPS - 1}))"
FIR = jobs.expr(FIR, f"decimate={DECIMATION}")
signal("fir", "`cudaexpr`, FIR", FIR)
signal_peer("fir-cupy", "CuPy `upfirdn`", "cupy,job=fir")
for form in FIR_FORMS:
    signal_peer(f"fir-{form}", f"`torch.compile`, FIR by {form}", f"torch,form={form}")
signal("fm", "`cudaexpr`, FM", jobs.expr("angle(a * conj(prev(a)))", "sample-type=complex64"))
signal_peer("fm-cupy", "CuPy `ElementwiseKernel`, FM", "cupy,job=fm")
signal_peer("fm-torch", "`torch.compile`, FM", "torch,form=fm")
signal("fir-cpu", "`cudaexpr`, one CPU thread", FIR, ",backend=cpu", threads=1)
signal_peer("fir-scipy", "SciPy `upfirdn`", "scipy")

# OpenCV's fastest, and its nearest in quality.
DEMOSAICS = {"demosaic": " against bilinear", "demosaic-vng": " against VNG"}
# Each has a line in peers.py too.
CPU_FILTERS = OrderedDict()
for name, formula in (
    ("blur5", "blur(a, 0.66)"),
    ("blur31", "blur(a, 5)"),
    ("box3", "box(a, 1)"),
    ("box15", "box(a, 7)"),
    ("erode5", "erode(a, 2)"),
    ("median3", "median_blur(a, 1)"),
    ("median5", "median_blur(a, 2)"),
    ("undistort", "undistort(a, [1400, 1400, 960, 540], [-0.2, 0.05, 0, 0, 0])"),
    ("demosaic", "demosaic(a)"),
    ("demosaic-vng", "demosaic(a)"),
    ("chain", "erode(blur(median_blur(a, 1), 0.66), 2)"),
):
    is_raw = name in DEMOSAICS
    for pixels in ["RAW8"] if is_raw else ["GRAY8", "RGB"]:
        key = f"{name}-{pixels.lower()}"
        label = "`{}`".format(formula.split(", [")[0] + ", …)" * ("[" in formula))
        label += DEMOSAICS.get(name, "")
        # OpenCV's demosaics are other filters, which agree on smooth pictures. Its lens rounds
        # places to 1/32 of a pixel.
        source = jobs.stream("Bayer 8", "waves") if is_raw else jobs.stream(pixels)
        checks = {"slack": 8 if name == "undistort" else 2, "ties": 0.01 * is_raw}
        job = CPU_FILTERS[key] = jobs.new(jobs.expr(formula), [source], **checks)._replace(
            label=label
        )
        spec = f"frames,{jobs.options(job, 1920, 1080)},backend=cpu"
        add(f"{key}-cpu", "cpu-filters", label, spec, UNSIZED, threads=1)
        spec = f"opencv-filter,filter={name},job={key}"
        add(f"{key}-opencv", "cpu-filters", f"OpenCV, {label}", spec, UNSIZED, PEERS)

FILE_SIZES = 4 * KIB, 32 * MIB, GIB
FILE_WAYS = {
    "command": "the `cudaops` command",
    "readme": "`gst-launch-1.0` with `cudaadd`",
    "script": "a script with `cudaops.evaluate`",
    "numpy-script": "a script with NumPy alone",
    "numpy-files": "NumPy, in a Python that is already running",
}
for name, label in FILE_WAYS.items():
    add(name, "files", label, name, FILE_SIZES, FILES)

# Fresh buffers, so that a queue without a bound would show.
PEAK = f"peak,memory=fresh,size={MIB},count=1024"
CYCLES = f"cycles,memory=offered,size={MIB},slots=2"
HUGE_BYTES = 4 * GIB + MIB + 3
single("peak", "soak", "inputs in step", PEAK)
single("peak-uneven", "soak", "one input far faster", PEAK + ",delay=400")
single("buffers", "soak", "1,000,000 buffers of 4 KiB", "buffers,memory=fresh,count=1000000")
single("buffers-device", "soak", "200,000 device buffers", "buffers,memory=device,count=200000")
single("cycles", "soak", "500 start-stop cycles", CYCLES + ",count=500")
single("cycles-context", "soak", "4 that each create the context", CYCLES + ",count=4,context=own")
single("huge", "soak", "one buffer over 4 GiB", f"once,sum=uint8,slots=1,size={HUGE_BYTES}")


def sizes_of(series, groups, sizes):
    """A series that only serves another group as a baseline runs at that group's sizes."""
    if series.sizes == UNSIZED:
        return UNSIZED
    if series.groups[0] in groups:
        own = series.sizes
    else:
        own = LARGE[1:] if series.program == BASELINE else (8 * MIB, 32 * MIB)
    return sizes or own


def select(groups, sizes, seconds, rotate):
    """The cases of `groups`, at `sizes` instead of their own if any are given."""
    for series in SERIES.values():
        if not set(series.groups) & set(groups):
            continue
        for size in sizes_of(series, groups, sizes):
            # A round starts from an empty pipeline, so it must hold many buffers.
            long = (size or 0) > 64 * MIB and series.name in ("pinned", "pageable")
            # A round is at least one turn, and a chain on the CPU takes long over each frame.
            turn = min(rotate, 64 * MIB) if series.name.startswith("model-cpu") else rotate
            spec = f"{series.spec},seconds={seconds * (4 if long else 1):g},rotate={turn}"
            yield Case(
                case_name(series.name, size), series, spec + (f",size={size}" if size else "")
            )
