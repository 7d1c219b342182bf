"""Another program that uses the database to which `db` is bound."""

import contextlib
import json
import re
import sqlite3

import pymysql
import pytest
from servers import HOST


class SqliteStranger:
    kind = "sqlite"

    def __init__(self, lade):
        self.path = lade.work / "app.sqlite"
        self.run("")
        lade.bind(f"sqlite:{self.path}")

    def connect(self):
        return contextlib.closing(sqlite3.connect(self.path, isolation_level=None))

    def run(self, script):
        with self.connect() as connection:
            connection.executescript(script)

    def records(self, query):
        with self.connect() as connection:
            connection.row_factory = sqlite3.Row
            return [dict(row) for row in connection.execute(query)]

    def rows(self, query):
        return [tuple(record.values()) for record in self.records(query)]

    def audit(self, table, event, key="k"):
        """A trigger that notes the event and the row's key in the table `audit`."""
        row = "OLD" if event == "DELETE" else "NEW"
        self.run(
            f"""CREATE TABLE IF NOT EXISTS audit (event text, k int);
            CREATE TRIGGER on_{event} AFTER {event} ON {table}
                BEGIN INSERT INTO audit VALUES ('{event}', {row}.{key}); END"""
        )


class PostgresStranger(SqliteStranger):
    """lade's role owns the database and is no superuser. It is that role which runs scripts."""

    kind = "postgres"

    def __init__(self, lade, pg):
        self.admin, self.role = pg, f"owner_{pg.name}"
        pg.sql(f"CREATE ROLE {self.role} LOGIN; ALTER DATABASE {pg.name} OWNER TO {self.role}")
        lade.bind(pg.server.url(pg.name, self.role), schema="public")

    def run(self, script):
        self.admin.sql(f"SET ROLE {self.role}; {script}")

    def records(self, query):
        """With the rows that a policy hides."""
        return [json.loads(row) for row in self.admin.sql(f"SELECT to_json(q) FROM ({query}) q")]

    def audit(self, table, event, key="k"):
        row = "OLD" if event == "DELETE" else "NEW"
        self.run(
            f"""CREATE TABLE IF NOT EXISTS audit (event text, k int);
            CREATE FUNCTION on_{event}() RETURNS trigger LANGUAGE plpgsql AS
                $$BEGIN INSERT INTO audit VALUES ('{event}', {row}.{key}); RETURN NULL; END$$;
            CREATE TRIGGER on_{event} AFTER {event} ON {table}
                FOR EACH ROW EXECUTE FUNCTION on_{event}()"""
        )


class MysqlStranger(SqliteStranger):
    """It takes the SQL that the other two have in common."""

    kind = "mysql"
    SPELLINGS = [
        # MySQL passes over a REFERENCES beside a column. Both want the parent's column named.
        (r"(\w+) int (REFERENCES)", r"\1 int, FOREIGN KEY (\1) \2"),
        (r"REFERENCES (\w+)\b(?! \()", r"REFERENCES \1 (PRIMARY)"),
        (r"\b(v |remark (?=text DEFAULT))text\b", r"\1varchar(250)"),  # which can be indexed
        (r"(?<=\w )text\b", "longtext"),
        (r"(ADD COLUMN \w+ int) CHECK", r"\1, ADD CHECK"),  # which may name other columns
        (r"RENAME (\w+ TO)", r"RENAME COLUMN \1"),
        (r"DROP INDEX mine", "DROP INDEX mine ON t"),
    ]

    def __init__(self, lade, database):
        self.database = database
        lade.bind(database.url)

    def connect(self):
        return pymysql.connect(
            host=HOST,
            port=self.database.server.port,
            user="root",
            database=self.database.name,
            autocommit=True,
            sql_mode="ANSI_QUOTES,PIPES_AS_CONCAT,STRICT_ALL_TABLES",
            client_flag=pymysql.constants.CLIENT.MULTI_STATEMENTS,
            cursorclass=pymysql.cursors.DictCursor,
        )

    def run(self, script):
        for pattern, replacement in self.SPELLINGS:
            script = re.sub(pattern, replacement, script)
        key = "id" if re.search(r"\bid int PRIMARY", script) else "k"
        with self.connect() as connection, connection.cursor() as cursor:
            cursor.execute(script.replace("(PRIMARY)", f"({key})"))
            while cursor.nextset():
                pass

    def records(self, query):
        with self.connect() as connection, connection.cursor() as cursor:
            cursor.execute(query)
            return list(cursor.fetchall())

    def audit(self, table, event, key="k"):
        row = "OLD" if event == "DELETE" else "NEW"
        self.run(
            f"""CREATE TABLE IF NOT EXISTS audit (event text, k int);
            CREATE TRIGGER on_{event} AFTER {event} ON {table}
                FOR EACH ROW INSERT INTO audit VALUES ('{event}', {row}.{key})"""
        )


@pytest.fixture
def on_sqlite(lade):
    return SqliteStranger(lade)


@pytest.fixture
def on_postgres(lade, pg):
    return PostgresStranger(lade, pg)


@pytest.fixture(params=["sqlite", "postgres", "mariadb", "mysql"])
def stranger(request, lade):
    if request.param in ("mariadb", "mysql"):
        return MysqlStranger(lade, request.getfixturevalue("new_mysql")(request.param))
    return request.getfixturevalue(f"on_{request.param}")


def refusal(lade, sql):
    """The message with which the statement is refused, by `lade check` and by a run alike."""
    checked, message = lade.refused(sql, command="check"), lade.refused(sql)
    assert checked.split("error:")[1].split("\n")[0] == message.split("error:")[1].split("\n")[0]
    return message
