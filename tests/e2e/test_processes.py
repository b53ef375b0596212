"""Child processes, and programs that the recorder cannot enter."""

import os
import select
import shutil
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from harness import (
    APPS,
    BUILD,
    PATIENCE,
    app,
    counts,
    finish,
    in_python,
    needs_root,
    profile,
    profile_command,
    profile_transparently,
    report,
    run,
    start,
    summary,
    why_empty,
)

NOBODY = 65534
AS_NOBODY = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]


def calls_by_process():
    calls = Counter((row["Name"], row["Pid"]) for row in report("opengl_api_trace"))
    return sorted((name, count) for (name, _), count in calls.items()), len({pid for _, pid in calls})


@pytest.mark.parametrize("how", ["fork", "raw-fork", "vfork", "execl", "execle", "execlp", "posix_spawn"])
def test_a_child_has_its_own_track(how):
    assert profile_transparently(app(f"processes {how}")) == ["0"]
    assert calls_by_process() == ([("glClear", 7), ("glFlush", 20)], 2)
    assert "usleep" not in counts(name="osrt_sum")


def test_a_fork_during_another_threads_lookup_does_not_hang_the_child():
    assert profile_transparently(app("processes fork-during-lookups")) == ["0"]


def test_an_app_that_sandboxes_itself_is_not_killed_for_the_recorders_system_calls():
    assert profile_transparently(app("processes sandbox")) == ["alive"]
    assert counts()["glFlush"] == 10
    assert "processes asked to restrict its own system calls" in summary()["Seccomp filter"]
    profile(app("processes sandbox"), "-e", "FRAMETAP_SECCOMP=record", status=128 + signal.SIGSYS)


@needs_root
def test_a_child_that_cannot_reach_frametap_is_reported():
    assert profile_transparently(["unshare", "-Urnpf", *app("play flush flush-count")]) == ["1"]
    assert "play was started in namespaces" in why_empty("opengl_api_sum")


def test_a_pipe_ends_when_the_app_closes_it():
    process = start(profile_command(["sh", "-c", "exec >&-; read line"]), stdin=subprocess.PIPE)
    assert select.select([process.stdout], [], [], PATIENCE)[0]
    assert os.read(process.stdout.fileno(), 1) == b""
    assert process.poll() is None
    finish(process)


def test_exec_keeps_the_calls_before_and_after():
    profile(app("processes exec"))
    assert calls_by_process() == ([("glClear", 7), ("glFlush", 20)], 1)


def test_each_child_of_a_shell_script_is_a_stream_of_its_own():
    Path("script").write_text(f"{APPS}/play repeat 3 swap 1 &\n{APPS}/play repeat 5 swap 1\nwait\n")
    Path("script").chmod(0o755)
    profile(["./script"])
    assert sorted(Counter(row["Stream"] for row in report("frame_trace")).values()) == [3, 5]
    assert summary()["Frames"] == 5


def test_hundreds_of_children_lose_nothing():
    profile(["sh", "-c", f"for i in $(seq 300); do {APPS}/play flushes 10; done"])
    assert counts() == {"glFlush": 3000}


def test_recording_goes_on_after_the_app_closes_every_descriptor():
    profile_transparently(app("processes close-everything"))
    assert counts() == {"glFlush": 100_020, "glClear": 7}
    assert Path("reused").read_bytes() == b""


def test_the_app_finds_its_descriptors_signals_and_limits_as_they_were():
    look = "ls /proc/self/fd; grep -E '^(Sig(Blk|Ign|Cgt)|Threads|Umask)' /proc/self/status; cat /proc/self/limits"
    assert len(profile_transparently(["sh", "-c", look])) > 10


def test_closed_standard_descriptors_stay_closed_and_the_capture_whole():
    script = f'exec {BUILD}/bin/frametap profile -o run sh -c "test ! -e /proc/self/fd/2 && {APPS}/play flush" >&- 2>&-'
    assert run(["sh", "-c", script]).returncode == 0
    assert (counts(), summary()["Lost events"]) == ({"glFlush": 1}, 0)


@needs_root
def test_a_child_in_another_network_namespace_is_recorded():
    profile_transparently(app("processes new-network"))
    assert counts() == {"glFlush": 20, "glClear": 7}


@needs_root
def test_a_child_in_another_pid_namespace_is_recorded():
    profile(["unshare", "--pid", "--fork", "--mount-proc", *app("play repeat 20 [ flushes 1000 sleep 5000 ]")])
    assert counts() == {"glFlush": 20_000}


@needs_root
def test_locking_all_memory_does_not_fault_in_the_shared_memory():
    bare = int(run(app("processes lock-memory")).stdout)
    assert int(profile(app("processes lock-memory")).stdout) - bare < 32 * 1024


def install(folder):
    """Copies frametap and a test program to a place of the test's choosing."""
    shutil.copytree(BUILD / "bin", folder / "bin")
    shutil.copytree(BUILD / "lib", folder / "lib")
    for name in ("play", "libdriver_first.so"):
        shutil.copy(APPS / name, folder)
    return folder / "bin/frametap", ["env", f"LD_LIBRARY_PATH={folder}"]


@needs_root
def test_an_ordinary_user_can_profile_from_a_path_with_spaces(open_folder):
    folder = open_folder / "mes outils é"
    frametap, with_driver = install(folder)
    capture = open_folder / "ma capture.ftap"
    result = run([*AS_NOBODY, *with_driver, frametap, "profile", "-o", capture, folder / "play", "flushes", "9"])
    assert result.returncode == 0, result.stderr
    assert counts(path=capture) == {"glFlush": 9}


@pytest.mark.parametrize(
    ("launcher", "expected"),
    [
        (":", "{ours}"),
        ("export LD_LIBRARY_PATH=/opt/a:/opt/b", "/opt/a:/opt/b:{ours}"),
        ('LD_LIBRARY_PATH="$LD_LIBRARY_PATH-not"', "{ours}-not:{ours}"),
        ("LD_LIBRARY_PATH=", "{ours}"),
        ("unset LD_LIBRARY_PATH", "{ours}"),
    ],
)
def test_from_a_path_with_spaces_a_launcher_may_set_the_library_path(launcher, expected):
    folder = Path("my tools").resolve()
    frametap, _ = install(folder)
    script = f'{launcher}; printenv LD_LIBRARY_PATH; exec "$@"'
    result = run([frametap, "profile", "-o", "run", "sh", "-c", script, "sh", *app("play flushes 9")])
    assert (result.stdout, "ld.so" in result.stderr) == (expected.format(ours=folder / "lib/frametap") + "\n", False)
    assert counts() == {"glFlush": 9}


@pytest.mark.parametrize(("name", "cause"), [("a:b", "a colon"), ("a; b", "both a space and a semicolon")])
def test_a_path_that_cannot_be_preloaded_is_refused(name, cause):
    result = run([install(Path(name).resolve())[0], "profile", "true"])
    assert (result.returncode, f"its path has {cause}" in result.stderr) == (125, True)


@needs_root
def test_a_child_that_drops_root_is_recorded(open_folder):
    frametap, with_driver = install(open_folder)
    run([*with_driver, frametap, "profile", "-o", "run", *AS_NOBODY, open_folder / "play", "flushes", "9"])
    assert counts() == {"glFlush": 9}


THROUGH = pytest.mark.parametrize(
    "wrapper",
    [[], ["sh", "-c", '"$0"; exit $?'], ["sh", "-c", 'PATH=${0%/*}:$PATH exec env "${0##*/}"']],
    ids=["direct", "through a shell", "through the PATH"],
)


@THROUGH
def test_a_static_program_runs_and_the_report_says_why_it_is_empty(wrapper):
    assert profile_transparently(wrapper + app("greeter_static")) == ["hello"]
    assert "greeter_static is statically linked" in why_empty("opengl_api_sum")
    assert wrapper or summary()["Frames"] is None


def test_with_no_file_the_reason_is_told_at_the_end():
    assert "greeter_static is statically linked" in run(profile_command(app("greeter_static"), "-o", "none")).stderr


def test_looking_a_library_up_is_no_gap():
    profile(["/usr/bin/python3", "-c", "import ctypes.util; assert ctypes.util.find_library('c')"])
    assert "Static program" not in summary()


@THROUGH
@pytest.mark.skipif(os.uname().machine != "x86_64", reason="needs x86-64")
def test_a_32_bit_program_runs_and_the_report_says_why_it_is_empty(wrapper):
    Path("old.s").write_text(".globl _start\n_start: mov $1, %eax\n mov $5, %ebx\n int $0x80\n")
    run(["gcc", "-m32", "-nostdlib", "-pie", "-Wl,--dynamic-linker=/lib/ld-linux.so.2", "old.s", "-o", "old"])
    assert run(["./old"]).returncode == 5
    profile_transparently([*wrapper, "./old"])
    assert "old is a 32-bit program" in why_empty("opengl_api_sum")


@THROUGH
def test_a_program_for_another_c_library_is_started_without_the_recorder(wrapper):
    Path("hello.c").write_text('#include <stdio.h>\nint main() { puts("hello"); }\n')
    run(["musl-gcc", "hello.c", "-o", "hello"])
    assert profile_transparently([*wrapper, "./hello"]) == ["hello"]
    assert "hello is built for another processor or C library" in why_empty("opengl_api_sum")


@THROUGH
@needs_root
def test_a_setuid_program_runs_and_the_report_says_why_it_is_empty(wrapper):
    shutil.copy("/usr/bin/id", "id")
    os.chown("id", NOBODY, NOBODY)
    os.chmod("id", 0o4755)
    assert f"euid={NOBODY}" in profile_transparently([*wrapper, "./id"])[0]
    assert "id is setuid" in why_empty("opengl_api_sum")


@pytest.mark.parametrize("clearing", [["-i"], ["-u", "FRAMETAP_CHANNEL"]])
def test_a_cleared_environment_is_named_as_the_cause(clearing):
    assert profile_transparently(["env", *clearing, *app("play flushes 3 flush-count")]) == ["3"]
    assert "play was started with an environment that lacks" in why_empty("opengl_api_sum")


def overwriting(value='"$0"'):
    """A launcher that sets LD_PRELOAD anew, by default to a library that nothing else loads."""
    return ["sh", "-c", f'export LD_PRELOAD={value}; "$@" || exit 9', APPS / "tucked/libtucked_away.so"]


@pytest.mark.parametrize(
    "launcher",
    [overwriting(), overwriting(""), overwriting('"$0 $0:"'), ["env", "-u", "LD_PRELOAD"]],
    ids=["its own", "empty", "a list", "unset"],
)
def test_a_launcher_that_overwrites_the_preload_keeps_its_own_and_is_recorded(launcher):
    look = 'echo "${LD_PRELOAD-unset}"; grep -c tucked_away /proc/self/maps; exec "$@"'
    assert profile_transparently([*launcher, "sh", "-c", look, "sh", *app("play flushes 3 flush-count")])[-1] == "3"
    assert counts() == {"glFlush": 3}
    assert "Cleared environment" not in summary()


@pytest.mark.parametrize("how", ["vfork", "execle", "execlp", "posix_spawn"])
def test_the_grandchildren_of_such_a_launcher_are_recorded(how):
    profile_transparently([*overwriting(), *app(f"processes {how}")])
    assert counts() == {"glFlush": 20, "glClear": 7}


def test_a_program_that_restarts_until_it_has_its_preload_restarts_once():
    Path("restart").write_text(
        f'echo start; [ "$LD_PRELOAD" = "$1" ] && exec {APPS}/play flush\n'
        '[ "$2" = again ] || LD_PRELOAD=$1 exec sh restart "$1" again'
    )
    assert profile_transparently(["sh", "restart", APPS / "tucked/libtucked_away.so"]) == ["start", "start"]
    assert counts() == {"glFlush": 1}


SHELL_CALLS = {
    "system": "print(os.system(sys.argv[1]))",
    "popen": "c = ctypes.CDLL(None); c.popen.restype = ctypes.c_void_p;"
    "print(c.pclose(ctypes.c_void_p(c.popen(sys.argv[1].encode(), b'w'))))",
}


@pytest.mark.parametrize("folder", ["tools", "my 'tools'"])
@pytest.mark.parametrize("call", SHELL_CALLS)
def test_a_shell_command_behind_such_a_launcher_is_recorded_and_runs_as_written(call, folder):
    line = f"""echo "$0 $# $LD_PRELOAD" 'a  "b'\\''c'\nLD_PRELOAD= {APPS}/play flushes 4; exit 3 # the end"""
    command = [*overwriting(), *in_python(f"import ctypes, os, sys; {SHELL_CALLS[call]}"), line]
    result = run([install(Path(folder).resolve())[0], "profile", "-o", "run", *command])
    assert result.stdout.splitlines() == [f"""sh 0 {APPS}/tucked/libtucked_away.so a  "b'c""", str(3 << 8)]
    assert counts() == {"glFlush": 4}


def test_a_shell_command_that_is_too_long_to_wrap_runs_and_is_reported():
    code = """import os; print(os.system('exit 3 #' + "'" * 50_000))"""
    assert profile_transparently([*overwriting(), *in_python(code)]) == [str(3 << 8)]
    assert "/bin/sh was started" in summary()["Cleared environment"]


def test_the_preload_is_not_restored_for_a_child_that_is_left_out():
    look = ["grep", "-c", "frametap-recorder", "/proc/self/maps"]
    assert profile_transparently(["env", "LD_PRELOAD=", "FRAMETAP_CHANNEL=off", *look]) == ["0"]
    assert "Cleared environment" not in summary()


def test_the_preload_is_not_restored_for_another_c_library():
    Path("hello.c").write_text('#include <stdio.h>\nint main() { puts("hello"); }\n')
    run(["musl-gcc", "hello.c", "-o", "hello"])
    assert profile_transparently(["env", "-u", "LD_PRELOAD", "./hello"]) == ["hello"]
    assert "hello is built for another processor or C library" in why_empty("opengl_api_sum")


def test_a_recorder_that_is_out_of_sight_is_not_restored():
    frametap, _ = install(Path("tools").resolve())
    script = f"unset LD_PRELOAD; rm -r tools/lib; {APPS}/play flush"
    assert "ld.so" not in run([frametap, "profile", "-o", "run", "sh", "-c", script]).stderr
    assert "play was started with an environment that lacks" in why_empty("opengl_api_sum")


@pytest.mark.parametrize(
    "starter", ['"$@"', """exec python3 -c 'import os, sys; os.system(" ".join(sys.argv[1:]))' "$@\""""]
)
def test_a_launcher_may_preload_the_gl_library_itself(starter):
    script = f"export LD_PRELOAD=libEGL.so.1:libOpenGL.so.0; {starter}"
    profile(["sh", "-c", script, "sh", *app("render_mesa pbuffer repeat 7 [ clear swap ]")])
    assert (counts()["glClear"], counts()["eglSwapBuffers"]) == (7, 7)
