#!/usr/bin/env python3
"""check.py WALLPATH [SOURCE.c ...]: holds `wallpath why` to what each planted program measured.

planted.h explains the claims that the programs print.
"""
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
TOLERANCE = 0.10
CFLAGS = ["-O2", "-g", "-fomit-frame-pointer", "-fno-optimize-sibling-calls", "-pthread",
          "-D_GNU_SOURCE", f"-I{HERE}"]

Json = dict[str, Any]


def compile_workload(source: Path, folder: Path, *flags: str) -> Path:
    program = folder / source.stem
    compiler = "g++" if source.suffix == ".cc" else "gcc"
    subprocess.run([compiler, *CFLAGS, *flags, source, "-o", program], check=True)
    return program


def variants(source: Path) -> list[list[str]]:
    """The arguments of each run of a planted program."""
    listed = re.search(r"Variants:([^.]*)\.", source.read_text())
    return [[word] for word in re.findall(r"\w+", listed[1])] if listed else [[]]


def names(stack: list[Json] | None) -> set[str]:
    return {frame["function"] for frame in stack or []}


def ns_by_kind(causes: list[Json], function: str) -> Counter[str]:
    totals: Counter[str] = Counter()
    for cause in causes:
        if function in names(cause["stack"]):
            totals[cause["kind"]] += cause["ns"]
    return totals


def truth_faults(causes: list[Json], kinds: str, function: str, ns: str) -> Iterator[str]:
    blamed = ns_by_kind(causes, function)
    if abs(blamed.total() - int(ns)) > TOLERANCE * int(ns):
        yield f"{function}: {blamed.total() / 1e6:.0f} ms, planted {int(ns) / 1e6:.0f} ms"
        return
    allowed = kinds.split("|")
    # On a busy machine, planted CPU work spends much of its wall time in the run queue.
    if "cpu" in allowed:
        allowed.append("runqueue")
    if (named := blamed.most_common(1)[0][0]) not in allowed:
        yield f"{function}: kind {named}, planted {kinds}"


def blocked_faults(causes: list[Json], kind: str, function: str, ns: str) -> Iterator[str]:
    blamed = ns_by_kind(causes, function)
    del blamed["cpu"], blamed["runqueue"]
    # The program's figure also holds whatever time a hypervisor stole, so it is only a rough one.
    if blamed[kind] < max(int(ns) / 2, (1 - TOLERANCE) * blamed.total()):
        yield f"{function}: blocked for {int(ns)} ns on {kind}, but the answer is {dict(blamed)}"


def via_faults(planted: list[Json], function: str, wait: str | None = None) -> Iterator[str]:
    waits = {hop["wait"] for cause in planted for hop in cause["via"]
             if function in names(hop["stack"])}
    if not waits:
        yield f"the chain does not pass through {function}"
    elif wait and wait not in waits:
        yield f"the wait in {function} is called {sorted(waits)}, not {wait}"


def faults(answer: Json, printed: str, status: int) -> Iterator[str]:
    """What is wrong with `why --json`, given what the program printed and how `record` ended."""
    def claims(word: str) -> list[list[str]]:
        return [line.split()[1:] for line in printed.splitlines() if line.startswith(f"{word} ")]

    causes, wall = answer["causes"], answer["wall_ns"]
    if [[str(status)]] != (claims("status") or [["0"]]):
        yield f"`record` ended with status {status}"
    if abs(sum(cause["ns"] for cause in causes) - wall) > wall / 1000:
        yield "the causes do not add up to the wall time"
    if answer["quality"]["events_lost"]:
        yield f"{answer['quality']['events_lost']} events lost"
    if not claims("truth"):
        yield "the program printed no truth"
    for claim in claims("truth"):
        yield from truth_faults(causes, *claim)
    for claim in claims("blocked"):
        yield from blocked_faults(causes, *claim)
    for function, in claims("decoy"):
        if (total := ns_by_kind(causes, function).total()) > wall / 20:
            yield f"{function} is blamed for {total / 1e6:.0f} ms but is off the path"
    functions = {function for _, function, _ in claims("truth")}
    for claim in claims("via"):
        yield from via_faults([one for one in causes if functions & names(one["stack"])], *claim)


def check(wallpath: str, command: list[str], folder: Path) -> list[str]:
    """Records a command that prints its truth, and returns the faults of the answer."""
    def run(*arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run([wallpath, *arguments], cwd=folder, text=True, capture_output=True,
                              check=False, timeout=120)

    recorded = run("record", "-o", "run.data", "--", *command)
    answered = run("why", "run.data", "--json")
    if answered.returncode:
        return [f"there is no answer: {recorded.stderr}{answered.stderr}"]
    return list(faults(json.loads(answered.stdout), recorded.stdout, recorded.returncode))


def main() -> int:
    wallpath = os.path.abspath(sys.argv[1])
    failures = []
    for source in [Path(name) for name in sys.argv[2:]] or sorted(HERE.glob("*.c")):
        with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
            program = compile_workload(source, Path(folder))
            for arguments in variants(source):
                found = check(wallpath, [str(program), *arguments], Path(folder))
                print(f"{' '.join([source.stem, *arguments])}: {'; '.join(found) or 'right'}")
                failures.append(bool(found))
    print(f"{failures.count(False)} passed, {failures.count(True)} failed")
    return any(failures)


if __name__ == "__main__":
    sys.exit(main())
