"""Node and the JVM, named from their perf maps, and Go, named from its own table."""
import os
import shutil

import pytest
from harness import (AS_NOBODY, DATA, MS, TOP, WALLPATH, ask, execute, folded, functions, in_order,
                     needs_bpf, record, run, total_ns, user_frames, within)

pytestmark = needs_bpf

SOURCES = TOP / "tests/workloads/languages"
NODE = ["node", "--perf-basic-prof", "--no-turbo-inlining", SOURCES / "hot.js"]


def contained(setup=":"):
    """A prefix for a command that is pid 1, with a /tmp that ends when it does."""
    return ["unshare", "--pid", "--fork", "--mount", "sh", "-ec",
            f'mount -t tmpfs none /tmp; {setup}; exec "$@"', "sh"]


def copy_here(command):
    """The checkout may itself be under /tmp."""
    return [*command[:-1], os.path.abspath(shutil.copy(command[-1], "."))]


def hot_rows(name):
    return [row for row in ask("report", "cpu")["rows"]
            if name in (functions(user_frames(row["stack"])) or [""])[0]]


def test_node_is_named_from_the_map_in_its_own_namespaces():
    command = copy_here(NODE)
    assert record(*contained(), *command).stdout == "pid 1\n"
    rows = hot_rows("hotLoop")
    assert total_ns(rows) > 100 * MS
    frame = user_frames(rows[0]["stack"])[0]
    assert (frame["function"], frame["file"], frame["line"]) == ("hotLoop", command[-1], 2)
    assert "main" in functions(rows[0]["stack"]) or "node::Start" in functions(rows[0]["stack"])


def test_the_jvm_is_named_from_a_map_that_it_writes_at_exit():
    execute("javac", "-d", ".", SOURCES / "Hot.java")
    record(*contained(), "java", "-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit",
           "-XX:+PreserveFramePointer", "Hot")
    rows = hot_rows("Hot.hotLoop")
    assert total_ns(rows) > 100 * MS
    assert "JavaMain" in functions(rows[0]["stack"])


@pytest.fixture
def jit(program):
    return program("languages/jit.c")


def waits_in(name):
    return sum(ns for stack, ns in folded("waits") if name in stack)


def test_a_later_entry_replaces_an_earlier_one_from_then_on(jit):
    record(*contained(), jit, "/tmp/perf-1.map")
    assert 100 * MS <= waits_in("first") < 200 * MS <= waits_in("second")


def test_a_map_of_the_process_s_own_user_is_read(jit):
    record(*contained(), *AS_NOBODY, jit, "/tmp/perf-1.map")
    assert waits_in("second")


@pytest.mark.parametrize("setup, written, reason", [
    ("touch /tmp/perf-1.map; chown 1234 /tmp/perf-1.map", "perf-1.map", "belongs to neither"),
    ("ln -s other /tmp/perf-1.map", "other", "is not a regular file"),
    ("mkfifo /tmp/perf-1.map", "other", "is not a regular file"),
    ("touch /tmp/other; ln /tmp/other /tmp/perf-1.map", "other", "has other hard links"),
    ("echo 0 100 x >/tmp/perf-1.map; touch -d -1hour /tmp/perf-1.map", "other", "is older than"),
    ("truncate -s 1T /tmp/perf-1.map", "other", "is larger than"),
], ids=["owner", "symlink", "fifo", "hard_link", "stale", "huge"])
def test_a_doubtful_map_is_refused_with_a_note(jit, setup, written, reason):
    record(*contained(setup), jit, f"/tmp/{written}")
    assert not waits_in("first") and not waits_in("second")
    assert f"/tmp/perf-1.map {reason}" in " ".join(run("why", DATA).stdout.split())


def test_stripped_go_is_named_and_unwound_as_its_runtime_does(session_folder):
    execute("go", "build", "-ldflags=-s -w", "-o", "hot", SOURCES / "hot.go",
            env={**os.environ, "GOCACHE": str(session_folder / "go"), "GOPROXY": "off"})
    assert "no symbols" in execute("nm", "hot", status=None).stderr
    told = execute(WALLPATH, "record", "--", "./hot").stdout.splitlines()
    sleep = within(ask("why")["causes"], "syscall.Nanosleep")
    found = [f"{frame['function']} {frame['file']} {frame['line']}"
             for frame in max(sleep, key=lambda cause: cause["ns"])["stack"]]
    # The runtime hides the wrapper that the compiler makes for a go statement.
    found = [line for line in found if not line.startswith(("main.main.func1", "main.main.gowrap"))]
    assert found[-len(told):] == told
    hot = [(stack, ns) for stack, ns in folded("cpu") if "main.hotLoop" in stack]
    assert all(stack[1] == "runtime.goexit" for stack, _ in hot)
    assert any(in_order(["main.work", "main.hotLoop", "main.mix"], stack) for stack, _ in hot)
    quality = ask("info")["quality"]
    assert quality["stacks_complete"] >= 0.9 * quality["stacks"]
