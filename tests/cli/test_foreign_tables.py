"""SQLite tables that lade did not create."""

import contextlib
import sqlite3

import pytest


@pytest.fixture
def own(lade):
    """Runs SQL as the application that owns the database."""
    path = lade.work / "app.sqlite"

    def run(sql):
        with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as connection:
            return [connection.execute(statement).fetchall() for statement in sql.split(";")][-1]

    run("CREATE TABLE t (id INTEGER PRIMARY KEY, name TEXT); INSERT INTO t VALUES (1, 'old')")
    lade.sql(f'DROP DATABASE db; CREATE DATABASE db PROPERTIES ("target"="sqlite:{path}")')
    return run


def load(lade, text, table="t", properties=""):
    lade.file("in.csv", text)
    data = f'DATA INFILE("in.csv") INTO TABLE {table}'
    return f'LOAD LABEL l ({data}) PROPERTIES ({properties} "max_filter_ratio"="1")'


def rejects(lade, summary):
    return [(reject["line"], reject["reason"]) for reject in lade.report(summary)["rejects"]]


@pytest.mark.parametrize(
    "mode, names, counted, rejected_lines",
    [
        ('"on_conflict"="overwrite",', ["new", "last"], "merged_keys", []),
        ('"on_conflict"="ignore",', ["old", "first"], "ignored_keys", []),
        ('"on_conflict"="reject",', ["old", "first"], "rejected_keys", [1, 3]),
        ("", ["old", "first"], "rejected_keys", [1, 3]),
    ],
)
def test_each_way_to_meet_a_stored_key(lade, own, mode, names, counted, rejected_lines):
    summary = lade.load(load(lade, "1\tnew\n2\tfirst\n2\tlast\n", properties=mode))
    assert own("SELECT name FROM t ORDER BY id") == [(name,) for name in names]
    assert {key: n for key, n in summary.items() if key.endswith("_keys") and n} == {counted: 2}
    assert [line for line, _ in rejects(lade, summary)] == rejected_lines


def test_a_row_that_breaks_a_constraint_is_named(lade, own):
    own("CREATE TABLE c (n INT CHECK (n < 5000), mail TEXT UNIQUE, parent INT REFERENCES t)")
    lines = [f"{n}\tm{n}\t1\n" for n in range(4000)]
    lines[9], lines[2999], lines[3999] = "5000\tx\t1\n", "1\tm1\t1\n", "1\ty\t2\n"
    summary = lade.load(load(lade, "".join(lines), "c"))
    found = [
        (line, reason.split(" constraint")[0].split()[-1])
        for line, reason in rejects(lade, summary)
    ]
    assert found == [(10, "CHECK"), (3000, "UNIQUE"), (4000, "KEY")]
    assert own("SELECT count(*) FROM c") == [(3997,)]


def test_defaults_and_triggers_are_the_targets(lade, own):
    own("CREATE TABLE d (id INTEGER PRIMARY KEY, a TEXT, b DEFAULT (6 * 7), c AS (a || '!'))")
    lade.sql(load(lade, "x\ny\n", "d (a)"))
    assert own("SELECT * FROM d") == [(1, "x", 42, "x!"), (2, "y", 42, "y!")]


def test_a_value_that_affinity_would_change_does_not_convert(lade, own):
    own("CREATE TABLE a (code STRING, price DECIMAL(30,2))")
    text = "00420\t1\n1\t12345678901234567890.12\nx1\t0.25\n"
    summary = lade.load(load(lade, text, "a", '"strict_mode"="true",'))
    assert [line for line, _ in rejects(lade, summary)] == [1, 2]
    assert own("SELECT * FROM a") == [("x1", 0.25)]


def test_check_names_what_it_could_not_test(lade, own):
    own("CREATE TABLE c (n INT CHECK (n < 5))")
    done = lade.attempt(load(lade, "9\n", "c"), command="check")
    assert done.returncode == 0 and "only a run can test" in done.stderr and "CHECK" in done.stderr
