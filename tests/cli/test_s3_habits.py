"""Stores that answer as MinIO does not, played by a mock or by a proxy in front of MinIO."""

import gzip
import re

import pytest
from mocks import answer, forward
from servers import pairs
from stores import failure, listing, loaded, refusal, store_at

MEGABYTE = 999999 * "x" + "\n"


def export_megabytes(lade, count, url, properties):
    lade.sql(f"CREATE TABLE t (n INT); INSERT INTO t VALUES {', '.join(['(1)'] * count)}")
    return export(url, properties, f"SELECT repeat('{999 * 'x'}', 1001) FROM t")


def export(url, properties, query="SELECT 41"):
    return f'{query} INTO OUTFILE "{url}" FORMAT AS csv PROPERTIES ({pairs(properties)})'


def is_listing(asked):
    return "prefix=" in asked.target


def test_a_store_without_conditional_writes(lade, bucket, proxy):
    proxy.respond = lambda asked: (
        refusal(400, "NotImplemented") if asked.headers["If-None-Match"] else forward(asked)
    )
    lade.sql(export(f"{bucket.url}/part_", bucket.properties))
    lade.sql(export(f"{bucket.url}/one.csv", bucket.properties))
    again = export(f"{bucket.url}/one.csv", bucket.properties, "SELECT 0")
    assert "already exists" in lade.refused(again)
    proxy.respond = lambda asked: (
        refusal(403, "AccessDenied")
        if asked.method == "GET"
        else refusal(501, "NotImplemented")
        if asked.headers["If-None-Match"]
        else forward(asked)
    )
    assert "no conditional writes" in lade.refused(again)
    proxy.respond = forward
    assert loaded(lade, f"{bucket.url}/*", bucket.properties) == ["41", "41"]


@pytest.mark.parametrize("size", [5 << 20, 9 << 20])
def test_parts_have_one_size(lade, bucket, proxy, size):
    properties = {**bucket.properties, "s3.part_size": size}
    lade.sql(export_megabytes(lade, 11, f"{bucket.url}/a.csv", properties))
    sizes = [len(asked.body) for asked in proxy.requests if "partNumber" in asked.target]
    assert set(sizes[:-1]) == {size}
    assert bucket.get("a.csv").decode() == 11 * MEGABYTE


@pytest.mark.parametrize("body", ["<Error><Code>InvalidPart</Code></Error>", "<html/>"])
def test_parts_that_were_not_joined_are_no_success(lade, site, body):
    def respond(asked):
        if asked.target.endswith("uploads="):
            return answer(200, "<Result><UploadId>u</UploadId></Result>")
        if asked.method == "PUT":
            return answer(200, headers={"ETag": '"e"'})
        return answer(200, body) if asked.method == "POST" else refusal(404, "NoSuchKey")

    site.respond = respond
    properties = {**store_at(site), "s3.part_size": 5 << 20}
    message = lade.refused(export_megabytes(lade, 6, "s3://lake/a.csv", properties))
    assert re.search("InvalidPart|did not confirm", message)
    assert site.requests[-1].method == "DELETE"


def test_the_requester_pays(lade, bucket, proxy):
    proxy.respond = lambda asked: (
        forward(asked)
        if "x-amz-request-payer" in asked.headers["Authorization"]
        else refusal(403, "AccessDenied")
    )
    paying = {**bucket.properties, "s3.requester_pays": "true"}
    lade.sql(export(f"{bucket.url}/a.csv", paying))
    assert loaded(lade, f"{bucket.url}/*", paying) == ["41"]
    assert "s3.requester_pays" in failure(lade, f"{bucket.url}/*", bucket.properties)


def test_an_archived_object_is_named(lade, site):
    site.respond = lambda asked: (
        listing({"a.csv": 2}) if is_listing(asked) else refusal(403, "InvalidObjectState")
    )
    message = failure(lade, "s3://lake/*", store_at(site))
    assert "archived" in message and "credentials" not in message


def test_an_object_that_the_store_would_unpack(lade, site):
    packed = gzip.compress(b"a\n")

    def respond(asked):
        if is_listing(asked):
            return listing({"a.csv": len(packed), "a.gz": len(packed)})
        if asked.headers["Accept-Encoding"] == "gzip":
            return answer(200, packed, {"ETag": '"e"', "Content-Encoding": "gzip"})
        return answer(200, "a\n", {"ETag": 'W/"e"', "x-goog-stored-content-encoding": "gzip"})

    site.respond = respond
    assert loaded(lade, "s3://lake/*.gz", store_at(site)) == ["a"]
    assert "gzip" in failure(lade, "s3://lake/*.csv", store_at(site))


MORE = "<IsTruncated>true</IsTruncated>"


def token(value):
    return f"<NextContinuationToken>{value}</NextContinuationToken>"


@pytest.mark.parametrize(
    "page",
    [
        lambda n: listing({}, MORE),
        lambda n: listing({"a.csv": 2}, MORE),
        lambda n: listing({}, MORE + token("same")),
        lambda n: listing({}, MORE + token(n % 5)),
        lambda n: listing({"a.csv": 2}, MORE + token(n)),
        lambda n: listing({"a.csv": 2}, "<IsTruncated>True</IsTruncated>"),
        lambda n: listing({"a.csv": 2}, token("same")),
    ],
)
def test_a_listing_that_leads_nowhere(lade, site, page):
    site.respond = lambda asked: page(len(site.requests))
    assert "breaks off" in failure(lade, "s3://lake/*", store_at(site))


@pytest.mark.parametrize(
    "reply, words",
    [
        (lambda: answer(200, "<ListBucketResult><Contents>"), "not a listing"),
        (lambda: listing({}, "<a/>" * 1100000), "not a listing"),
        (lambda: listing({}, " " * (17 << 20)), "too large"),
        (lambda: answer(200, '<!DOCTYPE a [<!ENTITY e "e">]><ListBucketResult/>'), "not a listing"),
        (lambda: answer(400, "x" * (17 << 20)), "HTTP status 400"),
    ],
)
def test_a_document_that_is_cut_or_huge(lade, site, reply, words):
    site.respond = lambda asked: reply()
    assert words in failure(lade, "s3://lake/*", store_at(site))
