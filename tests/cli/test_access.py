"""Who may do what."""

import json
import re

import pymysql
import pytest
from conftest import ROOT
from servers import pairs
from serving import PASSWORD, basic, eventually

ADMIN = "ADMIN_PRIV ON *.*.*"
SIGHT = "ALTER_PRIV ON db.t"
LOAD, SELECT = "LOAD_PRIV ON db.t", "SELECT_PRIV ON db.t"
USAGE = "USAGE_PRIV ON RESOURCE 'r'"
ALIAS = "ALIAS FUNCTION db.g(INT) WITH PARAMETER(x) AS x"
FROM_STORE = "INSERT INTO db.t SELECT * FROM s3('uri'='{bucket}/b', 'format'='csv', 'resource'='r')"
# Nothing connects to it.
CATALOG = "'type'='jdbc', 'jdbc_url'='jdbc:postgresql://127.0.0.1:1/a', 'test_connection'='false'"

# In an order in which each can run: its kind, the statement, and the grants that it needs.
STATEMENTS = [
    ("CREATE_DATABASE", "CREATE DATABASE new", "CREATE_PRIV ON new.*"),
    ("DROP_DATABASE", "DROP DATABASE new", "DROP_PRIV ON new.*"),
    ("CREATE_DATABASE", "CREATE DATABASE b PROPERTIES ('target'='sqlite:{dir}/b')", ADMIN),
    ("CREATE_DATABASE", "CREATE DATABASE s PROPERTIES ('source'='sqlite:{dir}/b')", ADMIN),
    (
        "CREATE_DATABASE",
        "CREATE OR REPLACE DATABASE b PROPERTIES ('target'='sqlite:{dir}/b')",
        ADMIN,
    ),
    ("ALTER_DATABASE", "ALTER DATABASE b SET PROPERTIES ('replication_num'='1')", ADMIN),
    ("ALTER_DATABASE", "ALTER DATABASE db SET PROPERTIES ()", "ALTER_PRIV ON db.*"),
    ("SHOW_CREATE_DATABASE", "SHOW CREATE DATABASE db", SIGHT),
    ("CREATE_CATALOG", f"CREATE CATALOG c PROPERTIES ({CATALOG})", ADMIN),
    ("CREATE_CATALOG", f"CREATE OR REPLACE CATALOG c PROPERTIES ({CATALOG})", ADMIN),
    ("ALTER_CATALOG", "ALTER CATALOG c SET PROPERTIES ('user'='a')", ADMIN),
    ("SHOW_CREATE_CATALOG", "SHOW CREATE CATALOG c", "SELECT_PRIV ON c.*.*"),
    ("REFRESH_CATALOG", "REFRESH CATALOG c", "SELECT_PRIV ON c.app.t"),
    ("DROP_CATALOG", "DROP CATALOG c", ADMIN),
    ("CALL", "CALL EXECUTE_STMT('b', 'ANALYZE')", ADMIN),
    ("CREATE_JOB", "CREATE JOB e ON SCHEDULE EVERY 1 DAY DO CALL EXECUTE_STMT('b', '')", ADMIN),
    ("SELECT", "SELECT * FROM query('catalog'='db', 'query'='SELECT 1')", ADMIN),
    ("USE", "USE db", SIGHT),
    ("CREATE_TABLE", "CREATE TABLE db.n (k INT, v STRING)", "CREATE_PRIV ON db.n"),
    ("CREATE_TABLE", "CREATE TABLE db.c LIKE db.t", "CREATE_PRIV ON db.c", SIGHT),
    (
        "CREATE_TABLE",
        "CREATE TABLE db.s AS SELECT * FROM db.t",
        "CREATE_PRIV ON db.s",
        "LOAD_PRIV ON db.s",
        SELECT,
    ),
    ("SYNC", "SYNC TABLE db.t TO db.n", "LOAD_PRIV ON db.n", SELECT),
    ("ALTER_TABLE", "ALTER TABLE db.N ADD COLUMN w INT", "ALTER_PRIV ON db.n"),
    ("DROP_TABLE", "DROP TABLE db.n", "DROP_PRIV ON db.n"),
    ("INSERT", "INSERT INTO db.t WITH LABEL mine VALUES (1, 'a')", LOAD),
    ("INSERT", "INSERT INTO db.t SELECT * FROM db.c", LOAD, "SELECT_PRIV ON db.c"),
    ("SELECT", "SELECT * FROM (SELECT * FROM db.t) x", SELECT),
    ("SELECT", "WITH unread AS (SELECT * FROM db.t) SELECT 1", SELECT),
    ("SELECT", "SELECT k FROM db.t EXCEPT SELECT k FROM db.c", SELECT, "SELECT_PRIV ON db.c"),
    ("SELECT", "WITH t AS (SELECT 1) SELECT * FROM t, numbers('number'='1')"),
    ("SELECT", "SELECT db.f(1)", "SELECT_PRIV ON db.*"),
    ("SELECT", "SELECT 1 INTO OUTFILE '{dir}/out_'", ADMIN),
    ("SELECT", "SELECT * FROM local('file_path'='{dir}/a', 'format'='csv')", ADMIN),
    ("SELECT", "SELECT * FROM s3('uri'='{bucket}/a', 'format'='csv', 'resource'='r')", USAGE),
    ("DELETE", "DELETE FROM db.t WHERE k = 5", LOAD),
    ("VACUUM", "VACUUM db.t", "DROP_PRIV ON db.t"),
    ("TRUNCATE_TABLE", "TRUNCATE TABLE db.t", LOAD),
    ("LOAD", "LOAD LABEL db.a (DATA INFILE ('{dir}/a') INTO TABLE t)", ADMIN),
    (
        "LOAD",
        "LOAD LABEL db.b (DATA INFILE ('{bucket}/a') INTO TABLE t) WITH RESOURCE r",
        LOAD,
        USAGE,
    ),
    ("LOAD_DATA", "LOAD DATA LOCAL INFILE '{dir}/a' INTO TABLE db.t", LOAD),
    ("LOAD_DATA", "LOAD DATA INFILE '{dir}/a' INTO TABLE db.t", ADMIN),
    ("ASSERT", "ASSERT (SELECT count(*) FROM db.t) >= 0", "SELECT_PRIV ON db.t"),
    ("DESCRIBE", "DESC db.t", SIGHT),
    ("DESCRIBE_FUNCTION", "DESC FUNCTION local('file_path'='{dir}/a', 'format'='csv')", ADMIN),
    ("SHOW_TABLES", "SHOW TABLES FROM db", SIGHT),
    ("SHOW_CREATE_TABLE", "SHOW CREATE TABLE db.t", SIGHT),
    ("SHOW_INDEX", "SHOW INDEX FROM db.t", SIGHT),
    ("SHOW_PARTITIONS", "SHOW PARTITIONS FROM db.t", SIGHT),
    ("SHOW_FUNCTIONS", "SHOW FUNCTIONS FROM db", SIGHT),
    ("SHOW_LOADED_FILES", "SHOW LOADED FILES FROM db.t", SIGHT),
    ("MARK_FILES", "MARK FILES ('{bucket}/a') LOADED INTO db.t WITH RESOURCE r", LOAD, USAGE),
    ("FORGET_FILES", "FORGET FILES ('{dir}/a') FROM db.t", ADMIN),
    ("SHOW_LOAD", "SHOW LOAD FROM db", SIGHT),
    ("SHOW_STREAM_LOAD", "SHOW STREAM LOAD FROM db", SIGHT),
    ("SHOW_LOAD_WARNINGS", "SHOW LOAD WARNINGS FROM db WHERE label = 'bad'", "SELECT_PRIV ON db.*"),
    ("SHOW_CREATE_LOAD", "SHOW CREATE LOAD FOR db.bad", "SELECT_PRIV ON db.*"),
    (
        "CANCEL_LOAD",
        "CANCEL LOAD FROM db WHERE label = 'open'",
        "SELECT_PRIV ON db.*",
        "LOAD_PRIV ON db.*",
    ),
    ("CLEAN_LABEL", "CLEAN LABEL mine FROM db", "DROP_PRIV ON db.*"),
    ("CREATE_RESOURCE", "CREATE RESOURCE x PROPERTIES ('type'='s3')", ADMIN),
    ("ALTER_RESOURCE", "ALTER RESOURCE x PROPERTIES ('s3.region'='a')", ADMIN),
    ("SHOW_CREATE_RESOURCE", "SHOW CREATE RESOURCE r", USAGE),
    ("DROP_RESOURCE", "DROP RESOURCE x", ADMIN),
    ("CREATE_FUNCTION", f"CREATE {ALIAS}", "CREATE_PRIV ON db.*"),
    ("CREATE_FUNCTION", f"CREATE GLOBAL {ALIAS.replace('db.', '')}", ADMIN),
    ("CREATE_FUNCTION", f"CREATE OR REPLACE {ALIAS}", "CREATE_PRIV ON db.*", "DROP_PRIV ON db.*"),
    ("DROP_FUNCTION", "DROP FUNCTION db.g(INT)", "DROP_PRIV ON db.*"),
    (
        "CREATE_JOB",
        "CREATE JOB own ON SCHEDULE EVERY 1 DAY DO INSERT INTO db.t VALUES (1, 'a')",
        LOAD,
    ),
    ("CREATE_JOB", f"CREATE JOB new_files ON STREAMING DO {FROM_STORE}", LOAD, USAGE),
    ("PAUSE_JOB", "PAUSE JOB new_files"),
    ("ALTER_JOB", "ALTER JOB new_files PROPERTIES ('session.insert_timeout'='9')", LOAD, USAGE),
    ("ALTER_JOB", "ALTER JOB new_files PROPERTIES ('notify_command'='true')", ADMIN),
    ("ALTER_JOB", "ALTER JOB own DO DELETE FROM db.t WHERE k = 0", LOAD),
    ("ALTER_JOB", "ALTER JOB own ON SCHEDULE AFTER JOB third", ADMIN),
    ("SHOW_CREATE_JOB", "SHOW CREATE JOB own"),
    ("SHOW_CREATE_JOB", "SHOW CREATE JOB other", ADMIN),
    ("CREATE_JOB", "CREATE OR REPLACE JOB third ON SCHEDULE EVERY 1 DAY DO ASSERT true", ADMIN),
    ("PAUSE_JOB", "PAUSE JOB other", ADMIN),
    ("RUN_JOB", "RUN JOB other", ADMIN),
    ("CANCEL_TASK", "CANCEL TASK WHERE jobName = 'other' AND taskId = 1000", ADMIN),
    ("RESUME_JOB", "RESUME JOB other", ADMIN),
    ("DROP_JOB", "DROP JOB other", ADMIN),
    ("DROP_JOB", "DROP JOB own"),
    (
        "CREATE_ROUTINE",
        "CREATE ROUTINE LOAD db.k ON t FROM KAFKA ('resource'='k', 'kafka_topic'='news')",
        LOAD,
        "USAGE_PRIV ON RESOURCE k",
    ),
    ("PAUSE_ROUTINE", "PAUSE ROUTINE LOAD FOR db.other", LOAD),
    ("ALTER_ROUTINE", "ALTER ROUTINE LOAD FOR db.other PROPERTIES ('max_batch_rows'='9')", ADMIN),
    ("RESUME_ROUTINE", "RESUME ROUTINE LOAD FOR db.other", LOAD),
    ("SHOW_ROUTINE", "SHOW ROUTINE LOAD FOR db.other", LOAD),
    ("SHOW_ROUTINE_TASK", "SHOW ROUTINE LOAD TASK FROM db WHERE JobName = 'other'", LOAD),
    ("SHOW_CREATE_ROUTINE", "SHOW CREATE ROUTINE LOAD FOR db.other", LOAD),
    ("STOP_ROUTINE", "STOP ROUTINE LOAD FOR db.other", LOAD),
    ("SET", "SET GLOBAL max_retries = 1", ADMIN),
    ("CREATE_USER", "CREATE USER v", ADMIN),
    ("ALTER_USER", "ALTER USER v IDENTIFIED BY 'x'", ADMIN),
    ("ALTER_USER", f"SET PASSWORD = PASSWORD('{PASSWORD}')"),
    ("GRANT", f"GRANT {LOAD} TO v", LOAD, "GRANT_PRIV ON db.*"),
    ("GRANT", f"GRANT {ADMIN} TO v", ADMIN),
    ("REVOKE", f"REVOKE {LOAD} FROM v", LOAD, "GRANT_PRIV ON db.t"),
    ("SHOW_GRANTS", "SHOW GRANTS FOR v", "GRANT_PRIV ON *.*"),
    ("DROP_USER", "DROP USER v", ADMIN),
    ("KILL", "KILL QUERY {connection}", ADMIN),
    # These show nothing but what is the user's.
    ("SHOW_DATABASES", "SHOW DATABASES"),
    ("SHOW_CATALOGS", "SHOW CATALOGS"),
    ("SHOW_RESOURCES", "SHOW RESOURCES"),
    ("SHOW_GRANTS", "SHOW GRANTS"),
    ("SHOW_VARIABLES", "SHOW VARIABLES"),
    ("SHOW_WARNINGS", "SHOW WARNINGS"),
    ("SET", "SET time_zone = 'UTC'"),
    ("SHOW_COLLATION", "SHOW COLLATION"),
    ("SHOW_PROCESSLIST", "SHOW PROCESSLIST"),
    ("BEGIN", "BEGIN"),
    ("COMMIT", "COMMIT"),
    ("ROLLBACK", "ROLLBACK"),
]

STREAM = "insert into db.t select * from http_stream('format'='csv')"
PUBLIC, ANYONE = object(), None
MARK = {"X-Lade-Request": "1"}
READ = "SELECT_PRIV ON db.*"
LOGIN = json.dumps({"user": "u", "password": PASSWORD})
KAFKA = "kind=kafka&database=db&name=news"
STREAMING = "kind=streaming&database=db&name=files"
PAGES = ("history", "jobs", "job", "tables", "table", "stream")
# The route as the server lists it, a request, and the grant that it needs.
ROUTES = [
    ("PUT", "/api/db/t/_stream_load", {}, "1\ta", LOAD),
    ("PUT", "/api/_http_stream", {"sql": STREAM}, "1\ta", LOAD),
    ("PUT", "/api/db/_stream_load_2pc", {"label": "p1", "txn_operation": "commit"}, "", LOAD),
    ("PUT", "/api/db/t/_stream_load_2pc", {"label": "p2", "txn_operation": "abort"}, "", LOAD),
    ("GET", "/api/db/get_load_state?label=p1", {}, None, SIGHT),
    ("GET", "/api/db/t/_schema", {}, None, SIGHT),
    ("GET", "/api/enable_light_schema_change/db/t", {}, None, "ALTER_PRIV ON db.t"),
    ("POST", "/api/query/default_cluster/db", {}, '{"stmt": "SELECT * FROM t"}', SELECT),
    ("POST", "/api/query/internal/db", {}, '{"stmt": "SELECT * FROM t"}', SELECT),
    ("GET", "/load?label=p1", {}, None, "SELECT_PRIV ON db.*"),
    ("GET", "/api/backends", {}, None, ANYONE),
    ("GET", "/rest/v2/manager/node/backends", {}, None, ANYONE),
    ("GET", "/rest/v2/manager/node/frontends", {}, None, ANYONE),
    ("GET", "/metrics", {}, None, ANYONE),
    ("GET", "/", {}, None, ANYONE),
    ("GET", "/api/bootstrap", {}, None, PUBLIC),
    ("GET", "/api/health", {}, None, PUBLIC),
    ("GET", "/api/_load_error_log?file={key}", {}, None, PUBLIC),
    *(("GET", f"/{page}", {}, None, ANYONE) for page in PAGES),
    ("GET", "/console/index.html", {}, None, PUBLIC),
    ("POST", "/api/v1/login", MARK, LOGIN, PUBLIC),
    ("POST", "/api/v1/logout", MARK, None, PUBLIC),
    ("GET", "/api/v1/session", {}, None, ANYONE),
    ("GET", "/api/v1/overview", {}, None, ANYONE),
    ("GET", "/api/v1/totals", {}, None, ANYONE),
    ("GET", "/api/v1/loads", {}, None, ANYONE),
    ("GET", "/api/v1/jobs", {}, None, ANYONE),
    ("GET", "/api/v1/tables", {}, None, ANYONE),
    ("GET", "/api/v1/load?id=1", {}, None, READ),
    ("GET", "/api/v1/job?name=daily", {}, None, READ),
    ("GET", "/api/v1/run?id={run}", {}, None, READ),
    ("GET", f"/api/v1/stream?{KAFKA}", {}, None, READ),
    ("GET", f"/api/v1/stream?{STREAMING}", {}, None, READ),
    ("GET", "/api/v1/table?database=db&name=other", {}, None, READ),
    ("GET", "/api/v1/rejects?id={half}", {}, None, READ),
    ("GET", "/api/v1/rejects/file?id={half}", {}, None, READ),
    ("POST", "/api/v1/rejects/replay?id={half}", MARK, "2\tb", "SELECT_PRIV, LOAD_PRIV ON db.*"),
    ("POST", "/api/v1/load/cancel?id={open}", MARK, None, "SELECT_PRIV, LOAD_PRIV ON db.*"),
    ("POST", "/api/v1/run/cancel?id={run}", MARK, None, ADMIN),
    ("POST", "/api/v1/job/run?name=daily", MARK, None, ADMIN),
    ("POST", "/api/v1/job/pause?name=daily", MARK, None, ADMIN),
    ("POST", "/api/v1/job/resume?name=daily", MARK, None, ADMIN),
    ("POST", f"/api/v1/stream/pause?{KAFKA}", MARK, None, LOAD),
    ("POST", f"/api/v1/stream/resume?{KAFKA}", MARK, None, LOAD),
    ("POST", f"/api/v1/stream/pause?{STREAMING}", MARK, None, ADMIN),
    ("POST", f"/api/v1/stream/resume?{STREAMING}", MARK, None, ADMIN),
]
# These get past the check, and then find nothing to work on.
FRUITLESS = {"CANCEL_TASK": "has no task", "VACUUM": "no files"}
# Someone else's load or connection is not even seen to exist.
REFUSAL = (
    "Access denied|has no (such )?load|have no connection|no Routine Load job|that you may see"
)


def recreate_user(server, *grants):
    statements = ["DROP USER IF EXISTS u", f"CREATE USER u IDENTIFIED BY '{PASSWORD}'"]
    with server.connect("admin") as admin:
        for sql in statements + [f"GRANT {grant} TO u" for grant in grants]:
            admin.query(sql)


def failure_of(server, sql):
    try:
        server.query(sql, "u", database=None, local_infile=True)
    except pymysql.Error as error:
        return error.args[1]
    return ""


def test_the_tables_leave_nothing_out():
    kinds = set(re.findall(r"^    STATEMENT_(\w+),", (ROOT / "grammar/ast.h").read_text(), re.M))
    assert kinds == {row[0] for row in STATEMENTS}
    routes = re.findall(r'\{ "(\w+)", "(/.*?)"', (ROOT / "src/server/http/routes.c").read_text())
    paths = {
        (row[0], re.sub(r"/(db|t|index.html)\b", "/*", row[1].split("?")[0])) for row in ROUTES
    }
    assert set(routes) == paths


def test_every_statement(lade, bucket, kafka, server):
    lade.file("a", "1\ta\n")
    bucket.put("a", b"1\ta\n")
    lade.sql(
        f"""CREATE RESOURCE r PROPERTIES ("type"="s3", {pairs(bucket.properties)});
        CREATE RESOURCE k PROPERTIES ("type"="kafka", "kafka_broker_list"="{kafka.address}");
        CREATE ROUTINE LOAD other ON t FROM KAFKA ("resource"="k", "kafka_topic"="news");
        CREATE ALIAS FUNCTION f(INT) WITH PARAMETER(x) AS x;
        CREATE JOB third ON SCHEDULE EVERY 1 DAY DO ASSERT true;
        CREATE JOB other ON SCHEDULE EVERY 1 DAY DO INSERT INTO t VALUES (1, 'a')"""
    )
    server.push("x\tx\n", label="bad")
    server.push("1\ta\n", label="open", two_phase_commit="true")
    with pytest.raises(pymysql.Error, match="Access denied"):
        server.connect("nobody", password="")
    bystander, admin, held = server.connect(), server.connect("admin"), set()

    def grant_only(wanted):
        for grant in held - set(wanted):
            admin.query(f"REVOKE {grant} FROM u")
        for grant in set(wanted) - held:
            admin.query(f"GRANT {grant} TO u")
        held.clear()
        held.update(wanted)

    recreate_user(server)
    for kind, sql, *grants in STATEMENTS:
        sql = sql.format(dir=lade.work, bucket=bucket.url, connection=bystander.thread_id())
        lesser = [grants[:i] + grants[i + 1 :] for i in range(len(grants))]
        if grants == [ADMIN]:
            lesser.append(["READ_WRITE, GRANT_PRIV ON *.*", "USAGE_PRIV ON RESOURCE '%'"])
        for some in lesser:
            grant_only(some)
            assert re.search(REFUSAL, failure_of(server, sql)), (sql, some)
        grant_only(grants)
        failure = failure_of(server, sql)
        assert FRUITLESS[kind] in failure if kind in FRUITLESS else failure == "", sql


def test_every_route(lade, bucket, kafka, server):
    for label in ("p1", "p2"):
        server.push("1\ta\n", label=label, two_phase_commit="true")
    names = {"key": server.push("x\n")["ErrorURL"].split("=")[1]}
    server.push("x\tx\n", label="half", max_filter_ratio="1")
    server.push("1\ta\n", label="open", two_phase_commit="true")
    names.update(lade.rows("SELECT Label, JobId FROM loads() WHERE Label IN ('half', 'open')"))
    files = pairs({**bucket.properties, "uri": f"{bucket.url}/*", "format": "csv"})
    lade.sql(
        f"""CREATE ROUTINE LOAD news ON t
        FROM KAFKA ("kafka_broker_list"="{kafka.address}", "kafka_topic"="news");
        CREATE JOB files ON STREAMING DO INSERT INTO t SELECT * FROM s3({files});
        CREATE TABLE other (k INT); INSERT INTO other VALUES (1);
        CREATE JOB daily ON SCHEDULE EVERY 1 DAY
        DO ASSERT (SELECT count(*) FROM t) < 0"""
    )
    server.query("RUN JOB daily", "admin")
    [(names["run"],)] = lade.rows("SELECT TaskId FROM tasks() WHERE JobName = 'daily'")
    for method, path, headers, body, grant in ROUTES:

        def ask(user):
            response = server.call(method, path.format(**names), body, headers, user)
            return response.status, response.content.decode()

        recreate_user(server)
        assert ask(None)[0] == (200 if grant is PUBLIC else 401), path
        if isinstance(grant, str):
            status, content = ask("u")
            assert re.search(REFUSAL, content) or ("<html" in content and status == 404), path
            if method == "POST" and headers is MARK:
                recreate_user(
                    server, "READ_WRITE ON *.*" if grant == ADMIN else "SELECT_PRIV ON *.*"
                )
                assert ask("u")[0] in (403, 404), path
            recreate_user(server, grant)
        status, content = ask("u")
        if "run/cancel" in path and status == 404:
            assert FRUITLESS["CANCEL_TASK"] in content
        else:
            assert status == 200 and '"Fail"' not in content, (path, content)


def test_others_things_are_not_seen(lade, server):
    lade.sql(
        """CREATE DATABASE hidden_db; CREATE TABLE hidden_table (k INT);
        CREATE RESOURCE hidden_resource PROPERTIES ("type"="s3");
        INSERT INTO t WITH LABEL hidden_label VALUES (1, 'a');
        CREATE JOB hidden_job ON SCHEDULE EVERY 1 DAY DO INSERT INTO t VALUES (1, 'a');
        RUN JOB hidden_job; CREATE USER root IDENTIFIED BY 's3cret pass';
        GRANT LOAD_PRIV ON db.t TO root"""
    )
    server.push("x\tx\n", label="own", user="root")
    queries = ["SHOW DATABASES", "SHOW TABLES", "SHOW RESOURCES", "SHOW LOAD"]
    queries += [
        f"SELECT * FROM {source}"
        for source in ("jobs()", "tasks()", "loads()", "information_schema.columns")
    ]
    views = ("overview", "loads", "jobs", "tables", "load?id=1", "run?id=1", "rejects?id=1")
    shown = [str(server.query(sql, "root")) for sql in queries]
    shown += [
        server.call("GET", path, user="root").content.decode()
        for path in ("/metrics", *(f"/api/v1/{view}" for view in views))
    ]
    assert "hidden_" not in "".join(shown) and "'own'" in shown[3]
    with server.connect("etl"):
        assert {row[1] for row in server.query("SHOW PROCESSLIST", "root")} == {"root"}
    with pytest.raises(pymysql.Error, match="needs Select_priv on db.t"):
        server.query("SHOW LOAD WARNINGS WHERE label = 'own'", "root")
    own = server.json("GET", "/api/v1/load?label=own", user="root")
    assert not own["can"]["read_rejects"]
    assert server.call("GET", f"/api/v1/rejects?id={own['id']}", user="root").status == 403


@pytest.mark.parametrize(
    "clauses",
    [
        "('s3://b/k') INTO TABLE t) WITH RESOURCE s3 ('s3.endpoint'='http://127.0.0.1:1')",
        "('http://127.0.0.1:1/b/k') INTO TABLE t) WITH RESOURCE s3",
        "('s3://b/k', '/etc/hostname') INTO TABLE t) WITH RESOURCE s3",
        "('s3://b/${env:HOME}') INTO TABLE t) WITH RESOURCE s3",
        "('s3://b/k') INTO TABLE t) WITH S3 ('s3.endpoint'='http://127.0.0.1:1')",
        "('hdfs://127.0.0.1:12/k') INTO TABLE t) WITH RESOURCE hdfs",
        "('webhdfs://127.0.0.1:1/k') INTO TABLE t) WITH RESOURCE hdfs",
        "('file:///etc/hostname') INTO TABLE t) WITH RESOURCE hdfs",
    ],
)
def test_a_resource_cannot_be_turned_elsewhere(lade, server, clauses):
    lade.sql(
        """CREATE RESOURCE s3 PROPERTIES ("type"="s3", "s3.endpoint"="http://127.0.0.1:1");
        CREATE RESOURCE hdfs PROPERTIES ("type"="hdfs", "fs.defaultFS"="hdfs://127.0.0.1:1")"""
    )
    recreate_user(server, LOAD, "USAGE_PRIV ON RESOURCE '%'")
    assert "Access denied" in failure_of(server, f"EXPLAIN LOAD LABEL db.l (DATA INFILE {clauses}")
    assert (
        failure_of(
            server,
            (
                "EXPLAIN LOAD LABEL db.l (DATA INFILE ('hdfs://127.0.0.1:1/k') INTO TABLE t) WITH"
                " RESOURCE hdfs"
            ),
        )
        == ""
    )


def test_a_resource_of_azure_keeps_to_its_account(lade, server):
    """EXPLAIN calls no server. Doris reaches Azure by a resource of S3 too."""
    login = '"provider"="AZURE", "s3.endpoint"="http://127.0.0.1:1/own"'
    lade.sql(
        f"""CREATE RESOURCE blobs PROPERTIES ("type"="azure", {login});
        CREATE RESOURCE as_s3 PROPERTIES ("type"="s3", {login})"""
    )
    recreate_user(server, LOAD, "USAGE_PRIV ON RESOURCE '%'")
    load = "EXPLAIN LOAD LABEL db.l (DATA INFILE ('{}') INTO TABLE t) WITH RESOURCE {}".format
    assert failure_of(server, load("az://c/k", "blobs")) == ""
    assert failure_of(server, load("s3://c/k", "as_s3")) == ""
    for url in ("az://127.0.0.1:12/other/c/k", "hdfs://127.0.0.1:12/k", "/etc/hostname"):
        assert "Access denied" in failure_of(server, load(url, "blobs"))


def test_a_job_runs_with_its_owners_rights(lade, server):
    recreate_user(server, LOAD)
    job = "CREATE JOB j ON SCHEDULE EVERY 1 DAY {} DO INSERT INTO db.t VALUES (1, '{}')"
    for properties, value in [("PROPERTIES ('notify_command'='true')", ""), ("", "${env:HOME}")]:
        assert "Access denied" in failure_of(server, job.format(properties, value))
    assert failure_of(server, job.format("", "${date:%Y}")) == ""
    lade.sql(f"REVOKE {LOAD} FROM u")
    assert "Access denied" in lade.refused("RUN JOB j")
    lade.sql(f"GRANT {LOAD} TO u")
    server.query("RUN JOB j", "u")
    assert eventually(lambda: lade.rows("SELECT length(v) FROM t")) == [("4",)]


def test_accounts(lade, server):
    lade.sql(
        f"""CREATE USER 'far'@'10.%' IDENTIFIED BY '{PASSWORD}';
        CREATE USER 'near'@'127.0.0._' IDENTIFIED BY '{PASSWORD}';
        GRANT SELECT_PRIV, LOAD_PRIV ON internal.db.* TO 'near'@'127.0.0._';
        GRANT ALTER_PRIV ON db.t TO near; GRANT USAGE_PRIV ON RESOURCE 'r' TO near;
        REVOKE SELECT_PRIV ON db.* FROM near"""
    )
    assert [server.call("GET", "/", user=user).status for user in ("far", "near")] == [401, 200]
    shown = lade.records("SHOW GRANTS FOR near")[0]
    assert [shown[f"{level}Privs"] for level in ("Global", "Database", "Table", "Resource")] == [
        None,
        "internal.db: Load_priv",
        "internal.db.t: Alter_priv",
        "r: Usage_priv",
    ]
    for sql, message in [
        ("CREATE USER near", "already exists"),
        ("CREATE USER a@'example.com'", "pattern of addresses"),
        ("GRANT FLY_PRIV ON *.* TO near", "unknown privilege"),
        ("GRANT ADMIN_PRIV ON db.* TO near", "only ON *.*.*"),
        ("GRANT ALL ON *.t TO near", "database's name"),
        ("GRANT ALL ON *.* TO nobody", "no user"),
        ("REVOKE LOAD_PRIV ON db.t FROM near", "no such privilege"),
    ]:
        assert message in lade.refused(sql)
    with server.connect("near") as connection:
        lade.sql("DROP USER near")
        with pytest.raises(pymysql.Error, match="Access denied"):
            connection.query("INSERT INTO t VALUES (1, 'a')")


def test_passwords_are_never_shown(lade, server):
    server.query("CREATE USER a IDENTIFIED BY 'hunter2'", "admin")
    server.query("SET PASSWORD FOR a = PASSWORD('hunter2')", "admin")
    shown = [
        lade.refused(sql)
        for sql in (
            "CREATE USER b IDENTIFIED 'hunter2'",
            "CREATE USER b IDENTIFIED BY hunter2",
            "SET PASSWORD = PASSWORD(hunter2)",
        )
    ]
    assert "hunter2" not in "".join(shown) + server.log
    assert b"hunter2" not in (lade.home / "state.db").read_bytes()
    assert server.call("GET", "/", headers=basic("a", "hunter2")).status == 200


def test_failed_logins_are_slowed(server):
    for _ in range(4):
        assert server.call("GET", "/", headers=basic("etl", "guess")).status == 401
    assert server.call("GET", "/").status == 200
    waits = eventually(lambda: (found := re.findall(r" ms=(\d+)", server.log))[4:] and found)
    assert sum(map(int, waits)) > 900


def test_a_page_elsewhere_cannot_use_a_browsers_login(server):
    body = json.dumps({"stmt": "DROP TABLE t"})
    origin = {"Origin": "http://elsewhere.test"}
    assert server.call("POST", "/api/query/internal/db", body, origin).status == 403
    assert server.query("SHOW TABLES") == [("t",)]


def test_all_on_everything_makes_an_administrator(lade, server):
    lade.sql("GRANT ALL ON db.* TO etl; GRANT GRANT_PRIV ON *.* TO etl")
    for sql in "CREATE USER other", "GRANT ALL ON *.* TO etl":
        with pytest.raises(pymysql.Error, match="denied"):
            server.query(sql)
    lade.sql("GRANT all ON *.*.* TO etl")
    server.query("CREATE USER other")
    lade.sql("REVOKE ALL ON *.* FROM etl")
    with pytest.raises(pymysql.Error, match="denied"):
        server.query("DROP USER other")
