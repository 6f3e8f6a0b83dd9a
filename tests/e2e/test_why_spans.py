"""Reading spans: `why --span`, `report spans`, `replay` and `verify`, on real programs."""
import json
import os
import time
from pathlib import Path

import pytest
from harness import (DATA, MS, TOP, WALLPATH, ask, execute, functions, needs_bpf, printed_number,
                     record, run, total_ns, within)

FLUSH_NS = 40 * MS


@pytest.fixture(scope="session")
def linked(program):
    library = Path(WALLPATH).parent / "client"
    return lambda source: program(source, f"-I{TOP}/client/include", f"-L{library}",
                                  f"-Wl,-rpath,{library},--no-as-needed", "-lwallpath")


@pytest.fixture(scope="session")
def log_server(linked):
    return linked(TOP / "examples/log_server.c")


@pytest.fixture
def frames(linked):
    def capture(*arguments, output=DATA, deterministic="1"):
        return execute(linked("subjects/frame_loop.c"), *arguments, env={
            **os.environ, "WALLPATH_OUTPUT": output, "WALLPATH_DETERMINISTIC": deterministic})
    return capture


def check(name, *arguments, status):
    rows = json.loads(run("verify", DATA, "--json", *arguments, status=status).stdout)["rows"]
    return next(row for row in rows if row["check"] == name)


@needs_bpf
def test_the_example_servers_stall_is_explained_from_its_slowest_requests(log_server):
    record(log_server)
    why = ask("why", "--span", "request")
    assert len(why["spans"]) == 15
    assert why["wall_ns"] == total_ns(why["causes"]) == total_ns(why["spans"])
    assert all(span["thread"]["name"] == "client" and span["end_thread"]["name"] == "worker"
               for span in why["spans"])
    first = why["comparison"]["differences"][0]
    assert (first["kind"], first["lock"]) == ("timer", "log_lock")
    assert "flush_log" in functions(first["stack"]) and first["excess_ns"] > FLUSH_NS / 2
    assert why["comparison"]["inner_spans"][0]["name"] == "flush"
    text = " ".join(run("why", "--span", "request").stdout.split())
    assert "more behind `flush_log`" in text and "which holds `log_lock`" in text

    slowest = ask("why", "--span", "request", "--slowest", 10)
    assert slowest["wall_ns"] == total_ns(why["spans"][:10])
    assert total_ns(within(slowest["causes"], "flush_log")) > 10 * FLUSH_NS / 2
    one = ask("why", "--request", why["spans"][0]["request"])
    assert one["wall_ns"] == why["spans"][0]["ns"] and one["comparison"] is None
    run("verify")


@needs_bpf
def test_the_page_of_spans_opens_on_the_same_answer(log_server, browser):
    record(log_server)
    text = run("why", DATA, "--slowest", 10, "--html", "page.html").stdout
    browser.open("page.html")
    assert "median" in browser.text("h1") and browser.text("h1") in " ".join(text.split())
    assert "slowest span alone" in browser.text("#timeline")
    bar, gauge = browser.find(".gauge .bar"), browser.find(".gauge div")
    assert bar.size["width"] <= gauge.size["width"] and browser.complaints() == []


def test_an_empty_profile_of_spans_alone_says_why(frames):
    frames()
    done = run("export", "--format", "folded", "--view", "cpu")
    assert done.stdout == "" and "no kernel events" in done.stderr


def test_diff_says_which_spans_it_compares(frames):
    frames()
    assert "that of its slowest" in " ".join(run("diff", DATA, DATA).stdout.split())


@needs_bpf
def test_a_stated_cause_leads_across_a_polled_queue(linked):
    slow_ns = printed_number(record(linked("subjects/polled_queue.c")).stdout, "slow")
    causes = ask("why", "--request", 7)["causes"]
    assert total_ns(within(causes, "authenticate")) == pytest.approx(slow_ns, rel=0.1)
    assert "answer" in {hop["object"] for cause in causes for hop in cause["via"]}


def test_a_file_of_the_library_alone_names_spans_and_never_the_cpu(log_server):
    execute(log_server, env={**os.environ, "WALLPATH_OUTPUT": DATA})
    why = ask("why")
    assert why["spans"][0]["name"] == "request"
    assert {cause["kind"] for cause in why["causes"]} == {"unknown"}
    assert why["comparison"]["inner_spans"][0]["name"] == "append"
    assert "more in the span `append`" in " ".join(run("why").stdout.split())
    assert {thread["cpu_ns"] for thread in ask("info")["threads"]} == {None}
    for view in ("cpu", "runqueue", "locks"):
        assert ask("report", view)["rows"] == []
    for view in ("path", "states", "waits", "spans"):
        assert "no kernel events" in run("report", view).stdout
    for format_name in ("folded", "jsonl", "perfetto", "pprof", "sqlite"):
        run("export", "--format", format_name, "-o", format_name)
    assert b"append" in Path("perfetto").read_bytes()
    assert "threads on a CPU" not in Path("jsonl").read_text()


def test_report_agrees_with_the_programs_own_clock(frames):
    slow_ns = printed_number(frames().stdout, "slow")
    report = ask("report", "spans")
    frame, load = report["rows"]
    assert [(row["scope"], row["name"], row["kind"], row["count"]) for row in report["rows"]] == [
        ("game", "frame", "epoch", 20), ("game", "load", "span", 20)]
    assert MS <= load["p50_ns"] < slow_ns <= load["max_ns"] <= frame["max_ns"] < 2 * slow_ns
    sprites = next(row for row in report["marks"] if row["name"] == "sprites")
    assert (sprites["min"], sprites["max"], sprites["count"]) == (1, 20, 20)
    assert ask("report", "spans", "--each", "--min", "300ms")["rows"][1]["request"] == 5
    assert ask("why", "--span", "frame")["wall_ns"] == frame["max_ns"]


def test_a_wrong_name_or_request_says_what_there_is(frames):
    frames()
    assert "did you mean 'load'" in run("why", "--span", "laod", status=1).stderr
    assert "of request 99" in run("why", "--request", 99, status=1).stderr
    run("why", "--slowest", 0, status=2)


def test_two_deterministic_runs_are_the_same_until_one_differs(frames):
    frames()
    frames(output="again.data")
    assert check("same", "--same-as", "again.data", status=0)["detail"].startswith("101 span")
    frames("other", output="other.data")
    assert check("same", "--same-as", "other.data", status=1)["detail"] == (
        "event 15 is counter game:sprites, with value 3 here and -7 there")
    frames("leak")
    assert check("same", "--same-as", "again.data", status=1)["detail"] == (
        "event 102 is span_begin game:save here, but missing there")
    assert "never closed: 1, first save" in check("spans", status=1)["detail"]
    frames(deterministic="0")
    assert "deterministic" in check("same", "--same-as", "again.data", status=1)["detail"]


def test_replay_keeps_the_pace_and_gives_the_same_bytes(frames):
    frames()
    began_ns = time.monotonic_ns()
    slow = run("replay", "--speed", "0.5").stdout
    took_ns = time.monotonic_ns() - began_ns
    events = [json.loads(line) for line in slow.splitlines()]
    assert took_ns >= 2 * events[-1]["time_ns"] >= 600 * MS
    assert run("replay", "--speed", "max").stdout == slow
    spans = list(map(json.loads, run("replay", "--spans", "--speed=50").stdout.splitlines()))
    assert [event["sequence"] for event in spans] == list(range(1, 102))
    assert [spans[2][key] for key in ("event", "name", "causes", "payload")] == [
        "span_begin", "load", [spans[1]["id"]], "00ff"]
    for speed in ("0", "-1", "nan", "fast", ""):
        run("replay", f"--speed={speed}", status=2)
