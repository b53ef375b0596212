"""The HTML report, in headless Chromium."""

import json
import shlex
from pathlib import Path

import pytest
from selenium.webdriver.common.by import By

import ftap
from browsing import HOSTILE
from comparing import write_frames, write_runs, write_totals, zone_row
from harness import AT_60_HZ, CAPTURE, app, frametap, profile, refused, report, scripted, summary


def made_up(times, name="glCompileShader"):
    """Frames of so many microseconds. What is beyond a millisecond is spent in `name`."""
    made, start = ftap.Capture(command=[name]), 0
    for time in [1000, *times]:
        if time > 1000:
            made.call(name, start + 10, (time - 1000) * 1000)
        start += time * 1000
        made.swap(start - 500_000, 500_000)
    made.write(CAPTURE)
    return CAPTURE


def test_the_page_draws_the_critical_path_with_the_guilty_thread(show):
    profile(app("teams stages 25 STALL=60"))
    page = show(CAPTURE)
    thread = report("frame_slow")[0]["Thread"]
    assert {"Critical path", thread} <= set(page.each("#frame svg text"))
    assert thread.startswith("worker (")
    assert page.each("#frame rect.cause", "node.style.cssText").count("--colour: var(--path);") >= 2
    assert page.each(".lead")[1] == "Next: " + summary()["Next"]


def test_the_page_opens_with_the_verdict_and_a_click_shows_a_cause(show):
    profile(
        scripted("window repeat 60 [ at 20 compile 90000 push shadows at 40 draw 60000 draw 1000 pop swap ] finish"),
        env=AT_60_HZ,
    )
    page = show(CAPTURE)
    assert (page.one("h1").text, page.one(".lead").text) == ("Paced by the display", summary()["Why"])
    slow = report("frame_slow")
    assert {int(frame) for frame in page.each("circle.slow", "node.dataset.frame")} == {row["Frame"] for row in slow}
    assert page.each("#frames path.line", "node.style.cssText") == [
        f"--colour: var(--{name});" for name in ("gpu", "cpu", "frame")
    ]
    assert page.one("#cause b").text == "glCompileShader"

    frame = next(row["Frame"] for row in slow if row["Cause"] == "shadows")
    page.pointer().click(page.one(f"circle[data-frame='{frame}']")).perform()
    assert page.one("#frame h2").text.startswith(f"Frame {frame}:")
    assert page.one("#cause b").text == "shadows"
    assert any(label.startswith("shadows · ") for label in page.each("#frame text"))
    assert page.each("#charts h2")[:2] == ["Distribution of frame times", "Memory"]
    page.one("#frame_slow tbody tr").click()
    assert page.one("#cause b").text == "glCompileShader"


def test_real_gl_and_vulkan_runs_show_in_light_and_dark(show, x11):
    brightness = "getComputedStyle(node).{}.match(/\\d+/g).slice(0, 3).reduce((sum, part) => sum + +part, 0)"
    for command, call, scheme in (
        (["glmark2-es2", "-b", "build:nframes=40"], "eglSwapBuffers", "light"),
        (["vkcube", "--c", "40"], "vkQueuePresentKHR", "dark"),
    ):
        profile(command, env=x11)
        page = show(CAPTURE, scheme=scheme, width=1024)
        assert call in page.each("td")
        assert len(page.each("#frame rect.slice")) > 1
        [ink], [paper] = (page.each("body", brightness.format(part)) for part in ("color", "backgroundColor"))
        assert (paper - ink if scheme == "light" else ink - paper) > 500


def test_tables_sort_and_search(show):
    made = ftap.Capture()
    for name, duration in {"glB": 9_000, "glA": 1_200_000, "glC": 80_000}.items():
        made.call(name, 0, duration)
    made.write(CAPTURE)
    page = show(CAPTURE)
    names = lambda: page.each("#opengl_api_sum tbody tr:not([hidden]) td:first-child")  # noqa: E731
    assert (page.one("h1").text, names()) == ("No frames to judge by", ["glA", "glC", "glB"])
    for _ in range(2):
        page.one("#opengl_api_sum th:nth-child(3)").click()
    assert names() == ["glB", "glC", "glA"]
    page.one("#opengl_api_sum th").click()
    assert names() == ["glA", "glB", "glC"]
    page.one("#search input").send_keys("GLC")
    assert (names(), page.each(".table:not([hidden])", "node.id")) == (["glC"], ["opengl_api_sum"])


def test_names_stay_text(show):
    page = show(made_up([1000] * 20 + [50_000] + [1000] * 5, HOSTILE))
    assert (page.one("#cause b").text, HOSTILE in page.each("td"), page.each("img")) == (HOSTILE, True, [])
    write_totals("<img>.csv", zone_row(HOSTILE.replace('"', ""), 1000))
    page = show("<img>.csv", "<img>.csv")
    assert (HOSTILE.replace('"', "") in page.each(".forest td"), page.each("img")) == (True, [])


@pytest.mark.parametrize("slow_every", [99_991, 5])
def test_a_million_frames_fit_in_six_megabytes_and_keep_every_spike(show, slow_every):
    # Frame 777,778 is a spike, but is too short to count as slow.
    times = [9 + n % 977 / 7 if n % slow_every == 1 else 3 if n == 777_777 else 1 + n % 13 / 100 for n in range(10**6)]
    write_frames("long.csv", times)
    page = show("long.csv")
    assert Path("page.html").stat().st_size < 6_000_000
    slow = page.browser.execute_script("return slowFrames().map(each => `${each.frame} ${each.time}`).join()").split(
        ","
    )
    assert [tuple(map(int, each.split())) for each in slow] == [
        (n + 1, round(t * 10_000) * 100) for n, t in enumerate(times) if t >= 9
    ]
    if slow_every > 5:
        columns = (
            "return columnsOf(data.frames.time, {from: 1, to: 1e6}, scale(1, 1e6, 0, 1200)).filter(c => c.high == 3e6)"
        )
        assert [column["frame"] for column in page.browser.execute_script(columns)] == [777_778]


def test_a_cause_deep_in_the_stack_is_drawn_and_every_slow_frame_can_be_reached(show):
    events, start = [], 0
    for frame in range(3000):
        extra = 50_000 - frame if frame % 5 == 4 else 0
        names = ["tick", *(f"level {n}" for n in range(30 if frame < 100 else 0)), "culprit"]
        for depth, name in enumerate(names):
            events.append({"ph": "X", "name": name, "ts": start + depth, "dur": 1000 + extra - 2 * depth})
        start += 1000 + extra
    Path("deep.json").write_text(json.dumps(events))
    page = show("--frame-marker", "tick", "deep.json")
    assert (len(page.each("rect.cause")), "16 more levels not drawn" in page.each("#frame text")) == (1, True)
    page.browser.execute_script("document.querySelector('#frame_slow tbody tr:last-child').click()")
    page = show(*shlex.split(page.one("#frame code").text.replace("-o frame-3000.html", ""))[2:])
    page.browser.execute_script("document.querySelector('#frame_slow tbody tr:last-child').click()")
    assert (page.one("#frame h2").text[:11], len(page.each("rect.cause"))) == ("Frame 3,000", 1)


def test_with_no_slow_frame_the_slowest_is_shown(show):
    page = show(made_up([1000, 1000, 1200, 1000, 1000]))
    assert page.one("#frame h2").text == "No frame stands out. The slowest is frame 4: 1.2 ms"


def test_new_and_vanished_zones_are_charted(show):
    write_totals("old.csv", zone_row("kept", 1000), zone_row("blur", 500))
    write_totals("new.csv", zone_row("kept", 1000), zone_row("denoise", 9000))
    page = show("old.csv", "new.csv")
    verdicts = page.each(".forest tbody tr", "node.cells[0].textContent + ' ' + node.lastChild.textContent")
    assert verdicts[:2] == ["denoise new", "blur gone"]


def test_a_drag_zooms(show):
    page = show(made_up([50_000 if n in (100, 900) else 1000 for n in range(1000)]))
    page.pointer().move_to_element(page.one("#frames svg")).click_and_hold().move_by_offset(590, 0).release().perform()
    assert page.each("circle.slow", "node.dataset.frame") == ["902"]
    page.one("#frames button").click()
    assert len(page.each("circle.slow")) == 2


@pytest.mark.parametrize("times", [[], [1000], [1000, 1000]])
def test_a_run_of_few_frames_has_a_page(show, times):
    page = show(made_up(times), width=420)
    assert len(page.each("#frames svg")) == min(len(times), 1)


def test_a_comparison_has_the_intervals_of_compare_and_the_trend(show):
    for name, mean in (("first", 10), ("second", 11), ("third", 13)):
        write_runs(name, *(mean + step / 20 for step in range(5)))
    page = show("first", "second", "third")
    metric = json.loads(frametap("compare", "-f", "json", "first", "second", "third").stdout)["metrics"][0]
    low, high = metric["ci_pct"]
    assert page.one("h1").text == f"Slower: frame time +{metric['change_pct']:.1f}%"
    assert page.each(".forest tbody tr:first-child td")[4] == f"+{low:.1f}% to +{high:.1f}%"
    assert len(page.each(".forest tbody tr:first-child line.interval")) == 1
    heights = page.each(".multiples > div:first-child circle.solid", "node.cy.baseVal.value")
    assert heights[0] > heights[1] > heights[2]
    assert len(page.each(".multiples > div:first-child circle.faint")) == 15
    assert "third/" in frametap("report", "-o", "one.html", "third").stderr


def test_other_tools_files_have_pages(show, samples):
    for pattern in (
        "nsys/egl*/*.sqlite",
        "nsys/nvtx*/*.sqlite",
        "chrome/pytorch-rocm*",
        "tracy/0.14.0/scene.tracy",
        "presentmon/intel*",
    ):
        assert show(min(samples.glob(pattern))).each(".table") != []


def test_a_page_is_not_replaced_unasked():
    assert "wrote run.html" in frametap("report", made_up([1000])).stderr
    assert "--force-overwrite" in refused("report", CAPTURE)
    assert "after -o" in refused("report", CAPTURE, "out.html")
    assert "file to be read" in refused("report", "-f", "-o", CAPTURE, CAPTURE)


def test_flame_graphs_show_the_run_a_slow_frame_and_a_difference(show):
    profile(app("stalls 60 6 code"), "-o", "before")
    profile(app("stalls 60 90 sleep code none none none none"))
    page = show(CAPTURE)
    page.pointer().click(page.one("circle[data-frame='10']")).perform()
    assert page.one("#function b").text.startswith("wait_for_server (stalls.cpp:")
    assert {"wait_for_server", "usleep"} <= set(page.each("#frame .flame text"))
    assert {"draw_scene", "nav::Mesh::rebuild"} <= set(page.each("#flames text"))

    label = next(
        each
        for each in page.browser.find_elements(By.CSS_SELECTOR, "#flames text")
        if each.text == "nav::Mesh::rebuild"
    )
    page.pointer().move_to_element(label).click().perform()
    assert ("draw_scene" in page.each("#flames text"), "main" in page.each("#flames text")) == (False, True)

    page = show("before.ftap", CAPTURE)
    colours = dict(page.each("#flames text", "[node.textContent, node.previousSibling.style.cssText]"))
    assert "--slow" in colours["nav::Mesh::rebuild"]
    assert "Functions that moved most, in CPU time" in page.each("#changes h2")
