"""A report of each kind, as a page, as JSON and as text. make_reports.py has made them before any browser starts."""
import dataclasses
import json
from pathlib import Path

from subjects import BUILD, SHOP_SNAPSHOTS, THICKET

REPORTS = BUILD / "Testing/reports"

MARKUP = "</script><img src=x onerror=alert(1)>"
STRIPPED = "a-stripped-connection-pool-manager-with-a-long-name"
CLEAN, FINDINGS, INCOMPLETE = 0, 23, 24


@dataclasses.dataclass(frozen=True)
class Kind:
    status: int
    arguments: list


def run(status, *arguments):
    return Kind(status, ["run", *arguments])


def script(status, text, *options):
    return run(status, *options, "--", "sh", "-c", text)


FAULTS = ["./pool", "free-twice", "leak", "overflow"]
# Some read the files that an earlier one leaves.
KINDS = {
    "clean": run(CLEAN, "./pool"),
    "failed": run(3, "./pool", "fail"),
    "leaks": run(FINDINGS, "./leaky"),
    "long-names": run(FINDINGS, "./pool", "free-twice", "leak"),
    "stripped": run(FINDINGS, f"./{STRIPPED}", "free-twice", "leak"),
    "cut-after-main": run(FINDINGS, "--depth", "3", "./pool", "leak"),
    "cut-before-main": run(FINDINGS, "--depth", "2", "./pool", "leak"),
    "adopted": run(CLEAN, "--write-baseline", "known.baseline", *FAULTS),
    "known": run(CLEAN, "--baseline", "known.baseline", "./pool", "free-twice"),
    "known-and-new": run(FINDINGS, "--baseline", "known.baseline", "--track", "descriptors", *FAULTS, "resources"),
    "suppressed": run(CLEAN, "--suppressions", "pool.supp", "./pool", "free-twice", "leak"),
    "helpers": script(CLEAN, "sort pool.supp >/dev/null; true"),
    "crashed": run(128 + 11, "./pool", "crash"),
    "stopped": run(128 + 6, "--abort-on-error", "./pool", "free-twice"),
    "crashed-late": script(CLEAN, "./pool; " * 12 + "./pool crash; true"),
    "unchecked": script(INCOMPLETE, "./pool; ./alpha kill; true"),
    "allowed": script(CLEAN, "./pool; ./alpha kill; true", "--allow-unchecked", "killed"),
    "nothing-checked": run(128 + 9, "./pool", "kill"),
    "heap-errors": run(FINDINGS, "--guard", "./pool", "read-freed", "overflow"),
    "resources": run(FINDINGS, "--track", "descriptors,mappings", "./pool", "resources"),
    "kept": run(FINDINGS, "--fail-on-reachable", "./pool", "keep"),
    "tree": script(FINDINGS, "./alpha leak; ./beta leak; ./gamma leak free-twice; " * 2 + "true"),
    "profile": run(CLEAN, "--profile", "./pool", "temporaries", "peak", "temporaries"),
    "profiles": script(CLEAN, "./alpha temporaries; ./beta peak; true", "--profile"),
    "sampled": run(FINDINGS, "--sample", "1", "./pool", "leak"),
    "unsampled": run(FINDINGS, "--sample", "4G", "./pool", "leak"),
    "attached": Kind(INCOMPLETE, ["report", "attached.snapshot"]),
    "shop": run(FINDINGS, "./shop"),
    "diff": Kind(CLEAN, ["diff", *SHOP_SNAPSHOTS]),
    "series": Kind(FINDINGS, ["report", *reversed(SHOP_SNAPSHOTS)]),
}
# Too large to be put to every test.
THICKET_KIND = run(FINDINGS, "--depth", "24", THICKET, MARKUP)


@dataclasses.dataclass(frozen=True)
class Report:
    page: Path
    text: str
    json: dict | None


def report_of(name):
    page, text, data = (REPORTS / f"{name}.{extension}" for extension in ("html", "txt", "json"))
    return Report(page, text.read_text(), json.loads(data.read_text()) if name in KINDS else None)


def rounded(size):
    """As reports word it."""
    for unit in ("B", "KiB", "MiB"):
        if size < 1000:
            return f"{size:.{int(unit != 'B' and size < 100)}f} {unit}"
        size /= 1024
    raise ValueError("no test has so much")
