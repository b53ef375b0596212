"""Past each limit of docs/limits.md, a file is refused by name and cause, within 1 GB of address space."""

import gzip
import os
import resource
from pathlib import Path

import pytest

import ftap
from comparing import TOTALS
from harness import app, counts, frametap, profile, refused

MB = 1 << 20
pytestmark = pytest.mark.skipif("FRAMETAP_BUILD" in os.environ, reason="a sanitizer needs more address space")


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


def sparse(start):
    """It goes on with zeros, to twice the cap."""

    def write(path):
        path.write_bytes(start)
        os.truncate(path, 2 << 30)

    return write


def text(*parts):
    """Each part is a text and how often it comes."""
    return lambda path: path.write_text("".join(part * times for part, times in parts))


def gzipped(start, filling, megabytes):
    return lambda path: path.write_bytes(gzip.compress(start) + gzip.compress(filling * MB) * megabytes)


EVENT = '{"traceEvents": [{"ph": "X", "ts": 1, "dur": 1, "name": '
FILES = {
    "zeros.bin": (sparse(b""), "is not a frametap capture"),
    "zeros.log": (sparse(b""), "has no summary report"),
    "one-line.csv": (sparse(b"name," * 1000), "has no header"),
    "long-row.csv": (text((TOTALS + "\n", 1), ("x", 2 * MB)), "1 MB"),
    "endless-row.csv": (sparse(TOTALS.encode() + b"\n" + b"x" * (2 << 20)), "1 MB"),
    "deep.json": (text((EVENT, 1), ("[", MB)), "256 deep"),
    "long-name.json.gz": (gzipped(EVENT.encode() + b'"', b"x", 2000), "128 MB"),
    "blanks.json.gz": (gzipped(EVENT.encode(), b" ", 2000), "128 MB"),
    "kpis_deep.json": (text(('{"benchmark": {"workflow_name": "a", "x": ', 1), ("[", MB)), "64 deep"),
    "kpis_large.json": (text(('{"benchmark": {"workflow_name": "a", "x": [', 1), ("0.25,", 8 * MB)), "32 MB"),
    "kpis_dense.json": (text(('{"benchmark": {"workflow_name": "a", "x": [', 1), ("{},", 10 * MB)), "values"),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_past_a_limit_is_refused(name):
    write, cause = FILES[name]
    write(Path(name))
    message = refused("stats", name, preexec_fn=cap)
    assert (name in message, cause in message) == (True, True), message


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (text(("# a comment\n", 100_000)), "larger than 1 MB"),
        (sparse(b"a = 1\n"), "larger than 1 MB"),
        (text(("\na = ", 1), ("[", 100_000)), "line 2: it is nested more than 32 deep"),
        (text(("a = ", 1), ("{ b = ", 100_000)), "more than 32 deep"),
        (text(("[", 1), ("a.", 400_000), ("a]", 1)), "more than 32 deep"),
        (text(('"a".', 200_000), ("a = 1", 1)), "more than 32 deep"),
        (text(("[benchmarks.", 1), ("a", 101), ("]", 1)), "at most 100 bytes"),
    ],
)
def test_so_is_a_frametap_toml(write, cause):
    write(Path("frametap.toml"))
    assert cause in refused("bench", "--list", preexec_fn=cap)


def test_a_capture_with_more_frames_than_memory_says_so():
    threads = [{"id": 0, "process": 1, "pid": 1, "tid": 1, "name": "a", "program": "a"}]
    start = ftap.header() + ftap.catalog(threads=threads, streams=[{"id": 0, "name": "a", "first_frame": 1}])
    frames = ftap.block(ftap.PRESENTS, ftap.pack_rows(0, [(0, 10 * n, 1, None) for n in range(65536)]))
    Path("many.ftap").write_bytes(start + frames * 10_000)
    assert "many.ftap` ran out of memory" in refused("stats", "many.ftap", preexec_fn=cap)


def test_a_run_is_recorded_and_reported_within_the_cap():
    profile(app("play repeat 100 [ flushes 10000 swap 1 ]"), preexec_fn=cap)
    assert counts() == {"glFlush": 1_000_000, "eglSwapBuffers": 100}
    for command in (["report"], ["export", "-t", "perfetto"], ["export", "-t", "tracy"], ["compare", "run.ftap"]):
        assert frametap(*command, "run.ftap", preexec_fn=cap).returncode == 0
    assert "memory" in refused("query", "run.ftap", "select hex(zeroblob(450000000))", preexec_fn=cap)
    assert "too large" in refused("stats", "--match", "(\\pL{1000}){1}" * 100, "run.ftap", preexec_fn=cap)
