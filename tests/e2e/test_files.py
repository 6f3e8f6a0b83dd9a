"""Who owns a recording, what it holds, and where it can be read."""
import json
import os
import shutil
import stat
from pathlib import Path

from harness import (AS_NOBODY, DATA, NOBODY, ask, execute, in_mount_namespace, needs_bpf, record,
                     run, within)

pytestmark = needs_bpf


def as_under_sudo():
    return {**os.environ, "SUDO_UID": str(NOBODY), "SUDO_GID": str(NOBODY), "SUDO_USER": "nobody"}


def test_a_recording_is_private_whatever_the_umask():
    record("true", umask=0)
    assert stat.S_IMODE(os.stat(DATA).st_mode) == 0o600


def test_an_existing_recording_is_kept_as_old():
    for content in ("first", "second"):
        Path("a.data").write_text(content)
        run("record", "-o", "a.data", "--", "true")
        assert Path("a.data.old").read_text() == content
    run("verify", "a.data")


def test_under_sudo_the_command_and_the_files_are_the_callers(folder):
    os.chown(folder, NOBODY, NOBODY)
    done = run("why", "--result", "answer", "--", "cat", "/proc/self/status", env=as_under_sudo())
    status = {line.split(":")[0]: line.split()[1:] for line in done.stdout.splitlines()}
    assert status["Uid"] == status["Gid"] == [str(NOBODY)] * 4
    assert "0" not in status["Groups"] and int(status["CapPrm"][0], 16) == 0
    for name in (DATA, "answer"):
        assert (os.stat(name).st_uid, os.stat(name).st_gid) == (NOBODY, NOBODY)
    assert stat.S_IMODE(os.stat(DATA).st_mode) == 0o600


def test_under_sudo_stacks_are_still_named(folder, shapes):
    os.chown(folder, NOBODY, NOBODY)
    record(shapes, env=as_under_sudo())
    assert within(ask("why")["causes"], "leaf")


def test_the_command_inherits_nothing_of_wallpaths():
    for probe in (["ls", "/proc/self/fd"], ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"],
                  ["cat", "/proc/self/limits"], ["nice"]):
        assert record(*probe).stdout == execute(*probe).stdout


def test_a_recording_reads_without_privileges_or_binaries(program, public_wallpath):
    record(shutil.copy(program("lock_pipe_child.c"), "./app"))
    expected = ask("why")
    assert within(expected["causes"], "slow_checksum")
    os.unlink("app")
    os.chown(DATA, NOBODY, NOBODY)
    elsewhere = in_mount_namespace("mount -t tmpfs none /proc; mount -t tmpfs none /sys")
    done = execute(*elsewhere, *AS_NOBODY, public_wallpath, "why", DATA, "--json")
    assert json.loads(done.stdout) == expected
