"""Long statements and scripts, large results and slow clients, in bounded memory and time."""

import json
import socket
import struct
import time
from pathlib import Path

import pymysql
import pytest
from conftest import PROGRAM
from pymysql.constants import CLIENT, COMMAND
from servers import HOST
from serving import basic, eventually

MiB = 1 << 20
ROWS = 150_000
ENDLESS = "SELECT repeat(a.v, 1000) FROM t a, t b, t c"
HUGE = "md5(concat(" + ", ".join(["repeat('x', 20000000)"] * 50) + "))"
QUERY = "/api/query/internal/db"


@pytest.fixture
def capped(lade):
    """What lade allocates, without its libraries. A sanitizer reserves terabytes, so has no cap."""
    lade.sql("CREATE TABLE t (k INT NOT NULL, v STRING)")
    if b"san_init" not in Path(PROGRAM).read_bytes():
        lade.prefix = ["prlimit", f"--data={160 * MiB}"]
    return lade


def listed(form, count, between=","):
    return between.join(form.format(n) for n in range(count))


def insert(count=ROWS):
    return "INSERT INTO t VALUES " + listed("({},'a')", count)


def assert_has_rows(lade):
    assert lade.rows("SELECT count(*), sum(k) FROM t") == [(str(ROWS), str(sum(range(ROWS))))]


def test_a_long_insert(capped):
    capped.sql(insert(), "--threads", 2)
    assert_has_rows(capped)


def by_text(server):
    server.query(insert())


def by_prepared(server):
    with server.connect() as connection:
        connection._execute_command(COMMAND.COM_STMT_PREPARE, insert())
        statement = connection._read_packet().get_all_data()[1:5]
        connection._execute_command(COMMAND.COM_STMT_EXECUTE, statement + struct.pack("<BI", 0, 1))
        assert connection._read_ok_packet().affected_rows == ROWS


def by_http(server):
    assert server.json("POST", QUERY, json.dumps({"stmt": insert()}))["code"] == 0


@pytest.mark.parametrize("send", [by_text, by_prepared, by_http])
def test_a_long_insert_on_a_port(capped, serve, send):
    send(serve("--threads", 2))
    assert_has_rows(capped)


def test_values_that_are_computed_large(capped):
    rows = listed("({}, repeat('x', 1000000))", 200)
    assert capped.sql(f"INSERT INTO t VALUES {rows}", "--threads", 2, command="check")


@pytest.mark.parametrize(
    "last_row, want",
    [
        ("(1 2)", "<stdin>:5002:4: error"),
        ("(1)", "<stdin>:5002:2"),
        ("(1, nothing(2))", "<stdin>:5002:5"),
        ("('x', 'a')", "row 5001 of VALUES"),
    ],
)
def test_a_late_fault_keeps_its_place(capped, last_row, want):
    rows = listed("({},'a'),\n", 5000, "")
    assert want in capped.refused(f"INSERT INTO t VALUES\n{rows}{last_row}")
    assert capped.rows("SELECT count(*) FROM t") == [("0",)]


def test_every_batch_has_the_variables_functions_and_defaults(lade):
    lade.sql(
        """CREATE TABLE t (k INT DEFAULT '7', v STRING);
        CREATE ALIAS FUNCTION twice(STRING) WITH PARAMETER(s) AS concat(s, s)"""
    )
    rows = ",".join(["(DEFAULT, twice('${a}'))"] * 10_000)
    lade.sql(f"INSERT INTO t VALUES {rows}", "--set", "a=b", "--threads", 2)
    assert lade.rows("SELECT k, v, count(*) FROM t GROUP BY k, v") == [("7", "bb", "10000")]


def test_a_script_of_many_statements(capped):
    script = "INSERT INTO t VALUES (1, 'a'); SELECT 1 / nothing;" + "SELECT 1;" * 150_000
    assert "nothing" in capped.refused(script)
    assert "<stdin>:2:7: error" in capped.refused(script + "\nSELECT")
    assert capped.rows("SELECT count(*) FROM t") == [("1",)]


def test_long_and_short_statements_run_in_order(capped):
    long = "INSERT INTO t VALUES " + ",".join([f"(1, '{'x' * 1000}')"] * 500)
    results = capped.sql(f"{long}; SELECT count(*) FROM t;; {long}; {long}; SELECT count(*) FROM t")
    assert [result["rows"] for result in results if "columns" in result] == [[["500"]], [["1500"]]]


def test_a_filter_of_show_is_computed_in_slices(capped):
    names = capped.rows("SHOW VARIABLES WHERE length(repeat(Variable_name, 1000000)) = 9000000")
    assert names == [row for row in capped.rows("SHOW VARIABLES") if len(row[0]) == 9] != []


def test_a_long_in_list(capped):
    capped.sql("INSERT INTO t VALUES (99999, 'in'), (100000, 'out')")
    assert capped.rows(f"SELECT v FROM t WHERE k IN ({listed('{}', 100_000)})") == [("in",)]


LIMITS = {
    "IN": (lambda: f"SELECT 1 IN ({listed('{}', 1_000_000)})", "limit of 120000"),
    "CASE": (lambda: f"SELECT CASE 1 {listed('WHEN {} THEN 1', 500_000, ' ')} END", "120000"),
    "row": (lambda: f"INSERT INTO t VALUES (1, [{listed('{}', 1_000_000)}])", "the row has more"),
    "open comments": (lambda: "SELECT _binary'a' " + "/* " * MiB, "<stdin>:1:19"),
    "paths": (
        lambda: "LOAD LABEL l (DATA INFILE(" + listed("'{}'", 20_001) + ") INTO TABLE t)",
        "20000 paths",
    ),
    "clauses": (
        lambda: "LOAD LABEL l (" + listed("DATA INFILE('{}') INTO TABLE t", 2001) + ")",
        "2000 DATA INFILE",
    ),
    "aggregates": (lambda: f"SELECT concat({listed('sum(k + {})', 2001)}) FROM t", "2000"),
    "expansion": (lambda: "INSERT INTO t VALUES " + listed("({}, '${{a}}')", 9999), "expands past"),
    "variable": (lambda: "SET " + listed("time_zone = repeat('x', 1000000)", 1000), "16 KiB"),
    "computed row": (lambda: f"INSERT INTO t VALUES (1, 'a'), (2, {HUGE})", "row 2 of VALUES"),
    "computed variable": (lambda: f"SET time_zone = {HUGE}", "MiB of memory"),
    "computed filter": (lambda: f"SHOW TABLES WHERE {HUGE} = ''", "MiB of memory"),
}


@pytest.mark.parametrize("name", LIMITS)
def test_what_is_too_long_is_refused(capped, name):
    make, want = LIMITS[name]
    assert want in capped.refused(make(), "--set", "a=" + "x" * 100_000)


def test_a_packet_of_many_statements(capped, serve):
    with pytest.raises(pymysql.MySQLError, match="nothing"):
        serve().query(
            "SELECT nothing;" + "SELECT 1;" * 150_000, client_flag=CLIENT.MULTI_STATEMENTS
        )


def test_a_query_for_a_stalled_client_can_be_killed(capped, serve):
    server = serve("--threads", 2)
    capped.sql(insert(1000))

    def is_running():
        return "SELECT repeat" in str(server.query("SHOW PROCESSLIST"))

    with server.connect() as stalled:
        stalled._execute_command(COMMAND.COM_QUERY, ENDLESS)
        eventually(is_running)
        time.sleep(0.5)  # for the socket to fill
        server.query(f"KILL QUERY {stalled.thread_id()}")
        eventually(lambda: not is_running())


def test_sigterm_stops_a_query_whose_output_is_not_read(capped):
    capped.sql(insert(1000))
    with capped.start("run", "--database", "db", "--format", "csv", "-e", ENDLESS) as query:
        assert query.stdout.read(1)
        query.terminate()
        assert query.wait(10) == 1
        assert "interrupted" in query.stderr.read()


def test_the_server_stops_whatever_its_clients_do(capped, serve):
    server = serve("--threads", 2)
    capped.sql(insert(1000))
    body = json.dumps({"stmt": ENDLESS})
    login = basic("etl")["Authorization"]
    head = f"POST {QUERY} HTTP/1.1\r\nHost: {HOST}\r\nAuthorization: {login}\r\n"
    whole = f"{head}Content-Length: {len(body)}\r\n\r\n{body}"
    sockets = []
    for port, sent in [
        (server.mysql_port, ""),
        (server.mysql_port, "\x40\0\0\1half"),
        (server.http_port, ""),
        (server.http_port, head),
        (server.http_port, whole[:-1]),
    ]:
        sockets.append(socket.create_connection((HOST, port)))
        sockets[-1].sendall(sent.encode())
    sockets += [server.connect(), server.connect(), server.open_push(label="stalled")]
    sockets[-2]._execute_command(COMMAND.COM_QUERY, ENDLESS)
    eventually(lambda: "SELECT repeat" in str(server.query("SHOW PROCESSLIST")))
    sockets.append(socket.create_connection((HOST, server.http_port)))
    sockets[-1].sendall(whole.encode())
    assert server.query("SELECT 1") == [(1,)]
    server.process.terminate()
    assert server.process.wait(10) == 0
    for client in sockets:
        client.close()
