"""Reading a database's tables: every value as it is, in order, and never a short table."""

import random
import signal
import time

import pytest

ODD_SETTINGS = """DateStyle = 'SQL, DMY'; IntervalStyle = sql_standard; extra_float_digits = -5;
    bytea_output = escape; TimeZone = 'Africa/Monrovia'; statement_timeout = '5s'"""
OWN_TYPES = """CREATE TYPE mood AS ENUM ('sad', 'très bien'); CREATE TYPE pair AS (a int, b text);
    CREATE DOMAIN price AS numeric(8,2); CREATE DOMAIN prices AS price[]"""
FAR_TIMES = ["infinity", "-infinity", "4713-01-01 00:00:00.5 BC", "0001-12-31 23:59:59.999999 BC"]
FAR_TIMES += ["0002-02-28 01:02:03 BC", "10000-01-01", "294276-12-31 23:59:59.999999", "1969-07-20"]


def numerics(count):
    """With every length on each side of the point, and runs of zeros, which are not sent."""
    chance = random.Random(19)

    def digits():
        length = chance.choice([chance.randrange(6), chance.randrange(45)])
        return "".join(chance.choices(chance.choice(["0123456789", "0000001", "9"]), k=length))

    return [f"{chance.choice('+-')}0{digits()}.{digits()}" for _ in range(count)]


VALUES = {
    "boolean": ["t", "f"],
    "smallint": ["-32768", "32767"],
    "integer": ["-2147483648", "2147483647"],
    "bigint": ["-9223372036854775808", "9223372036854775807"],
    "real": ["NaN", "-Infinity", "-0", "1e-45", "3.4028235e38", "0.1"],
    "double precision": ["NaN", "Infinity", "-0", "5e-324", "0.30000000000000004"],
    "numeric": ["NaN", "Infinity", "-Infinity", "1e1000", "1e-1000", "0.000", *numerics(300)],
    "numeric(38,7)": ["NaN", "9" * 31 + ".9999999", "-0.0000001", "0", "10000", "1e28"],
    "numeric(5,5)": ["0.00001", "-0.99999"],
    "numeric(3,-4)": ["1230000"],
    "numeric(60,20)": ["1." + "0" * 19 + "1", "9" * 40],
    "date": [*FAR_TIMES, "5874897-12-31", "9999-12-31"],
    "timestamp": FAR_TIMES,
    "timestamptz": [
        when + "+00" if when[-1].isdigit() and ":" in when else when for when in FAR_TIMES
    ],
    "timestamp(2)": ["1900-01-01 00:00:00.25"],
    "interval": ["-1 day +02:03:04", "-1 day -02:03:04", "-178000000 years 1 microsecond"],
    "time": ["24:00"],
    "timetz": ["01:02:03.000004-15:59"],
    "money": ["-92233720368547758.08"],
    "text": ["", "\\N", "tab\t, line\n and é", "NULL"],
    "char(4)": ["a", " b"],
    '"char"': ["\\377", "x"],
    "bytea": ["\\x", "\\x00ff5c"],
    "uuid": ["a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"],
    "inet": ["192.0.2.1", "2001:db8::/32"],
    "bit varying": ["", "0101"],
    "jsonb": ["null", '"text"', '{"a": [1.50, 1e400, "\\u00e9"]}'],
    "json": ["null", '{"a":1,"a":1.0E2}', '{ "spaced" : [1, 2] }', '"\\u0000"', '"\\ud800"'],
    "xml": ["<a b='1'> </a>"],
    "tsvector": ["a:1 fat:2B"],
    "point": ["(0.1,1e-300)"],
    "box[]": ["{(1,1),(0,0);(3,3),(2,2)}"],
    "int[]": ["{}", "{1,NULL}", "{{1,2},{3,4}}", "[0:1]={5,6}"],
    "text[]": ['{"",NULL,"NULL","a,b","\\"\\\\"," x "}', '{{a},{"b}"}}'],
    "numeric[]": ["{NaN,1.50}", "{1e100}", "{1." + "1" * 50 + "}"],
    "timestamptz[]": ['{"1800-01-01 00:00+00"}', '{infinity,"0044-03-15 12:00+00 BC"}'],
    "bytea[]": ['{"\\\\x00",NULL}'],
    "jsonb[]": ['{null,"null","{\\"a\\": 1}"}'],
    "tstzrange": ["empty", '["1800-01-01 00:00+00",infinity)'],
    "int4multirange": ["{[1,3),[5,)}"],
    "mood": ["très bien"],
    "mood[]": ['{sad,"très bien"}'],
    "pair": ["(,)", '(1,"a b")'],
    "price": ["-1.50", "NaN"],
    "prices": ["{1.50,NULL}"],
}


def make_table_of_every_type(pg):
    """Returns the query that prints a table like it."""
    columns = ", ".join(f"c{i} {kind}" for i, kind in enumerate(VALUES))
    rows = [(i, value) for i, values in enumerate(VALUES.values()) for value in values]
    inserts = "".join(f"INSERT INTO every (c{i}) VALUES ($${value}$$);" for i, value in rows)
    pg.sql(f"{OWN_TYPES}; CREATE TABLE every (id serial PRIMARY KEY, {columns}); {inserts}")
    cells = ", ".join(
        f"CASE num_nulls(c{i}) WHEN 0 THEN 'c{i}=' || concat(c{i}) END" for i in range(len(VALUES))
    )
    return f"SELECT id, concat({cells}) FROM %s ORDER BY id"


def test_every_type_is_copied_exactly_whatever_the_settings(lade, pg):
    show = make_table_of_every_type(pg)
    pg.sql("CREATE TABLE copied (LIKE every)")
    want = pg.sql(show % "every")
    pg.sql("".join(f"ALTER DATABASE {pg.name} SET {each};" for each in ODD_SETTINGS.split(";")))
    summary = lade.load("INSERT INTO copied SELECT * FROM every")
    pg.sql(f"ALTER DATABASE {pg.name} RESET ALL")
    got = pg.sql(show % "copied")
    assert [pair for pair in zip(got, want, strict=True) if pair[0] != pair[1]] == []
    assert summary["altered_values"] == 0
    again = lade.load("SYNC TABLE db.every TO db.copied")
    assert again["unchanged_rows"] == summary["loaded_rows"]


def test_text_is_read_from_another_encoding(lade, postgres):
    admin = postgres.new_database()
    admin.sql("CREATE DATABASE latin ENCODING LATIN1 TEMPLATE template0")
    type(admin)(postgres, "latin").sql(
        "CREATE TYPE e AS ENUM ('é'); CREATE TABLE t AS SELECT 'à' a, 'é'::e, '{ü}'::text[] c"
    )
    lade.bind(postgres.url("latin"), schema="public")
    assert lade.rows("SELECT a, e, c[1] FROM t") == [("à", "é", "ü")]


@pytest.mark.parametrize("where", ["", "WHERE n % 3 != 0"])
def test_rows_keep_their_order_and_numbers_on_many_threads(lade, any_target, where):
    numbers = [n for n in range(30000) if not where or n % 3]
    lade.file("n.csv", "".join(f"{n}\n" for n in range(30000)))
    lade.sql(
        """CREATE TABLE a (n INT); CREATE TABLE b (n INT NOT NULL);
        LOAD LABEL l (DATA INFILE("n.csv") INTO TABLE a)"""
    )
    insert = f"INSERT INTO b SELECT nullif(n, 29000) FROM a {where}"
    assert f"row {numbers.index(29000) + 1} of the query" in lade.refused(insert, "--threads", "8")
    lade.sql(f"SET enable_insert_strict = false; {insert}", "--threads", "8")
    assert lade.rows("SELECT n FROM b") == [(str(n),) for n in numbers if n != 29000]


def await_process(pg, condition):
    find = f"SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND {condition}"
    deadline = time.monotonic() + 60
    while not (found := pg.sql(find)):
        assert time.monotonic() < deadline
    return found[0]


@pytest.mark.parametrize("how", ["terminate", "cancel", "interrupt"])
def test_a_scan_that_is_stopped_is_not_taken_for_whole(lade, pg, how):
    pg.sql(
        """CREATE TABLE t (n int); CREATE TABLE delay AS SELECT 30 seconds;
        CREATE VIEW stalling AS SELECT n FROM generate_series(1, 9000) n
        WHERE n < 9000 OR pg_sleep((TABLE delay) + n * 0) IS NOT NULL"""
    )
    with lade.start("run", "--database", "db", "-e", "INSERT INTO t SELECT * FROM stalling") as run:
        process = await_process(pg, "wait_event = 'PgSleep'")
        pg.sql("UPDATE delay SET seconds = 0")
        if how == "interrupt":
            run.send_signal(signal.SIGINT)
        else:
            pg.sql(f"SELECT pg_{how}_backend({process})")
        run.communicate(timeout=20)
    # A load that loses its connection is tried again.
    assert (run.returncode == 0) == (how == "terminate")
    assert pg.sql("SELECT count(*) FROM t") == ["9000" if how == "terminate" else "0"]


def test_a_scan_outlasts_the_time_limits_of_its_role(lade, pg):
    pg.sql(
        f"""CREATE VIEW slow AS SELECT 1 n FROM pg_sleep(0.7);
        ALTER DATABASE {pg.name} SET statement_timeout = '500ms'"""
    )
    assert lade.rows("SELECT n FROM slow") == [("1",)]


def test_a_delete_of_more_rows_than_it_holds(lade, pg):
    pg.sql("CREATE TABLE t AS SELECT generate_series(1, 260000) n")
    lade.sql("DELETE FROM t WHERE n % 100000 != 7")
    assert pg.sql("SELECT n FROM t ORDER BY n") == ["7", "100007", "200007"]


@pytest.fixture
def reader(pg, postgres):
    """The URL for a role without rights, named like the database."""
    pg.sql(f"CREATE ROLE {pg.name} LOGIN")
    return postgres.url(pg.name, pg.name)


@pytest.mark.parametrize("right", ["SELECT", "SELECT (n)"])
def test_a_table_that_is_refilled_meanwhile_does_not_look_empty(
    lade, pg, reader, new_database, right
):
    copy = new_database("sqlite")
    pg.sql(f"CREATE TABLE t AS SELECT 1 n; GRANT {right} ON t TO {pg.name}")
    with pg.session("BEGIN; TRUNCATE t; INSERT INTO t VALUES (2)") as refilling:
        with lade.start("sync", reader, copy.url) as run:
            await_process(pg, "wait_event = 'relation'")
            refilling.communicate("COMMIT;")
            errors = run.communicate(timeout=60)[1]
    assert run.returncode == 0, errors
    assert copy.sql("SELECT n FROM t") == ["2"]


def test_hidden_rows_stop_a_database_sync_and_are_a_warning_elsewhere(
    lade, pg, reader, new_database
):
    copy, hidden = new_database("sqlite"), 'row security may hide rows of table "t"'
    pg.sql(
        f"""CREATE TABLE t AS SELECT generate_series(1, 3) n; GRANT SELECT ON t TO {pg.name};
        ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON t USING (n = 1)"""
    )
    refusal = lade.run("sync", reader, copy.url)
    assert refusal.returncode == 1 and hidden in refusal.stderr
    lade.bind(reader, schema="public", name="app")
    done = lade.attempt("CREATE DATABASE report; SYNC TABLE app.t TO report.t")
    assert done.returncode == 0 and hidden in (done.stdout + done.stderr).replace("\\", "")
    pg.sql(f"CREATE POLICY every ON t TO {pg.name} USING (true)")
    assert lade.json("sync", reader, copy.url)[-1]["inserted_rows"] == 3


def test_a_snapshot_may_be_idle_while_the_copy_is_written(lade, pg, new_database):
    copy, tables = new_database("postgres"), "CREATE TABLE a (n int); CREATE TABLE b (n int);"
    pg.sql(
        f"""{tables} INSERT INTO a VALUES (1); INSERT INTO b VALUES (2);
        ALTER DATABASE {pg.name} SET idle_in_transaction_session_timeout = '200ms'"""
    )
    copy.sql(f"{tables} ALTER TABLE a ADD CHECK (pg_sleep(0.4 + n * 0) IS NOT NULL)")
    assert lade.json("sync", pg.url, copy.url)[-1]["inserted_rows"] == 2
