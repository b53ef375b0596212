"""The exports for timeline viewers, read back by Perfetto's protos and by Python's json."""

import json
import os
from collections import defaultdict
from decimal import Decimal
from pathlib import Path

import pytest

import ftap
from harness import (
    AT_60_HZ,
    CAPTURE,
    ROOT,
    app,
    client_python,
    counts,
    frametap,
    in_python,
    profile,
    query,
    refused,
    report,
    run,
    scripted,
)

FRAMES = "window repeat 20 [ push scene draw 1000 push shadows draw 500 pop pop swap ] finish"
HOSTILE = "</script>'; drop table spans; -- \"\\\n\udcff"


def export(kind, *flags, path=CAPTURE):
    result = frametap("export", "-f", "-t", kind, "-o", "exported", *flags, path)
    assert result.returncode == 0, result.stderr
    return "exported"


def read_perfetto(*flags, path=CAPTURE):
    result = run([client_python(), ROOT / "tests/apps/read_perfetto.py", export("perfetto", *flags, path=path)])
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def read_chrome(*flags, path=CAPTURE):
    """In the same shape. Slices on one thread must nest here too."""
    events = json.loads(Path(export("chrome", *flags, path=path)).read_text(), parse_float=Decimal)["traceEvents"]
    tracks = {(e["pid"], e["tid"]): e["args"]["name"] for e in events if e["name"] == "thread_name"}
    found, stacks = {"slices": [], "instants": [], "values": []}, defaultdict(list)
    for event in (e for e in events if e["ph"] != "M"):
        key, time = (event["pid"], event["tid"]), int(event["ts"] * 1000)
        item = {
            "name": event["name"],
            "category": event["cat"].split(",")[0],
            "time": time,
            "args": event.get("args", {}),
        }
        if event["ph"] == "C":
            found["values"].append({**item, "value": float(event["args"]["value"])})
        elif event["ph"] == "i":
            found["instants"].append(item)
        else:
            stack, end = stacks[key], time + int(event["dur"] * 1000)
            while stack and stack[-1][0] <= time:
                stack.pop()
            assert not stack or end <= stack[-1][0]
            parent = stack[-1][1] if stack else None
            found["slices"].append(
                {**item, "duration": end - time, "parent": parent, "track": tracks[key], "tid": key[1]}
            )
            stack.append((end, event["name"]))
    return found


@pytest.fixture(params=[read_perfetto, read_chrome])
def read(request):
    return request.param


def totals(trace, category):
    found = defaultdict(lambda: (0, 0))
    for each in trace["slices"]:
        if each["category"] == category:
            count, total = found[each["name"]]
            found[each["name"]] = (count + 1, total + each["args"].get("busy_ns", each["duration"]))
    return found


def reported(name, path=CAPTURE):
    rows = report(name, path=path)
    return {row.get("Name", row.get("Range")): (list(row.values())[2], row["Total Time (ns)"]) for row in rows}


def test_a_trace_has_the_totals_of_the_reports_and_every_kind_of_track(read):
    profile(scripted(FRAMES), env=AT_60_HZ)
    trace = read()
    for category, name in {
        "opengl": "opengl_api_sum",
        "os": "osrt_sum",
        "opengl_range": "opengl_khr_range_sum",
        "opengl_gpu_range": "opengl_khr_gpu_range_sum",
    }.items():
        assert totals(trace, category) == reported(name)
    assert totals(trace, "opengl")["glDrawArrays"][0] == 40
    parents = {(each["category"], each["name"], each["parent"]) for each in trace["slices"]}
    assert parents >= {
        ("opengl", "glDrawArrays", "shadows"),
        ("opengl_range", "shadows", "scene"),
        ("opengl_gpu_range", "shadows", "scene"),
    }

    frames = report("frame_trace", "--timeunit", "ns")
    assert totals(trace, "frame") == {f"Frame {row['Frame']}": (1, row["Frame Time (ns)"]) for row in frames[1:]}
    shown = {row["Frame"]: row["Displayed At (ns)"] for row in frames if row["Displayed At (ns)"]}
    assert len(shown) > 10
    assert {each["args"]["frame"]: each["time"] for each in trace["instants"] if each["name"] == "Vsync"} == shown

    states = [each for each in trace["slices"] if each["category"] == "thread_state"]
    running = sum(
        each["duration"] if each["name"] == "Running" else each["args"].get("running_ns", 0) for each in states
    )
    assert running == sum(
        row["Running (ns)"] for row in report("thread_state_sum") if row["Thread"].startswith(row["Name"])
    )
    peak = next(row["Peak (B)"] for row in report("mem_sum") if row["Category"] == "Resident memory")
    assert max(each["value"] for each in trace["values"] if each["name"] == "Resident memory") == peak


def test_the_critical_path_has_each_moment_of_a_frame_once(read):
    profile(app("teams condition 12 STALL=30"))
    steps = [each for each in read()["slices"] if each["category"] == "critical_path" and each["args"]["frame"] == 10]
    assert sum(each["duration"] for each in steps) == query("select duration_ns from frames where frame = 10")[0][0]
    assert max(steps, key=lambda each: each["duration"])["name"].startswith("worker (")


def test_slices_that_overlap_get_tracks_of_their_own(read):
    made = ftap.Capture()
    spans = {
        "a": (0, 100),
        "b": (50, 100),
        "c": (60, 100),
        "twin": (0, 100),
        "empty": (100, 0),
        "d": (150, 5),
        HOSTILE[:-1]: (300, 1),
    }
    spans.update({f"deep {n}": (1000 + n, 1000 - 2 * n) for n in range(300)})
    for name, (start, duration) in spans.items():
        made.call(name, start, duration, "zone")
    made.write(CAPTURE)
    assert {each["name"]: (each["time"], each["duration"]) for each in read()["slices"]} == spans


def test_hundreds_of_threads_keep_their_calls(read):
    made = ftap.Capture()
    for number in range(300):
        made.thread(f"worker {number}").call("poll", number + 1, 5, "os", inside="glFinish")
        made.call("glFinish", number, 10)
    made.write(CAPTURE)
    polls = [(each["track"], each["time"], each["parent"]) for each in read()["slices"] if each["name"] == "poll"]
    assert sorted(polls) == sorted((f"worker {n}", n + 1, "glFinish") for n in range(300))


def test_messages_of_any_length_and_alphabet_stay_text(read):
    texts = [HOSTILE[:-1], "é😀", *("x" * length for length in range(60, 300, 7))]
    Path("said.json").write_text(json.dumps([{"ph": "i", "name": text, "ts": n} for n, text in enumerate(texts)]))
    instants = read(path="said.json")["instants"]
    assert [(each["time"], each["name"]) for each in instants] == [(1000 * n, text) for n, text in enumerate(texts)]


def test_filters_choose_what_is_exported(read):
    profile(scripted(FRAMES))
    trace = read("--frames", "5:7", "--match", "Draw")
    assert ({name: count for name, (count, _) in totals(trace, "opengl").items()}, sorted(totals(trace, "frame"))) == (
        {"glDrawArrays": 6},
        ["Frame 5", "Frame 6", "Frame 7"],
    )


def test_an_export_of_nsys_keeps_its_totals(read, samples):
    path = samples / "nsys/nvtx_power_iteration_2025.3/capture.sqlite"
    trace = read(path=path)
    for category, name in {
        "cuda": "cuda_api_sum",
        "cuda_kernel": "cuda_gpu_kern_sum",
        "nvtx_push_pop": "nvtx_sum",
    }.items():
        assert totals(trace, category) == reported(name, path)


def test_a_log_of_frames_is_a_trace_of_frames(read, samples):
    path = min(samples.glob("presentmon/capframex-*"))
    assert len(totals(read(path=path), "frame")) == max(row["Frame"] for row in report("frame_trace", path=path))


def test_a_zone_keeps_its_source_in_perfetto():
    Path("app.py").write_text("import frametap\nwith frametap.zone('physics'):\n    pass\n")
    profile(in_python("import app"))
    [zone] = [each for each in read_perfetto()["slices"] if each["category"] == "zone"]
    assert zone["source"].endswith("app.py:2")


def test_a_chrome_export_reads_back_with_its_categories():
    profile(scripted(FRAMES))
    path = export("chrome")
    for name in ("opengl_api_sum", "osrt_sum", "opengl_khr_range_sum", "opengl_khr_gpu_range_sum"):
        assert reported(name, path) == reported(name)
    assert report("frame_sum", path=path)[0] == {**report("frame_sum")[0]}
    assert report("zone_sum", path=path) == []


def test_profile_exports_beside_its_capture():
    result = profile(app("play draw 1 exit 3"), "--export=sqlite,json", "--export", "perfetto,hdf", status=3)
    assert (sorted(os.listdir()), "does not export hdf" in result.stderr) == (
        [CAPTURE, "run.json", "run.pftrace", "run.sqlite"],
        True,
    )
    assert counts(path="run.json") == {"glDrawArrays": 1}
    assert "Name the capture" in refused("stats", "run.pftrace")
    assert "Did you mean perfetto?" in profile(["true"], "--export", "prefetto").stderr


def test_an_export_never_replaces_its_input_or_leaves_half_a_file():
    profile(app("play repeat 100000 draw 1"), "--export", "chrome")
    assert "run.frametap.json" in frametap("export", "-t", "chrome", "run.json").stderr
    for kind in ("perfetto", "chrome", "sqlite"):
        assert "No space left" in refused("export", "-t", kind, "-o", "/dev/full", CAPTURE)
    assert "whole capture" in refused("export", "-t", "tracy", "--frames", "1:2", CAPTURE)
