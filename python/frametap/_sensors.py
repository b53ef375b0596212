"""The machine's clocks, loads, power and temperatures, while a recording runs."""

from __future__ import annotations

from typing import Any


def sensors(pid: int | None = None) -> list[dict[str, Any]]:
    """The latest value of each sensor, with the keys `device`, `sensor`, `unit` and `value`.

    `pid` is that of a profiled process, and by default this one. The list is empty if it is not being profiled.
    """
    # Imported here, so that an app that only has zones does not load json and socket.
    from frametap._live import ask

    response = ask(pid, {"ask": "sensors"})
    return list(response["sensors"]) if response else []
