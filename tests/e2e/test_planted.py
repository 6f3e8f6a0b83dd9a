"""The critical path, on programs that measure their own truth."""
import json
import os
import shutil
import signal
import time

import pytest
from check import HERE, check, faults, variants
from harness import (MS, WALLPATH, ask, background, execute, needs_bpf, printed_number, record,
                     state_of, total_ns, wait_until, within)

pytestmark = needs_bpf

PLANTED = [pytest.param(source.name, arguments, id="-".join([source.stem, *arguments]))
           for source in sorted(HERE.glob("*.c")) for arguments in variants(source)]


@pytest.mark.parametrize("source, arguments", PLANTED)
def test_the_planted_cause_is_found(program, folder, source, arguments):
    assert check(WALLPATH, [program(source), *arguments], folder) == []


def test_the_chain_runs_from_the_subject_to_the_cause(chain):
    cause = max(within(ask("why")["causes"], "slow_checksum"), key=lambda cause: cause["ns"])
    first, second = cause["via"]
    assert (first["wait"], second["wait"]) == ("mutex", "pipe")
    assert within([first], "handle_request") and within([second], "refresh_cache")
    assert first["thread"]["tid"] == first["thread"]["pid"] == second["thread"]["pid"]
    assert second["thread"]["tid"] != first["thread"]["tid"]
    assert cause["thread"]["pid"] != first["thread"]["pid"]


def queued_behind(name, function):
    causes = [one for one in within(ask("why")["causes"], function) if one["kind"] == "runqueue"]
    return total_ns(causes), total_ns(entry for cause in causes for entry in cause["ahead"]
                                      if entry["thread"]["name"] == name)


def test_the_run_queue_matches_the_kernels_count_and_names_who_was_ahead(program):
    measured = printed_number(record(program("contention.c")).stdout, "queued")
    queued, behind_hogs = queued_behind("hog", "starved_work")
    assert queued == pytest.approx(measured, rel=0.1)
    # Three hogs get three times the work's 120 ms, whoever else wants the CPU.
    assert 240 * MS < behind_hogs <= queued


def test_a_task_outside_the_target_is_named_as_ahead(shapes):
    on_one_cpu = ["taskset", "-c", min(os.sched_getaffinity(0))]
    shutil.copy("/bin/sh", "outsider")
    with background(*on_one_cpu, "./outsider", "-c", "echo; while :; do :; done") as hog:
        hog.read_line()
        record(*on_one_cpu, shapes)
    assert queued_behind("outsider", "leaf")[1] > 50 * MS


def test_a_waker_outside_the_target_is_external_and_named(program):
    shutil.copy("/bin/sh", "outsider")
    with background(WALLPATH, "record", "--", program("subjects/outside_wait.c")) as recorder:
        pid = int(recorder.read_line())
        wait_until(lambda: state_of(pid) == "S")
        time.sleep(0.3)
        pipe = recorder.process.stdin.fileno()
        execute("./outsider", "-c", f"printf x >/dev/fd/{pipe}", pass_fds=[pipe])
        printed = recorder.finish().stdout
    answer = ask("why")
    assert list(faults(answer, printed, 0)) == []
    external = max(within(answer["causes"], "await_input"), key=lambda cause: cause["ns"])
    assert "outsider" in json.dumps(external)


def test_a_process_stopped_from_outside_is_stopped_and_not_external():
    with background(WALLPATH, "record", "--", "sh", "-c", "echo $$; kill -STOP $$") as recorder:
        pid = int(recorder.read_line())
        wait_until(lambda: state_of(pid) == "T")
        time.sleep(0.3)
        os.kill(pid, signal.SIGCONT)
        recorder.finish()
    assert total_ns(ask("why")["causes"], "stopped") > 290 * MS


def test_commands_in_a_row_each_get_their_time():
    record("sh", "-c", "sleep 0.2; sleep 0.1 | cat; sleep 0.15 & sleep 0.01; wait")
    slept = {}
    for cause in ask("why")["causes"]:
        if cause["kind"] == "timer":
            command = str(cause["thread"]["command"])
            slept[command] = slept.get(command, 0) + cause["ns"]
    for seconds in ("0.2", "0.1", "0.15"):
        assert [ns > float(seconds) * 0.9e9 for command, ns in slept.items()
                if command.strip("[]'").endswith(seconds)] == [True], slept
