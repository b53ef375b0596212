"""Zones, frame marks and counters, from C, C++ and Python, and the profiling of Python's functions."""

import shutil
import sysconfig
from pathlib import Path

import pytest
from pytest import approx

from harness import (
    APPS,
    ROOT,
    app,
    column,
    counts,
    in_python,
    profile,
    profile_transparently,
    report,
    run,
    summary,
    system_library,
    why_empty,
)

SOURCE = ROOT / "tests/apps/annotations/zones.cpp"
PYTHON_PROFILING = "--enable-python-profiling"


def zones(*flags):
    return {row["Name"]: row for row in report("zone_sum", *flags)}


def zone_counts():
    return counts(name="zone_sum")


@pytest.mark.parametrize(
    "compiler",
    ["gcc -x c -std=c99 -D_POSIX_C_SOURCE=199309L", "gcc -x c -O2 -no-pie -fno-pie", "g++ -std=c++11 -O2 -flto"],
)
def test_the_header_needs_nothing_linked(compiler):
    built = run(
        [*compiler.split(), "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-I", ROOT / "include", SOURCE, "-o", "app"]
    )
    assert built.stderr == ""
    assert profile_transparently(["./app"]) == ["465"]
    assert zone_counts() == {"physics": 30, "collide": 30, "part 0": 15, "part 1": 15, "one": 1, "other": 1}


def test_the_header_can_be_switched_off():
    run(["g++", "-DFRAMETAP_DISABLE", "-I", ROOT / "include", SOURCE, "-o", "app"])
    assert profile_transparently(["./app"]) == ["465"]
    assert "frametap.h" in why_empty("zone_sum")


def test_times_sources_counters_and_frames():
    overview = profile(app("annotations/zones")).stderr
    physics, collide = zones()["physics"], zones()["collide"]
    assert list(physics)[-3:] == ["Name", "Self Time (ns)", "Source"]
    assert (physics["Min (ns)"], collide["Min (ns)"]) == approx((3e6, 1e6), rel=0.05)
    assert physics["Self Time (ns)"] == physics["Total Time (ns)"] - collide["Total Time (ns)"]
    line = SOURCE.read_text().splitlines().index('  FRAMETAP_ZONE("physics");') + 1
    assert physics["Source"] == f"{SOURCE}:{line}"
    assert report("counter_sum", "--match", "bodies") == [
        {"Name": "bodies", "Count": 30, "Avg": 7.75, "Min": 0.5, "Max": 15, "Last": 15}
    ]
    assert [row["Value"] for row in report("counter_trace", "--frames", "3:4", "--match", "bodies")] == [1.5, 2]
    assert (summary()["Frames"], summary()["Bound"], "physics" in overview) == (30, "cpu", True)
    assert (report("frame_slow")[0]["Frame"], report("frame_slow")[0]["Cause"]) == (20, "collide")


def test_a_zone_ends_frames_and_opens_the_window():
    profile(app("annotations/zones"), "--frame-marker", "part 0")
    assert len(column("Frame")) == 15
    profile(app("annotations/zones"), "-c", "nvtx", "-p", "physics", "--capture-range-end", "stop")
    assert zone_counts() == {"physics": 1, "collide": 1}


ANNOTATED = """
import asyncio, threading, time
import frametap

@frametap.zone("named")
def named(x):
    "Its text."
    return x + 1

@frametap.zone
def fails():
    raise KeyError

@frametap.zone("generator")
def numbers():
    time.sleep((yield 1))
    return 5

@frametap.zone("coroutine")
async def later():
    await asyncio.sleep(0.02)
    return 7

shared = frametap.zone("shared")
def use(seconds):
    with shared:
        time.sleep(seconds)

threads = [threading.Thread(target=use, args=(s,)) for s in (0.03, 0.09)]
for thread in threads: thread.start()
for thread in threads: thread.join()
for frame in range(5):
    with frametap.zone('é, "quoted"'):
        named(frame)
    frametap.counter("load", frame)
    frametap.frame_mark()
frametap.counter("load", float("nan"))
generator = numbers()
for action in (fails, generator.__next__, lambda: generator.send(0.02)):
    try: action()
    except (KeyError, StopIteration) as error: print(repr(error))
print(named(1), named.__doc__, asyncio.run(later()))
"""


def test_zones_in_python():
    assert profile_transparently(in_python(ANNOTATED)) == ["KeyError()", "StopIteration(5)", "2 Its text. 7"]
    assert zone_counts() == {"named": 6, "fails": 1, "generator": 1, "coroutine": 1, "shared": 2, 'é, "quoted"': 5}
    rows = zones()
    assert min(rows[name]["Min (ns)"] for name in ("generator", "coroutine")) >= 19e6
    assert (rows["shared"]["Min (ns)"] >= 30e6, rows["shared"]["Max (ns)"] >= 90e6, rows["named"]["Source"]) == (
        True,
        True,
        "<string>:5",
    )
    assert (
        summary()["Frames"],
        report("counter_sum", "--match", "load")[0]["Last"],
        "Counter not a number" in summary(),
    ) == (5, 4, True)


def test_more_names_than_there_is_room_for():
    profile(in_python("import frametap\nfor n in range(100_500):\n  with frametap.zone(f'zone {n}'): pass"))
    assert (sum(zone_counts().values()), zone_counts()["(other names)"]) == (100_500, 500)
    assert "Too many annotation names" in summary()


FUNCTIONS = """
import _thread, os, sys, threading
def leaf(): pass
def branch(done):
    for _ in range(100): leaf()
    done.release()
done = threading.Semaphore(0)
threading.Thread(target=branch, args=(done,)).start()
_thread.start_new_thread(branch, (done,))
branch(done)
for _ in range(3): done.acquire()
seen = []
sys.setprofile(lambda frame, event, _: seen.append(event))
leaf()
sys.setprofile(None)
print(seen[:2], flush=True)
if os.fork() == 0:
    leaf()
    os._exit(0)
os.wait()
"""


def test_each_python_function_is_a_zone_in_every_thread():
    assert profile_transparently(in_python(FUNCTIONS), PYTHON_PROFILING) == ["['call', 'return']"]
    rows = zones("--match", "^(leaf|branch)$")
    assert [(rows[name]["Num Calls"], rows[name]["Source"]) for name in ("leaf", "branch")] == [
        (302, "<string>:3"),
        (3, "<string>:4"),
    ]
    profile(in_python(FUNCTIONS))
    assert PYTHON_PROFILING in why_empty("zone_sum")


def test_an_embedded_interpreter_that_is_started_twice():
    code = "def inner(): pass\nfor _ in range(7): inner()"
    profile([APPS / "annotations/embedded_python", sysconfig.get_config_var("INSTSONAME"), code], PYTHON_PROFILING)
    assert zone_counts()["inner"] == 14


def test_a_python_function_is_a_frame_marker_and_is_blamed():
    code = (
        "def plan(n): sum(range(9_000_000 if n == 25 else 9))\ndef step(n): plan(n), "
        "sum(range(90_000))\nfor n in range(1, 41): step(n)"
    )
    profile(in_python(code), PYTHON_PROFILING, "--frame-marker", "step")
    assert (summary()["Frames"], report("frame_slow")[0]["Frame"], report("frame_slow")[0]["Cause"]) == (40, 25, "plan")


def test_a_deep_recursion_has_the_stack_that_it_had():
    code = "import sys\nsys.setrecursionlimit(10**6)\ndef down(n): return n and 1 + down(n - 1)\n"
    code += "def after(): pass\nprint(down(300_000 if sys.version_info >= (3, 11) else 3000)), after()"
    assert profile_transparently(in_python(code), PYTHON_PROFILING) in (["300000"], ["3000"])
    assert (zone_counts()["after"], zone_counts()["down"] == 3001 or "Python recursion too deep" in summary()) == (
        1,
        True,
    )


def test_a_program_with_no_python_is_told_so():
    profile(["true"], PYTHON_PROFILING)
    assert "No Python" in summary()


@pytest.mark.parametrize("kib", [64, 128])
def test_a_thread_with_a_small_stack_has_enough(kib):
    code = f"import threading\nthreading.stack_size({kib} * 1024)\ndef down(n): return n and 1 + down(n - 1)\n"
    code += (
        "import sys\nthreading.Thread(target=lambda: print(down(190 if sys.version_info >= (3, 11) else 19))).start()"
    )
    assert profile_transparently(in_python(code), PYTHON_PROFILING) in (["190"], ["19"])


def test_a_second_python_in_one_process_is_left_alone():
    library = system_library(sysconfig.get_config_var("INSTSONAME"))
    shutil.copy(library, "second.so")
    host = """#include <dlfcn.h>
int main(int count, char** names) {
  void* pythons[2];
  for (int i = 0; i < 2; ++i) ((void (*)(int))dlsym(pythons[i] = dlopen(names[i + 1], RTLD_NOW), "Py_InitializeEx"))(0);
  for (int i = 0; i < 2; ++i) ((int (*)(char*))dlsym(pythons[i], "PyRun_SimpleString"))(names[3]);
}"""
    Path("host.c").write_text(host)
    run(["gcc", "host.c", "-o", "host"])
    command = ["./host", library, "./second.so", "def own(): print(1, flush=True)\nown()"]
    assert profile_transparently(command, PYTHON_PROFILING) == ["1", "1"]
    assert (zone_counts()["own"], "Second Python" in summary()) == (1, True)


DECORATED = """
import functools
from frametap import counter, zone

@zone("class")
class K:
    @zone("static")
    @staticmethod
    def static(x): return x
    @zone
    @classmethod
    def of_class(cls): return cls.__name__
    @zone("cached")
    @functools.lru_cache()
    def cached(self, x): return x + 1

k = K()
counter("none", None)
print(isinstance(k, K), k.static(1), k.of_class(), k.cached(2), k.cached(2), k.cached.cache_info().hits)
"""


def test_a_decorated_thing_stays_what_it_was():
    assert profile_transparently(in_python(DECORATED)) == ["True 1 K 3 3 1"]
    assert zone_counts() == {"static": 1, "K.of_class": 1, "cached": 2}


def test_tasks_that_share_a_zone_each_have_their_own_time():
    profile(
        in_python("""
import asyncio, frametap
shared = frametap.zone("shared")
async def task(delay):
    await asyncio.sleep(delay)
    with shared: await asyncio.sleep(0.1)
async def main(): await asyncio.gather(task(0), task(0.07))
asyncio.run(main())""")
    )
    assert zones()["shared"]["Min (ns)"] >= 99e6


def test_a_zone_that_outlives_its_parent_does_not_hide_that():
    profile(
        in_python("""
import time
from frametap import zone
@zone("generator")
def numbers(): yield
with zone("frame"):
    started = numbers()
    next(started)
    with zone("work"): time.sleep(0.05)
list(started)""")
    )
    frame, work = zones()["frame"], zones()["work"]
    assert frame["Self Time (ns)"] == frame["Total Time (ns)"] - work["Total Time (ns)"]


def test_processes_of_one_program_share_its_names():
    body = "".join(f'{{ FRAMETAP_ZONE("z{n}"); }}\n' for n in range(2000))
    Path("many.c").write_text(f"#include <frametap/frametap.h>\nint main(void) {{\n{body}}}\n")
    run(["gcc", "-I", ROOT / "include", "many.c", "-o", "many"])
    profile(["sh", "-c", "for n in $(seq 60); do ./many; done"])
    assert zone_counts() == {f"z{n}": 60 for n in range(2000)}


def test_an_exit_inside_a_zone_is_not_passed_over():
    profile(in_python("import ctypes, frametap\nwith frametap.zone('all'): ctypes.CDLL(None).exit(0)"))
    assert "Ranges left open" in summary()
