"""Profiles and roles, against MinIO's STS and a mock of one. Every endpoint is on loopback."""

import time
from urllib.parse import parse_qsl

import pytest
from mocks import Mock, answer
from servers import ACCESS_KEY, SECRET_KEY
from stores import assert_never_shown, failure, listing, loaded, refusal

ROLE = "arn:aws:iam::123456789012:role/reader"
KEYS = f"aws_access_key_id = {ACCESS_KEY}\naws_secret_access_key = {SECRET_KEY}\n"


@pytest.fixture
def url(bucket):
    bucket.put("a.csv", "a\n")
    return f"{bucket.url}/a.csv"


def form_of(asked):
    return dict(parse_qsl(asked.body.decode()))


def signer_of(asked):
    return asked.headers["Authorization"].split("Credential=")[1].split("/")[0]


@pytest.fixture
def sts(sealed):
    """It issues the keys KEY1, KEY2 and so on, for `seconds` each."""

    def issue(asked):
        action = form_of(asked)["Action"]
        end = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + mock.seconds))
        keys = f"""<AccessKeyId>KEY{len(mock.requests)}</AccessKeyId><Expiration>{end}</Expiration>
            <SecretAccessKey>hush</SecretAccessKey><SessionToken>pass</SessionToken>"""
        result = f"<{action}Result><Credentials>{keys}</Credentials></{action}Result>"
        return answer(200, f"<{action}Response>{result}</{action}Response>")

    with Mock() as mock:
        mock.respond, mock.seconds = issue, 3600
        yield mock


@pytest.fixture
def store(site, sts):
    """The properties of a mock that holds a.csv, and takes any keys."""
    site.respond = lambda asked: (
        listing({"a.csv": 2}) if "prefix=" in asked.target else answer(200, "a\n", {"ETag": "e"})
    )
    return {"s3.endpoint": site.url, "s3.sts_endpoint": sts.url}


def test_the_endpoint_comes_from_the_profile(lade, bucket, url):
    """With this provider there is no default endpoint to fall back on."""
    services = f"[services own]\ns3 =\n  endpoint_url = {bucket.store.endpoint}\n"
    plain = f"[profile plain]\nendpoint_url = {bucket.store.endpoint}\n{KEYS}"
    lade.file(".aws/config", f"{plain}[profile served]\nservices = own\n{KEYS}{services}")
    for profile in ("plain", "served"):
        assert loaded(lade, url, {"provider": "MINIO", "s3.profile": profile}) == ["a"]


def test_a_faulty_setting_for_sts_matters_only_to_a_role(lade, bucket, url):
    lade.env["AWS_ENDPOINT_URL_STS"] = f"{bucket.store.endpoint}/a/path"
    assert loaded(lade, url, bucket.properties) == ["a"]
    assert "no path" in failure(lade, url, {**bucket.properties, "s3.role_arn": ROLE})


def test_a_role_at_minio(lade, bucket, url, proxy):
    properties = {**bucket.properties, "s3.sts_endpoint": bucket.store.endpoint}
    properties.update({"s3.role_arn": ROLE, "s3.external_id": "a b&c"})
    assert loaded(lade, url, properties) == ["a"]
    asked, *reads = proxy.requests
    assert (form_of(asked)["RoleArn"], form_of(asked)["ExternalId"]) == (ROLE, "a b&c")
    assert reads and ACCESS_KEY not in map(signer_of, reads)
    assert "refused the role" in failure(lade, url, {**properties, "s3.secret_key": "wrong"})
    assert "s3.role_arn" in failure(lade, url, {**properties, "s3.role_arn": None})


def test_a_chain_of_profiles(lade, site, sts, store):
    lade.file(
        ".aws/config",
        f"""[profile top]\nrole_arn = second\nsource_profile = middle\nduration_seconds = 900
        [profile middle]\nrole_arn = first\nsource_profile = base\nexternal_id = x
        [profile base]\nrole_arn = own\nsource_profile = base\n{KEYS}
        [profile circle]\nrole_arn = r\nsource_profile = circle
        [profile bare]\nrole_arn = r""",
    )
    assert loaded(lade, "s3://lake/*", {**store, "s3.profile": "top"}) == ["a"]
    first, second = sts.requests
    assert (signer_of(first), form_of(first)["ExternalId"]) == (ACCESS_KEY, "x")
    assert (signer_of(second), form_of(second)["DurationSeconds"]) == ("KEY1", "900")
    assert set(map(signer_of, site.requests)) == {"KEY2"}
    assert loaded(lade, "s3://lake/*", {**store, "s3.profile": "base"}) == ["a"]
    assert form_of(sts.requests[-1])["RoleArn"] == "own"
    assert "in a circle" in failure(lade, "s3://lake/*", {**store, "s3.profile": "circle"})
    assert "source_profile" in failure(lade, "s3://lake/*", {**store, "s3.profile": "bare"})


@pytest.mark.parametrize("origin", ["environment", "profile"])
def test_a_web_identity_is_renewed_with_its_latest_token(lade, site, sts, store, origin):
    path, respond = lade.file("token", "first-jwt\n"), site.respond
    if origin == "profile":
        lade.file(".aws/config", f"[default]\nrole_arn = r\nweb_identity_token_file = {path}\n")
    else:
        lade.env.update(AWS_ROLE_ARN="r", AWS_WEB_IDENTITY_TOKEN_FILE=str(path))

    def outlast_half_of_the_keys(asked):
        if len(site.requests) == 1:
            path.write_text("second-jwt")
            time.sleep(1.1)
        return respond(asked)

    site.respond, sts.seconds = outlast_half_of_the_keys, 2
    assert loaded(lade, "s3://lake/*", store) == ["a"]
    tokens = [form_of(asked)["WebIdentityToken"] for asked in sts.requests]
    assert tokens == ["first-jwt", "second-jwt"]
    assert list(map(signer_of, site.requests)) == ["KEY1", "KEY2"]
    echo = "<R><Error><Code>InvalidIdentityToken</Code><Message>second-jwt</Message></Error></R>"
    sts.respond = lambda asked: answer(400, echo)
    message = failure(lade, "s3://lake/*", store)
    assert "InvalidIdentityToken" in message
    assert_never_shown(lade, "second-jwt", message)


def test_a_web_identity_is_not_shown_to_another_store(lade, site, store):
    lade.env.update(AWS_ROLE_ARN="r", AWS_WEB_IDENTITY_TOKEN_FILE=str(lade.file("token", "jwt")))
    # Were the store taken for Amazon's, this would keep the request on loopback.
    lade.env["https_proxy"] = site.url
    properties = {"s3.endpoint": site.url}
    assert loaded(lade, "s3://lake/*", properties) == ["a"]
    properties["s3.credentials_provider_type"] = "WEB_IDENTITY"
    assert "s3.sts_endpoint" in failure(lade, "s3://lake/*", properties)
    assert {asked.method for asked in site.requests} == {"GET"}


def test_keys_that_the_store_calls_expired_are_renewed(lade, site, store):
    respond = site.respond
    site.respond = lambda asked: (
        refusal(400, "ExpiredToken") if signer_of(asked) == "KEY1" else respond(asked)
    )
    lade.env.update(AWS_ACCESS_KEY_ID="own", AWS_SECRET_ACCESS_KEY="hush")
    assert loaded(lade, "s3://lake/*", {**store, "s3.role_arn": ROLE}) == ["a"]
