"""What a context switch costs under each tracer, in time and on disk."""
import platform
import subprocess
import sys
from collections.abc import Iterator
from typing import NamedTuple

from measure import DATA, HERE, WORKLOADS, Bench, Figure

SWITCHES = 300_000
PING_PONG = ["./ping_pong", str(SWITCHES)]


class Cost(NamedTuple):
    ns: float
    size_bytes: float = 0


def ns_per_switch(output: str) -> float:
    return float(output.split("ns_per_switch ")[1].split()[0])


def under(bench: Bench, *tracer: str, file: str | None = None) -> Cost:
    ns = ns_per_switch(bench.run(*tracer, *PING_PONG))
    return Cost(ns, (bench.folder / file).stat().st_size / SWITCHES if file else 0)


def under_wallpath(bench: Bench) -> Cost:
    """A time counts only if the recording holds every switch."""
    cost = under(bench, bench.wallpath, "record", "--", file=DATA)
    quality = bench.ask("info")["quality"]
    if quality["events_lost"] or quality["events"] < 0.9 * SWITCHES:
        sys.exit(f"the recording of {SWITCHES} switches is not whole: {quality}")
    return cost


def under_offcputime(bench: Bench) -> Cost:
    with subprocess.Popen([*PING_PONG, "600"], cwd=bench.folder, text=True,
                          stdout=subprocess.PIPE) as workload:
        with subprocess.Popen(["offcputime", "-p", str(workload.pid)],
                              stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as tracer:
            output = workload.communicate()[0]
            if tracer.poll() is not None:
                sys.exit("offcputime ended early")
            tracer.kill()
    return Cost(ns_per_switch(output))


def figures(bench: Bench) -> Iterator[Figure]:
    bench.compile(WORKLOADS / "subjects/ping_pong.c")
    bench.compile(HERE / "programs/floor.c", "-lbpf")
    bench.run("clang", "-O2", "-g", "-target", "bpf", "-c", HERE / "programs/floor.bpf.c",
              f"-I/usr/include/{platform.machine()}-linux-gnu")
    costs = bench.interleave({
        "untraced": lambda: under(bench),
        "floor": lambda: under(bench, "./floor"),
        "wallpath": lambda: under_wallpath(bench),
        "offcputime": lambda: under_offcputime(bench),
        "perf": lambda: under(bench, "perf", "record", "-N", "-o", "perf.data", "-e",
                              "sched:sched_switch,sched:sched_waking", "--", file="perf.data"),
    })
    yield Figure("A context switch, ns (perf takes no stacks; the floor keeps nothing)",
                 {name: [cost.ns for cost in runs] for name, runs in costs.items()},
                 baseline="untraced")
    yield Figure("Bytes on disk for each switch",
                 {name: [cost.size_bytes for cost in costs[name]] for name in ("wallpath", "perf")},
                 decimals=1)
