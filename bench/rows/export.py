"""Turning a recording of many switches into something that other tools read."""
from collections.abc import Iterator
from functools import partial

from measure import DATA, WORKLOADS, Bench, Figure

SWITCHES = 300_000


def figures(bench: Bench) -> Iterator[Figure]:
    workload = ["./ping_pong", SWITCHES]
    bench.compile(WORKLOADS / "subjects/ping_pong.c")
    bench.run(bench.wallpath, "record", "--", *workload)
    bench.run("perf", "record", "-N", "-o", "perf.data", "-e",
              "sched:sched_switch,sched:sched_waking", "--", *workload)
    times = bench.interleave({
        **{name: partial(bench.time_ms, bench.wallpath, "export", "-f", name, "-o", "out", DATA)
           for name in ("perfetto", "pprof", "sqlite", "jsonl")},
        "sql": partial(bench.time_ms, bench.wallpath, "sql", "SELECT sum(ns) FROM intervals"),
        "perf script": partial(bench.time_ms, "sh", "-c", "perf script -i perf.data >out"),
    })
    yield Figure(f"Exporting {SWITCHES:,} switches, ms", times, baseline="perf script")
