"""`wallpath diff`, on a program that is rebuilt and measures itself."""
import json
import shutil
from pathlib import Path

import pytest
from harness import MS, ask, needs_bpf, printed_number, run

pytestmark = needs_bpf

SOURCE = "subjects/two_phases.c"


def record_phases(binary, data, *times):
    """Returns how long the program says that it slept."""
    return printed_number(run("record", "-o", data, "--", binary, *times).stdout, "truth timer")


@pytest.fixture(scope="module")
def originals(program, tmp_path_factory):
    place = tmp_path_factory.mktemp("diff")
    before = record_phases(program(SOURCE), place / "a.data", 30, 50)
    after = record_phases(program(SOURCE, "-DREBUILT"), place / "b.data", 4, 1000)
    return place, after - before


@pytest.fixture
def slept_longer_ns(originals, folder):
    shutil.copytree(originals[0], folder, dirs_exist_ok=True)
    return originals[1]


@pytest.fixture
def pair(slept_longer_ns):
    return "a.data", "b.data"


def compare(*files):
    return json.loads(run("diff", *files, "--json").stdout)


def test_growth_is_found_in_its_function_across_a_rebuild(pair, slept_longer_ns):
    first, *others = compare(*pair)["rows"]
    assert (first["program"], first["kind"]) == ("two_phases", "timer")
    assert first["function"] in ("nap", "back_off")
    assert first["before_ns"] > 40 * MS
    assert first["delta_ns"] == pytest.approx(slept_longer_ns, rel=0.1)
    computing = [row for row in others if row["function"] in ("burn", "parse")]
    assert sum(row["delta_ns"] for row in computing) < 0


def test_totals_equal_those_of_why(pair):
    result, before, after = compare(*pair), ask("why", data=pair[0]), ask("why", data=pair[1])
    for side, answer in (("before", before), ("after", after)):
        assert result[f"{side}_wall_ns"] == answer["wall_ns"]
        assert sum(row[f"{side}_ns"] for row in result["rows"]) == answer["wall_ns"]
        assert result[f"{side}_quality"] == answer["quality"]
    changes = [abs(row["delta_ns"]) for row in result["rows"]]
    assert changes == sorted(changes, reverse=True)
    assert result["schema"] == before["schema"]
    assert result["quality"]["events"] == before["quality"]["events"] + after["quality"]["events"]


def test_text_says_which_way_it_went(pair):
    slower, faster = run("diff", *pair).stdout, run("diff", *reversed(pair)).stdout
    assert slower.splitlines()[0].endswith("more.") and faster.splitlines()[0].endswith("less.")
    assert slower.splitlines()[3].split()[0][0] == "+" and "timer" in slower.splitlines()[3]
    assert "No cause changed" in run("diff", pair[0], pair[0]).stdout


def test_stripped_rebuild_is_not_reported_as_all_new(program):
    record_phases(program(SOURCE, "-s"), "a.data", 30, 100)
    record_phases(program(SOURCE, "-s", "-DREBUILT"), "b.data", 30, 100)
    sleeps = [row for row in compare("a.data", "b.data")["rows"] if row["kind"] == "timer"]
    assert [row["function"] for row in sleeps] == ["two_phases+? calling nanosleep"]
    assert min(sleeps[0]["before_ns"], sleeps[0]["after_ns"]) > 90 * MS
    assert "lacks symbols" in run("diff", "a.data", "b.data").stdout
    assert "two_phases+0x" in run("diff", "a.data", "a.data", "--json").stdout


def test_fail_over_is_exact(pair):
    result = compare(*pair)
    grown_ns = result["after_wall_ns"] - result["before_wall_ns"]
    percent = 100 * grown_ns / result["before_wall_ns"]
    for limit in (f"{percent + 0.01:.3f}%", f"{percent + 0.01:.3f}", f"{grown_ns}ns"):
        run("diff", *pair, "--fail-over", limit)
    for limit in (f"{percent - 0.01:.3f}%", f"{percent - 0.01:.3f}", f"{grown_ns - 1}ns", "0"):
        assert "--fail-over" in run("diff", *pair, "--fail-over", limit, status=1).stderr
    run("diff", *reversed(pair), "--fail-over", "0%")


def test_results_are_kept_when_the_limit_is_passed(pair):
    run("diff", *pair, "--fail-over=1%", "--json", "--result", "r.json", "--html", "r.html",
        status=1)
    assert json.loads(Path("r.json").read_text())["rows"]
    assert Path("r.html").read_text().endswith("</html>\n")


def test_run_that_ends_early_cannot_pass(pair):
    whole = Path(pair[1]).read_bytes()
    Path("cut.data").write_bytes(whole[:-10])
    assert "cut short" in run("diff", pair[0], "cut.data").stdout
    assert "whole runs" in run("diff", pair[0], "cut.data", "--fail-over", "1h", status=1).stderr


@pytest.mark.parametrize("script, status, words", [
    ("kill -9 $$", 137, "was killed by signal 9"), ("exit 3", 3, "exited with status 3")])
def test_run_that_newly_fails_cannot_pass(pair, script, status, words):
    run("record", "-o", "bad.data", "--", "sh", "-c", script, status=status)
    done = run("diff", pair[0], "bad.data", "--fail-over", "1h", status=1)
    assert f"bad.data {words}" in done.stdout and "bad.data failed" in done.stderr
    run("diff", "bad.data", pair[0], "--fail-over", "1h")
    run("diff", "bad.data", "bad.data", "--fail-over", "1h")


@pytest.mark.parametrize("arguments, status, words", [
    (["a.data"], 2, "two recordings"),
    (["a.data", "b.data", "a.data"], 2, "two recordings"),
    (["a.data", "b.data", "--fail-over", "-5%"], 2, "such as 10%"),
    (["a.data", "b.data", "--fail-over", "nan"], 2, "such as 10%"),
    (["a.data", "b.data", "--html", "x", "--result", "x"], 2, "both go to"),
    (["a.data", "missing.data", "--html", "x"], 1, "missing.data"),
    (["a.data", "b.data", "--html", "a.data"], 1, "the recording itself"),
    (["a.data", "b.data", "--html", "./b.data"], 1, "the recording itself"),
    (["a.data", "b.data", "--result", "b.data"], 1, "the recording itself"),
])
def test_bad_arguments_change_no_file(pair, folder, arguments, status, words):
    files = {path: path.read_bytes() for path in folder.iterdir()}
    assert words in run("diff", *arguments, status=status).stderr
    assert {path: path.read_bytes() for path in folder.iterdir()} == files


def test_flame_graph_colours_growth_and_shows_either_side(pair, browser):
    def back_off():
        return browser.find(".call[title=back_off]")

    headline = run("diff", *pair, "--html", "diff.html").stdout.splitlines()[0]
    browser.open("diff.html")
    assert browser.text("h1") == headline
    assert "--grew-3" in back_off().get_attribute("style")
    browser.find("#flames input").send_keys("back_off")
    assert browser.text(".found").startswith("+")
    wide = back_off().rect["width"]
    browser.find("#flames button", "Before").click()
    assert back_off().rect["width"] < wide
    assert "--shrank" in browser.find(".call[title=parse]").get_attribute("style")
    assert browser.text("#tables .line .quantity") == browser.texts(".changes td:first-child")[1]
