"""Tracy's files and recorded streams, against what Tracy's own tools found in them."""

import json
import os
import re
import statistics
import struct
from collections import defaultdict
from pathlib import Path

import pytest

from harness import CAPTURE, FRAMETAP, counts, frametap, profile, query, report, run, scripted, summary, why_empty
from tracy_data import PROTOCOLS, export_csv, pack_file, replayed_client, tracys_rows, unpack_file, with_samples


@pytest.fixture(params=PROTOCOLS)
def release(request, samples):
    return samples / "tracy" / request.param


@pytest.fixture
def scene(samples):
    return samples / "tracy/0.11.1/scene.tracy"


def beside(path, suffix):
    return path.with_name(f"{path.name.split('.')[0]}.{suffix}")


def files_in(folder, pattern):
    files = sorted(folder.glob(pattern))
    assert files
    return files


def check_totals(path, sample):
    expected = [[field.replace("-nan", "0.000000") for field in row] for row in tracys_rows(beside(sample, "csv"))]
    assert export_csv(path) == expected
    # csvexport's deviation of self times is wrong.
    assert [row[:-1] for row in export_csv(path, "--self")] == [
        row[:-1] for row in tracys_rows(beside(sample, "self.csv"))
    ]


def check_zones(path, sample, is_renumbered=False):
    for flags, suffix in ((["-u"], "unwrap.csv"), (["-u", "-e"], "unwrap-self.csv")):
        if beside(sample, suffix).exists():
            expected = tracys_rows(beside(sample, suffix))
            rows = [row[: len(expected[0])] for row in export_csv(path, *flags)]
            assert [row[:5] + row[6:] for row in rows] == [row[:5] + row[6:] for row in expected]
            threads = {(*own[5:6], *theirs[5:6]) for own, theirs in zip(rows, expected)} - {()}
            assert len(threads) == len(dict(threads)) == len(set(dict(threads).values()))
            assert is_renumbered or all(own == theirs for own, theirs in threads)


def check_truth(path, sample):
    truth = json.loads(beside(sample, "truth.json").read_text())
    facts = summary(path=path)
    assert facts["Command"] == truth["program"]
    assert facts["Zones"] == truth["cpu_zones"] - sum(thread["open_zones"] for thread in truth["threads"])
    for thread in truth["threads"][:5]:
        assert summary("--thread", str(thread["id"]), path=path)["Zones"] == thread["zones"] - thread["open_zones"]
        assert report("summary", "--thread", thread["name"], path=path)

    frames = defaultdict(list)
    for row in report("frame_trace", "--timeunit", "ns", path=path):
        if row["Start (ns)"] is not None:
            frames[row["Stream"].rpartition("(")[2][:-1]].append((row["Start (ns)"], row["Frame Time (ns)"]))
    for each in truth["frame_sets"]:
        times = each["stored_start_end_ns"][0 if each["name"] else 3 if truth["frame_offset"] else 2 :]
        if each["continuous"]:
            times = [(start, end) for (start, _), (end, _) in zip(times, times[1:])]
        assert frames[each["name"] or "FrameMark"] == [(start, end - start) for start, end in times if end >= 0]

    values = report("counter_trace", path=path)
    for plot in truth["plots"]:
        assert [[row["Time (ns)"], row["Value"]] for row in values if row["Name"] == plot["name"]] == plot["time_value"]
    assert [[row["Time (ns)"], row["Message"]] for row in report("message_trace", path=path)] == truth["messages"]
    pools = {row["Category"]: (row["Current (B)"], row["Objects"]) for row in report("mem_sum", path=path)}
    assert pools == {
        pool["name"] or "Default pool": (pool["bytes_at_end"], pool["allocs"] - pool["frees"])
        for pool in truth["memory_pools"]
        if pool["allocs"]
    }
    on_gpu = [zone for context in truth["gpu_contexts"] for zone in context["name_depth_start_end_ns"]]
    assert [[row[0], *row[2:]] for row in export_csv(path, "--gpu")] == sorted(
        [name, str(start), str(end - start)] for name, _, start, end in on_gpu
    )


def test_every_file_gives_the_csv_of_tracys_own_tool(release):
    for path in files_in(release, "*.tracy"):
        check_totals(path, path)
        check_zones(path, path)
    assert export_csv(release / "scene.tracy", "--filter", "SCRIPT") == tracys_rows(release / "scene.filter.csv")


def test_every_file_holds_what_tracys_own_loader_finds(release):
    for truth in files_in(release, "*.truth.json"):
        check_truth(beside(truth, "tracy"), truth)


def test_a_replayed_stream_gives_the_same_as_its_file(release):
    for stream in files_in(release, "*.client-to-server.bin"):
        with replayed_client(PROTOCOLS[release.name], stream.read_bytes()) as (address, questions):
            profile([], "--tracy-connect", address)
        check_totals(CAPTURE, stream)
        check_zones(CAPTURE, stream, is_renumbered=True)
        check_truth(CAPTURE, stream)
        assert ("Tracy stream cut" in summary()) == stream.name.startswith("other")
        # A client reads whatever address it is asked for.
        asked, allowed = (
            {data[at : at + 9] for at in range(0, len(data), 13)}
            for data in (b"".join(questions), beside(stream, "server-to-client.bin").read_bytes()[12:])
        )
        assert asked <= allowed


def test_with_tabs_the_lines_are_csvexports_own(scene):
    printed = frametap("export", "-t", "tracy-csv", scene).stdout
    assert sorted(printed.splitlines()) == sorted(beside(scene, "tab.tsv").read_text().splitlines())


def test_messages_are_csvexports(scene):
    lines = beside(scene, "messages.csv").read_text().splitlines()
    assert export_csv(scene, "--messages") == sorted(line.rsplit(",", 1) for line in lines[1:])
    assert len(export_csv(scene, "--messages", "--filter", "CHECKPOINT")) == 10


def test_self_time_has_its_true_deviation(scene):
    times = [int(row[4]) for row in tracys_rows(beside(scene, "unwrap-self.csv")) if row[0] == "Update"]
    [row] = export_csv(scene, "--self", "--filter", "Update")
    assert float(row[-1]) == pytest.approx(statistics.stdev(times), abs=1e-5)


def test_a_capture_of_a_real_program_opens(samples):
    path = samples / "tracy-forks/ttmlir-ttrt.tracy"
    rows = export_csv(path)
    assert (len(rows), sum(int(row[5]) for row in rows), sum(int(row[3]) for row in rows)) == (80, 891, 22_568_067_976)
    result = frametap("stats", path)
    assert (result.returncode, result.stderr) == (0, "")


def test_the_reports_explain_a_file(scene):
    assert summary(path=scene)["Frames"] == 200
    [slow] = [row for row in report("frame_slow", path=scene) if "FrameMark" in row["Stream"]]
    assert (slow["Frame"], slow["Cause"], slow["Detail"]) == (121, "Hitch", "1 call in 20.0 ms, normally none")
    own = {row["Name"]: row["Self Time (ns)"] for row in report("zone_gpu_sum", path=scene)}
    assert own["GPU Frame"] == 200 * (1_000_000 - 500_000 - 204_500)
    assert summary(path=scene)["GPU time (ms)"] == 1
    assert report("zone_sum", "--frames", "11:20", "--match", "^Update", path=scene)[0]["Num Calls"] == 10
    assert (summary(path=scene)["Overhead (%)"], summary(path=scene)["Lost events"]) == (None, None)
    assert "Tracy does not record them" in why_empty("vulkan_api_sum", path=scene)
    assert "the app gave Tracy none" in why_empty("mem_sum", path=scene.with_name("bulk.tracy"))


def test_an_on_demand_capture_keeps_its_frame_numbers_and_tells_of_open_zones(scene):
    path = scene.with_name("other.tracy")
    assert [row["Frame"] for row in report("frame_trace", path=path) if "FrameMark" in row["Stream"]] == list(
        range(31, 41)
    )
    assert "(2 in all)" in summary(path=path)["Zones left open"]


@pytest.mark.parametrize("name", ["0.14.0/scene.tracy", "0.11.1/other.tracy"])
def test_a_file_that_frametap_writes_holds_the_same(samples, name):
    sample = samples / "tracy" / name
    assert frametap("export", "-t", "tracy", "-o", "out.tracy", sample).returncode == 0
    assert unpack_file("out.tracy").startswith(b"tracy\0\x0b\x01")
    check_totals("out.tracy", sample)
    for flag in ("--messages", "--gpu"):
        assert export_csv("out.tracy", flag) == export_csv(sample, flag)
    assert [row[:5] + row[6:] for row in export_csv("out.tracy", "-u")] == [
        row[:5] + row[6:] for row in export_csv(sample, "-u")
    ]


@pytest.mark.parametrize("version", [(0, 8, 2), (0, 14, 1), (1, 0, 0)])
def test_another_version_is_refused_by_its_number(scene, version):
    Path("odd.tracy").write_bytes(pack_file(b"tracy" + bytes(version) + unpack_file(beside(scene, "zstd.tracy"))[8:]))
    result = frametap("stats", "odd.tracy")
    assert result.returncode == 2
    assert "Tracy {}.{}.{}, and frametap reads the files of 0.9.0 to 0.14.0".format(*version) in result.stderr


@pytest.mark.parametrize("name", ["bulk.tracy", "bulk.lz4.tracy"])
def test_a_cut_file_gives_what_was_read_or_a_refusal(scene, name):
    data = scene.with_name(name).read_bytes()
    for length in (len(data) // 2, len(data) - 1):
        Path("cut.tracy").write_bytes(data[:length])
        assert 10_000 < counts(name="zone_sum", path="cut.tracy")["Item"] <= 39_600
        for command in (["stats"], ["export", "-t", "tracy-csv"]):
            assert "warning: cut.tracy is cut short" in frametap(*command, "cut.tracy").stderr
    for length in (4, 6, 100):
        Path("cut.tracy").write_bytes(data[:length])
        result = frametap("stats", "cut.tracy")
        assert (result.returncode, "is cut short before its first zone" in result.stderr) == (2, True)


@pytest.mark.skipif("FRAMETAP_BUILD" in os.environ, reason="a sanitizer's memory is not frametap's")
def test_no_count_in_a_file_makes_frametap_allocate(scene):
    content = unpack_file(beside(scene, "zstd.tracy"))
    counts_at = [at for at in range(12_000) if 1 < struct.unpack_from("<Q", content, at)[0] < 250]
    for at in counts_at[:: len(counts_at) // 60]:
        Path("bad.tracy").write_bytes(pack_file(content[:at] + struct.pack("<Q", 2**40) + content[at + 8 :]))
        result = run(["time", "-f", "%M", FRAMETAP, "stats", "-q", "bad.tracy"])
        assert result.returncode in (0, 2)
        assert int(result.stderr.split()[-1]) < 64 << 10


@pytest.mark.parametrize("ending", [b"", b"\xff" * 64], ids=["cut", "damaged"])
def test_a_client_that_dies_mid_stream_leaves_a_good_capture(scene, ending):
    data = scene.with_name("bulk.client-to-server.bin").read_bytes()
    at = 1 + 1178
    while at < len(data) // 2:
        at += 4 + struct.unpack_from("<I", data, at)[0]
    with replayed_client(69, data[:at] + (ending or data[at : at + 9])) as (address, _):
        profile([], "--tracy-connect", address)
    assert 10_000 < summary()["Zones"] < 40_000
    assert ("Tracy stream damaged" if ending else "Tracy stream cut") in summary()


def test_a_zone_that_stays_open_while_its_children_go_to_disk_keeps_them_all():
    profile(scripted("window push outer repeat 250000 [ push inner pop ] pop"), "--gpu", "none")
    assert frametap("export", "-t", "tracy", CAPTURE).returncode == 0
    counts = {row["Name"]: row["Num Calls"] for row in report("zone_sum", path="run.tracy")}
    assert (counts["outer"], counts["inner"]) == (1, 250_000)


def test_samples_have_the_stacks_that_tracy_stored(release):
    # The scene's first stack is that of its zone "With call stack". It has no ninth.
    content = with_samples(release / "scene.zstd.tracy", 125_000, [(1000, 1), (2000, 1), (4000, 9)], [(3000, 1)])
    Path(CAPTURE).write_bytes(pack_file(content))
    assert query("SELECT time_ns, weight_ns, kind, thread FROM samples") == [
        (time, 125_000, "cpu", "Main thread") for time in (1000, 2000, 4000)
    ]
    frames = query("SELECT function, module, file, line FROM stack_frames ORDER BY depth")
    names = [frame[0] for frame in frames]
    assert names[0].startswith("scene+0x")
    assert names[1:7] == [
        "__libc_start_main_impl",
        "call_init",
        "__libc_start_call_main",
        "main",
        "Update",
        "WithStack",
    ]
    assert frames[3][1] == "libc.so.6"
    (zone,) = [row for row in tracys_rows(release / "scene.csv") if row[0] == "With call stack"]
    assert frames[6] == ("WithStack", "scene", "././scene.cpp", int(zone[2]))
    # It is inlined there.
    assert names[7] == "tracy::ScopedZone::ScopedZone"
    totals = {row["Function"]: row["Total Time (ns)"] for row in report("cpu_sum")}
    assert totals["Update"] == 250_000
    assert totals["[cut]"] == 125_000


@pytest.mark.parametrize("period", [0, -1, 2**62])
def test_samples_without_a_period_are_left_out_with_a_warning(scene, period):
    Path(CAPTURE).write_bytes(pack_file(with_samples(beside(scene, "zstd.tracy"), period, [(1000, 1)])))
    assert "no valid sampling period" in why_empty("cpu_sum")


def test_stacks_are_read_only_for_samples_and_damage_to_them_loses_no_time(scene):
    scene = beside(scene, "zstd.tracy")
    for samples in ([], [(1000, 1)]):
        content = with_samples(scene, 500, samples)
        # The count of the stacks, and the depth and first address of the first.
        stacks = max(match.end() for match in re.finditer(rb"\x03\0{7}[\x05-\x10]\0.{5}[\x55-\x7f]\0\0", content, re.S))
        for damaged in (content[:stacks], content[:stacks] + b"\xff" * 5000):
            Path(CAPTURE).write_bytes(pack_file(damaged))
            assert ("is cut short" in frametap("stats", CAPTURE).stderr) == bool(samples)
            assert query("SELECT weight_ns FROM samples") == [(500,)] * len(samples)
