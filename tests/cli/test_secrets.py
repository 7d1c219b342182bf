"""No secret reaches the server's log, an error, the history, a report or SHOW."""

import pymysql
import pytest
from mocks import answer
from servers import HOST
from serving import eventually

pytestmark = pytest.mark.usefixtures("sealed")

SECRET = "hush"
STATEMENTS = """
SET GLOBAL notify_url = "http://me:hush@{host}/hook"
SET GLOBAL max_retries = 0, notify_url = concat("http://{host}/", "hush"), retry_delay = "1s"
SET GLOBAL notify_command = "true hush"
SET GLOBAL notify_url = "htp:hush"
SET GLOBAL notfy_url = "http://{host}/hush"
SET notify_url = "http://{host}/hush"
SET GLOBAL notify_url "http://{host}/hush"
SET @@global.notify_url = "http://{host}/hush"
SET PASSWORD = "hush"
SET PASSWORD FOR etl = PASSWORD("hush")
CREATE USER u IDENTIFIED BY "hush"
ALTER USER nobody IDENTIFIED "hush"
CREATE DATABASE a PROPERTIES ("target"="postgresql://u:hush@{database}/d")
CREATE DATABASE b PROPERTIES ("target"="postgresql://{database}hush/x@{database}/d")
CREATE DATABASE b PROPERTIES ("target"="postgresql://u:hush%zz@{database}/d")
CREATE DATABASE b PROPERTIES ("target"="postgresql://{database}/d?password=hush")
CREATE DATABASE b PROPERTIES ("target"="jdbc:mysql://{database}/d?password=hush")
CREATE DATABASE b PROPERTIES ("target"="password=hush host={database}")
CREATE DATABASE b PROPERTIES ("passwd"="hush")
CREATE RESOURCE r PROPERTIES ("type"="s3", "s3.secret_key"="hush", {s3})
CREATE RESOURCE q PROPERTIES ("type"="s3", "s3.endpoint"="http://u:hush@{host}")
ALTER RESOURCE r PROPERTIES ("s3.session_token"="hush")
CREATE TABLE s (k INT) PROPERTIES ("password"="hush")
LOAD LABEL a (DATA INFILE ("http://u:hush@{host}/a.csv") INTO TABLE t)
LOAD LABEL b (DATA INFILE ("http://{host}/a.csv?t=hush") INTO TABLE t)
LOAD LABEL c (DATA INFILE ("http://{host}hush/x@{host}/a.csv") INTO TABLE t)
LOAD LABEL d (DATA INFILE ("sftp://u:hush@{host}/a.csv") INTO TABLE t) PROPERTIES ("timeout"="1")
LOAD DATA INFILE "sftp://u:hush@{host}/a.csv" INTO TABLE t PROPERTIES ("timeout"="1")
LOAD DATA INFILE "a" INTO TABLE t PROPERTIES ("after_load"="move:sftp://u:hush@{host}/done")
SELECT * FROM s3("uri"="http://{host}/b/a.csv?t=hush", "s3.secret_key"="hush", {s3})
SELECT 1 INTO OUTFILE "http://u:hush@{host}/out"
MARK FILES ("http://u:hush@{host}/*.csv") LOADED INTO TABLE t
FORGET FILES ("http://{host}/a.csv?t=hush") FROM TABLE t
CREATE JOB j ON SCHEDULE EVERY 1 DAY PROPERTIES ("notify_url"="http://{host}/hush") DO {load}
CREATE ROUTINE LOAD k ON nowhere FROM KAFKA ("property.sasl.password"="hush")
"""
SHOWS = [
    "SHOW LOAD",
    "SHOW CREATE LOAD FOR a",
    "SHOW CREATE LOAD FOR b",
    "SHOW GLOBAL VARIABLES",
    "SHOW RESOURCES",
    "SELECT * FROM jobs()",
    "SELECT * FROM tasks()",
]


def test_the_password_of_a_notify_url_is_not_logged(site, postgres, server):
    host = f"{HOST}:{site.port}"
    s3 = f'"s3.access_key"="a", "s3.region"="r", "s3.endpoint"="http://{host}"'
    load = f'LOAD LABEL e (DATA INFILE ("http://u:hush@{host}/a.csv") INTO TABLE t)'
    database = f"{HOST}:{postgres.port}"
    said = []
    with server.connect("admin") as connection, connection.cursor() as cursor:
        for statement in (
            STATEMENTS.format(host=host, s3=s3, load=load, database=database).strip().splitlines()
        ):
            try:
                cursor.execute(statement)
            except pymysql.Error as error:
                said.append(str(error))
        for show in SHOWS:
            cursor.execute(show)
            said += map(str, cursor.fetchall())
        cursor.execute("SELECT 4711")
    eventually(lambda: "SELECT 4711" in server.log)
    assert "notify_url = '******', retry_delay" in server.log.replace('\\"', "'")
    assert [line for line in said + server.log.splitlines() if SECRET in line] == []


@pytest.mark.usefixtures("any_target")
def test_a_url_that_differs_in_its_query_is_not_passed_over_silently(lade, site):
    def warnings(query):
        done = lade.attempt(
            f"""LOAD LABEL n (DATA INFILE ("{site.url}/export.csv{query}") INTO TABLE t)
            PROPERTIES ("skip_loaded_files"="true")""",
            "--quiet",
        )
        assert done.returncode == 0 and SECRET not in done.stdout + done.stderr
        return done.stderr

    site.respond = lambda _: answer(200, b"1\n")
    lade.sql("CREATE TABLE t (day INT)")
    assert warnings("?day=1&t=hush") == warnings("?day=1&t=hush") == ""
    for query in ["?day=2&t=hush", ""]:
        assert 'export.csv" is skipped as loaded' in warnings(query)
    assert [row[0] for row in lade.rows("SHOW LOADED FILES FROM t")] == [f"{site.url}/export.csv"]
    assert lade.rows("SELECT day FROM t") == [("1",)]
    stored = [path for path in lade.home.parent.rglob("*") if path.is_file()]
    assert [path for path in stored if SECRET.encode() in path.read_bytes()] == []
