"""The routes that the console reads, without a browser."""

import gzip
import json
import re
import shutil
import sqlite3
import tarfile
import time
from contextlib import closing
from datetime import datetime, timedelta, timezone
from urllib.parse import urlencode

from conftest import ROOT
from serving import PASSWORD, eventually
from test_streaming_jobs import bind_source

LENIENT = 'PROPERTIES ("max_filter_ratio" = "1")'
DAILY = "ON SCHEDULE EVERY 1 DAY STARTS '2099-01-01 00:00:00'"


def ask(server, route, user="admin", **parameters):
    response = server.call("GET", f"/api/v1/{route}?{urlencode(parameters)}", user=user)
    return response.status, json.loads(response.content)


def get(server, route, user="admin", **parameters):
    status, answer = ask(server, route, user, **parameters)
    assert status == 200, answer
    return answer


def labels(server, user="admin", **parameters):
    return [load["label"] for load in get(server, "loads", user, **parameters)["loads"]]


def problems(server, user="admin"):
    return [(each["kind"], each["title"]) for each in get(server, "overview", user)["problems"]]


def volume(server, user="admin", **parameters):
    buckets = get(server, "totals", user, **parameters)["buckets"]
    keys = "loads", "failed_loads", "loaded_rows", "filtered_rows"
    return [sum(bucket[key] for bucket in buckets) for key in keys]


def metrics(server, user="admin"):
    lines = server.call("GET", "/metrics", user=user).content.decode().splitlines()
    return {name: int(n) for name, n in (x.rsplit(" ", 1) for x in lines if x[0] != "#")}


def load_of(label, path, table="t", rest=""):
    return f'LOAD LABEL {label} (DATA INFILE ("{path}") INTO TABLE {table}) {rest}'


def add_user(lade, name, *grants):
    lade.sql(
        f"CREATE USER {name} IDENTIFIED BY '{PASSWORD}';"
        + "".join(f"GRANT {grant} TO {name};" for grant in grants)
    )


def add_history(lade, loads):
    """Each is a label, a table, a user, a state and its end in seconds since 1970."""
    with closing(sqlite3.connect(lade.home / "state.db", timeout=30)) as state, state:
        for label, table, user, outcome, ended in loads:
            added = state.execute(
                """INSERT INTO loads (database, label, table_name, user, kind, statement, terms,
                zone, state, created_at) VALUES ('db', ?, ?, ?, 'BROKER', '', '', 'UTC', '', 1)""",
                (label, table, user),
            )
            state.execute(
                "UPDATE loads SET state = ?, ended_at = ?, loaded = 1 WHERE id = ?",
                (outcome, int(ended * 1e6), added.lastrowid),
            )


def test_a_failure_names_its_file_and_stays_until_its_label_finishes(lade, server):
    whole = gzip.compress("".join(f"{n}\tv{n}\n" for n in range(2000)).encode())
    for number in range(102):
        lade.file(f"in/a{number:03}.gz", gzip.compress(b"1\ta\n"))
    lade.file('in/b "cut".gz', whole[:30])
    lade.refused(load_of("night", "in/*.gz"))
    lade.refused(load_of("night", "in/*.gz"))
    lade.file("bad.tsv", "1\ta\nx\tb\n")
    lade.sql(";".join(load_of(f"r{n}", "bad.tsv", rest=LENIENT) for n in range(21)))

    overview = get(server, "overview")
    failure, rejects = overview["problems"]
    assert (failure["kind"], failure["count"], overview["problem_count"]) == ("failed_load", 2, 1)
    assert (rejects["kind"], rejects["count"]) == ("rejects", 21)
    assert [load["label"] for load in overview["recent"]] == [f"r{n}" for n in range(20, 10, -1)]
    failed = get(server, "load", id=failure["load_id"])
    assert failed["failure"]["file"].endswith('b "cut".gz') and "cut" in failed["failure"]["place"]
    assert failed["failure"]["hint"] and failed["failure"]["hint"] == failure["hint"]
    assert [file["has_failed"] for file in failed["file_list"]] == [False] * 100 + [True]
    assert {file["loaded_rows"] for file in failed["file_list"]} == {failed["loaded_rows"]} == {0}
    assert failed["file_list"][0]["read_rows"] == 1
    rejected = get(server, "load", id=rejects["load_id"])
    assert rejected["can"] == {"cancel": False, "read_rejects": True, "replay": True}
    assert [(f["loaded_rows"], f["filtered_rows"]) for f in rejected["file_list"]] == [(1, 1)]

    lade.file('in/b "cut".gz', whole)
    lade.sql(load_of("night", "in/*.gz"))
    assert [kind for kind, _ in problems(server)] == ["rejects"]
    finished = get(server, "load", label="night")
    assert (finished["word"], finished["failure"]) == ("finished", None)
    assert [attempt["word"] for attempt in finished["attempts"]] == ["failed", "failed"]
    assert get(server, "load", id=failed["id"])["failure"] == failed["failure"]

    lade.sql("CREATE DATABASE b; CREATE TABLE b.t LIKE t;" + load_of("b.night", "in/a000.gz"))
    status, answer = ask(server, "load", label="night")
    assert (status, [load["database"] for load in answer["choices"]]) == (300, ["b", "db"])
    assert get(server, "load", label="db.night")["id"] == finished["id"]


def test_tables_and_totals_count_each_table_and_lose_what_is_undone(lade, server):
    lade.file("one.tsv", "1\ta\n")
    lade.file("three.tsv", "1\ta\n2\tb\n3\tc\nx\td\n")
    lade.sql(
        f"""CREATE TABLE u LIKE t;
        CREATE TABLE marked (k INT NOT NULL, v STRING, origin STRING);
        LOAD LABEL two (DATA INFILE ("one.tsv") INTO TABLE t,
            DATA INFILE ("three.tsv") INTO TABLE u) {LENIENT}"""
    )
    assert [volume(server, table=table) for table in "tU"] == [[1, 0, 1, 0], [1, 0, 3, 1]]
    assert labels(server, table="u") == labels(server, database="db", table="T") == ["two"]
    assert [table["name"] for table in get(server, "tables")["tables"]] == ["t", "u"]
    table = get(server, "table", database="db", name="u")
    assert table["last_loaded_at"] == table["last_load"]["ended_at"] and len(table["loads"]) == 1

    marking = 'PROPERTIES ("max_filter_ratio" = "1", "source_column" = "origin")'
    lade.deliver("old.tsv", "1\ta\nx\tb\n")
    oops = lade.load(load_of("oops", "old.tsv", "marked (k, v)", marking))["label"]
    lade.json("replay", oops, lade.file("corrected.tsv", "2\tb\n"))
    before = metrics(server)
    assert volume(server, by="day") == [3, 0, 6, 2]
    lade.json("undo", oops)
    assert volume(server, by="day") == volume(server, database="db") == [
        3,
        0,
        4,
        2,
    ] and not lade.rows("SELECT k FROM marked")
    assert (
        labels(server, state="undone")
        == labels(server, state="CANCELLED")
        == labels(server, table="marked")
    )
    assert labels(server, state="failed") == [] and "marked" not in str(problems(server))
    assert get(server, "load", label=oops)["file_list"][0]["loaded_rows"] == 0
    assert get(server, "table", database="db", name="marked")["last_loaded_at"] is None
    after = metrics(server)
    assert all(after[name] >= value for name, value in before.items() if "_total" in name)


def test_days_start_at_midnight_in_a_zone_with_an_odd_offset(lade, serve):
    lade.env["TZ"] = "Asia/Kathmandu"
    server = serve()
    today = datetime.now(timezone(timedelta(minutes=345)))
    midnight = today.replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=2)
    # The later one first, as when a dead process's load is settled afterwards.
    ends = {"after": midnight.timestamp(), "before": midnight.timestamp() - 1}
    add_history(lade, [(label, "t", "root", "FINISHED", end) for label, end in ends.items()])
    day, eve = (f"{midnight - timedelta(days=back):%F}" for back in (0, 1))
    days = get(server, "totals", by="day")["buckets"]
    assert {each["label"]: each["loads"] for each in days if each["loads"]} == {eve: 1, day: 1}
    assert len(days) == 30 and {each["start"][11:19] for each in days} == {"18:15:00"}
    assert (labels(server, day=day), labels(server, day=eve)) == (["after"], ["before"])
    hours = get(server, "totals", by="hour")["buckets"]
    assert len(hours) == 48 and {each["label"][-3:] for each in hours} == {":00"}


def test_a_long_history_is_paged_and_says_where_a_search_ended(lade, server):
    def entry(n):
        outcome = "CANCELLED" if n % 10 == 0 else "FINISHED"
        return f"l{n:04}", "rare" if n < 3 else "t", "root", outcome, time.time() - 2000 + n

    add_history(lade, map(entry, range(1200)))

    def walk(**parameters):
        found, page = [], {"older": ""}
        while page["older"] is not None:
            page = get(server, "loads", before=page["older"], limit=200, **parameters)
            found += [int(load["label"][1:]) for load in page["loads"]]
        return found[::-1]

    assert walk() == list(range(1200)) and walk(state="failed") == list(range(0, 1200, 10))
    assert walk(label="000") == [*range(10), 1000] and walk(table="rare", state="finished") == [
        1,
        2,
    ]
    for parameters, total, is_exact in [
        ({}, 1000, False),
        ({"state": "failed"}, 120, True),
        ({"table": "rare"}, 3, True),
        ({"database": "none"}, 0, True),
        ({"job": "none"}, 0, True),
        ({"label": "none"}, 0, False),
        ({"label": "l0007"}, 1, False),
    ]:
        page = get(server, "loads", **parameters)
        assert (page["total"], page["total_is_exact"]) == (total, is_exact), parameters
        assert is_exact or page["older"]
    assert labels(server, label="l0007") == ["l0007"]
    first = get(server, "loads")
    second = get(server, "loads", before=first["older"])
    assert first["newer"] is None and get(server, "loads", after=second["newer"]) == first

    lade.sql(f"CREATE JOB j {DAILY} DO INSERT INTO t VALUES (1, 'a'); PAUSE JOB j")
    overview = get(server, "overview")
    kinds = [problem["kind"] for problem in overview["problems"]]
    assert kinds == ["failed_load"] * 49 + ["paused_job"] and overview["problem_count"] == 121

    for route, parameters, status, words in [
        ("loads", {"state": "gone"}, 400, "unknown state"),
        ("loads", {"day": "2026-02-30"}, 400, "is no day"),
        ("loads", {"day": "2026"}, 400, "is no day"),
        ("loads", {"limit": 201}, 400, "from 1 to 200"),
        ("loads", {"before": "9" * 30}, 400, "no whole number"),
        ("loads", {"before": 5, "after": 1}, 400, "either"),
        ("loads", {"tabel": "t"}, 400, "unknown parameter"),
        ("totals", {"by": "week"}, 400, "hour or day"),
        ("load", {}, 400, "either"),
        ("load", {"id": 9999}, 404, "no load"),
        ("load", {"label": "'\"<"}, 404, "no load"),
        ("job", {}, 400, "is missing"),
        ("run", {"id": 7}, 404, "no run"),
        ("stream", {"kind": "other", "name": "j"}, 400, "streaming or kafka"),
        ("stream", {"kind": "streaming", "name": "j"}, 404, "no stream"),
        ("table", {"database": "db", "name": "'"}, 404, "no load or job"),
    ]:
        got, answer = ask(server, route, **parameters)
        assert got == status and words in answer["error"]["cause"], (route, parameters)


def test_jobs_their_runs_and_their_troubles(lade, server):
    lade.sql(
        f"""CREATE TABLE u LIKE t;
        CREATE JOB first {DAILY} DO BEGIN
            INSERT INTO u VALUES (1, 'a');
            {load_of("feed", "feed.tsv", rest=LENIENT)};
        END;
        CREATE JOB second ON SCHEDULE AFTER JOB first DO DELETE FROM u WHERE k = 1;
        CREATE JOB quiet {DAILY} DO {load_of("q", "none/*")}
            PROPERTIES ("skip_loaded_files" = "true", "expect_new_within" = "1h");
        CREATE TABLE gone LIKE t; CREATE JOB lost {DAILY} DO INSERT INTO gone VALUES (1, 'a');
        DROP TABLE gone"""
    )
    for name in "first", "quiet", "lost":
        lade.refused(f"RUN JOB {name}")
    assert problems(server) == [
        ("failed_job", "Job first failed at step 2 of 2"),
        ("failed_job", "Job lost failed"),
        ("silent_feed", "No new files have come for job quiet"),
    ]
    assert all(problem["load_id"] for problem in get(server, "overview")["problems"])
    job = get(server, "job", name="first")
    assert (job["word"], job["failures_in_a_row"], job["followers"]) == ("failed", 1, ["second"])
    assert [(step["kind"], step["table"]) for step in job["steps"]] == [
        ("INSERT", "u"),
        ("LOAD", "t"),
    ]
    assert [node["name"] for node in job["graph"]] == ["first", "second"]
    assert job["definition"] == lade.rows("SHOW CREATE JOB first")[0][1]
    assert job["last_run"]["can"] == {"cancel": False, "retry": True}
    assert get(server, "job", name="second")["awaits"] == ["first"]

    lade.file("feed.tsv", "1\ta\nx\tb\n")
    (due,) = lade.rows("SELECT DueTime FROM tasks() WHERE JobName = 'first'")[0]
    lade.sql(f"RUN JOB first FROM '{due}' TO '{due}'")
    job = get(server, "job", name="first")
    assert (job["word"], job["recent"]) == ("idle", ["failed", "succeeded"])
    assert [run["can"]["retry"] for run in job["runs"]] == [False, False]
    assert (job["last_run"]["loaded_rows"], job["last_run"]["filtered_rows"]) == (1, 1)
    run = get(server, "run", id=job["last_run"]["id"])
    steps = [(load["step"], load["word"]) for load in run["loads"]]
    assert steps == [(1, "finished"), (2, "failed"), (2, "finished")]
    assert len(labels(server, job="first")) == 3 and "first" not in str(problems(server))
    assert get(server, "table", database="db", name="t")["jobs"] == ["first", "quiet"]

    figures = metrics(server)
    of = 'lade_job_{}{{kind="scheduled",name="{}",database="db"}}'.format
    assert abs(figures[of("last_success_timestamp_seconds", "first")] - time.time()) < 600
    assert figures[of("last_success_timestamp_seconds", "lost")] == 0
    assert (
        figures[of("rejected_rows_total", "first")] == figures[of("failures_in_a_row", "lost")] == 1
    )

    # The next run falls due while this one waits for another try.
    with closing(sqlite3.connect(lade.home / "state.db", timeout=30)) as state, state:
        state.execute(
            "UPDATE jobs SET next_due = ? WHERE name = 'quiet'", [int(time.time() - 999) * 10**6]
        )
        state.execute(
            """INSERT INTO tasks (job, script, state, due_at, created_at, not_before)
            SELECT id, script, 'PENDING', 1, 1, next_due + 1010000000
            FROM jobs WHERE name = 'quiet'"""
        )
    assert ("late_job", "Job quiet is late") in problems(server)
    assert metrics(server)[of("lag_seconds", "quiet")] >= 999


def test_streams_and_the_alert_rules(lade, server, kafka):
    lade.deliver("drop/a.csv", "1\ta\n")
    kafka.send("2\tb", "x\tc")
    lade.sql(
        f"""CREATE TABLE u LIKE t; CREATE JOB j {DAILY} DO INSERT INTO t VALUES (1, 'a');
        CREATE JOB files PROPERTIES ("max_interval" = "1") ON STREAMING DO INSERT INTO u
            SELECT * FROM LOCAL("file_path" = "drop/*", "format" = "csv");
        CREATE ROUTINE LOAD db.news ON t
            PROPERTIES ("max_batch_interval" = "1", "max_error_number" = "9")
            FROM KAFKA ("kafka_broker_list" = "{kafka.address}", "kafka_topic" = "news",
                "property.kafka_default_offsets" = "OFFSET_BEGINNING")"""
    )

    def have_loaded():
        streams = get(server, "jobs")["streams"]
        return all(each["loaded_rows"] and each["last_success_at"] for each in streams)

    eventually(have_loaded)
    eventually(lambda: get(server, "jobs")["streams"][1]["lag_messages"] == 0)
    files = get(server, "stream", kind="streaming", database="db", name="files")
    assert files["tables"] == [{"database": "db", "name": "u"}] and files["word"] == "running"
    assert [load["job"] for load in files["loads"]] == ["files"] and "a.csv" in files["position"]
    news = get(server, "stream", kind="kafka", database="db", name="news")
    assert news["partitions"][0] == {"partition": 0, "offset": 2, "end": 2, "lag": 0}
    assert news["filtered_rows"] == 1 and {load["job"] for load in news["loads"]} == {"news"}
    feeders = get(server, "table", database="db", name="t")["streams"]
    assert feeders == [{"kind": "kafka", "database": "db", "name": "news"}]

    figures = metrics(server)
    of = 'lade_job_{}{{kind="kafka",name="news",database="db"}}'.format
    assert (figures[of("lag_messages")], figures[of("rejected_rows_total")]) == (0, 1)
    assert figures[of("last_success_timestamp_seconds")] > 0
    (rules,) = re.findall(r"groups:.*?```", (ROOT / "doc/operations.md").read_text(), re.S)
    named = set(re.findall(r"\blade_\w+", rules))
    declared = re.findall(r"# TYPE (\w+)", server.call("GET", "/metrics").content.decode())
    assert len(named) >= 5 and named <= set(declared)

    lade.sql("PAUSE ROUTINE LOAD FOR news")
    paused = get(server, "overview")["problems"][0]
    assert (paused["kind"], paused["stream"]) == ("paused_stream", feeders[0]) and paused["cause"]
    add_user(lade, "reader", "SELECT_PRIV ON db.*")
    add_user(lade, "stranger", "SELECT_PRIV ON db.t")
    seen = get(server, "jobs", "reader")["streams"]
    assert [each["can"] for each in seen] == [{"pause": False, "resume": False}] * 2
    assert get(server, "jobs", "stranger") == {"jobs": [], "streams": []}
    assert ask(server, "stream", "stranger", kind="kafka", database="db", name="news")[0] == 404


def test_a_routine_load_that_cancels_itself_is_a_problem(lade, server, kafka):
    create = f"""CREATE ROUTINE LOAD db.news ON t PROPERTIES ("max_batch_interval" = "1")
        FROM KAFKA ("kafka_broker_list" = "{kafka.address}", "kafka_topic" = "news",
            "property.kafka_default_offsets" = "OFFSET_BEGINNING")"""
    kafka.send("1\ta")
    lade.sql(create)
    eventually(lambda: get(server, "jobs")["streams"][0]["loaded_rows"])
    lade.sql("DROP TABLE t; CREATE TABLE t (k INT, v STRING)")
    kafka.send("2\tb")
    eventually(lambda: ("failed_stream", "Routine Load news was cancelled") in problems(server))
    assert [each["word"] for each in get(server, "jobs")["streams"]] == ["failed"]
    assert metrics(server)['lade_job_failures_in_a_row{kind="kafka",name="news",database="db"}']
    lade.sql(create + "; STOP ROUTINE LOAD FOR news")
    assert get(server, "jobs")["streams"] == []
    assert "failed_stream" not in dict(problems(server))


def test_an_error_is_for_those_who_may_read_what_it_can_quote(lade, server):
    lade.sql(
        f"""CREATE DATABASE pub; CREATE TABLE pub.t (k INT); CREATE TABLE s (pay INT, v STRING);
        INSERT INTO s VALUES (987654, 'x987654'); CREATE TABLE pub.required (k INT NOT NULL);
        CREATE JOB asserts {DAILY} DO BEGIN
            INSERT INTO pub.t VALUES (1); ASSERT (SELECT max(pay) FROM db.s) < 10; END;
        CREATE JOB open {DAILY} DO BEGIN
            INSERT INTO pub.t VALUES (1); ASSERT (SELECT max(k) FROM pub.t) < 0; END;
        CREATE JOB replaced {DAILY} DO INSERT INTO t VALUES ('x987654', 'a')"""
    )
    for name in "asserts", "open", "replaced":
        lade.refused(f"RUN JOB {name}")
    for source in "s", "db.s", "pub.t AS p, `db`.s":
        insert = f"INSERT INTO pub.t SELECT v FROM {source}"
        lade.sql(insert)
        lade.refused(insert.replace("pub.t SELECT", "pub.required SELECT"))
    lade.sql(f"CREATE OR REPLACE JOB replaced {DAILY} DO INSERT INTO pub.t VALUES (1)")
    add_user(lade, "bo", "SELECT_PRIV ON pub.*")

    def everything(user):
        loads = [get(server, "load", user, id=x["id"]) for x in get(server, "loads", user)["loads"]]
        return json.dumps([loads, get(server, "overview", user), get(server, "jobs", user)])

    assert "987654" in everything("admin") and "987654" not in everything("bo")
    runs = {job["name"]: job["last_run"] for job in get(server, "jobs", "bo")["jobs"]}
    hidden = {name: "hidden" in run["error"] for name, run in runs.items()}
    assert hidden == {"asserts": True, "open": False, "replaced": True}
    assert "hidden" in get(server, "run", "bo", id=runs["asserts"]["id"])["error"]
    limited = [get(server, "overview", user)["is_limited"] for user in ("admin", "bo")]
    assert limited == [False, True]


def test_problems_stay_until_they_are_made_good(lade, server):
    server.push("1\ta\n", label="late", two_phase_commit="true", timeout="1")
    lade.file("2020-01-02", "1\ta\n")
    lade.sql(
        f"""CREATE JOB dated ON SCHEDULE CRON '0 6 * * *' DO {load_of("d", "${date:%F}")};
        CREATE JOB parent {DAILY} DO ASSERT true;
        CREATE JOB child ON SCHEDULE AFTER JOB parent DO ASSERT true; DROP JOB parent FORCE"""
    )
    lade.refused("RUN JOB dated FROM '2020-01-01' TO '2020-01-01'")
    lade.sql("RUN JOB dated FROM '2020-01-02' TO '2020-01-02'")
    eventually(lambda: ("failed_load", "Load late failed") in problems(server))
    server.push("x\ta\n")
    assert [kind for kind, _ in problems(server)] == ["failed_load"] * 2 + ["blocked_job", "gap"]
    assert get(server, "job", name="child")["word"] == "blocked"
    server.push("1\ta\n")
    lade.file("2020-01-01", "1\ta\n")
    lade.sql("RUN JOB dated FROM '2020-01-01' TO '2020-01-01'; DROP JOB child")
    assert problems(server) == [("failed_load", "Load late failed")]

    def rejects():
        return [x["count"] for x in get(server, "overview")["problems"] if x["kind"] == "rejects"]

    def replay(body):
        path = f"/api/v1/rejects/replay?id={get(server, 'loads')['loads'][0]['id']}"
        assert server.call("POST", path, body, headers={"X-Lade-Request": "1"}).status == 200

    lade.file("bad.tsv", "x\ta\ny\tb\n")
    lade.sql(load_of("bad", "bad.tsv", rest=LENIENT))
    replay(b"1\ta\ny\tb\n")
    assert rejects() == [1]
    replay(b"2\tb\n")
    assert rejects() == []


def test_a_mirror_names_the_tables_that_it_has_copied(lade, new_source, server):
    bind_source(lade, new_source("postgres"))
    lade.sql(
        'CREATE JOB m ON STREAMING FROM POSTGRES ("source" = "app", "offset" = "initial")'
        " TO DATABASE db"
    )
    eventually(lambda: labels(server, job="m", state="finished"))
    mirror = get(server, "stream", kind="streaming", name="m")
    assert {"database": "db", "name": "orders"} in mirror["tables"] and '"app"' in mirror["source"]
    assert get(server, "table", database="db", name="orders")["streams"][0]["name"] == "m"
    assert volume(server, table="orders")[2] == len(lade.rows("SELECT 1 FROM orders")) > 0


def test_open_loads_and_a_job_with_variables(lade, server):
    server.push(b"1\ta\n", label="held", two_phase_commit="true")
    with closing(server.open_push(label="slow")):
        slow, held = get(server, "overview")["running"]
        assert (slow["word"], slow["progress"]["phase"]) == ("running", "receiving")
        assert (held["word"], held["progress"], held["loaded_rows"]) == ("prepared", None, 0)
        assert labels(server, state="LOADING", table="t") == ["slow"]
        assert get(server, "load", label="slow")["can"]["cancel"]
    server.decide("commit", label="held")
    assert (
        get(server, "load", label="held")["file_list"][0]["loaded_rows"] == volume(server)[2] == 1
    )

    lade.env["DROP"] = "hush"
    step = load_of("day_${date:%Y}", "${env:DROP}/${part}.tsv")
    lade.sql(f"CREATE JOB j {DAILY} DO {step}", "--set", "part=a")
    job = get(server, "job", name="j")
    assert job["tables"] == [{"database": "db", "name": "t"}] and "hush" not in str(job)
    assert job["steps"][0]["sql"] == step.strip()
    store = f"""WITH S3 ("s3.endpoint" = "{server.url}", "s3.region" = "r",
        "s3.access_key" = "k", "s3.secret_key" = "hush")"""
    lade.sql(f"CREATE JOB s {DAILY} DO {load_of('s', 's3://b/x', rest=store)}")
    job = get(server, "job", name="s")
    assert "s3://b/x" in job["steps"][0]["sql"] and "hush" not in str(job)


def test_nothing_of_another_user_is_seen(lade, server):
    lade.file("hush.tsv", "hush\ta\n")
    lade.sql(
        f"""CREATE DATABASE other; CREATE TABLE other.hush LIKE t; CREATE TABLE loose (n INT);
        CREATE JOB hush_both {DAILY} DO BEGIN
            INSERT INTO t VALUES (1, 'hush'); {load_of("other.hush", "hush.tsv", "hush")};
        END;
        CREATE JOB plain {DAILY} PROPERTIES ("notify_command" = "true hush")
            DO INSERT INTO loose VALUES (1);
        RUN JOB plain; {load_of("other.hush_rejects", "hush.tsv", "hush", LENIENT)}"""
    )
    lade.refused(load_of("other.hush_failed", "hush.tsv", "hush"))
    add_user(lade, "reader", "ALL ON db.*")
    add_user(lade, "pusher", "LOAD_PRIV ON db.loose")
    assert server.push(b"many\n", table="loose", user="pusher", label="own")["Status"] == "Success"
    hidden = [load["id"] for load in get(server, "loads", database="other")["loads"]]
    assert len(hidden) == 2

    for user, seen in ("reader", 2), ("pusher", 1):
        answers = [get(server, route, user) for route in ("overview", "loads", "jobs", "tables")]
        answers += [metrics(server, user), get(server, "table", user, database="db", name="loose")]
        assert "hush" not in str(answers) and answers[1]["total"] == seen
        for narrowed in (
            {"database": "other"},
            {"table": "hush"},
            {"label": "hush"},
            {"state": "failed"},
        ):
            page = get(server, "loads", user, **narrowed)
            assert (page["loads"], page["total"]) == ([], 0)
        assert (
            volume(server, user, database="other") == volume(server, user, table="hush") == [0] * 4
        )
        for route, parameters in [
            *(("load", {"id": each}) for each in hidden),
            ("load", {"label": "hush_failed"}),
            ("job", {"name": "hush_both"}),
            ("table", {"database": "other", "name": "hush"}),
        ]:
            assert ask(server, route, user, **parameters)[0] == 404
    job = get(server, "job", "reader", name="plain")
    assert not any(job["can"].values()) and "hush" not in str(job)
    assert get(server, "run", "reader", id=job["last_run"]["id"])["loads"]
    assert ask(server, "run", "pusher", id=job["last_run"]["id"])[0] == 404
    assert [each["value"] for each in get(server, "load", "reader", label="own")["altered"]] == [
        "many"
    ]
    assert get(server, "load", "pusher", label="own")["altered"] == []


def test_a_home_of_the_first_format_has_its_history_jobs_and_tables(lade, serve):
    shutil.rmtree(lade.home)
    with tarfile.open(ROOT / "tests/fixtures/home-1.tar.xz") as packed:
        packed.extractall(lade.work)
    (lade.work / "home").rename(lade.home)
    with closing(sqlite3.connect(lade.home / "state.db")) as state, state:
        # Its loads are moved to the last hour, and nothing of it may start.
        state.execute(
            "UPDATE loads SET ended_at = ? + id WHERE ended_at", [int(time.time() - 60) * 10**6]
        )
        state.execute("UPDATE totals SET hour = ?", [int(time.time()) // 3600])
        state.execute("UPDATE jobs SET state = 'PAUSED'")
        state.execute("UPDATE routines SET state = 'PAUSED'")
        state.execute("UPDATE tasks SET state = 'CANCELED' WHERE state = 'PENDING'")
        state.execute("UPDATE loads SET expires_at = 1e17 WHERE state = 'PREPARED'")
        state.execute("DELETE FROM users WHERE name IN ('etl', 'admin')")
        (ended,) = state.execute("SELECT sum(loads) FROM totals").fetchone()
    server = serve()
    loads = get(server, "loads", limit=200)["loads"]
    assert len(loads) == len(lade.rows("SELECT 1 FROM loads()")) > 5
    assert volume(server)[2] == sum(load["loaded_rows"] for load in loads)
    assert sum(n for name, n in metrics(server).items() if "lade_loads_total" in name) == ended
    assert any(get(server, "load", id=load["id"])["file_list"] for load in loads)
    tables = {(each["database"], each["name"]) for each in get(server, "tables")["tables"]}
    assert tables == {(load["database"], load["table"]) for load in loads if load["table"]}
    jobs = get(server, "jobs")
    assert jobs["jobs"] and all(job["tables"] for job in jobs["jobs"])
    succeeded = [job["name"] for job in jobs["jobs"] if job["last_success_at"]]
    assert succeeded and all(labels(server, job=name) for name in succeeded)
    assert any(labels(server, job=stream["name"]) for stream in jobs["streams"])


def test_rejects_that_came_from_another_database_are_not_shown(lade, server):
    add_user(lade, "reader", "ALL ON db.*")
    lade.sql(
        """CREATE DATABASE hr; CREATE TABLE hr.pay (k STRING, v STRING);
        INSERT INTO hr.pay VALUES ('hush', 'a'); SET enable_insert_strict = false;
        INSERT INTO t WITH LABEL copied SELECT * FROM hr.pay"""
    )
    load = get(server, "load", "reader", label="copied")
    assert "hush" in str(get(server, "rejects", id=load["id"]))
    assert not load["can"]["read_rejects"]
    assert ask(server, "rejects", "reader", id=load["id"])[0] == 403
