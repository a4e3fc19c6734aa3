"""The figures of the flame graph, the plots and the bar of resident memory mean what they say."""
import re

from page_case import PageCase, frame, option
from reports import rounded


class GraphsTest(PageCase):
    def labels(self, name):
        return self.browser.value(f"[...document.querySelectorAll('{frame(name)}')].map(node => node.title)")

    def root(self):
        return self.browser.value("byId('box-0').title")

    def test_a_click_zooms_and_the_root_zooms_out(self):
        self.open("diff")
        before = self.share("log_in")
        self.assertLess(before, 0.5)
        self.browser.click(frame("log_in"))
        self.assertAlmostEqual(self.share("log_in"), 1, places=2)
        self.assertIsNone(self.share("show_product"))
        self.browser.click("#box-0")
        self.assertEqual(self.share("log_in"), before)

    def test_library_frames_come_and_go_without_losing_the_zoom(self):
        self.open("diff")
        self.browser.click(frame("log_in"))
        for has_library in (True, False):
            self.browser.click("#library")
            self.assertEqual(bool(self.browser.texts(".frame.library")), has_library)
            self.assertEqual(self.browser.text(".frame.current"), "log_in")
            self.assertAlmostEqual(self.share("log_in"), 1, places=2)

    def test_static_functions_of_one_name_stay_apart_and_each_line_has_its_own_size(self):
        self.open("long-names")
        self.assertEqual(self.labels("make_buffer"), ["make_buffer, 3.9 KiB", "make_buffer, 2.0 KiB", "make_buffer, 2.0 KiB"])
        self.assertEqual(self.browser.texts(frame("make_buffer")),
                         ["make_buffer (connection_pool_manager.cpp)", *["make_buffer (namesake.cpp)"] * 2])
        self.browser.click(frame("make_buffer"))
        self.assertEqual([part.split(" ", 1)[1] for part in self.browser.texts("#flame-detail .part")], ["2.9 KiB", "1.0 KiB"])

    def test_a_search_gives_the_share_of_its_frame_and_tells_what_is_held_through_it(self):
        self.open("diff", "#measure=reachable")
        self.browser.click(frame("log_in"))
        share = re.match(r"[\d.]+%", self.browser.text("#flame-detail .share"))[0]
        self.search("log_in")
        self.assertEqual(self.browser.texts(".frame.match"), ["log_in"])
        self.assertIn(f"({share}) allocated under a match", self.browser.text("#matched"))
        self.search("open_shop")
        self.assertRegex(self.browser.text("#matched"), r"allocated under a match, and .* more held through a match")

    def test_captions_say_when_they_are_of_matches_only(self):
        self.open("long-names")
        self.assertEqual((self.root(), self.browser.text("#owners-caption")), ("all leaks, 7.8 KiB", "all leaks"))
        self.search("namesake.cpp")
        self.browser.click("#only")
        self.assertEqual(self.root(), "leaks that match “namesake.cpp”, 3.9 KiB")
        self.assertEqual(self.browser.text("#owners-caption"), "leaks that match “namesake.cpp”")
        self.assertIn("50.0% of all leaks", self.browser.text("#flame-detail"))

    def test_only_what_grew_has_its_own_total(self):
        data = self.open("diff").json
        whole = self.browser.text("#legend p")
        self.browser.click(option("scope", "grown"))
        grown = rounded(sum(site["now"]["bytes"] for site in data["growth"] + data["leaks"]))
        self.assertTrue(self.browser.text("#legend p").endswith(f": {grown} at the sites that grew"))
        self.assertNotIn(grown, whole)

    def test_a_report_of_several_snapshots_plots_them(self):
        self.open("series")
        self.assertEqual(self.browser.value("byId('timeline').querySelectorAll('circle').length"), 8)
        self.assertEqual(self.browser.texts("#measure button"), ["Leaked", "Growth", "Reachable"])
        self.browser.click(option("measure", "reachable"))
        self.assertEqual(self.browser.texts("#owners summary strong")[0], "the global shop")
        self.browser.click(option("order", "holders"))
        self.assertGreater(self.share("the global shop"), 0.5)

    def test_a_profile_has_its_peak_marked_and_a_flame_graph_for_each_question(self):
        profile = self.open("profile").json["processes"][0]["profile"]
        peak = rounded(profile["peak"]["bytes"])
        self.assertEqual(self.browser.value("document.querySelector('#heap .peak').textContent"), f"Peak: {peak}")
        temporary = sum(site["temporary"] for site in profile["sites"])
        for measure, root, widest in (
                ("peak", f"all blocks at the peak, {peak}", "climb_to_peak"),
                ("allocations", f"all allocations, {profile['allocated']['blocks']:,} blocks", "make_temporaries"),
                ("allocated", f"all bytes allocated, {rounded(profile['allocated']['bytes'])}", "climb_to_peak"),
                ("temporary", f"all temporary blocks, {temporary:,} blocks", "make_temporaries")):
            self.browser.click(option("measure", measure))
            self.assertEqual(self.root(), root)
            self.assertGreater(self.share(widest), 0.75)

    def test_each_process_has_its_own_profile_and_the_greatest_is_first(self):
        _, alpha, beta = self.open("profiles").json["processes"]
        self.assertEqual(self.root(), f"all blocks at the peak in pid {beta['pid']}, {rounded(beta['profile']['peak']['bytes'])}")
        self.browser.value("byId('process').focus()")
        self.browser.press("ArrowDown")
        self.browser.wait_for(f"byId('box-0').title.includes('in pid {alpha['pid']},')")
        self.assertIn(rounded(alpha["memory"]["resident"]), self.browser.text("#resident p"))

    def test_resident_memory_is_one_bar_of_its_parts(self):
        memory = self.open("shop").json["processes"][0]["memory"]
        widths = dict(self.browser.value("""[...document.querySelectorAll('.bar > *')]
            .map(part => [part.title.split(':')[0], part.offsetWidth / part.parentNode.offsetWidth])"""))
        parts = {name: size for name, size in memory.items() if name not in ("allocator", "resident", "peak_resident") and size}
        self.assertEqual(self.browser.texts("#resident .key"), [name + rounded(size) for name, size in parts.items()])
        for name, size in parts.items():
            self.assertAlmostEqual(widths[name], size / memory["resident"], delta=0.01)
