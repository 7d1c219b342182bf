"""Routine Load, against librdkafka's mock cluster."""

import json
import os
import random
import signal
import sqlite3
import threading
import time
import zlib
from contextlib import closing, suppress
from pathlib import Path

import pymysql
import pytest
from kafka_mock import FETCH, LIST_OFFSETS, METADATA, Kafka
from servers import pairs
from serving import eventually

ALL = "SELECT * FROM t ORDER BY k"
LENIENT = {"max_error_number": 1000}


def create(kafka, clauses="", properties={}, source={}, name="j", table="t"):
    properties = {"max_batch_interval": 1, **properties}
    source = {
        "kafka_broker_list": kafka.address,
        "kafka_topic": "news",
        "property.kafka_default_offsets": "OFFSET_BEGINNING",
        **source,
    }
    return f"""CREATE ROUTINE LOAD db.{name} ON {table} {clauses}
        PROPERTIES ({pairs(properties)}) FROM KAFKA ({pairs(source)})"""


def show(lade, name="j"):
    job = lade.records(f"SHOW ALL ROUTINE LOAD FOR {name}")[-1]
    return {key: json.loads(cell) if cell and cell[0] == "{" else cell for key, cell in job.items()}


def await_job(lade, name="j", **wanted):
    return eventually(lambda: wanted.items() <= (job := show(lade, name)).items() and job)


def keys(lade, table="t"):
    return [int(row[0]) for row in lade.rows(f"SELECT k FROM {table} ORDER BY k")]


def rejects(lade):
    reports = [json.loads(path.read_text()) for path in lade.home.glob("reports/*.json")]
    return sorted(
        (row["file"], row["line"], row["record"]) for report in reports for row in report["rejects"]
    )


def test_a_jobs_life(lade, any_target, server, kafka):
    kafka.send("0,old")
    source = {"property.kafka_default_offsets": None, "property.group.id": "watchers"}
    clauses = 'COLUMNS TERMINATED BY "," COLUMNS (k, w), SET (v = upper(w)) WHERE k != 3,'
    server.stop()
    lade.sql(create(kafka, clauses, source=source) + " COMMENT 'why'")
    kafka.send("1,a", "", "2,b\n3,c\n")
    kafka.send("4,d", partition=1)
    assert show(lade)["State"] == "NEED_SCHEDULE"
    server.start()
    job = await_job(lade, State="RUNNING", Progress={"0": "3", "1": "0"}, Lag={"0": 0, "1": 0})
    assert lade.rows(ALL) == [("1", "A"), ("2", "B"), ("4", "D")]
    assert [job["Statistic"][f"{kind}Rows"] for kind in ("total", "loaded", "unselected")] == [
        4,
        3,
        1,
    ]
    assert (job["JobProperties"]["whereExpr"], job["Comment"]) == ("`k` != 3", "why")
    assert len(lade.rows("SHOW ROUTINE LOAD TASK WHERE JobName = 'j'")) == 1
    assert [len(lade.rows(f"SHOW ROUTINE LOAD LIKE '{name}%'")) for name in "jx"] == [1, 0]
    assert "Routine loads" in lade.run("status").stdout
    assert [each["state"] for each in server.json("GET", "/api/v1/jobs")["streams"]] == ["RUNNING"]
    assert "already used" in lade.refused(create(kafka))

    assert "PAUSED jobs" in lade.refused(
        "ALTER ROUTINE LOAD FOR j PROPERTIES ('strict_mode'='true')"
    )
    lade.sql("PAUSE ALL ROUTINE LOAD")
    assert "Could not transform PAUSED to PAUSED" in lade.refused("PAUSE ROUTINE LOAD FOR j")
    kafka.send("5,e", partition=1)
    stored = ["-C", "-t", "news", "-p", 1, "-o", "stored", "-e", "-X", "group.id=watchers"]
    eventually(lambda: kafka.kcat(*stored, "-X", "auto.commit.enable=false").stdout == b"5,e\n")
    lade.sql(
        """ALTER ROUTINE LOAD FOR j PROPERTIES ("max_batch_rows"="1")
        FROM KAFKA ("kafka_partitions"="0", "kafka_offsets"="0"); RESUME ROUTINE LOAD FOR j"""
    )
    await_job(lade, Progress={"0": "3", "1": "1"})
    assert keys(lade) == [0, 1, 1, 2, 2, 4, 5]

    again = lade.rows("SHOW CREATE ROUTINE LOAD FOR j")[0][2]
    lade.sql("STOP ROUTINE LOAD FOR j")
    assert lade.rows("SHOW ROUTINE LOAD") == [] and show(lade)["State"] == "STOPPED"
    kafka.send("6,f")
    lade.sql(again)
    await_job(lade, Id="2", Progress={"0": "4", "1": "1"})
    assert keys(lade) == [0, 1, 1, 2, 2, 4, 5, 6]
    lade.sql("DROP TABLE t; CREATE TABLE t (k INT, v STRING)")
    assert "was dropped" in await_job(lade, State="CANCELLED")["ReasonOfStateChanged"]


def test_two_jobs_split_a_topic_of_changes(lade, any_target, server, kafka):
    changes = [("a", 1, 5, 0), ("b", 1, 1, 0), ("a", 1, 4, 1), ("a", 2, 1, 0), ("a", 2, 2, 1)]
    kafka.send(*(json.dumps(dict(zip(["kind", "k", "n", "gone"], row))) for row in changes))
    for table in "ab":
        lade.sql(
            f"CREATE TABLE {table} (k INT, n INT) UNIQUE KEY (k) PROPERTIES"
            ' ("function_column.sequence_type"="int")'
        )
        clauses = (
            f"WITH MERGE COLUMNS (kind, k, n, gone), PRECEDING FILTER kind = '{table}', DELETE ON"
            " gone = 1, ORDER BY n"
        )
        lade.sql(create(kafka, clauses, {"format": "json"}, name=table, table=table))
        await_job(lade, table, Progress={"0": "4", "1": "-1"})
    assert [lade.rows(f"SELECT * FROM {table}") for table in "ab"] == [[("1", "5")], [("1", "1")]]


CSV_MESSAGES = [
    ('{k},"a"', 1, 0),
    ("{k},a\r\n", 1, 0),
    ('\ufeff{k},"two\nlines"', 1, 0),
    ("\n{k},a", 1, 0),
    ('{k},"never closed', 0, 1),
    ("{k},too,many", 0, 1),
]
JSON_MESSAGES = [
    ('{{"k": {k}}}', 1, 0),
    ('{{\n "k": {k},\n "v": "pretty"\n}}\n', 1, 0),
    ('{{"k": {k}, "v":', 0, 1),
    ('{{"k": {k}, "v": [\n{{"k": 0}}\n', 0, 1),
    ("}} {k}", 0, 1),
    (" ", 0, 0),
]


@pytest.mark.parametrize(
    "forms, properties",
    [
        (CSV_MESSAGES, {"column_separator": ",", "enclose": '\\"'}),
        (JSON_MESSAGES, {"format": "json"}),
    ],
    ids=["csv", "json"],
)
def test_no_record_spans_two_messages(lade, server, kafka, forms, properties):
    chosen = random.Random(9).choices(forms, weights=[60, 1, 1, 1, 1, 1], k=5000)
    kafka.send(*(form.format(k=k) for k, (form, _, _) in enumerate(chosen)))
    lade.sql(create(kafka, properties={**properties, **LENIENT}))
    await_job(lade, Progress={"0": "4999", "1": "-1"})
    assert keys(lade) == [k for k, (_, rows, _) in enumerate(chosen) if rows]
    assert rejects(lade) == [
        ("topic news, partition 0", k, form.format(k=k))
        for k, (form, _, errors) in enumerate(chosen)
        if errors
    ]


def test_arrays_of_rows(lade, server, kafka):
    kafka.send('[{"a": 1}, {"a": 2}]', '[{"a": 3}, ', '[{"a": 5}]', '[{"a": 4}]')
    properties = {"format": "json", "strip_outer_array": "true", "jsonpaths": '[\\"$.a\\"]'}
    lade.sql(create(kafka, "COLUMNS (k)", {**properties, **LENIENT}))
    assert await_job(lade, Progress={"0": "3", "1": "-1"})["Statistic"]["errorRows"] == 1
    assert keys(lade) == [1, 2, 4, 5]


def test_the_error_window(lade, server, kafka):
    lade.sql(f"SET GLOBAL notify_command = 'echo $LADE_JOB >{lade.work}/told'")
    kafka.send("x\tbad", "1\ta", partition=1)
    lade.sql(create(kafka))
    job = await_job(lade, State="PAUSED")
    assert "current error rows is more than max_error_number" in job["ReasonOfStateChanged"]
    assert keys(lade) == [1] and Path(job["ErrorLogUrls"]).exists()
    assert rejects(lade) == [("topic news, partition 1", 0, "x\tbad")]
    eventually(lambda: (lade.work / "told").exists())
    lade.file("fixed", "7\tgood\n")
    lade.json("replay", lade.records("SHOW LOAD")[0]["Label"], "fixed")

    lade.sql(
        "ALTER ROUTINE LOAD FOR j PROPERTIES ('max_error_number'='9', 'max_filter_ratio'='0.5');"
        " RESUME ALL ROUTINE LOAD"
    )
    kafka.send("2\tb", "y\tbad")
    job = await_job(lade, Progress={"0": "1", "1": "1"})
    assert (job["State"], job["Statistic"]["errorRowsAfterResumed"]) == ("RUNNING", 1)
    kafka.send("z\tbad")
    assert ": 2 of 3" in await_job(lade, State="PAUSED")["ReasonOfStateChanged"]
    assert keys(lade) == [1, 2, 7]


def test_batch_limits_and_the_write_lock(lade, server, kafka):
    kafka.send("0\ta")
    lade.sql(
        create(
            kafka,
            properties={"max_batch_interval": 600, "max_batch_rows": 4, "max_batch_size": 100},
        )
    )
    # Only once it has caught up does a batch wait for its limits.
    eventually(lambda: keys(lade) == [0])
    kafka.send(*[f"{k}\ta" for k in range(1, 9)], "9\t" + "x" * 100)
    eventually(lambda: len(keys(lade)) == 10)
    assert max(int(load["EtlInfo"].split("=")[-1]) for load in lade.records("SHOW LOAD")) == 4
    kafka.send("10\twaits")
    await_job(lade, Lag={"0": 1, "1": 0})
    with closing(sqlite3.connect(lade.home / "data/db.sqlite", timeout=0)) as other:
        other.execute("BEGIN IMMEDIATE")


def test_an_outage_pauses_the_job_for_a_while(lade, server, kafka):
    lade.sql(f"SET GLOBAL notify_command = 'echo $LADE_JOB >{lade.work}/told'")
    lade.sql(create(kafka))
    await_job(lade, State="RUNNING")
    kafka.call("broker_set_down", 1)
    job = await_job(lade, State="PAUSED")
    assert "Kafka does not answer" in job["ReasonOfStateChanged"] and "resumes" in job["OtherMsg"]
    assert job["Lag"] == {"0": -1, "1": -1}
    assert "Kafka does not answer" in lade.run("status").stdout
    assert not (lade.work / "told").exists()
    with closing(sqlite3.connect(lade.home / "state.db", timeout=60)) as state, state:
        state.execute("UPDATE routines SET faults = 8")
    eventually(lambda: (lade.work / "told").exists())
    kafka.call("broker_set_up", 1)
    lade.sql("RESUME ROUTINE LOAD FOR j")
    kafka.send("1\ta")
    await_job(lade, State="RUNNING", Progress={"0": "0", "1": "-1"})


def test_a_silent_broker_holds_nothing_up(lade, server, kafka):
    """librdkafka alone waits 45 seconds for the group to take the last offsets."""
    lade.sql(create(kafka))
    await_job(lade, State="RUNNING", Lag={"0": 0, "1": 0})
    kafka.send("1\ta")
    eventually(lambda: keys(lade))
    kafka.process.send_signal(signal.SIGSTOP)
    creating = lade.start("run", "-e", create(kafka, name="other"))
    time.sleep(1)
    started = time.monotonic()
    creating.terminate()
    server.stop()
    assert "waiting for Kafka" in creating.communicate()[1]
    assert time.monotonic() - started < 15


def test_offsets_without_a_fingerprint_go_on_and_get_one(lade, server, kafka):
    def change_positions(sql):
        with closing(sqlite3.connect(lade.home / "data/db.sqlite", timeout=60)) as target, target:
            return target.execute(
                f"{sql} FROM lade_positions WHERE name LIKE '%:0:fingerprint:%'"
            ).fetchall()

    kafka.send("0\ta", "1\ta")
    lade.sql(create(kafka))
    await_job(lade, Progress={"0": "1", "1": "-1"})
    lade.sql("PAUSE ROUTINE LOAD FOR j")
    stored = sorted(change_positions("SELECT *"))
    assert len(stored) == 3
    # Stored checksums must stay valid: the CRC-32 of the message's time, key and value.
    sent_at = int(kafka.kcat("-C", "-t", "news", "-p", 0, "-o", 1, "-c", 1, "-f", "%T").stdout)
    checksum = zlib.crc32(sent_at.to_bytes(8, "little") + b"key1\ta")
    assert any(1 << 32 | checksum in position for position in stored)
    change_positions("DELETE")
    lade.sql("RESUME ROUTINE LOAD FOR j")
    assert sorted(eventually(lambda: change_positions("SELECT *"))) == stored
    kafka.send("2\ta")
    await_job(lade, State="RUNNING", Progress={"0": "2", "1": "-1"})
    assert keys(lade) == [0, 1, 2]


def test_another_clusters_topic_is_noticed(lade, any_target, server, kafka):
    kafka.send("0\ta")
    lade.sql(create(kafka))
    eventually(lambda: keys(lade))
    other = Kafka()
    try:
        other.call("topic_create", "news", 2, 1)
        other.send("1\ta", "2\ta")
        alter = "ALTER ROUTINE LOAD FOR j FROM KAFKA ({}); RESUME ROUTINE LOAD FOR j".format
        lade.sql("PAUSE ROUTINE LOAD FOR j; " + alter(f"'kafka_broker_list'='{other.address}'"))
        job = await_job(lade, State="PAUSED")
        assert "offset 0 of partition 0 is not the one" in job["ReasonOfStateChanged"]
        lade.sql(alter("'kafka_offsets'='OFFSET_BEGINNING'"))
        await_job(lade, Progress={"0": "1", "1": "-1"})
    finally:
        other.stop()
    assert keys(lade) == [0, 1, 2]


@pytest.mark.parametrize(
    "key, value",
    [
        ("message.max.bytes", 200_000_000),
        ("fetch.max.bytes", 200_000_000),
        ("fetch.max.bytes", 100_000),
        ("receive.message.max.bytes", 500_000),
        ("max.partition.fetch.bytes", 200_000_000),
        ("enable.auto.commit", 0),
    ],
)
def test_presets_give_way_to_a_users_properties(lade, kafka, key, value):
    lade.sql("CREATE TABLE t (k INT)")
    lade.sql(create(kafka, source={f"property.{key}": value}))
    assert show(lade)["CustomProperties"][key] == str(value)


def test_deleted_messages_are_never_skipped(lade, server, kafka):
    lade.sql(create(kafka) + "; PAUSE ROUTINE LOAD FOR j")
    for k in range(8):
        kafka.send(f"{k}\t" + "x" * 900_000)
    lade.sql("RESUME ROUTINE LOAD FOR j")
    job = await_job(lade, State="PAUSED")
    assert job["ReasonOfStateChanged"].startswith("3 messages of partition 0 are gone")
    assert job["OtherMsg"] == "" and keys(lade) == []
    lade.sql(
        """ALTER ROUTINE LOAD FOR j
        FROM KAFKA ("kafka_partitions"="0", "kafka_offsets"="OFFSET_BEGINNING");
        RESUME ROUTINE LOAD FOR j"""
    )
    eventually(lambda: keys(lade) == [3, 4, 5, 6, 7])


def test_new_partitions_are_read_from_their_start(lade, server, kafka):
    """The mock cannot add any, so the job moves to a cluster that has more."""
    lade.sql(
        create(kafka, source={"property.kafka_default_offsets": None}) + "; PAUSE ALL ROUTINE LOAD"
    )
    wider = Kafka()
    try:
        wider.call("topic_create", "news", 3, 1)
        wider.send("1\ta", partition=2)
        lade.sql(
            f"ALTER ROUTINE LOAD FOR j FROM KAFKA ('kafka_broker_list'='{wider.address}'); RESUME"
            " ALL ROUTINE LOAD"
        )
        await_job(lade, Progress={"0": "-1", "1": "-1", "2": "0"})
    finally:
        wider.stop()
    assert keys(lade) == [1]


def test_two_runners_cannot_both_commit(lade, any_target, server, kafka):
    lade.sql(create(kafka))
    eventually(lambda: lade.rows("SHOW ROUTINE LOAD TASK WHERE JobName = 'j'"))
    # Without its lease the first is taken for dead, and a second is started.
    (lease,) = (lade.home / "leases").iterdir()
    kafka.send("0\ta")
    eventually(lambda: keys(lade))
    lease.unlink()
    eventually(lambda: len(runners_of(server)) == 2)
    for k in range(1, 1000):
        kafka.send(f"{k}\ta")
        if "another runner" in server.log:
            break
        time.sleep(0.1)
    await_job(lade, Progress={"0": str(k), "1": "-1"})
    assert "another runner" in server.log and keys(lade) == list(range(k + 1))


def runners_of(server):
    pid = server.process.pid
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def test_fifty_kills_and_broker_errors(lade, pg, server, kafka):
    """Each target has a job on the one topic, and each kill takes all their runners."""
    chance, sent, is_done = random.Random(9), [0], threading.Event()

    def produce():
        while not is_done.wait(0.02):
            kafka.send(*(f"{sent[0] + i}\ta" for i in range(100)), partition=sent[0] // 100 % 2)
            sent[0] += 100

    def count_batches():
        with closing(sqlite3.connect(lade.home / "state.db", timeout=60)) as state:
            labels = [label for (label,) in state.execute("SELECT label FROM loads")]
        return [sum(label.startswith(f"{name}_") for label in labels) for name in databases]

    databases = ["db"]
    for url in filter(None, ["sqlite:bound.sqlite", os.getenv("LADE_TEST_TARGET")]):
        databases.append(f"db{len(databases)}")
        lade.bind(url.format(dir=lade.work), name=databases[-1])
        lade.sql(f"CREATE TABLE {databases[-1]}.t LIKE t")
    for name in databases:
        sql = create(kafka, properties={"max_batch_rows": 250}, name=name)
        lade.sql(sql.replace("LOAD db.", f"LOAD {name}."))
    producer = threading.Thread(target=produce)
    producer.start()
    try:
        for kill in range(50):
            before = count_batches()
            eventually(lambda: all(now > then for now, then in zip(count_batches(), before)))
            time.sleep(chance.random() * 0.03)
            for runner in runners_of(server):
                with suppress(ProcessLookupError):
                    os.kill(runner, signal.SIGKILL)
            if kill % 10 == 9:
                server.crash()
                server.start()
            if kill % 5 == 0:
                # Not the leader, timed out, a dropped connection, and a corrupt message.
                for error in chance.sample([6, 7, -195, 2], 2):
                    kafka.call("push_request_errors", FETCH, 1, error)
                kafka.call("push_request_errors", chance.choice([METADATA, LIST_OFFSETS]), 1, -195)
    finally:
        is_done.set()
        producer.join()
    # On a busy machine the backlog would take minutes in batches so small.
    for job in (f"ROUTINE LOAD FOR {name}.{name}" for name in databases):
        lade.sql(f"PAUSE {job}; ALTER {job} PROPERTIES ('max_batch_rows'='10000'); RESUME {job}")
    for name in databases:
        eventually(lambda: show(lade, f"{name}.{name}")["Statistic"]["loadedRows"] >= sent[0])
        assert keys(lade, f"{name}.t") == list(range(sent[0]))
        assert show(lade, f"{name}.{name}")["Statistic"]["totalRows"] == sent[0]


@pytest.mark.parametrize(
    "properties, source, message",
    [
        ({"max_batch_row": 1}, {}, 'Did you mean "max_batch_rows"'),
        ({"format": "parquet"}, {}, '"format"'),
        ({"jsonpaths": "[]"}, {}, "not a property of the format csv"),
        ({}, {"kafka_topic": "a,b"}, "one topic"),
        ({}, {"kafka_broker_list": None}, "kafka_broker_list"),
        ({}, {"kafka_partitions": "0,2"}, "has no partition 2"),
        ({}, {"kafka_partitions": "0,1", "kafka_offsets": "0"}, "as long as"),
        ({}, {"kafka_partitions": "0", "kafka_offsets": "5"}, "has no offset 5"),
        ({}, {"kafka_partitions": "0", "kafka_offsets": "soon"}, "an offset or a time"),
        ({}, {"property.enable.auto.commit": "true"}, "cannot be changed"),
        ({}, {"property.auto.commit.enable": "true"}, "cannot be changed"),
        ({}, {"property.topic.auto.offset.reset": "latest"}, "cannot be changed"),
        ({}, {"property.no.such": "1"}, "No such configuration property"),
        ({}, {"property.ssl.ca.location": "FILE:ca.pem"}, "absolute path"),
        ({}, {"property.security.protocol": "ssl"}, "SSL handshake failed|Kafka does not answer"),
    ],
)
def test_a_wrong_job_is_refused(lade, kafka, properties, source, message):
    lade.sql("CREATE TABLE t (k INT)")
    refusal = lade.refused(create(kafka, "", properties, source))
    assert any(words in refusal for words in message.split("|")), refusal
    assert lade.rows("SHOW ALL ROUTINE LOAD") == []


def test_a_dry_run_and_the_multi_table_form(lade, kafka):
    lade.sql("CREATE TABLE t (k INT)")
    lade.sql(create(kafka) + "; PAUSE ROUTINE LOAD FOR j", command="check")
    assert lade.rows("SHOW ALL ROUTINE LOAD") == []
    assert "multi-table" in lade.refused(create(kafka).replace("ON t", ""))


def test_secrets_and_resources(lade, server, kafka):
    secrets = {"property.sasl.password": "hunter2", "property.sasl.username": "me"}
    lade.sql(
        f"CREATE RESOURCE k PROPERTIES ('type'='kafka', 'kafka_broker_list'='{kafka.address}')"
    )
    through = {"kafka_broker_list": None, "resource": "k", **secrets}
    with pytest.raises(pymysql.Error, match="Usage_priv"):
        server.query(create(kafka, source=through))
    lade.sql("GRANT USAGE_PRIV ON RESOURCE k TO etl")
    for key in ("kafka_broker_list", "property.plugin.library.paths", "property.ssl.ca.location"):
        with pytest.raises(pymysql.Error, match="only an administrator"):
            server.query(create(kafka, source={**through, key: "/nowhere"}))
    server.query(create(kafka, source=through))
    kafka.send("1\ta")
    eventually(lambda: keys(lade))
    shown = str([show(lade), lade.rows("SHOW CREATE ROUTINE LOAD FOR j"), lade.rows("SHOW LOAD")])
    assert "sasl.password" in shown and "hunter2" not in shown + server.log
    lade.sql("REVOKE USAGE_PRIV ON RESOURCE k FROM etl")
    assert "Access denied" in await_job(lade, State="PAUSED")["ReasonOfStateChanged"]
