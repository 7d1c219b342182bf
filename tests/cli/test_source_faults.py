"""Sources that never end or that change under the reader, in every kind of store."""

import json
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from mocks import Cut, Mock, answer
from stores import failure, listing, loaded, numbered_lines, statement, store_at, text_of


def assert_times_out(lade, loads):
    """Side by side, as each takes a second."""
    lade.sql("CREATE TABLE t (line STRING, file STRING, number INT)")
    scripts = [f'{load} PROPERTIES ("timeout"="1")' for load in loads]
    start = time.monotonic()
    with ThreadPoolExecutor(len(scripts)) as pool:
        messages = list(pool.map(lade.refused, scripts))
    assert time.monotonic() - start < 18
    assert [message for message in messages if "time" not in message] == []


def drip(head):
    yield head
    while True:
        yield b" "
        time.sleep(0.05)


def status_of(name, kind="FILE", length=0):
    return {"pathSuffix": name, "type": kind, "length": length, "modificationTime": 1}


def hdfs_page(status, remaining):
    page = {"FileStatuses": {"FileStatus": [status]}}
    found = {"partialListing": page, "remainingEntries": remaining}
    return answer(200, json.dumps({"DirectoryListing": found}))


def test_the_timeout_ends_every_wait(lade, site):
    more = "<IsTruncated>true</IsTruncated><NextContinuationToken>{}</NextContinuationToken>"
    replies = {
        "silent": lambda n: Cut(b"", stalls=True),
        "headers": lambda n: drip(b"HTTP/1.1 200 OK\r\nServer:"),
        "body": lambda n: drip(b"HTTP/1.1 200 OK\r\n\r\n"),
        "refusal": lambda n: drip(b"HTTP/1.1 500 No\r\n\r\n"),
        "later": lambda n: answer(503, headers={"Retry-After": 3600}),
        "pages": lambda n: listing({}, more.format(n)),
        "webhdfs": lambda n: hdfs_page(status_of(f"{n:09}"), 1),
    }
    site.respond = lambda asked: replies[asked.target.split("/")[1]](len(site.requests))
    os.mkfifo(lade.work / "fifo")
    for name in "abcdefgh":
        (lade.work / "tree" / name).mkdir(parents=True)
    with Mock() as sts:
        sts.respond = replies["silent"]
        role = {**store_at(site), "s3.role_arn": "r", "s3.sts_endpoint": sts.url}
        loads = [statement(f"{site.url}/{name}") for name in list(replies)[:5]]
        loads += [statement("s3://pages/*", store_at(site)), statement("s3://pages/*", role)]
        loads += [statement(site.url.replace("http", "webhdfs") + "/*")]
        loads += [statement("fifo"), statement("tree/" + "*/../" * 20 + "a.csv")]
        loads += [statement("*" + "a" * 4000 + "{1..2000}")]
        assert_times_out(lade, loads)


def test_the_timeout_does_not_wait_for_a_resolver(lade, need, sealed):
    library, source = lade.work / "resolver.so", Path(__file__).parents[1] / "lib/slow_resolver.c"
    subprocess.run([need("cc"), "-shared", "-fPIC", "-o", library, source], check=True)
    lade.env["LD_PRELOAD"] = str(library)
    assert_times_out(lade, [statement("http://slow.invalid/a.csv")])


def test_what_leads_on_for_ever_is_refused(lade, site):
    site.respond = lambda asked: answer(302, headers={"Location": f"/{len(site.requests)}"})
    assert "redirects" in failure(lade, f"{site.url}/a.csv")
    site.respond = lambda asked: hdfs_page(status_of("d" * 200, "DIRECTORY"), 0)
    assert "longer than the limit" in failure(lade, site.url.replace("http", "webhdfs") + "/**/*")


@pytest.mark.parametrize("pattern", ["{[" * 8000, "{1..900}" + "{" * 16000, "*" + "[" * 16000])
def test_an_intricate_pattern_is_refused(lade, pattern):
    assert "too intricate" in lade.refused(statement(pattern))


@pytest.mark.parametrize("fault", [None, "offset", "chunked offset", "page"])
def test_webhdfs_must_send_the_range_that_was_asked_for(lade, site, fault):
    lines = numbered_lines(1200)
    body = text_of(lines).encode()

    def respond(asked):
        query = dict(pair.split("=") for pair in asked.target.split("?")[1].split("&"))
        if query["op"] != "OPEN":
            return answer(200, json.dumps({"FileStatus": status_of("", length=len(body))}))
        return {
            None: answer(200, body[int(query["offset"]) :][: int(query["length"])]),
            "offset": answer(200, body),
            "chunked offset": Cut(b"HTTP/1.1 200 OK\r\n\r\n" + body),
            "page": answer(200, "Please log in.\n"),
        }[fault]

    site.respond = respond
    url = site.url.replace("http", "webhdfs") + "/a.csv"
    assert "wrong part" in failure(lade, url) if fault else loaded(lade, url) == lines


def shrink(path):
    os.truncate(path, path.stat().st_size // 2)


def rewrite_keeping_the_time(path):
    before = path.stat()
    with open(path, "r+b") as file:
        file.write(path.read_bytes().replace(b"x", b"y"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def tidy(path):
    path.chmod(0o600)
    path.rename(path.with_suffix(".done"))


@pytest.mark.parametrize("change", [shrink, rewrite_keeping_the_time, tidy])
def test_a_local_file_that_is_changed_while_it_is_read(lade, change):
    """The query stalls in the middle of the file, as nobody takes its output."""
    lines = numbered_lines(30000)
    path = lade.deliver("a.csv", text_of(lines))
    query = 'SELECT * FROM LOCAL("file_path"="a.csv", "format"="csv", "csv_schema"="line:string")'
    process = lade.start("run", "--format", "csv", "-e", query)
    os.read(process.stdout.fileno(), 1)
    change(path)
    output, message = process.communicate(timeout=120)
    if change is tidy:
        assert (process.returncode, output.split()[1:]) == (0, lines)
    else:
        assert process.returncode == 1 and "changed while it was being loaded" in message
