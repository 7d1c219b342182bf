"""SYNC TABLE, from each target to each."""

import os
import random
import signal
import time

import pytest

pytestmark = pytest.mark.usefixtures("any_target")

INCREMENT = (
    'SYNC TABLE far.src TO dst INCREMENTAL BY version DELETE ON gone PROPERTIES ("overlap"="3")'
)


@pytest.fixture
def far(lade, postgres):
    """The database `far`, as its application sees it."""
    database = postgres.new_database()
    lade.bind(database.url, schema="public", name="far")
    database.sql(
        "CREATE TABLE src (name text NOT NULL, id int PRIMARY KEY, version int, gone boolean)"
    )
    return database


def rows(lade, columns="*", table="dst"):
    return lade.rows(f"SELECT {columns} FROM {table} ORDER BY id")


def test_the_destination_is_made_and_follows_the_source(lade, far):
    far.sql("INSERT INTO src VALUES ('a', 1), ('b', 2)")
    assert "UNIQUE KEY (`id`)" in lade.rows("EXPLAIN SYNC TABLE far.src TO dst")[0][0]
    assert lade.sql("SYNC TABLE far.src TO dst", command="check")[0]["loaded_rows"] == 2
    assert lade.rows("SHOW TABLES") == []
    lade.sql('SYNC TABLE far.src TO dst (id, name); SYNC TABLE dst TO log PROPERTIES ("keys"="")')
    assert [row[:4] for row in lade.rows("DESC dst")] == [
        ("id", "INT", "No", "true"),
        ("name", "STRING", "No", "false"),
    ]
    far.sql("DELETE FROM src WHERE id = 1; UPDATE src SET name = 'c'")
    lade.sql("SYNC TABLE far.src TO dst (id, name); SYNC TABLE dst TO log")
    assert rows(lade) == rows(lade, table="log") == [("2", "c")]


def test_columns_are_mapped_and_others_left_alone(lade, far):
    far.sql("INSERT INTO src VALUES ('a', 1), ('b', 2), ('c', 3)")
    sync = "SYNC TABLE far.src TO dst (id) SET (title = upper(name), synced = now(6)) WHERE id < 3"
    lade.sql(f"{sync}; ALTER TABLE dst ADD COLUMN name STRING")
    lade.sql(
        "SET enable_unique_key_partial_update = true; INSERT INTO dst (id, name) VALUES (2, 'mine')"
    )
    before = rows(lade, "synced")[-1]
    far.sql("UPDATE src SET name = 'z'; UPDATE src SET id = 0 WHERE id = 1")
    lade.sql(sync)
    assert rows(lade, "id, title, name") == [("0", "Z", None), ("2", "Z", "mine")]
    assert rows(lade, "synced")[-1] > before


def test_a_table_without_keys_takes_each_row_once(lade, far):
    sync = 'SYNC TABLE far.log TO dst INCREMENTAL BY at PROPERTIES ("timezone"="Europe/Oslo")'
    far.sql("CREATE TABLE log (id int, at timestamptz); INSERT INTO log VALUES (0, NULL)")
    for n, at in enumerate(["00:50", "01:10", "01:10:00.000001"], 1):
        lade.sql(sync)
        far.sql(f"INSERT INTO log VALUES ({n}, '2024-10-27 {at}Z')")
    lade.sql(f"{sync}; CREATE JOB j ON SCHEDULE EVERY 1 DAY DO {sync}; RUN JOB j")
    assert rows(lade, "id, minute(at)") == [("0", None), ("1", "50"), ("2", "10"), ("3", "10")]
    assert lade.load(f"TRUNCATE TABLE dst; {sync}")["loaded_rows"] == 4


def test_a_change_that_cannot_be_followed_stops_it(lade, far):
    far.sql("INSERT INTO src VALUES ('a', 1, 1)")
    lade.sql(INCREMENT)
    far.sql("ALTER TABLE src ALTER gone TYPE date USING NULL")
    assert '"gone" has changed from BOOLEAN to DATE' in lade.refused(
        INCREMENT.replace("ON gone", "ON false")
    )


def test_a_type_that_the_user_chose_stays(lade, far):
    far.sql("INSERT INTO src VALUES ('a', 1, 300)")
    lade.sql("CREATE TABLE dst (id VARCHAR(9), version TINYINT)")
    assert "out of range" in lade.refused("SYNC TABLE far.src TO dst (id, version)")
    lade.sql("SYNC TABLE far.src TO dst (id); SYNC TABLE far.src TO dst (id)")
    assert lade.rows("DESC dst")[0][1] == "VARCHAR(9)" and rows(lade) == [("1", None)]


def test_it_matches_its_source_through_changes_and_kills(lade, far):
    rng, added, types = random.Random(8), [], {}
    far.sql("INSERT INTO src SELECT 'first', n, 0, false FROM generate_series(1, 3000) n")
    start = time.monotonic()
    lade.sql(INCREMENT)
    seconds = time.monotonic() - start
    for step in range(1, 40):
        # A change may commit late, with a version below the mark.
        version, some = 2 * step - rng.choice([0, 0, 3]), f"id % 7 = {rng.randrange(7)}"
        changes = [
            f"UPDATE src SET name = 'v{step}', version = {version}, gone = false WHERE {some}",
            f"UPDATE src SET gone = true, version = {version} WHERE {some}",
            f"INSERT INTO src VALUES ('new', {step + 3000}, {version})",
        ]
        far.sql(";".join(rng.sample(changes, 2)))
        if step % 9 == 0:
            added.append(f"c{step}")
            types[added[-1]] = "INT"
            far.sql(f"ALTER TABLE src ADD {added[-1]} int DEFAULT {step}")
        elif step % 9 == 4 and added:
            types[added[-1]] = "BIGINT"
            far.sql(
                f"ALTER TABLE src ALTER {added[-1]} TYPE bigint; UPDATE src SET {added[-1]} = 2^40,"
                f" version = {version} WHERE {some}"
            )
        killed = lade.start("run", "--database", "db", "-e", INCREMENT)
        time.sleep(rng.uniform(0, seconds))
        os.kill(killed.pid, signal.SIGKILL)
        killed.communicate()
        lade.sql(INCREMENT)
        columns = ", ".join(["id", "name", *added])
        wanted = far.sql(f"SELECT {columns} FROM src WHERE gone IS NOT TRUE ORDER BY id")
        assert ["|".join(row) for row in rows(lade, columns)] == wanted, step
    assert types.items() <= {row[0]: row[1] for row in lade.rows("DESC dst")}.items()
