# SPDX-License-Identifier: LGPL-2.1-or-later
"""The frames of a file or a camera as arrays, from a pipeline that lives as long as the loop."""

import ctypes
import itertools
import os
import re
import stat
import warnings
import weakref
from typing import Any, BinaryIO, Generator, Iterator, List, Mapping, Optional, Sequence, Union

from . import _element, _libraries, _plugin
from ._element import LETTERS
from ._libraries import Library
from ._plugin import GLib, Gst
from ._tensors import Tensor

Source = Union[str, bytes, int, "os.PathLike[str]"]

# A sink that kept its last sample would share it, and each tensor would have to be a copy.
_END = (
    "cudaexpr name=formula ! other/tensors "
    "! appsink name=sink sync=false max-buffers=4 enable-last-sample=false"
)
_DECODER = 'uridecodebin expose-all-streams=false caps="video/x-raw(ANY); video/x-bayer"'
_TABLES = (".npy", ".cube")

_NO_OPTIONS = frozenset(["expr", "location", "report"])
# Only between two waits does Python see Ctrl-C.
_WAIT = Gst.SECOND // 10


def read(
    source: Source,
    formula: str = "a",
    *others: Source,
    batch_size: Optional[int] = 1,
    library: Any = "numpy",
    params: Optional[Mapping[str, Any]] = None,
    **options: Any,
) -> Generator[Any, None, None]:
    """Yields the frames of a file, a URI or a camera, as a formula makes them, in batches.

        for batch in cudaops.read("clip.mp4", "a / 255", output_width=640, library="torch"):

    A camera is its number or its device. others are the files for b, c and so on. A batch is
    N x H x W x C, where N is batch_size, or less at the end; with None, frames come as H x W x C.
    library is "numpy", "torch", "cupy" or "jax"; where it has a GPU, the frames stay there.
    Options are as for evaluate().
    """
    _element.check_text(formula)
    if batch_size is not None and not (hasattr(batch_size, "__index__") and batch_size > 0):
        raise ValueError(f"batch_size must be None or a number from 1, not {batch_size!r}.")
    arrays = _libraries.by_name(getattr(library, "__name__", library))
    gpu = arrays.current_gpu()
    if gpu is not None:
        options = {"output_memory": "device", "cuda_device_id": gpu, **options}

    reader = _Reader([source, *others], formula)
    reader.element.set_property("params", _text_of(params) or None)
    _element.configure(reader.element, options.items(), _NO_OPTIONS)
    reader.check_formula()
    return _batches(reader, arrays, batch_size)


def _batches(
    reader: "_Reader", library: Library, size: Optional[int]
) -> Generator[Any, None, None]:
    def join(frames: List[Any]) -> Any:
        if len(frames) > 1:
            return library.concatenate(frames)
        return frames[0][0] if size is None and frames[0].shape[0] == 1 else frames[0]

    frames: List[Any] = []
    try:
        for frame in map(library.from_tensor, reader.tensors()):
            if frames and frames[0].shape != frame.shape:
                yield join(frames)
                frames = []
            frames.append(frame)
            if len(frames) == (size or 1):
                yield join(frames)
                frames = []
    finally:
        reader.stop()
    if frames:
        yield join(frames)
    if reader.error:
        raise reader.error


def _text_of(params: Optional[Mapping[str, Any]]) -> str:
    def spell(value: Any) -> str:
        value = value.tolist() if hasattr(value, "tolist") else value
        if isinstance(value, (list, tuple)):
            return "[" + ", ".join(map(spell, value)) + "]"
        if not isinstance(value, (int, float)):
            raise TypeError(f"params holds real numbers and lists of them, not {value!r}.")
        return repr(float(value)).replace("inf", "1 / 0").replace("nan", "0 / 0")

    for name in params or {}:
        _element.check_name(name)
    return "; ".join(f"{name} = {spell(value)}" for name, value in (params or {}).items())


def _locate(name: str, pipes: List[BinaryIO]) -> str:
    """The absolute path of a regular file, or else a URI. Adds to pipes what must stay open."""
    # A file's name may be anything, even like a URI.
    if re.match(r"[A-Za-z][A-Za-z0-9+.-]*://", name) and not os.path.lexists(name):
        if not name.startswith("file:"):
            return name
        name = GLib.filename_from_uri(name)[0]
    if stat.S_ISCHR(os.stat(name).st_mode):
        return "v4l2://" + os.path.realpath(name)
    file = open(name, "rb", buffering=0)
    if not file.seekable():
        # Nothing could stop filesrc while it waits for a pipe.
        pipes.append(file)
        return f"fd://{file.fileno()}"
    file.close()
    return os.path.abspath(name)


def _branch_of(index: int, place: str) -> str:
    """Fixed words that lead to the input's pad, from a source that its letter names."""
    source, branch = _DECODER, ""
    if os.path.isabs(place) and index > 0 and place.lower().endswith(_TABLES):
        source = "filesrc"
    elif os.path.isabs(place):
        try:
            branch, warning = _plugin.load().describe_file(place, index)
        except BufferError as error:
            raise RuntimeError(str(error)) from None
        if warning:
            warnings.warn(f"{place} {warning}", stacklevel=4)
    return branch or f"{source} name={LETTERS[index]} ! formula.sink_{index}"


def _launch(description: str) -> Gst.Pipeline:
    try:
        return Gst.parse_launch_full(description, None, Gst.ParseFlags.FATAL_ERRORS)
    except GLib.Error as error:
        raise RuntimeError(
            f"GStreamer has {error.message}. Install gstreamer1.0-plugins-base."
        ) from None


def _describe_missing(structure: Gst.Structure) -> str:
    """Empty for a decoder of sound or of subtitles, which is not needed."""
    detail = structure.get_value("detail")
    if isinstance(detail, Gst.Caps) and re.match("audio|text|sub", detail.to_string()):
        return ""
    return str(structure.get_string("name") or detail)


def _stop(pipeline: Gst.Pipeline, pipes: List[BinaryIO], pid: int) -> None:
    if os.getpid() == pid:
        pipeline.set_state(Gst.State.NULL)
    else:
        # A forked child has none of its threads, and so can neither stop it nor free it.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(pipeline))
    for pipe in pipes:
        pipe.close()


class _Reader:
    def __init__(self, sources: Sequence[Source], formula: str) -> None:
        if len(sources) > len(LETTERS):
            raise TypeError(f"A formula has up to {len(LETTERS)} inputs.")
        self._names = [f"/dev/video{s}" if isinstance(s, int) else os.fsdecode(s) for s in sources]
        pipes: List[BinaryIO] = []
        places = [_locate(name, pipes) for name in self._names]
        if _plugin.load().pid != os.getpid():
            raise RuntimeError(
                "GStreamer cannot start threads in a process that was forked after it had begun. "
                'Start processes by "spawn", as with multiprocessing_context="spawn".'
            )

        self._pipeline = _launch(" ".join([_END, *map(_branch_of, itertools.count(), places)]))
        _plugin.load().mend_decoders(self._pipeline)
        for letter, place in zip(LETTERS, places):
            source = self._pipeline.get_by_name(letter)
            uri = GLib.filename_to_uri(place, None) if os.path.isabs(place) else place
            if isinstance(source, Gst.URIHandler):
                source.set_uri(uri)
            else:
                source.set_property("uri", uri)
        self.element = self._pipeline.get_by_name("formula")
        self.element.set_property("expr", formula)

        self._formula = formula
        self._missing: List[str] = []
        self.error: Optional[Exception] = None
        self.stop = weakref.finalize(self, _stop, self._pipeline, pipes, os.getpid())

    def check_formula(self) -> None:
        """The element would wait for an input that it lacks."""
        try:
            count = _plugin.load().count_inputs(self.element)
        except BufferError as error:
            message = str(error)
            if message.startswith("params"):
                raise ValueError(message) from None
            raise _element.formula_error(self._formula, message) from None
        if count > len(self._names):
            raise TypeError(f"The formula reads {LETTERS[count - 1]}. Name its file after it.")

    def tensors(self) -> Iterator[Tensor]:
        """After an error, it first gives what has been computed."""
        sink = self._pipeline.get_by_name("sink")
        ended = self._pipeline.set_state(Gst.State.PLAYING) == Gst.StateChangeReturn.FAILURE
        is_empty = True
        while not ended:
            sample = sink.emit("try-pull-sample", _WAIT)
            ended = sample is None and (self.error is not None or sink.get_property("eos"))
            self._follow_bus()
            if sample is not None:
                is_empty = False
                yield Tensor(sample)
        self._follow_bus()
        if is_empty and not self.error:
            self.error = RuntimeError(f"{' or '.join(self._names)} ended before any frame.")

    def _follow_bus(self) -> None:
        kinds = Gst.MessageType
        bus = self._pipeline.get_bus()
        while bus.have_pending():
            message = bus.pop()
            if message.type == kinds.ERROR and not self.error:
                self.error = self._exception_for(message)
            elif message.type == kinds.WARNING and message.src == self.element:
                warnings.warn(_element.in_letters(message.parse_warning()[0].message), stacklevel=4)
            elif message.type == kinds.ELEMENT and message.has_name("missing-plugin"):
                self._missing.append(_describe_missing(message.get_structure()))

    def _exception_for(self, message: Gst.Message) -> Exception:
        error = message.parse_error()[0]
        if message.src == self.element and _element.names_a_place(error.message):
            return _element.formula_error(self._formula, error.message)

        found = re.match(r"/[^/]*/\w+:([a-h])(_streams)?\b", message.src.get_path_string())
        if not found:
            return RuntimeError(_element.in_letters(error.message))
        name = self._names[LETTERS.index(found.group(1))]
        if error.matches(Gst.core_error_quark(), Gst.CoreError.MISSING_PLUGIN):
            missing = " and ".join(sorted(set(filter(None, self._missing))))
            return RuntimeError(
                f"{name}: GStreamer has no {missing}. Install the plugin that has it: most are in "
                "gstreamer1.0-plugins-good, gstreamer1.0-plugins-bad and gstreamer1.0-libav."
                if missing
                else f"{name} has no video."
            )
        is_io = error.domain == GLib.quark_to_string(Gst.resource_error_quark())
        return (OSError if is_io else RuntimeError)(f"{name}: {error.message}")
