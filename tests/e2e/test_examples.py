"""The example for CI and the skill, run as they stand. test_isaac_sim.py has the other example."""

import re
import shlex
import shutil
from pathlib import Path

from harness import APPS, FRAMETAP, ROOT, frametap, run, write_program


def test_the_ci_job_fails_a_slower_build():
    shutil.copy(ROOT / "examples/ci/frametap.toml", ".")
    for side, microseconds in (("base", 100), ("head", 1500)):
        write_program(Path(side, "build/renderer"), f"exec {APPS}/play repeat 9999 [ sleep {microseconds} swap 1 ]")
    (step,) = re.findall(r"run: frametap (.*)", (ROOT / "examples/ci/workflow.yml").read_text())
    result = run(["sh", "-c", f"{FRAMETAP} {step}"], env={"GITHUB_STEP_SUMMARY": "summary.md"})
    assert result.returncode == 1, result.stderr
    assert Path("summary.md").read_text().splitlines()[-1].startswith("The gate failed: Frame time is")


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
