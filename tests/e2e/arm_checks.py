"""Only scripts/test-arm runs these. `stats` is then the native program's, and all else is built for Arm."""

import pytest
from pytest import approx

from harness import (
    CAPTURE,
    FRAMETAP,
    READER,
    ROOT,
    app,
    by_name,
    counts,
    medians,
    metric,
    profile,
    profile_vulkan,
    query,
    report_names,
    run,
    scripted,
    summary,
)


@pytest.fixture(autouse=True)
def _large_pages(monkeypatch):
    """The largest that Arm has. The other tests keep 4 KB, since qemu then fails some calls of the dynamic linker."""
    monkeypatch.setenv("QEMU_PAGESIZE", "65536")


def test_it_is_arm_with_large_pages():
    vector = run(app("play flush"), env={"LD_SHOW_AUXV": "1"}).stdout.split()
    assert [vector[vector.index(key) + 1] for key in ("AT_PLATFORM:", "AT_PAGESZ:")] == ["aarch64", "65536"]


@pytest.mark.parametrize("clock", ["counter", "monotonic"])
def test_either_clock_gives_the_time_that_a_call_took(clock):
    profile(app("play repeat 100 draw 1000"), env={"FRAMETAP_CLOCK": clock})
    assert by_name("opengl_api_sum")["glDrawArrays"]["Min (ns)"] == approx(1e6, rel=0.05)


def test_threads_that_fill_many_chunks_lose_nothing():
    profile(app("play repeat 4 thread flushes 50000 join"))
    assert (counts(), summary()["Lost events"]) == ({"glFlush": 200_000}, 0)


def test_gpu_time_with_opengl():
    profile(scripted("window repeat 20 [ push shadows draw 2000 pop draw 1000 sleep 5000 swap ]"))
    assert metric("GPU time")["Med (ms)"] == approx(3, rel=0.02)
    assert medians("opengl_khr_gpu_range_sum") == approx({"shadows": 2000}, rel=0.02)


def test_gpu_time_with_vulkan():
    profile_vulkan("window headless repeat 20 [ dispatch 2000 present ] quit", DISPLAY_HZ="1000")
    assert metric("GPU time")["Med (ms)"] == approx(2, rel=0.02)


def test_a_forked_child_has_its_own_chunks():
    profile(app("processes fork"))
    assert (counts(), summary()["Processes"]) == ({"glFlush": 20, "glClear": 7}, 2)


def test_both_processors_read_a_capture_alike():
    profile(scripted("window repeat 20 [ push shadows draw 2000 pop sleep 3000 swap ]"))
    for path in [CAPTURE, *ROOT.glob("tests/golden/*.ftap")]:
        arguments = ["stats", "-q", "-r", ",".join(report_names()), "-f", "csv", path]
        on_arm, native = (run([program, *arguments]) for program in (FRAMETAP, READER))
        assert (on_arm.returncode, on_arm.stdout, "Frames" in native.stdout) == (0, native.stdout, True), path


def test_stacks_are_unwound_and_named():
    """The emulator has no perf, and maps the program's code as data, which the collector then has to accept."""
    profile(app("stalls 35 60 code sleep inlined"), env={"FRAMETAP_SAMPLER": "timers"})
    stacks = [row[0] for row in query("select stack from samples")]
    for end in ("update;nav::Mesh::rebuild", "update;wait_for_server", "update;load_mesh"):
        assert any(stack.startswith("_start;") and f";main;{end}" in stack for stack in stacks)
