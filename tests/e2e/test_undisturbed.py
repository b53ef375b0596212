"""What works for an app by itself works under frametap: tight limits on memory, and signals to its process group."""

import os
import signal
import time

import pytest

from harness import (
    CAPTURE,
    FRAMETAP,
    app,
    counts,
    finish,
    in_python,
    profile,
    profile_command,
    profile_transparently,
    run,
    start,
    summary,
)

WITHOUT_PRIVILEGE = ["setpriv", "--bounding-set=-ipc_lock"] if os.geteuid() == 0 else []


def test_a_control_loop_locks_its_memory_within_an_ordinary_users_limit():
    command = [*WITHOUT_PRIVILEGE, "prlimit", f"--memlock={8 << 20}", *app("control_loop")]
    assert profile_transparently(command) == ["mlockall 0", "later memory is locked"]
    assert counts()["glFlush"] == 1_000_000


def test_a_lock_that_fails_by_itself_still_fails():
    command = [*WITHOUT_PRIVILEGE, "prlimit", f"--memlock={1 << 20}", *app("control_loop")]
    assert profile_transparently(command) == ["mlockall -1", "later memory is not locked"]


@pytest.mark.parametrize("megabytes", [200, 40])
def test_a_child_with_little_address_space_is_recorded(megabytes):
    profile(["prlimit", f"--as={megabytes << 20}", *app("play flushes 100000")])
    assert counts() == {"glFlush": 100_000}


def test_frametap_itself_runs_in_little_address_space():
    assert run(["prlimit", "--as=200000000", *profile_command(app("play flushes 100000"))]).returncode == 0
    assert counts() == {"glFlush": 100_000}


def test_no_limit_on_address_space_loses_calls_silently():
    outcomes = set()
    for kilobytes in range(6000, 16000, 250):
        result = run(profile_command(["prlimit", f"--as={kilobytes << 10}", *app("play flushes 10")]))
        # At the lowest limits, the dynamic linker says that it has no room for the app or the recorder.
        if result.returncode != 0 or "cannot be preloaded" in result.stderr:
            continue
        is_told = "Out of address space" in summary()
        assert is_told or counts() == {"glFlush": 10}
        outcomes.add(is_told)
    assert outcomes == {True, False}


COUNTER = """
import os, signal, sys
reader, writer = os.pipe()
os.set_blocking(writer, False)
signal.signal({number}, lambda *_: None)
signal.set_wakeup_fd(writer)
print("ready", flush=True)
sys.stdin.readline()
print(len(os.read(reader, 100)))
"""


@pytest.mark.parametrize("send", [os.killpg, os.kill], ids=["group", "frametap"])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGUSR1, signal.SIGRTMIN], ids=str)
def test_a_signal_reaches_the_app_once(send, number):
    process = start(profile_command(in_python(COUNTER.format(number=int(number)))), stdin=-1)
    assert process.stdout.readline() == "ready\n"
    send(process.pid, number)
    time.sleep(0.5)
    assert finish(process).stdout == "1\n"


def test_a_profile_inside_a_profile():
    inner = [FRAMETAP, "profile", "-o", "inner", *app("play repeat 3 swap 1")]
    said = profile(inner).stderr
    assert counts(path="inner.ftap") == {"eglSwapBuffers": 3}
    assert "another frametap" in " ".join(said.split())
    assert [name for name in summary(path=CAPTURE) if name in ("Cleared environment", "Out of reach")] == []
