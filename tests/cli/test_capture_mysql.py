"""Following the binary log of MySQL and MariaDB: its values, statements, positions and refusals."""

import contextlib
import json
import random
import signal
import struct
import subprocess
import time
import zlib

import pytest
from capturing import eventually

TABLE = "CREATE TABLE t (id int PRIMARY KEY, v varchar(20)); INSERT INTO t VALUES (1, 'a');"
RECOPY = "--recopy '*'"
STATUS = {"mariadb": "SHOW MASTER STATUS", "mysql": "SHOW BINARY LOG STATUS"}
RESET = {"mariadb": "RESET MASTER", "mysql": "RESET BINARY LOGS AND GTIDS"}
GTIDS = {"mariadb": "@@gtid_binlog_pos", "mysql": "REPLACE(@@gtid_executed, '\\n', '')"}
ALL_DUMPS = "FROM information_schema.processlist WHERE command LIKE 'Binlog Dump%'"
DUMPS = f"{ALL_DUMPS} AND db = DATABASE()"
GTID_MODES = ["OFF", "OFF_PERMISSIVE", "ON_PERMISSIVE", "ON"]

both = pytest.mark.parametrize("kind", ["mariadb", "mysql"])


def rows(database, table, columns="*"):
    lines = database.sql(f"SELECT {columns} FROM `{table}`")
    return sorted(line.replace("NULL", "").replace("None", "") for line in lines)


class Mirror:
    """A source, and its copy in another database."""

    def __init__(self, follow, source, target):
        self.follow, self.source, self.target, self.sql = follow, source, target, source.sql
        self.kind, self.server, self.url = source.kind, source.server, source.url

    def start(self, *options, **properties):
        pairs = [f"--property={key}={value}" for key, value in properties.items()]
        self.follower = self.follow(self.url, self.target, *options, *pairs)
        return self.follower

    def shows(self, wanted, table="t", columns="*"):
        self.follower.awaits(lambda: rows(self.target, table, columns), wanted, 20)

    def awaits_equal(self, *tables, columns="*"):
        for table in tables or ["t"]:
            self.shows(rows(self.source, table, columns), table, columns)

    def run(self, *tables, **properties):
        """Starts to follow, and waits for the copy."""
        self.start(**properties)
        self.awaits_equal(*tables)

    def does(self, script, *tables):
        self.sql(script)
        self.awaits_equal(*tables)

    def recopied(self):
        """The tables that this run has copied anew, in order."""
        lines = self.follower.said().splitlines()
        return [line.split('"')[1] for line in lines if '" is copied anew' in line]

    def coordinates(self):
        file, offset = self.sql(STATUS[self.kind])[0].split("|")[:2]
        return {"file": file, "pos": offset}

    def purge(self):
        """MariaDB keeps a file until its transactions are durable, and both one that is read."""
        self.sql("FLUSH BINARY LOGS")
        purge = f"PURGE BINARY LOGS TO '{self.coordinates()['file']}'; SHOW BINARY LOGS"
        self.disconnect()
        eventually(lambda: len(self.sql(f"FLUSH ENGINE LOGS; {purge}")), 1)

    def disconnect(self):
        for dump in self.server.sql(f"SELECT id {ALL_DUMPS}"):
            subprocess.run([*self.server.client, "-e", f"KILL {dump}"], capture_output=True)


@pytest.fixture
def new_mirror(new_source, new_database, follow):
    def make(kind, script=TABLE, target=None):
        source = new_source(kind)
        source.sql(script)
        return Mirror(follow, source, target or new_database("sqlite"))

    return make


@contextlib.contextmanager
def settings(server, **values):
    """Of the whole server, for the sessions that begin meanwhile."""
    server.sql("".join(f"SET GLOBAL {name} = {new};" for name, (new, _) in values.items()))
    try:
        yield
    finally:
        server.sql("".join(f"SET GLOBAL {name} = {old};" for name, (_, old) in values.items()))


def set_gtid_mode(server, wanted):
    """The server takes one step at a time."""
    now, to = (GTID_MODES.index(mode) for mode in (server.sql("SELECT @@gtid_mode")[0], wanted))
    steps = GTID_MODES[now : to + 1] if now < to else GTID_MODES[to : now + 1][::-1]
    server.sql("".join(f"SET GLOBAL gtid_mode = {mode};" for mode in steps))


@pytest.fixture
def without_gtids(log_servers):
    set_gtid_mode(log_servers("mysql"), "OFF")
    yield
    set_gtid_mode(log_servers("mysql"), "ON")


def new_user(source, rights="REPLICATION SLAVE, REPLICATION CLIENT", selects="*"):
    user = f"reader_{source.name}"
    source.sql(f"CREATE USER {user}; GRANT {rights} ON *.* TO {user}")
    source.sql(f"GRANT SELECT ON {source.name}.{selects} TO {user}")
    return user


def doubles():
    seeded = random.Random(1)
    digits = ["1", "1.5", "1.2345678901234567", "-9.87654321"]
    usual = [f"{each}e{power}" for each in digits for power in range(-20, 21)]
    any_size = [f"{seeded.uniform(-9, 9)}e{seeded.randint(-300, 300)}" for _ in range(50)]
    return ", ".join([*usual, *any_size, "0e0", "-0.0", "5e-324", "1.7976931348623157e308"])


def times():
    spans = ["838:59:58.999999", "00:00:00.000001", "00:00:00.5", "25:01:02.123456", "00:00:01"]
    return [f"'{sign}{span}'" for span in spans for sign in ("", "-")] + ["'-838:59:59'"]


MOMENTS = ["'2026-01-31 23:59:58.123456'", "'1970-01-01 00:00:01'", "'2038-01-19 03:14:07'", "0"]
ODD_DAYS = ["'9999-12-31'", "'1000-01-01'", "'2026-00-00'", "'2026-05-00'"]
LABELS = [f"'l{n}'" for n in range(300)]
WORDS = ["''", "' a  '", "'é€'", "REPEAT('x', 90)"]
TYPES = {
    "tinyint": ["-128", "127", "0"],
    "year": ["1901", "2155", "0"],
    "tinyint unsigned": ["255", "0"],
    "bit(1)": ["0", "1"],
    "smallint": ["-32768", "32767"],
    "smallint unsigned": ["65535"],
    "mediumint": ["-8388608", "8388607", "-1"],
    "mediumint unsigned": ["16777215"],
    "float": ["1.2345678", "-3.4e38", "1e-40"],
    "int": ["-2147483648", "2147483647"],
    "int unsigned zerofill": ["4294967295", "7"],
    "double": ["0.1", "-1.7976931348623157e308"],
    "bigint": ["-9223372036854775808", "9223372036854775807"],
    "bigint unsigned": ["18446744073709551615", "1"],
    "float(7,2)": ["1.239"],
    "decimal(10,0)": ["-9999999999", "0", "1000000000"],
    "decimal(4,4)": ["-0.0001", "0.9999", "0"],
    "decimal(18,9)": ["-123456789.000000001", "0.1"],
    "decimal(65,30)": [f"-{'9' * 35}.{'9' * 30}", "0", "-0.5", "1000000000.000000001"],
    "decimal(8,2) zerofill": ["1.5"],
    "decimal(45,2) zerofill": ["1.5", "0"],
    "bit(11)": ["1025"],
    "bit(64)": ["18446744073709551615", "258"],
    "date": [*MOMENTS, *ODD_DAYS],
    **{f"datetime({scale})": [*MOMENTS, *ODD_DAYS] for scale in (0, 1, 4, 6)},
    **{f"timestamp({scale}) NULL": MOMENTS for scale in (0, 2, 3, 6)},
    **{f"time({scale})": times() for scale in (0, 1, 2, 3, 6)},
    "point": ["POINT(1, 2)"],
    "geometry": ["ST_GeomFromText('LINESTRING(0 0, 1 1)', 4326)"],
    "enum('a', 'é€', '') CHARSET latin1": ["1", "2", "3", "'none'"],
    f"enum({', '.join(LABELS)}) CHARSET utf8mb4": ["300"],
    "enum('é', 'b') CHARSET utf16": ["1"],
    "set('a', 'é', 'c') CHARSET cp1250": ["0", "2", "7"],
    "set('', 'b') CHARSET ucs2": ["1", "3"],
    f"set({', '.join(LABELS[:64])})": ["18446744073709551615", "1 << 63"],
    "char(90) CHARSET utf8mb4": [*WORDS, "'😀'"],
    "char(90) CHARSET latin1": WORDS,
    "char(90) CHARSET utf32": [*WORDS, "'😀'"],
    "varchar(90) CHARSET utf8mb3": WORDS,
    "varchar(256) CHARSET latin1": [*WORDS, f"x'{bytes(range(1, 256)).hex()}'"],
    "tinytext CHARSET utf16": [*WORDS, "'😀'"],
    "text CHARSET utf16le": [*WORDS, "'😀'"],
    "mediumtext CHARSET ucs2": WORDS,
    "longtext CHARSET koi8r": ["'Привет'"],
    "text CHARSET swe7": ["'åäö'"],
    "text CHARSET ascii": ["'a?'"],
    "text CHARSET sjis": ["'表示ｱ\\\\~'"],
    "text CHARSET ujis": ["'丂表ｱ'"],
    "text CHARSET gbk": ["'中文'"],
    "binary(4)": ["''", "x'6100'", "x'00000001'", "'a '"],
    "varbinary(300)": ["''", "x'00ff00'"],
    "tinyblob": ["x'ff'"],
    "longblob": ["''", "REPEAT(x'00fe', 40000)"],
    "json": ['\'{"b": [1, 2.50, null],  "aa": {}}\'', "'null'", "'\"é\\\\n\\\\u0001\\\\\\\\/\"'"],
}
OWN_TYPES = {
    "mariadb": {
        "uuid": ["'11223344-5566-1788-99aa-bbccddee0000'", "UUID()", "REPEAT('0', 32)"]
        + ["'f47ac10b-58cc-4372-a567-0e02b2c3d400'", "'018f6f2e-7c1a-7cc3-98c4-dc0c0c07398f'"],
        "inet4": ["'10.0.0.0'", "'0.0.0.0'", "'255.1.2.3'"],
        "inet6": ["'::'", "'::1'", "'1::'", "'::1.2.3.4'", "'::ffff:1.2.3.4'", "'1:0:2:3:4:5:6:7'"]
        + ["'1:0:0:2:0:0:0:3'", "'1:0:0:2:3:0:0:4'", "'a:b:c:d:e:f:1:0'", "'::fffe:1:2'"],
        "varchar(255) COMPRESSED CHARSET latin1": [*WORDS, "REPEAT('é', 255)"],
        "blob COMPRESSED": ["''", "'a'", "REPEAT('ab', 30000)"],
        "text CHARSET utf8mb4 COLLATE utf8mb4_unicode_520_ci UNIQUE": ["'é'"],
        "varchar(5) CHARSET utf8mb4 COLLATE utf8mb4_uca1400_ai_ci": ["'é'"],
    },
    "mysql": {
        "json NULL": [
            f"'[{doubles()}]'",
            "'[true, false, -32768, 32768, -2147483649, 4294967295, 18446744073709551615]'",
            "JSON_OBJECT('k', REPEAT('x', 70000), 'n', JSON_ARRAY(70000, -70000, 1, NULL))",
            "JSON_ARRAY(1.50, -0.001, 0.0, 12345678901234567890.123456789, CAST(7 AS UNSIGNED))",
            "JSON_ARRAY(DATE'2026-01-31', TIMESTAMP'2026-01-31 01:02:03.4', TIME'-838:59:58.5')",
            "JSON_ARRAY(x'cafe', b'101', CAST(REPEAT('a', 57) AS BINARY), REPEAT(x'01', 200))",
            "CAST(1.10 AS JSON)",
            "CAST(POINT(1, 2) AS JSON)",
            "CONCAT(REPEAT('[', 99), REPEAT(']', 99))",
        ]
    },
}


def table_of_all_types(kind):
    """Its definition, and an INSERT. Columns that the server computes come last."""
    types = {**TYPES, **OWN_TYPES[kind]}
    names = [f"c{n}" for n in range(len(types))]
    columns = ", ".join(f"{name} {declared}" for name, declared in zip(names, types))
    columns += ", unseen int INVISIBLE DEFAULT 5, twice int AS (id * 2) VIRTUAL"
    columns += ", word text AS (CONCAT('w', id)) VIRTUAL, kept int AS (id + 1) STORED"
    columns += ", KEY ((id + 2))" if kind == "mysql" else ""
    lines = [
        ", ".join([str(n), *(each[n] if n < len(each) else "NULL" for each in types.values())])
        for n in range(max(map(len, types.values())) + 1)
    ]
    insert = f"INSERT INTO t (id, {', '.join(names)}) VALUES ({'), ('.join(lines)})"
    return f"CREATE TABLE t (id int, {columns})", insert


def exact_rows(database):
    if database.kind == "sqlite":
        names = database.sql("SELECT name FROM pragma_table_info('t')")
        return rows(database, "t", ", ".join(f"quote({name})" for name in names))
    columns = "information_schema.columns WHERE table_schema = DATABASE() AND table_name = 't'"
    forms = "IF(data_type = 'float', CONCAT(column_name, ' * 1e0'), column_name)"
    printed = database.sql(f"SELECT {forms} FROM {columns} ORDER BY ordinal_position")
    return rows(database, "t", ", ".join(f"HEX(CONCAT({each}))" for each in printed))


@both
@pytest.mark.parametrize("is_same_kind", [False, True], ids=["sqlite", "same"])
def test_each_type_has_the_same_value_by_snapshot_and_by_log(
    lade, new_mirror, new_source, new_database, kind, is_same_kind
):
    create, insert = table_of_all_types(kind)
    by_log, by_snapshot = (
        new_source(kind) if is_same_kind else new_database("sqlite") for _ in range(2)
    )
    mirror = new_mirror(kind, f"{create}; ALTER TABLE t ADD PRIMARY KEY (id)", by_log)
    mirror.run()
    mirror.sql(f"{insert}; UPDATE t SET id = id + 100 WHERE id < 4; DELETE FROM t WHERE id = 11")
    mirror.awaits_equal(columns="id")
    copied = lade.run("sync", mirror.url, by_snapshot.url)
    assert copied.returncode == 0, copied.stderr
    values = [[row.split("|") for row in exact_rows(each)] for each in (by_log, by_snapshot)]
    assert len(values[0]) == 11 and values[0] == values[1]
    assert mirror.recopied() == []


@both
def test_old_rows_of_each_type_are_found_in_a_table_without_a_key(new_mirror, kind):
    mirror = new_mirror(kind, ";".join(table_of_all_types(kind)))
    mirror.start()
    mirror.awaits_equal(columns="id")
    mirror.sql("UPDATE t SET id = id + 100; DELETE FROM t WHERE id = 101")
    mirror.awaits_equal(columns="id")
    assert mirror.recopied() == []


@both
def test_keys_that_differ_only_in_case_and_unique_keys_in_place_of_a_primary(new_mirror, kind):
    create = """CREATE TABLE t (id varchar(9) PRIMARY KEY, v int); INSERT INTO t VALUES ('a', 1);
        CREATE TABLE u (a int, b int NOT NULL, UNIQUE (a), UNIQUE (b));"""
    mirror = new_mirror(kind, create)
    mirror.run("t", "u")
    mirror.sql("INSERT INTO u VALUES (NULL, 1), (NULL, 2); UPDATE u SET b = 3 WHERE b = 1")
    mirror.does("UPDATE t SET id = 'A'", "t", "u")
    assert rows(mirror.target, "t") == ["A|1"] and mirror.recopied() == []


def test_a_zero_date_in_a_key_stops_it(new_mirror):
    mirror = new_mirror("mariadb", "CREATE TABLE t (day date PRIMARY KEY)")
    mirror.run()
    mirror.sql("INSERT INTO t VALUES ('0000-00-00'), ('2026-00-00')")
    assert 'key column "day" of "t" holds a zero date' in mirror.follower.failure()
    assert rows(mirror.target, "t") == []


def test_bytes_that_mean_nothing_in_their_character_set_stop_it(new_mirror):
    mirror = new_mirror("mariadb", "CREATE TABLE t (id int PRIMARY KEY, v text CHARSET cp1250)")
    mirror.run()
    mirror.sql("INSERT INTO t VALUES (1, x'6181')")
    assert '"v"' in mirror.follower.failure()
    assert rows(mirror.target, "t") == []


@both
def test_compressed_events_and_logs_without_checksums(new_mirror, kind):
    mirror = new_mirror(kind, "CREATE TABLE t (id int PRIMARY KEY, v mediumtext)")
    mirror.run()
    compression = {
        "mariadb": {"log_bin_compress": (1, 0), "log_bin_compress_min_len": (10, 256)},
        "mysql": {"binlog_transaction_compression": (1, 0)},
    }
    many = ", ".join(f"({n}, REPEAT('{n}', 200))" for n in range(3, 2000))
    with settings(mirror.server, **compression[kind], binlog_checksum=("NONE", "CRC32")):
        mirror.sql(
            f"""INSERT INTO t VALUES (0, 'gone'); TRUNCATE TABLE t;
            BEGIN; INSERT INTO t VALUES (1, REPEAT('a', 300000)), (2, 'b'), {many};
            UPDATE t SET v = CONCAT(v, 'z') WHERE id < 9; DELETE FROM t WHERE id > 1500; COMMIT"""
        )
    mirror.does("INSERT INTO t VALUES (-1, 'plain')")
    assert mirror.recopied() == []


@both
def test_a_large_event_under_tls_waits_for_a_reader_that_stands_still(new_mirror, kind):
    mirror = new_mirror(kind, "CREATE TABLE t (id int PRIMARY KEY, v longtext)")
    mirror.url = mirror.server.url(mirror.source.name, query="ssl-mode=REQUIRED")
    mirror.run()
    mirror.does("INSERT INTO t VALUES (0, 'small')")
    dump = mirror.sql(f"SELECT max(id) {DUMPS}")
    mirror.follower.process.send_signal(signal.SIGSTOP)
    mirror.sql("INSERT INTO t VALUES (1, REPEAT('a', 9000000)); UPDATE t SET id = id + 5")
    time.sleep(1.5)
    mirror.follower.process.send_signal(signal.SIGCONT)
    mirror.shows(["5|5", "6|9000000"], columns="id, length(v)")
    assert mirror.sql(f"SELECT max(id) {DUMPS}") == dump and mirror.recopied() == []


@both
def test_truncate_is_recognised_however_it_is_written(new_mirror, new_source, kind):
    name = 'é "x'
    mirror = new_mirror(kind, f"{TABLE} CREATE TABLE `{name}` LIKE t")
    other, own = new_source(kind), mirror.source.name
    mirror.run("t")
    statements = [
        f"USE {other.name}; /* t */ truncate /*!50000 TABLE `{own}` . */ -- x\n `{name}`",
        """SET sql_mode = 'ANSI_QUOTES'; TRUNCATE "é ""x\"""",
        # In latin1 these are the bytes of the name.
        f"SET NAMES latin1; SET @s = _latin1 x'{f'TRUNCATE `{name}`'.encode('latin1').hex()}';"
        "PREPARE s FROM @s; EXECUTE s",
    ]
    mirror.source.client.insert(-1, "--comments")
    for number, statement in enumerate(statements):
        fill = f"INSERT INTO `{name}` VALUES ({number}, 'x');"
        mirror.sql(fill + statement)
        mirror.does(f"INSERT INTO `{name}` VALUES (9, '{number}')", name)
    other.sql(f"{TABLE} TRUNCATE t; ALTER TABLE t ADD w int COMMENT '{own}.t'; DROP TABLE t")
    mirror.does(
        """CREATE TABLE IF NOT EXISTS t (id int); ANALYZE TABLE t; OPTIMIZE TABLE t;
        CREATE VIEW w AS SELECT * FROM t; INSERT INTO t VALUES (2, 'b')"""
    )
    assert mirror.recopied() == []


@both
def test_ddl_that_changes_rows_and_no_column_has_the_table_copied(new_mirror, kind):
    parts = "PARTITION BY RANGE (id) (PARTITION a VALUES LESS THAN (5), PARTITION b VALUES"
    parts += " LESS THAN (10), PARTITION c VALUES LESS THAN MAXVALUE)"
    script = f"""{TABLE} CREATE TABLE u LIKE t; INSERT INTO u VALUES (2, 'u');
        CREATE TABLE bystander LIKE t; CREATE TABLE p LIKE t; ALTER TABLE p {parts};
        INSERT INTO p VALUES (3, 'p'), (7, 'p'), (11, 'p')"""
    mirror = new_mirror(kind, script)
    mirror.run("t", "u", "p")
    statements = [
        "RENAME TABLE t TO swap, u TO t, swap TO u",
        "ALTER TABLE p EXCHANGE PARTITION a WITH TABLE t",
        "ALTER TABLE p TRUNCATE PARTITION c; ALTER TABLE p DROP PARTITION b",
        "CREATE OR REPLACE TABLE t LIKE u"
        if kind == "mariadb"
        else "DROP TABLE IF EXISTS nothing, t; CREATE TABLE t LIKE u",
        f"DROP DATABASE {mirror.source.name}; CREATE DATABASE {mirror.source.name};"
        f"USE {mirror.source.name}; {script}",
    ]
    for statement in statements:
        assert "bystander" not in mirror.recopied()
        mirror.follower.stop()
        mirror.sql(statement)
        mirror.run("t", "u", "p")


def test_old_rows_are_not_read_by_the_catalog_of_today(new_mirror):
    mirror = new_mirror("mariadb", "CREATE TABLE t (id int PRIMARY KEY, v tinyint unsigned)")
    mirror.run()
    mirror.follower.stop()
    mirror.sql(
        """SET sql_log_bin = 0; ALTER TABLE t MODIFY v tinyint; SET sql_log_bin = 1;
        INSERT INTO t VALUES (1, -1);
        SET sql_log_bin = 0; ALTER TABLE t MODIFY v tinyint unsigned"""
    )
    mirror.run()
    assert 'has column "v" with another type' in mirror.follower.said()


@both
def test_sessions_that_override_the_settings_have_their_tables_copied(new_mirror, kind):
    mirror = new_mirror(kind, f"{TABLE} ALTER TABLE t ADD j json; CREATE TABLE u LIKE t")
    mirror.run("t", "u")
    mirror.does("SET binlog_row_image = MINIMAL; UPDATE t SET v = 'minimal'")
    with settings(mirror.server, binlog_row_metadata=("MINIMAL", "FULL")):
        mirror.follower.stop()
        assert mirror.recopied() == ["t"]
        mirror.sql("UPDATE t SET v = 'nameless', j = JSON_ARRAY(REPEAT('a', 99), 1)")
    mirror.start()
    mirror.awaits_equal(columns="v")
    if kind == "mysql":
        partial = "SET binlog_row_value_options = PARTIAL_JSON;"
        mirror.sql(f"{partial} UPDATE t SET j = JSON_SET(j, '$[1]', 2)")
        mirror.shows(["2"], columns="j -> '$[1]'")
    assert set(mirror.recopied()) == {"t"}
    mirror.sql("CREATE TRIGGER g AFTER UPDATE ON t FOR EACH ROW INSERT INTO u (id) VALUES (1)")
    mirror.does("SET binlog_format = STATEMENT; UPDATE t SET v = 'text', j = NULL", "t", "u")
    assert "its binlog_format was not ROW" in mirror.follower.said()


@both
def test_statements_that_cannot_reach_the_database_cost_no_copy(new_mirror, new_source, kind):
    mirror = new_mirror(kind)
    mirror.run()
    as_text = "SET binlog_format = STATEMENT;"
    mirror.sql(f"{as_text} DELETE FROM mysql.time_zone WHERE time_zone_id = 0")
    if kind == "mysql":
        new_source(kind).sql(as_text + TABLE)
    mirror.does("INSERT INTO t VALUES (2, 'b')")
    assert mirror.recopied() == []


@both
def test_xa_rows_count_only_once_they_commit(new_mirror, kind):
    mirror = new_mirror(kind, f"{TABLE} CREATE TABLE u LIKE t")
    mirror.run("t", "u")
    start = "XA START '{0}'; INSERT INTO t VALUES ({0}, 'xa'); XA END '{0}';"
    prepare = start + "XA PREPARE '{0}';"
    mirror.sql(prepare.format(2) + "XA ROLLBACK '2'")
    mirror.sql(prepare.format(3))
    try:
        mirror.does("INSERT INTO u VALUES (1, 'later')", "u")
        assert rows(mirror.target, "t") == ["1|a"] and mirror.recopied() == []
        mirror.follower.stop()
    finally:
        mirror.sql("XA COMMIT '3'")
    mirror.run()
    mirror.does(prepare.format(4) + "XA COMMIT '4'")
    mirror.does(start.format(5) + "XA COMMIT '5' ONE PHASE")
    assert len(rows(mirror.target, "t")) == 4


def test_rows_that_were_logged_and_rolled_back_do_not_stay(new_mirror):
    mirror = new_mirror("mariadb", f"{TABLE} CREATE TABLE plain (n int) ENGINE = MyISAM")
    mirror.run(exclude_tables="plain")
    mirror.does(
        """BEGIN; INSERT INTO t VALUES (2, 'kept'); SAVEPOINT s; INSERT INTO t VALUES (3, 'undone');
        INSERT INTO plain VALUES (1); ROLLBACK TO s; COMMIT"""
    )
    assert "has rolled back changes" in mirror.follower.said()


@both
def test_cascades_have_the_children_copied_for_a_user_who_only_reads(new_mirror, kind):
    script = """CREATE TABLE top (id int PRIMARY KEY, v int);
        CREATE TABLE middle (id int PRIMARY KEY, FOREIGN KEY (id) REFERENCES top (id)
            ON DELETE CASCADE ON UPDATE CASCADE);
        CREATE TABLE t (id int PRIMARY KEY, up int, FOREIGN KEY (up) REFERENCES middle (id)
            ON DELETE SET NULL ON UPDATE CASCADE);
        INSERT INTO top VALUES (1, 0), (2, 0); INSERT INTO middle VALUES (1), (2);
        INSERT INTO t VALUES (1, 1), (2, 2)"""
    mirror = new_mirror(kind, script)
    mirror.url = mirror.server.url(mirror.source.name, new_user(mirror.source))
    mirror.run(include_tables="t")
    assert 'does not log what cascades from "middle" to "t"' in mirror.follower.said()
    assert "the source keeps its binary log" in mirror.follower.said()
    mirror.does("UPDATE top SET v = 1; INSERT INTO top VALUES (3, 0); INSERT INTO t VALUES (3, 1)")
    assert mirror.recopied() == []
    mirror.does("UPDATE top SET id = 9 WHERE id = 1")
    mirror.does("DELETE FROM top WHERE id = 2")
    assert rows(mirror.target, "t") == ["1|9", "2|", "3|9"]


def test_the_copy_does_not_cascade_where_the_source_has_not(new_source, follow):
    schema = """CREATE TABLE top (id int PRIMARY KEY);
        CREATE TABLE t (id int PRIMARY KEY, up int, FOREIGN KEY (up) REFERENCES top (id)
            ON DELETE CASCADE);"""
    mirror = Mirror(follow, new_source("mariadb"), new_source("mariadb"))
    mirror.sql(f"{schema} INSERT INTO top VALUES (1); INSERT INTO t VALUES (1, 1)")
    mirror.target.sql(schema)
    mirror.run()
    mirror.sql("SET foreign_key_checks = 0; DELETE FROM top")
    assert "ON DELETE CASCADE" in mirror.follower.failure()
    assert rows(mirror.target, "t") == ["1|1"]


@both
def test_a_table_is_followed_again_once_its_rights_are_back(new_mirror, kind):
    mirror = new_mirror(kind, f"{TABLE} CREATE TABLE hidden (id int PRIMARY KEY)")
    user, name = new_user(mirror.source), mirror.source.name
    mirror.url = mirror.server.url(name, user)
    mirror.sql(f"REVOKE SELECT ON {name}.* FROM {user}; GRANT SELECT ON {name}.t TO {user}")
    mirror.run()
    mirror.sql(f"INSERT INTO hidden VALUES (1); GRANT SELECT ON {name}.* TO {user}")
    mirror.follower.awaits(lambda: rows(mirror.target, "hidden"), ["1"], 20)


@both
def test_a_binary_enum_needs_no_new_copy(new_mirror, kind):
    labels = "('x', 'é') CHARSET binary"
    mirror = new_mirror(kind, f"CREATE TABLE t (id int PRIMARY KEY, e enum{labels}, s set{labels})")
    mirror.sql("INSERT INTO t VALUES (1, 'é', 'x,é')")
    mirror.run()
    mirror.does("INSERT INTO t VALUES (2, 'é', 'x,é')")
    assert mirror.recopied() == []


WORK = """CREATE TABLE u (n int); CREATE TABLE done (n int);
DELIMITER //
CREATE PROCEDURE work() WHILE NOT EXISTS (SELECT * FROM done) DO
    SET @n = COALESCE(@n, 1) + 1; INSERT INTO t VALUES (@n, 'new'); INSERT INTO u VALUES (@n);
    UPDATE t SET id = -id WHERE id = @n - 1; DELETE FROM t WHERE id = 9 - @n;
END WHILE //"""


def copies_under_load(mirror, tables):
    """Has the tables copied twice while a session writes, and holds them equal at the end."""
    mirror.sql(WORK)
    writer = subprocess.Popen([*mirror.source.client, "-e", "CALL work()"], env={})
    try:
        for options in [], ["--recopy", "t"]:
            mirror.start(*options, include_tables=",".join(tables))
            mirror.follower.awaits(lambda: "FINISHED" in mirror.follower.said())
            mirror.follower.stop()
    finally:
        mirror.sql("INSERT INTO done VALUES (1)")
        assert writer.wait() == 0
    mirror.run(*tables, include_tables=",".join(tables))
    return mirror.recopied()


@pytest.mark.parametrize("kind, tables", [("mariadb", "tu"), ("mysql", "t"), ("mysql", "tu")])
def test_the_hand_over_loses_and_doubles_nothing(new_mirror, kind, tables):
    mirror = new_mirror(kind)
    user = new_user(mirror.source)
    if (kind, tables) == ("mysql", "tu"):
        mirror.sql(f"GRANT LOCK TABLES ON {mirror.source.name}.* TO {user}")
    mirror.url = mirror.server.url(mirror.source.name, user)
    assert copies_under_load(mirror, list(tables)) == []


def test_only_a_table_without_a_key_needs_a_lock_and_writers_do_not_wait_for_it(new_mirror):
    mirror = new_mirror("mysql", f"{TABLE} CREATE TABLE u (n int); INSERT INTO u VALUES (1)")
    name, user = mirror.source.name, new_user(mirror.source)
    mirror.url = mirror.server.url(name, user)
    # To lade a session that owns a GTID looks like one that is committing, so there is no lull.
    owner = "SET gtid_next = 'bbbbbbbb-0000-0000-0000-000000000000:1'"
    with mirror.source.session(f"{owner}; BEGIN; INSERT INTO u VALUES (2)") as busy:
        mirror.run(include_tables="t")
        mirror.does("INSERT INTO t VALUES (2, 'b')")
        mirror.follower.stop()
        assert f"GRANT LOCK TABLES ON `{name}`.* TO '{user}'@'%';" in mirror.start().failure()
        mirror.sql(f"GRANT LOCK TABLES ON {name}.* TO {user}")
        mirror.start()
        waits = "SELECT count(*) FROM information_schema.processlist WHERE info LIKE 'LOCK TABLES%'"
        mirror.follower.awaits(lambda: mirror.sql(waits), ["1"])
        mirror.sql("SET lock_wait_timeout = 2; INSERT INTO u VALUES (3)")
        busy.stdin.write(f"ROLLBACK; {owner};\n")
        mirror.awaits_equal("u")
        mirror.follower.stop()
        mirror.sql(f"REVOKE LOCK TABLES ON {name}.* FROM {user}; GRANT RELOAD ON *.* TO {user}")
        mirror.sql("SET sql_log_bin = 0; INSERT INTO u VALUES (4)")
        mirror.start("--recopy", "u")
        mirror.shows(["1", "3", "4"], "u")


def test_the_hand_over_without_gtids(without_gtids, new_mirror):
    assert copies_under_load(new_mirror("mysql"), ["t", "u"]) == []


def test_gtids_may_be_switched_on_and_off(without_gtids, new_mirror):
    mirror = new_mirror("mysql")
    mirror.run()
    command = f"SELECT command {DUMPS} ORDER BY id DESC LIMIT 1"
    for number, mode in enumerate(["OFF", "ON", "OFF"], 2):
        set_gtid_mode(mirror.server, mode)
        mirror.does(f"INSERT INTO t VALUES ({number}, 'running')")
        mirror.follower.stop()
        mirror.sql(f"INSERT INTO t VALUES (-{number}, 'stopped')")
        mirror.run()
        assert mirror.sql(command) == ["Binlog Dump GTID" if mode == "ON" else "Binlog Dump"]
        assert mirror.recopied() == []


@both
def test_it_goes_on_by_gtid_on_another_server_of_the_same_history(new_mirror, kind):
    mirror = new_mirror(kind, f"{TABLE} CREATE TABLE u (n int)")
    other = "SET gtid_domain_id = 7;" if kind == "mariadb" else "SET gtid_next = 'AUTOMATIC:tag';"
    write = f"INSERT INTO u VALUES (1); {other} INSERT INTO u VALUES (2);"
    mirror.run()
    mirror.does(f"{write} FLUSH BINARY LOGS; {write}", "u")
    mirror.follower.stop()
    mirror.sql(write)
    if kind == "mysql":
        (mirror.server.folder / "data/auto.cnf").unlink()
        mirror.server.restart()
    with settings(mirror.server, server_id=(2, 1)):
        mirror.sql(write)
        mirror.run("u")
        mirror.disconnect()
        mirror.does(write, "u")
    assert len(rows(mirror.target, "u")) == 10 and mirror.recopied() == []


@both
def test_a_purged_or_reset_log_stops_it(new_mirror, kind):
    mirror = new_mirror(kind)
    mirror.run()
    mirror.follower.stop()
    mirror.sql("DELETE FROM t")
    mirror.purge()
    said = mirror.start().failure()
    assert "cannot be read from the position" in said and RECOPY in said
    mirror.sql(RESET[kind])
    mirror.start("--recopy", "*")
    mirror.does("INSERT INTO t VALUES (2, 'b')")
    mirror.follower.stop()
    # The same file, offsets and GTIDs come again. Only the second of its creation differs.
    time.sleep(1)
    mirror.disconnect()
    mirror.sql(RESET[kind] + "; UPDATE t SET id = id + 1" * 9)
    said = mirror.start().failure()
    assert "was reset" in said and RECOPY in said
    assert rows(mirror.target, "t") == ["2|b"]


@both
def test_it_starts_at_a_given_offset(new_mirror, new_database, kind):
    mirror = new_mirror(kind, "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (0)")
    mirror.purge()
    mirror.sql("INSERT INTO t VALUES (1)")
    by_position = mirror.coordinates()
    mirror.sql("INSERT INTO t VALUES (2)")
    by_gtid = {"gtids": mirror.sql(f"SELECT {GTIDS[kind]}")[0]}
    mirror.sql("INSERT INTO t VALUES (3)")
    for offset, wanted in ("earliest", "123"), (by_position, "23"), (by_gtid, "3"):
        mirror.target = new_database("sqlite")
        mirror.start(offset=json.dumps(offset).strip('"'))
        mirror.shows(list(wanted))
        mirror.follower.stop()
    events = mirror.sql(f"SHOW BINLOG EVENTS IN '{by_position['file']}' FROM {by_position['pos']}")
    foreign = "9-9-9" if kind == "mariadb" else "aaaaaaaa-0000-0000-0000-000000000000:1-5"
    refusals = [
        ({**by_position, "pos": events[1].split("|")[1]}, "is inside a transaction"),
        ({**by_position, "pos": "99999999"}, "cut short"),
        ({**by_position, "server_id": "77"}, "the binary log of another server"),
        ({"gtids": f"{by_gtid['gtids']},{foreign}"}, "it has another history"),
        ({"file": by_position["file"]}, 'it needs "file" and "pos", or "gtids"'),
    ]
    for offset, cause in refusals:
        mirror.target = new_database("sqlite")
        assert cause in mirror.start(offset=json.dumps(offset)).failure()


def change_log(mirror, script, change):
    """Has MariaDB log the script, and lets change() edit its events in the file."""
    mirror.follower.stop()
    start = mirror.coordinates()
    mirror.sql(f"{script}; FLUSH BINARY LOGS")
    path = mirror.server.folder / "data" / start["file"]
    log, at, events = path.read_bytes(), int(start["pos"]), []
    while at < len(log):
        (size,) = struct.unpack_from("<I", log, at + 9)
        events.append(bytearray(log[at : at + size]))
        at += size
    change(events)
    path.write_bytes(log[: int(start["pos"])] + b"".join(events))


def event_of_type(events, wanted):
    return next(event for event in events if event[4] == wanted)


def test_a_transaction_that_a_crash_has_cut_off_does_not_count(new_mirror):
    def cut(events):
        del events[events.index(event_of_type(events, 16)) :]

    mirror = new_mirror("mariadb")
    mirror.run()
    lost = "INSERT INTO t VALUES (2, 'lost'); SET sql_log_bin = 0; DELETE FROM t WHERE id = 2"
    change_log(mirror, lost, cut)
    mirror.start()
    mirror.follower.awaits(lambda: "FINISHED" in mirror.follower.said())
    mirror.does("INSERT INTO t VALUES (3, 'c')")
    assert "has cut off a transaction" in mirror.follower.said()


@pytest.mark.parametrize(
    "flags, cause",
    [(None, "does not match its checksum"), (0, "the unknown type 99"), (0x80, None)],
)
def test_an_event_is_passed_over_only_if_it_says_so(new_mirror, flags, cause):
    def disguise(events):
        rows_event = event_of_type(events, 23)
        rows_event[4] = 99
        if flags is not None:
            rows_event[17] |= flags
            rows_event[-4:] = struct.pack("<I", zlib.crc32(rows_event[:-4]))

    mirror = new_mirror("mariadb")
    mirror.run()
    change_log(mirror, "INSERT INTO t VALUES (2, 'b'); INSERT INTO t VALUES (3, 'c')", disguise)
    mirror.start()
    if cause:
        assert cause in mirror.follower.failure()
    else:
        mirror.shows(["1|a", "3|c"])


@both
def test_each_capture_has_a_server_id_of_its_own(new_mirror, kind):
    first, second, third = (new_mirror(kind) for _ in range(3))
    first.run()
    second.run(server_id="4000-4000")
    for mirror in first, second:
        mirror.does("INSERT INTO t VALUES (2, 'b')")
    assert "is that of the source itself" in third.start(server_id=1).failure()
    assert "a range such as" in third.start(server_id="9-1").failure()
    third.run(server_id=4000)
    assert "has taken this server id" in second.follower.failure()
    first.does("INSERT INTO t VALUES (3, 'c')")


@both
def test_all_that_is_missing_is_named_at_once_with_its_sql(new_mirror, kind):
    odd = {"mariadb": "(n int) WITH SYSTEM VERSIONING", "mysql": "(v text CHARSET gb18030)"}
    script = f"{TABLE} CREATE TABLE plain (n int) ENGINE = MyISAM; CREATE TABLE odd {odd[kind]}"
    mirror = new_mirror(kind, script)
    name, user = mirror.source.name, new_user(mirror.source, "USAGE", "plain")
    mirror.sql(f"GRANT SELECT ON odd TO {user}; GRANT SELECT (id) ON t TO {user}")
    mirror.url = mirror.server.url(name, user)
    wrong = {
        "binlog_format": ("MIXED", "'ROW'"),
        "binlog_row_image": ("NOBLOB", "'FULL'"),
        "binlog_row_metadata": ("MINIMAL", "'FULL'"),
        **({"binlog_row_value_options": ("PARTIAL_JSON", "''")} if kind == "mysql" else {}),
    }
    with settings(mirror.server, **wrong):
        said = mirror.start().failure()
    scope = "GLOBAL" if kind == "mariadb" else "PERSIST"
    wanted = [f"SET {scope} {setting} = {right};" for setting, (_, right) in wrong.items()]
    wanted += [f"GRANT REPLICATION {each} ON *.* TO '{user}'@'%';" for each in ("SLAVE", "CLIENT")]
    wanted += [f"GRANT SELECT ON `{name}`.`t` TO", f"ALTER TABLE `{name}`.`plain` ENGINE = InnoDB;"]
    wanted += ["is system-versioned" if kind == "mariadb" else "the character set gb18030"]
    assert [each for each in wanted if each not in said] == [], said
    assert mirror.target.sql("SELECT name FROM sqlite_schema WHERE name NOT LIKE '%lade%'") == []


@contextlib.contextmanager
def restarted_with(server, *options):
    usual = server.command
    server.command = [*usual, *options]
    server.restart()
    try:
        yield
    finally:
        server.command = usual
        server.restart()


def test_what_only_the_options_of_a_server_decide(new_mirror, new_mysql):
    mirror, ignored, unlogged = (new_mirror("mariadb") for _ in range(3))
    plain = new_mysql("mariadb")
    plain.sql(TABLE)
    unlogged.url = plain.url
    assert "log_bin is OFF" in unlogged.start().failure()
    mirror.run()
    options = [f"--binlog-ignore-db={ignored.source.name}", "--lower-case-table-names=1"]
    with restarted_with(mirror.server, *options, "--skip-slave-start"):
        mirror.does(f"TRUNCATE {mirror.source.name.upper()}.T; INSERT INTO T VALUES (2, 'b')")
        assert mirror.recopied() == []
        mirror.follower.stop()
        # It is never started, so it connects to nothing.
        mirror.sql(
            f"CHANGE MASTER TO master_host = '127.0.0.1', master_port = {mirror.server.port}"
        )
        said = ignored.start().failure()
        mirror.sql("RESET SLAVE ALL")
    assert "binlog-ignore-db names the database" in said and "add log-slave-updates" in said
