"""Sensors, from made-up trees of sysfs with the names and units of real ones, and from the scripted NVML."""

import json
import os
import struct
from pathlib import Path

import pytest
from pytest import approx

from harness import (
    APPS,
    CAPTURE,
    column,
    frametap,
    in_python,
    profile,
    query,
    refused,
    report,
    scripted,
    summary,
    why_empty,
)

PACED = ["sleep", "0.6"]
CLOCK = "sys/class/devfreq/17000000.gpu/cur_freq"
COOLER = "sys/class/thermal/cooling_device3/cur_state"


@pytest.fixture(autouse=True)
def _own_sysfs(monkeypatch):
    Path("sys").mkdir()
    monkeypatch.setenv("FRAMETAP_SYSFS", str(Path("sys").resolve()))


def put(folder, **files):
    Path("sys", folder).mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        Path("sys", folder, name).write_text(f"{text}\n")


def make_jetson(gpu="17000000.gpu", zone="gpu-thermal", rails=("VDD_IN", "VDD_CPU_GPU_CV", "VDD_SOC"), mode=2):
    put("devices/soc0", family="Tegra")
    put(f"class/devfreq/{gpu}", cur_freq=1_300_000_000, max_freq=1_300_000_000)
    put(f"class/devfreq/{gpu}/device", load=905)
    put("class/devfreq/15340000.vic", cur_freq=115_200_000)
    put("class/thermal/thermal_zone1", type=zone, temp=61500)
    put("class/thermal/thermal_zone2", type="cv0-thermal", temp=-256000)
    put("class/thermal/cooling_device3", type=f"devfreq-{gpu}", cur_state=0)
    put("devices/system/cpu/cpufreq/policy0", scaling_cur_freq=729600, scaling_max_freq=2201600)
    put("devices/system/cpu/cpufreq/policy4", scaling_cur_freq=2201600, scaling_max_freq=2201600)
    put("class/hwmon/hwmon4", name="ina3221")
    for channel, (label, current) in enumerate(zip(rails, (2000, 800, 400)), 1):
        put(
            "class/hwmon/hwmon4",
            **{f"in{channel}_label": label, f"in{channel}_input": 5000, f"curr{channel}_input": current},
        )
    put("../var/lib/nvpmodel", status=f"pmode:{mode:04} fmode:quiet")
    put("../etc", **{"nvpmodel.conf": "< POWER_MODEL ID=0 NAME=MAXN >\n< POWER_MODEL ID=2 NAME=15W >"})


def make_card(driver, vendor):
    card = "bus/pci/devices/0000:03:00.0"
    put(card, vendor=vendor, device="0x744c", **{"class": "0x030000"})
    Path("sys", card, "driver").symlink_to(f"../drivers/{driver}")
    return card


def sensors(device=None, path=CAPTURE):
    rows = report("sensor_sum", path=path)
    return {
        row["Sensor"]: row["Avg"] for row in rows if row["Device"] == device or (not device and row["Device"] != "CPU")
    }


def codes():
    return {code for (code,) in query("select code from diagnostics")}


@pytest.mark.parametrize(
    ("gpu", "zone"), [("17000000.ga10b", "GPU-therm"), ("17000000.gpu", "gpu-thermal"), ("17000000.gv11b", "GPU-therm")]
)
def test_a_jetson_with_jetpack_5_or_6(gpu, zone):
    make_jetson(gpu, zone)
    # Its NVML answers too, and must lose.
    profile(PACED, env={"LD_LIBRARY_PATH": str(APPS / "devices"), "NVML_JETSON": "1"})
    assert {row["Device"] for row in report("sensor_sum")} == {"CPU", "Board", "Jetson GPU"}
    assert sensors("Jetson GPU") == {
        "Clock": 1300,
        "Clock limit": 1300,
        "Load": 90.5,
        "Temperature": 61.5,
        "Throttled by heat": 0,
    }
    assert sensors("Board") == {"VDD_IN": 10, "VDD_CPU_GPU_CV": 4, "VDD_SOC": 2}
    assert (sensors("CPU")["Clock"], summary()["Power mode"], codes()) == (2201.6, "15W (2)", set())


@pytest.mark.parametrize(
    ("rails", "watts"), [(("VDD_IN", "VDD_CPU_GPU_CV", "VDD_SOC"), 10), (("VDD_GPU_SOC", "VDD_CPU_CV", "NC"), 14)]
)
def test_a_frames_energy_is_its_time_times_the_power_of_rails_that_do_not_overlap(rails, watts):
    make_jetson(rails=rails)
    profile(scripted("pbuffer sleep 300000 swap repeat 20 [ sleep 20000 swap ]"))
    assert column("Energy (mJ)")[1:] == approx([watts * time for time in column("Frame Time (ms)")[1:]], abs=0.01)
    assert summary()["Energy (mJ)"] == approx(query("select avg(energy_mj) from frames")[0][0], abs=0.01)


@pytest.mark.parametrize(("env", "watts"), [({}, 320.5), ({"NVML_OLD": "1"}, 100)])
def test_nvml(env, watts):
    profile(PACED, env={"LD_LIBRARY_PATH": str(APPS / "devices"), **env})
    figures = {"Clock": 2520, "Memory clock": 10501, "Load": 97, "Power": watts, "Power limit": 450, "Temperature": 88}
    assert sensors("Scripted RTX (0)") == {**figures, "Throttled by heat": 100, "Throttled by power": 0}
    assert (sensors("Scripted RTX (1)")["Clock"], sensors("Scripted RTX (1)")["Throttled by heat"]) == (210, 0)


def test_amdgpu():
    card = make_card("amdgpu", "0x1002")
    put(card, gpu_busy_percent=73)
    put(
        f"{card}/hwmon/hwmon2",
        freq1_input=2_400_000_000,
        power1_average=212_000_000,
        power1_cap=300_000_000,
        temp1_input=66000,
    )
    # Version 1.3, held back by its power limit, and with the bit for the hot spot that RDNA3 always has.
    Path("sys", card, "gpu_metrics").write_bytes(struct.pack("<HBB108xQ", 120, 1, 3, 1 | 1 << 36))
    profile(PACED)
    figures = {"Clock": 2400, "Load": 73, "Power": 212, "Power limit": 300, "Temperature": 66}
    assert sensors() == {**figures, "Throttled by heat": 0, "Throttled by power": 100}


def test_a_gpu_that_sleeps_is_not_woken():
    card = make_card("amdgpu", "0x1002")
    put(f"{card}/power", runtime_status="suspended")
    put(card, gpu_busy_percent=0)
    profile(PACED)
    assert sensors() == {}


@pytest.mark.parametrize("driver", ["i915", "xe"])
def test_intel_and_the_apps_own_share_of_the_gpu(driver):
    card = make_card(driver, "0x8086")
    if driver == "i915":
        put(f"{card}/drm/card1", gt_act_freq_mhz=950, gt_max_freq_mhz=2400)
        put(f"{card}/drm/card1/gt/gt0", throttle_reason_pl1=1, throttle_reason_thermal=0)
        busy = "drm-engine-render:\\t{time // 2} ns\\ndrm-engine-capacity-render:\\t2"
    else:
        put(f"{card}/tile0/gt0/freq0", act_freq=950, max_freq=2400)
        put(f"{card}/tile0/gt0/freq0/throttle", reason_pl1=1, reason_thermal=0)
        busy = "drm-cycles-render:\\t{time // 4}\\ndrm-total-cycles-render:\\t{time}"
    put(f"{card}/hwmon/hwmon1", energy1_input="")
    # The app plays the kernel. It uses 30 W, and has two descriptors of one client.
    code = f"""
import os, frametap
from time import monotonic_ns, sleep
own = f"proc/{{os.getpid()}}"
os.makedirs(own + "/fdinfo"), os.makedirs(own + "/fd")
def replace(path, text):
    with open("new", "w") as file: file.write(text)
    os.rename("new", path)
for number in (5, 6): os.symlink("/dev/dri/renderD128", f"{{own}}/fd/{{number}}")
for _ in range(600):
    time = monotonic_ns()
    for number in (5, 6):
        replace(f"{{own}}/fdinfo/{{number}}", f"drm-pdev:\\t0000:03:00.0\\ndrm-client-id:\\t7\\n{busy}\\n")
    replace("sys/{card}/hwmon/hwmon1/energy1_input", str(time * 30 // 1000))
    frametap.frame_mark(), sleep(0.002)
"""
    profile(in_python(code))
    figures = {"Clock": 950, "Clock limit": 2400, "Throttled by heat": 0, "Throttled by power": 100}
    assert sensors() == {**figures, "Power": approx(30, rel=0.3), "App's load on render": approx(25, rel=0.3)}


def slowed(clock, flag):
    """A GPU-bound app, of which six frames take three times as long while the clock and the flag are as given."""
    make_jetson()
    code = f"""
import ctypes, frametap
cuda = ctypes.CDLL("libcuda.so.1")
cuda.cuInit(0)
name = ctypes.c_char_p(b"detect")
def set_sensors(clock, flag):
    for path, text in (({CLOCK!r}, f"{{clock * 10**6:010}}"), ({COOLER!r}, str(flag))):
        with open(path, "r+") as file: file.write(text)
for frame in range(1, 71):
    is_slow = 40 <= frame < 46
    if frame in (40, 46): set_sensors(*(({clock}, {flag}) if is_slow else (1300, 0)))
    time = ctypes.c_uint(90000 if is_slow else 30000)
    cuda.cuLaunchKernel(name, 1, 1, 1, 1, 1, 1, 0, None, ctypes.byref(ctypes.pointer(time)), None)
    cuda.cuCtxSynchronize()
    frametap.frame_mark()
"""
    drivers = f"{APPS}/libraries/cuda:{APPS}/libraries/cupti"
    profile(in_python(code), "-t", "+cuda", env={"LD_LIBRARY_PATH": drivers, "CUDA_NAME": "Orin", "CUDA_SLEEPS": "1"})
    return next(row for row in report("frame_slow") if row["Frame"] == 43)


def test_throttling_is_the_cause_if_the_clock_fell():
    slow = slowed(clock=420, flag=1)
    assert (slow["Cause"], slow["Object"]) == ("throttled", "Jetson GPU")
    assert "fell from 1,300 to 420 MHz, throttled by heat" in slow["Detail"]
    assert "throttled" in codes()


@pytest.mark.parametrize(("clock", "flag"), [(1300, 1), (1100, 1), (420, 0)])
def test_a_flag_alone_a_small_fall_or_a_governor_is_no_throttling(clock, flag):
    assert slowed(clock, flag)["Cause"] == "detect"


def test_compare_warns_of_other_clocks_and_power_modes_and_compares_energy():
    for name, mode, clock in (("a", 2, 1_300_000_000), ("b", 0, 900_000_000)):
        make_jetson(mode=mode)
        Path(CLOCK).write_text(str(clock))
        profile(scripted("pbuffer sleep 200000 swap repeat 40 [ sleep 10000 swap ]"))
        os.rename(CAPTURE, f"{name}.ftap")
    result = frametap("compare", "a.ftap", "b.ftap")
    said = " ".join((result.stdout + result.stderr).split())
    assert all(words in said for words in ("power modes", "MAXN (0)", "1300 MHz", "900", "Energy")), said


def test_a_sensor_that_fails_or_blocks_costs_only_itself():
    make_jetson()
    Path(CLOCK).unlink()
    os.mkfifo(CLOCK)
    Path("sys/class/thermal/thermal_zone1/temp").write_text("warm")
    profile(["sleep", "1.5"])
    assert set(sensors("Jetson GPU")) == {"Clock limit", "Load", "Throttled by heat"}
    assert sensors("Board")["VDD_IN"] == 10
    messages = dict(query("select code, message from diagnostics"))
    assert ("cur_freq" in messages["sensor_blocked"], "thermal_zone1" in messages["sensor_failed"]) == (True, True)


def test_they_can_be_switched_off():
    profile(PACED, "--sensors", "false")
    assert "--sensors true" in why_empty("sensor_sum")


def test_they_are_live_in_python_and_top_and_in_the_exports():
    make_jetson()
    code = """
import json, os, subprocess, time, frametap
while not any(each["sensor"] == "VDD_IN" for each in frametap.sensors()): time.sleep(0.05)
print(json.dumps(frametap.sensors()), flush=True)
subprocess.run([os.environ["FRAMETAP_PROGRAM"], "top", "-n", "1", str(os.getpid())], env={})
"""
    live, screen = profile(in_python(code)).stdout.split("\n", 1)
    assert {"device": "Board", "sensor": "VDD_IN", "unit": "W", "value": 10} in json.loads(live)
    assert "VDD_IN 10.0 W" in screen
    assert query("select distinct unit, value from sensors where device = 'Jetson GPU' and sensor = 'Clock'") == [
        ("MHz", 1300)
    ]
    assert frametap("export", "--type", "chrome", "-o", "trace.json", CAPTURE).returncode == 0
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    assert {1300} == {
        value for each in events if each.get("name") == "Jetson GPU: Clock (MHz)" for value in each["args"].values()
    }
    assert frametap("report", "-o", "page.html", CAPTURE).returncode == 0
    assert "Board: VDD_IN" in Path("page.html").read_text()


def test_frametap_check_holds_the_load_against_its_own_work():
    said = frametap("check", "-f", "json", "--timeout", "80", "--only", "sensors")
    (row,) = (row for row in json.loads(said.stdout) if row["Check"] == "Sensors")
    assert row["Result"] == "ok"


ORIN = (
    "03-09-2026 23:59:{second} RAM 3100/7620MB (lfb 2x4MB) SWAP 0/3810MB (cached 0MB) "
    "CPU [{load}%@1510,10%@729,off,off] "
    "EMC_FREQ 4%@2133 GR3D_FREQ {load}%@[624,0] NVDEC off cpu@48.5C soc2@-256C gpu@47C tj@48.5C "
    "VDD_IN {load}00mW/5000mW VDD_CPU_GPU_CV 1200mW/900mW\n"
)
NANO = "RAM 1500/3964MB (lfb 9x4MB) CPU [5%@102,5%@102] EMC_FREQ 0% GR3D_FREQ {load}% GPU@30C POM_5V_IN {load}00/1800\n"


@pytest.mark.parametrize("line", [ORIN, NANO, NANO.replace(" ", "\xa0")])
def test_a_log_of_tegrastats(line):
    Path("board.log").write_text(
        "".join(line.format(second=57 + at, load=load) for at, load in enumerate((20, 90, 40)))
    )
    rows = {
        (row["Device"], row["Sensor"]): (row["Avg"], row["Min"], row["Max"])
        for row in report("sensor_sum", path="board.log")
    }
    assert rows["Jetson GPU", "Load"] == (50, 20, 90)
    assert rows["Board", "VDD_IN" if line is ORIN else "POM_5V_IN"] == (5, 2, 9)
    assert min(low for _, low, _ in rows.values()) >= 0
    assert query("select time_ns from sensors where device = 'Jetson GPU' and sensor = 'Load'", path="board.log") == [
        (0,),
        (10**9,),
        (2 * 10**9,),
    ]


def test_another_log_is_refused():
    Path("other.log").write_text("RAM is low\n")
    assert "no line of tegrastats" in refused("stats", "other.log")
