"""The mark of an incremental SYNC, among values that are far ahead of the others."""

import sqlite3
from contextlib import closing

import pytest
from formats import sqlite_to_format_1

KEYS = pytest.mark.parametrize("keys", ["id", ""])
# The type; two ordinary values; an outlier.
KINDS = pytest.mark.parametrize(
    "kind, first, later, wild",
    [
        ("DATETIME", "2020-01-01 10:00:00", "2020-01-01 11:00:00", "2999-01-01 00:00:00"),
        ("STRING", "2020-01-01T10:00:00", "2020-01-01T11:00:00", "2999-01-01T00:00:00"),
        ("BIGINT", "5000000", "5000001", "9999999"),
        ("DECIMAL(20,2)", "1.50", "2.50", "999999999999.00"),
    ],
)


def start(lade, kind):
    lade.bind("sqlite:bound.sqlite")
    lade.sql(f"CREATE TABLE src (id INT, changed {kind}) UNIQUE KEY (id)")


def statement(keys, rest=""):
    return f'SYNC TABLE src TO dst {rest} INCREMENTAL BY changed PROPERTIES ("keys"="{keys}")'


def sync(lade, keys, *rows, rest=""):
    """Adds the rows to the source, syncs, and returns the warnings."""
    values = ", ".join(f"({number}, '{changed}')" for number, changed in rows)
    insert = f"INSERT INTO src VALUES {values};" if rows else ""
    done = lade.attempt(insert + statement(keys, rest), "--quiet")
    assert done.returncode == 0, done.stderr
    return done.stderr


def ids(lade):
    return [int(row[0]) for row in lade.rows("SELECT id FROM dst ORDER BY id")]


def store_plain_mark(lade, mark):
    """As the releases did that kept no list of outliers."""
    sqlite_to_format_1(lade.work / "bound.sqlite")
    with closing(sqlite3.connect(lade.work / "bound.sqlite")) as target, target:
        assert target.execute("DELETE FROM lade_files WHERE url LIKE '%#outliers'").rowcount == 1
        target.execute("UPDATE lade_files SET version = ? WHERE url LIKE '%/changed'", [mark])


@KEYS
@KINDS
def test_a_row_dated_in_the_future_does_not_silence_a_sync(lade, keys, kind, first, later, wild):
    start(lade, kind)
    assert f'"changed" has the value {wild}' in sync(lade, keys, (1, first), (2, wild))
    assert sync(lade, keys, (3, later)) == sync(lade, keys) == ""
    assert ids(lade) == [1, 2, 3]


@KEYS
@KINDS
def test_a_stored_mark_that_is_an_outlier_is_mended(lade, keys, kind, first, later, wild):
    start(lade, kind)
    sync(lade, keys, (1, first), (2, wild))
    store_plain_mark(lade, wild)
    assert f'"changed" has the value {wild}' in sync(lade, keys, (3, later))
    assert sync(lade, keys) == ""
    assert ids(lade) == [1, 2, 3]


def test_a_future_mark_that_cannot_be_mended_stops_the_sync(lade):
    start(lade, "DATETIME")
    sync(lade, "", (1, "2020-01-01"), rest="(id)")
    store_plain_mark(lade, "2999-01-01 00:00:00")
    assert 'the mark of "changed" is in the future' in lade.refused(statement("", "(id)"))


def test_rows_deleted_from_the_destination_do_not_lower_a_mark(lade):
    start(lade, "INT")
    sync(lade, "", *[(n, 1000 * n) for n in range(1, 9)])
    store_plain_mark(lade, "8000")
    lade.sql("DELETE FROM dst WHERE id > 1")
    sync(lade, "", (9, 9000))
    assert ids(lade) == [1, 9]


@KEYS
def test_the_mark_follows_a_sequence_that_has_moved_on(lade, keys):
    start(lade, "BIGINT")
    sync(lade, keys, (0, 1), (1, 10**9))
    assert sync(lade, keys, *[(n, 10**9 + 1500 * n) for n in range(2, 19)]) == ""
    assert lade.load(statement(keys))["loaded_rows"] == (1 if keys else 0)
    assert ids(lade) == list(range(19))


@KEYS
def test_an_early_row_does_not_hide_the_others_of_its_day(lade, need, keys):
    start(lade, "DATE")
    lade.set_clock(need, "2040-01-02 12:00:00")
    assert "future" in sync(lade, keys, (1, "2040-01-01"), (2, "2040-02-01"))
    sync(lade, keys, (3, "2040-01-02"))
    assert ids(lade) == [1, 2, 3]
    lade.set_clock(need, "2040-02-01 12:00:00")
    assert sync(lade, keys, (4, "2040-02-01")) == ""
    assert ids(lade) == [1, 2, 3, 4]


@KEYS
def test_times_of_a_zone_further_east_arrive_once(lade, need, keys):
    start(lade, "DATETIME")
    many = [(n, f"2040-01-01 21:{n // 60:02}:{n % 60:02}") for n in range(2, 300)]
    lade.set_clock(need, "2040-01-01 12:00:00")
    assert sync(lade, keys, (0, "2040-01-01 20:59:00")) == ""
    sync(lade, keys, (1, "2999-01-01"))
    assert '"timezone"' in sync(lade, keys, *many)
    for number, hour in enumerate([13, 23], 300):
        lade.set_clock(need, f"2040-01-01 {hour}:00:00")
        sync(lade, keys, (number, f"2040-01-01 22:{hour}:00"))
    assert ids(lade) == list(range(302))


def test_too_many_future_times_stop_a_sync_without_keys(lade):
    start(lade, "DATETIME")
    rows = ", ".join(f"({n}, '{2500 + n}-01-01')" for n in range(1, 258))
    lade.sql(f"INSERT INTO src VALUES (0, '2020-01-01'), {rows}")
    assert "Add WHERE changed <= now()" in lade.refused(statement(""))
    sync(lade, "", rest="WHERE changed <= now()")
    assert ids(lade) == [0]


@KEYS
def test_a_mark_stored_under_a_wrong_clock_is_mended(lade, need, keys):
    start(lade, "DATETIME")
    lade.set_clock(need, "2050-01-01 00:00:00")
    sync(lade, keys, (1, "2040-01-01"), (2, "2045-01-01"))
    lade.set_clock(need, "2040-01-03 00:00:00")
    sync(lade, keys, (3, "2040-01-02"))
    assert ids(lade) == [1, 2, 3]


def test_sync_without_keys_takes_rows_at_the_mark(lade):
    start(lade, "DATE")
    stamped = "SET (synced = now(6))"
    for numbers in [[1, 2], [3], [], [4, 5]]:
        assert sync(lade, "", *[(n, "2020-01-02") for n in numbers], rest=stamped) == ""
    assert ids(lade) == [1, 2, 3, 4, 5]
    lade.sql("DELETE FROM src WHERE id = 2")
    assert '"changed" is 2020-01-02 have changed' in sync(lade, "", (6, "2020-01-02"), rest=stamped)
    assert sync(lade, "", (7, "2020-01-02"), rest=stamped) == ""
    assert ids(lade) == [1, 2, 3, 4, 5, 7]


@KEYS
def test_a_destination_that_another_program_emptied(lade, keys):
    start(lade, "INT")
    sync(lade, keys, (1, 10), (2, 5000), (3, 5001))
    sync(lade, keys, *[(n, 5000 + n) for n in range(4, 30)])
    with closing(sqlite3.connect(lade.work / "bound.sqlite")) as target, target:
        target.execute("DELETE FROM dst")
    warnings = sync(lade, keys, (30, 5030))
    assert ('"dst" is empty, but has had the rows up to 5029' in warnings) == (not keys)
    assert ids(lade) == (list(range(1, 31)) if keys else [30])


@pytest.mark.parametrize("earlier", [[""], ["id", ""], ["v"]])
def test_a_sync_does_not_double_a_destination_without_keys(any_target, lade, earlier):
    lade.sql("CREATE TABLE src (id INT, v INT); INSERT INTO src VALUES (1, 1)")
    for number, by in enumerate(earlier, 2):
        lade.sql(f"INSERT INTO src VALUES ({number}, {number})")
        lade.sql(f"SYNC TABLE src TO dst {by and 'INCREMENTAL BY ' + by}")
    again = "SYNC TABLE src TO dst INCREMENTAL BY id"
    refusal = lade.refused(again)
    assert "would get rows twice" in refusal
    assert "rows that only the destination still has will go" in refusal
    lade.sql(f"TRUNCATE TABLE dst; {again}; {again}")
    assert ids(lade) == list(range(1, len(earlier) + 2))


@KEYS
@pytest.mark.parametrize("order", [1, -1])
def test_a_word_among_times_does_not_silence_a_sync(lade, keys, order):
    start(lade, "STRING")
    rows = [(1, "2020-01-01 00:00:00"), (2, "unknown"), (3, "-")][::order]
    assert "unknown, which is not a time" in sync(lade, keys, *rows)
    assert sync(lade, keys, (4, "2021-01-01 00:00:00")) == sync(lade, keys) == ""
    assert ids(lade) == [1, 2, 3, 4]


@KEYS
@pytest.mark.parametrize("unit", [1, 10**3, 10**6, 10**9])
def test_a_future_epoch_does_not_silence_a_sync(lade, keys, unit):
    start(lade, "BIGINT")
    rows = [(1, 1700000000 * unit), (2, 1700000001 * unit), (3, 2500000000 * unit)]
    assert f"has the value {2500000000 * unit}" in sync(lade, keys, *rows)
    assert sync(lade, keys, (4, 1700000002 * unit)) == ""
    assert ids(lade) == [1, 2, 3, 4]


@pytest.mark.parametrize(
    "mark, late, too_late",
    [
        ("2020-01-01T10:00:00Z", "2020-01-01T09:59:00Z", "2020-01-01T09:54:00Z"),
        ("2020-01-02 00:00+02:00", "2020-01-01 23:55+02:00", "2020-01-01 23:54+02:00"),
        ("2020-01-03", "2020-01-02", "2020-01-01"),
    ],
)
def test_times_in_text_get_the_overlap(lade, mark, late, too_late):
    start(lade, "STRING")
    assert sync(lade, "id", (1, mark)) == sync(lade, "id", (2, late), (3, too_late)) == ""
    assert ids(lade) == [1, 2]


@KEYS
@pytest.mark.parametrize("count", [2, 40])
def test_other_text_is_compared_as_text_with_a_warning(lade, keys, count):
    start(lade, "STRING")
    assert "compared as text" in sync(lade, keys, *[(n, 100 + n) for n in range(count)])
    assert "compared as text" in sync(lade, keys, (count, 100 + count))
    assert ids(lade) == list(range(count + 1))


@pytest.mark.parametrize(
    "kind, first, later, wild, bound",
    [
        ("timestamp", "2020-01-01", "2020-01-02", "infinity", "now()"),
        ("numeric", "1", "2", "NaN", "999999"),
        ("numeric(9,2)", "1", "2", "NaN", "999999"),
    ],
)
def test_the_hint_for_an_infinite_mark_works(lade, pg, kind, first, later, wild, bound):
    for table in ["src", "dst"]:
        pg.sql(f"CREATE TABLE {table} (id int PRIMARY KEY, changed {kind})")
    pg.sql(f"INSERT INTO src VALUES (1, '{first}'), (2, '{wild}')")
    lade.sql("SYNC TABLE src TO dst INCREMENTAL BY changed")
    pg.sql(f"INSERT INTO src VALUES (3, '{later}')")
    where = f"WHERE changed <= {bound}"
    assert where in lade.refused("SYNC TABLE src TO dst INCREMENTAL BY changed")
    lade.sql(f"SYNC TABLE src TO dst {where} INCREMENTAL BY changed")
    assert ids(lade) == [1, 2, 3]
