"""Results as a notebook wants them: tables that become data frames, and pages that show inline."""

from __future__ import annotations

import html
import os
from pathlib import Path
from typing import Any, Dict, List

from frametap._program import run_for_json

MOST_SHOWN_ROWS = 60
TIMESTAMP = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ"
DTYPES = {"text": "string", "integer": "Int64", "real": "Float64"}


def _shown(value: object) -> str:
    return "n/a" if value is None else html.escape(str(value))


class Table(List[Dict[str, Any]]):
    """A list with a dict for each row. None is "not measured"."""

    def __init__(self, rows: list[dict[str, Any]], types: dict[str, str]) -> None:
        super().__init__(rows)
        self._types = types

    def __getitem__(self, index: Any) -> Any:  # noqa: ANN401
        """A slice is a table too."""
        rows = super().__getitem__(index)
        return Table(rows, self._types) if isinstance(index, slice) else rows

    @property
    def columns(self) -> list[str]:
        """They are known even if there are no rows."""
        return list(self._types)

    def _dtype_of(self, column: str) -> str:
        kinds = {type(row[column]) for row in self} - {type(None)}
        if not kinds:
            return DTYPES[self._types[column]]
        if str in kinds:
            return "string" if len(kinds) == 1 else "object"
        return "Float64" if float in kinds else "Int64"

    def to_pandas(self) -> Any:  # noqa: ANN401
        """A DataFrame with pandas' nullable types, so that whole numbers stay whole beside missing ones."""
        import pandas

        frame = pandas.DataFrame(
            {name: pandas.Series([row[name] for row in self], dtype=self._dtype_of(name)) for name in self._types}
        )
        for name in {"time", "Time"} & set(self._types):
            if frame[name].dtype == "string" and frame[name].dropna().str.fullmatch(TIMESTAMP).all():
                frame[name] = pandas.to_datetime(frame[name], utc=True)
        return frame

    def _repr_html_(self) -> str:
        head = "".join(f"<th>{_shown(name)}</th>" for name in self._types)
        rows = "".join(
            "<tr>" + "".join(f"<td>{_shown(value)}</td>" for value in row.values()) + "</tr>"
            for row in self[:MOST_SHOWN_ROWS]
        )
        rest = f"<p>These are the first {MOST_SHOWN_ROWS} of {len(self):,} rows.</p>" * (len(self) > MOST_SHOWN_ROWS)
        return f"<table><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>{rest}"


def run_for_table(command: str, *arguments: str, given: str = "") -> Table:
    result = run_for_json(command, "--format=json:types", *arguments, given=given)
    return Table(result["rows"], result["columns"])


class Page:
    """The page of `frametap report`."""

    def __init__(self, text: str) -> None:
        self.html = text

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        # The frame keeps the page's scripts and styles apart from the notebook's.
        style = "width: 100%; height: 800px; border: 0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'
