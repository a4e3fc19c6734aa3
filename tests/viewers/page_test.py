"""The HTML page, in a real browser, with real clicks and keys.

With BACKTRACK_SCREENSHOTS=DIR it also saves pictures there. docs/report.png is the one named diff-light.png.
"""
import os
import tempfile
import unittest
from pathlib import Path

from browser import Browser
from subjects import SHOP, SHOP_SNAPSHOTS, THICKET, backtrack

MARKUP = "</script><img src=x onerror=alert(1)>"


def frame(name):
    return f'.frame[aria-label^="{name}, "]'


class PageTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.directory = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        (cls.directory / "shop").symlink_to(SHOP)
        backtrack(cls.directory, "run", "--html", "run.html", "./shop", status=23)
        backtrack(cls.directory, "diff", "--html", "diff.html", *SHOP_SNAPSHOTS, status=0)
        cls.browser = Browser(1280, 1120)
        cls.addClassCleanup(cls.browser.close)

    def open(self, name):
        self.page = self.directory / name
        self.browser.prefer("light")
        self.browser.open(self.page)
        return self.browser

    def tearDown(self):
        self.browser.value("0")
        self.assertEqual(self.browser.seen("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded",
                                           "Page.javascriptDialogOpening"), [])
        urls = {event["request"]["url"] for event in self.browser.seen("Network.requestWillBeSent")}
        self.assertEqual(urls - {"data:,"}, {self.page.as_uri()})

    def picture(self, name):
        if folder := os.environ.get("BACKTRACK_SCREENSHOTS"):
            self.browser.screenshot(Path(folder) / f"{name}.png")

    def share(self, name):
        """Of the flame graph's width, or None if the frame is not drawn."""
        return self.browser.value(f"document.querySelector('{frame(name)}')?.offsetWidth / byId('flame').offsetWidth || null")

    def search(self, text):
        self.browser.value("document.activeElement.blur()")
        self.browser.press("/", *text)
        self.browser.wait_for(f"explorer.search.text == '{text}'")

    def test_findings_have_their_source_lines_and_owners(self):
        browser = self.open("run.html")
        self.assertEqual(browser.texts("#verdict"), ["Findings"])
        self.assertIn("new Receipt", browser.texts(".finding[open] code.landmark")[0])
        self.assertIn("print_receipt", browser.texts(".finding[open] .owned")[0])
        self.assertTrue(browser.value("byId('timeline-section').hidden"))
        self.picture("run")
        browser.click('#kind [data-value="badFrees"]')
        self.assertEqual(browser.texts(".finding[open] h3"), ["Freed again", "First freed", "Allocated"])
        browser.click('#measure [data-value="reachable"]')
        self.assertEqual(browser.texts("#owners summary strong")[0], "the global shop")

    def test_a_click_zooms_and_the_root_zooms_out(self):
        browser = self.open("diff.html")
        before = self.share("log_in")
        self.assertLess(before, 0.5)
        browser.click(frame("log_in"))
        self.assertAlmostEqual(self.share("log_in"), 1, places=2)
        self.assertIsNone(self.share("show_product"))
        browser.click(frame("growth and new leaks"))
        self.assertEqual(self.share("log_in"), before)

    def test_the_keyboard_reaches_and_works_everything(self):
        browser = self.open("diff.html")

        def tab_to(selector):
            for _ in range(40):
                if browser.value(f"document.activeElement.matches('{selector}')"):
                    return
                browser.press("Tab")
            self.fail(f"Tab never reached {selector}")

        tab_to("#timeline")
        browser.press("ArrowLeft")
        self.assertIn("Snapshot 7 of 8", browser.texts("#legend p")[0])
        tab_to("#flame")
        browser.press("ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight")
        name = browser.texts(".frame.current")[0]
        self.assertIn(name, browser.texts("#flame-detail")[0])
        browser.press("Enter")
        self.assertAlmostEqual(self.share(name), 1, places=2)
        browser.press("Escape")
        self.assertLess(self.share(name), 0.5)
        tab_to(".finding:not([open]) > summary")
        browser.press("Enter")
        browser.wait_for("document.querySelectorAll('.finding[open] .body').length == 2")
        tab_to("#owners summary")

    def test_search_marks_frames_and_narrows_the_lists(self):
        browser = self.open("diff.html")
        everything = len(browser.texts(".finding"))
        self.search("log_in")
        self.assertEqual(browser.texts(".frame.match"), ["log_in"])
        self.assertAlmostEqual(float(browser.texts("#matched")[0].split()[-1].rstrip("%")), 100 * self.share("log_in"), delta=1)
        self.assertTrue(0 < len(browser.texts(".finding")) < everything)
        self.picture("search")
        browser.click("#narrow")
        self.assertIsNone(self.share("show_product"))
        self.search("no such thing")
        self.assertEqual(browser.texts("#matched"), ["No matches"])

    def test_it_follows_the_system_into_the_dark_and_can_be_switched_back(self):
        browser = self.open("diff.html")
        background = "getComputedStyle(document.body).backgroundColor"
        light = browser.value(background)
        self.picture("diff-light")
        browser.prefer("dark")
        browser.wait_for(f"{background} != '{light}'")
        browser.click('#order [data-value="holders"]')
        self.assertGreater(self.share("the global shop"), 0.5)
        self.picture("diff-dark")
        browser.click("#theme")
        self.assertEqual(browser.value(background), light)

    def test_a_report_of_several_snapshots_plots_them(self):
        backtrack(self.directory, "report", "--html", "series.html", *reversed(SHOP_SNAPSHOTS), status=23)
        browser = self.open("series.html")
        self.assertEqual(len(browser.texts("#timeline circle")), 8)
        self.assertEqual(browser.texts("#measure button"), ["Leaked", "Growth", "Reachable"])

    def test_a_clean_run_says_so(self):
        backtrack(self.directory, "run", "--html", "clean.html", "true", status=0)
        self.assertEqual(self.open("clean.html").texts("#verdict, #findings"), ["No leaks, no bad frees", "Nothing was found."])

    def test_thirty_thousand_stacks_stay_usable_and_markup_stays_text(self):
        backtrack(self.directory, "run", "--depth", "24", "--html", "thicket.html", THICKET, MARKUP, status=23)
        browser = self.open("thicket.html")
        self.assertGreater(browser.value("stacks.length"), 30000)
        # What keeps it quick is that only what can be seen is built.
        self.assertLess(browser.value("document.querySelectorAll('*').length"), 5000)
        self.assertEqual(browser.texts(".finding[open] .calls .name"), ["hostile", "</script>", "main"])
        self.assertIn("</script>", browser.texts(".frame"))
        self.assertIn(MARKUP, browser.texts("#command")[0])
        self.assertIn("/* </script><!-- <script> {{script}} */", browser.texts(".finding[open] code.landmark")[0])
        self.assertEqual(browser.texts("img"), [])
        self.picture("thicket")

        browser.value("byId('flame').focus()")
        browser.press("ArrowDown", "ArrowDown", "ArrowRight")
        for _ in range(16):
            browser.press("Enter", "ArrowDown")
        self.assertIn("1 block", browser.texts("#flame-detail")[0])
        self.search("needle")
        browser.click("#narrow")
        self.assertAlmostEqual(self.share("needle"), 1, places=2)
        self.assertEqual(len(browser.texts(".finding")), 1)


if __name__ == "__main__":
    unittest.main()
