"""ALTER TABLE, and the columns that a load adds, in tables that others have built on."""

import os

import pytest
from stranger import refusal

REPLACING = """LOAD LABEL n (DATA INFILE("a.csv") INTO TABLE t (id)) PROPERTIES
    ("skip_loaded_files"="true", "source_column"="origin", "on_changed_file"="replace")"""
CHANGES = [
    "ADD COLUMN c INT",
    "ADD COLUMN c DATETIME DEFAULT CURRENT_TIMESTAMP AFTER k",
    "ADD COLUMN c INT KEY DEFAULT '1'",
    "DROP COLUMN spare",
    "RENAME COLUMN spare other",
    "MODIFY COLUMN spare BIGINT",
    "MODIFY COLUMN spare VARCHAR(9)",
    "MODIFY COLUMN k STRING KEY",
    "ORDER BY (k, spare, n)",
]


def settle(lade, text, when):
    os.utime(lade.file("a.csv", text), (when, when))


def columns(lade, table="t"):
    return [row[0] for row in lade.rows(f"DESC {table}")]


@pytest.mark.parametrize("change", CHANGES)
def test_alter_keeps_an_added_column_and_fires_no_trigger(lade, stranger, change):
    lade.sql("CREATE TABLE t (k INT NOT NULL, n INT, spare INT) UNIQUE KEY (k)")
    lade.sql("INSERT INTO t VALUES (1, 2, 3)")
    stranger.run(
        """ALTER TABLE t ADD COLUMN remark text DEFAULT 'a, (b' /* , */ CHECK (remark != 'x');
        UPDATE t SET remark = 'mine'; CREATE INDEX mine ON t (n, remark)"""
    )
    for event in "INSERT", "UPDATE", "DELETE":
        stranger.audit("t", event, key="n")
    lade.sql(f"ALTER TABLE t {change}", command="check")
    lade.sql(f"ALTER TABLE t {change}")
    assert stranger.rows("SELECT n, remark FROM t") == [(2, "mine")]
    assert stranger.rows("SELECT * FROM audit") == []

    lade.sql("INSERT INTO t (k, n) VALUES (1, 4), (2, 5)")
    assert stranger.rows("SELECT n, remark FROM t ORDER BY n") == [(4, "mine"), (5, "a, (b")]
    assert stranger.rows("SELECT * FROM audit ORDER BY k") == [("UPDATE", 4), ("INSERT", 5)]
    stranger.run("DROP INDEX mine")


def test_a_rebuild_in_sqlite_keeps_rowids_and_the_rows_that_refer_to_it(lade, on_sqlite):
    lade.sql("CREATE TABLE t (k INT, n INT) UNIQUE KEY (k); INSERT INTO t VALUES (1, 1), (2, 2)")
    lade.sql("DELETE FROM t WHERE k = 1")
    on_sqlite.run(
        """CREATE UNIQUE INDEX mine ON t (k);
        CREATE TABLE child (k REFERENCES t (k) ON DELETE CASCADE);
        INSERT INTO child VALUES (2); ALTER TABLE t ADD COLUMN twice AS (k * 2)"""
    )
    lade.sql("ALTER TABLE t MODIFY COLUMN n STRING")
    assert on_sqlite.rows("SELECT rowid, * FROM t") == [(2, 2, "2", 4)]
    assert on_sqlite.rows("SELECT * FROM child") == [(2,)]
    assert "child" in refusal(lade, "ALTER TABLE t MODIFY COLUMN k STRING KEY")
    lade.sql("DELETE FROM t WHERE k = 2")
    assert on_sqlite.rows("SELECT * FROM child") == []


def test_dropping_one_column_and_adding_another_is_not_a_rename(lade, stranger):
    change = 'ALTER TABLE t DROP COLUMN price, ADD COLUMN weight INT DEFAULT "7"'
    lade.sql("CREATE TABLE t (a INT, price INT); INSERT INTO t VALUES (1, 2)")
    stranger.run("CREATE VIEW prices AS SELECT price FROM t")
    assert "view prices" in refusal(lade, change)
    assert stranger.rows("SELECT * FROM prices") == [(2,)]
    stranger.run("DROP VIEW prices; CREATE INDEX mine ON t (a, price)")
    assert "index mine" in refusal(lade, change).replace('"', "")
    stranger.run("DROP INDEX mine")
    assert lade.rows(f"{change}; SELECT * FROM t") == [("1", "7")]


def test_columns_can_trade_names_and_be_made_anew(lade, stranger):
    lade.sql("CREATE TABLE t (a INT, b INT, c INT); INSERT INTO t VALUES (1, 2, 3)")
    stranger.run("CREATE VIEW v AS SELECT a AS first FROM t")
    lade.sql(
        """ALTER TABLE t RENAME COLUMN a x, RENAME COLUMN b a, RENAME COLUMN x b,
        DROP COLUMN c, ADD COLUMN c INT"""
    )
    assert stranger.records("SELECT * FROM t") == [{"b": 1, "a": 2, "c": None}]
    assert stranger.rows("SELECT * FROM v") == [(1,)]


@pytest.mark.parametrize(
    "column, shown",
    [
        ("DOUBLE NOT NULL DEFAULT '1.2345678901234567e-300'", "1.2345678901234568e-300"),
        ("DECIMAL(30,2) DEFAULT '1.5'", "1.50"),
        ('STRING DEFAULT "it\'s \\\\ @"', "it's \\ @"),
        ("DATE NOT NULL DEFAULT '0000-01-01'", "0000-01-01"),
        ("BOOLEAN DEFAULT 'true'", "1"),
        ("ARRAY<STRING> DEFAULT '[\"a,b\", null]'", '["a,b", null]'),
        ("MAP<STRING,INT> DEFAULT '{a: 1}'", '{"a":1}'),
    ],
)
def test_stored_rows_get_the_default_of_a_new_column(lade, stranger, column, shown):
    lade.sql(
        f"CREATE TABLE t (k INT); INSERT INTO t VALUES (1); ALTER TABLE t ADD COLUMN c {column}"
    )
    assert lade.rows("INSERT INTO t (k) VALUES (2); SELECT c FROM t") == [(shown,)] * 2


def test_alter_keeps_the_rows_that_a_policy_hides(lade, on_postgres):
    lade.sql("CREATE TABLE guarded (tenant INT, v INT); INSERT INTO guarded VALUES (1, 1), (2, 2)")
    on_postgres.run(
        """ALTER TABLE guarded ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
        CREATE POLICY p ON guarded USING (tenant = 1)"""
    )
    lade.sql("ALTER TABLE guarded ADD COLUMN c INT DEFAULT '7', MODIFY COLUMN v BIGINT")
    assert "row security" in refusal(lade, "ALTER TABLE guarded MODIFY COLUMN v DOUBLE")
    assert "policy p" in refusal(lade, "ALTER TABLE guarded MODIFY COLUMN tenant BIGINT")
    assert on_postgres.rows("TABLE guarded") == [(1, 1, 7), (2, 2, 7)]


def test_a_new_type_keeps_a_chosen_collation(lade, on_postgres):
    lade.sql("CREATE TABLE t (k INT, s VARCHAR(5))")
    on_postgres.run('ALTER TABLE t ALTER s TYPE varchar(5) COLLATE "POSIX"')
    lade.sql("ALTER TABLE t MODIFY COLUMN s STRING")
    collations = "SELECT collation_name FROM information_schema.columns WHERE table_name = 't'"
    assert ("POSIX",) in on_postgres.rows(collations)


@pytest.mark.parametrize(
    "before, value, after, want",
    [
        ("BIGINT", "9007199254740993", "DOUBLE", "9007199254740992"),
        ("DATETIME(6)", "2025-12-31 23:59:59.999999", "DATETIME(0)", "2026-01-01 00:00:00"),
        ("DATETIME", "2025-12-31 23:59:59", "DATE", "2025-12-31"),
        ("VARCHAR(9)", "00420", "INT", "420"),
    ],
)
def test_modify_counts_the_values_that_it_changes(lade, any_target, before, value, after, want):
    lade.sql(f"CREATE TABLE t (k INT, v {before}); INSERT INTO t VALUES (1, '{value}'), (2, NULL)")
    for command in "check", "run":
        done = lade.attempt(f"ALTER TABLE t MODIFY COLUMN v {after}", command=command)
        assert (
            f'1 stored value altered in t.v by its new type; the first: "{value}" became "{want}"'
            in done.stderr
        )
    assert lade.rows("SELECT v FROM t ORDER BY k") == [(want,), (None,)]


@pytest.mark.parametrize(
    "before, value, after, want",
    [
        ("BIGINT", "9007199254740993", "DECIMAL(25,2)", "9007199254740993.00"),
        ("BIGINT", "12", "DECIMAL(4,2)", "12.00"),
        ("FLOAT", "0.1", "STRING", "0.1"),
        ("DOUBLE", "1e+15", "STRING", None),
        ("DATE", "0000-01-01", "DATETIME(3)", "0000-01-01 00:00:00.000"),
        ("DATETIME(6)", "0000-01-01 10:00:00.000000", "DATETIME", "0000-01-01 10:00:00"),
        ("JSON", '"a b"', "STRING", "a b"),
    ],
)
def test_modify_is_silent_where_nothing_is_lost(lade, any_target, before, value, after, want):
    lade.sql(f"CREATE TABLE t (k INT, v {before}); INSERT INTO t VALUES (1, '{value}')")
    printed = lade.rows("SELECT v FROM t")[0][0]
    assert lade.attempt(f"ALTER TABLE t MODIFY COLUMN v {after}").stderr == ""
    assert lade.rows("SELECT v FROM t") == [(want or printed,)]


def test_an_alter_that_would_make_two_keys_equal_names_the_key(lade, stranger):
    lade.sql("CREATE TABLE t (k VARCHAR(9), v INT) UNIQUE KEY (k)")
    lade.sql("INSERT INTO t VALUES ('04711', 1), ('4711', 2)")
    message = lade.refused("ALTER TABLE t MODIFY COLUMN k INT KEY")
    assert "the same key" in message and "4711" in message
    assert lade.rows("SELECT k FROM t ORDER BY v") == [("04711",), ("4711",)]


def test_deleted_keys_follow_their_columns(lade, stranger):
    lade.sql(
        """CREATE TABLE t (a VARCHAR(9), b INT, seq INT) UNIQUE KEY (a, b)
            PROPERTIES ("function_column.sequence_col"="seq");
        INSERT INTO t (a, b, seq, __DORIS_DELETE_SIGN__) VALUES ('007', 2, 5, 1), ('x', 2, 5, 1);
        ALTER TABLE t MODIFY COLUMN a INT KEY, RENAME COLUMN b c, ORDER BY (c, a, seq),
            ADD COLUMN d DATE KEY DEFAULT '2026-1-2' FIRST;
        INSERT INTO t (a, c, seq) VALUES (7, 2, 4), (2, 7, 4), (NULL, 2, 4)"""
    )
    assert lade.rows("SELECT a, c FROM t ORDER BY a") == [(None, "2"), ("2", "7")]


def test_rows_merge_without_a_key_column_only_if_nobody_would_notice(lade, stranger):
    change = "ALTER TABLE t DROP COLUMN b"
    lade.sql("CREATE TABLE t (k INT NOT NULL, b INT, n INT SUM) AGGREGATE KEY (k, b)")
    lade.sql("INSERT INTO t VALUES (1, 1, 1), (1, 2, 2)")
    stranger.run("ALTER TABLE t ADD COLUMN remark text")
    assert '"remark"' in refusal(lade, change)
    stranger.run("ALTER TABLE t DROP COLUMN remark")
    stranger.audit("t", "INSERT")
    assert "on_insert" in refusal(lade, change).lower()
    stranger.run("DROP TRIGGER on_insert" + " ON t" * (stranger.kind == "postgres"))
    assert lade.rows(f"{change}; INSERT INTO t VALUES (1, 4); SELECT * FROM t") == [("1", "7")]


def test_a_failed_sync_leaves_no_new_column_and_no_new_table(lade, any_target):
    failing = 'SYNC TABLE src TO {} PROPERTIES ("max_string_bytes"="50")'
    lade.sql(
        """CREATE TABLE src (id INT, v STRING); INSERT INTO src VALUES (1, 'a');
        SYNC TABLE src TO dst; ALTER TABLE src ADD COLUMN extra INT;
        INSERT INTO src VALUES (2, repeat('b', 99), 2)"""
    )
    lade.refused(failing.format("dst"))
    lade.refused(failing.format("fresh"))
    assert columns(lade, "dst") == ["id", "v"]
    assert lade.rows("SHOW TABLES") == [("dst",), ("src",)]
    assert lade.rows("SYNC TABLE src TO dst; SELECT max(extra) FROM dst") == [("2",)]


def test_a_failed_load_adds_no_extra_column(lade, any_target):
    load = """LOAD LABEL l (DATA INFILE("a.csv") INTO TABLE t FORMAT AS csv_by_name
            PROPERTIES ("extra_columns"="add"),
        DATA INFILE("b.csv") INTO TABLE t FORMAT AS csv_by_name
            PROPERTIES ("extra_columns"="add"))"""
    lade.file("a.csv", "k,x\n1,a\n")
    lade.file("b.csv", "k,y,x\nbad,b,c\n")
    lade.refused(f"CREATE TABLE t (k INT); {load}")
    assert columns(lade) == ["k"]
    lade.file("b.csv", "k,y,x\n2,b,c\n")
    assert lade.rows(f"{load}; SELECT * FROM t ORDER BY k") == [("1", "a", None), ("2", "c", "b")]


@pytest.mark.parametrize("how", ["", "INCREMENTAL BY id"])
def test_a_sync_that_adds_a_column_keeps_one_that_was_added(lade, stranger, how):
    sync = f"SYNC TABLE src TO dst {how}"
    lade.sql(
        f"CREATE TABLE src (id INT, a INT) UNIQUE KEY (id); INSERT INTO src VALUES (1, 2); {sync}"
    )
    stranger.run("ALTER TABLE dst ADD COLUMN remark text; UPDATE dst SET remark = 'mine'")
    lade.sql(f"INSERT INTO src VALUES (1, 3); {sync}")
    assert stranger.rows("SELECT a, remark FROM dst") == [(3, "mine")]
    lade.sql(f"ALTER TABLE src ADD COLUMN b INT DEFAULT '4', MODIFY COLUMN id BIGINT KEY; {sync}")
    assert stranger.rows("SELECT a, b, remark FROM dst") == [(3, 4, "mine")]
    lade.sql("ALTER TABLE src ADD COLUMN remark STRING")
    assert "another program added" in refusal(lade, sync)


def test_a_full_sync_without_keys_does_not_empty_an_added_column(lade, stranger):
    sync = "SYNC TABLE src TO dst"
    lade.sql(f"CREATE TABLE src (id INT); INSERT INTO src VALUES (1); {sync}")
    stranger.run("ALTER TABLE dst ADD COLUMN remark text; ALTER TABLE dst ADD n int DEFAULT 1")
    lade.sql(sync)
    stranger.run("UPDATE dst SET remark = 'mine'")
    assert '"remark"' in refusal(lade, sync)
    assert stranger.rows("SELECT * FROM dst") == [(1, "mine", 1)]


def test_the_ledger_follows_the_source_column(lade, any_target):
    settle(lade, "1\n2\n", 1_700_000_000)
    label = lade.load(f"CREATE TABLE t (id INT, origin STRING); {REPLACING}")["label"]
    lade.sql("ALTER TABLE t RENAME COLUMN origin former; ALTER TABLE t ADD COLUMN origin STRING")
    settle(lade, "1\n2\n3\n", 1_700_000_900)
    assert "cannot be replaced" in lade.refused(REPLACING)
    assert lade.run("undo", f"db.{label}").returncode == 0
    assert lade.rows("SELECT * FROM t") == []

    label = lade.load(REPLACING)["label"]
    lade.sql("ALTER TABLE t DROP COLUMN origin, ADD COLUMN origin STRING")
    assert "cannot be undone" in lade.run("undo", f"db.{label}").stderr
    assert lade.rows("SELECT count(*) FROM t") == [("3",)]


def test_a_source_column_that_another_program_made_anew_is_noticed(lade, stranger):
    settle(lade, "1\n2\n", 1_700_000_000)
    stranger.run("CREATE TABLE t (id int, origin text)")
    label = lade.load(REPLACING)["label"]
    stranger.run("ALTER TABLE t RENAME origin TO former; ALTER TABLE t ADD origin text")
    settle(lade, "1\n2\n3\n", 1_700_000_900)
    assert 'no row of "t" names' in lade.refused(REPLACING)
    assert 'no row of "t" names' in lade.run("undo", f"db.{label}").stderr
    assert stranger.rows("SELECT id FROM t") == [(1,), (2,)]


@pytest.mark.parametrize(
    "theirs, change",
    [
        ('CREATE VIEW v AS SELECT "w" FROM t', "DROP COLUMN w"),
        ("CREATE VIEW v (a, b) AS SELECT * FROM t", "DROP COLUMN w"),
        ("CREATE TRIGGER g AFTER INSERT ON src BEGIN UPDATE t SET w = 1; END", "DROP COLUMN w"),
        (
            "CREATE TRIGGER g UPDATE ON src BEGIN INSERT INTO t VALUES (1, 2); END",
            "ADD COLUMN x INT",
        ),
    ],
)
def test_alter_breaks_no_view_or_trigger_in_sqlite(lade, on_sqlite, theirs, change):
    lade.sql("CREATE TABLE t (k INT, w INT)")
    on_sqlite.run(f"CREATE TABLE src (k); {theirs}")
    assert "would break" in refusal(lade, f"ALTER TABLE t {change}")


def test_a_broken_view_is_kept_and_in_nobodys_way(lade, on_sqlite):
    lade.sql("CREATE TABLE t (k INT, w INT); INSERT INTO t VALUES (1, 2)")
    on_sqlite.run("CREATE VIEW v AS SELECT * FROM gone; CREATE INDEX mine ON t (k); ANALYZE")
    lade.sql("ALTER TABLE t DROP COLUMN w, MODIFY COLUMN k STRING")
    on_sqlite.run("CREATE TABLE gone AS SELECT 1")
    assert on_sqlite.rows("SELECT * FROM v") == [(1,)]
    assert on_sqlite.rows("SELECT stat FROM sqlite_stat1 WHERE tbl = 't'") == [("1 1",)]


def test_alter_heeds_heirs_and_settings_in_postgresql(lade, on_postgres):
    lade.sql("CREATE TABLE t (k INT NOT NULL, s VARCHAR(9) NOT NULL) UNIQUE KEY (k)")
    on_postgres.run(
        """CREATE TABLE heir (x text) INHERITS (t); CREATE INDEX theirs ON heir (s);
        INSERT INTO heir VALUES (1, 'a', 'mine');
        CREATE VIEW grouped AS SELECT s FROM t GROUP BY k"""
    )
    assert "view grouped" in refusal(lade, "ALTER TABLE t ADD COLUMN j INT KEY")
    on_postgres.run("DROP VIEW grouped")
    assert "index theirs" in refusal(lade, "ALTER TABLE t DROP COLUMN s")
    lade.sql("CREATE TABLE src AS SELECT 1 AS k, 'b' AS s; SYNC TABLE src TO t")
    assert on_postgres.rows("TABLE heir") == [(1, "b", "mine")]

    on_postgres.run(
        """CREATE UNIQUE INDEX mine ON t (s); ALTER TABLE t REPLICA IDENTITY USING INDEX mine,
        CLUSTER ON t_pkey, ALTER s SET STORAGE EXTERNAL"""
    )
    lade.sql("ALTER TABLE t ADD COLUMN j INT KEY, MODIFY COLUMN s STRING NOT NULL")
    settings = """SELECT relreplident, attstorage, indexrelid::regclass FROM pg_class c
        JOIN pg_attribute ON attrelid = c.oid JOIN pg_index ON indrelid = c.oid
        WHERE relname = 't' AND attname = 's' AND indisclustered"""
    assert on_postgres.rows(settings) == [("i", "e", "t_pkey")]
