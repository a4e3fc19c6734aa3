"""Compares `backtrack addr2line` with llvm-symbolizer: every function, file and line of every inline chain.

llvm-symbolizer replaces the outermost function's name with the nearest symbol, of any kind or size. So it is asked twice:
about the file, and about a copy that has no symbol table, where it must answer from DWARF.
"""
import collections
import json
import os
import re
from pathlib import Path
from typing import NamedTuple

from subjects import Subject, llvm, output, random_addresses

CLONE_SUFFIX = re.compile(r"(\.(cold|constprop|isra|llvm|localalias|lto_priv|part|\d+))+$")


class Frame(NamedTuple):
    function: str
    file: str
    line: int


def ours(backtrack: list[str], subject: Subject, addresses: list[str]) -> list[list[Frame]]:
    text = output(*backtrack, "-afi", "-e", subject.path, input="\n".join(addresses))
    chains = []
    for answer in re.split(r"^0x[0-9a-f]{16}\n", text, flags=re.M)[1:]:
        rows = re.findall(r"(.*)\n(.*):(\d+|\?)(?: \(discriminator \d+\))?\n", answer)
        chains.append([Frame(name.replace("??", ""), file.replace("??", ""), int(line.replace("?", "0")))
                       for name, file, line in rows])
    return chains


def theirs(path: Path, addresses: list[str]) -> list[list[Frame]]:
    text = output(llvm("llvm-symbolizer"), "--output-style=JSON", "--no-demangle", f"--obj={path}",
                  input="\n".join(addresses))
    return [[Frame(row["FunctionName"], row["FileName"] and os.path.normpath(row["FileName"]), row["Line"])
             for row in json.loads(line)["Symbol"]] for line in text.splitlines()]


def judge(mine: list[Frame], usual: list[Frame], from_dwarf: list[Frame]) -> str:
    if mine == usual:
        return "identical"
    if mine == [*usual[:-1], usual[-1]._replace(function=CLONE_SUFFIX.sub("", usual[-1].function))]:
        return "identical, but llvm adds a clone's suffix, such as .cold"
    if mine == from_dwarf == [Frame("", "", 0)]:
        return "no line for either; llvm gives a nearby label that has no size"
    if mine == from_dwarf:
        return "identical to what llvm reads from DWARF; with symbols, it renames the outermost function"
    return "DIFFERENT"


def report_agreement(backtrack: list[str], subject: Subject, count: int, folder: Path) -> bool:
    addresses = random_addresses(subject.path, count)
    bare = subject.path
    if subject.path.suffix == ".debug":
        bare = folder / "without-symbols"
        output(llvm("llvm-objcopy"), "--strip-all", "--keep-section=.debug_*", "--wildcard", subject.path, bare)
    answers = ours(backtrack, subject, addresses), theirs(subject.path, addresses), theirs(bare, addresses)
    cases = collections.defaultdict(list)
    for address, mine, usual, from_dwarf in zip(addresses, *answers, strict=True):
        cases[judge(mine, usual, from_dwarf)].append(f"{address}\n    ours: {mine}\n    llvm: {usual}")
    agreed = 1 - len(cases["DIFFERENT"]) / count
    print(f"{subject.name}: {agreed:.2%} of {count:,} addresses agree (goal: 99.9%)")
    for kind, examples in sorted(cases.items(), key=lambda case: -len(case[1])):
        print(f"  {len(examples):6,}  {kind}")
    for example in cases["DIFFERENT"][:10]:
        print(f"  {example}")
    return agreed >= 0.999
