"""GPU time on the scripted Vulkan driver, where a draw, a dispatch or a copy takes the microseconds that it says."""

import pytest
from pytest import approx

from harness import (
    by_name,
    column,
    counts,
    frametap,
    instances,
    medians,
    metric,
    profile_vulkan,
    remarks,
    report,
    summary,
    why_empty,
)

GPU_TIME = "GPU Time (ms)"
LABELS = "vulkan_gpu_marker_sum"
WORK = "vulkan_gpu_sum"
BY_SUBMIT = ("--frame-marker", "vkQueueSubmit")
USUAL = "Time (%), Total Time (ns), {}, Avg (ns), Med (ns), Min (ns), Max (ns), StdDev (ns), {}"


def test_each_frame_gets_the_time_of_its_own_work():
    profile_vulkan(
        "window headless repeat 30 [ dispatch 1000 every 3 dispatch 2500 at 20 copy 700 present ] quit",
        DISPLAY_HZ="1000",
    )
    assert column(GPU_TIME) == approx([1 + 2.5 * (n % 3 == 0) + 0.7 * (n == 20) for n in range(1, 31)], rel=0.005)
    assert "GPU time estimated" not in summary()


@pytest.mark.parametrize(
    "clock",
    [
        {"GPU_PERIOD": "52.083"},
        {"GPU_PERIOD": "0.25", "GPU_OFFSET": "1.8e19"},
        {"GPU_PERIOD": "83.333", "GPU_BITS": "36", "GPU_OFFSET": str(2**36 - 3_000_000)},
        {"GPU_PERIOD": "10", "GPU_BITS": "24"},
        {"GPU_RATE": "1.03"},
    ],
    ids=["period", "short period", "36 bits that wrap", "24 bits that wrap often", "a period that is off"],
)
def test_the_gpus_own_clock_is_brought_onto_the_cpus(clock):
    profile_vulkan(
        "repeat 50 [ push a dispatch 3000 pop dispatch 5000 submit wait sleep 4000 ] quit", *BY_SUBMIT, **clock
    )
    assert column(GPU_TIME) == approx([8] * 50, rel=0.005)
    assert (medians(LABELS), instances(LABELS)) == (approx({"a": 3000}, rel=0.002), {"a": 50})
    # Only work that is placed where the thread waits for it explains that wait. These frames end with the wait, since
    # work that starts during a slow submit lies partly in the frame which that submit ends.
    why = summary("--frame-marker", "vkWaitForFences")["Why"]
    assert "the GPU is busy for 8.0 ms" in why.replace("The GPU", "the GPU")
    assert not {"Rough GPU clock", "GPU clock disjoint", "GPU timestamps wrong"} & set(summary())


def test_without_calibration_the_durations_are_still_right():
    profile_vulkan("repeat 20 [ dispatch 3000 submit wait ] quit", *BY_SUBMIT, GPU_EXTENSIONS=" ", GPU_PERIOD="40")
    assert column(GPU_TIME) == approx([3] * 20, rel=0.005)
    assert "Rough GPU clock" in summary()


@pytest.mark.parametrize("submit", ["submit", "submit2"])
def test_submissions_passes_and_nested_labels(submit):
    frame = (
        "push frame push shadows pass plain draw 300 end-pass pop push lit pass dynamic draw 500 "
        "push glass draw 200 pop end-pass pop pop push empty pop"
    )
    profile_vulkan(f"repeat 20 [ {frame} split dispatch 400 {submit} wait ] quit")
    assert medians(LABELS) == approx({"frame": 1000, "shadows": 300, "lit": 700, "glass": 200, "empty": 0}, rel=0.005)
    call = {"submit": "vkQueueSubmit", "submit2": "vkQueueSubmit2"}[submit]
    assert medians(WORK) == approx({call: 1400, "vkCmdBeginRenderPass": 300, "vkCmdBeginRendering": 700}, rel=0.005)
    assert set(counts(name=WORK).values()) == set(instances(LABELS).values()) == {20}
    assert instances("vulkan_marker_sum") == instances(LABELS)
    assert ", ".join(report(WORK)[0]) == ", ".join(report("vulkan_api_sum")[0]) == USUAL.format("Num Calls", "Name")
    assert (
        ", ".join(report(LABELS)[0]) == ", ".join(report("vulkan_marker_sum")[0]) == USUAL.format("Instances", "Range")
    )


def test_each_call_with_gpu_calls():
    profile_vulkan(
        "repeat 10 [ push a pass plain draw 700 draw 700 end-pass pop dispatch 1200 copy 250 submit ] quit",
        "--gpu",
        "calls",
    )
    expected = {
        "vkQueueSubmit": 2850,
        "vkCmdBeginRenderPass": 1400,
        "vkCmdDraw": 700,
        "vkCmdDispatch": 1200,
        "vkCmdCopyBuffer": 250,
    }
    assert medians(WORK) == approx(expected, rel=0.005)
    assert (counts(name=WORK)["vkCmdDraw"], medians(LABELS)) == (20, approx({"a": 1400}, rel=0.005))


def test_thousands_of_draws_in_a_buffer():
    profile_vulkan("repeat 12 [ pass plain repeat 5000 draw 2 end-pass submit throttle 1 ] quit", "--gpu", "calls")
    assert (counts(name=WORK)["vkCmdDraw"], medians(WORK)["vkCmdDraw"]) == (60000, approx(2, rel=0.005))


@pytest.mark.parametrize(
    ("flags", "rows"),
    [
        ("--gpu none", 0),
        ("--vulkan-gpu-workload none", 0),
        ("-t opengl,osrt", 0),
        ("--gpu frame", 1),
        ("-t vulkan-annotations", 2),
        ("--opengl-gpu-workload false --vulkan-gpu-workload individual", 3),
    ],
)
def test_the_level_decides_what_is_timed(flags, rows):
    profile_vulkan("push a pass plain draw 10 end-pass pop submit quit", *flags.split())
    assert (len(report(WORK)), len(report(LABELS))) == (rows, rows > 1)
    if rows < 2:
        assert "--gpu ranges" in why_empty(LABELS)


def test_debug_markers_and_labels_on_the_queue():
    frame = (
        "queue-push frame marker-push old dispatch 300 marker-pop submit wait sleep 3000 "
        "queue-push post dispatch 200 submit queue-pop queue-pop"
    )
    profile_vulkan(f"with VK_EXT_debug_marker repeat 10 [ {frame} ] quit")
    assert medians(LABELS) == approx({"frame": 500, "old": 300, "post": 200}, rel=0.005)
    assert instances(LABELS) == instances("vulkan_marker_sum") == {"frame": 10, "old": 10, "post": 10}
    assert by_name("vulkan_marker_sum")["frame"]["Min (ns)"] >= 3_000_000


@pytest.mark.parametrize("edge", ["next", "split", "submit wait sleep 3000"])
def test_a_label_may_end_in_another_command_buffer(edge):
    profile_vulkan(
        f"repeat 10 [ dispatch 100 push across dispatch 300 {edge} work 1000 "
        "dispatch 400 pop dispatch 100 submit ] quit"
    )
    assert (medians(LABELS), instances(LABELS)) == (approx({"across": 700}, rel=0.005), {"across": 10})
    on_cpu = by_name("vulkan_marker_sum")["across"]
    assert (on_cpu["Instances"], on_cpu["Min (ns)"] > 990_000) == (10, True)


def test_a_queue_is_labelled_while_another_thread_submits():
    labels = "thread repeat 20000 [ queue-push a queue-pop ]"
    profile_vulkan(f"device 1 {labels} repeat 2000 [ dispatch 1 submit throttle 4 ] join quit")
    assert (instances("vulkan_marker_sum"), counts(name=WORK)) == ({"a": 20000}, {"vkQueueSubmit": 2000})


def test_labels_that_are_unbalanced_or_too_deep_are_counted():
    profile_vulkan("pop queue-pop submit repeat 70 push deep dispatch 100 repeat 70 pop submit quit")
    assert "(2 in all)" in summary()["Unmatched pops"]
    assert "(6 in all)" in summary()["Ranges too deep"]
    assert (instances(LABELS), medians(LABELS)) == ({"deep": 64}, approx({"deep": 100}, rel=0.005))


def test_queues_that_overlap_count_once():
    side_by_side = (
        "queue 1 dispatch 30000 submit queue 3 push beside dispatch 5000 pop submit queue 4 copy 4000 submit finish"
    )
    in_turn = "queue 3 dispatch 2000 submit-and-signal 1 queue 1 await 1 dispatch 1000 submit"
    profile_vulkan(
        f"repeat 9 [ queue-push frame {side_by_side} {in_turn} finish queue-pop ] quit", "--frame-marker", "frame"
    )
    assert metric("GPU time")["Med (ms)"] == approx(33, rel=0.002)
    assert by_name(WORK)["vkQueueSubmit"]["Total Time (ns)"] == approx(9 * 42e6, rel=0.002)
    assert medians(LABELS)["beside"] == approx(5000, rel=0.002)


def test_a_wait_for_a_semaphore_is_not_work():
    profile_vulkan("queue 3 dispatch 20000 submit-and-signal 1 queue 1 await 1 push a dispatch 1000 pop submit quit")
    row = by_name(WORK)["vkQueueSubmit"]
    assert (row["Min (ns)"], row["Max (ns)"], medians(LABELS)["a"]) == approx((1e6, 20e6, 1000), rel=0.005)


def test_two_devices_on_one_gpu_add_up():
    frame = "device 2 dispatch 5000 submit finish device 3 dispatch 2000 submit finish device 1 present"
    profile_vulkan(f"window headless repeat 10 [ {frame} ] quit", DISPLAY_HZ="1000")
    assert column(GPU_TIME) == approx([7] * 10, rel=0.01)
    assert metric("GPU time (device 3: scripted two)")["Med (ms)"] == approx(2, rel=0.01)


def test_devices_are_kept_apart():
    frame = (
        "device 2 push a dispatch 5000 pop submit finish device 1 push a "
        "dispatch 2000 every 10 dispatch 6000 pop present"
    )
    profile_vulkan(f"window headless repeat 20 [ {frame} ] quit", DISPLAY_HZ="1000")
    assert column(GPU_TIME) == approx(([5] * 9 + [8]) * 2, rel=0.005)
    assert metric("GPU time (device 1: scripted one)")["Med (ms)"] == approx(2, rel=0.005)
    assert metric("GPU time (device 2: scripted two)")["Med (ms)"] == approx(5, rel=0.005)
    assert medians(LABELS, "--device", "1") == approx({"a": 2000}, rel=0.005)
    assert medians(LABELS, "--device", "TWO") == approx({"a": 5000}, rel=0.005)
    assert column(GPU_TIME, "--device", "1")[:3] == approx([2] * 3, rel=0.005)
    assert "2 devices" in remarks(LABELS)
    assert summary()["Devices"] == "device 1: scripted one, device 2: scripted two"
    refused = frametap("stats", "--device", "3", "run.ftap")
    assert (refused.returncode, "scripted two (2)" in refused.stderr) == (2, True)


def test_threads_that_record_and_submit_side_by_side():
    loops = [
        f"thread [ queue {n} repeat 200 [ push q{n} dispatch {n}0 pop submit throttle 2 ] wait ]" for n in (1, 1, 2, 3)
    ]
    profile_vulkan(f"with two-queues device 1 {' '.join(loops)} join quit")
    assert instances(LABELS) == {"q1": 400, "q2": 200, "q3": 200}
    assert medians(LABELS) == approx({"q1": 10, "q2": 20, "q3": 30}, rel=0.005)


@pytest.mark.parametrize("wait", ["wait", "poll", "finish"])
def test_an_app_that_never_destroys_its_device_has_all_that_it_waited_for(wait):
    profile_vulkan(f"repeat 5 [ dispatch 1000 submit ] {wait} dispatch 900000 submit", *BY_SUBMIT)
    assert column(GPU_TIME) == [approx(1, rel=0.005)] * 5 + [None]


@pytest.mark.parametrize(
    ("frame", "marker"),
    [
        ("dispatch 700 submit dispatch 300 submit wait", "vkDeviceWaitIdle"),
        ("push frame dispatch 700 submit dispatch 300 pop submit", "frame"),
        ("queue-push frame dispatch 700 submit dispatch 300 submit queue-pop", "frame"),
        ("use 1 submit", "kept"),
    ],
)
def test_frame_markers(frame, marker):
    profile_vulkan(
        f"record 1 push kept dispatch 1000 pop end repeat 12 [ {frame} finish ] close", "--frame-marker", marker
    )
    assert column(GPU_TIME)[:12] == approx([1] * 12, rel=0.005)
    assert summary()["Frames"] == 12 + (marker == "vkDeviceWaitIdle")


def test_the_app_goes_on_rightly_when_the_window_closes():
    script = "record 1 push a dispatch 1000 pop end repeat 600 [ use 1 push b dispatch 10 pop submit wait ] quit"
    profile_vulkan(script, *BY_SUBMIT, "--skip-frames", "5", "--num-frames", "10", "--kill", "none")
    assert (column(GPU_TIME), instances(LABELS)) == (approx([1.01] * 10, rel=0.005), {"a": 10, "b": 10})
