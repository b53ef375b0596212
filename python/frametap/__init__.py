"""Annotate a program for frametap, ask a running one for its statistics, and read captures."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from frametap import settings
from frametap._aliases import install_omni_aliases
from frametap._annotations import counter, frame_mark, is_profiled, save, zone
from frametap._sensors import sensors
from frametap._warnings import CaptureWarning

if TYPE_CHECKING:
    from frametap.capture import Capture

__version__ = "0.1.0"
__all__ = [
    "CaptureWarning",
    "counter",
    "frame_mark",
    "install_omni_aliases",
    "is_profiled",
    "open",
    "save",
    "sensors",
    "settings",
    "zone",
]


def open(
    path: str | os.PathLike[str], *, frame_marker: str | None = None, frame_marker_every: int | None = None
) -> Capture:
    """Opens any file that `frametap stats` reads. The keywords are its flags."""
    # Imported here, so that an app that only has zones does not load subprocess and json.
    from frametap.capture import Capture

    return Capture(path, frame_marker, frame_marker_every)
