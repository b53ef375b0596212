"""GPU time by shader and by render target, and the objects of slow graphics calls."""

import json
import re
import shutil
from pathlib import Path
from statistics import median

import pytest
from pytest import approx

from harness import (
    AT_60_HZ,
    CAPTURE,
    LIKE_NVIDIA,
    ON_GPU,
    ROOT,
    VALIDATED,
    ZINK,
    by_name,
    client_python,
    column,
    frametap,
    on_mesa,
    profile,
    profile_transparently,
    profile_vulkan,
    query,
    remarks,
    report,
    scripted,
    summary,
    why_empty,
    with_vulkan,
)

SHADERS = ("--gpu", "shaders")
HASH = "[0-9a-f]{8}"
SET_UP = "program 1 label-program water program 2 label-program sky depth-target 2048 colour-target 640"
# A clear takes 100 microseconds.
FRAME = (
    "depth-target 2048 clear program 1 draw 700 draw 800 colour-target 640 draw 300 program 2 draw 400 "
    "dispatch 50 framebuffer 0 blit 60 swap"
)


def play(script, *flags, **driver):
    lines = profile(scripted(script), *flags, env=driver).stdout.splitlines()
    assert [line for line in lines if line.startswith("violation")] == []
    return lines


def microseconds(name, *flags, frames=1):
    return {key: row["GPU Time (ns)"] / 1000 / frames for key, row in by_name(name, *flags).items()}


def draws(name):
    return {key: row["Draws"] for key, row in by_name(name).items()}


def targets():
    return [(row["Target"], row["Size"], row["Format"]) for row in report("pass_sum")]


@pytest.mark.parametrize("flags", [(), ("--memory", "false")])
def test_each_shader_and_target_gets_the_time_of_its_own_work(flags):
    play(f"window {SET_UP} repeat 10 [ {FRAME} ] finish", *SHADERS, *flags)
    assert microseconds("shader_sum", frames=10) == approx({"water": 1800, "sky": 450, "(no shader)": 160}, rel=0.005)
    assert draws("shader_sum") == {"water": 30, "sky": 20, "(no shader)": 0}
    assert microseconds("pass_sum", frames=10) == approx(
        {"framebuffer 1": 1600, "framebuffer 2": 700, "default framebuffer": 60, "(no target)": 50}, rel=0.005
    )
    assert targets() == [
        ("framebuffer 1", "2048 x 2048", "DEPTH_COMPONENT24"),
        ("framebuffer 2", "640 x 640", "RGBA8"),
        ("default framebuffer", None, None),
        ("(no target)", None, None),
    ]
    assert sum(microseconds("pass_sum").values()) == approx(1000 * sum(column("GPU Time (ms)")), rel=0.001)


def test_filters_and_sql():
    play(f"window {SET_UP} repeat 10 [ {FRAME} ] finish", *SHADERS)
    assert microseconds("shader_sum", "--frames", "3:4", "--match", "wat") == approx({"water": 3600}, rel=0.005)
    assert by_name("shader_sum", "--match", "wat")["water"]["GPU (%)"] == approx(100 * 1800 / 2410, abs=0.2)
    assert query("select size, draws from gpu_draws where shader = 'water' and frame = 2 order by start_ns") == [
        ("2048 x 2048", 2),
        ("640 x 640", 1),
    ]
    assert "none passes the filter" in why_empty("pass_sum", "--match", "nothing")


def test_timestamps_come_only_at_a_change():
    script = "pbuffer program 1 repeat 50 [ program 1 draw 10 ] program 2 repeat 50 [ draw 10 ] finish timestamps"
    assert play(script, *SHADERS) == ["4"]


def test_the_wait_for_a_flip_is_no_shaders():
    frame = "clear program 1 draw 2000 swap"
    play(f"window program 1 label-program a repeat 25 [ {frame} ] finish", *SHADERS, **AT_60_HZ, **LIKE_NVIDIA)
    by_frame = query("select sum(busy_ns) from gpu_draws where shader = 'a' group by frame")
    assert median(time for (time,) in by_frame) == approx(2e6, rel=0.01)


def test_a_hash_depends_on_the_source_alone_and_the_source_is_not_stored():
    play("pbuffer program 1 draw 100 program 2 draw 200 finish", *SHADERS)
    first = list(by_name("shader_sum"))
    play("pbuffer program 3 draw 50 program 2 draw 200 program 1 draw 100 finish", *SHADERS)
    assert list(by_name("shader_sum"))[:2] == first
    assert len({name for name in by_name("shader_sum") if re.fullmatch(HASH, name)}) == 3
    assert query("select count(*) from names where name like '%private%'") == [(0,)]


def test_fixed_function_display_lists_and_program_pipelines():
    old = "begin vertex 100 end call-list 200 compile-list draw 9000 end-list"
    chooses = "compile-list program 1 end-list call-list 50"
    play(f"pbuffer {old} {chooses} separate-program 4 label-program part draw 20 finish", *SHADERS)
    expected = {"(fixed function)": 300, "(display lists)": 50, "part": 20}
    assert {name: time for name, time in microseconds("shader_sum").items() if time} == approx(expected, rel=0.01)
    assert draws("shader_sum")["(fixed function)"] == 2


def test_a_framebuffer_that_gets_another_texture_is_another_target():
    play("pbuffer colour-target 64 label-target '<b>blur' draw 200 retarget 32 draw 100 finish", *SHADERS)
    assert targets() == [("<b>blur", "64 x 64", "RGBA8"), ("<b>blur", "32 x 32", "RGBA16F")]


def test_compare_matches_shaders_and_a_resized_target():
    for side, time in ((2048, 2000), (512, 500)):
        frame = f"depth-target {side} program 1 draw {time} colour-target 640 program 2 draw 400 swap"
        play(f"window program 2 label-program sky repeat 30 [ {frame} ] finish", *SHADERS)
        shutil.move(CAPTURE, f"{side}.ftap")
    zones = json.loads(frametap("compare", "-f", "json", "2048.ftap", "512.ftap").stdout)["zones"]
    changes = {
        (zone["kind"], re.sub(HASH, "hash", zone["name"])): zone["per_frame_change_pct"]
        for zone in zones
        if zone["kind"] in ("shader", "target")
    }
    assert changes == approx(
        {
            ("shader", "hash"): -75,
            ("shader", "sky"): 0,
            ("target", "framebuffer 1"): -75,
            ("target", "framebuffer 2"): 0,
        },
        abs=0.5,
    )


def test_compile_time_has_the_stages_and_the_link_but_not_the_first_draw():
    script = "pbuffer program 1 label-program water draw 10 program 2 label-program unused finish"
    play(script, *SHADERS, GPU_LINK="2000", GPU_FIRST_DRAW="1000")
    [(all_calls,)] = query("select sum(duration_ns) from spans where name in ('glCompileShader', 'glLinkProgram')")
    times = {name: row["Compile Time (ns)"] for name, row in by_name("shader_sum").items()}
    assert sum(times.values()) == approx(all_calls, abs=10)
    assert min(times["water"], times["unused"]) >= 2e6


def test_slow_calls_name_their_objects_by_default():
    # The second time, each function is on the hot path if it has one.
    first = "program 1 label-program water draw 10"
    second = "program 2 label-program sky draw 10"
    uploads = "colour-target 1024 repeat 2 [ update-texture 512 buffer 7 update-buffer 400000 ]"
    play(f"pbuffer {first} {second} {uploads} finish", GPU_FIRST_DRAW="1000")
    rows = query(
        "select name, object, bytes, count(*) from call_objects join spans using (name, tid) "
        "where abs(spans.start_ns - call_objects.start_ns) < 5 and kind != 'file' and name != 'glTexStorage2D' "
        "group by 1, 2, 3"
    )
    assert rows == [
        ("glBufferSubData", "buffer 7", 400_000, 2),
        ("glCompileShader", "shader sky", None, 2),
        ("glCompileShader", "shader water", None, 2),
        ("glDrawArrays", "shader sky", None, 1),
        ("glDrawArrays", "shader water", None, 1),
        ("glLinkProgram", "shader sky", None, 1),
        ("glLinkProgram", "shader water", None, 1),
        ("glTexSubImage2D", "texture 1 (1024 x 1024 RGBA8)", 512 * 512 * 4, 2),
    ]
    assert "--gpu shaders" in why_empty("shader_sum")


def test_a_slow_frame_names_the_shader_that_was_linked():
    play("pbuffer repeat 30 [ sleep 2000 at 20 [ program 1 label-program water ] swap ]", GPU_LINK="60000")
    row = report("frame_slow")[0]
    assert (row["Frame"], row["Cause"], row["Object"]) == (20, "glLinkProgram", "shader water")


def test_a_secret_in_a_label_is_hidden():
    play("pbuffer program 1 label-program https://me:hunter2@host/a draw 10 finish", *SHADERS)
    assert query("select count(*) from names where name like '%@host/a'") >= [(2,)]
    assert query("select count(*) from names where name like '%hunter2%'") == [(0,)]


@pytest.mark.parametrize("driver", [{}] if ON_GPU else [ZINK, {}], ids=["gpu"] if ON_GPU else ["zink", "llvmpipe"])
def test_on_a_real_driver_the_times_follow_the_work(driver):
    # Program 1 loops 24 times as long as program 2, on a quarter of the pixels that llvmpipe does not draw last.
    # Program 3 is like 1, on a 16th of its pixels.
    large = "colour-target 256 scissor 128 program 1 draw 240 scissor 256 program 2 draw 10"
    frame = f"{large} colour-target 32 program 3 draw 240 finish swap"
    labels = " ".join(f"program {n} label-program {n}" for n in (1, 2, 3))
    script = f"pbuffer {labels} repeat 8 [ {frame} ] framebuffer 0 clear draw 3 pixels errors"
    assert profile_transparently(on_mesa(script), *SHADERS, env=driver)[-1] == "errors 0 3000"
    least = dict(query("select shader, min(busy_ns) from gpu_draws where frame between 2 and 8 group by 1"))
    assert least["1"] > 2.5 * least["2"]
    assert least["1"] > 5 * least["3"]
    assert targets()[0][1] == "256 x 256"
    assert ("includes a flush" in remarks("shader_sum")) == (not driver and not ON_GPU)


def test_where_only_the_last_tile_is_timed_the_targets_are_still_right():
    frame = "depth-target 2048 draw 3000 colour-target 640 draw 1000 swap finish"
    freedreno = {"GPU_RENDERER": "FD630", "GPU_VERSION": "4.6 Mesa", "GPU_TILES": "10"}
    play(f"window {SET_UP} repeat 15 [ {frame} ]", *SHADERS, **freedreno)
    by_frame = "select sum(busy_ns) from gpu_draws where size = '{0} x {0}' group by frame"
    times = [median(time for (time,) in query(by_frame.format(side))) for side in (2048, 640)]
    assert times == approx([3e6, 1e6], rel=0.03)
    assert "tile by tile" in remarks("shader_sum")


def test_mujocos_shadow_map_is_its_heaviest_target():
    source = (ROOT / "tests/apps/python_renderers.py").read_text()
    Path("app.py").write_text(
        source.replace('shadowsize="1024"', 'shadowsize="4096"').replace('samples="4"', 'samples="0"')
    )
    profile([client_python(), "app.py", "mujoco", ""], *SHADERS)
    _, size, formats = targets()[0]
    assert size == "4096 x 4096"
    assert summary()["Next"].startswith("On the GPU, shrink the 4096 x 4096 depth target")
    assert formats.startswith("DEPTH")


def test_vulkan_pipelines_and_targets():
    frame = (
        "pass plain draw 300 draw 200 end-pass dispatch 100 barrier copy 50 pass dynamic draw 400 end-pass submit wait"
    )
    profile_vulkan(f"name-plain-pipeline water name-image scene repeat 10 [ {frame} ] quit", *SHADERS)
    rows = [row for row in report("shader_sum") if row["GPU Time (ns)"]]
    assert [(re.sub(HASH, "hash", row["Shader"]), row["Draws"]) for row in rows] == [
        ("water", 20),
        ("hash", 10),
        ("hash", 10),
        ("(no shader)", 0),
    ]
    assert [row["GPU Time (ns)"] for row in rows] == approx([5e6, 4e6, 1e6, 0.5e6], rel=0.005)
    assert min(row["Compile Time (ns)"] for row in rows[:3]) > 0
    assert microseconds("pass_sum", frames=10) == approx({"scene": 900, "(no target)": 150}, rel=0.005)
    assert targets()[0] == ("scene", "128 x 128", "B8G8R8A8_UNORM")


@pytest.mark.parametrize(
    ("script", "shader"),
    [
        ("record '1 in-pass' draw 300 end pass secondaries execute 1 end-pass", "water"),
        ("pass suspend draw 100 end-pass next pass resume draw 200 end-pass", HASH),
        ("record '1 simultaneous in-pass' draw 150 end pass secondaries execute '1 1' end-pass", "water"),
    ],
    ids=["secondary", "resumed", "no timestamps"],
)
def test_vulkan_draws_in_other_buffers_count_for_their_pass(script, shader):
    profile_vulkan(f"name-plain-pipeline water {script} submit wait quit", *SHADERS)
    assert microseconds("pass_sum")["image 1"] == approx(300, rel=0.005)
    top = report("shader_sum")[0]
    assert re.fullmatch(rf"{shader}|\(not timed apart\)" if "simultaneous" in script else shader, top["Shader"])


def test_a_vulkan_pipelines_hash_is_the_same_on_another_driver_and_by_default():
    objects = "select distinct object from call_objects where kind = 'shader' order by 1"
    profile_vulkan("dispatch 1 submit quit")
    scripted_names = query(objects)
    assert len(scripted_names) == 2
    profile_transparently(with_vulkan("pass plain draw 3 end-pass pixels quit"), *SHADERS, env=VALIDATED)
    assert query(objects) == scripted_names


def test_vkcube_draws_into_its_swapchain(x11):
    profile(["vkcube", "--c", "10", "--width", "200", "--height", "100"], *SHADERS, env={**x11, **VALIDATED})
    [row] = [row for row in report("pass_sum") if row["Draws"]]
    assert (row["Target"], row["Size"], row["Draws"]) == ("swapchain", "200 x 100", 10)
    assert row["Format"].endswith(" + D16_UNORM")
