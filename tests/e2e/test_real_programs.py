"""Debian's own programs, which have no frame pointers, and no debug packages here."""
from collections import Counter

import pytest
from harness import (DATA, JOBS, WALLPATH, ask, execute, needs_bpf, run, total_ns,
                     without_debug_packages)

pytestmark = needs_bpf


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """Records a job once, and returns the file."""
    recorded = {}

    def recording_of(name):
        if name not in recorded:
            place = tmp_path_factory.mktemp(name)
            execute(*without_debug_packages(), WALLPATH, "record", "--", JOBS / name, cwd=place)
            recorded[name] = place / DATA
        return recorded[name]
    return recording_of


@pytest.mark.parametrize("name", ["c-build", "tar-xz", "redis", "python"])
def test_under_two_percent_is_unknown(job, name):
    answer = ask("why", data=job(name))
    assert answer["quality"]["events_lost"] == 0
    assert total_ns(answer["causes"]) == pytest.approx(answer["wall_ns"], rel=0.001)
    assert total_ns(answer["causes"], "unknown") < 0.02 * answer["wall_ns"]


@pytest.mark.parametrize("name", ["tar-xz", "redis", "python"])
def test_99_percent_of_stacks_are_complete(job, name):
    quality = ask("info", data=job(name))["quality"]
    assert quality["stacks"] > 100
    assert quality["stacks_complete"] >= 0.99 * quality["stacks"]


@pytest.mark.parametrize("name, leader", [("tar-xz", "xz"), ("c-build", "cc1")])
def test_the_slow_program_leads_the_answer(job, name, leader):
    by_program = Counter()
    for cause in ask("why", data=job(name))["causes"]:
        by_program[cause["thread"] and cause["thread"]["name"]] += cause["ns"]
    assert by_program.most_common(1)[0][0] == leader
    assert leader in run("why", job(name)).stdout


@pytest.mark.parametrize("name", ["c-build", "tar-xz", "redis", "python"])
def test_the_text_fits_one_screen(job, name):
    lines = run("why", job(name)).stdout.splitlines()
    assert len(lines) <= 40 and max(map(len, lines)) <= 120
