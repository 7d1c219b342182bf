"""CREATE OR REPLACE, ALTER and SHOW CREATE of scheduled jobs."""

import pytest

BODY = "DO INSERT INTO t VALUES ('${date:%F %T}')"


@pytest.fixture
def at(lade, need):
    lade.set_clock(need, "2030-01-01 00:00:00")
    lade.sql("CREATE TABLE t (s STRING)")
    return lambda when: lade.set_clock(need, when)


def job(lade):
    return lade.records('SELECT * FROM jobs("type"="insert")')[0]


def warnings(lade, sql, *options):
    done = lade.attempt(sql, *options)
    assert done.returncode == 0, done.stderr
    return done.stderr


def test_a_replaced_job_keeps_its_history_its_pause_and_its_beat(lade, at):
    lade.sql(f"CREATE OR REPLACE JOB j ON SCHEDULE EVERY 1 DAY COMMENT 'c' {BODY}; RUN JOB j")
    before = job(lade)
    at("2030-01-02 07:00:00")
    lade.sql("CREATE OR REPLACE JOB j ON SCHEDULE EVERY 1 DAY DO INSERT INTO t VALUES ('new')")
    assert job(lade) == {**before, "Comment": "", "ExecuteSql": "INSERT INTO t VALUES ('new')"}
    lade.json("tick")
    assert lade.rows("SELECT s FROM t")[1:] == [("new",)]
    lade.sql(f"PAUSE JOB j; CREATE OR REPLACE JOB j ON SCHEDULE CRON '@hourly' {BODY}")
    assert (job(lade)["Status"], job(lade)["SucceedTaskCount"]) == ("PAUSED", "2")


def test_a_job_that_fails_its_checks_stays_as_it_was(lade, at):
    lade.sql(f"CREATE JOB j ON SCHEDULE EVERY 1 DAY {BODY}")
    before = job(lade)
    lade.refused("CREATE OR REPLACE JOB j ON SCHEDULE EVERY 1 HOUR DO INSERT INTO u VALUES (1)")
    lade.sql(f"CREATE OR REPLACE JOB j ON SCHEDULE EVERY 1 HOUR {BODY}", command="check")
    assert "already exists" in lade.refused(f"CREATE JOB j ON SCHEDULE EVERY 1 HOUR {BODY}")
    assert job(lade) == before


def test_alter_changes_only_what_it_names(lade, at):
    lade.sql(f"CREATE JOB j ON SCHEDULE EVERY 1 DAY PROPERTIES ('max_retries'='1') {BODY}")
    expected = job(lade)
    for change, cells in [
        ("COMMENT 'why'", {"Comment": "why"}),
        (
            "PROPERTIES ('retry_delay'='1s')",
            {"Properties": '{"max_retries":"1","retry_delay":"1s"}'},
        ),
        ("DO TRUNCATE TABLE t", {"ExecuteSql": "TRUNCATE TABLE t"}),
        (
            "ON SCHEDULE AT '2031-01-01'",
            {
                "RecurringStrategy": "AT 2031-01-01 00:00:00",
                "ExecuteType": "ONE_TIME",
                "NextRunTime": "2031-01-01 00:00:00",
            },
        ),
    ]:
        lade.sql(f"ALTER JOB j {change}")
        expected.update(cells)
        assert job(lade) == expected
    assert "changes nothing" in lade.refused("ALTER JOB j")
    assert "ON SCHEDULE" in lade.refused("ALTER JOB j PROPERTIES ('timezone'='Asia/Tokyo')")


@pytest.mark.parametrize(
    "schedule",
    [
        "EVERY 2 HOUR",
        "EVERY 1 DAY STARTS '2030-01-02 03:00:00' ENDS '2031-01-01'",
        "EVERY 1 DAY STARTS '2030-01-02' COMMENT 'it''s' PROPERTIES ('timezone'='Asia/Tokyo')",
        "CRON '0 6 * * *' TIME ZONE 'Europe/Paris'",
        "AT '2030-01-02'",
        "AT CURRENT_TIMESTAMP",
    ],
)
def test_the_same_statement_changes_nothing_later_on(lade, at, schedule):
    written = f"JOB j ON SCHEDULE {schedule} {BODY}"
    lade.sql(f"CREATE {written}")
    at("2030-02-01 10:11:12")
    lade.json("tick")
    before = job(lade)
    assert warnings(lade, f"CREATE {written}".replace("JOB", "JOB IF NOT EXISTS")) == ""
    shown = lade.rows("SHOW CREATE JOB j")[0][1]
    for sql in (
        f"CREATE OR REPLACE {written}",
        shown.replace("CREATE JOB", "CREATE OR REPLACE JOB"),
    ):
        lade.sql(sql)
        assert job(lade) == before


def test_a_start_that_has_passed_sets_the_beat_of_a_new_home(lade, at):
    lade.sql(f"CREATE OR REPLACE JOB j ON SCHEDULE EVERY 1 DAY STARTS '2020-01-01 03:00' {BODY}")
    assert job(lade)["NextRunTime"] == "2030-01-01 03:00:00"
    assert "has passed" in lade.refused(
        f"CREATE OR REPLACE JOB j ON SCHEDULE AT '2020-01-01' {BODY}"
    )


def test_if_not_exists_warns_of_each_difference(lade, at):
    sql = "CREATE JOB IF NOT EXISTS j ON SCHEDULE EVERY 1 DAY DO INSERT INTO t VALUES ('${v}')"
    lade.sql(sql, "--set", "v=1")
    assert warnings(lade, sql, "--set", "v=1", "--set", "unused=2") == ""
    for changed, value, words in [
        (sql.replace("1 DAY", "2 DAY"), 1, "the schedule (EVERY 1 DAY"),
        (sql.replace("')", "!')"), 1, "the body"),
        (sql.replace(" DO", " PROPERTIES ('max_retries'='0') DO"), 1, '"max_retries"'),
        ("SET enable_insert_strict = false;" + sql, 1, '"enable_insert_strict"'),
        (sql, 2, '--set "v"'),
    ]:
        assert words in warnings(lade, changed, "--set", f"v={value}")


def test_show_create_keeps_variables_and_hides_secrets(lade, at):
    files = "DATA INFILE ('s3://b/${date:%F}.csv') INTO TABLE t"
    store = "'s3.endpoint'='http://127.0.0.1:1', 's3.access_key'='k', 's3.secret_key'='hush'"
    lade.sql(
        f"""CREATE JOB j ON SCHEDULE EVERY 1 DAY PROPERTIES ('notify_url'='http://127.0.0.1:1/hush')
            DO BEGIN TRUNCATE TABLE t; LOAD LABEL l ({files}) WITH S3 ({store}); END"""
    )
    shown = lade.rows("SHOW CREATE JOB j")[0][1]
    assert "hush" not in shown and "${date:%F}" in shown and shown.endswith("; END")


def test_a_job_keeps_and_shows_its_variables(lade, at):
    lade.sql(f"SET strict_mode = 'all'; CREATE JOB j ON SCHEDULE EVERY 1 DAY {BODY}")
    lade.sql("ALTER JOB j DO INSERT INTO t SELECT CAST(s AS INT) FROM (SELECT 'x' AS s) AS q")
    shown = lade.rows("SHOW CREATE JOB j")[0][1]
    assert shown.startswith('SET strict_mode = "all";')
    assert "strict" in lade.refused("RUN JOB j") and lade.refused(f"DROP JOB j; {shown}; RUN JOB j")
