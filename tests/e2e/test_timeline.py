"""The page's timeline of the whole run, as a reader works it in Chromium."""

import re
from pathlib import Path

import pytest
from pytest import approx

import ftap
from browsing import HOSTILE
from harness import AT_60_HZ, CAPTURE, app, profile, query, report, scripted

MS = 1_000_000
ENTER, ESCAPE, SHIFT = "\ue007", "\ue00c", "\ue008"


class Reader:
    def __init__(self, page):
        self.page = page
        page.browser.execute_script("document.getElementById('timeline').scrollIntoView()")

    def in_view(self):
        """The first time and the last."""
        return self.page.browser.execute_script("return [timeline.view.from, timeline.view.to]")

    def titles(self):
        return self.page.browser.execute_script("return timeline.run.groups.map(group => group.name)")

    def place(self, time, track=None, row=0):
        """In the window. With no track, it is on the axis."""
        return self.page.browser.execute_script(
            """const [time, name, row] = arguments, box = timeline.canvas.getBoundingClientRect();
            const group = timeline.run.groups.find(each => each.name.startsWith(name));
            const top = group ? group.rows[row].top + axisHeight - timeline.scroller.scrollTop : 0;
            return [box.left + timeScale(timeline.view)(time), box.top + top + 4].map(Math.round)""",
            time,
            track,
            row,
        )

    def act(self, start, end=None, clicks=True, key=None):
        chain = self.page.pointer()
        chain.w3c_actions.pointer_action.move_to_location(*start)
        chain.w3c_actions.key_action.pause()
        if key:
            chain.key_down(key)
        if clicks:
            chain.click_and_hold()
        if end:
            chain.move_by_offset(end[0] - start[0], end[1] - start[1])
        if clicks:
            chain.release()
        if key:
            chain.key_up(key)
        chain.perform()

    def press(self, keys):
        self.page.pointer().send_keys(keys).perform()

    def find(self, text):
        field = self.page.one("#timeline input")
        field.clear()
        field.send_keys(text)

    def chosen(self):
        return self.page.one("#chosen").text

    def sums(self):
        rows = self.page.each("#chosen tbody tr", "[...node.cells].map(cell => cell.textContent)")
        return {row[0]: (int(row[1].replace(",", "")), row[2]) for row in rows}

    def colour_at(self, time, track, row=0):
        x, y = self.place(time, track, row)
        return self.page.browser.execute_async_script(
            """const [x, y, done] = arguments, box = timeline.canvas.getBoundingClientRect();
            requestAnimationFrame(() => {
              const copy = new OffscreenCanvas(1, 1).getContext('2d');
              copy.drawImage(timeline.canvas, Math.round(box.left - x), Math.round(box.top - y));
              const pixel = copy.getImageData(0, 0, 1, 1).data;
              done('#' + [...pixel].slice(0, 3).map(part => part.toString(16).padStart(2, '0')).join(''));
            })""",
            x,
            y,
        )


def twenty_frames(name="physics"):
    """Of 10 ms, but for the 13th. Each has a zone of 4 ms with a draw of 1 ms in it, whose work starts 2 ms later."""
    made, start = ftap.Capture(), 0
    for frame in range(1, 21):
        extra = 30 * MS if frame == 13 else 0
        made.call("glDrawArrays", start + 2 * MS, MS)
        made.call(name, start + MS, 4 * MS + extra, "zone")
        made.gpu(start + 2 * MS, start + 4 * MS, 3 * MS)
        start += 10 * MS + extra
        made.swap(start - MS, MS)
    made.write(CAPTURE)
    return CAPTURE


def test_events_are_drawn_where_they_were_and_a_click_tells_of_one(show):
    reader = Reader(show(twenty_frames()))
    assert reader.in_view() == [MS, 230 * MS]
    zone, driver, empty = "#d5c4f2", "#a9cbf5", "#ffffff"
    assert [reader.colour_at(time * MS, "main") for time in (23, 27, 150)] == [zone, empty, zone]
    assert [reader.colour_at(time * MS, "main", 1) for time in (122.5, 140)] == [driver, empty]

    reader.act(reader.place(140 * MS, "main"))
    assert reader.chosen() == "physics\n34 ms, from 0.121000 s, on main (100)\n" + reader.chosen().splitlines()[2]
    reader.press("f")
    assert reader.in_view() == [104 * MS, 172 * MS]
    reader.act(reader.place(125 * MS, "GPU"))
    assert reader.chosen().splitlines()[-1] == "Issued by main (100), 2 ms before."
    reader.press(ESCAPE)
    assert reader.chosen() == ""


def test_keys_and_the_wheel_zoom_around_the_pointer_and_move(show):
    page = show(twenty_frames())
    reader = Reader(page)
    place = reader.place(60 * MS, "main")
    reader.act(place, clicks=False)
    reader.press("www")
    first, last = reader.in_view()
    assert (last - first < 100 * MS, reader.place(60 * MS, "main")) == (True, approx(place, abs=2))
    reader.press("dd")
    assert (reader.in_view()[0] > first, reader.in_view()[1] - reader.in_view()[0]) == (True, approx(last - first))
    reader.press("aa")
    assert reader.in_view() == approx([first, last])

    reader.act(place, [place[0] - 100, place[1]], key=SHIFT)
    assert reader.place(60 * MS, "main")[0] == approx(place[0] - 100, abs=3)
    wheel = {"type": "mouseWheel", "x": place[0], "y": place[1], "deltaX": 0, "deltaY": -100}
    page.browser.execute_cdp_cmd("Input.dispatchMouseEvent", wheel)
    reader.colour_at(60 * MS, "main")
    assert reader.in_view()[1] - reader.in_view()[0] < 0.8 * (last - first)
    reader.press("s" * 20)
    assert reader.in_view() == [MS, 230 * MS]


def test_a_drag_sums_a_range(show):
    reader = Reader(show(twenty_frames()))
    reader.act(reader.place(18 * MS, "main"), reader.place(58 * MS, "main"))
    assert reader.sums() == {"physics": (4, "16 ms"), "glDrawArrays": (4, "4 ms"), "eglSwapBuffers": (4, "4 ms")}
    reader.act(reader.place(18 * MS), reader.place(58 * MS))
    assert reader.sums()["GPU busy (GPU)"] == (4, "12 ms")


def test_search_the_chart_and_the_tables_go_there(show):
    page = show(twenty_frames())
    reader = Reader(page)
    reader.find("DRAW")
    assert page.one("#found").text.startswith("20 found")
    reader.press(ENTER * 3)
    assert reader.chosen().startswith("glDrawArrays\n1 ms, from 0.022000 s")
    reader.find("frame 5" + ENTER)
    assert reader.in_view() == [35 * MS, 55 * MS]
    reader.find("nothing such")
    assert page.one("#found").text == "None found"

    page.pointer().click(page.one("circle[data-frame='13']")).perform()
    assert reader.chosen().startswith("Frame 13\n40 ms, from 0.120000 s")
    page.pointer().move_to_element(page.one("circle[data-frame='13']")).move_by_offset(-65, 100).click().perform()
    assert reader.chosen().startswith("Frame 12\n")
    page.one("#zone_sum tbody tr").click()
    assert reader.chosen().startswith("physics\n34 ms")
    assert page.each("#timeline", "Math.abs(node.getBoundingClientRect().top) < 50") == [True]


def test_a_range_has_the_flame_graph_of_its_own_samples(show):
    profile(app("stalls 25 90 none code"))
    page = show(CAPTURE)
    reader = Reader(page)
    [(start, end)] = query("select start_ns, start_ns + duration_ns from frames where frame = 20")
    reader.act(reader.place(start), reader.place(end))
    assert "nav::Mesh::rebuild" in page.each("#chosen .flame text")
    reader.act(reader.place(reader.in_view()[0]), reader.place(start - 5 * MS))
    assert {"draw_scene"} == {"draw_scene", "nav::Mesh::rebuild"} & set(page.each("#chosen .flame text"))


def test_a_wait_names_the_thread_that_ended_it(show):
    profile(app("teams stages 25 STALL=60"))
    reader = Reader(show(CAPTURE))
    assert any(title.startswith("Critical path") for title in reader.titles())
    slow = report("frame_slow")[0]
    [(name, start, length, waker)] = query(
        f"select name, start_ns, duration_ns, waker_tid from waits where frame = {slow['Frame']} and tid = pid "
        "order by duration_ns desc limit 1"
    )
    presenter = next(title for title in reader.titles() if title.startswith("teams ("))
    reader.act(reader.place(start + length / 2, presenter))
    assert re.match(rf"{name}\n.*\nWoken by .*\({waker}\)", reader.chosen())


def test_a_run_has_all_its_tracks(show):
    profile(scripted("window buffer 1 buffer-bytes 9999 repeat 30 [ push a draw 1000 pop swap ] finish"), env=AT_60_HZ)
    titles = Reader(show(CAPTURE)).titles()
    for start in ("Frames of", "Display of", "render_scripted (", "GPU busy", "GPU ranges", "Buffers"):
        assert any(title.lower().startswith(start.lower()) for title in titles), (start, titles)


def test_names_stay_text(show):
    page = show(twenty_frames(HOSTILE))
    reader = Reader(page)
    reader.act(reader.place(140 * MS, "main"), clicks=False)
    assert page.one("#tip").text.startswith(HOSTILE)
    reader.act(reader.place(18 * MS), reader.place(58 * MS))
    assert (HOSTILE in reader.sums(), page.each("img")) == (True, [])


def test_past_its_size_the_page_keeps_the_slow_frame_whole_and_says_so(show):
    profile(app("play repeat 400 [ flushes 10000 at 300 sleep 400000 swap 1 ]"))
    page = show(CAPTURE)
    reader = Reader(page)
    assert Path("page.html").stat().st_size <= 6_000_000
    kept, events = (int(number.replace(",", "")) for number in re.findall(r"\d[\d,]+", page.one("#thinned").text)[:2])
    assert (events > 4_000_000, 300_000 < kept < events) == (True, True)

    # The frame's calls take a small part of it, and the frames on both sides have their own.
    [(start, length)] = query("select start_ns, duration_ns from frames where frame = 300")
    sums = page.browser.execute_script(
        "return sumRange(timeline.run, {from: arguments[0], to: arguments[1], groups: timeline.run.groups})[0]",
        start + 1,
        start + length,
    )
    assert next(each["count"] for each in sums if each["name"] == "glFlush") == 10_000
    reader.act(reader.place(reader.in_view()[0]), reader.place(start))
    assert "The sums lack" in reader.chosen()


def test_of_many_threads_the_busiest_are_shown(show):
    made = ftap.Capture()
    for number in range(1, 251):
        made.thread(f"worker-{number}")
        for call in range(number):
            made.call("glFlush", call * MS, 1000)
    made.write(CAPTURE)
    page = show(CAPTURE)
    assert [title.split()[0] for title in Reader(page).titles()] == [f"worker-{n}" for n in range(250, 50, -1)]
    assert "The 50 threads with the fewest events" in page.one("#thinned").text


@pytest.mark.parametrize("pattern", ["nsys/nvtx*/*.sqlite", "chrome/pytorch-rocm*", "tracy/0.14.0/scene.tracy"])
def test_other_tools_files_have_timelines(show, samples, pattern):
    path = min(samples.glob(pattern))
    page = show(path)
    [(name, count)] = query("select name, count(*) from spans group by 1 order by length(name) desc limit 1", path=path)
    Reader(page).find(name[:150])
    assert int(page.one("#found").text.split()[0].replace(",", "")) >= count


def test_a_flight_recording_opens_on_its_own_seconds_and_shows_its_hang(show):
    script = "window buffer 1 buffer-bytes 9999 repeat 90 [ draw 1000 swap ] hog 9000000"
    profile(scripted(script), "--keep-last", "0.3", "--save-on", "hang", "--duration", "3.5", env=AT_60_HZ)
    page = show("run-1.ftap")
    reader = Reader(page)
    assert reader.in_view()[0] > 1000 * MS
    reader.find("frame 91" + ENTER)
    assert reader.chosen().startswith("Unfinished frame 91")
    reader.find("frame 3" + ENTER)
    assert page.one("#found").text == "The page has no frame 3"
    reader.find("act_out")
    assert int(page.one("#found").text.split()[0].replace(",", "")) > 50
