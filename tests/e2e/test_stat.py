"""`wallpath stat` and --counters, against a program whose faults are known and against perf."""
import json
import os
from contextlib import ExitStack
from pathlib import Path

import pytest
from cgroups import cgroup_home, new_cgroup
from counting import (FAULTS, OWN_FAULTS, PERF_STAT, WITH_TRACEFS, await_counting, counters_mount,
                      faulter, needs_perf, needs_root)
from harness import (AS_NOBODY, MS, WALLPATH, ask, background, execute, in_mount_namespace,
                     needs_bpf, record, recording, run)
from pytest import approx

pytestmark = needs_root

STAT = [WALLPATH, "stat", "--json"]
TEN_EVENTS = ("task-clock,cpu-clock,cs,migrations,faults,minor-faults,major-faults,"
              "alignment-faults,emulation-faults,cgroup-switches")


@pytest.fixture(scope="session")
def subject(program):
    return program("subjects/faulter.c")


@pytest.fixture
def make_cgroup():
    home = cgroup_home(counters_mount()[0], "perf_event")
    with ExitStack() as stack:
        yield lambda name: stack.enter_context(
            new_cgroup(home / f"wallpath-test-{os.getpid()}-{name}"))


def values(answer, key="event"):
    return {row[key]: row["value"] for row in answer["rows"]}


def of_command(events, *command, prefix=(), **options):
    return json.loads(execute(*prefix, *STAT, "-e", events, "--", *command, **options).stderr)


def perf_values():
    rows = [line.split(",") for line in Path("perf.csv").read_text().splitlines()[2:]]
    return {row[2].replace("-", "_"): float(row[0]) * (MS if row[1] == "msec" else 1)
            for row in rows if row[0][:1].isdigit()}


def test_a_command_brings_its_threads_and_children(subject):
    answer = of_command("Page_Faults,{TASK-CLOCK,minor-faults}:u,software/config=2,period=9/",
                        subject, input="\n\n")
    counts = values(answer)
    clock_ns = counts.pop("task_clock:u")
    assert counts == approx(dict.fromkeys(
        ["page_faults", "minor_faults:u", "software/config=2,period=9/"], 2 * FAULTS), rel=0.02)
    assert {(row["status"], row["coverage"]) for row in answer["rows"]} == {("ok", 1)}
    assert [(row["ratio"], row["value"]) for row in answer["ratios"]] == [
        ("cpus_used:u", approx(clock_ns / answer["rows"][0]["duration_ns"]))]


def test_the_status_and_the_output_are_the_commands():
    done = run("stat", "--", "sh", "-c", "echo out; exit 3", status=3)
    assert done.stdout == "out\n" and "page_faults" in done.stderr


@needs_perf
def test_a_command_agrees_with_perf(subject):
    events = "page-faults,instructions:u"
    ours = values(of_command(events, subject, input="\n" * 8))
    execute(*PERF_STAT, "-x,", "-o", "perf.csv", "-e", events, subject, input="\n" * 8)
    theirs = perf_values()
    assert ours["page_faults"] == approx(theirs["page_faults"], rel=0.02)
    if "instructions:u" in theirs:
        assert ours["instructions:u"] == approx(theirs["instructions:u"], rel=0.02)
    else:
        assert ours.get("instructions:u") is None


@needs_perf
@pytest.mark.parametrize("kind", ["pid", "cgroup"])
def test_a_running_target_agrees_with_perf_on_the_same_run(kind, subject, make_cgroup):
    events = "page-faults,task-clock,instructions:u"
    with faulter(subject) as worker:
        ours, theirs = ["-p", worker.pid], ["-p", worker.pid]
        if kind == "cgroup":
            cgroup = make_cgroup("a")
            (cgroup / "cgroup.procs").write_text(str(worker.pid))
            name = cgroup.relative_to(counters_mount()[1])
            ours, theirs = ["--cgroup", name], ["-a", "-G", name]
        with (background(*STAT, "-e", events, *ours) as counter,
              background(*PERF_STAT, "-x,", "-o", "perf.csv", "-e", events, *theirs, "--",
                         "sh", "-c", "echo; cat") as perf):
            perf.read_line()
            await_counting(counter)
            for _ in range(4):
                worker.tell("\n")
            perf.finish()
            counts = values(json.loads(counter.interrupt().stdout))
    assert counts["page_faults"] == approx(4 * FAULTS, rel=0.02)
    counted = {event: value for event, value in counts.items() if value and "/" not in event}
    assert counted == approx({event: value for event, value in perf_values().items()
                              if "/" not in event}, rel=0.02)


def test_each_process_has_a_row_and_keeps_it_after_its_end(subject):
    with (faulter(subject) as first, faulter(subject) as second,
          background(*STAT, "-e", "faults", "-p", f"{first.pid},{second.pid}") as counter):
        await_counting(counter)
        first.tell("\n")
        first.finish()
        second.tell("\n")
        second.tell("\n")
        second.finish()
        assert values(json.loads(counter.finish().stdout), "target") == approx(
            {str(first.pid): FAULTS, str(second.pid): 2 * FAULTS}, rel=0.02)


def test_a_thread_leaves_out_its_older_sibling(subject):
    with faulter(subject) as worker, background(*STAT, "-e", "faults", "-t", worker.pid) as counter:
        await_counting(counter)
        worker.tell("\n")
        assert values(json.loads(counter.interrupt().stdout)) == approx(
            {"faults": FAULTS - OWN_FAULTS}, rel=0.02)


def test_a_series_has_no_gaps_and_adds_up(subject):
    rows = json.loads(execute(*STAT, "-e", "faults", "-I", "20ms", "--", "sh", "-c",
                              f"sleep 0.3; {subject}", input="\n\n").stderr)["rows"]
    assert len(rows) > 2 and rows[0]["start_ns"] == 0
    assert all(row["start_ns"] + row["duration_ns"] == after["start_ns"]
               for row, after in zip(rows, rows[1:]))
    assert sum(row["value"] for row in rows) == approx(2 * FAULTS, rel=0.02)


def test_two_hundred_cgroups_times_ten_events(subject, make_cgroup):
    cgroups = [make_cgroup(number) for number in range(200)]
    command = [*STAT, "-e", TEN_EVENTS, *(f"--cgroup={cgroup}" for cgroup in cgroups)]
    with faulter(subject) as worker, background("prlimit", "--nofile=1024:", *command) as counter:
        (cgroups[-1] / "cgroup.procs").write_text(str(worker.pid))
        await_counting(counter)
        worker.tell("\n")
        rows = json.loads(counter.interrupt().stdout)["rows"]
    assert len(rows) == 2000 and {row["status"] for row in rows} == {"ok"}
    assert [row["value"] for row in rows if row["event"] == "faults"] == approx(
        [0] * 199 + [FAULTS], rel=0.02)
    refusal = execute("setpriv", "--bounding-set=-sys_resource", "prlimit", "--nofile=100",
                      *command, "-d", "1ms", status=1).stderr
    assert "the limit is 100" in refusal and "ulimit" in refusal


def test_what_is_missing_is_named_before_anything_starts():
    refusal = run("stat", "-e", "cs,cyles", "--", "touch", "ran", status=125).stderr
    assert "'cyles'" in refusal and "did you mean 'cycles'" in refusal
    assert not Path("ran").exists()
    assert "'no/such'" in run("stat", "--cgroup", "no/such", status=1).stderr
    assert "-I 100ms" in run("stat", "-I", "100", status=2).stderr


def test_an_event_that_the_kernel_lacks_has_no_value():
    answer = of_command("software/config=999/,faults", "true")
    assert [(row["status"], row["value"] is None) for row in answer["rows"]] == [
        ("not_supported", True), ("ok", False)]
    assert not answer["ratios"]


def test_check_judges_each_event():
    run("stat", "--check", "-e", "CS,page_faults:u", "-e", "{task-clock,faults}")
    rows = json.loads(execute(*STAT, "--check", "-e", "cs,nonsense,software/config=999/",
                              status=1).stdout)["rows"]
    assert [row["valid"] for row in rows] == [True, False, False]
    assert "no such event" in rows[1]["reason"] and "no such counter" in rows[2]["reason"]


def test_tracepoints_count_exactly_and_need_tracefs():
    event = "syscalls:sys_enter_write"
    dd = ["dd", "if=/dev/zero", "of=/dev/null", "count=1234", "status=none"]
    assert values(of_command(event.upper(), *dd, prefix=WITH_TRACEFS)) == {event: 1234}
    hidden = in_mount_namespace("umount -a -l -t tracefs; mount -t tmpfs none /sys/kernel/debug")
    assert "not mounted" in execute(*hidden, *STAT, "--check", "-e", event, status=1).stdout


def test_the_list_holds_only_what_can_be_counted():
    rows = json.loads(execute(*WITH_TRACEFS, *STAT, "--list").stdout)["rows"]
    assert {"task_clock", "sched:sched_switch"} <= {row["event"] for row in rows}
    run("stat", "--check", "-e", ",".join(row["event"] for row in rows
                                          if row["kind"] in ("software", "hardware", "cache")))


def test_without_root_the_kernel_is_left_out_and_that_is_said(public_wallpath, subject):
    if Path("/proc/sys/kernel/perf_event_paranoid").read_text() != "2\n":
        pytest.skip("needs the usual perf_event_paranoid of 2")
    stat = [*AS_NOBODY, public_wallpath, "stat", "--json", "-e", "faults,cs"]
    faults, switches = json.loads(execute(*stat, "--", subject, input="\n").stderr)["rows"]
    assert (faults["event"], faults["value"]) == ("faults:u", approx(FAULTS, rel=0.02))
    assert "kernel is left out" in faults["note"]
    assert switches["value"] is None and "perf_event_paranoid" in switches["note"]
    assert "sudo" in execute(*stat, "-p", os.getpid(), status=1).stderr
    doctor = execute(*AS_NOBODY, public_wallpath, "doctor", "--json", status=1).stdout
    assert "left out" in next(row["detail"] for row in json.loads(doctor)["rows"]
                              if row["check"] == "counters")


def test_libpfm_is_not_loaded_at_start_up():
    traced = {**os.environ, "LD_DEBUG": "files"}
    assert "libpfm" not in run("stat", "--check", "-e", "cs", env=traced).stderr
    assert "libpfm" in run("stat", "--check", "-e", "other", env=traced, status=1).stderr


@needs_bpf
def test_a_recording_holds_the_series(subject):
    run("record", "--counters", "faults", "--counters", "task-clock", "--", "sh", "-c",
        f"sleep 0.4; {subject}", input="\n\n")
    answer = ask("report", "counters")
    series = [row["value"] for row in answer["rows"] if row["event"] == "faults"]
    assert len(series) > 1
    assert answer["totals"][0]["value"] == sum(series) == approx(2 * FAULTS, rel=0.02)
    assert [row["ratio"] for row in answer["ratios"]] == ["cpus_used"]
    assert f"{sum(series):,}" in run("report", "counters").stdout
    run("export", "--format", "perfetto", "-o", "trace")
    assert b"faults/s (sh -c " in Path("trace").read_bytes()


@needs_bpf
def test_a_recording_counts_a_running_process(server):
    with recording("--counters", "task-clock", "-p", server.pid):
        server.tell("f")
    total, = ask("report", "counters")["totals"]
    assert total["target"] == str(server.pid) and total["value"] > 0


@needs_bpf
def test_counters_are_recorded_only_on_request():
    record("true")
    assert "without --counters" in run("report", "counters", status=1).stderr
    assert "'cyles'" in run("record", "--counters", "cyles", "--", "true", status=125).stderr
    assert "page_faults" in run("report", "counters", "--", "true").stderr
