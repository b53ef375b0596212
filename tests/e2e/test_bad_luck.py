"""Crashes, kills, full disks and long runs."""

import contextlib
import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import (
    CAPTURE,
    FRAMETAP,
    app,
    counts,
    finish,
    frametap,
    is_running,
    profile,
    profile_command,
    run,
    start,
    summary,
    wait_until,
)


@pytest.mark.parametrize("number", [signal.SIGSEGV, signal.SIGABRT, signal.SIGKILL])
def test_a_crashed_or_killed_app_leaves_every_call_that_returned(number):
    profile(app(f"play thread [ flushes 123457 raise {number} ] join"), status=128 + number)
    assert counts() == {"glFlush": 123_457}
    facts = summary()
    assert facts["Lost events"] == 0
    assert f"signal {number}" in facts["Ended"]


def test_a_killed_frametap_leaves_the_app_running_and_a_file_that_opens():
    shared_before = set(Path("/dev/shm").iterdir())
    script = "play flushes 1000 swap 1 echo-line flushes 5000000 flush-count"
    process = start(profile_command(app(script)), stdin=subprocess.PIPE)
    wait_until(lambda: '"glFlush"' in frametap("stats", "-f", "json", CAPTURE).stdout)
    process.kill()
    process.wait()
    assert finish(process).stdout.splitlines() == ["read ", "5001000"]

    assert "cut short" in frametap("stats", CAPTURE).stderr
    assert counts()["glFlush"] == 1000
    assert summary()["Lost events"] is None
    assert not [path for path in set(Path("/dev/shm").iterdir()) - shared_before if "frametap" in path.name]


def stop_frametap_before(script):
    process = start(profile_command(app(f"play pid echo-line {script}")), stdin=subprocess.PIPE)
    pid = int(process.stdout.readline())
    process.send_signal(signal.SIGSTOP)
    process.stdin.write("go\n")
    process.stdin.flush()
    return process, pid


def stop_frametap_until_the_app_waits():
    process, pid = stop_frametap_before("flushes 3000000 flush-count")
    wait_until(lambda: "nanosleep" in Path(f"/proc/{pid}/wchan").read_text())
    return process, pid


def test_an_app_waits_for_a_stalled_frametap_and_loses_nothing():
    process, _ = stop_frametap_until_the_app_waits()
    time.sleep(0.3)
    process.send_signal(signal.SIGCONT)
    assert finish(process).returncode == 0
    facts = summary()
    assert (facts["OpenGL calls"], facts["Lost events"]) == (3_000_000, 0)
    assert "Waits for frametap" in facts
    assert facts["Overhead (%)"] / 100 * facts["Duration (s)"] > 0.29


def test_threads_that_have_ended_do_not_crowd_out_new_ones_while_frametap_is_stalled():
    process, pid = stop_frametap_before("repeat 3200 [ thread flushes 1 join ]")

    def a_thread_waits_for_room():
        # The script has no sleep of its own.
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            return any("nanosleep" in path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/wchan"))

    wait_until(a_thread_waits_for_room)
    process.send_signal(signal.SIGCONT)
    assert finish(process).returncode == 0
    facts = summary()
    assert (facts["OpenGL calls"], facts["Lost events"], "Too many threads" in facts) == (3200, 0, False)


def test_a_waiting_app_wakes_ever_less_often():
    process, pid = stop_frametap_until_the_app_waits()

    def wakings():
        return int(Path(f"/proc/{pid}/status").read_text().partition("\nvoluntary_ctxt_switches:")[2].split()[0])

    time.sleep(0.5)
    before, start = wakings(), time.monotonic()
    time.sleep(0.5)
    rate = (wakings() - before) / (time.monotonic() - start)
    process.send_signal(signal.SIGCONT)
    assert (finish(process).returncode, rate < 200) == (0, True)


def test_an_app_that_waits_for_frametap_goes_on_when_frametap_is_killed():
    process, pid = stop_frametap_until_the_app_waits()
    process.kill()
    assert finish(process).stdout.splitlines()[-1] == "3000000"
    wait_until(lambda: not is_running(pid))


def on_small_disk(prepare):
    """Profiles onto a 64 KB file system, and copies the capture out."""
    script = (
        f'mkdir disk && mount -t tmpfs -o size=64k tmpfs disk && {prepare}; "$@"; s=$?; cp disk/run.ftap .; exit $s'
    )
    profiling = [
        FRAMETAP,
        "profile",
        "-o",
        "disk/run",
        *app("play repeat 500 [ flushes 10000 swap 1 ] flush-count exit 3"),
    ]
    return run(["unshare", "-Urm", "sh", "-c", script, "sh", *profiling])


def check_start_of_run_is_kept(result, cause):
    assert (result.returncode, result.stdout) == (3, "5000000\n"), result.stderr
    assert cause in result.stderr
    facts = summary()
    assert 0 < facts["OpenGL calls"] < 5_000_000
    assert facts["Frames"] >= counts()["eglSwapBuffers"] > 0
    # The closing blocks, which count what was lost, may not have fitted either.
    assert "Capture cut short" in facts or facts["OpenGL calls"] + facts["Lost events"] >= 5_000_000


def test_a_disk_that_fills_harms_neither_the_app_nor_what_was_written():
    check_start_of_run_is_kept(on_small_disk("true"), "No space left on device")


def test_a_file_size_limit_is_like_a_full_disk():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (65536, 65536))

    result = run(profile_command(app("play repeat 500 [ flushes 10000 swap 1 ] flush-count exit 3")), preexec_fn=limit)
    check_start_of_run_is_kept(result, "File too large")


def test_a_disk_that_is_already_full_does_not_stop_the_app():
    result = on_small_disk("head -c 64k /dev/zero > disk/filler")
    assert (result.returncode, result.stdout) == (3, "5000000\n")
    assert "No space left on device" in result.stderr


def test_an_app_that_overwrites_the_shared_memory_is_reported():
    assert profile(app("scribbler all")).stdout == "survived\n"
    assert "wrote over" in summary()["Recording overwritten"]
    assert counts()["glFlush"] >= 20_000


def peak_megabytes(command):
    """Of the largest process in the command."""
    result = run([shutil.which("time"), "-o", "peak", "-f", "%M", *command], stdout=subprocess.DEVNULL)
    assert result.returncode == 0, result.stderr
    return int(Path("peak").read_text()) / 1024


@pytest.mark.skipif("FRAMETAP_BUILD" in os.environ, reason="a sanitizer's memory is not frametap's")
def test_a_long_capture_is_recorded_and_reported_in_little_memory():
    assert peak_megabytes(profile_command(app("play repeat 3000 [ flushes 10000 swap 1 ]"))) < 64
    assert counts()["glFlush"] == 30_000_000
    assert peak_megabytes([FRAMETAP, "stats", CAPTURE]) < 64
    assert peak_megabytes([FRAMETAP, "stats", "-r", "opengl_api_trace", "--top", "3000000", CAPTURE]) < 64
