"""What stack samples cost beside perf and py-spy, and how often they name a planted stall."""

from __future__ import annotations

import json
import random
import re
import resource
import shutil
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median

from measuring import BUILD, CAPTURE, FRAMETAP, PROFILE, print_table, run, seconds_for, spread

SECONDS = 2
NATIVE = (str(BUILD / "benchmarks/stack_loop"),)
PYTHON_SPIN = """
import sys
from time import monotonic_ns
def spin(depth):
    if depth: return spin(depth - 1)
    lost, total, length = 0, 0, float(sys.argv[1]) * 1e9
    last = monotonic_ns()
    while total < length:
        now = monotonic_ns()
        gap, last = now - last, now
        if gap < 200_000:
            total += gap
            if gap > 1000: lost += gap
    return lost / total
print(spin(20))
"""
PYTHON = (sys.executable, "-c", PYTHON_SPIN)
PERF = ("perf", "record", "-q", "-N", "-e", "task-clock", "-F", "997", "--call-graph", "dwarf,32768", "-o", "perf.data")
TOOLS = {
    "none": (),
    "frametap, with `--sample none`": (*PROFILE, "--sample", "none"),
    "frametap with perf": ("env", "FRAMETAP_SAMPLER=perf", *PROFILE),
    "frametap with timers": ("env", "FRAMETAP_SAMPLER=timers", *PROFILE),
    "`perf record`": PERF,
}
PY_SPY = ("py-spy", "record", "-r", "997", "-f", "raw", "-o", "spied.txt")
STALLS = str(BUILD / "tests/apps/stalls")
GUILTY = {
    "code": "nav::Mesh::rebuild",
    "inlined": "weld_vertices",
    "library": "copy_buffers",
    "template": "order_sprites",
    "sleep": "wait_for_server",
    "short_sleeps": "poll_sensors",
    "unrecorded_wait": "wait_unseen",
    "page_faults": "touch_pages",
}


def cost_of(command: tuple[str, ...]) -> tuple[float, float]:
    """The percentage of its time that the app lost, and that of a core which all else took.

    A short run shows what a tool takes to start and to end, which is left out.
    """
    used = []
    for seconds in (0.1, 0.1 + SECONDS):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        lost = float(re.findall(r"^\d\.[\de-]+$", run(*command, str(seconds)), flags=re.M)[0])
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        used.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return 100 * lost, 100 * ((used[1] - used[0]) / SECONDS - 1)


def compare_costs(title: str, app: tuple[str, ...], tools: dict[str, tuple[str, ...]], rounds: int) -> None:
    costs = defaultdict(list)
    for _ in range(rounds):
        for name in random.sample(list(tools), len(tools)):
            costs[name].append(cost_of((*tools[name], *app)))
    rows = [["Tool", "% of the thread's time", "% of a core for the tool"]]
    for name in list(tools)[1:]:
        added = [[own[part] - bare[part] for own, bare in zip(costs[name], costs["none"])] for part in (0, 1)]
        rows.append([name, spread(added[0]), spread(added[1])])
    print_table(title, rows)


def compare_reading(rounds: int) -> None:
    """Both tools sample one run, so that their shares can be held against each other."""
    run(*PERF, *PROFILE, STALLS, "1000", "24", "code", "inlined", "template", "spread")
    report = ["perf", "report", "--stdio", "--children", "--no-inline", "-g", "none", "--sort", "symbol", "-q"]
    report += ["--comms", "stalls", "--percentage", "relative"]
    shares = {name: share for share, name in re.findall(r"([\d.]+)% +[\d.]+% +\[\.\] (\S+)", run(*report))}
    ours = json.loads(run(FRAMETAP, "stats", "-r", "cpu_sum", "-f", "json", CAPTURE))
    rows = [["Function", "frametap (%)", "perf (%)"]]
    rows += [
        [row["Function"], str(row["Total (%)"]), shares[row["Function"]]]
        for row in ours
        if row["Module"] == "stalls" and row["Function"] in shares and row["Total (%)"] > 2
    ]
    print_table("Shares of one run, with the functions that each calls.", rows)
    ratios = [seconds_for(*report) / seconds_for(FRAMETAP, "stats", CAPTURE) for _ in range(rounds)]
    sizes = Path("perf.data").stat().st_size / Path(CAPTURE).stat().st_size
    print(f"\n`perf report` takes {spread(ratios)} times as long as `stats`. Its file is {sizes:.0f} times as large.")


def measure_naming() -> None:
    rows = [["Planted stall", "8 ms, with perf", "20 ms, with timers"]]
    for kind, function in GUILTY.items():
        rows.append([kind])
        for sampler, length in (("perf", "8"), ("timers", "20")):
            run("env", f"FRAMETAP_SAMPLER={sampler}", *PROFILE, STALLS, "400", length, kind)
            slow = json.loads(run(FRAMETAP, "stats", "-r", "frame_slow", "-f", "json", CAPTURE))
            named = sum(row["Frame"] % 10 == 0 and row["Function"] == function for row in slow)
            rows[-1].append(f"{named} of 40")
    print_table("The stalls whose guilty function is named.", rows)


def measure_stacks(rounds: int) -> None:
    compare_costs("A busy native thread.", NATIVE, TOOLS, rounds)
    # It stops the app for each sample, mostly for longer than the gaps that are counted.
    spies = {"py-spy": (*PY_SPY, "--")}
    compare_costs("A busy Python thread.", PYTHON, {**TOOLS, **(spies if shutil.which("py-spy") else {})}, rounds)
    compare_reading(rounds)
    measure_naming()
    brief = (STALLS, "10", "30", "code")
    added = [seconds_for(*PROFILE, *brief) - seconds_for(*PROFILE, "-s", "none", *brief) for _ in range(rounds)]
    print(f"\nNaming adds {1000 * median(added):.0f} ms to a run of a small program.")
