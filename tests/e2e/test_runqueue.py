"""`report runqueue`, against the kernel's own count of a thread's time in the queue."""
import os

import pytest
from cgroups import new_quota
from harness import MS, ask, background, needs_bpf, printed_number, record, run, total_ns

pytestmark = needs_bpf

CPU = min(os.sched_getaffinity(0))


@pytest.fixture
def queued(program):
    return program("subjects/queued.c")


def test_delays_name_the_task_outside_the_target_that_had_the_cpu(queued):
    with background("nice", "-n", 2 - os.nice(0), queued, CPU, 0) as hog:
        hog.read_line()
        printed = record(queued, CPU, 400).stdout
    report = ask("report", "runqueue")
    [row] = report["rows"]
    assert row["ns"] == pytest.approx(printed_number(printed, "queued"), rel=0.05)
    assert sum(row["histogram"]) == row["count"] and row["throttled_ns"] == 0
    [behind] = [turn for turn in row["ahead"] if turn["thread"]["pid"] == hog.pid]
    assert (behind["thread"]["name"], behind["priority"]) == ("queued", 122)
    assert behind["ns"] > 100 * MS
    assert report["delays"][0]["ns"] == row["max_ns"]
    for delay in report["delays"]:
        starts = [turn["start_ns"] for turn in delay["ahead"]]
        assert delay["ns"] >= MS and starts == sorted(starts)
        assert all(0 <= start - delay["start_ns"] < delay["ns"] for start in starts)
        assert total_ns(delay["ahead"]) <= delay["ns"]
    longest = ask("report", "runqueue", "--min", f"{row['max_ns']}ns")
    assert [one["count"] for one in longest["rows"]] == [len(longest["delays"])] == [1]
    assert "The longest delays" in run("report", "runqueue").stdout


def test_time_lost_to_a_quota_is_throttled_and_names_the_cgroup(queued):
    with new_quota(10 * MS, 100 * MS) as cgroup:
        printed = record("sh", "-c", f'echo $$ >{cgroup}/cgroup.procs; exec "$@"', "sh", queued,
                         CPU, 100).stdout
    causes = ask("why")["causes"]
    assert causes[0]["kind"] == "throttled" and causes[0]["object"].endswith(f"/{cgroup.name}")
    mine = [cause for cause in causes if cause["thread"]["name"] == "queued"]
    assert total_ns(mine, "throttled") > 500 * MS
    row = ask("report", "runqueue")["rows"][0]
    assert row["ns"] >= 0.95 * printed_number(printed, "held_back")
    assert (row["cgroup"], row["throttled_ns"]) == (causes[0]["object"],
                                                    total_ns(mine, "throttled"))
    assert f"by the CPU quota of {row['cgroup']}" in run("why").stdout
