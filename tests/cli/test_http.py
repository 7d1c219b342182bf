"""Loads from web servers, which may or may not serve ranges and versions."""

import base64
import gzip
import re

import pytest
from mocks import Cut, Mock, answer
from stores import assert_never_shown, failure, loaded, numbered_lines, text_of

LINES = numbered_lines(5000)
BODY = text_of(LINES).encode()


def serve(body, has_ranges=True, headers={"ETag": '"1"'}):
    def respond(asked):
        if not (has_ranges and asked.headers["Range"]):
            return answer(200, body, headers)
        first, last = map(int, re.findall(r"\d+", asked.headers["Range"]))
        part = body[first : last + 1]
        span = f"bytes {first}-{first + len(part) - 1}/{len(body)}"
        return answer(206, part, {**headers, "Content-Range": span})

    return respond


KINDS = {
    "ranges": {},
    "no ranges": {"has_ranges": False},
    "a date": {"headers": {"Last-Modified": "Mon, 05 Jan 2026 00:00:00 GMT"}},
    "no version": {"has_ranges": False, "headers": {}},
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_cut_transfer_goes_on_from_the_byte_reached(lade, site, kind):
    def cut_twice(asked):
        whole = serve(BODY, **KINDS[kind])(asked)
        return Cut(whole[: len(whole) // 2]) if len(site.requests) in (2, 3) else whole

    site.respond = cut_twice
    assert loaded(lade, f"{site.url}/a.csv") == LINES


def test_an_answer_cut_within_its_headers_is_not_an_empty_file(lade, site):
    site.respond = lambda asked: Cut(b"HTTP/1.1 200 OK\r\nServer: x\r\n")
    assert "tried 2 times" in failure(lade, f"{site.url}/a.csv", {"http.max_retries": 1})


def test_a_file_without_a_version_is_never_mixed(lade, site):
    def change_after_a_cut(asked):
        if len(site.requests) <= 3:
            return Cut(answer(200, BODY)[: len(BODY) // 2])
        return answer(200, BODY.replace(b"x", b"y"))

    site.respond = change_after_a_cut
    assert "changed while it was being loaded" in failure(lade, f"{site.url}/a.csv")


def test_braces_name_several_files(lade, site):
    site.respond = lambda asked: answer(200, gzip.compress(asked.target.encode()))
    assert loaded(lade, f"{site.url}/{{09..10}}.gz") == ["/09.gz", "/10.gz"]
    assert "cannot list" in failure(lade, f"{site.url}/*.csv")


def test_a_login_follows_no_redirect_to_another_host(lade, site):
    with Mock() as other:
        other.respond = lambda asked: answer(200, "a\n")
        elsewhere = f"http://localhost:{other.port}/b.csv"
        site.respond = lambda asked: answer(302, headers={"Location": elsewhere})
        assert loaded(lade, f"{site.url}/a.csv", {"username": "me", "password": "hush"}) == ["a"]
    assert site.requests[0].headers["Authorization"].endswith(base64.b64encode(b"me:hush").decode())
    assert {asked.headers["Authorization"] for asked in other.requests} == {None}


def test_secrets_in_a_url_stay_hidden(lade, site):
    url = site.url.replace("//", "//me:hush@") + "/a.csv?signature=hush"
    missing = failure(lade, url)
    site.respond = lambda asked: answer(200, "a\n")
    assert_never_shown(lade, "hush", missing, loaded(lade, url, column="file"))
    assert site.requests[-1].target == "/a.csv?signature=hush"
