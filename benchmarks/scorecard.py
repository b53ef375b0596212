"""For real programs, how many of each one's five worst frames are blamed on a function."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from measuring import BUILD, CAPTURE, FRAMETAP, PROFILE, print_table, run

# Games reach for the network, so they get one with nothing but loopback.
ALONE = ("unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh")
FILES = {
    "project.godot": 'config_version=4\n[application]\nrun/main_scene="res://main.tscn"\n',
    "main.tscn": '[gd_scene load_steps=2 format=2]\n[ext_resource path="res://main.gd" type="Script" id=1]\n'
    '[node name="World" type="Spatial"]\nscript=ExtResource(1)\n[node name="Eye" type="Camera" parent="."]\n',
    "main.gd": """extends Spatial
func _process(_delta):
    if Engine.get_frames_drawn() % 40 == 39:
        var ball = MeshInstance.new()
        ball.mesh = SphereMesh.new()
        ball.mesh.rings = 150
        ball.translation.z = 5
        ball.create_trimesh_collision()
        add_child(ball)
""",
    "list.qml": """import QtQuick
import QtQuick.Window
Window {
    visible: true; width: 320; height: 240
    Rectangle { width: 50; height: 50; color: "red"; RotationAnimation on rotation { to: 360; loops: -1 } }
    Repeater { id: rows; Text { text: "Row " + index; y: 14 * index } }
    Timer { running: true; repeat: true; interval: 700; onTriggered: rows.model = rows.count == 600 ? 601 : 600 }
}
""",
    "minetest.conf": "screen_w = 320\nscreen_h = 240\nenable_sound = false\nviewing_range = 40\n",
    "world/world.mt": "gameid = devtest\n",
    "falling.py": """import mujoco, frametap
boxes = "".join(f'<body pos="{n % 4 / 5} {n // 4 % 4 / 5} {1 + n // 16 / 4}"><freejoint/><geom type="box" size=".09 .09 .09"/></body>' for n in range(96))
model = mujoco.MjModel.from_xml_string(f'<mujoco><worldbody><geom type="plane" size="5 5 1"/>{boxes}</worldbody></mujoco>')
data, renderer = mujoco.MjData(model), mujoco.Renderer(model, 60, 80)
def physics():
    for _ in range(5): mujoco.mj_step(model, data)
def new_episode():
    mujoco.mj_resetData(model, data)
    mujoco.mj_step(model, data, 600)
def draw():
    renderer.update_scene(data)
    renderer.render()
for frame in range(300):
    if frame % 50 == 49: new_episode()
    physics()
    draw()
    frametap.frame_mark()
""",  # noqa: E501
    "robots.py": """import pybullet, pybullet_data, frametap
pybullet.connect(pybullet.DIRECT)
pybullet.setAdditionalSearchPath(pybullet_data.getDataPath())
pybullet.loadURDF("plane.urdf")
pybullet.setGravity(0, 0, -10)
def spawn(x):
    pybullet.loadURDF("kuka_iiwa/model.urdf", [x, 0, 1])
for frame in range(400):
    if frame % 60 == 59: spawn(frame / 60)
    pybullet.stepSimulation()
    frametap.frame_mark()
""",
}
CLIENTS = str(BUILD / "clients/bin/python")
PROGRAMS = {
    "OpenArena": "/usr/games/openarena +set r_mode -1 +set r_customwidth 320 +set r_customheight 240 "
    "+set r_fullscreen 0 +set s_initsound 0 +set timedemo 1 +demo demo088-test1",
    "Godot": "godot3 --path . --audio-driver Dummy --resolution 320x240",
    "Qt Quick": "/usr/lib/qt6/bin/qml list.qml",
    "Minetest": "/usr/games/minetest --config minetest.conf --world world --go",
    "MuJoCo": f"{CLIENTS} falling.py",
    "PyBullet": f"{os.environ.get('PYBULLET_PYTHON', sys.executable)} robots.py",
    # A costly filter is on for one frame in forty.
    "mpv": "mpv --no-config --vo=gpu --gpu-sw=yes --geometry=320x240 --untimed "
    "av://lavfi:testsrc2=size=320x240,nlmeans=enable='not(mod(n,40))'",
}


@contextmanager
def virtual_display() -> Iterator[dict[str, str]]:
    """Gives the environment for the programs."""
    server = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x960x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(server, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as xvfb:
        assert xvfb.stdout
        settings = {"HOME": os.getcwd(), "MUJOCO_GL": "egl", "PYTHONPATH": str(BUILD.parent / "python")}
        try:
            yield {**os.environ, **settings, "DISPLAY": ":" + xvfb.stdout.readline().strip()}
        finally:
            xvfb.terminate()


def write_files(files: dict[str, str]) -> None:
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)


def score(command: list[str], environment: dict[str, str]) -> tuple[list[dict[str, str]], float]:
    """The five worst frames, and how long frametap went on after the program had ended."""
    start = time.monotonic()
    subprocess.run(
        [*ALONE, *PROFILE, "--duration", "8", "--kill", "sigkill", *command],
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    elapsed = time.monotonic() - start
    ran = json.loads(run(FRAMETAP, "query", "-f", "json", CAPTURE, "select max(time_ns) as last from samples"))
    slow = json.loads(run(FRAMETAP, "stats", "-r", "frame_slow", "-f", "json", "--top", "5", CAPTURE))
    return slow, elapsed - (ran[0]["last"] or 0) / 1e9


def measure_scorecard() -> None:
    write_files(FILES)
    rows = [["Program", "Worst frames", "With a function", "Preempted", "Seconds after the run", "The worst"]]
    with virtual_display() as environment:
        for name, command in PROGRAMS.items():
            if not shutil.which(command.split()[0]):
                rows.append([name, "not installed", "", "", "", ""])
                continue
            slow, after = score(command.split(), environment)
            shutil.copy(CAPTURE, f"{name}.ftap")
            counts = [len(slow), sum(row["Function"] not in (None, "main") for row in slow)]
            counts.append(sum(row["Cause"] == "preempted" for row in slow))
            rows.append([name, *map(str, counts), f"{after:.2f}", str(slow[0]["Function"]) if slow else ""])
    print_table("The scorecard.", rows)
