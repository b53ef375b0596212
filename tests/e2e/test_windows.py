"""The part of a run that is recorded, and how the run ends."""

import os
import pty
import select
import signal
import termios
import time

import pytest

from harness import (
    APPS,
    PATIENCE,
    app,
    counts,
    finish,
    is_running,
    profile,
    profile_command,
    report,
    start,
    summary,
    wait_until,
    why_empty,
)

ENDLESS = "repeat 100000000 [ flushes 3 draw 10 swap 1 ]"


@pytest.mark.parametrize(
    "flags", ["--skip-frames 30 --num-frames 50", "--start-frame-index=31 --duration-frames=50 --kill sigkill"]
)
def test_a_frame_window_is_exact(flags):
    profile(app(f"play clear {ENDLESS}"), *flags.split())
    assert counts() == {"glFlush": 150, "glDrawArrays": 50, "eglSwapBuffers": 50}
    assert [row["Frame"] for row in report("frame_trace")] == list(range(31, 81))
    assert "by frametap" in summary()["Ended"]


def test_a_time_window_holds_only_the_calls_that_start_in_it():
    profile(app(f"play {ENDLESS}"), "--delay", "0.5", "--duration", "0.5")
    starts = [row["Start (ns)"] for row in report("opengl_api_trace")]
    assert 0.5e9 <= starts[0] <= starts[-1] < 1e9
    assert summary()["Duration (s)"] == 0.5


def test_an_app_that_lingers_is_killed_with_all_its_children():
    stubborn = f"{APPS}/play ignore {signal.SIGTERM} pid repeat 100000 [ sleep 1000 swap 1 ]"
    result = profile(["sh", "-c", f"setsid {stubborn} & {stubborn}; true"], "--num-frames", "300")
    assert [is_running(pid) for pid in result.stdout.split()] == [False, False]


def test_kill_none_lets_the_app_finish_unrecorded():
    script = "play repeat 20 swap 1 sleep 600000 flushes 3000000 print done exit 4"
    assert profile(app(script), "--num-frames", "5", "--kill", "none", status=4).stdout == "done\n"
    assert counts() == {"eglSwapBuffers": 5}


def test_an_app_that_ends_before_the_window_does_is_reported():
    profile(app("play repeat 5 swap 1 exit 3"), "--num-frames", "9", status=3)
    assert "--num-frames" in summary()["Fewer frames than asked"]


@pytest.mark.parametrize("flag", ["--delay", "--skip-frames"])
def test_an_app_that_ends_before_the_window_opens_is_reported(flag):
    profile(app("play repeat 5 swap 1"), flag, "100")
    assert "Lower --delay or --skip-frames" in why_empty("opengl_api_sum")


def test_by_default_leftover_children_are_waited_for():
    profile(["sh", "-c", f"{APPS}/play sleep 300000 flush & exit 6"], status=6)
    assert counts() == {"glFlush": 1}


def test_wait_primary_leaves_them_running():
    script = f"{APPS}/play sleep 60000000 >/dev/null 2>&1 & echo $!"
    pid = int(profile(["sh", "-c", script], "--wait", "primary").stdout)
    assert is_running(pid)
    os.kill(pid, signal.SIGKILL)
    assert "still running when recording ended" in why_empty("opengl_api_sum")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_to_frametap_ends_the_app_and_leaves_a_whole_capture(number):
    process = start(profile_command(["sh", "-c", f"{APPS}/play flushes 77 pid sleep 60000000; true"]))
    pid = int(process.stdout.readline())
    process.send_signal(number)
    assert finish(process).returncode == 128 + number
    assert (counts(), summary()["Lost events"]) == ({"glFlush": 77}, 0)
    assert not is_running(pid)


@pytest.mark.parametrize(("pause", "second", "status"), [(0.05, signal.SIGTERM, 143), (0.5, signal.SIGINT, 0)])
def test_a_different_signal_is_neither_an_echo_nor_a_second_ctrl_c(pause, second, status):
    process = start(profile_command(app(f"play ignore {signal.SIGHUP} ignore {signal.SIGINT} pid sleep 3000000")))
    process.stdout.readline()
    process.send_signal(signal.SIGHUP)
    time.sleep(pause)
    process.send_signal(second)
    assert finish(process).returncode == status


class Terminal:
    def __init__(self, command):
        self.pid, self.side = pty.fork()
        if self.pid == 0:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            os.execv(command[0], command)
        self.screen = ""

    def expect(self, text):
        while text not in self.screen:
            assert select.select([self.side], [], [], PATIENCE)[0], self.screen
            self.screen += os.read(self.side, 4096).decode(errors="replace")

    def type(self, text):
        os.write(self.side, text.encode())

    def status(self):
        self.expect("frametap stats")
        wait_until(lambda: not is_running(self.pid))
        os.close(self.side)
        return os.WEXITSTATUS(os.waitpid(self.pid, 0)[1])


def test_the_app_reads_the_terminal_and_ctrl_c_ends_it():
    terminal = Terminal(profile_command(app("play flushes 77 echo-line sleep 60000000")))
    terminal.type("hello\n")
    terminal.expect("read hello")
    terminal.type("\x03")
    assert terminal.status() == 128 + signal.SIGINT
    assert (counts(), summary()["Lost events"]) == ({"glFlush": 77}, 0)


def test_ctrl_c_reaches_the_app_once():
    script = (
        "import signal, time\n"
        "seen = []\n"
        "signal.signal(signal.SIGINT, lambda *_: seen.append(1))\n"
        "print('ready', flush=True)\n"
        "while not seen: time.sleep(0.001)\n"
        "time.sleep(0.3)\n"
        "raise SystemExit(len(seen))"
    )
    terminal = Terminal(profile_command(["/usr/bin/python3", "-c", script]))
    terminal.expect("ready")
    terminal.type("\x03")
    assert terminal.status() == 1


def test_a_second_ctrl_c_kills_an_app_that_ignores_the_first():
    terminal = Terminal(profile_command(app(f"play ignore {signal.SIGINT} flush print ready sleep 60000000")))
    terminal.expect("ready")
    terminal.type("\x03")
    terminal.expect("Press it again")
    time.sleep(0.4)
    terminal.type("\x03")
    assert terminal.status() == 128 + signal.SIGKILL
    assert counts() == {"glFlush": 1}


def test_an_app_that_handles_ctrl_c_is_never_killed_for_it():
    terminal = Terminal(
        profile_command(
            [
                "/bin/bash",
                "-c",
                "trap 'echo got $((++n))' INT; echo ready; until ((n == 3)); do sleep 0.01; done; exit 0",
            ]
        )
    )
    terminal.expect("ready")
    for count in (1, 2, 3):
        time.sleep(0.4)
        terminal.type("\x03")
        terminal.expect(f"got {count}")
    assert terminal.status() == 0


def test_ctrl_c_ends_the_shell_loop_around_frametap():
    profiling = map(str, profile_command(app("play print ready sleep 60000000")))
    terminal = Terminal(["/bin/bash", "-c", 'for i in 1 2; do "$@"; done; true', "bash", *profiling])
    terminal.expect("ready")
    terminal.type("\x03")
    terminal.expect("frametap stats")
    assert os.WTERMSIG(os.waitpid(terminal.pid, 0)[1]) == signal.SIGINT


def test_the_terminal_is_put_back_after_an_app_that_is_killed():
    terminal = Terminal(profile_command(["sh", "-c", "stty -echo; kill -KILL $$"]))
    terminal.expect("frametap stats")
    assert termios.tcgetattr(terminal.side)[3] & termios.ECHO
    assert terminal.status() == 128 + signal.SIGKILL


@pytest.mark.parametrize("name", ["ALRM", "USR1", "TERM"])
def test_an_app_may_signal_its_own_process_group(name):
    script = f"trap 'echo got it' {name}; kill -{name} 0; sleep 0.2"
    assert profile(["sh", "-c", script]).stdout == "got it\n"
