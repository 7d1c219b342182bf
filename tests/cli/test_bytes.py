"""VARBINARY, and bytes that are not UTF-8 on their way to a string."""

import contextlib
import os
import sqlite3

import pytest
from lake import Lake
from pymysql.constants import COMMAND


@pytest.fixture
def lake(lade, py):
    return Lake(lade, py)


def bind_sqlite(lade, script):
    with contextlib.closing(sqlite3.connect(lade.work / "f.db")) as other:
        other.executescript(script)
    lade.bind("sqlite:f.db", name="f")


def test_expressions(lade):
    cases = {
        "x'6162'": r"\x6162",
        "X''": r"\x",
        "CAST('é' AS VARBINARY)": r"\xc3a9",
        r"CAST('\\xFF00' AS VARBINARY)": r"\xff00",
        "CAST(x'010203' AS VARBINARY(2))": r"\x0102",
        "CAST(x'6162' AS STRING)": "ab",
        "CAST(x'ff' AS STRING)": r"\xff",
        "CAST(CAST(x'5c783631' AS STRING) AS VARBINARY)": r"\x5c783631",
        "CAST(x'3132' AS INT)": "12",
        "[x'00', NULL]": r'["\\x00", null]',
        "x'6162' = 'ab'": "1",
        "x'ff' > x'7f00'": "1",
        "x'ff' IN (x'fe', x'ff')": "1",
        "length(x'ff00fe')": "3",
        "char_length(x'c3a9')": "2",
        "hex(x'ff00')": "FF00",
        "to_base64(x'ff00')": "/wA=",
        "md5(x'ff')": "00594fd4f42ba43fc1ca0427a0576295",
        "crc32(x'ff')": "4278190080",
        "CAST(unhex('ff00') AS VARBINARY)": r"\xff00",
        "CAST(unhex('5c783631') AS VARBINARY)": r"\x5c783631",
        "from_base64('/wA=') = x'ff00'": "1",
        "unhex('4869')": "Hi",
        "unhex('ff')": None,
        "concat(x'ff', 'a', unhex('fe'))": r"\xff61fe",
        "substr(x'c3a900ff', 2, 2)": r"\xa900",
        "substr(x'c3a900ff', -1)": r"\xff",
        "substr(x'c3a9', 3)": r"\x",
        "left(x'c3a9', 1)": r"\xc3",
        "right(x'c3a9', 1)": r"\xa9",
        "reverse(x'c3a9')": r"\xa9c3",
        "if(FALSE, x'ff', 'a')": r"\x61",
        "nullif(x'ff', x'ff')": None,
    }
    assert dict(zip(cases, lade.rows("SELECT " + ", ".join(cases))[0])) == cases
    assert "pairs of hexadecimal digits" in lade.refused("SELECT x'abc'")


def test_keys_defaults_and_extremes(lade, any_target):
    lade.sql(
        """CREATE TABLE t (k VARBINARY, lo VARBINARY MIN, hi VARBINARY(2) MAX DEFAULT x'80')
           AGGREGATE KEY(k);
           INSERT INTO t (k, lo) VALUES (x'', x'ff'), (NULL, x'01'), (x'00', x''), (x'', x'7f00');
           INSERT INTO t VALUES (x'', x'7f', x'ff'), (NULL, x'02', x'00')"""
    )
    assert lade.rows("SELECT * FROM t ORDER BY k") == [
        (None, r"\x01", r"\x80"),
        (r"\x", r"\x7f", r"\xff"),
        (r"\x00", r"\x", r"\x80"),
    ]
    assert lade.rows("SELECT k FROM t WHERE k <= x''") == [(r"\x",)]
    assert "too long for VARBINARY(2)" in lade.refused("INSERT INTO t VALUES ('', '', 'abc')")


def test_decoded_bytes_reach_their_column(lade):
    lade.file("a.csv", "/wA=\n")
    lade.sql(
        """CREATE TABLE t (b VARBINARY); INSERT INTO t VALUES (unhex('ff00'));
           LOAD LABEL l (DATA INFILE ("a.csv") INTO TABLE t (s) SET (b = from_base64(s)));
           INSERT INTO t SELECT unhex(hex(b)) FROM t"""
    )
    assert lade.rows("SELECT * FROM t") == [(r"\xff00",)] * 4


@pytest.mark.parametrize("model", ["", "UNIQUE KEY(b)"])
def test_many_blobs_reach_sqlite(lade, model):
    blobs = [n.to_bytes(3, "big") * (1 + n % 9) for n in range(60000)]
    lade.file("a.csv", "".join(f"\\x{blob.hex()}\n" for blob in blobs))
    lade.bind("sqlite:f.db")
    lade.sql(f"CREATE TABLE t (b VARBINARY) {model}")
    lade.sql('LOAD LABEL l (DATA INFILE ("a.csv") INTO TABLE t)')
    with contextlib.closing(sqlite3.connect(lade.work / "f.db")) as other:
        assert [blob for (blob,) in other.execute("SELECT b FROM t ORDER BY b")] == blobs


def test_a_string_column_can_become_bytes(lade, any_target):
    lade.sql(r"CREATE TABLE t (k INT, b STRING); INSERT INTO t VALUES (1, '\\xff'), (2, 'a\\b')")
    lade.sql("ALTER TABLE t MODIFY COLUMN b VARBINARY")
    assert lade.rows("SELECT b FROM t ORDER BY k") == [(r"\xff",), (r"\x615c62",)]


def test_binary_of_a_file_may_be_text(lade, py):
    py(
        "pq.write_table(pa.table({'s': [s], 'n': [b'7'], 'l': [[s]]}), 'a.parquet')",
        s="né!".encode(),
    )
    lade.sql(
        """CREATE TABLE t (s STRING, n INT, l JSON, short STRING);
           LOAD LABEL l (DATA INFILE ("a.parquet") INTO TABLE t (s, n, l)
                         SET (short = left(s, 2)))"""
    )
    assert lade.rows("SELECT * FROM t") == [("né!", "7", '["né!"]', "né")]


def test_a_rejected_row_keeps_its_binary_for_a_replay(lade, py):
    py("pq.write_table(pa.table({'k': ['x'], 's': [b'ab'], 'b': [b'\\xff']}), 'a.parquet')")
    lade.sql(
        """CREATE TABLE t (k INT NOT NULL, s STRING, b VARBINARY);
           LOAD LABEL l (DATA INFILE ("a.parquet") INTO TABLE t)
           PROPERTIES ("max_filter_ratio" = "1")"""
    )
    lade.json("rejects", "l", "--output", "bad.json")
    lade.file("bad.json", (lade.work / "bad.json").read_text().replace('"x"', "1"))
    lade.json("replay", "l", "bad.json")
    assert lade.rows("SELECT * FROM t") == [("1", "ab", r"\xff")]


def test_the_mysql_port_has_the_bytes_themselves(lade, server):
    values = [b"\xff\x00'\\", b"\\x61", b"plain", b""]
    lade.sql("CREATE TABLE b (k INT, b VARBINARY, at TIMESTAMPTZ DEFAULT '2025-01-01 12:00Z')")
    with server.connect(binary_prefix=True, autocommit=True) as connection:
        cursor = connection.cursor()
        cursor.executemany("INSERT INTO b (k, b) VALUES (%s, %s)", list(enumerate(values)))
        cursor.execute("SET time_zone = '+09:00'")
        cursor.execute("SELECT b, at FROM b ORDER BY k")
        assert list(cursor) == [(value, "2025-01-01 21:00:00+09:00") for value in values]

        connection._execute_command(COMMAND.COM_STMT_PREPARE, "SELECT b, at FROM b WHERE b = ?")
        answer = connection._read_packet().get_all_data()
        columns = int.from_bytes(answer[5:7], "little")
        for _ in range(2 + columns + bool(columns)):
            connection._read_packet()
        blob = b"\0\1\xfc\0\4" + values[0]
        connection._execute_command(COMMAND.COM_STMT_EXECUTE, answer[1:5] + b"\0\1\0\0\0" + blob)
        packets = [connection._read_packet().get_all_data() for _ in range(6)]
        assert packets[4] == b"\0\0\4" + values[0] + b"\x192025-01-01 21:00:00+09:00"


def test_a_sqlite_blob_leaves_a_delta_table_readable(lade, lake):
    bind_sqlite(
        lade, "CREATE TABLE t (id INT, picture BLOB); INSERT INTO t VALUES (1, x'89504e47')"
    )
    lade.sql("CREATE TABLE t (id INT, picture STRING); INSERT INTO t SELECT * FROM f.t")
    lade.sql("CREATE TABLE made AS SELECT * FROM f.t")
    assert lake.rows() == [(1, r"\x89504e47")]
    assert lake.rows("made") == [(1, b"\x89PNG")]


@pytest.mark.parametrize(
    "definition, value",
    [
        ("(id INT, s STRING)", "s"),
        ("(id INT, s ARRAY<STRING>)", "[s]"),
        ("(s VARCHAR(9), id INT) AUTO PARTITION BY LIST (s) ()", "concat(s, 'a')"),
    ],
)
def test_bad_text_reaches_no_delta_or_parquet_string(lade, lake, definition, value):
    bind_sqlite(lade, "CREATE TABLE t (id INT, s TEXT); INSERT INTO t VALUES (1, x'e9'), (2, 'a')")
    insert = f"INSERT INTO t (id, s) SELECT id, {value} FROM f.t"
    assert '"s" is not UTF-8' in lade.refused(f"CREATE TABLE t {definition}; {insert}")
    summary = lade.load(f"SET enable_insert_strict = false; {insert}")
    assert (summary["loaded_rows"], summary["filtered_rows"], len(lake.rows())) == (1, 1, 1)
    export = f'SELECT {value} AS s FROM f.t INTO OUTFILE "a.parquet"'
    assert '"s" is not UTF-8' in lade.refused(export)


def test_a_list_with_bad_text_does_not_become_a_string(lade):
    bind_sqlite(lade, "CREATE TABLE t (s TEXT); INSERT INTO t VALUES (x'e9')")
    assert lade.rows("SELECT CAST([s] AS JSON) FROM f.t") == [(None,)]


def test_a_file_name_that_is_not_utf8_leaves_a_delta_table_readable(lade, lake):
    lade.deliver(os.fsdecode(b"in/city=\xe9/caf\xe9.csv"), "1\n")
    lade.sql("CREATE TABLE t (id INT, city STRING)")
    load = 'LOAD LABEL l (DATA INFILE ("in/*/*.csv") INTO TABLE t (id) {}) PROPERTIES ({})'
    for clause, properties in [
        ("", '"source_column" = "city"'),
        ("SET (city = __FILE__)", '"timeout" = "60"'),
        ("COLUMNS FROM PATH AS (city)", '"timeout" = "60"'),
    ]:
        assert '"city" is not UTF-8' in lade.refused(load.format(clause, properties))
    lade.sql(load.format("", '"skip_loaded_files" = "true"'))
    assert lake.rows() == [(1, None)]


def test_bytes_stay_whole_through_a_choice(lade):
    lade.file("a.csv", "/w==\n")
    lade.sql("CREATE TABLE t (k INT, a VARBINARY, b VARBINARY, c VARBINARY, d VARBINARY)")
    lade.sql(
        """LOAD LABEL l (DATA INFILE ("a.csv") INTO TABLE t (e) SET (k = 1,
           a = if(e = '', NULL, from_base64(e)), b = coalesce(from_base64(e), 'x'),
           c = nullif(from_base64(e), ''), d = CASE e WHEN '' THEN 'x' ELSE from_base64(e) END))
           PROPERTIES ("strict_mode" = "all")"""
    )
    assert lade.rows("SELECT a, b, c, d FROM t") == [("\\xff",) * 4]
