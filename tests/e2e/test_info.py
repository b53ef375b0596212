"""`frametap info` and get_device_info, on this machine's software drivers and on made-up machines."""

import json
import os
import re
from pathlib import Path

import pytest

from frametap import _devices, engine_stats
from harness import APPS, frametap, run

GIB = 2**30
NVML = {"LD_LIBRARY_PATH": str(APPS / "devices")}
NO_API = {"VK_ICD_FILENAMES": "/nowhere.json", "__EGL_VENDOR_LIBRARY_FILENAMES": "/nowhere.json"}


@pytest.fixture(autouse=True)
def _empty_sysfs(monkeypatch):
    monkeypatch.setenv("FRAMETAP_SYSFS", "sys")
    monkeypatch.setattr(_devices, "_last", None)


def info(*flags, **env):
    result = frametap("info", "-f", "json", *flags, env=env)
    assert (result.returncode, result.stderr) == (0, "")
    both = json.loads(result.stdout)
    return both["devices"], {row["Measure"]: (row["Available"], row["Detail"]) for row in both["abilities"]}


def cells(devices, *columns):
    return [tuple(device[column] for column in columns) for device in devices]


def add_files(folder, **files):
    Path("sys", folder).mkdir(parents=True)
    for name, text in files.items():
        Path("sys", folder, name).write_text(f"{text}\n")


def add_card(address, vendor, device, node=None, kind="0x030000", **files):
    add_files(f"bus/pci/devices/{address}", vendor=vendor, device=device, **{"class": kind}, **files)
    if node:
        add_files(f"bus/pci/devices/{address}/drm/{node}")
        add_files(f"class/drm/{node}")


def machine_memory():
    return int(re.search(r"MemTotal: +(\d+)", Path("/proc/meminfo").read_text())[1]) * 1024


def test_the_software_gpu_is_listed_once_with_no_display():
    devices, abilities = info()
    name = re.search(r"deviceName\s*= (.*)", run(["vulkaninfo", "--summary"]).stdout)[1]
    assert cells(devices, "Name", "Type", "Memory", "Size (B)", "Sources") == [
        (name, "software", "shared", machine_memory(), "Vulkan, EGL")
    ]
    assert (
        abilities["GPU time, Vulkan"][0],
        abilities["Display times"][0],
        "zink" in abilities["GPU time, OpenGL"][1],
    ) == ("yes", "no", True)
    assert name in frametap("info").stdout


def test_get_device_info(monkeypatch):
    for name, value in {**NVML, **NO_API}.items():
        monkeypatch.setenv(name, value)
    first, second = engine_stats.get_device_info()
    assert (
        first.items()
        >= {
            "description": "Scripted RTX",
            "usage": GIB,
            "budget": 23 * GIB,
            "dedicated_video_memory": 24 * GIB,
            "vendor_id": 0x10DE,
        }.items()
    )
    assert (engine_stats.get_device_info(device_index=1), engine_stats.get_device_info(1)["usage"]) == (
        [second],
        2 * GIB,
    )
    for index in (2, -1):
        with pytest.raises(IndexError, match="has 2 GPU"):
            engine_stats.get_device_info(index)


def test_a_workstation_with_two_cards_of_one_model_and_a_third():
    add_card("0000:01:00.0", "0x10de", "0x2684", "renderD128")
    add_card("0000:41:00.0", "0x10de", "0x2684", kind="0x030200")
    add_card("0000:41:00.1", "0x10de", "0x22ba", kind="0x040300")
    add_card("0000:05:00.0", "0x1a03", "0x2000")
    add_card("0000:07:00.0", "0x1002", "0x73bf", "renderD129", mem_info_vram_total=16 * GIB, mem_info_vram_used=5 * GIB)
    assert cells(info(**NVML, **NO_API)[0], "Name", "PCI", "Size (B)", "Used (B)", "Sources") == [
        ("Scripted RTX", "0000:01:00.0", 24 * GIB, GIB, "NVML, sysfs"),
        ("Scripted RTX", "0000:41:00.0", 24 * GIB, 2 * GIB, "NVML, sysfs"),
        ("AMD GPU 1002:73bf", "0000:07:00.0", 16 * GIB, 5 * GIB, "sysfs"),
    ]
    devices, abilities = info(**NO_API)
    assert (
        devices[0]["Used (B)"],
        abilities["Device memory in use"][0],
        "NVML" in abilities["Device memory in use"][1],
    ) == (None, "partly", True)
    assert (abilities["GPU time, Vulkan"][0], "mesa-vulkan-drivers" in abilities["GPU time, Vulkan"][1]) == ("no", True)


def test_a_jetson_is_one_gpu_that_shares_the_machines_memory():
    add_files(
        "firmware/devicetree/base", compatible="nvidia,p3737\0nvidia,tegra234\0", model="NVIDIA Jetson AGX Orin\0"
    )
    add_files("class/drm/renderD128/device")
    assert cells(info(**NO_API)[0], "Name", "Type", "Budget (B)") == [
        ("NVIDIA Jetson AGX Orin (Tegra)", "integrated", machine_memory())
    ]
    scripted = {"VK_ICD_FILENAMES": str(APPS / "vulkan/scripted.json"), "GPU_RENDERER": "NVIDIA Tegra Orin"}
    assert cells(info(**NVML, **{**NO_API, **scripted}, NVML_JETSON="1")[0], "Memory", "Sources") == [
        ("shared", "NVML, Vulkan, sysfs")
    ]


@pytest.mark.parametrize(
    ("how", "words"),
    [("crash", "crashed (Segmentation fault)"), ("exit", "ended the process"), ("hang", "did not answer in 3 s")],
)
def test_a_broken_driver_is_named_and_the_others_still_answer(how, words):
    broken = str(APPS / "devices/libbroken_driver.so")
    Path("broken.json").write_text(
        json.dumps({"file_format_version": "1.0.0", "ICD": {"library_path": broken, "api_version": "1.3.0"}})
    )
    Path("libnvidia-ml.so.1").symlink_to(broken)
    devices, abilities = info(
        "--timeout",
        "3",
        BROKEN=how,
        LD_LIBRARY_PATH=".",
        VK_ICD_FILENAMES="./broken.json:" + os.environ["VK_ICD_FILENAMES"],
        __EGL_VENDOR_LIBRARY_FILENAMES="./broken.json:/usr/share/glvnd/egl_vendor.d/50_mesa.json",
    )
    assert cells(devices, "Type", "Sources") == [("software", "Vulkan, EGL")]
    assert [f"{words}: ./broken.json" in abilities[f"GPU time, {api}"][1] for api in ("Vulkan", "OpenGL")] == [
        True,
        True,
    ]
    assert words in abilities["Device memory in use"][1]


def test_a_machine_with_no_gpu(monkeypatch):
    for name, value in NO_API.items():
        monkeypatch.setenv(name, value)
    assert (engine_stats.get_device_info(), "No GPU was found" in frametap("info").stdout) == ([], True)


def test_the_driver_tells_of_a_process_that_is_not_profiled(monkeypatch):
    for name, value in {**NVML, "NVML_PID": str(os.getpid())}.items():
        monkeypatch.setenv(name, value)
    total, resident = engine_stats.get_mem_stats()
    assert (total["category"], total["size"], total["source"], resident["category"]) == (
        "Total Physical GPU Memory",
        600,
        "driver",
        "Resident memory",
    )


def test_zink_is_the_gpu_that_it_runs_on():
    devices, _ = info(GALLIUM_DRIVER="zink", LIBGL_ALWAYS_SOFTWARE="1")
    assert cells(devices, "Type", "Size (B)", "Sources") == [("software", machine_memory(), "Vulkan, EGL")]


def test_a_jetson_thor_has_its_gpu_on_the_bus():
    add_files("firmware/devicetree/base", compatible="nvidia,p4071\0nvidia,tegra264\0", model="Jetson AGX Thor\0")
    add_card("0000:01:00.0", "0x10de", "0x2b00", kind="0x030200")
    assert cells(info(**NO_API)[0], "Name", "Type", "PCI") == [
        ("Jetson AGX Thor (Tegra)", "integrated", "0000:01:00.0")
    ]


def add_drm_device(node, driver, *compatible):
    uevent = [f"DRIVER={driver}", *(f"OF_COMPATIBLE_{number}={name}" for number, name in enumerate(compatible))]
    add_files(f"class/drm/{node}/device", uevent="\n".join(uevent))
    Path(f"sys/class/drm/{node}/device/driver").symlink_to(f"../../bus/platform/drivers/{driver}")


@pytest.mark.parametrize(
    ("sign", "name"),
    [
        ("machine", "NVIDIA Jetson Orin Nano (Tegra)"),
        ("family", "NVIDIA Jetson (Tegra)"),
        ("compatible", "NVIDIA Jetson (Tegra)"),
        ("driver", "NVIDIA Jetson (Tegra)"),
    ],
)
def test_a_jetson_is_known_in_docker_which_hides_the_device_tree(sign, name):
    soc = {"machine": {"machine": "NVIDIA Jetson Orin Nano"}, "family": {"family": "Tegra", "soc_id": "35"}}
    add_files("devices/soc0", **soc.get(sign, {}))
    add_drm_device("renderD128", "drm", *["nvidia,tegra234-host1x"] * (sign == "compatible"))
    add_drm_device("renderD129", "nv_platform" if sign == "driver" else "other")
    assert cells(info(**NO_API)[0], "Name", "Type", "Memory") == [(name, "integrated", "shared")]


@pytest.mark.parametrize(
    ("chip", "gpu"),
    [("38", ("NVIDIA Jetson (Tegra)", "integrated")), ("36", ("NVIDIA GPU 10de:2b00", None))],
    ids=["Thor", "Grace"],
)
def test_in_docker_a_tegras_chip_tells_whether_the_gpu_on_its_bus_is_built_in(chip, gpu):
    add_files("devices/soc0", family="jep106:036b")
    add_files("devices/soc1", family="Tegra", soc_id=chip)
    add_card("0000:01:00.0", "0x10de", "0x2b00", kind="0x030200")
    assert cells(info(**NO_API)[0], "Name", "Type") == [gpu]


def test_another_makers_board_is_no_jetson():
    add_files("devices/soc0", family="Freescale i.MX", machine="NXP i.MX8M")
    add_drm_device("renderD128", "etnaviv", "vivante,gc")
    assert cells(info(**NO_API)[0], "Name") == [("etnaviv",)]
