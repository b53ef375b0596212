"""The example for CI and the skill, run as they stand. test_isaac_sim.py has the other example."""

import os
import re
import shlex
from pathlib import Path

from harness import APPS, FRAMETAP, ROOT, frametap, run, write_program
from repositories import commit, game


def test_the_ci_job_fails_a_slower_build_and_its_comment_says_why():
    project = f"project(renderer C)\nadd_executable(renderer game.c)\ninclude_directories({ROOT}/include)\n"
    config = (ROOT / "examples/ci/frametap.toml").read_text()
    commit(
        "Start", {**game(), "CMakeLists.txt": project + "target_link_libraries(renderer dl)", "frametap.toml": config}
    )
    commit("Slow down", game(400_000))
    write_program("tools/gh", 'echo "$@" > called; cat "$5" > comment.md')
    job = (ROOT / "examples/ci/workflow.yml").read_text()
    steps = [re.search(pattern, job)[1] for pattern in (r"run: (frametap .*)", r"run: \|\n(.*\n.*)")]
    runner = {"GITHUB_STEP_SUMMARY": "summary.md", "RUNNER_TEMP": ".", "NUMBER": "7"}
    runner["PATH"] = f"{FRAMETAP.parent}:{Path('tools').resolve()}:{os.environ['PATH']}"
    results = [run(["sh", "-ec", step], env=runner) for step in steps]
    assert [result.returncode for result in results] == [1, 0], results
    assert Path("called").read_text().startswith("pr comment 7 --body-file")
    heading, verdict, conclusion = Path("comment.md").read_text().strip().split("\n\n")[:3]
    assert ("git:HEAD" in heading, verdict.startswith("The gate failed: ")) == (True, True)
    assert re.search(r"95% interval .*grew most is (probably )?physics \(game.c:3\)", conclusion)


def test_the_skills_commands_run():
    Path("frametap.toml").write_text(f'[benchmarks.NAME]\ncommand = "{APPS}/play repeat 9999 [ draw 10 swap 1 ]"')
    skill = (ROOT / "skills/profile-with-frametap/SKILL.md").read_text()
    assert re.match(r"---\nname: profile-with-frametap\ndescription: [^:\n]+\n---\n", skill)
    lines = "".join(re.findall(r"```sh\n(.*?)```", skill, flags=re.S)).splitlines()
    assert len(lines) == 6
    for line in lines:
        capture = str(next(Path().glob("*/*.ftap"), ""))
        result = frametap(*shlex.split(line.replace("CAPTURE", capture))[1:])
        assert (result.returncode, bool(result.stdout)) == (0, True), (line, result.stderr)
