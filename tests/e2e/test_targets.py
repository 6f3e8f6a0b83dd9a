"""Every kind of TARGET but --all, which only the guests try."""
import json
import os
import signal
import time
from pathlib import Path

import pytest
from cgroups import cgroup_home, new_cgroup
from harness import (DATA, MS, WALLPATH, ask, background, folded, functions, in_order, needs_bpf,
                     printed_number, record, recording, run, wait_until, within)

pytestmark = needs_bpf


def running(key):
    return {row["thread"][key] for row in ask("report", "cpu")["rows"]}


def waited_ns(*frames):
    return sum(ns for stack, ns in folded("waits") if in_order(frames, stack))


def test_a_process_brings_its_threads_and_new_children_but_no_others(server, start_server):
    bystander = start_server()
    with recording("-p", server.pid):
        child = int(server.tell("f"))
        bystander.tell("f")
    assert running("pid") == {server.pid, child}
    assert server.ticker in running("tid")
    assert within(ask("report", "cpu")["rows"], "forked_work")


def test_several_processes(start_server):
    first, second, _ = start_server(), start_server(), start_server()
    run("record", "-p", f"{first.pid},{second.pid}", "-d", "500ms")
    assert running("pid") == {first.pid, second.pid}


def test_one_thread_of_a_process(server):
    with recording("-t", server.ticker):
        server.tell("f")
    assert running("tid") == {server.ticker}
    assert {stack[0] for stack, _ in folded("waits")} == {"ticker"}


def test_a_thread_blocked_throughout_is_seen_with_its_stack(server):
    run("record", "-p", server.pid, "-d", "400ms")
    assert waited_ns("parked", "park_early", "park_inner") > 350 * MS
    assert waited_ns("server", "_start", "main", "obey") > 350 * MS
    answer = ask("why", "--thread", server.parked)
    cause = answer["causes"][0]
    assert cause["thread"]["tid"] == server.parked and cause["ns"] > 0.9 * answer["wall_ns"]
    assert in_order(["park_inner", "park_early"], functions(cause["stack"]))
    assert cause["stack"][0]["module"] == "[kernel]"


def test_a_thread_still_blocked_at_the_end_is_seen_with_its_stack(server):
    with recording("-p", server.pid):
        tid = int(server.tell("b"))
        time.sleep(0.2)
    assert waited_ns("latecomer", "park_late", "park_inner") > 190 * MS
    assert within(ask("why", "--thread", tid)["causes"], "park_late")


def test_with_no_subject_the_least_idle_thread_is_taken_and_others_are_offered(server):
    answer = json.loads(run("why", "-p", server.pid, "-d", "500ms", "--json").stdout)
    assert answer["causes"][0]["thread"]["tid"] == server.ticker
    assert within(answer["causes"], "tick_work") and within(answer["causes"], "tick_sleep")
    text = run("why", DATA).stdout
    assert "--thread" in text and "ticker" in text and str(server.parked) in text


def test_an_attached_thread_has_its_command(server):
    run("record", "-p", server.pid, "-d", "300ms")
    assert "/server" in str(ask("report", "cpu")["rows"][0]["thread"]["command"])


def test_a_capture_ends_with_its_process(server):
    with background(WALLPATH, "record", "-p", server.pid) as recorder:
        recorder.await_events()
        server.finish()
        recorder.finish()
    assert not ask("info")["quality"]["cut_short"]


def test_a_duration_ends_the_capture_and_the_command_runs_on():
    with background(WALLPATH, "why", "-d", "300ms", "--json", "--result", "answer", "--",
                    "sh", "-c", "read -r line; echo survived; exit 7") as recorder:
        wait_until(lambda: os.path.exists("answer") and Path("answer").read_text().endswith("}\n"))
        assert recorder.process.poll() is None
        assert recorder.finish(status=7).stdout == "survived\n"
    assert json.loads(Path("answer").read_text())["wall_ns"] > 200 * MS
    assert not ask("info")["quality"]["cut_short"]


def test_a_command_is_recorded_with_its_arguments_and_its_children(shapes):
    pid = printed_number(record("sh", "-c", '"$0" plain an-argument; :', shapes).stdout, "pid")
    thread = within(ask("why")["causes"], "leaf")[0]["thread"]
    assert (thread["pid"], thread["tid"], thread["name"]) == (pid, pid, "shapes")
    assert "an-argument" in str(thread["command"])


def test_a_command_ends_although_its_daemon_lives_on():
    with background(WALLPATH, "record", "--", "sh", "-c", "sleep 1000 >&- 2>&- &") as recorder:
        recorder.finish()


def test_every_switch_is_recorded_in_few_bytes(program):
    printed = record(program("subjects/ping_pong.c"), 300_000).stdout
    switches = printed_number(printed, "switches")
    quality = ask("info")["quality"]
    assert quality["events_lost"] == 0 and quality["events"] >= 0.99 * switches
    assert os.path.getsize(DATA) <= 24 * switches


def test_what_a_stopped_recorder_loses_is_counted_and_shown(program):
    script = 'echo; read -r line; "$0" 2000000 | tail -n 1'
    with background(WALLPATH, "record", "--", "sh", "-c", script,
                    program("subjects/ping_pong.c")) as recorder:
        recorder.read_line()
        os.kill(recorder.pid, signal.SIGSTOP)
        switches = printed_number(recorder.tell("\n"), "switches")
        os.kill(recorder.pid, signal.SIGCONT)
        recorder.finish()
    quality = ask("why")["quality"]
    assert quality["events"] + quality["events_lost"] >= 0.99 * switches
    assert ("none lost" in run("why", DATA).stdout) == (quality["events_lost"] == 0)


@pytest.fixture(params=[1, 2], ids=["v1", "v2"])
def cgroups(request):
    """Two cgroups side by side."""
    home, name = cgroup_home(request.param), f"wallpath-test-{os.getpid()}"
    with new_cgroup(home / f"{name}-a") as first, new_cgroup(home / f"{name}-b") as second:
        yield first, second


def move(server, cgroup):
    (cgroup / "cgroup.procs").write_text(str(server.pid))
    return server


def test_a_cgroup_brings_its_members_and_those_below_it(cgroups, start_server):
    with new_cgroup(cgroups[0] / "below") as below:
        member, lower = move(start_server(), cgroups[0]), move(start_server(), below)
        move(start_server(), cgroups[1])
        run("record", "--cgroup", cgroups[0], "-d", "500ms")
    assert running("pid") == {member.pid, lower.pid}
    assert waited_ns("parked", "park_early", "park_inner") > 2 * 400 * MS


def test_several_cgroups(cgroups, start_server):
    members = {move(start_server(), cgroup).pid for cgroup in cgroups}
    start_server()
    run("record", "--cgroup", cgroups[0], "--cgroup", cgroups[1], "-d", "500ms")
    assert running("pid") == members


def test_processes_join_and_leave_a_cgroup_during_the_capture(cgroups, start_server):
    leaver, joiner = move(start_server(), cgroups[0]), start_server()
    with recording("--cgroup", cgroups[0]):
        joined_child = int(move(joiner, cgroups[0]).tell("f"))
        move(leaver, cgroups[1]).tell("f")
    assert running("pid") == {leaver.pid, joiner.pid, joined_child}
