"""`wallpath stat --import`, on what the real perf writes and on the layouts of older ones."""
import json
import os
import re
from pathlib import Path

import pytest
from cgroups import cgroup_home, new_cgroup
from counting import FAULTS, PERF_STAT, counters_mount, faulter, needs_perf
from harness import MS, background, execute, run
from pytest import approx

FORMATS = {"table": [], "comma": ["-x,"], "semicolon": ["-x;"], "tab": ["-x\\t"], "space": ["-x "],
           "bars": ["-x||"], "json": ["-j"]}
TERMS = "software/config=2,period=9/"
EVENTS = ["-e", f"task-clock,page-faults,{TERMS},software/config=999/"]


def imported(content=None, path="perf.out"):
    if content is not None:
        Path(path).write_bytes(content if isinstance(content, bytes) else content.encode())
    return json.loads(run("stat", "--import", path, "--json").stdout)["rows"]


def total(rows, event):
    return sum(row["value"] or 0 for row in rows if row["event"] == event)


@pytest.fixture(scope="session", params=["C", "de_DE.UTF-8"])
def perf(request, tmp_path_factory):
    locales = tmp_path_factory.mktemp("locales")
    if request.param != "C":
        execute("localedef", "-i", "de_DE", "-f", "UTF-8", locales / request.param)
    prefix = ["env", f"LOCPATH={locales}", f"LC_ALL={request.param}"]
    mark = execute(*prefix, "locale", "decimal_point").stdout.strip()
    assert mark == ("." if request.param == "C" else ",")
    return [*prefix, *PERF_STAT, *EVENTS]


def assert_known_counts(rows):
    assert total(rows, "page_faults") == approx(FAULTS, rel=0.02)
    assert total(rows, TERMS) == approx(FAULTS, rel=0.02)
    # Wide enough for any machine, and too narrow for a misread decimal mark.
    assert 100 * FAULTS < total(rows, "task_clock") < 200_000 * FAULTS
    assert {row["event"] for row in rows} == {"task_clock", "page_faults", TERMS,
                                              "software/config=999/"}
    assert {(row["status"], row["value"]) for row in rows if "999" in row["event"]} <= {
        ("not_supported", None), ("not_counted", None)}
    assert {row["coverage"] for row in rows if row["status"] == "ok"} == {1}


@needs_perf
@pytest.mark.parametrize("mode", [[], ["-r2"], ["-r2", "--table"], ["-I20", "--summary"]], ids=str)
def test_perf_on_a_command(perf, mode, program):
    for name in ["table"] if "--table" in mode else ["table", "comma", "semicolon", "json"]:
        execute(*perf, *FORMATS[name], *mode, "-o", name, "--", "sh", "-c",
                f"echo | {program('subjects/faulter.c')}")
        assert_known_counts(imported(path=name))


@needs_perf
@pytest.mark.parametrize("mode, part", [
    ([], None), (["-A"], r"CPU\d+"), (["--per-core"], r"S\d+-D\d+-C\d+"),
    (["--per-socket", "-I50", "--summary"], r"S\d+"), (["--per-die"], r"S\d+-D\d+"),
    (["--per-node"], r"N\d+"), (["--per-thread"], r".*-\d+")], ids=str)
def test_every_format_of_one_run_gives_the_same_counts(perf, mode, part, program):
    home = cgroup_home(counters_mount()[0], "perf_event")
    thread = '1,,c"s;a-2 #'
    with (new_cgroup(home / f"wallpath-test-{os.getpid()}") as cgroup,
          faulter(program("subjects/faulter.c"), thread) as worker):
        (cgroup / "cgroup.procs").write_text(str(worker.pid))
        name = str(cgroup.relative_to(counters_mount()[1]))
        by_thread = mode == ["--per-thread"]
        # Some versions of perf call a socket not counted if one of its CPUs stayed idle.
        cpu = min(os.sched_getaffinity(0))
        execute("taskset", "-apc", cpu, worker.pid)
        target = ["-p", worker.pid] if by_thread else ["-a", "-C", cpu, "-G", name]
        nested = [word for kind, flags in FORMATS.items()
                  for word in [*perf, *target, *mode, *flags, "-o", kind, "--"]]
        with background(*nested, "sh", "-c", "echo; cat") as counters:
            counters.read_line()
            worker.tell("\n")
            counters.finish()
    for kind in FORMATS:
        rows = imported(path=kind)
        assert_known_counts(rows)
        assert total(rows, "task_clock") == approx(total(imported(path="json"), "task_clock"),
                                                   rel=0.1)
        assert {row["target"] for row in rows} == {None if by_thread else name}
        assert all(re.fullmatch(part, row["part"]) if part else not row["part"] for row in rows)
        assert not by_thread or f"{thread}-{worker.pid}" in {row["part"] for row in rows}


@pytest.mark.parametrize("line, target, event, value, coverage", [
    ("123,cycles", None, "cycles", 123, None),
    ("123,cycles,web", "web", "cycles", 123, None),
    ("1.500000,task-clock-msecs,web", "web", "task_clock", 1.5 * MS, None),
    ("1,500000,task-clock,/", "/", "task_clock", 1.5 * MS, None),
    ("123,cycles,web,0.50%", "web", "cycles", 123, None),
    ("123,,cycles", None, "cycles", 123, None),
    ("123,,cycles,web", "web", "cycles", 123, None),
    ("123,,cycles,web,900,49.50", "web", "cycles", 123, 0.495),
    ("123,,cycles,4711,900,50.00,1.5,GHz", "4711", "cycles", 123, 0.5),
    ("123,,cycles,900,49,50,12,K/sec", None, "cycles", 123, 0.495),
    ("123,,cycles,web-1,900,50.00,,,,\n,,,,0.5,stalled cycles per insn", "web-1", "cycles", 123,
     0.5),
    ("<not counted>,,cycles,web,0,100.00,,,,", "web", "cycles", None, 0),
    ("9007199254740993::::L1-dcache-loads:u::9::100.00", None, "l1_dcache_loads:u", 2**53 + 1, 1),
    ("12::cycles:u:9:100.00::", None, "cycles:u", 12, 1),
    ("3,25;Joules;power/energy-pkg/;9;100,00;;", None, "power/energy_pkg/", 3.25, 1),
    ("5; ;cpu/a=1;b=2/ ;9.000.000;50,0", None, "cpu/a=1,b=2/", 5, 0.5),
    ("S0-D0-L3-ID0,16,5,,cs,9,100.00,,", None, "cs", 5, 1),
    ('"1,234","","cs","web",9,100,,', "web", "cs", 1234, 1),
    ("   1,234.500000 task-clock (msec)    #  0.9 CPUs utilized", None, "task_clock", 1234.5 * MS,
     1),
    ("   1\u202f234\u202f567      cycles   web   # 1,2 GHz  [75,00%]", "web", "cycles", 1234567,
     0.75),
    ("   12,34,567  cycles   #  1.2 M/sec  (scaled from 25.00%)", None, "cycles", 1234567, 0.25),
    ("   1.234      instructions  # 1,0 insn per cycle\n"
     "              # 0,5 stalled cycles per insn  ( +-  1,00% )  (50,00%)",
     None, "instructions", 1234, 0.5),
    ('{"counter-value":"7.000000","event":"cs","cgroup":"a\\x2db","pcnt-running":50}\n'
     '"metric-value" : 0.5, "metric-unit" : "x"}', "a\\x2db", "cs", 7, 0.5),
])
def test_a_layout(line, target, event, value, coverage):
    assert [(row["target"], row["event"], row["value"], row["coverage"])
            for row in imported(line + "\n")] == [(target, event, value, coverage)]


SERIES = """# started on Mon Jan  1 00:00:00 2024

     0.500000000,250.00,msec,task-clock,web,9,100.00,0.5,CPUs utilized
     1.250000000,<not counted>,msec,task-clock,web,0,100.00,,
         summary,250.00,msec,task-clock,web,9,100.00,0.2,CPUs utilized
"""


def test_intervals_have_their_times_and_the_summary_is_not_counted_again():
    assert [(row["start_ns"], row["duration_ns"], row["value"]) for row in imported(SERIES * 2)
            ] == [(0, 500 * MS, 250 * MS), (500 * MS, 750 * MS, None)] * 2
    totals = json.loads(run("stat", "--import", "-", "--json", input=SERIES).stdout)["totals"]
    assert [(row["duration_ns"], row["value"]) for row in totals] == [(1250 * MS, 250 * MS)]


@pytest.mark.parametrize("saved", [
    "\ufeff" + SERIES.replace("\n", "\r\n"), SERIES.replace("\n", "\r"), SERIES.encode("utf-16"),
    SERIES.rstrip(), SERIES.replace(",", " | ")], ids=["bom crlf", "cr", "utf-16", "cut", "bars"])
def test_a_file_as_people_save_it(saved):
    assert imported(saved) == imported(SERIES)


def test_the_commands_own_output_around_the_table_is_passed_over():
    row, = imported("12 files copied\n Performance counter stats for 'cp':\n\n  1,200   faults\n\n"
                    "  0.250000000 seconds time elapsed\n\n  0.1 seconds user\n3 more\n")
    assert (row["event"], row["value"], row["duration_ns"]) == ("faults", 1200, 250 * MS)


@pytest.mark.parametrize("content, words", [
    ("5;;cs\n1.234;msec;task-clock\n", "line 2: '1.234' is ambiguous"),
    ("5,,cs,123,7,50,00,,\n", "line 1: it is ambiguous whether a number is a cgroup's name"),
    ("5,Widgets,pmu/made/\n", "line 1: it is ambiguous whether it holds a unit"),
    ("5::sched:sched_switch:9:100.00::\n", "line 1: it is ambiguous where the event's name ends"),
    ("5,,cs,9,100.00\n1.2E+9,,cycles,9,100.00\n", "line 2: it has no value that is a number"),
    ("#VALUE!,,cs,9,100.00\n5,,cs,9,100.00\n", "line 1: it has no value"),
    ("5,cs,web\nn/a,cycles,web\n", "line 2: it has no value"),
    ("5,,cs,9,100.00\n5,,cs,9,150.00\n", "line 2: what follows the event"),
    ("5,,cs,9,100.00\n5,,faults,91", "line 2: it is cut short"),
    ("1,23,4;;cs\n", "line 1: '1,23,4' is not a number"),
    ("9" * 30 + ",,cs\n", "more than a counter holds"),
    ("5," * 5000, "line 1 is longer"),
    ("# started on Monday\n", "no counts"),
    ("# started on Monday\n5,,cs\n Performance counter stats for 'a':\n 5 cs\n", "line 2: "),
    ("PERFILE2\0", "not text"),
], ids=lambda text: text[:30].strip("\0"))
def test_doubt_is_an_error_and_never_a_number(content, words):
    Path("perf.out").write_text(content)
    done = run("stat", "--import", "perf.out", status=1)
    assert words in done.stderr and not done.stdout


@pytest.mark.parametrize("line, value", [
    ('{"counter-value" : "123.000", "unit" : "", "event" : "cs"}', 123),
    ('{"counter-value" : "9007199254740993.000000", "unit" : "", "event" : "cs"}', 2**53 + 1),
    ("123.000,,cs,web,1,100.00,,", 123),
    ("1.234;;cs;web;1;100,00;;", 1234),
    ("123.456,task-clock,web", 123_456_000),
    ("123,,cycles,web,1000,100,0.5,GHz", 123)])
def test_the_rest_of_a_line_tells_decimals_from_groups(line, value):
    [row] = json.loads(run("stat", "--import", "-", "--json", input=line + "\n").stdout)["rows"]
    assert row["value"] == value
