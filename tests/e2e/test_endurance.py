"""Long runs, many threads and processes, and kills at any moment. scripts/endurance runs them at full size."""

import os
import random
import signal
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest

from harness import (
    ALONE,
    CAPTURE,
    app,
    counts,
    finish,
    frametap,
    is_running,
    profile_command,
    report_names,
    run,
    scripted,
    start,
    summary,
    wait_until,
)

IS_FULL = "FRAMETAP_ENDURANCE" in os.environ
# A sanitizer's memory is not frametap's.
COUNTS_MEMORY = "FRAMETAP_BUILD" not in os.environ


def size(full, short):
    return full if IS_FULL else short


def usage_of(pid):
    """Resident megabytes and open descriptors."""
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20, len(os.listdir(f"/proc/{pid}/fd"))


def endure(command, *flags, env=None, app_may_grow=4, most_megabytes=64):
    """Profiles it, and checks that nothing is lost and that neither frametap nor the app grows."""
    process = start(profile_command(command, *flags), env=env)
    looks = []

    def watch():
        while process.poll() is None:
            with suppress(OSError, IndexError):
                child = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()[0]
                look = (*usage_of(process.pid), *usage_of(child))
                looks.extend([look] * all(look))
            time.sleep(0.02)

    began = time.monotonic()
    watcher = threading.Thread(target=watch)
    watcher.start()
    errors = process.communicate(timeout=size(900, 90))[1]
    watcher.join()
    if "--keep-last" in flags:
        os.rename("run-1.ftap", CAPTURE)
    facts = summary()
    assert (process.returncode, facts["Lost events"]) == (0, 0), errors

    def typical(part):
        return [sorted(values)[len(values) // 2] for values in zip(*part)]

    fifth = len(looks) // 5
    early, late = typical(looks[fifth : 2 * fifth + 1]), typical(looks[4 * fifth :])
    names = ("frametap's MB", "its descriptors", "the app's MB", "its descriptors")
    changes = ", ".join(f"{name} {a:.0f} to {b:.0f}" for name, a, b in zip(names, early, late))
    megabytes = os.path.getsize(CAPTURE) / 1e6
    print(f"\n{time.monotonic() - began:.0f} s, {facts['Frames']} frames, {megabytes:.1f} MB on disk; {changes}")
    assert (late[1] <= early[1] + 2, late[3] <= early[3] + 2) == (True, True)
    # Up to 16 MB of chunks come into use whenever frametap falls behind.
    assert not COUNTS_MEMORY or (
        late[0] < min(early[0] + 20, most_megabytes) and late[2] < early[2] + 16 + app_may_grow
    )
    return facts


def test_a_billion_calls():
    frames = size(10_000, 100)
    endure(app(f"play repeat {frames} [ flushes 100000 swap 1 ]"))
    assert counts() == {"glFlush": frames * 100_000, "eglSwapBuffers": frames}


def test_short_lived_threads():
    threads = size(10_000, 1000)
    facts = endure(app(f"play repeat {threads // 10} [ repeat 10 thread flushes 100 join sleep 3000 ]"))
    assert (counts(), facts["Threads"]) == ({"glFlush": threads * 100}, threads + 1)


FLIGHT = ("--keep-last", size("1", "0.2"), "--save-on", "exit")


def test_a_flight_recording_of_a_billion_calls():
    frames = size(10_000, 300)
    facts = endure(app(f"play repeat {frames} [ flushes 100000 swap 1 ]"), *FLIGHT, most_megabytes=100)
    assert (facts["Whole run: frames"], facts["Frames"] < frames) == (frames, True)


def test_a_flight_recording_of_a_million_threads_and_names():
    """The names fill their table in the first tenth."""
    threads = size(1_000_000, 10_000)
    facts = endure(app(f"annotations/churn {threads}"), *FLIGHT, app_may_grow=16, most_megabytes=128)
    assert facts["Whole run: frames"] == threads // 10
    # A quick machine may start all the threads of the short run within the time that is kept.
    assert not IS_FULL or facts["Threads"] < threads / 2


def test_child_processes():
    children = size(10_000, 300)
    loop = f'i=0; while [ $((i += 1)) -le {children} ]; do "$@"; done'
    facts = endure(["sh", "-c", loop, "sh", *app("play flushes 100 swap 1")])
    assert (counts(), facts["Processes"]) == ({"glFlush": children * 100, "eglSwapBuffers": children}, children + 1)


def test_a_real_app(x11):
    seconds = size(600, 3)
    command = ["glmark2-es2", "-s", "200x150", "-b", f"build:duration={seconds}"]
    facts = endure(command, env={**x11, "LP_NUM_THREADS": "0"})
    # It draws once in each frame.
    calls = counts()
    assert calls["glDrawArrays"] == calls["eglSwapBuffers"] == facts["Frames"] > 20 * seconds


def shared_leftovers():
    names = {f"{folder}/{name}" for folder in ("/dev/shm", "/tmp") for name in os.listdir(folder) if "frametap" in name}
    return names | set(Path("/proc/sysvipc/shm").read_text().splitlines() if IS_FULL else [])


def holders_of_the_shared_memory(session):
    holders = []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError):
            if os.getsid(int(pid)) == session and "memfd:frametap" in Path(f"/proc/{pid}/maps").read_text():
                holders.append(pid)
    return holders


@pytest.mark.parametrize("victim", ["app", "frametap"])
def test_a_kill_at_any_moment_leaves_a_file_that_opens_and_nothing_else(victim):
    chance = random.Random(victim)
    before = shared_leftovers()
    script = "window thread repeat 200 [ sleep 1000 ] repeat 300 [ push a repeat 20 draw 10 pop flush sleep 1000 swap ]"
    outcomes = {"whole": 0, "cut short": 0, "none": 0}
    for _ in range(size(200, 8)):
        Path(CAPTURE).unlink(missing_ok=True)
        process = start(profile_command(scripted(script)))
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        while victim == "app" and not children.read_text():
            pass
        pid = int(children.read_text().split()[0]) if victim == "app" else process.pid
        # As many fall in the first 20 ms, while it all starts, as in the rest.
        time.sleep(0.4 * chance.random() ** 4)
        if is_running(pid):
            os.kill(pid, signal.SIGKILL)
        finish(process)
        wait_until(lambda process=process: not holders_of_the_shared_memory(process.pid))
        if not Path(CAPTURE).exists():
            outcomes["none"] += 1
            continue
        result = frametap("stats", CAPTURE)
        assert result.returncode == 0, result.stderr
        outcomes["cut short" if "cut short" in result.stderr else "whole"] += 1
    print(f"\n{outcomes}")
    assert victim == "frametap" or outcomes["cut short"] == 0
    assert (shared_leftovers(), set(os.listdir()) - {CAPTURE}) == (before, set())


def test_an_app_that_scribbles_can_neither_crash_nor_hang_frametap():
    if run([*ALONE, "true"]).returncode != 0:
        pytest.skip("this user may not make a network namespace")
    every = ",".join(report_names())
    noticed = survived = 0
    for seed in range(size(400, 12)):
        result = run([*ALONE, *profile_command(app(f"scribbler {seed} {10 ** (seed // 4 % 4 + 1)}"))])
        assert f"wrote {CAPTURE}" in result.stderr, (seed, result.stderr)
        reports = frametap("stats", "-r", every, "--top", "10", CAPTURE)
        assert reports.returncode == 0, (seed, reports.stderr)
        noticed += "Recording overwritten" in summary()
        survived += result.stdout == "survived\n"
    print(f"\nframetap noticed it in {noticed} runs, and the app lived through {survived}")
    assert noticed > 0
