"""libwallpath, alone and under the recorder."""
import errno
import os
import re
import signal
import struct
import time
from pathlib import Path

import pytest
from harness import (AS_NOBODY, DATA, MS, NOBODY, TOP, WALLPATH, ask, background, execute,
                     needs_bpf, printed_number, record, run, wait_until)
from library import BUILT, SHARED, STATIC, SUBJECTS, environment, link
from raw_events import Spans


@pytest.fixture(scope="module")
def spans(session_folder):
    return link(SUBJECTS / "spans.c", session_folder / "spans", *STATIC)


def alone(*command, status=0, **options):
    return execute(*command, status=status, env=environment(output=DATA, **options))


def recorded(*command, status=0, **options):
    return record(*command, status=status, env=environment(**options))


both_ways = pytest.mark.parametrize("capture", [alone, pytest.param(recorded, marks=needs_bpf)])


def steps_by_thread(found):
    steps = {}
    for event in found.named("step"):
        steps.setdefault(event["thread"], []).append(event["value"])
    return list(steps.values())


@both_ways
@pytest.mark.parametrize("linked", ["static", "shared"])
def test_events_carry_what_they_were_given(capture, linked, spans, folder):
    program = spans if linked == "static" else link(SUBJECTS / "spans.c", folder / "s", *SHARED)
    began_ns = time.time_ns()
    printed = capture(program, "tour").stdout
    found = Spans(DATA)
    assert [event["type"] + " " + event["name"][:9] for event in found.events] == [
        "epoch frame", "span_begin outer", "span_begin inner", "span_end ", "span_begin job",
        "counter depth", "span_end ", "instant taken", "span_end ", "instant first",
        "instant xxxxxxxxx", "instant older"]
    _, outer, inner, _, job, depth, _, taken, _, first, cut, older = found.events
    assert (outer["scope"], outer["request"], outer["resource"], outer["payload"]) == (
        "http", 7, 9, b"a\0b")
    assert {(event["parent"], event["request"]) for event in (inner, job, depth)} == {
        (outer["id"], 7)}
    assert (first["parent"], first["request"], depth["value"], job["detached"]) == (0, 0, -3, 1)
    assert taken["causes"] == struct.pack("<Q", job["id"])
    assert found.end_of(job)["thread"] == taken["thread"] != job["thread"]
    assert (cut["name"], cut["payload"]) == ("x" * 127, b"x" * 32)
    assert (older["request"], older["resource"]) == (5, 0)
    assert [event["sequence"] for event in found.events] == [1, 2, 3, 4, 5, 6, 7, 1, 2, 8, 9, 10]
    assert found.end_of(inner)["ns"] - inner["ns"] >= 5 * MS
    assert (printed_number(printed, "before") <= outer["ns"] < found.end_of(outer)["ns"] <=
            printed_number(printed, "after"))
    assert began_ns < outer["of"]["realtime_ns"] < time.time_ns()
    assert printed_number(printed, "errno") == errno.EDOM
    run("verify", DATA)


def test_alone_needs_no_privileges_and_keeps_the_last_file(spans, folder):
    as_user = []
    if os.geteuid() == 0:
        os.chown(folder, NOBODY, NOBODY)
        as_user = AS_NOBODY
    alone(*as_user, spans, "count", 1)
    alone(*as_user, spans, "count", 2)
    assert [len(Spans(name).events) for name in (f"{DATA}.old", DATA)] == [1, 2]
    assert not ask("info")["quality"]["cut_short"]


def test_with_nobody_recording_nothing_is_made(spans):
    with background(spans, "serve", 5) as server:
        assert [server.read_line(), server.tell("x")] == ["0 0\n", "0 0\n"]
        assert len(os.listdir(f"/proc/{server.pid}/task")) == 1
        assert len(os.listdir(f"/proc/{server.pid}/fd")) == 3
    assert os.listdir() == []


@both_ways
def test_times_lie_between_the_programs_own_readings(capture, spans):
    capture(spans, "clock", 300)
    readings = Spans(DATA).named("clock")
    assert len(readings) == 300
    for event, following in zip(readings[::2], readings[1::2]):
        assert event["value"] - 2000 <= event["ns"] <= following["value"] + 2000


@both_ways
def test_threads_keep_their_order(capture, spans):
    capture(spans, "threads", 2048)
    assert steps_by_thread(Spans(DATA)) == [list(range(2048))] * 4


@both_ways
def test_threads_that_end_lose_nothing(capture, spans):
    capture(spans, "churn", 2)
    assert steps_by_thread(Spans(DATA)) == [[0, 1]] * 600


@both_ways
def test_every_event_is_kept_or_counted(capture, spans):
    printed = capture(spans, "threads", 20_000, buffer_events=16).stdout
    found = Spans(DATA)
    assert 0 < found.lost == printed_number(printed, "dropped") == 80_000 - len(found.events)
    assert all(event["sequence"] == event["value"] + 1 for event in found.events)
    assert ask("info")["quality"]["events_lost"] == found.lost


def test_events_of_signal_handlers_are_kept_or_counted(spans):
    printed = alone(spans, "interrupted", buffer_events=256).stdout
    found = Spans(DATA)
    assert len(found.events) + found.lost == printed_number(printed, "made")


def test_names_past_the_limit_are_counted(spans):
    alone(spans, "names", 4100, buffer_events=8192)
    found = Spans(DATA)
    assert [event["name"] for event in found.events] == [f"name{i}" for i in range(4096)]
    assert found.lost == 4


def test_each_fork_writes_a_file_of_its_own(spans):
    alone(spans, "forks")
    assert [event["name"] for event in Spans(DATA).events] == ["parent", "parent"]
    children = {path.suffix: Spans(path).events for path in Path().glob(f"{DATA}.*")}
    assert len(children) == 3
    # The one that called exec did not flush.
    assert sorted(suffix == f".{event['value']}" for suffix, events in children.items()
                  for event in events) == [True, True]


def test_a_second_process_leaves_a_live_file_alone(spans):
    with background("env", f"WALLPATH_OUTPUT={DATA}", spans, "serve", 3) as server:
        server.read_line()
        alone(spans, "count", 1)
        server.tell("x")
        server.finish()
    other, = Path().glob(f"{DATA}.*")
    assert (len(Spans(DATA).events), len(Spans(other).events)) == (4, 1)


def test_what_was_flushed_survives_a_crash(spans):
    alone(spans, "flush", 100, status=-signal.SIGKILL)
    assert steps_by_thread(Spans(DATA)) == [list(range(100))]
    assert ask("info")["quality"]["cut_short"]


def test_the_drainer_does_not_outlive_the_last_thread(spans):
    alone(spans, "leave", 3)
    assert len(Spans(DATA).events) == 3
    assert not ask("info")["quality"]["cut_short"]


@both_ways
def test_deterministic_runs_agree(capture, spans):
    def events():
        capture(spans, "tour", deterministic="on")
        return [{key: value for key, value in event.items()
                 if key not in ("ns", "stream", "by", "of")} for event in Spans(DATA).events]
    first = events()
    assert [event["sequence"] for event in first] == list(range(1, 13))
    assert first == events()


def test_deterministic_threads_share_one_order_from_time_0(spans):
    alone(spans, "threads", 2000, deterministic=1)
    found = Spans(DATA)
    assert [event["sequence"] for event in found.events] == list(range(1, 8001))
    assert [(event["ns"], event["realtime_ns"]) for event in found.of_type("start")] == [(0, 0)]


def test_options_in_code_yield_to_the_environment(spans):
    printed = execute(spans, "configured", 1).stdout
    assert [printed_number(printed, word) for word in ("bad", "good", "late")] == [
        -errno.EINVAL, 0, -errno.EBUSY]
    found = Spans("code.data")
    assert [(event["name"], event["of"]["realtime_ns"]) for event in found.events] == [
        ("inner", 0), ("", 0)]
    alone(spans, "configured", 1, scopes=" gfx , nothing", wall_clock="on")
    frame, = Spans(DATA).events
    assert frame["name"] == "frame" and frame["of"]["realtime_ns"]


@needs_bpf
def test_flags_override_both(spans):
    run("record", "--scopes", "http", "--wall-clock", "on", "--deterministic", "--", spans,
        "configured", env=environment(scopes="gfx"))
    outer, _ = Spans(DATA).events
    assert (outer["name"], outer["id"]) == ("outer", 1) and outer["of"]["realtime_ns"]


@pytest.mark.parametrize("flags, words", [
    (["--buffer-events", "3"], "--buffer-events"), (["--wall-clock", "maybe"], "on or off"),
    (["--buffer-events", "16", "--drain-events", "17"], "more than"),
    (["--span-function", "main"], "BINARY:SYMBOL")])
def test_bad_flags_are_refused(flags, words):
    assert words in run("record", *flags, "-p", os.getpid(), status=2).stderr


def test_bad_settings_are_explained(spans):
    printed = alone(spans, "count", 1, buffer_events="x").stdout
    assert "WALLPATH_BUFFER_EVENTS was ignored" in printed
    assert b"was ignored" in b"".join(event["value"] for event in Spans(DATA).of_type("property"))
    printed = execute(spans, "count", 1, env=environment(output="missing/x")).stdout
    assert "cannot write missing/x: No such file" in printed


def test_the_library_gives_the_hardware_that_info_shows(spans):
    printed = execute(spans, "hardware").stdout
    alone(spans, "count", 1)
    assert printed_number(printed, "ram") == ask("info")["hardware"]["ram_bytes"]
    assert 0 < printed_number(printed, "host") < printed_number(printed, "ram")
    assert f"kernel {os.uname().release}\n" in printed


@needs_bpf
def test_a_crash_at_once_loses_nothing(spans):
    record(spans, "crash", 2000, status=None)
    assert steps_by_thread(Spans(DATA)) == [list(range(2000))]


@needs_bpf
def test_forks_and_execs_are_sources_of_their_own(spans):
    record(spans, "forks")
    found = Spans(DATA)
    assert [event["value"] == event["by"]["pid"] for event in found.named("child")] == [True] * 3
    assert (len(found.named("parent")), steps_by_thread(found)) == (2, [[0, 1]])
    assert len({event["source"] for event in found.events}) == 5


@needs_bpf
@pytest.mark.parametrize("deterministic", ["off", "on"])  # each has a clock of its own
def test_spans_enclose_the_kernels_events_across_namespaces(deterministic, spans):
    record("unshare", "--pid", "--mount-proc", "--net", "--time", "--monotonic", 86400, "--fork",
           spans, "tour", env=environment(deterministic=deterministic))
    found = Spans(DATA)
    (inner,), (taken,) = found.named("inner"), found.named("taken")
    sleeps = [event for event in found.of_type("context_switch")
              if event["prev"] == inner["thread"] and event["syscall"] == 1 + 230]
    assert sleeps
    assert all(inner["ns"] < event["ns"] < found.end_of(inner)["ns"] for event in sleeps)
    assert [(event["thread"], event["name"]) for event in found.of_type("rename")] == [
        (taken["thread"], b"finisher")]


@needs_bpf
def test_a_library_that_is_loaded_late_is_found():
    record("/usr/bin/python3", "-c", f"""import ctypes
library = ctypes.CDLL("{BUILT}/libwallpath.so")
library.wallpath_emit(4, b"python", b"loaded", ctypes.c_int64(0), None)
""")
    assert [event["name"] for event in Spans(DATA).events] == ["loaded"]


@needs_bpf
def test_recorders_attach_one_after_another(spans):
    with background(spans, "serve", 100) as server:
        server.read_line()
        for _ in range(2):
            with background(WALLPATH, "record", "-p", server.pid) as recorder:
                wait_until(lambda: server.tell("x") == "1 0\n")
                second = run("record", "-p", server.pid, "-d", "20ms", "-o", "second.data")
                assert "another recorder" in second.stderr
                server.tell("x")
                recorder.interrupt()
            found = Spans(DATA)
            assert steps_by_thread(found)[0][-100:] == list(range(100))
            assert {event["by"]["tid"] for event in found.events} == {server.pid}
            assert server.tell("x") == "0 0\n"


@needs_bpf
def test_a_killed_recorder_blocks_neither_the_program_nor_the_next_recorder(spans):
    with background(spans, "serve", 1000) as server:
        server.read_line()
        with background(WALLPATH, "record", "-p", server.pid, "--buffer-events", 16) as recorder:
            wait_until(lambda: server.tell("x").startswith("1"))
            recorder.process.kill()
            recorder.finish(status=None)
        dropped = [int(server.tell("x").split()[1]) for _ in range(3)]
        assert dropped[2] - dropped[1] == 1000
        with background(WALLPATH, "record", "-p", server.pid) as recorder:
            wait_until(lambda: server.tell("x") == server.tell("x"))
            recorder.interrupt()
    assert steps_by_thread(Spans(DATA))[0][-1000:] == list(range(1000))


@needs_bpf
def test_scribbled_buffers_harm_only_their_own_spans(spans, folder):
    scribbler = link(SUBJECTS / "scribbler.c", folder / "scribbler", f"-I{TOP}/src", *STATIC)
    execute(os.environ.get("WALLPATH_CHECKED", WALLPATH), "record", "--", "sh", "-ec",
            f"{scribbler} 1; {scribbler} 2; {spans} tour")
    found = Spans(DATA)
    assert found.lost and len(found.named("outer")) == 1
    assert not ask("info")["quality"]["cut_short"]


@needs_bpf
def test_unsealed_memory_is_refused():
    script = """import mmap, os, sys
fd = os.memfd_create("wallpath-spans")
os.ftruncate(fd, 4 << 20)
memory = mmap.mmap(fd, 0)
print(flush=True)
sys.stdin.read()"""
    with background("/usr/bin/python3", "-c", script) as program:
        program.read_line()
        assert "not sealed" in run("record", "-p", program.pid, "-d", "20ms").stderr


def test_the_libraries_need_only_libc_and_export_only_their_interface():
    declared = set(re.findall(r"^(?!static|typedef)\w[\w *]*?\b(wallpath_\w+)[(\[]",
                              (TOP / "client/include/wallpath.h").read_text(), re.M))
    for flag, name in (("-D", "libwallpath.so"), ("-g", "libwallpath.a")):
        listed = execute("nm", "--defined-only", flag, BUILT / name).stdout
        assert set(re.findall(r" [^A ] (\w+)", listed)) == declared
    assert re.findall(r"NEEDED +(\S+)", execute("objdump", "-p", BUILT / "libwallpath.so").stdout
                      ) == ["libc.so.6"]


def test_a_disabled_event_is_a_load_and_a_branch(folder):
    (folder / "one.c").write_text(
        '#include <wallpath.h>\nvoid one(void) { wallpath_instant("a", "b"); }')
    text = link(folder / "one.c", folder / "one.s", "-S", "-fcf-protection=none").read_text()
    steps = re.findall(r"^\t([a-z]\w+)", text, re.M)
    assert len(steps[:steps.index("ret")]) <= 3 and "call" not in steps[:steps.index("ret")]


def manual_examples():
    markdown = (TOP / "docs/library.md").read_text()
    page = (TOP / "man/libwallpath.3.scd").read_text()
    blocks = re.findall(r"^```\w*\n(.*?)^```", markdown + page, re.M | re.S)
    return [block.replace("\\\\", "\\") for block in blocks if "int main(" in block]


@pytest.mark.parametrize("example", manual_examples(), ids=lambda text: "")
def test_the_manuals_examples_build_with_pkg_config_and_record(example, folder):
    source = folder / ("example.cc" if "WALLPATH_SPAN(" in example else "example.c")
    source.write_text(example)
    flags = execute("pkg-config", "--cflags", "--libs", "wallpath", env={
        **os.environ, "PKG_CONFIG_PATH": str(BUILT.parent / "meson-uninstalled")}).stdout.split()
    alone(link(source, folder / "example", *flags, f"-Wl,-rpath,{BUILT}", "-Wextra"))
    found = Spans(DATA)
    assert len(found.of_type("span_begin")) == len(found.of_type("span_end")) > 0
    run("verify", DATA)


def test_the_manual_has_examples():
    assert len(manual_examples()) >= 4
