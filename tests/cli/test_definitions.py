"""CREATE OR REPLACE, ALTER, SHOW CREATE and IF NOT EXISTS, and references to the environment."""

import shutil

import pymysql
import pytest
from capturing import eventually
from kafka_mock import Kafka
from servers import HOST, SECRET_KEY, pairs

S3 = '"type"="s3", "s3.endpoint"="http://127.0.0.1:1", "s3.access_key"="k", "s3.secret_key"="hush"'
TWICE = "ALIAS FUNCTION {} f(INT) WITH PARAMETER (x) AS x * {}"


def warnings(lade, sql):
    done = lade.attempt(sql)
    assert done.returncode == 0, done.stderr
    return done.stderr


def definition(lade, what):
    return lade.rows(f"SHOW CREATE {what}")[0][1]


def files_with(lade, secret):
    return [p for p in lade.home.rglob("*") if p.is_file() and secret.encode() in p.read_bytes()]


def test_a_resource_is_altered_and_replaced_and_keeps_its_grants(lade):
    lade.sql(f"CREATE OR REPLACE RESOURCE r PROPERTIES ({S3}); CREATE USER u")
    lade.sql("GRANT USAGE_PRIV ON RESOURCE 'r' TO u")
    lade.sql('ALTER RESOURCE r PROPERTIES ("s3.region"="north", "S3.SECRET_KEY"="other")')
    assert definition(lade, "RESOURCE r") == (
        'CREATE RESOURCE `r` PROPERTIES ("type" = "s3", "s3.endpoint" = "http://127.0.0.1:1", '
        '"s3.access_key" = "******", "S3.SECRET_KEY" = "******", "s3.region" = "north")'
    )
    assert files_with(lade, "other") and not files_with(lade, "hush")
    lade.sql(f"CREATE OR REPLACE RESOURCE r PROPERTIES ({S3})")
    assert "north" not in definition(lade, "RESOURCE r")
    assert lade.records("SHOW GRANTS FOR u")[0]["ResourcePrivs"] == "r: Usage_priv"


@pytest.mark.parametrize(
    "sql, cause",
    [
        ('ALTER RESOURCE q PROPERTIES ("s3.region"="a")', 'no resource "q"'),
        ('ALTER RESOURCE r PROPERTIES ("s3.regoin"="a")', "unknown property"),
        ('CREATE OR REPLACE RESOURCE r PROPERTIES ("type"="hdfs")', "cannot change"),
        (f"CREATE OR REPLACE RESOURCE IF NOT EXISTS r PROPERTIES ({S3})", "not both"),
        ('ALTER RESOURCE r PROPERTIES ("keep_env"="perhaps")', '"false" or "true"'),
        ('ALTER DATABASE q SET PROPERTIES ("target"="sqlite:q")', 'no database "q"'),
        ('ALTER DATABASE db SET PROPERTIES ("target"="sqlite:q")', "rows would stay behind"),
        ("CREATE OR REPLACE DATABASE bound", "the statement has none"),
        ("ALTER DATABASE db RENAME other", "RENAME is not supported"),
        ("ALTER DATABASE db SET DATA QUOTA 1G", "QUOTA is not supported"),
        ('ALTER CATALOG c SET PROPERTIES ("user"="a")', 'no catalog "c"'),
    ],
)
def test_a_change_that_is_refused_leaves_the_home_alone(lade, sql, cause):
    lade.sql(f"CREATE RESOURCE r PROPERTIES ({S3})")
    lade.bind("sqlite:bound.db", name="bound")
    before = (lade.home / "state.db").read_bytes()
    assert cause in lade.refused(sql)
    assert (lade.home / "state.db").read_bytes() == before
    assert not (lade.work / "q").exists()


def test_a_function_and_a_database_are_replaced_without_loss(lade):
    lade.sql(f"CREATE TABLE t AS SELECT 1 AS a; CREATE OR REPLACE {TWICE.format('', 2)}")
    lade.sql(f"CREATE OR REPLACE DATABASE db; CREATE OR REPLACE {TWICE.format('', 3)}")
    assert lade.rows("SELECT f(a) FROM t") == [("3",)]


def test_a_database_moves_only_to_a_place_that_has_its_last_load(lade):
    move = 'ALTER DATABASE db SET PROPERTIES ("target"="sqlite:{}.db")'.format
    lade.bind("sqlite:first.db")
    assert "labels are not moved" in warnings(lade, move("old"))
    lade.sql("CREATE TABLE t (a INT); INSERT INTO t WITH LABEL one VALUES (1)")
    shutil.copy(lade.work / "old.db", lade.work / "stale.db")
    lade.sql("INSERT INTO t WITH LABEL two VALUES (2)")
    shutil.copy(lade.work / "old.db", lade.work / "copy.db")

    for place in ("stale", "absent"):
        assert 'lacks its last load "two"' in lade.refused(move(place))
    assert not (lade.work / "absent.db").exists()
    assert 'has its last load "two"' in warnings(lade, move("copy"))
    (lade.work / "old.db").unlink()
    assert lade.rows("SELECT count(*) FROM t") == [("2",)]
    assert len(lade.rows("SHOW LOAD")) == 2
    assert "already been used" in lade.refused("INSERT INTO t WITH LABEL one VALUES (1)")


@pytest.mark.parametrize(
    "first, second, difference",
    [
        (
            'DATABASE {} d PROPERTIES ("target"="sqlite:a.db")',
            'DATABASE {} d PROPERTIES ("target"="sqlite:b.db")',
            'a.db" -> "sqlite:',
        ),
        ("DATABASE {} d", 'DATABASE {} d PROPERTIES ("target"="sqlite:b.db")', '"target" is new'),
        (
            f"RESOURCE {{}} r PROPERTIES ({S3})",
            f"RESOURCE {{}} r PROPERTIES ({S3.replace('hush', 'hush2')})",
            '"s3.secret_key" has another secret',
        ),
        (
            'CATALOG {} c PROPERTIES ("type"="jdbc", "jdbc_url"="jdbc:mysql://127.0.0.1:1",'
            ' "password"="hush", "test_connection"="false")',
            'CATALOG {} c PROPERTIES ("type"="jdbc", "jdbc_url"="jdbc:mysql://127.0.0.1:1")',
            '"password" is left out',
        ),
        (TWICE.format("{}", 2), TWICE.format("{}", 3), "another definition"),
        ("USER {} u IDENTIFIED BY 'hush'", "USER {} u IDENTIFIED BY 'hush2'", "another password"),
        ("TABLE {} t (a INT)", "TABLE {} t (a INT, b DATE)", 'column "b" is new'),
        ("TABLE {} t (a INT, b INT)", "TABLE {} t (a INT)", 'column "b" is left out'),
        ("TABLE {} t (a INT, b INT)", "TABLE {} t (b INT, a INT)", "another order"),
        ("TABLE {} t (a INT)", "TABLE {} t (A BIGINT NOT NULL)", "INT NULL -> BIGINT NOT NULL"),
        ("TABLE {} t (a INT)", "TABLE {} t (a INT) UNIQUE KEY (a)", "none -> UNIQUE KEY (`a`)"),
        (
            "TABLE {} t (a INT) PARTITION BY RANGE (a) (FROM (0) TO (20) INTERVAL 10)",
            "TABLE {} t (a INT) PARTITION BY RANGE (a) (FROM (0) TO (30) INTERVAL 10)",
            'none -> [("20"), ("30"))',
        ),
    ],
)
def test_if_not_exists_warns_of_what_differs(lade, first, second, difference):
    first, second = (f"CREATE {each}".format("IF NOT EXISTS") for each in (first, second))
    assert warnings(lade, f"{first}; {first}") == ""
    told = warnings(lade, second)
    assert difference in told and "hush" not in told
    assert warnings(lade, first) == ""


def test_references_are_kept_only_where_a_statement_asks_for_that(lade):
    lade.env |= {"KEY": "hush", "PLACE": "a$${b}"}
    resource = "CREATE RESOURCE {} PROPERTIES (" + S3.replace("hush", "${{env:KEY}}") + "{})"
    kept = ', "s3.role_arn"="arn:aws:iam::1:role/a"'
    kept += ', "s3.external_id"="$${x}${cash}${env:PLACE}", "keep_env"="true"'
    lade.sql(resource.format("kept", kept), "--set", "cash=$5")
    assert files_with(lade, "hush") == []
    shown = definition(lade, "RESOURCE kept")
    assert '"s3.secret_key" = "${env:KEY}"' in shown
    assert shown.endswith('"s3.external_id" = "$${x}$5${env:PLACE}", "keep_env" = "true")')
    same = shown.replace("RESOURCE", "RESOURCE IF NOT EXISTS").replace("******", "k")
    assert warnings(lade, same) == ""

    lade.sql('ALTER RESOURCE kept PROPERTIES ("s3.access_key"="${env:KEY}")')
    assert files_with(lade, "hush") == []
    lade.sql('ALTER RESOURCE kept PROPERTIES ("keep_env"="false")')
    assert '"s3.external_id" = "$${x}$5a$$${b}")' in definition(lade, "RESOURCE kept")
    lade.sql("DROP RESOURCE kept;" + resource.format("plain", ""))
    assert files_with(lade, "hush")


def test_a_variable_cannot_lead_a_database_elsewhere_unnoticed(lade):
    create = 'CREATE OR REPLACE DATABASE d PROPERTIES ("target"="${env:URL}", "keep_env"="true")'
    lade.env["URL"] = "sqlite:a.db"
    lade.run("run", lade.file("sub/create.sql", f"{create}; CREATE TABLE d.t AS SELECT 1 AS a"))
    assert lade.rows("SELECT * FROM d.t") == [("1",)]

    del lade.env["URL"]
    assert 'variable "URL" is not set, and property "target"' in lade.refused("SELECT * FROM d.t")
    assert '"target" = "${env:URL}"' in definition(lade, "DATABASE d")
    lade.env["URL"] = f"sqlite:{shutil.copy(lade.work / 'sub/a.db', lade.work / 'b.db')}"
    assert "another place than when it was defined" in lade.refused("SELECT * FROM d.t")
    assert "has its last load" in warnings(lade, create)
    assert lade.rows("SELECT * FROM d.t") == [("1",)]


def test_if_not_exists_is_silent_for_an_equal_table_of_another_program(lade, pg):
    pg.sql("CREATE TABLE t (id bigint PRIMARY KEY, name varchar(9), at timestamp(3), n smallint)")
    create = "CREATE TABLE IF NOT EXISTS t (id BIGINT NOT NULL, name VARCHAR({}), at DATETIME(3),"
    create += " n TINYINT DEFAULT 1) UNIQUE KEY (id)"
    assert warnings(lade, create.format(9)) == ""
    assert 'column "name": character varying(9) -> VARCHAR(8)' in warnings(lade, create.format(8))


def test_a_granted_resource_reads_the_variables_of_the_server(lade, bucket, serve):
    login = pairs({**bucket.properties, "s3.secret_key": "${env:KEY}", "keep_env": "true"})
    files = f"SELECT * FROM s3('uri'='{bucket.url}/in/*', 'format'='csv', 'resource'='r')"
    lade.env["KEY"] = SECRET_KEY
    bucket.put("in/a", "1\ta\n")
    server = serve()
    lade.sql(
        f"""CREATE RESOURCE r PROPERTIES ("type"="s3", {login});
        CREATE DATABASE lake PROPERTIES ("target"="delta:{bucket.url}/lake", {login});
        CREATE TABLE lake.t AS {files}; GRANT USAGE_PRIV ON RESOURCE r TO etl"""
    )
    del lade.env["KEY"]
    assert 'resource "r"' in lade.refused(files)

    server.query(f"CREATE JOB j ON STREAMING DO INSERT INTO t {files}")
    eventually(lambda: server.query("SELECT * FROM t"), [(1, "a")], seconds=30)
    assert len(server.query("SELECT * FROM lake.t")) == 1
    with pytest.raises(pymysql.Error, match="only an administrator"):
        server.query('ALTER DATABASE db SET PROPERTIES ("replication_num"="${env:KEY}")')
    server.query('ALTER RESOURCE r PROPERTIES ("s3.secret_key"="${env:KEY}")', "admin")
    assert '"s3.secret_key" = "${env:KEY}"' in server.query("SHOW CREATE RESOURCE r")[0][1]
    assert files_with(lade, SECRET_KEY) == [] and SECRET_KEY not in server.log


def test_a_routine_load_follows_its_resource(lade, kafka, server):
    other = Kafka()
    try:
        other.call("topic_create", "news", 2, 1)
        lade.sql(
            f"""CREATE RESOURCE k PROPERTIES ("type"="kafka",
                "kafka_broker_list"="{kafka.address}");
            CREATE ROUTINE LOAD j ON t PROPERTIES ("max_batch_interval"="1")
            FROM KAFKA ("resource"="k", "kafka_topic"="news")"""
        )
        eventually(lambda: lade.records("SHOW ROUTINE LOAD")[0]["State"], "RUNNING", seconds=30)
        lade.sql(f'ALTER RESOURCE k PROPERTIES ("kafka_broker_list"="{other.address}")')
        other.send("1\ta")
        eventually(lambda: lade.rows("SELECT * FROM t"), [("1", "a")], seconds=30)
    finally:
        other.stop()


def test_running_mirrors_take_a_new_login(lade, new_source, server, follow):
    source = new_source("postgres")
    source.sql(
        """DROP ROLE IF EXISTS guarded; CREATE ROLE guarded SUPERUSER LOGIN PASSWORD 'hush2';
        CREATE TABLE orders (id INT PRIMARY KEY); INSERT INTO orders VALUES (1)"""
    )
    place = f"{HOST}:{source.server.port}/{source.name}"
    login = f'PROPERTIES ("source"="postgresql://{{}}@{place}")'.format
    lade.sql(
        f"""CREATE DATABASE app {login("postgres:hush1")}; CREATE DATABASE copy;
        CREATE CATALOG c PROPERTIES ("type"="jdbc", "jdbc_url"="jdbc:postgresql://{place}",
            "user"="postgres", "password"="hush1");
        CREATE JOB j ON STREAMING FROM POSTGRES ("source"="app", "offset"="initial")
        TO DATABASE db"""
    )
    follower = follow("app", "copy")
    counts = "SELECT count(*) FROM db.orders, copy.orders"
    follower.awaits(lambda: lade.rows(counts), [("1",)], seconds=30)
    elsewhere = f'ALTER DATABASE app SET PROPERTIES ("source"="{source.server.url("postgres")}")'
    assert 'while job "j" uses it' in lade.refused(elsewhere)

    told = lade.refused(f"ALTER DATABASE app SET {login('guarded:hush3')}")
    assert "authentication failed" in told
    lade.env["PASSWORD"] = "hush2"
    change = f"""ALTER DATABASE app SET {login("guarded:hush2")}; ALTER CATALOG c SET
        PROPERTIES ("user"="guarded", "jdbc.password"="${{env:PASSWORD}}", "keep_env"="true")"""
    assert warnings(lade, change) == ""
    readers = "SELECT usename FROM pg_stat_replication"
    follower.awaits(lambda: source.sql(readers), ["guarded", "guarded"], seconds=30)
    source.sql("INSERT INTO orders VALUES (2)")
    follower.awaits(lambda: lade.rows(counts), [("4",)], seconds=30)
    assert lade.rows("SELECT count(*) FROM c.public.orders") == [("2",)]
    shown = definition(lade, "DATABASE app") + definition(lade, "CATALOG c")
    assert "hush" not in shown + server.log + told + follower.stop() and "${env:PASSWORD}" in shown
    assert files_with(lade, "hush1") == []

    source.sql(
        """ALTER ROLE guarded PASSWORD 'hush3'; INSERT INTO orders VALUES (3);
        SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'guarded'"""
    )
    reason = "SELECT ErrorMsg LIKE '%authentication failed%' FROM jobs('type'='insert')"
    eventually(lambda: lade.rows(reason), [("1",)], seconds=30)
    assert "tries again" in warnings(lade, f"ALTER DATABASE app SET {login('guarded:hush3')}")
    eventually(lambda: lade.rows("SELECT count(*) FROM orders"), [("3",)], seconds=30)
    lade.sql("DROP JOB j")


def test_a_target_keeps_its_schema_and_its_labels_under_a_new_login(lade, pg):
    lade.sql("CREATE TABLE t (a INT); INSERT INTO t WITH LABEL one VALUES (1)")
    lade.env["PASSWORD"] = "hush"
    url = pg.url.replace("postgres@", "postgres:${env:PASSWORD}@")
    change = f'ALTER DATABASE db SET PROPERTIES ("target"="{url}", "keep_env"="true")'
    assert warnings(lade, change) == "" and files_with(lade, "hush") == []
    assert f'"{url}", "schema" = "public"' in definition(lade, "DATABASE db")
    assert "already been used" in lade.refused("INSERT INTO t WITH LABEL one VALUES (1)")
    assert "lacks its last load" in lade.refused('ALTER DATABASE db SET PROPERTIES ("schema"="b")')
