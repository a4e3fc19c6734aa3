"""The real pprof reads our profiles."""
import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from subjects import BUILD, SHOP, SHOP_SNAPSHOTS, backtrack

PPROF = BUILD / "tests/viewers/pprof"


class PprofTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.directory = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        backtrack(cls.directory, "run", "--pprof", "run.pb.gz", "--json", "run.json", "--folded", "run.folded", SHOP, status=23)
        backtrack(cls.directory, "diff", "--pprof", "diff.pb.gz", "--json", "diff.json", "--folded", "diff.folded",
                  SHOP_SNAPSHOTS[0], SHOP_SNAPSHOTS[-1], status=0)

    def pprof(self, name, *flags):
        done = subprocess.run([PPROF, *flags, f"{name}.pb.gz"], cwd=self.directory, capture_output=True, text=True,
                              env={**os.environ, "HOME": str(self.directory)})
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout

    def total(self, name, measure):
        def of(*flags):
            return int(re.search(r"of (\d+)B? total", self.pprof(name, "-top", *flags))[1])
        return {"bytes": of(f"-sample_index={measure}_space", "-unit=B"), "blocks": of(f"-sample_index={measure}_objects")}

    def json_total(self, name, *keys):
        totals = json.loads((self.directory / f"{name}.json").read_text())["totals"]
        self.assertTrue(all(totals[key]["bytes"] > 0 for key in keys))
        return {unit: sum(totals[key][unit] for key in keys) for unit in ("bytes", "blocks")}

    def folded_total(self, name):
        return sum(int(line.rsplit(" ", 1)[1]) for line in (self.directory / f"{name}.folded").read_text().splitlines())

    def test_a_reports_totals_equal_the_jsons(self):
        self.assertEqual(self.total("run", "leaked"), self.json_total("run", "leaked"))
        self.assertEqual(self.total("run", "reachable"), self.json_total("run", "reachable"))
        self.assertEqual(self.total("run", "inuse"), self.json_total("run", "leaked", "reachable"))
        self.assertEqual(self.folded_total("run"), self.json_total("run", "leaked")["bytes"])

    def test_a_diffs_totals_equal_the_jsons(self):
        self.assertEqual(self.total("diff", "growth"), self.json_total("diff", "growth", "leaked"))
        self.assertEqual(self.folded_total("diff"), self.json_total("diff", "growth", "leaked")["bytes"])

    def test_it_shows_the_program_its_lines_and_the_holders(self):
        top = self.pprof("run", "-top", "-lines")
        self.assertIn("File: shop\n", top)
        self.assertIn("Type: leaked_space\n", top)
        self.assertRegex(top, r"print_receipt \S*shop.cpp:\d+")
        self.assertIn("the global shop", self.pprof("diff", "-tags"))


if __name__ == "__main__":
    unittest.main()
