"""A driver's wait is a wait, however it waits and in whichever call. frametap's own queries add none."""

from statistics import median

import pytest
from pytest import approx

from harness import AT_60_HZ, column, metric, profile, profile_vulkan, query, report, scripted, summary

GPU_TIME = "GPU Time (ms)"
WAYS = {"sleeping": {}, "yielding": {"GPU_YIELD": "1"}, "spinning": {"GPU_SPIN": "1"}}
# For each: the frame, where the driver takes a swap's wait, and the call in which the app then waits.
PLACES = {
    "in the swap": ("work 1000 clear draw {}", "", "eglSwapBuffers"),
    "in the next clear": ("work 1000 clear draw {}", "work", "glClear"),
    "in the next draw": ("work 1000 draw {}", "work", "glDrawArrays"),
    "in frametap's timestamp": ("work 1000 clear draw {}", "any", "glClear"),
    "in a state change": ("viewport work 1000 clear draw {}", "any", "glViewport"),
}
NVIDIA = {"GPU_VERSION": "4.6.0 NVIDIA 550.54"}


def check(bound, cpu_time):
    facts = summary()
    assert facts["Bound"] == bound, facts["Why"]
    assert metric("CPU time")["Med (ms)"] == approx(cpu_time, abs=0.7)
    return facts


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("place", PLACES)
@pytest.mark.usefixtures("state_source")
def test_an_idle_app_waits_for_the_display(way, place):
    frame, late_wait, call = PLACES[place]
    driver = {**AT_60_HZ, **WAYS[way], "GPU_LATE_WAIT": late_wait}
    profile(scripted(f"window repeat 40 [ {frame.format(1000)} swap ] finish"), env=driver)
    check("vsync", cpu_time=1)
    assert report("opengl_api_sum")[0]["Name"] == call


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("display", [{}, AT_60_HZ], ids=["unpaced", "60 Hz"])
def test_an_app_with_much_gpu_work_waits_for_the_gpu(way, place, display):
    frame, late_wait, call = PLACES[place]
    driver = {**display, **WAYS[way], "GPU_LATE_WAIT": late_wait}
    profile(scripted(f"window repeat 30 [ {frame.format(21000)} swap ] finish"), env=driver)
    assert f"in {call}" in check("gpu", cpu_time=1)["Why"]


@pytest.mark.parametrize("way", ["yielding", "spinning"])
@pytest.mark.parametrize("wait", ["finish", "fence-wait", "read-pixels"])
def test_spinning_in_a_blocking_call_is_no_cpu_time(way, wait):
    profile(scripted(f"window repeat 25 [ work 2000 draw 15000 {wait} swap ]"), env=WAYS[way])
    check("gpu", cpu_time=2)


@pytest.mark.parametrize("way", ["yielding", "spinning"])
def test_a_vulkan_driver_that_spins(way):
    profile_vulkan("window listed-mode repeat 40 [ dispatch 1000 present ] quit", **WAYS[way])
    check("vsync", cpu_time=0)


@pytest.mark.parametrize("way", ["yielding", "spinning"])
def test_the_wait_of_a_late_frame_is_not_its_work(way):
    driver = {**AT_60_HZ, **WAYS[way], "GPU_LATE_WAIT": "work", "DISPLAY_TWO_BUFFERS": "1"}
    profile(scripted("window repeat 25 [ clear work 20000 draw 1000 swap ]"), env=driver)
    check("cpu", cpu_time=20)


@pytest.mark.usefixtures("state_source")
@pytest.mark.parametrize(("display", "bound"), [({}, "cpu"), (AT_60_HZ, "vsync")], ids=["unpaced", "60 Hz"])
@pytest.mark.parametrize("work", ["upload 10000", "compile 10000"])
def test_a_driver_at_work_is_not_waiting(work, display, bound):
    profile(scripted(f"window repeat 30 [ {work} draw 1000 swap ]"), env={**display, **WAYS["spinning"]})
    assert summary()["Bound"] == bound
    # These take 10 ms on the clock, of which other programs may have a part.
    assert 3 < metric("CPU time")["Med (ms)"] < 10.5


@pytest.mark.parametrize("way", ["sleeping", "yielding"])
def test_a_call_that_waits_and_then_works_keeps_its_work(way):
    driver = {**WAYS[way], "DISPLAY_HZ": "60", "DISPLAY_TWO_BUFFERS": "1", "GPU_LATE_WAIT": "work"}
    profile(scripted("output crtc repeat 25 [ upload 22000 draw 500 swap ]"), env=driver)
    assert summary()["Bound"] == "cpu"
    assert metric("CPU time")["Med (ms)"] > 8


def test_work_after_a_call_that_spins_is_work():
    driver = {**WAYS["spinning"], "DISPLAY_HZ": "60", "GPU_LATE_WAIT": "work"}
    profile(scripted("output crtc repeat 40 [ clear upload 10000 draw 500 swap ]"), env=driver)
    assert 3 < metric("CPU time")["Med (ms)"] < 10.5


@pytest.mark.parametrize(("frame", "bound"), [("draw 20000", "gpu"), ("upload 2 draw 1000", "vsync")])
def test_spinning_at_the_usual_rate_of_a_display_that_gives_none(frame, bound):
    driver = {**WAYS["spinning"], "DISPLAY_HZ": "60", "DISPLAY_TWO_BUFFERS": "1", "GPU_LATE_WAIT": "work"}
    profile(scripted(f"window repeat 30 [ work 1000 {frame} swap ]"), env=driver)
    check(bound, cpu_time=1)


@pytest.mark.parametrize("late_wait", ["work", "any"])
def test_a_loop_of_yields_is_in_the_table_of_waits_and_is_no_overhead(late_wait):
    driver = {**AT_60_HZ, **NVIDIA, **WAYS["yielding"], "GPU_LATE_WAIT": late_wait}
    profile(scripted("window repeat 40 [ clear draw 1000 swap ]"), env=driver)
    top = report("api_wait_sum")[0]
    assert (top["API Call"], top["OS Call"]) == ("glClear", "sched_yield")
    assert top["Share (%)"] > 50
    assert query("select count(*) from spans where category = 'profiler' and duration_ns > 14e6") == [(0,)]


@pytest.mark.parametrize("way", WAYS)
def test_a_long_gpu_job_is_the_cause_wherever_the_driver_waits_for_it(way):
    frame = "clear sleep 3000 push shadows draw 500 at 25 draw 70000 pop swap"
    profile(scripted(f"window repeat 40 [ {frame} ]"), env={**WAYS[way], "GPU_LATE_WAIT": "work"})
    assert report("frame_slow")[0]["Cause"] == "shadows"


# A driver with a thread of its own. It counts the questions that had to wait for that thread.


def stalls(script, **driver):
    return int(profile(scripted(f"window {script} stalls finish"), env=driver).stdout)


@pytest.mark.parametrize("driver", [{}, NVIDIA, {"GPU_VERSION": "OpenGL ES 3.2 NVIDIA"}], ids=["any", "NVIDIA", "GLES"])
def test_results_are_read_when_the_drivers_thread_is_idle(driver):
    assert stalls("repeat 100 [ work 8200 draw 500 swap ]", GPU_THREAD_SWAP="8000", **driver) <= 3
    assert column(GPU_TIME) == approx([0.5] * 100, rel=0.01)


def test_a_driver_whose_thread_is_never_idle_is_seldom_asked():
    frames = "repeat 200 [ work 8000 push a draw 200 pop push b draw 300 pop swap ]"
    # The first few looks find that out. Each then buys a hundred times its length of rest.
    assert stalls(frames, GPU_THREAD_SWAP="4000", GPU_THREAD_DRAW="1900") <= 16
    assert column(GPU_TIME) == approx([0.5] * 200, rel=0.01)


def test_many_groups_in_flight_do_not_make_frametap_ask_sooner():
    frames = "repeat 200 [ work 8000 repeat 100 [ push a draw 5 pop ] swap ]"
    assert stalls(frames, GPU_THREAD_SWAP="4000", GPU_THREAD_DRAW="38") <= 20
    assert column(GPU_TIME) == approx([0.5] * 200, rel=0.02)


def test_where_every_answer_is_slow_only_some_frames_are_timed():
    script = "window repeat 150 [ work 4000 repeat 20 [ push a draw 50 pop ] swap ] timestamps finish"
    timestamps = int(profile(scripted(script), env={"GPU_ROUND_TRIP": "15"}).stdout)
    assert timestamps < 150 * 40 / 3
    timed = [time for time in column(GPU_TIME) if time is not None]
    assert len(timed) >= 5
    assert timed == approx([1] * len(timed), rel=0.02)
    assert "not measured" in summary()["GPU time sampled"]


def test_results_keep_coming_where_the_app_would_have_waited_for_that_thread_anyway():
    def timed_frames():
        profile(scripted("window repeat 60 [ work 1000 draw 500 swap ]"), env={**AT_60_HZ, "GPU_THREAD_SWAP": "500"})
        assert summary()["Bound"] == "vsync"
        return metric("GPU time")["Count"]

    # Three looks in a row that lose their CPU put the next one off for longer than this run lasts.
    assert any(timed_frames() >= 10 for _ in range(6))


def test_uploads_are_followed_without_asking_that_thread():
    frame = "buffer 5 buffer-bytes 1000 unit 0 texture-rows 10 unit 1 texture-rows 20 buffer 6 buffer-bytes 3000"
    frames = f"unit 0 texture 7 unit 1 texture 8 repeat 100 [ {frame} work 8200 draw 500 swap ]"
    assert stalls(frames, GPU_THREAD_SWAP="8000", **NVIDIA) <= 6
    held = {row["Category"]: row["Current (B)"] for row in report("mem_sum")}
    assert (held["Buffers"], held["Textures"]) == (4000, 4 * 30)


# A GPU that waits for the previous flip before it draws into the window.

FLIP_WAIT = {**AT_60_HZ, "GPU_FLIP_WAIT": "1"}


@pytest.mark.parametrize(
    ("frame", "gpu_time"),
    [
        ("work 1000 clear draw 900", 1),
        ("work 1000 draw 1000", 1),
        ("work 6000 clear draw 900", 1),
        ("work 6000 draw 1000", 1),
        ("framebuffer 3 clear draw 2900 framebuffer 0 clear draw 900", 4),
        ("framebuffer 3 draw 3000 framebuffer 0 blit 1000", 4),
    ],
)
def test_a_gpu_that_waits_for_a_flip_is_not_at_work(frame, gpu_time):
    profile(scripted(f"window repeat 60 [ push all {frame} pop swap ] finish"), env=FLIP_WAIT)
    assert metric("GPU time")["Med (ms)"] == approx(gpu_time, abs=0.15)
    assert report("opengl_khr_gpu_range_sum")[0]["Med (ns)"] / 1e6 == approx(gpu_time, abs=0.15)
    assert summary()["Bound"] == "vsync"


@pytest.mark.parametrize("window", ["output crtc", "window"], ids=["with a refresh rate", "without"])
def test_without_display_times_such_a_frame_has_no_gpu_time(window):
    script = scripted(f"{window} repeat 60 [ at 30 sleep 20000 draw 1000 swap ] finish")
    profile(script, env={"DISPLAY_HZ": "60", "GPU_FLIP_WAIT": "1"})
    assert [time for time in column(GPU_TIME) if time is not None and time > 5.5] == []
    assert "clear the window" in summary()["GPU waited for the display"]
    assert summary()["Bound"] == "vsync"


@pytest.mark.parametrize("length", [12000, 16000, 16600, 18000])
def test_real_work_of_about_a_refresh_stays_whole(length):
    profile(scripted(f"window repeat 40 [ work 1000 draw {length} swap ] finish"), env=AT_60_HZ)
    assert column(GPU_TIME) == approx([length / 1000] * 40, rel=0.005)


def test_work_that_grows_stays_whole():
    profile(scripted("window repeat 5 [ draw 1000 swap ] repeat 40 [ draw 14000 swap ] finish"), env=AT_60_HZ)
    assert median(column(GPU_TIME)) == approx(14, rel=0.005)
