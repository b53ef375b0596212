"""Reading many captures, and writing Parquet."""

from __future__ import annotations

import os
import shutil
from pathlib import Path
from statistics import median

from measuring import BUILD, CAPTURE, FRAMETAP, PROFILE, print_table, run, seconds_for, spread

# The table is in memory, with its texts as dictionaries, before the clock starts.
PYARROW = """
import glob, time, pyarrow, pyarrow.parquet as parquet
[path] = set(glob.glob("fleet/spans/*.parquet")) - {"fleet/spans/columns.parquet"}
texts = [field.name for field in parquet.read_schema(path) if field.type == pyarrow.string()]
table = parquet.read_table(path, read_dictionary=texts)
started = time.perf_counter()
parquet.write_table(table, "theirs.parquet", compression="zstd")
print(time.perf_counter() - started)
"""


def time_and_peak(*arguments: str) -> tuple[float, float]:
    seconds = seconds_for("time", "-o", "peak", "-f", "%M", FRAMETAP, *arguments)
    return seconds, int(Path("peak").read_text()) / 1024


def measure_many(rounds: int) -> None:
    """The captures are links to one, so that they are all in the page cache."""
    script = "window repeat 1000 [ push scene repeat 10 draw 20 pop hog 2000 every 300 compile 40000 swap ] finish"
    at_60_hz = ("env", "DISPLAY_HZ=60", "DISPLAY_EXTENSIONS=EGL_CHROMIUM_sync_control")
    run(*at_60_hz, *PROFILE, str(BUILD / "tests/apps/render_scripted"), *script.split())
    question = "select capture, median(duration_ns), percentile(duration_ns, 99) from frames group by 1"
    rows = [["Captures", "`stats` (s)", "MB", "A query of each one's percentiles (s)", "MB"]]
    for count in (1000, 10_000):
        Path(f"{count}").mkdir()
        for number in range(count):
            os.link(CAPTURE, f"{count}/{number}.ftap")
        rows.append([f"{count:,}"])
        for arguments in (("stats", f"{count}"), ("query", f"{count}", question)):
            seconds, peaks = zip(*(time_and_peak(*arguments) for _ in range(rounds)))
            rows[-1] += [f"{median(seconds):.1f}", f"{max(peaks):.0f}"]
    print_table("Captures of 1,000 frames at 60 Hz, each with ten draws.", rows)
    os.unlink(CAPTURE)


def measure_parquet(rounds: int) -> None:
    spans = 20_000_000
    run(*PROFILE, str(BUILD / "benchmarks/call_loop"), "mesa", str(spans))
    figures = []
    for _ in range(rounds):
        shutil.rmtree("fleet", ignore_errors=True)
        seconds, peak = time_and_peak("export", "-t", "parquet", "-o", "fleet", CAPTURE)
        figures.append(
            (spans / seconds / 1e6, peak, float(run(str(BUILD / "clients/bin/python"), "-c", PYARROW)) / seconds)
        )
    rates, peaks, ratios = zip(*figures)
    ours = sum(path.stat().st_size for path in Path("fleet/spans").iterdir())
    theirs = os.path.getsize("theirs.parquet")
    print(f"\nParquet: {spread(list(rates))} million spans a second, in {max(peaks):.0f} MB.")
    print(f"pyarrow takes {spread(list(ratios))} times as long, and {theirs / ours:.2f} times {ours:,} bytes.")


def measure_fleet(rounds: int) -> None:
    measure_many(min(rounds, 3))
    measure_parquet(min(rounds, 5))
