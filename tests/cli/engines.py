"""A database of each SQL kind, as its own application sees it."""

import contextlib
import sqlite3

import pytest

ENGINES = ["sqlite", "postgres", "mariadb", "mysql"]


class Sqlite:
    def __init__(self, path):
        self.path, self.url = path, f"sqlite:{path}"
        self.sql("PRAGMA journal_mode = WAL")

    def sql(self, script):
        """The rows of a script that is one SELECT, as the clients of the servers print them."""
        with contextlib.closing(sqlite3.connect(self.path, timeout=30)) as connection:
            if not script.startswith("SELECT"):
                connection.executescript(script)
                return []
            return ["|".join(map(str, row)) for row in connection.execute(script)]


@pytest.fixture
def new_database(request, tmp_path):
    """Gives a new database of a kind. Each has `url`, `kind` and sql()."""
    files, with_postgres = [], []

    def make(kind):
        if kind == "sqlite":
            files.append(tmp_path / f"{len(files)}.sqlite")
            database = Sqlite(files[-1])
        elif kind == "postgres":
            database = request.getfixturevalue("postgres").new_database()
            with_postgres.append(database)
        else:
            database = request.getfixturevalue("new_mysql")(kind)
        database.kind = kind
        return database

    yield make
    for database in with_postgres:
        database.drop()
