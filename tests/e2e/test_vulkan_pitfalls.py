"""The uses of command buffers and queues that timestamps get wrong, with exact figures and under validation."""

import pytest
from pytest import approx

from harness import (
    SCRIPTED_VULKAN,
    VALIDATED,
    by_name,
    column,
    counts,
    instances,
    medians,
    profile_transparently,
    profile_vulkan,
    query,
    remarks,
    run,
    summary,
    why_empty,
    with_vulkan,
)

GPU_TIME = "GPU Time (ms)"
LABELS = "vulkan_gpu_marker_sum"
WORK = "vulkan_gpu_sum"
BY_SUBMIT = ("--frame-marker", "vkQueueSubmit")
A = "push a pass plain draw 300 end-pass pop"
B = "push b pass plain draw 100 end-pass pop"
INSIDE = "push a draw 300 pop draw 50"

# For each: a script, and the count and the microseconds of each label that it must yield.
USES = {
    "recorded once": (f"record 1 {A} end repeat 40 [ use 1 submit wait ]", {"a": (40, 300)}),
    "recorded anew": (
        f"repeat 20 [ record 1 {A} end use 1 submit wait record 1 {B} end use 1 submit wait ]",
        {"a": (20, 300), "b": (20, 100)},
    ),
    "freed and reset": (
        f"repeat 20 [ record 1 {A} end use 1 submit wait free 1 record 2 {B} end use 2 submit wait reset-pool ]",
        {"a": (20, 300), "b": (20, 100)},
    ),
    "simultaneous": (f"record '1 simultaneous' {A} end repeat 40 [ use 1 submit ]", {"a": (40, 300)}),
    "twice in a submission": (
        f"record '1 simultaneous' {A} end repeat 10 [ push all use 1 {B} use 1 use 1 pop submit ]",
        {"a": (30, 300), "b": (10, 100), "all": (10, 1000)},
    ),
    "secondary": (
        f"record '1 secondary' push a dispatch 300 pop end repeat 20 [ push all execute 1 {B} pop submit wait ]",
        {"a": (20, 300), "b": (20, 100), "all": (20, 400)},
    ),
    "secondary in a pass": (
        (
            f"record '1 in-pass' {INSIDE} end record '2 in-pass' push b draw 100 pop end repeat 20 [ push "
            "all pass secondaries execute '1 2' end-pass pop submit wait ]"
        ),
        {"a": (20, 300), "b": (20, 100), "all": (20, 450)},
    ),
    "simultaneous secondary": (
        "record '1 simultaneous secondary' push a dispatch 300 pop end repeat 20 [ dispatch 10 execute '1 1' submit ]",
        {"a": (40, 300)},
    ),
    "multiview": (
        f"repeat 20 [ pass stereo {INSIDE} end-pass pass 'dynamic stereo' {INSIDE} end-pass submit ]",
        {"a": (40, 300)},
    ),
    "multiview secondary": (
        (
            f"record '1 in-pass stereo' {INSIDE} end repeat 20 [ pass "
            "'stereo secondaries' execute 1 end-pass submit wait ]"
        ),
        {"a": (20, 300)},
    ),
    "suspended": (
        "repeat 20 [ push a pass suspend draw 300 end-pass pop push b pass resume draw 100 end-pass pop submit ]",
        {"a": (20, 300), "b": (20, 100)},
    ),
    "suspended across buffers": (
        (
            "repeat 20 [ push a pass suspend draw 300 end-pass pop next push none pop next push b "
            "pass 'resume suspend' draw 100 end-pass pop next pass resume draw 50 end-pass submit ]"
        ),
        {"a": (20, 300), "none": (20, 0), "b": (20, 100)},
    ),
    "a buffer of labels alone": (
        "repeat 20 [ dispatch 100 next push a next dispatch 300 next pop next barrier dispatch 50 submit ]",
        {"a": (20, 300)},
    ),
    "a secondary of labels alone": (
        "record '1 secondary' push a pop end repeat 20 [ dispatch 100 execute 1 dispatch 50 submit wait ]",
        {"a": (20, 0)},
    ),
    "device masks": (f"with masks repeat 20 [ {A} next {B} submit ]", {"a": (20, 300), "b": (20, 100)}),
    "Vulkan 1.0": (f"with 1.0 repeat 20 [ {A} submit throttle 1 ]", {"a": (20, 300)}),
}
LEVELS = pytest.mark.parametrize("level", ["ranges", "calls", "shaders"])


@LEVELS
@pytest.mark.parametrize("use", USES)
def test_exact_figures(use, level):
    script, labels = USES[use]
    profile_vulkan(f"{script} quit", "--gpu", level, GPU_PERIOD="10", GPU_BITS="36")
    rows = by_name(LABELS)
    assert instances(LABELS) == {name: count for name, (count, _) in labels.items()}
    for extreme in ("Min (ns)", "Max (ns)"):
        assert {name: row[extreme] / 1000 for name, row in rows.items()} == approx(
            {name: time for name, (_, time) in labels.items()}, rel=0.005, abs=0.1
        )
    assert "Labels not timed" not in summary()
    if level == "shaders":
        totals = "(select sum(busy_ns) from gpu_draws), (select sum(busy_ns) from gpu_work where category = 'batch')"
        [(by_shader, by_batch)] = query(f"select {totals}")
        assert by_shader == by_batch


@LEVELS
@pytest.mark.parametrize("use", USES)
def test_on_lavapipe_the_pixels_are_the_same_and_validation_says_nothing(use, level):
    script, labels = USES[use]
    script = script.replace("draw 300", "draw 30").replace("draw 100", "draw 10")
    # The last pass gives the image a layout, for the scripts that draw nothing.
    printed = profile_transparently(
        with_vulkan(f"{script} {'' if 'pass' in script else B} pixels quit"), "--gpu", level, env=VALIDATED
    )
    assert [line.split()[0] for line in printed] == ["pixels"]
    assert instances(LABELS).items() >= {name: count for name, (count, _) in labels.items()}.items()


def test_validation_is_there_to_say_something():
    assert "SYNC-HAZARD" in run(with_vulkan("copy 16 copy 16 submit quit"), env=VALIDATED).stdout
    assert "SYNC-HAZARD" in run(with_vulkan("copy 16 submit copy 16 submit quit"), env=VALIDATED).stdout


@pytest.mark.parametrize(
    "frame",
    [
        "push light pass plain draw 200 end-pass pop push heavy pass plain draw 1600 end-pass pop",
        "pass plain push light draw 200 pop draw 800 push heavy draw 1600 pop end-pass",
        "pass plain draw 200 end-pass barrier push light dispatch 8000 pop barrier push heavy dispatch 64000 pop",
    ],
    ids=["around passes", "inside a pass", "dispatches"],
)
def test_on_lavapipe_the_times_follow_the_work(frame):
    profile_transparently(with_vulkan(f"repeat 15 [ {frame} submit wait ] quit"), *BY_SUBMIT)
    times = medians(LABELS)
    assert 4 < times["heavy"] / times["light"] < 12
    assert medians(WORK)["vkQueueSubmit"] == approx(medians("vulkan_api_sum")["vkWaitForFences"], rel=0.25)
    assert summary()["Bound"] == "gpu"


def test_a_pass_that_is_suspended_and_resumed_is_one():
    profile_vulkan(USES["suspended across buffers"][0] + " quit")
    assert (counts(name=WORK)["vkCmdBeginRendering"], medians(WORK)["vkCmdBeginRendering"]) == (
        20,
        approx(450, rel=0.005),
    )


@pytest.mark.parametrize(("views", "factor"), [("first", 1), ("same", 1), ("in turn", 2)])
def test_each_way_in_which_a_driver_may_time_several_views(views, factor):
    profile_vulkan(
        "repeat 10 [ pass stereo push a draw 300 pop push b draw 50 pop end-pass submit ] quit", GPU_VIEWS=views
    )
    assert medians(LABELS) == approx({"a": 300 * factor, "b": 50 * factor}, rel=0.005)
    assert medians(WORK)["vkCmdBeginRenderPass"] == approx(350 * factor, rel=0.005)


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        (
            (
                "with two-queues record '1 simultaneous' dispatch 50 push a dispatch 300 pop dispatch 50 "
                "end repeat 10 [ queue 2 use 1 submit queue 1 use 1 submit ]"
            ),
            "simultaneous use",
        ),
        (
            (
                "record '1 in-pass' draw 200 end record '2 in-pass simultaneous' draw 50 push a draw 100 pop "
                "draw 50 end repeat 20 [ pass secondaries execute '1 2' end-pass submit wait ]"
            ),
            "simultaneous use",
        ),
    ],
    ids=["on two queues", "a secondary"],
)
def test_a_label_that_cannot_have_timestamps_is_counted_and_its_submission_timed(script, reason):
    profile_vulkan(f"{script} quit")
    assert medians(WORK)["vkQueueSubmit"] == approx(400, rel=0.005)
    assert ("(20 in all)" in summary()["Labels not timed"], reason in summary()["Labels not timed"]) == (True, True)
    assert reason in why_empty(LABELS)


def test_a_tiling_gpu_gets_no_timestamps_inside_a_pass_unless_asked():
    script = f"repeat 5 [ push all pass plain {INSIDE} push b draw 50 pop end-pass pop submit ] quit"
    profile_vulkan(script, GPU_RENDERER="Mali-G610")
    assert medians(LABELS) == approx({"all": 400}, rel=0.005)
    assert ("tiling" in summary()["Labels not timed"], "tile by tile" in remarks(LABELS)) == (True, True)
    profile_vulkan(script, "--gpu", "ranges", GPU_RENDERER="Mali-G610")
    assert medians(LABELS) == approx({"all": 400, "a": 300, "b": 50}, rel=0.005)


def test_queues_that_are_made_with_flags():
    profile_vulkan(f"with queue-flags repeat 5 [ {A} submit ] with protected-work dispatch 10 submit quit", *BY_SUBMIT)
    assert column(GPU_TIME) == [approx(0.3, rel=0.005)] * 5 + [None]
    assert "protected work" in summary()["Queue not timed"]


@pytest.mark.parametrize(
    ("options", "driver"),
    [
        ("", {}),
        ("with future", {}),
        ("with 1.1", {"GPU_API": "1", "GPU_EXTENSIONS": "VK_EXT_calibrated_timestamps VK_EXT_host_query_reset"}),
    ],
    ids=["1.3", "behind a newer structure", "1.1"],
)
def test_a_transfer_queue_can_neither_reset_nor_copy_queries(options, driver):
    profile_vulkan(
        f"{options} queue 4 record 1 push a copy 300 pop end repeat 40 [ use 1 push b copy 100 pop submit wait ] quit",
        **driver,
    )
    assert (medians(LABELS), instances(LABELS)) == (approx({"a": 300, "b": 100}, rel=0.005), {"a": 40, "b": 40})


@pytest.mark.parametrize("driver", [{"GPU_TRANSFER_BITS": "0"}, {"GPU_API": "1"}], ids=["no bits", "no reset"])
def test_a_transfer_queue_with_no_timestamps_is_left_out(driver):
    profile_vulkan(
        "repeat 5 [ queue 4 push a copy 300 pop submit queue 1 dispatch 1000 submit finish ] close",
        "--frame-marker",
        "vkDeviceWaitIdle",
        **driver,
    )
    assert column(GPU_TIME)[:5] == approx([1] * 5, rel=0.005)
    assert "left out of the GPU time" in summary()["Transfers not timed"]


def test_frames_with_work_on_a_queue_that_has_no_timestamps_have_no_gpu_time():
    frame = "at 3 [ queue 3 push a dispatch 300 pop submit queue 1 ] dispatch 1000 submit finish"
    profile_vulkan(f"repeat 4 [ {frame} ]", "--frame-marker", "vkDeviceWaitIdle", GPU_COMPUTE_BITS="0")
    assert column(GPU_TIME) == [approx(1, rel=0.005), approx(1, rel=0.005), None, approx(1, rel=0.005)]
    assert "has no timestamps" in summary()["Queue not timed"]
    assert "has no timestamps" in remarks("frame_trace")


@pytest.mark.parametrize("driver", [{"GPU_QUERY_POOLS": "0"}, {"GPU_ALLOCATIONS": "2"}], ids=["queries", "memory"])
def test_a_driver_that_has_nothing_to_give(driver):
    assert profile_vulkan(f"repeat 5 [ {A} submit wait ] quit", *BY_SUBMIT, **driver) == []
    assert (column(GPU_TIME), "(5 in all)" in summary()["Out of queries"]) == ([None] * 5, True)


def test_queries_that_run_out_come_back():
    many = "repeat 1500 [ push many dispatch 1 pop ]"
    profile_vulkan(
        f"dispatch 1 submit wait {many} submit wait record 1 end reset-pool repeat 3 [ {A} submit wait ] quit",
        GPU_QUERY_POOLS="2",
    )
    assert "no more queries" in summary().get("Labels not timed", "") + summary().get("Out of queries", "")
    assert (instances(LABELS)["a"], medians(LABELS)["a"]) == (3, approx(300, rel=0.005))


def test_submissions_are_timed_though_labels_have_taken_all_queries():
    script = "record 1 repeat 1500 [ push many dispatch 1 pop ] end repeat 5 [ dispatch 300 submit wait ] quit"
    profile_vulkan(script, *BY_SUBMIT, GPU_QUERY_POOLS="1")
    assert column(GPU_TIME) == approx([0.3] * 5, rel=0.005)


def test_the_first_draw_of_a_pass_has_a_start_of_its_own():
    profile_vulkan("pass stereo draw 300 draw 300 end-pass submit quit", "--gpu", "calls", GPU_VIEWS="in turn")
    row = by_name(WORK)["vkCmdDraw"]
    assert (row["Min (ns)"], row["Max (ns)"]) == approx((600e3, 600e3), rel=0.005)


def test_lavapipes_flushes_are_owned_up_to():
    # On a busy machine, a wait for the driver's threads would look like work.
    profile_transparently(with_vulkan("repeat 300 [ push a dispatch 1 pop ] submit quit"), env={"LP_NUM_THREADS": "0"})
    assert "--gpu none" in summary()["Costly timestamps"]


def test_more_submissions_in_flight_than_are_timed():
    profile_vulkan(
        "dispatch 900000 submit repeat 1100 [ push a dispatch 1 pop submit ] wait push b dispatch 5 pop submit quit"
    )
    assert (instances(LABELS), "(77 in all)" in summary()["Out of queries"]) == ({"a": 1023, "b": 1}, True)


def test_a_lost_device():
    env = {**SCRIPTED_VULKAN, "GPU_LOST_AT": "4"}
    printed = profile_transparently(with_vulkan(f"repeat 6 [ {A} submit wait ] finish quit"), *BY_SUBMIT, env=env)
    assert printed == ["result -4"] * 4
    assert (column(GPU_TIME), "Device lost" in summary()) == ([approx(0.3, rel=0.005)] * 3 + [None] * 3, True)


def test_the_layer_never_waits_for_the_gpu():
    script = (
        f"dispatch 600000 submit repeat 100 [ {A} submit queue 4 push c copy 5 pop submit queue 1 ] driver-waits quit"
    )
    assert profile_vulkan(script) == ["0 waits"]
    calls = by_name("vulkan_api_sum")
    # All was submitted while the first dispatch still ran.
    assert (calls["vkDeviceWaitIdle"]["Total Time (ns)"] > 130e6, instances(LABELS)) == (True, {"a": 100, "c": 100})


def test_no_lock_is_held_while_another_thread_waits():
    waiter = "thread [ queue 3 dispatch 700000 submit wait ]"
    profile_vulkan(f"device 1 {waiter} sleep 20000 repeat 20 [ {A} submit wait ] join quit", "--frame-marker", "a")
    assert (len(column("Frame")), max(column("Frame Time (ms)")[1:]) < 300) == (20, True)
    assert by_name("osrt_sum")["pthread_join"]["Max (ns)"] > 200e6
