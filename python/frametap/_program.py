"""Finds the frametap program, and runs it."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
import warnings
from pathlib import Path
from typing import Any

from frametap._warnings import CaptureWarning

RECORDER = "libframetap-recorder.so"
# The exit status if some of many files could not be read. Each of those is a warning.
SKIPPED_SOME = 4


def _preloads() -> list[str]:
    return [library for library in re.split("[: ]", os.environ.get("LD_PRELOAD", "")) if library]


def _loaded_recorders() -> set[Path]:
    """LD_PRELOAD does not name the recorder if a launcher has overwritten it."""
    try:
        mappings = os.fsdecode(Path("/proc/self/maps").read_bytes()).splitlines()
    except OSError:
        return set()
    return {Path(line[line.index("/") :]) for line in mappings if line.endswith("/" + RECORDER)}


def _places_near(packages: Path) -> list[Path]:
    """For a checkout, for `pip install --target`, and for a prefix such as a virtual environment."""
    prefixes = [folder.parent for folder in list(packages.parents)[:2] if folder.name in ("lib", "lib64")]
    return [packages / "../build/bin", *(prefix / "bin" for prefix in (packages, *prefixes))]


def find_program() -> str:
    """That of FRAMETAP_PROGRAM, of this recording, of the package's own checkout or installation, or on the PATH."""
    if os.environ.get("FRAMETAP_PROGRAM"):
        return os.environ["FRAMETAP_PROGRAM"]
    places = [recorder.parent / "../../bin" for recorder in _loaded_recorders()]
    places += _places_near(Path(__file__).resolve().parents[1])
    found = shutil.which("frametap", path=os.pathsep.join(map(str, places))) or shutil.which("frametap")
    if not found:
        raise FileNotFoundError("the frametap program is not on the PATH. Put it there, or set FRAMETAP_PROGRAM.")
    return found


def _level_of_caller() -> int:
    """A warning points at the first line outside this package."""
    frame, level = sys._getframe(1), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    return level


def run_for_text(*arguments: str, given: str = "") -> str:
    """Raises ValueError with the program's own message. It is not recorded, even if this process is."""
    environment = {
        **os.environ,
        "LD_PRELOAD": ":".join(library for library in _preloads() if not library.endswith(RECORDER)),
        "FRAMETAP_CHANNEL": "off",
        "FRAMETAP_NO_VULKAN_LAYER": "1",
    }
    done = subprocess.run(
        [find_program(), *arguments], env=environment, input=given.encode(), capture_output=True, check=False
    )
    if done.returncode not in (0, SKIPPED_SOME):
        message = " ".join(done.stderr.decode(errors="replace").split())
        raise ValueError(
            message.partition("frametap: ")[2] or f"frametap ended with status {done.returncode}. {message}"
        )
    for said in done.stderr.decode(errors="replace").split("frametap: ")[1:]:
        if said.startswith("warning: "):
            warnings.warn(" ".join(said.split()[1:]), CaptureWarning, stacklevel=_level_of_caller())
    return done.stdout.decode()


def run_for_json(*arguments: str, given: str = "") -> Any:  # noqa: ANN401
    return json.loads(run_for_text(*arguments, given=given) or "[]")
