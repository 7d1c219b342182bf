"""SELECT gives what DuckDB gives, on seeded tables and seeded queries."""

import json
import random
import re
import subprocess
from decimal import ROUND_HALF_UP, Decimal, localcontext

import pytest

COLUMNS = {
    "i": "INT",
    "j": "BIGINT",
    "p": "DECIMAL(9,2)",
    "w": "DECIMAL(32,6)",
    "s": "VARCHAR(20)",
    "d": "DATE",
}
DEFINITION = ", ".join(f"{name} {kind}" for name, kind in COLUMNS.items())
WORDS = ["", "a", "A", "a ", "ab", "b", "é", "中", "10", "9"]
VALUES = {
    "i": lambda rng: str(rng.randint(-3, 6)),
    "j": lambda rng: str(rng.choice([0, 1, 2, -1, 2**53, 2**53 + 1, -(2**60)])),
    "p": lambda rng: str(Decimal(rng.choice([0, 100, 200, 10, rng.randint(-999, 999)])).scaleb(-2)),
    "w": lambda rng: f"{rng.choice([0, 1, -1, 10**25, -(10**25)])}.{rng.choice([0, 1, 999999]):06}",
    "s": lambda rng: f"'{rng.choice(WORDS)}'",
    "d": lambda rng: f"DATE '{rng.choice([1969, 2024])}-02-{rng.randint(26, 28)}'",
}
NUMBERS = "ijpw"


@pytest.fixture
def duckdb(need, tmp_path):
    """Runs a script, and returns the rows of each query as lade would print them."""

    def run(script):
        order = "SET default_null_order = 'nulls_first_on_asc_last_on_desc';"
        command = [need("duckdb"), "-bail", "-list", "-noheader", "-nullvalue", "\\N"]
        done = subprocess.run(command, input=order + script, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return [
            [tuple(None if x == "\\N" else x for x in row.split("|")) for row in rows.splitlines()]
            for rows in done.stdout.split("--\n")
        ]

    return run


def make_tables(rng):
    script = ""
    for table, count in {"t": 60, "u": 25, "v": 8, "nothing": 0}.items():
        rows = [
            ", ".join("NULL" if rng.random() < 0.15 else VALUES[name](rng) for name in COLUMNS)
            for _ in range(count)
        ]
        script += f"CREATE TABLE {table} ({DEFINITION});"
        if rows:
            script += f"INSERT INTO {table} VALUES ({'), ('.join(rows)});\n"
    return script


class Queries:
    """Every table and subquery has the same columns, so any alias fits any column."""

    def __init__(self, rng):
        self.rng = rng

    def maybe(self, text, chance=0.5):
        return text if self.rng.random() < chance else ""

    def column(self, aliases, name):
        return f"{self.rng.choice(aliases)}.{name}"

    def value(self, aliases, name):
        """An expression of that column's type."""
        x, y = self.column(aliases, name), self.column(aliases, name)
        choices = [x] * 4 + [f"coalesce({x}, {y})", f"nullif({x}, {y})"]
        choices.append(f"CASE WHEN {self.column(aliases, 'i')} > 1 THEN {x} ELSE {y} END")
        if name in "ip":
            choices += [f"{x} + {y}", f"{x} * {self.column(aliases, 'i')}"]
        return self.rng.choice(choices)

    def condition(self, aliases, depth=2):
        rng = self.rng
        if depth and rng.random() < 0.4:
            a, b = self.condition(aliases, depth - 1), self.condition(aliases, depth - 1)
            return rng.choice([f"{a} AND {b}", f"({a} OR {b})", f"NOT ({a})"])
        name = rng.choice(list(COLUMNS))
        other = rng.choice(NUMBERS) if name in NUMBERS else name
        x, y = self.value(aliases, name), self.value(aliases, other)
        a, b, negated = VALUES[other](rng), VALUES[other](rng), self.maybe("NOT ")
        symbol = rng.choice(["=", "!=", "<", "<=", ">", ">="])
        return rng.choice(
            [
                f"{x} {symbol} {y}",
                f"{x} {symbol} {a}",
                f"{a} {symbol} {x}",
                f"({x} <=> {y})",
                f"({x}) IS {negated}NULL",
                f"{x} {negated}BETWEEN {a} AND {b}",
                f"{x} {negated}IN ({a}, {b}{self.maybe(', NULL', 0.2)})",
                f"{self.column(aliases, 's')} {negated}LIKE '{rng.choice(['a%', '_', '%'])}'",
            ]
        )

    def table(self, names):
        rng, table = self.rng, self.rng.choice(names)
        if rng.random() < 0.75:
            return table
        where, everything = self.condition(["z"], 1), ", ".join(COLUMNS)
        totals = "i, count(*) j, sum(p) p, min(w) w, max(s) s, min(d) d"
        return rng.choice(
            [
                f"(SELECT {self.maybe('DISTINCT ')}* FROM {table} z WHERE {where})",
                f"(SELECT {totals} FROM {table} GROUP BY i)",
                f"(SELECT * FROM {table} ORDER BY {everything} LIMIT {rng.randint(0, 9)})",
            ]
        )

    def on(self, before, alias):
        rng = self.rng
        name = rng.choice(list(COLUMNS))
        other = rng.choice(NUMBERS) if name in NUMBERS and rng.random() < 0.4 else name
        sides = rng.sample([self.value(before, name), self.value([alias], other)], 2)
        key = f"({rng.choice([' = ', ' = ', ' <=> ']).join(sides)})"
        rest = self.condition(rng.choice([before, [alias], before + [alias]]), 1)
        return rng.choice([key, key, f"{key} AND {rest}", rest])

    def source(self):
        rng, aliases = self.rng, ["a"]
        text = f"{self.table(['t'] * 8 + ['u', 'nothing'])} a"
        for alias in "bc"[: rng.randint(0, 2)]:
            kind = rng.choice(["INNER", "LEFT", "RIGHT", "FULL", "CROSS"])
            text += f" {kind} JOIN {self.table(['u'] * 2 + ['v'] * 7 + ['nothing'])} {alias}"
            text += "" if kind == "CROSS" else f" ON {self.on(aliases, alias)}"
            aliases = aliases + [alias]
        return text + self.maybe(f" WHERE {self.condition(aliases)}"), aliases

    def aggregate(self, aliases):
        rng, distinct = self.rng, self.maybe("DISTINCT ", 0.3)
        anything = self.value(aliases, rng.choice(list(COLUMNS)))
        total = f"sum({distinct}{self.value(aliases, rng.choice(NUMBERS))})"
        extreme = f"{rng.choice(['min', 'max'])}({anything})"
        return rng.choice(["count(*)", f"count({distinct}{anything})", total, total, extreme])

    def query(self):
        """All results are sorted by, so that only one order is right."""
        rng, (source, aliases) = self.rng, self.source()
        results = [self.value(aliases, name) for name in rng.sample(list(COLUMNS), 3)]
        if rng.random() < 0.6:
            keys = results[: rng.randint(0, 2)]
            results = keys + [self.aggregate(aliases) for _ in range(3)]
            spelt = [rng.choice([key, str(n + 1), f"r{n}"]) for n, key in enumerate(keys)]
            source += f" GROUP BY {', '.join(spelt)}" if keys else ""
            source += self.maybe(f" HAVING count({self.column(aliases, 'p')}) > 1", 0.3)
        order = [
            rng.choice([f"r{n}", str(n + 1), results[n]])
            + self.maybe(" DESC")
            + self.maybe(rng.choice([" NULLS FIRST", " NULLS LAST"]))
            for n in rng.sample(range(len(results)), len(results))
        ]
        listed = ", ".join(f"{result} AS r{n}" for n, result in enumerate(results))
        limit = f" LIMIT {rng.randint(0, 20)}" + self.maybe(f" OFFSET {rng.randint(0, 5)}")
        select = f"SELECT {self.maybe('DISTINCT ', 0.3)}{listed} FROM {source}"
        return f"{select} ORDER BY {', '.join(order)}{self.maybe(limit, 0.3)}"


def compare(lade, duckdb, tables, queries):
    """Returns how many of the queries gave rows."""
    script = ";\n.print --\n".join(queries).replace("<=>", "IS NOT DISTINCT FROM")
    expected = duckdb(f"{tables}\n{script};")
    lade.sql(tables)
    results = lade.sql(";\n".join(queries))
    assert len(results) == len(expected) == len(queries)
    for query, result, rows in zip(queries, results, expected):
        assert [tuple(row) for row in result["rows"]] == rows, query
    return sum(map(bool, expected))


@pytest.mark.parametrize("seed", range(3))
def test_seeded_queries_match_duckdb(lade, duckdb, seed):
    rng = random.Random(seed)
    tables, queries = make_tables(rng), Queries(rng)
    assert compare(lade, duckdb, tables, [queries.query() for _ in range(150)]) > 75


def test_names_mean_what_they_mean_in_duckdb(lade, duckdb):
    queries = [
        f"SELECT i, s, t.p, u.w FROM t {kind} JOIN u USING (i, s) ORDER BY 1, 2, 3, 4"
        for kind in ["", "LEFT OUTER", "RIGHT", "FULL OUTER"]
    ] + [
        "SELECT i, count(*) FROM t FULL JOIN u USING (i) FULL JOIN v USING (i) GROUP BY i"
        " ORDER BY i",
        "SELECT v.*, u.i FROM u, v WHERE u.i = v.i AND u.p < v.p ORDER BY 1, 2, 3, 4, 5, 6, 7",
        "SELECT x.i, y.i FROM v x JOIN v y ON x.i < y.i ORDER BY 1, 2",
        "SELECT -i AS i FROM t ORDER BY i",
        "SELECT s FROM t ORDER BY p * 2 DESC, s LIMIT 7",
        "SELECT i, sum(p) AS total FROM t GROUP BY i HAVING total > 0 ORDER BY total, i",
        "SELECT i FROM t GROUP BY i ORDER BY max(w), count(*), i",
        "SELECT (i + 1) * 2, sum(p) - min(p) FROM t GROUP BY i + 1 ORDER BY 1",
        "SELECT count(*), sum(p), min(s) FROM nothing",
        "SELECT count(*) FROM nothing GROUP BY i",
        "SELECT count(*) FROM t HAVING min(i) > 100",
        "SELECT max(n) FROM (SELECT count(*) n FROM (SELECT DISTINCT i, s FROM t) x GROUP BY i) y",
        "SELECT count(*), 1 + 1",
        "SELECT 1 WHERE 1 = 0",
    ]
    assert compare(lade, duckdb, make_tables(random.Random(7)), queries) == len(queries) - 3


def test_averages_round_half_away_from_zero(lade):
    rng = random.Random(1)
    values = [Decimal(f"{rng.randint(-(10**34), 10**34)}e-2") for _ in range(60)]
    rows = ", ".join(f"({n % 7}, {value})" for n, value in enumerate(values))
    lade.sql(f"CREATE TABLE t (k INT, x DECIMAL(36,2)); INSERT INTO t VALUES {rows}")
    with localcontext() as context:
        context.prec = 60
        means = [sum(values[k::7]) / len(values[k::7]) for k in range(7)]
        expected = [(str(mean.quantize(Decimal("0.0001"), ROUND_HALF_UP)),) for mean in means]
    assert lade.rows("SELECT avg(x) FROM t GROUP BY k ORDER BY k") == expected


def test_aggregates_and_clauses_that_duckdb_spells_otherwise(lade):
    lade.sql("CREATE TABLE t (k INT, s STRING, f DOUBLE, a ARRAY<INT>)")
    lade.sql(
        "INSERT INTO t VALUES (1, '0.1', 0, [2]), (1, '0.2', -0.0, [1, 5]), (2, NULL, -1, NULL),"
        " (4, '0.2', 1e300, [2])"
    )
    assert lade.rows("SELECT sum(s), avg(k), any_value(k), count(DISTINCT f) FROM t") == [
        ("0.5", "2", "1", "3")
    ]
    assert lade.rows("SELECT group_concat(s), group_concat(DISTINCT s, ' ') FROM t") == [
        ("0.1,0.2,0.2", "0.1 0.2")
    ]
    assert lade.rows("SELECT a, count(*) FROM t GROUP BY a ORDER BY a DESC") == [
        ("[2]", "2"),
        ("[1, 5]", "1"),
        (None, "1"),
    ]
    assert lade.rows("SELECT k FROM t ORDER BY f DESC LIMIT 3, 5") == [("2",)]
    assert lade.sql("SELECT * FROM (SELECT s, k FROM t) x JOIN t USING (k)")[0]["columns"] == list(
        "kssfa"
    )


@pytest.mark.parametrize("origin", ["another table", "the same table", "S3"])
def test_insert_of_more_groups_than_memory_holds(lade, duckdb, request, origin):
    rng = random.Random(3)
    lines = [f"{rng.randrange(60000)},{rng.randrange(10**9) / 100:.2f},1\n" for _ in range(70000)]
    path = lade.file("sales.csv", "".join(lines))
    columns = "k INT, x DECIMAL(30,2), n BIGINT"
    options = '"format"="csv", "column_separator"=",", "csv_schema"="k:int;x:decimal(30,2);n:int"'
    lade.sql(f"CREATE TABLE totals ({columns}); CREATE TABLE sales LIKE totals")
    if origin == "S3":
        bucket = request.getfixturevalue("bucket")
        bucket.put("sales.csv", path.read_bytes())
        source = f'S3("uri"="{bucket.url}/sales.csv", {options}, {bucket.login()})'
    else:
        source = "sales" if origin == "another table" else "totals"
        lade.sql(f'INSERT INTO {source} SELECT * FROM LOCAL("file_path"="sales.csv", {options})')
    group = "SELECT k, sum(x), -count(DISTINCT x) FROM {} GROUP BY k"
    summary = lade.load("INSERT INTO totals " + group.format(source))
    [expected] = duckdb(
        f"CREATE TABLE sales ({columns}); COPY sales FROM '{path}' (HEADER false);"
        f"{group.format('sales')} ORDER BY k;"
    )
    assert summary["loaded_rows"] == len(expected)
    assert lade.rows("SELECT * FROM totals WHERE n < 0 ORDER BY k") == expected


def test_joins_and_sorts_of_many_batches(lade, duckdb):
    digits = ", ".join(f"({n})" for n in range(30))
    tables = (
        f"CREATE TABLE n (n INT); INSERT INTO n VALUES {digits};"
        "CREATE TABLE big (k INT, s VARCHAR(999)); INSERT INTO big SELECT"
        " (a.n * 900 + b.n * 30 + c.n) * 7919 % 20011, repeat('x', a.n * 9) FROM n a, n b, n c;"
    )
    queries = [
        "SELECT count(*), count(a.k), count(b.k), sum(a.k), sum(length(b.s))"
        " FROM big a FULL JOIN big b ON a.k = b.k + 5000 AND a.s < b.s",
        "SELECT k, length(s) FROM big ORDER BY s DESC, k LIMIT 5 OFFSET 5000",
        "SELECT n, count(k) FROM n LEFT JOIN big ON n = k % 3 GROUP BY n ORDER BY n",
    ]
    assert compare(lade, duckdb, tables, queries) == len(queries)


def test_explain_shows_the_steps(lade):
    lade.sql("CREATE TABLE t (k INT, s STRING, unused INT)")
    query = "SELECT a.s, count(*) FROM t a JOIN t b USING (k) WHERE b.k > 5 GROUP BY 1 LIMIT 3"
    steps = [re.match(r" *\w+", line)[0] for (line,) in lade.rows("EXPLAIN " + query)]
    assert [step.strip() for step in steps] == "limit select group join scan filter scan".split()
    assert "scan db.t (k) where k > 5" in json.dumps(lade.rows("EXPLAIN " + query))


REFUSALS = {
    "SELECT nmae FROM t": 'Did you mean "name"?',
    "SELECT zzz FROM t": "The columns are k, name, big.",
    "SELECT x.k FROM t": 'unknown table "x"',
    "SELECT k FROM t a, t b": 'column "k" is ambiguous',
    "SELECT 1 FROM t, t": 'FROM names "t" twice',
    "SELECT name FROM t GROUP BY k": "neither in GROUP BY nor inside an aggregate",
    "SELECT k FROM t WHERE count(*) > 1": "count() cannot be used here",
    "SELECT sum(max(k)) FROM t": "max() cannot be used here",
    "SELECT sum(*) FROM t": "only as in count(*)",
    "SELECT k FROM t ORDER BY 2": "not a position from 1 to 1",
    "SELECT DISTINCT k FROM t ORDER BY name": "only what is selected",
    "SELECT * FROM t a JOIN (SELECT 1 z) b USING (k)": "must be on both sides",
    "SELECT *": "needs a FROM clause",
    "SELECT sum(big) FROM t": "out of range",
    "SELECT * FROM backends()": "there is no table function backends()",
    "SELECT sum(k) OVER () FROM t": "window function",
    "SELECT /*+ SET_VAR(TIME_ZONE='+08:00') */ now()": "in a hint is not supported",
    "SELECT count(*), stddev(k) FROM t": 'unknown function "stddev"',
}


def test_refusals_name_their_cause(lade):
    lade.sql("CREATE TABLE t (k INT, name STRING, big DECIMAL(38,0))")
    lade.sql(f"INSERT INTO t VALUES (1, 'a', {'9' * 38}), (2, 'b', 1)")
    for query, message in REFUSALS.items():
        assert message in lade.refused(query), query
