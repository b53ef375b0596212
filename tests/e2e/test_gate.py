"""What a gate judges, and how `bench --against` shares the machine. Each planted change is far above any noise."""

import json
import os
import pty
import re
import signal
import time
from pathlib import Path

import pytest
from pytest import approx

from comparing import as_json, compare, named, refusal
from harness import (
    APPS,
    FRAMETAP,
    ROOT,
    finish,
    frametap,
    in_python,
    profile,
    query,
    run,
    scripted,
    start,
    summary,
    wait_until,
    write_program,
)
from harness import is_running as is_alive

TOIL = str(APPS / "toil")
RESULTS = Path("frametap-results")


def define(ref, new, more=""):
    lines = "".join(
        f"[benchmarks.{name}]\ncommand = {json.dumps(line)}\n" for name, line in (("ref", ref), ("new", new))
    )
    Path("frametap.toml").write_text(f"[defaults]\nnum_frames = 150\n{more}\n{lines}")


def against(*flags, status=0):
    result = frametap("bench", "new", "--against", "ref", "-f", "json", *flags)
    assert result.returncode == status, result.stderr
    return json.loads(result.stdout), " ".join(result.stderr.split())


def state_of(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except OSError:
        return ""


def test_slices_take_turns_and_each_capture_has_only_its_own_time():
    code = """import frametap, os, sys, time
for frame in range(301):
    sum(range(300_000))
    os.write(1, f"at {time.monotonic()} {time.process_time()}\\n".encode())
    frametap.frame_mark()"""
    define(in_python(code), in_python(code))
    result, said = against("--runs", "1", "--num-frames", "300")
    assert (result["method"], "run in slices" in said) == ("slices", True), said
    logs = sorted(RESULTS.glob("*.log"))
    clocks = [
        [[*map(float, each)] for each in re.findall(r"^at (\S+) (\S+)", log.read_text(), flags=re.M)] for log in logs
    ]
    order = [side for _, side in sorted((wall, side) for side in (0, 1) for wall, _ in clocks[side])]
    assert (len(logs), sum(a != b for a, b in zip(order, order[1:])) > 4) == (2, True)
    # The two captures together cannot be longer than the time that passed, nor either shorter than its app's work.
    lengths = [query("select sum(duration_ns) / 1e9 from frames", path=log.with_suffix(".ftap"))[0][0] for log in logs]
    walls = [wall for side in clocks for wall, _ in side[1:]]
    assert sum(lengths) < (max(walls) - min(walls)) * 1.1
    for length, side in zip(lengths, clocks):
        assert length > (side[-1][1] - side[1][1]) * 0.9


@pytest.mark.parametrize(
    ("ref", "new", "metric"),
    [
        ("", "WORK=2000", "Frame time"),
        ("SLEEP=1000", "SLEEP=9000", "Frame time"),
        ("WORK=100 SLEEP=3000 BESIDE=200", "WORK=100 SLEEP=3000 BESIDE=2000", "Process CPU time"),
        ("WORK=100 SLEEP=500 SECOND=100", "WORK=100 SLEEP=500 SECOND=3000", "Frame time of stream 2"),
    ],
    ids=["work", "wait", "worker", "second process"],
)
def test_a_regression_anywhere_in_the_app_fails_the_gate(ref, new, metric):
    define(f"{TOIL} {ref}", f"{TOIL} {new}")
    result, _ = against("--gate", "--num-frames", "100", status=1)
    assert named(result["metrics"])[metric]["verdict"] == "slower"
    assert f"{metric} is" in result["conclusion"]


def test_slices_leave_the_app_all_of_its_cpus_and_the_ones_that_it_chose():
    code = """import frametap, os, threading
def work(name, frames):
    for _ in range(frames):
        sum(range(50_000))
        if name == "main": frametap.frame_mark()
    print(name, len(os.sched_getaffinity(0)))
def bound():
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    work("bound", 100)
thread = threading.Thread(target=bound)
thread.start()
work("main", 200)
thread.join()"""
    define(in_python(code), in_python(code))
    against("--runs", "1", "--method", "slices", "--num-frames", "0")
    for log in RESULTS.glob("*.log"):
        assert set(log.read_text().splitlines()[:2]) == {"bound 1", f"main {len(os.sched_getaffinity(0))}"}


@pytest.mark.parametrize(
    ("command", "why"),
    [
        (f"{TOIL} SLEEP=200", "wait for a timer"),
        (f"{TOIL} WORK=0 SPIN=4000", "go by the clock"),
        (f"{TOIL} LATE=60000", "go by the clock"),
        (f"{TOIL} WORK=1", "hardly longer than a slice"),
        (f"flock -n lock {TOIL}", "failed to run at the same time"),
        (f"{APPS}/render_scripted pbuffer context 1 repeat 999 [ draw 1000 finish swap ]", "GPU would work on"),
    ],
    ids=["sleep", "spin", "one spin", "short", "lock", "gpu"],
)
def test_auto_runs_pairs_where_slices_would_mislead(command, why):
    define(command, command)
    result, said = against("--runs", "2")
    assert (result["method"], why in said, len(list(RESULTS.glob("*.ftap")))) == ("pairs", True, 4), said


def test_slices_that_were_asked_for_do_not_pass_what_they_could_hide():
    define(f"{TOIL} SLEEP=500", f"{TOIL} SLEEP=500")
    result, _ = against("--gate", "--method", "slices", "--threshold", "900", "--num-frames", "50", status=3)
    assert "slices may hide a regression" in result["gate"]["why"]


@pytest.mark.parametrize("victims", ["bench", "every frametap", "interrupt"])
def test_no_process_stays_stopped_however_frametap_ends(victims):
    # The first pair is short, and the sliced one is endless.
    choice = "echo $$ $PPID >> pids; [ $(wc -l < pids) -gt 2 ] && set FRAMES=999999"
    write_program("app", f'{choice}\n{TOIL} "$@" & echo $! >> children; wait')
    define("./app", "./app")
    process = start([FRAMETAP, "bench", "new", "--against", "ref", "--num-frames", "0"])
    wait_until(lambda: Path("children").exists() and len(Path("children").read_text().split()) == 4)
    shells, recordings = zip(*(map(int, line.split()) for line in Path("pids").read_text().splitlines()[2:]))
    apps = [*shells, *map(int, Path("children").read_text().split()[2:])]
    wait_until(lambda: "T" in map(state_of, apps))
    if victims == "every frametap":
        for pid in recordings:
            os.kill(pid, signal.SIGSTOP)
        wait_until(lambda: "T" in map(state_of, apps))
        for pid in recordings:
            os.kill(pid, signal.SIGKILL)
    process.send_signal(signal.SIGINT if victims == "interrupt" else signal.SIGKILL)
    process.wait()
    wait_until(lambda: "T" not in map(state_of, apps) and not any(map(is_alive, recordings)))
    assert [is_alive(pid) for pid in shells] == [victims == "every frametap"] * 2
    if any(map(is_alive, apps)):
        os.killpg(process.pid, signal.SIGKILL)
    finish(process)
    assert list(RESULTS.glob("history/*/*")) == []


def test_max_time_ends_a_gate_that_cannot_decide():
    # Its runs are quick and slow in turn, whichever side they are of.
    write_program("app", f"echo >> runs; exec {TOIL} WORK=0 SLEEP=$(( $(wc -l < runs) % 3 * 3000 + 100 ))")
    define("./app", "./app")
    started = time.monotonic()
    result, said = against("--gate", "--num-frames", "10", "--max-time", "2", "--threshold", "0.1", status=3)
    assert (result["gate"]["result"], time.monotonic() - started < 40) == ("undecided", True), result["gate"]
    assert re.search(r"undecided after \d+ pairs and \d+ s: .* time -[\d.]+% to \+", said)


@pytest.mark.parametrize("hangs", [("", "HANG=50"), ("HANG=50", "")], ids=["new", "reference"])
def test_a_hang_ends_with_the_time_and_does_not_pass(hangs):
    define(*(f"{TOIL} WORK=10 {hang}" for hang in hangs))
    result, said = against("--gate", "--max-time", "1", status=3)
    assert (result["gate"]["result"], "--max-time was up" in said) == ("not measured", True)


def test_a_second_process_that_hangs_does_not_pass():
    define(f"{TOIL} WORK=1 SECOND=1 SLEEP=2000", f"{TOIL} WORK=1 SECOND=1 SLEEP=2000 HANG=20")
    result, _ = against("--gate", "--threshold", "500", status=3)
    assert "may have hung or crashed" in result["gate"]["why"]


def test_a_terminal_shows_the_interval_so_far():
    define(f"{TOIL} SLEEP=2000", f"{TOIL} SLEEP=8000")
    ours, theirs = pty.openpty()
    frametap("bench", "new", "--against", "ref", "--gate", "--num-frames", "40", stderr=theirs, env={"TERM": "xterm"})
    shown = b""
    while b"kept" not in shown:
        shown += os.read(ours, 65536)
    assert re.search(rb"\rpair [345], [A-Za-z ]+ time [-+][\d.,]+% to [-+>][\d.,+]+%: \d s", shown)


def draws(count, more=""):
    return scripted(f"pbuffer context 1 repeat 30 [ repeat {count} draw 1 {more} swap ]")


def test_a_count_that_changed_is_reported_and_gates_when_asked():
    for name, count in (("a", 390), ("b", 391), ("c", 450)):
        profile(draws(count))
        Path("run.ftap").rename(f"{name}.ftap")
    result = compare("a.ftap", "b.ftap", "--gate-on", "draws")
    counts = named(result["metrics"])
    assert (counts["Draws"]["values"], counts["Draws"]["verdict"], counts["Calls"]["values"]) == (
        [390, 391],
        "slower",
        [391, 392],
    )
    assert "Draws went from 390 to 391 a frame" in result["conclusion"]
    assert "glDrawArrays (+1)" in result["conclusion"]
    assert "Draws is 15.4% worse" in compare("a.ftap", "c.ftap", "--gate-on", "draws", status=1)["gate"]["why"]
    same = compare("a.ftap", "a.ftap", "--gate-on", "calls,draws,uploaded bytes")
    assert (named(same["metrics"])["Draws"]["verdict"], "went from" in same["conclusion"]) == ("same", False)


def test_uploaded_bytes_are_those_that_the_driver_is_handed():
    code = """import ctypes, sys, frametap
from gl_by_hand import gl, new, new_context
new_context(), new("Buffer", gl.ARRAY_BUFFER), new("Texture", gl.TEXTURE_2D)
data = ctypes.create_string_buffer(1 << 16)
for frame in range(20):
    gl.BufferData(gl.ARRAY_BUFFER, 50_000, 0, gl.STREAM_DRAW)
    gl.TexImage2D(gl.TEXTURE_2D, 0, gl.RGBA8, 64, 64, 0, gl.RGBA, gl.UNSIGNED_BYTE, 0)
    gl.MapBufferRange(gl.ARRAY_BUFFER, 0, 9000, gl.MAP_READ_BIT), gl.UnmapBuffer(gl.ARRAY_BUFFER)
    if sys.argv[1:]:
        gl.BufferSubData(gl.ARRAY_BUFFER, 0, 1000, data)
        gl.TexSubImage2D(gl.TEXTURE_2D, 0, 0, 0, 10, 5, gl.RGBA, gl.UNSIGNED_BYTE, data)
        gl.MapBufferRange(gl.ARRAY_BUFFER, 0, 30, gl.MAP_WRITE_BIT), gl.UnmapBuffer(gl.ARRAY_BUFFER)
        gl.MapBufferRange(gl.ARRAY_BUFFER, 0, 9000, gl.MAP_WRITE_BIT | gl.MAP_FLUSH_EXPLICIT_BIT)
        gl.FlushMappedBufferRange(gl.ARRAY_BUFFER, 0, 4), gl.UnmapBuffer(gl.ARRAY_BUFFER)
    frametap.frame_mark()"""
    profile(in_python(code))
    Path("run.ftap").rename("none.ftap")
    profile([*in_python(code), "upload"])
    result = compare("none.ftap", "run.ftap", "--gate-on", "uploaded bytes", status=1)
    assert named(result["metrics"])["Uploaded bytes"]["values"] == [0, 1000 + 10 * 5 * 4 + 30 + 4]
    # Nothing is made up for a capture from before they were counted.
    old = ROOT / "tests/golden/format-1.ftap"
    assert "Uploaded bytes" not in named(compare(old, old)["metrics"])


def test_instructions_are_compared_where_the_machine_counts_them():
    # In place of the processor's counter, the kernel counts the app's nanoseconds.
    Path("counter.c").write_text("""#define _GNU_SOURCE
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
long syscall(long number, struct perf_event_attr* a, long b, long c, long d, long e, long f) {
  if (number == SYS_perf_event_open && a->type == PERF_TYPE_HARDWARE && a->config == PERF_COUNT_HW_INSTRUCTIONS)
    a->type = PERF_TYPE_SOFTWARE, a->config = PERF_COUNT_SW_TASK_CLOCK;
  return ((long (*)())dlsym(RTLD_NEXT, "syscall"))(number, a, b, c, d, e, f);
}""")
    assert run(["cc", "-shared", "-fPIC", "counter.c", "-o", "counter.so", "-ldl"]).returncode == 0
    result = as_json(
        "bench",
        "--num-frames",
        "200",
        "-e",
        "LD_PRELOAD=",
        "--",
        TOIL,
        "SECOND=1000",
        env={"LD_PRELOAD": str(Path("counter.so").resolve())},
    )
    metrics = named(result["metrics"])
    assert metrics["Instructions"]["new"] / 1e6 == approx(metrics["Process CPU time"]["new"], rel=0.2)


def test_counters_are_metrics_and_gate_either_way_unless_told_which():
    for bodies in (100, 80):
        as_json("bench", "--num-frames", "20", "-e", f"N={bodies}", "--", "sh", "-c", f"exec {TOIL} BODIES=$N")
    assert [row["Bodies"] for row in as_json("history", "sh")] == [100, 80]
    assert "Bodies went from 100 to 80" in compare("sh@1", "sh@2")["conclusion"]
    for name, status in (("bodies", 1), ("Bodies:higher", 1), ("Bodies:lower", 0)):
        why = compare("sh@1", "sh@2", "--gate-on", name, status=status)["gate"]["why"]
        assert ("Bodies is 20.0% lower" in why) == (status == 1)


def test_printed_figures_are_metrics():
    write_program("app", f'echo "Score: 1"; {TOIL} FRAMES=20; printf "Score: \\033[1m$1\\033[0m, FPS: -2.5\\r\\n"')
    metrics = "metrics = { Score = 'Score: ([0-9,]+), ', FPS = 'FPS: (\\S+)', Lost = 'Lost (.*)' }"
    define("./app 1,200", "./app 900", metrics)
    result, said = against("--gate-on", "Score:higher", "--num-frames", "0", status=1)
    rows = named(result["metrics"])
    assert (rows["Score"]["values"], rows["App's FPS"]["values"], result["method"]) == (
        approx([1200, 900]),
        [-2.5, -2.5],
        "pairs",
    )
    assert "no line that matches 'Lost (.*)'" in said
    assert named(compare("ref@1", "new@1")["metrics"])["Score"]["change_pct"] == approx(-25)
    assert "needs parentheses" in refusal("bench", "new", "--metric", "Score=Score")


def test_a_command_needs_no_file_and_takes_the_flags_of_profile():
    flags = ("-s", "none", "-d", "0.3", "--memory", "false", "-t", "opengl", "-o", "mine", "-e", "MORE=FRAMES=9999")
    assert as_json("bench", *flags, "--", "sh", "-c", f"exec {TOIL} $MORE")["inputs"][0]["name"] == "sh@1"
    assert summary(path=RESULTS / "mine.ftap")["Duration (s)"] == approx(0.3, abs=0.01)
    assert query("select count(*) from samples", path=RESULTS / "mine.ftap") == [(0,)]
    helps = (frametap(name, "--help").stdout.partition("Examples")[0] for name in ("profile", "bench"))
    of_profile, of_bench = (set(re.findall(r"--[a-z-]+", text)) for text in helps)
    refused_or_idle = {
        "--keep-last",
        "--save-on",
        "--keep-files",
        "--keep-size",
        "--tracy-connect",
        "--force-overwrite",
    }
    assert of_profile - of_bench == refused_or_idle
    assert "after --" in refusal("bench", TOIL)


@pytest.mark.parametrize(
    "flags", ["--method slices", "--max-time 5", "--build make", "--method=fast", "--tracy-connect a:1"]
)
def test_a_flag_that_would_do_nothing_is_refused(flags):
    assert flags.replace("=", " ").split()[0] in refusal("bench", *flags.split(), "--", TOIL)
