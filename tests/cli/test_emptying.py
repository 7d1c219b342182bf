"""Overwrites, TRUNCATE and DROP, in tables that others refer to, guard or publish."""

import os

import pytest
from stranger import refusal

ACTIONS = ["CASCADE", "SET NULL", "SET DEFAULT"]
PARENT = """CREATE TABLE parent (id INT NOT NULL, origin STRING) UNIQUE KEY (id)
    PARTITION BY RANGE (id)
    (PARTITION low VALUES LESS THAN (10), PARTITION high VALUES LESS THAN (99));
    INSERT INTO parent (id) VALUES (1), (11)"""
CHILD = """CREATE TABLE child (id int, p int REFERENCES parent (id) ON DELETE {});
    INSERT INTO child VALUES (10, 1)"""


@pytest.mark.parametrize("action", ACTIONS)
def test_emptying_a_table_changes_no_other(lade, stranger, action):
    lade.sql(PARENT)
    stranger.run(CHILD.format(action))
    lade.file("a.csv", "1\n")
    for statement in (
        """LOAD LABEL l (DATA INFILE("a.csv") INTO TABLE parent (id))
            PROPERTIES ("overwrite"="true")""",
        "INSERT OVERWRITE TABLE parent PARTITION (low) VALUES (1, NULL)",
        "INSERT OVERWRITE TABLE parent PARTITION (*) VALUES (1, NULL)",
        "TRUNCATE TABLE parent",
        "TRUNCATE TABLE parent PARTITION (low)",
        "ALTER TABLE parent DROP PARTITION low",
        "DROP TABLE parent",
    ):
        assert "child" in refusal(lade, statement)
    assert stranger.rows("SELECT * FROM child") == [(10, 1)]


def test_rows_that_nobody_refers_to_can_go(lade, stranger):
    lade.sql(PARENT)
    stranger.run(CHILD.format("CASCADE"))
    for command in "check", "run":
        lade.sql(
            "INSERT OVERWRITE TABLE parent PARTITION (high) VALUES (12, NULL)", command=command
        )
    assert stranger.rows("SELECT id FROM parent ORDER BY id") == [(1,), (12,)]
    for command in "check", "run":
        lade.sql("TRUNCATE TABLE child; TRUNCATE TABLE parent", command=command)


def test_a_delete_runs_the_action_as_usual(lade, stranger):
    lade.sql(PARENT)
    stranger.run(CHILD.format("SET NULL"))
    lade.sql("DELETE FROM parent WHERE id = 1")
    assert stranger.rows("SELECT * FROM child") == [(10, None)]


def test_one_load_can_overwrite_a_parent_and_its_child(lade, stranger):
    lade.sql(PARENT)
    stranger.run(CHILD.format("CASCADE"))
    lade.file("parent.csv", "2\n")
    lade.file("child.csv", "20\t2\n")
    lade.sql(
        """LOAD LABEL l (DATA INFILE("parent.csv") INTO TABLE parent (id),
        DATA INFILE("child.csv") INTO TABLE child) PROPERTIES ("overwrite"="true")"""
    )
    assert stranger.rows("SELECT * FROM child") == [(20, 2)]


def test_a_table_that_refers_to_itself_can_be_emptied(lade, stranger):
    stranger.run(
        """CREATE TABLE staff (id int PRIMARY KEY, boss int REFERENCES staff ON DELETE CASCADE);
        INSERT INTO staff VALUES (1, NULL), (2, 1)"""
    )
    assert lade.rows("TRUNCATE TABLE staff; SELECT * FROM staff") == []


def test_replacing_a_changed_file_changes_no_other_table(lade, stranger):
    load = """LOAD LABEL n (DATA INFILE("a.csv") INTO TABLE parent (id)) PROPERTIES
        ("skip_loaded_files"="true", "source_column"="origin", "on_changed_file"="replace")"""
    os.utime(lade.file("a.csv", "1\n"), (1_700_000_000,) * 2)
    lade.sql(f"{PARENT}; {load}")
    stranger.run(CHILD.format("CASCADE"))
    lade.deliver("a.csv", "1\n2\n")
    assert "child" in refusal(lade, load)
    assert stranger.rows("SELECT * FROM child") == [(10, 1)]


def test_a_full_sync_keeps_the_rows_that_refer_to_its_destination(lade, stranger):
    lade.sql(f"{PARENT}; CREATE TABLE src LIKE parent; INSERT INTO src VALUES (1, 'new')")
    stranger.run(CHILD.format("CASCADE"))
    lade.sql("SYNC TABLE src TO parent")
    assert stranger.rows("SELECT * FROM parent") == [(1, "new")]
    assert stranger.rows("SELECT * FROM child") == [(10, 1)]


def test_referrers_are_found_wherever_postgresql_has_them(lade, on_postgres):
    on_postgres.run(
        """CREATE TABLE parent (id int PRIMARY KEY) PARTITION BY HASH (id);
        CREATE TABLE part PARTITION OF parent FOR VALUES WITH (MODULUS 1, REMAINDER 0);
        CREATE VIEW front AS TABLE parent; INSERT INTO parent VALUES (1); CREATE SCHEMA far;
        CREATE TABLE far.child (p int REFERENCES parent ON DELETE CASCADE);
        INSERT INTO far.child VALUES (1)"""
    )
    for table in "parent", "part", "front":
        assert "far.child" in refusal(lade, f"TRUNCATE TABLE {table}")
    on_postgres.run("ALTER TABLE far.child ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY")
    assert "cannot all see" in refusal(lade, "TRUNCATE TABLE parent")


def test_a_row_that_comes_to_refer_meanwhile_is_seen(lade, on_postgres):
    lade.sql(PARENT)
    on_postgres.run(CHILD.format("CASCADE") + "; DELETE FROM child")
    with on_postgres.admin.session("BEGIN; INSERT INTO child VALUES (10, 1)") as other:
        running = lade.start("run", "-e", "TRUNCATE TABLE db.parent")
        while on_postgres.rows("SELECT count(*) FROM pg_locks WHERE NOT granted") == [(0,)]:
            assert running.poll() is None
        assert on_postgres.rows("SELECT count(*) FROM parent") == [(2,)]
        other.communicate("COMMIT;")
    assert "child" in running.communicate()[1]


def test_an_overwrite_fails_if_old_rows_stay(lade, stranger):
    keep = {
        "sqlite": "CREATE TRIGGER keep BEFORE DELETE ON t BEGIN SELECT RAISE(IGNORE); END",
        "postgres": "CREATE RULE keep AS ON DELETE TO t DO INSTEAD NOTHING",
    }
    stranger.run(f"CREATE TABLE t (k int); INSERT INTO t VALUES (1); {keep[stranger.kind]}")
    assert "still has rows" in lade.refused("INSERT OVERWRITE TABLE t VALUES (2)")
    assert stranger.rows("SELECT * FROM t") == [(1,)]


def test_an_overwrite_under_row_security_replaces_the_rows_of_its_role(lade, on_postgres):
    overwrite = "INSERT OVERWRITE TABLE t VALUES (1, 3)"
    on_postgres.run(
        """CREATE TABLE t (tenant int, v int); INSERT INTO t VALUES (1, 1), (2, 2);
        ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
        CREATE POLICY adding ON t FOR INSERT WITH CHECK (true)"""
    )
    assert "no policy" in refusal(lade, overwrite)
    on_postgres.run("CREATE POLICY own ON t USING (tenant = 1)")
    lade.sql(overwrite)
    assert on_postgres.rows("SELECT * FROM t ORDER BY tenant") == [(1, 3), (2, 2)]


def test_a_published_table_without_a_key_can_be_truncated(lade, on_postgres):
    on_postgres.run("CREATE TABLE theirs (k int); INSERT INTO theirs VALUES (1)")
    on_postgres.admin.sql("CREATE PUBLICATION everything FOR ALL TABLES")
    lade.sql("CREATE TABLE ours (k INT); INSERT INTO ours VALUES (1)")
    assert lade.rows("INSERT OVERWRITE TABLE ours SELECT k + 1 FROM ours; SELECT * FROM ours") == [
        ("2",)
    ]
    assert "REPLICA IDENTITY" in refusal(lade, "INSERT OVERWRITE TABLE theirs VALUES (2)")
    for table in "ours", "theirs":
        assert lade.rows(f"TRUNCATE TABLE {table}; SELECT * FROM {table}") == []
