"""Python's frames and waits, against what each interpreter says of itself."""
import glob
import json
import os
import shutil
from functools import cache
from pathlib import Path

import pytest
from harness import (MS, TOP, ask, background, execute, folded, functions, in_order, needs_bpf,
                     record, recording, run, total_ns, wait_until, within)

pytestmark = needs_bpf

SCENES = TOP / "tests/workloads/languages/scenes.py"
DEBIAN = "/usr/bin/python3"


@cache
def find_python(version):
    """From pyenv, micromamba's environments or PATH, where a shim may lead nowhere."""
    roots = [os.environ.get("PYENV_ROOT", Path.home() / ".pyenv") / Path("versions"),
             os.environ.get("MAMBA_ROOT_PREFIX", Path.home() / "micromamba") / Path("envs")]
    found = [path for root in roots for path in sorted(glob.glob(f"{root}/*/bin/python{version}"))]
    for path in filter(None, [*found, shutil.which(f"python{version}")]):
        answer = execute(path, "-c", "import ctypes, sys; print(sys.executable)", status=None)
        if not answer.returncode:
            return answer.stdout.strip()
    return None


@pytest.fixture(params=["debian", "3.10", "3.11", "3.12", "3.13"])
def python(request):
    path = DEBIAN if request.param == "debian" else find_python(request.param)
    return path or pytest.skip(f"no Python {request.param} in pyenv, micromamba or PATH")


def play(python, scene):
    """Records a scene, and returns what it told."""
    lines = record(python, SCENES, scene).stdout.splitlines()
    return {key: value for line in lines for key, value in json.loads(line).items()}


def python_frames(stack):
    return [[frame["function"], frame["file"], frame["line"]] for frame in stack or []
            if frame["module"] == "[python]"]


def longest(causes):
    return max(causes, key=lambda cause: cause["ns"])


def test_a_wait_has_the_frames_that_python_reports(python):
    told = play(python, "stack")
    cause = longest(cause for cause in ask("why")["causes"] if cause["kind"] == "timer")
    assert python_frames(cause["stack"]) == told["stack"]
    assert "[cut]" not in functions(cause["stack"])
    # sorted() is native, and so its callback has an evaluator of its own.
    names = functions(cause["stack"])
    assert in_order(["_PyEval_EvalFrameDefault", "nap", "größe_計算", "_PyEval_EvalFrameDefault",
                     told["stack"][2][0]], names)
    assert names.index("nap") == names.index("_PyEval_EvalFrameDefault") + 1
    assert cause["via"][0]["wait"] == "join"


def test_samples_have_python_frames_and_the_library_that_they_call():
    play(DEBIAN, "cpu")
    rows = ask("report", "cpu")["rows"]
    assert total_ns(within(rows, "spin")) == pytest.approx(200 * MS, rel=0.25)
    assert any(in_order(["<module>", "cpu", "compress", "deflate"], stack)
               for stack, _ in folded("cpu"))
    text = run("why", "wallpath.data").stdout
    assert "spin ← cpu" in text and "libz" in text and "_PyEval" not in text


def test_a_reused_address_never_gives_an_old_name(python):
    assert play(python, "reuse")["reused"] > 10
    found = [python_frames(cause["stack"])[0] for cause in ask("why")["causes"]
             if cause["kind"] == "timer"]
    assert sorted(found) == [[f"made_{i:02}", f"f{i:02}.py", i + 1] for i in range(30)]


def test_a_stack_past_the_limit_is_marked_as_cut(python):
    play(python, "deep")
    cause = longest(cause for cause in ask("why")["causes"] if cause["kind"] == "timer")
    assert functions(cause["stack"])[-1] == "[cut]"
    names = [frame[0] for frame in python_frames(cause["stack"])]
    assert names[0].endswith("<lambda>") and names[1:] == ["recurse"] * 2047


def test_a_forked_child_has_frames_at_once():
    told = play(DEBIAN, "fork")
    assert told["child"] in [python_frames(row["stack"]) for row in ask("report", "waits")["rows"]]


def test_attaching_finds_a_thread_that_was_already_waiting(python):
    with background(python, SCENES, "serve") as server:
        told = json.loads(server.read_line())
        wait_until(lambda: Path(f"/proc/{server.pid}/syscall").read_text().startswith("0 0x0 "))
        with recording("-p", server.pid):
            pass
    cause = longest(ask("why", "--thread", server.pid)["causes"])
    assert python_frames(cause["stack"]) == told["parked"]
    assert within(ask("report", "cpu")["rows"], "crunch")


def behind_the_gil(function):
    return [cause for cause in ask("why")["causes"] if cause["via"] and
            cause["via"][0]["wait"] == "gil" and function in functions(cause["via"][0]["stack"])]


def test_a_wait_for_the_gil_leads_to_the_busy_holder(python):
    told = play(python, "gil_busy")
    causes = behind_the_gil("respond")
    sleeps = [cause for cause in within(ask("why")["causes"], "respond") if not cause["via"]]
    assert total_ns(causes) + total_ns(sleeps) == pytest.approx(told["responding_ns"], rel=0.05)
    assert total_ns(causes) > 40 * 4 * MS
    assert total_ns(causes, "timer") == 0
    assert total_ns(causes, "unknown") < 0.2 * total_ns(causes)
    assert total_ns(within(causes, "crunch"), "cpu") > 0.8 * total_ns(causes, "cpu") > 0
    text = run("why", "wallpath.data").stdout
    assert "spin ← crunch" in text and "threading.py" not in text


def test_the_gil_is_one_lock_with_holders():
    play(DEBIAN, "gil_busy")
    rows = within(ask("report", "locks", "--lock", "GIL")["rows"], "respond")
    assert {row["lock"] for row in rows} == {"GIL"}
    holders = [holder for row in rows for holder in row["holders"]]
    assert total_ns(within(holders, "crunch")) > 0.7 * total_ns(holders) > 100 * MS
    waits = [row for row in within(ask("report", "waits")["rows"], "respond")
             if row["wait"] == "gil"]
    assert total_ns(row for row in waits if "crunch" in functions(row["waker_stack"])) > 100 * MS


def test_a_holder_that_sleeps_is_the_cause(python):
    told = play(python, "gil_asleep")
    causes = [cause for cause in ask("why")["causes"] if cause["kind"] == "timer"]
    assert python_frames(longest(causes)["stack"]) == told["hog"]
    assert longest(causes)["via"][0]["wait"] == "gil"
    assert total_ns(within(causes, "hog")) == pytest.approx(told["held_ns"], rel=0.1)


def test_waits_have_the_kinds_that_a_python_programmer_would_give(python):
    play(python, "kinds")
    links = [cause["via"][0] for cause in ask("why")["causes"]
             if cause["via"] and cause["ns"] > 10 * MS and cause["kind"] == "timer"]
    found = {name.split(".")[-1]: link["wait"] for link in links
             for name, _, _ in python_frames(link["stack"]) if name.split(".")[-1][:3] == "on_"}
    assert found == {"on_lock": "mutex", "on_event": "condvar", "on_queue": "condvar",
                     "on_simple_queue": "condvar", "on_semaphore": "semaphore",
                     "on_barrier": "barrier", "on_join": "join", "on_future": "condvar"}


@pytest.mark.parametrize("version, called", [("3.9", "3.9 or older"), ("3.14", "3.14")])
def test_an_unknown_version_gives_native_frames_and_a_note(version, called):
    play(find_python(version) or pytest.skip(f"no Python {version}"), "cpu")
    rows = ask("report", "cpu")["rows"]
    assert within(rows, "_PyEval_EvalFrameDefault")
    assert not any(python_frames(row["stack"]) for row in rows)
    assert f"is Python {called}, so" in " ".join(run("why", "wallpath.data").stdout.split())
