"""A query does not quietly misread a value: strict mode, and numbers that are ordered as text."""

import pytest

TABLES = """CREATE TABLE raw (k INT, s STRING, p DECIMAL(9,3));
    INSERT INTO raw VALUES (1, '10', 1.5), (2, 'x', 2.125), (3, NULL, NULL);
    CREATE TABLE t (n DECIMAL(9,2));"""
BAD = "CAST(s AS INT)"
LENIENT = "SET enable_insert_strict = false;"

# For each query, the rows that are filtered without strict mode, under "true" and under "all".
FILTERED = {
    "SELECT s FROM raw": (0, 1, 1),
    "SELECT p FROM raw": (0, 0, 1),
    f"SELECT coalesce({BAD}, 0) FROM raw": (0, 1, 1),
    f"SELECT sum({BAD}) FROM raw": (0, 1, 1),
    f"SELECT max_by(k, {BAD}) FROM raw": (0, 1, 1),
    "SELECT k / (k - 1) FROM raw": (0, 1, 1),
    f"SELECT (SELECT max({BAD}) FROM raw)": (0, 1, 1),
    "SELECT k / 3 FROM raw": (0, 0, 2),
    f"WITH x AS (SELECT {BAD} n FROM raw) SELECT n FROM x UNION ALL SELECT n FROM x": (0, 2, 2),
    "SELECT round(p, 2) FROM raw": (0, 0, 0),
    "SELECT CAST(p AS DECIMAL(9,2)) FROM raw": (0, 0, 0),
    "SELECT k FROM raw WHERE k / 3 > 0.5": (0, 0, 0),
    f"SELECT {BAD} FROM raw WHERE s REGEXP '^[0-9]+$' AND {BAD} > 5": (0, 0, 0),
    "VALUES ('x'), (1.005), (1)": (0, 1, 2),
}
DECIDED = [
    f"SELECT k FROM raw WHERE {BAD} > 5",
    f"SELECT k FROM raw WHERE {BAD} IS NOT NULL",
    "SELECT a.k FROM raw a JOIN raw b ON a.s = b.k",
    "SELECT a.k FROM raw a LEFT JOIN raw b ON a.k < b.s",
    f"SELECT count(*) FROM raw GROUP BY {BAD}",
    f"SELECT k FROM raw GROUP BY k HAVING sum({BAD}) > 0",
    f"SELECT count(*) FROM (SELECT DISTINCT {BAD} n FROM raw) q",
    f"SELECT k FROM raw ORDER BY {BAD} DESC LIMIT 1",
    f"SELECT k FROM raw WHERE 10 IN (SELECT {BAD} FROM raw)",
    f"SELECT (SELECT count(*) FROM raw WHERE {BAD} > 5)",
    f"SELECT k FROM raw EXCEPT SELECT {BAD} FROM raw",
    "SELECT k FROM raw LATERAL VIEW explode(CAST(s AS ARRAY<INT>)) e AS c",
]


@pytest.mark.parametrize("level, mode", enumerate(["false", "true", "'all'"]))
def test_a_lost_value_filters_its_row(lade, level, mode):
    script = "".join(f"INSERT INTO t {query};" for query in FILTERED)
    loads = lade.sql(f"{TABLES} {LENIENT} SET strict_mode = {mode}; {script}")[-len(FILTERED) :]
    filtered = {query: load["filtered_rows"] for query, load in zip(FILTERED, loads)}
    assert filtered == {query: counts[level] for query, counts in FILTERED.items()}


def test_a_lost_value_that_decides_fails_the_load(lade):
    lade.sql(TABLES + "".join(f"INSERT INTO t {query};" for query in DECIDED) + "TRUNCATE TABLE t")
    for query in DECIDED:
        refusal = lade.refused(f"{LENIENT} SET strict_mode = true; INSERT INTO t {query}")
        assert "a value of" in refusal and "strict_mode" in refusal, query
    assert lade.rows("SELECT * FROM t") == []


def test_strict_mode_concerns_loads_only(lade):
    lade.sql(TABLES)
    strict = "SET strict_mode = 'all';"
    assert 'value "x" does not convert' in lade.refused(f"{strict} INSERT INTO t SELECT s FROM raw")
    assert "strict_mode" in lade.refused(f"{strict} CREATE TABLE u AS {DECIDED[0]}")
    assert "strict_mode" in lade.refused(f"{strict} INSERT INTO t {DECIDED[0]}", command="check")
    assert lade.rows(f"{strict} {DECIDED[0]}") == [("1",)]
    assert "strict_mode" in lade.refused("SET strict_mode = 'very'")


PRICES = """price,cost,name,postcode,day,mixed
96.5,100,7up,00420,20260131,a
150,20,Oak,10115,20260201,10
NA,3,Ash,99999,20251231,b
"""


def prices(more=""):
    return f"LOCAL('file_path'='p.csv', 'format'='csv_with_names', 'column_separator'=','{more})"


WARNED = [
    "SELECT max(price) FROM f",
    "SELECT min(trim(price)) FROM f",
    "SELECT max_by(name, price) FROM f",
    "SELECT name FROM f ORDER BY price",
    "SELECT name FROM f WHERE price > cost",
    "SELECT name FROM f WHERE cost BETWEEN '5' AND '50'",
    "SELECT name FROM f WHERE price = (SELECT max(price) FROM f)",
    "SELECT greatest(price, cost) FROM f",
    "SELECT sum(if(price < cost, 1, 0)) FROM f",
    "SELECT a.name FROM f a JOIN f b ON a.price < b.cost",
    "SELECT cost FROM f GROUP BY cost HAVING cost > '5'",
    "SELECT max(p) FROM (SELECT DISTINCT price p FROM f LIMIT 9) q",
    "SELECT '1' UNION SELECT cost FROM f ORDER BY 1",
    "SELECT max(c) FROM f LATERAL VIEW explode([price, cost]) e AS c",
]
SPARED = [
    "SELECT max(name), min(postcode), max(day), max(mixed), max_by(price, name) FROM f",
    "SELECT * FROM f WHERE day >= '20260101' AND name > mixed ORDER BY name, postcode",
    "SELECT price FROM f WHERE cost > 50 OR price = cost GROUP BY price",
    "SELECT max(CAST(cost AS INT)), max(CAST(cost AS STRING)), max(cost + 0) FROM f",
    "SELECT price < cost FROM f WHERE name = 'Ash' GROUP BY price < cost",
    "SELECT max(s) FROM (SELECT '9' s UNION SELECT '10') q",
]


def test_numbers_that_are_ordered_as_text_give_a_warning(lade):
    lade.file("p.csv", PRICES)
    script = "".join(f"WITH f AS (SELECT * FROM {prices()}) {q};" for q in SPARED)
    schema = ", 'csv_schema'='price:string;cost:int'"
    done = lade.attempt(f"{script} SELECT max(price), max(cost) FROM {prices(schema)}")
    assert (done.returncode, done.stderr) == (0, "")
    for query in WARNED:
        done = lade.attempt(f"WITH f AS (SELECT * FROM {prices()}) {query}")
        assert (done.returncode, done.stderr.count("csv_schema")) == (0, 1), query


def test_a_load_warns_of_numbers_across_files(lade):
    lade.file("a.count", "96.5\n")
    lade.file("b.count", "150\n")
    most = "SELECT max(c1) most FROM LOCAL('file_path'='*.count', 'format'='csv')"
    done = lade.attempt(f"CREATE TABLE t AS {most}")
    assert "max(`c1`) compares numbers as text" in done.stderr + done.stdout
