"""The tables that a sync creates, and how they follow their source."""

import contextlib
import itertools
import sqlite3

import pytest
from postgres import Database

DATABASE = "SYNC DATABASE src TO db"
COLUMNS = """SELECT attname, format_type(atttypid, atttypmod), attnotnull FROM pg_attribute
    WHERE attrelid = '{}'::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum"""
INDEXES = """SELECT regexp_replace(indexdef, 'INDEX .* ON public.', '') FROM pg_indexes
    WHERE schemaname = 'public' AND tablename !~ '^lade_' ORDER BY 1"""


@pytest.fixture
def src(lade, postgres):
    database = postgres.new_database()
    lade.bind(database.url, schema="public", name="src")
    yield database
    Database(postgres, "postgres").sql(f"DROP DATABASE {database.name} WITH (FORCE)")


class File:
    """An SQLite database, as its application sees it."""

    def __init__(self, lade, name):
        self.path = lade.work / f"{name}.sqlite"
        lade.bind(f"sqlite:{self.path}", name=name)

    def run(self, script):
        with contextlib.closing(sqlite3.connect(self.path)) as connection:
            connection.executescript(script)

    def rows(self, query):
        with contextlib.closing(sqlite3.connect(self.path)) as connection:
            connection.text_factory = lambda raw: raw.decode(errors="surrogateescape")
            return [tuple(map(repr, row)) for row in connection.execute(query)]

    def values(self, query):
        with contextlib.closing(sqlite3.connect(self.path)) as connection:
            return [row[0] if len(row) == 1 else row for row in connection.execute(query)]


def alike(source, copy, query):
    assert copy.sql(query) == source.sql(query)


def written(summary):
    return sum(summary[f"{kind}_rows"] for kind in ("inserted", "updated", "deleted"))


def warnings(lade, sql, command="run"):
    done = lade.attempt(sql, command=command)
    assert done.returncode == 0, done.stderr
    return done.stderr


TYPES = """CREATE TYPE mood AS ENUM ('sad', 'it''s ok'); CREATE TYPE pair AS (a int, b text);
    CREATE DOMAIN year AS int CHECK (VALUE > 1900); CREATE DOMAIN moods AS mood[];
    CREATE SCHEMA other; CREATE DOMAIN other."Code" AS varchar(3);"""
VALUES = {
    "uuid": ["gen_random_uuid()"],
    "jsonb": ["""'{"b": 1.10, "a": [1e400, "\\u00e9"]}'""", "'null'", "'\"x\"'"],
    "json": ["""' {"b":  1, "b": "\\u0041"} '""", "'null'"],
    "json[]": ["""ARRAY['{"a": 1}'::json, NULL]"""],
    "bytea": [r"'\x00ff'", "''"],
    "bytea[]": [r"ARRAY['\x00'::bytea]"],
    "interval": ["'-1 mon 2 days -00:00:00.000001'", "'-1 day -2 hours'"],
    "time(3)": ["'24:00'"],
    "timetz": ["'12:30+05:45'"],
    "date": ["'infinity'", "'0044-03-15 BC'", "'12345-01-01'"],
    "timestamp": ["'-infinity'", "'2026-01-31 12:00:00.000001'"],
    "timestamptz": ["'infinity'", "'2026-01-31 12:00+00'", "'0044-03-15 12:00+00 BC'"],
    "timestamptz(6)[]": ["'{infinity,2026-01-31 12:00+00}'"],
    "numeric": ["1.0 / 3", "'NaN'", "'-Infinity'", "1.50", "1e-60", "1e60", "round(1.0, 50)"],
    "numeric[]": ["ARRAY[1.50, round(1.0, 50)]"],
    "numeric(9,2)": ["'NaN'", "0.1"],
    "numeric(65,30)": ["1e34 + 1e-30", "1"],
    "numeric(2,-3)": ["12000"],
    "float8": ["'NaN'", "'-Infinity'", "'-0'", "5e-324"],
    "real": ["0.1", "'Infinity'"],
    "char(5)": ["'ab'"],
    "varchar(4)": ["'ééé '"],
    '"char"': ["'x'"],
    "int[]": ["'{{1,2},{3,NULL}}'", "'[0:1]={1,2}'", "'{}'"],
    "text[]": ["""ARRAY['NULL', NULL, '"\\', '']"""],
    "int4range": ["'[1,5)'", "'empty'"],
    "tstzrange": ["'[2026-01-31 12:00+00,)'"],
    "money": ["'-92233720368547758.08'"],
    "inet": ["'10.0.0.1/8'", "'::1'"],
    "bit(3)": ["'101'"],
    "box[]": ["ARRAY['(0,0),(1,1)'::box, '(2,2),(3,3)']"],
    "tsvector": ["'a:1 b:2'"],
    "xml": ["'<a> b </a>'"],
    "mood": ["'it''s ok'"],
    "mood[]": ["'{sad}'"],
    "moods": ["'{sad,sad}'"],
    "year": ["2026"],
}


def fill_with_every_type(source):
    columns = ", ".join(f"c{i} {kind}" for i, kind in enumerate(VALUES))
    rows = enumerate(itertools.zip_longest(*VALUES.values(), fillvalue="NULL"))
    source.sql(
        f"{TYPES} CREATE TABLE t (id int PRIMARY KEY, {columns});"
        + "".join(f"INSERT INTO t VALUES ({id}, {', '.join(row)});" for id, row in rows)
    )


def test_between_two_postgresqls_each_column_keeps_its_type_and_values(lade, src, pg):
    fill_with_every_type(src)
    src.sql(
        f"""CREATE TABLE bag AS TABLE t; ALTER DATABASE {src.name} SET timezone = 'America/Lima';
        ALTER DATABASE {src.name} SET IntervalStyle = sql_standard"""
    )
    src.env["PGOPTIONS"] = "-c IntervalStyle=postgres"
    assert "`c0` uuid, `c1` jsonb" in lade.rows("EXPLAIN SYNC TABLE src.t TO t")[0][0]
    assert written(lade.sql(DATABASE, command="check")[0]) == 14
    assert pg.sql("SELECT to_regtype('mood') IS NULL") == ["t"]
    lade.sql(f"{DATABASE}; SYNC TABLE src.t TO one INCREMENTAL BY id")
    for original, copy in [("t", "t"), ("bag", "bag"), ("t", "one")]:
        assert pg.sql(COLUMNS.format(copy)) == src.sql(COLUMNS.format(original))
        assert pg.sql(f"TABLE {copy} ORDER BY id") == src.sql(f"TABLE {original} ORDER BY id")
    assert written(lade.load(DATABASE)) == 0
    src.sql(
        "UPDATE t SET id = 6 - id + 10; UPDATE t SET id = id - 10; DELETE FROM bag WHERE id < 2"
    )
    lade.sql(DATABASE)
    alike(src, pg, "TABLE t ORDER BY id; TABLE bag ORDER BY id")


def test_a_first_sync_that_fails_leaves_no_table_and_no_type(lade, src, pg):
    src.sql(
        f"{TYPES} CREATE TABLE t (m mood, v text); INSERT INTO t VALUES ('sad', repeat('x', 99))"
    )
    lade.refused('SYNC TABLE src.t TO t PROPERTIES ("max_string_bytes"="50")')
    assert pg.sql("SELECT to_regclass('t'), to_regtype('mood')") == ["|"]


def test_a_type_that_cannot_be_made_is_text_and_said_so(lade, src, pg):
    src.sql(
        f"""{TYPES} CREATE TABLE t (a pair, b pair[], c mood, d year, e other."Code");
        INSERT INTO t VALUES ('(1,"x y")', ARRAY['(,)'::pair], 'it''s ok', 2026, 'abc')"""
    )
    pg.sql("CREATE TYPE mood AS ENUM ('sad'); CREATE DOMAIN year AS date")
    said = warnings(lade, DATABASE)
    assert all(f'"{name}" is kept as' in said for name in "abcd"), said
    kinds = [line.split("|")[1] for line in pg.sql(COLUMNS.format("t"))]
    assert kinds == ["text", "text[]", "text", "integer", '"Code"']
    assert pg.sql("SELECT enum_range(NULL::mood)") == ["{sad}"]
    alike(src, pg, "TABLE t")
    assert warnings(lade, DATABASE) == ""


# The column, an old value, the change, a new value, and whether the copy's type becomes the same.
CHANGES = [
    ("int", "7", "TYPE numeric(12,1)", "1.5", True),
    ("int", "7", "TYPE numeric", "1.0 / 3", True),
    ("int", "1", "TYPE boolean USING {} = 1", "false", True),
    ("numeric(9,2)", "0.25", "TYPE float8", "1e-7", True),
    ("numeric(9,2)", "'NaN'", "TYPE numeric", "1e-50", True),
    ("numeric", "2.55", "TYPE numeric(5,2)", "1.25", False),
    ("float8", "0.1", "TYPE numeric", "1.0 / 3", True),
    ("varchar(3)", "'abc'", "TYPE text", "'longer'", True),
    ("varchar(3)", "'abc'", "TYPE varchar(9)", "'longer'", True),
    ("char(3)", "'abc'", "TYPE varchar(9)", "'longer'", True),
    ("uuid", "md5('')::uuid", "TYPE text", "'word'", True),
    ("text", "'42'", "TYPE int USING {}::int", "43", True),
    ("text", "'{\"a\": 1}'", "TYPE jsonb USING {}::jsonb", "'[]'", True),
    ("json", '\'{"b": 1,  "a": 2}\'', "TYPE jsonb", "'[]'", True),
    ("boolean", "true", "TYPE text", "'maybe'", True),
    ("date", "'2026-01-31'", "TYPE timestamp", "'2026-01-31 12:00'", True),
    ("date", "'2026-01-31'", "TYPE text", "'soon'", True),
    ("int[]", "'{1,2}'", "TYPE bigint[]", "'{9000000000}'", True),
    ("int[]", "'{}'", "TYPE text[]", "'{x}'", True),
    ("mood", "'sad'", "TYPE text", "'angry'", True),
    ("varchar(9)", "'sad'", "TYPE mood USING {}::mood", "'it''s ok'", True),
    ("date NOT NULL", "'2026-01-31'", "DROP NOT NULL", "NULL", True),
    ("bigint", "7", "TYPE int", "8", False),
    ("varchar(9)", "'abc'", "TYPE varchar(3)", "'def'", False),
]


@pytest.mark.parametrize("kind", ["postgres", "sqlite", "mariadb"])
def test_the_copy_follows_each_change_that_loses_nothing(lade, src, new_mysql, kind, request):
    copy = request.getfixturevalue("pg") if kind == "postgres" else None
    if kind == "mariadb":
        lade.bind(new_mysql(kind).url)
    changes = [change for change in CHANGES if copy or "NaN" not in change[1]]
    columns, old, actions, new, is_same = zip(*changes)
    syncs = f"{DATABASE}; SYNC TABLE src.t TO later INCREMENTAL BY id"
    definitions = ", ".join(f"c{i} {column}" for i, column in enumerate(columns))
    src.sql(
        f"{TYPES} CREATE TABLE t ({definitions}, id int PRIMARY KEY);"
        f"INSERT INTO t VALUES ({', '.join(old)}, 1)"
    )
    lade.sql(syncs)
    src.sql(
        "".join(f"ALTER TABLE t ALTER c{i} {a.format(f'c{i}')};" for i, a in enumerate(actions))
        + f"INSERT INTO t VALUES ({', '.join(new)}, 5000)"
    )
    assert "MODIFY COLUMN `c0`" in lade.rows("EXPLAIN SYNC TABLE src.t TO later")[0][0]
    lade.sql(syncs, command="check")
    lade.sql(syncs)
    listed = ", ".join(f"c{i}" for i in range(len(changes)))
    lade.sql("SYNC TABLE src.t TO fresh")
    for table in ("t", "later"):
        query = f"SELECT {listed} FROM {{}} ORDER BY id"
        if copy:
            assert copy.sql(query.format(table)) == src.sql(query.format("t"))
        else:
            assert lade.rows(query.format(table)) == lade.rows(query.format("fresh"))
    if copy:
        pairs = zip(copy.sql(COLUMNS.format("t")), src.sql(COLUMNS.format("t")))
        assert [a == b for a, b in pairs] == [*is_same, True]
    assert written(lade.load(DATABASE)) == 0


def test_instants_become_times_only_in_a_full_sync(lade, src, pg):
    later = "SYNC TABLE src.t TO later INCREMENTAL BY id"
    src.sql(
        """CREATE TABLE t (id int PRIMARY KEY, at timestamptz);
        INSERT INTO t VALUES (1, '2026-01-31 12:00Z'); CREATE TABLE u AS TABLE t"""
    )
    lade.sql(f"{DATABASE}; {later}")
    change = "ALTER TABLE {} ALTER at TYPE timestamp USING at AT TIME ZONE 'Europe/Oslo';"
    src.sql(change.format("t") + change.format("u"))
    assert "cannot follow" in lade.refused(later)
    lade.sql(DATABASE)
    assert pg.sql("TABLE t; TABLE u") == ["1|2026-01-31 13:00:00"] * 2


def test_an_enum_grows_with_its_source(lade, src, pg):
    src.sql(f"{TYPES} CREATE TABLE a (m mood PRIMARY KEY); CREATE TABLE b (m moods)")
    lade.sql(DATABASE)
    src.sql(
        """ALTER TYPE mood ADD VALUE 'low' BEFORE 'sad'; ALTER TYPE mood ADD VALUE 'so' AFTER 'sad';
        CREATE TYPE size AS ENUM ('s'); ALTER TABLE a ADD s size;
        INSERT INTO a VALUES ('low', 's'); INSERT INTO b VALUES ('{so}')"""
    )
    lade.sql(DATABASE, command="check")
    assert pg.sql("SELECT enum_range(NULL::mood)") == ['{sad,"it\'s ok"}']
    lade.sql(DATABASE)
    alike(src, pg, f"TABLE a; TABLE b; SELECT enum_range(NULL::mood); {COLUMNS.format('a')}")


@pytest.mark.usefixtures("any_target")
def test_a_lost_column_stays_and_is_named(lade, src):
    syncs = [DATABASE, "SYNC TABLE src.t TO later INCREMENTAL BY id"]
    src.sql(
        """CREATE TABLE t (a text NOT NULL, id int PRIMARY KEY, b text NOT NULL, surname text);
        INSERT INTO t VALUES ('a', 1, 'b', 'Berg')"""
    )
    lade.sql(";".join(syncs))
    src.sql(
        """ALTER TABLE t RENAME a TO c; ALTER TABLE t DROP b;
        ALTER TABLE t RENAME surname TO family;
        UPDATE t SET family = 'Dahl'; INSERT INTO t VALUES ('c', 5000, 'Eng')"""
    )
    for command, sync in itertools.product(("check", "run", "run"), syncs):
        said = warnings(lade, sync, command)
        assert all(f'column "{name}"' in said for name in ("a", "b", "surname")), said
    for table in ("t", "later"):
        assert lade.rows(f"SELECT id, a, b, surname, c, family FROM {table} ORDER BY id") == [
            ("1", "a", "b", "Berg", "a", "Dahl"),
            ("5000", None, None, None, "c", "Eng"),
        ]
    lade.sql("ALTER TABLE t DROP COLUMN a, DROP COLUMN b, DROP COLUMN surname")
    assert warnings(lade, DATABASE) == ""


def test_a_lost_column_that_comes_back_takes_its_new_type(lade, src, pg):
    src.sql("CREATE TABLE t (id int PRIMARY KEY, z int, w int); INSERT INTO t VALUES (1, 1, 1)")
    lade.sql(DATABASE)
    src.sql("ALTER TABLE t DROP z, DROP w")
    lade.sql(f"{DATABASE}; {DATABASE}")
    src.sql("ALTER TABLE t ADD z text DEFAULT '007'")
    lade.sql(DATABASE)
    alike(src, pg, "SELECT z FROM t")
    src.sql("ALTER TABLE t ADD w int[]")
    assert '"w" has changed from INT to ARRAY' in lade.refused(DATABASE)
    lade.sql("ALTER TABLE t DROP COLUMN w")
    src.sql("CREATE TABLE u ()")
    assert "has no columns" in (said := lade.refused(DATABASE)) and "exclude_tables" in said


def test_what_cannot_be_followed_is_refused_and_changes_nothing(lade, src, pg):
    later = 'SYNC TABLE src.n TO later INCREMENTAL BY id PROPERTIES ("keys"="")'
    src.sql(
        """CREATE TABLE t (id int PRIMARY KEY, part int NOT NULL); INSERT INTO t VALUES (1, 1);
        CREATE TABLE n (id int, v numeric); INSERT INTO n VALUES (1, 1.0 / 3)"""
    )
    lade.sql(f"{DATABASE}; SYNC TABLE src.t TO one; {later}")
    src.sql(
        """ALTER TABLE t DROP CONSTRAINT t_pkey, ADD PRIMARY KEY (id, part);
        INSERT INTO t VALUES (1, 2); ALTER TABLE n ALTER v TYPE real"""
    )
    for sync in (DATABASE, "SYNC TABLE src.t TO one INCREMENTAL BY part"):
        assert "has the key (`id`), which is no longer that of the source" in lade.refused(sync)
    assert '"0.33333333333333333333" would be altered' in lade.refused(later)
    assert pg.sql("TABLE t; TABLE one; TABLE later") == ["1|1", "1|1", "1|0.33333333333333333333"]
    lade.sql("SYNC TABLE src.t TO one SET (id = 10 * id + part); ALTER TABLE one DROP COLUMN part")
    assert pg.sql("TABLE one ORDER BY 1") == ["11", "12"]
    pg.sql("ALTER TABLE t RENAME TO old")
    lade.sql(DATABASE)
    alike(src, pg, "TABLE t ORDER BY 2; TABLE n")


def test_what_others_chose_is_not_altered(lade, src, pg):
    syncs = "SYNC TABLE src.t TO theirs; SYNC TABLE src.t TO mine; SYNC TABLE src.t TO made"
    src.sql(
        "CREATE TABLE t (id int PRIMARY KEY, a varchar(3) NOT NULL, b uuid NOT NULL, c numeric)"
    )
    pg.sql("CREATE TABLE theirs (id int PRIMARY KEY, a varchar(3) NOT NULL, b uuid, c numeric)")
    lade.sql(
        "CREATE TABLE mine (id INT NOT NULL, a STRING, b STRING, c DECIMAL(38,9)) UNIQUE KEY (id)"
    )
    lade.sql(f"{syncs}; ALTER TABLE made MODIFY COLUMN b STRING NULL")
    pg.sql("ALTER TABLE made ALTER a TYPE varchar(99)")
    before = pg.sql(";".join(map(COLUMNS.format, ("theirs", "mine", "made"))))
    src.sql(
        "ALTER TABLE t ALTER a TYPE varchar(5); INSERT INTO t VALUES (1, 'a', md5('')::uuid, 1)"
    )
    lade.sql(syncs)
    assert pg.sql(";".join(map(COLUMNS.format, ("theirs", "mine", "made")))) == before


NAMES = ["a b", 'q"u`o', "Upper", "select", "blåbær", "__DORIS_DELETE_SIGN__", "rowid", "x,y"]


@pytest.mark.parametrize("kind", ["postgres", "sqlite", "mariadb"])
def test_a_database_keeps_its_names_order_keys_and_indexes(lade, src, new_mysql, kind, request):
    copy = request.getfixturevalue("pg") if kind == "postgres" else File(lade, "db")
    if kind == "mariadb":
        copy = new_mysql(kind)
        lade.bind(copy.url)
    columns = ", ".join('"{}" int'.format(name.replace('"', '""')) for name in NAMES)
    src.sql(
        f"""CREATE TABLE "Order lines" ({columns}, PRIMARY KEY ("select", "Upper"));
        INSERT INTO "Order lines" VALUES (1, 2, 3, 4, 5, 1, 7, 8);
        CREATE INDEX ON "Order lines" ("x,y", "a b");
        CREATE UNIQUE INDEX u ON "Order lines" (rowid);
        CREATE TABLE lade_notes (note text, k text NOT NULL UNIQUE, n int UNIQUE);
        CREATE TABLE odd (v int, d float8, b bytea, u uuid, j jsonb, PRIMARY KEY (d, b, u, j));
        INSERT INTO odd VALUES (1, 0.1, 'b', md5('')::uuid, '[]');
        CREATE TABLE parts (id int) PARTITION BY RANGE (id);
        CREATE TABLE part1 PARTITION OF parts DEFAULT; INSERT INTO parts VALUES (1);
        CREATE TABLE parent (id int PRIMARY KEY); CREATE TABLE heir (more int) INHERITS (parent);
        INSERT INTO parent VALUES (1); INSERT INTO heir VALUES (1, 1), (2, 2);
        CREATE MATERIALIZED VIEW totals AS SELECT 1"""
    )
    summary = lade.load(DATABASE)
    counts = {name: table["inserted_rows"] for name, table in summary["tables"].items()}
    assert counts == {
        "Order lines": 1,
        "lade_notes": 0,
        "odd": 1,
        "parts": 1,
        "parent": 1,
        "heir": 2,
    }
    result = lade.sql("SELECT * FROM `Order lines`")[0]
    assert (result["columns"], result["rows"]) == (NAMES, [list("12345178")])
    assert [row[0] for row in lade.rows("DESC lade_notes") if row[3] == "true"] == ["k"]

    src.sql(
        """DROP INDEX u; CREATE UNIQUE INDEX v ON odd (v); CREATE INDEX ON odd (u);
        ALTER TABLE odd ALTER v TYPE bigint; ALTER TABLE "Order lines" ALTER "select" TYPE numeric;
        INSERT INTO "Order lines" VALUES (1, 2, 3, 4.5, 5, 1, 7, 8); UPDATE odd SET d = 0.2"""
    )
    assert "odd, which it alters" in str(lade.rows(f"EXPLAIN {DATABASE}"))
    lade.sql(DATABASE, command="check")
    lade.sql(DATABASE)
    assert written(lade.load(DATABASE)) == 0
    if kind == "postgres":
        alike(src, copy, f'{INDEXES}; TABLE odd; TABLE "Order lines" ORDER BY 4')
        return
    if kind == "mariadb":
        assert (
            copy.sql(
                """SELECT non_unique, group_concat(column_name ORDER BY seq_in_index) AS parts
            FROM information_schema.statistics WHERE table_schema = database()
            AND table_name IN ('odd', 'Order lines') GROUP BY table_name, index_name ORDER BY 2"""
            )
            == ["0|d,b,u,j", "0|select,Upper", "1|u", "0|v", "1|x,y,a b"]
        )
        return
    indexes = """SELECT "unique", group_concat(part.name) FROM pragma_index_list('{}') AS list,
        pragma_index_info(list.name) AS part GROUP BY list.name ORDER BY 2"""
    assert copy.values(indexes.format("odd")) == [(1, "d,b,u,j"), (0, "u"), (1, "v")]
    assert copy.values(indexes.format("Order lines")) == [(1, "select,Upper"), (0, "x,y,a b")]
    assert copy.values("SELECT pk FROM pragma_table_info('odd')") == [0, 1, 2, 3, 4]


def test_names_that_the_destination_cannot_take_are_refused(lade, src, pg):
    File(lade, "file").run(f"CREATE TABLE t ({'n' * 64} int)")
    assert "n" * 30 in lade.refused("SYNC DATABASE file TO db", command="check")
    src.sql('CREATE TABLE t (name text, "Name" text)')
    assert '"name" and "Name"' in lade.refused(DATABASE)


def test_what_a_copy_lacks_is_listed(lade, src):
    src.sql(
        f"""{TYPES} CREATE TABLE p (id int PRIMARY KEY) PARTITION BY HASH (id);
        CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY, d int DEFAULT 1 CHECK (d > 0), y year,
            p int REFERENCES p, g int GENERATED ALWAYS AS (d + 1) STORED, s text COLLATE "C");
        CREATE INDEX few ON t (d) WHERE d > 5; CREATE INDEX sums ON t ((d + 1));
        CREATE TRIGGER calm BEFORE UPDATE ON t FOR EACH ROW
            EXECUTE FUNCTION suppress_redundant_updates_trigger(); INSERT INTO t DEFAULT VALUES"""
    )
    assert lade.load(DATABASE)["not_carried"] == [
        'of table "p": partitioning of "p"',
        'of table "t": check "t_d_check", check of domain "year", collation of column "s", default '
        'of column "d", expression index "sums", foreign key "t_p_fkey", generated expression of '
        'column "g", identity of column "id", partial index "few", trigger "calm"',
    ]
    assert lade.rows("SELECT g FROM t") == [("2",)]
    File(lade, "file").run(
        """CREATE TABLE f (id INTEGER PRIMARY KEY AUTOINCREMENT, d DEFAULT 1 CHECK (d > 0),
            p REFERENCES f, g AS (d + 1) STORED); CREATE INDEX few ON f (d) WHERE d > 5;
        CREATE INDEX sums ON f (d + 1); CREATE TRIGGER calm AFTER DELETE ON f BEGIN SELECT 1; END"""
    )
    assert lade.load("SYNC DATABASE file TO db")["not_carried"] == [
        'of table "f": AUTOINCREMENT, checks, default of column "d", expression index "sums", '
        'foreign key to "f", generated expression of column "g", partial index "few", '
        'trigger "calm"'
    ]


LOOSE = ["INTEGER", "NUMERIC(10,2)", "NVARCHAR(4)", "DATETIME", "DATE", "REAL", "BLOB", "BOOLEAN"]
LOOSE += ["", "NUMERIC", "UUID", '"odd, PRIMARY KEY"']
ANYTHING = ["1", "2.0", "0.1 + 0.2", "-9223372036854775808", "9e999", "'1'", "'it''s long'", "''"]
ANYTHING += ["x'00ff'", "x''", "'2009-01-01 00:00:00'", "'2009-01-01T00:00:00.120Z'", "NULL"]
ANYTHING += ["CAST(x'ff' AS TEXT)", "'NaN'"]


def test_between_two_sqlites_each_value_stays_as_it_is(lade):
    source, copy = File(lade, "src"), File(lade, "db")
    columns = ", ".join(f"c{i} {kind}" for i, kind in enumerate(LOOSE))
    rows = ", ".join(f"({', '.join([value] * len(LOOSE))})" for value in ANYTHING)
    source.run(
        f"""CREATE TABLE bag ({columns}); INSERT INTO bag VALUES {rows};
        CREATE TABLE t ({columns}, id INTEGER PRIMARY KEY); INSERT INTO t SELECT *, rowid FROM bag;
        CREATE TABLE keyed (v, k PRIMARY KEY); CREATE TABLE nulls (k TEXT PRIMARY KEY, v);
        INSERT INTO keyed SELECT rowid, c8 FROM bag WHERE c8 NOT NULL;
        INSERT INTO nulls VALUES (NULL, 1), (NULL, 2);
        CREATE TABLE strict (v ANY) STRICT; INSERT INTO strict VALUES ('1'), (1)"""
    )
    changes = """UPDATE t SET id = id + 100; UPDATE t SET id = 116 - id;
        DELETE FROM keyed WHERE v % 2; UPDATE keyed SET v = -v; DELETE FROM bag WHERE rowid % 2"""
    for change in ("", changes):
        source.run(change)
        lade.sql("CREATE DATABASE new;" + "SYNC DATABASE src TO new;" * 2, command="check")
        lade.sql(DATABASE)
        for table in ("bag", "t", "keyed", "nulls", "strict"):
            query = f"SELECT * FROM {table}"
            assert sorted(copy.rows(query)) == sorted(source.rows(query))
        assert written(lade.load(DATABASE)) == 0
    declared = "SELECT name, type, pk FROM pragma_table_info('t')"
    assert copy.rows(declared) == source.rows(declared)


def test_a_copy_follows_a_table_that_sqlite_has_made_anew(lade):
    source, copy = File(lade, "src"), File(lade, "db")
    source.run(
        """CREATE TABLE t (a VARCHAR(3) NOT NULL, n INT, k INTEGER PRIMARY KEY, u NOT NULL,
            at DATE);
        INSERT INTO t VALUES ('a', 1, 1, 2, 'never'); CREATE INDEX n ON t (n)"""
    )
    lade.sql(DATABASE)
    source.run(
        """CREATE TABLE new (a TEXT, n NUMERIC(9,2), k TEXT PRIMARY KEY, u, at DATE, more UUID);
        INSERT INTO new SELECT *, x'00' FROM t; DROP TABLE t; ALTER TABLE new RENAME TO t;
        INSERT INTO t VALUES (NULL, 1.5, 'two', NULL, 3, 'x')"""
    )
    lade.sql(DATABASE, command="check")
    lade.sql(DATABASE)
    for query in ("SELECT * FROM t ORDER BY k", "SELECT type FROM pragma_table_info('t')"):
        assert copy.rows(query) == source.rows(query)
    assert copy.values("SELECT name FROM sqlite_schema WHERE name = 'n'") == []
    assert written(lade.load(DATABASE)) == 0


@pytest.mark.usefixtures("any_target")
def test_a_new_unique_index_waits_for_the_rows_that_make_it_true(lade, src):
    src.sql(
        """CREATE TABLE t (id int PRIMARY KEY, email text); CREATE TABLE t_email_key (n int);
        INSERT INTO t VALUES (1, 'a'), (2, 'a'), (3, 'a')"""
    )
    lade.sql(DATABASE)
    src.sql(
        "UPDATE t SET email = id; DELETE FROM t WHERE id = 3; CREATE UNIQUE INDEX e ON t (email)"
    )
    assert warnings(lade, DATABASE) == ""
    lade.refused("INSERT INTO t VALUES (4, '1')")
    src.sql("DROP INDEX e; UPDATE t SET email = 'b'")
    lade.sql(DATABASE)
    assert lade.rows("SELECT * FROM t ORDER BY id") == [("1", "b"), ("2", "b")]


def test_a_loose_column_of_sqlite_gets_a_type_that_holds_its_values(lade, pg):
    source = File(lade, "src")
    source.run(
        """CREATE TABLE t (id INTEGER PRIMARY KEY, price NUMERIC(10,2), name NVARCHAR(4),
            at DATETIME, n INT, raw TEXT);
        INSERT INTO t VALUES (1, 0.99, 'longer', '2009-01-01 00:00:00', 1, 'a')"""
    )

    def kinds():
        return [line.split("|")[1].split()[0] for line in pg.sql(COLUMNS.format("t"))]

    lade.sql(DATABASE)
    assert kinds() == ["bigint", "numeric(10,2)", "text", "timestamp(6)", "bigint", "text"]
    source.run("INSERT INTO t VALUES (2, 0.125, '', 'never', 'many', x'ff')")
    lade.sql(DATABASE)
    assert pg.sql("TABLE t ORDER BY id") == [
        r"1|0.99|longer|2009-01-01 00:00:00|1|\x61",
        r"2|0.125||never|many|\xff",
    ]
    source.run("DELETE FROM t WHERE id = 2")
    lade.sql(DATABASE)
    assert kinds() == ["bigint", "numeric", "text", "text", "text", "bytea"]
    assert written(lade.load(DATABASE)) == 0


def test_a_number_of_any_size_reaches_sqlite_whole(lade, src):
    copy = File(lade, "db")
    values = [value for value in VALUES["numeric"] if value not in ("1.50", "round(1.0, 50)")]
    src.sql(
        "CREATE TABLE t (id serial, v numeric, w numeric(65,30) DEFAULT 1e34 + 1e-30);"
        f"INSERT INTO t (v) VALUES ({'), ('.join(f'({value})::numeric' for value in values)})"
    )
    lade.sql(DATABASE)
    query = "SELECT v || ' ' || w FROM t ORDER BY id"
    assert copy.values(query) == src.sql(query)
    assert written(lade.load(DATABASE)) == 0
    src.sql("CREATE TABLE odd (at date, grid int[]); INSERT INTO odd VALUES ('infinity', '{{1}}')")
    assert '"infinity" is out of range' in lade.refused(DATABASE)
    lade.sql(f"CREATE TABLE odd (at STRING, grid STRING); {DATABASE}")
    assert copy.values("SELECT * FROM odd") == [("infinity", "{{1}}")]


# Each with its values, and how the server is to print them.
OF_MYSQL = [
    ("tinyint(1)", ["2", "-128"], "{}"),
    ("int unsigned", ["4294967295"], "{}"),
    ("bigint unsigned", ["18446744073709551615"], "{}"),
    ("decimal(65,30)", [f"'{'9' * 35}.{'9' * 30}'", "1.5"], "CAST({} AS decimal(65,30))"),
    ("decimal(38,0)", [f"'{'9' * 38}'"], "{}"),
    ("float", ["16777215", "0.1"], "CAST({} AS float)"),
    ("double", ["5e-324", "1.7976931348623157e308"], "{}"),
    ("bit(1)", ["1"], "{} + 0"),
    ("bit(64)", ["18446744073709551615"], "CAST({} AS unsigned)"),
    ("year", ["1901"], "{}"),
    ("date", ["'1000-01-01'", "'9999-12-31'"], "{}"),
    ("datetime(6)", ["'2026-01-31 12:00:00.000001'"], "{}"),
    ("timestamp(3) NULL", ["'2026-01-31 12:00:00.001'"], "{}"),
    ("time(6)", ["'-838:59:59'"], "{}"),
    ("varchar(3) CHARSET latin1", ["'é '"], "hex(CONVERT({} USING utf8mb4))"),
    ("text CHARSET utf8mb4", [r"'😀\\ \n'"], "hex({})"),
    ("binary(3)", ["x'00ff'"], "hex({})"),
    ("blob", ["x'ff00'", "''"], "hex({})"),
    ("enum('a','b''c')", ["'b''c'"], "{}"),
    ("set('x','y')", ["'x,y'", "''"], "{}"),
    ("json", ["""'{"a":[null,18446744073709551615]}'"""], "replace({}, ' ', '')"),
    ("geometry", ["ST_GeomFromText('POINT(1 2)')"], "hex({})"),
]


def test_mysqls_values_come_back_from_each_other_kind(lade, new_mysql, pg):
    source, (kinds, values, shown) = new_mysql("mariadb"), zip(*OF_MYSQL)
    columns = ", ".join(f"c{i} {kind}" for i, kind in enumerate(kinds))
    rows = enumerate(itertools.zip_longest(*values, fillvalue="NULL"))
    source.sql(
        f"CREATE TABLE t ({columns}, id int PRIMARY KEY, KEY u (c1)); CREATE TABLE u (n int);"
        + "".join(f"INSERT INTO t VALUES ({', '.join(row)}, {id});" for id, row in rows)
    )
    lade.bind(source.url, name="src")
    File(lade, "file")
    outputs = ", ".join(form.format(f"c{i}") for i, form in enumerate(shown))
    for between in ("db", "file"):
        back = new_mysql("mariadb")
        lade.bind(back.url, name="back")
        syncs = f"SYNC DATABASE src TO {between}; SYNC DATABASE {between} TO back;"
        assert list(map(written, lade.sql(syncs * 2))) == [2, 2, 0, 0]
        alike(source, back, f"SELECT {outputs} FROM t ORDER BY id")
    assert "c3|numeric(65,30)|f" in pg.sql(COLUMNS.format("t"))


@pytest.mark.parametrize("kind", ["mariadb", "mysql"])
def test_a_copy_in_mysql_keeps_zero_dates_and_follows_its_source(lade, new_mysql, kind):
    source, copy = new_mysql(kind), new_mysql(kind)
    lade.bind(source.url, name="src")
    lade.bind(copy.url)
    source.sql(
        """SET sql_mode = ''; CREATE TABLE t (d date NOT NULL, at datetime(3) NOT NULL,
            u int unsigned, ts timestamp NULL, id int, e enum('a'), s varchar(3) NOT NULL, n int,
            PRIMARY KEY (id, d));
        INSERT INTO t VALUES (0, '2026-00-00 12:00:00.5', 1, 0, 1, 'a', 's', 1)"""
    )
    change = """SET sql_mode = ''; ALTER TABLE t MODIFY e enum('b', 'a'), MODIFY s text,
            MODIFY u int,
            MODIFY n decimal(20,2), MODIFY id bigint unsigned, ADD y year, ADD KEY (n);
        INSERT INTO t VALUES (0, 0, -1, NULL, 2, 'b', NULL, 1.5, 2026)"""
    shape = """SELECT column_type, is_nullable, column_key FROM information_schema.columns
        WHERE table_schema = database() AND table_name = 't' ORDER BY ordinal_position"""
    for step in ("DO 0", change):
        source.sql(step)
        assert warnings(lade, DATABASE) == ""
        alike(source, copy, f"SELECT * FROM t ORDER BY id; {shape}")
        assert written(lade.load(DATABASE)) == 0
