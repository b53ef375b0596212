"""Signal handlers, longjmp, exceptions, cancellation, and threads that come and go."""

import pytest

from harness import app, counts, profile, profile_transparently, report, summary, waits


@pytest.mark.parametrize("scenario", ["handler-calls", "handler-calls-on-own-stack"])
def test_calls_in_a_signal_handler_are_counted_exactly(scenario):
    flushes, clears = map(int, profile(app(f"interruptions {scenario}")).stdout.split())
    assert counts() == {"glFlush": flushes, "glClear": clears}


def test_jumping_out_of_a_signal_handler_loses_only_the_calls_that_it_ended():
    reached_driver = int(profile(app("interruptions handler-jumps")).stdout)
    recorded = counts()
    assert reached_driver - 2000 <= recorded["glFlush"] <= reached_driver
    assert recorded["glClear"] == 100_000


@pytest.mark.parametrize("scenario", ["callback-jumps", "callback-throws", "fiber-abandons-call", "cancellation"])
def test_an_abandoned_call_does_not_seem_to_enclose_later_ones(scenario):
    profile_transparently(app(f"interruptions {scenario}"))
    assert waits("--match", "usleep") == {("glFinish", "usleep"): 1}
    assert counts(name="osrt_sum")["usleep"] == 3


def test_the_apps_calls_from_a_callback_are_its_own():
    profile(app("interruptions callback-calls"))
    assert [row["Name"] for row in report("opengl_api_trace")] == ["glDebugMessageCallback", "glFinish", "glFlush"]
    assert waits() == {("glFinish", "usleep"): 1}


def test_short_threads_give_their_slots_back():
    profile(app("interruptions short-threads"))
    assert counts() == {"glFlush": 5000, "glClear": 5000}
    assert summary()["Lost events"] == 0


def test_a_thousand_threads_record_at_once():
    profile(app("interruptions 1000-threads"))
    assert len({row["Tid"] for row in report("opengl_api_trace")}) == 1000


def test_threads_beyond_the_limit_are_counted_as_lost():
    profile(app("interruptions 3200-threads"), "-t", "opengl")
    facts = summary()
    assert facts["OpenGL calls"] + facts["Lost events"] == 3200
    assert "3072 threads" in facts["Too many threads"]


def test_busy_threads_lose_nothing():
    profile(app("play repeat 8 thread flushes 1000000"))
    assert counts() == {"glFlush": 8_000_000}


def test_a_thread_has_its_last_name():
    profile(app("play thread [ flush name render flush ] thread [ flush prctl-name loader ] join clear"))
    names = sorted((row["Thread Name"], row["Name"]) for row in report("opengl_api_trace"))
    assert names == [("loader", "glFlush"), ("play", "glClear"), ("render", "glFlush"), ("render", "glFlush")]
