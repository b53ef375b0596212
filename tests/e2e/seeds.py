"""Sound inputs for each fuzz target, which it then damages. Each function writes them into the working folder.

seeds.py TARGET
"""

import gzip
import json
import os
import shutil
import struct
import sys
import tempfile
import time
from pathlib import Path

import test_chrome
import test_other_files
from harness import (
    APPS,
    AT_60_HZ,
    ROOT,
    SCRIPTED_VULKAN,
    app,
    finish,
    in_python,
    profile_command,
    scripted,
    start,
    with_vulkan,
)
from nsys import ask, change
from tracy_data import PROTOCOLS, unpack_events, unpack_file

CHUNK, CHUNKS = 65536, 4096
RECORDS, THREAD_ENDS, NAMES, REQUEST = 0, 1, 2, 5


def elf_file(_samples):
    shutil.copy(APPS / "libworker_first.so", ".")


def ftap_file(_samples):
    for path in (ROOT / "tests/golden").glob("*.ftap"):
        shutil.copy(path, ".")


def nsys_file(samples):
    for name in ("egl_raytracer_2024.2", "cuda_graph_2025.5", "nvtx_power_iteration_2025.3"):
        copy = shutil.copyfile(samples / "nsys" / name / "capture.sqlite", f"{name}.sqlite")
        tables = [table for (table,) in ask(copy, "SELECT name FROM sqlite_master WHERE type = 'table'")]
        # Small pages and few rows, so that more of the damage falls on what is read.
        steps = [
            f"DROP TABLE {table};" if table.startswith("ENUM") else f"DELETE FROM {table} WHERE rowid > 300;"
            for table in tables
            if table != "StringIds"
        ]
        change(copy, "".join(steps) + "PRAGMA page_size = 512; VACUUM")


def settings(_samples):
    for number, path in enumerate([*ROOT.glob("examples/*/*.toml"), *ROOT.glob("tests/golden/*/history/*/*.json")]):
        shutil.copy(path, f"{number}{path.suffix}")
    table = '[benchmarks."a.b"]\ncommand = """./a \'b c\'"""\nenv.A = "${HOME}:{cwd}"\nthreshold = 2.5\ncsv = true\n'
    values = [
        table,
        "1m30.5s",
        "5%",
        "csv:nohdr:time=ms",
        "column:10:.:0",
        "um_sum:rows=3",
        "kit=-a 'b c'",
        "#! /bin/sh",
    ]
    for number, value in enumerate(values):
        Path(f"value-{number}").write_text(value)
    Path("program").write_bytes((APPS / "play").read_bytes()[:1024])


def piece(kind, content=b"", thread=0, offset=0):
    return struct.pack("<BBHIQ", kind, thread, len(content), offset, 0) + content


def records_of(command, env):
    """What a short run leaves in its first chunk, with its times as the target wants them."""
    began = time.monotonic_ns()
    with tempfile.TemporaryDirectory() as folder:
        look = 'cat "$shared" | head -c 20000000 > memory; stat -Lc %s "$shared" > size'
        script = [
            "sh",
            "-c",
            f'"$@"; shared=${{FRAMETAP_CHANNEL##*,}}; export FRAMETAP_CHANNEL=off; {look}',
            "sh",
            *command,
        ]
        result = finish(start(profile_command(script), env={**env, "FRAMETAP_CLOCK": "monotonic"}, cwd=folder))
        assert result.returncode == 0, result.stderr
        chunks = Path(folder, "memory").read_bytes()[int(Path(folder, "size").read_text()) - CHUNK * CHUNKS :]
    fullest = max((chunks[at + 64 : at + CHUNK].rstrip(b"\0") for at in range(0, 8 * CHUNK, CHUNK)), key=len)
    words = struct.unpack(f"<{len(fullest) // 16 * 2}Q", fullest[: len(fullest) // 16 * 16])
    return b"".join(struct.pack("<Q", word - began + 2**40 if 0 <= word - began < 2**34 else word) for word in words)


def shared_memory(_samples):
    textures = "new('Texture', gl.TEXTURE_2D); image(16); gl.GenerateMipmap(gl.TEXTURE_2D)"
    extensions = "VK_EXT_calibrated_timestamps VK_GOOGLE_display_timing VK_EXT_memory_budget"
    runs = [
        (app("play context repeat 4 [ draw 100 flush sleep 100 swap 1 ]"), {}),
        (scripted("window interval 1 repeat 6 [ push a draw 100 pop flush swap ] finish"), AT_60_HZ),
        (scripted("gbm repeat 6 [ draw 100 swap flip ]"), AT_60_HZ),
        (
            with_vulkan("window plane repeat 5 [ push a dispatch 100 pop present ] quit"),
            {**SCRIPTED_VULKAN, "GPU_EXTENSIONS": extensions},
        ),
        (in_python(f"from gl_by_hand import *\nnew_context(); {textures}", "-S"), {"PYTHONPATH": f"{ROOT}/tests/apps"}),
    ]
    questions = b"".join(piece(REQUEST, json.dumps({"ask": ask}).encode()) for ask in ("gpu", "memory", "streams"))
    for number, (command, env) in enumerate(runs):
        records = records_of(command, {**env, "LIBGL_ALWAYS_SOFTWARE": "1"})
        choices = bytes([0, 0, 0, 0, number % 2]) + bytes(11)
        Path(f"run-{number}").write_bytes(choices + piece(RECORDS, records) + questions + piece(THREAD_ENDS))

    # A zone in place 10 of the table of names, and a counter in place 11, each used once.
    texts, table = 64 + 16 * 2**17, 64
    names = b"".join(
        piece(NAMES, struct.pack("<4I", kind, 7, 4, 3) + b"step\0a.c\0", offset=texts + 64 * place)
        + piece(NAMES, struct.pack("<QI", 1, 64 * place + 16), offset=table + 16 * place)
        for place, kind in ((10, 0), (11, 4))
    )
    uses = struct.pack("<5Qd", 2**40, 2 << 56 | 10 << 32 | 500, 2**40, 8 << 56 | 16 << 32 | 16, 11, 2.5)
    Path("names").write_bytes(bytes(16) + names + piece(RECORDS, uses))


def text_file(samples):
    for name, text in test_other_files.ISAAC_FILES.items():
        Path(name).write_text(text)
    for number, path in enumerate([*samples.glob("[pm]*/*.csv"), *samples.glob("tracy/0.14.0/scene.*.csv")]):
        Path(f"{number}.csv").write_bytes(path.read_bytes()[:3000])
    Path("wide.csv").write_bytes(test_other_files.AS_SAVED["UTF-16"]())
    Path("trace.json").write_text(test_chrome.TEXT)
    Path("trace.json.gz").write_bytes(gzip.compress(test_chrome.TEXT.encode(), mtime=0))
    Path("wide.json").write_text(test_chrome.TEXT, encoding="utf-16")
    events = json.loads(gzip.decompress((samples / "chrome/pytorch-rocm.json.gz").read_bytes()))["traceEvents"]
    Path("torch.json").write_text(json.dumps(list({(each["ph"], each.get("cat")): each for each in events}.values())))


def tracy_file(samples):
    for version in PROTOCOLS:
        Path(version).write_bytes(unpack_file(samples / "tracy" / version / "scene.zstd.tracy"))
    shutil.copyfile(samples / "tracy/0.14.0/scene.lz4.tracy", "packed")


def tracy_stream(samples):
    for version, protocol in PROTOCOLS.items():
        data = (samples / "tracy" / version / "scene.client-to-server.bin").read_bytes()[1:]
        Path(version).write_bytes(bytes([protocol]) + unpack_events(data[1178 if protocol < 75 else 1170 :]))
    Path("packed").write_bytes(bytes([128 + protocol]) + data)


if __name__ == "__main__":
    globals()[sys.argv[1]](Path(os.environ["FRAMETAP_SAMPLES"]))
