"""`report locks`, against a program that times its own waits and holds."""
import math

import pytest
from harness import MS, ask, background, needs_bpf, record, run, total_ns, within

pytestmark = needs_bpf


@pytest.fixture
def contended(program):
    return program("subjects/contended.c")


@pytest.fixture
def play(contended):
    """Records a scene, and returns the times that it printed, by function."""
    def run_scene(scene):
        times = {}
        for line in record(contended, scene).stdout.splitlines():
            times.setdefault(line.split()[1], []).append(int(line.split()[2]))
        return times
    return run_scene


def locks(*flags):
    """Leaves out libc's own locks, which a new thread may meet."""
    return [row for row in ask("report", "locks", *flags)["rows"] if row["max_ns"] > 50 * MS]


def holders(rows):
    return [holder for row in rows for holder in row["holders"]]


@pytest.mark.parametrize("scene", ["rounds", "inherit"])
def test_waits_and_holders_match_what_the_program_measured(play, scene):
    times = play(scene)
    rows = locks()
    assert {(row["lock"], row["wait"], row["max_waiters"], row["waiters"]) for row in rows} == {
        ("cache_lock", "mutex", 1, 0)}
    assert within(rows, "lookup") == rows
    rows.sort(key=lambda row: row["max_at_ns"])
    assert [row["count"] for row in rows] == [1] * 5
    assert [row["ns"] for row in rows] == pytest.approx(times["lookup"], rel=0.05)
    for function in ("rebuild_cache", "flush_cache"):
        held = within(holders(rows), function)
        assert total_ns(held) == pytest.approx(sum(times[function]), rel=0.05)
        assert {holder["thread"]["tid"] for holder in held} == {rows[0]["thread"]["pid"]}
    assert max(within(holders(rows), "flush_cache"), key=lambda one: one["ns"])["wait"] == "sleep"
    for row in rows:
        slot = int(math.log2(row["ns"] // 1000))
        assert row["histogram"] == [index == slot for index in range(24)]


def test_a_crowd_is_counted_and_flagged(play):
    play("crowd")
    assert [(row["max_waiters"], row["crowded"]) for row in locks()] == [(6, False)] * 6
    assert all(row["crowded"] for row in locks("--max-waiters", 5))
    assert not any(row["crowded"] for row in locks("--max-waiters", 6))
    text = run("report", "locks", "--max-waiters", 5).stdout
    assert "cache_lock, up to 6 waiting (a crowd)" in text and "flush_cache" in text


@pytest.mark.parametrize("scene, function, lock, moved_to", [
    ("plain", "plain_wait", "first_word", None), ("bitset", "bitset_wait", "first_word", None),
    ("requeue", "plain_wait", "first_word", "second_word"),
    ("waitv", "vector_wait", "second_word", None)])
def test_each_way_to_wait_on_a_futex(play, scene, function, lock, moved_to):
    times = play(scene)
    [row] = within(locks(), function)
    assert (row["lock"], row["count"], row["requeued_to"]) == (lock, 1, moved_to)
    assert row["ns"] == pytest.approx(times[function][0], rel=0.05)
    assert within(row["holders"], "flush_cache")


def test_a_wait_that_times_out_still_has_its_holder(play):
    times = play("timeout")
    [row] = locks()
    assert (row["lock"], row["timeouts"]) == ("cache_lock", 1)
    assert row["ns"] == pytest.approx(times["give_up"][0], rel=0.05)
    assert {holder["thread"]["tid"] for holder in row["holders"]} == {row["thread"]["pid"]}


def test_a_condition_wait_is_no_contention(play):
    play("condition")
    assert locks() == []
    assert within(ask("report", "waits")["rows"], "await_work")[0]["wait"] == "condvar"


@pytest.mark.parametrize("scene, count", [("private", 2), ("shared", 1)])
def test_two_processes_share_a_lock_only_through_a_shared_mapping(play, scene, count):
    play(scene)
    rows = locks()
    assert len({row["thread"]["pid"] for row in rows}) == len(rows) == 2
    assert len({row["lock_id"] for row in rows}) == count


def test_one_lock_is_chosen_by_symbol_or_address(play):
    play("rounds")
    rows = locks("--lock", "cache_lock")
    assert len(rows) == 5 and locks("--lock", rows[0]["address"].upper()) == rows
    assert "no thread waited" in run("report", "locks", "--lock", "cache", status=1).stderr


def test_a_deadlock_from_before_the_attach_shows_its_waiters_and_holder(contended):
    with background(contended, "stuck") as stuck:
        stuck.read_line()
        run("record", "-p", stuck.pid, "-d", "300ms")
    rows = locks()
    assert [(row["lock"], row["waiters"]) for row in rows] == [("cache_lock", 2)] * 2
    assert {(holder["thread"]["tid"], holder["wait"]) for holder in holders(rows)} == {
        (stuck.pid, "pipe")}
    assert [hop["object"] for hop in ask("why", "--thread", rows[0]["thread"]["tid"])
            ["causes"][0]["via"]] == ["cache_lock"]


def test_work_outside_the_lock_is_not_laid_to_its_holders(play):
    play("alternate")
    rows = ask("report", "locks", "--lock", "cache_lock")["rows"]
    held = [holder for holder in holders(rows) if holder["state"] != "next"]
    assert total_ns(within(held, "inside_the_lock")) > 0
    assert total_ns(within(held, "outside_the_lock")) < 0.02 * total_ns(held)
    for row in rows:
        assert total_ns(row["holders"]) + row["delay_ns"] + row["unlisted_ns"] == row["ns"]
