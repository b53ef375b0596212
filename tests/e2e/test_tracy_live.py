"""Tracy's real client. It broadcasts, so each run has a network namespace with nothing but loopback."""

import os
import shlex
import signal
from pathlib import Path

import pytest

from harness import (
    ALONE,
    CAPTURE,
    FRAMETAP,
    counts,
    finish,
    frametap,
    in_python,
    profile,
    profile_command,
    report,
    run,
    start,
    summary,
    why_empty,
    with_tracy,
    write_program,
)
from tracy_data import export_csv, replayed_client

SETTING = "--/app/profilerBackend=tracy"

# It listens as a client does, and takes only the protocol in its first argument.
STAND_IN = """
import ctypes, os, socket, struct, sys
ctypes.CDLL(None).prctl(15, sys.argv[2].encode())
server = socket.create_server(("127.0.0.1", 0))
server.settimeout(1)
try:
    while True:
        with server.accept()[0] as connection:
            is_right = connection.recv(12, socket.MSG_WAITALL)[8:] == struct.pack("<I", int(sys.argv[1]))
            connection.sendall(bytes([1 if is_right else 2]))
            if is_right:
                sys.exit(print("greeted"))
except socket.timeout:
    print("left alone")
"""


@pytest.fixture(autouse=True)
def _quiet_client(monkeypatch):
    monkeypatch.setenv("TRACY_NO_INVARIANT_CHECK", "1")
    monkeypatch.setenv("TRACY_NO_SYS_TRACE", "1")


def in_shell(script, **commands):
    return ["sh", "-c", script.format(**{name: shlex.join(map(str, words)) for name, words in commands.items()})]


def profile_alone(command, *flags, status=0, **options):
    result = run([*ALONE, *profile_command(command, *flags)], **options)
    assert result.returncode == status, result.stderr
    return result


def zones(*flags):
    return counts(*flags, name="zone_sum")


def complaints():
    return [name for name in summary() if name.startswith("Tracy")]


def test_a_test_runners_child_gets_its_setting_and_is_recorded():
    write_program("run-tests.sh", f"{with_tracy('kit')[0]} --test one\n{with_tracy('kit')[0]} --test two")
    profile_alone(["./run-tests.sh"])
    assert "--child-args" in why_empty("zone_sum")
    assert profile_alone(["./run-tests.sh"], "--child-args", f"kit={SETTING}").stdout.split() == [
        "--test",
        "one",
        SETTING,
        "--test",
        "two",
        SETTING,
    ]
    rows = report("zone_sum", "--match", "App Update|extension")
    assert [(row["Name"], row["Num Calls"]) for row in rows] == [("App Update", 80), ("extension", 80)]
    assert complaints() == []


@pytest.mark.parametrize("clock", ["counter", "monotonic"])
def test_zones_and_calls_share_threads_and_a_timeline(clock):
    script = "engine thread [ name Physics tid repeat 20 [ update 1000 sleep 2000 ] ] "
    script += "repeat 30 [ update 500 swap frame sleep 2000 ]"
    worker = profile_alone(with_tracy(script), env={"FRAMETAP_CLOCK": clock}).stdout.strip()
    assert zones("--thread", "Physics") == zones("--thread", worker) == {"App Update": 20}
    assert counts("--thread", "Physics") == {"glDrawArrays": 20}
    rows = sorted(
        (int(row[5]), int(row[3]), int(row[4]), row[0])
        for row in export_csv(CAPTURE, "-u")
        if row[0] in ("App Update", "glDrawArrays")
    )
    outer, inner = ([row for row in rows if row[3] == name] for name in ("App Update", "glDrawArrays"))
    slack = 0 if clock == "counter" else 50_000
    assert len(outer) == len(inner) == 50
    for (thread, start_ns, length, _), (its_thread, its_start, its_length, _) in zip(outer, inner):
        assert thread == its_thread
        assert start_ns - slack <= its_start < its_start + its_length <= start_ns + length + slack
    assert (summary()["Stream"].split(",")[0].endswith(")"), summary()["Frames"], complaints()) == (False, 30, [])


def test_all_else_that_a_client_sends_is_kept():
    script = "engine begin load text 'a, \"b\"' text c end hello message =1+1 "
    script += "plot 3 plot 5 allocate 1 allocate 2 free 1 repeat 4 tick repeat 3 frame"
    profile_alone(with_tracy(script), "-t", "tracy")
    assert [row[:3] + row[6:] for row in export_csv(CAPTURE, "-u")] == [["load", "scene.py", "7", 'a, "b"\nc']]
    assert [row[0] for row in export_csv(CAPTURE, "-m")] == ["'=1+1", "hello"]
    assert [row["Value"] for row in report("counter_trace", "--match", "Load")] == [3, 5]
    assert list(report("mem_sum", "--match", "Meshes")[0].values()) == ["Meshes", 2000, 3000, 1, "exact"]
    assert ("(FrameMark)" in summary()["Stream"], summary()["Frames"]) == (True, 3)


@pytest.mark.parametrize("ending", ["", "exit 3", "_exit 3", "quick_exit 3", "sleep 50000 thread exit 3 sleep 9000000"])
def test_a_short_lived_app_loses_nothing_and_an_open_zone_hangs_nobody(ending):
    profile_alone(with_tracy(f"engine begin forever burst 100000 {ending}"), status=3 if ending else 0)
    assert (zones(), complaints()) == ({"Item": 100_000}, [])
    assert "(1 in all)" in summary()["Zones left open"]


@pytest.mark.parametrize("env", [{}, {"TRACY_ONLY_IPV4": "1"}, {"TRACY_ONLY_LOCALHOST": "1"}])
def test_each_client_is_found_on_whatever_port_it_took(env):
    engine = with_tracy("engine burst 10 sleep 400000")
    profile_alone(in_shell("{e} & {e} & TRACY_PORT=23456 {e} & wait", e=engine), env=env)
    assert (zones(), complaints()) == ({"Item": 30}, [])


def test_a_client_outside_the_apps_tree_is_left_alone_until_it_is_named():
    stranger = with_tracy("engine begin stranger end repeat 100000 [ frame update 1000 ]")
    first = profile_command(with_tracy("engine burst 1"))
    second = [FRAMETAP, "profile", "-o", "named", "--tracy-connect", "localhost:8086", "--num-frames", "2000"]
    script = "{stranger} & until ss -ltn | grep -q 8086; do sleep 0.05; done; "
    script += "{first} && {second} && ! {second} -f; ok=$?; kill $! && exit $ok"
    result = run([*ALONE, *in_shell(script, stranger=stranger, first=first, second=second)])
    assert result.returncode == 0, result.stderr
    assert zones() == {"Item": 1}
    assert (counts(name="zone_sum", path="named.ftap")["stranger"], summary(path="named.ftap")["Frames"]) == (1, 2000)
    assert "has been captured from already" in result.stderr


def test_it_can_be_left_to_tracys_own_tools():
    profile_alone(with_tracy("engine update 1"), "-t", "opengl")
    assert (zones(), counts()) == ({}, {"glDrawArrays": 1})


def test_a_client_that_is_killed_leaves_a_good_capture():
    profile_alone(with_tracy("engine burst 1000 sleep 1000000 raise 9"), status=137)
    assert (zones(), complaints()) == ({"Item": 1000}, ["Tracy stream cut"])


def test_every_nth_of_tracys_zones_ends_a_frame():
    flags = ("--frame-marker", "App Update", "--frame-marker-every", "4")
    profile_alone(with_tracy("engine connected repeat 40 [ update 200 ]"), *flags)
    assert summary()["Frames"] == 10


@pytest.mark.parametrize(
    ("frame", "flags"),
    [("frame", []), ("", ["--frame-marker", "App Update"]), ("tick", ["--frame-marker", "Tick"]), ("swap frame", [])],
)
def test_the_window_counts_tracys_frames(frame, flags):
    profile_alone(
        with_tracy(f"engine connected repeat 100000 [ update 200 {frame} ]"),
        "--skip-frames",
        "50",
        "--num-frames",
        "100",
        *flags,
    )
    assert (zones()["App Update"], counts()["glDrawArrays"], summary()["Frames"], complaints()) == (100, 100, 100, [])
    assert report("zone_sum", "--frames", "51:51")[0]["Num Calls"] == 1


def test_a_slow_frame_is_blamed_on_its_zone():
    spin = "begin Loading burst 1500000 end"
    profile_alone(with_tracy(f"engine repeat 60 [ update 1000 at 30 [ {spin} ] frame ]"))
    slowest = report("frame_slow")[0]
    assert slowest["Frame"] == 30
    assert any(name in slowest["Cause"] + slowest["Detail"] for name in ("Loading", "Item"))


def test_loading_is_left_out():
    profile_alone(
        with_tracy("engine burst 9 allocate 4 sleep 100000 print 'Starting phase: benchmark' sleep 300000 update 1"),
        "--start-on-output",
        "phase: benchmark",
    )
    assert zones() == {"App Update": 1}
    assert report("mem_sum", "--match", "Meshes")[0]["Current (B)"] == 4000


def test_a_zone_that_is_open_at_the_stop_text_is_left_out():
    script = "engine connected update 1 begin Closing print done sleep 200000 update 1 end"
    profile_alone(with_tracy(script), "--stop-on-output", "done", "--kill", str(signal.SIGCONT.value))
    assert zones() == {"App Update": 1}


def test_a_client_that_cannot_listen_is_told_of():
    script = "import socket, subprocess, sys; taken = socket.create_server(('', 8086)); subprocess.run(sys.argv[1:])"
    profile_alone(
        [*in_python(script), *with_tracy("engine burst 1")], env={"TRACY_PORT": "8086", "TRACY_ONLY_IPV4": "1"}
    )
    assert complaints() == ["Tracy not listening"]


def test_the_app_ends_though_frametap_was_killed():
    command = [*ALONE, *profile_command(with_tracy("engine connected burst 10 tid wait begin open burst 10 _exit 0"))]
    process = start(command, stdin=-1)
    process.stdout.readline()
    os.kill(process.pid, signal.SIGKILL)
    # This returns only once the app has let go of its output.
    assert finish(process).returncode == -signal.SIGKILL


@pytest.mark.parametrize("protocol", [57, 90])
def test_another_protocol_is_refused_by_its_number(protocol):
    assert profile([*in_python(STAND_IN), str(protocol), "Tracy Profiler"]).stdout == "greeted\n"
    assert f"protocol {protocol}, and frametap reads protocols 63 to 82" in summary()["Tracy version"]
    with replayed_client(protocol, b"\1") as (address, _):
        result = frametap("profile", "-o", "other", "--tracy-connect", address)
    assert (result.returncode, f"protocol {protocol}, and frametap reads protocols 63 to 82" in result.stderr) == (
        125,
        True,
    )
    assert not Path("other.ftap").exists()


def test_the_apps_other_servers_are_left_alone():
    assert profile([*in_python(STAND_IN), "69", "web server"]).stdout == "left alone\n"


def test_ctrl_c_ends_an_attached_capture_and_not_the_app():
    engine = with_tracy("engine repeat 100000 [ update 1000 frame ]")
    attach = profile_command([], "--tracy-connect", "127.0.0.1")
    script = (
        "{engine} & app=$!; timeout --preserve-status -s INT 2 {attach} && kill -0 $app; ok=$?; kill $app; exit $ok"
    )
    result = run([*ALONE, *in_shell(script, engine=engine, attach=attach)])
    assert result.returncode == 0, result.stderr
    assert zones()["App Update"] > 100
    assert complaints() == []


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["8086"], "is not HOST:PORT"),
        (["localhost:http"], "is not HOST:PORT"),
        (["localhost:1", "true"], "takes the place of the app"),
        (["localhost:1", "-y", "1"], "do not go with"),
    ],
)
def test_a_wrong_use_of_tracy_connect_is_refused(flags, words):
    result = frametap("profile", "--tracy-connect", *flags)
    assert (result.returncode, words in result.stderr, os.listdir()) == (125, True, [])


def test_an_app_that_closes_the_clients_socket_still_ends():
    profile_alone(with_tracy("engine burst 10 connected sleep 100000 close-all burst 10 sleep 50000 exit 3"), status=3)
    assert zones()["Item"] >= 10


def test_zones_from_before_daemon_are_kept():
    profile_alone(with_tracy("engine burst 1000 daemon"))
    assert (zones(), complaints()) == ({"Item": 1000}, [])


def test_the_clients_own_threads_add_no_os_calls():
    profile_alone(with_tracy("engine connected burst 10 sleep 300000"))
    assert [row["Thread Name"] for row in report("osrt_trace") if row["Name"] in ("poll", "send")] == []
    assert "usleep" in counts(name="osrt_sum")


def test_sets_of_frames_with_one_name_stay_apart_in_an_export():
    engine = with_tracy("engine repeat 20 [ update 100 swap frame ]")
    profile_alone(in_shell("{engine}; {engine}", engine=engine))
    assert frametap("export", "-t", "tracy", CAPTURE).returncode == 0
    rows = report("frame_sum", path="run.tracy")
    assert [row["Count"] for row in rows if row["Metric"] == "Frame time"] == [19] * 4


def test_a_name_at_two_addresses_is_one_name():
    profile_alone(with_tracy("engine connected repeat 25 [ names-twice sleep 1000 frame ]"))
    assert [row["Count"] for row in report("counter_sum") if row["Name"] == "Depth"] == [50]
    rows = [row for row in report("frame_sum") if "Upload" in row["Stream"] and row["Metric"] == "Frame time"]
    assert [row["Count"] for row in rows] == [25]
