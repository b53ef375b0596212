"""The GPU is blamed for its own work: not for a stopped process, and not for one job where it had a queue of many."""

import os
import re
import signal
import time
from pathlib import Path

import pytest
from pytest import approx

from harness import (
    ON_GPU,
    by_name,
    column,
    finish,
    metric,
    on_mesa,
    profile,
    profile_command,
    report,
    scripted,
    start,
    summary,
)

on_llvmpipe = pytest.mark.skipif(ON_GPU, reason="is about llvmpipe")


@pytest.mark.parametrize("whom", ["app", "group"])
@pytest.mark.parametrize("renderer", [on_mesa, scripted])
def test_a_stopped_process_is_the_cause(renderer, whom):
    work = 300 if renderer is on_mesa else 10000
    command = renderer(f"pbuffer repeat 80 [ push all draw {work} pop finish swap at 10 errors ]")
    process = start(profile_command(["stdbuf", "-oL", *command]))
    process.stdout.readline()
    pid = int(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()[0])
    for number in (signal.SIGSTOP, signal.SIGCONT):
        os.kill(pid if whom == "app" else -process.pid, number)
        time.sleep(0.9 if number == signal.SIGSTOP else 0)
    assert finish(process).returncode == 0
    worst = report("frame_slow")[0]
    assert (worst["Cause"], worst["Cause Time (ms)"]) == ("stopped", approx(900, abs=60))
    assert metric("GPU time")["Max (ms)"] < 450
    assert by_name("opengl_khr_gpu_range_sum")["all"]["Max (ns)"] < 450e6
    assert "App stopped" in summary()


@pytest.mark.parametrize("meanwhile", ["repeat 100 [ sleep 10000 swap ]", "sleep 900000", "hog 900000"])
def test_the_app_is_not_called_stopped_when_only_frametap_was(meanwhile):
    process = start(profile_command(["stdbuf", "-oL", *scripted(f"pbuffer repeat 10 swap errors {meanwhile} swap")]))
    process.stdout.readline()
    time.sleep(0.1)
    os.kill(process.pid, signal.SIGSTOP)
    time.sleep(0.4)
    os.kill(process.pid, signal.SIGCONT)
    assert finish(process).returncode == 0
    assert "App stopped" not in summary()


def test_a_queue_that_drains_is_not_one_long_job():
    frame = "push scene draw 25000 pop flush sleep 1000 every 20 finish swap"
    profile(scripted(f"pbuffer repeat 61 [ {frame} ]"))
    worst = next(row for row in report("frame_slow") if row["Frame"] == 40)
    first, last, each = re.search(
        r"queue: .* from frames (\d+) to (\d+), at most ([\d.]+) ms", worst["Detail"]
    ).groups()
    assert (worst["Cause"], int(first), int(last), float(each)) == (
        "glFinish",
        approx(22, abs=2),
        40,
        approx(25, abs=1),
    )
    assert "mostly scene" in worst["Detail"]


def test_a_long_job_is_traced_to_the_frame_that_issued_it():
    frame = "at 30 [ push bake draw 200000 pop ] draw 200 flush sleep 1000 every 4 finish swap"
    profile(scripted(f"pbuffer repeat 60 [ {frame} ]"))
    worst = report("frame_slow")[0]
    assert (worst["Frame"], "frame 30 issued that work" in worst["Detail"]) == (32, True)


def rasterizer_time():
    """In milliseconds a frame, of the busiest thread."""
    rows = [row for row in report("thread_state_sum", "--frames", "10:") if row["Name"].startswith("llvmpipe-")]
    return (
        max(row["Running (ns)"] + row["Runnable (ns)"] for row in rows) / 1e6 / len(column("Frame", "--frames", "10:"))
    )


@on_llvmpipe
@pytest.mark.usefixtures("state_source")
@pytest.mark.parametrize("scene", ["shadow", "desktop:effect=blur:windows=4", "refract"])
def test_llvmpipes_gpu_time_is_that_of_its_threads(x11, scene):
    """Each change of render target makes the driver start to draw, long before the swap."""
    profile(["glmark2-es2", "--size", "640x480", "-b", f"{scene}:duration=60"], "--num-frames", "25", env=x11)
    assert metric("GPU time", "--frames", "10:")["Avg (ms)"] == approx(rasterizer_time(), rel=0.25)
    assert summary()["Bound"] != "unknown", summary()["Why"]


@on_llvmpipe
def test_llvmpipes_groups_add_up_to_the_frame():
    profile(on_mesa("pbuffer repeat 20 [ push light draw 100 pop push heavy draw 400 pop finish swap ]"))
    ranges = {name: row["Med (ns)"] / 1e6 for name, row in by_name("opengl_khr_gpu_range_sum").items()}
    assert ranges["light"] + ranges["heavy"] == approx(metric("GPU time")["Med (ms)"], rel=0.25)
    assert ranges["heavy"] > 2 * ranges["light"]


@on_llvmpipe
def test_frames_that_llvmpipe_draws_in_one_go_share_its_time():
    """A pbuffer's swap submits nothing."""
    profile(on_mesa("pbuffer repeat 60 [ draw 200 swap every 10 finish ]"))
    assert metric("GPU time")["Med (ms)"] == approx(metric("Frame time")["Avg (ms)"], rel=0.4)
    assert "to finish a queue" in report("frame_slow")[0]["Detail"]
    assert summary()["Bound"] == "gpu"
