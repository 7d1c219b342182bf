"""Stream Load, through curl and as the connectors use it."""

import gzip
import json
import re
import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.request import urlopen

import pytest
from servers import HOST, make_certificate, run
from serving import PASSWORD, basic, eventually

ALL = "SELECT * FROM t ORDER BY k"
KEYS = """TxnId Label Comment TwoPhaseCommit Status Message NumberTotalRows NumberLoadedRows
    NumberFilteredRows NumberUnselectedRows LoadBytes LoadTimeMs BeginTxnTimeMs StreamLoadPutTimeMs
    ReadDataTimeMs WriteDataTimeMs ReceiveDataTimeMs CommitAndPublishTimeMs""".split()
USED = r"Label \[(.*)\] has already been used, relate to txn \[(\d+)\], status \[(\w+)\]\."


def curl(server, *args, url=None):
    url = url or f"{server.url}/api/db/t/_stream_load"
    command = ["curl", "-sS", "--location-trusted", "-u", f"etl:{PASSWORD}", *args, url]
    return json.loads(run(command, cwd=server.lade.work))


def prepare(server, label, body="1\ta\n", **headers):
    reply = server.push(body, label=label, two_phase_commit="true", **headers)
    assert (reply["Status"], reply["TwoPhaseCommit"]) == ("Success", "true"), reply
    return str(reply["TxnId"])


def test_the_manuals_curl_line(lade, any_target, server):
    lade.file("a.csv", "1,a\n2,b\n3,c\n")
    headers = ["-H", "label:one", "-H", "column_separator:,", "-H", "where: k < 3"]
    reply = curl(server, *headers, "-H", "Expect:100-continue", "-H", "comment: hi", "-T", "a.csv")
    assert list(reply) == KEYS
    assert [reply[key] for key in KEYS[1:11]] == [
        "one",
        "hi",
        "false",
        "Success",
        "OK",
        3,
        2,
        0,
        1,
        12,
    ]
    assert lade.rows(ALL) == [("1", "a"), ("2", "b")]
    assert lade.rows("SHOW LOADED FILES FROM t") == []
    shown = lade.records("SHOW STREAM LOAD")[0]
    assert [shown[key] for key in ("Label", "Table", "ClientIp", "User")] == [
        "one",
        "t",
        HOST,
        "etl",
    ]

    again = curl(server, *headers, "-H", "Expect:100-continue", "-T", "a.csv")
    assert (again["Status"], again["ExistingJobStatus"]) == ("Label Already Exists", "FINISHED")
    assert re.search(USED, again["Message"]).groups() == ("one", str(reply["TxnId"]), "VISIBLE")
    assert again["LoadBytes"] == 0
    assert [server.label_state(label) for label in ("one", "two")] == ["VISIBLE", "UNKNOWN"]


def test_a_chunked_and_compressed_body(lade, server):
    rows = "".join(json.dumps({"k": k, "v": "é" * (k % 50)}) + "\n" for k in range(50_000))
    lade.file("a.gz", gzip.compress(rows.encode()))
    headers = ["Transfer-Encoding: chunked", "compress_type: GZ", "format: JSON"]
    headers += ["read_json_by_line: true", "column_separator: ,", "line_delimiter: \\n"]
    reply = curl(server, *(f"-H{header}" for header in headers), "-T", "a.gz")
    assert reply["NumberLoadedRows"] == 50_000
    assert lade.rows("SELECT sum(k), sum(char_length(v)) FROM t") == [("1249975000", "1225000")]


def test_an_early_reply_reaches_a_client_that_sends_on(server):
    reply = server.push(b"1\ta\n" * 5_000_000, format="txt")
    assert reply["Status"] == "Fail" and 'unknown format "txt"' in reply["Message"]


@pytest.mark.parametrize(
    "headers, message",
    [
        ({"columns": "k, v) WHERE (1"}, 'header "columns"'),
        ({"where": "k = 1; DROP TABLE t"}, 'header "where"'),
        ({"where": "nope > 1"}, "unknown reference column"),
        ({"label": "a b"}, "Label format error"),
        ({"timeout": "0"}, "timeout"),
        ({"merge_type": "MERGE"}, 'the header "delete" need each other'),
        ({"delete": "k = 1"}, "merge_type: MERGE"),
        ({"partial_update_new_key_behavior": "ERROR"}, "APPEND"),
        ({"hidden_columns": "x"}, "hidden_columns"),
        ({"unique_key_update_mode": "UPDATE_FLEXIBLE_COLUMNS"}, "UPDATE_FIXED_COLUMNS"),
        ({"group_commit": "sync_mode", "two_phase_commit": "true"}, "cannot go with"),
        ({"partitions": "p1"}, "partition"),
    ],
)
def test_a_wrong_header_is_named(lade, server, headers, message):
    reply = server.push("1\ta\n", headers)
    assert reply["Status"] == "Fail" and message in reply["Message"]
    assert lade.rows(ALL) == []


def test_headers_stay_text(lade, server):
    comment = '") COMMENT "${env:HOME}\\'
    reply = server.push(
        "x|1\n",
        columns="order, k, v = concat(`order`, '${env:HOME}')",
        column_separator="|",
        comment=comment,
    )
    assert reply["Comment"] == comment == lade.records("SHOW LOAD")[0]["Comment"]
    assert lade.rows(ALL) == [("1", "x${env:HOME}")]


def test_changes_as_flink_sends_them(lade, any_target, server):
    lade.sql(
        "CREATE TABLE u (k INT, a INT, b INT) UNIQUE KEY (k) PROPERTIES"
        ' ("function_column.sequence_type"="int")'
    )
    hidden = {"hidden_columns": "__DORIS_DELETE_SIGN__,__DORIS_SEQUENCE_COL__"}
    server.push("1\t1\t1\t0\t5\n2\t2\t2\t0\t5\n", hidden, "u")
    server.push("1\t9\t9\t0\t4\n2\t2\t2\t1\t6\n", hidden, "u")
    server.push("1\t7\n", table="u", columns="k,b", unique_key_update_mode="UPDATE_FIXED_COLUMNS")
    assert lade.rows("SELECT * FROM u") == [("1", "1", "7")]


def test_the_error_log_and_a_replay(lade, server):
    body = "1\ta\nx\t<b>\n"
    failed = server.push(body)
    assert failed["Message"].startswith("[DATA_QUALITY_ERROR]too many filtered rows")
    assert (failed["NumberTotalRows"], failed["NumberLoadedRows"]) == (2, 0)
    url = server.push(body, label="half", max_filter_ratio="0.5")["ErrorURL"]
    assert re.fullmatch(r"Reason: .*\. src line \[x\t<b>\]; \n", urlopen(url).read().decode())
    path = url.removeprefix(server.url)
    for wrong in (path[:-1], path[:-32], path[:-33], path[:-32] + failed["ErrorURL"][-32:]):
        assert server.call("GET", wrong).status == 404
    lade.file("fixed", "2\t<b>\n")
    lade.json("replay", "half", "fixed")
    assert lade.rows(ALL) == [("1", "a"), ("2", "<b>")]


@pytest.mark.parametrize("label", ["--y", "y--", "-:-"])
def test_a_label_that_looks_like_a_comment_is_replayed(lade, server, label):
    server.push("1\ta\nx\tb\n", label=label, max_filter_ratio="0.5")
    lade.file("fixed", "2\tb\n")
    lade.json("replay", f"db.{label}", "fixed")
    assert lade.rows(ALL) == [("1", "a"), ("2", "b")]


@pytest.mark.parametrize("is_chunked", [True, False])
def test_a_body_that_ends_early_loads_nothing(lade, server, is_chunked):
    if is_chunked:
        client = server.open_push(label="cut")
    else:
        client = socket.create_connection((HOST, server.http_port))
        head = f"Authorization: {basic('etl')['Authorization']}\r\nlabel: cut\r\nContent-Length: 8"
        client.sendall(f"PUT /api/db/t/_stream_load HTTP/1.1\r\n{head}\r\n\r\n1\ta\n".encode())
        eventually(lambda: server.label_state("cut") == "PREPARE")
    client.close()
    eventually(lambda: server.label_state("cut") == "ABORTED")
    assert lade.rows(ALL) == []
    assert server.push("2\tb\n", label="cut")["Status"] == "Success"


def test_a_silent_client_delays_nobody(lade, server):
    with server.open_push(label="slow") as slow, socket.create_connection(
        (HOST, server.mysql_port)
    ):
        assert server.push("2\tb\n", label="slow")["ExistingJobStatus"] == "RUNNING"
        assert server.push("2\tb\n")["Status"] == "Success"
        lade.sql("INSERT INTO t VALUES (3, 'c')")
        slow.sendall(b"0\r\n\r\n")
        eventually(lambda: server.label_state("slow") == "VISIBLE")
    assert len(lade.rows(ALL)) == 3


def test_a_silent_client_can_be_stopped(lade, server):
    with server.open_push(label="a"), server.open_push(label="b", timeout="2"):
        lade.sql("CANCEL LOAD WHERE LABEL = 'a'")
        assert "after 2 seconds" in lade.await_status("b", state="CANCELLED")["error"]
    assert server.label_state("a") == "ABORTED" and lade.rows(ALL) == []


def test_two_phases_outlast_a_crash(lade, any_target, server):
    kept, dropped = prepare(server, "kept"), prepare(server, "dropped", "2\tb\n")
    server.crash()
    server.start()
    assert lade.rows(ALL) == [] and server.label_state("kept") == "PRECOMMITTED"
    for sql in (
        "DROP TABLE t",
        "ALTER TABLE t DROP COLUMN v",
        "DROP DATABASE db",
        "CLEAN LABEL FROM db",
    ):
        assert "is prepared for table" in lade.refused(sql)
    assert "is prepared" in lade.refused("INSERT INTO t WITH LABEL kept VALUES (9, 'z')")

    def answer(operation, **headers):
        return server.decide(operation, **headers)["msg"]

    assert server.decide("commit", txn_id=kept) == {
        "status": "Success",
        "msg": f"transaction [{kept}] commit successfully.",
    }
    assert answer("abort", label="dropped") == f"transaction [{dropped}] abort successfully."
    assert f"[{kept}] is already visible, not pre-committed." in answer("commit", txn_id=kept)
    assert f"[{kept}] is already VISIBLE, could not abort." in answer("abort", txn_id=kept)
    assert f"[{dropped}] is already aborted. abort reason: " in answer("commit", txn_id=dropped)
    assert "transaction [7] not found" in answer("commit", txn_id="7")
    assert lade.rows(ALL) == [("1", "a")]
    reports = [json.loads(path.read_text()) for path in sorted(lade.home.glob("reports/*"))]
    assert [report["state"] for report in reports] == ["FINISHED", "CANCELLED"]
    assert int(prepare(server, "dropped")) > int(dropped) > int(kept)


def test_racing_decisions_have_one_winner(lade, any_target, server):
    committed = 0
    with ThreadPoolExecutor(4) as pool:
        for number in range(8):
            txn = prepare(server, f"l{number}")
            operations = ["commit", "abort"] * 2 if number % 2 else ["commit"] * 4
            replies = pool.map(lambda operation: server.decide(operation, txn_id=txn), operations)
            won = {name for name, reply in zip(operations, replies) if reply["status"] == "Success"}
            assert len(won) == 1
            committed += won == {"commit"}
    assert len(lade.rows(ALL)) == committed


def test_a_failed_commit_stays_prepared(lade, any_target, server):
    lade.sql("CREATE TABLE u (k INT, v STRING) UNIQUE KEY (k); INSERT INTO u VALUES (2, 'old')")
    refused = server.push("2\ta\n", table="u", two_phase_commit="true", on_conflict="reject")
    assert refused["Status"] == "Fail" and "exists already" in refused["Message"]
    txn = prepare(server, "p", table="u", on_conflict="reject")
    lade.sql("INSERT INTO u VALUES (1, 'in the way')")
    assert "now refuses rows" in server.decide("commit", txn_id=txn)["msg"]
    lade.sql("DELETE FROM u WHERE k = 1")

    (rows,) = lade.home.glob("reports/*.rows")
    whole = rows.read_bytes()
    for damaged in (whole[:-12], whole[:-14] + b"?" + whole[-13:]):
        rows.write_bytes(damaged)
        assert "damaged" in server.decide("commit", txn_id=txn)["msg"]
    rows.write_bytes(whole)
    assert server.decide("commit", txn_id=txn)["status"] == "Success"
    assert lade.rows("SELECT * FROM u ORDER BY k") == [("1", "a"), ("2", "old")]


def test_an_undecided_load_is_aborted(lade, server):
    late, _ = prepare(server, "late", timeout="2"), prepare(server, "unwanted")
    lade.sql("CANCEL LOAD WHERE LABEL = 'unwanted'")
    eventually(lambda: server.label_state("late") == "ABORTED")
    assert "timeout" in server.decide("commit", txn_id=late)["msg"]
    lade.sql("DROP TABLE t")


def test_the_flink_connectors_sequence(lade, any_target, server):
    assert server.call("GET", "/", user=None).status < 500
    schema = server.json("GET", "/api/db/t/_schema")["data"]
    assert (schema["status"], schema["keysType"]) == (200, "DUP_KEYS")
    assert [(column["name"], column["type"]) for column in schema["properties"]] == [
        ("k", "INT"),
        ("v", "STRING"),
    ]
    backends = server.json("GET", "/api/backends?is_alive=true")["data"]["backends"]
    assert backends == [{"ip": HOST, "http_port": server.http_port, "is_alive": True}]

    def checkpoint(number):
        body = iter([gzip.compress(b"%d\ta\n" % number)])
        return prepare(server, f"job_0_{number}", body, compress_type="gz")

    def abort_from(number):
        while True:
            reply = server.push("", label=f"job_0_{number}", two_phase_commit="true")
            if reply["Status"] == "Success":
                assert server.decide("abort", txn_id=str(reply["TxnId"]))["status"] == "Success"
                return number
            assert reply["ExistingJobStatus"] != "FINISHED"
            txn = re.search(USED, reply["Message"])[2]
            assert server.decide("abort", txn_id=txn)["status"] == "Success"
            number += 1

    server.decide("commit", txn_id=(first := checkpoint(1)))
    second, _ = checkpoint(2), checkpoint(3)
    server.crash()
    server.start()
    # The job is restored from checkpoint 2, while a task of its last run still hangs on.
    with server.open_push(label="job_0_4", two_phase_commit="true"):
        assert "already visible" in server.decide("commit", txn_id=first)["msg"]
        assert server.decide("commit", txn_id=second)["status"] == "Success"
        assert abort_from(3) == 5
    server.decide("commit", txn_id=checkpoint(3))
    assert [row[0] for row in lade.rows(ALL)] == ["1", "2", "3"]

    assert (
        server.json("GET", "/api/enable_light_schema_change/db/t", '{"isDropColumn":false}')["code"]
        == 0
    )
    change = json.dumps({"stmt": "ALTER TABLE db.t ADD COLUMN w DECIMAL(5,2) DEFAULT '1.5'"})
    assert server.json("POST", "/api/query/default_cluster/db", change)["code"] == 0
    data = server.json("POST", "/api/query/default_cluster/db", json.dumps({"stmt": ALL}))["data"]
    assert [column["name"] for column in data["meta"]] == ["k", "v", "w"]
    assert data["data"][0] == [1, "a", 1.5]


def test_a_large_result_over_http(server):
    server.push("".join(f"{k}\t{'x' * 50}\n" for k in range(60_000)))
    data = server.json("POST", "/api/query/internal/db", json.dumps({"stmt": ALL}))["data"]
    assert [row[0] for row in data["data"]] == list(range(60_000))


def test_http_stream(lade, server):
    def send(sql, **headers):
        return server.json("PUT", "/api/_http_stream", "a,1\nb,2\n", {"sql": sql, **headers})

    source = 'http_stream("format"="csv", "column_separator"=",")'
    assert send(f"insert into db.t select c2, upper(c1) from {source}", label="h")["Label"] == "h"
    assert lade.rows(ALL) == [("1", "A"), ("2", "B")]
    assert (
        send(f"insert into db.t with label h select c2, c1 from {source}")["ExistingJobStatus"]
        == "FINISHED"
    )
    assert send(f"insert into db.t select c1, c2 from {source}")["NumberFilteredRows"] == 2
    assert "one INSERT" in send("drop table db.t")["Message"]


def test_small_loads_share_a_commit_but_not_an_outcome(lade, server):
    lade.sql("CREATE TABLE u (k INT, v STRING) UNIQUE KEY (k); INSERT INTO u VALUES (0, 'old')")

    def send_all(prefix, bodies):
        """They gather while another program holds the database."""
        holder.execute("BEGIN IMMEDIATE")
        replies = [
            pool.submit(server.push, body, table="u", label=f"{prefix}{i}", on_conflict="reject")
            for i, body in enumerate(bodies)
        ]
        for i in range(len(bodies)):
            lade.await_status(f"{prefix}{i}", phase="waiting for the target")
        holder.execute("ROLLBACK")
        return [reply.result()["Status"] for reply in replies]

    def count_commits():
        log = (lade.home / "data/db.sqlite-wal").read_bytes()
        return sum(any(log[at + 4 : at + 8]) for at in range(32, len(log), 24 + 32768))

    with closing(sqlite3.connect(lade.home / "data/db.sqlite")) as holder, ThreadPoolExecutor(
        12
    ) as pool:
        assert send_all("a", [f"{k}\tnew\n" for k in range(1, 13)]) == ["Success"] * 12
        assert count_commits() <= 2
        bodies = [f"{k}\tnew\n" for k in (20, 21, 22, 0, 23, 1)]
        assert send_all("b", bodies) == ["Success"] * 3 + ["Fail", "Success", "Fail"]
    assert lade.rows("SELECT count(*), min(k), max(k) FROM u WHERE v = 'new'") == [
        ("16", "1", "23")
    ]
    assert server.push("1\ta\n", group_commit="async_mode")["GroupCommit"] is True


def test_many_clients(lade, any_target, server):
    def send(number):
        return server.push(f"{number % 100}\ta\n" * 10, label=f"l{number % 100}")

    with ThreadPoolExecutor(16) as pool:
        loaded = [
            reply
            for reply in pool.map(send, sorted(range(200), key=lambda n: n % 100))
            if reply["Status"] == "Success"
        ]
    assert len(loaded) == len({reply["TxnId"] for reply in loaded}) == 100
    assert lade.rows("SELECT count(*), count(DISTINCT k) FROM t") == [("1000", "100")]


def test_limits(lade, serve):
    server = serve("--max-body", "1000", "--max-connections", "3", "--idle-timeout", "2")
    for body in (b"1\ta\n" * 251, iter([b"1\ta\n"] * 251)):
        assert "limit of 1000 bytes" in server.push(body)["Message"]
    assert server.call("GET", "/api/health", headers={"x": "x" * 66_000}).status == 431
    with server.open_push(label="idle") as idle:
        assert idle.recv(1) == b""
    assert "--idle-timeout" in lade.await_status("idle", state="CANCELLED")["error"]
    assert lade.rows(ALL) == []

    crowd = [
        socket.create_connection((HOST, port)) for port in [server.http_port, server.mysql_port] * 3
    ]
    assert "--max-connections" in server.json("GET", "/api/health")["msg"]
    with pytest.raises(Exception, match="Too many connections"):
        server.connect()
    assert all(client.makefile("rb").read(10_000) is not None for client in crowd)
    for client in crowd:
        client.close()
    eventually(lambda: server.call("GET", "/api/health").status == 200)


def test_tls(lade, serve):
    certificate, key = make_certificate(lade.work), lade.work / "private.key"
    server = serve("--tls-cert", certificate, "--tls-key", key)
    lade.file("a", "1\ta\n")
    url = f"https://{HOST}:{server.http_port}/api/db/t/_stream_load"
    assert curl(server, "--cacert", certificate, "-T", "a", url=url)["Status"] == "Success"
    assert server.query(ALL, ssl={"ca": str(certificate)}) == [(1, "a")]
    with pytest.raises(Exception, match="only connections with TLS"):
        server.connect()
    for port in ("--http", "--mysql"):
        assert "PEM" in lade.run("serve", port, "0", "--tls-cert", key, "--tls-key", key).stderr


def test_a_port_that_cannot_be_had(lade, server):
    assert "in use" in lade.run("serve", "--http", server.http_port).stderr
    assert "number of a port" in lade.run("serve", "--mysql", "localhost").stderr
    assert lade.run("serve", "--http", "0", "--tls-key", "k").returncode == 2


def test_headers_that_the_history_could_not_hold_are_refused(lade, server):
    for headers, want in [
        ({"comment": b"caf\xe9"}, "not valid UTF-8"),
        ({"column_separator": b"\xa7"}, "not valid UTF-8"),
    ]:
        reply = server.push("1\ta\n", headers)
        assert reply["Status"] == "Fail" and want in reply["Message"], reply
    assert lade.rows(ALL) == []
