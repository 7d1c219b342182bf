"""Servers that keep a log of their changes, and a lade that follows it."""

import contextlib
import itertools
import os
import tempfile
import time
from pathlib import Path

import pytest
from mysql import PROGRAMS as MYSQL_PROGRAMS
from mysql import Mysql
from postgres import OWNER, PROGRAMS, Postgres
from servers import CACHE

SOURCES = ["postgres", "postgres18", "mariadb", "mysql"]
PROGRAMS_18 = (Path("/var/cache/lade") if OWNER else CACHE) / "postgres/bin"
POSTGRES_LOG = "wal_level = logical\nmax_replication_slots = 20\nwal_sender_timeout = '4s'\n"
BINLOG = "--server-id=1 --log-bin=binlog --binlog-format=ROW --binlog-row-metadata=FULL"
BINLOG += " --sync-binlog=1 --innodb-flush-log-at-trx-commit=1"
GTIDS = {"mariadb": "", "mysql": "--gtid-mode=ON --enforce-gtid-consistency"}


def eventually(look, wanted=True, seconds=60):
    """Waits until look() gives what is wanted. A client's failure counts as "not yet"."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            got = look()
        except Exception as failure:
            got = failure
        if got == wanted or time.monotonic() > deadline:
            assert got == wanted
            return
        time.sleep(0.05)


def start_postgres(kind, folder, stack, need):
    programs = PROGRAMS_18 if kind == "postgres18" else PROGRAMS
    need(programs / "initdb")
    server = Postgres(folder, programs, POSTGRES_LOG)
    stack.callback(server.control, "--mode=immediate", "stop")
    return server


@pytest.fixture(scope="session")
def log_servers(need):
    """Gives the server of a kind."""
    started = {}
    with contextlib.ExitStack() as stack:

        def server_of(kind):
            if kind in started:
                return started[kind]
            memory = "/dev/shm" if kind in GTIDS and os.access("/dev/shm", os.W_OK) else None
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=memory)))
            if kind in GTIDS:
                need(MYSQL_PROGRAMS[kind])
                server = Mysql(kind, folder, need("mariadb"), f"{BINLOG} {GTIDS[kind]}")
                started[kind] = stack.enter_context(server)
            else:
                started[kind] = start_postgres(kind, folder, stack, need)
            return started[kind]

        yield server_of


def drop_database(database):
    if database.kind in GTIDS:
        database.server.sql(f"SET lock_wait_timeout = 20; DROP DATABASE IF EXISTS {database.name}")
        return
    mine = "FROM pg_replication_slots WHERE database = current_database()"
    drop = f"SELECT pg_terminate_backend(active_pid) {mine};"
    drop += f"SELECT pg_drop_replication_slot(slot_name) {mine}; SELECT count(*) {mine}"
    eventually(lambda: database.sql(drop)[-1], "0")
    database.drop()


@pytest.fixture
def new_source(log_servers):
    """Gives a new database on the server of a kind. Each has `url`, `kind`, `server` and sql()."""
    made = []

    def make(kind):
        made.append(log_servers(kind).new_database())
        made[-1].kind = kind
        return made[-1]

    yield make
    for database in made:
        drop_database(database)


class Follower:
    """`lade sync --follow`. Its messages go to a file, so that it never waits for a reader."""

    def __init__(self, lade, log, arguments):
        self.log = log
        with open(log, "w") as out:
            options = ["--follow", "--property", "max_interval=1"]
            self.process = lade.start("sync", *options, *arguments, stdout=out, stderr=out)

    def said(self):
        return self.log.read_text()

    def awaits(self, look, wanted=True, seconds=60):
        """Like eventually(), but it fails at once if lade has ended."""
        ended = self.process.poll
        eventually(lambda: wanted if ended() is not None else look(), wanted, seconds)
        assert ended() is None, self.said()

    def failure(self):
        """Waits for it to fail, and returns all that it said."""
        assert self.process.wait(60) == 1, self.said()
        return self.said()

    def stop(self):
        self.process.terminate()
        assert self.process.wait(30) == 0, self.said()
        return self.said()

    def kill(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture
def follow(lade, new_source, new_database, tmp_path):
    """Starts a follower from one database to another. Those that are left are killed."""
    started, numbers = [], itertools.count()

    def start(source, target, *options):
        urls = [getattr(side, "url", side) for side in (source, target)]
        started.append(Follower(lade, tmp_path / f"follow{next(numbers)}.log", [*urls, *options]))
        return started[-1]

    yield start
    for follower in started:
        follower.kill()
        assert follower.process.returncode in (0, 1, -9), follower.said()
