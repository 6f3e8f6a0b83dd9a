"""The page of `export --format html` and `why --html`, in headless Chromium."""
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from browser import page_data
from harness import DATA, ask, execute, folded, needs_bpf, record, run, total_ns
from selenium.webdriver import Keys

pytestmark = needs_bpf

PAGE = "report.html"
UNITS = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}


def export(*flags):
    run("export", "--format", "html", "-o", PAGE, *flags)
    return page_data(PAGE)


def ns_of(text):
    number, unit = re.search(r"([\d.]+) (ns|us|ms|s)\b", text).groups()
    return float(number) * UNITS[unit]


def piece_ns(piece):
    return piece[7] if len(piece) > 7 else piece[6]


def path_by_kind(data):
    kinds = Counter()
    for piece in data["timeline"]["path"]["pieces"]:
        kinds[data["texts"][piece[2]]] += piece_ns(piece)
    return kinds


def causes_by_kind(answer):
    return {cause["kind"]: total_ns(answer["causes"], cause["kind"]) for cause in answer["causes"]}


@pytest.fixture
def page(chain, browser):
    export()
    browser.open(PAGE)
    return browser


def test_page_opens_on_the_words_of_why(page):
    text = run("why", DATA).stdout
    assert page.text("#plain") == text
    assert not page.all("#plain")[0].is_displayed()
    shown = " ".join(page.texts("#answer h1, #answer td, #answer p")).split()
    assert shown[:6] == text.split()[:6]
    assert {"mutex", "handle_request", "refresh_cache", "unexplained."} <= set(shown)
    assert page.find("h1").rect["y"] < 150
    assert page.script("return performance.getEntriesByType('resource')") == []
    assert f"{ask('why')['quality']['events']:,}" in page.text("#quality")


def test_policy_stops_any_other_script(page):
    html = Path(PAGE).read_text()
    assert "default-src 'none'" in html
    Path("changed.html").write_text(
        html.replace("</body>", "<script>document.body.id = 'ran'</script></body>"))
    page.open("changed.html")
    assert page.all("h1") and not page.all("#ran")
    assert "Content Security Policy" in " ".join(page.complaints())


def test_totals_equal_those_of_the_reports(chain):
    data, answer = export(), ask("why")
    views = {view["name"]: view for view in data["views"]}
    assert data["timeline"]["span_ns"] == answer["wall_ns"]
    assert path_by_kind(data) == causes_by_kind(answer)
    for name in ("path", "cpu", "waits"):
        assert views[name]["flame"]["calls"][0][3] == sum(ns for _, ns in folded(name))
    for name, view in views.items():
        for table in (table for role, table in view["tables"] if role == "rows"):
            rows = ask("report", name)["rows"]
            assert table["count"] == len(rows), name
            assert table["total_ns"] == sum(row.get("ns") or 0 for row in rows), name
    # The path goes to the child, and comes back through the lock's holder.
    assert len({arrow[0] for arrow in data["timeline"]["arrows"]["pieces"]}) >= 2


def test_range_of_time_narrows_the_page(chain):
    part = ("--from", "100ms", "--to", "200ms")
    data = export(*part)
    assert (data["timeline"]["start_ns"], data["timeline"]["span_ns"]) == (10**8, 10**8)
    assert path_by_kind(data) == causes_by_kind(ask("why", *part))


def test_clicking_a_cause_shows_its_time_and_its_stacks(page):
    row = page.find(".cause", "slow_checksum")
    time = row.text.split("%")[0]
    assert page.pixels("cpu") > 1000
    row.click()
    assert "slow_checksum" in page.text(".chosen")
    assert page.text("#flames [aria-pressed=true]") == "chosen cause"
    assert ns_of(page.text("#flames .readout")) == pytest.approx(ns_of(time), rel=0.01)
    assert page.all(".call[title=slow_checksum]")
    assert page.pixels("cpu") > 1000 and page.pixels("runqueue") == 0
    page.find(".chosen button").click()
    assert page.text("#flames [aria-pressed=true]") == "path"
    assert page.text(".range").startswith("All")


def test_cause_zooms_the_timeline_to_its_own_part(program, browser):
    run("why", "--html", PAGE, "--", program("subjects/two_phases.c"), 150, 200)
    browser.open(PAGE)
    row = browser.find(".cause", "timer")
    slept_ns = ns_of(row.text)
    row.click()
    assert ns_of(browser.text(".range")) == pytest.approx(slept_ns, rel=0.15)
    assert browser.pixels("timer") > 20000 and browser.pixels("cpu") == 0
    browser.find(".timeline").send_keys("n")
    assert "timer (sleep)" in browser.text("#timeline .readout")
    assert "back_off" in browser.text(".marked")


def test_timeline_zooms_by_dragging_and_by_keys(page):
    whole_ns, canvas = ns_of(page.text(".range")), page.find("canvas")
    page.actions().click_and_hold(canvas).move_by_offset(100, 0).release().perform()
    assert ns_of(page.text(".range")) == pytest.approx(whole_ns / 10, rel=0.1)
    page.find(".timeline").send_keys(Keys.ESCAPE, "+")
    assert ns_of(page.text(".range")) == pytest.approx(whole_ns / 2, rel=0.02)
    start_ns = ns_of(page.text(".range").split("from")[1])
    page.press(Keys.ARROW_RIGHT)
    assert ns_of(page.text(".range").split("from")[1]) > start_ns
    page.press(Keys.ESCAPE)
    page.actions().move_to_element_with_offset(canvas, 0, 40 - canvas.rect["height"] // 2)\
        .click().perform()
    assert "lock_pipe_child" in page.text("#timeline .readout")


def test_flame_graph_searches_and_zooms(page):
    waited_ns = sum(ns for stack, ns in folded("waits") if "handle_request" in stack)
    page.find("#flames button", "waits").click()
    page.find("#flames input").send_keys("HANDLE_req")
    assert ns_of(page.text(".found")) == pytest.approx(waited_ns, rel=0.01)
    assert set(page.texts(".call.match")) == {"handle_request"}
    whole = page.find(".call[title=all]").rect["width"]
    assert page.find(".call.match").rect["width"] < 0.7 * whole
    page.find(".call.match").click()
    assert page.find(".call.match").rect["width"] == whole
    assert not page.all(".call[title=refresh_cache]")
    page.find("#flames button", "Reset zoom").click()
    assert page.all(".call[title=refresh_cache]")


def test_keyboard_alone_reaches_a_cause_and_its_stacks(page):
    def tab_to(selector):
        for _ in range(40):
            page.press(Keys.TAB)
            if page.script("return document.activeElement.matches(arguments[0])", selector):
                return
        pytest.fail(f"Tab does not reach {selector}")

    tab_to(".cause button")
    page.press(Keys.ENTER)
    assert page.all(".cause:first-child [aria-pressed=true]")
    tab_to(".timeline")
    page.press("n")
    assert "lock_pipe_child" in page.text("#timeline .readout")
    tab_to(".flame")
    page.press(Keys.ARROW_DOWN, Keys.ARROW_DOWN, Keys.ENTER)
    assert page.texts(".call.outer") == ["lock_pipe_child", "all"]
    page.press(Keys.ESCAPE)
    assert not page.all(".call.outer")
    tab_to(".opener")
    page.press(Keys.ENTER)
    assert page.all(".detail .stack")


def test_tables_sort_by_value_and_filter(page):
    def times():
        return [ns_of(text) for text in page.texts("#tables .line td:nth-child(3)")]

    page.find("#tables th button", "time").click()
    longest_first = times()
    page.find("#tables th button", "time").click()
    assert page.text("[aria-sort=ascending]") == "time"
    assert times() == sorted(times()) != longest_first == sorted(longest_first, reverse=True)
    page.find("#tables input").send_keys("no such words")
    assert times() == []


def test_every_view_draws_and_histograms_count_every_wait(page):
    for name in page.texts("#tables > .chooser button"):
        page.find("#tables > .chooser button", name).click()
        assert page.text("#tables .caption") != "."
    page.find("#tables button", "runqueue").click()
    counts = [int(text.replace(",", "")) for text in page.texts("figure .quantity")]
    assert sum(counts) == sum(row["count"] for row in ask("report", "runqueue")["rows"])
    page.find("#tables button", "locks").click()
    page.find("#tables button", "In full").click()
    assert page.all(".sparkline")
    page.find("#tables .line", "cache_lock").click()
    assert "refresh_cache" in page.text(".detail")


def test_view_appears_only_if_its_source_was_recorded(page):
    assert "syscalls" not in page.texts("#tables button")
    assert "“syscalls” is not shown" in page.text("#quality")
    run("why", "--syscalls", "--html", PAGE, "--", "sleep", "0.05")
    page.open(PAGE)
    page.find("#tables button", "syscalls").click()
    assert "nanosleep" in page.text("#tables")


def test_theme_follows_the_system_and_the_button(page):
    def brightness():
        colour = page.script("return getComputedStyle(document.body).backgroundColor")
        return max(map(int, re.findall(r"\d+", colour)))

    assert brightness() > 200
    page.open(PAGE, "dark")
    assert brightness() < 60 and page.pixels("cpu") > 1000
    page.find("#theme").click()
    assert brightness() > 200 and page.pixels("cpu") > 1000


def test_hostile_names_stay_text(program, browser):
    function = "</script><img>'&amp;"
    shutil.copy(program("subjects/hostile_names.c"), "<b id=x>")
    execute("objcopy", f"--redefine-sym=main={function}", "--strip-debug", "<b id=x>")
    run("why", "--html", PAGE, "--", "./<b id=x>", "</pre></script><!--")
    run("diff", DATA, DATA, "--html", "diff.html")
    for name in ("diff.html", PAGE):
        Path(name).read_text(encoding="utf-8", errors="strict")
        browser.open(name)
        assert function in browser.texts(".call")
        assert not browser.all("img, #x") and len(browser.all("script")) == 2
    assert "./<b id=x>" in browser.text("h1") and "</pre></script><!--" in browser.text("h1")
    assert 'a\\x1b[2J\\x0a;\\u009b\\xff"\\z' in browser.text("#tables")


def test_many_switches_are_merged_and_keep_their_time(program, browser):
    record(program("subjects/ping_pong.c"), 100_000)
    data = export()
    assert Path(PAGE).stat().st_size < 3_000_000
    assert data["timeline"]["path"]["slices"] > 50_000
    assert path_by_kind(data) == causes_by_kind(ask("why"))
    browser.open(PAGE)
    assert "slices of the path were merged into" in browser.text("#timeline")
    assert browser.pixels("cpu") > 1000


def test_why_writes_the_same_page_beside_its_answer(chain):
    export()
    assert run("why", "--html", "why.html").stdout == run("why").stdout
    assert Path("why.html").read_bytes() == Path(PAGE).read_bytes()


@pytest.mark.parametrize("arguments, status, words", [
    (["why", "--html", DATA], 1, "the recording itself"),
    (["why", "--html", "-"], 2, "both go to"),
    (["why", "--html", PAGE, "--thread", "1"], 1, "no thread 1"),
    (["why", "--html", "nowhere/x.html", "--", "touch", "ran"], 125, "nowhere/x.html"),
    (["export", "--format", "html", "-o", PAGE, "--from", "1h"], 1, "nothing to explain"),
])
def test_failure_leaves_no_page(chain, folder, arguments, status, words):
    recording = chain.read_bytes()
    assert words in run(*arguments, status=status).stderr
    assert list(folder.iterdir()) == [chain] and chain.read_bytes() == recording
