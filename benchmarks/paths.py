"""What it costs to learn who woke whom, how often that is right, and whether the budget predicts an experiment."""

from __future__ import annotations

import json
import random
import re
import shlex
import shutil
import subprocess
from collections import defaultdict
from itertools import product
from statistics import median

from measuring import BUILD, CAPTURE, FRAMETAP, PROFILE, print_table, run, spread
from scorecard import ALONE, CLIENTS, FILES, PROGRAMS, virtual_display, write_files

TEAMS = str(BUILD / "tests/apps/teams")
WAYS = ["condition", "semaphore", "futex", "pipe", "socket", "connection", "tcp", "eventfd", "poll", "select", "epoll"]
# Each does a fixed amount of work.
FIXED_WORK = {
    "MuJoCo": f"{CLIENTS} falling.py",
    "PyBullet": PROGRAMS["PyBullet"],
    "glmark2": "glmark2-es2 --size 640x480 -b shading:nframes=500:duration=99",
    "mpv": "mpv --no-config --vo=gpu --gpu-sw=yes --geometry=320x240 --untimed --frames=300 av://lavfi:testsrc2",
    "GStreamer": "gst-launch-1.0 -q videotestsrc num-buffers=1500 ! queue ! glimagesink sync=false",
}
# It asks the kernel for the samples and the context switches that frametap does, and only stores them.
PERF = "perf record -q -N -B -o perf.data -e task-clock -F 1000 --switch-events --call-graph dwarf,32768 --"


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
    tools = {"bare": ALONE, "frametap": (*ALONE, *PROFILE), "perf": (*PERF.split(), *ALONE)}
    rows = [["Program", "llvmpipe's threads", "frametap", "`perf record`", "`Overhead (%)`"]]
    with virtual_display() as environment:
        for (name, line), threads in product(FIXED_WORK.items(), ("2", "0")):
            command = ["time", "-f", "took %e", *shlex.split(line)]
            if not shutil.which(command[3]) or (name == "PyBullet" and threads == "2"):
                continue
            times = defaultdict(list)
            said: list[float] = []
            for _ in range(rounds):
                for tool in random.sample(list(tools), len(tools)):
                    done = subprocess.run(
                        [*tools[tool], *command],
                        env={**environment, "LP_NUM_THREADS": threads},
                        capture_output=True,
                        text=True,
                        check=True,
                    )
                    times[tool].append(float(re.findall(r"^took (\S+)", done.stderr, flags=re.M)[0]))
                    said += map(float, re.findall(r"overhead (\S+)%", done.stderr))
            ratios = [spread([its / bare for bare, its in zip(times["bare"], times[tool])]) for tool in list(tools)[1:]]
            rows.append([name, threads, *ratios, f"{median(said):.1f}"])
    print_table("Times the bare time, with the default recording.", rows)


def measure_paths(rounds: int) -> None:
    measure_wake_cost(rounds)
    measure_wakers()
    measure_predictions()
