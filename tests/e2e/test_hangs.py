"""The frame that an app never finishes is its worst. An ordinary shutdown is no such frame."""

import signal
import time
from pathlib import Path

import pytest
from pytest import approx

from harness import (
    APPS,
    AT_60_HZ,
    CAPTURE,
    finish,
    frametap,
    in_python,
    profile,
    profile_command,
    report,
    scripted,
    start,
    summary,
)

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
    profile(scripted(f"{FRAMES} draw 1000 sleep 3000000"), env=AT_60_HZ)
    assert "after glDrawArrays" in summary()["Unfinished frame"]


@pytest.mark.parametrize(
    ("ending", "flags"),
    [
        ("sleep 1500000", []),
        ("clear sleep 1500000 terminate", []),
        ("terminate sleep 9000000", ["--duration", "2"]),
        ("sleep 1500000 draw 1 swap", []),
    ],
    ids=["slow to exit", "slow to save", "torn down", "recovered"],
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


@pytest.mark.parametrize(
    ("script", "flags"),
    [
        (f"{FRAMES} sleep 3000000", []),
        (f"{FRAMES} sleep 3000000 terminate sleep 100000", []),
        (f"{FRAMES} context 2 context 1 destroy 2 sleep 9000000", ["--duration", "2"]),
        ("window repeat 5 swap sleep 2000000 repeat 30 swap sleep 9000000", ["--duration", "4"]),
        ("window swap swap sleep 9000000", ["--duration", "2"]),
    ],
    ids=["exits later", "tears down later", "other context", "shorter than loading", "second frame"],
)
def test_what_is_a_hang_too(script, flags):
    profile(scripted(script), *flags, env=AT_60_HZ)
    assert report("frame_slow")[0]["Detail"].startswith("it never ended; the thread was in usleep")


def test_one_process_hangs_while_another_draws():
    renderer = f"{APPS}/render_scripted"
    both = f"{renderer} {FRAMES} clear sleep 9000000 & {renderer} window repeat 900 swap"
    profile(["sh", "-c", both], "--duration", "2.5", env=AT_60_HZ)
    assert "after glClear" in summary()["Unfinished frame"]


@pytest.mark.parametrize(("stuck_for", "cleans_up_for", "has_hung"), [(1.5, 0, True), (0, 1.5, False)])
def test_it_is_the_moment_of_an_interrupt_that_counts(stuck_for, cleans_up_for, has_hung):
    code = f"""
import frametap, time
for _ in range(20): frametap.frame_mark()
try: print(flush=True); time.sleep(60)
except KeyboardInterrupt: time.sleep({cleans_up_for})
"""
    process = start(profile_command(in_python(code)))
    process.stdout.readline()
    time.sleep(stuck_for)
    process.send_signal(signal.SIGINT)
    assert finish(process).returncode == 0
    assert ("Unfinished frame" in summary()) == has_hung


def test_an_app_that_survives_an_interrupt_can_still_hang_later():
    code = """
import frametap, os, time
try: print(flush=True); time.sleep(60)
except KeyboardInterrupt: pass
for _ in range(150): frametap.frame_mark(); time.sleep(0.01)
time.sleep(1.5)
os._exit(1)
"""
    process = start(profile_command(in_python(code)))
    process.stdout.readline()
    process.send_signal(signal.SIGINT)
    assert finish(process).returncode == 1
    assert "Unfinished frame" in summary()


def test_no_gate_passes_an_end_that_has_become_slow():
    frames = "window repeat 200 swap"
    profile(scripted(frames), "-o", "ref", env=AT_60_HZ)
    profile(scripted(f"{frames} sleep 2300000"), env=AT_60_HZ)
    assert "usleep" in summary()["Slow to end"]
    gate = frametap("compare", "--gate", "--threshold", "500", "ref.ftap", CAPTURE)
    assert (gate.returncode, "may have frozen" in " ".join(gate.stdout.split())) == (3, True)


def test_a_hang_inside_a_phase_fails_the_run():
    command = f"{APPS}/play print phase-a sleep 300000 repeat 20 swap 1 draw 1 sleep 3000000"
    Path("frametap.toml").write_text(f"[benchmarks.a]\ncommand = '{command}'\nphase_start = 'phase-(.)'\n")
    result = frametap("bench", "a")
    assert (result.returncode, "never finished" in " ".join(result.stderr.split())) == (3, True)
