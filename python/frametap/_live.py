"""Finds the recording that a process is in, and asks it for its live state."""

from __future__ import annotations

import json
import os
import re
import socket
import struct
import time
from typing import Any

from frametap._recorder import channel, collector_user

PATIENCE_SECONDS = 5
POLLING_SECONDS = 0.1
POLLS_BEFORE_ASKING_AHEAD = 16
MOST_IDLE_LINES = 16


class _Connection(socket.socket):
    def __del__(self) -> None:
        # A plain socket would warn that it was left open.
        self.close()


def _peer_of(connection: socket.socket) -> tuple[int, int]:
    """Its pid and its user."""
    pid, user, _ = struct.unpack("iII", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    return pid, user


def _connect(name: str) -> socket.socket | None:
    connection = _Connection(socket.AF_UNIX)
    try:
        connection.setblocking(False)
        connection.connect("\0" + name)
    except OSError:
        connection.close()
        return None
    # Once frametap has ended, anybody can take its socket's name.
    if _peer_of(connection)[1] not in (0, os.geteuid(), collector_user()):
        connection.close()
        return None
    # The kernel's time limit, since Python's own costs a further system call each time.
    connection.setblocking(True)
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", PATIENCE_SECONDS, 0))
    return connection


def _ancestry(pid: int) -> list[int]:
    """The process, its parent, and so on. Empty if it has ended."""
    line: list[int] = []
    while pid > 0 and pid not in line:
        try:
            with open(f"/proc/{pid}/stat", "rb") as file:
                fields = file.read().rpartition(b") ")[2].split()
        except OSError:
            break
        is_zombie = len(fields) < 18 or (fields[0] == b"Z" and fields[17] == b"1")
        if is_zombie:
            break
        line.append(pid)
        pid = int(fields[1])
    return line


def _sockets_by_collector() -> dict[int, str]:
    """Those of this user, and those of root, which may have been started with sudo."""
    with open("/proc/net/unix", encoding="utf-8", errors="replace") as file:
        names = set(re.findall(r" @(frametap-\w+-live)$", file.read(), re.MULTILINE))
    found = {}
    for name in names:
        connection = _connect(name)
        if connection:
            with connection:
                found[_peer_of(connection)[0]] = name
    return found


def _socket_for(pid: int | None) -> str | None:
    if pid is None:
        own = channel()
        return own and own + "-live"
    line = _ancestry(pid)
    if not line:
        raise ProcessLookupError(f"there is no process {pid}: it has ended, or never ran")
    sockets = _sockets_by_collector()
    above = [ancestor for ancestor in line if ancestor in sockets]
    related = above[:1] or [collector for collector in sockets if pid in _ancestry(collector)]
    if len(related) > 1:
        raise ValueError(f"process {pid} has started several recordings. Give the pid of one: {sorted(related)}")
    return sockets[related[0]] if related else None


class _Line:
    """A connection that serves one request again and again."""

    def __init__(self, connection: socket.socket, request: bytes) -> None:
        self._connection = connection
        self._request = request
        self._last_asked = 0.0
        self._streak = 0

    def _receive(self) -> bytes:
        answer = part = self._connection.recv(65536)
        while part and not part.endswith(b"\n"):
            part = self._connection.recv(65536)
            answer += part
        return answer if part else b""

    def exchange(self, may_ask_ahead: bool) -> bytes:
        """Empty if the other end has closed."""
        now = time.monotonic()
        has_asked_ahead = self._streak > POLLS_BEFORE_ASKING_AHEAD
        self._streak = self._streak + 1 if may_ask_ahead and now - self._last_asked < POLLING_SECONDS else 0
        self._last_asked = now
        try:
            answer = self._receive() if has_asked_ahead else b""
            if not has_asked_ahead or not self._streak:
                self._connection.sendall(self._request, socket.MSG_NOSIGNAL)
                answer = self._receive()
            if self._streak > POLLS_BEFORE_ASKING_AHEAD:
                self._connection.sendall(self._request, socket.MSG_NOSIGNAL)
        except BlockingIOError:
            raise TimeoutError(f"frametap has not answered for {PATIENCE_SECONDS} s. It may be stopped.") from None
        except ConnectionError:
            return b""
        return answer


# By process too, since a forked child must not use its parent's. A line is taken out while it is in use, so that no
# other thread gets it, and an exchange that is interrupted leaves no answer behind.
_idle_lines: dict[object, _Line] = {}


def ask(pid: int | None, request: dict[str, object], may_ask_ahead: bool = False) -> dict[str, Any] | None:
    """None if the process is not being profiled. `pid` is None for this one.

    With `may_ask_ahead`, a caller that polls gets the answer as of its last call, and so never waits for one.
    """
    if pid is not None and not isinstance(pid, int):
        raise TypeError(f"pid must be an integer, not {pid!r}")
    if pid is not None and not os.access(f"/proc/{pid}", os.F_OK):
        raise ProcessLookupError(f"there is no process {pid}: it has ended, or never ran")
    key = (os.getpid(), pid, *request.values())
    line = _idle_lines.pop(key, None)
    answer = line.exchange(may_ask_ahead) if line else b""
    for _ in range(2):
        if answer:
            break
        name = _socket_for(pid)
        connection = _connect(name) if name else None
        if not connection:
            return None
        line = _Line(connection, json.dumps(request if pid is None else {**request, "pid": pid}).encode() + b"\n")
        answer = line.exchange(may_ask_ahead)
    if not answer or not line:
        raise PermissionError("frametap answers only the user who started it")
    if len(_idle_lines) >= MOST_IDLE_LINES:
        _idle_lines.clear()
    _idle_lines[key] = line
    response: dict[str, Any] = json.loads(answer.decode())
    if "error" in response:
        raise ValueError(response["error"])
    return response
