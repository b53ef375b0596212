"""OpenCL, on PoCL."""

import json
import re
from pathlib import Path

import pytest
from pytest import approx

from harness import (
    ROOT,
    by_name,
    column,
    counts,
    frametap,
    profile,
    profile_transparently,
    query,
    report,
    run,
    summary,
    why_empty,
)


@pytest.fixture(autouse=True)
def _pocl(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("OCL_ICD_VENDORS", "pocl.icd")
    monkeypatch.setenv("POCL_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "pocl"))
    monkeypatch.setenv("PYOPENCL_NO_CACHE", "1")


def script(*words):
    return ["/usr/bin/python3", ROOT / "tests/apps/opencl_script.py", *words]


def test_the_app_cannot_tell_that_its_queues_are_profiled():
    assert profile_transparently(script("asks"))[2] == "-7"
    assert counts(name="opencl_gpu_sum") == {"light": 2, "clEnqueueReadBuffer": 2}


def test_clinfo_prints_the_same():
    assert any(
        "Portable Computing Language" in line
        for line in profile_transparently(["sh", "-c", "clinfo | grep -vi 'memory\\|size\\|clock'"])
    )
    assert counts(name="opencl_api_sum")["clGetDeviceInfo"] > 50


def test_kernels_take_as_long_as_the_drivers_own_events_say():
    theirs = [int(word) for word in profile(script("times")).stdout.split()]
    rows = query("select busy_ns, start_ns - issued_ns, end_ns from gpu_work where name = 'heavy' order by start_ns")
    assert [row[0] for row in rows] == theirs
    ((finished,),) = query("select min(start_ns + duration_ns) from spans where name = 'clFinish'")
    assert all(delay >= 0 and end <= finished for _, delay, end in rows)


def test_clpeaks_calls_are_counted_as_a_preloaded_counter_counts_them():
    Path("count.c").write_text(
        """
        #define _GNU_SOURCE
        #include <dlfcn.h>
        #include <stdio.h>
        static int count;
        typedef long L;
        int clEnqueueNDRangeKernel(L a, L b, L c, L d, L e, L f, L g, L h, L i) {
          return ++count, ((int (*)())dlsym(RTLD_NEXT, "clEnqueueNDRangeKernel"))(a, b, c, d, e, f, g, h, i);
        }
        __attribute__((destructor)) static void tell(void) { if (count) printf("launches: %d\\n", count); }
        """
    )
    assert run(["cc", "-shared", "-fPIC", "count.c", "-o", "count.so"]).returncode == 0
    said = profile(["clpeak", "--kernel-latency"], "-e", f"LD_PRELOAD={Path.cwd()}/count.so").stdout
    launches = int(re.search(r"launches: (\d+)", said)[1])
    assert counts(name="opencl_api_sum")["clEnqueueNDRangeKernel"] == launches > 100
    assert sum(counts(name="opencl_gpu_sum").values()) == launches


@pytest.mark.parametrize("marks", ["marked", "unmarked"])
def test_kernels_count_in_the_verdict_and_the_causes(marks):
    profile(script("steps", marks))
    facts = summary()
    assert facts["Bound"] == "gpu", facts["Why"]
    kernels = by_name("opencl_gpu_sum")
    assert facts["GPU time (ms)"] == approx(
        (kernels["heavy"]["Med (ns)"] + kernels["light"]["Med (ns)"]) / 1e6, rel=0.2
    )
    assert "heavy" in facts["Next"]
    worst = next(row for row in report("frame_slow") if row["Frame"] == 30)
    assert worst["Cause"] == "heavy"
    assert len(column("Frame")) == 60


def test_what_a_kill_loses_is_reported():
    profile(script("killed"), status=137)
    assert query("select code, count from diagnostics where code like 'compute%'") == [("compute_work_lost", 3)]
    assert counts(name="opencl_gpu_sum") == {"light": 1}


def test_it_can_be_left_out():
    profile(script("times"), "-t", "osrt")
    assert "-t +opencl" in why_empty("opencl_gpu_sum")


def test_a_run_that_did_not_trace_it_is_not_compared_on_its_calls():
    profile(script("steps", "marked"), "-t", "osrt", "-o", "without")
    profile(script("steps", "marked"), "-o", "with")
    compared = json.loads(frametap("compare", "-f", "json", "without.ftap", "with.ftap").stdout)
    assert any("does not hold" in warning and "OpenCL calls" in warning for warning in compared["warnings"])
    assert [zone["name"] for zone in compared["added"] if zone["source"] == "opencl" and zone["kind"] != "gpu"] == []
    same = json.loads(frametap("compare", "-f", "json", "with.ftap", "with.ftap").stdout)
    assert {zone["name"]: zone["kind"] for zone in same["zones"]}["clEnqueueNDRangeKernel"] == "opencl"


def test_a_command_buffer_is_reported_as_not_timed():
    code = """
import ctypes, pyopencl
find = ctypes.CDLL("libOpenCL.so.1").clGetExtensionFunctionAddressForPlatform
find.restype = ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * 6)
print(find(ctypes.c_void_p(pyopencl.get_platforms()[0].int_ptr), b"clEnqueueCommandBufferKHR")(*[None] * 6))"""
    # CL_INVALID_COMMAND_BUFFER_KHR
    assert profile(["/usr/bin/python3", "-c", code]).stdout == "-1138\n"
    assert "clEnqueueCommandBufferKHR" in summary()["OpenCL command buffers"]


def test_frametap_check_has_opencl():
    no_others = {"VK_ICD_FILENAMES": "/nowhere.json", "__EGL_VENDOR_LIBRARY_FILENAMES": "/nowhere.json"}
    said = frametap("check", "-f", "json", "--timeout", "80", "--only", "calls,GPU time,memory", env=no_others)
    rows = {row["Check"]: row["Result"] for row in json.loads(said.stdout) if row["Device"].endswith("(OpenCL)")}
    assert re.match("ok|skipped: .*busy", rows.pop("GPU time"))
    assert rows == {"Driver": "ok", "Calls": "ok"}
