"""The page is never greener than the text and the JSON of the same report."""
import re
import signal

from page_case import PageCase, option
from reports import KINDS, rounded

FAULT_TABS = {"leaks": "leaks", "bad-frees": "bad_frees", "heap-errors": "heap_errors", "resources": "resources", "kept": "kept"}
EXCUSED_TABS = {"known": {"baseline"}, "suppressed": {"suppression", "program"}, "helpers": {"system-helper"}}
DIFF_TABS = {"growth": "growth", "new-leaks": "leaks", "new-resources": "resources"}


class VerdictTest(PageCase):
    def listed(self):
        """The ids in each tab, whose label must have their number."""
        tabs = self.browser.value("""[...byId('tab').children].map(button => button.dataset.value).map(name => {
            const button = () => byId('tab').querySelector(`[data-value="${name}"]`);
            button().click();
            for (let more; (more = document.querySelector('#findings > .more'));) more.click();
            return [name, button().textContent, [...byId('findings').querySelectorAll('.finding')].map(row => row.dataset.id)];
        })""")
        for _, label, ids in tabs:
            self.assertEqual(int(label.split()[-1]), len(ids))
        return {name: sorted(ids) for name, _, ids in tabs}

    def card(self, tab):
        return self.browser.texts(f'.total[data-tab="{tab}"] > *')[1:]

    def check_summary(self, text):
        ending = re.sub(r"(?s).*^backtrack: (?!wrote)", "", text, flags=re.M).splitlines()
        self.assertEqual(self.browser.texts("#summary p"), [line for line in ending if not line.startswith("backtrack: wrote")])

    def check_verdict(self, data):
        badges = self.browser.texts(".badge")
        command = data["processes"][0]
        crashed = any(process["signal"] == signal.SIGSEGV for process in data["processes"])
        self.assertEqual("Findings" in badges, data["verdict"] == "findings")
        self.assertEqual("Crashed" in badges, crashed)
        self.assertEqual(bool({"Not checked", "Not fully checked"} & set(badges)), data["verdict"] == "incomplete")
        went_well = data["verdict"] == "clean" and not crashed and not command["signal"] and not command["exit_code"]
        self.assertEqual(bool(self.browser.texts(".good")), went_well)
        has_exceptions = data["suppressed"] or not all(process["checked"] for process in data["processes"])
        self.assertEqual(badges == ["Clean"], went_well and not has_exceptions)

    def check_counts(self, data):
        expected = {tab: data.get(key, []) for tab, key in FAULT_TABS.items()}
        expected |= {tab: [record for record in data["suppressed"] if record["by"] in by] for tab, by in EXCUSED_TABS.items()}
        for tab in {"bad-frees", "heap-errors", *EXCUSED_TABS}:
            if expected[tab]:
                self.assertEqual(self.card(tab)[0], str(len(expected[tab])))
        if data["resources"]:
            self.assertEqual(self.card("resources")[0], str(sum(record["count"] for record in data["resources"])))
        for tab, total in (("leaks", "leaked"), ("reachable", "reachable")):
            if data["totals"][total]["blocks"]:
                figure, detail = self.card(tab)
                self.assertEqual(figure, rounded(data["totals"][total]["bytes"]))
                self.assertRegex(detail, rf"\b{data['totals'][total]['blocks']:,} block")
        listed = self.listed()
        listed.pop("reachable", None)
        return {tab: sorted(record["id"] for record in records) for tab, records in expected.items() if records}, listed

    def test_every_kind_of_report_agrees_with_its_json_and_its_text(self):
        for kind in sorted(KINDS.keys() - {"diff"}):
            with self.subTest(kind):
                report = self.open(kind)
                self.check_summary(report.text)
                self.check_verdict(report.json)
                unchecked = [process for process in report.json["processes"] if not process["checked"]]
                self.assertEqual(self.browser.texts("#unchecked .process-name"),
                                 [f"pid {process['pid']}: {' '.join(process['command'])}" for process in unchecked])
                self.assertEqual(len(self.browser.texts("#crashes .finding")), sum(bool(one["crash"]) for one in report.json["processes"]))
                self.assertEqual(self.browser.texts("#notes p"), [note["text"] for note in report.json["notes"]])
                expected, listed = self.check_counts(report.json)
                if kind == "series":  # Its JSON is that of the last snapshot.
                    listed = {tab: ids for tab, ids in listed.items() if tab not in DIFF_TABS}
                self.assertEqual(listed, expected)

    def test_a_diff_agrees_with_its_json_and_its_text(self):
        report = self.open("diff")
        self.check_summary(report.text)
        self.assertEqual(self.browser.texts(".badge"), ["Findings", "Grew", "Diff of 8 snapshots"])
        self.assertEqual(self.card("growth")[0], "+" + rounded(report.json["totals"]["growth"]["bytes"]))
        self.assertEqual(self.card("new-leaks")[0], "+" + rounded(report.json["totals"]["leaked"]["bytes"]))
        listed = self.listed()
        for tab, key in DIFF_TABS.items():
            self.assertEqual(listed.get(tab, []), sorted(record["id"] for record in report.json[key]))

    def test_estimates_and_unknowns_are_not_passed_off_as_counts(self):
        self.open("sampled")
        self.assertTrue(all(size.startswith("≈") for size in self.browser.texts(".finding > summary .size")))
        self.open("unsampled")
        self.assertIn("... callers not sampled", self.browser.texts(".finding[open] .aside"))
        self.assertNotIn("≈", self.browser.text("#findings"))
        self.open("attached")
        self.assertEqual(self.card("leaks")[0], "Unknown")
        self.assertIn("made since attaching", self.card("reachable")[1])

    def test_excused_findings_are_not_denied_and_say_what_excuses_them(self):
        for kind, tab, detail, why in (("known", "bad-frees", "1 bad free", "Known from known.baseline."),
                                       ("suppressed", "bad-frees", "4 leaks, 1 bad free", "Suppressed by pool.supp:1: leak:make_buffer"),
                                       ("helpers", "leaks", "leak", "Of a system helper.")):
            with self.subTest(kind):
                self.open(kind)
                self.assertEqual(self.card(tab), [])
                self.assertIn(detail, self.card(kind)[1])
                self.browser.click(f'a.total[data-tab="{kind}"]')
                self.assertIn(why, self.browser.texts(".finding[open] .body > p"))

    def test_the_rules_that_were_used_and_the_stale_entries_are_listed(self):
        self.open("suppressed")
        self.assertIn("the pool frees twice", self.browser.text("#rules"))
        self.open("known")
        self.assertIn("no longer found", self.browser.text("#rules h3"))

    def test_a_crash_is_at_the_top_however_many_processes_came_before(self):
        for kind in ("crashed", "crashed-late"):
            with self.subTest(kind):
                self.open(kind)
                self.assert_in_view("#crashes .call.landmark code")
                self.assertEqual(self.browser.text("#crashes .lead p"), "Crash: SIGSEGV")
                self.assertEqual(self.browser.text("#crashes .landmark .name"), "crash")
        self.assertIn("./pool crash", self.browser.text("#crashes .where"))
        self.assertIn("SIGSEGV", self.browser.texts(".process")[1])

    def test_an_unchecked_process_is_at_the_top_with_its_reason_and_remedy(self):
        report = self.open("unchecked")
        self.assert_in_view(".unchecked")
        self.assertIn("\n{}\n    {}\n  {}\n".format(*self.browser.texts(".unchecked > *")), "\n" + report.text)

    def test_findings_name_their_programs(self):
        self.open("tree")
        self.assertEqual(self.browser.text(".finding .where"), "in 2 processes: gamma")
        self.browser.click(option("tab", "leaks"))
        self.assertEqual(set(self.browser.texts(".finding .where")), {"in 6 processes: alpha, beta, gamma"})
        self.assertEqual(len(self.browser.texts(".finding[open] .process-name")), 6)

    def test_a_clean_run_has_no_empty_panel_and_shows_what_is_reachable_only_when_asked(self):
        self.open("clean")
        self.assertEqual(self.browser.texts("#findings-section, #flame-section, #owners-section, main button, main input"), [])
        self.browser.click('a.total[data-tab="reachable"]')
        self.assert_in_view(".finding")
        self.assertIn("not leaks", self.browser.text("#tab-caption"))
        self.assertEqual(self.browser.texts("#measure button"), ["Reachable"])

    def test_a_heap_error_is_drawn_against_its_block(self):
        report = self.open("heap-errors")
        self.assertEqual({error["kind"] for error in report.json["heap_errors"]}, {"use-after-free", "overflow"})
        for error in report.json["heap_errors"]:
            self.open("heap-errors", "#" + error["id"])
            along = self.browser.value("""(([block, hit]) => (hit.x + hit.width / 2 - block.x) / block.width)(
                ['.block', '.hit'].map(part => document.querySelector(`[open] .access ${part}`).getBoundingClientRect()))""")
            self.assertEqual(self.browser.text(".hit"), f"{error['access']} at byte {error['offset']}")
            if error["kind"] == "overflow":
                self.assertGreater(along, 1)
            else:
                self.assertEqual(int(along * error["size"]), error["offset"])
                self.assertEqual(self.browser.text(".access .what"), f"freed block of {error['size']} B")
                self.assertEqual(self.browser.texts("[open] h3"), ["Read", "Freed", "Allocated"])

    def test_a_stack_that_reached_main_is_not_called_cut(self):
        for kind, is_cut in (("cut-after-main", False), ("cut-before-main", True)):
            with self.subTest(kind):
                report = self.open(kind)
                self.assertTrue(report.json["leaks"][0]["stack"]["truncated"])
                self.assertEqual("cut here" in self.browser.text("[open] > .body > .calls"), is_cut)
                self.assertEqual("(outer calls not recorded)" in self.browser.texts(".frame"), is_cut)
