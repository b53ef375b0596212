"""The quirks of the files that other tools really write."""

import gzip
import json
from pathlib import Path

import pytest

from comparing import compare, refusal, write_frames
from harness import CAPTURE, frametap, profile, report, scripted, summary


def write_table(path, header, rows):
    Path(path).write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")
    return path


def zone(name, start, length, **more):
    return {"ph": "X", "name": name, "ts": start, "dur": length, "pid": 1, "tid": 1, **more}


def write_trace(path, events):
    text = json.dumps({"traceEvents": events}).encode()
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_bytes(gzip.compress(text) if path.endswith(".gz") else text)
    return path


def frame_times(path):
    return [row["Frame Time (ms)"] for row in report("frame_trace", path=path)]


@pytest.mark.parametrize(
    ("column", "time_of"),
    [
        ("TimeInSeconds", lambda start: (start + 20) / 1000),
        ("TimeInMs", lambda start: start + 20),
        ("CPUStartTime", lambda start: start),
        ("CPUStartTimeInMs", lambda start: start),
        ("CPUStartTimeInSeconds", lambda start: start / 1000),
    ],
)
def test_each_way_in_which_presentmon_tells_the_time(column, time_of):
    starts = {"menu": range(60_000, 60_200, 20), "game": range(64_000, 65_000, 20)}
    rows = [(name, 1, "0x1", time_of(start), 20) for name in starts for start in starts[name]]
    write_table("log.csv", f"Application,ProcessID,SwapChainAddress,{column},MsBetweenPresents", rows)
    assert summary(path="log.csv")["Duration (s)"] == 5
    assert len(report("frame_trace", "--filter-time", "63s/", path="log.csv")) == 50


@pytest.mark.parametrize(
    ("column", "values"), [("Frame Gen Multiplier", [2, 2]), ("FrameType", ["AMD AFMF", "Application"])]
)
def test_generated_frames_are_timed_by_the_display(column, values):
    rows = [("game", 1, "0x1", [0.5, 15.5][place % 2], 8, values[place % 2]) for place in range(60)]
    write_table(
        "log.csv", f"Application,ProcessID,SwapChainAddress,MsBetweenPresents,MsBetweenDisplayChange,{column}", rows
    )
    assert frame_times("log.csv") == [8] * 60
    assert "generated frames" in summary(path="log.csv")["Frame generation"]


def test_mangohuds_uptime_is_no_frame():
    rows = [(1 / 3e6, 3e9, 5_000_000), *((50, 20, 20_000_000 * place) for place in range(2, 32))]
    write_table("log.csv", "fps,frametime,elapsed", rows)
    assert frame_times("log.csv") == [20] * 30
    assert "uptime" in summary(path="log.csv")["Rows that are no frames"]


def test_a_logs_first_frame_can_be_slow():
    write_frames("log.csv", [90] + [12] * 60)
    assert [(row["Frame"], row["Frame Time (ms)"]) for row in report("frame_slow", path="log.csv")] == [(1, 90)]


def test_pytorchs_steps_are_one_zone_and_its_bookkeeping_is_none():
    steps = [zone(f"ProfilerStep#{7 + place}", 1000 * place + 5, 900) for place in range(4)]
    write_trace("trace.json", [*steps, zone("PyTorch Profiler (0)", 1, 5000, cat="Trace", pid="Spans")])
    assert [(row["Name"], row["Num Calls"]) for row in report("zone_sum", path="trace.json")] == [("ProfilerStep*", 4)]
    assert [row["Frame"] for row in report("frame_trace", path="trace.json")] == [7, 8, 9, 10]


@pytest.mark.parametrize(("beyond", "self_time"), [(1, 300), (400, 1000)])
def test_a_child_may_end_a_rounding_error_after_its_parent(beyond, self_time):
    write_trace("trace.json", [zone("outer", 10, 1000), zone("inner", 310, 700 + beyond)])
    rows = {row["Name"]: row for row in report("zone_sum", path="trace.json")}
    assert rows["outer"]["Self Time (ns)"] == 1000 * self_time


def test_an_instant_event_can_end_frames():
    write_trace(
        "trace.json", [{"ph": "i", "name": "vsync", "ts": 4000 * place, "pid": 1, "tid": 1} for place in range(1, 10)]
    )
    facts = summary("--frame-marker", "vsync", path="trace.json")
    assert (facts["Frames"], facts["FPS"]) == (9, 250)


def test_a_folder_of_kits_traces():
    for side, length in {"old": 8000, "new": 12000}.items():
        for run in range(3):
            events = [zone("App Update", (length + run) * place + 1, length) for place in range(40)]
            write_trace(f"{side}/ct_2026-03-0{run + 1}_08-00-00.gz", events)
    assert compare("old", "new")["verdict"] == "slower"


def test_the_largest_change_is_named_though_its_zone_ran_once():
    for side, (solve, copy) in {"old": (9_000_000, 10), "new": (1_000_000, 15)}.items():
        copies = [zone("copy", solve + 100 * place + 10, copy + place % 2 / 10) for place in range(200)]
        write_trace(f"{side}.json", [zone("solve", 1, solve), *copies])
    result = compare("old.json", "new.json")
    assert result["verdict"] != "slower"
    assert "solve" in result["conclusion"]


def figures(path):
    return {row["Name"]: (row["Value"], row["Unit"]) for row in report("benchmark_sum", path=path)}


def test_isaac_labs_three_figures_in_a_line():
    rule = "-" * 70
    lines = [rule, "Summary Report", rule, "workflow_name: lab", rule, "Phase: runtime"]
    lines += ["Environment step times (min/mean/max): 7.00 / 8.00 / 12.50 ms", rule]
    Path("run.log").write_text("".join(f"| {line:70} |\n" for line in lines))
    assert figures("run.log") == {
        "Min Environment step times": (7, "ms"),
        "Mean Environment step times": (8, "ms"),
        "Max Environment step times": (12.5, "ms"),
    }
    assert summary(path="run.log")["FPS"] == 125


def test_an_isaac_log_with_blocks_and_no_box():
    Path("run.log").write_text(
        "[3ms] [INFO] [backend] \nbenchmark Metrics:\nworkflow_name: scene\nnum_cpus: 8 \nphase: benchmark\n"
        "Mean App_Update Frametime: 12.5 ms\n[4ms] [INFO] [app] Done\nRetries: 3 times\n"
    )
    assert figures("run.log") == {"Mean App_Update Frametime": (12.5, "ms")}
    assert summary(path="run.log")["FPS"] == 80


@pytest.mark.parametrize("name", ["log.csv", "trace.json"])
@pytest.mark.parametrize("start", [600, 601, 605])
def test_a_block_of_zeros_is_refused(name, start):
    write_frames("log.csv", [10] * 400)
    write_trace("trace.json", [zone("step", 10 * place + 1, 5) for place in range(400)])
    data = Path(name).read_bytes()
    Path(name).write_bytes(data[:start] + bytes(4096) + data[start + 4096 :])
    assert "a block of zero bytes" in refusal("stats", name)


@pytest.mark.parametrize(("heading", "times"), [("frame_time_ms", [10, 30.5]), ("Frame Time (us)", [10000, 30500])])
def test_a_plain_table_of_frame_times(heading, times):
    write_table("times.csv", f"frame,{heading}", enumerate(times))
    assert frame_times("times.csv") == [10, 30.5]


def test_frametap_reads_its_own_frame_trace():
    profile(scripted("window repeat 20 [ work 500 draw 1000 swap ] finish"))
    Path("own.csv").write_text(frametap("stats", "-r", "frame_trace", "-f", "csv", CAPTURE).stdout)
    columns = ["Stream", "Frame", "Frame Time (ms)", "CPU Time (ms)", "GPU Time (ms)"]
    ours, read = (
        [[row[name] for name in columns] for row in report("frame_trace", path=path)] for path in (CAPTURE, "own.csv")
    )
    assert read == ours[1:]


def test_frametap_reads_its_own_zone_sum():
    write_trace("trace.json", [zone("a, b", 1, 30), zone("a, b", 50, 10), zone("c", 70, 5)])
    Path("own.csv").write_text(frametap("stats", "-r", "zone_sum", "-f", "csv", "trace.json").stdout)
    rows = report("zone_sum", path="own.csv")
    assert [(row["Name"], row["Num Calls"], row["Total Time (ns)"]) for row in rows] == [
        ("a, b", 2, 40000),
        ("c", 1, 5000),
    ]


def test_a_counters_mean_has_no_more_digits_than_mean_something():
    values = [86_497_962, 86_497_963, 86_497_963]
    write_trace(
        "trace.json",
        [{"ph": "C", "name": "n", "ts": at + 1, "pid": 1, "args": {"n": n}} for at, n in enumerate(values)],
    )
    assert report("counter_sum", path="trace.json")[0]["Avg"] == 86_497_962.7
