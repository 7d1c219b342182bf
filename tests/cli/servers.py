"""Real servers on loopback, from the folders that scripts/install-servers fills."""

import contextlib
import hashlib
import hmac
import http.client
import itertools
import os
import socket
import ssl
import subprocess
import time
from pathlib import Path
from urllib.parse import quote, urlencode

import pytest

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lade"
HOST = "127.0.0.1"
ACCESS_KEY, SECRET_KEY, REGION = "LADEACCESS", "wJal+rXUt/nFEMIhush", "us-east-1"
# libcurl takes every name under "localhost" for loopback, and asks no resolver.
S3_DOMAIN = "s3.localhost"


def pairs(properties):
    """The inside of a property list, without the keys whose value is None."""
    return ", ".join(f'"{key}"="{value}"' for key, value in properties.items() if value is not None)


def make_certificate(folder, names=f"IP:{HOST},DNS:localhost"):
    """Writes private.key, and public.crt, which is its own authority."""
    command = "openssl req -x509 -nodes -days 2 -subj /CN=lade -newkey ec -pkeyopt"
    command += " ec_paramgen_curve:prime256v1 -keyout private.key -out public.crt -addext"
    run([*command.split(), f"subjectAltName={names}"], cwd=folder)
    return folder / "public.crt"


def run(command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def free_ports(count):
    with contextlib.ExitStack() as stack:
        held = [stack.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in held]


def request(port, method, target, body=None, headers={}, is_secure=False):
    """The response, with its body read into `content`."""
    if is_secure:
        connection = http.client.HTTPSConnection(
            HOST, port, context=ssl._create_unverified_context()
        )
    else:
        connection = http.client.HTTPConnection(HOST, port)
    with contextlib.closing(connection):
        connection.request(method, target, body, headers)
        response = connection.getresponse()
        response.content = response.read()
        return response


class Server(contextlib.AbstractContextManager):
    """A process that writes to a log, and is killed at the end of its `with`."""

    def __init__(self, command, log, **options):
        self.log = log
        with open(log, "w") as out:
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=out, stderr=out, **options
            )

    def wait_until(self, is_ready):
        deadline = time.monotonic() + 120
        while self.process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(OSError):
                if is_ready():
                    return
            time.sleep(0.1)
        pytest.fail(f"{self.process.args[0]} did not start:\n{self.log.read_text()[-4000:]}")

    def stop(self):
        self.process.kill()
        self.process.wait()

    def __exit__(self, *_):
        self.stop()


class Minio:
    def __init__(self, port, is_secure):
        self.port, self.is_secure = port, is_secure
        self.endpoint = f"{'https' if is_secure else 'http'}://{HOST}:{port}"
        self.numbers = itertools.count()

    def call(self, method, path, query={}, body=b"", service="s3"):
        """The body of the answer to a request that is signed with version 4."""
        now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        digest = hashlib.sha256(body).hexdigest()
        path, query = quote(path), urlencode(sorted(query.items()), quote_via=quote)
        headers = {"host": f"{HOST}:{self.port}", "x-amz-content-sha256": digest, "x-amz-date": now}
        names, scope = ";".join(headers), f"{now[:8]}/{REGION}/{service}/aws4_request"
        lines = [method, path, query, *map(":".join, headers.items()), "", names, digest]
        summary = hashlib.sha256("\n".join(lines).encode()).hexdigest()
        key = f"AWS4{SECRET_KEY}".encode()
        for part in (*scope.split("/"), f"AWS4-HMAC-SHA256\n{now}\n{scope}\n{summary}"):
            key = hmac.digest(key, part.encode(), "sha256")
        headers["authorization"] = (
            f"AWS4-HMAC-SHA256 Credential={ACCESS_KEY}/{scope}, "
            f"SignedHeaders={names}, Signature={key.hex()}"
        )
        if service == "sts":
            headers["content-type"] = "application/x-www-form-urlencoded"
        response = request(self.port, method, f"{path}?{query}", body, headers, self.is_secure)
        assert response.status < 300, response.content
        return response.content

    def new_bucket(self):
        name = f"bucket-{next(self.numbers)}"
        self.call("PUT", f"/{name}")
        return Bucket(self, name)


class Bucket:
    def __init__(self, store, name):
        self.store, self.name, self.url = store, name, f"s3://{name}"
        self.properties = {
            "s3.endpoint": store.endpoint,
            "s3.access_key": ACCESS_KEY,
            "s3.secret_key": SECRET_KEY,
        }
        self.delta_options = {
            "AWS_ENDPOINT_URL": store.endpoint,
            "AWS_ACCESS_KEY_ID": ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
            "AWS_REGION": REGION,
            "AWS_ALLOW_HTTP": "true",
        }

    def put(self, key, content, **query):
        body = content.encode() if isinstance(content, str) else content
        self.store.call("PUT", f"/{self.name}/{key}", query, body)

    def get(self, key, **query):
        return self.store.call("GET", f"/{self.name}/{key}", query)

    def login(self, changes={}):
        """The inside of a property list that reaches this bucket. None takes a key out."""
        return pairs({**self.properties, **changes})


@contextlib.contextmanager
def run_minio(program, folder, is_secure=False):
    """With TLS, it reads public.crt and private.key in the folder."""
    (port,) = free_ports(1)
    settings = {
        "HOME": str(folder),
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
        "MINIO_CALLHOME_ENABLE": "off",
        "MINIO_DRIVE_SYNC": "off",
        "MINIO_DOMAIN": S3_DOMAIN,
        "MINIO_SITE_REGION": REGION,
        "MINIO_ROOT_USER": ACCESS_KEY,
        "MINIO_ROOT_PASSWORD": SECRET_KEY,
    }
    command = [program, "server", "--address", f"{HOST}:{port}", "-S", folder, folder / "data"]
    with Server(command, folder / "minio.log", env=settings) as server:
        health = "/minio/health/cluster"
        server.wait_until(lambda: request(port, "GET", health, is_secure=is_secure).status == 200)
        yield Minio(port, is_secure)


@pytest.fixture(scope="session")
def minio(need, tmp_path_factory):
    with run_minio(need(CACHE / "minio/bin/minio"), tmp_path_factory.mktemp("minio")) as store:
        yield store


@pytest.fixture
def sealed(lade):
    """Keeps lade from the developer's own credentials, proxies and metadata service."""
    for name in list(lade.env):
        if name.startswith(("AWS_", "HADOOP_", "KRB5")) or name.lower().endswith("_proxy"):
            del lade.env[name]
    lade.env.update(HOME=str(lade.work), AWS_EC2_METADATA_DISABLED="true")


@pytest.fixture
def bucket(minio, sealed):
    """An empty bucket of its own."""
    return minio.new_bucket()
