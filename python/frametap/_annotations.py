"""Zones, frame marks and counters. They do nothing in a process that is not being profiled."""

from __future__ import annotations

import functools
import sys
from _thread import get_ident
from typing import Any, Callable, Generator, TypeVar, cast, overload

from frametap._recorder import Recorder, attach

Function = TypeVar("Function", bound=Callable[..., Any])

_recorder = attach()


def _encoded(text: str) -> bytes:
    return str(text).encode("utf-8", "replace")


class Zone:
    """What `zone` gives: a context manager and a decorator."""

    __slots__ = ()

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        pass

    def __call__(self, function: Function) -> Function:
        return function


class _RecordedZone(Zone):
    __slots__ = ("_recorder", "_starts", "_token")

    def __init__(self, recorder: Recorder, token: int) -> None:
        self._recorder = recorder
        self._token = token
        self._starts: list[tuple[int, int]] = []  # With its thread, since an app may keep a zone and share it.

    def __enter__(self) -> None:
        self._starts.append((get_ident(), self._recorder.start(self._token)))

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        starts = self._starts
        if len(starts) == 1:
            self._recorder.record(self._token, starts.pop(0)[1])
            return
        # A generator may be resumed on another thread.
        begun = next((each for each in starts[::-1] if each[0] == get_ident()), starts[0])
        self._recorder.record(self._token, begun[1])
        starts.remove(begun)

    def __call__(self, function: Function) -> Function:
        import inspect

        start, record, token = self._recorder.start, self._recorder.record, self._token

        def plain(*args: object, **kwargs: object) -> object:
            began = start(token)
            try:
                return function(*args, **kwargs)
            finally:
                record(token, began)

        def generator(*args: object, **kwargs: object) -> Generator[object, object, object]:
            with _RecordedZone(self._recorder, token):
                return (yield from function(*args, **kwargs))

        async def coroutine(*args: object, **kwargs: object) -> object:
            with _RecordedZone(self._recorder, token):
                return await function(*args, **kwargs)

        # Nothing can pass all of an asynchronous generator's protocol on, so it is left as it is.
        if inspect.isasyncgenfunction(function):
            return function
        wrapper: Callable[..., object] = plain
        if inspect.isgeneratorfunction(function):
            wrapper = generator
        elif inspect.iscoroutinefunction(function):
            wrapper = coroutine
        return cast(Function, functools.wraps(function)(wrapper))


_NO_ZONE = Zone()


@functools.lru_cache(maxsize=4096)
def _token_of(name: str, file: str, line: int) -> int:
    assert _recorder
    # A negative line tells the recorder that the file's name is not always at one address.
    return _recorder.name(_encoded(name), _encoded(file), -max(line, 1))


@overload
def zone(name: str) -> Zone: ...
@overload
def zone(name: Function) -> Function: ...
def zone(name: str | Function) -> Zone | Function:
    """Times a `with` block, or each call of the function that it decorates. A bare `@zone` has the function's name."""
    if _recorder is None:
        return name if callable(name) else _NO_ZONE
    caller = sys._getframe(1)
    text = getattr(name, "__qualname__", type(name).__name__) if callable(name) else name
    made = _RecordedZone(_recorder, _token_of(str(text), caller.f_code.co_filename, caller.f_lineno or 1))
    return made(name) if callable(name) else made


def frame_mark() -> None:
    """Ends a frame, for an app that never presents."""
    if _recorder:
        _recorder.frame_mark()


def counter(name: str, value: float) -> None:
    """Records a value, for `counter_sum`."""
    if _recorder:
        _recorder.counter(_encoded(name), float(value))


def is_profiled() -> bool:
    """Whether this process was started under `frametap profile`."""
    return _recorder is not None
