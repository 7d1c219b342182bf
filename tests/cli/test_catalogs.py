"""JDBC catalogs, and SQL that is passed to a database."""

import signal

import pymysql
import pytest
from mysql import KINDS
from postgres import Pooler
from servers import HOST, pairs
from serving import PASSWORD, eventually

SECRET = "p@ss/w:rd?&%"
TABLE = "CREATE TABLE {0} (k INTEGER PRIMARY KEY, v TEXT); INSERT INTO {0} VALUES (1, 'a');"


def catalog(url, name="c", **more):
    properties = {"type": "jdbc", "jdbc_url": f"jdbc:{url}", **more}
    return f"CREATE CATALOG {name} PROPERTIES ({pairs(properties)});"


def query(sql, name="db"):
    return f'SELECT * FROM query("catalog"="{name}", "query"="{sql}");'


def execute(sql, name="db"):
    return f'CALL EXECUTE_STMT("{name}", "{sql}");'


def check_reading(lade, database):
    table = f"c.{database}.t"
    assert lade.rows(f"SHOW TABLES FROM c.{database}") == [("t",)]
    assert [row[0] for row in lade.rows(f"REFRESH CATALOG c; DESC {table}")] == ["k", "v"]
    script = f"""CREATE TABLE a AS SELECT {table}.* FROM {table};
        INSERT INTO a SELECT * FROM {table}; SYNC TABLE {table} TO b;
        SYNC DATABASE c.{database} TO internal.db; USE c.{database};
        SELECT count(*) FROM t JOIN db.a USING (k) JOIN db.b USING (k) JOIN db.t d USING (k)"""
    assert lade.rows(script) == [("2",)]
    assert "is a source" in lade.refused(f"INSERT INTO {table} VALUES (2, 'b')")
    assert "That is a catalog" in lade.refused("CREATE TABLE c.n (k INT)")
    added = execute(f"INSERT INTO {database}.t VALUES (2, 'b')", "c")
    assert lade.rows(added + query(f"SELECT max(v) FROM {database}.t", "c")) == [("b",)]
    assert SECRET not in str(lade.sql("SHOW CREATE CATALOG c; SHOW VARIABLES; SHOW LOAD"))


def test_a_catalog_of_postgres(lade, postgres, sealed):
    app = postgres.new_database()
    app.sql(f"CREATE SCHEMA s; CREATE SCHEMA hidden; {TABLE.format('s.t')}")
    url = f"postgresql://{HOST}:{postgres.port}/{app.name}?useCursorFetch=true"
    login = {"user": "postgres", "password": SECRET, "driver_class": "org.postgresql.Driver"}
    lade.sql(catalog(url, exclude_database_list="hidden", **login))
    assert lade.rows("SHOW DATABASES FROM c") == [("public",), ("s",)]
    assert "leave it out" in lade.refused("SHOW TABLES FROM c.hidden")
    assert 'no schema "typo"' in lade.refused("SHOW TABLES FROM c.typo")
    check_reading(lade, "s")

    only = catalog(f"{url}&currentSchema=s", "o", only_specified_database="true", **login)
    assert lade.rows(f"{only} SHOW DATABASES FROM o") == [("s",)]
    assert lade.rows(query("SELECT count(*) FROM t", "o")) == [("2",)]
    assert "certificate" in lade.refused(catalog(f"{url}&ssl=true", "x", **login))
    checked = catalog(f"{url}&ssl&sslrootcert={postgres.certificate}", "x", **login)
    uses_tls = query("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()", "x")
    assert lade.rows(checked + uses_tls) == [("1",)]


@pytest.mark.parametrize("kind", KINDS)
def test_a_catalog_of_mysql(lade, new_mysql, sealed, kind):
    app = new_mysql(kind)
    app.sql(TABLE.format("t"))
    url = f"{kind}://{HOST}:{app.server.port}?useUnicode=true"
    lade.sql(catalog(f"{url}&useSSL=false", user="root", include_database_list=f"x, {app.name}"))
    assert lade.rows("SHOW DATABASES FROM c") == [(app.name,)]
    check_reading(lade, app.name)
    assert "cannot connect" in lade.refused(catalog(f"{url}&sslMode=verify-full", "x", user="root"))
    lade.refused(catalog(f"{url}&useSSL=true&verifyServerCertificate=true", "x", user="root"))
    trusted = f"{url}&sslMode=VERIFY_IDENTITY&serverSslCert={app.server.certificate}"
    lade.sql(catalog(trusted, "x", user="root"))


def test_what_a_catalog_refuses(lade):
    url, quiet = f"postgresql://{HOST}:1/a", {"test_connection": "false"}
    lade.sql(catalog(f"{url}?password=hidden", comment="mine", **quiet))
    for sql, message in [
        (catalog(url, **quiet), "already exists"),
        (catalog(url, "x"), "cannot connect"),
        (catalog(url, "db"), "has taken that name"),
        ("CREATE DATABASE `c.a`", "has taken that name"),
        (catalog(url, "internal"), "a catalog's name"),
        (catalog(url, "x", type="hms"), '"jdbc"'),
        (catalog(url, "x", pasword="hidden"), 'Did you mean "password"'),
        (catalog(url, "x", lower_case_meta_names="true"), "cannot change the names"),
        (catalog(f"oracle:thin:u/hidden@{HOST}:1", "x"), "MySQL, MariaDB or PostgreSQL"),
        (catalog(f"{url}?sslfactory=my.Own", "x"), "sslfactory"),
        (catalog(f"{url}?sslrootcert=ca.pem", "x"), "absolute path"),
        (catalog(f"mysql://{HOST}:1?trustCertificateKeyStoreUrl=hidden", "x"), "KeyStoreUrl"),
        ("SELECT * FROM nope.a.t", 'a catalog "nope"'),
        ("DROP CATALOG c; SHOW DATABASES FROM c", 'no catalog "c"'),
    ]:
        refusal = lade.refused(sql, command="check")
        assert message in refusal and "hidden" not in refusal, sql
    assert "hidden" not in str(lade.rows("SHOW CREATE CATALOG c"))
    assert lade.rows("SHOW CATALOGS LIKE 'c'") == [("1", "c", "jdbc", "No", "mine")]
    names = (
        "CREATE TABLE catalog (call INT, refresh INT); SELECT call, refresh catalogs FROM catalog"
    )
    assert lade.rows(f"DROP CATALOG c; DROP CATALOG IF EXISTS c; {names}") == []


def test_rights_in_a_catalog(lade, postgres, server):
    app = postgres.new_database()
    app.sql(f"CREATE SCHEMA s; {TABLE.format('s.t')} {TABLE.format('t')}")
    lade.sql(catalog(f"postgresql://{HOST}:{postgres.port}/{app.name}", user="postgres"))
    lade.sql(f"CREATE USER u IDENTIFIED BY '{PASSWORD}'; GRANT SELECT_PRIV ON c.s.* TO u")

    def rows(sql):
        return [tuple(row) for row in server.query(sql, "u", database=None)]

    assert rows("SHOW DATABASES FROM c") == [("s",)] and rows("SELECT k FROM c.s.t") == [(1,)]
    assert HOST not in str(rows("SHOW CREATE CATALOG c"))
    with pytest.raises(pymysql.Error, match="Access denied"):
        rows("SELECT k FROM c.public.t")
    lade.sql("GRANT SELECT_PRIV ON c.*.* TO u")
    assert rows("SELECT k FROM c.public.t") == [(1,)] and rows("SHOW DATABASES") == []


def check_passing(lade, count_up, escapes):
    lade.sql(execute("CREATE TABLE n (k INTEGER)") + execute("INSERT INTO n VALUES (1);"))
    assert "does not run" in lade.attempt(execute("DELETE FROM n"), command="check").stderr
    for sql in ["DELETE FROM n RETURNING k", "SELECT 1; DELETE FROM n", "COMMIT", "", *escapes]:
        lade.refused(query(sql))
    for sql in ["DELETE FROM n; DELETE FROM n", "", "nonsense"]:
        lade.refused(execute(sql))
    job = f"CREATE JOB j ON SCHEDULE EVERY 1 DAY DO {execute('UPDATE n SET k = k + 1')}"
    assert lade.rows(f"{job} RUN JOB j;" + query("SELECT k FROM n -- a comment")) == [("2",)]
    assert lade.sql(query("SELECT k FROM n;"), command="check")[0]["rows"] == [["2"]]
    copy = f"CREATE TABLE many AS {query(count_up.format(20000))} SELECT count(*), sum(i) FROM many"
    assert lade.rows(copy) == [("20000", "200010000")]
    doubled = (
        f"INSERT OVERWRITE TABLE many {query('SELECT i * 2 FROM many')} SELECT max(i) FROM many"
    )
    assert lade.rows(doubled) == [("40000",)]
    assert len(lade.rows(query(count_up.format(10**6))[:-1] + " LIMIT 3")) == 3
    again = f"{execute('DELETE FROM n')} INSERT INTO n WITH LABEL once VALUES (1)"
    lade.sql(again)
    assert "nothing was run" in lade.refused(again)


def test_sql_for_sqlite(lade):
    count_up = "WITH s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s LIMIT {}) SELECT i FROM s"
    check_passing(
        lade, count_up, ["ATTACH 'a' AS a", "VACUUM INTO 'a'", "PRAGMA hard_heap_limit=1"]
    )
    assert list(lade.work.iterdir()) == []
    values = (
        "SELECT 9007199254740993, 0.1, 'a', x'00ff', NULL, 1 UNION ALL SELECT 1, 1, 1, x'', 1, ''"
    )
    described = lade.rows("DESC FUNCTION" + query(values).removeprefix("SELECT * FROM"))
    assert [row[1] for row in described] == "BIGINT DOUBLE STRING VARBINARY BIGINT STRING".split()
    assert lade.rows(query(values))[0] == ("9007199254740993", "0.1", "a", "\\x00ff", None, "1")
    assert "CAST" in lade.refused(query(count_up.format(2000) + " UNION ALL SELECT 0.5"))
    assert "cannot begin" in lade.refused(execute("BEGIN"))
    endless = query(count_up.format(-1).replace("SELECT i FROM", "SELECT max(i) FROM"))
    assert "timeout" in lade.refused(f"SET insert_timeout = 1; INSERT INTO n {endless}")


def test_sql_for_postgres(lade, pg, need):
    pg.sql("CREATE SCHEMA own; CREATE SEQUENCE own.s; CREATE TABLE public.n (other INT)")
    escapes = [
        "WITH d AS (DELETE FROM n RETURNING k) SELECT * FROM d",
        "SELECT set_config('transaction_read_only', 'off', true), nextval('s')",
        "SELECT nextval('s')",
        "SELECT 1) AS a) TO STDOUT; COMMIT; DELETE FROM own.n; COPY (SELECT * FROM (SELECT 1",
        "SELECT 1 INTO x",
        "SELECT",
    ]
    with Pooler(need("pgbouncer"), pg.server) as pooler:
        lade.bind(pooler.url(pg.name), schema="own")
        check_passing(lade, "SELECT generate_series(1, {}) AS i", escapes)
        pooler.assert_clean()
    lade.bind(pg.server.url(pg.name, port=pg.server.port), schema="own")
    lade.sql(execute("VACUUM n") + execute("SELECT generate_series(1, 3)"))
    assert "cannot begin" in lade.refused(execute("BEGIN"))
    assert "no client" in lade.refused(execute("COPY n FROM STDIN"))
    values = {
        "12345678901234567890.123456789::numeric(38,9)": "12345678901234567890.123456789",
        "1 / 3.0": "0.33333333333333333333",
        "0.1::float8 + 0.2": "0.30000000000000004",
        "timestamptz '2026-01-31 12:00:00.000001+01'": "2026-01-31 11:00:00.000001+00:00",
        "decode('00ff', 'hex')": "\\x00ff",
        "ARRAY[1, NULL]": "[1, null]",
        "ROW(NULL, NULL)": "(,)",
        "NULL": None,
    }
    assert lade.rows(query(f"SELECT {', '.join(values)}")) == [tuple(values.values())]

    sleeping = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    for sql in (query("SELECT pg_sleep(100)"), execute("SELECT pg_sleep(100)")):
        running = lade.start("run", "-e", sql)
        eventually(lambda: pg.sql(sleeping))
        running.send_signal(signal.SIGINT)
        assert "interrupted" in running.communicate(timeout=10)[1]
        eventually(lambda: not pg.sql(sleeping))
