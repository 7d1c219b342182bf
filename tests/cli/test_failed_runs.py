"""Whatever a load or a job's run comes to, an operator finds it, and is told neither too much nor
too little."""

import json

import pytest
from mocks import answer
from serving import PASSWORD

TELL = "PROPERTIES ('notify_command'='cat >> alerts', 'max_retries'='0')"


def alerts(lade):
    path = lade.work / "alerts"
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def printed(done):
    assert done.returncode == 1, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def history(lade):
    return lade.rows("SELECT Label, State FROM loads() WHERE State != 'FINISHED'")


@pytest.mark.parametrize(
    "sql",
    [
        "SYNC TABLE nowhere TO copy",
        "LOAD LABEL l1 (DATA INFILE ('a.csv') INTO TABLE nowhere)",
        "LOAD DATA INFILE 'a.csv' INTO TABLE nowhere",
        "INSERT INTO nowhere VALUES (1)",
    ],
)
def test_a_load_that_fails_before_it_starts_is_printed_and_kept(lade, sql):
    assert printed(lade.attempt(sql, command="check"))[0]["state"] == "CANCELLED"
    assert printed(lade.attempt(f"EXPLAIN {sql}")) == [] and history(lade) == []
    (summary,) = printed(lade.attempt(sql))
    assert "nowhere" in summary["error"]["cause"] and summary["database"] == "db"
    assert history(lade) == [(summary["label"], "CANCELLED")]
    assert lade.report(summary)["error"] == summary["error"]
    assert "nowhere" in lade.json("status", summary["label"])[0]["error"]


def test_a_load_whose_target_turns_it_away_is_printed(lade, pg):
    role = f"{pg.name}_loader"
    lade.file("a.csv", "1\n")
    pg.sql(f"CREATE ROLE {role} LOGIN SUPERUSER")
    lade.bind(pg.server.url(pg.name, role, port=pg.server.port))
    lade.sql("CREATE TABLE t (k INT)")
    pg.sql(f"ALTER ROLE {role} NOLOGIN")
    (summary,) = printed(lade.attempt("LOAD LABEL l1 (DATA INFILE ('a.csv') INTO TABLE t)"))
    assert role in summary["error"]["cause"] and history(lade) == [("l1", "CANCELLED")]


def test_a_used_label_is_printed_and_stays_finished(lade):
    sql = "INSERT INTO t WITH LABEL l VALUES (1)"
    lade.sql(f"CREATE TABLE t (k INT); {sql}")
    assert "already been used" in printed(lade.attempt(sql))[0]["error"]["cause"]
    assert lade.rows("SELECT State FROM loads()") == [("FINISHED",)]


@pytest.mark.parametrize(
    "body, cause",
    [
        ("SYNC TABLE gone TO copy", "gone"),
        ("INSERT INTO t VALUES ('${env:SOON_UNSET}')", "SOON_UNSET"),
        ("BEGIN INSERT INTO t VALUES (1); DELETE FROM gone WHERE k = 1; END", "gone"),
        ("BEGIN INSERT INTO t VALUES (1); ASSERT 1 = 2 COMMENT 'sums agree'; END", "sums agree"),
        ("CALL EXECUTE_STMT('db', 'DELETE FROM gone')", "gone"),
        (
            "LOAD LABEL each (DATA INFILE ('bad.csv') INTO TABLE t) PROPERTIES"
            " ('skip_loaded_files'='true', 'commit_per_file'='true', 'strict_mode'='true')",
            "1 of 1 files",
        ),
    ],
)
def test_a_failed_run_is_found_under_the_label_of_its_alert(lade, body, cause):
    lade.env["SOON_UNSET"] = "1"
    lade.deliver("bad.csv", "x\n")
    lade.sql(
        f"""CREATE TABLE t (k INT); CREATE TABLE gone (k INT) UNIQUE KEY (k);
            CREATE JOB j ON SCHEDULE AT CURRENT_TIMESTAMP {TELL} DO {body}; DROP TABLE gone"""
    )
    del lade.env["SOON_UNSET"]
    last = printed(lade.run("tick", "--format", "json"))[-1]
    (alert,) = alerts(lade)
    label = alert["label"]
    assert last["state"] == "CANCELLED" and last["label"].startswith(label)
    assert cause in alert["error"] and cause in lade.json("status", label)[0]["error"]
    assert history(lade).count((label, "CANCELLED")) == 1
    assert lade.rows('SELECT Label FROM tasks("type"="insert")') == [(label,)]
    assert label in str(lade.json("status")[-1])


def test_a_job_that_keeps_failing_alerts_at_widening_intervals(lade):
    lade.sql(
        f"""CREATE TABLE t (k INT); CREATE JOB j ON SCHEDULE CRON '@daily' {TELL}
            DO ASSERT (SELECT count(*) FROM t) = 1"""
    )

    def run(first, last):
        lade.sql(f"RUN JOB j FROM '2026-01-{first}' TO '2026-01-{last}'", command="submit")
        lade.run("tick")
        return [(alert["event"], int(alert["failures"])) for alert in alerts(lade)]

    failed = [("failed", count) for count in (1, 3, 7, 15)]
    assert run("01", "16") == failed
    lade.sql("INSERT INTO t VALUES (1)")
    assert run("17", "18") == failed + [("recovered", 16)]
    assert len(history(lade)) == 16
    lade.sql("INSERT INTO t VALUES (2)")
    assert run("19", "20")[5:] == [("failed", 1)]


def test_an_alert_that_did_not_get_through_is_sent_at_the_next_failure(lade):
    tell = "PROPERTIES ('notify_command'='test -e up && cat >> alerts')"
    lade.sql(f"CREATE JOB j ON SCHEDULE CRON '@daily' {tell} DO ASSERT false")
    for day in ("2026-01-01", "2026-01-02"):
        lade.sql(f"RUN JOB j FROM '{day}' TO '{day}'", command="submit")
        lade.run("tick")
        lade.file("up", "")
    assert [alert["failures"] for alert in alerts(lade)] == ["2"]


@pytest.mark.parametrize(
    "properties, warns",
    [("", True), ("'overwrite'='true'", False), ("'skip_loaded_files'='true'", False)],
)
def test_a_run_warns_of_a_file_that_its_table_has_had(lade, properties, warns):
    lade.deliver("monday.csv", "1\n")
    load = f"LOAD LABEL l (DATA INFILE ('monday.csv') INTO TABLE t) PROPERTIES ({properties})"
    lade.sql(f"CREATE TABLE t (k INT); CREATE JOB j ON SCHEDULE CRON '@daily' DO {load}")

    def warned(day):
        done = lade.attempt(f"RUN JOB j FROM '2026-01-0{day}' TO '2026-01-0{day}'")
        return 'monday.csv" is loaded again' in done.stderr

    assert (warned(1), warned(2)) == (False, warns)
    if warns:
        lade.deliver("monday.csv", "22\n")
        assert not warned(3)


def test_the_commands_that_load_record_an_early_failure_too(lade):
    for command in (
        ["load", "absent.csv", "--into", "db.t", "--create"],
        ["sync", "sqlite:absent.sqlite", "postgresql://u:hush@127.0.0.1:1/d"],
        ["run", "-e", "CREATE TABLE db.c AS SELECT * FROM db.absent"],
    ):
        (summary,) = printed(lade.run(*command, "--format", "json"))
        assert "absent" in lade.json("status", summary["label"])[0]["error"]
        for other in (["rejects"], ["undo"], ["replay"]):
            lade.run(*other, summary["label"], *["a.csv"] * (other == ["replay"]))
    assert b"hush" not in (lade.home / "state.db").read_bytes()


def test_the_address_of_an_alert_can_stay_in_the_environment(lade, site):
    site.respond = lambda asked: answer(200)
    lade.env["HOOK"] = f"{site.url}/hush"
    tell = "PROPERTIES ('notify_url'='${env:HOOK}', 'keep_env'='true')"
    lade.sql(f"CREATE JOB j ON SCHEDULE AT CURRENT_TIMESTAMP {tell} DO ASSERT false")
    assert b"hush" not in (lade.home / "state.db").read_bytes()
    assert "${env:HOOK}" in lade.rows("SHOW CREATE JOB j")[0][1]
    lade.env["HOOK"] = f"{site.url}/newer"
    lade.run("tick")
    lade.sql(
        f"ALTER JOB j PROPERTIES ('notify_url'='{site.url}/$$plain') DO ASSERT true; RUN JOB j"
    )
    assert [asked.target for asked in site.requests] == ["/newer", "/$$plain"]


def test_a_push_that_cannot_start_is_kept_and_leaves_its_label_unknown(lade, server):
    lade.sql(f"CREATE USER idle IDENTIFIED BY '{PASSWORD}'")
    replies = [
        server.push("1\n", table="gone", label="a"),
        server.push("1\ta\n", label="b", columns="k, v = ("),
        server.push("1\ta\n", label="c", user="idle"),
    ]
    assert [reply["Status"] for reply in replies] == ["Fail"] * 3
    assert history(lade) == [("a", "CANCELLED"), ("b", "CANCELLED")]
    assert server.json("GET", "/api/v1/overview")["problem_count"] == 2
    assert server.label_state("b") == "UNKNOWN"
    assert server.push("1\ta\n", label="b")["Status"] == "Success"
    assert server.push("1\ta\n", label="b")["Status"] == "Label Already Exists"
    assert server.json("GET", "/api/v1/overview")["problem_count"] == 1
