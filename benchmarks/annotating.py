"""What a zone, an NVTX range and a Python function cost, and a poll of the live state."""

from __future__ import annotations

import json
import os
import random
import sys
from statistics import median

from measuring import BUILD, CAPTURE, FRAMETAP, PROFILE, check_calls, print_table, run, spread

LOOP = str(BUILD / "benchmarks/annotation_loop")
RANGES = 10_000_000
KINDS = {
    "zone": ("`FRAMETAP_ZONE`", "zone_sum"),
    "begin": ("`frametap_zone_begin` and `_end`", "zone_sum"),
    "push": ("NVTX push and pop", "nvtx_sum"),
    "registered": ("the same, registered and in a domain", "nvtx_sum"),
    "start": ("NVTX start and end", "nvtx_sum"),
}

PYTHON_CALLS = 2_000_000
PYTHON_LOOP = f"""
import math, sys, time, frametap
def leaf(x): return x + 1
def functions():
    for n in range({PYTHON_CALLS}): leaf(n)
def steps():
    for n in range({PYTHON_CALLS} // 1000): step()
def step():
    for n in range(1000): leaf(n)
    math.sqrt(2)
def zones():
    for n in range({PYTHON_CALLS}):
        with frametap.zone("leaf"): pass
if sys.argv[2:]:
    import cProfile
    cProfile.Profile().enable()
start = time.perf_counter_ns()
globals()[sys.argv[1]]()
print((time.perf_counter_ns() - start) / {PYTHON_CALLS})
"""

POLLER = """
import json, os, subprocess, sys, time
from frametap.engine_stats import EngineStats
app = subprocess.Popen(sys.argv[1:])
stats, times = EngineStats(pid=app.pid), []
while len(times) < 2000:
    time.sleep(0.002)
    start = time.perf_counter_ns()
    result = stats.get_gpu_profiler_result()
    if result and len(result[0]) == 21: times.append((time.perf_counter_ns() - start) / 1000)
app.terminate()
print(json.dumps(sorted(times)))
"""


def nanoseconds_a_range(kind: str, is_profiled: bool) -> float:
    time = float(run(*(PROFILE if is_profiled else ()), LOOP, kind, str(RANGES)))
    if is_profiled:
        check_calls(KINDS[kind][1], "Step", RANGES)
    return time


def compare_range_costs(rounds: int) -> None:
    runs = [("none", False), ("floor", False), *((kind, profiled) for kind in KINDS for profiled in (False, True))]
    times: dict[tuple[str, bool], list[float]] = {each: [] for each in runs}
    for _ in range(rounds):
        for each in random.sample(runs, len(runs)):
            times[each].append(nanoseconds_a_range(*each))
    added = {each: [own - bare for own, bare in zip(times[each], times["none", False])] for each in runs}
    rows = [["Range", "ns, not profiled", "ns, profiled", "Times the floor (range)"]]
    for kind, (name, _) in KINDS.items():
        ratios = [own / floor for own, floor in zip(added[kind, True], added["floor", False])]
        rows.append([name, f"{median(added[kind, False]):.1f}", f"{median(added[kind, True]):.1f}", spread(ratios)])
    print_table(f"Annotations, where the floor takes {median(added['floor', False]):.1f} ns.", rows)


def compare_python_costs(rounds: int) -> None:
    python = (sys.executable, "-B", "-c", PYTHON_LOOP)
    commands = {
        "a function, with no tool": (*python, "functions"),
        "under cProfile": (*python, "functions", "cProfile"),
        "with `--enable-python-profiling`": (*PROFILE, "--enable-python-profiling", *python, "functions"),
        "beside a Python function as the marker": (*PROFILE, "--frame-marker", "step", *python, "steps"),
        "beside a C function as the marker": (*PROFILE, "--frame-marker", "math.sqrt", *python, "steps"),
        "`with frametap.zone`, not profiled": (*python, "zones"),
        "`with frametap.zone`, profiled": (*PROFILE, *python, "zones"),
    }
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name in random.sample(list(commands), len(commands)):
            times[name].append(float(run(*commands[name])))
            if "--frame-marker" in commands[name]:
                check_calls("zone_sum", "^(step|math.sqrt)$", PYTHON_CALLS // 1000)
            elif CAPTURE in commands[name]:
                check_calls("zone_sum", "^leaf$", PYTHON_CALLS)
    rows = [["Python", "ns (range)"], *([name, spread(values)] for name, values in times.items())]
    print_table(f"Python {sys.version.split()[0]}.", rows)


def measure_polling() -> None:
    ranges = " ".join(f"push pass{number} draw 50 pop" for number in range(20))
    app = (str(BUILD / "tests/apps/render_scripted"), *f"window repeat 99999 [ {ranges} sleep 2000 swap ]".split())
    times = json.loads(run(FRAMETAP, "profile", "-o", "none", sys.executable, "-B", "-c", POLLER, *app))
    print(
        f"\nA poll of 21 GPU nodes takes {median(times):.0f} µs, and "
        f"{times[len(times) * 99 // 100]:.0f} µs at the 99th percentile."
    )


def measure_annotations(rounds: int) -> None:
    os.environ["PYTHONPATH"] = str(BUILD.parent / "python")
    compare_range_costs(rounds)
    compare_python_costs(rounds)
    measure_polling()
