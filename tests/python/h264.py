# SPDX-License-Identifier: LGPL-2.1-or-later
"""Lossless H.264, in the syntax that tests/support/h264.c explains."""

import re

import numpy as np

I_PCM = 25


def golomb(*values):
    return "".join(f"{value + 1:0{2 * (value + 1).bit_length() - 1}b}" for value in values)


def aligned(bits):
    bits += "0" * (-len(bits) % 8)
    return int(bits, 2).to_bytes(len(bits) // 8, "big")


def nal(kind, payload):
    return b"\0\0\0\1" + bytes([0x60 | kind]) + re.sub(b"\0\0(?=[\0-\3])", b"\0\0\3", payload)


def blocks(plane, side):
    """A row for each macroblock."""
    return plane.reshape(-1, side, plane.shape[1] // side, side).swapaxes(1, 2).reshape(-1, side**2)


def encode(planes, index):
    """An access unit that decodes to these Y, U and V of 4:2:0, whose size is whole macroblocks."""
    rows, columns = (side // 16 for side in planes[0].shape)
    sps = bytes([66, 0xC0, 41]) + aligned(
        golomb(0, 0, 2, 1) + "0" + golomb(columns - 1, rows - 1) + "11001"
    )
    pps = aligned(golomb(0, 0) + "00" + golomb(0, 0, 0) + "000" + golomb(0, 0, 0) + "1001")
    header = golomb(0, 7, 0) + "0000" + golomb(index % 2) + "00" + golomb(0, 1)
    samples = np.hstack([blocks(plane, side) for plane, side in zip(planes, (16, 8, 8))])
    data = aligned(golomb(I_PCM)).join(row.tobytes() for row in samples)
    return nal(7, sps) + nal(8, pps) + nal(5, aligned(header + golomb(I_PCM)) + data + b"\x80")
