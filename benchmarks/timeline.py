"""The size of a page with a large timeline, and how quickly Chromium shows and redraws it."""

from __future__ import annotations

import shutil
from pathlib import Path
from statistics import median

from measuring import BUILD, CAPTURE, FRAMETAP, PROFILE, print_table, run, seconds_for

# Reading a pixel makes the browser draw what it has only queued.
REDRAWS = """
const {begin, end} = timeline.run, times = [];
for (let length = end - begin; length > 1000; length /= 3) {
  times.push([0, 1, 2, 3, 4].map(step => {
    const from = begin + (end - begin - length) * step / 4, started = performance.now();
    timeline.show(from, from + length);
    timeline.paint();
    timeline.view.context.getImageData(0, 0, 1, 1);
    return performance.now() - started;
  }).sort((a, b) => a - b)[2]);
}
return Math.max(...times);
"""
LOADED = """
const look = () => timeline ? arguments[0]([performance.getEntriesByName('first-contentful-paint')[0].startTime,
    performance.getEntriesByType('navigation')[0].domContentLoadedEventEnd, performance.now()]) : setTimeout(look, 5);
requestAnimationFrame(() => setTimeout(look));
"""


def measure_timeline(rounds: int) -> None:
    # Only this part needs it.
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service

    options = webdriver.ChromeOptions()
    flags = "--headless=new --no-sandbox --disable-gpu --disable-dev-shm-usage --window-size=1366,900"
    for flag in [*flags.split(), "--host-resolver-rules=MAP * ~NOTFOUND"]:
        options.add_argument(flag)
    rows = [["Events", "On the page", "MB", "`report` (s)", "Answer (s)", "Timeline (s)", "Slowest redraw (ms)"]]
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as browser:
        for frames in (1000, 20_000):
            script = f"repeat {frames} [ repeat 100 [ draw 1 flushes 9 ] every 300 sleep 20000 swap 1 ]"
            run(*PROFILE, str(BUILD / "tests/apps/play"), *script.split())
            seconds = seconds_for(FRAMETAP, "report", "-f", "-o", "page.html", CAPTURE)
            figures = []
            for _ in range(min(rounds, 5)):
                browser.get(Path("page.html").absolute().as_uri())
                painted, ready, whole = browser.execute_async_script(LOADED)
                figures.append((max(painted, ready) / 1000, whole / 1000, browser.execute_script(REDRAWS)))
            counts = browser.execute_script("return [timeline.run.events, timeline.run.kept]")
            rest = [Path("page.html").stat().st_size / 1e6, seconds, *map(median, zip(*figures))]
            rows.append([*(f"{count:,}" for count in counts), *(f"{figure:.2f}" for figure in rest)])
    print_table("The page's timeline. A redraw is the median of five places at the zoom where that is longest.", rows)
