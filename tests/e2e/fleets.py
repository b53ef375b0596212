"""A small fleet of real captures, and the answers that each engine gives about it."""

import json
from pathlib import Path

from pytest import approx

from harness import ROOT, app, client_python, frametap, profile, run

EXAMPLES = ROOT / "examples/fleet"


def record_fleet():
    """Build 2 stalls in nav::Mesh::rebuild on both robots, and one robot of build 1 sleeps once."""
    for robot, build, kinds in (
        ("a", 1, "none none none none none none"),
        ("b", 1, "none none sleep none none none"),
        ("a", 2, "none code none code none none"),
        ("b", 2, "none none none none code none"),
    ):
        Path("recordings", robot).mkdir(parents=True, exist_ok=True)
        length = 400 if (robot, build) == ("b", 2) else 200
        tags = ["--tag", f"build={build}", "--tag", f"robot={robot}"]
        profile(app(f"stalls 65 {length} {kinds}"), "-o", f"recordings/{robot}/flight-{build}", *tags)


def answers_of_frametap(folder):
    questions = (EXAMPLES / "questions.sql").read_text().split(";\n")[:-1]
    return [json.loads(frametap("query", "-f", "json", folder, question).stdout) for question in questions]


def answers_of_duckdb(folder):
    result = run([client_python(), EXAMPLES / "ask_duckdb.py", folder])
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def nearly(answers):
    """Sums of doubles depend on their order."""
    return [[approx(row, rel=1e-9) for row in rows] for rows in answers]
