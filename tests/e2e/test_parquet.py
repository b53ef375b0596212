"""Parquet, as pyarrow and DuckDB read it."""

import json
import random
import shutil
import sqlite3
from pathlib import Path

import pytest

import ftap
from fleets import answers_of_duckdb, answers_of_frametap, nearly, record_fleet
from harness import (
    AT_60_HZ,
    CAPTURE,
    FRAMETAP,
    ROOT,
    app,
    client_python,
    finish,
    frametap,
    profile,
    refused,
    run,
    scripted,
    start,
)


def export(*inputs, status=0):
    result = frametap("export", "-t", "parquet", "-o", "fleet", *inputs)
    assert result.returncode == status, result.stderr
    return result.stderr


def read_back():
    result = run([client_python(), ROOT / "tests/apps/read_parquet.py", "fleet"])
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def files():
    return sorted(str(path) for path in Path("fleet").glob("*/*"))


def check_against_sqlite(*inputs):
    export(*inputs)
    assert frametap("export", "-t", "sqlite", "--all-runs", "-o", "all.sqlite", *inputs).returncode == 0
    database, tables = sqlite3.connect("all.sqlite"), read_back()
    for name, table in tables.items():
        cursor = database.execute(f"select * from {name}")
        assert list(table["types"]) == [column[0] for column in cursor.description]
        if name != "summary":
            assert sorted(map(tuple, table["rows"]), key=str) == sorted(cursor, key=str), name
    return tables


def test_each_table_has_what_sqlite_has():
    script = "window buffer 1 buffer-bytes 5000 repeat 40 [ push a draw 900 pop at 30 compile 50000 swap ] finish"
    profile(scripted(script), "--gpu", "shaders", "--tag", "place=Zürich 'north'", env=AT_60_HZ)
    profile(app("teams stages 25 STALL=60"), "-o", "teams")
    tables = check_against_sqlite(CAPTURE, "teams.ftap")
    filled = {name for name, table in tables.items() if table["rows"]}
    assert {"spans", "frames", "slow_frames", "gpu_work", "gpu_draws", "samples", "waits", "counters", "tags"} <= filled
    assert (tables["mpi_calls"]["rows"], tables["mpi_calls"]["types"]["bytes"]) == ([], "int64")
    assert [tables["counters"]["types"][name] for name in ("name", "value")] == ["string", "double"]


@pytest.mark.parametrize("pattern", ["nsys/nvtx*/*.sqlite", "tracy/0.14.0/scene.tracy", "presentmon/intel*"])
def test_other_tools_files_too(samples, pattern):
    assert any(
        table["rows"] for name, table in check_against_sqlite(min(samples.glob(pattern))).items() if name != "captures"
    )


@pytest.mark.parametrize("count", [1, 2, 63, 64, 65, 257, 258, 140_000])
def test_any_number_of_rows_with_runs_nulls_and_far_apart_values(count):
    chance, made, expected, start_ns = random.Random(count), ftap.Capture(), [], 0
    while len(expected) < count:
        name, inside = chance.choice(["", "é\0𝄞", "glFlush", *map(str, range(300))]), chance.choice([None, "glFinish"])
        for _ in range(min(chance.choice([1, 1, 1, 7, 64, 200]), count - len(expected))):
            duration = chance.randrange(1 << chance.choice([1, 9, 33]))
            made.call(name, start_ns, duration, inside=inside)
            expected.append([name, "opengl", start_ns, duration, None, inside])
            start_ns += duration + 1
    made.write(CAPTURE)
    export(CAPTURE)
    assert sorted((row[:6] for row in read_back()["spans"]["rows"]), key=lambda row: row[2]) == expected


def test_duckdb_and_query_give_the_same_answers():
    record_fleet()
    Path("recordings/junk.ftap").write_text("junk")
    assert "recordings/junk.ftap" in export("recordings", status=4)
    answers = answers_of_duckdb("fleet")
    assert answers == nearly(answers_of_frametap("recordings"))
    assert [answers[0][0][key] for key in ("culprit", "frames")] == ["nav::Mesh::rebuild", 3]
    assert answers[-1] == [{"path": "recordings/junk.ftap"}]


def test_adding_skips_what_is_there_and_takes_a_file_once_it_is_whole():
    profile(app("play repeat 5 swap 1"))
    profile(app("play repeat 7 swap 1"), "-o", "other")
    whole = Path("other.ftap").read_bytes()
    Path("other.ftap").write_bytes(whole[:-30])
    export(CAPTURE, "other.ftap", status=4)
    assert sorted(row[-2] for row in read_back()["captures"]["rows"]) == ["ok", "skipped"]

    Path("other.ftap").write_bytes(whole)
    shutil.copy(CAPTURE, "renamed.ftap")
    assert "added 1 capture to fleet, which had 2 already" in export(CAPTURE, "other.ftap", "renamed.ftap")
    tables = read_back()
    assert ([row[-2] for row in tables["captures"]["rows"]], len(tables["frames"]["rows"])) == (["ok", "ok"], 12)
    export("-f", "--frames", "1:2", CAPTURE)
    export("-f", "--frames", "50:60", CAPTURE, status=4)
    assert [len(read_back()[name]["rows"]) for name in ("frames", "captures")] == [9, 2]
    export(CAPTURE)
    assert len(read_back()["frames"]["rows"]) == 12


def test_each_robots_skipped_file_keeps_its_row():
    profile(app("play swap 1"))
    for robot, content in (("a", b"junk"), ("b", b"other junk"), ("c", Path(CAPTURE).read_bytes())):
        Path(robot).mkdir()
        Path(robot, "x.ftap").write_bytes(content)
        frametap("export", "-t", "parquet", "-o", "../fleet", ".", cwd=robot)
    assert sorted(row[-2] for row in read_back()["captures"]["rows"]) == ["ok", "skipped", "skipped"]


def test_the_folder_has_what_the_latest_flags_chose():
    profile(app("play repeat 6 [ flushes 2 swap 1 ]"))

    def stored():
        tables = read_back()
        return tables["captures"]["rows"][0][-3], len(tables["frames"]["rows"])

    export("--frame-marker", "glFlush", CAPTURE)
    assert stored()[0] == "--frame-marker glFlush"
    assert "added 0" in export("--frame-marker", "glFlush", CAPTURE)
    export("--frames", "2:3", CAPTURE)
    assert stored() == ("--frames 2:3", 2)
    export(CAPTURE)
    assert "--frames 2:3 was not applied" in export("--frames", "2:3", CAPTURE)
    assert stored() == (None, 6)


def test_many_exports_at_once_add_each_capture_once():
    for number in range(1, 7):
        profile(app(f"play repeat {number} swap 1"), "-o", f"run{number}")
        shutil.copy(f"run{number}.ftap", f"copy{number}.ftap")
    names = [sorted(Path().glob(pattern)) for pattern in ("run*.ftap", "copy*.ftap") * 3]
    started = [start([FRAMETAP, "export", "-t", "parquet", "-o", "fleet", *each]) for each in names]
    assert [finish(process).returncode for process in started] == [0] * 6
    tables = read_back()
    assert (len(tables["frames"]["rows"]), len(tables["captures"]["rows"])) == (21, 6)
    assert {row[-1] for row in tables["frames"]["rows"]} == {row[0] for row in tables["captures"]["rows"]}


def test_a_killed_export_leaves_no_part_of_a_file():
    profile(app("play swap 1"), "-o", "small")
    export("small.ftap")
    before = files()
    profile(app("play repeat 200 [ flushes 100000 swap 1 ]"))
    process = start([FRAMETAP, "export", "-t", "parquet", "-o", "fleet", CAPTURE])
    while "fleet/spans" not in run(["ls", "-l", f"/proc/{process.pid}/fd"]).stdout:
        assert process.poll() is None
    process.kill()
    finish(process)
    assert [name for name in files() if name.endswith(".parquet")] == before


def test_a_full_disk_ends_it_and_blames_no_capture():
    if run(["unshare", "-rm", "true"]).returncode != 0:
        pytest.skip("this user may not make a mount namespace")
    profile(app("play repeat 20 [ flushes 100000 swap 1 ]"))
    script = (
        'mkdir fleet && mount -t tmpfs -o size=400k tmpfs fleet; "$@"; s=$?; ls -A fleet/captures fleet/frames; exit $s'
    )
    result = run(
        ["unshare", "-rm", "sh", "-c", script, "sh", FRAMETAP, "export", "-t", "parquet", "-o", "fleet", CAPTURE]
    )
    assert (result.returncode, "No space left" in result.stderr) == (2, True), result.stderr
    assert result.stdout.split() == ["fleet/captures:", "columns.parquet", "fleet/frames:", "columns.parquet"]


def test_several_need_a_folder_to_go_to():
    profile(app("play swap 1"))
    shutil.copy(CAPTURE, "other.ftap")
    assert "Name it with -o" in refused("export", "-t", "parquet", CAPTURE, "other.ftap")
    assert "Not a directory" in refused("export", "-t", "parquet", "-o", "other.ftap", CAPTURE)
