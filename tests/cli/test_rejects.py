"""Rejected rows are kept whole, written out, corrected and replayed."""

import gzip

import pytest

LENIENT = '"max_filter_ratio"="1", "strict_mode"="true"'


@pytest.fixture(autouse=True)
def table(lade, any_target):
    lade.sql("CREATE TABLE t (n INT, s STRING, day STRING)")


def load(lade, pattern, clauses="(n, s)", properties=""):
    data = f'DATA INFILE("{pattern}") INTO TABLE t {clauses}'
    return lade.load(f"LOAD LABEL l ({data}) PROPERTIES ({properties} {LENIENT})")


def correct(lade, *options):
    """Turns each "bad" into 9, and replays. Returns the file as it was exported."""
    path = lade.work / "fix[1]"
    path.unlink(missing_ok=True)
    lade.json("rejects", "l", "--output", path, *options)
    exported = path.read_bytes()
    path.write_bytes(exported.replace(b"bad", b"9").replace(b"\xe9", "é".encode()))
    assert lade.json("replay", "l", path, *options)[0]["filtered_rows"] == 0
    return exported


def test_rejects_are_grouped_by_cause(lade):
    lade.file("a.csv", 'x1\ta\n1\nx22\tb\n1\t2\t3\n"\tc\n')
    load(lade, "a.csv")
    (result,) = lade.json("rejects", "l")
    assert [(row[0], row[1], row[3][-7:]) for row in result["rows"]] == [
        ("3", "n", "a.csv:1"),
        ("2", None, "a.csv:2"),
    ]
    details = [row[2] for row in lade.rows("SHOW LOAD WARNINGS WHERE LABEL = 'l' LIMIT 1, 2")]
    assert [detail.split("src line ")[1] for detail in details] == ["[1]", "[x22\tb]"]
    (history,) = lade.records("SHOW LOAD")
    assert len(lade.rows(f"SHOW LOAD WARNINGS ON '{history['URL']}'")) == 5
    assert len(lade.rows(f"SHOW LOAD WARNINGS WHERE LOAD_JOB_ID = {history['JobId']}")) == 5


def test_csv_comes_back_byte_for_byte_and_replays_once(lade):
    long = b'bad,"' + b"x" * 100000 + b'\r\n""y"""\n'
    lade.file("a.csv.gz", gzip.compress(b"N,S\n1,a\n" + long + b"2,caf\xe9\n"))
    clauses = """COLUMNS TERMINATED BY "," FORMAT AS csv_with_names COMPRESS_TYPE AS gz (n, s)
        SET (day = n * 2) PROPERTIES ("enclose"='"')"""
    load(lade, "a.csv.gz", clauses, '"overwrite"="true",')
    assert correct(lade) == b"n,s\n" + long + b"2,caf\xe9\n"
    rows = [("1", "1", "2"), ("2", "4", "4"), ("9", "100005", "18")]
    assert lade.rows("SELECT n, char_length(s), day FROM t ORDER BY n") == rows
    again = lade.run("replay", "l", "fix[1]")
    assert again.returncode == 1 and "have been replayed" in again.stderr
    assert "already exists" in lade.run("rejects", "l", "--output", "fix[1]").stderr


@pytest.mark.parametrize(
    "content, properties",
    [
        ('{"n": 1}\n{"n": "bad"}\n{"n": bad}\n', ""),
        ('[{"n": 1},\n {"n":\n "bad"}, {"n": "bad"}]', '"strip_outer_array"="true"'),
        ('{"r": {"n": 1}} {"r": {"n": "bad"}} {"r": {"n": "bad"}}', '"json_root"="$.r"'),
        (
            '{"a": {"b": [{"n": 1}, {"n": "bad"}, {"n": "bad"}]}}',
            '"strip_outer_array"="true", "json_root"="$.a.b"',
        ),
        (
            '[{"r": {"n": 1}}, {"r": {"n": "bad"}}, {"r": {"n": "bad"}}]',
            '"strip_outer_array"="true", "json_root"="$.r"',
        ),
        ('[[1], ["bad"], ["bad"]]', """"strip_outer_array"="true", "jsonpaths"='["$[0]"]'"""),
    ],
)
def test_json_comes_back_in_its_layout(lade, content, properties):
    lade.file("a.json", content)
    load(lade, "a.json", f"(n) PROPERTIES ({properties})")
    correct(lade)
    assert lade.rows("SELECT n FROM t ORDER BY n") == [("1",), ("9",), ("9",)]


def test_a_replay_has_the_original_path_values(lade):
    for name in ("day=1/a.csv", "day=1/b.csv", "day=2/c.csv"):
        lade.file(name, f"bad\t{name[-5]}\n")
    load(lade, "*/*.csv", "(n, s) COLUMNS FROM PATH AS (day)")
    assert "--source" in lade.run("rejects", "l", "--output", "all").stderr
    correct(lade, "--source", "day=2/c.csv")
    assert lade.rows("SELECT * FROM t") == [("9", "c", "2")]


def test_replayed_rows_belong_to_their_file(lade):
    lade.deliver("a.csv", "1\ta\nbad\tb\n")
    load(lade, "a.csv", properties='"source_column"="day",')
    correct(lade)
    assert lade.rows("SELECT DISTINCT day FROM t") == [(str(lade.work / "a.csv"),)]
    assert lade.json("undo", "l")[0]["removed_rows"] == 2


def test_a_replay_that_would_leave_gaps_or_doubles_is_refused(lade):
    lade.file("a.csv", "1\ta\nbad\tb\n")
    lade.file("fix", "9\tb\n")
    lade.refused('LOAD LABEL c (DATA INFILE("a.csv") INTO TABLE t)')
    assert "was cancelled" in lade.run("replay", "c", "fix").stderr
    load(lade, "a.csv")
    lade.sql("TRUNCATE TABLE t")
    assert "no longer holds" in lade.run("replay", "l", "fix").stderr


def test_how_much_is_kept_can_be_set(lade):
    lade.file("a.csv", "bad\tb\n" * 1000)
    summary = load(lade, "a.csv", properties='"max_reject_bytes"="5000",')
    kept = len(lade.report(summary)["rejects"])
    assert summary["filtered_rows"] == 1000 and 10 < kept < 100
    assert f"only {kept} of its 1000" in lade.run("rejects", "l").stderr
