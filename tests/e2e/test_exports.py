"""Stack profiles as their real consumers read them, and what holds for every format."""
import json
import os
import pty
import re
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest
from harness import (DATA, MS, TOP, WALLPATH, ask, background, execute, needs_bpf, record, run,
                     total_ns, wait_until, within)

pytestmark = needs_bpf
FORMATS = ["perfetto", "pprof", "sqlite", "jsonl"]
FUNCTIONS = {"path": "slow_checksum", "cpu": "slow_checksum", "waits": "refresh_cache"}


def pprof(*flags):
    done = execute("go", "tool", "pprof", "-unit=ns", "-nodefraction=0", *flags, "out.pprof")
    assert done.stderr == ""
    return done.stdout


def export_pprof(view):
    run("export", "--format", "pprof", "--view", view, "-o", "out.pprof", DATA)


@pytest.mark.parametrize("view", FUNCTIONS)
def test_pprof_reads_the_totals_of_the_report(chain, view):
    rows = ask("report", view)["rows"]
    export_pprof(view)
    top = pprof("-top")
    assert f"Type: {view}" in top and f" of {total_ns(rows)}ns total" in top
    cumulative = re.search(rf"(\d+)ns +\S+% +{FUNCTIONS[view]}$", top, re.M)
    assert int(cumulative[1]) == total_ns(within(rows, FUNCTIONS[view])) > 300 * MS


def test_pprof_has_mappings_lines_and_labels(chain, program):
    binary = program("lock_pipe_child.c")
    rows = ask("report", "cpu")["rows"]
    tid = rows[0]["thread"]["tid"]
    export_pprof("cpu")
    build_id = re.search(r"Build ID: (\w+)", execute("readelf", "-n", binary).stdout)[1]
    assert re.search(rf"Mappings\n1: \S+ {binary} {build_id}", pprof("-raw"))
    assert re.search(r"\d{9}ns +\d+:\s+truth\(\"cpu\"", pprof("-list=slow_checksum"))
    own_ns = total_ns(row for row in rows if row["thread"]["tid"] == tid)
    assert f"accounting for {own_ns}ns" in pprof("-top", f"-tagfocus=tid=^{tid}$")
    assert "thread: Total" in pprof("-tags")


@pytest.mark.parametrize("view", FUNCTIONS)
@pytest.mark.parametrize("form", ["pprof", "folded"])
def test_speedscope_reads_the_totals_of_the_report(chain, form, view):
    rows = ask("report", view)["rows"]
    run("export", "--format", form, "--view", view, "-o", "out", DATA)
    seen = json.loads(execute("node", TOP / "tests/consumers/speedscope.cjs", "out").stdout)
    assert seen["total"] == total_ns(rows)
    assert sum(ns for name, ns in seen["functions"] if name == FUNCTIONS[view]) == total_ns(
        within(rows, FUNCTIONS[view]))


def test_a_hostile_name_stays_one_label(program):
    record(program("subjects/hostile_names.c"))
    export_pprof("cpu")
    assert ': a\\x1b[2J\\x0a;\\u009b\\xff"\\z\n' in pprof("-tags")


@pytest.mark.parametrize("form", FORMATS)
def test_a_pipe_gets_what_a_file_gets(chain, form):
    run("export", "--format", form, "-o", "out", DATA)
    execute("sh", "-c", f'"$0" export --format {form} | cmp - out', WALLPATH)


@pytest.mark.parametrize("form", FORMATS + ["html"])
def test_a_failed_export_harms_no_file(chain, form):
    before = chain.read_bytes()
    Path("out").write_text("earlier")
    words = f'"$0" export --format {form} {DATA}'
    assert "recording itself" in run("export", "--format", form, "-o", DATA, status=1).stderr
    assert "No space left" in execute("sh", "-c", f"{words} >/dev/full", WALLPATH, status=1).stderr
    assert "itself" in execute("sh", "-c", f"{words} >>{DATA}", WALLPATH, status=1).stderr
    execute("sh", "-c", f"trap '' XFSZ; ulimit -f 1; {words} -o out", WALLPATH, status=1)
    assert "999999999" in run("export", "--format", form, "-o", "out", "--thread", 999999999,
                              status=1).stderr
    assert sorted(os.listdir()) == ["out", DATA]
    assert chain.read_bytes() == before and Path("out").read_text() == "earlier"


@pytest.fixture(scope="module")
def busy_original(program, tmp_path_factory):
    place = tmp_path_factory.mktemp("busy")
    record(program("subjects/ping_pong.c"), 60_000, cwd=place)
    return place / DATA


def test_an_interrupted_export_leaves_nothing(busy_original, folder):
    shutil.copy(busy_original, DATA)
    with background("env", f"TMPDIR={folder}", WALLPATH, "export", "-f", "sqlite", "-o",
                    "out") as export:
        def is_building():
            with suppress(OSError):
                return any(re.search(r"/wallpath-\w{6} \(deleted\)", os.readlink(link))
                           for link in Path(f"/proc/{export.pid}/fd").iterdir())
        wait_until(is_building)
        export.interrupt(status=-2)
    assert os.listdir() == [DATA]


def read_all(terminal):
    shown = b""
    with suppress(OSError):
        while piece := os.read(terminal, 4096):
            shown += piece
    os.close(terminal)
    return shown


@pytest.mark.parametrize("form", ["perfetto", "pprof", "sqlite"])
def test_a_binary_format_is_not_for_a_terminal(chain, form):
    ours, theirs = pty.openpty()
    done = subprocess.run([WALLPATH, "export", "-f", form], stdout=theirs, stderr=subprocess.PIPE)
    os.close(theirs)
    assert done.returncode == 2 and b"-o OUT" in done.stderr and read_all(ours) == b""


@pytest.mark.parametrize("on_terminal", [True, False])
def test_a_long_export_shows_progress_only_on_a_terminal(busy_original, on_terminal):
    ours, theirs = pty.openpty() if on_terminal else os.pipe()
    with subprocess.Popen([WALLPATH, "export", "-f", "perfetto", busy_original],
                          stdout=subprocess.PIPE, stderr=theirs) as export:
        os.close(theirs)
        # A slow reader makes it long.
        export.stdout.read(1)
        time.sleep(0.4)
        export.stdout.read()
    shown = read_all(ours)
    assert bool(re.search(rb"\rwallpath: writing switches, \d+%.*\r +\r$", shown)) == on_terminal
    assert on_terminal or b"\r" not in shown


def test_a_long_query_shows_progress_and_wipes_it(chain):
    os.mkfifo("result")
    ours, theirs = pty.openpty()
    with subprocess.Popen([WALLPATH, "sql", DATA, "SELECT count(*) AS n FROM intervals", "--json",
                           "--result", "result"], stderr=theirs) as query:
        os.close(theirs)
        # A late reader makes it long.
        wait_until(lambda: Path(f"/proc/{query.pid}/stat").read_text().split()[2] == "S")
        time.sleep(0.4)
        assert json.loads(Path("result").read_text())["rows"][0]["n"] > 0
    assert re.fullmatch(rb"(\rwallpath: [ -~]+)+\r +\r", read_all(ours))
