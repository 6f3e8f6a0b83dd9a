"""`report waits`, and the names of what was waited for."""
import shutil
from fnmatch import fnmatchcase

import pytest
from harness import (DATA, MS, WALLPATH, ask, execute, folded, functions, needs_bpf, record, run,
                     total_ns, within, without_debug_packages)

pytestmark = needs_bpf

WAITS = ["on_mutex", "on_member", "on_heap", "on_rwlock", "on_condvar", "on_semaphore",
         "on_barrier", "on_pipe", "on_fifo", "on_tcp", "on_unix", "on_epoll", "on_flock",
         "on_record_lock"]


@pytest.fixture(scope="module")
def played(program, tmp_path_factory):
    """The recording, and what the program said of each wait. libc has no debug package."""
    place = tmp_path_factory.mktemp("waits")
    printed = execute(*without_debug_packages(), WALLPATH, "record", "--",
                      program("subjects/every_wait.c"), cwd=place).stdout
    lines = (line.split(" ", 4) for line in printed.splitlines())
    return place / DATA, {name: (int(ns), kind, on) for _, name, ns, kind, on in lines}


def rows_of(played, *flags):
    return ask("report", "waits", *flags, data=played[0])["rows"]


@pytest.mark.parametrize("name", WAITS)
def test_a_wait_has_its_kind_object_time_and_waker(played, name):
    ns, kind, on = played[1][name]
    [row] = within(rows_of(played, "--min", "100ms"), name)
    assert (row["wait"], row["count"]) == (kind, 1)
    assert fnmatchcase(str(row["object"]), on)
    assert row["ns"] == row["max_ns"] == pytest.approx(ns, rel=0.05)
    assert row["waker"]["tid"] == row["thread"]["pid"]
    assert f"release_{name}" in functions(row["waker_stack"])


def test_each_lists_the_times_of_a_wait_and_of_its_wakers_last(played):
    [row] = within(rows_of(played, "--each", "--min", "100ms"), "on_mutex")
    before = row["waker_wait"]
    assert row["left_ns"] < before["left_ns"] < before["woken_ns"] <= before["ran_ns"]
    assert before["ran_ns"] < row["woken_ns"] <= row["ran_ns"]
    assert row["delay_ns"] == row["ran_ns"] - row["woken_ns"]
    assert (before["wait"], before["woken_by"], before["thread"]) == ("sleep", "timer",
                                                                      row["waker"])
    assert before["woken_ns"] - before["left_ns"] >= 149 * MS
    assert None not in (row["left_cpu"], row["ran_cpu"], before["left_cpu"], before["ran_cpu"])


def test_filters_narrow_the_view(played):
    everything = rows_of(played)
    [one] = within(rows_of(played, "--min", "100ms"), "on_pipe")
    mine = rows_of(played, "--tid", one["thread"]["tid"])
    assert one in mine and {row["thread"]["tid"] for row in mine} == {one["thread"]["tid"]}
    assert rows_of(played, "--pid", one["thread"]["pid"]) == everything
    assert (total_ns(rows_of(played, "--max", "100ms")) +
            total_ns(rows_of(played, "--min", "100000001ns"))) == total_ns(everything)
    bare = rows_of(played, "--no-stacks")
    assert total_ns(bare) == total_ns(everything)
    assert not any(row["stack"] or row["waker_stack"] for row in bare)
    assert "no process 1" in run("report", "waits", "--pid", 1, played[0], status=1).stderr


def test_the_folded_profile_has_the_same_total(played):
    assert sum(ns for _, ns in folded("waits", played[0])) == total_ns(rows_of(played))


def test_a_file_read_a_sync_and_a_child_are_named(folder):
    record("sh", "-c", "dd if=/dev/zero of=block bs=1M count=4 conv=fsync &&"
           " dd if=block of=/dev/null bs=1M iflag=direct; true")
    rows = ask("report", "waits")["rows"]
    on_file = [row for row in rows if (row["wait"], row["object"]) == ("file", f"{folder}/block")]
    assert within(on_file, "fsync") and within(on_file, "read")
    assert any(row["object"] == f"dd (pid {row['waker']['pid']})"
               for row in rows if row["wait"] == "child")


def test_a_renamed_file_gets_its_new_name(folder):
    job = "import os\n" \
          "file = os.open('draft', os.O_WRONLY | os.O_CREAT)\n" \
          "for _ in range(5): os.write(file, b'x' * 99999); os.fsync(file)\n" \
          "os.rename('draft', 'final')\n" \
          "for _ in range(5): os.write(file, b'x' * 99999); os.fdatasync(file)"
    record(shutil.which("python3", path="/usr/bin"), "-c", job)
    rows = ask("report", "waits")["rows"]
    assert {row["object"] for row in within(rows, "fsync")} == {f"{folder}/draft"}
    assert {row["object"] for row in within(rows, "fdatasync")} == {f"{folder}/final"}


def test_why_names_the_lock(chain):
    hops = ask("why")["causes"][0]["via"]
    assert [hop["object"].split(":")[0] for hop in hops] == ["cache_lock", "pipe"]
    assert "for a mutex (cache_lock)" in run("why").stdout


def test_idle_workers_come_last_however_long_they_wait(program):
    job = "import threading, time\n" \
          "never = threading.Event()\n" \
          "for _ in range(8): threading.Thread(target=never.wait, daemon=True).start()\n" \
          "time.sleep(0.6)"
    record(shutil.which("python3", path="/usr/bin"), "-c", job)
    rows = ask("report", "waits", "--min", "300ms")["rows"]
    assert [(row["wait"] == "sleep", row["idle"]) for row in rows] == [(True, False),
                                                                       *[(False, True)] * 8]
    busy, idle = run("report", "waits", "--min", "300ms").stdout.split("Idle threads")
    assert "sleep" in busy and "(8 threads)" in idle


def test_a_view_records_its_own_target():
    assert "sleep" in run("report", "waits", "--", "sleep", "0.1").stderr
