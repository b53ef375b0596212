"""Opens HTML reports in headless Chromium. conftest.py has the fixtures from here."""

import json
import os
import shutil
from pathlib import Path

import pytest

from harness import frametap

HOSTILE = '</script><img src=x onerror="window.hacked=1"><!--'


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    if not shutil.which("chromedriver"):
        pytest.skip("scripts/test has not installed Chromium")
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service

    options = webdriver.ChromeOptions()
    # It resolves no name, so nothing that it does by itself leaves the machine.
    for flag in (
        "--headless=new",
        "--no-sandbox",
        "--disable-gpu",
        "--disable-dev-shm-usage",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    service = Service(shutil.which("chromedriver"), env={**os.environ, "HOME": str(tmp_path_factory.mktemp("browser"))})
    with webdriver.Chrome(service=service, options=options) as browser:
        yield browser


class Page:
    def __init__(self, browser, inputs, scheme, width):
        result = frametap("report", "-f", "-o", "page.html", *inputs)
        assert result.returncode == 0, result.stderr
        self.browser, self.url = browser, Path("page.html").absolute().as_uri()
        browser.execute_cdp_cmd(
            "Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
        )
        browser.execute_cdp_cmd(
            "Emulation.setDeviceMetricsOverride",
            {"width": width, "height": 768, "deviceScaleFactor": 1, "mobile": False},
        )
        browser.get_log("performance")
        browser.get(self.url)
        browser.execute_async_script(
            "const look = () => !data.timeline || timeline ? arguments[0]() : setTimeout(look, 10); look()"
        )

    def one(self, selector):
        return self.browser.find_element("css selector", selector)

    def each(self, selector, expression="node.textContent"):
        return self.browser.execute_script(
            f"return [...document.querySelectorAll(arguments[0])].map(node => {expression})", selector
        )

    def pointer(self):
        from selenium.webdriver import ActionChains

        return ActionChains(self.browser, duration=0)

    def check(self):
        messages = [json.loads(entry["message"])["message"] for entry in self.browser.get_log("performance")]
        requests = {
            each["params"]["request"]["url"] for each in messages if each["method"] == "Network.requestWillBeSent"
        }
        assert {url for url in requests if not url.startswith("data:")} == {self.url}
        assert self.browser.get_log("browser") == []
        assert self.browser.execute_script("return window.hacked") is None
        assert self.each("html", "node.scrollWidth <= node.clientWidth") == [True]
        assert [
            word for word in ("NaN", "undefined", "Infinity") if word in self.each("main", "node.innerHTML")[0]
        ] == []


@pytest.fixture
def show(chromium):
    """Opens the page for some inputs. After the test, it must have logged nothing and loaded nothing."""
    opened = []

    def open_page(*inputs, scheme="light", width=1366):
        if opened:
            opened.pop().check()
        opened.append(Page(chromium, inputs, scheme, width))
        return opened[0]

    yield open_page
    if opened:
        opened.pop().check()
