"""What a syscall that is too short to be kept costs under each tracer."""
from collections.abc import Iterator

from measure import Bench, Figure

CALLS = 200_000
COPY = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1", f"count={CALLS // 2}"]


def ns_per_call(bench: Bench, *tracer: str) -> float:
    """By dd's own clock, which leaves out the tracer's start."""
    printed = bench.run(*tracer, "sh", "-c", 'LC_ALL=C "$@" 2>&1', "sh", *COPY)
    return float(printed.split("copied, ")[1].split()[0]) * 1e9 / CALLS


def figures(bench: Bench) -> Iterator[Figure]:
    record = [bench.wallpath, "record", "--syscalls"]
    yield Figure("A short syscall, ns (--min 0 keeps every call; strace only counts)",
                 bench.interleave({
                     "untraced": lambda: ns_per_call(bench),
                     "--syscalls": lambda: ns_per_call(bench, *record, "--"),
                     "--min 0": lambda: ns_per_call(bench, *record, "--min", "0", "--"),
                     "strace -c": lambda: ns_per_call(bench, "strace", "-f", "-c"),
                 }), baseline="untraced")
