"""The reports of stored captures, and SQL over them."""

from __future__ import annotations

import json
import os
from datetime import datetime, timezone
from typing import Any, Iterable, Mapping, Sequence, Union

from frametap._program import run_for_text
from frametap.tables import Page, Table, run_for_table

Place = Union[str, "os.PathLike[str]"]


def flags_of(keywords: Mapping[str, object]) -> list[str]:
    """Leaves out those that are None."""
    return [
        f"--{name.replace('_', '-')}={str(value).lower() if isinstance(value, bool) else value}"
        for name, value in keywords.items()
        if value is not None
    ]


def absolute(place: Place) -> str:
    """A bare iteration stays as it is, since frametap knows where the results folder is."""
    text = os.path.expanduser(place)
    return text if "@" in text and "/" not in text and not os.path.exists(text) else os.path.abspath(text)


def _plain(value: Any) -> object:  # noqa: ANN401
    """For the numbers of NumPy and pandas, and for a time, which is written as in the table `captures`."""
    if isinstance(value, datetime):
        return value.astimezone(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
    if not hasattr(value, "item"):
        raise TypeError(f"a parameter is a number, a string, a datetime or None, and not {value!r}")
    return value.item()


class Capture:
    """One capture, or many. Raises OSError for a file that cannot be read, and ValueError for one that is no capture.

    Of many, such a file is skipped with a warning instead.
    """

    def __init__(
        self,
        path: Place | Iterable[Place],
        frame_marker: str | None = None,
        frame_marker_every: int | None = None,
        symbols: Place | None = None,
    ) -> None:
        self.paths = [absolute(each) for each in ([path] if isinstance(path, (str, os.PathLike)) else path)]
        if not self.paths:
            raise ValueError("the list of captures is empty")
        self.path = self.paths[0]
        is_iteration = "@" in os.path.basename(self.path) and not os.path.exists(self.path)
        self._is_many = not isinstance(path, (str, os.PathLike)) or is_iteration or os.path.isdir(self.path)
        self._reading_flags = flags_of(
            {
                "frame_marker": frame_marker,
                "frame_marker_every": frame_marker_every,
                "symbols": symbols and absolute(symbols),
            }
        )
        self._inputs = [*self._reading_flags, f"--all-runs={str(self._is_many).lower()}", *self.paths]
        if not self._is_many:
            with open(self.path, "rb"):
                pass
        self.query("select 1")

    def __repr__(self) -> str:
        return f"frametap.open({self.paths if len(self.paths) > 1 else self.path!r})"

    def _repr_html_(self) -> str:
        try:
            return self.report("capture_sum" if self._is_many else "summary")._repr_html_()
        except ValueError:
            # An SQLite export of frametap's has no reports.
            return self.query("select * from summary")._repr_html_()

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
    ) -> Table:
        """A dict for each row, keyed by column. None is "not measured". The keywords are flags of `stats`."""
        if "," in name:
            raise ValueError(f"report() takes the name of one report, and was given {name!r}")
        flags = {
            "report": name,
            "top": top,
            "timeunit": timeunit,
            "frames": frames,
            "filter_time": filter_time,
            "thread": thread,
            "process": process,
            "device": device,
            "match": match,
        }
        return run_for_table("stats", "--quiet", *flags_of(flags), *self._inputs)

    def query(self, sql: str, parameters: Sequence[object] | Mapping[str, object] = ()) -> Table:
        """A dict for each row of one statement, keyed by column. Raises ValueError for a statement that fails.

        `parameters` are the values of its ? in turn, or of its :NAME by name.
        """
        values = json.dumps(dict(parameters) if isinstance(parameters, Mapping) else list(parameters), default=_plain)
        return run_for_table("query", f"--params={values}", *self._inputs, "-", given=sql)

    @property
    def captures(self) -> Table:
        """A row for each file, with its program, device, commit, time and tags, or why it was skipped."""
        return self.query("select * from captures order by path")

    @property
    def diagnostics(self) -> Table:
        """What was not measured, or is only an estimate."""
        return self.query("select * from diagnostics")

    def page(self, **filters: object) -> Page:
        """The page of `frametap report`, whose flags the keywords are. A list of several gives their comparison."""
        return Page(run_for_text("report", "--output=-", *flags_of(filters), *self._reading_flags, *self.paths))
