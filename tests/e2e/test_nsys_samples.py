"""Real exports of Nsight Systems give what nsys printed for them, and what SQL finds in them."""

import csv
import io
import shutil
import statistics
from collections import defaultdict

import pytest
from pytest import approx

from harness import frametap, report, report_names, summary
from nsys import ask, change

EGL, NVTX, GRAPH = "egl_raytracer_2024.2", "nvtx_power_iteration_2025.3", "cuda_graph_2025.5"
ALL = [EGL, NVTX, GRAPH, "trixi_add_2023.1", "trixi_broadcast_2023.1"]


@pytest.fixture
def export(samples):
    return lambda name: samples / "nsys" / name / "capture.sqlite"


def test_the_published_summaries_are_reproduced_byte_for_byte(samples, export):
    for name in ("cuda_api_sum", "cuda_gpu_kern_sum"):
        printed = frametap("stats", "-r", name, "-f", "csv", export("trixi_add_2023.1")).stdout
        assert printed == (samples / f"nsys/trixi_add_2023.1/{name}.csv").read_text()


@pytest.mark.parametrize("name", ALL[3:])
def test_the_published_traces_are_reproduced_in_the_columns_of_later_releases(export, name):
    theirs = export(name).with_name("cuda_gpu_trace.csv").read_text().replace("MBps", "MB/s").replace(",None", ",")
    ours = frametap("stats", "-r", "cuda_gpu_trace", "-f", "csv", export(name)).stdout
    assert list(csv.DictReader(io.StringIO(ours))) == [
        {**r, "GreenCtx": ""} for r in csv.DictReader(io.StringIO(theirs))
    ]


def test_the_gl_table_that_nsys_lacks_is_printed_by_default(export):
    line = next(line for line in frametap("stats", export(EGL)).stdout.splitlines() if "726,362,983" in line)
    assert (line.split()[2], line.split()[4], line.split()[-1]) == ("153", "3,935,063.0", "eglSwapBuffers")


@pytest.mark.parametrize("name", ALL)
def test_summaries_agree_with_sql(export, name):
    for table, column, rows, where in [
        ("OSRT_API", "nameId", report("osrt_sum", path=export(name)), "eventClass = 27"),
        ("CUPTI_ACTIVITY_KIND_KERNEL", "shortName", report("cuda_gpu_kern_sum:base", path=export(name)), "1"),
        ("CUPTI_ACTIVITY_KIND_KERNEL", "mangledName", report("cuda_gpu_kern_sum:mangled", path=export(name)), "1"),
    ]:
        times = defaultdict(list)
        for text, time in ask(
            export(name), f"SELECT value, end - start FROM {table} JOIN StringIds ON id = {column} WHERE {where}"
        ):
            times[text].append(time)
        assert {row["Name"]: list(row.values())[1:8] for row in rows} == {
            text: approx(
                [
                    sum(t),
                    len(t),
                    statistics.mean(t),
                    statistics.median(t),
                    min(t),
                    max(t),
                    statistics.stdev(t) if t[1:] else 0,
                ],
                abs=0.051,
            )
            for text, t in times.items()
        }


def test_projections_and_kernels_in_ranges_agree_with_sql(export):
    launched = """FROM NVTX_EVENTS n JOIN StringIds s ON s.id = n.textId
        JOIN CUPTI_ACTIVITY_KIND_RUNTIME r ON r.globalTid = n.globalTid AND r.start >= n.start AND r.end <= n.end
        JOIN ({}) k USING (correlationId) WHERE eventType = 59"""
    work = "SELECT start, end, correlationId FROM CUPTI_ACTIVITY_KIND_"
    both = launched.format(f"{work}KERNEL UNION ALL {work}MEMCPY")
    expected = ask(
        export(NVTX), f"SELECT n.start, min(k.start), max(k.end) - min(k.start), count(*) {both} GROUP BY n.rowid"
    )
    keys = ("Orig Start (ns)", "Projected Start (ns)", "Projected Duration (ns)", "NumGPUOps")
    assert sorted(
        tuple(row[key] for key in keys) for row in report("nvtx_gpu_proj_trace", path=export(NVTX))
    ) == sorted(expected)

    totals = defaultdict(int)
    for row in report("nvtx_kern_sum", path=export(NVTX)):
        totals[row["NVTX Range"].partition(":")[2]] += row["Total Time (ns)"]
    del totals[""]
    assert totals == dict(
        ask(export(NVTX), f"SELECT value, sum(k.end - k.start) {launched.format(work + 'KERNEL')} GROUP BY 1")
    )


def test_a_range_has_its_domain(export):
    rows = report("nvtx_sum", path=export(NVTX))
    assert sum(row["Instances"] for row in rows if row["Range"].startswith("CCCL:")) == 565
    assert sum(row["Instances"] for row in rows if row["Range"].startswith(":")) == 221


def test_frames_waits_and_states_come_from_a_real_egl_app(export):
    path = export(EGL)
    facts = summary(path=path)
    assert (facts["Frames"], facts["OpenGL calls"]) == (153, 466)
    # This export's OpenGL times are ahead of its others by the session's start.
    [(lead,)] = ask(path, "SELECT startTime FROM ANALYSIS_DETAILS")
    assert f"{lead:,} ns" in facts["OpenGL clock corrected"]
    [inside] = ask(
        path,
        """SELECT count(*), sum(o.end - o.start) FROM OSRT_API o JOIN StringIds a ON a.id = o.nameId
        JOIN OPENGL_API g ON g.globalTid = o.globalTid AND g.start - ?1 <= o.start AND o.end <= g.end - ?1
        JOIN StringIds b ON b.id = g.nameId WHERE a.value = 'poll' AND b.value = 'eglSwapBuffers'""",
        lead,
    )
    top = report("api_wait_sum", path=path)[0]
    assert (top["API Call"], top["OS Call"], top["Num Calls"], top["Total Time (ns)"]) == (
        "eglSwapBuffers",
        "poll",
        *inside,
    )
    assert inside[0] == 152

    states = {row["Name"]: row for row in report("thread_state_sum", "--thread", "151584", path=path)}
    [(running,)] = ask(
        path, "SELECT sum(iif(isSchedIn, -start, start)) FROM SCHED_EVENTS WHERE globalTid & 0xFFFFFF = 151584"
    )
    assert (states["main"]["Running (ns)"], states["main"]["Runnable (ns)"]) == (running, None)
    assert states["eglSwapBuffers"]["Blocked (ns)"] == approx(inside[1], rel=0.05)
    assert report("frame_slow", path=path)[0]["Cause"] == "eglSwapBuffers"
    assert sum(row["Num Calls"] for row in report("opengl_gpu_sum", path=path)) == 153


def test_graphs_that_were_traced_whole_are_named(export):
    assert "2 launched graphs" in summary(path=export(GRAPH))["CUDA graphs"]


@pytest.mark.parametrize("name", ALL)
def test_every_report_has_rows_or_a_reason(export, name):
    names = report_names()
    result = frametap("stats", "-r", ",".join(names), "-q", export(name))
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("\n ** ") + result.stderr.count("frametap: ") == len(names)


def test_any_table_or_column_may_be_missing(export):
    path = export(GRAPH)
    columns = ask(
        path,
        """SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE c.cid < 12 AND c.pk = 0
        AND (t.name LIKE '%KIND_RUNTIME' OR t.name LIKE '%KIND_KERNEL'
        OR t.name IN ('StringIds', 'ThreadNames', 'PROCESSES'))""",
    )
    changes = [f"ALTER TABLE {table} DROP COLUMN [{column}]" for table, column in columns]
    changes += [f"DROP TABLE {table}" for table in {table for table, _ in columns} | {"TARGET_INFO_GPU"}]
    every = ",".join(report_names())
    for statement in changes:
        shutil.copyfile(path, "trimmed.sqlite")
        change("trimmed.sqlite", statement)
        result = frametap("stats", "-r", every, "trimmed.sqlite")
        assert (result.returncode, "OS Runtime Summary" in result.stdout) == (0, True), (statement, result.stderr)
