import errno

import pytest

from harness import app, counts, profile, profile_transparently, report


def test_each_family_of_os_calls_is_recorded_and_unchanged():
    profile_transparently(app("os_calls one-of-each"), "--osrt-threshold", "0")
    names = "open write pread fstat mmap munmap socketpair send recv ioctl poll nanosleep futex"
    assert dict.fromkeys(names.split(), 1).items() <= counts(name="osrt_sum").items()


def test_calls_below_the_threshold_are_left_out():
    profile(app("play repeat 5 [ sleep 1 sleep 150000 ]"), "--osrt-threshold", "100ms")
    durations = [row["Duration (ns)"] for row in report("osrt_trace")]
    assert min(durations) >= 100e6
    assert len(durations) >= 5


def test_errno_is_as_the_call_left_it():
    assert profile_transparently(app("os_calls errno"), "--osrt-threshold", "0") == ["0", "0", "0"]


def test_a_wait_for_a_lock_is_recorded_and_its_results_are_kept():
    assert profile_transparently(app("os_calls held-lock")) == ["0", str(errno.EDEADLK)]
    [row] = report("osrt_sum", "--match", "mutex")
    assert row["Num Calls"] <= 2
    assert row["Max (ns)"] > 1e6


@pytest.mark.parametrize("version", ["old", "new"])
def test_the_version_of_a_symbol_that_the_app_asked_for_is_bound(version):
    assert profile_transparently(app(f"os_calls {version}-condition")) == ["woken"]
    assert counts(name="osrt_sum")["pthread_cond_wait"] >= 1
