"""Usage, exit statuses, and who owns standard input and output."""
import json
import re
import signal
from pathlib import Path

import pytest
from harness import DATA, needs_bpf, run

COMMANDS = ["why", "record", "report", "export", "sql", "info", "verify", "doctor", "stat"]


def test_help_lists_the_commands():
    text = run("--help").stdout
    assert [name for name in COMMANDS if name not in text] == []


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help(command):
    assert f"wallpath {command}" in run(command, "--help").stdout


def test_help_explains_the_targets():
    text = run("record", "--help").stdout
    for flag in ("-p", "-t", "--cgroup", "--all", "-d", "-o", "--frequency", "--btf"):
        assert flag in text


def test_version():
    assert re.match(r"wallpath \d+\.\d+\.\d+", run("--version").stdout)


@pytest.mark.parametrize("words", [
    "", "wyh", "why --no-such-flag", "record", "record --", "record -p nine", "record -p 0",
    "record -p 99999999 -d soon", "record -p 99999999 --frequency x",
    "record -p 99999999 -t 99999999", "report", "report nothing a.data",
    "export --format nothing -o - a.data", "export --format folded --view nothing -o - a.data",
    "info a.data b.data", "why --thread x a.data",
])
def test_wrong_usage_is_status_2(words):
    done = run(*words.split(), status=2)
    assert done.stderr and not done.stdout


@needs_bpf
@pytest.mark.parametrize("command", ["why", "record"])
@pytest.mark.parametrize("script, status", [("true", 0), ("exit 42", 42),
                                            ("kill -TERM $$", 128 + signal.SIGTERM)])
def test_the_status_is_the_commands(command, script, status):
    run(command, "--", "sh", "-c", script, status=status)


@needs_bpf
def test_input_and_output_are_the_commands_and_the_answer_goes_to_standard_error():
    done = run("why", "--json", "--", "cat", input="passed through")
    assert done.stdout == "passed through"
    assert json.loads(done.stderr)["causes"]


@needs_bpf
def test_the_answer_can_go_to_a_file():
    done = run("why", "--json", "--result", "answer", "--", "sh", "-c", "echo complaint >&2")
    assert done.stderr == "complaint\n"
    assert json.loads(Path("answer").read_text()) == json.loads(run("why", DATA, "--json").stdout)


@needs_bpf
def test_flags_stand_anywhere_before_the_two_dashes(chain):
    expected = run("report", "cpu", DATA, "--json").stdout
    assert run("report", "--json", "cpu", DATA).stdout == expected
    assert run("--json", "report", "cpu", DATA).stdout == expected
    assert run("record", "--", "echo", "--json", "--help").stdout == "--json --help\n"


@needs_bpf
def test_the_file_defaults_to_wallpath_data(chain):
    assert run("why").stdout == run("why", DATA).stdout


@needs_bpf
def test_a_thread_that_is_not_in_the_recording(chain):
    assert "99999999" in run("why", DATA, "--thread", "99999999", status=1).stderr
