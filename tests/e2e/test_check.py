"""`frametap check` passes honest drivers, and each of its rows fails on a driver that lies."""

import getpass
import json
import os
import re
import signal
import socket
from pathlib import Path

import pytest

from harness import (
    ALONE,
    APPS,
    FRAMETAP,
    ROOT,
    VALIDATED,
    ZINK,
    finish,
    frametap,
    is_running,
    on_mesa,
    refused,
    run,
    start,
    wait_until,
    with_vulkan,
)

CHECKS = ["Driver", "Calls", "GPU time", "Ranges", "Idle time", "CPU-bound", "GPU-bound", "Sleeping", "Stutter"]
CHECKS += ["Memory", "Slowdown", "Vsync", "Sensors"]
NO_VULKAN = {"VK_ICD_FILENAMES": "/nowhere.json"}
NO_EGL = {"__EGL_VENDOR_LIBRARY_FILENAMES": "/nowhere.json"}
SCRIPTED = {
    "OpenGL": {**NO_VULKAN, "LD_LIBRARY_PATH": str(APPS / "check")},
    "Vulkan": {**NO_EGL, "VK_ICD_FILENAMES": str(APPS / "check/lying.json")},
}
APIS = pytest.mark.parametrize("api", SCRIPTED)


@pytest.fixture(autouse=True)
def _no_gpu_of_the_machines(monkeypatch, tmp_path):
    monkeypatch.setenv("FRAMETAP_SYSFS", "sys")
    monkeypatch.setenv("TMPDIR", str(tmp_path))


def check(*flags, **env):
    """All rows. The time limit is long, since the tests share the machine."""
    result = frametap("check", "-f", "json", "--timeout", "80", *flags, env=env)
    rows = json.loads(result.stdout)
    assert result.returncode == any(row["Result"] == "wrong" for row in rows), result.stderr
    assert list(Path().glob("frametap-check*")) == []
    return rows


def rows_of(api, rows):
    return {row["Check"]: row for row in rows if row["Device"].endswith(f"({api})")}


def scripted_rows(api, only, lie="", **env):
    return rows_of(api, check("--only", only, **SCRIPTED[api], LIE=lie, **env))


def results(rows):
    return {name: row["Result"] for name, row in rows.items()}


def settled(name, get_rows):
    """The row of a check that may be skipped while other tests keep the machine busy."""
    for _ in range(5):
        row = get_rows()[name]
        if not row["Result"].startswith("skipped"):
            break
    return row


@APIS
def test_an_honest_driver_passes_every_check(api):
    rows = rows_of(api, check(**SCRIPTED[api]))
    assert list(rows) == CHECKS
    assert list(rows["Calls"]) == ["Check", "Device", "Expected", "Measured", "Result"]
    assert rows.pop("Vsync")["Result"] == "skipped: there is no display"
    assert rows.pop("Sensors")["Result"] == "skipped: no sensor gives this GPU's load"
    for name, row in rows.items():
        if row["Result"].startswith("skipped"):
            rows[name] = settled(name, lambda name=name: scripted_rows(api, name))
    assert results(rows) == dict.fromkeys(CHECKS[:-2], "ok"), rows
    # Each of ten frames has 1,000 calls that set state, and 7 or 9 that draw it.
    assert rows["Calls"]["Measured"] == {"OpenGL": "10,070 calls", "Vulkan": "10,090 calls"}[api]
    assert rows["Ranges"]["Measured"] == "4.00 x"


@pytest.mark.parametrize(
    ("api", "lie", "name", "measured"),
    [
        ("OpenGL", "extra-calls", "Calls", "10,010 calls"),
        ("OpenGL", "short", "GPU time", r"[\d.]+ ms"),
        ("OpenGL", "early-fence", "GPU time", r".+"),
        ("OpenGL", "even", "Ranges", r"1\.00 x"),
        ("OpenGL", "late", "Idle time", r"[\d.]+ ms"),
        ("OpenGL", "late", "CPU-bound", "gpu"),
        ("OpenGL", "short", "GPU-bound", "unknown"),
        ("OpenGL", "late", "Sleeping", "gpu"),
        ("OpenGL", "short", "Stutter", "frame 25: glClientWaitSync"),
        ("OpenGL", "unbound", "Memory", "0 MiB"),
        ("OpenGL", "stall", "Slowdown", r"[\d.]+ ms \+\d\d.*%"),
        ("Vulkan", "untimed", "GPU time", r"0\.0\d ms"),
        ("Vulkan", "untimed", "Ranges", r"[\d.]+ x"),
        ("Vulkan", "untimed", "GPU-bound", "unknown"),
        ("Vulkan", "untimed", "Stutter", "frame 25: vkWaitForFences"),
        ("Vulkan", "growing", "Memory", r"5\.\d+ MiB"),
    ],
)
def test_a_lie_is_caught(api, lie, name, measured):
    row = settled(name, lambda: scripted_rows(api, name, lie))
    assert row["Result"] == "wrong", row
    assert re.fullmatch(measured, row["Measured"])


def test_a_gpu_that_another_program_keeps_busy_is_not_wrong():
    rows = scripted_rows("OpenGL", "gpu time,gpu-bound", "shared")
    assert list(results(rows).values())[1:] == ["skipped: a fence takes too long beside the work, as on a busy GPU"] * 2


def test_a_swap_that_never_returns_is_wrong_on_x11(x11):
    row = scripted_rows("OpenGL", "vsync", "hang-at-swap", **x11)["Vsync"]
    assert (row["Result"], row["Measured"][:15]) == ("wrong", "the driver hung")


def test_calls_are_wrong_if_the_layer_is_kept_out():
    assert scripted_rows("Vulkan", "calls", FRAMETAP_NO_VULKAN_LAYER="1")["Calls"]["Result"] == "wrong"


@pytest.mark.parametrize(("stated_rate", "result"), [(60, "ok"), (50, "wrong")])
def test_vsync_on_a_display_that_keeps_60_hz(stated_rate, result, own_x11):
    assert run(on_mesa(f"x-refresh {stated_rate}"), env=own_x11).returncode == 0
    row = settled("Vsync", lambda: scripted_rows("OpenGL", "vsync", **own_x11))
    assert row["Result"] == result, row
    assert f"{stated_rate}.0 Hz" in row["Measured"]


@APIS
def test_vsync_on_weston(api, wayland):
    only_one = NO_VULKAN if api == "OpenGL" else NO_EGL
    row = settled("Vsync", lambda: rows_of(api, check("--only", "vsync", **wayland, **only_one)))
    assert row["Result"] == "ok", row


def test_a_display_that_does_not_pace_or_answer_is_skipped(x11):
    paced = [row["Result"] for row in check("--only", "vsync", **x11) if row["Check"] == "Vsync"]
    assert [result.partition(":")[0] for result in paced] == ["skipped", "skipped"]
    row = scripted_rows("OpenGL", "vsync", WAYLAND_DISPLAY=str(Path("no-socket").resolve()))["Vsync"]
    assert (row["Result"], row["Measured"]) == ("skipped: the display cannot be reached", None)


@pytest.mark.parametrize(
    ("api", "lie", "words"),
    [
        ("OpenGL", "crash", "the driver crashed (Segmentation fault)"),
        ("OpenGL", "exit", "the driver ended the process"),
        ("OpenGL", "hang", "the driver hung for"),
        ("OpenGL", "error", "OpenGL reports the error 0x0502"),
        ("Vulkan", "crash", "the driver crashed (Segmentation fault)"),
        ("Vulkan", "lost", "vkWaitForFences lost the device"),
    ],
)
def test_a_driver_that_breaks_down_spoils_one_row(api, lie, words):
    rows = scripted_rows(api, "calls,ranges,memory", lie)
    assert results(rows) == {"Driver": "ok", "Calls": "ok", "Ranges": "wrong", "Memory": "ok"}
    assert words in rows["Ranges"]["Measured"]


def test_a_driver_that_cannot_draw_leaves_the_other_api_to_be_checked():
    rows = check("--only", "calls", **{**SCRIPTED["OpenGL"], **SCRIPTED["Vulkan"]}, LIE="crash-at-draw")
    assert results(rows_of("OpenGL", [row for row in rows if "Lying" in row["Device"]])) == {
        "Driver": "wrong",
        "Calls": "skipped: the driver did not start",
    }
    assert results(rows_of("Vulkan", [row for row in rows if "scripted" in row["Device"]])) == {
        "Driver": "ok",
        "Calls": "ok",
    }


def test_a_driver_that_crashes_as_it_loads_is_named_and_its_neighbour_is_checked():
    driver = {"library_path": str(APPS / "devices/libbroken_driver.so"), "api_version": "1.3.0"}
    Path("broken.json").write_text(json.dumps({"file_format_version": "1.0.0", "ICD": driver}))
    both = f"{Path.cwd()}/broken.json:{APPS}/check/lying.json"
    rows = check("--only", "calls", **NO_EGL, VK_ICD_FILENAMES=both)
    assert results(rows_of("Vulkan", rows)) == {"Driver": "ok", "Calls": "ok"}
    assert [row["Measured"] for row in rows if row["Result"] == "wrong"] == [
        "a driver crashed (Segmentation fault): broken.json"
    ]


def test_each_gpu_is_checked():
    rows = check("--only", "memory", **SCRIPTED["Vulkan"], TWO_GPUS="1")
    assert [(row["Device"], row["Result"]) for row in rows if row["Check"] == "Memory"] == [
        ("0: scripted one (Vulkan)", "ok"),
        ("1: scripted two (Vulkan)", "ok"),
    ]


def test_what_needs_timestamps_is_skipped_without_them():
    rows = scripted_rows("OpenGL", "gpu time,ranges,idle time,gpu-bound", "no-timer")
    assert list(results(rows).values()) == ["ok", *["skipped: the driver has no timestamps"] * 4]


def test_nothing_is_ok_with_no_driver_or_no_time():
    assert [row["Result"] for row in check(**NO_EGL, **NO_VULKAN)] == [
        "skipped: it lists no GPU",
        "skipped: the loader finds no driver that works",
    ]
    rows = rows_of("OpenGL", check("--timeout", "1ms", **SCRIPTED["OpenGL"]))
    assert [rows[name]["Result"] for name in CHECKS[:-2]] == ["skipped: the time ran out; --timeout gives more"] * 11


def test_mesa_is_never_wrong_and_the_report_has_nothing_private():
    result = frametap("check", "-f", "markdown", env={"MESA_NOTE": "hunter2"})
    assert result.returncode == 0, result.stdout
    assert re.findall(r"^\| (?:Calls|Memory) \| 0: llvmpipe .*\| (\w+) \|$", result.stdout, flags=re.M) == ["ok"] * 4
    needed = [frametap("--version").stdout.split()[1], os.uname().release.replace("_", r"\_"), "Mesa", "LLVM"]
    assert [word for word in needed if word not in result.stdout] == []
    private = [socket.gethostname(), getpass.getuser(), Path.cwd().name, "hunter2"]
    assert set(private) & set(re.findall(r"[\w.-]+", result.stdout.replace("\\", ""))) == set()


@pytest.mark.parametrize("driver", [ZINK, {"MESA_GL_VERSION_OVERRIDE": "2.1"}], ids=["zink", "only GLES"])
def test_other_kinds_of_opengl(driver):
    rows = rows_of("OpenGL", check("--only", "calls,memory", **driver))
    assert results(rows) == {"Driver": "ok", "Calls": "ok", "Memory": "ok"}


def test_the_vulkan_workloads_are_valid(x11):
    """The layer cannot be heard through `check`, so it is told to end the worker at its first complaint."""
    settings = ["debug_action = VK_DBG_LAYER_ACTION_BREAK", "report_flags = error"]
    Path("vk_layer_settings.txt").write_text("".join(f"khronos_validation.{line}\n" for line in settings))
    assert run(with_vulkan("copy 16 copy 16 submit quit"), env=VALIDATED).returncode == -signal.SIGTRAP
    rows = rows_of("Vulkan", check("--only", "calls,stutter,memory,vsync", **NO_EGL, **VALIDATED, **x11))
    assert (rows["Calls"]["Result"], [row for row in rows.values() if row["Result"] == "wrong"]) == ("ok", [])


def test_no_worker_outlives_a_check_that_is_killed():
    def children(pid):
        return [word for path in Path(f"/proc/{pid}/task").glob("*/children") for word in path.read_text().split()]

    def workers():
        try:
            return [worker for child in children(process.pid) for worker in children(child)]
        except OSError:
            return []

    process = start([FRAMETAP, "check", "--only", "ranges"], env={**SCRIPTED["OpenGL"], "LIE": "hang"})
    wait_until(lambda: workers() and not list(Path().glob("frametap-check*")))
    running = workers()
    process.kill()
    finish(process)
    wait_until(lambda: not any(map(is_running, running)))
    assert list(Path().glob("frametap-check*")) == []


def test_bad_input():
    assert "Did you mean Slowdown?" in refused("check", "--only", "Slowdwn")
    assert "frametap profile glxgears" in refused("check", "glxgears")
    assert "leaves no time" in refused("check", "--timeout", "0")
    assert "yaml" in refused("check", "-f", "yaml")
    assert "Run `frametap check`" in refused("--check-worker")
    assert "Set TMPDIR" in refused("check", env={**SCRIPTED["OpenGL"], "TMPDIR": "/nowhere"})
    assert "FRAMETAP_CLOCK is 'sundial'" in refused("check", env={**SCRIPTED["OpenGL"], "FRAMETAP_CLOCK": "sundial"})


def test_the_bundle_for_real_gpus_runs_with_no_network():
    if not (ROOT / "build-gpu/gpu-tests.tar.gz").exists():
        pytest.skip("scripts/test has not made the bundle")
    if run([*ALONE, "true"]).returncode != 0:
        pytest.skip("this user may not make a network namespace")
    result = run([*ALONE, ROOT / "scripts/test-gpu", "--quick"], env={"PYTHONPATH": ""})
    assert result.returncode == 0, result.stdout + result.stderr
    assert re.findall(r"^- (\w+): passed", result.stdout, flags=re.M) == ["Devices", "Check", "Tests", "Benchmark"]
    assert "this was a rehearsal" in result.stdout
