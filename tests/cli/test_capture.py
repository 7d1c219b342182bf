"""What a mirror does with any source's log. Each source's own traps have a file of their own."""

import shutil
import time

import pytest
from capturing import eventually
from servers import HOST, free_ports

ORDERS = """CREATE TABLE orders (id int PRIMARY KEY, total int, note varchar(20));
    INSERT INTO orders VALUES (1, 10, 'a'), (2, 20, 'b');"""
PAIRS = [("postgres", "sqlite"), ("mariadb", "postgres"), ("postgres", "mariadb")]
LEFT_IN_SOURCE = """SELECT slot_name FROM pg_replication_slots WHERE database = current_database()
    UNION ALL SELECT pubname FROM pg_publication"""


def rows(database, table="orders", columns="*"):
    """Each client has its own word for NULL."""
    lines = database.sql(f"SELECT {columns} FROM {table}")
    return sorted(line.replace("NULL", "").replace("None", "") for line in lines)


class Mirror:
    def __init__(self, follow, source, target):
        self.follow, self.source, self.target = follow, source, target

    def start(self, *options, tables=("orders",)):
        self.follower = self.follow(self.source, self.target, *options)
        self.catches_up(*tables)

    def catches_up(self, *tables):
        for table in tables:
            self.shows(table, rows(self.source, table))

    def shows(self, table, wanted, columns="*"):
        self.follower.awaits(lambda: rows(self.target, table, columns), wanted)

    def copies(self):
        """How many loads have copied tables, since it was last started."""
        return self.follower.said().count("FINISHED")

    def in_one_batch(self, script, *tables):
        """Has the source do this while nothing follows it. No table may be copied for it."""
        self.follower.stop()
        self.source.sql(script)
        self.start(tables=tables or ["orders"])
        assert self.copies() == 0, self.follower.said()


@pytest.fixture
def new_mirror(new_source, new_database, follow):
    def make(source_kind="postgres", target_kind="sqlite", script=ORDERS):
        source = new_source(source_kind)
        source.sql(script)
        return Mirror(follow, source, new_database(target_kind))

    return make


@pytest.fixture(params=PAIRS, ids="-".join)
def any_mirror(request, new_mirror):
    return new_mirror(*request.param)


def test_changes_are_folded_by_key_in_the_order_of_the_log(any_mirror):
    any_mirror.source.sql("CREATE UNIQUE INDEX by_note ON orders (note)")
    any_mirror.start()
    any_mirror.in_one_batch(
        """INSERT INTO orders VALUES (3, 30, 'c'), (4, 40, 'd'); DELETE FROM orders WHERE id = 4;
        UPDATE orders SET total = 31 WHERE id = 3; UPDATE orders SET id = 9 WHERE id = 1;
        UPDATE orders SET id = 1 WHERE id = 2; UPDATE orders SET id = 2 WHERE id = 9;
        BEGIN; DELETE FROM orders; ROLLBACK;"""
    )
    assert rows(any_mirror.target) == ["1|20|b", "2|10|a", "3|31|c"]
    any_mirror.in_one_batch(
        """UPDATE orders SET note = NULL WHERE id = 1; UPDATE orders SET note = 'b' WHERE id = 2;
        UPDATE orders SET note = 'a' WHERE id = 1; DELETE FROM orders WHERE id = 3;
        INSERT INTO orders VALUES (5, 50, 'c')"""
    )
    any_mirror.in_one_batch(
        """UPDATE orders SET total = 0; INSERT INTO orders VALUES (6, 60, 'x'); TRUNCATE orders;
        INSERT INTO orders VALUES (2, 22, 'y'), (7, 70, 'x')"""
    )
    assert rows(any_mirror.target) == ["2|22|y", "7|70|x"]


def test_a_table_without_a_key_changes_one_duplicate_only(any_mirror):
    source, is_postgres = any_mirror.source, any_mirror.source.kind == "postgres"
    source.sql("CREATE TABLE log (n int, word varchar(9))")
    source.sql("ALTER TABLE log REPLICA IDENTITY FULL" if is_postgres else "")
    source.sql("INSERT INTO log VALUES (1, NULL), (1, NULL), (1, NULL), (1, ''), (2, 'b')")
    any_mirror.start(tables=["log"])
    one = "WHERE ctid = (SELECT min(ctid) FROM log WHERE word IS NULL)"
    one = one if is_postgres else "WHERE word IS NULL LIMIT 1"
    any_mirror.in_one_batch(
        f"""DELETE FROM log {one}; UPDATE log SET word = 'b', n = 2 {one};
        INSERT INTO log VALUES (3, 'c'), (3, 'c'), (4, 'd'); DELETE FROM log WHERE n = 4""",
        "log",
    )
    assert any_mirror.target.sql("SELECT count(*), count(word), sum(n) FROM log") == ["6|5|12"]


def test_columns_types_and_tables_are_followed(any_mirror):
    source = any_mirror.source
    retype = "ALTER total TYPE bigint" if source.kind == "postgres" else "MODIFY total bigint"
    any_mirror.start()
    source.sql(
        f"""UPDATE orders SET total = 11 WHERE id = 1; ALTER TABLE orders ADD size int DEFAULT 7;
        INSERT INTO orders VALUES (3, 30, 'c', 8); ALTER TABLE orders {retype};
        UPDATE orders SET total = 9000000000 WHERE id = 2;
        CREATE TABLE items (id int PRIMARY KEY); INSERT INTO items VALUES (1)"""
    )
    any_mirror.catches_up("orders", "items")
    source.sql("DROP TABLE items; ALTER TABLE orders DROP note; DELETE FROM orders WHERE id = 3")
    any_mirror.shows("orders", ["1|11|a|7", "2|9000000000|b|7"])
    said = any_mirror.follower.stop()
    assert '"items" is no longer followed' in said and 'no longer has the column "note"' in said
    assert rows(any_mirror.target, "items") == ["1"]


@pytest.mark.parametrize("kind", ["sqlite", "postgres", "mariadb"])
def test_a_renamed_column_is_told_from_one_that_was_dropped_and_added(new_mirror, kind):
    mirror = new_mirror(
        target_kind=kind, script=ORDERS + "ALTER TABLE orders ALTER total SET NOT NULL"
    )
    mirror.start()
    mirror.source.sql(
        """BEGIN; UPDATE orders SET total = 11 WHERE id = 1; ALTER TABLE orders RENAME id TO number;
        ALTER TABLE orders RENAME total TO amount;
        ALTER TABLE orders ALTER amount TYPE bigint, ALTER amount DROP NOT NULL;
        INSERT INTO orders VALUES (3, 9000000000, 'c'), (4, NULL, 'd'); COMMIT"""
    )
    mirror.catches_up("orders")
    mirror.source.sql("ALTER TABLE orders DROP note, ADD remark varchar(20) DEFAULT 'new'")
    mirror.shows("orders", ["1|11|a|new", "2|20|b|new", "3|9000000000|c|new", "4||d|new"])
    assert rows(mirror.target, columns="min(number), min(amount), min(note)") == ["1|11|a"]
    assert 'column "id" of "orders" is renamed to "number"' in mirror.follower.stop()


def test_an_excluded_column_is_not_copied_under_a_new_name(new_mirror):
    mirror = new_mirror("mariadb")
    exclude = ("--property", "table.orders.exclude_columns=note")
    mirror.start(*exclude, tables=())
    mirror.shows("orders", ["1|10", "2|20"])
    mirror.source.sql("ALTER TABLE orders RENAME COLUMN note TO remark")
    assert 'Give its new name in "exclude_columns"' in mirror.follower.failure()
    mirror.source.sql("ALTER TABLE orders DROP remark; DELETE FROM orders WHERE id = 1")
    mirror.start(*exclude, tables=())
    mirror.shows("orders", ["2|20"])


def test_a_huge_transaction_is_folded_on_disk(new_mirror):
    mirror = new_mirror()
    mirror.start()
    mirror.source.sql(
        """BEGIN; INSERT INTO orders SELECT n, n, 'new' FROM generate_series(3, 300000) n;
        UPDATE orders SET total = -total WHERE id % 3 = 0; DELETE FROM orders WHERE id % 5 = 0;
        UPDATE orders SET id = -id WHERE id % 7 = 0; COMMIT"""
    )
    totals, seen = "SELECT count(*), sum(id), sum(total) FROM orders", set()
    (wanted,) = mirror.source.sql(totals)
    mirror.follower.awaits(lambda: seen.update(mirror.target.sql(totals)) or wanted in seen)
    assert seen <= {"2|3|30", wanted} and mirror.copies() == 1


def test_a_value_that_the_target_refuses_stops_it_until_the_source_corrects_it(new_mirror):
    mirror = new_mirror("mariadb", "postgres")
    mirror.start()
    mirror.source.sql("UPDATE orders SET note = concat('a', char(0)), total = 11 WHERE id = 1")
    said = mirror.follower.failure()
    assert 'the row of "orders" with id = 1' in said.split("error: ")[1]
    assert "correct them in the source" in said
    assert rows(mirror.target) == ["1|10|a", "2|20|b"]
    mirror.source.sql("UPDATE orders SET note = 'mended' WHERE id = 1")
    mirror.start()


def test_a_copy_that_others_have_changed_is_made_equal_again(lade, new_mirror):
    mirror = new_mirror(target_kind="postgres")
    source, target = mirror.source, mirror.target
    source.sql("CREATE TABLE log (n int); ALTER TABLE log REPLICA IDENTITY FULL")
    mirror.start()
    target.sql("INSERT INTO orders VALUES (3, 0, 'stray'), (4, 0, 'stray')")
    source.sql("INSERT INTO orders VALUES (3, 30, 'c')")
    mirror.catches_up("orders")
    target.sql("DROP TABLE orders")
    source.sql("UPDATE orders SET total = 1 WHERE id = 1")
    mirror.catches_up("orders")

    mirror.follower.stop()
    source.sql("INSERT INTO log VALUES (1)")
    lade.json("sync", source.url, target.url)
    source.sql("INSERT INTO log VALUES (2)")
    target.sql("DROP TABLE orders")
    mirror.start(tables=["orders", "log"])
    assert "synced otherwise" in mirror.follower.said()


def test_a_table_is_copied_anew_on_request_while_it_runs(lade, new_mirror):
    mirror = new_mirror()
    mirror.start()
    sides = ["sync", mirror.source.url, mirror.target.url]
    assert 'Did you mean "orders"' in lade.run(*sides, "--recopy", "order").stderr
    for tables in ("orders", "*"):
        mirror.target.sql("UPDATE orders SET total = 0; INSERT INTO orders VALUES (8, 8, 'x')")
        assert lade.run(*sides, "--recopy", tables).returncode == 0
        mirror.catches_up("orders")
    mirror.source.sql("DELETE FROM orders WHERE id = 1")
    mirror.catches_up("orders")


def test_it_goes_on_with_a_new_home_and_keeps_no_history_of_its_batches(lade, new_mirror):
    mirror = new_mirror()
    mirror.start()
    shutil.rmtree(lade.home)
    for total in range(3):
        mirror.in_one_batch(f"UPDATE orders SET total = {total}")
    assert list((lade.home / "reports").iterdir()) == []
    assert mirror.target.sql("SELECT count(*) FROM lade_labels") == ["2"]


def test_a_drop_and_a_failed_start_leave_nothing_in_the_source(lade, new_mirror):
    mirror = new_mirror()
    source, sides = mirror.source, ["sync", mirror.source.url, mirror.target.url]
    assert lade.run(*sides, "--follow", "--dry-run").returncode == 0
    assert source.sql(LEFT_IN_SOURCE) == []

    mirror.target.sql(
        "CREATE TABLE orders (id int PRIMARY KEY, total int CHECK (total < 15), note)"
    )
    assert "CHECK" in mirror.follow(source, mirror.target).failure()
    assert source.sql(LEFT_IN_SOURCE) == []

    source.sql("UPDATE orders SET total = 1")
    mirror.start()
    mirror.follower.kill()
    assert len(source.sql(LEFT_IN_SOURCE)) == 2
    assert lade.run(*sides, "--drop").returncode == 0
    assert source.sql(LEFT_IN_SOURCE) == [] and rows(mirror.target) == rows(source)
    assert "nothing was dropped" in lade.run(*sides, "--drop").stderr


def test_a_copy_that_is_deleted_leaves_no_slot_behind(lade, new_mirror, tmp_path):
    mirror = new_mirror()
    source, file = mirror.source, tmp_path / "deleted.sqlite"
    slots = "SELECT slot_name FROM pg_replication_slots WHERE database = current_database()"
    seen = []
    for _ in range(2):
        follower = mirror.follow(source, f"sqlite:{file}")
        follower.awaits(lambda: "FINISHED" in follower.said())
        said = follower.stop()
        seen += source.sql(slots)
        for part in tmp_path.glob("deleted.sqlite*"):
            part.unlink()
    assert len(set(seen)) == len(seen) == 2 and "that earlier copy" in said
    assert "nothing" not in lade.run("sync", source.url, f"sqlite:{file}", "--drop").stderr
    assert source.sql(LEFT_IN_SOURCE) == []


def test_a_drop_ends_a_mirror_that_runs(lade, new_mirror):
    mirror = new_mirror()
    mirror.start()
    mirror.source.sql("DELETE FROM orders WHERE id = 1")
    mirror.catches_up("orders")
    drop = ["sync", mirror.source.url, mirror.target.url, "--drop"]
    eventually(lambda: lade.run(*drop).returncode, 0)
    mirror.follower.failure()
    assert mirror.source.sql(LEFT_IN_SOURCE) == []


@pytest.mark.parametrize("kind", ["sqlite", "postgres", "mariadb"])
def test_a_table_has_one_mirror_at_a_time(lade, new_mirror, kind):
    first, second = new_mirror(target_kind=kind), new_mirror()
    second.target = first.target
    second.source.sql("UPDATE orders SET id = id + 100")
    first.start()
    assert "another mirror" in second.follow(second.source, second.target).failure()
    assert second.source.sql(LEFT_IN_SOURCE) == []
    first.follower.stop()
    assert rows(first.target) == rows(first.source)
    assert lade.run("sync", first.source.url, first.target.url, "--drop").returncode == 0
    second.start()


@pytest.mark.parametrize("kind", ["sqlite", "postgres", "mariadb"])
def test_values_are_cleaned_and_then_their_type_is_narrowed(new_mirror, kind):
    mirror = new_mirror(target_kind=kind)
    mirror.start()
    mirror.source.sql(
        """BEGIN; UPDATE orders SET note = nullif(id, 2);
        ALTER TABLE orders ALTER note TYPE int USING note::int; COMMIT"""
    )
    # Its ALTER commits before any row has changed.
    if kind == "mariadb":
        assert 'rename "orders" with the target' in mirror.follower.failure()
        mirror.target.sql("ALTER TABLE orders RENAME TO old_orders")
        mirror.start()
    mirror.shows("orders", ["1|10|1", "2|20|"])


def test_a_reader_of_the_copy_does_not_hold_up_the_source(new_mirror):
    mirror = new_mirror("mariadb", "postgres")
    mirror.start()
    report = mirror.target.session("BEGIN; SELECT count(*) FROM orders")
    mirror.source.sql("ALTER TABLE orders ADD a int DEFAULT 1")
    waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted"
    mirror.follower.awaits(lambda: mirror.target.sql(waiting), ["1"])
    mirror.source.sql("SET lock_wait_timeout = 20; ALTER TABLE orders ADD b int DEFAULT 2")
    report.communicate("COMMIT;")
    mirror.catches_up("orders")
    assert "for PostgreSQL session" in mirror.follower.said()


@pytest.mark.parametrize("kind", ["mariadb", "mysql"])
def test_a_unique_index_that_the_copy_gains_never_updates_another_row(new_mirror, kind):
    mirror = new_mirror(target_kind=kind)
    mirror.start()
    mirror.source.sql("UPDATE orders SET total = 11 WHERE id = 1")
    mirror.catches_up("orders")
    mirror.target.sql(
        "CREATE UNIQUE INDEX theirs ON orders (total); DELETE FROM orders WHERE id = 1"
    )
    mirror.source.sql("UPDATE orders SET total = 20 WHERE id = 1")
    mirror.follower.failure()
    assert rows(mirror.target) == ["2|20|b"]


def test_rows_may_swap_their_unique_values(any_mirror):
    any_mirror.source.sql("CREATE UNIQUE INDEX by_total ON orders (total)")
    any_mirror.start()
    swap = "UPDATE orders SET total = {} WHERE id = {};"
    any_mirror.in_one_batch(swap.format(0, 1) + swap.format(10, 2) + swap.format(20, 1))


def test_a_lost_log_stops_it_and_a_new_copy_removes_the_deleted_rows(new_mirror):
    mirror = new_mirror()
    mirror.start()
    mirror.follower.stop()
    drop = "SELECT count(pg_drop_replication_slot(slot_name)) FROM pg_replication_slots"
    eventually(lambda: mirror.source.sql(f"{drop} WHERE database = current_database()"), ["1"])
    mirror.source.sql("DELETE FROM orders WHERE id = 1")
    assert "--recopy '*'" in mirror.follow(mirror.source, mirror.target).failure()
    assert len(rows(mirror.target)) == 2
    mirror.start("--recopy", "*")


def test_source_and_target_may_be_schemas_of_one_database(new_source, follow):
    source = new_source("postgres")
    source.sql(ORDERS)
    first = follow(source, f"{source.url}&schema=copy")
    first.awaits(lambda: rows(source, "copy.orders"), rows(source))
    second = follow(f"{source.url}&schema=copy", f"{source.url}&schema=copy_of_copy")
    source.sql("UPDATE orders SET total = total + 1")
    second.awaits(lambda: rows(source, "copy_of_copy.orders"), rows(source))
    assert "lade_" not in second.stop()


@pytest.mark.parametrize("kind", ["sqlite", "postgres", "mariadb"])
def test_a_target_with_foreign_keys_and_columns_of_its_own(new_mirror, kind):
    tables = """CREATE TABLE a_items (id int PRIMARY KEY, parent int,
            FOREIGN KEY (parent) REFERENCES orders (id));"""
    mirror = new_mirror("postgres", kind, f"{ORDERS} {tables} INSERT INTO a_items VALUES (1, 1)")
    mirror.target.sql(
        f"CREATE TABLE orders (id int PRIMARY KEY, total int, note varchar(20), own int); {tables}"
    )
    mirror.start(tables=["a_items"])
    mirror.target.sql("UPDATE orders SET own = 5")
    mirror.in_one_batch(
        """INSERT INTO orders VALUES (3, 30, 'c'); UPDATE a_items SET parent = 3;
        DELETE FROM orders WHERE id = 1; UPDATE orders SET total = 21 WHERE id = 2""",
        "a_items",
    )
    assert rows(mirror.target) == ["2|21|b|5", "3|30|c|"]
    mirror.follower.stop()
    mirror.source.sql("INSERT INTO orders VALUES (4, 40, 'd'); INSERT INTO a_items VALUES (2, 4)")
    mirror.start("--recopy", "a_items", tables=["a_items"])


def test_the_properties_choose_tables_columns_and_names(new_mirror):
    mirror = new_mirror(script=f"{ORDERS} CREATE TABLE other (n int)")
    properties = {
        "exclude_tables": "other",
        "table.orders.target_table": "sales",
        "table.orders.exclude_columns": "note",
        "schema_change_behavior": "ignore",
    }
    mirror.start(*(f"--property={key}={value}" for key, value in properties.items()), tables=[])
    mirror.shows("sales", ["1|10", "2|20"])
    mirror.source.sql("ALTER TABLE orders ADD size int; INSERT INTO orders VALUES (3, 30, 'c', 1)")
    mirror.shows("sales", ["1|10", "2|20", "3|30"])


@pytest.mark.parametrize("kind", ["postgres", "mariadb"])
def test_the_offset_latest_takes_only_what_changes(new_mirror, kind):
    mirror = new_mirror(kind)
    mirror.start("--property=offset=latest", tables=[])
    mirror.shows("orders", [])
    mirror.source.sql("UPDATE orders SET total = 0 WHERE id = 2; DELETE FROM orders WHERE id = 1")
    mirror.shows("orders", ["2|0|b"])
    assert mirror.copies() == 0


def test_the_offset_snapshot_copies_once_and_ends(lade, new_mirror):
    mirror = new_mirror()
    command = [
        "sync",
        mirror.source.url,
        mirror.target.url,
        "--follow",
        "--property=offset=snapshot",
    ]
    assert [load["inserted_rows"] for load in lade.json(*command)] == [2]
    assert lade.json(*command) == [] and mirror.source.sql(LEFT_IN_SOURCE) == []


def test_what_is_wrong_is_refused_before_anything_is_made(lade, new_mirror):
    mirror = new_mirror()
    for property, message in [
        ("offset=newest", "initial, snapshot, latest"),
        ("include_table=orders", 'Did you mean "include_tables"'),
        ("include_tables=order", 'Did you mean "orders"'),
        ("table.order.target_table=x", "names no table that is followed"),
        ("table.orders.target=x", "table.NAME.target_table"),
        ("table.orders.exclude_columns=nots", 'Did you mean "note"'),
        ("table.orders.exclude_columns=id", '"id"'),
        ("load.max_filter_ratio=0.1", "stale row"),
    ]:
        sides = [mirror.source.url, mirror.target.url]
        done = lade.run("sync", *sides, "--follow", "--property", property)
        assert done.returncode == 1 and message in done.stderr, (property, done.stderr)
    assert mirror.source.sql(LEFT_IN_SOURCE) == []
    assert mirror.target.sql("SELECT name FROM sqlite_schema WHERE name = 'orders'") == []


def test_two_processes_never_apply_a_change_twice(new_mirror):
    mirror = new_mirror("mariadb", "postgres", "CREATE TABLE orders (n int)")
    mirror.start()
    other = mirror.follow(mirror.source, mirror.target, "--property=server_id=77")
    for n in range(20):
        mirror.source.sql(f"INSERT INTO orders VALUES ({n})")
        time.sleep(0.05)
    mirror.catches_up("orders")
    other.stop()
    mirror.follower.stop()
    assert len(rows(mirror.target)) == 20


def test_only_a_mirror_that_has_run_waits_for_its_servers(new_mirror):
    closed = f"postgresql://postgres@{HOST}:{free_ports(1)[0]}/app"
    mirror = new_mirror()
    assert "cannot connect" in mirror.follow(closed, mirror.target).failure()
    mirror.start()
    mirror.follower.stop()
    waiting = mirror.follow(closed, mirror.target)
    waiting.awaits(lambda: "lade keeps trying" in waiting.said())
    waiting.stop()
