"""`wallpath sql`, and the exports that hold the same tables."""
import json
import os
import re
from collections import defaultdict

import pytest
from harness import DATA, MS, TOP, ask, execute, needs_bpf, record, run, total_ns

pytestmark = needs_bpf
MANUAL = (TOP / "docs/sql.md").read_text()
EXAMPLES = re.findall(r"```sql\n(.*?)```", MANUAL, re.S)


def sql(query, *flags):
    return json.loads(run("sql", DATA, query, "--json", *flags).stdout)["rows"]


def value(query, *flags):
    ((found,),) = (row.values() for row in sql(query, *flags))
    return found


def sqlite3(query):
    if not os.path.exists("out.db"):
        run("export", "--format", "sqlite", "-o", "out.db", DATA)
    return json.loads(execute("sqlite3", "-json", "out.db", query).stdout or "[]")


def lines_by_table():
    tables = defaultdict(list)
    for line in run("export", "--format", "jsonl", DATA).stdout.encode().splitlines():
        row = json.loads(line)
        tables[row.pop("table")].append(row)
    return tables


def test_the_examples_answer_alike_here_and_in_sqlite3(chain):
    answers = [sql(query) for query in EXAMPLES]
    assert len(answers) == 10
    for query, rows in zip(EXAMPLES, answers):
        assert rows and rows == [pytest.approx(row) for row in sqlite3(query)], query
    assert "slow_checksum" in [row["function"] for row in answers[6] if row["ms"] > 350]
    assert "pthread_mutex_lock" in answers[7][0]["path"]
    assert [row["wait"] for row in answers[8]] == ["mutex", "pipe"]


def test_the_documented_columns_are_the_real_ones(chain):
    documented = re.findall(r"^\| `([a-z_]+)` \| [^|]+ \| ([^|]+) \|$", MANUAL, re.M)
    assert len(documented) == 11
    for table, columns in documented:
        assert [row["name"] for row in sql(f"PRAGMA table_info({table})")] == re.findall(
            r"\w+", columns)


def test_totals_are_those_of_the_reports(chain):
    why, cpu_ns = ask("why"), total_ns(ask("report", "cpu")["rows"])
    waits = ask("report", "waits")
    for table in ("critical_path", "report_path", "profile_path"):
        assert value(f"SELECT sum(ns) FROM {table}") == why["wall_ns"]
    assert value("SELECT sum(ns) FROM intervals WHERE state = 'running'") == cpu_ns > 350 * MS
    assert value("SELECT sum(ns) FROM report_cpu") == cpu_ns
    assert value("SELECT sum(ns) FROM report_waits") == total_ns(waits["rows"])
    assert value("SELECT count(*) FROM report_waits_idle") == len(waits["idle"])
    assert value("SELECT sum(ns) FROM intervals") == value(
        "SELECT sum(to_ns - from_ns) FROM threads")
    assert value("SELECT sum(ns) FROM critical_path", "--from", "10ms", "--to", "30ms") == 20 * MS
    assert sql("SELECT function, module, file, line FROM stack_frames WHERE stack = (SELECT stack "
               "FROM report_path LIMIT 1) ORDER BY depth") == why["causes"][0]["stack"]


def test_sql_sqlite_and_json_lines_hold_the_same_tables(chain):
    lines = lines_by_table()
    listing = "SELECT name FROM sqlite_schema WHERE type = 'table'"
    tables = [row["name"] for row in sqlite3(listing)]
    assert sql(listing) == sqlite3(listing) and set(lines) <= set(tables)
    assert sqlite3("PRAGMA integrity_check") == [{"integrity_check": "ok"}]
    for table in tables:
        assert sqlite3(f"SELECT count(*) AS n FROM {table}") == [{"n": len(lines[table])}]
    assert sqlite3("SELECT * FROM intervals") == lines["intervals"]
    assert sum(row["ns"] for row in lines["critical_path"]) == ask("why")["wall_ns"]

    declared = re.findall(r"EVENT\((\w+), (DEFINITION|ACTIVITY)\)",
                          (TOP / "src/wire/events.h").read_text())
    assert {f"event_{name}" for name, _ in declared} <= set(tables)
    assert sum(len(lines[f"event_{name}"]) for name, role in declared
               if role == "ACTIVITY") == ask("info")["quality"]["events"]


def test_a_view_has_tables_only_if_its_source_was_recorded(chain):
    assert "without --syscalls" in run("sql", "SELECT * FROM report_syscalls", status=1).stderr
    run("record", "--syscalls", "--", "sleep", "0.1")
    wanted = total_ns(ask("report", "syscalls")["rows"])
    assert value("SELECT sum(ns) FROM report_syscalls") == wanted > 99 * MS
    assert total_ns(lines_by_table()["report_syscalls"]) == wanted
    assert total_ns(sqlite3("SELECT ns FROM report_syscalls")) == wanted


def test_a_hostile_name_stays_text(program):
    record(program("subjects/hostile_names.c"))
    name, query = 'a\x1b[2J\n;\x9b\ufffd"\\z', "SELECT name FROM threads WHERE name LIKE 'a_[%'"
    assert sql(query) == sqlite3(query) == [{"name": name}]
    assert name in [row["name"] for row in lines_by_table()["threads"]]
    assert "\x1b" not in run("sql", DATA, query).stdout
    assert {"name": 'a\x1b[2J\n;\x9b\\xff"\\x5cz'} in sqlite3("SELECT name FROM event_rename")


def test_results_as_json_and_as_text(chain):
    query = "\ufeffselect 1 AS a, 0.001 AS a, NULL AS b, x'00ff' AS c, '' AS d; -- done\r\n"
    answer = json.loads(run("sql", query, "--json").stdout)
    assert answer == {"schema": 1, "quality": ask("info")["quality"],
                      "rows": [{"a": 1, "a_2": 0.001, "b": None, "c": "00ff", "d": ""}]}
    assert run("sql", query).stdout.split()[:9] == "a a_2 b c d 1 0.001 null 00ff".split()
    many = "SELECT value FROM json_each('[101, 102, 103]')"
    shown = run("sql", many, "--limit", 2).stdout
    assert "102" in shown and "103" not in shown.split("\n\n")[0] and "1 more" in shown
    assert value('SELECT count(*) FROM main."Threads"') >= 3
    assert sql("SELECT * FROM threads WHERE 0") == []


@pytest.mark.parametrize("query, words", [
    ("SELEC 1", 'near "SELEC": syntax error'),
    ("SELECT * FROM thread", "did you mean threads?"),
    ("SELECT nope FROM threads", "no such column: nope"),
    ("SELECT json('{')", "malformed JSON"),
    (" ", "empty"),
    ("SELECT 1; SELECT 2", "one statement"),
    ("WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) "
     "SELECT printf('%100000d', n) FROM r", "add a LIMIT"),
    ("DELETE FROM threads RETURNING id", "only read"),
    ("CREATE TABLE t(a)", "only read"),
    ("ATTACH 'other.db' AS other", "only read"),
    ("VACUUM INTO 'other.db'", "only read"),
    ("PRAGMA temp_store_directory = '.'", "only read"),
    ("SELECT load_extension('./other')", "only read"),
])
def test_a_bad_query_gets_a_clear_error(chain, query, words):
    done = run("sql", DATA, query, status=1)
    assert words in done.stderr and done.stdout == "" and os.listdir() == [DATA]


def test_a_query_may_start_with_a_comment(chain):
    assert value("-- where a = b\r\n--more\r\nSELECT 7") == 7


def test_wrong_usage(chain):
    assert "before the query" in run("sql", "SELECT 1", DATA, status=2).stderr
    assert "give a query" in run("sql", DATA, status=2).stderr
    assert "quotes" in run("sql", DATA, "SELECT", "1", status=2).stderr
