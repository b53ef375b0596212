"""The flags and messages of `frametap profile`."""

import os
import socket
import subprocess
from pathlib import Path

import pytest

from harness import (
    CAPTURE,
    FRAMETAP,
    app,
    counts,
    finish,
    frametap,
    needs_root,
    profile,
    profile_command,
    profile_transparently,
    report,
    run,
    start,
    summary,
    waits,
    why_empty,
)

SCENE = app("play context swap-takes 1 repeat 4 [ draw 10 swap 1 ]")


def captures():
    return sorted(path.name for path in Path().glob("*.ftap"))


def test_it_ends_with_the_summary_the_top_calls_and_the_next_command():
    result = frametap("profile", *SCENE)
    assert (result.returncode, result.stdout) == (0, "")
    for part in ("Run Summary", "overhead", "glDrawArrays", "frametap stats report1.ftap\n"):
        assert part in result.stderr


@pytest.mark.parametrize("status", [0, 1, 125, 255])
def test_the_exit_status_is_the_apps(status):
    profile_transparently(["sh", "-c", f"echo out; echo err >&2; exit {status}"])
    assert summary()["Ended"] == f"with exit status {status}"


def test_flags_after_the_app_are_the_apps():
    words = ["-o", "x", "--help", "--", "", "a b", "\udcff"]
    assert profile(["printf", "%s\n", *words]).stdout.splitlines() == words
    assert "-o x --help -- '' 'a b' \ufffd" in summary()["Command"]


def test_true_as_the_last_word_is_the_app():
    assert frametap("profile", "-o", "run", "-f", "true").returncode == 0
    assert summary()["Command"] == "true"


def test_default_names_count_up():
    for _ in range(3):
        frametap("profile", "true")
    assert captures() == ["report1.ftap", "report2.ftap", "report3.ftap"]


def test_the_output_name_takes_patterns():
    pid = frametap("profile", "-o", "%q{WHO}-%h-%p-%n-%%", *app("play pid"), env={"WHO": "me"}).stdout.strip()
    assert captures() == [f"me-{socket.gethostname()}-{pid}-1-%.ftap"]


def test_output_none_writes_nothing():
    assert "4 frames" in frametap("profile", "-o", "none", *SCENE).stderr
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize("flags", [[], ["-f", "false"], ["--force-overwrite=false"]])
def test_an_existing_file_is_refused_before_the_app_starts(flags):
    Path(CAPTURE).write_text("precious")
    result = frametap("profile", *flags, "-o", "run", "echo", "started")
    assert (result.returncode, result.stdout) == (125, "")
    assert "run.ftap exists" in result.stderr
    assert Path(CAPTURE).read_text() == "precious"


@pytest.mark.parametrize("flags", [["-f"], ["-f", "true"], ["--force-overwrite=true"], ["--force-overwrite", "--"]])
def test_force_overwrite_replaces_it(flags):
    Path(CAPTURE).write_text("x" * 100_000)
    assert frametap("profile", "--output=run", *flags, *SCENE).returncode == 0
    assert summary()["Frames"] == 4
    assert Path(CAPTURE).stat().st_size < 100_000


def test_a_capture_that_is_being_written_is_not_replaced():
    first = start(profile_command(app("play flush print ready echo-line")), stdin=subprocess.PIPE)
    first.stdout.readline()
    assert "still writing run.ftap" in profile(["true"], status=125).stderr
    finish(first)
    assert counts() == {"glFlush": 1}


@pytest.mark.parametrize(
    ("name", "status", "advice"),
    [
        ("no-such-program", 127, "not on the PATH"),
        ("here", 127, "write ./here"),
        ("A=1", 127, "-e A=1"),
        ("./no-interpreter", 127, "interpreter"),
        ("./text", 126, "execute permission"),
        ("/", 126, "cannot run /"),
    ],
)
def test_an_app_that_cannot_start_costs_no_file(name, status, advice):
    for script, mode in (("here", 0o755), ("no-interpreter", 0o755), ("text", 0o644)):
        Path(script).write_text("#!/no/such/shell\n")
        Path(script).chmod(mode)
    Path(CAPTURE).write_text("precious")
    assert advice in profile([name], status=status).stderr
    assert frametap("profile", name).returncode == status
    assert (captures(), Path(CAPTURE).read_text()) == ([CAPTURE], "precious")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--durration", "1"], "Did you mean --duration?"),
        (["-duration", "1"], "Did you mean --duration?"),
        (["-t", "opngl"], "Did you mean opengl?"),
        (["-d", "soon"], "--duration: 'soon' is not a time"),
        (["-y", "-1"], "--delay: '-1' is not a time"),
        (["--num-frames", "1.5"], "--num-frames: '1.5' is not a whole number"),
        (["--start-frame-index", "0"], "1 or more"),
        (["--kill", "gently"], "--kill: 'gently'"),
        (["--wait", "some"], "neither all nor primary"),
        (["--stats=maybe"], "neither true nor false"),
        (["-e", "NOVALUE"], "not NAME=VALUE"),
        (["-o", "%q{UNSET}"], "UNSET, which is not set"),
        (["-o", "50%"], "Write %%"),
        (["-o", "no/such/folder/x"], "cannot write no/such/folder/x.ftap"),
        (["-o", ""], "names no file"),
    ],
)
def test_wrong_flags_are_explained_before_the_app_starts(flags, message):
    result = frametap("profile", *flags, "echo", "started")
    assert (result.returncode, result.stdout, captures()) == (125, "", [])
    assert message in result.stderr


@pytest.mark.parametrize("value", ["opengl", "egl", "glx", "gles", "opengl-annotations"])
def test_tracing_opengl_alone(value):
    profile(SCENE, "-t", value)
    assert counts()["glDrawArrays"] == 4
    assert "osrt in --trace" in why_empty("osrt_sum")
    assert summary()["OS calls"] is None


def test_tracing_os_calls_alone_still_tells_where_they_were_made():
    profile(SCENE, "--trace=osrt")
    assert "opengl in --trace" in why_empty("opengl_api_sum")
    assert waits() == {("eglSwapBuffers", "poll"): 4}
    assert report("api_wait_sum")[0]["Share (%)"] is None


def test_frames_are_recorded_even_with_trace_none():
    profile(SCENE, "-t", "none")
    assert [(row["Frame"], row["Calls"]) for row in report("frame_trace")] == [(n, None) for n in (1, 2, 3, 4)]


def test_a_script_written_for_nsys_runs():
    flags = "--trace=cuda,cublas,nvtx,opengl --sample=none --cpuctxsw none -b dwarf --export=none --stats true"
    result = profile(SCENE, *flags.split())
    assert "does not record cublas, and" in result.stderr
    assert "ignoring --backtrace, --cpuctxsw, which" in result.stderr
    assert "(frame_sum)" in result.stderr
    assert counts()["glDrawArrays"] == 4


def test_variables_reach_the_app():
    result = profile(["sh", "-c", 'echo "$A|$B|$C|$KEPT"'], "-e", "A=1,B=x,y", "-e", "C=a=b", env={"KEPT": "k"})
    assert result.stdout == "1|x,y|a=b|k\n"


def test_the_environment_can_be_left_behind():
    assert profile(["sh", "-c", 'echo "$A|$KEPT"'], "-n", "false", "-e", "A=1", env={"KEPT": "k"}).stdout == "1|\n"


def test_only_graphics_variables_are_stored():
    profile(["true"], env={"MESA_DEBUG": "flush", "API_PASSWORD": "hunter2", "VK_ACCESS_TOKEN": "hunter2"})
    assert "MESA_DEBUG=flush" in summary()["Environment"]
    assert b"hunter2" not in Path(CAPTURE).read_bytes()


def test_sudo_in_the_wrong_place_gets_the_right_order():
    result = frametap("profile", "-d", "3", "sudo", "-E", "-u", "root", "./game", "--level", "two words")
    assert (result.returncode, captures()) == (125, [])
    assert f"sudo -E -u root {FRAMETAP} profile -d 3 ./game --level 'two words'" in result.stderr


@needs_root
def test_under_sudo_files_belong_to_the_caller():
    caller = {"SUDO_UID": "1234", "SUDO_GID": "5678"}
    profile(SCENE, env=caller)
    frametap("stats", "-r", "summary", "-o", ".", CAPTURE, env=caller)
    assert [(path.stat().st_uid, path.stat().st_gid) for path in Path().iterdir()] == [(1234, 5678)] * 2


@needs_root
def test_under_sudo_a_file_behind_a_link_keeps_its_owner():
    Path("roots").touch()
    os.symlink("roots", CAPTURE)
    profile(SCENE, env={"SUDO_UID": "1234"})
    assert Path("roots").stat().st_uid == 0


@pytest.mark.parametrize("arguments", [["--help"], ["profile", "--help"], ["stats", "-h"], ["help", "stats"]])
def test_help_has_examples(arguments):
    result = frametap(*arguments)
    assert result.returncode == 0
    assert "Examples:\n  frametap " in result.stdout


def test_a_misspelt_command_gets_a_suggestion():
    result = run([FRAMETAP, "stat"])
    assert result.returncode == 2
    assert "Did you mean stats?" in result.stderr
    assert "`frametap profile glxgears -info`" in frametap("glxgears", "-info").stderr
