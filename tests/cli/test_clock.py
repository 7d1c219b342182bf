"""The clock jumps ten years ahead, and comes back."""

import sqlite3
import subprocess
from contextlib import closing

import pytest
from serving import eventually

WRONG = "2050-01-01 00:00:30"
FEED = (
    'LOAD LABEL n (DATA INFILE ("*.csv") INTO TABLE t) PROPERTIES ("skip_loaded_files"="true", {})'
)


@pytest.fixture
def at(lade, need):
    """Sets the clock, and gives lade."""

    def set_clock(when):
        lade.set_clock(need, when)
        return lade

    set_clock("2040-01-01 00:00:00").sql("CREATE TABLE t (at DATETIME)")
    return set_clock


def job(schedule, properties=""):
    return f"CREATE JOB j ON SCHEDULE {schedule} {properties} DO INSERT INTO t VALUES (now())"


def hours(lade):
    return [row[0][:13] for row in lade.rows("SELECT at FROM t ORDER BY at")]


@pytest.mark.parametrize(
    "schedule", ["EVERY 1 HOUR", "CRON '* * * * *'", "EVERY 1 HOUR ENDS '2041-01-01 00:00:00'"]
)
def test_a_job_outlives_a_jump_of_the_clock_and_back(lade, at, schedule):
    lade.sql(job(schedule))
    at(WRONG).json("tick")
    assert 'gone back, so job "j"' in at("2040-01-01 02:00:30").run("tick", "--quiet").stderr
    assert at("2040-01-02 02:00:30").run("tick", "--quiet").stderr == ""
    assert hours(lade) == ["2040-01-01 02", "2040-01-02 02", "2050-01-01 00"]


@pytest.mark.parametrize("starts, runs", [("", 1), ("STARTS '2051-01-01 00:00:00'", 0)])
def test_a_job_made_under_the_wrong_clock_starts_unless_it_names_its_start(lade, at, starts, runs):
    at(WRONG).sql(job(f"EVERY 1 HOUR {starts}"))
    at("2040-01-01 02:10:00").json("tick")
    at("2040-01-01 03:10:00").json("tick")
    assert len(hours(lade)) == runs


def test_a_run_that_is_done_is_not_repeated_when_the_clock_goes_back(lade, at):
    lade.sql(job("EVERY 1 HOUR"))
    for when in ["2040-01-01 01:00:30", WRONG, "2040-01-01 01:30:00"]:
        at(when).json("tick")
    assert hours(lade) == ["2040-01-01 01", "2050-01-01 00"]


def test_a_retry_does_not_wait_for_the_wrong_time(lade, at):
    lade.sql("SET GLOBAL lock_wait_timeout = 0; " + job("EVERY 1 HOUR"))
    with closing(sqlite3.connect(lade.home / "data/db.sqlite")) as other:
        other.execute("BEGIN IMMEDIATE")
        assert "tried again after 2050" in at(WRONG).run("tick").stderr
    at("2040-01-01 00:30:00").json("tick")
    assert hours(lade) == ["2040-01-01 00"]


def test_a_jump_does_not_empty_the_history(lade, at):
    def labels_after(when, labels):
        at(when).sql(";".join(f"INSERT INTO t WITH LABEL {n} VALUES (now())" for n in labels))
        return "".join(row[0] for row in lade.rows("SELECT Label FROM loads() ORDER BY JobId"))

    assert labels_after("2040-01-01 00:00:00", "abcd") == "abcd"
    assert labels_after(WRONG, "e") == "bcde"
    assert labels_after("2040-06-01 00:00:00", "f") == "ef"


def test_a_file_loaded_under_the_wrong_clock_does_not_hide_a_silent_feed(lade, at):
    feed = FEED.format('"expect_new_within"="1h"')
    lade.deliver("a.csv", "2040-01-01\n")
    at(WRONG).sql(feed)
    assert "no new file has come" in at("2040-01-02 00:00:00").refused(feed)


def test_a_file_written_under_the_wrong_clock_is_loaded(lade, at):
    lade.file("a.csv", "2040-01-01\n")
    assert at("2020-01-01 00:00:00").load(FEED.format('"min_file_age"="1h"'))["loaded_rows"] == 1


def test_a_prepared_load_expires_after_the_clock_has_gone_back(lade, need, server):
    assert server.push(b"1\ta\n", label="l", two_phase_commit="true")["Status"] == "Success"
    server.stop()
    for when, state in [("2020-01-01", "PREPARED"), ("2020-01-09", "CANCELLED")]:
        lade.set_clock(need, f"{when} 00:00:00")
        lade.json("tick")
        assert lade.rows("SELECT State FROM loads()") == [(state,)]


def test_a_jump_under_a_running_server_aborts_no_prepared_load(lade, need, serve):
    preload = [need("faketime"), "-m", "-f", "+0", "printenv", "LD_PRELOAD"]
    clock = lade.file("clock", "+0")
    lade.env.update(
        LD_PRELOAD=subprocess.check_output(preload, text=True).strip(),
        FAKETIME_TIMESTAMP_FILE=str(clock),
        FAKETIME_NO_CACHE="1",
        FAKETIME_DONT_FAKE_MONOTONIC="1",
    )
    server = serve()
    assert server.push(b"1\ta\n", label="l", two_phase_commit="true")["Status"] == "Success"
    started = lade.rows("SELECT StartTime FROM stream_loads()")
    lade.file("later", "+10y").rename(clock)
    eventually(lambda: lade.rows("SELECT StartTime FROM stream_loads()") != started)
    assert server.decide("commit", label="l")["status"] == "Success"
