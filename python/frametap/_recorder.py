"""The recorder's functions, as <frametap/frametap.h> declares them."""

from __future__ import annotations

import os
from typing import Callable, NamedTuple

PRCTL_OPTION = 0x46544150


class Recorder(NamedTuple):
    name: Callable[[bytes, bytes, int], int]
    start: Callable[[int], int]
    record: Callable[[int, int], None]
    frame_mark: Callable[[], None]
    counter: Callable[[bytes, float], None]


def channel() -> str | None:
    """The name of frametap's socket, in a process that it has started."""
    fields = os.environ.get("FRAMETAP_CHANNEL", "").split(",")
    return fields[1] if len(fields) > 2 else None


def collector_user() -> int | None:
    """The user whom that frametap runs as."""
    fields = os.environ.get("FRAMETAP_CHANNEL", "").split(",")
    return int(fields[2]) if len(fields) > 2 and fields[2].isdecimal() else None


def attach() -> Recorder | None:
    """None unless this process is being recorded."""
    if channel() is None:
        return None
    import ctypes
    from ctypes import c_char_p, c_double, c_int, c_uint32, c_uint64

    # These keep the interpreter's lock, so that a zone never makes its thread wait for it.
    function = ctypes.PYFUNCTYPE

    class Functions(ctypes.Structure):
        _fields_ = (
            ("size", c_uint64),
            ("name", function(c_uint32, c_char_p, c_char_p, c_int)),
            ("start", function(c_uint64, c_uint32)),
            ("record", function(None, c_uint32, c_uint64)),
            ("begin", ctypes.c_void_p),
            ("end", ctypes.c_void_p),
            ("frame_mark", function(None)),
            ("counter", function(None, c_char_p, c_double)),
        )

    found = ctypes.POINTER(Functions)()
    ctypes.CDLL(None).prctl(PRCTL_OPTION, ctypes.byref(found), None, None, None)
    return Recorder(*(getattr(found.contents, name) for name in Recorder._fields)) if found else None
