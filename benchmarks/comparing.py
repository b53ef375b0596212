"""How fast `compare` and `history` are."""

from __future__ import annotations

import json
import random
from pathlib import Path

from measuring import FRAMETAP, print_table, run, seconds_for, spread

ZONES = 100_000
ITERATIONS = 1000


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
