"""How often `bench` is wrong about iterations that ran one after another, with and without a bursty neighbour."""

from __future__ import annotations

import json
import os
import random
import subprocess
import sys
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import combinations, product
from pathlib import Path

from measuring import BUILD, FRAMETAP, print_table, run

FIXED_WORK = "import frametap\nfor _ in range(100):\n sum(range({count}))\n frametap.frame_mark()"
# For each, a version and one that has a quarter more work.
PROGRAMS = {
    "Fixed work": [[sys.executable, "-c", FIXED_WORK.format(count=count)] for count in (200_000, 250_000)],
    "glmark2": [["glmark2-es2", "--size", f"640x{height}", "-b", "effect2d:nframes=100"] for height in (480, 600)],
}


@contextmanager
def bursty_neighbour() -> Iterator[None]:
    """Takes from none to twice the machine's cores, for 0.2 to 10 seconds at a time."""
    is_over = threading.Event()
    chance = random.Random(1)

    def burst() -> None:
        while not is_over.is_set():
            count = chance.choice([0, 0, 1, 2, 4]) * (os.cpu_count() or 2) // 2
            hogs = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(count)]
            is_over.wait(0.2 * 50 ** chance.random())
            for hog in hogs:
                hog.kill()
                hog.wait()

    thread = threading.Thread(target=burst)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()


def tally(pairs: list[tuple[str, str]]) -> str:
    verdicts = Counter(json.loads(run(FRAMETAP, "compare", "-f", "json", *pair))["verdict"] for pair in pairs)
    return ", ".join(f"{100 * count / len(pairs):.1f}% {verdict}" for verdict, count in verdicts.most_common())


def judge(name: str, commands: list[list[str]], count: int) -> list[str]:
    """Compares every iteration with every other."""
    sides = [f"{name}-{side}" for side in ("base", "slow")]
    Path("frametap.toml").write_text(
        "".join(f"[benchmarks.{side}]\ncommand = {json.dumps(command)}\n" for side, command in zip(sides, commands))
    )
    names: list[list[str]] = [[], []]
    for number in range(count + count // 4):
        side = int(number % 5 == 2)
        run("xvfb-run", "-a", FRAMETAP, "bench", sides[side], "--runs", "5")
        names[side].append(f"{sides[side]}@{len(names[side]) + 1}")
    return [tally(list(combinations(names[0], 2))), tally(list(product(names[0], names[1])))]


def measure_iterations(count: int) -> None:
    os.environ["PYTHONPATH"] = str(BUILD.parent / "python")
    rows = []
    for number, (name, commands) in enumerate(PROGRAMS.items()):
        rows.append([name, "none", *judge(f"quiet{number}", commands, count)])
        with bursty_neighbour():
            rows.append([name, "bursty", *judge(f"busy{number}", commands, count)])
    print_table(f"{count} iterations of 5 runs.", [["Program", "Neighbour", "Unchanged", "A quarter more work"], *rows])
