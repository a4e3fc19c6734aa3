"""The debug files that are measured, and random addresses in them."""
import random
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

PACKAGES = ["binutils", "clang", "libc6-dbg", "librados2-dbg", "lld", "llvm", "python3.11", "python3.11-dbg", "time"]


class Subject(NamedTuple):
    name: str
    path: Path


def output(*command, **options) -> str:
    return subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def llvm(tool: str) -> Path:
    """Debian puts only some of LLVM's tools on the path."""
    return Path(output("llvm-config", "--bindir").strip()) / tool


def install_packages() -> None:
    states = subprocess.run(["dpkg-query", "-W", "-f=${db:Status-Status}\n", *PACKAGES], capture_output=True, text=True)
    if states.stdout.split() != ["installed"] * len(PACKAGES):
        subprocess.run(["apt-get", "install", "--yes", "--no-install-recommends", *PACKAGES], check=True)


def debug_file_of(binary: str) -> Path:
    build_id = re.search(r"Build ID: (\w+)", output("readelf", "-n", binary))[1]
    return Path(f"/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug")


def debian_subjects() -> list[Subject]:
    rados = [Path(line) for line in output("dpkg", "-L", "librados2-dbg").splitlines() if line.endswith(".debug")]
    return [Subject("python3.11", debug_file_of("/usr/bin/python3.11")),
            Subject("librados2", max(rados, key=lambda path: path.stat().st_size))]


def build_dsym(folder: Path) -> Subject:
    """There is no Apple SDK here. The program never runs, so this machine's headers do, and nothing is linked in."""
    listing = subprocess.run(["clang++", "-xc++", "-E", "-v", "-"], input="", capture_output=True, text=True).stderr
    includes = [f"-isystem{line.strip()}" for line in listing.splitlines() if line.startswith(" /") and " " not in line.strip()]
    output("clang++", "-target", "arm64-apple-ios14", "-std=c++17", "-O2", "-gdwarf-4", "-w", "-nostdinc", *includes,
           "-D__x86_64__", "-D_GNU_SOURCE", "-U__nonnull", "-c", Path(__file__).with_name("app.cpp"), "-o", folder / "app.o")
    output(llvm("ld64.lld"), "-arch", "arm64", "-platform_version", "ios", "14", "14", "-undefined", "dynamic_lookup",
           folder / "app.o", "-o", folder / "App")
    output(llvm("dsymutil"), folder / "App")
    return Subject("arm64 dSYM", folder / "App.dSYM/Contents/Resources/DWARF/App")


def random_addresses(path: Path, count: int) -> list[str]:
    """Uniform over the text section, and the same in every run."""
    sections = [line.split() for line in output(llvm("llvm-objdump"), "-h", path).splitlines()]
    size, start = next((int(row[2], 16), int(row[3], 16)) for row in sections if row[1:2] in ([".text"], ["__text"]))
    return [hex(start + offset) for offset in random.Random(1).sample(range(size), count)]
