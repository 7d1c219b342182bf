"""CHECK filters rows, and ASSERT stops a load or a script. Both say which values they met."""

import json

from serving import eventually
from test_routine_load import create, keys, rejects

SHOP = """CREATE TABLE customers (id INT); INSERT INTO customers VALUES (1), (2);
    CREATE TABLE orders (id INT, customer INT, qty INT, note STRING);"""
ORDERS = "1,1,5,a\n2,9,1,b\n3,2,0,c\n4,\\N,\\N,d\n5,8,-1,skip\n6,7,-2,e\n"
LOOKUP = "CHECK customer IN (SELECT id FROM customers)"
LENIENT = '"max_filter_ratio" = "1"'
COUNT = 'SELECT max(c1) FROM LOCAL("file_path" = "a.count", "format" = "csv")'


def clause(rules, path="a.csv", table="orders"):
    return f'DATA INFILE ("{path}") INTO TABLE {table} COLUMNS TERMINATED BY "," {rules}'


def load(rules, properties="", label="l", **where):
    return f"LOAD LABEL {label} ({clause(rules, **where)}) PROPERTIES ({properties});"


def ids(lade):
    return [int(row[0]) for row in lade.rows("SELECT id FROM orders ORDER BY id")]


def test_a_row_that_fails_a_check_is_a_reject_that_can_be_replayed(lade):
    lade.file("a.csv", ORDERS)
    rules = f"WHERE note != 'skip' CHECK qty > 0 {LOOKUP} ASSERT count(*) = 2"
    failure = lade.refused(SHOP + load(rules))
    assert "too many filtered rows: 3 of 5" in failure and "a.csv" in failure
    summary = lade.load(load(rules, LENIENT))
    assert [summary[f"{kind}_rows"] for kind in ("loaded", "filtered", "unselected")] == [2, 3, 1]
    assert [
        (row["line"], row["column"], row["value"], row["reason"])
        for row in lade.report(summary)["rejects"]
    ] == [
        (2, "customer", "9", f"{LOOKUP} is false: customer is 9"),
        (3, "qty", "0", "CHECK qty > 0 is false: qty is 0"),
        (6, "qty", "-2", "CHECK qty > 0 is false: qty is -2"),
    ]
    assert [row[:2] for row in lade.json("rejects", "l")[0]["rows"]] == [
        ["2", "qty"],
        ["1", "customer"],
    ]
    assert rules in lade.rows("SHOW CREATE LOAD FOR l")[-1][-1]

    lade.json("rejects", "l", "--output", "fix.csv")
    lade.sql("INSERT INTO customers VALUES (9)")
    assert lade.json("replay", "l", "fix.csv")[-1]["filtered_rows"] == 2
    assert ids(lade) == [1, 2, 4]


def test_checks_and_assertions_are_part_of_the_statement(lade):
    lade.file("a.csv", "1,1,5,a\n")
    rules = "CHECK qty > 0 ASSERT count(*) > 0"
    plan = lade.rows(SHOP + load(rules) + "EXPLAIN " + load(rules))
    assert plan[-2:] == [("    check qty > 0",), ("    assert count(*) > 0",)]
    lade.sql(load(rules.replace(" > ", ">")), "--skip-loaded")
    for other in ["CHECK qty > 0", "CHECK qty > 1 ASSERT count(*) > 0"]:
        assert "another statement" in lade.refused(load(other), "--skip-loaded")


def test_a_check_that_cannot_judge_says_so(lade):
    lade.file("a.csv", "1,9,x,a\n")
    done = lade.run(
        "run",
        "--database=db",
        "-e",
        SHOP + "INSERT INTO customers VALUES (NULL);" + load(f"CHECK qty > 0 {LOOKUP}"),
    )
    assert "CHECK could not judge 1 row" in done.stderr and "gives a NULL, so IN" in done.stderr
    assert ids(lade) == [1]
    strict = load("CHECK CAST(note AS INT) > 0", '"strict_mode" = "all"', "m")
    lade.file("a.csv", "1,9,1,a\n")
    assert "a value in CHECK does not convert" in lade.refused(strict)


def test_a_value_that_a_subquery_cannot_read_warns_or_fails(lade):
    lade.file("a.csv", "1,1,5,a\n")
    lade.file("b.csv", "50\n1 500\n")
    lade.sql(SHOP)
    text = 'LOCAL("file_path" = "b.csv", "format" = "csv")'
    typed = text.replace(")", ', "csv_schema" = "c1:int")')
    for number, condition in enumerate(
        [
            f"NOT EXISTS (SELECT * FROM {text} WHERE c1 > 200)",
            f"NOT EXISTS (SELECT * FROM {typed} WHERE c1 > 200)",
            f"NOT EXISTS (SELECT * FROM {text} f JOIN customers ON CAST(c1 AS INT) = id)",
            f"(SELECT max(CAST(c1 AS INT)) FROM {text}) < 200",
        ]
    ):
        for name in ["CHECK", "ASSERT"]:
            rule, label = f"{name} {condition}", f"{name}{number}"
            assert "not convert" in lade.refused(load(rule, '"strict_mode" = "true"', label)), rule
            done = lade.attempt(load(rule, label=label))
            assert done.returncode == 0 and "not convert" in done.stderr, rule
        assert "not convert" in lade.refused(f"SET strict_mode = 'all'; ASSERT {condition}")
        done = lade.attempt(f"ASSERT {condition}")
        assert done.returncode == 0 and "not convert" in done.stderr, condition
    guarded = f"NOT EXISTS (SELECT * FROM {text} WHERE c1 REGEXP '^[0-9]+$' AND c1 / 3 > 200)"
    done = lade.attempt(f"SET strict_mode = 'all'; ASSERT {guarded}")
    assert (done.returncode, done.stderr) == (0, "")


def test_a_column_whose_value_the_load_does_not_know_is_refused(lade):
    lade.file("a.csv", "1,9\n")
    lade.sql(
        """CREATE TABLE p (id INT, lo INT, hi INT DEFAULT 10) UNIQUE KEY (id);
        CREATE TABLE n (id INT, lo INT, hi BIGINT NOT NULL AUTO_INCREMENT)"""
    )
    partial = '"partial_columns" = "true"'
    for rule in ["(id, lo) CHECK lo <= hi", "(id, lo) ASSERT max(id) <= max(hi)"]:
        deletion = load(rule, table="p").replace("DATA", "DELETE DATA")
        for sql in [load(rule, partial, table="p"), load(rule, table="n"), deletion]:
            assert 'cannot see column "hi"' in lade.refused(sql), sql
    lade.sql(load("(id, lo) CHECK lo <= hi ASSERT max(hi) = 10", table="p"))
    lade.sql(load("(id, lo) CHECK lo > id ASSERT max(lo) = 9", partial, "m", table="p"))


MISTAKES = {
    f"ASSERT NOT EXISTS ({COUNT} HAVING false)": "so the subquery has no answer",
    load("CHECK customer IN (SELECT idd FROM customers)"): 'Did you mean "id"?',
    load("(id, n) CHECK n > 0"): "CHECK sees the table's columns",
    load("CHECK sum(qty) > 0"): "ASSERT tests aggregates",
    load("CHECK EXISTS (SELECT 1 FROM customers WHERE id = customer)"): "correlated",
    load("ASSERT qty > 0"): "test each row with CHECK",
    load("ASSERT sum(qtty) > 0"): '"qty"',
    load(f"ASSERT count(*) = ({COUNT})"): "a.count",
    load("ASSERT count(*) = 5 COMMENT 'control total'"): "ASSERT failed: control total: "
    "count(*) = 5 is false: count(*) is 6",
    load("WHERE qty > 0 ASSERT sum(qty) = (SELECT 7) OR max(note) = 'z'"): "is false: sum(qty) is "
    '6, the subquery gives 7, max(note) is "b"',
    load("WHERE false ASSERT sum(qty) >= 0"): "is NULL: sum(qty) is NULL",
    "ASSERT count(*) > 0": "Read a table in a subquery",
    "ASSERT (SELECT min(id) FROM customers) > (SELECT 1); DROP TABLE orders": "is false: "
    "subquery 1 gives 1, subquery 2 gives 1",
    "ASSERT NOT EXISTS (SELECT id, 'x' FROM customers WHERE id > 1)": 'gives the row (2, "x")',
    "ASSERT NULL": "ASSERT failed: NULL is NULL",
    "CREATE ROUTINE LOAD j ON orders ASSERT count(*) > 0 FROM KAFKA ()": "ASSERT is not supported",
}


def test_a_failure_says_what_it_met_and_commits_nothing(lade):
    lade.file("a.csv", ORDERS)
    lade.sql(SHOP)
    for sql, words in MISTAKES.items():
        assert words in lade.refused(sql), sql
    assert ids(lade) == []


def test_the_new_words_are_still_names(lade):
    lade.file("a.csv", "1,2,3\n")
    assert lade.rows(
        "CREATE TABLE check (check INT, assert INT, exists INT);"
        + load("WHERE check CHECK check < assert ASSERT sum(assert) < sum(exists)", table="check")
        + "SELECT check assert, assert check, exists FROM check"
    ) == [("1", "2", "3")]


def test_an_assertion_sees_only_the_rows_that_the_table_took(lade, stranger):
    stranger.run("CREATE TABLE t (k int PRIMARY KEY, v int CHECK (v < 100))")
    lade.file("a.csv", "".join(f"{k},{100 if k % 1000 == 7 else 1}\n" for k in range(6000)))
    # These share a line, and two are alike.
    lade.file("b.json", json.dumps([{"k": k, "v": v} for k, v in [(-1, 2), (-2, 500), (-2, 500)]]))
    first = "ASSERT count(*) = 5994 AND sum(v) = 5994 AND max(v) = 1 AND count(DISTINCT k) = 5994"
    second = """DATA INFILE ("b.json") INTO TABLE t FORMAT AS "json"
        PROPERTIES ("strip_outer_array" = "true") ASSERT sum(v) = {} ASSERT count(*) = 1"""
    both = f"LOAD LABEL l ({clause(first, table='t')}, {second}) PROPERTIES ({LENIENT})"
    failure = lade.refused(both.format(1002))
    assert "sum(v) is 2" in failure and "the 2 filtered and 0 unselected" in failure
    assert stranger.rows("SELECT count(*) FROM t") == [(0,)]
    assert lade.load(both.format(2))["loaded_rows"] == 5995


def test_an_assertion_tells_the_items_of_one_record_apart(lade, any_target):
    items = [{"k": 1, "v": 10}, {"k": 1, "v": 10}, {"k": 2, "v": 0}, {"k": 1, "v": 20}, {"k": 3}]
    lade.file("a.json", json.dumps({"items": items}))
    summary = lade.load(
        f"""CREATE TABLE t (k INT NOT NULL, v INT, n INT) UNIQUE KEY (k);
        LOAD LABEL l (DATA INFILE ("a.json") INTO TABLE t FORMAT AS "json" (k, v)
            SET (n = __INDEX__) CHECK v > 0 OR __INDEX__ < 0
            ASSERT group_concat(n) IN ('1,5', '5,1') AND sum(v) = 10 ASSERT (SELECT TRUE)
            PROPERTIES ("explode" = "$.items", "jsonpaths" = '["$.items.k", "$.items.v"]'))
        PROPERTIES ({LENIENT}, "on_conflict" = "reject")"""
    )
    assert (summary["loaded_rows"], summary["filtered_rows"]) == (2, 3)


def test_an_assertion_waits_for_deferred_constraints(lade, stranger):
    stranger.run(
        """CREATE TABLE p (k int PRIMARY KEY); INSERT INTO p VALUES (1);
        CREATE TABLE t (k int REFERENCES p (k) DEFERRABLE INITIALLY DEFERRED, v int)"""
    )
    lade.file("a.csv", "1,10\n2,20\n1,30\n")
    assert lade.load(load("ASSERT sum(v) = 40", LENIENT, table="t"))["filtered_rows"] == 1


def test_an_assertion_is_about_the_new_files(lade):
    lade.deliver("in/1.csv", "1,1,1,a\n")
    lade.deliver("in/2.csv", "2,1,1,a\n3,1,1,a\n")
    count = lade.file("a.count", "1\n")
    new, rule = '"skip_loaded_files" = "true"', f"ASSERT count(*) = ({COUNT})"
    each = load(rule, f'{new}, "commit_per_file" = "true"', path="in/*.csv")
    assert "1 of 2 files were not loaded" in lade.refused(SHOP + each)
    assert ids(lade) == [1]
    count.write_text("2\n")
    lade.sql(each)
    count.unlink()
    lade.deliver("other.csv", "4,1,1,a\n")
    both = f"{clause(rule, 'in/*.csv')}, {clause('ASSERT count(*) = 1', 'other.csv')}"
    lade.sql(f"{each} LOAD LABEL m ({both}) PROPERTIES ({new})")
    assert ids(lade) == [1, 2, 3, 4]


def test_a_dry_run_tests_what_it_can_and_names_the_rest(lade):
    lade.file("a.csv", "1,1,5,a\n2,3,1,b\n")
    lade.sql(SHOP)
    assert "customer is 3" in lade.refused(load(LOOKUP), command="check")
    assert "sum(qty) is 6" in lade.refused(load("ASSERT sum(qty) = 7"), command="check")
    counted = "ASSERT (SELECT count(*) FROM {}) = {};".format
    assert "gives 2" in lade.refused(load("") + counted("customers", 3), command="check")
    emptied = "TRUNCATE TABLE customers;" + counted("customers", 2)
    assert "gives 0" in lade.refused(emptied, command="check")

    script = "INSERT INTO customers VALUES (3);" + load(f"{LOOKUP} ASSERT count(*) = 2")
    script += counted("orders", 2) + "DELETE FROM orders WHERE id IN (SELECT id FROM customers)"
    done = lade.run("check", "--database=db", "-e", script)
    assert done.returncode == 0, done.stderr
    for untested in [LOOKUP, "ASSERT count(*) = 2", "ASSERT (SELECT count(*) FROM orders) = 2"]:
        assert f"only a run can test {untested}: it depends on" in done.stderr
    assert 'a subquery reads "customers"' in done.stderr
    assert lade.attempt(script).stderr == ""
    for unseen in [
        'CALL EXECUTE_STMT("db", "DELETE FROM customers");' + counted("customers", 0),
        "ALTER TABLE customers ADD COLUMN c INT;" + counted("customers", 3),
        "DELETE FROM customers WHERE id > 1; ASSERT (SELECT id FROM customers) = 1",
        counted("loads('database' = 'db')", 99),
    ]:
        done = lade.attempt(unseen, command="check")
        assert done.returncode == 0 and "only a run can test ASSERT" in done.stderr, unseen


def test_a_routine_load_looks_up_for_each_batch(lade, server, kafka):
    check = "CHECK k IN (SELECT k FROM known)"
    lade.sql("CREATE TABLE known (k INT); INSERT INTO known VALUES (1)")
    lade.sql(create(kafka, f"{check}, CHECK v != ''", {"max_error_number": 10}))
    kafka.send("1\ta\n2\tb")
    eventually(lambda: keys(lade) == [1])
    lade.sql("INSERT INTO known VALUES (2)")
    kafka.send("2\tc")
    eventually(lambda: keys(lade) == [1, 2])
    assert [record for _, _, record in rejects(lade)] == ["2\tb"]
    assert check in lade.rows("SHOW CREATE ROUTINE LOAD FOR j")[0][2]
    secret = "CHECK k IN (SELECT 1 FROM loads('label' = 'https://me:hush@h/'))"
    assert "holds a secret" in lade.refused(create(kafka, secret, name="k"))
