"""Captures and results are passed around, so no password on a command line reaches them."""

import json
from pathlib import Path

import ftap
from harness import APPS, CAPTURE, frametap, profile, scripted, summary

SECRET = "hunter2"
DRAWS = f"{APPS}/render_scripted window repeat 5 [ draw 10 swap ]"


def everything_made_of(path):
    for kind in ("sqlite", "chrome", "perfetto", "tracy"):
        assert frametap("export", "-t", kind, "-o", f"made.{kind}", path).returncode == 0
    assert frametap("report", "-o", "made.html", path).returncode == 0
    printed = frametap("stats", path).stdout + frametap("compare", "-f", "markdown", path, path).stdout
    return printed.encode() + b"".join(file.read_bytes() for file in Path().glob("made.*"))


def test_the_app_gets_its_secret_and_nothing_else_does():
    result = profile(
        ["env", f"OMNI_PASS={SECRET}", "sh", "-c", f'echo "$OMNI_PASS $2"; {DRAWS}', "sh", "--api-key", SECRET]
    )
    assert result.stdout == f"{SECRET} {SECRET}\n"
    assert SECRET not in result.stderr
    assert summary()["Command"].endswith("--api-key REDACTED")
    assert SECRET.encode() not in Path(CAPTURE).read_bytes() + everything_made_of(CAPTURE)


def test_an_older_captures_secret_is_not_shown():
    profile(scripted("window repeat 5 [ draw 10 swap ]"))
    data = ftap.header()
    for _, kind, payload in ftap.blocks(Path(CAPTURE).read_bytes()):
        data += ftap.block(kind, payload.replace(b'"window"', f'"--password={SECRET}"'.encode()))
    assert SECRET.encode() in data
    Path("old.ftap").write_bytes(data)
    assert SECRET.encode() not in everything_made_of("old.ftap")


def test_a_benchmarks_results_have_no_secret_and_an_older_history_stays_comparable():
    Path("frametap.toml").write_text(f'[benchmarks.a]\ncommand = ["sh", "-c", "{DRAWS}", "sh"]\n')
    assert frametap("bench", "a", "--", f"--token={SECRET}").returncode == 0
    (first,) = Path().glob("*/history/a/1.json")
    assert SECRET.encode() not in b"".join(file.read_bytes() for file in first.parents[2].rglob("*.*"))
    first.write_text(first.read_text().replace("REDACTED", SECRET))
    second = frametap("bench", "a", "--", f"--token={SECRET}")
    assert SECRET not in second.stdout + second.stderr + frametap("history", "a", "-f", "json").stdout
    assert json.loads(first.with_name("2.json").read_text())["reference"]["against"] == "a@1"


def test_a_tracy_files_author_is_not_shown(samples):
    facts = summary(path=samples / "tracy/0.11.1/scene.tracy")
    assert "OS:" in facts["System"]
    assert "User:" not in facts["System"]


def test_a_refusal_does_not_repeat_a_secret():
    for command in (
        ["sudo", "true", f"--password={SECRET}"],
        [f"OMNI_PASS={SECRET}", "true"],
        [f"app --token={SECRET}"],
    ):
        said = frametap("profile", *command).stderr
        assert (SECRET in said, "REDACTED" in said) == (False, True)
