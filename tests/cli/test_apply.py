"""lade apply."""

import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest
from capturing import eventually

RESOURCE = 'CREATE RESOURCE {} PROPERTIES ("type"="s3", "s3.endpoint"="http://127.0.0.1:1");'.format
TABLE = "CREATE TABLE db.t (k INT NOT NULL, v STRING);"


def job(name, schedule="EVERY 1 DAY", value=1):
    return f"CREATE JOB {name} ON SCHEDULE {schedule} DO INSERT INTO db.t (k) VALUES ({value});"


def apply(lade, *arguments):
    """Each difference, as one line."""
    (result,) = lade.json("apply", *arguments)
    return [" ".join(row).strip() for row in result["rows"]]


def apply_sql(lade, sql, *options):
    return apply(lade, lade.file("all.sql", sql), *options)


def refusal(lade, sql, *options):
    """It must leave every file of the home as it was."""
    before = contents(lade)
    done = lade.run("apply", lade.file("all.sql", sql), *options)
    assert (done.returncode, done.stdout) == (1, "") and contents(lade) == before
    return done.stderr


def contents(lade):
    files = [lade.home / "state.db", *lade.home.glob("data/*.sqlite")]
    return {path: path.read_bytes() for path in files}


def jobs(lade):
    return [name for name, in lade.rows("SELECT Name FROM jobs('type'='insert') ORDER BY 1")]


def test_files_in_any_order_make_a_home_and_then_match_it(lade):
    lade.env["KEY"] = "hush"
    lade.file(
        "a.sql",
        """USE shop; SET time_zone = 'Asia/Tokyo';
        CREATE JOB totals ON SCHEDULE AFTER JOB nightly DO INSERT INTO sums SELECT f(k) FROM copy;
        CREATE TABLE sums LIKE orders;
        CREATE ALIAS FUNCTION f(INT) WITH PARAMETER (x) AS g(x) + 1;
        CREATE DATABASE IF NOT EXISTS shop""",
    )
    lade.file(
        "b.sql",
        """CREATE JOB nightly ON SCHEDULE CRON '0 6 * * *'
        DO INSERT INTO shop.orders VALUES ('${n}');
        CREATE JOB copier ON SCHEDULE EVERY 1 DAY DO SYNC TABLE shop.orders TO shop.copy;
        CREATE TABLE shop.orders (k INT); CREATE DATABASE shop; SET GLOBAL max_retries = 7;
        CREATE GLOBAL ALIAS FUNCTION g(INT) WITH PARAMETER (x) AS x * 2;
        CREATE USER etl IDENTIFIED BY '${env:KEY}';
        CREATE RESOURCE r PROPERTIES ("type"="s3", "s3.access_key"="a",
            "s3.secret_key"="${env:KEY}")""",
    )
    shutil.rmtree(lade.home)
    planned = apply(lade, "a.sql", "b.sql", "--set", "n=1", "--dry-run")
    assert not lade.home.exists()
    assert apply(lade, "a.sql", "b.sql", "--set", "n=1") == planned
    assert planned == [
        'change setting max_retries "3" -> "7"',
        *(f"create {each}" for each in ("resource r", "database shop", "user etl")),
        *(f"create function {each}(INT)" for each in ("g", "shop.f")),
        *(f"create table shop.{each}" for each in ("orders", "sums")),
        *(f"create job {each}" for each in ("nightly", "copier", "totals")),
    ]
    before = contents(lade)
    assert not any(b"hush" in content for content in before.values())
    done = lade.run("apply", "b.sql", "a.sql", "--set", "n=1", "--prune")
    assert (done.stdout, done.stderr) == ("no differences: the home matches the files\n", "")
    assert contents(lade) == before

    lade.sql("RUN JOB copier; RUN JOB nightly")
    assert "Tokyo" not in lade.rows("SHOW CREATE JOB nightly")[0][1]
    lade.env["KEY"] = "other"
    assert apply(lade, "a.sql", "b.sql", "--set", "n=2") == [
        "change user etl it has another password",
        'change job nightly the value of --set "n"',
    ]
    assert lade.rows("SELECT shop.f(k) FROM shop.orders") == [("3",)]
    assert (
        lade.records("SELECT * FROM jobs('type'='insert') WHERE Name = 'nightly'")[0][
            "SucceedTaskCount"
        ]
        == "1"
    )


def test_a_table_gets_its_new_columns_in_their_places_and_loses_nothing(lade, any_target):
    create = "CREATE TABLE db.t (k INT NOT NULL, {}) UNIQUE KEY (k)".format
    apply_sql(lade, create("v VARCHAR(5), old INT"))
    lade.sql("INSERT INTO t VALUES (1, 'a', 2)")
    changed = create("first DATE, v VARCHAR(9), last INT NOT NULL DEFAULT '7'")
    left = [
        'leave table db.t column "v": VARCHAR(5) NULL -> VARCHAR(9) NULL',
        'leave table db.t column "old" is left out',
    ]
    added = [f'change table db.t column "{name}" is new' for name in ("first", "last")]
    assert apply_sql(lade, changed, "--dry-run") == added + left
    assert lade.rows("SELECT * FROM t") == [("1", "a", "2")]
    assert apply_sql(lade, changed, "--prune") == added + left
    assert lade.rows("SELECT * FROM t") == [("1", None, "a", "2", "7")]
    assert apply_sql(lade, changed) == left


@pytest.mark.parametrize(
    "before, after",
    [
        ("(a INT)", "(a INT, b INT, c STRING)"),
        ("(a INT, c INT)", "(z INT, a INT, b INT, c INT)"),
        ("(a INT, c INT) DUPLICATE KEY (a)", "(a INT, b INT, c INT) DUPLICATE KEY (a, b)"),
        ("(a INT, c INT SUM) AGGREGATE KEY (a)", "(a INT, c INT SUM, d INT MAX) AGGREGATE KEY (a)"),
    ],
)
def test_added_columns_give_the_table_that_a_new_home_would_get(lade, before, after):
    apply_sql(lade, f"CREATE TABLE db.t {before}")
    assert all("is new" in line for line in apply_sql(lade, f"CREATE TABLE db.t {after}"))
    assert apply_sql(lade, f"CREATE TABLE db.t {after}") == []


@pytest.mark.parametrize(
    "statement, cause",
    [
        ("DROP TABLE db.t", "does not take DROP"),
        ("INSERT INTO db.t VALUES (1, 'a')", "does not take INSERT"),
        ("GRANT LOAD_PRIV ON db.* TO u", "does not take GRANT"),
        (f"EXPLAIN {job('e')}", "does not take EXPLAIN"),
        ("CREATE TABLE db.u AS SELECT 1", "CREATE TABLE AS SELECT"),
        ("CREATE ROUTINE LOAD db.k ON t FROM KAFKA ('kafka_topic'='a')", "CREATE ROUTINE LOAD"),
        ("USE bd", 'no database "bd"'),
        ("CREATE TABLE db.t (k INT NOT NULL, v STRING, n INT NOT NULL)", "need a DEFAULT"),
        ("CREATE TABLE db.new (k BIGINT)", 'table "db.new" is defined otherwise at'),
        (job("j", value=3), 'job "j" is defined otherwise at'),
        (job("a", "AFTER JOB b") + job("b", "AFTER JOB a"), "is in a cycle"),
        (job("a", "AFTER JOB nobody"), 'no job "nobody"'),
        (job("b", "AFTER JOB a") + job("a").replace("db.t", "db.typo"), 'no table "typo"'),
        ('CREATE DATABASE db PROPERTIES ("target"="sqlite:db")', "lives in the home"),
    ],
)
def test_one_fault_keeps_everything_from_changing(lade, statement, cause):
    apply_sql(lade, TABLE + job("j"))
    good = f"CREATE DATABASE more; CREATE TABLE db.new (k INT); {RESOURCE('r')} {job('j', value=2)}"
    assert cause in refusal(lade, good + statement)


@pytest.mark.parametrize("ending", ["kill", "rival"])
def test_an_apply_that_waits_for_a_target_holds_no_lock_and_can_be_cut_short(lade, ending):
    sql = f"CREATE DATABASE shop; CREATE TABLE shop.a (k INT); {TABLE} {RESOURCE('r')} {job('j')}"
    before = (lade.home / "state.db").read_bytes()
    first_table = ["sqlite3", lade.home / "data/shop.sqlite", "SELECT count(*) FROM lade_tables"]
    with closing(sqlite3.connect(lade.home / "data/db.sqlite", isolation_level=None)) as blocker:
        blocker.execute("BEGIN IMMEDIATE")
        process = lade.start("apply", lade.file("all.sql", sql))
        eventually(lambda: first_table[1].exists() and subprocess.check_output(first_table), b"1\n")
        assert (lade.home / "state.db").read_bytes() == before
        if ending == "kill":
            process.kill()
        else:
            lade.sql(RESOURCE("other"))
            before = (lade.home / "state.db").read_bytes()
    errors = process.communicate()[1]
    assert ending == "kill" or "someone else has changed" in errors
    assert (lade.home / "state.db").read_bytes() == before
    table = ["create table db.t"] * (ending == "kill")
    assert apply_sql(lade, sql) == [
        "create resource r",
        "create database shop",
        *table,
        "create job j",
    ]
    assert apply_sql(lade, sql) == []


def test_prune_removes_only_what_these_files_made(lade):
    lade.run("run", "-e", TABLE + job("by_hand") + job("equal") + RESOURCE("own"))
    lade.file("other.sql", job("other") + RESOURCE("shared"))
    apply(lade, "other.sql")
    apply_sql(lade, job("a") + job("b", "AFTER JOB a") + job("c") + job("d") + job("equal"))
    apply_sql(lade, RESOURCE("r") + RESOURCE("used"))
    lade.sql(f"DROP JOB d; {job('d')} {job('follower', 'AFTER JOB c')}")
    load = "LOAD LABEL db.l (DATA INFILE ('s3://a/b') INTO TABLE t) WITH RESOURCE used"
    lade.sql(f"CREATE JOB user ON SCHEDULE EVERY 1 DAY DO {load}")

    assert "define nothing" in refusal(lade, "-- nothing", "--prune")
    assert "leave job a no file has it, and --prune would remove it" in apply_sql(lade, TABLE)
    everything = jobs(lade)
    planned = apply_sql(lade, TABLE, "--prune", "--dry-run")
    assert jobs(lade) == everything
    assert apply_sql(lade, TABLE, "--prune") == planned
    assert planned == [
        "remove job b",
        "remove resource r",
        "remove job a",
        'leave job c no file has it, but job "follower" runs after it',
        'leave resource used no file has it, but job "user" uses it',
    ]
    assert jobs(lade) == ["by_hand", "c", "d", "equal", "follower", "other", "user"]
    assert {row[0] for row in lade.rows("SHOW RESOURCES")} == {"own", "shared", "used"}


def test_prune_follows_files_that_move_or_go_but_not_one_that_is_forgotten(lade):
    lade.sql(TABLE)
    files = {"a": job("a1") + job("a2"), "b": job("b"), "c": job("c")}
    apply(lade, *(lade.file(f"v1/{name}.sql", sql) for name, sql in files.items()))
    assert apply(lade, "v1/a.sql", "--prune") == []
    (lade.work / "v1/c.sql").unlink()
    assert apply(lade, lade.file("v1/another_set.sql", job("x")), "--prune") == ["create job x"]
    assert apply(lade, "v1/a.sql", "v1/b.sql", "--prune") == ["remove job c"]

    told = apply(lade, lade.file("v2/a.sql", job("a1")), "--prune")
    assert [line.endswith("still defines it") for line in told[1:]] == [True, True]
    shutil.rmtree(lade.work / "v1")
    told = apply(lade, "v2/a.sql", "--prune")
    assert told == ["remove job a2", "remove job b"] and jobs(lade) == ["a1", "x"]


def test_a_running_stream_takes_its_new_definition_and_goes_on(lade, server):
    stream = """CREATE JOB s PROPERTIES ("max_interval"="1") ON STREAMING DO INSERT INTO db.t
        SELECT c1, '{}' FROM LOCAL("file_path"="in/*", "format"="csv")""".format
    lade.deliver("in/a", "1\n")
    lade.env["FORMAT"] = "csv"
    told = lade.run("apply", "--dry-run", "-e", stream("old").replace("csv", "${env:FORMAT}"))
    assert "the home keeps the values" in told.stderr
    assert apply_sql(lade, stream("old")) == ["create job s"]
    eventually(lambda: lade.rows("SELECT * FROM t"), [("1", "old")], seconds=30)
    assert apply_sql(lade, stream("new")) == ["change job s the body"]
    lade.deliver("in/b", "2\n")
    eventually(lambda: lade.rows("SELECT * FROM t ORDER BY 1"), [("1", "old"), ("2", "new")], 30)
    assert apply_sql(lade, TABLE, "--prune") == ["remove job s"] and jobs(lade) == []


def test_a_mirror_gets_its_slot_only_once_the_home_has_it(lade, new_source, serve):
    source = new_source("postgres")
    source.sql("CREATE TABLE orders (id INT PRIMARY KEY); INSERT INTO orders VALUES (1)")
    databases = f'CREATE DATABASE app PROPERTIES ("source"="{source.url}"); CREATE DATABASE copy;'
    mirror = (
        databases + 'CREATE JOB m ON STREAMING FROM POSTGRES ("source"="app"{}) TO DATABASE copy'
    )
    latest = lade.run("apply", "-e", mirror.format(""), "--dry-run")
    assert "misses the changes until then" in latest.stderr and "create | job" in latest.stdout
    assert apply_sql(lade, mirror.format(', "offset"="initial"'))[-1] == "create job m"
    assert source.sql("SELECT count(*) FROM pg_replication_slots") == ["0"]
    serve()
    eventually(lambda: lade.rows("SELECT * FROM copy.orders"), [("1",)], seconds=30)
    assert apply_sql(lade, mirror.format(', "offset"="initial"')) == []
    (left,) = apply_sql(lade, databases, "--prune")
    assert left == "leave job m no file has it, but only DROP JOB removes its position and its slot"
    lade.sql("DROP JOB m")


def test_prune_spares_what_another_file_still_defines(lade):
    lade.sql(TABLE)
    apply(lade, lade.file("A/jobs.sql", job("both") + job("a")), "--prune")
    apply(lade, lade.file("B/jobs.sql", job("both") + job("b")), "--prune")
    assert jobs(lade) == ["a", "b", "both"]
    apply(lade, lade.file("B/jobs.sql", job("c")), "--prune")
    assert jobs(lade) == ["a", "both", "c"]


@pytest.mark.parametrize(
    "sql",
    [
        """CREATE JOB j ON SCHEDULE EVERY 1 DAY DO LOAD LABEL db.l
        (DATA INFILE ("in/*.csv") INTO TABLE t) PROPERTIES ("skip_loaded_files"="true")""",
        """CREATE JOB j ON STREAMING DO INSERT INTO db.t
        SELECT c1, c2 FROM LOCAL("file_path"="in/*.csv", "format"="csv")""",
    ],
    ids=["scheduled", "streaming"],
)
@pytest.mark.parametrize("remedy", ["mark", "absolute"])
def test_a_new_checkout_does_not_load_files_again(lade, sql, remedy):
    sql = sql.replace("CREATE", "CREATE OR REPLACE")
    for release in ("r1", "r2"):
        lade.file(f"{release}/in/a.csv", "1\tx\n")
        lade.file(f"{release}/p.sql", sql)
    lade.sql(f"{TABLE} MARK FILES ('{lade.work}/r1/in/a.csv') LOADED INTO TABLE t")
    apply(lade, "r1/p.sql")
    for command in ("apply", "run"):
        done = lade.run(command, "r2/p.sql")
        assert done.returncode == 1 and "would load 1 file again" in done.stderr
    if remedy == "mark":
        lade.sql(f"MARK FILES ('{lade.work}/r2/in/a.csv') LOADED INTO TABLE t")
    else:
        lade.file("r2/p.sql", sql.replace("in/*", f"{lade.work}/r1/in/*"))
    done = lade.run("apply", "r2/p.sql")
    assert done.returncode == 0 and ("no longer in" in done.stderr) == (remedy == "mark")


@pytest.mark.parametrize(
    "start, rest",
    [
        ("SCHEDULE EVERY 1 DAY", ""),
        ("STREAMING", 'FROM LOCAL("file_path"="in/*", "format"="csv")'),
    ],
)
def test_a_new_column_must_not_break_an_unchanged_job(lade, start, rest):
    lade.file("in/a", "1\n")
    sql = f"{TABLE} CREATE JOB j ON {start} DO INSERT INTO db.t SELECT 1, 'a' {rest}"
    apply_sql(lade, sql)
    assert 'job "j", after' in refusal(lade, sql.replace("v STRING", "v STRING, w INT"))


def test_the_mask_of_a_secret_is_not_stored(lade):
    lade.sql(TABLE)
    start = "CREATE JOB j ON SCHEDULE EVERY 1 DAY"
    for sql in [
        f'{start} PROPERTIES ("notify_command"="******") DO DELETE FROM db.t WHERE k = 1',
        f'{start} DO LOAD LABEL db.l (DATA INFILE ("http://******@127.0.0.1:1/a") INTO TABLE t)',
        f'{start} DO CALL EXECUTE_STMT("db", "******")',
        'CREATE RESOURCE r PROPERTIES ("type"="s3", "s3.secret_key"="******")',
        'CREATE DATABASE d PROPERTIES ("target"="******")',
        'CREATE CATALOG c PROPERTIES ("type"="jdbc", "password"="******")',
        "SET GLOBAL notify_command = '******'",
    ]:
        assert "has the mask" in refusal(lade, sql), sql
        assert "has the mask" in lade.run("run", "-e", sql).stderr, sql
    assert apply_sql(lade, f"{start} DO DELETE FROM db.t WHERE v = '******'") == ["create job j"]


def test_values_that_the_home_keeps_for_alerts_are_warned_of(lade):
    lade.env["HOOK"] = "http://127.0.0.1:1/hush"
    sql = "SET GLOBAL notify_url = '${env:HOOK}'; SET GLOBAL notify_command = ': ${env:HOOK}';"
    sql += TABLE + job("j", "EVERY 1 DAY PROPERTIES ('notify_command' = ': ${env:HOOK}')")
    told = lade.run("apply", "-e", sql).stderr
    assert told.count("the home keeps the values") == 3 and "hush" not in told


def test_another_programs_table_is_compared_by_its_own_words_and_left(lade):
    columns = "a TIMESTAMPTZ, b DATETIME, c INT, d VARCHAR(9), e CHAR(2), f FLOAT"
    with closing(sqlite3.connect(lade.work / "x.db")) as other:
        other.execute(f"CREATE TABLE t ({columns}, g NUMERIC)")
    sql = f"""CREATE DATABASE s PROPERTIES ('target' = 'sqlite:{lade.work}/x.db');
        CREATE TABLE s.t ({columns}, g DECIMAL, z INT)"""
    assert apply_sql(lade, sql)[1:] == [
        'leave table s.t column "z" is missing from another program\'s table'
    ]
