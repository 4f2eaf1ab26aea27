# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the tests of the cudaops command share. CUDAOPS_COMMAND_DIR is its folder."""

import http.server
import json
import os
import shutil
import signal
import subprocess
import threading
from collections import namedtuple

import launch
from launch import BACKEND, TIMEOUT, np

os.environ["PATH"] = os.environ["CUDAOPS_COMMAND_DIR"] + os.pathsep + os.environ["PATH"]
# A shell has its background jobs ignore Ctrl-C, and the command would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
os.environ.pop("DISPLAY", None)
os.environ.pop("WAYLAND_DISPLAY", None)
# A log, such as the leak tracer's, would count as the command's own messages.
os.environ.pop("GST_DEBUG", None)

COMMAND = ["cudaops", "--backend=" + BACKEND]
Result = namedtuple("Result", "status out err")


def run(command, **options):
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, timeout=TIMEOUT, **options
    )
    return Result(done.returncode, done.stdout, done.stderr.decode(errors="replace"))


def read(name):
    with open(name, "rb") as file:
        return file.read()


def write(name, data):
    with open(name, "wb") as file:
        file.write(data)


class Case(launch.Case):
    def cudaops(self, *arguments, **options):
        """What a run with no complaint prints."""
        result = run(COMMAND + list(arguments), **options)
        self.assertEqual((result.status, result.err), (0, ""), arguments)
        return result.out

    def refusal(self, *arguments, status=1, **options):
        """The message of a run that fails, and leaves the folder as it was."""
        before = sorted(os.listdir("."))
        result = run(COMMAND + list(arguments), **options)
        self.assertEqual((result.status, result.out), (status, b""), result.err)
        self.assertEqual(sorted(os.listdir(".")), before)
        return result.err

    def both_ways(self, *arguments, compare=read):
        """Runs it, and then the line that it prints. The last argument is the output."""
        self.cudaops(*arguments)
        direct = compare(arguments[-1])
        os.remove(arguments[-1])
        line = self.cudaops("--print-pipeline", *arguments)
        self.assertFalse(os.path.exists(arguments[-1]))
        result = run([b"sh", b"-c", line])
        self.assertEqual(result.status, 0, (line, result))
        np.testing.assert_array_equal(compare(arguments[-1]), direct)

    def only(self, *plugins):
        """An environment in which GStreamer has no others."""
        os.mkdir("plugins")
        for name in ("coreelements", "typefindfunctions") + plugins:
            text = subprocess.check_output(["gst-inspect-1.0", "--plugin", name]).decode()
            path = text.split("Filename")[1].split()[0]
            os.symlink(path, "plugins/" + os.path.basename(path))
        return dict(
            os.environ,
            GST_PLUGIN_PATH="",
            GST_PLUGIN_SYSTEM_PATH_1_0="plugins",
            GST_REGISTRY="plugins/registry",
        )

    def serve(self):
        """The URI of the test's folder, on a server of its own."""
        self.need("souphttpsrc")

        class Handler(http.server.SimpleHTTPRequestHandler):
            def log_message(self, *arguments):
                pass

        server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return "http://127.0.0.1:{}/".format(server.server_port)

    def ffmpeg(self, arguments):
        if not shutil.which("ffmpeg"):
            print("SKIP: {} needs FFmpeg".format(self.id()))
            self.skipTest("FFmpeg")
        return subprocess.check_output(
            ["ffmpeg", "-nostdin", "-v", "error", "-y"] + arguments.split()
        )

    def streams(self, name):
        command = ["ffprobe", "-v", "error", "-show_streams", "-of", "json", name]
        return json.loads(subprocess.check_output(command).decode())["streams"]

    def pixels(self, name, pixel_format="rgb24"):
        """Each frame as FFmpeg shows it, in one row."""
        flags = "-fps_mode passthrough -sws_flags accurate_rnd+full_chroma_int"
        data = self.ffmpeg("-i {} {} -pix_fmt {} -f rawvideo -".format(name, flags, pixel_format))
        return np.frombuffer(data, "u1").astype(int)
