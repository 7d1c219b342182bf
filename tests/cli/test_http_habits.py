"""Web servers with odd habits: a load gets all of one version of the file, or fails."""

import gzip
import itertools
import re
import time
from email.utils import formatdate

import pytest
from mocks import Cut, answer
from stores import failure, loaded, numbered_lines, statement, text_of
from test_http import serve

SIZES = {"small": numbered_lines(3), "large": numbered_lines(1500)}
LINES = SIZES["small"]
BODY = text_of(LINES).encode()
NO_RETRIES = {"http.max_retries": 0}
each_size = pytest.mark.parametrize("lines", SIZES.values(), ids=SIZES)


def unframed(body, headers={}):
    """An answer whose body ends with the connection."""
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return Cut(f"HTTP/1.1 200 OK\r\n{lines}\r\n".encode() + body)


def part(body, span, status=206):
    return answer(status, body, {"Content-Range": f"bytes {span}"})


NOT_THE_FILE = {
    **{str(status): answer(status) for status in (201, 202, 204, 205, 300, 302, 304)},
    "202 with a page": answer(202, "wait\n"),
    "206 without a range": answer(206, BODY[:9]),
    "the start": part(BODY[:9], f"0-8/{len(BODY)}"),
    "the start with 200": part(BODY[:9], f"0-8/{len(BODY)}", 200),
    "the start of an unknown size": part(BODY[:9], "0-8/*"),
    "the end": part(BODY[9:], f"9-{len(BODY) - 1}/{len(BODY)}"),
    "less than the range": part(BODY[:9], f"0-{len(BODY) - 1}/{len(BODY)}"),
    "less than the length": Cut(answer(200, BODY)[:-9]),
    "no last chunk": unframed(b"2\r\na\n\r\n", {"Transfer-Encoding": "chunked"}),
    "gzip": answer(200, gzip.compress(BODY), {"Content-Encoding": "gzip"}),
    "brotli": answer(200, b"\x0b\x00\x80a\n\x03", {"Content-Encoding": "br"}),
}


@pytest.mark.parametrize("kind", NOT_THE_FILE)
def test_what_is_not_the_file_fails(lade, site, kind):
    site.respond = lambda asked: NOT_THE_FILE[kind]
    message = failure(lade, f"{site.url}/a.csv", NO_RETRIES)
    assert re.search("HTTP status|wrong part|before its end|transfer closed|gzip", message)


def test_an_export_is_awaited(lade, site):
    site.respond = lambda asked: answer(202) if len(site.requests) < 3 else answer(200, BODY)
    assert loaded(lade, f"{site.url}/a.csv") == LINES


def test_a_named_file_that_is_missing_is_reported(lade, site):
    site.respond = lambda asked: answer(200, BODY) if "north" in asked.target else answer(404)
    done = lade.attempt(statement(f"{site.url}/{{north,south}}.csv"))
    assert done.returncode == 0 and "south.csv" in done.stdout + done.stderr


@each_size
@pytest.mark.parametrize("headers", [{}, {"ETag": '"1"'}])
def test_a_link_that_works_once(lade, site, lines, headers):
    respond = serve(text_of(lines).encode(), headers=headers)
    site.respond = lambda asked: respond(asked) if len(site.requests) == 1 else answer(403)
    assert loaded(lade, f"{site.url}/a.csv?signature=1") == lines


def test_such_a_link_that_is_cut_is_no_missing_file(lade, site):
    replies = iter([Cut(answer(200, BODY)[:-9]), answer(410)])
    site.respond = lambda asked: next(replies, answer(200, BODY))
    assert "HTTP status 410" in failure(lade, f"{site.url}/{{a,b}}.csv")


@pytest.mark.parametrize("status", [400, 416, 501])
def test_a_server_that_refuses_ranges(lade, site, status):
    whole = answer(200, text_of(SIZES["large"]), {"ETag": '"1"'})
    site.respond = lambda asked: answer(status) if asked.headers["Range"] else whole
    assert loaded(lade, f"{site.url}/{{a,b}}.csv") == 2 * SIZES["large"]


def test_a_server_that_sends_only_parts(lade, site):
    def respond(asked):
        first = int((asked.headers["Range"] or "=0-").split("=")[1].split("-")[0])
        body = BODY[first : first + 2000]
        span = f"bytes {first}-{first + len(body) - 1}/{len(BODY)}"
        return answer(206, body, {"Content-Range": span, "ETag": '"1"'})

    site.respond = respond
    assert loaded(lade, f"{site.url}/a.csv") == LINES


def test_a_server_that_stops_heeding_ranges(lade, site):
    body = text_of(SIZES["large"]).encode()
    site.respond = lambda asked: serve(body, has_ranges=len(site.requests) < 4)(asked)
    assert loaded(lade, f"{site.url}/a.csv") == SIZES["large"]


def test_an_answer_without_a_length_is_held_to_the_size_of_a_range(lade, site):
    sent = BODY
    site.respond = lambda asked: (
        serve(BODY, headers={})(asked) if asked.headers["Range"] else unframed(sent)
    )
    assert loaded(lade, f"{site.url}/a.csv") == LINES
    sent = text_of(LINES[:2]).encode()
    assert "before its end" in failure(lade, f"{site.url}/a.csv", NO_RETRIES)


def test_a_weak_tag_does_not_vouch_for_a_second_attempt(lade, site):
    body, headers = text_of(SIZES["large"]), {"ETag": 'W/"1"'}

    def change_after_a_cut(asked):
        whole = answer(200, body.replace("x", "y") if len(site.requests) > 3 else body, headers)
        return Cut(whole[:-9]) if len(site.requests) == 3 else whole

    site.respond = change_after_a_cut
    assert "changed while it was being loaded" in failure(lade, f"{site.url}/a.csv")


@pytest.mark.parametrize("kind, size", [("tag", "small"), ("tag", "large"), ("date", "small")])
def test_the_ledger_knows_a_file_whose_version_is_new_each_time(lade, site, kind, size):
    lines, numbers = SIZES[size], itertools.count()

    def respond(asked):
        now = formatdate(time.time(), usegmt=True)
        tag = {"ETag": f'"{next(numbers)}"'} if kind == "tag" else {}
        return serve(text_of(lines).encode(), headers={"Last-Modified": now, **tag})(asked)

    site.respond = respond
    feed = statement(f"{site.url}/a.csv") + 'PROPERTIES ("skip_loaded_files"="true")'
    assert lade.rows(f"{feed}; {feed}; SELECT line FROM t") == [(line,) for line in lines]
    lines = ["other", *lines]
    assert "has changed since it was loaded" in lade.refused(feed)


def test_such_a_file_can_be_inferred(lade, site):
    site.respond = lambda asked: answer(200, "n\n1\n", {"ETag": f'"{len(site.requests)}"'})
    done = lade.run("infer", f"{site.url}/a.csv")
    assert done.returncode == 0 and "CREATE TABLE" in done.stdout, done.stderr
