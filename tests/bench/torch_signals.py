# SPDX-License-Identifier: LGPL-2.1-or-later
"""As torch_jobs.py, for jobs on audio and raw samples."""

import math

import torch
import torch.nn.functional as F
from jobs import TAPS
from streams import AUDIO_RATE
from torch_pictures import (
    count_to,
)


def mul_float32(job, size, a, b):
    return (a * b,)


def div_float32(job, size, a, b):
    return (a / b,)


def iq(job, size, a, b):
    """The compiler does not fuse complex tensors."""
    (p, q), (r, s) = a.view(-1, 2).unbind(1), b.view(-1, 2).unbind(1)
    return (torch.stack([p * r - q * s, p * s + q * r], 1),)


def check(job, size, a, b):
    return (a - b).abs().max().double(), (a != b).sum().double()


def mix(job, size, a, b, c):
    return ((a.float() + b + c) / 32768,)


def audio_fade(job, size, a, b, start):
    t = start + count_to(a.numel(), a) // 2 / AUDIO_RATE
    value = torch.lerp(a.float(), b.float(), (t / 2).clamp(max=1))
    return value.round().short(), start + a.numel() / 2 / AUDIO_RATE


def swap(job, size, a):
    return (a.view(-1, 2).flip(1),)


def rms(job, size, a):
    """Of each window, though only the last is checked."""
    windows = a.view(-1, 1600, 2) / 32768
    return (windows * windows).mean(1).sqrt()[-1].double(), windows.abs().amax(1)[-1].double()


def fir(samples, weights, decimation):
    return F.conv1d(samples[None, None], weights.flip(0)[None, None], stride=decimation).flatten()


def low_pass(job, size, a, b, before):
    return fir(torch.cat([before[1 - TAPS :], a]).float(), b, 2).round().short(), a


def fm_radio(job, size, a, b, before):
    pairs = (torch.cat([before[-2 * TAPS :], a]) - 127.5).view(-1, 2)
    (p, q), (r, s) = pairs[1:].unbind(1), pairs[:-1].unbind(1)
    return fir(torch.atan2(q * r - p * s, p * r + q * s) / math.pi, b, 5), a


def delay_and_sum(job, size, a, before):
    samples, count = torch.cat([before[-45 * 16 :], a]).view(-1, 16), a.numel() // 16
    total = sum(samples[45 - 3 * channel :, channel][:count].float() for channel in range(16))
    return (total / 16).round().short(), a
