"""A stranger adds random things to a table. Each statement then changes only what it names, or
is refused and changes nothing. STRANGER_SEEDS asks for more seeds than the usual few."""

import os
import random
from dataclasses import dataclass, field

import pytest

SEEDS = range(int(os.getenv("STRANGER_SEEDS", 6)))
ACTIONS = ["CASCADE", "SET NULL", "SET DEFAULT", "RESTRICT", "NO ACTION"]
# Each is for one ALTER TABLE to change.
SPARES = ["doomed", "misnamed", "narrow", "digits"]
KEYS = [*range(1, 10), 11, 12, 21, 22, 31, 32, 41, 42]
HIDDEN = 9
TABLE = """CREATE TABLE t (k INT NOT NULL, n INT, origin STRING, doomed INT, misnamed INT,
    narrow INT, digits VARCHAR(9)) {} KEY (k)
    PARTITION BY RANGE (k) (FROM (0) TO (100) INTERVAL 10)"""
REPLACING = """LOAD LABEL r (DATA INFILE("drop.csv") INTO TABLE t (k, n)) PROPERTIES
    ("skip_loaded_files"="true", "source_column"="origin", "on_changed_file"="replace")"""

OBJECTS = {
    "sqlite": """SELECT name, sql FROM sqlite_schema WHERE name NOT LIKE 'lade%' AND name != 't'
        UNION ALL SELECT name, type || ifnull(dflt_value, '') FROM pragma_table_xinfo('t')
            WHERE name IN ('remark', 'stamp')""",
    "postgres": """SELECT indexname AS name, indexdef AS sql FROM pg_indexes
            WHERE indexname ~ '^mine'
        UNION ALL SELECT tgname, pg_get_triggerdef(oid) || tgenabled::text FROM pg_trigger
            WHERE NOT tgisinternal
        UNION ALL SELECT viewname, definition FROM pg_views WHERE schemaname = 'public'
        UNION ALL SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint
            WHERE contype IN ('f', 'c') AND conrelid != 0
        UNION ALL SELECT policyname, qual FROM pg_policies
        UNION ALL SELECT 'rights', concat(relacl, relrowsecurity, relforcerowsecurity, reloptions)
            FROM pg_class WHERE relname = 't'
        UNION ALL SELECT attname, concat(atttypid, attacl, pg_get_expr(adbin, adrelid))
            FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
            WHERE attrelid = 't'::regclass AND attname IN ('remark', 'stamp')""",
    "mysql": """SELECT index_name AS name, group_concat(column_name ORDER BY seq_in_index) AS "sql"
            FROM information_schema.statistics
            WHERE table_schema = database() AND index_name LIKE 'mine%' GROUP BY 1
        UNION ALL SELECT trigger_name, action_statement FROM information_schema.triggers
            WHERE trigger_schema = database()
        UNION ALL SELECT table_name, view_definition FROM information_schema.views
            WHERE table_schema = database()
        UNION ALL SELECT constraint_name, delete_rule
            FROM information_schema.referential_constraints WHERE constraint_schema = database()
        UNION ALL SELECT constraint_name, check_clause FROM information_schema.check_constraints
            WHERE constraint_schema = database()
        UNION ALL SELECT column_name, concat_ws(' ', column_type, column_default)
            FROM information_schema.columns
            WHERE table_schema = database() AND column_name IN ('remark', 'stamp')""",
}


@dataclass
class Statement:
    """What it names, by key."""

    sql: str
    writes: dict = field(default_factory=dict)  # with the value of n. The row keeps other people's
    deletes: set = field(default_factory=set)  # the actions of foreign keys run
    replaces: set = field(default_factory=set)  # they go too, but no other table may notice
    column: str = ""
    undoes: str = ""


def partition(number):
    return {key for key in range(100) if key // 10 == number}


def plan_statements(lade, rng, is_keyed):
    lade.file("rows.csv", "51\t1\n")
    lade.file("changes.csv", "3\t0\tD\n4\t44\tU\n")
    lade.file("whole.csv", "1\t1\n")
    load = 'LOAD LABEL {0} ({1} DATA INFILE("{0}.csv") INTO TABLE t {2}) PROPERTIES ({3})'
    partial = "SET enable_unique_key_partial_update = true;"
    steps = [
        [
            Statement(
                load.format(
                    "rows",
                    "",
                    "(k, n)",
                    '"source_column"="origin", "on_conflict"="reject"'
                    if is_keyed
                    else '"source_column"="origin"',
                ),
                {51: 1},
            ),
            Statement("", deletes={51}, undoes="rows"),
        ],
        [Statement("INSERT INTO t (k, n) VALUES (52, 2)", {52: 2})],
        [Statement("DELETE FROM t WHERE k = 2", deletes={2})],
        [
            Statement(
                "INSERT OVERWRITE TABLE t PARTITION (p_10_20) (k, n) VALUES (11, 5)",
                {11: 5},
                replaces=partition(1),
            )
        ],
        [
            Statement(
                "INSERT OVERWRITE TABLE t PARTITION (*) (k, n) VALUES (21, 6)",
                {21: 6},
                replaces=partition(2),
            )
        ],
        [Statement("TRUNCATE TABLE t PARTITION (p_30_40)", replaces=partition(3))],
        [Statement("ALTER TABLE t DROP PARTITION p_40_50", replaces=partition(4))],
        [Statement(REPLACING, {61: 7}, replaces={61, 62})],
        [Statement("ALTER TABLE t ADD COLUMN added INT DEFAULT '1' AFTER n", column="added")],
        [Statement("ALTER TABLE t DROP COLUMN doomed", column="doomed")],
        [Statement("ALTER TABLE t RENAME COLUMN misnamed renamed", column="misnamed renamed")],
        [Statement("ALTER TABLE t MODIFY COLUMN narrow BIGINT", column="narrow")],
        [Statement("ALTER TABLE t MODIFY COLUMN digits INT", column="digits")],
        [Statement("SYNC TABLE src TO t INCREMENTAL BY k", {53: 8}, column="synced")],
    ]
    if is_keyed:
        steps += [
            [Statement("INSERT INTO t (k, n) VALUES (1, 9)", {1: 9})],
            [Statement(f"{partial} INSERT INTO t (k, n) VALUES (5, 9)", {5: 9})],
            [
                Statement(
                    load.format(
                        "changes", "MERGE", "(k, n, op) DELETE ON op = 'D'", '"timeout"="99"'
                    ),
                    {4: 44},
                    {3},
                )
            ],
        ]
    rng.shuffle(steps)
    everything = set(range(100))
    whole = [
        Statement(
            "SYNC TABLE few TO t",
            {6: 1},
            *([everything - {6}] if is_keyed else [set(), everything]),
        ),
        Statement(
            load.format("whole", "", "(k, n)", '"overwrite"="true"'), {1: 1}, replaces=everything
        ),
        Statement("TRUNCATE TABLE t", replaces=everything),
    ]
    rng.shuffle(whole)
    return [statement for step in steps for statement in step] + whole


def add_things(stranger, rng, seed, is_keyed):
    """Gives the action of the foreign key, and words of which a refusal must have one."""
    action, (a, b) = ACTIONS[seed % len(ACTIONS)], rng.sample(SPARES, 2)
    if (stranger.kind, action) == ("mysql", "SET DEFAULT"):  # which InnoDB lacks
        action = "SET NULL"
    children = ", ".join(f"({key}, {key})" for key in rng.sample([*KEYS, 61], 7))
    stranger.run(
        f"""CREATE TABLE audit (event text, k int);
        {"" if is_keyed else "CREATE UNIQUE INDEX mine ON t (k);"}
        CREATE TABLE child (id int, k int REFERENCES t (k) ON DELETE {action})"""
    )
    things = [
        f"INSERT INTO child VALUES {children}",
        "ALTER TABLE t ADD remark text; UPDATE t SET remark = 'on ' || k",
        "ALTER TABLE t ADD stamp int DEFAULT 5 CHECK (stamp > 0); UPDATE t SET stamp = k",
        f"CREATE INDEX mine_plain ON t ({a}, n)",
        f"CREATE VIEW mine_view AS SELECT k, {b} FROM t",
    ]
    if stranger.kind == "postgres":
        things += [
            f"""ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
            CREATE POLICY mine_policy ON t USING (k != {HIDDEN})""",
            "GRANT SELECT, UPDATE (n) ON t TO PUBLIC; ALTER TABLE t SET (fillfactor = 70)",
        ]
    for thing in things:
        if rng.random() < 0.6:
            stranger.run(thing)
    for event in "INSERT", "UPDATE", "DELETE":
        if rng.random() < 0.6:
            stranger.audit("t", event)
    return action


def look(stranger):
    return {
        "objects": dict(stranger.rows(OBJECTS[stranger.kind])),
        "rows": {row["k"]: row for row in stranger.records("SELECT * FROM t")},
        "children": dict(stranger.rows("SELECT id, k FROM child")),
        "audit": stranger.rows("SELECT * FROM audit"),
    }


def without(row, names):
    return {name: value for name, value in row.items() if name not in names}


def check_rows(statement, before, after, hidden):
    removed = (statement.deletes | statement.replaces) - hidden
    assert after.keys() == (before.keys() - removed) | statement.writes.keys()
    for key, row in after.items():
        if key not in statement.writes:
            changed = statement.column.split()
            assert without(row, changed) == without(before[key], changed)
            continue
        assert row["n"] == statement.writes[key]
        if key in before and key not in removed:
            for name in {"remark", "stamp"} & row.keys():
                assert row[name] == before[key][name]


def check_success(statement, action, before, after):
    hidden = {HIDDEN} if "mine_policy" in before["objects"] else set()
    check_rows(statement, before["rows"], after["rows"], hidden)

    children = dict(before["children"])
    for child, key in before["children"].items():
        if key in statement.deletes - hidden:
            children[child] = None
            if action == "CASCADE":
                del children[child]
    assert after["children"] == children

    named = statement.writes.keys() | statement.deletes | statement.replaces
    assert {key for _, key in after["audit"][len(before["audit"]) :]} <= named

    assert after["objects"].keys() == before["objects"].keys()
    for name, sql in before["objects"].items():
        follows_rename = "misnamed" in statement.column and "misnamed" in (sql or "")
        assert follows_rename or after["objects"][name] == sql


@pytest.mark.parametrize("seed", SEEDS)
def test_a_statement_changes_only_what_it_names(lade, stranger, seed):
    rng, is_keyed = random.Random(seed), seed % 2 == 0
    rows = ", ".join(f"({key}, 0, 'seed', 1, 2, 3, '4')" for key in KEYS)
    os.utime(lade.file("drop.csv", "61\t0\n62\t0\n"), (1_700_000_000,) * 2)
    lade.sql(
        f"""{TABLE.format("UNIQUE" if is_keyed else "DUPLICATE")}; INSERT INTO t VALUES {rows};
        {REPLACING}; CREATE TABLE src AS SELECT 53 AS k, 8 AS n, 1 AS synced;
        CREATE TABLE few AS SELECT 6 AS k, 1 AS n"""
    )
    lade.deliver("drop.csv", "61\t7\n")
    action = add_things(stranger, rng, seed, is_keyed)
    before, successes = look(stranger), 0

    for statement in plan_statements(lade, rng, is_keyed):
        print(statement.sql or "undo")
        if statement.undoes:
            checked, done = None, lade.run("undo", f"db.{statement.undoes}")
        else:
            checked, done = lade.attempt(statement.sql, command="check"), lade.attempt(
                statement.sql
            )
        after = look(stranger)
        if done.returncode == 0:
            assert not checked or checked.returncode == 0, checked.stderr
            check_success(statement, action, before, after)
            successes += 1
        else:
            # Only a run can tell whether a row breaks a constraint.
            is_constraint = "foreign key constraint" in done.stderr.lower()
            causes = ["child", "mine", "remark", "row security"]
            causes += ["trigger on_"] * (stranger.kind == "mysql")  # which a conversion would fire
            assert is_constraint or any(cause in done.stderr for cause in causes), done.stderr
            assert is_constraint or checked.returncode == 1, done.stderr
            assert after == before
        before = after
    assert successes >= 6
