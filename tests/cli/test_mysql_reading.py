"""Tables that others have made in MySQL and MariaDB, as lade finds and reads them."""

import signal
import subprocess
import time

import pytest
from mysql import KINDS

WIDE = "9" * 35 + "." + "0" * 29 + "1"
ENUM = "enum('a) unsigned','é')"
POINT = "\\x000000000101000000000000000000f03f0000000000000040"
# The server's type, lade's, and literals with what lade prints for each.
TYPES = [
    ("tinyint(1)", "TINYINT", {"2": "2", "-128": "-128"}),
    ("tinyint unsigned", "SMALLINT", {"255": "255"}),
    ("smallint", "SMALLINT", {"-32768": "-32768"}),
    ("smallint unsigned", "INT", {"65535": "65535"}),
    ("mediumint", "INT", {"-8388608": "-8388608"}),
    ("mediumint unsigned", "INT", {"16777215": "16777215"}),
    ("int", "INT", {"-2147483648": "-2147483648"}),
    ("int(7) zerofill", "BIGINT", {"4294967295": "4294967295", "5": "5"}),
    ("bigint", "BIGINT", {str(-(2**63)): str(-(2**63))}),
    ("bigint unsigned", "DECIMAL(20,0)", {str(2**64 - 1): str(2**64 - 1)}),
    ("decimal(38,2)", "DECIMAL(38,2)", {"-" + "9" * 36 + ".01": "-" + "9" * 36 + ".01"}),
    ("decimal(6,2) zerofill", "DECIMAL(6,2)", {"1.5": "1.50"}),
    ("decimal(65,30)", "STRING", {WIDE: WIDE}),
    ("float", "FLOAT", {"16777215": "16777215", "1.2345678": "1.2345678"}),
    ("double", "DOUBLE", {"0.30000000000000004e0": "0.30000000000000004", "5e-324": "5e-324"}),
    ("bit(1)", "BOOLEAN", {"1": "1", "0": "0"}),
    ("bit(10)", "BIGINT", {"b'1000000010'": "514"}),
    ("bit(64)", "DECIMAL(20,0)", {"0xfffffffffffffffe": str(2**64 - 2)}),
    ("year", "SMALLINT", {"2155": "2155", "0": "0"}),
    ("date", "DATE", {"'0001-01-01'": "0001-01-01", "'0000-00-00'": None, "'2020-02-00'": None}),
    (
        "datetime(6)",
        "DATETIME(6)",
        {
            "'9999-12-31 23:59:59.999999'": "9999-12-31 23:59:59.999999",
            "'2020-01-01'": "2020-01-01 00:00:00.000000",
            "0": None,
        },
    ),
    (
        "timestamp(3) null",
        "TIMESTAMPTZ(3)",
        {"'2038-01-19 03:14:07.5'": "2038-01-19 03:14:07.500+00:00", "0": None},
    ),
    ("time", "STRING", {"'-838:59:59'": "-838:59:59", "0": "00:00:00"}),
    ("time(3)", "STRING", {"'-00:00:00.5'": "-00:00:00.500", "'25:00:01'": "25:00:01.000"}),
    (ENUM, "STRING", {"2": "é", "'none'": ""}),
    ("set('a', 'b')", "STRING", {"'b,a'": "a,b"}),
    ("char(5)", "STRING", {"'a'": "a", "''": ""}),
    ("varchar(9) charset utf8mb4", "STRING", {"'😀 \\0\\\\ '": "😀 \0\\ "}),
    ("varchar(9) charset latin1", "STRING", {"0x80e981": "€é\x81"}),
    ("varchar(9) charset cp1251", "STRING", {"'я?'": "я?"}),
    ("varchar(9) charset utf16", "STRING", {"'😀'": "😀"}),
    ("text charset sjis", "STRING", {"'表?'": "表?"}),
    ("mediumtext", "STRING", {"repeat('ab', 200)": "ab" * 200, "repeat('a', 70000)": "a" * 70000}),
    ("json", "JSON", {"""'{"a": [1, 18446744073709551615]}'""": '{"a":[1,18446744073709551615]}'}),
    ("binary(3)", "VARBINARY", {"0xff": "\\xff0000"}),
    ("blob", "VARBINARY", {"0x00fe": "\\x00fe", "''": "\\x"}),
    ("point", "VARBINARY", {"point(1, 2)": POINT}),
]
UUID = "123e4567-e89b-12d3-a456-426614174000"
MARIADB_TYPES = [
    ("uuid", "STRING", {f"'{UUID}'": UUID}),
    ("inet6", "STRING", {"'2001:db8::1'": "2001:db8::1"}),
    ("inet4", "STRING", {"'10.0.0.1'": "10.0.0.1"}),
]


def query(sql):
    return f"""SELECT * FROM query("catalog" = "db", "query" = "{sql}")"""


def create_every_type(database):
    """Makes the table t, and returns its types and the rows that lade should give."""
    types = TYPES + (MARIADB_TYPES if database.kind == "mariadb" else [])
    columns = ", ".join(f"c{i} {declared}" for i, (declared, _, _) in enumerate(types))
    cells = [[*values.items(), *[("NULL", None)] * 4][:4] for _, _, values in types]
    rows = [[(str(n), str(n)), *row] for n, row in enumerate(zip(*cells))]
    values = ", ".join("(" + ", ".join(literal for literal, _ in row) + ")" for row in rows)
    database.sql(f"CREATE TABLE t (id int PRIMARY KEY, {columns}); INSERT INTO t VALUES {values}")
    return types, [tuple(printed for _, printed in row) for row in rows]


def test_every_type_is_read_exactly(lade, my):
    types, rows = create_every_type(my)
    assert [row[1] for row in lade.rows("DESC t")[1:]] == [ours for _, ours, _ in types]
    assert lade.rows("SELECT * FROM t ORDER BY id") == rows
    assert lade.rows(query("SELECT * FROM t ORDER BY id")) == rows
    assert "zero or impossible date" in lade.attempt("SELECT * FROM t").stderr


@pytest.mark.parametrize("kinds", [KINDS, KINDS[::-1], KINDS[:1] * 2], ids="-".join)
def test_a_copy_keeps_the_types_of_its_columns(lade, new_mysql, kinds):
    source, copy = map(new_mysql, kinds)
    types, rows = create_every_type(source)
    source.sql("CREATE TABLE u (s varchar(9) CHARSET utf8mb4 PRIMARY KEY); INSERT u VALUES ('a')")
    first, second = (lade.json("sync", source.url, copy.url)[-1] for _ in range(2))
    assert (first["inserted_rows"], first["filtered_rows"]) == (5, 0)
    assert second["unchanged_rows"] == 5
    lade.bind(copy.url)
    assert lade.rows("SELECT * FROM t ORDER BY id") == rows

    if kinds[1] == "mariadb":
        json = f"SELECT c{[own for own, _, _ in types].index('json')} FROM t ORDER BY id"
        assert copy.sql(json) == source.sql(json)
    shown = """SELECT REGEXP_REPLACE(column_type, '(int|year)[(][0-9]+[)]', 'n'), character_set_name
        FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 't'
        AND data_type NOT LIKE '%int' AND data_type != 'year' ORDER BY ordinal_position"""
    changed = [
        old.split("|")[0] for old, new in zip(source.sql(shown), copy.sql(shown)) if old != new
    ]
    assert changed == {
        ("mariadb", "mysql"): [ENUM, "uuid", "inet6", "inet4"],
        ("mysql", "mariadb"): [ENUM, "json"],
    }.get(tuple(kinds), [ENUM])


def test_zero_dates_are_altered_and_fail_no_sync(lade, my):
    my.sql("CREATE TABLE t (k date PRIMARY KEY, d date NOT NULL); INSERT t VALUES (20200101, 0)")
    assert [row[2] for row in lade.rows("DESC t")] == ["No", "Yes"]
    my.sql("CREATE TABLE u (k int, at timestamp NOT NULL)")
    assert "NULL" in lade.refused("INSERT INTO u VALUES (1, NULL)")
    done = lade.run("sync", my.url, "sqlite:copy.db")
    assert (
        done.returncode == 0
        and "a zero or impossible date became NULL" in done.stderr + done.stdout
    )
    summary = lade.json("sync", my.url, "sqlite:other.db")[-1]
    assert (summary["inserted_rows"], summary["altered_values"]) == (1, 1)


def test_bytes_that_are_no_characters_do_not_become_question_marks(lade, my):
    my.sql(
        """CREATE TABLE t (s varbinary(9)); INSERT t VALUES (0x6181), ('b?');
        ALTER TABLE t MODIFY s varchar(9) CHARSET cp1250"""
    )
    assert my.sql("SELECT hex(s) FROM t") == ["6181", "623F"]
    assert lade.rows("SELECT * FROM t") == [(None,), ("b?",)]
    assert "filtered rows: 1 of 2" in lade.run("sync", my.url, "sqlite:copy.db").stderr
    # The first of these is UTF-8 by chance.
    my.sql("CREATE TABLE u (s varchar(9) CHARSET sjis)")
    my.sql("INSERT u VALUES (_sjis 0xef80a1), (_sjis 0x5c815f8790)")
    assert lade.rows("SELECT * FROM u") == [(None,), (None,)]


def test_a_user_who_sees_only_some_columns_makes_no_short_copy(lade, my):
    my.sql(
        f"""CREATE TABLE t (k int PRIMARY KEY, v int); CREATE USER IF NOT EXISTS partial;
        GRANT SELECT (v) ON {my.name}.t TO partial"""
    )
    done = lade.run("sync", my.server.url(my.name, "partial"), "sqlite:copy.db")
    assert done.returncode == 1 and "Grant SELECT on all of that table" in done.stderr


def test_conditions_mean_what_they_do_in_lade(lade, my):
    my.sql(
        """CREATE TABLE t (id int, big bigint, y year, s varchar(9) CHARSET utf8mb4, l varchar(9),
            f float, ts timestamp NULL, d date, e enum('z', 'a'));
        INSERT t VALUES (1, 9007199254740993, 2005, 'a', 'a', 0.1, '2020-01-01', '2020-01-01', 'z'),
            (2, 9007199254740992, 0, 'A ', 'B', 0.2, 0, 0, 'a')"""
    )
    cases = {
        "big = 9007199254740993": "1",
        "big < 9007199254740993": "2",
        "y > 50": "1",
        "s = 'a'": "1",
        "s = 'it''s \\\\'": "",
        "s < 'a'": "2",
        "l < 'a'": "2",
        "l = '😀'": "",
        "f = CAST(0.1 AS FLOAT)": "1",
        "e > 'b'": "1",
        "ts = '2020-01-01 05:00:00+05:00'": "1",
        "ts < '9999-01-01'": "1",
        "ts > '1900-01-01'": "1",
        "d < '2021-01-01'": "1",
        "d IS NULL": "2",
    }
    results = lade.sql(";".join(f"SELECT id FROM t WHERE {test}" for test in cases))
    assert dict(zip(cases, ("".join(row[0] for row in r["rows"]) for r in results))) == cases


def test_what_a_copy_lacks_is_named(lade, my, new_mysql):
    my.sql(
        """CREATE TABLE `P``a.r\nent` (`I d` int AUTO_INCREMENT PRIMARY KEY);
        CREATE TABLE parts (k int) PARTITION BY HASH (k) PARTITIONS 2; INSERT parts VALUES (1), (2);
        CREATE TABLE t (b int, a int, p int DEFAULT 1, s varchar(20), g point NOT NULL,
            twice int AS (a * 2), secret int INVISIBLE, PRIMARY KEY (a, b), UNIQUE KEY u (s, p),
            KEY head (s(3)), FULLTEXT words (s), SPATIAL KEY near (g), CONSTRAINT c CHECK (a > 0),
            CONSTRAINT f FOREIGN KEY (p) REFERENCES `P``a.r\nent` (`I d`));
        INSERT t (b, a, p, g, secret) VALUES (1, 2, NULL, point(0, 0), 3);
        CREATE TRIGGER tr BEFORE DELETE ON t FOR EACH ROW SET @a = 1;
        CREATE VIEW v AS SELECT 1 AS n;
        CREATE TABLE old (k int) ENGINE = MyISAM; INSERT old VALUES (7)"""
    )
    copy = new_mysql(my.kind)
    said = str(lade.json("sync", my.url, copy.url)[-1]).replace("\\", "")
    lacks = """foreign key "f"; check "c"; default of column "p"; trigger "tr"; prefix index "head"
        fulltext index "words"; spatial index "near"; AUTO_INCREMENT of column "I d"
        generated expression of column "twice"; partitioning of "parts\""""
    assert [i for i in lacks.replace("\n", ";").split(";") if i.strip() not in said] == []
    assert copy.sql("SELECT a, twice, secret FROM t; SELECT * FROM old") == ["2|4|3", "7"]
    assert copy.sql("SELECT count(*) FROM parts") == ["2"]
    indexes = [line.split("|") for line in copy.sql("SHOW INDEX FROM t")]
    assert sorted(" ".join(index[1:5]) for index in indexes) == [
        "0 PRIMARY 1 a",
        "0 PRIMARY 2 b",
        "0 u 1 s",
        "0 u 2 p",
        "1 f 1 p",
    ]
    assert lade.rows("SELECT * FROM OLD") == [("7",)] and lade.rows("SELECT * FROM v") == [("1",)]
    assert "MyISAM" in lade.refused("INSERT INTO old VALUES (1)")
    assert "is a view" in lade.refused("INSERT INTO v VALUES (1)")

    my.sql("CREATE TABLE Old (other int)")
    assert [lade.rows(f"DESC {name}")[0][0] for name in ("old", "Old")] == ["k", "other"]


def test_a_query_changes_nothing(lade, my):
    my.sql(
        """CREATE TABLE t (k int); INSERT t VALUES (1);
        DELIMITER //
        CREATE FUNCTION f() RETURNS int BEGIN DELETE FROM t; RETURN 1; END //"""
    )
    outfile = my.server.folder / "out"
    for sql in [
        "DELETE FROM t",
        "DELETE FROM t RETURNING k",
        "DROP TABLE t",
        "OPTIMIZE TABLE t",
        "SELECT f()",
        "SELECT 1; DELETE FROM t",
        f"SELECT 1 INTO OUTFILE '{outfile}'",
        "SET GLOBAL max_connections = 99",
        "SELECT ?",
    ]:
        lade.refused(query(sql))
    assert my.sql("SELECT k, @@max_connections != 99 FROM t") == ["1|1"] and not outfile.exists()
    computed = "SELECT sum(k) / 3, CAST(-1 AS UNSIGNED), NULL, 0x61, max(k) > 0 FROM t"
    assert lade.rows(query(computed)) == [("0.3333", str(2**64 - 1), None, "\\x61", "1")]

    local = lade.file("own.csv", "5\n")
    lade.refused(f"""CALL EXECUTE_STMT("db", "LOAD DATA LOCAL INFILE '{local}' INTO TABLE t")""")
    lade.sql('CALL EXECUTE_STMT("db", "UPDATE t SET k = 2")')
    assert my.sql("SELECT * FROM t") == ["2"]


def await_session(database, statement):
    """The number of the session that runs it."""
    find = f"""SELECT id FROM information_schema.processlist WHERE db = '{database.name}'
        AND info LIKE '{statement}' AND id != CONNECTION_ID()"""
    deadline = time.monotonic() + 30
    while not (found := database.sql(find)):
        assert time.monotonic() < deadline
    return found[0]


def test_a_slow_reader_gets_all_rows_and_a_broken_stream_is_an_error(lade, my):
    my.sql("CREATE TABLE t (s longtext); INSERT t VALUES (repeat('x', 100000));")
    my.sql("INSERT t SELECT * FROM t;" * 9)
    command = ["run", "--database", "db", "--format", "csv", "-e", "SELECT * FROM t"]
    slow = lade.start(*command)
    session = await_session(my, "SELECT `s`%")
    time.sleep(1.2)  # past the server's net_write_timeout
    assert slow.communicate()[0].count("\n") == 513 and slow.returncode == 0

    for kill in "KILL", "KILL QUERY":
        broken = lade.start(*command, stdout=subprocess.PIPE)
        session = await_session(my, "SELECT `s`%")
        my.sql(f"{kill} {session}")
        assert broken.communicate()[1].startswith("error") and broken.returncode == 1
    assert len(lade.rows("SELECT length(s) FROM t LIMIT 2")) == 2


def test_a_cancel_stops_the_server_too(lade, my):
    endless = "SELECT BENCHMARK(1e12, MD5(RAND()))"
    running = lade.start("run", "-e", query(endless))
    session = await_session(my, "SELECT BENCH%")
    running.send_signal(signal.SIGTERM)
    running.communicate(timeout=10)
    deadline = time.monotonic() + 10
    while my.sql(f"SELECT 1 FROM information_schema.processlist WHERE id = {session}"):
        assert time.monotonic() < deadline


# The column, a value that it keeps, and one that the server changes without an error.
ROUNDED = [
    ("char(3)", "a", "a "),
    ("varchar(2)", "a ", "ab "),
    ("decimal(65,2)", "1.500", "1.505"),
    ("float", "0.1", "16777217"),
    ("double(6,2)", "1.25", "1.255"),
    ("time(1)", "-838:00:01.50", "12"),
    ("enum('it''s', 'b')", "it's", "B"),
    ("set('a', 'b')", "b", "3"),
    ("binary(2)", "ab", "a"),
]


def test_what_the_server_rounds_is_altered_or_filtered(lade, my):
    cases = ROUNDED + [("json", '["1e999", 0.1, -5]', "[0.12345678901234567890]")] * (
        my.kind == "mysql"
    )
    columns = ", ".join(f"c{i} {declared}" for i, (declared, _, _) in enumerate(cases))
    my.sql(f"CREATE TABLE t (flag boolean, {columns})")
    kept = [good for _, good, _ in cases]
    rows = [kept, *([*kept[:i], bad, *kept[i + 1 :]] for i, (_, _, bad) in enumerate(cases))]
    lade.file("a.csv", "".join("|".join(["true", *row]) + "\n" for row in rows))
    summary = lade.load(
        """LOAD LABEL a (DATA INFILE ("a.csv") INTO TABLE t COLUMNS TERMINATED BY "|")
        PROPERTIES ("max_filter_ratio" = "1")"""
    )
    assert summary["altered_values"] + summary["filtered_rows"] == len(cases)
    assert summary["loaded_rows"] - summary["altered_values"] == 1
    assert my.sql("SELECT DISTINCT flag FROM t") == ["1"]
