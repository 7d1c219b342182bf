"""Tables that lade created, and that another program has changed or made anew since."""

import pytest
from stranger import refusal


def load(lade, text, columns="", properties='"strict_mode"="all"'):
    lade.file("a.csv", text)
    return f'LOAD DATA INFILE "a.csv" INTO TABLE t {columns} PROPERTIES ({properties})'


def test_a_table_that_was_made_anew_is_loaded_by_its_real_types(lade, stranger):
    lade.sql("CREATE TABLE t (a INT, b STRING)")
    stranger.run("DROP TABLE t; CREATE TABLE t (a integer, b integer)")
    assert "seven" in refusal(lade, load(lade, "1\tseven\n"))
    lade.sql(load(lade, "1\t7\n"))
    assert stranger.rows("SELECT * FROM t") == [(1, 7)]


def test_a_new_type_leaves_the_model_as_it_is(lade, on_postgres):
    lade.sql("CREATE TABLE t (k INT, n INT SUM) AGGREGATE KEY (k)")
    on_postgres.run("ALTER TABLE t ALTER n TYPE bigint")
    lade.sql(load(lade, "1\t3000000000\n1\t1\n"))
    assert lade.rows("SELECT * FROM t") == [("1", "3000000001")]
    assert "takes note" in lade.attempt("ALTER TABLE t MODIFY COLUMN n BIGINT SUM").stderr
    on_postgres.run("ALTER TABLE t ALTER n TYPE text")
    assert 'changed the type of column "n"' in refusal(lade, load(lade, "1\t1\n"))
    assert lade.rows("SELECT * FROM t") == [("1", "3000000001")]


def test_another_table_of_the_same_name_is_taken_as_it_is(lade, stranger):
    lade.sql("CREATE TABLE t (k INT, v INT) UNIQUE KEY (k)")
    stranger.run("DROP TABLE t; CREATE TABLE t (k integer, x text, y text)")
    done = lade.attempt(load(lade, "1\ta\tb\n1\tc\td\n"))
    assert done.returncode == 0 and "no longer by its CREATE TABLE" in done.stderr
    assert stranger.rows("SELECT * FROM t") == [(1, "a", "b"), (1, "c", "d")]


@pytest.mark.parametrize("model", ["", "UNIQUE KEY (k)"])
def test_values_for_a_renamed_column_are_not_dropped(lade, stranger, model):
    lade.sql(f"CREATE TABLE t (k INT NOT NULL, v INT) {model}")
    stranger.run("ALTER TABLE t RENAME v TO w")
    assert 'removed or renamed column "v"' in refusal(lade, load(lade, "1\t2\n", "(k, v)"))
    assert 'removed or renamed column "v"' in refusal(lade, "ALTER TABLE t ADD COLUMN x INT")
    assert "takes note" in lade.attempt("ALTER TABLE t RENAME COLUMN v w").stderr
    assert lade.attempt(load(lade, "1\t2\n", "(k, w)")).stderr == ""
    assert stranger.rows("SELECT * FROM t") == [(1, 2)]


def test_a_dropped_column_can_be_taken_note_of(lade, stranger):
    lade.sql("CREATE TABLE t (k INT, v INT, n INT) UNIQUE KEY (k)")
    stranger.run("ALTER TABLE t DROP v")
    assert "DROP COLUMN" in refusal(lade, "INSERT INTO t (k, n) VALUES (1, 2)")
    lade.sql("ALTER TABLE t DROP COLUMN v; INSERT INTO t VALUES (1, 2), (1, 3)")
    assert stranger.rows("SELECT * FROM t") == [(1, 3)]


def test_rows_do_not_stop_merging_when_the_key_is_dropped(lade, stranger):
    lade.sql("CREATE TABLE t (k INT, v INT) UNIQUE KEY (k)")
    drop = {"sqlite": "DROP INDEX lade_key_1", "postgres": "ALTER TABLE t DROP CONSTRAINT t_k_key"}
    drop["mysql"] = "DROP INDEX lade_key ON t"
    stranger.run(drop[stranger.kind])
    assert "removed the unique key" in refusal(lade, "INSERT INTO t VALUES (1, 1), (1, 2)")
    stranger.run("DELETE FROM lade_tables WHERE name = 't'")
    assert lade.load("INSERT INTO t VALUES (1, 1), (1, 2)")["loaded_rows"] == 2


def test_an_added_column_is_left_alone_until_lade_is_told_of_it(lade, stranger):
    lade.sql("CREATE TABLE t (k INT); INSERT INTO t VALUES (1)")
    stranger.run("ALTER TABLE t ADD remark text; UPDATE t SET remark = 'mine'")
    done = lade.attempt(load(lade, "2\tlost\n", "(k, remark)"))
    assert done.returncode == 0 and '"remark" is not loaded: another program added' in done.stderr
    assert "same name, type" in refusal(lade, "ALTER TABLE t ADD COLUMN remark INT")
    assert "another program added" in refusal(lade, "ALTER TABLE t RENAME COLUMN k remark")
    lade.sql("ALTER TABLE t ADD COLUMN remark STRING; INSERT INTO t VALUES (3, 'ours')")
    assert lade.rows("SELECT * FROM t ORDER BY k") == [("1", "mine"), ("2", None), ("3", "ours")]


def test_a_change_while_a_load_waits_is_noticed(lade, on_postgres):
    lade.sql("CREATE TABLE t (k INT, v DECIMAL(9,2))")
    with on_postgres.admin.session("BEGIN; LOCK TABLE t IN SHARE MODE") as other:
        running = lade.start("run", "-e", "INSERT INTO db.t WITH LABEL l VALUES (1, 1.25)")
        while on_postgres.rows("SELECT count(*) FROM pg_locks WHERE NOT granted") == [(0,)]:
            assert running.poll() is None
        other.communicate("ALTER TABLE t ALTER v TYPE numeric(9,1); COMMIT;")
    assert "was changed while the statement waited" in running.communicate()[1]


def test_every_type_is_as_lade_declared_it(lade, stranger):
    types = "BOOLEAN TINYINT LARGEINT FLOAT DOUBLE DECIMAL(5,2) DATE DATETIME(3) TIMESTAMPTZ(3)"
    types += " CHAR(2) VARCHAR(9) STRING VARBINARY JSON IPV6 MAP<INT,INT> ARRAY<ARRAY<INT>>"
    types = types.split()
    types += [f"ARRAY<{name}>" for name in types if name != "JSON"]
    lade.sql(f"CREATE TABLE t ({', '.join(f'c{i} {name}' for i, name in enumerate(types))})")
    assert [row[1].replace(" ", "") for row in lade.rows("DESC t")] == types


def test_a_view_is_listed_as_a_view(lade, stranger):
    stranger.run("CREATE TABLE base (k int); INSERT INTO base VALUES (1)")
    stranger.run("CREATE VIEW front AS SELECT k FROM base")
    listed = [("base", "BASE TABLE"), ("front", "VIEW")]
    assert lade.rows("SHOW FULL TABLES") == listed
    assert lade.rows("SELECT TABLE_NAME, TABLE_TYPE FROM information_schema.tables") == listed
    assert lade.rows("SELECT * FROM front") == [("1",)]


def test_the_shadow_tables_of_a_text_index_are_not_listed(lade, on_sqlite):
    on_sqlite.run("CREATE VIRTUAL TABLE notes USING fts5(body)")
    assert lade.rows("SHOW TABLES") == [("notes",)]


@pytest.mark.parametrize("encoding", ["UTF-16le", "UTF-16be"])
def test_a_utf16_sqlite_file_takes_a_file_once(lade, on_sqlite, encoding):
    on_sqlite.path = lade.work / "wide.sqlite"
    on_sqlite.run(f"PRAGMA encoding = '{encoding}'; CREATE TABLE theirs (a integer)")
    lade.bind(f"sqlite:{on_sqlite.path}")
    lade.deliver("in/ā.csv", "ā\n")
    lade.deliver("in/b.csv", "b\n")
    new = """LOAD LABEL n (DATA INFILE("in/*.csv") INTO TABLE t)
        PROPERTIES ("skip_loaded_files"="true")"""
    lade.sql(f"CREATE TABLE t (s STRING); {new}; {new}; INSERT INTO t VALUES ('😀'), ('ｚ')")
    assert lade.rows("SELECT s FROM t WHERE s > 'b' ORDER BY s") == [("ā",), ("ｚ",), ("😀",)]
    assert lade.rows("SELECT s FROM t WHERE s > 'ｚ'") == [("😀",)]
    lade.deliver("in/caf\udce9.csv", "c\n")
    assert "UTF-16" in lade.refused(new)


def test_replacing_rows_warns_of_the_added_column_that_they_lose(lade, stranger):
    replace = """LOAD LABEL n (DATA INFILE("a.csv") INTO TABLE t (k)) PROPERTIES
        ("skip_loaded_files"="true", "source_column"="origin", "on_changed_file"="replace")"""
    lade.deliver("a.csv", "1\n")
    lade.sql(f"CREATE TABLE t (k INT, origin STRING); {replace}")
    stranger.run("ALTER TABLE t ADD remark text")
    lade.deliver("a.csv", "1\n2\n")
    for statement in replace, "INSERT OVERWRITE TABLE t SELECT * FROM t":
        assert 'lose their values in "remark"' in lade.attempt(statement).stderr


@pytest.mark.parametrize(
    "declared, theirs, ours",
    [
        ("datetime", "'2025-01-01T10:00:00'", "'2025-01-01 10:00:00'"),
        ("timestamptz", "'2025-01-01 10:00:00Z'", "'2025-01-01 10:00:00'"),
        ("blob", "'ab'", "x'6162'"),
    ],
)
def test_a_key_that_sqlite_has_in_another_form_is_not_doubled(
    lade, on_sqlite, declared, theirs, ours
):
    on_sqlite.run(f"CREATE TABLE t (k {declared} PRIMARY KEY); INSERT INTO t VALUES ({theirs})")
    lade.sql("CREATE TABLE src AS SELECT * FROM t")
    assert lade.load("SYNC TABLE src TO t")["unchanged_rows"] == 1
    assert "in another form" in lade.refused("SYNC TABLE src TO t INCREMENTAL BY k")
    on_sqlite.run(f"UPDATE t SET k = {ours}")
    assert lade.rows("SYNC TABLE src TO t; SELECT count(*) FROM t") == [("1",)]
