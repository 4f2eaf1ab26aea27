# SPDX-License-Identifier: LGPL-2.1-or-later
"""Times PyTorch, CuPy, FFmpeg, Pillow and OpenCV. Speaks as case.h says."""

import itertools
import json
import os
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import unquote

from cases import CPU_FILTERS
from jobs import result_slots
from reference import Reference

ROUNDS, FRAME_ROUNDS, LONE_FRAMES = 3, 5, 41
MAX_SLOTS = 4096


class Skip(Exception):
    pass


def timed(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def spread(seconds):
    return (max(seconds) - min(seconds)) / statistics.median(seconds)


def calibrate(case, run, count):
    """Calls run() with growing counts, and returns the count that fills one round."""
    while True:
        elapsed = timed(run, count)
        if elapsed >= case["seconds"] / 8:
            return max(2, int(count * case["seconds"] / elapsed))
        count *= 4


def summary(seconds, count, size):
    rate = count / statistics.median(seconds)
    return {
        "gbps": 3e-9 * size * rate,
        "per_second": rate,
        "spread": spread(seconds),
        "count": count,
    }


def warmed_up(step, slots, finish):
    """A function that calls step() on so many of `slots` in turn, and then finish()."""
    turns = itertools.cycle(slots)

    def run(count):
        for slot in itertools.islice(turns, count):
            step(*slot)
        finish()

    run(3)
    return run


def throughput(case, step, slots, finish):
    run = warmed_up(step, slots, finish)
    count = calibrate(case, run, 4)
    return summary([timed(run, count) for _ in range(ROUNDS)], count, case["size"])


def frame_slots(case, size):
    """As many as bench_frame_slots() gives."""
    return min(max(int(case["rotate"] / 2 / size), 2), MAX_SLOTS) + 1


def time_frames(case, step, slots, finish, frames=1):
    """As timing.h does, where step() queues so many `frames`."""
    run = warmed_up(step, slots, finish)
    count = calibrate(case, run, 1)
    seconds = [timed(run, count) for _ in range(FRAME_ROUNDS)]
    frame = statistics.median(seconds) / count / frames
    result = {"us": 1e6 * frame, "per_second": 1 / frame, "spread": spread(seconds)}
    if case.get("lone"):
        result["lone_us"] = 1e6 * statistics.median(timed(run, 1) for _ in range(LONE_FRAMES))
    return result


def shape(case):
    slots = min(max(int(case["rotate"] / 2 / case["size"]), 2), MAX_SLOTS)
    return slots, int(case["size"]) // 4


def check(result, a, b, formula):
    """Compares NumPy arrays. The peers may fuse a multiply and an add, so their bits differ."""
    import numpy

    expected = numpy.clip((a - b) / (a + b) * 0.5 + 0.5, 0, 1) if formula else a + b
    if not numpy.allclose(result, expected, rtol=0, atol=1e-6):
        raise ValueError("wrong result")


def sample(arrays):
    """An evenly spread part of each array, small enough to check quickly."""
    return [array[:: len(array) // 65536 + 1] for array in arrays]


def torch_slots(case, pinned=False):
    import torch

    if not torch.cuda.is_available():
        raise Skip("PyTorch finds no GPU")
    arrays = [1 - torch.rand(shape(case), device="cuda") for _ in range(3)]
    if pinned:
        arrays = [torch.empty(shape(case), pin_memory=True).copy_(array) for array in arrays]
    return torch, list(zip(*[array.unbind() for array in arrays]))


def torch_check(result, a, b, formula=False):
    check(*[array.cpu().numpy() for array in sample([result, a, b])], formula)


def torch_add(case):
    torch, slots = torch_slots(case)
    add, kept = torch.add, result_slots(int(case["size"]))
    slots = [(slots[index % kept][0], a, b) for index, (_, a, b) in enumerate(slots)]

    def step(z, a, b):
        add(a, b, out=z)

    result = throughput(case, step, slots, torch.cuda.synchronize)
    step(*slots[0])
    torch_check(*slots[0])
    return result


def torch_formula(case):
    torch, slots = torch_slots(case)

    def step(z, a, b):
        torch.clamp((a - b) / (a + b) * 0.5 + 0.5, 0, 1, out=z)

    result = throughput(case, step, slots, torch.cuda.synchronize)
    torch_check(*slots[0], formula=True)
    return result


def compiled_formula(case):
    torch, slots = torch_slots(case)
    ratio = torch.compile(
        lambda a, b: torch.clamp((a - b) / (a + b) * 0.5 + 0.5, 0, 1), dynamic=False
    )
    result = throughput(case, lambda _, a, b: ratio(a, b), slots, torch.cuda.synchronize)
    _, a, b = slots[0]
    torch_check(ratio(a, b), a, b, formula=True)
    return result


def round_trip(z, a, b):
    z.copy_(a.cuda(non_blocking=True) + b.cuda(non_blocking=True), non_blocking=True)


def torch_pinned(case):
    torch, slots = torch_slots(case, pinned=True)
    result = throughput(case, round_trip, slots, torch.cuda.synchronize)
    torch_check(*slots[0])
    return result


def torch_latency(case):
    torch, slots = torch_slots(dict(case, size=4096), pinned=True)
    wait = torch.cuda.current_stream().synchronize

    def step(slot):
        round_trip(*slot)
        wait()

    seconds = [timed(step, slot) for slot in itertools.islice(itertools.cycle(slots), 3000)]
    seconds = sorted(seconds[100:])
    torch_check(*slots[0])
    median, p99 = (1e6 * seconds[int(len(seconds) * part)] for part in (0.5, 0.99))
    return {"median_us": median, "p99_us": p99, "count": len(seconds)}


def cupy_throughput(case, make_step):
    import cupy

    if not cupy.cuda.is_available():
        raise Skip("CuPy finds no GPU")
    # PyTorch's generator is ready, where CuPy's would first be compiled.
    _, tensors = torch_slots(case)
    slots = [[cupy.from_dlpack(tensor) for tensor in slot] for slot in tensors]
    synchronize = cupy.cuda.runtime.deviceSynchronize
    synchronize()
    result = throughput(case, make_step(cupy), slots, synchronize)
    torch_check(*tensors[0], formula=True)
    return result


def cupy_formula(case):
    def make_step(cupy):
        body = "z = fminf(fmaxf((a - b) / (a + b) * 0.5f + 0.5f, 0.0f), 1.0f)"
        kernel = cupy.ElementwiseKernel("float32 a, float32 b", "float32 z", body, "ratio")
        return lambda z, a, b: kernel(a, b, z)

    return cupy_throughput(case, make_step)


def ffmpeg(graph, pixel_format, inputs, frames):
    """Times a filter on 1080p grey frames, on one thread."""
    if not shutil.which("ffmpeg"):
        raise Skip("no ffmpeg")
    size = 1920 * 1080 * (1 if pixel_format == "gray" else 2)

    with tempfile.TemporaryDirectory() as folder:
        command = "ffmpeg -nostdin -v error -filter_complex_threads 1".split()
        for name in "ab"[:inputs]:
            Path(folder, name).write_bytes(os.urandom(size))
            command += "-threads 1 -stream_loop -1 -f rawvideo -s 1920x1080".split()
            command += ["-pix_fmt", pixel_format, "-i", str(Path(folder, name))]
        command += ["-filter_complex", graph, "-threads", "1"]

        def run(count):
            return timed(
                subprocess.check_call, command + ["-frames:v", str(count), "-f", "null", "-"]
            )

        # Taking away a run of one frame leaves out the start of the program.
        start = min(run(1), run(1))
        return summary([run(1 + frames) - start for _ in range(ROUNDS)], frames, size)


def ffmpeg_blend(case):
    return ffmpeg("blend=all_expr=(A-B)/(A+B)*32767+32768", "gray16le", 2, 4)


def ffmpeg_sobel(case):
    return ffmpeg("sobel", "gray", 1, 40)


def resizing(case, resize, hold=lambda frame: frame):
    """Times resize() on RGB frames, which hold() has put into the library's own form."""
    import numpy

    shape = int(case["height"]), int(case["width"]), 3
    size, frame_bytes = (int(case["to_width"]), int(case["to_height"])), int(numpy.prod(shape))
    slots = [
        (hold(numpy.random.randint(0, 256, shape, "uint8")), size)
        for _ in range(min(max(int(case["rotate"] / 2 / frame_bytes), 2), MAX_SLOTS))
    ]
    result = throughput(dict(case, size=frame_bytes), resize, slots, lambda: None)
    start = time.process_time()
    for slot in itertools.islice(itertools.cycle(slots), result["count"]):
        resize(*slot)
    return dict(result, cpu_us=1e6 * (time.process_time() - start) / result["count"])


def pillow(case):
    from PIL import Image

    kind = getattr(Image, case["filter"])
    return resizing(case, lambda image, size: image.resize(size, kind), Image.fromarray)


def opencv(case):
    import cv2

    cv2.setNumThreads(1)
    kind = getattr(cv2, case["filter"])
    return resizing(case, lambda frame, size: cv2.resize(frame, size, interpolation=kind))


def find_rise(demosaic):
    """By how many rows it moves the picture up, as some versions of OpenCV's VNG do."""
    import numpy

    mosaic = numpy.zeros((32, 32), "uint8")
    mosaic[16] = 255
    return 16 - demosaic(mosaic, None).sum((1, 2)).argmax()


def opencv_filter(case):
    """On 1080p, into a frame that it keeps. The lens has its maps beforehand, in fixed point."""
    import cv2
    import numpy

    cv2.setNumThreads(1)
    edges, square = {"borderType": cv2.BORDER_REPLICATE}, numpy.ones((5, 5), "uint8")
    camera = numpy.array([[1400.0, 0, 960], [0, 1400, 540], [0, 0, 1]])
    maps = cv2.initUndistortRectifyMap(
        camera, numpy.array([-0.2, 0.05, 0, 0, 0]), None, camera, (1920, 1080), cv2.CV_16SC2
    )
    filters = {
        "blur5": lambda a, to: cv2.GaussianBlur(a, (5, 5), 0.66, to, **edges),
        "blur31": lambda a, to: cv2.GaussianBlur(a, (31, 31), 5, to, **edges),
        "box3": lambda a, to: cv2.blur(a, (3, 3), to, **edges),
        "box15": lambda a, to: cv2.blur(a, (15, 15), to, **edges),
        "erode5": lambda a, to: cv2.erode(a, square, to),
        "median3": lambda a, to: cv2.medianBlur(a, 3, to),
        "median5": lambda a, to: cv2.medianBlur(a, 5, to),
        "undistort": lambda a, to: cv2.remap(a, maps[0], maps[1], cv2.INTER_LINEAR, to),
        "demosaic": lambda a, to: cv2.cvtColor(a, cv2.COLOR_BayerBG2RGB, to),
        "demosaic-vng": lambda a, to: cv2.cvtColor(a, cv2.COLOR_BayerBG2RGB_VNG, to),
        "chain": lambda a, to: cv2.erode(
            filters["blur5"](cv2.medianBlur(a, 3, to), spare), square, to
        ),
    }
    reference = Reference(CPU_FILTERS[case["job"]], (1920, 1080))
    frame = reference.frames[-1][0].reshape(1080, 1920, -1)
    spare = frame.copy()
    result = filters[case["filter"]](frame, None)
    rise = find_rise(filters["demosaic-vng"]) if case["filter"] == "demosaic-vng" else 0
    reference.check(numpy.roll(result, rise, 0))
    slots = [(frame.copy(), result) for _ in range(frame_slots(case, frame.nbytes))]
    return throughput(dict(case, size=frame.nbytes), filters[case["filter"]], slots, lambda: None)


MEASURES = {
    "torch-add": torch_add,
    "torch-formula": torch_formula,
    "compiled-formula": compiled_formula,
    "torch-pinned": torch_pinned,
    "torch-latency": torch_latency,
    "cupy-formula": cupy_formula,
    "ffmpeg-blend": ffmpeg_blend,
    "ffmpeg-sobel": ffmpeg_sobel,
    "pillow": pillow,
    "opencv": opencv,
    "opencv-filter": opencv_filter,
}


def parse_value(text):
    try:
        return float(text)
    except ValueError:
        return unquote(text)


def give_up(*_):
    """Compilers catch exceptions, so this is the one that they let through."""
    raise KeyboardInterrupt


def serve(measures):
    """Runs the cases on the standard input, each for at most the seconds of its option `alarm`."""
    signal.signal(signal.SIGALRM, give_up)
    for line in sys.stdin:
        name, *options = line.strip().split(",")
        case = {key: parse_value(value) for key, value in (text.split("=", 1) for text in options)}
        try:
            signal.setitimer(signal.ITIMER_REAL, case.get("alarm", 0))
            try:
                result = measures[name](case)
            finally:
                signal.setitimer(signal.ITIMER_REAL, 0)
        except KeyboardInterrupt:
            result = {"skipped": "interrupted"}
        except (Skip, ModuleNotFoundError) as reason:
            result = {"skipped": str(reason)}
        except Exception as error:
            result = {"error": f"{type(error).__name__}: {error}"[:500]}
        print(json.dumps(result), flush=True)


if __name__ == "__main__":
    serve(MEASURES)
