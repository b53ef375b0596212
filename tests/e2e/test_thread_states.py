"""Thread states from both sources, against the threads' own clocks and the kernel's own statistics."""

import os

import pytest
from pytest import approx

from harness import (
    AT_60_HZ,
    app,
    by_name,
    column,
    frametap,
    needs_root,
    profile,
    profile_command,
    query,
    remarks,
    report,
    run,
    scripted,
    summary,
    why_empty,
)


def states(*flags):
    """In milliseconds, by name: running, runnable, blocked."""
    rows = report("thread_state_sum", *flags)
    for row in rows:
        assert row["Total (ns)"] == row["Running (ns)"] + row["Runnable (ns)"] + row["Blocked (ns)"]
    return {row["Name"]: [row[f"{state} (ns)"] / 1e6 for state in ("Running", "Runnable", "Blocked")] for row in rows}


def own_statistics(result):
    return [int(word) / 1e6 for word in result.stdout.split()]


def test_a_thread_and_its_blocking_calls(state_source):
    result = profile(scripted("window name main repeat 20 [ work 5000 sleep 3000 draw 6000 finish swap ] statistics"))
    running, runnable = own_statistics(result)
    found = states()
    assert found["main"][:2] == [approx(running, rel=0.1), approx(runnable, abs=5, rel=0.1)]
    # However late the machine wakes it, the thread is blocked only in these two calls, and is otherwise runnable there.
    finish, sleep = (
        by_name(name)[call]["Total Time (ns)"] / 1e6
        for name, call in (("opengl_api_sum", "glFinish"), ("osrt_sum", "usleep"))
    )
    assert found["main"][2] == approx(finish + sleep - runnable / 2, abs=runnable / 2 + 0.1 * (finish + sleep))
    assert found["glFinish"][2] == approx(finish - runnable / 2, abs=runnable / 2 + 0.1 * finish)
    totals = {row["Name"]: row["Total (ns)"] for row in report("thread_state_sum")}
    assert totals["glFinish"] == by_name("opengl_api_sum")["glFinish"]["Total Time (ns)"]
    assert state_source[:4] in summary()["Thread states"]


@pytest.mark.usefixtures("state_source")
def test_a_driver_that_spins_is_running_and_its_swap_is_no_cpu_time():
    profile(scripted("window repeat 20 [ work 2000 swap ]"), env={**AT_60_HZ, "GPU_SPIN": "1"})
    running, runnable, blocked = states()["eglSwapBuffers"]
    assert blocked < 0.05 * (running + runnable)
    assert sorted(column("CPU Time (ms)")[1:])[9] == approx(2, rel=0.15)
    assert summary()["Bound"] == "vsync"


@pytest.mark.usefixtures("state_source")
def test_cpu_time_is_each_frames_own():
    profile(scripted("window repeat 12 [ work 2000 every 3 work 4000 sleep 3000 swap ]"))
    times = column("CPU Time (ms)")
    assert times[0] is None
    expected = [6 if n % 3 == 0 else 2 for n in range(2, 13)]
    # Perf counts the time that a hypervisor takes away as running, and the script's clock does not.
    assert sum(time == approx(wanted, abs=0.5) for time, wanted in zip(times[1:], expected)) >= 9


@pytest.mark.usefixtures("state_source")
@pytest.mark.parametrize("frame", ["work 3000", "work 500 sleep 1000"], ids=["preempted", "woken late"])
def test_a_thread_that_shares_its_cpu_is_runnable(frame):
    hogs = "thread hog 600000 thread hog 600000"
    result = profile(scripted(f"window one-cpu {hogs} name main be-nice repeat 40 [ {frame} swap ] statistics"))
    running, runnable = own_statistics(result)
    assert runnable > 100
    assert states()["main"][:2] == [approx(running, rel=0.2, abs=5), approx(runnable, rel=0.1)]


@pytest.mark.usefixtures("state_source")
def test_a_thread_that_makes_no_recorded_call_has_states_too():
    profile(scripted("window thread [ name worker work 400000 ] join"), "--trace", "opengl")
    running, _, blocked = states()["worker"]
    assert (running, blocked) == (approx(400, rel=0.15), approx(0, abs=30))
    assert summary()["Threads"] == 1


@pytest.mark.usefixtures("state_source")
def test_each_program_of_a_process_tree_has_its_own_rows():
    child = " ".join(map(str, scripted("window name child work 200000 sleep 100000")))
    profile(["sh", "-c", f"{child}; exec sleep 0.3"])
    found = states()
    assert found["child"][0] == approx(200, rel=0.15)
    assert [found[name][2] for name in ("child", "sleep")] == [approx(100, abs=35), approx(300, abs=35)]
    assert found["sh"][2] > 280


@pytest.mark.usefixtures("state_source")
def test_filters_and_the_window_cut_the_states():
    profile(scripted("window name main repeat 30 [ work 4000 swap ]"), "--skip-frames", "10", "--num-frames", "15")
    assert states()["main"][0] == approx(60, rel=0.15)
    assert states("--frames", "16:20")["main"][0] == approx(20, rel=0.15)


def test_calls_that_come_too_fast_for_states_are_counted():
    profile(scripted("window repeat 50000 finish"))
    assert "Blocking graphics calls came faster" in summary()["Calls without states"]


def test_a_user_who_may_not_use_perf_gets_scheduler_statistics():
    deny = ["strace", "-o", "/dev/null", "-e", "trace=perf_event_open", "-e", "inject=perf_event_open:error=EACCES"]
    assert run([*deny, *profile_command(scripted("window name main work 100000 swap"))]).returncode == 0
    assert summary()["Thread states"] == "scheduler statistics (perf_event_open: Permission denied)"
    assert states()["main"][0] == approx(100, rel=0.15)


@needs_root
@pytest.mark.usefixtures("state_source")
def test_in_another_pid_namespace_a_thread_times_itself():
    profile(["unshare", "-pf", "--mount-proc", *scripted("window name main repeat 20 [ work 9000 sleep 6000 swap ]")])
    assert states()["main"][0] == approx(180, rel=0.2)
    assert "Other PID namespace" in summary()


def test_without_states_the_columns_are_empty_and_say_why():
    profile(scripted("window repeat 5 [ sleep 5000 swap ]"), env={"FRAMETAP_THREAD_STATES": "none"})
    assert "not recorded" in why_empty("thread_state_sum")
    assert column("CPU Time (ms)") == [None] * 5
    assert "not recorded" in remarks("frame_trace")
    assert summary()["Bound"] == "sleep"


def test_a_wrong_source_is_refused_before_the_app_starts():
    result = frametap("profile", "touch", "started", env={"FRAMETAP_THREAD_STATES": "ebpf"})
    assert (result.returncode, os.listdir()) == (125, [])
    assert "perf, schedstat or none" in result.stderr


def test_another_threads_states_in_one_frame_are_that_frames(state_source):
    """The worker spins through frame 5 and sleeps through the others, each of which is 80 ms long."""
    worker = "thread [ name worker consume hog 90000 consume ]"
    profile(scripted(f"window {worker} repeat 8 [ at 5 [ produce ] sleep 80000 swap ] produce join"))
    within = 3 if state_source == "perf" else 15
    assert states("--frames", "5:5")["worker"][2] < within
    assert sum(states("--frames", "4:4")["worker"][:2]) < within


def test_states_that_a_filter_cannot_tell_apart_are_not_given(monkeypatch):
    monkeypatch.setenv("FRAMETAP_THREAD_STATES", "schedstat")
    profile(scripted("window name main swap work 200000 sleep 200000 swap"))
    flags = ("--filter-time", "100ms/150ms")
    assert [row["Running (ns)"] for row in report("thread_state_sum", *flags) if row["Name"] == "main"] == [None]
    assert "Widen the filter" in remarks("thread_state_sum", *flags)


def test_the_first_frames_after_an_exec_have_their_states():
    script = f"sleep 0.02; exec {app('toil')[0]} WORK=0 SLEEP=100"
    for _ in range(5):
        profile(["sh", "-c", script], "--skip-frames", "1", "--num-frames", "10")
        assert query("select count(cpu_ns) from frames") == [(9,)]
