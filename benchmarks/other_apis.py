"""What it costs to record CUDA, OpenCL, MPI, OpenMP, the video libraries and the sensors."""

from __future__ import annotations

import json
import random
from pathlib import Path
from statistics import median

from measuring import BUILD, CAPTURE, FRAMETAP, PROFILE, print_table, run, spread
from scorecard import ALONE

SCRIPTED = BUILD / "tests/apps/libraries"
WITH_CUDA = ("env", f"LD_LIBRARY_PATH={SCRIPTED}/cuda:{SCRIPTED}/cupti")
WITHOUT_CUPTI = (*WITH_CUDA, "FRAMETAP_CUPTI=none")
# What runs the loop, what to trace, and the library, function and arguments. MPICH's handles are fixed numbers.
CALLS = {
    "OpenCL": ((), "opencl", "libOpenCL.so.1 clRetainEvent"),
    "CUDA's driver, with no CUPTI": (WITHOUT_CUPTI, "cuda", "libcuda.so.1 cuCtxSetCurrent"),
    "CUDA, from the scripted CUPTI": (WITH_CUDA, "cuda", "libcuda.so.1 cuCtxSetCurrent"),
    "NVIDIA's decoder": ((), "nvvideo", f"{SCRIPTED}/libscripted_codecs.so cuvidNotInAnyList"),
    "V4L2": ((), "v4l2", f"{SCRIPTED}/libscripted_codecs.so v4l2_ioctl -1 0xC058560F"),
    "`MPI_Testall`": (ALONE, "mpi", "libmpich.so.12 MPI_Testall 0 memory memory 1"),
    "`MPI_Send`, with its size": (ALONE, "mpi", "libmpich.so.12 MPI_Send memory 1 0x4C000405 -1 0 0x44000000"),
    "An OpenMP lock": ((), "openmp", "libgomp.so.1 omp_set_nest_lock memory"),
}
# The shell outlives the app, and reads its parent, the collector, before that prints its summary.
PEAK = ("sh", "-c", '"$@" && sleep 0.3 && grep VmHWM /proc/$PPID/status', "sh")


def in_turns(commands: dict[str, tuple[str, ...]], rounds: int) -> dict[str, list[float]]:
    figures: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name in random.sample(list(commands), len(commands)):
            figures[name].append(float(run(*commands[name])))
    return figures


def measure_library_calls(rounds: int) -> None:
    rows = [["Call", "The floor adds (ns)", "frametap adds (ns)", "Times the floor (range)"]]
    for name, (launcher, traced, line) in CALLS.items():
        plain, floor = (
            (str(BUILD / "benchmarks/library_loop"), way, "3000000", *line.split()) for way in ("plain", "floor")
        )
        commands = {
            "bare": (*launcher, *plain),
            "floor": (*launcher, *floor),
            "ours": (*launcher, *PROFILE, "-t", f"+{traced}", *plain),
        }
        times = in_turns(commands, rounds)
        floors, ours = ([its - bare for its, bare in zip(times[tool], times["bare"])] for tool in ("floor", "ours"))
        rows.append(
            [name, f"{median(floors):.1f}", f"{median(ours):.1f}", spread([own / median(floors) for own in ours])]
        )
    print_table("A call of each library.", rows)


def measure_opencl_launch(rounds: int) -> None:
    loop = str(BUILD / "benchmarks/opencl_loop")
    times = in_turns({"bare": (loop,), "events": (loop, "events"), "ours": (*PROFILE, loop)}, rounds)
    bare, events, ours = (median(each) / 1000 for each in times.values())
    print(f"\nAn OpenCL launch takes {bare:.2f} µs, {events:.2f} with its event, and {ours:.2f} under frametap.")


def measure_cupti_records() -> None:
    """Each of the scripted GPU's kernels takes a microsecond, so it gives a million records a second at most."""
    rows = [["Kernels come from", "Records", "Kept", "Million a second", "Collector (MB)"]]
    for name, script in (
        ("Graphs", "repeat 500 [ repeat 10 graph 1000 sync ]"),
        ("Launches", "repeat 500 [ repeat 10000 launch 1 sync ]"),
    ):
        peak = run(*WITH_CUDA, *PROFILE, "-t", "+cuda", *PEAK, str(SCRIPTED / "cuda_app"), *script.split())
        sql = "select count(launch) as kept, max(start_ns) - min(start_ns) as time from gpu_operations"
        [row] = json.loads(run(FRAMETAP, "query", "-f", "json", CAPTURE, sql))
        rows.append(
            [
                name,
                "5,000,000",
                f"{row['kept']:,}",
                f"{1000 * row['kept'] / row['time']:.2f}",
                f"{int(peak.split()[1]) / 1024:.0f}",
            ]
        )
    print_table("CUPTI's records.", rows)


def measure_sensors() -> None:
    """The files are those of an AGX Orin, on this machine's disk, and NVML is the scripted one with two cards."""
    orin = {"devices/soc0/family": "Tegra", "class/hwmon/hwmon1/name": "ina3221"}
    orin.update({f"class/devfreq/17000000.gpu/{name}": "1" for name in ("cur_freq", "max_freq", "device/load")})
    for number in (1, 2, 3):
        orin.update(
            {
                f"class/hwmon/hwmon1/{name}": f"{number}"
                for name in (f"in{number}_label", f"in{number}_input", f"curr{number}_input")
            }
        )
        orin.update({f"devices/system/cpu/cpufreq/policy{number}/scaling_{name}_freq": "1" for name in ("cur", "max")})
    for number, zone in enumerate(("cpu", "gpu", "cv0", "cv1", "cv2", "soc0", "soc1", "soc2", "tj")):
        orin.update(
            {
                f"class/thermal/thermal_zone{number}/type": f"{zone}-thermal",
                f"class/thermal/thermal_zone{number}/temp": "1",
            }
        )
    for name, text in orin.items():
        Path("sys", name).parent.mkdir(parents=True, exist_ok=True)
        Path("sys", name).write_text(text)
    others = "cd /proc/$PPID/task; for task in *; do [ $task = $PPID ] || cat $task/schedstat; done"
    script = ("sh", "-c", f"sleep 1; ({others}); echo then; sleep 10; {others}")
    rows = [["Sensors", "Share of a core (%)"]]
    for name, setting in (
        ("A Jetson's", "FRAMETAP_SYSFS=sys"),
        ("NVML's", f"LD_LIBRARY_PATH={BUILD}/tests/apps/devices"),
    ):
        before, after = (
            sum(int(line.split()[0]) for line in part.strip().splitlines())
            for part in run("env", setting, *PROFILE, *script).split("then")
        )
        rows.append([name, f"{(after - before) / 1e8:.2f}"])
    print_table("The collector's other threads, while the app sleeps.", rows)


def measure_libraries(rounds: int) -> None:
    measure_library_calls(rounds)
    measure_opencl_launch(rounds)
    measure_cupti_records()
    measure_sensors()
