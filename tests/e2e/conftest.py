import os
import shutil
from contextlib import ExitStack

import pytest
from harness import DATA, NOBODY, WALLPATH, Server, background, record


@pytest.fixture(scope="session", autouse=True)
def plain_environment():
    """The tests may themselves run under sudo, which wallpath would act on."""
    for name in ("SUDO_UID", "SUDO_GID", "SUDO_USER", "NO_COLOR", "DEBUGINFOD_URLS"):
        os.environ.pop(name, None)


@pytest.fixture(autouse=True)
def in_a_folder(folder):
    pass


@pytest.fixture(scope="session")
def running_browser():
    from browser import chromium
    with chromium() as running:
        yield running


@pytest.fixture
def browser(running_browser):
    """Headless Chromium. The test fails if a script does, or if the page asks for anything."""
    yield running_browser
    assert running_browser.complaints() == []


@pytest.fixture(scope="session")
def shapes(program):
    return program("subjects/shapes.c")


@pytest.fixture
def start_server(program):
    with ExitStack() as stack:
        def start(*command):
            command = command or [program("subjects/server.c")]
            return Server(stack.enter_context(background(*command)))
        yield start


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture
def public_wallpath(folder):
    """A copy that the user nobody can run, in a folder that nobody owns."""
    os.chown(folder, NOBODY, NOBODY)
    return shutil.copy(WALLPATH, folder)


@pytest.fixture(scope="session")
def chain_original(program, tmp_path_factory):
    place = tmp_path_factory.mktemp("chain")
    record(program("lock_pipe_child.c"), cwd=place)
    return place / DATA


@pytest.fixture
def chain(chain_original, folder):
    """A recording of lock_pipe_child.c, under the default name in the current folder."""
    shutil.copy(chain_original, DATA)
    return folder / DATA
