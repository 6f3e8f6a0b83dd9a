"""Each gets one message with the cause and the fix, before the command starts."""
import os
import shutil
from pathlib import Path

import pytest
from harness import (AS_NOBODY, DATA, WALLPATH, ask, execute, in_mount_namespace, needs_bpf, run,
                     within)

pytestmark = needs_bpf

COMMAND = ["--", "touch", "started"]
BTF = "/sys/kernel/btf/vmlinux"
WITHOUT_BTF = in_mount_namespace("mount -t tmpfs none /sys/kernel/btf")


def assert_refused(done, *words):
    cause, *fix = done.stderr.splitlines()
    assert cause.startswith("wallpath: ") and done.stdout == ""
    assert 1 <= len(fix) <= 3 and all(line.startswith(" ") for line in fix), done.stderr
    for word in words:
        assert word in done.stderr
    assert not os.path.exists("started") and not os.path.exists(DATA)


@pytest.mark.parametrize("command", ["why", "record"])
def test_no_privileges(public_wallpath, command):
    done = execute(*AS_NOBODY, public_wallpath, command, *COMMAND, status=125)
    assert_refused(done, "root", "sudo")


def test_no_btf():
    assert_refused(execute(*WITHOUT_BTF, WALLPATH, "why", *COMMAND, status=125), "BTF")


def test_a_btf_file_does_not_stand_in_for_the_kernels():
    shutil.copyfile(BTF, "types")
    done = execute(*WITHOUT_BTF, WALLPATH, "why", "--btf", "types", *COMMAND, status=125)
    assert_refused(done, "BTF")


def test_a_btf_file_gives_the_types(shapes):
    shutil.copyfile(BTF, "types")
    run("record", "--btf", "types", "--", shapes)
    assert within(ask("why")["causes"], "leaf")


@pytest.mark.parametrize("name", ["missing-types", "other-bytes"])
def test_a_bad_btf_file(name):
    Path("other-bytes").write_text("no types here")
    assert_refused(run("record", "--btf", name, *COMMAND, status=125), name)


@pytest.mark.parametrize("name", ["no-such-command", "./no-such-file"])
def test_a_missing_command(name):
    assert_refused(run("why", "--", name, status=127), name)


def test_a_command_that_cannot_run():
    Path("plain-file").write_text("")
    assert_refused(run("why", "--", "./plain-file", status=126), "plain-file")


@pytest.mark.parametrize("flag", ["-p", "-t"])
def test_a_dead_pid(flag):
    pid = execute("sh", "-c", "echo $$").stdout.strip()
    assert_refused(run("record", flag, pid, status=1), pid)


@pytest.mark.parametrize("name", ["missing", "plain-folder"])
def test_a_path_that_is_no_cgroup(folder, name):
    os.mkdir("plain-folder")
    assert_refused(run("record", "--cgroup", folder / name, "-d", "1s", status=1), "cgroup")


@pytest.mark.parametrize("flag", ["-o", "--result"])
@pytest.mark.parametrize("path", ["missing/file", "read-only/file", "read-only"])
def test_an_unwritable_path(flag, path):
    os.mkdir("read-only")
    done = execute(*in_mount_namespace("mount -t tmpfs -o ro none read-only"), WALLPATH, "why",
                   flag, path, *COMMAND, status=125)
    assert_refused(done, path)


def test_a_refusal_leaves_the_last_recording_in_place():
    Path(DATA).write_text("precious")
    run("record", "--", "no-such-command", status=127)
    assert Path(DATA).read_text() == "precious"
