"""The row rules of LOAD: mapping, filters, strictness, the ratio, and the report."""

import json

import pytest

COMMAS = 'COLUMNS TERMINATED BY ","'


def load(clauses="", label="l1", **properties):
    pairs = ", ".join(f'"{name}"="{value}"' for name, value in properties.items())
    job = f"PROPERTIES({pairs})" if pairs else ""
    return f'LOAD LABEL {label} (DATA INFILE("a.csv") INTO TABLE t {COMMAS} {clauses}) {job}'


def prepare(lade, columns, data):
    lade.sql(f"CREATE TABLE t ({columns})")
    lade.file("a.csv", data)


def counts(summary):
    keys = ("loaded_rows", "filtered_rows", "unselected_rows", "altered_values")
    return tuple(summary[key] for key in keys)


@pytest.mark.parametrize(
    "clauses, want",
    [
        ("", ("9", "10", "x")),
        ("(b, a, s)", ("10", "9", "x")),
        ("(A, skipped, S)", ("9", "7", "x")),
        ("(a, b, s) SET (a = a + 1, b = a * 2)", ("10", "20", "x")),
        ("(p, q, s, a = p + q) SET (half = a / 2, b = half * 4)", ("19", "38", "x")),
        ("(a, b, r) SET (s = __LINE__)", ("9", "10", "1")),
        ("(a, b, r) SET (s = __file__ LIKE '/%/a.csv')", ("9", "10", "1")),
        ("(a, b, s) PRECEDING FILTER a > b WHERE a < b", ("9", "10", "x")),
        ("(a, b, s) SET (b = NULL) PRECEDING FILTER b = 10", ("9", None, "x")),
    ],
)
def test_fields_reach_their_columns(lade, clauses, want):
    prepare(lade, "a INT, b INT DEFAULT 7, s STRING", "9,10,x\n")
    assert lade.rows(load(clauses) + "; SELECT * FROM t") == [want]


@pytest.mark.parametrize(
    "clauses, message",
    [
        ("(a, a)", 'duplicate column "a"'),
        ("(a, b) SET (b = 1, B = 2)", "assigned twice"),
        ("(a, price) SET (b = prize)", 'Did you mean "price"?'),
        ("(a, tmp) WHERE tmp > 1", "PRECEDING FILTER"),
        ("(a, tmp) PRECEDING FILTER b > 1", "nothing has fed it"),
        ("(b, tmp)", "Column has no default value. column: a"),
        ("(a, b) SET (b = other.a)", 'cannot read table "other"'),
        ('PROPERTIES("max_filter_ratio"="1")', "after the last data clause"),
        ('FORMAT AS "parquet"', "parquet"),
        ("COLUMNS FROM PATH AS (b)", "needs a column list"),
    ],
)
def test_a_wrong_statement_is_refused_before_any_file_is_read(lade, clauses, message):
    lade.sql("CREATE TABLE t (a INT NOT NULL, b INT)")
    done = lade.attempt(load(clauses))
    assert (done.returncode, json.loads(done.stdout)["bytes"]) == (1, 0)
    assert message in done.stderr and "<stdin>:1:" in done.stderr


@pytest.mark.parametrize(
    "properties, message",
    [
        ({"max_filter_ratio": "1.5"}, "from 0 to 1"),
        ({"strict_mode": "yes"}, '"false", "true" or "all"'),
        ({"timezone": "Mars/Olympus"}, "a zone such as"),
        ({"timeout": "0"}, "from 1 to"),
        ({"strictmode": "true"}, 'Did you mean "strict_mode"?'),
    ],
)
def test_a_wrong_property_is_refused(lade, properties, message):
    prepare(lade, "a INT", "1\n")
    assert message in lade.refused(load(**properties))


@pytest.mark.parametrize(
    "column, clauses, mode, want",
    [
        # The fields are 5, five, 5.7 and \N.
        ("INT", "", "false", (4, 0, 0, 2)),
        ("INT", "", "true", (3, 1, 0, 1)),
        ("INT", "", "all", (2, 2, 0, 0)),
        ("INT NOT NULL", "", "false", (2, 2, 0, 1)),
        ("DOUBLE", "", "false", (4, 0, 0, 1)),
        ("INT", "(x) SET (v = x)", "true", (4, 0, 0, 2)),
        ("INT", "(x) SET (v = x)", "all", (2, 2, 0, 0)),
        ("INT", "(x) SET (v = x * 1)", "true", (4, 0, 0, 2)),
        ("INT", "(x) SET (y = x + 1, v = ifnull(y, 0))", "false", (4, 0, 0, 2)),
        ("INT", "(x) SET (v = if(x = 'five', 5, x * 1))", "all", (4, 0, 0, 1)),
        ("INT", "(x) SET (v = 1 DIV 0)", "false", (4, 0, 0, 4)),
        ("INT", "WHERE v IS NOT NULL", "false", (2, 0, 2, 1)),
        ("INT", "WHERE v IS NOT NULL", "true", (2, 1, 1, 1)),
        ("INT", "PRECEDING FILTER v > 0", "true", (2, 0, 2, 1)),
        ("INT", "PRECEDING FILTER v > 0", "all", (1, 2, 1, 0)),
        ("CHAR(3)", "", "false", (3, 1, 0, 0)),
        ("CHAR(3)", "WHERE v != 'five'", "false", (2, 0, 2, 0)),
    ],
)
def test_what_a_bad_value_costs(lade, column, clauses, mode, want):
    prepare(lade, f"v {column}", "5\nfive\n5.7\n\\N\n")
    assert counts(lade.load(load(clauses, strict_mode=mode, max_filter_ratio=1))) == want
    assert lade.rows("SELECT count(*) FROM t") == [(str(want[0]),)]


@pytest.mark.parametrize("ratio, passes", [("0.29", True), ("0.289999999999999999999", False)])
def test_the_ratio_is_compared_exactly(lade, ratio, passes):
    prepare(lade, "a INT NOT NULL", "1\n" * 71 + "\\N\n" * 29)
    assert (lade.attempt(load(max_filter_ratio=ratio)).returncode == 0) == passes
    assert lade.rows("SELECT count(*) FROM t") == [("71" if passes else "0",)]


def test_a_failure_names_cause_place_and_hint(lade):
    prepare(lade, "id INT, qty INT", "1,2\n2,3000000000\n")
    cause, place, hint = lade.refused(load(strict_mode="true")).splitlines()
    assert 'value "3000000000" is out of range for INT column "qty"' in cause
    assert f'file "{lade.work}/a.csv", line 2; load "l1"' in place
    assert "wider type" in hint and "max_filter_ratio" in hint


def test_altered_values_are_warned_of_by_column(lade):
    prepare(lade, "id INT, day DATE", "id,day\n1,31.01.2026\n2.5,2026-01-31\n3,\n")
    warnings = lade.attempt(load()).stderr
    assert '2 values altered in t.id; the first: value "id" does not convert' in warnings
    assert "3 values altered in t.day" in warnings
    assert "csv_with_names" in warnings


def test_a_misspelt_column_is_warned_of(lade):
    prepare(lade, "id INT, amount INT", "1,2\n")
    assert 'nothing feeds column "amount"' in lade.attempt(load("(id, amuont)")).stderr
    assert lade.attempt(load("(id, ignored)", label="l2")).stderr == ""


def test_the_report_accounts_for_every_row(lade):
    lade.sql("CREATE TABLE t (k INT NOT NULL, s VARCHAR(3))")
    lade.file("in/1.csv", "1,a\nx,b\n\n2,long\n3\n0,c\n")
    lade.file("in/2.csv", "")
    lade.file("in/3.csv", "4.5,d\n")
    summary = lade.load(
        f"""LOAD LABEL l1 (DATA INFILE("in/3.csv", "in/*.csv") INTO TABLE t {COMMAS} WHERE k > 0)
            PROPERTIES("max_filter_ratio"="0.6", "timezone"="Asia/Tokyo") COMMENT 'for "May"'"""
    )
    report = lade.report(summary)
    assert counts(report) == counts(summary) == (2, 3, 1, 1)
    assert (report["time_zone"], report["comment"]) == ("Asia/Tokyo", 'for "May"')
    assert report["started_at"] <= report["ended_at"]
    assert [(file["file"][-5:], counts(file)) for file in report["files"]] == [
        ("1.csv", (1, 3, 1, 0)),
        ("2.csv", (0, 0, 0, 0)),
        ("3.csv", (1, 0, 0, 1)),
    ]
    assert [(r["line"], r["column"], r["value"], r["record"]) for r in report["rejects"]] == [
        (2, "k", "x", "x,b"),
        (4, "s", "long", "2,long"),
        (5, None, None, "3"),
    ]
    assert all(r["file"].endswith("1.csv") and r["reason"] for r in report["rejects"])
    assert [(a["column"], a["count"], a["value"]) for a in report["altered"]] == [("k", 1, "4.5")]


def test_a_hopeless_load_stops_early_and_says_so(lade):
    prepare(lade, "a INT, b INT", "1;2\n" * 2_000_000)
    done = lade.run("run", "--database", "db", "-e", load())
    assert done.returncode == 1 and "until it stopped" in done.stdout
    assert 'COLUMNS TERMINATED BY ";"' in done.stderr


def test_all_clauses_commit_or_none(lade):
    lade.sql("CREATE TABLE a (k INT); CREATE TABLE b (k INT NOT NULL)")
    both = 'LOAD LABEL l1 (DATA INFILE("a") INTO TABLE a, DATA INFILE("b") INTO TABLE b)'
    lade.file("a", "1\n")
    assert 'no file matches "b"' in lade.refused(both)
    lade.file("b", "x\n")
    assert "NOT NULL" in lade.refused(both)
    assert lade.rows("SELECT count(*) FROM a") == [("0",)]
    lade.file("b", "2\n")
    assert lade.rows(both + "; SELECT * FROM a, b") == [("1", "2")]


def test_a_string_has_a_limit_that_can_be_raised(lade):
    prepare(lade, "s STRING", "x" * (2**20 + 1) + "\n" + "x" * 2**20 + "\n")
    assert "max_string_bytes" in lade.refused(load())
    assert counts(lade.load(load(max_filter_ratio=0.5))) == (1, 1, 0, 0)
    assert counts(lade.load(load(label="l2", max_string_bytes=2**21))) == (2, 0, 0, 0)
    assert "max_record_bytes" in lade.refused(load(label="l3", max_record_bytes=1000))


def test_path_columns_come_from_each_files_folders(lade):
    lade.sql("CREATE TABLE t (k INT, city STRING, day DATE)")
    lade.file("city=old/city=São%20P/day=2026-01-02/a.csv", "1\n")
    statement = 'LOAD LABEL l1 (DATA INFILE("**/*.csv") INTO TABLE t (k) COLUMNS FROM PATH AS (%s))'
    assert 'no folder named "town=..."' in lade.refused(statement % "town")
    lade.load(statement % "city, day")
    assert lade.rows("SELECT * FROM t") == [("1", "São%20P", "2026-01-02")]


def test_explain_shows_the_plan_and_loads_nothing(lade):
    prepare(lade, "a INT, b INT DEFAULT 7, c DATE", "1,2\n")
    clauses = "(x, y) PRECEDING FILTER x != '' SET (a = x + y) WHERE a > 1"
    plan = "\n".join(row[0] for row in lade.rows("EXPLAIN " + load(clauses, timezone="+02:00")))
    steps = ["timezone +02:00", "a.csv", "fields x, y", "preceding filter", "column a INT ="]
    steps += ["column b INT = its default", "column c DATE = NULL", "where"]
    assert [plan.index(step) for step in steps] == sorted(plan.index(step) for step in steps)
    assert lade.load(load(clauses))["loaded_rows"] == 1
