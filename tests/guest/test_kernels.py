"""The same binary on Debian's older kernels. Each boots once and records; the host judges."""
import json
import os
import shutil
import subprocess
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
from check import faults
from harness import MS, WALLPATH, ask, folded, in_order, within
from library import STATIC, SUBJECTS, link
from raw_events import Spans

HERE = Path(__file__).resolve().parent

# Between them these use every hook, and every kind of waker.
PLANTED = ["lock_pipe_child", "busy_server", "deep_stack", "loopback_server socket_only",
           "parallel_decoy", "rare_stall", "pool_worker", "contention", "stopped",
           "child_exit posix_spawn", "thread_ends_process crash", "thread_ends_process exec",
           "disk direct_read", "disk fsync"]
NAMES = [planted.replace(" ", "-") for planted in PLANTED]


@pytest.fixture(scope="module", params=["6.1", "6.12"])
def guest(request, program, tmp_path_factory):
    """The folder of what `captures` left."""
    out = tmp_path_factory.mktemp("guest")
    (out / "bin").mkdir()
    shutil.copy(WALLPATH, out / "bin/wallpath")
    shutil.copy(HERE / "captures", out)
    shutil.copy(HERE.parent / "workloads/languages/scenes.py", out / "bin")
    for name in ["subjects/server", "subjects/queued", "subjects/every_wait", "subjects/contended",
                 "subjects/calls", "subjects/faulter",
                 *(planted.split()[0] for planted in PLANTED)]:
        shutil.copy(program(f"{name}.c"), out / "bin")
    shutil.copy(program("subjects/called.c"), out / "bin")
    link(SUBJECTS / "spans.c", out / "bin/spans", *STATIC)
    command = "$OUT/captures " + " ".join(f"'{planted}'" for planted in PLANTED)
    if subprocess.run([HERE / "run-in-guest", request.param, command], cwd="/",
                      env={**os.environ, "OUT": str(out)}).returncode:
        pytest.fail("the guest did not finish: see its console", pytrace=False)
    assert (out / "release").read_text().startswith(f"{request.param}.")
    return out


def data_of(guest, name):
    if not (guest / f"{name}.data").exists():
        pytest.fail((guest / f"{name}.err").read_text(), pytrace=False)
    return guest / f"{name}.data"


@pytest.mark.parametrize("name", NAMES)
def test_the_planted_cause_is_found(guest, name):
    answer = ask("why", data=data_of(guest, name))
    printed, status = ((guest / f"{name}.{end}").read_text() for end in ("out", "status"))
    assert list(faults(answer, printed, int(status))) == []


def test_python_has_its_own_frames(guest):
    stacks = [[[frame["function"], frame["file"], frame["line"]] for frame in row["stack"] or []
               if frame["module"] == "[python]"]
              for row in ask("report", "waits", data=data_of(guest, "python"))["rows"]]
    assert json.loads((guest / "python.out").read_text())["stack"] in stacks


def test_no_switch_is_missing(guest):
    for name in [*NAMES, "pid", "cgroup", "all"]:
        quality = ask("info", data=data_of(guest, name))["quality"]
        assert (name, quality["kernel_gaps"], quality["events_lost"]) == (name, 0, 0)


@pytest.mark.parametrize("name, roles", [("pid", ["member"]), ("cgroup", ["member"]),
                                         ("all", ["member", "bystander"])],
                         ids=["pid", "cgroup", "all"])
def test_a_running_target(guest, name, roles):
    data = data_of(guest, name)
    assert (guest / f"{name}.status").read_text() == "0\n"
    rows = within(ask("report", "cpu", data=data)["rows"], "tick_work")
    assert {row["thread"]["pid"] for row in rows} == {int((guest / role).read_text())
                                                      for role in roles}
    parked_ns = sum(ns for stack, ns in folded("waits", data)
                    if in_order(["parked", "park_early", "park_inner"], stack))
    assert parked_ns > len(roles) * 800 * MS
    assert ask("why", data=data)["causes"]


def test_spans_arrive_from_the_library_and_from_probes(guest):
    assert len(Spans(data_of(guest, "spans")).events) == 12
    assert len(Spans(data_of(guest, "functions")).events) == 6


def test_all_includes_kernel_threads(guest):
    assert "kthreadd" in {stack[0] for stack, _ in folded("waits", data_of(guest, "all"))}


def test_a_quota_is_told_from_a_queue(guest):
    rows = ask("report", "runqueue", data=data_of(guest, "throttled"))["rows"]
    workers = [row for row in rows if row["thread"]["name"] == "queued"]
    assert [row["cgroup"] for row in workers] == ["/limited"] * 2
    assert all(0.8 * row["ns"] < row["throttled_ns"] < row["ns"] for row in workers)


def test_what_was_waited_for_is_named(guest):
    rows = ask("report", "waits", "--min", "100ms", data=data_of(guest, "every_wait"))["rows"]
    truths = [line.split(" ", 4) for line in (guest / "every_wait.out").read_text().splitlines()]
    assert len(truths) == 14
    for _, name, _, kind, on in truths:
        assert any(row["wait"] == kind and fnmatchcase(str(row["object"]), on)
                   for row in within(rows, name)), name


def test_a_lock_in_shared_memory_is_one_lock(guest):
    rows = within(ask("report", "locks", "--min", "100ms",
                      data=data_of(guest, "shared_lock"))["rows"], "lookup")
    assert len(rows) == 2 and rows[0]["lock_id"] == rows[1]["lock_id"]


def test_syscalls_are_counted_and_those_in_progress_are_found(guest):
    answer = ask("report", "syscalls", data=data_of(guest, "syscalls"))
    counts = {row["name"]: row["count"] for row in answer["summary"]}
    assert (counts["getppid"], counts["clone"], counts["execve"]) == (6000, 3, 4)
    assert len(within(answer["rows"], "become_true")) == 3
    rows = ask("report", "syscalls", data=data_of(guest, "syscalls-pid"))["rows"]
    [parked] = within(rows, "park_inner")
    assert parked["in_progress"] and parked["blocked_ns"] > 800 * MS


@pytest.mark.parametrize("name", ["v1", "v2", "all"])
def test_a_cgroups_faults_are_counted(guest, name):
    rows = json.loads((guest / f"counted-{name}.json").read_text())["rows"]
    assert 20_000 < sum(row["value"] for row in rows) < (30_000 if name == "all" else 21_000)
