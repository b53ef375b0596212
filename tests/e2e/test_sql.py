"""`query`, and the database that `export` writes."""

import os
import re
from pathlib import Path

import pytest

import frametap as package
import ftap
from harness import CAPTURE, ROOT, frametap, profile, query, refused, report, run, scripted
from nsys import ask

HOSTILE = "'; drop table span_rows; -- </script>"


@pytest.fixture
def _made_up():
    made = ftap.Capture()
    for start in (1000, 2000, 4000):
        made.call("glDrawArrays", start, 10)
        made.call(HOSTILE, start + 20, 5, "zone")
        made.call("poll", start + 110, 30, "os", inside="eglSwapBuffers")
        made.swap(start + 100, 50)
        made.gpu(start, start + 500, 70)
        made.gpu(start, start + 510, 20, "shadows", idle=3)
    made.state(0, running=7, runnable=2, blocked=1, inside="eglSwapBuffers")
    made.write(CAPTURE)


@pytest.mark.usefixtures("_made_up")
@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        (
            "select * from spans where name = 'poll' and frame = 2",
            [("poll", "os", 2110, 30, 2, "eglSwapBuffers", 100, 100, "main", 30, 1, "eglSwapBuffers")],
        ),
        ("select name, calls, total_ns, median_ns from totals where category = 'zone'", [(HOSTILE, 3, 15, 5)]),
        (
            "select frame, start_ns, duration_ns, gpu_ns, draws from frames",
            [(1, None, None, 70, 1), (2, 1150, 1000, 70, 1), (3, 2150, 2000, 70, 1)],
        ),
        (
            "select name, category, end_ns - start_ns, busy_ns from gpu_work where frame = 3",
            [(None, "batch", 70, 70), ("shadows", "opengl_gpu_range", 23, 20)],
        ),
        ("select * from thread_states", [(100, 100, "main", 0, 10, 7, 2, 1, "eglSwapBuffers")]),
        ("select count(*) from spans", [(12,)]),
        ("select count(*) from spans join frames using (frame)", [(12,)]),
        ("select count(*) from (select 2 frame) natural join frames", [(1,)]),
        ("select count(*) from SPANS_ROWS, threads", [(12,)]),
        ("select value from summary where name = 'Frames'", [(3,)]),
        (
            "-- draws\nwith d as (select * from spans where name like 'glDraw%') select max(duration_ns) from d;",
            [(10,)],
        ),
    ],
)
def test_a_query_and_sqlite_over_the_export_give_the_known_rows(sql, expected):
    assert query(sql) == expected
    assert frametap("export", "-t", "sqlite", CAPTURE).returncode == 0
    assert ask("run.sqlite", sql) == expected
    assert query(sql, path="run.sqlite") == expected


def test_sqlite3_finds_the_totals_of_the_reports():
    profile(scripted("window repeat 20 [ push scene draw 100 pop swap ] finish"), "--export", "sqlite")
    sql = "select name, count(*), sum(duration_ns) from spans where category = 'opengl' group by 1;"
    sql += "pragma integrity_check"
    lines = [f"{row['Name']}|{row['Num Calls']}|{row['Total Time (ns)']}" for row in report("opengl_api_sum")]
    assert sorted(run(["sqlite3", "run.sqlite", sql]).stdout.splitlines()) == sorted([*lines, "ok"])
    assert "`frametap query` reads it" in refused("stats", "run.sqlite")


@pytest.mark.usefixtures("_made_up")
def test_every_output_format_takes_any_value():
    sql = "select 1234 n, 0.25 n, null gone, '<b>,' text, x'00ff' bytes, 1e999 big "
    sql += "union all select 'x', 2, 1.5, 0.5, 1, 1"
    assert query(sql) == [(1234, 0.25, None, "<b>,", "00FF", "Inf"), ("x", 2, 1.5, 0.5, 1, 1)]
    printed = {
        name: frametap("query", "-f", name, CAPTURE, sql).stdout
        for name in ("csv", "tsv", "column", "table", "markdown", "html")
    }
    assert printed["csv"] == 'n,n:2,gone,text,bytes,big\n1234,0.25,,"<b>,",00FF,Inf\nx,2,1.5,0.5,1,1\n'
    assert all("0.25" in text and "00FF" in text for text in printed.values())
    assert "&lt;b&gt;" in printed["html"]
    frametap("query", "-o", "rows.csv", CAPTURE, sql)
    assert Path("rows.csv").read_text() == printed["csv"]


@pytest.mark.usefixtures("_made_up")
@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("select * from calls", "The tables are spans, captures, frames"),
        ("select dur from spans", "spans(name, category, start_ns, duration_ns"),
        ('select "dur" from spans', "no such column"),
        ("selct 1", "syntax error"),
        (" ; ", "empty"),
        ("select 1; select 2", "one statement"),
        ("select abs(-9223372036854775807 - 1)", "overflow"),
        ("drop table names", "can only read"),
        ("attach 'other.db' as other", "can only read"),
        ("vacuum into 'other.db'", "can only read"),
    ],
)
def test_a_bad_query_is_refused_with_its_cause_and_writes_nothing(sql, cause):
    assert cause in refused("query", CAPTURE, sql, env={"TMPDIR": "."})
    assert os.listdir() == [CAPTURE]


@pytest.mark.usefixtures("_made_up")
def test_filters_apply_to_the_rows():
    assert query("select count(*), min(frame) from spans", "--frames", "2:", "--match", "Draw") == [(2, 2)]


@pytest.mark.usefixtures("_made_up")
def test_python_queries_a_capture():
    capture = package.open(CAPTURE)
    assert capture.query("select name, calls from totals where category = 'zone'") == [{"name": HOSTILE, "calls": 3}]
    assert repr(capture.query("select 1 a, 1.0 b")) == "[{'a': 1, 'b': 1.0}]"
    with pytest.raises(ValueError, match="no such table"):
        capture.query("select * from calls")


def test_any_file_can_be_queried(samples):
    for pattern, table, name, column in [
        ("tracy/0.14.0/scene.tracy", "totals where category = 'zone'", "zone_sum", "Num Calls"),
        ("tracy/0.14.0/scene.csv", "totals", "zone_sum", "Num Calls"),
    ]:
        path = samples / pattern
        assert query(f"select sum(calls) from {table}", path=path) == [
            (sum(row[column] for row in report(name, path=path)),)
        ]
    log = min(samples.glob("presentmon/capframex-*"))
    assert query("select count(*) from frames", path=log) == [(len(report("frame_trace", path=log)),)]


@pytest.mark.usefixtures("_made_up")
def test_the_manual_has_every_column():
    frametap("export", "-t", "sqlite", CAPTURE)
    rows = re.findall(r"^\| `(\w+)` \|[^|]*\|(.*)\|$", (ROOT / "docs/sql.md").read_text(), flags=re.M)
    assert len(rows) == 27
    # The manual states these once for the tables of arguments.
    shared = {"name", "category", "start_ns", "duration_ns", "frame", "pid", "tid", "thread"}
    for table, columns in rows:
        listed = re.findall(r"`(\w+)`", columns)
        real = [row[1] for row in ask("run.sqlite", f"pragma table_info({table})")]
        assert listed in (real, [name for name in real if name not in shared])


def test_an_export_of_version_1_opens_whole():
    """It was made from the capture with twelve frames of 3 ms on the scripted GPU."""
    path = ROOT / "tests/golden/export-1.sqlite"
    assert [gpu for (gpu,) in query("select gpu_ns from frames", path=path)] == pytest.approx([3e6] * 12, rel=0.001)
    for table in ("spans", "gpu_work", "thread_states", "counters", "messages", "threads", "frames", "totals"):
        columns = ", ".join(row[1] for row in ask(path, f"pragma table_info({table})"))
        sql = f"select {columns} from {table} order by 1, 2, 3, 4, 5"
        assert query(sql, path=path) == query(sql, path=ROOT / "tests/golden/format-1-tables.ftap")


def test_diagnostics_have_a_code_whether_or_not_the_file_stored_one():
    profile(scripted("window pop swap"))
    assert query("select code, kind, count from diagnostics") == [
        ("unmatched_pops", "note", 1),
        ("no_display_times", "note", 1),
    ]
    old = {"name": "GPU waited for the display", "kind": "note", "count": 2, "message": "as it was stored"}
    Path(CAPTURE).write_bytes(ftap.header() + ftap.catalog(diagnostics=[old]) + ftap.block(4))
    assert query("select code from diagnostics") == [("gpu_waited_for_the_display",)]
