"""A full sync writes only the rows that differ, and counts each kind."""

import collections
import random

import pytest

KINDS = ("inserted_rows", "updated_rows", "deleted_rows", "unchanged_rows")
SYNC = "SYNC TABLE src.t TO t"


def changes(summary):
    return tuple(summary[kind] for kind in KINDS)


@pytest.fixture
def src(lade):
    lade.sql("CREATE DATABASE src")


pytestmark = pytest.mark.usefixtures("src")


def fill(lade, rows):
    values = ", ".join(f"({key}, {'NULL' if text is None else repr(text)})" for key, text in rows)
    lade.sql("TRUNCATE TABLE src.t" + (f"; INSERT INTO src.t VALUES {values}" if rows else ""))


def stored(lade):
    return collections.Counter((int(key), text) for key, text in lade.rows("SELECT * FROM t"))


@pytest.mark.usefixtures("any_target")
@pytest.mark.parametrize("keys", ["none", "own", "repeated"])
def test_counts_and_rows_follow_a_model(lade, keys):
    rng, before = random.Random(19), []
    model = " UNIQUE KEY (id)" if keys == "own" else ""
    lade.sql(f"CREATE TABLE src.t (id INT NOT NULL, v VARCHAR(9)){model}")
    sync = SYNC + (' PROPERTIES ("keys"="id")' if keys == "repeated" else "")
    for size in [20, 20, 3, 0, 30, 30]:
        rows = [(rng.randrange(12), rng.choice([None, "", "a", "A", "a "])) for _ in range(size)]
        rows = list(dict(rows).items()) if keys == "own" else rows
        fill(lade, rows)
        if keys == "none":
            old, new = collections.Counter(before), collections.Counter(rows)
            wanted = (new - old).total(), 0, (old - new).total()
        else:
            old, new = dict(before), dict(rows)
            updated = sum(old[key] != new[key] for key in old.keys() & new.keys())
            wanted = len(new.keys() - old.keys()), updated, len(old.keys() - new.keys())
        wanted += (len(rows) - wanted[0] - wanted[1],)
        assert changes(lade.sql(sync, command="check")[-1]) == wanted
        assert not before or stored(lade) == collections.Counter(before)
        assert changes(lade.load(sync)) == wanted
        before = rows if keys == "none" else list(new.items())
        assert stored(lade) == collections.Counter(before)
    assert changes(lade.load(sync)) == (0, 0, 0, len(rows))


def test_rows_in_another_order_than_the_copy(lade):
    """There are more than the window holds, so most are matched on disk."""
    count = 450_000
    lade.file("a.csv", "".join(f"{n}\t{n}\n" for n in range(count)))
    lade.file("b.csv", "".join(f"{n}\t{n + (n % 1000 == 0)}\n" for n in range(count + 4, 6, -1)))
    lade.sql("CREATE TABLE src.t (id INT, v INT)")
    lade.sql(f'LOAD LABEL src.a (DATA INFILE ("a.csv") INTO TABLE t); {SYNC}; TRUNCATE TABLE src.t')
    summary = lade.load(f'LOAD LABEL src.b (DATA INFILE ("b.csv") INTO TABLE t); {SYNC}')
    assert changes(summary) == (449 + 5, 0, 449 + 7, count - 449 - 7)
    totals = "SELECT count(*), sum(id), sum(v) FROM {}.t"
    assert lade.rows(totals.format("db")) == lade.rows(totals.format("src"))


def test_equal_rows_are_not_written(lade, pg):
    lade.sql("CREATE TABLE src.t (id INT NOT NULL, v STRING) UNIQUE KEY (id)")
    fill(lade, [(1, "a"), (2, "b"), (3, "c")])
    lade.sql(SYNC)
    before = pg.sql("SELECT id, xmin FROM t")
    fill(lade, [(1, "a"), (2, "B"), (4, "d")])
    summary = lade.load(SYNC)
    assert changes(summary) == changes(lade.report(summary)["tables"]["t"]) == (1, 1, 1, 1)
    assert [row[0] for row in pg.sql("SELECT id, xmin FROM t") if row in before] == ["1"]


@pytest.mark.usefixtures("any_target")
def test_a_new_column_changes_only_the_rows_that_have_a_value(lade):
    lade.sql("CREATE TABLE src.t (id INT NOT NULL, v INT) UNIQUE KEY (id)")
    lade.sql(f"INSERT INTO src.t VALUES (1, 1), (2, 2), (3, 3); {SYNC}")
    lade.sql("ALTER TABLE src.t ADD COLUMN w INT; ALTER TABLE src.t MODIFY COLUMN v BIGINT")
    lade.sql("INSERT INTO src.t VALUES (2, 2, 7); DELETE FROM src.t WHERE id = 3")
    assert changes(lade.sql(SYNC, command="check")[-1]) == changes(lade.load(SYNC)) == (0, 1, 1, 1)
    assert lade.rows("SELECT * FROM t ORDER BY id") == [("1", "1", None), ("2", "2", "7")]


def test_rows_may_swap_a_unique_value(lade, pg):
    lade.sql("CREATE TABLE src.t (id INT NOT NULL, v STRING) UNIQUE KEY (id)")
    fill(lade, [(1, "a"), (2, "b")])
    lade.sql(SYNC)
    pg.sql("CREATE UNIQUE INDEX ON t (v)")
    fill(lade, [(1, "b"), (2, "a")])
    assert changes(lade.load(SYNC)) == (0, 2, 0, 0)
    assert pg.sql("SELECT * FROM t ORDER BY id") == ["1|b", "2|a"]


def test_two_keys_that_the_destination_takes_for_one_fail(lade, pg):
    pg.sql("CREATE TABLE t (id uuid PRIMARY KEY, v int)")
    key = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
    lade.sql("CREATE TABLE src.t (id VARCHAR(36) NOT NULL, v INT) UNIQUE KEY (id)")
    lade.sql(f"INSERT INTO src.t VALUES ('{key}', 1); {SYNC}")
    assert "for a different one" in lade.refused(
        f"INSERT INTO src.t VALUES ('{key.upper()}', 2); {SYNC}"
    )
    assert pg.sql("SELECT v FROM t") == ["1"]


def test_a_zero_that_loses_its_sign_is_not_written_again(lade, pg):
    pg.sql("CREATE TABLE t (v float8); INSERT INTO t VALUES ('-0')")
    assert changes(lade.load("SYNC TABLE t TO src.t; SYNC TABLE t TO src.t")) == (0, 0, 0, 1)


def test_max_delete_ratio(lade):
    lade.sql("CREATE TABLE src.t (id INT NOT NULL, v STRING) UNIQUE KEY (id)")
    fill(lade, [(n, "a") for n in range(10)])
    lade.sql(f"{SYNC}; DELETE FROM src.t WHERE id < 3")
    guarded = SYNC + ' PROPERTIES ("max_delete_ratio"="{}")'
    assert '"t" would lose 3 of its 10 rows' in lade.refused(guarded.format(0.29))
    assert lade.load(guarded.format(0.3))["deleted_rows"] == 3
    assert "full sync" in lade.refused(guarded.format(1) + " INCREMENTAL BY id")
    assert lade.load(f"TRUNCATE TABLE src.t; {SYNC}")["deleted_rows"] == 7


@pytest.mark.usefixtures("any_target")
def test_a_row_that_leaves_the_where_of_an_incremental_sync_leaves_the_copy(lade):
    lade.sql("CREATE TABLE src.t (id INT NOT NULL, land VARCHAR(2), version INT) UNIQUE KEY (id)")
    sync = f"{SYNC} WHERE land = 'NO' AND version < 100 INCREMENTAL BY version"
    lade.sql(f"INSERT INTO src.t VALUES (1, 'NO', 1), (2, 'NO', 2), (3, 'NO', 3); {sync}")
    lade.sql(f"INSERT INTO src.t VALUES (1, 'SE', 4), (3, NULL, 5), (4, 'SE', 6); {sync}")
    assert lade.rows("SELECT id FROM t") == [("2",)]
    lade.sql(f"INSERT INTO src.t VALUES (1, 'NO', 7), (2, 'SE', 100); {sync}")
    assert lade.rows("SELECT id FROM t ORDER BY id") == [("1",), ("2",)]
