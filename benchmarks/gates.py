"""How often a gate is right beside a bursty neighbour, and how often hyperfine is in the same time."""

from __future__ import annotations

import json
import math
import subprocess
import time
from collections import Counter
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from statistics import fmean, median, variance

from iterations import bursty_neighbour
from measuring import BUILD, FRAMETAP, print_table
from scorecard import CLIENTS, virtual_display

TOIL = str(BUILD / "tests/apps/toil")
# With an argument, one frame in ten does all of its work twice.
BOXES = """import sys, mujoco, frametap
boxes = "".join(f'<body pos="{n % 4 / 5} {n // 4 / 5} .1"><freejoint/><geom type="box" size=".09 .09 .09"/></body>' for n in range(16))
scene = f'<worldbody><light pos="0 0 3"/><geom type="plane" size="5 5 1"/>{boxes}</worldbody>'
model = mujoco.MjModel.from_xml_string(f'<mujoco><visual><quality shadowsize="128"/></visual>{scene}</mujoco>')
data, renderer = mujoco.MjData(model), mujoco.Renderer(model, 60, 80)
for frame in range(111):
    for _ in range(2 if sys.argv[1:] and frame % 10 == 5 else 1):
        mujoco.mj_step(model, data, 10)
        renderer.update_scene(data)
        renderer.render()
    frametap.frame_mark()
"""  # noqa: E501
GLMARK2 = "glmark2-es2 --size 480x{} -b effect2d:nframes=311:duration=99"


@dataclass(frozen=True)
class Case:
    program: str
    change: str
    reference: str
    command: str
    frames: int = 300
    is_main: bool = False  # It gets all the tries, and hyperfine beside it.

    def name(self) -> str:
        return f"{self.program}, {self.change}"


def toil(change: str, reference: str, command: str, is_main: bool = False) -> Case:
    return Case("Fixed work", change, f"{TOIL} FRAMES=311 {reference}", f"{TOIL} FRAMES=311 {command}", 300, is_main)


CASES = [
    toil("none", "", "", True),
    toil("10% more work", "", "WORK=1100", True),
    Case("MuJoCo", "none", f"{CLIENTS} boxes.py", f"{CLIENTS} boxes.py", 100, True),
    Case("MuJoCo", "10% more work", f"{CLIENTS} boxes.py", f"{CLIENTS} boxes.py more", 100, True),
    Case("glmark2", "none", GLMARK2.format(340), GLMARK2.format(340), 300, True),
    Case("glmark2", "10% more work", GLMARK2.format(340), GLMARK2.format(380), 300, True),
    toil("a wait 10% of the frame longer", "SLEEP=500", "SLEEP=670"),
    toil("one thread in place of two", "WORK=3000 THREADS=2", "WORK=3000"),
    toil("a worker with ten times the work", "BESIDE=30", "BESIDE=300"),
    toil("a second process three times slower", "SECOND=1000", "SECOND=3000"),
    toil("a hang", "", "HANG=200"),
]


def try_gate(case: Case, environment: dict[str, str]) -> tuple[str, float, float | None]:
    """The gate's result, its seconds, and the change in frame time."""
    sides = {"ref": case.reference, "new": case.command}
    Path("frametap.toml").write_text(
        "".join(f"[benchmarks.{name}]\ncommand = {json.dumps(line)}\n" for name, line in sides.items())
    )
    command = [FRAMETAP, "bench", "new", "--against", "ref", "--gate", "--max-time", "60", "-f", "json"]
    start = time.monotonic()
    done = subprocess.run(
        [*command, "--skip-frames", "10", "--num-frames", str(case.frames)],
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )
    seconds = time.monotonic() - start
    if not done.stdout:
        raise SystemExit(done.stderr)
    result = json.loads(done.stdout)
    change = result["metrics"][0]["change_pct"] if result["metrics"] else None
    answer, pairs = result["gate"]["result"], f"{result['inputs'][0]['runs']} {result['method']}"
    print(f"{case.name()}: {answer} after {seconds:.0f} s and {pairs}, at {change}%.", flush=True)
    return answer, seconds, change


def try_hyperfine(case: Case, environment: dict[str, str], seconds: float) -> str:
    """It has no gate, so its times are put to the gate's rule, with Welch's one-sided bounds."""

    def times_of(line: str) -> list[float]:
        times: list[float] = []
        while len(times) < 2 or sum(times) < seconds / 2:
            subprocess.run(
                ["hyperfine", "-N", "--runs", "2", "--export-json", "times.json", line],
                env=environment,
                capture_output=True,
                check=True,
            )
            times += json.loads(Path("times.json").read_text())["results"][0]["times"]
        return [math.log(each) for each in times]

    before, after = times_of(case.reference), times_of(case.command)
    change = fmean(after) - fmean(before)
    # The start of the series for Student's quantile.
    quantile = 1.645 + 1.52 / (min(len(before), len(after)) - 1)
    margin = quantile * math.sqrt(variance(before) / len(before) + variance(after) / len(after))
    limit = math.log(1.05)
    return "passed" if change + margin < limit else "failed" if change > max(limit, margin) else "undecided"


def tally(results: list[str]) -> str:
    return ", ".join(f"{count} {result}" for result, count in Counter(results).most_common())


def measure_gates(tries: int) -> None:
    """hyperfine and the other cases get a quarter of the tries."""
    Path("boxes.py").write_text(BOXES)
    gates: dict[Case, list[tuple[str, float, float | None]]] = {case: [] for case in CASES}
    peers: dict[Case, list[str]] = {case: [] for case in CASES}
    with virtual_display() as environment, bursty_neighbour():
        for number, case in product(range(tries), CASES):
            if case.is_main or number % 4 == 0:
                gates[case].append(try_gate(case, environment))
            if case.is_main and number % 4 == 0:
                peers[case].append(try_hyperfine(case, environment, gates[case][-1][1]))
                print(f"{case.name()}: hyperfine {peers[case][-1]}", flush=True)
    rows = [["Program", "Change", "Measured (%)", "Gates", "Seconds: median, most", "hyperfine"]]
    for case in CASES:
        results, seconds, changes = zip(*gates[case])
        measured = [each for each in changes if each is not None]
        change = f"{median(measured):+.1f}" if measured else ""
        took = f"{median(seconds):.0f}, {max(seconds):.0f}"
        rows.append([case.program, case.change, change, tally(list(results)), took, tally(peers[case])])
    print_table("Gates with a threshold of 5% and at most 60 s, beside a bursty neighbour.", rows)
