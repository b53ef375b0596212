"""What frametap adds to a Vulkan command, on one thread and on two, and to a frame."""

from __future__ import annotations

import json
import random
from pathlib import Path
from statistics import median

from measuring import BUILD, PROFILE, check_calls, print_table, run, spread

LOOP = str(BUILD / "benchmarks/vulkan_loop")
CALLS = 10_000_000
PEER_CALLS = 500_000
SCRIPTED = f"VK_ICD_FILENAMES={BUILD}/tests/apps/vulkan/scripted.json"
DRIVERS = {
    "lavapipe": (f"VK_ICD_FILENAMES={':'.join(map(str, Path('/usr/share/vulkan/icd.d').glob('lvp_icd*')))}",),
    "empty": (SCRIPTED, f"GPU_MORE={BUILD}/benchmarks/libempty_commands.so"),
}
TOOLS = {
    "none": (),
    "floor": (
        f"LD_PRELOAD={BUILD}/benchmarks/libfloor_layer.so",
        f"VK_LAYER_PATH={BUILD}/benchmarks/layers",
        "VK_INSTANCE_LAYERS=VK_LAYER_FRAMETAP_floor",
    ),
    "frametap": PROFILE,
    "gfxreconstruct": (
        "VK_INSTANCE_LAYERS=VK_LAYER_LUNARG_gfxreconstruct",
        "GFXRECON_CAPTURE_FILE=api.gfxr",
        "GFXRECON_CAPTURE_FILE_TIMESTAMP=false",
        "GFXRECON_LOG_LEVEL=error",
    ),
}


def nanoseconds_a_call(driver: str, tool: str, threads: int) -> float:
    calls = PEER_CALLS if tool == "gfxreconstruct" else CALLS
    result = json.loads(run("env", *DRIVERS[driver], *TOOLS[tool], LOOP, str(threads), str(calls)))
    if tool == "frametap":
        check_calls("vulkan_api_sum", "^vkCmd", threads * calls)
    return float(result["ns_per_call"])


def compare_command_costs(driver: str, rounds: int) -> None:
    times: dict[tuple[str, int], list[float]] = {(tool, threads): [] for tool in TOOLS for threads in (1, 2)}
    for _ in range(rounds):
        for tool, threads in random.sample(list(times), len(times)):
            times[tool, threads].append(nanoseconds_a_call(driver, tool, threads))

    def added(tool: str, threads: int) -> list[float]:
        return [own - bare for own, bare in zip(times[tool, threads], times["none", threads])]

    rows = [["Tool", "Threads", "ns added to a call", "Times the floor (range)"]]
    for tool, threads in list(times)[2:]:
        ratios = [own / floor for own, floor in zip(added(tool, threads), added("floor", threads))]
        rows.append([tool, str(threads), f"{median(added(tool, threads)):.1f}", spread(ratios)])
    print_table(f"Vulkan driver `{driver}`: {median(times['none', 1]):.1f} ns a call with no tool.", rows)


def microseconds_a_frame(*tool: str) -> float:
    frames = 3000
    frame = "push scene pass plain draw 0 end-pass pop submit wait"
    script = f"repeat 50 [ {frame} ] statistics repeat {frames} [ {frame} ] statistics quit"
    lines = run("env", *tool, str(BUILD / "tests/apps/render_vulkan"), *script.split())
    before, after = (int(line.split()[0]) for line in lines.splitlines())
    return (after - before) / frames / 1000


def compare_submission_costs(rounds: int, driver: tuple[str, ...] = DRIVERS["lavapipe"]) -> None:
    levels = {level: (*PROFILE, "--gpu", level) for level in ("none", "frame", "ranges", "calls")}
    times: dict[str, list[float]] = {level: [] for level in ("bare", *levels)}
    for _ in range(rounds):
        for level in random.sample(list(times), len(times)):
            times[level].append(microseconds_a_frame(*driver, *levels.get(level, ())))
    rows = [["`--gpu`", "µs added to a frame (range)"]]
    rows += [[f"`{level}`", spread([own - bare for own, bare in zip(times[level], times["bare"])])] for level in levels]
    print_table(f"A Vulkan frame: {median(times['bare']):.1f} µs of CPU time with no tool.", rows)


def measure_vulkan(rounds: int) -> None:
    for driver in DRIVERS:
        compare_command_costs(driver, rounds)
    compare_submission_costs(rounds)
