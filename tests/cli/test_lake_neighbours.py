"""Delta tables that other programs also write: the deltalake package, or lines added to the log."""

import json
from datetime import date, datetime
from decimal import Decimal

import pytest
from lake import Lake
from serving import eventually

RETENTION = "delta.deletedFileRetentionDuration"
FEED = """LOAD LABEL feed (DATA INFILE ("*.csv") INTO TABLE t)
    PROPERTIES ("skip_loaded_files"="true")"""


@pytest.fixture
def lake(lade, py):
    return Lake(lade, py)


@pytest.fixture
def on(lade, need):
    """Sets the clock to a day of 2040, and gives lade."""

    def set_clock(day):
        lade.set_clock(need, f"2040-{day} 00:00:00")
        return lade

    return set_clock


def entries(lade):
    return sorted((lade.work / "lake/t/_delta_log").glob("*.json"))


def commit(lade, *actions):
    lines = "".join(json.dumps(action) + "\n" for action in actions)
    lade.file(f"lake/t/_delta_log/{int(entries(lade)[-1].stem) + 1:020}.json", lines)


def latest(lade, kind):
    actions = [json.loads(line) for entry in entries(lade) for line in entry.open()]
    return [action[kind] for action in actions if kind in action][-1]


def configure(lade, properties):
    metadata = latest(lade, "metaData")
    metadata["configuration"].update(properties)
    commit(lade, {"metaData": metadata})


def edit_fields(lade, edit):
    metadata = latest(lade, "metaData")
    schema = json.loads(metadata["schemaString"])
    edit(schema["fields"])
    commit(lade, {"metaData": {**metadata, "schemaString": json.dumps(schema)}})


def vacuum(lade, rest=""):
    return int(lade.rows(f"VACUUM t {rest}")[0][0])


def keys(lade):
    return [int(k) for k, in lade.rows("SELECT k FROM t ORDER BY k")]


@pytest.mark.parametrize(
    "interval",
    [
        "interval 30 days",
        "720 HOURS",
        "INTERVAL 4 weeks 1 day 1440 minutes",
        "interval '30' day",
        "interval 2592000000 milliseconds",
    ],
)
def test_vacuum_heeds_the_retention_of_the_table(lade, lake, on, interval):
    lake.write({"k": [1]})
    configure(lade, {RETENTION: interval})
    on("03-01").sql("TRUNCATE TABLE t")
    assert vacuum(on("03-30")) == 0
    short = lade.attempt("VACUUM t RETAIN 1 HOURS")
    assert RETENTION in short.stderr and json.loads(short.stdout)["rows"] == [["0"]]
    assert vacuum(on("04-01"), "RETAIN 9999 HOURS") == 0
    assert vacuum(lade) == 1


def test_a_short_retention_counts_and_a_wrong_one_stops_vacuum(lade, lake, on):
    create = f'CREATE TABLE t (k INT) PROPERTIES ("{RETENTION}"="%s")'
    assert "an interval" in lade.refused(create % "30")
    on("03-01").sql(create % "interval 1 day" + "; INSERT INTO t VALUES (1); TRUNCATE TABLE t")
    assert vacuum(on("03-03")) == 1
    configure(lade, {RETENTION: "a fortnight"})
    assert '"a fortnight", which is no interval' in lade.refused("VACUUM t")


def test_vacuum_heeds_a_long_retention_after_a_checkpoint(lade, lake, on):
    on("01-01").sql(
        'CREATE TABLE t (k INT) PROPERTIES ("delta.checkpointInterval"="1"); INSERT INTO t SELECT 1'
    )
    on("03-01").sql("TRUNCATE TABLE t")
    on("03-10").sql("INSERT INTO t VALUES (2)")
    assert vacuum(on("03-11"), "RETAIN 720 HOURS") == 0
    assert lake.ask("t.load_as_version(1); t.to_pyarrow_table().to_pylist()") == [{"k": 1}]
    assert vacuum(on("04-01"), "RETAIN 720 HOURS") == 1


def test_vacuum_removes_the_file_of_another_writer_after_a_checkpoint(lade, lake, on):
    lake.write({"k": [1]}, configuration={"delta.checkpointInterval": "1"})
    on("03-01").sql("TRUNCATE TABLE t")
    on("03-10").sql("INSERT INTO t VALUES (2)")
    assert vacuum(on("03-11")) == 1 and lake.rows() == [(2,)]


def test_a_removal_without_a_time_has_that_of_its_entry(lade, lake, on):
    on("01-01").sql("CREATE TABLE t (k INT); INSERT INTO t VALUES (1)")
    time = int(datetime(2040, 3, 1).timestamp() * 1000)
    removal = {"path": latest(lade, "add")["path"], "dataChange": True}
    commit(lade, {"commitInfo": {"timestamp": time}}, {"remove": removal})
    assert [vacuum(on(day)) for day in ("03-05", "03-11")] == [0, 1]


def test_vacuum_leaves_what_is_not_its_own(lade, lake, on):
    lade.sql("CREATE TABLE t (k INT); INSERT INTO t VALUES (1); TRUNCATE TABLE t")
    own = latest(lade, "add")["path"]
    others = [f"backup/{own}", f"_copy/{own}", "lade-2024-notes.parquet", "new.parquet", "README"]
    paths = [lade.file(f"lake/t/{name}", "") for name in [*others, ".lade-settings"]]
    assert vacuum(on("01-01")) == 1 and all(path.exists() for path in paths)


@pytest.mark.parametrize("partitions", ["", "AUTO PARTITION BY LIST (p) ()"])
def test_a_void_column_reads_as_null(lade, lake, partitions):
    lade.sql(f"CREATE TABLE t (k INT, p INT) {partitions}; INSERT INTO t VALUES (1, 0), (2, 0)")
    void = {"name": "nothing", "type": "void", "nullable": True, "metadata": {}}
    edit_fields(lade, lambda fields: fields.insert(0, void))
    lade.sql("INSERT INTO t (k, p) VALUES (3, 0); INSERT INTO t VALUES (NULL, 4, 0)")
    lade.sql("DELETE FROM t WHERE k = 1")
    assert lade.rows("SELECT * FROM t ORDER BY k") == [(None, k, "0") for k in "234"]
    assert lade.load("INSERT INTO t VALUES ('x', 5, 0)")["altered_values"] == 1
    written = lade.work / "lake/t" / latest(lade, "add")["path"]
    assert "nothing" not in lake.py("pq.read_schema(path).names", path=str(written))
    voids = {"type": "array", "elementType": "void", "containsNull": True}
    edit_fields(lade, lambda fields: fields.append({**void, "name": "a", "type": voids}))
    assert lade.rows("SELECT a FROM t") == [(None,)] * 4
    assert '"void" inside' in lade.refused("INSERT INTO t (k, p) VALUES (5, 0)")


def test_a_table_that_wants_statistics_as_structs_gets_checkpoints_or_a_warning(lade, lake):
    lade.sql(
        """CREATE TABLE t (k INT, day DATE, price DECIMAL(9,2), at DATETIME(3), s STRUCT<x:INT>)
        AUTO PARTITION BY LIST (day) () PROPERTIES ("delta.checkpointInterval"="2")"""
    )
    configure(lade, {"delta.checkpoint.writeStatsAsStruct": "true"})
    lade.sql("INSERT INTO t VALUES (7, '2026-01-31', 1.25, '2026-01-31 10:00:00.5', NULL)")
    (checkpoint,) = (lade.work / "lake/t/_delta_log").glob("*.checkpoint.parquet")
    (add,) = lake.py("pq.read_table(path)['add'].drop_null().to_pylist()", path=str(checkpoint))
    bounds = {"k": 7, "price": Decimal("1.25"), "at": datetime(2026, 1, 31, 10, 0, 0, 500000)}
    assert add["partitionValues_parsed"] == {"day": date(2026, 1, 31)}
    assert add["stats_parsed"] == {
        "numRecords": 1,
        "minValues": bounds,
        "maxValues": bounds,
        "nullCount": {"k": 0, "price": 0, "at": 0},
    }
    assert len(lake.rows(filters=[("k", "=", 7)])) == 1 and keys(lade) == [7]


@pytest.mark.parametrize(
    "change", ["ADD COLUMN v INT", "RENAME COLUMN k v", "MODIFY COLUMN k STRING"]
)
def test_alter_keeps_the_name_and_description_that_another_program_set(lade, lake, change):
    def annotate(fields):
        fields[0]["metadata"] = {"comment": "theirs", "unit": {"of": "kg"}}
        fields[1]["type"]["fields"][0]["metadata"] = {"comment": "nested"}

    def kept():
        metadata = latest(lade, "metaData")
        first, second = json.loads(metadata.pop("schemaString"))["fields"][:2]
        del metadata["configuration"]["lade.definition"], metadata["configuration"]["lade.columns"]
        return metadata, first["metadata"], second

    lade.sql(
        """CREATE TABLE t (k INT COMMENT "mine", s STRUCT<x:INT>) COMMENT "mine"
        PROPERTIES ("delta.checkpointInterval"="7"); INSERT INTO t (k) VALUES (1)"""
    )
    commit(lade, {"metaData": {**latest(lade, "metaData"), "name": "a", "description": "theirs"}})
    configure(lade, {"delta.checkpointInterval": "9", "owner": "sales"})
    edit_fields(lade, annotate)
    before = kept()
    lade.sql(f"ALTER TABLE t {change}")
    assert kept() == before and len(lake.rows()) == 1
    lade.sql('ALTER TABLE t MODIFY COLUMN s STRUCT<x:INT> COMMENT "new"')
    assert kept()[2] == {**before[2], "metadata": {"comment": "new"}}


def test_alter_keeps_the_partitions_that_another_program_chose(lade, lake):
    lade.sql("CREATE TABLE t (k BIGINT, p BIGINT)")
    commit(lade, {"metaData": {**latest(lade, "metaData"), "partitionColumns": ["p"]}})
    lake.write({"k": [1], "p": [2]}, mode="append")
    lade.sql("ALTER TABLE t ADD COLUMN v INT")
    assert lake.rows() == [(1, 2, None)]
    lade.sql("ALTER TABLE t RENAME COLUMN p q")
    assert lake.rows() == [(1, 2, None)] and latest(lade, "metaData")["partitionColumns"] == ["q"]


def test_a_column_that_another_program_added_stays_and_shows(lade, lake):
    lade.sql("CREATE TABLE t (k BIGINT); INSERT INTO t VALUES (1)")
    lake.write({"k": [2, 3], "theirs": ["b", "c"]}, mode="append", schema_mode="merge")
    lade.sql("INSERT INTO t (k) VALUES (4); DELETE FROM t WHERE k = 2")
    assert "lade" in lade.refused("ALTER TABLE t MODIFY COLUMN k STRING")
    assert lake.rows() == [(1, None), (3, "c"), (4, None)]
    assert lade.rows("SELECT * FROM t WHERE k = 3") == [("3", "c")]


def feed(lade, *numbers):
    for number in numbers:
        lade.deliver(f"{number}.csv", f"{number}\n")
    lade.sql(FEED.replace("feed", f"feed{len(entries(lade))}"))
    return len(entries(lade)) - 1


@pytest.mark.parametrize("then", ["", "t.create_checkpoint()", "t.optimize.compact()"])
def test_files_whose_rows_a_restore_took_are_loaded_again(lade, lake, then):
    lade.sql("CREATE TABLE t (k BIGINT)")
    feed(lade, 1)
    good = feed(lade, 2)
    feed(lade, 3)
    lake.ask(f"t.restore({good}); {then}")
    assert len(lade.rows("SHOW LOADED FILES FROM t")) == 2
    # This commit writes down what the RESTORE has set back.
    lade.sql("INSERT INTO t VALUES (9)")
    feed(lade)
    feed(lade)
    assert keys(lade) == [1, 2, 3, 9]


def test_files_whose_rows_a_restore_brought_back_are_not_loaded_twice(lade, lake):
    lade.sql("CREATE TABLE t (k BIGINT)")
    first, second = feed(lade, 1), feed(lade, 2)
    lade.sql("TRUNCATE TABLE t")
    lake.ask(f"t.restore({second}); t.restore({first}); t.restore({second + 2})")
    feed(lade, 3)
    assert keys(lade) == [1, 2, 3]


@pytest.mark.parametrize("cleaned", [2, 3])
def test_a_restore_whose_origin_is_cleaned_up_gives_a_warning(lade, lake, cleaned):
    lade.sql("CREATE TABLE t (k BIGINT)")
    feed(lade, 1)
    feed(lade, 2)
    lake.ask("t.restore(1); t.create_checkpoint()")
    for version in range(cleaned):
        (lade.work / f"lake/t/_delta_log/{version:020}.json").unlink()
    assert "had a RESTORE in version 3" in lade.attempt(FEED).stderr
    lade.sql('FORGET FILES ("2.csv") FROM t')
    assert "RESTORE" not in lade.attempt(FEED.replace("feed", "again")).stderr
    assert keys(lade) == [1, 2]


def test_rows_that_another_program_deleted_are_not_loaded_again(lade, lake):
    lade.sql("CREATE TABLE t (k BIGINT)")
    feed(lade, 1)
    lake.ask("t.delete()")
    feed(lade)
    assert keys(lade) == []


def test_a_restore_frees_labels_and_sets_a_sync_back(lade, lake):
    script = "INSERT INTO t WITH LABEL a VALUES (1); INSERT INTO t WITH LABEL b VALUES (2)"
    sync = "SYNC TABLE source TO t INCREMENTAL BY k"
    lade.sql("CREATE TABLE t (k BIGINT); CREATE TABLE source AS SELECT CAST(3 AS BIGINT) AS k")
    lade.sql(f"{script}; {sync}")
    lake.ask("t.restore(1)")
    assert keys(lade) == [1]
    lade.sql(f"{script}; {sync}", "--skip-loaded")
    assert keys(lade) == [1, 2, 3]


def test_a_restore_sets_the_offsets_of_a_running_job_back(lade, lake, server, kafka):
    lade.sql(
        f"""CREATE ROUTINE LOAD j ON t COLUMNS (k) PROPERTIES ("max_batch_interval"="1")
        FROM KAFKA ("kafka_broker_list"="{kafka.address}", "kafka_topic"="news",
                    "property.kafka_default_offsets"="OFFSET_BEGINNING")"""
    )
    kafka.send(1)
    eventually(lambda: keys(lade) == [1])
    good = len(entries(lade)) - 1
    kafka.send(2)
    eventually(lambda: keys(lade) == [1, 2])
    lake.ask(f"t.restore({good})")
    kafka.send(3)
    eventually(lambda: keys(lade) == [1, 2, 3])


def test_restore_and_vacuum_in_s3(lade, py, bucket):
    lake = Lake(lade, py, bucket)
    lade.sql('CREATE TABLE t (k BIGINT) PROPERTIES ("delta.checkpointInterval"="1")')
    script = "INSERT INTO t WITH LABEL a VALUES (1); INSERT INTO t WITH LABEL b VALUES (2)"
    lade.sql(script)
    lake.ask("t.restore(1); t.create_checkpoint()")
    lade.sql(script, "--skip-loaded")
    assert (vacuum(lade), vacuum(lade, "RETAIN 0 HOURS")) == (0, 1)
    assert lake.rows() == [(1,), (2,)]
