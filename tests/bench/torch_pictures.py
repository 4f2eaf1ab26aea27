# SPDX-License-Identifier: LGPL-2.1-or-later
"""From the bytes of a frame to a picture of floats, C × H × W, and back, for torch.compile to fuse
with a job."""

import torch
import torch.nn.functional as F

KR, KB = 0.2126, 0.0722
KG = 1 - KR - KB
LUMA_SCALE, CHROMA_SCALE = 255 / 219, 255 / 224


def to_uint8(value):
    return value.clamp(0, 255).round().to(torch.uint8)


# PyTorch has few operations on uint16, so such samples travel as int16.
def from_uint16(frame):
    return (frame.int() & 0xFFFF).float()


def to_uint16(value):
    return value.clamp(0, 65535).round().int().to(torch.int16)


def count_to(end, like):
    return torch.arange(end, device=like.device)


def planes(nv12, width, height):
    luma, chroma = nv12.split([width * height, width * height // 2])
    return luma.view(height, width), chroma.view(height // 2, width // 2, 2)


def to_rgb(y, u, v):
    y = (y.float() - 16) * LUMA_SCALE
    blue = (u.float() - 128) * (2 * (1 - KB) * CHROMA_SCALE)
    red = (v.float() - 128) * (2 * (1 - KR) * CHROMA_SCALE)
    green = -blue * (KB / KG) - red * (KR / KG)
    return [(y + colour).clamp(0, 255) for colour in (red, green, blue)]


def luminance(r, g, b):
    return r * KR + g * KG + b * KB


def in_pixels(frame, width, height):
    """Y, U and V at each pixel."""
    y, uv = planes(frame, width, height)
    rows, columns = count_to(height, frame)[:, None] // 2, count_to(width, frame) // 2
    return y, uv[rows, columns, 0], uv[rows, columns, 1]


def taps(place, length):
    """The samples on both sides of each place, and the fraction."""
    place = place.clamp(0, length - 1)
    before = place.floor()
    return before.long(), (before.long() + 1).clamp(max=length - 1), place - before


def gather(plane, rows, columns):
    """At places whose coordinates broadcast."""
    top, bottom, down = taps(rows, plane.shape[0])
    left, right, across = taps(columns, plane.shape[1])
    upper, lower = [
        torch.lerp(plane[y, left].float(), plane[y, right].float(), across) for y in (top, bottom)
    ]
    return torch.lerp(upper, lower, down)


def shifts(picture, radius, mode="replicate"):
    """A function from (p, q) to the picture, read so far to the right and down."""
    padded, (height, width) = F.pad(picture, (radius,) * 4, mode), picture.shape[1:]
    return lambda p, q: padded[:, radius + q :][:, :height, radius + p :][:, :, :width]


def decode(frame, source, size):
    width, height = source.size or size
    values = from_uint16(frame) if frame.dtype == torch.int16 else frame.float()
    if source.format == "NV12":
        return torch.stack(to_rgb(*in_pixels(frame, width, height)))
    picture = values.view(height, width, -1).permute(2, 0, 1)
    return picture[:3].flip(0) if source.format == "BGRx" else picture


def interleaved(picture):
    return picture.permute(1, 2, 0).contiguous()


def encode_nv12(rgb):
    rgb = [channel.clamp(0, 255) for channel in rgb]
    r, g, b = [sum(one[p::2, q::2] for p in (0, 1) for q in (0, 1)) / 4 for one in rgb]
    y = luminance(r, g, b)
    u, v = (b - y) / (2 * (1 - KB) * CHROMA_SCALE), (r - y) / (2 * (1 - KR) * CHROMA_SCALE)
    return to_uint8(luminance(*rgb) / LUMA_SCALE + 16), to_uint8(torch.stack([u, v], -1) + 128)


def encode(picture, kind, first):
    """Returns the planes. Padding bytes are those of the `first` input."""
    if kind == "NV12":
        return encode_nv12(picture)
    if kind == "BGRx":
        padding = first.view(*picture.shape[1:], 4)[..., 3:]
        return (torch.cat([to_uint8(interleaved(picture.flip(0))), padding], -1),)
    convert = {"GRAY16": to_uint16, "float32": torch.Tensor.float}.get(kind, to_uint8)
    return (convert(interleaved(picture)),)


def on_pictures(kind=None):
    """Makes a job of function(job, picture...), whose result has the format of its first input, or
    else this `kind`."""

    def wrap(function):
        def run(job, size, *frames):
            pictures = [decode(frame, source, size) for frame, source in zip(frames, job.inputs)]
            return encode(function(job, *pictures), kind or job.inputs[0].format, frames[0])

        return run

    return wrap
