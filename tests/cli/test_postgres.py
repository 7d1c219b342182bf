"""What is particular to the PostgreSQL target. Tests with `any_target` cover the rest."""

import contextlib
import json
import os
import socket
import threading

import pytest
from conftest import Lade
from servers import HOST

LENIENT = '"max_filter_ratio"="1"'


def load(lade, text, table="t", properties=LENIENT, label="l"):
    lade.file(f"{label}.csv", text)
    return (
        f'LOAD LABEL {label} (DATA INFILE("{label}.csv") INTO TABLE {table}) PROPERTIES'
        f" ({properties})"
    )


def rejected(lade, summary):
    return {reject["line"]: reject["reason"] for reject in lade.report(summary)["rejects"]}


def start(lade, sql):
    return lade.start("run", "--database", "db", "--format", "json", "-e", sql)


def test_tables_have_native_types(lade, pg):
    lade.sql(
        "CREATE TABLE t (k INT NOT NULL, d DECIMAL(9,2), t DATETIME(3), a ARRAY<DATE>, i IPV6)"
        " UNIQUE KEY (k)"
    )
    types = (
        "SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 't'::regclass"
        " AND attnum > 0"
    )
    assert pg.sql(types) == [
        "integer",
        "numeric(9,2)",
        "timestamp(3) without time zone",
        "date[]",
        "inet",
    ]


def test_extreme_values_come_back(lade, pg):
    columns = {
        "LARGEINT": [str(-(2**127)), str(2**127 - 1)],
        "DECIMAL(38,37)": ["-9." + "9" * 37, "0." + "0" * 36 + "1"],
        "DOUBLE": ["5e-324", "1.7976931348623157e+308"],
        "FLOAT": ["0.1", "3.4028235e+38"],
        "DATE": ["0000-01-01", "9999-12-31"],
        "DATETIME(6)": ["0000-01-01 00:00:00.000000", "9999-12-31 23:59:59.999999"],
        "CHAR(3)": ["a ", ""],
    }
    rows = list(zip(*columns.values()))
    lade.sql(f"CREATE TABLE t ({', '.join(f'c{i} {name}' for i, name in enumerate(columns))})")
    lade.sql(load(lade, "".join("\t".join(row) + "\n" for row in rows)))
    assert lade.rows("SELECT * FROM t") == rows


EXISTING = {
    "timestamptz": ("2024-10-27 02:30:00.5+01:00", "2024-10-27 01:30:00.5+00"),
    "numeric": ("-12345678901234567890.123456789", None),
    "numeric(7,2)": ("1.5", "1.50"),
    "jsonb": ('{"b": 1.10, "a": null}', '{"a": null, "b": 1.10}'),
    "bytea": ("\\x00ff", None),
    "integer[]": ("[1, null]", "{1,NULL}"),
    "text[]": ('["a\\"b", "NULL", "c,d"]', '{"a\\"b","NULL","c,d"}'),
    "timestamptz[]": ('["2024-01-01 12:00:00"]', '{"2024-01-01 11:00:00+00"}'),
    "mood": ("calm", None),
    "mood[]": ('["calm"]', "{calm}"),
    "positive": ("7", None),
    "positive[]": ("[7]", "{7}"),
    "boolean": ("true", "t"),
}
ONLY_BY_TEXT = {"uuid": ("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", None), "interval": ("1 day", None)}


@pytest.mark.parametrize("kinds", [EXISTING, {**EXISTING, **ONLY_BY_TEXT}], ids=["binary", "text"])
@pytest.mark.parametrize("mode", ["reject", "overwrite"])
def test_existing_types_survive_a_round_trip(lade, pg, kinds, mode):
    columns = ", ".join(f'"C {i}" {name}' for i, name in enumerate(kinds))
    pg.sql(
        f"""CREATE TYPE mood AS ENUM ('calm'); CREATE DOMAIN positive AS int CHECK (VALUE > 0);
        CREATE TABLE "Mixed" ("Id" int PRIMARY KEY, {columns}); CREATE TABLE copy (LIKE "Mixed")"""
    )
    line = "\t".join(["1", *(given for given, _ in kinds.values())])
    properties = f'"timezone"="Europe/Oslo", "strict_mode"="all", "on_conflict"="{mode}"'
    lade.sql(load(lade, line, "mixed", properties))
    lade.sql("SET time_zone = 'Europe/Oslo'; INSERT INTO copy SELECT * FROM mixed")
    stored = "|".join(["1", *(shown or given for given, shown in kinds.values())])
    assert pg.sql('TABLE "Mixed"; TABLE copy') == [stored] * 2
    seen = (
        "SET time_zone = '+05:00'; SELECT `C 0`, hour(`C 0`), `C 1` + 1 FROM mixed WHERE `C 0` >="
        " '2024-10-27 06:30:00'"
    )
    assert lade.rows(seen) == [
        ("2024-10-27 06:30:00.500000+05:00", "6", "-12345678901234567889.123456789")
    ]


def test_the_server_fills_and_routes(lade, pg):
    pg.sql(
        """CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY, n int,
            twice int GENERATED ALWAYS AS (n * 2) STORED,
            note text DEFAULT 'none', PRIMARY KEY (id, n)) PARTITION BY RANGE (n);
        CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (5);
        CREATE TABLE high PARTITION OF t FOR VALUES FROM (5) TO (10)"""
    )
    assert list(rejected(lade, lade.load(load(lade, "1\n7\n10\n", "t (n)")))) == [3]
    assert pg.sql("SELECT tableoid::regclass, n, twice, note FROM t ORDER BY id") == [
        "low|1|2|none",
        "high|7|14|none",
    ]
    assert lade.rows("DELETE FROM t WHERE n = 7; SELECT n FROM t") == [("1",)]


@pytest.mark.parametrize(
    "mode, names, counted",
    [
        ("overwrite", "new last", "merged"),
        ("ignore", "old first", "ignored"),
        ("reject", "old first", "rejected"),
    ],
)
def test_each_way_to_meet_a_stored_key(lade, pg, mode, names, counted):
    pg.sql("CREATE TABLE t (id int PRIMARY KEY, name text); INSERT INTO t VALUES (1, 'old')")
    summary = lade.load(
        load(lade, "1\tnew\n2\tfirst\n2\tlast\n", properties=f'{LENIENT}, "on_conflict"="{mode}"')
    )
    assert (
        pg.sql("SELECT name FROM t ORDER BY id") == names.split()
        and summary[f"{counted}_keys"] == 2
    )


@pytest.mark.parametrize("mode", ["reject", "overwrite"])
def test_a_row_that_the_server_refuses_is_named(lade, pg, mode):
    pg.sql(
        """CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent VALUES (1);
        CREATE TABLE t (id int PRIMARY KEY CHECK (id >= 0), s varchar(5),
            p int REFERENCES parent INITIALLY DEFERRED)"""
    )
    lines = [f"{n}\tok\t1\n" for n in range(30000)]
    lines[9], lines[10], lines[20000], lines[29999] = (
        "-1\tok\t1\n",
        "10\ta\0b\t1\n",
        "20000\ttoo long\t1\n",
        "29999\tok\t2\n",
    )
    summary = lade.load(load(lade, "".join(lines), properties=f'{LENIENT}, "on_conflict"="{mode}"'))
    words = {10: "check constraint", 11: "0x00", 20001: "too long", 30000: "foreign key"}
    reasons = rejected(lade, summary)
    assert reasons.keys() == words.keys() and all(words[line] in reasons[line] for line in words)
    assert {reject["record"] + "\n" for reject in lade.report(summary)["rejects"]} == {
        lines[n - 1] for n in words
    }
    assert pg.sql("SELECT count(*) FROM t") == ["29996"] and summary["loaded_rows"] == 29996


def test_a_failed_merge_names_file_and_line(lade, pg):
    lade.sql("CREATE TABLE t (k INT, n INT SUM) AGGREGATE KEY (k)")
    assert 'l.csv", line 3' in lade.refused(load(lade, "1\t2147483647\n2\t1\n1\t1\n3\t1\n"))


def test_many_null_keys_merge(lade, pg):
    text = "".join(f"\\N\t{n}\t1\n" for n in range(100000))
    lade.sql("CREATE TABLE t (a INT, b INT, n INT SUM) AGGREGATE KEY (a, b)")
    lade.sql(f"{load(lade, text)}; {load(lade, text, label='m')}")
    assert pg.sql("SELECT count(*), min(n) FROM t") == ["100000|2"]


def test_altering_keeps_what_others_put_on_the_table(lade, pg):
    lade.sql("CREATE TABLE t (k INT, n INT) UNIQUE KEY (k); INSERT INTO t VALUES (1, 2)")
    pg.sql("CREATE INDEX mine ON t (n); CREATE VIEW v AS SELECT k FROM t")
    lade.sql(
        "ALTER TABLE t MODIFY COLUMN n BIGINT; ALTER TABLE t RENAME COLUMN n m; INSERT INTO t"
        " VALUES (1, 3)"
    )
    assert pg.sql("TABLE v; SELECT m FROM t; SELECT 'mine'::regclass") == ["1", "3", "mine"]


def test_a_role_is_shown_what_to_ask_for(lade, pg):
    role = f"loader_{pg.name}"
    pg.sql(
        f"CREATE ROLE {role} LOGIN; CREATE TABLE t (n int PRIMARY KEY); REVOKE TEMP ON DATABASE"
        f" {pg.name} FROM PUBLIC"
    )
    lade.bind(pg.server.url(pg.name, role))
    assert '"schema"="public"' in lade.refused(load(lade, "1\n"))
    lade.bind(pg.server.url(pg.name, role), schema="public")
    message = lade.refused(load(lade, "1\n"))
    pg.sql(message[message.index("CREATE SCHEMA") : message.index("hint:")])
    assert f'ON "public"."t" TO "{role}"' in lade.refused(load(lade, "1\n"))
    pg.sql(f"GRANT INSERT ON t TO {role}")
    assert lade.load(load(lade, "1\n1\n"))["loaded_rows"] == 1


def test_libpq_settings_apply_and_no_password_shows(lade, pg):
    pg.sql("DROP ROLE IF EXISTS guarded; CREATE ROLE guarded SUPERUSER LOGIN PASSWORD 'hush'")
    wrong = (
        "CREATE DATABASE x PROPERTIES"
        f' ("target"="postgresql://guarded:shush@{HOST}:{pg.server.port}/{pg.name}")'
    )
    message = lade.refused(wrong) + lade.refused(wrong.replace("shush", "shush%"))
    assert "password authentication failed" in message and "hush" not in message
    lade.file("passwords", "*:*:*:guarded:hush\n").chmod(0o600)
    lade.env.update(PGHOST=HOST, PGPORT=str(pg.server.port), PGUSER="guarded", PGDATABASE=pg.name)
    lade.env.update(
        PGPASSFILE="passwords", PGSSLMODE="verify-full", PGSSLROOTCERT=str(pg.server.certificate)
    )
    lade.bind("postgresql://")
    assert lade.rows("CREATE TABLE t (n INT); INSERT INTO t VALUES (1); SELECT * FROM t") == [
        ("1",)
    ]


def test_machines_racing_on_one_label_load_once(lade, pg, tmp_path_factory):
    lade.sql("CREATE TABLE t (n INT)")
    machines = [Lade(tmp_path_factory.mktemp("machine")) for _ in range(4)]
    for machine in machines:
        machine.bind(pg.url, schema="public")
    racers = [start(machine, load(machine, "1\n" * 200000)) for machine in machines]
    messages = [racer.communicate()[1] for racer in racers]
    assert sorted("already been used" in message for message in messages) == [False] + [True] * 3
    assert pg.sql("SELECT count(*) FROM t") == ["200000"]


@pytest.mark.parametrize("end", ["cancel", "timeout"])
def test_a_blocker_is_named_and_the_server_stops_too(lade, pg, end):
    lade.sql("CREATE TABLE t (n INT)")
    with pg.session("BEGIN; LOCK TABLE t") as blocker:
        (process,) = pg.sql("SELECT pid FROM pg_stat_activity WHERE state = 'idle in transaction'")
        running = start(
            lade, load(lade, "1\n", properties=f'"timeout"="{3 if end == "timeout" else 99}"')
        )
        lade.await_status(
            "l",
            waits_for=f"PostgreSQL session {process} (user postgres, psql, idle in transaction)",
        )
        if end == "cancel":
            lade.sql("CANCEL LOAD WHERE LABEL = 'l'")
        assert "rolled back" in running.communicate()[1]
        assert (
            pg.sql("SELECT pg_sleep(0.2); SELECT count(*) FROM pg_locks WHERE NOT granted")[-1]
            == "0"
        )
        blocker.stdin.close()


def test_a_deadlock_is_tried_again(lade, pg):
    pg.sql("CREATE TABLE t (n int PRIMARY KEY)")
    with pg.session("SET deadlock_timeout = '1min'; BEGIN; INSERT INTO t VALUES (2)") as other:
        pg.sql(f"ALTER DATABASE {pg.name} SET deadlock_timeout = '2s'")
        running = start(lade, load(lade, "1\n2\n"))
        while pg.sql("SELECT count(*) FROM pg_locks WHERE NOT granted") == ["0"]:
            assert running.poll() is None
        other.communicate("INSERT INTO t VALUES (1); ROLLBACK;")
    assert json.loads(running.communicate()[0])["loaded_rows"] == 2
    assert "deadlock detected" in (pg.server.folder / "log").read_text()


SLOW_COMMIT = """CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN PERFORM pg_sleep(0.8); RETURN NULL; END';
    CREATE CONSTRAINT TRIGGER slow AFTER UPDATE ON lade_labels INITIALLY DEFERRED
        FOR EACH ROW EXECUTE FUNCTION dawdle()"""


def test_a_restart_is_outlasted(lade, pg):
    lade.sql("CREATE TABLE t (n INT)")
    pg.sql(SLOW_COMMIT)
    running = start(lade, load(lade, "1\n2\n"))
    lade.await_status("l", phase="committing")
    pg.server.control("--mode=immediate", "restart")
    assert json.loads(running.communicate()[0])["state"] == "FINISHED"
    assert pg.sql("SELECT count(*) FROM t") == ["2"]


@contextlib.contextmanager
def relay_that_cuts_a_commit(port, passes_it_on):
    """The first COMMIT ends its client's connection. The server's stays open if it has got it."""
    cuts = []

    def pump(source, sink, is_client):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                if is_client and b"COMMIT\0" in data and not cuts:
                    cuts.append(sink)
                    sink.sendall(data) if passes_it_on else sink.shutdown(socket.SHUT_RDWR)
                    return source.shutdown(socket.SHUT_RDWR)
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    def serve():
        with contextlib.suppress(OSError):
            while client := listener.accept()[0]:
                server = socket.create_connection((HOST, port))
                threading.Thread(target=pump, args=(client, server, True), daemon=True).start()
                threading.Thread(target=pump, args=(server, client, False), daemon=True).start()

    with socket.create_server((HOST, 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield listener.getsockname()[1]
    assert cuts


@pytest.mark.parametrize("passes_it_on", [True, False])
def test_a_connection_cut_during_the_commit_is_settled(lade, pg, passes_it_on):
    lade.sql("CREATE TABLE t (n INT)")
    pg.sql(SLOW_COMMIT)
    with relay_that_cuts_a_commit(pg.server.port, passes_it_on) as port:
        lade.bind(pg.server.url(pg.name, port=port), schema="public")
        assert lade.load(load(lade, "1\n2\n"))["loaded_rows"] == 2
        assert [row["State"] for row in lade.records("SHOW LOAD")] == ["FINISHED"]
    assert pg.sql("SELECT count(*) FROM t") == ["2"]


def test_readers_see_the_old_rows_during_an_overwrite(lade, pg):
    lade.sql(
        "CREATE TABLE t (n INT); INSERT INTO t VALUES (1); INSERT OVERWRITE TABLE t SELECT n + 1"
        " FROM t"
    )
    os.mkfifo(lade.work / "pipe")
    with open(os.open(lade.work / "pipe", os.O_RDWR), "w") as pipe:
        running = start(
            lade, 'LOAD LABEL l (DATA INFILE("pipe") INTO TABLE t) PROPERTIES ("overwrite"="true")'
        )
        lade.await_status("l", waits_for="its input")
        assert pg.sql("TABLE t") == ["2"]
        pipe.write("3\n")
    assert running.communicate()[1] == "" and pg.sql("TABLE t") == ["3"]
