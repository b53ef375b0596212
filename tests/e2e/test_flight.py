"""The flight recorder, and cutting a capture down."""

import os
import re
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from pytest import approx

from harness import (
    AT_60_HZ,
    BUILD,
    CAPTURE,
    FRAMETAP,
    ROOT,
    app,
    counts,
    finish,
    frametap,
    in_python,
    is_running,
    needs_root,
    profile,
    query,
    refused,
    report,
    run,
    scripted,
    start,
    summary,
    wait_until,
    write_program,
)

ENDLESS = app("play print ready repeat 100000 [ flushes 10 sleep 2000 swap 1 ]")


def flight_command(command, *flags):
    return [FRAMETAP, "profile", "-o", "flight", "--keep-last", "0.4", *flags, *command]


def fly(command, *flags, status=0, **options):
    """The lines that frametap printed."""
    result = run(flight_command(command, *flags), **options)
    assert result.returncode == status, result.stderr
    return result.stderr.splitlines()


def files():
    return sorted((name for name in os.listdir() if "flight" in name), key=lambda name: (len(name), name))


def saves(lines):
    return [line for line in lines if line.startswith("frametap: saved ")]


def frames_in(path):
    return [frame for (frame,) in query("select frame from frames order by 1", path=path)]


@pytest.fixture
def recording():
    """Starts one that goes on until the test is over."""
    started = []

    def begin(command, **options):
        started.append(start(command, **options))
        assert started[-1].stdout.readline() == "ready\n"
        return started[-1]

    yield begin
    for process in started:
        if process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)
            finish(process)


def test_nothing_is_written_until_something_happens():
    lines = fly(app("play repeat 100 [ sleep 1000 swap 1 ]"), "--save-on", "slow:5000,hang,crash")
    assert os.listdir() == []
    assert re.match(r"frametap: the whole run had 100 frames at [\d.]+ FPS: median", lines[0])
    assert "nothing was saved" in lines[1]


def test_a_slow_frame_is_saved_with_its_function_and_the_time_around_it():
    [line] = saves(fly(app("stalls 1500 900 " + "none " * 89 + "code " + "none " * 99), "--save-on", "slow:800"))
    assert re.match(
        r"frametap: saved flight-1.ftap: frame 900 took \d+\.\d ms.* nav::Mesh::rebuild \(stalls.cpp:", line
    )
    assert files() == ["flight-1.ftap"]
    worst = report("frame_slow", path="flight-1.ftap")[0]
    assert (worst["Frame"], worst["Function"].startswith("nav::Mesh::rebuild")) == (900, True)
    frames = frames_in("flight-1.ftap")
    assert frames == list(range(frames[0], frames[-1] + 1))
    assert 690 < frames[0] < 899 < 901 < frames[-1] < 1010
    facts = summary(path="flight-1.ftap")
    assert facts["Duration (s)"] == approx(0.4 + worst["Frame Time (ms)"] / 1000 + 0.2, abs=0.01)
    assert facts["Whole run: frames"] >= frames[-1]
    assert facts["Whole run: longest (ms)"] == approx(worst["Frame Time (ms)"], abs=0.001)


def test_an_app_with_no_frames_is_pointed_out_while_it_runs(recording):
    process = recording(flight_command(["sh", "-c", "echo ready; exec sleep 80"], "--save-on", "slow"))
    assert "no frame has been seen yet" in process.stderr.readline()


def test_slow_needs_no_limit():
    fly(app("play repeat 100 [ sleep 20000 at 60 sleep 700000 swap 1 ]"), "--save-on", "slow")
    assert any("frame 60 took" in summary(path=name)["Saved because"] for name in files())


def test_a_file_has_all_that_a_recording_has_and_the_memory_from_before():
    script = "window interval 1 buffer 1 buffer-bytes 123456 repeat 120 [ push shadows draw 2000 pop swap ] finish"
    profile(scripted(script), env=AT_60_HZ)
    fly(scripted(script), "--save-on", "exit", env=AT_60_HZ)
    saved = "flight-1.ftap"
    frames = frames_in(saved)
    assert (frames[0] > 80, frames[-1]) == (True, 120)
    per_frame = "select distinct calls, draws, round(gpu_ns / 1e6) from frames where frame between 115 and 118"
    assert query(per_frame, path=saved) == query(per_frame)
    assert [row["Range"] for row in report("opengl_khr_gpu_range_sum", path=saved)] == ["shadows"]
    assert 123456 in [row["Peak (B)"] for row in report("mem_sum", path=saved)]
    whole, part = summary(), summary(path=saved)
    for name in ("Bound", "Device", "Ended", "Thread states", "Lost events"):
        assert part[name] == whole[name]
    assert query("select count(displayed_ns) > 5 from frames", path=saved) == [(1,)]


def test_the_figures_of_the_whole_run_are_those_of_all_its_frames():
    script = app("play repeat 300 [ sleep 500 every 7 sleep 3000 swap 1 ]")
    fly(script, "--keep-last", "1m", "--save-on", "exit")
    times = sorted(
        time / 1e6 for (time,) in query("select duration_ns from frames where frame > 1", path="flight-1.ftap")
    )
    facts = summary(path="flight-1.ftap")
    assert (facts["Whole run: frames"], facts["Whole run: FPS"]) == (300, approx(299_000 / sum(times), abs=0.1))
    figures = [facts[f"Whole run: {name} (ms)"] for name in ("median", "P99", "longest")]
    # The tally is good to 0.2%, and the summary then rounds to a microsecond.
    assert figures == [approx(times[index], abs=0.002 * times[index] + 0.0005) for index in (149, 296, 298)]


def test_events_that_come_together_make_one_file():
    script = "repeat 30 [ sleep 1000 swap 1 ] sleep 600000 swap 1 sleep 900000 swap 1 repeat 9 swap 1"
    [line] = saves(fly(app(f"play {script}"), "--keep-last", "5", "--save-on", "slow:500,hang"))
    assert re.search(r"frame 32 took [\d.]+ ms \(the worst of 2 events\)", line)


def test_a_slow_frame_just_before_the_end_is_still_explained():
    [line] = saves(fly(app("stalls 55 600 none none none none code"), "--keep-last", "9", "--save-on", "slow:500,exit"))
    assert re.search("the app ended with exit status 0, and frame 50 took .* nav::Mesh::rebuild", line)


def test_a_hang_is_saved_once_while_it_lasts_with_the_frames_before_it(recording):
    script = "window repeat 60 [ draw 1000 swap ] thread hold-lock 80000000 wait-for-holder lock"
    process = recording(
        flight_command(["sh", "-c", 'echo ready; exec "$@"', "sh", *scripted(script)], "--save-on", "hang"),
        env=AT_60_HZ,
    )
    assert re.match("frametap: saved flight-1.ftap: the app hung for .* pthread_mutex_lock", process.stderr.readline())
    worst = report("frame_slow", path="flight-1.ftap")[0]
    assert (worst["Frame"], worst["Cause"], len(frames_in("flight-1.ftap")) > 5) == (61, "pthread_mutex_lock", True)
    process.terminate()
    assert (saves(finish(process).stderr.splitlines()), files()) == ([], ["flight-1.ftap"])


@pytest.mark.parametrize(("ending", "status", "words"), [("raise 11", 139, "by signal 11"), ("exit 3", 3, "status 3")])
def test_a_crash_is_saved_to_its_last_call(ending, status, words):
    [line] = saves(
        fly(app(f"play repeat 600 [ sleep 1000 swap 1 ] clear {ending}"), "--save-on", "crash", status=status)
    )
    assert (words in line, frames_in("flight-1.ftap")[-1], counts(path="flight-1.ftap")["glClear"]) == (True, 600, 1)


def test_a_crash_is_saved_though_a_child_goes_on(recording):
    script = f"echo ready; sleep 80 & exec {shlex.join(map(str, app('play clear raise 11')))}"
    recording(flight_command(["sh", "-c", script], "--save-on", "crash"))
    wait_until(lambda: files() == ["flight-1.ftap"])
    assert counts(path="flight-1.ftap") == {"glClear": 1}


def test_the_app_asks_for_a_save_from_c_and_from_python():
    assert "the app asked" in saves(fly(app("annotations/zones"), "--keep-last", "5"))[0]
    assert counts(name="zone_sum", path="flight-1.ftap")["collide"] == 30
    code = "import frametap\nwith frametap.zone('before'): pass\nfor _ in range(1000): frametap.save()"
    assert len(saves(fly(in_python(code), "--keep-last", "20"))) == 1
    assert counts(name="zone_sum", path="flight-2.ftap") == {"before": 1}
    assert (run(in_python(code)).returncode, saves(profile(in_python(code)).stderr.splitlines())) == (0, [])


def test_save_waits_for_the_file_and_prints_its_path(recording):
    process = recording(flight_command(ENDLESS))
    assert frametap("save", process.pid).stdout == f"{Path.cwd()}/flight-1.ftap\n"
    Path("elsewhere").mkdir()
    assert frametap("save", "-o", "now", process.pid, cwd="elsewhere").stdout == "now.ftap\n"
    assert frames_in("elsewhere/now.ftap")[-1] > max(frames_in("flight-1.ftap"), default=0)
    assert "--force-overwrite" in refused("save", "-o", "elsewhere/now.ftap", process.pid)
    assert "cannot write" in refused("save", "-o", "no/such", process.pid)
    assert (files(), os.listdir("elsewhere")) == (["flight-1.ftap"], ["now.ftap"])


def test_save_says_why_it_cannot(recording):
    normal = recording([FRAMETAP, "profile", "-o", "none", *ENDLESS])
    assert "no flight recording" in refused("save", "-o", "now", normal.pid)
    nameless = recording(flight_command(ENDLESS, "-o", "none"))
    assert "name a file with -o" in refused("save", nameless.pid)
    assert os.listdir() == []


@needs_root
def test_only_its_user_and_root_can_save(recording, open_folder, monkeypatch):
    for name in ("bin", "lib"):
        shutil.copytree(BUILD / name, open_folder / name)
    monkeypatch.chdir(open_folder)
    waiting = ["sh", "-c", "echo ready; exec sleep 80"]
    process = recording(["bin/frametap", *flight_command(waiting)[1:]], user=65534, group=65534)
    roots = recording(flight_command(waiting))
    for pid in (process.pid, roots.pid):
        assert run(["bin/frametap", "save", pid], user=65533, group=65533).returncode == 2
    assert files() == []
    Path("private").mkdir(mode=0o700)
    assert frametap("save", "-o", "private/now", process.pid).returncode == 0
    assert summary(path="private/now.ftap")["Command"].startswith("sh -c")
    assert run(["bin/frametap", "save", process.pid], user=65534, group=65534).returncode == 0


def test_a_storm_keeps_the_worst_files_and_says_little():
    # Each stall is followed by enough quick frames to end its file.
    stalls = [300, 900, 310, 320, 600, 305, 315, 300]
    script = " ".join(f"sleep {time}000 swap 1 repeat 250 [ sleep 2000 swap 1 ]" for time in stalls)
    lines = fly(app(f"play swap 1 {script}"), "--keep-last", "0.1", "--save-on", "slow:280", "--keep-files", "2")
    kept = [summary(path=name)["Saved because"].split()[1] for name in files()]
    assert kept == [str(2 + 251 * stalls.index(time)) for time in (900, 600)]
    assert len(saves(lines)) < 6
    assert sum("have reached --keep-files" in line for line in lines) == 1
    assert lines[-1].strip() == "frametap stats flight-2.ftap"


def test_a_frame_that_several_files_have_counts_once_in_their_sum():
    code = """
import frametap, os, time
def frames(count):
    for _ in range(count): time.sleep(0.005), frametap.frame_mark()
def stall(): time.sleep(0.6)
frames(300)
for number in (1, 2, 3):
    stall(), frames(1), frametap.save()
    while not os.path.exists(f'flight-{number}.ftap'): frames(1)
"""
    fly(in_python(code), "--keep-last", "30")
    assert query("select count(*), count(distinct start_ns) from slow_frames where function = 'stall'", path=".") == [
        (1 + 2 + 3, 3)
    ]
    [row] = [row for row in report("stutter_sum", path=".") if row["Function"] == "stall"]
    assert (row["Frames"], row["Captures"], row["Time Lost (ms)"]) == (3, 3, approx(1800, rel=0.25))


def test_harmless_exits_do_not_crowd_out_a_stutter_and_a_forced_run_begins_anew():
    flags = ("--save-on", "exit,slow:500", "--keep-files", "2")
    for script in ("swap 1", "swap 1", "swap 1 sleep 600000 swap 1", "swap 1", "swap 1"):
        fly(app(f"play {script}"), *flags)
    assert (files(), "frame 2 took" in summary(path="flight-3.ftap")["Saved because"]) == (
        ["flight-3.ftap", "flight-5.ftap"],
        True,
    )
    fly(["true"], "-f", *flags)
    assert files() == ["flight-1.ftap"]


def test_what_began_before_a_file_and_lasts_into_it_is_kept():
    code = "import frametap, time\nframetap.counter('level', 7)\nwith frametap.zone('loading'): time.sleep(1.5)"
    fly(in_python(code), "--keep-last", "1", "--save-on", "exit")
    assert counts(name="zone_sum", path="flight-1.ftap") == {"loading": 1}
    assert query("select value from counters where name = 'level'", path="flight-1.ftap") == [(7,)]


def test_a_save_in_a_hang_has_the_hang_and_the_stuck_threads_state(recording):
    command = ["sh", "-c", 'echo ready; exec "$@"', "sh", *scripted("window repeat 30 [ draw 1000 swap ] hog 80000000")]
    process = recording(flight_command(command, "--save-on", "hang"))
    assert "the app hung" in process.stderr.readline()
    assert frametap("save", "-o", "now", process.pid).returncode == 0
    worst = report("frame_slow", path="now.ftap")[0]
    [(busy,)] = query("select sum(running_ns + runnable_ns) / 1e6 from thread_states where tid = pid", path="now.ftap")
    assert (worst["Frame"], busy) == (31, approx(worst["Frame Time (ms)"], rel=0.2))


def test_restarts_go_on_counting_and_share_the_limits():
    Path("flight-2.ftap").write_text("not a recording")
    for _ in range(4):
        fly(app("play exit 1"), "--save-on", "crash", "--keep-files", "2", status=1)
    assert files() == ["flight-2.ftap", "flight-5.ftap", "flight-6.ftap"]
    for _ in range(2):
        fly(app("play flushes 3000000 exit 1"), "--keep-last", "30", "--save-on", "crash", "--keep-size", "1", status=1)
    assert sum(os.path.getsize(name) for name in files()[1:-1]) < 1e6
    assert Path("flight-2.ftap").read_text() == "not a recording"


def test_a_full_disk_leaves_the_earlier_files_and_the_app():
    if run(["unshare", "-rm", "true"]).returncode != 0:
        pytest.skip("this user may not make a mount namespace")
    code = """
import frametap, os, time
frametap.save()
while not os.path.exists('flight-1.ftap'): time.sleep(0.01)
os.system('cat /dev/zero >filler 2>/dev/null')
for _ in range(4): frametap.save(), time.sleep(0.7)
print('alive')"""
    script = 'mkdir disk && mount -t tmpfs -o size=1m tmpfs disk && cd disk; "$@"; s=$?; cp -a . ..; exit $s'
    result = run(["unshare", "-rm", "sh", "-c", script, "sh", *flight_command(in_python(code))])
    assert (result.returncode, result.stdout, result.stderr.count("No space left")) == (125, "alive\n", 1)
    assert (files(), summary(path="flight-1.ftap")["Lost events"]) == (["flight-1.ftap"], 0)


def test_a_forced_run_replaces_only_recordings_and_only_with_a_whole_file():
    Path("flight-1.ftap").write_text("not a recording")
    for _ in range(2):
        fly(["true"], "--save-on", "exit")
    earlier = {name: Path(name).read_bytes() for name in files()}
    # The limit on the size of files is set late, since the shared memory counts too.
    forced = flight_command(["sh", "-c", "prlimit --fsize=100 --pid $PPID"], "-f", "--save-on", "exit")
    assert "File too large" in run(forced).stderr
    assert {name: Path(name).read_bytes() for name in files()} == earlier
    fly(["true"], "-f", "--save-on", "exit")
    assert (files(), Path("flight-1.ftap").read_text()) == (["flight-1.ftap", "flight-2.ftap"], "not a recording")


def test_a_kill_during_a_save_leaves_the_earlier_files_and_the_app(recording):
    process = recording(
        flight_command(app("play print ready repeat 100000 [ flushes 50000 sleep 2000 swap 1 ]"), "--keep-last", "30")
    )
    [child] = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()[:1]
    assert frametap("save", process.pid).returncode == 0
    draft = Path(f".flight-{process.pid}.part")
    while process.returncode is None:
        client = start([FRAMETAP, "save", process.pid])
        while client.poll() is None and not draft.exists():
            pass
        if draft.exists():
            process.kill()
            process.wait()
        finish(client)
    assert is_running(int(child))
    os.killpg(process.pid, signal.SIGKILL)
    finish(process)
    fly(["true"], "--save-on", "exit")
    assert [summary(path=name).get("Capture cut short") for name in files()] == [None] * len(files())
    assert not draft.exists()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--save-on slow", "Add --keep-last"),
        ("--keep-last 0", "between 100 ms and an hour"),
        ("--keep-last 1 --save-on hung", "Did you mean hang?"),
        ("--keep-last 1 --save-on slow:0", "every frame"),
        ("--keep-last 1 --save-on exit -o none", "nowhere to save"),
        ("--keep-last 1 -o no/such", "cannot write no/such-1.ftap"),
    ],
)
def test_wrong_flags_are_refused_before_the_app_starts(flags, words):
    result = frametap("profile", *flags.split(), "echo", "started")
    assert (result.returncode, result.stdout, words in result.stderr) == (125, "", True), result.stderr


def test_the_service_is_valid_and_stops_as_systemd_stops_it(recording):
    """No machine of the tests is booted with systemd, so the command is run with what systemd would give it."""
    write_program("app", f"exec {shlex.join(map(str, ENDLESS))}")
    unit = (ROOT / "examples/systemd/robot.service").read_text()
    unit = unit.replace("/usr/bin/frametap", str(FRAMETAP)).replace("/opt/robot/bin/app", f"{Path.cwd()}/app")
    Path("robot.service").write_text(unit)
    verified = run(["systemd-analyze", "verify", "./robot.service"])
    assert (verified.returncode, "robot.service" in verified.stderr) == (0, False), verified.stderr

    settings = dict(re.findall(r"^(\w+)=(.*)", unit, flags=re.M))
    process = recording(["env", "-i", "PATH=/usr/bin:/bin", *settings["ExecStart"].split()], stdin=subprocess.DEVNULL)
    assert frametap("save", process.pid).returncode == 0
    process.terminate()
    result = finish(process)
    assert (result.returncode, "the app ended" in result.stderr) == (int(settings["SuccessExitStatus"]), False)


class TestCuttingDown:
    @staticmethod
    def cut(*flags, path=CAPTURE):
        result = frametap("export", "-t", "ftap", "-f", "-o", "cut.ftap", *flags, path)
        assert result.returncode == 0, result.stderr
        return "cut.ftap"

    @pytest.mark.parametrize("flags", ["", "--frames 20:40", "--filter-time 200ms/500ms", "--match Draw|shadows"])
    def test_it_has_what_the_filter_selects(self, flags):
        script = "window buffer 1 buffer-bytes 5000 repeat 60 [ push shadows draw 900 pop at 30 hog 50000 swap ] finish"
        profile(scripted(script), env=AT_60_HZ)
        cut = self.cut(*flags.split())
        names = ["opengl_api_sum", "osrt_sum", "opengl_khr_gpu_range_sum", "cpu_sum", "mem_sum"]
        for name in names if "match" not in flags else ["opengl_api_trace"]:
            assert sorted(report(name, path=cut), key=str) == sorted(report(name, *flags.split()), key=str), name
        assert ("Cut by a filter" in summary(path=cut)) == bool(flags)

    def test_frames_keep_their_numbers_times_and_causes(self):
        profile(app("stalls 200 90 none none code none none none none none none none none none none none none none"))
        cut = self.cut("--frames", "20:70")
        sql = "select frame, duration_ns, cpu_ns from frames where duration_ns is not null"
        assert query(sql, path=cut) == query(sql, "--frames", "20:70")
        assert report("frame_slow", path=cut)[0]["Function"].startswith("nav::Mesh::rebuild")
        assert query("select gpu_ns, calls from frames where frame = 19", path=cut) == [(None, None)]
        assert os.path.getsize(cut) < os.path.getsize(CAPTURE)

    def test_a_hang_stays_only_if_the_end_does(self):
        profile(scripted("window repeat 30 [ draw 1000 swap ] sleep 9000000"), "--duration", "2", env=AT_60_HZ)
        assert report("frame_slow", path=self.cut("--filter-time", "200ms/"))[0]["Frame"] == 31
        assert "Unfinished frame" not in summary(path=self.cut("--frames", "1:20"))

    def test_other_tools_files_are_cut_too(self, samples):
        path = samples / "tracy/0.14.0/scene.tracy"
        assert report("zone_sum", path=self.cut("--frames", "3:6", path=path)) == report(
            "zone_sum", "--frames", "3:6", path=path
        )

    def test_a_filter_that_selects_nothing_is_refused(self):
        profile(app("play swap 1"))
        assert "selects nothing" in refused("export", "-t", "ftap", "--filter-time", "500s/600s", CAPTURE)
        assert os.listdir() == [CAPTURE]
