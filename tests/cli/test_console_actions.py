"""The console's logins and actions, without a browser."""

import json
import re
import socket
import sqlite3
from contextlib import closing
from urllib.parse import urlencode

from conftest import ROOT
from servers import HOST, make_certificate, pairs, request
from serving import PASSWORD, basic, eventually

MARK = {"X-Lade-Request": "1"}
LENIENT = """PROPERTIES ("strict_mode" = "true", "max_filter_ratio" = "1")"""
DAILY = "ON SCHEDULE EVERY 1 DAY DO"


def add_user(lade, name, *grants):
    granted = "".join(f"; GRANT {grant} TO {name}" for grant in grants)
    lade.sql(f"CREATE USER {name} IDENTIFIED BY '{PASSWORD}'{granted}")


def log_in(server, user="etl", password=PASSWORD):
    """The header that a browser would then send."""
    body = json.dumps({"user": user, "password": password})
    response = server.call("POST", "/api/v1/login", body, MARK, None)
    assert response.status == 200, response.content
    return {"Cookie": response.headers["Set-Cookie"].split(";")[0]}


def is_logged_in(server, cookie):
    status = server.call("GET", "/api/v1/session", None, cookie, None).status
    assert status in (200, 401)
    return status == 200


def ask(server, method, route, body=None, user="admin", **names):
    query = urlencode({key: value for key, value in names.items() if value is not None})
    return server.call(method, f"/api/v1/{route}?{query}", body, MARK, user)


def answer(response):
    assert response.status == 200, response.content
    return json.loads(response.content)


def get(server, route, **names):
    return answer(ask(server, "GET", route, **names))


def act(server, route, body=None, **names):
    return answer(ask(server, "POST", route, body, **names))


def refusal(server, route, body=None, method="POST", **names):
    response = ask(server, method, route, body, **names)
    error = json.loads(response.content)["error"]
    return f"{response.status} {error['cause']}. {error['hint']}"


def await_line(server, user, route, what, outcome):
    line = rf'user="{user}@%" request="\w+ /api/v1/{route}" object="{re.escape(what)}" ms=\d+ '
    eventually(lambda: re.search(f'{line}outcome="{outcome}', server.log))


def restart_quietly(server):
    """On the same port, since a quiet server does not say which it has."""

    def listens():
        with socket.socket() as client:
            return client.connect_ex((HOST, server.http_port)) == 0

    server.stop()
    with open(server.log_path, "w") as log:
        options = ["--quiet", "--http", f"{HOST}:{server.http_port}"]
        server.process = server.lade.start("serve", *options, stdout=log, stderr=log)
    eventually(listens)


def load_id(lade, label):
    return int(lade.rows(f"SELECT max(JobId) FROM loads() WHERE Label = '{label}'")[0][0])


def keys(lade, table="t"):
    return [int(row[0]) for row in lade.rows(f"SELECT k FROM {table} ORDER BY k")]


def test_the_files_of_the_console(server):
    types = {
        ".html": "text/html",
        ".css": "text/css",
        ".js": "text/javascript",
        ".svg": "image/svg",
    }
    folder = ROOT / "src/server/console"
    for path in (path for path in folder.iterdir() if path.suffix not in (".mk", ".ts")):
        response = server.call("GET", f"/console/{path.name}", user=None)
        assert response.content == path.read_bytes(), path
        assert response.headers["Cache-Control"] == "no-cache"
        kept = {"If-None-Match": response.headers["ETag"]}
        assert server.call("GET", f"/console/{path.name}", None, kept, None).status == 304
        assert response.headers["Content-Type"].startswith(types[path.suffix])
    for name in ("local.mk", "..%2flocal.mk", "absent.js"):
        assert server.call("GET", f"/console/{name}", user=None).status == 404
    for page, user, status in [("/jobs", "etl", 200), ("/", None, 401), ("/load?id=9", "etl", 404)]:
        response = server.call("GET", page, None, {"Accept": "text/html"}, user)
        assert (response.status, response.content) == (status, (folder / "index.html").read_bytes())
        policy = response.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
        assert "WWW-Authenticate" not in response.headers
    for headers, asks in [({}, True), (MARK, False)]:
        response = server.call("GET", "/api/v1/session", None, headers, None)
        assert response.status == 401 and ("WWW-Authenticate" in response.headers) == asks


def test_a_login_and_how_it_ends(lade, server):
    add_user(lade, "u", "SELECT_PRIV ON db.*")
    server.push("x\tx\n", label="bad")
    cookie = log_in(server, "u")
    session = server.json("GET", "/api/v1/session", None, cookie, None)
    assert (session["user"], session["is_admin"], session["zone"]) == ("u", False, "UTC")
    assert get(server, "session")["is_admin"]
    assert server.call("GET", "/metrics", None, cookie, None).status == 401
    assert server.call("PUT", "/api/db/t/_stream_load", "1\ta", cookie, None).status == 401

    assert server.call("GET", "/api/v1/rejects?id=1", None, cookie, None).status == 200
    lade.sql("REVOKE SELECT_PRIV ON db.* FROM u")
    assert server.call("GET", "/api/v1/rejects?id=1", None, cookie, None).status == 404

    other = log_in(server, "u")
    response = server.call("POST", "/api/v1/logout", None, {**MARK, **cookie}, None)
    assert "Max-Age=0" in response.headers["Set-Cookie"]
    assert not is_logged_in(server, cookie) and is_logged_in(server, other)
    lade.sql("ALTER USER u IDENTIFIED BY 'another'")
    assert not is_logged_in(server, other)
    last = log_in(server, "u", "another")
    lade.sql("DROP USER u")
    assert not is_logged_in(server, last)

    bystander = log_in(server, "admin")
    many = [log_in(server) for _ in range(33)]
    assert [is_logged_in(server, one) for one in (*many[:2], bystander)] == [False, True, True]

    server.stop()
    assert 'user="u@%" request="POST /api/v1/logout"' in server.log
    assert not re.search(r'GET /api/v1/session".* outcome="200', server.log)
    for secret in (PASSWORD, "another", cookie["Cookie"].split("=")[1]):
        assert secret not in server.log


def test_logins_that_fail(server):
    for body in (
        "",
        "[]",
        '{"user": "etl"}',
        '{"user": "etl\\u0000", "password": ""}',
        "x" * 70000,
    ):
        assert refusal(server, "login", body, user=None).startswith("400")
    for _ in range(3):
        response = ask(server, "POST", "login", '{"user": "etl", "password": "guess"}', None)
        assert response.status == 401 and "Set-Cookie" not in response.headers
    log_in(server)
    assert re.search(
        r"failed_logins\S*http\S* 3\n", server.call("GET", "/metrics").content.decode()
    )
    waits = eventually(lambda: re.findall(r'login" ms=(\d+) outcome="200', server.log))
    assert int(waits[0]) > 100
    assert not is_logged_in(server, {"Cookie": f"lade_{server.http_port}={'0' * 64}"})


def test_the_cookie_under_tls(lade, serve):
    server = serve(
        "--tls-cert", make_certificate(lade.work), "--tls-key", lade.work / "private.key"
    )
    body = json.dumps({"user": "etl", "password": PASSWORD})

    def post(scheme):
        headers = {**MARK, "Origin": f"{scheme}://{HOST}:{server.http_port}"}
        return request(server.http_port, "POST", "/api/v1/login", body, headers, is_secure=True)

    assert post("http").status == 403
    assert post("https").headers["Set-Cookie"].endswith("; HttpOnly; SameSite=Strict; Secure")


def test_other_sites_cannot_act(lade, server):
    lade.sql(f"CREATE JOB j {DAILY} ASSERT true")
    cookie = log_in(server, "admin")
    source = (ROOT / "src/server/http/routes.c").read_text()
    paths = re.findall(r'"POST", "(/api/v1/.*?)"', source)
    origins = ["null", "http://elsewhere.test", f"http://{HOST}:1", f"{server.url}.elsewhere.test"]
    attempts = [{}, {"Origin": server.url}, *({**MARK, "Origin": origin} for origin in origins)]
    assert len(paths) == 10
    for path in paths:
        for headers in attempts:
            response = server.call("POST", f"{path}?name=j", None, {**cookie, **headers}, "admin")
            assert response.status == 403 and b"another site" in response.content, (path, headers)
        assert server.call("GET", f"{path}?name=j", None, cookie, None).status == 405
    assert lade.rows("SELECT Status FROM jobs()") == [("RUNNING",)]
    own = {**cookie, **MARK, "Origin": server.url}
    assert server.call("POST", "/api/v1/job/pause?name=j", None, own, None).status == 200
    assert lade.rows("SELECT Status FROM jobs()") == [("PAUSED",)]


def test_a_job_is_run_paused_and_tried_again(lade, server):
    restart_quietly(server)
    name = "a'b; DROP JOB c"
    steps = "INSERT INTO t VALUES (1, 'a'); ASSERT (SELECT count(*) FROM t) > 1;"
    lade.sql(f"CREATE JOB `{name}` {DAILY} BEGIN {steps} END; CREATE JOB c {DAILY} ASSERT true")
    what = "name=a%27b%3B%20DROP%20JOB%20c"

    def await_run(state):
        return eventually(lambda: lade.rows(f"SELECT TaskId FROM tasks() WHERE Status = '{state}'"))

    for route, state in [("job/pause", "PAUSED"), ("job/resume", "RUNNING")]:
        assert not get(server, "job", name=name, user="etl")["can"][route[4:]]
        assert "403 Access denied" in refusal(server, route, name=name, user="etl")
        assert get(server, "job", name=name)["can"][route[4:]]
        assert act(server, route, name=name) == {"warnings": []}
        assert (name, state) in lade.rows("SELECT Name, Status FROM jobs()")
        await_line(server, "etl", route, what, "403 Access denied")
        await_line(server, "admin", route, what, '200"')

    assert act(server, "job/run", name=name) == {"queued_runs": 1, "warnings": []}
    [(failed,)] = await_run("FAILED")
    lade.sql("INSERT INTO t VALUES (2, 'b')")
    assert '404 job "c" has no run' in refusal(server, "job/run", name="c", run=failed)
    assert get(server, "run", id=failed)["can"] == {"cancel": False, "retry": True}
    assert act(server, "job/run", name=name, run=failed)["queued_runs"] == 1
    [(succeeded,)] = await_run("SUCCESS")
    assert keys(lade) == [1, 2]
    await_line(server, "admin", "job/run", f"{what}&run={failed}", '200"')

    for route, names, want in [
        ("job/run", {"name": name, "run": succeeded}, "400 .* has not failed"),
        ("job/run", {}, '400 the parameter "name" is missing'),
        ("job/run", {"name": "c\0d"}, "400 .* holds a NUL"),
        ("job/run", {"name": "c", "run": "1 OR 1"}, "400 .* must be a number"),
        ("job/pause", {"name": "absent"}, "404"),
        ("stream/pause", {"kind": "streaming", "name": "c"}, "404 there is no streaming job"),
        ("stream/pause", {"kind": "other", "name": "c"}, "400"),
        ("run/cancel", {"id": failed}, "404 .* that waits or runs"),
        ("run/cancel", {"id": 99}, "404"),
        ("load/cancel", {"id": 0}, "400"),
        ("load/cancel", {"id": 1}, "400 .* has ended already"),
    ]:
        assert re.match(want, refusal(server, route, **names)), (route, names)
    assert server.call("GET", "/").status == 200
    server.stop()
    assert 'request="GET' not in server.log


def test_runs_and_loads_are_cancelled(lade, server):
    lade.bind(f"sqlite:{lade.work}/held.db", name="held")
    lade.sql(f"CREATE TABLE held.t (k INT); CREATE JOB j {DAILY} INSERT INTO held.t VALUES (1)")
    add_user(lade, "reader", "SELECT_PRIV ON *.*")
    with closing(sqlite3.connect(lade.work / "held.db")) as holder:
        holder.execute("BEGIN IMMEDIATE")
        act(server, "job/run", name="j")
        [(run,)] = lade.rows("SELECT TaskId FROM tasks()")
        assert "403" in refusal(server, "run/cancel", id=run, user="etl")
        act(server, "run/cancel", id=run)
        eventually(lambda: lade.rows("SELECT Status FROM tasks()") == [("CANCELED",)])
    await_line(server, "admin", "run/cancel", f"id={run}", '200"')

    server.push("1\ta\n", label="prepared", two_phase_commit="true")
    with server.open_push(label="arriving"):
        for label in ("arriving", "prepared"):
            number = load_id(lade, label)
            assert "needs Load_priv" in refusal(server, "load/cancel", id=number, user="reader")
            for user in ("reader", "etl"):
                assert get(server, "load", id=number, user=user)["can"]["cancel"] == (user == "etl")
            act(server, "load/cancel", id=number, user="etl")
            assert server.label_state(label) == "ABORTED"
            await_line(server, "etl", "load/cancel", f"id={number}", '200"')
    assert keys(lade) == keys(lade, "held.t") == []


def test_streams_are_steered_and_a_batch_is_replayed(lade, server, kafka, bucket):
    kafka.send("1\ta", "x\tb")
    bucket.put("in/1", "5\te\n")
    files = pairs({**bucket.properties, "uri": f"{bucket.url}/in/*", "format": "csv"})
    lade.sql(
        f"""CREATE ROUTINE LOAD news ON t
        PROPERTIES ("max_batch_interval" = "1", "max_error_number" = "9") FROM KAFKA (
        "kafka_broker_list" = "{kafka.address}", "kafka_topic" = "news",
        "property.kafka_default_offsets" = "OFFSET_BEGINNING");
        CREATE JOB files ON STREAMING DO INSERT INTO t SELECT * FROM s3({files})"""
    )
    add_user(lade, "reader", "SELECT_PRIV ON *.*")
    eventually(lambda: keys(lade) == [1, 5])
    for kind, name, user, is_paused in [
        ("kafka", "news", "etl", lambda: "PAUSED" in lade.rows("SHOW ROUTINE LOAD")[0]),
        (
            "streaming",
            "files",
            "admin",
            lambda: ("PAUSED",) in lade.rows("SELECT Status FROM jobs()"),
        ),
    ]:
        names = {"kind": kind, "database": "db", "name": name}
        for route in ("stream/pause", "stream/resume"):
            assert re.match("40[34]", refusal(server, route, user="reader", **names))
            for one in ("reader", user):
                assert get(server, "stream", user=one, **names)["can"][route[7:]] == (one == user)
            act(server, route, user=user, **names)
            assert is_paused() == (route == "stream/pause")
            await_line(server, user, route, urlencode(names), '200"')

    batch = load_id(lade, lade.rows("SELECT Label FROM loads() WHERE Type = 'ROUTINE'")[0][0])
    assert ask(server, "GET", "rejects/file", id=batch).content == b"x\tb\n"
    act(server, "rejects/replay", "2\tb\n", id=batch, user="etl")
    assert keys(lade) == [1, 2, 5]


def test_rejects_are_counted_downloaded_and_replayed_once(lade, serve):
    server = serve("--max-body", "10000")
    rows = "k,v\n0,good\n" + "".join(f"x{n},é\n" for n in range(1, 201)) + "a,b,c\n" * 50
    path = lade.file("in.csv", rows)
    lade.sql(
        f"""LOAD LABEL `a:b` (DATA INFILE ("{path}") INTO TABLE t COLUMNS TERMINATED BY ","
        FORMAT AS "csv_with_names") {LENIENT}"""
    )
    add_user(lade, "reader", "SELECT_PRIV ON db.*")
    shown = get(server, "rejects", id=1, user="etl")
    assert (shown["kept"], shown["filtered_rows"], len(shown["rows"])) == (250, 250, 20)
    assert [(cause["rows"], cause["column"]) for cause in shown["causes"]] == [
        (200, "k"),
        (50, None),
    ]
    assert {"file": str(path), "line": 3, "value": "x1"}.items() <= shown["rows"][0].items()
    [part] = shown["parts"]
    assert (part["rows"], part["file_name"]) == (250, "rejects_a_b.csv")
    assert (shown["replay_refusal"], shown["replays"]) == (None, [])
    assert "needs Load_priv" in get(server, "rejects", id=1, user="reader")["replay_refusal"]

    lade.json("rejects", "a:b", "--output", "out.csv")
    response = ask(server, "GET", "rejects/file", id=1, clause=1, user="reader")
    assert response.content == (lade.work / "out.csv").read_bytes()
    assert response.headers["Content-Disposition"] == 'attachment; filename="rejects_a_b.csv"'
    await_line(server, "reader", "rejects/file", "id=1&clause=1", '200"')

    fixed = response.content.replace(b"x", b"").replace(b"a,b,c\n", b"")
    assert "needs Load_priv" in refusal(server, "rejects/replay", fixed, id=1, user="reader")
    assert "is empty" in refusal(server, "rejects/replay", id=1)
    for large in (b"1,a\n" * 2501, iter([b"1,a\n" * 2501])):
        assert "--max-body" in refusal(server, "rejects/replay", large, id=1)
    headers = {"Host": HOST, **basic("etl"), **MARK, "Content-Length": len(fixed) + 1}
    head = "".join(f"{key}: {value}\r\n" for key, value in headers.items())
    with socket.create_connection((HOST, server.http_port)) as client:
        client.sendall(f"POST /api/v1/rejects/replay?id=1 HTTP/1.1\r\n{head}\r\n".encode() + fixed)
    await_line(server, "etl", "rejects/replay", "id=1", "400 the body ended early")
    assert keys(lade) == [0]

    for wrong, want in [
        (b"k,v\n", "no row of the corrected file loads"),
        (fixed.replace(b",", b";"), "no row of the corrected file loads"),
        (fixed, "has 200 rows, but 250 were rejected"),
        (fixed.decode().encode("utf-16"), "encoding of the download"),
    ]:
        assert want in ask(server, "POST", "rejects/replay", wrong, id=1).content.decode()
    assert "can still be replayed" in lade.run("replay", "a:b", lade.file("no", "k,v\n")).stderr
    assert not get(server, "rejects", id=1)["parts"][0]["is_replayed"]
    load = act(server, "rejects/replay", fixed, id=1, user="etl", confirm=1)["load"]
    assert (load["user"], load["word"], load["loaded_rows"]) == ("etl", "finished", 200)
    await_line(server, "etl", "rejects/replay", "id=1", f"200 {load['label']}")
    assert "would double them" in refusal(server, "rejects/replay", fixed, id=1)
    assert "would double them" in lade.run("replay", "a:b", lade.file("fixed", fixed)).stderr
    assert keys(lade) == list(range(201))
    shown = get(server, "rejects", id=1)
    assert "would double them" in shown["replay_refusal"] and shown["parts"][0]["is_replayed"]
    assert load["id"] in [replay["id"] for replay in shown["replays"]]


def test_each_part_of_a_load_from_s3_is_replayed(lade, server, bucket):
    for key, row in [("v=p/1", "x1"), ("v=p/2", "x2"), ("v=q/1", "x3")]:
        bucket.put(key, f"{row}\n")
    lade.sql(
        f"""LOAD LABEL parts (DATA INFILE ("{bucket.url}/*/*") INTO TABLE t (k)
        COLUMNS FROM PATH AS (v)) WITH S3 ({pairs(bucket.properties)}) {LENIENT}"""
    )
    parts = get(server, "rejects", id=1)["parts"]
    assert [part["rows"] for part in parts] == [2, 1]
    assert "cannot share a file" in refusal(server, "rejects/file", method="GET", id=1)
    assert "404" in refusal(server, "rejects/file", method="GET", id=1, source="/etc/hostname")
    for part in parts:
        names = {"id": 1, "clause": part["clause"], "source": part["source"], "user": "etl"}
        assert get(server, "rejects", id=1)["replay_refusal"] is None
        response = ask(server, "GET", "rejects/file", **names)
        assert part["file_name"] in response.headers["Content-Disposition"]
        act(server, "rejects/replay", response.content.replace(b"x", b""), **names)
    assert lade.rows("SELECT * FROM t ORDER BY k") == [("1", "p"), ("2", "p"), ("3", "q")]


def test_who_may_replay_what(lade, server):
    add_user(lade, "loader", "LOAD_PRIV ON db.t")
    server.push('{"k": "x"}\n', user="loader", format="json", label="own", max_filter_ratio="1")
    for route in ("rejects", "rejects/file"):
        assert "needs Select_priv" in refusal(server, route, method="GET", id=1, user="loader")
    assert get(server, "rejects", id=1)["parts"][0]["file_name"] == "rejects_own.json"
    again = act(server, "rejects/replay", '{"k": "y"}\n{"k": 2}\n', id=1, user="loader", confirm=1)[
        "load"
    ]
    assert (
        "replay the rejects of"
        in ask(server, "POST", "rejects/replay", "{}", id=1).content.decode()
    )
    act(server, "rejects/replay", '{"k": 1}\n', id=again["id"], user="loader")
    assert keys(lade) == [1, 2]

    # Its CHECK reads a table that only its author may.
    add_user(lade, "u", "SELECT_PRIV, LOAD_PRIV ON db.*")
    path = lade.file("a", "7\ta\n")
    lade.sql(
        f"""CREATE DATABASE hr; CREATE TABLE hr.staff (k INT); INSERT INTO hr.staff VALUES (8);
        LOAD LABEL checked (DATA INFILE ("{path}") INTO TABLE t
        CHECK (k IN (SELECT k FROM hr.staff))) {LENIENT};
        SET enable_insert_strict = false; SET insert_max_filter_ratio = 1;
        INSERT INTO t WITH LABEL typed VALUES (NULL, 'a');
        INSERT INTO t WITH LABEL selected SELECT NULL, c2
        FROM local("file_path" = "{path}", "format" = "csv")"""
    )
    checked = load_id(lade, "checked")
    assert "403" in refusal(server, "rejects/replay", "8\ta\n", id=checked, user="u")
    assert "404" in refusal(server, "rejects/replay", "8\ta\n", id=checked, user="loader")

    server.push("x\tx\n", label="failed")
    server.push("x\tx\n", label="prepared", two_phase_commit="true", max_filter_ratio="1")
    for label, want in [
        ("typed", "not from a file"),
        ("selected", "not from a file"),
        ("failed", "run the load again"),
        ("prepared", "not committed yet"),
    ]:
        number = load_id(lade, label)
        assert want in get(server, "rejects", id=number)["replay_refusal"], label
        assert want in refusal(server, "rejects/replay", "2\tb\n", id=number), label
    assert keys(lade) == [1, 2]


def test_the_files_of_a_part_are_each_replayed_once(lade, server):
    paths = ", ".join(f'"{lade.file(name, "x")}"' for name in "abc")
    for label in ("l", "dropped"):
        lade.sql(f"LOAD LABEL {label} (DATA INFILE ({paths}) INTO TABLE t (k)) {LENIENT}")
    fix = lade.file("fix", "1\n")
    lade.json("replay", "l", fix, "--source", "a")
    for options in (["--source", "a"], []):
        assert "have been replayed" in lade.run("replay", "l", fix, *options).stderr
    lade.json("replay", "l", lade.file("fix", "2\n"), "--source", "b")
    [part] = get(server, "rejects", id=1)["parts"]
    assert (part["rows"], part["is_replayed"]) == (1, False)
    assert ask(server, "GET", "rejects/file", id=1).content.count(b"x") == 1
    act(server, "rejects/replay", "3\n", id=1)
    assert "have been replayed" in lade.run("replay", "l", fix, "--source", "c").stderr
    assert keys(lade) == [1, 2, 3]
    lade.sql("DROP TABLE t")
    assert "no longer exists" in get(server, "rejects", id=2)["replay_refusal"]


def test_going_on_after_a_later_success_needs_confirming(lade, server):
    def await_runs(state, count):
        query = f"SELECT TaskId FROM tasks() WHERE Status = '{state}'"
        return eventually(lambda: len(rows := lade.rows(query)) == count and rows)

    lade.sql(f"CREATE JOB j {DAILY} ASSERT (SELECT count(*) FROM t) > 0")
    act(server, "job/run", name="j")
    [(failed,)] = await_runs("FAILED", 1)
    lade.sql("INSERT INTO t VALUES (1, 'a')")
    act(server, "job/run", name="j")
    await_runs("SUCCESS", 1)
    assert len({run["due_at"] for run in get(server, "job", name="j")["runs"]}) == 2
    assert "has succeeded" in refusal(server, "job/run", name="j", run=failed)
    assert act(server, "job/run", name="j", run=failed, confirm=1)["queued_runs"] == 1
