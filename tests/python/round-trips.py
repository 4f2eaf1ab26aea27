# SPDX-License-Identifier: LGPL-2.1-or-later
"""Frames go from PyTorch through cudaexpr and back, on a stream of PyTorch's, while it captures
CUDA graphs. CUDAOPS_TEST_FRAMES says how many."""

import collections
import os
import sys
import unittest

import gi

import cudaops

try:
    import torch
except ImportError:
    torch = None

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402 (the version must be chosen first)

BACKEND = os.environ.get("CUDAOPS_TEST_BACKEND", "cpu")
FRAMES = int(os.environ.get("CUDAOPS_TEST_FRAMES", "5000"))
SHAPE = (120, 160, 3)
IN_FLIGHT = 4
FRAMES_PER_CAPTURE = 250
# A tensor that is used without a wait for its stream is then still unwritten.
FRAMES_PER_DELAY, DELAY_CYCLES = 7, 400_000
TIMEOUT = 60 * Gst.SECOND
FLAT_BYTES = 8 << 20

ROUND_TRIP = """
    appsrc name=in ! cudaexpr name=op backend=cuda expr="2 * a + 1" output-memory=device
    ! appsink name=out sync=false enable-last-sample=false
"""
# It calls the driver, with host memory too, throughout every capture.
BYSTANDER = """
    videotestsrc ! video/x-raw,format=GRAY8,width=320,height=240
    ! cudaexpr name=op backend=cuda expr="255 - a" ! fakesink
"""


def memory_in_use():
    """The bytes on the host and on the device."""
    torch.cuda.synchronize()
    torch.cuda.empty_cache()
    with open("/proc/self/statm") as statm:
        resident = int(statm.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    free, total = torch.cuda.mem_get_info()
    return resident, total - free


def stat(pipeline, field):
    return pipeline.get_by_name("op").get_property("stats").get_value(field)


class RoundTrips(unittest.TestCase):
    def play(self, description):
        pipeline = Gst.parse_launch(description)
        self.addCleanup(pipeline.set_state, Gst.State.NULL)
        pipeline.set_state(Gst.State.PLAYING)
        return pipeline

    def assert_no_error(self, pipeline):
        message = pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR)
        self.assertIsNone(message and message.parse_error())

    def send(self, index):
        if index % FRAMES_PER_DELAY == 0:
            torch.cuda._sleep(DELAY_CYCLES)
        buffer = cudaops.buffer(self.ramp + index, stream=torch.cuda.current_stream().cuda_stream)
        self.pipeline.get_by_name("in").emit("push-buffer", buffer)
        self.sent.append(index)

    def receive(self):
        """The comparison stays on the stream, so the host waits for nothing."""
        sample = self.pipeline.get_by_name("out").emit("try-pull-sample", TIMEOUT)
        if sample is None:
            self.assert_no_error(self.pipeline)
        found = torch.from_dlpack(cudaops.tensor(sample))
        self.wrong += (found != 2 * (self.ramp + self.sent.popleft()) + 1).sum()
        return found

    def capture(self, tensor):
        """Returns the graph, which has been replayed."""
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            result = tensor
            for _ in range(20):
                result = result + 1
        graph.replay()
        self.wrong += (result != tensor + 20).sum()
        return graph

    def pass_frames(self, indices):
        for index in indices:
            self.send(index)
            if len(self.sent) > IN_FLIGHT:
                tensor = self.receive()
                if index % FRAMES_PER_CAPTURE == IN_FLIGHT:
                    self.graph = self.capture(tensor)
        while self.sent:
            self.receive()

    def test_values_are_right_and_memory_is_flat(self):
        bystander = self.play(BYSTANDER)
        self.pipeline = self.play(ROUND_TRIP)
        self.sent = collections.deque()

        with torch.cuda.stream(torch.cuda.Stream()):
            # Whole numbers, so that every sum is exact.
            self.ramp = torch.randperm(torch.Size(SHAPE).numel()).reshape(SHAPE).float().cuda()
            self.wrong = torch.zeros((), dtype=torch.int64, device="cuda")
            self.pipeline.get_by_name("in").set_property("caps", cudaops.caps(self.ramp))

            self.pass_frames(range(FRAMES // 10))
            before, passed = memory_in_use(), stat(bystander, "buffers")
            self.pass_frames(range(FRAMES // 10, FRAMES))
            growth = [now - then for now, then in zip(memory_in_use(), before)]
            self.assertEqual(int(self.wrong), 0)

        print(f"{FRAMES} frames; host and device memory grew by {growth} bytes")
        self.assertLess(max(growth), FLAT_BYTES)
        self.assert_no_error(bystander)
        self.assertGreater(stat(bystander, "buffers") - passed, FRAMES // FRAMES_PER_CAPTURE)
        self.assertEqual(stat(self.pipeline, "buffers"), FRAMES)
        for field in ("bytes-staged", "bytes-uploaded", "bytes-downloaded"):
            self.assertEqual(stat(self.pipeline, field), 0, field)


if __name__ == "__main__":
    if BACKEND != "cuda" or not (torch and torch.cuda.is_available()):
        print("SKIP: the round trips need CUDAOPS_TEST_BACKEND=cuda and PyTorch with a GPU")
        sys.exit(77)
    Gst.init(None)
    unittest.main()
