"""A very large report, whose names are markup."""
from page_case import PageCase, row
from reports import MARKUP


class ThicketTest(PageCase):
    def test_thirty_thousand_stacks_stay_usable_and_markup_stays_text(self):
        browser, count = self.browser, "document.querySelectorAll('*').length"
        report = self.open("thicket")
        self.assertGreater(browser.value("stacks.length"), 30000)
        # What keeps it quick is that only what can be seen is built.
        self.assertLess(browser.value(count), 5000)
        self.assertEqual(browser.texts(".finding[open] .calls .name"), ["hostile", "</script>", "main"])
        self.assertIn("</script>", browser.texts(".frame"))
        self.assertIn(MARKUP, browser.text("#command"))
        self.assertIn("/* </script><!-- <script> {{script}} */", browser.text(".finding[open] .landmark code"))
        self.assertEqual(browser.value("document.images.length"), 0)

        browser.value("document.querySelector('#findings .more').focus()")
        browser.press("Enter")
        self.assertTrue(browser.value("document.activeElement == byId('findings').children[20].firstChild"))

        browser.value("byId('flame').focus()")
        browser.press("ArrowDown", "ArrowDown", "ArrowRight", *["Enter", "ArrowDown"] * 16)
        self.assertIn("1 block", browser.text("#flame-detail"))

        last = {"id": browser.value("report.findings.at(-1).id")}
        browser.load(f"{report.page.as_uri()}#{last['id']}")
        browser.wait_for(f"document.querySelector('{row(last)}')")
        self.assert_in_view(row(last))
        self.assertLess(browser.value(count), 5000)

        self.search("needle")
        browser.click("#only")
        self.assertAlmostEqual(self.share("needle"), 1, places=2)
        self.assertEqual(len(browser.texts(".finding")), 1)
