"""Submitted loads, the scheduler, status and cancelling."""

import contextlib
import json
import os
import signal
import sqlite3

import pytest
from mocks import answer
from stores import assert_never_shown


@pytest.fixture(autouse=True)
def table(lade):
    lade.sql("CREATE TABLE t (n INT)")
    lade.file("a.csv", "1\n")


@pytest.fixture
def pipe(lade):
    """A load of "pipe" goes on until this is closed."""
    os.mkfifo(lade.work / "pipe")
    with open(os.open(lade.work / "pipe", os.O_RDWR), "w", buffering=1) as end:
        yield end


@contextlib.contextmanager
def started(lade, *args):
    process = lade.start(*args, "--database", "db")
    try:
        yield process
    finally:
        process.terminate()
        process.communicate()


def load(label, path="a.csv", rest="", table="t"):
    return f'LOAD LABEL {label} (DATA INFILE("{path}") INTO TABLE {table}) {rest}'


def states(lade, clauses=""):
    return {row["Label"]: row["State"] for row in lade.records(f"SHOW LOAD {clauses}")}


def test_a_submitted_load_waits_for_a_tick(lade):
    lade.env["FILE"] = "a.csv"
    script = (
        f"{load('l', '${env:FILE}')}; SET time_zone = '+05:00'; INSERT INTO t SELECT"
        " hour(from_unixtime(0))"
    )
    assert [s["state"] for s in lade.sql(script, command="submit")] == ["PENDING"] * 2
    del lade.env["FILE"]
    before = lade.records("SHOW LOAD")
    assert "waits in the queue" in lade.refused(load("l"))
    assert [s["state"] for s in lade.json("tick")] == ["FINISHED"] * 2
    assert [row["JobId"] for row in lade.records("SHOW LOAD")] == [row["JobId"] for row in before]
    assert lade.rows("SELECT n FROM t") == [("1",), ("5",)] and lade.json("tick") == []
    assert "already been used" in lade.refused(load("l"), command="submit")
    assert "cannot read this process's input" in lade.refused(load("m", "-"), command="submit")


def test_priority_goes_before_order(lade):
    ranks = {"a": "LOW", "b": "NORMAL", "c": "HIGH", "d": "NORMAL"}
    script = ";".join(load(k, rest=f'PROPERTIES ("priority"="{v}")') for k, v in ranks.items())
    lade.sql(script, command="submit")
    assert [summary["label"] for summary in lade.json("tick")] == ["c", "b", "d", "a"]


def test_only_so_many_run_at_once(lade, pipe):
    script = "SET GLOBAL max_running_jobs = 2;"
    for name in "xyz":
        script += (
            f"CREATE DATABASE {name}; CREATE TABLE {name}.t (n INT);"
            f" {load(f'{name}.{name}', 'pipe')};"
        )
    lade.sql(script, command="submit")
    with started(lade, "serve"), started(lade, "serve"):
        lade.await_status("x.x", state="LOADING")
        lade.await_status("y.y", state="LOADING")
        assert lade.json("tick") == [] and lade.json("status", "z.z")[0]["state"] == "PENDING"
        lade.sql("CANCEL LOAD FROM x WHERE LABEL = 'x'")
        lade.await_status("z.z", state="LOADING")


def test_schedulers_share_a_home(lade):
    lade.sql(";".join(load(f"l{n}") for n in range(20)), command="submit")
    ticks = [lade.start("tick", "--format", "json") for _ in range(4)]
    labels = [
        json.loads(line)["label"] for tick in ticks for line in tick.communicate()[0].splitlines()
    ]
    assert sorted(labels) == sorted(f"l{n}" for n in range(20))
    assert lade.rows("SELECT count(*) FROM t") == [("20",)]


def test_only_passing_faults_are_tried_again(lade, site):
    site.respond = lambda asked: answer(503)
    flaky = load(
        "flaky", f"{site.url}/a", 'WITH BROKER ("http.max_retries"="0", "password"="hush")'
    )
    lade.sql(f"SET GLOBAL retry_delay = '1h'; {flaky}; {load('next')}", command="submit")
    lade.sql(f"CREATE TABLE u (n INT); {load('wrong', 'absent', table='u')}", command="submit")
    done = lade.run("tick")
    assert done.returncode == 1 and "tried again after" in done.stderr
    assert states(lade) == {"flaky": "PENDING", "next": "PENDING", "wrong": "CANCELLED"}
    assert lade.json("tick") == [] and len(site.requests) == 1
    site.respond = lambda asked: answer(200, "2\n")
    with contextlib.closing(sqlite3.connect(lade.home / "state.db")) as home, home:
        home.execute("UPDATE tasks SET not_before = 0")
    assert [summary["label"] for summary in lade.json("tick")] == ["flaky", "next"]
    assert_never_shown(lade, "hush", done.stderr, lade.rows("SHOW CREATE LOAD FOR flaky"))


def test_the_last_failure_is_notified(lade, site):
    site.respond = lambda asked: answer(200 if asked.method == "POST" else 503)
    command = 'echo "$LADE_LABEL: $LADE_ERROR" >>told; cat >told.json'
    flaky = load("l", f"{site.url}/$(touch x)", 'WITH BROKER ("http.max_retries"="0")')
    lade.sql(
        f"SET GLOBAL max_retries = 2, retry_delay = 0, notify_command = '{command}', notify_url ="
        f" '{site.url}/hush'"
    )
    lade.sql(flaky, command="submit")
    assert lade.run("tick").returncode == 1 and states(lade) == {"l": "CANCELLED"}
    assert [asked.method for asked in site.requests] == ["GET"] * 3 + ["POST"]
    told = json.loads(site.requests[-1].body)
    assert told == json.loads((lade.work / "told.json").read_text()) and "503" in told["error"]
    assert (lade.work / "told").read_text() == f"l: {told['error']}\n" and not (
        lade.work / "x"
    ).exists()
    assert "hush" not in str(lade.rows("SHOW GLOBAL VARIABLES"))


def test_sigterm_puts_running_work_back(lade, pipe):
    lade.sql(load("l", "pipe"), command="submit")
    with started(lade, "serve") as serve:
        lade.await_status("l", state="LOADING")
    assert serve.returncode == 0 and states(lade) == {"l": "PENDING"}
    (lade.work / "a.csv").replace(lade.work / "pipe")
    assert lade.json("tick")[0]["loaded_rows"] == 1


def test_status_tells_what_a_load_waits_for(lade, pipe):
    with started(lade, "run", "-e", load("first", "pipe")) as first:
        status = lade.await_status("first", waits_for="its input")
        assert (status["process"], status["file"]) == (first.pid, str(lade.work / "pipe"))
        with started(lade, "run", "-e", load("second")):
            lade.await_status("second", waits_for="another load to the database")
            home, running = lade.json("status")
            assert home == {"home": str(lade.home)} and len(running["rows"]) == 2
        message = lade.refused(f"SET GLOBAL lock_wait_timeout = 1; {load('third')}")
        assert "gave up after waiting 1 s for another load" in message
        watch = lade.start("status", "first", "--watch", "--format", "json")
        assert json.loads(watch.stdout.readline())["state"] == "LOADING"
    assert json.loads(watch.communicate()[0].splitlines()[-1])["state"] == "CANCELLED"


def test_status_creates_no_home(lade):
    done = lade.run("status", "--home", "absent")
    assert done.returncode == 0 and str(lade.work / "absent") in done.stdout
    assert not (lade.work / "absent").exists()


def test_a_load_is_cancelled_from_another_process(lade, pipe):
    lade.sql(load("queued"), command="submit")
    with started(lade, "run", "-e", load("running", "pipe")) as process:
        pipe.write("1\n")
        lade.await_status("running", state="LOADING")
        assert lade.rows("CANCEL LOAD WHERE LABEL LIKE 'u' OR STATE = 'etl'") == [("2",)]
        assert process.wait() == 1 and "cancelled by CANCEL LOAD" in process.stderr.read()
    assert all(row["ErrorMsg"].startswith("type:USER_CANCEL") for row in lade.records("SHOW LOAD"))
    assert lade.json("tick") == [] and lade.rows("SELECT * FROM t") == []
    assert "ended already" in lade.refused("CANCEL LOAD WHERE LABEL = 'queued'")


def test_force_ends_a_hung_owner(lade, pipe):
    lade.sql(load("l", "pipe"), command="submit")
    with started(lade, "serve"):
        os.kill(lade.await_status("l", waits_for="its input")["process"], signal.SIGSTOP)
        lade.sql(f"CANCEL LOAD WHERE LABEL = 'l' FORCE; {load('m')}")
        assert states(lade) == {"l": "CANCELLED", "m": "FINISHED"}


def test_show_load_has_the_columns_and_clauses_of_doris(lade):
    lade.sql(load("ab", rest="COMMENT 'first'; INSERT INTO t WITH LABEL bc VALUES (1)"))
    lade.refused(load("cd", "absent"))
    first, insert, failed = lade.records("SHOW LOAD FROM db")
    assert len(first) == 19 and (first["Type"], insert["Type"]) == ("BROKER", "INSERT")
    assert first["EtlInfo"] == "unselected.rows=0; dpp.abnorm.ALL=0; dpp.norm.ALL=1"
    assert (first["Progress"], first["Comment"]) == ("100.00% (1/1)", "first")
    assert json.loads(first["JobDetails"])["LoadBytes"] == 2
    assert failed["ErrorMsg"].startswith("type:ETL_RUN_FAIL; msg:no file matches")
    assert list(states(lade, "WHERE LABEL LIKE 'c' AND STATE = 'finished'")) == ["bc"]
    assert list(states(lade, "ORDER BY JobId DESC LIMIT 2 OFFSET 1")) == ["bc", "ab"]


def test_clean_label_frees_it(lade):
    lade.sql(f"{load('a')}; {load('from-b')}; CLEAN LABEL a FROM db", command="run")
    lade.sql("CLEAN LABEL FROM db", command="check")
    assert list(states(lade)) == ["from-b"]
    lade.sql(f"CLEAN LABEL from-b IN db; {load('a')}; {load('from-b')}; CLEAN LABEL FROM db")
    assert states(lade) == {} and list((lade.home / "reports").iterdir()) == []


def test_old_history_goes_and_labels_stay(lade, need):
    lade.file("b.csv", "1\t2\n")
    lade.sql(load("old", "?.csv", 'PROPERTIES ("max_filter_ratio"="1")'))
    lade.set_clock(need, "2099-01-01 00:00:00")
    lade.sql("INSERT INTO t WITH LABEL new VALUES (1)")
    assert list(states(lade)) == ["new"] and len(list((lade.home / "reports").iterdir())) == 1
    assert "already been used" in lade.refused(load("old"))
    assert len(lade.rows("SHOW LOADED FILES FROM t")) == 2
