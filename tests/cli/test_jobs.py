"""Scheduled jobs, on a fake clock."""

import os
import random
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest
from croniter import croniter

STAMP = "INSERT INTO t VALUES ('${date:%F %T}')"


@pytest.fixture
def at(lade, need):
    """Sets the clock, which starts at the beginning of 2030."""
    lade.set_clock(need, "2030-01-01 00:00:00")
    lade.sql("CREATE TABLE t (s STRING)")
    return lambda when: lade.set_clock(need, when if "-" in when else f"2030-01-01 {when}")


def stamps(lade):
    return [stamp[-8:] for (stamp,) in lade.rows("SELECT s FROM t")]


def tick(lade, at, when):
    at(when)
    return [summary["label"] for summary in lade.json("tick")]


def job(lade):
    return lade.records('SELECT * FROM jobs("type"="insert")')[0]


def test_a_job_runs_when_due_until_its_end(lade, at):
    times = "STARTS '2030-01-01 01:00:00' ENDS '2030-01-01 04:00:00'"
    lade.sql(f"CREATE JOB j ON SCHEDULE EVERY 2 HOUR {times} COMMENT 'c' DO {STAMP}")
    assert tick(lade, at, "00:59:00") == [] and job(lade)["Status"] == "RUNNING"
    assert tick(lade, at, "01:00:20") == ["j_20300101T010000Z"] and tick(lade, at, "01:00:20") == []
    assert tick(lade, at, "09:00:00") == ["j_20300101T030000Z"]
    assert stamps(lade) == ["01:00:00", "03:00:00"]
    shown = job(lade)
    assert (shown["Status"], shown["SucceedTaskCount"], shown["ExecuteSql"]) == (
        "FINISHED",
        "2",
        STAMP,
    )
    assert shown["RecurringStrategy"] == "EVERY 2 HOUR " + times.replace("'", "")
    assert lade.rows('SELECT DISTINCT JobName, Status FROM tasks("type"="insert")') == [
        ("j", "SUCCESS")
    ]


def test_a_job_keeps_its_folder_and_variables(lade, at):
    body = 'LOAD LABEL day (DATA INFILE("${kind}-${date-1d:%F}.csv") INTO TABLE db.t)'
    lade.file("jobs/j.sql", f"CREATE JOB `größe 1` ON SCHEDULE AT '2030-01-02 00:00:00' DO {body}")
    lade.file("jobs/sales-2030-01-01.csv", "x\n")
    lade.json("run", "jobs/j.sql", "--set", "kind=sales")
    assert tick(lade, at, "2030-03-01 00:00:00") == ["day_20300102T000000Z"]
    assert (job(lade)["ExecuteType"], stamps(lade)) == ("ONE_TIME", ["x"])


@pytest.mark.parametrize(
    "policy, hours", [("skip", [4]), ("latest", [3, 4]), ("all", [1, 2, 3, 4])]
)
def test_missed_runs(lade, at, policy, hours):
    at("00:00:30")
    lade.sql(
        f"CREATE JOB j ON SCHEDULE CRON '@hourly' PROPERTIES ('missed_runs'='{policy}') DO {STAMP}"
    )
    tick(lade, at, "03:30:00")
    tick(lade, at, "04:01:00")
    assert stamps(lade) == [f"0{hour}:00:00" for hour in hours]


def test_pause_resume_and_drop(lade, at):
    lade.sql(f"CREATE JOB j ON SCHEDULE CRON '5 * * * *' DO {STAMP}; PAUSE JOB WHERE jobName = 'j'")
    assert tick(lade, at, "02:30:00") == [] and job(lade)["Status"] == "PAUSED"
    lade.sql("RESUME JOB WHERE jobName = 'j'")
    assert tick(lade, at, "02:31:00") == [] and len(tick(lade, at, "03:05:00")) == 1
    lade.sql("DROP JOB j", command="check")
    assert "overdue" not in str(lade.json("status"))
    at("09:00:00")
    assert "overdue" in str(lade.json("status"))
    lade.sql("DROP JOB WHERE jobName = 'j'; DROP JOB IF EXISTS WHERE jobName = 'j'")
    assert (
        tick(lade, at, "09:00:00") == [] and lade.rows('SELECT * FROM tasks("type"="insert")') == []
    )


def test_a_past_range_runs_once(lade, at):
    at("12:00:00")
    lade.sql(f"CREATE JOB `é` ON SCHEDULE CRON '0 2 * * *' TIME ZONE 'Asia/Tokyo' DO {STAMP}")
    lade.sql(
        "RUN JOB `é` FROM '2029-12-29' TO '2029-12-30'; RUN JOB `é` FROM '2029-12-30' TO"
        " '2031-01-01'"
    )
    days = ["2029-12-29", "2029-12-30", "2029-12-31", "2030-01-01"]
    assert lade.rows("SELECT s FROM t") == [(f"{day} 02:00:00",) for day in days]
    lade.sql("RUN JOB `é`")
    assert stamps(lade)[-1].startswith("21:00:0")


def test_a_failed_run_fails_the_tick_and_the_job_goes_on(lade, at):
    notify = "PROPERTIES ('notify_command'='echo $LADE_JOB >told')"
    lade.sql(
        f"CREATE JOB j ON SCHEDULE EVERY 1 HOUR {notify} DO LOAD LABEL l (DATA INFILE('a') INTO"
        " TABLE t)"
    )
    at("01:01:00")
    assert lade.run("tick").returncode == 1 and (lade.work / "told").read_text() == "j\n"
    lade.file("a", "x\n")
    assert len(tick(lade, at, "02:01:00")) == 1
    failed, done = lade.records('SELECT * FROM tasks("type"="insert")')
    assert (failed["Status"], done["Status"]) == ("FAILED", "SUCCESS") and "no file" in failed[
        "ErrorMsg"
    ]


def test_runs_do_not_overlap_and_can_be_cancelled(lade):
    os.mkfifo(lade.work / "pipe")
    body = "LOAD LABEL l (DATA INFILE('pipe') INTO TABLE t)"
    lade.sql(
        "CREATE TABLE t (s STRING); CREATE JOB j ON SCHEDULE EVERY 1 SECOND STARTS"
        f" CURRENT_TIMESTAMP DO {body}"
    )
    with open(os.open(lade.work / "pipe", os.O_RDWR)):
        first = lade.start("tick")
        while not lade.rows("SHOW LOAD"):
            assert first.poll() is None
        lade.await_status(lade.records("SHOW LOAD")[0]["Label"], idle_seconds=1)
        assert lade.json("tick") == []
        (task,) = lade.records('SELECT * FROM tasks("type"="insert")')
        lade.sql(f"CANCEL TASK WHERE jobName = 'j' AND taskId = {task['TaskId']}")
        first.communicate()
    assert lade.rows('SELECT Status FROM tasks("type"="insert")') == [("CANCELED",)]
    assert lade.records("SHOW LOAD")[0]["State"] == "CANCELLED"


@pytest.mark.parametrize(
    "rest, words",
    [
        (f"EVERY 1 MONTH DO {STAMP}", "use CRON"),
        (f"AT '2029-01-01 00:00:00' DO {STAMP}", "has passed"),
        (f"CRON '0 0 30 2 *' DO {STAMP}", "never be due"),
        (f"CRON '0 0 0 * * *' DO {STAMP}", "no day of the month"),
        (f"CRON '0 24 * * *' DO {STAMP}", "no hour"),
        (f"CRON '* * * *' DO {STAMP}", "five fields"),
        (f"CRON '@daily' TIME ZONE 'Mars' DO {STAMP}", "not a time zone"),
        (f"CRON '@daily' PROPERTIES ('missed_run'='all') DO {STAMP}", "missed_runs"),
        ("EVERY 1 DAY DO INSERT INTO absent VALUES (1)", "no table"),
        ("EVERY 1 DAY DO SELECT 1", "not a SELECT"),
    ],
)
def test_a_wrong_job_is_refused(lade, at, rest, words):
    assert words in lade.refused(f"CREATE JOB j ON SCHEDULE {rest}")


def random_field(rng, least, most, names=()):
    first, last = sorted(rng.sample(range(least, most + 1), 2))
    named = names[first - least] if names else first
    step = rng.randint(2, 5)
    return rng.choice(
        ["*", f"{named}", f"{first},{last}", f"{first}-{last}", f"{first}-{last}/{step}"]
    )


def expected_runs(line, zone, start):
    """croniter lists the readings of the wall clock, and zoneinfo says when each occurs."""
    walls = croniter(line, start.astimezone(zone).replace(tzinfo=None) - timedelta(hours=2))
    follows_real_time, runs = line.split()[1] == "*", set()
    while len([run for run in runs if run > start]) < 10 + 130 * follows_real_time:
        wall = walls.get_next(datetime)
        instants = [
            wall.replace(tzinfo=zone, fold=fold).astimezone(timezone.utc) for fold in (0, 1)
        ]
        real = [t for t in instants if t.astimezone(zone).replace(tzinfo=None) == wall]
        jump = min(instants)
        while jump.astimezone(zone).replace(tzinfo=None) < wall:
            jump += timedelta(minutes=1)
        runs.update(real if follows_real_time else real[:1] or [jump])
    return [run.strftime("%F %T") for run in sorted(runs) if run > start][:10]


@pytest.mark.parametrize(
    "zone, start",
    [
        ("UTC", "2032-02-27 23:00:30"),
        ("Europe/Oslo", "2030-03-31 00:10:30"),
        ("Europe/Oslo", "2030-10-26 23:40:30"),
        ("America/Santiago", "2030-09-08 03:30:30"),
        ("Australia/Lord_Howe", "2030-04-06 14:20:30"),
        ("Australia/Lord_Howe", "2030-10-05 15:10:30"),
    ],
)
def test_cron_matches_croniter(lade, at, zone, start):
    rng = random.Random(start)
    months = "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC".split()
    lines = [
        "30 2 * * *",
        "*/20 * * * *",
        "*/15 0-3 * * *",
        "0 0 * * *",
        "15 2 * * 7",
        "0 0 29 2 *",
    ]
    for _ in range(40):
        days = [random_field(rng, 2, 28), random_field(rng, 1, 12, months), random_field(rng, 0, 5)]
        fields = [random_field(rng, 1, 59), random_field(rng, 0, 22), *rng.choice([days, "***"])]
        lines.append(" ".join(fields))
    at(start)
    script = ";".join(
        f"EXPLAIN CREATE JOB j ON SCHEDULE CRON '{line}' TIME ZONE '{zone}' DO {STAMP}"
        for line in lines
    )
    for line, result in zip(lines, lade.sql(script), strict=True):
        wanted = expected_runs(line, ZoneInfo(zone), datetime.fromisoformat(f"{start}+00:00"))
        assert [utc for _, utc in result["rows"]] == wanted, line
