"""Row security, publications, views, rules, inheritance, foreign tables and the server's limits."""

import subprocess
import time

import pytest
from lenient import load, statement
from stranger import refusal

GUARDED = """CREATE TABLE t (id int PRIMARY KEY, v text);
    INSERT INTO t VALUES (1, 'old'), (2, 'old');
    ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;"""
READ_AND_ADD_ONLY = f"""{GUARDED} CREATE POLICY r ON t FOR SELECT USING (true);
    CREATE POLICY w ON t FOR INSERT WITH CHECK (id < 100)"""
CHANGES = "t (id, v, op) DELETE ON op = 'D'"
ALL = "SELECT * FROM t ORDER BY id"


def test_a_merge_that_a_policy_forbids_does_not_succeed(lade, on_postgres):
    on_postgres.run(READ_AND_ADD_ONLY)
    sql = statement(lade, ("1,new\n4,new\n", "t"), on_conflict="overwrite", ratio=0)
    assert "policy ignored it" in lade.refused(sql)
    assert on_postgres.rows(ALL) == [(1, "old"), (2, "old")]
    outcome = load(lade, "1,new,U\n2,,D\n3,,D\n4,new,U\n", CHANGES)
    assert (outcome.lines, outcome.summary["merged_keys"]) == ([1, 2], 0)
    assert on_postgres.rows(ALL) == [(1, "old"), (2, "old"), (4, "new")]


def test_a_delete_that_a_policy_forbids_counts_no_row(lade, on_postgres):
    on_postgres.run(READ_AND_ADD_ONLY)
    assert 'table "t" kept 1 of the 1 rows' in lade.refused("DELETE FROM t WHERE id = 2")


def test_a_load_is_not_undone_if_its_rows_cannot_be_seen(lade, on_postgres):
    on_postgres.run(f"{GUARDED} CREATE POLICY w ON t FOR INSERT WITH CHECK (true)")
    label = load(lade, "3\n", "t (id)", source_column="v").summary["label"]
    assert "lets this role see rows" in lade.run("undo", label).stderr
    assert len(on_postgres.rows(ALL)) == 3


def test_an_append_that_a_policy_allows_is_loaded(lade, on_postgres):
    on_postgres.run(READ_AND_ADD_ONLY)
    outcome = load(lade, "3,new\n100,new\n1,new\n")
    assert (outcome.loaded, outcome.lines, outcome.summary["rejected_keys"]) == (1, [2, 3], 1)
    assert "row-level security" in outcome.reasons[2]
    assert on_postgres.rows(ALL) == [(1, "old"), (2, "old"), (3, "new")]


def test_a_key_that_a_policy_hides_is_neither_merged_nor_deleted(lade, on_postgres):
    on_postgres.run(f"{GUARDED} CREATE POLICY p ON t USING (id != 1) WITH CHECK (true)")
    assert load(lade, "1,new\n2,new\n", on_conflict="overwrite").lines == [1]
    assert load(lade, "1,new\n", on_conflict="ignore").summary["ignored_keys"] == 1
    assert load(lade, "1,,D\n2,,D\n", CHANGES).lines == [1]
    assert on_postgres.rows(ALL) == [(1, "old")]


@pytest.mark.parametrize("model", ["UNIQUE KEY (id)", ""])
def test_a_published_table_with_a_key_takes_rows(lade, on_postgres, model):
    lade.sql(f"CREATE TABLE t (id INT, v INT) {model}")
    # As tables are that an earlier release made.
    on_postgres.run("ALTER TABLE t REPLICA IDENTITY DEFAULT")
    on_postgres.admin.sql("CREATE PUBLICATION everything FOR ALL TABLES")
    lade.sql(
        "INSERT INTO t VALUES (1, 1), (2, 1); INSERT INTO t VALUES (1, 2);"
        " DELETE FROM t WHERE v = 1"
    )
    assert on_postgres.rows(ALL) == [(1, 2)]


def test_the_replica_identity_of_anothers_table_is_left_to_them(lade, on_postgres):
    on_postgres.run("CREATE TABLE t (id int); INSERT INTO t VALUES (1)")
    on_postgres.admin.sql("CREATE PUBLICATION everything FOR ALL TABLES")
    assert "replica identity" in lade.refused("DELETE FROM t WHERE id = 1")


def test_an_updatable_view_takes_rows(lade, on_postgres):
    on_postgres.run(
        """CREATE TABLE base (id serial, k int, v text); INSERT INTO base (k, v) VALUES (-1, 'a');
        CREATE VIEW t AS SELECT * FROM base WHERE k > 0 WITH CHECK OPTION"""
    )
    assert load(lade, "1,a\n-2,b\n2,a\n2,a\n3,\\N\n", "t (k, v)").lines == [2]
    assert lade.rows("DELETE FROM t WHERE k < 3 AND v = 'a'") == [("3",)]
    assert lade.rows("DELETE FROM t WHERE v IS NULL") == [("1",)]
    assert on_postgres.rows("SELECT k FROM base") == [(-1,)]


def test_a_view_with_a_trigger_takes_rows_and_one_without_is_refused(lade, on_postgres):
    on_postgres.run("CREATE TABLE base (k int); CREATE VIEW t AS SELECT DISTINCT k FROM base")
    assert 'cannot insert into view "t"' in lade.refused(statement(lade, ("1\n", "t")))
    on_postgres.run(
        """CREATE FUNCTION put() RETURNS trigger LANGUAGE plpgsql AS
            'BEGIN INSERT INTO base SELECT NEW.k WHERE NEW.k != 2; RETURN NULL; END';
        CREATE TRIGGER putting INSTEAD OF INSERT ON t FOR EACH ROW EXECUTE FUNCTION put()"""
    )
    assert load(lade, "1\n2\n3\n").lines == [2]
    assert on_postgres.rows("SELECT k FROM base ORDER BY k") == [(1,), (3,)]


def test_rules_apply_to_appends_and_refuse_merges(lade, on_postgres):
    on_postgres.run(
        """CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE big (id int);
        CREATE RULE dropping AS ON INSERT TO t WHERE NEW.id = 2 DO INSTEAD NOTHING;
        CREATE RULE routing AS ON INSERT TO t WHERE NEW.id > 9 DO INSTEAD
            INSERT INTO big VALUES (NEW.id)"""
    )
    assert load(lade, "1\n2\n10\n").lines == [2]
    assert (on_postgres.rows(ALL), on_postgres.rows("TABLE big")) == ([(1,)], [(10,)])
    assert '"dropping"' in refusal(lade, statement(lade, ("1\n", "t"), on_conflict="overwrite"))


def test_a_key_in_an_inheriting_table_is_merged_once(lade, on_postgres):
    lade.sql("CREATE TABLE t (id INT, n INT SUM) AGGREGATE KEY (id); INSERT INTO t VALUES (1, 1)")
    on_postgres.run("CREATE TABLE heir () INHERITS (t); INSERT INTO heir VALUES (2, 7), (1, 1)")
    assert load(lade, "1,10\n").summary["merged_keys"] == 1
    assert lade.rows("DELETE FROM t WHERE id = 2") == [("1",)]
    assert on_postgres.rows(ALL) == [(1, 11), (1, 11)]


def test_partitions_take_merges_and_deferred_keys(lade, on_postgres):
    on_postgres.run(
        """CREATE TABLE t (id int PRIMARY KEY, v int REFERENCES t INITIALLY DEFERRED)
            PARTITION BY RANGE (id);
        CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (5);
        CREATE TABLE high PARTITION OF t FOR VALUES FROM (5) TO (10)"""
    )
    assert load(lade, "1,7\n7,1\n8,9\n10,1\n2,1\n").lines == [3, 4]
    assert load(lade, "2,,D\n7,7,U\n", CHANGES).loaded == 2
    assert on_postgres.rows(ALL) == [(1, 7), (7, 7)]


def test_a_delete_of_many_rows_under_a_trigger_is_one_statement(lade, on_postgres):
    on_postgres.run(
        """CREATE TABLE t (id int);
        INSERT INTO t SELECT generate_series(1, 250000)"""
    )
    on_postgres.run(
        """CREATE TABLE log (n int); CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS
            'BEGIN INSERT INTO log VALUES (1); RETURN NULL; END';
        CREATE TRIGGER noting AFTER DELETE ON t EXECUTE FUNCTION note()"""
    )
    assert lade.rows("DELETE FROM t WHERE id > 1") == [("249999",)]
    assert on_postgres.rows("TABLE log") == [(1,)]


def test_a_foreign_table_takes_rows(lade, pg):
    address = f"host '127.0.0.1', port '{pg.server.port}', dbname '{pg.name}'"
    pg.sql(
        f"""CREATE TABLE far (id int CHECK (id > 0)); CREATE EXTENSION postgres_fdw;
        CREATE SERVER s FOREIGN DATA WRAPPER postgres_fdw OPTIONS ({address});
        CREATE USER MAPPING FOR postgres SERVER s OPTIONS (user 'postgres');
        CREATE FOREIGN TABLE t (id int) SERVER s OPTIONS (table_name 'far')"""
    )
    assert load(lade, "1\n-2\n3\n").lines == [2]
    assert '"t", whose rows are on a foreign server' in refusal(lade, "DELETE FROM t WHERE id = 1")
    pg.sql(
        """CREATE TABLE front (id int); CREATE FUNCTION route() RETURNS trigger LANGUAGE plpgsql AS
            'BEGIN INSERT INTO t VALUES (NEW.id); RETURN NULL; END';
        CREATE TRIGGER routing BEFORE INSERT ON front FOR EACH ROW EXECUTE FUNCTION route()"""
    )
    assert load(lade, "4\n", "front").loaded == 1
    assert pg.sql("TABLE far") == ["1", "3", "4"]


@pytest.mark.parametrize("rows_first", [0, 20000], ids=["idle", "copying"])
def test_a_slow_source_does_not_run_into_the_statement_timeout(lade, pg, rows_first):
    lade.sql("CREATE TABLE t (k INT, v STRING)")
    for limit in ("statement_timeout", "idle_in_transaction_session_timeout"):
        pg.sql(f"ALTER DATABASE {pg.name} SET {limit} = '1s'")
    sql = 'LOAD LABEL db.l (DATA INFILE("-") INTO TABLE t)'
    with lade.start("run", "-e", sql, stdin=subprocess.PIPE) as running:
        running.stdin.write(f"1\t{'x' * 500}\n" * rows_first)
        lade.await_status("l", waits_for="its input")
        time.sleep(1.2)
        message = running.communicate("2\ty\n")[1]
    assert running.returncode == 0, message
