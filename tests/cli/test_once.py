"""Exactly once: labels, races, interruptions and kills."""

import os
import random
import signal
import sqlite3
import time
from contextlib import closing

import pytest

LOAD = 'LOAD LABEL l1 (DATA INFILE("a.tsv") INTO TABLE t)'


@pytest.fixture(params=["home", "mariadb", "mysql"])
def once_target(request, lade):
    if request.param != "home":
        lade.bind(request.getfixturevalue("new_mysql")(request.param).url)


@pytest.fixture
def table(lade, once_target):
    lade.sql("CREATE TABLE t (k INT, s STRING)")
    lade.file("a.tsv", "1\ta\n")


def history(lade):
    with closing(sqlite3.connect(lade.home / "state.db")) as state:
        return [row[0] for row in state.execute("SELECT state FROM loads ORDER BY id")]


def start_on_a_pipe(lade, sql=LOAD):
    """A load that has written rows in its transaction, and waits for more."""
    (lade.work / "a.tsv").unlink()
    os.mkfifo(lade.work / "a.tsv")
    running = lade.start("run", "--database", "db", "-e", sql)
    pipe = open(lade.work / "a.tsv", "w")
    pipe.write("1\tsome text\n" * 100_000)
    pipe.flush()
    return running, pipe


def test_a_label_loads_once_and_outlives_its_table(lade, table):
    lade.load(LOAD)
    lade.sql("DROP TABLE t; CREATE TABLE t (k INT, s STRING)")
    assert "Label [l1] has already been used" in lade.refused(LOAD)
    lade.sql("DROP DATABASE db; CREATE DATABASE db; CREATE TABLE t (k INT, s STRING)")
    assert lade.load(LOAD)["loaded_rows"] == 1


def test_skip_loaded_skips_only_the_same_statement(lade, table):
    lade.load(LOAD)
    again = lade.load(LOAD.replace(" ", "\n") + ' PROPERTIES("timeout"="9")', "--skip-loaded")
    assert (again["skipped"], again["state"], again["loaded_rows"]) == (True, "FINISHED", 1)
    assert "another statement" in lade.refused(LOAD.replace("a.tsv", "b.tsv"), "--skip-loaded")
    assert lade.rows("SELECT count(*) FROM t") == [("1",)]


@pytest.mark.parametrize(
    "removal", ["TRUNCATE TABLE t", "DROP TABLE t; CREATE TABLE t (k INT, s STRING)"]
)
@pytest.mark.parametrize("options", [(), ("--skip-loaded",)])
def test_a_rerun_does_not_empty_a_table_that_it_cannot_fill(lade, table, removal, options):
    lade.sql(f"{removal}; {LOAD}")
    assert "nothing was run" in lade.refused(f"{removal}; {LOAD}", *options)
    assert lade.rows("SELECT count(*) FROM t") == [("1",)]


def test_a_script_that_drops_its_database_can_be_rerun(lade, table):
    script = f"""DROP DATABASE IF EXISTS d; CREATE DATABASE d; USE d;
                 CREATE TABLE t (k INT, s STRING); {LOAD}; SELECT count(*) FROM t"""
    assert lade.rows(script) == lade.rows(script) == [("1",)]


def test_racing_processes_load_once(lade, table):
    lade.file("a.tsv", "1\ta\n" * 50_000)
    racers = [lade.start("run", "--database", "db", "-e", LOAD) for _ in range(8)]
    messages = [racer.communicate()[1] for racer in racers]
    assert sorted(racer.returncode for racer in racers) == [0] + [1] * 7
    assert sum("has already been used" in message for message in messages) == 7
    assert lade.rows("SELECT count(*) FROM t") == [("50000",)]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_rolls_back_and_says_so(lade, table, stop):
    running, pipe = start_on_a_pipe(lade)
    with pipe:
        assert "running a load under it now" in lade.refused(LOAD)
        assert lade.rows("SELECT count(*) FROM t") == [("0",)]
        running.send_signal(stop)
        summary, message = running.communicate()
    assert running.returncode == 1 and "CANCELLED" in summary and "rolled back" in message
    assert lade.rows("SELECT count(*) FROM t") == [("0",)]
    assert history(lade) == ["CANCELLED"]


def test_a_timeout_rolls_back(lade, table):
    running, pipe = start_on_a_pipe(lade, LOAD + ' PROPERTIES("timeout"="3")')
    with pipe:
        assert 'the property "timeout"' in running.communicate()[1]
    assert lade.rows("SELECT count(*) FROM t") == [("0",)]


def test_kills_and_reruns_leave_each_row_once(lade, table):
    rows, seeded = 100_000, random.Random(20)
    lade.file("a.tsv", "".join(f"{k}\trow number {k}\n" for k in range(rows)))
    began = time.monotonic()
    lade.load(LOAD)
    duration, kills, rounds = time.monotonic() - began, 0, 0
    while kills < 20:
        rounds += 1
        lade.sql("TRUNCATE TABLE t")
        statement = LOAD.replace("l1", f"round_{rounds}")
        running = lade.start("run", "--database", "db", "-e", statement)
        time.sleep(seeded.random() * duration)
        running.kill()
        running.communicate()
        kills += running.returncode == -signal.SIGKILL
        assert lade.rows("SELECT count(*) FROM t")[0][0] in ("0", str(rows))
        lade.load(statement, "--skip-loaded")
        assert lade.rows("SELECT count(*), sum(k) FROM t") == [(str(rows), str(sum(range(rows))))]
    lade.sql("SHOW LOAD")  # which settles a load that a server was still rolling back
    assert history(lade).count("FINISHED") == rounds + 1
    assert "LOADING" not in history(lade)
