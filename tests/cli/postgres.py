"""A real PostgreSQL on loopback.

With LADE_TEST_POOLER set, lade reaches it through PgBouncer, whose connections must stay clean.
"""

import collections
import contextlib
import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from servers import HOST, Server, free_ports, make_certificate, run

PROGRAMS = max(
    Path("/usr/lib/postgresql").glob("*/bin"), default=Path("/usr/lib/postgresql/15/bin")
)
# The server refuses to run as root.
OWNER = "postgres" if os.geteuid() == 0 else None


# What a session holds beyond its transactions, but for the settings that PgBouncer itself makes.
LEFT_BEHIND = """SELECT name FROM pg_settings WHERE source = 'session' AND name NOT IN
        ('application_name', 'client_encoding', 'DateStyle', 'TimeZone',
         'standard_conforming_strings')
    UNION ALL SELECT 'role' WHERE current_user != session_user
    UNION ALL SELECT statement FROM pg_prepared_statements
    UNION ALL SELECT statement FROM pg_cursors
    UNION ALL SELECT pg_listening_channels()
    UNION ALL SELECT locktype FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()
    UNION ALL SELECT relname FROM pg_class WHERE relnamespace = pg_my_temp_schema()
    UNION ALL SELECT proname FROM pg_proc WHERE pronamespace = pg_my_temp_schema();"""


def psql(url):
    return [PROGRAMS / "psql", "-XqAt", "-v", "ON_ERROR_STOP=1", url]


class Pooler(Server):
    """PgBouncer in transaction mode, with `size` sessions for each database and role."""

    def __init__(self, program, server, size=20):
        self.server, (self.port,) = server, free_ports(1)
        users, settings = server.folder / "users", server.folder / f"{self.port}.ini"
        users.write_text('"postgres" ""\n')
        lines = f"""[databases]\n* = host={HOST} port={server.port}\n[pgbouncer]
            listen_addr = {HOST}\nlisten_port = {self.port}\nunix_socket_dir =
            auth_type = trust\nauth_file = {users}\nauth_user = postgres\nadmin_users = postgres
            pool_mode = transaction\ndefault_pool_size = {size}\nserver_round_robin = 1
            server_check_query =\nserver_login_retry = 0"""
        settings.write_text("".join(f"{line.strip()}\n" for line in lines.split("\n")))
        super().__init__([program, settings], settings.with_suffix(".log"), user=OWNER)
        self.wait_until(lambda: not socket.create_connection((HOST, self.port)).close())

    def url(self, database, user="postgres"):
        return self.server.url(database, user, self.port)

    def sql(self, database, script, user="postgres"):
        return run(psql(self.url(database, user)), input=script, env={}).splitlines()

    def command(self, command):
        return [line.split("|") for line in self.sql("pgbouncer", f"{command};")]

    def assert_clean(self, database=None):
        """Returns how many sessions it has looked at. The pool hands them out in turn."""
        servers = self.command("SHOW SERVERS")
        idle = [(name, user) for _, user, name, state, *_ in servers if state == "idle"]
        pools = collections.Counter(pool for pool in idle if database in (None, pool[0]))
        for (name, user), count in pools.items():
            assert self.sql(name, LEFT_BEHIND * count, user) == []
        return pools.total()


class Postgres:
    """The role "guarded" needs a password and TLS. Every other is trusted."""

    def __init__(self, folder, programs=PROGRAMS, more_settings=""):
        self.folder, self.programs, self.numbers = folder, programs, itertools.count()
        self.pooler = None
        (self.port,) = free_ports(1)
        self.certificate = make_certificate(folder)
        for path in [folder, *folder.iterdir()] if OWNER else []:
            shutil.chown(path, OWNER)
        self.run("initdb", "--no-sync", "--username=postgres", "--encoding=UTF8", "--no-locale")
        rules = ["hostssl all guarded all scram-sha-256", "host all guarded all reject"]
        (folder / "data/pg_hba.conf").write_text("\n".join([*rules, "host all all all trust\n"]))
        settings = f"""listen_addresses = '{HOST}'\nport = {self.port}\nunix_socket_directories = ''
            fsync = off\nssl = on\nssl_cert_file = '../public.crt'\nssl_key_file = '../private.key'
            deadlock_timeout = '200ms'\nDateStyle = 'German'\ntimezone = 'Asia/Kathmandu'\n"""
        (folder / "data/postgresql.auto.conf").write_text(settings + more_settings)
        self.control("start")

    def run(self, program, *args):
        run([self.programs / program, "-D", "data", *args], cwd=self.folder, user=OWNER)

    def control(self, *args):
        self.run("pg_ctl", "--log=log", "--wait", *args)

    def restart(self):
        """As after a crash."""
        self.control("--mode=immediate", "restart")

    def url(self, database, user="postgres", port=None):
        port = port or (self.pooler or self).port
        return f"postgresql://{user}@{HOST}:{port}/{database}?sslmode=disable"

    def new_database(self):
        name = f"d{next(self.numbers)}"
        Database(self, "postgres").sql(f"CREATE DATABASE {name}")
        return Database(self, name)


class Database:
    def __init__(self, server, name):
        self.server, self.name, self.url = server, name, server.url(name)
        self.env = {"PGDATESTYLE": "ISO", "PGTZ": "UTC", "PGCLIENTENCODING": "UTF8"}
        self.psql = psql(server.url(name, port=server.port))

    def sql(self, script):
        """The lines that psql prints."""
        lines = run(self.psql, input=script, env=self.env, encoding="utf-8").splitlines()
        # Only a new session takes the new defaults.
        if self.server.pooler and "ALTER DATABASE" in script:
            self.server.pooler.assert_clean(self.name)
            self.server.pooler.command("RECONNECT")
        return lines

    def drop(self):
        if self.server.pooler:
            self.server.pooler.assert_clean(self.name)
        # At once, since removing a hundred databases that have reached the disk takes a minute.
        Database(self.server, "postgres").sql(f"DROP DATABASE IF EXISTS {self.name} WITH (FORCE)")

    def session(self, script):
        """A psql that has run the script, and stays until its input is closed."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        process = subprocess.Popen(self.psql, env=self.env, **pipes)
        process.stdin.write(f"{script}; SELECT 'ready';\n")
        while process.stdout.readline() != "ready\n":
            assert process.poll() is None
        return process


@pytest.fixture(scope="session")
def postgres(need):
    need(PROGRAMS / "initdb")
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(Path(folder))
        with contextlib.ExitStack() as stack:
            stack.callback(server.control, "--mode=immediate", "stop")
            if os.getenv("LADE_TEST_POOLER"):
                server.pooler = stack.enter_context(Pooler(need("pgbouncer"), server))
                stack.callback(server.pooler.assert_clean)
            yield server


@pytest.fixture
def pg(lade, postgres):
    """A database of its own, to whose public schema `db` is bound."""
    database = postgres.new_database()
    lade.bind(database.url, schema="public")
    yield database
    database.drop()
