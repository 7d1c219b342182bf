"""PostgreSQL and Delta targets that released versions wrote must open whole, and go on working.

tests/fixtures/make_targets.py makes them, mostly from the SQL files beside it.
"""

import json
import re
import shutil

import pytest
from conftest import ROOT
from postgres import Database
from servers import HOST
from serving import Served, eventually
from test_kept_homes import EVERY_TYPE, HERE, go_back_to_its_making, rows, unpack

ARCHIVES = sorted((ROOT / "tests/fixtures").glob("targets-*.tar.xz"))
BOTH = pytest.mark.parametrize("name", ["db", "lake"])


@pytest.fixture(params=ARCHIVES, ids=lambda archive: archive.name)
def old(request, lade, postgres, arrow):
    """Its `db` and `app` are in PostgreSQL, which is `old.pg`, and its `lake` is a Delta target."""
    shutil.rmtree(lade.home)
    unpack(request.param, lade.work)
    (lade.work / "home").rename(lade.home)
    lade.made_at = (lade.home / "state.db").stat().st_mtime
    lade.archive = request.param
    lade.pg = postgres.new_database()
    lade.pg.sql((lade.work / "postgres.sql").read_text())
    lade.env.update(
        PGHOST=HOST, PGPORT=str((postgres.pooler or postgres).port), PGSSLMODE="disable"
    )
    lade.env.update(PGUSER="postgres", PGDATABASE=lade.pg.name, TZ="Europe/Oslo")
    yield lade
    Database(postgres, "postgres").sql(f"DROP DATABASE {lade.pg.name} WITH (FORCE)")


def ids(lade, table):
    return [int(row[0]) for row in rows(lade, table)]


def test_all_shows_as_it_did(old):
    shown = json.loads((old.work / "shown.json").read_text())
    assert dict(zip(shown, (result["rows"] for result in old.sql(";".join(shown))))) == shown
    assert rows(old, "db.types") == rows(old, "lake.types") == EVERY_TYPE


def test_it_holds_no_path_of_the_machine_that_made_it(old):
    content = b"".join(path.read_bytes() for path in old.work.parent.rglob("*") if path.is_file())
    rest = content.replace(f"{HERE}/".encode(), b"").replace(b"/tmp/lade", b"")
    assert re.findall(rb"/(?:tmp|home|root|usr|var)/.{0,20}", rest) == []


def test_postgres_has_todays_format_and_a_row_in_each_of_its_tables(old):
    """If this fails, the format has changed: keep the archives, and make one more."""
    old.sql('CREATE DATABASE new PROPERTIES ("target"="postgresql://"); CREATE TABLE new.t (n INT)')
    if old.archive != ARCHIVES[-1]:
        old.sql("CREATE TABLE db.upgraded (n INT)")
    columns = """SELECT table_name, column_name, data_type FROM information_schema.columns
        WHERE table_schema = '{0}' AND table_name LIKE 'lade%' ORDER BY 1, 2"""
    for query in [columns, "SELECT * FROM {0}.lade_format"]:
        assert old.pg.sql(query.format("db")) == old.pg.sql(query.format("new"))
    tables = {line.split("|")[0] for line in old.pg.sql(columns.format("db"))}
    assert [table for table in tables if not old.pg.sql(f"SELECT 1 FROM db.{table}")] == []


@BOTH
def test_labels_the_ledger_and_numbering_go_on(old, name):
    use = f"USE {name};"
    for label in ("every_type", "of_dropped"):
        again = f"INSERT INTO news WITH LABEL {label} VALUES (0)"
        assert f"Label [{label}] has already been used" in old.refused(use + again)
    old.deliver("drop/b.tsv", "4\n")
    old.sql(
        f"""{use} LOAD LABEL every_type (DATA INFILE ("{HERE}/types.tsv") INTO TABLE types);
        LOAD LABEL again (DATA INFILE ("types.tsv") INTO TABLE types);
        LOAD LABEL cleaned (DATA INFILE ("{HERE}/drop/*.tsv") INTO TABLE orders (id))
        PROPERTIES ("skip_loaded_files"="true");
        INSERT INTO filled (n) VALUES (3); INSERT INTO cities VALUES (2, "Turku");
        CREATE TABLE dropped (s STRING)""",
        "--skip-loaded",
    )
    assert rows(old, f"{name}.types") == [row for row in EVERY_TYPE for _ in "12"]
    assert rows(old, f"{name}.filled") == [("100", "1", "none", "2"), ("102", "3", "none", "6")]
    assert "partition" in old.refused(f'INSERT INTO {name}.cities VALUES (3, "Rome")')
    assert ids(old, f"{name}.orders") == [1, 3, 4, 7]
    old.json("undo", f"{name}.january")
    assert ids(old, f"{name}.orders") == [4, 7]


@BOTH
def test_an_altered_table_is_loaded_and_altered_again(old, name):
    old.sql(
        f"""USE {name}; INSERT INTO altered VALUES (2, 5, "six", 7, "2026-01-31");
        ALTER TABLE altered ADD COLUMN more INT DEFAULT "8" AFTER narrow;
        ALTER TABLE altered DROP COLUMN middle; ALTER TABLE altered MODIFY COLUMN narrow STRING;
        ALTER TABLE altered RENAME COLUMN last day; ALTER TABLE types ADD COLUMN more INT AFTER id;
        ALTER TABLE filled ADD COLUMN more INT; ALTER TABLE cities MODIFY COLUMN n BIGINT"""
    )
    assert rows(old, f"{name}.altered") == [
        ("1", "4", "8", "three", None),
        ("2", "5", "8", "six", "2026-01-31"),
    ]
    assert rows(old, f"{name}.types") == [(row[0], None, *row[1:]) for row in EVERY_TYPE]
    assert rows(old, f"{name}.cities") == [("1", "Oslo")]


def test_keys_sequences_deleted_keys_and_aggregates(old):
    old.file("late.tsv", "1\tstale\t4\n2\tstale\t4\n\\N\tfresh\t6\n")
    old.sql(
        """ALTER TABLE changes ADD COLUMN more INT; ALTER TABLE hidden DROP COLUMN added;
        LOAD LABEL late (DATA INFILE ("late.tsv") INTO TABLE changes (k, v, version),
            DATA INFILE ("late.tsv") INTO TABLE hidden (k, v, version) ORDER BY version);
        INSERT INTO sums VALUES (1, 0.01, 6, 6, 6, NULL)"""
    )
    assert rows(old, "changes") == [(None, "fresh", "6", None), ("1", "kept", "5", None)]
    assert rows(old, "hidden") == [(None, "fresh"), ("1", "kept"), ("2", "gone")]
    assert rows(old, "sums") == [("1", "10000000000000000000.02", "5", "6", "6", "5")]


@pytest.mark.parametrize(
    "table", ["db.events", "lake.events", "db.keyed_events", "db.whole_events"]
)
def test_a_sync_of_instants_and_bytes_goes_on_as_before(old, table):
    sync = f"SYNC TABLE app.events TO {table}" + ("" if "whole" in table else " INCREMENTAL BY at")
    # The first archive is older than TIMESTAMPTZ and VARBINARY.
    offset, at, body = "+02:00", "TIMESTAMPTZ(6)", "VARBINARY"
    if old.archive == ARCHIVES[0]:
        offset, at, body = "", "DATETIME(6)", "STRING"
    before = rows(old, table)
    old.pg.sql(r"INSERT INTO app.events VALUES (3, '2024-07-01 00:00:01Z', '\x80')")
    old.sql(sync)
    assert rows(old, table) == [*before, ("3", f"2024-07-01 02:00:01.000000{offset}", r"\x80")]
    old.pg.sql("ALTER TABLE app.events ADD more int")
    old.sql(sync)
    assert ids(old, table) == [1, 2, 3]
    types = [row[1] for row in old.rows(f"DESC {table}")]
    assert types == ["INT", at, body, "INT"]


@pytest.mark.parametrize("table", ["db.early", "lake.early", "db.keyed_early"])
def test_a_sync_whose_mark_is_in_the_future_goes_on(old, table):
    old.pg.sql("INSERT INTO app.early VALUES (3, '2024-02-01')")
    old.sql(f"SYNC TABLE app.early TO {table} INCREMENTAL BY at;" * 2)
    assert ids(old, table) == [1, 2, 3]


def test_interrupted_loads_are_settled_and_their_files_go(old):
    for name in ("db", "lake"):
        assert old.json("status", f"{name}.interrupted")[0]["state"] == "CANCELLED"
        old.sql(f"INSERT INTO {name}.interrupted WITH LABEL interrupted VALUES (2)")
        assert ids(old, f"{name}.interrupted") == [2]
    old.sql("VACUUM lake.interrupted RETAIN 0 HOURS; VACUUM lake.altered RETAIN 0 HOURS")
    for table in ("interrupted", "altered"):
        assert len([path for path in (old.work / "lake" / table).iterdir() if path.is_file()]) == 1
        assert len(rows(old, f"lake.{table}")) == 1


@pytest.fixture
def old_server(old):
    server = Served(old)
    yield server
    if server.process:
        server.stop()


def test_the_prepared_load_commits(old, old_server, need):
    go_back_to_its_making(old, need)
    assert old_server.start().label_state("prepared") == "PRECOMMITTED"
    assert old_server.decide("commit", label="prepared")["status"] == "Success"
    assert rows(old, "prepared") == EVERY_TYPE


@BOTH
def test_a_routine_load_goes_on_from_its_offsets(old, old_server, kafka, name):
    kafka.send(1, 2, 4)
    kafka.send(3, 5, partition=1)
    old.sql(
        f"""ALTER ROUTINE LOAD FOR {name}.news FROM KAFKA ("kafka_broker_list"="{kafka.address}");
        RESUME ROUTINE LOAD FOR {name}.news"""
    )
    old_server.start()
    eventually(lambda: {40, 50} <= set(ids(old, f"{name}.news")))
    assert ids(old, f"{name}.news") == [10, 20, 30, 40, 50]
