"""The result does not depend on the number of threads."""

import random

import pytest

LOAD = """LOAD LABEL l{} (DATA INFILE("in/*") INTO TABLE t COLUMNS TERMINATED BY ","
          (k, s, x) PRECEDING FILTER x != 'skip' SET (n = x * 2) WHERE k % 7 != 0
          PROPERTIES("enclose"="\\"")) PROPERTIES("max_filter_ratio"="1")"""


def test_rows_and_rejects_keep_their_source_order(lade):
    seeded, rows, rejects, key = random.Random(3), [], [], 0
    for name, records in enumerate([40_000, 0, 1, 70_000] + [30] * 5):
        text, line = [], 1
        for _ in range(records):
            key += 1
            note = seeded.choice(["plain", "two\n1,lines,2", 'a "quote"', "much too long " * 3])
            x = seeded.choice(["1", "2.5", "bad", "skip"])
            text.append('{},"{}",{}\n'.format(key, note.replace('"', '""'), x))
            if x != "skip" and key % 7 and len(note) > 20:
                rejects.append((str(name), line))
            elif x != "skip" and key % 7:
                rows.append((str(key), note, {"1": "2", "2.5": "5"}.get(x)))
            line += 1 + note.count("\n")
        lade.file(f"in/{name}", "".join(text))
    for threads in (1, 2, 7):
        lade.sql("DROP TABLE IF EXISTS t; CREATE TABLE t (k INT, s VARCHAR(20), n INT)")
        report = lade.report(lade.load(LOAD.format(threads), "--threads", threads))
        assert lade.rows("SELECT * FROM t") == rows
        assert [(reject["file"][-1], reject["line"]) for reject in report["rejects"]] == rejects
        assert report["read_rows"] == key
        assert report["altered_values"] == sum(row[2] is None for row in rows)


@pytest.mark.parametrize("threads", [1, 8])
def test_the_first_failure_in_source_order_is_the_one_reported(lade, threads):
    lade.sql("CREATE TABLE t (k INT, s STRING, n INT)")
    lade.file("in/a", '1,"x",1\n' * 200_000 + '2,"never closed')
    for name in "bcdef":
        lade.file(f"in/{name}", '3,"nor this')
    message = lade.refused(LOAD.format(1), "--threads", threads)
    assert "/in/a" in message and "200001" in message


def test_a_table_can_be_copied_into_itself(lade):
    lade.file("a.tsv", "".join(f"{k}\n" for k in range(50_000)))
    lade.sql('CREATE TABLE t (k INT); LOAD LABEL l1 (DATA INFILE("a.tsv") INTO TABLE t)')
    assert lade.load("INSERT INTO t SELECT -k FROM t", "--threads", 4)["loaded_rows"] == 50_000
    assert lade.rows("SELECT count(*), sum(k) FROM t") == [("100000", "0")]
