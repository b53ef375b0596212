"""Frames for loops that no present ends, with no flag or with a Python function as the marker."""

import json
from pathlib import Path

import pytest
from pytest import approx

import frametap as package
from harness import (
    CAPTURE,
    by_name,
    client_python,
    column,
    frametap,
    in_python,
    metric,
    profile,
    profile_transparently,
    profile_vulkan,
    query,
    refused,
    run,
    scripted,
    summary,
)

CAMERA = "draw 500 read-pixels read-pixels"
TWO_CAMERAS = scripted(f"pbuffer repeat 24 [ work 3000 {CAMERA} {CAMERA} ]")
EVERY = "--frame-marker-every"


def test_two_cameras_with_depth_are_one_step_in_every_command():
    printed = " ".join(profile(TWO_CAMERAS).stderr.split())
    assert "24 frames at" in printed
    assert "A step has 4 x glReadPixels. To choose another, use --frame-marker" in printed
    assert "4 x glReadPixels" in summary()["Step"]
    assert summary()["Bound"] == "cpu"
    assert column("Draws") == [2] * 24
    assert metric("GPU time")["Med (ms)"] == approx(1, rel=0.01)
    assert query("select count(*) from frames") == [(24,)]
    assert "Frame time" in frametap("compare", CAPTURE, CAPTURE).stdout
    assert frametap("report", "-o", "page.html", CAPTURE).returncode == 0
    assert "4 x glReadPixels" in Path("page.html").read_text()

    assert summary(EVERY, "2")["Frames"] == 48
    assert summary("--frame-marker", "glReadPixels")["Frames"] == 96
    assert summary("--frame-marker", "glDrawArrays", EVERY, "6")["Frames"] == 8
    assert len(package.open(CAPTURE).report("frame_trace")) == 24
    halves = package.open(CAPTURE, frame_marker="glReadPixels", frame_marker_every=2)
    assert len(halves.report("frame_trace")) == 48
    assert halves.query("select count(*) as n from frames") == [{"n": 48}]
    assert "fewer than 97 times" in refused("stats", "--frame-marker", "glReadPixels", EVERY, "97", CAPTURE)


def test_a_headless_vulkan_loop_has_frames():
    profile_vulkan("repeat 20 [ dispatch 2000 submit wait ] quit")
    assert summary()["Frames"] == 20
    assert metric("GPU time")["Med (ms)"] == approx(2, rel=0.01)


def test_a_loop_that_never_flushes_has_no_gpu_time():
    profile(scripted("pbuffer repeat 20 [ work 2000 draw 100 clear ]"))
    assert summary()["Frames"] == 20
    assert summary()["GPU time (ms)"] is None


def test_calls_through_osmesas_own_lookup_are_recorded():
    Path("osmesa.c").write_text(
        "static void nothing(void) {}\nvoid* OSMesaGetProcAddress(const char* name) { return *name ? nothing : 0; }"
    )
    run(["gcc", "-shared", "-fPIC", "osmesa.c", "-o", "libOSMesa.so"])
    code = """import ctypes
look_up = ctypes.CDLL("./libOSMesa.so").OSMesaGetProcAddress
look_up.restype = ctypes.CFUNCTYPE(None)
draw, read = look_up(b"glDrawArrays"), look_up(b"glReadPixels")
for _ in range(20): sum(range(200_000)), draw(), read()
print(bool(look_up(b"")))"""
    assert profile_transparently(in_python(code)) == ["False"]
    assert column("Draws") == [1] * 20


def test_an_app_that_presents_gets_no_other_frames():
    profile(scripted(f"window repeat 20 [ {CAMERA} swap ]"))
    assert set(column("Stream")) == {"render_scripted #1"}
    assert "Step" not in summary()
    assert "no marker to count" in refused("stats", EVERY, "2", CAPTURE)
    profile(scripted("window repeat 5 swap"), EVERY, "2")
    assert "No marker to count" in summary()


def test_every_nth_marker_drives_the_window_and_can_be_changed_later():
    profile(TWO_CAMERAS, "--frame-marker", "glReadPixels", EVERY, "4", "--skip-frames", "2", "--num-frames", "10")
    assert column("Frame") == list(range(3, 13))
    assert column("Draws") == [2] * 10
    assert column("Frame", "--frame-marker", "glReadPixels") == list(range(3, 13))
    assert column("Frame", EVERY, "8") == [2, 3, 4, 5, 6]
    assert summary(EVERY, "2")["Frames"] == 20


def test_every_nth_of_the_apps_own_marks():
    profile(in_python("import frametap\nfor _ in range(12): frametap.frame_mark()"), EVERY, "3")
    assert summary()["Frames"] == 4
    assert summary(EVERY, "6")["Frames"] == 2
    assert "a multiple of 3" in refused("stats", EVERY, "2", CAPTURE)


@pytest.mark.parametrize("count", ["0", "-1", "x", "9999999999"])
def test_a_bad_count_is_refused(count):
    assert frametap("profile", EVERY, count, "true").returncode == 125


@pytest.mark.parametrize("flags", [[], ["--frame-marker", "glReadPixels", EVERY, "4"]])
def test_bench_counts_steps(flags):
    Path("frametap.toml").write_text(f"[benchmarks.sim]\ncommand = {json.dumps([str(word) for word in TWO_CAMERAS])}")
    result = frametap("bench", "sim", "--runs", "2", "--skip-frames", "3", "--num-frames", "15", *flags)
    assert result.returncode == 0, result.stderr
    assert result.stderr.count("runs again") == (0 if flags else 1)
    captures = list(Path("frametap-results").glob("*.ftap"))
    assert [summary(path=path)["Frames"] for path in captures] == [15, 15]


SIMULATOR = """
import math
class Env:
    def step(self): self.inner and self.inner.step()
    def __init__(self, inner=None): self.inner = inner
class Optimizer:
    def step(self): pass
def advance(): math.gcd(4, 6), math.gcd(6, 9)
"""
TRAINING = """
import collections, sim
env, optimizer, queue = sim.Env(sim.Env()), sim.Optimizer(), collections.deque()
def tick(): queue.append(0)
for n in range(200):
    env.step(), sim.advance(), tick()
    if n % 10 == 0: optimizer.step()
print(sim.math.gcd, sim.math.gcd(12, 18), len(queue))
"""


@pytest.mark.parametrize(
    ("marker", "frames"),
    [("tick", 200), ("Env.step", 200), ("sim.Optimizer.step", 20), ("sim.advance", 200), ("math.gcd", 401)],
)
def test_a_python_function_ends_frames_and_no_other_is_a_zone(marker, frames):
    Path("sim.py").write_text(SIMULATOR)
    printed = profile_transparently(in_python(TRAINING), "--frame-marker", marker)
    assert printed == ["<built-in function gcd> 6 200"]
    assert summary()["Frames"] == frames
    assert [row["Num Calls"] for row in by_name("zone_sum").values()] == [frames]


def test_a_name_that_several_functions_have_is_pointed_out():
    Path("sim.py").write_text(SIMULATOR)
    assert "Several frame markers" in profile(in_python(TRAINING), "--frame-marker", "step").stderr
    assert summary()["Frames"] == 220
    profile(in_python(TRAINING), "--enable-python-profiling")
    # Before 3.11 the methods' zones are all called `step`, and every stored zone with the marker's name counts.
    names_classes = query("select count(*) from spans where name = 'Env.step'") == [(400,)]
    assert summary("--frame-marker", "step")["Frames"] == (220 if names_classes else 420)


def test_a_zone_with_the_markers_name_is_not_counted_twice():
    code = "import frametap\n@frametap.zone\ndef step(): pass\nfor _ in range(9): step()"
    profile(in_python(code), "--frame-marker", "step")
    assert summary()["Frames"] == 9


def test_an_exception_passes_through_a_marker():
    code = "import math\nfor _ in range(3):\n try: math.sqrt(-1)\n except ValueError: print('raised')"
    assert profile_transparently(in_python(code), "--frame-marker", "math.sqrt") == ["raised"] * 3
    assert summary()["Frames"] == 3


def with_viewer(main):
    return scripted(f"thread [ window repeat 100 [ draw 10 swap sleep 5000 ] ] {main} join")


def test_a_simulation_beside_a_viewer_has_its_own_rate():
    printed = profile(with_viewer("repeat 20 [ work 1000 sleep 25000 ]")).stderr
    facts = summary()
    assert facts["Frames"] == 100
    [(rate,)] = query(
        "select 19e9 / (max(start_ns + duration_ns) - min(start_ns + duration_ns)) as rate from spans "
        "where name = 'usleep' and pid = tid"
    )
    assert facts["Steps per second"] == approx(rate, rel=0.1)
    assert facts["Presents per second"] == approx(facts["FPS"], rel=0.2)
    assert f"steps {facts['Steps per second']:.1f} times a second" in printed


def test_a_main_thread_that_only_polls_is_no_simulation():
    profile(with_viewer("repeat 20 [ sleep 25000 ]"))
    assert "Steps per second" not in summary()


def test_a_marker_beside_presents_gives_both_rates():
    profile(scripted("window repeat 20 [ repeat 3 [ sleep 1000 swap ] finish ]"), "--frame-marker", "glFinish")
    facts = summary()
    assert facts["Presents per second"] == approx(3 * facts["Steps per second"], rel=0.1)


MUJOCO = """
import os
os.environ["MUJOCO_GL"] = "egl"
import mujoco
model = mujoco.MjModel.from_xml_string(
    '<mujoco><visual><quality shadowsize="64" offsamples="0"/></visual><worldbody><light pos="0 0 3"/>'
    '<geom type="plane" size="3 3 .1"/><camera pos="0 0 3"/><camera pos="1 0 3"/>'
    '<body pos="0 0 .3"><freejoint/><geom type="box" size=".3 .3 .3"/></body></worldbody></mujoco>'
)
data, renderer = mujoco.MjData(model), mujoco.Renderer(model, 48, 64)
for _ in range(40):
    mujoco.mj_step(model, data, 100)
    for camera in range(2):
        for choose in renderer.disable_depth_rendering, renderer.enable_depth_rendering:
            choose(), renderer.update_scene(data, camera), renderer.render()
renderer.close()
"""


@pytest.mark.parametrize("flags", [[], ["--frame-marker", "mujoco.mj_step"]])
def test_mujoco_with_two_cameras_and_depth(flags):
    profile([client_python(), "-c", MUJOCO], *flags)
    assert by_name("opengl_api_sum")["glReadPixels"]["Num Calls"] == 160
    assert summary()["Frames"] == 40
    assert summary()["GPU time (ms)"] > 0
