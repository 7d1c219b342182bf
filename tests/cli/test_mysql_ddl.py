"""Tables that lade creates and alters in MySQL and MariaDB, where DDL commits by itself."""

import sqlite3

from test_mysql_reading import await_session


def declared(database, table="t"):
    """Each column's type, by its name."""
    lines = database.sql(f"SHOW COLUMNS FROM {table}")
    return dict(line.replace("(11)", "").split("|")[:2] for line in lines)


def test_keys_and_rows_are_fitted_to_the_limits(lade, my):
    wide = ", ".join(f"w{i} VARCHAR({9000 + i})" for i in range(3))
    many = ", ".join(f"c{i} VARCHAR(60)" for i in range(60))
    lade.sql(
        f"""CREATE TABLE t (n INT NOT NULL, k STRING NOT NULL, {wide}, j JSON) UNIQUE KEY (n, k);
        CREATE TABLE narrow ({many});
        INSERT INTO t (n, k, j) VALUES (1, 'a', '[1.10000000000000000001]'),
            (1, 'A', '1'), (1, 'a ', '2')"""
    )
    types = ["int", "varchar(767)", "varchar(9000)", "longtext", "longtext", "longtext"]
    assert list(declared(my).values()) == types
    assert my.sql("SELECT j FROM t ORDER BY k") == ["1", "[1.10000000000000000001]", "2"]
    assert [row[1] for row in lade.rows("DESC t")[1:4]] == [
        "STRING",
        "VARCHAR(9000)",
        "VARCHAR(9001)",
    ]
    assert "refused the row" in lade.refused("INSERT INTO t (n, k) VALUES (1, repeat('x', 768))")
    lade.sql("ALTER TABLE t ADD COLUMN k2 STRING KEY DEFAULT 'it''s'")
    assert my.sql("SELECT DISTINCT k2 FROM t") == ["it's"] and declared(my)["k"] == "varchar(383)"

    assert "3072" in lade.refused("CREATE TABLE u (k VARCHAR(769)) UNIQUE KEY (k)")
    assert "does not take the name" in lade.refused(f"CREATE TABLE u (`{'a' * 65}` INT)")
    lade.refused("CREATE TABLE u (db_row_id INT)")
    my.sql("CREATE TABLE u (own int)")
    assert lade.attempt("DESC u").stderr == ""


def test_text_of_any_length_keeps_its_plain_index(lade, my):
    with sqlite3.connect(lade.work / "a.db") as source:
        source.execute("CREATE TABLE t (k TEXT PRIMARY KEY, mail TEXT UNIQUE, note TEXT)")
        source.execute("CREATE INDEX by_note ON t (note)")
        source.execute("INSERT INTO t VALUES ('a', 'b', ?)", ["x" * 5000])
    first, second = (lade.json("sync", "sqlite:a.db", my.url)[-1] for _ in range(2))
    assert (first["inserted_rows"], second["unchanged_rows"]) == (1, 1)
    assert declared(my) == {"k": "varchar(768)", "mail": "varchar(768)", "note": "longtext"}
    assert sorted(line.split("|")[4] for line in my.sql("SHOW INDEX FROM t")) == [
        "k",
        "mail",
        "note",
    ]


def test_alter_keeps_what_others_have_added(lade, my):
    lade.sql(
        """CREATE TABLE t (k VARCHAR(9) NOT NULL, s VARCHAR(9), f FLOAT, spare INT) UNIQUE KEY (k);
        INSERT INTO t VALUES ('01', ' 1', 16777215, 1), ('1', '+0', NULL, 2)"""
    )
    my.sql(
        """ALTER TABLE t MODIFY spare int DEFAULT 7 COMMENT 'a\\nb', ADD KEY mine (s, spare),
            ADD seen timestamp NULL DEFAULT '2020-01-01' ON UPDATE CURRENT_TIMESTAMP"""
    )
    before = my.sql("SHOW CREATE TABLE t")
    assert "same key" in lade.refused("ALTER TABLE t MODIFY COLUMN k INT KEY NOT NULL")
    assert 'index "mine"' in lade.refused("ALTER TABLE t DROP COLUMN spare", command="check")
    assert my.sql("SHOW CREATE TABLE t") == before

    lade.sql(
        """ALTER TABLE t MODIFY COLUMN s INT, MODIFY COLUMN f STRING, MODIFY COLUMN spare STRING;
        ALTER TABLE t RENAME COLUMN s flag"""
    )
    assert my.sql("SELECT * FROM t ORDER BY k") == [
        "01|1|16777215|1|2020-01-01 00:00:00",
        "1|0|NULL|2|2020-01-01 00:00:00",
    ]
    text = "\n".join(my.sql("SHOW CREATE TABLE t"))
    assert "KEY `mine` (`flag`,`spare`(255))" in text and "COMMENT 'a\\nb'" in text
    my.sql("INSERT t (k) VALUES ('2')")
    assert my.sql("SELECT spare FROM t WHERE k = '2'") == ["7"]

    my.sql(
        """CREATE VIEW v AS SELECT f FROM t;
        CREATE TRIGGER tr BEFORE UPDATE ON t FOR EACH ROW DO 1"""
    )
    assert "view v" in lade.refused("ALTER TABLE t RENAME COLUMN f g")
    assert "trigger tr" in lade.refused("ALTER TABLE t MODIFY COLUMN f JSON")
    assert "view v" in lade.refused("DROP TABLE t")


def test_foreign_keys_keep_rows_and_tables(lade, my):
    my.sql(
        """CREATE TABLE t (a int, b int, PRIMARY KEY (a, b)); INSERT t VALUES (1, 2);
        CREATE TABLE child (x int, y int, FOREIGN KEY (x, y) REFERENCES t (a, b) ON DELETE CASCADE);
        INSERT child VALUES (1, 2)"""
    )
    assert "ON DELETE CASCADE" in lade.refused("TRUNCATE TABLE t")
    lade.sql("TRUNCATE TABLE child; TRUNCATE TABLE t")
    assert 'table "child"' in lade.refused("DROP TABLE t", command="check")
    lade.sql("DROP TABLE child; DROP TABLE t")
    assert lade.rows("SHOW TABLES") == []


def test_an_alter_that_is_killed_leaves_the_old_table_or_the_new(lade, my):
    lade.sql(
        """CREATE TABLE t (k INT NOT NULL, ver INT, s VARCHAR(9)) UNIQUE KEY (k)
            PROPERTIES ("function_column.sequence_col" = "ver");
        INSERT INTO t VALUES (1, 1, '007')"""
    )
    lade.file("a.csv", "2,9,x\n")
    lade.sql(
        """LOAD LABEL a (DELETE DATA INFILE ("a.csv") INTO TABLE t COLUMNS TERMINATED BY ",")"""
    )
    change = "ALTER TABLE t MODIFY COLUMN s INT, ADD COLUMN k2 INT KEY DEFAULT '5'"

    def kill_at(lock, statement):
        with my.session(f"BEGIN; {lock}"):
            running = lade.start("run", "--database", "db", "-e", change)
            session = await_session(my, statement)
            running.kill()
            running.communicate()
            my.sql(f"KILL {session}")

    # Before the change: with the helper, and nothing pending.
    kill_at("LOCK TABLES lade_positions READ", "%INTO%lade_positions%")
    assert lade.rows("SELECT * FROM t") == [("1", "1", "007")]
    # After it, when its definition is still to be stored.
    kill_at("SELECT * FROM lade_tables FOR UPDATE", "DELETE FROM lade_tables%")
    done = lade.attempt("INSERT INTO t VALUES (2, 5, 8, 0), (3, 5, 8, 0)")
    assert (done.returncode, done.stderr.count("warning")) == (0, 0), done.stderr
    assert lade.rows("SELECT * FROM t ORDER BY k") == [("1", "5", "1", "7"), ("3", "5", "8", "0")]
    assert list(declared(my)) == ["k", "k2", "ver", "s"]
    assert my.sql("SELECT count(*) FROM lade_positions") == ["0"]


def test_a_copy_follows_the_types_and_indexes_of_its_source(lade, my, new_mysql):
    source = new_mysql(my.kind)
    source.sql(
        """CREATE TABLE t (k varchar(5) PRIMARY KEY, a int, f float, v varchar(5), e enum('a'),
            d date, n decimal(5,2), KEY by_v (v));
        INSERT t VALUES ('1', 1, 0.1, 'a', 'a', '2020-01-01', 1.5)"""
    )
    lade.json("sync", source.url, my.url)
    source.sql(
        """ALTER TABLE t MODIFY k varchar(20) CHARSET utf8mb4, MODIFY a bigint unsigned,
            MODIFY f double, DROP KEY by_v, MODIFY v text, MODIFY e enum('a', 'b'),
            MODIFY d datetime(3), MODIFY n decimal(50,3), ADD y year, ADD UNIQUE by_a (a);
        INSERT t (k, e, v) VALUES ('long key', 'b', 'longer text')"""
    )
    lade.json("sync", source.url, my.url)
    assert declared(my) == declared(source)
    assert my.sql("SELECT * FROM t ORDER BY k") == source.sql("SELECT * FROM t ORDER BY k")
    assert [line.split("|")[2] for line in my.sql("SHOW INDEX FROM t")] == ["PRIMARY", "by_a"]
