"""Azure Blob Storage: against Azurite, and through a proxy for what only the real service does."""

import gzip
import io
import itertools
import re
import zipfile
from urllib.parse import parse_qsl, unquote, urlsplit

import pytest
from azurite import ACCOUNT, ACCOUNT_KEY, sas
from lake import Lake
from mocks import Cut, answer, forward
from servers import pairs
from stores import (
    AWKWARD_NAMES,
    assert_never_shown,
    failure,
    loaded,
    matched,
    numbered_lines,
    statement,
    text_of,
)

# Every statement names Azurite as its endpoint, so this host is never called.
DATA_LAKE = f"{ACCOUNT}.dfs.core.windows.net"
SIGNATURE = sas().rpartition("sig=")[2]


def refusal(status, code, headers={}):
    return answer(status, headers={"x-ms-error-code": code, **headers})


def page(entries="", marker=""):
    """As the real service writes it, after a byte order mark."""
    body = f"<Blobs>{entries}</Blobs><NextMarker>{marker}</NextMarker>"
    return answer(
        200, f'\ufeff<?xml version="1.0"?><EnumerationResults>{body}</EnumerationResults>'
    )


def blob(name, more="", attribute=""):
    properties = f"<Etag>0x8D1</Etag><Content-Length>2</Content-Length>{more}"
    return f"<Blob><Name{attribute}>{name}</Name><Properties>{properties}</Properties></Blob>"


def export(query, url, properties):
    return f'{query} INTO OUTFILE "{url}" PROPERTIES ({pairs(properties)})'


def test_each_spelling_of_url_and_login(lade, container, azurite):
    name, key, endpoint = container.name, container.properties, azurite.endpoint
    container.put("in/a.csv", "a\n")
    doris = {"provider": "azure", "s3.endpoint": endpoint, "s3.region": "any"}
    doris.update({"s3.access_key": ACCOUNT, "s3.secret_key": ACCOUNT_KEY, "s3.max_retries": 1})
    cases = [
        (f"az://{name}", key),
        (f"azure://{name}", {**key, "azure.account_name": None}),
        (f"az://{name}", {**key, "azure.endpoint": endpoint.removesuffix(ACCOUNT)}),
        (f"abfss://{name}@{DATA_LAKE}", key),
        (f"abfs://{name}@{DATA_LAKE}", container.with_sas()),
        (f"wasbs://{name}@{ACCOUNT}.blob.core.windows.net", container.with_sas("?" + sas("rl"))),
        (f"wasb://{name}@{ACCOUNT}.blob.core.windows.net", container.with_sas(unquote(sas()))),
        (f"{endpoint}/{name}", key),
        (f"s3://{name}", doris),
    ]
    script = [
        statement(f"{root}/in/{file}", login) for root, login in cases for file in ("*", "a.csv")
    ]
    files = lade.rows(";".join([*script, "SELECT file FROM t"]))
    assert files == [(f"{root}/in/a.csv",) for root, _ in cases for _ in range(2)]


def test_a_public_container_needs_no_login(lade, container, azurite):
    public = azurite.new_container({"x-ms-blob-public-access": "container"})
    public.put("a.csv", "a\n")
    nobody = {"azure.endpoint": azurite.endpoint}
    assert loaded(lade, f"{public.url}/*", nobody) == ["a"]
    assert "No credentials were used" in failure(lade, f"{container.url}/*", nobody)


def test_awkward_names_are_listed_read_and_written(lade, container):
    names = sorted(f"{name}/{name}.csv" for name in AWKWARD_NAMES)
    for name in names:
        container.put(name, "x\n")
    urls = [f"{container.url}/{name}" for name in names]
    assert loaded(lade, f"{container.url}/**/*", container.properties, column="file") == urls
    assert loaded(lade, urls, container.properties, column="file") == urls
    prefixes = [f"{container.url}/{name}/*" for name in AWKWARD_NAMES[:12]]
    assert len(loaded(lade, prefixes, container.properties)) == 12
    lade.sql(";".join(export("SELECT 1", f"{url}.out", container.properties) for url in urls))
    assert len(container.keys()) == 2 * len(names)


def test_folders_empty_blobs_encodings_and_archives(lade, container):
    container.put("in/day", "", {"x-ms-meta-Hdi_isfolder": "true"})
    container.put("in/day/a.csv", "a\n")
    container.put("in/empty.csv", "")
    container.put("in/z.csv.gz", gzip.compress(b"z\n"), {"x-ms-blob-content-encoding": "gzip"})
    everything = f"{container.url}/in/**/*", container.properties
    names = ["day/a.csv", "empty.csv", "z.csv.gz"]
    assert matched(lade, *everything) == [f"{container.url}/in/{name}" for name in names]
    assert loaded(lade, *everything) == ["a", "z"]
    assert "That is a folder" in failure(lade, f"{container.url}/in/day", container.properties)
    assert "Did you mean" in failure(lade, f"{container.url}/in/empty.cvs", container.properties)
    container.call("PUT", "in/day/a.csv", {"comp": "tier"}, headers={"x-ms-access-tier": "Archive"})
    assert 'a.csv" is archived' in failure(lade, *everything)


def test_pages_are_followed_and_checked(lade, container, proxy):
    names = [f"{number} &+.csv" for number in range(5)]
    for name in names:
        container.put(name, f"{name}\n")
    source = f"{container.url}/*", container.with_sas()

    def in_pairs(asked):
        asked.target = re.sub(r"maxresults=\d+", "maxresults=2", asked.target)
        return forward(asked)

    def play(pages):
        def respond(asked):
            query = dict(parse_qsl(urlsplit(asked.target).query))
            if "comp" in query:
                return pages[query.get("marker")]
            return answer(200, "x\n", {"ETag": '"0x8D1"'})

        proxy.respond = respond

    proxy.respond = in_pairs
    assert loaded(lade, *source) == names
    assert sum("comp=list" in asked.target for asked in proxy.requests) == 3
    odd = blob("%EF%BF%BE+%25", attribute=' Encoded="true"') + blob("a%20b")
    odd += blob("folder", "<ResourceType>directory</ResourceType>")
    odd += blob("coming", "<CopyStatus>pending</CopyStatus>")
    play({None: page(marker="2!a/b="), "2!a/b=": page(odd)})
    files = loaded(lade, *source, column="file")
    assert files == [f"{container.url}/{name}" for name in ("a%20b", "\ufffe+%")]
    play({None: page(blob("a"), "1"), "1": page(blob("b"), "2"), "2": page(blob("c"), "1")})
    assert "breaks off" in failure(lade, *source)
    play({None: answer(200, "<html><body>Please log in.</body></html>")})
    assert "is not that of Azure" in failure(lade, *source)


def test_reads_go_on_from_the_byte_reached(lade, container, proxy):
    lines = numbered_lines(600)
    container.put("a.csv", text_of(lines))
    turns = itertools.count()

    def falter(asked):
        turn = next(turns)
        if turn in (0, 2):
            return refusal(503, "ServerBusy") if turn else refusal(500, "OperationTimedOut")
        return Cut(forward(asked)[:300_000]) if turn == 3 else forward(asked)

    proxy.respond = falter
    assert loaded(lade, f"{container.url}/a.csv", container.properties) == lines
    starts = [int(re.findall(r"\d+", asked.headers["Range"])[0]) for asked in proxy.requests[2:]]
    assert starts[:2] == [0, 0] and 290_000 < starts[2] < 300_000
    proxy.respond = lambda asked: refusal(503, "ServerBusy")
    message = failure(lade, f"{container.url}/*", {**container.properties, "azure.max_retries": 1})
    assert "ServerBusy) (tried 2 times)" in message


@pytest.mark.parametrize("change", ["overwrite", "append", "delete"])
def test_a_blob_that_changes_while_it_is_read(lade, container, proxy, change):
    content = text_of(numbered_lines(100))
    container.put("a.csv", "", {"x-ms-blob-type": "AppendBlob"})
    container.call("PUT", "a.csv", {"comp": "appendblock"}, content)
    source = f"{container.url}/*", container.properties
    assert len(loaded(lade, *source)) == 100

    def interfere(asked):
        reply = forward(asked)
        if "Range" not in asked.headers:
            return reply
        proxy.respond = forward
        if change == "overwrite":
            container.put("a.csv", content.replace("x", "y"))
        elif change == "append":
            container.call("PUT", "a.csv", {"comp": "appendblock"}, "more\n")
        else:
            container.call("DELETE", "a.csv")
        return Cut(reply[:50_000])

    proxy.respond = interfere
    assert "changed while it was being loaded" in failure(lade, *source)


def test_the_ledger_knows_a_blob_by_its_etag(lade, container):
    def load(pattern):
        script = statement(f"{container.url}/{pattern}", container.properties)
        return f'{script} PROPERTIES ("skip_loaded_files"="true")'

    container.put("a.csv", "a\n")
    lade.sql(load("*"))
    assert lade.rows(f"{load('a.csv')}; SELECT line FROM t") == [("a",)]
    container.put("a.csv", "b\n")
    assert "changed" in lade.refused(load("*"))


def test_a_blob_that_can_grow_waits_for_its_age(lade, container):
    container.put("whole.csv", "a\n")
    container.put("log.csv", "", {"x-ms-blob-type": "AppendBlob"})
    container.call("PUT", "log.csv", {"comp": "appendblock"}, "half a li")
    load = statement(f"{container.url}/*", container.properties)
    load += ' PROPERTIES ("skip_loaded_files"="true", "min_file_age"="1h")'
    assert lade.rows(f"{load}; SELECT line FROM t") == [("a",)]


def test_a_zip_is_read_by_seeking(lade, container, proxy):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("padding.bin", bytes(30 << 20))
        archive.writestr("a.csv", "a\n")
    container.put("drop.zip", content.getvalue())
    assert loaded(lade, f"{container.url}/*.zip!/a.csv", container.properties) == ["a"]
    ranges = [asked.headers["Range"] for asked in proxy.requests if "Range" in asked.headers]
    spans = [[int(end) for end in re.findall(r"\d+", text)] for text in ranges]
    assert sum(last - first for first, last in spans) < 25 << 20


def test_refusals_name_their_cause_and_no_secret(lade, container, proxy):
    container.put("a.csv", "a\n")
    url, key = f"{container.url}/*", container.properties
    cases = [
        ("expired at 2020-01-01", url, container.with_sas(sas(expiry="2020-01-01T00:00:00Z"))),
        ("not valid before 2098", url, container.with_sas(sas(start="2098-01-01T00:00:00Z"))),
        ("permission to list", url, container.with_sas(sas("r"))),
        ("permission to read", f"{container.url}/a.csv", container.with_sas(sas("l"))),
        ('Check "azure.account_name" and', url, {**key, "azure.account_key": "d3Jvbmc="}),
        ('container "nowhere" does not exist', "az://nowhere/*", key),
        ('container "nowhere" does not exist', "az://nowhere/a.csv", container.with_sas()),
        ("cannot hold credentials", f"{container.url}/a.csv?{sas()}", key),
        ("cannot hold credentials", f"s3://{container.name}/a.csv?{sas()}", key),
        ("not in base64", url, {**key, "azure.account_key": f"AccountKey={ACCOUNT_KEY};"}),
        ("two storage accounts", f"abfss://{container.name}@other.dfs.core.windows.net/*", key),
    ]
    lade.sql("CREATE TABLE t (line STRING, file STRING, number INT)")
    messages = [lade.refused(statement(url, login)) for _, url, login in cases]
    for (cause, *_), message in zip(cases, messages):
        assert cause in message
    messages.append(lade.refused(f'LOAD LABEL l (DATA INFILE ("{url}?{sas()}") INTO TABEL t)'))
    then = "Mon, 01 Jan 2001 00:00:00 GMT"
    proxy.respond = lambda asked: refusal(403, "AuthenticationFailed", {"Date": then})
    messages.append(lade.refused(statement(url, key)))
    assert "clock is too far" in messages[-1] and then in messages[-1]
    proxy.respond = forward
    outputs = [lade.sql(statement(url, login)) for login in (key, container.with_sas())]
    outputs += [
        lade.sql(statement(url, container.with_sas()), command="check"),
        lade.sql("SHOW LOAD"),
    ]
    for secret in (ACCOUNT_KEY, SIGNATURE, unquote(SIGNATURE)):
        assert_never_shown(lade, secret, messages, outputs)


def test_lade_load_and_table_functions(lade, container):
    container.put("in/a.csv", "id,name\n1,one\n")
    url = f"abfss://{container.name}@{DATA_LAKE}/in/a.csv"
    flags = [f"--property={key}={value}" for key, value in container.properties.items()]
    job = lade.run("infer", url, *flags).stdout
    assert f'"{url}"' in job and ACCOUNT_KEY not in job
    lade.json("load", url, "--into", "db.named", "--create", *flags)
    query = f'SELECT * FROM S3("uri"="{url}", "format"="csv_with_names", "column_separator"=","'
    assert lade.rows("SELECT * FROM named") == [("1", "one")]
    assert lade.rows(f"{query}, {container.login()})") == [("1", "one")]


def test_an_export_appears_whole_or_not_at_all(lade, container, proxy):
    lines = numbered_lines(200)
    container.put("in.csv", text_of(lines))
    lade.sql(statement(f"{container.url}/in.csv", container.properties))
    login = {**container.properties, "azure.block_size": 65536, "azure.max_retries": 1}

    def script(name):
        return export("SELECT line FROM t", f"{container.url}/{name}.csv", login)

    def at_commit(action):
        def respond(asked):
            if "comp=blocklist" not in asked.target:
                return forward(asked)
            proxy.respond = forward
            return action(asked)

        proxy.respond = respond

    # The answer to the commit is lost, so the second try finds the blob there.
    at_commit(lambda asked: Cut(forward(asked)[:20]))
    lade.sql(script("whole"))
    assert container.get("whole.csv").decode() == text_of(lines)
    assert [len(asked.body) for asked in proxy.requests if "blockid" in asked.target][:3] == [
        65536
    ] * 3
    assert "already exists" in lade.refused(script("whole"))
    at_commit(lambda asked: container.put("raced.csv", "theirs") or forward(asked))
    assert "already exists" in lade.refused(script("raced"))
    assert container.get("raced.csv") == b"theirs"
    at_commit(lambda asked: refusal(403, "AuthorizationPermissionMismatch"))
    assert "denied" in lade.refused(script("refused"))
    lade.sql(export("SELECT 1 FROM t LIMIT 0", f"{container.url}/empty.csv", container.with_sas()))
    assert container.keys() == ["empty.csv", "in.csv", "raced.csv", "whole.csv"]


def test_a_delta_table_is_read_by_deltalake(lade, py, container, proxy):
    lake = Lake(lade, py, container)
    lade.sql("CREATE TABLE t (n INT, word STRING); INSERT INTO t VALUES (1, 'one')")

    def let_another_commit_first(asked):
        if asked.method == "PUT" and "/t/_delta_log/" in asked.target:
            proxy.respond = forward
            lake.write("{'n': pa.array([2], pa.int32()), 'word': ['two']}", mode="append")
        return forward(asked)

    proxy.respond = let_another_commit_first
    lade.sql("INSERT INTO t VALUES (3, 'three')")
    assert lake.rows() == [(1, "one"), (2, "two"), (3, "three")]
    lade.sql(f'CREATE RESOURCE r PROPERTIES ("type"="azure", {pairs(container.with_sas())})')
    target = f"delta:abfss://{container.name}@{DATA_LAKE}/lake"
    lade.sql(f'CREATE DATABASE same PROPERTIES ("target"="{target}", "resource"="r")')
    assert lade.rows("SHOW TABLES FROM same") == [("t",)]
    assert lade.rows("SELECT sum(n) FROM same.t") == [("6",)]
    shown = str(lade.sql("SHOW CREATE DATABASE db; SHOW CREATE DATABASE same; SHOW RESOURCES"))
    assert target in shown and ACCOUNT_KEY[:20] not in shown and SIGNATURE not in shown
