"""Measures frametap beside the floor and its peers, and prints the tables of docs/performance.md."""

from __future__ import annotations

import argparse
import json
import os
import random
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from annotating import measure_annotations
from comparing import measure_comparing
from exchange import measure_exchange
from fleet import measure_fleet
from flight import measure_flight
from frames import compare_frame_costs, measure_million_frames, measure_shader_timing
from gates import measure_gates
from iterations import measure_iterations
from long_runs import compare_with_build, measure_long_run
from measuring import BUILD, CAPTURE, FRAMETAP, check_calls, measure_stats, print_table, run, seconds_for
from other_apis import measure_libraries
from paths import measure_paths, measure_slowdown
from real_limits import measure_real_limits
from scorecard import measure_scorecard
from stacks import measure_stacks
from threaded_driver import measure_threaded_driver
from timeline import measure_timeline
from tracy import measure_tracy
from vulkan import compare_submission_costs, measure_vulkan

CALL_LOOP = str(BUILD / "benchmarks/call_loop")
CALLS = 20_000_000
# The peers are too slow for more, and their cost a call does not depend on the count.
PEER_CALLS = 1_000_000
# A preload changes when malloc gives memory back, which alone can make Mesa faster.
STEADY_MALLOC = {"MALLOC_TRIM_THRESHOLD_": "268435456", "MALLOC_MMAP_THRESHOLD_": "33554432"}


@dataclass(frozen=True)
class Tool:
    name: str
    command: tuple[str, ...]
    calls: int = CALLS
    output: str = ""


BARE = Tool("none", ())
FLOOR = Tool("floor", ("env", f"LD_PRELOAD={BUILD}/benchmarks/libfloor.so"))
OURS = Tool("frametap", (FRAMETAP, "profile", "-o", CAPTURE), output=CAPTURE)
TOOLS = (
    BARE,
    FLOOR,
    OURS,
    Tool("uftrace", ("uftrace", "record", "--force", "-d", "uftrace.data"), PEER_CALLS, "uftrace.data"),
    Tool("apitrace", ("apitrace", "trace", "-a", "egl", "-o", "api.trace"), PEER_CALLS, "api.trace"),
)


@dataclass(frozen=True)
class Sample:
    ns_per_call: float
    quiet_ns_per_call: float
    app_mb: float
    bytes_per_call: float


def size_of(path: Path) -> int:
    return sum(file.stat().st_size for file in path.iterdir()) if path.is_dir() else path.stat().st_size


def sample(tool: Tool, load: str) -> Sample:
    result = json.loads(run(*tool.command, CALL_LOOP, load, str(tool.calls)))
    size = 0
    if tool is OURS:
        check_calls("opengl_api_sum", "^gl", tool.calls)
    if tool.output:
        output = Path(tool.output)
        size = size_of(output)
        shutil.rmtree(output) if output.is_dir() else output.unlink()
    return Sample(result["ns_per_call"], result["quiet_ns_per_call"], result["peak_kb"] / 1024, size / tool.calls)


def compare_tools(load: str, rounds: int, tools: tuple[Tool, ...] = TOOLS) -> None:
    samples: dict[Tool, list[Sample]] = {tool: [] for tool in tools}
    for number in range(rounds):
        print(f"{load}: round {number + 1} of {rounds}", file=sys.stderr)
        for tool in random.sample(tools, len(tools)):
            samples[tool].append(sample(tool, load))

    def added(tool: Tool) -> list[float]:
        return [with_tool.ns_per_call - bare.ns_per_call for with_tool, bare in zip(samples[tool], samples[BARE])]

    def added_when_quiet(tool: Tool) -> float:
        with_tool, bare = (median(s.quiet_ns_per_call for s in samples[each]) for each in (tool, BARE))
        return with_tool - bare

    rows = [
        [
            "Tool",
            "ns added to a call",
            "Times the floor (range)",
            "In quiet frames",
            "MB added to the app",
            "Bytes a call",
        ]
    ]
    for tool in tools[1:]:
        ratios = [own / floor for own, floor in zip(added(tool), added(FLOOR))]
        memory = median(s.app_mb for s in samples[tool]) - median(s.app_mb for s in samples[BARE])
        rows.append(
            [
                tool.name,
                f"{median(added(tool)):.1f}",
                f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})",
                f"{added_when_quiet(tool) / added_when_quiet(FLOOR):.2f}",
                f"{memory:.1f}",
                f"{median(s.bytes_per_call for s in samples[tool]):.2f}" if tool.output else "",
            ]
        )
    print_table(f"Load `{load}`: {median(s.ns_per_call for s in samples[BARE]):.1f} ns a call with no tool.", rows)


def measure_length(calls: int, rounds: int) -> list[str]:
    # The shell outlives the loop, and reads the peak of its parent, the collector, before that prints its summary.
    script = '"$@" >/dev/null; grep VmHWM /proc/$PPID/status'
    peak = run(FRAMETAP, "profile", "-f", "-o", CAPTURE, "sh", "-c", script, "sh", CALL_LOOP, "mesa", str(calls))
    check_calls("opengl_api_sum", "^gl", calls)
    seconds, megabytes = measure_stats(rounds)
    return [
        f"{calls:,}",
        f"{int(peak.split()[1]) / 1024:.1f}",
        f"{size_of(Path(CAPTURE)) / calls:.2f}",
        f"{calls / seconds / 1e6:.0f}",
        f"{megabytes:.1f}",
    ]


def measure_start(rounds: int) -> None:
    pairs = [(seconds_for("true"), seconds_for(FRAMETAP, "profile", "true")) for _ in range(5 * rounds)]
    bare, profiled = (1000 * median(times) for times in zip(*pairs))
    print(f"\n`frametap profile true` takes {profiled:.1f} ms, and `true` alone {bare:.1f} ms.")


def measure_calls(rounds: int) -> None:
    for load in ("mesa", "empty"):
        compare_tools(load, rounds)
    headings = ["Calls", "Collector (MB)", "Bytes a call", "`stats` (million calls a second)", "`stats` (MB)"]
    print_table("By length of run.", [headings, *(measure_length(calls, rounds) for calls in (CALLS, 10 * CALLS))])
    measure_start(rounds)


def measure_on_gpu(rounds: int) -> None:
    """The overhead on whichever drivers the machine has. It needs no other tool, for scripts/test-gpu."""
    compare_tools("mesa", rounds, (BARE, FLOOR, OURS))
    compare_frame_costs(rounds, with_peers=False)
    compare_submission_costs(rounds, driver=())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    usual = ["calls", "frames", "shaders", "threaded", "vulkan", "annotations", "stacks", "paths", "tracy"]
    usual += ["libraries", "flight", "timeline", "fleet", "compare", "exchange"]
    parser.add_argument(
        "--only", choices=[*usual, "gates", "iterations", "gpu", "long", "scorecard", "limits", "slowdown"]
    )
    parser.add_argument("--against", type=Path, help="only compare with the frametap program of an earlier build")
    options = parser.parse_args()
    os.environ.update(STEADY_MALLOC)
    earlier = options.against and options.against.resolve()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        if earlier:
            previous = Tool("the earlier build", (str(earlier), *OURS.command[1:]), output=CAPTURE)
            compare_tools("mesa", options.rounds, (BARE, FLOOR, OURS, previous))
            compare_with_build(earlier, min(options.rounds, 3))
            return
        if options.only == "long":
            measure_long_run()
        if options.only in (None, "calls"):
            measure_calls(options.rounds)
        if options.only in (None, "frames"):
            compare_frame_costs(options.rounds)
            measure_million_frames(options.rounds)
        if options.only in (None, "shaders"):
            measure_shader_timing(options.rounds)
        if options.only in (None, "threaded"):
            measure_threaded_driver(options.rounds)
        if options.only in (None, "vulkan"):
            measure_vulkan(options.rounds)
        if options.only in (None, "annotations"):
            measure_annotations(options.rounds)
        if options.only in (None, "stacks"):
            measure_stacks(options.rounds)
        if options.only == "scorecard":
            measure_scorecard()
        if options.only in (None, "paths"):
            measure_paths(options.rounds)
        if options.only == "limits":
            measure_real_limits()
        if options.only == "slowdown":
            measure_slowdown(options.rounds)
        if options.only in (None, "tracy"):
            measure_tracy(options.rounds)
        if options.only in (None, "libraries"):
            measure_libraries(options.rounds)
        if options.only in (None, "flight"):
            measure_flight(options.rounds)
        if options.only in (None, "timeline"):
            measure_timeline(options.rounds)
        if options.only in (None, "fleet"):
            measure_fleet(options.rounds)
        if options.only in (None, "compare"):
            measure_comparing(options.rounds)
        if options.only in (None, "exchange"):
            measure_exchange(options.rounds)
        if options.only == "gates":
            measure_gates(options.rounds)
        if options.only == "iterations":
            measure_iterations(options.rounds)
        if options.only == "gpu":
            measure_on_gpu(options.rounds)


if __name__ == "__main__":
    main()
