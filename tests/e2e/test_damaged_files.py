"""A damaged or foreign file gets an error or a marked partial result, never a crash."""
import json
import os
import random
from pathlib import Path

import pytest
from harness import WALLPATH, execute, needs_bpf

# scripts/test names a build with sanitizers.
READER = os.environ.get("WALLPATH_CHECKED", WALLPATH)
COMMANDS = [["why"], ["info"], ["verify"], ["report", "cpu"],
            ["export", "--format", "folded", "-o", "-"]]


def read(*arguments, status=None):
    done = execute(READER, *arguments, status=status)
    assert done.returncode in (0, 1) and "Sanitizer" not in done.stderr, done.stderr
    assert "runtime error" not in done.stderr
    return done


def assert_never_taken_as_whole(content):
    Path("bad.data").write_bytes(content)
    read("verify", "bad.data", status=1)
    done = read("why", "bad.data", "--json")
    if done.returncode:
        assert done.stderr.startswith("wallpath: ")
    else:
        assert json.loads(done.stdout)["quality"]["cut_short"] is True


@needs_bpf
@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_a_whole_file_reads_under_sanitizers(chain, command):
    assert read(*command, chain, status=0).stdout


@needs_bpf
def test_a_cut_file(chain):
    whole = chain.read_bytes()
    for size in [*range(1, len(whole), len(whole) // 25), len(whole) - 1]:
        assert_never_taken_as_whole(whole[:size])


@needs_bpf
def test_a_flipped_bit(chain):
    chooser = random.Random(1)
    for _ in range(25):
        content = bytearray(chain.read_bytes())
        content[chooser.randrange(len(content))] ^= 1 << chooser.randrange(8)
        assert_never_taken_as_whole(content)


@needs_bpf
def test_verify_says_where_the_damage_is(chain):
    whole = chain.read_bytes()
    chain.write_bytes(whole + b"trailing bytes")
    done = read("verify", chain, status=1)
    assert f"byte {len(whole)}" in done.stdout + done.stderr


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_foreign_files(command):
    Path("empty").touch()
    Path("perf.data").write_bytes(b"PERFILE2" + bytes(200))
    Path("noise").write_bytes(random.Random(1).randbytes(5000))
    os.mkdir("folder")
    os.mkfifo("fifo")
    for name, words in [("empty", "is empty"), ("perf.data", "a perf recording"),
                        ("noise", "not a wallpath recording"), ("folder", "directory"),
                        ("fifo", "pipe"), ("absent", "No such file")]:
        done = read(*command, name, status=1)
        assert name in done.stderr and words in done.stderr
