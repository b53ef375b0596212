"""Display times from every source. The scripted display logs when it showed each frame."""

import re
from itertools import pairwise
from pathlib import Path
from statistics import median

import pytest
from pytest import approx

from harness import (
    AT_60_HZ,
    column,
    display_log,
    metric,
    on_mesa,
    profile,
    profile_transparently,
    remarks,
    report,
    run,
    scripted,
    summary,
    why_empty,
)

PERIOD = 1000 / 60
LOGGED = {**AT_60_HZ, "DISPLAY_LOG": "shown.log"}
SOURCES = {
    "EGL_CHROMIUM_sync_control": ("window", "swap"),
    "GLX_OML_sync_control": ("glx", "glx-swap"),
    "DRM page flip": ("gbm", "swap flip"),
}


def vsync():
    (row,) = report("vsync_sum")
    return row


def check_display_times(truth, tolerance=0.1):
    """The display's times and ours count from different moments, but by the same amount."""
    offsets = [true - ours for true, ours in zip(truth, column("Displayed At (ms)")) if ours is not None]
    assert len(offsets) >= len(truth) - 3
    assert offsets == approx([median(offsets)] * len(offsets), abs=tolerance)


def missed_by(times, interval=1):
    return sum(max(0, round((b - a) / PERIOD) - interval) for a, b in pairwise(times))


@pytest.mark.parametrize("source", SOURCES)
def test_each_frame_is_shown_when_the_display_says(source):
    start, present = SOURCES[source]
    profile(scripted(f"{start} repeat 50 [ draw 1000 at 15 sleep 40000 at 30 sleep 90000 {present} ]"), env=LOGGED)
    swaps, shown = zip(*display_log())
    check_display_times(shown)
    assert metric("Display latency")["Med (ms)"] == approx(median(b - a for a, b in zip(swaps, shown)), abs=0.3)
    known = [true for true, ours in zip(shown, column("Displayed At (ms)")) if ours is not None]
    assert missed_by(known) >= 5
    assert list(vsync().items()) == [
        ("Stream", "render_scripted #1"),
        ("Source", source),
        ("Refresh (Hz)", 60),
        ("Swap Interval", 1),
        ("Frames", 50),
        ("Missed Vsyncs", missed_by(known)),
        ("Pacing", "vsync"),
    ]


def test_atomic_commits_at_another_rate():
    profile(scripted("gbm repeat 30 [ draw 500 swap flip-atomically ]"), env={**LOGGED, "DISPLAY_HZ": "75"})
    check_display_times([shown for _, shown in display_log()])
    assert (vsync()["Source"], vsync()["Refresh (Hz)"]) == ("DRM page flip", 75)


@pytest.mark.parametrize("delay", [1, 8000])
def test_sync_values_on_a_clock_of_their_own(delay):
    # The later in a refresh the first look comes, the further the clock must be moved afterwards.
    script = scripted(f"window sleep {delay} repeat 40 [ draw 500 swap ]")
    profile(script, env={**LOGGED, "DISPLAY_CLOCK_OFFSET": "1.7e15"})
    assert vsync()["Refresh (Hz)"] == 60
    assert metric("Display latency")["Med (ms)"] == approx(median(b - a for a, b in display_log()), abs=1)


@pytest.mark.parametrize("script", ["window interval 2 repeat 25 swap", "glx glx-interval 2 repeat 25 glx-swap"])
def test_every_second_refresh_is_no_miss_at_swap_interval_2(script):
    profile(scripted(script), env=LOGGED)
    assert list(vsync().values())[2:5] == [60, 2, 25]
    assert vsync()["Missed Vsyncs"] <= missed_by([shown for _, shown in display_log()], interval=2)
    assert "swap interval 2" in summary()["Why"]


def test_an_app_that_cannot_keep_up_misses_vsyncs_and_the_refresh_rate_stays_the_displays():
    profile(scripted("window repeat 20 [ work 31000 swap ]"), env=LOGGED)
    assert (vsync()["Refresh (Hz)"], vsync()["Pacing"]) == (60, "app")
    assert vsync()["Missed Vsyncs"] == approx(missed_by([shown for _, shown in display_log()][:-1]), abs=2)


def test_swap_interval_0_is_unpaced():
    profile(scripted("window interval 0 repeat 200 [ sleep 500 swap ]"), env=AT_60_HZ)
    assert list(vsync().values())[2:] == [60, 0, 200, None, "unpaced"]


@pytest.mark.parametrize("flags", [[], ["--vsync", "false"]])
def test_with_no_source_the_times_are_inferred_and_no_refresh_rate_is_made_up(flags):
    profile(scripted("window repeat 60 swap"), *flags, env=AT_60_HZ if flags else {"DISPLAY_HZ": "60"})
    assert list(vsync().values())[1:] == ["inferred", None, 1, 60, None, "vsync"]
    ends = [row["Start (ms)"] for row in report("frame_trace")[1:]]
    assert column("Displayed At (ms)")[:-1] == ends
    assert "inferred" in remarks("frame_trace")
    assert "inferred" in summary()["No display times"]
    assert metric("Display latency")["Med (ms)"] is None


def test_a_pbuffer_has_no_display():
    profile(scripted("pbuffer repeat 5 swap"), env=AT_60_HZ)
    assert "pbuffer" in why_empty("vsync_sum")
    assert column("Displayed At (ms)") == [None] * 5


def test_skipped_frames_keep_their_own_display_times():
    profile(scripted("window interval 2 repeat 30 swap"), "--skip-frames", "10", env=LOGGED)
    swaps, shown = zip(*display_log()[10:])
    assert metric("Display latency")["Med (ms)"] == approx(median(b - a for a, b in zip(swaps, shown)), abs=0.3)
    assert vsync()["Swap Interval"] == 2


def test_x_present_gives_the_times_that_the_app_is_told(x11):
    result = profile(on_mesa("x11 repeat 50 [ clear swap x-present at 20 sleep 60000 ] sleep 50000"), env=x11)
    told = [int(line) / 1000 for line in result.stdout.split()]
    check_display_times(told)
    assert (vsync()["Source"], vsync()["Refresh (Hz)"]) == ("X Present", approx(60, abs=1))
    assert vsync()["Missed Vsyncs"] == approx(missed_by(told), abs=1)
    assert missed_by(told) >= 2


@pytest.mark.parametrize("program", ["glxgears", "es2gears_x11"])
def test_xvfb_is_unpaced(x11, program):
    profile([program], "--num-frames", "100", env=x11)
    assert list(vsync().values())[1:] == ["inferred", None, 1, 100, None, "unpaced"]
    assert "virtual" in summary()["Unpaced display"]


def test_the_refresh_rate_comes_from_randr_whatever_the_apps_pace(own_x11):
    profile(on_mesa("x-refresh 75 x11 repeat 30 [ clear swap limit 30 ]"), env=own_x11)
    assert (vsync()["Source"], vsync()["Refresh (Hz)"], vsync()["Pacing"]) == ("inferred", 75, "app")
    profile(on_mesa("x11 repeat 300 [ clear swap ]"), env=own_x11)
    assert (vsync()["Refresh (Hz)"], vsync()["Pacing"]) == (75, "unpaced")


def test_an_x_server_that_the_app_starts_is_reached_with_the_apps_cookie():
    server = ["xvfb-run", "-a", "-s", "-screen 0 320x240x24 -nolisten tcp"]
    profile([*server, *on_mesa("x11 repeat 20 [ clear swap x-present ]")])
    assert vsync()["Source"] == "X Present"


def true_period(env):
    """Weston's own client tells how far apart its frames are shown."""
    lines = run(["timeout", "-s", "KILL", "1.5", "stdbuf", "-oL", "weston-presentation-shm", "-f"], env=env).stdout
    return median(int(step) for step in re.findall(r"p2p +(\d+) us", lines)) / 1000


@pytest.mark.parametrize("compositor", ["wayland", "fast_wayland"])
@pytest.mark.parametrize("program", ["es2gears_wayland", "weston-simple-egl"])
def test_weston_is_reported_at_the_rate_that_it_keeps(program, compositor, request):
    env = request.getfixturevalue(compositor)
    profile([program], "--num-frames", "70", env=env)
    row = vsync()
    assert (row["Source"], row["Pacing"], summary()["Bound"]) == ("Wayland presentation", "vsync", "vsync")
    assert row["Refresh (Hz)"] == approx(1000 / true_period(env), rel=0.05)
    assert "states 60.0 Hz" in summary()["Refresh rate corrected"]
    shown = [time for time in column("Displayed At (ms)") if time is not None]
    assert len(shown) >= 60
    assert row["Missed Vsyncs"] < 20


def test_frames_that_wayland_discards_are_not_missed_vsyncs(wayland):
    profile(on_mesa("wayland interval 0 repeat 400 [ clear sleep 500 swap ] terminate"), env=wayland)
    assert list(vsync().values())[3:] == [0, 400, None, "unpaced"]
    assert 0 < metric("Display latency")["Count"] < 200


def test_with_no_feedback_the_refresh_rate_is_the_wayland_outputs(wayland):
    profile(on_mesa("wayland repeat 15 [ clear swap limit 20 ]"), "--vsync=false", env=wayland)
    assert (vsync()["Source"], vsync()["Refresh (Hz)"]) == ("inferred", 60)


@pytest.mark.parametrize("ending", ["", "terminate disconnect", "disconnect"])
def test_a_wayland_app_ends_as_it_would_have(wayland, ending):
    lines = profile_transparently(on_mesa(f"wayland repeat 5 [ draw 2 pixels swap ] errors {ending}"), env=wayland)
    assert lines[-1] == "errors 0 3000"


@pytest.mark.parametrize("closing", ["close-window", "destroy-surface close-window"])
def test_a_swap_after_the_window_has_closed_is_only_an_error(wayland, closing):
    script = f"wayland repeat 3 [ clear swap ] {closing} swap errors roundtrip"
    assert profile_transparently(on_mesa(script), env=wayland)[-1] == "connected"


def test_an_app_whose_egl_cannot_start_may_disconnect_before_it_terminates(wayland):
    env = {**wayland, "LIBGL_DRIVERS_PATH": str(Path.cwd()), "MALLOC_PERTURB_": "85"}
    assert profile(on_mesa("initialize-wayland disconnect terminate"), env=env).stdout == "initialized 0\n"


def test_a_window_may_have_any_number_of_surfaces_in_turn(own_x11):
    profile(
        on_mesa("x-refresh 75 x11 repeat 40 [ destroy-surface new-surface repeat 3 [ sleep 8000 swap ] ]"), env=own_x11
    )
    assert "Display not asked" not in summary()
    assert report("vsync_sum")[-1]["Refresh (Hz)"] == 75


@pytest.mark.parametrize(
    "frame", ["", "sleep 9000", "every 5 sleep 9000"], ids=["after the next swap begins", "before it", "either"]
)
def test_a_driver_that_commits_from_another_thread(wayland, frame):
    script = f"late-wayland 4000 repeat 40 [ draw 1000 {frame} swap ]"
    profile(scripted(script), env={**wayland, "DISPLAY_LOG": "shown.log"})
    check_display_times([shown for _, shown in display_log()], tolerance=0.1)
    assert metric("Display latency")["Med (ms)"] == approx(median(b - a for a, b in display_log()), abs=3)


@pytest.mark.parametrize(
    ("mode", "asking", "interval"),
    [("0", "interval 1", 0), ("1", "", 0), ("1", "interval 1", 1), ("3", "interval 0", 1)],
)
def test_the_users_override_of_the_swap_interval_counts(x11, mode, asking, interval):
    profile(["env", f"vblank_mode={mode}", *on_mesa(f"x11 {asking} repeat 5 swap")], env=x11)
    assert vsync()["Swap Interval"] == interval


def test_so_does_that_of_the_present_mode(x11):
    profile(["vkcube", "--c", "5"], env={**x11, "MESA_VK_WSI_PRESENT_MODE": "immediate"})
    assert vsync()["Swap Interval"] == 0
