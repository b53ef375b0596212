"""Writes the tables of other tools, and reads what `compare` prints."""

import json
from pathlib import Path

from harness import frametap

TOTALS = "name,src_file,src_line,total_ns,total_perc,counts,mean_ns,min_ns,max_ns,std_ns"


def zone_row(name, mean, calls=1000, file="a.cpp", line=1):
    return [
        name,
        file,
        line,
        mean * calls,
        "1.500000",
        calls,
        mean,
        mean * 9 // 10,
        mean * 11 // 10,
        f"{mean / 50:.6f}",
    ]


def write_totals(path, *rows, sep="\t"):
    """As csvexport does, with no quotes."""
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text("".join(sep.join(map(str, row)) + "\n" for row in [TOTALS.split(","), *rows]))
    return path


def write_frames(path, times, gpu="Some GPU", driver="1.0"):
    """As MangoHud 0.8 does. The times are in milliseconds."""
    lines = [
        "os,cpu,gpu,ram,kernel,driver,cpuscheduler",
        f"Linux,CPU,{gpu},1,6.1,{driver},",
        "fps,frametime,gpu_load,elapsed",
    ]
    elapsed = 0
    for time in times:
        elapsed += round(time * 1e6)
        lines.append(f"{1000 / time:.3f},{time},0,{elapsed}")
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text("\n".join(lines) + "\n")
    return path


def write_runs(folder, *means):
    for number, mean in enumerate(means):
        write_frames(f"{folder}/run{number}.csv", [mean] * 100)
    return folder


def as_json(*arguments, status=0, **options):
    result = frametap(arguments[0], "--format", "json", *arguments[1:], **options)
    assert result.returncode == status, result.stderr
    return json.loads(result.stdout)


def compare(*arguments, **options):
    return as_json("compare", *arguments, **options)


def named(rows):
    return {row["name"]: row for row in rows}


def verdicts(rows):
    return {row["name"]: row["verdict"] for row in rows}


def refusal(*arguments, **options):
    result = frametap(*arguments, **options)
    assert (result.returncode, result.stdout) == (2, ""), result.stderr
    return " ".join(result.stderr.split())
