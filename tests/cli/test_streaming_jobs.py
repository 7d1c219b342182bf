"""CREATE JOB ... ON STREAMING: its statements, its runner and its status."""

import io
import json
import os
import re
import signal
import sqlite3
import time
import zipfile
from contextlib import closing, suppress
from pathlib import Path

import pymysql
import pytest
from capturing import eventually
from servers import HOST, SECRET_KEY, free_ports, make_certificate, pairs
from serving import PASSWORD

FROM_FOLDER = 'INSERT INTO t SELECT * FROM LOCAL("file_path" = "in/*", "format" = "csv")'
SLOTS = "SELECT count(*) FROM pg_replication_slots WHERE database = current_database()"
PUBLICATIONS = "SELECT count(*) FROM pg_publication"
ORDERS = "CREATE TABLE orders (id INT PRIMARY KEY, item VARCHAR(20));"
ORDERS += "INSERT INTO orders VALUES (1, 'ash'), (2, 'oak');"
MORE = "INSERT INTO orders VALUES (3, 'elm'); DELETE FROM orders WHERE id = 1"


def create(body, properties={}, name="j"):
    properties = pairs({"max_interval": 1, **properties})
    action = body if body.startswith("FROM") else f"DO {body}"
    return f"CREATE JOB `{name}` PROPERTIES ({properties}) ON STREAMING {action}"


def alter(**properties):
    listed = ", ".join(f"'{key}' = '{value}'" for key, value in properties.items())
    return f"ALTER JOB j PROPERTIES ({listed})"


def from_bucket(bucket, results="*", **changes):
    arguments = bucket.login({"uri": f"{bucket.url}/in/*", "format": "csv", **changes})
    return f"INSERT INTO t SELECT {results} FROM S3({arguments})"


def mirror(kind="POSTGRES", **source):
    return f"FROM {kind} ({pairs({'source': 'app', 'offset': 'initial', **source})}) TO DATABASE db"


def bind_source(lade, source):
    source.sql(ORDERS)
    lade.sql(f'CREATE DATABASE app PROPERTIES ("source" = "{source.url}")')
    return source


def job(lade, name="j"):
    return lade.records(f"SELECT * FROM jobs('type' = 'insert') WHERE Name = '{name}'")[0]


def await_job(lade, name="j", **wanted):
    seen = {}

    def look():
        seen.update(job(lade, name))
        return seen if any(seen[key] != value for key, value in wanted.items()) else wanted

    eventually(look, wanted, seconds=30)
    return seen


def tasks(lade):
    return lade.records("SELECT * FROM tasks('type' = 'insert')")


def await_rows(lade, wanted, table="t"):
    eventually(lambda: lade.rows(f"SELECT * FROM {table} ORDER BY 1"), wanted, seconds=30)


def await_keys(lade, wanted):
    eventually(lambda: [int(k) for k, in lade.rows("SELECT k FROM t ORDER BY k")], wanted, 30)


def workers(server):
    pid = server.process.pid
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def kill_workers(server):
    for worker in workers(server):
        with suppress(ProcessLookupError):
            os.kill(worker, signal.SIGKILL)


def metrics(server, user="admin"):
    lines = server.call("GET", "/metrics", user=user).content.decode().splitlines()
    samples = [line.rsplit(" ", 1) for line in lines if line.startswith("lade_streaming_")]
    return {name.removeprefix("lade_streaming_"): int(value) for name, value in samples}


def status(lade):
    (section,) = [part for part in lade.json("status") if part.get("title") == "streaming jobs"]
    return dict(zip(section["columns"], section["rows"][0]))


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


def in_home(lade, sql):
    with closing(sqlite3.connect(lade.home / "state.db", timeout=30)) as state, state:
        return state.execute(sql).fetchall()


def test_a_bucket_is_loaded_once_in_batches_with_its_late_files(lade, server, bucket):
    for key in "bcd":
        bucket.put(f"in/{key}.tsv", f"{ord(key)}\t{key}\n")
    lade.sql(create(from_bucket(bucket, "c1, upper(c2)"), {"s3.max_batch_files": 2}))
    await_rows(lade, [("98", "B"), ("99", "C"), ("100", "D")])
    bucket.put("in/a.tsv", "1\tlate\n2\tlater\n")
    await_keys(lade, [1, 2, 98, 99, 100])

    shown = await_job(lade, Status="RUNNING", SucceedTaskCount="3", LagBytes="0")
    assert (shown["ExecuteType"], shown["RecurringStrategy"]) == ("STREAMING", None)
    assert json.loads(shown["Properties"]) == {"max_interval": "1", "s3.max_batch_files": "2"}
    assert json.loads(shown["CurrentOffset"]) == {"fileName": "in/a.tsv"}
    assert json.loads(shown["EndOffset"]) == {"fileName": "in/d.tsv"}
    totals = {"scannedRows": 5, "loadBytes": 31, "fileNumber": 4, "fileSize": 31}
    assert json.loads(shown["LoadStatistic"]) == totals and shown["LastTaskSuccessTime"]
    assert [json.loads(task["LoadStatistic"])["fileNumber"] for task in tasks(lade)] == [2, 1, 1]
    ledger = lade.records("SHOW LOADED FILES FROM t")
    assert [entry["Rows"] for entry in ledger] == ["2", "1", "1", "1"]
    assert {entry["Label"] for entry in ledger} == {task["Label"] for task in tasks(lade)}

    # Idle looks spend no label, and write nothing to the home.
    written = (lade.home / "state.db").stat().st_mtime_ns
    time.sleep(1.3)
    assert (lade.home / "state.db").stat().st_mtime_ns == written
    assert len(lade.rows("SHOW LOAD")) == 3
    everything = [shown, tasks(lade), lade.sql("SHOW LOAD"), lade.json("status"), server.log]
    everything += [lade.sql(f"SHOW CREATE LOAD FOR `{ledger[0]['Label']}`")]
    assert SECRET_KEY not in json.dumps(everything)


def test_bad_rows_and_changed_files_pause_until_a_user_has_decided(lade, server, bucket):
    told = lade.work / "told"
    bucket.put("in/a", "1\ta\nnone\tb\n")
    lade.sql(create(from_bucket(bucket), {"notify_command": f"cat >> {told}"}))
    shown = await_job(lade, Status="PAUSED", FailedTaskCount="1", JobRuntimeMsg=None)
    assert "filtered data" in shown["ErrorMsg"] and "session.enable" in shown["ErrorMsg"]
    assert str(told) not in shown["Properties"]
    eventually(lambda: json.loads(told.read_text())["job"], "j")

    lade.sql(alter(**{"session.enable_insert_strict": "false"}) + "; RESUME JOB j")
    await_keys(lade, [1])
    bucket.put("in/a", "5\tagain\n")
    assert "has changed since it was loaded" in await_job(lade, Status="PAUSED")["ErrorMsg"]
    lade.sql(f'FORGET FILES ("{bucket.url}/in/a") FROM t WITH S3 ({bucket.login()})')
    lade.sql(f"ALTER JOB j {from_bucket(bucket, 'c1 * 10, c2')}")
    lade.sql("RESUME JOB WHERE jobName = 'j'")
    await_keys(lade, [1, 50])
    assert len(told.read_text().splitlines()) == 2
    assert "c1 * 10" in await_job(lade, Status="RUNNING", ErrorMsg=None)["ExecuteSql"]

    lade.sql("DROP JOB WHERE jobName = 'j'")
    eventually(lambda: workers(server), [])
    assert tasks(lade) == [] and list((lade.home / "leases").iterdir()) == []


def test_one_time_starts_after_its_offset_and_finishes(lade, server, bucket):
    for number in range(1, 5):
        bucket.put(f"in/{number}", f"{number}\tx\n")
    properties = pairs({"s3.ingestion_mode": "ONE_TIME", "s3.max_batch_bytes": 8})
    properties += """, "offset" = '{"fileName": "in/1"}'"""
    lade.sql(f"CREATE JOB j PROPERTIES ({properties}) ON STREAMING DO {from_bucket(bucket)}")
    shown = await_job(lade, Status="FINISHED", SucceedTaskCount="2")
    await_keys(lade, [2, 3, 4])
    assert "offset" not in shown["Properties"]
    assert [task["RunningOffset"] for task in tasks(lade)] == [
        '{"fileName":"in/3"}',
        '{"fileName":"in/4"}',
    ]
    assert "has finished" in lade.refused("RESUME JOB j")
    assert "FINISHED" in lade.refused(alter(max_interval=5))


def test_kills_and_a_second_job_neither_lose_nor_double_a_file(lade, any_target, server):
    count = 60
    for number in range(count):
        lade.deliver(f"in/{number:03}", f"{number}\tx\n")
    lade.sql(create(FROM_FOLDER, {"s3.max_batch_files": 2}))
    lade.sql(create(FROM_FOLDER, {"s3.max_batch_files": 3}, name="rival"))
    eventually(lambda: lade.rows("SELECT count(*) > 0 FROM t"), [("1",)])
    kill_workers(server)
    eventually(lambda: lade.rows("SELECT count(*) > 20 FROM t"), [("1",)])
    kill_workers(server)
    server.crash()
    assert await_job(lade, Status="PENDING")["JobRuntimeMsg"] == "it waits for lade serve"
    server.start()
    await_keys(lade, list(range(count)))
    counted = "SELECT sum(json_extract(LoadStatistic, '$.scannedRows')) FROM jobs()"
    eventually(lambda: lade.rows(counted), [(str(count),)])
    assert lade.rows("SELECT Status FROM jobs()") == [("RUNNING",)] * 2


def test_an_empty_file_an_archive_and_a_join(lade, server):
    lade.deliver("in/a.zip", zipped({"1.json": '{"k": 1}', "2.json": '{"k": 2}\n{"k": 3}'}))
    lade.deliver("in/b.zip", zipped({"empty.json": ""}))
    lade.sql("CREATE TABLE names (k INT, v STRING); INSERT INTO names VALUES (1, 'a'), (3, 'c')")
    insert = """INSERT INTO t SELECT k, v FROM names JOIN
        LOCAL("file_path" = "in/*.zip!/*.json", "format" = "json") f USING (k)"""
    lade.sql(create(insert, {"s3.max_batch_files": 1, "s3.ingestion_mode": "ONE_TIME"}))
    await_job(lade, Status="FINISHED")
    await_rows(lade, [("1", "a"), ("3", "c")])
    assert [entry["Rows"] for entry in lade.records("SHOW LOADED FILES FROM t")] == ["3", "0"]


def test_only_the_latest_hundred_tasks_are_kept(lade, server):
    for number in range(103):
        lade.deliver(f"in/{number:03}", f"{number}\tx\n")
    lade.sql(create(FROM_FOLDER, {"s3.max_batch_files": 1, "s3.ingestion_mode": "ONE_TIME"}))
    await_job(lade, Status="FINISHED", SucceedTaskCount="103")
    assert [int(task["TaskId"]) for task in tasks(lade)] == list(range(4, 104))


def test_a_fault_that_may_pass_resumes_by_itself_and_is_told_ever_more_rarely(lade, server):
    told, count_faults = lade.work / "told", "SELECT ifnull(faults, 0) FROM streaming_jobs"
    lade.sql("SET GLOBAL lock_wait_timeout = '0s'")
    lade.sql(create(FROM_FOLDER, {"notify_command": f"cat >> {told}"}))
    await_job(lade, LagBytes="0")
    with closing(sqlite3.connect(lade.home / "data/db.sqlite")) as holder:
        holder.execute("BEGIN IMMEDIATE")
        lade.deliver("in/a", "1\ta\n")
        shown = await_job(lade, Status="PAUSED")
        assert shown["ErrorMsg"] and "resumes by itself" in shown["JobRuntimeMsg"]
        assert not told.exists()
        in_home(lade, "UPDATE streaming_jobs SET faults = 8, resumes_at = 1")
        eventually(lambda: json.loads(told.read_text())["job"], "j")
        in_home(lade, "UPDATE streaming_jobs SET resumes_at = 1")
        eventually(lambda: in_home(lade, count_faults), [(10,)])
        waits = "SELECT round((resumes_at - changed_at) / 1e6) FROM streaming_jobs"
        assert in_home(lade, waits) == [(300,)]
        in_home(lade, "UPDATE streaming_jobs SET faults = 17, resumes_at = 1")
        eventually(lambda: len(told.read_text().splitlines()), 2)
    in_home(lade, "UPDATE streaming_jobs SET resumes_at = 1")
    await_keys(lade, [1])
    eventually(lambda: in_home(lade, count_faults), [(0,)])
    events = [("failed", "9"), ("failed", "18"), ("recovered", "18")]
    eventually(lambda: re.findall(r'"event":"(\w+)","failures":"(\d+)"', told.read_text()), events)


WRONG_JOBS = [
    ("CREATE JOB j ON STREAMING FROM OCEANBASE () TO DATABASE db", "OCEANBASE is not supported"),
    ("CREATE JOB j ON STREAMING FROM ORACLE () TO DATABASE db", 'type "ORACLE"'),
    ("CREATE JOB j ON STREAMING FROM MYSQL TO DATABASE db", "names no source"),
    (create(mirror(source="db")), "is a SQLite database"),
    (create(mirror(source="db", user="me")), 'cannot stand beside "source"'),
    (create(mirror(), {"session.time_zone": "UTC"}), "only for a job that runs an INSERT"),
    (create(mirror(), {"s3.max_batch_files": 1}), "only for a job that reads files"),
    (create(mirror(), {"offset": "initial"}), "only for ALTER JOB"),
    (create("INSERT INTO t SELECT * FROM cdc_stream('source' = 'db')"), '"type"'),
    (create("INSERT INTO t VALUES (1, 'a')"), "exactly one"),
    (create(f"{FROM_FOLDER} a, LOCAL('file_path' = 'b', 'format' = 'csv') b"), "exactly one"),
    (create(FROM_FOLDER.replace("INTO", "OVERWRITE TABLE")), "no OVERWRITE"),
    (create(FROM_FOLDER.replace(" t ", " none ")), 'no table "none"'),
    (create(FROM_FOLDER, {"s3.ingestion_mode": "NOTIFICATION"}), "NOTIFICATION is not supported"),
    (create(FROM_FOLDER, {"max_interval": 0}), "max_interval"),
    (create(FROM_FOLDER, {"max_retries": 1}), "unknown property"),
    (create(FROM_FOLDER, {"session.nothing": 1}), "nothing"),
    (create(FROM_FOLDER, {"offset": "in/a"}), "fileName"),
    (create(FROM_FOLDER, {"recopy_tables": "t"}), "only for ALTER JOB"),
    (create(FROM_FOLDER, name="inner_j"), "inner_"),
]


def test_wrong_jobs_are_refused(lade):
    lade.sql("CREATE TABLE t (k INT, v STRING)")
    for statement, message in WRONG_JOBS:
        assert message in lade.refused(statement), statement
    assert lade.rows("SELECT * FROM jobs()") == []


def test_the_statements_of_both_kinds_of_job(lade):
    scheduled = "CREATE JOB {} ON SCHEDULE EVERY 1 DAY DO INSERT INTO t VALUES (1, 'a')"
    lade.sql(f"CREATE TABLE t (k INT, v STRING); {scheduled.format('daily')}")
    life = f"{create(FROM_FOLDER)}; PAUSE JOB j; {alter(max_interval=2)}; RESUME JOB j"
    lade.sql(f"{life}; DROP JOB j; {life}", command="check")
    assert lade.rows("SELECT Name FROM jobs()") == [("daily",)]

    done = lade.attempt(create(FROM_FOLDER, {"compute_group": "a", "session.query_timeout": 5}))
    assert done.returncode == 0 and "no file with rows matches" in done.stderr
    lade.sql(f"CREATE JOB IF NOT EXISTS j ON STREAMING COMMENT 'other' DO {FROM_FOLDER}")
    assert (job(lade)["Status"], job(lade)["Comment"]) == ("PENDING", "")
    assert lade.json("tick") == [] and tasks(lade) == []
    for statement, message in [
        (scheduled.format("j"), "already exists"),
        (create(FROM_FOLDER, name="daily"), "already exists"),
        ("RUN JOB j", "is a streaming job"),
        ("CANCEL TASK WHERE jobName = 'j' AND taskId = 1", "is a streaming job"),
        ("ALTER JOB daily PROPERTIES ('max_interval' = '2')", "max_interval"),
        ("ALTER JOB j ON SCHEDULE EVERY 1 DAY", "the other kind"),
        (create(FROM_FOLDER, name="daily").replace("CREATE", "CREATE OR REPLACE"), "other kind"),
        (create(FROM_FOLDER.replace("in/", "out/")).replace("JOB", "OR REPLACE JOB"), "file_path"),
        (alter(max_interval=2), "PAUSE JOB first"),
        ("PAUSE JOB WHERE jobName = 'j'; ALTER JOB j", "changes nothing"),
        (alter(max_interval=1), "changes nothing"),
        (alter(**{"s3.ingestion_mode": "ONE_TIME"}), "cannot change"),
        (alter(recopy_tables="t"), "no tables to copy"),
        (f"ALTER JOB j {FROM_FOLDER.replace('in/', 'out/')}", '"file_path"'),
        (f"ALTER JOB j {FROM_FOLDER.replace(' t ', ' u ')}", "destination"),
        (f"ALTER JOB j {mirror()}", "type of source"),
    ]:
        assert message in lade.refused(statement), statement
    assert job(lade)["ErrorMsg"] == "paused by user root"
    assert list(job(lade))[11:15] == ["Comment", "NextRunTime", "Properties", "CurrentOffset"]
    lade.sql("CREATE TABLE streaming (streaming INT); DROP JOB IF EXISTS j; DROP JOB IF EXISTS j")
    assert lade.rows("SELECT streaming streaming FROM streaming streaming") == []


@pytest.mark.parametrize("kind", ["postgres", "mariadb"])
def test_a_mirrors_life(lade, sealed, new_source, server, kind):
    source = new_source(kind)
    source.sql(ORDERS)
    word, scheme = ("POSTGRES", "postgresql") if kind == "postgres" else ("MYSQL", "mysql")
    user = f"reader_{source.name}"
    source.sql(
        f"CREATE ROLE {user} LOGIN SUPERUSER PASSWORD 'hush-1'"
        if kind == "postgres"
        else f"CREATE USER {user} IDENTIFIED BY 'hush-1'; GRANT ALL ON *.* TO {user}"
    )
    url = f"jdbc:{scheme}://{HOST}:{source.server.port}/{source.name}"
    keys = {"jdbc_url": url, "user": user, "password": "hush-1", "database": source.name}
    keys |= {"source": None, "ssl_mode": "disable", "driver_class": "x.Driver", "driver_url": "x"}
    other = "MYSQL" if kind == "postgres" else "POSTGRES"
    assert "and not a" in lade.refused(create(mirror(other, **keys)))
    assert "unknown property" in lade.refused(create(mirror(word, **keys, tables="orders")))
    lade.sql(create(mirror(word, **keys)), command="check")
    assert lade.rows("SELECT * FROM jobs()") == []

    lade.sql(create(mirror(word, **keys)))
    await_rows(lade, [("1", "ash"), ("2", "oak")], "orders")
    kill_workers(server)
    source.sql(MORE)
    await_rows(lade, [("2", "oak"), ("3", "elm")], "orders")
    shown = await_job(lade, Status="RUNNING", LagSeconds="0", FailedTaskCount="1")
    assert json.loads(shown["CurrentOffset"]) and json.loads(shown["EndOffset"])
    eventually(lambda: abs(int(job(lade)["LastSourceEventTimestamp"]) - time.time()) < 60)
    assert [task["Status"] for task in tasks(lade)] == ["FAILED", "RUNNING"]

    lade.sql(f"INSERT INTO orders VALUES (9, 'stray'); {alter(recopy_tables='orders')}")
    await_rows(lade, [("2", "oak"), ("3", "elm")], "orders")
    server.crash()
    assert await_job(lade, Status="PENDING", LagBytes="-1")["LagSeconds"] is None

    lade.sql("PAUSE JOB j")
    for change in ("include_tables", "offset", "database"):
        altered = f"ALTER JOB j FROM {word} ('{change}' = 'latest') TO DATABASE db"
        assert f'cannot change the job\'s "{change}"' in lade.refused(altered)
    password = "PASSWORD" if kind == "postgres" else "IDENTIFIED BY"
    source.sql(f"ALTER USER {user} {password} 'hush-2'; INSERT INTO orders VALUES (4, 'skipped')")
    done = lade.attempt(f"ALTER JOB j FROM {word} ('password' = 'hush-2') TO DATABASE db")
    assert (done.returncode, done.stderr) == (0, "")
    lade.sql(alter(offset="latest") + "; RESUME JOB j")
    source.sql("INSERT INTO orders VALUES (5, 'fir')")
    server.start()
    await_rows(lade, [("2", "oak"), ("3", "elm"), ("5", "fir")], "orders")
    assert json.loads(job(lade)["Properties"]) == {"max_interval": "1"}
    everything = [job(lade), tasks(lade), lade.sql("SHOW LOAD"), lade.json("status"), server.log]
    everything += [in_home(lade, "SELECT * FROM loads"), metrics(server)]
    assert "hush" not in json.dumps(everything)

    lade.sql("DROP JOB j")
    assert kind != "postgres" or source.sql(f"{SLOTS}; {PUBLICATIONS}") == ["0", "0"]
    assert len(lade.rows("SELECT * FROM orders")) == 3


def test_a_paused_jobs_log_is_measured_and_old_figures_are_unknown(lade, new_source, server):
    source = bind_source(lade, new_source("postgres"))
    name = 'a "b"\\\\'
    labels = '{name="a \\"b\\"\\\\",database="db"'
    lade.sql(create(mirror(), name=name.replace("\\\\", "\\")))
    await_job(lade, name, LagSeconds="0")
    seen = metrics(server)
    assert seen[f'state{labels},state="RUNNING"}}'] == 1 and seen[f"rows_total{labels}}}"] == 2
    assert seen[f"lag_seconds{labels}}}"] == 0 == seen[f'state{labels},state="PAUSED"}}']

    lade.sql(f"PAUSE JOB '{name}'")
    source.sql("INSERT INTO orders SELECT n, 'x' FROM generate_series(10, 20000) n")
    eventually(lambda: int(job(lade, name)["RetainedLogBytes"]) > 10**6)
    eventually(lambda: metrics(server)[f"lag_bytes{labels}}}"] > 10**6)
    assert metrics(server)[f"retained_log_bytes{labels}}}"] > 10**6
    shown = status(lade)
    assert (shown["state"], shown["reason"]) == ("PAUSED", "paused by user root")
    assert int(shown["retained_log_bytes"]) > 10**6 and shown["lag_seconds"] != "0"
    assert "Streaming jobs" in lade.run("status").stdout

    server.stop()
    in_home(lade, "UPDATE streaming_jobs SET progress = json_set(progress, '$.measured_at', '1')")
    shown = job(lade, name)
    assert (shown["LagBytes"], shown["LagSeconds"], shown["RetainedLogBytes"]) == ("-1", None, None)


def test_a_lost_connection_passes_and_a_lost_slot_does_not(lade, new_source, server):
    source, told = bind_source(lade, new_source("postgres")), lade.work / "told"
    mine = "FROM pg_replication_slots WHERE database = current_database()"
    lade.sql(create(mirror(), {"notify_command": f"cat >> {told}"}))
    await_job(lade, LagSeconds="0", JobRuntimeMsg=None)
    source.sql(f"SELECT pg_terminate_backend(active_pid) {mine}; {MORE}")
    assert "resumes by itself" in await_job(lade, Status="PAUSED")["JobRuntimeMsg"]
    await_rows(lade, [("2", "oak"), ("3", "elm")], "orders")

    lade.sql("PAUSE JOB j")
    assert not told.exists()
    eventually(lambda: source.sql(f"SELECT pg_drop_replication_slot(slot_name) {mine}"), [""])
    source.sql("DELETE FROM orders WHERE id = 2")
    lade.sql("RESUME JOB j")
    eventually(lambda: json.loads(told.read_text())["job"], "j")
    assert "recopy_tables" in await_job(lade, Status="PAUSED", JobRuntimeMsg=None)["ErrorMsg"]
    lade.sql(alter(recopy_tables="*") + "; RESUME JOB j")
    await_rows(lade, [("3", "elm")], "orders")


def test_a_slot_is_never_forgotten_silently(lade, new_source):
    source = bind_source(lade, new_source("postgres"))
    lade.sql("CREATE JOB taken ON SCHEDULE EVERY 1 DAY DO SYNC DATABASE app TO db")
    assert "already exists" in lade.refused(create(mirror(offset="latest"), name="taken"))
    lade.sql(create(mirror(offset="latest")), command="check")
    assert source.sql(f"{SLOTS}; {PUBLICATIONS}") == ["0", "0"]

    lade.sql(create(mirror(offset="latest")))
    lade.sql("DROP JOB j", command="check")
    for database in ("app", "db"):
        assert 'job "j" uses database' in lade.refused(f"DROP DATABASE {database}")
    (closed,) = free_ports(1)
    rebind = "UPDATE databases SET target = replace(target, ':{}/', ':{}/')"
    in_home(lade, rebind.format(source.server.port, closed))
    assert "DROP JOB ... FORCE" in lade.refused("DROP JOB IF EXISTS j")
    assert "DROP JOB failed" in await_job(lade, Status="PAUSED")["ErrorMsg"]
    (slot,) = source.sql(SLOTS.replace("count(*)", "slot_name"))
    assert slot in lade.attempt("DROP JOB j FORCE").stderr
    assert source.sql(SLOTS) == ["1"] and lade.rows("SELECT Name FROM jobs()") == [("taken",)]

    in_home(lade, rebind.format(closed, source.server.port))
    lade.sql(create(mirror(offset="latest")))
    assert "may keep its log" in lade.attempt("DROP DATABASE app FORCE").stderr
    lade.sql(f'CREATE DATABASE app PROPERTIES ("source" = "{source.url}"); DROP JOB j')
    assert source.sql(f"{SLOTS}; {PUBLICATIONS}") == ["0", "0"]


def test_a_job_whose_target_is_new_still_removes_its_slot(lade, new_source):
    source = bind_source(lade, new_source("postgres"))
    lade.sql(create(mirror(offset="latest")))
    lade.sql('DROP DATABASE db FORCE; CREATE DATABASE db PROPERTIES ("target" = "sqlite:new.db")')
    lade.sql("DROP JOB j")
    assert source.sql(f"{SLOTS}; {PUBLICATIONS}") == ["0", "0"]


def test_a_table_that_cannot_be_followed_is_left_out_with_no_change_lost(lade, new_source, server):
    source = bind_source(lade, new_source("postgres"))
    lade.sql(create(mirror(offset="latest")))
    source.sql(f"CREATE TABLE backup AS TABLE orders; {MORE}")
    assert "exclude_tables" in await_job(lade, Status="PAUSED")["ErrorMsg"]
    lade.sql(f"ALTER JOB j {mirror(offset='latest', exclude_tables='backup')}; RESUME JOB j")
    await_rows(lade, [("3", "elm")], "orders")


def test_a_paused_job_stops_publishing_a_table_that_has_lost_its_key(lade, new_source, server):
    source = bind_source(lade, new_source("postgres"))
    lade.sql(f"{create(mirror(offset='latest'))}; PAUSE JOB j")
    source.sql("ALTER TABLE orders DROP CONSTRAINT orders_pkey")
    eventually(lambda: source.sql("SELECT count(*) FROM pg_publication_tables"), ["0"])
    source.sql("UPDATE orders SET item = 'fir'")


def test_tls_and_the_other_ways_to_name_a_source(lade, sealed, new_source, tmp_path):
    source = new_source("postgres")
    source.sql(ORDERS)
    url = f"jdbc:postgresql://{HOST}:{source.server.port}/{source.name}?user=postgres&password=hush"
    keys = {"source": None, "jdbc_url": url, "ssl_mode": "verify-ca"}
    for more, message in [
        ({"ssl_rootcert": make_certificate(tmp_path)}, "certificate verify failed"),
        ({"ssl_rootcert": "FILE:ca.pem"}, "absolute path"),
        ({"database": "other"}, 'the database of the "jdbc_url"'),
    ]:
        refusal = lade.refused(create(mirror(**keys, **more)))
        assert message in refusal and "hush" not in refusal
    lade.sql(create(mirror(**keys, schema="public", ssl_rootcert=source.server.certificate)))
    assert "jdbc:postgresql" in job(lade)["ExecuteSql"] and "hush" not in str(job(lade))

    lade.sql(f'CREATE CATALOG c PROPERTIES ("type" = "jdbc", "jdbc_url" = "{url}")')
    lade.sql(create(mirror(source="c.public"), name="other"))
    assert 'job "other" cannot run' in lade.attempt("DROP CATALOG c").stderr


def test_a_create_that_was_killed_can_only_be_dropped(lade, new_source):
    source = bind_source(lade, new_source("postgres"))
    with source.session("BEGIN; INSERT INTO orders VALUES (3, 'open');") as writer:
        creator = lade.start("run", "-e", create(mirror(offset="latest")))
        eventually(lambda: source.sql(SLOTS), ["1"])
        creator.kill()
        creator.communicate()
        writer.stdin.close()
    assert "CREATE JOB has not ended" in await_job(lade, Status="PAUSED")["ErrorMsg"]
    assert "Drop it" in lade.refused("RESUME JOB j")
    lade.sql("DROP JOB j")
    assert source.sql(f"{SLOTS}; {PUBLICATIONS}") == ["0", "0"]


def test_a_user_needs_a_source_and_keeps_needing_the_rights(lade, new_source, server):
    source = bind_source(lade, new_source("postgres"))
    lade.sql(f"CREATE USER ann IDENTIFIED BY '{PASSWORD}'; GRANT READ_WRITE ON db.* TO ann")
    lade.sql(f"CREATE USER bob IDENTIFIED BY '{PASSWORD}'; GRANT READ_WRITE ON app.* TO bob")
    url = f"jdbc:postgresql://{HOST}:{source.server.port}/{source.name}"

    def denied(sql, user="ann"):
        with pytest.raises(pymysql.Error, match="Access denied") as failure:
            server.query(sql, user, database=None)
        return str(failure.value)

    assert "Select_priv" in denied(create(mirror()))
    denied(create(mirror()), "bob")
    lade.sql("GRANT SELECT_PRIV ON app.* TO ann")
    assert "administrator" in denied(create(mirror(source=None, jdbc_url=url)))
    assert "name a slot" in denied(create(mirror(slot_name="theirs")))
    assert "notify" in denied(create(mirror(), {"notify_command": "true"}))
    assert "local path" in denied(create(FROM_FOLDER.replace(" t ", " db.t ")))

    server.query(create(mirror()), "ann")
    await_rows(lade, [("1", "ash"), ("2", "oak")], "orders")
    for statement in ("PAUSE JOB j", "DROP JOB j", alter(recopy_tables="*")):
        assert "another user's job" in denied(statement, "bob")
    assert server.query("SELECT * FROM jobs()", "bob", database=None) == []
    assert metrics(server, "bob") == {} != metrics(server, "ann")

    assert 'job "j" cannot run' in lade.attempt("DROP USER ann").stderr
    assert "Access denied" in await_job(lade, Status="PAUSED")["ErrorMsg"]
    eventually(lambda: job(lade)["RetainedLogBytes"] is not None)
    lade.sql("DROP JOB j")
    assert source.sql(SLOTS) == ["0"]


@pytest.mark.parametrize("kind, word", [("postgres", "postgres"), ("mariadb", "mysql")])
def test_a_stream_transforms_rows_and_applies_deletes(lade, new_source, server, kind, word):
    source = bind_source(lade, new_source(kind))
    arguments = {"type": word, "source": "app", "table": "orders", "offset": "initial"}
    insert = f"""INSERT INTO items (id, item, __DORIS_DELETE_SIGN__)
        SELECT id, upper(item), __DORIS_DELETE_SIGN__
        FROM cdc_stream({pairs(arguments)}, "include_delete_sign" = "true")"""
    lade.sql(f"CREATE TABLE items (id INT, item STRING) UNIQUE KEY (id); {create(insert)}")
    await_rows(lade, [("1", "ASH"), ("2", "OAK")], "items")
    source.sql(MORE)
    await_rows(lade, [("2", "OAK"), ("3", "ELM")], "items")

    lade.sql("PAUSE JOB j")
    assert '"table"' in lade.refused(f"ALTER JOB j {insert.replace('orders', 'others')}")
    source.sql("UPDATE orders SET item = 'yew' WHERE id = 2")
    lade.sql(f"ALTER JOB j {insert.replace('upper', 'reverse')}; RESUME JOB j")
    await_rows(lade, [("2", "wey"), ("3", "ELM")], "items")
    assert [task["Status"] for task in tasks(lade)] == ["CANCELED", "RUNNING"]

    # It is replaced as it runs, and goes on from its position.
    shown = lade.rows("SHOW CREATE JOB j")[0][1]
    assert lade.attempt(shown.replace("JOB", "JOB IF NOT EXISTS")).stderr == ""
    assert "the body" in lade.attempt(create(insert).replace("JOB", "JOB IF NOT EXISTS")).stderr
    lade.sql(create(insert.replace("upper", "length")).replace("JOB", "OR REPLACE JOB"))
    eventually(lambda: [task["Status"] for task in tasks(lade)][1:], ["CANCELED", "RUNNING"], 30)
    source.sql("INSERT INTO orders VALUES (4, 'birch')")
    await_rows(lade, [("2", "wey"), ("3", "ELM"), ("4", "5")], "items")


def test_a_snapshot_finishes(lade, new_source, server):
    source = bind_source(lade, new_source("postgres"))
    lade.sql(create(mirror(offset="snapshot")))
    shown = await_job(lade, Status="FINISHED", SucceedTaskCount="1")
    assert json.loads(shown["LoadStatistic"])["scannedRows"] == 2
    assert len(lade.rows("SELECT * FROM orders")) == 2 and source.sql(SLOTS) == ["0"]
