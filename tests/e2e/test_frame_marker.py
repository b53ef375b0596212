"""Frames for apps that never present."""

import pytest
from pytest import approx

from harness import (
    by_name,
    column,
    frametap,
    metric,
    on_mesa,
    profile,
    report,
    scripted,
    summary,
    why_empty,
    with_vulkan,
)


@pytest.mark.parametrize(
    ("marker", "frame"),
    [
        ("glReadPixels", "work 1000 draw 4000 read-pixels"),
        ("glFlush", "work 1000 sleep 4000 draw 4000 flush"),
        ("glDispatchCompute", "work 1000 sleep 4000 flush draw 3000 dispatch 1000"),
        ("App Update", "push 'App Update' work 1000 draw 4000 push inner finish pop pop"),
        ("usleep", "work 1000 draw 4000 flush sleep 4000"),
    ],
)
def test_a_call_or_a_range_ends_each_frame(marker, frame):
    profile(scripted(f"pbuffer repeat 20 [ {frame} ] finish"), "--frame-marker", marker)
    assert column("Stream") == [f"render_scripted #1 ({marker})"] * 20
    assert column("GPU Time (ms)") == approx([4] * 20, rel=0.01)
    assert column("Draws") == [1] * 20
    assert metric("CPU time")["Med (ms)"] == approx(1, abs=0.3)
    assert metric("Frame time")["Min (ms)"] >= 4.9
    assert summary()["Frames"] == 20


def test_the_marker_is_the_main_stream_and_drives_the_window_while_presents_keep_their_own():
    script = "window repeat 500 [ draw 100 swap draw 100 swap sleep 1000 read-pixels ]"
    profile(scripted(script), "--frame-marker", "glReadPixels", "--skip-frames", "5", "--num-frames", "10")
    rows = report("frame_trace")
    marked = [(row["Frame"], row["Draws"]) for row in rows if "glReadPixels" in row["Stream"]]
    assert marked == [(frame, 2) for frame in range(6, 16)]
    assert [row["Draws"] for row in rows if "glReadPixels" not in row["Stream"]] == [1] * 20
    assert summary()["Frames"] == 10
    assert by_name("opengl_api_sum", "--frames", "7:8")["eglSwapBuffers"]["Num Calls"] == 4


def test_slow_frames_and_the_verdict_follow_the_marker():
    profile(
        scripted("pbuffer repeat 30 [ at 20 compile 60000 draw 9000 read-pixels ]"), "--frame-marker", "glReadPixels"
    )
    assert summary()["Bound"] == "gpu"
    assert [row["Cause"] for row in report("frame_slow") if row["Frame"] == 20] == ["glCompileShader"]


def test_a_marker_that_never_comes_gets_a_suggestion():
    result = profile(scripted("pbuffer draw 10 read-pixels"), "--frame-marker", "glReadPixel")
    assert "Did you mean" in summary()["Frame marker not seen"]
    assert "glReadPixels" in summary()["Frame marker not seen"]
    assert "Frame marker not seen" in result.stderr
    assert "'glReadPixel'" in why_empty("frame_sum")


def test_an_app_with_no_frames_is_told_of_the_flag():
    profile(scripted("pbuffer draw 10 read-pixels"))
    assert "--frame-marker" in summary()["Why"]
    assert "--frame-marker" in why_empty("frame_slow")


@pytest.mark.parametrize(
    "flags", [["--frame-marker", ""], ["-t", "opengl", "--frame-marker", "usleep"], ["--gpu", "draws"]]
)
def test_a_flag_that_cannot_work_is_refused(flags):
    result = frametap("profile", *flags, "true")
    assert (result.returncode, flags[-2] in result.stderr) == (125, True)


def test_a_real_pipeline_that_never_swaps(x11):
    env = {**x11, "GST_GL_WINDOW": "x11", "GST_GL_PLATFORM": "egl"}
    pipeline = [
        "gst-launch-1.0",
        "-q",
        "gltestsrc",
        "num-buffers=60",
        "!",
        "gldownload",
        "!",
        "video/x-raw",
        "!",
        "fakesink",
    ]
    profile(pipeline, "--frame-marker", "glFenceSync", env=env)
    assert summary()["Frames"] == by_name("opengl_api_sum")["glFenceSync"]["Num Calls"] >= 60
    assert metric("GPU time")["Count"] >= 55


@pytest.mark.parametrize("marker", ["scene", "glFinish"])
def test_a_filter_takes_the_frames_that_it_names(marker):
    profile(scripted("pbuffer repeat 9 [ push scene draw 100 finish pop ]"), "--frame-marker", marker)
    assert column("Frame", "--frames", "5:6") == [5, 6]
    assert column("Frame", "--frames", "8:") == [8, 9]


@pytest.mark.parametrize(
    "command",
    [
        on_mesa("pbuffer repeat 12 [ insert left draw 1 finish insert done ]"),
        with_vulkan("repeat 12 [ insert left dispatch 1 insert done submit ] quit"),
        with_vulkan("repeat 12 [ queue-insert left dispatch 1 submit queue-insert done ] quit"),
    ],
    ids=["OpenGL", "a Vulkan command", "a Vulkan queue"],
)
def test_a_single_marker_ends_a_frame(command):
    profile(command, "--frame-marker", "done")
    assert summary()["Frames"] == 12
