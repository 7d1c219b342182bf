"""Work that waits, or would never end, stops at its timeout, a cancel or SIGTERM."""

import contextlib
import os
import signal
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import ROOT
from serving import eventually

SOON = 10
ENDLESS = "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) SELECT max(n) n FROM c"
SPINNER = """
#include <lade_function.h>
#include <stdio.h>
#include <unistd.h>

static void never_return(struct lade_call *call)
{
    fclose(fopen("spinning", "w"));
    for (;;)
        sleep(1);
}

const struct lade_function spin = { LADE_FUNCTION_VERSION, "t", 't', never_return };
"""


def load(timeout, path="a.csv", rest=""):
    clause = f'DATA INFILE("{path}") INTO TABLE t {rest}'
    return f'LOAD LABEL l ({clause}) PROPERTIES ("timeout"="{timeout}")'


@contextlib.contextmanager
def started(lade, *args):
    with lade.start(*args, "--database", "db") as process:
        try:
            yield process
        finally:
            process.terminate()
            process.wait(SOON)


def failure_of(process):
    message = process.communicate(timeout=SOON)[1]
    assert process.returncode == 1, message
    return message


def connect(path):
    return contextlib.closing(sqlite3.connect(path, isolation_level=None))


@pytest.fixture
def table(lade):
    lade.sql("CREATE TABLE t (k INT NOT NULL, v STRING)")
    lade.file("a.csv", "1\ta\n")
    return lade.home / "data/db.sqlite"


def test_a_trigger_that_never_ends(lade, table):
    with connect(table) as other:
        other.execute(f"CREATE TRIGGER slow AFTER INSERT ON t BEGIN {ENDLESS}; END")
    with started(lade, "run", "-e", load(1)) as running:
        assert "rolled back after 1 seconds" in failure_of(running)
    assert lade.rows("SELECT * FROM t") == []


def test_a_view_that_never_ends(lade, table):
    with connect(table) as other:
        other.execute(f"CREATE VIEW endless AS {ENDLESS}")
    sql = "INSERT INTO t WITH LABEL l SELECT n, '' FROM endless"
    with started(lade, "run", "-e", sql) as running:
        lade.await_status("l", state="LOADING")
        lade.sql("CANCEL LOAD WHERE LABEL = 'l'")
        assert "cancelled by CANCEL LOAD" in failure_of(running)


def test_a_locked_home(lade, table):
    with connect(lade.home / "state.db") as other:
        other.execute("BEGIN IMMEDIATE")
        with started(lade, "run", "-e", load(1)) as running:
            assert "state.db" in failure_of(running)


@pytest.mark.parametrize("stopped", [0, 1], ids=["the first", "one that waits"])
def test_a_load_leaves_the_queue_for_a_group_commit(lade, server, stopped):
    with ThreadPoolExecutor() as clients, connect(lade.home / "data/db.sqlite") as other:
        other.execute("BEGIN IMMEDIATE")
        pushes = []
        for k in range(3):
            pushes.append(clients.submit(server.push, f"{k}\ta\n", label=f"l{k}"))
            lade.await_status(f"l{k}", phase="waiting for the target")
        lade.sql(f"CANCEL LOAD WHERE LABEL = 'l{stopped}'")
        assert "CANCEL LOAD" in pushes.pop(stopped).result(SOON)["Message"]
        other.execute("ROLLBACK")
        assert [push.result(SOON)["Status"] for push in pushes] == ["Success"] * 2
    assert lade.rows("SELECT k FROM t ORDER BY k") == [(str(1 - stopped),), ("2",)]


def test_a_load_is_stopped_inside_its_group(lade, server):
    with ThreadPoolExecutor() as clients, connect(lade.home / "data/db.sqlite") as other:
        other.execute(f"CREATE TRIGGER slow AFTER INSERT ON t WHEN new.k = 2 BEGIN {ENDLESS}; END")
        other.execute("BEGIN IMMEDIATE")
        pushes = []
        for k in range(4):
            pushes.append(clients.submit(server.push, f"{k}\ta\n", label=f"l{k}"))
            lade.await_status(f"l{k}", phase="waiting for the target")
        other.execute("ROLLBACK")
        pushes[0].result(SOON)
        lade.sql("CANCEL LOAD WHERE LABEL = 'l2'")
        answers = [push.result(SOON)["Status"] for push in pushes]
    assert answers == ["Success", "Success", "Fail", "Success"]
    assert lade.rows("SELECT k FROM t ORDER BY k") == [("0",), ("1",), ("3",)]


@pytest.mark.parametrize("end", ["timeout", "cancel", "drop", "shutdown"])
def test_the_scheduler_kills_a_worker_that_does_not_stop(lade, table, end):
    os.mkfifo(lade.work / "pipe")
    sql = load(2 if end == "timeout" else 99, "pipe")
    lade.sql(f"CREATE JOB j ON SCHEDULE EVERY 1 DAY STARTS '2099-01-01 00:00:00' DO {sql}")
    lade.sql("RUN JOB j", command="submit")
    with open(os.open(lade.work / "pipe", os.O_RDWR), "w"), started(lade, "serve") as scheduler:
        ((label,),) = eventually(lambda: lade.rows("SELECT Label FROM loads()"))
        worker = lade.await_status(label, waits_for="its input")["process"]
        os.kill(worker, signal.SIGSTOP)
        if end == "cancel":
            lade.sql(f"CANCEL LOAD WHERE LABEL = '{label}'")
        elif end == "drop":
            lade.sql("DROP JOB WHERE jobName = 'j'")
        elif end == "shutdown":
            scheduler.terminate()
            assert scheduler.wait(SOON) == 0
        lade.await_status(label, state="PENDING" if end == "shutdown" else "CANCELLED")
        eventually(lambda: not os.path.exists(f"/proc/{worker}"))
    tasks = {"timeout": [("FAILED",)], "cancel": [("CANCELED",)], "shutdown": [("PENDING",)]}
    assert lade.rows('SELECT Status FROM tasks("type"="insert")') == tasks.get(end, [])
    if end == "timeout":
        assert lade.records("SHOW LOAD")[0]["ErrorMsg"].startswith("type:TIMEOUT")


def test_sigterm_ends_a_process_that_is_stuck_in_a_native_function(lade, table, need):
    source, library = lade.file("spin.c", SPINNER), lade.work / "spin.so"
    flags = ["-shared", "-fPIC", "-I", ROOT / "include", "-o", library]
    subprocess.run([need("cc"), *flags, source], check=True)
    properties = f'"object_file" = "{library}", "symbol" = "spin"'
    lade.sql(f"CREATE FUNCTION spin(STRING) RETURNS STRING PROPERTIES ({properties})")
    with started(lade, "run", "-e", load(99, rest="(k, x) SET (v = spin(x))")) as running:
        eventually((lade.work / "spinning").exists)
        running.terminate()
        failure_of(running)
    assert [row["State"] for row in lade.records("SHOW LOAD")] == ["CANCELLED"]


def test_sigterm_ends_a_notification(lade, table):
    lade.sql(f"SET GLOBAL notify_command = 'echo $$ > {lade.work}/notifier; exec sleep 60'")
    lade.sql(load(99, "absent"), command="submit")
    with started(lade, "serve") as scheduler:
        notifier = lade.work / "notifier"
        process = eventually(lambda: notifier.exists() and notifier.read_text().strip())
        scheduler.terminate()
        assert scheduler.wait(SOON) == 0 and not os.path.exists(f"/proc/{process}")
