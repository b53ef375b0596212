"""Under sudo, frametap and the app do not take each other's word, and no other user can mislead either."""

import os
import socket
import struct
from pathlib import Path

import pytest

from harness import (
    RECORDER,
    app,
    finish,
    frametap,
    in_python,
    needs_root,
    on_mesa,
    profile,
    run,
    start,
    summary,
)

pytestmark = needs_root
NOBODY = 65534
AS_NOBODY = {"user": NOBODY, "group": NOBODY, "extra_groups": [], "cwd": "/"}
SUDO = {"SUDO_UID": str(NOBODY), "SUDO_GID": str(NOBODY)}

IMPOSTOR = """
import socket, sys
server = socket.socket(socket.AF_UNIX, socket.{kind})
server.bind("\\0" + sys.argv[1])
server.listen()
print("listening", flush=True)
print(server.accept()[0].recv(100))
"""


@pytest.mark.parametrize(
    ("kind", "suffix", "command"),
    [
        ("SOCK_SEQPACKET", "", app("play flush")),
        ("SOCK_STREAM", "-live", in_python("from frametap import engine_stats; engine_stats.get_mem_stats()")),
    ],
    ids=["recorder", "python"],
)
def test_a_process_that_outlives_frametap_tells_its_successor_nothing(kind, suffix, command):
    channel = profile(["printenv", "FRAMETAP_CHANNEL"]).stdout.strip()
    impostor = start([*in_python(IMPOSTOR.format(kind=kind)), channel.split(",")[1] + suffix], **AS_NOBODY)
    assert impostor.stdout.readline() == "listening\n"
    assert run(command, env={"FRAMETAP_CHANNEL": channel, "LD_PRELOAD": str(RECORDER)}).returncode == 0
    assert finish(impostor).stdout == "b''\n"


def test_the_arguments_for_children_are_not_in_the_shared_memory():
    code = (
        "import os; memory = open(os.environ['FRAMETAP_CHANNEL'].split(',')[-1], 'rb').read(4 << 20); "
        "print(b'extra-word' in memory, flush=True); os.execv('/bin/echo', ['echo'])"
    )
    assert profile(in_python(code), "--child-args", "echo=extra-word").stdout == "False\nextra-word\n"


@pytest.fixture
def places(open_folder):
    """A folder of the caller's, and one of root's with a file in it."""
    own, roots = open_folder / "own", open_folder / "roots"
    own.mkdir()
    os.chown(own, NOBODY, NOBODY)
    roots.mkdir()
    (roots / "precious").write_text("kept")
    return own, roots


def is_untouched(roots):
    found = [(path.name, path.read_text(), path.stat().st_uid) for path in roots.iterdir()]
    return (found, roots.stat().st_uid) == ([("precious", "kept", 0)], 0)


@pytest.mark.parametrize("target", ["precious", "new"])
def test_a_planted_link_does_not_lead_root_to_write_elsewhere(places, target):
    own, roots = places
    profile(app("play swap 1"), "-o", own / "real")
    for name, command in {
        "a.ftap": ["profile", "-f", "-o", own / "a", "true"],
        "a.html": ["report", "-f", "-o", own / "a.html", own / "real.ftap"],
        "a.sqlite": ["export", "-t", "sqlite", "-f", "-o", own / "a.sqlite", own / "real.ftap"],
    }.items():
        (own / name).symlink_to(roots / target)
        frametap(*command, env=SUDO)
        assert is_untouched(roots), name


def test_a_planted_link_to_a_folder_does_not_either(places):
    own, roots = places
    (own / "frametap-results").symlink_to(roots)
    (own / "frametap.toml").write_text(f'[benchmarks.a]\ncommand = "{app("play")[0]} repeat 5 swap 1"\n')
    assert frametap("bench", "a", env=SUDO, cwd=own).returncode != 0
    assert frametap("profile", "-o", own / "frametap-results/a", "true", env=SUDO).returncode == 125
    assert is_untouched(roots)


def test_what_is_written_belongs_to_the_caller_wherever_it_is(places):
    own, roots = places
    (own / "frametap.toml").write_text(f'[benchmarks.a]\ncommand = "{app("play")[0]} repeat 5 swap 1"\n')
    assert frametap("bench", "a", env=SUDO, cwd=own).returncode == 0
    assert {path.stat().st_uid for path in [own / "frametap-results", *own.glob("frametap-results/**/*")]} == {NOBODY}
    assert frametap("profile", "-o", roots / "a", "true", env=SUDO).returncode == 0
    assert (roots / "a.ftap").stat().st_uid == NOBODY


@pytest.mark.parametrize(("owner", "is_shown"), [(0, False), (NOBODY, True)], ids=["root's", "the server's user's"])
def test_a_cookie_that_the_app_names_is_shown_only_to_a_server_that_could_read_it(open_folder, owner, is_shown):
    any_host, fields = 0xFFFF, [b"", b"", b"MIT-MAGIC-COOKIE-1", os.urandom(16)]
    cookie = struct.pack(">H", any_host) + b"".join(struct.pack(">H", len(field)) + field for field in fields)
    for name in ("server", "app"):
        (open_folder / name).write_bytes(cookie)
    os.chown(open_folder / "app", owner, owner)
    server = start(
        ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-auth", open_folder / "server"], **AS_NOBODY
    )
    try:
        variables = f"DISPLAY=:{server.stdout.readline().strip()},XAUTHORITY={open_folder}/app"
        profile(on_mesa("x11 repeat 20 [ clear sleep 10000 swap ]"), "-e", variables)
    finally:
        server.terminate()
        finish(server)
    assert ("Display not asked" not in summary()) == is_shown


def test_root_connects_to_no_socket_that_the_app_passes_off_as_a_compositor(wayland, open_folder):
    """The app reaches the real compositor by a descriptor, and its variables name another service."""
    with socket.socket(socket.AF_UNIX) as service, socket.socket(socket.AF_UNIX) as compositor:
        service.bind(str(open_folder / "service"))
        service.listen()
        service.setblocking(False)
        compositor.connect(str(Path(wayland["XDG_RUNTIME_DIR"], wayland["WAYLAND_DISPLAY"])))
        env = {
            "XDG_RUNTIME_DIR": str(open_folder),
            "WAYLAND_DISPLAY": "service",
            "WAYLAND_SOCKET": str(compositor.fileno()),
        }
        profile(
            on_mesa("wayland repeat 10 [ clear swap ]"), "--vsync", "false", env=env, pass_fds=[compositor.fileno()]
        )
        with pytest.raises(BlockingIOError):
            service.accept()
    assert "service cannot be reached" in summary()["Display not asked"]
