"""What SQLite's own tools find in a table that lade filled."""

import contextlib
import random
import sqlite3


def open_target(lade):
    return contextlib.closing(sqlite3.connect(lade.home / "data/db.sqlite"))


def test_pages_built_by_lade_hold_what_sqlite_would_have_stored(lade):
    """An index of another program's takes the slow way in, which shows what to expect."""
    rng = random.Random(2)
    columns = "i BIGINT, d DECIMAL(15,2), r DOUBLE, s STRING, w LARGEINT"
    lade.sql(f"CREATE TABLE quick ({columns}); CREATE TABLE slow LIKE quick")
    with open_target(lade) as db:
        db.execute("CREATE INDEX mine ON slow (i)")

    def row(longest):
        edge = rng.choice([-1, 1]) * 2 ** rng.randrange(63) + rng.randint(-1, 1)
        values = [
            edge,
            edge % 10**9 / 4,
            edge * rng.choice([1, 0.1]),
            "é" * rng.choice(longest),
            edge**2,
        ]
        return "\t".join(rng.choice(["\\N", *[str(value)] * 9]) for value in values) + "\n"

    for name, longest in enumerate([[0, 9, 28, 29, 30], [0, 4090, 4095], [0, 16340, 16370, 50000]]):
        lade.file(f"{name}.csv", "".join(row(longest) for _ in range(200 if name else 30000)))
    clauses = ", ".join(
        f'DATA INFILE("*.csv") INTO TABLE {table}' for table in ("quick", "slow") * 2
    )
    lade.sql(f"LOAD LABEL l ({clauses})")
    with open_target(lade) as db:
        query = "SELECT *, typeof(d), typeof(r) FROM {} ORDER BY rowid"
        assert (
            db.execute(query.format("quick")).fetchall()
            == db.execute(query.format("slow")).fetchall()
        )
        assert db.execute("SELECT count(*) FROM quick").fetchall() == [(60800,)]
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_newer_target_is_refused(lade):
    lade.sql("CREATE TABLE t (a INT)")
    with open_target(lade) as db, db:
        db.execute("UPDATE lade_format SET version = 99")
    assert "format version 99" in lade.refused("INSERT INTO t VALUES (1)")
