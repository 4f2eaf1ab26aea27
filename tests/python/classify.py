# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs examples/classify.py, and compares what it prints with the same steps in PyTorch."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

try:
    import timm
    import torch
except ImportError:
    print("SKIP: the classification example needs PyTorch and timm")
    sys.exit(77)

EXAMPLE = Path(os.environ["CUDAOPS_SOURCE_DIR"]) / "examples" / "classify.py"
PATTERNS = ["smpte", "checkers-8", "circular", "ball"]
WIDTH, HEIGHT = 600, 448  # half of this is 300 x 224, which a crop cuts at whole pixels


def launch(pipeline, **options):
    command = ["gst-launch-1.0", "-q", *pipeline.split()]
    return subprocess.check_output(command, timeout=120, **options)


def make_video(folder):
    """Returns the file and its frames."""
    caps = f"video/x-raw,format=RGB,width={WIDTH},height={HEIGHT}"
    data = b"".join(
        launch(f"videotestsrc num-buffers=1 pattern={name} ! {caps} ! fdsink") for name in PATTERNS
    )
    launch(
        f"fdsrc ! rawvideoparse format=rgb width={WIDTH} height={HEIGHT} ! pngenc ! qtmux "
        f"! filesink location={folder}/video.mov",
        input=data,
    )
    frames = torch.frombuffer(bytearray(data), dtype=torch.uint8).reshape(-1, HEIGHT, WIDTH, 3)
    return f"{folder}/video.mov", frames


def classify(frames):
    images = torch.nn.functional.interpolate(
        frames.permute(0, 3, 1, 2) / 255, scale_factor=0.5, mode="bilinear"
    )[..., 38:262]
    mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    with torch.inference_mode():
        return model((images - mean) / deviation).softmax(1).max(1)


def main():
    with tempfile.TemporaryDirectory() as folder:
        video, frames = make_video(folder)
        output = subprocess.check_output([sys.executable, EXAMPLE, video], text=True)
    print(output)

    rows = [line.split("\t") for line in output.splitlines()]
    probabilities, labels = classify(frames)
    classes = timm.data.ImageNetInfo()
    assert [row[2] for row in rows] == [classes.index_to_description(int(i)) for i in labels]
    assert (torch.tensor([float(row[1]) for row in rows]) - probabilities).abs().max() < 0.005


main()
