"""`record --syscalls` and `report syscalls`, against programs that know their own calls."""
import json
import os
import signal
from pathlib import Path

import pytest
from harness import (DATA, MS, WALLPATH, ask, background, execute, functions, needs_bpf,
                     printed_number, record, recording, run, state_of, wait_until, within)

pytestmark = needs_bpf


@pytest.fixture(scope="module")
def calls(program):
    return program("subjects/calls.c")


@pytest.fixture(scope="module")
def timed(calls, tmp_path_factory):
    """A recording with the default bounds, and what the program measured."""
    data = tmp_path_factory.mktemp("timed") / DATA
    return data, run("record", "--syscalls", "-o", data, "--", calls, "timed").stdout


@pytest.fixture
def served(calls):
    with background(calls, "serve") as server:
        server.read_line()
        wait_until(lambda: state_of(server.pid) == "S")
        yield server


def report(*flags, data=DATA):
    return ask("report", "syscalls", *flags, data=data)


def every_call(*command, flag="--syscalls"):
    run("record", flag, "--min", "0", "--", *command)
    return report()


def named(rows, name):
    return [row for row in rows if row["name"] == name]


def test_a_sleep_is_blocked_for_as_long_as_the_program_measured(timed):
    data, printed = timed
    [row] = within(report(data=data)["rows"], "long_sleep")
    assert (row["name"], row["result"], row["errno"]) == ("clock_nanosleep", 0, None)
    assert row["in_progress"] is False and row["start_ns"] > 0
    assert row["ns"] == pytest.approx(printed_number(printed, "long_sleep"), rel=0.05)
    assert row["blocked_ns"] >= 285 * MS


def test_a_busy_call_runs_or_is_queued(calls):
    cpu = min(os.sched_getaffinity(0))
    with background("taskset", "-c", cpu, "sh", "-c", "while :; do :; done"):
        printed = run("record", "--syscalls", "--", "taskset", "-c", cpu, calls, "timed").stdout
    [row] = within(report()["rows"], "busy_read")
    assert row["result"] == 128 << 20
    assert row["ns"] == pytest.approx(printed_number(printed, "busy_read"), rel=0.05)
    # A hypervisor's stolen time is on the CPU, but is not in the thread's CPU clock.
    assert row["running_ns"] > 0.95 * printed_number(printed, "cpu_of_read")
    assert row["queued_ns"] > 0.25 * row["ns"] > row["blocked_ns"]
    assert row["running_ns"] + row["queued_ns"] + row["blocked_ns"] == row["ns"]


def test_a_failure_has_its_errno(timed):
    answer = report(data=timed[0])
    [row] = within(answer["rows"], "failing_wait")
    assert (row["name"], row["result"], row["errno"]) == ("rt_sigtimedwait", -11, "EAGAIN")
    assert named(answer["summary"], "rt_sigtimedwait") == [
        {"name": "rt_sigtimedwait", "count": 1, "errors": 1, "ns": row["ns"], "max_ns": row["ns"]}]


def test_rows_are_longest_first_and_start_at_a_millisecond(timed):
    answer = report("--min", "0", data=timed[0])
    lengths = [row["ns"] for row in answer["rows"]]
    assert lengths == sorted(lengths, reverse=True) and lengths[-1] >= MS
    assert within(answer["rows"], "short_sleep")
    assert answer["filter"] == {"min_ns": MS, "max_ns": None, "names": None}
    assert "record again" in run("report", "syscalls", "--min", "0", timed[0]).stdout


def test_the_text_has_the_summary_and_the_calls(timed):
    text = run("report", "syscalls", "--limit", "3", timed[0]).stdout
    summary, longest = text.split("The longest calls")
    assert "Calls of 1.00 ms or more, by name" in summary and "clock_nanosleep" in summary
    assert "long_sleep" in longest and "more (--limit 0" in longest


@pytest.mark.parametrize("command", ["record", "why"])
def test_bounds_filter_while_recording(calls, command):
    run(command, "--syscalls", "--min", "30ms", "--max", "299ms", "--", calls, "timed")
    rows = report("--min", "0")["rows"]
    assert within(rows, "failing_wait")
    assert all(30 * MS <= row["ns"] <= 299 * MS for row in rows)


def test_filters_apply_again_when_reporting():
    rows = every_call("sh", "-c", "sleep 0.05; sleep 0.01")["rows"]
    sleep = named(rows, "clock_nanosleep")[0]
    exactly = ["--min", f"{sleep['ns']}ns", "--max", f"{sleep['ns']}ns"]
    assert report(*exactly)["rows"] == [sleep]
    for flag in ("pid", "tid"):
        wanted = sleep["thread"][flag]
        answer = report(f"--{flag}", wanted)
        assert answer["rows"] == [row for row in rows if row["thread"][flag] == wanted]
        assert sum(row["count"] for row in answer["summary"]) == len(answer["rows"])
    assert report("--no-stacks")["rows"] == [{**row, "stack": None} for row in rows]


def test_counts_agree_with_strace(calls):
    execute("strace", "-f", "-c", "-U", "name,calls,errors", "-o", "counts", calls, "counted")
    lines = [line.split() for line in Path("counts").read_text().splitlines()[2:-2]]
    expected = {words[0]: (int(words[1]), int((words + ["0"])[2])) for words in lines}
    answer = every_call(calls, "counted")
    assert expected["getppid"] == (6000, 0)
    assert {row["name"]: (row["count"], row["errors"]) for row in answer["summary"]} == expected


def test_names_choose_calls_however_they_are_written(calls):
    answer = every_call(calls, "counted", flag="--syscalls= GetPPid , wait4,")
    assert {row["name"]: row["count"] for row in answer["summary"]} == {"getppid": 6000, "wait4": 3}
    assert answer["filter"]["names"] == "wait4,getppid"


@pytest.mark.parametrize("flags, words", [
    (["--syscalls=read,fsnyc"], "did you mean 'fsync'"),
    (["--syscalls=raed"], "did you mean 'read'"),
    (["--syscalls=epol_wait"], "did you mean 'epoll_wait'"),
    (["--syscalls=,"], "the list is empty"),
    (["--syscalls=exit_group"], "never returns"),
    (["--syscalls", "read"], "--syscalls=read"),
    (["--min", "5ms"], "add --syscalls"),
    (["--syscalls", "--min", "2s", "--max", "1s"], "--min must not be more"),
])
def test_wrong_flags_are_refused_before_anything_runs(flags, words):
    assert words in run("record", *flags, "--", "touch", "ran", status=125).stderr
    assert os.listdir() == []


def test_a_recording_without_syscalls_says_how_to_get_them():
    record("true")
    assert "without --syscalls" in run("report", "syscalls", status=1).stderr


def test_the_view_turns_its_source_on():
    answer = json.loads(run("report", "syscalls", "--json", "--", "sleep", "0.05").stderr)
    assert named(answer["rows"], "clock_nanosleep")[0]["ns"] >= 50 * MS


def test_a_32_bit_process_has_its_own_names(program):
    binary = program("subjects/calls32.c", "-m32", "-static", "-nostdlib", "-Wl,-e,begin")
    rows = every_call(binary)["rows"]
    assert sorted(row["name"] for row in rows) == ["execve", "getpid", "nanosleep"]
    assert functions(named(rows, "nanosleep")[0]["stack"])[:2] == ["call", "doze"]
    [row] = every_call(binary, flag="--syscalls=getpid")["rows"]
    assert row["name"] == "getpid"


def test_a_number_without_a_name_is_shown_and_can_be_chosen(calls):
    rows = every_call(calls, "unnamed")["rows"]
    assert {row["name"] for row in rows if row["errno"] == "ENOSYS"} == {"syscall_1000",
                                                                         "syscall_-1"}
    [row] = every_call(calls, "unnamed", flag="--syscalls=syscall_1000")["rows"]
    assert row["name"] == "syscall_1000"


def test_an_interrupted_call_has_no_result(calls):
    rows = every_call(calls, "signal")["rows"]
    [row] = named(rows, "poll")
    assert (row["result"], row["errno"], row["in_progress"]) == (None, "ERESTART_RESTARTBLOCK",
                                                                 False)
    assert named(rows, "rt_sigreturn")


def test_an_exec_belongs_to_the_thread_and_stack_that_called_it(calls):
    rows = every_call(calls, "exec")["rows"]
    [row] = within(named(rows, "execve"), "become_true")
    assert (row["result"], row["thread"]["name"]) == (0, "calls")
    assert row["thread"]["tid"] != row["thread"]["pid"]
    assert not any(row["in_progress"] for row in rows)


def test_a_flood_of_calls_is_counted_and_its_stacks_are_rationed(calls):
    run("record", "--syscalls", "--min", "0", "-F", "5000", "--", calls, "flood")
    answer = report()
    assert answer["quality"]["events_lost"] == 0
    for name, caller in [("getppid", "hot_calls"), ("getuid", "other_hot_calls")]:
        rows = named(answer["rows"], name)
        stacks = {tuple(functions(row["stack"])[1:3]) for row in rows if row["stack"]}
        assert (len(rows), stacks) == (60000, {(caller, "flood")})
        assert 200 <= sum(bool(row["stack"]) for row in rows) < 30000
    assert len(within(named(answer["rows"], "clock_nanosleep"), "rare_sleep")) == 6


def test_calls_in_progress_at_either_end_are_shown(served):
    with recording("--syscalls", "--min", "0", "-p", served.pid):
        served.tell("x")
        wait_until(lambda: state_of(served.pid) == "S")
    rows = report()["rows"]
    [parked] = within(rows, "park")
    assert (parked["name"], parked["start_ns"], parked["result"]) == ("pause", None, None)
    assert parked["in_progress"] and parked["blocked_ns"] > 0.99 * parked["ns"]
    first, second = sorted(within(rows, "await_order"), key=lambda row: row["in_progress"])
    assert (first["start_ns"], first["result"], first["in_progress"]) == (None, 1, False)
    assert (second["result"], second["in_progress"]) == (None, True)
    assert second["start_ns"] > first["ns"]


def test_a_killed_recorder_still_shows_the_calls_that_were_blocked(served):
    with background(WALLPATH, "record", "--syscalls=pause", "-p", served.pid) as recorder:
        recorder.await_events()
        os.kill(recorder.pid, signal.SIGKILL)
        recorder.finish(status=None)
    [row] = report()["rows"]
    assert (row["name"], row["in_progress"], row["result"]) == ("pause", True, None)
