"""Vulkan's frames: streams, display times, the verdict and stutters."""

import re
from statistics import median

import pytest
from pytest import approx

from harness import (
    SCRIPTED_VULKAN,
    VALIDATED,
    column,
    display_log,
    metric,
    profile,
    profile_transparently,
    profile_vulkan,
    remarks,
    report,
    summary,
    waits,
    why_empty,
    with_vulkan,
)

GPU_TIME = "GPU Time (ms)"
TIMING = {"GPU_EXTENSIONS": "VK_EXT_calibrated_timestamps VK_GOOGLE_display_timing"}
WAITING = {"GPU_EXTENSIONS": "VK_EXT_calibrated_timestamps VK_KHR_present_id VK_KHR_present_wait"}
SOURCES = {"VK_GOOGLE_display_timing": TIMING, "VK_KHR_present_wait": WAITING}


def frames_by_stream():
    return {row["Stream"]: row["Count"] for row in report("frame_sum") if row["Metric"] == "Present wait"}


def latency_errors():
    """Against the display's own log, in milliseconds."""
    rows = report("frame_trace")[1:]
    ours = [
        row["Displayed At (ms)"]
        and row["Displayed At (ms)"] - (row["Start (ms)"] + row["Frame Time (ms)"] - row["Present Wait (ms)"])
        for row in rows
    ]
    return [
        abs(latency - (shown - began))
        for latency, (began, shown) in zip(ours, display_log()[1:])
        if latency is not None
    ]


@pytest.mark.parametrize(
    ("source", "options", "each_frame"),
    [
        ("VK_GOOGLE_display_timing", "", ""),
        ("VK_GOOGLE_display_timing", "with VK_GOOGLE_display_timing", "past-presents"),
        ("VK_KHR_present_wait", "", ""),
        ("VK_KHR_present_wait", "with VK_KHR_present_id", ""),
    ],
)
def test_display_times_from_the_driver_across_a_resize(source, options, each_frame):
    script = f"{options} window plane repeat 50 [ at 25 resize dispatch 1000 present {each_frame} ] quit"
    profile_vulkan(script, DISPLAY_LOG="shown.log", **SOURCES[source])
    (row,) = report("vsync_sum")
    assert (row["Source"], row["Frames"], row["Swap Interval"], summary()["Bound"]) == (source, 50, 1, "vsync")
    assert row["Refresh (Hz)"] == (60 if source == "VK_GOOGLE_display_timing" else None)
    errors = latency_errors()
    assert (len(errors) >= 38, median(errors) < 0.5) == (True, True)


def test_a_gpu_that_waits_for_an_image_is_not_at_work():
    profile_vulkan("window plane repeat 20 [ dispatch 3000 present ] quit", DISPLAY_GPU_WAITS="1", **TIMING)
    assert column(GPU_TIME) == approx([3] * 20, rel=0.005)


def test_an_app_gets_all_of_its_own_timing_records():
    script = "with VK_GOOGLE_display_timing window plane repeat 10 present sleep 100000 past-presents quit"
    assert profile_transparently(with_vulkan(script), env={**SCRIPTED_VULKAN, **TIMING}) == ["10 records from 1003"]


@pytest.mark.parametrize(
    ("options", "driver", "source"),
    [
        ("with mailbox", {}, "inferred"),
        ("with 1.0", {}, "inferred"),
        ("", VALIDATED, "inferred"),
        ("", {"GPU_VENDOR": str(0x10DE)}, "inferred"),
        ("", {"GPU_VENDOR": str(0x10DE), "FRAMETAP_PRESENT_WAIT": "1"}, "VK_KHR_present_wait"),
        ("with VK_KHR_present_id with VK_KHR_present_wait", {"GPU_VENDOR": str(0x10DE)}, "VK_KHR_present_wait"),
    ],
    ids=["mailbox", "1.0", "validation", "NVIDIA", "NVIDIA if asked", "NVIDIA if the app does"],
)
def test_present_wait_is_used_only_where_it_is_safe_and_true(options, driver, source):
    printed = profile_vulkan(f"{options} window plane repeat 20 present quit", **WAITING, **driver)
    assert (report("vsync_sum")[0]["Source"], "Threading" in "".join(printed)) == (source, False)


def test_frames_that_a_mailbox_replaces_are_not_shown():
    profile_vulkan(
        "with mailbox window plane repeat 100 [ sleep 4000 present ] sleep 50000 quit",
        DISPLAY_LOG="shown.log",
        **TIMING,
    )
    shown = [time for time in column("Displayed At (ms)") if time is not None]
    assert len(shown) == approx(len({time for _, time in display_log()}), abs=3)
    assert (report("vsync_sum")[0]["Swap Interval"], report("vsync_sum")[0]["Pacing"]) == (0, "unpaced")


def test_missed_vsyncs():
    profile_vulkan(
        "window plane repeat 60 [ at 30 sleep 100000 present ] sleep 60000 quit", DISPLAY_LOG="shown.log", **TIMING
    )
    shown = [time for _, time in display_log()]
    assert summary()["Missed vsyncs"] == round((shown[-1] - shown[0]) * 0.06) - 59 >= 3


def test_an_app_may_exit_while_frames_are_awaited():
    assert profile_vulkan("window plane repeat 10 present", **WAITING) == []
    assert summary()["Frames"] == 10


def test_with_vsync_false_the_driver_is_not_asked():
    profile_vulkan("window plane repeat 10 present quit", "--vsync", "false", **WAITING)
    assert report("vsync_sum")[0]["Source"] == "inferred"
    assert not any("frametap" in row["Thread"] for row in report("thread_state_sum"))


def test_several_windows_are_several_streams():
    profile_vulkan(
        (
            "window plane window plane repeat 12 [ dispatch 1000 present-only 1 "
            "every 3 [ dispatch 3000 present-only 2 ] ] quit"
        ),
        DISPLAY_HZ="500",
    )
    assert frames_by_stream() == {"render_vulkan #1": 12, "render_vulkan #2": 4}
    assert column(GPU_TIME) == approx([1] * 12 + [3] * 4, rel=0.005)


def test_one_present_ends_a_frame_in_each_of_its_windows():
    script = "window plane window plane repeat 10 [ at 8 out-of-date 1 pass plain draw 1000 end-pass present ] quit"
    assert profile_vulkan(script, DISPLAY_HZ="500", **TIMING) == ["result -1000001004"] * 3
    assert frames_by_stream() == {"render_vulkan #1": 7, "render_vulkan #2": 10}
    assert (column(GPU_TIME), column("Draws")) == (approx([1] * 17, rel=0.005), [1] * 17)
    assert [row["Source"] for row in report("vsync_sum")] == ["VK_GOOGLE_display_timing"] * 2


@pytest.mark.parametrize("source", SOURCES)
def test_a_present_that_fails_ends_no_frame(source):
    profile_vulkan(
        "window plane repeat 20 [ at 9 out-of-date 1 at 11 resize present ] quit",
        DISPLAY_LOG="shown.log",
        **SOURCES[source],
    )
    assert (summary()["Frames"], "(2 in all)" in summary()["Failed presents"]) == (18, True)
    assert median(latency_errors()) < 0.5


def test_a_headless_surface_has_no_display():
    profile_vulkan("window headless repeat 5 present quit", **TIMING)
    assert (summary()["Frames"], "headless surface" in why_empty("vsync_sum")) == (5, True)


def test_frames_are_recorded_though_vulkan_is_not_traced():
    profile_vulkan("window plane repeat 5 present quit", "-t", "opengl")
    assert (column("Calls"), "vulkan was not in --trace" in remarks("frame_trace")) == ([None] * 5, True)
    assert "with vulkan in --trace" in why_empty("vulkan_api_sum")


@pytest.mark.parametrize(
    ("frame", "driver", "bound", "evidence"),
    [
        ("work 1000 dispatch 3000", TIMING, "vsync", "60.0 Hz"),
        ("work 1000 dispatch 3000", {**TIMING, "DISPLAY_GPU_WAITS": "1"}, "vsync", "60.0 Hz"),
        ("work 1000 dispatch 3000", {}, "vsync", "no refresh rate"),
        ("work 1000 dispatch 25000", TIMING, "gpu", "GPU is busy"),
        ("work 1000 dispatch 12000", {"DISPLAY_HZ": "5000"}, "gpu", "in vk"),
        ("work 3000 dispatch 12000 submit wait", {"DISPLAY_HZ": "5000"}, "gpu", "in vkWaitForFences"),
        ("work 22000 dispatch 2000", TIMING, "cpu", "at work"),
        ("dispatch 2000 limit 30", TIMING, "sleep", "pthread_cond_"),
    ],
)
def test_verdict(frame, driver, bound, evidence):
    profile_vulkan(f"window plane repeat 40 [ {frame} present ] quit", **driver)
    assert (summary()["Bound"], evidence in summary()["Why"]) == (bound, True), summary()["Why"]


@pytest.mark.parametrize(
    ("fault", "cause", "detail"),
    [
        ("at 25 read-slowly 70000", "read", "normally none"),
        ("push update at 25 sleep-unseen 70000 pop", "update", "application code"),
        (
            "push post push bloom dispatch 100 at 25 dispatch 70000 pop dispatch 300 pop submit wait",
            "bloom",
            "vkWaitForFences waited for it",
        ),
        ("at 25 [ dispatch 70000 submit finish ]", "vkDeviceWaitIdle", "waited for the GPU"),
    ],
)
def test_stutter(fault, cause, detail):
    profile_vulkan(f"window plane repeat 40 [ {fault} dispatch 1000 present ] quit", **TIMING)
    (row,) = [row for row in report("frame_slow") if row["Frame"] == 25]
    assert (row["Cause"], detail in row["Detail"]) == (cause, True), row


def test_a_wait_that_began_in_another_threads_frame_is_no_work():
    threads = "thread [ repeat 25 [ dispatch 3000 submit wait ] ] " * 6
    profile_vulkan(f"device 1 {threads} join quit", "--frame-marker", "vkQueueSubmit")
    assert re.search(r"waits (2\.[5-9]|3\.\d) ms in vkWaitForFences", summary()["Why"]), summary()["Why"]


def test_waits_are_looked_into():
    profile_vulkan("window plane repeat 20 [ dispatch 2000 submit wait present ] quit")
    blocked = {row["Name"]: row["Blocked (ns)"] for row in report("thread_state_sum")}
    assert (blocked["vkWaitForFences"] > 20e6, blocked["vkAcquireNextImageKHR"] > 100e6) == (True, True)
    assert {"vkWaitForFences", "vkAcquireNextImageKHR"} <= {call for call, _ in waits()}


def test_display_times_from_x_present(own_x11):
    script = "x-refresh 60 window xlib repeat 40 [ x-present present ] quit"
    profile(with_vulkan(script), env={**SCRIPTED_VULKAN, **own_x11, "DISPLAY_HZ": "5000"})
    (row,) = report("vsync_sum")
    assert (row["Source"], row["Frames"], row["Refresh (Hz)"]) == ("X Present", 40, approx(60, rel=0.05))


def test_display_times_from_weston_across_a_resize(fast_wayland):
    script = "window wayland repeat 60 [ at 30 resize pass plain draw 1 end-pass present ] quit roundtrip disconnect"
    assert profile_transparently(with_vulkan(script), env={**fast_wayland, **VALIDATED}) == ["connected"]
    (row,) = report("vsync_sum")
    assert (row["Source"], row["Frames"], summary()["Bound"]) == ("Wayland presentation", 60, "vsync")
    assert metric("Display latency")["Count"] >= 52


def test_two_x_windows_on_lavapipe(x11):
    script = "window xlib window xlib repeat 10 [ at 5 resize pass plain draw 1 end-pass present ] quit"
    assert profile_transparently(with_vulkan(script), env={**x11, **VALIDATED}) == []
    assert list(frames_by_stream().values()) == [10, 10]
