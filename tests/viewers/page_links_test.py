"""A finding can be found, linked to and copied, and the address carries the view."""
import json

from page_case import WIDTHS, PageCase, frame, option, row
from reports import report_of, rounded


class LinksTest(PageCase):
    def pasted(self):
        """What is on the clipboard."""
        self.browser.value("document.body.appendChild(document.createElement('textarea')).focus()")
        self.browser.paste()
        self.browser.wait_for("document.activeElement.value")
        return self.browser.value("(box => (box.remove(), box.value))(document.activeElement)")

    def copy(self, selector):
        self.browser.click(selector)
        self.browser.wait_for(f"document.querySelector({json.dumps(selector)}).textContent == 'Copied'")
        return self.pasted()

    def go_back(self):
        self.browser.value("new Promise(done => { addEventListener('popstate', () => done(true)); history.back(); })")

    def test_an_id_in_the_address_leads_to_its_finding(self):
        for width in WIDTHS:
            self.browser.resize(width, 500)
            for kind, key in (("leaks", "bad_frees"), ("tree", "leaks"), ("known-and-new", "suppressed"), ("diff", "growth")):
                with self.subTest(kind, width=width):
                    record = report_of(kind).json[key][-1]
                    self.open(kind, "#" + record["id"][:6])
                    self.assert_in_view(row(record))

    def test_a_crash_has_a_link_too(self):
        report = self.open("crashed-late")
        self.assertEqual(self.copy("#crashes .copy-link"), f"{report.page.as_uri()}#crash-1")
        self.browser.resize(390, 300)
        self.open("crashed-late", "#crash-1")
        self.assert_in_view(row({"id": "crash-1"}))
        self.assertEqual(self.browser.texts("#unknown-id"), [])

    def test_an_id_in_the_search_leads_to_its_finding(self):
        for width in WIDTHS:
            self.browser.resize(width, 500)
            for kind, key in (("leaks", "bad_frees"), ("leaks", "leaks"), ("diff", "growth")):
                with self.subTest(kind, key=key, width=width):
                    record = self.open(kind).json[key][-1]
                    self.search(record["id"][:6])
                    self.assert_in_view(row(record))
                    self.assertEqual(len(self.browser.texts(".finding")), 1)

    def test_an_id_works_in_a_page_that_is_open_and_an_unknown_one_is_said_to_be(self):
        report = self.open("leaks")
        [leak] = report.json["leaks"]
        self.browser.load(f"{report.page.as_uri()}#{leak['id']}")
        self.browser.wait_for(f"document.querySelector('{row(leak)}')")
        self.assert_in_view(row(leak))
        self.open("leaks", "#abcdef")
        self.assertEqual(self.browser.text("#unknown-id"), "No finding in this report has the id abcdef.")

    def test_a_finding_is_copied_as_the_text_has_it(self):
        for kind in ("leaks", "heap-errors", "crashed-late", "diff"):
            with self.subTest(kind):
                report = self.open(kind)
                self.assertIn(f"\n{self.copy('[open] .copy-text')}\n", "\n" + report.text)

    def test_copying_works_without_the_clipboard_api_as_over_plain_http(self):
        self.open("leaks")
        self.browser.value("delete Navigator.prototype.clipboard")
        self.assertRegex(self.copy("[open] .copy-text"), "^Double free ")

    def test_a_copied_link_leads_back_to_the_same_tab(self):
        report = self.open("diff", "#tab=reachable&search=scale_image")
        link = self.copy("[open] .copy-link")
        self.assertEqual(link, f"{report.page.as_uri()}#{report.json['growth'][0]['id'][:6]}&tab=reachable")
        self.browser.open(link)
        self.assertEqual(self.browser.text("[open] > summary .title"), "Reachable")

    def test_search_finds_what_the_page_shows_in_every_tab(self):
        data = self.open("leaks").json
        pid, reachable = data["processes"][0]["pid"], rounded(data["totals"]["reachable"]["bytes"])
        for text, titles in (("std::string", ["Leak"]), ("Double free", ["Double free"]), ("open_session", ["Leak"]),
                             ("leaky.cpp:15", ["Double free"]), (reachable, ["Reachable"]), ("malloc(77)", ["Double free"])):
            with self.subTest(text):
                self.search(text)
                self.assertEqual(self.browser.texts(".finding[open] .title"), titles)
        self.search(str(pid))
        self.assertEqual(self.browser.texts("#found a")[:4], ["Bad frees 1", "Leaks 1", "Reachable 1", "Processes 1"])
        self.search("leaky.cpp:1")
        self.assertEqual(self.browser.text("#found"), "No matches")

    def test_search_finds_processes_crashes_and_excused_findings(self):
        alpha = self.open("tree").json["processes"][1]
        self.search(f"pid {alpha['pid']}")
        self.assertEqual([text for text in self.browser.texts("#found a") if "Reachable" not in text], ["Leaks 4", "Processes 1"])
        self.open("crashed-late")
        self.search("sigsegv")
        self.assertEqual(self.browser.texts("#found a"), ["Crashes 1", "Processes 1"])
        self.open("known-and-new")
        self.search("Heap overflow")
        self.assertEqual(self.browser.texts("#tab button"), ["Known 1"])

    def test_reload_keeps_the_view_and_back_undoes_each_step(self):
        state = """[byId('search').value, byId('library').checked, document.querySelectorAll('.frame.outer').length,
                    ...[...document.querySelectorAll('[aria-pressed="true"]')].map(button => button.dataset.value)]"""
        self.open("diff")
        states = []
        for selector in (option("scope", "grown"), option("tab", "reachable"), option("measure", "reachable"),
                         frame("show_product"), "#library", None):
            states.append(self.browser.value(state))
            self.browser.click(selector) if selector else self.search("render_page")
            self.assertNotEqual(self.browser.value(state), states[-1])
        last = self.browser.value(state)
        self.browser.reload()
        self.assertEqual(self.browser.value(state), last)
        for earlier in reversed(states):
            self.go_back()
            self.assertEqual(self.browser.value(state), earlier)

    def test_a_finding_that_was_opened_is_in_the_address(self):
        record = self.open("diff").json["growth"][2]
        self.browser.click(f'[data-id="{record["id"]}"] > summary')
        self.assertEqual(self.browser.value("location.hash"), "#" + record["id"][:6])
        self.browser.reload()
        self.assertEqual(len(self.browser.texts(row(record))), 1)

    def test_a_broken_address_shows_the_report_all_the_same(self):
        self.open("diff", "#tab=x&measure=x&order=x&zoom=99999.x.-1&scope=x&process=x&only=1&%&search=")
        self.assertEqual(self.browser.texts('[aria-pressed="true"]'), ["Whole heap", "Growth", "By caller", "Growth 7"])
