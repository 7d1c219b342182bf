"""Subqueries in expressions give what DuckDB gives, in every statement that takes them."""

import json
import random

import pymysql
import pytest
import test_select
from serving import PASSWORD, eventually
from test_capture_streams import stream
from test_select import COLUMNS, NUMBERS, Queries, compare, make_tables
from test_streaming_jobs import FROM_FOLDER, await_job, await_rows, bind_source, create

duckdb = test_select.duckdb
TABLES = """CREATE TABLE t (k INT, v STRING); CREATE TABLE u (k BIGINT, v STRING);
    INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c'); INSERT INTO u VALUES (2, 'x'), (3, 'y');"""
ALL = "SELECT * FROM t ORDER BY k, v"


class Subqueries(Queries):
    def subquery(self, result, depth):
        where = self.maybe(f" WHERE {self.condition(['q'], depth)}", 0.7)
        return f"(SELECT {result} FROM {self.rng.choice(['t', 'u', 'v', 'v', 'nothing'])} q{where})"

    def condition(self, aliases, depth=2):
        rng = self.rng
        if not depth or rng.random() < 0.4:
            return super().condition(aliases, depth)
        name = rng.choice(list(COLUMNS))
        other = rng.choice(NUMBERS) if name in NUMBERS else name
        x, y, negated = self.value(aliases, name), self.value(["q"], other), self.maybe("NOT ")
        extreme = self.subquery(f"{rng.choice(['min', 'max'])}({y})", depth - 1)
        return rng.choice(
            [
                f"{x} {negated}IN {self.subquery(y, depth - 1)}",
                f"{x} {negated}IN {self.subquery(y, depth - 1)}",
                f"{x} {rng.choice(['=', '<', '>='])} {extreme}",
                f"{negated}EXISTS {self.subquery('*', depth - 1)}",
            ]
        )

    def truths(self):
        """Tells false from NULL, which a filter does not."""
        tests = [self.condition(["a"]) for _ in range(3)]
        results = [f"CASE WHEN {x} THEN 1 WHEN NOT ({x}) THEN 0 END" for x in tests]
        return f"SELECT {', '.join(results)} FROM u a ORDER BY 1, 2, 3"

    def on(self, before, alias):
        return Queries(self.rng).on(before, alias)


@pytest.mark.parametrize("seed", range(2))
def test_seeded_subqueries_match_duckdb(lade, duckdb, seed):
    rng = random.Random(seed)
    tables, maker = make_tables(rng), Subqueries(rng)
    queries = [make() for make in [maker.query, maker.truths] * 50]
    assert compare(lade, duckdb, tables, queries) > 70


def test_rare_forms_match_duckdb(lade, duckdb):
    queries = [
        "SELECT (SELECT i FROM nothing), ((SELECT 1)) + 1, (SELECT (SELECT max(s) FROM v))",
        "SELECT count(*) FROM t WHERE NULL NOT IN (SELECT i FROM nothing)",
        "SELECT count(*) FROM t WHERE i IN ((SELECT i FROM v))",
        "SELECT count(*) FROM t WHERE i IN ((SELECT 1), (SELECT 2))",
        "SELECT count(*) FROM t WHERE i IN ((SELECT 1) UNION ALL (SELECT i FROM v))",
        "SELECT count(*) FROM t JOIN u ON t.i = u.i AND u.s IN (SELECT s FROM v)",
        "SELECT i, count(*) FROM t GROUP BY i HAVING count(*) > (SELECT count(*) FROM v) - 4 "
        "ORDER BY i + (SELECT 1)",
        "SELECT sum(i * (SELECT min(i) FROM v)) FROM t",
        "WITH x AS (SELECT i FROM v) SELECT count(*) FROM t, x WHERE t.i IN (SELECT i FROM x)",
        "WITH x AS (SELECT 1 n) SELECT (SELECT n FROM x), "
        "(WITH x AS (SELECT 2 n) SELECT (SELECT n FROM x))",
    ]
    assert compare(lade, duckdb, make_tables(random.Random(3)), queries) == len(queries)


def test_in_compares_as_equals_does(lade):
    pairs = [
        ("9007199254740993", "9007199254740992"),
        ("9007199254740993", "'9007199254740993'"),
        ("'007'", "7"),
        ("'007'", "'7'"),
        ("1", "1.000"),
        ("0.1", "CAST(0.1 AS DOUBLE)"),
        ("CAST(0 AS DOUBLE)", "-CAST(0 AS DOUBLE)"),
        ("1", "'one'"),
        ("DATE '2026-01-31'", "'2026-01-31 00:00:00'"),
        ("TIMESTAMPTZ '2026-01-31 01:00:00+01:00'", "TIMESTAMP '2026-01-31 00:00:00'"),
        ("[1, 2]", "[1.0, 2.0]"),
        ("x'61'", "'a'"),
        ("NULL", "NULL"),
    ]
    results = lade.sql(";".join(f"SELECT {a} IN (SELECT {b}), {a} = {b}" for a, b in pairs))
    found = [tuple(result["rows"][0]) for result in results]
    assert [a for a, _ in found] == [b for _, b in found]
    assert {a for a, _ in found} == {"0", "1", None}


def test_a_set_too_large_for_memory_is_searched_on_disk(lade):
    """Many subqueries share the memory, so that each has little."""
    others = " AND ".join(f"{n} IN (SELECT {n})" for n in range(60))
    keys = 'SELECT concat(repeat("k", 40), number * 3) FROM numbers("number" = "20000")'
    assert (
        lade.rows(
            f"""SELECT count(*), sum(number % 3) FROM numbers("number" = "70000")
        WHERE concat(repeat("k", 40), number) IN ({keys}) AND number + ({others}) > 0"""
        )
        == [("20000", "0")]
    )


def test_statements_that_write_read_their_own_table(lade, any_target):
    lade.file("a.csv", "3\tc\n7\tg\n9\ti\n")
    results = lade.sql(
        f"""{TABLES}
        INSERT INTO t VALUES ((SELECT max(k) + 1 FROM t), (SELECT v FROM u WHERE k = 2)),
            ((SELECT max(k) + 1 FROM t), if(2 IN (SELECT k FROM u), 'in', 'out'));
        DELETE FROM t WHERE k = (SELECT min(k) FROM t) OR v IN (SELECT v FROM u);
        {ALL};
        INSERT OVERWRITE TABLE t SELECT * FROM t WHERE k < (SELECT max(k) FROM t);
        LOAD LABEL l (DATA INFILE ("a.csv") INTO TABLE t (k, w)
            PRECEDING FILTER k NOT IN (SELECT k FROM t)
            SET (v = concat(w, (SELECT count(*) FROM t)))
            WHERE k < (SELECT sum(k) + 3 FROM t)
            ASSERT count(*) < (SELECT count(*) FROM t)) PROPERTIES ("overwrite" = "true");
        {ALL};
        CREATE TABLE made AS SELECT k, (SELECT max(v) FROM t) v FROM u WHERE k IN (SELECT 3);
        SYNC TABLE u TO whole SET (n = (SELECT count(*) FROM t)) WHERE k IN (SELECT k FROM made);
        SYNC TABLE u TO part WHERE k NOT IN (SELECT k FROM made) INCREMENTAL BY k;
        SELECT * FROM made, whole, part"""
    )
    assert [result["rows"] for result in results if "v" in result.get("columns", [])] == [
        [["2", "b"], ["3", "c"], ["4", "in"]],
        [["7", "g2"]],
        [["3", "g2", "3", "y", "1", "2", "x"]],
    ]


REFUSED = {
    "SELECT (SELECT k FROM u)": "gives more than one row",
    "SELECT 1 IN (SELECT * FROM u)": "gives 2 columns, where one is needed",
    "SELECT 1 = ANY (SELECT k FROM u)": "For ANY, SOME and ALL, use IN",
    "SELECT [1] IN (SELECT k FROM u)": "cannot compare",
    "SELECT * FROM t WHERE EXISTS (SELECT 1 FROM u WHERE u.k = t.k)": "a join, or have the "
    "database run it with query()",
    "SELECT k AS n FROM t WHERE 1 IN (SELECT n)": "correlated",
    "SELECT 1 FROM t t1 WHERE EXISTS (SELECT 1 FROM u t2 WHERE t2.k = t1.k)": "correlated",
    "SELECT (SELECT (SELECT max(t.k)) FROM u) FROM t": "correlated",
    "SELECT sum((SELECT v)) FROM t GROUP BY k": "correlated",
    "DELETE FROM t WHERE EXISTS (SELECT 1 FROM u WHERE u.k = t.k)": "correlated",
    "SELECT * EXCEPT (v) FROM t": "SELECT * EXCEPT is not supported",
    "SELECT t.* EXCEPT (k, v) FROM t": "SELECT * EXCEPT is not supported",
    "SELECT * REPLACE (1 AS k) FROM t": "SELECT * REPLACE is not supported",
    "WITH w AS (SELECT 1, 'a') INSERT INTO t SELECT * FROM w": "Write INSERT INTO t WITH",
    "WITH w AS (SELECT 1) DELETE FROM t": "Put the WITH inside the subquery",
    "INSERT INTO t VALUES ((SELECT k FROM nowhere), '')": 'no table "nowhere"',
    "CREATE TABLE g (a INT, b INT AS (a + (SELECT 1)))": "a subquery is not supported here",
    "CREATE ALIAS FUNCTION f(INT) WITH PARAMETER(x) AS x + (SELECT 1)": "subquery is not supported",
    "SET time_zone = (SELECT 'UTC')": "a subquery is not supported here",
    'DELETE FROM t WHERE k NOT IN (SELECT c1 FROM LOCAL("file_path" = "none.csv", '
    '"format" = "csv"))': "so the subquery has no answer",
    "SELECT " + "(SELECT 1 + 1 + " * 300 + "1" + ")" * 300 + " + 1" * 300: "deeper than the limit",
    "SELECT " + ", ".join(["(SELECT 1)"] * 1001): "more subqueries than the limit of 1000",
}


def test_what_cannot_work_is_refused(lade):
    lade.sql(TABLES)
    for sql, words in REFUSED.items():
        assert words in lade.refused(sql), sql[:200]
    assert len(lade.rows(ALL)) == 3


def test_a_typo_is_not_taken_for_a_correlation(lade):
    lade.sql(TABLES)
    for typo, meant in [("kk", "k"), ("u.kk", "k"), ("uu.k", "u")]:
        failure = lade.refused(f"SELECT * FROM t WHERE k IN (SELECT {typo} FROM u)")
        assert f'Did you mean "{meant}"?' in failure and "correlated" not in failure


def test_planning_runs_no_subquery(lade):
    insert = "INSERT INTO t SELECT (SELECT k FROM u), 'job'"
    results = lade.sql(
        f"{TABLES} CREATE JOB j ON SCHEDULE EVERY 1 DAY DO {insert}; EXPLAIN {insert}"
    )
    assert ["    subquery (SELECT k FROM u)"] in results[-1]["rows"]
    lade.sql("DELETE FROM u WHERE k = 2; RUN JOB j")
    assert ("3", "job") in lade.rows(ALL)


def test_a_subquery_shows_no_secret(lade):
    secret = "(SELECT 'x' FROM loads('database' = 'db', 'label' = 'https://me:hush@h/') LIMIT 1)"
    for sql in [f"SELECT {secret}", f"EXPLAIN SELECT {secret}", f"ASSERT {secret} = 'y'"]:
        done = lade.attempt(sql)
        assert "******" in done.stdout + done.stderr and "hush" not in done.stdout + done.stderr


def test_a_subquery_needs_the_right_to_read(lade, server):
    lade.sql(
        """CREATE TABLE u (k INT); INSERT INTO u VALUES (1);
        CREATE USER few IDENTIFIED BY 'PASSWORD'; GRANT LOAD_PRIV ON db.t TO few;
        GRANT LOAD_PRIV ON db.u TO few""".replace(
            "PASSWORD", PASSWORD
        )
    )
    for sql in [
        "SELECT (SELECT k FROM db.u)",
        "INSERT INTO db.t VALUES ((SELECT k FROM db.u), 'a')",
        "DELETE FROM db.t WHERE EXISTS (SELECT 1 FROM db.u)",
        "ASSERT 1 IN (SELECT k FROM db.u)",
    ]:
        with pytest.raises(pymysql.MySQLError, match="Select_priv"):
            server.query(sql, user="few")
    where = "k IN (SELECT k FROM u)"
    assert "Select_priv" in json.dumps(server.push("1\ta\n2\tb\n", user="few", where=where))
    assert lade.rows(ALL) == []
    server.push("1\ta\n2\tb\n", where=where)
    assert lade.rows(ALL) == [("1", "a")]


def test_a_streaming_job_runs_its_subqueries_for_each_batch(lade, server):
    """The batch's files stand only for those of the job's own FROM."""
    lade.file("wanted.csv", "1\n")
    lade.deliver("in/1.csv", "1\ta\n2\tb\n")
    wanted = 'SELECT c1 FROM LOCAL("file_path" = "wanted.csv", "format" = "csv")'
    lade.sql(create(f"{FROM_FOLDER} WHERE c1 IN ({wanted})"))
    eventually(lambda: lade.rows(ALL) == [("1", "a")])
    lade.file("wanted.csv", "2\n")
    lade.deliver("in/2.csv", "1\tc\n2\td\n")
    eventually(lambda: lade.rows(ALL) == [("1", "a"), ("2", "d")])


STRICT = {"session.strict_mode": "all"}


def test_a_streaming_job_is_strict_in_a_later_batch(lade, server):
    lade.sql("CREATE TABLE seen (k INT); CREATE TABLE wanted AS SELECT '1' k")
    lade.deliver("in/1.csv", "1\n2\n")
    insert = FROM_FOLDER.replace("INTO t", "INTO seen")
    lade.sql(create(f"{insert} WHERE c1 IN (SELECT k FROM wanted WHERE k > 0)", STRICT))
    await_rows(lade, [("1",)], "seen")
    lade.sql("INSERT INTO wanted VALUES ('1 500')")
    lade.deliver("in/2.csv", "1\n")
    assert "does not convert" in await_job(lade, Status="PAUSED")["ErrorMsg"]


def test_a_stream_of_changes_runs_its_subqueries_strictly_for_each_batch(lade, new_source, server):
    source = bind_source(lade, new_source("postgres"))
    lade.sql("CREATE TABLE seen (id INT, n INT); CREATE TABLE wanted AS SELECT '1' k")
    rows = f"SELECT id, (SELECT count(*) FROM seen) FROM {stream()}"
    where = "WHERE id IN (SELECT k FROM wanted WHERE k > 0)"
    inside = f"INSERT INTO seen {rows} WHERE id IN (SELECT id FROM {stream()})"
    assert "cdc_stream" in lade.refused(create(inside))
    lade.sql(create(f"INSERT INTO seen {rows} {where}", STRICT))
    await_rows(lade, [("1", "0")], "seen")
    lade.sql("INSERT INTO wanted VALUES ('4')")
    source.sql("INSERT INTO orders VALUES (3, 'elm'), (4, 'fir')")
    await_rows(lade, [("1", "0"), ("4", "1")], "seen")
    lade.sql("INSERT INTO wanted VALUES ('1 500')")
    source.sql("INSERT INTO orders VALUES (5, 'yew')")
    assert "does not convert" in await_job(lade, Status="PAUSED")["ErrorMsg"]
