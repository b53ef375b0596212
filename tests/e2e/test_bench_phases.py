"""`frametap bench` on apps that print where their phases and their measurement end, or that leave processes behind."""

import csv
import os
import signal
from pathlib import Path

import pytest
from pytest import approx

from comparing import as_json, named, refusal
from harness import APPS, AT_60_HZ, counts, frametap, is_running, query, report, summary, write_program

RESULTS = Path("frametap-results")
PHASES = "phase_start = 'begin (.*)'\nphase_ready = '^ready'\nphase_end = '^end'\nstop_on_output = 'all done'\n"


def say(text):
    """The pause lets a busy machine read the line before the next frame."""
    return f"print '{text}' sleep 80000"


def frames(count, microseconds=100):
    return f"repeat {count} [ draw {microseconds} swap 1 ]"


def phase(name, count, microseconds=100):
    return f"{frames(3)} {say('begin ' + name)} {frames(count, microseconds)} {say('end')}"


def configure(script, keys=PHASES):
    write_program("app", f"{APPS}/play {script}")
    Path("frametap.toml").write_text(f'[defaults]\n{keys}\n[benchmarks.app]\ncommand = "./app"\n')


def bench(*arguments, status=0, **options):
    result = frametap("bench", "app", "--output-name", "run", *arguments, **options)
    assert result.returncode == status, result.stderr
    result.stderr = " ".join(result.stderr.split())
    return result


def frame_numbers(name):
    return [row["Frame"] for row in report("frame_trace", path=RESULTS / name)]


def test_each_phase_has_its_own_files_and_history():
    configure(
        f"{phase('a', 5)} {phase('b/c', 4)} {phase('a', 2)} {say('all done')} {frames(9)}", PHASES + "export = 'chrome'"
    )
    bench("--csv")
    stems = ["run.a", "run.a_2", "run.b_c"]
    assert sorted(path.name for path in RESULTS.iterdir() if path.is_file()) == sorted(
        f"{stem}.{kind}" for stem in stems for kind in ("csv", "ftap", "json", "log")
    )
    assert frame_numbers("run.a.ftap") == [4, 5, 6, 7, 8]
    assert frame_numbers("run.b_c.ftap") == [12, 13, 14, 15]
    assert counts(path=RESULTS / "run.a_2.ftap") == {"glDrawArrays": 2, "eglSwapBuffers": 2}
    assert summary(path="app.b_c@1")["Phase"] == "b_c"
    assert "Frame summary of 4 frames" in (RESULTS / "run.b_c.log").read_text()
    assert "which may be its phases: app.a, app.a_2, app.b_c" in refusal("history", "app")


def test_frames_are_skipped_and_counted_from_the_ready_line_of_each_phase():
    configure(f"{say('begin a')} {frames(4)} {say('ready')} {frames(9)} {say('begin b')} {frames(9)} {say('all done')}")
    bench("--skip-frames", "2", "--num-frames", "3")
    assert frame_numbers("run.a.ftap") == [7, 8, 9]
    assert frame_numbers("run.b.ftap") == [16, 17, 18]


def test_a_phase_keeps_its_gpu_times_display_times_thread_states_and_memory():
    configure("")
    renderer = f"{APPS}/render_scripted window repeat 60 [ draw 2000 swap ]"
    write_program("app", f"echo begin a; sleep 0.1; {renderer}; echo all done")
    bench("--skip-frames", "20", "--num-frames", "20", env=AT_60_HZ)
    path = RESULTS / "run.ftap"
    rows = report("frame_trace", path=path)
    assert [row["Frame"] for row in rows] == list(range(21, 41))
    assert [row["GPU Time (ms)"] for row in rows[1:]] == approx([2] * 19, rel=0.01)
    assert query("select count(displayed_ns) from frames", path=path) == [(20,)]
    ((states,),) = query("select max(t) from (select sum(duration_ns) t from thread_states group by tid)", path=path)
    assert states / 1e9 == approx(summary(path=path)["Duration (s)"], abs=0.002)
    assert report("mem_sum", "--match", "Resident", path=path)[0]["Current (B)"] > 0


def test_one_slower_phase_fails_the_gate():
    configure(f"{phase('steady', 20, 1000)} {phase('changed', 20, '$DRAW')} print 'all done'")
    flags = ("--num-frames", "20", "--threshold", "200")
    bench("--runs", "5", "--output-dir", "main", *flags, env={"DRAW": "500"})
    result = as_json(
        "bench", "app", "--gate-on", "frame", "--reference", "main", *flags, env={"DRAW": "20000"}, status=1
    )
    assert result["gate"]["why"].startswith("in changed, Frame time is")
    # The gate stops as soon as one phase has failed.
    assert result["phases"]["steady"]["gate"]["result"] in ("passed", "undecided")
    table = bench("--reference", "main/app@1", "-f", "csv", *flags, env={"DRAW": "500"}).stdout
    rows = [row for row in csv.DictReader(table.splitlines()) if row["Name"] == "Frame time"]
    assert {(row["Phase"], row["Against"]) for row in rows} >= {
        ("steady", "main/app.steady@1"),
        ("changed", "main/app.changed@1"),
    }
    one_file = "main/run.steady.ftap"
    assert "has no runs of the phase changed" in refusal("bench", "app", "--reference", one_file, env={"DRAW": "1"})


def test_against_pairs_the_phases_by_their_names():
    configure(f"{phase('a', 5)} {phase('b', 5)} print 'all done'", PHASES + "[benchmarks.old]\ncommand = './app'")
    phases = as_json("bench", "app", "--against", "old", "--runs", "2")["phases"]
    assert [side["name"] for side in phases["b"]["inputs"]] == ["old.b@1", "app.b@1"]
    assert phases["b"]["paired"]


def test_a_phase_that_the_last_iteration_had_is_missed():
    configure(f"{phase('a', 5)} {phase('b', 5)} {phase('c', 5)}")
    bench()
    assert "no such phase" not in bench().stderr
    configure(f"{phase('a', 5)} {phase('c', 5)}")
    assert "the reference has the phase b, but this run has no such phase" in bench().stderr


def test_a_run_with_other_phases_than_the_first_fails():
    configure(f'{phase("a", 5)} print "begin $(ls seen 2>/dev/null)" sleep 80000 {frames(5)}; touch seen')
    assert (
        "it measured the phases a, seen, where the first run measured a, phase" in bench("--runs", "2", status=3).stderr
    )
    assert as_json("history", "app.a")[0]["Verdict"] == "failed"


@pytest.mark.parametrize(
    ("script", "why"),
    [
        (f"{frames(9)} print 'all done'", "printed no line that matches phase_start, 'begin (.*)'"),
        (f"{phase('a', 1)} print 'all done'", "no phase (a) has the two frames"),
        ("repeat 101 [ print 'begin a' print end ]", "more than 100 phases"),
        (f"{phase('a', 9)} exit 4", "ended with exit status 4"),
        (f"{phase('a', 9)} raise 11; echo all done", "'Segmentation fault' in line"),
    ],
    ids=["no phase", "no frames", "too many", "early exit", "hidden crash"],
)
def test_a_run_that_did_not_measure_its_phases_fails(script, why):
    configure(script)
    assert why in bench(status=3).stderr
    assert as_json("history", "app")[0]["Verdict"] == "failed"


@pytest.mark.parametrize(
    ("ending", "keys", "warning"),
    [
        ("ignore 15 sleep 900000000", "shutdown_timeout = 0.5", "was ended when --shutdown-timeout was over"),
        ("sleep 900000000", "timeout = 3", "was ended when --timeout was over"),
        ("raise 11", "", "and then ended with exit status 139"),
    ],
    ids=["hang", "time limit", "crash"],
)
def test_after_the_stop_text_a_hang_or_a_crash_is_only_a_warning(ending, keys, warning):
    configure(
        f"{frames(20)} {say('all done')} {frames(3)} print report {ending}", f"stop_on_output = 'all done'\n{keys}"
    )
    assert warning in bench("--num-frames", "0").stderr
    assert frame_numbers("run.ftap") == list(range(1, 21))
    assert "report\n" in (RESULTS / "run.log").read_text()
    assert as_json("compare", "app@1", "app@1")["warnings"] == []


def test_a_stop_text_that_never_comes_is_a_warning():
    configure(frames(20), "stop_on_output = 'all done'")
    assert "did not print 'all done'" in bench().stderr


@pytest.mark.parametrize(("ending", "status"), [(frames(20), 0), ("exit 1", 3)], ids=["measured", "failed"])
def test_a_daemon_is_left_running_and_not_waited_for(ending, status):
    configure("", "")
    write_program("app", f"sleep 200 & echo $! > daemon; {APPS}/play {ending}")
    bench(status=status)
    daemon = int(Path("daemon").read_text())
    assert is_running(daemon)
    os.kill(daemon, signal.SIGKILL)


def test_an_app_that_its_launcher_leaves_behind_is_waited_for():
    configure(f"sleep 2000000 {frames(5)} sleep 2000000 {frames(5)} &", "num_frames = 0")
    assert as_json("bench", "app")["inputs"][0]["frames"] == 10


def test_a_variable_may_have_a_default():
    configure("", 'env = { A = "${UNSET:-{cwd}/x}:${EMPTY:-b}:${GIVEN:-c}:${UNSET:-}" }')
    write_program("app", f'echo "$A" > seen; {APPS}/play {frames(5)}')
    assert "Frame time" in named(as_json("bench", "app", env={"EMPTY": "", "GIVEN": "mine"})["metrics"])
    assert Path("seen").read_text() == f"{Path.cwd()}/x:b:mine\n"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("phase_start = 'a('", "line 2: phase_start: 'a(' is not a regular expression"),
        ("phase_start = '(a)(b)'", "has several groups"),
        ("phase_end = 'a'", "but no phase_start"),
        ("phase_start = 'a'\nstart_on_output = 'b'", "phase_start and start_on_output, which both say when to begin"),
        ("shutdown_timeout = 'soon'", "line 2: shutdown_timeout:"),
        ("env = { A = '${B:-${C}}' }", "a default cannot hold another variable"),
    ],
)
def test_bad_settings_are_refused_before_anything_runs(keys, message):
    configure(frames(5), keys)
    assert message in refusal("bench", "app")
    assert not RESULTS.exists()


@pytest.mark.parametrize(
    "reference", [[], ["--output-dir", "pr", "--reference", f"{RESULTS}/app@ref"], ["--against", "whole"]]
)
def test_no_gate_passes_a_run_that_lacks_a_phase(reference):
    configure(f"{phase('a', 4)} {phase('b', 4)} {phase('c', 4)} {say('all done')}")
    bench()
    Path("app").rename("whole")
    configure(f"{phase('a', 4)} {phase('b', 4)} {say('all done')}")
    with Path("frametap.toml").open("a") as file:
        file.write('[benchmarks.whole]\ncommand = "./whole"\n')
    bench()
    result = bench("--gate", *reference, status=3)
    assert "lacks the reference's phase c" in " ".join(result.stdout.split())


def test_an_app_that_says_when_it_is_done_is_measured_until_then():
    configure(f"{frames(700, 1)} {say('all done')} {frames(9)}", "stop_on_output = 'all done'")
    bench()
    assert len(frame_numbers("run.ftap")) == 700


def test_an_empty_stop_text_turns_the_default_one_off():
    configure(f"{frames(5)} {say('all done')} {frames(9)}", "stop_on_output = 'all done'")
    with Path("frametap.toml").open("a") as file:
        file.write("stop_on_output = ''\n")
    bench()
    assert frame_numbers("run.ftap")[-1] == 14


def test_a_stop_text_before_the_first_frame_is_named():
    configure(f"{say('all done')} {frames(9)}", "stop_on_output = 'all done'")
    assert "printed 'all done', which stops the recording" in bench(status=3).stderr


def test_a_start_text_that_never_came_is_named_before_a_daemon():
    configure(frames(9), "start_on_output = 'ready'")
    write_program("app", f"sleep 3 >/dev/null 2>&1 & {APPS}/play {frames(9)}")
    assert "the app never printed 'ready'" in bench(status=3).stderr
