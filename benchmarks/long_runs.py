"""The memory that each command takes for five million frames, and this build against an earlier one."""

from __future__ import annotations

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from statistics import median

from exchange import CALLS, EXPORTS, NAMES, OUTPUT, race, ratios
from frames import record_million_frames
from measuring import BUILD, CAPTURE, FRAMETAP, PROFILE, print_table, run

TO_FILE = ("-f", "-o", OUTPUT)


def measure_long_run() -> None:
    record_million_frames(5)
    commands: dict[str, Sequence[str]] = {
        "stats": (FRAMETAP, "stats", CAPTURE),
        "compare": (FRAMETAP, "compare", CAPTURE, CAPTURE),
        "export -t tracy": (FRAMETAP, "export", "-t", "tracy", *TO_FILE, CAPTURE),
    }
    rows = [[name, f"{seconds[0]:.1f}", f"{peak:.0f}"] for name, (seconds, peak) in race(commands, 1).items()]
    print_table("Five million frames.", [["Command", "Seconds", "MB"], *rows])


def compare_with_build(earlier: Path, rounds: int) -> None:
    """`earlier` is the frametap program of another build."""
    rows = [["Work", "Seconds", "Times the earlier build's time (range)", "MB", "Its MB"]]

    def add(work: str, *arguments: str) -> None:
        results = race({"now": (FRAMETAP, *arguments), "earlier": (str(earlier), *arguments)}, rounds)
        (now, peak), (before, peak_before) = results["now"], results["earlier"]
        rows.append([work, f"{median(now):.2f}", ratios(now, before), f"{peak:.0f}", f"{peak_before:.0f}"])

    loop = (str(BUILD / "benchmarks/call_loop"), "mesa", str(CALLS))
    add("Recording 20 million calls", *PROFILE[1:], *loop)
    run(*PROFILE, *loop)
    add("`stats` of those", "stats", CAPTURE)
    for kind in ("perfetto", "chrome", "sqlite", "tracy"):
        add(f"Their {kind} export", "export", "-t", kind, *TO_FILE, CAPTURE)
    record_million_frames()
    add("`stats` of a million frames", "stats", CAPTURE)
    add("Their comparison", "compare", CAPTURE, CAPTURE)
    add("Their page", "report", "-o", OUTPUT, CAPTURE)
    add("Their perfetto export", "export", "-t", "perfetto", *TO_FILE, CAPTURE)
    for kind, (statements, _) in EXPORTS.items():
        with closing(sqlite3.connect("export.sqlite")) as database:
            database.executescript(NAMES + statements)
        add(f"`stats` of an export with {kind}", "stats", "export.sqlite")
        Path("export.sqlite").unlink()
    print_table("Against the earlier build.", rows)
