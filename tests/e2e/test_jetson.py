"""Cameras, and displays with no window system, as on a Jetson."""

from itertools import pairwise
from statistics import median

import pytest
from pytest import approx

from harness import (
    AT_60_HZ,
    LIKE_NVIDIA,
    column,
    counts,
    display_log,
    metric,
    profile,
    profile_vulkan,
    report,
    scripted,
    summary,
)

PERIOD = 1000 / 60
DISPLAY = {"DISPLAY_HZ": "60", "DISPLAY_LOG": "shown.log"}
# For each way of waiting for a picture: its steps, the driver, and the call that the verdict names.
CAMERAS = {
    "acquire": ("acquire", {}, "eglStreamConsumerAcquireKHR"),
    "acquire, yielding": ("acquire", {"GPU_YIELD": "1"}, "eglStreamConsumerAcquireKHR"),
    "acquire, spinning": ("acquire", {"GPU_SPIN": "1"}, "eglStreamConsumerAcquireKHR"),
    "busy polling": ("poll-stream 0 acquire", {}, "eglQueryStreamKHR"),
    "polling with sleeps": ("poll-stream 1000 acquire", {}, "eglQueryStreamKHR"),
    "stream sync": ("wait-for-stream acquire", {}, "eglClientWaitSyncKHR"),
    "V4L2": ("dequeue blocking", {}, "ioctl"),
    "V4L2 with poll": ("dequeue poll", {}, "poll"),
    "V4L2 with retries": ("dequeue retry", {}, "ioctl"),
}


def vsync():
    (row,) = report("vsync_sum")
    return row


def missed_in_log():
    return sum(round((b[1] - a[1]) / PERIOD) - 1 for a, b in pairwise(display_log()))


def frames_held_up():
    """Those in which this machine kept the app from a CPU for long enough to miss a picture."""
    return sum(time > 50 for time in column("Frame Time (ms)")[1:])


@pytest.mark.usefixtures("state_source")
@pytest.mark.parametrize("camera", CAMERAS)
def test_a_steady_camera_is_io_and_misses_no_vsyncs(camera):
    wait, driver, call = CAMERAS[camera]
    profile(scripted(f"window repeat 25 [ {wait} work 2000 draw 1000 swap ]"), env={**AT_60_HZ, **driver})
    facts = summary()
    assert facts["Bound"] == "io", facts["Why"]
    assert f"producer, in {call};" in facts["Why"]
    assert facts["Missed vsyncs"] <= 2 * frames_held_up()
    assert metric("CPU time")["Med (ms)"] == approx(2, abs=0.7)


@pytest.mark.parametrize("rate", [21, 57])
def test_a_camera_at_any_rate_sets_the_pace(rate):
    profile(scripted("window repeat 30 [ acquire draw 1000 swap ]"), env={**AT_60_HZ, "CAMERA_HZ": str(rate)})
    assert summary()["Bound"] == "io"
    assert vsync()["Pacing"] == "app"
    assert vsync()["Missed Vsyncs"] <= 2 * frames_held_up()


def test_a_renderer_whose_other_thread_waits_for_the_camera():
    capture = "thread [ name capture repeat 25 [ poll-stream 0 acquire produce ] ]"
    profile(scripted(f"window {capture} repeat 25 [ consume draw 1000 swap ]"), env=AT_60_HZ)
    assert summary()["Bound"] == "io"
    assert "thread capture" in summary()["Why"]


def test_an_app_that_is_late_for_its_camera_misses_vsyncs():
    profile(scripted("window repeat 30 [ acquire at 15 work 100000 draw 1000 swap ]"), env=AT_60_HZ)
    assert summary()["Missed vsyncs"] >= 4
    assert report("frame_slow")[0]["Frame"] == 15


@pytest.mark.parametrize(("frame", "bound"), [("acquire work 45000", "cpu"), ("acquire-if-new", "vsync")])
def test_a_camera_that_the_app_does_not_wait_for_is_not_the_limit(frame, bound):
    profile(scripted(f"window repeat 25 [ {frame} draw 1000 swap ]"), env=AT_60_HZ)
    assert summary()["Bound"] == bound


def test_work_inside_an_acquire_is_no_wait_for_the_camera():
    driver = {**AT_60_HZ, "CAMERA_HZ": "120", "CAMERA_WORK": "4000"}
    profile(scripted("window repeat 25 [ acquire work 25000 draw 1000 swap ]"), env=driver)
    assert summary()["Bound"] == "cpu"
    assert summary()["Missed vsyncs"] >= 10


@pytest.mark.parametrize(
    "present", ["manual-output crtc repeat 25 [ {} swap flip-output ]", "gbm repeat 25 [ {} swap flip ]"]
)
@pytest.mark.parametrize(("frame", "bound"), [("draw 22000", "gpu"), ("work 22000 draw 100", "cpu")])
def test_a_wait_for_the_flips_event_is_no_sleep(present, frame, bound):
    profile(scripted(present.format(frame)), env=DISPLAY)
    assert summary()["Bound"] == bound
    assert missed_in_log() >= 24
    assert vsync()["Missed Vsyncs"] == approx(missed_in_log(), abs=1)


STUTTERS = "at 15 sleep 40000 at 30 sleep 90000"


@pytest.mark.parametrize("layer", ["crtc", "plane", "first"])
@pytest.mark.parametrize("two_buffers", ["0", "1"])
def test_an_output_stream_has_the_displays_refresh_rate(layer, two_buffers):
    driver = {**DISPLAY, "DISPLAY_TWO_BUFFERS": two_buffers}
    profile(scripted(f"output {layer} repeat 50 [ draw 1000 {STUTTERS} swap ]"), env=driver)
    row = vsync()
    assert (row["Source"], row["Refresh (Hz)"], row["Frames"], row["Pacing"]) == ("inferred", 60, 50, "vsync")
    assert missed_in_log() >= 5
    assert row["Missed Vsyncs"] == approx(missed_in_log(), abs=1)


def check_flips(frames):
    row = vsync()
    assert (row["Source"], row["Refresh (Hz)"], row["Frames"], row["Pacing"]) == ("DRM page flip", 60, frames, "vsync")
    pairs = zip(display_log(), column("Displayed At (ms)"))
    offsets = [true - ours for (_, true), ours in pairs if ours is not None]
    assert len(offsets) >= frames - 2
    assert offsets == approx([median(offsets)] * len(offsets), abs=0.02)
    assert missed_in_log() >= 7
    assert row["Missed Vsyncs"] == approx(missed_in_log(), abs=1)


@pytest.mark.parametrize("layer", ["crtc", "plane"])
def test_an_output_streams_flip_events_give_display_times(layer):
    profile(scripted(f"manual-output {layer} repeat 50 [ draw 1000 {STUTTERS} swap flip-output ]"), env=DISPLAY)
    check_flips(50)


def test_flip_events_with_no_time_still_give_the_rate():
    script = "manual-output plane repeat 30 [ draw 1000 swap flip-output ]"
    profile(scripted(script), env={**DISPLAY, "DISPLAY_UNTIMED_EVENTS": "1"})
    assert (vsync()["Source"], vsync()["Refresh (Hz)"], vsync()["Pacing"]) == ("inferred", 60, "vsync")


def test_a_layer_has_its_own_swap_interval():
    profile(scripted("output plane layer-interval 2 repeat 20 [ draw 1000 swap ]"), env=DISPLAY)
    assert (vsync()["Swap Interval"], vsync()["Pacing"]) == (2, "vsync")


@pytest.mark.parametrize("flip", ["flip", "test-commit flip-atomically"])
def test_flips_are_the_frames_of_an_app_with_no_graphics_api(flip):
    profile(scripted(f"repeat 50 [ work 2000 {STUTTERS} {flip} ]"), env=DISPLAY)
    check_flips(50)
    assert metric("CPU time")["Med (ms)"] == approx(2, abs=0.7)


def test_a_video_renderer_that_sets_a_plane():
    profile(scripted(f"set-mode repeat 50 [ work 2000 {STUTTERS} set-plane ] set-mode"), env=DISPLAY)
    row = vsync()
    assert (row["Refresh (Hz)"], row["Frames"], row["Pacing"]) == (60, 50, "vsync")
    assert row["Missed Vsyncs"] == approx(missed_in_log(), abs=1)
    assert (report("frame_slow")[0]["Frame"], report("frame_slow")[0]["Cause"]) == (30, "usleep")


def test_the_same_renderer_at_its_videos_rate():
    profile(scripted("repeat 30 [ limit 24 set-plane ]"), env=DISPLAY)
    assert summary()["Bound"] == "sleep"
    assert summary()["Missed vsyncs"] <= 2


@pytest.mark.parametrize("mode", ["listed-mode", "own-mode"])
def test_a_vulkan_display_has_its_modes_refresh_rate(mode):
    script = f"window {mode} repeat 50 [ dispatch 1000 at 30 sleep 120000 present ] quit"
    profile_vulkan(script, GPU_VENDOR=str(0x10DE), **DISPLAY)
    row = vsync()
    assert (row["Refresh (Hz)"], row["Frames"], row["Pacing"]) == (60, 50, "vsync")
    assert missed_in_log() >= 4
    assert row["Missed Vsyncs"] == approx(missed_in_log(), abs=1)


def test_the_tables_that_nsys_lacks_on_a_driver_like_nvidias():
    driver = {**DISPLAY, **LIKE_NVIDIA, "GPU_VERSION": "OpenGL ES 3.2 NVIDIA 540.4.0"}
    frame = "work 1000 clear at 30 compile 60000 draw 400 draw 500 swap"
    profile(scripted(f"output plane repeat 60 [ {frame} ] finish"), env=driver)
    calls = {name: counts()[name] for name in ("glClear", "glDrawArrays", "eglSwapBuffers")}
    assert calls == {"glClear": 60, "glDrawArrays": 120, "eglSwapBuffers": 60}
    assert summary()["Bound"] == "vsync"
    assert summary()["GPU time (ms)"] == approx(1, abs=0.05)
    assert missed_in_log() >= 2
    assert vsync()["Missed Vsyncs"] == approx(missed_in_log(), abs=1)
    assert report("frame_slow")[0]["Cause"] == "glCompileShader"
    assert "glClear" in [row["Name"] for row in report("thread_state_sum")]
