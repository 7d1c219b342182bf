"""Databases that lade only reads, and the command "lade sync"."""

import contextlib
import json
import re
import sqlite3

import pytest
from mysql import KINDS
from serving import eventually

SECRET = "s3cr3t-pw"
TABLE = "CREATE TABLE t (k INTEGER PRIMARY KEY, v TEXT); INSERT INTO t VALUES (1, 'a'), (2, 'b');"
WRITES = [
    "CREATE TABLE app.n (k INT)",
    "CREATE TABLE app.n AS SELECT 1 AS k",
    "ALTER TABLE app.t ADD COLUMN w INT",
    "DROP TABLE app.t",
    "TRUNCATE TABLE app.t",
    "DELETE FROM app.t WHERE k = 1",
    "VACUUM app.t",
    "INSERT INTO app.t VALUES (3, 'c')",
    "EXPLAIN INSERT INTO app.t VALUES (3, 'c')",
    "LOAD LABEL app.l (DATA INFILE ('a.csv') INTO TABLE t)",
    "SYNC TABLE db.copy TO app.n",
    "SYNC DATABASE db TO app",
    "MARK FILES ('a.csv') LOADED INTO app.t",
    "CLEAN LABEL FROM app",
    "CREATE JOB j ON SCHEDULE EVERY 1 DAY DO INSERT INTO app.t VALUES (3, 'c')",
    "CALL EXECUTE_STMT('app', 'DELETE FROM t')",
]


def make_file(path, script=TABLE):
    with contextlib.closing(sqlite3.connect(path)) as file:
        file.executescript(script)
    return path


def check_only_reads(lade, url, writes):
    lade.file("a.csv", "3\tc\n")
    lade.sql(f'CREATE DATABASE app PROPERTIES ("source"="{url}")')
    copied = lade.rows("CREATE TABLE copy AS SELECT * FROM app.t; SELECT * FROM copy ORDER BY k")
    assert copied == [("1", "a"), ("2", "b")]
    for command in ("run", "check"):
        for sql in writes:
            assert 'database "app" is a source' in lade.refused(sql, command=command), sql
    assert lade.rows("SHOW LOAD FROM app WHERE State != 'CANCELLED'") == []
    assert lade.rows("SHOW LOADED FILES FROM app.t") == []
    assert lade.run("status").returncode == 0
    ((_, shown),) = lade.rows("SHOW CREATE DATABASE app")
    assert shown.startswith('CREATE DATABASE `app` PROPERTIES ("source" = ') and SECRET not in shown
    lade.sql("DROP DATABASE app")
    return shown


def test_a_file_stays_as_it_is(lade):
    file = make_file(lade.work / "app.db")
    before = file.read_bytes()
    lade.sql(check_only_reads(lade, "sqlite:app.db", WRITES))
    assert "is a source" in lade.run("load", "a.csv", "--into", "app.n", "--create").stderr
    assert file.read_bytes() == before
    assert "No such file" in lade.refused('CREATE DATABASE x PROPERTIES ("source"="sqlite:no")')
    assert "not both" in lade.refused('CREATE DATABASE x PROPERTIES ("source"="a", "target"="b")')
    assert sorted(path.name for path in lade.work.iterdir()) == ["a.csv", "app.db"]


def test_the_log_of_a_file_is_read_and_not_checkpointed(lade):
    with contextlib.closing(sqlite3.connect(lade.work / "live.db")) as live:
        live.executescript(f"PRAGMA journal_mode = WAL; {TABLE}")
        lade.file("app.db-wal", (lade.work / "live.db-wal").read_bytes())
        before = lade.file("app.db", (lade.work / "live.db").read_bytes()).read_bytes()
    check_only_reads(lade, "sqlite:app.db", [])
    assert (lade.work / "app.db").read_bytes() == before


def test_postgres_needs_only_select(lade, postgres):
    app = postgres.new_database()
    role = f"reader_{app.name}"
    app.sql(f"{TABLE} CREATE ROLE {role} LOGIN; GRANT SELECT ON t TO {role};")
    app.sql(f"CREATE SCHEMA s; CREATE TABLE s.u (k INT); GRANT USAGE ON SCHEMA s TO {role};")
    url = postgres.url(app.name, f"{role}:{SECRET}")
    assert '"schema" = "public"' in check_only_reads(lade, url, WRITES[::5])
    create = 'CREATE DATABASE x PROPERTIES ("source"="{}"{}); SHOW TABLES FROM x'.format
    assert 'no schema "typo"' in lade.refused(create(f"{url}&schema=typo", ""))
    assert "two schemas" in lade.refused(create(f"{url}&schema=s", ', "schema"="public"'))
    assert lade.rows(create(url.replace("?", "?schema=s&"), "")) == [("u",)]
    assert app.sql("SELECT relname FROM pg_class WHERE relname LIKE 'lade%'") == []
    lade.bind(app.url, schema="public")
    lade.sql("INSERT INTO t VALUES (3, 'c')")
    assert lade.json("sync", url, "sqlite:copy.db")[-1]["inserted_rows"] == 3


@pytest.mark.parametrize("kind", KINDS)
def test_mysql_needs_only_select(lade, new_mysql, kind):
    app = new_mysql(kind)
    user = f"reader_{app.name}"
    app.sql(f"{TABLE} CREATE USER {user}@'127.0.0.1' IDENTIFIED BY '{SECRET}';")
    app.sql(f"GRANT SELECT ON {app.name}.* TO {user}@'127.0.0.1'")
    url = app.server.url(app.name, f"{user}:{SECRET}", "ssl-mode=REQUIRED")
    check_only_reads(lade, url, WRITES[::5])
    assert app.sql("SHOW TABLES") == ["t"]
    assert "database" in lade.run("sync", app.server.url(""), "db").stderr
    copy = new_mysql(kind)
    assert lade.json("sync", url, copy.url)[-1]["inserted_rows"] == 2
    assert "same database" in lade.run("sync", url, app.url.replace("127.0.0.1", "127.1")).stderr


def databases(lade, *options):
    return [name for (name,) in lade.json("run", "-e", "SHOW DATABASES", *options)[0]["rows"]]


def test_sync_takes_urls_and_names(lade):
    make_file(lade.work / "app.db", TABLE + "CREATE TABLE u (k INT); CREATE TABLE w (k INT);")
    sync = ("sync", "sqlite:app.db", "sqlite:copy.db")
    assert lade.json(*sync, "--dry-run")[-1]["inserted_rows"] == 2
    assert not (lade.work / "copy.db").exists() and databases(lade) == ["db"]
    assert set(lade.json(*sync, "--tables", "t", "--tables", "u")[-1]["tables"]) == {"t", "u"}
    name, _ = databases(lade)
    assert re.fullmatch("copy_[0-9a-f]{8}", name)
    assert lade.rows(f"SELECT count(*) FROM {name}.t") == [("2",)]

    (lade.work / "link").symlink_to(".")
    again = ("sync", "sqlite:link/app.db", f"sqlite:{lade.work}/link/copy.db", "--home", "new")
    assert lade.json(*again)[-1]["unchanged_rows"] == 2
    assert databases(lade, "--home", "new") == [name]
    named = lade.json("sync", name, "db", "--property", "exclude_tables=u,w")[-1]
    assert set(named["tables"]) == {"t"}


def test_sync_refuses_before_it_creates_anything(lade):
    (lade.work / "same.db").hardlink_to(make_file(lade.work / "app.db"))
    for words, message in [
        ("sqlite:app.db sqlite:./app.db", "same database"),
        ("sqlite:app.db sqlite:same.db", "same database"),
        (f"db sqlite:{lade.home}/data/db.sqlite", "same database"),
        ("sqlite:typo.db sqlite:new.db", "No such file"),
        ("app.db sqlite:new.db", "sqlite:PATH"),
        (f"oracle://u:{SECRET}@127.0.0.1:1/a sqlite:new.db", "no known kind"),
        (f"postgresql://u:1/{SECRET}@127.0.0.1:1/a sqlite:new.db", "%2F"),
        (f"postgresql://u:a@{SECRET}@127.0.0.1:1/a sqlite:new.db", "%40"),
        (f"password={SECRET} sqlite:new.db", "connection string"),
        ("sqlite:app.db db --follow", "has no log that lade can follow"),
        ("sqlite:app.db", "needs a source and a target"),
    ]:
        done = lade.run("sync", *words.split())
        assert done.returncode and message in done.stderr and SECRET not in done.stderr, words
    assert "lade sync --dry-run" in lade.run("check", "sqlite:app.db", "db").stderr
    assert databases(lade) == ["db"] and not (lade.work / "new.db").exists()


def test_a_killed_sync_is_settled_and_no_password_is_kept(lade, pg):
    app, postgres = pg, pg.server
    app.sql(f"{TABLE} CREATE SCHEMA copy")
    app.sql("DROP ROLE IF EXISTS guarded")
    app.sql(f"CREATE ROLE guarded SUPERUSER LOGIN PASSWORD '{SECRET}'")
    source = postgres.url(app.name, f"postgres:{SECRET}")
    target = postgres.url(app.name, "guarded", postgres.port).replace("disable", "require")
    target += f"&schema=copy&password={SECRET}"
    assert "same database" in lade.run("sync", source, f"{app.url}&hostaddr=127.0.0.1").stderr
    assert lade.json("sync", source, target)[-1]["inserted_rows"] == 2
    (name,) = set(databases(lade)) - {"db"}
    assert re.fullmatch(f"{app.name}_copy_[0-9a-f]{{8}}", name)

    app.sql("INSERT INTO t VALUES (3, 'c')")
    blocker = app.session("BEGIN; LOCK copy.t IN SHARE MODE")
    running = lade.start("sync", source, target)
    eventually(lambda: app.sql("SELECT 1 FROM pg_locks WHERE NOT granted"))
    running.kill()
    running.communicate()
    blocker.communicate()

    def states():
        return [load["State"] for load in lade.records(f"SHOW LOAD FROM {name} ORDER BY JobId")]

    assert "its process is gone" in lade.run("status").stdout
    summary = lade.json("sync", app.url, target)[-1]
    assert summary["inserted_rows"] == 1 and set(databases(lade)) == {"db", name}
    assert states() == ["FINISHED", "CANCELLED", "FINISHED"]
    assert lade.rows("SELECT DISTINCT table_schema FROM information_schema.tables") == [("db",)]
    assert SECRET not in json.dumps([summary, lade.json("status")])
    files = [path for path in lade.home.rglob("*") if path.is_file()]
    assert [path for path in files if SECRET.encode() in path.read_bytes()] == []
