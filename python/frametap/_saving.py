"""Writes results as JSON under the `/profiler/filePath` setting."""

from __future__ import annotations

import contextlib
import json
import os

from frametap import settings


def save_json(name: str | os.PathLike[str], content: dict[str, object], folder: str | None = None) -> bool:
    """False if it cannot be written. A file that was there is then as it was."""
    text = json.dumps({"format_version": 1, **content}, indent=2) + "\n"
    try:
        path = os.path.realpath(os.path.join(folder or settings.get(settings.FILE_PATH), name))
        if os.path.exists(path) and not (os.path.isfile(path) and os.access(path, os.W_OK)):
            return False
    except (OSError, ValueError):
        return False
    draft = os.path.join(os.path.dirname(path), f".frametap-{os.urandom(8).hex()}")
    try:
        with open(draft, "x", encoding="utf-8") as file:
            file.write(text)
        os.replace(draft, path)
    except OSError:
        with contextlib.suppress(OSError):
            os.unlink(draft)
        return False
    return True
