"""Parquet, ORC and Arrow files from pyarrow and DuckDB, and Parquet files for them."""

import gzip
import json
import random
import subprocess
import zipfile
from datetime import date, datetime
from decimal import Decimal

import pytest
from mocks import answer
from stores import LABELS

WRITERS = {
    "parquet": "pq.write_table(t, name, row_group_size=1000, write_page_checksum=True)",
    "orc": "orc.write_table(t, name, compression='zstd', stripe_size=4096)",
    "arrow": "w = pa.ipc.new_file(name, t.schema); w.write_table(t, 1000); w.close()",
    "arrows": "w = pa.ipc.new_stream(name, t.schema); w.write_table(t, 1000); w.close()",
}
EVERY, NOT_ORC, IPC = tuple(WRITERS), ("parquet", "arrow", "arrows"), ("arrow", "arrows")
WIDE = "9" * 28 + "." + "0123456789"
# The formats that have the type, the type, a value, the column, and what it must then hold.
TYPES = [
    (EVERY, "pa.bool_()", "True", "BOOLEAN", "1"),
    (EVERY, "pa.int8()", "-128", "TINYINT", "-128"),
    (EVERY, "pa.int16()", "-32768", "SMALLINT", "-32768"),
    (EVERY, "pa.int32()", "2**31 - 1", "INT", "2147483647"),
    (EVERY, "pa.int64()", "-2**63", "BIGINT", "-9223372036854775808"),
    (EVERY, "pa.int64()", "2**53 + 1", "STRING", "9007199254740993"),
    (NOT_ORC, "pa.uint8()", "255", "SMALLINT", "255"),
    (NOT_ORC, "pa.uint16()", "65535", "INT", "65535"),
    (NOT_ORC, "pa.uint32()", "2**32 - 1", "BIGINT", "4294967295"),
    (NOT_ORC, "pa.uint64()", "2**64 - 1", "LARGEINT", "18446744073709551615"),
    (NOT_ORC, "pa.float16()", "1.5", "FLOAT", "1.5"),
    (EVERY, "pa.float32()", "0.1", "FLOAT", "0.1"),
    (EVERY, "pa.float64()", "0.1 + 0.2", "DOUBLE", "0.30000000000000004"),
    (EVERY, "pa.decimal128(5, 2)", "Decimal('-999.99')", "DECIMAL(9,3)", "-999.990"),
    (
        EVERY,
        "pa.decimal128(18, 4)",
        "Decimal('-99999999999999.9999')",
        "STRING",
        "-99999999999999.9999",
    ),
    (EVERY, "pa.decimal128(38, 10)", f"Decimal('-{WIDE}')", "DECIMAL(38,10)", f"-{WIDE}"),
    (NOT_ORC, "pa.decimal256(30, 2)", "Decimal('1.25')", "DECIMAL(30,2)", "1.25"),
    (NOT_ORC, "pa.decimal256(50, 10)", f"Decimal('77{WIDE}')", "STRING", f"77{WIDE}"),
    (IPC, "pa.decimal32(5, 2)", "Decimal('-1.25')", "DECIMAL(5,2)", "-1.25"),
    (EVERY, "pa.date32()", "date(9999, 12, 31)", "DATE", "9999-12-31"),
    (NOT_ORC, "pa.date64()", "date(1, 1, 1)", "DATE", "0001-01-01"),
    (
        EVERY,
        "pa.timestamp('s')",
        "datetime(9999, 12, 31, 23, 59, 59)",
        "DATETIME",
        "9999-12-31 23:59:59",
    ),
    (
        EVERY,
        "pa.timestamp('ms')",
        "datetime(1960, 1, 2, 3, 4, 5, 678000)",
        "DATETIME(3)",
        "1960-01-02 03:04:05.678",
    ),
    (
        EVERY,
        "pa.timestamp('us')",
        "datetime(1, 1, 1, 0, 0, 0, 1)",
        "DATETIME(6)",
        "0001-01-01 00:00:00.000001",
    ),
    (
        EVERY,
        "pa.timestamp('ns')",
        "1700000000123456000",
        "DATETIME(6)",
        "2023-11-14 22:13:20.123456",
    ),
    (EVERY, "pa.timestamp('ns')", "-1999999999", "STRING", "1969-12-31 23:59:58.000000001"),
    (NOT_ORC, "pa.time64('us')", "time(1, 2, 3, 4)", "STRING", "01:02:03.000004"),
    (NOT_ORC, "pa.duration('ms')", "1500", "BIGINT", "1500"),
    (EVERY, "pa.string()", "'Grüße 日本\\n'", "VARCHAR(20)", "Grüße 日本\n"),
    (EVERY, "pa.string()", "'00420'", "INT", "420"),
    (EVERY, "pa.string()", "'\\\\N'", "STRING", "\\N"),
    (EVERY, "pa.string()", "'{\"a\": [1.10]}'", "JSON", '{"a":[1.10]}'),
    (EVERY, "pa.large_string()", "''", "STRING", ""),
    (
        NOT_ORC,
        "pa.string_view()",
        "'longer than twelve bytes'",
        "STRING",
        "longer than twelve bytes",
    ),
    (EVERY, "pa.binary()", "b'text'", "STRING", "text"),
    (EVERY, "pa.binary()", "b'\\xff\\x00'", "STRING", "\\xff00"),
    (NOT_ORC, "pa.binary(3)", "b'\\\\x0'", "STRING", "\\x5c7830"),
    (NOT_ORC, "pa.uuid()", "bytes(range(16))", "STRING", "00010203-0405-0607-0809-0a0b0c0d0e0f"),
    (NOT_ORC, "pa.dictionary(pa.int8(), pa.string())", "'red'", "STRING", "red"),
    (NOT_ORC, "pa.null()", "None", "ARRAY<INT>", None),
    (
        EVERY,
        "pa.list_(pa.decimal128(20, 1))",
        "[Decimal('1234567890123456789.1'), None]",
        "ARRAY<DECIMAL(20,1)>",
        "[1234567890123456789.1, null]",
    ),
    (
        NOT_ORC,
        "pa.list_(pa.timestamp('s'))",
        "[None, datetime(9999, 1, 1)]",
        "ARRAY<DATETIME>",
        '[null, "9999-01-01 00:00:00"]',
    ),
    (
        EVERY,
        "pa.large_list(pa.list_(pa.bool_()))",
        "[[], None, [True, False]]",
        "ARRAY<ARRAY<BOOLEAN>>",
        "[[], null, [1, 0]]",
    ),
    (IPC, "pa.list_(pa.int32(), 2)", "[1, 2]", "ARRAY<BIGINT>", "[1, 2]"),
    (
        NOT_ORC,
        "pa.list_(pa.dictionary(pa.int32(), pa.string()))",
        "['a', 'b', 'a']",
        "ARRAY<STRING>",
        '["a", "b", "a"]',
    ),
    (
        EVERY,
        "pa.map_(pa.string(), pa.list_(pa.int8()))",
        "{'a': [1], 'b': None}",
        "MAP<STRING,ARRAY<INT>>",
        '{"a":[1], "b":null}',
    ),
    (
        EVERY,
        "pa.struct({'a': pa.int8(), 'b': pa.string()})",
        "{'a': 1, 'b': 'x'}",
        "JSON",
        '{"a":1,"b":"x"}',
    ),
    (
        EVERY,
        "pa.struct({'B': pa.int8(), 'x': pa.int8(), 'a': pa.int8()})",
        "{'B': 2, 'x': 9, 'a': 1}",
        "STRUCT<a:INT,b:INT,c:INT>",
        '{"a":1, "b":2, "c":null}',
    ),
]
NUMBERED = "pa.table({'id': range(5000), 'name': [f'n{i}' for i in range(5000)]})"
NUMBERED_ROWS = [(str(i), f"n{i}") for i in range(5000)]


def write(py, name, table):
    py(f"t = {table}\n{WRITERS[name.split('.')[-1]]}", name=name)


def statement(path, columns, clauses="", properties="", storage=""):
    return f"""DROP TABLE IF EXISTS t; CREATE TABLE t ({columns});
        LOAD LABEL l{next(LABELS)} (DATA INFILE("{path}") INTO TABLE t {clauses}) {storage}
        {properties and f"PROPERTIES ({properties})"}"""


def loaded(lade, *arguments, **options):
    return lade.rows(f"{statement(*arguments, **options)}; SELECT * FROM t")


@pytest.mark.parametrize("suffix", WRITERS)
def test_every_type_arrives_exactly(lade, py, suffix):
    cases = [case[1:] for case in TYPES if suffix in case[0]]
    arrays = (f"'c{i}': pa.array([{c[1]}, None] * 2500, {c[0]})" for i, c in enumerate(cases))
    write(py, f"a.{suffix}", f"pa.table({{{', '.join(arrays)}}})")
    columns = ", ".join(f"c{i} {case[2]}" for i, case in enumerate(cases))
    summary = lade.load(statement(f"a.{suffix}", columns))
    rows = lade.rows("SELECT * FROM t")
    assert list(zip(cases, rows[0])) == [(case, case[3]) for case in cases]
    assert rows == [rows[0], (None,) * len(cases)] * 2500
    assert summary["altered_values"] == 0


@pytest.mark.parametrize("suffix", WRITERS)
def test_nested_values_keep_their_rows_across_batches(lade, py, suffix):
    chance = random.Random(11)

    def maybe(value):
        return value if chance.random() < 0.8 else None

    def entry():
        return maybe({"on": maybe(chance.random() < 0.5), "s": maybe("é" * chance.randrange(4))})

    values = [maybe([entry() for _ in range(chance.randrange(4))]) for _ in range(7001)]
    kind = "pa.list_(pa.struct({'on': pa.bool_(), 's': pa.string()}))"
    write(py, f"a.{suffix}", f"pa.table({{'v': pa.array({values}, {kind})}})")
    assert [v and json.loads(v) for (v,) in loaded(lade, f"a.{suffix}", "v JSON")] == values


def test_a_file_from_duckdb_arrives_exactly(lade, arrow, need):
    cases = [
        ("12345678901234567.89::DECIMAL(19,2)", "DECIMAL(19,2)", "12345678901234567.89"),
        ("-0.5::DECIMAL(4,1)", "DECIMAL(4,1)", "-0.5"),
        ("18446744073709551615::UBIGINT", "DECIMAL(20,0)", "18446744073709551615"),
        ("TIMESTAMP_S '2026-01-31 01:02:03'", "DATETIME", "2026-01-31 01:02:03"),
        ("TIMESTAMP_NS '2026-01-31 01:02:03.123456789'", "STRING", "2026-01-31 01:02:03.123456789"),
        ("TIMESTAMPTZ '2026-01-31 01:02:03+02'", "DATETIME", "2026-01-30 23:02:03"),
        ("'b'::ENUM('a', 'b')", "STRING", "b"),
        (
            "'0e984725-c51c-4bf4-9960-e1c80e27aba0'::UUID",
            "STRING",
            "0e984725-c51c-4bf4-9960-e1c80e27aba0",
        ),
        ("MAP {1: [DATE '2026-01-31']}", "MAP<INT,ARRAY<DATE>>", '{1:["2026-01-31"]}'),
        ("{'k': {'n': 1}}", "STRUCT<k:STRUCT<n:INT>>", '{"k":{"n":1}}'),
    ]
    values = ", ".join(f"{case[0]} AS c{i}" for i, case in enumerate(cases))
    for options in "COMPRESSION snappy", "COMPRESSION zstd, PARQUET_VERSION v2":
        copy = f"COPY (SELECT {values} FROM range(3000)) TO 'a.parquet' ({options})"
        subprocess.run([need("duckdb"), "-c", copy], cwd=lade.work, check=True)
        columns = ", ".join(f"c{i} {case[1]}" for i, case in enumerate(cases))
        assert loaded(lade, "a.parquet", columns) == [tuple(case[2] for case in cases)] * 3000


def test_int96_keeps_far_years_and_nanoseconds(lade, py):
    py(
        """
        far = pa.array([datetime(9999, 12, 31, 23, 59, 59, 999999), datetime(1, 1, 1)])
        fine = pa.array([1500, -1], pa.timestamp("ns"))
        t = pa.table({"far": far, "fine": fine, "text": fine, "list": [[v.as_py()] for v in far]})
        pq.write_table(t, "a.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
        """
    )
    columns = "far DATETIME(6), fine DATETIME(6), text STRING, list ARRAY<DATE>"
    assert lade.load(statement("a.parquet", columns))["altered_values"] == 3
    assert lade.rows("SELECT * FROM t") == [
        (
            "9999-12-31 23:59:59.999999",
            "1970-01-01 00:00:00.000002",
            "1970-01-01 00:00:00.000001500Z",
            '["9999-12-31"]',
        ),
        (
            "0001-01-01 00:00:00.000000",
            "1970-01-01 00:00:00.000000",
            "1969-12-31 23:59:59.999999999Z",
            '["0001-01-01"]',
        ),
    ]


def test_an_instant_moves_to_the_zone_of_the_load(lade, py):
    noon = "pa.array([43200], pa.timestamp('s', %r))"
    write(py, "a.parquet", f"pa.table({{'i': {noon % 'Asia/Tokyo'}, 'w': {noon % None}}})")
    columns, zone = "i DATETIME, w DATETIME, h INT", '"timezone"="+02:00"'
    wanted = ("1970-01-01 14:00:00", "1970-01-01 12:00:00")
    assert loaded(lade, "a.parquet", columns, "(i, w)", zone) == [(*wanted, None)]
    assert loaded(lade, "a.parquet", columns, "SET (h = hour(i))", zone) == [(*wanted, "14")]


def test_what_no_column_can_hold_is_counted(lade, py):
    table = "{'r': [float('nan'), 1.5], 'd': pa.array([2**30, 0], pa.date32()), 'n': [300, 1]}"
    write(py, "a.parquet", f"pa.table({table})")
    columns = "r DOUBLE, d DATE, n TINYINT"
    assert lade.load(statement("a.parquet", columns))["altered_values"] == 3
    assert lade.rows("SELECT * FROM t") == [(None, None, None), ("1.5", "1970-01-01", "1")]
    message = lade.refused(statement("a.parquet", "n TINYINT", "", '"strict_mode"="true"'))
    assert 'value "300" is out of range for TINYINT column "n"' in message
    copy = 'INSERT INTO t SELECT r * 0 FROM LOCAL("file_path"="a.parquet", "format"="parquet")'
    assert lade.load(copy)["altered_values"] == 1


def test_columns_go_by_name_and_expressions_see_their_types(lade, py):
    table = (
        "{'Tags': [['a', 'b'], []], 'ID': [1, 2], 'price': [Decimal('0.29'), None], 'k': [7, 8]}"
    )
    write(py, "a.parquet", f"pa.table({table})")
    lade.file("y=2026/a", (lade.work / "a.parquet").read_bytes())
    clauses = """FORMAT AS "parquet" COLUMNS FROM PATH AS (y) PRECEDING FILTER k < 8
        SET (tag = tags[2], cents = price * 100, line = __LINE__)"""
    columns = "cents INT, tag STRING, id INT, y INT, line INT"
    assert loaded(lade, "y=2026/a", columns, clauses) == [("29", "b", "1", "2026", "1")]
    assert loaded(lade, "a.parquet", "n INT", "(k) SET (n = k)") == [("7",), ("8",)]
    assert loaded(lade, "a.parquet", "n INT", "(k) SET (n = 5)") == [("5",), ("5",)]


@pytest.mark.parametrize("suffix", WRITERS)
def test_rows_are_counted_without_any_column(lade, py, suffix):
    write(py, f"a.{suffix}", NUMBERED)
    rows = loaded(lade, f"a.{suffix}", "n INT", "(id) SET (n = __LINE__)")
    assert rows == [(str(n),) for n in range(1, 5001)]


def test_files_of_one_load_may_differ_in_schema(lade, py):
    write(py, "1.parquet", "pa.table({'id': pa.array([1], 'int8'), 'v': [Decimal('1.5')]})")
    write(py, "2.orc", "pa.table({'v': [Decimal('2.125')], 'id': [2**40], 'new': ['x']})")
    columns = 'id BIGINT, v DECIMAL(9,3), new STRING DEFAULT "none"'
    done = lade.attempt(statement("[12].*", columns))
    assert 'there is no column "new"' in done.stderr
    assert lade.rows("SELECT * FROM t") == [("1", "1.500", "none"), (str(2**40), "2.125", "x")]

    write(py, "2.parquet", "pa.table({'id': [2**40], 'v': [Decimal('2.125')]})")
    assert loaded(lade, "?.parquet", "n BIGINT", "SET (n = id + 1)") == [
        ("2",),
        (str(2**40 + 1),),
    ]
    message = lade.refused(statement("?.parquet", "n DOUBLE", "SET (n = v * 2)"))
    assert 'column "v" is DECIMAL(4,3) in this file' in message and "2.parquet" in message


def test_columns_that_cannot_be_meant_are_refused_by_name(lade, py):
    interval = "pa.array([(1, 2, 3)], pa.month_day_nano_interval())"
    write(py, "a.arrow", f"pa.table({{'ab': [1], 'AB': [2], 'l': [[1]], 'u': {interval}}})")
    for columns, clauses, wanted in [
        ("x INT", "", 'none of the columns "x"'),
        ("Ab INT", "", 'two columns that could be "Ab"'),
        ("l INT", "", "ARRAY<BIGINT> in the file, which cannot become INT"),
        ("u INT", "", "type month_day_nano_interval is not supported"),
        ("ab INT", 'COLUMNS TERMINATED BY ","', "has no separators"),
    ]:
        assert wanted in lade.refused(statement("a.arrow", columns, clauses))
    assert loaded(lade, "a.arrow", "AB INT") == [("2",)]


def test_rejected_rows_are_kept_as_json_and_replay(lade, py):
    names = "pa.array([b'ok', b'too long', b'\\xff']).view(pa.string())"
    write(py, "a.parquet", f"pa.table({{'id': [1, 2, 3], 'name': {names}}})")
    summary = lade.load(
        statement("a.parquet", "id INT, name CHAR(3)", "", '"max_filter_ratio"="1"')
    )
    lade.json("rejects", summary["label"], "--output", "bad.json")
    kept = (lade.work / "bad.json").read_text()
    assert kept == '{"id":2,"name":"too long"}\n{"id":3,"name":"\\\\xff"}\n'
    lade.file("bad.json", kept.replace("too long", "cut").replace("\\\\xff", "ÿ"))
    lade.json("replay", summary["label"], "bad.json")
    assert lade.rows("SELECT * FROM t") == [("1", "ok"), ("2", "cut"), ("3", "ÿ")]


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_damaged_file_fails_and_loads_nothing(lade, py, suffix):
    write(py, f"a.{suffix}", NUMBERED)
    whole = (lade.work / f"a.{suffix}").read_bytes()
    damaged = [b"", b"1,a\n", whole[: len(whole) // 2 + 1], whole[:-11], whole[9:]]
    if suffix == "parquet":
        damaged.append(whole[:3000] + bytes([whole[3000] ^ 1]) + whole[3001:])
    for content in damaged:
        lade.file(f"b.{suffix}", content)
        message = lade.refused(statement(f"?.{suffix}", "id INT, name STRING"))
        assert "cannot be read as" in message and f"b.{suffix}" in message
        assert lade.rows("SELECT count(*) FROM t") == [("0",)]


@pytest.mark.parametrize("suffix", WRITERS)
def test_no_damage_brings_lade_down(lade, py, suffix):
    write(py, f"a.{suffix}", "pa.table({'id': range(50), 'l': [[str(i)] * 3 for i in range(50)]})")
    whole, chance = (lade.work / f"a.{suffix}").read_bytes(), random.Random(5)
    for number in range(20):
        content = bytearray(whole)
        for _ in range(3):
            content[chance.randrange(len(content))] = chance.randrange(256)
        lade.deliver(f"in/{number}.{suffix}", bytes(content))
    each = '"skip_loaded_files"="true", "commit_per_file"="true"'
    done = lade.attempt(statement(f"in/*.{suffix}", "id BIGINT, l ARRAY<STRING>", "", each))
    states = [json.loads(line)["state"] for line in done.stdout.splitlines()]
    assert "CANCELLED" in states and len(states) >= 20


def test_a_row_past_the_limit_is_refused(lade, py):
    write(py, "a.parquet", "pa.table({'s': ['x', 'x' * 5000]})")
    message = lade.refused(statement("a.parquet", "s STRING", "", '"max_record_bytes"="4096"'))
    assert "max_record_bytes" in message and "row 2" in message


def test_a_file_that_cannot_seek_loads_too(lade, py, site):
    write(py, "a.parquet", NUMBERED)
    content, columns = (lade.work / "a.parquet").read_bytes(), "id INT, name STRING"
    lade.file("a.parquet.gz", gzip.compress(content))
    with zipfile.ZipFile(lade.work / "a.zip", "w") as archive:
        archive.writestr("in/a.parquet", content)
    site.respond = lambda asked: answer(200, content, {"ETag": '"1"'})
    for path in "a.parquet.gz", "a.zip!/in/*.parquet", f"{site.url}/a.parquet":
        assert loaded(lade, path, columns) == NUMBERED_ROWS
    script = statement("-", columns, 'FORMAT AS "parquet"')
    done = lade.run(
        "run", "--database=db", "-e", script, stdin=content.decode(errors="surrogateescape")
    )
    assert done.returncode == 0, done.stderr
    assert lade.rows("SELECT * FROM t") == NUMBERED_ROWS


@pytest.mark.parametrize("suffix", ["parquet", "orc"])
def test_only_the_needed_columns_are_fetched_from_s3(lade, py, bucket, proxy, suffix):
    noise = "[os.urandom(2000) for _ in range(5000)]"
    py(
        f"t = {NUMBERED}.append_column('noise', pa.array({noise}))\n"
        + WRITERS[suffix].replace("4096", "2**21"),
        name="a",
    )
    bucket.put(f"a.{suffix}", (lade.work / "a").read_bytes())
    source = (f"{bucket.url}/a.{suffix}", "id INT, name STRING")
    assert loaded(lade, *source, storage=f"WITH S3 ({bucket.login()})") == NUMBERED_ROWS
    ranges = [asked.headers["Range"][len("bytes=") :].split("-") for asked in proxy.requests]
    assert sum(int(last) - int(first) + 1 for first, last in ranges) < 1_500_000


def test_a_file_is_a_table_with_its_own_types(lade, py):
    write(py, "a.orc", "pa.table({'d': [Decimal('1.50')], 'l': [[date(2026, 1, 31)]]})")
    lade.sql('CREATE TABLE c AS SELECT * FROM LOCAL("file_path"="a.orc", "format"="orc")')
    assert [row[1].upper() for row in lade.rows("DESC c")] == ["DECIMAL(3,2)", "ARRAY<DATE>"]
    assert lade.rows("SELECT d * 2, l[1] FROM c") == [("3.00", "2026-01-31")]


def test_outfile_writes_what_pyarrow_and_lade_read_back(lade, py):
    lade.sql(
        f"""CREATE TABLE s (b BOOLEAN, i SMALLINT, h LARGEINT, d DECIMAL(38,10), f FLOAT, day DATE,
            t DATETIME(6), j JSON, ip IPV4, m MAP<STRING,ARRAY<INT>>, r STRUCT<a:STRING>);
        INSERT INTO s VALUES (true, -2, "{2**100}", "{WIDE}", 0.5, "2026-01-31",
            "0001-01-01 00:00:00.000001", '"q"', "10.0.0.1", '{{"k":[1,null]}}', '{{"a":"é"}}'),
            ({", ".join(["NULL"] * 11)});
        SELECT * FROM s INTO OUTFILE "out.parquet" PROPERTIES ("compress_type"="zstd")"""
    )
    first, second = py("[list(row.values()) for row in pq.read_table('out.parquet').to_pylist()]")
    assert first == [
        *(
            True,
            -2,
            str(2**100),
            Decimal(WIDE),
            0.5,
            date(2026, 1, 31),
            datetime(1, 1, 1, 0, 0, 0, 1),
        ),
        *('"q"', "10.0.0.1", [("k", [1, None])], {"a": "é"}),
    ]
    assert second == [None] * 11
    assert py("pq.read_metadata('out.parquet').row_group(0).column(0).compression") == "ZSTD"
    lade.sql('CREATE TABLE t LIKE s; LOAD LABEL back (DATA INFILE("out.parquet") INTO TABLE t)')
    assert lade.rows("SELECT * FROM t") == lade.rows("SELECT * FROM s")


def test_outfile_cuts_a_series_and_writes_an_empty_result(lade, py):
    write(py, "n.orc", "pa.table({'number': range(12000)})")
    rows = 'SELECT number, repeat("x", 1000) AS pad FROM LOCAL("file_path"="n.orc", "format"="orc")'
    (done,) = lade.records(
        f'{rows} INTO OUTFILE "o/p_" FORMAT AS parquet PROPERTIES ("max_file_size"="5MB")'
    )
    assert done["FileNumber"] == "3"
    assert py("sorted(pq.read_table('o')['number'].to_pylist())") == list(range(12000))
    lade.sql(f'{rows} WHERE number < 0 INTO OUTFILE "none.parquet"')
    assert py("pq.read_table('none.parquet').shape") == (0, 2)
    assert loaded(lade, "none.parquet", "number INT") == []


def test_infer_keeps_the_types_of_all_the_files(lade, py):
    write(py, "1.parquet", "pa.table({'Order ID': pa.array([1], 'int8'), 'v': [Decimal('1.5')]})")
    at = "[datetime(2026, 1, 31, tzinfo=timezone.utc)]"
    write(py, "2.parquet", f"pa.table({{'Order ID': [2**40], 'v': [2**20], 'at': {at}}})")
    script = lade.run("infer", "?.parquet").stdout
    assert "order_id BIGINT,\n    v DECIMAL(20,1),\n    at TIMESTAMPTZ(6)\n" in script
    lade.json("load", "?.parquet", "--into", "db.t", "--create")
    assert lade.rows("SELECT * FROM t") == [
        ("1", "1.5", None),
        (str(2**40), f"{2**20}.0", "2026-01-31 00:00:00.000000+00:00"),
    ]
    write(py, "3.orc", "pa.table({'at': pa.array([1], pa.timestamp('ns'))})")
    assert "their nanoseconds" in lade.run("load", "3.orc", "--into", "db.u", "--create").stderr


def test_infer_finds_the_columns_that_only_folders_have(lade, py):
    columns = """{'n': [1, 2], 'Day': [date(2026, 1, 31), None], 'zip': ['00420', '7'],
        'k': [None, -5]}""".replace(
        "\n", ""
    )
    py(f"pq.write_to_dataset(pa.table({columns}), 'set', partition_cols=['Day', 'zip', 'k'])")
    lade.json("load", "set/**/*.parquet", "--into", "db.t", "--create")
    assert [row[1].upper() for row in lade.rows("DESC t")] == ["BIGINT", "DATE", "STRING", "BIGINT"]
    assert lade.rows("SELECT * FROM t") == [
        ("1", "2026-01-31", "00420", None),
        ("2", None, "7", "-5"),
    ]


def test_files_under_the_names_that_other_tools_give_them(lade, py):
    write(py, "a.parquet", NUMBERED)
    content, columns = (lade.work / "a.parquet").read_bytes(), "id INT, name STRING"
    for name in "a.pq", "a.snappy.parquet", "a.parquet.gzip", "a.parquet.snappy":
        lade.file(name, content)
        assert loaded(lade, name, columns) == NUMBERED_ROWS
    lade.file("000000_0", content)
    assert "The file is Parquet" in lade.refused(statement("000000_0", columns))


@pytest.mark.parametrize("suffix", WRITERS)
def test_stream_load_takes_typed_bodies(lade, py, server, suffix):
    write(py, f"a.{suffix}", "pa.table({'V': ['a', 'b'], 'l': [[7], [8]], 'k': [1, 2]})")
    body, kind = (lade.work / f"a.{suffix}").read_bytes(), suffix.removesuffix("s")
    assert server.push(body, format=kind)["NumberLoadedRows"] == 2
    assert server.push(body, format=kind, columns="l, v, k = l[1]")["Status"] == "Success"
    assert "cannot be read as" in server.push(body[:-20], format=kind)["Message"]
    assert lade.rows("SELECT * FROM t ORDER BY k") == [*zip("1278", "abab")]


def test_a_file_loads_from_hdfs(lade, py, hdfs):
    write(py, "a.parquet", NUMBERED)
    hdfs.put("/a.parquet", (lade.work / "a.parquet").read_bytes())
    url = f"{hdfs.web.replace('http', 'webhdfs')}/a.parquet"
    assert loaded(lade, url, "id INT, name STRING") == NUMBERED_ROWS


def test_few_strings_in_many_rows_keep_their_nulls_and_faults(lade, py):
    strings = "pa.array([b'a', None, b'\\xff', b''] * 5000).view(pa.string())"
    py(f"pq.write_table(pa.table({{'s': {strings}}}), 'a.parquet')")
    rows = loaded(lade, "a.parquet", "s STRING", "", '"max_filter_ratio"="0.25"')
    assert rows == [("a",), (None,), ("",)] * 5000


@pytest.mark.parametrize(
    "options",
    [
        {"column_encoding": {"s": "DELTA_BYTE_ARRAY", "n": "DELTA_BINARY_PACKED"}},
        {"column_encoding": {"s": "DELTA_LENGTH_BYTE_ARRAY", "n": "BYTE_STREAM_SPLIT"}},
        {"use_dictionary": True, "dictionary_pagesize_limit": 1, "compression": "brotli"},
        {"use_dictionary": True, "data_page_version": "2.0", "compression": "lz4"},
    ],
    ids=["deltas", "lengths", "dictionary that overflows", "pages of version 2"],
)
def test_every_encoding_gives_the_same_rows(lade, py, options):
    table = "pa.table({'n': range(9000), 's': ['a', None, None, None, '', None] * 1500})"
    py(f"pq.write_table({table}, 'a.parquet', **{{'use_dictionary': False, **{options}}})")
    strings = ["a", None, None, None, "", None] * 1500
    assert loaded(lade, "a.parquet", "n INT, s STRING") == list(zip(map(str, range(9000)), strings))


def test_without_the_helper_lade_says_what_to_install(lade):
    lade.env["LADE_ARROW"] = str(lade.work / "absent")
    for script in (
        statement("a.orc", "id INT"),
        'SELECT 1 INTO OUTFILE "a.parquet"',
    ):
        assert "scripts/install-arrow" in lade.refused(script)
