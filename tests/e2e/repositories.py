"""Makes git repositories with a small C program whose speed each commit sets."""

from pathlib import Path

from harness import ROOT, run

BUILD = f"cc -O1 -g -I{ROOT}/include game.c -o game -ldl"
GAME = """#include <frametap/frametap.h>
#define WORK(name, steps) __attribute__((noinline)) void name(void) { for (volatile long i = 0; i < steps; ++i) {} }
WORK(physics, %d)
WORK(shading, 100001)
int main(void) { for (;;) physics(), shading(), frametap_frame_mark(); }
"""


def git(*arguments):
    result = run(["git", "-c", "user.name=a", "-c", "user.email=a@localhost", *arguments])
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def commit(subject, files=None):
    if not Path(".git").exists():
        git("init", "-q", "-b", "main")
    for name, text in (files or {}).items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
        git("add", name)
    git("commit", "-q", "--allow-empty", "-m", subject)
    return git("rev-parse", "HEAD")


def game(physics=100_000):
    return {"game.c": GAME % physics}


def work_trees():
    return git("worktree", "list").splitlines()[1:]
