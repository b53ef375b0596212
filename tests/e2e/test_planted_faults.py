"""Programs with a planted limit get the right verdict, and those with a planted stutter the right frame and cause."""

import re
import shutil
from pathlib import Path

import pytest
from pytest import approx

from harness import APPS, AT_60_HZ, ZINK, on_mesa, profile, report, scripted, summary

UNPACED = {}
SPINNING = {"GPU_SPIN": "1"}
TWO_BUFFERS = {**AT_60_HZ, "DISPLAY_TWO_BUFFERS": "1"}
RATE_UNKNOWN = {"DISPLAY_HZ": "60", "DISPLAY_TWO_BUFFERS": "1"}


@pytest.mark.parametrize(
    ("frame", "display", "bound", "evidence"),
    [
        ("work 12000 draw 2000", UNPACED, "cpu", "at work"),
        ("work 25000 draw 2000", AT_60_HZ, "cpu", "at work"),
        ("compile 12000 draw 2000", UNPACED, "cpu", "in driver calls"),
        ("work 12000 draw 9000", UNPACED, "cpu", "at work"),
        ("work 1000 draw 20000", UNPACED, "gpu", "in eglSwapBuffers"),
        ("work 1000 draw 20000", SPINNING, "gpu", "GPU is busy"),
        ("work 1000 draw 25000", AT_60_HZ, "gpu", "GPU is busy"),
        ("work 3000 draw 15000 read-pixels", UNPACED, "gpu", "in glReadPixels"),
        ("work 1000 draw 3000", AT_60_HZ, "vsync", "60.0 Hz"),
        ("work 1000 draw 15000", AT_60_HZ, "vsync", "60.0 Hz"),
        ("work 1000 draw 3000 sleep 15000", UNPACED, "sleep", "usleep"),
        ("work 1000 draw 3000 limit 60", AT_60_HZ, "sleep", "pthread_cond_"),
        ("work 1000 sleep-unseen 15000", UNPACED, "unknown", "no recorded call"),
        ("work 1000 sleep 7000", AT_60_HZ, "vsync", "60.0 Hz"),
        ("work 1000 draw 3000", {**RATE_UNKNOWN, **SPINNING}, "vsync", "no refresh rate"),
        ("work 20000 draw 2000", RATE_UNKNOWN, "cpu", "at work"),
        ("work 1000 draw 22000", RATE_UNKNOWN, "gpu", "GPU is busy"),
        ("work 1000 draw 18500", AT_60_HZ, "gpu", "GPU is busy"),
        ("work 1000 draw 21000", AT_60_HZ, "gpu", "GPU is busy"),
        ("interval 0 draw 16400", AT_60_HZ, "gpu", "GPU is busy"),
        ("work 1000 read-slowly 15000", UNPACED, "io", "in read"),
        ("work 100 draw 23000", {"GPU_BITS": "0", "GPU_VERSION": "2.0"}, "unknown", "no GPU time"),
    ],
)
def test_verdict(frame, display, bound, evidence):
    profile(scripted(f"window repeat 40 [ {frame} swap ]"), env=display)
    facts = summary()
    assert facts["Bound"] == bound, facts["Why"]
    assert evidence in facts["Why"]
    assert len(re.findall(r"\d ms", facts["Why"])) >= 2
    assert facts["Why"].count(". ") == 0


@pytest.mark.usefixtures("state_source")
@pytest.mark.parametrize("wait", ["consume", "consume-with-timeout"])
def test_a_renderer_that_waits_for_a_busy_thread_is_cpu_bound(wait):
    physics = "thread [ name physics repeat 40 [ work 15000 produce ] ]"
    profile(scripted(f"{physics} window repeat 40 [ {wait} draw 500 swap ]"))
    assert (summary()["Bound"], "physics" in summary()["Why"]) == ("cpu", True)


@pytest.mark.usefixtures("state_source")
def test_a_renderer_that_starts_and_joins_a_worker_in_each_frame_is_cpu_bound():
    profile(scripted("window repeat 15 [ thread work 80000 join swap ]"))
    assert (summary()["Bound"], "pthread_join" in summary()["Why"]) == ("cpu", True)


def check_sleeps_at_30_fps():
    assert summary()["Bound"] == "sleep"
    (row,) = report("vsync_sum")
    assert (row["Refresh (Hz)"], row["Pacing"]) == (60, "app")
    # A frame that this machine really did make late is a real miss. The unit tests have limiters with exact times.
    late = [round((frame["Frame Time (ms)"] - 1000 / 30) * 0.06) for frame in report("frame_trace")[1:]]
    assert row["Missed Vsyncs"] <= sum(max(0, refreshes) for refreshes in late)


@pytest.mark.usefixtures("state_source")
@pytest.mark.parametrize(
    "script",
    [
        "thread [ window repeat 45 [ limit 30 upload 500 draw 2000 swap ] ]",
        "thread [ window repeat 45 [ consume upload 500 draw 2000 swap ] ] repeat 45 [ limit 30 produce ]",
        "thread hog 1500000 thread [ window repeat 45 [ consume draw 2000 swap ] ] repeat 45 [ limit 30 produce ]",
        "thread hog 1500000 window repeat 45 [ limit 30 draw 2000 swap ]",
        "thread [ window repeat 45 [ limit-by-timerfd 30 draw 2000 swap ] ]",
    ],
    ids=["its own timer", "a producer's", "a producer's, beside other work", "its own, beside other work", "timerfd"],
)
def test_a_render_thread_at_30_fps_on_a_60_hz_display_sleeps_and_misses_nothing(script):
    profile(scripted(script), env=AT_60_HZ)
    check_sleeps_at_30_fps()


def test_the_same_renderer_on_weston(fast_wayland):
    render = "gles wayland clear swap limit 30 repeat 45 [ limit 30 clear swap ]"
    profile(on_mesa(f"thread [ {render} ]"), "--skip-frames", "3", env=fast_wayland)
    assert (summary()["Bound"], report("vsync_sum")[0]["Refresh (Hz)"]) == ("sleep", 60)
    assert report("vsync_sum")[0]["Missed Vsyncs"] <= 2


@pytest.mark.parametrize("driver", [ZINK, {}], ids=["zink", "llvmpipe"])
@pytest.mark.parametrize(
    ("frame", "bound"),
    [("draw 1500", "gpu"), ("work 25000 draw 10", "cpu"), ("draw 50 flush sleep 40000 draw 50", "sleep")],
)
def test_verdict_on_mesa(x11, driver, frame, bound):
    profile(on_mesa(f"x11 repeat 20 [ {frame} swap ]"), env={**x11, **driver})
    assert summary()["Bound"] == bound, summary()["Why"]


@pytest.mark.parametrize(("library", "name"), [("libcuda.so.1", "CUDA"), ("libOpenCL.so.1", "OpenCL")])
def test_the_verdict_owns_up_to_compute_work(library, name):
    shutil.copy(APPS / "tucked/libtucked_away.so", library)
    profile(scripted(f"window repeat 30 [ at 3 load ./{library} sleep 8000 swap ]"), "-t", "opengl,osrt")
    assert f"loaded {name}, whose GPU work is not measured" in summary()["Why"]


def stutter(frame=25):
    """The row of the planted frame. A busy machine may add others."""
    (row,) = [row for row in report("frame_slow") if row["Frame"] == frame]
    return row


HELD_LOCK = "at 24 thread hold-lock 90000 at 25 [ wait-for-holder lock ]"


@pytest.mark.parametrize("display", [UNPACED, AT_60_HZ], ids=["unpaced", "60 Hz"])
@pytest.mark.parametrize(
    ("fault", "cause", "detail"),
    [
        ("at 25 compile 70000", "glCompileShader", "1 call in"),
        ("at 25 [ push streaming upload 70000 pop ]", "glTexImage2D", "in range streaming"),
        ("at 25 [ draw 70000 read-pixels ]", "glReadPixels", "waited for the GPU"),
        ("at 25 read-slowly 70000", "read", "normally none"),
        (HELD_LOCK, "pthread_mutex_lock", "normally none"),
        ("at 25 sleep 70000", "usleep", "normally none"),
        ("clear at 25 sleep-unseen 70000", "application code", "between glClear and glPushDebugGroup; blocked"),
        ("push update push physics at 25 sleep-unseen 70000 pop sleep 300 pop", "physics", "application code"),
        ("push post push bloom draw 100 at 25 draw 70000 pop draw 300 pop finish", "bloom", "glFinish waited for it"),
    ],
)
def test_stutter(fault, cause, detail, display):
    profile(scripted(f"window repeat 40 [ sleep-unseen 3000 {fault} push scene draw 1000 pop swap ]"), env=display)
    row = stutter()
    assert (row["Cause"], detail in row["Detail"]) == (cause, True), row
    assert 55 < row["Cause Time (ms)"] < row["Frame Time (ms)"]


def test_an_app_that_runs_ahead_of_its_gpu_and_then_waits_is_gpu_bound():
    profile(scripted("pbuffer repeat 90 [ work 1000 draw 6000 flush every 10 finish swap ]"))
    assert (summary()["Bound"], "of an average" in summary()["Why"]) == ("gpu", True)


def test_work_that_a_driver_puts_off_is_traced_to_the_new_call():
    profile(scripted("window repeat 40 [ sleep 3000 upload 10 at 25 [ compile 500 upload 60000 ] swap ]"))
    assert (stutter()["Cause"], "it calls glCompileShader" in stutter()["Detail"]) == ("glTexImage2D", True)


def test_work_of_the_apps_own_is_application_code():
    profile(scripted("window repeat 40 [ clear at 25 work 40000 sleep 3000 swap ]"))
    assert (stutter()["Cause"], "between glClear and usleep" in stutter()["Detail"]) == ("application code", True)


def test_gpu_work_is_blamed_in_the_frame_that_waits_for_it():
    profile(scripted("window repeat 40 [ sleep 3000 push shadows draw 500 at 25 draw 70000 pop swap ]"))
    assert (stutter(26)["Cause"], stutter(26)["Cause Time (ms)"]) == ("shadows", approx(67, abs=6))


@pytest.mark.usefixtures("state_source")
def test_preemption():
    hogs = "thread [ consume hog 80000 ] thread [ consume hog 80000 ]"
    profile(scripted(f"window one-cpu {hogs} be-nice repeat 40 [ at 25 [ produce produce work 8000 ] work 4000 swap ]"))
    assert (stutter()["Cause"], stutter()["Cause Time (ms)"] > 50) == ("preempted", True)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("compile 4000", "glCompileShader"),
        ("upload 6000", "glTexImage2D"),
        ("[ draw 8000 read-pixels ]", "glReadPixels"),
        ("read-file big", "read"),
    ],
)
def test_stutter_on_mesa(x11, fault, cause):
    with Path("big").open("wb") as file:
        file.truncate(256 << 20)
    env = {**x11, "MESA_SHADER_CACHE_DISABLE": "true"}
    profile(on_mesa(f"x11 repeat 40 [ draw 1 at 25 {fault} sleep 3000 swap ]"), env=env)
    assert stutter()["Cause"] == cause, stutter()


def test_a_smooth_run_has_no_slow_frames():
    profile(scripted("window repeat 20 [ work 1000 draw 2000 limit 10 swap ]"))
    assert (report("frame_slow"), summary()["Slow frames"]) == ([], 0)


def test_profile_ends_with_one_screen():
    script = "window repeat 40 [ every 8 compile 60000 clear push a draw 1000 pop swap ] terminate"
    lines = profile(scripted(script), env=AT_60_HZ).stderr.splitlines()
    assert len(lines) <= 24
    assert max(map(len, lines)) <= 100
    assert re.search(r"eglSwapBuffers.*FPS.*GPU.*slow frames.*glCompileShader.*Paced by the display", " ".join(lines))


def test_many_warnings_and_long_names_still_fit_on_that_screen():
    slow = f"every 8 [ push {'pass' * 60} work 60000 pop ]"
    flags = ["--frame-marker", "x" * 200, "--num-frames", "99", "--enable-python-profiling", "--child-args", "none=-x"]
    text = profile(scripted(f"window repeat 40 [ {slow} draw 1000 swap ] pop"), *flags, env=AT_60_HZ).stderr
    assert len(text.splitlines()) <= 24
    assert max(map(len, text.splitlines())) <= 100
    assert "Child not seen: No program named none" in text
    assert re.search(r"Caveats.*Unmatched pops", text)


def test_exports_and_a_second_stream_fit_on_that_screen_too():
    script = "window repeat 40 [ every 8 compile 60000 draw 1000 swap ] window repeat 5 [ draw 1000 swap ]"
    text = profile(scripted(script), "--export", "sqlite,perfetto,chrome", env=AT_60_HZ).stderr
    assert len(text.splitlines()) <= 24
    assert "#1, the main stream of 2: 40 frames" in " ".join(text.split())
