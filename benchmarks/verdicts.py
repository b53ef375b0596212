"""How fast `compare` and `history` are, and how often their verdicts are right on real runs of a real program."""

from __future__ import annotations

import json
import math
import random
import subprocess
from collections import Counter
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from measuring import FRAMETAP, print_table, run, seconds_for, spread

ZONES = 100_000
ITERATIONS = 1000

# The scene is bound by its pixels, and the second size takes about a tenth longer.
CONFIG = """
[defaults]
num_frames = 400
skip_frames = 60

[benchmarks.base]
command = "glmark2-es2 --size 400x300 -b effect2d:duration=100"

[benchmarks.same]
command = "glmark2-es2 --size 400x300 -b effect2d:duration=100"

[benchmarks.slow]
command = "glmark2-es2 --size 400x333 -b effect2d:duration=100"
"""


def write_zones(path: str, seed: int) -> str:
    means, noise = random.Random(0), random.Random(seed)
    lines = ["name,src_file,src_line,total_ns,total_perc,counts,mean_ns,min_ns,max_ns,std_ns"]
    for number in range(ZONES):
        time, calls = int(means.uniform(1e3, 1e6) * noise.gauss(1, 0.05)), means.randint(1, 5000)
        figures = f"{time * calls},0.001000,{calls},{time},{time // 2},{time * 2},{time / 7:.6f}"
        lines.append(f"engine::System{number}<int, float>::update,src/engine/part{number % 900}.cpp,{number},{figures}")
    Path(path).write_text("\n".join(lines) + "\n")
    return path


def write_history() -> None:
    command = [str(Path(FRAMETAP).parents[1] / "tests/apps/play"), "repeat", "9999", "swap", "1"]
    Path("frametap.toml").write_text(f"[benchmarks.long]\ncommand = {json.dumps(command)}\n")
    run(FRAMETAP, "bench", "long", "--runs", "20")
    run(FRAMETAP, "bench", "long", "--runs", "20")
    folder = Path("frametap-results/history/long")
    for number in range(3, ITERATIONS + 1):
        (folder / f"{number}.json").write_text((folder / "2.json").read_text())


def measure_comparing(rounds: int) -> None:
    pair = write_zones("ref.csv", 1), write_zones("new.csv", 2)
    write_history()
    commands = {
        f"`compare`, two CSV files of {ZONES:,} zones": ("compare", *pair),
        "The same, with every zone as JSON": ("compare", "-f", "json", *pair),
        "The same, with every zone as CSV": ("compare", "-f", "csv", *pair),
        f"`history`, {ITERATIONS:,} iterations of 20 runs": ("history", "long"),
    }
    times = [[seconds_for(FRAMETAP, *command) for command in commands.values()] for _ in range(rounds)]
    rows = [[name, spread(list(column))] for name, column in zip(commands, zip(*times))]
    print_table("Comparing.", [["Command", "Seconds"], *rows])


def bench(name: str, *flags: str) -> dict[str, Any]:
    command = [FRAMETAP, "bench", name, "--against", "base", "-f", "json", *flags]
    done = subprocess.run(["xvfb-run", "-a", *command], capture_output=True, text=True, check=False)
    if not done.stdout:
        raise SystemExit(done.stderr)
    result: dict[str, Any] = json.loads(done.stdout)
    return result


def measure_verdicts(tries: int) -> None:
    Path("frametap.toml").write_text(CONFIG)
    results = [(bench("same"), bench("slow"), bench("same", "--gate")) for _ in range(tries)]
    same, slow, gated = zip(*results)

    def changes(all_tries: tuple[dict[str, Any], ...]) -> list[float]:
        return [math.log1p(result["metrics"][0]["change_pct"] / 100) for result in all_tries]

    def tally(answers: list[str]) -> str:
        return ", ".join(f"{count} {answer}" for answer, count in Counter(answers).most_common())

    rows = [
        ["Unchanged, 5 pairs", tally([result["verdict"] for result in same])],
        [f"{100 * math.expm1(mean(changes(slow))):.1f}% slower, 5 pairs", tally([each["verdict"] for each in slow])],
        ["Unchanged, with `--gate`", tally([result["gate"]["result"] for result in gated])],
    ]
    # The mean difference of 5 pairs has 2/5 of the variance of one run.
    noise = 100 * stdev(changes(same)) * math.sqrt(5 / 2)
    pairs = mean(result["inputs"][0]["runs"] for result in gated)
    title = f"Verdicts in {tries} tries. Runs varied by {noise:.1f}%, and the gate took {pairs:.1f} pairs on average."
    print_table(title, [["glmark2", "Verdicts"], *rows])
