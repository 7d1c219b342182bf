"""Loads on a real Spark master with two workers, held against the same loads on one machine."""

import contextlib
import gzip
import json
import os
import time
import zipfile
from pathlib import Path

import pytest
from avro_files import record, write
from lake import Lake
from servers import CACHE, SECRET_KEY
from spark_cluster import Cluster
from workbooks import workbook

TABLE = """(id INT NOT NULL, price DECIMAL(9,2), day DATE, zone VARCHAR(9), file STRING,
    at DATETIME(6)) AUTO PARTITION BY LIST (zone) ()"""
COUNTS = ["loaded_rows", "filtered_rows", "unselected_rows", "altered_values"]


@pytest.fixture(scope="module")
def running_cluster(need, arrow, tmp_path_factory):
    need("java")
    with contextlib.ExitStack() as stack:
        yield Cluster(need(CACHE / "spark/bin/python"), tmp_path_factory.mktemp("spark"), stack)


@pytest.fixture
def cluster(running_cluster, lade):
    running_cluster.have_two_workers()
    lade.env.update(running_cluster.env)
    return running_cluster


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def gate(lade, program, script):
    """A program for the workers, which runs lade as "$lade" within the script."""
    path = lade.file("gate", f'#!/bin/sh\ncd "{lade.work}"\nlade="{program}"\n{script}\n')
    path.chmod(0o755)
    return {"lade.program": path}


def lines(first, count):
    """Some are filtered, some unselected, and some lose a digit."""
    return "".join(
        f"{'x' if n % 97 == 0 else n},{n % 50}.{n % 7 * 125},2026-01-{n % 28 + 1:02}\n"
        for n in range(first, first + count)
    )


def assert_same_as_local(lade, lake, done, local, columns="id, price, day, zone, file"):
    assert [done[count] for count in COUNTS] == [local[count] for count in COUNTS]
    query = f"SELECT {columns} FROM {{}} ORDER BY {columns}"
    assert lade.rows(query.format("t")) == lade.rows(query.format("u"))
    assert len(lake.rows()) == done["loaded_rows"] > 0


def described(lade, summary, table):
    """What the report and the rejects say, but for the table's name."""
    report = lade.report(summary)
    told = {key: report[key] for key in ("files", "altered", "rejects") if key in report}
    kept = Path(summary["report"]).with_suffix(".rejects").read_text()
    assert len(told) == 3 and kept
    return json.dumps(told).replace(f'"{table}"', '"?"'), kept.replace(f",1:{table},", ",?,")


def test_many_files_load_as_on_one_machine_though_a_worker_is_killed(lade, py, cluster, program):
    for n in range(12):
        lade.deliver(f"in/zone=z{n % 3}/{n}.csv", "id,price,day\n" + lines(n * 100, 100))
    lade.deliver("in/zone=big/a.csv", "\ufeffid,price,day\r\n" + lines(5000, 1500)[:-1])
    lade.deliver("in/zone=big/b.csv.gz", gzip.compress(f"id\n{lines(9000, 900)}".encode()))
    lade.deliver("in/zone=none/empty.csv", "")
    fixed = "".join(f"{n:6}{'é' * (n % 5):4}\n"[n % 499 == 0 :] for n in range(40000, 42000))
    lade.deliver("fixed.txt", f"ID    ZONE\n{fixed}\x1a")
    lade.deliver("nested.json", '{"a": [{"id": 50001}, {"id": null}, {"id": 50003}]}')
    with zipfile.ZipFile(lade.work / "more.zip", "w") as archive:
        archive.writestr("zone=zip/a.json", '{"id": 20001, "price": 1.005}\n{"id": null}\n')
    os.utime(lade.work / "more.zip", (0, 0))
    py("pq.write_table(pa.table({'n': range(30000, 34000)}), 'a.parquet', row_group_size=500)")
    os.utime(lade.work / "a.parquet", (0, 0))
    lade.deliver("a.avro", write(record(n="int"), [{"n": n} for n in range(90000, 94000)]))
    lade.deliver("a.xlsx", workbook([["n"], *([n] for n in range(60000, 60300)), ["#N/A"]]))
    load = """LOAD LABEL {0} (
        DATA INFILE("in/*/*") INTO TABLE {0} COLUMNS TERMINATED BY "," FORMAT AS "csv_with_names"
            (id, price, day) COLUMNS FROM PATH AS (zone) SET (file = __FILE__, at = now())
            WHERE tenth(id) != 3,
        DATA INFILE("more.zip!/**") INTO TABLE {0} FORMAT AS "json" (id, price)
            COLUMNS FROM PATH AS (zone),
        DATA INFILE("a.avro") INTO TABLE {0} SET (id = n + __LINE__, zone = "avro"),
        DATA INFILE("fixed.txt") INTO TABLE {0} FORMAT AS "fixed" (id, file) SET (zone = "fixed")
            PROPERTIES ("widths"="6,4", "skip_lines"="1"),
        DATA INFILE("nested.json") INTO TABLE {0} (a_id)
            SET (id = a_id, price = __INDEX__, zone = "nested")
            PROPERTIES ("explode"="$.a", "flatten"="true"),
        DATA INFILE("a.xlsx") INTO TABLE {0} (n) SET (id = n + __LINE__, zone = "sheet"),
        DATA INFILE("a.parquet") INTO TABLE {0} SET (id = n + __LINE__, zone = "typed")
    ) {1} PROPERTIES ("max_filter_ratio"="0.05", "strict_mode"="false",
                      "skip_loaded_files"="true")"""
    # The fourth task to end has written its files, but never answers.
    stall = """out=$(mktemp -p .); "$lade" "$@" >"$out" || exit
        if [ "$(ls tmp.* | wc -l)" -ge 4 ] && mkdir stalled 2>/dev/null; then
            echo "$OLDPWD" >executor; mv executor stalled/
            while [ ! -e released ]; do sleep 0.1; done; exit 1
        fi; cat "$out" """
    lake = Lake(lade, py)
    lade.sql(
        f"""CREATE TABLE t {TABLE}; CREATE TABLE u {TABLE};
        CREATE ALIAS FUNCTION tenth(INT) WITH PARAMETER(n) AS n % 10;
        {cluster.resource(**gate(lade, program, stall), **{"lade.task_bytes": 7000})}"""
    )
    script = load.format("t", "WITH RESOURCE spark")
    process = lade.start("run", "--database=db", "--format=json", "-e", script)
    wait_for(lambda: (lade.work / "stalled/executor").exists() or process.poll() is not None)
    assert process.poll() is None, process.communicate()
    (shown,) = lade.records("SHOW LOAD")
    assert (shown["State"], shown["Type"]) == ("LOADING", "SPARK") and lake.rows() == []
    cluster.kill(cluster.worker_of(Path((lade.work / "stalled/executor").read_text())))
    wait_for(lambda: cluster.state()["aliveworkers"] == 1)
    lade.file("released", "")
    output, errors = process.communicate()
    assert process.returncode == 0, errors

    done, local = json.loads(output), lade.load(load.format("u", ""))
    assert_same_as_local(lade, lake, done, local)
    assert described(lade, done, "t") == described(lade, local, "u")
    assert all(done[count] for count in COUNTS)
    assert lade.rows("SELECT count(DISTINCT at) FROM t") == [("1",)]
    assert lake.ask("t.version()") == 1
    assert len(list((lade.work / "lake/t").rglob("*.parquet"))) == len(lake.ask("t.file_uris()"))
    assert lade.attempt(script).returncode == 0 and lake.ask("t.version()") == 1


def test_a_speculative_task_doubles_nothing(lade, py, cluster, program):
    lake = Lake(lade, py)
    for n in 1, 2:
        lade.file(f"in/{n}.csv", f"{n}\n")
    # The first task to end has written its file, and dawdles until the load is over.
    dawdle = """"$lade" "$@" >out.$$ || exit
        if mkdir first 2>/dev/null; then while [ ! -e released ]; do sleep 0.1; done; fi
        cat out.$$"""
    eager = {"spark.speculation": "true", "spark.speculation.quantile": 0.5}
    eager |= {"spark.speculation.multiplier": 0.1, "spark.speculation.efficiency.enabled": "false"}
    lade.sql(f"CREATE TABLE t (n INT); {cluster.resource(**gate(lade, program, dawdle), **eager)}")
    try:
        done = lade.load('LOAD LABEL l (DATA INFILE("in/*") INTO TABLE t) WITH RESOURCE spark')
    finally:
        lade.file("released", "")
    assert len(list(lade.work.glob("out.*"))) == 3 and done["loaded_rows"] == 2
    assert lake.rows() == [(1,), (2,)] and len(list(lade.work.glob("lake/t/*.parquet"))) == 2


def command_lines():
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            yield path.read_bytes()


def test_the_ratio_is_that_of_the_whole_and_secrets_stay_hidden(lade, py, cluster, bucket):
    lake = Lake(lade, py, bucket)
    bucket.put("in/a.csv", "1\n" * 300)
    bucket.put("in/b.csv", "x\n0\n" * 50)
    lade.env["PASSWORD"] = "hush!"
    resource = cluster.resource(**{"spark.my.password": "${env:PASSWORD}", "keep_env": "true"})
    lade.sql(f"CREATE TABLE t (n INT NOT NULL); {resource}")
    assert b"hush!" not in (lade.home / "state.db").read_bytes()
    load = f"""LOAD LABEL l (DATA INFILE("{bucket.url}/in/*") INTO TABLE t CHECK n > 0)
        WITH RESOURCE spark ({bucket.login()}) PROPERTIES ("max_filter_ratio"="%s")"""
    assert "too many filtered rows: 100 of 400" in lade.refused(load % "0.24")
    assert b".parquet" not in bucket.get("", prefix="lake/t/")

    process = lade.start("run", "--database=db", lade.file("job.sql", load % "0.25"))
    seen = set()
    wait_for(lambda: seen.update(command_lines()) or process.poll() is not None)
    assert process.returncode == 0, process.communicate()
    assert lake.rows() == [(1,)] * 300
    logs = [path for path in cluster.folder.rglob("*") if path.is_file()]
    logs += (lade.home / "reports").iterdir()
    everything = b"".join([*seen, *(path.read_bytes() for path in logs)])
    assert b"lade_driver.py" in everything and b"Finished task" in everything
    assert SECRET_KEY.encode() not in everything and b"hush!" not in everything
    assert list((lade.home / "spark").iterdir()) == []


def test_tasks_reach_azure_and_sftp_whose_files_then_go(lade, py, cluster, container, sftp):
    container.put("in/a.csv", "1\n")
    dropped = sftp.put("c.xlsx", workbook([["n"], [3]]))
    container.put("in/b.csv", "2\n")
    lake = Lake(lade, py, container)
    lade.sql(
        f"""CREATE TABLE t (n INT); {cluster.resource()};
        LOAD LABEL l (DATA INFILE("{container.url}/in/*") INTO TABLE t)
        WITH RESOURCE spark ({container.login()}) PROPERTIES ("after_load" = "move:/done");
        LOAD LABEL m (DATA INFILE("{sftp.url}/*") INTO TABLE t)
        WITH RESOURCE spark ({sftp.login()}) PROPERTIES ("after_load" = "delete")"""
    )
    assert lake.rows() == [(1,), (2,), (3,)]
    assert container.get("done/a.csv") == b"1\n" and "in/a.csv" not in container.keys()
    assert not dropped.exists()
    assert all("(after_load done)" in row[-1] for row in lade.rows("SHOW LOADED FILES FROM t"))


@pytest.mark.parametrize("ending", ["cancel", "damage", "kill"])
def test_a_load_that_ends_early_takes_its_job_along(lade, py, cluster, program, ending):
    lake = Lake(lade, py)
    lade.file("in/1.csv.gz", gzip.compress(b"1\n")[: -4 if ending == "damage" else None])
    lade.file("in/2.csv", "2\n")
    wait = """cat >request.$$; if grep -q 2.csv request.$$; then
            touch waiting; while [ ! -e released ]; do sleep 0.1; done; exit 1
        fi; exec "$lade" "$@" <request.$$"""
    lade.sql(f"CREATE TABLE t (n INT); {cluster.resource(**gate(lade, program, wait))}")
    load = 'LOAD LABEL l (DATA INFILE("in/*") INTO TABLE t) WITH RESOURCE spark'
    process = lade.start("run", "--database=db", "-e", load)
    try:
        if ending != "damage":
            lade.await_status("db.l", phase="on Spark: 1 of 2 tasks")
        if ending == "cancel":
            lade.sql('CANCEL LOAD WHERE LABEL = "l"')
        if ending == "kill":
            process.kill()
        errors = process.communicate()[1]
        wait_for(lambda: not cluster.state()["activeapps"] and not os.listdir(lade.home / "spark"))
    finally:
        lade.file("released", "")
    assert {"cancel": "CANCEL LOAD", "damage": "1.csv.gz", "kill": ""}[ending] in errors
    assert lade.records("SHOW LOAD")[0]["State"] == "CANCELLED" and lake.rows() == []
    assert len(list((lade.work / "lake/t").glob("*.parquet"))) == (ending == "kill")


def test_instants_and_bytes_cross_to_the_tasks(lade, py, cluster):
    lake = Lake(lade, py)
    at = "datetime(2025, 10, 26, 1, 30, tzinfo=timezone.utc)"
    py(f"pq.write_table(pa.table({{'at': [{at}], 'b': [b'\\xff']}}), 'a.parquet')")
    lade.sql("CREATE TABLE t (at TIMESTAMPTZ, b VARBINARY, wall DATETIME, s STRING)")
    done = lade.attempt(
        f"""{cluster.resource()}; LOAD LABEL l (DATA INFILE("a.parquet") INTO TABLE t (at, b)
            SET (wall = at, s = CAST(at AS STRING))) WITH RESOURCE spark
            PROPERTIES ("timezone" = "Europe/Berlin")"""
    )
    assert 'DATETIME column "wall"' in done.stderr
    [(stored, b, wall, s)] = lake.rows()
    assert (stored, b, wall.hour, s) == (py(at), b"\xff", 2, "2025-10-26 01:30:00.000000Z")


def test_what_spark_cannot_do_is_refused_by_name(lade, arrow):
    resource = 'CREATE RESOURCE spark PROPERTIES ("type"="spark", "spark.master"="local"%s)'
    load = 'LOAD LABEL l (DATA INFILE("a.csv") INTO TABLE %s) WITH RESOURCE spark %s'
    assert "spark.master" in lade.refused('CREATE RESOURCE r PROPERTIES ("type"="spark")')
    assert "client" in lade.refused(resource % ', "spark.submit.deployMode"="cluster"')
    assert "lade.task_bytes" in lade.refused(resource % ', "lade.task_byte"="1"')
    lade.sql(f"""{resource % ', "lade.spark_submit"="/absent"'}; CREATE TABLE t (n INT)""")
    assert "SQLite target does not support loads on Spark" in lade.refused(load % ("t", ""))

    lade.bind("delta:lake")
    lade.sql("CREATE TABLE t (n INT); CREATE TABLE a (n BIGINT NOT NULL AUTO_INCREMENT)")
    lade.file("a.csv", "1\n")
    each = 'PROPERTIES ("skip_loaded_files"="true", "commit_per_file"="true")'
    assert "AUTO_INCREMENT" in lade.refused(load % ("a", ""))
    assert "commit_per_file" in lade.refused(load % ("t", each))
    assert "have an ASSERT" in lade.refused(load % ("t ASSERT count(*) > 0", ""))
    assert "have a subquery" in lade.refused(load % ("t CHECK n IN (SELECT 1)", ""))
    assert "SPARK_HOME" in lade.refused(load % ("t", ""))
    assert lade.sql(load % ("t", ""), command="check")[-1]["loaded_rows"] == 1
