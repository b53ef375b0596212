"""Who woke whom, and the critical path, in programs whose path is known."""

from collections import Counter
from pathlib import Path

import pytest

from harness import CAPTURE, app, frametap, in_python, profile, query, report, scripted, summary, why_empty

WAYS = ["condition", "semaphore", "futex", "pipe", "socket", "connection", "tcp", "eventfd", "poll", "select", "epoll"]


def wakers(call="%"):
    """Of the presenting thread's waits, apart from those for the end of the run."""
    sql = f"select coalesce(waker, ended_by) from waits where thread = 'teams' and name like '{call}' and frame > 1"
    return Counter(waker for (waker,) in query(f"{sql} and duration_ns > 5e5"))


def budget():
    rows = report("frame_budget")
    assert sum(row["Share (%)"] for row in rows) == pytest.approx(100, abs=1e-6)
    return rows


def time_in(function):
    return sum(row["Time (ms)"] for row in budget() if row["Function"] == function)


def stall():
    """The worst of the planted ones that the machine did not spoil."""
    return next(row for row in report("frame_slow") if row["Frame"] % 10 == 0 and row["Function"])


def culprit(row):
    return row["Function"], row["Thread"].split()[0]


@pytest.mark.parametrize("process", [0, 1], ids=["threads", "processes"])
@pytest.mark.parametrize("way", WAYS)
def test_the_waker_is_known(way, process):
    profile(app(f"teams {way} 25 WORK=2 DRAW=0.2 PROCESS={process}"))
    assert set(wakers()) == {"worker"}


@pytest.mark.usefixtures("state_source")
@pytest.mark.parametrize("scene", ["pipeline", "stages", "barrier", "spurious", "epoll"])
def test_the_function_on_the_other_thread_is_named(scene):
    profile(app(f"teams {scene} 35 STALL=30 PROCESS={int(scene == 'epoll')}"))
    assert (*culprit(stall()), stall()["Cause"]) == ("rebuild_navmesh", "worker", "application code")
    code = next(row for row in budget() if row["Kind"] == "code")
    assert culprit(code) == ("simulate", "worker")
    facts = summary()
    assert facts["Bound"] == "cpu"
    assert "worker (" in facts["Why"]


@pytest.mark.parametrize("env", [{}, {"FRAMETAP_THREAD_STATES": "schedstat", "FRAMETAP_SAMPLER": "timers"}])
def test_a_thread_that_is_started_for_each_frame_is_followed(env):
    profile(app("teams join 35 STALL=40"), env=env)
    assert (culprit(stall()), summary()["Bound"]) == (("rebuild_navmesh", "worker"), "cpu")
    assert time_in("draw_scene") < 0.5


@pytest.mark.parametrize(("scene", "lock"), [("convoy", "mutex nav_lock"), ("rwlock", "rwlock map_lock")])
def test_a_lock_is_named_with_the_thread_that_held_it_and_not_one_that_only_passed_it_on(scene, lock):
    profile(app(f"teams {scene} 35 STALL=30"))
    assert (*culprit(stall()), stall()["Object"]) == ("rebuild_navmesh", "worker", lock)
    assert stall()["Cause"] in ("pthread_mutex_lock", "pthread_rwlock_wrlock")
    row = next(row for row in report("wait_sum", "--thread", "teams") if row["Object"] == lock)
    assert (row["Function"], row["Woken By"].split()[0] in ("worker", "passer")) == ("queue_for", True)


def test_a_busy_thread_that_no_frame_needs_is_not_on_the_path():
    profile(app("teams decoy 30"))
    assert [row for row in budget() if "decoy" in str(row["Thread"])] == []
    assert "decoy" not in summary()["Why"]


def test_a_wait_that_times_out_is_a_sleep_whatever_else_is_busy():
    profile(app("teams timeout 20 WORK=12"))
    assert (set(wakers()), summary()["Bound"]) == ({"timer"}, "sleep")
    assert "pthread_cond_clockwait" in summary()["Next"]


def test_a_wait_with_no_known_waker_is_unknown():
    profile(app("teams unseen 25 WORK=8"))
    assert (set(wakers("futex")), summary()["Bound"], budget()[0]["Kind"]) == ({"unknown"}, "unknown", "unknown")
    assert report("wait_sum", "--thread", "teams")[0]["Woken By"] == "unknown"


def test_work_that_runs_beside_a_slower_stage_is_not_in_the_budget():
    profile(app("teams pipeline 30 WORK=12 DRAW=4"))
    assert time_in("simulate") == pytest.approx(12, rel=0.15)
    assert time_in("draw_scene") < 1.5
    assert summary()["Next"].startswith("Speed up simulate (teams.cpp:")


def test_work_that_takes_turns_is_all_in_the_budget():
    profile(app("teams condition 30 WORK=12 DRAW=4"))
    assert (time_in("simulate"), time_in("draw_scene")) == pytest.approx((12, 4), rel=0.2)


def test_the_threads_of_a_pool_count_as_one():
    profile(app("teams pool 40 WORK=8 DRAW=2"))
    code = next(row for row in budget() if row["Kind"] == "code")
    assert (code["Function"], code["Thread"]) == ("simulate", "worker* (8 threads)")
    assert "pool worker* (8 threads)" in summary()["Why"]
    assert "draw_scene" not in summary()["Next"]


@pytest.mark.parametrize("scene", ["naps", "yields"])
def test_polling_for_a_worker_is_neither_a_frame_limiter_nor_work(scene):
    profile(app(f"teams {scene} 30 WORK=8"))
    assert summary()["Bound"] == "unknown"
    assert scene != "naps" or "thread worker (" in summary()["Next"]


def test_a_limiter_that_naps_again_and_again_is_a_sleep():
    profile(scripted("pbuffer repeat 30 [ work 1000 repeat 8 sleep 1000 swap ]"))
    assert summary()["Bound"] == "sleep"


def test_frames_that_come_in_bursts_are_judged_by_their_average():
    profile(app("teams batches 80 WORK=24 DRAW=0.3"))
    assert time_in("simulate") == pytest.approx(6, rel=0.25)
    assert "an average" in summary()["Why"]


def test_next_is_the_stutter_if_that_costs_more_than_the_typical_frames():
    profile(app("teams condition 50 WORK=1 DRAW=0.1 STALL=40"))
    assert summary()["Next"].startswith("Fix the stutter in rebuild_navmesh")


def test_a_deadlock_names_both_locks_and_the_holders_function():
    profile(app("teams deadlock 40"), "--duration", "1.8")
    row = report("frame_slow")[0]
    assert (*culprit(row), row["Object"]) == ("save_game", "worker", "mutex save_lock")
    assert "which waits for mutex nav_lock, held by thread teams" in row["Detail"]
    assert {"mutex save_lock", "mutex nav_lock"} == {row["Object"] for row in report("wait_sum", "--top", "2")}


def test_a_hang_is_followed_to_the_worker_that_never_finished():
    profile(app("teams condition 40 STALL=90000"), "--duration", "1.5")
    assert culprit(report("frame_slow")[0]) == ("rebuild_navmesh", "worker")


GIL = """
import frametap, threading, time
asked = threading.Semaphore(0)
def crunch():
    return sum(range(2_500_000))
def serve():
    while True:
        asked.acquire()
        crunch()
threading.Thread(target=serve, daemon=True).start()
for frame in range(1, 36):
    if frame % 10 == 0: asked.release()
    time.sleep(0.002)
    frametap.frame_mark()
"""


def test_a_wait_for_the_gil_is_blamed_on_the_function_that_held_it():
    profile(in_python(GIL))
    assert (stall()["Function"], stall()["Object"]) == ("crunch", "Python's GIL")


def test_a_slow_read_names_its_file_and_bytes_and_the_path_stays_text():
    name = "=<b>'level\n--password=hunter2"
    with Path(name).open("wb") as file:
        file.truncate(192 << 20)
    profile([*app("teams file 25"), name])
    row = stall()
    assert (row["Cause"], row["Function"]) == ("read", "load_level")
    assert row["Object"].startswith(str(Path("=<b>'level\n--password=").absolute()))
    [(bytes_read,)] = query("select sum(bytes) from call_objects where name = 'read' and kind = 'file' and frame = 20")
    assert bytes_read == 192 << 20
    assert b"hunter2" not in Path(CAPTURE).read_bytes()
    for form in ("csv", "column", "html"):
        text = frametap("stats", "-r", "frame_slow,stutter_sum", "-f", form, CAPTURE).stdout
        assert "hunter2" not in text
        assert form != "html" or "<b>" not in text


def test_the_gpus_work_is_on_the_path_from_when_it_began():
    profile(scripted("pbuffer repeat 15 [ work 3000 draw 40000 flush work 15000 finish swap ]"))
    on_gpu = sum(row["Time (ms)"] for row in budget() if row["Kind"] == "gpu")
    assert (on_gpu, summary()["Bound"]) == (pytest.approx(40, abs=4), "gpu")


def test_a_frame_that_is_split_three_ways_is_not_said_to_have_one_limit():
    result = profile(scripted("pbuffer repeat 20 [ work 7000 draw 9000 finish sleep 5000 swap ]"))
    assert "Limited by several things in turn." in result.stderr


def test_loading_is_reported_apart_from_stutter():
    loading = "swap repeat 8 [ sleep 1000 swap ] compile 150000 swap"
    result = profile(scripted(f"window {loading} repeat 60 [ work 4000 at 40 upload 40000 swap ]"))
    rows = report("frame_slow")
    assert (rows[0]["Frame"], rows[0]["Phase"]) == (50, "running")
    assert (10, "loading", "glCompileShader") in [(row["Frame"], row["Phase"], row["Cause"]) for row in rows]
    assert "glCompileShader" not in [row["Cause"] for row in report("stutter_sum")]
    assert "long frame" in summary()["Loading"]
    assert "Frame 10 took" not in result.stderr


def test_hitches_that_begin_early_and_go_on_are_not_loading():
    profile(scripted("window repeat 40 [ work 2000 every 4 upload 15000 swap ] repeat 60 [ work 2000 swap ]"))
    assert summary()["Slow frames"] >= 8


def test_next_is_the_stutter_where_the_app_keeps_its_pace():
    profile(scripted("window repeat 30 [ work 1000 at 20 compile 90000 sleep 8000 swap ]"))
    assert summary()["Next"].startswith("Fix the stutter in glCompileShader")


def test_without_os_calls_there_are_no_waits():
    profile(app("teams condition 5"), "-t", "opengl")
    assert "osrt was not in --trace" in why_empty("wait_sum")
