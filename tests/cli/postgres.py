"""A real PostgreSQL on loopback."""

import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from servers import HOST, free_ports, make_certificate, run

PROGRAMS = max(
    Path("/usr/lib/postgresql").glob("*/bin"), default=Path("/usr/lib/postgresql/15/bin")
)
# The server refuses to run as root.
OWNER = "postgres" if os.geteuid() == 0 else None


class Postgres:
    """The role "guarded" needs a password and TLS. Every other is trusted."""

    def __init__(self, folder):
        self.folder, self.numbers = folder, itertools.count()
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
        (folder / "data/postgresql.auto.conf").write_text(settings)
        self.control("start")

    def run(self, program, *args):
        run([PROGRAMS / program, "-D", "data", *args], cwd=self.folder, user=OWNER)

    def control(self, *args):
        self.run("pg_ctl", "--log=log", "--wait", *args)

    def url(self, database, user="postgres", port=None):
        return f"postgresql://{user}@{HOST}:{port or self.port}/{database}?sslmode=disable"

    def new_database(self):
        name = f"d{next(self.numbers)}"
        Database(self, "postgres").sql(f"CREATE DATABASE {name}")
        return Database(self, name)


class Database:
    def __init__(self, server, name):
        self.server, self.name, self.url = server, name, server.url(name)
        self.env = {"PGDATESTYLE": "ISO", "PGTZ": "UTC", "PGCLIENTENCODING": "UTF8"}
        self.psql = [PROGRAMS / "psql", "-XqAt", "-v", "ON_ERROR_STOP=1", self.url]

    def sql(self, script):
        """The lines that psql prints."""
        return run(self.psql, input=script, env=self.env, encoding="utf-8").splitlines()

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
        yield server
        server.control("--mode=immediate", "stop")


@pytest.fixture
def pg(lade, postgres):
    """A database of its own, to whose public schema `db` is bound."""
    database = postgres.new_database()
    lade.bind(database.url, schema="public")
    yield database
    # At once, since removing a hundred databases that have reached the disk takes a minute.
    Database(postgres, "postgres").sql(f"DROP DATABASE IF EXISTS {database.name} WITH (FORCE)")
