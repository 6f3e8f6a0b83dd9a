"""What the reading commands print."""
import json
import os
import pty
import re
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from harness import (AS_NOBODY, DATA, MS, WALLPATH, ask, execute, folded, in_mount_namespace,
                     in_order, needs_bpf, record, run, total_ns, within)

pytestmark = needs_bpf

QUALITY = {"events", "events_lost", "stacks", "stacks_complete", "stacks_inferred", "cut_short"}
KINDS = {"cpu", "runqueue", "throttled", "timer", "disk", "network", "gpu", "stopped", "external",
         "unknown"}


def assert_has_thread_and_stack(row):
    assert set(row["thread"]) >= {"pid", "tid", "name", "command"}
    for frame in row["stack"]:
        assert set(frame) >= {"function", "module", "file", "line"} and frame["line"] != 0


def test_why_as_json(chain):
    answer = ask("why")
    assert set(answer) >= {"schema", "wall_ns", "causes", "quality"}
    assert set(answer["quality"]) >= QUALITY and answer["quality"]["cut_short"] is False
    sizes = [cause["ns"] for cause in answer["causes"]]
    assert sizes == sorted(sizes, reverse=True) and all(type(ns) is int for ns in sizes)
    for cause in answer["causes"]:
        assert cause["kind"] in KINDS and 0 <= cause["inferred_ns"] <= cause["ns"]
        if cause["kind"] != "unknown":
            assert_has_thread_and_stack(cause)
        for hop in cause["via"]:
            assert {"wait", "object"} <= set(hop)
            assert_has_thread_and_stack(hop)


def test_why_as_text_tells_the_chain_in_the_users_frames(chain):
    text = run("why", DATA).stdout
    words = re.findall(r"\w+", text)
    assert in_order(["took", "mutex", "handle_request", "pipe", "refresh_cache", "slow_checksum"],
                    words), text
    assert "lock_pipe_child.c:" in text and "none lost" in text
    assert not re.search(r"futex|lll_lock|__libc", text), text
    assert len(text.splitlines()) <= 24


def test_many_processes_of_one_program_are_grouped(shapes):
    text = run("why", "--", "sh", "-c", 'for i in $(seq 100); do "$0" brief; done', shapes).stderr
    assert len(text.splitlines()) <= 40
    assert re.search(r"\b[1-9]\d(\.\d)?%.*shapes", text), text


def test_a_range_of_time_is_a_subject(chain):
    answer = ask("why", "--from", "100ms", "--to", "300ms")
    assert answer["wall_ns"] == total_ns(answer["causes"]) == 200 * MS


def test_report_cpu(chain):
    report = ask("report", "cpu")
    assert set(report) >= {"schema", "rows", "quality"}
    for row in report["rows"]:
        assert_has_thread_and_stack(row)
    # The program counts its 400 ms without the time that a hypervisor stole.
    assert 360 * MS < total_ns(within(report["rows"], "slow_checksum")) <= ask("why")["wall_ns"]
    assert "slow_checksum" in run("report", "cpu", DATA).stdout


def test_report_cpu_takes_a_target(shapes):
    report = json.loads(run("report", "cpu", "--json", "--", shapes).stderr)
    assert within(report["rows"], "leaf")


def test_folded_views(chain):
    def weight(view, *frames):
        return sum(ns for stack, ns in folded(view) if in_order(frames, stack))

    assert weight("path") == ask("why")["wall_ns"]
    assert weight("cpu") == total_ns(ask("report", "cpu")["rows"])
    assert weight("path", "main", "slow_checksum") > 360 * MS
    assert weight("cpu", "lock_pipe_child", "_start", "main", "slow_checksum") > 360 * MS
    assert weight("waits", "lock_pipe_child", "main", "handle_request") > 300 * MS
    assert weight("waits", "refresh_cache") > 300 * MS


def test_an_export_goes_to_its_file(chain):
    assert run("export", "--format", "folded", "-o", "out", DATA).stdout == ""
    assert Path("out").read_text() == run("export", "--format", "folded", "-o", "-", DATA).stdout


def test_output_that_cannot_be_written_is_a_failure(chain):
    for words in ("why", "info --json", "export --format folded -o -"):
        done = execute("sh", "-c", f'"$0" {words} {DATA} >/dev/full', WALLPATH, status=1)
        assert "No space left" in done.stderr


def test_info_describes_the_machine(chain):
    info = ask("info")
    assert set(info) >= {"schema", "hardware", "quality"} and set(info["quality"]) >= QUALITY
    facts = list(info["hardware"].values())
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[1]
    ram_bytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    for fact in (os.uname().release, os.cpu_count(), ram_bytes, model):
        assert fact in facts
    assert os.uname().release in run("info", DATA).stdout


def test_verify_accepts_a_whole_file(chain):
    assert run("verify", DATA).stdout
    assert set(ask("verify")) >= {"schema", "rows", "quality"}


def test_doctor_finds_a_working_machine():
    assert "BTF" in run("doctor").stdout
    assert json.loads(run("doctor", "--json").stdout)["rows"]


def test_doctor_says_how_to_fix_what_is_missing(public_wallpath):
    text = execute(*AS_NOBODY, public_wallpath, "doctor", status=1).stdout
    assert "CAP_BPF" in text and "CAP_PERFMON" in text and "sudo" in text
    without_btf = in_mount_namespace("mount -t tmpfs none /sys/kernel/btf")
    assert "CONFIG_DEBUG_INFO_BTF" in execute(*without_btf, WALLPATH, "doctor", status=1).stdout


def assert_harmless(text):
    """Bytes that are not UTF-8 were read as surrogates."""
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e\udc80-\udcff]", text), ascii(text)


def test_control_characters_never_reach_the_terminal(program):
    path = Path("evil\x1b[31m\u202e")
    execute("strip", "-o", path, program("subjects/hostile_names.c"))
    assert_harmless(record(f"./{path}", "\x1b]0;title\a\r").stderr)
    for command in (["why"], ["report", "cpu"], ["info"], ["verify"]):
        assert_harmless(run(*command, DATA).stdout)
        assert_harmless(run(*command, DATA, "--json").stdout)
    assert ask("why")["causes"][0]["thread"]["name"].startswith("a\x1b[2J\n")
    assert_harmless(run("export", "--format", "folded", "-o", "-", DATA).stdout)
    assert any(stack[0].startswith("a") and stack[0].endswith("z") for stack, _ in folded("cpu"))


def test_control_characters_never_reach_a_message():
    assert_harmless(run("why", "--", "missing\x1b[2J", status=127).stderr)
    assert_harmless(run("why", "missing\x1b[2J", status=1).stderr)
    assert_harmless(run("missing\x1b[2J", status=2).stderr)
    assert_harmless(run("why", "--missing\x1b[2J", status=2).stderr)


@pytest.mark.parametrize("environment, coloured", [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_on_a_terminal(chain, environment, coloured):
    ours, theirs = pty.openpty()
    shown = b""
    with subprocess.Popen([WALLPATH, "why", DATA], stdout=theirs,
                          env={"TERM": "xterm", **environment}):
        os.close(theirs)
        with suppress(OSError):
            while piece := os.read(ours, 4096):
                shown += piece
    os.close(ours)
    assert b"slow_checksum" in shown and (b"\x1b[" in shown) == coloured
