"""Runs whole processes by turns, and keeps the least that each one cost."""
import os
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

ENVIRONMENT = {"PATH": "/usr/bin:/bin", "LC_ALL": "C", "PYTHONMALLOC": "malloc", "PYTHONHASHSEED": "0",
               "PERL_HASH_SEED": "0"}


class Cost(NamedTuple):
    seconds: float  # Of CPU, with all that it waited for.
    kibibytes: int
    printed: str


def measure(command: list, folder: Path, given: str = "") -> Cost:
    """Each run has an empty cache. A child of ours would start with Python's peak memory, so GNU time stands between."""
    home = tempfile.mkdtemp(dir=folder)  # It stays, since backtrack may go on indexing a debug file into it.
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as source:
        source.write(given)
        source.seek(0)
        child = subprocess.Popen(["/usr/bin/time", "-f%M", "-o", f"{home}/peak", *command], cwd=folder, stdin=source,
                                 env=ENVIRONMENT | {"HOME": home}, stdout=out, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        if os.waitstatus_to_exitcode(status) not in (0, 23):
            raise SystemExit(f"{command} ended with status {os.waitstatus_to_exitcode(status)}")
        out.seek(0)
        return Cost(usage.ru_utime + usage.ru_stime, int(Path(home, "peak").read_text().split()[-1]), out.read())


def by_turns(commands: dict[str, list], folder: Path, rounds: int, once: tuple[str, ...] = (), given: str = "") -> dict[str, Cost]:
    """Those named in `once` are so slow that noise does not matter."""
    costs: dict[str, list[Cost]] = {name: [] for name in commands}
    for turn in range(rounds):
        for name, command in commands.items():
            if turn == 0 or name not in once:
                costs[name].append(measure(command, folder, given))
    return {name: min(all_turns) for name, all_turns in costs.items()}
