"""Targets of format 1 go on under format 2, which keeps a SYNC's marks as positions."""

import json
import shutil
import subprocess
from urllib.parse import unquote

import pytest
from conftest import ROOT
from formats import sqlite_to_format_1
from test_kept_homes import query
from test_kept_targets import ids, old  # noqa: F401

FORMAT_1 = pytest.mark.parametrize(
    "old", [ROOT / "tests/fixtures/targets-1.tar.xz"], ids=["format 1"], indirect=True
)
BOTH = pytest.mark.parametrize("name", ["db", "lake"])
MARKS = ["table:app.events", "table:app.events/at", "table:app.events/at#outliers"]
# The release that made the archive kept no outliers.
OLD_MARKS = MARKS[:2]
IN_LEDGER = "SELECT encode(url, 'escape') FROM db.lade_files WHERE table_name = 'events' ORDER BY 1"


def sync(name):
    return f"SYNC TABLE app.events TO {name}.events INCREMENTAL BY at;"


def add_event(lade, number):
    lade.pg.sql(f"INSERT INTO app.events VALUES ({number}, '2024-08-0{number}Z', 'x')")


def listed(lade, table):
    return [row[0] for row in lade.rows(f"SHOW LOADED FILES FROM {table}")]


def format_of(lade, name):
    if name == "lake":
        return int((lade.work / "lake/_lade/format").read_text())
    return int(*lade.pg.sql("SELECT version FROM db.lade_format"))


@FORMAT_1
@BOTH
def test_only_a_write_upgrades_and_the_marks_go_on(old, name):  # noqa: F811
    # Settling the fixture's interrupted loads would be a write.
    shutil.rmtree(old.home)
    target = "postgresql://" if name == "db" else "delta:lake"
    old.sql(
        f"""CREATE DATABASE app PROPERTIES ("target" = "postgresql://");
        CREATE DATABASE {name} PROPERTIES ("target" = "{target}")"""
    )
    add_event(old, 3)
    assert listed(old, f"{name}.events") == OLD_MARKS
    old.sql(sync(name) * 2, command="check")
    assert format_of(old, name) == 1

    old.sql(sync(name))
    add_event(old, 4)
    old.sql(sync(name) * 2)
    assert format_of(old, name) == 2
    assert ids(old, f"{name}.events") == [1, 2, 3, 4]
    assert listed(old, f"{name}.events") == MARKS
    assert old.pg.sql(IN_LEDGER) == ([] if name == "db" else OLD_MARKS)


@FORMAT_1
@BOTH
def test_several_processes_upgrade_at_once(old, name):  # noqa: F811
    add_event(old, 3)
    scripts = [sync(name), sync(name), f"INSERT INTO {name}.filled (n) VALUES (3)"]
    processes = [old.start("run", "-e", script, stderr=subprocess.PIPE) for script in scripts]
    for process in processes:
        _, errors = process.communicate()
        assert process.returncode == 0 or "another SYNC" in str(errors)
    old.sql(sync(name))
    assert ids(old, f"{name}.events") == [1, 2, 3]
    assert ids(old, f"{name}.filled") == [100, 102]


@FORMAT_1
def test_a_role_that_does_not_own_the_records_goes_on_in_format_1(old):  # noqa: F811
    role = f"guest_of_{old.pg.name}"
    old.pg.sql(
        f"""CREATE ROLE {role} LOGIN; GRANT USAGE ON SCHEMA db, app TO {role};
        GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA db, app TO {role}"""
    )
    steps = [(role, 1, MARKS), ("postgres", 2, []), (role, 2, [])]
    for number, (user, version, in_ledger) in enumerate(steps, 3):
        old.env.update(PGUSER=user)
        add_event(old, number)
        old.sql(sync("db") * 2 + "INSERT INTO db.filled (n) VALUES (3)")
        assert ids(old, "db.events") == list(range(1, number + 1))
        assert (format_of(old, "db"), old.pg.sql(IN_LEDGER)) == (version, in_ledger)
    assert ids(old, "db.filled") == [100, 102, 103, 104]


@FORMAT_1
def test_an_older_lade_that_is_still_connected_cannot_miss_a_mark(old):  # noqa: F811
    old.sql(sync("db") + sync("lake"))
    entry = "INSERT INTO db.lade_files VALUES ('events', 'table:a.b', '', 0, 0, NULL, 0, NULL, 'f')"
    done = subprocess.run([*old.pg.psql, "-c", entry], capture_output=True, text=True)
    assert "sync_needs_a_newer_lade" in done.stderr

    latest = max((old.work / "lake/events/_delta_log").glob("*.json"))
    actions = [json.loads(line) for line in latest.read_text().splitlines()]
    written = [action["txn"]["appId"] for action in actions if "txn" in action]
    (copy,) = [name for name in written if name.startswith(f"lade/file/{MARKS[1]}#")]
    mark = old.rows(f"SHOW LOADED FILES FROM lake.events LIKE '{MARKS[1]}'")[0][-1]
    assert unquote(copy.split("#")[1].split(",")[0]) == mark != ""


def test_sqlite_gets_todays_tables_and_the_marks_leave_its_ledger(lade):
    path = lade.work / "bound.sqlite"
    schema = "SELECT sql FROM sqlite_schema WHERE name LIKE 'lade%' ORDER BY name"
    again = 'SYNC TABLE src TO t INCREMENTAL BY n PROPERTIES ("keys" = "");'
    lade.bind(f"sqlite:{path.name}")
    lade.sql(f"CREATE TABLE src (n INT); INSERT INTO src VALUES (1); {again}")
    fresh, shown = query(path, schema), lade.rows("SHOW LOADED FILES FROM t")
    sqlite_to_format_1(path)
    assert lade.rows("SHOW LOADED FILES FROM t") == shown
    lade.sql(again, command="check")
    assert query(path, "SELECT * FROM lade_format") == [(1,)]

    lade.sql(f"INSERT INTO src VALUES (2); {again} {again}")
    assert lade.rows("SELECT n FROM t ORDER BY n") == [("1",), ("2",)]
    assert query(path, "SELECT * FROM lade_format") == [(2,)]
    assert query(path, schema) == fresh
    assert query(path, "SELECT url FROM lade_files") == []


@FORMAT_1
@BOTH
@pytest.mark.parametrize("is_moved", [False, True])
def test_marks_can_be_forgotten_before_and_after_they_move(old, name, is_moved):  # noqa: F811
    events, early = f"{name}.events", f"{name}.early"
    if is_moved:
        old.sql(f"{sync(name)} SYNC TABLE app.early TO {early} INCREMENTAL BY at")
    old.sql(f'FORGET FILES ("{MARKS[1]}") FROM {events}')
    assert listed(old, events) == (MARKS[::2] if is_moved else MARKS[:1])
    old.sql(f"TRUNCATE TABLE {events}; DROP TABLE {early}; CREATE TABLE {early} (id INT)")
    assert listed(old, events) == listed(old, early) == []
    old.sql(sync(name) * 2)
    assert ids(old, events) == [1, 2]
