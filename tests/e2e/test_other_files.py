"""The tables and logs of Tracy's csvexport, MangoHud, PresentMon and Isaac Sim, also as people save them again."""

import csv
import io
import json
import statistics
from pathlib import Path

import pytest
from pytest import approx

from comparing import TOTALS, compare, named, refusal, write_frames, write_totals, zone_row
from harness import app, frametap, profile, refused, report, summary
from isaac_outputs import GPU, Results

NAMES = ["plain", "map<int, 3, 4>::find", 'Say "hello"', "Größe", "=1+1"]
ROWS = [zone_row(name, 1234567 // (place + 1), 2500) for place, name in enumerate(NAMES)]


def zone_figures(path, *flags):
    rows = report("zone_sum", *flags, path=path)
    return sorted(
        (row["Name"], row["Source"], row["Num Calls"], row["Total Time (ns)"], row["Max (ns)"]) for row in rows
    )


def frame_metrics(path, *flags):
    return {(row["Stream"].split()[0], row["Metric"]): row for row in report("frame_sum", *flags, path=path)}


@pytest.mark.parametrize("version", ["0.9.1", "0.10.0", "0.11.1", "0.12.2", "0.13.1", "0.14.0"])
def test_each_of_tracys_tables_gives_the_zones_of_its_capture(samples, version):
    folder = samples / "tracy" / version
    tables = ["scene.csv", "scene.tab.tsv", "scene.unwrap.csv", "scene.unwrap-plots.csv"]
    totals = sorted((row["Name"], row["Total Time (ns)"]) for row in report("zone_sum", path=folder / "scene.tracy"))
    for path in filter(Path.exists, (folder / name for name in tables)):
        figures = {}
        for name, _, _, total, _ in zone_figures(path):
            figures[name] = figures.get(name, 0) + total
        assert figures == {name: sum(time for each, time in totals if each == name) for name, _ in totals}, path


def test_unwrapped_zones_have_self_times_and_a_fork_may_add_columns(samples):
    folder = samples / "tracy/0.11.1"
    own = [
        report("zone_sum", "--match", "^Update", path=folder / name)[0]
        for name in ("scene.unwrap.csv", "scene.self.csv")
    ]
    assert [row["Self Time (ns)"] for row in own] == [22_427_263] * 2
    assert own[1]["StdDev (ns)"] is None
    fork = samples / "tracy-forks/ttmlir-unwrap.csv"
    expected = sum(int(row["exec_time_ns"]) for row in csv.DictReader(fork.read_text().splitlines()))
    assert sum(row[3] for row in zone_figures(fork)) == expected
    assert report("zone_gpu_sum", path=samples / "tracy/0.14.0/scene.gpu.csv")[1]["Name"] == "GPU Lighting, deferred"


def saved(rows, sep=",", number=str, **dialect):
    text = io.StringIO()
    cells = [[cell if place < 2 or row is rows[0] else number(cell) for place, cell in enumerate(row)] for row in rows]
    csv.writer(text, delimiter=sep, **dialect).writerows(cells)
    return text.getvalue()


def grouped(cell):
    return f"{float(cell):,.2f}"


def in_german(cell):
    return grouped(cell).translate(str.maketrans(",.", ".,"))


def resaved(sep):
    """A spreadsheet splits the names at their commas, and pads the other rows."""
    rows = list(csv.reader(Path(write_totals("raw.csv", *ROWS, sep=",")).read_text().splitlines()))
    return saved([row + [""] * (12 - len(row)) for row in rows], sep)


TABLE = [TOTALS.split(","), *ROWS]
AS_SAVED = {
    "unquoted commas": lambda: Path(write_totals("raw.csv", *ROWS, sep=",")).read_bytes(),
    "any separator": lambda: Path(write_totals("raw.csv", *ROWS, sep=" ~ ")).read_bytes(),
    "CRLF and a mark": lambda: saved(TABLE).encode("utf-8-sig"),
    "CR": lambda: saved(TABLE, lineterminator="\r").encode(),
    "UTF-16": lambda: saved(TABLE, "\t").encode("utf-16"),
    "UTF-16 big-endian": lambda: ("\ufeff" + saved(TABLE)).encode("utf-16-be"),
    "Windows-1252": lambda: saved(TABLE).encode("cp1252"),
    "decimal commas": lambda: saved(TABLE, ";", in_german).encode(),
    "thousands": lambda: saved(TABLE, ",", grouped, quoting=csv.QUOTE_ALL).encode(),
    "exponents": lambda: saved(TABLE, ",", lambda cell: f"{float(cell):.12E}").encode(),
    "reordered": lambda: saved([[cell.upper() for cell in TABLE[0][::-1]], *(row[::-1] for row in ROWS)]).encode(),
    "title and blank rows": lambda: ("sep=,\nZones, Monday\n\n" + saved([TABLE[0], [], *ROWS, [""] * 10])).encode(),
    "resaved": lambda: resaved(",").encode(),
    "resaved with semicolons": lambda: resaved(";").encode(),
    "guarded formula": lambda: saved(TABLE).replace("=1+1", "'=1+1").encode(),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_table_reads_the_same_however_it_was_saved(form):
    Path("zones.csv").write_bytes(AS_SAVED[form]())
    assert zone_figures("zones.csv") == sorted((row[0], "a.cpp:1", 2500, row[3], row[8]) for row in ROWS)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("b,a.cpp,1,lots,1.5,10,10,10,10,0.5", "total_ns is 'lots', which is not a number"),
        ("Total,,,100", "it has no counts"),
        ("b,a.cpp,1,100,1,5,10,10,10,10,0,5", "12 fields where the header has 10"),
        ("b,a.cpp,1,100,1.5,10,30,10,10,0.5", "do not agree"),
        ("b,a.cpp,1,-100,1.5,10,10,10,10,0.5", "cannot both be true"),
        ('b,a.cpp,1,100,1.5,10,10,10,10,"0,5"', "another decimal mark"),
        ('"b,a.cpp', "never closed"),
        (TOTALS, "the header comes again"),
        ("x" * 2_000_000, "longer than 1 MB"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_row_is_refused_with_its_line_and_the_cause(row, cause):
    write_totals("zones.csv", ROWS[0], [row], ROWS[1], sep=",")
    message = refusal("stats", "zones.csv")
    assert "zones.csv, line 3: " in message
    assert cause in message


@pytest.mark.parametrize(
    "row", ["a, b,a.cpp,3,#DIV/0!,20,1,", "a, b,a.cpp,?,10,20,1,", "a,a.cpp,3,,20,1,,,", "Total,,6,20,40,2,"]
)
def test_a_bad_cell_never_shifts_an_unwrapped_row(row):
    Path("zones.csv").write_text(f"name,src_file,src_line,ns_since_start,exec_time_ns,thread,value\n{row}\n")
    assert "zones.csv, line 2: " in refusal("stats", "zones.csv")


@pytest.mark.parametrize(
    "text",
    [
        TOTALS + "\na,a.cpp,1,100,,10,,,,\nb,a.cpp,2,300,,10,,,,\nSumme,,,400,,20,,,,\n",
        TOTALS + "\na,a.cpp,1,100,,10,,,,\nb,a.cpp,2,300,,10,,,,\n,,,300,,10,,,,\n",
        "fps,frametime,elapsed\n100,10,10\n50,20,30\n100,10,40\n250,40,80\n",
        "fps,frametime,elapsed\n100,10,10\n50,20,30\n100,10,40\n83.33,13.33,26.67\n",
        "Application,SwapChainAddress,FrameTime\na,0x1,10\na,0x1,10\nSumme,,20\n",
    ],
)
def test_a_spreadsheets_totals_are_never_read_as_data(text):
    Path("table.csv").write_text(text)
    message = refusal("stats", "table.csv")
    assert (f"line {len(text.splitlines())}: " in message, "emove it" in message) == (True, True)


def test_a_log_whose_addresses_were_blanked_is_one_stream():
    Path("log.csv").write_text("Application,SwapChainAddress,FrameTime\na,,10\na,,10\n")
    assert summary(path="log.csv")["Frames"] == 2


def test_a_range_named_total_is_a_zone():
    write_totals("zones.csv", zone_row("total", 1000, file="", line=0))
    assert report("zone_sum", path="zones.csv")[0]["Num Calls"] == 1000


def test_what_is_ambiguous_or_of_another_kind_is_refused(samples):
    Path("log.csv").write_text("fps\tframetime\n60\t16,667\n")
    assert "line 2: frametime is '16,667', which may be 16667 or 16.667" in refusal("stats", "log.csv")
    Path("log.csv").write_text("fps,frametime\n60,0.016\n")
    assert "the unit is not known" in refusal("stats", "log.csv")
    Path("log.csv").write_text("name,total_ns,counts,counts\n")
    assert "two columns are named counts" in refusal("stats", "log.csv")
    assert "separated by ',', not by tabs" in refusal("stats", "--sep", "tab", write_totals("a.csv", *ROWS, sep=","))
    assert "only totals" in refusal("stats", "--frames", "1:2", "a.csv")
    assert "nothing to export" in refusal("export", "-t", "tracy", "a.csv")
    assert "without --messages" in refusal("stats", samples / "tracy/0.11.1/scene.messages.csv")
    assert "without _summary" in refusal("stats", samples / "mangohud/glmark2-es2_summary.csv")


def test_mangohuds_unit_is_found_from_its_fps(samples):
    log = samples / "mangohud/vkcube.csv"
    times = [float(row["frametime"]) / 1000 for row in csv.DictReader(log.read_text().splitlines()[2:])]
    row = frame_metrics(log)["MangoHud", "Frame time"]
    assert (row["Count"], row["Avg (ms)"], row["Max (ms)"]) == approx(
        (len(times), statistics.mean(times), 95.172), abs=1e-4
    )
    assert [row["Name"] for row in report("counter_sum", path=log)] == ["cpu_load", "ram_used"]
    facts = summary(path=write_frames("new.csv", [10, 30] * 50))
    assert (facts["Frames"], facts["FPS"], facts["Device"], facts["GPU time (ms)"]) == (100, 50, "Some GPU", None)


def test_a_sampled_or_cut_log_says_so():
    Path("log.csv").write_text(
        "fps,frametime,elapsed\n" + "".join(f"100,10,{n}00000000\n" for n in range(1, 9)) + "100,1"
    )
    warnings = frametap("stats", "log.csv").stderr
    assert "about one frame in 10" in warnings
    assert "ends in the middle of a row" in warnings
    assert summary(path="log.csv")["Frames"] == 8


def test_presentmons_swap_chains_are_kept_apart_in_every_version(samples):
    for log in sorted((samples / "presentmon").iterdir()):
        streams = {}
        for row in csv.DictReader(log.read_text(encoding="utf-8-sig").lower().splitlines()):
            time = row.get("msbetweenpresents") or row.get("frametime") or float(row["cpubusy"]) + float(row["cpuwait"])
            streams.setdefault((row["processid"], row["swapchainaddress"]), []).append(float(time))
        rows = [row for row in report("frame_sum", path=log) if row["Metric"] == "Frame time"]
        assert [row["Count"] for row in rows] == [len(times) for times in streams.values()], log
        assert [row["Avg (ms)"] for row in rows] == approx(list(map(statistics.mean, streams.values())), abs=1e-4)


def test_presentmons_column_sets_agree_on_one_run(samples):
    old, new = (samples / f"presentmon/intel-2.x-{kind}-case0.csv" for kind in ("v2metrics", "default"))
    for name in ("CPU time", "GPU time", "Display latency"):
        assert frame_metrics(old)["dwm.exe", name] == approx(frame_metrics(new)["dwm.exe", name], abs=2e-4)
    assert "--process chooses one. The figures are those of dwm.exe" in compare(old, new)["warnings"][0]
    assert compare(old, new, "--process", "Presenter.exe")["inputs"][0]["frames"] == 18


RESULTS = Results([10, 30] * 60, gpu=[4, 6] * 60)
ISAAC_FILES = {
    "run.log": "[1.2s] loading | a | b |\n" + RESULTS.report() + "|||| shutting down ||||\n",
    "old.log": RESULTS.report(wraps=False),
    "ci.log": "".join(f"09:30:00Z {line}\r\n[Warning] stray\r\n" for line in RESULTS.report().splitlines()),
    "kpis_camera.json": json.dumps(RESULTS.kpis(), indent=4),
    "kpis_camera_benchmark.json": json.dumps({**RESULTS.flat_kpis(), "Broken": float("nan")}),
    "metrics_camera.json": json.dumps(RESULTS.metrics()),
}


@pytest.mark.parametrize("name", ISAAC_FILES)
def test_each_of_isaac_sims_files_gives_the_same_figures(name):
    Path(name).write_text(ISAAC_FILES[name])
    facts = summary(path=name)
    assert [facts[key] for key in ("Frames", "FPS", "Real time factor", "Device")] == [120, 50, 0.8, GPU]
    assert facts["Parameters"] == "headless=True num_cameras=2"
    values = {key: row["new"] for key, row in named(compare(name, name)["metrics"]).items()}
    expected = {"Frame time": 20, "Min frame time": 10, "Max frame time": 30, "GPU time": 5, "Physics time": 1.25}
    assert values == {**values, **expected, "Runtime": 2400, "GPU memory": 1536, "Resident memory": 4352}
    figures = {(row["Phase"], row["Name"]): row["Value"] for row in report("benchmark_sum", path=name)}
    assert figures["benchmark", "Max Consecutive Windows Outside 0.01 Band of Mean RTF"] == 3


def test_isaac_sims_gaps_are_named():
    Path("run.log").write_text(Results([10, 30] * 60).report())
    assert "GPU time" not in named(compare("run.log", "run.log")["metrics"])
    Path("cut.log").write_text(RESULTS.report()[:-120].rpartition("\n")[0])
    assert compare("run.log", "cut.log", "--gate", status=3)["gate"]["why"] == "cut.log is cut short"
    Path("crash.log").write_text("Starting phase: benchmark\nSegmentation fault\n")
    assert "crash.log has no summary report" in refusal("stats", "crash.log")
    Path("kpis.json").write_text('{"workflow_name": "a",\n"Runtime": }')
    assert "kpis.json is not valid JSON: parse error at line 2" in refusal("stats", "kpis.json")


def test_a_file_gets_frames_from_a_marker_afterwards(samples):
    profile(app("play repeat 7 draw 100"))
    assert summary("--frame-marker", "glDrawArrays")["Frames"] == 7
    assert summary("--frame-marker", "Update", path=samples / "tracy/0.11.1/scene.unwrap.csv")["Frames"] == 200
    assert "Did you mean glDrawArrays?" in refusal("stats", "--frame-marker", "gldrawarray", "run.ftap")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("length", [4096, 4097, 65535, 65536, 300_000])
def test_a_log_is_read_on_after_a_very_long_line(length, end):
    Path("clean.log").write_text(RESULTS.report())
    Path("long.log").write_bytes(("x" * length + "\n" + RESULTS.report() + "y" * length).replace("\n", end).encode())
    assert report("benchmark_sum", path="long.log") == report("benchmark_sum", path="clean.log") != []


@pytest.mark.parametrize("name", ["wide.csv", "wide.json"])
def test_utf_16_without_its_mark_is_refused_with_the_cause(name):
    Path(name).write_bytes((saved(TABLE) if name.endswith("csv") else '[{"ph": "X"}]').encode("utf-16-le"))
    assert "If it is UTF-16, save it with a byte-order mark" in refused("stats", name)
