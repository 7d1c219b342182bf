"""Jobs of several steps: their labels, and where a run goes on."""

import pytest

DAY = "RUN JOB j FROM '2026-01-05' TO '2026-01-05'"
STAMP = "20260105T000000Z"


def create(lade, *steps, words="CREATE JOB"):
    body = "".join(f"{step};\n" for step in steps)
    lade.sql(f"{words} j ON SCHEDULE CRON '@daily' DO BEGIN\n{body}END;")


def loads(results):
    return [(r["label"], r["state"], r["skipped"]) for r in results if "label" in r]


def keys(lade, table="t"):
    return [int(k) for (k,) in lade.rows(f"SELECT k FROM {table} ORDER BY k")]


def test_a_run_goes_on_at_the_step_that_failed(lade, any_target):
    lade.sql("CREATE TABLE t (k INT); CREATE TABLE u (k INT); INSERT INTO t VALUES (9), (50)")
    create(
        lade,
        "ASSERT (SELECT count(*) FROM t) = 2",
        "TRUNCATE TABLE u",
        "DELETE FROM t WHERE k < 10",
        "INSERT INTO t VALUES (1)",
        "CALL EXECUTE_STMT('db', 'INSERT INTO u SELECT k FROM t')",
        "LOAD LABEL feed (DATA INFILE ('${date:%F}.csv') INTO TABLE t)",
        "ASSERT (SELECT count(*) FROM t) = 3",
    )
    message = lade.refused(DAY)
    assert "step 6 of 7" in message and f"feed_{STAMP}" in message
    assert "RUN JOB `j` FROM '2026-01-05 00:00:00' TO '2026-01-05 00:00:00'" in message
    assert lade.rows('SELECT Status, Step, Steps FROM tasks("type"="insert")') == [
        ("FAILED", "6", "7")
    ]
    lade.file("2026-01-05.csv", "2\n")
    done = [(f"j_{STAMP}_{n}", "FINISHED", True) for n in range(1, 6)]
    rest = [f"feed_{STAMP}", f"j_{STAMP}_7"]
    assert loads(lade.sql(DAY)) == done + [(label, "FINISHED", False) for label in rest]
    lade.sql("INSERT INTO t VALUES (3)")
    assert loads(lade.sql(DAY)) == done + [(label, "FINISHED", True) for label in rest]
    assert (keys(lade), keys(lade, "u")) == ([1, 2, 3, 50], [1, 50])
    kinds = lade.rows("SELECT Type FROM loads() WHERE Label LIKE 'j%' ORDER BY JobId")
    assert [k for (k,) in kinds] == "ASSERT DELETE DELETE INSERT EXECUTE_STMT ASSERT".split()


def test_the_target_knows_the_steps_after_the_history_is_lost(lade):
    lade.bind("sqlite:kept.sqlite")
    lade.sql("CREATE TABLE t (k INT)")
    steps = ["TRUNCATE TABLE t", "INSERT INTO t VALUES (1)"]
    create(lade, *steps)
    lade.sql(DAY)
    lade.env["LADE_HOME"] = str(lade.work / "another")
    lade.run("run", "-e", 'CREATE DATABASE db PROPERTIES ("target"="sqlite:kept.sqlite")')
    create(lade, *steps)
    assert [skipped for _, _, skipped in loads(lade.sql(DAY))] == [True, True]
    assert keys(lade) == [1]


def test_steps_commit_their_labels_on_delta(lade, arrow):
    lade.bind(f"delta:{lade.work}/lake")
    lade.sql("CREATE TABLE t (k INT)")
    create(lade, "DELETE FROM t WHERE k = 1", "TRUNCATE TABLE t", "INSERT INTO t VALUES (1)")
    lade.sql(DAY)
    lade.sql(f"CLEAN LABEL j_{STAMP}_3 FROM db")
    assert [skipped for _, _, skipped in loads(lade.sql(DAY))] == [True, True, False]
    assert keys(lade) == [1, 1]


def test_sql_that_takes_no_transaction_is_a_step_too(lade, any_target, request):
    target = request.node.callspec.params["any_target"]
    is_mysql = target in ("mariadb", "mysql")
    # Through a pooler, every statement is in a transaction.
    if target == "postgres":
        pg = request.getfixturevalue("pg")
        lade.bind(pg.server.url(pg.name, port=pg.server.port), schema="public")
    lade.sql("CREATE TABLE t (k INT)")
    create(
        lade,
        f"CALL EXECUTE_STMT('db', '{'OPTIMIZE TABLE t' if is_mysql else 'VACUUM'}')",
        "CALL EXECUTE_STMT('db', 'CREATE TABLE made (k int)')",
        "CALL EXECUTE_STMT('db', 'CREATE TABLE half (k int, k int)')",
        "INSERT INTO made VALUES (1)",
    )
    assert "step 3 of 4" in lade.refused(DAY) and "step 3 of 4" in lade.refused(DAY)
    steps = lade.rows("SHOW CREATE JOB j")[0][1].replace("k int, k int", "k int")
    lade.sql(steps.replace("CREATE JOB", "CREATE OR REPLACE JOB"))
    assert [skipped for _, _, skipped in loads(lade.sql(DAY))] == [True, True, False, False]
    assert keys(lade, "made") == [1]


ONE, TWO, FAILS = "INSERT INTO t VALUES (1)", "INSERT INTO t VALUES (2)", "ASSERT false"


def labelled(label):
    return f"INSERT INTO t WITH LABEL {label} VALUES (1)"


@pytest.mark.parametrize(
    "before, after",
    [
        ([ONE, FAILS], ["ASSERT true", ONE]),
        ([ONE, FAILS], [TWO, ONE]),
        ([ONE, FAILS], [ONE]),
        ([ONE], [ONE, "ASSERT true"]),
        ([labelled("a"), FAILS], [labelled("b"), "ASSERT true"]),
        ([labelled("a"), FAILS], [ONE, "ASSERT true"]),
        ([labelled("a")], [labelled("b")]),
    ],
)
def test_a_step_that_has_moved_does_not_load_again(lade, before, after):
    lade.sql("CREATE TABLE t (k INT)")
    create(lade, *before)
    lade.attempt(DAY)
    create(lade, *after, words="CREATE OR REPLACE JOB")
    assert "has since changed or moved" in lade.refused(DAY)
    assert keys(lade) == [1]


def test_a_new_run_after_half_of_one_is_announced(lade):
    lade.sql("CREATE TABLE t (k INT)")
    create(lade, ONE, "ASSERT (SELECT count(*) FROM t) > 1")
    lade.refused(DAY)
    assert "the last one stopped at step 2" in lade.attempt("RUN JOB j").stderr


def test_a_run_off_the_beat_can_be_taken_up(lade):
    lade.sql("CREATE TABLE t (k INT)")
    create(lade, ONE, "LOAD DATA INFILE 'late.csv' INTO TABLE t")
    message = lade.refused("RUN JOB j")
    lade.file("late.csv", "2\n")
    lade.sql(message[message.index("RUN JOB") : message.index(" goes on")])
    assert keys(lade) == [1, 2]


def test_a_body_of_one_step_keeps_the_plain_label(lade):
    lade.sql("CREATE TABLE t (k INT)")
    create(lade, ONE)
    assert loads(lade.sql(DAY)) == [(f"j_{STAMP}", "FINISHED", False)]


def test_semicolons_and_ends_within_a_step_are_its_own(lade):
    lade.sql("CREATE TABLE t (k INT); CREATE TABLE `end` (do INT, begin INT)")
    step = "INSERT INTO t SELECT CASE WHEN '; END' != '' THEN 1 END /* ; END */"
    lade.sql(f"CREATE JOB do ON SCHEDULE CRON '@daily' DO BEGIN {step}; {TWO}; END; RUN JOB do")
    assert lade.rows("SELECT do begin FROM end; SELECT count(*) FROM t") == [("2",)]


@pytest.mark.parametrize(
    "body, words",
    [
        (f"BEGIN {ONE};", "the END of the job's steps"),
        (f"BEGIN {ONE} END", '";"'),
        ("BEGIN END", "expected a statement"),
        (f"BEGIN {ONE}; DROP TABLE t; END", "a job runs only"),
        (f"BEGIN {ONE}; SELECT 1; END", "not a SELECT"),
        (f"BEGIN EXPLAIN {ONE}; END", "a job runs only"),
        (f"BEGIN {ONE}; INSERT INTO nowhere VALUES (1); END", '"nowhere"'),
        (f"BEGIN {ONE}; DELETE FROM t; END", "needs a WHERE"),
        (f"BEGIN {ONE}; ASSERT wrong = 1; END", '"wrong"'),
        ("BEGIN " + "INSERT INTO t WITH LABEL l VALUES (1);" * 2 + " END", "two steps have"),
        ("BEGIN " + f"{ONE};" * 101 + " END", "limit of 100"),
    ],
)
def test_a_wrong_body_is_refused(lade, body, words):
    lade.sql("CREATE TABLE t (k INT)")
    assert words in lade.refused(f"CREATE JOB j ON SCHEDULE EVERY 1 DAY DO {body}")


def follow_advice(lade, message):
    lade.sql("".join(line for line in message.split("\n") if line.startswith("CLEAN LABEL")))


@pytest.mark.parametrize(
    "emptying, is_other_job",
    [
        ("TRUNCATE TABLE stage", False),
        ("TRUNCATE TABLE stage", True),
        ("DELETE FROM stage WHERE true", False),
        ("CALL EXECUTE_STMT('db', 'DELETE FROM stage')", False),
    ],
)
def test_a_run_does_not_go_on_with_the_rows_of_a_later_one(lade, emptying, is_other_job):
    lade.sql("CREATE TABLE t (k INT); CREATE TABLE stage (k INT)")
    create(
        lade,
        emptying,
        "LOAD DATA INFILE '${date:%d}.csv' INTO TABLE stage",
        "ASSERT (SELECT min(k) FROM stage) > 0",
        "INSERT INTO t SELECT k FROM stage",
    )
    lade.file("05.csv", "-5\n")
    lade.file("06.csv", "6\n")
    lade.refused(DAY)
    lade.sql(lade.rows("SHOW CREATE JOB j")[0][1].replace("`j`", "other"))
    lade.sql(DAY.replace("-05", "-06").replace(" j ", " other " if is_other_job else " j "))
    lade.file("05.csv", "5\n")
    message = lade.refused(DAY)
    assert '_20260106T000000Z_1" has since emptied table "stage"' in message
    follow_advice(lade, message)
    lade.sql(DAY)
    assert keys(lade) == [5, 6]


@pytest.mark.parametrize("condition", ["k = '${date:%d}'", "k < 0"])
def test_a_delete_of_some_rows_lets_a_run_go_on_after_a_later_one(lade, condition):
    lade.sql("CREATE TABLE t (k INT)")
    create(
        lade,
        f"DELETE FROM t WHERE {condition}",
        "LOAD DATA INFILE '${date:%d}.csv' INTO TABLE t",
    )
    lade.file("06.csv", "6\n")
    lade.refused(DAY)
    lade.sql(DAY.replace("-05", "-06"))
    lade.file("05.csv", "5\n")
    lade.sql(DAY)
    assert keys(lade) == [5, 6]


def test_a_step_that_was_taken_back_is_not_passed_over(lade):
    lade.sql("CREATE TABLE t (k INT); CREATE TABLE u (k INT)")
    create(lade, ONE, "INSERT OVERWRITE TABLE u SELECT count(*) FROM t")
    lade.sql(f"{DAY}; TRUNCATE TABLE t; CLEAN LABEL j_{STAMP}_1 FROM db")
    message = lade.refused(DAY)
    assert "step 1 has no commit" in message
    follow_advice(lade, message)
    lade.sql(DAY)
    assert (keys(lade), keys(lade, "u")) == ([1], [1])


def test_a_range_does_not_repeat_the_days_of_an_earlier_schedule(lade):
    lade.sql("CREATE TABLE t (k INT)")
    create(lade, ONE)
    lade.sql(f"{DAY}; ALTER JOB j ON SCHEDULE CRON '30 0 * * *'")
    assert "by an earlier schedule" in lade.refused(DAY)
    lade.sql(DAY.replace("-05", "-06"))
    assert keys(lade) == [1, 1]


@pytest.mark.parametrize(
    "properties, words",
    [("'skip_loaded_files'='true'", "forget its files"), ("'after_load'='delete'", "for good")],
)
def test_a_stage_for_files_that_come_once_is_to_be_emptied_last(lade, properties, words):
    lade.sql("CREATE TABLE t (k INT); CREATE TABLE stage (k INT)")
    work = f"""LOAD LABEL l (DATA INFILE ('in/*') INTO TABLE stage) PROPERTIES ({properties});
        ASSERT (SELECT count(*) FROM stage) > 1; INSERT INTO t SELECT k FROM stage;"""
    head = "CREATE OR REPLACE JOB j ON SCHEDULE CRON '@daily' DO BEGIN"
    assert words in lade.attempt(f"{head} TRUNCATE TABLE stage; {work} END").stderr
    assert lade.attempt(f"{head} {work} DELETE FROM stage WHERE TRUE; END").stderr == ""
    lade.deliver("in/a", "1\n")
    lade.refused(DAY)
    lade.deliver("in/b", "2\n")
    lade.sql(DAY.replace("-05", "-06"))
    assert (keys(lade), keys(lade, "stage")) == ([1, 2], [])


def test_a_procedure_that_commits_and_fails_says_so(lade, pg):
    pg.sql("CREATE PROCEDURE p() LANGUAGE plpgsql AS 'BEGIN COMMIT; PERFORM 1/0; END'")
    create(lade, "CALL EXECUTE_STMT('db', 'CALL p()')")
    assert "part of it may have taken effect" in lade.refused(DAY)
