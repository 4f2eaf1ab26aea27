#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Checks that the camera example keeps a Jetson's frames off the CPU, and changes their gain."""

import signal
import subprocess
import sys

FRAME_BYTES = 1280 * 720 * 3 // 2
MOST_FRAMES = 100
SINK = "nvv4l2h264enc ! video/x-raw ! fdsink sync=false"

if b" 1.14" in subprocess.check_output(["gst-launch-1.0", "--gst-version"]):
    print("With JetPack 4's GStreamer the example goes through system memory.")
    sys.exit(77)

with subprocess.Popen([sys.argv[1], SINK], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as app:
    # The test pattern starts with a white pixel, which the gain turns grey.
    greys = set()
    for _ in range(MOST_FRAMES):
        greys.update(app.stdout.read(FRAME_BYTES)[:1])
        if len(greys) == 2:
            break
    app.send_signal(signal.SIGINT)
    app.stdout.read()
    log = app.stderr.read().decode()

assert app.returncode == 0, log
assert len(greys) == 2 and all(16 + 0.19 * 219 <= grey <= 235 for grey in greys), greys
for count in "staged", "uploaded", "downloaded":
    assert f"bytes-{count}=(guint64)0," in log, log
