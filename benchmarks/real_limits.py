"""For real programs with a planted limit, whether the verdict names it.

Each runs twice: with the limit, and with the limit eased. The second run confirms what the limit was, whatever frametap
says of the first.
"""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from typing import Any

from measuring import CAPTURE, FRAMETAP, PROFILE, print_table, run
from scorecard import ALONE, CLIENTS, FILES, virtual_display, write_files

SCENES = {
    "busy.qml": """import QtQuick
import QtQuick.Window
Window {
    visible: true; width: 160; height: 120
    Rectangle {
        width: 50; height: 50; color: "red"; RotationAnimation on rotation { from: 0; to: 360; loops: -1 }
        onRotationChanged: { const end = Date.now() + Number(Qt.application.arguments.slice(-1)); while (Date.now() < end); }
    }
}
""",
    "layers.qml": """import QtQuick
import QtQuick.Window
Window {
    visible: true; width: 900; height: 900
    Repeater {
        model: Number(Qt.application.arguments.slice(-1))
        Rectangle { anchors.fill: parent; color: "#20ff0000"; RotationAnimation on rotation { from: 0; to: 9; loops: -1 } }
    }
}
""",
    "busy.html": """<canvas width=64 height=64></canvas><script>
const gl = document.querySelector('canvas').getContext('webgl');
function step(time) {
  for (const end = performance.now() + Number(location.hash.slice(1)); performance.now() < end;);
  gl.clearColor(time / 1000 % 1, 0, 0, 1), gl.clear(gl.COLOR_BUFFER_BIT), requestAnimationFrame(step);
}
step(0);
</script>
""",
    "ripple.py": """import sys, bpy
bpy.context.preferences.view.show_splash = False
cube = bpy.data.objects["Cube"]
cube.modifiers.new("fine", "SUBSURF").levels = int(sys.argv[-1])
cube.modifiers.new("wave", "WAVE")
cube.modifiers.new("coarse", "DECIMATE").ratio = 0.01
bpy.context.scene.render.fps = 240
def play():
    with bpy.context.temp_override(window=bpy.context.window_manager.windows[0]): bpy.ops.screen.animation_play()
bpy.app.timers.register(play, first_interval=0.5)
""",
    "busy/project.godot": 'config_version=4\n[application]\nrun/main_scene="res://main.tscn"\n',
    "busy/main.tscn": FILES["main.tscn"],
    "busy/main.gd": """extends Spatial
func _process(_delta):
    var sum = 0
    for n in range(int(OS.get_cmdline_args()[-1])): sum += n
""",
    "arm.py": """import sys, mujoco
from mujoco import MjData, MjModel, Renderer, mj_step
shadow, steps = map(int, sys.argv[1:])
boxes = "".join(f'<body pos="{n % 4 / 5} {n // 4 / 5} .1"><freejoint/><geom type="box" size=".09 .09 .09"/></body>' for n in range(16))
scene = f'<worldbody><light pos="0 0 3"/><geom type="plane" size="5 5 1"/>{boxes}</worldbody>'
model = MjModel.from_xml_string(f'<mujoco><visual><quality shadowsize="{shadow}"/></visual>{scene}</mujoco>')
data, renderer = MjData(model), Renderer(model, 60, 80)
def physics(): mj_step(model, data, steps)
while True:
    physics()
    renderer.update_scene(data)
    renderer.render()
""",
    "slow.conf": FILES["minetest.conf"] + "fps_max = 5\nfps_max_unfocused = 5\n",
    "quick.conf": FILES["minetest.conf"] + "fps_max = 15\nfps_max_unfocused = 15\n",
}
GSTREAMER = "gst-launch-1.0 -q videotestsrc {} ! video/x-raw,{} ! videoscale ! video/x-raw,width=160,height=120 ! queue ! glimagesink {}"
MPV = "mpv --no-config --vo=gpu --gpu-sw=yes --gpu-dumb-mode=yes --geometry=160x120 "
QML = "env QSG_RENDER_LOOP=threaded /usr/lib/qt6/bin/qml "


@dataclass(frozen=True)
class Limit:
    name: str
    command: str  # With {} for the setting.
    settings: tuple[object, object]  # With the limit, and with it eased.
    bound: str
    thread: str = ""  # A pattern for the thread of the budget's largest part.
    start_up: float = 2


# ruff: noqa: E501
LIMITS = [
    Limit("GStreamer, a large source", GSTREAMER.format("pattern=zone-plate kx2=20 kt=1", "{}", "sync=false"), ("width=1920,height=1080", "width=960,height=540"), "cpu", "videotestsrc"),
    Limit("GStreamer, a live source", GSTREAMER.format("is-live=true", "framerate={}/1", ""), (15, 30), "sleep"),
    Limit("mpv, a heavy filter", MPV + "--untimed av://lavfi:testsrc2=size=320x240 --vf=lavfi=[nlmeans=r={}]", (9, 3), "cpu", "^(?!.*vo )"),
    Limit("mpv, playing in time", MPV + "av://lavfi:testsrc2=size=160x120:rate={}", (15, 30), "sleep"),
    Limit("Qt Quick, a busy script", QML + "busy.qml -- {}", (60, 25), "cpu", "^qml"),
    Limit("Qt Quick, many layers", QML + "layers.qml -- {}", (60, 20), "gpu"),
    Limit("Chromium, a busy script", "chromium --no-sandbox --no-first-run --user-data-dir=profile --ignore-gpu-blocklist --use-gl=angle --use-angle=gl --window-size=300,200 --app=file://$PWD/busy.html#{}", (100, 40), "cpu", "^(chromium|CrRenderer)", 7),
    Limit("Blender, modifiers", "blender --factory-startup -noaudio -p 0 0 400 300 -P ripple.py -- {}", (6, 3), "cpu", "", 10),
    Limit("SuperTuxKart, a large window", "/usr/games/supertuxkart --no-sound --windowed -N -t lighthouse --numkarts=1 --disable-dynamic-lights --screensize={}", ("1280x960", "480x360"), "gpu", "", 10),
    Limit("glmark2, a heavy shader", "glmark2-es2 -s 800x600 -b loop:duration=99:vertex-steps=0:fragment-steps={}", (200, 50), "gpu"),
    Limit("glmark2, many buffer updates", "glmark2-es2 -s 64x64 -b buffer:duration=99:columns={}", (1000, 300), "cpu"),
    Limit("Godot, a busy script", "godot3 --path busy --audio-driver Dummy --resolution 160x120 {}", (1_000_000, 300_000), "cpu", "^godot"),
    Limit("MuJoCo, a shadow map", CLIENTS + " arm.py {} 1", (4096, 512), "gpu"),
    Limit("MuJoCo, many steps", CLIENTS + " arm.py 64 {}", (100, 30), "cpu"),
    Limit("OpenArena, a frame limiter", "/usr/games/openarena +set r_mode -1 +set r_customwidth 160 +set r_customheight 120 +set r_fullscreen 0 +set s_initsound 0 +set com_maxfps {} +demo demo088-test1", (10, 20), "sleep", "", 5),
    Limit("Minetest, a frame limiter", "/usr/games/minetest --config {}.conf --world world --go", ("slow", "quick"), "sleep", "", 5),
]  # fmt: skip


def report(name: str) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = json.loads(run(FRAMETAP, "stats", "-r", name, "-f", "json", CAPTURE))
    return rows


def summary_of(limit: Limit, setting: object, environment: dict[str, str]) -> dict[str, Any]:
    command = shlex.split(limit.command.replace("{}", str(setting)).replace("$PWD", os.getcwd()))
    window = ("--delay", str(limit.start_up), "--duration", "3", "--kill", "sigkill")
    profile = [*ALONE, *PROFILE, *window, *command]
    subprocess.run(profile, env=environment, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    return {row["Name"]: row["Value"] for row in report("summary")}


def judge(limit: Limit, environment: dict[str, str]) -> list[str]:
    eased = summary_of(limit, limit.settings[1], environment)["FPS"] or 0
    facts = summary_of(limit, limit.settings[0], environment)
    largest = next(iter(report("frame_budget")), {})
    is_right = facts["Bound"] == limit.bound and re.search(limit.thread, largest["Thread"] or "")
    is_confirmed = eased > 1.25 * (facts["FPS"] or eased)
    result = "right" if is_right else "unknown" if facts["Bound"] == "unknown" else "wrong"
    part = f"{largest.get('Share (%)')}% {largest.get('Kind')} on {largest.get('Thread')}"
    rates = f"{facts['FPS']} to {eased}"
    return [limit.name, rates, limit.bound, facts["Bound"], part, result if is_confirmed else "not confirmed"]


def measure_real_limits(pattern: str = "") -> None:
    write_files({**FILES, **SCENES})
    rows = [["Program and limit", "FPS when eased", "Planted", "Verdict", "Largest part", "Result"]]
    with virtual_display() as environment:
        for limit in (each for each in LIMITS if re.search(pattern, each.name)):
            if shutil.which(limit.command.removeprefix("env QSG_RENDER_LOOP=threaded ").split()[0]):
                rows.append(judge(limit, environment))
                shutil.copy(CAPTURE, f"{limit.name}.ftap")
            else:
                rows.append([limit.name, "", "", "", "", "not installed"])
    print_table("Verdicts on real programs.", rows)


if __name__ == "__main__":
    measure_real_limits(*sys.argv[1:])
