"""CUDA on the scripted driver and CUPTI. Only the last two tests can meet a real driver, under scripts/test-gpu."""

import importlib.util
import json
import re
import shutil
from pathlib import Path

import pytest
from pytest import approx

from harness import (
    APPS,
    BUILD,
    CAPTURE,
    ON_GPU,
    ROOT,
    app,
    client_python,
    column,
    counts,
    frametap,
    in_python,
    instances,
    needs_root,
    profile,
    profile_transparently,
    query,
    report,
    report_names,
    run,
    summary,
    system_library,
    why_empty,
)

DRIVER = APPS / "libraries/cuda"
CUPTI = APPS / "libraries/cupti"
CONVOLUTION = "void net::conv<3>(float*)"
EVERYTHING = (
    "push step upload 500000 launch 300 pop kernel plain launch 100 fill 20000 peer 30000 graph 4 download 250000 "
    "use-managed 65536 touch-managed 65536 touch-managed 131072 fail sync"
)


@pytest.fixture(autouse=True)
def _scripted_driver(monkeypatch):
    if ON_GPU:
        return
    if not DRIVER.exists():
        pytest.skip("scripts/test has not installed CUDA's headers")
    monkeypatch.setenv("LD_LIBRARY_PATH", f"{DRIVER}:{CUPTI}")
    monkeypatch.delenv("CUDA_INJECTION64_PATH", raising=False)


def record(script, *flags, status=0, **env):
    assert profile(app(f"libraries/cuda_app {script}"), "-t", "+cuda", *flags, status=status, env=env).stdout == ""


def diagnostics():
    return dict(query("select code, count from diagnostics"))


def work():
    return [(row["Name"], row["Duration (ns)"]) for row in report("cuda_gpu_trace")]


def in_wheel(pattern):
    client_python()
    return next(ROOT.glob(f"build/{pattern}".replace("...", "lib/*/site-packages/nvidia")))


WHEELS = {
    "11.8": ("cuda-11/.../cuda_cupti", "Kernel8 Memcpy5 Memset4 UnifiedMemoryCounter2"),
    "12.9": ("clients/.../cuda_cupti", "Kernel9 Memcpy6 Memset4 UnifiedMemoryCounter3"),
    "13.0": ("clients/.../cu13", "Kernel10 Memcpy6 Memset4 UnifiedMemoryCounter3"),
}
# The later headers still have the structures of JetPack 5.
OLDEST = ("clients/.../cuda_cupti", "Kernel6 Memcpy4 Memset3 UnifiedMemoryCounter2")


@pytest.mark.parametrize(("wheel", "structures"), [OLDEST, *WHEELS.values()])
def test_the_recorders_offsets_are_those_of_nvidias_headers(wheel, structures):
    folders = [ROOT / "src", in_wheel(wheel) / "include", in_wheel("clients/.../cuda_runtime/include")]
    names = [f"-D{a}=CUpti_Activity{b}" for a, b in zip(["KERNEL", "COPY", "FILL", "COUNTER"], structures.split())]
    source = ROOT / "tests/apps/libraries/cupti_layout.cpp"
    result = run(["c++", "-std=c++20", "-fsyntax-only", *(f"-I{each}" for each in folders), *names, source])
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("release", ["11.4", *WHEELS])
def test_each_releases_records_as_its_real_parser_steps_through_them(release):
    real = (
        {"CUPTI_PARSER": str(next(in_wheel(WHEELS[release][0]).glob("lib/libcupti.so*")))} if release in WHEELS else {}
    )
    record(EVERYTHING, CUPTI_RELEASE=release, **real)
    assert work() == [
        ("[CUDA memcpy Host-to-Device]", 500_000),
        (CONVOLUTION, 300_000),
        ("plain", 100_000),
        ("[CUDA memset]", 20_000),
        ("[CUDA memcpy Peer-to-Peer]", 30_000),
        *[("node", 1000)] * 4,
        ("[CUDA memcpy Device-to-Host]", 250_000),
        ("[CUDA memcpy Unified Host-to-Device]", 200_000),
        *[("[CUDA memcpy Unified Device-to-Host]", 2000)] * 2,
    ]
    once = ["cudaMemcpyAsync", "cudaMemset", "cudaMemcpyPeer", "cudaGraphLaunch", "cudaMemcpy", "cudaDeviceSynchronize"]
    # As in nsys's reports, a version of five digits stays.
    calls = {name.removesuffix("_v10000"): count for name, count in counts(name="cuda_api_sum").items()}
    assert calls == {"cudaLaunchKernel": 3, "cuInit": 1, **dict.fromkeys(once, 1)}
    assert set(diagnostics()) <= {"isolated_library"}


def test_every_report_on_cuda_has_rows_from_our_own_capture():
    record(EVERYTHING)
    for name in report_names():
        if re.match("cuda_|um_|nvtx_(kern|gpu)", name):
            assert report(name), name
    copy, kernel = report("cuda_gpu_trace")[:2]
    assert [copy[key] for key in ("Bytes (MB)", "SrcMemKd", "DstMemKd", "Device")] == [
        0.5,
        "Pinned",
        "Device",
        "Scripted RTX (0)",
    ]
    assert [kernel[key] for key in ("GrdX", "GrdY", "GrdZ", "BlkX", "Reg/Trd", "Ctx", "Strm")] == [
        4,
        3,
        2,
        256,
        32,
        1,
        7,
    ]
    assert set(instances("cuda_gpu_kern_sum:base")) == {"conv", "plain", "node"}
    assert "_ZN3net4convILi3EEEvPf" in instances("cuda_gpu_kern_sum:mangled")
    assert [(row["NVTX Range"], row["Kernel Name"]) for row in report("nvtx_kern_sum") if row["NVTX Range"]] == [
        (":step", CONVOLUTION)
    ]
    assert report("nvtx_gpu_proj_sum")[0]["Total GPU Ops"] == 2
    assert [row["Result"] for row in report("cuda_api_trace") if row["Name"] == "cudaLaunchKernel"] == [0, 0, 9]
    assert list(report("um_total_sum")[0].values()) == [2, approx(0.008, abs=0.001), 2, 3, "0x10000", "0x20000"]
    ((count, place),) = (row.values() for row in report("um_cpu_page_faults_sum"))
    program, offset = place.split("+")
    assert count == 2
    assert "touch_managed" in run(["addr2line", "-fe", APPS / "libraries" / program, offset]).stdout


@pytest.mark.parametrize("two_numbers", ["0", "1"])
def test_work_of_many_threads_and_buffers_is_linked_to_its_own_launch(two_numbers):
    record("start thread repeat 6000 launch 2 thread repeat 3000 graph 2 join sync", CUDA_TWO_NUMBERS=two_numbers)
    links = """select name, launch, count(*), count(distinct launch_start_ns), min(start_ns > launch_start_ns)
        from gpu_operations group by 1, 2"""
    assert query(links) == [
        ("node", "cudaGraphLaunch", 6000, 3000, 1),
        (CONVOLUTION, "cudaLaunchKernel", 6000, 6000, 1),
    ]
    assert diagnostics() == {}


@pytest.mark.parametrize("sleeps", ["0", "1"])
def test_kernels_count_in_gpu_time_the_verdict_and_the_causes(sleeps, state_source):
    record(
        "repeat 50 [ work 1000 kernel detect launch 6000 at 30 [ kernel relocalize launch 60000 ] sync frame ]",
        CUDA_SLEEPS=sleeps,
    )
    facts = summary()
    assert (facts["Bound"], facts["GPU time (ms)"]) == ("gpu", approx(6, abs=0.01)), facts["Why"]
    assert facts["CPU time (ms)"] < 2
    assert facts["Next"].startswith("On the GPU, speed up the kernel detect")
    assert (report("frame_budget")[0]["Kind"], report("frame_slow")[0]["Frame"]) == ("gpu", 30)
    assert report("frame_slow")[0]["Cause"] == "relocalize"


def test_a_loop_of_inferences_is_found_without_marks():
    record("repeat 60 [ work 4000 upload 100000 launch 500 launch 200 download 100000 ]")
    facts = summary()
    assert "cudaMemcpy" in facts["Step"]
    assert (facts["Bound"], facts["GPU time (ms)"]) == ("cpu", approx(0.9, abs=0.01))


def test_a_call_can_end_the_frames():
    record("repeat 12 [ launch 500 sync ]", "--frame-marker", "cudaDeviceSynchronize")
    assert column("GPU Time (ms)") == [0.5] * 12


def test_without_the_flag_nothing_is_loaded_and_the_summary_says_what_to_add():
    profile_transparently(app("libraries/cuda_app repeat 5 [ launch 100 sync frame ] subscribe"))
    assert "has loaded CUDA, whose GPU work is not measured unless you add `-t +cuda`" in summary()["Why"]
    assert "-t +cuda" in why_empty("cuda_gpu_kern_sum")


@pytest.mark.parametrize(
    ("env", "first", "code", "remedy"),
    [
        ({"FRAMETAP_CUPTI": "/nowhere.so"}, "", "cupti_not_found", "Install CUPTI"),
        ({"CUPTI_ERROR": "15"}, "", "cupti_failed", "no newer than the driver"),
        ({"CUPTI_ERROR": "999"}, "", "cupti_failed", "error 999"),
        ({"CUPTI_ERROR": "35"}, "", "cupti_needs_root", "sudo"),
        ({"CUPTI_ENABLE_ERROR": "35"}, "", "cupti_needs_root", "sudo"),
        ({"CUDA_INJECTION64_PATH": "/other/tool.so"}, "", "cupti_in_use", "/other/tool.so"),
        ({}, "subscribe", "cupti_in_use", "error 39"),
    ],
)
def test_without_cupti_the_drivers_calls_are_still_timed(env, first, code, remedy):
    command = app(f"libraries/cuda_app {first} repeat 4 [ launch 3000 sync frame ]")
    profile_transparently(command, "-t", "+cuda", env={"FRAMETAP_CUPTI": str(CUPTI / "libcupti.so.12"), **env})
    assert counts(name="cuda_api_sum") == {"cuInit": 1, "cuLaunchKernel": 4, "cuCtxSynchronize": 4}
    assert list(diagnostics()) == [code]
    assert remedy in " ".join(why_empty("cuda_gpu_kern_sum").split())
    assert column("GPU Time (ms)") == [None] * 4
    assert "not measured" in summary()["Why"]


def test_without_a_driver_the_app_runs_as_before(monkeypatch):
    monkeypatch.delenv("LD_LIBRARY_PATH")
    profile_transparently(app("libraries/cuda_events"), "-t", "+cuda")
    assert "the app had none" in why_empty("cuda_api_sum")


@needs_root
@pytest.mark.parametrize(("release", "has_kernels"), [("11.4", False), ("12.9", False), ("13.0", True)])
def test_on_a_jetson_cupti_is_not_called_without_root(release, has_kernels, open_folder, monkeypatch):
    for name in ("bin", "lib", "tests/apps/libraries"):
        shutil.copytree(BUILD / name, open_folder / name, symlinks=True, ignore=shutil.ignore_patterns("CMakeFiles"))
    monkeypatch.chdir(open_folder)
    Path("sys/devices/soc0").mkdir(parents=True)
    Path("sys/devices/soc0/family").write_text("Tegra\n")
    own = open_folder / "tests/apps/libraries"
    env = {"FRAMETAP_SYSFS": "sys", "LD_LIBRARY_PATH": f"{own}/cuda:{own}/cupti", "CUPTI_RELEASE": release}
    command = ["bin/frametap", "profile", "-o", CAPTURE, "-t", "+cuda", own / "cuda_app", "launch", "10", "sync"]
    assert run(command, env=env, user=65534, group=65534).returncode == 0
    assert ("cupti_needs_root" not in diagnostics(), bool(work())) == (has_kernels, has_kernels)


def test_the_cupti_of_the_apps_own_wheels_is_found(monkeypatch):
    for name, source in (
        ("cuda_runtime/lib/libcudart.so.12", APPS / "tucked/libtucked_away.so"),
        ("cuda_cupti/lib/libcupti.so.12", CUPTI / "libcupti.so.12"),
    ):
        Path(name).parent.mkdir(parents=True)
        shutil.copy(source, name)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(DRIVER))
    record("launch 10 sync", LD_PRELOAD=f"{Path.cwd()}/cuda_runtime/lib/libcudart.so.12", CUDA_INJECTION64_PATH="none")
    assert work() == [(CONVOLUTION, 10_000)]


def test_what_a_kill_loses_is_reported():
    record("repeat 5 [ launch 100 sync frame ] sleep 500000 repeat 3 [ launch 9000000 frame ] kill", status=137)
    assert column("GPU Time (ms)") == [0.1] * 5 + [None] * 3
    assert diagnostics()["compute_work_lost"] == 3


@pytest.mark.parametrize("ending", ["", "_exit"])
def test_an_exit_loses_nothing_and_does_not_wait_for_the_gpu(ending):
    record(f"capture launch 5 capture launch 100 sync launch 500000000 {ending}")
    assert work() == [(CONVOLUTION, 100_000)]
    assert diagnostics() == {"compute_work_not_timed": 1}


def test_the_end_of_the_window_loses_nothing():
    record("repeat 100000 [ launch 2000 sync frame ]", "--num-frames", "40")
    assert column("GPU Time (ms)") == [2] * 40
    assert diagnostics() == {}


def test_records_that_are_dropped_or_have_no_time_are_reported():
    record("repeat 20 [ launch 100 sync frame ]", CUPTI_DROP="10", CUPTI_ZERO="7", CUPTI_NO_UM="1")
    assert diagnostics() == {"cupti_dropped_records": 2, "compute_work_not_timed": 2}
    assert column("GPU Time (ms)") == [None if frame % 7 == 0 or frame % 10 == 0 else 0.1 for frame in range(1, 21)]


@pytest.mark.parametrize("step", ["+1h", "-1h"])
def test_a_step_of_the_wall_clock_does_not_move_the_kernels(step):
    Path("clock").write_text("+0")
    faked = {"LD_PRELOAD": str(system_library("faketime/libfaketimeMT.so.1")), "FAKETIME_TIMESTAMP_FILE": "clock"}
    faked |= {"FAKETIME_NO_CACHE": "1", "FAKETIME_DONT_FAKE_MONOTONIC": "1"}
    record(f"repeat 9 [ launch 1000 sync at 5 set-clock {step} ]", CUPTI_RELEASE="11.4", **faked)
    delays = query("select start_ns - launch_start_ns < launch_duration_ns + 2000000 from gpu_operations")
    assert delays == [(1,)] * 9


def test_a_launcher_that_overwrites_the_preload_keeps_the_drivers_wrappers():
    command = ["env", "LD_PRELOAD=", *app("libraries/cuda_app launch 10 sync")]
    profile(command, "-t", "+cuda,mpi")
    assert work() == [(CONVOLUTION, 10_000)]


@pytest.mark.parametrize(
    ("lie", "result"),
    [({}, "ok"), ({"CUDA_SHORT": "1"}, "wrong"), ({"CUPTI_ERROR": "35"}, "skipped: CUPTI needs root")],
)
def test_frametap_check_has_cuda(lie, result):
    no_others = {"VK_ICD_FILENAMES": "/nowhere.json", "__EGL_VENDOR_LIBRARY_FILENAMES": "/nowhere.json"}
    for _ in range(5):
        said = frametap("check", "-f", "json", "--timeout", "80", "--only", "calls,GPU time", env={**no_others, **lie})
        rows = {row["Check"]: row["Result"] for row in json.loads(said.stdout) if row["Device"].endswith("(CUDA)")}
        if "busy" not in rows["GPU time"]:
            break
    assert rows == {"Driver": "ok", "Calls": "ok", "GPU time": result}


def test_kernels_take_as_long_as_cudas_own_events_say():
    if run(app("libraries/cuda_events")).returncode != 0 and ON_GPU:
        pytest.skip("this machine has no CUDA")
    by_events = profile(app("libraries/cuda_events"), "-t", "+cuda").stdout.split()
    assert [name for name, _ in work()] == ["wait_for"] * 21 + ["[CUDA memcpy Device-to-Host]"], diagnostics()
    assert [time / 1e6 for _, time in work()[1:21]] == approx([float(time) for time in by_events], abs=0.05)
    ((late,),) = query(
        "select start_ns + duration_ns - launch_start_ns - launch_duration_ns from gpu_operations where bytes"
    )
    assert -5e6 < late < 1e5


MULTIPLYING = """
import json, sys, torch
matrix = torch.ones(4096, 4096, device="cuda")
def multiply():
    for _ in range(20):
        torch.relu(matrix @ matrix)
    torch.cuda.synchronize()
multiply()
if sys.argv[1:]:
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profiler:
        multiply()
    kernels = [each for each in profiler.events() if each.device_type == torch.autograd.DeviceType.CUDA]
    print(json.dumps([each.time_range.elapsed_us() for each in kernels]))
else:
    with torch.cuda.nvtx.range("measured"):
        multiply()
"""

if ON_GPU:

    def test_kernels_agree_with_pytorchs_profiler():
        if importlib.util.find_spec("torch") is None:
            pytest.skip("PyTorch is not installed")
        theirs = json.loads(run([*in_python(MULTIPLYING), "profile"]).stdout)
        profile(in_python(MULTIPLYING), "-t", "+cuda")
        ours = [row for row in report("nvtx_gpu_proj_sum") if row["Range"] == ":measured"]
        assert ours[0]["Total GPU Ops"] == len(theirs)
        assert ours[0]["Total Proj Time (ns)"] / 1000 == approx(sum(theirs), rel=0.1)
