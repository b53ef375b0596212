"""The live state: through the Python package, `frametap top` and the socket itself."""

import json
import os
import pty
import re
import signal
import socket
import termios
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from pytest import approx

from frametap import engine_stats, settings
from harness import (
    AT_60_HZ,
    FRAMETAP,
    LIKE_NVIDIA,
    ROOT,
    SCRIPTED_VULKAN,
    app,
    client_python,
    counts,
    finish,
    frametap,
    in_python,
    needs_root,
    profile,
    profile_command,
    report,
    run,
    scripted,
    start,
    summary,
    wait_until,
    with_vulkan,
)

TOTAL = "Total Physical GPU Memory"
GL_FRAME = (
    "push scene push shadows draw 1000 pop push lit draw 2000 push glass draw "
    "500 pop pop pop draw 250 push ui draw 750 pop"
)
GL_TREE = [("Frame", 0, 4.5), ("scene", 1, 3.5), ("shadows", 2, 1), ("lit", 2, 2.5), ("glass", 3, 0.5), ("ui", 1, 0.75)]
GL_APP = scripted(f"window repeat 100000 [ {GL_FRAME} sleep 5000 swap ]")


@contextmanager
def running(command, *flags, env=None):
    process = start(profile_command(command, *flags), env=env)
    try:
        wait_until(lambda: frametap("top", "-n", "1", process.pid).stdout.count("  Frame "))
        yield process
    finally:
        process.send_signal(signal.SIGCONT)
        process.terminate()
        finish(process)


def child_of(pid):
    return int(Path(f"/proc/{pid}/task/{pid}/children").read_text().split()[0])


def tree(nodes):
    return [(node["name"], node["indent"], approx(node["duration"], rel=0.02, abs=0.02)) for node in nodes]


def outline(node):
    return (node["name"], [outline(child) for child in node["children"]]) if node["children"] else node["name"]


def test_flat_and_nested_results_for_the_pid_of_the_app_a_wrapper_or_frametap():
    with running(["sh", "-c", '"$@"; true', "sh", *GL_APP]) as process:
        wrapper = child_of(process.pid)
        for pid in (process.pid, wrapper, child_of(wrapper)):
            (nodes,) = engine_stats.HydraEngineStats(pid=pid).get_gpu_profiler_result()
            assert tree(nodes) == GL_TREE
        assert {key: type(value) for key, value in nodes[1].items()} == {
            "name": str,
            "duration": float,
            "indent": int,
            "query": int,
        }
        stats = engine_stats.EngineStats("", "rtx", pid=process.pid)
        assert [outline(root) for root in stats.get_nested_gpu_profiler_result()] == [
            ("Frame", [("scene", ["shadows", ("lit", ["glass"])]), "ui"])
        ]
        assert [outline(root) for root in stats.get_nested_gpu_profiler_result(max_indent=1)] == [
            ("Frame", ["scene", "ui"])
        ]
        assert engine_stats.EngineStats("", "vulkan", pid=process.pid).get_gpu_profiler_result() == []
    with pytest.raises(ProcessLookupError, match=f"no process {process.pid}"):
        stats.get_gpu_profiler_result()
    with pytest.raises(ProcessLookupError):
        engine_stats.get_mem_stats(pid=process.pid)


def test_each_vulkan_device_has_its_tree():
    frame = (
        "device 2 push far dispatch 700 pop submit wait device 1 push a pass plain push b "
        "draw 1000 pop end-pass submit dispatch 2000 pop present"
    )
    with running(
        with_vulkan(f"window headless repeat 100000 [ {frame} ]"), "--gpu", "calls", env=SCRIPTED_VULKAN
    ) as process:
        stats = engine_stats.EngineStats(hydra_engine_name="vulkan", pid=process.pid)
        wait_until(lambda: any((root["frame"] or 0) > 2 for root in stats.get_nested_gpu_profiler_result()))
        assert [tree(nodes) for nodes in stats.get_gpu_profiler_result()] == [
            [
                ("Frame", 0, 3),
                ("a", 1, 3),
                ("vkCmdBeginRenderPass", 2, 1),
                ("b", 3, 1),
                ("vkCmdDraw", 4, 1),
                ("vkCmdDispatch", 2, 2),
            ],
            [("Frame", 0, 0.7), ("far", 1, 0.7), ("vkCmdDispatch", 2, 0.7)],
        ]


@pytest.mark.parametrize("driver", [LIKE_NVIDIA, {"GPU_THREAD_SWAP": "3000"}], ids=["like NVIDIA's", "threaded"])
def test_results_on_a_driver_that_waits_in_other_places(driver):
    with running(GL_APP, env={**AT_60_HZ, **driver}) as process:
        stats = engine_stats.HydraEngineStats(pid=process.pid)
        # The first work on the window is exact only to within the error of the display's times.
        expected = [(name, depth, approx(time, abs=0.15)) for name, depth, time in GL_TREE]

        def latest():
            return [(node["name"], node["indent"], node["duration"]) for node in stats.get_gpu_profiler_result()[0]]

        time.sleep(0.3)
        wait_until(lambda: latest() == expected)


def test_a_context_is_chosen_by_name():
    script = (
        "window plane window plane repeat 100000 [ dispatch 1000 present-only "
        "1 every 2 [ dispatch 3000 present-only 2 ] ]"
    )
    with running(with_vulkan(script), env=SCRIPTED_VULKAN) as process:
        for name, duration in {"#2": 3, "render_vulkan #2": 3, "1": 1, "render_vulkan": 1, "": 1}.items():
            wait_until(lambda: "#2" in frametap("top", "-n", "1", process.pid).stdout)
            stats = engine_stats.EngineStats(name, pid=process.pid)
            wait_until(stats.get_gpu_profiler_result)
            assert tree(stats.get_gpu_profiler_result()[0]) == [("Frame", 0, duration)]
        with pytest.raises(ValueError, match=r"no context 'Viewport'.*render_vulkan #2"):
            engine_stats.EngineStats("Viewport", pid=process.pid)
        with pytest.raises(ValueError, match="no engine 'metal'"):
            engine_stats.EngineStats("", "metal")


def test_reset_and_save(monkeypatch):
    monkeypatch.setattr(settings, "_values", {})
    with running(scripted(f"window repeat 3 [ {GL_FRAME} swap ] finish sleep 80000000")) as process:
        stats = engine_stats.EngineStats(pid=process.pid)
        wait_until(lambda: stats.get_nested_gpu_profiler_result()[0]["frame"] == 3)
        assert (settings.get("/profiler/filePath"), stats.save_gpu_profiler_result_to_json("a.json")) == (
            os.getcwd(),
            True,
        )
        assert json.loads(Path("a.json").read_text()) == {
            "format_version": 1,
            "gpus": stats.get_nested_gpu_profiler_result(),
        }
        Path("out").mkdir()
        settings.set("/profiler/filePath", "out")
        assert [
            stats.save_gpu_profiler_result_to_json(name)
            for name in ("b.json", "no/c.json", ".", "/proc/d.json", "/dev/full", "e\0")
        ] == [True] + [False] * 5
        assert os.listdir("out") == ["b.json"]
        assert (stats.reset_gpu_profiler_containers(), stats.get_gpu_profiler_result()) == (True, [])
        assert tree(engine_stats.EngineStats(pid=process.pid).get_gpu_profiler_result()[0]) == GL_TREE
    assert summary()["Frames"] == 3


def test_one_who_polls_keeps_up_and_is_not_behind_after_a_pause():
    with running(GL_APP) as process:
        stats = engine_stats.EngineStats(pid=process.pid)
        frames = [time.sleep(0.004) or stats.get_nested_gpu_profiler_result()[0]["frame"] for _ in range(60)]
        assert (frames == sorted(frames), frames[-1] > frames[25]) == (True, True)
        time.sleep(0.2)
        (other,) = engine_stats.EngineStats("1", pid=process.pid).get_nested_gpu_profiler_result()
        assert stats.get_nested_gpu_profiler_result()[0]["frame"] >= other["frame"]


def test_it_is_live_before_the_window_opens():
    with running(GL_APP, "--delay", "1000") as process:
        assert tree(engine_stats.EngineStats(pid=process.pid).get_gpu_profiler_result()[0]) == GL_TREE


# What an Omniverse script does.
SCRIPT = """
import json, frametap
frametap.install_omni_aliases()
import omni.hydra.engine.stats as engine_stats
import carb.settings
from omni.hydra.engine.stats import HydraEngineStats
stats = HydraEngineStats(usd_context_name="")
(device,) = engine_stats.get_device_info(device_index=0)
result = {
    "memory": {stat["category"]: stat["size"] for stat in engine_stats.get_mem_stats(detailed=True)},
    "device": device["description"],
    "flat": stats.get_gpu_profiler_result(),
    "nested": stats.get_nested_gpu_profiler_result(),
    "saved": stats.save_gpu_profiler_result_to_json("saved.json"),
    "folder": carb.settings.get_settings().get("/profiler/filePath"),
    "reset": stats.reset_gpu_profiler_containers(),
    "after": stats.get_gpu_profiler_result(),
}
print(json.dumps(result))
"""


def in_renderer(name, **options):
    result = json.loads(
        profile([client_python(), ROOT / "tests/apps/python_renderers.py", name, SCRIPT], **options).stdout
    )
    assert (result["saved"], result["folder"], result["reset"], result["after"]) == (True, os.getcwd(), True, [])
    assert ("llvmpipe" in result["device"], summary()["Processes"], "Cleared environment" in summary()) == (
        True,
        1,
        False,
    )
    return result


def test_moderngl():
    result = in_renderer("moderngl")
    assert (
        result["memory"].items()
        >= {"Textures": 1, "Renderbuffers": 1, "Buffers": 24 / 2**20, TOTAL: 2 + 24 / 2**20}.items()
    )
    (root,) = result["nested"]
    assert (outline(root), root["frame"]) == (("Frame", [("scene", ["triangle"])]), 10)
    assert root["duration"] == approx(report("frame_trace")[-1]["GPU Time (ms)"], abs=0.001)


def test_mujoco_has_no_frames_and_gives_its_last_submission():
    result = in_renderer("mujoco")
    # Colour and depth with four samples, and both once more to resolve them into.
    colour, depth = (320 * 240 * (4 + 1) * size / 2**20 for size in (4, 8))
    assert result["memory"]["Renderbuffers: colour"] == colour
    assert result["memory"]["Renderbuffers: depth and stencil"] == depth
    assert result["memory"]["Textures"] == 1024 * 1024 * 4 / 2**20
    ((node,),) = result["flat"]
    assert (node["name"], 0.05 < node["duration"] < 2000) == ("Submission", True)


def test_a_process_that_is_not_profiled_is_warned_once():
    done = run(in_python(SCRIPT + "HydraEngineStats().get_gpu_profiler_result()", "-W", "always"))
    result = json.loads(done.stdout)
    assert (result["flat"], result["nested"], result["reset"], "llvmpipe" in result["device"]) == ([], [], True, True)
    assert (list(result["memory"]), 5 < result["memory"]["Resident memory"] < 100) == (["Resident memory"], True)
    assert (done.stderr.count("Warning"), "frametap profile" in done.stderr) == (1, True)


def test_aliases_leave_a_real_omniverse_alone():
    Path("omni/usd").mkdir(parents=True)
    Path("carb").mkdir()
    Path("carb/settings.py").write_text("theirs = True")
    code = (
        "import frametap; frametap.install_omni_aliases(); import omni.usd, omni.hydra.engine.stats as s, carb.settings"
    )
    assert run(in_python(code + "; print(carb.settings.theirs, s.__name__)")).stdout == "True frametap.engine_stats\n"


def test_threads_and_forked_children_each_get_their_own_answers():
    code = """
import os, threading, frametap.engine_stats as e
def ask():
    for _ in range(100): assert e.get_mem_stats()[0]["size"] > 1 and e.EngineStats().get_gpu_profiler_result() == []
    os.write(1, b"+")
ask()
child = os.fork()
for thread in [threading.Thread(target=ask) for _ in range(3)]: thread.start()
ask()
child and os.wait()
"""
    assert profile(in_python(code)).stdout == "+" * 9


def test_open():
    import frametap as package

    profile(app("play repeat 3 draw 1"))
    capture = package.open(Path("run.ftap"))
    assert capture.report("opengl_api_sum") == report("opengl_api_sum")
    assert [row["Num Calls"] for row in capture.report("opengl_api_sum", match="Draw", timeunit="us")] == [3]
    assert capture.report("zone_sum") == []
    with pytest.raises(ValueError, match="Did you mean"):
        capture.report("opengl_api_sun")
    with pytest.raises(FileNotFoundError):
        package.open("none.ftap")
    Path("text.ftap").write_text("words")
    with pytest.raises(ValueError, match=r"text\.ftap"):
        package.open("text.ftap")


def test_top():
    with running(GL_APP) as process:
        shown = frametap("top", "-n", "2", "-d", "0.3", process.pid).stdout
        frames = [int(count) for count in re.findall(rf"render_scripted #1 +{child_of(process.pid)} +(\d+)", shown)]
        assert (frames[0] < frames[1], "\033" in shown, "Resident memory" in shown) == (True, False, True)
        assert float(re.search(r"([\d.]+) +glass", shown)[1]) == approx(0.5, abs=0.02)

        screen, terminal = pty.openpty()
        termios.tcsetwinsize(terminal, (10, 40))
        watcher = start([FRAMETAP, "top", "-d", "0.05", process.pid], stdout=terminal)
        drawn = b""
        while b"\033[J" not in drawn:
            drawn += os.read(screen, 10000)
        lines = drawn.decode().split("\033[H")[1].split("\033[K\r\n")[:-1]
        assert (len(lines), max(map(len, lines)), "more lines" in lines[-1]) == (9, 39, True)
    ended = finish(watcher)
    assert (ended.returncode, ended.stderr) == (0, "frametap: the recording has ended.\n")


def test_top_waits_for_a_recording_that_is_just_starting():
    process = start(["sh", "-c", 'sleep 0.2; exec "$@"', "sh", *profile_command(GL_APP)])
    shown = frametap("top", "-n", "1", process.pid)
    process.terminate()
    finish(process)
    assert (shown.returncode, f"frametap {process.pid}, recording" in shown.stdout) == (0, True), shown.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [("4194305", "no process 4194305"), ("cube", "not the id of a process"), ("1 2", "one pid")],
)
def test_top_refuses(arguments, message):
    refused = frametap("top", *arguments.split())
    assert (refused.returncode, message in refused.stderr) == (2, True)


def socket_of(process):
    environment = Path(f"/proc/{child_of(process.pid)}/environ").read_text()
    return "\0" + re.search(r"FRAMETAP_CHANNEL=\w+,([\w-]+)", environment)[1] + "-live"


def test_clients_that_misbehave_cost_the_recording_nothing():
    script = "window draw 10 swap finish wait-for go repeat 200000 draw 0 finish swap"
    with running(scripted(script)) as process:
        clients = [socket.socket(socket.AF_UNIX) for _ in range(104)]
        for client in clients:
            client.connect(socket_of(process))
        rude, deaf, endless, gone = clients[-4:]
        with rude.makefile("rwb", buffering=0) as line:
            for request in (
                b"\xff",
                b"[]",
                b'{"ask": 1}',
                b'{"ask": "what"}',
                b"[" * 4000,
                b'{"ask": "gpu", "pid": "x"}',
            ):
                line.write(request + b"\n")
                assert list(json.loads(line.readline())) == ["error"]
        for client, flood in (
            (deaf, b'{"ask": "memory"}\n' * 9000),
            (endless, b"x" * 100000),
            (gone, b'{"ask": "gpu"}\n'),
        ):
            client.send(flood, socket.MSG_DONTWAIT)
        gone.close()
        assert engine_stats.EngineStats(pid=process.pid).get_gpu_profiler_result() != []
        Path("go").touch()
        process.wait()
    assert (counts()["glDrawArrays"], summary()["Lost events"]) == (200001, 0)


def test_a_frametap_that_is_stopped_does_not_hang_its_clients(monkeypatch):
    monkeypatch.setattr("frametap._live.PATIENCE_SECONDS", 1)
    with running(GL_APP) as process:
        process.send_signal(signal.SIGSTOP)
        with pytest.raises(TimeoutError, match="may be stopped"):
            engine_stats.get_mem_stats(pid=process.pid)


@needs_root
@pytest.mark.parametrize(
    ("sudo", "answer"), [({}, "b''"), ({"SUDO_UID": "1234"}, "b''"), ({"SUDO_UID": "65534"}, "b'{\"now'")]
)
def test_only_the_same_user_or_the_caller_of_sudo_is_answered(sudo, answer):
    with running(GL_APP, env=sudo) as process:
        code = f"""
import os, socket
client = socket.socket(socket.AF_UNIX)
os.setuid(65534)
client.connect({socket_of(process)!r})
try: client.send(b'{{"ask": "time"}}\\n'); print(client.recv(5))
except ConnectionError: print(b'')
"""
        assert run(in_python(code)).stdout.strip() == answer


def test_with_no_output_memory_does_not_grow_with_the_run():
    def peak(frames):
        frame = "push a draw 0 pop push b draw 0 pop swap"
        command = [
            FRAMETAP,
            "profile",
            "-o",
            "none",
            "sh",
            "-c",
            '"$@"; grep RssAnon /proc/$PPID/status',
            "sh",
        ]
        return int(run([*command, *scripted(f"window repeat {frames} [ {frame} ]")]).stdout.split()[-2])

    assert peak(1_000_000) < peak(50_000) + 12_000  # A frametap that falls behind buffers up to 8 MB.
    assert os.listdir() == []


def test_top_in_another_network_namespace_says_so():
    with running(GL_APP) as process:
        wait_until(lambda: frametap("top", "-n", "1", process.pid).returncode == 0)
        said = run(["unshare", "-rn", FRAMETAP, "top", "-n", "1", process.pid]).stderr
    assert "another network namespace" in " ".join(said.split())
