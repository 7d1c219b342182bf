"""The Delta target, checked with the deltalake package, on disk and on MinIO."""

import json
import random
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timezone
from decimal import Decimal

import pytest
from conftest import Lade
from lake import Lake
from mocks import Cut, answer, forward
from servers import SECRET_KEY
from serving import eventually
from stores import LABELS, assert_never_shown

WIDE = "9" * 28 + ".0123456789"
COMMAS = 'COLUMNS TERMINATED BY ","'
ONLY_NEW = 'PROPERTIES ("skip_loaded_files"="true")'


@pytest.fixture
def disk(lade, py):
    return Lake(lade, py)


@pytest.fixture
def s3(lade, py, bucket):
    return Lake(lade, py, bucket)


@pytest.fixture(params=["disk", "s3"])
def lake(request):
    return request.getfixturevalue(request.param)


def load(path, rest="", label=None, table="t"):
    label = label or f"l{next(LABELS)}"
    return f'LOAD LABEL {label} (DATA INFILE("{path}") INTO TABLE {table} {COMMAS}) {rest}'


def numbers(lade, table="t"):
    return [int(n) for (n,) in lade.rows(f"SELECT n FROM {table} ORDER BY n")]


def data_files(lade):
    """Also those that are still being written."""
    files = (path for path in (lade.work / "lake/t").rglob("*") if path.is_file())
    return {path for path in files if path.parent.name != "_delta_log"}


def other_home(lade, lake, name):
    (lade.work / name).mkdir()
    other = Lade(lade.work / name)
    other.env = {**lade.env, "LADE_HOME": str(other.home)}
    other.work = lade.work
    return lake.bind(other)


def test_every_type_reads_back_exactly(lade, lake):
    cases = [
        ("BIGINT NOT NULL", "-9223372036854775808", -(2**63)),
        ("BOOLEAN", "true", True),
        ("TINYINT", "-128", -128),
        ("SMALLINT", "32767", 32767),
        ("INT", "-1", -1),
        ("DECIMAL(9,2)", "-0.29", Decimal("-0.29")),
        ("DECIMAL(18,0)", "9" * 18, Decimal("9" * 18)),
        ("DECIMAL(38,10)", f'"{WIDE}"', Decimal(WIDE)),
        ("FLOAT", "0.5", 0.5),
        ("DOUBLE", '"0.30000000000000004"', 0.1 + 0.2),
        ("DATE", '"0001-01-01"', date(1, 1, 1)),
        ("DATETIME", '"2026-01-31 01:02:03"', datetime(2026, 1, 31, 1, 2, 3)),
        ("DATETIME(6)", '"9999-12-31 23:59:59.999999"', datetime.max),
        ("CHAR(5)", '"00420"', "00420"),
        ("STRING", f'"{"日" * 99}"', "日" * 99),
        ("JSON", "'{\"a\": 1.10}'", '{"a":1.10}'),
        ("IPV6", '"::1"', "::1"),
        ("ARRAY<DECIMAL(20,1)>", '"[1.5, null]"', [Decimal("1.5"), None]),
        ("MAP<STRING,ARRAY<IPV4>>", '\'{"k": ["10.0.0.1"]}\'', [("k", ["10.0.0.1"])]),
        ("STRUCT<a:INT,b:DATETIME(3)>", '\'{"a": 1, "b": null}\'', {"a": 1, "b": None}),
    ]
    columns = ", ".join(f"`c {i}` {case[0]}" for i, case in enumerate(cases))
    values = f"({', '.join(case[1] for case in cases)}), (0{', NULL' * (len(cases) - 1)})"
    script = f"CREATE TABLE t ({columns}); INSERT INTO t VALUES {values}; SELECT * FROM t"
    rows = lade.rows(script)
    assert lake.rows() == [tuple(case[2] for case in cases), (0, *[None] * (len(cases) - 1))]
    assert lake.ask("t.protocol().reader_features") == ["timestampNtz"]
    assert rows == lade.rows(f"CREATE DATABASE plain; USE plain; {script}")


def test_statistics_let_readers_skip_files_and_lose_no_row(lade, disk):
    lade.sql(
        f"""CREATE TABLE t (n INT, s STRING, t DATETIME(6), d DECIMAL(38,10));
        INSERT INTO t VALUES (1, "a", "2026-01-01 00:00:00.000001", 1), (5, NULL, NULL, "{WIDE}");
        INSERT INTO t VALUES (7, "{"é" * 40}z", "1960-01-01 00:00:00.0005", -1)"""
    )
    found = disk.ask("pa.table(t.get_add_actions(flatten=True)).sort_by('min.n').to_pylist()")[0]
    assert (found["num_records"], found["min.n"], found["max.n"]) == (2, 1, 5)
    assert (found["null_count.s"], found["max.d"]) == (1, Decimal(WIDE))
    for column, value, wanted in [
        ("s", repr("é" * 40 + "z"), 7),
        ("t", "datetime(2026, 1, 1, 0, 0, 0, 1)", 1),
        ("t", "datetime(1960, 1, 1, 0, 0, 0, 500)", 7),
    ]:
        test = f"t.to_pyarrow_table(filters=[('{column}', '=', {value})])['n'].to_pylist()"
        assert disk.ask(test) == [wanted]
    (lade.work / "lake/t" / found["path"]).unlink()
    assert lade.rows("SELECT n FROM t WHERE n > 5") == [("7",)]
    assert "is missing" in lade.refused("SELECT n FROM t WHERE n >= 5")


def test_the_bounds_of_strings_that_start_alike(lade, disk):
    chance = random.Random(3)

    def column(shared):
        tails = ("".join(chance.choices("!aé", k=chance.randrange(4))) for _ in range(6))
        return ["x" * shared + tail for tail in tails]

    columns = [column(shared) for shared in list(range(10)) * 3]
    lade.file("a.csv", "".join(",".join(row) + "\n" for row in [["\\N"] * 30, *zip(*columns)] * 2))
    lade.sql(f"CREATE TABLE t ({', '.join(f'c{i} STRING' for i in range(30))}); {load('a.csv')}")
    (found,) = disk.ask("pa.table(t.get_add_actions(flatten=True)).to_pylist()")
    bounds = [(found[f"min.c{i}"] or "", found[f"max.c{i}"]) for i in range(30)]
    assert bounds == [(min(values), max(values)) for values in columns]


def test_lade_appends_to_a_table_that_deltalake_made(lade, lake):
    columns = """{'n': [1], 'day': [date(2026, 1, 31)], 'place': ['a/b c%'], 'raw': [b'\\xff'],
        'at': [datetime(2026, 1, 31, 12, tzinfo=timezone.utc)], 'tags': [['x']]}"""
    lake.write(columns.replace("\n", ""), partition_by=["day", "place"])
    lade.file("a.csv", "2,2026-01-31,a/b c%,\\x00ff,2026-01-31 14:00:00,[]\n3,\\N,\\N,x,\\N,\\N\n")
    lade.sql(load("a.csv", 'PROPERTIES ("timezone"="+02:00")'))
    noon, day = datetime(2026, 1, 31, 12, tzinfo=timezone.utc), date(2026, 1, 31)
    assert lake.rows() == [
        (1, day, "a/b c%", b"\xff", noon, ["x"]),
        (2, day, "a/b c%", b"\x00\xff", noon, []),
        (3, None, None, b"x", None, None),
    ]
    assert lade.rows("SELECT n, raw, `at` FROM T WHERE place = 'a/b c%' ORDER BY n") == [
        ("1", "\\xff", "2026-01-31 12:00:00.000000+00:00"),
        ("2", "\\x00ff", "2026-01-31 12:00:00.000000+00:00"),
    ]
    assert lade.rows("SHOW TABLES") == [("t",)]


def test_both_may_add_columns(lade, disk):
    lade.sql("CREATE TABLE t (n BIGINT); INSERT INTO t VALUES (1)")
    before = data_files(lade)
    lade.sql("ALTER TABLE t ADD COLUMN at DATETIME; INSERT INTO t VALUES (2, '2026-01-31')")
    assert before < data_files(lade) and len(disk.ask("t.file_uris()")) == 2
    lade.sql("ALTER TABLE t ADD COLUMN k INT NOT NULL DEFAULT '7'; ALTER TABLE t DROP COLUMN at")
    assert disk.rows() == [(1, 7), (2, 7)]
    disk.write(
        "{'n': [3], 'k': pa.array([8], 'int32'), 'new': ['x']}", mode="append", schema_mode="merge"
    )
    lade.sql("INSERT INTO t VALUES (4, 9, 'y')")
    assert lade.rows("SELECT new FROM t ORDER BY n") == [(None,), (None,), ("x",), ("y",)]


def test_partitions_get_a_file_each_however_rows_are_mixed(lade, disk):
    lade.sql("CREATE TABLE t (n INT, k VARCHAR(9), pad STRING) AUTO PARTITION BY LIST (k) ()")
    lade.file("a.csv", "".join(f"{n},_{n % 7},{'x' * 200}\n" for n in range(100_000)) + "0,,x\n")
    summary = lade.load(load("a.csv", 'PROPERTIES ("max_filter_ratio"="0.1")'))
    assert (summary["loaded_rows"], summary["filtered_rows"]) == (100_000, 1)
    assert "would read back as NULL" in lade.run("rejects", summary["label"]).stdout
    assert sorted(path.parent.name for path in data_files(lade)) == [f"k=_{k}" for k in range(7)]
    threes = "t.to_pyarrow_table(partitions=[('k', '=', '_3')])['n'].to_pylist()"
    assert disk.ask(threes) == list(range(3, 100_000, 7))

    lade.sql("INSERT OVERWRITE TABLE t PARTITION (*) VALUES (-1, '_3', '')")
    assert disk.ask(threes) == [-1] and len(disk.ask("t.file_uris()")) == 7


def test_overwrite_delete_and_drop(lade, lake):
    lade.file("a.csv", "1\n2\n3\n")
    lade.sql(f"CREATE TABLE t (n INT); INSERT INTO t VALUES (9); {load('a.csv', label='first')}")
    assert lade.rows("DELETE FROM t WHERE n IN (2, 9)") == [("2",)]
    assert lake.rows() == [(1,), (3,)]
    lade.sql("INSERT OVERWRITE TABLE t SELECT n * 2 FROM t")
    assert lake.rows() == [(2,), (6,)]
    lade.sql("DROP TABLE t")
    assert lade.rows("SHOW TABLES") == []
    lade.sql("CREATE TABLE t AS SELECT 'x' AS s")
    assert lake.rows() == [("x",)]
    assert "has already been used" in lade.refused(load("a.csv", label="first"))


def test_a_label_belongs_to_the_whole_database(lade, lake):
    lade.file("a.csv", "1\n")
    lade.sql(f"CREATE TABLE t (n INT); CREATE TABLE u (n INT); {load('a.csv', label='once')}")
    other = other_home(lade, lake, "other")
    assert "has already been used" in other.refused(load("a.csv", label="once", table="u"))
    assert other.load(load("a.csv", label="once"), "--skip-loaded")["loaded_rows"] == 1
    other.sql(f"CLEAN LABEL once FROM db; {load('a.csv', label='once', table='u')}")
    assert (numbers(lade), numbers(lade, "u")) == ([1], [1])


@pytest.mark.parametrize("checkpoint_by", ["lade", "deltalake"])
def test_records_outlast_a_checkpoint(lade, disk, checkpoint_by):
    interval = 4 if checkpoint_by == "lade" else 99
    lade.sql(
        f"""CREATE TABLE t (n INT, id BIGINT NOT NULL AUTO_INCREMENT, at DATETIME, file STRING)
        PROPERTIES ("delta.checkpointInterval"="{interval}")"""
    )
    job = """LOAD LABEL daily (DATA INFILE("in/*") INTO TABLE t (n))
        PROPERTIES ("skip_loaded_files"="true", "source_column"="file")"""
    labels = []
    for n in range(3):
        lade.deliver(f"in/{n} #,%.csv", f"{n}\n")
        labels.append(lade.load(job)["label"])
    lade.json("undo", labels[1])
    if checkpoint_by == "deltalake":
        disk.ask("t.create_checkpoint()")
    for version in range(4):
        (lade.work / f"lake/t/_delta_log/{version:020}.json").unlink()
    shutil.rmtree(lade.work / "lake/_lade")

    assert lade.load(job)["loaded_rows"] == 1
    assert [row[:2] for row in disk.rows()] == [(0, 1), (1, 4), (2, 3)]
    assert "has already been used" in lade.refused(load("in/*", label=labels[0]))


def test_a_log_with_a_gap_is_refused(lade, disk):
    lade.sql("CREATE TABLE t (n INT); INSERT INTO t VALUES (1); INSERT INTO t VALUES (2)")
    entry = lade.work / f"lake/t/_delta_log/{1:020}.json"
    entry.write_text(entry.read_text()[:-20])
    assert "not a JSON object" in lade.refused("INSERT INTO t VALUES (3)")
    entry.unlink()
    assert "entry for version 1" in lade.refused("INSERT INTO t VALUES (3)")


def test_racing_writers_lose_nothing_and_double_nothing(lade, lake):
    lade.sql("CREATE TABLE t (n INT); CREATE TABLE once (n INT); CREATE TABLE new (n INT)")
    lade.deliver("a.csv", "1\n")
    writers = []
    for w in range(4):
        inserts = "; ".join(f"INSERT INTO t VALUES ({w * 5 + i})" for i in range(5))
        script = (
            f"{inserts}; {load('a.csv', ONLY_NEW, table='new')};"
            f" {load('a.csv', '', 'same', 'once')}"
        )
        writers.append((other_home(lade, lake, f"w{w}"), script))
    running = [home.start("run", "--database=db", "-e", script) for home, script in writers]
    lake.write("{'n': pa.array([20], 'int32')}", mode="append")
    messages = [process.communicate()[1] for process in running]
    assert (
        sum("Label [same] has already been used" in message for message in messages) == 3
    ), messages
    assert lake.rows() == [(n,) for n in range(21)]
    assert lake.rows("once") == lake.rows("new") == [(1,)]


def before_first_entry(proxy, act):
    """Has `act` answer the next request that would create a log entry."""

    def respond(asked):
        if asked.method != "PUT" or not asked.target.endswith(".json"):
            return forward(asked)
        proxy.respond = forward
        return act(asked)

    proxy.respond = respond


def test_an_overwrite_that_is_overtaken_starts_again(lade, s3, proxy):
    lade.sql("CREATE TABLE t (n INT); INSERT INTO t VALUES (1)")

    def overtake(asked):
        s3.write("{'n': pa.array([2], 'int32')}", mode="append")
        return forward(asked)

    before_first_entry(proxy, overtake)
    lade.sql("INSERT OVERWRITE TABLE t SELECT n * 10 FROM t")
    assert s3.rows() == [(10,), (20,)]


@pytest.mark.parametrize("reply", [Cut(b""), answer(409), answer(412), answer(500)], ids=range(4))
def test_a_commit_whose_answer_misleads_is_found_to_be_ours(lade, s3, proxy, reply):
    lade.sql("CREATE TABLE t (n INT)")
    before_first_entry(proxy, lambda asked: forward(asked) and reply)
    assert lade.load("INSERT INTO t VALUES (1)")["state"] == "FINISHED"
    assert s3.rows() == [(1,)] and s3.ask("t.version()") == 1


def test_a_commit_that_is_given_up_cannot_arrive_later(lade, s3, proxy):
    lade.sql("CREATE TABLE t (n INT)")
    delayed = []
    s3.properties += ', "s3.max_retries"="0"'
    s3.bind(lade)
    proxy.respond = lambda asked: (
        delayed.append(asked) or Cut(b"") if b'"add"' in asked.body else forward(asked)
    )
    lade.refused("INSERT INTO t VALUES (1)")
    assert forward(delayed[0]).startswith(b"HTTP/1.1 412")
    assert s3.rows() == []


def test_a_commit_that_gets_no_answer_is_left_in_doubt_at_sigterm(lade, s3, proxy):
    lade.sql("CREATE TABLE t (n INT)")
    is_sent, has_ended = threading.Event(), threading.Event()

    def fall_silent(asked):
        reply = forward(asked)
        if b'"add"' in asked.body:
            is_sent.set()
        if is_sent.is_set():
            has_ended.wait(30)
        return reply

    proxy.respond = fall_silent
    with lade.start("run", "-e", "INSERT INTO db.t VALUES (1)") as running:
        assert is_sent.wait(30)
        running.terminate()
        message = running.communicate(timeout=10)[1]
    has_ended.set()
    assert "committed is not known yet" in message and "rolled back" not in message
    assert [row["State"] for row in lade.records("SHOW LOAD")] == ["FINISHED"]
    assert s3.rows() == [(1,)]


def test_a_store_that_ignores_conditions_is_refused(lade, s3, proxy):
    def ignore_condition(asked):
        return answer(200) if asked.method == "PUT" else forward(asked)

    proxy.respond = ignore_condition
    assert "If-None-Match" in lade.refused("CREATE TABLE t (n INT)")
    assert not [
        asked for asked in proxy.requests if asked.method == "PUT" and "/t/" in asked.target
    ]


def test_a_resource_holds_the_credentials(lade, s3, bucket):
    target = f'"target"="delta:{s3.url}", "resource"="store"'
    outputs = lade.sql(
        f"""CREATE RESOURCE store PROPERTIES ("type"="s3", {bucket.login()});
        CREATE DATABASE d PROPERTIES ({target}); CREATE TABLE d.t AS SELECT 1 AS n"""
    )
    assert s3.rows() == [(1,)] and SECRET_KEY not in json.dumps(outputs)
    lade.sql("DROP RESOURCE store")
    assert '"store"' in lade.refused("SELECT * FROM d.t")
    wrong = f'"target"="delta:{s3.url}", {bucket.login({"s3.secret_key": "wrong-hush"})}'
    assert_never_shown(lade, "wrong-hush", lade.refused(f"CREATE DATABASE e PROPERTIES ({wrong})"))


def test_files_of_a_failed_load_are_invisible_and_go(lade, disk):
    lade.sql(
        "CREATE TABLE t (n INT, k INT) AUTO PARTITION BY LIST (k) (); INSERT INTO t VALUES (1, 1)"
    )
    kept = data_files(lade)
    lade.file("a.csv", "2,2\n3,3\nx\n")
    lade.refused(load("a.csv"))
    assert data_files(lade) == kept

    foreign = lade.file("lake/t/k=1/part-of-another-writer.parquet", "")
    lade.file("lake/t/k=2/lade-1700000000000-0123456789abcdef-0123456789ab.parquet", "")
    lade.sql("INSERT INTO t VALUES (5, 5); DELETE FROM t WHERE n = 5")
    assert lade.rows("VACUUM t") == [("1",)]
    assert lade.rows("VACUUM TABLE t RETAIN 0 HOURS") == [("1",)]
    assert data_files(lade) == kept | {foreign} and disk.rows() == [(1, 1)]


def test_a_load_that_is_killed_or_vacuumed_leaves_no_row(lade, disk):
    lade.sql("CREATE TABLE t (n INT)")
    for ending in "kill", "vacuum":
        process = lade.start("run", "--database=db", "-e", load("-", label="slow"), stdin=-1)
        while not data_files(lade):
            process.stdin.write("1\n" * 100_000)
        if ending == "kill":
            process.kill()
            process.communicate()
        assert lade.rows("VACUUM t RETAIN 0 HOURS") == [("1",)]
        assert ending == "kill" or process.communicate()[1] and process.returncode == 1
        assert disk.rows() == [] and data_files(lade) == set()


@pytest.mark.parametrize(
    "script, named",
    [
        ("CREATE TABLE k (n INT, v INT) UNIQUE KEY (n)", "UNIQUE KEY"),
        ("CREATE TABLE k (n ARRAY<LARGEINT>)", "LARGEINT"),
        ("CREATE TABLE k AS SELECT CAST(1 AS LARGEINT) AS n", "LARGEINT"),
        ("ALTER TABLE t ADD COLUMN h LARGEINT", "LARGEINT"),
        (
            'LOAD LABEL l (DATA INFILE("a") INTO TABLE t, DATA INFILE("a") INTO TABLE u)',
            "several tables",
        ),
    ],
)
def test_what_delta_cannot_hold_is_refused_by_name(lade, disk, script, named):
    lade.sql("CREATE TABLE t (n INT); CREATE TABLE u (n INT)")
    assert named in lade.refused(script, command="check") and named in lade.refused(script)


@pytest.mark.parametrize(
    "change, named, can_read",
    [
        (
            (
                "t.alter.set_table_properties({'delta.setTransactionRetentionDuration': 'interval 1"
                " day'})"
            ),
            "setTransactionRetentionDuration",
            True,
        ),
        ("t.alter.add_constraint({'positive': 'n > 0'})", "delta.constraints.positive", True),
        ("t.alter.add_feature(dl.TableFeatures.DeletionVectors, True)", "deletionVectors", False),
        ("t.alter.add_feature(dl.TableFeatures.RowTracking, True)", "rowTracking", True),
    ],
)
def test_other_features_are_refused_before_any_work(lade, disk, change, named, can_read):
    disk.write("{'n': [1]}")
    disk.ask(change)
    assert named in lade.refused(load("absent.csv"), command="check")
    assert named in lade.refused(load("absent.csv")) and named in lade.refused("TRUNCATE TABLE t")
    assert (lade.attempt("SELECT * FROM t").returncode == 0) == can_read


def test_an_append_only_table_takes_only_new_rows(lade, disk):
    disk.write("{'n': [1]}", configuration={"delta.appendOnly": "true"})
    lade.sql("INSERT INTO t VALUES (2)")
    for script in (
        "DELETE FROM t WHERE n = 1",
        "INSERT OVERWRITE TABLE t VALUES (3)",
        "DROP TABLE t",
    ):
        assert "delta.appendOnly" in lade.refused(script)
    assert disk.rows() == [(1,), (2,)]


def test_a_row_that_parquet_cannot_hold_is_filtered(lade, disk):
    lade.file("a.csv", '1|{null:1}\n2|{"k":null}\n')
    script = f"CREATE TABLE t (n INT, m MAP<STRING,INT>); {load('a.csv')}".replace('","', '"|"')
    assert "NULL key" in lade.refused(script)
    lade.sql(load("a.csv", 'PROPERTIES ("max_filter_ratio"="0.5")').replace('","', '"|"'))
    assert disk.rows() == [(2, [("k", None)])]


def test_stream_loads_commit_side_by_side(lade, disk, server):
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda k: server.push(f"{k}\tv\n", label=f"l{k % 12}"), range(16)))
    loaded = [k for k, reply in enumerate(replies) if reply["Status"] == "Success"]
    assert sorted(k % 12 for k in loaded) == list(range(12))
    assert disk.rows() == [(k, "v") for k in loaded]


def test_stream_load_takes_parquet_and_refuses_two_phases(lade, py, s3, server):
    py("pq.write_table(pa.table({'k': [1, 2], 'v': ['a', None]}), 'a.parquet')")
    body = (lade.work / "a.parquet").read_bytes()
    replies = [server.push(body, format="parquet", label="once")["Status"] for _ in range(2)]
    assert replies == ["Success", "Label Already Exists"]
    assert (
        "not support two_phase_commit" in server.push("3\tc\n", two_phase_commit="true")["Message"]
    )
    assert s3.rows() == [(1, "a"), (2, None)]


@pytest.mark.parametrize("checkpoint_by", ["lade", "deltalake"])
def test_kafka_offsets_outlast_a_crash_and_a_checkpoint(lade, disk, serve, kafka, checkpoint_by):
    interval = 2 if checkpoint_by == "lade" else 99
    kafka.send(*range(6))
    lade.sql(
        f"""CREATE TABLE t (n INT) PROPERTIES ("delta.checkpointInterval"="{interval}");
        CREATE ROUTINE LOAD j ON t PROPERTIES ("max_batch_rows"="2", "max_batch_interval"="1")
        FROM KAFKA ("kafka_broker_list"="{kafka.address}", "kafka_topic"="news",
            "property.kafka_default_offsets"="OFFSET_BEGINNING")"""
    )
    server = serve()
    eventually(lambda: len(numbers(lade)) == 6)
    lade.sql("PAUSE ROUTINE LOAD FOR j; INSERT INTO t VALUES (6); INSERT INTO t VALUES (7)")
    server.crash()
    if checkpoint_by == "deltalake":
        disk.ask("t.create_checkpoint()")
    # Only the checkpoint is left to tell where the job stood.
    for entry in sorted((lade.work / "lake/t/_delta_log").glob("*.json"))[:-2]:
        entry.unlink()

    kafka.send(8)
    kafka.send(9, partition=1)
    lade.sql("RESUME ROUTINE LOAD FOR j")
    server.start()
    eventually(lambda: {8, 9} <= set(numbers(lade)))
    assert disk.rows() == [(n,) for n in range(10)]


def test_check_changes_nothing(lade, arrow):
    lade.file("a.csv", "1\n")
    script = 'CREATE DATABASE d PROPERTIES ("target"="delta:lake"); USE d; CREATE TABLE t (n INT)'
    assert lade.sql(f"{script}; {load('a.csv')}", command="check")[-1]["loaded_rows"] == 1
    assert not (lade.work / "lake").exists()


def test_it_is_a_source_of_sync_database_but_no_destination(lade, disk):
    lade.sql("CREATE TABLE t (id INT); INSERT INTO t VALUES (1), (1); CREATE DATABASE copy")
    assert lade.load("SYNC DATABASE db TO copy")["inserted_rows"] == 2
    assert "does not support SYNC DATABASE" in lade.refused("SYNC DATABASE copy TO db")
