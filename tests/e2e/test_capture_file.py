"""The .ftap format, and files that are cut, damaged or something else."""

import json
import os
import random
from pathlib import Path

import pytest

import ftap
from harness import CAPTURE, ROOT, app, counts, frametap, profile, report, summary
from tracy_data import export_csv


def test_the_documented_layout_reads_what_frametap_writes():
    profile(app("play repeat 3 [ flushes 700 finish swap 1 ]"))
    names, spans, presents = {}, [], []
    parts = list(ftap.blocks(Path(CAPTURE).read_bytes()))
    for _, kind, payload in parts:
        if kind == ftap.CATALOG:
            names.update({entry["id"]: entry for entry in json.loads(payload).get("names", [])})
        elif kind in (ftap.SPANS, ftap.PRESENTS):
            (spans if kind == ftap.SPANS else presents).extend(ftap.unpack_rows(payload)[1])
    assert parts[-1][1] == ftap.END
    calls = [(start, time, names[name]["text"]) for name, start, time, _ in spans if names[name]["category"] != "os"]
    assert calls == [(row["Start (ns)"], row["Duration (ns)"], row["Name"]) for row in report("opengl_api_trace")]
    assert (len(calls), len(presents)) == (2106, 3)
    assert [names[inside]["text"] for *_, inside in spans if inside is not None] == ["glFinish"] * 3


def test_a_capture_of_format_version_1_opens_whole():
    path = ROOT / "tests/golden/format-1.ftap"
    assert counts(path=path) == {"eglMakeCurrent": 1, "glFlush": 1000, "glDrawArrays": 10, "eglSwapBuffers": 10}
    assert counts(name="osrt_sum", path=path)["poll"] == 10
    assert {"Frames": 10, "Lost events": 0, "Device": "first"}.items() <= summary(path=path).items()


def test_its_tables_open_whole_too():
    """Twelve frames of 3 ms on the scripted GPU, at every second refresh of 60 Hz, with a compile in the eighth."""
    path = ROOT / "tests/golden/format-1-tables.ftap"
    assert [row["GPU Time (ms)"] for row in report("frame_trace", path=path)] == pytest.approx([3] * 12, rel=0.001)
    assert report("opengl_khr_gpu_range_sum", path=path)[0]["Instances"] == 12
    assert counts(name="opengl_gpu_sum", path=path) == {"glDrawArrays": 12}
    assert list(report("vsync_sum", path=path)[0].values())[1:5] == ["EGL_CHROMIUM_sync_control", 60, 2, 12]
    assert summary(path=path)["Bound"] == "vsync"
    assert [(row["Frame"], row["Cause"]) for row in report("frame_slow", path=path)] == [(8, "glCompileShader")]
    assert "eglSwapBuffers" in [row["Name"] for row in report("thread_state_sum", path=path)]


def test_so_does_its_vulkan_work():
    """Twelve frames on the scripted driver, each with 3 ms on one device and 1 ms on another."""
    path = ROOT / "tests/golden/format-1-vulkan.ftap"
    medians = {row["Metric"]: row["Med (ms)"] for row in report("frame_sum", path=path)}
    assert (medians["GPU time"], medians["GPU time (device 2: scripted two)"]) == pytest.approx((3, 1), rel=0.001)
    assert counts(name="vulkan_gpu_sum", path=path) == {"vkQueueSubmit": 24, "vkCmdBeginRenderPass": 12}
    assert counts(name="vulkan_api_sum", path=path)["vkCmdDraw"] == 12
    for name in ("vulkan_marker_sum", "vulkan_gpu_marker_sum"):
        assert [(row["Range"], row["Instances"]) for row in report(name, path=path)] == [("scene", 12)]
    assert report("vsync_sum", path=path)[0]["Source"] == "VK_GOOGLE_display_timing"


def test_so_do_its_annotations_and_memory():
    """Five frames of a Python script, each with a zone, an NVTX range and a counter, and a texture of 1 MiB."""
    path = ROOT / "tests/golden/format-1-annotations.ftap"
    assert [(row["Name"], row["Num Calls"], row["Source"]) for row in report("zone_sum", path=path)] == [
        ("step", 5, "<string>:5")
    ]
    assert [(row["Range"], row["Instances"]) for row in report("nvtx_sum", path=path)] == [("sim:solve", 5)]
    assert [row["Value"] for row in report("counter_trace", "--match", "load", path=path)] == [0, 0.5, 1, 1.5, 2]
    assert list(report("mem_sum", "--match", "Textures", path=path)[0].values()) == [
        "Textures",
        2**20,
        2**20,
        1,
        "estimated",
    ]
    assert ([row["Category"] for row in report("mem_detail_sum", path=path)], summary(path=path)["Frames"]) == (
        ["Textures: 2D"],
        5,
    )


@pytest.fixture
def data():
    """A capture of four blocks of 500 calls each."""
    capture = ftap.Capture()
    for n in range(2000):
        capture.call("glFlush", 100 * n, 10)
    capture.write(CAPTURE)
    return Path(CAPTURE).read_bytes()


def calls_before(data, offset):
    return sum(
        500 for at, kind, payload in ftap.blocks(data) if kind == ftap.SPANS and at + 16 + len(payload) <= offset
    )


def opened(content):
    Path("changed.ftap").write_bytes(content)
    result = frametap("stats", "-q", "-f", "json", "changed.ftap")
    assert result.returncode == 0, result.stderr
    return sum(row["Num Calls"] for row in json.loads(result.stdout).get("opengl_api_sum", [])), result.stderr


def test_a_file_cut_at_any_byte_opens_up_to_its_last_whole_block(data):
    for length in range(16, len(data)):
        calls, warnings = opened(data[:length])
        assert calls == calls_before(data, length)
        assert "warning: changed.ftap is cut short" in warnings


def test_a_file_damaged_at_any_byte_opens_up_to_the_damage(data):
    for offset in range(16, len(data)):
        calls, warnings = opened(data[:offset] + bytes([data[offset] ^ 0x40]) + data[offset + 1 :])
        assert calls == calls_before(data, offset)
        assert "warning: changed.ftap is" in warnings


def test_unknown_blocks_and_keys_are_skipped(data):
    newer = ftap.block(77, b"from a later version") + ftap.catalog(novelty=[1, 2])
    assert opened(data[:16] + newer + data[16:]) == (2000, "")


@pytest.mark.parametrize(
    "bad",
    [
        ftap.block(ftap.CATALOG, b"[" * 100_000),
        ftap.catalog(threads=[{"id": 4_000_000_000}]),
        ftap.catalog(names="text"),
        ftap.catalog(progress={"begin": -1, "end": 1e99, "overhead": 0, "lost_events": 0}),
        ftap.block(ftap.SPANS, b"short"),
        ftap.block(ftap.SPANS, ftap.pack_rows(9, [(0, 0, 1, None)])),
        ftap.block(ftap.PRESENTS, ftap.pack_rows(3, [(0, 0, 1, None)])),
    ],
    ids=["nesting", "id", "type", "range", "short", "thread", "stream"],
)
def test_a_block_that_makes_no_sense_is_damage_even_with_a_good_checksum(data, bad):
    calls, warnings = opened(data[:-16] + bad + data[-16:])
    assert calls == 2000
    assert "changed.ftap is damaged" in warnings


def test_a_forged_block_that_names_nothing_is_refused(data):
    Path(CAPTURE).write_bytes(data[:-16] + ftap.block(ftap.SPANS, ftap.pack_rows(0, [(9, 0, 1, None)])) + data[-16:])
    result = frametap("stats", CAPTURE)
    assert result.returncode == 2
    assert f"run.ftap has a block at byte {len(data) - 16}" in result.stderr


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"Name,Value\n", "is not a frametap capture"),
        (random.Random(1).getrandbits(80_000).to_bytes(10_000, "little"), "is not a frametap capture"),
        (ftap.header()[:11], "is cut off inside its header"),
        (ftap.header(version=2), "has format version 2"),
    ],
    ids=["empty", "text", "noise", "header", "newer"],
)
def test_any_other_file_is_refused_by_name(content, message):
    Path("my file").write_bytes(content)
    result = frametap("stats", "my file")
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.startswith(f"frametap: my file {message}")


@pytest.mark.usefixtures("data")
@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("gone", "cannot open gone"),
        ("run", "Did you mean run.ftap?"),
        ("empty", "has no captures"),
        ("pipe", "is a pipe"),
    ],
)
def test_what_is_not_a_file_is_refused(path, message):
    os.mkfifo("pipe")
    os.mkdir("empty")
    result = frametap("stats", path)
    assert result.returncode == 2
    assert message in result.stderr


def test_a_capture_with_remarks_opens_whole():
    """Three frames from Tracy's client, each with a message and a zone that has a text."""
    path = ROOT / "tests/golden/format-1-tracy.ftap"
    assert [row["Message"] for row in report("message_trace", path=path)] == ["hello"] * 3
    assert [(row[0], row[-1]) for row in export_csv(path, "--unwrap")] == [("load", "mesh")] * 3
    assert summary(path=path)["Frames"] == 3
