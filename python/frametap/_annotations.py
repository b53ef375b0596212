"""Zones, frame marks and counters. They do nothing in a process that is not being profiled."""

from __future__ import annotations

import functools
import math
import sys
from _thread import get_ident
from types import MethodType
from typing import Any, Callable, Generator, TypeVar, cast, overload

from frametap._recorder import Recorder, attach, built_in_functions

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
        # With the frame and the thread, since an app may keep a zone and share it among threads and tasks.
        self._starts: list[tuple[int, int, int]] = []

    def __enter__(self) -> None:
        self._starts.append((id(sys._getframe(1)), get_ident(), self._recorder.start(self._token)))

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        starts = self._starts
        if len(starts) == 1:
            self._recorder.record(self._token, starts.pop(0)[2])
            return
        frame, thread = id(sys._getframe(1)), get_ident()
        begun = max(starts, key=lambda each: (each[0] == frame, each[1] == thread, each[2]))
        self._recorder.record(self._token, begun[2])
        starts.remove(begun)

    def __call__(self, function: Function) -> Function:
        import inspect

        if isinstance(function, (staticmethod, classmethod)):
            return cast(Function, type(function)(self(function.__func__)))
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

        # Nothing can stand in for these in every way, so they are left as they are.
        if inspect.isasyncgenfunction(function) or inspect.isclass(function) or not callable(function):
            return function
        wrapper: Callable[..., object] = plain
        if inspect.isgeneratorfunction(function):
            wrapper = generator
        elif inspect.iscoroutinefunction(function):
            wrapper = coroutine
        if not inspect.isfunction(function):
            return cast(Function, _Proxy(function, wrapper))
        return cast(Function, functools.wraps(function)(wrapper))


class _Proxy:
    """Stands for a callable object, such as what `lru_cache` gives, with all of its attributes."""

    def __init__(self, original: object, timed: Callable[..., object]) -> None:
        self.__dict__.update(__wrapped__=original, _frametap_timed=timed, __doc__=original.__doc__)

    def __call__(self, /, *args: object, **kwargs: object) -> object:
        return self._frametap_timed(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:  # noqa: ANN401
        return getattr(self.__dict__.get("__wrapped__"), name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self.__wrapped__, name, value)

    def __get__(self, instance: object, owner: type | None = None) -> object:
        binds = instance is not None and hasattr(type(self.__wrapped__), "__get__")
        return MethodType(self, instance) if binds else self


_NO_ZONE = Zone()


@functools.lru_cache(maxsize=4096)
def _token_of(name: str, file: str, line: int) -> int:
    assert _recorder
    return _recorder.name(_encoded(name), _encoded(file), line)


@overload
def zone(name: str) -> Zone: ...
@overload
def zone(name: Function) -> Function: ...
def zone(name: str | Function) -> Zone | Function:
    """Times a `with` block, or each call of the function that it decorates. A bare `@zone` has the function's name."""
    is_bare = callable(name) or isinstance(name, (staticmethod, classmethod))
    if _recorder is None:
        return cast(Function, name) if is_bare else _NO_ZONE
    caller = sys._getframe(1)
    text = getattr(getattr(name, "__func__", name), "__qualname__", type(name).__name__) if is_bare else name
    made = _RecordedZone(_recorder, _token_of(str(text), caller.f_code.co_filename, caller.f_lineno or 1))
    return made(cast(Function, name)) if is_bare else made


class _BuiltInZone(Zone):
    """The base of the recorder's own type, which has the rest."""

    __slots__ = ()
    _token: Callable[[], int]

    def __call__(self, function: Function) -> Function:
        assert _recorder
        return _RecordedZone(_recorder, self._token())(function)


def _token_for_caller(name: str) -> int:
    caller = sys._getframe(1)
    return _token_of(name, caller.f_code.co_filename, caller.f_lineno or 1)


if _recorder and (_functions := built_in_functions(_recorder, _BuiltInZone, _token_for_caller, zone)):
    globals()["zone"] = _functions[0]
    _recorder = _recorder._replace(start=_functions[1], record=_functions[2])


def frame_mark() -> None:
    """Ends a frame, for an app that never presents."""
    if _recorder:
        _recorder.frame_mark()


def counter(name: str, value: float) -> None:
    """Records a value, for `counter_sum`."""
    if _recorder:
        try:
            number = float(value)
        except (TypeError, ValueError, OverflowError):
            number = math.nan
        _recorder.counter(_encoded(name), number)


def save() -> None:
    """Has a flight recording (`--keep-last`) saved. It returns at once, and does nothing in any other run."""
    if _recorder and _recorder.save:
        _recorder.save()


def is_profiled() -> bool:
    """Whether this process was started under `frametap profile`."""
    return _recorder is not None
