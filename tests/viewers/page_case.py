"""The base of the page's tests. They open it from a file, in the browser that BACKTRACK_BROWSER names, with real clicks
and keys. With BACKTRACK_SCREENSHOTS=DIR they also save pictures there. docs/report.png is diff-1280-light.png.
"""
import atexit
import functools
import json
import os
import unittest
from pathlib import Path

from chromium import Chromium
from firefox import Firefox
from reports import report_of

BROWSER = os.environ["BACKTRACK_BROWSER"]
WIDTHS = (390, 1280)


@functools.cache
def shared_browser():
    browser = {"chromium": Chromium, "firefox": Firefox}[BROWSER]()
    atexit.register(browser.close)
    return browser


def frame(name):
    return f'.frame[aria-label^="{name}, "]'


def option(group, value):
    return f'#{group} [data-value="{value}"]'


def row(record):
    return f'.finding[open][data-id="{record["id"]}"]'


class PageCase(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.browser = shared_browser()

    def setUp(self):
        self.browser.resize(1280, 700)
        self.browser.events = []
        self.opened = set()

    def tearDown(self):
        self.assertEqual(self.browser.complaints(), [])
        asked = {url.split("#")[0] for url in self.browser.requests()}
        self.assertEqual(asked - self.opened - {"data:,", "about:blank"}, set())

    def open(self, kind, fragment=""):
        report = report_of(kind)
        self.opened.add(report.page.as_uri())
        self.browser.open(report.page.as_uri() + fragment)
        return report

    def picture(self, name):
        if folder := os.environ.get("BACKTRACK_SCREENSHOTS"):
            (Path(folder) / f"{name}.png").write_bytes(self.browser.screenshot())

    def search(self, text):
        self.browser.value("document.activeElement.blur()")
        self.browser.press("/", *text)
        self.browser.wait_for(f"view.state.search == {json.dumps(text)}")

    def share(self, name):
        """Of the flame graph's width, or None if the frame is not drawn."""
        return self.browser.value(f"document.querySelector('{frame(name)}')?.offsetWidth / byId('flame').offsetWidth || null")

    def assert_in_view(self, selector):
        """Its top is in the window, with nothing over it."""
        self.assertTrue(self.browser.value(f"""(node => {{
            const box = node.getBoundingClientRect();
            return node.contains(document.elementFromPoint(box.x + box.width / 2, box.y + 5));
        }})(document.querySelector({json.dumps(selector)}))"""), f"{selector} is out of sight")
