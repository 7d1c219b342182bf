"""Inference of typed files, for each kind of target, and of files that are something else."""

import bz2
import gzip
import io
import json
import re
import sqlite3
import struct
import tarfile
import zipfile

import pytest


def load(lade, path, *flags):
    return lade.run("load", path, "--into", "db.t", "--create", "--quiet", *flags)


def loaded(lade, path, *flags):
    """What it said."""
    done = load(lade, path, *flags)
    assert done.returncode == 0, done.stderr
    return done.stderr


def write(py, name, **columns):
    table = ", ".join(f"{column!r}: {values}" for column, values in columns.items())
    writer = {
        "parquet": "pq.write_table(t, name)",
        "orc": "orc.write_table(t, name)",
        "arrow": "w = pa.ipc.new_file(name, t.schema); w.write_table(t); w.close()",
    }[name.split(".")[1]]
    imports = "import pyarrow as pa, pyarrow.parquet as pq, pyarrow.orc as orc"
    py(f"{imports}\nt = pa.table({{{table}}})\n{writer}\nNone", name=name)


@pytest.fixture(params=["sqlite", "postgres", "delta"])
def target(request, lade):
    if request.param == "postgres":
        request.getfixturevalue("pg")
    elif request.param == "delta":
        lade.bind(f"delta:{lade.work}/lake")
    return request.param


KINDS = "pa.array([i % 2 for i in range(300)], 'int8')"
MEMBERS = "[pa.array(range(300)), pa.array([f'w{i}' for i in range(300)])]"
SPARSE = f"pa.UnionArray.from_sparse({KINDS}, {MEMBERS})"
DENSE = f"pa.UnionArray.from_dense({KINDS}, pa.array(range(300), 'int32'), {MEMBERS})"


@pytest.mark.parametrize(
    "name, union", [("a.orc", SPARSE), ("a.arrow", SPARSE), ("a.arrow", DENSE)]
)
def test_union_is_a_struct_of_its_members(lade, py, name, union):
    write(py, name, k="range(300)", u=union)
    assert loaded(lade, name) == ""
    got = [json.loads(u) for (u,) in lade.rows("SELECT CAST(u AS JSON) FROM t ORDER BY k")]
    assert got == [
        {"member0": None, "member1": f"w{i}"} if i % 2 else {"member0": i, "member1": None}
        for i in range(300)
    ]


def test_column_that_cannot_be_read_is_named(lade, py):
    interval = "pa.array([(1, 2, 3)], pa.month_day_nano_interval())"
    write(py, "a.arrow", k=[1], span=interval, runs="pa.RunEndEncodedArray.from_arrays([1], [5])")
    assert re.search('not loaded: "span" .*interval.*"runs"', loaded(lade, "a.arrow"))
    assert lade.rows("SELECT * FROM t") == [("1",)]
    assert '"span"' in lade.run("infer", "a.arrow").stdout
    write(py, "b.arrow", span=interval)
    assert 'not even "span"' in lade.run("infer", "b.arrow").stderr


def test_durations_agree_and_times_are_named(lade, py):
    for name, unit, count in [("a.parquet", "s", 90), ("b.parquet", "ms", 90_000)]:
        time = "pa.time32('ms')" if unit == "s" else "pa.time64('us')"
        write(
            py,
            name,
            wait=f"pa.array([{count}], pa.duration('{unit}'))",
            laps=f"pa.array([[{count}]], pa.list_(pa.duration('{unit}')))",
            rest="pa.array([7], pa.duration('s'))",
            at=f"pa.array([0], {time})",
        )
    said = loaded(lade, "*.parquet")
    assert '"wait" in ms, "laps" in ms, "rest" in s' in said and 'the files: "at"' in said
    assert lade.rows("SELECT wait, laps, rest FROM t") == [("90000", "[90000]", "7")] * 2
    assert '"duration_unit.wait" = "ms"' in lade.run("infer", "*.parquet").stdout


@pytest.mark.parametrize(
    "setting, wanted",
    [
        ("duration_unit.wait=s", "rounded|digits"),
        ("duration_unit.wait=ns", "range"),
        ("duration_unit.wait=days", "days"),
        ("duration_unit.wiat=s", "names no field"),
    ],
)
def test_duration_that_its_unit_cannot_hold_fails(lade, py, setting, wanted):
    write(py, "a.parquet", wait="pa.array([2**62 + 1], pa.duration('ms'))")
    done = load(lade, "a.parquet", "--property", setting)
    assert done.returncode == 1 and re.search(wanted, done.stderr), done.stderr


@pytest.mark.parametrize("path", ["*.parquet", "all.zip!/*.parquet"])
def test_structs_that_differ_lose_no_member(lade, py, path):
    ships = [{"dock": 1}, {"dock": 2, "gate": 7}, {"crane": {"tons": 3}}]
    with zipfile.ZipFile(lade.work / "all.zip", "w") as archive:
        for k, ship in enumerate(ships):
            write(py, f"{k}.parquet", k=[k], **{"The Ship": [ship], "fleet": [[ship]]})
            archive.write(lade.work / f"{k}.parquet", f"{k}.parquet")
    loaded(lade, path)
    got = lade.rows("SELECT the_ship, fleet FROM t ORDER BY k")
    assert [list(map(json.loads, row)) for row in got] == [[ship, [ship]] for ship in ships]


def test_footer_that_states_no_rows_is_read_by_its_row_groups(lade, py):
    write(py, "a.parquet", k="range(40)")
    whole = (lade.work / "a.parquet").read_bytes()
    footer = len(whole) - 8 - struct.unpack("<i", whole[-8:-4])[0]
    count = whole.index(b"\x16\x50", footer) + 1  # Thrift's first 40 is the file's count
    lade.file("a.parquet", whole[:count] + b"\0" + whole[count + 1 :])
    loaded(lade, "a.parquet")
    assert lade.rows("SELECT count(*), sum(k) FROM t") == [("40", "780")]


def test_nan_does_not_cost_its_row(lade, py, target):
    write(py, "a.parquet", k=[1, 2], x="[1.5, float('nan')]")
    script = lade.run("infer", "a.parquet", "--into", "db.t").stdout
    assert ("nan_as_null" in script) == (target == "sqlite") and '"strict_mode" = "all"' in script
    assert ("NaN" in loaded(lade, "a.parquet")) == (target == "sqlite")
    nan = None if target == "sqlite" else "NaN"
    assert lade.rows("SELECT x FROM t ORDER BY k") == [("1.5",), (nan,)]


def test_nan_as_null_lets_nothing_else_pass(lade):
    lade.file("a.csv", "NaN\nsoon\n")
    lade.sql("CREATE TABLE t (x DOUBLE)")
    summary = lade.load(
        """LOAD LABEL l (DATA INFILE ("a.csv") INTO TABLE t)
        PROPERTIES ("strict_mode"="all", "nan_as_null"="true", "max_filter_ratio"="1")"""
    )
    assert (summary["loaded_rows"], summary["filtered_rows"]) == (1, 1)


def test_types_of_text_suit_the_target(lade, target):
    row = {
        "id": "1234567890123456789",
        "wide": "9" * 38,
        "exact": "0." + "1234567890" * 3 + "1234567",
        "at": '"2026-01-31T07:05:01.25Z"',
        "tree": '{"b":[1,"\\u0000"],"a":1e400}',
        "nul": '"a\\u0000\\\\x41"',
    }
    lade.file("a.json", "{" + ",".join(f'"{key}":{value}' for key, value in row.items()) + "}")
    script = lade.run("infer", "a.json", "--into", "db.t").stdout
    assert ("LARGEINT" in script) == (target != "delta")
    assert ('VARBINARY: "nul"' in loaded(lade, "a.json")) == (target == "postgres")
    at, nul = "2026-01-31 07:05:01.250+00:00", b"a\0\\x41".hex().upper()
    assert lade.rows("SELECT id, wide, exact, at, tree, hex(nul) FROM t") == [
        (row["id"], row["wide"], row["exact"], at, row["tree"], nul)
    ]


def test_types_of_typed_files_suit_the_target(lade, py, target):
    columns = {
        "code": ["a"],
        "big": "pa.array([2**64 - 1], 'uint64')",
        "bigs": "pa.array([[2**64 - 1]], pa.list_(pa.uint64()))",
        "grid": [[[1], [2, 3]]],
        "ship": [{"dock": 1, "crew": ["x"]}],
        "tags": "pa.array([[(1, 'x')]], pa.map_(pa.int8(), pa.string()))",
        "raw": [b"\0\xff"],
        "nothing": [None],
        "wait": "pa.array([5], pa.timestamp('ms', 'UTC'))",
    }
    write(py, "a.parquet", **columns)
    loaded(lade, "a.parquet", *([] if target == "delta" else ["--key", "code"]))
    source = lade.rows("""SELECT * FROM local("file_path"="a.parquet", "format"="parquet")""")
    assert lade.rows("SELECT * FROM t") == source and source[0][1] == str(2**64 - 1)


def test_columns_of_later_files_suit_the_target(lade, target):
    lade.file("a.csv", "k,n\n1,2\n")
    lade.file("b.csv", f"k,n,more\n2,{10**30},{10**31}\n")
    loaded(lade, "a.csv")
    loaded(lade, "b.csv", "--property", "extra_columns=add")
    assert lade.rows("SELECT n, more FROM t WHERE k = 2") == [(str(10**30), str(10**31))]


def test_key_is_refused_where_rows_cannot_merge(lade):
    lade.bind(f"delta:{lade.work}/lake")
    lade.file("a.csv", "k,v\n1,a\n")
    assert "Leave out --key" in load(lade, "a.csv", "--key", "k").stderr


def zipped(*names):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name in names:
            ods = "application/vnd.oasis.opendocument.spreadsheet"
            archive.writestr(name, ods if name == "mimetype" else "k,v\n1,a\n")
    return out.getvalue()


def tarred():
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        archive.addfile(tarfile.TarInfo("a.csv"))
    return out.getvalue()


PAGE = b"<!DOCTYPE html>\n<title>404</title>\nNot found, sorry\n"
FOREIGN = [
    ("a.csv", PAGE, "HTML"),
    ("a.csv", b"\n<html>\r\n<head><title>502, Bad Gateway</title></head>\r\n</html>", "HTML"),
    ("a.csv", b"<h1>Not Found</h1>\n<p>Sadly, it is gone</p>\n", "HTML"),
    ("a.json", PAGE, "HTML"),
    ("a.parquet", PAGE, "HTML"),
    ("a.csv.gz", gzip.compress(PAGE), "HTML"),
    ("a.xml", b'\xef\xbb\xbf<?xml version="1.0"?>\n<rows>\n<row k="1"/>\n</rows>\n', "XML"),
    ("a.csv", b"<Error><Code>AccessDenied</Code></Error>", "XML"),
    ("a.txt", "<rows>\n<row>1</row>\n</rows>\n".encode("utf-16"), "XML"),
    ("a.csv", zipped("[Content_Types].xml", "xl/workbook.xml"), "xlsx"),
    ("a.csv", zipped("mimetype", "content.xml"), "ods"),
    ("a.xls", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "xls"),
    ("a.csv", zipped("a.csv"), "zip archive"),
    ("a.csv.gz", gzip.compress(tarred()), "tar archive"),
    ("a.csv.bz2", bz2.compress(b"Obj\x01\x04\x16avro.schema"), "Avro"),
    ("a.csv", b"%PDF-1.4\n1 0 obj\n", "PDF"),
    ("a.csv", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "PNG"),
    ("a.json", b"\xff\xd8\xff\xe0\0\x10JFIF\0", "JPEG"),
]


def test_other_formats_are_refused_by_name(lade):
    sqlite3.connect(lade.work / "made.db").execute("CREATE TABLE t (k)").connection.close()
    for name, data, kind in [*FOREIGN, ("a.db", (lade.work / "made.db").read_bytes(), "SQLite")]:
        lade.file(name, data)
        done = load(lade, name)
        assert re.match(f'error: the file is .*{kind}.*\nplace: file ".*{name}"', done.stderr), name
    assert lade.rows("SHOW TABLES") == []


def test_error_page_among_good_files_is_found(lade):
    lade.file("d/a.csv", "k\n1\n")
    lade.file("d/b.csv", PAGE)
    assert re.search(r"is HTML.*\nplace: .*b\.csv", load(lade, "d/*.csv").stderr)


@pytest.mark.parametrize(
    "first",
    [
        "<5",
        "<TICKER>",
        "<b>name</b>",
        "<a><b>x</b></a>",
        "[id]",
        "[1]",
        "{}",
        "ORC",
        "PAR1",
        "GIF89a",
    ],
)
def test_csv_that_starts_like_something_else_loads(lade, first):
    lade.file("a.csv", f"{first},<qty>\n<i>x</i>,4\n<i>y</i>,5\n")
    loaded(lade, "a.csv")
    assert lade.rows("SELECT * FROM t")[-2:] == [("<i>x</i>", "4"), ("<i>y</i>", "5")]


def test_times_stay_text_only_if_they_use_their_nanoseconds(lade, py):
    def times(nanos):
        return f"pa.array([{nanos}], pa.timestamp('ns'))"

    write(py, "a.parquet", k=[1], fine=times(1), coarse=times(1000))
    write(py, "b.parquet", k=[2])
    assert 'keeps their nanoseconds, in "fine"\n' in loaded(lade, "*.parquet")
    assert lade.rows("SELECT fine, coarse FROM t WHERE k = 1") == [
        ("1970-01-01 00:00:00.000000001", "1970-01-01 00:00:00.000001")
    ]
    write(py, "c.parquet", k=[3], fine=times(1), coarse=times(1))
    assert "MODIFY COLUMN `coarse` STRING" in load(lade, "c.parquet").stderr
    lade.sql("DROP TABLE t")
    assert "stay text" not in loaded(lade, "a.parquet", "--property", "strict_mode=true")
    assert lade.rows("SELECT fine FROM t") == [("1970-01-01 00:00:00.000000",)]
