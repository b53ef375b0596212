"""`frametap compare`: what changed, whether it is real, and the gate."""

import csv
import math
import os
import pty
import shutil
from pathlib import Path

import pytest
from pytest import approx

from comparing import compare, named, refusal, verdicts, write_frames, write_runs, write_totals, zone_row
from harness import AT_60_HZ, app, finish, frametap, profile, scripted, start
from isaac_outputs import Results

STEADY = (10.0, 10.1, 9.9, 10.05, 9.95)


def record(name, command, *flags, **options):
    profile(command, "-o", name, *flags, **options)
    return name + ".ftap"


@pytest.mark.parametrize("version", ["0.11.1", "0.14.0"])
@pytest.mark.parametrize(
    "kinds", [("tracy", "tracy"), ("csv", "tab.tsv"), ("unwrap.csv", "unwrap.csv"), ("tracy", "csv")]
)
def test_the_slow_scene_has_its_three_planted_changes(samples, version, kinds):
    folder = samples / "tracy" / version
    result = compare(folder / f"scene.{kinds[0]}", folder / f"scene-slow.{kinds[1]}")
    step = named(result["zones"])["Physics::Step"]
    assert (step["source"], step["change_pct"]) == ("scene.cpp:42", approx(30, abs=4))
    assert (list(named(result["added"])), list(named(result["removed"]))) == (["Occlusion::Query"], ["Legacy::Cull"])
    assert result["indicative"]
    # That release's runs have stalls of 5 ms, and a table cannot show that they are rare.
    if version != "0.14.0" or kinds == ("tracy", "tracy"):
        assert (step["verdict"], "Time was lost in Physics::Step" in result["conclusion"]) == ("slower", True)
        assert "may matter more" not in result["conclusion"]
    else:
        assert "Physics::Step (+27.8%)" in result["conclusion"] or step["verdict"] == "slower"
    assert named(result["zones"])["Duplicate"]["ref_calls"] == 300


def test_self_times_are_those_of_tracys_own_export(samples):
    folder = samples / "tracy/0.11.1"
    result = compare("--self", folder / "scene.tracy", folder / "scene-slow.self.csv")
    update = named(result["zones"])["Update"]
    assert (update["ref_mean_ns"], update["new_mean_ns"]) == approx((22_427_263 / 200, 23_269_089 / 200))
    assert "has self times" in compare(folder / "scene.csv", folder / "scene.self.csv")["warnings"][0]
    compare(folder / "scene.csv", folder / "scene-slow.self.csv", "--gate-on", "Update", status=3)
    assert "cannot be worked out" in compare("--self", folder / "scene.csv", folder / "scene.csv")["warnings"][0]


def test_runs_are_the_samples_of_welchs_test():
    write_runs("ref", *(10 * math.exp(step) for step in (-0.02, -0.01, 0, 0.01, 0.02)))
    write_runs("new", *(11 * math.exp(step) for step in (-0.02, -0.01, 0, 0.01, 0.02)))
    result = compare("ref", "new")
    # A run's variance is 0.00025. Each side has a fifth of that from its runs, and all of it again for the machine's
    # drift. Student's t for 8 degrees of freedom is 2.306.
    interval = [110 * math.exp(side * 2.306 * math.sqrt(0.0006)) - 100 for side in (-1, 1)]
    frames = named(result["metrics"])["Frame time"]
    assert [frames["ref"], frames["new"], frames["change_pct"], *frames["ci_pct"]] == approx(
        [10, 11, 10, *interval], abs=1e-3
    )
    assert (result["format_version"], result["verdict"], result["indicative"]) == (1, "slower", False)
    assert [(side["name"], side["runs"]) for side in result["inputs"]] == [("ref", 5), ("new", 5)]
    assert (verdicts(result["metrics"])["FPS"], compare("new", "ref")["verdict"]) == ("slower", "faster")


def record_runs(*folders, work="hog", before=()):
    for number, (folder, length) in enumerate(folders):
        Path(folder).mkdir(exist_ok=True)
        profile([*before, *scripted(f"pbuffer repeat 20 [ {work} {length} swap ]")], "-o", f"{folder}/{number}")


def test_a_side_that_waited_for_a_cpu_does_not_make_the_other_faster():
    on_one_cpu = ["taskset", "-c", min(os.sched_getaffinity(0))]
    hogs = [start([*on_one_cpu, "sh", "-c", "while :; do :; done"]) for _ in range(4)]
    try:
        record_runs(*[("busy", 8000)] * 3, work="work", before=on_one_cpu)
    finally:
        for hog in hogs:
            hog.kill()
            finish(hog)
    record_runs(*[("quiet", 8000)] * 3, work="work")
    result = compare("busy", "quiet", "--gate", status=3)
    assert named(result["metrics"])["Frame time"]["change_pct"] < -50
    assert (result["verdict"], compare("quiet", "busy")["verdict"]) == ("inconclusive", "inconclusive")
    assert ("waited for a CPU" in result["conclusion"], "bench --against" in result["conclusion"]) == (True, True)


@pytest.mark.parametrize(
    ("means", "verdict", "status"),
    [
        (STEADY, "same", 0),
        ([mean * 1.01 for mean in STEADY], "same", 0),
        ([mean * 1.1 for mean in STEADY], "slower", 1),
        ([mean * 0.5 for mean in STEADY], "faster", 0),
        ((8, 13, 9, 12, 10), "inconclusive", 3),
    ],
)
def test_the_gate_asks_whether_a_slowdown_is_beyond_the_threshold(means, verdict, status):
    result = compare(write_runs("ref", *STEADY), write_runs("new", *means), "--gate", status=status)
    assert result["verdict"] == verdict
    assert ("would settle it" in result["conclusion"]) == (verdict == "inconclusive")
    assert compare("ref", "new", "--gate", "--threshold", "80%")["gate"]["result"] == "passed"


def test_a_zone_is_judged_by_its_time_a_frame():
    others = [zone_row(f"steady{number}", 5000) for number in range(3)]
    write_totals("ref.csv", zone_row("twice", 1000), zone_row("from nothing", 0), zone_row("small", 10), *others)
    longer = [zone_row(row[0], 5000, 3000) for row in others]
    write_totals(
        "new.csv",
        zone_row("twice", 1000, 6000),
        zone_row("from nothing", 900, 3000),
        zone_row("small", 800, 3000),
        *longer,
    )
    result = compare("ref.csv", "new.csv", "--top", "3")
    assert list(verdicts(result["zones"]).items())[2:] == [
        ("steady2", "inconclusive"),
        ("twice", "slower"),
        ("from nothing", "slower"),
        ("small", "slower"),
    ]
    twice = named(result["zones"])["twice"]
    assert (twice["change_pct"], twice["per_frame_change_pct"], twice["ref_ns_per_frame"]) == (0, 100, None)
    assert (
        named(compare("ref.csv", "new.csv", "--frame-marker", "steady0")["zones"])["twice"]["new_ns_per_frame"] == 2000
    )


def test_zones_that_are_called_more_are_not_taken_for_a_longer_run():
    for path, frame, calls in (("ref.csv", 10_000_000, 6000), ("new.csv", 12_000_000, 12000)):
        write_totals(path, zone_row("Frame", frame, 600), zone_row("draw", 2000, calls), zone_row("bind", 900, calls))
    result = compare("ref.csv", "new.csv", "--gate-on", "draw", status=3)
    assert [zone["per_frame_change_pct"] for zone in result["zones"]] == approx([20, 100, 100])
    assert "either 1 or 2 times as long as ref.csv" in result["warnings"][0]
    assert compare("ref.csv", "new.csv", "--gate-on", "draw", "--frame-marker", "Frame", status=1)["warnings"] == []


def test_the_gate_says_why_a_small_part_may_grow_more():
    for name in ("ref", "new"):
        for run in range(2):
            Path(name).mkdir(exist_ok=True)
            rows = f"a,0x1,10,{0.1 + run / 1000}\n" * 20
            Path(f"{name}/{run}.csv").write_text("Application,SwapChainAddress,FrameTime,CPUBusy\n" + rows)
    assert "where 24.9% is allowed for so small a part of the frame" in compare("ref", "new", "--gate")["gate"]["why"]


def test_isaac_sims_gpu_time_stands_in_where_frametap_has_none():
    for name, factor in (("ref", 1), ("new", 2)):
        record(name, app("play repeat 9 swap 1"))
        Path(f"{name}.log").write_text(Results([10] * 120, gpu=[factor] * 120).report())
    result = compare("ref.ftap", "new.ftap", "--gate-on", "gpu", status=1)
    assert "GPU time (Isaac Sim) is 100.0% slower" in result["conclusion"]


def test_a_log_that_ends_in_a_crash_never_passes():
    Path("ref.log").write_text(Results([20] * 120).report())
    Path("new.log").write_text(Results([10] * 120).report() + "\nSegmentation fault (core dumped)\n")
    assert "Segmentation fault" in compare("ref.log", "new.log", "--gate-on", "frame", status=3)["gate"]["why"]


def test_a_report_that_cannot_be_read_hides_no_crash():
    write_frames("ref.csv", [20] * 100), write_frames("new.csv", [10] * 100)
    Path("new.log").write_text(Results([10] * 120).report().replace("1.25", "1.2?") + "\nAborted (core dumped)\n")
    result = compare("ref.csv", "new.csv", "--gate", status=3)
    assert ("'Aborted'" in result["gate"]["why"], "not a number" in result["warnings"][-1]) == (True, True)


def test_each_stream_is_judged_whichever_comes_first():
    def write(name, *streams):
        rows = "".join(f"a,{chain},{time}\n" * count for chain, time, count in streams)
        Path(name).write_text("Application,SwapChainAddress,FrameTime\n" + rows)
        return name

    ref = write("ref.csv", ("0x1", 10, 30), ("0x2", 5, 60))
    result = compare(ref, write("new.csv", ("0x7", 5, 60), ("0x9", 30, 10)), "--gate", status=1)
    values = {name: row["values"] for name, row in named(result["metrics"]).items()}
    assert [values[f"Frame time{rest}"] for rest in ("", " of stream 1", " of stream 2")] == [[5, 5], [5, 5], [10, 30]]
    assert "Frame time of stream 2 is 200.0% slower" in result["conclusion"]
    assert (
        "has no Frame time of stream"
        in compare(ref, write("one.csv", ("0x7", 5, 60)), "--gate", status=3)["gate"]["why"]
    )


def test_a_folder_of_two_programs_logs_is_refused():
    for program in ("vkcube", "glmark2"):
        write_frames(f"logs/{program}_2026-01-31_09-30-00.csv", [10] * 9)
    assert "several programs: glmark2, vkcube" in refusal("compare", "logs", "logs")


def test_the_top_zones_are_not_those_in_which_threads_idle():
    run = record("a", app("play repeat 5 [ draw 10 sleep 5000 ]"))
    table = frametap("compare", run, run).stdout.partition("Top zones")[2]
    assert table.index("glDrawArrays") < table.index("sleep")


def test_of_long_arguments_a_warning_shows_only_what_differs():
    same = "flush " * 30
    runs = [record(size, app(f"play {same} draw {size} {same}")) for size in ("1", "2")]
    assert "1.ftap has ... draw 1 flush ..., and 2.ftap has ... draw 2 flush ..." in frametap("compare", *runs).stderr


def test_zones_match_by_name_and_by_file_where_names_collide():
    def table(path, root, line, slow):
        rows = [
            zone_row("step", 1000, file=f"{root}/ai/main.cpp", line=line),
            zone_row("step", slow, file=f"{root}/io/main.cpp"),
        ]
        return write_totals(path, *rows, zone_row("moved", 700, file=f"{root}{line}.cpp", line=line))

    result = compare(table("ref.csv", "/home/a", 10, 2000), table("new.csv", "/ci/b/c", 25, 4000))
    assert [(zone["name"], zone["source"], zone["change_pct"]) for zone in result["zones"]] == [
        ("step", "/ci/b/c/io/main.cpp:1", 100),
        ("step", "/ci/b/c/ai/main.cpp:25", 0),
        ("moved", "/ci/b/c25.cpp:25", 0),
    ]
    assert result["added"] == result["removed"] == []


def test_start_up_does_not_count_against_a_shorter_run():
    def run(name, frames):
        return record(name, scripted(f"pbuffer context 1 compile 50000 repeat {frames} [ draw 100 swap ]"))

    zones = named(compare(run("long", 400), run("short", 100))["zones"])
    assert zones["glCompileShader"]["per_frame_change_pct"] == approx(0, abs=40)
    assert (zones["glDrawArrays"]["ref_calls"], zones["glDrawArrays"]["new_calls"]) == (400, 100)


def test_the_gate_sees_the_gpu_slow_down_behind_vsync():
    def run(name, microseconds):
        script = f"window context 1 repeat 40 [ push frame push shadows draw {microseconds} pop pop swap ]"
        return record(name, scripted(script), env=AT_60_HZ)

    result = compare(run("ref", 2000), run("new", 4000), "--gate", status=1)
    metrics = named(result["metrics"])
    assert (metrics["Frame time"]["change_pct"], metrics["GPU time"]["change_pct"]) == (
        approx(0, abs=15),
        approx(100, abs=5),
    )
    assert "GPU time is" in result["gate"]["why"]
    assert "shadows (GPU) (+" in result["conclusion"]
    assert "frame (GPU)" not in result["conclusion"]
    assert result["warnings"][0].startswith("the arguments differ: ref.ftap has ")


def test_the_gate_never_passes_on_a_crashed_empty_or_unreadable_run():
    good = record("good", app("play repeat 100 [ draw 1000 swap 1 ]"))
    record("crashed", app("play repeat 100 swap 1 exit 9"), status=9)
    record("empty", ["true"])
    Path("cut.ftap").write_bytes(Path(record("fast", app("play repeat 100 swap 1"))).read_bytes()[:-40])
    assert compare(good, "fast.ftap", "--gate-on", "frame time")["gate"]["result"] == "passed"
    for name, why in (("crashed", "ended with exit status 9"), ("empty", "has no frames"), ("cut", "is cut short")):
        for pair in ((good, f"{name}.ftap"), (f"{name}.ftap", "fast.ftap")):
            assert compare(*pair, "--gate-on", "frame time", status=3)["gate"]["why"].endswith(why)
    Path("junk.ftap").write_text("junk")
    assert "junk.ftap is not" in refusal("compare", "--gate", good, "junk.ftap")
    assert "has no CPU time" in compare(good, write_frames("log.csv", [0.1] * 100), "--gate", status=3)["gate"]["why"]


def test_the_gate_takes_zones_with_commas_and_misses_none():
    write_totals("ref.csv", zone_row("load, parse", 1000), zone_row("draw", 1000), zone_row("blur", 1000))
    write_totals("new.csv", zone_row("load, parse", 500), zone_row("draw", 2000))
    for names, status in (("load, parse", 0), ("load, parse,draw", 1), ("blur", 3), ("load, parse,darw", 3)):
        compare("ref.csv", "new.csv", "--gate-on", names, status=status)
    assert "--gate-on" in compare("ref.csv", "new.csv", "--gate", status=3)["gate"]["why"]
    assert "no zones" in refusal("compare", "ref.csv", write_totals("none.csv"))


def test_different_kinds_compare_on_what_they_share():
    Path("isaac.log").write_text(Results([10, 30] * 60).report())
    result = compare("isaac.log", write_frames("hud.csv", [20, 60] * 60))
    assert {name: row["change_pct"] for name, row in named(result["metrics"]).items()} == {
        "Frame time": 100,
        "Min frame time": 100,
        "Max frame time": 100,
        "FPS": -50,
    }
    assert [warning.partition(":")[0] for warning in result["warnings"]] == [
        "the devices differ",
        "the measuring tools differ",
    ]
    assert "share no metric and no zone" in refusal("compare", "hud.csv", write_totals("zones.csv", zone_row("a", 10)))
    capture = record("run", app("play repeat 10 [ draw 100 swap 1 ]"))
    frametap("export", "-t", "tracy-csv", "-o", "run.csv", capture)
    result = compare(capture, "run.csv")
    assert (named(result["zones"])["glDrawArrays"]["change_pct"], result["added"], result["removed"]) == (0, [], [])


def test_a_changed_driver_or_display_is_a_warning():
    old, new = write_frames("a.csv", [10] * 9), write_frames("b.csv", [10] * 9, driver="2.0")
    assert compare(old, new)["warnings"] == ["the drivers differ: a.csv has 1.0, and b.csv has 2.0."]
    pair = [record(name, app("play repeat 9 swap 1"), "-e", f"WAYLAND_DISPLAY={name}") for name in "ab"]
    assert "the displays differ" in frametap("compare", *pair).stderr


def test_files_with_one_stem_are_one_run_and_a_mixed_folder_is_refused():
    for second in (1, 2):
        stem = f"runs/benchmark_camera_20260131_09300{second}"
        write_totals(f"{stem}.csv", zone_row("App Update", 1000, 120))
        Path(f"{stem}.log").write_text(Results([10, 30] * 60).report())
        Path(f"{stem}_kit.log").write_text("started\n")
    Path("runs/notes.txt").write_text("Monday")
    result = compare("runs", "runs")
    assert (result["inputs"][0]["runs"], result["warnings"]) == (2, ["in runs, these are not read: notes.txt."])
    assert (named(result["metrics"])["Real time factor"]["new"], result["zones"][0]["new_ns_per_frame"]) == (0.8, 1000)
    shutil.copy(f"{stem}.csv", "runs/benchmark_lidar_20260131_093000.csv")
    assert "mixes the runs of several benchmarks: camera, lidar" in refusal("compare", "runs", "runs")


def test_three_inputs_have_a_column_each_and_two_verdicts():
    folders = [
        write_runs(name, *(mean * factor for mean in STEADY)) for name, factor in (("v0", 1), ("v1", 0.5), ("v2", 0.8))
    ]
    result = compare(*folders)
    assert (result["verdict"], result["previous"]["name"], result["previous"]["verdict"]) == ("faster", "v1", "slower")
    assert named(result["metrics"])["Frame time"]["values"] == approx([10, 5, 8], abs=0.01)
    lines = frametap("compare", "-f", "markdown", *folders).stdout.splitlines()
    assert "| Metric | v0 | v1 | v2 | vs ref | 95% interval | Verdict | vs previous | 95% interval | Verdict |" in lines
    assert lines[3].startswith("Frame time is 20.0% faster than in v0")


def test_a_zones_name_stays_text():
    name = "=a|b <img src=x> *c* \x1b[2J"
    write_totals("ref.csv", zone_row(name, 1000)), write_totals("new.csv", zone_row(name, 2000))
    printed = {
        form: frametap("compare", "-f", form, "ref.csv", "new.csv").stdout for form in ("column", "markdown", "csv")
    }
    assert printed["column"].count("\\x1b[2J") == printed["markdown"].count(r"=a\|b \<img src=x\> \*c\* \\x1b\[2J") == 3
    assert "\x1b" not in printed["column"] + printed["markdown"]
    row = next(csv.DictReader(printed["csv"].splitlines()))
    assert (row["Name"], row["Change (%)"], row["Verdict"]) == ("'" + name, "100.00", "slower")
    assert compare("ref.csv", "new.csv")["zones"][0]["name"] == name


@pytest.mark.parametrize("command", ["compare -f csv a.csv", "stats -f tsv", "export -t tracy-csv -o -", "stats"])
def test_a_zones_name_does_not_drive_the_terminal(command):
    Path("a.csv").write_text("name,ns_since_start,exec_time_ns\na\x1b[2J\u202e,1,1000\n")
    ours, theirs = pty.openpty()
    assert frametap(*command.split(), "a.csv", stdout=theirs).returncode == 0
    shown = b""
    os.write(theirs, b"\0")
    while not shown.endswith(b"\0"):
        shown += os.read(ours, 4096)
    assert rb"a\x1b[2J\u202e" in shown


def test_markdown_makes_no_link_of_a_name():
    write_totals("a.csv", zone_row("GET https://a.example www.a.example", 1000))
    assert r"GET https\://a.example www\.a.example" in frametap("compare", "-f", "markdown", "a.csv", "a.csv").stdout


def test_names_match_without_their_addresses_and_counters_but_keep_other_numbers():
    def rows(address, first_frame):
        cameras = [zone_row(f"Camera {number}", 1000) for number in range(12)]
        tiles = [zone_row(f"Tile 0 of frame {first_frame + number}", 1000, calls=1) for number in range(30)]
        return [zone_row(f"Stage {address}", 1000), zone_row("Format 0x8058", 1000), *cameras, *tiles]

    result = compare(write_totals("a.csv", *rows("0x7f3a10c0", 100)), write_totals("b.csv", *rows("0x55D0E2A8", 700)))
    expected = {"Stage 0x*": 1000, "Format 0x8058": 1000, "Tile * of frame *": 30}
    expected.update({f"Camera {number}": 1000 for number in range(12)})
    assert {zone["name"]: zone["new_calls"] for zone in result["zones"]} == expected
    assert result["added"] + result["removed"] == []
