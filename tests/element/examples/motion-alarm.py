#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Checks that the motion alarm rings when a quarter of the picture changes, and not for noise."""

import subprocess
import sys

SOURCE = "fdsrc ! rawvideoparse format=gray8 width=8 height=8 framerate=2/1"
STILL, NOISY, CHANGED = bytes([100] * 64), bytes([110] * 64), bytes([200] * 16 + [100] * 48)

frames = [STILL, NOISY, STILL, CHANGED, STILL, STILL, STILL, STILL]
lines = subprocess.check_output([sys.argv[1], SOURCE], input=b"".join(frames)).decode().splitlines()
assert lines == ["0:00:01.500000000 motion in 25.0%", "0:00:03.000000000 quiet"], lines

assert b"motion" in subprocess.check_output([sys.argv[1]]), "the test source's ball went unseen"
