"""A slow frame names its function and its line, and the samples reach every report and export."""

import json
import os
import re
import shutil
import signal
from pathlib import Path

import pytest
import zstandard
from pytest import approx

from harness import (
    APPS,
    CAPTURE,
    ROOT,
    client_python,
    finish,
    frametap,
    needs_root,
    profile,
    profile_command,
    query,
    report,
    run,
    scripted,
    start,
    summary,
    wait_until,
    why_empty,
)
from stalling import is_preempted, line_of, stacks_in, stall

GUILTY = {
    "code": "nav::Mesh::rebuild",
    "inlined": "weld_vertices",
    "library": "copy_buffers",
    "template": "order_sprites",
    "sleep": "wait_for_server",
    "short_sleeps": "poll_sensors",
    "unrecorded_wait": "wait_unseen",
    "page_faults": "touch_pages",
    "deep": "descend",
    "handler": "handle_alarm",
    "fiber": "run_on_fiber",
    "thread": "decode_audio",
}


def blamed(*kinds, **options):
    """The rows by kind. A stall in which the machine held the thread up is made again."""
    found = {}
    for _ in range(5):
        if left := [kind for kind in kinds if kind not in found]:
            found.update((kind, row) for kind, row in zip(left, stall(*left, **options)) if not is_preempted(row))
    return found


@pytest.mark.usefixtures("sampler")
def test_each_kind_of_stall_is_blamed_on_its_function_and_line():
    rows = blamed(*GUILTY, "spread")
    assert rows.pop("spread")["Function"] == "load_level"
    assert {kind: (row["Function"], row["Location"]) for kind, row in rows.items()} == {
        kind: (function, line_of(kind)) for kind, function in GUILTY.items()
    }
    assert re.fullmatch(r"_start;.*;main;update;load_mesh;weld_vertices.*", rows["inlined"]["Stack"])
    assert re.search(r";main;update;raise_alarm;.+;handle_alarm", rows["handler"]["Stack"])
    assert re.fullmatch(r"\[cut\](;descend){50,}.*", rows["deep"]["Stack"])
    assert re.search(r"the function calls \w*mem(cpy|move)\w* \(libc", rows["library"]["Detail"])
    assert (rows["sleep"]["Cause"], rows["sleep"]["Stack"].split(";")[-2:]) == ("usleep", ["wait_for_server", "usleep"])
    assert rows["code"]["Thread"].startswith("stalls (")


@needs_root
def test_an_ordinary_user_gets_the_function_of_a_stall_in_page_faults():
    profile_as_user = ["unshare", "-r", *profile_command([APPS / "stalls", 15, 60, "page_faults"])]
    for _ in range(5):
        assert run(profile_as_user).returncode == 0
        if not is_preempted(row := next(row for row in report("frame_slow") if row["Frame"] == 10)):
            break
    assert row["Function"] == "touch_pages"
    if "outside the kernel" in summary()["Stack samples"]:
        assert query("select count(*) > 3 from samples where kind = 'page_faults'") == [(1,)]


def test_a_slow_driver_call_has_its_stack():
    profile(scripted("window repeat 20 [ at 10 compile 90000 draw 100 swap ]"))
    [(stack,)] = query("select stack from samples where kind = 'call' and call = 'glCompileShader'")
    assert re.fullmatch(r"_start;.*;main;.*", stack)
    assert "frametap" not in stack.replace("frametap::", "")


@pytest.mark.parametrize("kind", ["hang", "unrecorded_wait", "code"])
def test_a_thread_that_hangs_names_its_function(kind):
    profile([APPS / "stalls", 20, 9000, kind], "--duration", "1.6")
    row = report("frame_slow")[0]
    assert row["Detail"].startswith("it never ended")
    assert (row["Function"], row["Location"]) == ({**GUILTY, "hang": "wait_for_ever"}[kind], line_of(kind))
    assert ";main;update;" in row["Stack"]


@pytest.mark.usefixtures("sampler")
def test_the_samples_of_every_thread_add_up_to_the_time_that_it_worked():
    """The decoder has every signal blocked."""
    profile([APPS / "stalls", 100, 30, "thread", "code"])
    rows = {row["Function"]: row for row in report("cpu_sum")}
    totals = [rows[name]["Total Time (ns)"] / 1e6 for name in ("draw_scene", "decode_audio", "nav::Mesh::rebuild")]
    assert totals == approx([200, 150, 150], rel=0.3)
    assert (rows["draw_scene"]["Module"], rows["draw_scene"]["Location"]) == ("stalls", line_of("draw_scene"))
    assert sum(row["Self (%)"] for row in report("cpu_sum")) == approx(100, abs=1.5)
    assert rows["main"]["Total Time (ns)"] > rows["update"]["Total Time (ns)"] > rows["update"]["Self Time (ns)"]


def test_the_tree_the_sums_sql_and_the_exports_agree():
    stall("code", "inlined", "code", "sleep")
    samples = query("select time_ns, tid, stack, weight_ns from samples where kind = 'cpu' order by 1")
    by_stack = {stack: sum(row[3] for row in samples if row[2] == stack) for _, _, stack, _ in samples}

    path, own = [], {}
    for row in report("cpu_tree"):
        path[row["Depth"] :] = [row["Function"]]
        own[";".join(path)] = row["Self Time (ns)"]
    assert {stack: time for stack, time in own.items() if time} == by_stack

    folded = frametap("export", "-t", "folded", "-o", "-", CAPTURE).stdout
    assert {line.rpartition(" ")[0]: int(line.rpartition(" ")[2]) for line in folded.splitlines()} == {
        f"stalls;{stack}": approx(time / 1000, abs=1) for stack, time in by_stack.items()
    }
    frametap("export", "-t", "perfetto", CAPTURE)
    trace = json.loads(run([client_python(), ROOT / "tests/apps/read_perfetto.py", "run.pftrace"]).stdout)
    assert sorted(trace["samples"]) == [list(row[:3]) for row in samples]

    sql = "select sum(weight_ns) from samples join stack_frames f using (stack_id) where f.function = 'load_mesh'"
    [row] = report("cpu_sum", "--match", "^load_mesh$")
    assert query(sql + " and kind = 'cpu'") == [(row["Total Time (ns)"],)]
    assert "weld_vertices" not in {row["Function"] for row in report("cpu_sum", "--frames", "10")}


def test_stutters_add_up_by_cause_and_function():
    stall("sleep", "unrecorded_wait", "sleep", "sleep")
    slow = [row for row in report("frame_slow") if row["Function"] == "wait_for_server"]
    [row] = [row for row in report("stutter_sum") if row["Function"] == "wait_for_server"]
    assert (row["Frames"], row["Cause"], row["Worst Frame"]) == (len(slow), "usleep", slow[0]["Frame"])
    assert row["Time Lost (ms)"] == approx(sum(each["Over Median (ms)"] for each in slow), abs=0.01)


def test_profile_ends_with_the_function_and_its_line():
    printed = profile([APPS / "stalls", 40, 300, "none", "sleep", "none", "none"]).stderr
    assert re.search(rf"Frame 20 took [\d.]+ ms: [\d.]+ ms more in wait_for_server \({line_of('sleep')}\)", printed)
    assert re.search(r"CPU time, with libraries: \d+% draw_scene", printed)


def test_without_stacks_the_reports_say_why():
    [row] = stall("sleep", flags=("--sample", "none"))
    assert (row["Cause"], row["Function"], row["Stack"]) == ("usleep", None, None)
    assert "recorded without stacks" in why_empty("cpu_sum")
    assert query("select count(*) from samples") == [(0,)]


@pytest.mark.usefixtures("sampler")
def test_the_frequency_can_be_chosen():
    profile([APPS / "stalls", 10, 400, "code"], "--sampling-frequency", "50")
    assert query("select count(*) from samples where kind = 'cpu'")[0][0] == approx(21, abs=6)
    assert "50 Hz" in summary()["Stack samples"]
    for value in ("0", "20000", "fast"):
        assert frametap("profile", "--sampling-frequency", value, "true").returncode == 125


def test_where_perf_is_refused_timers_take_over_unless_the_kernel_is_too_old():
    refusing = ["strace", "-o", "/dev/null", "-e", "trace=perf_event_open", "-e", "inject=perf_event_open:error=EACCES"]
    command = [*refusing, *profile_command([APPS / "stalls", 25, 40, "code", "sleep"])]
    assert run(command).returncode == 0
    assert summary()["Stack samples"].startswith("CPU-time timers")
    assert "nav::Mesh::rebuild" in next(iter(stacks_in(10)))

    result = run(["setarch", "--uname-2.6", *command])
    assert "sudo sysctl kernel.perf_event_paranoid=1" in " ".join(result.stderr.split())
    assert query("select count(*) from samples where kind = 'cpu'") == [(0,)]
    assert {row["Frame"]: row["Function"] for row in report("frame_slow")}[20] == "wait_for_server"


def test_samples_that_perf_drops_are_counted():
    recording = start(profile_command([APPS / "stalls", 10, 900, "code"]), env={"FRAMETAP_SAMPLER": "perf"})
    wait_until(Path(CAPTURE).exists)
    child = Path(f"/proc/{recording.pid}/task/{recording.pid}/children")
    stats = [Path(f"/proc/{pid}/schedstat") for pid in child.read_text().split()]
    os.kill(recording.pid, signal.SIGSTOP)
    wait_until(lambda: max(int(each.read_text().split()[0]) for each in stats) > 500e6)
    os.kill(recording.pid, signal.SIGCONT)
    assert finish(recording).returncode == 0
    [(lost,)] = query("select count from diagnostics where code = 'samples_lost'")
    assert lost + query("select count(*) from samples where kind = 'cpu'")[0][0] == approx(920, rel=0.15)


def test_no_byte_of_a_stack_is_in_the_capture():
    """A copy of the main stack may reach as far as the environment."""
    stall("sleep", "code", PRIVATE="kept-from-the-file")
    content = Path(CAPTURE).read_bytes()
    frames = [match.start() for match in re.finditer(re.escape(zstandard.FRAME_HEADER), content)]
    unpacked = b"".join(zstandard.ZstdDecompressor().decompressobj().decompress(content[at:]) for at in frames)
    assert b"wait_for_server" in unpacked
    assert b"kept-from-the-file" not in content + unpacked
    assert len(content) + len(unpacked) < 40_000


def test_top_shows_the_hottest_function():
    recording = start(profile_command([APPS / "stalls", 10, 60_000, "code"]))
    try:
        wait_until(lambda: re.search(r"nav::Mesh::rebuild +stalls", frametap("top", "-n", "1", recording.pid).stdout))
    finally:
        recording.terminate()
        finish(recording)


def test_compare_names_the_function_that_grew_in_another_build():
    other = shutil.copy(APPS / "stalls", "other_build")
    for run_number in range(3):
        for side, program, ms in (("before", APPS / "stalls", 6), ("after", f"./{other}", 18)):
            Path(side).mkdir(exist_ok=True)
            profile([program, 60, ms, "code"], "-o", f"{side}/{run_number}")
    result = json.loads(frametap("compare", "-f", "json", "before", "after").stdout)
    first = result["functions"][0]
    assert (first["name"], first["location"], first["verdict"]) == ("nav::Mesh::rebuild", line_of("code"), "slower")
    assert (first["ref"], first["new"]) == approx((0.61e6, 1.83e6), rel=0.25)
    assert first["ci_pct"][0] < first["change_pct"] < first["ci_pct"][1]
    assert [each["verdict"] != "slower" for each in result["functions"] if each["name"] == "draw_scene"] == [True]
    assert f"The function that grew most is nav::Mesh::rebuild ({line_of('code')})" in result["conclusion"]
    assert "Functions that changed" in frametap("compare", "before", "after").stdout
    assert "function,nav::Mesh::rebuild," in frametap("compare", "-f", "csv", "before", "after").stdout


def test_a_stored_capture_keeps_its_stacks():
    """It is of `stalls 25 40 inlined sleep`, whose source may have changed since."""
    rows = {row["Frame"]: row for row in report("frame_slow", path=ROOT / "tests/golden/format-1-stacks.ftap")}
    assert [rows[frame]["Stack"].partition(";main;")[2] for frame in (10, 20)] == [
        "update;load_mesh;weld_vertices",
        "update;wait_for_server;usleep",
    ]


def test_compare_warns_if_only_one_side_was_sampled():
    profile([APPS / "stalls", "30", "1", "code"], "-o", "with")
    profile([APPS / "stalls", "30", "1", "code"], "-o", "without", "--sample", "none")
    warnings = json.loads(frametap("compare", "-f", "json", "without.ftap", "with.ftap").stdout)["warnings"]
    assert [each for each in warnings if each.startswith("the stack samples differ: without.ftap has none")]
