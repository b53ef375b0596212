"""Chrome's trace JSON, as its writers have it and as it reaches people."""

import gzip
import json
from collections import defaultdict
from decimal import Decimal
from pathlib import Path

import pytest

from harness import frametap, query, refused, report, summary

PATH = "trace.json"
ON_GPU = {"kernel", "gpu_memcpy", "gpu_memset", "gpu_user_annotation"}


def event(phase, name, time, **more):
    return {"ph": phase, "name": name, "ts": time, "pid": 1, "tid": 2, **more}


EVENTS = [
    event("M", "thread_name", 0, args={"name": "Render"}),
    event("X", "inner é😀", 1010.001, dur=2.5, args={"name": "not this", "deep": [{"ph": "X", "ts": 5}]}),
    event("E", "", 1030),
    event("B", "outer", 1000),
    event("C", "memory", 1001, args={"used": 5, "free": 2.5}),
    event("i", "loaded", 1020),
]
TEXT = json.dumps({"traceEvents": EVENTS, "otherData": {"name": "x"}}, ensure_ascii=False)
LINES = [json.dumps(each) for each in EVENTS]


def write(events):
    Path(PATH).write_text(json.dumps(events))


def zones(name="zone_sum", path=PATH):
    return {row["Name"]: (row["Num Calls"], row["Total Time (ns)"]) for row in report(name, path=path)}


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.encode(),
        json.dumps(EVENTS, indent=2).replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        ("\ufeff" + TEXT).encode("utf-16-be"),
        gzip.compress(TEXT.encode()),
        gzip.compress(TEXT[:50].encode()) + gzip.compress(TEXT[50:].encode()),
        "\n".join(LINES).encode(),
        f"[{', '.join(LINES)},]".encode(),
        f"[{', '.join(LINES)},\n".encode(),
        json.dumps(
            [{key: str(value) if key != "args" else value for key, value in e.items()} for e in EVENTS]
        ).encode(),
        TEXT.replace('"x"', "NaN").replace("1000", "1e3").encode() + bytes(100),
        json.dumps({"deviceProperties": ["x" * 1000] * 200, "traceEvents": EVENTS}).encode(),
    ],
    ids=lambda _: "",
)
def test_a_trace_reads_the_same_however_it_was_saved(saved):
    Path(PATH).write_bytes(saved)
    assert [(row["Name"], row["Total Time (ns)"], row["Self Time (ns)"]) for row in report("zone_sum", path=PATH)] == [
        ("outer", 30_000, 27_500),
        ("inner é😀", 2500, 2500),
    ]
    assert query("select start_ns, thread from spans order by 1", path=PATH) == [(0, "Render"), (10_001, "Render")]
    assert {row["Name"]: row["Last"] for row in report("counter_sum", path=PATH)} == {
        "memory used": 5,
        "memory free": 2.5,
    }
    assert [row["Message"] for row in report("message_trace", path=PATH)] == ["loaded"]


@pytest.mark.parametrize(
    "name",
    ["pytorch-alexnet-cuda.json.gz", "pytorch-rocm.json.gz", "clang-time-trace.json", "chrome69-devtools-array.json"],
)
def test_real_traces_have_the_totals_that_python_finds(samples, name):
    path = samples / "chrome" / name
    trace = json.loads(
        gzip.decompress(path.read_bytes()) if name.endswith("gz") else path.read_text(), parse_float=Decimal
    )
    times, stacks = {False: defaultdict(list), True: defaultdict(list)}, defaultdict(list)
    for each in sorted(trace if isinstance(trace, list) else trace["traceEvents"], key=lambda each: each["ts"]):
        stack = stacks[each["pid"], (each["name"], each["id"]) if each["ph"] in "SF" else each["tid"]]
        if each["ph"] == "X" and "dur" in each and each.get("cat") != "Trace":
            name_in_table = "ProfilerStep*" if each["name"].startswith("ProfilerStep#") else each["name"]
            times[each.get("cat") in ON_GPU][name_in_table].append(each["dur"])
        elif each["ph"] in "BS":
            stack.append(each)
        elif each["ph"] in "EF" and stack:
            times[False][stack[-1]["name"]].append(each["ts"] - stack.pop()["ts"])
    for table, is_on_gpu in (("zone_sum", False), ("zone_gpu_sum", True)):
        assert zones(table, path) == {name: (len(t), sum(t) * 1000) for name, t in times[is_on_gpu].items()}
    assert "Events left out" not in summary(path=path)


def test_a_date_keeps_its_nanoseconds():
    Path(PATH).write_text('[{"ph":"B","name":"a","ts":1695835542514261.001},{"ph":"E","ts":1695835542514261.004}]')
    assert zones() == {"a": (1, 3)}


def test_a_trace_that_is_cut_anywhere_opens_as_far_as_it_goes():
    lines = [json.dumps(event("X", "zone é", 10 * n, dur=1.5, args={"ok": True})) for n in range(3)]
    text = '{"traceEvents": [' + ",\n".join(lines) + "]}"
    for length in range(text.index("[") + 1, len(text)):
        Path(PATH).write_text(text[:length])
        result = frametap("stats", "-r", "zone_sum", "-f", "json", PATH)
        assert "cut short" in result.stderr, length
        assert sum(row["Num Calls"] for row in json.loads(result.stdout)) == text[:length].count("}}")


def test_a_gzipped_trace_that_is_cut_opens_too():
    packed = gzip.compress(json.dumps([event("X", "zone", n * 7, dur=1) for n in range(50_000)]).encode())
    Path(PATH).write_bytes(packed[: len(packed) // 2])
    assert 20_000 < zones()["zone"][0] < 30_000
    assert "cut short" in summary(path=PATH)["File cut short"]


def test_tasks_that_overlap_are_not_inside_each_other():
    write(
        [
            event("b", "long", 0, id=1),
            event("b", "short", 1, id2={"local": "0x2"}),
            event("e", "short", 2, id2={"local": "0x2"}),
            event("e", "long", 10, id=1, tid=3),
            event("B", "never ends", 5),
            event("X", "no clock", 2**60, dur=1),
        ]
    )
    assert {row["Name"]: row["Self Time (ns)"] for row in report("zone_sum", path=PATH)} == {
        "long": 10_000,
        "short": 1000,
    }
    assert ("1 zone" in summary(path=PATH)["Unpaired events"], "1 event" in summary(path=PATH)["Events left out"]) == (
        True,
        True,
    )


@pytest.mark.parametrize("are_named", [True, False])
@pytest.mark.parametrize(
    "spans",
    [
        [("inner", 0, 5), ("outer", 0, 100)],
        [("b", 10, 30), ("a", 0, 10)],
        [("empty", 10, 10), ("c", 10, 30), ("a", 0, 10)],
    ],
)
def test_edges_at_the_same_time_pair_as_they_were_written(spans, are_named):
    write([e for name, start, end in spans for e in (event("B", name, start), event("E", name * are_named, end))])
    assert zones() == {name: (1, 1000 * (end - start)) for name, start, end in spans}


def test_an_end_closes_the_zone_that_it_names():
    across = {"id2": {"global": 5}}
    write(
        [
            event("B", "outer", 0),
            event("B", "lost", 10),
            event("E", "outer", 100),
            event("b", "A", 0, **across),
            event("b", "B", 10, **across),
            event("e", "A", 20, **across, pid=9),
            event("e", "B", 100, **across),
        ]
    )
    assert zones() == {"outer": (1, 100_000), "A": (1, 20_000), "B": (1, 90_000)}


def test_half_of_a_surrogate_pair_is_a_replacement_character_wherever_it_falls():
    # So many that some lie across the parts in which the file is read.
    write([event("X", name, n, dur=1) for n in range(9000) for name in ("😀", "\ud83d cut", "\\ud83d")])
    assert zones() == dict.fromkeys(("😀", "\ufffd cut", "\\ud83d"), (9000, 9_000_000))


def test_kit_has_frames():
    write(
        [
            event(phase, "App Update", 16_000 * n + offset)
            for n in range(10)
            for phase, offset in (("B", 0), ("E", 15_000))
        ]
    )
    assert (summary(path=PATH)["Frames"], summary(path=PATH)["FPS"]) == (10, 62.5)


def test_pytorch_steps_are_frames_with_the_kernels_that_they_launched():
    events = []
    for step in range(3, 6):
        events.append(event("X", f"ProfilerStep#{step}", 1000 * step, dur=900, cat="user_annotation"))
        for stream in (7, 8):
            args = {"correlation": 10 * step + stream}
            events.append(event("X", "cudaLaunchKernel", 1000 * step + stream, dur=1, cat="cuda_runtime", args=args))
            events.append(
                event(
                    "X",
                    "gemm",
                    1000 * step + 500 + 100 * stream,
                    dur=100 * step,
                    cat="kernel",
                    pid=0,
                    tid=stream,
                    args=args,
                )
            )
    write(events)
    assert query("select frame, gpu_ns from frames", path=PATH) == [(3, 400_000), (4, 500_000), (5, 600_000)]


def test_arguments_and_metadata_reach_no_output():
    write(
        {
            "otherData": {"env": "TOKEN=hunter2"},
            "traceEvents": [
                event("X", "zone", 1, dur=1, args={"env": "hunter2"}),
                event("M", "environment", 0, args={"name": "hunter2"}),
                event("C", "c", 1, args={"TOKEN": "hunter2"}),
            ],
        }
    )
    for command in (
        ("stats",),
        ("report", "-o", "-"),
        ("export", "-t", "sqlite", "-o", "-"),
        ("export", "-t", "chrome", "-o", "-"),
    ):
        result = frametap(*command, PATH)
        assert ("zone" in result.stdout, "hunter2" in result.stdout + result.stderr) == (True, False)


def test_bad_traces_are_refused_with_the_cause():
    Path(PATH).write_text("[\n" + LINES[1] + "\n" + LINES[1] + "]")
    assert "line 3" in refused("stats", PATH)
    Path(PATH).write_text('{"traceEvents":' + "[" * 100_000)
    assert "256 deep" in refused("stats", PATH)
    Path(PATH).write_bytes(gzip.compress(b"name,total\n"))
    assert "gunzip" in refused("stats", PATH)
    Path(PATH).write_bytes(gzip.compress(TEXT.encode())[:-8] + bytes(8))
    assert "damaged" in refused("stats", PATH)
