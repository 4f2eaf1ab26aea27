# SPDX-License-Identifier: LGPL-2.1-or-later
"""The kinds of input that jobs have, and how job.h is told of one."""

from collections import namedtuple

AUDIO_RATE, FRAME_RATE = 48000, 30
CLASSES, CUBE_SIDE = 21, 33

# caps: without the size. samples: NumPy's type. A signal's "pixel" is one sample of each channel.
Format = namedtuple("Format", "caps pixel_bytes samples")
# data: a row of data.c. size: its own (width, height), if that is not the frame's.
Input = namedtuple("Input", "format data still size")


def video(name, pixel_bytes, samples="uint8", colours=None):
    caps = f"video/x-raw,format={name}" + (
        f",colorimetry={colours},chroma-site=mpeg2" if colours else ""
    )
    return Format(caps, pixel_bytes, samples)


def bayer(name, pixel_bytes, samples):
    return Format(f"video/x-bayer,format={name}", pixel_bytes, samples)


def audio(channels):
    caps = f"audio/x-raw,format=S16LE,layout=interleaved,rate={AUDIO_RATE},channels={channels}"
    return Format(caps + ",channel-mask=(bitmask)0" * (channels > 2), 2 * channels, "int16")


FORMATS = {
    "GRAY8": video("GRAY8", 1),
    "GRAY16": video("GRAY16_LE", 2, "uint16"),
    "RGB": video("RGB", 3),
    "RGBA": video("RGBA", 4),
    "BGRx": video("BGRx", 4),
    "NV12": video("NV12", 1.5, colours="bt709"),
    "I420": video("I420", 1.5, colours="bt709"),
    "YUY2": video("YUY2", 2, colours="bt709"),
    "P010": video("P010_10LE", 3, "uint16", "bt709"),
    "PQ P010": video("P010_10LE", 3, "uint16", "bt2100-pq"),
    "Bayer 8": bayer("rggb", 1, "uint8"),
    "packed Bayer 10": bayer("rggb10le", 1.25, "uint8"),
    "Bayer 10": bayer("rggb10le", 2, "uint16"),
    "Bayer 12": bayer("rggb12le", 2, "uint16"),
    "Bayer 16": bayer("rggb16le", 2, "uint16"),
    "mono": audio(1),
    "stereo": audio(2),
    "16 channels": audio(16),
    "float32": Format(None, 4, "float32"),
    "complex64": Format(None, 8, "float32"),
    "pairs of uint8": Format(None, 2, "uint8"),
    "scores": Format("other/tensor,type=float32", 4 * CLASSES, "float32"),
    # Its "pixels" are lines of text.
    "cube": Format(None, 21, "uint8"),
}


def stream(format, data="bytes", size=None):
    return Input(format, data, False, size)


def still(format, data="bytes", size=None):
    return Input(format, data, True, size)


def media_type(source):
    return (FORMATS[source.format].caps or "").partition(",")[0]


def is_audio(sources):
    return media_type(sources[0]) == "audio/x-raw"


def frame_bytes(source, size):
    """Without the padding of rows."""
    width, height = source.size or size
    return int(FORMATS[source.format].pixel_bytes * width * height)


def caps(source, size):
    text, kind = FORMATS[source.format].caps, media_type(source)
    if kind.startswith("video"):
        return text + ",width={},height={},framerate={}/1".format(*source.size or size, FRAME_RATE)
    if kind == "other/tensor":
        return text + ",dimension=(string){}:{}:{}".format(CLASSES, *source.size)
    return text


def options(sources, size):
    """Yields (key, value)."""
    count, rate = (size[0] * size[1], AUDIO_RATE) if is_audio(sources) else (1, FRAME_RATE)
    yield "duration", 10**9 * count // rate
    for number, source in enumerate(sources):
        yield f"data{number}", source.data
        yield f"caps{number}", caps(source, size)
        yield f"still{number}", int(source.still)
        if media_type(source) != "video/x-raw":
            yield f"size{number}", frame_bytes(source, size)
