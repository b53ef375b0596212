"""The examples and the skill, run as they stand."""

import json
import re
import shlex
import shutil
from pathlib import Path

from pytest import approx

from comparing import as_json, named
from harness import ALONE, APPS, FRAMETAP, ROOT, frametap, report, run, write_program
from isaac_checkout import RELEASE, make_isaac_checkout


def bench_isaac_sim(*arguments, **env):
    if not RELEASE.exists():
        make_isaac_checkout()
    env = {"TRACY_NO_INVARIANT_CHECK": "1", "LD_LIBRARY_PATH": "/opt/lib", **env}
    result = run([*ALONE, FRAMETAP, "bench", "-f", "json", *arguments], env=env)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def test_isaac_sims_benchmarks_run_with_its_settings_and_report():
    bench_isaac_sim("camera", "--output-name", "first", "--csv", "--", "--num-frames", "120")
    result = bench_isaac_sim("camera", "--num-frames", "120", RTF="0.4")
    metrics = named(result["metrics"])
    assert (metrics["Real time factor"]["change_pct"], metrics["GPU time (Isaac Sim)"]["new"]) == (-50, 1.5)
    assert metrics["Frame time"]["new"] == approx(metrics["Frame time (Isaac Sim)"]["new"], rel=0.25)
    assert named(result["zones"])["App Update"]["new_calls"] == approx(120, abs=3)
    assert [row["Real Time Factor"] for row in as_json("history", "camera")] == [0.8, 0.4]
    release = RELEASE.resolve()
    assert json.loads(Path("frametap-results/first.log").read_text().splitlines()[0]) == {
        "ROS_DISTRO": "humble",
        "LD_LIBRARY_PATH": f"/opt/lib:{release}/exts/isaacsim.ros2.core/humble/lib",
        "PWD": str(release),
    }


def test_isaac_sims_extension_tests_need_no_second_launch():
    bench_isaac_sim("isaacsim.sensors.rtx", "--output-name", "test", "--", "-n", "multitick")
    assert "--/rtx/fullFrameNumberInTileGpuAnnotations_=true" in Path("frametap-results/test.log").read_text()
    assert report("zone_sum", "--match", "extension", path="frametap-results/test.ftap")[0]["Num Calls"] == 40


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
