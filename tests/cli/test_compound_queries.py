"""WITH, the set operators, numbers(), LATERAL VIEW and max_by() give what DuckDB gives."""

import random
import re

import pytest
import test_select
from test_select import COLUMNS, NUMBERS, Queries, make_tables

duckdb = test_select.duckdb
OPERATORS = ["UNION", "UNION ALL", "UNION DISTINCT", "EXCEPT", "MINUS", "INTERSECT"]
EVERYTHING = ", ".join(COLUMNS)


def in_duckdb(query):
    """The same query in its words. Each array that the tests explode ends in a bracket."""
    query = re.sub(r'numbers\("number"="(\d+)"\) (\w+)', r"range(\1) \2(number)", query)
    query = re.sub(
        r"LATERAL VIEW explode\((.*?\])\) (\w+) AS (\w+)", r"CROSS JOIN unnest(\1) \2(\3)", query
    )
    return query.replace("MINUS", "EXCEPT").replace("<=>", "IS NOT DISTINCT FROM")


def compare(lade, duckdb, tables, queries):
    """Returns how many of the queries gave rows."""
    expected = duckdb(tables + ";\n.print --\n".join(map(in_duckdb, queries)) + ";")
    lade.sql(tables)
    results = lade.sql(";\n".join(queries))
    assert len(results) == len(expected) == len(queries)
    for query, result, rows in zip(queries, results, expected):
        assert [tuple(row) for row in result["rows"]] == rows, query
    return sum(map(bool, expected))


class Compounds(Queries):
    def operand(self, tables, names, depth):
        """Its columns are those named, but any number may stand for another."""
        rng = self.rng
        if depth and rng.random() < 0.3:
            order = ", ".join(f"{n + 1}{self.maybe(' DESC')}" for n in range(len(names)))
            limit = self.maybe(f" ORDER BY {order} LIMIT {rng.randint(0, 30)}")
            return f"({self.compound(tables, names, depth - 1)}{limit})"
        chosen = [rng.choice(NUMBERS) if n in NUMBERS and rng.random() < 0.2 else n for n in names]
        values = [f"a.{name}" for name in chosen]
        source, aliases = f"{rng.choice(tables)} a", ["a"]
        if rng.random() < 0.25:
            source += (
                f" {rng.choice(['', 'LEFT', 'FULL'])} JOIN {rng.choice(tables)} b ON a.i = b.i"
            )
            aliases.append("b")
        if rng.random() < 0.25:
            items = ", ".join(self.column(aliases, chosen[0]) for _ in range(rng.randint(1, 3)))
            source += f' CROSS JOIN numbers("number"="{rng.randint(0, 3)}") n'
            source += f" LATERAL VIEW explode([{items}]) e AS item"
            values[0] = "e.item"
        listed = ", ".join(f"{value} AS r{n}" for n, value in enumerate(values))
        where = self.maybe(f" WHERE {self.condition(aliases, 1)}", 0.3)
        return f"SELECT {self.maybe('DISTINCT ', 0.1)}{listed} FROM {source}{where}"

    def compound(self, tables, names, depth=2):
        text = self.operand(tables, names, depth)
        for _ in range(self.rng.randint(1, 3)):
            text += f" {self.rng.choice(OPERATORS)} {self.operand(tables, names, depth)}"
        return text

    def named_queries(self):
        """Each has the columns of a table. One may hide a table, which it reads itself."""
        rng, tables, named = self.rng, ["t", "t", "u", "u", "v", "nothing"], []
        for name in rng.sample(["x", "y", "v"], rng.randint(0, 3)):
            first, second = rng.choice(tables), rng.choice(tables)
            body = f"SELECT * FROM {first} z WHERE {self.condition(['z'], 1)}"
            body += self.maybe(f" {rng.choice(OPERATORS)} SELECT * FROM {second}")
            named.append(f"{name}{self.maybe(f' ({EVERYTHING})')} AS ({body})")
            tables += [name] * 3
        return ("WITH " + ", ".join(named) + " " if named else ""), tables

    def query(self):
        rng, (prefix, tables) = self.rng, self.named_queries()
        names = rng.sample(list(COLUMNS), rng.randint(1, 3))
        body = prefix + self.compound(tables, names)
        if rng.random() < 0.2:
            return f"SELECT r0, count(*) FROM ({body}) q GROUP BY r0 ORDER BY r0"
        order = [rng.choice([f"r{n}", str(n + 1)]) + self.maybe(" DESC") for n in range(len(names))]
        limit = f" LIMIT {rng.randint(1, 20)} OFFSET {rng.randint(0, 3)}"
        return f"{body} ORDER BY {', '.join(order)}{self.maybe(limit, 0.3)}"

    def ranked(self):
        """No two rows tie."""
        value, rank = self.rng.choice(list(COLUMNS)), self.rng.choice(list(COLUMNS))
        rows = f"SELECT i % 2 AS k, {rank} AS r, max({value}) AS x FROM t GROUP BY 1, 2"
        return f"SELECT k, max_by(x, r), min_by(x, r) FROM ({rows}) q GROUP BY k ORDER BY k"


@pytest.mark.parametrize("seed", range(2))
def test_seeded_queries_match_duckdb(lade, duckdb, seed):
    rng = random.Random(seed)
    tables, make = make_tables(rng), Compounds(rng)
    queries = [make.query() for _ in range(120)] + [make.ranked() for _ in range(15)]
    assert compare(lade, duckdb, tables, queries) > 80


def test_many_batches_and_rare_forms_match_duckdb(lade, duckdb):
    numbers = 'numbers("number"="20000") n'
    many = f"SELECT number * 7 % 9001 AS k, concat(number % 3, 'x') s FROM {numbers}"
    totals = "SELECT count(*), sum(k), min(s) FROM"
    queries = [
        f"WITH m AS ({many}) {totals} (SELECT * FROM m {how} SELECT k + 500, s FROM m) q"
        for how in ["UNION", "UNION ALL", "EXCEPT", "INTERSECT"]
    ] + [
        f"WITH m AS ({many}) SELECT count(*), sum(a.k) FROM m a JOIN m b USING (k, s)",
        f"SELECT count(*), sum(c), max(s) FROM ({many}) q"
        " LATERAL VIEW explode([k, 1, NULL]) e AS c",
        f"SELECT max_by(s, k * 3 + CAST(left(s, 1) AS INT)), min_by(k, NULL + 1) FROM ({many}) q",
        "SELECT c FROM t CROSS JOIN v LATERAL VIEW explode([v.i, 3]) e AS c"
        " WHERE c = t.i ORDER BY 1",
        "SELECT c, g FROM v LATERAL VIEW explode([i, 1]) e AS c LATERAL VIEW explode([c, i]) f AS g"
        " WHERE c > 0 ORDER BY 1, 2",
        "SELECT c, u.p FROM v LATERAL VIEW explode([v.i, 9]) e AS c RIGHT JOIN u ON u.i = c"
        " WHERE c IS NULL OR c > 1 ORDER BY 1, 2",
        "WITH x AS (SELECT 1 a)"
        " SELECT * FROM (WITH x AS (SELECT a + 1 a FROM x) SELECT * FROM x) q, x",
        "WITH t AS (SELECT i FROM v) SELECT i, (SELECT count(*) FROM t) FROM u"
        " WHERE i IN (SELECT i FROM t UNION SELECT 4) ORDER BY 1",
        "WITH x AS (SELECT i FROM v), y AS (SELECT * FROM x WHERE i < (SELECT max(i) FROM x))"
        " SELECT * FROM y WHERE EXISTS (SELECT * FROM x EXCEPT SELECT * FROM y) ORDER BY 1",
        "SELECT (WITH x AS (SELECT 1 a) SELECT a FROM x), ((SELECT 2) INTERSECT (SELECT 2))",
        "SELECT 1 EXCEPT SELECT 1.0 UNION SELECT 'a' ORDER BY 1",
        " UNION ALL ".join(f"SELECT {n}" for n in range(300)) + " ORDER BY 1",
    ]
    assert compare(lade, duckdb, make_tables(random.Random(5)), queries) == len(queries)


def test_parentheses_let_a_clause_come_twice(lade):
    inner = "(WITH y AS (SELECT b FROM x) SELECT * FROM y)"
    assert lade.rows(f"WITH x (a, b) AS (SELECT 1, 2) {inner} ORDER BY b") == [("2",)]
    last = "(SELECT * FROM numbers('number'='9') ORDER BY 1 DESC LIMIT 3)"
    assert lade.rows(f"{last} ORDER BY number LIMIT 2") == [("6",), ("7",)]
    assert lade.rows(f"{last} LIMIT 5 OFFSET 2") == [("6",)]


def test_on_sees_the_view_of_its_table(lade):
    lade.sql("CREATE TABLE t (k INT, a ARRAY<INT>); INSERT INTO t VALUES (1, [2, 3]), (2, [2, 1])")
    joined = "t x JOIN t y LATERAL VIEW explode(y.a) e AS c ON x.k = c AND x.k != y.k"
    assert lade.rows(f"SELECT x.k, y.k FROM {joined} ORDER BY 1") == [("1", "2"), ("2", "1")]


def test_operands_keep_every_digit(lade):
    big = str(2**53 + 1)
    half = "CAST(0.5 AS DOUBLE)"
    assert lade.rows(f"SELECT {big} UNION ALL SELECT {half}") == [(big,), ("0.5",)]
    assert lade.rows(f"SELECT [{big}] UNION ALL SELECT [{half}]") == [(f"[{big}]",), ("[0.5]",)]
    assert lade.rows(f"SELECT {big} EXCEPT SELECT CAST({2**53} AS DOUBLE)") == [(big,)]
    wide, fine = "9" * 38, "0." + "1" * 37
    assert lade.rows(f"SELECT {wide} UNION ALL SELECT {fine}") == [(wide,), (fine,)]
    assert '"NaN"' in lade.refused(f"SELECT {big} UNION ALL SELECT CAST('nan' AS DOUBLE)")


def test_a_named_query_runs_once(lade):
    twice = (
        "WITH x AS (SELECT uuid() u FROM numbers('number'='5')) SELECT * FROM x {} SELECT * FROM x"
    )
    assert lade.rows(twice.format("EXCEPT")) == []
    steps = [line.strip() for (line,) in lade.rows("EXPLAIN " + twice.format("INTERSECT"))]
    assert steps.count("with x") == steps.count("with x, the same rows as above") == 1
    assert steps.count("numbers below 5") == steps.count("intersect") == 1
    doubling = ", ".join(
        f"x{n + 1} AS (SELECT * FROM x{n} UNION SELECT * FROM x{n})" for n in range(40)
    )
    assert lade.rows(f"WITH x0 AS (SELECT 1) , {doubling} SELECT * FROM x40") == [("1",)]
    endless = "WITH x AS (SELECT * FROM numbers('number'='1000000000000'))"
    assert lade.rows(f"{endless} SELECT * FROM x UNION ALL SELECT * FROM x LIMIT 1") == [("0",)]


def test_loads_take_the_new_forms(lade):
    lade.sql("CREATE TABLE t AS WITH x (k) AS (SELECT 300) SELECT * FROM x UNION SELECT 2")
    again = "WITH x AS (SELECT k + 1 FROM t) SELECT * FROM x UNION ALL SELECT * FROM x"
    checked = lade.sql(f"INSERT INTO t {again}", command="check")[-1]
    assert (checked["loaded_rows"], lade.rows("SELECT count(*) FROM t")) == (4, [("2",)])
    assert lade.load(f"INSERT INTO t WITH LABEL as-of-1 (k) {again}")["label"] == "as-of-1"
    lade.sql("INSERT INTO t WITH `label` (k) AS (SELECT 7) SELECT * FROM label")
    assert [k for (k,) in lade.rows("SELECT * FROM t ORDER BY k")] == "2 3 3 7 300 301 301".split()
    lost = lade.load("INSERT INTO t SELECT NULL UNION SELECT CAST('x' AS INT) UNION SELECT NULL")
    assert (lost["loaded_rows"], lost["altered_values"]) == (1, 1)


def test_a_later_operand_does_not_see_the_rows_of_its_own_load(lade, any_target):
    twice = "SELECT k FROM t UNION ALL SELECT k FROM t"
    loads = lade.sql(
        f"""CREATE TABLE t AS SELECT number k FROM numbers("number"="20000");
        INSERT INTO t {twice}; INSERT OVERWRITE TABLE t {twice} WHERE k < 5"""
    )
    assert [load["loaded_rows"] for load in loads] == [20000, 40000, 60015]


def test_the_body_of_a_push_can_be_read_twice(lade, server):
    body = 'http_stream("format"="csv", "column_separator"=",")'
    rows = "SELECT * FROM b WHERE k = (SELECT max(k) FROM b) UNION ALL SELECT k + 2, v FROM b"
    sql = f"INSERT INTO db.t WITH b (k, v) AS (SELECT c1 + 0, c2 FROM {body}) {rows}"
    answer = server.json("PUT", "/api/_http_stream", "1,a\n2,b\n", {"sql": sql})
    assert answer["Status"] == "Success", answer
    assert lade.rows("SELECT * FROM t ORDER BY k") == [("2", "b"), ("3", "a"), ("4", "b")]


def test_the_deepest_queries_fit_a_connection(server):
    chain = ", ".join(f"x{n + 1} AS (SELECT k FROM x{n} GROUP BY k)" for n in range(660))
    nested = "SELECT 1 UNION (" * 490 + "SELECT 2" + ")" * 490
    assert len(server.query(f"WITH x0 (k) AS (SELECT 1), {chain} SELECT * FROM x660")) == 1
    assert len(server.query(nested)) == 2


def test_files_that_are_not_there_fit_any_operand(lade):
    missing = "SELECT * FROM LOCAL('file_path'='none*.csv', 'format'='csv')"
    assert lade.records(f"{missing} UNION SELECT 'a' x, 'b' y") == [{"x": "a", "y": "b"}]
    assert lade.rows(f"WITH f (a, b) AS ({missing}) SELECT b FROM f") == []
    lade.sql("CREATE TABLE t (a STRING)")
    overwrite = f"INSERT OVERWRITE TABLE t WITH f AS ({missing}) SELECT 'a' UNION SELECT * FROM f"
    assert "not overwritten" in lade.refused(overwrite)


def test_a_text_that_is_no_array_is_pointed_out(lade):
    rows = "(SELECT '[1, 2]' j UNION ALL SELECT '[3' UNION ALL SELECT '[]' UNION ALL SELECT NULL) q"
    done = lade.attempt(f"SELECT c FROM {rows} LATERAL VIEW explode(CAST(j AS ARRAY<INT>)) e AS c")
    assert '[["1"],["2"]]' in done.stdout.replace(" ", "")
    assert "each such row is left out" in done.stderr


def test_an_endless_query_stops_at_its_timeout(lade):
    endless = "SELECT * FROM numbers('number'='1000000000000')"
    script = (
        f"CREATE TABLE t (k BIGINT); SET insert_timeout = 1; INSERT INTO t WITH x AS ({endless})"
    )
    assert "timeout" in lade.refused(f"{script} SELECT * FROM x EXCEPT SELECT * FROM x")


CHAIN = ", ".join(f"x{n + 1} AS (SELECT * FROM x{n})" for n in range(1100))
STREAM = "CREATE JOB j ON STREAMING DO INSERT INTO t"
FILES = "LOCAL('file_path'='*.csv', 'format'='csv')"
REFUSALS = {
    "SELECT 1 UNION SELECT 1, 2": "UNION has 1 column on its left and 2 on its right",
    "SELECT [1] a EXCEPT SELECT 1": 'cannot mix ARRAY<TINYINT> with TINYINT in column "a"',
    "SELECT 1 INTERSECT ALL SELECT 1": "INTERSECT ALL is not supported",
    "SELECT k FROM t UNION SELECT 1 ORDER BY t.k": 'unknown table "t"',
    "WITH x AS (SELECT 1), X AS (SELECT 2) SELECT 3": 'WITH names "X" twice',
    "WITH x (a, b) AS (SELECT 1) SELECT 2": "lists 2 columns, but its query has 1",
    "WITH x (a, a) AS (SELECT 1, 2) SELECT 2": "listed twice",
    "WITH x AS (SELECT * FROM y), y AS (SELECT 1) SELECT 2": '"y"',
    f"WITH x0 AS (SELECT 1), {CHAIN} SELECT 1": "limit of 2000 steps",
    "WITH RECURSIVE x AS (SELECT 1) SELECT 1": "query(",
    "SELECT rank() OVER (ORDER BY k) FROM t": "query(",
    "SELECT * FROM numbers()": 'needs the property "number"',
    "SELECT * FROM numbers('number'='-1')": "-1",
    "SELECT * FROM t LATERAL VIEW explode(k) e AS c": "takes an ARRAY, not INT",
    "SELECT * FROM t LATERAL VIEW explode_split(k, ',') e AS c": "split_by_string",
    "SELECT * FROM t LEFT JOIN t b LATERAL VIEW explode([1]) e AS c ON TRUE": "outer join",
    "SELECT * FROM t JOIN t b ON TRUE LATERAL VIEW explode([1]) e AS c": "before any ON",
    "SELECT max_by(k) FROM t": "takes 2 arguments",
    f"{STREAM} SELECT c1 FROM {FILES} UNION ALL SELECT 1": "cannot read local() inside WITH, UNION",
    f"{STREAM} WITH c AS (SELECT * FROM cdc_stream()) SELECT * FROM c": "cdc_stream() inside WITH",
    f"{STREAM} WITH f AS (SELECT * FROM {FILES}) SELECT 1 FROM {FILES}, f": "exactly one",
}


def test_refusals_name_their_cause(lade):
    lade.sql("CREATE TABLE t (k INT)")
    for query, message in REFUSALS.items():
        assert message in lade.refused(query), query[:100]
