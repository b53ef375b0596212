"""`frametap bench` and `frametap history`, on an app whose speed each test sets."""

import json
import os
import pty
import re
import shlex
import shutil
import signal
import statistics
from pathlib import Path

import pytest
from pytest import approx

from comparing import as_json, compare, named, refusal
from harness import (
    APPS,
    FRAMETAP,
    ROOT,
    finish,
    frametap,
    is_running,
    query,
    refused,
    report,
    run,
    start,
    summary,
    wait_until,
)
from isaac_outputs import Results

RESULTS = Path("frametap-results")
# Its frames take $SLEEP microseconds. It notes each launch, and what it was given.
APP = f"""#!/bin/sh
echo "${{SLEEP:=1000}}" >> launches
for word; do echo "argument $word"; done
exec {APPS}/render_scripted pbuffer context 1 compile 20000 \\
  repeat ${{FRAMES:-9999}} [ draw 100 flush sleep $SLEEP swap ]
"""
CONFIG = """
[defaults]
num_frames = 100

[benchmarks.cube]
command = ["./app"]

[benchmarks.slow]
command = "./app"
env = { SLEEP = 3000 }
"""


@pytest.fixture(autouse=True)
def _project(_clean_place):
    Path("app").write_text(APP)
    Path("app").chmod(0o755)
    Path("frametap.toml").write_text(CONFIG)


def configure(text):
    Path("frametap.toml").write_text(CONFIG + text)


def bench(*arguments, status=0, **options):
    result = frametap("bench", *arguments, **options)
    assert result.returncode == status, result.stderr
    return result


def history(*columns, name="cube"):
    return [tuple(row[column] for column in columns) for row in as_json("history", name)]


def only(pattern):
    (path,) = RESULTS.glob(pattern)
    return path


def test_one_command_leaves_the_capture_the_log_and_the_exports():
    configure('[benchmarks.bare]\ncommand = ["./app"]\ngpu = "none"')
    printed = bench("bare", "--csv", "--csv-sep", ";", "--tracy", "--", "--level", "a b", "--", "")
    assert sorted(re.sub(r"\d{8}_\d{6}", "TIME", path.name) for path in RESULTS.glob("*.*")) == [
        f"benchmark_bare_TIME.{kind}" for kind in ("csv", "ftap", "log", "tracy")
    ]
    log = only("*.log").read_text()
    assert log.splitlines()[:4] == ["argument --level", "argument a b", "argument --", "argument "]
    assert re.search(r"Frame summary of 100 frames.*Max frame time.*FPS.*\n GPU time \(ms\) +0\.1", log, flags=re.S)
    assert only("*.csv").read_text().startswith("name;src_file;")
    assert "glCompileShader" not in only("*.csv").read_text()
    assert "Frame time (ms)" in printed.stdout
    assert "argument" not in printed.stdout + printed.stderr


def test_loading_is_recorded_only_when_asked_for():
    configure('[benchmarks.late]\ncommand = ["./app"]\nskip_frames = 30')
    bench("late", "--output-name", "100%")
    bench("late", "--output-name", "100%", "--capture-loading")
    assert [report("frame_trace", path=RESULTS / name)[0]["Frame"] for name in ("100%.ftap", "100%_2.ftap")] == [31, 1]


def test_each_iteration_is_compared_with_the_reference_and_the_one_before():
    run(["git", "init", "-q"]), run(["git", "add", "app"])
    run(["git", "-c", "user.name=a", "-c", "user.email=a@localhost", "commit", "-qm", "Start"])
    commit = run(["git", "rev-parse", "HEAD"]).stdout.strip()
    bench("cube", "--note", "first")
    Path("app").write_text(APP + "# changed\n")
    bench("cube", "--note", "=slow", env={"SLEEP": "12000"})
    Path("below").mkdir()
    third = as_json("bench", "cube", env={"SLEEP": "5000"}, cwd="below")
    assert [side["name"] for side in third["inputs"]] == ["cube@1", "cube@2", "cube@3"]
    assert "usleep" in third["conclusion"]
    assert compare("cube@ref", "cube@2", "cube@last")["metrics"] == third["metrics"]
    for capture in RESULTS.glob("*.ftap"):
        capture.unlink()
    assert history("Iteration", "Commit", "Note", "Reference", "Verdict", "Verdict vs Previous") == [
        (1, commit, "first", None, "baseline", None),
        (2, commit + "-dirty", "=slow", "cube@1", "slower", "slower"),
        (3, commit + "-dirty", "", "cube@1", "slower", "faster"),
    ]
    assert "are gone" in compare("cube@1", "cube@2")["warnings"][-1]
    assert "mixes 3 iterations" in refusal("compare", RESULTS, "cube@1")
    assert "up to 3" in refusal("compare", "cube@1", "cube@4")
    assert "Did you mean cube?" in refusal("history", "cbue")


def test_a_history_shows_the_typical_run_however_its_record_is_laid_out():
    bench("cube", "--runs", "3")
    path = RESULTS / "history/cube/1.json"
    text = path.read_text()
    times = [named(each["metrics"])["Frame time"]["value"] for each in json.loads(text)["runs"]]
    for form in (text, json.dumps(json.loads(text), sort_keys=True)):
        path.write_text(form)
        assert history("Runs", "Frame Time (ms)") == [(3, approx(statistics.geometric_mean(times), abs=1e-3))]
    path.write_text(text[:100])
    assert "not valid JSON" in refusal("history", "cube")


def test_changed_arguments_start_a_new_baseline():
    bench("cube")
    assert "the arguments changed, so cube@2 starts a new baseline" in bench("cube", "--", "--big").stderr
    bench("cube", "--baseline", "--", "--big")
    bench("cube", "--", "--big")
    assert "changed back to those of cube@1" in bench("cube").stderr
    assert history("Reference") == [(None,), (None,), ("cube@2",), ("cube@3",), ("cube@1",)]
    assert compare("cube@ref", "cube@last")["inputs"][0]["name"] == "cube@1"
    assert (
        "cube@2 starts a new baseline, since the arguments changed to ./app --big" in frametap("history", "cube").stdout
    )


def test_against_runs_pairs_in_random_order_and_the_gate_fails_the_slow_one():
    result = as_json("bench", "slow", "--against", "cube", "--gate", "--num-frames", "20", "--runs", "24", status=1)
    launches = Path("launches").read_text().split()
    assert set(zip(launches[::2], launches[1::2])) == {("1000", "3000"), ("3000", "1000")}
    assert (len(launches), result["paired"], result["verdict"], result["warnings"]) == (48, True, "slower", [])
    assert compare("cube@1", "slow@1")["paired"]
    assert "mixes several benchmarks: cube, slow" in refusal("compare", RESULTS, RESULTS)


def test_an_undecided_gate_looks_less_and_less_often_up_to_20_runs():
    bench("cube", "--num-frames", "10", "--runs", "2")
    # Two stored runs that differ this much decide nothing.
    record = json.loads((RESULTS / "history/cube/1.json").read_text())
    for each, value in zip(record["runs"], (0.01, 100)):
        named(each["metrics"])["Frame time"]["value"] = value
    (RESULTS / "history/cube/1.json").write_text(json.dumps(record))
    said = bench("cube", "--num-frames", "10", "--gate-on", "frame", status=3).stderr
    assert re.findall(r"undecided after (\d+) runs", said) == ["5", "7", "10", "14", "20"]


def test_a_gate_needs_a_comparable_reference():
    quick = ("--num-frames", "20", "--gate-on", "frame")
    assert "no reference yet" in bench("cube", *quick, "--output-dir", "main", status=3, env={"SLEEP": "5000"}).stdout
    passed = as_json("bench", "cube", *quick, "--reference", "main")
    assert (passed["gate"]["result"], passed["inputs"][1]["runs"]) == ("passed", 5)
    assert "other arguments" in bench("cube", *quick, "--reference", "main/cube@1", "--", "-x", status=3).stdout
    assert "cannot open nowhere" in refusal("bench", "cube", "--reference", "nowhere")


@pytest.mark.parametrize(
    ("command", "why"),
    [
        (f'["sh", "-c", "{APPS}/play repeat 50 swap 1; echo out of luck; kill -SEGV $$"]', "signal 11.*out of luck"),
        (f'["sh", "-c", "{APPS}/play repeat 50 swap 1; ./crash; true"]', "'Segmentation fault' in line 1"),
        (f'["bash", "-c", "{APPS}/play repeat 50 swap 1; ./crash; true"]', "'Segmentation fault' in line 1"),
        ('["true"]', "no frames"),
        ('["./nothing"]', "could not be run.*nothing"),
        ('["sh", "-c", "trap \'\' TERM; echo $$ > pid; exec sleep 999"]\ntimeout = 0.3', "still running after 0.3 s"),
    ],
    ids=["crash", "hidden by sh", "hidden by bash", "empty", "missing", "hung"],
)
def test_a_failed_run_is_kept_but_never_a_reference(command, why):
    configure(f"[benchmarks.bad]\ncommand = {command}")
    Path("crash").write_text("#!/bin/sh\nulimit -c 0; kill -SEGV $$\n")
    Path("crash").chmod(0o755)
    result = bench("bad", "--gate", "-f", "json", status=3)
    assert json.loads(result.stdout)["gate"]["result"] == "not measured"
    assert re.search(why, result.stderr, flags=re.S)
    assert history("Runs", "Verdict", "Frame Time (ms)", name="bad") == [(1, "failed", None)]
    assert "has no iteration bad@ref" in refusal("compare", "bad@ref", "bad@1")
    assert not Path("pid").exists() or not is_running(int(Path("pid").read_text()))


def test_a_gate_does_not_pass_on_an_app_that_ended_sooner_than_it_does():
    gate = ("--gate-on", "frame", "--threshold", "1000")
    bench("cube", "--runs", "5", env={"FRAMES": "80"})
    assert as_json("bench", "cube", *gate, env={"FRAMES": "80"})["gate"]["result"] == "passed"
    why = as_json("bench", "cube", *gate, env={"FRAMES": "40"}, status=3)["gate"]["why"]
    assert "ended after 39 frames, where another run has 79" in why
    for capture in RESULTS.glob("*.ftap"):
        capture.unlink()
    assert compare("cube@3", "cube@1", *gate, status=3)["gate"]["why"] == why


def test_an_app_that_hangs_as_it_exits_still_leaves_its_table():
    configure('[benchmarks.stuck]\ncommand = ["sh", "-c", "FRAMES=20 ./app; exec sleep 999"]\ntimeout = 2')
    bench("stuck", "--csv", status=3)
    assert "glDrawArrays" in only("*.csv").read_text()


def test_a_report_does_not_hide_a_capture_with_nothing_in_it():
    Path("report").write_text(Results([10, 30] * 60).report())
    configure('[benchmarks.blind]\ncommand = "cat report"\nframe_marker = "App Update"')
    assert "Nor did it reach the frame marker 'App Update'" in bench("blind", status=3).stderr


def test_runs_of_no_iteration_are_named():
    bench("cube")
    shutil.copy(only("*.ftap"), RESULTS / "stray.ftap")
    assert compare(RESULTS, RESULTS)["warnings"][0].endswith("belong to no iteration, and are not read: stray.")


def test_an_interrupted_bench_ends_its_app_and_adds_no_iteration():
    configure('[benchmarks.long]\ncommand = ["sh", "-c", "echo $$ > draft; mv draft pid; exec sleep 999"]')
    process = start([FRAMETAP, "bench", "long"])
    wait_until(Path("pid").exists)
    process.send_signal(signal.SIGTERM)
    assert finish(process).returncode == -signal.SIGTERM
    assert not is_running(int(Path("pid").read_text()))
    assert "has no results" in refusal("history", "long")


def test_benchmarks_may_run_into_one_folder_at_once():
    processes = [start([FRAMETAP, "bench", name, "--num-frames", "20"]) for name in ("cube", "slow") * 3]
    assert [finish(process).returncode for process in processes] == [0] * 6
    assert history("Iteration", "Reference") == [(1, None), (2, "cube@1"), (3, "cube@1")]
    assert [summary(path=path)["Frames"] for path in RESULTS.glob("*.ftap")] == [20] * 6


def test_discovered_scripts_get_what_the_user_left_out():
    Path("tasks [1]").mkdir()
    for name in ("camera", "lidar"):
        Path(f"tasks [1]/benchmark_{name}.sh").write_text('echo "$@" "$WHERE" > seen; FRAMES=101 exec ../app')
    configure("""
[[discover]]
scripts = "tasks [1]/benchmark_*.sh"
command = ["sh", "{script}"]
cwd = "tasks [1]"
required_args = ["--gpu-frametime", "--mode=fast", "--size", "2"]
frames_arg = "--num-frames"
env = { WHERE = "${NOT_SET}:{cwd}/lib:${GIVEN}" }
""")

    def seen(*arguments):
        said = bench("--benchmark", "camera", *arguments, env={"GIVEN": "a,B=c"}).stderr
        given, _, where = Path("tasks [1]/seen").read_text().strip().partition(" /")
        assert "/" + where == f"{Path.cwd()}/tasks [1]/lib:a,B=c"
        return given, "too few" in said, "arguments changed" in said

    assert seen() == ("--gpu-frametime --mode=fast --size 2 --num-frames 100", False, False)
    assert seen("--", "--num-frames=100", "--gpu-frametime") == (
        "--mode=fast --size 2 --num-frames=100 --gpu-frametime",
        False,
        False,
    )
    assert seen("--", "--size", "3", "--mode=x", "--num-frames", "10") == (
        "--gpu-frametime --size 3 --mode=x --num-frames 10",
        True,
        True,
    )
    assert "a,B=c" not in "".join(path.read_text() for path in RESULTS.rglob("*.json"))
    assert [row["Name"] for row in as_json("bench", "--list")] == ["camera", "cube", "lidar", "slow"]
    assert "Did you mean camera?" in refusal("bench", "camrea")


def test_few_frames_are_a_warning_wherever_they_come_from():
    assert "10 frames are too few" in bench("cube", "--num-frames", "10").stderr
    assert "10 frames are too few" in bench("cube", "--", "--num-frames", "10").stderr
    assert "only 29 frames were recorded" in bench("cube", env={"FRAMES": "30"}).stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_reads_the_same_however_it_was_saved(encoding):
    clean = as_json("bench", "--list")
    Path("frametap.toml").write_bytes(CONFIG.replace("\n", "\r\n").replace("num_frames", "Num-Frames").encode(encoding))
    assert as_json("bench", "--list") == clean


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("num_frmes = 3", "line 11: there is no key 'num_frmes'. Did you mean num_frames?"),
        ("runs = 0", "line 11: runs: '0' is not a whole number of 1 or more"),
        ("runs = ", "line 11: "),
        ('gpu = "all"', "benchmark slow: --gpu: 'all' is not frame"),
        ('cwd = "nowhere"', "nowhere, which is not a folder"),
        ("[benchmark.x]", "Did you mean benchmarks?"),
        ("[benchmarks.x]", "line 11: the benchmark x needs a command"),
        ('[benchmarks."../x"]', "cannot be a benchmark's name"),
        ("[benchmarks.isaacsim.sensors.rtx]", "needs quotes"),
        ('[[discover]]\nscripts = "a.py"', "one * for the name"),
    ],
)
def test_a_bad_config_is_refused_before_anything_runs(text, message):
    configure(text)
    assert message in refusal("bench", "slow")
    assert not RESULTS.exists()


def test_progress_is_shown_on_a_terminal_alone():
    ours, theirs = pty.openpty()
    bench("cube", "--num-frames", "1000", stderr=theirs, env={"TERM": "xterm"})
    assert re.search(rb"\rcube: \d s, \d+ frames", os.read(ours, 65536))
    assert "\r" not in bench("cube").stderr


def test_a_results_folder_of_version_1_opens_and_a_newer_record_is_named():
    shutil.copytree(ROOT / "tests/golden/results-1", RESULTS)
    assert history("Iteration", "Runs", "Frame Time (ms)", "Verdict") == [(1, 2, 10, "baseline"), (2, 1, 20, "slower")]
    assert named(compare("cube@ref", "cube@2")["metrics"])["Frame time"]["change_pct"] == approx(100)
    (RESULTS / "history/cube/3.json").write_text('{"format_version": 2}')
    assert "3.json has format version 2" in frametap("history", "cube").stderr
    assert (
        "may be the reference" in bench("cube", "--gate", "--num-frames", "10", "--skip-frames", "2", status=3).stdout
    )
    assert history("Iteration")[-1] == (4,)


def test_so_does_one_with_its_captures_and_logs():
    """Two runs and then one, each of twelve frames with 1 ms of shadows on the scripted GPU."""
    shutil.copytree(ROOT / "tests/golden/results-1-whole", RESULTS)
    rows = as_json("history", "scene")
    assert [(row["Runs"], row["Note"]) for row in rows] == [(2, "before"), (1, "again")]
    compared = compare("scene@ref", "scene@last")
    gpu_time = named(compared["metrics"])["GPU time"]
    assert (gpu_time["ref"], gpu_time["new"]) == approx((1, 1), rel=0.001)
    draws = named(compared["zones"])["glDrawArrays"]
    assert (draws["ref_calls"], draws["new_calls"]) == (12, 12)


def test_an_iteration_stands_for_its_typical_run_wherever_a_file_is_read():
    shutil.copytree(ROOT / "tests/golden/results-1-whole", RESULTS)
    files = sorted(RESULTS.glob("*.ftap"))
    quicker = max(files[:2], key=lambda path: summary(path=path)["FPS"])
    assert report("frame_trace", path="scene@1") == report("frame_trace", path=quicker)
    assert f"scene@1 has 2 runs. This is the one with the median frame time, {quicker}" in " ".join(
        frametap("stats", "scene@1").stderr.split()
    )
    assert query("select * from frames", path="scene@last") == query("select * from frames", path=files[2])
    assert frametap("export", "-t", "chrome", f"{RESULTS}/scene@2").returncode == 0
    assert files[2].with_suffix(".json").exists()
    assert "no iteration scene@3" in refused("stats", "scene@3")


def test_brackets_and_dots_in_strings_and_comments_are_not_nesting():
    deep = "[{." * 40
    strings = [f'"{deep}\\"{deep}"', f"'{deep}\\'", f'"""\n{deep}"\n{deep}""""', f"'''{deep}\n'{deep}'''"]
    configure(f"# {deep}\n[benchmarks.'x.y']\ncommand = [{', '.join(strings)}, 1.5, 7, true] # {deep}\n")
    command = next(row["Command"] for row in as_json("bench", "--list") if row["Name"] == "x.y")
    assert shlex.split(command)[:2] + shlex.split(command)[4:] == [f'{deep}"{deep}', deep + "\\", "1.5", "7", "true"]
