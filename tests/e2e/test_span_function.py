"""record --span-function."""
import os

import pytest
from harness import DATA, MS, background, execute, needs_bpf, run
from raw_events import Spans

pytestmark = needs_bpf


@pytest.fixture
def called(program):
    return program("subjects/called.c")


def test_calls_become_nested_spans_even_past_a_longjmp(called):
    run("record", "--span-function", f"{called}:serve", "--span-function", f"{called}:descend",
        "--", "sh", "-c", f"{called}; true")
    found = Spans(DATA)
    assert [event["name"] for event in found.events] == [
        "serve", "descend", "descend", "", "", "", "serve", "descend", "",
        "serve", "descend", "", ""]
    serves, descents = found.named("serve"), found.named("descend")
    assert [event["parent"] for event in serves + descents] == [
        0, 0, 0, *(event["id"] for event in (serves[0], descents[0], serves[1], serves[2]))]
    assert all(found.end_of(serve)["ns"] - serve["ns"] >= 3 * MS for serve in serves)
    assert {event["scope"] for event in serves} == {"function"}


def test_a_process_outside_the_target_makes_no_spans(called, start_server):
    server = start_server()
    outsider = f"while :; do {called}; done"
    with background("sh", "-c", outsider):
        run("record", "--span-function", f"{called}:serve", "-p", server.pid, "-d", "100ms")
    assert Spans(DATA).events == []


def test_a_cxx_name_covers_its_overloads_in_a_library(folder):
    (folder / "a.cc").write_text("namespace app { int f(int x) { return x; } "
                                 "int f(long x) { return x + 1; } }")
    (folder / "b.cc").write_text("namespace app { int f(int); int f(long); } "
                                 "int main() { return app::f(0) + app::f(-1L); }")
    execute("g++", "-shared", "-fPIC", "a.cc", "-o", "liba.so")
    execute("g++", "b.cc", "./liba.so", "-o", "b")
    run("record", "--span-function", "liba.so:app::f", "--", "./b")
    assert [event["name"] for event in Spans(DATA).events] == ["app::f", ""] * 2


def test_a_program_with_exceptions_gets_a_warning(called, folder):
    (folder / "a.cc").write_text("int main() { try { throw 1; } catch (int) { return 0; } }")
    execute("g++", "a.cc", "-o", "a")
    assert "exception" in run("record", "--span-function", "./a:main", "--", "./a").stderr
    plain = run("record", "--span-function", f"{called}:main", "--", called)
    assert "exception" not in plain.stderr


def test_exceptions_pass_through_in_the_target_and_outside_it(folder):
    (folder / "a.cc").write_text("""
        #include <unistd.h>
        __attribute__((noipa)) void risky(int i) { usleep(1000); if (i % 2) throw i; }
        int main() {
            int caught = 0;
            for (int i = 0; i < 4; i++)
                try { risky(i); } catch (int) { caught++; }
            return caught != 2;
        }""")
    execute("g++", "-O2", "a.cc", "-o", "a")
    os.mkfifo("begun")
    os.mkfifo("status")
    with background("sh", "-c", "read x < begun; ./a; echo $? > status"):
        run("record", "--span-function", "./a:risky", "--", "sh", "-c",
            "echo > begun; cat status > outside; ./a")
    assert (folder / "outside").read_text() == "0\n"
    assert [event["name"] for event in Spans(DATA).events] == ["risky", "", "risky"] * 2


@pytest.mark.parametrize("flags", [["-pie", "-fPIE"], ["-no-pie", "-fno-PIE"]])
def test_a_span_outlasts_a_switch_and_a_tail_call(folder, flags):
    (folder / "a.c").write_text("""
        #include <unistd.h>
        #define WHOLE __attribute__((noipa))
        volatile int v;
        WHOLE int nap(void) { return usleep(3000) + 1; }
        WHOLE int choose(int i) {
            switch (i) {
            case 0: v += 3; break; case 1: v *= 5; break; case 2: v ^= 9; break;
            case 3: v -= 7; break; case 4: v <<= 2; break; case 5: v |= 64; break;
            }
            return nap();
        }
        WHOLE int leave(void) { return usleep(1); }
        WHOLE void empty(void) {}
        int main(void) { choose(2); nap(); choose(4); empty(); return leave(); }""")
    execute("gcc", "-O2", *flags, "a.c", "-o", "a")
    names = ("choose", "leave", "empty")
    result = run("record", *(f"--span-function=./a:{name}" for name in names), "--", "./a")
    found = Spans(DATA)
    assert [event["name"] for event in found.events] == [
        "choose", "", "choose", "", "empty", "", "leave", ""]
    assert all(found.end_of(span)["ns"] - span["ns"] >= 3 * MS for span in found.named("choose"))
    assert "a:leave leave out" in result.stderr and "a:choose" not in result.stderr


def test_a_loop_back_to_the_entry_is_one_call(folder):
    (folder / "a.c").write_text("""
        __asm__(".type spin, @function; spin: 1: dec %edi; jnz 1b; ret; .size spin, . - spin");
        void spin(int);
        int main(void) { for (int i = 0; i < 2; i++) spin(5); return 0; }""")
    execute("gcc", "a.c", "-o", "a")
    run("record", "--span-function", "./a:spin", "--", "./a")
    assert [event["name"] for event in Spans(DATA).events] == ["spin", ""] * 2


def test_a_function_with_data_among_its_instructions_is_refused(folder):
    (folder / "a.c").write_text(
        'int main(void) { __asm__("jmp 1f; .byte 0xc3, 0xb0; 1: nop"); return 0; }')
    execute("gcc", "a.c", "-o", "a")
    assert "could damage" in run("record", "--span-function", "./a:main", "--", "./a",
                                 status=125).stderr


def test_what_cannot_be_probed_is_refused_before_the_command_runs(called, folder):
    (folder / "script").write_text("#!/bin/sh\n")
    execute("objcopy", "--add-section", ".go.buildinfo=script", called, "gopher")
    for spec, words in [("./gopher:serve", "Go program"), ("./missing:serve", "no readable file"),
                        (f"{called}:absent", "no function 'absent'"), ("./script:x", "not an x86"),
                        (f"{called}:_start", "entry point")]:
        assert words in run("record", "--span-function", spec, "--", "touch", "ran",
                            status=125).stderr
    assert not os.path.exists("ran") and not os.path.exists(DATA)
