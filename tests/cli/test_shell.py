"""lade shell in a real terminal."""

import os

import pexpect
import pytest
from conftest import PROGRAM

UP = "\x1b[A"


@pytest.fixture
def open_shell(lade):
    lade.sql("CREATE TABLE orders (n INT); CREATE TABLE origins (n INT)")

    def start():
        env = {**lade.env, "TERM": "xterm", "HOME": str(lade.work)}
        shell = pexpect.spawn(
            PROGRAM, ["shell", "--database", "db"], cwd=lade.work, env=env, encoding="utf-8"
        )
        shell.expect("db> ")
        return shell

    return start


def ask(shell, typed, *expected):
    """The prompt comes just before the terminal is ready."""
    shell.waitnoecho()
    shell.send(typed)
    for words in expected:
        shell.expect_exact(words)


def leave(shell):
    shell.waitnoecho()
    shell.sendeof()
    shell.expect(pexpect.EOF)
    assert shell.wait() == 0


def test_statements_span_lines_and_can_print_vertically(open_shell):
    shell = open_shell()
    ask(shell, "SELECT 'a;\r", "-> ")
    ask(shell, "é' AS x, 6 * 7 AS answer -- ;\r", "-> ")
    ask(shell, "\\G\r", "1. row", "     x: a;\r\né", "answer: 42", "db> ")
    ask(shell, "SELEC 1;\r", "error: ", "db> ")
    leave(shell)


def test_keywords_and_tables_complete(open_shell):
    shell = open_shell()
    ask(shell, "selec\t count(*) + 5 fro\t or\t", "orders  origins")
    ask(shell, "d\t, db.ori\t;\r", "|            5 |", "db> ")
    leave(shell)


def test_history_lasts_and_keeps_no_secret(lade, open_shell):
    shell = open_shell()
    ask(shell, "SELECT 6 * 7;\r", "42", "db> ")
    ask(shell, 'CREATE RESOURCE r PROPERTIES ("type"="hdfs", "password"="hush");\r', "\n", "db> ")
    leave(shell)
    shell = open_shell()
    ask(shell, f"{UP}\r", "42", "db> ")
    leave(shell)
    assert "hush" not in (lade.home / "shell_history").read_text()


def test_ctrl_c_cancels_the_statement_and_not_the_shell(lade, open_shell):
    os.mkfifo(lade.work / "pipe")
    shell = open_shell()
    for _ in range(2):
        ask(shell, "SELECT 'never\r", "-> ")
        ask(shell, "\x03", "db> ")
        with open(os.open(lade.work / "pipe", os.O_RDWR)):
            ask(shell, 'LOAD LABEL l (DATA INFILE("pipe") INTO TABLE orders);\r')
            lade.await_status("l", state="LOADING")
            shell.sendintr()
            shell.expect("rolled back(.|\n)*db> ")
    ask(shell, "SELECT 6 * 7;\r", "42", "db> ")
    leave(shell)


def test_a_piped_script_goes_on_after_a_failure_and_then_fails(lade):
    done = lade.run("shell", "--format", "csv", stdin="SELECT x;\nSELECT 1 AS a")
    assert (done.returncode, done.stdout) == (1, "a\n1\n")
