"""Annotate a program for frametap, ask a running one for its statistics, and read captures."""

from __future__ import annotations

from typing import TYPE_CHECKING

from frametap import settings
from frametap._aliases import install_omni_aliases
from frametap._annotations import counter, frame_mark, is_profiled, save, zone
from frametap._sensors import sensors
from frametap._warnings import CaptureWarning

if TYPE_CHECKING:
    from collections.abc import Iterable

    from frametap.capture import Capture, Place
    from frametap.comparing import Comparison
    from frametap.tables import Table

__version__ = "0.1.0"
__all__ = [
    "CaptureWarning",
    "compare",
    "counter",
    "frame_mark",
    "history",
    "install_omni_aliases",
    "is_profiled",
    "open",
    "save",
    "sensors",
    "settings",
    "zone",
]


def open(
    path: Place | Iterable[Place],
    *,
    frame_marker: str | None = None,
    frame_marker_every: int | None = None,
    symbols: Place | None = None,
) -> Capture:
    """Opens what `frametap stats` reads: a file, a list, a folder or an iteration. The keywords are its flags."""
    # Imported here, so that an app that only has zones does not load subprocess and json.
    from frametap.capture import Capture

    return Capture(path, frame_marker, frame_marker_every, symbols)


def compare(ref: Place | Capture, new: Place | Capture, *newer: Place | Capture, **flags: object) -> Comparison:
    """The JSON form of `frametap compare`, whose flags the keywords are, as in `threshold=2` or `self=True`."""
    from frametap.comparing import Comparison

    return Comparison([ref, new, *newer], flags)


def history(name: str, *, output_dir: Place | None = None) -> Table:
    """A row for each iteration of a benchmark, as `frametap history` has it."""
    from frametap.comparing import history_of

    return history_of(name, output_dir)
