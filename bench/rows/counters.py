"""The fixed cost of counting."""
from collections.abc import Iterator

from measure import Bench, Figure


def figures(bench: Bench) -> Iterator[Figure]:
    arguments = ["stat", "-e", "task-clock,page-faults", "--", "true"]
    times = bench.interleave({
        "wallpath stat": lambda: bench.time_ms(bench.wallpath, *arguments),
        "perf stat": lambda: bench.time_ms("perf", *arguments),
    })
    yield Figure("Counting `true`, ms", times, decimals=1, baseline="perf stat")
