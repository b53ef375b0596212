"""What frametap adds to a frame, beside the driver's own cost for the queries and MangoHud, and a long analysis."""

from __future__ import annotations

import json
import random
from pathlib import Path
from statistics import median

from measuring import BUILD, CAPTURE, FRAMETAP, measure_stats, print_table, run, spread

FRAMES = {"busy": 10_000, "waiting": 2_000}
PROFILE = (FRAMETAP, "profile", "-f", "-o", CAPTURE)
# For each: the command before the loop's, and whether the loop takes timestamps itself.
TOOLS = {
    "none": ((), "plain"),
    "floor": ((), "queries"),
    "frametap, with perf": (("env", "FRAMETAP_THREAD_STATES=perf", *PROFILE), "plain"),
    "frametap, with scheduler statistics": (("env", "FRAMETAP_THREAD_STATES=schedstat", *PROFILE), "plain"),
    "MangoHud": (("mangohud",), "plain"),
}


def frames_with_gpu_time() -> int:
    rows = json.loads(run(FRAMETAP, "stats", "-r", "frame_sum", "-f", "json", CAPTURE))
    return int(next(row["Count"] for row in rows if row["Metric"] == "GPU time"))


def microseconds_a_frame(tool: str, load: str) -> float:
    command, queries = TOOLS[tool]
    # With no threads of its own, llvmpipe takes the same time in every frame.
    loop = (str(BUILD / "benchmarks/frame_loop"), load, queries, str(FRAMES[load]))
    result = json.loads(run("env", "LP_NUM_THREADS=0", *command, *loop))
    if FRAMETAP in command and frames_with_gpu_time() < FRAMES[load]:
        raise SystemExit(f"{tool} did not time every frame")
    return float(result["us_per_frame"])


def compare_frame_costs(rounds: int, with_peers: bool = True) -> None:
    tools = [tool for tool in TOOLS if with_peers or tool != "MangoHud"]
    run(*PROFILE, "true")
    if "perf context switches" not in run(FRAMETAP, "stats", CAPTURE):
        tools.remove("frametap, with perf")
    for load in FRAMES:
        times: dict[str, list[float]] = {tool: [] for tool in tools}
        for _ in range(rounds):
            for tool in random.sample(tools, len(tools)):
                times[tool].append(microseconds_a_frame(tool, load))
        rows = [["Tool", "µs added to a frame", "µs beyond the floor (range)"]]
        for tool in tools[1:]:
            added, beyond = ([a - b for a, b in zip(times[tool], times[base])] for base in ("none", "floor"))
            rows.append(
                [tool, f"{median(added):.1f}", f"{median(beyond):.1f} ({min(beyond):.1f} to {max(beyond):.1f})"]
            )
        print_table(f"Load `{load}`: {median(times['none']):.1f} µs of CPU time a frame with no tool.", rows)


def measure_shader_timing(rounds: int) -> None:
    """Frames of 1,000 draws on 4 targets, with 100 changes of program. Each draw takes the GPU 4 µs."""
    draws = "repeat 10 [ draw 4 ]"
    passes = (f"colour-target {side} " + " ".join(f"program {n} {draws}" for n in range(1, 26)) for side in range(1, 5))
    frames, scene = 250, " ".join(passes)
    rows = [["The app", "ms a frame with no tool", "Slower by default (%)", "Slower with `--gpu shaders` (%)"]]
    for kind, end in (("waits for the GPU", "swap finish"), ("also works for 5 ms", "work 5000 swap")):
        script = f"window interval 0 clock repeat {frames} [ {scene} {end} ] clock finish"
        times: list[list[float]] = [[], [], []]
        for _ in range(rounds):
            for its, tool in zip(times, ((), PROFILE, (*PROFILE, "--gpu", "shaders"))):
                begin, done = run(*tool, str(BUILD / "tests/apps/render_scripted"), *script.split()).split()
                its.append((int(done) - int(begin)) / frames / 1e6)
        counted = json.loads(run(FRAMETAP, "stats", "-r", "shader_sum", "-f", "json", CAPTURE))
        if sum(row["Draws"] for row in counted) != 1000 * frames:
            raise SystemExit("frametap did not time every draw")
        slower = (spread([100 * (time / bare - 1) for time, bare in zip(its, times[0])]) for its in times[1:])
        rows.append([kind, f"{median(times[0]):.2f}", *slower])
    print_table("GPU time by shader, on the scripted GPU.", rows)


def record_million_frames(millions: int = 1) -> None:
    frame = "push scene push shadows draw 1 pop draw 1 draw 1 pop every 1000 compile 5000 swap"
    script = f"window interval 0 repeat {millions}000000 [ {frame} ] finish"
    display = "DISPLAY_HZ=1e7,DISPLAY_EXTENSIONS=EGL_CHROMIUM_sync_control"
    run(*PROFILE, "-e", display, str(BUILD / "tests/apps/render_scripted"), *script.split())
    if frames_with_gpu_time() < 990_000 * millions:
        raise SystemExit("frametap did not time the million frames")


def measure_million_frames(rounds: int) -> None:
    record_million_frames()
    seconds, megabytes = measure_stats(rounds)
    size = Path(CAPTURE).stat().st_size / 1e6
    print(f"\nA million frames take {size:.0f} MB in the file, and `stats` {seconds:.2f} s and {megabytes:.0f} MB.")
    step = "draw 0 draw 0 read-pixels draw 0 flush"
    run(*PROFILE, str(BUILD / "tests/apps/render_scripted"), *f"pbuffer repeat 1000000 [ {step} ]".split())
    seconds, megabytes = measure_stats(rounds)
    print(f"`stats` finds and explains a million unpresented steps in {seconds:.2f} s and {megabytes:.0f} MB.")
