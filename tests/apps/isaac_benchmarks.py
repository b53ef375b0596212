"""Stands in for Isaac Sim's benchmark scripts, with the phases and the log of the release in ISAAC_RELEASE.

Which benchmark it is depends on its file's name. UPDATE_MS is the time of a measured update, RTF the real time factor,
and AT_CLOSE may be hang, crash or daemon.
"""

import argparse
import ctypes
import json
import os
import subprocess
import sys
import time
from pathlib import Path

from isaac_outputs import Results

RELEASE = os.environ["ISAAC_RELEASE"]
SERVICES = "isaacsim.benchmark.services"
UPDATE_MS = float(os.environ.get("UPDATE_MS", "4"))
LOADING_MS = 60
STARTED = time.monotonic()


def uptime():
    return f"{1000 * (time.monotonic() - STARTED):,.0f}ms"


class Kit:
    def __init__(self, arguments):
        self.settings = dict(word[2:].split("=", 1) for word in arguments if word.startswith("--/"))
        has_tracy = self.settings.get("/app/profilerBackend") == "tracy"
        self.profiler = ctypes.CDLL(os.environ["KIT_PROFILER"]) if has_tracy else None

    def update(self, milliseconds):
        """Returns the time that it took."""
        start = time.perf_counter()
        if self.profiler:
            self.profiler.update(round(1000 * milliseconds), 1500, self.settings.get("/app/profilerMask") == "1")
        else:
            time.sleep(milliseconds / 1000)
        return 1000 * (time.perf_counter() - start)

    def log_info(self, channel, message):
        """Carbonite's log. The console shows only warnings, unless it is told otherwise."""
        level = self.settings.get("/log/level", "info")
        if channel.startswith(SERVICES):
            level = self.settings.get(f"/log/channels/{SERVICES}.*", level)
        if level == "info" and self.settings.get("/log/outputStreamLevel") == "info":
            print(f"\033[0m2026-01-31T09:30:00Z [{uptime()}] [Info] [{channel}] {message}\033[0m")

    def close(self):
        time.sleep(0.05)
        for _ in range(2):
            self.update(350)
        how = os.environ.get("AT_CLOSE")
        if how == "hang":
            time.sleep(999)
        if how == "crash":
            os.abort()
        if how == "daemon":
            Path(os.environ["HOME"], "daemon").write_text(str(subprocess.Popen(["sleep", "200"]).pid))


class Benchmark:
    def __init__(self, kit, options):
        self.kit, self.options, self.results = kit, options, []

    def log(self, module, message):
        channel = f"{SERVICES}.{module}"
        if RELEASE == "5.1.0":
            self.kit.log_info(channel, message)
        else:
            line = f"2026-01-31 09:30:00 [{uptime()}] [INFO] [{channel}] {message}"
            print(line)
            self.kit.log_info("omni.kit.app", f"[py stdout]: {line}")
        # Starting and stopping the recorders takes time, which also lets a busy test machine read the line.
        time.sleep(0.05)

    def load(self, phase, updates=3):
        self.log("base_isaac_benchmark", f"Starting phase: {phase}")
        for _ in range(updates):
            self.kit.update(LOADING_MS)

    def measure(self, phase, frames, milliseconds=UPDATE_MS, loading="loading", warm_up=0):
        self.log("base_isaac_benchmark", f"Starting phase: {phase}")
        if RELEASE >= "6" and warm_up:
            self.log("base_isaac_benchmark", f"Running {warm_up} warmup frames")
            for _ in range(warm_up):
                self.kit.update(20)
        if RELEASE >= "6":
            self.log("datarecorders.app_frametime", "AppFrametimeRecorder: Started collecting")
        times = [self.kit.update(milliseconds) for _ in range(frames)]
        if RELEASE >= "6":
            self.log(
                "datarecorders.app_frametime", f"AppFrametimeRecorder: Stopped collecting. Collected {frames} samples"
            )
        if times:
            gpu = [1.5] * frames if self.options.gpu_frametime else ()
            factor = float(os.environ.get("RTF", "0.8"))
            self.results.append(Results(times, gpu, real_time_factor=factor, loading=loading, measured=phase))

    def stop(self):
        self.log("base_isaac_benchmark", "Stopping")
        self.log("base_isaac_benchmark", "Writing metrics data.")
        print(self.results[0].report(later=self.results[1:]))


def camera(benchmark, options):
    benchmark.load("loading")
    benchmark.measure("benchmark", options.num_frames, warm_up=15)


def sdg(benchmark, options):
    benchmark.load("loading")
    benchmark.measure("benchmark", options.num_frames)
    benchmark.kit.update(UPDATE_MS)
    time.sleep(0.3)  # It deletes its data.


def robots_evobot(benchmark, options):
    for robots in options.num_robots:
        benchmark.load(f"loading_{robots}_robots")
        milliseconds = UPDATE_MS + float(os.environ.get("ROBOT_MS", "0.5")) * robots
        benchmark.measure(
            f"benchmark_{robots}_robots", options.num_frames - 1, milliseconds, f"loading_{robots}_robots"
        )


def core_world(benchmark, _options):
    for phase in ("world_creation", "env_cloning", "world_resetting"):
        benchmark.load(phase, updates=2)
    benchmark.measure("world_step_w_render", 100, loading="world_creation")
    benchmark.measure("world_step_no_render", 0)
    benchmark.load("get_world_pose_articulation_w_sim", updates=0)


BENCHMARKS = {f"benchmark_{each.__name__}": each for each in (camera, sdg, robots_evobot, core_world)}


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--num-frames", type=int, default=600)
    parser.add_argument("--num-robots", type=int, nargs="+", default=[1, 10, 20])
    parser.add_argument("--gpu-frametime", action="store_true")
    options, settings = parser.parse_known_args()
    if "libcarb.so" not in Path("/proc/self/maps").read_text():
        sys.exit("libcarb.so was not preloaded")
    names = ("ROS_DISTRO", "RMW_IMPLEMENTATION", "LD_LIBRARY_PATH", "PWD")
    print(json.dumps({name: os.environ.get(name) for name in names}))
    kit = Kit(settings)
    kit.log_info("omni.ext.plugin", "one of thousands of lines about extensions")
    benchmark = Benchmark(kit, options)
    BENCHMARKS[Path(__file__).stem](benchmark, options)
    benchmark.stop()
    kit.close()


if __name__ == "__main__":
    main()
