"""Where names and lines come from, and what is said where there are none."""

import re
import shutil
from pathlib import Path

import pytest

from harness import APPS, CAPTURE, ROOT, frametap, profile, query, refused, remarks, report, run
from stalling import SOURCE, line_of, stacks_in, stall


def must_run(*command):
    result = run(command)
    assert result.returncode == 0, result.stderr
    return result.stdout


def hottest(*flags):
    row = report("cpu_sum", "--frames", "10", *flags)[0]
    return row["Function"], row["Location"]


def strip(*options):
    Path("debug/deeper").mkdir(parents=True)
    must_run("objcopy", "--only-keep-debug", APPS / "stalls", "debug/deeper/any-name")
    must_run("objcopy", "--strip-all", *options, APPS / "stalls", "stripped")
    return Path("stripped").resolve()


def test_a_stripped_function_has_its_offset_and_can_be_named_later_on_any_machine():
    program = strip()
    stall("inlined", program=program)
    program.unlink()
    [start] = re.findall(r"^0*(\w+) T load_mesh", must_run("nm", "-C", APPS / "stalls"), flags=re.M)
    assert hottest() == (f"stripped+0x{start}", None)
    assert "get the symbols of stripped, and add --symbols" in " ".join(remarks("cpu_sum").split())
    assert hottest("--symbols", "debug") == ("weld_vertices", line_of("inlined"))
    assert frametap("report", "--symbols", "debug", CAPTURE).returncode == 0
    assert "weld_vertices" in Path("run.html").read_text()
    assert "is not a folder" in refused("stats", "--symbols", "debug/deeper/any-name", CAPTURE)


def test_the_symbols_of_another_build_give_no_names():
    stall("code", program=strip())
    Path("other").mkdir()
    shutil.copy(APPS / "signal_uses", "other/stripped")
    assert hottest("--symbols", "other")[0].startswith("stripped+0x")


@pytest.mark.parametrize("way", ["flag", "debug link", "debuginfod"])
def test_names_from_a_separate_file_go_into_the_capture(way):
    program = strip(*(["--add-gnu-debuglink=debug/deeper/any-name"] if way == "debug link" else []))
    [build_id] = re.findall(r"Build ID: (\w+)", must_run("readelf", "-n", program))
    Path(f"server/buildid/{build_id}").mkdir(parents=True)
    shutil.copy("debug/deeper/any-name", "." if way == "debug link" else f"server/buildid/{build_id}/debuginfo")
    servers = {"DEBUGINFOD_URLS": Path("server").resolve().as_uri()} if way == "debuginfod" else {}
    stall("code", program=program, flags=("--symbols", "debug") * (way == "flag"), **servers)
    shutil.rmtree("debug")
    assert hottest() == ("nav::Mesh::rebuild", line_of("code"))


def test_a_distributions_program_names_its_debug_package():
    profile(["timeout", "--preserve-status", "0.3", "sha256sum", "/dev/zero"], status=143)
    assert "sha256sum (the package coreutils-dbgsym)" in " ".join(remarks("cpu_sum").split())


@pytest.mark.parametrize("options", ["-gsplit-dwarf", "-gdwarf-4 -gz -static-libstdc++ -no-pie"])
def test_other_forms_of_debug_data_give_inlined_functions_and_lines(options):
    Path("app.cpp").write_text(
        '#include "burn.h"\nnamespace sim { static inline void step() {\nBURN(80);\n} }\n'
        "int main() { sim::step(); return 0; }\n"
    )
    must_run("g++", "-O2", "-g", *options.split(), "-I", SOURCE.parent, "app.cpp", "-o", "app")
    profile(["./app"])
    row = report("cpu_sum")[0]
    assert (row["Function"], row["Location"]) == ("sim::step", "app.cpp:3")
    assert [row["Location"] for row in report("cpu_sum", "--match", "^main$")] == ["app.cpp:5"]


@pytest.mark.parametrize("mangling", [(), ("-C", "symbol-mangling-version=v0")])
def test_a_stall_in_rust(mangling):
    Path("game.rs").write_text("""extern "C" { fn sched_yield(); fn clock() -> i64; }
mod nav {
    pub struct Mesh(pub Vec<u32>);
    impl Mesh {
        #[inline(never)] pub fn rebuild(&mut self, micros: i64) {
            let end = unsafe { crate::clock() } + micros;
            while unsafe { crate::clock() } < end { self.0.reverse(); self.0.swap(0, 999); self.0.sort_unstable(); }
        }
    }
}
fn main() {
    let mut mesh = nav::Mesh((0..20000).collect());
    for frame in 1..20 { mesh.rebuild(if frame == 10 { 60000 } else { 1000 }); unsafe { sched_yield() } }
}""")
    must_run("/usr/bin/rustc", "-O", "-g", *mangling, "game.rs")
    profile(["./game"], "--frame-marker", "sched_yield")
    assert re.search(r";game::main;game::nav::Mesh::rebuild", next(iter(stacks_in(10))))
    row = next(row for row in report("frame_slow") if row["Frame"] == 10)
    assert row["Cause"] == "preempted" or (row["Function"], row["Location"]) == (
        "game::nav::Mesh::rebuild",
        "game.rs:7",
    )


def test_generated_code_is_cut_and_takes_its_name_from_a_perf_map():
    stall("jit")
    assert next(iter(stacks_in(10))) == "[cut];[jit]"
    stall("jit", WRITE_PERF_MAP="1")
    Path(f"/tmp/perf-{query('select pid from threads')[0][0]}.map").unlink()
    assert next(iter(stacks_in(10))) == "[cut];script: count down"


@pytest.mark.usefixtures("sampler")
@pytest.mark.parametrize("overwrites", [False, True])
def test_a_library_never_gets_the_names_of_another_at_its_address(overwrites):
    stall(*["plugin"] * 6, ms=25, **({"PLUGIN_COPY": "./plugin.so"} if overwrites else {}))
    for turn in range(6):
        own, other = ("work_of_first", "work_of_second")[:: 1 if turn % 2 == 0 else -1]
        stacks = stacks_in(10 * turn + 10)
        assert not any(other in stack for stack in stacks)
        # A file that has been written over can no longer be named.
        assert any(own in stack for stack in stacks) or (overwrites and turn < 5)


@pytest.mark.parametrize("section", [".eh_frame", ".debug_info", ".debug_line", ".symtab"])
def test_a_damaged_table_gives_a_cut_stack_or_fewer_names(section):
    place = re.search(rf" \{section} +\w+ +\w+ (\w+) (\w+)", must_run("readelf", "-SW", APPS / "stalls"))
    content = bytearray((APPS / "stalls").read_bytes())
    begin, size = int(place[1], 16), int(place[2], 16)
    content[begin : begin + size] = (
        (ROOT / "tests/golden/format-1.ftap").read_bytes()[-997:].ljust(size, b"\xa5")[:size]
    )
    Path("damaged").write_bytes(content)
    Path("damaged").chmod(0o755)
    stall("code", program="./damaged")
    stack = next(iter(stacks_in(10)))
    assert re.fullmatch(
        r"\[cut\];nav::Mesh::rebuild" if section == ".eh_frame" else r".*;main;update;nav::Mesh::rebuild", stack
    )
