"""Loads from a real MinIO."""

import json
import random
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from mocks import Cut, answer, forward
from servers import (
    ACCESS_KEY,
    CACHE,
    HOST,
    S3_DOMAIN,
    SECRET_KEY,
    make_certificate,
    run_minio,
)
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

LINES = numbered_lines(6000)
NO_KEYS = {"s3.access_key": None, "s3.secret_key": None}


@pytest.fixture
def url(bucket):
    """Of an object with the one line "a"."""
    bucket.put("a.csv", "a\n")
    return f"{bucket.url}/a.csv"


def changed(bucket, changes):
    return {**bucket.properties, **changes}


def is_later_range(asked):
    return re.match("bytes=[1-9]", asked.headers["Range"] or "")


def test_every_way_to_name_an_object(lade, bucket, url):
    endpoint, port = bucket.store.endpoint, bucket.store.port
    login = endpoint, ACCESS_KEY, SECRET_KEY
    for scheme, keys in {
        "s3": "AWS_ENDPOINT AWS_ACCESS_KEY AWS_SECRET_KEY",
        "s3a": "fs.s3a.endpoint fs.s3a.access.key fs.s3a.secret.key",
        "bos": "bos_endpoint bos_accesskey bos_secret_accesskey",
        "oss": "fs.oss.endpoint fs.oss.accessKeyId fs.oss.accessKeySecret",
        "cos": "cos.endpoint cos.access_key cos.secret_key",
        "obs": "obs.endpoint obs.access_key obs.secret_key",
        "gs": "aws.s3.endpoint aws.s3.access_key aws.s3.secret_key",
    }.items():
        properties = dict(zip(keys.split(), login))
        assert loaded(lade, url.replace("s3", scheme, 1), properties, "BROKER any") == ["a"]
    host_style = changed(bucket, {"s3.endpoint": f"http://{S3_DOMAIN}:{port}"})
    assert loaded(lade, url, host_style, "S3") == ["a"]
    assert loaded(lade, f"{endpoint}/{bucket.name}/a.csv", bucket.properties, "S3") == ["a"]


def test_2500_keys_under_one_glob(lade, bucket, proxy):
    keys = [f"in/day={n % 7}/part-{n:04}.csv" for n in range(2500)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda key: bucket.put(key, f"{key}\n"), keys + ["in/day=1/_SUCCESS"]))
    assert loaded(lade, f"{bucket.url}/in/day=*/*", bucket.properties) == sorted(keys)
    listings = [asked.target for asked in proxy.requests if "prefix=" in asked.target]
    assert len(listings) >= 3 and all("prefix=in%2Fday%3D" in target for target in listings)


@pytest.mark.parametrize("version", [2, 4])
def test_awkward_names(lade, bucket, version):
    properties = changed(bucket, {"s3.signature_version": version})
    for name in AWKWARD_NAMES:
        bucket.put(f"odd + é/{name}", f"{name}\n")
    urls = [f"{bucket.url}/odd + é/{name}" for name in AWKWARD_NAMES]
    assert loaded(lade, f"{bucket.url}/odd + é/*", properties) == sorted(AWKWARD_NAMES)
    assert loaded(lade, urls, properties) == sorted(AWKWARD_NAMES)
    assert matched(lade, f"{bucket.url}/**", properties) == sorted(urls)


def test_certificates_are_checked(lade, need, sealed, tmp_path):
    (other := tmp_path / "other").mkdir()
    certificate = make_certificate(tmp_path, f"IP:{HOST}")
    with run_minio(need(CACHE / "minio/bin/minio"), tmp_path, is_secure=True) as store:
        bucket = store.new_bucket()
        bucket.put("a.csv", "a\n")
        url, by_name = f"{bucket.url}/a.csv", store.endpoint.replace(HOST, "localhost")
        for version in (2, 4):
            good = changed(bucket, {"s3.ca_file": certificate, "s3.signature_version": version})
            assert loaded(lade, url, good) == ["a"]
            for bad in [
                {"s3.ca_file": None},
                {"s3.ca_file": make_certificate(other)},
                {"s3.endpoint": by_name},
            ]:
                assert "s3.ca_file" in failure(lade, url, {**good, **bad})
        assert loaded(lade, url, changed(bucket, {"s3.verify_tls": "false"})) == ["a"]


def test_mistakes_are_named(lade, bucket, url):
    for changes, words in [
        ({"s3.access_key": "NOBODY"}, "does not know the access key"),
        ({"s3.secret_key": "wrong"}, "secret key does not fit"),
        ({"s3.region": "eu-west-1"}, "region"),
        ({"s3.session_token": "stale"}, "session token is not valid"),
        ({"s3.acess_key": "x"}, 'Did you mean "s3.access_key"?'),
        (NO_KEYS, "No credentials were used"),
    ]:
        assert words in failure(lade, url, changed(bucket, changes))
    assert 'bucket "absent" does not exist' in failure(lade, "s3://absent/a", bucket.properties)
    assert "a.csv" in failure(lade, f"{bucket.url}/a.cvs", bucket.properties).split("hint:")[1]


def test_a_wrong_clock_is_named(lade, need, bucket, url):
    lade.prefix = [need("faketime"), "-m", "--exclude-monotonic", "-f", "-2h"]
    assert "clock is too far" in failure(lade, url, bucket.properties)


def test_an_anonymous_bucket(lade, bucket, url):
    grant = {"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject"}
    policy = {
        "Version": "2012-10-17",
        "Statement": [{**grant, "Resource": f"arn:aws:s3:::{bucket.name}/*"}],
    }
    bucket.store.call("PUT", f"/{bucket.name}", {"policy": ""}, json.dumps(policy).encode())
    assert loaded(lade, url, changed(bucket, NO_KEYS)) == ["a"]


@pytest.fixture
def temporary(bucket):
    """Credentials with a session token, as the metadata services give them."""
    body = b"Action=AssumeRole&Version=2011-06-15"
    xml = bucket.store.call("POST", "/", body=body, service="sts").decode()
    names = "AccessKeyId", "SecretAccessKey", "SessionToken", "Expiration"
    return {name: re.search(f"<{name}>(.*?)<", xml)[1] for name in names}


def test_credentials_from_the_environment(lade, bucket, url, temporary):
    names = "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"
    lade.env.update(zip(names, temporary.values()))
    assert loaded(lade, url, changed(bucket, NO_KEYS)) == ["a"]


def test_credentials_from_a_profile(lade, bucket, url, temporary):
    keys = f"aws_access_key_id = {ACCESS_KEY}\naws_secret_access_key={SECRET_KEY}\n"
    lade.file(".aws/credentials", f"; mine\r\n[default]\r\n{keys}")
    printed = lade.file("keys.json", json.dumps({"Version": 1, **temporary}))
    lade.file(".aws/config", f"[profile vault]\ncredential_process = cat {printed}\n")
    assert loaded(lade, url, changed(bucket, NO_KEYS)) == ["a"]
    assert loaded(lade, url, changed(bucket, {**NO_KEYS, "s3.profile": "vault"})) == ["a"]
    assert "absent" in failure(lade, url, changed(bucket, {**NO_KEYS, "s3.profile": "absent"}))


def test_roles_are_used_only_when_asked_for(lade, bucket, url, temporary, site):
    def metadata(asked):
        if asked.method == "PUT":
            return answer(200, "pass")
        if "pass" not in (
            asked.headers["X-aws-ec2-metadata-token"],
            asked.headers["Authorization"],
        ):
            return answer(401)
        return answer(200, "role" if asked.target.endswith("/") else json.dumps(temporary))

    site.respond = metadata
    lade.env.update(
        AWS_CONTAINER_CREDENTIALS_FULL_URI=f"{site.url}/keys",
        AWS_CONTAINER_AUTHORIZATION_TOKEN="pass",
    )
    properties = changed(bucket, {**NO_KEYS, "s3.metadata_endpoint": site.url})
    assert "No credentials were used" in failure(lade, url, properties) and not site.requests
    for kind in ("INSTANCE_PROFILE", "CONTAINER"):
        assert loaded(lade, url, {**properties, "s3.credentials_provider_type": kind}) == ["a"]


def test_a_resource_holds_the_credentials(lade, bucket, url):
    lade.sql(f'CREATE RESOURCE "lake" PROPERTIES ("type"="s3", {bucket.login()})')
    script = f"{statement(url)} WITH RESOURCE lake; SELECT line FROM t"
    assert lade.rows(script) == [("a",)]
    shown = lade.rows("SHOW RESOURCES")
    assert bucket.store.endpoint in str(shown) and SECRET_KEY not in str(shown)
    assert "lake" in lade.refused(f"DROP RESOURCE lake; {statement(url)} WITH RESOURCE lake")


def test_no_secret_shows_anywhere(lade, bucket, url):
    good = statement(url, bucket.properties)
    scripts = [
        good,
        good.replace("LOAD LABEL l", "EXPLAIN LOAD LABEL m"),
        statement(f"{url}.absent", bucket.properties),
        statement(url, changed(bucket, {"s3.region": "mars"})),
        good + " oops",
        good.replace('"s3.secret_key"=', '"s3.secret_key" '),
        f'SELECT * FROM S3("uri"="{url}", "format"="csv", {bucket.login()})',
        f'SELECT 1 INTO OUTFILE "{bucket.url}/out" PROPERTIES ({bucket.login()})',
    ]
    runs = [lade.attempt(script, command=way) for script in scripts for way in ("check", "run")]
    assert_never_shown(lade, SECRET_KEY, *(done.stdout + done.stderr for done in runs))


def test_an_object_replaced_during_the_load_fails_it(lade, bucket, proxy):
    bucket.put("large.csv", text_of(LINES))
    once = threading.Lock()

    def replace_at_second_range(asked):
        if is_later_range(asked) and once.acquire(False):
            bucket.put("large.csv", text_of(numbered_lines(len(LINES), "y")))
        return forward(asked)

    proxy.respond = replace_at_second_range
    assert "changed while it was being loaded" in failure(
        lade, f"{bucket.url}/*", bucket.properties
    )


@pytest.mark.parametrize("seed", range(4))
def test_a_faulty_proxy_changes_no_row(lade, bucket, proxy, seed):
    bucket.put("1.csv", text_of(LINES))
    bucket.put("2.csv", "last\n")
    rng, faults = random.Random(seed), []

    def misbehave(asked):
        whole = forward(asked)
        cut = whole[: rng.randrange(len(whole))]
        if len(faults) == 6:
            return whole
        faults.append(rng.choice([Cut(cut), Cut(cut, stalls=True), answer(503), whole]))
        return faults[-1]

    proxy.respond = misbehave
    properties = changed(bucket, {"s3.connection.request.timeout": 100})
    assert loaded(lade, f"{bucket.url}/*", properties) == LINES + ["last"]


def test_a_store_that_stays_down_fails_cleanly(lade, bucket, proxy):
    bucket.put("large.csv", text_of(LINES))
    proxy.respond = lambda asked: answer(503) if is_later_range(asked) else forward(asked)
    message = failure(lade, f"{bucket.url}/large.csv", changed(bucket, {"s3.max_retries": 2}))
    assert "503" in message and "tried 3 times" in message
