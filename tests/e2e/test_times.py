"""Times against the scripted driver. Each bound holds however busy the machine is."""

import os
import statistics

import pytest

from harness import app, counts, in_python, profile, profile_command, report, run, summary, system_library, waits

# For the two clocks' rates to differ early in a run, and for a read of the counter that is not fenced.
RATE_ERROR = 1e-3
SLACK_NS = 200


@pytest.mark.parametrize("clock", ["", "monotonic"])
def test_each_duration_lies_between_the_drivers_reading_and_the_callers(clock):
    script = "play repeat 30 [ timed-draw 20 timed-draw 300 timed-draw 4000 ]"
    readings = profile(app(script), env={"FRAMETAP_CLOCK": clock}).stdout.splitlines()
    durations = [row["Duration (ns)"] for row in report("opengl_api_trace")]
    assert len(durations) == len(readings) == 90
    for duration, reading in zip(durations, readings):
        inside, outside = map(int, reading.split())
        assert inside * (1 - RATE_ERROR) - SLACK_NS <= duration <= outside * (1 + RATE_ERROR) + SLACK_NS


def test_a_tool_that_fakes_the_apps_time_does_not_change_the_measurement():
    slowed = [
        "env",
        "FAKETIME=+0 x0.001",
        "sh",
        "-c",
        'LD_PRELOAD="$LD_PRELOAD:$0" exec "$@"',
        system_library("faketime/libfaketime.so.1"),
    ]
    # By the driver's slowed clock this takes 20 microseconds.
    profile(slowed + app("play draw 20"), env={"FRAMETAP_CLOCK": "monotonic"})
    assert report("opengl_api_sum")[0]["Total Time (ns)"] >= 19e6


def test_a_call_too_long_for_a_short_record_keeps_its_time():
    inside, outside = map(int, profile(app("play draw 0 timed-draw 4400000")).stdout.split())
    assert inside - 50_000 <= report("opengl_api_sum")[0]["Max (ns)"] <= outside + 50_000


def test_the_summary_of_a_real_run_is_that_of_its_trace():
    profile(app("play repeat 501 [ draw 3 draw 40 ]"))
    durations = [row["Duration (ns)"] for row in report("opengl_api_trace")]
    [row] = report("opengl_api_sum")
    assert (row["Total Time (ns)"], row["Med (ns)"]) == (sum(durations), statistics.median(durations))
    assert (row["Min (ns)"], row["Max (ns)"]) == (min(durations), max(durations))
    assert row["StdDev (ns)"] == pytest.approx(statistics.stdev(durations), abs=0.051)


def test_a_frame_lasts_from_one_swaps_return_to_the_next():
    profile(app("play swap-takes 3 repeat 20 [ draw 2000 sleep 1000 swap 1 ]"))
    swaps = report("opengl_api_trace", "--match", "Swap")
    ends = [row["Start (ns)"] + row["Duration (ns)"] for row in swaps]
    frames = report("frame_trace", "--timeunit", "ns")
    assert [row["Frame Time (ns)"] for row in frames] == [None] + [b - a for a, b in zip(ends, ends[1:])]
    assert min(row["Frame Time (ns)"] for row in frames[1:]) >= 6e6 * (1 - RATE_ERROR)
    assert min(row["Present Wait (ns)"] for row in frames) >= 3e6 * (1 - RATE_ERROR)
    assert [(row["Frame"], row["Calls"], row["Draws"]) for row in frames] == [(n, 2, 1) for n in range(1, 21)]


def test_a_new_surface_is_a_new_stream_even_with_an_old_handle():
    profile(app("play repeat 3 [ new-surface repeat 4 swap 1 ]"))
    frames = [(row["Stream"], row["Frame"]) for row in report("frame_trace")]
    assert frames == [(f"play #{stream}", frame) for stream in (1, 2, 3) for frame in (1, 2, 3, 4)]


def test_with_two_windows_a_call_belongs_to_the_next_present():
    profile(app("play repeat 3 [ repeat 5 draw 0 swap 1 draw 0 swap 2 ]"))
    assert [row["Draws"] for row in report("frame_trace")] == [5, 5, 5, 1, 1, 1]


def test_os_calls_are_known_to_be_inside_or_outside_a_graphics_call():
    profile(app("play swap-takes 2 repeat 10 [ sleep 1000 finish swap 1 ] thread sleep 1000 finish"))
    assert waits() == {("eglSwapBuffers", "poll"): 10, ("glFinish", "usleep"): 11}
    assert counts(name="osrt_sum")["usleep"] == 22
    totals = {row["Name"]: row["Total Time (ns)"] for row in report("opengl_api_sum")}
    for row in report("api_wait_sum"):
        assert row["Share (%)"] == pytest.approx(100 * row["Total Time (ns)"] / totals[row["API Call"]], abs=0.051)


def test_the_overhead_counts_the_core_that_frametap_takes_from_the_app():
    work = "import time\nwhile time.process_time() < 1: pass\nprint(open('/proc/self/schedstat').read().split()[1])"
    core = str(min(os.sched_getaffinity(0)))
    result = run(["taskset", "-c", core, *profile_command(in_python(work), "--sample", "none")])
    facts = summary()
    # Other programs may have made the app wait too, but frametap's polling takes over 2 ms a second by itself.
    assert 2e6 < facts["Overhead (%)"] / 100 * facts["Duration (s)"] * 1e9 < int(result.stdout) + 20e6


def test_the_overhead_grows_with_the_calls():
    def overhead_ns(calls):
        profile(app(f"play flushes {calls} sleep 200000"), "--sample", "none", env={"FRAMETAP_THREAD_STATES": "none"})
        facts = summary()
        return facts["Overhead (%)"] / 100 * facts["Duration (s)"] * 1e9

    assert overhead_ns(10) < 100_000
    assert 2 < overhead_ns(100_000) / 100_000 < 500
