"""How the layer gets into an app, and real Vulkan programs, with gfxreconstruct as the judge of call counts."""

import re
import shlex
from collections import Counter
from pathlib import Path

import pytest

from harness import (
    APPS,
    ROOT,
    SCRIPTED_VULKAN,
    VALIDATED,
    ZINK,
    client_python,
    column,
    counts,
    instances,
    metric,
    on_mesa,
    profile,
    profile_transparently,
    profile_vulkan,
    report,
    run,
    summary,
    why_empty,
    with_vulkan,
)

GFXRECONSTRUCT = {
    "VK_INSTANCE_LAYERS": "VK_LAYER_LUNARG_gfxreconstruct",
    "GFXRECON_CAPTURE_FILE": "app.gfxr",
    "GFXRECON_CAPTURE_FILE_TIMESTAMP": "false",
}
SMALL = "repeat 3 [ dispatch 10 submit wait ] quit"
CUBES = pytest.mark.parametrize(("program", "display"), [("vkcube", "x11"), ("vkcube-wayland", "fast_wayland")])


def calls(*flags):
    return counts(*flags, name="vulkan_api_sum")


def messages(output):
    """The names of the validation layer's."""
    return re.findall(r"\[ (\S+) \]", output)


def gfxreconstruct_counts():
    return Counter(
        re.findall(r'"vkFunc":\{"name":"(\w+)', run(["gfxrecon-convert", "--output", "stdout", "app.gfxr"]).stdout)
    )


@CUBES
def test_vkcube_makes_the_calls_that_gfxreconstruct_counts(program, display, request):
    env = request.getfixturevalue(display)
    assert run([program, "--c", "100"], env={**env, **GFXRECONSTRUCT}).returncode == 0
    overview = profile([program, "--c", "100"], env=env).stderr
    assert calls() == gfxreconstruct_counts()
    assert (calls()["vkQueuePresentKHR"], calls()["vkQueueSubmit"], summary()["Frames"]) == (100, 101, 100)
    assert counts(name="vulkan_gpu_sum") == {"vkQueueSubmit": 101, "vkCmdBeginRenderPass": 100}
    assert (summary()["Bound"] != "unknown", "vulkan_api_sum" in overview) == (True, True)


@CUBES
@pytest.mark.parametrize("level", ["frame", "calls"])
def test_validation_says_no_more_of_vkcube(program, display, level, request):
    env = {**request.getfixturevalue(display), **VALIDATED}
    bare = run([program, "--c", "40"], env=env).stdout
    profiled = profile([program, "--c", "40"], "--gpu", level, env=env).stdout
    assert messages(profiled) == messages(bare)
    assert metric("GPU time")["Count"] == 39


def test_vkcubes_own_labels(x11):
    profile(["vkcube", "--c", "20", "--validate"], env=x11)
    assert instances("vulkan_gpu_marker_sum").items() >= {"DrawBegin": 20, "ActualDraw": 20, "Prepare": 1}.items()


def test_mpv(x11):
    flags = "--no-config --vo=gpu --gpu-api=vulkan --gpu-context=x11vk --ao=null --untimed --frames=60"
    name = re.search(r"deviceName\s*= (.*)", run(["vulkaninfo", "--summary"]).stdout)[1]
    command = ["mpv", *flags.split(), f"--vulkan-device={name}", "av://lavfi:testsrc=size=320x240:rate=60"]
    bare, profiled = run(command, env={**x11, **VALIDATED}), profile(command, env={**x11, **VALIDATED})
    # mpv earns this one by itself in some runs, as it shuts down.
    assert {*messages(profiled.stdout)} <= {*messages(bare.stdout), "VUID-vkDestroySemaphore-semaphore-01137"}
    assert 55 <= summary()["Frames"] == calls()["vkQueuePresentKHR"] <= 70
    assert metric("GPU time")["Count"] >= 54
    assert "works for 0.0 ms" not in summary()["Why"]


def test_wgpu_from_python():
    env = {**VALIDATED, "XDG_RUNTIME_DIR": str(Path.cwd())}
    command = [client_python(), ROOT / "tests/apps/wgpu_frames.py"]
    bare = run(command, env=env).stdout
    profiled = profile(command, "--frame-marker", "frame", "--gpu", "calls", env=env).stdout
    assert set(messages(profiled)) <= set(messages(bare))
    assert profiled.splitlines()[-1] == "255 0 255 255"
    assert (summary()["Frames"], calls()["vkCmdDraw"], counts(name="vulkan_gpu_sum")["vkCmdDraw"]) == (30, 30, 30)
    assert instances("vulkan_gpu_marker_sum").items() >= {"frame": 30, "scene": 30}.items()
    assert "GPU time estimated" not in summary()


def test_a_gl_program_on_zink_has_each_frame_once(x11):
    command = on_mesa("x11 repeat 20 [ draw 10 swap ] finish")
    profile(command, env={**x11, **ZINK})
    assert (len(column("Frame")), calls(), counts()["eglSwapBuffers"]) == (20, {}, 20)
    assert "--trace vulkan" in why_empty("vulkan_api_sum")
    profile(command, "-t", "vulkan,osrt", env={**x11, **ZINK})
    assert (len(column("Frame")), calls()["vkQueueSubmit"] >= 20, counts()) == (20, True, {})


def test_children_are_recorded_each_as_a_process():
    once = shlex.join(map(str, with_vulkan(SMALL)))
    profile(["sh", "-c", f"{once}; VK_INSTANCE_LAYERS= VK_LAYER_PATH=/nowhere {once}"], env=SCRIPTED_VULKAN)
    assert calls()["vkQueueSubmit"] == counts(name="vulkan_gpu_sum")["vkQueueSubmit"] == 6
    assert len({row["Pid"] for row in report("vulkan_api_trace")}) == 2


def test_the_layer_loads_where_the_preload_was_dropped():
    # The second env has no recorder, which would put the preload back.
    launcher = 'exec env -u LD_PRELOAD FRAMETAP_CHANNEL=off env "FRAMETAP_CHANNEL=$FRAMETAP_CHANNEL" "$@"'
    profile(["sh", "-c", launcher, "sh", *with_vulkan(SMALL)], env=SCRIPTED_VULKAN)
    assert counts(name="vulkan_gpu_sum") == {"vkQueueSubmit": 3}


@pytest.mark.parametrize(
    "variables",
    [
        {"XDG_DATA_DIRS": "/nowhere"},
        {"XDG_DATA_DIRS": ""},
        {"VK_LOADER_LAYERS_DISABLE": "~all~"},
        {"FRAMETAP_CLOCK": "monotonic"},
    ],
    ids=str,
)
def test_the_users_variables_do_not_keep_it_out(variables):
    profile_vulkan(SMALL, **variables)
    assert calls()["vkQueueSubmit"] == counts(name="vulkan_gpu_sum")["vkQueueSubmit"] == 3


def test_the_users_own_layer_stays(x11):
    profile(["vkcube", "--c", "10"], "--gpu", "none", env={**x11, **GFXRECONSTRUCT})
    assert gfxreconstruct_counts()["vkQueuePresentKHR"] == calls()["vkQueuePresentKHR"] == 10


def test_an_overlay_is_named_or_else_put_below(x11):
    env = {**x11, "MANGOHUD": "1"}
    profile(["vkcube", "--c", "20"], env=env)
    assert (summary()["Frames"], "MangoHud" in summary()["Layer above frametap"]) == (20, True)
    profile(["vkcube", "--c", "20"], env={**env, "FRAMETAP_VULKAN_LAYER": "first"})
    assert (calls()["vkQueueSubmit"], "Layer above frametap" in summary()) == (21, False)


def test_newer_functions_and_structures_pass_through():
    script = "with future with masks future-calls dispatch 100 submit quit"
    printed = profile_transparently(with_vulkan(script), env=SCRIPTED_VULKAN)
    assert printed == [
        f"{place}: from the future 42" for place in ("device", "command", "command", "GPU", "submission")
    ]
    assert "vkCmdFromTheFuture" in summary()["Newer Vulkan function"]
    assert counts(name="vulkan_gpu_sum") == {"vkQueueSubmit": 1}


def test_the_app_sees_neither_absent_functions_nor_those_that_the_layer_switched_on():
    script = "has vkCmdTraceRaysKHR has vkGetCalibratedTimestampsEXT has vkCmdDraw quit"
    assert profile_transparently(with_vulkan(script)) == ["no", "no", "yes"]


def test_the_loader_has_no_error_to_report():
    assert "ERROR" not in profile(with_vulkan(SMALL), env={"VK_LOADER_DEBUG": "error"}).stderr


def test_the_trace_has_a_row_for_each_call_in_order():
    profile_vulkan(SMALL)
    rows = report("vulkan_api_trace")
    assert (
        ", ".join(rows[0])
        == "Start (ns), Duration (ns), Name, Event Class, Context, CorrID, Pid, Tid, T-Pri, Thread Name"
    )
    assert (Counter(row["Name"] for row in rows), rows[0]["Name"], rows[-1]["Name"]) == (
        calls(),
        "vkCreateInstance",
        "vkDestroyInstance",
    )
    assert [row["Start (ns)"] for row in rows] == sorted(row["Start (ns)"] for row in rows)


def test_an_app_that_finds_no_driver_is_told_so():
    assert profile_transparently(with_vulkan(SMALL), env={"VK_ICD_FILENAMES": "/nowhere.json"}) == ["result -9"]
    assert "no Vulkan" in why_empty("vulkan_api_sum")
    assert "No Vulkan driver" in summary()


def test_an_app_that_finds_no_loader_is_told_so():
    look = "import ctypes\ntry: ctypes.CDLL('/nowhere/libvulkan.so.1')\nexcept OSError as error: print(error)"
    assert "No such file" in profile_transparently(["/usr/bin/python3", "-c", look])[0]
    assert "libvulkan.so.1" in summary()["No Vulkan driver"]


def test_an_app_that_passes_the_layer_by_is_told_so():
    profile(["env", "-u", "XDG_DATA_DIRS", APPS / "render_vulkan", "device", "1", "quit"], env=SCRIPTED_VULKAN)
    assert "XDG_DATA_DIRS" in summary()["No Vulkan instance"]
