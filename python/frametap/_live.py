"""Finds the recording that a process is in, and asks it for its live state."""

from __future__ import annotations

import json
import os
import re
import socket
import struct
import threading
from typing import Any

from frametap._recorder import channel

PATIENCE_SECONDS = 5


class _Connection(socket.socket):
    def __del__(self) -> None:
        # A plain socket would warn that it was left open.
        self.close()


def _connect(name: str) -> socket.socket | None:
    connection = _Connection(socket.AF_UNIX)
    try:
        connection.setblocking(False)
        connection.connect("\0" + name)
    except OSError:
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
                pid, user, _ = struct.unpack("iII", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
            if user in (0, os.geteuid()):
                found[pid] = name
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


def _exchange(connection: socket.socket, request: bytes) -> bytes:
    """Empty if the other end has closed."""
    try:
        connection.sendall(request, socket.MSG_NOSIGNAL)
        answer = part = connection.recv(65536)
        while part and not part.endswith(b"\n"):
            part = connection.recv(65536)
            answer += part
    except BlockingIOError:
        raise TimeoutError(f"frametap has not answered for {PATIENCE_SECONDS} s. It may be stopped.") from None
    except ConnectionError:
        return b""
    return answer if part else b""


class _Kept(threading.local):
    """A thread's last connection. A forked child must not use its parent's."""

    key: tuple[int, int | None] | None = None
    connection: socket.socket | None = None


_kept = _Kept()


def ask(pid: int | None, request: dict[str, object]) -> dict[str, Any] | None:
    """None if the process is not being profiled. `pid` is None for this one."""
    if pid is not None:
        if not os.path.exists(f"/proc/{pid}"):
            raise ProcessLookupError(f"there is no process {pid}: it has ended, or never ran")
        request = {**request, "pid": pid}
    line = json.dumps(request).encode() + b"\n"
    key = (os.getpid(), pid)
    # It is put back only after a whole exchange, so that an interrupted one leaves no answer behind.
    connection, _kept.connection = _kept.connection if _kept.key == key else None, None
    answer = _exchange(connection, line) if connection else b""
    for _ in range(2):
        if answer:
            break
        name = _socket_for(pid)
        connection = _connect(name) if name else None
        if not connection:
            return None
        answer = _exchange(connection, line)
    if not answer:
        raise PermissionError("frametap answers only the user who started it")
    _kept.key, _kept.connection = key, connection
    response: dict[str, Any] = json.loads(answer)
    if "error" in response:
        raise ValueError(response["error"])
    return response
