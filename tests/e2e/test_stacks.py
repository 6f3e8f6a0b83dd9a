"""Stacks are whole and rightly named, with no frame pointers."""
import os
import re
import shutil

import pytest
from check import HERE
from harness import (MS, WALLPATH, ask, execute, folded, functions, in_order, needs_bpf,
                     printed_number, record, recording, run, total_ns, user_frames, within,
                     without_debug_packages)

pytestmark = needs_bpf


def leaf_stacks(leaf="leaf"):
    """The user stacks of the leaf's samples and of its sleep, which are taken in different ways."""
    causes = within(ask("why")["causes"], leaf)
    assert total_ns(causes, "cpu") > 50 * MS and total_ns(causes, "timer") > 30 * MS
    return [user_frames(cause["stack"]) for cause in causes]


def assert_leaf_is_under(*callers):
    for stack in leaf_stacks():
        assert in_order(["leaf", *callers], functions(stack)), functions(stack)
        assert "[cut]" not in functions(stack)


@pytest.mark.parametrize("shape, callers", [
    ("plain", ["main", "_start"]),
    ("deep", ["recurse"] * 501 + ["main", "_start"]),
    ("libc", ["compare_keys", "sort_keys", "main", "_start"]),
    ("signal", ["handler", "interrupted", "main", "_start"]),
    ("sigaltstack", ["handler", "interrupted", "main", "_start"]),
    ("thread", ["thread_main"]),
    ("rust", ["engine::lexer::scan", "engine::parser::parse", "main"]),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_stack_reaches_its_root(shapes, shape, callers):
    execute(*without_debug_packages(), WALLPATH, "record", "--", shapes, shape)
    assert_leaf_is_under(*callers)


@pytest.mark.parametrize("flags", ["-static -DSTATIC", "-no-pie", "-g0", "-O0"])
def test_other_ways_to_build(program, flags):
    record(program("subjects/shapes.c", *flags.split()), "libc")
    assert_leaf_is_under("compare_keys", "sort_keys", "main", "_start")


def test_through_the_vdso(shapes):
    record(shapes, "vdso")
    rows = [row for row in ask("report", "cpu")["rows"]
            if any("vdso" in (frame["module"] or "") for frame in row["stack"])]
    assert total_ns(rows) > 20 * MS
    for row in rows:
        assert in_order(["read_clock", "main", "_start"], functions(row["stack"]))


def test_after_exec(shapes):
    record("sh", "-c", 'exec env "$0"', shapes)
    assert_leaf_is_under("main", "_start")


def test_libraries_that_follow_each_other_at_one_address_keep_their_names(program, shapes):
    names = ["first_inner", "second_inner"]
    plugins = [shutil.copy(program("subjects/plugin.c", "-shared", "-fPIC", f"-DINNER={name}"),
                           f"./{name}.so") for name in names]
    record(shapes, "dlopen", *plugins)
    assert_leaf_is_under("plugin_entry", "load_plugin", "main", "_start")
    causes = ask("why")["causes"]
    for name in names:
        assert total_ns(within(causes, name), "cpu") > 70 * MS
        assert total_ns(within(causes, name), "timer") > 30 * MS
        assert {frame["module"] for cause in causes for frame in cause["stack"]
                if frame["function"] == name} == {f"{name}.so"}


def test_processes_that_live_a_few_milliseconds(shapes):
    record("sh", "-c", 'for i in $(seq 60); do "$0" brief; done', shapes)
    report = ask("report", "cpu")
    rows = within(report["rows"], "leaf")
    assert total_ns(rows) > 0.7 * 60 * 3 * MS
    assert len({row["thread"]["pid"] for row in rows}) > 40
    for row in rows:
        assert in_order(["leaf", "main", "_start"], functions(row["stack"]))


def test_a_binary_that_deletes_itself(shapes):
    record(shutil.copy(shapes, "./doomed"), "unlink")
    assert_leaf_is_under("main", "_start")


def test_a_binary_that_is_replaced_while_it_runs(program, shapes):
    other = shutil.copy(program("subjects/shapes.c", "-DLEAF=impostor"), "other")
    record(shutil.copy(shapes, "./doomed"), "replace", other)
    assert_leaf_is_under("main", "_start")


def test_two_binaries_that_take_turns_at_one_path(program, shapes):
    record("sh", "-c", 'cp "$0" a; ./a; rm a; cp "$1" a; ./a; rm a', shapes,
           program("subjects/shapes.c", "-DLEAF=successor"))
    assert leaf_stacks("leaf") and leaf_stacks("successor")


def test_a_binary_that_was_replaced_before_attaching(program, shapes, start_server):
    server = start_server(shutil.copy(program("subjects/server.c"), "./doomed"))
    os.replace(shutil.copy(shapes, "other"), "doomed")
    with recording("-p", server.pid):
        pass
    assert within(ask("report", "cpu")["rows"], "tick_work")


def test_a_cut_stack_is_marked_and_counted(shapes):
    record(shapes, "huge")
    for stack in leaf_stacks():
        assert functions(stack)[-2:] == ["huge_frame", "[cut]"]
    quality = ask("info")["quality"]
    assert quality["stacks"] - quality["stacks_complete"] > 20


def test_inlined_frames_have_files_and_lines(shapes):
    record(shapes, "inlined")
    source = (HERE / "subjects/shapes.c").read_text().splitlines()
    names = ["inlined_inner", "inlined_outer", "host_of_inlined"]
    lines = [next(number for number, line in enumerate(source, 1) if f"line of {name}" in line)
             for name in names]
    for stack in leaf_stacks():
        frames = stack[functions(stack).index("leaf") + 1:][:3]
        assert functions(frames) == names
        assert [frame["line"] for frame in frames] == lines
        assert {(os.path.basename(one["file"]), one["module"]) for one in frames} == {
            ("shapes.c", "shapes")}


def test_without_dwarf_files_and_lines_are_null(program):
    record(program("subjects/shapes.c", "-g0"))
    assert {(frame["file"], frame["line"]) for stack in leaf_stacks() for frame in stack
            if frame["module"] == "shapes"} == {(None, None)}


def test_cpp_is_demangled(program):
    record(program("subjects/templates.cc"))
    names = functions(ask("report", "cpu")["rows"][0]["stack"])
    assert any(name.startswith("shop::Basket<int>::total") for name in names), names


@pytest.mark.parametrize("kept", [[], ["--keep-symbol=main", "--keep-symbol=recurse"]],
                         ids=["all", "all_but_neighbours"])
def test_a_stripped_frame_is_named_by_its_functions_start(shapes, kept):
    starts = {line.split()[2]: f"bare+{int(line.split()[0], 16):#x}"
              for line in execute("nm", "--defined-only", shapes).stdout.splitlines()}
    execute("strip", *kept, "-o", "bare", shapes)
    record("./bare", "libc")
    for stack in leaf_stacks(starts["leaf"]):
        assert in_order([starts["compare_keys"], starts["sort_keys"],
                         "main" if kept else starts["main"], starts["_start"]], functions(stack))


def test_kernel_frames_come_first(shapes):
    record(shapes)
    sleep, = (one for one in within(ask("why")["causes"], "leaf")
              if one["kind"] == "timer" and one["ns"] > 30 * MS)
    is_kernel = [frame["module"] == "[kernel]" for frame in sleep["stack"]]
    assert is_kernel == sorted(is_kernel, reverse=True) and is_kernel[0]
    assert any("nanosleep" in name for name in functions(sleep["stack"])[:sum(is_kernel)])
    assert user_frames(sleep["stack"])[0]["module"] == "libc.so.6"


def test_samples_in_the_kernel_have_both_stacks():
    record("dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=60")
    rows = ask("report", "cpu")["rows"]
    both = [row for row in rows if 0 < len(user_frames(row["stack"])) < len(row["stack"])]
    assert total_ns(both) > 0.8 * total_ns(rows)


def test_a_blocked_stack_matches_gdbs(server):
    with recording("-p", server.pid):
        pass
    backtrace = execute("gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-p",
                        server.pid, "-ex", "set backtrace past-main on", "-ex",
                        "thread apply all bt").stdout
    for tid in (server.pid, server.parked):
        section = next(part for part in backtrace.split("\nThread ")[1:]
                       if f"LWP {tid})" in part.split("\n")[0])
        theirs = re.findall(r"^#\d+ +(?:0x\w+ in )?(\S+) \(.*?(?::(\d+))?$", section, re.M)
        ours = user_frames(ask("why", "--thread", tid)["causes"][0]["stack"])
        assert len(ours) == len(theirs), (functions(ours), theirs)
        for frame, (function, line) in zip(ours, theirs):
            assert frame["line"] == (int(line) if line else None), (frame, function)
            # libc's functions have several names each, and the two need not choose alike.
            if frame["module"] == "server":
                assert frame["function"] == function


# The binary is on a file system that only the inner namespace has.
CONTAINER = ["unshare", "--mount", "--pid", "--fork", "--mount-proc", "sh", "-ec",
             'mkdir -p private; mount -t tmpfs none private; cp "$0" private/app; private/app; :']
PID_NAMESPACE = ["unshare", "--mount", "--pid", "--fork", "--mount-proc"]


def leaf_pid():
    pid, = {cause["thread"]["pid"] for cause in within(ask("why")["causes"], "leaf")}
    return pid


@pytest.mark.parametrize("outer", [[], PID_NAMESPACE], ids=["container", "nested"])
def test_from_outside_a_container(shapes, outer):
    inner_pid = printed_number(record(*outer, *CONTAINER, shapes).stdout, "pid")
    assert_leaf_is_under("main", "_start")
    assert leaf_pid() != inner_pid


def test_from_inside_a_container(shapes):
    done = execute(*PID_NAMESPACE, *PID_NAMESPACE, WALLPATH, "record", "--", shapes)
    assert_leaf_is_under("main", "_start")
    assert leaf_pid() == printed_number(done.stdout, "pid")


def test_from_between_two_containers(shapes):
    execute(*PID_NAMESPACE, WALLPATH, "record", "--", *CONTAINER, shapes)
    assert_leaf_is_under("main", "_start")


def test_attaching_from_inside_a_container(program):
    script = 'mkfifo said; sleep 100 | "$1" >said & read -r line <said; "$0" record -d 500ms -p $!'
    execute(*PID_NAMESPACE, "sh", "-ec", script, WALLPATH, program("subjects/server.c"))
    assert any(in_order(["parked", "park_early", "park_inner"], stack)
               for stack, _ in folded("waits"))


@pytest.mark.parametrize("flags, hertz", [([], 499), (["--frequency", "99"], 99),
                                          (["--frequency", "1999"], 1999)])
def test_the_sampling_frequency(flags, hertz):
    spin = ("import resource, time\n"
            "while time.process_time() < 0.6: pass\n"
            "usage = resource.getrusage(resource.RUSAGE_SELF)\n"
            "print(usage.ru_nvcsw + usage.ru_nivcsw)")
    switches = int(run("record", *flags, "--", "/usr/bin/python3", "-c", spin).stdout)
    samples = 0.6 * hertz
    # Each switch may add stacks of its own, and a hypervisor can swallow or add ticks.
    assert samples / 2 < ask("info")["quality"]["stacks"] < samples * 2 + 2 * switches + 20
