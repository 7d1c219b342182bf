"""Workloads in which lade follows a log, beside the database's own replication."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from harness import HOST, LOGGING, Database, Round, mariadb_port
from workloads import require_same, workload

ACCOUNTS = 100_000
PATIENCE_SECONDS = 600
RATE, RATE_SECONDS = 1000, 20

BANK = """
    CREATE TABLE branches (id INT PRIMARY KEY, balance INT);
    CREATE TABLE tellers (id INT PRIMARY KEY, balance INT);
    CREATE TABLE accounts (id INT PRIMARY KEY, balance INT, filler VARCHAR(84));
    CREATE TABLE history (id INT PRIMARY KEY, account INT, delta INT, made_at BIGINT);
    INSERT INTO branches SELECT seq, 0 FROM {numbers} WHERE seq < 10;
    INSERT INTO tellers SELECT seq, 0 FROM {numbers} WHERE seq < 100;
    INSERT INTO accounts SELECT seq, 0, repeat('x', 84) FROM {numbers};
    INSERT INTO history VALUES (0, 0, 0, 0);
"""
# The transaction with the number n.
TRANSFER = f"""
    UPDATE accounts SET balance = balance + n % 999 WHERE id = n * 7919 % {ACCOUNTS};
    UPDATE tellers SET balance = balance + n % 999 WHERE id = n % 100;
    UPDATE branches SET balance = balance + n % 999 WHERE id = n % 10;
    INSERT INTO history VALUES (n, n * 7919 % {ACCOUNTS}, n % 999, {{now}});
"""
TOTALS = """
    SELECT count(*), sum(balance * (id % 7)) FROM branches;
    SELECT count(*), sum(balance * (id % 7)) FROM tellers;
    SELECT count(*), sum(balance * (id % 7)) FROM accounts;
    SELECT count(*), sum(account), sum(delta) FROM history;
"""
MICROSECONDS = "extract(epoch FROM clock_timestamp()) * 1000000"


@dataclass
class Bank:
    """A source and two copies of it, neither of which follows it yet."""

    source: Database
    peer: Database
    ours: Database
    resume: str  # SQL for the peer
    pause: str


@contextmanager
def asking(database: Database) -> Iterator[Callable[[str], int]]:
    """Keeps one connection, since a new client for each look would slow what is timed."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(database.client, text=True, bufsize=1, **pipes) as client:

        def ask(query: str) -> int:
            assert client.stdin and client.stdout
            print(f"{query};", file=client.stdin)
            return int(client.stdout.readline())

        yield ask


def await_transfer(database: Database, number: int) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    with asking(database) as ask:
        while not ask(f"SELECT count(*) FROM history WHERE id = {number}"):
            if time.monotonic() > deadline:
                raise RuntimeError(f"{database.url} did not catch up")
            time.sleep(0.02)


@contextmanager
def following(this: Round, bank: Bank) -> Iterator[None]:
    with this.running("sync", bank.source.url, bank.ours.url, "--follow"):
        yield


def make_first_copy(this: Round, bank: Bank) -> Bank:
    this.output(*this.lade("sync", bank.source.url, bank.ours.url))
    bank.ours.sql("DELETE FROM history")
    with following(this, bank):
        await_transfer(bank.ours, 0)
    return bank


def postgres_bank(this: Round) -> Bank:
    source = this.postgres("bank", LOGGING)
    peer, ours = this.postgres("peer"), this.postgres("lade")
    numbers = f"generate_series(0, {ACCOUNTS - 1}) AS seq"
    for database in source, peer:
        database.sql(BANK.format(numbers=numbers) + "VACUUM ANALYZE")
    source.sql("CREATE PUBLICATION peer FOR TABLE branches, tellers, accounts, history")
    # The launcher would otherwise wait up to five seconds before it starts a subscription.
    peer.sql(
        f"""ALTER SYSTEM SET wal_retrieve_retry_interval = 20; SELECT pg_reload_conf();
        SET client_min_messages = error; CREATE SUBSCRIPTION peer CONNECTION '{source.url}'
        PUBLICATION peer WITH (copy_data = false, enabled = false, binary = true)"""
    )
    this.cleanup.callback(peer.sql, "SET client_min_messages = error; DROP SUBSCRIPTION peer")
    this.cleanup.callback(this.output, *this.lade("sync", source.url, ours.url, "--drop"))
    switch = "ALTER SUBSCRIPTION peer {}; CHECKPOINT"
    bank = Bank(source, peer, ours, "ALTER SUBSCRIPTION peer ENABLE", switch.format("DISABLE"))
    return make_first_copy(this, bank)


def mariadb_bank(this: Round) -> Bank:
    """Like a subscription, the replica is spared a sync of the disk for each commit."""
    source, peer, ours = this.mariadb("bank", LOGGING), this.mariadb("bank"), this.mariadb("lade")
    for database in source, peer:
        database.sql(BANK.format(numbers=f"seq_0_to_{ACCOUNTS - 1}"))
    peer.sql(
        f"""SET GLOBAL gtid_slave_pos = '{source.sql("SELECT @@gtid_binlog_pos").strip()}';
        CHANGE MASTER TO master_host = '{HOST}', master_port = {mariadb_port(LOGGING)},
            master_user = 'root', master_use_gtid = slave_pos"""
    )
    lazy, durable = (f"SET GLOBAL innodb_flush_log_at_trx_commit = {level}" for level in (0, 1))
    this.cleanup.callback(peer.sql, f"STOP SLAVE; RESET SLAVE ALL; {durable}")
    source.sql(lazy)
    bank = Bank(source, peer, ours, f"{lazy}; START SLAVE", f"STOP SLAVE; {durable}")
    return make_first_copy(this, bank)


def catch_up(this: Round, bank: Bank, backlog: str) -> None:
    """Each in turn is timed from its start until it has the backlog's last row."""
    bank.source.sql(backlog)
    os.sync()
    start = time.perf_counter()
    bank.peer.sql(bank.resume)
    await_transfer(bank.peer, this.rows)
    this.peer_seconds = time.perf_counter() - start
    bank.peer.sql(bank.pause)

    os.sync()
    start = time.perf_counter()
    with following(this, bank):
        await_transfer(bank.ours, this.rows)
        this.lade_seconds = time.perf_counter() - start
    require_same(bank.ours.sql(TOTALS), bank.peer.sql(TOTALS))


@workload("a subscription", floor=1.5, goal=2.5, rows=200_000)
def capture_postgres(this: Round) -> None:
    loop = f"WHILE n < {this.rows} LOOP n := n + 1; {TRANSFER.format(now=0)} COMMIT; END LOOP"
    backlog = f"SET synchronous_commit = off; DO $$ DECLARE n BIGINT := 0; BEGIN {loop}; END $$"
    catch_up(this, postgres_bank(this), f"{backlog}; CHECKPOINT")


@workload("a replica", floor=2, goal=4, rows=200_000)
def capture_mysql(this: Round) -> None:
    loop = f"FOR n IN 1..{this.rows} DO START TRANSACTION; {TRANSFER.format(now=0)} COMMIT; END FOR"
    catch_up(this, mariadb_bank(this), f"DELIMITER //\n{loop} //")


@workload("a subscription", floor=1, goal=1.5, rows=5_000_000)
def capture_huge(this: Round) -> None:
    """One transaction, which also updates every account."""
    numbers = f"generate_series(1, {this.rows}) AS n"
    backlog = f"""BEGIN; INSERT INTO history SELECT n, n % {ACCOUNTS}, n % 999, n FROM {numbers};
        UPDATE accounts SET balance = id; COMMIT; CHECKPOINT"""
    catch_up(this, postgres_bank(this), backlog)


def measure_delays(this: Round, bank: Bank, copy: Database) -> list[float]:
    """The age of the newest row at each look, which no change has waited longer than."""
    options = ["-n", "-c4", f"-R{RATE}", f"-T{RATE_SECONDS}", "-ftransfer.sql", bank.source.url]
    newest = f"SELECT ({MICROSECONDS})::bigint - made_at FROM history ORDER BY id DESC LIMIT 1"
    first, delays = int(bank.source.sql("SELECT max(id) + 1 FROM history")), []
    with subprocess.Popen(
        ["pgbench", *options], cwd=this.folder, stdout=subprocess.DEVNULL
    ) as load:
        await_transfer(copy, first)
        with asking(copy) as ask:
            while load.poll() is None:
                delays.append(ask(newest) / 1e6)
                time.sleep(0.01)
    last = int(bank.source.sql("SELECT max(id) FROM history"))
    if load.returncode or last - first < 0.95 * RATE * RATE_SECONDS:
        raise RuntimeError(f"the source made only {last - first} transactions")
    await_transfer(copy, last)
    require_same(copy.sql(TOTALS), bank.source.sql(TOTALS))
    return delays


@workload("one second", floor=1, goal=2, rows=RATE * RATE_SECONDS)
def capture_delay(this: Round) -> None:
    """lade's time is the longest delay, at a steady rate of transactions."""
    bank = postgres_bank(this)
    bank.source.sql(
        f"""CREATE SEQUENCE numbers; CREATE PROCEDURE transfer() LANGUAGE plpgsql AS $$
        DECLARE n BIGINT := nextval('numbers'); BEGIN {TRANSFER.format(now=MICROSECONDS)} END $$"""
    )
    (this.folder / "transfer.sql").write_text("CALL transfer()", "utf-8")
    with following(this, bank):
        ours = measure_delays(this, bank, bank.ours)
    bank.peer.sql(bank.resume)
    await_transfer(bank.peer, int(bank.source.sql("SELECT max(id) FROM history")))
    peers = measure_delays(this, bank, bank.peer)
    this.peer_seconds, this.lade_seconds = 1, max(ours)
    this.note = f"; the median is {statistics.median(ours):.3f} s;"
    this.note += f" a subscription has {statistics.median(peers):.3f} s, at most {max(peers):.2f} s"
