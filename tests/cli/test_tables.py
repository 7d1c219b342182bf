"""Columns that fill themselves, partitions, and schema changes."""

from datetime import datetime

import pytest

pytestmark = pytest.mark.usefixtures("any_target")

RANGES = """CREATE TABLE t (day DATE, n INT) PARTITION BY RANGE (day) (
    PARTITION jan VALUES [("2026-01-01"), ("2026-02-01")),
    PARTITION feb VALUES LESS THAN ("2026-03-01"));
    INSERT INTO t VALUES ("2026-01-31", 1), ("2026-02-01", 2)"""


def numbers(lade, sql="SELECT 1"):
    return [int(n) for (n,) in lade.rows(f"{sql}; SELECT n FROM t ORDER BY n")]


def test_auto_increment_never_repeats(lade):
    lade.sql("CREATE TABLE t (n BIGINT NOT NULL AUTO_INCREMENT(10), s STRING)")
    assert numbers(lade, "INSERT INTO t VALUES (NULL, 'a'), (NULL, 'b')") == [10, 11]
    assert numbers(lade, "DELETE FROM t WHERE n = 11; INSERT INTO t (s) VALUES ('c')") == [10, 12]


def test_generated_columns_and_timestamps(lade):
    lade.sql(
        """CREATE TABLE t (k INT, a INT, b INT, made DATETIME(6) DEFAULT CURRENT_TIMESTAMP(6),
            seen DATETIME(6) DEFAULT CURRENT_TIMESTAMP(6) ON UPDATE CURRENT_TIMESTAMP(6))
            UNIQUE KEY (k);
        CREATE TABLE g (a INT, twice BIGINT AS (a * 2));
        INSERT INTO t (k, a, b) VALUES (1, 1, 1); INSERT INTO g (a) VALUES (21)"""
    )
    ((*values, made, seen),) = lade.rows(
        """SET enable_unique_key_partial_update = true;
        INSERT INTO t (k, a) VALUES (1, 2); SELECT * FROM t"""
    )
    assert values == ["1", "2", "1"] and datetime.fromisoformat(made) < datetime.fromisoformat(seen)
    assert lade.rows("SELECT twice FROM g") == [("42",)]


def test_partitions_check_rows_and_can_change(lade):
    late = 'INSERT INTO t VALUES ("2026-03-01", 3)'
    assert "no partition" in lade.refused(f"{RANGES}; {late}")
    assert numbers(lade, f"ALTER TABLE t ADD PARTITION rest VALUES LESS THAN MAXVALUE; {late}") == [
        1,
        2,
        3,
    ]
    assert numbers(lade, "TRUNCATE TABLE t PARTITION (feb)") == [1, 3]
    assert numbers(lade, "ALTER TABLE t DROP PARTITION rest") == [1]
    assert "no partition" in lade.refused(late)


@pytest.mark.parametrize(
    "partitions, want", [("", [3]), ("PARTITION (feb)", [1, 3]), ("PARTITION (*)", [1, 3])]
)
def test_an_overwrite_replaces_what_it_names(lade, partitions, want):
    overwrite = f'INSERT OVERWRITE TABLE t {partitions} VALUES ("2026-02-09", 3)'
    assert numbers(lade, f"{RANGES}; {overwrite}") == want


def test_a_failed_overwrite_changes_nothing(lade):
    lade.refused(f'{RANGES}; INSERT OVERWRITE TABLE t PARTITION (feb) VALUES ("2026-01-09", 3)')
    empty = f'LOAD LABEL l (DATA INFILE("{lade.file("empty.csv", "")}") INTO TABLE t)'
    assert "allow_empty" in lade.refused(f'{empty} PROPERTIES ("overwrite"="true")')
    assert numbers(lade) == [1, 2]
    assert numbers(lade, f'{empty} PROPERTIES ("overwrite"="true", "allow_empty"="true")') == []


@pytest.mark.parametrize(
    "before, value, after, want",
    [
        ("INT", "20260309", "DATE", "2026-03-09"),
        ("DECIMAL(5,2)", "1.5", "DECIMAL(38,4)", "1.5000"),
        ("DECIMAL(5,2)", "1.5", "STRING", "1.50"),
        ("VARCHAR(9)", "007", "INT", "7"),
        ("VARCHAR(9)", '{"a": 1}', "JSON", '{"a":1}'),
        ("DATETIME", "2026-03-09 23:59:59", "DATE", "2026-03-09"),
    ],
)
def test_a_column_changes_its_type(lade, before, value, after, want):
    script = f"""CREATE TABLE t (k INT, c {before}); INSERT INTO t VALUES (1, '{value}'), (2, NULL);
        ALTER TABLE t MODIFY COLUMN c {after}; SELECT c FROM t ORDER BY k"""
    assert lade.rows(script) == [(want,), (None,)]


@pytest.mark.parametrize(
    "change, words", [("c INT", '"x"'), ("c VARCHAR(1)", "VARCHAR(1)"), ("k DATETIME", "DATETIME")]
)
def test_a_change_that_would_lose_a_value_is_refused(lade, change, words):
    lade.sql("CREATE TABLE t (k INT, c VARCHAR(9)); INSERT INTO t VALUES (1, '12'), (2, 'x')")
    look = "SHOW CREATE TABLE t; SELECT * FROM t ORDER BY k; SHOW TABLES"
    before = lade.sql(look)
    assert words in lade.refused(f"ALTER TABLE t MODIFY COLUMN {change}")
    assert lade.sql(look) == before


def test_tables_from_others(lade):
    lade.sql(f"{RANGES}; CREATE TABLE a LIKE t; CREATE TABLE b AS SELECT n * 1.5 AS m FROM t")
    assert lade.rows("DESC a") == lade.rows("DESC t") and lade.rows("SELECT * FROM a") == []
    assert lade.rows("SELECT * FROM b ORDER BY m") == [("1.5",), ("3.0",)]


def test_a_sum_that_overflows_fails_the_load(lade):
    lade.sql(
        "CREATE TABLE t (k INT, n TINYINT SUM) AGGREGATE KEY (k); INSERT INTO t VALUES (1, 127)"
    )
    assert "out of range" in lade.refused("INSERT INTO t VALUES (2, 1), (1, 1)")
    assert numbers(lade) == [127]


def test_insert_is_strict_until_told_otherwise(lade):
    insert = "INSERT INTO t WITH LABEL l VALUES (1), (NULL), (DEFAULT)"
    message = lade.refused(f'CREATE TABLE t (n INT NOT NULL DEFAULT "5"); {insert}')
    assert "Insert has filtered data in strict mode" in message
    lenient = "SET enable_insert_strict = false;"
    lade.refused(f"{lenient} SET insert_max_filter_ratio = 0.3; {insert}")
    assert numbers(lade, lenient + insert) == [1, 5]


def test_load_data(lade):
    lade.file("in.csv", "name,n\nx,1\ny,2\n")
    load = """LOAD DATA LOCAL INFILE "in.csv" INTO TABLE t COLUMNS TERMINATED BY ","
        IGNORE 1 LINES (name, raw) SET (n = raw * 10)"""
    assert numbers(lade, f"CREATE TABLE t (n INT); {load}") == [10, 20]


def test_load_data_takes_every_property_of_its_format(lade):
    lade.file("a", "n\n 1 \n")
    lade.file("b", '{"x": 2}')
    script = """CREATE TABLE t (n INT);
        LOAD DATA INFILE "a" INTO TABLE t PROPERTIES ("skip_header" = "1", "trim_space" = "true");
        LOAD DATA INFILE "b" INTO TABLE t FORMAT AS json PROPERTIES ("jsonpaths" = '["$.x"]')"""
    assert numbers(lade, script) == [1, 2]
