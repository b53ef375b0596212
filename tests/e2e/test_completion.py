"""Pressing Tab in real shells."""

import os
import pty
import select
import shutil
from pathlib import Path

import pytest

from harness import FRAMETAP, PATIENCE, ROOT, start

SCRIPTS = ROOT / "packaging/completion"
# Each makes Ctrl-T print the line as it stands between two bars, and clear it.
BASH = (
    f"source '{SCRIPTS}/frametap.bash'; "
    """bind -x '"\\C-t": printf "\\174%s\\174\\n" "$READLINE_LINE"; READLINE_LINE='"""
)
SHELLS = {
    "bash": (["bash", "--norc", "-i"], BASH),
    "bash-completion": (["bash", "--norc", "-i"], "source /usr/share/bash-completion/bash_completion; " + BASH),
    "zsh": (
        ["zsh", "-fi"],
        "fpath+=(~/zsh); autoload compinit; compinit -u; bindkey -e; "
        """show() { printf "\\174%s\\174\\n" "$BUFFER"; BUFFER= }; zle -N show; bindkey '^T' show""",
    ),
}
LINES = {
    "pro": "profile",
    "--ver": "--version",
    "profile --skip-f": "profile --skip-frames",
    "profile --gpu ca": "profile --gpu calls",
    "profile -f -t opengl,os": "profile -f -t opengl,osrt",
    "profile --gpu=calls -o x vkcubep": "profile --gpu=calls -o x vkcubepp",
    "profile -- ./my-g": "profile -- ./my-game",
    "profile ./my-game --skip-f": "profile ./my-game --skip-f",
    "stats -r vsy": "stats -r vsync_sum",
    "stats -r summary,frame_sl": "stats -r summary,frame_slow",
    "stats --report=api_w": "stats --report=api_wait_sum",
    "stats --help-reports zone_g": "stats --help-reports zone_gpu_sum",
    "stats -q lo": "stats -q long\\ run.ftap",
    "stats long\\ r": "stats long\\ run.ftap",
    "stats 12:3": "stats 12:30.ftap",
    "stats --output=zs": "stats --output=zsh/",
    'stats "long r': 'stats "long run.ftap"',
    "bench --config ~/other.toml c": "bench --config ~/other.toml crowd",
    "export -t perf": "export -t perfetto",
    "bench cam": "bench camera",
    "bench --runs 5 --against=cam": "bench --runs 5 --against=camera",
    "bench --config other.toml c": "bench --config other.toml crowd",
    "bench camera --basel": "bench camera --baseline",
    "bench camera -- oth": "bench camera -- other.toml",
    "history cu": "history cube",
    "compare cube@1 cube@la": "compare cube@1 cube@last",
    "stats --no-such-flag --rep": "stats --no-such-flag --rep",
}


@pytest.mark.parametrize("name", SHELLS)
def test_tab_completes_commands_flags_reports_benchmarks_and_files(name):
    Path("frametap.toml").write_text('[benchmarks.camera]\ncommand = "a"\n')
    Path("other.toml").write_text('[benchmarks.crowd]\ncommand = "a"\n')
    Path("long run.ftap").touch()
    Path("12:30.ftap").touch()
    Path("my-game").touch(0o755)
    shutil.copytree(ROOT / "tests/golden/results-1", "frametap-results")
    Path("zsh").mkdir()
    shutil.copy(SCRIPTS / "frametap.zsh", "zsh/_frametap")

    ours, theirs = pty.openpty()
    command, setup = SHELLS[name]
    env = {"PATH": f"{FRAMETAP.parent}:/usr/bin:/bin", "TERM": "dumb"}
    shell = start(command, env=env, stdin=theirs, stdout=theirs, stderr=theirs)

    def answer_to(keys):
        os.write(ours, keys.encode())
        seen = b""
        while seen.count(b"|") < 2:
            assert select.select([ours], [], [], PATIENCE)[0], seen
            seen += os.read(ours, 65536)
        return seen.split(b"|")[1].decode().strip()

    try:
        answer_to(setup + "; printf '\\174\\174\\n'\n")
        answers = {typed: answer_to(f"frametap {typed}\t\x14") for typed in LINES}
    finally:
        shell.kill()
        shell.wait()
    assert answers == {typed: f"frametap {line}" for typed, line in LINES.items()}
