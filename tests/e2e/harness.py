"""Runs frametap and the test programs, and reads what they print."""

import json
import os
import re
import shlex
import signal
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("FRAMETAP_BUILD", ROOT / "build")).resolve()
FRAMETAP = BUILD / "bin/frametap"
# For an emulated build, the native one reads its captures.
READER = Path(os.environ.get("FRAMETAP_READER", FRAMETAP))
RECORDER = BUILD / "lib/frametap/libframetap-recorder.so"
APPS = BUILD / "tests/apps"
CAPTURE = "run.ftap"
PATIENCE = 90
# scripts/test-gpu sets this. The tests then run on the machine's own drivers, without the validation layer.
ON_GPU = "FRAMETAP_TEST_GPU" in os.environ
ZINK = {"GALLIUM_DRIVER": "zink"}
GLES = {"GPU_VERSION": "OpenGL ES 3.2 scripted"}
AT_60_HZ = {"DISPLAY_HZ": "60", "DISPLAY_EXTENSIONS": "EGL_CHROMIUM_sync_control GLX_OML_sync_control"}

LIKE_NVIDIA = {"GPU_VERSION": "4.6.0 NVIDIA 550.54", "GPU_YIELD": "1", "GPU_LATE_WAIT": "any", "GPU_FLIP_WAIT": "1"}
# Tracy's client broadcasts, so it gets a network with nothing but loopback.
ALONE = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]

SCRIPTED_VULKAN = {"VK_ICD_FILENAMES": str(APPS / "vulkan/scripted.json")}
VALIDATED = {
    "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
    "VK_LAYER_ENABLES": "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT:"
    "VALIDATION_CHECK_ENABLE_SYNCHRONIZATION_VALIDATION_QUEUE_SUBMIT",
}
if ON_GPU:
    VALIDATED = {}

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def app(line):
    """The command for a line such as "play draw 100"."""
    name, *arguments = shlex.split(line)
    return [APPS / name, *arguments]


def scripted(script):
    """The command for the renderer on the scripted GPU."""
    return app(f"render_scripted {script}")


def on_mesa(script):
    return app(f"render_mesa {script}")


def with_vulkan(script):
    return app(f"render_vulkan {script}")


def with_tracy(line):
    if not (APPS / "tracy/engine").exists():
        pytest.skip("scripts/test has not installed Tracy's client")
    if run([*ALONE, "true"]).returncode != 0:
        pytest.skip("this user may not make a network namespace")
    return app("tracy/" + line)


def in_python(code, *options):
    """FRAMETAP_TEST_PYTHON names another interpreter to try the package on."""
    return [os.environ.get("FRAMETAP_TEST_PYTHON", "/usr/bin/python3"), *options, "-c", code]


def client_python():
    """The interpreter that has the packages of tests/requirements.txt."""
    if not (ROOT / "build/clients/installed.txt").exists():
        pytest.skip("scripts/test has not installed its Python packages")
    return ROOT / "build/clients/bin/python"


def write_program(path, script):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def profile_vulkan(script, *flags, **driver):
    """Profiles a script on the scripted Vulkan driver, which must have nothing to complain of."""
    lines = profile(with_vulkan(script), *flags, env={**SCRIPTED_VULKAN, **driver}).stdout.splitlines()
    assert [line for line in lines if line.startswith("violation")] == []
    return lines


def start(command, env=None, **options):
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.Popen(
        [str(word) for word in command],
        env={**os.environ, **(env or {})},
        encoding="utf-8",
        errors="surrogateescape",
        start_new_session=True,
        **options,
    )


def finish(process):
    try:
        out, err = process.communicate(timeout=PATIENCE)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        raise
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def run(command, **options):
    return finish(start(command, **options))


def frametap(*arguments, **options):
    return run([READER if arguments[:1] == ("stats",) else FRAMETAP, *arguments], **options)


def profile_command(command, *flags):
    return [FRAMETAP, "profile", "-f", "-o", CAPTURE, *flags, *command]


def profile(command, *flags, status=0, **options):
    result = run(profile_command(command, *flags), **options)
    assert result.returncode == status, result.stderr
    return result


def profile_transparently(command, *flags, **options):
    """Checks that the app prints and returns the same, bare and profiled. Returns the lines that it printed."""
    bare = run(command, **options)
    status = bare.returncode if bare.returncode >= 0 else 128 - bare.returncode
    profiled = profile(command, *flags, status=status, **options)
    assert profiled.stdout == bare.stdout
    assert profiled.stderr.partition("\n ** Run Summary")[0] == bare.stderr
    return bare.stdout.splitlines()


def report(name, *flags, path=CAPTURE):
    result = frametap("stats", "-r", name, "-f", "json", *flags, path)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def report_names():
    return re.findall(r"^  (\w+)\S* -- ", frametap("stats", "--help-reports").stdout, flags=re.M)


def query(sql, *flags, path=CAPTURE):
    """The rows, as tuples."""
    result = frametap("query", "-f", "json", *flags, path, sql)
    assert result.returncode == 0, result.stderr
    return [tuple(row.values()) for row in json.loads(result.stdout)]


def refused(*arguments, **options):
    """The message, on one line."""
    result = frametap(*arguments, **options)
    assert (result.returncode, result.stdout) == (2, ""), result.stderr
    return " ".join(result.stderr.split())


def summary(*flags, path=CAPTURE):
    return {row["Name"]: row["Value"] for row in report("summary", *flags, path=path)}


def counts(*flags, name="opengl_api_sum", path=CAPTURE):
    return {row["Name"]: row["Num Calls"] for row in report(name, *flags, path=path)}


def column(name, *flags):
    """A column of frame_trace."""
    return [row[name] for row in report("frame_trace", *flags)]


def metric(name, *flags):
    """The first stream's row of frame_sum."""
    return next(row for row in report("frame_sum", *flags) if row["Metric"] == name)


def by_name(name, *flags):
    """The rows of a report, by their last column."""
    return {list(row.values())[-1]: row for row in report(name, *flags)}


def medians(name, *flags):
    """In microseconds."""
    return {key: row["Med (ns)"] / 1000 for key, row in by_name(name, *flags).items()}


def instances(name, *flags):
    return {key: row["Instances"] for key, row in by_name(name, *flags).items()}


def remarks(name, *flags):
    """What is said beside a table."""
    return frametap("stats", "-r", name, "-f", "csv", *flags, CAPTURE).stderr


def waits(*flags):
    return {(row["API Call"], row["OS Call"]): row["Num Calls"] for row in report("api_wait_sum", *flags)}


def why_empty(name, *flags, path=CAPTURE):
    result = frametap("stats", "-r", name, *flags, path)
    assert (result.returncode, result.stdout) == (0, "")
    return result.stderr


def display_log():
    """For each frame on a scripted display, when its present began and when it was shown, in milliseconds."""
    return [[int(word) / 1e6 for word in line.split()] for line in Path("shown.log").read_text().splitlines()]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def system_library(name):
    """The path of a file in the distribution's folder for this machine's libraries."""
    return next(Path("/usr/lib").glob(f"{os.uname().machine}-linux-gnu/{name}"))
