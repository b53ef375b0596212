"""Python's frames, with their lines, among the native ones."""

import re
import subprocess
from pathlib import Path

import pytest

from harness import ROOT, client_python, profile, query, report, run
from stalling import is_preempted, stalled_frames

SCRIPT = ROOT / "tests/apps/stalling_script.py"
PYTHONS = {"3.11": Path("/usr/bin/python3")}
PYTHONS.update({version: ROOT / f"build/pythons/{version}/bin/python" for version in ("3.10", "3.12", "3.13", "3.14")})


def line_of(comment):
    [number] = [n for n, line in enumerate(SCRIPT.read_text().splitlines(), 1) if line.endswith(f"# {comment}")]
    return f"stalling_script.py:{number}"


def check_stalls(command):
    """A stall is made again if the machine held the thread up, or so many ticks missed it that it has few samples."""
    rows, left = {}, set(range(5))
    for _ in range(5):
        if left:
            profile(command)
            sampled = dict(query("select frame / 10 - 1, count(*) from samples where frame % 10 = 0 group by 1"))
            rows.update((number, row) for number, row in enumerate(stalled_frames(5)) if number in left)
            few = {n for n in left if rows[n]["Cause"] == "application code" and sampled.get(n, 0) < 7}
            left = few | {n for n in left if is_preempted(rows[n])}
    guilty = ["physics", "save", "wait", "größe", "physics"]
    assert [(rows[n]["Function"], rows[n]["Location"]) for n in range(5)] == [(name, line_of(name)) for name in guilty]
    assert re.search(r";play;save;(.*;)?deflate", rows[1]["Stack"])
    assert re.search(r";play;order;größe", rows[3]["Stack"])
    assert re.search(r"\[cut\](;descend){30,};physics", rows[4]["Stack"])


@pytest.mark.usefixtures("sampler")
@pytest.mark.parametrize("version", PYTHONS)
def test_each_release_gives_its_functions_and_lines(version):
    if not PYTHONS[version].exists():
        pytest.skip("scripts/test has not installed this release of Python")
    check_stalls([PYTHONS[version], SCRIPT, "thread"])


def test_a_forked_child_has_its_frames():
    check_stalls(["/usr/bin/python3", SCRIPT, "fork"])


def test_an_interpreter_that_a_program_loads_has_its_frames_below_the_programs():
    library = subprocess.getoutput(
        """/usr/bin/python3 -c 'import sysconfig as s; print(s.get_config_var("INSTSONAME"))'"""
    )
    Path("host.c").write_text(f"""#include <dlfcn.h>
__attribute__((noinline)) int run_extension(void* python) {{
  ((void (*)(void))dlsym(python, "Py_Initialize"))();
  return ((int (*)(const char*))dlsym(python, "PyRun_SimpleString"))("import stalling_script") * 2;
}}
int main(void) {{ return run_extension(dlopen("{library}", RTLD_NOW | RTLD_GLOBAL)) * 2; }}""")
    assert run(["cc", "-O2", "host.c", "-o", "host", "-ldl"]).returncode == 0
    check_stalls(["./host"])
    [(stack,)] = query("select distinct stack from samples where call is not null and stack like '%;wait;%'")[:1]
    assert re.search(r";main;run_extension;<module>;.*;<module>;play;wait", stack)


def test_mujocos_step_shows_under_the_function_that_calls_it():
    Path("sim.py").write_text("""import mujoco
boxes = "".join(f'<body pos="0 0 {n / 4}"><freejoint/><geom type="box" size=".1 .1 .1"/></body>' for n in range(20))
world = f'<mujoco><worldbody><geom type="plane" size="5 5 1"/>{boxes}</worldbody></mujoco>'
model = mujoco.MjModel.from_xml_string(world)
def physics(data):
    mujoco.mj_step(model, data, 1500)
physics(mujoco.MjData(model))
""")
    profile([client_python(), "sim.py"])
    rows = report("cpu_tree")
    at = next(at for at, row in enumerate(rows) if row["Function"] == "physics")
    assert (rows[at]["Location"], rows[at + 1]["Function"]) == ("sim.py:6", "mj_step")
    assert rows[at + 1]["Total Time (ns)"] > 0.9 * rows[at]["Total Time (ns)"]
