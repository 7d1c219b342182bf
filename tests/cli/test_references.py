"""Foreign keys hold as the target defines them, wherever lade cuts its batches."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from lenient import Outcome, load, statement

DEFERRED = "DEFERRABLE INITIALLY DEFERRED"
either_timing = pytest.mark.parametrize("timing", ["", DEFERRED], ids=["immediate", "deferred"])


def family(timing):
    return f"""CREATE TABLE parent (id int PRIMARY KEY);
        CREATE TABLE child (id int PRIMARY KEY, p int REFERENCES parent {timing});
        INSERT INTO parent VALUES (1), (2); INSERT INTO child VALUES (10, 1), (20, 2)"""


def staff(timing, more=""):
    return f"CREATE TABLE t (id int PRIMARY KEY, boss int REFERENCES t {timing} {more})"


def ids(stranger, table="t"):
    return [id for id, in stranger.rows(f"SELECT id FROM {table} ORDER BY id")]


def test_an_overwrite_may_put_back_the_keys_of_a_deferred_reference(lade, stranger):
    stranger.run(family(DEFERRED))
    assert load(lade, "1\n2\n3\n", "parent", overwrite="true").loaded == 3
    message = lade.refused(statement(lade, ("1\n3\n", "parent"), overwrite="true"))
    assert '"child"' in message and ("(id)=(2)" in message or "p = 2" in message)
    assert ids(stranger, "parent") == [1, 2, 3]


@either_timing
def test_a_row_may_refer_to_one_far_later_in_its_file(lade, stranger, timing):
    stranger.run(staff(timing, ", story text"))
    text = "1,3000,\n" + "".join(f"{k},1,{'x' * 10000}\n" for k in range(2, 3001))
    assert load(lade, text, ratio=0).loaded == 3000


@either_timing
def test_one_bad_row_does_not_take_rows_with_a_good_reference_along(lade, stranger, timing):
    stranger.run(staff(timing, ", n int CHECK (n > 0)"))
    outcome = load(lade, "2,1,1\n3,1,1\n4,1,1\n9,1,-1\n1,\\N,1\n")
    assert (outcome.loaded, outcome.lines, ids(stranger)) == (4, [4], [1, 2, 3, 4])


@either_timing
def test_a_dangling_reference_is_rejected_with_the_rows_below_it(lade, stranger, timing):
    stranger.run(staff(timing))
    outcome = load(lade, "1,2\n2,1\n5,4\n4,3\n3,99\n6,1\n")
    assert (outcome.loaded, outcome.lines, ids(stranger)) == (3, [3, 4, 5], [1, 2, 6])
    assert all("foreign key" in reason.lower() for reason in outcome.reasons.values())
    assert {reject["record"] for reject in outcome.rejects} == {"5,4", "4,3", "3,99"}


@either_timing
@pytest.mark.parametrize("mode", ["reject", "overwrite"])
def test_a_shuffled_forest_loses_only_what_hangs_on_a_bad_row(lade, stranger, timing, mode):
    stranger.run(staff(timing, ", n int CHECK (n > 0), tag int UNIQUE"))
    rng = random.Random(15)
    rows = [[k, rng.randrange(k) if k else 0, 1, k] for k in range(300)]
    for row in rng.sample(rows[20:], 6):
        row[1] = 9999
    for row in rng.sample(rows[20:], 6):
        row[2] = -1
    good = {0}
    for k, boss, n, _ in rows:
        good |= {k} if boss in good and n > 0 else set()
    rng.shuffle(rows)
    rows.append([300, 0, 1, next(row[3] for row in rows if row[0] in good)])
    text = "".join(",".join(map(str, row)) + "\n" for row in rows)
    outcome = load(lade, text, on_conflict=mode)
    assert ids(stranger) == sorted(good) and outcome.loaded == len(good)
    assert outcome.lines == [line for line, row in enumerate(rows, 1) if row[0] not in good]


def test_one_orphan_is_found_among_many_rows_that_refer_forward(lade, stranger):
    stranger.run(staff(""))
    text = "".join(f"{k},{k // 2}\n" for k in reversed(range(50000))) + "-1,-2\n"
    assert load(lade, text).lines == [50001]
    if stranger.kind == "sqlite":
        assert stranger.rows("SELECT name FROM sqlite_schema WHERE name LIKE 'lade_child%'") == []


def test_a_deferred_key_in_sqlite_lets_a_row_refer_to_the_next(lade, on_sqlite):
    on_sqlite.run(staff(DEFERRED))
    assert load(lade, "2,1\n1,\\N\n", ratio=0).loaded == 2


def test_a_deferred_key_lets_the_clause_of_the_child_come_first(lade, stranger):
    stranger.run(family(DEFERRED))
    sql = statement(lade, ("30,3\n40,4\n10,1\n", "child"), ("3\n", "parent"))
    outcome = Outcome(lade, sql)
    assert (outcome.loaded, outcome.lines, outcome.summary["rejected_keys"]) == (2, [2, 3], 1)
    assert '"parent" has no row for p = 4' in outcome.reasons[2]
    assert ids(stranger, "child") == [10, 20, 30]


def test_an_immediate_key_does_not_wait_for_a_later_clause(lade, stranger):
    stranger.run(family(""))
    assert Outcome(lade, statement(lade, ("30,3\n", "child"), ("3\n", "parent"))).lines == [1]


@either_timing
def test_a_delete_of_a_key_that_is_referred_to_is_rejected(lade, stranger, timing):
    stranger.run(family(timing) + "; INSERT INTO parent VALUES (3)")
    outcome = load(lade, "3,D\n1,D\n4,I\n", "parent (id, op) DELETE ON op = 'D'")
    assert (outcome.lines, ids(stranger, "parent")) == ([2], [1, 2, 4])
    assert "foreign key" in lade.refused("DELETE FROM parent WHERE id = 1").lower()


@either_timing
def test_a_row_may_refer_to_a_key_whose_delete_is_rejected(lade, stranger, timing):
    stranger.run(f"{staff(timing)}; INSERT INTO t VALUES (1, NULL), (2, 1)")
    outcome = load(lade, "1,,D\n4,3,I\n3,1,I\n", "t (id, boss, op) DELETE ON op = 'D'")
    assert (outcome.lines, ids(stranger)) == ([1], [1, 2, 3, 4])


def test_a_key_of_two_columns_in_a_table_that_lade_made(lade, on_postgres):
    lade.sql("CREATE TABLE t (k INT, day DATE, code STRING) UNIQUE KEY (k)")
    on_postgres.run(
        f"""CREATE TABLE "a@b" (code text, day date, UNIQUE (day, code));
        INSERT INTO "a@b" VALUES ('it''s', '2026-01-01');
        ALTER TABLE t ADD FOREIGN KEY (day, code) REFERENCES "a@b" (day, code) {DEFERRED}"""
    )
    outcome = load(lade, "1,2026-01-01,it's\n2,2026-01-02,it's\n3,\\N,x\n")
    assert outcome.lines == [2] and "day = 2026-01-02, code = it's" in outcome.reasons[2]


def test_a_role_that_cannot_read_the_parent_still_gets_rejects(lade, on_postgres):
    on_postgres.admin.sql(f"{family(DEFERRED)}; GRANT INSERT ON child TO {on_postgres.role}")
    assert load(lade, "30,1\n40,4\n", "child").lines == [2]


def test_a_reference_that_no_row_can_be_blamed_for_fails_by_name(lade, stranger):
    stranger.run(staff(f"{DEFERRED} DEFAULT 77" if stranger.kind == "sqlite" else DEFERRED))
    if stranger.kind == "postgres":
        stranger.run("ALTER TABLE t ALTER boss SET DEFAULT 77")
    message = lade.refused(statement(lade, ("1\n", "t (id)")))
    assert "boss" in message and "77" in message and ids(stranger) == []


@pytest.mark.parametrize("action", ["", "ON DELETE SET NULL"])
def test_one_delete_takes_parents_and_children_together(lade, stranger, action):
    stranger.run(f"{staff(action)}; CREATE INDEX bosses ON t (boss)")
    load(lade, "1,\\N\n" + "".join(f"{k},{k - 1}\n" for k in range(2, 9001)))
    assert lade.rows("DELETE FROM t WHERE id > 1") == [("8999",)] and ids(stranger) == [1]


def test_a_deferred_unique_constraint_allows_a_swap_and_rejects_a_double(lade, on_postgres):
    on_postgres.run(
        f"""CREATE TABLE t (id int PRIMARY KEY, seat int UNIQUE {DEFERRED});
        INSERT INTO t VALUES (1, 1), (2, 2)"""
    )
    sql = statement(lade, ("1,2\n", "t"), ("2,1\n", "t"), on_conflict="overwrite", ratio=0)
    assert Outcome(lade, sql).summary["merged_keys"] == 2
    assert load(lade, "3,3\n4,1\n5,5\n").lines == [2]
    assert on_postgres.rows("SELECT * FROM t ORDER BY id") == [(1, 2), (2, 1), (3, 3), (5, 5)]


def test_loads_that_share_a_commit_are_each_held_to_deferred_keys(lade, stranger, server):
    lade.sql("DROP TABLE t")
    stranger.run(staff(DEFERRED))
    bodies = [f"{k}\t{k + 1}\n{k + 1}\t{k if k % 20 else 9999}\n" for k in range(10, 170, 10)]
    with ThreadPoolExecutor(16) as pool:
        replies = list(pool.map(server.push, bodies))
    assert [reply["Status"] for reply in replies] == ["Success", "Fail"] * 8
    assert ids(stranger) == [k + step for k in range(10, 170, 20) for step in (0, 1)]


def test_a_prepared_load_is_held_to_deferred_keys_in_both_phases(lade, stranger, server):
    stranger.run(family(DEFERRED) + "; INSERT INTO parent VALUES (3)")
    options = {"table": "child", "two_phase_commit": "true"}
    assert server.push("30\t9\n", **options)["Status"] == "Fail"
    reply = server.push("30\t3\n40\t9\n", label="p", max_filter_ratio="0.5", **options)
    assert (reply["NumberLoadedRows"], reply["NumberFilteredRows"]) == (1, 1)
    stranger.run("DELETE FROM parent WHERE id = 3")
    assert "now refuses rows" in server.decide("commit", label="p")["msg"]
    stranger.run("INSERT INTO parent VALUES (3)")
    assert server.decide("commit", label="p")["status"] == "Success"
    assert ids(stranger, "child") == [10, 20, 30]


@pytest.mark.parametrize("forward", ["", "7,8,I\n8,1,I\n"])
def test_a_cascade_spares_the_rows_that_come_after_the_delete(lade, stranger, forward):
    stranger.run(f"{staff('ON DELETE CASCADE')}; INSERT INTO t VALUES (1, NULL), (2, 1), (3, NULL)")
    text = f"1,,D\n1,,I\n5,1,I\n{forward}3,,D\n6,3,I\n"
    outcome = load(lade, text, "t (id, boss, op) DELETE ON op = 'D'")
    assert outcome.lines == [text.count("\n")]
    assert ids(stranger) == [1, 5] + [7, 8] * bool(forward)


def test_a_role_without_temporary_tables_adds_rows_that_refer_back(lade, on_postgres):
    database = on_postgres.admin.name
    on_postgres.run(f"{staff('')}; REVOKE TEMP ON DATABASE {database} FROM PUBLIC, CURRENT_USER")
    assert load(lade, "1,1\n2,1\n3,9\n").lines == [3]


only_sqlite = pytest.mark.parametrize("stranger", ["sqlite"], indirect=True)
WITH_ORPHANS = "PRAGMA foreign_keys = OFF;"


@only_sqlite
@either_timing
def test_mending_an_old_orphan_does_not_let_a_new_one_in(lade, stranger, timing):
    stranger.run(f"{WITH_ORPHANS} {staff(timing)}; INSERT INTO t VALUES (1, 99), (5, 55)")
    assert load(lade, "2,77\n99,\\N\n").lines == [1]
    assert load(lade, "3,4\n4,5\n").lines == []
    assert ids(stranger) == [1, 3, 4, 5, 99]


@only_sqlite
def test_merging_over_an_old_orphan_does_not_let_a_new_one_in(lade, stranger):
    stranger.run(f"{WITH_ORPHANS} {family(DEFERRED)}; INSERT INTO child VALUES (1, 9)")
    assert load(lade, "2,8\n1,\\N\n", "child", on_conflict="overwrite").lines == [1]
    assert stranger.rows("SELECT * FROM child WHERE id < 10") == [(1, None)]


@only_sqlite
@either_timing
def test_deleting_an_old_orphan_does_not_free_a_parent(lade, stranger, timing):
    rows = "(1, 99), (2, NULL), (3, 2), (4, 99)"
    stranger.run(f"{WITH_ORPHANS} {staff(timing)}; INSERT INTO t VALUES {rows}")
    assert load(lade, "2,\\N,1\n1,\\N,1\n", "t (id, boss, op) DELETE ON op = 1").lines == [1]
    assert "boss = 2" in lade.refused("DELETE FROM t WHERE id IN (2, 4)")
    assert ids(stranger) == [2, 3, 4]


@only_sqlite
def test_an_overwrite_that_mends_an_old_orphan_must_keep_the_other_parents(lade, stranger):
    stranger.run(f"{WITH_ORPHANS} {family(DEFERRED)}; INSERT INTO child VALUES (1, 9)")
    assert "p = 2" in lade.refused(statement(lade, ("1\n9\n", "parent"), overwrite="true"))
    assert load(lade, "1\n2\n", "parent", overwrite="true").loaded == 2


@only_sqlite
def test_old_orphans_hide_nothing_among_several_keys_of_two_columns(lade, stranger):
    stranger.run(
        f"""{WITH_ORPHANS} CREATE TABLE parent (a int, b text, PRIMARY KEY (a, b));
        CREATE TABLE t (id int PRIMARY KEY, boss int REFERENCES T, a int, b text,
            FOREIGN KEY (a, b) REFERENCES PARENT);
        INSERT INTO parent VALUES (1, 'x'); INSERT INTO t VALUES (1, 99, 1, 'x')"""
    )
    assert load(lade, "2,1,1,y\n3,1,7,\\N\n99,1,1,x\n").lines == [1]
    assert ids(stranger) == [1, 3, 99]
