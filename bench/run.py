"""Prints the figures of each file in rows/, as medians with their ranges. Needs root."""
import argparse
import importlib
import os
import tempfile
from pathlib import Path

from measure import HERE, Bench


def main() -> None:
    known = sorted(path.stem for path in (HERE / "rows").glob("*.py"))
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("wallpath", help=argparse.SUPPRESS)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(known)}")
    options = parser.parse_intermixed_args()
    if set(options.names) - set(known) or options.rounds < 1:
        parser.error(f"give at least one round, and names from: {', '.join(known)}")

    # Under sudo wallpath would run its command as the caller, and the peers would not.
    for name in ("SUDO_UID", "SUDO_GID", "SUDO_USER"):
        os.environ.pop(name, None)
    models = [line.split(":")[1].strip() for line in Path("/proc/cpuinfo").read_text().splitlines()
              if line.startswith("model name")]
    print(*models[:1], f"{os.cpu_count()} CPUs", f"Linux {os.uname().release}", sep=", ")
    print(f"Medians of {options.rounds} interleaved rounds, with their ranges.")
    for name in options.names or known:
        with tempfile.TemporaryDirectory() as folder:
            bench = Bench(os.path.abspath(options.wallpath), Path(folder), options.rounds)
            for figure in importlib.import_module(f"rows.{name}").figures(bench):
                print(f"\n{figure}", flush=True)


if __name__ == "__main__":
    main()
