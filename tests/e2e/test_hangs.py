"""The frame that an app never finishes is its worst. An ordinary shutdown is no such frame."""

from pathlib import Path

import pytest
from pytest import approx

from harness import APPS, AT_60_HZ, CAPTURE, frametap, in_python, profile, report, scripted, summary

FRAMES = "window repeat 30 [ draw 1000 swap ]"


@pytest.mark.parametrize(
    ("stuck", "cause", "place"),
    [
        ("sleep 9000000", "usleep", "in usleep, after eglSwapBuffers"),
        ("thread hold-lock 9000000 wait-for-holder lock", "pthread_mutex_lock", "in pthread_mutex_lock"),
        ("draw 9000000 finish", "glFinish", "in ppoll inside glFinish"),
        ("compile 9000000", "glCompileShader", "in glCompileShader"),
        ("clear hog 9000000", "application code", "in application code, after glClear"),
    ],
)
def test_a_hang_is_the_worst_frame(stuck, cause, place):
    profile(scripted(f"{FRAMES} {stuck}"), "--duration", "2", env=AT_60_HZ)
    worst = report("frame_slow")[0]
    assert (worst["Frame"], worst["Cause"]) == (31, cause)
    assert place in worst["Detail"]
    assert worst["Frame Time (ms)"] == approx(1500, abs=300)
    facts = summary()
    assert facts["FPS"] == approx(15, abs=2)
    assert place in facts["Unfinished frame"]
    assert 31 not in [row["Frame"] for row in report("frame_slow", "--frames", "1:20")]


def test_the_zone_of_a_hang_is_named():
    frames = "import frametap\nfor _ in range(20): frametap.frame_mark()\n"
    stuck = "with frametap.zone('update'):\n with frametap.zone('physics'):\n  while True: pass"
    profile(in_python(frames + stuck), "--duration", "2")
    assert report("frame_slow")[0]["Cause"] == "physics"


def test_an_app_that_gives_up_in_the_middle_of_a_frame_has_hung():
    profile(scripted(f"{FRAMES} draw 1000 sleep 1500000"), env=AT_60_HZ)
    assert "after glDrawArrays" in summary()["Unfinished frame"]


@pytest.mark.parametrize(
    ("ending", "flags"),
    [("sleep 1500000", []), ("terminate sleep 9000000", ["--duration", "2"]), ("sleep 1500000 draw 1 swap", [])],
    ids=["slow to exit", "torn down", "recovered"],
)
def test_what_is_no_hang(ending, flags):
    profile(scripted(f"{FRAMES} {ending}"), *flags, env=AT_60_HZ)
    assert "Unfinished frame" not in summary()


def test_no_gate_passes_a_hang():
    profile(scripted(f"{FRAMES} sleep 9000000"), "--duration", "2", env=AT_60_HZ)
    gate = frametap("compare", "--gate", CAPTURE, CAPTURE)
    assert gate.returncode == 3
    assert "never finished" in " ".join(gate.stdout.split())

    command = f"{APPS}/render_scripted {FRAMES} sleep 9000000"
    Path("frametap.toml").write_text(f'[benchmarks.a]\ncommand = "{command}"\nduration = 2\n')
    result = frametap("bench", "a", env=AT_60_HZ)
    assert result.returncode == 3
    assert "never finished" in " ".join(result.stderr.split())
