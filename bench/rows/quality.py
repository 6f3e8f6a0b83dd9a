"""How much of real jobs is explained, and how many of their stacks are whole."""
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from measure import WORKLOADS, Bench, Figure


class Quality(NamedTuple):
    unknown_percent: float
    complete_percent: float
    events_lost: float


def quality_of(bench: Bench, job: Path) -> Quality:
    bench.run(bench.wallpath, "record", "--", job)
    answer = bench.ask("why")
    counts = answer["quality"]
    unknown_ns = sum(cause["ns"] for cause in answer["causes"] if cause["kind"] == "unknown")
    return Quality(100 * unknown_ns / answer["wall_ns"],
                   100 * counts["stacks_complete"] / counts["stacks"], counts["events_lost"])


def figures(bench: Bench) -> Iterator[Figure]:
    jobs = bench.interleave({job.name: partial(quality_of, bench, job)
                             for job in sorted((WORKLOADS / "jobs").iterdir())})
    titles = [("Run time that is unknown, %", 2), ("User stacks that are complete, %", 2),
              ("Events lost", 0)]
    for column, (title, decimals) in enumerate(titles):
        yield Figure(title, {name: [run[column] for run in runs] for name, runs in jobs.items()},
                     decimals)
