"""Formats and destinations."""

import contextlib
import csv
import io
import json
import os
import pty
from pathlib import Path

import pytest

import ftap
from harness import CAPTURE, FRAMETAP, finish, frametap, run, start

AWKWARD = ['f<a, "b">', "=SUM(A1)", "tab\there", "two\nlines", "a|b *c* <i>", "\x1b[31mred", "日本語", "x" * 150]


@pytest.fixture(autouse=True)
def _two_functions():
    capture = ftap.Capture()
    for time, duration in enumerate((1280, 32992)):
        capture.call("fgets", time, duration, "os")
    # 11,986 in 8 calls is 1498.25, a tie.
    for time, duration in enumerate([1500] * 7 + [1486]):
        capture.call("posix_fallocate", time, duration, "os")
    capture.write(CAPTURE)


def stats(*flags, path=CAPTURE):
    result = frametap("stats", *flags, path)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_columns_are_laid_out_and_rounded_as_nsys_does():
    assert stats("-r", "osrt_sum").split("\n") == [
        "",
        " ** OS Runtime Summary (osrt_sum):",
        "",
        " Time (%)  Total Time (ns)  Num Calls  Avg (ns)  Med (ns)  Min (ns)  Max (ns)  StdDev (ns)       Name      ",
        " --------  ---------------  ---------  --------  --------  --------  --------  -----------  ---------------",
        "     74.1           34,272          2  17,136.0  17,136.0     1,280    32,992     22,423.8  fgets          ",
        "     25.9           11,986          8   1,498.3   1,500.0     1,486     1,500          4.9  posix_fallocate",
        "",
    ]


def test_a_boxed_table_with_widths():
    assert stats("-r", "osrt_sum", "-f", "table:nofmt:0:.:12:0:0:0:0:0:8").splitlines()[3:] == [
        "+-----------------+--------------+----------+",
        "| Total Time (ns) |  Num Calls   |   Name   |",
        "+-----------------+--------------+----------+",
        "|           34272 |            2 | fgets    |",
        "|           11986 |            8 | posix_f… |",
        "+-----------------+--------------+----------+",
    ]


def test_markdown():
    assert stats("-r", "osrt_sum", "-f", "markdown", "--top", "1").splitlines()[-2:] == [
        "|" + " ---: |" * 8 + " :--- |",
        "| 74.1 | 34,272 | 2 | 17,136.0 | 17,136.0 | 1,280 | 32,992 | 22,423.8 | fgets |",
    ]


@pytest.mark.parametrize(
    ("flags", "unit", "total"),
    [
        ("-f tsv --timeunit ms", "ms", "0.0343"),
        ("-f tsv --timeunit=usec", "us", "34.2720"),
        ("-f tsv:time=seconds --timeunit ms", "s", "0.000034272"),
    ],
)
def test_time_units(flags, unit, total):
    header, first, _ = (line.split("\t") for line in stats("-r", "osrt_sum", *flags.split()).splitlines())
    assert (header[1], first[1], first[2]) == (f"Total Time ({unit})", total, "2")


def test_what_was_not_measured_is_never_zero():
    assert "\nFPS,\n" in stats("-r", "summary", "-f", "csv")
    assert '{"Name": "FPS", "Value": null}' in stats("-r", "summary", "-f", "json")
    assert "FPS and 1% low FPS are n/a: a frame time needs two presents" in stats("-r", "summary")


def test_notes_go_to_standard_error_unless_quiet():
    assert "needs two presents" in frametap("stats", "-r", "summary", "-f", "csv", CAPTURE).stderr
    assert frametap("stats", "-q", "-r", "summary", "-f", "csv", CAPTURE).stderr == ""


def test_an_empty_report_is_still_a_table_for_programs():
    assert stats("-r", "api_wait_sum", "-f", "csv") == "API Call,OS Call,Total Time (ns),Num Calls,Share (%)\n"
    assert stats("-r", "api_wait_sum", "-f", "json") == "[]\n"


def test_several_reports_in_json_are_one_object():
    assert list(json.loads(stats("-f", "json"))) == ["summary", "osrt_sum"]


def test_the_nth_report_takes_the_nth_format_and_output():
    Path("out").mkdir()
    printed = stats("-r", "osrt_sum,summary", "-r", "osrt_trace,osrt_sum", "-f", ".,json,table,tsv", "-o", ".,x,out/,-")
    assert printed.startswith("Time (%)\t")
    assert Path("run_osrt_sum.csv").read_text().startswith("Time (%),")
    assert json.loads(Path("x_summary.json").read_text())[0]["Name"] == "Command"
    assert Path("out/run_osrt_trace.txt").read_text().startswith("+--")


def test_an_existing_file_is_kept_unless_forced():
    Path("run_osrt_sum.csv").write_text("precious" * 1000)
    assert frametap("stats", "-o", ".", CAPTURE).returncode == 2
    assert not Path("run_summary.csv").exists()
    assert Path("run_osrt_sum.csv").read_text() == "precious" * 1000
    stats("-o", ".", "--force-overwrite", "true")
    assert len(Path("run_osrt_sum.csv").read_text().splitlines()) == 3


def test_a_command_gets_the_table_and_no_shell():
    assert stats("-r", "osrt_sum", "-o", "@grep -c fgets") == "1\n"
    assert stats("-r", "osrt_sum", "-o", "@echo $HOME;ls >x") == "$HOME;ls >x\n"
    assert frametap("stats", "-r", "osrt_sum", "-o", "@false", CAPTURE).returncode == 2


def test_output_that_cannot_be_written_is_an_error():
    result = run(["sh", "-c", f"{FRAMETAP} stats {CAPTURE} > /dev/full"])
    assert result.returncode == 2
    assert "No space left" in result.stderr


def awkward(format_name):
    capture = ftap.Capture()
    for rank, name in enumerate(AWKWARD):
        capture.call(name, rank, 100 - rank)
    capture.write(CAPTURE)
    return stats("-r", "opengl_api_sum", "-f", format_name)


def test_any_name_survives_json():
    assert [row["Name"] for row in json.loads(awkward("json"))] == AWKWARD


def test_any_name_survives_csv_and_none_is_a_formula():
    names = [row["Name"] for row in csv.DictReader(io.StringIO(awkward("csv")))]
    assert names == ["'=SUM(A1)" if name.startswith("=") else name for name in AWKWARD]


def test_no_name_breaks_a_tsv_row():
    assert [line.split("\t")[8] for line in awkward("tsv:nohdr").splitlines()][2:4] == ["tab here", "two lines"]
    assert [line.split("\t")[8] for line in awkward("tsv:nohdr:esc").splitlines()][2:4] == [r"tab\there", r"two\nlines"]


def test_no_name_steers_the_terminal_or_breaks_the_layout():
    text = awkward("column")
    assert "\x1b" not in text
    assert "x" * 99 + "…" in text
    assert {len(line) + sum(c in "日本語" for c in line) for line in text.splitlines()[3:]} == {192}
    assert "x" * 150 in awkward("column:nolimit")


def test_no_name_becomes_markup():
    assert r"| a\|b \*c\* \<i\> |" in awkward("markdown")


def test_a_long_summary_value_is_wrapped_and_whole():
    words = [f"word{n}" for n in range(200)] + ["é" * 250, "end"]
    ftap.Capture(words).write(CAPTURE)
    lines = stats("-r", "summary").partition("Command")[2].partition("Device")[0]
    assert "".join(lines.split()) == "".join(words)
    assert max(map(len, lines.splitlines())) < 120


def on_a_terminal(*arguments):
    ours, theirs = pty.openpty()
    process = start([FRAMETAP, *arguments], stdout=theirs)
    os.close(theirs)
    text = b""
    with contextlib.suppress(OSError):
        while piece := os.read(ours, 65536):
            text += piece
    os.close(ours)
    assert finish(process).returncode == 0
    return text.decode()


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        (["stats", CAPTURE], 200),
        (["query", CAPTURE, "select name from totals"], 200),
        (["stats", "--top", "250", CAPTURE], 250),
        (["stats", "-f", "column:nolimit", CAPTURE], 300),
        (["stats", "-f", "csv", CAPTURE], 300),
    ],
)
def test_a_long_table_is_capped_on_a_terminal_and_says_so(arguments, shown):
    capture = ftap.Capture()
    for number in range(300):
        capture.call(f"glName{number}", number * 10, 5)
    capture.write(CAPTURE)
    text = on_a_terminal(*arguments)
    assert text.count("glName") == shown
    assert ("To see the rest, pipe" in text) == (shown == 200)
    assert stats().count("glName") == 300
