"""Runs wallpath as a user would. WALLPATH names the binary, if it is not build/wallpath."""
import json
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pytest

TOP = Path(__file__).resolve().parents[2]
JOBS = TOP / "tests/workloads/jobs"
WALLPATH = os.path.abspath(os.environ.get("WALLPATH", TOP / "build/wallpath"))
DATA = "wallpath.data"
MS = 1_000_000
NOBODY = 65534
AS_NOBODY = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]

# Only a hang should ever reach this.
TIMEOUT_S = 120

Json = dict[str, Any]
Result = subprocess.CompletedProcess[str]


def bpf_works() -> bool:
    """Asks bpftool, so that a fault in wallpath cannot turn tests into skips."""
    bpftool = shutil.which("bpftool") or "/usr/sbin/bpftool"
    return (os.geteuid() == 0 and os.path.exists("/sys/kernel/btf/vmlinux") and
            not subprocess.run([bpftool, "prog", "list"], capture_output=True).returncode)


needs_bpf = pytest.mark.skipif(not bpf_works(), reason="needs root, BPF and the kernel's BTF")


def execute(*command: object, status: int | None = 0, **options: Any) -> Result:
    """Runs a command to its end, and checks its exit status unless that is None."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    done = subprocess.run([str(word) for word in command], capture_output=True, encoding="utf-8",
                          errors="surrogateescape", timeout=TIMEOUT_S, **options)
    assert status in (None, done.returncode), f"status {done.returncode}: {done.stderr}"
    return done


def run(*arguments: object, **options: Any) -> Result:
    return execute(WALLPATH, *arguments, **options)


def record(*command: object, **options: Any) -> Result:
    return run("record", "--", *command, **options)


def ask(*arguments: object, data: object = DATA) -> Json:
    """The JSON that a reading command gives for a recording."""
    answer: Json = json.loads(run(*arguments, data, "--json").stdout)
    return answer


def folded(view: str, data: object = DATA) -> list[tuple[list[str], int]]:
    """Each line's thread name and functions, outermost first, with its weight."""
    text = run("export", "--format", "folded", "--view", view, "-o", "-", data).stdout
    lines = (line.rsplit(" ", 1) for line in text.split("\n") if line)
    return [(stack.split(";"), int(ns)) for stack, ns in lines]


def functions(stack: list[Json] | None) -> list[str]:
    return [frame["function"] for frame in stack or []]


def user_frames(stack: list[Json] | None) -> list[Json]:
    return [frame for frame in stack or [] if frame["module"] != "[kernel]"]


def within(rows: Iterable[Json], function: str) -> list[Json]:
    """The causes or rows whose stack holds the function."""
    return [row for row in rows if function in functions(row["stack"])]


def total_ns(rows: Iterable[Json], kind: str | None = None) -> int:
    return sum(row["ns"] for row in rows if kind is None or row["kind"] == kind)


def in_order(wanted: Iterable[str], found: Iterable[str]) -> bool:
    rest = iter(found)
    return all(name in rest for name in wanted)


def printed_number(output: str, word: str) -> int:
    """The number that ends the line that starts with `word`."""
    return next(int(line.split()[-1]) for line in output.splitlines() if line.startswith(word))


def in_mount_namespace(setup: str) -> list[str]:
    """A prefix that runs a command after `setup`, whose mounts nothing else sees."""
    return ["unshare", "--mount", "sh", "-ec", f'{setup}; exec "$@"', "sh"]


def without_debug_packages() -> list[str]:
    return in_mount_namespace("[ ! -d /usr/lib/debug ] || mount -t tmpfs none /usr/lib/debug")


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + TIMEOUT_S / 2
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def state_of(pid: int) -> str:
    return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0]


class Background:
    """A running command, with pipes to it."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.process = process
        self.pid = process.pid

    def read_line(self) -> str:
        assert self.process.stdout
        line = self.process.stdout.readline()
        assert line, f"it ended early: {self.finish(status=None)}"
        return line

    def tell(self, order: str) -> str:
        assert self.process.stdin
        self.process.stdin.write(order)
        self.process.stdin.flush()
        return self.read_line()

    def await_events(self, data: object = DATA) -> None:
        """Returns once this recorder has written activity, and so has attached."""
        def has_events() -> bool:
            assert self.process.poll() is None, self.finish(status=None)
            report = run("report", "cpu", data, "--json", status=None)
            return not report.returncode and bool(json.loads(report.stdout)["rows"])
        wait_until(has_events)

    def finish(self, status: int | None = 0) -> Result:
        """Closes its input, and waits until it and its children have closed their output."""
        output, errors = self.process.communicate(timeout=TIMEOUT_S)
        assert status in (None, self.process.returncode), errors
        return subprocess.CompletedProcess(self.process.args, self.process.returncode, output,
                                           errors)

    def interrupt(self, status: int | None = 0) -> Result:
        """As Ctrl-C does: the whole process group gets the signal."""
        os.killpg(self.pid, signal.SIGINT)
        return self.finish(status)


@contextmanager
def background(*command: object) -> Iterator[Background]:
    """Starts a command in a session of its own, and leaves nothing of it running."""
    # A shell starts its background jobs with SIGINT ignored, and these tests may be one.
    words = ["env", "--default-signal=INT", *(str(word) for word in command)]
    with subprocess.Popen(words, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, start_new_session=True) as process:
        try:
            yield Background(process)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


class Server:
    """A running tests/workloads/subjects/server.c."""

    def __init__(self, running: Background) -> None:
        self.tell = running.tell
        self.finish = running.finish
        self.pid, self.ticker, self.parked = map(int, running.read_line().split()[1:])


@contextmanager
def recording(*target: object) -> Iterator[None]:
    """Records a running target for the length of the block."""
    with background(WALLPATH, "record", *target) as recorder:
        recorder.await_events()
        yield
        recorder.interrupt()
