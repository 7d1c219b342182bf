"""A mirror ends equal, and is true at every look, whatever is killed or restarted.

LADE_TEST_KILLS sets how often each pair's lade is killed.
"""

import contextlib
import itertools
import os
import random
import re
import threading
import time

import pytest
from capturing import eventually

SLOTS, BALANCE = 40, 1000
GOOD_REASONS = "changed in the source|leaves out a large value|has redefined it"
TOTAL = "SELECT (SELECT sum(balance) FROM checking) + (SELECT sum(balance) FROM savings)"


class Application:
    """Whichever of its transactions commit, the two tables hold the same money together."""

    def __init__(self, database, seed):
        self.database, self.random = database, random.Random(seed)
        self.is_postgres = database.kind.startswith("postgres")
        self.numbers = itertools.count(1000)
        text = "text" if self.is_postgres else "mediumtext"
        rows = ", ".join(f"({slot}, {slot}, {BALANCE})" for slot in range(SLOTS))
        database.sql(
            f"""CREATE TABLE checking
                (id int PRIMARY KEY, slot int UNIQUE, balance int, note {text});
            CREATE TABLE savings (id int PRIMARY KEY, slot int, balance int, note {text});
            CREATE TABLE events (kind int, detail varchar(20));
            CREATE TABLE scratch (id int PRIMARY KEY, size smallint);
            INSERT INTO checking (id, slot, balance) VALUES {rows};
            INSERT INTO savings (id, slot, balance) VALUES {rows};"""
        )
        if self.is_postgres:
            database.sql("ALTER TABLE events REPLICA IDENTITY FULL")

    def statement(self):
        new, amount = next(self.numbers), self.random.randrange(100)
        one, other = self.random.sample(range(SLOTS), 2)
        table = self.random.choice(["checking", "savings"])
        large = self.random.randbytes(self.random.choice([5, 3000, 20_000])).hex()
        choices = {
            f"""UPDATE checking SET balance = balance - {amount} WHERE slot = {one};
                UPDATE savings SET balance = balance + {amount} WHERE slot = {other}""": 30,
            f"UPDATE {table} SET id = {new}, note = NULL WHERE slot = {one}": 4,
            f"UPDATE {table} SET id = {new} WHERE slot = {one}": 0.1,
            f"UPDATE {table} SET note = '{large}' WHERE slot = {one}": 3,
            f"""INSERT INTO savings (id, slot, balance) SELECT {new}, slot, balance FROM savings
                    WHERE slot = {one};
                DELETE FROM savings WHERE slot = {one} AND id != {new}""": 4,
            f"""UPDATE checking SET slot = -1, note = NULL WHERE slot = {one};
                UPDATE checking SET slot = {one}, note = NULL WHERE slot = {other};
                UPDATE checking SET slot = {other} WHERE slot = -1""": 2,
            f"INSERT INTO events VALUES ({one % 5}, NULL), ({other % 5}, 'new')": 4,
            f"UPDATE events SET detail = 'seen' WHERE kind = {one % 5}": 1,
            f"DELETE FROM events WHERE kind = {one % 5}": 1,
            f"INSERT INTO scratch (id, size) VALUES ({new}, {amount})": 4,
            f"DELETE FROM scratch WHERE size < {amount // 4}": 1,
        }
        return self.random.choices(list(choices), list(choices.values()))[0]

    def transaction(self):
        body = "; ".join(self.statement() for _ in range(self.random.randrange(1, 5)))
        return f"BEGIN; {body}; {'ROLLBACK' if self.random.random() < 0.1 else 'COMMIT'};\n"

    def ddl(self):
        new, table = next(self.numbers), self.random.choice(["checking", "savings", "events"])
        wide = self.random.choice(["int", "bigint"])
        retype = (
            f"ALTER size TYPE {wide} USING size + 1" if self.is_postgres else f"MODIFY size {wide}"
        )
        return self.random.choice(
            [
                f"ALTER TABLE {table} ADD COLUMN c{new} int DEFAULT {new};",
                f"ALTER TABLE scratch {retype};",
                "TRUNCATE TABLE scratch;",
                f"CREATE TABLE t{new} (id int PRIMARY KEY); INSERT INTO t{new} VALUES ({new});",
            ]
        )

    def work(self):
        script = [self.transaction() for _ in range(8)]
        if self.random.random() < 0.04:
            script.insert(4, self.ddl())
        self.database.sql("".join(script))

    def tables(self):
        schema = "current_schema()" if self.is_postgres else "database()"
        return self.database.sql(
            f"SELECT table_name FROM information_schema.tables WHERE table_schema = {schema}"
        )


@contextlib.contextmanager
def repeating(work, pause):
    """A client fails while its server restarts."""
    stop = threading.Event()

    def repeat():
        while not stop.wait(pause):
            with contextlib.suppress(AssertionError):
                work()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def contents(database, tables):
    """Each client has its own word for NULL."""
    lines = [f"{t}|{row}" for t in tables for row in database.sql(f"SELECT * FROM {t}")]
    return sorted(line.replace("NULL", "").replace("None", "") for line in lines)


@pytest.mark.parametrize(
    "source_kind, target_kind, kills",
    [
        ("postgres", "postgres18", 100),
        ("postgres18", "mysql", 20),
        ("mariadb", "sqlite", 20),
        ("mysql", "mariadb", 20),
    ],
)
def test_a_mirror_survives_kills_and_restarts(
    new_source, new_database, follow, source_kind, target_kind, kills
):
    kills = int(os.getenv("LADE_TEST_KILLS", kills))
    source = new_source(source_kind)
    target = (new_database if target_kind == "sqlite" else new_source)(target_kind)
    application, chance = Application(source, seed=kills), random.Random(source_kind)
    total, seen, moments, said = [str(2 * SLOTS * BALANCE)], [], set(), ""

    def look():
        seen.append(target.sql(TOTAL))
        moments.add(tuple(target.sql("SELECT sum(balance) FROM savings")))

    with repeating(application.work, 0.03):
        follower = follow(source, target)
        follower.awaits(lambda: target.sql(TOTAL), total)
        with repeating(look, 0.03):
            for kill in range(kills):
                time.sleep(chance.choice([0.1, 0.4, 0.9]) * chance.random())
                if kill % (kills // 2) == kills // 5:
                    source.server.restart()
                if kill % (kills // 2) == kills // 3 and target_kind != "sqlite":
                    target.server.restart()
                # Now and then it has to get on by itself, as after those restarts.
                if kill % (kills // 2) in (kills // 5, kills // 3):
                    known = len(moments)
                    follower.awaits(lambda: len(moments) > known + 1)
                assert follower.process.poll() is None, follower.said()
                follower.kill()
                said += follower.said()
                follower = follow(source, target)

    tables = application.tables()
    follower.awaits(lambda: contents(target, tables), contents(source, tables))
    assert len(moments) > 4 and [sums for sums in seen if sums != total] == []
    # A copy would also mend what lade itself had got wrong.
    reasons = set(re.findall(r"is copied anew: (.*)", said + follower.stop()))
    assert [reason for reason in reasons if not re.search(GOOD_REASONS, reason)] == []
    if application.is_postgres:
        slots = "SELECT count(*) FROM pg_replication_slots WHERE database = current_database()"
        eventually(lambda: source.sql(slots), ["1"])
