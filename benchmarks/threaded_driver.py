"""What frametap's queries cost in frame rate, on scripted drivers that have a thread of their own."""

from __future__ import annotations

import random
from statistics import median

from measuring import BUILD, PROFILE, print_table, run

FRAMES = 600
# For each: the driver's settings, and one frame of the app. Times are in microseconds.
CASES = {
    "The thread takes 8 ms over each swap": ("GPU_THREAD_SWAP=8000", "work 8200 draw 500"),
    "The same, with uploads in each frame": (
        "GPU_THREAD_SWAP=8000",
        "buffer 1 buffer-bytes 64 texture 1 texture-rows 4 work 8200 draw 500",
    ),
    "The thread is never idle": ("GPU_THREAD_SWAP=4000 GPU_THREAD_DRAW=1900", "work 8000 draw 200 draw 300"),
    "The same, at 2,000 FPS": ("GPU_THREAD_SWAP=250 GPU_THREAD_DRAW=110", "work 500 draw 20 draw 30"),
    "The same, with 100 debug groups": (
        "GPU_THREAD_SWAP=4000 GPU_THREAD_DRAW=38",
        "work 8000 repeat 100 [ push a draw 5 pop ]",
    ),
    "Each answer takes 15 µs, with 50 groups": ("GPU_ROUND_TRIP=15", "work 8000 repeat 50 [ push a draw 5 pop ]"),
}


def frame_rate(case: str, tool: tuple[str, ...]) -> float:
    driver, frame = CASES[case]
    script = f"window clock repeat {FRAMES} [ {frame} swap ] clock"
    printed = run("env", *driver.split(), *tool, str(BUILD / "tests/apps/render_scripted"), *script.split())
    start, end = map(int, printed.split())
    return FRAMES * 1e9 / (end - start)


def measure_threaded_driver(rounds: int) -> None:
    rows = [["Driver", "FPS with no tool", "FPS profiled", "% lost (range)"]]
    for case in CASES:
        rates: dict[tuple[str, ...], list[float]] = {(): [], PROFILE: []}
        for _ in range(min(rounds, 5)):
            for tool in random.sample(list(rates), 2):
                rates[tool].append(frame_rate(case, tool))
        lost = [100 * (1 - profiled / bare) for bare, profiled in zip(rates[()], rates[PROFILE])]
        rows.append(
            [
                case,
                f"{median(rates[()]):.1f}",
                f"{median(rates[PROFILE]):.1f}",
                f"{median(lost):.1f} ({min(lost):.1f} to {max(lost):.1f})",
            ]
        )
    print_table("On a driver with a thread of its own.", rows)
