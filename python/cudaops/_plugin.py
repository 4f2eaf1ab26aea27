# SPDX-License-Identifier: LGPL-2.1-or-later
"""The functions of gst/python/exports.h, in the plugin that GStreamer has loaded."""

import contextlib
import ctypes
import functools
import os
import sys
import threading
from ctypes import POINTER, byref, c_char_p, c_int, c_int32, c_uint32, c_void_p, py_object
from typing import Any, Optional, Sequence, Tuple

# Debian's GStreamer links libunwind. Unless this comes first, C++ libraries that are loaded later,
# such as JAX, unwind with parts of each, and crash at their first exception.
with contextlib.suppress(OSError):
    ctypes.CDLL("libgcc_s.so.1", ctypes.RTLD_GLOBAL)

try:
    import gi

    gi.require_version("Gst", "1.0")
except (ImportError, ValueError) as error:
    raise ImportError(
        "cudaops needs PyGObject. Install python3-gi and gir1.2-gstreamer-1.0, and make virtual "
        "environments with --system-site-packages."
    ) from error

from gi.repository import GLib, GObject, Gst  # noqa: E402 (the version must be chosen first)

__all__ = ["GLib", "GObject", "Gst", "HostArray", "Plugin", "load"]

# GstCudaOpsTensorFlags
READ_ONLY, COPY, NO_COPY, HOST, DENSE = 1, 2, 4, 8, 16


class _Error(ctypes.Structure):
    _fields_ = [("domain", c_uint32), ("code", c_int), ("message", c_char_p)]


class _DlTensor(ctypes.Structure):
    _fields_ = [
        ("data", ctypes.c_size_t),
        ("device", c_int32 * 2),
        ("rank", c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", POINTER(ctypes.c_int64)),
        ("strides", POINTER(ctypes.c_int64)),
        ("offset", ctypes.c_uint64),
    ]


_open_capsule = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class HostArray:
    """Shows NumPy the tensor of a capsule from before DLPack 1, and keeps that."""

    def __init__(self, capsule: object) -> None:
        tensor = _DlTensor.from_address(_open_capsule(capsule, b"dltensor"))
        size, strides = tensor.bits // 8, tensor.strides
        self._capsule = capsule
        self.__array_interface__ = {
            "version": 3,
            "data": (tensor.data + tensor.offset, False),
            "typestr": f"{'<' if sys.byteorder == 'little' else '>'}{'iuf??cb'[tensor.code]}{size}",
            "shape": tuple(tensor.shape[: tensor.rank]),
            "strides": tuple(size * step for step in strides[: tensor.rank]) if strides else None,
        }


def _address(boxed: object) -> int:
    """PyGObject hashes a boxed value to its address."""
    return int(GObject.GBoxed.__hash__(boxed))


class Plugin:
    def __init__(self, path: str) -> None:
        # Calls through the first let other threads run, and those through the second do not.
        unlocked, locked = ctypes.CDLL(path), ctypes.PyDLL(path)
        self._free = self._bind(unlocked.g_free, None, c_void_p)
        self._free_error = self._bind(unlocked.g_error_free, None, c_void_p)
        self._decref = self._bind(ctypes.pythonapi["Py_DecRef"], None, c_void_p)
        self._locate = self._bind(
            unlocked.gst_cuda_ops_python_locate, c_int, c_void_p, c_void_p, c_void_p
        )
        self._export = self._bind(
            unlocked.gst_cuda_ops_python_export,
            c_void_p,
            *(c_void_p, c_int, c_void_p, c_void_p, c_int, c_void_p),
        )
        self._import = self._bind(
            locked.gst_cuda_ops_python_import,
            c_void_p,
            *(c_void_p, c_int, py_object, c_void_p, c_void_p),
        )
        self._allocate = self._bind(
            unlocked.gst_cuda_ops_python_allocate, c_int, c_void_p, c_int, ctypes.c_size_t, c_void_p
        )
        self._find_type = self._bind(unlocked.g_type_from_name, c_void_p, c_char_p)
        self._find_meta = self._bind(unlocked.gst_buffer_get_meta, c_void_p, c_void_p, c_void_p)
        self._check_formula = self._bind(
            unlocked.gst_cuda_ops_python_check_formula, c_uint32, c_void_p, c_void_p
        )
        self._describe_file = self._bind(
            unlocked.gst_cuda_ops_python_describe_file,
            c_void_p,
            *(c_char_p, c_int, c_void_p, c_void_p),
        )
        self._mend_decoders = self._bind(unlocked.gst_cuda_ops_python_mend_decoders, None, c_void_p)
        self._new_function = self._bind(
            locked.gst_cuda_ops_python_new_function,
            py_object,
            *(c_char_p, c_void_p, c_char_p, c_int, c_int, c_int, py_object),
        )
        self._call(locked.gst_cuda_ops_python_init)
        self.pid = os.getpid()

    @staticmethod
    def _bind(function: Any, result: Any, *parameters: Any) -> Any:
        function.restype, function.argtypes = result, parameters
        return function

    def _call(self, function: Any, *arguments: Any) -> int:
        """Calls a function whose last parameter is a GError."""
        error = POINTER(_Error)()
        result = function(*arguments, byref(error))
        if error:
            message = error.contents.message.decode(errors="replace")
            self._free_error(error)
            raise BufferError(message)
        if not result:
            raise MemoryError
        return int(result)

    def _take_text(self, address: int) -> str:
        text = ctypes.string_at(address).decode()
        self._free(address)
        return text

    def locate(self, sample: Gst.Sample) -> Tuple[int, int]:
        device = (c_int32 * 2)()
        self._call(self._locate, _address(sample), device)
        return device[0], device[1]

    def export(
        self, sample: Gst.Sample, flags: int, stream: Optional[int], owner: object, versioned: bool
    ) -> object:
        owner_address = None if owner is None else id(owner)
        address = self._call(
            self._export, _address(sample), flags, stream, owner_address, versioned
        )
        capsule = ctypes.cast(address, py_object).value
        self._decref(address)
        return capsule

    def import_into(
        self, buffer: Gst.Buffer, device_id: int, capsule: object, stream: Optional[int]
    ) -> str:
        """Returns the tensor's caps."""
        text = self._call(self._import, _address(buffer), device_id, capsule, stream)
        return self._take_text(text)

    def find_meta(self, buffer: Gst.Buffer, api_name: bytes) -> Optional[int]:
        """The address of a meta, which lasts as long as the buffer."""
        api = self._find_type(api_name)
        return self._find_meta(_address(buffer), api) if api else None

    def allocate(self, device_id: int, size: int) -> Gst.Buffer:
        buffer = Gst.Buffer.new()
        self._call(self._allocate, _address(buffer), device_id, size)
        return buffer

    def count_inputs(self, element: Gst.Element) -> int:
        """How many its formula needs."""
        pads = self._call(self._check_formula, _open_capsule(element.__gpointer__, None))
        return pads.bit_length()

    def describe_file(self, path: str, index: int) -> Tuple[str, str]:
        """The launch text that decodes its pictures, and a warning. Either may be empty."""
        warning = c_char_p()
        text = self._call(self._describe_file, os.fsencode(path), index, byref(warning))
        return self._take_text(text), (warning.value or b"").decode()

    def mend_decoders(self, pipeline: Gst.Pipeline) -> None:
        self._mend_decoders(_open_capsule(pipeline.__gpointer__, None))

    def new_function(
        self,
        formula: str,
        element: Gst.Element,
        names: Tuple[str, Sequence[str]],
        model: int,
        waits: bool,
        callbacks: Tuple[Any, ...],
    ) -> Any:
        """names are the letters, and the params."""
        return self._new_function(
            formula.encode(errors="backslashreplace"),
            _open_capsule(element.__gpointer__, None),
            " ".join([*names[0], *names[1]]).encode(),
            *(len(names[0]), model, waits, callbacks),
        )


_starting = threading.Lock()


@functools.lru_cache(maxsize=None)
def load() -> Plugin:
    with _starting:
        Gst.init(None)
    plugin = Gst.Plugin.load_by_name("cudaops")
    if plugin is None or not hasattr(
        ctypes.CDLL(plugin.get_filename()), "gst_cuda_ops_python_describe_file"
    ):
        raise RuntimeError(
            "GStreamer finds no cudaops plugin that is as new as this package. Install the plugin, "
            "or name its folder in GST_PLUGIN_PATH."
        )
    return Plugin(plugin.get_filename())
