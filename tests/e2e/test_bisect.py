"""`bench --against git:REV` and `bisect`, on small repositories."""

import json
import signal
from pathlib import Path

import pytest

from comparing import as_json, named, refusal
from harness import APPS, FRAMETAP, finish, frametap, is_running, start, wait_until
from repositories import BUILD, commit, game, git, work_trees

GAME = ("--build", BUILD, "--num-frames", "200", "--", "./game")
# Draws are exact, so these searches do not depend on the machine.
BY_DRAWS = ("--gate-on", "draws", "--num-frames", "5", "--build", "test ! -e broken", "--", "sh", "draw.sh")


@pytest.fixture(autouse=True)
def _no_tree_is_left(_clean_place, tmp_path_factory, monkeypatch):
    trees = tmp_path_factory.mktemp("trees")
    monkeypatch.setenv("TMPDIR", str(trees))
    yield
    assert list(trees.glob("frametap-tree-*")) == []
    assert not Path(".git").exists() or work_trees() == []


def drawing(count):
    return {"draw.sh": f"exec {APPS}/play repeat 99 [ repeat {count} draw 1 swap 1 ]"}


def bisect(*arguments, status=0):
    result = as_json("bisect", *arguments, status=status)
    return result, [each["subject"] for each in result["commits"]]


def users_files():
    files = (path for path in Path().rglob("*") if path.is_file() and path.parts[0] != "frametap-results")
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def test_a_commit_is_compared_with_uncommitted_work_and_nothing_of_the_users_changes():
    first = commit("Start", game())
    Path("game.c").write_text(game(400_000)["game.c"])
    Path("game").write_text("an old build")
    Path(".git/hooks/post-checkout").write_text(f"#!/bin/sh\ntouch {Path.cwd()}/hooked")
    Path(".git/hooks/post-checkout").chmod(0o755)
    before = users_files()
    # A hook has these set.
    hook = {"GIT_DIR": str(Path(".git").resolve()), "GIT_INDEX_FILE": str(Path(".git/index").resolve())}
    result = as_json("bench", "--against", "git:main", "--gate", *GAME, status=1, env=hook)
    assert (result["inputs"][0]["name"], result["functions"][0]["name"]) == ("git:main", "physics")
    assert users_files() == before
    assert [(row["Commit"], row["Note"]) for row in as_json("history", "game")] == [
        (first, "git:main"),
        (first + "-dirty", ""),
    ]


def test_paths_and_submodules_are_those_of_the_commit(monkeypatch):
    Path("library").mkdir()
    with monkeypatch.context() as inside:
        inside.chdir("library")
        commit("Few", drawing(3))
    git("init", "-q")
    git("submodule", "add", "-q", "./library")
    commit("Start")
    with monkeypatch.context() as inside:
        inside.chdir("library")
        commit("More", drawing(4))
    Path("below").mkdir()
    Path("below/untracked.sh").write_text('. "$LIBRARY/draw.sh"')
    Path("below/frametap.toml").write_text(
        f'[benchmarks.b]\ncommand = "sh untracked.sh"\nenv = {{ LIBRARY = "{Path.cwd()}/library" }}'
    )
    result = as_json("bench", "b", "--against", "git:HEAD", "--runs", "1", "--num-frames", "5", cwd="below")
    assert named(result["metrics"])["Draws"]["values"] == [3, 4]
    assert len(git("-C", "library", "worktree", "list").splitlines()) == 1


@pytest.mark.parametrize("line", [". $ASSETS/draw.sh", "cd '{}' && . ./draw.sh"])
def test_the_repository_means_the_work_tree_in_any_variable_or_word_and_through_a_link(line, tmp_path_factory):
    commit("Start", drawing(3))
    Path("draw.sh").write_text(drawing(4)["draw.sh"])
    link = tmp_path_factory.mktemp("links") / "my game"
    link.symlink_to(Path.cwd())
    flags = ("--against", "git:HEAD", "--build", f"touch '{link}/built'", "--runs", "1", "--num-frames", "5")
    result = as_json("bench", *flags, "--", "sh", "-c", line.format(link), env={"ASSETS": str(link)})
    assert (named(result["metrics"])["Draws"]["values"], Path("built").exists()) == ([3, 4], False)


def test_a_reference_that_runs_the_users_code_does_not_pass():
    engine = "import frametap\nwhile True:\n sum(range(50_000))\n frametap.frame_mark()"
    commit(
        "Start",
        {
            "engine/stepping.py": engine,
            "main.py": f"import sys\nsys.path.append('{Path.cwd()}/engine')\nimport stepping",
        },
    )
    result = frametap(
        "bench", "--against", "git:HEAD", "--gate", "--num-frames", "100", "--", "/usr/bin/python3", "-B", "main.py"
    )
    assert (result.returncode, "engine/stepping.py in place of" in " ".join(result.stderr.split())) == (3, True)


def test_what_cannot_be_built_or_found_is_named():
    assert "no repository" in refusal("bench", "--against", "git:HEAD", "--", "true")
    commit("Start", {"game.c": "int main( {"})
    assert "has no commit 'mian'" in refusal("bench", "--against", "git:mian", *GAME)
    assert "has no commit '--all'" in refusal("bench", "--against", "git:--all", *GAME)
    result = frametap("bench", "--against", "git:HEAD", "--gate", "-f", "json", *GAME)
    assert (result.returncode, "game.c:1" in result.stderr) == (3, True)
    assert "failed with status 1" in json.loads(result.stdout)["gate"]["why"]
    Path("game").write_bytes(Path("/bin/true").read_bytes())
    result = frametap("bench", "--against", "git:HEAD", "--", "./game")
    assert (result.returncode, "Say how to build it" in result.stderr) == (3, True)
    assert list(Path().glob("frametap-results/history/*/*")) == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_build_ends_and_leaves_no_tree(number, tmp_path_factory):
    notes = tmp_path_factory.mktemp("notes")
    commit("Start", drawing(1))
    build = 'sleep 999 & echo $! > "$NOTES/draft"; mv "$NOTES/draft" "$NOTES/pid"; wait'
    process = start(
        [FRAMETAP, "bench", "--against", "git:HEAD", "--build", build, "--", "true"], env={"NOTES": str(notes)}
    )
    wait_until((notes / "pid").exists)
    process.send_signal(number)
    assert finish(process).returncode == -number
    wait_until(lambda: not is_running(int((notes / "pid").read_text())))
    if number == signal.SIGKILL:
        assert len(work_trees()) == 1
        as_json("bench", "--against", "git:HEAD", *BY_DRAWS)


def test_bisect_finds_the_commit_and_its_function():
    commit("Start", game()), commit("Tidy"), commit("Add bodies", game(400_000)), commit("Tidy again")
    result, blamed = bisect("HEAD~3", "HEAD", *GAME)
    assert (result["result"], blamed) == ("found", ["Add bodies"])
    assert result["comparison"]["functions"][0]["name"] == "physics"
    assert "physics (game.c:3)" in result["conclusion"]
    assert as_json("compare", "frametap-results/bisect/game@1", "frametap-results/bisect/game@2")["verdict"] == "slower"


def test_bisect_names_the_shader_where_the_gpu_is_slower():
    def scene(microseconds):
        return {
            "scene.sh": f"exec {APPS}/render_scripted pbuffer program 1 repeat 99 [ draw {microseconds} finish swap ]"
        }

    commit("Start", scene(500)), commit("Blur more", scene(3000))
    result, blamed = bisect("HEAD~", "HEAD", "--gate-on", "gpu", "--num-frames", "10", "--", "sh", "scene.sh")
    assert (blamed, "The shader that grew most" in result["conclusion"]) == (["Blur more"], True), result["conclusion"]


@pytest.mark.parametrize(("slow_from", "blamed"), [(1, ["1"]), (3, ["3", "4", "5"]), (6, ["6"])])
def test_bisect_skips_what_does_not_build_and_gives_a_range_if_that_hides_the_commit(slow_from, blamed):
    for number in range(8):
        if number == 5:
            git("rm", "-q", "broken")
        commit(str(number), {**drawing(20 if number >= slow_from else 10), **({"broken": ""} if number == 3 else {})})
    result, found = bisect("HEAD~7", "HEAD", *BY_DRAWS, status=0 if len(blamed) == 1 else 3)
    assert (found, result["metric"]) == (blamed, "Draws")
    assert {step["verdict"] for step in result["steps"] if step["subject"] in "34"} <= {"not built"}


def test_bisect_finds_the_first_of_two_regressions_and_tells_of_the_other():
    commit("Start", drawing(10)), commit("Small", drawing(12)), commit("Tidy"), commit("Large", drawing(40))
    result, blamed = bisect("HEAD~3", "HEAD", *BY_DRAWS)
    assert (blamed, "only a part of the whole +300.0%" in result["conclusion"]) == (["Small"], True)


def test_bisect_follows_a_merge_into_its_branch():
    start_id = commit("Start", drawing(10))
    git("checkout", "-qb", "topic")
    commit("Prepare"), commit("<b>Draw | more</b>", drawing(20)), commit("Polish")
    git("checkout", "-q", "main")
    commit("Elsewhere")
    git("merge", "-q", "topic", "-m", "Merge")
    printed = frametap("bisect", start_id, "main", "-f", "markdown", *BY_DRAWS)
    assert (printed.returncode, "<b>" in printed.stdout.replace("\\<", "")) == (0, False)
    assert printed.stdout.strip().startswith("The first slow commit is " + git("rev-parse", "topic~")[:12])


def test_bisect_says_when_there_is_nothing_to_find():
    commit("Start", drawing(10)), commit("Tidy")
    assert bisect("HEAD~", "HEAD", *BY_DRAWS, status=3)[0]["result"] == "no regression"
    assert "is not an ancestor" in refusal("bisect", "HEAD", "HEAD~", *BY_DRAWS)
    assert "the same commit" in refusal("bisect", "HEAD", "main", *BY_DRAWS)
    assert "needs a benchmark" in refusal("bisect", "HEAD~", "HEAD")
