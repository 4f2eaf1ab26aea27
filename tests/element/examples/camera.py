#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Checks that the camera example changes its gain while playing, and ends cleanly on Ctrl-C."""

import signal
import subprocess
import sys

FRAME_BYTES = 1280 * 720 * 4
MOST_FRAMES = 300

if (
    subprocess.call(["gst-inspect-1.0", "--exists", "--atleast-version=0.0", "nvarguscamerasrc"])
    == 0
):
    print("The example would use this board's camera, whose picture is unknown.")
    sys.exit(77)

with subprocess.Popen([sys.argv[1], "fdsink sync=false"], stdout=subprocess.PIPE) as camera:
    # The test pattern starts with a white pixel, which the gain turns grey.
    greys = set()
    for _ in range(MOST_FRAMES):
        red, green, blue, alpha = camera.stdout.read(FRAME_BYTES)[:4]
        assert red == green == blue >= 0.2 * 255 and alpha == 255, (red, green, blue, alpha)
        greys.add(red)
        if len(greys) == 3:
            break
    camera.send_signal(signal.SIGINT)
    rest = camera.stdout.read()

assert len(greys) == 3, f"the gain did not change: {greys}"
assert len(rest) % FRAME_BYTES == 0, "the last frame was cut short"
assert camera.returncode == 0, camera.returncode
