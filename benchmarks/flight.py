"""What a flight recording costs the app, and how much memory it takes."""

from __future__ import annotations

import json
import random
from pathlib import Path
from statistics import median

from measuring import BUILD, FRAMETAP, PROFILE, print_table, run, spread
from other_apis import PEAK

FLIGHT = (FRAMETAP, "profile", "-f", "-o", "flight", "--keep-last", "30s")
PLAY = str(BUILD / "tests/apps/play")


def measure_call_cost(rounds: int) -> None:
    loop = (str(BUILD / "benchmarks/call_loop"), "mesa", "10000000")
    ratios = []
    for _ in range(rounds):
        times = {tool: json.loads(run(*tool, *loop))["ns_per_call"] for tool in random.sample([PROFILE, FLIGHT], 2)}
        ratios.append(times[FLIGHT] / times[PROFILE])
    print(f"\nIn a flight recording, a call takes {spread(ratios)} times as long as in a normal one.")


def facts_of(path: str) -> dict[str, float]:
    return {
        row["Name"]: row["Value"] for row in json.loads(run(FRAMETAP, "stats", "-r", "summary", "-f", "json", path))
    }


def measure_memory() -> None:
    script = "repeat 4000 [ flushes 11000 swap 1 sleep 9500 ]"
    peak = run(*FLIGHT, "--save-on", "exit", *PEAK, PLAY, *script.split())
    facts = facts_of("flight-1.ftap")
    seconds, size = facts["Duration (s)"], Path("flight-1.ftap").stat().st_size
    print(
        f"\nThe last {seconds:.1f} s of {facts['OpenGL calls'] / seconds:,.0f} calls a second "
        f"take {size / 1e6:.0f} MB, and the collector {int(peak.split()[1]) / 1024:.0f} MB in all."
    )


def measure_saves(rounds: int) -> None:
    """The app makes a million calls a second. Half of the runs are saved again and again."""
    script = "repeat 600 [ flushes 11000 swap 1 sleep 9500 ]"
    asking = f"while kill -0 $app; do sleep 0.5; {FRAMETAP} save -f -o asked $app; done >/dev/null 2>&1"
    ways = {"None": "wait", "One after the other": asking}
    runs: dict[str, list[dict[str, float]]] = {name: [] for name in ways}
    for _ in range(rounds):
        for name in random.sample(list(ways), len(ways)):
            run(*FLIGHT, "--save-on", "exit", "sh", "-c", f"{PLAY} {script} & app=$!; {ways[name]}; true")
            runs[name].append(facts_of("flight-1.ftap"))
    rows = [["Saves", "Median frame (ms)", "P99 (ms)", "Slow frames in all"]]
    for name, all_facts in runs.items():
        times = (median(facts[f"Whole run: {figure} (ms)"] for facts in all_facts) for figure in ("median", "P99"))
        slow = sum(facts["Whole run: slow frames"] for facts in all_facts)
        rows.append([name, *(f"{time:.2f}" for time in times), f"{slow} of {600 * rounds:,}"])
    print_table("Frames while a flight recording is saved.", rows)


def measure_flight(rounds: int) -> None:
    measure_call_cost(rounds)
    measure_memory()
    measure_saves(min(rounds, 5))
