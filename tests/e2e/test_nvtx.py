"""NVTX, through NVIDIA's C headers and its Python package."""

import pytest

from harness import APPS, app, client_python, column, frametap, instances, profile, report, summary, why_empty


def nvtx(script):
    if not (APPS / "annotations/nvtx_ranges").exists():
        pytest.skip("scripts/test has not installed NVTX's headers")
    return app(f"annotations/nvtx_ranges {script}")


def ranges():
    return {(row["Style"], row["Range"]): row["Instances"] for row in report("nvtx_sum")}


def test_each_kind_of_range_and_of_text():
    each = "push plain push-wide 'wíde ✓ 𝄞' push-registered kept pop pop pop start open sleep 2000 end-elsewhere"
    profile(nvtx(f"repeat 3 [ {each} ] domain lib repeat 2 [ {each} ] mark here"))
    pushed = {
        f"{domain}:{text}": count for domain, count in (("", 3), ("lib", 2)) for text in ("plain", "wíde ✓ 𝄞", "kept")
    }
    assert instances("nvtx_pushpop_sum") == pushed
    assert instances("nvtx_startend_sum") == {":open": 3, "lib:open": 2}
    assert ranges() == {
        ("StartEnd", ":open"): 3,
        ("StartEnd", "lib:open"): 2,
        **{("PushPop", name): count for name, count in pushed.items()},
    }
    assert min(row["Min (ns)"] for row in report("nvtx_startend_sum")) >= 2e6
    assert (
        ", ".join(report("nvtx_sum")[0])
        == "Time (%), Total Time (ns), Instances, Avg (ns), Med (ns), Min (ns), Max (ns), StdDev (ns), Style, Range"
    )
    assert [row["Name"] for row in report("nvtx_mark_trace")] == [":here"]


def test_the_trace_has_each_ranges_place():
    profile(nvtx("push a push b sleep 1000 pop push c push d pop pop pop push e pop"))
    rows = report("nvtx_pushpop_trace")
    assert [
        [row[key] for key in ("Lvl", "NumChild", "RangeId", "ParentId", "RangeStack", "NameTree")] for row in rows
    ] == [
        [0, 2, 1, None, ":1", ":a"],
        [1, 0, 2, 1, ":1:2", "--:b"],
        [1, 1, 3, 1, ":1:3", "--:c"],
        [2, 0, 4, 3, ":1:3:4", "----:d"],
        [0, 0, 5, None, ":5", ":e"],
    ]
    assert rows[0]["DurChild (ns)"] == rows[1]["Duration (ns)"] + rows[2]["Duration (ns)"] > 1e6


def test_each_domain_nests_by_itself_and_a_stray_pop_is_counted():
    script = "push a domain lib push b push c domain '' sleep 1000 pop pop domain lib pop sleep 5000 pop levels"
    assert profile(nvtx(script)).stdout == "0 0 1 0 -1 1 0 \n"
    assert report("nvtx_sum")[0]["Range"] == "lib:b"
    assert "(1 in all)" in summary()["Unmatched pops"]


def test_too_many_open_ranges_are_counted():
    profile(nvtx("repeat 1030 push deep repeat 1030 pop push after pop"))
    assert (instances("nvtx_pushpop_sum"), "(6 in all)" in summary()["Too many open ranges"]) == (
        {":deep": 1024, ":after": 1},
        True,
    )


def test_a_thread_gets_its_name():
    profile(nvtx("name-thread 'a rather long name for a thread' push a pop"))
    assert instances("nvtx_pushpop_sum", "--thread", "a rather long name for a thread") == {":a": 1}


@pytest.mark.parametrize(
    ("flags", "inside"),
    [
        ("-p work", [2]),
        ("-p work@lib", [4]),
        ("-p work@* --capture-range-end repeat:2", [2, 8, 3]),
        ("-p work --capture-range-end none", [2, 8, 3, 4]),
    ],
)
def test_capture_range(flags, inside):
    def some(count):
        return f"repeat {count} [ push n{count} pop ]"

    script = f"{some(1)} push work {some(2)} pop {some(8)} start work {some(3)} end domain lib push work {some(4)} pop"
    profile(nvtx(script), "--capture-range", "nvtx", "--kill", "none", *flags.split())
    found = {name.partition(":")[2]: count for name, count in instances("nvtx_pushpop_sum", "--match", r"^n\d").items()}
    assert found == {f"n{count}": count for count in inside}


def test_the_end_of_the_capture_range_ends_the_app():
    profile(nvtx("push work pop sleep 80000000"), "-c", "nvtx", "-p", "work")
    assert "by frametap" in summary()["Ended"]


def test_a_capture_range_that_never_comes_or_has_no_name():
    profile(nvtx("push a pop"), "-c", "nvtx", "-p", "b")
    assert "never began a range named 'b'" in why_empty("nvtx_sum")
    refused = frametap("profile", "-c", "nvtx", "true")
    assert (refused.returncode, "-p NAME" in refused.stderr) == (125, True)


@pytest.mark.parametrize("marker", ["App Update", "lib:App Update"])
def test_a_range_ends_frames(marker):
    profile(nvtx("domain lib repeat 30 [ push 'App Update' sleep 1000 pop ]"), "--frame-marker", marker)
    assert len(column("Frame")) == 30


def test_without_nvtx_in_trace_or_with_another_tool():
    profile(nvtx("push a pop"), "-t", "osrt")
    assert "nvtx in --trace" in why_empty("nvtx_sum")
    profile(nvtx("push a pop"), env={"NVTX_INJECTION64_PATH": "/nowhere.so"})
    assert "/nowhere.so" in summary()["Other NVTX tool"]


def test_nvidias_python_package():
    code = """
import nvtx
@nvtx.annotate("step", color="red", domain="sim")
def step(n):
    with nvtx.annotate("solve", payload=n): sum(range(9_000_000 if n == 25 else 90_000))
for n in range(1, 41): step(n)
nvtx.push_range("pushed"), nvtx.pop_range()
nvtx.end_range(nvtx.start_range("started", domain="sim"))
nvtx.mark("done")
"""
    profile([client_python(), "-c", code], "--frame-marker", "step")
    assert ranges() == {
        ("PushPop", "sim:step"): 40,
        ("PushPop", ":solve"): 40,
        ("PushPop", ":pushed"): 1,
        ("StartEnd", "sim:started"): 1,
    }
    assert (report("frame_slow")[0]["Frame"], report("frame_slow")[0]["Cause"].lstrip(":")) == (25, "solve")


def test_a_range_of_a_forked_child_ends_on_another_thread():
    profile(nvtx("start parent end fork start child end-elsewhere"))
    assert instances("nvtx_startend_sum") == {":parent": 1, ":child": 1}


def test_a_capture_range_is_found_by_its_name_as_printed():
    profile(nvtx("push before pop domain lib push wanted pop"), "-c", "nvtx", "-p", "lib:wanted")
    assert instances("nvtx_pushpop_sum") == {"lib:wanted": 1}
