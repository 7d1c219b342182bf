"""A real MariaDB and a real MySQL on loopback. Each starts when a test first needs it."""

import contextlib
import itertools
import os
import subprocess
import tempfile
from pathlib import Path

import pytest
from servers import CACHE, HOST, Server, free_ports, make_certificate, run

KINDS = ["mariadb", "mysql"]
PROGRAMS = {"mariadb": "/usr/sbin/mariadbd", "mysql": CACHE / "mysql-server/bin/mysqld"}
QUICK = {
    "mariadb": "--innodb-log-file-size=16M --innodb-doublewrite=0",
    "mysql": "--innodb-redo-log-capacity=32M --innodb-doublewrite=OFF --skip-log-bin --mysqlx=OFF"
    " --performance-schema=OFF --sha256-password-auto-generate-rsa-keys=OFF",
}
# Whatever lade does not set for its session is to be wrong.
AWKWARD = "--default-time-zone=+05:45 --character-set-server=latin1 --net-write-timeout=1"
AWKWARD += " --sql-mode=ANSI_QUOTES,NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH"


class Mysql(Server):
    """The user root has no password. TLS is there for those who ask."""

    def __init__(self, kind, folder, client, more_options=""):
        self.kind, self.folder, self.numbers = kind, folder, itertools.count()
        (self.port,) = free_ports(1)
        self.certificate = make_certificate(folder)
        self.client = [client, "--no-defaults", "--protocol=tcp", f"-h{HOST}", f"-P{self.port}"]
        self.client += "-uroot --skip-ssl -Nnr --batch --default-character-set=utf8mb4".split()
        self.client += ["--binary-mode", "--init-command=SET time_zone = '+00:00', sql_mode = ''"]
        options = ["--no-defaults", f"--datadir={folder}/data", *QUICK[kind].split()]
        # A server that starts removes the temporary files of any other that shares the folder.
        options += [f"--tmpdir={folder}"]
        options += ["--user=root"] if os.geteuid() == 0 else []
        if kind == "mariadb":
            setup = ["--auth-root-authentication-method=normal", "--skip-test-db"]
            run(["mariadb-install-db", *options, *setup])
        options += [f"--ssl-{use}={self.certificate}" for use in ("ca", "cert")]
        options += [f"--ssl-key={folder}/private.key"]
        if kind == "mysql":
            run([PROGRAMS[kind], *options, "--initialize-insecure"])
        options += [f"--bind-address={HOST}", f"--port={self.port}", f"--socket={folder}/socket"]
        options += [f"--pid-file={folder}/pid", "--innodb-flush-log-at-trx-commit=2"]
        self.command = [PROGRAMS[kind], *options, *AWKWARD.split(), *more_options.split()]
        self.start()

    def start(self):
        super().__init__(self.command, self.folder / "log")
        probe = [*self.client, "-e", "DO 1"]
        self.wait_until(lambda: subprocess.run(probe, capture_output=True).returncode == 0)

    def restart(self):
        """As after a crash."""
        self.stop()
        self.start()

    def url(self, database, user="root", query="ssl-mode=DISABLED"):
        """It keeps lade from the developer's own option file."""
        return f"mysql://{user}@{HOST}:{self.port}/{database}?defaults-file=/dev/null&{query}"

    def sql(self, script):
        return Database(self, "mysql").sql(script)

    def new_database(self):
        name = f"d{next(self.numbers)}"
        self.sql(f"CREATE DATABASE {name}")
        return Database(self, name)


class Database:
    def __init__(self, server, name):
        self.server, self.kind, self.name, self.url = server, server.kind, name, server.url(name)
        self.client = [*server.client, name]

    def sql(self, script):
        """The lines that the client prints, with "|" between the values. Its zone is UTC."""
        printed = run(self.client, input=script, env={}, encoding="utf-8")
        return printed.replace("\t", "|").split("\n")[:-1]

    def session(self, script):
        """A client that has run the script, and stays until its input is closed."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        process = subprocess.Popen(self.client, env={}, **pipes)
        process.stdin.write(f"{script}; SELECT 'ready';\n")
        while process.stdout.readline() != "ready\n":
            assert process.poll() is None
        return process


@pytest.fixture(scope="session")
def mysql_servers(need):
    """Gives the server of a kind."""
    started = {}
    with contextlib.ExitStack() as stack:

        def server_of(kind):
            if kind not in started:
                need(PROGRAMS[kind])
                memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
                folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=memory)))
                started[kind] = stack.enter_context(Mysql(kind, folder, need("mariadb")))
            return started[kind]

        yield server_of


@pytest.fixture
def new_mysql(mysql_servers):
    """Gives a new database on the server of a kind."""
    made = []

    def make(kind):
        made.append(mysql_servers(kind).new_database())
        return made[-1]

    yield make
    for database in made:
        database.server.sql(f"SET lock_wait_timeout = 20; DROP DATABASE IF EXISTS {database.name}")


@pytest.fixture(params=KINDS)
def my(request, lade, new_mysql):
    """Runs the test on each server, with a database of its own to which `db` is bound."""
    database = new_mysql(request.param)
    lade.bind(database.url)
    return database
