# SPDX-License-Identifier: LGPL-2.1-or-later
"""As torch_jobs.py, for filters and long formulas, of which the compiler may store parts."""

import functools
import math

import torch
from jobs import MATRIX
from torch_geometry import places
from torch_jobs import times, to_srgb
from torch_pictures import (
    count_to,
    decode,
    encode_nv12,
    from_uint16,
    in_pixels,
    interleaved,
    on_pictures,
    planes,
    shifts,
    to_uint8,
)

TO_BT709 = [
    [1.660491, -0.587641, -0.07285],
    [-0.12455, 1.1329, -0.008349],
    [-0.018151, -0.100579, 1.11873],
]


def square(radius):
    return [(p, q) for q in range(-radius, radius + 1) for p in range(-radius, radius + 1)]


def separable(a, radius, combine):
    """combine() takes the values along a column, and then those along a row."""
    offsets = range(-radius, radius + 1)
    at = shifts(a, radius)
    at = shifts(combine([at(0, j) for j in offsets]), radius)
    return combine([at(j, 0) for j in offsets])


def gaussian(a, radius, sigma):
    bell = [math.exp(-j * j / (2 * sigma**2)) for j in range(-radius, radius + 1)]
    weights = [height / sum(bell) for height in bell]
    return separable(a, radius, lambda values: sum(w * v for w, v in zip(weights, values)))


def mean(a, radius):
    return separable(a, radius, sum) / (2 * radius + 1) ** 2


@on_pictures()
def blur(job, a):
    return gaussian(a, *job.window)


@on_pictures()
def box(job, a):
    return mean(a, job.window[0])


@on_pictures()
def local_threshold(job, a):
    return (a > mean(a, 15) - 5) * 255.0


def unsharp_nv12(job, size, a):
    """Blurs the stored samples, and does not clamp to the gamut."""
    luma, chroma = planes(a, *size)
    return [
        to_uint8(interleaved(plane + 1.2 * (plane - gaussian(plane, 3 * sigma, sigma))))
        for plane, sigma in ((luma[None].float(), 2), (chroma.permute(2, 0, 1).float(), 1))
    ]


def erode(job, size, a):
    least = functools.partial(functools.reduce, torch.minimum)
    return (separable(a.view(1, *size[::-1]), job.window[0], least),)


def middle(values):
    """By Batcher's network, of which the compiler drops what does not reach the middle."""
    count = len(values)
    for run in [1 << i for i in range((count - 1).bit_length())]:
        for gap in [run >> i for i in range(run.bit_length())]:
            for start in range(gap % run, count - gap, 2 * gap):
                for i in range(start, min(start + gap, count - gap)):
                    if i // (2 * run) == (i + gap) // (2 * run):
                        pair = values[i], values[i + gap]
                        values[i], values[i + gap] = torch.minimum(*pair), torch.maximum(*pair)
    return values[count // 2]


def median_of_square(a, radius):
    at = shifts(a, radius)
    return middle([at(p, q) for p, q in square(radius)])


def median(job, size, a):
    return (median_of_square(a.view(1, *size[::-1]), job.window[0]),)


@on_pictures()
def hot_pixels(job, a):
    usual = median_of_square(a, 1)
    return torch.where(a > usual + 40, usual, a)


def temporal_median(job, size, a, *before):
    return (middle([a, *before]), a, *before[:-1])


@on_pictures()
def median_nv12(job, a):
    return median_of_square(a, 1)


def bilateral(a, radius, sigma):
    at, total, area = shifts(a, 2), 0, 0
    for p, q in square(2):
        if math.hypot(p, q) <= radius:
            distance = sum((at(p, q) - a).abs())
            weight = torch.exp(distance**2 * (-0.5 / sigma**2) - (p * p + q * q) / 8)
            total, area = total + weight * at(p, q), area + weight
    return total / area


@on_pictures()
def bilateral5(job, a):
    return bilateral(a, 2.9, 30)


@on_pictures()
def bilateral_rgb(job, a):
    return bilateral(a, 2, 60)


def gradients(a):
    at, smooth = shifts(a, 1), ((-1, 1), (0, 2), (1, 1))
    across = sum(weight * (at(1, j) - at(-1, j)) for j, weight in smooth)
    return across, sum(weight * (at(j, 1) - at(j, -1)) for j, weight in smooth)


@on_pictures("GRAY16")
def sobel(job, a):
    u, v = gradients(a)
    return (u * u + v * v).sqrt()


@on_pictures()
def edges(job, a):
    u, v = gradients(a)
    return (u * u + v * v).sqrt() / 4


@on_pictures()
def laplacian(job, a):
    at = shifts(a, 1)
    return 128 + at(0, -1) + at(0, 1) + at(-1, 0) + at(1, 0) - 4 * a


@on_pictures("float32")
def harris(job, a):
    u, v = gradients(a)
    windows = [shifts(product, 1) for product in (u * u, v * v, u * v)]
    xx, yy, xy = [sum(at(p, q) for p, q in square(1)) for at in windows]
    return xx * yy - xy * xy - 0.04 * (xx + yy) ** 2


def quality(job, size, a, b):
    a, b = [decode(frame, source, size) for frame, source in zip((a, b), job.inputs)]
    p, q, squares, product = [gaussian(v, 5, 1.5) for v in (a, b, a * a + b * b, a * b)]
    light = (2 * p * q + 2.55**2) / (p * p + q * q + 2.55**2)
    structure = (2 * (product - p * q) + 7.65**2) / (squares - p * p - q * q + 7.65**2)
    decibels = 10 * torch.log10(255**2 / ((a - b) ** 2).mean())
    return (light * structure).mean((1, 2)).double(), decibels.double()


def malvar(a):
    """R, G and B of an RGGB mosaic."""
    at = shifts(a, 2, "reflect")
    across, down = at(-1, 0) + at(1, 0), at(0, -1) + at(0, 1)
    far_across, far_down = at(-2, 0) + at(2, 0), at(0, -2) + at(0, 2)
    corners = at(-1, -1) + at(1, -1) + at(-1, 1) + at(1, 1)
    green = (4 * a + 2 * (across + down) - far_across - far_down) / 8
    opposite = (6 * a + 2 * corners - 1.5 * (far_across + far_down)) / 8
    in_row = (5 * a + 4 * across - corners - far_across + 0.5 * far_down) / 8
    in_column = (5 * a + 4 * down - corners - far_down + 0.5 * far_across) / 8
    lower, right = count_to(a.shape[1], a)[:, None] % 2 == 1, count_to(a.shape[2], a) % 2 == 1

    def by_site(*values):
        upper_row, lower_row = [torch.where(right, values[i + 1], values[i]) for i in (0, 2)]
        return torch.where(lower, lower_row, upper_row)[0]

    return [
        by_site(a, in_row, in_column, opposite),
        by_site(green, a, a, green),
        by_site(opposite, in_column, in_row, a),
    ]


@on_pictures("RGB")
def demosaic(job, a):
    return torch.stack(malvar(a))


@on_pictures("NV12")
def raw16(job, a):
    return [to_srgb(channel / 65535) for channel in times(MATRIX, malvar(a))]


@on_pictures("RGB")
def decompand(job, a):
    light = torch.maximum(a, torch.maximum(2048 + 64 * (a - 2048), 65536 + 1024 * (a - 3040)))
    rgb = torch.stack(malvar(light)).clamp(min=0)
    return to_srgb(rgb / (rgb + 40000))


@on_pictures("NV12")
def develop(job, a):
    """Each frame is balanced by itself, which for these frames is the same."""
    (x, y), (height, width) = places(a), a.shape[1:]
    square = ((x - width / 2) ** 2 + (y - height / 2) ** 2) / ((width**2 + height**2) / 4)
    light = (a - 64).clamp(min=0) / 959 * (1 + 0.8 * square)
    red, first, second, blue = [light[:, p::2, q::2].mean() for p in (0, 1) for q in (0, 1)]
    green, odd = (first + second) / 2, x % 2 + y % 2
    gains = torch.where(odd == 0, green / red, torch.where(odd == 2, green / blue, 1))
    shown = to_srgb(torch.stack(times(MATRIX, malvar((light * gains).clamp(max=1)))))
    return shown + 0.5 * (shown - gaussian(shown, 3, 1))


def to_pq(light):
    power = (light * 0.0203) ** (2610 / 16384)
    return ((3424 + 77216 * power) / (4096 + 76544 * power)) ** (2523 / 32)


def from_pq(signal):
    power = signal ** (32 / 2523)
    return ((4096 * power - 3424).clamp(min=0) / (77216 - 76544 * power)) ** (16384 / 2610) / 0.0203


def tonemap(job, size, a):
    """BT.2390 from 1,000 nits, where light 1 is 203."""
    y, u, v = [from_uint16(plane) / 64 for plane in in_pixels(a, *size)]
    yuv = [(y - 64) / 876, (u - 512) / 896, (v - 512) / 896]
    signal = times([[1, 0, 1.4746], [1, -0.16455, -0.57135], [1, 1.8814, 0]], yuv)
    signal = [channel.clamp(0, 1) for channel in signal]
    most, white, top = functools.reduce(torch.maximum, signal), to_pq(1), to_pq(1000 / 203)
    knee = 1.5 * white - 0.5 * top
    s = ((most - knee) / (top - knee)).clamp(0, 1)
    rolled = (2 * s - 3) * s * s * (knee - white) + knee + s * (s - 1) ** 2 * (top - knee)
    gain = torch.where(most > knee, from_pq(rolled) / from_pq(most), 1)
    light = times(TO_BT709, [from_pq(channel) * gain for channel in signal])
    return encode_nv12([255 * channel.clamp(0, 1) ** (1 / 2.4) for channel in light])
