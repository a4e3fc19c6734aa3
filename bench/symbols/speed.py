"""Whole processes, interleaved with their peers: the median CPU time and peak memory of each."""
import os
import shutil
import statistics
import subprocess
from pathlib import Path
from typing import NamedTuple

from subjects import Subject, llvm, random_addresses


class Job(NamedTuple):
    command: list
    input: str = ""
    remove_first: Path | None = None


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds * 1000:8.1f} ms {self.megabytes:7.1f} MB"


def measure(job: Job, folder: Path) -> Cost:
    """A child of ours would start with Python's peak memory, so GNU time stands between. Its own time counts too."""
    if job.remove_first:
        shutil.rmtree(job.remove_first, ignore_errors=True)
    (folder / "input").write_text(job.input)
    with (folder / "input").open() as source:
        child = subprocess.Popen(["/usr/bin/time", "-f%M", "-o", folder / "peak", *job.command], stdin=source,
                                 stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        raise SystemExit(f"{job.command} failed")
    return Cost(usage.ru_utime + usage.ru_stime, int((folder / "peak").read_text()) * 1024 / 1e6)


def race(title: str, ours: Job, peer: Job, folder: Path, rounds: int, faster: float, leaner: float = 0) -> bool:
    runs = [(measure(ours, folder), measure(peer, folder)) for _ in range(rounds)]
    mine, other = (Cost(*map(statistics.median, zip(*costs))) for costs in zip(*runs))
    time, memory = other.seconds / mine.seconds, other.megabytes / mine.megabytes
    met = time >= faster and memory >= leaner
    print(f"  {title:34}{mine}  against {other}  {time:6.1f}x, {memory:5.1f}x  (goal: {faster}x, {leaner}x)"
          + ("" if met else "  MISSED"), flush=True)
    return met


def report_speed(backtrack: str, subject: Subject, folder: Path, rounds: int, goal_for_16: int) -> bool:
    store, gsym = folder / "speed-store", folder / "subject.gsym"
    addresses = random_addresses(subject.path, 10_000)
    addr2line = [backtrack, "addr2line", "--store", store, "-afiC", "-e", subject.path]
    symbolizer = [llvm("llvm-symbolizer"), f"--obj={subject.path}"]
    gsymutil = llvm("llvm-gsymutil")
    print(f"{subject.name}, {subject.path.stat().st_size / 1e6:.0f} MB")
    met = [
        race("indexing, llvm-gsymutil", Job([backtrack, "symbols", "add", "--store", store, subject.path], remove_first=store),
             Job([gsymutil, "--quiet", f"--convert={subject.path}", f"--out-file={gsym}"]), folder, rounds, 1, 1),
        race("16 addresses, llvm-symbolizer", Job(addr2line + addresses[:16]), Job(symbolizer + addresses[:16]),
             folder, rounds, goal_for_16, 10),
        race("10,000 addresses, llvm-gsymutil", Job(addr2line, "\n".join(addresses)),
             Job([gsymutil, "--addresses-from-stdin"], "".join(f"{address} {gsym}\n" for address in addresses)),
             folder, rounds, 1),
    ]
    print(f"  the index has {next(store.iterdir()).stat().st_size / 1e6:.1f} MB, and GSYM {gsym.stat().st_size / 1e6:.1f} MB")
    return all(met)
