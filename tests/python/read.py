# SPDX-License-Identifier: LGPL-2.1-or-later
"""cudaops.read() on lossless films of known frames. Nothing here calls Gst.init()."""

import importlib.util
import os
import pathlib
import shutil
import signal
import struct
import subprocess
import sys
import tempfile
import threading
import unittest

import numpy as np

import cudaops

BACKEND = os.environ.get("CUDAOPS_TEST_BACKEND", "cpu")
# GStreamer pads rows of this width.
FRAMES = np.random.RandomState(1).randint(0, 256, (25, 16, 18, 3), np.uint8)


def launch(pipeline, data=b""):
    subprocess.run(["gst-launch-1.0", "-q", *pipeline.split()], input=data, check=True, timeout=60)


def write_film(path, frames, ending="pngenc ! qtmux"):
    count, height, width, _ = frames.shape
    rows = frames.reshape(count * height, -1)
    launch(
        f"fdsrc ! rawvideoparse format=rgb width={width} height={height} ! {ending} "
        f"! filesink location={path}",
        np.pad(rows, [(0, 0), (0, -rows.shape[1] % 4)], "constant").tobytes(),
    )


def read(*arguments, **options):
    return cudaops.read(*arguments, backend=BACKEND, **options)


def python(program, *arguments):
    return [sys.executable, "-c", "import sys, cudaops\n" + program, *arguments]


def open_files():
    return {os.path.realpath(f"/proc/self/fd/{name}") for name in os.listdir("/proc/self/fd")}


class Read(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = os.path.realpath(tempfile.mkdtemp())
        cls.film = cls.path("film.mov")
        write_film(cls.film, FRAMES)

    @classmethod
    def tearDownClass(cls):
        shutil.rmtree(cls.folder)

    @classmethod
    def path(cls, name):
        return os.path.join(cls.folder, name)

    def assert_frames(self, batches, expected=FRAMES):
        frames = np.concatenate([np.asarray(batch) for batch in batches])
        self.assertEqual((frames.shape, frames.dtype), (expected.shape, expected.dtype))
        np.testing.assert_array_equal(frames, expected)

    def test_batches(self):
        for size, lengths in [(1, [1] * 25), (8, [8, 8, 8, 1]), (25, [25]), (99, [25])]:
            with self.subTest(size):
                batches = list(read(self.film, batch_size=size))
                self.assertEqual([len(batch) for batch in batches], lengths)
                self.assert_frames(batches)
        self.assert_frames([list(read(self.film, batch_size=None))])

    def test_frames_are_the_callers_own(self):
        kept = []
        for frame in read(self.film):
            frame ^= 255
            kept.append(frame)
        self.assert_frames(kept, 255 - FRAMES)

    def test_formula_params_and_options(self):
        batches = read(
            self.film,
            "a * gain + k0",
            params={"gain": np.array([1, 2, -0.5])},
            k0=3,
            output_layout="planar",
            output_type=np.float16,
        )
        expected = (FRAMES * [1, 2, -0.5] + 3).astype(np.float16)
        self.assert_frames(batches, expected.transpose(0, 3, 1, 2))

    def test_a_letterbox(self):
        (batch,) = read(
            self.film, "a / 255", output_width=18, output_height=18, fit="letterbox", batch_size=25
        )
        expected = np.pad(FRAMES / np.float32(255), [(0, 0), (1, 1), (0, 0), (0, 0)], "constant")
        self.assert_frames([batch], expected)

    def test_other_inputs(self):
        write_film(self.path("first.png"), FRAMES[:1], "pngenc")
        np.save(self.path("mask.npy"), FRAMES[0, ..., 0] > 99)
        batches = read(
            self.film,
            "c ? max(a, b) : 0",
            self.path("first.png"),
            self.path("mask.npy"),
            output_type="uint8",
        )
        self.assert_frames(batches, np.maximum(FRAMES, FRAMES[0]) * (FRAMES[0, ..., :1] > 99))

    def test_a_photo_is_turned_upright(self):
        write_film(self.path("plain.jpg"), FRAMES[:1], "jpegenc")
        jpeg = pathlib.Path(self.path("plain.jpg")).read_bytes()
        exif = b"Exif\0\0MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 0x112, 3, 1, 6, 0, 0)
        segment = b"\xff\xe1" + struct.pack(">H", 2 + len(exif)) + exif
        pathlib.Path(self.path("turned.jpg")).write_bytes(jpeg[:2] + segment + jpeg[2:])
        (plain,) = read(self.path("plain.jpg"))
        self.assert_frames(read(self.path("turned.jpg")), np.rot90(plain, -1, (1, 2)))

    def test_a_gif(self):
        if subprocess.call(["gst-inspect-1.0", "--exists", "gdkpixbufdec"]) != 0:
            self.skipTest("needs gdkpixbufdec")
        opening = b"GIF89a\1\0\1\0\x80\0\0" + bytes([10, 20, 30, 0, 0, 0])
        picture = b"!\xf9\4\0\0\0\0\0,\0\0\0\0\1\0\1\0\0\2\2D\1\0"
        pathlib.Path(self.path("still.gif")).write_bytes(opening + picture + b";")
        self.assert_frames(read(self.path("still.gif")), np.uint8([[[[10, 20, 30]]]]))
        pathlib.Path(self.path("moving.gif")).write_bytes(opening + 2 * picture + b";")
        with self.assertRaisesRegex(RuntimeError, "several pictures"):
            read(self.path("moving.gif"))

    def test_any_name_is_a_file(self):
        os.makedirs(self.path("rtsp:"))
        for name in ['a "b" ! fakesink #1?%20.mov', os.fsdecode(b"\xff.mov"), "rtsp://film.mov"]:
            shutil.copy(self.film, self.path(name))
            self.addCleanup(os.chdir, os.getcwd())
            os.chdir(self.folder)
            with self.subTest(ascii(name)):
                self.assert_frames(read(name))
        self.assert_frames(read(pathlib.Path(self.film)))
        self.assert_frames(read(pathlib.Path(self.film).as_uri()))

    def test_leaving_the_loop_closes_the_file(self):
        for _ in read(self.film):
            self.assertIn(self.film, open_files())
            break
        self.assertNotIn(self.film, open_files())

        frames = read(self.film, batch_size=2)
        first = next(frames)
        frames.close()
        self.assertNotIn(self.film, open_files())
        self.assert_frames([first], FRAMES[:2])

    def test_a_reader_that_is_left_at_exit(self):
        program = f"frames = cudaops.read(sys.argv[1], backend='{BACKEND}'); next(frames)"
        self.assertEqual(subprocess.call(python(program, self.film), timeout=60), 0)

    def test_ctrl_c_while_it_waits(self):
        os.mkfifo(self.path("silent"))
        writer = os.open(self.path("silent"), os.O_RDWR)
        self.addCleanup(os.close, writer)
        self.addCleanup(signal.signal, signal.SIGINT, signal.getsignal(signal.SIGINT))
        signal.signal(signal.SIGINT, signal.default_int_handler)
        frames = read(self.path("silent"))
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        with self.assertRaises(KeyboardInterrupt):
            next(frames)

    def test_sound_is_left_out(self):
        sound = "audiotestsrc num-buffers=200 ! audio/x-raw,format=S16LE"
        ending = f"pngenc ! mux. {sound} ! mux. qtmux name=mux"
        write_film(self.path("talkie.mov"), FRAMES, ending)
        self.assert_frames(read(self.path("talkie.mov")))

        data = pathlib.Path(self.path("talkie.mov")).read_bytes()
        self.assertIn(b"sowt", data)
        pathlib.Path(self.path("no-decoder.mov")).write_bytes(data.replace(b"sowt", b"MAC3"))
        self.assert_frames(read(self.path("no-decoder.mov")))

    def test_a_pipe(self):
        write_film(self.path("film.mkv"), FRAMES, "matroskamux streamable=true")
        with subprocess.Popen(["cat", self.path("film.mkv")], stdout=subprocess.PIPE) as cat:
            self.assert_frames(read(f"/dev/fd/{cat.stdout.fileno()}"))

    def test_mistakes_that_show_at_once(self):
        for kind, words, arguments, options in [
            (FileNotFoundError, "nowhere.mp4", [self.path("nowhere.mp4")], {}),
            (FileNotFoundError, "no.png", [self.film, "a + b", self.path("no.png")], {}),
            (FileNotFoundError, "/dev/video999", [999], {}),
            (IsADirectoryError, self.folder, [self.folder], {}),
            (TypeError, "no option 'width'", [self.film], {"width": 8}),
            (ValueError, "fit cannot be 'box'", [self.film], {"fit": "box"}),
            (ValueError, "from 0 to 32768", [self.film], {"output_width": -1}),
            (ValueError, "batch_size", [self.film], {"batch_size": 0}),
            (ValueError, "cannot name", [self.film], {"params": {"p = 1; q": 2}}),
            (ValueError, "from_dlpack", [self.film], {"library": "os"}),
            (TypeError, "reads b", [self.film, "a + b"], {}),
            (cudaops.FormulaError, r"a \+ \* 2\n {8}\^$", [self.film, "a + * 2"], {}),
        ]:
            with self.subTest(words), self.assertRaisesRegex(kind, words):
                read(*arguments, **options)

    def test_a_formula_that_does_not_suit_the_frames(self):
        with self.assertRaisesRegex(cudaops.FormulaError, r"\[1, 2\]\n +\^$"):
            next(read(self.film, "a * [1, 2]"))

    def test_files_that_give_no_frames(self):
        with open(self.film, "rb") as film:
            data = film.read()
        pathlib.Path(self.path("unknown.mov")).write_bytes(data.replace(b"png ", b"none"))
        pathlib.Path(self.path("empty.mp4")).write_bytes(b"")
        pathlib.Path(self.path("text.mp4")).write_bytes(b"no film\n" * 99)
        pathlib.Path(self.path("cut.png")).write_bytes(data[data.index(b"\x89PNG") :][:300])
        launch(f"audiotestsrc num-buffers=2 ! wavenc ! filesink location={self.path('sound.wav')}")
        for name, words in [
            ("unknown.mov", "unknown.mov: GStreamer has no .*none.* decoder. Install"),
            ("empty.mp4", "empty.mp4: "),
            ("text.mp4", "text.mp4"),
            ("cut.png", "cut.png"),
            ("sound.wav", "sound.wav has no video"),
        ]:
            with self.subTest(name), self.assertRaisesRegex(RuntimeError, words):
                list(read(self.path(name)))
        with self.assertRaisesRegex(RuntimeError, "nothing://"):
            list(read("nothing://film"))

    def test_frames_come_before_an_error(self):
        write_film(self.path("short.mov"), FRAMES[:10])
        batches = []
        with self.assertRaisesRegex(RuntimeError, r"\bb\b"):
            for batch in read(
                self.film, "max(a, b)", self.path("short.mov"), eos_policy="strict", batch_size=4
            ):
                batches.append(batch)
        self.assert_frames(batches, FRAMES[:10])

    def test_a_forked_child_is_refused(self):
        frames = read(self.film)
        next(frames)
        pid = os.fork()
        if pid == 0:
            signal.alarm(60)
            try:
                frames.close()
                read(self.film)
            except RuntimeError as error:
                os._exit(int("spawn" not in str(error)))
            os._exit(2)
        self.assertEqual(os.waitpid(pid, 0)[1], 0)
        self.assert_frames(frames, FRAMES[1:])

    def test_other_libraries(self):
        names = [name for name in ("torch", "cupy", "jax") if importlib.util.find_spec(name)]
        if not names or "CUDAOPS_STANDIN" in os.environ:
            self.skipTest("needs PyTorch, CuPy or JAX")
        for name in names:
            with self.subTest(name):
                batches = list(read(self.film, library=name, batch_size=8))
                self.assertRegex(type(batches[0]).__module__, "^" + name)
                self.assert_frames([np.array(batch.tolist(), np.uint8) for batch in batches])


if __name__ == "__main__":
    unittest.main()
