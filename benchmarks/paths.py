"""What it costs to learn who woke whom, how often that is right, and whether the budget predicts an experiment."""

from __future__ import annotations

import json
import random
import re
import shlex
import shutil
import subprocess
from collections import defaultdict
from statistics import median

from measuring import BUILD, CAPTURE, FRAMETAP, PROFILE, print_table, run, spread
from scorecard import ALONE, CLIENTS, FILES, virtual_display, write_files

TEAMS = str(BUILD / "tests/apps/teams")
WAYS = ["condition", "semaphore", "futex", "pipe", "socket", "connection", "tcp", "eventfd", "poll", "select", "epoll"]
# Each does a fixed amount of work, which is the number in the braces.
FIXED_WORK = {
    "MuJoCo": (f"{CLIENTS} falling.py", None),
    "mpv": ("mpv --no-config --vo=gpu --gpu-sw=yes --geometry=320x240 --untimed --frames={} av://lavfi:testsrc2", 300),
    "GStreamer": ("gst-launch-1.0 -q videotestsrc num-buffers={} ! queue ! glimagesink sync=false", 1500),
}


def measure_wake_cost(rounds: int) -> None:
    loop = str(BUILD / "benchmarks/wake_loop")
    bare, profiled = ([[*map(float, run(*tool, loop).split())] for _ in range(rounds)] for tool in ((), PROFILE))
    rows = [["Call", "Bare (ns)", "Added (ns)"]]
    for name, before, after in zip(("Unlock", "Signal", "Post"), zip(*bare), zip(*profiled)):
        rows.append([name, f"{median(before):.1f}", f"{median(after) - median(before):.1f}"])
    print_table("With no thread waiting.", rows)


def measure_wakers() -> None:
    sql = "select count(*) as waits, sum(waker = 'worker') as named from waits where tid = pid and thread = 'teams'"
    totals: dict[str, list[int]] = defaultdict(lambda: [0, 0])
    for scene in [*WAYS, "join", "barrier", "decoy", "pipeline"]:
        for place in (0, 1) if scene in WAYS else (0,):
            run(*PROFILE, TEAMS, scene, "400", "WORK=0.6", "DRAW=0.1", f"PROCESS={place}")
            [row] = json.loads(run(FRAMETAP, "query", "-f", "json", CAPTURE, f"{sql} and duration_ns > 1e5"))
            total = totals["Two processes" if place else "Two threads"]
            total[0] += row["waits"]
            total[1] += row["named"]
    rows = [[name, str(waits), f"{100 * named / waits:.2f}"] for name, (waits, named) in totals.items()]
    print_table("Wakers.", [["Between", "Waits", "Right (%)"], *rows])


def measure_predictions() -> None:
    def budget(scene: str, work: float) -> tuple[float, float]:
        run(*PROFILE, TEAMS, scene, "150", f"WORK={work}", "DRAW=3")
        rows = json.loads(run(FRAMETAP, "stats", "-r", "frame_budget", "-f", "json", CAPTURE))
        return sum(row["Time (ms)"] for row in rows), rows[0]["Time (ms)"]

    rows = [["Scene", "Frame (ms)", "Predicted (ms)", "Measured (ms)", "Error (%)"]]
    for scene in ("condition", "pipeline", "stages", "join", "barrier", "convoy", "timeout"):
        (frame, largest), (measured, _) = budget(scene, 10), budget(scene, 5)
        predicted = frame - largest / 2
        rows.append(
            [scene, *(f"{each:.1f}" for each in (frame, predicted, measured, 100 * (predicted / measured - 1)))]
        )
    print_table("Halving the largest part of the budget.", rows)


def measure_slowdown(rounds: int) -> None:
    """The programs time themselves, so what frametap does before and after them does not count."""
    write_files(FILES)
    rows = [["Program", "Times its bare time (range)"]]
    with virtual_display() as environment:
        for name, (line, amount) in FIXED_WORK.items():
            command = ["time", "-f", "took %e", *shlex.split(line.format(amount))]
            times = defaultdict(list)
            for _ in range(rounds if shutil.which(command[3]) else 0):
                for tool in random.sample([(), PROFILE], 2):
                    done = subprocess.run(
                        [*ALONE, *tool, *command], env=environment, capture_output=True, text=True, check=True
                    )
                    times[tool].append(float(re.findall(r"^took (\S+)", done.stderr, flags=re.M)[0]))
            if times:
                rows.append([name, spread([after / before for before, after in zip(times[()], times[PROFILE])])])
    print_table("The default recording.", rows)


def measure_paths(rounds: int) -> None:
    measure_wake_cost(rounds)
    measure_wakers()
    measure_predictions()
