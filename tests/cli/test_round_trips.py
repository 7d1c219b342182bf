"""Instants and bytes come back the same from every format and every target, in any zone."""

import itertools
import random
from datetime import datetime, timedelta, timezone

import pytest

ZONES = ["Europe/Berlin", "America/St_Johns", "UTC", "Australia/Lord_Howe", "Asia/Manila"]
COLUMNS = "(k INT, at TIMESTAMPTZ(6), b VARBINARY, ats ARRAY<TIMESTAMPTZ(6)>, bs ARRAY<VARBINARY>)"


def make_rows():
    chance = random.Random(1)
    start = datetime(1800, 1, 1, tzinfo=timezone.utc)
    instants = [datetime(2025, 10, 26, hour, 30, tzinfo=timezone.utc) for hour in (0, 1)]
    instants += [datetime.max.replace(tzinfo=timezone.utc), None]
    instants += [start + timedelta(microseconds=chance.randrange(10**16)) for _ in range(26)]
    blobs = [b"", None, b"\\x61", b"\\N", b' "a",\t\n', b"\0", "é".encode()]
    blobs += [chance.randbytes(chance.randrange(40)) for _ in range(23)]
    return [(k, at, b, [at], [b]) for k, (at, b) in enumerate(zip(instants, blobs))]


ROWS = make_rows()


def literal(value):
    if isinstance(value, list):
        return f"[{literal(value[0])}]"
    if isinstance(value, bytes):
        return f"x'{value.hex()}'"
    return "NULL" if value is None else f"'{value}'"


def fill(lade):
    """Makes `here.t`, and returns its rows as they print in UTC."""
    values = ", ".join(f"({', '.join(map(literal, row))})" for row in ROWS)
    lade.sql(
        f"CREATE DATABASE here; CREATE TABLE here.t {COLUMNS}; INSERT INTO here.t VALUES {values}"
    )
    rows = printed(lade, "here.t")
    assert [row[1:3] for row in rows] == [
        (at and at.isoformat(" ", "microseconds"), None if b is None else "\\x" + b.hex())
        for _, at, b, _, _ in ROWS
    ]
    return rows


def printed(lade, table):
    return lade.rows(f"SET time_zone = 'UTC'; SELECT * FROM {table} ORDER BY k")


@pytest.mark.parametrize("kind", ["csv", "json", "parquet"])
def test_what_lade_writes_reads_back(lade, request, kind):
    if kind == "parquet":
        request.getfixturevalue("arrow")
    wanted = fill(lade)
    for n, (writing, reading) in enumerate(zip(ZONES, ZONES[1:] + ZONES)):
        lade.env["TZ"] = writing
        [written] = lade.records(f'SELECT * FROM here.t INTO OUTFILE "{n}.{kind}"')
        form, _, properties = written["LoadWith"].partition(" PROPERTIES")
        lade.env["TZ"] = reading
        lade.sql(
            f"""CREATE TABLE t{n} {COLUMNS}; LOAD LABEL l{n} (DATA INFILE ("{n}.{kind}")
                INTO TABLE t{n} {form} {properties and "PROPERTIES" + properties})"""
        )
        assert printed(lade, f"t{n}") == wanted


@pytest.mark.parametrize(
    "name, write",
    [
        ("a.parquet", "pq.write_table(t, name)"),
        ("a.orc", "orc.write_table(t, name)"),
        ("a.arrow", "w = pa.ipc.new_file(name, t.schema); w.write(t); w.close()"),
    ],
)
def test_a_typed_file_makes_a_table_that_keeps_all(lade, py, name, write):
    wanted = fill(lade)
    # Arrow writes ORC in nanoseconds, which end in the year 2262.
    rows = [row for row in ROWS if not row[1] or row[1].year < 2262]
    table = "t = pa.table(list(map(list, zip(*rows))), ['k', 'at', 'b', 'ats', 'bs'])"
    py(f"{table}; {write}", rows=rows, name=name)
    lade.env["TZ"] = ZONES[0]
    lade.json("load", name, "--into", "db.t", "--create")
    assert printed(lade, "t") == [wanted[row[0]] for row in rows]


def test_from_every_target_to_every_target(lade, pg, py):
    wanted = fill(lade)
    lade.bind("delta:lake", name="lake")
    lade.sql("CREATE TABLE db.t AS SELECT * FROM here.t; SYNC TABLE here.t TO lake.t")
    pg.sql("CREATE TABLE theirs AS SELECT * FROM t")
    pairs = itertools.product(["here.t", "db.t", "db.theirs", "lake.t"], ["here", "db", "lake"])
    for n, (source, database) in enumerate(pairs):
        lade.env["TZ"], lade.env["PGTZ"] = ZONES[n % 5], ZONES[(n + 2) % 5]
        lade.sql(f"SYNC TABLE {source} TO {database}.t{n}")
        assert printed(lade, f"{database}.t{n}") == wanted, (source, database)
    seen = py("dl.DeltaTable('lake/t').to_pyarrow_table().sort_by('k').to_pylist()")
    assert [tuple(row.values()) for row in seen] == ROWS
    types = "SELECT pg_typeof(at), pg_typeof(b), pg_typeof(ats), pg_typeof(bs) FROM t LIMIT 1"
    assert pg.sql(types) == ["timestamp with time zone|bytea|timestamp with time zone[]|bytea[]"]
