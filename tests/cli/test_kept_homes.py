"""Homes and SQLite targets that released versions wrote must open whole, and go on working.

tests/fixtures/make_home.py makes them, mostly from contents.sql beside it.
"""

import json
import re
import shutil
import sqlite3
import subprocess
import tarfile
import time
from contextlib import closing

import pymysql
import pytest
from conftest import ROOT
from serving import Served, eventually

ARCHIVES = sorted((ROOT / "tests/fixtures").glob("home-*.tar.xz"), key=lambda a: (len(a.name), a))
HERE = "/proc/self/cwd"
EVERY_TYPE = [
    (
        *("1", "-128", "32767", "9223372036854775807", "-170141183460469231731687303715884105727"),
        *("1", "0.1", "1e-300", "1234567.89", "1234567890123456789012345678.0123456789"),
        *("0001-01-01", "9999-12-31 23:59:59.999999", "00420", "Café ☕", ""),
        *('{"a":[1.10,null]}', '{"b":"c"}', "[1, null]", '{"k":"2026-01-31"}', '{"x":1, "y":"z"}'),
        *("192.0.2.1", "2001:db8::1"),
    ),
    ("2", *[None] * 21),
]


def unpack(archive, folder):
    with tarfile.open(archive) as packed:
        packed.extractall(folder)


def query(path, sql):
    with closing(sqlite3.connect(path)) as file:
        return file.execute(sql).fetchall()


@pytest.fixture(params=ARCHIVES, ids=lambda archive: archive.name)
def old(request, lade):
    shutil.rmtree(lade.home)
    unpack(request.param, lade.work)
    (lade.work / "home").rename(lade.home)
    lade.made_at = (lade.home / "state.db").stat().st_mtime
    return lade


@pytest.fixture
def old_server(old):
    server = Served(old)
    yield server
    if server.process:
        server.stop()


def rows(lade, table):
    return lade.rows(f"SELECT * FROM {table} ORDER BY 1")


def test_the_newest_has_todays_formats_and_a_row_in_each_of_their_tables(lade):
    """If this fails, a format has changed: keep the archives, and make one more."""
    lade.sql("CREATE TABLE t (n INT)")
    unpack(ARCHIVES[-1], lade.work)
    for name, own, version in [
        ("state.db", "%", "PRAGMA user_version"),
        ("data/db.sqlite", "lade%", "SELECT * FROM lade_format"),
    ]:
        new, kept = lade.home / name, lade.work / "home" / name
        schema = f"SELECT type, name, sql FROM sqlite_schema WHERE tbl_name LIKE '{own}' ORDER BY 2"
        assert query(kept, version) == query(new, version)
        assert query(kept, schema) == query(new, schema)
        tables = [name for kind, name, _ in query(kept, schema) if kind == "table"]
        assert [table for table in tables if not query(kept, f"SELECT * FROM {table}")] == []


def test_it_holds_no_path_of_the_machine_that_made_it(old):
    content = b"".join(path.read_bytes() for path in old.work.parent.rglob("*") if path.is_file())
    assert HERE.encode() in content
    rest = content.replace(f"{HERE}/".encode(), b"").replace(b"/tmp/lade", b"")
    assert re.findall(rb"/(?:tmp|home|root|usr|var)/.{0,20}", rest) == []


def test_databases_tables_and_every_type(old):
    assert {("db",), ("bound",)} <= set(old.rows("SHOW DATABASES"))
    assert old.rows("SHOW TABLES FROM bound") == [("orders",), ("synced",)]
    script = (old.work / "contents.sql").read_text()
    assert {name for name, in old.rows("SHOW TABLES")} == set(re.findall(r"E TABLE (\w+) ", script))
    assert rows(old, "types") == EVERY_TYPE
    definition = old.rows("SHOW CREATE TABLE types")[0][1]
    for part in ("the key", "every type", "`ünï code` VARCHAR(20)", "BUCKETS 3", "replication_num"):
        assert part in definition
    old.sql('LOAD LABEL again (DATA INFILE ("types.tsv") INTO TABLE types)')
    assert rows(old, "types") == [row for row in EVERY_TYPE for _ in "12"]


def test_keys_sequences_and_deleted_keys(old):
    old.file("late.tsv", "1\tstale\t4\n2\tstale\t4\n\\N\tfresh\t6\n")
    old.sql(
        """LOAD LABEL late (DATA INFILE ("late.tsv") INTO TABLE changes,
            DATA INFILE ("late.tsv") INTO TABLE hidden (k, v, version) ORDER BY version)"""
    )
    assert rows(old, "changes") == [(None, "fresh", "6"), ("1", "kept", "5")]
    assert rows(old, "hidden") == [(None, "fresh"), ("1", "kept"), ("2", "gone")]


def test_aggregates_and_columns_that_fill_themselves(old):
    old.sql("INSERT INTO sums VALUES (1, 0.01, 6, 6, 6, NULL); INSERT INTO filled (n) VALUES (3)")
    assert rows(old, "sums") == [("1", "10000000000000000000.02", "5", "6", "6", "5")]
    assert rows(old, "filled") == [("100", "1", "none", "2", "9"), ("102", "3", "none", "6", "9")]


def test_partitions(old):
    assert "partition" in old.refused('INSERT INTO ranges VALUES ("2026-03-01")')
    assert "partition" in old.refused('INSERT INTO lists VALUES ("Rome")')
    old.sql(
        """ALTER TABLE ranges DROP PARTITION feb; INSERT INTO lists VALUES ("Turku");
        INSERT INTO months VALUES ("2027-05-05")"""
    )
    assert rows(old, "ranges") == [("2026-01-15",)]
    assert rows(old, "lists") == [("Oslo",), ("Turku",)]
    assert len(old.rows("SHOW PARTITIONS FROM months")) == 2


def test_labels_stay_used_and_know_their_statements(old):
    for label in ("every_type", "sums", "pushed", "prepared"):
        again = f"INSERT INTO pushed WITH LABEL {label} VALUES (0)"
        assert f"Label [{label}] has already been used" in old.refused(again)
    same = f'LOAD LABEL every_type (DATA INFILE ("{HERE}/types.tsv") INTO TABLE types)'
    old.sql(same, "--skip-loaded")
    assert rows(old, "types") == EVERY_TYPE
    assert old.load("INSERT INTO pushed WITH LABEL failed VALUES (2)")["state"] == "FINISHED"


def test_history_and_reports(old):
    states = {load["Label"]: load["State"] for load in old.records("SHOW LOAD")}
    wanted = {"every_type": "FINISHED", "failed": "CANCELLED", "queued": "PENDING"}
    assert wanted.items() <= states.items()
    assert "DELETE ON" in old.rows("SHOW CREATE LOAD FOR changes")[0][-1]
    assert {load["Label"] for load in old.records("SHOW STREAM LOAD")} >= {"pushed"}
    status = old.json("status", "bound.january")[0]
    assert (status["loaded_rows"], status["filtered_rows"]) == (2, 1)
    assert old.report(status)["rejects"][0]["record"] == "two"
    assert "queued" in old.run("status").stdout


def test_rejects_replay_and_the_load_can_be_taken_back(old):
    assert "does not convert" in old.run("rejects", "bound.january").stdout
    old.json("rejects", "bound.january", "--output", "fix.tsv")
    assert (old.work / "fix.tsv").read_text() == "two\n"
    old.json("replay", "bound.january", old.file("fix.tsv", "2\n"))
    assert rows(old, "bound.orders") == [(id, f"{HERE}/drop/a.tsv") for id in "123"]
    old.json("undo", "bound.january")
    assert rows(old, "bound.orders") == []


def test_the_ledger_passes_over_old_files(old):
    old.deliver("drop/b.tsv", "4\n")
    assert old.load("RUN JOB orders")["loaded_rows"] == 1
    assert len(old.rows("SHOW LOADED FILES FROM bound.orders")) == 2


def test_a_sync_goes_on_from_its_mark(old):
    old.sql(
        "INSERT INTO source VALUES (0), (3); SYNC TABLE source TO bound.synced INCREMENTAL BY n"
    )
    assert rows(old, "bound.synced") == [("1",), ("2",), ("3",)]


def test_functions_resources_and_settings(old):
    options = ["-shared", "-fPIC", f"-I{ROOT}/include", "-o", old.work / "cards.so"]
    subprocess.run(["cc", *options, ROOT / "examples/native/cards.c"], check=True)
    assert old.rows("SELECT cents(1.25), card_mask('123456', 2)") == [("125", "****56")]
    assert old.rows("USE bound; SELECT shout('a')") == [("A!",)]
    lake = {row["Item"]: row["Value"] for row in old.records("SHOW RESOURCES")}
    assert lake["s3.endpoint"] == "https://store.invalid" and lake["s3.secret_key"] != "hush"
    assert ("hush",) in query(old.home / "state.db", "SELECT value FROM resources")
    assert "7" in old.rows("SHOW GLOBAL VARIABLES LIKE 'max_retries'")[0]


def test_schedules_and_the_queue(old, need):
    jobs = {job["Name"]: job for job in old.records('SELECT * FROM jobs("type"="insert")')}
    assert (jobs["paused"]["Status"], jobs["paused"]["SucceedTaskCount"]) == ("PAUSED", "1")
    assert jobs["orders"]["Comment"] == "yearly"
    old.deliver("drop/b.tsv", "4\n")
    old.set_clock(need, "2099-01-01 12:00:00")
    old.json("tick")
    assert len(rows(old, "queued")) == 3
    assert rows(old, "ticks") == [("kept",), ("once",)]
    assert old.json("status", "bound.orders_20990101T020000Z")[0]["loaded_rows"] == 1
    assert old.json("status", "prepared")[0]["state"] == "CANCELLED"
    old.sql("RUN JOB paused")
    assert rows(old, "ticks") == [("kept",), ("kept",), ("once",)]


def test_the_user_has_the_password_and_the_rights(old, old_server):
    old_server.start()
    assert old_server.query("SELECT count(*) FROM bound.synced") == [(2,)]
    assert old_server.push(b"2\n", table="pushed")["Status"] == "Success"
    with pytest.raises(pymysql.Error, match="needs a privilege"):
        old_server.query("SELECT * FROM bound.orders")
    with pytest.raises(pymysql.Error, match="1045"):
        old_server.query("SELECT 1", password="wrong")
    assert "lake" in str(old.rows("SHOW GRANTS FOR etl"))


def test_it_gets_todays_format_but_not_from_a_dry_run(old):
    state, tasks = old.home / "state.db", "SELECT id, job, script, label, state FROM tasks"
    content, kept = state.read_bytes(), query(state, tasks)
    assert "yearly" in str(old.sql("SELECT * FROM jobs(); DROP JOB paused", command="check"))
    assert state.read_bytes() == content

    processes = [old.start("run", "-e", "SELECT * FROM tasks()") for _ in range(3)]
    assert [process.communicate()[1] for process in processes] == [""] * 3
    assert query(state, "PRAGMA user_version") == [(2,)]
    assert query(state, tasks) == kept


def test_a_streaming_job_goes_on_or_can_be_added(old, old_server):
    has_job = query(old.home / "state.db", "PRAGMA user_version") != [(1,)]
    old.sql(
        """CREATE TABLE IF NOT EXISTS arrivals (line STRING);
        CREATE JOB IF NOT EXISTS arrivals ON STREAMING DO INSERT INTO arrivals
        SELECT upper(c1) FROM LOCAL("file_path" = "drop/*.tsv", "format" = "csv")"""
    )
    status = old.rows("SELECT Status FROM jobs() WHERE Name = 'arrivals'")
    assert status == [("PAUSED" if has_job else "PENDING",)]
    old.deliver("drop/b.tsv", "four\n")
    old.sql("RESUME JOB arrivals")
    old_server.start()
    eventually(lambda: ("FOUR",) in rows(old, "arrivals"))
    assert rows(old, "arrivals") == [("1",), ("3",), ("FOUR",), ("TWO",)]


def test_what_an_apply_made_goes_on_or_can_be_added(old):
    if query(old.home / "state.db", "PRAGMA user_version") == [(1,)]:
        (result,) = old.json("apply", "-e", "CREATE TABLE db.pushed (n INT, more INT)")
        assert result["rows"] == [["change", "table", "db.pushed", 'column "more" is new']]
        return
    assert "${env:BROKERS}" in old.rows("SHOW CREATE RESOURCE topics")[0][1]
    old.sql("RUN JOB second")
    old.json("tick")
    assert ("after",) in rows(old, "ticks")


def go_back_to_its_making(old, need):
    """To before any timeout. The program faketime itself would pass no signal on to a server."""
    preload = [need("faketime"), "-m", "-f", "+0", "printenv", "LD_PRELOAD"]
    old.env.update(
        LD_PRELOAD=subprocess.check_output(preload, text=True).strip(),
        FAKETIME=f"{round(old.made_at + 60 - time.time()):+}",
        FAKETIME_DONT_FAKE_MONOTONIC="1",
    )


def test_the_prepared_load_commits(old, old_server, need):
    go_back_to_its_making(old, need)
    assert rows(old, "prepared") == []
    assert old_server.start().label_state("prepared") == "PRECOMMITTED"
    assert old_server.decide("commit", label="prepared")["status"] == "Success"
    assert rows(old, "prepared") == EVERY_TYPE


def test_the_routine_load_goes_on_from_its_offsets(old, old_server, kafka):
    kafka.send(1, 2, 4)
    kafka.send(3, 5, partition=1)
    old.sql(
        f"""ALTER ROUTINE LOAD FOR news FROM KAFKA ("kafka_broker_list" = "{kafka.address}");
        RESUME ROUTINE LOAD FOR news"""
    )
    fingerprints = "SELECT * FROM lade_positions WHERE name LIKE '%fingerprint%'"
    has_fingerprints = query(old.home / "data/db.sqlite", fingerprints)
    old_server.start()
    # They cover the times of the messages, which those of this topic cannot have.
    if has_fingerprints:
        show = "SHOW ROUTINE LOAD FOR news"
        eventually(lambda: old.records(show)[0]["State"] == "PAUSED")
        assert json.loads(old.records(show)[0]["Progress"]) == {"0": "1", "1": "0"}
        offsets = '"kafka_partitions" = "0,1", "kafka_offsets" = "2,1"'
        old.sql(f"ALTER ROUTINE LOAD FOR news FROM KAFKA ({offsets}); RESUME ROUTINE LOAD FOR news")
    eventually(lambda: {("40",), ("50",)} <= set(rows(old, "news")))
    assert rows(old, "news") == [(f"{n}0",) for n in range(1, 6)]
