# SPDX-License-Identifier: LGPL-2.1-or-later
"""The jobs of jobs.py, written for torch.compile to fuse into as few kernels as it can.

Each takes its row of jobs.py, the frame's size, a frame of each input as a flat tensor, and then
its state. It returns the planes of the result, and then the new state."""

import torch
import torch.nn.functional as F
from jobs import DEVIATIONS, MEANS
from streams import CUBE_SIDE, FRAME_RATE
from torch_pictures import (
    CHROMA_SCALE,
    KB,
    KR,
    LUMA_SCALE,
    count_to,
    decode,
    from_uint16,
    in_pixels,
    interleaved,
    luminance,
    on_pictures,
    planes,
    taps,
    to_rgb,
    to_uint8,
    to_uint16,
)

# From the first frame to the state before it.
FIRST_STATES = {
    "average": lambda a: [torch.zeros_like(a, dtype=torch.float32)],
    "master-dark": lambda a: [torch.zeros_like(a, dtype=torch.float32), a.new_zeros(()).float()],
    "running-average": lambda a: [a.float()],
    "cross-fade": lambda a: [a.new_zeros(()).float()],
    "audio-fade": lambda a: [a.new_zeros(()).float()],
    "steady-gain": lambda a: [luminance(*a.view(-1, 3).float().unbind(1)).mean()],
    "motion-alarm": lambda a: [a],
    "motion-difference": lambda a: [a],
    **dict.fromkeys(["low-pass", "fm-radio", "delay-and-sum"], lambda a: [a]),
    "temporal-median": lambda a: [a.clone() for _ in range(4)],
}


def by_channel(channel, values):
    return torch.where(channel == 0, values[0], torch.where(channel == 1, values[1], values[2]))


def keep_alpha(a, value):
    return (torch.where(count_to(a.numel(), a) % 4 == 3, a, to_uint8(value)),)


CORNERS = [(0, 0), (0, 1), (1, 0), (1, 1)]


def normalise(rgb, channel):
    return (rgb / 255 - by_channel(channel, MEANS)) / by_channel(channel, DEVIATIONS)


def add_rgba(job, size, a, b):
    return keep_alpha(a, a.float() + b)


def add_nv12_yuv(job, size, a, b):
    return ((a.short() + b).clamp(max=255).to(torch.uint8),)


def blend(job, size, a, b):
    return keep_alpha(a, a * 0.7 + b * 0.3)


def flat_field(job, size, a, b, c):
    return (to_uint16((from_uint16(a) - from_uint16(b)) / c),)


def motion(job, size, a, b):
    return (((a.short() - b).abs() > 25).to(torch.uint8) * 255,)


def mask_nv12(job, size, a, b):
    luma, chroma = planes(a, *size)
    mask = b.view(size[::-1]) != 0
    kept = sum(mask[row::2, column::2].float() for row, column in CORNERS)[..., None] / 4
    return torch.where(mask, luma, 16), to_uint8((chroma.float() - 128) * kept + 128)


def mask_rgba(job, size, a, b):
    return keep_alpha(a, a.float() * b[count_to(a.numel(), a) // 4] / 255)


def gamma(job, size, a):
    return keep_alpha(a, 255 * (a / 255) ** 0.4545)


def to_float32(job, size, a):
    return (normalise(a, count_to(a.numel(), a) % 3),)


def to_float16(job, size, a):
    return (normalise(a.view(-1, 4)[:, :3].flip(1), count_to(3, a)).half(),)


def average(job, size, a, last):
    value = last * 0.9 + a * 0.1
    return to_uint8(value), value


def in_corners(frame, width, height):
    """Y, U and V at each of the pixels that share their chroma. To read them again for the output's
    chroma is cheaper than to keep RGB in memory."""
    y, uv = planes(frame, width, height)
    return [(y[row::2, column::2], uv[..., 0], uv[..., 1]) for row, column in CORNERS]


def on_nv12(function, size, *frames):
    """Applies function() to each of R, G and B."""

    def compute(*pixels):
        return [function(*values).clamp(max=255) for values in zip(*[to_rgb(*p) for p in pixels])]

    rgb = compute(*[in_pixels(frame, *size) for frame in frames])
    corners = map(compute, *[in_corners(frame, *size) for frame in frames])
    r, g, b = [sum(channel) / 4 for channel in zip(*corners)]
    y = luminance(r, g, b)
    u, v = (b - y) / (2 * (1 - KB) * CHROMA_SCALE), (r - y) / (2 * (1 - KR) * CHROMA_SCALE)
    chroma = torch.stack([to_uint8(u + 128), to_uint8(v + 128)], -1)
    return to_uint8(luminance(*rgb) / LUMA_SCALE + 16), chroma


def add_nv12(job, size, a, b):
    return on_nv12(torch.add, size, a, b)


def gain_nv12(job, size, a):
    return on_nv12(lambda value: value * 1.3, size, a)


def is_green(yuv):
    r, g, b = to_rgb(*yuv)
    return g > 1.3 * torch.maximum(r, b)


def green_screen(job, size, a, b):
    (_, front), (luma, back) = planes(a, *size), planes(b, *size)
    pixels = in_pixels(a, *size)
    share = sum(is_green(yuv).float() for yuv in in_corners(a, *size))[..., None] / 4
    chroma = to_uint8(front * (1 - share) + back * share)
    return torch.where(is_green(pixels), luma, pixels[0]), chroma


def extremes(a, width, height):
    """By rows first, so that both share one pass over the frame."""
    rows = from_uint16(a).view(height, width)
    return rows.amin(1).amin(), rows.amax(1).amax()


def min_max(job, size, a):
    return [value.double() for value in extremes(a, *size)]


def auto_contrast(job, size, a):
    low, high = extremes(a, *size)
    return (to_uint8(255 * (from_uint16(a) - low) / (high - low)),)


def sub_gray16(job, size, a, b):
    return (to_uint16(from_uint16(a) - from_uint16(b)),)


def max_bgrx(job, size, a, b):
    return keep_alpha(a, torch.maximum(a, b).float())


def flat_mean(job, size, a, b, c):
    gain = from_uint16(c) - from_uint16(b)
    return (to_uint16((from_uint16(a) - from_uint16(b)) / gain * gain.mean()),)


def ndvi(job, size, a, b):
    a, b = from_uint16(a), from_uint16(b)
    return ((a - b) / (a + b).clamp(min=1),)


def motion_alarm(job, size, a, before):
    return ((a.short() - before).abs() > 20).float().mean().double(), a


def motion_difference(job, size, a, before):
    return ((a.short() - before).abs() > 12).to(torch.uint8) * 255, a


def planar_float16(job, size, a):
    return ((decode(a, job.inputs[0], size) / 255).half(),)


def tally(samples, levels):
    ones = torch.ones_like(samples, dtype=torch.int32)
    return ones.new_zeros(levels).index_add(0, samples.int(), ones)


def stretched(a):
    values = from_uint16(a)
    counts = tally(values, 65536).cumsum(0)
    low, high = [(counts <= (a.numel() - 1) * q // 100).sum() for q in (1, 99)]
    return 255 * (values - low) / (high - low)


def stretch(job, size, a):
    return (to_uint8(stretched(a)),)


def equalize(job, size, a):
    counts = tally(a, 256).cumsum(0)
    darkest = torch.where(counts > 0, counts, a.numel()).min()
    return (to_uint8((counts - darkest) * 255.0 / (a.numel() - darkest))[a.int()],)


@on_pictures()
def add_rgb(job, a, b):
    return a + b


@on_pictures()
def logo(job, a, b):
    return torch.lerp(a, b[:3], b[3:] / 255)


@on_pictures()
def grey_world(job, a):
    means = a.mean((1, 2), keepdim=True)
    return a * means[1] / means


@on_pictures("float32")
def ndvi_rgb(job, a):
    return (a[:1] - a[2:]) / (a[:1] + a[2:]).clamp(min=1)


def to_srgb(light):
    light = light.clamp(0, 1)
    return 255 * torch.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, 12.92 * light)


@on_pictures()
def linear_light(job, a):
    u = a / 255
    return to_srgb(1.5 * torch.where(u > 0.04045, ((u + 0.055) / 1.055) ** 2.4, u / 12.92))


def times(matrix, rgb):
    return [sum(w * channel for w, channel in zip(row, rgb)) for row in matrix]


def blend_nv12(job, size, a, b):
    return (to_uint8(a * 0.7 + b * 0.3),)


def cross_fade(job, size, a, b, t):
    return to_uint8(torch.lerp(a.float(), b.float(), (t / 2).clamp(max=1))), t + 1 / FRAME_RATE


def flat_number(job, size, a, b, c):
    a, b, c = map(from_uint16, (a, b, c))
    return (to_uint16((a - b) / (c - b) * 30000),)


def master_dark(job, size, a, last, n):
    value = last + (from_uint16(a) - last) / (n + 1)
    return to_uint16(value), value, n + 1


def running_average(job, size, a, last):
    value = last * 0.95 + a * 0.05
    return to_uint8(value), value


def steady_gain(job, size, a, level):
    level = level * 0.9 + luminance(*a.view(-1, 3).float().unbind(1)).mean() * 0.1
    return to_uint8(a * 110.0 / level), level


def thermal(job, size, a, b):
    before, after, fraction = taps(stretched(a), 256)
    palette = b.view(256, 3).float()
    return (to_uint8(torch.lerp(palette[before], palette[after], fraction[:, None])),)


def clahe(job, size, a):
    """Of 8 × 8 whole tiles."""
    (width, height), levels = size, a.view(size[::-1]).long()
    area, rows, columns = width * height // 64, count_to(height, a)[:, None], count_to(width, a)
    entries = (rows // (height // 8) * 8 + columns // (width // 8)) * 256 + levels
    counts = tally(entries.flatten(), 64 * 256).view(64, 256).clamp(max=2 * area // 256)
    excess, ends = area - counts.sum(1, keepdim=True), count_to(256, a)
    rest = excess % 256
    refill = excess // 256 * (ends + 1) + torch.minimum(
        rest, ends // (256 // rest.clamp(min=1)) + 1
    )
    curves = ((counts.cumsum(1) + refill) * (255 / area)).round().view(8, 8, 256)
    top, bottom, down = taps(rows / (height // 8) - 0.5, 8)
    left, right, across = taps(columns / (width // 8) - 0.5, 8)
    upper, lower = [
        torch.lerp(curves[row, left, levels], curves[row, right, levels], across)
        for row in (top, bottom)
    ]
    return (to_uint8(torch.lerp(upper, lower, down)),)


def look(job, size, a, cube):
    """Trilinear, which for this table is the same."""
    table = cube.view(1, *[CUBE_SIDE] * 3, 3).permute(0, 4, 1, 2, 3)
    grid = a.view(1, 1, *size[::-1], 3) * (2 / 255) - 1
    return (to_uint8(255 * interleaved(F.grid_sample(table, grid, align_corners=True)[0, :, 0])),)


@on_pictures("float32")
def normalise_bgrx(job, a):
    channel = count_to(3, a).view(3, 1, 1)
    return (a / 255 - by_channel(channel, [0.62, 0.4, 0.21])) / by_channel(
        channel, [0.13, 0.1, 0.1]
    )
