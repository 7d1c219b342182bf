"""Commands, options, output formats and the home."""

import os
import pty
import sqlite3
import subprocess
from contextlib import closing

import pytest
from conftest import ROOT

LOAD = 'LOAD LABEL l1 (DATA INFILE("a.tsv") INTO TABLE t)'
AWKWARD = r"""SELECT 1.50 AS n, 'a,"b"' AS `語`, NULL AS z, '' AS e, '%s[2J\tx' AS esc""" % "\033"


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "args, message",
    [
        ([], "no command"),
        (["run"], "needs a file"),
        (["rnu", "x.sql"], 'Did you mean "run"?'),
        (["job.sql"], "lade run job.sql"),
        (["run", "--databse", "d", "-"], "Did you mean --database?"),
        (["run", "--format", "xml", "-"], "table, json or csv"),
        (["run", "--threads", "0", "-"], "from 1 to"),
        (["run", "--set", "x", "-"], "NAME=VALUE"),
        (["run", "-e"], "-e needs a value"),
    ],
)
def test_wrong_usage_exits_with_2(lade, args, message):
    done = lade.run(*args)
    assert (done.returncode, done.stdout) == (2, "") and message in done.stderr


def test_help_and_version(lade):
    assert lade.run("run", "--help").stdout.startswith("Usage: lade")
    assert lade.run("--version").stdout.startswith("lade 0.")


@pytest.mark.parametrize(
    "name, want",
    [
        ("csv", 'n,語,z,e,esc\n1.50,"a,""b""",,"",\033[2J\tx\n'),
        (
            "json",
            '{"columns":["n","語","z","e","esc"],'
            '"rows":[["1.50","a,\\"b\\"",null,"","\\u001b[2J\\tx"]]}\n',
        ),
        (
            "table",
            "+------+-------+------+---+------------+\n"
            "| n    | 語    | z    | e | esc        |\n"
            "+------+-------+------+---+------------+\n"
            '| 1.50 | a,"b" | NULL |   | \\x1B[2J\\tx |\n'
            "+------+-------+------+---+------------+\n",
        ),
    ],
)
def test_output_formats(lade, name, want):
    assert lade.run("run", "--format", name, "-e", AWKWARD).stdout == want


def test_all_scripts_are_parsed_before_any_runs(lade):
    lade.file("good.sql", "CREATE TABLE db.t (k INT);")
    lade.file("bad.sql", "SELECT 1;\nSELECT 1 +;")
    assert lade.run("run", "good.sql", "bad.sql").stderr.startswith("bad.sql:2:11")
    assert lade.rows("SHOW TABLES") == []


def test_a_run_stops_at_the_first_failure(lade):
    lade.refused("CREATE TABLE a (k INT); CREATE TABLE a (k INT); CREATE TABLE b (k INT)")
    assert lade.rows("SHOW TABLES") == [("a",)]


def test_check_rehearses_a_whole_script_and_changes_nothing(lade):
    lade.file("a.tsv", "1\nx\n")
    lade.sql(f"CREATE TABLE t (k INT); {LOAD}")
    before = snapshot(lade.home)
    script = f"""DROP DATABASE db; CREATE DATABASE db; CREATE TABLE t (k INT NOT NULL);
                 {LOAD} PROPERTIES("max_filter_ratio"="0.5")"""
    (summary,) = lade.sql(script, command="check")
    assert (summary["loaded_rows"], summary["filtered_rows"], summary["report"]) == (1, 1, None)
    assert [file["file"] for file in summary["files"]] == [str(lade.work / "a.tsv")]
    assert "already been used" in lade.refused(LOAD, command="check")
    assert snapshot(lade.home) == before


def test_check_creates_no_home(lade):
    done = lade.run("check", "--home", "new", ROOT / "examples/orders/job.sql")
    assert "would be FINISHED; 4 rows good" in done.stdout
    assert not (lade.work / "new").exists()


def test_secrets_are_private_in_a_home_that_is_not(lade):
    (lade.work / "open").mkdir(mode=0o755)
    lade.json("run", "--home", "open", "-e", "SHOW DATABASES")
    assert [path for path in (lade.work / "open").iterdir() if path.stat().st_mode & 0o077] == []


def test_the_home_is_private_and_found_in_order(lade):
    def creates(folder, *options):
        lade.run("run", *options, "-e", "SHOW DATABASES")
        return (lade.work / folder).stat().st_mode & 0o777 == 0o700

    lade.env.update(LADE_HOME="b", XDG_DATA_HOME=f"{lade.work}/c", HOME=f"{lade.work}/d")
    assert creates("a", "--home", "a") and creates("b")
    del lade.env["LADE_HOME"]
    assert creates("c/lade")
    del lade.env["XDG_DATA_HOME"]
    assert creates("d/.local/share/lade")


def test_a_newer_home_is_refused(lade):
    with closing(sqlite3.connect(lade.home / "state.db")) as state:
        state.execute("PRAGMA user_version = 1000")
    assert "Upgrade lade" in lade.refused("SHOW DATABASES")


@pytest.mark.parametrize("name", ["../up", "100%2F", "größe?mode=ro"])
def test_any_database_name_stays_in_the_home(lade, name):
    lade.sql(f"CREATE DATABASE `{name}`; CREATE TABLE `{name}`.t (k INT)")
    assert len(list((lade.home / "data").glob("*.sqlite"))) == 2
    assert lade.rows(f"SHOW TABLES FROM `{name}`") == [("t",)]
    lade.sql(f"DROP DATABASE `{name}`")
    assert len(list((lade.home / "data").glob("*.sqlite"))) == 1


def test_dropping_a_bound_database_only_unbinds_it(lade):
    bind = 'CREATE DATABASE b PROPERTIES("target"="sqlite:mine.db")'
    lade.sql(f"{bind}; CREATE TABLE b.t (k INT); INSERT INTO b.t VALUES (7); DROP DATABASE b")
    assert lade.rows("SHOW DATABASES") == [("db",)]
    assert lade.rows(f"{bind}; SELECT * FROM b.t") == [("7",)]


def test_show_and_describe(lade):
    lade.sql('CREATE TABLE ab (k INT NOT NULL, v CHAR(2) DEFAULT "x"); CREATE TABLE c (k INT)')
    assert lade.rows("SHOW TABLES LIKE 'a%'") == [("ab",)]
    assert [row[:3] + row[4:5] for row in lade.rows("DESC ab")] == [
        ("k", "INT", "No", None),
        ("v", "CHAR(2)", "Yes", "x"),
    ]
    assert 'Did you mean "ab"?' in lade.refused("DESC abb")
    assert lade.sql("DROP TABLE IF EXISTS x; CREATE TABLE IF NOT EXISTS c (z DATE)") == []


def test_a_terminal_gets_a_progress_line(lade):
    lade.sql("CREATE TABLE t (k INT)")
    lade.file("a.tsv", "1\n" * 100_000)
    lade.env["TERM"] = "xterm"
    screen, terminal = pty.openpty()
    lade.start("run", "--database", "db", "-e", LOAD, stderr=terminal).communicate()
    shown = os.read(screen, 65536).decode()
    assert "l1: committing" in shown and " rows, " in shown and shown.endswith("\r\033[K")
    os.close(screen)
    os.close(terminal)


def test_output_that_cannot_be_written_is_a_failure(lade):
    with open("/dev/full", "w") as full:
        running = lade.start("run", "-e", "SELECT 1", stdout=full, stderr=subprocess.PIPE)
        assert "cannot write" in running.communicate()[1] and running.returncode == 1


def test_a_lost_file_comes_with_a_way_out(lade):
    (lade.home / "data/db.sqlite").unlink()
    assert "DROP DATABASE to give it up" in lade.refused("SHOW TABLES")
    lade.sql("DROP DATABASE db; CREATE DATABASE db; CREATE TABLE t (k INT)")
    (lade.home / "state.db").write_text("not a database, " * 100)
    assert "run each CREATE DATABASE again" in lade.refused("SHOW TABLES")
    (lade.home / "state.db").unlink()
    assert lade.run("run", "-e", "CREATE DATABASE db").returncode == 0
    assert lade.rows("SHOW TABLES") == [("t",)]


def test_an_unknown_variable_is_called_one(lade):
    assert 'unknown variable "time_zon"' in lade.refused("SET time_zon = 'UTC'")
