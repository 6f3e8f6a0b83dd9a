"""What the files in rows/ share. Each of those has `figures(bench)`, which yields Figures."""
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

HERE = Path(__file__).resolve().parent
WORKLOADS = HERE.parent / "tests/workloads"
DATA = "wallpath.data"

Result = TypeVar("Result")


def spread(values: list[float], decimals: int) -> str:
    """The median, and the range."""
    low, high = (f"{value:,.{decimals}f}" for value in (min(values), max(values)))
    return f"{statistics.median(values):>9,.{decimals}f}  {f'({low} to {high})':22}"


@dataclass
class Figure:
    title: str
    values: Mapping[str, list[float]]  # of each contender, by round
    decimals: int = 0
    baseline: str | None = None  # ratios to it are taken within a round

    def __str__(self) -> str:
        lines = [self.title]
        for name, values in self.values.items():
            line = f"  {name:14}{spread(values, self.decimals)}"
            if self.baseline and name != self.baseline:
                ratios = [ours / theirs for ours, theirs in zip(values, self.values[self.baseline])]
                line += f"{spread(ratios, 2).rstrip()} × {self.baseline}"
            lines.append(line.rstrip())
        return "\n".join(lines)


@dataclass
class Bench:
    wallpath: str
    folder: Path  # empty at first; commands run there
    rounds: int

    def run(self, *command: object) -> str:
        done = subprocess.run([str(word) for word in command], cwd=self.folder, text=True,
                              stdin=subprocess.DEVNULL, capture_output=True, check=False)
        if done.returncode:
            sys.exit(f"{command[0]} ended with status {done.returncode}: {done.stderr[-500:]}")
        return done.stdout

    def time_ms(self, *command: object) -> float:
        start = time.perf_counter()
        self.run(*command)
        return (time.perf_counter() - start) * 1000

    def ask(self, command: str) -> Any:
        """What a reading command says of the latest recording."""
        return json.loads(self.run(self.wallpath, command, DATA, "--json"))

    def compile(self, source: Path, *libraries: str) -> None:
        self.run("gcc", "-O2", "-g", "-pthread", "-D_GNU_SOURCE", f"-I{WORKLOADS}", source, "-o",
                 source.stem, *libraries)

    def interleave(self, contenders: Mapping[str, Callable[[], Result]]) -> dict[str, list[Result]]:
        """Runs each once a round, so that a slow minute of the machine's falls on all alike."""
        rounds = [[run() for run in contenders.values()] for _ in range(self.rounds)]
        return {name: list(results) for name, results in zip(contenders, zip(*rounds))}
