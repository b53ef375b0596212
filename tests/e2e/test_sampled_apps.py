"""An app that is sampled behaves as it does without frametap."""

import pytest

from harness import APPS, app, counts, profile, profile_transparently, query

USES = ["waits", "reset_all", "handle_all", "wait_for_all", "own_stack", "children"]
USES += ["restored_masks", "inherited_masks", "large_handler"]


@pytest.mark.parametrize("use", USES)
def test_the_app_sees_its_own_signals_masks_and_stacks(use, sampler):
    lines = profile_transparently([APPS / "signal_uses", use])
    assert use != "waits" or "0 interrupted, 0 cut short" in lines
    assert query("select count(*) > 5 from samples where kind = 'cpu'") == [(1,)]
    has_stopped = query("select count(*) from diagnostics where code = 'sampling_stopped'") == [(1,)]
    assert has_stopped == (sampler == "timers" and use in ("handle_all", "wait_for_all", "restored_masks"))


@pytest.mark.usefixtures("sampler")
@pytest.mark.parametrize("sanitizer", ["address", "thread"])
def test_a_sanitized_build_runs_and_is_sampled(sanitizer):
    profile_transparently(app(f"play_{sanitizer} repeat 30 [ draw 3000 swap 1 ]"))
    assert counts()["glDrawArrays"] == 30
    assert query("select count(*) > 0 from samples where kind = 'cpu'") == [(1,)]


@pytest.mark.usefixtures("sampler")
def test_a_short_child_that_makes_no_calls_keeps_its_samples():
    profile([APPS / "signal_uses", "short_children"])
    assert query("select sum(weight_ns) > 40e6 from samples where kind = 'cpu' and stack like '%;work_briefly%'") == [
        (1,)
    ]
