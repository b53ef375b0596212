"""MPI, OpenMP, OpenACC and system calls, on the distribution's own runtimes."""

import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from pytest import approx

from harness import (
    ALONE,
    BUILD,
    CAPTURE,
    ROOT,
    app,
    by_name,
    counts,
    needs_root,
    profile,
    profile_command,
    profile_transparently,
    query,
    report,
    run,
    summary,
    why_empty,
)

SOURCES = ROOT / "tests/apps/libraries"
LAUNCHERS = {
    "openmpi": [
        "mpirun.openmpi",
        "--allow-run-as-root",
        "--oversubscribe",
        "--mca",
        "btl",
        "self,tcp",
        "--mca",
        "btl_tcp_if_include",
        "lo",
    ],
    "mpich": ["mpirun.mpich", "-hosts", "127.0.0.1"],
}
EACH_MPI = pytest.mark.parametrize("mpi", LAUNCHERS)


def build(compiler, source, *flags):
    result = run([compiler, "-O1", "-g", f"-I{ROOT}/include", SOURCES / source, "-o", "program", *flags])
    assert result.returncode == 0, result.stderr
    return "./program"


def profile_ranks(mpi, command, *flags):
    result = run([*ALONE, *profile_command([*LAUNCHERS[mpi], "-np", "2", *command], "-t", "+mpi", *flags)])
    assert result.returncode == 0, result.stderr
    return result.stdout


def calls_of_ranks():
    return Counter(query("select rank, name, peer, tag, root, bytes, sent_bytes, received_bytes from mpi_calls"))


@EACH_MPI
def test_each_call_has_its_peer_its_tag_and_its_bytes(mpi):
    said = profile_ranks(mpi, [build(f"mpicc.{mpi}", "ranks.c")], "--frame-marker", "MPI_Allreduce")
    assert said == "from 0 with tag 7\n"
    n = None
    both = [("MPI_Init", n, n, n, n, n, n), ("MPI_Finalize", n, n, n, n, n, n), ("MPI_Ssend", n, n, n, n, n, n)]
    assert calls_of_ranks() == {
        (0, "MPI_Send", 1, 42, n, 800, n, n): 5,
        (1, "MPI_Recv", 0, 42, n, 800, n, n): 5,
        (0, "MPI_Isend", 1, 7, n, 12, n, n): 1,
        (0, "MPI_Wait", n, n, n, n, n, n): 1,
        (1, "MPI_Recv", 0, 7, n, 12, n, n): 1,
        (0, "MPI_Sendrecv", 1, 1, n, 32, n, n): 1,
        (1, "MPI_Sendrecv", 0, 1, n, 32, n, n): 1,
        (0, "MPI_Bcast", n, n, 1, n, 0, 80): 1,
        (1, "MPI_Bcast", n, n, 1, n, 80, 0): 1,
        (0, "MPI_Gather", n, n, 0, n, 24, 24): 1,
        (1, "MPI_Gather", n, n, 0, n, 24, 0): 1,
        (0, "MPI_Scatter", n, n, 0, n, 20, 20): 1,
        (1, "MPI_Scatter", n, n, 0, n, 0, 20): 1,
        **{(rank, "MPI_Allreduce", n, n, n, n, 16, 16): 20 for rank in (0, 1)},
        **{(rank, *call): 1 for rank in (0, 1) for call in both},
    }
    assert by_name("mpi_event_sum")["MPI_Bcast"]["Source"] == "MPI_COLLECTIVES_EVENTS"
    assert len(report("mpi_event_trace")) == calls_of_ranks().total()
    ((waiting,),) = query("select pid from mpi_calls where rank = 0 limit 1")
    facts = summary("--process", waiting)
    assert (facts["Bound"], "MPI_Allreduce in main" in facts["Next"]) == ("io", True), facts


@EACH_MPI
@pytest.mark.parametrize("module", ["mpi", "mpi_f08"])
def test_fortrans_calls_are_counted_once(mpi, module):
    profile_ranks(mpi, [build(f"mpif90.{mpi}", "ranks.f90", "-cpp", f"-DMODULE={module}")])
    names = {name: row["Instances"] for name, row in by_name("mpi_event_sum").items()}
    assert names == {"MPI_Init": 2, "MPI_Send": 3, "MPI_Recv": 3, "MPI_Barrier": 2, "MPI_Finalize": 2}
    assert query("select distinct peer, tag, bytes from mpi_calls where name = 'MPI_Send'") == [(1, 42, 800)]


def test_netpipes_messages_are_those_that_open_mpis_own_monitor_counts():
    monitor = ["--mca", "pml_monitoring_enable", "2", "--mca", "pml_monitoring_enable_output", "3"]
    profile_ranks(
        "openmpi", [*monitor, "--mca", "pml_monitoring_filename", "seen", "NPopenmpi", "-u", "4096", "-n", "20"]
    )
    for rank in (0, 1):
        theirs = re.search(r"^E\t\d\t\d\t(\d+) bytes\t(\d+) msgs", Path(f"seen.{rank}.prof").read_text(), re.M)
        ours = query(f"select sum(bytes), count(*) from mpi_calls where name = 'MPI_Send' and rank = {rank}")
        assert ours == [(int(theirs[1]), int(theirs[2]))]


def test_netpipe_on_mpich_receives_what_it_sends():
    profile_ranks("mpich", ["NPmpich2", "-u", "4096", "-n", "20"])
    sent, received = (
        query(f"select sum(bytes), count(*) from mpi_calls where name = 'MPI_{name}'") for name in ("Send", "Recv")
    )
    assert sent == received
    assert sent[0][1] > 1000


def with_openmp(runtime):
    """LLVM's runtime also has the functions that GCC calls."""
    llvm = ["-c", "-fopenmp"] if runtime == "llvm" else ["-fopenmp"]
    program = build("gcc", "teams.c", *llvm)
    if runtime == "llvm":
        assert (
            run(["gcc", "-x", "none", shutil.move(program, "program.o"), "-l:libomp.so.5", "-o", program]).returncode
            == 0
        )
    return program


def openmp_counts():
    return {name: row["Count"] for name, row in by_name("openmp_sum").items()}


@pytest.mark.parametrize("runtime", ["gcc", "llvm"])
def test_openmps_events_are_counted(runtime):
    assert profile_transparently([with_openmp(runtime)], "-t", "+openmp") == ["110"]
    found = openmp_counts()
    assert found.pop("Barrier") >= 15
    assert found.pop("Task wait") >= 10
    assert found == {"Parallel region": 5, "Implicit task": 10, "Task": 30, "Critical wait": 10, "Lock wait": 10}
    # A task that runs during a wait is no part of it.
    assert by_name("openmp_sum")["Task"]["Min (ns)"] >= 2e6
    assert query(
        """select count(*) from spans task join spans wait using (tid)
        where task.name = 'Task' and wait.name in ('Task wait', 'Barrier')
        and task.start_ns > wait.start_ns and task.start_ns < wait.start_ns + wait.duration_ns"""
    ) == [(0,)]


@pytest.mark.parametrize("runtime", ["gcc", "llvm"])
def test_the_critical_path_goes_through_the_last_thread_of_a_team(runtime):
    profile([with_openmp(runtime), "frames"], "-t", "+openmp", env={"OMP_WAIT_POLICY": "passive"})
    times = {row["Function"]: row["Time (ms)"] for row in report("frame_budget") if row["Kind"] == "code"}
    assert (times["solve_large_part"], times["prepare"]) == (approx(9, rel=0.25), approx(3, rel=0.4))


def test_the_waits_of_a_loop_of_tasks_and_of_copyprivate_are_seen():
    assert profile_transparently([build("gcc", "rare_waits.c", "-fopenmp")], "-t", "+openmp") == ["6"]
    assert {"Task wait", "Barrier"} <= {name for name, row in by_name("openmp_sum").items() if row["Max (ns)"] > 10e6}


def test_large_counts_are_timed_and_the_summary_is_of_mpi():
    Path("large.c").write_text(
        "#include <mpi.h>\nint main() { int n = 1; MPI_Init(0, 0);"
        "MPI_Allreduce_c(MPI_IN_PLACE, &n, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); MPI_Finalize(); return n - 2; }"
    )
    assert run(["mpicc.mpich", "large.c"]).returncode == 0
    result = run([*ALONE, *profile_command([*LAUNCHERS["mpich"], "-np", "2", "./a.out"], "-t", "+mpi")])
    assert (result.returncode, "(mpi_event_sum)" in result.stderr) == (0, True), result.stderr
    assert by_name("mpi_event_sum")["MPI_Allreduce_c"]["Instances"] == 2


def test_graphicsmagick_gives_the_same_picture():
    command = ["sh", "-c", "gm convert -size 600x600 gradient: -blur 0x3 -resize 50% rgb:- | cksum"]
    profile_transparently(command, "-t", "+openmp", env={"OMP_NUM_THREADS": "2"})
    found = openmp_counts()
    assert found["Parallel region"] < found["Implicit task"] <= 2 * found["Parallel region"]


def test_another_openmp_tool_keeps_its_place():
    Path("tool.c").write_text('#include <stdio.h>\nvoid* ompt_start_tool(void) { puts("other tool"); return 0; }')
    assert run(["cc", "-shared", "-fPIC", "tool.c", "-o", "tool.so"]).returncode == 0
    env = {"OMP_TOOL_LIBRARIES": "./tool.so"}
    assert profile_transparently([with_openmp("llvm")], "-t", "+openmp", env=env) == ["other tool", "110"]
    assert "takes one tool" in " ".join(why_empty("openmp_sum").split())


def test_openaccs_constructs_are_counted():
    assert profile_transparently([build("gcc", "offloaded.c", "-fopenacc")], "-t", "+openacc") == ["3996"]
    found = counts(name="openacc_sum")
    assert (found["Compute Construct"], found["Enter Data"], found["Exit Data"]) == (4, 1, 1)


@needs_root
def test_system_calls_are_those_that_strace_counts():
    command = ["sh", "-c", "dd if=/dev/zero of=/dev/null bs=1 count=5000 status=none; sleep 0.05"]
    run(["strace", "-f", "-o", "seen", *command])
    theirs = Counter(re.findall(r"^\d+ +(\w+)\(", Path("seen").read_text(), re.M))
    profile(command, "-t", "+syscall")
    ours = counts(name="syscall_sum")
    assert (ours["write"], ours["clock_nanosleep"]) == (theirs["write"], 1)
    # Each program loads the recorder as well.
    assert 0 <= ours["read"] - theirs["read"] < 20
    assert set(ours) - set(theirs) <= {"getcwd"}
    assert by_name("syscall_sum")["clock_nanosleep"]["Total Time (ns)"] >= 50e6


@needs_root
def test_system_calls_do_not_count_twice_in_a_frame():
    profile(app("play repeat 30 [ sleep 5000 swap 1 ]"), "-t", "+syscall")
    assert (summary()["Bound"], counts(name="syscall_sum")["clock_nanosleep"]) == ("sleep", 30)
    assert "clock_nanosleep" not in {row["Function"] for row in report("frame_budget")}


@needs_root
def test_without_the_privilege_a_line_says_what_it_needs(open_folder, monkeypatch):
    for name in ("bin", "lib"):
        shutil.copytree(BUILD / name, open_folder / name)
    monkeypatch.chdir(open_folder)
    result = run(["bin/frametap", "profile", "-o", CAPTURE, "-t", "+syscall", "echo", "well"], user=65534, group=65534)
    assert (result.returncode, result.stdout) == (0, "well\n")
    assert "needs root, or else CAP_PERFMON" in " ".join(why_empty("syscall_sum").split())
