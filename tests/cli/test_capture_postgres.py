"""Following PostgreSQL's log: its values, identities, partitions and slots, and the refusals."""

import contextlib
import json
import signal
import sqlite3
import tempfile
import time
from pathlib import Path

import pytest
from capturing import eventually, start_postgres
from postgres import Database
from servers import run

TABLE = "CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a');"
# Text that does not compress, so it is stored out of line.
LARGE = "(SELECT string_agg(md5(g::text), '') FROM generate_series(1, {}) g)"
OWN_SLOTS = "FROM pg_replication_slots WHERE database = current_database()"
LEFT_BEHIND = f"SELECT slot_name {OWN_SLOTS} UNION ALL SELECT pubname FROM pg_publication"
PUBLISHED = "SELECT tablename FROM pg_publication_tables ORDER BY 1"
RECOPY = "add --recopy '*'"


class Mirror:
    """A source, and its copy in another database."""

    def __init__(self, follow, source, target):
        self.follow, self.source, self.target, self.sql = follow, source, target, source.sql
        self.follower = None

    def start(self, *options, user="postgres", **properties):
        pairs = [word for pair in properties.items() for word in ("--property", "=".join(pair))]
        url = self.source.server.url(self.source.name, user)
        self.follower = self.follow(url, self.target, *options, *pairs)
        return self.follower

    def awaits_equal(self, *tables, columns="*"):
        rows = "SELECT r::text FROM (SELECT {} FROM {}) r ORDER BY 1;"
        query = "".join(rows.format(columns, table) for table in tables or ["t"])
        self.follower.awaits(lambda: self.target.sql(query), self.sql(query), 20)

    def run(self, *tables, **properties):
        """Starts to follow, and waits for the copy."""
        self.start(**properties)
        self.awaits_equal(*tables)

    def has_recopied(self, table="t"):
        return f'table "{table}" is copied anew' in self.follower.said()

    def slot(self, column):
        return self.sql(f"SELECT {column} {OWN_SLOTS} AND NOT temporary")[0]

    def stop(self):
        said = self.follower.stop()
        eventually(lambda: self.slot("active"), "f")
        return said


@pytest.fixture
def new_mirror(new_source, follow):
    def make(script=TABLE, kind="postgres", source=None):
        source = source or new_source(kind)
        source.sql(script)
        return Mirror(follow, source, new_source("postgres"))

    return make


def new_role(source, attributes=""):
    name = f"reader_{source.name}"
    source.sql(f"CREATE ROLE {name} LOGIN {attributes}")
    return name


def sql_of(refusal):
    starts = ("ALTER ", "GRANT ", "CREATE ", "SELECT ")
    return "\n".join(line for line in refusal.split("\n") if line.strip().startswith(starts))


# Values

CUSTOM_TYPES = """CREATE TYPE mood AS ENUM ('sad', 'so, "so"'); CREATE TYPE pair AS (a int, b date);
    CREATE DOMAIN price AS numeric(8, 2); CREATE DOMAIN moods AS mood[];"""
VALUES = {
    "boolean": ["t", "f"],
    "smallint": ["-32768", "32767", "0"],
    "integer": ["-2147483648", "2147483647"],
    "bigint": ["-9223372036854775808", "9223372036854775807", "-999999999999999999"],
    "real": ["1.1", "-0", "NaN", "-Infinity", "1e-45", "3.4028235e38"],
    "double precision": ["0.30000000000000004", "-0", "NaN", "Infinity", "5e-324"],
    "numeric": ["1.500", "0.000", "1e40", "-1e-50", "NaN", "Infinity", "1." + "23" * 30],
    "numeric(38, 10)": ["-9999999999999999999999999999.9999999999", "0", "NaN"],
    "numeric(50, 2)": ["1.50", "9" * 48],
    "money": ["-1234567.89", "0"],
    "text": ["", "é\t\n\\ ✓", "NULL"],
    "varchar(5)": ["a  "],
    "char(5)": ["a"],
    '"char"': ["x"],
    "name": ["n"],
    "bytea": ["", "\\x00ff5c", "\\x5c783030"],
    "date": ["2026-01-31", "0001-01-01 BC", "0044-03-15 BC", "infinity", "12345-06-07"],
    "timestamp": ["2026-01-31 23:59:59.000001", "-infinity", "0044-03-15 12:00:00.5 BC"],
    "timestamp(0)": ["1969-12-31 23:59:59"],
    "timestamptz": ["2026-01-31 12:00+05:45", "1850-01-01 00:00Z", "infinity", "20000-01-01Z"],
    "time": ["24:00", "01:02:03.5"],
    "timetz": ["01:02:03-07"],
    "interval": ["1 year -2 days 03:04:05.6", "-1 mon"],
    "json": ['{ "a" : 1.0, "a": 2 }', "null", '"x"'],
    "jsonb": ['{"b": [1, 2.50], "a": null}'],
    "xml": ["<a>b</a>"],
    "uuid": ["a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"],
    "inet": ["10.0.0.1", "::1/64"],
    "macaddr": ["08:00:2b:01:02:03"],
    "bit(3)": ["101"],
    "point": ["(0.1,0.30000000000000004)"],
    "tsvector": ["a:1 b"],
    "tstzrange": ["[2026-01-31 12:00+01,)", "empty"],
    "int4multirange": ["{[1,3),[5,7)}"],
    "oid": ["4294967295"],
    "regclass": ["pg_class"],
    "regtype": ["int4"],
    "integer[]": ["{1,NULL}", "{}", "{{1},{2}}", "[0:1]={1,2}"],
    "text[]": ['{"a b","NULL",NULL,"\\\\"}'],
    "bytea[]": ['{"\\\\x00"}'],
    "numeric[]": ["{1.50,NaN}", "{1.50}"],
    "timestamptz[]": ['{"2026-01-31 12:00+01"}', "{infinity}"],
    "box[]": ["{(1,1),(0,0);(2,2),(1,1)}"],
    "mood": ['so, "so"'],
    "moods": ["{sad}"],
    "price": ["1.5"],
    "pair": ["(1,2026-01-31)", "(,)"],
}
# The server's own defaults for dates and the zone are odd already.
ODD_STYLES = ["IntervalStyle = sql_standard", "extra_float_digits = -3", "bytea_output = escape"]
VALUE_ROWS = 1 + max(map(len, VALUES.values()))
COLUMNS = [f"c{number}" for number in range(len(VALUES))]


def make_every_type(source):
    columns = ", ".join(map(" ".join, zip(COLUMNS, VALUES)))
    script = f"{CUSTOM_TYPES} CREATE TABLE t (id int PRIMARY KEY, {columns});"
    for row in range(VALUE_ROWS):
        cells = [f"$v${each[row]}$v$" if row < len(each) else "NULL" for each in VALUES.values()]
        script += f"INSERT INTO t VALUES ({row}, {', '.join(cells)});"
    source.sql(script + "".join(f"ALTER DATABASE {source.name} SET {s};" for s in ODD_STYLES))


def repeat_rows(source):
    source.sql(f"INSERT INTO t SELECT id + {VALUE_ROWS}, {', '.join(COLUMNS)} FROM t")


def test_every_type_reaches_postgres_by_snapshot_and_by_log(new_mirror):
    mirror = new_mirror("")
    make_every_type(mirror.source)
    follower = mirror.start()
    follower.awaits(lambda: mirror.target.sql("SELECT count(*) FROM t"), [str(VALUE_ROWS)])
    repeat_rows(mirror.source)
    follower.awaits(lambda: mirror.target.sql("SELECT count(*) FROM t"), [str(2 * VALUE_ROWS)])

    query = "SET IntervalStyle = postgres; SET extra_float_digits = 3; SET bytea_output = hex;"
    query += "".join(f"SELECT id, '{c}', format('%L', {c}) FROM t ORDER BY id;" for c in COLUMNS)
    assert mirror.target.sql(query) == mirror.sql(query)
    assert not mirror.has_recopied()


def test_every_type_reaches_sqlite_alike_by_snapshot_and_by_log(new_source, follow, tmp_path):
    def rows():
        with contextlib.closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as copy:
            quoted = ", ".join(f"quote({column})" for column in COLUMNS)
            return copy.execute(f"SELECT {quoted} FROM t ORDER BY id").fetchall()

    source, path = new_source("postgres"), tmp_path / "copy.sqlite"
    make_every_type(source)
    follower = follow(source, f"sqlite:{path}", "--property", "load.strict_mode=false")
    follower.awaits(lambda: len(rows()), VALUE_ROWS)
    repeat_rows(source)
    follower.awaits(lambda: len(rows()), 2 * VALUE_ROWS)
    assert rows()[VALUE_ROWS:] == rows()[:VALUE_ROWS]
    assert rows()[0][list(VALUES).index("interval")] == "'1 year -2 days +03:04:05.6'"
    assert "copied anew" not in follower.said()


def test_odd_names_and_another_encoding(new_source, new_mirror):
    source, table = new_source("postgres"), '"é @\'\\""x"'
    create = f"DROP DATABASE {source.name}; CREATE DATABASE {source.name}"
    Database(source.server, "postgres").sql(f"{create} ENCODING LATIN1 TEMPLATE template0")
    script = f'CREATE TABLE {table} ("ü,""" text PRIMARY KEY); INSERT INTO {table} VALUES (\'ä\')'
    mirror = new_mirror(script, source=source)
    mirror.run(table)
    mirror.sql(f"UPDATE {table} SET \"ü,\"\"\" = 'ß'; INSERT INTO {table} VALUES ('ÿ')")
    mirror.awaits_equal(table)
    assert "copied anew" not in mirror.follower.said()


# Replica identities


def test_large_values_that_an_update_leaves_alone(new_mirror):
    tables = ["t", "long_key", "whole"]
    mirror = new_mirror(
        f"""CREATE TABLE t (id int PRIMARY KEY, n int, v text);
        CREATE TABLE long_key (id text PRIMARY KEY, n int, v text);
        ALTER TABLE long_key ALTER id SET STORAGE EXTERNAL;
        CREATE TABLE whole (id int, n int, v text); ALTER TABLE whole REPLICA IDENTITY FULL;
        INSERT INTO t SELECT g, 0, g || {LARGE.format(300)} FROM generate_series(1, 2) g;
        INSERT INTO whole SELECT * FROM t;
        INSERT INTO long_key VALUES ({LARGE.format(75)}, 0, {LARGE.format(300)})"""
    )
    mirror.run(*tables)
    mirror.sql(
        f"""BEGIN; INSERT INTO t VALUES (3, 0, {LARGE.format(400)});
        UPDATE t SET n = 1; UPDATE long_key SET n = 1; UPDATE whole SET n = 1; COMMIT"""
    )
    mirror.awaits_equal(*tables)
    assert "copied anew" not in mirror.follower.said()
    mirror.sql("UPDATE t SET id = id + 10 WHERE id > 1; UPDATE long_key SET id = 'short'")
    mirror.awaits_equal(*tables)


def test_each_kind_of_identity_and_inheritance(new_mirror):
    tables = ["by_index", "full_keyed", "keyless", "ONLY parent", "heir"]
    mirror = new_mirror(
        """CREATE TABLE by_index (id int NOT NULL, v text);
        CREATE UNIQUE INDEX i ON by_index (id) INCLUDE (v);
        ALTER TABLE by_index REPLICA IDENTITY USING INDEX i;
        CREATE TABLE full_keyed (id int PRIMARY KEY, v text);
        CREATE TABLE keyless (id int, v text); INSERT INTO keyless VALUES (1, NULL);
        ALTER TABLE keyless ADD late int DEFAULT 7;
        ALTER TABLE full_keyed REPLICA IDENTITY FULL; ALTER TABLE keyless REPLICA IDENTITY FULL;
        CREATE TABLE parent (id int PRIMARY KEY, v text);
        CREATE TABLE heir (PRIMARY KEY (id)) INHERITS (parent);"""
        + "".join(f"INSERT INTO {t.split()[-1]} VALUES (1, NULL), (2, 'b');" for t in tables)
    )
    mirror.run(*tables)
    mirror.sql(
        "".join(
            f"UPDATE {t} SET id = 3 WHERE id = 1; DELETE FROM {t} WHERE id = 2;" for t in tables
        )
        + "INSERT INTO heir VALUES (4, 'd'); TRUNCATE ONLY parent, full_keyed;"
        + "INSERT INTO full_keyed VALUES (5, 'e')"
    )
    mirror.awaits_equal(*tables)
    assert "copied anew" not in mirror.follower.said()
    keyed = "SELECT conrelid::regclass::text FROM pg_constraint WHERE contype = 'p'"
    keyed = mirror.target.sql(keyed)
    assert {"by_index", "full_keyed"} <= set(keyed) and "keyless" not in keyed


def test_tables_that_cannot_be_followed_are_all_named_and_none_is_published(new_mirror):
    mirror = new_mirror(
        f"""{TABLE} CREATE TABLE bare (id int); CREATE TABLE late (id int PRIMARY KEY DEFERRABLE);
        CREATE TABLE muted (id int PRIMARY KEY); ALTER TABLE muted REPLICA IDENTITY NOTHING;
        CREATE UNLOGGED TABLE fleeting (id int PRIMARY KEY);
        CREATE TABLE derived (n int, id int GENERATED ALWAYS AS (n + 1) STORED PRIMARY KEY);
        CREATE TABLE p (id int PRIMARY KEY) PARTITION BY LIST (id);
        CREATE TABLE p1 PARTITION OF p DEFAULT; ALTER TABLE p REPLICA IDENTITY FULL"""
    )
    said = mirror.start().failure()
    assert 'table "bare" has no replica identity' in said
    assert 'table "late" has no replica identity' in said
    assert 'table "muted" has REPLICA IDENTITY NOTHING' in said
    assert 'table "fleeting" is unlogged' in said
    assert 'table "derived" has a generated column in its key' in said
    assert 'partition "p1" of "p" has another replica identity' in said
    assert mirror.sql(LEFT_BEHIND) == []

    mirror.sql(sql_of(said))
    mirror.run("t", "bare", "late", "muted", "fleeting", "p", exclude_tables="derived")


def test_a_table_that_loses_its_identity_is_no_longer_published(new_mirror):
    mirror = new_mirror(f"{TABLE} CREATE TABLE other (id int PRIMARY KEY)")
    mirror.run()
    mirror.sql("ALTER TABLE t DROP CONSTRAINT t_pkey")
    assert 'table "t" has no replica identity' in mirror.follower.failure()
    assert mirror.sql(PUBLISHED) == ["other"]

    mirror.sql("UPDATE t SET v = 'unseen'; ALTER TABLE t ADD PRIMARY KEY (id)")
    mirror.run()


@pytest.mark.parametrize("kind", ["postgres", "postgres18"])
def test_generated_columns_are_left_out_and_updates_still_work(new_mirror, kind):
    mirror = new_mirror(
        """CREATE TABLE t (id int, twice int GENERATED ALWAYS AS (2 * id) STORED, v text);
        ALTER TABLE t REPLICA IDENTITY FULL; INSERT INTO t (id, v) VALUES (1, 'a')""",
        kind,
    )
    mirror.start()
    mirror.awaits_equal(columns="id, v")
    mirror.sql("UPDATE t SET id = 2")
    mirror.awaits_equal(columns="id, v")
    assert mirror.target.sql("SELECT * FROM t") == ["2|a"]
    assert 'column "twice" of "t" is not copied' in mirror.follower.said()
    assert not mirror.has_recopied()


def test_a_virtual_column_needs_a_key_as_the_identity(new_mirror):
    virtual = "ALTER TABLE t ADD twice int GENERATED ALWAYS AS (2 * id) VIRTUAL;"
    mirror = new_mirror(f"{TABLE} {virtual} ALTER TABLE t REPLICA IDENTITY FULL", "postgres18")
    assert "has a virtual generated column" in mirror.start().failure()

    mirror.sql("UPDATE t SET v = 'b'; ALTER TABLE t REPLICA IDENTITY DEFAULT")
    mirror.start()
    mirror.awaits_equal(columns="id, v")
    mirror.sql("UPDATE t SET v = 'c'")
    mirror.awaits_equal(columns="id, v")
    assert mirror.slot("failover") == "t"


# What the log does not tell

PARTITIONED = """CREATE TABLE {0} (id int PRIMARY KEY, v text) PARTITION BY RANGE (id);
    CREATE TABLE {0}_low PARTITION OF {0} FOR VALUES FROM (0) TO (10);
    CREATE TABLE {0}_high (v text, id int NOT NULL);
    ALTER TABLE {0} ATTACH PARTITION {0}_high FOR VALUES FROM (10) TO (20);
    INSERT INTO {0} VALUES (1, 'a'), (2, 'b'), (11, 'c');"""
PLAIN = "CREATE TABLE {0} (id int PRIMARY KEY, v text); INSERT INTO {0} VALUES (1, 'a');"
TYPED = "CREATE TABLE {0} (id int PRIMARY KEY, v {0}_type[]); INSERT INTO {0} VALUES (1, '{{%s}}');"
PASSING = "CREATE TABLE {0}_x PARTITION OF {0} DEFAULT; INSERT INTO {0} VALUES (50, 'x');"
# For each table: how it is made, and what is done to it while lade is stopped.
UNLOGGED_CHANGES = {
    "truncated": (PARTITIONED, "TRUNCATE {0}_low"),
    "dropped": (PARTITIONED, "DROP TABLE {0}_low"),
    "detached": (PARTITIONED, "ALTER TABLE {0} DETACH PARTITION {0}_low"),
    "attached": (
        PARTITIONED,
        """CREATE TABLE {0}_x (LIKE {0}); INSERT INTO {0}_x VALUES (50, 'x');
        ALTER TABLE {0} ATTACH PARTITION {0}_x DEFAULT""",
    ),
    "passing": (PARTITIONED, PASSING + "DROP TABLE {0}_x"),
    "rewritten": (PLAIN, "ALTER TABLE {0} ALTER v TYPE text USING upper(v)"),
    "readded": (PLAIN, "ALTER TABLE {0} DROP v; ALTER TABLE {0} ADD v text"),
    "swapped": (PLAIN, "DROP TABLE {0}; CREATE TABLE {0} (id int PRIMARY KEY, v text)"),
    "republished": (
        PLAIN,
        """ALTER PUBLICATION {1} DROP TABLE {0}; UPDATE {0} SET v = 'unseen';
        ALTER PUBLICATION {1} ADD TABLE {0}""",
    ),
    "reidentified": (
        PLAIN,
        """ALTER TABLE {0} REPLICA IDENTITY NOTHING; INSERT INTO {0} VALUES (2, 'b');
        ALTER TABLE {0} REPLICA IDENTITY DEFAULT""",
    ),
    "relabelled": (
        "CREATE TYPE {0}_type AS ENUM ('a');" + TYPED % "a",
        "ALTER TYPE {0}_type RENAME VALUE 'a' TO 'b'",
    ),
    "widened": (
        "CREATE TYPE {0}_type AS (a int);" + TYPED % "(1)",
        "ALTER TYPE {0}_type ADD ATTRIBUTE b int",
    ),
}
LOGGED_CHANGES = {
    "moved": (PARTITIONED, "UPDATE {0} SET id = 12 WHERE id = 1; DELETE FROM {0} WHERE id = 11"),
    "emptied": (PLAIN, "TRUNCATE {0}; INSERT INTO {0} VALUES (2, 'b')"),
    "tended": (PLAIN, "VACUUM FULL {0}; REINDEX TABLE CONCURRENTLY {0}; VACUUM (FREEZE, ANALYZE)"),
}


@pytest.mark.parametrize("kind", ["postgres", "postgres18"])
def test_only_what_the_log_does_not_tell_makes_a_new_copy(new_mirror, kind):
    cases = {**UNLOGGED_CHANGES, **LOGGED_CHANGES}
    mirror = new_mirror("".join(made.format(name) for name, (made, _) in cases.items()), kind)
    mirror.run(*cases)
    mirror.stop()
    (publication,) = mirror.sql("SELECT pubname FROM pg_publication")
    mirror.sql(";".join(done.format(name, publication) for name, (_, done) in cases.items()))
    mirror.run(*cases)
    assert set(filter(mirror.has_recopied, cases)) == set(UNLOGGED_CHANGES)


# Snapshots


def test_no_change_is_lost_or_doubled_around_a_snapshot(new_mirror):
    keyless = "CREATE TABLE {0} (n int); ALTER TABLE {0} REPLICA IDENTITY FULL;"
    mirror = new_mirror(keyless.format("a") + keyless.format("b") + "CREATE SEQUENCE done")
    writer = mirror.source.session("SELECT 1")
    writer.stdin.write(
        """DO $$ BEGIN WHILE NOT (SELECT is_called FROM done) LOOP INSERT INTO a VALUES (1);
        INSERT INTO b VALUES (1); COMMIT; PERFORM pg_sleep(0.001); END LOOP; END $$;\n"""
    )
    counts = "SELECT count(*) > 0, count(*) - (SELECT count(*) FROM b) FROM a"
    for options in [], ["--recopy", "b"]:
        (before,) = mirror.sql("SELECT count(*) FROM a")
        follower = mirror.start(*options)
        follower.awaits(lambda: mirror.target.sql(f"SELECT count(*) > {before} FROM b"), ["t"])
        assert mirror.target.sql(counts) == ["t|0"]
        mirror.stop()
    mirror.sql("SELECT nextval('done')")
    writer.communicate()
    mirror.run("a", "b")
    assert mirror.sql(f"SELECT count(*) {OWN_SLOTS}") == ["1"]


def test_a_table_that_is_rewritten_after_the_export_is_not_taken_for_empty(new_mirror):
    def begin(name, script="SELECT pg_current_xact_id()"):
        return mirror.source.session(f"SET application_name = {name}; BEGIN; {script}")

    def await_blocker(name):
        blockers = "SELECT b.application_name FROM pg_stat_activity a, pg_stat_activity b"
        blockers += " WHERE b.pid = ANY (pg_blocking_pids(a.pid))"
        follower.awaits(lambda: mirror.sql(blockers), [name], 20)

    mirror = new_mirror()
    mirror.run()
    mirror.stop()
    # A new slot waits for two generations of writers, and not for the third.
    first = begin("first")
    follower = mirror.start("--recopy", "t")
    await_blocker("first")
    second = begin("second")
    first.communicate()
    await_blocker("second")
    third = begin("third", "TRUNCATE t; INSERT INTO t VALUES (2, 'b')")
    second.communicate()
    await_blocker("third")
    assert mirror.sql(f"SELECT count(*) {OWN_SLOTS}") == ["1"]

    third.communicate("COMMIT;")
    mirror.awaits_equal()
    assert "another session has rewritten" in follower.said()


def test_a_start_that_waits_for_a_writer_can_be_stopped_and_leaves_nothing(new_mirror):
    mirror = new_mirror()
    writer = mirror.source.session("BEGIN; INSERT INTO t VALUES (2, 'b')")
    follower = mirror.start()
    follower.awaits(lambda: mirror.sql(f"SELECT count(*) {OWN_SLOTS}"), ["1"])
    assert mirror.sql(PUBLISHED) == ["t"]
    mirror.sql("SET lock_timeout = '1s'; UPDATE t SET v = 'not held up'")
    follower.stop()
    assert mirror.sql(LEFT_BEHIND) == []
    writer.communicate()


# Rights and settings


def test_all_rights_that_are_missing_are_named_with_the_sql_that_gives_them(new_mirror):
    mirror = new_mirror(f"{TABLE} ALTER TABLE t ENABLE ROW LEVEL SECURITY")
    role = new_role(mirror.source)
    mirror.sql(f"CREATE ROLE {role}_owner; ALTER TABLE t OWNER TO {role}_owner")
    said = mirror.start(user=role).failure()
    lacks = ["lacks REPLICATION", 'may not read table "t"']
    lacks += ["row security may hide rows", "only its owner may publish"]
    assert [lack for lack in lacks if lack not in said] == []
    assert mirror.sql(LEFT_BEHIND) == []

    mirror.sql(sql_of(said))
    mirror.run(user=role, publication_name="lade")
    assert "max_slot_wal_keep_size sets no limit" in mirror.follower.said()
    assert mirror.sql(f"SELECT pg_has_role('{role}', '{role}_owner', 'MEMBER')") == ["f"]


def test_an_owner_needs_only_the_right_to_create_a_publication(new_mirror):
    mirror = new_mirror()
    role = new_role(mirror.source, "REPLICATION")
    mirror.sql(f"ALTER TABLE t OWNER TO {role}")
    said = mirror.start(user=role).failure()
    assert "may not create a publication" in said
    mirror.sql(sql_of(said))
    mirror.run(user=role)

    mirror.sql(f"{PLAIN.format('theirs')} GRANT SELECT ON theirs TO {role}")
    mirror.sql(sql_of(mirror.follower.failure()))
    mirror.run("theirs", user=role)


def test_a_snapshot_names_the_transaction_that_it_waits_for(new_mirror):
    mirror = new_mirror()
    mirror.run()
    writer = mirror.source.session("BEGIN; SELECT txid_current()")
    mirror.sql("ALTER TABLE t ADD n int DEFAULT 1")
    mirror.follower.awaits(lambda: "is waiting for PostgreSQL session" in mirror.follower.said())
    writer.communicate("COMMIT;")
    mirror.awaits_equal()


def test_invalid_text_in_the_log_says_how_to_go_on(new_source, new_mirror):
    source = new_source("postgres")
    create = f"DROP DATABASE {source.name}; CREATE DATABASE {source.name}"
    Database(source.server, "postgres").sql(f"{create} ENCODING SQL_ASCII TEMPLATE template0")
    mirror = new_mirror(source=source)
    mirror.run()
    mirror.sql("UPDATE t SET v = convert_from('\\xe9', 'SQL_ASCII'); UPDATE t SET v = 'mended'")
    assert RECOPY in mirror.follower.failure()
    mirror.start("--recopy", "*")
    mirror.awaits_equal()


def test_a_server_without_a_logical_log_is_refused(pg, new_mirror):
    said = new_mirror(source=pg).start().failure()
    assert 'wal_level is "replica"' in said and "ALTER SYSTEM SET wal_level = logical;" in said
    assert ("that of a pooler" in said) == bool(pg.server.pooler)


def test_a_start_needs_two_free_slots(new_mirror):
    mirror = new_mirror()
    mirror.sql(
        """SELECT pg_create_logical_replication_slot('s' || g, 'pgoutput') FROM generate_series(2,
        current_setting('max_replication_slots')::int) g"""
    )
    assert "ALTER SYSTEM SET max_replication_slots = 21;" in mirror.start().failure()
    mirror.sql("SELECT pg_drop_replication_slot('s2')")
    mirror.run()


def test_a_named_slot_and_publication_are_checked_and_never_changed(lade, new_mirror):
    mirror = new_mirror(
        f"""{TABLE} {PLAIN.format("missing")} {PARTITIONED.format("p")}
        CREATE SCHEMA other; {PLAIN.format("other.t")}
        CREATE PUBLICATION theirs FOR TABLE t WHERE (id > 1), p, other.t
        WITH (publish = 'insert')"""
    )
    role = new_role(mirror.source, "REPLICATION IN ROLE pg_read_all_data")
    names = {"slot_name": "kept", "publication_name": "theirs"}
    said = mirror.start(user=role, **names).failure()
    lacks = ['no replication slot "kept"', "leaves out some kinds of change", "has a row filter"]
    lacks += ['lacks table "missing"', "lacks publish_via_partition_root"]
    assert [lack for lack in lacks if lack not in said] == []

    mirror.sql(sql_of(said))
    mirror.run("t", "p", "missing", user=role, **names)
    mirror.sql("INSERT INTO other.t VALUES (7, 'x'); TRUNCATE other.t; UPDATE t SET v = 'b'")
    mirror.awaits_equal()
    assert "copied anew" not in mirror.stop()
    assert mirror.start("--drop", **names).process.wait() == 0
    assert mirror.sql(LEFT_BEHIND) == ["kept", "theirs"]


def test_a_start_from_a_place_in_the_log(new_mirror):
    mirror = new_mirror(f"{TABLE} CREATE PUBLICATION p FOR ALL TABLES")
    mirror.sql("SELECT pg_create_logical_replication_slot('s', 'pgoutput')")
    insert = "INSERT INTO t VALUES ({}, 'x'); SELECT pg_current_wal_lsn() - '0/0';"
    offset = json.dumps({"lsn": mirror.sql(insert.format(2) + insert.format(3))[0]})
    names = {"slot_name": "s", "publication_name": "p"}
    for properties, refusal in [
        ({"offset": "earliest"}, "only for MySQL"),
        ({"offset": '{"lsn":"0/1A"}'}, "in decimal"),
        ({"offset": '{"lsn":"1"}', **names}, "no longer has the changes since 0/1"),
        ({"offset": f'{{"lsn":"{2**60}"}}', **names}, "has not passed through"),
        ({"offset": offset, "slot_name": "s"}, "before lade's publication was made"),
        ({"slot_name": "No"}, "lower-case letters"),
    ]:
        assert refusal in mirror.start(**properties).failure()
    assert mirror.sql(LEFT_BEHIND) == ["s", "p"]
    follower = mirror.start(offset=offset, **names)
    follower.awaits(lambda: mirror.target.sql("SELECT id FROM t"), ["3"])


def test_source_and_target_in_one_database(new_source, follow):
    source = new_source("postgres")
    source.sql(TABLE)
    follower = follow(source, f"{source.url}&schema=copy")
    follower.awaits(lambda: source.sql("SELECT * FROM copy.t"), ["1|a"])
    source.sql("UPDATE t SET v = 'b'")
    follower.awaits(lambda: source.sql("SELECT * FROM copy.t"), ["1|b"])
    assert source.sql("SELECT schemaname, tablename FROM pg_publication_tables") == ["public|t"]


# Slots


def test_an_idle_slot_moves_on_but_never_past_what_the_target_has(new_mirror):
    mirror = new_mirror(f"ALTER DATABASE :DBNAME SET wal_sender_timeout = '1s'; {TABLE}")
    mirror.run()
    elsewhere = "CREATE SCHEMA other; SELECT pg_current_wal_lsn()"
    is_past = "confirmed_flush_lsn >= '{}'".format
    (lsn,) = mirror.sql(elsewhere)
    mirror.follower.awaits(lambda: mirror.slot(is_past(lsn)), "t")

    sender = mirror.slot("active_pid")
    blocker = mirror.target.session("BEGIN; LOCK t IN SHARE MODE")
    (lsn,) = mirror.sql("UPDATE t SET v = 'b'; SELECT pg_current_wal_lsn()")
    time.sleep(2)
    assert mirror.slot(f"active_pid, {is_past(lsn)}") == f"{sender}|f"
    blocker.communicate()
    mirror.awaits_equal()
    mirror.follower.awaits(lambda: mirror.slot(is_past(lsn)), "t")

    mirror.stop()
    assert mirror.start("--drop").process.wait() == 0
    assert mirror.sql(LEFT_BEHIND) == []


def test_a_slot_that_is_in_use_is_waited_for_and_its_holder_named(new_mirror):
    mirror = new_mirror(f"{TABLE} CREATE PUBLICATION p FOR TABLE t")
    mirror.sql("SELECT pg_create_logical_replication_slot('s', 'pgoutput')")
    names = {"slot_name": "s", "publication_name": "p"}
    mirror.run(**names)
    mirror.sql("UPDATE t SET v = 'b'")
    mirror.awaits_equal()
    mirror.follower.process.send_signal(signal.SIGSTOP)
    holder, second = mirror.slot("active_pid"), new_mirror("", source=mirror.source)
    follower = second.start(**names)
    follower.awaits(lambda: f"in use by PostgreSQL session {holder} (" in follower.said(), True, 10)
    mirror.follower.kill()
    second.awaits_equal()


@pytest.mark.parametrize(
    "loss, cause",
    [
        ("SELECT pg_drop_replication_slot('{}')", "is gone, and with it the changes"),
        ("SELECT pg_replication_slot_advance('{}', pg_current_wal_lsn())", "no longer has"),
        ("DROP PUBLICATION {}; UPDATE t SET v = 'c'", "the publication is gone"),
    ],
)
def test_a_lost_log_pauses_until_all_is_copied_anew(new_mirror, loss, cause):
    mirror = new_mirror()
    mirror.run()
    mirror.stop()
    mirror.sql(f"UPDATE t SET id = 2; {loss.format(mirror.slot('slot_name'))}")
    said = mirror.start().failure()
    assert cause in said and RECOPY in said
    assert mirror.target.sql("SELECT * FROM t") == ["1|a"]

    mirror.start("--recopy", "*")
    mirror.awaits_equal()
    mirror.sql("INSERT INTO t VALUES (3, 'd')")
    mirror.awaits_equal()


@pytest.fixture
def own_source(need):
    """On a server that no other test uses."""
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        yield start_postgres("postgres", Path(folder), stack, need).new_database()


def test_restarts_failovers_and_invalidation(own_source, new_source, new_mirror):
    def start_as_standby():
        run(["touch", "data/standby.signal"], cwd=server.folder)
        server.control("start")

    def assert_lost(cause):
        said = mirror.start().failure()
        assert cause in said and RECOPY in said

    server, mirror = own_source.server, new_mirror(source=own_source)
    mirror.run(max_interval="60")
    # The shutdown must not wait for lade to commit the position of this.
    mirror.sql("CREATE SCHEMA other")
    server.control("--mode=fast", "--timeout=10", "stop")
    mirror.follower.stop()
    run(["cp", "--archive", "data", "backup"], cwd=server.folder)

    start_as_standby()
    assert "the server is a standby" in mirror.start().failure()
    server.control("promote")
    mirror.sql("UPDATE t SET v = 'on a later timeline'")
    mirror.run()
    assert not mirror.has_recopied()
    mirror.stop()

    server.control("--mode=immediate", "stop")
    (server.folder / "data").rename(server.folder / "later")
    (server.folder / "backup").rename(server.folder / "data")
    server.control("start")
    assert_lost("has not passed through position")

    mirror.start("--recopy", "*")
    mirror.awaits_equal()
    mirror.stop()
    mirror.sql("ALTER SYSTEM SET max_slot_wal_keep_size = 0; SELECT pg_reload_conf()")
    switch = "UPDATE t SET v = v || '.'; SELECT pg_switch_wal(); CHECKPOINT;"
    eventually(lambda: mirror.sql(f"{switch} SELECT wal_status {OWN_SLOTS}")[-1], "lost")
    assert_lost("has invalidated the replication slot")
    mirror.start("--recopy", "*")
    mirror.awaits_equal()


def test_a_position_of_another_server_is_refused(new_mirror):
    mirror = new_mirror()
    assert "another server" in mirror.start(offset='{"lsn":"1","system":"7"}').failure()
    assert mirror.sql(LEFT_BEHIND) == []
