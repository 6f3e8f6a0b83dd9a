"""What the tests of `wallpath stat` share."""
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from harness import Background, background, in_mount_namespace, wait_until

# What subjects/faulter.c takes for each line of input, and in its main thread alone.
FAULTS = 20_000
OWN_FAULTS = 5_000

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
needs_perf = pytest.mark.skipif(not shutil.which("perf") or os.geteuid() != 0,
                                reason="needs perf and root")

# perf mounts tracefs if it finds none.
PERF_STAT = [*in_mount_namespace("true"), "perf", "stat"]
WITH_TRACEFS = in_mount_namespace(
    "[ -d /sys/kernel/tracing/events ] || mount -t tracefs nodev /sys/kernel/tracing")


@contextmanager
def faulter(path: Path, *name: str) -> Iterator[Background]:
    with background(path, *name) as running:
        running.read_line()
        yield running


def await_counting(counter: Background) -> None:
    """Returns once `wallpath stat` has opened its counters and sleeps in ppoll."""
    def is_counting() -> bool:
        assert counter.process.poll() is None, counter.finish(status=None)
        with suppress(OSError):
            return Path(f"/proc/{counter.pid}/syscall").read_text().startswith("271 ")
        return False
    wait_until(is_counting)


def counters_mount() -> tuple[int, Path]:
    """The version and the place of the cgroup hierarchy that has the perf_event controller."""
    mounts = [line.split() for line in Path("/proc/self/mounts").read_text().splitlines()]
    found = [(1 if kind == "cgroup" else 2, Path(place)) for _, place, kind, options, *_ in mounts
             if kind == "cgroup2" or kind == "cgroup" and "perf_event" in options.split(",")]
    return min(found) if found else pytest.skip("no cgroup hierarchy has perf_event")
