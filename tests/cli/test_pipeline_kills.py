"""The scheduler and its workers are killed all through a graph of jobs of several steps."""

import os
import random
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest

PARENTS = {"a": "", "b": "a", "c": "a", "d": "b, c"}
DAYS = [f"2026-01-0{day}" for day in range(1, 5)]


def job(name):
    """Each row of `log` says how many of its day were there before it."""
    day = "${date:%F}"
    seen = f"'{day}', count(*) FROM log WHERE day = '{day}'"
    schedule = f"AFTER JOB {PARENTS[name]}" if PARENTS[name] else "CRON '0 0 * 1 *'"
    # All read the stage of the first job, so it would show if that ran ahead of them.
    return f"""CREATE JOB {name} ON SCHEDULE {schedule} PROPERTIES ('max_retries'='1000') DO BEGIN
        TRUNCATE TABLE stage_{name};
        LOAD LABEL feed_{name} (DATA INFILE ('{day}.csv') INTO TABLE stage_{name});
        ASSERT (SELECT count(*) FROM stage_{name}) = 100;
        INSERT INTO log SELECT '{name}', 1, {seen};
        DELETE FROM kept WHERE job = '{name}' AND day = '{day}';
        INSERT INTO kept SELECT '{name}', day FROM stage_a;
        CALL EXECUTE_STMT('db', "INSERT INTO log SELECT '{name}', 2, {seen}");
    END;"""


def kill(scheduler, with_workers):
    with suppress(ProcessLookupError, FileNotFoundError):
        os.kill(scheduler.pid, signal.SIGSTOP)
        workers = Path(f"/proc/{scheduler.pid}/task/{scheduler.pid}/children").read_text().split()
        for worker in workers if with_workers else []:
            os.kill(int(worker), signal.SIGKILL)
    scheduler.kill()
    scheduler.wait()


def count_open(lade):
    tasks = "SELECT count(*) FROM tasks('type'='insert') WHERE Status IN ('PENDING', 'RUNNING')"
    return int(lade.rows(tasks)[0][0])


@pytest.mark.parametrize("target", ["sqlite", "postgres"])
def test_each_step_commits_once_and_after_its_parents(lade, request, target):
    if target == "postgres":
        request.getfixturevalue("pg")
    rng = random.Random(int(os.getenv("LADE_TEST_SEED", 1)))
    for day in DAYS:
        lade.file(f"{day}.csv", f"{day}\n" * 100)
    lade.sql(
        "CREATE TABLE log (job STRING, step INT, day STRING, earlier INT);"
        "CREATE TABLE kept (job STRING, day STRING);"
        + "".join(f"CREATE TABLE stage_{name} (day STRING); {job(name)}" for name in PARENTS)
        + "PAUSE JOB a"
    )
    lade.sql(f"RUN JOB a FROM '{DAYS[0]}' TO '{DAYS[-1]}'", command="submit")

    # The pause grows while nothing gets done, so the kills fall within the work on any machine.
    kills, longest, done = 0, 0.03, 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    while count_open(lade):
        scheduler = lade.start("tick", **quiet)
        time.sleep(rng.uniform(0, longest))
        kills += scheduler.poll() is None
        kill(scheduler, with_workers=rng.random() < 0.9)
        before, done = done, len(lade.rows("SELECT 1 FROM loads() WHERE State = 'FINISHED'"))
        longest *= 1.15 if done == before else 0.9 if done > before + 2 else 1
        assert kills < 1000
    assert kills >= 15

    tasks = lade.rows("SELECT JobName, Status, count(*) FROM tasks('type'='insert') GROUP BY 1, 2")
    assert sorted(tasks) == [(name, "SUCCESS", str(len(DAYS))) for name in PARENTS]
    kept = lade.rows("SELECT job, day, count(*) FROM kept GROUP BY 1, 2 ORDER BY 1, 2")
    assert kept == [(name, day, "100") for name in PARENTS for day in DAYS]
    log = lade.rows("SELECT job, step, day, earlier FROM log ORDER BY 1, 2, 3")
    assert [row[:3] for row in log] == [(n, s, d) for n in PARENTS for s in "12" for d in DAYS]
    least = {"a": 0, "b": 2, "c": 2, "d": 6}
    for name, step, day, earlier in log:
        assert int(earlier) >= least[name] + int(step) - 1, (name, step, day)
