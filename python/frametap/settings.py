"""Settings by path, as Omniverse's `carb.settings` has them. frametap itself reads only `/profiler/filePath`."""

from __future__ import annotations

import os
import sys
from types import ModuleType
from typing import Any

FILE_PATH = "/profiler/filePath"

_values: dict[str, Any] = {}


def get(path: str) -> Any:  # noqa: ANN401
    """None for a path that is not set, except that `/profiler/filePath` is then the working folder."""
    value = _values.get(path)
    return os.getcwd() if value is None and path == FILE_PATH else value


def set(path: str, value: object) -> None:
    _values[path] = value


def set_default(path: str, value: object) -> None:
    _values.setdefault(path, value)


def get_as_string(path: str) -> str:
    return "" if get(path) is None else str(get(path))


def get_as_bool(path: str) -> bool:
    return bool(get(path))


set_string = set_bool = set_int = set_float = set


def get_settings() -> ModuleType:
    """This module, which has the functions of the object that `carb.settings` gives."""
    return sys.modules[__name__]
