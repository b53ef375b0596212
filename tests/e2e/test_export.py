"""frametap's own captures, exported for Tracy."""

import json
import os
from pathlib import Path

import pytest

from harness import CAPTURE, app, counts, frametap, in_python, profile, report, scripted, summary
from tracy_data import export_csv


def totals(name, path=CAPTURE):
    return {row["Name"]: (row["Num Calls"], row["Total Time (ns)"]) for row in report(name, path=path)}


def test_calls_frames_and_gpu_ranges_go_into_a_tracy_file():
    profile(scripted("window repeat 12 [ push shadows draw 2000 pop swap ] finish swap"))
    assert frametap("export", "--type", "tracy", CAPTURE).stderr == "frametap: wrote run.tracy\n"
    assert totals("opengl_api_sum").items() <= totals("zone_sum", "run.tracy").items()
    assert [summary(path="run.tracy")[name] for name in ("Frames", "FPS")] == [13, summary()["FPS"]]
    assert totals("zone_gpu_sum", "run.tracy")["shadows"] == (12, pytest.approx(24e6, rel=0.01))


def test_calls_are_rows_of_the_csv():
    profile(app("play repeat 5 draw 100 sleep 2000"))
    [row] = export_csv(CAPTURE, "--filter", "GLDRAW")
    assert (row[:3], int(row[5]), int(row[3])) == (
        ["glDrawArrays", "opengl", "0"],
        *totals("opengl_api_sum")["glDrawArrays"],
    )
    assert export_csv(CAPTURE, "--filter", "usleep")[0][1] == "osrt"


def test_a_zones_self_time_leaves_out_zones_and_not_calls():
    code = "import frametap, time\nwith frametap.zone('outer'):\n time.sleep(0.01)\n"
    code += " with frametap.zone('inner'): time.sleep(0.01)"
    profile(in_python(code))
    whole = totals("zone_sum")
    assert int(export_csv(CAPTURE, "--self", "--filter", "outer")[0][3]) == whole["outer"][1] - whole["inner"][1]


def test_thousands_of_spans_that_all_overlap_reach_tracy_whole():
    count = 3000
    events = [
        {"ph": phase, "cat": "c", "id": number, "name": "task", "pid": 1, "tid": 1, "ts": number + offset}
        for number in range(count)
        for phase, offset in (("b", 0), ("e", 500))
    ]
    Path("tasks.json").write_text(json.dumps(events))
    assert frametap("export", "-t", "tracy", "tasks.json").returncode == 0
    (row,) = report("zone_sum", path="tasks.tracy")
    assert (row["Num Calls"], row["Min (ns)"], row["Max (ns)"]) == (count, 500_000, 500_000)


def test_ranges_that_overlap_without_nesting_all_reach_tracy():
    code = "import frametap as f\na, b = f.zone('a'), f.zone('b')\n"
    code += "a.__enter__(); b.__enter__(); a.__exit__(None, None, None); b.__exit__(None, None, None)"
    profile(in_python(code), "-t", "none")
    frametap("export", "-t", "tracy", CAPTURE)
    assert totals("zone_sum", "run.tracy") == totals("zone_sum")
    assert len(totals("zone_sum")) == 2


def test_names_stay_text():
    names = ["a\tb", "a,b", '"a"', "a\nb", "@sum(1)", "a;b"]
    profile(in_python(f"import frametap\nfor name in {names}:\n with frametap.zone(name): pass"), "-t", "none")
    assert [row[0] for row in export_csv(CAPTURE)] == sorted(name.replace("@", "'@") for name in names)
    printed = frametap("export", "-t", "tracy-csv", "--sep", "\\t", CAPTURE).stdout
    assert ['\n"a\tb"\t' in printed, "\na,b\t" in printed] == [True, True]


def test_nothing_is_overwritten_unasked_or_by_a_failure():
    profile(app("play draw 1"))
    Path("out.csv").write_text("precious")
    Path("junk").write_text("junk")
    for arguments in (
        ["-o", "out.csv", CAPTURE],
        ["-f", "-o", CAPTURE, CAPTURE],
        ["-f", "-o", "out.csv", "junk"],
        ["-f", "-o", "/dev/full", CAPTURE],
    ):
        assert frametap("export", "-t", "tracy-csv", *arguments).returncode == 2
    assert (Path("out.csv").read_text(), counts()) == ("precious", {"glDrawArrays": 1})
    assert frametap("export", "-t", "tracy-csv", "-f", "-o", "out.csv", CAPTURE).returncode == 0
    assert Path("out.csv").read_text().startswith("name\tsrc_file\t")
    assert sorted(os.listdir()) == ["junk", "out.csv", CAPTURE]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ([], "needs a type"),
        (["-t", "tracy-cvs"], "Did you mean"),
        (["-t", "tracy", "--self"], "are for --type tracy-csv"),
        (["-t", "tracy-csv", "--sep", "."], "cannot separate"),
    ],
)
def test_wrong_flags_are_refused(flags, words):
    result = frametap("export", *flags, CAPTURE)
    assert (result.returncode, words in result.stderr) == (2, True)


def test_a_numbered_capture_passes_over_a_number_whose_export_exists():
    Path("report1.sqlite").write_text("another tool's")
    assert frametap("profile", "--export", "sqlite", "true").returncode == 0
    assert sorted(path.name for path in Path().iterdir()) == ["report1.sqlite", "report2.ftap", "report2.sqlite"]
