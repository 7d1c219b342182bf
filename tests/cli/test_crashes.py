"""Whatever kills a load or fails under it, each row comes once and the status is true."""

import itertools
import os
import random
import signal
import subprocess
import time
from pathlib import Path

import pytest

ROWS = 4000
TABLE = "CREATE TABLE t (run INT, n INT, filler STRING)"


@pytest.fixture(scope="session")
def faults(need, tmp_path_factory):
    library = tmp_path_factory.mktemp("faults") / "faults.so"
    source = Path(__file__).parents[1] / "lib/faults.c"
    subprocess.run([need("cc"), "-shared", "-fPIC", "-o", library, source], check=True)
    return library


def strike(lade, faults, fault, number, *args):
    """Runs lade with a fault at that call. Returns the process, and the call if it came."""
    mark = lade.work / "mark"
    mark.unlink(missing_ok=True)
    settings = {"LADE_FAULT": fault, "LADE_FAULT_AT": number, "LADE_FAULT_MARK": mark}
    lade.prefix = ["env", f"LD_PRELOAD={faults}", *(f"{k}={v}" for k, v in settings.items())]
    process = lade.start(*args, "--database", "db")
    lade.prefix = []
    process.message = process.communicate(timeout=120)[1]
    return process, mark.exists() and mark.read_text()


def kill_after(lade, seconds, *args):
    """With its workers, if it has any."""
    process = lade.start(*args, "--database", "db", start_new_session=True)
    time.sleep(seconds)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()


def timed(action):
    start = time.monotonic()
    action()
    return time.monotonic() - start


def load(run):
    data = f'DATA INFILE("in/*.csv") INTO TABLE t (n, filler) SET (run = {run})'
    return f'LOAD LABEL l{run} ({data}) PROPERTIES ("max_filter_ratio"="0.5")'


def check_run(lade, run, rows):
    """Returns whether the load is in. It is so exactly when its status says so."""
    query = f"SELECT count(*), count(DISTINCT n) FROM t WHERE run = {run}"
    history, counted = lade.sql(f"SHOW LOAD WHERE LABEL = 'l{run}'; {query}")
    states = [row[2] for row in history["rows"] if row[2] != "CANCELLED"]
    assert (states, counted["rows"]) in [([], [["0", "0"]]), (["FINISHED"], [[str(rows)] * 2])]
    return bool(states)


def check_rerun(lade, run, rows):
    was_in = check_run(lade, run, rows)
    assert lade.load(f"{load(run)}", "--skip-loaded")["skipped"] == was_in
    assert check_run(lade, run, rows)
    lade.sql("TRUNCATE TABLE t")
    return was_in


def count_calls(lade, faults):
    """Roughly: the least power of 1.2 that one load does not reach."""
    number = 50
    while strike(lade, faults, "kill", number, "run", "-e", load(-number))[1]:
        number = int(number * 1.2)
    return number


def test_200_kills_of_a_load(lade, any_target, faults):
    rng = random.Random(6)
    for part in range(2):
        lade.file(f"in/{part}.csv", "".join(f"{n}\t{'x' * 99}\n" for n in range(part, ROWS, 2)))
    lade.sql(TABLE)
    seconds, calls = timed(lambda: lade.sql(load(999))), count_calls(lade, faults)
    outcomes = set()
    for run in range(200):
        if run % 2:
            strike(lade, faults, "kill", rng.randint(1, calls), "run", "-e", load(run))
        else:
            kill_after(lade, rng.uniform(0, seconds), "run", "-e", load(run))
        outcomes.add(check_rerun(lade, run, ROWS))
    assert outcomes == {False, True}


def test_200_kills_of_a_job_that_takes_new_files(lade, any_target):
    rng = random.Random(7)
    body = """LOAD LABEL feed (DATA INFILE("in/*") INTO TABLE t)
        PROPERTIES ("skip_loaded_files"="true")"""
    lade.sql(f"{TABLE}; CREATE JOB j ON SCHEDULE EVERY 1 WEEK DO {body}")
    lade.sql("SET GLOBAL max_retries = 1000")
    weeks = (time.strftime("%F", time.gmtime(time.time() - n * 604800)) for n in itertools.count(1))
    interrupted = 0
    for run in range(201):
        lade.deliver(f"in/{run}", "".join(f"{run}\t{n}\tx\n" for n in range(500)))
        day = next(weeks)
        lade.sql(f"RUN JOB j FROM '{day}' TO '{day}'", command="submit")
        if not run:
            seconds = timed(lambda: lade.json("tick"))
            continue
        kill_after(lade, rng.uniform(0, seconds), "tick")
        history, counted = lade.sql("SHOW LOAD WHERE STATE = 'FINISHED'; SELECT count(*) FROM t")
        assert counted["rows"] == [[str(500 * len(history["rows"]))]]
        interrupted += len(history["rows"]) == run
        lade.json("tick")
    totals = "SELECT count(*), count(DISTINCT run * 500 + n) FROM t"
    assert lade.rows(totals) == [(str(201 * 500),) * 2] and interrupted > 20
    (job,) = lade.records('SELECT * FROM jobs("type"="insert")')
    assert (job["SucceedTaskCount"], job["FailedTaskCount"]) == ("201", "0")
    assert [row["State"] for row in lade.records("SHOW LOAD")] == ["FINISHED"] * 201


def sweep(lade, faults, fault, step):
    """Strikes a load at every `step`th call in turn. Returns the calls' names, and lade's messages.

    Under the sanitizers, a leak is an exit status of its own.
    """
    lade.file("in/a.csv", "1\tx\n2\tx\n")
    lade.file("in/b.csv", "3\tx\nrejected\n")
    lade.sql(TABLE)
    struck, messages = set(), ""
    for number in itertools.count(1, step):
        process, call = strike(lade, faults, fault, number, "run", "-e", load(number))
        if not call:
            break
        struck.add(call)
        messages += process.message
        if fault == "kill":
            check_rerun(lade, number, 3)
            continue
        assert process.returncode in (0, 1), (number, call, process.message)
        assert process.returncode == 0 or "error: " in process.message, (number, call)
        assert check_rerun(lade, number, 3) or process.returncode == 1, (number, call)
    return struck, messages


@pytest.mark.parametrize("fault", ["fail", "full"])
def test_each_call_fails_in_turn(lade, faults, fault):
    struck, messages = sweep(lade, faults, fault, 1 if fault == "fail" else 3)
    assert {"pwrite64", "fdatasync"} <= struck
    assert ("disk is full" if fault == "full" else "Input/output error") in messages


def test_each_call_on_the_connection_to_postgres_fails_in_turn(lade, pg, faults):
    """One of them loses the answer to the COMMIT. A pooler would only add more such calls."""
    lade.bind(pg.server.url(pg.name, port=pg.server.port), schema="public")
    lade.sql("SET GLOBAL retry_delay = 0")
    struck, messages = sweep(lade, faults, "cut", 1)
    assert struck == {"send", "recv"}
    assert "server closed the connection" in messages


@pytest.mark.parametrize("any_target", ["mariadb", "mysql"], indirect=True)
@pytest.mark.parametrize("fault, step", [("cut", 1), ("kill", 13)])
def test_calls_of_a_load_to_mysql_are_struck_in_turn(lade, any_target, faults, fault, step):
    """One of the cuts loses the answer to the COMMIT."""
    lade.sql("SET GLOBAL retry_delay = 0")
    assert {"send", "recv"} <= sweep(lade, faults, fault, step)[0]


def test_calls_on_files_fail_in_turn_in_a_load_to_postgres(lade, pg, faults):
    """These are the calls of the sweep on SQLite, less the target's, so a third of them will do."""
    lade.sql("SET GLOBAL retry_delay = 0")
    struck, messages = sweep(lade, faults, "fail", 3)
    assert "pwrite64" in struck
    assert "Input/output error" in messages


def test_eight_labels_racing_on_one_folder(lade, any_target):
    for part in range(40):
        lade.deliver(f"in/{part}", "".join(f"{part}\t{n}\tx\n" for n in range(500)))
    lade.sql(TABLE)
    script = """LOAD LABEL racer{} (DATA INFILE("in/*") INTO TABLE t)
        PROPERTIES ("skip_loaded_files"="true", "commit_per_file"="{}")"""
    racers = [
        lade.start("run", "--database", "db", "-e", script.format(n, n > 1)) for n in range(8)
    ]
    assert [(racer.communicate()[1], racer.returncode) for racer in racers] == [("", 0)] * 8
    assert lade.rows("SELECT count(*), count(DISTINCT run * 500 + n) FROM t") == [("20000",) * 2]
