"""The MySQL port, through real clients."""

import random
import socket
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import pymysql
import pytest
from pymysql.constants import CLIENT, COMMAND, SERVER_STATUS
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

            PreparedStatement all = c.prepareStatement("INSERT INTO kinds VALUES (?,?,?,?,?,?,?)");
            Object[] values = {true, -5L, 0.1f, 0.1, new java.math.BigDecimal("-1.50"),
                Timestamp.valueOf("2026-01-31 10:00:00.25"), "?\\\\".getBytes()};
            for (int i = 0; i < 7; i++)
                all.setObject(i + 1, values[i]);
            all.execute();
            all.setNull(1, Types.BOOLEAN);
            all.setCharacterStream(7, new java.io.StringReader("sent ahead"));
            all.execute();
            all = c.prepareStatement("SELECT * FROM kinds WHERE b - ? = 0 ORDER BY s LIMIT ?");
            all.setInt(1, -5);
            all.setInt(2, 9);
            for (r = all.executeQuery(); r.next(); System.out.println())
                for (int i = 1; i <= 7; i++)
                    System.out.print(r.getObject(i) + "|");

            DatabaseMetaData about = c.getMetaData();
            for (r = about.getColumns("db", null, "t", "%"); r.next();)
                System.out.println(r.getString(4) + " " + JDBCType.valueOf(r.getInt(5)));
            System.out.println(about.getSchemas().next()
                || about.getPrimaryKeys("db", "", "t").next()
                || about.getIndexInfo("db", "", "t", false, false).next());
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
    assert "Questions: " in server.run_client(program, "--loose-commands", "-estatus").stdout
    assert "ERROR 1045" in server.run_client(program, "-pwrong", "-e", "SELECT 1").stderr
    lade.sql("CREATE USER root")
    assert server.run_client(program, "-uroot", "--password=", "-Ne", "SELECT 7").stdout == "7\n"


@pytest.mark.parametrize("prepares_on_server", ["false", "true"])
def test_jdbc(lade, server, need, prepares_on_server):
    lade.sql(
        """CREATE TABLE kinds
        (a BOOLEAN, b BIGINT, f FLOAT, d DOUBLE, n DECIMAL(5,2), at DATETIME(3), s STRING)"""
    )
    lade.file("Client.java", JAVA)
    lade.file("a", "7\tx\n8\ty\n9\tz\n")
    url = f"jdbc:mariadb://{HOST}:{server.mysql_port}/db?allowLocalInfile=true"
    url += f"&useServerPrepStmts={prepares_on_server}"
    lines = run([need("java"), "-cp", DRIVER, "Client.java", url, PASSWORD], cwd=lade.work)
    assert lines.splitlines() == [
        "2",
        "3",
        "Integer 1",
        "String it's ${1}",
        "BigDecimal 1.50",
        "Date 2026-01-31",
        "true db",
        "true|-5|0.1|0.1|-1.50|2026-01-31 10:00:00.25|?\\|",
        "null|-5|0.1|0.1|-1.50|2026-01-31 10:00:00.25|sent ahead|",
        "k INTEGER",
        "v VARCHAR",
        "false",
    ]
    assert ("AS FLOAT" in server.log) == (prepares_on_server == "true")


def send_command(connection, command, payload):
    """PyMySQL has no prepared statements, but frames any command. Gives the first answer."""
    connection._execute_command(command, payload)
    return connection._read_packet().get_all_data()


def test_prepared_statements_at_their_edges(server):
    def run_with(parameters):
        send_command(connection, COMMAND.COM_STMT_EXECUTE, number + b"\0\1\0\0\0" + parameters)

    with server.connect() as connection:
        with pytest.raises(pymysql.Error, match="one statement"):
            send_command(connection, COMMAND.COM_STMT_PREPARE, "SELECT 1; SELECT 2")
        sql = "INSERT INTO t VALUES (1-?, '?') -- ?"
        number = send_command(connection, COMMAND.COM_STMT_PREPARE, sql)[1:5]
        connection._read_packet(), connection._read_packet()  # the one parameter, and the end
        for parameters, message in [
            (b"", "lacks a parameter"),
            (b"\0\0\1", "lacks a parameter"),
            (b"\0\1\3\0\1", "lacks a parameter"),
            (b"\0\1\xf6\0\0031--", "no number"),
            (b"\0\1\xfd\0\1\xff", "UTF-8"),
        ]:
            with pytest.raises(pymysql.Error, match=message):
                run_with(parameters)
        run_with(b"\0\1\1\0\xff")
        run_with(b"\0\1\1\x80\xff")
        connection._execute_command(COMMAND.COM_STMT_CLOSE, number)
        with pytest.raises(pymysql.Error, match="no prepared statement"):
            run_with(b"\0\0\1")
        with pytest.raises(pymysql.Error, match="at most 1024"):
            for _ in range(1025):
                send_command(connection, COMMAND.COM_STMT_PREPARE, "COMMIT")
    assert server.query("SELECT * FROM t ORDER BY k") == [(-254, "?"), (2, "?")]


def test_a_transaction_is_one_load(lade, any_target, server):
    lade.sql("CREATE TABLE other (k INT)")
    with server.connect() as connection, connection.cursor() as cursor:
        for end in (connection.rollback, connection.commit):
            cursor.execute("BEGIN WITH LABEL both")
            assert cursor.execute("INSERT INTO t VALUES (1, '${x}'), (2, 'b') -- why") == 2
            assert connection.server_status & SERVER_STATUS.SERVER_STATUS_IN_TRANS
            for sql in (
                "INSERT INTO other VALUES (1)",
                "INSERT INTO t (v, k) VALUES ('a', 1)",
                "INSERT INTO t SELECT * FROM t",
                "DELETE FROM t",
                "SET time_zone = '+02:00'",
                "BEGIN",
            ):
                with pytest.raises(pymysql.NotSupportedError, match="COMMIT"):
                    cursor.execute(sql)
            cursor.execute("INSERT INTO db.T VALUES (3, 'c')")
            assert cursor.execute("SELECT * FROM t") == 0
            end()
        connection.begin()
        cursor.execute("INSERT INTO t VALUES (4, 'd')")
        cursor.execute("INSERT INTO t VALUES (NULL, 'refused')")
        with pytest.raises(pymysql.Error, match="filtered"):
            connection.commit()
        connection.begin()
        cursor.execute("INSERT INTO t VALUES (5, 'never committed')")
    assert server.query("SELECT * FROM t ORDER BY k") == [(1, "${x}"), (2, "b"), (3, "c")]
    assert server.label_state("both") == "VISIBLE"
    assert "MySQL port" in lade.refused("DROP TABLE t; BEGIN") and lade.rows("SELECT * FROM t")


def test_what_tools_ask(lade, server):
    lade.sql("CREATE TABLE `dual` (k INT, v CHAR(2) COMMENT 'why', INDEX i (v) USING INVERTED)")
    server.push("1\ta\n2\tb\n")
    for sql, cell, wanted in [
        ("SELECT _binary'a' FROM DUAL", 0, ["a"]),
        ("SELECT 1 FROM `dual`", 0, []),
        ("SHOW FULL COLUMNS FROM `dual` FROM db LIKE 'v'", 8, ["why"]),
        ("SHOW KEYS FROM db.`dual`", 4, ["v"]),
        ("SHOW FULL TABLES WHERE table_type = 'BASE TABLE' AND Tables_in_db > 'e'", 0, ["t"]),
        ("SHOW VARIABLES WHERE Variable_name IN ('language', NULL)", 1, ["english"]),
        ("SHOW COLLATION WHERE Id = 45", 1, ["utf8mb4"]),
        ("SYNC", 0, []),
    ]:
        assert [row[cell] for row in server.query(sql)] == wanted, sql
    assert "`k` int NOT NULL" in server.query("SHOW CREATE TABLE t")[0][1]
    with server.connect() as connection, connection.cursor() as cursor:
        for sql, number in [
            ("DESC nope", 1146),
            ("DESC nope.t", 1049),
            ("CREATE TABLE t (k INT)", 1050),
            ("CREATE DATABASE db", 1007),
            ("SHOW TABLES WHERE nope", 1105),
        ]:
            with pytest.raises(pymysql.Error, match=str(number)):
                cursor.execute(sql)
        cursor.execute("SET sql_select_limit = 1, SESSION TRANSACTION READ ONLY")
        assert [cursor.execute(f"SELECT * FROM t {limit}") for limit in ("", "LIMIT 2")] == [1, 2]
        with pytest.raises(pymysql.Error, match="READ ONLY"):
            cursor.execute("DELETE FROM t")
        cursor.execute("SET SESSION TRANSACTION READ WRITE")
        assert cursor.execute("DELETE FROM t WHERE k > 0") == 2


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
        for sql in ("SET NAMES latin1", "SET sql_mode = 'ANSI_QUOTES'", "SELECT @@nope"):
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
        == [("k", "int", "NO"), ("v", "varchar", "YES")]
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
        eventually(lambda: "count(*)" in str(server.query("SHOW PROCESSLIST", "admin")))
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
