"""A table function whose path matches nothing."""

import zipfile

import pytest

TABLE = """CREATE TABLE t (id INT) PARTITION BY LIST (id) (PARTITION p1 VALUES IN (1));
    INSERT INTO t VALUES (1);"""
SCHEMA = '"format" = "csv", "csv_schema" = "id:int"'


def select(path, properties=SCHEMA):
    return f'SELECT id FROM LOCAL("file_path" = "{path}", {properties})'


@pytest.mark.parametrize("partition", ["", "PARTITION (p1)", "PARTITION (*)"])
@pytest.mark.parametrize(
    "query", [select("late.csv"), select("late.csv", '"format" = "json"').replace("id", "*")]
)
def test_an_overwrite_from_a_missing_file_keeps_the_table(lade, partition, query):
    lade.sql(TABLE)
    overwrite = f"INSERT OVERWRITE TABLE t {partition} {query}"
    for command in ("check", "run"):
        assert 'late.csv", so the table is not' in lade.refused(overwrite, command=command)
    assert lade.rows("SELECT id FROM t") == [("1",)]


@pytest.mark.parametrize(
    "query",
    [
        select("empty.csv"),
        select("drop.zip!/late.csv"),
        f"SELECT id FROM ({select('late.csv')}) AS s LIMIT 0",
        f"SELECT t.id FROM t JOIN ({select('late.csv')}) AS s ON s.id = t.id",
    ],
)
def test_so_does_one_from_an_empty_file_a_missing_member_or_a_subquery(lade, query):
    lade.file("empty.csv", "")
    with zipfile.ZipFile(lade.work / "drop.zip", "w") as archive:
        archive.writestr("other.csv", "2\n")
    assert "is not overwritten" in lade.refused(f"{TABLE} INSERT OVERWRITE TABLE t {query}")
    assert lade.rows("SELECT id FROM t") == [("1",)]


def test_a_file_with_only_a_header_empties_the_table(lade):
    lade.file("none.csv", "id\n")
    query = select("none.csv", '"format" = "csv_with_names"')
    assert lade.rows(f"{TABLE} INSERT OVERWRITE TABLE t {query}; SELECT id FROM t") == []


def test_a_job_is_made_before_its_file_comes_and_fails_until_then(lade):
    overwrite = f"INSERT OVERWRITE TABLE t {select('late.csv')}"
    lade.sql(f"{TABLE} CREATE JOB j ON SCHEDULE EVERY 1 DAY DO {overwrite}")
    assert "late.csv" in lade.refused("RUN JOB j")
    assert lade.rows("SELECT id FROM t") == [("1",)]


@pytest.mark.parametrize("start", ["", "INSERT INTO t "])
def test_a_missing_file_with_a_schema_is_named_in_a_warning(lade, start):
    done = lade.attempt(TABLE + start + select("late.csv"))
    assert (done.returncode, done.stderr) == (0, 'warning: no file with rows matches "late.csv"\n')


def test_a_query_passes_on_the_warnings_of_its_files(lade):
    lade.file("a.json", '{"id": 1}\n')
    lade.file("b.json", '{"id": 2, "note": ""}\n')
    done = lade.attempt(select("*.json", '"format" = "json", "extra_columns" = "warn"'))
    assert 'b.json", line 1, the extra key "note"' in done.stderr
