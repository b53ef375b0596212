"""Many captures at once, from the command line, from Python and in a notebook."""

import json
import os
import shutil
import statistics
from datetime import datetime, timedelta
from pathlib import Path

import numpy
import pytest
from pytest import approx

import frametap as package
import ftap
from fleets import EXAMPLES, record_fleet
from harness import (
    ALONE,
    CAPTURE,
    FRAMETAP,
    ROOT,
    app,
    client_python,
    frametap,
    in_python,
    profile,
    query,
    refused,
    report,
    run,
)

MS = 1_000_000
WITH_PACKAGE = {"PYTHONPATH": str(ROOT / "python"), "FRAMETAP_PROGRAM": str(FRAMETAP)}


@pytest.fixture(autouse=True)
def _this_program(monkeypatch):
    monkeypatch.setenv("FRAMETAP_PROGRAM", str(FRAMETAP))


def write_run(path, times, call="glCompileShader"):
    """Frames of so many milliseconds. What is beyond 10 is spent in `call`."""
    made, start = ftap.Capture(), 0
    for time in [10, *times]:
        if time > 10:
            made.call(call, start + 10, (time - 10) * MS)
        start += time * MS
        made.swap(start - MS, MS)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    made.write(path)


def three_runs():
    calm = [10] * 30
    write_run("runs/a/one.ftap", [*calm, 50, *calm])
    write_run("runs/b/one.ftap", [*calm, 40, *calm, 90, *calm])
    write_run("runs/two.ftap", [*calm, 110, *calm], "glTexImage2D")


class TestStats:
    def test_stutters_are_ranked_across_captures(self):
        three_runs()
        assert [list(row.values()) for row in report("stutter_sum", path="runs")] == [
            [3, 150, "glCompileShader", None, None, 63, None, "runs/b/one.ftap", 2],
            [1, 100, "glTexImage2D", None, None, 32, None, "runs/two.ftap", 1],
        ]

    def test_other_reports_have_each_captures_rows_after_its_path(self):
        three_runs()
        paths = ["runs/two.ftap", "runs/a/one.ftap"]
        for name, flags in (("opengl_api_sum", []), ("frame_trace", ["--top", "3"]), ("summary", [])):
            expected = [{"Capture": path, **row} for path in paths for row in report(name, *flags, path=path)]
            assert report(name, *flags, paths[0], path=paths[1]) == expected

    def test_a_glob_of_reports_and_their_exports_works(self):
        for name in ("report1", "report2"):
            profile(app("play repeat 5 [ draw 10 swap 1 ]"), "-o", name)
        result = frametap("stats", "report1.ftap", "report2.ftap")
        assert result.returncode == 0
        assert ("(opengl_api_sum)" in result.stdout, result.stdout.count("glDrawArrays")) == (True, 2)
        assert frametap("stats", "-r", "frame_sum", "-o", ".", "report1.ftap", "report2.ftap").returncode == 0
        assert frametap("export", "-t", "sqlite", "report1.ftap").returncode == 0
        assert frametap("export", "-t", "chrome", ".").returncode == 0
        assert {"report1_frame_sum.csv", "report2_frame_sum.csv", "report2.json"} < set(os.listdir())
        assert [row["Frames"] for row in report("capture_sum", path=".")] == [5, 5]

    def test_a_folder_follows_links_once_and_passes_over_its_own_export(self):
        for name in ("night/a.ftap", "elsewhere/b.ftap"):
            Path(name).parent.mkdir()
            write_run(name, [10])
        for name, target in (("robot", "../elsewhere"), ("same", "robot"), ("circle", ".")):
            Path("night", name).symlink_to(target)
        assert frametap("export", "-t", "sqlite", "-o", "night/all.sqlite", "night").returncode == 0
        expected = [("night/a.ftap", "ok"), ("night/robot/b.ftap", "ok")]
        assert query("select path, status from captures order by 1", path="night") == expected
        assert len(package.open("night/all.sqlite").captures) == 2
        Path("night/theirs.nsys-rep").write_text("NVIDIA Tegra Profiler Report")
        assert "theirs.nsys-rep" in frametap("stats", "night").stderr

    def test_other_tools_tables_that_a_folder_leaves_out_are_named(self):
        profile(app("play swap 1"), "-o", "run_1.2")
        assert frametap("stats", "-r", "frame_sum", "-o", ".", "run_1.2.ftap").returncode == 0
        assert "left out" not in frametap("stats", ".").stderr
        Path("run_2.csv").write_text("frametime\n16\n17\n")
        assert "left out ./run_2.csv" in frametap("stats", ".").stderr
        assert "left out" not in frametap("stats", ".", "run_2.csv").stderr

    def test_files_that_cannot_be_read_are_named_and_skipped(self):
        three_runs()
        whole = Path("runs/two.ftap").read_bytes()
        bad = {"cut": whole[:-40], "empty": b"", "later": ftap.header(2), "text": b"hello"}
        for name, content in bad.items():
            Path(f"runs/{name}.ftap").write_bytes(content)
        result = frametap("stats", "-r", "capture_sum,frame_sum", "-f", "json", "runs", "missing.ftap")
        skipped = [row["Capture"] for row in json.loads(result.stdout)["capture_sum"] if row["Status"] == "skipped"]
        assert (result.returncode, skipped) == (4, [*(f"runs/{name}.ftap" for name in bad), "missing.ftap"])
        assert [result.stderr.count(path) for path in skipped] == [1] * 5
        sql = "select status, count(*), count(error), (select count(distinct capture) from frames) from captures"
        sql += " group by 1"
        result = frametap("query", "-f", "csv:nohdr", "runs", sql)
        assert (result.returncode, result.stdout.split()) == (4, ["ok,3,0,3", "skipped,4,4,3"])
        assert "none of the files" in refused("stats", "runs/cut.ftap", "runs/text.ftap")

    def test_a_capture_that_turns_out_damaged_leaves_no_rows(self):
        three_runs()
        made = ftap.Capture()
        made.swap(0, MS)
        made.add_row(ftap.THREAD_STATES, 99, 0, 0, 1, 0, 0)
        made.write("runs/bad.ftap")
        sql = "select count(distinct capture), (select count(*) from thread_states) from threads"
        assert frametap("query", "-f", "csv:nohdr", "runs", sql).stdout == "3,0\n"

    def test_captures_of_the_first_release_mix_with_new_ones(self):
        profile(app("play repeat 3 swap 1"), "--tag", "robot=7")
        golden = ROOT / "tests/golden/format-1-tables.ftap"
        sql = "select tags, count(*) from captures join frames using (capture) group by 1 order by 2"
        assert query(sql, CAPTURE, path=golden) == [('{"robot": "7"}', 3), ("{}", 12)]


class TestSql:
    def test_every_table_joins_the_captures(self):
        record_fleet()
        sql = """select robot.value, build.value, count(*) from slow_frames
            join tags robot using (capture) join tags build using (capture)
            where robot.key = 'robot' and build.key = 'build' and function = 'nav::Mesh::rebuild' group by 1, 2"""
        assert query(sql, path="recordings") == [("a", "2", 2), ("b", "2", 1)]
        in_all = "select function, count(*) from samples join captures using (capture) where path = ? group by 1"
        path = "recordings/b/flight-2.ftap"
        assert query(in_all, "--param", path, path="recordings") == query(
            "select function, count(*) from samples group by 1", path=path
        )
        assert query("select distinct program, status, time like '20%' from captures", path="recordings") == [
            ("stalls", "ok", 1)
        ]

    def test_copies_in_several_folders_stay_apart(self):
        write_run("a/run.ftap", [10])
        shutil.copytree("a", "b")
        assert query("select count(*) from frames group by capture", "a", "a/run.ftap", path="b") == [(2,), (2,)]

    def test_copies_of_a_recording_are_pointed_out_and_share_no_report_file(self):
        Path("a").mkdir()
        profile(["true"], "-o", "a/run")
        shutil.copytree("a", "b")
        assert "is the same recording as" in frametap("stats", "a", "b").stderr
        assert "two captures are called run" in refused("stats", "-r", "summary", "-o", "a/", "a", "b")

    def test_a_tags_secret_is_hidden(self):
        profile(["true"], "--tag", "token=hunter2hunter2", "--tag", "commit=abc123", "--tag", "note=a=b")
        assert b"hunter2" not in Path(CAPTURE).read_bytes()
        assert query("""select "commit", json_extract(tags, '$.note') from captures""") == [("abc123", "a=b")]

    def test_statistics(self):
        times = [11, 17, 12, 40, 13, 29]
        write_run(CAPTURE, times)
        sql = "select median(t), percentile(t, 90), percentile(t, 0.9), percentile(t, 100), stddev(t) from {}"
        [found] = query(sql.format("(select duration_ns / 1e6 as t from frames)"))
        assert found == approx((*numpy.percentile(times, [50, 90, 90, 100]), statistics.stdev(times)))
        assert query(sql.format("(select null as t)")) == [(None,) * 5]
        assert "from 0 to 100" in refused("query", CAPTURE, "select percentile(frame, 101) from frames")
        assert "Write 0.01, or 100" in refused("query", CAPTURE, "select percentile(frame, 1) from frames")
        assert "take numbers" in refused("query", CAPTURE, "select median(stream) from frames")

    def test_parameters_are_values_and_never_sql(self):
        write_run(CAPTURE, [10])
        hostile = "'; drop table frames; --"
        assert query("select ?, ?, ?", "--param", "7", "--param", "1.5", "--param", hostile) == [(7, 1.5, hostile)]
        assert query("select ?, ?", "--param", "1.10", "--param", "1234e56") == [("1.10", "1234e56")]
        assert query("select :b, :a, :b", "--params", '{"a": "7", "b": null}') == [(None, "7", None)]
        assert "has no value" in refused("query", CAPTURE, "select ?")
        assert "takes 0 values" in refused("query", "--param", "1", CAPTURE, "select 1")

    def test_a_span_has_its_parent_its_depth_and_its_own_time(self):
        made = ftap.Capture()
        for start in range(0, 100_000, 100):
            made.call("poll", start + 25, 10, "os")
            made.call("glFinish", start + 20, 30)
            made.call("twin", start + 60, 20, "zone")
            made.call("outer twin", start + 60, 20, "zone")
            made.call("update", start + 10, 80, "zone")
        made.thread("other").call("glFlush", 20, 5)
        made.write(CAPTURE)
        assert query("select name, parent, depth, self_ns, count(*) from spans group by 1, 2, 3, 4") == [
            ("glFinish", "update", 1, 20, 1000),
            ("glFlush", None, 0, 5, 1),
            ("outer twin", "update", 1, 0, 1000),
            ("poll", "glFinish", 2, 10, 1000),
            ("twin", "outer twin", 2, 20, 1000),
            ("update", None, 0, 30, 1000),
        ]
        assert query("select distinct parent, self_ns from spans", "--match", "glFinish") == [("update", 20)]

    def test_a_counter_has_its_frame(self):
        code = "import frametap\nfor n in (1, 2, 3): frametap.counter('n', n), frametap.frame_mark()"
        profile(in_python(code))
        assert query("select frame, value from counters where name = 'n' order by 1") == [(1, 1), (2, 2), (3, 3)]

    def test_a_question_about_frames_does_not_unpack_the_calls(self):
        write_run(CAPTURE, [10] * 5)
        # This block has a sound checksum, and cannot be unpacked.
        broken = ftap.block(ftap.SPANS, ftap.pack_rows(0, [(0, 5, 1, None)])[:-3])
        Path(CAPTURE).write_bytes(Path(CAPTURE).read_bytes()[:-16] + broken + ftap.block(ftap.END))
        assert query("select count(*), max(duration_ns) from frames") == [(6, 10 * MS)]
        assert "did not write" in refused("query", CAPTURE, "select * from frames")


class TestPython:
    def test_a_list_and_a_folder_open_as_many(self):
        three_runs()
        runs = package.open("runs")
        assert [row["path"] for row in runs.captures] == sorted(str(path) for path in Path.cwd().rglob("*.ftap"))
        sql = "select median(duration_ns) as m from frames where frame > ? group by capture"
        assert runs.query(sql, [numpy.int64(5)]) == [{"m": 10 * MS}] * 3
        assert package.open([Path("runs/two.ftap")]).report("frame_sum").columns[:2] == ["Capture", "Stream"]
        Path("runs/junk.ftap").write_text("junk")
        with pytest.warns(package.CaptureWarning, match="junk.ftap") as caught:
            assert len(package.open("runs").report("stutter_sum")) == 2
        assert caught[0].filename == __file__

    def test_numbers_times_and_slices_come_back_as_they_were(self):
        profile(["true"])
        capture = package.open("~/" + CAPTURE, symbols=".")
        values = [0.1 + 0.2, 1798765432123458.0, 1e-300]
        assert list(capture.query("select ?, ? as b, ? as c", values)[0].values()) == values
        assert len(capture.query("select * from captures where time > ?", [datetime.now() - timedelta(hours=1)])) == 1
        with pytest.raises(ValueError, match="read alike"):
            package.compare(capture, CAPTURE)
        assert capture.captures[:0].columns[:2] == ["capture", "path"]

    @pytest.mark.filterwarnings("ignore:the arguments differ")
    def test_iterations_their_history_and_their_comparison(self):
        for time in (2000, 8000):
            command = app(f"play repeat 30 [ sleep {time} swap 1 ]")
            Path("frametap.toml").write_text(f"[benchmarks.cube]\ncommand = {json.dumps(list(map(str, command)))}\n")
            assert frametap("bench", "cube", "--runs", "2", "--skip-frames", "2", "--num-frames", "20").returncode == 0
        assert [row["Iteration"] for row in package.history("cube")] == [1, 2]
        assert (len(package.open("cube@last").captures), len(package.open("frametap-results").captures)) == (2, 4)
        assert len(query("select * from captures", "cube@1", path="cube@2")) == 4
        assert len(query("select * from captures", path="cube@2")) == 1

        for inputs in (["frametap-results"], ["cube@1", "cube@last"]):
            counted = package.open(inputs).query("select iteration, count(*) as runs from captures group by 1")
            assert counted == [{"iteration": "cube@1", "runs": 2}, {"iteration": "cube@2", "runs": 2}]

        comparison = package.compare(package.open("cube@1"), "cube@2", threshold=2)
        times = [row["value"] for row in comparison.runs if row["metric"] == "Frame time"]
        assert (comparison["threshold_pct"], len(times), min(times) > 2, min(times[2:]) > 8) == (2, 4, True, True)
        assert min(times[2:]) <= comparison.metrics[0]["new"] <= max(times[2:])
        assert "<h1" in comparison.page().html

    def test_data_frames_have_real_types_and_columns_with_no_rows(self):
        write_run(CAPTURE, [10, 20], "<b>")
        code = """
import frametap, json
run = frametap.open("run.ftap")
tables = [run.query("select stream, frame, duration_ns, energy_mj from frames" + end) for end in ("", " where 0")]
tables += [run.report("stutter_sum", frames="1:2")]
print(json.dumps([[len(each), each.to_pandas().dtypes.astype(str).to_dict()] for each in tables]))
assert str(run.captures.to_pandas()["time"].dtype).startswith("datetime64")
assert run.query("select * from spans where 0").to_pandas()["category"].dtype == "string"
assert run.report("opengl_api_sum", match="nothing").to_pandas()["Total Time (ns)"].dtype == "Int64"
assert "&lt;b&gt;" in run.report("opengl_api_sum")._repr_html_()"""
        result = run([client_python(), "-c", code], env=WITH_PACKAGE)
        assert result.returncode == 0, result.stderr
        some, none, stutters = json.loads(result.stdout)
        types = {"stream": "string", "frame": "Int64", "duration_ns": "Int64", "energy_mj": "Float64"}
        assert (some, none) == ([3, types], [0, types])
        assert (stutters[0], list(stutters[1].values())[:3]) == (0, ["Int64", "Float64", "string"])

    def test_the_example_notebook_runs_and_shows_its_page(self, chromium):
        if run([*ALONE, "true"]).returncode != 0:
            pytest.skip("this user may not make a network namespace")
        record_fleet()
        Path("recordings/empty.ftap").touch()
        shutil.copy(EXAMPLES / "stutters.ipynb", ".")
        execute = [client_python().with_name("jupyter-execute"), "--inplace", "stutters.ipynb"]
        env = {**WITH_PACKAGE, "PATH": f"{client_python().parent}:{os.environ['PATH']}", "HOME": str(Path.cwd())}
        result = run([*ALONE, *execute], env=env)
        assert result.returncode == 0, result.stderr
        cells = json.loads(Path("stutters.ipynb").read_text())["cells"]
        shown = ["".join(cell["outputs"][-1]["data"]["text/html"]) for cell in cells if cell["cell_type"] == "code"]
        assert ("flight-2.ftap" in shown[0], "nav::Mesh::rebuild" in shown[1], "Frame time" in shown[4]) == (True,) * 3

        Path("cell.html").write_text(f'<meta charset="utf-8">{shown[3]}')
        chromium.get(Path("cell.html").absolute().as_uri())
        chromium.switch_to.frame(0)
        assert chromium.find_element("css selector", "#function b").text.startswith("nav::Mesh::rebuild")
        chromium.switch_to.default_content()
