"""What memory a process holds, by category."""

from __future__ import annotations

import enum
import os
from typing import Any

from frametap._live import ask
from frametap._program import run_for_json
from frametap._saving import save_json

TOTAL = "Total Physical GPU Memory"
RESIDENT = "Resident memory"
MIB = 2**20


class MemoryScopeLocation(enum.IntEnum):
    DEVICE = 0
    HOST = 1


def _levels(pid: int | None) -> list[dict[str, Any]]:
    response = ask(pid, {"ask": "memory"})
    if response and response["memory"]:
        return list(response["memory"])
    try:
        rows = run_for_json("info", "--format=json", f"--process={pid or os.getpid()}")
    except ValueError as error:
        raise ProcessLookupError(str(error)) from None
    return [
        {
            "category": row["Category"],
            "bytes": row["Current (B)"],
            "objects": None,
            "source": row["Source"],
            "is_detail": False,
        }
        for row in rows
        if row["Current (B)"] is not None
    ]


def get_mem_stats(detailed: bool = False, *, pid: int | None = None) -> tuple[dict[str, Any], ...]:
    """A dict for each category, with its `size` in MiB. With `detailed`, also by kind and by debug label."""
    levels = sorted(_levels(pid), key=lambda level: (level["category"] != TOTAL, level["category"]))
    return tuple(
        {
            "category": level["category"],
            "size": level["bytes"] / MIB,
            "bytes": level["bytes"],
            "objects": level["objects"],
            "source": level["source"],
        }
        for level in levels
        if not level["is_detail"] or (detailed and level["objects"])
    )


def get_memory_scope_stats(
    memory_location: MemoryScopeLocation = MemoryScopeLocation.DEVICE,
    subtract_nested_amounts: bool = False,
    *,
    pid: int | None = None,
) -> list[list[Any]]:
    """[path, MiB] for each category, and for each kind in it, as in "Textures/2D"."""
    wants_host = MemoryScopeLocation(memory_location) == MemoryScopeLocation.HOST
    sizes = {
        stat["category"].replace(": ", "/", 1): stat["size"]
        for stat in get_mem_stats(detailed=True, pid=pid)
        # Labels split the same memory a second time.
        if (stat["category"] == RESIDENT) == wants_host and not stat["category"].endswith(('"', ": other labels"))
    }
    return [
        [
            path,
            size - subtract_nested_amounts * sum(part for inner, part in sizes.items() if inner.startswith(path + "/")),
        ]
        for path, size in sizes.items()
    ]


def save_memory_scope_stats_to_file(
    filename: str,
    memory_location: MemoryScopeLocation = MemoryScopeLocation.DEVICE,
    root_folder: str | None = None,
    nested_name: bool = True,
    subtract_nested_amounts: bool = False,
    *,
    pid: int | None = None,
) -> bool:
    """Saves get_memory_scope_stats as JSON. Without `nested_name`, each has only the last part of its path."""
    scopes = get_memory_scope_stats(memory_location, subtract_nested_amounts, pid=pid)
    named = [[path if nested_name else path.rpartition("/")[2], size] for path, size in scopes]
    return save_json(filename, {"scopes": named}, root_folder)
