"""The page fits a phone and a desktop, can be read in both themes, and works from the keyboard."""
import unittest

from page_case import BROWSER, WIDTHS, PageCase, option
from reports import STRIPPED

# Between them they have every part of the page.
LAYOUTS = ("clean", "long-names", "stripped", "known", "suppressed", "crashed-late", "unchecked", "heap-errors", "resources",
           "tree", "profiles", "diff")

# Opens all that can be opened, in each tab, and lists what does not fit.
MISFITS = """(async () => {
  const misfits = [];
  const isWithin = (inner, outer) => inner.left >= outer.left - 1 && inner.right <= outer.right + 1;
  const isCut = node => {
    const range = new Range();
    range.selectNodeContents(node);
    const box = range.getBoundingClientRect();
    for (let outer = node; outer; outer = outer.parentElement) {
      const bounds = outer.matches('section') || getComputedStyle(outer).overflowX !== 'visible';
      if (bounds && !isWithin(box, outer.getBoundingClientRect())) return true;
    }
    return !isWithin(box, document.body.getBoundingClientRect());
  };
  const openAll = async () => {
    for (let closed; (closed = [...document.querySelectorAll('details:not([open])')]).length > 0;) {
      await Promise.all(closed.map(details => new Promise(done => {
        details.addEventListener('toggle', done);
        details.open = true;
      })));
    }
    for (const toggle of document.querySelectorAll('button.aside')) toggle.click();
  };
  let places = 0;
  for (const { name } of tabs.length > 0 ? tabs : [{}]) {
    view.go({ tab: name });
    await openAll();
    const { scrollWidth, clientWidth } = document.documentElement;
    if (scrollWidth > clientWidth) misfits.push(`${name}: the page is ${scrollWidth} px wide`);
    for (const node of document.querySelectorAll('.place, .position, #command, #theme, #search, .badge, .hit span')) {
      const isSplit = node.matches('.position') && node.getClientRects().length > 1;
      if (node.checkVisibility() && node.textContent && (isSplit || isCut(node))) misfits.push(`${name}: ${node.textContent}`);
    }
    places += document.querySelectorAll('.position').length;
  }
  return { misfits, places };
})()"""

# The least contrast, as WCAG defines it, between any text and what is behind it.
LEAST_CONTRAST = """(() => {
  const pen = document.createElement('canvas').getContext('2d', { willReadFrequently: true });
  const paint = colour => {
    pen.fillStyle = colour;
    pen.fillRect(0, 0, 1, 1);
  };
  const luminance = () => [0.2126, 0.7152, 0.0722].reduce((sum, weight, i) => {
    const value = pen.getImageData(0, 0, 1, 1).data[i] / 255;
    return sum + weight * (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
  }, 0.05);
  const contrast = node => {
    const styles = [];
    for (let outer = node; outer; outer = outer.parentElement) styles.unshift(getComputedStyle(outer));
    pen.globalAlpha = 1;
    for (const style of styles) paint(style.backgroundColor);
    const behind = luminance();
    pen.globalAlpha = styles.reduce((alpha, style) => alpha * style.opacity, 1);
    paint(styles.at(-1).color);
    return Math.max(behind / luminance(), luminance() / behind);
  };
  return [...document.body.querySelectorAll('*')]
    .filter(node => node.checkVisibility() && [...node.childNodes].some(child => child.data?.trim()))
    .map(node => [contrast(node), node.textContent]).sort(([one], [other]) => one - other)[0];
})()"""

BACKGROUND = "getComputedStyle(document.body).backgroundColor"


class LayoutTest(PageCase):
    def test_no_line_number_is_cut_and_nothing_scrolls_sideways(self):
        for width in WIDTHS:
            self.browser.resize(width, 1300)
            for kind in LAYOUTS:
                with self.subTest(kind, width=width):
                    self.open(kind)
                    for theme in ("light", "dark"):
                        self.browser.value(f"document.documentElement.dataset.theme = '{theme}'")
                        self.picture(f"{kind}-{width}-{theme}")
                    found = self.browser.value(MISFITS)
                    self.assertEqual(found["misfits"], [])
                    self.assertGreater(found["places"], 0)

    def test_places_and_their_tooltips_end_in_the_line_or_the_offset(self):
        places = "[...document.querySelectorAll('[open] .landmark .place')].map(node => [node.textContent, node.title])"
        for kind, pattern in (("long-names", r"connection_pool_manager\.cpp:\d+$"), ("stripped", STRIPPED + r"\+0x[0-9a-f]+$")):
            self.open(kind)
            shown = dict(self.browser.value(places))
            self.assertEqual(len(shown), 3)
            for text, tooltip in shown.items():
                self.assertRegex(text, pattern)
                self.assertTrue(tooltip.endswith("/" + text), tooltip)

    def test_all_text_has_contrast_in_both_themes(self):
        for kind, fragment in (("diff", "#search=log_in&library=1"), ("known-and-new", ""), ("heap-errors", ""),
                               ("unchecked", ""), ("profile", "")):
            self.open(kind, fragment)
            for theme in ("light", "dark"):
                self.browser.value(f"document.documentElement.dataset.theme = '{theme}'")
                contrast, text = self.browser.value(LEAST_CONTRAST)
                self.assertGreaterEqual(contrast, 4.5, f"{kind}, {theme}: {text}")

    def test_the_theme_outlives_a_reload(self):
        self.open("clean")
        light = self.browser.value(BACKGROUND)
        self.browser.click("#theme")
        self.browser.reload()
        chosen = self.browser.value(BACKGROUND)
        self.browser.click("#theme")
        self.browser.reload()
        self.assertNotEqual(chosen, light)
        self.assertEqual(self.browser.value(BACKGROUND), light)

    @unittest.skipUnless(BROWSER == "chromium", "only Chromium can be told that the system's theme has changed")
    def test_it_follows_the_system_into_the_dark(self):
        self.open("clean")
        light = self.browser.value(BACKGROUND)
        self.addCleanup(self.browser.prefer, "light")
        self.browser.prefer("dark")
        self.browser.wait_for(f"{BACKGROUND} != '{light}'")
        self.browser.click("#theme")
        self.assertEqual(self.browser.value(BACKGROUND), light)
        self.browser.click("#theme")

    def tab_to(self, selector):
        for _ in range(40):
            if self.browser.value(f"document.activeElement.matches('{selector}')"):
                return
            self.browser.press("Tab")
        self.fail(f"Tab never reached {selector}")

    def test_the_keyboard_reaches_and_works_everything(self):
        browser = self.browser
        self.open("diff")
        self.tab_to("#timeline")
        browser.press("ArrowLeft")
        self.assertIn("Snapshot 7 of 8", browser.text("#legend p"))
        self.tab_to("#flame")
        browser.press("ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight")
        name = browser.text(".frame.current")
        self.assertIn(name, browser.text("#flame-detail"))
        browser.press("Enter")
        self.assertAlmostEqual(self.share(name), 1, places=2)
        browser.press("Escape")
        self.assertLess(self.share(name), 0.5)
        self.tab_to(option("tab", "reachable"))
        browser.press("Enter")
        self.assertTrue(browser.value(f"document.activeElement.matches('{option('tab', 'reachable')}[aria-pressed=true]')"))
        self.tab_to(".finding:not([open]) > summary")
        browser.press("Enter")
        browser.wait_for("document.querySelectorAll('.finding[open] .body').length == 2")
        self.tab_to("#owners summary")

    def test_show_more_hands_the_focus_to_the_first_new_row(self):
        self.open("crashed-late")
        self.browser.value("document.querySelector('#processes .more').focus()")
        self.browser.press("Enter")
        self.assertEqual(len(self.browser.texts(".process")), 14)
        self.assertTrue(self.browser.value("document.activeElement == byId('processes').children[10]"))
