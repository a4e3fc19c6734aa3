"""Makes the reports that the page's tests open. The browsers need only the files, so they can be on another machine."""
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from browser import PATIENCE
from reports import KINDS, REPORTS, STRIPPED, THICKET_KIND
from subjects import LEAKY, POOL, SHOP, backtrack

SUPPRESSIONS = """leak:make_buffer
{
   the pool frees twice
   Memcheck:Free
   fun:free
   fun:*release_connection_at_shutdown*
}
"""


def furnish(directory):
    for name, program in {"leaky": LEAKY, "shop": SHOP, "pool": POOL, "alpha": POOL, "beta": POOL, "gamma": POOL}.items():
        (directory / name).symlink_to(program)
    subprocess.run(["strip", "-o", directory / STRIPPED, POOL], check=True)
    (directory / "pool.supp").write_text(SUPPRESSIONS)


def take_attached_snapshot(directory):
    script = "print(); input(); kept = bytearray(1 << 20); print(); input()"
    with subprocess.Popen([sys.executable, "-uc", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as python:
        for arguments in (["attach", "--timeout", str(PATIENCE)], ["snapshot", "-o", "attached.snapshot"]):
            python.stdout.readline()
            backtrack(directory, *arguments, str(python.pid), status=0)
            python.stdin.write(b"\n")


def make_report(directory, name, kind):
    command, *rest = kind.arguments
    outputs = ["--html", REPORTS / f"{name}.html"] + ["--json", REPORTS / f"{name}.json"] * (name in KINDS)
    (REPORTS / f"{name}.txt").write_text(backtrack(directory, command, *outputs, *rest, status=kind.status))


def main():
    shutil.rmtree(REPORTS, ignore_errors=True)
    REPORTS.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as folder:
        directory = Path(folder)
        furnish(directory)
        take_attached_snapshot(directory)
        for name, kind in (KINDS | {"thicket": THICKET_KIND}).items():
            make_report(directory, name, kind)


if __name__ == "__main__":
    main()
