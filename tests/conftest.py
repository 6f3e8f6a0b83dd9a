"""Fixtures that the end-to-end and guest tests share, and the counts for scripts/test."""
import os
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")


def scratch():
    """On a real disk, which /tmp may not be, and open to the user that some tests become."""
    with tempfile.TemporaryDirectory(prefix="wallpath-test-", dir="/var/tmp") as name:
        os.chmod(name, 0o755)
        yield Path(name)


@pytest.fixture(scope="session")
def session_folder():
    yield from scratch()


@pytest.fixture
def folder(monkeypatch):
    """An empty folder, which is also the current one."""
    for path in scratch():
        monkeypatch.chdir(path)
        yield path


@pytest.fixture(scope="session")
def program(session_folder):
    """Compiles a workload, once for each set of flags, and returns its path."""
    from check import HERE, compile_workload
    built = {}

    def build(source, *flags):
        if (source, flags) not in built:
            place = Path(tempfile.mkdtemp(dir=session_folder))
            place.chmod(0o755)
            built[source, flags] = compile_workload(HERE / source, place, *flags)
        return built[source, flags]
    return build


def pytest_terminal_summary(terminalreporter):
    def count(*outcomes):
        return sum(len(terminalreporter.stats.get(outcome, [])) for outcome in outcomes)

    if "WALLPATH_TALLY" in os.environ:
        with open(os.environ["WALLPATH_TALLY"], "a") as tally:
            print(count("passed"), count("failed", "error"), count("skipped"), file=tally)
