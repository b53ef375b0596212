import os
import resource
import subprocess
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness import wait_until  # noqa: E402


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    result = (yield).get_result()
    if result.skipped and os.environ.get("CI"):
        result.outcome = "failed"
        result.longrepr = f"no test may be skipped in CI: {result.longrepr}"


@pytest.fixture(autouse=True)
def _clean_place(tmp_path, monkeypatch):
    """Each test runs in an empty folder, on Mesa's software driver and away from the user's own display."""
    monkeypatch.chdir(tmp_path)
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "SUDO_UID", "SUDO_GID", "LD_PRELOAD", "DBUS_SESSION_BUS_ADDRESS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("LIBGL_ALWAYS_SOFTWARE", "1")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


@pytest.fixture(scope="session")
def x11():
    """The environment for a program on a private X server."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x720x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        yield {"DISPLAY": ":" + server.stdout.readline().strip()}
        server.terminate()


@pytest.fixture(scope="session")
def wayland():
    """The environment for a program on a private Wayland compositor."""
    with tempfile.TemporaryDirectory() as folder:
        command = ["weston", "--backend=headless-backend.so", "--socket=test", "--idle-time=0", "--no-config"]
        env = {**os.environ, "XDG_RUNTIME_DIR": folder}
        with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as compositor:
            wait_until(Path(folder, "test").exists)
            yield {"XDG_RUNTIME_DIR": folder, "WAYLAND_DISPLAY": "test"}
            compositor.terminate()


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
