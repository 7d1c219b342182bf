"""A file is moved or deleted once its rows are committed, and only in the version that was read."""

import itertools
import os
import random
import tempfile
import time
from pathlib import Path

import pytest
from mocks import Cut, answer, forward
from servers import HOST, pairs
from stores import AWKWARD_NAMES
from test_crashes import faults, strike  # noqa: F401
from workbooks import zipped

REMOVE, RENAME = 13, 18  # of SFTP
LABELS = itertools.count()
TABLE = "CREATE TABLE IF NOT EXISTS t (v STRING)"


def load(action, path="in/*", login="", label=None, clauses="", **properties):
    storage = f"WITH BROKER ({login})" if login else ""
    return f"""LOAD LABEL {label or f"l{next(LABELS)}"}
        (DATA INFILE ("{path}") INTO TABLE t {clauses}) {storage}
        PROPERTIES ({pairs({"after_load": action, **properties})})"""


def run(lade, *arguments, **options):
    """The warnings of a load that must succeed."""
    done = lade.attempt(f"{TABLE}; {load(*arguments, **options)}")
    assert done.returncode == 0, done.stderr
    return done.stderr


def loaded(lade, table="t"):
    return sorted(value for (value,) in lade.rows(f"SELECT v FROM {table}"))


def files_in(folder):
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_text() for path in paths}


def test_files_leave_once_their_rows_are_in(lade, any_target):
    lade.deliver("in/a.csv", "a\n")
    lade.deliver("in/north/a.csv", "b\n")
    lade.deliver("in/other.txt", "c\n")
    assert run(lade, "move:done", "in/**/*.csv") == ""
    assert files_in(lade.work / "done") == {"a.csv": "a\n", "north/a.csv": "b\n"}

    # The next day's file has the same name, and must overwrite nothing.
    lade.deliver("in/a.csv", "d\n")
    assert run(lade, "move:done/", "in/*.csv", skip_loaded_files="true") == ""
    (stamped,) = (lade.work / "done").glob("a_2*Z.csv")
    assert (stamped.read_text(), (lade.work / "done/a.csv").read_text()) == ("d\n", "a\n")
    assert run(lade, "delete") == ""
    assert files_in(lade.work / "in") == {} and loaded(lade) == list("abcd")
    assert {row[-1].split("(")[1] for row in lade.rows("SHOW LOADED FILES FROM t")} == {
        "after_load done)"
    }


def test_a_relative_folder_starts_at_the_script(lade):
    lade.deliver("jobs/in/a", "a\n")
    lade.file("jobs/load.sql", f"{TABLE}; {load('move:../done')}")
    lade.json("run", "--database", "db", "jobs/load.sql")
    assert files_in(lade.work / "done") == {"a": "a\n"}


def test_a_link_and_another_file_system_get_a_copy(lade):
    lade.deliver("in/a", "a\n").chmod(0o600)
    lade.deliver("elsewhere", "b\n")
    (lade.work / "in/b").symlink_to("../elsewhere")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        assert run(lade, f"move:{folder}") == ""
        assert files_in(folder) == {"a": "a\n", "b": "b\n"}
        assert Path(folder, "a").stat().st_mode & 0o777 == 0o600
    assert os.listdir(lade.work / "in") == [] and (lade.work / "elsewhere").exists()


def test_no_file_is_touched_without_a_commit(lade):
    lade.sql(TABLE)
    files = {"good": "a\n", "bad": "b\tc\n"}
    for name, text in files.items():
        lade.deliver(f"in/{name}", text)
    assert "too many filtered rows" in lade.refused(load("delete"))
    lade.sql(load("delete", max_filter_ratio=1), command="check")
    lade.sql(f"EXPLAIN {load('delete')}")
    assert "would lose some" in lade.refused(load("delete", max_filter_ratio=1, max_reject_bytes=0))
    lade.sql('MARK FILES ("in/*") LOADED INTO TABLE t')
    assert run(lade, "delete", skip_loaded_files="true") == ""
    assert files_in(lade.work / "in") == files and loaded(lade) == []


def test_rejects_replay_once_their_file_is_gone(lade):
    lade.deliver("in/a", "a\nb\tc\n")
    run(lade, "delete", label="first", max_filter_ratio=1)
    fix = lade.deliver("fix.csv", "b\n")
    lade.deliver("in/a", "d\n")
    run(lade, "delete")
    lade.json("replay", "db.first", fix)
    assert loaded(lade) == ["a", "b", "d"] and fix.exists()


def test_earlier_deliveries_under_a_name_are_never_replaced(lade):
    lade.sql("CREATE TABLE t (v STRING, file STRING)")
    each = {"skip_loaded_files": "true", "source_column": "file"}
    for day in "ab":
        lade.deliver("in/a", f"{day}\n")
        run(lade, "delete", **each)
    lade.deliver("in/a", "corrected\n")
    assert "other deliveries" in lade.refused(load("delete", on_changed_file="replace", **each))
    assert loaded(lade) == ["a", "b"]


def test_a_file_in_which_nothing_was_found_stays(lade):
    archive = lade.deliver("in/a.zip", zipped({"A.CSV": "a\n"}))
    nested = lade.deliver("in/b.json", '{"lines": ["b"]}')
    empty = lade.deliver("in/c.csv", "")
    explode = 'PROPERTIES ("explode" = "$.{0}", "jsonpaths" = \'["$.{0}"]\')'
    new = {"skip_loaded_files": "true"}
    assert "no row or member" in run(lade, "delete", "in/*.zip!/*.csv", **new)
    assert "no row or member" in run(lade, "delete", nested, clauses=explode.format("items"), **new)
    assert archive.exists() and nested.exists()
    assert run(lade, "delete", "in/*.zip!/*.CSV", **new) == ""
    assert run(lade, "delete", nested, clauses=explode.format("lines"), **new) == ""
    assert run(lade, "delete", empty, **new) == ""
    assert files_in(lade.work / "in") == {} and loaded(lade) == ["a", "b"]


def test_a_file_that_is_still_being_written_waits(lade):
    lade.deliver("in/a.part", "a\n")
    with open(lade.deliver("in/b", "b\n"), "a"):
        assert "2 files are still being written" in run(lade, "delete")
        lade.deliver("in/c", "c\n")
        assert "all its files" in lade.refused(load("delete", overwrite="true"))
        assert "3 files are still being written" in run(lade, "delete", min_file_age="1h")
    assert loaded(lade) == [] and len(files_in(lade.work / "in")) == 3


@pytest.fixture
def pending(lade):
    """A loaded file that could not be moved, as after a crash."""
    lade.file("blocked", "")
    path = lade.deliver("in/a", "a\n")
    assert "is loaded, but was not moved" in run(lade, "move:blocked", label="first")
    return path


def test_the_next_run_makes_up_under_any_label(lade, pending):
    lade.deliver("in/b", "b\n")
    assert run(lade, "move:done") == ""
    assert loaded(lade) == ["a", "b"] and sorted(files_in(lade.work / "done")) == ["a", "b"]


def test_the_next_run_makes_up_under_the_used_label(lade, pending):
    late = lade.deliver("in/b", "b\n")
    assert "already been used" in lade.refused(load("delete", label="first"))
    assert not pending.exists() and late.exists() and loaded(lade) == ["a"]


def test_a_file_that_has_changed_stays(lade, pending):
    lade.deliver("in/a", "a\nb\n")
    assert "has changed" in run(lade, "delete", skip_loaded_files="true", on_changed_file="skip")
    assert "has changed" in lade.refused(load("delete", skip_loaded_files="true"))
    lade.sql('MARK FILES ("in/a") LOADED INTO TABLE t')
    assert run(lade, "delete", skip_loaded_files="true") == ""
    assert pending.read_text() == "a\nb\n" and loaded(lade) == ["a"]


def test_other_bytes_under_the_same_size_and_time_stay(lade, pending):
    before = pending.stat()
    time.sleep(0.02)  # a tick of the kernel's clock
    pending.write_text("b\n")
    os.utime(pending, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "has changed since it was read" in run(lade, "delete")
    assert pending.read_text() == "b\n"


def test_the_next_delivery_may_come_before_a_move_is_entered(lade, pending):
    (lade.work / "done").mkdir()
    pending.rename(lade.work / "done/a")
    lade.deliver("in/a", "b\n")
    assert run(lade, "move:done", skip_loaded_files="true") == ""
    assert loaded(lade) == ["a", "b"] and len(files_in(lade.work / "done")) == 2


def test_lade_load_makes_up_too(lade):
    lade.file("blocked", "")
    path = lade.deliver("in/a.csv", "v\na\n")
    for folder in ("blocked", "done"):
        flags = ["--create", "--property", f"after_load=move:{folder}"]
        assert path.exists() and lade.json("load", "in/*.csv", "--into", "db.t", *flags)
    assert not path.exists() and loaded(lade) == ["a"]


def test_a_version_that_comes_back_is_left_alone(lade):
    lade.deliver("in/a", "a\n")
    run(lade, "move:done")
    back = (lade.work / "done/a").rename(lade.work / "in/a")
    assert "FORGET FILES" in run(lade, "delete")
    assert back.exists() and loaded(lade) == ["a"]
    lade.sql('FORGET FILES ("in/a") FROM TABLE t')
    assert run(lade, "delete") == "" and not back.exists() and loaded(lade) == ["a", "a"]


def test_a_file_waits_for_each_of_its_tables(lade):
    lade.sql("CREATE TABLE numbers (v INT)")
    lade.deliver("in/a", "1\n")
    lade.deliver("in/b", "x\n")
    second = ', DATA INFILE ("in/*") INTO TABLE numbers'
    each = {"skip_loaded_files": "true", "commit_per_file": "true", "strict_mode": "true"}
    assert "1 of 4 files" in lade.refused(f"{TABLE}; {load('delete', clauses=second, **each)}")
    assert files_in(lade.work / "in") == {"b": "x\n"}
    assert run(lade, "delete", clauses=f"{second} (w) SET (v = length(w))", **each) == ""
    assert files_in(lade.work / "in") == {}
    assert (loaded(lade), loaded(lade, "numbers")) == (["1", "x"], ["1", "1"])


def test_what_cannot_work_is_refused_before_any_row(lade, site):
    lade.sql(TABLE)
    lade.deliver("in/a", "a\n")
    store = pairs({"s3.endpoint": site.url, "s3.access_key": "k", "s3.secret_key": "s"})
    each = {"skip_loaded_files": "true", "commit_per_file": "true"}
    twice = ', DATA INFILE ("in/*") INTO TABLE t'
    (lade.work / "link").symlink_to("in")
    server = pairs({"password": "p", "sftp.host_key": f"SHA256:{'A' * 43}"})
    remote = f"sftp://u@{HOST}:{site.port}/in/**"
    cases = {
        "has a step": [load(f"move:{to}", remote, server) for to in ("//in/a", "/a/../in/b")],
        "find it again": [load("move:link/new/done", "in/**")]
        + [load("move:in/done", "in/**"), load("move:./in/../in", "in/a")],
        '"after_load"': [load("move"), load("move:"), load("archive")],
        "cannot be moved": [load("delete", f"{site.url}/a")],
        "detours": [load("delete", "{in/../in,out}/a")],
        "no pipes": [load("delete", "/dev/null")],
        "not in the store": [load("move:s3://b/done"), load("move:done", "s3://b/a", store)]
        + [load("move:s3://c/done", "s3://b/a", store)],
        "one clause": [load("delete", clauses=twice, **each)],
    }
    for cause, statements in cases.items():
        for statement in statements:
            assert cause in lade.refused(statement), statement
    assert loaded(lade) == [] and site.requests == []


@pytest.mark.parametrize("action", ["delete", "move:done"])
def test_kills_lose_no_file_and_load_none_twice(lade, faults, action):  # noqa: F811
    """At every other call from just before the commit on."""
    rng, names, left = random.Random(3), [], set()
    lade.sql(TABLE)

    def kill_at(call):
        """Whether the load had committed by then."""
        for _ in range(2):
            names.append(str(len(names)))
            lade.deliver(f"in/{names[-1]}", f"{names[-1]}\n")
        script = load(action, skip_loaded_files=rng.choice(["true", "false"]))
        strike(lade, faults, "kill", call, "run", "-e", script)
        is_committed = names[-1] in loaded(lade)
        left.add((is_committed, len(os.listdir(lade.work / "in"))))
        lade.attempt(script)
        assert os.listdir(lade.work / "in") == [], call
        return is_committed

    committed = next(call for call in range(20, 2000, 20) if kill_at(call))
    for call in range(committed - 20, committed + 60, 2):
        kill_at(call)
    assert left == {(False, 2), (True, 2), (True, 1), (True, 0)}
    assert loaded(lade) == sorted(names)
    if action != "delete":
        assert files_in(lade.work / "done") == {name: f"{name}\n" for name in names}


def remote_files(lade, store, folder):
    """The lines of a folder's files, by a load that leaves them."""
    data = f'DATA INFILE ("{store.url}/{folder}/**") INTO TABLE seen (v) SET (file = __FILE__)'
    rows = lade.rows(
        f"""DROP TABLE IF EXISTS seen; CREATE TABLE seen (v STRING, file STRING);
        LOAD LABEL seen ({data}) WITH BROKER ({store.login()})
        PROPERTIES ("skip_loaded_files" = "true"); SELECT file, v FROM seen"""
    )
    return {file.partition(f"/{folder}/")[2]: value for file, value in rows}


def check_moves_and_deletes(lade, store, awkward_names):
    names = {name: name for name in awkward_names}
    for name in names:
        store.put(f"in/{name}", f"{name}\n")
    store.put("done/a b", "older\n")
    source = f"{store.url}/in/*", store.login()

    assert run(lade, f"move:{store.url}/done", *source) == ""
    done = remote_files(lade, store, "done")
    (stamped,) = done.keys() - names.keys()
    assert stamped.startswith("a b_2") and done == {**names, "a b": "older", stamped: "a b"}
    store.put("in/a b", "newer\n")
    assert run(lade, "delete", *source) == ""
    assert remote_files(lade, store, "in") == {} and loaded(lade) == sorted([*names, "newer"])


@pytest.mark.parametrize("kind", ["bucket", "container", "sftp"])
def test_remote_files_are_moved_and_deleted(lade, request, kind):
    check_moves_and_deletes(lade, request.getfixturevalue(kind), AWKWARD_NAMES)


def test_an_sftp_server_that_fails_or_changes_loses_no_file(lade, sftp, sftp_script):
    def respond(request, forward):
        if request[0] == RENAME and replacements:
            sftp.put("in/a", replacements.pop())
        reply = forward(request)
        return lost_replies.pop() if request[0] == REMOVE and lost_replies else reply

    sftp_script.respond, replacements, lost_replies = respond, ["22\n"], [None]
    source = f"{sftp_script.url}/in/*", sftp.login()
    sftp.put("in/a", "1\n")
    assert "has changed since it was read" in run(lade, f"move:{sftp.path}/done", *source)
    assert files_in(sftp.path) == {"in/a": "22\n"}
    assert "all its rows are added again" in run(lade, "delete", *source)
    assert files_in(sftp.path) == {} and loaded(lade) == ["1", "22"] and not lost_replies


def test_a_file_that_is_renamed_once_it_is_read_gets_a_warning(lade, container, proxy):
    def remove_once_read(asked):
        reply = forward(asked)
        if asked.method == "GET" and "/in/a" in asked.target:
            container.call("DELETE", "in/a")
        return reply

    container.put("in/a", "1\n")
    proxy.respond = remove_once_read
    assert "was gone before" in run(lade, "delete", f"{container.url}/in/*", container.login())


@pytest.mark.parametrize("kind", ["bucket", "container"])
def test_a_store_that_fails_or_changes_loses_no_object(lade, request, proxy, kind):
    store = request.getfixturevalue(kind)
    source = f"{store.url}/in/*", store.login()

    store.put("in/a", "1\n")
    proxy.respond = lambda asked: answer(403) if asked.method == "DELETE" else forward(asked)
    assert "was not moved" in run(lade, "move:/done", *source)

    # The answer to the removal is lost, and the copy of the run before is known again.
    cuts = [Cut(b"HTTP")]
    proxy.respond = lambda asked: (
        (forward(asked), cuts.pop())[1] if asked.method == "DELETE" and cuts else forward(asked)
    )
    assert run(lade, "move:/done", *source) == ""
    assert remote_files(lade, store, "done") == {"a": "1"} and not cuts

    def replace_once_read(asked):
        reply = forward(asked)
        if asked.method == "GET" and "/in/b" in asked.target:
            store.put("in/b", "3\n")
        return reply

    store.put("in/b", "2\n")
    proxy.respond = replace_once_read
    assert "has changed since it was read" in run(lade, "delete", *source)
    proxy.respond = forward
    assert remote_files(lade, store, "in") == {"b": "3"} and loaded(lade) == ["1", "2"]
