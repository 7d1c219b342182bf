"""Rows meet other people's indexes, checks and triggers, and count only if they took effect."""

import random

import pytest
from lenient import load, statement
from stranger import refusal

KEYED = "CREATE TABLE t (k INT NOT NULL, v STRING) UNIQUE KEY (k)"


def before(stranger, event, condition, action=""):
    """A trigger on t that does the action for rows that meet the condition, and ignores them."""
    if stranger.kind == "sqlite":
        body = f"WHEN {condition} BEGIN {action} SELECT RAISE(IGNORE); END"
        return stranger.run(f"CREATE TRIGGER no_{event} BEFORE {event} ON t {body}")
    stranger.run(
        f"""CREATE FUNCTION no_{event}() RETURNS trigger LANGUAGE plpgsql AS
            $$BEGIN {action} RETURN NULL; END$$;
        CREATE TRIGGER no_{event} BEFORE {event} ON t FOR EACH ROW WHEN ({condition})
            EXECUTE FUNCTION no_{event}()"""
    )


def table(stranger, name="t"):
    return stranger.rows(f"SELECT * FROM {name} ORDER BY 1")


def test_a_row_is_not_lost_to_a_later_one_that_a_unique_index_refuses(lade, stranger):
    lade.sql(KEYED)
    stranger.run(f"CREATE UNIQUE INDEX mine ON t (v{'(9)' * (stranger.kind == 'mysql')})")
    outcome = load(lade, "1,a\n2,b\n2,a\n")
    assert (outcome.loaded, outcome.lines, outcome.rejects[0]["record"]) == (2, [3], "2,a")
    assert table(stranger) == [(1, "a"), (2, "b")]


@pytest.mark.parametrize("index", ["(v)", "(lower(v)) WHERE v != 'none'"])
def test_rows_meet_a_unique_index_and_a_check_each_at_its_turn(lade, stranger, index):
    stranger.run(
        f"""CREATE TABLE t (k int PRIMARY KEY, v text CHECK (v != 'v0'));
        CREATE UNIQUE INDEX mine ON t {index}"""
    )
    rng, model = random.Random(index), {}
    for size in [2, 3, 3, 3, 5, 5, 8, 60]:
        rows = [(rng.randrange(6), f"v{rng.randrange(9)}", rng.random() < 0.2) for _ in range(size)]
        refused, merged = [], 0
        for line, (k, v, deletes) in enumerate(rows, 1):
            if deletes:
                model.pop(k, None)
            elif v == "v0" or v in {held for key, held in model.items() if key != k}:
                refused.append(line)
            else:
                merged += k in model
                model[k] = v
        text = "".join(f"{k},{v},{deletes:d}\n" for k, v, deletes in rows)
        outcome = load(lade, text, "t (k, v, op) DELETE ON op = 1")
        assert (outcome.lines, outcome.summary["merged_keys"]) == (refused, merged), text
        assert table(stranger) == sorted(model.items())


def test_an_upsert_keeps_a_strangers_column_and_deletes_nothing(lade, stranger):
    lade.sql(f"{KEYED}; INSERT INTO t VALUES (1, 'old')")
    stranger.run(
        """ALTER TABLE t ADD COLUMN remark text; UPDATE t SET remark = 'mine';
        CREATE TABLE child (k int REFERENCES t ON DELETE CASCADE); INSERT INTO child VALUES (1)"""
    )
    stranger.audit("t", "DELETE")
    assert load(lade, "1,new\n1,newer\n2,b\n").loaded == 3
    assert table(stranger) == [(1, "newer", "mine"), (2, "b", None)]
    assert (table(stranger, "child"), table(stranger, "audit")) == ([(1,)], [])


def test_a_strangers_check_in_a_table_that_lade_made_rejects_by_line(lade, stranger):
    lade.sql(KEYED)
    stranger.run("ALTER TABLE t ADD COLUMN n int CHECK (v != 'bad')")
    outcome = load(lade, "1,a\n1,bad\n2,bad\n2,b\n")
    assert outcome.lines == [2, 3] and table(stranger) == [(1, "a", None), (2, "b", None)]


def test_a_row_is_not_lost_to_a_later_one_that_a_strangers_not_null_refuses(lade, stranger):
    lade.sql(KEYED)
    remake = "DROP TABLE t; CREATE TABLE t (k INTEGER NOT NULL PRIMARY KEY, v TEXT NOT NULL)"
    alter = {
        "postgres": "ALTER TABLE t ALTER v SET NOT NULL",
        "mysql": "ALTER TABLE t MODIFY v longtext NOT NULL",
    }
    stranger.run(alter.get(stranger.kind, remake))
    outcome = load(lade, "1,a\n1,\\N\n")
    assert (outcome.rejects[0]["record"], table(stranger)) == ("1,\\N", [(1, "a")])


@pytest.mark.parametrize("mode", ["reject", "overwrite"])
def test_a_row_that_a_trigger_drops_is_filtered(lade, stranger, mode):
    stranger.run("CREATE TABLE t (k int PRIMARY KEY, v text)")
    stranger.audit("t", "INSERT")
    before(stranger, "INSERT", "NEW.k % 2 = 0")
    outcome = load(lade, "".join(f"{k},x\n" for k in range(1, 41)), on_conflict=mode)
    assert (outcome.loaded, outcome.lines) == (20, list(range(2, 41, 2)))
    assert "ignored it" in outcome.reasons[2] and len(table(stranger, "audit")) == 20


def test_a_statement_trigger_does_not_hide_a_dropped_row(lade, on_postgres):
    on_postgres.run(
        """CREATE TABLE t (k int); CREATE TABLE log (n int);
        CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS
            'BEGIN INSERT INTO log VALUES (1); RETURN NULL; END';
        CREATE TRIGGER noting AFTER INSERT ON t EXECUTE FUNCTION note()"""
    )
    before(on_postgres, "INSERT", "NEW.k = 2")
    assert load(lade, "2\n").lines == [1]


def test_a_routed_row_is_filtered_on_sqlite_and_warned_of_on_postgres(lade, stranger):
    stranger.run("CREATE TABLE t (k int); CREATE TABLE odd (k int)")
    route = "INSERT INTO odd SELECT NEW.k WHERE NEW.k != 777;"
    before(stranger, "INSERT", "NEW.k % 2 = 1", route)
    outcome = load(lade, "".join(f"{k}\n" for k in range(1, 5001)))
    if stranger.kind == "sqlite":
        assert (outcome.loaded, outcome.lines) == (2500, list(range(1, 5001, 2)))
    else:
        assert (outcome.loaded, outcome.lines) == (4999, [777])
        assert "took 2499 of the loaded rows" in outcome.warnings[0]
    assert (len(table(stranger)), len(table(stranger, "odd"))) == (2500, 2499)


@pytest.mark.parametrize("key", ["", "PRIMARY KEY"], ids=["append", "merge"])
def test_a_row_that_a_trigger_logs_and_drops_is_not_loaded_in_silence(lade, stranger, key):
    stranger.run(f"CREATE TABLE t (k int {key}, v text); CREATE TABLE log (k int)")
    before(stranger, "INSERT", "NEW.v = 'd'", "INSERT INTO log VALUES (NEW.k);")
    assert not load(lade, "1,a\n").warnings
    outcome = load(lade, "2,d\n3,a\n", **({"on_conflict": "overwrite"} if key else {}))
    if stranger.kind == "sqlite":
        assert (outcome.loaded, outcome.lines) == (1, [1])
    else:
        assert "took 1 of the loaded rows" in outcome.warnings[0]
    assert (table(stranger), table(stranger, "log")) == ([(1, "a"), (3, "a")], [(2,)])


def test_rows_whose_routing_is_rolled_back_are_warned_of(lade, on_postgres):
    on_postgres.run("CREATE TABLE t (k int, v text); CREATE TABLE kept (k int UNIQUE, v text)")
    route = """BEGIN INSERT INTO kept VALUES (NEW.k, NEW.v);
        EXCEPTION WHEN unique_violation THEN NULL; END;"""
    before(on_postgres, "INSERT", "true", route)
    assert "took 3 of the loaded rows" in load(lade, "1,a\n1,b\n1,c\n").warnings[0]
    assert table(on_postgres, "kept") == [(1, "a")]


@pytest.mark.parametrize("stranger", ["sqlite"], indirect=True)
def test_a_trigger_that_raises_rollback_fails_the_load(lade, stranger):
    stranger.run("CREATE TABLE t (k int)")
    before(stranger, "INSERT", "NEW.k = 2", "SELECT RAISE(ROLLBACK, 'no twos');")
    assert "no twos" in lade.refused(statement(lade, ("1\n2\n3\n", "t")))
    assert table(stranger) == []


def test_an_update_or_delete_that_a_trigger_drops_does_not_count(lade, stranger):
    lade.sql(f"{KEYED}; INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c')")
    before(stranger, "UPDATE", "OLD.k = 1")
    before(stranger, "DELETE", "OLD.k = 2")
    outcome = load(lade, "1,x,0\n2,x,1\n3,x,0\n", "t (k, v, op) DELETE ON op = 1")
    assert (outcome.lines, outcome.summary["merged_keys"]) == ([1, 2], 1)
    assert 'table "t" kept 1 of the 2 rows' in lade.refused("DELETE FROM t WHERE k > 1")
    assert table(stranger) == [(1, "a"), (2, "b"), (3, "x")]


def test_an_update_that_is_skipped_for_changing_nothing_is_loaded(lade, on_postgres):
    lade.sql(f"{KEYED}; INSERT INTO t VALUES (1, 'a'), (2, 'b')")
    on_postgres.run(
        """CREATE TRIGGER lazy BEFORE UPDATE ON t FOR EACH ROW
        EXECUTE FUNCTION suppress_redundant_updates_trigger()"""
    )
    assert load(lade, "1,a\n2,c\n", ratio=0).loaded == 2


@pytest.mark.parametrize("clause", ["REPLACE", "IGNORE"])
@pytest.mark.parametrize("has_trigger", [False, True])
def test_a_trigger_does_not_change_what_on_conflict_replace_does(
    lade, on_sqlite, clause, has_trigger
):
    on_sqlite.run(
        f"""CREATE TABLE t (k int PRIMARY KEY, v text UNIQUE ON CONFLICT {clause});
        CREATE TABLE latest (id int PRIMARY KEY, k int)"""
    )
    if has_trigger:
        on_sqlite.run(
            """CREATE TRIGGER noting BEFORE INSERT ON t
            BEGIN INSERT OR REPLACE INTO latest VALUES (1, NEW.k); END"""
        )
    assert load(lade, "1,a\n2,b\n3,a\n2,a\n", on_conflict="overwrite").lines == [3, 4]
    assert table(on_sqlite) == [(1, "a"), (2, "b")]
    assert table(on_sqlite, "latest") == [(1, 2)] * has_trigger


def test_a_sqlite_view_takes_rows_through_its_trigger(lade, on_sqlite):
    on_sqlite.run("CREATE TABLE base (k int CHECK (k > 0)); CREATE VIEW t AS SELECT k FROM base")
    assert "t because it is a view" in lade.refused(statement(lade, ("1\n", "t")))
    on_sqlite.run(
        """CREATE TRIGGER putting INSTEAD OF INSERT ON t WHEN NEW.k != 2
        BEGIN INSERT INTO base VALUES (NEW.k); END"""
    )
    assert load(lade, "1\n2\n-3\n4\n").lines == [2, 3]
    assert 'from the view "t"' in refusal(lade, "DELETE FROM t WHERE k = 1")
    assert table(on_sqlite, "base") == [(1,), (4,)]


def test_a_strangers_column_named_rowid_does_not_mislead_a_delete(lade, on_sqlite):
    lade.sql("CREATE TABLE t (k INT); INSERT INTO t VALUES (1), (2)")
    on_sqlite.run("ALTER TABLE t ADD COLUMN rowid int DEFAULT 7")
    assert lade.rows("DELETE FROM t WHERE k = 1; SELECT k FROM t") == [("2",)]


def test_a_row_that_breaks_a_generated_column_is_filtered(lade, stranger):
    value = {"sqlite": "json_extract(doc, '$.n')", "postgres": "(doc::json ->> 'n')::int"}
    value["mysql"] = "json_extract(doc, '$.n')"
    generated = f"n int GENERATED ALWAYS AS ({value[stranger.kind]}) STORED"
    stranger.run(f"CREATE TABLE t (k int, doc text, {generated})")
    assert load(lade, '1,{"n":1}\n2,{"n"\n3,{"n":3}\n').lines == [2]
    assert stranger.rows("SELECT n FROM t ORDER BY k") == [(1,), (3,)]


def test_a_row_that_breaks_an_index_of_a_table_that_lade_made_is_filtered(lade, stranger):
    value = {"sqlite": "json_extract(v, '$.n')", "postgres": "v::json ->> 'n'"}
    lade.sql(KEYED)
    stranger.run(f"CREATE INDEX mine ON t (({value[stranger.kind]}))")
    assert load(lade, '1,{"n":1}\n2,{"n"\n3,{"n":3}\n').lines == [2]
    assert [k for k, _ in table(stranger)] == [1, 3]


def test_the_targets_count_merged_keys_alike_under_a_sequence_column(lade, any_target):
    lade.sql(
        "CREATE TABLE t (k INT, s INT) UNIQUE KEY (k)"
        ' PROPERTIES ("function_column.sequence_col"="s")'
    )
    assert load(lade, "1,5\n1,3\n").summary["merged_keys"] == 1
    changes = load(lade, "1,6,1\n1,2,0\n1,7,0\n1,1,0\n", "t (k, s, op) DELETE ON op = 1")
    assert changes.summary["merged_keys"] == 1 and lade.rows("SELECT * FROM t") == [("1", "7")]


@pytest.mark.parametrize(
    "kind, big",
    [
        ("TINYINT", 100),
        ("BIGINT", 2**63 - 1),
        ("LARGEINT", 2**127 - 1),
        ("DECIMAL(38,0)", 10**38 - 1),
    ],
)
def test_the_targets_agree_on_a_sum_that_overflows_only_on_the_way(lade, any_target, kind, big):
    lade.sql(f"CREATE TABLE t (k VARCHAR(9), n INT SUM, total {kind} SUM) AGGREGATE KEY (k)")
    text = "".join(f"{k},1,{sign * big}\n" for sign in (1, 1, 1, 1, -1, -1, -1) for k in "ab")
    assert load(lade, text).loaded == 14
    assert lade.rows("SELECT * FROM t ORDER BY k") == [(k, "7", str(big)) for k in "ab"]
    message = lade.refused(statement(lade, (f"c,1,1\nb,1,{big}\n", "t")))
    assert "out of range" in message and "line 2" in message
