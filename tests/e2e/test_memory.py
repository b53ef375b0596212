"""Memory by category, against arithmetic done by hand."""

import json
import shlex

import pytest

from harness import (
    SCRIPTED_VULKAN,
    VALIDATED,
    in_python,
    profile,
    profile_transparently,
    profile_vulkan,
    report,
    summary,
    why_empty,
    with_vulkan,
)

TOTAL = "Total Physical GPU Memory"
MIB = 2**20
START = "from gl_by_hand import *\nfirst = new_context()\n"
CHECK = "\nassert gl.GetError() & 0xFFFF == 0"
FLAT = "t = new('Texture', gl.TEXTURE_2D); "


def with_gl(code):
    return in_python(START + code + CHECK)


def memory(*flags, name="mem_sum"):
    return {row["Category"]: (row["Current (B)"], row["Peak (B)"], row["Objects"]) for row in report(name, *flags)}


# For each: the calls, and the bytes that they leave.
TEXTURES = {
    "one level": (FLAT + "image(256)", 256 * 256 * 4),
    "levels by hand": (FLAT + "image(16); image(8, 1); image(8, 1)", (256 + 64) * 4),
    "generated levels": (
        FLAT
        + "gl.TexImage2D(gl.TEXTURE_2D, 0, gl.RG16F, 10, 3, 0, gl.RG, gl.FLOAT, 0); gl.GenerateMipmap(gl.TEXTURE_2D)",
        (30 + 5 + 2 + 1) * 4,
    ),
    "storage": (
        FLAT + "gl.TexStorage2D(gl.TEXTURE_2D, 3, gl.RGBA32F, 64, 32); gl.GenerateMipmap(gl.TEXTURE_2D)",
        (2048 + 512 + 128) * 16,
    ),
    "faces": (
        (
            "new('Texture', gl.TEXTURE_CUBE_MAP); [image(2, 0, gl.TEXTURE_CUBE_MAP_POSITIVE_X + n) "
            "for n in range(6)]; gl.GenerateMipmap(gl.TEXTURE_CUBE_MAP)"
        ),
        6 * 5 * 4,
    ),
    "cube by name": ("gl.TextureStorage2D(create('Texture', gl.TEXTURE_CUBE_MAP), 2, gl.R8, 8, 8)", 6 * (64 + 16)),
    "layers": (
        "new('Texture', gl.TEXTURE_2D_ARRAY); gl.TexStorage3D(gl.TEXTURE_2D_ARRAY, 2, gl.RGB8, 8, 8, 10)",
        (64 + 16) * 10 * 3,
    ),
    "layers of lines": (
        "new('Texture', gl.TEXTURE_1D_ARRAY); gl.TexStorage2D(gl.TEXTURE_1D_ARRAY, 2, gl.R16, 8, 6)",
        (8 + 4) * 6 * 2,
    ),
    "volume": ("gl.TextureStorage3D(create('Texture', gl.TEXTURE_3D), 2, gl.R32F, 8, 8, 10)", (640 + 80) * 4),
    "samples": (
        (
            "new('Texture', gl.TEXTURE_2D_MULTISAMPLE); gl.TexImage2DMultisample(gl.TEXTURE_2D_MULTISAMPLE, "
            "4, gl.DEPTH24_STENCIL8, 20, 10, 1)"
        ),
        200 * 4 * 4,
    ),
    "blocks": (
        FLAT + "gl.TexStorage2D(gl.TEXTURE_2D, 4, gl.COMPRESSED_RGB_S3TC_DXT1_EXT, 12, 12)",
        (9 + 4 + 1 + 1) * 8,
    ),
    "compressed data": (
        FLAT + "gl.CompressedTexImage2D(gl.TEXTURE_2D, 0, gl.COMPRESSED_RGBA_BPTC_UNORM, 8, 8, 0, 64, bytes(64))",
        64,
    ),
    "a proxy": (FLAT + "image(4); image(4096, 0, gl.PROXY_TEXTURE_2D)", 64),
    "one that is too large, and a second try": (
        FLAT + "[gl.TexStorage2D(gl.TEXTURE_2D, 1, gl.RGBA8, side, side) for side in (65536, 4)]; gl.GetError()",
        64,
    ),
    "those with no name": ("image(4); gl.TexImage1D(gl.TEXTURE_1D, 0, gl.R8, 8, 0, gl.RED, gl.BYTE, 0)", 64 + 8),
    "another unit": (
        FLAT
        + (
            "gl.ActiveTexture(gl.TEXTURE3); new('Texture', gl.TEXTURE_2D); image(4); "
            "gl.ActiveTexture(gl.TEXTURE0); image(2)"
        ),
        64 + 16,
    ),
    "floats into bytes": (FLAT + "gl.TexImage2D(gl.TEXTURE_2D, 0, gl.RGBA, 4, 4, 0, gl.RGBA, gl.FLOAT, 0)", 16 * 4),
    "floats on GLES": (
        "new_context(is_es=True); " + FLAT + "gl.TexImage2D(gl.TEXTURE_2D, 0, gl.RGBA, 4, 4, 0, gl.RGBA, gl.FLOAT, 0)",
        16 * 16,
    ),
}


@pytest.mark.parametrize("case", TEXTURES)
def test_the_size_of_a_texture(case):
    calls, size = TEXTURES[case]
    profile(with_gl(calls))
    assert memory()["Textures"][:2] == memory()[TOTAL][:2] == (size, size)


def test_respecification_and_deletion():
    profile(
        with_gl(f"""
{FLAT} image(512); image(1024); image(256)
{FLAT} image(16); delete('Texture', t, t, 0, 999)
b = new('Buffer', gl.ARRAY_BUFFER)
for size in (1000, 5000, 5000, 3000): gl.BufferData(gl.ARRAY_BUFFER, size, 0, gl.STREAM_DRAW)
gl.NamedBufferStorage(create('Buffer'), 700, 0, 0)
new('Renderbuffer', gl.RENDERBUFFER); gl.RenderbufferStorageMultisample(gl.RENDERBUFFER, 4, gl.RGBA16F, 10, 10)
r = create('Renderbuffer'); gl.NamedRenderbufferStorage(r, gl.DEPTH_COMPONENT16, 10, 10); delete('Renderbuffer', r)
""")
    )
    rows = memory()
    assert (rows["Textures"], rows["Buffers"], rows["Renderbuffers"]) == (
        (MIB // 4, 4 * MIB, 1),
        (3700, 5000, 2),
        (3200, 3400, 1),
    )
    assert rows[TOTAL] == (MIB // 4 + 3700 + 3200, 4 * MIB, 4)
    assert {row["Category"]: row["Source"] for row in report("mem_sum")} == {
        "Resident memory": "sampled",
        **dict.fromkeys([TOTAL, "Textures", "Buffers", "Renderbuffers"], "estimated"),
    }
    assert [row["Value"] for row in report("counter_trace", "--match", "^Buffers")] == [0, 1000, 5000, 3000, 3700]
    assert report("counter_sum", "--match", "^Textures")[0]["Max"] == 4 * MIB


def test_objects_belong_to_the_contexts_that_share_them():
    printed = profile(
        with_gl(f"""
import threading, frametap.engine_stats as stats
def show(): print(next(s['bytes'] for s in stats.get_mem_stats() if s['category'] == 'Textures'))
{FLAT} image(16); show()
apart = new_context(); assert t == new('Texture', gl.TEXTURE_2D); image(4); show()
def share():
    global sharing
    sharing = new_context(first); gl.BindTexture(gl.TEXTURE_2D, t); image(8); use(0)
thread = threading.Thread(target=share); thread.start(); thread.join(); show()
destroy(first); show()
destroy(sharing); show()
use(0); call('eglTerminate', display); show()
call('eglInitialize', display, 0, 0); new_context()
""")
    ).stdout
    assert printed.split() == ["1024", "1088", "320", "320", "64", "0"]


def test_details_by_kind_and_by_label():
    printed = profile(
        with_gl(f"""
import json, frametap.engine_stats as stats
{FLAT} gl.ObjectLabel(gl.TEXTURE, t, -1, b'old'); image(512); gl.ObjectLabel(gl.TEXTURE, t, 6, b'albedo map')
b = new('Buffer', gl.UNIFORM_BUFFER); gl.BufferData(gl.UNIFORM_BUFFER, 2**19, 0, gl.STATIC_DRAW)
sizes = [{{s['category']: s['size'] for s in stats.get_mem_stats(d)}} for d in (False, True)]
print(json.dumps([*sizes, dict(stats.get_memory_scope_stats(subtract_nested_amounts=True))]))
""")
    ).stdout
    general, detailed, scopes = json.loads(printed)
    assert (general.pop("Resident memory") > 20, detailed.pop("Resident memory") > 20) == (True, True)
    assert general == {TOTAL: 1.5, "Textures": 1, "Buffers": 0.5, "Renderbuffers": 0}
    assert detailed == {**general, "Textures: 2D": 1, 'Textures: "albedo"': 1, "Buffers: uniform": 0.5}
    assert scopes == {
        TOTAL: 1.5,
        "Textures": 0,
        "Textures/2D": 1,
        "Buffers": 0,
        "Buffers/uniform": 0.5,
        "Renderbuffers": 0,
    }
    assert memory(name="mem_detail_sum")['Textures: "old"'] == (0, MIB, 0)


def test_what_was_made_before_the_window_counts_in_it():
    code = f"import frametap\n{FLAT} image(1024); image(512)\nfor _ in range(9): frametap.frame_mark()"
    profile(with_gl(code), "--skip-frames", "3", "--kill", "none")
    assert memory()["Textures"] == (MIB, MIB, 1)


def test_programs_that_run_one_after_another_do_not_add_up():
    one, other = (shlex.join(map(str, with_gl(FLAT + f"image({side})"))) for side in (1024, 512))
    profile(["sh", "-c", f"{one}; {other}"])
    assert memory()["Textures"] == (MIB, 4 * MIB, 1)


def test_resident_memory_is_the_kernels_figure():
    code = (
        "import time; held = b'x' * 2**28; time.sleep(0.5); "
        "print(open('/proc/self/status').read().partition('VmRSS:')[2].split()[0])"
    )
    kilobytes = int(profile(in_python(code)).stdout)
    assert memory()["Resident memory"][1:] == (pytest.approx(kilobytes * 1024, rel=0.02), None)


def test_calls_that_gl_refuses_and_formats_that_are_not_known():
    code = (
        f"{FLAT} image(-1); image(2**20); image(4, 99); gl.TexImage2D(gl.TEXTURE_2D, "
        "0, 0x1234, 2, 2, 0, gl.RGBA, gl.FLOAT, 0)"
    )
    assert profile_transparently(with_gl(code + "\nprint(gl.GetError() & 0xFFFF)")) == [str(0x501)]
    assert (memory()["Textures"], "0x1234" in summary()["Unknown texture format"]) == ((16, 16, 1), True)


def test_it_can_be_switched_off():
    profile(with_gl(FLAT + "image(4)"), "--memory", "false")
    assert "--memory true" in why_empty("mem_sum")


# The renderer has an image of 128 by 128 by 2 layers, and a buffer of 1 MiB.
IMAGE = 128 * 128 * 2 * 4


def test_vulkan_memory_on_lavapipe_is_exact_and_has_none_of_the_layers_own():
    script = "name-image target repeat 3 [ add-vertices 4096 ] drop-vertices dispatch 1 submit wait"
    assert profile_transparently(with_vulkan(script), env=VALIDATED) == []
    rows = memory()
    assert (rows["Vulkan images"], rows["Vulkan buffers"]) == ((IMAGE, IMAGE, 1), (MIB + 8192, MIB + 12288, 3))
    # Each of those has twice the memory that it needs.
    assert rows["Vulkan heap 0"] == rows[TOTAL] == (IMAGE + MIB + 16384, IMAGE + MIB + 24576, 4)
    assert {row["Source"] for row in report("mem_sum", "--match", "Vulkan|Total")} == {"exact"}
    assert {name: sizes[0] for name, sizes in memory(name="mem_detail_sum").items()} == {
        "Vulkan images: colour attachment": IMAGE,
        'Vulkan images: "target"': IMAGE,
        "Vulkan buffers: transfer": MIB,
        "Vulkan buffers: vertex": 8192,
    }


def test_only_device_local_heaps_are_in_the_total_and_the_driver_has_its_say():
    profile_vulkan("add-vertices 4096 quit", GPU_EXTENSIONS="VK_EXT_memory_budget")
    rows = memory()
    assert rows["Vulkan heap 0"] == rows[TOTAL] == (0, 8192, 0)
    assert (rows["Vulkan heap 1"][1] > MIB, rows["Vulkan heap 0 (driver)"]) == (True, (0, 77 * MIB, None))


def test_an_allocation_that_fails_holds_nothing_and_each_gpu_has_its_heaps():
    profile(
        with_vulkan("device 1 device 2 device 1 add-vertices 4096"),
        "--gpu",
        "none",
        env={**SCRIPTED_VULKAN, "GPU_ALLOCATIONS": "4"},
    )
    rows = memory()
    assert (rows[TOTAL], rows["Vulkan heap 1"]) == ((0, 0, 0), rows["Vulkan heap 1 of scripted two"])


@pytest.mark.parametrize("end", ["destroy(first)", "call('eglTerminate', display)"])
def test_a_context_that_is_current_lasts_until_it_is_released(end):
    profile(in_python(f"{START}{FLAT} image(8); {end}; {FLAT} image(4); use(0)"))
    assert memory()["Textures"] == (0, 256 + 64, 0)


def test_a_process_whose_first_thread_has_ended_is_still_followed():
    code = f"""
import os, subprocess, sys, threading, time
from gl_by_hand import *
def draw():
    new_context(); {FLAT} image(8)
    time.sleep(0.4)
    subprocess.run([sys.executable, "-c", "from gl_by_hand import *; new_context(); image(4)"])
    image(16)
    os._exit(0)
threading.Thread(target=draw).start()
ctypes.CDLL(None).syscall({{"x86_64": 60, "aarch64": 93}}[os.uname().machine], 0)"""
    profile(in_python(code))
    values = [row["Value"] for row in report("counter_trace") if row["Name"] == "Textures (B)"]
    assert (320 in values, min(values)) == (True, 0)


@pytest.mark.parametrize("then", ["time.sleep(0.3)", "pass", "os._exit(0)"], ids=["in the middle", "exit", "_exit"])
def test_a_short_spike_of_resident_memory_is_the_peak(then):
    code = f"""
import mmap, os, time
time.sleep(0.3)
mmap.mmap(-1, 200 << 20, mmap.MAP_PRIVATE | mmap.MAP_POPULATE).close()
print(open('/proc/self/status').read().partition('VmHWM:')[2].split()[0], flush=True)
{then}
"""
    kilobytes = int(profile(in_python(code)).stdout)
    assert memory()["Resident memory"][1] == pytest.approx(kilobytes * 1024, rel=0.02)


def test_pages_that_processes_share_count_once():
    code = """
import os, time
held = b'x' * (200 << 20)
time.sleep(0.2)
for child in range(4):
    if os.fork() == 0:
        for _ in range(50 + 10 * child): time.sleep(0.01)
        os._exit(0)
for child in range(4): os.wait()
time.sleep(0.3)
"""
    profile(in_python(code))
    assert memory()["Resident memory"][1] / MIB == pytest.approx(215, abs=20)


def test_a_refused_call_raises_only_the_apps_own_error():
    """GLES 2 has no such targets, and so nothing that says what is bound to them."""
    code = """
import ctypes
from gl_by_hand import *
call("eglBindAPI", CONSTANTS["EGL_OPENGL_ES_API"])
version = (ctypes.c_int * 3)(CONSTANTS["EGL_CONTEXT_MAJOR_VERSION"], 2, CONSTANTS["EGL_NONE"])
use(call("eglCreateContext", display, 0, 0, version))
callback = ctypes.CFUNCTYPE(None, *[ctypes.c_uint] * 5, ctypes.c_char_p)(lambda *given: print(given[-1].decode()))
gl.DebugMessageCallbackKHR(callback, 0)
gl.Enable(gl.DEBUG_OUTPUT)
for target in (gl.TEXTURE_RECTANGLE, gl.TEXTURE_1D_ARRAY, gl.TEXTURE_2D_MULTISAMPLE, gl.TEXTURE_CUBE_MAP_ARRAY):
    image(4096, target=target)
for target in (gl.UNIFORM_BUFFER, gl.QUERY_BUFFER, gl.PARAMETER_BUFFER, gl.SHADER_STORAGE_BUFFER, gl.TEXTURE_BUFFER):
    gl.BufferData(target, 16, 0, gl.STATIC_DRAW)
"""
    lines = profile_transparently(in_python(code), env={"MESA_GLES_VERSION_OVERRIDE": "2.0"})
    assert any("glTexImage2D" in line for line in lines)
