"""What is particular to writing into MariaDB and MySQL."""

import os
import random
import signal

import pytest
from lenient import Outcome, load, statement
from stranger import refusal


@pytest.fixture(params=["upload", "insert"])
def either_way(request, my):
    """With LOAD DATA LOCAL, and without."""
    yield from set_global(my, "local_infile", int(request.param == "upload"))


@pytest.fixture
def uploads(my):
    """Under LOAD DATA LOCAL the server makes warnings of most errors."""
    yield from set_global(my, "local_infile", 1)


def set_global(my, name, value):
    (before,) = my.sql(f"SELECT @@GLOBAL.{name}; SET GLOBAL {name} = {value}")
    yield
    my.sql(f"SET GLOBAL {name} = {before}")


@pytest.fixture
def small_packets(my):
    yield from set_global(my, "max_allowed_packet", 1 << 20)


def await_waiter(my, running, pattern):
    waiting = f"SELECT id FROM information_schema.processlist WHERE info LIKE '{pattern}'"
    while not my.sql(f"{waiting} AND db = database() AND id != connection_id()"):
        assert running.poll() is None, running.communicate()


def test_every_byte_and_digit_arrives(lade, my, either_way):
    columns = "k INT, s STRING, b VARBINARY, f FLOAT, d DOUBLE, n LARGEINT, at DATETIME(6)"
    every = bytes(range(256)).hex()
    text = "".join(map(chr, range(128))) + "\\N é😀 NULL\\"
    row = f"""unhex('{text.encode().hex()}'), x'{every}', '3.4028235e38', '4.9e-324',
        '{-(2**127)}', '9999-12-31 23:59:59.999999'"""
    for name, key in ("plain", "DUPLICATE"), ("keyed", "UNIQUE"):
        lade.sql(
            f"""CREATE TABLE {name} ({columns}) {key} KEY (k); INSERT INTO {name} VALUES (1, {row}),
            (2, '\\\\N', x'', '7.038531e-26', '-inf', NULL, NULL),
            (3, 'NULL', NULL, 0, 0, 0, NULL)"""
        )
        assert my.sql(f"SELECT lower(hex(s)), lower(hex(b)), d, n, at FROM {name} ORDER BY k") == [
            f"{text.encode().hex()}|{every}|5e-324|{-(2**127)}|9999-12-31 23:59:59.999999",
            "5c4e||NULL|NULL|NULL",
            "4e554c4c|NULL|0|0|NULL",
        ]
        floats = lade.rows(f"SELECT f FROM {name} ORDER BY k")
        assert [float(f) for f, in floats] == [3.4028235e38, 7.038531e-26, 0]


@pytest.mark.parametrize("mode", ["reject", "overwrite"])
def test_what_the_server_would_clip_or_drop_is_rejected_by_line(lade, my, either_way, mode):
    my.sql(
        """CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent VALUES (1);
        CREATE TABLE t (k int PRIMARY KEY, s varchar(3) CHARACTER SET latin1, u tinyint unsigned,
            e enum('a', 'b'), bits bit(3), y year, at timestamp NULL, p int, tag int UNIQUE,
            FOREIGN KEY (p) REFERENCES parent (id), CHECK (u != 13));
        DELIMITER //
        CREATE TRIGGER no BEFORE INSERT ON t FOR EACH ROW IF NEW.u = 14 THEN
            SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'not fourteen'; END IF"""
    )
    good = dict(s="é", u=1, e="a", bits=5, y=0, at="2020-01-01 00:00:00", p=1)
    faults = [
        ({"s": "abcd"}, "column 's'"),
        ({"s": "abc "}, "column 's'"),
        ({"s": "😀"}, "column 's'"),
        ({"u": 256}, "column 'u'"),
        ({"e": "c"}, "column 'e'"),
        ({"bits": 8}, "column 'bits'"),
        ({"bits": -1}, "refused"),
        ({"y": 1900}, "column 'y'"),
        ({"at": "1960-01-01 00:00:00"}, "column 'at'"),
        ({"p": 2}, "foreign key"),
        ({"tag": 0}, "Duplicate entry"),
        ({"u": 13}, "Check constraint" if my.kind == "mysql" else "CONSTRAINT"),
        ({"u": 14}, "not fourteen"),
    ]
    rows = [{"k": k, **good, "tag": k} for k in range(10 * len(faults))]
    for number, (fault, _) in enumerate(faults):
        rows[10 * number + 5].update(fault)
    text = "".join(",".join(map(str, row.values())) + "\n" for row in rows)
    outcome = load(lade, text, on_conflict=mode)
    assert outcome.lines == list(range(6, len(rows), 10))
    for number, (_, words) in enumerate(faults):
        assert words in outcome.reasons[10 * number + 6]
    assert not any(" at row " in reason for reason in outcome.reasons.values())
    assert all(each["record"] == text.split("\n")[each["line"] - 1] for each in outcome.rejects)
    stored = my.sql("SELECT count(*), s, u, e, bits + 0, y + 0, at FROM t GROUP BY 2,3,4,5,6,7")
    assert stored == [f"{9 * len(faults)}|é|1|a|5|0|2020-01-01 00:00:00"]
    again = load(lade, text[: text.index("\n")], on_conflict="reject")
    assert (again.lines, again.summary["rejected_keys"]) == ([1], 1)


def test_a_column_that_another_program_requires_is_not_made_up(lade, my, uploads):
    lade.sql("CREATE TABLE t (k INT)")
    my.sql("ALTER TABLE t ADD theirs int NOT NULL")
    assert "theirs" in lade.refused(statement(lade, ("1\n", "t"), ratio=0))
    assert my.sql("SELECT * FROM t") == []


def test_a_long_row_is_stored_whole_or_rejected(lade, my, either_way, small_packets):
    lade.sql("CREATE TABLE t (k INT, s STRING, b VARBINARY)")
    rows = [(40_000, 1)] * 30 + [(1 << 21, 1), (1, 1 << 21), (1, 1)]
    text = "".join(f"{k},{'s' * s},{'b' * b}\n" for k, (s, b) in enumerate(rows, 1))
    outcome = load(lade, text, max_string_bytes=1 << 22)
    assert outcome.lines == ([] if my.sql("SELECT @@local_infile") == ["1"] else [31, 32])
    assert lade.rows("SELECT k, length(s), length(b) FROM t ORDER BY k") == [
        (str(k), str(s), str(b)) for k, (s, b) in enumerate(rows, 1) if k not in outcome.lines
    ]
    if outcome.lines:
        again = statement(lade, (text, "t"), ratio=0, max_string_bytes=1 << 22)
        assert "max_allowed_packet" in lade.refused(again)


def test_keys_merge_as_their_collation_says(lade, my):
    lade.sql("CREATE TABLE own (k VARCHAR(9), n INT) UNIQUE KEY (k)")
    my.sql(
        """CREATE TABLE t (k varchar(9) COLLATE utf8mb4_general_ci PRIMARY KEY, n int,
            required int NOT NULL); INSERT INTO t VALUES ('a', 0, 7)"""
    )
    text = "A,1\na ,2\nb,3\nB,4\n"
    assert load(lade, text, "own").summary["merged_keys"] == 0
    outcome = load(lade, text, "t (k, n)", on_conflict="overwrite", partial_columns="true")
    assert (outcome.lines, outcome.summary["merged_keys"]) == ([3, 4], 2)
    assert my.sql("SELECT * FROM t") == ["a|2|7"]


def test_extremes_go_by_value_across_the_ranges_of_a_merge(lade, my):
    lade.sql(
        """CREATE TABLE t (k INT, n BIGINT SUM, low IPV4 MIN, high IPV6 MAX, s STRING MAX,
            last STRING REPLACE_IF_NOT_NULL) AGGREGATE KEY (k)"""
    )
    rows = [f"1,{n},{9 + n % 200}.0.0.1,::{n + 1:x},{n},\\N\n" for n in range(5000)]
    long = "z" * 40000
    rows += [f"1,0,\\N,\\N,{long}{end},{end}\n" for end in "acb"] + ["1,0,\\N,\\N,a,\\N\n"]
    assert load(lade, "".join(rows)).summary["merged_keys"] == 5003
    want = ("1", str(sum(range(5000))), "9.0.0.1", "::1388", long + "c", "b")
    assert lade.rows("SELECT * FROM t") == [want]


def test_rows_that_refer_to_each_other_are_rejected(lade, my):
    my.sql(
        """CREATE TABLE t (id int PRIMARY KEY, a int, b int,
            FOREIGN KEY (a) REFERENCES t (id), FOREIGN KEY (b) REFERENCES t (id))"""
    )
    outcome = load(lade, "1,2,\\N\n2,1,\\N\n3,5,4\n4,5,\\N\n5,5,\\N\n6,1,3\n")
    assert outcome.lines == [1, 2, 6]
    assert my.sql("SELECT id FROM t ORDER BY id") == ["3", "4", "5"]


def test_a_sync_deletes_just_so_many_of_equal_rows(lade, my):
    rng = random.Random(3)
    lade.sql("CREATE DATABASE src; CREATE TABLE src.t (a INT, s STRING)")
    my.sql("CREATE TABLE t (a int, s text COLLATE utf8mb4_general_ci, KEY (a))")
    for size in 3000, 1500, 2000:
        rows = [(rng.randrange(200), rng.choice(["a", "A", "a ", "\\N"])) for _ in range(size)]
        lade.file("t.tsv", "".join(f"{a}\t{s}\n" for a, s in rows))
        lade.sql(
            f"""TRUNCATE TABLE src.t; LOAD LABEL src.l{size} (DATA INFILE("t.tsv") INTO TABLE t);
            SYNC TABLE src.t TO db.t"""
        )
        want = sorted(f"{a}|{s}".replace("\\N", "NULL") for a, s in rows)
        assert sorted(my.sql("SELECT * FROM t")) == want
    lade.sql("DELETE FROM t WHERE a >= 100 AND s = 'a'")
    assert sorted(my.sql("SELECT * FROM t")) == [
        row for row in want if not (len(row) == 5 and row.endswith("|a") and row[3] == "|")
    ]


def test_a_row_is_deleted_by_a_key_of_any_type(lade, my):
    my.sql(
        """CREATE TABLE t (f float, b bit(9), e enum('2', '1'), y year, d date, n bigint unsigned,
            w decimal(60, 2), x varbinary(3), s char(2) CHARACTER SET latin1, at timestamp(3),
            doomed int, PRIMARY KEY (f, b, e, y, d, n, w, x, s, at));
        INSERT INTO t SELECT f, 257, e, 0, '0000-00-00', 18446744073709551615, 1e40, x'ff27', 'é',
            '2020-01-01 00:00:00.123', f > 1.0000002 AND e = '1'
            FROM (SELECT 1.0000001 f UNION SELECT 1.0000004) a, (SELECT '1' e UNION SELECT '2') b"""
    )
    assert lade.rows("DELETE FROM t WHERE doomed = 1") == [("1",)]
    assert my.sql("SELECT count(*), sum(doomed) FROM t") == ["3|0"]


def test_a_deadlock_is_no_fault_of_a_row(lade, my, uploads):
    """The server gives up the transaction that has written less."""
    my.sql("CREATE TABLE t (k int PRIMARY KEY)")
    many = ", ".join(f"({k})" for k in range(100, 200))
    sql = statement(lade, ("1\n2\n", "t"))
    with my.session(f"BEGIN; INSERT INTO t VALUES (2), {many}") as other:
        running = lade.start("run", "--database", "db", "-e", sql)
        dirty = "SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED; SELECT k FROM t WHERE k = 1"
        while not my.sql(dirty):
            assert running.poll() is None
        other.communicate("INSERT INTO t VALUES (1); ROLLBACK;")
    assert other.returncode == 0
    assert "2 rows loaded, 0 filtered" in running.communicate()[0]
    assert my.sql("SELECT k FROM t; SELECT count(*) FROM lade_labels") == ["1", "2", "1"]


def test_a_lock_that_is_not_given_fails_the_load_and_no_row(lade, my, uploads):
    my.sql("CREATE TABLE t (k int PRIMARY KEY)")
    lade.sql("SET GLOBAL lock_wait_timeout = '1s'")
    with my.session("BEGIN; INSERT INTO t VALUES (2)") as other:
        assert "another MySQL session" in lade.refused(statement(lade, ("1\n2\n", "t")))
        other.communicate()
    assert my.sql("SELECT k FROM t; SELECT label FROM lade_labels") == []


def test_loads_run_side_by_side_and_an_overwrite_waits_for_them(lade, my):
    lade.sql("CREATE TABLE t (k INT NOT NULL, s STRING) UNIQUE KEY (k)")
    os.mkfifo(lade.work / "pipe")
    slow = lade.start("run", "-e", 'LOAD LABEL db.slow (DATA INFILE("pipe") INTO TABLE t)')
    with open(lade.work / "pipe", "w") as pipe:
        pipe.write("1\tsome text\n" * 100_000)
        pipe.flush()
        lade.sql("INSERT INTO t VALUES (2, 'quick')")
        last = lade.start("run", "-e", "INSERT OVERWRITE TABLE db.t VALUES (3, 'last')")
        await_waiter(my, last, "%GET_LOCK%")
        assert my.sql("SELECT k FROM t") == ["2"]
        slow.send_signal(signal.SIGKILL)
        slow.communicate()
    assert (last.communicate()[1], my.sql("SELECT k FROM t")) == ("", ["3"])
    assert "slow" not in my.sql("SELECT label FROM lade_labels")


def test_loads_that_want_tables_in_opposite_orders_both_finish(lade, my):
    """Each gets its first table once the other program lets go, and then waits for the second."""
    lade.sql("CREATE TABLE a (k INT); CREATE TABLE b (k INT)")
    scripts = [
        statement(lade, *(("1\n", table) for table in order), overwrite="true")
        for order in ("ab", "ba")
    ]
    with my.session("LOCK TABLES a WRITE, b WRITE") as other:
        loads = [lade.start("run", "--database", "db", "-e", script) for script in scripts]
        for running, table in zip(loads, "ab"):
            await_waiter(my, running, f"SELECT 1 FROM `{table}`%")
        other.communicate()
    assert [running.communicate()[1] for running in loads] == ["", ""]
    assert my.sql("SELECT * FROM a; SELECT * FROM b") == ["1", "1"]


def test_own_tables_are_made_by_the_first_write_and_completed_by_the_next(lade, my):
    my.sql("CREATE TABLE t (k int)")
    lade.sql("SELECT * FROM t; SHOW TABLES")
    lade.sql("INSERT INTO t VALUES (1)", command="check")
    assert my.sql("SHOW TABLES") == ["t"]
    for undoing in "DO 0", "DELETE FROM lade_format", "DROP TABLE lade_format, lade_tombstones":
        my.sql(undoing)
        lade.sql("INSERT INTO t VALUES (1)")
        assert my.sql("SELECT * FROM lade_format; SELECT * FROM lade_tombstones") == ["2"]
    assert my.sql("SELECT count(*) FROM lade_labels") == ["3"]


def test_a_user_needs_only_the_rights_for_what_a_load_does(lade, my):
    user = f"adder_{my.name}"
    lade.sql("CREATE TABLE own (k INT)")
    records = [name for name in my.sql("SHOW TABLES") if name.startswith("lade_")]
    my.sql(
        f"""CREATE TABLE t (id int PRIMARY KEY, boss int, FOREIGN KEY (boss) REFERENCES t (id));
        CREATE USER {user}; GRANT INSERT ON t TO {user};"""
        + "".join(f"GRANT SELECT, INSERT, UPDATE, DELETE ON {each} TO {user};" for each in records)
    )
    lade.bind(my.server.url(my.name, user))
    assert load(lade, "1,\\N\n2,1\n1,2\n").lines == [3]
    merge = statement(lade, ("2,2\n", "t"), on_conflict="overwrite")
    for right in "UPDATE", "SELECT", "CREATE TEMPORARY TABLES":
        assert f"needs the right {right}." in refusal(lade, merge)
        my.sql(f"GRANT {right} ON {my.name}.* TO {user}")
    assert Outcome(lade, merge).summary["merged_keys"] == 1
    assert "needs the right DELETE." in refusal(lade, "DELETE FROM t WHERE id = 1")


def test_rows_that_go_to_mariadb_in_binary(lade, new_mysql):
    database = new_mysql("mariadb")
    lade.bind(database.url)
    lade.sql(
        """CREATE TABLE t (k BIGINT, b BOOLEAN, n DECIMAL(38,2), r DOUBLE, d DATE, at DATETIME(6),
        s VARCHAR(16000))"""
    )
    database.sql("ALTER TABLE t ADD CHECK (k != 7)")
    low = f"{-2**63}|0|-{'9' * 36}.99|5e-324|0001-01-01|0001-01-01 00:00:00.000000|"
    high = f"{2**63 - 1}|1|0.01|-1.5|9999-12-31|9999-12-31 23:59:59.999999|"
    rows = [low, "7" + high[19:], "|".join(["\\N"] * 7)]
    rows += [high + text for text in ["😀'\\ ", "a" * 250, "a" * 251, "é" * 8000] * 100]
    lade.file("a.csv", "\n".join(rows))
    prepared = "SHOW GLOBAL STATUS LIKE 'Com_stmt_execute'"
    before = database.sql(prepared)
    summary = lade.load(
        """LOAD LABEL a (DATA INFILE ("a.csv") INTO TABLE t COLUMNS TERMINATED BY "|")
        PROPERTIES ("max_filter_ratio"="1")"""
    )
    assert database.sql(prepared) != before
    assert [reject["line"] for reject in lade.report(summary)["rejects"]] == [2]
    assert database.sql("SELECT * FROM t") == [low, "|".join(["NULL"] * 7), *rows[3:]]
