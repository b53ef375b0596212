"""Reports and filters on made-up captures, against arithmetic done by hand and against nsys's own output."""

import csv
import random
import sqlite3

import numpy
import pytest

import ftap
from harness import CAPTURE, app, counts, frametap, profile, report, report_names, summary, why_empty

MS = 1_000_000


@pytest.fixture
def _game():
    """Five frames that end at 10, 20, 50, 60 and 90 ms, a loader thread, and a second process."""
    capture = ftap.Capture()
    for end in (10, 20, 50, 60, 90):
        capture.call("glDrawArrays", (end - 5) * MS, MS)
        capture.call("poll", (end - 2) * MS, MS // 2, "os", inside="eglSwapBuffers")
        capture.swap((end - 2) * MS, 2 * MS)
    capture.call("glFinish", 95 * MS, MS)
    capture.thread("loader")
    capture.call("glTexImage2D", 19 * MS, 12 * MS)
    capture.call("poll", 32 * MS, 7 * MS, "os")
    capture.thread("tool", pid=200, program="tool")
    capture.call("glDrawArrays", 30 * MS, 4 * MS)
    capture.swap(40 * MS, MS, stream=1)
    capture.write(CAPTURE)


def values(name, *flags):
    return [list(row.values()) for row in report(name, *flags)]


@pytest.mark.usefixtures("_game")
class TestGame:
    def test_call_summary(self):
        assert frametap("stats", "-r", "opengl_api_sum", "-f", "csv", CAPTURE).stdout.splitlines() == [
            "Time (%),Total Time (ns),Num Calls,Avg (ns),Med (ns),Min (ns),Max (ns),StdDev (ns),Name",
            "36.4,12000000,1,12000000.0,12000000.0,12000000,12000000,0.0,glTexImage2D",
            "33.3,11000000,6,1833333.3,2000000.0,1000000,2000000,408248.3,eglSwapBuffers",
            "27.3,9000000,6,1500000.0,1000000.0,1000000,4000000,1224744.9,glDrawArrays",
            "3.0,1000000,1,1000000.0,1000000.0,1000000,1000000,0.0,glFinish",
        ]

    def test_waits(self):
        assert report("api_wait_sum") == [
            {
                "API Call": "eglSwapBuffers",
                "OS Call": "poll",
                "Total Time (ns)": 2.5 * MS,
                "Num Calls": 5,
                "Share (%)": 22.7,
            }
        ]

    def test_call_trace_is_in_order_of_start_with_frames(self):
        rows = report("opengl_api_trace")
        assert list(rows[0]) == ["Start (ns)", "Duration (ns)", "Name", "Frame", "Pid", "Tid", "Thread Name"]
        assert [row["Start (ns)"] // MS for row in rows] == [5, 8, 15, 18, 19, 30, 40, 45, 48, 55, 58, 85, 88, 95]
        assert [row["Frame"] for row in rows] == [1, 1, 2, 2, 2, 1, 1, 3, 3, 4, 4, 5, 5, None]
        assert values("osrt_trace", "--thread", "loader") == [[32 * MS, 7 * MS, "poll", 3, 100, 101, "loader"]]

    def test_frame_summary(self):
        rows = report("frame_sum")
        assert ", ".join(rows[0]) == (
            "Stream, Metric, Count, Avg (ms), Med (ms), P95 (ms), P99 (ms), Min (ms), Max (ms), StdDev (ms)"
        )
        assert [row["Metric"] for row in rows] == [
            "Frame time",
            "CPU time",
            "GPU time",
            "Present wait",
            "Display latency",
        ] * 2
        assert [list(row.values()) for row in rows if row["Count"]] == [
            ["app #1", "Frame time", 4, 20, 20, 30, 30, 10, 30, 11.547],
            ["app #1", "Present wait", 5, 2, 2, 2, 2, 2, 2, 0],
            ["app #2", "Present wait", 1, 1, 1, 1, 1, 1, 1, 0],
        ]
        assert list(rows[5].values()) == ["app #2", "Frame time", 0, *[None] * 7]

    def test_frame_trace(self):
        rows = report("frame_trace", "--top", "2")
        assert ", ".join(rows[0]) == (
            "Stream, Frame, Start (ms), Frame Time (ms), CPU Time (ms), GPU Time (ms), Present Wait (ms), "
            "Displayed At (ms), Calls, Draws, Energy (mJ)"
        )
        assert [list(row.values()) for row in rows] == [
            ["app #1", 1, None, None, None, None, 2, None, 2, 1, None],
            ["app #1", 2, 10, 10, None, None, 2, None, 3, 1, None],
        ]

    def test_summary(self):
        expected = {
            "Command": "made-up",
            "Device": None,
            "Frames": 5,
            "FPS": 50,
            "1% low FPS": 33.3,
            "Frame time (ms)": 20,
            "GPU time (ms)": None,
        }
        expected.update({"OpenGL calls": 14, "OS calls": 6, "Processes": 2, "Threads": 3, "Overhead (%)": 0.25})
        assert expected.items() <= summary().items()

    @pytest.mark.parametrize(
        ("flags", "expected"),
        [
            ("--frames 2", {"glDrawArrays": 1, "eglSwapBuffers": 1, "glTexImage2D": 1}),
            ("--frames 4:", {"glDrawArrays": 2, "eglSwapBuffers": 2}),
            ("--frames :1", {"glDrawArrays": 1, "eglSwapBuffers": 1}),
            ("--frames 2:3 --thread loader", {"glTexImage2D": 1}),
            ("--filter-time 15ms/19ms", {"glDrawArrays": 1, "eglSwapBuffers": 1}),
            ("--filter-time 88000001/", {"glFinish": 1}),
            ("--thread 101,tool", {"glTexImage2D": 1, "glDrawArrays": 1, "eglSwapBuffers": 1}),
            ("--process 200", {"glDrawArrays": 1, "eglSwapBuffers": 1}),
            ("--process app --match Draw", {"glDrawArrays": 5}),
            (r"--match (?i)^GLTEX\w+$ --match Finish", {"glTexImage2D": 1, "glFinish": 1}),
        ],
    )
    def test_filters_hold_for_summaries_and_traces_alike(self, flags, expected):
        assert counts(*flags.split()) == expected
        traced = [row["Name"] for row in report("opengl_api_trace", *flags.split())]
        assert {name: traced.count(name) for name in traced} == expected

    def test_frame_figures_follow_the_filter(self):
        assert [summary("--frames", "3:4")[name] for name in ("Frames", "FPS")] == [2, 50]
        assert summary("--process", "tool")["Frames"] == 1

    def test_a_frame_keeps_all_its_calls_under_a_filter(self):
        [row] = report("frame_trace", "--filter-time", "17ms/19ms", "--thread", "main")
        assert (row["Frame"], row["Calls"], row["Draws"]) == (2, 3, 1)

    def test_frame_numbers_are_those_of_the_chosen_threads_stream(self):
        assert counts("--thread", "tool", "--frames", "1") == {"glDrawArrays": 1, "eglSwapBuffers": 1}

    def test_shares_are_of_the_matching_rows_and_top_only_cuts(self):
        assert [row["Time (%)"] for row in report("opengl_api_sum", "--match", "Draw|Finish")] == [90, 10]
        assert [row["Time (%)"] for row in report("opengl_api_sum", "--top", "1")] == [36.4]

    def test_a_filter_that_leaves_nothing_is_named(self):
        assert "--match Nothing" in why_empty("opengl_api_sum", "--match", "Nothing")
        assert "--filter-time 1s/" in why_empty("frame_sum", "--filter-time", "1s/")

    @pytest.mark.parametrize(
        ("flags", "message"),
        [
            ("-r opengl_sum", "Did you mean opengl_api_sum?"),
            ("-r osrtsum", "Did you mean osrt_sum?"),
            ("--reprot summary", "Did you mean --report?"),
            ("-f jsno", "Did you mean json?"),
            ("-f csv:nohead", "Did you mean nohdr?"),
            ("--frames 9:", "has frames 1 to 5"),
            ("--frames 3:2", "ends before it begins"),
            ("--filter-time 5", "not a range of time"),
            ("--thread render", "loader (101)"),
            ("--process 7", "tool (200)"),
            ("--match (", "not a regular expression"),
            ("--timeunit m", "ambiguous"),
            ("--top 0", "1 or more"),
        ],
    )
    def test_wrong_usage_is_explained(self, flags, message):
        result = frametap("stats", *flags.split(), CAPTURE)
        assert (result.returncode, result.stdout) == (2, "")
        assert message in result.stderr


def test_frame_percentiles_match_numpy():
    generator = random.Random(1)
    times = [generator.randrange(5 * MS, 40 * MS) for _ in range(777)]
    capture = ftap.Capture()
    for end in numpy.cumsum([MS, *times]).tolist():
        capture.swap(end - 100, 100)
    capture.write(CAPTURE)
    row = report("frame_sum", "--timeunit", "ns")[0]
    for column, percent in (("Med (ns)", 50), ("P95 (ns)", 95), ("P99 (ns)", 99)):
        assert row[column] == pytest.approx(numpy.percentile(times, percent), abs=0.051)
    assert summary()["1% low FPS"] == pytest.approx(8e9 / sum(sorted(times)[-8:]), abs=0.051)


@pytest.mark.parametrize(
    ("published", "table", "name"),
    [
        ("cuda_api_sum.csv", "CUPTI_ACTIVITY_KIND_RUNTIME", "nameId"),
        ("cuda_gpu_kern_sum.csv", "CUPTI_ACTIVITY_KIND_KERNEL", "demangledName"),
    ],
)
def test_the_same_calls_give_the_rows_that_nsys_printed(samples, published, table, name):
    folder = samples / "nsys/trixi_add_2023.1"
    database = sqlite3.connect(f"file:{folder}/capture.sqlite?immutable=1", uri=True)
    capture = ftap.Capture()
    for text, start, end in database.execute(f'select value, start, "end" from {table} join StringIds on id = {name}'):
        capture.call(text, start, end - start)
    capture.write(CAPTURE)
    ours = frametap("stats", "-r", "opengl_api_sum", "-f", "csv:nohdr", CAPTURE).stdout.splitlines()
    assert ours == (folder / published).read_text().splitlines()[1:]
    assert {len(row) for row in csv.reader(ours)} == {9}


def test_by_default_only_the_summaries_with_data_are_printed():
    profile(app("play flush"), "--osrt-threshold", "10s", "-s", "none", env={"FRAMETAP_THREAD_STATES": "none"})
    result = frametap("stats", CAPTURE)
    titles = [line for line in result.stdout.splitlines() if line.startswith(" **")]
    assert titles == [" ** Run Summary (summary):", " ** OpenGL API Summary (opengl_api_sum):"]
    assert result.stderr == ""
    assert "eglSwapBuffers" in why_empty("frame_sum")
    assert "lower --osrt-threshold" in why_empty("osrt_trace")
    assert "lower --osrt-threshold" in why_empty("api_wait_sum")


def test_an_app_with_no_graphics_is_told_so():
    assert "made no GL, GLES, EGL or GLX call" in profile(["true"]).stderr


def test_every_report_is_listed_and_described():
    listed = report_names()
    assert sorted(listed) == sorted(
        [
            "cpu_sum",
            "cpu_tree",
            "stutter_sum",
            "frame_budget",
            "wait_sum",
            "cuda_api_sum",
            "cuda_api_trace",
            "cuda_gpu_kern_sum",
            "cuda_gpu_kern_gb_sum",
            "cuda_gpu_mem_time_sum",
            "cuda_gpu_mem_size_sum",
            "cuda_gpu_sum",
            "cuda_api_gpu_sum",
            "cuda_gpu_trace",
            "cuda_kern_exec_sum",
            "cuda_kern_exec_trace",
            "nvtx_kern_sum",
            "nvtx_gpu_proj_sum",
            "nvtx_gpu_proj_trace",
            "um_sum",
            "um_total_sum",
            "um_cpu_page_faults_sum",
            "mpi_event_sum",
            "mpi_event_trace",
            "openmp_sum",
            "openacc_sum",
            "nvvideo_api_sum",
            "dx11_pix_sum",
            "dx12_pix_sum",
            "dx12_gpu_marker_sum",
            "wddm_queue_sum",
            "network_congestion",
            "syscall_sum",
            "summary",
            "opengl_api_sum",
            "opengl_api_trace",
            "vulkan_api_sum",
            "vulkan_api_trace",
            "vulkan_gpu_sum",
            "vulkan_marker_sum",
            "vulkan_gpu_marker_sum",
            "osrt_sum",
            "osrt_trace",
            "api_wait_sum",
            "frame_sum",
            "frame_trace",
            "frame_slow",
            "vsync_sum",
            "thread_state_sum",
            "opengl_gpu_sum",
            "shader_sum",
            "pass_sum",
            "opengl_khr_range_sum",
            "opengl_khr_gpu_range_sum",
            "nvtx_sum",
            "nvtx_pushpop_sum",
            "nvtx_startend_sum",
            "nvtx_pushpop_trace",
            "nvtx_mark_trace",
            "zone_sum",
            "zone_gpu_sum",
            "message_trace",
            "mem_sum",
            "mem_detail_sum",
            "counter_sum",
            "counter_trace",
            "benchmark_sum",
            "capture_sum",
            "opencl_api_sum",
            "opencl_gpu_sum",
            "sensor_sum",
            "v4l2_sum",
        ]
    )
    assert "poll inside eglSwapBuffers" in frametap("stats", "--help-reports", "api_wait_sum").stdout
