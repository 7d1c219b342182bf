"""Loads that take only new files, and taking a load back."""

import os
import zipfile

import pytest

pytestmark = pytest.mark.usefixtures("any_target")


@pytest.fixture(autouse=True)
def table(lade, any_target):
    lade.sql("CREATE TABLE t (n INT NOT NULL, source STRING)")


def plain(label="l", pattern="in/*", **properties):
    pairs = ", ".join(
        f'"{k}"="{v}"' for k, v in {"source_column": "source", **properties}.items() if v
    )
    return f'LOAD LABEL {label} (DATA INFILE("{pattern}") INTO TABLE t (n)) PROPERTIES ({pairs})'


def feed(**properties):
    return plain("feed", skip_loaded_files="true", **properties)


def numbers(lade, sql="SELECT 1"):
    return [int(n) for (n,) in lade.rows(f"{sql}; SELECT n FROM t ORDER BY n")]


def ledger(lade, sql="SELECT 1"):
    return [os.path.basename(row[0]) for row in lade.rows(f"{sql}; SHOW LOADED FILES FROM t")]


def test_each_file_loads_once_however_late_it_comes(lade):
    assert numbers(lade, feed()) == []
    lade.deliver("in/b", "2\n")
    assert numbers(lade, plain()) == [2]
    lade.deliver("in/c", "3\n")
    os.utime(lade.deliver("in/a", "1\n"), (0, 0))
    assert numbers(lade, f"{feed()}; {feed(pattern='./in/../in//*')}") == [1, 2, 3]
    assert numbers(lade, f"TRUNCATE TABLE t; {feed()}") == [1, 2, 3]
    assert ledger(lade, "DROP TABLE t; CREATE TABLE t (n INT)") == []


def test_nothing_new_is_quiet_and_overwrites_nothing(lade):
    lade.deliver("in/a", "1\n")
    lade.sql(feed(overwrite="true"))
    lade.deliver("in/b", "2\n")
    assert numbers(lade, feed(overwrite="true")) == [2]
    done = lade.run("run", "--database", "db", "-e", feed(overwrite="true"))
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert numbers(lade) == [2] and len(lade.rows("SHOW LOAD")) == 2


def test_a_file_that_is_being_written_is_left(lade):
    lade.deliver("in/b.part", "2\n")
    with open(lade.deliver("in/a", "1\n"), "a"):
        assert "2 files are still being written" in lade.attempt(feed()).stderr
    assert numbers(lade, feed(min_file_age="5min")) == []
    assert numbers(lade, feed()) == [1]
    lade.file("in/c", "3\n")
    assert numbers(lade, feed()) == [1, 3]


def test_a_silent_feed_fails(lade, need):
    assert "none was ever loaded" in lade.refused(feed(expect_new_within="1h"))
    lade.deliver("other/b", "2\n")
    path = lade.deliver("in/a", "1\n")
    lade.sql(feed())
    path.unlink()
    lade.sql(feed(expect_new_within="1h"))
    lade.set_clock(need, "2099-01-01 00:00:00")
    message = lade.refused(f"{feed(pattern='other/*')}; {feed(expect_new_within='1h')}")
    assert "no new file has come within 3600 seconds" in message


def test_one_bad_file_holds_back_no_other(lade):
    for name, content in {"a": "1\n", "b": "2\nx\n", "c": "3\n"}.items():
        lade.deliver(f"in/{name}", content)
    message = lade.refused(feed(commit_per_file="true"))
    assert "1 of 3 files were not loaded" in message and 'in/b", line 2' in message
    assert numbers(lade) == [1, 3]
    assert [row["State"] for row in lade.records("SHOW LOAD")] == [
        "FINISHED",
        "CANCELLED",
        "FINISHED",
    ]
    lade.deliver("in/b", "2\n")
    assert numbers(lade, feed(commit_per_file="true")) == [1, 2, 3]


@pytest.mark.parametrize(
    "choice, status, want",
    [
        ("", 1, [1, 2, 5]),
        ("skip", 0, [1, 2, 5, 9]),
        ("append", 0, [1, 1, 2, 3, 5, 9]),
        ("replace", 0, [1, 3, 5, 9]),
    ],
)
def test_a_changed_file_is_named(lade, choice, status, want):
    lade.deliver("in/a", "1\n2\n")
    lade.deliver("in/ab", "5\n")
    lade.sql(feed())
    lade.deliver("in/a", "1\n3\n")
    lade.deliver("in/z", "9\n")
    done = lade.attempt(feed(on_changed_file=choice))
    assert 'in/a" has changed since it was loaded' in done.stderr
    assert (done.returncode, numbers(lade)) == (status, want)


def test_a_replacement_is_whole_or_not_at_all(lade):
    def deliver(content):
        with zipfile.ZipFile(lade.deliver("in/a.zip", ""), "w") as archive:
            archive.writestr("m!/x.csv", content)
        lade.deliver("in/a.zip", (lade.work / "in/a.zip").read_bytes())

    replace = feed(pattern="in/*.zip!/**", on_changed_file="replace")
    deliver("1\n")
    lade.sql(replace)
    deliver("2\nx\n")
    lade.refused(replace)
    assert numbers(lade) == [1]
    deliver("2\n3\n")
    assert numbers(lade, replace) == [2, 3]


def test_what_cannot_be_replaced_says_why(lade):
    assert "source_column" in lade.refused(feed(on_changed_file="replace", source_column=""))
    lade.deliver("in/a", "1\n")
    lade.sql(feed(source_column=""))
    lade.deliver("in/a", "22\n")
    assert "do not name it" in lade.refused(feed(on_changed_file="replace"))
    assert 'needs "skip_loaded_files"' in lade.refused(plain(commit_per_file="true"))


def test_marking_and_forgetting(lade):
    for n in (1, 2, 3):
        lade.deliver(f"in/{n}", f"{n}\n")
    mark = 'MARK FILES ("in/[12]") LOADED INTO TABLE t'
    assert lade.sql(f"{mark}; {feed()}", command="check")[-1]["loaded_rows"] == 1
    assert ledger(lade) == [] and lade.rows(mark) == [("2",)] and lade.rows(mark) == [("0",)]
    assert numbers(lade, feed()) == [3]
    (lade.work / "in/1").unlink()
    assert ledger(lade, 'FORGET FILES ("in/{1,2}") FROM TABLE t') == ["3"]
    assert numbers(lade, feed()) == [2, 3]


def test_new_objects_under_a_prefix(lade, bucket):
    load = feed(pattern=f"{bucket.url}/in/*").replace(" PROP", f" WITH S3 ({bucket.login()}) PROP")
    bucket.put("in/é", "1\n")
    lade.sql(load)
    bucket.put("in/è", "2\n")
    assert numbers(lade, load) == [1, 2]
    bucket.put("in/é", "3\n")
    assert "has changed" in lade.refused(load)
    assert ledger(lade, f'FORGET FILES ("{bucket.url}/*/é") FROM t') == ["è"]


def test_undo_removes_rows_entries_and_label(lade):
    for name in ("in/1", "in/2", "other/3"):
        lade.deliver(name, f"{name[-1]}\n")
    lade.sql(f"{plain()}; {plain('m', 'other/*')}")
    assert lade.json("undo", "l") == [{"undone": "l", "removed_rows": 2, "forgotten_files": 2}]
    assert (numbers(lade), ledger(lade)) == ([3], ["3"])
    assert lade.json("status", "db.l")[0]["state"] == "CANCELLED"
    assert numbers(lade, plain()) == [1, 2, 3]


@pytest.mark.parametrize(
    "script, reason",
    [
        (plain(source_column=""), 'no "source_column"'),
        (plain(overwrite="true"), "did more than add"),
        (f"{plain('m')}; {plain()}", "did more than add"),
        (f"{plain()}; {plain('m')}", "loaded again"),
        (f"{plain()}; INSERT INTO t SELECT * FROM t", "but 2 name its files"),
        ("INSERT INTO t WITH LABEL l VALUES (1, 'x')", "read no files"),
    ],
)
def test_what_cannot_be_undone_says_why(lade, script, reason):
    lade.deliver("in/a", "1\n")
    before = numbers(lade, script)
    done = lade.run("undo", "l")
    assert done.returncode == 1 and reason in done.stderr and numbers(lade) == before
