"""The recorder's functions, as <frametap/frametap.h> declares them."""

from __future__ import annotations

import os
import sys
from typing import Any, Callable, NamedTuple

PRCTL_OPTION = 0x46544150


class Recorder(NamedTuple):
    name: Callable[[bytes, bytes, int], int]
    start: Callable[[int], int]
    record: Callable[[int, int], None]
    frame_mark: Callable[[], None]
    counter: Callable[[bytes, float], None]
    make_python_zones: Callable[[int, object, object, object], int | None] | None
    save: Callable[[], None] | None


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
            ("make_python_zones", function(ctypes.c_void_p, ctypes.c_void_p, *[ctypes.py_object] * 3)),
            ("save", function(None)),
        )

    found = ctypes.POINTER(Functions)()
    ctypes.CDLL(None).prctl(PRCTL_OPTION, ctypes.byref(found), None, None, None)
    if not found:
        return None
    # The package and the program are installed apart, so the recorder's list may be shorter.
    has = {name for name in Recorder._fields if getattr(Functions, name).offset < found.contents.size}
    functions: list[Any] = [getattr(found.contents, name) if name in has else None for name in Recorder._fields]
    return Recorder(*functions)


def built_in_functions(recorder: Recorder, base: type, token_of: object, other: object) -> tuple[Any, Any, Any] | None:
    """zone, start and record as the recorder's own built-in functions. None on an interpreter that it does not know."""
    import ctypes

    # Builds without the GIL have larger objects.
    if recorder.make_python_zones is None or sys.implementation.name != "cpython" or object.__basicsize__ != 16:
        return None
    in_interpreter = ctypes.cast(ctypes.pythonapi.Py_DecRef, ctypes.c_void_p).value or 0
    made = recorder.make_python_zones(in_interpreter, (base,), token_of, other)
    return ctypes.cast(made, ctypes.py_object).value if made else None
