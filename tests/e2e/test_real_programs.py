"""Real programs on Mesa, with apitrace as the judge of call counts."""

import os
import re
from collections import Counter
from pathlib import Path

import pytest

from harness import FRAMETAP, counts, profile, profile_command, report, run, summary, waits

SCENE = ["-s", "320x240", "-b", "build:nframes=100"]
THREE_SCENES = ["-s", "320x240", "-b", "texture:nframes=20", "-b", "desktop:nframes=20", "-b", "buffer:nframes=20"]
PIPELINE = ["gst-launch-1.0", "-q", "gltestsrc", "num-buffers=60", "!", "fakesink"]


def under_apitrace(api):
    return ["apitrace", "trace", "-a", api, "-o", Path("app.trace").resolve()]


def apitrace_counts():
    """The calls that the app would have made without apitrace."""
    dump = run(["apitrace", "dump", "-v", "--multiline=no", "app.trace"]).stdout
    # apitrace adds extensions of its own to the end of the driver's list, and the app reads those too.
    dump = re.sub(r'^\d+ glGetStringi.*"GL_GREMEDY_string_marker"\n(\d+ glGetStringi.*\n)*', "", dump, flags=re.M)
    calls = re.findall(r"^\d+ (\w+)\(.*?(// fake)?$", dump, flags=re.M)
    # Calls marked as fake are apitrace's own, except that it holds back a pointer to the app's memory until the draw.
    return Counter(name for name, fake in calls if not fake or name == "glVertexAttribPointer")


@pytest.mark.parametrize(
    ("command", "display", "api", "frames"),
    [
        (["glmark2", *SCENE], "x11", "gl", 100),
        (["glmark2-es2", *SCENE], "x11", "egl", 100),
        (["glmark2-es2-wayland", *SCENE], "wayland", "egl", 100),
        (["glmark2-es2", *THREE_SCENES], "x11", "egl", 60),
    ],
    ids=["glx", "egl on x11", "egl on wayland", "three scenes"],
)
def test_glmark2_makes_the_calls_that_apitrace_counts(command, display, api, frames, request):
    env = request.getfixturevalue(display)
    assert run(under_apitrace(api) + command, env=env).returncode == 0
    profile(command, env=env)
    assert counts() == apitrace_counts()
    assert len(report("frame_trace")) == frames


def test_a_gstreamer_pipeline_makes_the_calls_that_apitrace_counts(x11):
    env = {**x11, "GST_GL_WINDOW": "x11", "GST_GL_PLATFORM": "egl"}
    # The first run also scans the plug-ins.
    assert run(PIPELINE, env=env).returncode == 0
    assert run(under_apitrace("egl") + PIPELINE, env=env).returncode == 0
    profile(PIPELINE, env=env)
    assert counts() == apitrace_counts()
    assert counts()["glDrawElements"] == 120


def check_sensible(swap, fewest_frames, most_frames):
    calls, facts = counts(), summary()
    assert fewest_frames <= facts["Frames"] <= calls[swap] <= most_frames
    assert sum(count for name, count in calls.items() if name.startswith("glDraw")) >= facts["Frames"] - 1
    assert (facts["Lost events"], "llvmpipe" in facts["Device"]) == (0, True)
    assert facts["1% low FPS"] <= facts["FPS"]
    assert sum(row["Time (%)"] for row in report("opengl_api_sum")) == pytest.approx(100, abs=2)
    assert any(api_call == swap for api_call, _ in waits())


@pytest.mark.parametrize(("display", "context"), [("x11", "x11egl"), ("wayland", "wayland")])
def test_mpv(display, context, request):
    flags = f"--no-config --vo=gpu --gpu-sw --gpu-context={context} --ao=null --untimed --frames=60"
    profile(["mpv", *flags.split(), "av://lavfi:testsrc=size=320x240:rate=60"], env=request.getfixturevalue(display))
    check_sensible("eglSwapBuffers", 55, 70)


def test_godot(x11):
    Path("project.godot").write_text('config_version=4\n[application]\nrun/main_scene="res://main.tscn"\n')
    Path("main.tscn").write_text(
        '[gd_scene load_steps=2 format=2]\n[ext_resource path="res://main.gd" type="Script" id=1]\n'
        '[node name="Box" type="ColorRect"]\nmargin_right=40.0\nmargin_bottom=40.0\nscript=ExtResource(1)\n'
    )
    Path("main.gd").write_text(
        "extends ColorRect\nfunc _process(_delta):\n\trect_position.x += 1\n"
        "\tif rect_position.x >= 100:\n\t\tget_tree().quit()\n"
    )
    profile(
        ["godot3", "--path", ".", "--audio-driver", "Dummy", "--resolution", "320x240", "--fixed-fps", "60"], env=x11
    )
    check_sensible("glXSwapBuffers", 100, 102)


def test_gtk4(x11):
    env = {
        **x11,
        "GDK_BACKEND": "x11",
        "GSK_RENDERER": "gl",
        "GTK_A11Y": "none",
        "DBUS_SESSION_BUS_ADDRESS": "disabled:",
    }
    profile(["gtk4-demo", "--run=gears"], "--num-frames", "30", env=env)
    check_sensible("glXSwapBuffers", 30, 60)


def test_glmark2_finds_its_own_pixels_as_valid_as_without_frametap(x11):
    command = ["glmark2-es2", "--validate", "-b", "build", "-b", "texture", "-b", "shading"]
    bare = run(command, env=x11).stdout
    assert "Validation: Success" in bare
    assert profile(command, env=x11).stdout == bare


ORDERS = pytest.mark.parametrize("frametap_first", [True, False], ids=["inside frametap", "around frametap"])


def stacked(tool, command, frametap_first):
    if not frametap_first and "FRAMETAP_BUILD" in os.environ:
        pytest.skip("a sanitized frametap cannot run behind another preload")
    return profile_command(tool + command) if frametap_first else tool + profile_command(command)


@ORDERS
def test_apitrace_and_frametap_both_work(x11, frametap_first):
    result = run(stacked(under_apitrace("egl"), ["glmark2-es2", *SCENE], frametap_first), env=x11)
    assert result.returncode == 0, result.stderr
    for seen in (counts(), apitrace_counts()):
        assert (seen["eglSwapBuffers"], seen["glDrawArrays"], seen["glClear"]) == (100, 100, 102)


@ORDERS
def test_mangohud_and_frametap_both_work(x11, frametap_first):
    env = {**x11, "MANGOHUD_CONFIG": f"autostart_log=1,log_duration=1,log_interval=0,output_folder={Path.cwd()}"}
    scene = ["glmark2-es2", "-s", "320x240", "-b", "build:duration=4"]
    result = run(stacked(["mangohud", "--dlsym"], scene, frametap_first), env=env)
    assert result.returncode == 0, result.stderr
    calls = counts()
    assert calls["eglSwapBuffers"] == calls["glDrawArrays"] == summary()["Frames"] > 10
    assert list(Path().glob("*.csv"))


def test_frametap_can_run_under_itself():
    profile([FRAMETAP, "profile", "-o", "inner", "sleep", "0.01"])
    assert counts(name="osrt_sum", path="inner.ftap")["nanosleep"] == 1
