"""Loads from real HDFS clusters."""

import base64
import threading
import unicodedata
from dataclasses import replace
from types import SimpleNamespace

import pytest
from hadoop import REALM
from mocks import Cut, answer, forward
from servers import HOST, free_ports, pairs
from stores import (
    AWKWARD_NAMES,
    assert_never_shown,
    failure,
    loaded,
    numbered_lines,
    text_of,
)
from test_after_load import check_moves_and_deletes

pytestmark = pytest.mark.usefixtures("sealed")

LINES = numbered_lines(3000)


@pytest.fixture(scope="module")
def root(hdfs):
    """The URL of the first name node, with some files below it."""
    for path in ("a.csv", "b.csv", "c.csv", "d=1/e.csv", "d=1/f/g.csv", "_SUCCESS", "_temporary/x"):
        hdfs.put(f"/in/{path}", f"{path}\n")
    hdfs.put("/in/empty.csv", "")
    hdfs.put("/large.csv", text_of(LINES))
    return f"webhdfs://{HOST}:{hdfs.web_ports[0]}"


def test_every_way_to_name_the_cluster(lade, hdfs, root):
    rpc, web = f"hdfs://{HOST}:{hdfs.rpc_ports[0]}", f"{HOST}:{hdfs.web_ports[0]}"
    address = {"dfs.namenode.http-address": web}
    for url, properties, storage in [
        (root, {}, ""),
        (rpc, address, "HDFS"),
        (rpc, {**address, "username": "me", "password": ""}, "BROKER 'any'"),
        (rpc, {"dfs.namenode.http-address": web.replace(HOST, "0.0.0.0")}, "HDFS"),
        ("", {**address, "fs.defaultFS": rpc}, "HDFS"),
        ("hdfs://", {**address, "fs.defaultFS": rpc}, "HDFS"),
        ("hdfs://ns", hdfs.properties, "HDFS"),
    ]:
        assert loaded(lade, f"{url}/in/a.csv", properties, storage) == ["a.csv"]


@pytest.mark.parametrize(
    "pattern, want",
    [
        ("*", "a.csv b.csv c.csv"),
        ("**", "a.csv b.csv c.csv d=1/e.csv d=1/f/g.csv"),
        ("*/*.csv", "d=1/e.csv"),
        ("{a,c,absent}.csv", "a.csv c.csv"),
        ("[!a].csv", "b.csv c.csv"),
        ("_SUCCESS", "_SUCCESS"),
        ("empty.csv", ""),
    ],
)
def test_globs_follow_every_page(lade, root, pattern, want):
    assert loaded(lade, f"{root}/in/{pattern}") == want.split()


def test_awkward_names(lade, hdfs, root):
    # Hadoop composes accents when it redirects an upload.
    names = sorted(unicodedata.normalize("NFC", name) for name in AWKWARD_NAMES)
    for name in names:
        hdfs.put(f"/odd/{name}", f"{name}\n")
    assert loaded(lade, f"{root}/odd/*") == names
    assert loaded(lade, [f"{root}/odd/{name}" for name in names]) == names


def test_a_listing_that_does_not_advance_is_refused(lade, root, proxy):
    proxy.respond = lambda asked: forward(replace(asked, target=asked.target.replace("after", "")))
    assert "does not answer as WebHDFS does" in failure(lade, f"{root}/in/*")


def test_a_file_of_several_blocks(lade, root):
    assert loaded(lade, f"{root}/large.csv") == LINES


def test_the_user_decides_what_may_be_read(lade, hdfs, root):
    hdfs.put("/private.csv", "mine\n", permission=600)
    url = f"{root}/private.csv"
    assert loaded(lade, url, {"hadoop.username": "hdfs"}) == ["mine"]
    message = failure(lade, url, {"hadoop.username": "eve"})
    assert "Permission denied: user=eve" in message and '"hadoop.username"' in message
    assert "tried" not in message
    lade.env["HADOOP_USER_NAME"] = "hdfs"
    assert loaded(lade, url) == ["mine"]


def test_mistakes_are_named(lade, hdfs, root):
    assert f'Did you mean "{root}/in/empty.csv"?' in failure(lade, f"{root}/in/emtpy.csv")
    assert f'write "{root}/in/*"' in failure(lade, f"{root}/in")
    assert "no file matches" in failure(lade, f"{root}/in/a.csv/*")
    assert "RPC port" in failure(lade, f"webhdfs://{HOST}:{hdfs.rpc_ports[0]}/in/a.csv")
    standby = f"webhdfs://{HOST}:{hdfs.web_ports[1]}/in/a.csv"
    assert "No name node is active" in failure(lade, standby, {"hdfs.max_retries": 0})


def test_a_file_replaced_during_the_load_fails_it(lade, hdfs, root, proxy):
    hdfs.put("/moving.csv", text_of(LINES))
    once = threading.Lock()

    def replace_at_second_range(asked):
        if "op=OPEN" in asked.target and "offset=0" not in asked.target and once.acquire(False):
            hdfs.put("/moving.csv", text_of(numbered_lines(len(LINES), "y")))
        return forward(asked)

    proxy.respond = replace_at_second_range
    assert "changed while it was being loaded" in failure(lade, f"{root}/moving.csv")


def test_each_kind_of_request_survives_a_fault(lade, root, proxy):
    seen = set()

    def spoil_the_first(asked):
        whole, is_first = forward(asked), asked.target not in seen
        seen.add(asked.target)
        if "LISTSTATUS" in asked.target and is_first:
            return answer(503)
        is_continued = "offset=" in asked.target and "offset=0" not in asked.target
        return Cut(whole[: len(whole) * 3 // 4]) if is_first and not is_continued else whole

    proxy.respond = spoil_the_first
    assert loaded(lade, f"{root}/large*") == LINES


def test_a_gateway_without_paged_listings(lade, root, proxy):
    proxy.respond = lambda asked: answer(400) if "_BATCH" in asked.target else forward(asked)
    assert loaded(lade, f"{root}/in/*") == ["a.csv", "b.csv", "c.csv"]


def test_standby_and_dead_name_nodes_are_passed_over(lade, hdfs, root):
    properties = {
        **hdfs.properties,
        "dfs.ha.namenodes.ns": "dead, nn1, nn0",
        "dfs.namenode.http-address.ns.dead": f"{HOST}:{free_ports(1)[0]}",
        "hdfs.max_retries": 0,
    }
    assert loaded(lade, "hdfs://ns/in/?.csv", properties) == ["a.csv", "b.csv", "c.csv"]


def test_failover_during_a_load(lade, hdfs, root, proxy):
    """The last with this cluster, as it kills a name node."""
    lock = threading.Lock()

    def fail_over_at_second_range(asked):
        with lock:
            if "op=OPEN" in asked.target and "offset=0" not in asked.target and hdfs.active == 0:
                hdfs.name_nodes[0].stop()
                hdfs.activate(1)
        try:
            return forward(asked)
        except ConnectionError:
            return Cut(b"")

    proxy.respond = fail_over_at_second_range
    assert loaded(lade, "hdfs://ns/large.csv", hdfs.properties) == LINES
    assert hdfs.active == 1


@pytest.fixture(scope="module")
def guarded(kerberized):
    """The URL of a file that only alice may read."""
    kerberized.put("/alice/a.csv", text_of(LINES), permission=600)
    kerberized.call("PUT", "/alice/a.csv", "SETOWNER&owner=alice")
    return f"swebhdfs://localhost:{kerberized.web_port}/alice/*.csv"


@pytest.fixture
def login(lade, kerberized, sealed):
    """Makes the properties of a Kerberos login."""
    lade.env.update(KRB5_CONFIG=kerberized.env["KRB5_CONFIG"], KRB5CCNAME=f"{lade.work}/tickets")
    return lambda user=None, keytab=None: {
        "hdfs.ca_file": kerberized.certificate,
        "hadoop.security.authentication": "kerberos",
        "hadoop.kerberos.principal": user and f"{user}@{REALM}",
        "hadoop.kerberos.keytab": keytab and kerberized.folder / f"{keytab}.keytab",
    }


def test_kerberos_with_a_keytab(lade, kerberized, guarded, login):
    assert loaded(lade, guarded, login("alice", "alice")) == LINES
    assert not (lade.work / "tickets").exists()
    address = {
        "dfs.http.policy": "HTTPS_ONLY",
        "dfs.namenode.https-address": f"localhost:{kerberized.web_port}",
    }
    assert (
        loaded(lade, "hdfs://localhost/alice/a.csv", {**login(None, "alice"), **address}) == LINES
    )


def test_kerberos_with_a_keytab_in_the_statement(lade, kerberized, guarded, login):
    content = base64.b64encode((kerberized.folder / "alice.keytab").read_bytes()).decode()
    assert loaded(lade, guarded, {**login("alice"), "kerberos_keytab_content": content}) == LINES
    message = failure(lade, guarded, {**login("bob"), "kerberos_keytab_content": content})
    assert_never_shown(lade, content[40:80], message)


def test_kerberos_after_kinit(lade, kerberized, guarded, login):
    assert "kinit" in failure(lade, guarded, login())
    kerberized.log_in("alice", "alice.keytab", lade.env["KRB5CCNAME"])
    assert loaded(lade, guarded, login()) == LINES
    assert loaded(lade, guarded, login("alice")) == LINES
    # Her tickets must not stand in for his.
    assert "user=bob" in failure(lade, guarded, login("bob", "bob"))
    assert f'login of "bob@{REALM}" failed' in failure(lade, guarded, login("bob"))


def test_kerberos_mistakes_are_named(lade, kerberized, guarded, login):
    trust = {"hdfs.ca_file": kerberized.certificate}
    assert '"hadoop.security.authentication"' in failure(lade, guarded, trust)
    assert "hdfs.ca_file" in failure(
        lade, guarded, {**login("alice", "alice"), "hdfs.ca_file": None}
    )
    assert "has no key for" in failure(lade, guarded, login("alice", "bob"))
    assert "absent.keytab" in failure(lade, guarded, login("alice", "absent"))


def test_a_kdc_that_is_down_is_tried_again(lade, kerberized, guarded, login):
    settings = (kerberized.folder / "krb5.conf").read_text()
    settings = settings.replace(f":{kerberized.kdc_port}", f":{free_ports(1)[0]}")
    lade.env["KRB5_CONFIG"] = str(lade.file("krb5.conf", settings))
    message = failure(lade, guarded, {**login("alice", "alice"), "hdfs.max_retries": 1})
    assert "Cannot contact any KDC" in message and "tried 2 times" in message


def test_loaded_files_are_moved_and_deleted(lade, hdfs):
    folder = SimpleNamespace(
        url="hdfs://ns/drop",
        put=lambda name, text: hdfs.put(f"/drop/{name}", text),
        login=lambda: pairs({**hdfs.properties, "hadoop.username": "hdfs"}),
    )
    check_moves_and_deletes(lade, folder, ["a b", "a=b&c", "100%"])
