"""TIMESTAMPTZ, and instants in columns that are none."""

import contextlib
import sqlite3

import pytest
from formats import sqlite_to_format_1
from lake import Lake

BERLIN = "Europe/Berlin"
# Berlin's clocks show 02:30 at both of these.
FIRST, SECOND = "2025-10-26 00:30:00Z", "2025-10-26 01:30:00Z"
SUMMER, WINTER = "2025-10-26 02:30:00+02:00", "2025-10-26 02:30:00+01:00"
READINGS = f"""CREATE TABLE readings (taken_at timestamptz PRIMARY KEY, v int);
               INSERT INTO readings VALUES ('{FIRST}', 10), ('{SECOND}', 20)"""
MERGES = 'would become one key in DATETIME column "at"'
WARNS = 'DATETIME column "at" of "t" gets instants whose time is ambiguous'


@pytest.fixture(autouse=True)
def in_berlin(lade):
    lade.env["TZ"] = BERLIN


def sqlite_rows(path, *statements):
    with contextlib.closing(sqlite3.connect(path)) as other, other:
        return [other.execute(statement).fetchall() for statement in statements][-1]


def test_expressions(lade):
    first, second = f"TIMESTAMPTZ '{FIRST}'", f"TIMESTAMPTZ '{SECOND}'"
    before_spring = "TIMESTAMPTZ '2025-03-29 02:30:00'"
    cases = {
        first: SUMMER,
        second: WINTER,
        "TIMESTAMPTZ '2025-10-26 02:30:00.25 +01:00'": "2025-10-26 02:30:00.25+01:00",
        "TIMESTAMPTZ '2025-10-26 02:30'": SUMMER,
        "TIMESTAMPTZ '1880-01-01 00:53:28+00:53:28'": "1880-01-01 00:53:00+00:53",
        "TIMESTAMPTZ '9999-12-31 23:59:59Z'": "9999-12-31 23:59:59+00:00",
        "TIMESTAMPTZ '9999-12-31 23:59:59-01:00'": None,
        f"CAST({second} AS STRING)": WINTER,
        f"CAST({second} AS DATETIME)": "2025-10-26 02:30:00",
        f"CAST({second} AS BIGINT)": "20251026023000",
        "CAST(TIMESTAMPTZ '2025-10-25 22:30Z' AS DATE)": "2025-10-26",
        "CAST(DATE '2025-10-26' AS TIMESTAMPTZ)": "2025-10-26 00:00:00+02:00",
        "CAST(20250101120000 AS TIMESTAMPTZ)": "2025-01-01 12:00:00+01:00",
        "CAST('2025-10-26 00:59:59.7Z' AS TIMESTAMPTZ)": "2025-10-26 02:00:00+01:00",
        f"[{first}, {second}]": f'["{SUMMER}", "{WINTER}"]',
        f"{first} < {second}": "1",
        f"{second} = '{WINTER}'": "1",
        f"{second} IN ('{SUMMER}', '2025-01-01')": "0",
        f"{first} = TIMESTAMP '2025-10-26 02:30:00'": "1",
        f"greatest({first}, {second})": WINTER,
        f"coalesce(NULL, {second}, now())": WINTER,
        f"hour({second})": "2",
        f"date_format({second}, '%d %H:%i')": "26 02:30",
        f"unix_timestamp({second}) - unix_timestamp({first})": "3600",
        f"timestampdiff(MINUTE, {first}, {second})": "60",
        f"timestampdiff(DAY, {before_spring} + INTERVAL 2 HOUR, '2025-03-30 04:30')": "1",
        f"{first} + INTERVAL 1 HOUR": WINTER,
        f"date_sub({second}, INTERVAL 1 MICROSECOND)": "2025-10-26 02:29:59.999999+01:00",
        f"days_add({second}, 0)": WINTER,
        f"days_add({first}, 1)": "2025-10-27 02:30:00+01:00",
        f"days_add({before_spring}, 1)": "2025-03-30 03:30:00+02:00",
        f"timestampadd(HOUR, 24, {before_spring})": "2025-03-30 03:30:00+02:00",
        f"years_add({first}, 8000)": None,
        f"date_trunc({second}, 'hour')": "2025-10-26 02:00:00+01:00",
        f"date_trunc({second}, 'day')": "2025-10-26 00:00:00+02:00",
        f"convert_tz({second}, '{BERLIN}', 'UTC')": "2025-10-26 01:30:00",
        "CAST(from_unixtime(1761442200) AS TIMESTAMPTZ)": WINTER,
        "CAST(from_millisecond(1761442200000) AS TIMESTAMPTZ)": WINTER,
        "from_second(1761442200)": "2025-10-26 02:30:00",
    }
    assert dict(zip(cases, lade.rows("SELECT " + ", ".join(cases))[0])) == cases


def test_the_new_words_are_still_names(lade):
    lade.sql("CREATE TABLE timestamptz (timestamptz TIMESTAMPTZ(3), varbinary VARBINARY, x INT)")
    lade.sql("INSERT INTO timestamptz (x) VALUES (1)")
    assert lade.rows("SELECT timestamptz, varbinary, x FROM timestamptz") == [(None, None, "1")]
    assert [row[1] for row in lade.rows("DESC timestamptz")] == [
        "TIMESTAMPTZ(3)",
        "VARBINARY",
        "INT",
    ]
    described = "SELECT data_type, datetime_precision FROM information_schema.columns"
    assert lade.rows(described)[:2] == [("timestamptz", "3"), ("varbinary", None)]


def test_keys_sequences_and_extremes(lade, any_target):
    lade.sql(
        f"""CREATE TABLE t (at TIMESTAMPTZ, v INT) UNIQUE KEY(at);
        INSERT INTO t VALUES ('{WINTER}', 1), ('{SUMMER}', 2), ('{SECOND}', 3);
        CREATE TABLE s (k INT, at TIMESTAMPTZ) UNIQUE KEY(k)
            PROPERTIES ("function_column.sequence_col" = "at");
        INSERT INTO s VALUES (1, '{WINTER}'); INSERT INTO s VALUES (1, '{SUMMER}');
        CREATE TABLE a (k INT, lo TIMESTAMPTZ MIN, hi TIMESTAMPTZ MAX) AGGREGATE KEY(k);
        INSERT INTO a SELECT 1, at, at FROM t"""
    )
    assert lade.rows("SELECT * FROM t ORDER BY at") == [(SUMMER, "2"), (WINTER, "3")]
    for condition, v in [(f"= '{WINTER}'", "3"), (f"< '{WINTER}'", "2"), (f"> '{SUMMER}'", "3")]:
        assert lade.rows(f"SELECT v FROM t WHERE at {condition}") == [(v,)]
    assert lade.rows("SELECT at FROM s") == [(WINTER,)]
    assert lade.rows("SELECT lo, hi FROM a") == [(SUMMER, WINTER)]


def test_a_tombstone_holds_in_every_zone(lade, any_target):
    lade.sql(
        """CREATE TABLE t (at TIMESTAMPTZ, b VARBINARY, s TIMESTAMPTZ) UNIQUE KEY(at, b)
           PROPERTIES ("function_column.sequence_col" = "s")"""
    )
    insert = "INSERT INTO t (at, b, s, __DORIS_DELETE_SIGN__) VALUES ('{}', x'ff', '{}', {})"
    lade.env["PGTZ"] = "America/New_York"
    lade.sql(insert.format(SECOND, SECOND, 1))
    lade.env["TZ"] = lade.env["PGTZ"] = "Asia/Tokyo"
    lade.sql(insert.format(SECOND, FIRST, 0))
    assert lade.rows("SELECT * FROM t") == []


def test_defaults_and_bounds_are_the_same_instant_in_every_zone(lade, need):
    lade.sql(
        """CREATE TABLE t (at TIMESTAMPTZ, since TIMESTAMPTZ DEFAULT '2025-01-01 12:00',
                           stamped TIMESTAMPTZ DEFAULT CURRENT_TIMESTAMP, said TIMESTAMPTZ)
           PARTITION BY RANGE (at) (PARTITION old VALUES LESS THAN ('2026-01-01'))"""
    )
    lade.env["TZ"] = "UTC"
    assert "no partition" in lade.refused("INSERT INTO t (at) VALUES ('2025-12-31 23:00')")
    lade.set_clock(need, "2025-10-26 01:30:00")
    lade.sql(f"SET time_zone = '{BERLIN}'; INSERT INTO t (at, said) VALUES ('{FIRST}', now())")
    rows = lade.rows("SELECT since, date_trunc(stamped, 'hour'), date_trunc(said, 'hour') FROM t")
    assert rows == [("2025-01-01 11:00:00+00:00", *["2025-10-26 01:00:00+00:00"] * 2)]


def test_a_time_that_the_clocks_skip_is_altered(lade):
    lade.file("a.csv", "2025-03-30 02:30\n")
    lade.sql("CREATE TABLE t (at TIMESTAMPTZ)")
    assert lade.load('LOAD LABEL l (DATA INFILE ("a.csv") INTO TABLE t)')["altered_values"] == 1
    assert lade.rows("SELECT * FROM t") == [("2025-03-30 03:00:00+02:00",)]


def test_seconds_since_1970_keep_their_instant(lade):
    lade.file("a.csv", "1761438600\n1761442200\n")
    load = 'LOAD LABEL {0} (DATA INFILE ("a.csv") INTO TABLE {0} (n) SET (at = from_unixtime(n)))'
    lade.sql("CREATE TABLE t (at TIMESTAMPTZ) UNIQUE KEY(at);" + load.format("t"))
    assert lade.rows("SELECT * FROM t ORDER BY at") == [(SUMMER,), (WINTER,)]
    assert MERGES in lade.refused("CREATE TABLE w (at DATETIME) UNIQUE KEY(at);" + load.format("w"))


def test_modify_column(lade, any_target):
    lade.sql("CREATE TABLE t (k INT, at DATETIME); INSERT INTO t VALUES (1, '2025-07-01 12:00')")
    lade.sql("ALTER TABLE t MODIFY COLUMN at TIMESTAMPTZ")
    lade.sql("ALTER TABLE t MODIFY COLUMN at TIMESTAMPTZ(1)")
    lade.env["TZ"] = "UTC"
    assert lade.rows("SELECT at FROM t") == [("2025-07-01 10:00:00.0+00:00",)]
    assert "TIMESTAMPTZ(1)" in lade.refused("ALTER TABLE t MODIFY COLUMN at DATETIME(1)")


def test_keys_and_tombstones_follow_into_the_new_types(lade, any_target):
    insert = "INSERT INTO t (at, b, s, __DORIS_DELETE_SIGN__) VALUES "
    lade.sql(
        f"""CREATE TABLE t (at DATETIME, b VARCHAR(9), s INT) UNIQUE KEY(at, b)
            PROPERTIES ("function_column.sequence_col" = "s");
            {insert} ('2025-07-01 12:00', 'gone', 5, 1), ('2025-07-01 12:00', '', 5, 0),
                     ('2025-07-01 12:00', NULL, 5, 0);
            ALTER TABLE t MODIFY COLUMN at TIMESTAMPTZ, MODIFY COLUMN b VARBINARY"""
    )
    lade.env["TZ"] = "UTC"
    lade.sql(f"{insert} ('2025-07-01 10:00', 'gone', 4, 0), ('2025-07-01 10:00', x'', 6, 0)")
    assert lade.rows("SELECT b, s FROM t ORDER BY b") == [(None, "5"), (r"\x", "6")]


def test_sqlite_holds_text_in_utc(lade):
    path = lade.work / "f.db"
    sqlite_rows(
        path, "CREATE TABLE theirs (at TIMESTAMPTZ)", f"INSERT INTO theirs VALUES ('{SUMMER}')"
    )
    lade.bind(f"sqlite:{path}")
    lade.sql(f"INSERT INTO theirs VALUES ('{WINTER}'); CREATE TABLE ours AS SELECT * FROM theirs")
    assert sqlite_rows(path, "SELECT at FROM theirs") == [(SUMMER,), ("2025-10-26 01:30:00",)]
    assert sqlite_rows(path, "SELECT at, unixepoch(at) FROM ours ORDER BY at") == [
        ("2025-10-26 00:30:00.000000+00:00", 1761438600),
        ("2025-10-26 01:30:00.000000+00:00", 1761442200),
    ]


def test_delta_has_statistics_and_partitions_in_utc(lade, py):
    lake = Lake(lade, py)
    lade.sql(
        f"""CREATE TABLE t (at TIMESTAMPTZ, b VARBINARY, seen TIMESTAMPTZ(6))
            AUTO PARTITION BY LIST (at, b) ();
            INSERT INTO t VALUES ('{SUMMER}', x'ff', '{SUMMER}'), ('{WINTER}', x'', '{WINTER}')"""
    )
    second = "datetime(2025, 10, 26, 1, 30, tzinfo=timezone.utc)"
    for column in ["at", "seen"]:
        assert lake.ask(
            f"t.to_pyarrow_table(filters=[('{column}', '>=', {second})])['b'].to_pylist()"
        ) == [b""]
    assert lade.rows(f"SELECT at, b FROM t WHERE seen < '{WINTER}'") == [(SUMMER, "\\xff")]


def test_a_sync_keeps_both_instants_of_the_hour_that_repeats(lade, pg):
    pg.sql(READINGS)
    lade.sql("CREATE DATABASE here; SYNC TABLE readings TO here.copy; SYNC TABLE readings TO copy")
    assert lade.rows("SELECT v FROM here.copy ORDER BY taken_at") == [("10",), ("20",)]
    assert pg.sql("SELECT count(*) FROM copy NATURAL JOIN readings") == ["2"]


def test_syncs_from_two_zones_leave_a_column_in_one(lade, pg):
    pg.sql("CREATE TABLE src (id int PRIMARY KEY, seen timestamptz)")
    for key, zone in [(1, "America/New_York"), (500, "UTC"), (900, "Asia/Tokyo")]:
        pg.sql(f"INSERT INTO src VALUES ({key}, '2026-01-15 12:00+00')")
        lade.env["TZ"] = zone
        lade.sql('SYNC TABLE src TO dst INCREMENTAL BY id PROPERTIES ("overlap" = "0")')
    assert pg.sql("SELECT seen, count(*) FROM dst GROUP BY 1") == ["2026-01-15 12:00:00+00|3"]


def test_a_destination_with_datetime_and_string_keeps_them(lade, pg):
    pg.sql(
        f"""CREATE TABLE src (at timestamptz PRIMARY KEY, b bytea, ats timestamptz[]);
            INSERT INTO src VALUES ('{SECOND}', 'ab', ARRAY['{SECOND}'::timestamptz])"""
    )
    lade.sql(
        """CREATE DATABASE here; CREATE TABLE here.t
           (at DATETIME(6), b STRING, ats ARRAY<DATETIME(6)>, note STRING) UNIQUE KEY(at)"""
    )
    lade.sql(
        "SYNC TABLE src TO here.t; SET enable_unique_key_partial_update = true;"
        "INSERT INTO here.t (at, note) VALUES ('2025-10-26 02:30', 'kept')"
    )
    lade.sql("SYNC TABLE src TO here.t")
    wall = "2025-10-26 02:30:00.000000"
    assert lade.rows("SELECT * FROM here.t") == [(wall, "\\x6162", f'["{wall}"]', "kept")]


def test_foreign_instants_are_the_text_that_job_files_know(lade, pg):
    pg.sql(READINGS)
    query = "SELECT CAST(taken_at AS STRING), concat(taken_at, '!') FROM readings WHERE v = 20"
    assert lade.rows(query) == [("2025-10-26 01:30:00.000000Z", "2025-10-26 02:30:00.000000!")]
    for computed in ["days_add(taken_at, 0)", "ifnull(taken_at, NULL)", "least(taken_at, now())"]:
        query = f"SELECT CAST({computed} AS STRING) FROM readings WHERE v = 20"
        assert lade.rows(query) == [("2025-10-26 02:30:00.000000",)]


def test_an_ambiguous_time_gives_a_warning(lade):
    lade.sql("CREATE TABLE t (k INT, at DATETIME) UNIQUE KEY(k, at)")
    quiet = "(1, '2025-10-26 02:30:00'), (2, '2025-10-26 02:30:00Z')"
    assert lade.attempt(f"INSERT INTO t VALUES {quiet}").stderr == ""
    done = lade.attempt(f"INSERT INTO t VALUES (3, '{FIRST}'), (3, '{SUMMER}'), (4, '{SECOND}')")
    assert done.returncode == 0 and done.stderr.count(WARNS) == 1
    assert lade.rows("SELECT count(*) FROM t") == [("4",)]


def test_keys_that_would_merge_fail_the_load(lade, any_target):
    others = "".join(f"2025-01-01 00:00:{n % 60:02}Z\n" for n in range(30000))
    lade.file("far.csv", f"{FIRST}\n{others}{SECOND}\n")
    lade.file("a.csv", FIRST)
    lade.file("b.csv", SECOND)
    lade.sql(
        f"""CREATE TABLE t (at DATETIME) UNIQUE KEY(at); CREATE TABLE src (at TIMESTAMPTZ);
            INSERT INTO src VALUES ('{FIRST}'), ('{SECOND}')"""
    )
    for statement in [
        f"INSERT INTO t VALUES ('{FIRST}'), ('{SECOND}')",
        "INSERT INTO t SELECT * FROM src",
        "SYNC TABLE src TO t",
        'LOAD LABEL l (DATA INFILE ("far.csv") INTO TABLE t)',
        'LOAD LABEL l (DATA INFILE ("a.csv") INTO TABLE t, DATA INFILE ("b.csv") INTO TABLE t)',
    ]:
        assert MERGES in lade.refused(statement)
    assert lade.rows("SELECT * FROM t") == []


def test_an_incremental_sync_sees_the_instant_that_it_stored_before(lade):
    sync = 'SYNC TABLE src TO t INCREMENTAL BY at PROPERTIES ("overlap" = "0")'
    lade.sql(
        f"""CREATE TABLE t (at DATETIME) UNIQUE KEY(at); CREATE TABLE src (at TIMESTAMPTZ);
            INSERT INTO src VALUES ('{FIRST}'), ('2025-10-26 01:10Z'); {sync}; {sync};
            INSERT INTO src VALUES ('{SECOND}')"""
    )
    assert MERGES in lade.refused(sync)


GUESSES = 'TIMESTAMPTZ column "at" of "t" gets times without an offset'
KEYED = "CREATE TABLE t (at TIMESTAMPTZ NOT NULL, v INT) UNIQUE KEY(at);"


def warnings_of(lade, sql):
    done = lade.attempt(sql, "--quiet")
    assert done.returncode == 0, done.stderr
    return done.stderr


def load_at(lade, values, expression):
    lade.file("a.csv", "".join(f"{value},1\n" for value in values))
    return warnings_of(
        lade,
        f"""{KEYED} LOAD LABEL l (DATA INFILE ("a.csv") INTO TABLE t COLUMNS TERMINATED BY ","
            (e, v) SET (at = {expression}))""",
    )


@pytest.mark.parametrize(
    "choice",
    [
        "if(e > 0, from_unixtime(e), NULL)",
        "CASE v WHEN 1 THEN from_second(e) ELSE now() END",
        "coalesce(NULL, from_unixtime(e), '2020-01-01')",
        "if(e = 0, '', days_add(CAST(from_second(e) AS TIMESTAMPTZ), 0))",
        "ifnull(nullif(from_unixtime(e), ''), now())",
    ],
)
def test_an_instant_stays_exact_through_a_choice(lade, choice):
    assert load_at(lade, [1761438600, 1761442200], choice) == ""
    assert lade.rows("SELECT at FROM t ORDER BY at") == [(SUMMER,), (WINTER,)]


def test_text_that_is_no_time_does_not_give_way_in_coalesce(lade):
    assert lade.rows("SELECT CAST(coalesce('x', from_unixtime(1)) AS TIMESTAMPTZ)") == [(None,)]


@pytest.mark.parametrize(
    "value, expression, warns",
    [
        (SECOND, "date_trunc(e, 'minute')", True),
        ("2025-10-26 02:30:00", "e", True),
        ("2025-10-26 03:30:00", "e", False),
        ("2025-10-26 02:30:00", "coalesce(e, now())", True),
        (SECOND, "coalesce(e, now())", False),
        (FIRST, "e", False),
    ],
)
def test_an_instant_made_of_a_repeated_time_gives_a_warning(lade, value, expression, warns):
    assert (GUESSES in load_at(lade, [value], expression)) == warns


def test_an_insert_of_a_repeated_time_gives_a_warning(lade):
    assert warnings_of(lade, f"{KEYED} INSERT INTO t VALUES ('{SECOND}', 1)") == ""
    assert GUESSES in warnings_of(lade, "INSERT INTO t VALUES ('2025-10-26 02:30', 1)")
    inner = "SELECT from_unixtime(unix_timestamp(at)) AS x FROM t"
    assert GUESSES in warnings_of(lade, f"INSERT INTO t SELECT x, 2 FROM ({inner}) s")


def test_two_foreign_instants_do_not_become_one_text_key(lade, pg):
    pg.sql(READINGS)
    lade.sql("CREATE TABLE t (at VARCHAR(40), v INT) UNIQUE KEY(at)")
    insert = "INSERT INTO t SELECT coalesce(taken_at, taken_at), v FROM readings"
    assert 'would become one key in text column "at"' in lade.refused(insert)
    mixed = "CAST(if(v = 0, '', days_add(taken_at, 0)) AS TIMESTAMPTZ(0))"
    assert lade.rows(f"SELECT {mixed} FROM readings ORDER BY v") == [(SUMMER,), (WINTER,)]


def test_unix_timestamp_heeds_the_offset_in_a_text(lade):
    lade.sql(f"CREATE TABLE s (x STRING); INSERT INTO s VALUES ('{SECOND}')")
    texts = ["x", f"'{SECOND}'", f"'{FIRST}'", "'2025-10-26 02:30'", "from_unixtime(1761442200)"]
    calls = ", ".join(f"unix_timestamp({text}) - 1761438600" for text in texts)
    assert lade.rows(f"SELECT {calls} FROM s") == [("3600", "3600", "0", "0", "3600")]


@pytest.mark.parametrize(
    "old, new, value, shown",
    [
        ("timestamp", "timestamptz", "2025-01-01 12:00", "2025-01-01 13:00:00.000000+01:00"),
        ("text", "bytea", "ab", "\\x6162"),
    ],
)
def test_a_sync_does_not_mix_two_meanings_in_a_column(lade, pg, old, new, value, shown):
    pg.sql(f"CREATE TABLE src (id int PRIMARY KEY, x {old}); INSERT INTO src VALUES (1, '{value}')")
    sync = "SYNC TABLE src TO here.t"
    lade.sql(f"CREATE DATABASE here; {sync} INCREMENTAL BY id")
    pg.sql(f"SET timezone = 'UTC'; ALTER TABLE src ALTER x TYPE {new} USING x::{new}")
    assert "would not mean the same" in lade.refused(f"{sync} INCREMENTAL BY id")
    lade.sql(f"{sync}; {sync} INCREMENTAL BY id")
    assert lade.rows("SELECT x FROM here.t") == [(shown,)]


def test_a_sync_goes_on_from_a_record_that_calls_an_instant_datetime(lade):
    lade.bind("sqlite:bound.sqlite")
    sync = "SYNC TABLE src TO t INCREMENTAL BY id"
    lade.sql(
        f"""CREATE TABLE src (id INT, at TIMESTAMPTZ); CREATE TABLE t (id INT, at DATETIME);
            INSERT INTO src VALUES (1, '2025-01-01 12:00Z'); {sync}"""
    )
    sqlite_to_format_1(lade.work / "bound.sqlite")
    sqlite_rows(
        lade.work / "bound.sqlite",
        "UPDATE lade_files SET version = substr(version, 1, instr(version, '#') - 2)"
        " WHERE url LIKE '%.src'",
    )
    lade.sql(f"{sync}; INSERT INTO src VALUES (2, '2025-01-01 12:00Z'); {sync}")
    assert lade.rows("SELECT at FROM t") == [("2025-01-01 13:00:00",)] * 2
