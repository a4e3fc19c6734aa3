"""The programs whose reports the viewers' tests look at."""
import os
import subprocess
from pathlib import Path

from browser import PATIENCE

BUILD = Path(os.environ["BACKTRACK_BUILD_DIR"]).resolve()
SHOP = BUILD / "examples/shop"
LEAKY = BUILD / "examples/leaky"
POOL = BUILD / "tests/viewers/pool"
THICKET = BUILD / "tests/viewers/thicket"
SHOP_SNAPSHOTS = [f"shop-{number}.snapshot" for number in range(8)]


def backtrack(directory, *arguments, status):
    environment = {**os.environ, "DEBUGINFOD_URLS": "", "BACKTRACK_OPTIONS": "", "XDG_CACHE_HOME": str(directory)}
    done = subprocess.run([BUILD / "bin/backtrack", *arguments], cwd=directory, env=environment, capture_output=True,
                          text=True, timeout=5 * PATIENCE)
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr
