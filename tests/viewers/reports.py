"""A report of each kind, as a page, as JSON and as text. Each is made when it is first asked for."""
import atexit
import dataclasses
import functools
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from subjects import LEAKY, POOL, SHOP, SHOP_SNAPSHOTS, THICKET, backtrack

MARKUP = "</script><img src=x onerror=alert(1)>"
STRIPPED = "a-stripped-connection-pool-manager-with-a-long-name"
CLEAN, FINDINGS, INCOMPLETE = 0, 23, 24


@dataclasses.dataclass(frozen=True)
class Kind:
    status: int
    arguments: list
    after: str | None = None  # The kind whose run leaves the files that this one reads.


def run(status, *arguments, after=None):
    return Kind(status, ["run", *arguments], after)


def script(status, text, *options):
    return run(status, *options, "--", "sh", "-c", text)


FAULTS = ["./pool", "free-twice", "leak", "overflow"]
KINDS = {
    "clean": run(CLEAN, "./pool"),
    "failed": run(3, "./pool", "fail"),
    "leaks": run(FINDINGS, "./leaky"),
    "long-names": run(FINDINGS, "./pool", "free-twice", "leak"),
    "stripped": run(FINDINGS, f"./{STRIPPED}", "free-twice", "leak"),
    "cut-after-main": run(FINDINGS, "--depth", "3", "./pool", "leak"),
    "cut-before-main": run(FINDINGS, "--depth", "2", "./pool", "leak"),
    "adopted": run(CLEAN, "--write-baseline", "known.baseline", *FAULTS),
    "known": run(CLEAN, "--baseline", "known.baseline", "./pool", "free-twice", after="adopted"),
    "known-and-new": run(FINDINGS, "--baseline", "known.baseline", "--track", "descriptors", *FAULTS, "resources", after="adopted"),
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
    "diff": Kind(CLEAN, ["diff", *SHOP_SNAPSHOTS], after="shop"),
    "series": Kind(FINDINGS, ["report", *reversed(SHOP_SNAPSHOTS)], after="shop"),
}
# Too large to be put to every test.
THICKET_KIND = run(FINDINGS, "--depth", "24", THICKET, MARKUP)

SUPPRESSIONS = """leak:make_buffer
{
   the pool frees twice
   Memcheck:Free
   fun:free
   fun:*release_connection_at_shutdown*
}
"""


@dataclasses.dataclass(frozen=True)
class Report:
    page: Path
    text: str
    json: dict | None


@functools.cache
def workplace():
    holder = tempfile.TemporaryDirectory()
    atexit.register(holder.cleanup)
    directory = Path(holder.name)
    for name, program in {"leaky": LEAKY, "shop": SHOP, "pool": POOL, "alpha": POOL, "beta": POOL, "gamma": POOL}.items():
        (directory / name).symlink_to(program)
    subprocess.run(["strip", "-o", directory / STRIPPED, POOL], check=True)
    (directory / "pool.supp").write_text(SUPPRESSIONS)
    take_attached_snapshot(directory)
    return directory


def take_attached_snapshot(directory):
    script = "print(); input(); kept = bytearray(1 << 20); print(); input()"
    with subprocess.Popen([sys.executable, "-uc", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as python:
        for arguments in (["attach"], ["snapshot", "-o", "attached.snapshot"]):
            python.stdout.readline()
            backtrack(directory, *arguments, str(python.pid), status=0)
            python.stdin.write(b"\n")


@functools.cache
def report_of(name):
    kind = THICKET_KIND if name == "thicket" else KINDS[name]
    if kind.after:
        report_of(kind.after)
    page, data = (workplace() / f"{name}.{extension}" for extension in ("html", "json"))
    command, *rest = kind.arguments
    outputs = ["--html", page] + ["--json", data] * (name in KINDS)
    text = backtrack(workplace(), command, *outputs, *rest, status=kind.status)
    return Report(page, text, json.loads(data.read_text()) if name in KINDS else None)


def rounded(size):
    """As reports word it."""
    for unit in ("B", "KiB", "MiB"):
        if size < 1000:
            return f"{size:.{int(unit != 'B' and size < 100)}f} {unit}"
        size /= 1024
    raise ValueError("no test has so much")
