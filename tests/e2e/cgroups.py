"""Cgroups that a test makes for its own processes, below the one that it runs in."""
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest


def cgroup_home(version: int, v1_controller: str = "pids") -> Path:
    """This process's own cgroup, so that those of the tests stay under the same limits."""
    controller = v1_controller if version == 1 else ""
    memberships = (line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().split())
    own = next((path for _, names, path in memberships if controller in names.split(",")), None)
    for line in Path("/proc/self/mounts").read_text().splitlines():
        _, place, kind, options = line.split()[:4]
        if own and (kind == "cgroup" and controller in options.split(",") if version == 1
                    else kind == "cgroup2"):
            return Path(place + own)
    pytest.skip(f"no cgroup v{version} hierarchy is mounted")


@contextmanager
def new_cgroup(path: Path) -> Iterator[Path]:
    path.mkdir()
    try:
        yield path
    finally:
        for pid in (path / "cgroup.procs").read_text().split():
            (path.parent / "cgroup.procs").write_text(pid)
        path.rmdir()


@contextmanager
def new_quota(quota_ns: int, period_ns: int) -> Iterator[Path]:
    """A cgroup with a limit on CPU time, on whichever version has the controller."""
    on_v1 = any("cpu" in line.split(":")[1].split(",")
                for line in Path("/proc/self/cgroup").read_text().split())
    home = cgroup_home(1 if on_v1 else 2, "cpu")
    with new_cgroup(home / f"wallpath-test-{os.getpid()}-quota") as cgroup:
        if on_v1:
            (cgroup / "cpu.cfs_period_us").write_text(str(period_ns // 1000))
            (cgroup / "cpu.cfs_quota_us").write_text(str(quota_ns // 1000))
        elif (cgroup / "cpu.max").exists():
            (cgroup / "cpu.max").write_text(f"{quota_ns // 1000} {period_ns // 1000}")
        else:
            pytest.skip("this cgroup does not hand the cpu controller to its children")
        yield cgroup
