"""The example for Isaac Sim, on stand-ins that launch and log as its releases do, and on one for Kit's use of Tracy."""

import json
import os
import signal
from pathlib import Path

import pytest
from pytest import approx

from comparing import as_json, compare, named
from harness import ALONE, FRAMETAP, in_python, is_running, profile_command, report, run, summary, with_tracy
from isaac_checkout import RELEASE, VERSIONS, make_isaac_checkout

RESULTS = Path("frametap-results")
ANY_CLOCK = {"TRACY_NO_INVARIANT_CHECK": "1"}
EACH_LOG = pytest.mark.parametrize("version", ["5.1.0", "6.0.0"])


@pytest.fixture(autouse=True)
def _no_ros(monkeypatch):
    for name in ("ROS_DISTRO", "RMW_IMPLEMENTATION", "LD_LIBRARY_PATH"):
        monkeypatch.delenv(name, raising=False)


def bench(*arguments, **env):
    """Returns the JSON and the messages."""
    result = run([*ALONE, FRAMETAP, "bench", "-f", "json", *arguments], env={**ANY_CLOCK, **env})
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout), " ".join(result.stderr.split())


def assert_measures(result, frames):
    """The stand-in times its own updates, and reports those of the measured phase alone."""
    metrics = named(result["metrics"])
    assert result["inputs"][-1]["frames"] == frames
    assert metrics["Frame time"]["new"] == approx(metrics["Frame time (Isaac Sim)"]["new"], rel=0.1)


@pytest.mark.parametrize("version", VERSIONS)
def test_the_loop_of_measuring_changing_and_comparing_runs_on_each_release(version):
    make_isaac_checkout(version)
    first, _ = bench("camera", "--output-name", "ref", "--csv", "--tracy", "--", "--num-frames", "100")
    assert_measures(first, 100)
    result, _ = bench("camera", "--output-name", "new", "--csv", "--num-frames", "100", UPDATE_MS="16", RTF="0.4")
    assert_measures(result, 100)
    assert result["verdict"] == "slower"
    metrics = named(result["metrics"])
    assert metrics["Real time factor"]["change_pct"] == -50
    assert metrics["GPU time (Isaac Sim)"]["new"] == 1.5
    assert metrics["GPU time"]["new"] == approx(1.5, rel=0.1)
    assert [row["Real Time Factor"] for row in as_json("history", "camera")] == [0.8, 0.4]
    for reference in ("ref.csv", "ref.tracy"):
        tables = compare(RESULTS / reference, RESULTS / "new.csv", "--match", "App Update|UsdContext|carb")
        calls = {zone["name"]: (zone["ref_calls"], zone["new_calls"]) for zone in tables["zones"]}
        assert calls == {"App Update": (100, 100), "UsdContext::update 0x*": (100, 100)}
    assert "thousands of lines" not in (RESULTS / "ref.log").read_text()


@pytest.mark.parametrize(
    ("given", "distro", "middleware"),
    [({}, "humble", "rmw_fastrtps_cpp"), ({"ROS_DISTRO": "jazzy", "RMW_IMPLEMENTATION": "zenoh"}, "jazzy", "zenoh")],
)
def test_the_variables_for_ros_are_only_defaults(given, distro, middleware):
    make_isaac_checkout()
    bench("camera", "--output-name", "run", "--num-frames", "10", LD_LIBRARY_PATH="/opt/lib", **given)
    release = RELEASE.resolve()
    folders = [f"{release}/exts/isaacsim.ros2.{extension}/{distro}/lib" for extension in ("core", "bridge")]
    assert json.loads((RESULTS / "run.log").read_text().splitlines()[0]) == {
        "ROS_DISTRO": distro,
        "RMW_IMPLEMENTATION": middleware,
        "LD_LIBRARY_PATH": ":".join(["/opt/lib", *folders]),
        "PWD": str(release),
    }


@pytest.mark.parametrize(("version", "frames"), [("5.0.0", 101), ("6.0.1", 100)])
def test_what_follows_the_measurement_is_left_out_as_far_as_the_log_tells(version, frames):
    """Isaac Sim 5 prints nothing between the last measured update of sdg and the one after it."""
    make_isaac_checkout(version)
    assert_measures(bench("sdg", "--num-frames", "100")[0], frames)


@EACH_LOG
def test_each_phase_is_measured_by_itself(version):
    make_isaac_checkout(version)
    phases = bench("robots_evobot", "--num-frames", "101")[0]["phases"]
    assert list(phases) == ["benchmark_1_robots", "benchmark_10_robots", "benchmark_20_robots"]
    for name, result in phases.items():
        assert_measures(result, 100)
        assert named(result["metrics"])["Loading time"]["new"] == 9000.5
        assert result["warnings"] == []
        assert len(as_json("history", f"robots_evobot.{name}")) == 1


@EACH_LOG
def test_a_benchmark_with_no_phase_named_benchmark_is_measured(version):
    make_isaac_checkout(version)
    result, said = bench("core_world")
    assert_measures(result, 100)
    assert result["inputs"][0]["name"] == "core_world@1"
    assert "the phase world_step_no_render of core_world is left out" in said


def test_kits_copies_of_the_lines_make_no_further_phases():
    make_isaac_checkout("6.0.0")
    result, _ = bench("camera", "--output-name", "run", "--num-frames", "100", "--", "--/log/level=info")
    assert "[py stdout]" in (RESULTS / "run.log").read_text()
    assert_measures(result, 100)


@pytest.mark.parametrize(
    ("how", "flags", "warning"),
    [("hang", ["--shutdown-timeout", "2"], "did not exit"), ("crash", [], "and then ended with exit status 1")],
)
def test_a_bad_shutdown_does_not_cost_the_measurement(how, flags, warning):
    make_isaac_checkout("6.0.0")
    result, said = bench("camera", "--num-frames", "100", *flags, AT_CLOSE=how)
    assert_measures(result, 100)
    assert warning in said
    assert compare("camera@1", "camera@1")["warnings"] == []


def test_a_daemon_does_not_hold_the_run_up():
    make_isaac_checkout("6.0.0")
    result, _ = bench("camera", "--num-frames", "100", AT_CLOSE="daemon")
    daemon = int(Path("daemon").read_text())
    assert is_running(daemon)
    os.kill(daemon, signal.SIGKILL)
    assert_measures(result, 100)


def test_capture_loading_records_from_the_launch_to_the_end_of_the_measurement():
    make_isaac_checkout()
    result, _ = bench("camera", "--num-frames", "100", "--capture-loading")
    assert result["inputs"][0]["frames"] == 3 + 15 + 100


def test_an_extension_test_needs_no_second_launch():
    make_isaac_checkout()
    bench("isaacsim.sensors.rtx", "--output-name", "test", "--", "-n", "multitick")
    assert "--/rtx/fullFrameNumberInTileGpuAnnotations_=true" in (RESULTS / "test.log").read_text()
    assert report("zone_sum", "--match", "extension", path=RESULTS / "test.ftap")[0]["Num Calls"] == 40


def profile_kit(arguments, *flags):
    command = with_tracy(f"kit --/app/profilerBackend=tracy {arguments}")
    result = run([*ALONE, *profile_command(command, "--frame-marker", "App Update", *flags)], env=ANY_CLOCK)
    assert result.returncode == 0, result.stderr


def frame_with_most_gpu_time(*flags, **file):
    rows = [row for row in report("frame_trace", *flags, **file) if "App Update" in row["Stream"]]
    return max(rows, key=lambda row: row["GPU Time (ms)"] or 0)["Frame"]


def test_a_gpu_zone_that_kit_reports_late_belongs_to_the_frame_in_which_it_ran():
    profile_kit("--gpu")
    assert frame_with_most_gpu_time() == 20


def test_so_does_one_in_a_tracy_file():
    """The frames are not Tracy's zones here, so the recording keeps the late times and exports them."""
    code = f"""import ctypes, frametap
plugin = ctypes.CDLL("{with_tracy("libkit_profiler.so")[0]}")
for frame in range(1, 41):
    with frametap.zone("App Update"):
        plugin.render(10_000, 4000 if frame == 20 else 1000)"""
    run([*ALONE, *profile_command(in_python(code), "--frame-marker", "App Update", "--export", "tracy")], env=ANY_CLOCK)
    assert frame_with_most_gpu_time() == 22
    assert frame_with_most_gpu_time("--frame-marker", "App Update", path="run.tracy") == 20


def test_addresses_and_counters_in_kits_names_make_no_new_zones():
    for name in ("before", "after"):
        profile_kit("--gpu", "-o", name, "-t", "tracy", "--skip-frames", "5" if name == "after" else "0")
    result = compare("before.ftap", "after.ftap")
    assert result["added"] + result["removed"] == []
    assert named(result["zones"])["Render frame *"]["ref_calls"] == 38


def test_a_plug_in_that_is_opened_with_deep_binding_is_reported():
    profile_kit("--deep-bind")
    assert "libkit_profiler.so was opened with RTLD_DEEPBIND" in summary()["Isolated library"]
