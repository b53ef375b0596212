"""What the benchmarks share: where the programs are, running them, and printing a table."""

from __future__ import annotations

import json
import os
import subprocess
import time
from pathlib import Path
from statistics import median

BUILD = Path(__file__).resolve().parents[1] / "build"
FRAMETAP = str(BUILD / "bin/frametap")
CAPTURE = "capture.ftap"
PROFILE = (FRAMETAP, "profile", "-f", "-o", CAPTURE)


def run(*command: str) -> str:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise SystemExit(f"{' '.join(command)} failed:\n{result.stderr}")
    return result.stdout


def check_calls(report: str, pattern: str, calls: int) -> None:
    rows = json.loads(run(FRAMETAP, "stats", "-r", report, "-f", "json", "--match", pattern, CAPTURE))
    recorded = sum(row.get("Num Calls") or row["Instances"] for row in rows)
    if recorded != calls:
        raise SystemExit(f"frametap recorded {recorded} of {calls} calls")


def seconds_for(*command: str) -> float:
    start = time.perf_counter()
    run(*command)
    return time.perf_counter() - start


def spread(values: list[float]) -> str:
    return f"{median(values):.2f} ({min(values):.2f} to {max(values):.2f})"


def print_table(title: str, rows: list[list[str]]) -> None:
    print(f"\n{title}\n")
    for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]]:
        print("| " + " | ".join(row) + " |", flush=True)


def measure_stats(rounds: int) -> tuple[float, float]:
    """The seconds and the peak megabytes that `stats` takes, on one core, to print every summary of the capture."""
    one_core = str(min(os.sched_getaffinity(0)))
    stats = ("taskset", "-c", one_core, "time", "-o", "peak", "-f", "%M", FRAMETAP, "stats", CAPTURE)
    seconds = median(seconds_for(*stats) for _ in range(rounds))
    return seconds, int(Path("peak").read_text()) / 1024
