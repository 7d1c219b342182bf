"""SYNC DATABASE and `lade sync`: one snapshot, one commit, and the order of foreign keys."""

import os
import random
import signal
import threading
import time

import pytest
from engines import ENGINES
from test_mysql_reading import create_every_type
from test_sync_changes import changes
from test_sync_schema import fill_with_every_type

SHOP = """CREATE TABLE users (id int PRIMARY KEY, email varchar(20) NOT NULL UNIQUE);
    CREATE TABLE orders (id int PRIMARY KEY, buyer int NOT NULL, amount int{orders});
    CREATE TABLE items (ordered int, n int, PRIMARY KEY (ordered, n){items});"""
ROWS = """INSERT INTO users VALUES (1, 'a'), (2, 'b'), (3, 'c');
    INSERT INTO orders VALUES (10, 1, 5), (20, 2, 6), (30, 3, 7);
    INSERT INTO items VALUES (10, 1), (20, 1), (30, 1);"""
TABLES = ("users", "orders", "items")


def shop(action=None):
    if action is None:
        return SHOP.format(orders="", items="")
    key = ", FOREIGN KEY ({}) REFERENCES {} (id) ON DELETE " + action
    return SHOP.format(orders=key.format("buyer", "users"), items=key.format("ordered", "orders"))


def sync(lade, source, copy, *options):
    return lade.json("sync", source.url, copy.url, *options)[-1]


def refused(lade, source, copy, *options):
    done = lade.run("sync", source.url, copy.url, *options)
    assert done.returncode == 1, done.stdout
    return done.stderr


def contents(database, tables=TABLES):
    return {table: sorted(database.sql(f"SELECT * FROM {table}")) for table in tables}


@pytest.fixture
def source(new_database):
    database = new_database("sqlite")
    database.sql(shop() + ROWS)
    return database


def test_tables_are_found_chosen_and_counted(lade, source, new_database):
    copy = new_database("sqlite")
    source.sql("CREATE VIEW large AS SELECT * FROM orders WHERE amount > 6")
    assert changes(sync(lade, source, copy, "--tables", "USERS, ord*")) == (6, 0, 0, 0)
    source.sql("CREATE TABLE log (line text DEFAULT 'x'); INSERT INTO log VALUES ('a'), ('a')")
    source.sql("UPDATE users SET email = 'z' WHERE id = 1; DELETE FROM orders WHERE id = 10")
    tried, summary = sync(lade, source, copy, "--dry-run"), sync(lade, source, copy)
    assert tried["tables"] == summary["tables"] == lade.report(summary)["tables"]
    assert {name: changes(counts) for name, counts in summary["tables"].items()} == {
        "items": (3, 0, 0, 0),
        "log": (2, 0, 0, 0),
        "orders": (0, 0, 1, 2),
        "users": (0, 1, 0, 2),
    }
    assert changes(summary) == (5, 1, 1, 4) and summary["loaded_rows"] == 10
    assert 'table "log"' in summary["not_carried"][0] and "default" in summary["not_carried"][0]
    assert summary["not_carried"][1:] == ['view "large"']
    assert contents(copy, [*TABLES, "log"]) == contents(source, [*TABLES, "log"])

    source.sql("DROP TABLE log")
    done = lade.run("sync", source.url, copy.url)
    assert 'no longer has the table "log"' in done.stderr and copy.sql("SELECT * FROM log")
    source.sql("CREATE VIEW log AS SELECT 1")
    assert 'and no table, named "log"' in lade.run("sync", source.url, copy.url).stderr
    assert "users: 0 inserted, 0 updated, 0 deleted, 3 unchanged" in done.stdout + done.stderr


def test_what_cannot_be_meant_is_refused(lade, source, new_database):
    copy = new_database("sqlite")
    assert 'Did you mean "users"' in refused(lade, source, copy, "--tables", "orders, user")
    assert "has no tables" in refused(lade, copy, source)
    lade.bind(source.url, name="a")
    lade.bind(source.url, name="b")
    assert "with itself" in lade.refused("SYNC DATABASE a TO b")
    assert "leaves no table" in lade.refused(
        'SYNC DATABASE a TO db PROPERTIES ("exclude_tables"="*")'
    )
    assert "unknown property" in lade.refused('SYNC DATABASE a TO db PROPERTIES ("keys"="id")')


def test_an_emptied_source_does_not_empty_the_copy(lade, source):
    lade.bind(source.url, name="a")
    lade.sql("CREATE JOB j ON SCHEDULE EVERY 1 DAY DO SYNC DATABASE a TO db; RUN JOB j")
    source.sql("UPDATE users SET id = -id; DELETE FROM orders WHERE id > 10")
    assert changes(lade.load("SYNC DATABASE a TO db")) == (3, 0, 5, 4)
    source.sql("DELETE FROM items; UPDATE users SET email = upper(email)")
    assert '"items" would lose 3 of its 3 rows' in lade.refused("SYNC DATABASE a TO db")
    assert lade.rows("SELECT min(email) FROM users") == [("a",)]
    summary = lade.load('SYNC DATABASE a TO db PROPERTIES ("max_delete_ratio"="1")')
    assert changes(summary) == (0, 3, 3, 1)


@pytest.mark.parametrize("kind", ENGINES)
@pytest.mark.parametrize("action", ["RESTRICT", "CASCADE"])
def test_a_destination_with_foreign_keys(lade, source, new_database, kind, action):
    copy = new_database(kind)
    copy.sql(shop(action))
    assert changes(sync(lade, source, copy)) == (9, 0, 0, 0)
    # A whole family goes, and a newcomer takes its unique value.
    source.sql(
        """DELETE FROM items WHERE ordered = 10; DELETE FROM orders WHERE id = 10;
        UPDATE users SET id = 4 WHERE id = 1"""
    )
    assert changes(sync(lade, source, copy)) == (1, 0, 3, 6)
    # A parent can go only once its child has moved to a new one.
    source.sql("UPDATE users SET id = 5, email = 'e' WHERE id = 2")
    source.sql("UPDATE orders SET buyer = 5 WHERE id = 20")
    assert changes(sync(lade, source, copy, "--dry-run")) == (1, 1, 1, 5)
    assert changes(sync(lade, source, copy)) == (1, 1, 1, 5)
    assert contents(copy) == (before := contents(source))
    # The source has orphans, which the copy must neither take nor lose.
    source.sql("DELETE FROM users WHERE id = 3; UPDATE orders SET amount = 0")
    assert "foreign key" in refused(lade, source, copy).lower()
    assert contents(copy) == before


@pytest.mark.parametrize("kind", ENGINES)
def test_tables_that_refer_to_each_other_or_themselves(lade, new_database, kind):
    source, copy = new_database("sqlite"), new_database(kind)
    tables = """CREATE TABLE store (id int PRIMARY KEY, manager int NOT NULL{});
        CREATE TABLE staff (id int PRIMARY KEY, store int NOT NULL, boss int{});"""
    late = " DEFERRABLE" if kind == "postgres" else ""
    of_store = f"FOREIGN KEY (manager) REFERENCES staff (id){late}"
    of_staff = """, FOREIGN KEY (store) REFERENCES store (id),
        FOREIGN KEY (boss) REFERENCES staff (id) ON DELETE CASCADE"""
    if kind == "sqlite":
        copy.sql(tables.format(f", {of_store}", of_staff))
    else:
        copy.sql(tables.format("", of_staff) + f"ALTER TABLE store ADD {of_store};")
    source.sql(
        tables.format("", "") + "INSERT INTO store VALUES (1, 1), (2, 3);"
        "INSERT INTO staff VALUES (1, 1, 2), (2, 1, 2), (3, 2, 3), (4, 2, 3)"
    )
    assert changes(sync(lade, source, copy)) == (6, 0, 0, 0)
    source.sql("DELETE FROM store WHERE id = 2; DELETE FROM staff WHERE store = 2")
    assert changes(sync(lade, source, copy)) == (0, 0, 3, 3)
    assert contents(copy, ["store", "staff"]) == (before := contents(source, ["store", "staff"]))
    source.sql("UPDATE store SET manager = 9")
    assert "foreign key" in refused(lade, source, copy).lower()
    assert contents(copy, ["store", "staff"]) == before


def test_a_destination_with_a_narrower_key_swallows_no_row(lade, source, new_database):
    copy = new_database("sqlite")
    copy.sql("CREATE TABLE items (ordered int, n int NOT NULL PRIMARY KEY)")
    for options in [], ["--dry-run"]:
        assert "2 rows would be replaced" in refused(lade, source, copy, *options)
    lade.bind(source.url, name="a")
    lade.bind(copy.url)
    done = lade.attempt("SYNC TABLE a.items TO items")
    assert "2 rows would be replaced" in done.stderr and copy.sql("SELECT * FROM items") == ["30|1"]


@pytest.mark.parametrize("kind", ["mariadb", "mysql"])
def test_more_than_a_socket_holds_passes_through_tls(lade, new_database, kind):
    source, copy = new_database("sqlite"), new_database(kind)
    source.sql("CREATE TABLE t (b blob); INSERT INTO t VALUES (randomblob(7000000))")
    copy.url = copy.server.url(copy.name, query="ssl-mode=REQUIRED")
    assert changes(sync(lade, source, copy)) == (1, 0, 0, 0)
    assert changes(sync(lade, source, copy)) == (0, 0, 0, 1)


def test_a_foreign_key_that_only_a_partition_has(lade, source, new_database):
    copy = new_database("postgres")
    copy.sql(
        """CREATE TABLE users (id int PRIMARY KEY, email text);
        CREATE TABLE orders (id int PRIMARY KEY, buyer int, amount int) PARTITION BY RANGE (id);
        CREATE TABLE rest PARTITION OF orders (FOREIGN KEY (buyer) REFERENCES users) DEFAULT"""
    )
    assert changes(sync(lade, source, copy)) == (9, 0, 0, 0)
    source.sql("DELETE FROM users WHERE id = 1; DELETE FROM orders WHERE id = 10")
    assert changes(sync(lade, source, copy)) == (0, 0, 2, 7)


def test_a_filtered_row_is_not_taken_for_a_deleted_one(lade, source, pg):
    pg.sql("CREATE TABLE orders (id int PRIMARY KEY, buyer int, amount smallint, note text)")
    lade.bind(source.url, name="a")
    lenient = 'SYNC DATABASE a TO db PROPERTIES ("max_filter_ratio"="0.5")'
    lade.sql(lenient)
    source.sql("UPDATE orders SET amount = 99999 WHERE id = 10")
    strict = 'SYNC DATABASE a TO db PROPERTIES ("max_delete_ratio"="0")'
    assert 'row 1 of table "orders"' in lade.refused(strict)
    assert '1 row of "orders" stayed' in lade.attempt(lenient).stderr
    assert pg.sql("SELECT amount FROM orders ORDER BY id") == ["5", "6", "7"]


def add_every_type(database):
    """Makes the table t, and returns a query that prints it exactly."""
    if database.kind == "postgres":
        fill_with_every_type(database)
        return "TABLE t ORDER BY id"
    types, _ = create_every_type(database)
    cells = ", ".join(f"hex(CAST(c{i} AS BINARY))" for i in range(len(types)))
    return f"SELECT {cells} FROM t ORDER BY id"


PAIRS = [*zip(ENGINES, ENGINES[1:] + ENGINES[:1]), *zip(ENGINES[1:], ENGINES[1:])]


@pytest.mark.parametrize("kinds", PAIRS, ids="-".join)
def test_money_is_conserved_through_a_writer_and_kills(lade, new_database, kinds):
    source, copy = map(new_database, kinds)
    every_type = add_every_type(source) if source.kind == copy.kind else "SELECT 1"
    accounts = ", ".join(f"({n}, 100)" for n in range(3000))
    for table in "checking", "savings":
        source.sql(
            f"""CREATE TABLE {table} (id int PRIMARY KEY, cents int NOT NULL);
            INSERT INTO {table} VALUES {accounts};"""
        )
    transfer = """BEGIN; UPDATE checking SET cents = cents - 1 WHERE id = {};
        UPDATE savings SET cents = cents + 1 WHERE id = {}; COMMIT;"""
    total = "SELECT (SELECT sum(cents) FROM checking) + (SELECT sum(cents) FROM savings)"
    done, rng = threading.Event(), random.Random(19)

    def move_money(rng):
        while not done.is_set():
            source.sql("".join(transfer.format(*rng.sample(range(3000), 2)) for _ in range(200)))

    writer = threading.Thread(target=move_money, args=[random.Random(1)])
    writer.start()
    try:
        start, updated = time.monotonic(), 0
        sync(lade, source, copy)
        seconds = time.monotonic() - start
        for _ in range(3):
            assert copy.sql(total) == ["600000"]
            killed = lade.start("sync", source.url, copy.url)
            time.sleep(rng.uniform(0, seconds))
            os.kill(killed.pid, signal.SIGKILL)
            killed.communicate()
            assert copy.sql(total) == ["600000"]
            updated += sync(lade, source, copy)["updated_rows"]
    finally:
        done.set()
        writer.join()
    sync(lade, source, copy)
    assert updated and contents(copy, ["checking", "savings"]) == contents(
        source, ["checking", "savings"]
    )
    assert copy.sql(every_type) == source.sql(every_type)
