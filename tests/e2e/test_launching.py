"""--child-args, --start-on-output and --stop-on-output."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from harness import (
    APPS,
    app,
    counts,
    finish,
    frametap,
    in_python,
    profile,
    profile_command,
    report,
    start,
    summary,
    why_empty,
    write_program,
)

LAUNCHERS = {
    "shell": "os.system('./kit first')",
    "vfork": "subprocess.run(['./kit', 'first'])",
    "spawn": "os.waitpid(os.posix_spawn('./kit', ['kit', 'first'], os.environ), 0)",
    "path": "os.environ['PATH'] = '.'; os.waitpid(os.posix_spawnp('kit', ['kit', 'first'], os.environ), 0)",
    "exec": "os.execv('./kit', ['renamed', 'first'])",
    "no environment": "subprocess.run(['./kit', 'first'], env={})",
}


def write_script(path, text='printf "[%s]" "$@"'):
    write_program(path, text)


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_a_child_gets_the_arguments_however_it_is_started(launcher):
    write_script("kit")
    rules = ["--child-args", """kit=--a=1 'b c' "d \\"e" '' $HOME;*""", "--child-args=kit=last"]
    assert (
        profile(in_python("import os, subprocess; " + LAUNCHERS[launcher]), *rules).stdout
        == '[first][--a=1][b c][d "e][][$HOME;*][last]'
    )
    assert "Child not seen" not in summary()


def test_a_wrapper_of_the_same_name_does_not_double_them_and_other_programs_get_none():
    write_script("bin/kit")
    write_script("kitten")
    write_script("kit", './kitten cat; exec bin/kit "$@"')
    assert profile(["./kit", "own"], "--child-args", "kit=x y").stdout == "[cat][own][x][y]"


def test_a_name_that_matches_nothing_is_told_of():
    assert "No program named kit was started" in profile(["true"], "--child-args", "kit=x").stderr


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("kit", "is not NAME=ARGS"),
        ("--/app/x=1", "is not NAME=ARGS"),
        ("bin/kit=x", "is a path"),
        ("kit='x", "is left open"),
        ("kit=" + "x " * 300, "there is room for"),
    ],
)
def test_a_wrong_rule_is_refused(rule, words):
    result = frametap("profile", f"--child-args={rule}", "true")
    assert (result.returncode, words in result.stderr) == (125, True)


def printing(statement):
    """It draws once before the statement, and twice after."""
    draw = f"subprocess.run({list(map(str, app('play draw 1')))})"
    return in_python(f"import os, subprocess, sys, time; {draw}; {statement}; time.sleep(0.3); {draw}; {draw}")


@pytest.mark.parametrize(
    "statement",
    [
        "print('[Info] Starting phase: benchmark')",
        "print('Starting phase: benchmark', file=sys.stderr)",
        r"os.write(1, b'Starting ph'); time.sleep(0.05); os.write(1, b'ase: \033[1;32mbenchmark\033[0m')",
    ],
)
def test_recording_begins_with_the_text_though_the_app_does_not_flush(statement):
    profile(printing(statement), "--start-on-output", "Starting phase: benchmark", env={"PYTHONUNBUFFERED": ""})
    assert counts() == {"glDrawArrays": 2}


def test_frames_are_skipped_and_counted_from_the_text_on():
    script = "play repeat 7 swap 1 sleep 50000 print go sleep 300000 repeat 100000 [ sleep 100 swap 1 ]"
    profile(app(script), "--start-on-output", "go", "--skip-frames", "2", "--num-frames", "3")
    assert [row["Frame"] for row in report("frame_trace")] == [10, 11, 12]


def test_a_text_that_never_comes_is_told_of():
    assert (
        "the app never printed 'ready'" in profile(app("play draw 1 print Ready"), "--start-on-output", "ready").stderr
    )
    assert "the app never printed 'ready'" in why_empty("opengl_api_sum")


def test_recording_stops_with_the_text_and_the_app_is_ended():
    script = "play repeat 7 [ draw 1 swap 1 ] print done sleep 200000 repeat 100000 [ draw 1000 swap 1 ]"
    profile(app(script), "--stop-on-output", "done")
    assert counts() == {"glDrawArrays": 7, "eglSwapBuffers": 7}
    assert summary()["Ended"].startswith("by frametap")


def test_a_call_or_a_frame_that_is_under_way_at_the_stop_text_is_left_out():
    """The app gets a harmless signal, so that the call does return."""
    script = f"{APPS}/play repeat 3 swap 1 print ready swap-takes 1500 swap 1 | (read line; sleep 0.3; echo done; cat)"
    profile(["sh", "-c", script], "--stop-on-output", "done", "--kill", str(signal.SIGCONT.value))
    assert counts() == {"eglSwapBuffers": 3}
    assert summary()["Frames"] == 3


def test_the_stop_text_counts_only_after_the_start_text():
    script = "play print done swap 1 print go sleep 200000 repeat 4 swap 1 print done sleep 200000 swap 1"
    profile(app(script), "--start-on-output", "go", "--stop-on-output", "done")
    assert [row["Frame"] for row in report("frame_trace")] == [2, 3, 4, 5]


def test_a_stop_text_that_never_comes_is_told_of():
    profile(app("play draw 1"), "--stop-on-output", "done")
    assert "did not print 'done'" in summary()["Stop text not seen"]


def test_the_output_passes_unchanged():
    code = "import os, sys; sys.stdout.buffer.write(bytes(range(256)) * 4000); os.write(2, b'a\\nb'); sys.exit(3)"
    with open("out", "wb") as out:
        result = profile(in_python(code), "--start-on-output", "abc", status=3, stdout=out)
    assert Path("out").read_bytes() == bytes(range(256)) * 4000
    assert result.stderr.startswith("a\nb")


def test_output_and_errors_that_go_to_one_place_keep_their_order():
    command = in_python("import os\nfor n in range(2000): os.write(1 + n % 2, b'%d ' % n)")
    assert profile(command, "--start-on-output", "7", stderr=subprocess.STDOUT).stdout.split()[:2000] == list(
        map(str, range(2000))
    )


def test_the_app_prints_on_after_frametap_is_killed():
    process = start(profile_command(app("play print go echo-line"), "--start-on-output", "go"), stdin=subprocess.PIPE)
    assert process.stdout.readline() == "go\n"
    os.kill(process.pid, signal.SIGKILL)
    process.stdin.write("more\n")
    assert finish(process).stdout == "read more\n"
