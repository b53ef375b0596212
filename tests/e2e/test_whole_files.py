"""A file appears whole or not at all, and a write that fails is a failure."""

import json
import signal
from pathlib import Path

import pytest

import frametap as package
from harness import CAPTURE, FRAMETAP, finish, frametap, profile, profile_command, run, scripted, start, wait_until

WRITERS = ["export -t chrome -o out", "report -o out", "stats -r opengl_api_trace -f csv -o out"]


def with_small_files(command):
    return run(["sh", "-c", 'ulimit -f 8; exec "$@"', "sh", *command])


@pytest.mark.parametrize("writer", WRITERS)
def test_a_full_disk_leaves_no_file(writer):
    profile(scripted("window repeat 500 [ draw 1 swap ]"))
    assert with_small_files([FRAMETAP, *writer.split(), CAPTURE]).returncode != 0
    assert [path.name for path in Path().iterdir()] == [CAPTURE]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_an_export_that_is_ended_leaves_nothing_under_its_name(number):
    profile(scripted("window repeat 3000000 draw 0"))
    process = start([FRAMETAP, "export", "-t", "chrome", "-o", "out.json", CAPTURE])
    wait_until(lambda: len(list(Path().iterdir())) > 1)
    process.send_signal(number)
    assert finish(process).returncode == -number
    assert not Path("out.json").exists()
    assert number == signal.SIGKILL or [path.name for path in Path().iterdir()] == [CAPTURE]


@pytest.mark.parametrize("command", ["info", "--version", "--help", "stats --help", "stats --help-reports"])
def test_output_that_cannot_be_written_is_a_failure(command):
    with Path("/dev/full").open("w") as full:
        result = frametap(*command.split(), stdout=full)
    assert result.returncode == 2
    assert "No space left" in result.stderr


@pytest.mark.parametrize(("own", "status"), [(0, 125), (7, 7)])
def test_a_capture_that_is_not_whole_is_a_failure_unless_the_app_has_its_own(own, status):
    script = ["sh", "-c", f'"$@"; exit {own}', "sh", *scripted("window repeat 20000 [ draw 1 swap ]")]
    assert with_small_files(profile_command(script)).returncode == status


def test_python_warns_of_a_capture_that_is_cut_short():
    profile(scripted("window repeat 40 [ draw 1 swap ]"))
    Path(CAPTURE).write_bytes(Path(CAPTURE).read_bytes()[:-20])
    with pytest.warns(package.CaptureWarning, match="cut short"):
        capture = package.open(CAPTURE)
    with pytest.warns(package.CaptureWarning, match="cut short"):
        capture.report("frame_trace")
    with pytest.warns(package.CaptureWarning, match="cut short"):
        capture.query("select 1")


def test_json_has_no_character_that_steers_a_terminal():
    name = "a\u009b2J\u202eb\x7f"
    Path("trace.json").write_text(json.dumps([{"ph": "X", "name": name, "ts": 1, "dur": 5, "pid": 1, "tid": 1}]))
    printed = frametap("stats", "-r", "zone_sum", "-f", "json", "trace.json").stdout
    assert printed.isascii()
    assert json.loads(printed)[0]["Name"] == name
