"""GPU time on the scripted GPU, where a draw takes the microseconds that the script says."""

import pytest
from pytest import approx

from harness import GLES, by_name, column, medians, metric, profile, remarks, report, scripted, summary, why_empty

GPU_TIME = "GPU Time (ms)"
APIS = pytest.mark.parametrize("api", [{}, GLES], ids=["gl", "gles"])


@APIS
def test_each_frame_gets_the_time_of_its_own_work(api):
    profile(scripted("window repeat 30 [ draw 1000 every 3 draw 2500 at 20 dispatch 700 swap ] finish"), env=api)
    expected = [1 + 2.5 * (n % 3 == 0) + 0.7 * (n == 20) for n in range(1, 31)]
    assert column(GPU_TIME) == approx(expected, rel=0.005)
    assert "GPU time estimated" not in summary()


@pytest.mark.parametrize(
    "clock",
    [
        {"GPU_OFFSET": "1e3"},
        {"GPU_OFFSET": "1.8e19"},
        {"GPU_RATE": "0.5"},
        {"GPU_RATE": "1.04"},
        {"GPU_RATE": "0.0192"},
        {"GPU_DRIFT": "0.004"},
        {"GPU_BITS": "30"},
        {"GPU_BITS": "30", "GPU_RATE": "3"},
    ],
    ids=str,
)
def test_the_gpus_own_clock_is_brought_onto_the_cpus(clock):
    profile(scripted("window repeat 100 [ draw 4000 sleep 12000 swap ] finish"), env=clock)
    assert column(GPU_TIME) == approx([4] * 100, rel=0.01)
    # Work that was placed too early would seem to have begun before its flush.
    assert not {"GPU time estimated", "GPU clock disjoint", "GPU timestamps wrong"} & set(summary())


@pytest.mark.parametrize("flush_point", ["flush", "finish", "read-pixels", "fence-wait", "map-to-read", "context 2"])
def test_a_gpu_that_idles_in_the_middle_of_a_frame_is_not_at_work(flush_point):
    frame = f"context 1 draw 2000 {flush_point} sleep 15000 draw 1000 swap"
    profile(scripted(f"window repeat 12 [ {frame} ] finish context 1 finish"))
    assert column(GPU_TIME) == approx([3] * 12, rel=0.01)
    assert summary()["Bound"] == "sleep"


@pytest.mark.parametrize(("gpu", "frame"), [({}, "draw 2000 hidden-flush"), ({"GPU_EAGER": "1"}, "draw 2000")])
def test_idle_time_that_timestamps_cannot_see_is_flagged_and_not_held_against_the_gpu(gpu, frame):
    command = scripted(f"window repeat 20 [ {frame} work 12000 draw 1000 swap ] finish")
    profile(command, env=gpu)
    assert (summary()["Bound"], "upper bound" in summary()["GPU time estimated"]) == ("cpu", True)
    assert "upper bound" in remarks("frame_sum", "-q")
    profile(command, "--gpu", "calls", env=gpu)
    assert metric("GPU time")["Med (ms)"] == approx(3, rel=0.02)


@APIS
def test_nested_ranges_on_the_cpu_and_on_the_gpu(api):
    shadows = "push shadows draw 300 work 2000 pop"
    frame = f"push scene {shadows} {shadows} draw 500 flush sleep 5000 draw 400 pop push empty pop draw 100 swap"
    profile(scripted(f"window repeat 20 [ {frame} ] finish"), env=api)
    assert medians("opengl_khr_gpu_range_sum") == approx({"scene": 1500, "shadows": 300, "empty": 0}, rel=0.005)
    for name in ("opengl_khr_range_sum", "opengl_khr_gpu_range_sum"):
        rows = by_name(name)
        assert {key: row["Instances"] for key, row in rows.items()} == {"scene": 20, "shadows": 40, "empty": 20}
        assert ", ".join(rows["scene"]) == (
            "Time (%), Total Time (ns), Instances, Avg (ns), Med (ns), Min (ns), Max (ns), StdDev (ns), Range"
        )
    on_cpu = by_name("opengl_khr_range_sum")
    assert on_cpu["shadows"]["Min (ns)"] >= 1_990_000
    assert on_cpu["scene"]["Min (ns)"] >= 8_980_000
    assert metric("GPU time")["Med (ms)"] == approx(1.6, rel=0.005)


def test_a_range_may_hold_the_swap_and_several_frames():
    profile(scripted("window push level repeat 5 [ push frame draw 1000 swap pop ] pop finish"))
    assert medians("opengl_khr_gpu_range_sum") == approx({"level": 5000, "frame": 1000}, rel=0.005)


def test_range_names_are_any_text():
    long_name = "n" * 1000
    profile(scripted(f"window push 'a, \"b\" é' pop push-3-letters abcdef pop push '' pop push {long_name} pop swap"))
    assert set(by_name("opengl_khr_range_sum")) == {'a, "b" é', "abc", "", long_name}


def test_ranges_that_are_unbalanced_too_deep_or_too_various_are_counted():
    profile(scripted("window pop pop repeat 70 push deep repeat 70 pop repeat 20100 [ push-numbered r pop ]"))
    facts, ranges = summary(), by_name("opengl_khr_range_sum")
    assert "(2 in all)" in facts["Unmatched pops"]
    assert "(6 in all)" in facts["Ranges too deep"]
    assert "Too many range names" in facts
    assert (ranges["deep"]["Instances"], ranges["(other ranges)"]["Instances"], len(ranges)) == (64, 101, 20001)


@APIS
def test_each_call_with_gpu_calls(api):
    frame = "clear push pass draw 700 draw 700 pop dispatch 1200 blit 250 swap"
    profile(scripted(f"window repeat 10 [ {frame} ] finish"), "--gpu", "calls", env=api)
    expected = {"glClear": 100, "glDrawArrays": 700, "glDispatchCompute": 1200, "glBlitFramebuffer": 250}
    assert medians("opengl_gpu_sum") == approx(expected, rel=0.005)
    assert by_name("opengl_gpu_sum")["glDrawArrays"]["Num Calls"] == 20
    assert by_name("opengl_gpu_sum", "--frames", "2:4")["glDrawArrays"]["Num Calls"] == 6
    assert medians("opengl_khr_gpu_range_sum") == approx({"pass": 1400}, rel=0.005)
    assert column(GPU_TIME) == approx([2.95] * 10, rel=0.005)


@pytest.mark.parametrize(
    ("flags", "timestamps"),
    [
        ("--gpu none", 0),
        ("--opengl-gpu-workload false", 0),
        ("-t osrt", 0),
        ("--gpu frame", 2),
        ("-t none --gpu frame", 2),
        ("", 4),
        ("--gpu calls", 8),
        ("--vulkan-gpu-workload individual", 8),
    ],
)
def test_the_level_decides_how_many_queries_a_frame_takes(flags, timestamps):
    frame = "push a draw 1 map-to-write draw 1 pop push b push c draw 1 draw 1 pop pop swap"
    result = profile(scripted(f"window repeat 10 [ {frame} ] timestamps"), *flags.split())
    assert int(result.stdout) == 10 * timestamps


def test_an_empty_gpu_report_says_what_to_change():
    command = scripted("window repeat 3 [ push a draw 10 pop swap ] finish")
    profile(command, "--gpu", "frame")
    assert "--gpu ranges" in why_empty("opengl_khr_gpu_range_sum")
    assert "--gpu calls" in why_empty("opengl_gpu_sum")
    profile(command, "--gpu", "none")
    assert column(GPU_TIME) == [None] * 3
    assert "GPU timing was off" in remarks("frame_trace")
    assert by_name("opengl_khr_range_sum")["a"]["Instances"] == 3
    profile(scripted("window draw 10 swap finish"))
    assert "glPushDebugGroup" in why_empty("opengl_khr_range_sum")
    assert "glPushDebugGroup" in why_empty("opengl_khr_gpu_range_sum")


def test_work_that_is_in_flight_at_the_end_is_not_given_a_time():
    profile(scripted("window repeat 5 [ draw 1000 swap ] finish draw 1000 flush draw 900000 swap"))
    assert column(GPU_TIME) == [approx(1, rel=0.01)] * 5 + [None]
    assert "not finished" in remarks("frame_trace")


def test_a_frame_with_no_work_took_no_gpu_time():
    profile(scripted("window draw 1000 swap swap draw 1000 swap finish"))
    assert column(GPU_TIME) == approx([1, 0, 1], rel=0.01)


def test_swaps_that_submit_nothing_leave_hundreds_of_frames_in_flight():
    result = profile(scripted("pbuffer repeat 400 [ draw 50 swap ] forced-flushes finish"))
    assert column(GPU_TIME) == approx([0.05] * 400, rel=0.02)
    # One for each tenth of a second, on a machine that is slow enough.
    assert int(result.stdout) <= 10 * summary()["Duration (s)"]


def test_the_window_keeps_the_work_that_was_issued_in_it():
    profile(
        scripted("window repeat 500 [ at 12 draw 3000 draw 1000 sleep 2000 swap ]"),
        "--skip-frames",
        "10",
        "--num-frames",
        "20",
        "--kill",
        "none",
    )
    rows = report("frame_trace")
    assert [row["Frame"] for row in rows] == list(range(11, 31))
    assert [row[GPU_TIME] for row in rows] == approx([1, 4] + [1] * 18, rel=0.01)


def test_a_tiling_gpu_is_said_to_blur_its_draws():
    profile(scripted("window repeat 3 [ draw 10 swap ] finish"), "--gpu", "calls", env={"GPU_RENDERER": "Mali-G610"})
    assert "tile by tile" in remarks("opengl_gpu_sum")
    assert "tile by tile" in summary()["GPU time estimated"]


def test_a_frame_that_a_delay_cuts_has_no_gpu_time():
    profile(scripted("window repeat 6 [ draw 5000 sleep 100000 swap ] finish"), "--delay", "0.25")
    first, *rest = column(GPU_TIME)
    assert (first, rest) == (None, approx([5] * len(rest), rel=0.01))


def test_a_sleep_between_an_upload_and_its_draw_is_not_gpu_time():
    profile(
        scripted("window repeat 10 [ upload 10 hidden-flush sleep 15000 draw 1000 swap ] finish"),
        env={"GPU_EAGER": "1"},
    )
    assert metric("GPU time")["Med (ms)"] == approx(1, abs=0.1)


def test_a_fence_is_not_taken_to_have_submitted_the_work():
    profile(scripted("window repeat 15 [ draw 1000 hidden-flush fence work 15000 swap ] finish"))
    assert (summary()["Bound"], "upper bound" in summary()["GPU time estimated"]) == ("cpu", True)
