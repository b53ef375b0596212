import os
import resource
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

pytest.register_assert_rewrite("browsing", "harness")

from browsing import chromium, show  # noqa: E402, F401
from harness import FRAMETAP, ON_GPU, ROOT, frametap, wait_until  # noqa: E402

sys.dont_write_bytecode = True
sys.path[:0] = [str(ROOT / "python"), str(ROOT / "tests/apps")]

# Under nohup or in a script's background, the programs that the tests start would inherit these as ignored.
for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    result = (yield).get_result()
    if result.skipped and os.environ.get("CI"):
        result.outcome = "failed"
        result.longrepr = f"no test may be skipped in CI: {result.longrepr}"


def lavapipe_manifest():
    names = (f"lvp_icd.{os.uname().machine}.json", "lvp_icd.json")
    return next((name for name in names if Path("/usr/share/vulkan/icd.d", name).exists()), names[0])


@pytest.fixture(autouse=True)
def _clean_place(tmp_path, monkeypatch):
    """Each test runs in an empty folder, away from the user's display, and on Mesa's software drivers unless ON_GPU."""
    monkeypatch.chdir(tmp_path)
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "SUDO_UID", "SUDO_GID", "LD_PRELOAD", "DBUS_SESSION_BUS_ADDRESS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    if not ON_GPU:
        monkeypatch.setenv("LIBGL_ALWAYS_SOFTWARE", "1")
        # Only the tests of OpenCL get its drivers.
        monkeypatch.setenv("OCL_ICD_VENDORS", "/nowhere")
        monkeypatch.setenv("VK_ICD_FILENAMES", f"/usr/share/vulkan/icd.d/{lavapipe_manifest()}")
    monkeypatch.setenv("PYTHONPATH", f"{ROOT}/python:{ROOT}/tests/apps")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setenv("FRAMETAP_PROGRAM", str(FRAMETAP))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


@contextmanager
def x_server():
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x720x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        yield {"DISPLAY": ":" + server.stdout.readline().strip()}
        server.terminate()


@contextmanager
def compositor(settings):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "weston.ini").write_text(settings)
        command = ["weston", "--backend=headless-backend.so", "--socket=test", "--idle-time=0"]
        command.append(f"--config={folder}/weston.ini")
        env = {**os.environ, "XDG_RUNTIME_DIR": folder}
        with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as weston:
            wait_until(Path(folder, "test").exists)
            yield {"XDG_RUNTIME_DIR": folder, "WAYLAND_DISPLAY": "test"}
            weston.terminate()


@pytest.fixture(scope="session")
def x11():
    """The environment for a program on a private X server."""
    with x_server() as env:
        yield env


@pytest.fixture
def own_x11():
    """The same, for a test that changes the server."""
    with x_server() as env:
        yield env


@pytest.fixture(scope="session")
def wayland():
    """The environment for a program on a private Wayland compositor, which states 60 Hz and keeps about 40."""
    with compositor("") as env:
        yield env


@pytest.fixture(scope="session")
def fast_wayland():
    """The same for one that keeps about 58."""
    with compositor("[core]\nrepaint-window=15\n") as env:
        yield env


@pytest.fixture(params=["perf", "schedstat"])
def state_source(request, monkeypatch):
    """Runs a test with each source of thread states."""
    monkeypatch.setenv("FRAMETAP_THREAD_STATES", request.param)
    if request.param == "perf" and frametap("profile", "-o", "none", "true").returncode != 0:
        pytest.skip("this user may not use perf")
    return request.param


@pytest.fixture(params=["perf", "timers"])
def sampler(request, monkeypatch):
    """Runs a test with each source of stack samples."""
    monkeypatch.setenv("FRAMETAP_SAMPLER", request.param)
    if request.param == "perf" and frametap("profile", "-o", "none", "true").returncode != 0:
        pytest.skip("this user may not use perf")
    return request.param


@pytest.fixture
def samples():
    if "FRAMETAP_SAMPLES" not in os.environ:
        pytest.skip("FRAMETAP_SAMPLES is not set")
    return Path(os.environ["FRAMETAP_SAMPLES"])


@pytest.fixture
def open_folder():
    """A folder that other users can enter."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        yield Path(folder)
