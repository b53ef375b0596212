"""GPU time on Zink, whose timestamps are true, and on llvmpipe, whose are not. The CPU's clock is the judge."""

from statistics import median

import pytest
from pytest import approx

from harness import (
    ON_GPU,
    ZINK,
    by_name,
    counts,
    metric,
    on_mesa,
    profile,
    profile_transparently,
    remarks,
    run,
    summary,
)

APIS = pytest.mark.parametrize("api", ["", "gles"], ids=["gl", "gles"])
DRIVERS = pytest.mark.parametrize("driver", [ZINK, {}], ids=["zink", "llvmpipe"])
if ON_GPU:
    DRIVERS = pytest.mark.parametrize("driver", [{}], ids=["gpu"])


@APIS
@DRIVERS
def test_a_frames_gpu_time_is_how_long_its_draw_takes_to_finish(api, driver):
    result = profile(on_mesa(f"{api} pbuffer repeat 15 [ timed-draw 600 sleep 40000 swap ]"), env=driver)
    by_wall_clock = median(map(float, result.stdout.split()))
    assert 0.6 * by_wall_clock < metric("GPU time")["Med (ms)"] <= by_wall_clock
    assert ("GPU time estimated" in summary()) == (driver != ZINK)


@APIS
def test_ranges_and_calls_on_zink_are_in_proportion_to_their_work(api):
    frame = "push all push light draw 150 pop push heavy draw 600 pop pop finish swap"
    profile(on_mesa(f"{api} pbuffer repeat 15 [ {frame} ]"), "--gpu", "calls", env=ZINK)
    ranges = by_name("opengl_khr_gpu_range_sum")
    assert 2.5 < ranges["heavy"]["Min (ns)"] / ranges["light"]["Min (ns)"] < 6
    totals = {name: row["Total Time (ns)"] for name, row in ranges.items()}
    assert totals["all"] == approx(totals["light"] + totals["heavy"], rel=0.001)
    assert by_name("opengl_gpu_sum")["glDrawArrays"]["Total Time (ns)"] == approx(totals["all"], rel=0.001)


def test_llvmpipes_range_times_are_flagged():
    profile(on_mesa("pbuffer repeat 5 [ push a draw 100 pop finish swap ]"))
    assert "rough estimate" in remarks("opengl_khr_gpu_range_sum")


@APIS
@DRIVERS
@pytest.mark.parametrize("level", ["ranges", "calls", "shaders"])
def test_pixels_and_errors_are_as_without_frametap(api, driver, level):
    frame = "push a clear draw 3 pop context 2 draw 5 flush context 1 fence-wait swap pixels errors sleep 2000"
    lines = profile_transparently(
        on_mesa(f"{api} pbuffer repeat 8 [ {frame} ] make-error swap finish errors terminate"),
        "--gpu",
        level,
        env=driver,
    )
    assert lines[-2:] == ["errors 0 3000", "errors 500 3000"]
    assert metric("GPU time")["Count"] >= 6


@DRIVERS
def test_the_old_ways_of_desktop_gl_raise_no_error(driver):
    lists = "compile-list draw 2 flush end-list call-list 1 run-list draw 2 end-list begin vertex 1 end"
    queries = "begin-query 1 draw 1 end-query is-query 2 delete-query 3 query-buffer 7"
    script = f"pbuffer repeat 6 [ {lists} {queries} swap finish bound-query-buffer errors pixels ]"
    assert profile_transparently(on_mesa(script), "--gpu", "calls", env=driver)[:3] == [
        "is query 0",
        "query buffer 7",
        "errors 0 3000",
    ]


def test_mpv_times_its_own_passes_and_meets_no_gl_error(x11):
    script = 'mp.add_hook("on_unload", 50, function() print(#mp.get_property_native("vo-passes").fresh > 0) end)'
    with open("passes.lua", "w") as file:
        file.write(script)
    flags = "--no-config --vo=gpu --gpu-sw --gpu-context=x11egl --gpu-debug --ao=null --untimed --frames=30"
    command = ["mpv", *flags.split(), "--quiet", "--script=passes.lua", "av://lavfi:testsrc=size=320x240:rate=60"]
    bare = run(command, env=x11).stdout
    assert "[passes] true" in bare
    assert profile(command, "--gpu", "calls", env=x11).stdout == bare
    assert counts()["glBeginQuery"] >= 30
    assert metric("GPU time")["Count"] >= 25
    assert "GPU timing interrupted" not in summary()


@DRIVERS
def test_an_app_that_waits_for_its_own_query_is_gpu_bound(driver):
    profile(on_mesa("pbuffer repeat 20 [ counted-draw 1000 swap ]"), env=driver)
    assert summary()["Bound"] == "gpu", summary()["Why"]


def test_a_video_players_wait_for_its_next_picture_is_not_gpu_time(x11):
    env = {**x11, "GST_GL_WINDOW": "x11", "GST_GL_PLATFORM": "egl"}
    profile(
        ["gst-launch-1.0", "-q", "videotestsrc", "num-buffers=40", "!", "glimagesink"], "--skip-frames", "5", env=env
    )
    assert metric("GPU time")["Avg (ms)"] < metric("Frame time")["Med (ms)"] / 3
