"""What is left when a process is killed, or a server's home is taken from under it."""

import contextlib
import http.client
import sqlite3
import subprocess
import threading

import pytest
from serving import eventually

STALL = """CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN PERFORM pg_sleep(60); RETURN NEW; END';"""
STALLED = "FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()"


def prepare(server):
    with contextlib.suppress(OSError, http.client.HTTPException):
        return server.push(b"1\ta\n", label="l", two_phase_commit="true")


def kill_a_prepare(server, pg, trigger):
    pg.sql(f"{STALL} {trigger} FOR EACH ROW EXECUTE FUNCTION stall()")
    client = threading.Thread(target=prepare, args=[server])
    client.start()
    eventually(lambda: pg.sql(f"SELECT pid {STALLED}"))
    server.crash()
    client.join()
    pg.sql(f"SELECT pg_terminate_backend(pid, 60000) {STALLED}; DROP FUNCTION stall CASCADE")


def spools(lade):
    return list(lade.home.rglob("*.rows"))


def test_a_killed_prepare_leaves_no_rows_in_the_home(lade, pg, server):
    kill_a_prepare(server, pg, "CREATE TRIGGER stalling BEFORE INSERT ON t")
    assert spools(lade)
    server.start()
    eventually(lambda: not spools(lade))
    assert server.label_state("l") == "ABORTED"


def test_a_load_that_is_precommitted_after_a_kill_can_be_committed(lade, pg, server):
    at_commit = "CREATE CONSTRAINT TRIGGER s AFTER INSERT ON lade_labels INITIALLY DEFERRED"
    kill_a_prepare(server, pg, at_commit)
    assert lade.rows("SELECT State FROM loads()") == [("CANCELLED",)] and not spools(lade)
    assert prepare(server.start())["Status"] == "Success"
    server.crash()
    assert server.start().label_state("l") == "PRECOMMITTED"
    assert server.decide("commit", label="l")["status"] == "Success"
    assert lade.rows("SELECT k FROM t") == [("1",)]


@pytest.mark.parametrize("decision, state", [("commit", "VISIBLE"), ("abort", "ABORTED")])
def test_a_decision_that_the_home_missed_is_found_in_the_target(lade, server, decision, state):
    def forget():
        with contextlib.closing(sqlite3.connect(lade.home / "state.db")) as home, home:
            home.execute("UPDATE loads SET state = 'PREPARED', ended_at = NULL")

    prepare(server)
    server.decide(decision, label="l")
    forget()
    assert server.label_state("l") == state
    forget()
    assert prepare(server)["Status"] == {"commit": "Label Already Exists"}.get(decision, "Success")


VIEWS = {
    "loads()": lambda lade, _: str(lade.rows("SELECT State FROM loads()")),
    "SHOW LOAD": lambda lade, _: str(lade.rows("SHOW LOAD")),
    "status": lambda lade, _: lade.run("status", "l").stdout,
    "page": lambda _, server: server.json("GET", "/api/v1/load?id=1")["state"],
    "metrics": lambda _, server: server.call("GET", "/metrics").content.decode().upper(),
}


@pytest.mark.parametrize("view", VIEWS)
def test_the_function_loads_shows_a_killed_load_as_cancelled(lade, server, view):
    statement = 'LOAD LABEL db.l (DATA INFILE ("-") INTO TABLE t)'
    with lade.start("run", "-e", statement, stdin=subprocess.PIPE) as load:
        lade.await_status("l", state="LOADING")
        load.kill()
    shown = VIEWS[view](lade, server)
    assert "CANCELLED" in shown and "LOADING" not in shown


def test_a_server_whose_home_was_made_anew_runs_its_jobs_or_is_unwell(lade, server):
    with server.connect("admin") as early:
        lade.home.rename(lade.work / "former")
        assert server.call("GET", "/api/health", user=None).status == 503
        lade.json("run", "-e", "CREATE DATABASE db")
        assert server.call("GET", "/api/health", user=None).status == 200
        # The new home has no such user.
        with pytest.raises(early.Error, match="admin"):
            early.query("SELECT * FROM t")
    lade.sql(
        "CREATE TABLE n (k INT); CREATE JOB j ON SCHEDULE EVERY 1 SECOND DO INSERT INTO n SELECT 1"
    )
    eventually(lambda: lade.rows("SELECT k FROM n"))
