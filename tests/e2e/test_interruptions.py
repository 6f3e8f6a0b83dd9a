"""Whatever happens to wallpath, the target is unharmed and the recording reads."""
import json
import os
import signal
import time

import pytest
from harness import (DATA, MS, WALLPATH, Server, ask, background, execute, needs_bpf, run, within)

pytestmark = needs_bpf


def assert_reads_as_cut_short():
    answer = ask("why")
    assert answer["quality"]["cut_short"] is True and ask("info")["quality"]["cut_short"] is True
    assert "cut short" in run("why", DATA).stdout
    verified = run("verify", DATA, status=1)
    assert "cut short" in verified.stdout + verified.stderr
    return answer


def test_kill_9_loses_at_most_the_last_second(program):
    with background(WALLPATH, "record", "--", program("subjects/server.c")) as recorder:
        server = Server(recorder)
        time.sleep(2)
        os.kill(recorder.pid, signal.SIGKILL)
        recorder.process.wait()
        assert int(server.tell("f")) > 0
        assert recorder.finish(status=-signal.SIGKILL).stdout == "done\n"
    assert assert_reads_as_cut_short()["wall_ns"] > 1000 * MS
    assert within(ask("report", "cpu")["rows"], "tick_work")


@pytest.mark.parametrize("limit, words", [
    ("mount -t tmpfs -o size=512k none small", "No space left"),
    ("ulimit -f 1024", "File too large"),
], ids=["full_disk", "file_size_limit"])
def test_when_writing_fails_the_command_runs_on(program, limit, words):
    os.mkdir("small")
    script = f'{limit}; "$@"; status=$?; cp small/{DATA} .; exit $status'
    done = execute("unshare", "--mount", "sh", "-c", script, "sh", WALLPATH, "record", "-o",
                   f"small/{DATA}", "--", "sh", "-c", 'sleep 0.7; "$0" 600000 && echo survived',
                   program("subjects/ping_pong.c"), status=125)
    assert done.stdout.endswith("survived\n") and words in done.stderr
    assert assert_reads_as_cut_short()["quality"]["events"] > 0


def test_ctrl_c_on_a_command_still_answers(program):
    with background(WALLPATH, "why", "--json", "--", program("subjects/server.c")) as recorder:
        recorder.await_events()
        os.killpg(recorder.pid, signal.SIGINT)
        recorder.process.wait(60)
        answer = json.loads(recorder.finish(status=128 + signal.SIGINT).stderr)
    assert answer["causes"] and not answer["quality"]["cut_short"]
    run("verify", DATA)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["int", "term"])
def test_a_signal_ends_an_attached_capture_and_still_answers(server, number):
    with background(WALLPATH, "why", "--json", "-p", server.pid) as recorder:
        recorder.await_events()
        os.kill(recorder.pid, number)
        answer = json.loads(recorder.finish().stdout)
    assert within(answer["causes"], "tick_work") and not answer["quality"]["cut_short"]
    assert server.finish().stdout == "done\n"
