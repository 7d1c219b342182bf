"""PostgreSQL's own text forms, the values that lade's types cannot hold, and its rounding."""

import pytest

LOAD = 'LOAD LABEL l (DATA INFILE("a.tsv") INTO TABLE t)'
LONG = "1234567890" * 5 + "." + "0987654321" * 2 + "1"
# Values that lade's type for the column cannot hold.
UNHELD = {
    "date": ["infinity", "-infinity", "0044-03-15 BC", "10000-01-01"],
    "timestamp": ["infinity", "0044-03-15 12:00:00.5 BC", "294276-12-31 23:59:59"],
    "timestamptz": ["-infinity", "0044-03-15 12:00:00+00 BC"],
    "numeric": ["NaN", "Infinity", "-Infinity", LONG, "1e400"],
    "numeric(9,2)": ["NaN"],
    "int[]": ["{{1,2},{3,NULL}}", "[0:1]={1,2}"],
    "text[]": ['{{"a b"},{"\\""}}'],
    "date[]": ["{2024-01-01,infinity}"],
    "numeric[]": ["{1.50,NaN}"],
}
HELD = {
    "boolean": ["t", "f"],
    "bigint": ["-9223372036854775808"],
    "real": ["NaN", "-Infinity", "1.1754944e-38", "3.4028235e38", "0.1", "-0"],
    "float8": ["Infinity", "5e-324", "0.30000000000000004"],
    "date": ["0001-01-01 BC", "2024-02-29"],
    "timestamptz": ["1800-01-01 00:00+00", "2025-10-26 00:30:00.123456+00"],
    "int[]": ["{1,NULL,2}", "{}"],
    "boolean[]": ["{t,f}"],
    "float8[]": ["{NaN,1.5}"],
    "text[]": ['{"", "NULL", NULL, "a,b", " c ", "d\\\\e", "{\\"}", é}'],
    "bytea[]": ['{"\\\\x00ff"}'],
    "timestamptz[]": ['{"1800-01-01 00:00+00","2025-10-26 00:30+00"}'],
    "jsonb[]": ['{"{\\"a\\": [1, null]}","null","\\"x\\""}'],
    "uuid[]": ["{a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11}"],
    "bytea": ["\\x00ff"],
    "json": ['{"a":"NaN"}'],
}
# Any of these makes the whole table take text COPY.
OTHERS = {
    "time": ["24:00:00"],
    "timetz": ["04:05:06.789-08"],
    "interval": ["1 year 2 mons -3 days 04:05:06.789"],
    "money": ["1234.56"],
    "bit(3)": ["101"],
    "varbit": ["10"],
    "char(4)": ["ab"],
    '"char"': ["x"],
    "name": ["a name"],
    "oid": ["4294967295"],
    "inet": ["10.0.0.1/8"],
    "cidr": ["::/0"],
    "macaddr": ["08:00:2b:01:02:03"],
    "point": ["(1,2)"],
    "box[]": ["{(1,1),(0,0);(3,3),(2,2)}"],
    "polygon": ["((0,0),(1,1),(1,0))"],
    "circle": ["<(1,2),3>"],
    "int4range": ["[1,5)", "empty"],
    "tstzrange": ["[2024-01-01 00:00+00,infinity)"],
    "int4multirange": ["{[1,2),[5,7)}"],
    "tsvector": ["a fat cat"],
    "tsquery": ["fat & rat"],
    "jsonpath": ["$.a"],
    "pg_lsn": ["16/B374D848"],
}


def fill(pg, *groups, key=""):
    """`source` gets a column for each type and a row for each value; `t` is its empty twin."""
    columns = [column for group in groups for column in group.items()]
    declared = ", ".join(f"c{i} {kind}" for i, (kind, _) in enumerate(columns))
    cells = [(i, text) for i, (_, texts) in enumerate(columns) for text in texts]
    script = [f"CREATE TABLE {name} (k int {key}, {declared})" for name in ("source", "t")]
    script += [
        f"INSERT INTO source (k, c{i}) VALUES ({k}, $v${text}$v$)"
        for k, (i, text) in enumerate(cells)
    ]
    pg.sql(";".join(script))


def printed(pg, table):
    return pg.sql(f"SELECT {table}::text FROM {table} ORDER BY k")


def load_texts(lade, pg, kind, *texts, sql=LOAD):
    pg.sql(f"CREATE TABLE t (k serial, v {kind})")
    lade.file("a.tsv", "".join(f"{k}\t{text}\n" for k, text in enumerate(texts)))
    return lade.load(sql)["altered_values"], pg.sql("SELECT v FROM t ORDER BY k")


@pytest.mark.parametrize("others", [{}, OTHERS], ids=["binary", "text"])
@pytest.mark.parametrize("key", ["", "PRIMARY KEY"])
def test_what_copy_writes_loads_back(lade, pg, others, key):
    fill(pg, HELD, UNHELD, others, key=key)
    lines = pg.sql("SET timezone = 'Asia/Kathmandu'; COPY source TO STDOUT (FORMAT csv)")
    lade.file("a.csv", "\n".join(lines) + "\n")
    load = lade.load(
        """LOAD LABEL l (DATA INFILE("a.csv") INTO TABLE t COLUMNS TERMINATED BY ","
            PROPERTIES ("enclose" = '"', "empty_field_as_null" = "true"))
        PROPERTIES ("strict_mode" = "all")"""
    )
    assert (printed(pg, "t"), load["altered_values"]) == (printed(pg, "source"), 0)


@pytest.mark.parametrize(
    "sql", ["INSERT INTO t SELECT * FROM source WHERE k >= 0", "SYNC TABLE source TO t"]
)
def test_a_copy_between_tables_keeps_every_value(lade, pg, sql):
    fill(pg, HELD, UNHELD, OTHERS)
    assert lade.load(sql)["altered_values"] == 0
    assert printed(pg, "t") == printed(pg, "source")


def test_postgresql_takes_booleans_as_it_prints_them(lade, pg):
    assert load_texts(lade, pg, "boolean", "t", "f", "x") == (1, ["t", "f", ""])


def test_postgresql_takes_arrays_as_it_prints_them(lade, pg):
    texts = ["{1,2}", "{}", "[3, 4]", "{5,x}", "{6", "{{x}}"]
    assert load_texts(lade, pg, "int[]", *texts) == (
        3,
        ["{1,2}", "{}", "{3,4}", "{5,NULL}", "", ""],
    )


def test_postgresql_takes_nan_and_infinity_as_it_prints_them(lade, pg):
    texts = ["NaN", "Infinity", "-Infinity"]
    assert load_texts(lade, pg, "float8", *texts) == (0, texts)


def test_a_table_of_lades_takes_the_forms_that_its_types_hold(lade, pg):
    lade.file("a.tsv", "t\t{1,2}\tinfinity\n")
    load = lade.load(f"CREATE TABLE t (b BOOLEAN, a ARRAY<INT>, d DATE); {LOAD}")
    assert (lade.rows("SELECT * FROM t"), load["altered_values"]) == ([("1", "[1, 2]", None)], 1)


def test_such_a_value_is_a_key_and_is_not_null_amid_many_rows(lade, pg):
    days = [f"{year}-01-01" for year in range(1000, 9999)]
    texts = [*days, "infinity", *(day.replace("-01-", "-02-") for day in days), "-infinity"]
    assert load_texts(lade, pg, "date PRIMARY KEY", *texts) == (0, texts)


def test_such_a_value_waits_in_a_prepared_load(lade, pg, server):
    pg.sql("CREATE TABLE ends (until date NOT NULL)")
    reply = server.push("infinity\n", table="ends", two_phase_commit="true")
    assert server.decide("commit", txn_id=str(reply["TxnId"]), table="ends")["status"] == "Success"
    assert pg.sql("SELECT until FROM ends") == ["infinity"]


@pytest.mark.parametrize(
    "kind, text, shown",
    [
        ("timestamp", "infinity", None),
        ("numeric", "NaN", None),
        ("numeric", "0." + "1" * 40, "0." + "1" * 38),
        ("int[]", "{{1},{2}}", None),
        ("int[]", "[0:0]={1}", None),
    ],
)
def test_a_select_reads_a_column_that_holds_infinity(lade, pg, kind, text, shown):
    pg.sql(f"CREATE TABLE t (until {kind}); INSERT INTO t VALUES ('{text}'), ('{text}')")
    (warning,) = lade.attempt("SELECT until FROM t").stderr.splitlines()
    assert warning.startswith(f'warning: column "until" holds "{text[:20]}')
    assert lade.rows("SELECT until FROM t") == [(shown,)] * 2


def test_elsewhere_such_a_value_is_counted_or_refused(lade, pg):
    pg.sql("CREATE TABLE t (k int, until date); INSERT INTO t VALUES (1, 'infinity')")
    lade.sql("CREATE DATABASE other; CREATE TABLE other.o (k INT, until DATE)")
    assert lade.load("INSERT INTO other.o SELECT * FROM t")["altered_values"] == 1
    for sql in (
        "INSERT OVERWRITE TABLE t SELECT * FROM t WHERE until > '2020-01-01'",
        "INSERT INTO other.o SELECT 1, max(until) FROM t",
        "SYNC TABLE t TO other.copy",
    ):
        message = lade.refused(sql)
        assert '"infinity"' in message and '"until"' in message
    assert pg.sql("SELECT until FROM t") == ["infinity"]


def test_rounding_by_a_numeric_of_more_than_38_digits_is_counted(lade, pg):
    whole = "9" * 38
    texts = ["1.23456", "1.230", whole + ".12", whole + ".125"]
    stored = ["1.23", "1.23", whole + ".12", whole + ".13"]
    assert load_texts(lade, pg, "numeric(40,2)", *texts) == (2, stored)


def test_rounding_by_a_numeric_with_a_negative_scale_is_counted(lade, pg):
    assert load_texts(lade, pg, "numeric(5,-2)", "12345", "12300", "0") == (
        1,
        ["12300"] * 2 + ["0"],
    )


ROUNDED = [
    ("numeric(2,4)", "0.00123", "0.0012"),
    ("time(0)", "04:05:06.5", "04:05:06.0"),
    ("time", "04:05:06.1234567", "04:05:06.123456"),
    ("timetz(1)", "04:05:06.55+02", "04:05:06.5+02"),
    ("interval(2)", "1.5 days 00:00:01.125", "1.125 days 00:00:01.12"),
    ("interval day", "3 days 04:00:00", "3 days 00:00:00"),
    ("interval year", "1 year 2 mons", "1 year"),
    ("interval hour to minute", "04:05:06", "04:05:00"),
    ("money", "1.234", "$1,234.56"),
    ("varchar(2)", "éé ", "é "),
    ("char(2)", "ab ", "ab"),
    ("name", "n" * 64, "n" * 63),
    ("real", "16777217", "0.100000001"),
    ("amount", "1.234", "1.23"),
    ("amount[]", "{1,1.234}", "[1.23]"),
    ("time(0)[]", '["04:05:06.5"]', "{04:05:06}"),
    ("numeric(9,2)[]", "{{1.234}}", "{{1.23}}"),
]


def test_other_rounding_by_the_server_is_counted(lade, pg):
    columns = ", ".join(f"c{i} {kind}" for i, (kind, _, _) in enumerate(ROUNDED))
    pg.sql(f"CREATE DOMAIN amount AS numeric(40,2); CREATE TABLE t ({columns})")
    lade.file("a.tsv", "".join("\t".join(row) + "\n" for row in list(zip(*ROUNDED))[1:]))
    assert lade.sql(LOAD, command="check")[-1]["altered_values"] == len(ROUNDED)
    altered = lade.report(lade.load(LOAD))["altered"]
    assert [(column["column"], column["count"], column["line"]) for column in altered] == [
        (f"c{i}", 1, 1) for i in range(len(ROUNDED))
    ]


def test_a_double_that_a_real_column_rounds_is_counted(lade, pg):
    pg.sql("CREATE TABLE s (v float8); CREATE TABLE t (v real); INSERT INTO s VALUES (0.1), (pi())")
    assert lade.load("INSERT INTO t SELECT v FROM s")["altered_values"] == 1


def test_values_takes_the_servers_forms_too(lade, pg):
    pg.sql("CREATE TABLE t (b boolean, a int[], d date, n numeric)")
    load = lade.load(f"INSERT INTO t VALUES ('t', '{{{{1}},{{2}}}}', 'infinity', '{LONG}')")
    assert (pg.sql("SELECT * FROM t"), load["altered_values"]) == (
        [f"t|{{{{1}},{{2}}}}|infinity|{LONG}"],
        0,
    )


def test_money_has_the_places_of_the_servers_currency(lade, pg):
    assert load_texts(lade, pg, "money", "1.234", "1.23") == (1, ["$1.23", "$1.23"])


def test_the_servers_forms_do_not_overrule_a_files_spelling(lade, pg):
    sql = """LOAD LABEL l (DATA INFILE("a.tsv") INTO TABLE t
        PROPERTIES ("date_format" = "%y/%d/%m"))"""
    texts = ["24/31/01", "24/01/31", "infinity"]
    assert load_texts(lade, pg, "date", *texts, sql=sql) == (1, ["2024-01-31", "", "infinity"])
