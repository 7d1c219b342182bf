"""Drives a built lade from outside. The variable LADE names the program.

LADE_TEST_TARGET adds a target URL for the tests that take one; {dir} in it is a scratch folder.
Of those tests, only a part runs on MariaDB and MySQL, unless LADE_TEST_MYSQL is set.
LADE_TEST_HALF is a seed, which chooses about half of the tests.
"""

import hashlib
import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

pytest_plugins = [
    "servers",
    "serving",
    "browsing",
    "mocks",
    "azurite",
    "hadoop",
    "openssh",
    "postgres",
    "mysql",
    "mysql_share",
    "lake",
    "stranger",
    "engines",
    "capturing",
]

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = str(Path(os.environ.get("LADE", ROOT / "lade")).resolve())


def pytest_collection_modifyitems(items):
    if seed := os.getenv("LADE_TEST_HALF"):
        items[:] = [
            i for i in items if hashlib.sha256(f"{seed}{i.nodeid}".encode()).digest()[0] % 2
        ]


class Lade:
    """A fresh home whose current database is the empty `db`, and a folder to work in."""

    def __init__(self, folder):
        self.home = folder / "home"
        self.work = folder / "work"
        self.work.mkdir()
        inherited = {name: value for name, value in os.environ.items() if name[:2] != "PG"}
        self.env = {**inherited, "LADE_HOME": str(self.home), "TZ": "UTC"}
        # The tests that preload a library come before the sanitizer's.
        self.env["ASAN_OPTIONS"] = os.getenv("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
        self.prefix = []  # a program that runs lade
        assert self.run("run", "-e", "CREATE DATABASE db").returncode == 0

    def start(self, *args, **options):
        """The running program, for tests that interrupt it."""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command = [*self.prefix, PROGRAM, *map(str, args)]
        return subprocess.Popen(command, cwd=self.work, env=self.env, **{**pipes, **options})

    def run(self, *args, stdin=""):
        done = subprocess.run(
            [*self.prefix, PROGRAM, *map(str, args)],
            input=stdin,
            cwd=self.work,
            env=self.env,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=120,
        )
        assert done.returncode in (0, 1, 2), done.stderr
        return done

    def file(self, name, content):
        path = self.work / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def attempt(self, sql, *options, command="run"):
        return self.run(command, "--database", "db", "--format", "json", *options, "-", stdin=sql)

    def sql(self, sql, *options, command="run"):
        """Runs a script that must succeed, and returns its results."""
        done = self.attempt(sql, *options, command=command)
        assert done.returncode == 0, done.stderr
        return [json.loads(line) for line in done.stdout.split("\n") if line]

    def refused(self, sql, *options, command="run"):
        """Runs a script that must fail, and returns its message."""
        done = self.attempt(sql, *options, command=command)
        assert done.returncode == 1, done.stdout
        return done.stderr

    def load(self, sql, *options):
        """The summary of the script's last load."""
        return self.sql(sql, *options)[-1]

    def rows(self, sql):
        """The rows of the script's last query, as tuples of text and None."""
        return [tuple(row) for row in self.sql(sql)[-1]["rows"]]

    def bind(self, url, schema=None, name="db"):
        properties = f'"target"="{url}"' + (f', "schema"="{schema}"' if schema else "")
        self.sql(
            f"DROP DATABASE IF EXISTS {name}; CREATE DATABASE {name} PROPERTIES ({properties})"
        )

    def json(self, *args):
        """The results of a command that must succeed."""
        done = self.run(*args, "--format", "json")
        assert done.returncode == 0, done.stderr
        return [json.loads(line) for line in done.stdout.split("\n") if line]

    def records(self, sql):
        """The rows of the script's last query, as dictionaries."""
        result = self.sql(sql)[-1]
        return [dict(zip(result["columns"], row)) for row in result["rows"]]

    def deliver(self, name, content):
        """A file that is old enough to be taken at once."""
        path = self.file(name, content)
        os.utime(path, ns=(0, time.time_ns() - 60 * 10**9))
        return path

    def await_status(self, label, **wanted):
        """The load's status, once it has those values."""
        deadline = time.monotonic() + 60
        while True:
            done = self.run("status", label, "--format", "json")
            if done.returncode == 0 and wanted.items() <= json.loads(done.stdout).items():
                return json.loads(done.stdout)
            assert time.monotonic() < deadline, done.stdout + done.stderr
            time.sleep(0.02)

    def set_clock(self, need, when):
        """From now on each run starts at that time, in UTC."""
        self.prefix = [need("faketime"), "-m", "--exclude-monotonic", "-f", f"@{when}"]
        self.env["NO_FAKE_STAT"] = "1"

    def report(self, summary):
        return json.loads(Path(summary["report"]).read_text())


@pytest.fixture
def lade(tmp_path):
    return Lade(tmp_path)


TARGETS = ["sqlite", "postgres", "mariadb", "mysql", *filter(None, [os.getenv("LADE_TEST_TARGET")])]


@pytest.fixture(params=TARGETS)
def any_target(request, lade):
    """Runs the test once for each target, to which it binds `db`."""
    if request.param == "postgres":
        request.getfixturevalue("pg")
    elif request.param in ("mariadb", "mysql"):
        lade.bind(request.getfixturevalue("new_mysql")(request.param).url)
    else:
        url = "sqlite:bound.sqlite" if request.param == "sqlite" else request.param
        lade.bind(url.format(dir=lade.work))


@pytest.fixture(scope="session")
def need():
    """Finds a program that a test needs. Without it the test is left out, or in CI fails."""

    def find(name):
        missing = pytest.fail if os.environ.get("CI") else pytest.skip
        return shutil.which(name) or missing(f"{name} is not installed")

    return find


@pytest.fixture(scope="session")
def program():
    return PROGRAM
