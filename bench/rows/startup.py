"""The fixed cost of a run."""
from collections.abc import Iterator

from measure import Bench, Figure


def figures(bench: Bench) -> Iterator[Figure]:
    times = bench.interleave({
        "wallpath why": lambda: bench.time_ms(bench.wallpath, "why", "--", "true"),
        "perf record": lambda: bench.time_ms("perf", "record", "-o", "perf.data", "--", "true"),
    })
    yield Figure("Profiling `true`, ms", times, baseline="perf record")
