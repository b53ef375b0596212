"""`frametap compare` and `frametap history`."""

from __future__ import annotations

import html
import os
from typing import Any, Dict

from frametap._program import run_for_json, run_for_text
from frametap.capture import Capture, Place, absolute, flags_of
from frametap.tables import Page, Table, run_for_table

METRIC_TYPES = {"name": "text", "unit": "text", "ref": "real", "new": "real", "change_pct": "real", "verdict": "text"}


def _side(given: Place | Capture) -> str:
    if isinstance(given, Capture) and len(given.paths) == 1:
        if given._reading_flags:
            raise ValueError("all sides are read alike. Give compare() the path, and the keywords that open() had.")
        return given.path
    if not isinstance(given, (str, os.PathLike)):
        raise TypeError(f"a side is one file, folder or iteration, and not {given!r}. Put several runs in a folder.")
    return absolute(given)


class Comparison(Dict[str, Any]):
    """The JSON form of `frametap compare`."""

    def __init__(self, inputs: list[Place | Capture], flags: dict[str, object]) -> None:
        self._inputs = [_side(each) for each in inputs]
        self._flags = flags
        super().__init__(run_for_json("compare", "--format=json", *flags_of(flags), *self._inputs))

    @property
    def metrics(self) -> Table:
        return Table([{key: metric[key] for key in METRIC_TYPES} for metric in self["metrics"]], METRIC_TYPES)

    @property
    def runs(self) -> Table:
        """A row for each metric of each run."""
        types = {"input": "text", "run": "integer", "metric": "text", "unit": "text", "value": "real"}
        rows = [
            dict(zip(types, (side["name"], run, metric["name"], metric["unit"], value)))
            for metric in self["metrics"]
            for side, values in zip(self["inputs"], metric["runs"])
            for run, value in enumerate(values, 1)
        ]
        return Table(rows, types)

    def page(self) -> Page:
        flags = {name: value for name, value in self._flags.items() if name != "top"}
        return Page(run_for_text("report", "--output=-", *flags_of(flags), *self._inputs))

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(self['conclusion'])}</p>{self.metrics._repr_html_()}"


def history_of(name: str, output_dir: Place | None) -> Table:
    return run_for_table("history", *flags_of({"output_dir": output_dir}), "--", name)
