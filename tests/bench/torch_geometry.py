# SPDX-License-Identifier: LGPL-2.1-or-later
"""As torch_jobs.py, for jobs that resize and warp."""

import torch
import torch.nn.functional as F
from jobs import CLASSIFIER, CROP, CROPS, HOMOGRAPHY, MODEL, boxes
from streams import CLASSES
from torch_jobs import by_channel, normalise
from torch_pictures import (
    count_to,
    gather,
    interleaved,
    on_pictures,
    planes,
    to_rgb,
    to_uint8,
)

INVERSE_HOMOGRAPHY = torch.tensor(HOMOGRAPHY, dtype=torch.float64).inverse().tolist()


def interpolate(plane, rows, columns):
    return gather(plane, rows[:, None], columns)


def model_input(job, size, a):
    """Resizes each plane, with chroma where MPEG-2 has it, and converts the result."""
    width, height = size
    luma, chroma = planes(a, *size)
    channel = count_to(3, a).view(3, 1, 1)
    rows, columns = [(count_to(MODEL, a) + 0.5) * (side / MODEL) - 0.5 for side in size[::-1]]
    # At an odd ratio the places are whole, and chroma moves with its pixel.
    sites = [
        (places / 2).floor() if side / MODEL % 2 == 1 else (places - site) / 2
        for places, side, site in ((rows, height, 0.5), (columns, width, 0))
    ]
    u, v = [interpolate(chroma[..., i], *sites) for i in (0, 1)]
    return (
        normalise(by_channel(channel, to_rgb(interpolate(luma, rows, columns), u, v)), channel),
    )


def classifier_input(job, size, a):
    """Resizes each plane, which is half the work of resizing RGB."""
    luma, chroma = planes(a, *size)
    (y,), (u, v) = [
        F.interpolate(
            plane[None].float(), (CLASSIFIER, CLASSIFIER), mode="bilinear", antialias=True
        )[0]
        for plane in (luma[None], chroma.permute(2, 0, 1))
    ]
    channel = count_to(3, a).view(3, 1, 1)
    return (normalise(by_channel(channel, to_rgb(y, u, v)), channel),)


def crops(job, size, a):
    """One gather for all boxes. Those are on the device already, as a detector may leave them."""
    luma, chroma = planes(a, *size)
    corners = torch.tensor(boxes(CROPS, *size), dtype=torch.float32, device=a.device)
    left, top, across, down = corners.view(CROPS, 4, 1, 1, 1).unbind(1)
    centres = count_to(CROP, a) + 0.5
    columns = left + torch.minimum((centres * (across / CROP) - 0.5).clamp(min=0), across - 1)
    rows = top + torch.minimum((centres[:, None] * (down / CROP) - 0.5).clamp(min=0), down - 1)
    u, v = [gather(chroma[..., i], (rows - 0.5) / 2, columns / 2) for i in (0, 1)]
    channel = count_to(3, a).view(3, 1, 1)
    return (normalise(by_channel(channel, to_rgb(gather(luma, rows, columns), u, v)), channel),)


def transpose(job, size, a):
    """Of whole pixels, which the check then takes as bytes."""
    return (a.view(torch.int32).view(size[::-1]).t().contiguous(),)


def enlarge(job, size, a):
    return by_planes(a, size, lambda plane: F.interpolate(plane[None], None, 2.0, "bilinear")[0])


def warp(picture, columns, rows):
    """Black beyond the edges."""
    height, width = picture.shape[1:]
    grid = torch.stack([columns * (2 / (width - 1)) - 1, rows * (2 / (height - 1)) - 1], -1)
    return F.grid_sample(picture[None], grid[None], align_corners=True)[0]


def places(picture):
    height, width = picture.shape[1:]
    return count_to(width, picture).float(), count_to(height, picture).float()[:, None]


def bend(a):
    (x, y), (height, width) = places(a), a.shape[1:]
    u, v = x - (width - 1) / 2, y - (height - 1) / 2
    growth = -0.2 * (u * u + v * v) / width**2
    return warp(a, x + u * growth, y + v * growth)


@on_pictures()
def lens(job, a):
    return bend(a)


@on_pictures()
def remap(job, a, b, c):
    return gather(a[0], c, b)


@on_pictures()
def perspective(job, a):
    x, y = places(a)
    u, v, w = [p * x + q * y + r for p, q, r in INVERSE_HOMOGRAPHY]
    return warp(a, u / w, v / w)


@on_pictures()
def undistort(job, a):
    (x, y), (height, width) = places(a), a.shape[1:]
    u, v = x - (width - 1) / 2, y - (height - 1) / 2
    square = (u * u + v * v) / width**2
    growth = square * (-0.555 + square * (0.399 - 0.176 * square))
    return warp(a, x + u * growth, y + v * growth)


def by_planes(a, size, function):
    """Applies function() to the stored samples of NV12, as pictures."""
    luma, chroma = planes(a, *size)
    return [
        to_uint8(interleaved(function(plane.float())))
        for plane in (luma[None], chroma.permute(2, 0, 1))
    ]


def lens_nv12(job, size, a):
    return by_planes(a, size, bend)


def flip_nv12(job, size, a):
    return [plane.flip(1) for plane in planes(a, *size)]


def resize_nv12(job, size, a):
    scale = 1280 / size[0]
    return by_planes(a, size, lambda plane: F.interpolate(plane[None], None, scale, "bilinear")[0])


def classes(job, size, a, scores, colours):
    small = scores.view(1, *job.inputs[1].size[::-1], CLASSES).permute(0, 3, 1, 2)
    best = F.interpolate(small, size[::-1], mode="bilinear")[0].argmax(0)
    return (to_uint8((a.view(*best.shape, 3).float() + colours.view(CLASSES, 3)[best]) / 2),)
