"""The analyses of frames on made-up captures, where every figure can be worked out by hand."""

import pytest

import ftap
from harness import CAPTURE, column, frametap, remarks, report, summary, why_empty

MS = 1_000_000


def frames_of(times, capture=None):
    """Each frame is the app's own code, and then a swap of 1 ms."""
    capture, end = capture or ftap.Capture(), 0
    for time in [10, *times]:
        end += round(time * MS)
        capture.swap(end - MS, MS)
    return capture


@pytest.mark.parametrize(
    ("times", "slow"),
    [
        ([10] * 50, []),
        ([10, 30] * 25, []),
        ([33.3, 50, 33.3, 50, 33.3] * 10, []),
        ([10] * 20 + [13.9] + [10] * 20, []),
        ([1] * 20 + [4.9] + [1] * 20, []),
        ([100] * 20 + [139] + [100] * 20, []),
        ([10] * 20 + [14.1] + [10] * 20, [22]),
        ([10] * 9 + [30, 10, 50] + [10] * 9, [13, 11]),
        ([10, 10, 80, 10], [4]),
        ([5, 5, 105] * 4, [4, 7, 10, 13]),
    ],
)
def test_which_frames_are_slow(times, slow):
    frames_of(times).write(CAPTURE)
    assert [row["Frame"] for row in report("frame_slow")] == slow


def test_a_slow_frames_row():
    capture, end = ftap.Capture(), 0
    for frame in range(1, 51):
        for draw in range(40 if frame == 30 else 4):
            capture.call("glDrawArrays", end + draw * MS // 2, MS // 2)
        end += (28 if frame == 30 else 10) * MS
        capture.swap(end - MS, MS)
    capture.write(CAPTURE)
    expected = {"Stream": "app #1", "Frame": 30, "Frame Time (ms)": 28, "Over Median (ms)": 18, "Cause": "glDrawArrays"}
    expected |= {"Cause Time (ms)": 18, "Detail": "40 calls in 20.0 ms, normally 4 calls in 2.0 ms"}
    expected |= {"Function": None, "Location": None, "Thread": "main (100)", "Object": None, "Stack": None}
    expected |= {"Phase": "running"}
    assert report("frame_slow") == [expected]
    assert report("frame_slow", "--frames", "30") == [expected]
    assert "none stands out from the median of 10.0 ms" in why_empty("frame_slow", "--frames", "31:")


def test_under_vsync_the_cause_is_what_used_up_the_slack_and_not_the_longer_wait():
    capture, end = ftap.Capture(), 0
    capture.display = {"surface": "window", "refresh": 16 * MS}
    for frame in range(1, 51):
        upload = 5 if frame == 30 else 0
        capture.call("glTexImage2D", end + 12 * MS, upload * MS)
        start, end = end + (12 + upload) * MS, end + (32 if upload else 16) * MS
        capture.swap(start, end - start)
    capture.write(CAPTURE)
    assert [(row["Cause"], row["Cause Time (ms)"]) for row in report("frame_slow")] == [("glTexImage2D", 5)]
    assert list(report("vsync_sum")[0].values()) == ["app #1", "inferred", 62.5, 1, 50, 1, "vsync"]


def test_batches_that_overlap_on_the_gpu_count_once_and_a_missing_one_spoils_its_frame():
    capture = frames_of([10] * 3)
    capture.gpu(1 * MS, 2 * MS, 4 * MS)
    capture.gpu(11 * MS, 12 * MS, 2 * MS, idle=3 * MS)
    capture.gpu(21 * MS, 22 * MS, 2 * MS)
    capture.thread("second context")
    capture.gpu(2 * MS, 5 * MS, 3 * MS)
    capture.add_row(ftap.GPU_WORK, 1, 0, 22 * MS, 0, 0, 0, 0, 0)
    capture.write(CAPTURE)
    assert column("GPU Time (ms)") == [6, 2, None, 0]


def test_cpu_time_leaves_out_the_swap_and_the_other_threads():
    capture = frames_of([10] * 2)
    for start in (0, 10 * MS, 20 * MS):
        capture.state(start, running=4 * MS, runnable=2 * MS, blocked=3 * MS)
        capture.state(start + 9 * MS, running=MS, inside="eglSwapBuffers")
    capture.thread("worker").state(0, running=30 * MS)
    capture.write(CAPTURE)
    assert column("CPU Time (ms)") == [None, 4, 4]
    assert [list(row.values()) for row in report("thread_state_sum", "--timeunit", "ms")] == [
        ["main (100)", "main", 30, 15, 6, 9],
        ["main (100)", "eglSwapBuffers", 3, 3, 0, 0],
        ["worker (101)", "worker", 30, 30, 0, 0],
    ]


def shown_at(times, refresh=10, sleeps=0):
    """Each frame is presented 5 ms before it is shown."""
    capture = ftap.Capture()
    capture.display = {"surface": "window", "display_source": "made up", "refresh": refresh * MS}
    for frame, time in enumerate(times, 1):
        if sleeps:
            capture.call("nanosleep", (sleeps * frame - 15) * MS, 14 * MS, "os")
        capture.swap((sleeps * frame if sleeps else abs(time) - 5) * MS, MS)
        capture.add_row(ftap.SHOWINGS, 0, frame, time * MS if time > 0 else -1)
    return capture


def test_missed_vsyncs_follow_the_swap_interval_of_each_frame():
    capture = shown_at([10, 20, 30, 60, 70, 90, 110, 140, 160])
    capture.add_row(ftap.SWAP_INTERVALS, 0, 6, 2)
    capture.write(CAPTURE)
    assert list(report("vsync_sum")[0].values())[1:6] == ["made up", 100, 2, 9, 3]
    assert report("vsync_sum", "--frames", "1:4")[0]["Missed Vsyncs"] == 2
    assert report("frame_sum")[4]["Max (ms)"] == 5


def test_parts_of_a_refresh_add_up_on_a_display_that_follows_the_app():
    shown_at(range(13, 13 * 42, 13)).write(CAPTURE)
    assert report("vsync_sum")[0]["Missed Vsyncs"] == 40 * 3 // 10


def test_a_display_that_ignores_the_swap_interval_keeps_its_own_rate():
    capture = ftap.Capture()
    capture.display = {"surface": "window", "display_source": "made up", "refresh": 10 * MS}
    capture.add_row(ftap.SWAP_INTERVALS, 0, 1, 2)
    for frame in range(1, 41):
        capture.swap(frame * 25 * MS // 2, MS)
        capture.add_row(ftap.SHOWINGS, 0, frame, (frame + 2) * 25 * MS // 2)
    capture.write(CAPTURE)
    assert report("vsync_sum")[0]["Refresh (Hz)"] == 80
    assert "states 100.0 Hz" in remarks("vsync_sum")


def test_a_timer_that_drifts_across_the_vblank_misses_nothing():
    shown_at([20, 40, 70, 80, 110, 120, 140, 170, 190, 210], sleeps=20).write(CAPTURE)
    assert (summary()["Bound"], summary()["Missed vsyncs"]) == ("sleep", 0)


def test_a_discarded_frame_has_no_display_time():
    shown_at([10, -18, 20, 30]).write(CAPTURE)
    assert column("Displayed At (ms)") == [10, None, 20, 30]
    assert "replaced" in remarks("frame_trace")
    assert not report("vsync_sum")[0]["Missed Vsyncs"]


@pytest.mark.parametrize(
    ("kind", "row"),
    [
        (ftap.GPU_WORK, (7, 0, 0, 1, 0, 1, 0, 0)),
        (ftap.GPU_WORK, (0, 99, 0, 1, 0, 1, 0, 0)),
        (ftap.GPU_WORK, (0, 0, 0, 1, 0, -1, 0, 0)),
        (ftap.GPU_WORK, (0, 0, 0)),
        (ftap.THREAD_STATES, (0, 0, 2**60, 1, 1, 1)),
        (ftap.SHOWINGS, (3, 1, 0)),
        (ftap.SWAP_INTERVALS, (0, 1, 2**40)),
    ],
)
def test_a_table_that_frametap_cannot_have_written_is_refused(kind, row):
    capture = frames_of([10] * 3)
    capture.add_row(kind, *row)
    capture.write(CAPTURE)
    result = frametap("stats", CAPTURE)
    assert (result.returncode, "did not write" in result.stderr) == (2, True)


def test_columns_that_a_later_version_adds_are_skipped():
    capture = frames_of([10])
    capture.add_row(ftap.GPU_WORK, 0, 0, MS, 1, 0, 3 * MS, 0, 0, 0, 12345)
    capture.write(CAPTURE)
    assert column("GPU Time (ms)") == [3, 0]


def test_preemption_is_the_cause_only_if_it_is_most_of_the_growth():
    capture = frames_of([10] * 20 + [410] + [10] * 20)
    for name, start in (("glTexImage2D", 210), ("glCompileShader", 400)):
        capture.call(name, start * MS, (190 if start == 210 else 150) * MS)
    capture.state(210 * MS, running=280 * MS, runnable=130 * MS)
    capture.write(CAPTURE)
    assert report("frame_slow")[0]["Cause"] == "glTexImage2D"


def test_start_up_work_is_in_the_first_frame_and_not_in_the_distribution():
    capture = frames_of([10] * 2)
    for frame, busy in enumerate((9, 1, 1)):
        capture.gpu(frame * 10 * MS, frame * 10 * MS, busy * MS)
    capture.write(CAPTURE)
    assert (column("GPU Time (ms)"), report("frame_sum")[2]["Max (ms)"]) == ([9, 1, 1], 1)
