"""The MySQL port, through real clients."""

import random
import socket
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import pymysql
import pytest
from pymysql.constants import CLIENT
from servers import CACHE, HOST, run
from serving import PASSWORD, eventually

DRIVER = Path("/usr/share/java/mariadb-java-client.jar")
JAVA = """
import java.sql.*;
public class Client {
    public static void main(String[] args) throws Exception {
        try (Connection c = DriverManager.getConnection(args[0], "etl", args[1])) {
            c.setAutoCommit(false);
            PreparedStatement insert = c.prepareStatement("INSERT INTO t VALUES (?, ?)");
            for (int k = 1; k <= 3; k++) {
                insert.setInt(1, k);
                insert.setString(2, "it's ${" + k + "}");
                insert.addBatch();
            }
            insert.executeBatch();
            c.commit();
            Statement s = c.createStatement();
            System.out.println(s.executeUpdate("DELETE FROM t WHERE k > 1"));
            System.out.println(s.executeUpdate("LOAD DATA LOCAL INFILE 'a' INTO TABLE t"));
            ResultSet r = s.executeQuery("SELECT k, v, 1.50, DATE '2026-01-31' FROM t ORDER BY k");
            r.next();
            for (int i = 1; i <= 4; i++)
                System.out.println(
                    r.getObject(i).getClass().getSimpleName() + " " + r.getObject(i));
            System.out.println(c.isValid(5) + " " + c.getCatalog());
        }
    }
}
"""


@pytest.mark.parametrize(
    "program", ["mariadb", str(CACHE / "mysql/bin/mysql")], ids=["mariadb", "mysql"]
)
def test_a_session_in_the_terminal_client(lade, server, need, program):
    lade.file("a.csv", "1,é\n2,b\nx,c\n")
    script = """USE db; SELECT database(), current_user();
        LOAD DATA LOCAL INFILE 'a.csv' INTO TABLE t COLUMNS TERMINATED BY ','
            PROPERTIES ("max_filter_ratio"="0.5");
        SHOW WARNINGS; SELECT * FROM t ORDER BY k; SELECT nope FROM t"""
    done = server.run_client(
        need(program), "--local-infile", "-vv", "--default-character-set=utf8mb4", stdin=script
    )
    for wanted in (
        "db\t'etl'@'%'",
        "Records: 3  Deleted: 0  Skipped: 1",
        "1 filtered",
        "1\té\n2\tb\n",
    ):
        assert wanted in done.stdout, done.stderr
    assert "ERROR 1105" in done.stderr and "nope" in done.stderr
    assert "ERROR 1045" in server.run_client(program, "-pwrong", "-e", "SELECT 1").stderr
    lade.sql("CREATE USER root")
    assert server.run_client(program, "-uroot", "--password=", "-Ne", "SELECT 7").stdout == "7\n"


def test_jdbc(lade, server, need):
    lade.file("Client.java", JAVA)
    lade.file("a", "7\tx\n8\ty\n9\tz\n")
    url = f"jdbc:mariadb://{HOST}:{server.mysql_port}/db?allowLocalInfile=true"
    lines = run([need("java"), "-cp", DRIVER, "Client.java", url, PASSWORD], cwd=lade.work)
    assert lines.splitlines() == [
        "2",
        "3",
        "Integer 1",
        "String it's ${1}",
        "BigDecimal 1.50",
        "Date 2026-01-31",
        "true db",
    ]


def test_results_are_typed(server):
    row = server.query(
        """SELECT true, 300, 10000000000, CAST(1 AS LARGEINT), 12345678901234567890.120, 0.5e0,
        NULL,
        DATE '2026-01-31', TIMESTAMP '2026-01-31 10:00:00.25', [1, 2], '', repeat('é', 9000000)"""
    )[0]
    assert row[:7] == (1, 300, 10**10, "1", Decimal("12345678901234567890.120"), 0.5, None)
    assert row[7:] == (
        date(2026, 1, 31),
        datetime(2026, 1, 31, 10, 0, 0, 250000),
        "[1, 2]",
        "",
        "é" * 9_000_000,
    )


def test_what_drivers_ask(server):
    with server.connect() as connection, connection.cursor() as cursor:
        for sql in (
            "SET NAMES utf8mb4 COLLATE utf8mb4_general_ci",
            "SET character_set_results = NULL",
            "set autocommit=1, sql_mode = concat(@@sql_mode, ',STRICT_TRANS_TABLES')",
            "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED",
            "SET @@session.time_zone = '+02:00', sql_select_limit = DEFAULT",
            "/* ping */",
        ):
            cursor.execute(sql)
        cursor.execute(
            "SELECT @@session.auto_increment_increment AS a, @@time_zone, @@wait_timeout, version()"
        )
        assert cursor.fetchone() == (1, "+02:00", 600, "5.7.99")
        connection.ping(reconnect=False)
        for sql in ("SET NAMES latin1", "SET sql_mode = 'ANSI_QUOTES'", "SELECT @@nope", "BEGIN"):
            with pytest.raises(pymysql.Error):
                cursor.execute(sql)
        assert cursor.execute("INSERT INTO t VALUES (1, 'a'), (2, 'b')") == 2
        connection.rollback()
        assert "nothing was rolled back" in connection.show_warnings()[0][2]
    assert server.query("SHOW FULL TABLES") == [("t", "BASE TABLE")]
    assert server.query("SELECT schema_name FROM information_schema.SCHEMATA") == [("db",)]
    assert (
        server.query(
            """SELECT COLUMN_NAME, DATA_TYPE, IS_NULLABLE FROM information_schema.columns
        WHERE table_schema = 'db' AND table_name = 't' ORDER BY ordinal_position"""
        )
        == [("k", "int", "NO"), ("v", "string", "YES")]
    )


def test_several_statements(server):
    sql = "INSERT INTO t VALUES (1, 'a'); SELECT k FROM t; SELECT nope; DROP TABLE t"
    with pytest.raises(pymysql.Error, match="not asked for several"):
        server.query(sql)
    with server.connect(client_flag=CLIENT.MULTI_STATEMENTS) as connection:
        cursor = connection.cursor()
        assert cursor.execute(sql) == 1
        assert cursor.nextset() and cursor.fetchall() == ((1,),)
        with pytest.raises(pymysql.Error, match="nope"):
            cursor.nextset()
    assert server.query("SELECT k FROM t") == [(1,)]


def test_load_returns_at_once(lade, server):
    path = lade.work / "later"
    sql = f'LOAD LABEL l_${{date:%Y}} (DATA INFILE ("{path}") INTO TABLE t)'
    assert server.query(sql, "admin") == []
    (shown,) = eventually(lambda: server.query("SHOW LOAD WHERE state = 'cancelled'", "admin"))
    assert shown[1] == f"l_{datetime.now():%Y}" and "no file matches" in shown[7]
    path.write_text("1\ta\n")
    server.query(sql, "admin")
    assert eventually(lambda: server.query("SELECT * FROM t")) == [(1, "a")]


def test_a_failed_load_data_names_its_load(lade, server):
    sql = f"LOAD DATA LOCAL INFILE '{lade.file('a', 'x')}' INTO TABLE t"
    with pytest.raises(pymysql.Error, match="--local-infile"):
        server.query(sql)
    with pytest.raises(
        pymysql.Error, match=r"\[DATA_QUALITY_ERROR\]too many filtered rows with load id"
    ) as failure:
        server.query(sql, local_infile=True)
    label = failure.value.args[1].split("load id ")[1].split(".")[0]
    assert "src line [x]" in server.query(f"SHOW LOAD WARNINGS WHERE label = '{label}'")[0][2]


def test_kill_query(server):
    server.push("".join(f"{k}\ta\n" for k in range(3000)))
    with server.connect() as victim, ThreadPoolExecutor() as pool:
        endless = pool.submit(
            victim.query, "SELECT count(*) FROM t a, t b, t c WHERE a.k + b.k < c.k"
        )
        eventually(lambda: server.query(f"KILL QUERY {victim.thread_id()}") or endless.done())
        assert endless.exception().args[0] == 1317
        victim.ping(reconnect=False)


def test_a_statement_past_the_limit(server):
    with pytest.raises(pymysql.Error, match="bigger than the limit"):
        server.query(f"SELECT '{'x' * 17_000_000}'", max_allowed_packet=2**30)


def test_garbage_ends_only_its_own_connection(server):
    chance = random.Random(8)
    for length in [*range(40), 100, 1000]:
        with socket.create_connection((HOST, server.mysql_port), timeout=60) as client:
            assert b"5.7.99" in client.recv(1000)
            client.sendall(length.to_bytes(3, "little") + b"\1" + chance.randbytes(length))
            assert client.recv(1000)[4] in (0xFE, 0xFF)
    assert server.query("SELECT 1") == [(1,)]
