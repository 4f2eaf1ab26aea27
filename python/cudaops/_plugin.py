# SPDX-License-Identifier: LGPL-2.1-or-later
"""The functions of gst/memory/dlpack/python.h, in the plugin that GStreamer has loaded."""

import ctypes
import functools
from ctypes import POINTER, byref, c_char_p, c_int, c_int32, c_uint32, c_void_p, py_object
from typing import Any, Optional, Tuple

try:
    import gi
except ImportError as error:
    raise ImportError(
        "cudaops needs PyGObject. Install python3-gi and gir1.2-gstreamer-1.0, and make virtual "
        "environments with --system-site-packages."
    ) from error

gi.require_version("Gst", "1.0")
from gi.repository import GObject, Gst  # noqa: E402 (the version must be chosen first)

__all__ = ["Gst", "Plugin", "load"]

# GstCudaOpsTensorFlags
READ_ONLY, COPY, NO_COPY, HOST = 1, 2, 4, 8


class _Error(ctypes.Structure):
    _fields_ = [("domain", c_uint32), ("code", c_int), ("message", c_char_p)]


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
        self._call(locked.gst_cuda_ops_python_init)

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
        caps = ctypes.string_at(text).decode()
        self._free(text)
        return caps


@functools.lru_cache(maxsize=None)
def load() -> Plugin:
    if not Gst.is_initialized():
        raise RuntimeError("Call Gst.init() first.")
    plugin = Gst.Plugin.load_by_name("cudaops")
    if plugin is None or not hasattr(
        ctypes.CDLL(plugin.get_filename()), "gst_cuda_ops_python_init"
    ):
        raise RuntimeError(
            "GStreamer finds no cudaops plugin that has DLPack. Install the plugin, or name its "
            "folder in GST_PLUGIN_PATH."
        )
    return Plugin(plugin.get_filename())
