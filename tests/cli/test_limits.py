"""Input past each limit is refused by name, in 512 MiB of address space."""

import io
import json
import zipfile
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path

import pytest
from conftest import PROGRAM
from servers import HOST
from serving import basic

MiB = 1 << 20
WIDE = [f"c{n}" for n in range(2001)]


@pytest.fixture(scope="module")
def cap():
    """A sanitizer reserves terabytes, and so runs without."""
    is_sanitized = b"san_init" in Path(PROGRAM).read_bytes()
    return [] if is_sanitized else ["prlimit", f"--as={512 * MiB}"]


@pytest.fixture
def capped(lade, cap):
    lade.sql("CREATE TABLE t (v STRING)")
    lade.prefix = cap
    return lade


def load(path, form="csv", clauses=""):
    return f'LOAD LABEL l (DATA INFILE("{path}") INTO TABLE t FORMAT AS "{form}" {clauses})'


@pytest.mark.parametrize(
    "make, want",
    [
        pytest.param(lambda: f"SELECT '{'x' * 17 * MiB}'", "16 MiB", id="long string"),
        pytest.param(
            lambda: "INSERT INTO t VALUES " + "(1)," * 5 * MiB + "(1)", "16 MiB", id="many values"
        ),
        pytest.param(lambda: "SELECT " + "(" * MiB + "1" + ")" * MiB, "500", id="parentheses"),
        pytest.param(lambda: "SELECT 1" + "+1" * MiB, "500", id="operators"),
        pytest.param(
            lambda: "CREATE TABLE u (a " + "ARRAY<" * 9999 + "INT" + ">" * 9999 + ")",
            "500",
            id="types",
        ),
        pytest.param(lambda: f"CREATE TABLE u ({' INT,'.join(WIDE)} INT)", "2000", id="columns"),
        pytest.param(lambda: load("x", clauses=f"({','.join(WIDE)})"), "2000", id="fields"),
        pytest.param(lambda: "SELECT repeat('x', 2000000000)", "64 MiB", id="computed value"),
        pytest.param(lambda: load("{1..9999}{1..9999}{1..9999}"), "100000", id="braces"),
    ],
)
def test_statements(capped, make, want):
    assert want in capped.refused(make(), "--threads", 2)


@pytest.mark.parametrize(
    "form, start, clauses",
    [
        ("csv", b"", ""),
        ("csv", b"", 'PROPERTIES("skip_footer"="1")'),
        ("csv", b"", 'PROPERTIES("encoding"="latin1")'),
        ("csv_by_name", b'v\n"', ""),
        ("json", b'{"v": "', ""),
    ],
)
def test_a_record_without_end(capped, form, start, clauses):
    with capped.file("a", start).open("ab") as file:
        file.write(b"x" * 2 * MiB)
        file.truncate(4096 * MiB)
    assert "max_record_bytes" in capped.refused(load("a", form, clauses), "--threads", 2)


def nested_zip():
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr("inner.zip", b"PK\5\6" + bytes(18))
    return out.getvalue()


@pytest.mark.parametrize(
    "path, data, want",
    [
        ("a.csv", ",".join(WIDE), "2000"),
        ("a.csv", "," * 8 * MiB + "v", "1 MiB"),
        ("a.json", json.dumps(dict.fromkeys(WIDE, 1)), "2000"),
        ("a.json", '{"v": 1}\n' * 2000 + json.dumps(dict.fromkeys(WIDE, 1)), "2000"),
        ("a.json", '{"v":' + "[" * MiB + "]" * MiB + "}", "500"),
        ("a.zip!/*", nested_zip(), "inside an archive"),
    ],
    ids=["header", "long header", "keys", "late keys", "nesting", "archives"],
)
def test_files(capped, path, data, want):
    capped.file(path.split("!")[0], data)
    done = capped.run("load", path, "--into", "db.u", "--create", "--threads", 2)
    assert done.returncode == 1 and want in done.stderr, done.stderr


def test_a_regular_expression(capped):
    capped.file("a", "a" * 60 + "!")
    assert "match limit" in capped.refused(load("a", clauses="WHERE v REGEXP '^(a|aa)+$'"))


def test_too_many_files(capped):
    for n in range(1001):
        capped.file(f"files/{n}", "")
        (capped.work / f"link{n}").symlink_to("files")
    assert "1000000 files" in capped.refused(load("link*/*"))


def test_connections(lade, cap, serve):
    def ask(client):
        client.request("GET", "/api/backends", headers=basic("etl"))
        return json.load(client.getresponse())["msg"]

    lade.prefix = cap
    server = serve()
    clients = [HTTPConnection(HOST, server.http_port, timeout=60) for _ in range(257)]
    with ExitStack() as stack:
        *admitted, refused = [ask(stack.enter_context(closing(client))) for client in clients]
        assert set(admitted) == {"success"} and "the limit is 256" in refused
        assert ask(clients[0]) == "success"
