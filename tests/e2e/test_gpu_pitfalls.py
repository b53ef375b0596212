"""Timer queries never get in the app's way. The scripted GPU prints any misuse, and any wait for a result."""

import pytest
from pytest import approx

from harness import GLES, by_name, column, metric, on_mesa, profile, profile_transparently, remarks, scripted, summary

GPU_TIME = "GPU Time (ms)"
LEVELS = pytest.mark.parametrize("level", ["ranges", "calls"])


def act(script, *flags, **env):
    lines = profile_transparently(scripted(script), *flags, env=env)
    assert not [line for line in lines if line.startswith("violation")]
    return lines


@LEVELS
def test_the_apps_own_elapsed_time_query_can_be_open_around_anything(level):
    frame = "begin-query 5000 push a draw 500 pop flush draw 500 end-query swap query 5000"
    assert act(f"window repeat 10 [ {frame} ] finish", "--gpu", level) == ["query 5000000"] * 10
    assert column(GPU_TIME) == approx([1] * 10, rel=0.01)


def test_no_result_is_waited_for_or_flushed_out_however_far_behind_the_gpu_is():
    lines = act("window repeat 50 [ draw 4000 flush ] forced-flushes repeat 5 [ draw 10 swap ] finish")
    assert lines == ["0"]
    assert column(GPU_TIME)[0] == approx(200, rel=0.01)


def test_errors_that_the_app_has_not_read_stay_for_it():
    script = "window make-error repeat 5 [ push a draw 100 pop swap ] finish errors errors"
    # The driver has the extension, and fails when it is used.
    assert act(script, DISPLAY_EXTENSIONS="EGL_CHROMIUM_sync_control") == ["errors 500 3000", "errors 0 3000"]


@pytest.mark.parametrize("use", ["begin-query {0} end-query query {0}", "is-query {0}", "delete-query {0}"])
def test_the_app_may_use_any_query_name_without_asking_for_it(use):
    uses = " ".join(use.format(name) for name in range(1, 40))
    act(f"window repeat 20 [ draw 1000 at 5 [ {uses} ] swap ] finish")
    times = column(GPU_TIME)
    assert times[4] is None
    assert times[6:] == approx([1] * 14, rel=0.01)
    assert "query name" in summary()["GPU timing interrupted"]


def test_the_apps_query_buffer_is_not_written_and_stays_bound():
    assert act("window query-buffer 9 repeat 10 [ draw 1000 swap ] finish bound-query-buffer") == ["query buffer 9"]
    assert column(GPU_TIME) == approx([1] * 10, rel=0.01)


@LEVELS
def test_no_query_goes_into_a_display_list_or_a_primitive(level):
    compiled = "compile-list push a draw 9000 flush begin vertex 9000 end pop end-list"
    frame = (
        f"{compiled} run-list draw 300 flush draw 200 end-list begin vertex 100 call-list 150 end call-list 250 swap"
    )
    act(f"window repeat 10 [ {frame} ] finish", "--gpu", level)
    assert metric("GPU time")["Med (ms)"] == approx(1, rel=0.05)


def test_a_swap_inside_a_display_list_costs_one_frames_time():
    act("window repeat 10 [ draw 1000 at 4 compile-list swap at 4 end-list ] finish")
    assert column(GPU_TIME) == [approx(1, rel=0.01)] * 3 + [None] + [approx(1, rel=0.01)] * 6


@pytest.mark.parametrize("jump", [50, 400_000, -400_000])
def test_a_disjoint_event_drops_what_was_in_flight_and_no_more(jump):
    act(f"window repeat 40 [ draw 1000 at 20 [ flush jump {jump} ] draw 1000 sleep 3000 swap ] finish", **GLES)
    times = column(GPU_TIME)
    assert times[19] is None
    assert times[:17] + times[21:] == approx([2] * 36, rel=0.01)
    assert "GPU clock disjoint" in summary()


def test_the_app_and_frametap_both_see_a_disjoint_event_whoever_reads_the_flag_first():
    frames = "repeat 5 [ draw 1000 sleep 2000 swap ]"
    script = (
        f"window {frames} jump 10 {frames} disjoint-flag disjoint-flag draw 1000 jump 10 disjoint-flag swap {frames}"
    )
    assert act(f"{script} disjoint-flag finish", **GLES) == ["disjoint 1", "disjoint 0", "disjoint 1", "disjoint 0"]
    assert column(GPU_TIME)[10] is None


@pytest.mark.parametrize("jump", [400_000, -400_000])
def test_a_jump_of_the_clock_is_found_where_there_is_no_flag(jump):
    act(f"window repeat 60 [ draw 1000 at 20 [ hidden-flush jump {jump} ] draw 1000 sleep 5000 swap ] finish")
    times = column(GPU_TIME)
    assert times[19] is None
    assert times[:17] + times[24:] == approx([2] * 53, rel=0.01)


@pytest.mark.parametrize(
    ("driver", "reason"),
    [
        ({"GPU_BITS": "0"}, "0 bits"),
        ({**GLES, "GPU_BITS": "0"}, "0 bits"),
        ({"GPU_VERSION": "2.1 scripted"}, "GL_ARB_timer_query"),
        ({"GPU_VERSION": "3.2 scripted"}, "GL_ARB_timer_query"),
        ({**GLES, "GPU_EXTENSIONS": "GL_EXT_disjoint_timer_query_webgl2"}, "GL_EXT_disjoint_timer_query"),
        ({"GPU_VERSION": "OpenGL ES-CM 1.1"}, "no timer queries"),
    ],
)
def test_with_no_timer_the_column_is_empty_and_the_rest_works(driver, reason):
    assert act("window repeat 5 [ push a draw 100 pop work 3000 swap ] finish timestamps", **driver) == ["0"]
    assert column(GPU_TIME) == [None] * 5
    assert reason in summary()["No GPU timer"]
    assert reason in remarks("frame_sum")
    assert (summary()["Bound"], by_name("opengl_khr_range_sum")["a"]["Instances"]) == ("cpu", 5)


@pytest.mark.parametrize(
    ("driver", "is_rough"),
    [
        ({"GPU_VERSION": "2.1 scripted", "GPU_EXTENSIONS": "GL_ARB_sync GL_ARB_timer_query"}, False),
        ({"GPU_VERSION": "3.2 scripted", "GPU_EXTENSIONS": "GL_ARB_timer_query"}, False),
        ({"GPU_VERSION": "OpenGL ES 2.0 scripted"}, True),
        ({"GPU_READING_OFFSET": "5e9"}, True),
    ],
    ids=["GL 2.1", "GL 3.2", "GLES 2", "two clocks"],
)
def test_old_and_odd_drivers_are_timed(driver, is_rough):
    act("window repeat 30 [ draw 2000 sleep 3000 swap ] finish", **driver)
    assert column(GPU_TIME)[8:] == approx([2] * 22, rel=0.01)
    assert ("Rough GPU clock" in summary()) == is_rough


def test_each_shared_context_has_queries_of_its_own():
    act("window repeat 10 [ context 2 draw 300 context 1 draw 700 swap ] finish context 2 finish")
    assert column(GPU_TIME) == approx([1] * 10, rel=0.01)


def test_a_context_moves_between_threads_with_queries_in_flight_and_a_range_open():
    script = (
        "window repeat 10 [ push a draw 3000 release thread [ context 1 draw 2000 pop release ] join context 1 swap ]"
    )
    act(f"{script} finish")
    assert column(GPU_TIME) == approx([5] * 10, rel=0.01)
    assert by_name("opengl_khr_gpu_range_sum")["a"]["Total Time (ns)"] == approx(50e6, rel=0.01)


@pytest.mark.parametrize("end", ["release destroy 1", "destroy 1 draw 10 release"])
def test_a_context_is_destroyed_with_queries_in_flight_and_its_handle_comes_round_again(end):
    act(f"window repeat 4 [ draw 300000 swap {end} context 1 finish repeat 3 [ draw 1000 swap ] finish ]")
    times = column(GPU_TIME)
    assert times[0::4] == [None] * 4
    assert times[2::4] == approx([1] * 4, rel=0.01)


def test_a_lost_context_gives_no_times():
    act("window repeat 5 [ draw 1000 swap ] finish repeat 5 [ draw 1000 at 2 lose-context swap ] finish")
    assert column(GPU_TIME)[:5] == approx([1] * 5, rel=0.01)
    assert column(GPU_TIME)[6:] == [None] * 4
    assert "Context lost" in summary()


def test_more_work_than_there_are_queries_is_counted_and_timing_recovers():
    act("window repeat 6 [ draw 1000 at 3 repeat 70000 draw 0 swap finish ]", "--gpu", "calls")
    assert column(GPU_TIME) == [approx(1, rel=0.01)] * 2 + [None] + [approx(1, rel=0.01)] * 3
    assert "(1 in all)" in summary()["Too much GPU work in flight"]


def test_a_flush_after_every_draw_does_not_cost_queries_for_every_draw():
    result = profile(scripted("window repeat 20000 [ draw 5 flush ] swap finish timestamps"))
    assert int(result.stdout) <= 2 * (70 + 10_000 * summary()["Duration (s)"])
    assert column(GPU_TIME)[0] >= 99.9


def test_the_app_goes_on_unharmed_when_the_recording_ends_first():
    script = "window repeat 150 [ draw 100 sleep 5000 swap at 140 [ begin-query 2 end-query query 2 ] ]"
    assert profile(scripted(script), "--num-frames", "5", "--kill", "none").stdout == "query 2000\n"


def test_the_app_may_delete_a_whole_list_of_stale_names():
    act("window repeat 10 [ draw 1000 at 3 delete-queries-up-to 20 swap ] finish")
    assert column(GPU_TIME)[4:] == approx([1] * 6, rel=0.01)


def test_a_driver_that_waits_when_asked_is_asked_only_about_old_work():
    panfrost = {"GPU_RENDERER": "Mali-G52 (Panfrost)", "GPU_ASKING_WAITS": "1"}
    act("window repeat 30 [ context 1 draw 15000 swap release ]", **panfrost)
    assert column(GPU_TIME)[:15] == approx([15] * 15, rel=0.01)


def test_on_a_tiling_gpu_ranges_are_timed_only_on_request():
    command = scripted("window repeat 10 [ push a draw 1 pop push b draw 1 pop swap ] finish timestamps")
    assert profile(command, env={"GPU_RENDERER": "V3D 4.2"}).stdout == "20\n"
    assert "--gpu ranges" in remarks("opengl_khr_gpu_range_sum")
    assert profile(command, "--gpu", "ranges", env={"GPU_RENDERER": "V3D 4.2"}).stdout == "40\n"


def test_a_flush_that_frametap_causes_is_owned_up_to_and_llvmpipe_is_spared():
    command = scripted("pbuffer repeat 30 [ draw 100 sleep 10000 swap ] forced-flushes")
    flushes = int(profile(command).stdout)
    assert f"({flushes} in all)" in summary()["Flushes added"]
    assert profile(command, env={"GPU_RENDERER": "llvmpipe (scripted)"}).stdout == "0\n"


def test_a_fence_adds_no_timestamps_on_a_tiling_gpu():
    script = "window repeat 10 [ draw 100 fence draw 100 swap ] timestamps"
    assert profile(scripted(script), env={"GPU_RENDERER": "V3D 4.2"}).stdout == "20\n"
    assert profile(scripted(script)).stdout == "40\n"


def test_a_result_is_not_asked_about_too_soon_on_asahi():
    act("window repeat 30 [ draw 9000 swap ] finish", GPU_RENDERER="Apple M1 (G13G B1)", GPU_ASKING_WAITS="1")
    assert column(GPU_TIME) == approx([9] * 30, rel=0.01)


def test_freedreno_writes_its_timestamps_for_each_tile():
    driver = {"GPU_RENDERER": "FD650", "GPU_VERSION": "4.6 Mesa 24.2", "GPU_TILES": "8"}
    act("window repeat 10 [ draw 8000 swap ] finish", **driver)
    assert metric("GPU time")["Med (ms)"] == approx(8, rel=0.02)


def test_a_query_name_in_a_display_list_stays_the_apps():
    script = "pbuffer compile-list begin-query 1 end-query end-list clear call-list 1 is-query 1 errors"
    assert profile_transparently(on_mesa(script)) == ["is query 1", "errors 0 3000"]
