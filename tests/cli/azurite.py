"""Azurite, Microsoft's emulator of Azure Blob Storage, on loopback."""

import base64
import hmac
import itertools
import os
import shutil
from urllib.parse import quote, urlencode
from xml.etree import ElementTree

import pytest
from servers import CACHE, HOST, Server, free_ports, pairs, request

ACCOUNT = "supplier"
ACCOUNT_KEY = base64.b64encode(b"hush, this is the key of the tests' own account\xfb\xff").decode()
SAS_VERSION = "2020-12-06"


def sas(permissions="racwdl", start="", expiry="2099-01-01T00:00:00Z"):
    """A token for the whole account, without its question mark."""
    lines = [ACCOUNT, permissions, "b", "sco", start, expiry, "", "", SAS_VERSION, "", ""]
    digest = hmac.digest(base64.b64decode(ACCOUNT_KEY), "\n".join(lines).encode(), "sha256")
    fields = {"sv": SAS_VERSION, "ss": "b", "srt": "sco", "sp": permissions, "st": start}
    fields.update(se=expiry, sig=base64.b64encode(digest))
    return urlencode({name: value for name, value in fields.items() if value})


class Azurite:
    def __init__(self, port):
        self.port, self.endpoint = port, f"http://{HOST}:{port}/{ACCOUNT}"
        self.numbers = itertools.count()

    def call(self, method, path, query={}, body=b"", headers={}):
        """The response, which must be a success."""
        target = f"/{ACCOUNT}/{quote(path)}?{sas()}&{urlencode(query)}".rstrip("&")
        response = request(self.port, method, target, body, headers)
        assert response.status < 300, response.content
        return response

    def new_container(self, headers={}):
        name = f"container-{next(self.numbers)}"
        self.call("PUT", name, {"restype": "container"}, headers=headers)
        return Container(self, name)


class Container:
    """It has the methods of a Bucket, and a few more."""

    def __init__(self, store, name):
        self.store, self.name, self.url = store, name, f"az://{name}"
        self.properties = {
            "azure.endpoint": store.endpoint,
            "azure.account_name": ACCOUNT,
            "azure.account_key": ACCOUNT_KEY,
        }
        self.delta_options = {
            "azure_storage_endpoint": store.endpoint,
            "azure_storage_account_name": ACCOUNT,
            "azure_storage_account_key": ACCOUNT_KEY,
            "allow_http": "true",
        }

    def call(self, method, key, query={}, body=b"", headers={}):
        return self.store.call(method, f"{self.name}/{key}", query, body, headers)

    def put(self, key, content, headers={}):
        body = content.encode() if isinstance(content, str) else content
        self.call("PUT", key, body=body, headers={"x-ms-blob-type": "BlockBlob", **headers})

    def get(self, key):
        return self.call("GET", key).content

    def keys(self):
        page = self.store.call("GET", self.name, {"restype": "container", "comp": "list"})
        return [name.text for name in ElementTree.fromstring(page.content).iter("Name")]

    def with_sas(self, token=None):
        """The properties that reach it with a SAS in place of the key."""
        return {"azure.endpoint": self.store.endpoint, "azure.sas_token": token or sas()}

    def login(self, changes={}):
        """The inside of a property list that reaches this container. None takes a key out."""
        return pairs({**self.properties, **changes})


@pytest.fixture(scope="session")
def azurite(need, tmp_path_factory):
    folder, (port,) = tmp_path_factory.mktemp("azurite"), free_ports(1)
    node = need(shutil.which("node") or CACHE / "node/bin/node")
    command = [node, need(CACHE / "azurite/node_modules/.bin/azurite-blob"), "--silent"]
    command += ["--disableTelemetry", "--inMemoryPersistence"]
    command += ["--blobHost", HOST, "--blobPort", str(port)]
    env = {"PATH": os.environ["PATH"], "AZURITE_ACCOUNTS": f"{ACCOUNT}:{ACCOUNT_KEY}"}
    with Server(command, folder / "azurite.log", cwd=folder, env=env) as server:
        server.wait_until(lambda: request(port, "GET", "/"))
        yield Azurite(port)


@pytest.fixture
def container(azurite, sealed):
    """An empty container of its own."""
    return azurite.new_container()
