"""PostgreSQL behind PgBouncer, and a server that does not answer."""

import contextlib
import json
import signal
import socket
import subprocess

import pytest
from postgres import Pooler, psql
from servers import HOST
from serving import eventually

SOON = 10
LOAD = 'LOAD LABEL l (DATA INFILE("a.csv") INTO TABLE t) PROPERTIES ("timeout"="{}")'
SLEEPING = "FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()"


@pytest.fixture
def pool(lade, pg, need):
    """Binds `db` through a pool of so many sessions."""
    with contextlib.ExitStack() as stack:

        def start(size):
            pooler = stack.enter_context(Pooler(need("pgbouncer"), pg.server, size))
            lade.bind(pooler.url(pg.name), schema="public")
            lade.sql("CREATE TABLE t (k INT)")
            lade.file("a.csv", "1\n")
            return pooler

        yield start


def start(lade, sql):
    return lade.start("run", "--database", "db", "--format", "json", "-e", sql)


def failure_of(running):
    try:
        message = running.communicate(timeout=SOON)[1]
    finally:
        running.kill()
    assert running.returncode == 1 and "did not stop" not in message, message
    return message


@pytest.mark.parametrize("size, holder", [(1, "another PostgreSQL session"), (2, "psql")])
def test_lock_wait_timeout_holds(lade, pg, pool, size, holder):
    pool(size)
    with pg.session("BEGIN; LOCK TABLE t"):
        message = failure_of(start(lade, "SET GLOBAL lock_wait_timeout = 1;" + LOAD.format(99)))
    assert "gave up after waiting 1 s" in message and holder in message


def test_a_wait_for_a_full_pool_ends(lade, pg, pool):
    pooler = pool(1)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(psql(pooler.url(pg.name)), env={}, **pipes) as holder:
        print("BEGIN; SELECT 1;", file=holder.stdin, flush=True)
        holder.stdout.readline()
        running = start(lade, "INSERT INTO t VALUES (1)")
        eventually(lambda: any("waiting" in row for row in pooler.command("SHOW CLIENTS")))
        running.terminate()
        assert "interrupted" in failure_of(running)
        impatient = start(lade, "SET GLOBAL lock_wait_timeout = 1; INSERT INTO t VALUES (1)")
        assert "a session of PostgreSQL or its pooler" in failure_of(impatient)
        lade.sql("SET GLOBAL lock_wait_timeout = 3600")
        for sql in (LOAD.format(1), "SET insert_timeout = 1; INSERT INTO t VALUES (1)"):
            assert "within its timeout of 1 s" in failure_of(start(lade, sql))


def test_sigterm_ends_a_login_that_gets_no_answer(lade):
    with socket.create_server((HOST, 0)) as listener:
        url = f"postgresql://u@{HOST}:{listener.getsockname()[1]}/d?connect_timeout=0"
        running = start(lade, f'CREATE DATABASE x PROPERTIES ("target"="{url}")')
        with listener.accept()[0]:
            running.terminate()
            assert "connecting to PostgreSQL" in failure_of(running)


def test_a_server_that_never_stops_talking_is_left_at_the_timeout(lade, pg, pool):
    pool(2)
    pg.sql(
        """CREATE FUNCTION talk() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            LOOP RAISE NOTICE '%', repeat('x', 9000); PERFORM pg_sleep(0.001); END LOOP; END $$;
        CREATE TRIGGER talking BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION talk()"""
    )
    assert "rolled back after 1 seconds" in failure_of(start(lade, LOAD.format(1)))


@pytest.mark.parametrize("command", ["run", "submit"])
def test_a_commit_that_is_not_waited_for_is_left_to_recovery(lade, pg, pool, command):
    pooler = pool(2)
    pg.sql(
        """CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN PERFORM pg_sleep(1); RETURN NULL; END';
        CREATE CONSTRAINT TRIGGER slow AFTER UPDATE ON lade_labels INITIALLY DEFERRED
            FOR EACH ROW EXECUTE FUNCTION dawdle()"""
    )
    if command == "run":
        running = start(lade, LOAD.format(99))
    else:
        lade.sql(LOAD.format(99), command="submit")
        running = lade.start("tick", "--format", "json")
    eventually(lambda: pg.sql(f"SELECT pid {SLEEPING}"))
    pooler.process.send_signal(signal.SIGSTOP)
    running.terminate()
    output, message = running.communicate(timeout=SOON)
    assert "committed is not known yet" in message and "rolled back" not in message
    assert json.loads(output)["state"] == "UNKNOWN"
    eventually(lambda: pg.sql("TABLE t") == ["1"])
    pooler.process.send_signal(signal.SIGCONT)
    assert lade.json("tick") == []
    assert [row["State"] for row in lade.records("SHOW LOAD")] == ["FINISHED"]


WORK = """CREATE TABLE u (k INT, v VARCHAR(9), d DOUBLE) UNIQUE KEY (k);
    INSERT INTO u VALUES (1, '7', 0.1), (2, '8', 0.30000000000000004);
    INSERT INTO u SELECT k, '9', d FROM u WHERE k = 2; DELETE FROM u WHERE k = 1;
    ALTER TABLE u MODIFY COLUMN v INT; SELECT * FROM u"""


def test_nothing_is_left_on_the_sessions(lade, pg, pool):
    pooler = pool(3)
    assert lade.rows(WORK) == [("2", "9", "0.30000000000000004")]
    assert pooler.assert_clean() >= 2
    pooler.sql(pg.name, "SET work_mem = '5MB'")
    with pytest.raises(AssertionError, match="work_mem"):
        pooler.assert_clean()


def test_what_other_clients_left_on_a_session_has_no_effect(lade, pg, pool):
    pooler = pool(1)
    pg.sql("CREATE TABLE kinds (k int, d float8, i interval)")
    pg.sql("CREATE TABLE child (k int REFERENCES lade_format); CREATE SCHEMA elsewhere")
    pg.sql("ALTER TABLE kinds ADD CHECK (pg_sleep(0.4) IS NOT NULL)")
    left = """SET default_transaction_read_only = on; SET session_replication_role = replica;
        SET default_transaction_isolation = serializable; SET search_path = elsewhere;
        SET extra_float_digits = -5; SET IntervalStyle = iso_8601; SET array_nulls = off;
        SET ROLE pg_monitor; SET statement_timeout = 300"""
    pooler.sql(pg.name, left)
    lade.sql("INSERT INTO kinds VALUES (1, 0.30000000000000004, '1 day')")
    assert lade.rows("SELECT * FROM kinds") == [("1", "0.30000000000000004", "1 day")]
    assert "foreign key" in lade.refused("INSERT INTO child VALUES (99)")
