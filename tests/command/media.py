#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""The cudaops command on pictures, sound and films, which FFmpeg makes and reads."""

import glob
import json
import os
import signal
import struct
import subprocess
import unittest
import wave

import launch
from launch import TIMEOUT, np, png, wav
from numpy.testing import assert_allclose, assert_array_equal
from shell import COMMAND, Case, read, run, write

RGBA = np.random.RandomState(1).randint(0, 256, (17, 31, 4)).astype("u1")
RGB = RGBA[..., :3].copy()


def with_orientation(jpeg, value):
    tiff = b"MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 0x112, 3, 1, value, 0, 0)
    return jpeg[:2] + b"\xff\xe1" + struct.pack(">H", 8 + len(tiff)) + b"Exif\0\0" + tiff + jpeg[2:]


class Pictures(Case):
    def setUp(self):
        super().setUp()
        self.need("pngdec", "pngenc")
        png("rgb.png", RGB)

    def test_png_keeps_its_channels(self):
        for array, name in (RGBA, "rgba"), (RGB, "rgb24"), (RGB[..., :1], "gray"):
            png("in.png", array)
            self.both_ways("255 - a", "in.png", "-o", "out.PNG")
            expected = np.dstack([255 - array[..., :3], array[..., 3:]])
            assert_array_equal(self.pixels("out.PNG", name), expected.ravel())
            self.assertEqual(self.streams("out.PNG")[0]["pix_fmt"], name)

    def test_png_of_16_bits(self):
        self.need("gdkpixbufdec")
        for array, name in (RGB, "rgb48be"), (RGBA, "rgba64be"):
            array.repeat(2).tofile("deep")
            self.ffmpeg("-f rawvideo -s 31x17 -pix_fmt {} -i deep deep.png".format(name))
            result = run(COMMAND + ["a", "--process-alpha", "deep.png", "-o", "out.npy"])
            self.assertIn("only 8 bits", result.err)
            assert_array_equal(np.load("out.npy")[0], array)

    def test_other_files_of_pictures(self):
        self.need("gdkpixbufdec", "avdec_tiff")
        for name in "in.bmp", "in.tiff", "in.gif", "in.pgm":
            self.ffmpeg("-i rgb.png " + name)
            self.cudaops("a", name, "-o", "out.tif")
            assert_array_equal(self.pixels("out.tif"), self.pixels(name))

    def pillow(self):
        try:
            from PIL import Image
        except ImportError:
            print("SKIP: {} needs Pillow".format(self.id()))
            self.skipTest("Pillow")
        return Image

    def test_pictures_are_those_of_pillow(self):
        self.need("jpegdec", "gdkpixbufdec", "avdec_tiff")
        Image = self.pillow()
        Image.fromarray(RGB).save("colour.jpg", subsampling=2)
        Image.fromarray(RGB[..., 0]).save("grey.jpg")
        Image.fromarray(RGB).save("turned.tif", tiffinfo={0x112: 6})
        for name, expected in (
            ("colour.jpg", Image.open("colour.jpg")),
            ("grey.jpg", Image.open("grey.jpg")),
            ("turned.tif", np.rot90(RGB, -1)),
        ):
            self.cudaops("a", name, "-o", "out.npy")
            assert_array_equal(np.load("out.npy")[0], np.asarray(expected))

    def test_several_pictures_are_refused(self):
        first, second = map(self.pillow().fromarray, (RGB, 255 - RGB))
        for name in "in.tif", "in.png", "in.gif":
            first.save(name, save_all=True, append_images=[second])
            self.assertIn("several pictures", self.refusal("a", name, "-o", "out.npy"))

    def test_jpeg_keeps_its_colours(self):
        self.need("jpegdec", "jpegenc", "gdkpixbufdec")
        self.ffmpeg("-i rgb.png -q:v 1 -pix_fmt yuvj444p in.jpg")
        self.cudaops("a", "in.jpg", "-o", "out.png")
        assert_allclose(self.pixels("out.png"), self.pixels("in.jpg"), atol=3)

        png("flat.png", np.tile(np.array([200, 30, 90], "u1"), (17, 31, 1)))
        self.both_ways("a", "flat.png", "-o", "out.jpg")
        assert_allclose(self.pixels("out.jpg"), self.pixels("flat.png"), atol=3)

    def test_jpeg_is_turned_upright(self):
        self.need("jpegdec", "videoflip", "taginject")
        self.ffmpeg("-i rgb.png -pix_fmt yuvj420p -s 32x16 plain.jpg")
        self.cudaops("a", "plain.jpg", "-o", "plain.npy")
        plain = np.load("plain.npy")[0]
        across = plain.swapaxes(0, 1)
        shown = [
            plain[:, ::-1],
            plain[::-1, ::-1],
            plain[::-1],
            across,
            across[:, ::-1],
            across[::-1, ::-1],
            across[::-1],
        ]
        for value, expected in enumerate(shown, 2):
            write("in.jpg", with_orientation(read("plain.jpg"), value))
            self.cudaops("a", "in.jpg", "-o", "out.npy")
            assert_array_equal(np.load("out.npy")[0], expected)
        self.both_ways("a", "in.jpg", "-o", "out.png")
        assert_allclose(self.pixels("out.png"), expected.ravel(), atol=1)

    def test_picture_through_a_pipe(self):
        write(
            "out.png", self.cudaops("a[2]", "-", "--format=png", "-o", "-", input=read("rgb.png"))
        )
        assert_array_equal(self.pixels("out.png"), RGB[..., 2].repeat(3))

    def test_report(self):
        png("other.png", RGB // 2)
        report = ["--report", "level = mean(a); worst = max(a.g - b.g); same = psnr(a.r, a.r)"]
        head, row = self.cudaops(*report, "rgb.png", "other.png").decode().splitlines()
        expected = list(RGB.mean((0, 1))) + [(RGB - RGB // 2)[..., 1].max(), np.inf]
        self.assertEqual(head.split(), ["level[0]", "level[1]", "level[2]", "worst", "same"])
        assert_allclose(np.array(row.split(), float), expected, rtol=1e-6)
        line = json.loads(self.cudaops(*report, "--json", "rgb.png", "other.png").decode())
        assert_allclose(line["level"] + [line["worst"], line["same"]], expected, rtol=1e-14)

    def test_sizes_that_differ(self):
        png("small.png", np.full((4, 4, 3), 9, "u1"))
        self.assertIn(
            "--b-scale=true", self.refusal("a - b", "rgb.png", "small.png", "-o", "out.png")
        )
        self.cudaops("a - b", "rgb.png", "small.png", "--b-scale=true", "-o", "out.png")
        assert_array_equal(self.pixels("out.png"), np.maximum(RGB.astype(int) - 9, 0).ravel())

    def test_a_picture_that_is_cut_short(self):
        write("cut.png", read("rgb.png")[:600])
        self.assertIn("cut.png: It ended before", self.refusal("a", "cut.png", "-o", "out.png"))

    def test_sound_beside_a_picture(self):
        self.need("wavparse")
        wav("in.wav", np.arange(256)[:, None] / 256, 16)
        self.assertIn("only sound", self.refusal("a + b", "rgb.png", "in.wav", "-o", "out.png"))
        self.cudaops("256 * b(255 - a)", "rgb.png", "in.wav", "-o", "out.png")
        assert_array_equal(self.pixels("out.png"), 255 - RGB.ravel())

    def test_a_result_that_cannot_be_moved_is_kept(self):
        os.mkdir("out0.png")
        result = run(COMMAND + ["a", "rgb.png", "-o", "out%d.png"])
        (kept,) = glob.glob("cudaops-*/out0.png")
        self.assertEqual((result.status, os.path.dirname(kept) in result.err), (1, True))
        assert_array_equal(self.pixels(kept), RGB.ravel())

    def test_nothing_to_show_it_with(self):
        self.need_version((1, 22), "videoconvertscale")
        few = self.only("png", "autodetect", "imagefreeze", "videoconvertscale")
        message = self.refusal("a", "rgb.png", env=dict(few, DISPLAY="none"))
        self.assertIn("gstreamer1.0-x", message)

    def test_outputs_that_do_not_suit(self):
        self.assertIn("no display", self.refusal("a", "rgb.png"))
        self.assertIn("no sound", self.refusal("a", "rgb.png", "-o", "out.wav"))
        self.assertIn("one picture", self.refusal("a", "rgb.png", "-o", "out.mp4"))


class Sound(Case):
    def setUp(self):
        super().setUp()
        self.need("wavparse", "wavenc")

    def test_wav_keeps_its_depth(self):
        for bits in 16, 24:
            samples = launch.noise((3001, 2), bits)
            wav("in.wav", samples, bits)
            wav("expected.wav", samples * 2, bits)
            self.both_ways("a * 2", "in.wav", "-o", "out.wav")
            with wave.open("out.wav") as got, wave.open("expected.wav") as expected:
                self.assertEqual(got.getparams(), expected.getparams())
                self.assertEqual(got.readframes(3001), expected.readframes(3001))

    def test_each_format(self):
        self.need("lamemp3enc", "opusenc", "avenc_aac")
        wav("in.wav", np.sin(np.arange(16000) / 9.0)[:, None] / 2, 16)
        for name in "out.flac", "out.mp3", "out.m4a", "out.ogg", "out.opus":
            self.cudaops("a / 2", "in.wav", "-o", name)
            heard = np.frombuffer(self.ffmpeg("-i {} -ar 8000 -f f32le -".format(name)), "f4")
            assert_allclose(heard[3000:13000].std(), 0.25 / 2**0.5, rtol=0.03)
            self.cudaops("a * 2", name, "-o", "back.wav")
            heard = np.frombuffer(self.ffmpeg("-i back.wav -ar 8000 -f f32le -"), "f4")
            assert_allclose(heard[3000:13000].std(), 0.5 / 2**0.5, rtol=0.03)

    def test_mp3_has_up_to_two_channels(self):
        self.need("lamemp3enc")
        for channels, kept in (1, 1), (6, 2):
            self.ffmpeg("-f lavfi -i sine=d=0.1 -ac {} in.wav".format(channels))
            self.cudaops("a", "in.wav", "-o", "out.mp3")
            self.assertEqual(self.streams("out.mp3")[0]["channels"], kept)

    def test_an_array_as_sound(self):
        samples = launch.noise((3001, 1), 16)
        np.save("x.npy", samples)
        caps = self.refusal("a", "x.npy", "-o", "out.wav").split()[-1]
        self.assertIn("bare samples", self.refusal("a", "x.npy", caps, "-o", "out.wav"))
        self.cudaops("a", "x.npy", "-o", "x.f32")
        self.cudaops("a", "x.f32", caps, "-o", "out.wav")
        assert_array_equal(np.frombuffer(self.ffmpeg("-i out.wav -f f32le -"), "f4"), samples[:, 0])

    def test_rates_that_differ(self):
        wav("a.wav", np.zeros((16000, 2)), 16, 16000)
        wav("b.wav", np.sin(np.arange(8000) / 50.0)[:, None] / 2, 16, 8000)
        self.cudaops("-q", "a + b", "a.wav", "b.wav", "-o", "out.npy")
        expected = np.sin(np.arange(16000) / 100.0)[:, None].repeat(2, 1) / 2
        # The steepest slope is 0.01 a sample, and audioresample is an eighth of one early.
        assert_allclose(np.load("out.npy")[200:15000], expected[200:15000], atol=0.01 / 7)

    def test_a_header_that_is_cut_short(self):
        wav("in.wav", np.zeros((800, 1)), 16)
        write("cut.wav", read("in.wav")[:36] + b"LIST\x1a\0\0\0")
        for inputs in ["cut.wav", "in.wav"], ["in.wav", "cut.wav"]:
            self.assertIn(
                "cut.wav", self.refusal("a + b", *inputs, "-o", "out.wav").splitlines()[-1]
            )

    def test_an_error_before_any_samples_stands_alone(self):
        wav("in.wav", np.zeros((80, 1)), 16)
        for _ in range(5):
            self.assertNotIn("WARNING", self.refusal("a & 1", "in.wav", "-o", "out.wav"))

    def test_wav_through_a_pipe(self):
        samples = launch.noise((3001, 1), 16)
        wav("in.wav", samples, 16)
        self.cudaops("-a", "-", "-o", "out.npy", input=read("in.wav"))
        assert_array_equal(np.load("out.npy").ravel(), -samples.ravel())

        self.ffmpeg("-i in.wav -metadata title=noise tagged.wav")
        write("out.wav", self.cudaops("a", "tagged.wav", "--format=wav", "-o", "-"))
        heard = np.frombuffer(self.ffmpeg("-i out.wav -f f32le -"), "f4")
        assert_array_equal(heard, samples.ravel())


class Server(Case):
    """Here and not among the arrays, since GLib leaks as souphttpsrc's session ends."""

    def test_an_array(self):
        site = self.serve()
        np.save("x.npy", RGB)
        self.both_ways("255 - a", site + "x.npy?v=1", "-o", "z.npy")
        assert_array_equal(np.load("z.npy"), 255 - RGB)
        self.assertIn("none.mp4: ", self.refusal("a", site + "none.mp4", "-o", "z.npy"))


class Films(Case):
    def setUp(self):
        super().setUp()
        self.need("avdec_h264", "x264enc", "mp4mux")

    def film(self, name, options="-pix_fmt yuv420p", size="64x48"):
        pictures = "gradients=s={}:d=0.4:r=25:seed=1:c0=red:c1=0x2060c0:speed=0.1".format(size)
        self.ffmpeg("-f lavfi -i {} -f lavfi -i sine=d=0.4 {} {}".format(pictures, options, name))

    def assert_negative(self, name, original):
        self.assertLess(abs(self.pixels(name) - (255 - self.pixels(original))).mean(), 3)

    def packets(self, name):
        return self.ffmpeg("-i {} -map 0:a -c copy -f data -".format(name))

    def test_a_film_keeps_its_sound(self):
        self.film("in.mp4")
        for name in "out.mp4", "out.mkv":
            self.both_ways("255 - a", "in.mp4", "-o", name, compare=self.pixels)
            self.assert_negative(name, "in.mp4")
            self.assertEqual(self.streams(name)[0]["pix_fmt"], "yuv420p")
            self.assertIn(self.packets(name), self.packets("in.mp4"))
            self.assertGreater(len(self.packets(name)), 0.9 * len(self.packets("in.mp4")))

    def test_each_track_is_copied_or_else_encoded(self):
        self.need("vp9enc", "opusenc")
        self.film("in.mp4", "-f lavfi -i anullsrc=d=0.4 -map 0 -map 1 -map 2 -pix_fmt yuv420p")
        for name, codec in ("out.webm", "opus"), ("out.mov", "aac"):
            self.cudaops("255 - a", "in.mp4", "-o", name)
            self.assert_negative(name, "in.mp4")
            tracks = [(s["codec_name"], s["channels"]) for s in self.streams(name)[1:]]
            self.assertEqual(tracks, [(codec, 1), (codec, 2)])

    def test_opus_keeps_its_start(self):
        self.film("in.mkv", "-pix_fmt yuv420p -c:a libopus")
        self.cudaops("a", "in.mkv", "-o", "out.mp4")
        self.assertGreaterEqual(len(self.ffmpeg("-i out.mp4 -ar 1000 -f u8 -")), 400)

    def test_sound_that_nothing_decodes(self):
        self.film("whole.mov", "-pix_fmt yuv420p -c:a pcm_s16le")
        write("in.mov", read("whole.mov").replace(b"sowt", b"none"))
        self.assertIn("--mute", self.refusal("255 - a", "in.mov", "-o", "out.mp4"))
        self.cudaops("--mute", "255 - a", "in.mov", "-o", "out.mp4")
        self.assert_negative("out.mp4", "whole.mov")
        self.assertEqual(len(self.streams("out.mp4")), 1)

    def test_flac_is_copied(self):
        self.film("in.mkv", "-pix_fmt yuv420p -c:a flac")
        self.cudaops("a", "in.mkv", "-o", "out.mkv")
        self.assertEqual(self.packets("out.mkv"), self.packets("in.mkv"))

    def test_webm_has_every_frame(self):
        self.need("vp9enc")
        self.ffmpeg("-f lavfi -i testsrc2=s=160x120:r=30:d=2 -pix_fmt yuv420p in.mp4")
        self.cudaops("a", "in.mp4", "-o", "out.webm")
        self.assertEqual(len(self.pixels("out.webm", "gray")), 60 * 160 * 120)

    def test_kinds_of_clip(self):
        labels = "-color_primaries bt709 -color_trc bt709 -colorspace smpte170m"
        for options, size, stored in (
            ("-pix_fmt yuv420p10le", "64x48", "yuv420p10le"),
            ("-pix_fmt yuv444p", "63x47", "yuv444p"),
            ("-pix_fmt yuv444p", "64x48", "yuv420p"),
            ("-pix_fmt yuvj420p -f mp4 " + labels, "64x48", "yuvj420p"),
            ("-pix_fmt yuva444p10le -c:v prores_ks", "64x48", "yuv420p10le"),
        ):
            self.film("in.mov", options, size)
            result = run(COMMAND + ["255 - a", "in.mov", "-o", "out.mp4"])
            self.assertEqual(
                (result.status, "--output-width=64 " in result.err), (0, size == "63x47")
            )
            self.assert_negative("out.mp4", "in.mov")
            self.assertEqual(self.streams("out.mp4")[0]["pix_fmt"], stored)

    def test_hdr_stays_hdr(self):
        self.need_version((1, 18), "HDR")
        labels = "-color_primaries bt2020 -color_trc arib-std-b67 -colorspace bt2020nc"
        self.film("in.mp4", "-pix_fmt yuv420p10le " + labels)
        for formula, transfer in ("a", "arib-std-b67"), ("tonemap(a)", "bt709"):
            self.cudaops(formula, "in.mp4", "-o", "out.mp4")
            self.assertEqual(self.streams("out.mp4")[0]["color_transfer"], transfer)
        self.assertIn("tonemap(a)", self.refusal("a", "in.mp4", "-o", "f%d.png"))

    def test_array_as_a_film(self):
        frames = np.arange(5 * 3).reshape(5, 1, 1, 3).repeat(48, 1).repeat(64, 2) / 15
        np.save("in.npy", frames)
        self.cudaops("a * 255", "--output-type=uint8", "in.npy", "-o", "out.mp4")
        self.assertEqual(self.streams("out.mp4")[0]["pix_fmt"], "yuv420p")
        assert_allclose(self.pixels("out.mp4"), frames.ravel() * 255, atol=3)

    def test_portrait(self):
        self.film("lying.mp4")
        self.ffmpeg("-i lying.mp4 -c copy -metadata:s:v rotate=90 in.mp4")
        for name in "out.mp4", "out.avi":
            self.both_ways("255 - a", "in.mp4", "-o", name, compare=self.pixels)
            self.assert_negative(name, "in.mp4")
        self.cudaops("a", "in.mp4", "-o", "out.npy")
        self.assertLess(abs(np.load("out.npy").ravel() - self.pixels("in.mp4")).mean(), 3)

    def test_a_trimmed_film_keeps_its_end(self):
        sources = "-f lavfi -i testsrc2=s=64x48:r=25:d=1.2 -f lavfi -i sine=d=1.2"
        self.ffmpeg(sources + " -pix_fmt yuv420p -g 25 -sc_threshold 0 whole.mp4")
        self.ffmpeg("-ss 0.6 -i whole.mp4 -c copy in.mp4")
        self.cudaops("255 - a", "in.mp4", "-o", "out.mp4")
        self.assertEqual(len(self.pixels("out.mp4", "gray")), 15 * 64 * 48)
        self.assertAlmostEqual(float(self.streams("out.mp4")[1]["duration"]), 0.6, delta=0.03)

    def test_uneven_frame_times_stay(self):
        def times(name):
            return [
                line.split(b",")[2]
                for line in self.ffmpeg(
                    "-i {} -an -fps_mode passthrough -enc_time_base 1/100 -f framecrc -".format(
                        name
                    )
                ).splitlines()
                if not line.startswith(b"#")
            ]

        self.film("in.mp4", "-pix_fmt yuv420p -vf select=lt(mod(n\\,5)\\,2) -fps_mode vfr")
        self.cudaops("a", "in.mp4", "-o", "out.mp4")
        self.assertEqual(times("out.mp4"), times("in.mp4"))

    def test_sound_of_a_film(self):
        self.film("in.mkv", "-c:a pcm_s16le")
        self.cudaops("-a", "in.mkv", "-o", "out.wav")
        heard = [
            np.frombuffer(self.ffmpeg("-i {} -f s16le -".format(name)), "i2")
            for name in ("out.wav", "in.mkv")
        ]
        assert_array_equal(heard[0], -heard[1])

    def test_frames_as_pictures(self):
        self.film("in.mp4")
        self.assertIn("%04d", self.refusal("a", "in.mp4", "-o", "out.png"))
        os.mkdir("50%d")
        self.cudaops("255 - a", "in.mp4", "-o", "50%d/f%02d.png")
        self.assertEqual(sorted(os.listdir("50%d")), ["f{:02}.png".format(n) for n in range(10)])
        os.rename("50%d", "frames")
        self.assert_negative("frames/f%02d.png", "in.mp4")
        self.assertIn(
            "would replace", self.refusal("a", "frames/f03.png", "-o", "frames/f%02d.png")
        )
        self.cudaops("max(last, a)", "--emit=last", "in.mp4", "-o", "out.png")
        most = self.pixels("in.mp4").reshape(10, -1).max(0)
        self.assertLess(abs(self.pixels("out.png") - most).mean(), 3)

    def test_report_beside_a_formula(self):
        self.film("in.mp4")
        out = self.cudaops(
            "--json", "-r", "level = mean(a.r)", "255 - a", "in.mp4", "-o", "out.mp4"
        )
        rows = [json.loads(line) for line in out.decode().splitlines()]
        self.assertEqual(
            [(row["frame"], row["time"]) for row in rows], [(n, n / 25) for n in range(10)]
        )
        levels = self.pixels("in.mp4").reshape(10, -1, 3)[..., 0].mean(1)
        assert_allclose([row["level"] for row in rows], levels, atol=1.5)
        self.assert_negative("out.mp4", "in.mp4")

    def test_film_through_pipes(self):
        self.film("in.mkv", "-pix_fmt yuv420p -c:a aac")
        write(
            "out.mp4", self.cudaops("255 - a", "-", "--format=mp4", "-o", "-", input=read("in.mkv"))
        )
        self.assert_negative("out.mp4", "in.mkv")
        self.assertEqual(self.packets("out.mp4"), self.packets("in.mkv"))
        self.assertLess(float(self.streams("out.mp4")[0]["start_time"]), 0.04)
        write("out.avi", self.cudaops("255 - a", "in.mkv", "--format=avi", "-o", "-"))
        self.assert_negative("out.avi", "in.mkv")

    def test_ctrl_c_finishes_the_film(self):
        self.film("short.mp4", size="320x240")
        self.ffmpeg("-stream_loop 2000 -i short.mp4 -c copy in.mp4")
        arguments = ["-q", "-r", "m = mean(a)", "255 - a", "in.mp4", "-o", "out.mp4"]
        with subprocess.Popen(COMMAND + arguments, stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            rows = process.stdout.readlines()
            self.assertEqual(process.wait(TIMEOUT), 130)
        video, sound = self.streams("out.mp4")
        self.assertEqual((int(video["nb_frames"]), sound["codec_name"]), (len(rows), "aac"))
        self.assertLess(len(rows), 2000)
        self.assertAlmostEqual(float(sound["duration"]), float(video["duration"]), delta=0.1)

    def test_a_film_from_a_server(self):
        self.film("in.mp4", "-pix_fmt yuv420p -movflags faststart")
        self.both_ways("255 - a", self.serve() + "in.mp4", "-o", "out.mp4", compare=self.pixels)
        self.assert_negative("out.mp4", "in.mp4")
        self.assertIn(self.packets("out.mp4"), self.packets("in.mp4"))

    def test_a_damaged_film(self):
        self.film("whole.mp4")
        write("in.mp4", read("whole.mp4")[:3000])
        write("out.mp4", b"old")
        self.assertIn("in.mp4: ", self.refusal("a", "in.mp4", "-o", "out.mp4"))
        self.assertEqual(read("out.mp4"), b"old")

    def test_files_that_are_cut_short(self):
        for name, options in (
            ("in.mp4", "-movflags faststart"),
            ("in.mkv", ""),
            ("in.wav", ""),
            ("in.jpg", "-frames 1 -q:v 1"),
        ):
            self.film(name, options)
            self.cudaops("-r", "peak = max(a)", name)
            write(name, read(name)[:-200])
            result = run(COMMAND + ["-r", "peak = max(a)", name])
            self.assertEqual((result.status, name + " is cut short" in result.err), (0, True))

    def test_missing_plugins_are_named(self):
        self.film("in.mp4")
        few = self.only("playback", "isomp4", "audioparsers", "app")
        message = self.refusal("a", "in.mp4", "-o", "out.npy", env=few)
        self.assertRegex(message, "in.mp4: .*H.264.* Install gstreamer1.0-libav")
        self.film("in.mkv")
        message = self.refusal("a", "-", "-o", "out.npy", env=few, input=read("in.mkv"))
        self.assertRegex(message, "Matroska.* Install gstreamer1.0-plugins-good")
        write("in.gray", bytes(64))
        caps = "--caps=video/x-raw,format=GRAY8,width=8,height=8"
        message = self.refusal("a", "in.gray", caps, "--blocksize=64", "-o", "out.mp4", env=few)
        self.assertRegex(message, "x264enc .* Install gstreamer1.0-plugins-ugly")


if __name__ == "__main__":
    unittest.main(verbosity=2)
