"""The reports of a stored capture, and SQL over it."""

from __future__ import annotations

import os
from typing import Any

from frametap._program import run_for_json


class Capture:
    """Raises OSError for a file that cannot be read, and ValueError for one that is no capture."""

    def __init__(
        self, path: str | os.PathLike[str], frame_marker: str | None = None, frame_marker_every: int | None = None
    ) -> None:
        self.path = os.path.abspath(path)
        marker = {"frame-marker": frame_marker, "frame-marker-every": frame_marker_every}
        self._marker_flags = [f"--{flag}={value}" for flag, value in marker.items() if value is not None]
        with open(self.path, "rb"):
            pass
        self.report("vsync_sum", top=1)

    def __repr__(self) -> str:
        return f"frametap.open({self.path!r})"

    def report(
        self,
        name: str,
        *,
        top: int | None = None,
        timeunit: str | None = None,
        frames: str | None = None,
        filter_time: str | None = None,
        thread: str | int | None = None,
        process: str | int | None = None,
        device: str | int | None = None,
        match: str | None = None,
    ) -> list[dict[str, Any]]:
        """A dict for each row, keyed by column. None is "not measured". The keywords are flags of `stats`."""
        if "," in name:
            raise ValueError(f"report() takes the name of one report, and was given {name!r}")
        flags = {
            "top": top,
            "timeunit": timeunit,
            "frames": frames,
            "filter-time": filter_time,
            "thread": thread,
            "process": process,
            "device": device,
            "match": match,
        }
        given = [f"--{flag}={value}" for flag, value in flags.items() if value is not None]
        rows: list[dict[str, Any]] = run_for_json(
            "stats", "--quiet", "--format=json", f"--report={name}", *given, *self._marker_flags, self.path
        )
        return rows

    def query(self, sql: str) -> list[dict[str, Any]]:
        """A dict for each row of one statement, keyed by column. Raises ValueError for a statement that fails."""
        rows: list[dict[str, Any]] = run_for_json(
            "query", "--format=json", *self._marker_flags, self.path, "-", given=sql
        )
        return rows
