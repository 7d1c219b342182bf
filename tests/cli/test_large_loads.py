"""The ways that only a load of many keys or many files takes."""

import random
import sqlite3
from contextlib import closing

# Long keys outgrow SQLite's cache with few rows.
FILLING = "repeat(md5(n), 60)"
KEYS, ROWS = 50_000, 90_000


def stored(lade, sql):
    with closing(sqlite3.connect(lade.home / "data/db.sqlite")) as database:
        return database.execute(sql).fetchall()


def test_keys_out_of_order_merge_as_in_source_order(lade):
    chance, wanted = random.Random(12), {}
    rows = [
        (chance.randrange(KEYS), place, int(chance.random() < 0.05)) for place in range(2 * ROWS)
    ]
    for key, place, gone in rows:
        wanted[key] = None if gone else place
    for name, part in ("1.tsv", rows[:ROWS]), ("2.tsv", rows[ROWS:]):
        lade.file(name, "".join("\t".join(map(str, row)) + "\n" for row in part))
    summary = lade.load(
        f"""CREATE TABLE t (k VARCHAR(2000), n INT, v INT) UNIQUE KEY (k);
        LOAD LABEL l (MERGE DATA INFILE ("*.tsv") INTO TABLE t (n, v, gone) SET (k = {FILLING})
        DELETE ON gone = 1)"""
    )
    assert summary["loaded_rows"] == len(rows)
    assert dict(stored(lade, "SELECT n, v FROM t")) == {
        key: place for key, place in wanted.items() if place is not None
    }
    last = stored(lade, "SELECT substr(k, 1, 32) FROM t ORDER BY rowid DESC LIMIT 1000")
    assert last == sorted(last, reverse=True), "the rows were not sorted, so that went untested"


def test_a_sum_that_overflows_among_sorted_rows_is_placed(lade):
    lade.file("1.tsv", "".join(f"{key}\t100\n" for key in range(KEYS)))
    lade.file("2.tsv", "7\t1\n8\t100\n9\t1\n")
    lade.file("3.tsv", "10\t1\n")
    refusal = lade.refused(
        f"""CREATE TABLE t (k VARCHAR(2000), v TINYINT SUM) AGGREGATE KEY (k);
        LOAD LABEL l (DATA INFILE ("*.tsv") INTO TABLE t (n, v) SET (k = {FILLING}))"""
    )
    assert "the sum of 100 and 100" in refusal and '2.tsv", line 2' in refusal
    assert stored(lade, "SELECT count(*) FROM t") == [(0,)]


def test_many_files_are_each_accounted_for(lade):
    count = 15_000
    for number in range(count):
        lade.deliver(f"in/{number:05}.tsv", f"{number}\n" * (number % 3))
    load = """LOAD LABEL l (DATA INFILE ("in/*", "in/*7.tsv") INTO TABLE t)
        PROPERTIES ("skip_loaded_files"="true")"""
    files = lade.report(lade.load("CREATE TABLE t (n INT);" + load))["files"]
    wanted = [(str(lade.work / f"in/{number:05}.tsv"), number % 3) for number in range(count)]
    assert [(file["file"], file["loaded_rows"]) for file in files] == wanted
    assert stored(lade, "SELECT count(*), sum(rows) FROM lade_files") == [(count, count)]
    lade.deliver("in/07000a.tsv", "1\n")
    assert lade.load(load)["loaded_rows"] == 1
